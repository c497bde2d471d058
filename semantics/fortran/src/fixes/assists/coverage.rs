//! How many threads a kernel needs along each axis, where its indices and guards say so.

use super::launch::host_can_read;
use super::writing::typed_text;
use crate::fixes::attributes::defined_names;
use crate::hir::{BinaryOp, ConstructKind, CudaAttr, Expr, ExprId, PrefixKind, StmtKind};
use crate::{Body, Callee, SymbolId, Type};

const AXES: [&str; 3] = ["x", "y", "z"];

/// Expressions for x, then y and z if it uses them. `None` if the kernel may need a certain block.
pub fn threads_needed(body: &Body<'_>) -> Option<Vec<String>> {
    let unit = body.unit;
    let has_bounds = unit
        .prefixes
        .iter()
        .any(|it| matches!(it.kind, PrefixKind::LaunchBounds(_) | PrefixKind::ClusterDims(_)));
    let only_computes = body.calls().all(|(_, call)| match call.callee {
        Callee::Procedure(id) => {
            body.sema.bundled_module(id).is_some()
                && body.symbol(id).name.as_str().starts_with("atomic")
        }
        callee => matches!(callee, Callee::Intrinsic(_)),
    });
    if has_bounds || !only_computes || body.symbols().any(|it| it.1.cuda == Some(CudaAttr::Shared))
    {
        return None;
    }
    let (mut extents, mut explained) = ([const { None }; 3], 0);
    for stmt in unit.stmts.values() {
        let StmtKind::Assign { target, value } = stmt.kind else { continue };
        let Some((axis, shift)) =
            (0..3).find_map(|it| Some((it, global_shift(body, value, AXES[it])?)))
        else {
            continue;
        };
        let index = body.last_symbol(target).filter(|_| matches!(unit[target], Expr::Name(_)))?;
        if defined_names(body).filter(|it| it.name == body.symbol(index).name).count() > 1
            || extents[axis].is_some()
        {
            return None;
        }
        let limit = limit(body, index)?;
        extents[axis] = Some(if shift < 0 { format!("{limit} + {}", -shift) } else { limit });
        unit.walk_expr(value, |it| {
            explained += usize::from(is_position(body, it));
            true
        });
    }
    let used = extents.iter().flatten().count();
    let is_all = unit.exprs.iter().filter(|it| is_position(body, it.0)).count() == explained;
    extents.into_iter().take(used).collect::<Option<Vec<_>>>().filter(|it| is_all && !it.is_empty())
}

fn is_position(body: &Body<'_>, expr: ExprId) -> bool {
    matches!(body.unit[expr], Expr::Name(it) if matches!(it.name.as_str(), "threadidx" | "blockidx" | "blockdim" | "griddim"))
}

/// What the expression adds to the thread's number in the grid, counted from 1.
fn global_shift(body: &Body<'_>, expr: ExprId, axis: &str) -> Option<i64> {
    let shift = |[block, size, thread]: [i64; 3]| {
        value(body, expr, axis, [block, size, thread], 0)?.checked_sub((block - 1) * size + thread)
    };
    let first = shift([1, 32, 1])?;
    [[7, 64, 5], [1009, 37, 23]].into_iter().all(|it| shift(it) == Some(first)).then_some(first)
}

/// For these values of `blockIdx`, `blockDim` and `threadIdx`.
fn value(body: &Body<'_>, expr: ExprId, axis: &str, position: [i64; 3], depth: u8) -> Option<i64> {
    let operand = |it| value(body, it, axis, position, depth.checked_add(32)?);
    match body.unit[expr] {
        _ if let Some(constant) = body.typed(expr).as_integer() => Some(constant),
        Expr::Paren(inner) => operand(inner),
        Expr::Binary { op: BinaryOp::Add, lhs, rhs } => operand(lhs)?.checked_add(operand(rhs)?),
        Expr::Binary { op: BinaryOp::Subtract, lhs, rhs } => {
            operand(lhs)?.checked_sub(operand(rhs)?)
        }
        Expr::Binary { op: BinaryOp::Multiply, lhs, rhs } => {
            operand(lhs)?.checked_mul(operand(rhs)?)
        }
        Expr::Component { base, name } if name.name.as_str() == axis => {
            let builtin = body.unit.root_name(base)?.name;
            Some(
                position[["blockidx", "blockdim", "threadidx"]
                    .iter()
                    .position(|&it| it == builtin.as_str())?],
            )
        }
        _ => None,
    }
}

/// The one upper limit under which the whole kernel works: that of `if (i > n) return`, or of an
/// `if (i <= n)` around all that uses the index.
fn limit(body: &Body<'_>, index: SymbolId) -> Option<String> {
    let unit = body.unit;
    let is_index =
        |it: ExprId| matches!(unit[it], Expr::Name(_)) && body.last_symbol(it) == Some(index);
    let uses_index = |stmt| {
        let mut found = false;
        unit.walk_stmts(&[stmt], &mut |it| {
            unit[it].kind.for_each_expr(|root| {
                unit.walk_expr(root, |it| {
                    found |= is_index(it);
                    true
                })
            })
        });
        found
    };
    // The first use is its definition.
    let mut users = unit.execution.iter().copied().filter(|&it| uses_index(it)).skip(1);
    let StmtKind::Construct(guard) = &unit[users.next()?].kind else { return None };
    let ConstructKind::If(arms) = &guard.kind else { return None };
    let [arm] = &arms[..] else { return None };
    let returns = matches!(arm.body[..], [only] if matches!(unit[only].kind, StmtKind::Return(_)));
    let (joins, mut limit) = (if returns { BinaryOp::Or } else { BinaryOp::And }, None);
    unit.walk_expr(arm.guard?, |it| {
        let (smaller, larger) = match unit[it] {
            Expr::Binary { op: BinaryOp::Le | BinaryOp::Lt, lhs, rhs } => (lhs, rhs),
            Expr::Binary { op: BinaryOp::Ge | BinaryOp::Gt, lhs, rhs } => (rhs, lhs),
            Expr::Binary { op, .. } => return op == joins,
            ref other => return matches!(other, Expr::Paren(_)),
        };
        let (counted, bound) = if returns { (larger, smaller) } else { (smaller, larger) };
        limit = limit.or(is_index(counted).then_some(bound));
        false
    });
    let is_last = returns || users.next().is_none();
    let is_integer = |&it: &ExprId| matches!(body.typed(it).ty, Type::Integer(kind) if kind.0 <= 4);
    let is_unchanged = |&root: &ExprId| {
        let mut is_set = false;
        unit.walk_expr(root, |it| {
            is_set |= matches!(unit[it], Expr::Name(name) if body.typed(it).shape.is_scalar() && defined_names(body).any(|it| it.name == name.name));
            true
        });
        !is_set
    };
    let limit = limit
        .filter(|&it| is_last && host_can_read(body, it))
        .filter(is_integer)
        .filter(is_unchanged)?;
    typed_text(body, limit).map(str::to_owned)
}
