//! One launch, as every device sees it: bytes in, bytes out.

use std::time::Duration;

#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// The kernel's name in the compiled module.
    pub entry: String,
    pub shape: Shape,
    pub parameters: Vec<Image>,
    /// A device leaves the results in those that may change.
    pub buffers: Vec<Buffer>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

impl Default for Shape {
    fn default() -> Shape {
        Shape { grid: [1; 3], block: [1; 3], shared_bytes: 0 }
    }
}

impl Shape {
    pub fn blocks(&self) -> u64 {
        volume(self.grid)
    }

    pub fn threads_per_block(&self) -> u64 {
        volume(self.block)
    }
}

fn volume(extents: [u32; 3]) -> u64 {
    extents.iter().fold(1, |product, &extent| product.saturating_mul(extent.into()))
}

/// Bytes, some of which stand for addresses that only the device knows.
#[derive(Debug, Clone, Default)]
pub struct Image {
    pub bytes: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// The eight bytes at `offset` are the address of `Launch::buffers[buffer]`.
#[derive(Debug, Clone, Copy)]
pub struct Pointer {
    pub offset: usize,
    pub buffer: usize,
}

impl Image {
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Image {
        Image { bytes: bytes.into(), pointers: Vec::new() }
    }

    pub fn pointer_to(buffer: usize) -> Image {
        Image { bytes: vec![0; 8], pointers: vec![Pointer { offset: 0, buffer }] }
    }

    /// Writes each buffer's address into the bytes.
    pub(crate) fn link(&mut self, address_of: impl Fn(usize) -> u64) {
        for &Pointer { offset, buffer } in &self.pointers {
            self.bytes[offset..offset + 8].copy_from_slice(&address_of(buffer).to_le_bytes());
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Buffer {
    pub contents: Image,
    /// The module variable that holds it, if it needs no allocation.
    pub symbol: Option<String>,
    pub may_change: bool,
    /// The CUDA stream of its copies; 0 is the default stream.
    pub stream: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    /// How often to run, each time on the same inputs.
    pub repeat: u32,
    /// For all the runs together.
    pub timeout: Duration,
}
