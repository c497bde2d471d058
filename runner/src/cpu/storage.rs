//! Bytes that the device reads and writes, whether it owns them or a program does.
//!
//! A kernel may race, and then host threads do. What they read is only ever data: an address made
//! from it is checked like any other.

use std::cell::UnsafeCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use super::registers::Value;

pub struct Storage(Vec<UnsafeCell<u64>>);

// SAFETY: its bytes are reached only through a `Memory`.
unsafe impl Sync for Storage {}

impl Storage {
    /// `bytes`, followed by zeros.
    pub fn new(bytes: &[u8], len: usize) -> Storage {
        let words = len.max(bytes.len()).div_ceil(8);
        let storage = Storage(std::iter::repeat_with(UnsafeCell::default).take(words).collect());
        // SAFETY: there is room, and nothing else has the new memory.
        unsafe { storage.memory().start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        storage
    }

    pub fn clear(&mut self) {
        self.0.fill_with(UnsafeCell::default);
    }

    /// Valid until the storage is dropped.
    #[inline(always)]
    pub fn memory(&self) -> Memory {
        Memory { start: UnsafeCell::raw_get(self.0.as_ptr()).cast(), len: 8 * self.0.len() }
    }
}

/// Bytes that outlive the access that is made to them.
#[derive(Clone, Copy)]
pub struct Memory {
    start: *mut u8,
    len: usize,
}

// SAFETY: see the module's comment.
unsafe impl Send for Memory {}
unsafe impl Sync for Memory {}

impl Memory {
    /// # Safety
    ///
    /// Those of the bytes that are accessed must be valid for as long as this is used.
    pub unsafe fn new(start: *mut u8, len: usize) -> Memory {
        Memory { start, len }
    }

    #[inline(always)]
    fn at(self, offset: usize, bytes: usize) -> *mut u8 {
        assert!(offset + bytes <= self.len);
        self.start.wrapping_add(offset)
    }

    #[inline(always)]
    pub fn read<T: Value>(self, offset: usize) -> T {
        // SAFETY: the bytes are in bounds, and any bits are a value.
        unsafe { self.at(offset, size_of::<T>()).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn read_all<T: Value>(self, offset: usize, into: &mut [T]) {
        let bytes = size_of_val(into);
        // SAFETY: as above.
        unsafe { self.at(offset, bytes).copy_to_nonoverlapping(into.as_mut_ptr().cast(), bytes) }
    }

    #[inline(always)]
    pub fn write_all<T: Value>(self, offset: usize, from: &[T]) {
        let bytes = size_of_val(from);
        // SAFETY: the bytes are in bounds.
        unsafe { self.at(offset, bytes).copy_from_nonoverlapping(from.as_ptr().cast(), bytes) }
    }

    /// Of one, two, four or eight bytes.
    #[inline(always)]
    pub fn load(self, offset: usize, bytes: u32) -> u64 {
        let at = self.at(offset, bytes as usize);
        // SAFETY: the bytes are in bounds.
        unsafe {
            match bytes {
                4 => at.cast::<u32>().read_unaligned().into(),
                8 => at.cast::<u64>().read_unaligned(),
                2 => at.cast::<u16>().read_unaligned().into(),
                _ => at.read().into(),
            }
        }
    }

    #[inline(always)]
    pub fn store(self, offset: usize, bytes: u32, value: u64) {
        let at = self.at(offset, bytes as usize);
        // SAFETY: the bytes are in bounds.
        unsafe {
            match bytes {
                4 => at.cast::<u32>().write_unaligned(value as u32),
                8 => at.cast::<u64>().write_unaligned(value),
                2 => at.cast::<u16>().write_unaligned(value as u16),
                _ => at.write(value as u8),
            }
        }
    }

    /// Replaces up to eight bytes that no other host thread uses, and returns what they held.
    #[inline(always)]
    pub fn replace(self, offset: usize, bytes: u32, f: impl Fn(u64) -> u64) -> u64 {
        let old = self.load(offset, bytes);
        self.store(offset, bytes, f(old));
        old
    }

    /// As [`Memory::replace`], in one step for all host threads.
    #[inline(always)]
    pub fn update(self, offset: usize, bytes: u32, f: impl Fn(u64) -> u64) -> u64 {
        let at = self.at(offset, bytes as usize);
        macro_rules! update {
            ($atomic:ty) => {{
                // SAFETY: the bytes are in bounds and aligned.
                let cell = unsafe { <$atomic>::from_ptr(at.cast()) };
                let new = |old| Some(f(u64::from(old)) as _).filter(|&new| new != old);
                cell.fetch_update(SeqCst, SeqCst, new).unwrap_or_else(|old| old).into()
            }};
        }
        match bytes {
            _ if at.addr() & (bytes as usize - 1) != 0 => {
                static MISALIGNED: Mutex<()> = Mutex::new(());
                let _alone = MISALIGNED.lock();
                self.replace(offset, bytes, f)
            }
            8 => update!(AtomicU64),
            4 => update!(AtomicU32),
            2 => update!(AtomicU16),
            _ => update!(AtomicU8),
        }
    }
}
