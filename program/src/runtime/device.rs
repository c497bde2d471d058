//! The runtime API's devices, errors and kernels' attributes; and NVTX, which does nothing.

use cuf_base::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use super::Runtime;
use super::actual::{bytes, write_integer};
use super::call::{Arguments, Failure, Handler};
use crate::layout::{Element, Holds};

pub const INVALID_VALUE: i64 = 1;
pub const MEMORY_ALLOCATION: i64 = 2;
pub const INVALID_CONFIGURATION: i64 = 9;
pub const INVALID_PITCH: i64 = 12;
const INVALID_DEVICE: i64 = 101;
pub const INVALID_HANDLE: i64 = 400;
pub const ILLEGAL_ADDRESS: i64 = 700;
pub const LAUNCH_FAILURE: i64 = 719;

const ERRORS: [(i64, &str, &str); 12] = [
    (0, "cudaSuccess", "no error"),
    (INVALID_VALUE, "cudaErrorInvalidValue", "invalid argument"),
    (MEMORY_ALLOCATION, "cudaErrorMemoryAllocation", "out of memory"),
    (3, "cudaErrorInitializationError", "initialization error"),
    (INVALID_CONFIGURATION, "cudaErrorInvalidConfiguration", "invalid configuration argument"),
    (INVALID_PITCH, "cudaErrorInvalidPitchValue", "invalid pitch argument"),
    (100, "cudaErrorNoDevice", "no CUDA-capable device is detected"),
    (INVALID_DEVICE, "cudaErrorInvalidDevice", "invalid device ordinal"),
    (INVALID_HANDLE, "cudaErrorInvalidResourceHandle", "invalid resource handle"),
    (600, "cudaErrorNotReady", "device not ready"),
    (ILLEGAL_ADDRESS, "cudaErrorIllegalAddress", "an illegal memory access was encountered"),
    (LAUNCH_FAILURE, "cudaErrorLaunchFailure", "unspecified launch failure"),
];

/// Few, since programs size their work by it.
pub const MULTIPROCESSORS: i64 = 4;
const MEMORY_BYTES: i64 = 8 << 30;
const MAX_BLOCKS_PER_MULTIPROCESSOR: i64 = 32;
const CUDA_VERSION: i64 = 12080;
const HEAP_LIMIT: i64 = 2;

/// The members of `cudaDeviceAttr`, and the property and element that each stands for.
const ATTRIBUTES: &str = "1=maxthreadsperblock 2=maxthreadsdim.0 3=maxthreadsdim.1 4=maxthreadsdim.2 \
    5=maxgridsize.0 6=maxgridsize.1 7=maxgridsize.2 8=sharedmemperblock 9=totalconstmem 10=warpsize \
    11=mempitch 12=regsperblock 13=clockrate 14=texturealignment 15=deviceoverlap \
    16=multiprocessorcount 17=kernelexectimeoutenabled 18=integrated 19=canmaphostmemory \
    20=computemode 31=concurrentkernels 32=eccenabled 33=pcibusid 34=pcideviceid 35=tccdriver \
    36=memoryclockrate 37=memorybuswidth 38=l2cachesize 39=maxthreadspermultiprocessor \
    40=asyncenginecount 41=unifiedaddressing 50=pcidomainid 75=major 76=minor \
    81=sharedmempermultiprocessor 82=regspermultiprocessor 83=managedmemory \
    87=singletodoubleprecisionperfratio 88=pageablememoryaccess 89=concurrentmanagedaccess \
    95=cooperativelaunch 97=sharedmemperblockoptin 106=maxblockspermultiprocessor";

#[derive(Default)]
pub struct Errors {
    last: i64,
    /// After a kernel's fault, all work fails until the device is reset.
    pub sticky: i64,
    /// A launch that failed. It is no finding if the program asks for the error.
    pub unread: Option<Diagnostic>,
}

impl Errors {
    pub fn set(&mut self, error: i64) -> i64 {
        self.last = error;
        error
    }

    fn peek(&mut self) -> i64 {
        self.unread = None;
        if self.sticky != 0 { self.sticky } else { self.last }
    }

    /// What a call that waits for the device returns.
    pub fn of_work(&self) -> Result<i64, Failure> {
        if self.sticky == 0 { Ok(0) } else { Err(Failure::Cuda(self.sticky)) }
    }
}

pub struct State {
    current: i64,
    /// One for each rank on this machine, since MPI codes often give every rank its own.
    count: i64,
    limits: FxHashMap<i64, i64>,
}

impl Default for State {
    fn default() -> State {
        let limits =
            [(0, 1024), (1, 1 << 20), (HEAP_LIMIT, cuf_runner::cpu::DEFAULT_HEAP_BYTES as i64)]
                .into_iter()
                .collect();
        State { current: 0, count: crate::process::local_ranks().unwrap_or(1).into(), limits }
    }
}

impl State {
    pub fn heap_bytes(&self) -> u64 {
        self.limits[&HEAP_LIMIT] as u64
    }

    fn checked(&self, number: i64) -> Result<i64, Failure> {
        if (0..self.count).contains(&number) {
            Ok(number)
        } else {
            Err(Failure::Cuda(INVALID_DEVICE))
        }
    }
}

pub fn handler(name: &str) -> Option<Handler> {
    Some(match name {
        "cudagetdevicecount" => |it, args| args.set(0, it.device.count),
        "cudagetdevice" => |it, args| args.set(0, it.device.current),
        "cudasetdevice" => |it, args| {
            it.device.current = it.device.checked(args.integer(0)?)?;
            Ok(0)
        },
        "acc_get_num_devices" | "omp_get_num_devices" => |it, _| Ok(it.device.count),
        "acc_get_device_num" => |it, _| Ok(it.device.current),
        "acc_set_device_num" => |it, args| {
            // A negative number asks for the default.
            it.device.current = it.device.checked(args.integer(0)?.max(0))?;
            Ok(0)
        },
        "acc_init"
        | "acc_shutdown"
        | "acc_set_device_type"
        | "acc_set_device"
        | "omp_set_default_device"
        | "acc_set_cuda_stream"
        | "acc_get_cuda_stream" => |_, _| Ok(0),
        "cudagetdeviceproperties" => |it, args| {
            let number = it.device.checked(args.integer(1)?)?;
            it.fill_record(args, |name, element| it.property(name, element, number))
        },
        "cudadevicegetattribute" => |it, args| {
            let (wanted, number) =
                (args.integer(1)?.to_string(), it.device.checked(args.integer(2)?)?);
            let mut rows = ATTRIBUTES.split_whitespace().filter_map(|it| it.split_once('='));
            let Some((_, name)) = rows.find(|it| it.0 == wanted) else {
                it.refuse(format!(
                    "the device attribute {wanted} is not provided by cuf-run --program"
                ))
            };
            let (name, element) = name.split_once('.').unwrap_or((name, "0"));
            args.set(0, it.property(name, element.parse().unwrap_or(0), number))
        },
        "cudadevicesynchronize" | "cudathreadsynchronize" => |it, _| it.errors.of_work(),
        "cudadevicereset" | "cudathreadexit" => |it, _| {
            it.report_unread_error();
            it.errors = Errors::default();
            Ok(0)
        },
        "cudadevicegetlimit" => {
            |it, args| args.set(0, it.device.limits.get(&args.integer(1)?).copied().unwrap_or(0))
        }
        "cudadevicesetlimit" => |it, args| {
            it.device.limits.insert(args.integer(0)?, args.count(1)? as i64);
            Ok(0)
        },
        "cudadevicegetstreampriorityrange" => |_, args| args.set(0, 0).and(args.set(1, -5)),
        "cudadevicecanaccesspeer" | "cudadevicegetcacheconfig" => |_, args| args.set(0, 0),
        "cudadeviceenablepeeraccess" | "cudadevicedisablepeeraccess" => {
            |_, _| Err(Failure::Cuda(INVALID_DEVICE))
        }
        "cudadrivergetversion" | "cudaruntimegetversion" => |_, args| args.set(0, CUDA_VERSION),
        "cudamemgetinfo" => |_, args| args.set(0, MEMORY_BYTES).and(args.set(1, MEMORY_BYTES)),

        "cudapeekatlasterror" => |it, _| Ok(it.errors.peek()),
        "cudagetlasterror" => |it, _| {
            let error = it.errors.peek();
            it.errors.last = 0;
            Ok(error)
        },
        "cudageterrorstring" => {
            |it, args| Ok(it.text_result(error_row(args.integer(0)?).1, args.call))
        }
        "cudageterrorname" => {
            |it, args| Ok(it.text_result(error_row(args.integer(0)?).0, args.call))
        }

        "cudafuncgetattributes" => |it, args| {
            let kernel = args.call.kernel.ok_or(Failure::Absent)?;
            it.fill_record(args, |name, _| it.kernel_attribute(kernel, name))
        },
        "cudafuncsetattribute" => |it, args| {
            const MAX_DYNAMIC_SHARED: i64 = 8;
            let kernel = args.call.kernel.ok_or(Failure::Absent)?;
            if args.integer(1)? == MAX_DYNAMIC_SHARED {
                let (bytes, fixed) =
                    (args.count(2)? as u64, it.program.kernels[kernel].entry().static_shared_bytes);
                (bytes + fixed <= it.program.target.limits.shared_bytes)
                    .then_some(())
                    .ok_or(Failure::Absent)?;
                it.kernels[kernel].dynamic_shared_limit = Some(bytes);
            }
            Ok(0)
        },
        "cudaoccupancymaxactiveblockspermultiprocessor" => |it, args| {
            let kernel = args.call.kernel.ok_or(Failure::Absent)?;
            let shared = it.kernel_attribute(kernel, "sharedsizebytes") + args.integer(3)?;
            let by_threads = it.property("maxthreadspermultiprocessor", 0, 0)
                / args.count(2)?.max(1).next_multiple_of(32) as i64;
            let by_shared = it.property("sharedmempermultiprocessor", 0, 0)
                / (shared + it.property("reservedsharedmemperblock", 0, 0)).max(1);
            args.set(0, by_threads.min(by_shared).min(MAX_BLOCKS_PER_MULTIPROCESSOR))
        },

        // These only tune or profile.
        "cudasetdeviceflags"
        | "cudadevicesetcacheconfig"
        | "cudadevicesetsharedmemconfig"
        | "cudafuncsetcacheconfig"
        | "cudafuncsetsharedmemconfig"
        | "cudaprofilerstart"
        | "cudaprofilerstop" => |_, _| Ok(0),
        _ if name.starts_with("nvtx") => |_, _| Ok(0),
        _ => return None,
    })
}

pub fn error_row(code: i64) -> (&'static str, &'static str) {
    let unknown = "unrecognized error code";
    ERRORS.iter().find(|it| it.0 == code).map_or((unknown, unknown), |it| (it.1, it.2))
}

impl Runtime {
    pub(super) fn report_unread_error(&mut self) {
        if let Some(finding) = self.errors.unread.take() {
            self.find(&finding);
        }
    }

    /// Gives each integer of the first argument its value, by the component's name.
    fn fill_record(
        &self,
        args: &Arguments,
        value: impl Fn(&str, usize) -> i64,
    ) -> Result<i64, Failure> {
        let Some(Element::Record(def)) = args.call.record else { return Err(Failure::Absent) };
        let base = args.get(0)?.base;
        for field in &self.program.layouts.get(def).fields {
            let (Element::Bytes(size), Holds::Elements(count)) = (field.element, field.holds)
            else {
                continue;
            };
            let start = base + field.offset.host;
            if field.name.as_str() == "name" {
                let name = format!("cuf CPU device ({})", self.program.target.name);
                let padded =
                    name.bytes().chain(std::iter::repeat(if args.call.is_c { 0 } else { b' ' }));
                bytes(start, size * count).iter_mut().zip(padded).for_each(|(to, from)| *to = from);
                continue;
            }
            (0..count).for_each(|it| {
                write_integer(start + it * size, size, value(field.name.as_str(), it))
            });
        }
        Ok(0)
    }

    /// Limits are the target's. Clocks and sizes are those of no real GPU, and the rest are 0.
    fn property(&self, name: &str, element: usize, device: i64) -> i64 {
        let (sm, limits) = (i64::from(self.program.target.sm), self.program.target.limits);
        let reserved = if sm >= 80 { 1024 } else { 0 };
        match name {
            "major" => sm / 10,
            "minor" => sm % 10,
            "warpsize" => 32,
            "maxthreadsperblock" => limits.threads_per_block as i64,
            "maxthreadsdim" => limits.block[element.min(2)] as i64,
            "maxgridsize" => limits.grid[element.min(2)] as i64,
            "sharedmemperblock" => limits.static_shared_bytes as i64,
            "sharedmemperblockoptin" => limits.shared_bytes as i64,
            "reservedsharedmemperblock" => reserved,
            "sharedmempermultiprocessor" => limits.shared_bytes as i64 + reserved,
            "totalconstmem" => limits.constant_bytes as i64,
            "maxthreadspermultiprocessor" => match sm {
                75 => 1024,
                86..=89 | 110.. => 1536,
                _ => 2048,
            },
            "maxblockspermultiprocessor" => MAX_BLOCKS_PER_MULTIPROCESSOR,
            "regsperblock" | "regspermultiprocessor" => 65536,
            "multiprocessorcount" => MULTIPROCESSORS,
            "totalglobalmem" => MEMORY_BYTES,
            "mempitch" => i32::MAX.into(),
            "texturealignment" | "surfacealignment" => 512,
            "texturepitchalignment" => 32,
            "clockrate" | "memoryclockrate" => 1_000_000,
            "memorybuswidth" => 256,
            "l2cachesize" => 4 << 20,
            "pcibusid" => device,
            "singletodoubleprecisionperfratio" | "asyncenginecount" => 2,
            "deviceoverlap"
            | "concurrentkernels"
            | "canmaphostmemory"
            | "unifiedaddressing"
            | "managedmemory"
            | "concurrentmanagedaccess"
            | "streamprioritiessupported"
            | "hostregistersupported" => 1,
            _ => 0,
        }
    }

    fn kernel_attribute(&self, index: usize, name: &str) -> i64 {
        let (entry, target) = (self.program.kernels[index].entry(), &self.program.target);
        match name {
            "sharedsizebytes" => entry.static_shared_bytes as i64,
            "maxthreadsperblock" => entry
                .kernel
                .launch_bounds
                .max_threads
                .map_or(target.limits.threads_per_block as i64, i64::from),
            "maxdynamicsharedsizebytes" => self.dynamic_shared_limit(index) as i64,
            "ptxversion" | "binaryversion" => target.sm.into(),
            // Only ptxas knows. This many never limit a launch.
            "numregs" => 32,
            _ => 0,
        }
    }
}
