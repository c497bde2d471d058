//! Bytes that the device reads and writes, whether it owns them or a program does.
//!
//! A kernel may race, and then host threads do. What they read is only ever data: an address made
//! from it is checked like any other.

use std::cell::UnsafeCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use super::lanes::{Mask, Words, lanes};

/// Neighbouring lanes that are likely to read neighbouring words, or all the same one.
const RUN: usize = 16;

#[derive(Default)]
pub struct Storage(Vec<UnsafeCell<u64>>);

// SAFETY: its bytes are reached only through a `Memory`.
unsafe impl Sync for Storage {}

impl Storage {
    /// `bytes`, followed by zeros.
    pub fn new(bytes: &[u8], len: usize) -> Storage {
        let mut storage = Storage::default();
        storage.grow(len.max(bytes.len()));
        // SAFETY: there is room, and nothing else has the new memory.
        unsafe { storage.memory().start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        storage
    }

    pub fn grow(&mut self, len: usize) {
        self.0.resize_with(len.div_ceil(8).max(self.0.len()), UnsafeCell::default);
    }

    pub fn clear(&mut self) {
        self.0.fill_with(UnsafeCell::default);
    }

    /// Valid until the storage grows or is dropped.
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
    fn at(self, offset: usize, bytes: u32) -> *mut u8 {
        assert!(offset + bytes as usize <= self.len);
        self.start.wrapping_add(offset)
    }

    /// Of one, two or four bytes.
    #[inline(always)]
    pub fn load(self, offset: usize, bytes: u32) -> u32 {
        let at = self.at(offset, bytes);
        // SAFETY: the bytes are in bounds.
        unsafe {
            match bytes {
                4 => at.cast::<u32>().read_unaligned(),
                2 => at.cast::<u16>().read_unaligned().into(),
                _ => at.read().into(),
            }
        }
    }

    #[inline(always)]
    pub fn store(self, offset: usize, bytes: u32, value: u32) {
        let at = self.at(offset, bytes);
        // SAFETY: the bytes are in bounds.
        unsafe {
            match bytes {
                4 => at.cast::<u32>().write_unaligned(value),
                2 => at.cast::<u16>().write_unaligned(value as u16),
                _ => at.write(value as u8),
            }
        }
    }

    /// Loads the word that lies `skip` bytes past each offset.
    ///
    /// # Safety
    ///
    /// The word of each lane of the mask must be in bounds.
    #[inline(always)]
    pub unsafe fn gather(self, offsets: &Words, skip: usize, mask: Mask, into: &mut Words) {
        let at = |offset: u32| self.start.wrapping_add(offset as usize + skip);
        // SAFETY: the caller's promise.
        let word = |offset: u32| unsafe { at(offset).cast::<u32>().read_unaligned() };
        let runs = offsets.as_chunks::<RUN>().0.iter().zip(into.as_chunks_mut::<RUN>().0);
        for (index, (offsets, into)) in runs.enumerate() {
            let mask = (mask >> (RUN * index)) as u16;
            if mask != u16::MAX {
                lanes(mask.into()).for_each(|lane| into[lane % RUN] = word(offsets[lane % RUN]));
            } else if has_step(offsets, 4) {
                // SAFETY: these are the lanes' words.
                *into = unsafe { at(offsets[0]).cast::<[u32; RUN]>().read_unaligned() };
            } else if has_step(offsets, 0) {
                *into = [word(offsets[0]); RUN];
            } else {
                into.iter_mut().zip(offsets).for_each(|(into, &offset)| *into = word(offset));
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Memory::gather`].
    #[inline(always)]
    pub unsafe fn scatter(self, offsets: &Words, skip: usize, mask: Mask, words: &Words) {
        let at = |offset: u32| self.start.wrapping_add(offset as usize + skip);
        let runs = offsets.as_chunks::<RUN>().0.iter().zip(words.as_chunks::<RUN>().0);
        for (index, (offsets, words)) in runs.enumerate() {
            let mask = (mask >> (RUN * index)) as u16;
            // SAFETY: the caller's promise.
            unsafe {
                if mask == u16::MAX && has_step(offsets, 4) {
                    at(offsets[0]).cast::<[u32; RUN]>().write_unaligned(*words);
                } else {
                    for lane in lanes(mask.into()) {
                        at(offsets[lane % RUN]).cast::<u32>().write_unaligned(words[lane % RUN]);
                    }
                }
            }
        }
    }

    /// Moves a word for each lane, if each run of lanes addresses neighbouring words, or for a load
    /// one word. `offset` gives a run's first offset, unless that is out of the question. On
    /// failure some of the words may have been moved.
    #[inline(always)]
    pub fn move_runs(
        self,
        addresses: &Words,
        offset: impl Fn(usize) -> Option<u32>,
        end: u32,
        stores: bool,
        words: &mut Words,
    ) -> Option<()> {
        let end = self.len.min(end as usize);
        let runs = addresses.as_chunks::<RUN>().0.iter().zip(words.as_chunks_mut::<RUN>().0);
        for (index, (addresses, words)) in runs.enumerate() {
            let offset = offset(RUN * index).filter(|it| it.is_multiple_of(4))? as usize;
            let at = self.start.wrapping_add(offset);
            // SAFETY: each access is compared with the end.
            unsafe {
                if addresses[0] == addresses[1] {
                    (!stores && offset + 4 <= end && has_step(addresses, 0)).then_some(())?;
                    *words = [at.cast::<u32>().read_unaligned(); RUN];
                } else {
                    let is_unbroken = addresses[0] < addresses[RUN - 1];
                    (offset + 4 * RUN <= end && is_unbroken && has_step(addresses, 4))
                        .then_some(())?;
                    let at = at.cast::<[u32; RUN]>();
                    if stores { at.write_unaligned(*words) } else { *words = at.read_unaligned() }
                }
            }
        }
        Some(())
    }

    /// Replaces up to eight bytes that no other host thread uses, and returns what they held.
    #[inline(always)]
    pub fn replace(self, offset: usize, bytes: u32, f: impl Fn(u64) -> u64) -> u64 {
        let low = bytes.min(4);
        let high = if bytes == 8 { self.load(offset + 4, 4) } else { 0 };
        let old = u64::from(high) << 32 | u64::from(self.load(offset, low));
        let new = f(old);
        self.store(offset, low, new as u32);
        if bytes == 8 {
            self.store(offset + 4, 4, (new >> 32) as u32);
        }
        old
    }

    /// As [`Memory::replace`], in one step for all host threads.
    #[inline(always)]
    pub fn update(self, offset: usize, bytes: u32, f: impl Fn(u64) -> u64) -> u64 {
        let at = self.at(offset, bytes);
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

#[inline(always)]
fn has_step(offsets: &[u32; RUN], step: u32) -> bool {
    let (mut differs, mut lane) = (0, 0);
    while lane < RUN {
        differs |= offsets[lane] ^ offsets[0].wrapping_add(step * lane as u32);
        lane += 1;
    }
    differs == 0
}
