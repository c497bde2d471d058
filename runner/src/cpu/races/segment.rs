//! The history of 64 neighbouring cells.

use smallvec::SmallVec;

use super::cells::Cells;
use super::{Event, Piece, Store, Verdict};
use crate::cpu::finding::Access;
use crate::cpu::lanes::{LANES, Mask, lanes, span};
use crate::cpu::order::Stamp;
use crate::cpu::request::Run;

/// More would take longer to look through than the cells do.
const MAX_ENTRIES: usize = 16;

#[derive(Default)]
pub struct Segment {
    /// The cells that have a value.
    pub written: Mask,
    /// They stand for what the cells would remember, until there are cells.
    entries: SmallVec<[Entry; 3]>,
    cells: Option<Box<Cells>>,
}

/// A plain access by threads that follow each other.
#[derive(Clone, Copy)]
struct Entry {
    /// Those that remember it.
    cells: Mask,
    /// Of the block's first thread.
    stamp: Stamp,
    threads: Threads,
    writes: bool,
}

/// Which thread of its block has each cell: the next one, after so many cells.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, packed)]
struct Threads {
    /// The thread that would have the segment's first cell.
    first: i16,
    step: u8,
}

impl Threads {
    #[inline(always)]
    fn of(self, cell: usize) -> i16 {
        self.first + i16::from(cell as u8 / self.step)
    }
}

impl Entry {
    /// The cells that it shares with a new access of another thread, which may come before it.
    #[inline(always)]
    fn unordered_with(&self, new: &Entry, event: &Event) -> Mask {
        let (shared, is_near) =
            (self.cells & new.cells, self.stamp.thread().block == new.stamp.thread().block);
        if is_near && self.threads == new.threads || event.is_past(self.stamp) {
            return 0;
        }
        if !is_near || self.threads.step == new.threads.step {
            return shared;
        }
        let apart = lanes(shared).filter(|&cell| self.threads.of(cell) != new.threads.of(cell));
        apart.fold(0, |all, cell| all | 1 << cell)
    }
}

impl Segment {
    pub fn is_blank(&self) -> bool {
        self.entries.is_empty() && self.cells.is_none()
    }

    /// Keeps only which cells have a value.
    pub fn forget_accesses(&mut self) {
        self.entries.clear();
        self.cells = None;
    }

    /// What it has beyond its own size, in the main.
    #[inline(always)]
    pub fn extra_bytes(&self) -> usize {
        self.cells.as_ref().map_or(0, |it| it.bytes())
    }

    /// A copy of a structure may read its padding, so one cell of a lane's access is enough.
    #[inline(always)]
    pub(super) fn unset(&self, event: &Event, piece: Piece, followers: Mask) -> Mask {
        if piece.cells(event) & !self.written == 0 {
            return 0;
        }
        let is_unset = |it: &(usize, usize)| self.written & span(it.1, event.width) == 0;
        let unset = piece.lanes().filter(is_unset).fold(0, |all, it| all | 1 << it.0);
        if unset == 0 { 0 } else { unset | followers }
    }

    /// `followers` read what the piece's one lane does. Unless it `may_grow`, an access that needs
    /// the cells is not remembered.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        event: &Event,
        piece: Piece,
        followers: Mask,
        store: Option<&impl Store>,
        may_grow: impl Fn() -> bool,
        verdict: &mut Verdict,
    ) {
        let cells = piece.cells(event);
        let mut enter = |segment: &mut Segment, piece| {
            let is_entered = segment.cells.is_none() && segment.add_entry(event, piece);
            if !is_entered && (segment.cells.is_some() || may_grow()) {
                segment.enter_cells(event, piece, store, verdict);
            }
        };
        enter(self, piece);
        // Where nothing is written, the two readers that a cell remembers are all that matter.
        let last = followers & !(followers >> 1);
        for lane in lanes(if self.written & cells == 0 { last } else { followers }) {
            enter(self, Piece { run: Run { lane, count: 1 }, ..piece });
        }
        if !event.reads() {
            self.written |= cells;
        }
        if let Some(store) = store {
            store.perform(piece.run);
        }
    }

    /// Fails if the access may race, which takes a closer look.
    #[inline(always)]
    fn add_entry(&mut self, event: &Event, piece: Piece) -> bool {
        if !event.is_plain() || self.entries.len() == MAX_ENTRIES {
            return false;
        }
        let (thread, stamp) =
            (event.now.thread().thread as usize + piece.run.lane, event.now.in_thread(0));
        let first = thread as i16 - i16::from(piece.cell as u8 / piece.step as u8);
        let threads = Threads { first, step: piece.step as u8 };
        let mut new = Entry { cells: piece.cells(event), stamp, threads, writes: !event.reads() };
        let (mut met, mut may_race) = (0, false);
        for entry in self.entries.iter().filter(|it| it.cells & new.cells != 0) {
            met |= entry.cells;
            may_race |= (new.writes || entry.writes) && entry.unordered_with(&new, event) != 0;
        }
        if may_race {
            return false;
        }
        if met != 0 {
            if new.writes {
                self.entries.iter_mut().for_each(|it| it.cells &= !new.cells);
            } else {
                new.cells &= !self.make_room_for_read(&new, event);
            }
            self.entries.retain(|it| it.cells != 0);
        }
        if new.cells != 0 {
            self.entries.push(new);
        }
        true
    }

    /// Leaves each cell the readers that [`Cells`] would. Returns those that need no new one.
    #[inline(always)]
    fn make_room_for_read(&mut self, new: &Entry, event: &Event) -> Mask {
        // The cells that have a first reader, and those where that is of this block.
        let (mut read, mut read_here, mut full) = (0, 0, 0);
        for entry in self.entries.iter_mut().filter(|it| !it.writes && it.cells & new.cells != 0) {
            entry.cells &= !new.cells | entry.unordered_with(new, event);
            let (is_here, second) = (
                entry.stamp.thread().block == new.stamp.thread().block,
                entry.cells & new.cells & read,
            );
            if is_here {
                read_here |= entry.cells & !read;
            } else {
                full |= second & read_here;
            }
            entry.cells &= !(second & !full);
            read |= entry.cells;
        }
        full
    }

    #[inline(never)]
    fn enter_cells(
        &mut self,
        event: &Event,
        piece: Piece,
        store: Option<&impl Store>,
        verdict: &mut Verdict,
    ) {
        let cells =
            self.cells.get_or_insert_with(|| spelled_out(std::mem::take(&mut self.entries)));
        for (lane, first) in piece.lanes() {
            let event = Event { now: event.now.in_lane(lane % LANES), ..*event };
            for cell in first..first + event.width {
                let rival = match event.manner.access {
                    Access::Read => cells.read(cell, &event),
                    Access::Atomic => cells.update(cell, &event),
                    Access::Write => cells.write(cell, &event, || {
                        let agrees = store.is_some_and(|it| it.changes_nothing(lane));
                        verdict.has_agreed |= agrees;
                        agrees
                    }),
                };
                if let Some(rival) = rival {
                    verdict.race.get_or_insert((lane, rival));
                }
            }
        }
    }
}

#[cold]
fn spelled_out(entries: SmallVec<[Entry; 3]>) -> Box<Cells> {
    let mut cells = Box::<Cells>::default();
    for Entry { cells: own, stamp, threads, writes } in entries {
        for cell in lanes(own) {
            cells.restore(cell, stamp.in_thread(threads.of(cell) as u32), writes);
        }
    }
    cells
}
