//! The program's data, as gfortran describes it.
//!
//! All of the runtime reaches the program's memory through [`bytes`], and trusts its descriptors
//! as compiled Fortran would.

use std::ops::Range;

/// The head of gfortran's array descriptor, as it has been since GCC 8.
#[repr(C)]
pub struct Descriptor {
    base: usize,
    offset: isize,
    element_bytes: usize,
    version: i32,
    rank: i8,
    category: i8,
    attribute: i16,
    /// The bytes that a stride of 1 stands for.
    span: isize,
}

const INTEGER: i8 = 1;
const REAL: i8 = 3;
const COMPLEX: i8 = 4;
/// A component of an object that is not there has a small address.
const FIRST_ADDRESS: usize = 4096;

impl Descriptor {
    pub fn describes(&self, rank: usize, element_bytes: usize) -> bool {
        (self.rank as usize, self.element_bytes) == (rank, element_bytes)
    }
}

#[derive(Clone)]
pub struct Actual {
    /// Of its first element.
    pub base: usize,
    pub element_bytes: usize,
    category: i8,
    pub dims: Vec<Dim>,
}

#[derive(Clone, Copy)]
pub struct Dim {
    pub lower: i64,
    /// 0 where an assumed size hides it.
    pub extent: usize,
    /// In bytes.
    pub stride: isize,
}

impl Actual {
    /// None for data that is absent, unallocated or disassociated.
    ///
    /// # Safety
    /// `descriptor` is null, or gfortran's.
    pub unsafe fn read(descriptor: *const Descriptor) -> Option<Actual> {
        let head = unsafe { descriptor.as_ref() }.filter(|it| it.base >= FIRST_ADDRESS)?;
        let rank = usize::try_from(head.rank).ok().filter(|&it| it <= 15)?;
        let triples =
            unsafe { std::slice::from_raw_parts(descriptor.add(1).cast::<[isize; 3]>(), rank) };
        let dim = |&[stride, lower, upper]: &[isize; 3]| Dim {
            lower: lower as i64,
            extent: upper.wrapping_sub(lower).wrapping_add(1).max(0) as usize,
            stride: stride.wrapping_mul(head.span.max(head.element_bytes as isize)),
        };
        let Descriptor { base, element_bytes, category, .. } = *head;
        Some(Actual { base, element_bytes, category, dims: triples.iter().map(dim).collect() })
    }

    pub fn scalar(base: usize, element_bytes: usize) -> Option<Actual> {
        (base >= FIRST_ADDRESS).then(|| Actual {
            base,
            element_bytes,
            category: 0,
            dims: Vec::new(),
        })
    }

    /// An array that starts with this scalar.
    pub fn repeated(self, extent: usize) -> Actual {
        Actual { dims: vec![Dim { lower: 1, extent, stride: self.element_bytes as isize }], ..self }
    }

    pub fn count(&self) -> usize {
        self.dims.iter().fold(1, |count, dim| count.saturating_mul(dim.extent))
    }

    /// The addresses from its lowest element to the end of its highest.
    pub fn span(&self) -> Range<usize> {
        if self.count() == 0 {
            return self.base..self.base;
        }
        let reach = self.dims.iter().map(|it| it.stride.wrapping_mul(it.extent as isize - 1));
        let end = |reach: isize| self.base.wrapping_add_signed(reach);
        end(reach.clone().filter(|&it| it < 0).sum())
            ..end(reach.filter(|&it| it > 0).sum()) + self.element_bytes
    }

    pub fn is_contiguous(&self) -> bool {
        let mut expected = self.element_bytes as isize;
        self.count() == 0
            || self.dims.iter().all(|dim| {
                let fits = dim.extent == 1 || dim.stride == expected;
                expected *= dim.extent as isize;
                fits
            })
    }

    /// In array element order.
    pub fn addresses(&self) -> impl Iterator<Item = usize> {
        (0..self.count()).map(|mut index| {
            self.dims.iter().fold(self.base, |address, dim| {
                let position = index % dim.extent;
                index /= dim.extent;
                address.wrapping_add_signed(position as isize * dim.stride)
            })
        })
    }

    /// The same shape, with elements of this size one after another.
    pub fn dense_at(&self, base: usize, element_bytes: usize) -> Actual {
        let mut dense = Actual { base, element_bytes, ..self.clone() };
        let mut stride = element_bytes as isize;
        for dim in &mut dense.dims {
            dim.stride = stride;
            stride *= dim.extent as isize;
        }
        dense
    }

    pub fn pack(&self) -> (Block, Actual) {
        let block = Block::new(self.count() * self.element_bytes);
        let copy = self.dense_at(block.address(), self.element_bytes);
        for (from, to) in self.addresses().zip(copy.addresses()) {
            bytes(to, self.element_bytes).copy_from_slice(bytes(from, self.element_bytes));
        }
        (block, copy)
    }

    pub fn unpack(&self, copy: &Actual) {
        self.addresses()
            .zip(copy.addresses())
            .for_each(|(to, from)| update(to, from, self.element_bytes));
    }

    pub fn is_integer(&self) -> bool {
        self.category == INTEGER
    }

    pub fn is_real(&self) -> bool {
        self.category == REAL
    }

    /// Of any kind. A handle reads as the word that it wraps.
    pub fn integer(&self, element: usize) -> i64 {
        let size = self.element_bytes.clamp(1, 8);
        let mut word = [0; 8];
        word[8 - size..].copy_from_slice(bytes(self.base + element * self.element_bytes, size));
        i64::from_le_bytes(word) >> (64 - 8 * size)
    }

    pub fn set_integer(&self, value: i64) {
        write_integer(self.base, self.element_bytes, value);
    }

    /// Of any numeric type.
    pub fn number(&self) -> [f64; 2] {
        match self.category {
            REAL => [read_real(self.base, self.element_bytes), 0.0],
            COMPLEX => {
                let part = self.element_bytes / 2;
                [read_real(self.base, part), read_real(self.base + part, part)]
            }
            _ => [self.integer(0) as f64, 0.0],
        }
    }
}

/// Memory of the runtime's own, aligned for any data.
pub struct Block {
    words: *mut [u128],
    len: usize,
}

// SAFETY: a block owns its words.
unsafe impl Send for Block {}

impl Block {
    pub fn new(len: usize) -> Block {
        Block { words: Box::into_raw(vec![0; len.div_ceil(16).max(1)].into_boxed_slice()), len }
    }

    pub fn address(&self) -> usize {
        self.words.expose_provenance()
    }

    pub fn span(&self) -> Range<usize> {
        self.address()..self.address() + self.len
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it came from `Box::into_raw`.
        drop(unsafe { Box::from_raw(self.words) });
    }
}

pub fn bytes<'a>(address: usize, len: usize) -> &'a mut [u8] {
    if len == 0 {
        return &mut [];
    }
    // SAFETY: the program, or a `Block`, has given this address, and waits while the runtime works.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address), len) }
}

/// The two may overlap.
pub fn copy(to: usize, from: usize, len: usize) {
    if len > 0 {
        // SAFETY: as in `bytes`.
        unsafe {
            std::ptr::copy::<u8>(
                std::ptr::with_exposed_provenance(from),
                std::ptr::with_exposed_provenance_mut(to),
                len,
            )
        }
    }
}

/// Writes only what differs, since a constant lies in memory that cannot be written.
pub fn update(to: usize, from: usize, len: usize) {
    if bytes(to, len) != bytes(from, len) {
        copy(to, from, len);
    }
}

pub fn write_integer(address: usize, size: usize, value: i64) {
    bytes(address, size.min(8)).copy_from_slice(&value.to_le_bytes()[..size.min(8)]);
}

pub fn read_real(address: usize, size: usize) -> f64 {
    match *bytes(address, size) {
        [a, b, c, d] => f32::from_le_bytes([a, b, c, d]).into(),
        ref other => other.try_into().map_or(f64::NAN, f64::from_le_bytes),
    }
}

pub fn write_real(address: usize, size: usize, value: f64) {
    match size {
        4 => bytes(address, 4).copy_from_slice(&(value as f32).to_le_bytes()),
        _ => bytes(address, 8).copy_from_slice(&value.to_le_bytes()),
    }
}
