//! How well a warp's accesses suit the memory system.

use std::ops::AddAssign;

use smallvec::SmallVec;

use super::lanes::{Words, lanes, mask_among};
use super::request::Pattern;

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

/// With the number of runs that each has, where a gap ends a run.
#[inline(always)]
fn requests(
    offsets: &Words,
    pattern: Pattern,
    bytes: u32,
) -> impl Iterator<Item = (Requests<'_>, u32)> {
    let starts = if pattern.step > bytes { pattern.mask } else { pattern.starts };
    let halves = offsets.as_chunks().0.iter().zip([0, WARP]).map(move |(offsets, first)| {
        let (mask, starts) = ((pattern.mask >> first) as u32, (starts >> first) as u32);
        ((offsets, mask), (starts | mask & 1).count_ones())
    });
    halves.filter(|&(_, runs)| runs != 0)
}

impl Counters {
    #[inline(always)]
    pub(super) fn count_global(&mut self, offsets: &Words, pattern: Pattern, bytes: u32) {
        for (request, runs) in requests(offsets, pattern, bytes) {
            self.global_requests += 1;
            self.uncoalesced += u64::from(runs > 2 && is_scattered(request, bytes));
        }
    }

    #[inline(always)]
    pub(super) fn count_shared(&mut self, offsets: &Words, pattern: Pattern, bytes: u32) {
        // A wide element covers several banks, and a full warp of them needs as many passes.
        let shift = bytes.max(4).trailing_zeros();
        for ((offsets, mask), runs) in requests(offsets, pattern, bytes) {
            self.shared_requests += 1;
            if runs == 1 {
                continue;
            }
            let (mut lowest, mut highest) = (u32::MAX, 0);
            for (lane, &offset) in offsets.iter().enumerate() {
                let active = (mask >> lane & 1).wrapping_neg();
                lowest = lowest.min(offset | !active);
                highest = highest.max(offset & active);
            }
            if (highest >> shift) - (lowest >> shift) >= BANKS {
                self.bank_conflicts += u64::from(extra_passes((offsets, mask), shift));
            }
        }
    }
}

#[inline(never)]
fn is_scattered((offsets, mask): Requests, bytes: u32) -> bool {
    let mut offsets: SmallVec<[u32; WARP]> = lanes(mask.into()).map(|lane| offsets[lane]).collect();
    offsets.sort_unstable();
    let (mut elements, mut sectors, mut gaps) = (1, 1, 0);
    for (&earlier, &later) in offsets.iter().zip(&offsets[1..]) {
        elements += u32::from(later != earlier);
        sectors += u32::from(later / SECTOR_BYTES != earlier / SECTOR_BYTES);
        gaps += u32::from(later - earlier > bytes);
    }
    // Rows that merely start off a sector's boundary are not worth a remark.
    sectors >= 2 * (elements * bytes).div_ceil(SECTOR_BYTES) && gaps > 1
}

#[inline(always)]
fn extra_passes((offsets, mask): Requests, shift: u32) -> u32 {
    let groups = (BANKS * 4) >> shift;
    // For each group of banks, the distinct elements that are asked of it.
    let mut asked = [0_u8; BANKS as usize];
    for lane in lanes(mask.into()) {
        let element = offsets[lane] >> shift;
        let earlier = u64::from(mask & !(u32::MAX << lane));
        let is_new = mask_among(WARP, |other| offsets[other] >> shift == element) & earlier == 0;
        asked[(element & (groups - 1)) as usize % WARP] += u8::from(is_new);
    }
    u32::from(asked.into_iter().max().unwrap_or(0)).saturating_sub(BANKS / groups)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(bytes: u32, element: impl Fn(u32) -> u32) -> (u64, u64) {
        let offsets = std::array::from_fn(|lane| element(lane as u32 % 32) * bytes);
        let mut counters = Counters::default();
        counters.count_global(&offsets, Pattern::scattered(u32::MAX.into(), bytes), bytes);
        counters.count_shared(&offsets, Pattern::scattered(u32::MAX.into(), bytes), bytes);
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
