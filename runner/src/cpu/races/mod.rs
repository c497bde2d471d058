//! Finds two accesses to one place, at least one a write, that nothing orders.
//!
//! An array is cut into cells of the size of the smallest access, and those into segments. A
//! [`Segment`] remembers whole runs of lanes for as long as none can race with another, and only
//! then the accesses to each of its [`cells`].

mod cells;
mod global;
mod segment;
mod shared;

pub use self::global::{History, LatestRequests, MAX_HISTORY_BYTES};
pub use self::segment::Segment;
pub use self::shared::SharedHistory;
use super::finding::Access;
use super::lanes::{Mask, Words, span};
use super::order::{Order, Stamp};
use super::request::{Pattern, Run};
use super::transfer::{Manner, Strength};

/// The cells of a segment, one for each bit of a mask.
const CELLS: usize = 64;
/// For each step, the bits at its multiples.
const COMBS: [Mask; CELLS + 1] = {
    let (mut combs, mut step) = ([0; CELLS + 1], 1);
    while step <= CELLS {
        let mut cell = 0;
        while cell < CELLS {
            combs[step] |= 1 << cell;
            cell += step;
        }
        step += 1;
    }
    combs
};

/// An access by some lanes of a wave, or by one thread.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    /// Of the wave's first lane, or of the thread.
    pub now: Stamp,
    pub order: &'a Order<'a>,
    /// A number that tells the array from most others.
    pub array: usize,
    pub manner: Manner,
    /// The base-2 logarithm of the bytes of a cell.
    pub granule: u32,
    /// The cells of one lane.
    pub width: usize,
}

/// Lanes that follow each other within one segment.
#[derive(Clone, Copy)]
pub struct Piece {
    pub run: Run,
    pub segment: usize,
    /// The first in the segment.
    cell: usize,
    /// The cells from one lane to the next: a multiple of the width, and at most a segment's.
    step: usize,
}

impl Event<'_> {
    #[inline(always)]
    fn is_past(&self, earlier: Stamp) -> bool {
        self.order.is_past(earlier, self.array)
    }

    #[inline(always)]
    fn is_plain(&self) -> bool {
        self.manner.strength == Strength::Weak
    }

    #[inline(always)]
    fn reads(&self) -> bool {
        self.manner.access == Access::Read
    }

    /// The first lane of a run that reads one element stands for itself; the rest of that run is
    /// the caller's to enter.
    #[inline(always)]
    fn for_each_piece(
        &self,
        offsets: &Words,
        pattern: Pattern,
        mut visit: impl FnMut(Piece, Mask),
    ) {
        let (repeats, step) =
            (pattern.step == 0, self.width.max(pattern.step as usize >> self.granule));
        for run in pattern.runs() {
            let (mut cell, mut lane) = ((offsets[run.lane] >> self.granule) as usize, run.lane);
            let end = lane + if repeats { 1 } else { run.count };
            let followers = if repeats { run.mask() ^ 1 << lane } else { 0 };
            while lane < end {
                let (segment, first, own_step) = (cell / CELLS, cell % CELLS, step.min(CELLS));
                let count = (end - lane).min((COMBS[own_step] << first).count_ones() as usize);
                visit(
                    Piece { run: Run { lane, count }, segment, cell: first, step: own_step },
                    followers,
                );
                (lane, cell) = (lane + count, cell + count * step);
            }
        }
    }
}

impl Piece {
    #[inline(always)]
    fn cells(self, event: &Event) -> Mask {
        let all = COMBS[self.step].wrapping_mul(span(0, event.width)) << self.cell;
        all & span(self.cell, (self.run.count - 1) * self.step + event.width)
    }

    /// Each with its first cell.
    #[inline(always)]
    fn lanes(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.run.count).map(move |index| (self.run.lane + index, self.cell + index * self.step))
    }
}

/// What the lanes of one request come upon.
#[derive(Default)]
pub struct Verdict {
    /// The first lane that races, and the earlier access.
    pub race: Option<(usize, Stamp)>,
    /// Those whose cells nothing has written.
    pub unset: Mask,
    /// A write met another of the same value, which is no race.
    pub has_agreed: bool,
}

/// The data of a store. Its lanes are entered and performed in turn, so that memory always holds
/// what the last write that a cell remembers has left.
pub trait Store {
    fn changes_nothing(&self, lane: usize) -> bool;
    fn perform(&self, run: Run);
}
