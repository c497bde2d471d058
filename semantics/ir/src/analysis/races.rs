//! Accesses by two threads to one address, with nothing to order them.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::evaluate::{Evaluator, LOST};
use super::probe::{Clock, Observer, Plan, synchronises};
use super::scenario::Certainty;
use super::{Dependence, Kind, Object, Scenario, Site, Subject, Thread};
use crate::{AtomicOp, Axis, Formula, Op, Scope, Space, Value};

/// The pairs of accesses that one run may compare.
const MAX_PAIRS: usize = 200_000;

pub struct Race {
    pub write: Access,
    /// A read, an atomic or a write.
    pub other: Access,
    pub scenario: Scenario,
    /// The barrier between the two, which orders other memory only.
    pub wrong_fence: Option<Value>,
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Access {
    pub site: usize,
    pub thread: Thread,
    /// In the order of the source.
    pub subscripts: SmallVec<[i64; 3]>,
}

/// Why a race may be harmless.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// It takes data that sends both threads there.
    Data,
    /// The threads are of one warp, and the code seems to count on that.
    Lockstep,
    /// The memory is volatile or is also used by atomics, so the race is likely meant.
    Deliberate,
}

pub fn find(subject: &Subject<'_>, scenarios: &[Scenario]) -> Vec<Race> {
    let watched = watched_sites(subject);
    if !watched.contains(&true) {
        return Vec::new();
    }
    let plan = Plan::new(subject, &watched, false);
    let mut full_plan = None;
    let mut found = Races::default();
    for (scenario, variation) in scenarios.iter().flat_map(|it| variations(subject, it, &plan)) {
        let mut suspects = Search::run(subject, &scenario, &plan, false);
        let crowded: FxHashSet<usize> =
            suspects.keys().filter(|it| it.0 == it.1).map(|it| it.0).collect();
        suspects.retain(|pair, race| {
            !found.contains_key(pair)
                && match variation {
                    Variation::Plain => true,
                    Variation::Resized => holds_for_any_size(subject, race),
                    // An input that we made small may be a stride, which crowds the writes together.
                    Variation::Opened => is_exchange(subject, race) && !crowded.contains(&pair.0),
                }
        });
        if suspects.is_empty() {
            continue;
        }
        let plan = &*full_plan.get_or_insert_with(|| Plan::new(subject, &watched, true));
        let mut races = Search::run(subject, &scenario.reseeded(), plan, true);
        races.retain(|pair, _| suspects.contains_key(pair));
        // Without a launch, what collides in our block must also collide in a much smaller one.
        let is_unsure = |race: &Race| match scenario.certainty {
            Certainty::Stated => false,
            Certainty::Implied => subject.sites[race.other.site].kind == Kind::Write,
            Certainty::Guessed => true,
        };
        if scenario.shrunk() != scenario && races.values().any(is_unsure) {
            let mut small = scenario.shrunk();
            if variation == Variation::Resized {
                small = small.with_inputs(shared_sizes(subject, &small), |_| small.block[0].into());
            }
            let again = Search::run(subject, &small, plan, true);
            races.retain(|pair, race| !is_unsure(race) || again.contains_key(pair));
        }
        found.extend(races);
    }
    found.into_values().collect()
}

/// By the sites of the write and of the other access, and whether a fence is at fault.
type Races = IndexMap<(usize, usize, bool), Race, FxBuildHasher>;

fn watched_sites(subject: &Subject<'_>) -> Vec<bool> {
    let is_followed = |site: &Site| {
        let address = subject.dependence(site.pointer);
        matches!(site.space, Space::Shared | Space::Global)
            && !address.intersects(Dependence::THREAD_DATA | Dependence::OPAQUE)
            && !subject.guard(site).contains(Dependence::OPAQUE)
            || is_wild(subject, site)
    };
    let changes = subject.sites.iter().filter(|site| site.kind != Kind::Read);
    let written: FxHashSet<(Object, Space)> = changes.map(|it| (it.object, it.space)).collect();
    let may_be_written = |site: &Site| {
        site.object == Object::Unknown
            || [site.object, Object::Unknown].iter().any(|&it| written.contains(&(it, site.space)))
    };
    subject.sites.iter().map(|site| is_followed(site) && may_be_written(site)).collect()
}

/// Whether an access may meet any thread's element of a shared array.
fn is_wild(subject: &Subject<'_>, site: &Site) -> bool {
    site.space == Space::Shared
        && matches!(site.object, Object::Global(_) | Object::Param(_))
        && subject.is_scattered(site)
}

/// The inputs in the subscripts of shared arrays. They cannot really be large.
fn shared_sizes(subject: &Subject<'_>, scenario: &Scenario) -> Dependence {
    let shared = subject.sites.iter().filter(|site| site.space == Space::Shared);
    let all = shared.fold(Dependence::empty(), |all, site| all | subject.dependence(site.pointer));
    scenario.guessed(all) & Dependence::INPUTS
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Variation {
    Plain,
    /// The sizes of shared arrays are that of the block.
    Resized,
    /// Some inputs are small, so that threads get past the guards.
    Opened,
}

fn variations(
    subject: &Subject<'_>,
    scenario: &Scenario,
    plan: &Plan,
) -> Vec<(Scenario, Variation)> {
    let uses_shared = subject.sites.iter().any(|site| site.space == Space::Shared);
    let is_sized = uses_shared || scenario.certainty == Certainty::Stated;
    let scenario = if is_sized { scenario.clone() } else { scenario.shrunk() };
    let sizes = shared_sizes(subject, &scenario);
    let resized = scenario.with_inputs(sizes, |_| scenario.block[0].into());
    let flipped = scenario.with_flags_flipped(subject);
    let opened = super::opening::past_guards(subject, &scenario, plan);
    let mut variations = vec![(scenario, Variation::Plain)];
    variations.extend(flipped.map(|it| (it, Variation::Plain)));
    variations.extend((!sizes.is_empty()).then_some((resized, Variation::Resized)));
    variations.extend(opened.map(|it| (it, Variation::Opened)));
    variations
}

fn is_exchange(subject: &Subject<'_>, race: &Race) -> bool {
    subject.sites[race.write.site].space == Space::Shared
        && subject.sites[race.other.site].kind != Kind::Write
}

/// Two sizes that we set to the same value may collide only for that reason.
fn holds_for_any_size(subject: &Subject<'_>, race: &Race) -> bool {
    let [write, other] = [&race.write, &race.other].map(|access| &subject.sites[access.site]);
    let addresses = subject.dependence(write.pointer) | subject.dependence(other.pointer);
    is_exchange(subject, race) && race.scenario.guessed(addresses).inputs().count() <= 1
}

struct Event {
    address: i64,
    site: usize,
    thread: Thread,
    clock: Clock,
    /// Rises as the thread goes on.
    order: usize,
    value: i64,
    /// It stores what the memory already holds.
    is_idle: bool,
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    scenario: &'a Scenario,
    with_values: bool,
    events: Vec<Event>,
    /// Those of each event, in the order of `Event::order`.
    subscripts: Vec<SmallVec<[i64; 3]>>,
}

impl Observer for Search<'_> {
    fn access(&mut self, thread: Thread, index: usize, values: &Evaluator<'_>, clock: Clock) {
        let (function, site) = (&self.subject.function, &self.subject.sites[index]);
        let (address, order) = (values.values[site.pointer], self.events.len());
        let (mut value, mut is_idle) = (LOST, false);
        if self.with_values {
            self.subscripts.push(self.subject.subscripts(site, values));
            if let Some(stored) = self.subject.stored_value(site) {
                value = values.values[stored];
                is_idle = value == values.contents(site.space, address, function.ty(stored));
            }
        }
        self.events.push(Event { address, site: index, thread, clock, order, value, is_idle });
    }
}

impl Search<'_> {
    /// Without values, every collision is reported, and without its subscripts.
    fn run(subject: &Subject<'_>, scenario: &Scenario, plan: &Plan, with_values: bool) -> Races {
        let (events, subscripts) = Default::default();
        let mut search = Search { subject, scenario, with_values, events, subscripts };
        plan.run(subject, scenario, &scenario.threads(subject), &mut search);
        search.events.sort_unstable_by_key(|event| (event.address, event.order));
        let is_wild: Vec<bool> = subject.sites.iter().map(|it| is_wild(subject, it)).collect();
        let wild: Vec<Event> = search.events.extract_if(.., |it| is_wild[it.site]).collect();

        let blocks_are_unordered = !orders_blocks(subject);
        let mut races = Races::default();
        search.compare_wild(&wild, &mut races);
        let mut pairs_left = MAX_PAIRS;
        for group in search.events.chunk_by(|a, b| search.overlaps(a, b)) {
            for write in group.iter().filter(|it| search.site(it).kind != Kind::Read) {
                let Some(left) = pairs_left.checked_sub(group.len()) else { return races };
                pairs_left = left;
                for other in group
                    .iter()
                    .filter(|it| it.thread != write.thread && search.overlaps(write, it))
                {
                    if write.thread.block == other.thread.block || blocks_are_unordered {
                        search.compare(write, other, group, &mut races);
                    }
                }
            }
        }
        races
    }

    /// Takes each access whose data picks the element to meet what a thread of another warp uses.
    fn compare_wild(&self, wild: &[Event], races: &mut Races) {
        let pairs = wild.iter().flat_map(|one| self.events.iter().map(move |other| (one, other)));
        for (wild, exact) in pairs.take(MAX_PAIRS) {
            let (site, other) = (self.site(wild), self.site(exact));
            if site.object != other.object
                || !self.subject.dependence(other.pointer).varies()
                || wild.thread.block != exact.thread.block
                || self.in_one_warp(wild, exact)
            {
                continue;
            }
            match (site.kind, other.kind) {
                (Kind::Read | Kind::Atomic, Kind::Write) => self.compare(exact, wild, &[], races),
                (Kind::Write | Kind::Atomic, Kind::Read) => self.compare(wild, exact, &[], races),
                _ => {}
            }
        }
    }

    fn overlaps(&self, a: &Event, b: &Event) -> bool {
        let first = if a.address <= b.address { a } else { b };
        a.address.abs_diff(b.address) < self.site(first).size.into()
    }

    fn site(&self, event: &Event) -> &Site {
        &self.subject.sites[event.site]
    }

    fn compare(&self, write: &Event, other: &Event, group: &[Event], races: &mut Races) {
        let (site, other_site) = (self.site(write), self.site(other));
        match (site.kind, other_site.kind) {
            (Kind::Atomic, Kind::Atomic)
                if write.thread.block != other.thread.block
                    && self.subject.is_block_atomic(other_site) => {}
            (Kind::Atomic, Kind::Atomic | Kind::Write) => return,
            (Kind::Write, Kind::Write) if write.site > other.site => return,
            _ => {}
        }
        let Some(wrong_fence) = self.lack_of_order(write, other) else { return };
        let key = (write.site, other.site, wrong_fence.is_some());
        // A witness within one block is the easier to follow, and the one that a barrier mends.
        let rank =
            |doubt: Option<Doubt>, a: Thread, b: Thread| (doubt.is_some(), a.block != b.block);
        let known = races.get(&key).map(|it| rank(it.doubt, it.write.thread, it.other.thread));
        if known.is_some_and(|known| known <= rank(None, write.thread, other.thread))
            || !self.is_trusted(write, other)
        {
            return;
        }
        let doubt = self.doubt(write, other);
        if known.is_some_and(|known| known <= rank(doubt, write.thread, other.thread))
            || (self.with_values && self.is_harmless(write, other, group))
        {
            return;
        }
        let [write, other] = [write, other].map(|event| Access {
            site: event.site,
            thread: event.thread,
            subscripts: self.subscripts.get(event.order).cloned().unwrap_or_default(),
        });
        races.insert(
            key,
            Race { write, other, scenario: self.scenario.clone(), wrong_fence, doubt },
        );
    }

    /// `None` if the two are ordered. Otherwise, the barrier that should have ordered them.
    fn lack_of_order(&self, write: &Event, other: &Event) -> Option<Option<Value>> {
        let space = self.site(write).space;
        if write.thread.block != other.thread.block {
            return (space == Space::Global).then_some(None);
        }
        let (a, b) = (write.clock, other.clock);
        if a.fences(space) != b.fences(space) || a.last_unseen != b.last_unseen {
            return None;
        }
        if a.barriers != b.barriers {
            // A read has its value before its thread reaches the barrier, whatever is fenced.
            let reads_first = b.barriers < a.barriers && self.site(other).kind == Kind::Read;
            let later = if a.barriers > b.barriers { a } else { b };
            return later.last_barrier.filter(|_| space == Space::Shared || !reads_first).map(Some);
        }
        let is_warp_synced = self.in_one_warp(write, other) && a.warp_syncs != b.warp_syncs;
        (a.last_barrier == b.last_barrier && !is_warp_synced).then_some(None)
    }

    fn in_one_warp(&self, a: &Event, b: &Event) -> bool {
        a.thread.block == b.thread.block
            && self.scenario.warp(a.thread) == self.scenario.warp(b.thread)
    }

    /// What the addresses of two accesses depend on, and what their guards do.
    fn dependences(&self, a: &Event, b: &Event) -> (Dependence, Dependence) {
        let (subject, a, b) = (self.subject, self.site(a), self.site(b));
        let addresses = subject.dependence(a.pointer) | subject.dependence(b.pointer);
        (addresses, subject.guard(a) | subject.guard(b))
    }

    /// Whether the collision does not come of a made-up value that the real one is unlike.
    fn is_trusted(&self, write: &Event, other: &Event) -> bool {
        let (addresses, guards) = self.dependences(write, other);
        let has_mask =
            |it: Dependence| it.contains(Dependence::MASKED) && self.scenario.is_arbitrary(it);
        let spans_blocks = write.thread.block != other.thread.block;
        // A block may be one thread wide along an axis that its shared arrays know nothing of.
        let is_spare = |axis: Axis| {
            write.thread.index[axis as usize] != other.thread.index[axis as usize]
                && !addresses.contains(Dependence::thread(axis))
        };
        let needs_spare_axis = self.scenario.certainty != Certainty::Stated
            && self.site(write).space == Space::Shared
            && addresses.intersects(Dependence::THREAD)
            && Axis::ALL.into_iter().any(is_spare);
        // A grid may have one row or layer, if these accesses know of no others.
        let stored =
            self.subject.stored_value(self.site(write)).map(|it| self.subject.dependence(it));
        let needs_more_blocks = [Axis::Y, Axis::Z].into_iter().any(|axis| {
            write.thread.block[axis as usize] != other.thread.block[axis as usize]
                && !self.scenario.has_launch
                && !(addresses | guards | stored.unwrap_or_default())
                    .contains(Dependence::block(axis))
                && addresses.intersects(Dependence::BLOCK)
        });
        let are_two_writes = self.site(other).kind == Kind::Write && write.site != other.site;
        !(needs_spare_axis
            || needs_more_blocks
            || self.needs_long_loop(write, other)
            || (are_two_writes && addresses.intersects(Dependence::DATA))
            || has_mask(addresses)
            || (has_mask(guards) && !guards.contains(Dependence::THREAD_DATA))
            || (spans_blocks && addresses.contains(Dependence::BLOCK_DATA)))
    }

    /// Whether two iterations meet in a subscript like `6*i + 3*k + j` only because we let one of
    /// its loops run for longer than the program may.
    fn needs_long_loop(&self, write: &Event, other: &Event) -> bool {
        let index = |it: &Event, axis: usize| {
            u64::from(it.thread.block[axis]) * u64::from(self.scenario.block[axis])
                + u64::from(it.thread.index[axis])
        };
        let loops = self.subject.kernel.loops.iter().enumerate();
        let apart = loops.map(|(axis, it)| (index(write, axis).abs_diff(index(other, axis)), it));
        let moves = self.dependences(write, other).0;
        let apart = apart
            .zip(Axis::ALL)
            .filter(|it| it.0.0 > 0 && moves.contains(Dependence::thread(it.1)));
        let mut apart = apart.map(|it| it.0);
        (write.site == other.site || self.subject.accumulates(self.site(write), self.site(other)))
            && apart.clone().count() > 1
            && apart.any(|(by, it)| by > 1 && !matches!(it.trips, Some(Formula::Const(_))))
    }

    fn doubt(&self, write: &Event, other: &Event) -> Option<Doubt> {
        if [write, other].iter().all(|it| self.site(it).kind == Kind::Atomic) {
            let (addresses, guards) = self.dependences(write, other);
            return (addresses | guards).intersects(Dependence::DATA).then_some(Doubt::Data);
        }
        let (subject, site, other_site) = (self.subject, self.site(write), self.site(other));
        let (addresses, guards) = self.dependences(write, other);
        let is_volatile = site.is_volatile || other_site.is_volatile;
        let is_shared = site.space == Space::Shared;
        let accumulates = subject.accumulates(site, other_site);
        let spans_blocks = write.thread.block != other.thread.block;
        let takes_data = guards.contains(Dependence::THREAD_DATA)
            || (spans_blocks && guards.contains(Dependence::BLOCK_DATA));
        let stores_constant =
            subject.stored_value(site).is_some_and(|it| subject.function[it].op.is_leaf());
        let is_exchange = is_shared && other_site.kind != Kind::Write && !stores_constant;
        let retries = || {
            let mut ops = subject.sites.iter().map(|site| &subject.function[site.inst].op);
            ops.any(|op| matches!(op, Op::Atomic(AtomicOp::CompareExchange, ..)))
        };
        if is_shared
            && self.in_one_warp(write, other)
            && !accumulates
            && (is_volatile || (addresses | guards).contains(Dependence::LANES))
        {
            Some(Doubt::Lockstep)
        } else if (is_volatile && !is_shared && !accumulates)
            || (site.kind == Kind::Atomic && (!is_shared || retries()))
        {
            Some(Doubt::Deliberate)
        } else {
            (takes_data && !accumulates && !is_exchange).then_some(Doubt::Data)
        }
    }

    /// Whether the outcome is the same in either order.
    fn is_harmless(&self, write: &Event, other: &Event, group: &[Event]) -> bool {
        if self.site(write).kind == Kind::Atomic {
            return false;
        }
        let stores = |event: &Event, value: i64| {
            self.site(event).kind == Kind::Write && (event.value == value || value == LOST)
        };
        if self.site(other).kind == Kind::Write {
            let repeats = |a: &Event, b: &Event| {
                group.iter().any(|it| it.thread == a.thread && stores(it, b.value))
            };
            return write.value == LOST
                || other.value == LOST
                || (repeats(write, other) && repeats(other, write));
        }
        let precedes = |event: &Event| {
            let is_own = event.thread == other.thread && event.order < other.order;
            let is_fenced = event.thread.block == other.thread.block
                && write.thread.block != other.thread.block
                && event.clock.barriers < other.clock.barriers;
            is_own || is_fenced
        };
        write.is_idle
            || (self.site(other).kind == Kind::Read
                && !self.subject.accumulates(self.site(write), self.site(other))
                && group.iter().any(|event| precedes(event) && stores(event, write.value)))
    }
}

/// Whether the kernel may make its blocks wait for each other.
fn orders_blocks(subject: &Subject<'_>) -> bool {
    let spins = subject.dependences.exits.iter().any(|it| it.contains(Dependence::OPAQUE));
    spins
        || subject.function.insts().any(|inst| match &subject.function[inst].op {
            Op::Fence(scope) => *scope != Scope::Block,
            Op::Barrier(barrier) => barrier.spans_grid,
            Op::Warp(_) => false,
            op => synchronises(op),
        })
}
