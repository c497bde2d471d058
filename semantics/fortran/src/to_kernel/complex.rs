//! The functions of complex numbers.

use cuf_ir::{BinaryOp, Math, Predicate, UnaryOp, Value};

use super::{Lowerer, Result, values::Scalar};
use crate::intrinsics::ComplexFunction;

impl Lowerer<'_> {
    pub(super) fn complex_function(
        &mut self,
        function: ComplexFunction,
        z: &Scalar,
    ) -> Result<Scalar> {
        let (x, y) = self.parts(z)?;
        let mut product = |f, g| {
            let (a, b) = (self.b.math(f, &[x]), self.b.math(g, &[y]));
            // The sine of zero stays zero where the other factor overflows.
            let (product, is_number) = (self.mul(a, b), self.b.compare(Predicate::Eq, x, x));
            let is_nan = self.b.compare(Predicate::Ne, product, product);
            let [a_is_zero, b_is_zero] = [a, b].map(|it| self.test_with(Predicate::Eq, it, 0.0));
            let (has_zero, zero) =
                (self.b.binary(BinaryOp::Or, a_is_zero, b_is_zero), self.like(x, 0.0));
            let is_lost = self.b.binary(BinaryOp::And, is_nan, is_number);
            let is_lost = self.b.binary(BinaryOp::And, is_lost, has_zero);
            self.b.select(is_lost, zero, product)
        };
        let (re, im) = match function {
            ComplexFunction::Exp => (product(Math::Exp, Math::Cos), product(Math::Exp, Math::Sin)),
            ComplexFunction::Sin => {
                (product(Math::Sin, Math::Cosh), product(Math::Cos, Math::Sinh))
            }
            ComplexFunction::Sinh => {
                (product(Math::Sinh, Math::Cos), product(Math::Cosh, Math::Sin))
            }
            ComplexFunction::Cosh => {
                (product(Math::Cosh, Math::Cos), product(Math::Sinh, Math::Sin))
            }
            ComplexFunction::Cos => {
                let (re, im) = (product(Math::Cos, Math::Cosh), product(Math::Sin, Math::Sinh));
                (re, self.negative(im))
            }
            ComplexFunction::Tanh => self.complex_tanh(x, y),
            ComplexFunction::Tan => {
                let (im, re) = self.complex_tanh(y, x);
                (re, im)
            }
            ComplexFunction::Abs => return Ok(self.b.math(Math::Hypot, &[x, y]).into()),
            ComplexFunction::Imaginary => return Ok(y.into()),
            ComplexFunction::Conjugate => (x, self.negative(y)),
            ComplexFunction::Log => {
                let modulus = self.b.math(Math::Hypot, &[x, y]);
                (self.b.math(Math::Log, &[modulus]), self.b.math(Math::Atan2, &[y, x]))
            }
            ComplexFunction::Sqrt => self.complex_root(x, y),
        };
        Ok(Scalar::Complex(re, im))
    }

    /// Finds the larger part first, so that nothing cancels.
    fn complex_root(&mut self, x: Value, y: Value) -> (Value, Value) {
        let modulus = self.b.math(Math::Hypot, &[x, y]);
        let [abs_x, abs_y] = [x, y].map(|it| self.b.unary(UnaryOp::Abs, it));
        let [a, b, c] = [modulus, abs_x, abs_y].map(|it| self.with(BinaryOp::Mul, it, 0.5));
        let square = self.add(a, b);
        let large = self.b.unary(UnaryOp::Sqrt, square);
        let (quotient, is_nonzero) = (self.div(c, large), self.b.is_true(large));
        let small = self.b.select(is_nonzero, quotient, large);
        let is_left = self.test_with(Predicate::Lt, x, 0.0);
        let (re, im) = (self.b.select(is_left, small, large), self.b.select(is_left, large, small));
        (re, self.b.binary(BinaryOp::CopySign, im, y))
    }

    /// Kahan's form, in which nothing overflows or cancels.
    fn complex_tanh(&mut self, x: Value, y: Value) -> (Value, Value) {
        let (t, s) = (self.b.math(Math::Tan, &[y]), self.b.math(Math::Sinh, &[x]));
        let (tt, ss) = (self.mul(t, t), self.mul(s, s));
        let [beta, square] = [tt, ss].map(|it| self.with(BinaryOp::Add, it, 1.0));
        let rho = self.b.unary(UnaryOp::Sqrt, square);
        let (scaled, product) = (self.mul(beta, ss), self.mul(rho, s));
        let (divisor, top) = (self.with(BinaryOp::Add, scaled, 1.0), self.mul(beta, product));
        let (re, im) = (self.div(top, divisor), self.div(t, divisor));

        let (magnitude, one) = (self.b.unary(UnaryOp::Abs, x), self.like(x, 1.0));
        let is_far = self.test_with(Predicate::Gt, magnitude, 20.0);
        let exponent = self.with(BinaryOp::Mul, magnitude, -2.0);
        let (decay, wave) = (self.b.math(Math::Exp, &[exponent]), self.div(t, beta));
        let wave = self.with(BinaryOp::Mul, wave, 4.0);
        let (far_re, far_im) = (self.b.binary(BinaryOp::CopySign, one, x), self.mul(wave, decay));
        (self.b.select(is_far, far_re, re), self.b.select(is_far, far_im, im))
    }
}
