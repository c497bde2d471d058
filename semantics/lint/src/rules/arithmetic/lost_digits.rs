use cuf_base::diagnostic::{Edit, Fix, Severity};
use cuf_base::rules::arithmetic::{loses_digits, lost_digits};
use cuf_base::workspace::source;
use cuf_fortran::hir::{BinaryOp, Exponent, Expr, ExprId, Literal, StmtId, StmtKind, UnaryOp};
use cuf_fortran::{Callee, Kind, Type};
use rustc_hash::FxHashSet;

use super::{Cause, Conversion, bare};
use crate::rules::fortran_language::context::{Cx, Sink};

pub(super) fn check(cx: &Cx<'_>, conversions: &[Conversion], sink: &mut Sink<'_>) {
    let widened = conversions.iter().filter(|it| {
        matches!(it.to, Type::Real(Kind(8)) | Type::Complex(Kind(8)))
            && cx.typed(it.value).ty == Type::Real(Kind(4))
            && it.by != Cause::Intrinsic
    });
    let inexact: Vec<_> = widened.flat_map(|it| Inexact::all_in(cx, it.value)).collect();
    if inexact.is_empty() || cx.sema.may_be_widened(cx.file(), Type::Real(Kind(4))) {
        return;
    }
    let in_loops = kernel_loop_exprs(cx);
    let (device, host): (Vec<_>, Vec<_>) =
        inexact.iter().partition(|it| cx.space().runs_on_device() || in_loops.contains(&it.expr));
    for (found, severity) in [(device, Severity::Warning), (host, Severity::Hint)] {
        let numbers: Vec<_> = found.iter().map(|it| (cx.span(it.expr), it.exact)).collect();
        let Some(mut diagnostic) = lost_digits(&numbers).map(|it| it.severity(severity)) else {
            continue;
        };
        let edits: Option<Vec<_>> =
            found.iter().flat_map(|it| &it.literals).map(|&it| widen(cx, it)).collect();
        diagnostic
            .fixes
            .extend(edits.map(|it| Fix::suggested("Write the literals in double precision", it)));
        let help = "write `d0` or the kind after each literal; if the build passes `-r8`, set `default-real-8`";
        sink.take(cx, found[0].expr, Err(Box::new(diagnostic.help(help))));
    }
}

/// A literal, a quotient of two or a function of one, whose value differs between the precisions.
struct Inexact {
    expr: ExprId,
    literals: Vec<ExprId>,
    exact: f64,
}

impl Inexact {
    /// None if a single-precision variable limits the digits anyway.
    fn all_in(cx: &Cx<'_>, root: ExprId) -> Vec<Inexact> {
        let (mut pending, mut found) = (vec![root], Vec::new());
        while let Some(expr) = pending.pop().map(|it| bare(cx, it)) {
            match cx.unit[expr] {
                _ if matches!(cx.typed(expr).ty, Type::Integer(_)) => {}
                _ if let Some(it) = Inexact::of(cx, expr) => {
                    found.extend(loses_digits(it.exact).then_some(it))
                }
                Expr::Binary { op, lhs, rhs } if op.is_arithmetic() => pending.extend([rhs, lhs]),
                _ => return Vec::new(),
            }
        }
        found
    }

    fn of(cx: &Cx<'_>, expr: ExprId) -> Option<Inexact> {
        let mut literals = Vec::new();
        let mut number = |it: ExprId| match cx.unit[bare(cx, it)] {
            Expr::Literal(Literal::Real { value, exponent: Exponent::E, kind: None }) => {
                literals.push(bare(cx, it));
                Some(value)
            }
            Expr::Literal(Literal::Integer { value, .. }) => Some(value? as f64),
            _ => None,
        };
        let exact = match cx.unit[expr] {
            Expr::Binary { op: BinaryOp::Divide, lhs, rhs } => number(lhs)? / number(rhs)?,
            Expr::Apply { ref args, .. } => {
                let (Callee::Intrinsic(name), [arg]) = (cx.call(expr)?.callee, &args[..]) else {
                    return None;
                };
                let function: fn(f64) -> f64 = match name.as_str() {
                    "sqrt" => f64::sqrt,
                    "acos" => f64::acos,
                    "asin" => f64::asin,
                    "atan" => f64::atan,
                    "exp" => f64::exp,
                    "log" => f64::ln,
                    _ => return None,
                };
                let is_negated =
                    matches!(cx.unit[arg.value], Expr::Unary { op: UnaryOp::Minus, .. });
                function(number(arg.value)? * if is_negated { -1.0 } else { 1.0 })
            }
            _ => number(expr)?,
        };
        Some(Inexact { expr, literals, exact })
    }
}

/// `None` if a macro writes the literal.
fn widen(cx: &Cx<'_>, literal: ExprId) -> Option<Edit> {
    let span = cx.span(literal);
    let written = source(cx.sema.db, span);
    written.parse::<f64>().ok()?;
    let has_exponent = written.contains(['e', 'E']);
    Some(Edit::new(
        span,
        if has_exponent { written.replace(['e', 'E'], "d") } else { format!("{written}d0") },
    ))
}

fn kernel_loop_exprs(cx: &Cx<'_>) -> FxHashSet<ExprId> {
    let mut found = FxHashSet::default();
    let mut add = |id: StmtId| {
        cx.unit[id].kind.for_each_expr(|root| cx.unit.walk_expr(root, |expr| found.insert(expr)));
    };
    for (id, stmt) in cx.unit.stmts.iter() {
        match &stmt.kind {
            StmtKind::KernelDo(it) => cx.unit.walk_stmts(it.body.as_slice(), &mut add),
            _ if cx.unit.offload_around(id).is_some() => add(id),
            _ => {}
        }
    }
    found
}
