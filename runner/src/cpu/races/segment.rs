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

/// Which thread of its block has each cell.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, packed)]
struct Threads {
    /// The thread that would have the segment's first cell.
    first: i16,
    spread: u8,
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
        let is_unset = |it: &(usize, usize)| self.written & span(it.1, 1 << event.spread) == 0;
        let unset = piece.lanes(event).filter(is_unset).fold(0, |all, it| all | 1 << it.0);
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
                let race = segment.enter_cells(event, piece, store);
                verdict.race = verdict.race.or(race);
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
        let first = thread as i16 - (piece.cell >> event.spread) as i16;
        let threads = Threads { first, spread: event.spread as u8 };
        let mut new = Entry { cells: piece.cells(event), stamp, threads, writes: !event.reads() };
        let is_ordered = |it: &Entry| {
            it.threads == threads && it.stamp.thread().block == stamp.thread().block
                || event.is_past(it.stamp)
        };
        let (mut met, mut may_race) = (0, false);
        for entry in self.entries.iter().filter(|it| it.cells & new.cells != 0) {
            met |= entry.cells;
            may_race |= (new.writes || entry.writes) && !is_ordered(entry);
        }
        if may_race {
            return false;
        }
        if met != 0 {
            if new.writes {
                self.entries.iter_mut().for_each(|it| it.cells &= !new.cells);
            } else {
                new.cells &= !self.make_room_for_read(&new, is_ordered);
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
    fn make_room_for_read(&mut self, new: &Entry, is_ordered: impl Fn(&Entry) -> bool) -> Mask {
        // The cells that have a first reader, and those where that is of this block.
        let (mut read, mut read_here, mut full) = (0, 0, 0);
        for entry in self.entries.iter_mut().filter(|it| !it.writes && it.cells & new.cells != 0) {
            if is_ordered(entry) {
                entry.cells &= !new.cells;
                continue;
            }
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
    ) -> Option<(usize, Stamp)> {
        let cells =
            self.cells.get_or_insert_with(|| spelled_out(std::mem::take(&mut self.entries)));
        let mut race = None;
        for (lane, first) in piece.lanes(event) {
            let event = Event { now: event.now.in_lane(lane % LANES), ..*event };
            for cell in first..first + (1 << event.spread) {
                let rival = match event.manner.access {
                    Access::Read => cells.read(cell, &event),
                    Access::Atomic => cells.update(cell, &event),
                    Access::Write => cells
                        .write(cell, &event, || store.is_some_and(|it| it.changes_nothing(lane))),
                };
                if let Some(rival) = rival {
                    race.get_or_insert((lane, rival));
                }
            }
        }
        race
    }
}

#[cold]
fn spelled_out(entries: SmallVec<[Entry; 3]>) -> Box<Cells> {
    let mut cells = Box::<Cells>::default();
    for Entry { cells: own, stamp, threads, writes } in entries {
        for cell in lanes(own) {
            let thread = threads.first + (cell >> threads.spread) as i16;
            cells.restore(cell, stamp.in_thread(thread as u32), writes);
        }
    }
    cells
}
