//! OpenCL's image functions.

use smallvec::smallvec;

use super::{Expansion, Lanes};
use crate::{ImageField, ImageOp, ImageType, Op, Texel, Type, Value};

operations! {
    Image {
        /// `[image, sampler, coordinates]`; the sampler is optional.
        ReadImage,
        /// `[image, coordinates, colour]`.
        WriteImage,
        ImageWidth, ImageHeight, ImageDepth, ImageDim, ImageChannelType, ImageChannelOrder,
    }
}

/// `CLK_ADDRESS_NONE | CLK_FILTER_NEAREST`.
const NO_SAMPLER: i64 = 0x10;

impl Expansion<'_> {
    /// Gives four lanes for a pixel or the dimensions, of which the caller keeps what it needs.
    pub(super) fn image_function(
        &mut self,
        function: Image,
        ty: ImageType,
        args: &[Lanes],
    ) -> Option<Lanes> {
        use Image::*;
        let (image, args) = args.split_first()?;
        let (image, result) = (*image.first()?, self.call.result);
        let query = |this: &mut Self, field| {
            let value = this.push(Op::Image(ImageOp::Query(field)), Type::I32, &[image]);
            this.convert(value, result)
        };
        Some(match (function, args) {
            (ReadImage, [sampler @ .., at]) if sampler.len() <= 1 => {
                let sampler =
                    sampler.first().map_or(self.integer(Type::I32, NO_SAMPLER), |it| it[0]);
                let [x, y, z] = self.coordinates(ty, at)?;
                let read = Op::Image(ImageOp::Read(ty, self.texel(result)));
                let token = self.push(read, Type::I32, &[image, sampler, x, y, z]);
                let stored = if result.is_float() { Type::F32 } else { Type::I32 };
                let channel = |index| {
                    let value = self.push(Op::Image(ImageOp::Channel(index)), stored, &[token]);
                    self.convert(value, result)
                };
                (0..4).map(channel).collect()
            }
            (WriteImage, [at, colour]) => {
                let given = self.ty(*colour.first()?);
                let stored = if given.is_float() { Type::F32 } else { Type::I32 };
                let mut args: Vec<Value> =
                    [image].into_iter().chain(self.coordinates(ty, at)?).collect();
                args.extend((0..4).map(|index| self.convert(colour[index % colour.len()], stored)));
                let write = Op::Image(ImageOp::Write(ty, self.texel(given)));
                smallvec![self.push(write, Type::Void, &args)]
            }
            (ImageWidth, []) => smallvec![query(self, ImageField::Width)],
            (ImageHeight, []) => smallvec![query(self, ImageField::Height)],
            (ImageDepth, []) => smallvec![query(self, ImageField::Depth)],
            (ImageChannelType, []) => smallvec![query(self, ImageField::ChannelType)],
            (ImageChannelOrder, []) => smallvec![query(self, ImageField::ChannelOrder)],
            (ImageDim, []) => {
                let sizes = [ImageField::Width, ImageField::Height, ImageField::Depth];
                let [width, height, depth] = sizes.map(|field| query(self, field));
                smallvec![width, height, depth, self.zero(result)]
            }
            _ => return None,
        })
    }

    fn texel(&self, ty: Type) -> Texel {
        if ty.is_float() {
            Texel::Float
        } else if self.operation.is_unsigned {
            Texel::Unsigned
        } else {
            Texel::Signed
        }
    }

    fn coordinates(&mut self, ty: ImageType, at: &[Value]) -> Option<[Value; 3]> {
        let (mut all, axes) = ([self.zero_like(*at.first()?); 3], usize::from(ty.axes));
        all[..axes].copy_from_slice(at.get(..axes)?);
        if ty.is_layered {
            all[2] = *at.get(axes)?;
        }
        Some(all)
    }
}
