//! Fortran arithmetic that is done in a narrower type than its result is kept in.

mod integer_division;
mod lost_digits;
mod overflow;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::rules::arithmetic::{INTEGER_DIVISION, INTEGER_OVERFLOW, LOST_DIGITS};
use cuf_fortran::hir::{Expr, ExprId, Literal, StmtKind, UnaryOp};
use cuf_fortran::{Body, Callee, Type};

use super::fortran_language::context::{Cx, Sink};
use super::unit_checks::Check;

pub static CHECK: Check =
    Check { rules: &[&INTEGER_DIVISION, &LOST_DIGITS, &INTEGER_OVERFLOW], run: check };

/// A value that is converted to the type of what it meets.
#[derive(Clone, Copy)]
struct Conversion {
    /// Without its signs and parentheses.
    value: ExprId,
    to: Type,
    by: Cause,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Operator,
    Assignment,
    Declaration,
    /// `int`, `real` or `dble`.
    Intrinsic,
}

fn check(body: &Body<'_>, diagnostics: &mut Vec<Diagnostic>) {
    let (cx, sink) = (&Cx(*body), &mut Sink::new(diagnostics));
    let conversions = conversions(cx);
    let ranges = overflow::Ranges::new(*cx);
    for &it in &conversions {
        sink.take(cx, it.value, integer_division::check(cx, it).and_then(|()| ranges.check(it)));
    }
    lost_digits::check(cx, &conversions, sink);
}

fn conversions(cx: &Cx<'_>) -> Vec<Conversion> {
    let mut found = Vec::new();
    let mut add = |value: ExprId, to: Type, by| {
        let from = cx.typed(value).ty;
        if from != to && from.is_numeric() && to.is_numeric() {
            let items = match &cx.unit[value] {
                Expr::Array { ty: None, items } => &items[..],
                _ => std::slice::from_ref(&value),
            };
            let values = items.iter().map(|&it| bare(cx, it)).filter(|&it| match cx.unit[it] {
                Expr::Binary { .. } | Expr::Literal(Literal::Real { .. }) => true,
                Expr::Apply { .. } => matches!(from, Type::Real(_)),
                _ => false,
            });
            found.extend(values.map(|value| Conversion { value, to, by }));
        }
    };
    for (id, expr) in cx.unit.exprs.iter() {
        match *expr {
            Expr::Binary { op, lhs, rhs } if op.is_arithmetic() => {
                add(lhs, cx.typed(id).ty, Cause::Operator);
                add(rhs, cx.typed(id).ty, Cause::Operator);
            }
            Expr::Binary { op, lhs, rhs } if op.is_comparison() => {
                match (cx.typed(lhs).ty, cx.typed(rhs).ty) {
                    (Type::Integer(_), to @ Type::Real(_)) => add(lhs, to, Cause::Operator),
                    (to @ Type::Real(_), Type::Integer(_)) => add(rhs, to, Cause::Operator),
                    _ => {}
                }
            }
            Expr::Apply { base, ref args }
                if let (Expr::Name(ident), Some(first)) = (&cx.unit[base], args.first())
                    && cx.typed(first.value).ty != cx.typed(id).ty
                    && cx.resolution(ident.id)
                        == cuf_fortran::Resolution::Intrinsic(ident.name)
                    && matches!(
                        ident.name.as_str(),
                        "int" | "int8" | "real" | "dble" | "float"
                    )
                    && cx.call(id).is_some_and(|it| matches!(it.callee, Callee::Intrinsic(_))) =>
            {
                add(first.value, cx.typed(id).ty, Cause::Intrinsic);
            }
            _ => {}
        }
    }
    for stmt in cx.unit.stmts.values() {
        if let StmtKind::Assign { target, value } = stmt.kind {
            add(value, cx.typed(target).ty, Cause::Assignment);
        }
    }
    for (_, symbol) in cx.symbols() {
        symbol.init.into_iter().for_each(|it| add(it, symbol.ty, Cause::Declaration));
    }
    found.sort_by_key(|it| it.value);
    found
}

fn bare(cx: &Cx<'_>, mut expr: ExprId) -> ExprId {
    while let Expr::Paren(inner)
    | Expr::Unary { op: UnaryOp::Minus | UnaryOp::Plus, operand: inner } = cx.unit[expr]
    {
        expr = inner;
    }
    expr
}
