//! Which accesses come before which, and which may meet without a race.
//!
//! Barriers and fences advance a block's clock, and an access is stamped with it. The rules are
//! those of PTX's memory model. Where the little that is remembered cannot tell, accesses count
//! as ordered.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::finding::{Access, Thread};
use super::lanes::{LANES, Mask, lanes};
use super::program::{Op, Pc, Program};
use super::transfer::{Manner, Scope, Strength, Use};

const MAX_WARPS: usize = 32;

/// One for each warp of a block.
type Clocks = [u32; MAX_WARPS];
type LaneClocks = [u32; LANES];

/// One access. A clock of 0 means that there was none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    block: u32,
    clock: u32,
    /// The program counter, above the thread.
    origin: u32,
}

const THREAD_BITS: u32 = 10;

impl Stamp {
    #[inline(always)]
    pub fn in_lane(self, lane: usize) -> Stamp {
        Stamp { origin: self.origin | lane as u32, ..self }
    }

    #[inline(always)]
    pub fn in_thread(self, thread: u32) -> Stamp {
        Stamp { origin: self.origin >> THREAD_BITS << THREAD_BITS | thread, ..self }
    }

    #[inline(always)]
    pub fn exists(self) -> bool {
        self.clock != 0
    }

    #[inline(always)]
    pub fn pc(self) -> Pc {
        (self.origin >> THREAD_BITS) as Pc
    }

    #[inline(always)]
    pub fn thread(self) -> Thread {
        Thread { block: self.block, thread: self.origin % (1 << THREAD_BITS) }
    }

    fn wave(self) -> usize {
        self.thread().thread as usize / LANES
    }

    fn lane(self) -> usize {
        self.origin as usize % LANES
    }
}

/// What the blocks of a launch know of each other.
#[derive(Default)]
pub struct Releases {
    /// For each block, the clock up to which each warp's accesses are released to the device.
    clocks: Mutex<FxHashMap<u32, Clocks>>,
}

/// What has happened before the present, in one block.
pub struct Order<'a> {
    block: u32,
    clock: u32,
    /// The last that ordered shared memory, and the last that ordered global memory.
    barriers: [u32; 2],
    /// The last of any kind, and its instruction.
    last_barrier: (u32, Pc),
    warp_barriers: Clocks,
    /// For a wave whose warps have synchronised in parts: when each lane last met each other lane.
    lane_barriers: FxHashMap<usize, Vec<LaneClocks>>,
    /// The last shuffle or vote of each warp.
    exchanges: Clocks,
    /// By [`Scope`]: how far each warp's accesses lie before a fence.
    fenced: [Clocks; 2],
    /// The same, once an atomic or volatile write has followed the fence.
    released: Clocks,
    unreleased: Option<Scope>,
    /// The warps that come after the fences which are not released yet.
    may_release: Mask,
    /// The warps that may know of another's release.
    acquired: Mask,
    /// For each warp, a bit for each array in which it has seen a flag or a counter.
    observed: [u64; MAX_WARPS],
    program: &'a Program,
    releases: &'a Releases,
}

impl<'a> Order<'a> {
    pub fn new(block: u32, program: &'a Program, releases: &'a Releases) -> Order<'a> {
        let never = [0; MAX_WARPS];
        Order {
            block,
            clock: 1,
            barriers: [1; 2],
            last_barrier: (1, 0),
            warp_barriers: never,
            lane_barriers: FxHashMap::default(),
            exchanges: never,
            fenced: [never; 2],
            released: never,
            unreleased: None,
            may_release: 0,
            acquired: 0,
            observed: [0; MAX_WARPS],
            program,
            releases,
        }
    }

    /// The warps that have lanes in the mask of the wave that starts at a thread.
    pub fn warps(&self, first: usize, mask: Mask) -> impl Iterator<Item = usize> + use<'a> {
        let program = self.program;
        program.warps_in(mask).map(move |(lane, _)| program.warp_of(first + lane))
    }

    fn warp(&self, access: Stamp) -> usize {
        self.program.warp_of(access.thread().thread as usize)
    }

    /// `orders` is as in a [`Barrier`](super::program::Barrier).
    pub fn pass_barrier(&mut self, pc: Pc, orders: [bool; 2]) {
        self.last_barrier = (self.tick(), pc);
        for (clock, _) in self.barriers.iter_mut().zip(orders).filter(|it| it.1) {
            *clock = self.clock;
        }
        self.may_release = if self.unreleased.is_some() { Mask::MAX } else { 0 };
        if self.acquired != 0 {
            self.acquired = Mask::MAX;
            self.observed = [self.observed.iter().fold(0, |all, arrays| all | arrays); MAX_WARPS];
        }
    }

    pub fn pass_warp_barrier(&mut self, warp: usize) {
        self.warp_barriers[warp] = self.tick();
    }

    pub fn pass_lane_barrier(&mut self, first: usize, members: Mask) {
        let now = self.tick();
        let clocks =
            self.lane_barriers.entry(first / LANES).or_insert_with(|| vec![[0; LANES]; LANES]);
        let mut known: LaneClocks = std::array::from_fn(|other| {
            lanes(members).map(|lane| clocks[lane][other]).max().unwrap_or(0)
        });
        lanes(members).for_each(|lane| known[lane] = now);
        lanes(members).for_each(|lane| clocks[lane] = known);
    }

    pub fn pass_exchange(&mut self, warp: usize) {
        self.exchanges[warp] = self.tick();
    }

    /// A fence also covers what its warp knows of the others.
    pub fn pass_fence(&mut self, warp: usize, scope: Scope) {
        let (now, knows) = (self.tick(), self.acquired >> warp & 1 != 0);
        for fenced in &mut self.fenced[..=scope as usize] {
            for (clock, released) in fenced.iter_mut().zip(self.released) {
                *clock = (*clock).max(self.last_barrier.0).max(if knows { released } else { 0 });
            }
            fenced[warp] = now;
        }
        self.unreleased = self.unreleased.max(Some(scope));
        self.may_release |= 1 << warp;
    }

    /// Notes what an access acquires and releases. It must not have been performed yet.
    #[inline(always)]
    pub fn begin(
        &mut self,
        pc: Pc,
        first: usize,
        mask: Mask,
        manner: Manner,
        array: usize,
    ) -> Stamp {
        if manner.strength != Strength::Weak {
            self.warps(first, mask).for_each(|warp| self.synchronise(warp, manner, array));
        }
        let origin = (pc as u32) << THREAD_BITS | first as u32;
        Stamp { block: self.block, clock: self.clock, origin }
    }

    fn synchronise(&mut self, warp: usize, manner: Manner, array: usize) {
        self.acquired |= Mask::from(manner.result != Use::None) << warp;
        self.observed[warp] |= u64::from(manner.observes()) << (array % 64);
        if manner.access != Access::Read
            && self.may_release >> warp & 1 != 0
            && let Some(scope) = self.unreleased.take()
        {
            self.may_release = 0;
            self.released = self.fenced[Scope::Block as usize];
            if scope == Scope::Device {
                self.releases
                    .clocks
                    .lock()
                    .unwrap()
                    .insert(self.block, self.fenced[scope as usize]);
            }
        }
    }

    fn tick(&mut self) -> u32 {
        self.clock = self.clock.saturating_add(1);
        self.clock
    }

    /// Whether every thread of this block comes after the access. The number of an array is odd
    /// if it lies in global memory.
    #[inline(always)]
    pub fn is_past(&self, access: Stamp, array: usize) -> bool {
        access.clock < self.barriers[array % 2] && (access.block == self.block || access.clock == 0)
    }

    /// The last barrier, if the access came before it.
    pub fn barrier_since(&self, access: Stamp) -> Option<Pc> {
        let (clock, pc) = self.last_barrier;
        (access.block == self.block && access.clock < clock).then_some(pc)
    }

    pub fn manner(&self, access: Stamp) -> Manner {
        match &self.program.code[access.pc()].op {
            Op::Memory(transfer) => transfer.manner,
            _ => unreachable!("only accesses are stamped"),
        }
    }

    /// Of two accesses to one place in `array`, at least one of which writes.
    #[inline(always)]
    pub fn races(&self, earlier: Stamp, now: Stamp, array: usize) -> bool {
        !self.is_past(earlier, array)
            && earlier.thread() != now.thread()
            && self.clash(earlier, now, array)
    }

    fn clash(&self, earlier: Stamp, now: Stamp, array: usize) -> bool {
        let (first, second) = (self.manner(earlier), self.manner(now));
        let (warp, is_near) = (self.warp(earlier), earlier.block == self.block);
        let is_same_warp = is_near && warp == self.warp(now);
        let is_narrow = |it: Manner| !is_near && it.strength == Strength::Atomic(Scope::Block);
        let are_allowed = if first.strength == Strength::Weak || second.strength == Strength::Weak {
            first.starts_swap(second) || second.starts_swap(first)
        } else {
            // Code from before sm_70 exchanges volatile data within a warp, which ran in step.
            let is_lost = self.loses(first, second) || self.loses(second, first);
            !is_narrow(first) && !is_narrow(second) && (is_same_warp || !is_lost)
        };
        if are_allowed {
            return false;
        }

        let was_seen = first.strength != Strength::Weak
            && first.access != Access::Read
            && self.observed[self.warp(now)] >> (array % 64) & 1 != 0;
        if was_seen && !is_narrow(first) && !is_narrow(second) {
            return false;
        }
        let is_before = |clock: u32| earlier.clock < clock;
        let has_acquired = self.acquired >> self.warp(now) & 1 != 0;
        if !is_near {
            let released = || Some(self.releases.clocks.lock().unwrap().get(&earlier.block)?[warp]);
            return !(has_acquired && released().is_some_and(is_before));
        }
        let have_met = || {
            let parts = self.lane_barriers.get(&now.wave());
            is_before(self.warp_barriers[warp])
                || parts.is_some_and(|clocks| is_before(clocks[now.lane()][earlier.lane()]))
                // A shuffle orders no memory, but a value that goes into one has been read.
                || first.access == Access::Read && is_before(self.exchanges[warp])
        };
        !(is_same_warp && have_met() || has_acquired && is_before(self.released[warp]))
    }

    /// Whether a volatile write makes the other access's result depend on timing, in a way that no
    /// flag or lock is used. PTX defines such a race, but not who wins it.
    fn loses(&self, write: Manner, other: Manner) -> bool {
        (write.access, write.strength) == (Access::Write, Strength::Volatile)
            && match other.access {
                Access::Read => !other.observes(),
                Access::Write => other.strength == Strength::Volatile && !self.program.has_flags,
                Access::Atomic => !other.observes() && !other.replaces,
            }
    }
}
