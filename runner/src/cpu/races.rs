//! Finds two accesses to one place, at least one a write, that nothing orders.
//!
//! Each granule of memory remembers its last write and two of its reads. Barriers, warp-level
//! synchronisation and fences advance a block's clock, and an access is stamped with it. Where the
//! little that is remembered cannot tell, accesses count as ordered.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::finding::Thread;
use super::lanes::LANES;
use super::program::Pc;

const PAGE_CELLS: usize = 1024;
/// The memory that the histories of global arrays may take.
pub const MAX_HISTORY_BYTES: usize = 2 << 30;

/// One access. A clock of 0 means that there was none.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    block: u32,
    clock: u32,
    /// From the top: the program counter, the two flags, the thread.
    origin: u32,
}

const STRONG: u32 = 1 << 10;
const COMPARE_AND_SWAP: u32 = 1 << 11;

impl Stamp {
    #[inline(always)]
    pub fn in_lane(self, lane: usize) -> Stamp {
        Stamp { origin: self.origin | lane as u32, ..self }
    }

    pub fn pc(self) -> Pc {
        (self.origin >> 12) as Pc
    }

    #[inline(always)]
    pub fn thread(self) -> Thread {
        Thread { block: self.block, thread: self.origin % STRONG }
    }

    fn warp(self) -> usize {
        self.thread().thread as usize / LANES
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    write: Stamp,
    reads: [Stamp; 2],
    /// A hash of what was written.
    value: u32,
    /// Several threads wrote the same value, so their order does not matter.
    agreed: bool,
}

impl Cell {
    #[inline(always)]
    pub fn is_written(&self) -> bool {
        self.write.clock != 0
    }

    /// Records a read, and returns the write that it races with.
    #[inline(always)]
    pub fn read(&mut self, now: Stamp, order: &Order) -> Option<Stamp> {
        if order.is_past(self.reads[0]) {
            self.reads[0] = now;
        } else if self.reads[0].thread() != now.thread() {
            self.reads[1] = now;
        }
        // A loop of compare-and-swap starts from a plain read, and checks what that gave.
        let races = order.races(self.write, now)
            && !self.agreed
            && self.write.origin & COMPARE_AND_SWAP == 0;
        races.then_some(self.write)
    }

    /// Records a write, and returns the access that it races with.
    #[inline(always)]
    pub fn write(&mut self, now: Stamp, value: Option<u32>, order: &Order) -> Option<Stamp> {
        let earlier = std::mem::replace(&mut self.write, now);
        let is_repeat = value == Some(self.value) && (earlier.origin & STRONG == 0);
        let races = order.races(earlier, now);
        self.value = value.unwrap_or(0);
        self.agreed = is_repeat && (races || self.agreed && !order.is_past(earlier));
        if self.agreed {
            return None;
        }
        if now.origin & COMPARE_AND_SWAP == 0
            && let Some(&read) = self.reads.iter().find(|&&read| order.races(read, now))
        {
            return Some(read);
        }
        races.then_some(earlier)
    }
}

/// The clock of each block's last fence.
#[derive(Default)]
pub struct Fences(Mutex<FxHashMap<u32, u32>>);

/// What has happened before the present, in one block.
pub struct Order<'a> {
    block: u32,
    clock: u32,
    barrier: u32,
    warp_barriers: [u32; LANES],
    warp_fences: [u32; LANES],
    /// The block has read a flag or a counter, so it may know of another's fence.
    acquired: bool,
    fences: &'a Fences,
}

impl<'a> Order<'a> {
    pub fn new(block: u32, fences: &'a Fences) -> Order<'a> {
        let never = [0; LANES];
        Order {
            block,
            clock: 1,
            barrier: 1,
            warp_barriers: never,
            warp_fences: never,
            acquired: false,
            fences,
        }
    }

    /// The stamp of the warp's first lane.
    #[inline(always)]
    pub fn stamp(&self, pc: Pc, warp: usize, strong: bool, compare_and_swap: bool) -> Stamp {
        let flags = (u32::from(strong) * STRONG) | (u32::from(compare_and_swap) * COMPARE_AND_SWAP);
        let origin = (pc as u32) << 12 | flags | (warp * LANES) as u32;
        Stamp { block: self.block, clock: self.clock, origin }
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
    }

    pub fn pass_warp_barrier(&mut self, warp: usize) {
        self.warp_barriers[warp] = self.tick();
    }

    pub fn pass_fence(&mut self, warp: usize) {
        self.warp_fences[warp] = self.tick();
        self.fences.0.lock().unwrap().insert(self.block, self.clock);
    }

    pub fn acquire(&mut self) {
        self.acquired = true;
    }

    fn tick(&mut self) -> u32 {
        self.clock = self.clock.saturating_add(1);
        self.clock
    }

    /// Whether every thread of this block comes after the access.
    #[inline(always)]
    fn is_past(&self, access: Stamp) -> bool {
        access.clock < self.barrier && (access.block == self.block || access.clock == 0)
    }

    #[inline(always)]
    fn races(&self, earlier: Stamp, now: Stamp) -> bool {
        !self.is_past(earlier)
            && earlier.thread() != now.thread()
            && earlier.origin & now.origin & STRONG == 0
            && !self.is_synchronised(earlier, now)
    }

    fn is_synchronised(&self, earlier: Stamp, now: Stamp) -> bool {
        if earlier.block != self.block {
            let fence = || self.fences.0.lock().unwrap().get(&earlier.block).copied();
            return self.acquired && fence().is_some_and(|fence| earlier.clock < fence);
        }
        let warp = earlier.warp();
        warp == now.warp() && earlier.clock < self.warp_barriers[warp]
            || self.acquired && earlier.clock < self.warp_fences[warp]
    }
}

/// The cells of a global array, made a page at a time.
pub struct History(Vec<Mutex<Vec<Cell>>>);

impl History {
    pub fn new(cells: usize) -> History {
        History((0..cells.div_ceil(PAGE_CELLS)).map(|_| Mutex::default()).collect())
    }

    /// Visits the `count` cells from each index. `spent` adds up the bytes of all histories, and
    /// past their limit new pages are skipped.
    #[inline(always)]
    pub fn visit(
        &self,
        starts: impl Iterator<Item = (usize, usize)>,
        count: usize,
        spent: &AtomicUsize,
        mut visit: impl FnMut(usize, &mut [Cell]),
    ) {
        let mut starts = starts.peekable();
        while let Some(&(_, first)) = starts.peek() {
            let number = first / PAGE_CELLS;
            let mut page = self.0[number].lock().unwrap();
            if page.is_empty() && spent.load(Relaxed) < MAX_HISTORY_BYTES {
                spent.fetch_add(PAGE_CELLS * size_of::<Cell>(), Relaxed);
                page.resize(PAGE_CELLS, Cell::default());
            }
            while let Some((lane, start)) = starts.next_if(|(_, at)| at / PAGE_CELLS == number) {
                let start = start % PAGE_CELLS;
                if let Some(cells) = page.get_mut(start..start + count) {
                    visit(lane, cells);
                }
            }
        }
    }
}
