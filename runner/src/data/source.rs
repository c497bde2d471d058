//! The values that `--arg` takes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cuf_ir::{DataType, Type};

use super::npy::Npy;
use super::{Form, Number, fill, flattened, leaves, padded_vectors, png, repeat};
use crate::options::names_file;

/// Random integers are few and small, so that they are safe as subscripts.
const RANDOM_INTEGERS: i128 = 16;

#[derive(Debug, Clone)]
pub enum Source {
    /// The numbers of one or more items, repeated if there are more items.
    Numbers(Vec<Number>),
    Iota,
    /// From the language's first index, starting again after so many.
    Indices(u64),
    Random,
    File(Npy),
    Png(PathBuf),
}

impl Source {
    /// Reads a value for elements of type `data`. Also gives its form, if it says how large it is.
    pub fn parse(text: &str, data: &DataType, is_fortran: bool) -> Result<(Source, Option<Form>)> {
        ensure!(!png::names_png(text.as_ref()), "only an image takes a PNG file");
        if names_file(text) {
            let npy = Npy::open(text.as_ref())?;
            let form = npy.form_for(data, is_fortran)?;
            return Ok((Source::File(npy), Some(form)));
        }
        let item = flattened(data).0;
        let form = |shape: Vec<u64>| {
            let plain = Form { item: item.clone(), shape, column_major: is_fortran };
            padded_vectors(data, &plain.shape).unwrap_or(plain)
        };
        let (name, shape) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        let source = match name {
            "zeros" => Source::Numbers(numbers("0", &item)?),
            "ones" => Source::Numbers(numbers("1", &item)?),
            "iota" => Source::Iota,
            "random" => Source::Random,
            _ if let Some(period) = name.strip_prefix("indices") => Source::Indices(match period {
                "" => u64::MAX,
                _ => (period.strip_prefix('%').and_then(|it| it.parse().ok()).filter(|&it| it > 0))
                    .with_context(|| {
                        format!("`{name}` is not `indices`, or a cycle such as `indices%8`")
                    })?,
            }),
            _ => {
                let numbers = numbers(text, &item)?;
                let items = (numbers.len() / leaves(&item)?.len().max(1)) as u64;
                let is_list = items > 1 || text.ends_with(',');
                return Ok((Source::Numbers(numbers), is_list.then(|| form(vec![items]))));
            }
        };
        let extents = |shape: &str| {
            let extents = shape.trim_matches(['(', ')']).split_terminator([',', 'x']);
            let extents: Result<_, _> = extents.map(|extent| extent.trim().parse()).collect();
            extents.with_context(|| format!("`{shape}` is not a shape such as 1000 or 64,32"))
        };
        Ok((source, shape.map(extents).transpose()?.map(form)))
    }

    /// For an image, which has the type of its file. Other values have the channels of `pixel`.
    pub fn parse_image(text: &str, pixel: &DataType) -> Result<(Source, Option<Form>)> {
        if png::names_png(text.as_ref()) {
            return Ok((Source::Png(text.into()), Some(png::form(text.as_ref())?)));
        }
        if !names_file(text) {
            return Source::parse(text, &flattened(pixel).0, false);
        }
        let npy = Npy::open(text.as_ref())?;
        let form = npy.own_form();
        Ok((Source::File(npy), Some(form)))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Source::File(npy) => Some(npy.path()),
            Source::Png(path) => Some(path),
            _ => None,
        }
    }

    /// `first_index` is the language's, and the least of the random integers.
    pub fn bytes(&self, form: &Form, seed: u64, first_index: i128) -> Result<Vec<u8>> {
        match self {
            Source::File(npy) => return npy.read(form),
            Source::Png(path) => return png::read(path, form),
            _ => {}
        }
        let mut bytes = vec![0; form.bytes() as usize];
        let mut random = fastrand::Rng::with_seed(seed);
        let is_complex = matches!(form.item, DataType::Complex(_));
        match self {
            Source::Numbers(numbers) if numbers.iter().all(|&it| it == Number::Integer(0)) => {}
            Source::Numbers(numbers) => {
                // So many items use the list a whole number of times.
                let period = (numbers.len() * form.item.size() as usize).min(bytes.len());
                fill(&mut bytes[..period], &form.item, |at, _| numbers[at % numbers.len()])?;
                repeat(&mut bytes, period);
            }
            Source::Iota if let DataType::Vector { lanes, .. } = form.item => {
                let room = flattened(&form.item).1 as usize;
                let number = |at| (at / room * usize::from(lanes) + at % room) as i128;
                fill(&mut bytes, &form.item, |at, _| Number::Integer(number(at)))?
            }
            &Source::Indices(period) => fill(&mut bytes, &form.item, |at, _| {
                Number::Integer(first_index + i128::from(at as u64 % period))
            })?,
            Source::Iota => fill(&mut bytes, &form.item, |at, _| match is_complex {
                true => Number::Integer(if at % 2 == 0 { at as i128 / 2 } else { 0 }),
                false => Number::Integer(at as i128),
            })?,
            _ if matches!(form.item, DataType::Float(Type::F32) | DataType::Complex(Type::F32)) => {
                bytes.as_chunks_mut().0.fill_with(|| random.f32().to_le_bytes())
            }
            _ if matches!(form.item, DataType::Float(Type::F64) | DataType::Complex(Type::F64)) => {
                bytes.as_chunks_mut().0.fill_with(|| f64::from(random.f32()).to_le_bytes())
            }
            _ => fill(&mut bytes, &form.item, |_, leaf| match leaf.data {
                // Every float type rounds these to below 1.
                DataType::Float(ty) if ty.size() == 2 => {
                    Number::Float(f64::from(random.u8(..)) / 256.0)
                }
                DataType::Float(_) => Number::Float(random.f32().into()),
                DataType::Logical(_) => Number::Integer(random.bool().into()),
                _ => Number::Integer(first_index + random.i128(0..RANDOM_INTEGERS)),
            })?,
        }
        Ok(bytes)
    }
}

/// A list as the numbers of whole items. One number alone sets all of a structure.
fn numbers(text: &str, item: &DataType) -> Result<Vec<Number>> {
    let parts = leaves(item)?;
    let words = text.split_terminator(',').map(|word| word.trim_matches([' ', '(', ')', '[', ']']));
    let mut words: Vec<&str> = words.collect();
    let is_pairs = text.starts_with('(') && !text.contains('j');
    if matches!(item, DataType::Complex(_)) && !is_pairs {
        words = words.into_iter().flat_map(complex_parts).collect();
    } else if let [word] = words[..] {
        words = vec![word; parts.len()];
    }
    ensure!(
        !words.is_empty() && words.len().is_multiple_of(parts.len()),
        "each {item} takes {} numbers, but there are {}",
        parts.len(),
        words.len()
    );
    let number = |(word, part): (&&str, &super::Leaf)| {
        match part.data {
        DataType::Pointer => Ok(Number::Integer(0)),
        _ => Number::parse(word, &part.data).with_context(|| {
            format!(
                "`{word}` is not a number of type {}, a .npy file, or zeros, ones, iota, indices or random",
                part.data
            )
        }),
    }
    };
    words.iter().zip(parts.iter().cycle()).map(number).collect()
}

/// `1-2j`, as Python writes it.
fn complex_parts(word: &str) -> [&str; 2] {
    let Some(sum) = word.strip_suffix('j') else { return [word, "0"] };
    let mut signs = sum.match_indices(['+', '-']).map(|(at, _)| at);
    match signs.rfind(|&at| at > 0 && !sum[..at].ends_with(['e', 'E', 'd', 'D'])) {
        Some(at) => [&sum[..at], &sum[at..]],
        None => ["0", sum],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complex_numbers_are_written_as_in_python_or_fortran() {
        let parsed = |text| {
            let numbers = numbers(text, &DataType::Complex(Type::F32)).unwrap();
            numbers.into_iter().map(Number::as_float).collect::<Vec<_>>()
        };
        assert_eq!(parsed("1e-1-2j,3,4j"), [0.1, -2.0, 3.0, 0.0, 0.0, 4.0]);
        assert_eq!(parsed("(1,2),(3,4)"), [1.0, 2.0, 3.0, 4.0]);
    }
}
