//! Finds two accesses to one place, at least one a write, that nothing orders.
//!
//! Each granule of memory remembers its last write, two reads since then, and two other changes:
//! atomic updates, or writes of the same value.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::access::Request;
use super::finding::Access;
use super::lanes::{Mask, Words, lanes};
use super::order::{Order, Stamp};
use super::program::{Manner, Use};

const PAGE_CELLS: usize = 1024;
const CHAPTER_PAGES: usize = 64;
const MAX_DEFERRED: usize = 1024;
/// The memory that the histories of global arrays may take.
pub const MAX_HISTORY_BYTES: usize = 2 << 30;

type Pair = [Stamp; 2];

#[derive(Clone, Copy, Default)]
struct Write {
    stamp: Stamp,
    /// A hash of what was written.
    value: u32,
}

/// What else has changed a cell since its write.
#[derive(Clone, Copy, Default)]
struct Changes {
    stamps: Pair,
    /// Several threads wrote the same value, so their order does not matter.
    agreed: bool,
    /// An atomic operation has followed the write.
    updated: bool,
}

/// One access by one thread.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub now: Stamp,
    pub order: &'a Order<'a>,
    /// A number that tells the array from most others.
    pub array: usize,
}

impl Event<'_> {
    #[inline(always)]
    fn is_past(self, earlier: Stamp) -> bool {
        self.order.is_past(earlier, self.array)
    }

    #[inline(always)]
    fn races(self, earlier: Stamp) -> bool {
        self.order.races(earlier, self.now, self.array)
    }

    #[inline(always)]
    fn rival(self, among: impl IntoIterator<Item = Stamp>) -> Option<Stamp> {
        among.into_iter().find(|&earlier| self.races(earlier))
    }

    /// Keeps two threads, and if it can two blocks, so that any later thread finds a stranger.
    #[inline(always)]
    fn remember(self, pair: &mut Pair, access: Stamp) {
        let (own, first) = (access.thread(), pair[0].thread());
        if self.is_past(pair[0]) || first == own {
            pair[0] = access;
        } else if pair[1].thread().block == own.block
            || first.block != own.block
            || !pair[1].exists()
        {
            pair[1] = access;
        }
    }
}

/// The history of a run of granules. Each access returns the earlier one that it races with.
#[derive(Default)]
pub struct Page {
    writes: Vec<Write>,
    /// These two are empty until a cell needs them, which on many pages none does.
    reads: Vec<Pair>,
    changes: Vec<Changes>,
    /// How many cells have a value.
    written: usize,
}

impl Page {
    fn new(cells: usize) -> Page {
        Page { writes: vec![Write::default(); cells], ..Page::default() }
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.writes[..])
            + size_of_val(&self.reads[..])
            + size_of_val(&self.changes[..])
    }

    #[inline(always)]
    pub fn is_all_written(&self) -> bool {
        self.written == self.writes.len()
    }

    /// A copy of a structure may read its padding, so one cell of an access is enough.
    #[inline(always)]
    pub fn is_any_written(&self, start: usize, count: usize) -> bool {
        (start..start + count).any(|index| self.is_written(index))
    }

    #[inline(always)]
    fn is_written(&self, index: usize) -> bool {
        self.writes[index].stamp.exists() || self.changes(index).updated
    }

    #[inline(always)]
    fn changes(&self, index: usize) -> Changes {
        self.changes.get(index).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn add_change(&mut self, index: usize, event: Event, change: Stamp) -> &mut Changes {
        if self.changes.is_empty() {
            self.changes.resize(self.writes.len(), Changes::default());
        }
        event.remember(&mut self.changes[index].stamps, change);
        &mut self.changes[index]
    }

    #[inline(always)]
    pub fn read(&mut self, index: usize, event: Event) -> Option<Stamp> {
        if self.reads.is_empty() {
            self.reads.resize(self.writes.len(), Pair::default());
        }
        let (write, changes) = (self.writes[index].stamp, self.changes.get(index));
        let (is_agreed, updates) =
            (changes.is_some_and(|it| it.agreed), changes.filter(|it| it.updated));
        // The reads that start loops of compare-and-swap must not push out one that can race.
        let is_tested = |read| event.order.manner(read).result == Use::Tested;
        let reads = &mut self.reads[index];
        if updates.is_none()
            || event.is_past(reads[1])
            || is_tested(reads[1])
            || !is_tested(event.now)
        {
            event.remember(reads, event.now);
        }
        if event.races(write) && !is_agreed {
            return Some(write);
        }
        let is_update =
            |it: &Stamp| it.exists() && event.order.manner(*it).access == Access::Atomic;
        event.rival(updates?.stamps.into_iter().filter(is_update))
    }

    #[inline(always)]
    pub fn write(&mut self, index: usize, event: Event, value: u32) -> Option<Stamp> {
        self.written += usize::from(!self.is_written(index));
        let last = std::mem::replace(&mut self.writes[index], Write { stamp: event.now, value });
        let (mut rival, mut is_updated) = (event.rival([last.stamp]), false);
        if let Some(changes) = self.changes.get(index) {
            (rival, is_updated) = (rival.or_else(|| event.rival(changes.stamps)), changes.updated);
        }
        if rival.is_some() && value == last.value && !is_updated {
            self.add_change(index, event, last.stamp).agreed = true;
            return None;
        }
        self.changes.get_mut(index).map(std::mem::take);
        let reads = self.reads.get_mut(index).map(std::mem::take);
        reads.and_then(|reads| event.rival(reads)).or(rival)
    }

    #[inline(always)]
    pub fn update(&mut self, index: usize, event: Event) -> Option<Stamp> {
        self.written += usize::from(!self.is_written(index));
        let (write, changes) = (self.writes[index].stamp, self.changes(index).stamps);
        self.add_change(index, event, event.now).updated = true;
        let read = || event.rival(*self.reads.get(index)?);
        // Two runs of one atomic instruction need no closer look, unless it is only for a block.
        let is_other =
            |it: &Stamp| it.pc() != event.now.pc() || it.thread().block != event.now.thread().block;
        event
            .rival([write])
            .or_else(read)
            .or_else(|| event.rival(changes.into_iter().filter(is_other)))
    }
}

/// The cells of a shared array.
///
/// Between two barriers most such arrays are only read. Those reads race with nothing before them,
/// so they are set aside whole, and enter the cells only if a write does come.
pub struct SharedHistory {
    pub page: Page,
    last_change: Stamp,
    deferred: Vec<Reads>,
}

struct Reads {
    /// Of the first lane.
    stamp: Stamp,
    mask: Mask,
    cells: usize,
    offsets: Words,
}

impl SharedHistory {
    pub fn new(cells: usize) -> SharedHistory {
        SharedHistory {
            page: Page::new(cells),
            last_change: Stamp::default(),
            deferred: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        let page = &mut self.page;
        page.writes.fill(Write::default());
        page.reads.clear();
        page.changes.clear();
        (page.written, self.last_change) = (0, Stamp::default());
        self.deferred.clear();
    }

    /// The page that the request must enter, unless it is set aside. `shift` makes offsets cells.
    #[inline(always)]
    pub fn page_for(
        &mut self,
        event: Event,
        manner: Manner,
        request: &Request,
        shift: u32,
    ) -> Option<&mut Page> {
        if self.deferred.last().is_some_and(|reads| event.is_past(reads.stamp)) {
            self.deferred.clear();
        }
        let can_wait = manner.access == Access::Read && event.is_past(self.last_change);
        if !self.deferred.is_empty() && (!can_wait || self.deferred.len() == MAX_DEFERRED) {
            self.enter_deferred(event, shift);
        }
        if can_wait {
            let (mask, cells) = (request.mask, request.transfer.bytes() as usize >> shift);
            self.deferred.push(Reads { stamp: event.now, mask, cells, offsets: *request.offsets });
            return None;
        }
        if manner.access != Access::Read {
            self.last_change = event.now;
        }
        Some(&mut self.page)
    }

    #[inline(never)]
    fn enter_deferred(&mut self, event: Event, shift: u32) {
        for Reads { stamp, mask, cells, offsets } in &self.deferred {
            for lane in lanes(*mask) {
                let (start, now) = (offsets[lane] as usize >> shift, stamp.in_lane(lane));
                (start..start + cells)
                    .for_each(|cell| _ = self.page.read(cell, Event { now, ..event }));
            }
        }
        self.deferred.clear();
    }
}

type Chapter = [Mutex<Page>; CHAPTER_PAGES];

/// Parts that are made when they are first needed.
struct Lazy<T>(Box<[OnceLock<T>]>);

impl<T> Lazy<T> {
    fn new(count: usize) -> Lazy<T> {
        Lazy((0..count).map(|_| OnceLock::new()).collect())
    }

    fn made(&self) -> impl Iterator<Item = &T> {
        self.0.iter().filter_map(OnceLock::get)
    }
}

/// The cells of a global array. Only those near the accesses cost time and memory.
pub struct History {
    /// Each volume has as many chapters as there are volumes.
    volumes: Lazy<Lazy<Box<Chapter>>>,
    volume_bits: u32,
}

impl History {
    pub fn new(cells: usize) -> History {
        let chapters = cells.div_ceil(PAGE_CELLS * CHAPTER_PAGES);
        let volume_bits = chapters.next_power_of_two().ilog2().div_ceil(2);
        History { volumes: Lazy::new(1 << volume_bits), volume_bits }
    }

    /// How many cells have been written.
    pub fn written(&self) -> usize {
        let chapters = self.volumes.made().flat_map(Lazy::made);
        chapters.flat_map(|it| it.iter()).map(|page| page.lock().unwrap().written).sum()
    }

    fn page(&self, number: usize) -> &Mutex<Page> {
        let (chapter, count) = (number / CHAPTER_PAGES, 1 << self.volume_bits);
        let volume = self.volumes.0[chapter >> self.volume_bits].get_or_init(|| Lazy::new(count));
        let blank = || Box::new(std::array::from_fn(|_| Mutex::default()));
        &volume.0[chapter & (count - 1)].get_or_init(blank)[number % CHAPTER_PAGES]
    }

    /// Visits each lane's cell, by its index in a page. `spent` adds up the bytes of all histories,
    /// and past their limit new pages are skipped.
    #[inline(always)]
    pub fn visit(
        &self,
        starts: impl Iterator<Item = (usize, usize)>,
        spent: &AtomicUsize,
        mut visit: impl FnMut(usize, &mut Page, usize),
    ) {
        let mut starts = starts.peekable();
        while let Some(&(_, first)) = starts.peek() {
            let number = first / PAGE_CELLS;
            let mut page = self.page(number).lock().unwrap();
            let before = page.bytes();
            if before == 0 && spent.load(Relaxed) < MAX_HISTORY_BYTES {
                *page = Page::new(PAGE_CELLS);
            }
            while let Some((lane, start)) = starts.next_if(|(_, at)| at / PAGE_CELLS == number) {
                if !page.writes.is_empty() {
                    visit(lane, &mut page, start % PAGE_CELLS);
                }
            }
            if page.bytes() != before {
                spent.fetch_add(page.bytes() - before, Relaxed);
            }
        }
    }
}
