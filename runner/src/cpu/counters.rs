//! How well a warp's accesses suit the memory system.

use std::ops::AddAssign;

use smallvec::SmallVec;

use super::lanes::{LANES, Mask, Words, lanes, lanes_with};

/// The lanes that share one request, however wide a warp is.
const WARP: usize = 32;
const SECTOR_BYTES: u32 = 32;
const BANKS: u32 = 32;

/// A request is one instruction of one warp.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counters {
    pub global_requests: u64,
    /// Requests that touch at least twice the sectors that their data would fill.
    pub uncoalesced: u64,
    pub shared_requests: u64,
    /// The extra passes over the banks that shared requests need.
    pub bank_conflicts: u64,
}

impl AddAssign for Counters {
    fn add_assign(&mut self, other: Counters) {
        self.global_requests += other.global_requests;
        self.uncoalesced += other.uncoalesced;
        self.shared_requests += other.shared_requests;
        self.bank_conflicts += other.bank_conflicts;
    }
}

/// The offsets of 32 lanes, and those of the lanes that are active.
type Requests<'a> = (&'a [u32; WARP], u32);

#[inline(always)]
fn requests(offsets: &Words, mask: Mask) -> impl Iterator<Item = Requests<'_>> {
    let masks = [mask as u32, (mask >> WARP) as u32];
    offsets.as_chunks().0.iter().zip(masks).filter(|&(_, mask)| mask != 0)
}

impl Counters {
    #[inline(always)]
    pub(super) fn count_global(&mut self, offsets: &Words, mask: Mask, bytes: u32) {
        let mut jumps = [0; LANES];
        for lane in 1..LANES {
            jumps[lane] = offsets[lane].wrapping_sub(offsets[lane - 1]) & !bytes;
        }
        // The lanes that go on from their neighbour's element or the next.
        let following = lanes_with(&jumps, 0) & mask << 1 & !(1 << WARP);
        for half in [0, WARP] {
            let (active, runs) = ((mask >> half) as u32, ((mask & !following) >> half) as u32);
            self.global_requests += u64::from(active != 0);
            if runs.count_ones() > 2 {
                self.uncoalesced += u64::from(is_scattered(&offsets[half..], active, bytes));
            }
        }
    }

    #[inline(always)]
    pub(super) fn count_shared(&mut self, offsets: &Words, mask: Mask, bytes: u32) {
        // A wide element covers several banks, and a full warp of them needs as many passes.
        let shift = bytes.max(4).trailing_zeros();
        for (offsets, mask) in requests(offsets, mask) {
            let (mut lowest, mut highest) = (u32::MAX, 0);
            for (lane, &offset) in offsets.iter().enumerate() {
                let active = (mask >> lane & 1).wrapping_neg();
                lowest = lowest.min(offset | !active);
                highest = highest.max(offset & active);
            }
            self.shared_requests += 1;
            if (highest >> shift) - (lowest >> shift) >= BANKS {
                self.bank_conflicts += u64::from(extra_passes((offsets, mask), shift));
            }
        }
    }
}

fn is_scattered(offsets: &[u32], mask: u32, bytes: u32) -> bool {
    let offsets = distinct(lanes(mask.into()).map(|lane| offsets[lane]));
    let sectors = offsets.chunk_by(|a, b| a / SECTOR_BYTES == b / SECTOR_BYTES).count();
    // Rows that merely start off a sector's boundary are not worth a remark.
    let gaps = offsets.windows(2).filter(|pair| pair[1] - pair[0] > bytes).count();
    let needed = (offsets.len() * bytes as usize).div_ceil(SECTOR_BYTES as usize);
    sectors >= 2 * needed && gaps > 1
}

fn extra_passes((offsets, mask): Requests, shift: u32) -> u32 {
    let groups = (BANKS * 4) >> shift;
    // For each group of banks, the lanes that bring it a new element.
    let (mut askers, mut passes) = ([0_u32; BANKS as usize], 0);
    for lane in lanes(mask.into()) {
        let element = offsets[lane] >> shift;
        let askers = &mut askers[(element & (groups - 1)) as usize];
        if !lanes((*askers).into()).any(|other| offsets[other] >> shift == element) {
            *askers |= 1 << lane;
            passes = passes.max(askers.count_ones());
        }
    }
    passes.saturating_sub(BANKS / groups)
}

fn distinct(values: impl Iterator<Item = u32>) -> SmallVec<[u32; WARP]> {
    let mut values: SmallVec<_> = values.collect();
    values.sort_unstable();
    values.dedup();
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(bytes: u32, element: impl Fn(u32) -> u32) -> (u64, u64) {
        let offsets = std::array::from_fn(|lane| element(lane as u32 % 32) * bytes);
        let mut counters = Counters::default();
        counters.count_global(&offsets, u32::MAX.into(), bytes);
        counters.count_shared(&offsets, u32::MAX.into(), bytes);
        (counters.uncoalesced, counters.bank_conflicts)
    }

    #[test]
    fn strides_cost_and_neighbours_do_not() {
        assert_eq!(count(4, |lane| lane + 1), (0, 0));
        assert_eq!(count(8, |lane| 31 - lane), (0, 0));
        assert_eq!(count(4, |_| 7), (0, 0));
        assert_eq!(count(4, |lane| lane * 2), (1, 1));
        assert_eq!(count(4, |lane| lane * 32), (1, 31));
        assert_eq!(count(4, |lane| lane * 33), (1, 0));
        assert_eq!(count(8, |lane| lane * 33), (1, 0));
    }
}
