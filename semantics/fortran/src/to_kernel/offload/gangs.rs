//! Gangs as blocks of threads, which share the worker and vector loops.
//!
//! Outside those loops all threads of a block compute the gang's scalars alike, and the first alone
//! writes memory. Barriers stand around each such write and each shared loop.

use cuf_ir::{Barrier, BinaryOp, Global, Predicate, Space};
use rustc_hash::{FxHashMap, FxHashSet};

use super::regions::{Item, Nest, Region, header, privatized, reductions};
use crate::SymbolId;
use crate::hir::{ConstructKind, ExprId, StmtId, StmtKind};
use crate::to_kernel::accumulation::reduction_operator;
use crate::to_kernel::captures::{Captures, Path, read_after, uses_in};
use crate::to_kernel::places::{Binding, Place};
use crate::to_kernel::support::localized;
use crate::to_kernel::{Lowerer, Result};

/// Leaves room within the 48 KiB of a block for the slots of reductions.
const MAX_SHARED_BYTES: u64 = 32 << 10;

#[derive(Default)]
pub struct Gangs {
    /// The statements that only the first thread runs.
    led: FxHashSet<StmtId>,
    /// By the item of each loop that the threads share.
    lanes: FxHashMap<StmtId, Lanes>,
    is_in_lanes: bool,
    shared_bytes: u64,
}

#[derive(Clone)]
struct Lanes {
    /// The `do` construct that is spread.
    spread: StmtId,
    /// The variables that it reduces, and whether each thread has a copy of one outside it.
    sums: Vec<(ExprId, BinaryOp, bool)>,
}

impl Gangs {
    pub fn is_outside_lanes(&self) -> bool {
        !self.lanes.is_empty() && !self.is_in_lanes
    }

    pub fn spread_loops(&self) -> impl Iterator<Item = StmtId> {
        self.lanes.values().map(|it| it.spread)
    }

    pub fn concerns(&self, stmt: StmtId) -> bool {
        self.is_outside_lanes() && (self.led.contains(&stmt) || self.lanes.contains_key(&stmt))
    }
}

struct Planner<'p, 'a> {
    lowerer: &'p Lowerer<'a>,
    region: Region<'a>,
    chain: &'p [Nest<'a>],
    captures: &'p Captures,
    is_parallel: &'p dyn Fn(&Nest<'a>) -> bool,
    private: Vec<SymbolId>,
    gangs: Gangs,
}

impl<'a> Planner<'_, 'a> {
    /// None if the threads of a block cannot run the item together.
    fn item(&mut self, item: Item<'a>) -> Option<()> {
        let (region, unit) = (self.region, self.region.body.unit);
        let own =
            self.chain.iter().find(|it| it.item.stmt == item.stmt || it.loops.contains(&item.stmt));
        if own.is_none()
            && let Some(nest) = region.nest(item).filter(self.is_parallel)
        {
            return self.lanes(&nest);
        }
        let opens = match (&unit[item.stmt].kind, item.directive) {
            (_, Some(it)) if it.has("atomic") => false,
            // Threads that such a region starts would each need its private arrays.
            (_, Some(it)) if it.has("parallel") && region.is("target") && own.is_none() => {
                return None;
            }
            (StmtKind::Construct(it), _) => match it.kind {
                ConstructKind::Block(_) | ConstructKind::Associate { .. } => return None,
                ConstructKind::Where(_) | ConstructKind::Forall { .. } => false,
                _ => true,
            },
            (_, directive) => directive.is_some(),
        };
        if !opens {
            return self.statement(item);
        }
        let mut calls = false;
        unit[item.stmt].kind.for_each_expr(|it| calls |= self.lowerer.has_impure_call(it));
        let outer = self.private.len();
        self.add_private(item).filter(|()| !calls)?;
        region.children(item).try_for_each(|it| self.item(it))?;
        self.private.truncate(outer);
        Some(())
    }

    /// A gang's own arrays go into shared memory.
    fn add_private(&mut self, item: Item<'a>) -> Option<()> {
        let (lowerer, body) = (self.lowerer, self.region.body);
        let mut names = item.directive.map(|it| privatized(body, it)).unwrap_or_default();
        names.extend(
            header(body.unit, item.stmt).into_iter().flat_map(|it| localized(&it.locality)),
        );
        for (name, copies) in names {
            let id = body.last_symbol(name)?;
            if !lowerer.is_plain_scalar(id) {
                let (symbol, data) = (body.symbol(id), lowerer.data_of_symbol(id).ok()?);
                let count = u64::try_from(symbol.shape.size()?).ok()?;
                self.gangs.shared_bytes =
                    self.gangs.shared_bytes.saturating_add(count.saturating_mul(data.size()));
                let needs_no_start = !copies && lowerer.default_value(symbol.ty).ok()?.is_none();
                (needs_no_start && self.gangs.shared_bytes <= MAX_SHARED_BYTES).then_some(())?;
            }
            self.private.push(id);
        }
        Some(())
    }

    /// Whether each thread has a copy of the variable, with the gang's value.
    fn is_replicated(&self, path: &Path, expr: ExprId) -> bool {
        let typed = self.region.body.typed(expr);
        if self.private.contains(&path[0]) {
            return self.lowerer.is_plain_scalar(path[0]);
        }
        let whole = (1..=path.len()).find_map(|it| self.captures.get(&path[..it]));
        typed.shape.is_scalar()
            && typed.cuda.is_none()
            && whole.is_none_or(|it| !it.is_shared && it.reduction.is_none())
    }

    fn uses(&self, item: Item<'a>) -> Captures {
        uses_in(self.region.body, &self.lowerer.effects, self.region.family, &item.stmts()).captures
    }

    fn statement(&mut self, item: Item<'a>) -> Option<()> {
        let (kind, uses) = (&self.region.body.unit[item.stmt].kind, self.uses(item));
        let written = uses.iter().filter(|it| it.1.is_written || it.1.may_be_written);
        let (own, shared): (Vec<_>, Vec<_>) =
            written.partition(|it| self.is_replicated(it.0, it.1.expr));
        let mut has_effect = !shared.is_empty() || matches!(kind, StmtKind::Io { .. });
        kind.for_each_expr(|it| has_effect |= self.lowerer.has_impure_call(it));
        if has_effect {
            self.gangs.led.insert(item.stmt);
        }
        (!has_effect || own.is_empty()).then_some(())
    }

    fn lanes(&mut self, nest: &Nest<'a>) -> Option<()> {
        let (body, uses) = (self.region.body, self.uses(nest.item));
        let listed = reductions(body.unit, nest.item);
        let (mut sums, mut scratch) = (Vec::new(), Vec::new());
        for (path, capture) in uses.iter().filter(|it| it.1.is_written || it.1.may_be_written) {
            let is_own = self.is_replicated(path, capture.expr);
            let is_kernels = !self.private.contains(&path[0])
                && self.captures.get(path).is_some_and(|it| it.reduction.is_some());
            let clause = listed.iter().find(|it| body.root_symbol(it.1) == Some(path[0]));
            let implied = capture
                .reduction
                .filter(|_| !capture.is_atomic && (is_own || !nest.is_worksharing()));
            match clause.and_then(|it| reduction_operator(it.0)).or(implied) {
                _ if is_kernels => {}
                Some(op) => {
                    sums.push((Some(capture.expr).filter(|_| path.len() == 1)?, op, is_own))
                }
                None if !is_own || capture.is_counter => {}
                None if capture.is_read_first || capture.is_atomic => return None,
                None => scratch.push(path),
            }
        }
        // Each thread is left with the value of its own last iteration.
        let last = nest.loops[0];
        if !scratch.is_empty() && read_after(body, &self.lowerer.effects, last, &scratch).is_some()
        {
            return None;
        }
        // All threads repeat the outer loops of a nest, and so must not find anything else in them.
        let is_tight =
            |pair: &&[StmtId]| body.unit.as_loop(pair[0]).is_some_and(|it| it.1 == [pair[1]]);
        let depth = nest.loops.windows(2).take_while(is_tight).count();
        self.gangs.lanes.insert(nest.item.stmt, Lanes { spread: nest.loops[depth], sums });
        Some(())
    }
}

impl<'a> Lowerer<'a> {
    /// `chain` holds the loops that go to the blocks.
    pub(super) fn plan_gangs(
        &self,
        region: Region<'a>,
        item: Item<'a>,
        chain: &[Nest<'a>],
        captures: &Captures,
        is_parallel: &dyn Fn(&Nest<'a>) -> bool,
    ) -> Option<Gangs> {
        let (private, gangs) = Default::default();
        let mut planner =
            Planner { lowerer: self, region, chain, captures, is_parallel, private, gangs };
        planner.item(item)?;
        Some(planner.gangs).filter(|it| !it.lanes.is_empty())
    }

    /// Runs a statement that the plan [concerns](Gangs::concerns).
    pub(in crate::to_kernel) fn in_gang(
        &mut self,
        stmt: StmtId,
        run: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let span = self.b.span;
        self.b.barrier(Barrier::FULL, &[]);
        self.frame.gangs.is_in_lanes = true;
        let result = match self.frame.gangs.lanes.get(&stmt).cloned() {
            Some(lanes) => self.scoped(|this| this.across_lanes(&lanes, run)),
            None => self.as_leader(run),
        };
        self.frame.gangs.is_in_lanes = false;
        self.b.span = span;
        self.b.barrier(Barrier::FULL, &[]);
        result
    }

    fn as_leader(&mut self, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let rank = self.b.thread_rank();
        let leads = self.test_with(Predicate::Eq, rank, 0.0);
        self.when(leads, run)
    }

    fn across_lanes(
        &mut self,
        lanes: &Lanes,
        run: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (span, mut bindings, mut partials) = (self.b.span, Vec::new(), Vec::new());
        for &(variable, op, is_own) in &lanes.sums {
            let (Some(id), place) = (self.body.last_symbol(variable), self.place(variable)?) else {
                continue;
            };
            self.b.span = span;
            let mut total = place.clone();
            if is_own {
                let slot = Global::fixed(&place.name, span, Space::Shared, place.data.clone(), &[]);
                let slot = self.module.add_global(slot);
                total = Place::scalar(self.b.global(slot), place.data.clone());
                self.as_leader(|this| this.load(&place).and_then(|it| this.store(&total, &it)))?;
            }
            let partial = self.begin_reduction(op, total.clone())?;
            bindings.push((id, Binding::Direct(partial.own.clone())));
            partials.push((partial, is_own.then_some((place, total))));
        }
        self.with_bindings(bindings, run)?;
        if partials.is_empty() {
            return Ok(());
        }
        self.b.span = span;
        self.b.barrier(Barrier::FULL, &[]);
        partials.iter().try_for_each(|it| self.combine(&it.0))?;
        self.b.barrier(Barrier::FULL, &[]);
        let mut copies = partials.iter().filter_map(|it| it.1.as_ref());
        copies.try_for_each(|(own, total)| self.load(total).and_then(|it| self.store(own, &it)))
    }
}
