//! numpy's array files.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cuf_ir::{DataType, Record, Type};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::fields::{Correspondence, agree, dimensions};
use super::{Form, flattened, leaves, padded_vectors, without_padding};

/// A file whose header has been read.
#[derive(Debug, Clone)]
pub struct Npy {
    path: PathBuf,
    data_start: u64,
    /// The bytes of each number in an item that is stored big end first.
    big_endian: Vec<Range<usize>>,
    /// As the file stores it.
    stored: Form,
}

impl Npy {
    pub fn open(path: &Path) -> Result<Npy> {
        let cannot_read = || format!("cannot read {}", path.display());
        let metadata = std::fs::metadata(path).with_context(cannot_read)?;
        ensure!(metadata.is_file(), "{} is not a file", path.display());
        let mut file = File::open(path).with_context(cannot_read)?;
        let header = NpyHeader::from_reader(&mut file)
            .with_context(|| format!("{} is not a .npy file", path.display()))?;
        let stored = Form {
            item: data_type(&header.dtype())?,
            shape: header.shape().to_vec(),
            column_major: header.order() == Order::Fortran,
        };
        let data_start = file.stream_position()?;
        ensure!(stored.bytes() <= metadata.len() - data_start, "{} is cut short", path.display());
        let mut orders = Vec::new();
        let numbers = leaves(&stored.item)?;
        byte_orders(&header.dtype(), &mut orders);
        let big = numbers.iter().zip(orders).filter(|(_, order)| *order == Endianness::Big);
        let big_endian =
            big.map(|(it, _)| it.offset..it.offset + it.data.size() as usize).collect();
        Ok(Npy { path: path.into(), data_start, big_endian, stored })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's own type and shape, in C's order.
    pub fn own_form(&self) -> Form {
        Form { column_major: false, ..self.stored.clone() }
    }

    /// How the file's array is laid out as elements of type `data`, if its type is right.
    pub fn form_for(&self, data: &DataType, is_fortran: bool) -> Result<Form> {
        let (stored, shape) = (&self.stored.item, self.stored.shape.clone());
        let (item, path) = (flattened(data).0, self.path.display());
        let mismatch = || {
            format!(
                "it takes {}, but {path} holds {}",
                spelt(&item, is_fortran),
                spelt(stored, false)
            )
        };
        let (have, want) = (leaves(stored)?, leaves(&item)?);
        let is_dense = stored.size() * (want.len() / have.len().max(1)) as u64 == item.size();
        let all_agree = have.iter().cycle().zip(&want).all(|(have, want)| agree(have, want));
        let plain = match (stored, &item) {
            (DataType::Record(_), DataType::Record(_)) => {
                Correspondence::new(stored, &item, is_fortran).with_context(mismatch)?;
                return Ok(Form { item, shape, column_major: is_fortran });
            }
            _ if !all_agree => bail!(mismatch()),
            (DataType::Complex(_), DataType::Complex(_)) => item,
            _ if stored.scalar().is_some() && item.scalar().is_some() => item,
            // The components of a structure, or the lanes of a vector, as a plain array.
            (_, DataType::Record(_)) if is_dense && !want.iter().any(|it| it.is_unset) => {
                stored.clone()
            }
            (&DataType::Complex(part), _) if data.size() == 2 * part.size() => stored.clone(),
            _ => bail!(mismatch()),
        };
        if let Some(form) = padded_vectors(data, &shape) {
            return Ok(form);
        }
        let per_element = data.size() / plain.size().max(1);
        let is_part = matches!(data, DataType::Vector { .. } | DataType::Record(_));
        if let [leading @ .., last] = &shape[..]
            && is_part
            && !leading.is_empty()
        {
            ensure!(
                *last == per_element
                    || !is_fortran && (*last == 1 || last.is_multiple_of(per_element)),
                "each {data} takes {per_element} of {plain}, but the last extent of {path} is {last}"
            );
            if is_fortran && leading.len() > 1 {
                return Ok(Form {
                    item: data.clone(),
                    shape: leading.to_vec(),
                    column_major: true,
                });
            }
        }
        Ok(Form { item: plain, shape, column_major: is_fortran && !is_part })
    }

    pub fn read(&self, form: &Form) -> Result<Vec<u8>> {
        let stored = &self.stored;
        let mut bytes = vec![0; stored.bytes() as usize];
        let mut file = File::open(&self.path)?;
        file.seek(std::io::SeekFrom::Start(self.data_start))?;
        file.read_exact(&mut bytes)?;
        if !self.big_endian.is_empty() {
            for item in bytes.chunks_exact_mut(stored.item.size().max(1) as usize) {
                self.big_endian.iter().for_each(|number| item[number.clone()].reverse());
            }
        }
        let mut current = stored.clone();
        // The file's last index may run within one of the kernel's items.
        if let [ref leading @ .., last] = stored.shape[..]
            && leading.len() == form.shape.len()
        {
            bytes = in_order(bytes, &current, false);
            let item = DataType::Array(current.item.into(), last);
            current = Form { item, shape: leading.to_vec(), column_major: false };
        }
        let bytes = in_order(bytes, &current, form.column_major);
        Ok(Correspondence::new(&current.item, &form.item, form.column_major)?.to_kernel(bytes))
    }
}

/// Logical arrays are written as `bool`.
pub fn write(path: &Path, form: &Form, bytes: &[u8]) -> Result<()> {
    let (form, bytes) = without_padding(form, bytes);
    let dtype = match form.item {
        DataType::Logical(_) => dtype(&DataType::Logical(Type::I8), false),
        _ => dtype(&form.item, form.column_major),
    };
    let converted =
        Correspondence::new(&data_type(&dtype)?, &form.item, form.column_major)?.to_stored(&bytes);
    let mut file = BufWriter::new(File::create(path)?);
    WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&form.shape)
        .order(if form.column_major && form.shape.len() > 1 { Order::Fortran } else { Order::C })
        .writer(&mut file)
        .write_header_only()?;
    file.write_all(converted.as_deref().unwrap_or(&bytes))?;
    Ok(file.flush()?)
}

fn in_order(bytes: Vec<u8>, form: &Form, column_major: bool) -> Vec<u8> {
    if form.column_major == column_major || form.shape.len() < 2 {
        return bytes;
    }
    transposed(&bytes, form.item.size().max(1) as usize, &form.extents())
}

/// Makes the slowest index the fastest. `extents` has the fastest first.
fn transposed(bytes: &[u8], size: usize, extents: &[u64]) -> Vec<u8> {
    let mut result = vec![0; bytes.len()];
    for (index, item) in (0..).zip(bytes.chunks_exact(size)) {
        let step = |(rest, target), extent| (rest / extent, target * extent + rest % extent);
        let (_, target): (u64, u64) = extents.iter().copied().fold((index, 0), step);
        result[target as usize * size..][..size].copy_from_slice(item);
    }
    result
}

fn spelt(data: &DataType, is_fortran: bool) -> String {
    match data {
        DataType::Record(_) => format!("the dtype {}", dtype(data, is_fortran).descr()),
        DataType::Logical(_) => "bool".into(),
        _ => data.to_string(),
    }
}

/// One for each of the type's [`leaves`].
fn byte_orders(dtype: &DType, into: &mut Vec<Endianness>) {
    match dtype {
        DType::Plain(plain) => {
            let parts = if plain.type_char() == TypeChar::Complex { 2 } else { 1 };
            into.extend(std::iter::repeat_n(plain.endianness(), parts));
        }
        DType::Array(count, element) if element.num_bytes() != Some(0) => {
            (0..*count).for_each(|_| byte_orders(element, into));
        }
        DType::Array(..) => {}
        DType::Record(fields) => {
            let named = fields.iter().filter(|field| !field.name.is_empty());
            named.for_each(|field| byte_orders(&field.dtype, into));
        }
    }
}

fn data_type(dtype: &DType) -> Result<DataType> {
    let unsupported = || format!("a kernel cannot take the dtype {}", dtype.descr());
    let size = dtype.num_bytes().with_context(unsupported)? as u64;
    match dtype {
        DType::Plain(plain) => {
            let data = match plain.type_char() {
                TypeChar::Bool => Some(DataType::Logical(Type::I8)),
                TypeChar::Int => Type::integer(size).map(DataType::Signed),
                TypeChar::Uint => Type::integer(size).map(DataType::Unsigned),
                TypeChar::Float => Type::float(size).map(DataType::Float),
                TypeChar::Complex => Type::float(size / 2).map(DataType::Complex),
                _ => None,
            };
            data.with_context(unsupported)
        }
        DType::Array(count, element) => Ok(DataType::Array(data_type(element)?.into(), *count)),
        DType::Record(fields) => {
            let mut record =
                Record { name: "record".into(), size, align: 1, fields: Vec::new(), element: None };
            let mut offset = 0;
            for field in fields {
                // Padding has no name.
                if !field.name.is_empty() {
                    let (name, data) = (field.name.as_str().into(), data_type(&field.dtype)?);
                    record.fields.push(cuf_ir::Field { name, offset, data });
                }
                offset += field.dtype.num_bytes().unwrap_or(0) as u64;
            }
            Ok(DataType::Record(record.into()))
        }
    }
}

fn dtype(data: &DataType, is_fortran: bool) -> DType {
    let plain = |code: &str, size: u64| {
        DType::Plain(format!("{code}{size}").parse().expect("the code and the size are valid"))
    };
    match data {
        DataType::Logical(Type::I8) => plain("|b", 1),
        DataType::Signed(_) | DataType::Logical(_) => plain("<i", data.size()),
        DataType::Unsigned(_) | DataType::Pointer => plain("<u", data.size()),
        DataType::Float(_) => plain("<f", data.size()),
        DataType::Complex(_) => plain("<c", data.size()),
        DataType::Vector { .. } | DataType::Array(..) => {
            let (mut extents, item) = dimensions(data);
            if !is_fortran {
                extents.reverse();
            }
            let nest = |inner: DType, extent| DType::Array(extent, inner.into());
            extents.into_iter().fold(dtype(item, is_fortran), nest)
        }
        DataType::Record(record) => {
            let (mut fields, mut end) = (Vec::new(), 0);
            let padding = |size| npyz::Field { name: String::new(), dtype: plain("|V", size) };
            for field in &record.fields {
                // Of a union, the first member is shown.
                let Some(gap) = field.offset.checked_sub(end) else { continue };
                fields.extend((gap > 0).then(|| padding(gap)));
                fields.push(npyz::Field {
                    name: field.name.to_string(),
                    dtype: dtype(&field.data, is_fortran),
                });
                end = field.offset + field.data.size();
            }
            fields.extend((end < record.size).then(|| padding(record.size - end)));
            DType::Record(fields)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(form: &Form, bytes: &[u8], data: &DataType, is_fortran: bool) -> Result<Vec<u8>> {
        let file = tempfile::NamedTempFile::new()?;
        write(file.path(), form, bytes)?;
        let npy = Npy::open(file.path())?;
        npy.read(&npy.form_for(data, is_fortran)?)
    }

    #[test]
    fn indices_mean_the_same_in_either_order() {
        let item = DataType::Signed(Type::I8);
        let rows = Form { item: item.clone(), shape: vec![2, 3], column_major: false };
        assert_eq!(
            round_trip(&rows, &[1, 2, 3, 4, 5, 6], &item, true).unwrap(),
            [1, 4, 2, 5, 3, 6]
        );
        let columns = Form { column_major: true, ..rows };
        assert_eq!(
            round_trip(&columns, &[1, 4, 2, 5, 3, 6], &item, false).unwrap(),
            [1, 2, 3, 4, 5, 6]
        );
    }

    #[test]
    fn records_keep_their_padding_and_logicals_their_width() {
        let fields = [("a", DataType::Signed(Type::I8)), ("b", DataType::Signed(Type::I16))];
        let item =
            DataType::Record(Record::sequential("t", fields.map(|(n, d)| (n.into(), d))).into());
        let form = Form { item: item.clone(), shape: vec![1], column_major: false };
        assert_eq!(round_trip(&form, &[7, 0, 8, 9], &item, false).unwrap(), [7, 0, 8, 9]);
        let item = DataType::Logical(Type::I16);
        let form = Form { item: item.clone(), shape: vec![2], column_major: true };
        assert_eq!(round_trip(&form, &[0, 0, 255, 255], &item, true).unwrap(), [0, 0, 1, 0]);
    }

    #[test]
    fn a_wrong_type_is_named() {
        let form = Form { item: DataType::Float(Type::F64), shape: vec![1], column_major: false };
        for wanted in
            [DataType::Float(Type::F32), DataType::Signed(Type::I64), DataType::Complex(Type::F64)]
        {
            let error = round_trip(&form, &[0; 8], &wanted, true).unwrap_err().to_string();
            assert!(error.starts_with(&format!("it takes {wanted}")) && error.ends_with("float64"));
        }
    }
}
