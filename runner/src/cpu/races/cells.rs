//! The history of each cell: its last write, two reads since then, and two other changes, which are
//! atomic updates or writes of the same value.

use super::{CELLS, Event};
use crate::cpu::finding::Access;
use crate::cpu::order::Stamp;
use crate::cpu::transfer::Use;

type Pair = [Stamp; 2];

/// What else has changed a cell since its write.
#[derive(Clone, Copy, Default)]
struct Changes {
    stamps: Pair,
    /// Several threads wrote the same value, so their order does not matter.
    agreed: bool,
    /// An atomic operation has followed the write.
    updated: bool,
}

impl Event<'_> {
    #[inline(always)]
    fn races(&self, earlier: Stamp) -> bool {
        self.order.races(earlier, self.now, self.array)
    }

    #[inline(always)]
    fn rival(&self, among: impl IntoIterator<Item = Stamp>) -> Option<Stamp> {
        among.into_iter().find(|&earlier| self.races(earlier))
    }

    /// Keeps two threads, and if it can two blocks, so that any later thread finds a stranger.
    #[inline(always)]
    fn remember(&self, pair: &mut Pair, access: Stamp) {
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

/// Those of a segment. Each access returns the earlier one that it races with.
#[derive(Default)]
pub struct Cells {
    /// Each is empty until a cell needs it.
    writes: Vec<Stamp>,
    reads: Vec<Pair>,
    changes: Vec<Changes>,
}

#[inline(always)]
fn cell_of<T: Clone + Default>(cells: &mut Vec<T>, index: usize) -> &mut T {
    if cells.is_empty() {
        cells.resize(CELLS, T::default());
    }
    &mut cells[index]
}

impl Cells {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.writes[..])
            + size_of_val(&self.reads[..])
            + size_of_val(&self.changes[..])
    }

    /// An access that is known to race with none before it.
    pub fn restore(&mut self, index: usize, access: Stamp, writes: bool) {
        if writes {
            *cell_of(&mut self.writes, index) = access;
        } else {
            let reads = cell_of(&mut self.reads, index);
            reads[usize::from(reads[0].exists())] = access;
        }
    }

    #[inline(always)]
    fn last_write(&self, index: usize) -> Stamp {
        self.writes.get(index).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn add_change(&mut self, index: usize, event: &Event, change: Stamp) -> &mut Changes {
        let changes = cell_of(&mut self.changes, index);
        event.remember(&mut changes.stamps, change);
        changes
    }

    #[inline(always)]
    pub fn read(&mut self, index: usize, event: &Event) -> Option<Stamp> {
        let (write, changes) = (self.last_write(index), self.changes.get(index));
        let (is_agreed, updates) =
            (changes.is_some_and(|it| it.agreed), changes.filter(|it| it.updated));
        // The reads that start loops of compare-and-swap must not push out one that can race.
        let is_tested = |read| event.order.manner(read).result == Use::Tested;
        let reads = cell_of(&mut self.reads, index);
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
    pub fn write(
        &mut self,
        index: usize,
        event: &Event,
        changes_nothing: impl FnOnce() -> bool,
    ) -> Option<Stamp> {
        let last = std::mem::replace(cell_of(&mut self.writes, index), event.now);
        let (mut rival, mut is_updated) = (event.rival([last]), false);
        if let Some(changes) = self.changes.get(index) {
            (rival, is_updated) = (rival.or_else(|| event.rival(changes.stamps)), changes.updated);
        }
        if rival.is_some() && !is_updated && changes_nothing() {
            self.add_change(index, event, last).agreed = true;
            return None;
        }
        self.changes.get_mut(index).map(std::mem::take);
        let reads = self.reads.get_mut(index).map(std::mem::take);
        reads.and_then(|reads| event.rival(reads)).or(rival)
    }

    #[inline(always)]
    pub fn update(&mut self, index: usize, event: &Event) -> Option<Stamp> {
        let (write, changes) = (self.last_write(index), cell_of(&mut self.changes, index).stamps);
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
