//! Questions about how expressions are written.

use super::Lowerer;
use crate::hir::{BinaryOp, Expr, ExprId, StmtId};
use crate::{Attrs, Body, Callee};

/// An expression and all that it holds, each before its operands.
pub(super) fn subexprs(body: Body<'_>, expr: ExprId) -> impl Iterator<Item = ExprId> {
    let mut pending = vec![expr];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        let known = pending.len();
        body.unit[next].for_each_child(|it| pending.push(it));
        pending[known..].reverse();
        Some(next)
    })
}

/// All the expressions of the statements, and of those that they hold.
pub(super) fn exprs_in<'a>(
    body: Body<'a>,
    block: &[StmtId],
) -> impl Iterator<Item = ExprId> + use<'a> {
    let mut roots = Vec::new();
    body.unit.walk_stmts(block, &mut |it| body.unit[it].kind.for_each_expr(|it| roots.push(it)));
    roots.into_iter().flat_map(move |it| subexprs(body, it))
}

/// Whether two expressions are written alike.
pub(super) fn same(body: Body<'_>, a: ExprId, b: ExprId) -> bool {
    let alike = |(a, b): (ExprId, ExprId)| match (&body.unit[a], &body.unit[b]) {
        (Expr::Name(a), Expr::Name(b))
        | (Expr::Component { name: a, .. }, Expr::Component { name: b, .. }) => a.name == b.name,
        (Expr::Literal(_), Expr::Literal(_)) => body.typed(a).value == body.typed(b).value,
        (Expr::Apply { args: a, .. }, Expr::Apply { args: b, .. }) => a.len() == b.len(),
        (Expr::Unary { op: a, .. }, Expr::Unary { op: b, .. }) => a == b,
        (Expr::Binary { op: a, .. }, Expr::Binary { op: b, .. }) => a == b,
        (
            &Expr::Range { lower: a, upper: b, stride: c },
            &Expr::Range { lower: x, upper: y, stride: z },
        ) => [a, b, c].map(|it| it.is_some()) == [x, y, z].map(|it| it.is_some()),
        (Expr::Paren(_), Expr::Paren(_)) => true,
        _ => false,
    };
    subexprs(body, a).zip(subexprs(body, b)).all(alike)
}

impl Lowerer<'_> {
    /// `upper - lower`, where they are written as in `i - 1` and `i + 1`.
    pub(super) fn constant_distance(&self, lower: Option<ExprId>, upper: ExprId) -> Option<i64> {
        let split = |expr: ExprId| match self.body.unit[expr] {
            Expr::Binary { op: op @ (BinaryOp::Add | BinaryOp::Subtract), lhs, rhs }
                if let Some(constant) = self.body.typed(rhs).as_integer() =>
            {
                (lhs, if op == BinaryOp::Add { constant } else { constant.saturating_neg() })
            }
            _ => (expr, 0),
        };
        let ((a, from), (b, to)) = (split(lower?), split(upper));
        same(self.body, a, b).then(|| to.saturating_sub(from))
    }

    /// Whether the expression calls a procedure of the program that is not pure.
    pub(super) fn has_impure_call(&self, expr: ExprId) -> bool {
        let interface = |it| self.sema.interface(self.body.call(it)?.callee.procedure()?);
        subexprs(self.body, expr).filter_map(interface).any(|it| !it.is_pure)
    }

    /// Whether the expression reads memory that a test before it may guard, and does nothing else.
    pub(super) fn needs_guard(&self, expr: ExprId) -> bool {
        let body = self.body;
        let has_effect =
            |it| body.call(it).is_some_and(|it| !matches!(it.callee, Callee::Intrinsic(_)));
        let may_fault = |it| match body.unit[it] {
            Expr::Apply { .. } => body.call(it).is_none(),
            Expr::Name(_) => body
                .last_symbol(it)
                .is_some_and(|it| body.symbol(it).has(Attrs::OPTIONAL | Attrs::POINTER)),
            _ => false,
        };
        subexprs(body, expr).any(may_fault) && !subexprs(body, expr).any(has_effect)
    }
}
