//! `malloc` and `free`. Each block has a heap of its own, which ends with it.

use super::memory::{Storage, Window};

/// A GPU's heap by default, for all blocks together.
const MAX_BYTES: u64 = 8 << 20;
/// What each allocation counts for at least, which bounds their number.
const GRAIN: u64 = 16;

#[derive(Default)]
pub struct Heap {
    /// With their sizes; absent once freed.
    allocations: Vec<Option<(u32, Storage)>>,
    vacant: Vec<usize>,
    used: u64,
}

impl Heap {
    /// Returns null when the heap is full.
    pub fn allocate(&mut self, bytes: u64) -> u64 {
        if bytes.max(GRAIN) > MAX_BYTES - self.used {
            return 0;
        }
        self.used += bytes.max(GRAIN);
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.allocations.push(None);
            self.allocations.len() - 1
        });
        self.allocations[index] = Some((bytes as u32, Storage::new(&[], bytes as usize)));
        Window::Heap(index).address()
    }

    /// Returns whether the address was null or that of an allocation.
    pub fn free(&mut self, address: u64) -> bool {
        if let Some(window @ Window::Heap(index)) = Window::of_key(super::memory::key_of(address))
            && window.address() == address
            && let Some((bytes, _)) = self.allocations.get_mut(index).and_then(Option::take)
        {
            self.used -= u64::from(bytes).max(GRAIN);
            self.vacant.push(index);
            return true;
        }
        address == 0
    }

    pub fn get(&self, index: usize) -> Option<&(u32, Storage)> {
        self.allocations.get(index)?.as_ref()
    }
}
