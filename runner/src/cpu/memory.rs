//! The device's memory.
//!
//! Every array lies alone in the middle of a huge window of addresses, so an index that is out of
//! bounds still tells which array was meant. A generic address is a 24-bit key and a 40-bit
//! offset. An address in the shared space is an 8-bit key and a 24-bit offset.

use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::finding::Array;

pub const MAX_SHARED_VARIABLES: usize = 254;
pub const MAX_LOCAL_VARIABLES: usize = 1 << 14;
pub const MAX_CALL_DEPTH: usize = 255;

const SHARED_TAG: u32 = 1 << 22;
const LOCAL_TAG: u32 = 2 << 22;
const HEAP_TAG: u32 = 3 << 22;
const BIAS: u64 = 1 << 39;
pub const SHARED_BIAS: u32 = 1 << 23;

#[derive(Clone)]
pub struct Region {
    pub array: Array,
    pub bytes: u32,
}

#[derive(Clone, Copy)]
pub enum Window {
    /// Constant memory and the kernel's parameters too.
    Global(usize),
    Shared(usize),
    Heap(usize),
    /// `depth` tells the activations of a recursive function apart.
    Local {
        variable: usize,
        depth: usize,
    },
}

impl Window {
    /// The generic address of the array's first byte.
    pub fn address(self) -> u64 {
        let key = match self {
            Window::Global(index) => index + 1,
            Window::Shared(index) => SHARED_TAG as usize | (index + 1),
            Window::Heap(index) => HEAP_TAG as usize | index,
            Window::Local { variable, depth } => LOCAL_TAG as usize | depth << 14 | variable,
        };
        (key as u64) << 40 | BIAS
    }

    #[inline(always)]
    pub fn of_key(key: u32) -> Option<Window> {
        let index = (key % SHARED_TAG) as usize;
        match key - index as u32 {
            0 => index.checked_sub(1).map(Window::Global),
            SHARED_TAG => index.checked_sub(1).map(Window::Shared),
            LOCAL_TAG => {
                Some(Window::Local { variable: index % MAX_LOCAL_VARIABLES, depth: index >> 14 })
            }
            _ => Some(Window::Heap(index)),
        }
    }
}

#[inline(always)]
pub fn key_of(address: u64) -> u32 {
    (address >> 40) as u32
}

#[inline(always)]
pub fn offset_of(address: u64) -> i64 {
    (address % (2 * BIAS)) as i64 - BIAS as i64
}

#[inline(always)]
pub fn shared_key_of(address: u32) -> u32 {
    SHARED_TAG | address >> 24
}

#[inline(always)]
pub fn shared_offset_of(address: u32) -> i32 {
    (address % (2 * SHARED_BIAS)) as i32 - SHARED_BIAS as i32
}

pub fn shared_to_generic(address: u32) -> u64 {
    let start = u64::from(shared_key_of(address)) << 40 | BIAS;
    start.wrapping_add_signed(shared_offset_of(address).into())
}

pub fn generic_to_shared(address: u64) -> u32 {
    (key_of(address) << 24 | SHARED_BIAS).wrapping_add(offset_of(address) as u32)
}

/// An array in global memory.
pub struct Global {
    pub region: Region,
    pub storage: Storage,
    pub may_change: bool,
}

/// Bytes that blocks on several threads may race on. Offsets are aligned and in bounds.
#[derive(Default)]
pub struct Storage {
    words: Vec<AtomicU32>,
    /// Makes two words one unit for atomic and volatile accesses.
    wide: Mutex<()>,
}

impl Storage {
    pub fn new(bytes: &[u8], len: usize) -> Storage {
        let mut storage = Storage::default();
        storage.words.reserve_exact(len.div_ceil(4));
        let (whole, rest) = bytes.as_chunks();
        storage.words.extend(whole.iter().map(|&word| AtomicU32::new(u32::from_le_bytes(word))));
        storage.grow(len);
        for (index, &byte) in rest.iter().enumerate() {
            storage.store(whole.len() * 4 + index, 1, byte.into());
        }
        storage
    }

    pub fn grow(&mut self, len: usize) {
        self.words.resize_with(len.div_ceil(4).max(self.words.len()), AtomicU32::default);
    }

    pub fn len(&self) -> usize {
        self.words.len() * 4
    }

    pub fn clear(&mut self) {
        self.words.fill_with(AtomicU32::default);
    }

    pub fn copy_to(&self, bytes: &mut [u8]) {
        for (chunk, word) in bytes.chunks_mut(4).zip(&self.words) {
            chunk.copy_from_slice(&word.load(Relaxed).to_le_bytes()[..chunk.len()]);
        }
    }

    /// The bits above the value that was asked for are those of its neighbours.
    #[inline(always)]
    pub fn load(&self, offset: usize) -> u32 {
        self.word(offset / 4) >> (offset % 4 * 8)
    }

    #[inline(always)]
    pub fn word(&self, index: usize) -> u32 {
        self.words[index].load(Relaxed)
    }

    #[inline(always)]
    pub fn store(&self, offset: usize, bytes: u32, value: u32) {
        if bytes == 4 {
            self.words[offset / 4].store(value, Relaxed);
        } else {
            self.update(offset, bytes, |_| value.into());
        }
    }

    /// Replaces up to eight bytes in one step, and returns what they held.
    pub fn update(&self, offset: usize, bytes: u32, f: impl Fn(u64) -> u64) -> u64 {
        if bytes == 8 {
            let _unit = self.wide.lock();
            let old = u64::from(self.load(offset)) | u64::from(self.load(offset + 4)) << 32;
            let new = f(old);
            if new != old {
                self.words[offset / 4].store(new as u32, SeqCst);
                self.words[offset / 4 + 1].store((new >> 32) as u32, SeqCst);
            }
            return old;
        }
        let (shift, mask) = (offset % 4 * 8, u32::MAX >> (32 - 8 * bytes));
        let old = self.words[offset / 4].update(SeqCst, SeqCst, |word| {
            let new = f((word >> shift & mask).into()) as u32 & mask;
            word & !(mask << shift) | new << shift
        });
        (old >> shift & mask).into()
    }
}
