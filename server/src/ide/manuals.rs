//! Links to where a builtin is specified, in Markdown.

use cuf_c::Dialect;
use cuf_c::builtins::Builtin;
use cuf_fortran::intrinsics::{Intrinsic, Origin};

const OPENCL: &str = "https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_C.html";
const HIP: &str = "https://rocm.docs.amd.com/projects/HIP/en/latest";
const CUDA: &str = "https://docs.nvidia.com/cuda";
const NVFORTRAN: &str = "https://docs.nvidia.com/hpc-sdk/compilers";
const GFORTRAN: &str = "https://gcc.gnu.org/onlinedocs/gfortran";

/// How the title of a section of our table starts, and the specification's anchor for it.
const OPENCL_ANCHORS: [(&str, &str); 24] = [
    ("Types", "supported-data-types"),
    ("Memory orders", "order-and-consistency"),
    ("Work-items", "work-item-functions"),
    ("Maths", "math-functions"),
    ("Integer", "integer-functions"),
    ("Bit fields", "extended-bit-operations"),
    ("Common", "common-functions"),
    ("Geometry", "geometric-functions"),
    ("Relations", "relational-functions"),
    ("Conversions", "conversions-and-type-casting"),
    ("Vector loads", "vector-data-load-and-store-functions"),
    ("Shuffles", "miscellaneous-vector-functions"),
    ("Synchronisation", "synchronization-functions"),
    ("Address spaces", "address-space-qualifier-functions"),
    ("Asynchronous", "async-copies"),
    ("Atomics with", "atomic-functions"),
    ("Atomics", "atomic-legacy"),
    ("Printing", "printf"),
    ("Images", "image-read-and-write-functions"),
    ("Work-groups", "work-group-functions"),
    ("Sub-group", "sub-group-functions"),
    ("Clocks", "kernel-clock-functions"),
    ("Pipes", "pipe-functions"),
    ("Enqueueing", "enqueuing-kernels"),
];

/// Standard intrinsics to which gfortran's manual may give no page.
const UNLISTED: [&str; 17] = [
    "acospi",
    "asinpi",
    "atanpi",
    "atan2pi",
    "cospi",
    "sinpi",
    "tanpi",
    "coshape",
    "failed_images",
    "stopped_images",
    "get_team",
    "image_status",
    "out_of_range",
    "reduce",
    "selected_logical_kind",
    "split",
    "tokenize",
];

pub(super) fn of_builtin(dialect: Dialect, builtin: &Builtin) -> Option<String> {
    if dialect.is_opencl() {
        let (_, anchor) = OPENCL_ANCHORS.iter().find(|it| builtin.section.starts_with(it.0))?;
        return Some(format!("[OpenCL C specification]({OPENCL}#{anchor})"));
    }
    let is_maths =
        matches!(builtin.section, "Maths" | "Fast maths" | "Integers" | "Conversions" | "Halves");
    let anchor = match builtin.section {
        "The host's library" | "Launches" => return None,
        "Warps" => "#warp-cross-lane-functions",
        "Atomics" => "#atomic-functions",
        _ => "",
    };
    Some(match (dialect == Dialect::Hip, is_maths) {
        (true, true) => format!("[HIP math API]({HIP}/reference/math_api.html)"),
        (true, false) => format!(
            "[HIP language extensions]({HIP}/how-to/hip_cpp_language_extensions.html{anchor})"
        ),
        (false, true) => format!("[CUDA Math API]({CUDA}/cuda-math-api/)"),
        (false, false) => format!("[CUDA C++ Programming Guide]({CUDA}/cuda-c-programming-guide/)"),
    })
}

/// The Fortran standard has no address for each intrinsic, and gfortran's manual follows it.
pub(super) fn of_intrinsic(intrinsic: &Intrinsic) -> Option<String> {
    let name = intrinsic.generic;
    match intrinsic.origin {
        Origin::Cuda => of_module("cudadevice"),
        Origin::Extension | Origin::Library => {
            Some(format!("[nvfortran's reference]({NVFORTRAN}/hpc-compilers-ref-guide/)"))
        }
        Origin::Module => Some(format!("[gfortran's manual]({GFORTRAN}/Intrinsic-Modules.html)")),
        Origin::Standard if UNLISTED.contains(&name) => None,
        Origin::Standard => {
            let page = if name == "index" {
                "INDEX-intrinsic".to_owned()
            } else {
                name.to_ascii_uppercase().replace('_', "_005f")
            };
            Some(format!("[gfortran's manual]({GFORTRAN}/{page}.html)"))
        }
    }
}

/// For what a bundled module declares.
pub(super) fn of_module(module: &str) -> Option<String> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|it| module.starts_with(it));
    Some(match () {
        _ if starts(&["cuda", "cooperative_groups", "libm"]) => {
            format!(
                "[CUDA Fortran Programming Guide]({NVFORTRAN}/cuda-fortran-prog-guide/index.html)"
            )
        }
        _ if starts(&["cu", "nvtx"]) => format!(
            "[NVIDIA's Fortran CUDA interfaces]({NVFORTRAN}/fortran-cuda-interfaces/index.html)"
        ),
        _ if starts(&["iso_", "ieee_"]) => {
            format!("[gfortran's manual]({GFORTRAN}/Intrinsic-Modules.html)")
        }
        _ => return None,
    })
}
