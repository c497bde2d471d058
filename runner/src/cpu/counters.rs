//! How well a warp's accesses suit the memory system.

use std::ops::AddAssign;

use smallvec::SmallVec;

use super::lanes::{LANES, Mask, Words, lanes};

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

impl Counters {
    pub(super) fn count_global(&mut self, offsets: &Words, mask: Mask, bytes: u32) {
        let offsets = distinct(lanes(mask).map(|lane| offsets[lane]));
        let sectors = offsets.chunk_by(|a, b| a / SECTOR_BYTES == b / SECTOR_BYTES).count();
        // Rows that merely start off a sector's boundary are not worth a remark.
        let gaps = offsets.windows(2).filter(|pair| pair[1] - pair[0] > bytes).count();
        let needed = (offsets.len() * bytes as usize).div_ceil(SECTOR_BYTES as usize);
        self.global_requests += 1;
        self.uncoalesced += u64::from(sectors >= 2 * needed && gaps > 1);
    }

    #[inline(always)]
    pub(super) fn count_shared(&mut self, offsets: &Words, mask: Mask, bytes: u32) {
        // A wide element covers several banks, and a full warp of them needs as many passes.
        let shift = bytes.max(4).trailing_zeros();
        let groups = (BANKS * 4) >> shift;
        let (mut lowest, mut highest) = (u32::MAX, 0);
        for (lane, &offset) in offsets.iter().enumerate() {
            let active = (mask >> lane & 1).wrapping_neg();
            lowest = lowest.min(offset | !active);
            highest = highest.max(offset & active);
        }
        self.shared_requests += 1;
        if (highest >> shift) - (lowest >> shift) >= BANKS {
            let mut load = [0_u32; BANKS as usize];
            for element in distinct(lanes(mask).map(|lane| offsets[lane] >> shift)) {
                load[(element % groups) as usize] += 1;
            }
            let passes = load.into_iter().max().unwrap_or(0);
            self.bank_conflicts += u64::from(passes.saturating_sub(BANKS / groups));
        }
    }
}

fn distinct(values: impl Iterator<Item = u32>) -> SmallVec<[u32; LANES]> {
    let mut values: SmallVec<_> = values.collect();
    values.sort_unstable();
    values.dedup();
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(bytes: u32, element: impl Fn(u32) -> u32) -> (u64, u64) {
        let offsets = std::array::from_fn(|lane| element(lane as u32) * bytes);
        let mut counters = Counters::default();
        counters.count_global(&offsets, Mask::MAX, bytes);
        counters.count_shared(&offsets, Mask::MAX, bytes);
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
