//! NVIDIA GPUs, through the driver API.
//!
//! Nothing is freed: the worker ends after one job. Every `unsafe` block is a call of the driver,
//! with the types of `cuda.h`, with handles that it gave us and with memory that outlives the call
//! or, for an asynchronous copy, the wait that follows it.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use anyhow::{Context, Result, anyhow, ensure};

use super::libcuda::{Driver, call};
use super::{Description, Reply};
use crate::launch::{Buffer, Launch, Parameter};
use crate::ptx::Needs;

/// A context, a module, a function, a stream or an event.
type Handle = *mut c_void;

const DEFAULT_STREAM: Handle = null_mut();
const ATTRIBUTE_COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
const FUNCTION_SHARED_SIZE_BYTES: c_int = 1;
const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
const JIT_ERROR_LOG_BUFFER_AND_SIZE: [c_int; 2] = [5, 6];
const LIMIT_STACK_SIZE: c_int = 0;
const LIMIT_PRINTF_FIFO_SIZE: c_int = 1;
const LIMIT_MALLOC_HEAP_SIZE: c_int = 2;
const STREAM_NON_BLOCKING: c_uint = 1;
const EVENT_DISABLE_TIMING: c_uint = 2;

/// A kernel must opt in to a block's shared memory beyond this.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
const DEFAULT_HEAP_BYTES: usize = 8 << 20;
const DEFAULT_STACK_BYTES: usize = 1 << 10;
/// For each thread that the GPU can hold.
const RECURSION_STACK_BYTES: usize = 32 << 10;
/// A record is far longer than its text, and a full buffer loses the oldest.
const PRINTF_BUFFER_BYTES: usize = 32 * crate::MAX_PRINTED_BYTES;

/// There are none if no driver is installed.
pub(super) fn gpus() -> Result<Vec<Description>> {
    let Some(driver) = &Driver::start()? else { return Ok(Vec::new()) };
    let describe = |ordinal| unsafe {
        let (device, mut name, mut capability) = (device(driver, ordinal)?, [0_u8; 256], 0);
        let text = name.as_mut_ptr();
        call!(driver, cuDeviceGetName(text => *mut u8, 255 => c_int, device => c_int))?;
        for which in ATTRIBUTE_COMPUTE_CAPABILITY {
            let mut digits = 0;
            call!(driver, cuDeviceGetAttribute(
                &mut digits => *mut c_int, which => c_int, device => c_int
            ))?;
            capability = 10 * capability + digits as u32;
        }
        let name = format!("{} (sm_{capability})", text_of(&name));
        Ok(Description { name, is_gpu: true, capability: Some(capability), work_group: None })
    };
    let mut count = 0;
    unsafe { call!(driver, cuDeviceGetCount(&mut count => *mut c_int)) }
        .during("count the GPUs")?;
    (0..count).map(describe).collect::<Result<_>>().during("describe a GPU")
}

fn device(driver: &Driver, ordinal: c_int) -> Result<c_int> {
    let mut device = 0;
    unsafe { call!(driver, cuDeviceGet(&mut device => *mut c_int, ordinal => c_int)) }?;
    Ok(device)
}

pub(super) fn run(
    ptx: &str,
    heap_limit: u64,
    ordinal: usize,
    launch: &mut Launch,
    repeat: u32,
) -> Result<Reply> {
    let driver = &Driver::start()?.context("the NVIDIA driver has gone")?;
    let (device, mut context) =
        (device(driver, ordinal as c_int).during("find the GPU")?, null_mut());
    unsafe {
        call!(driver, cuDevicePrimaryCtxRetain(&mut context => *mut Handle, device => c_int))
            .during("make a context")?;
        call!(driver, cuCtxSetCurrent(context => Handle)).during("enter the context")?;
    }
    // These two are fixed once a module is loaded.
    let needs = Needs::of(ptx);
    if needs.heap {
        let bytes = heap_bytes(driver, launch, heap_limit);
        raise_limit(driver, LIMIT_MALLOC_HEAP_SIZE, DEFAULT_HEAP_BYTES, bytes);
    }
    if needs.printing {
        raise_limit(driver, LIMIT_PRINTF_FIFO_SIZE, crate::MAX_PRINTED_BYTES, PRINTF_BUFFER_BYTES);
    }
    let module = load(driver, ptx)?;
    let (name, mut function) = (CString::new(launch.entry.as_str())?, null_mut());
    unsafe {
        call!(driver, cuModuleGetFunction(
            &mut function => *mut Handle, module => Handle, name.as_ptr() => *const c_char
        ))
    }
    .during("find the kernel")?;

    let addresses = launch.buffers.iter().map(|buffer| allocate(driver, module, buffer));
    let addresses: Vec<u64> = addresses.collect::<Result<_>>()?;
    // The driver sizes the stack itself wherever the depth of calls has a bound.
    if needs.recursion {
        raise_limit(driver, LIMIT_STACK_SIZE, DEFAULT_STACK_BYTES, RECURSION_STACK_BYTES);
    }
    let mut streams = BTreeMap::from([(0, DEFAULT_STREAM)]);
    for buffer in &mut launch.buffers {
        buffer.contents.link(|buffer| addresses[buffer]);
        if let Entry::Vacant(entry) = streams.entry(buffer.stream) {
            let stream = entry.insert(null_mut());
            unsafe {
                call!(driver, cuStreamCreate(stream => *mut Handle, STREAM_NON_BLOCKING => c_uint))
            }
            .during("make a stream")?;
        }
    }
    let gpu = Gpu { driver, function, addresses, streams };

    let timed = super::supervised(repeat, |run| {
        gpu.upload(launch, run == 0).during("copy the inputs")?;
        gpu.launch(launch, needs.whole_grid)
    })?;
    match timed {
        Ok(seconds) => {
            gpu.download(launch).during("copy the results")?;
            Ok(super::done(seconds, launch))
        }
        Err(fault) => Ok(Reply::Fault(fault)),
    }
}

/// Half of what the arrays leave free, up to the limit.
fn heap_bytes(driver: &Driver, launch: &Launch, limit: u64) -> usize {
    let (mut free, mut total) = (usize::MAX, 0);
    // A driver that will not tell leaves only the limit.
    _ = unsafe {
        call!(driver, cuMemGetInfo_v2(&mut free => *mut usize, &mut total => *mut usize))
    };
    let arrays = launch.buffers.iter().map(|buffer| buffer.contents.bytes.len()).sum();
    (free.saturating_sub(arrays) / 2).min(limit.try_into().unwrap_or(usize::MAX))
}

/// Asks for half as much until the driver agrees. The kernel may well manage with the default.
fn raise_limit(driver: &Driver, limit: c_int, default: usize, mut bytes: usize) {
    while bytes > default
        && unsafe { call!(driver, cuCtxSetLimit(limit => c_int, bytes => usize)) }.is_err()
    {
        bytes /= 2;
    }
}

fn load(driver: &Driver, ptx: &str) -> Result<Handle> {
    let (image, mut log, mut module) = (CString::new(ptx)?, vec![0_u8; 16 << 10], null_mut());
    let mut options = JIT_ERROR_LOG_BUFFER_AND_SIZE;
    // The size stands in the pointer's own bits.
    let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len())];
    unsafe {
        call!(driver, cuModuleLoadDataEx(
            &mut module => *mut Handle,
            image.as_ptr() => *const c_char,
            2 => c_uint,
            options.as_mut_ptr() => *mut c_int,
            values.as_mut_ptr() => *mut *mut c_void,
        ))
    }
    .map_err(|error| {
        anyhow!("the CUDA driver cannot compile the PTX: {error}\n{}", text_of(&log).trim())
    })?;
    Ok(module)
}

fn allocate(driver: &Driver, module: Handle, buffer: &Buffer) -> Result<u64> {
    let (len, mut address) = (buffer.contents.bytes.len(), 0);
    let Some(symbol) = &buffer.symbol else {
        // The driver refuses an empty allocation.
        unsafe { call!(driver, cuMemAlloc_v2(&mut address => *mut u64, len.max(1) => usize)) }
            .during(&format!("allocate {len} bytes"))?;
        return Ok(address);
    };
    let (name, mut size) = (CString::new(symbol.as_str())?, 0);
    unsafe {
        call!(driver, cuModuleGetGlobal_v2(
            &mut address => *mut u64,
            &mut size => *mut usize,
            module => Handle,
            name.as_ptr() => *const c_char,
        ))
    }
    .during(&format!("find `{symbol}`"))?;
    ensure!(len <= size, "`{symbol}` holds {size} bytes, not {len}");
    Ok(address)
}

struct Gpu<'a> {
    driver: &'a Driver,
    function: Handle,
    addresses: Vec<u64>,
    /// The kernel runs on the default stream, which is number 0.
    streams: BTreeMap<u32, Handle>,
}

impl Gpu<'_> {
    /// Starts the copies, and makes the default stream wait for them.
    fn upload(&self, launch: &Launch, is_first: bool) -> Result<()> {
        for (buffer, &address) in launch.buffers.iter().zip(&self.addresses) {
            let bytes = &buffer.contents.bytes;
            if (is_first || buffer.may_change) && !bytes.is_empty() {
                unsafe {
                    call!(self.driver, cuMemcpyHtoDAsync_v2(
                        address => u64,
                        bytes.as_ptr() => *const u8,
                        bytes.len() => usize,
                        self.streams[&buffer.stream] => Handle,
                    ))
                }?;
            }
        }
        for &other in self.streams.values().skip(1) {
            let copied = self.event(EVENT_DISABLE_TIMING)?;
            self.record(copied, other)?;
            unsafe {
                call!(self.driver, cuStreamWaitEvent(
                    DEFAULT_STREAM => Handle, copied => Handle, 0 => c_uint
                ))
            }?;
        }
        Ok(())
    }

    fn event(&self, flags: c_uint) -> Result<Handle> {
        let mut event = null_mut();
        unsafe { call!(self.driver, cuEventCreate(&mut event => *mut Handle, flags => c_uint)) }?;
        Ok(event)
    }

    fn record(&self, event: Handle, stream: Handle) -> Result<()> {
        unsafe { call!(self.driver, cuEventRecord(event => Handle, stream => Handle)) }
    }

    /// Waits for the kernel, and returns its seconds or its fault.
    fn launch(&self, launch: &Launch, is_cooperative: bool) -> Result<Result<f64, String>> {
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
        let mut pointers: Vec<*mut u8> = values.iter_mut().map(Vec::as_mut_ptr).collect();

        self.allow_shared(shared)
            .during(&format!("give the kernel {shared} bytes of shared memory"))?;
        let timer = || self.event(0).during("make an event");
        let (start, end, driver) = (timer()?, timer()?, self.driver);
        let (grid, block) = (launch.shape.grid, launch.shape.block);
        self.record(start, DEFAULT_STREAM).during("record an event")?;
        unsafe {
            if is_cooperative {
                call!(driver, cuLaunchCooperativeKernel(
                    self.function => Handle,
                    grid[0] => c_uint, grid[1] => c_uint, grid[2] => c_uint,
                    block[0] => c_uint, block[1] => c_uint, block[2] => c_uint,
                    shared => c_uint,
                    DEFAULT_STREAM => Handle,
                    pointers.as_mut_ptr() => *mut *mut u8,
                ))
            } else {
                call!(driver, cuLaunchKernel(
                    self.function => Handle,
                    grid[0] => c_uint, grid[1] => c_uint, grid[2] => c_uint,
                    block[0] => c_uint, block[1] => c_uint, block[2] => c_uint,
                    shared => c_uint,
                    DEFAULT_STREAM => Handle,
                    pointers.as_mut_ptr() => *mut *mut u8,
                    null_mut() => *mut *mut c_void,
                ))
            }
        }
        .during("launch the kernel")?;
        let elapsed = || unsafe {
            let mut milliseconds = 0.0;
            self.record(end, DEFAULT_STREAM)?;
            // Waiting for the context also flushes what the kernel printed.
            call!(driver, cuCtxSynchronize())?;
            call!(driver, cuEventElapsedTime(
                &mut milliseconds => *mut f32, start => Handle, end => Handle
            ))?;
            anyhow::Ok(f64::from(milliseconds) / 1000.0)
        };
        Ok(elapsed().map_err(|error| error.to_string()))
    }

    fn allow_shared(&self, dynamic: u32) -> Result<()> {
        let mut fixed = 0;
        unsafe {
            call!(self.driver, cuFuncGetAttribute(
                &mut fixed => *mut c_int, FUNCTION_SHARED_SIZE_BYTES => c_int, self.function => Handle
            ))?;
            if fixed as u32 + dynamic <= DEFAULT_SHARED_BYTES {
                return Ok(());
            }
            call!(self.driver, cuFuncSetAttribute(
                self.function => Handle,
                FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES => c_int,
                dynamic as c_int => c_int,
            ))
        }
    }

    fn download(&self, launch: &mut Launch) -> Result<()> {
        for (buffer, &address) in launch.buffers.iter_mut().zip(&self.addresses) {
            let bytes = &mut buffer.contents.bytes;
            if buffer.may_change && !bytes.is_empty() {
                unsafe {
                    call!(self.driver, cuMemcpyDtoHAsync_v2(
                        bytes.as_mut_ptr() => *mut u8,
                        address => u64,
                        bytes.len() => usize,
                        self.streams[&buffer.stream] => Handle,
                    ))
                }?;
            }
        }
        let wait = |&stream| unsafe { call!(self.driver, cuStreamSynchronize(stream => Handle)) };
        self.streams.values().try_for_each(wait)
    }
}

fn text_of(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}

trait During<T> {
    fn during(self, action: &str) -> Result<T>;
}

impl<T> During<T> for Result<T> {
    fn during(self, action: &str) -> Result<T> {
        self.with_context(|| format!("CUDA cannot {action}"))
    }
}
