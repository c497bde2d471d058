//! Calls of intrinsic procedures: their arguments, and the inquiry functions.

use cuf_ir::{BinaryOp, DataType, Predicate, Type, Value};

use super::arrays::{Array, Operand};
use super::places::{Binding, Place};
use super::{Lowerer, Result, values::Scalar};
use crate::hir::{Expr, ExprId};
use crate::intrinsics::{self, Class, Inquiry, Lowering};
use crate::{Call, Name};

/// The arguments of a call, by keyword, in the order of the parameters.
pub(super) struct Arguments(Vec<(&'static str, ExprId)>);

impl Arguments {
    /// A `kind` is in the type of the result already.
    fn new(binding: &intrinsics::Binding, call: &Call) -> Arguments {
        let mut bound: Vec<_> = binding.parameters().zip(call.args.iter().flatten()).collect();
        bound.sort_by_key(|((position, _), _)| *position);
        let named = bound.into_iter().map(|((_, parameter), &arg)| (parameter.keyword, arg));
        Arguments(named.filter(|it| it.0 != "kind").collect())
    }

    pub(super) fn get(&self, keyword: &str) -> Option<ExprId> {
        self.0.iter().find(|it| it.0 == keyword).map(|it| it.1)
    }

    pub(super) fn nth(&self, index: usize) -> Option<ExprId> {
        self.0.get(index).map(|it| it.1)
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn intrinsic(
        &mut self,
        expr: ExprId,
        name: Name,
        call: &Call,
    ) -> Result<Option<Operand<'a>>> {
        let (Some(intrinsic), Some(binding)) = (intrinsics::lookup_declared(name), &call.binding)
        else {
            return self.unsupported(name.as_str());
        };
        let (args, name) = (Arguments::new(binding, call), intrinsic.generic);
        let (Some(lowering), Some(first)) = (intrinsic.lowering(binding.form), args.nth(0)) else {
            return self.unsupported(name);
        };
        match (lowering, args.get("to"), args.get("errmsg")) {
            (Lowering::Text(function), ..) => {
                return self.text_call(expr, function, &args).map(Some);
            }
            (Lowering::MoveBits, ..) => return self.move_bits(&args).map(|()| None),
            (Lowering::MoveAllocation, Some(to), None) => {
                return self.move_allocation(first, to, args.get("stat")).map(|()| None);
            }
            (Lowering::Scalar(operation), ..) if intrinsic.class != Class::Elemental => {
                let args: Vec<_> = args.0.iter().map(|it| (it.1, None)).collect();
                return self.operation_call(expr, name, operation, &args);
            }
            _ if intrinsic.is_subroutine() => return self.unsupported(name),
            _ => {}
        }
        let data = self.data_of(expr)?;
        let value = match lowering {
            Lowering::Inquiry(inquiry) => self.inquiry(name, inquiry, first, &args, &data)?,
            Lowering::Array(function) => {
                self.transformational(expr, name, function, first, &args, &data)?
            }
            _ => return self.elemental_call(expr, name, lowering, &args, data).map(Some),
        };
        self.elementwise(vec![value], move |this, it| this.convert(&it[0], &data)).map(Some)
    }

    pub(super) fn unsupported<T>(&self, name: &str) -> Result<T> {
        self.refuse(format!("this call of `{name}`"))
    }

    fn elemental_call(
        &mut self,
        expr: ExprId,
        name: &'static str,
        lowering: Lowering,
        args: &Arguments,
        data: DataType,
    ) -> Result<Operand<'a>> {
        if let (Lowering::Merge, &[(_, yes), (_, no), (_, mask)]) = (lowering, &args.0[..])
            && self.body.typed(expr).shape.is_scalar()
            && self.needs_guard(expr)
            && (self.needs_guard(yes) || self.needs_guard(no))
        {
            return self.conditional(expr, mask, yes, no);
        }
        let mut operands: Vec<Operand<'a>> = Vec::new();
        for &(keyword, arg) in &args.0 {
            let default = match (lowering, keyword) {
                (_, "a3") => operands.iter().max_by_key(|it| it.extents().len()).cloned(),
                (Lowering::Cast, "y") => Some(self.int(0).into()),
                (_, "size") => Some(self.int(8 * data.size() as i64).into()),
                _ => None,
            };
            operands.push(match default {
                Some(default) => self.operand_or(arg, default)?,
                None => self.operand_for(arg, &data)?,
            });
        }
        self.at(expr);
        self.elementwise(operands, move |this, args| {
            let value = this.elemental(name, lowering, args, &data)?;
            this.convert(&value, &data)
        })
    }

    /// The dimension that `dim=` names, from 0.
    pub(super) fn dimension(&self, args: &Arguments, rank: usize) -> Result<Option<usize>> {
        let Some(dim) = args.get("dim") else { return Ok(None) };
        match self.body.typed(dim).as_integer() {
            Some(dim) if (1..=rank as i64).contains(&dim) => Ok(Some(dim as usize - 1)),
            _ => self.refuse("a `dim` that is not constant"),
        }
    }

    fn inquiry(
        &mut self,
        name: &str,
        inquiry: Inquiry,
        first: ExprId,
        args: &Arguments,
        data: &DataType,
    ) -> Result<Operand<'a>> {
        let value = match inquiry {
            Inquiry::Size if args.get("dim").is_none() => {
                let array = self.operand(first)?;
                self.size_of(array.extents(), 1)
            }
            Inquiry::Bytes | Inquiry::ElementBits if self.body.typed(first).ty.is_polymorphic() => {
                return self.refuse(format!("`{name}` of a polymorphic variable"));
            }
            Inquiry::Bytes => {
                let array = self.operand(first)?;
                self.size_of(array.extents(), self.data_of(first)?.size())
            }
            Inquiry::ElementBits => self.int(8 * self.data_of(first)?.size() as i64),
            Inquiry::Size | Inquiry::Extents | Inquiry::LowerBounds | Inquiry::UpperBounds => {
                return self.bounds_inquiry(inquiry, first, args, data);
            }
            Inquiry::IsPresent | Inquiry::HasTarget => {
                let address = match self.binding(first)? {
                    Binding::Described(descriptor) if inquiry == Inquiry::IsPresent => {
                        descriptor.at.base
                    }
                    Binding::Described(descriptor) => self.dereference(&descriptor).base,
                    Binding::Direct(place)
                        if self.frame.captures.is_empty() || place.rank() > 0 =>
                    {
                        place.base
                    }
                    _ => return self.unsupported(name),
                };
                let exists = self.b.is_true(address);
                match args.get("target") {
                    Some(target) if self.body.typed(target).shape.is_scalar() => {
                        let target = self.place(target)?;
                        let same = self.b.compare(Predicate::Eq, address, target.base);
                        self.b.binary(BinaryOp::And, exists, same)
                    }
                    Some(target) => {
                        let same = self.is_same_array(first, target)?;
                        self.b.binary(BinaryOp::And, exists, same)
                    }
                    None => exists,
                }
            }
            Inquiry::IsContiguous => {
                let place = self.whole_place(first)?;
                self.is_contiguous(&place)
            }
            Inquiry::Address => {
                let place = self.whole_place(first)?;
                self.b.bitcast(place.base, Type::I64)
            }
        };
        Ok(value.into())
    }

    /// Whether both are the same elements in the same order, and there are some.
    fn is_same_array(&mut self, a: ExprId, b: ExprId) -> Result<Value> {
        let (a, b) = (self.whole_place(a)?, self.whole_place(b)?);
        let mut same = self.b.compare(Predicate::Eq, a.base, b.base);
        let extents = self.extents(&a)?.into_iter().zip(self.extents(&b)?);
        let strides = self.strides(&a).into_iter().zip(self.strides(&b));
        for ((extent, other), (stride, other_stride)) in extents.zip(strides) {
            let (is_single, in_step) = (
                self.test_with(Predicate::Eq, extent, 1.0),
                self.test(Predicate::Eq, stride, other_stride),
            );
            let tests = [
                self.b.binary(BinaryOp::Or, is_single, in_step),
                self.test(Predicate::Eq, extent, other),
                self.test_with(Predicate::Gt, extent, 0.0),
            ];
            same = tests.into_iter().fold(same, |a, b| self.b.binary(BinaryOp::And, a, b));
        }
        Ok(same)
    }

    pub(super) fn whole_place(&mut self, expr: ExprId) -> Result<Place> {
        let place = self.place(expr)?;
        self.rebased(&place)
    }

    fn bounds_inquiry(
        &mut self,
        inquiry: Inquiry,
        array: ExprId,
        args: &Arguments,
        data: &DataType,
    ) -> Result<Operand<'a>> {
        let place =
            if self.is_designator(array) && !matches!(self.body.unit[array], Expr::Apply { .. }) {
                match self.place(array)? {
                    place if place.is_whole() => place,
                    part => self.extents(&part).map(|it| self.array_at(part.base, data, &it))?,
                }
            } else {
                let (value, null) = (self.operand(array)?, self.b.zero(Type::Ptr));
                self.array_at(null, data, value.extents())
            };
        let answer = |this: &mut Self, index: usize| -> Result<Value> {
            let axis = &place.axes[index];
            let Some(extent) = axis.extent else {
                return if inquiry == Inquiry::LowerBounds {
                    Ok(axis.lower)
                } else {
                    this.upper_bound(axis)
                };
            };
            let (value, if_empty) = match inquiry {
                Inquiry::LowerBounds => (axis.lower, 1),
                Inquiry::UpperBounds => (this.upper_bound(axis)?, 0),
                _ => return Ok(this.with(BinaryOp::Max, extent, 0.0)),
            };
            if this.b.as_integer(axis.lower) == Some(1) && inquiry == Inquiry::LowerBounds {
                return Ok(value);
            }
            let (is_empty, if_empty) =
                (this.test_with(Predicate::Le, extent, 0.0), this.like(value, if_empty.into()));
            Ok(this.b.select(is_empty, if_empty, value))
        };
        if let Ok(Some(index)) = self.dimension(args, place.axes.len()) {
            return answer(self, index).map(Operand::from);
        }
        let values = (0..place.axes.len()).map(|it| answer(self, it)).collect::<Result<_>>()?;
        let vector = self.vector(values);
        let Some(dim) = args.get("dim") else { return Ok(vector) };
        let dim = self.index(dim);
        let position = self.with(BinaryOp::Sub, dim, 1.0);
        vector.at(self, &[position]).map(Operand::Scalar)
    }

    /// A short array of numbers that needs no memory.
    pub(super) fn vector(&mut self, values: Vec<Value>) -> Operand<'a> {
        Operand::Array(Array::new(vec![self.int(values.len() as i64)], move |this, position| {
            let mut chosen = Scalar::Number(this.int(0));
            for (index, &value) in values.iter().enumerate() {
                let is_it = this.test_with(Predicate::Eq, position[0], index as f64);
                chosen = this.choose(is_it, &value.into(), &chosen)?;
            }
            Ok(chosen)
        }))
    }

    fn move_bits(&mut self, args: &Arguments) -> Result<()> {
        let &[(_, from), (_, from_position), (_, length), (_, to), (_, to_position)] = &args.0[..]
        else {
            return self.unsupported("mvbits");
        };
        let target = self.place(to)?;
        let (DataType::Signed(ty), true) = (&target.data, target.axes.is_empty()) else {
            return self.unsupported("mvbits");
        };
        let [from, old] = [from, to].map(|it| self.number_as(it, *ty));
        let [from_position, length, to_position] =
            [from_position, length, to_position].map(|it| self.index(it));
        let lowered = self.b.binary(BinaryOp::UShr, from, from_position);
        let merged = self.b.insert_bits(old, lowered, to_position, length);
        self.store(&target, &merged.into())
    }
}
