//! The elemental intrinsic functions, on scalars.

use cuf_ir::{DataType, Predicate, Type, Value};

use super::{Lowerer, Result, values::Scalar};
use crate::intrinsics::Lowering;

impl Lowerer<'_> {
    /// The caller converts the value to `result`.
    pub(super) fn elemental(
        &mut self,
        name: &str,
        lowering: Lowering,
        args: &[Scalar],
        result: &DataType,
    ) -> Result<Scalar> {
        match (lowering, args) {
            (Lowering::Merge, [yes, no, mask]) => {
                let mask = self.truth(mask)?;
                self.choose(mask, yes, no)
            }
            (Lowering::Cast, [value]) => Ok(value.clone()),
            (Lowering::Cast, &[Scalar::Number(re), Scalar::Number(im)]) => {
                Ok(Scalar::Complex(re, im))
            }
            (Lowering::ValueOfClass, &[Scalar::Number(like), Scalar::Record(ref class)]) => {
                let code = self.b.load(Type::I32, class.base);
                Ok(self.value_of_class(like, code).into())
            }
            (_, [z @ Scalar::Complex(..)]) => match lowering.of_complex() {
                Some(function) => self.complex_function(function, z),
                None => self.refuse(format!("`{name}` of a complex number")),
            },
            (Lowering::Scalar(operation), _) => {
                self.apply_operation(name, operation, args, Some(result))
            }
            _ => self.unsupported(name),
        }
    }

    /// `code` is as `ieee_arithmetic` numbers the classes. Both kinds of NaN are quiet.
    fn value_of_class(&mut self, like: Value, code: Value) -> Value {
        let subnormal = match self.b.ty(like) {
            Type::F64 => f64::MIN_POSITIVE / 2.0,
            Type::F32 => f64::from(f32::MIN_POSITIVE) / 2.0,
            _ => 2f64.powi(-15),
        };
        let mut value = self.like(like, f64::NAN);
        for (rank, size) in (0u8..).zip([0.0, subnormal, 1.0, f64::INFINITY]) {
            for (class, member) in [(5 - rank, -size), (6 + rank, size)] {
                let is_it = self.test_with(Predicate::Eq, code, class.into());
                let member = self.like(like, member);
                value = self.b.select(is_it, member, value);
            }
        }
        value
    }
}
