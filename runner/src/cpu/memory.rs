//! The device's memory.
//!
//! Every array lies alone in the middle of a huge window of addresses, so an index that is out of
//! bounds still tells which array was meant. A generic address is a 24-bit key and a 40-bit
//! offset. An address in the shared space is an 8-bit key and a 24-bit offset.

use anyhow::{Result, ensure};

use super::finding::Array;

const MAX_SHARED_VARIABLES: usize = 254;
const MAX_SHARED_BYTES: u64 = 1 << 20;
/// The global windows below this are a launch's buffers.
pub const FIRST_STATIC: usize = 1 << 21;
pub const MAX_LOCAL_VARIABLES: usize = 1 << 14;
pub const MAX_CALL_DEPTH: usize = 255;

const SHARED_TAG: u32 = 1 << 22;
const LOCAL_TAG: u32 = 2 << 22;
const HEAP_TAG: u32 = 3 << 22;
const BIAS: u64 = 1 << 39;
const SHARED_BIAS: u32 = 1 << 23;

#[derive(Clone)]
pub struct Region {
    pub array: Array,
    pub bytes: u32,
}

impl Region {
    /// The shared array that has this index.
    pub fn shared(index: usize, array: Array, bytes: u64) -> Result<Region> {
        ensure!(index < MAX_SHARED_VARIABLES, "there are too many shared arrays");
        ensure!(bytes <= MAX_SHARED_BYTES, "a shared array takes over {MAX_SHARED_BYTES} bytes");
        Ok(Region { array, bytes: bytes as u32 })
    }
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
    #[inline(always)]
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
fn shared_key_of(address: u32) -> u32 {
    SHARED_TAG | address >> 24
}

#[inline(always)]
pub fn shared_index_of(address: u32) -> Option<usize> {
    (address as usize >> 24).checked_sub(1)
}

#[inline(always)]
fn shared_offset_of(address: u32) -> i32 {
    (address % (2 * SHARED_BIAS)) as i32 - SHARED_BIAS as i32
}

#[inline(always)]
pub fn shared_to_generic(address: u32) -> u64 {
    let start = u64::from(shared_key_of(address)) << 40 | BIAS;
    start.wrapping_add_signed(shared_offset_of(address).into())
}

#[inline(always)]
pub fn generic_to_shared(address: u64) -> u32 {
    (key_of(address) << 24 | SHARED_BIAS).wrapping_add(offset_of(address) as u32)
}
