//! The history of an array in global memory, which all host threads share.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::{CELLS, Event, Segment, Store, Verdict};
use crate::cpu::lanes::{LANES, Mask, Words, blend, mask_of};
use crate::cpu::order::Stamp;
use crate::cpu::request::Request;
use crate::cpu::transfer::Transfer;

/// The memory that the cells of all such histories may take.
pub const MAX_HISTORY_BYTES: usize = 2 << 30;
const PAGE_SEGMENTS: usize = 64;
/// A request with no more runs is quick to enter.
const FEW_RUNS: u32 = 8;

type Page = [Mutex<Segment>; PAGE_SEGMENTS];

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

/// Only the segments near the accesses cost time and memory.
pub struct History {
    /// Each volume has as many pages as there are volumes.
    volumes: Lazy<Lazy<Box<Page>>>,
    volume_bits: u32,
    /// A read of a cell that nothing has written is a mistake.
    starts_unset: bool,
}

impl History {
    pub fn new(cells: usize, starts_unset: bool) -> History {
        let pages = cells.div_ceil(CELLS * PAGE_SEGMENTS);
        let volume_bits = pages.next_power_of_two().ilog2().div_ceil(2);
        History { volumes: Lazy::new(1 << volume_bits), volume_bits, starts_unset }
    }

    /// How many cells have been written.
    pub fn written(&self) -> usize {
        let segments = self.volumes.made().flat_map(Lazy::made).flat_map(|it| it.iter());
        segments.map(|it| it.lock().unwrap().written.count_ones() as usize).sum()
    }

    #[inline(always)]
    fn lock(&self, segment: usize) -> MutexGuard<'_, Segment> {
        let (page, count) = (segment / PAGE_SEGMENTS, 1 << self.volume_bits);
        let volume = self.volumes.0[page >> self.volume_bits].get_or_init(|| Lazy::new(count));
        let blank = || Box::new(std::array::from_fn(|_| Mutex::default()));
        volume.0[page & (count - 1)].get_or_init(blank)[segment % PAGE_SEGMENTS].lock().unwrap()
    }

    /// `spent` adds up the bytes of all histories.
    #[inline(always)]
    pub fn enter(
        &self,
        event: &Event,
        request: &Request,
        store: Option<&impl Store>,
        spent: &AtomicUsize,
    ) -> Verdict {
        let mut verdict = Verdict::default();
        let mut held: Option<(usize, MutexGuard<Segment>)> = None;
        event.for_each_piece(
            request.offsets,
            request.pattern,
            #[inline(always)]
            |piece, followers| {
                // Only one is held at a time.
                if held.as_ref().is_some_and(|it| it.0 != piece.segment) {
                    held = None;
                }
                let segment =
                    &mut *held.get_or_insert_with(|| (piece.segment, self.lock(piece.segment))).1;
                // A host often zeroes an output before the threads add to it atomically.
                if self.starts_unset && event.reads() {
                    verdict.unset |= segment.unset(event, piece, followers);
                }
                let (before, may_grow) =
                    (segment.extra_bytes(), || spent.load(Relaxed) < MAX_HISTORY_BYTES);
                segment.enter(event, piece, followers, store, may_grow, &mut verdict);
                if segment.extra_bytes() != before {
                    spent.fetch_add(segment.extra_bytes() - before, Relaxed);
                }
            },
        );
        verdict
    }
}

/// By the number of a transfer, its latest request of scattered places.
#[derive(Default)]
pub struct LatestRequests(Vec<Option<Box<Latest>>>);

struct Latest {
    /// With the address of the array.
    when: (Stamp, u64),
    mask: Mask,
    offsets: Words,
}

impl LatestRequests {
    /// Whether each lane has made this very access since the block's clock last moved, as it does to
    /// a structure of its own in a loop. Whatever races with that has met the first.
    #[inline(always)]
    pub fn repeats(&mut self, request: &Request, now: Stamp) -> bool {
        let Request { transfer, offsets, pattern, .. } = *request;
        let is_quick = pattern.step <= transfer.bytes()
            && pattern.starts.count_ones() <= FEW_RUNS
            && pattern.starts != pattern.mask;
        if is_quick || transfer.is_strong() {
            return false;
        }
        self.0.resize_with(self.0.len().max(transfer.number + 1), || None);
        let when = (now, request.target.window.address());
        let blank = || Box::new(Latest { when, mask: 0, offsets: [0; LANES] });
        let latest = self.0[transfer.number].get_or_insert_with(blank);
        let same = mask_of(
            #[inline(always)]
            |lane| latest.offsets[lane] == offsets[lane],
        );
        let known = if latest.when == when { latest.mask } else { 0 };
        (latest.when, latest.mask) = (when, known | pattern.mask);
        blend(&mut latest.offsets, pattern.mask, offsets);
        pattern.mask & !(known & same) == 0
    }

    /// A store that was let pass for its value may have another the next time.
    pub fn forget(&mut self, transfer: &Transfer) {
        if let Some(Some(latest)) = self.0.get_mut(transfer.number) {
            latest.mask = 0;
        }
    }
}
