//! NVIDIA GPUs, through the driver API.
//!
//! Nothing is freed: the worker ends after one job. Every `unsafe` block is a call of the driver
//! with handles that it gave us and with memory that outlives the call or, for an asynchronous
//! copy, the wait that follows it.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;

use anyhow::{Context, Result, anyhow, ensure};
use cudarc::driver::result::{self, DriverError, event, stream};
use cudarc::driver::sys::{self, CUdevice_attribute, CUjit_option};

use super::Reply;
use crate::launch::{Launch, Parameter};

/// A kernel must opt in to a block's shared memory beyond this.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

/// Each GPU's name and compute capability, such as 80; or why there is none.
pub fn gpus() -> Result<Vec<(String, u32)>> {
    ensure!(unsafe { sys::is_culib_present() }, "the NVIDIA driver's library is not installed");
    result::init().during("start the driver")?;
    let describe = |ordinal| {
        let device = result::device::get(ordinal)?;
        let attribute = |which| unsafe { result::device::get_attribute(device, which) };
        let major = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok((result::device::get_name(device)?, (10 * major + minor) as u32))
    };
    let count = result::device::get_count().during("count the GPUs")?;
    (0..count).map(describe).collect::<Result<_, _>>().during("describe a GPU")
}

pub(super) fn run(ptx: &str, ordinal: usize, launch: &mut Launch, repeat: u32) -> Result<Reply> {
    result::init().during("start the driver")?;
    let device = result::device::get(ordinal as i32).during("find the GPU")?;
    let context = unsafe { result::primary_ctx::retain(device) }.during("make a context")?;
    unsafe { result::ctx::set_current(context) }.during("enter the context")?;
    let module = load(ptx)?;
    let name = CString::new(launch.entry.as_str())?;
    let function =
        unsafe { result::module::get_function(module, name) }.during("find the kernel")?;

    let addresses = allocate(module, launch)?;
    let mut streams = BTreeMap::from([(0, stream::null())]);
    for buffer in &mut launch.buffers {
        buffer.contents.link(|buffer| addresses[buffer]);
        if let Entry::Vacant(entry) = streams.entry(buffer.stream) {
            entry.insert(stream::create(stream::StreamKind::NonBlocking).during("make a stream")?);
        }
    }
    let gpu = Gpu { function, addresses, streams };

    let mut seconds = Vec::new();
    let fault = super::supervised(|| {
        for run in 0..repeat {
            gpu.upload(launch, run == 0).during("copy the inputs")?;
            match gpu.launch(launch)? {
                Ok(elapsed) => seconds.push(elapsed),
                Err(error) => return anyhow::Ok(Some(in_words(error))),
            }
        }
        Ok(None)
    })?;
    if let Some(fault) = fault {
        return Ok(Reply::Fault(fault));
    }
    gpu.download(launch).during("copy the results")?;
    Ok(super::done(seconds, launch))
}

fn load(ptx: &str) -> Result<sys::CUmodule> {
    let (image, mut log) = (CString::new(ptx)?, vec![0_u8; 16 << 10]);
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    // The size stands in the pointer's own bits.
    let mut values =
        [log.as_mut_ptr().cast::<c_void>(), std::ptr::without_provenance_mut(log.len())];
    let mut module = null_mut();
    let status = unsafe {
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        sys::cuModuleLoadDataEx(&mut module, image.as_ptr().cast(), 2, options, values)
    };
    status.result().map_err(|error| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        anyhow!("the CUDA driver cannot compile the PTX: {}\n{}", in_words(error), log.trim())
    })?;
    Ok(module)
}

fn allocate(module: sys::CUmodule, launch: &Launch) -> Result<Vec<u64>> {
    let address = |buffer: &crate::launch::Buffer| {
        let len = buffer.contents.bytes.len();
        let Some(symbol) = &buffer.symbol else {
            // The driver refuses an empty allocation.
            return unsafe { result::malloc_sync(len.max(1)) }
                .during(&format!("allocate {len} bytes"));
        };
        let (name, mut address, mut size) = (CString::new(symbol.as_str())?, 0, 0);
        let status =
            unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut size, module, name.as_ptr()) };
        status.result().during(&format!("find `{symbol}`"))?;
        ensure!(len <= size, "`{symbol}` holds {size} bytes, not {len}");
        Ok(address)
    };
    launch.buffers.iter().map(address).collect()
}

struct Gpu {
    function: sys::CUfunction,
    addresses: Vec<u64>,
    /// The kernel runs on the default stream, which is number 0.
    streams: BTreeMap<u32, sys::CUstream>,
}

impl Gpu {
    /// Starts the copies, and makes the default stream wait for them.
    fn upload(&self, launch: &Launch, is_first: bool) -> Result<(), DriverError> {
        for (buffer, &address) in launch.buffers.iter().zip(&self.addresses) {
            let bytes = &buffer.contents.bytes;
            if (is_first || buffer.may_change) && !bytes.is_empty() {
                unsafe { result::memcpy_htod_async(address, bytes, self.streams[&buffer.stream]) }?;
            }
        }
        for &other in self.streams.values().skip(1) {
            let copied = event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
            unsafe {
                event::record(copied, other)?;
                stream::wait_event(
                    stream::null(),
                    copied,
                    sys::CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT,
                )?;
            }
        }
        Ok(())
    }

    /// Waits for the kernel, and returns its seconds or its fault.
    fn launch(&self, launch: &Launch) -> Result<Result<f64, DriverError>> {
        let offsets = launch.shared_offsets();
        let shared =
            offsets[launch.parameters.len()].try_into().context("too much shared memory")?;
        let bytes = |(parameter, offset): (&Parameter, u64)| match parameter {
            Parameter::Value(image) => {
                let mut image = image.clone();
                image.link(|buffer| self.addresses[buffer]);
                image.bytes
            }
            Parameter::Shared(_) => (offset as u32).to_le_bytes().into(),
        };
        let mut values: Vec<Vec<u8>> = launch.parameters.iter().zip(offsets).map(bytes).collect();
        let mut pointers: Vec<*mut c_void> =
            values.iter_mut().map(|it| it.as_mut_ptr().cast()).collect();

        let static_shared = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        let static_shared =
            unsafe { result::function::get_function_attribute(self.function, static_shared) };
        if static_shared.during("describe the kernel")? as u32 + shared > DEFAULT_SHARED_BYTES {
            let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            unsafe {
                result::function::set_function_attribute(self.function, limit, shared as i32)
            }
            .during(&format!("give the kernel {shared} bytes of shared memory"))?;
        }
        let timer = || event::create(sys::CUevent_flags::CU_EVENT_DEFAULT).during("make an event");
        let (start, end, null) = (timer()?, timer()?, stream::null());
        let (grid, block) = (launch.shape.grid.into(), launch.shape.block.into());
        unsafe {
            event::record(start, null).during("record an event")?;
            result::launch_kernel(self.function, grid, block, shared, null, &mut pointers)
                .during("launch the kernel")?;
            // Waiting for the context also flushes what the kernel printed.
            let ended = event::record(end, null).and_then(|()| result::ctx::synchronize());
            Ok(ended.and_then(|()| event::elapsed(start, end)).map(|ms| f64::from(ms) / 1000.0))
        }
    }

    fn download(&self, launch: &mut Launch) -> Result<(), DriverError> {
        for (buffer, &address) in launch.buffers.iter_mut().zip(&self.addresses) {
            let bytes = &mut buffer.contents.bytes;
            if buffer.may_change && !bytes.is_empty() {
                unsafe { result::memcpy_dtoh_async(bytes, address, self.streams[&buffer.stream]) }?;
            }
        }
        self.streams.values().try_for_each(|&stream| unsafe { stream::synchronize(stream) })
    }
}

fn in_words(error: DriverError) -> String {
    let text = |text: Result<&CStr, _>| {
        text.map_or("unknown error".into(), CStr::to_string_lossy).into_owned()
    };
    format!("{} ({})", text(error.error_string()), text(error.error_name()))
}

trait During<T> {
    fn during(self, action: &str) -> Result<T>;
}

impl<T> During<T> for Result<T, DriverError> {
    fn during(self, action: &str) -> Result<T> {
        self.map_err(|error| anyhow!("CUDA cannot {action}: {}", in_words(error)))
    }
}
