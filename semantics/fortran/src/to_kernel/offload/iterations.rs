//! How the iterations of a parallel loop use memory, as far as their subscripts show it.

use std::cell::OnceCell;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::regions::{Item, Nest, Region, reductions};
use crate::hir::{
    BinaryOp, ConstructKind, DirectiveFamily, DoControl, Expr, ExprId, StmtId, StmtKind,
};
use crate::sharing::{Reason, Sharing, SharingKind, Sharings};
use crate::to_kernel::captures::{Access, Captures, Path, Use, read_after, uses_in};
use crate::to_kernel::effects::Effects;
use crate::to_kernel::syntax::{exprs_in, same, subexprs};
use crate::{Attrs, Body, Callee, SymbolId};

pub struct Iterations<'a> {
    pub body: Body<'a>,
    region: Region<'a>,
    sharings: OnceCell<Sharings<'a>>,
    pub nest: Nest<'a>,
    pub captures: Captures,
    /// The accesses of each array that is written and is not private inside the loop, in order.
    pub written: IndexMap<Path, Vec<Access>, FxBuildHasher>,
    pub indices: SmallVec<[SymbolId; 3]>,
    /// All that the loop may assign.
    changed: FxHashSet<SymbolId>,
    /// A name in the loop stands for other memory, so that subscripts prove nothing.
    pub has_aliases: bool,
}

/// Those of all the parts of a designator, from the left.
pub fn subscripts(body: Body<'_>, mut expr: ExprId) -> SmallVec<[ExprId; 4]> {
    let mut found = SmallVec::new();
    loop {
        expr = match &body.unit[expr] {
            Expr::Apply { base, args } => {
                found.extend(args.iter().rev().map(|it| it.value));
                *base
            }
            Expr::Component { base, .. } => *base,
            _ => break,
        };
    }
    found.reverse();
    found
}

/// The symbols along a designator, from the left.
pub fn parts(body: Body<'_>, expr: ExprId) -> Path {
    let mut path: Path = body.parts(expr).collect();
    path.reverse();
    path
}

/// An expression as another, if it is no constant, plus a constant.
pub fn with_offset(body: Body<'_>, expr: ExprId) -> (Option<ExprId>, i64) {
    let constant = |it| body.typed(it).as_integer();
    let shifted = |base, by: i64| {
        let (base, offset) = with_offset(body, base);
        (base, offset.saturating_add(by))
    };
    match body.unit[expr] {
        _ if let Some(value) = constant(expr) => (None, value),
        Expr::Paren(inner) => with_offset(body, inner),
        Expr::Binary { op: BinaryOp::Add, lhs, rhs } if let Some(by) = constant(rhs) => {
            shifted(lhs, by)
        }
        Expr::Binary { op: BinaryOp::Add, lhs, rhs } if let Some(by) = constant(lhs) => {
            shifted(rhs, by)
        }
        Expr::Binary { op: BinaryOp::Subtract, lhs, rhs } if let Some(by) = constant(rhs) => {
            shifted(lhs, by.saturating_neg())
        }
        _ => (Some(expr), 0),
    }
}

/// The variable that an expression is.
pub fn variable(body: Body<'_>, expr: ExprId) -> Option<SymbolId> {
    let Expr::Name(name) = body.unit[expr] else { return None };
    body.resolution(name.id).symbol()
}

impl<'a> Iterations<'a> {
    pub fn of(region: Region<'a>, effects: &Effects, nest: Nest<'a>) -> Iterations<'a> {
        let body = region.body;
        let uses = uses_in(body, effects, region.family, &nest.loops[..1]);
        let mut written = IndexMap::<Path, Vec<Access>, _>::default();
        for access in uses.accesses.iter().filter(|it| it.writes()) {
            written.entry(parts(body, access.expr)).or_default();
        }
        for access in &uses.accesses {
            let path = parts(body, access.expr);
            let overlaps = |other: &Path| other.iter().zip(&path).all(|(a, b)| a == b);
            written.iter_mut().filter(|it| overlaps(it.0)).for_each(|it| it.1.push(*access));
        }
        let indices =
            nest.controls(body.unit).filter_map(|it| variable(body, it.variable)).collect();
        let (captures, changed, has_aliases) = (uses.captures, uses.changed, uses.has_aliases);
        Iterations {
            body,
            region,
            sharings: OnceCell::new(),
            nest,
            captures,
            written,
            indices,
            changed,
            has_aliases,
        }
    }

    pub fn sharing(&self, id: SymbolId) -> Option<Sharing> {
        let family = self.region.family?;
        self.sharings.get_or_init(|| self.body.sharings(self.nest.item.stmt, family)).of(id)
    }

    /// Whether a clause here, or on a directive around the loop, gives each of its threads a copy.
    pub fn has_copies_of(&self, id: SymbolId) -> bool {
        let (region, nest, item) = (self.region, &self.nest, self.nest.item);
        if reductions(self.body.unit, item).iter().any(|it| self.body.root_symbol(it.1) == Some(id))
        {
            return true;
        }
        let Some(sharing) = self.sharing(id) else { return false };
        let has_clause = |name| item.directive.is_some_and(|it| it.clause(name).is_some());
        let inherits = || match region.family {
            Some(DirectiveFamily::OpenMp) => nest.is_worksharing() && !item.has("parallel"),
            _ => {
                region.spans_gangs(item)
                    && !has_clause("vector")
                    && !has_clause("worker")
                    && (has_clause("gang") || !region.nests_under(nest, &|_| true).is_empty())
            }
        };
        match (sharing.kind, sharing.reason) {
            (SharingKind::Shared, _) | (_, Reason::Implicit) => false,
            (SharingKind::Reduced(_), _) | (_, Reason::LoopVariable) => true,
            _ => sharing.directive == item.stmt || inherits(),
        }
    }

    /// Whether no two iterations can meet in these accesses to one array.
    pub fn are_apart(&self, accesses: &[Access]) -> bool {
        let all: Vec<_> = accesses.iter().map(|it| subscripts(self.body, it.expr)).collect();
        let separates = |index: SymbolId, (position, &first): (usize, &ExprId)| {
            let agrees = |other: &SmallVec<[ExprId; 4]>| {
                other.get(position).is_some_and(|&it| same(self.body, first, it))
            };
            self.is_one_to_one(first, index) && all.iter().all(agrees)
        };
        !self.has_aliases
            && self
                .indices
                .iter()
                .all(|&index| all[0].iter().enumerate().any(|it| separates(index, it)))
    }

    /// Whether each value of the index gives the expression another.
    fn is_one_to_one(&self, expr: ExprId, index: SymbolId) -> bool {
        let body = self.body;
        let either = |lhs, rhs, is_other: &dyn Fn(ExprId) -> bool| {
            [(lhs, rhs), (rhs, lhs)]
                .iter()
                .any(|&(a, b)| is_other(b) && self.is_one_to_one(a, index))
        };
        match body.unit[expr] {
            Expr::Paren(inner) => self.is_one_to_one(inner, index),
            Expr::Binary { op: BinaryOp::Add | BinaryOp::Subtract, lhs, rhs } => {
                either(lhs, rhs, &|it| !self.names_any(it, &self.changed))
            }
            Expr::Binary { op: BinaryOp::Multiply, lhs, rhs } => {
                either(lhs, rhs, &|it| body.typed(it).as_integer().is_some_and(|it| it != 0))
            }
            _ => variable(body, expr) == Some(index),
        }
    }

    /// What a function of the program returns may differ too.
    pub fn names_any(&self, expr: ExprId, symbols: &FxHashSet<SymbolId>) -> bool {
        subexprs(self.body, expr).any(|it| {
            variable(self.body, it).is_some_and(|it| symbols.contains(&it))
                || self.body.call(it).is_some_and(|it| !matches!(it.callee, Callee::Intrinsic(_)))
        })
    }

    /// The variables that may differ from one iteration to another, at the same point.
    pub fn varying(&self) -> FxHashSet<SymbolId> {
        let (body, unit) = (self.body, self.body.unit);
        // What an inner loop counts is alike in all, unless it starts or stops elsewhere.
        let mut counters = Vec::new();
        let mut varying = self.changed.clone();
        let mut assigned = FxHashSet::default();
        unit.walk_stmts(self.nest.innermost_block(unit), &mut |stmt| {
            if let StmtKind::Assign { target, .. } = unit[stmt].kind {
                assigned.extend(variable(body, target));
            }
            let Some((control, block)) = unit.as_loop(stmt) else { return };
            let stops_early =
                holds(body, block, |it| matches!(it, StmtKind::Exit(_) | StmtKind::Goto(_)));
            for control in control.controls() {
                let counter = variable(body, control.variable);
                if stops_early {
                    assigned.extend(counter)
                } else {
                    counters.push((counter, *control))
                }
            }
        });
        let counters = || counters.iter().filter_map(|&(id, control)| Some((id?, control)));
        varying.retain(|id| assigned.contains(id) || counters().all(|it| it.0 != *id));
        while let Some((id, _)) =
            counters().find(|it| !varying.contains(&it.0) && self.names_any(it.1.start, &varying))
        {
            varying.insert(id);
        }
        varying
    }

    /// Whether a test of the index for equality may keep all iterations but one from a statement.
    pub fn is_singled_out(&self, stmt: StmtId) -> bool {
        let (body, unit, mut found) = (self.body, self.body.unit, false);
        let is_index = |it| {
            let index = with_offset(body, it).0.and_then(|it| variable(body, it));
            index.is_some_and(|it| self.indices.contains(&it))
        };
        let picks = |it| matches!(unit[it], Expr::Binary { op: BinaryOp::Eq | BinaryOp::Ne, lhs, rhs } if is_index(lhs) || is_index(rhs));
        unit.walk_stmts(&self.nest.loops[..1], &mut |outer| {
            let StmtKind::Construct(construct) = &unit[outer].kind else { return };
            let tests: SmallVec<[ExprId; 2]> = match &construct.kind {
                ConstructKind::If(arms) => arms.iter().filter_map(|it| it.guard).collect(),
                ConstructKind::Do { control: DoControl::Concurrent(it), .. } => {
                    it.mask.into_iter().collect()
                }
                ConstructKind::SelectCase { selector, .. } => SmallVec::from_slice(&[*selector]),
                _ => return,
            };
            if tests.into_iter().any(|it| is_index(it) || subexprs(body, it).any(picks)) {
                let mut governs = false;
                unit.walk_stmts(&[outer], &mut |it| {
                    governs |= it == stmt || matches!(unit[it].kind, StmtKind::Cycle(_));
                });
                found |= governs;
            }
        });
        found
    }

    /// Whether a compiler could prove that the iterations may run at once.
    pub fn are_independent(&self, effects: &Effects) -> bool {
        let (body, stmts) = (self.body, &self.nest.loops[..1]);
        let is_ordered = |kind: &StmtKind| {
            !matches!(
                kind,
                StmtKind::Assign { .. }
                    | StmtKind::Construct(_)
                    | StmtKind::Directive(_)
                    | StmtKind::Continue
                    | StmtKind::Cycle(None)
            )
        };
        let calls_impure = |it| match body.call(it).map(|it| it.callee) {
            None | Some(Callee::Intrinsic(_) | Callee::Constructor(_)) => false,
            Some(callee) => !callee.procedure().is_some_and(|id| {
                body.sema.interface(id).is_some_and(|it| it.is_pure)
                    && !effects.names_outer_data(body.sema, id)
            }),
        };
        let has = |path: &Path, attrs| path.iter().any(|&it| body.symbol(it).has(attrs));
        let points = Attrs::POINTER | Attrs::CRAY_POINTEE | Attrs::IN_EQUIVALENCE;
        let may_alias = self.written.keys().any(|written| {
            let mut others = self
                .captures
                .keys()
                .filter(|it| it[0] != written[0] || has(it, points) && *it != written);
            others.any(|other| {
                let [a, b] = [written, other].map(|it| has(it, points | Attrs::TARGET));
                a && b && (has(written, points) || has(other, points))
            })
        }) || self
            .captures
            .keys()
            .any(|it| body.symbol(it[0]).kind != crate::SymbolKind::Variable);
        let scalars = self.captures.iter().filter(|(_, it)| {
            (it.is_written || it.may_be_written)
                && !it.is_counter
                && body.typed(it.expr).shape.is_scalar()
        });
        let scratch: Vec<_> = scalars.filter(|it| it.1.reduction.is_none()).collect();
        let paths: Vec<&Path> = scratch.iter().map(|it| it.0).collect();
        !holds(body, stmts, is_ordered)
            && !may_alias
            && !exprs_in(body, stmts).any(calls_impure)
            && self.written.values().all(|it| self.are_apart(it))
            && scratch.iter().all(|(path, it)| !it.is_input && it.is_read && path.len() == 1)
            && !paths.iter().any(|it| has(it, Attrs::DUMMY | Attrs::RESULT))
            && (paths.is_empty() || read_after(body, effects, stmts[0], &paths).is_none())
    }
}

/// How many of the tightly nested loops from `stmt` on can become a grid with the same result.
pub fn independent_depth(body: Body<'_>, stmt: StmtId) -> usize {
    let (unit, effects) = (body.unit, Effects::default());
    let (region, item) =
        (Region { body, family: None, opening: None }, Item { stmt, directive: None });
    let only_loop = |&it: &StmtId| match unit.as_loop(it)?.1 {
        &[inner] => unit.as_loop(inner).map(|_| inner),
        _ => None,
    };
    let loops: Vec<_> = std::iter::successors(Some(stmt), only_loop).take(3).collect();
    let can_spread = |&depth: &usize| {
        let nest = Nest { item, loops: loops[..depth].to_vec(), is_asserted: false };
        let iterations = Iterations::of(region, &effects, nest);
        let mut bounds = iterations.nest.controls(unit).flat_map(|it| it.exprs().skip(1));
        // Each thread has scalars of its own, so only a reduction comes back.
        let scalars = iterations.captures.iter().filter(|(_, it)| {
            it.is_written && it.reduction.is_none() && body.typed(it.expr).shape.is_scalar()
        });
        let own: Vec<&Path> = scalars.map(|it| it.0).collect();
        let is_local = |it: &&Path| {
            it[0].unit == body.id
                && !body
                    .symbol(it[0])
                    .has(Attrs::DUMMY | Attrs::RESULT | Attrs::IN_COMMON | Attrs::SAVE)
        };
        let is_seen_inside = |path: &&Path| {
            let mut names =
                unit.contained.iter().flat_map(|&it| body.sibling(it).unit.idents.values());
            let symbol = body.symbol(path[0]);
            symbol.has(Attrs::TARGET | Attrs::IN_NAMELIST | Attrs::IN_EQUIVALENCE)
                || names.any(|it| crate::Name::new(it.as_str()) == symbol.name)
        };
        !bounds.any(|it| iterations.names_any(it, &iterations.changed))
            && iterations.are_independent(&effects)
            && own.iter().all(is_local)
            && !own.iter().any(is_seen_inside)
            && read_after(body, &effects, stmt, &own).is_none()
    };
    (1..=loops.len()).rfind(can_spread).unwrap_or(0)
}

impl Access {
    pub fn writes(&self) -> bool {
        !matches!(self.how, Use::Read | Use::Name)
    }
}

/// Whether there is such a statement in the block, at any depth.
pub fn holds(body: Body<'_>, block: &[StmtId], is_wanted: impl Fn(&StmtKind) -> bool) -> bool {
    let mut found = false;
    body.unit.walk_stmts(block, &mut |it| found |= is_wanted(&body.unit[it].kind));
    found
}
