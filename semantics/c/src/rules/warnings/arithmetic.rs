//! Arithmetic that is done in too narrow a type.

use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_base::rules::arithmetic::{self, INTEGER_OVERFLOW};
use cuf_syntax::Span;

use super::Body;
use crate::hir::{BinaryOp, Conversion, ExprId, ExprKind, StmtKind, UnaryOp};
use crate::types::{Scalar, Type};

declare_rule! {
    /// ## What it does
    /// Finds a shift by a constant that is negative, or no less than the bits of what is shifted.
    ///
    /// ## Why is this bad?
    /// HIP and CUDA leave the result undefined, and OpenCL takes the count modulo the width.
    ///
    /// ## Example
    /// ```c
    /// ulong high = 1 << 40;
    /// ```
    /// Use instead:
    /// ```c
    /// ulong high = 1UL << 40;
    /// ```
    pub WIDE_SHIFT: "wide-shift", Warning
}

pub(super) fn check(body: &Body<'_>, found: &mut Vec<Diagnostic>) {
    let mut inexact = Vec::new();
    for &(id, parent) in &body.exprs {
        match body.expr(id).kind {
            ExprKind::Binary { op: BinaryOp::ShiftLeft | BinaryOp::ShiftRight, right, .. } => {
                found.extend(shift(body, id, right));
            }
            ExprKind::Convert { conversion: Conversion::Numeric, operand } => {
                match body.scalar(operand).zip(body.scalar(id)) {
                    Some((Scalar::Float, Scalar::Double)) => {
                        inexact.extend(lost_digits(body, id, operand, parent))
                    }
                    Some((from, to)) if !from.is_float() && to.is_float() => {
                        found.extend(division(body, operand))
                    }
                    Some((Scalar::Int | Scalar::UInt, Scalar::Long | Scalar::ULong)) => {
                        found.extend(overflow(body, operand, parent))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    found.extend(arithmetic::lost_digits(&inexact).map(|it| it.help("leave out the `f`")));
}

fn shift(body: &Body<'_>, id: ExprId, count: ExprId) -> Option<Diagnostic> {
    let (program, shift) = (body.program, body.expr(id));
    let (Type::Scalar(element) | Type::Vector(element, _)) = program.types[shift.ty] else {
        return None;
    };
    let (bits, count) = (i128::from(element.size()) * 8, body.bare(count));
    let by = program.integer_constant(count).filter(|it| !(0..bits).contains(it))?;
    // A macro that rotates or extracts may be written for every count, and use only some branches.
    if body.is_from_macro(id, count) || is_under_constant_test(body, shift.span) {
        return None;
    }
    let message = format!(
        "this shifts `{}`, which has {bits} bits, by {by}",
        program.type_text(element.id())
    );
    let diagnostic = Diagnostic::new(&WIDE_SHIFT, shift.span, message);
    Some(if (0..64).contains(&by) {
        diagnostic.help("convert it to a wider type first")
    } else {
        diagnostic
    })
}

fn is_under_constant_test(body: &Body<'_>, place: Span) -> bool {
    let program = body.program;
    let of_stmts = body.stmts.iter().filter_map(|&it| match program.stmts[it].kind {
        StmtKind::If { condition, .. } | StmtKind::Switch { value: condition, .. } => {
            Some((condition, program.stmts[it].span))
        }
        _ => None,
    });
    let of_exprs = body.exprs.iter().filter_map(|&(it, _)| match body.expr(it).kind {
        ExprKind::Conditional { condition, .. } => Some((condition, body.expr(it).span)),
        _ => None,
    });
    of_stmts.chain(of_exprs).any(|(condition, span)| {
        let is_open = matches!(body.expr(condition).kind, ExprKind::Unknown(_));
        span.contains(place) && (is_open || program.constant(condition).is_some())
    })
}

fn without_sign(body: &Body<'_>, id: ExprId) -> ExprId {
    if let ExprKind::Unary { op: UnaryOp::Negate, operand } = body.expr(id).kind {
        operand
    } else {
        id
    }
}

fn division(body: &Body<'_>, value: ExprId) -> Option<Diagnostic> {
    let mut pending = vec![value];
    while let Some(id) = pending.pop().map(|it| without_sign(body, it)) {
        match body.expr(id).kind {
            ExprKind::Binary { op: BinaryOp::Multiply, left, right } => {
                pending.extend([left, right])
            }
            ExprKind::Binary { op: BinaryOp::Divide, left, right } => {
                let number = |it: ExprId| {
                    let literal = body.expr(without_sign(body, body.bare(it)));
                    let ExprKind::Integer(value) = literal.kind else { return None };
                    // A longer place is that of a macro or a `sizeof`.
                    let digits = value.to_string().len() as u32;
                    (u32::from(literal.span.range.len()) <= digits + 1).then_some(value)
                };
                let (dividend, divisor) = (number(left), body.program.integer_constant(right));
                let span = body.expr(id).span;
                let found = dividend.and_then(|it| {
                    arithmetic::integer_division(span, it, divisor, number(right).is_some())
                });
                if found.is_some() {
                    return found;
                }
            }
            _ => {}
        }
    }
    None
}

/// The literal must meet double-precision data; another literal may be the slip instead.
fn lost_digits(
    body: &Body<'_>,
    conversion: ExprId,
    operand: ExprId,
    parent: Option<ExprId>,
) -> Option<(Span, f64)> {
    let literal = body.expr(without_sign(body, operand));
    let ExprKind::Float(single) = literal.kind else { return None };
    let written =
        (single as f32).to_string().parse().ok().filter(|&it| arithmetic::loses_digits(it))?;
    let is_kept = match parent.map(|it| &body.expr(it).kind) {
        None | Some(ExprKind::Assign { .. }) => true,
        Some(&ExprKind::Binary {
            op: BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide,
            left,
            right,
        }) => has_double_data(body, if left == conversion { right } else { left }),
        _ => false,
    };
    is_kept.then_some((literal.span, written))
}

fn has_double_data(body: &Body<'_>, root: ExprId) -> bool {
    const MAX_VISITS: usize = 64;
    let mut pending = vec![root];
    for _ in 0..MAX_VISITS {
        let Some(id) = pending.pop() else { break };
        match &body.expr(id).kind {
            _ if body.scalar(id) != Some(Scalar::Double) => {}
            ExprKind::Load(_) | ExprKind::Current => return true,
            kind => kind.for_each_operand(|it| pending.push(it)),
        }
    }
    false
}

fn overflow(body: &Body<'_>, value: ExprId, parent: Option<ExprId>) -> Option<Diagnostic> {
    let is_stored = parent.is_none_or(|it| matches!(body.expr(it).kind, ExprKind::Assign { .. }));
    let product = match body.expr(value).kind {
        ExprKind::Binary { op: BinaryOp::Add, left, .. } => left,
        _ => value,
    };
    let ExprKind::Binary { op: BinaryOp::Multiply, left, right } = body.expr(product).kind else {
        return None;
    };
    let (program, span) = (body.program, body.expr(product).span);
    let limit =
        if body.scalar(value) == Some(Scalar::Int) { i32::MAX.into() } else { u32::MAX.into() };
    let diagnostic =
        match (is_stored.then(|| program.integer_constant(left))?, program.integer_constant(right))
        {
            (Some(a), Some(b)) if a * b > limit => Diagnostic::new(
                &INTEGER_OVERFLOW,
                span,
                format!("this is {}, which overflows 32 bits before it is widened", a * b),
            ),
            (None, None) => {
                let message =
                    "this is multiplied in 32 bits, and may overflow before it is widened";
                Diagnostic::new(&INTEGER_OVERFLOW, span, message).severity(Severity::Hint)
            }
            _ => return None,
        };
    Some(diagnostic.help("widen the first factor, as in `(size_t)row * width`"))
}
