//! The formats of OpenCL's images, and the one that our code has for all of them.

use anyhow::{Result, bail, ensure};
use cuf_ir::{DataType, ImageField, ImageType, Type};
use serde::{Deserialize, Serialize};

use super::{Form, Number, flattened};

const PIXEL_BYTES: usize = 16;

/// How an image is stored by its user.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Format {
    /// Width, height, and depth or layers.
    pub extents: [u32; 3],
    pub axes: u8,
    pub is_layered: bool,
    pub channels: u8,
    channel: Channel,
    /// The kernel sees floats, whatever is stored.
    is_float: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Channel {
    Signed(u8),
    Unsigned(u8),
    Float(u8),
}

impl Format {
    /// Of an array whose last index, if it has one to spare, runs over the channels. `pixel` is
    /// what the kernel reads or writes.
    pub fn of(form: &Form, ty: ImageType, pixel: &DataType) -> Result<Format> {
        let names = [&["width"][..], &["height", "width"], &["depth", "height", "width"]];
        let layers = if ty.is_layered { "layers, " } else { "" };
        let names = format!("{layers}{}", names[usize::from(ty.axes) - 1].join(", "));
        let (sizes, channels) = match form.shape.split_at_checked(ty.rank()) {
            Some((sizes, [])) => (sizes, 1),
            Some((sizes, &[channels @ 1..=4])) => (sizes, channels as u8),
            _ => bail!("this image takes the shape ({names}), or ({names}, channels) with up to 4"),
        };
        ensure!(sizes.iter().all(|it| (1..1 << 24).contains(it)), "an image cannot have that size");
        let mut extents = [1; 3];
        for (axis, &size) in sizes.iter().rev().enumerate() {
            extents[if axis == usize::from(ty.axes) { 2 } else { axis }] = size as u32;
        }
        let (wanted, bytes) = (flattened(pixel).0, form.item.size() as u8);
        let channel = match (&wanted, &form.item, bytes) {
            (DataType::Float(_), DataType::Float(_), ..=4) => Channel::Float(bytes),
            (DataType::Float(_), DataType::Signed(_), ..=2)
            | (DataType::Signed(_), DataType::Signed(_), ..=4) => Channel::Signed(bytes),
            (DataType::Float(_), DataType::Unsigned(_), ..=2)
            | (DataType::Unsigned(_), DataType::Unsigned(_), ..=4) => Channel::Unsigned(bytes),
            (DataType::Float(_), item, _) => {
                bail!(
                    "an image of floats takes float32, float16 or integers of 8 or 16 bits, not {item}"
                )
            }
            (_, item, _) => {
                bail!("the kernel takes its channels as {wanted} or narrower, not as {item}")
            }
        };
        let is_float = matches!(wanted, DataType::Float(_));
        Ok(Format {
            extents,
            axes: ty.axes,
            is_layered: ty.is_layered,
            channels,
            channel,
            is_float,
        })
    }

    /// As `CL_FLOAT`.
    pub fn channel_type(self) -> u32 {
        let (first, bytes) = match self.channel {
            Channel::Float(bytes) => return 0x10DC + bytes.ilog2(),
            Channel::Signed(bytes) => (if self.is_float { 0x10D0 } else { 0x10D7 }, bytes),
            Channel::Unsigned(bytes) => (if self.is_float { 0x10D2 } else { 0x10DA }, bytes),
        };
        first + bytes.ilog2()
    }

    /// `CL_R`, `CL_RG` or `CL_RGBA`. OpenCL has no such format of three channels.
    pub fn channel_order(self) -> u32 {
        [0x10B0, 0x10B2, 0x10B5, 0x10B5][usize::from(self.channels) - 1]
    }

    /// As its channel order has it.
    pub fn padded(self) -> Format {
        Format { channels: self.channels.next_power_of_two(), ..self }
    }

    /// What our code is passed, with a null address.
    pub fn descriptor(self) -> Vec<u8> {
        let [width, height, depth] = self.extents;
        let mut bytes = vec![0; ImageField::record().size() as usize];
        for (field, value) in [
            (ImageField::Width, width),
            (ImageField::Height, height),
            (ImageField::Depth, depth),
            (ImageField::ChannelType, self.channel_type()),
            (ImageField::ChannelOrder, self.channel_order()),
            (ImageField::Channels, self.padded().channels.into()),
        ] {
            bytes[field as usize..][..4].copy_from_slice(&value.to_le_bytes());
        }
        bytes
    }

    /// The types of a channel as it is stored and as the kernel sees it, and the stored range.
    fn channel(self) -> (DataType, DataType, Option<[f64; 2]>) {
        let integer = |bytes: u8| Type::integer(bytes.into()).unwrap_or(Type::I32);
        let count = |bytes: u8| 256f64.powi(bytes.into());
        let (stored, seen, range) = match self.channel {
            Channel::Float(bytes) => (
                DataType::Float(Type::float(bytes.into()).unwrap_or(Type::F32)),
                DataType::Float(Type::F32),
                None,
            ),
            Channel::Signed(bytes) => {
                let half = count(bytes) / 2.0;
                (
                    DataType::Signed(integer(bytes)),
                    DataType::Signed(Type::I32),
                    Some([-half, half - 1.0]),
                )
            }
            Channel::Unsigned(bytes) => (
                DataType::Unsigned(integer(bytes)),
                DataType::Unsigned(Type::I32),
                Some([0.0, count(bytes) - 1.0]),
            ),
        };
        (stored, if self.is_float { DataType::Float(Type::F32) } else { seen }, range)
    }

    /// Four 32-bit channels for each pixel, as a kernel reads them.
    pub fn unpack(self, bytes: &[u8]) -> Vec<u8> {
        let (stored, seen, range) = self.channel();
        let size = stored.size() as usize;
        let pixels = bytes.chunks_exact(size * usize::from(self.channels));
        let mut unpacked = vec![0; pixels.len() * PIXEL_BYTES];
        for (pixel, into) in pixels.zip(unpacked.chunks_exact_mut(PIXEL_BYTES)) {
            Number::Integer(1).write(&seen, &mut into[12..]);
            for (channel, into) in pixel.chunks_exact(size).zip(into.chunks_exact_mut(4)) {
                let number = Number::read(&stored, channel);
                match range.filter(|_| self.is_float) {
                    Some([_, most]) => Number::Float((number.as_float() / most).max(-1.0)),
                    None => number,
                }
                .write(&seen, into);
            }
        }
        unpacked
    }

    /// Undoes [`Format::unpack`], rounding and saturating as a write to the image does.
    pub fn pack(self, unpacked: &[u8]) -> Vec<u8> {
        let (stored, seen, range) = self.channel();
        let (size, pixels) = (stored.size() as usize, unpacked.chunks_exact(PIXEL_BYTES));
        let mut bytes = vec![0; pixels.len() * size * usize::from(self.channels)];
        let channels = pixels.flat_map(|pixel| pixel.chunks_exact(4).take(self.channels.into()));
        for (channel, into) in channels.zip(bytes.chunks_exact_mut(size)) {
            let mut value = Number::read(&seen, channel).as_float();
            if let Some([least, most]) = range {
                let scaled =
                    if self.is_float { f64::from(value as f32 * most as f32) } else { value };
                value = scaled.round_ties_even().clamp(least, most);
            }
            Number::Float(value).write(&stored, into);
        }
        bytes
    }
}

/// A sampler's bits, from the names of its flags with or without their prefixes.
pub fn sampler(text: &str) -> Result<u32> {
    const FLAGS: [(&str, u32); 10] = [
        ("normalized_coords_false", 0),
        ("normalized_coords_true", 1),
        ("normalized", 1),
        ("none", 0),
        ("clamp_to_edge", 2),
        ("clamp", 4),
        ("repeat", 6),
        ("mirrored_repeat", 8),
        ("nearest", 0x10),
        ("linear", 0x20),
    ];
    let mut parts = [None; 3];
    for word in text.to_ascii_lowercase().split(['|', ',']) {
        let prefixes = ["clk_", "address_", "filter_"];
        let name = prefixes.iter().fold(word.trim(), |word, it| word.trim_start_matches(it));
        let Some(index) = FLAGS.iter().position(|it| it.0 == name) else {
            bail!("`{word}` is no flag of a sampler, such as normalized, clamp, repeat or linear")
        };
        let part = usize::from(index >= 3) + usize::from(index >= 8);
        ensure!(
            parts[part].replace(FLAGS[index].1).is_none(),
            "`{word}` contradicts an earlier flag"
        );
    }
    let [normalized, addressing, filter] = parts;
    let (normalized, addressing) = (normalized.unwrap_or(0), addressing.unwrap_or(2));
    ensure!(normalized == 1 || addressing < 6, "a sampler that repeats must be `normalized`");
    Ok(normalized | addressing | filter.unwrap_or(0x10))
}
