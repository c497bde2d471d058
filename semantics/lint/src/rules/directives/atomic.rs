//! The statements of an `atomic` directive.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_fortran::hir::{BinaryOp, Expr, ExprId, Literal, StmtId, StmtKind, Unit};
use cuf_fortran::{Category, Type};

use super::At;
use crate::rules::fortran_language::context::{Check, ensure, fail, intrinsic_of};

declare_rule! {
    /// ## What it does
    /// Finds an OpenACC or OpenMP `atomic` whose statements do not have the form that it needs: one
    /// scalar that is read, written, or updated by an operator or by `max`, `min`, `iand`, `ior` or
    /// `ieor`. `atomic capture` has two statements, of which one keeps the value.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc atomic update
    /// count(k) = count(j) + 1
    /// ```
    pub BAD_ATOMIC: "bad-atomic", Error
}

const UPDATING_INTRINSICS: &[&str] = &[
    "max", "min", "iand", "ior", "ieor", "max0", "min0", "amax1", "amin1", "dmax1", "dmin1", "and",
    "or", "xor",
];

#[derive(Clone, Copy)]
struct Assignment {
    target: ExprId,
    value: ExprId,
}

pub(super) fn check(at: &At<'_>) -> Check {
    let directive = at.directive;
    let has = |name| directive.clause(name).is_some();
    if !directive.has("atomic")
        || has("compare")
        || directive.clauses.iter().any(|it| it.spec.is_none())
        || !at.spans().broken.is_empty()
    {
        return Ok(());
    }
    let statements = directive.region.iter().filter(|&&it| at.unit.directive(it).is_none());
    let assignments: Vec<_> = statements.map(|&it| assignment(at, it)).collect::<Result<_, _>>()?;
    match assignments[..] {
        [first, second] if has("capture") => check_capture(at, first, second),
        _ if has("capture") => {
            fail!(
                at,
                BAD_ATOMIC,
                directive.at,
                "`atomic capture` needs two assignments, and then `end atomic`"
            )
        }
        [it] if has("read") => {
            let is_variable =
                !matches!(at.typed(it.value).category, Category::Value | Category::Constant);
            ensure!(
                at,
                is_variable,
                BAD_ATOMIC,
                it.value,
                "`atomic read` reads a variable, and computes nothing"
            );
            Ok(())
        }
        [_] if has("write") => Ok(()),
        [it] => check_update(at, it),
        _ => fail!(at, BAD_ATOMIC, directive.at, "`atomic` needs one assignment after it"),
    }
}

fn assignment(at: &At<'_>, stmt: StmtId) -> Result<Assignment, Box<Diagnostic>> {
    let StmtKind::Assign { target, value } = at.unit[stmt].kind else {
        fail!(at, BAD_ATOMIC, stmt, "only an assignment can be atomic");
    };
    let typed = at.typed(target);
    let is_number = !typed.shape.is_array()
        && !matches!(typed.ty, Type::Derived { .. } | Type::Character { .. });
    ensure!(
        at,
        is_number,
        BAD_ATOMIC,
        target,
        "only one number or logical can be assigned atomically"
    );
    Ok(Assignment { target, value })
}

fn check_update(at: &At<'_>, Assignment { target, value }: Assignment) -> Check {
    let mut mentions = 0;
    at.unit.walk_expr(value, |it| {
        let is_target = are_same(at.unit, it, target);
        mentions += usize::from(is_target);
        !is_target
    });
    let name = at.quote(target);
    ensure!(
        at,
        mentions > 0,
        BAD_ATOMIC,
        value,
        "an atomic update must read {name} as it is written on the left; to set it, use `atomic write`"
    );
    ensure!(at, mentions == 1, BAD_ATOMIC, value, "an atomic update can read {name} only once");
    let is_update = match at.unit[bare(at.unit, value)] {
        Expr::Binary { op, .. } => op != BinaryOp::Power,
        Expr::Apply { .. } => at
            .call(value)
            .and_then(intrinsic_of)
            .is_none_or(|it| UPDATING_INTRINSICS.contains(&it.name)),
        _ => true,
    };
    ensure!(
        at,
        is_update,
        BAD_ATOMIC,
        value,
        "an atomic update takes `+`, `-`, `*`, `/`, a logical operator, `max`, `min`, `iand`, `ior` or `ieor`"
    );
    Ok(())
}

fn check_capture(at: &At<'_>, first: Assignment, second: Assignment) -> Check {
    let same = |a, b| are_same(at.unit, a, b);
    let place = at.directive.at;
    ensure!(
        at,
        !same(first.target, second.target),
        BAD_ATOMIC,
        place,
        "the two assignments of `atomic capture` must set different variables"
    );
    let changes = !same(second.value, second.target) && !same(second.value, first.target);
    if same(first.value, second.target) && changes {
        let mut reads_itself = false;
        at.unit.walk_expr(second.value, |it| {
            reads_itself |= same(it, second.target);
            true
        });
        return if reads_itself { check_update(at, second) } else { Ok(()) };
    }
    let keeps_new_value = same(second.value, first.target) && !same(first.value, second.target);
    ensure!(
        at,
        keeps_new_value,
        BAD_ATOMIC,
        place,
        "one assignment of `atomic capture` must update a variable, and the other keep its value"
    );
    check_update(at, first)
}

fn bare(unit: &Unit, mut expr: ExprId) -> ExprId {
    while let Expr::Paren(inner) = unit[expr] {
        expr = inner;
    }
    expr
}

/// Whether both are written alike.
fn are_same(unit: &Unit, a: ExprId, b: ExprId) -> bool {
    let mut pending = vec![(a, b)];
    while let Some((a, b)) = pending.pop() {
        let (a, b) = (&unit[bare(unit, a)], &unit[bare(unit, b)]);
        let is_alike = match (a, b) {
            (Expr::Name(a), Expr::Name(b))
            | (Expr::Component { name: a, .. }, Expr::Component { name: b, .. }) => {
                a.name == b.name
            }
            (
                Expr::Literal(Literal::Integer { value: a, .. }),
                Expr::Literal(Literal::Integer { value: b, .. }),
            ) => a == b,
            (Expr::Binary { op: a, .. }, Expr::Binary { op: b, .. }) => a == b,
            (Expr::Unary { op: a, .. }, Expr::Unary { op: b, .. }) => a == b,
            _ => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        let [left, right] = [a, b].map(|expr| {
            let mut children = Vec::new();
            expr.for_each_child(|it| children.push(it));
            children
        });
        if !is_alike || left.len() != right.len() {
            return false;
        }
        pending.extend(left.into_iter().zip(right));
    }
    true
}
