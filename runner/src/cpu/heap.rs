//! `malloc` and `free`. Each block has allocations of its own, which end with it.
//!
//! A GPU has one heap for all the threads that it runs at once, which are far more than run here.
//! So what each thread holds at its peak is added up over the blocks that a GPU would start
//! together.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::finding::Thread;
use super::memory::{self, Window};
use super::program::Pc;
use super::storage::Storage;

/// Unless a program raises `cudaLimitMallocHeapSize`.
pub const DEFAULT_HEAP_BYTES: u64 = 8 << 20;
/// What each allocation counts for at least, which bounds their number.
const GRAIN: u64 = 16;
/// An A100 has 108 multiprocessors, each of which holds up to 2,048 threads in 32 blocks.
const RESIDENT_THREADS: u64 = 108 * 2048;
const RESIDENT_BLOCKS: u64 = 108 * 32;
/// What one block may really take, whatever the limit.
const MAX_BLOCK_BYTES: u64 = 1 << 30;

pub struct Allocation {
    pub bytes: u32,
    pub storage: Storage,
    /// One for each word.
    pub is_written: Vec<bool>,
    owner: u32,
}

#[derive(Default)]
pub struct Heap {
    /// Absent once freed.
    allocations: Vec<Option<Allocation>>,
    vacant: Vec<usize>,
    used: u64,
    /// What each thread holds, and the most that it has.
    holdings: FxHashMap<u32, (u64, u64)>,
    /// The size and the place of the largest allocation.
    largest: Option<(u64, Pc, Thread)>,
}

impl Heap {
    /// Returns null when this block alone would overfill the heap.
    pub fn allocate(&mut self, bytes: u64, limit: u64, pc: Pc, thread: Thread) -> u64 {
        let counted = bytes.max(GRAIN);
        if counted > limit.min(MAX_BLOCK_BYTES) - self.used {
            return 0;
        }
        self.used += counted;
        let (held, peak) = self.holdings.entry(thread.thread).or_default();
        *held += counted;
        *peak = (*peak).max(*held);
        if self.largest.is_none_or(|(most, ..)| counted > most) {
            self.largest = Some((counted, pc, thread));
        }
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.allocations.push(None);
            self.allocations.len() - 1
        });
        self.allocations[index] = Some(Allocation {
            bytes: bytes as u32,
            storage: Storage::new(&[], bytes as usize),
            is_written: vec![false; bytes.div_ceil(4) as usize],
            owner: thread.thread,
        });
        Window::Heap(index).address()
    }

    /// Returns whether the address was null or that of an allocation.
    pub fn free(&mut self, address: u64) -> bool {
        if let Some(window @ Window::Heap(index)) = Window::of_key(memory::key_of(address))
            && window.address() == address
            && let Some(freed) = self.allocations.get_mut(index).and_then(Option::take)
        {
            let counted = u64::from(freed.bytes).max(GRAIN);
            self.used -= counted;
            self.holdings.entry(freed.owner).and_modify(|(held, _)| *held -= counted);
            self.vacant.push(index);
            return true;
        }
        address == 0
    }

    pub fn get(&self, index: usize) -> Option<&Allocation> {
        self.allocations.get(index)?.as_ref()
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut Allocation> {
        self.allocations.get_mut(index)?.as_mut()
    }
}

/// What the blocks of a launch ask of a GPU's heap.
#[derive(Default)]
pub struct Demand(Mutex<FxHashMap<u64, Round>>);

/// Blocks that a GPU runs at once.
#[derive(Clone, Copy)]
struct Round {
    peak: u64,
    never_freed: u64,
    place: (Thread, Pc),
}

impl Demand {
    /// Of a block that has ended.
    pub fn add(&self, heap: &Heap, threads_per_block: u64) {
        let Some((_, pc, thread)) = heap.largest else { return };
        let together = (RESIDENT_THREADS / threads_per_block.max(32)).min(RESIDENT_BLOCKS);
        let mut rounds = self.0.lock().unwrap();
        let empty = Round { peak: 0, never_freed: 0, place: (thread, pc) };
        let round = rounds.entry(u64::from(thread.block) / together).or_insert(empty);
        round.peak += heap.holdings.values().map(|&(_, peak)| peak).sum::<u64>();
        round.never_freed += heap.used;
        round.place = round.place.min((thread, pc));
    }

    /// The most bytes that are held at once, and one of the allocations.
    pub fn peak(&self) -> Option<(u64, Thread, Pc)> {
        let mut rounds: Vec<_> = self.0.lock().unwrap().drain().collect();
        rounds.sort_by_key(|&(number, _)| number);
        let mut left = 0;
        let totals = rounds.into_iter().map(|(_, Round { peak, never_freed, place })| {
            left += never_freed;
            (left - never_freed + peak, place.0, place.1)
        });
        totals.reduce(|most, next| if next.0 > most.0 { next } else { most })
    }
}
