//! OpenCL's images, as our own code has them.
//!
//! Whatever its format, an image lies in global memory as four 32-bit channels for each pixel, and
//! the host converts. The code generator's library does the addressing and the filtering.

use super::{DataType, Record, Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageType {
    /// From 1 to 3, not counting layers.
    pub axes: u8,
    /// It is an array of images.
    pub is_layered: bool,
    /// What is written can be read again.
    pub is_read_write: bool,
}

impl ImageType {
    pub fn rank(self) -> usize {
        usize::from(self.axes) + usize::from(self.is_layered)
    }
}

/// What a kernel takes an image's channels for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Texel {
    Float,
    Signed,
    Unsigned,
}

impl Texel {
    pub fn pixel(self) -> DataType {
        let channel = match self {
            Texel::Float => DataType::Float(Type::F32),
            Texel::Signed => DataType::Signed(Type::I32),
            Texel::Unsigned => DataType::Unsigned(Type::I32),
        };
        DataType::Vector { element: channel.into(), lanes: 4, size: 16, align: 16 }
    }
}

/// There are always three coordinates, of which a layer is the last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ImageOp {
    /// `[image, sampler, x, y, z]`: gives a token for [`ImageOp::Channel`].
    Read(ImageType, Texel),
    /// `[token]`.
    Channel(u8),
    /// `[image, x, y, z, channels…]`.
    Write(ImageType, Texel),
    /// `[image]`.
    Query(ImageField),
}

/// What a launch passes for an image is the address of its pixels, and these `I32`s at these
/// offsets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ImageField {
    Width = 8,
    Height = 12,
    /// Or the number of layers.
    Depth = 16,
    /// As `CLK_FLOAT`.
    ChannelType = 20,
    /// As `CLK_RGBA`.
    ChannelOrder = 24,
    Channels = 28,
}

impl ImageField {
    /// All that is passed.
    pub fn record() -> DataType {
        let fields = DataType::Array(DataType::Signed(Type::I32).into(), 6);
        let fields = [("pixels".into(), DataType::Pointer), ("fields".into(), fields)];
        DataType::Record(Record::sequential("image", fields).into())
    }
}
