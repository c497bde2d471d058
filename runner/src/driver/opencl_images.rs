//! Images and samplers on an OpenCL driver, in their users' own formats.

use std::ptr;

use anyhow::{Context as _, Result};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::memory::*;
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};

use crate::data::pixels::Format;

pub(super) struct Picture {
    pub image: Image,
    format: Format,
}

impl Picture {
    pub fn new(context: &Context, format: Format) -> Result<Picture> {
        let [width, height, depth] = format.extents.map(|it| it as usize);
        let kinds = match format.is_layered {
            true => &[CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY][..],
            false => &[CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D],
        };
        let description = cl_image_desc {
            image_type: kinds[usize::from(format.axes) - 1],
            image_width: width,
            image_height: height,
            image_depth: if format.is_layered { 1 } else { depth },
            image_array_size: if format.is_layered { depth } else { 1 },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: ptr::null_mut(),
        };
        let channels = cl_image_format {
            image_channel_order: format.channel_order(),
            image_channel_data_type: format.channel_type(),
        };
        // SAFETY: no host memory is lent.
        let image = unsafe {
            Image::create(context, CL_MEM_READ_WRITE, &channels, &description, ptr::null_mut())
        };
        let image = image.context("OpenCL cannot make an image of this size and format")?;
        Ok(Picture { image, format: format.padded() })
    }

    fn region(&self) -> [usize; 3] {
        let [width, height, depth] = self.format.extents.map(|it| it as usize);
        if self.format.axes == 1 { [width, depth, 1] } else { [width, height, depth] }
    }

    /// The pixels of both copies are [unpacked](Format::unpack).
    pub fn write(&mut self, queue: &CommandQueue, pixels: &[u8]) -> Result<()> {
        let (mut bytes, origin, region) = (self.format.pack(pixels), [0; 3], self.region());
        let (from, start) = (bytes.as_mut_ptr().cast(), origin.as_ptr());
        // SAFETY: the copy blocks, and the bytes fill the region.
        unsafe {
            queue.enqueue_write_image(
                &mut self.image,
                CL_BLOCKING,
                start,
                region.as_ptr(),
                0,
                0,
                from,
                &[],
            )
        }?;
        Ok(())
    }

    pub fn read(&self, queue: &CommandQueue, pixels: &mut Vec<u8>) -> Result<()> {
        let (mut bytes, origin, region) = (self.format.pack(pixels), [0; 3], self.region());
        let (into, start) = (bytes.as_mut_ptr().cast(), origin.as_ptr());
        // SAFETY: as above.
        unsafe {
            queue.enqueue_read_image(
                &self.image,
                CL_BLOCKING,
                start,
                region.as_ptr(),
                0,
                0,
                into,
                &[],
            )
        }?;
        *pixels = self.format.unpack(&bytes);
        Ok(())
    }
}

pub(super) fn sampler(context: &Context, bits: u32) -> Result<Sampler> {
    let modes = [
        CL_ADDRESS_NONE,
        CL_ADDRESS_CLAMP_TO_EDGE,
        CL_ADDRESS_CLAMP,
        CL_ADDRESS_REPEAT,
        CL_ADDRESS_MIRRORED_REPEAT,
    ];
    let addressing = *modes.get(bits as usize >> 1 & 7).context("no sampler has these flags")?;
    let filter = if bits & 0x20 == 0 { CL_FILTER_NEAREST } else { CL_FILTER_LINEAR };
    #[allow(deprecated, reason = "drivers for OpenCL 1.2 have nothing else")]
    Sampler::create(context, bits & 1, addressing, filter).context("OpenCL cannot make a sampler")
}
