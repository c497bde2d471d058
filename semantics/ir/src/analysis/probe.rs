//! Following one thread at a time through a kernel, and noting what it does.
//!
//! Threads cannot affect each other here, since only private memory is kept. So any sample of
//! them gives true witnesses. A counted loop runs its first two trips and its last.

use smallvec::SmallVec;

use super::evaluate::{Evaluator, LOST};
use super::{Dependence, Kind, Object, Scenario, Site, Subject, Thread};
use crate::{Block, Function, LoopId, Op, Predicate, Space, Special, Terminator, Value, WarpOp};

/// The trips of a loop that cannot be skipped through: enough to halve the largest block.
const MAX_EXACT_TRIPS: u32 = 12;
/// Those of a loop whose count is made up, and may really be small.
const MAX_GUESSED_TRIPS: u32 = 3;
/// Separates what comes before skipped barriers from what comes after them.
const SKIPPED: u32 = 1 << 10;

const VARYING: Dependence = Dependence::THREAD.union(Dependence::BLOCK).union(Dependence::DATA);

/// How many synchronisations a thread has passed.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    pub barriers: u32,
    pub shared_fences: u32,
    pub global_fences: u32,
    pub warp_syncs: u32,
    pub last_barrier: Option<Value>,
    /// What last counted as a barrier without being followed. Threads may pass different numbers
    /// of those, so that equal counts alone prove nothing.
    pub last_unseen: Option<Value>,
}

impl Clock {
    pub fn fences(&self, space: Space) -> u32 {
        if space == Space::Shared { self.shared_fences } else { self.global_fences }
    }

    fn pass(&mut self, count: u32, shared: bool, global: bool) {
        self.barriers = self.barriers.wrapping_add(count);
        self.shared_fences = self.shared_fences.wrapping_add(count * u32::from(shared));
        self.global_fences = self.global_fences.wrapping_add(count * u32::from(global));
    }
}

pub trait Observer {
    /// A thread makes one of the accesses that the plan watches, at an address that is not lost.
    fn access(&mut self, _thread: Thread, _site: usize, _values: &Evaluator<'_>, _clock: Clock) {}

    /// A thread passes a barrier or a warp operation.
    fn synchronise(&mut self, _inst: Value) {}

    /// The probe leaves out some passes of a barrier or a warp operation, this many if it knows.
    fn skip(&mut self, _inst: Value, _times: Option<i64>) {}

    /// A thread returns from this block, or is not followed to its end.
    fn finish(&mut self, _thread: Thread, _end: Option<Block>) {}
}

#[derive(Clone, Copy)]
enum Step {
    Compute(Value),
    Access { site: u32, is_watched: bool },
    Synchronise(Value),
}

/// The instructions that control flow and the watched accesses need.
pub struct Plan {
    /// What is the same for all threads and all trips, and so is computed once.
    common: Vec<Value>,
    is_common: Vec<bool>,
    phis: Vec<SmallVec<[Value; 2]>>,
    steps: Vec<Vec<Step>>,
}

impl Plan {
    /// `with_values` also computes what the watched accesses store.
    pub fn new(subject: &Subject<'_>, watched: &[bool], with_values: bool) -> Plan {
        let function = &subject.function;
        let mut pending: Vec<Value> =
            function.blocks.iter().filter_map(|block| block.terminator.operand()).collect();
        let mut local_stores = vec![Vec::new(); function.locals.len()];
        let mut site_of = vec![None; function.values.len()];
        for (index, site) in subject.sites.iter().enumerate() {
            site_of[site.inst] = Some(index);
            if let (Object::Local(id), Kind::Write) = (site.object, site.kind) {
                local_stores[id].push(site.inst);
            }
            if watched[index] {
                pending.push(site.pointer);
                pending.extend(subject.stored_value(site).filter(|_| with_values));
            }
        }
        let mut needed = vec![false; function.values.len()];
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut needed[value], true) {
                pending.extend(function[value].args.iter().filter(|&&arg| !needed[arg]));
                if let Some(Object::Local(id)) = site_of[value].map(|it| subject.sites[it].object) {
                    pending.append(&mut local_stores[id]);
                }
            }
        }
        let (mut common, mut is_common) = (Vec::new(), vec![false; needed.len()]);
        for value in function.insts().filter(|&it| needed[it]) {
            let inst = &function[value];
            is_common[value] = inst.op.is_pure()
                && !matches!(inst.op, Op::Special(Special::ThreadIdx(_) | Special::BlockIdx(_)))
                && !subject.dependence(value).intersects(VARYING)
                && inst.args.iter().all(|&it| is_common[it] || function[it].op.is_leaf());
            common.extend(is_common[value].then_some(value));
        }
        let step = |&value: &Value| match site_of[value] {
            _ if is_common[value] => None,
            Some(site) => (needed[value] || watched[site])
                .then_some(Step::Access { site: site as u32, is_watched: watched[site] }),
            None if synchronises(&function[value].op) => Some(Step::Synchronise(value)),
            None => {
                (needed[value] && function[value].op != Op::Phi).then_some(Step::Compute(value))
            }
        };
        let phis = |block| function.phis(block).iter().copied().filter(|&it| needed[it]).collect();
        let steps = |block: Block| function[block].insts.iter().filter_map(step).collect();
        let phis = function.block_ids().map(phis).collect();
        Plan { phis, steps: function.block_ids().map(steps).collect(), common, is_common }
    }

    pub fn run(
        &self,
        subject: &Subject<'_>,
        scenario: &Scenario,
        threads: &[Thread],
        observer: &mut dyn Observer,
    ) {
        // No run may take all that is left.
        let allowance = subject.steps_left.get() / 3 / threads.len().max(1);
        let mut probe = Probe {
            subject,
            scenario,
            plan: self,
            observer,
            evaluator: Evaluator::new(subject, scenario),
            thread: Thread::default(),
            clock: Clock::default(),
            trips: vec![Trips::default(); subject.flow.loops.all.len()],
            incoming: Vec::new(),
            steps: 0,
        };
        self.common.iter().for_each(|&it| probe.compute(it));
        for &thread in threads {
            (probe.thread, probe.clock, probe.steps) = (thread, Clock::default(), 0);
            probe.evaluator.start(thread);
            let end = probe.follow(allowance);
            probe.observer.finish(thread, end);
            subject.steps_left.set(subject.steps_left.get().saturating_sub(probe.steps));
        }
    }
}

/// What we cannot see into may hold a barrier.
pub fn synchronises(op: &Op) -> bool {
    match op {
        Op::Barrier(_) | Op::Call(_) => true,
        Op::Warp(op) => *op != WarpOp::ActiveMask,
        Op::Opaque(_) => !op.is_image_operation(),
        _ => false,
    }
}

#[derive(Clone, Copy, Default)]
struct Trips {
    count: u32,
    /// In the first two trips of a counted loop, its counter less its bound.
    gaps: [Option<i64>; 2],
    /// How the counter compares with the bound while the loop goes on.
    goes_on: Option<Predicate>,
}

impl Trips {
    /// The number of the last trip, counted from 0.
    fn last(&self) -> Option<i64> {
        use Predicate::*;
        let first = self.gaps[0]?;
        let slope = self.gaps[1]?.checked_sub(first)?;
        let room = match self.goes_on? {
            Lt | ULt if slope > 0 => -1 - first,
            Le | ULe if slope > 0 => first.checked_neg()?,
            Gt | UGt if slope < 0 => first.checked_sub(1)?,
            Ge | UGe if slope < 0 => first,
            Ne if first.signum() == -slope.signum() && first.checked_rem(slope)? == 0 => {
                first.checked_abs()? - 1
            }
            _ => return None,
        };
        Some(room / slope.checked_abs()?)
    }
}

struct Probe<'a> {
    subject: &'a Subject<'a>,
    scenario: &'a Scenario,
    plan: &'a Plan,
    observer: &'a mut dyn Observer,
    evaluator: Evaluator<'a>,
    thread: Thread,
    clock: Clock,
    trips: Vec<Trips>,
    /// Room for the new values of a block's phis.
    incoming: Vec<i64>,
    steps: usize,
}

impl Probe<'_> {
    /// Gives the block from which the thread returns.
    fn follow(&mut self, allowance: usize) -> Option<Block> {
        let function = &self.subject.function;
        let (mut from, mut block) = (None, Function::ENTRY);
        loop {
            self.steps += self.plan.steps[block].len() + 1;
            if self.steps > allowance {
                return None;
            }
            if !self.enter(from, block) {
                (from, block) = (None, self.skip_region(block)?);
                continue;
            }
            self.plan.steps[block].iter().for_each(|&step| self.execute(step));
            (from, block) = match function[block].terminator {
                Terminator::Return(_) => return Some(block),
                Terminator::Trap | Terminator::Exit => return None,
                Terminator::Jump(target) => (Some(block), target),
                Terminator::Branch { condition, then, otherwise } => {
                    self.note_test(block, condition, then);
                    match self.evaluator.values[condition] {
                        LOST => (None, self.skip_region(block)?),
                        0 => (Some(block), otherwise),
                        _ => (Some(block), then),
                    }
                }
            };
        }
    }

    /// Sets the phis of a block. False if it heads a loop that has gone on for too long.
    fn enter(&mut self, from: Option<Block>, block: Block) -> bool {
        let (function, flow) = (&self.subject.function, &self.subject.flow);
        let (phis, headed) = (&self.plan.phis[block], flow.headed_by(block));
        if phis.is_empty() && headed.is_none() {
            return true;
        }
        let edge = from.filter(|_| !phis.is_empty()).map(|from| function.edge_index(from, block));
        let incoming = |&phi: &Value| match edge {
            Some(edge) => self.evaluator.values[function[phi].args[edge]],
            None => self.evaluator.guess(phi),
        };
        let mut values = std::mem::take(&mut self.incoming);
        values.clear();
        values.extend(phis.iter().map(incoming));
        if let Some(id) = headed {
            if from.is_some_and(|from| from < block) {
                self.trips[id] = Trips::default();
            } else {
                self.trips[id].count += 1;
            }
            let trips = self.trips[id];
            let is_exact = self.scenario.guessed(self.subject.dependences.exits[id]).is_empty();
            match trips.last().filter(|_| from.is_some()) {
                Some(last) if trips.count == 2 && last > 3 => {
                    self.skip_trips(id, last - 2, &mut values);
                }
                Some(_) if trips.count <= 4 => {}
                _ if trips.count < if is_exact { MAX_EXACT_TRIPS } else { MAX_GUESSED_TRIPS } => {}
                _ => return false,
            }
        }
        for (&phi, &value) in phis.iter().zip(&values) {
            self.evaluator.values[phi] = value;
        }
        self.incoming = values;
        true
    }

    fn note_test(&mut self, block: Block, mut test: Value, then: Block) {
        let (function, flow) = (&self.subject.function, &self.subject.flow);
        let Some(id) = flow.headed_by(block).filter(|&id| flow.is_counted[id]) else { return };
        let trips = &mut self.trips[id];
        if trips.count > 1 || self.subject.dependence(test).contains(Dependence::THREAD_DATA) {
            return;
        }
        if let [ascends, up, down] = function[test].args[..] {
            test = if self.evaluator.values[ascends] != 0 { up } else { down };
        }
        if let (&Op::Compare(predicate), &[left, right]) =
            (&function[test].op, &function[test].args[..])
        {
            let operands = self.evaluator.get(left).zip(self.evaluator.get(right));
            trips.gaps[trips.count as usize] = operands.and_then(|(a, b)| a.checked_sub(b));
            let stays = flow.loops.contains(id, then);
            trips.goes_on =
                Some(if stays { predicate } else { predicate.negated(function.ty(left)) });
        }
    }

    /// Moves the new values of a header's phis on by some trips.
    fn skip_trips(&mut self, id: LoopId, count: i64, values: &mut [i64]) {
        let (function, flow) = (&self.subject.function, &self.subject.flow);
        let skipped = &flow.loops.all[id];
        for (&phi, value) in self.plan.phis[skipped.header].iter().zip(values) {
            *value = match self.evaluator.get(phi) {
                Some(before) if *value != LOST && flow.induction(function, phi).is_some() => {
                    value.wrapping_add(value.wrapping_sub(before).wrapping_mul(count))
                }
                _ => self.evaluator.guess(phi),
            };
        }
        self.skip_effects(&skipped.blocks, Some(count));
    }

    /// Leaves out all from `start` to where its paths meet again, and gives that block.
    fn skip_region(&mut self, start: Block) -> Option<Block> {
        let (function, flow) = (&self.subject.function, &self.subject.flow);
        let mut join = flow.post_dominators.parent(start)?;
        while flow.headed_by(start).is_some_and(|id| flow.loops.contains(id, join)) {
            join = flow.post_dominators.parent(join)?;
        }
        let mut seen = vec![false; function.blocks.len()];
        let mut region = Vec::new();
        let mut pending: Vec<Block> = function[start].terminator.successors().collect();
        while let Some(block) = pending.pop() {
            if block != join && !std::mem::replace(&mut seen[block], true) {
                region.push(block);
                pending.extend(function[block].terminator.successors());
            }
        }
        let insts = region.iter().flat_map(|&block| &function[block].insts);
        for &value in insts.filter(|&&it| !self.plan.is_common[it]) {
            self.evaluator.values[value] = self.evaluator.guess(value);
            self.steps += 1;
        }
        self.skip_effects(&region, None);
        Some(join)
    }

    fn skip_effects(&mut self, blocks: &[Block], times: Option<i64>) {
        let (mut has_barrier, mut has_warp_sync) = (false, false);
        for &step in blocks.iter().flat_map(|&block| &self.plan.steps[block]) {
            match step {
                Step::Synchronise(inst) => {
                    self.observer.skip(inst, times);
                    let is_warp = matches!(self.subject.function[inst].op, Op::Warp(_));
                    *(if is_warp { &mut has_warp_sync } else { &mut has_barrier }) = true;
                    if !is_warp {
                        self.clock.last_unseen = Some(inst);
                    }
                }
                Step::Access { site, .. } => {
                    let site = &self.subject.sites[site as usize];
                    if site.kind == Kind::Write && site.space == Space::Private {
                        self.evaluator.forget_private_memory();
                    }
                }
                Step::Compute(_) => {}
            }
        }
        self.clock.pass(SKIPPED * u32::from(has_barrier), true, true);
        self.clock.warp_syncs =
            self.clock.warp_syncs.wrapping_add(SKIPPED * u32::from(has_warp_sync));
    }

    fn execute(&mut self, step: Step) {
        match step {
            Step::Compute(value) => self.compute(value),
            Step::Access { site, is_watched } => {
                let data = &self.subject.sites[site as usize];
                if is_watched && self.evaluator.get(data.pointer).is_some() {
                    self.observer.access(self.thread, site as usize, &self.evaluator, self.clock);
                }
                self.access(data);
            }
            Step::Synchronise(value) => {
                self.observer.synchronise(value);
                match self.subject.function[value].op {
                    Op::Warp(_) => self.clock.warp_syncs = self.clock.warp_syncs.wrapping_add(1),
                    Op::Barrier(barrier) => {
                        self.clock.pass(1, barrier.fences_shared, barrier.fences_global);
                        (self.clock.last_barrier, self.clock.last_unseen) = (Some(value), None);
                    }
                    _ => {
                        self.clock.pass(1, true, true);
                        self.clock.last_unseen = Some(value);
                        self.evaluator.forget_private_memory();
                    }
                }
                self.compute(value);
            }
        }
    }

    fn compute(&mut self, value: Value) {
        let time = self.clock.barriers.wrapping_add(self.clock.warp_syncs);
        self.evaluator.values[value] = self.evaluator.compute(value, time.into());
    }

    fn access(&mut self, site: &Site) {
        match (site.kind, self.subject.stored_value(site)) {
            (Kind::Read, _) => self.evaluator.values[site.inst] = self.evaluator.load(site),
            (Kind::Atomic, _) => self.compute(site.inst),
            (_, Some(value)) if site.space == Space::Private => {
                self.evaluator.store_private(site, value);
            }
            _ => {}
        }
    }
}
