//! PNG files, as arrays of the shape (height, width, channels).

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cuf_ir::{DataType, Type};
use png::{BitDepth, ColorType, Decoder, Encoder, Reader, Transformations};

use super::{Form, Number};

pub fn names_png(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

fn open(path: &Path) -> Result<Reader<BufReader<File>>> {
    let cannot_read = || format!("cannot read {}", path.display());
    ensure!(
        std::fs::metadata(path).with_context(cannot_read)?.is_file(),
        "{} is not a file",
        path.display()
    );
    let mut decoder = Decoder::new(BufReader::new(File::open(path).with_context(cannot_read)?));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.read_info().with_context(|| format!("{} is not a PNG file", path.display()))
}

/// Reads only the header.
pub fn form(path: &Path) -> Result<Form> {
    let reader = open(path)?;
    let ((colour, depth), (width, height)) = (reader.output_color_type(), reader.info().size());
    let item = DataType::Unsigned(if depth == BitDepth::Sixteen { Type::I16 } else { Type::I8 });
    let shape = vec![height.into(), width.into(), colour.samples() as u64];
    Ok(Form { item, shape, column_major: false })
}

pub fn read(path: &Path, form: &Form) -> Result<Vec<u8>> {
    let mut bytes = vec![0; form.bytes() as usize];
    open(path)?.next_frame(&mut bytes).with_context(|| format!("{} is damaged", path.display()))?;
    bytes.chunks_exact_mut(form.item.size() as usize).for_each(<[u8]>::reverse);
    Ok(bytes)
}

/// Floats from 0 to 1 span 8 bits. Integers keep their values, as far as 8 or 16 bits hold them.
pub fn write(path: &Path, form: &Form, bytes: &[u8]) -> Result<()> {
    let (size, channels) =
        (form.item.size() as usize, form.shape.get(2).map_or(1, |&it| it as usize));
    let numbers = || bytes.chunks_exact(size).map(|it| Number::read(&form.item, it));
    let is_deep = size == 2 && !matches!(form.item, DataType::Float(_));
    // Many kernels keep nothing in the last channel, which would hide the picture.
    let is_blank = |it: Number| it.as_float() == 0.0;
    let has_blank_alpha =
        channels % 2 == 0 && numbers().skip(channels - 1).step_by(channels).all(is_blank);
    let kept = channels - usize::from(has_blank_alpha && size == 4);
    let mut samples = Vec::new();
    for (_, number) in numbers().enumerate().filter(|(at, _)| at % channels < kept) {
        match number {
            Number::Float(value) => samples.push((value * 255.0).round() as u8),
            _ if is_deep => samples.extend((number.as_float() as u16).to_be_bytes()),
            _ => samples.push(number.as_float() as u8),
        }
    }
    let file = BufWriter::new(File::create(path)?);
    let mut encoder = Encoder::new(file, form.shape[1] as u32, form.shape[0] as u32);
    let colours =
        [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    encoder.set_color(colours[kept - 1]);
    encoder.set_depth(if is_deep { BitDepth::Sixteen } else { BitDepth::Eight });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&samples)?;
    Ok(writer.finish()?)
}
