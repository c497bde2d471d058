//! Integer expressions as sums, so that `n - i + 1` and `1 + (n - i)` can be compared.

use smallvec::SmallVec;

use crate::Body;
use crate::hir::{BinaryOp, Expr, ExprId, UnaryOp};
use crate::to_kernel::syntax::same;

#[derive(Clone)]
pub struct Linear<'a> {
    body: Body<'a>,
    /// No two are written alike, and no factor is zero.
    terms: SmallVec<[(ExprId, i64); 3]>,
    constant: i64,
}

impl<'a> Linear<'a> {
    pub fn of(body: Body<'a>, expr: ExprId) -> Linear<'a> {
        Linear { body, terms: SmallVec::new(), constant: 0 }.plus(1, expr)
    }

    pub fn plus(mut self, factor: i64, expr: ExprId) -> Linear<'a> {
        let body = self.body;
        let constant = |it| body.typed(it).as_integer();
        let mut pending: SmallVec<[_; 4]> = SmallVec::from_slice(&[(factor, expr)]);
        while let Some((factor, expr)) = pending.pop() {
            let negated = factor.saturating_neg();
            match body.unit[expr] {
                _ if let Some(value) = constant(expr) => {
                    self.constant = self.constant.saturating_add(factor.saturating_mul(value))
                }
                Expr::Paren(inner) => pending.push((factor, inner)),
                Expr::Unary { op: UnaryOp::Minus, operand } => pending.push((negated, operand)),
                Expr::Binary { op: BinaryOp::Add, lhs, rhs } => {
                    pending.extend([(factor, lhs), (factor, rhs)])
                }
                Expr::Binary { op: BinaryOp::Subtract, lhs, rhs } => {
                    pending.extend([(factor, lhs), (negated, rhs)])
                }
                Expr::Binary { op: BinaryOp::Multiply, lhs, rhs }
                    if let Some(by) = constant(lhs) =>
                {
                    pending.push((factor.saturating_mul(by), rhs))
                }
                _ => {
                    let sum = self.factor_of(expr).saturating_add(factor);
                    self.terms.retain(|it| !same(body, it.0, expr));
                    self.terms.extend((sum != 0).then_some((expr, sum)));
                }
            }
        }
        self
    }

    pub fn factor_of(&self, term: ExprId) -> i64 {
        self.terms.iter().find(|it| same(self.body, it.0, term)).map_or(0, |it| it.1)
    }

    /// With `value` in the place of `term`.
    pub fn at(&self, term: ExprId, value: ExprId) -> Linear<'a> {
        let factor = self.factor_of(term);
        self.clone().plus(factor.saturating_neg(), term).plus(factor, value)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }
}
