//! Variables that the iterations of a parallel loop share and should not.

use std::cell::LazyCell;

use cuf_ir::BinaryOp;

use super::iterations::{Iterations, holds, subscripts, variable};
use super::linear::Linear;
use super::regions::Region;
use crate::hir::{
    Clause, ClauseTraits, ConstructKind, DirectiveFamily, DoControl, Expr, ExprId, Stmt, StmtId,
    StmtKind,
};
use crate::sharing::{Reason, Sharing, SharingKind};
use crate::to_kernel::accumulation::{accumulation, reduction_operator};
use crate::to_kernel::captures::{Access, Capture, Path, Use, spelled, uses};
use crate::to_kernel::dispatch::definition;
use crate::to_kernel::effects::Effects;
use crate::to_kernel::syntax::{same, subexprs};
use crate::{ArrayForm, Attrs, Body, SymbolId, Type};

#[derive(Debug, Clone)]
pub struct Hazard {
    pub kind: HazardKind,
    /// The variable or component, as it is declared.
    pub name: String,
    /// A clause can list it.
    pub is_listable: bool,
    pub at: ExprId,
    /// The loop's or region's directive, or the `do concurrent`.
    pub owner: StmtId,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HazardKind {
    /// Iterations accumulate into it with this operator.
    Unreduced { operator: &'static str, is_array: bool },
    /// Iterations accumulate into it with this operator, but `private` lists it.
    Discarded { operator: &'static str },
    /// Iterations accumulate into it with this operator, but `reduction` names another.
    Misreduced { operator: &'static str },
    /// `private` lists it, and the loop only reads it.
    Unset,
    /// Each iteration fills it and then uses it.
    Scratch { written: ExprId },
    /// One iteration leaves the scalar for the next.
    Carried,
    /// Every gang, team or thread makes the update.
    Repeated,
    /// The first iterations read what the last ones write, as a reversal in place does.
    Mirrored { written: ExprId },
    /// Another loop of the region writes it, in other gangs.
    Unordered { written: ExprId },
}

pub(super) fn of_loop(region: Region<'_>, iterations: &Iterations<'_>) -> Vec<Hazard> {
    let (body, item) = (region.body, iterations.nest.item);
    let varying = LazyCell::new(|| iterations.varying());
    let is_own = |id: SymbolId| iterations.has_copies_of(id);
    let mut found = Vec::new();
    let mut add = |path: &[SymbolId], kind, at| {
        let root = body.symbol(path[0]);
        let is_listable = path.len() == 1
            && root.array_form() != Some(ArrayForm::AssumedSize)
            && root.kind == crate::SymbolKind::Variable
            && suits_clause(iterations, path, kind);
        found.push(Hazard { kind, name: spelled(body, path), is_listable, at, owner: item.stmt });
    };
    for (path, capture) in &iterations.captures {
        let typed = body.typed(capture.expr);
        if let Some(kind) = wrong_clause(iterations, path, capture) {
            add(path, kind, capture.first_read.unwrap_or(capture.expr));
            continue;
        }
        let is_plain = capture.is_written && !capture.is_counter && !capture.is_atomic;
        if !is_plain || !typed.shape.is_scalar() || typed.ty.is_unknown() {
            continue;
        }
        // Except in OpenMP's `do`, nvfortran gives each thread its own, unless a clause asks for one.
        let is_shared = || {
            let is_listed = |it: Sharing| {
                it.kind == SharingKind::Shared && matches!(it.reason, Reason::Listed(_))
            };
            item.has("do") || iterations.sharing(path[0]).is_some_and(is_listed)
        };
        let Some(kind) = scalar_hazard(iterations, capture, is_shared) else { continue };
        if !is_own(path[0])
            && !iterations.is_singled_out(capture.stmt)
            && !is_optional_result(body, capture)
        {
            let is_whole = matches!(kind, HazardKind::Scratch { .. });
            add(
                if is_whole { &path[..1] } else { path },
                kind,
                capture.first_read.unwrap_or(capture.expr),
            );
        }
    }
    for (path, accesses) in iterations.written.iter().filter(|_| !iterations.has_aliases) {
        if iterations.are_apart(accesses) || accesses.iter().any(|it| it.is_atomic) {
            continue;
        }
        let varies = |expr| iterations.names_any(expr, &varying);
        if let Some((kind, at)) = array_hazard(iterations, path, accesses, &varies)
            .or_else(|| reversal(iterations, accesses))
            && !is_own(path[0])
            && !iterations.is_singled_out(accesses[0].stmt)
        {
            let is_local = body.symbol(path[0]).shape.is_scalar() && path[0].unit == body.id;
            let is_whole = matches!(kind, HazardKind::Scratch { .. }) && is_local;
            add(if is_whole { &path[..1] } else { path }, kind, at);
        }
    }
    found
}

/// Whether a copy of the whole array for each thread would do what the loop means.
fn suits_clause(iterations: &Iterations<'_>, path: &[SymbolId], kind: HazardKind) -> bool {
    let (body, unit) = (iterations.body, iterations.body.unit);
    let Some(accesses) = iterations.written.get(path) else { return true };
    match kind {
        // Each trip of a loop around this one has its own elements.
        HazardKind::Unreduced { .. } => {
            let mut all = accesses
                .iter()
                .flat_map(|it| subscripts(body, it.expr))
                .flat_map(|it| subexprs(body, it));
            !all.any(|it| variable(body, it).is_some_and(|it| iterations.is_outer_index(it)))
        }
        // The elements that the loop does not set have their values from the host.
        HazardKind::Scratch { written } if body.typed(written).shape.is_scalar() => {
            let is_preset = |(id, stmt): (StmtId, &Stmt)| {
                matches!(stmt.kind, StmtKind::Assign { target, .. } if body.root_symbol(target) == Some(path[0]))
                    && unit.offload_around(id).is_none()
                    && accesses.iter().all(|it| it.stmt != id)
            };
            !unit.stmts.iter().any(is_preset)
        }
        _ => true,
    }
}

/// A clause of the loop's own directive that does not suit what the loop does with the variable.
fn wrong_clause(iterations: &Iterations<'_>, path: &Path, capture: &Capture) -> Option<HazardKind> {
    let (body, item) = (iterations.body, iterations.nest.item);
    let ([id], ty) = (&path[..], body.typed(capture.expr).ty) else { return None };
    let is_only_read = capture.is_read && !capture.is_written && !capture.may_be_written;
    let has_other_names =
        Attrs::POINTER | Attrs::TARGET | Attrs::CRAY_POINTEE | Attrs::IN_EQUIVALENCE;
    if !is_only_read && capture.reduction.is_none()
        || !(ty.is_numeric() || matches!(ty, Type::Logical(_)))
        || body.symbol(*id).has(has_other_names)
        || iterations.nest.loops.contains(&capture.stmt)
        || iterations.is_outer_index(*id)
    {
        return None;
    }
    let listed = item
        .directive?
        .listed(ClauseTraits::PRIVATE | ClauseTraits::FIRSTPRIVATE | ClauseTraits::REDUCES);
    // nvfortran finds the operator that a `reduction` leaves out.
    let is_complete = |it: &Clause| !it.does(ClauseTraits::REDUCES) || it.operator().is_some();
    let lists_it = |it: &(&Clause, ExprId)| body.root_symbol(it.1) == Some(*id);
    let own: Vec<_> = listed.filter(lists_it).collect();
    if own.is_empty() || !own.iter().all(|it| is_complete(it.0)) {
        return None;
    }
    let sharing = iterations.sharing(*id).filter(|it| it.reason != Reason::LoopVariable)?;
    match (sharing.kind, capture.reduction) {
        (SharingKind::Private, None) => Some(HazardKind::Unset),
        (SharingKind::Private | SharingKind::FirstPrivate, Some(op)) => {
            Some(HazardKind::Discarded { operator: operator(op, ty) })
        }
        (SharingKind::Reduced(named), Some(op)) => (reduction_operator(named.as_str())? != op)
            .then(|| HazardKind::Misreduced { operator: operator(op, ty) }),
        _ => None,
    }
}

/// Whether it goes to a subroutine that changes it only under tests, which other arguments may
/// turn off.
fn is_optional_result(body: Body<'_>, capture: &Capture) -> bool {
    let dummy = || {
        let StmtKind::Call { call: expr, .. } = body.unit[capture.stmt].kind else { return None };
        let call = body.call(expr)?;
        let position = call.args.iter().position(|&it| it == Some(capture.expr))?;
        *body.sema.interface(definition(body, Some(expr), call)?)?.dummies.get(position)?
    };
    dummy().is_some_and(|dummy| {
        let callee = body.sema.body(dummy.unit);
        let is_test = |it: StmtId| matches!(&callee.unit[it].kind, StmtKind::Construct(it) if matches!(it.kind, ConstructKind::If(_)));
        let certain = uses(callee, &Effects::default(), callee.unit.statements().filter(|&it| !is_test(it)));
        capture.is_read_first && !certain.iter().any(|(path, it)| path[0] == dummy && it.is_written)
    })
}

fn scalar_hazard(
    iterations: &Iterations<'_>,
    capture: &Capture,
    is_shared: impl Fn() -> bool,
) -> Option<HazardKind> {
    let ty = iterations.body.typed(capture.expr).ty;
    match capture.reduction {
        Some(op) => Some(HazardKind::Unreduced { operator: operator(op, ty), is_array: false }),
        None if capture.is_read_first && !iterations.is_left_by_inner_trip(capture) => {
            Some(HazardKind::Carried)
        }
        None => (capture.is_read && is_shared())
            .then_some(HazardKind::Scratch { written: capture.expr }),
    }
}

fn array_hazard(
    iterations: &Iterations<'_>,
    path: &Path,
    accesses: &[Access],
    varies: &dyn Fn(ExprId) -> bool,
) -> Option<(HazardKind, ExprId)> {
    let body = iterations.body;
    let moves = |it: &Access| {
        subscripts(body, it.expr).into_iter().any(|it| match body.unit[it] {
            Expr::Range { lower, .. } => lower.is_some_and(varies),
            _ => varies(it),
        })
    };
    let assignment = |it: &Access| match body.unit[it.stmt].kind {
        StmtKind::Assign { target, value } if body.root_symbol(target) == Some(path[0]) => {
            Some((target, value))
        }
        _ => None,
    };
    let first = accesses.first().filter(|it| !moves(it))?;
    let accumulates = |it: &Access| {
        let (target, value) = assignment(it).filter(|_| !moves(it))?;
        Some(accumulation(body, target, value)?.0)
    };
    if let Some(op) = accumulates(first)
        && accesses.iter().all(|it| accumulates(it) == Some(op))
    {
        let operator = operator(op, body.typed(first.expr).ty);
        return Some((HazardKind::Unreduced { operator, is_array: true }, first.expr));
    }
    // A subscript that follows the index shows that each iteration is meant to have its own part.
    let follows_index = |it: &Access| {
        let is_index = |it| variable(body, it).is_some_and(|it| iterations.indices.contains(&it));
        let is_direct = |&it: &ExprId| {
            subexprs(body, it).any(is_index)
                && !subexprs(body, it).any(|it| matches!(body.unit[it], Expr::Apply { .. }))
        };
        subscripts(body, it.expr).iter().any(is_direct)
    };
    let is_filled = match first.how {
        Use::Write | Use::Modify if assignment(first).is_some() => true,
        // A procedure may write only the part that another argument picks.
        Use::Write | Use::Modify => {
            let root = body.symbol(path[0]);
            !accesses.iter().any(moves) && !root.has(Attrs::DUMMY) && path[0].unit == body.id
        }
        _ => false,
    };
    let read = accesses.iter().find(|it| matches!(it.how, Use::Read | Use::Update))?;
    let differs = |it: &Access| {
        it.writes() && (moves(it) || assignment(it).is_none_or(|(_, value)| varies(value)))
    };
    let is_conditional = || iterations.is_under_test(accesses, varies);
    (is_filled
        && !accesses.iter().any(follows_index)
        && (accesses.iter().any(differs) || is_conditional()))
    .then_some((HazardKind::Scratch { written: first.expr }, read.expr))
}

/// The analyses follow neighbouring iterations, and these meet from the two ends of a loop.
fn reversal(iterations: &Iterations<'_>, accesses: &[Access]) -> Option<(HazardKind, ExprId)> {
    /// How far the mirror may stand from the middle of the loop.
    const MAX_SHIFT: u64 = 2;
    const MAX_PAIRS: usize = 256;
    let (body, unit) = (iterations.body, iterations.body.unit);
    let is_mirrored = |(write, read): &(&Access, &Access)| {
        let [written, read] = [write, read].map(|it| subscripts(body, it.expr));
        let mut differing = written.iter().zip(&read).filter(|it| !same(body, *it.0, *it.1));
        let (Some((&written, &read)), None) = (differing.next(), differing.next()) else {
            return false;
        };
        iterations.nest.controls(unit).filter(|it| it.step.is_none()).any(|control| {
            let (index, last) = (control.variable, Linear::of(body, read));
            let shift = last.at(index, control.end).plus(-1, written).plus(1, index);
            last.factor_of(index) == -1
                && shift
                    .plus(-1, control.start)
                    .as_constant()
                    .is_some_and(|it| it.unsigned_abs() <= MAX_SHIFT)
        })
    };
    let reads = || accesses.iter().filter(|it| it.how == Use::Read);
    let writes = accesses.iter().filter(|it| it.writes());
    let (write, read) = writes
        .flat_map(|it| reads().map(move |read| (it, read)))
        .take(MAX_PAIRS)
        .find(is_mirrored)?;
    let is_test = |it: &StmtKind| matches!(it, StmtKind::Construct(it) if !matches!(it.kind, ConstructKind::Do { .. }));
    (!holds(body, iterations.nest.innermost_block(unit), is_test))
        .then_some((HazardKind::Mirrored { written: write.expr }, read.expr))
}

impl Iterations<'_> {
    /// Whether it counts a parallel loop around this one.
    fn is_outer_index(&self, id: SymbolId) -> bool {
        let (body, stmt) = (self.body, self.nest.item.stmt);
        let around =
            DirectiveFamily::PARALLEL.into_iter().flat_map(|it| body.unit.regions_around(stmt, it));
        let loops =
            around.flat_map(|it| body.loop_nest(it.1)).filter_map(|it| body.unit.as_loop(it));
        loops.flat_map(|it| it.0.indices()).any(|it| variable(body, it) == Some(id))
    }

    /// Whether an inner loop sets the scalar, and first reads it under a test of its own counter, as
    /// in `if (j > 0) d = f - last`. The first trip then skips the read.
    fn is_left_by_inner_trip(&self, capture: &Capture) -> bool {
        let (body, unit, mut found) = (self.body, self.body.unit, false);
        let has = |outer: StmtId, is_wanted: &dyn Fn(StmtId) -> bool| {
            let mut found = false;
            unit.walk_stmts(&[outer], &mut |it| found |= is_wanted(it));
            found
        };
        let sets = |it: StmtId| {
            it != capture.stmt
                && matches!(unit[it].kind, StmtKind::Assign { target, .. } if same(body, target, capture.expr))
        };
        unit.walk_stmts(self.nest.innermost_block(unit), &mut |inner| {
            let Some((DoControl::Counted(control), _)) = unit.as_loop(inner) else { return };
            let guards_read = |stmt: StmtId| {
                let mut tests_counter = false;
                if matches!(&unit[stmt].kind, StmtKind::Construct(it) if matches!(it.kind, ConstructKind::If(_))) {
                    unit[stmt].kind.for_each_expr(|test| {
                        tests_counter |= subexprs(body, test).any(|it| same(body, it, control.variable))
                    });
                }
                tests_counter && has(stmt, &|it| it == capture.stmt)
            };
            found = found || has(inner, &sets) && has(inner, &guards_read);
        });
        found
    }

    /// Whether a test that differs between iterations decides on one of the writes.
    fn is_under_test(&self, accesses: &[Access], varies: &dyn Fn(ExprId) -> bool) -> bool {
        let (unit, mut found) = (self.body.unit, false);
        unit.walk_stmts(self.nest.innermost_block(unit), &mut |outer| {
            let mut is_varied = false;
            if unit.as_loop(outer).is_none() && matches!(unit[outer].kind, StmtKind::Construct(_)) {
                unit[outer].kind.for_each_expr(|it| is_varied |= varies(it));
            }
            if is_varied {
                let writes = |stmt| accesses.iter().any(|it| it.stmt == stmt && it.writes());
                unit.walk_stmts(&[outer], &mut |stmt| found |= writes(stmt));
            }
        });
        found
    }
}

/// As a `reduction` clause spells it.
fn operator(op: BinaryOp, ty: Type) -> &'static str {
    let is_logical = matches!(ty, Type::Logical(_));
    match op {
        BinaryOp::Mul => "*",
        BinaryOp::Max => "max",
        BinaryOp::Min => "min",
        BinaryOp::And if is_logical => ".and.",
        BinaryOp::Or if is_logical => ".or.",
        BinaryOp::Xor if is_logical => ".neqv.",
        BinaryOp::And => "iand",
        BinaryOp::Or => "ior",
        BinaryOp::Xor => "ieor",
        _ => "+",
    }
}
