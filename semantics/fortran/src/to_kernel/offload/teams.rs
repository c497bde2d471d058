//! Code that all gangs, teams or threads of a region run, outside its parallel loops.

use super::hazards::{Hazard, HazardKind};
use super::iterations::{Iterations, parts, subscripts, variable, with_offset};
use super::regions::{Item, Nest, Region};
use crate::hir::{DirectiveFamily, ExprId, LoopControl, StmtId, StmtKind};
use crate::intrinsics::{Lowering, ThreadFunction};
use crate::sharing::SharingKind;
use crate::to_kernel::captures::{spelled, uses_in};
use crate::to_kernel::dispatch::lowering;
use crate::to_kernel::effects::Effects;
use crate::to_kernel::syntax::{exprs_in, same, subexprs};
use crate::{Body, Callee};

/// Subscripts that are further apart than this may well be in different parts of an array.
const MAX_SHIFT: u64 = 2;

/// Directives whose region is not run by every thread that meets them.
pub(super) const SHARES_WORK: [&str; 9] = [
    "loop",
    "do",
    "distribute",
    "sections",
    "single",
    "workshare",
    "workdistribute",
    "master",
    "masked",
];

impl<'a> Region<'a> {
    /// Whether the item starts gangs, teams or threads that all run its region.
    pub fn replicates(self, item: Item<'a>) -> bool {
        (item.has("parallel") || item.has("teams")) && !SHARES_WORK.iter().any(|it| item.has(it))
    }

    /// Whether the threads that an item starts divide work among them, or wait for each other.
    pub fn cooperates(self, item: Item<'a>) -> bool {
        self.children(item).any(|it| {
            it.has("barrier") || SHARES_WORK.iter().any(|leaf| it.has(leaf)) || self.cooperates(it)
        })
    }

    /// The statements like `x = x + 1` that each of them runs, with what they change. `passes`
    /// says which items to look into.
    pub fn repeated_updates(
        self,
        item: Item<'a>,
        passes: &dyn Fn(Item<'a>) -> bool,
        found: &mut Vec<(StmtId, ExprId)>,
    ) {
        for inner in self.children(item) {
            if let StmtKind::Assign { target, value } = self.body.unit[inner.stmt].kind {
                let updates = subexprs(self.body, value).any(|it| same(self.body, target, it));
                found.extend(updates.then_some((inner.stmt, target)));
            } else if passes(inner) && !SHARES_WORK.iter().any(|it| inner.has(it)) {
                self.repeated_updates(inner, passes, found);
            }
        }
    }

    pub fn sharing_at(self, stmt: StmtId, variable: ExprId) -> Option<SharingKind> {
        Some(self.body.sharings(stmt, self.family?).of(self.body.root_symbol(variable)?)?.kind)
    }
}

/// Whether the code asks which team or thread runs it, or how many there are.
pub fn asks_for_team(body: Body<'_>, block: &[StmtId]) -> bool {
    exprs_in(body, block).filter_map(|it| lowering(body, body.call(it)?)).any(|it| {
        matches!(it, Lowering::Thread(ThreadFunction::Number(_) | ThreadFunction::Count(_)))
    })
}

/// Of an item that [replicates](Region::replicates).
pub(super) fn hazards<'a>(region: Region<'a>, effects: &Effects, item: Item<'a>) -> Vec<Hazard> {
    let (body, is_acc) = (region.body, region.family == Some(DirectiveFamily::OpenAcc));
    let mut nests = Vec::new();
    region.nests_in(item, &|it| it.is_asserted, &mut nests);
    nests.retain(|it| region.spans_gangs(it.item));
    let count = if is_acc {
        "num_gangs"
    } else if item.has("teams") {
        "num_teams"
    } else {
        "num_threads"
    };
    let is_asked =
        item.directive.is_some_and(|it| it.clause(count).is_some() && it.clause("if").is_none());
    if region.has_one(item, count) || is_acc && !is_asked && nests.is_empty() {
        return Vec::new();
    }
    let hazard = |kind, at| {
        let name = spelled(body, &parts(body, at));
        Hazard { kind, name, is_listable: false, at, owner: item.stmt }
    };
    let mut updates = Vec::new();
    // nvfortran spreads a loop with no directive over an OpenACC region's threads.
    let is_loop = |it: Item<'a>| !is_acc && body.unit.as_loop(it.stmt).is_some();
    region.repeated_updates(item, &is_loop, &mut updates);
    let calls = |it| body.call(it).is_some_and(|it| !matches!(it.callee, Callee::Intrinsic(_)));
    let stmts = item.stmts();
    let may_part = || {
        exprs_in(body, &stmts).any(calls)
            || super::iterations::holds(
                body,
                &stmts,
                |it| matches!(it, StmtKind::Directive(it) if it.has("atomic")),
            )
    };
    updates.retain(|it| region.sharing_at(it.0, it.1) == Some(SharingKind::Shared) && !may_part());
    let mut found: Vec<_> = updates.iter().map(|it| hazard(HazardKind::Repeated, it.1)).collect();
    if nests.len() < 2 {
        return found;
    }
    let loops: Vec<_> = nests.into_iter().map(|it| Iterations::of(region, effects, it)).collect();
    for (position, later) in loops.iter().enumerate().skip(1) {
        let accesses = uses_in(body, effects, region.family, &later.nest.item.stmts()).accesses;
        let clash = loops[..position].iter().find_map(|earlier| {
            accesses.iter().filter(|it| !it.is_atomic).find_map(|access| {
                let mut writes = earlier.written.get(&parts(body, access.expr))?.iter();
                let pair = [&earlier.nest, &later.nest];
                let write =
                    writes.find(|it| it.writes() && meet(body, pair, [it.expr, access.expr]))?;
                let is_shared =
                    region.sharing_at(write.stmt, write.expr) == Some(SharingKind::Shared);
                is_shared
                    .then(|| hazard(HazardKind::Unordered { written: write.expr }, access.expr))
            })
        });
        found.extend(clash);
    }
    found
}

/// Whether accesses in two loops plainly reach one element from different iterations.
fn meet(body: Body<'_>, nests: [&Nest<'_>; 2], accesses: [ExprId; 2]) -> bool {
    let controls = nests.map(|it| Vec::<LoopControl>::from_iter(it.controls(body.unit)));
    let [left, right] = accesses.map(|it| subscripts(body, it));
    let follows = |side: usize, subscript| {
        let (base, offset) = with_offset(body, subscript);
        let index = variable(body, base?);
        let level = controls[side].iter().position(|it| variable(body, it.variable) == index)?;
        Some((level, controls[side][level], offset))
    };
    let is_near = |a, b| {
        let ((a, from), (b, to)) = (with_offset(body, a), with_offset(body, b));
        from.abs_diff(to) <= MAX_SHIFT && a.zip(b).map_or(a == b, |(a, b)| same(body, a, b))
    };
    let mut differ = false;
    for (&a, &b) in left.iter().zip(&right) {
        match (follows(0, a), follows(1, b)) {
            (Some((level, first, from)), Some((other_level, second, to))) => {
                let is_reversed =
                    same(body, first.start, second.end) && same(body, first.end, second.start);
                let is_alike = first.step.or(second.step).is_none()
                    && is_near(first.start, second.start)
                    && is_near(first.end, second.end);
                if !is_reversed && !is_alike || from.abs_diff(to) > MAX_SHIFT {
                    return false;
                }
                let [start, other_start] = [first, second].map(|it| with_offset(body, it.start).1);
                let is_shifted = from.saturating_add(start) != to.saturating_add(other_start);
                differ |= is_reversed || level != other_level || is_shifted;
            }
            (None, None) if same(body, a, b) => {}
            _ => return false,
        }
    }
    differ && left.len() == right.len()
}
