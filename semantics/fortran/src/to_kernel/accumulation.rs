//! Statements that fold values into a variable.

use cuf_ir::BinaryOp;

use super::syntax::same;
use crate::hir::{self, ConstructKind, Expr, ExprId, StmtKind};
use crate::{Body, Callee, Type};

/// The operation that a `reduce` clause or an intrinsic's name stands for.
pub(super) fn reduction_operator(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "+" | "-" => BinaryOp::Add,
        "*" => BinaryOp::Mul,
        "max" => BinaryOp::Max,
        "min" => BinaryOp::Min,
        "iand" | ".and." => BinaryOp::And,
        "ior" | ".or." => BinaryOp::Or,
        "ieor" | ".neqv." => BinaryOp::Xor,
        _ => return None,
    })
}

/// The operation and the other operands, if `value` is like `target + x` or `max(target, x)`.
pub(super) fn accumulation(
    body: Body<'_>,
    target: ExprId,
    value: ExprId,
) -> Option<(BinaryOp, Vec<ExprId>)> {
    if matches!(body.typed(target).ty, Type::Derived { .. }) {
        return None;
    }
    let (mut op, mut others, mut found) = (None, Vec::new(), 0);
    let mut pending = vec![value];
    while let Some(expr) = pending.pop() {
        let mut joins =
            |name: &str| reduction_operator(name).is_some_and(|it| *op.get_or_insert(it) == it);
        match (&body.unit[expr], body.call(expr).map(|it| it.callee)) {
            _ if same(body, target, expr) => found += 1,
            (&Expr::Paren(inner), _) => pending.push(inner),
            (&Expr::Binary { op, lhs, rhs }, None) if joins(op.symbol()) => {
                pending.push(lhs);
                if op == hir::BinaryOp::Subtract { others.push(rhs) } else { pending.push(rhs) }
            }
            (Expr::Apply { args, .. }, Some(Callee::Intrinsic(name)))
                if crate::intrinsics::lookup(name).is_some_and(|it| joins(it.generic)) =>
            {
                pending.extend(args.iter().map(|it| it.value));
            }
            _ => others.push(expr),
        }
    }
    op.filter(|_| found == 1).map(|it| (it, others))
}

/// The operation, the variable and the other operand, for `if (x > most) most = x` and its like.
pub(super) fn kept_extreme(
    body: Body<'_>,
    construct: &ConstructKind,
) -> Option<(BinaryOp, ExprId, ExprId)> {
    use hir::BinaryOp::{Ge, Gt, Le, Lt};
    let ConstructKind::If(arms) = construct else { return None };
    let [arm] = &arms[..] else { return None };
    let [stmt] = arm.body[..] else { return None };
    let StmtKind::Assign { target, value } = body.unit[stmt].kind else { return None };
    let (larger, smaller) = match body.unit[arm.guard?] {
        Expr::Binary { op: Gt | Ge, lhs, rhs } => (lhs, rhs),
        Expr::Binary { op: Lt | Le, lhs, rhs } => (rhs, lhs),
        _ => return None,
    };
    let orders = [(BinaryOp::Max, larger, smaller), (BinaryOp::Min, smaller, larger)];
    let (op, ..) =
        orders.into_iter().find(|it| same(body, value, it.1) && same(body, target, it.2))?;
    (body.typed(target).ty == body.typed(value).ty).then_some((op, target, value))
}
