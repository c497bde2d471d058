//! Scalar values, and the intrinsic operations on them.

use cuf_ir::{BinaryOp, DataType, Math, Predicate, Type, UnaryOp, Value};

use super::text::as_text;
use super::{Lowerer, Result, places::Place};
use crate::hir;
use crate::intrinsics::ComplexFunction;

#[derive(Clone)]
pub(super) enum Scalar {
    /// An integer or a real; a logical is an `I1`.
    Number(Value),
    Complex(Value, Value),
    /// A value of a derived type stays in memory.
    Record(Box<Place>),
}

impl From<Value> for Scalar {
    fn from(value: Value) -> Scalar {
        Scalar::Number(value)
    }
}

/// The real of this many bytes that has these bits.
pub(super) fn real_from_bits(bits: i64, bytes: u64) -> Option<f64> {
    match bytes {
        4 => Some(f32::from_bits(bits as u32).into()),
        8 => Some(f64::from_bits(bits as u64)),
        _ => None,
    }
}

impl Lowerer<'_> {
    pub(super) fn int(&mut self, value: i64) -> Value {
        let ty = if i32::try_from(value).is_ok() { Type::I32 } else { Type::I64 };
        self.b.integer(ty, value)
    }

    /// A constant of any numeric type.
    pub(super) fn constant_of(&mut self, ty: Type, value: f64) -> Value {
        self.b.number(ty, value)
    }

    pub(super) fn like(&mut self, other: Value, value: f64) -> Value {
        self.constant_of(self.b.ty(other), value)
    }

    /// Both numbers in the type of an operation on them.
    pub(super) fn promote(&mut self, left: Value, right: Value) -> (Value, Value) {
        let ty = self.b.ty(left).max(self.b.ty(right));
        (self.b.convert(left, ty), self.b.convert(right, ty))
    }

    pub(super) fn apply(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let (left, right) = self.promote(left, right);
        self.b.arithmetic(op, left, right)
    }

    pub(super) fn add(&mut self, left: Value, right: Value) -> Value {
        self.apply(BinaryOp::Add, left, right)
    }

    pub(super) fn sub(&mut self, left: Value, right: Value) -> Value {
        self.apply(BinaryOp::Sub, left, right)
    }

    pub(super) fn mul(&mut self, left: Value, right: Value) -> Value {
        self.apply(BinaryOp::Mul, left, right)
    }

    pub(super) fn div(&mut self, left: Value, right: Value) -> Value {
        self.apply(BinaryOp::Div, left, right)
    }

    /// An operation with a constant of the value's own type.
    pub(super) fn with(&mut self, op: BinaryOp, value: Value, constant: f64) -> Value {
        let constant = self.like(value, constant);
        self.b.arithmetic(op, value, constant)
    }

    pub(super) fn test(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        let (left, right) = self.promote(left, right);
        self.b.compare(predicate, left, right)
    }

    pub(super) fn test_with(&mut self, predicate: Predicate, value: Value, constant: f64) -> Value {
        let constant = self.like(value, constant);
        self.b.compare(predicate, value, constant)
    }

    pub(super) fn negative(&mut self, value: Value) -> Value {
        self.b.unary(UnaryOp::Neg, value)
    }

    /// The real part of a complex.
    pub(super) fn number(&self, scalar: &Scalar) -> Result<Value> {
        match *scalar {
            Scalar::Number(value) | Scalar::Complex(value, _) => Ok(value),
            Scalar::Record(_) => self.refuse("this use of a derived type"),
        }
    }

    pub(super) fn parts(&mut self, scalar: &Scalar) -> Result<(Value, Value)> {
        if let Scalar::Complex(re, im) = *scalar {
            return Ok((re, im));
        }
        let re = self.number(scalar)?;
        Ok((re, self.like(re, 0.0)))
    }

    pub(super) fn truth(&mut self, scalar: &Scalar) -> Result<Value> {
        let value = self.number(scalar)?;
        Ok(if self.b.ty(value) == Type::I1 { value } else { self.b.is_true(value) })
    }

    /// What assignment to a variable of this type gives.
    pub(super) fn convert(&mut self, scalar: &Scalar, to: &DataType) -> Result<Scalar> {
        Ok(match (scalar, to) {
            (Scalar::Record(place), _) if place.data == *to => scalar.clone(),
            (_, DataType::Array(..)) if as_text(scalar).is_some() => scalar.clone(),
            (_, DataType::Logical(_)) => self.truth(scalar)?.into(),
            (_, &(DataType::Signed(ty) | DataType::Float(ty))) => {
                let value = self.number(scalar)?;
                let converted = self.b.convert(value, ty);
                // In nvfortran, `.true.` is the integer -1.
                if self.b.ty(value) == Type::I1 { self.negative(converted) } else { converted }
                    .into()
            }
            (_, &DataType::Complex(ty)) => {
                let (re, im) = self.parts(scalar)?;
                Scalar::Complex(self.b.convert(re, ty), self.b.convert(im, ty))
            }
            _ => return self.refuse("this conversion"),
        })
    }

    pub(super) fn choose(&mut self, condition: Value, yes: &Scalar, no: &Scalar) -> Result<Scalar> {
        let select = |this: &mut Self, yes, no| {
            let (yes, no) = this.promote(yes, no);
            this.b.select(condition, yes, no)
        };
        Ok(match (yes, no) {
            (&Scalar::Number(yes), &Scalar::Number(no)) => select(self, yes, no).into(),
            (Scalar::Record(yes), Scalar::Record(no)) => {
                let base = self.b.select(condition, yes.base, no.base);
                let mut chosen = Place::scalar(base, yes.data.clone());
                if matches!(yes.data, DataType::Array(..)) {
                    let [first, second] = [yes, no].map(|it| self.length_of(it));
                    let length = self.b.select(condition, first, second);
                    chosen = self.text_at(base, length);
                }
                Scalar::Record(Box::new(chosen))
            }
            _ => {
                let ((a, b), (c, d)) = (self.parts(yes)?, self.parts(no)?);
                Scalar::Complex(select(self, a, c), select(self, b, d))
            }
        })
    }

    pub(super) fn unary(&mut self, op: hir::UnaryOp, operand: &Scalar) -> Result<Scalar> {
        Ok(match (op, operand) {
            (hir::UnaryOp::Plus, _) => operand.clone(),
            (hir::UnaryOp::Minus, &Scalar::Complex(re, im)) => {
                Scalar::Complex(self.negative(re), self.negative(im))
            }
            (hir::UnaryOp::Minus, _) => self.negative(self.number(operand)?).into(),
            (hir::UnaryOp::Not, _) => {
                let value = self.bits(operand)?;
                self.b.unary(UnaryOp::Not, value).into()
            }
        })
    }

    /// An integer or a logical.
    pub(super) fn bits(&self, scalar: &Scalar) -> Result<Value> {
        match *scalar {
            Scalar::Number(value) if self.b.ty(value).is_integer() => Ok(value),
            _ => self.refuse("an operand that is no integer or logical"),
        }
    }

    pub(super) fn binary(
        &mut self,
        op: hir::BinaryOp,
        left: &Scalar,
        right: &Scalar,
    ) -> Result<Scalar> {
        use hir::BinaryOp as Op;
        let predicate = match op {
            Op::Add => return self.checked_arithmetic(BinaryOp::Add, left, right),
            Op::Subtract => return self.checked_arithmetic(BinaryOp::Sub, left, right),
            Op::Multiply => return self.checked_arithmetic(BinaryOp::Mul, left, right),
            Op::Divide => return self.checked_arithmetic(BinaryOp::Div, left, right),
            Op::Power => return self.power(left, right),
            Op::Concat => {
                return match as_text(left).zip(as_text(right)) {
                    Some((left, right)) => self.concatenate(left, right),
                    None => self.refuse("this concatenation"),
                };
            }
            Op::And => return self.bitwise(BinaryOp::And, left, right),
            Op::Or => return self.bitwise(BinaryOp::Or, left, right),
            Op::Neqv => return self.bitwise(BinaryOp::Xor, left, right),
            Op::Eqv => {
                let differ = self.bitwise(BinaryOp::Xor, left, right)?;
                return self.unary(hir::UnaryOp::Not, &differ);
            }
            Op::Eq => Predicate::Eq,
            Op::Ne => Predicate::Ne,
            Op::Lt => Predicate::Lt,
            Op::Le => Predicate::Le,
            Op::Gt => Predicate::Gt,
            Op::Ge => Predicate::Ge,
        };
        if let Some((left, right)) = as_text(left).zip(as_text(right)) {
            let difference = self.compare_text(left, right)?;
            return Ok(self.test_with(predicate, difference, 0.0).into());
        }
        if let (&Scalar::Number(left), &Scalar::Number(right)) = (left, right) {
            return Ok(self.test(predicate, left, right).into());
        }
        let ((a, b), (c, d)) = (self.parts(left)?, self.parts(right)?);
        let (re, im) = (self.test(predicate, a, c), self.test(predicate, b, d));
        Ok(self.b.binary(if op == Op::Eq { BinaryOp::And } else { BinaryOp::Or }, re, im).into())
    }

    pub(super) fn bitwise(
        &mut self,
        op: BinaryOp,
        left: &Scalar,
        right: &Scalar,
    ) -> Result<Scalar> {
        let (mut a, mut b) = (self.bits(left)?, self.bits(right)?);
        if self.b.ty(a) == Type::I1 || self.b.ty(b) == Type::I1 {
            (a, b) = (self.truth(left)?, self.truth(right)?);
        }
        Ok(self.apply(op, a, b).into())
    }

    /// What the source itself computes, so that an overflow is its mistake.
    pub(super) fn checked_arithmetic(
        &mut self,
        op: BinaryOp,
        left: &Scalar,
        right: &Scalar,
    ) -> Result<Scalar> {
        if let (&Scalar::Number(left), &Scalar::Number(right)) = (left, right) {
            self.b.check_overflow(op, left, right);
        }
        self.arithmetic(op, left, right)
    }

    /// `+`, `-`, `*` or `/`.
    pub(super) fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: &Scalar,
        right: &Scalar,
    ) -> Result<Scalar> {
        let (a, c) = self.promote(self.number(left)?, self.number(right)?);
        let ty = self.b.ty(a);
        let mut imaginary = |scalar: &Scalar| match *scalar {
            Scalar::Complex(_, im) => Some(self.b.convert(im, ty)),
            _ => None,
        };
        let (re, im) = match (op, imaginary(left), imaginary(right)) {
            _ if ty == Type::I1 => return self.refuse("arithmetic on logicals"),
            (_, None, None) => return Ok(self.apply(op, a, c).into()),
            (BinaryOp::Add | BinaryOp::Sub, Some(b), None) | (BinaryOp::Add, None, Some(b)) => {
                (self.apply(op, a, c), b)
            }
            (BinaryOp::Sub, None, Some(d)) => (self.sub(a, c), self.negative(d)),
            (BinaryOp::Add | BinaryOp::Sub, Some(b), Some(d)) => {
                (self.apply(op, a, c), self.apply(op, b, d))
            }
            (_, Some(b), None) => (self.apply(op, a, c), self.apply(op, b, c)),
            (BinaryOp::Mul, None, Some(d)) => (self.mul(a, c), self.mul(a, d)),
            (BinaryOp::Mul, Some(b), Some(d)) => self.complex_product((a, b), (c, d)),
            (_, b, Some(d)) => {
                let b = b.unwrap_or_else(|| self.like(a, 0.0));
                self.complex_quotient((a, b), (c, d))
            }
        };
        Ok(Scalar::Complex(re, im))
    }

    fn complex_product(
        &mut self,
        (a, b): (Value, Value),
        (c, d): (Value, Value),
    ) -> (Value, Value) {
        let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.mul(x, y));
        (self.sub(ac, bd), self.add(ad, bc))
    }

    /// Scales the divisor first, so that its square does not overflow.
    fn complex_quotient(
        &mut self,
        (a, b): (Value, Value),
        (c, d): (Value, Value),
    ) -> (Value, Value) {
        let [abs_c, abs_d] = [c, d].map(|it| self.b.unary(UnaryOp::Abs, it));
        let scale = self.apply(BinaryOp::Max, abs_c, abs_d);
        let [x, y] = [c, d].map(|it| self.div(it, scale));
        let (cx, dy, minus_y) = (self.mul(c, x), self.mul(d, y), self.negative(y));
        let divisor = self.add(cx, dy);
        let (re, im) = self.complex_product((a, b), (x, minus_y));
        (self.div(re, divisor), self.div(im, divisor))
    }

    fn power(&mut self, base: &Scalar, exponent: &Scalar) -> Result<Scalar> {
        let (x, y) = (self.number(base)?, self.number(exponent)?);
        let (base_type, exponent_type) = (self.b.ty(x), self.b.ty(y));
        let ty = base_type.max(exponent_type);
        let is_complex = |it: &Scalar| matches!(it, Scalar::Complex(..));
        let data = match ty {
            _ if is_complex(base) || is_complex(exponent) => DataType::Complex(ty),
            _ if ty.is_float() => DataType::Float(ty),
            _ => DataType::Signed(ty),
        };
        let base = self.convert(base, &data)?;
        let x = self.number(&base)?;
        let whole =
            self.b.as_float(y).filter(|it| [1.0, 2.0].contains(it) && !is_complex(exponent));
        // The power of an integer that a negative one would divide by may wrap to 0.
        let least = if ty.is_integer() { 0 } else { -64 };
        let count = self.b.as_integer(y).or(whole.map(|it| it as i64));
        if let Some(count) = count.filter(|it| (least..=64).contains(it)) {
            return self.constant_power(&base, count, &data);
        }
        match data {
            DataType::Float(_) if exponent_type.is_float() => {
                let y = self.b.convert(y, ty);
                Ok(self.b.math(Math::Pow, &[x, y]).into())
            }
            DataType::Complex(_) if exponent_type.is_float() => {
                let logarithm = self.complex_function(ComplexFunction::Log, &base)?;
                let product = self.arithmetic(BinaryOp::Mul, &logarithm, exponent)?;
                let power = self.complex_function(ComplexFunction::Exp, &product)?;
                let zero = Scalar::Number(self.like(x, 0.0));
                let is_zero = self.binary(hir::BinaryOp::Eq, &base, &zero)?;
                let (is_flat, one) =
                    (self.binary(hir::BinaryOp::Eq, exponent, &zero)?, self.one(&data)?);
                let of_zero = self.choose(self.number(&is_flat)?, &one, &base)?;
                self.choose(self.number(&is_zero)?, &of_zero, &power)
            }
            _ => self.integer_power(&base, y, &data),
        }
    }

    fn one(&mut self, data: &DataType) -> Result<Scalar> {
        let one = Scalar::Number(self.int(1));
        self.convert(&one, data)
    }

    fn constant_power(&mut self, base: &Scalar, count: i64, data: &DataType) -> Result<Scalar> {
        let one = self.one(data)?;
        match count {
            0 => Ok(one),
            1 => Ok(base.clone()),
            ..0 => {
                let power = self.constant_power(base, -count, data)?;
                self.arithmetic(BinaryOp::Div, &one, &power)
            }
            _ => {
                let half = self.constant_power(base, count / 2, data)?;
                let square = self.arithmetic(BinaryOp::Mul, &half, &half)?;
                if count % 2 == 0 {
                    Ok(square)
                } else {
                    self.arithmetic(BinaryOp::Mul, &square, base)
                }
            }
        }
    }

    /// Squares and multiplies.
    fn integer_power(&mut self, base: &Scalar, exponent: Value, data: &DataType) -> Result<Scalar> {
        let one = self.one(data)?;
        let is_negative = self.test_with(Predicate::Lt, exponent, 0.0);
        if let (&Scalar::Number(x), &Scalar::Number(one)) = (base, &one)
            && self.b.as_integer(x) == Some(2)
        {
            return Ok(self.b.binary(BinaryOp::Shl, one, exponent).into());
        }
        // Of integers, only 1 and -1 have a negative power that is not 0.
        let start = match *base {
            Scalar::Number(x) if self.b.ty(x).is_integer() => {
                let magnitude = self.b.unary(UnaryOp::Abs, x);
                let (is_large, zero) =
                    (self.test_with(Predicate::Gt, magnitude, 1.0), self.like(x, 0.0));
                let vanishes = self.b.binary(BinaryOp::And, is_negative, is_large);
                self.b.select(vanishes, zero, x).into()
            }
            _ => base.clone(),
        };
        let (product, square) = (self.spill(&one, data)?, self.spill(&start, data)?);
        let (left, magnitude) =
            (self.b.variable(self.b.ty(exponent)), self.b.unary(UnaryOp::Abs, exponent));
        self.b.set(left, magnitude);
        let [header, exit] = [(); 2].map(|()| self.b.add_block());
        self.b.fall_into(header);
        let bits = self.b.get(left);
        let (so_far, factor) = (self.load(&product)?, self.load(&square)?);
        let low = self.with(BinaryOp::And, bits, 1.0);
        let is_odd = self.b.is_true(low);
        let used = self.choose(is_odd, &factor, &one)?;
        let next = self.arithmetic(BinaryOp::Mul, &so_far, &used)?;
        self.store(&product, &next)?;
        let shift = self.int(1);
        let rest = self.b.binary(BinaryOp::UShr, bits, shift);
        let goes_on = self.b.is_true(rest);
        self.b.continue_if(goes_on, exit);
        let squared = self.arithmetic(BinaryOp::Mul, &factor, &factor)?;
        self.store(&square, &squared)?;
        self.b.set(left, rest);
        self.b.jump(header);
        self.b.switch_to(exit);
        if matches!(data, DataType::Signed(_)) {
            return Ok(next);
        }
        let inverse = self.arithmetic(BinaryOp::Div, &one, &next)?;
        self.choose(is_negative, &inverse, &next)
    }
}
