use cuf_base::rules::arithmetic::integer_division;
use cuf_fortran::Type;
use cuf_fortran::hir::{BinaryOp, Expr, ExprId};

use super::{Conversion, bare};
use crate::rules::fortran_language::context::{Check, Cx};

pub(super) fn check(cx: &Cx<'_>, conversion: Conversion) -> Check {
    if !matches!(conversion.to, Type::Real(_) | Type::Complex(_)) {
        return Ok(());
    }
    // `1/2 * n` is 0 before it meets a real, too.
    let mut pending = vec![conversion.value];
    while let Some(expr) = pending.pop() {
        match cx.unit[expr] {
            _ if !matches!(cx.typed(expr).ty, Type::Integer(_)) => {}
            Expr::Binary {
                op: BinaryOp::Multiply | BinaryOp::Add | BinaryOp::Subtract,
                lhs,
                rhs,
            } => pending.extend([bare(cx, rhs), bare(cx, lhs)]),
            Expr::Binary { op: BinaryOp::Divide, lhs, rhs } => check_quotient(cx, expr, lhs, rhs)?,
            _ => {}
        }
    }
    Ok(())
}

fn check_quotient(cx: &Cx<'_>, quotient: ExprId, lhs: ExprId, rhs: ExprId) -> Check {
    let is_number = |it: ExprId| matches!(cx.unit[bare(cx, it)], Expr::Literal(_));
    let value = |it: ExprId| cx.typed(it).as_integer().map(i128::from);
    let Some(dividend) = value(lhs).filter(|_| is_number(lhs)) else { return Ok(()) };
    let found = integer_division(cx.span(quotient), dividend, value(rhs), is_number(rhs));
    found.map_or(Ok(()), |it| Err(Box::new(it)))
}
