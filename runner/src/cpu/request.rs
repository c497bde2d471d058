//! The lanes of one load, store or atomic operation that address the same array.

use super::finding::{Access, Array, Element};
use super::lanes::{CHUNK, LANES, Mask, Words, first_lane, lanes, mask_of, span};
use super::memory::{self, Window};
use super::program::{AddressSpace, Pc, Transfer};
use super::registers::Registers;

/// With more runs than this, the lanes may share elements and not follow each other.
const FEW_RUNS: u32 = 4;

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
    /// The lanes of a run read one element. Otherwise each has the one after its neighbour's.
    pub repeats: bool,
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
    pub fn of_one(mask: Mask) -> Pattern {
        Pattern { mask, starts: mask, repeats: false }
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
        let starts = mask & !(self.steps_by(transfer.bytes()) & mask << 1);
        let is_broken = starts == mask || starts.count_ones() > FEW_RUNS;
        if is_broken && transfer.manner.access == Access::Read {
            let changes = mask & !(self.steps_by(0) & mask << 1);
            if changes.count_ones() < starts.count_ones() {
                return Pattern { mask, starts: changes, repeats: true };
            }
        }
        Pattern { mask, starts, repeats: false }
    }

    /// The lanes that lie so far past their neighbour.
    #[inline(always)]
    fn steps_by(&self, step: u32) -> Mask {
        mask_of(
            #[inline(always)]
            |lane| self.0[CHUNK + lane].wrapping_sub(self.0[CHUNK + lane - 1]) == step,
        )
    }
}
