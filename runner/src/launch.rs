//! One launch, as every device sees it: bytes in, bytes out.

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use crate::data::pixels::Format;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Launch {
    /// The kernel's name in the compiled module.
    pub entry: String,
    pub shape: Shape,
    pub parameters: Vec<Parameter>,
    /// A device leaves the results in those that may change.
    pub buffers: Vec<Buffer>,
    /// The parameters that hold the flags of an OpenCL sampler.
    pub samplers: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Parameter {
    Value(Image),
    /// An OpenCL `__local` pointer to this many bytes. PTX takes it as a 32-bit offset into dynamic
    /// shared memory.
    Shared(u32),
}

impl Launch {
    /// Where each parameter's part of dynamic shared memory starts, and then where the last ends.
    pub(crate) fn shared_offsets(&self) -> Vec<u64> {
        let mut offsets = vec![u64::from(self.shape.shared_bytes)];
        for (index, parameter) in self.parameters.iter().enumerate() {
            let mut end = offsets[index];
            if let &Parameter::Shared(bytes) = parameter {
                // The alignment of the widest vector.
                offsets[index] = end.next_multiple_of(128);
                end = offsets[index] + u64::from(bytes);
            }
            offsets.push(end);
        }
        offsets
    }
}

/// Bytes, some of which stand for addresses that only the device knows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Image {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// The eight bytes at `offset` are the address of byte `start` of `Launch::buffers[buffer]`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Pointer {
    pub offset: usize,
    pub buffer: usize,
    pub start: u64,
}

impl Image {
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Image {
        Image { bytes: bytes.into(), pointers: Vec::new() }
    }

    pub fn pointer_to(buffer: usize) -> Image {
        Image { bytes: vec![0; 8], pointers: vec![Pointer { offset: 0, buffer, start: 0 }] }
    }

    /// Writes each buffer's address into the bytes.
    pub(crate) fn link(&mut self, address_of: impl Fn(usize) -> u64) {
        for &Pointer { offset, buffer, start } in &self.pointers {
            self.bytes[offset..offset + 8]
                .copy_from_slice(&(address_of(buffer) + start).to_le_bytes());
        }
    }

    /// Addresses mean nothing once the launch is over.
    pub(crate) fn unlink(&mut self) {
        for pointer in &self.pointers {
            self.bytes
                .get_mut(pointer.offset..pointer.offset + 8)
                .into_iter()
                .for_each(|it| it.fill(0));
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Buffer {
    pub contents: Image,
    /// The module variable that holds it, if it needs no allocation.
    pub symbol: Option<String>,
    pub may_change: bool,
    /// It is only an output: the kernel must write an element before it reads it.
    pub is_unset: bool,
    /// Of an image, whose contents are [unpacked](Format::unpack).
    pub format: Option<Format>,
    /// The CUDA stream of its copies; 0 is the default stream.
    pub stream: u32,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Schedule {
    /// How often to run, each time on the same inputs.
    pub repeat: u32,
    /// For all the runs together.
    pub timeout: Duration,
}
