//! Kernel data on the host: its numbers, its files, and the values that options give it.

mod fields;
pub mod npy;
mod number;
pub mod pixels;
pub mod png;
pub mod source;

use std::borrow::Cow;

use anyhow::ensure;
use cuf_ir::{DataType, descriptor};

pub use self::number::Number;

const MAX_LEAVES: usize = 1 << 22;

/// How numpy sees the bytes of an argument.
#[derive(Debug, Clone)]
pub struct Form {
    pub item: DataType,
    pub shape: Vec<u64>,
    /// The first index runs fastest, as in Fortran.
    pub column_major: bool,
}

impl Form {
    pub fn items(&self) -> u64 {
        product(&self.shape)
    }

    pub fn bytes(&self) -> u64 {
        self.items().saturating_mul(self.item.size())
    }

    /// The shape, from the fastest index to the slowest.
    pub fn extents(&self) -> Vec<u64> {
        let mut extents = self.shape.clone();
        if !self.column_major {
            extents.reverse();
        }
        extents
    }
}

pub fn product(extents: &[u64]) -> u64 {
    extents.iter().fold(1, |product, &extent| product.saturating_mul(extent))
}

/// A vector or an array as so many of its innermost elements; any other type as one of itself.
pub fn flattened(data: &DataType) -> (DataType, u64) {
    let mut item = data;
    while let DataType::Vector { element, .. } | DataType::Array(element, _) = item {
        item = element;
    }
    (item.clone(), data.size() / item.size().max(1))
}

/// The form of an array of vectors whose last extent counts their lanes, if they have room for more.
pub fn padded_vectors(data: &DataType, shape: &[u64]) -> Option<Form> {
    let (DataType::Vector { lanes, .. }, (&last, leading)) = (data, shape.split_last()?) else {
        return None;
    };
    (last == u64::from(*lanes) && last < flattened(data).1).then(|| Form {
        item: data.clone(),
        shape: leading.to_vec(),
        column_major: false,
    })
}

/// Undoes [`padded_vectors`].
pub fn without_padding<'a>(form: &Form, bytes: &'a [u8]) -> (Form, Cow<'a, [u8]>) {
    let DataType::Vector { element, lanes, size, .. } = &form.item else {
        return (form.clone(), bytes.into());
    };
    let used = usize::from(*lanes) * element.size() as usize;
    let bytes = bytes.chunks_exact(*size as usize).flat_map(|vector| &vector[..used]);
    let shape = [&form.shape[..], &[(*lanes).into()]].concat();
    (Form { item: (**element).clone(), shape, column_major: false }, bytes.copied().collect())
}

/// A pointer, or an allocatable or pointer component with its bounds. No value sets them.
fn is_unset(data: &DataType) -> bool {
    *data == DataType::Pointer || descriptor::rank_of(data).is_some()
}

/// One number inside a value.
#[derive(Debug, Clone)]
pub struct Leaf<'a> {
    pub offset: usize,
    /// A scalar type.
    pub data: DataType,
    /// The innermost component that it is part of, if any.
    pub field: &'a str,
    pub is_unset: bool,
}

pub fn leaves(data: &DataType) -> anyhow::Result<Vec<Leaf<'_>>> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(0, data, "", false)]);
    while let Some((offset, data, field, in_unset)) = pending.pop() {
        let is_unset = in_unset || is_unset(data);
        match data {
            DataType::Complex(part) => leaves.extend([0, part.size()].map(|skip| Leaf {
                offset: (offset + skip) as usize,
                data: DataType::Float(*part),
                field,
                is_unset,
            })),
            DataType::Vector { element, .. } | DataType::Array(element, _) => {
                let count = data.size() / element.size().max(1);
                ensure!(
                    count as usize + leaves.len() + pending.len() <= MAX_LEAVES,
                    "one element holds more than {MAX_LEAVES} numbers"
                );
                let starts = (0..count).rev().map(|index| offset + index * element.size());
                pending.extend(starts.map(|start| (start, &**element, field, is_unset)));
            }
            DataType::Record(record) => {
                let fields = record.fields.iter().rev();
                pending.extend(
                    fields.map(|it| (offset + it.offset, &it.data, it.name.as_str(), is_unset)),
                );
            }
            scalar => {
                leaves.push(Leaf { offset: offset as usize, data: scalar.clone(), field, is_unset })
            }
        }
    }
    Ok(leaves)
}

/// Sets every number of every item, given its place among all the numbers.
pub fn fill(
    bytes: &mut [u8],
    item: &DataType,
    mut value: impl FnMut(usize, &Leaf) -> Number,
) -> anyhow::Result<()> {
    let leaves = leaves(item)?;
    for (index, bytes) in bytes.chunks_exact_mut(item.size().max(1) as usize).enumerate() {
        for (position, leaf) in (index * leaves.len()..).zip(&leaves) {
            if !leaf.is_unset {
                value(position, leaf).write(&leaf.data, &mut bytes[leaf.offset..]);
            }
        }
    }
    Ok(())
}

/// Fills the rest with the first bytes, by copies that double in length.
pub fn repeat(bytes: &mut [u8], mut done: usize) {
    while (1..bytes.len()).contains(&done) {
        let more = done.min(bytes.len() - done);
        bytes.copy_within(..more, done);
        done += more;
    }
}
