//! The lanes of one load, store or atomic operation that address the same array.

use super::finding::{Access, Array, Element};
use super::lanes::{CHUNK, LANES, Mask, Words, first_lane, lanes, mask_of, span};
use super::memory::{self, Window};
use super::program::Pc;
use super::registers::Registers;
use super::transfer::{AddressSpace, Transfer};

/// With more runs than this, the lanes may share elements and not follow each other.
const FEW_RUNS: u32 = 4;
/// Lanes that lie further apart share no history, so nothing is gained by a run.
const MAX_STEP: u32 = 512;

/// The array that an address leads to.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub window: Window,
    pub array: &'a Array,
    pub bytes: u32,
}

pub struct Request<'a> {
    pub pc: Pc,
    pub transfer: &'a Transfer,
    pub target: Target<'a>,
    /// In bounds and aligned, for the lanes of the mask.
    pub offsets: &'a Words,
    pub pattern: Pattern,
}

impl Request<'_> {
    pub fn element(&self, offset: i64) -> Element {
        Element {
            array: self.target.array.clone(),
            array_bytes: self.target.bytes,
            is_shared: matches!(self.target.window, Window::Shared(_)),
            offset,
            bytes: self.transfer.bytes(),
        }
    }
}

/// Some lanes, cut into runs. Most accesses have few, and are checked and performed a run at a time.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub mask: Mask,
    /// The first lane of each run.
    pub starts: Mask,
    /// The bytes from one lane of a run to the next. Only a read has 0.
    pub step: u32,
}

#[derive(Clone, Copy)]
pub struct Run {
    pub lane: usize,
    pub count: usize,
}

impl Run {
    #[inline(always)]
    pub fn mask(self) -> Mask {
        span(self.lane, self.count)
    }
}

impl Pattern {
    /// Each lane is a run.
    pub fn scattered(mask: Mask, step: u32) -> Pattern {
        Pattern { mask, starts: mask, step }
    }

    #[inline(always)]
    pub fn runs(self) -> impl Iterator<Item = Run> {
        let ends = (self.starts | !self.mask) >> 1 | 1 << (LANES - 1);
        lanes(self.starts).map(move |lane| Run { lane, count: first_lane(ends >> lane) + 1 })
    }
}

/// Each lane's offset into an array, after a chunk that lets the first lane have a neighbour.
#[repr(C, align(64))]
pub struct Offsets([u32; CHUNK + LANES]);

impl Offsets {
    pub const ZERO: Offsets = Offsets([0; CHUNK + LANES]);

    #[inline(always)]
    pub fn words(&self) -> &Words {
        self.0.last_chunk().expect("it has more")
    }

    pub fn set(&mut self, lane: usize, offset: u32) {
        self.0[CHUNK + lane] = offset;
    }

    /// Gives each lane its offset from `start`. Returns those that are aligned and below `end`.
    #[inline(always)]
    pub fn resolve(
        &mut self,
        registers: &Registers,
        transfer: &Transfer,
        start: u64,
        end: u32,
    ) -> Mask {
        let (base, misaligned) = (transfer.base, transfer.bytes() - 1);
        // The high halves, and the low bits that must be 0.
        let mut strays = [0; LANES];
        let offsets: &mut Words = self.0.last_chunk_mut().expect("it has more");
        let mut lane = 0;
        if transfer.space == AddressSpace::Shared {
            let shift = (transfer.offset as u32).wrapping_sub(memory::generic_to_shared(start));
            let addresses = registers.half(base, 0);
            while lane < LANES {
                offsets[lane] = addresses[lane].wrapping_add(shift);
                lane += 1;
            }
        } else {
            let (addresses, shift) =
                (registers.lanes::<u64>(base), (transfer.offset as u64).wrapping_sub(start));
            while lane < LANES {
                let offset = addresses[lane].wrapping_add(shift);
                (offsets[lane], strays[lane]) = (offset as u32, (offset >> 32) as u32);
                lane += 1;
            }
        }
        mask_of(
            #[inline(always)]
            |lane| (strays[lane] | offsets[lane] & misaligned == 0) & (offsets[lane] < end),
        )
    }

    #[inline(always)]
    pub fn pattern(&self, transfer: &Transfer, mask: Mask) -> Pattern {
        let dense = self.cut(mask, transfer.bytes());
        if dense.starts != mask && dense.starts.count_ones() <= FEW_RUNS {
            return dense;
        }
        if transfer.manner.access == Access::Read {
            let repeating = self.cut(mask, 0);
            if repeating.starts.count_ones() < dense.starts.count_ones() {
                return repeating;
            }
        }
        // One part of each complex number or structure.
        let pairs = mask & mask << 1;
        let (second, has_pair) = (CHUNK + first_lane(pairs), pairs != 0);
        match self.0[second].checked_sub(self.0[second - 1]) {
            Some(step)
                if dense.starts == mask && (dense.step..MAX_STEP).contains(&step) && has_pair =>
            {
                self.cut(mask, step)
            }
            _ => dense,
        }
    }

    #[inline(always)]
    fn cut(&self, mask: Mask, step: u32) -> Pattern {
        let follows = mask_of(
            #[inline(always)]
            |lane| self.0[CHUNK + lane].wrapping_sub(self.0[CHUNK + lane - 1]) == step,
        );
        Pattern { mask, starts: mask & !(follows & mask << 1), step }
    }
}
