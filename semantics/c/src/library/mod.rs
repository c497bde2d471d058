//! Our own headers, which stand in for the parts of C++'s, HIP's and CUDA's libraries that kernels use,
//! and for the types that OpenCL's hosts give them.
//!
//! Their names are reserved ones, so that no macro of the user's changes them.

use cuf_base::workspace::{Db, File, bundled_file};

/// Thrust's differ from the standard's by their alignment.
macro_rules! complex_numbers {
    ($space:literal, $parts_aligned:literal) => {
        concat!(
            concat!("#pragma once\n#define _SPACE ", $space),
            concat!("\n#define _PARTS_ALIGNED ", $parts_aligned, "\n"),
            include_str!("complex.h")
        )
    };
}

/// Each with the headers that it stands in for.
const HEADERS: &[(&str, &str, &[&str])] = &[
    (
        "std.h",
        include_str!("std.h"),
        &[
            "limits",
            "type_traits",
            "utility",
            "algorithm",
            "functional",
            "iostream",
            "vector",
            "random",
            "chrono",
            "string",
        ],
    ),
    (
        "opencl.h",
        include_str!("opencl.h"),
        &[
            "CL/cl.h",
            "CL/opencl.h",
            "CL/cl_platform.h",
            "CL/cl_ext.h",
            "CL/cl_gl.h",
            "CL/cl.hpp",
            "CL/cl2.hpp",
            "CL/opencl.hpp",
            "OpenCL/cl.h",
            "OpenCL/opencl.h",
            "OpenCL/cl.hpp",
        ],
    ),
    ("complex.h", complex_numbers!("std", "1"), &["complex"]),
    ("thrust_complex.h", complex_numbers!("thrust", "2"), &["thrust/complex.h"]),
    ("c_complex.h", include_str!("c_complex.h"), &["hip/hip_complex.h", "cuComplex.h"]),
    ("fp16.h", include_str!("fp16.h"), &["hip/hip_fp16.h", "cuda_fp16.h"]),
    ("bf16.h", include_str!("bf16.h"), &["hip/hip_bf16.h", "cuda_bf16.h"]),
    (
        "groups.h",
        include_str!("groups.h"),
        &["hip/hip_cooperative_groups.h", "cooperative_groups.h", "cooperative_groups/reduce.h"],
    ),
    (
        "cub.h",
        include_str!("cub.h"),
        &[
            "hipcub/hipcub.hpp",
            "hipcub/block/block_reduce.hpp",
            "hipcub/block/block_scan.hpp",
            "hipcub/block/block_load.hpp",
            "hipcub/block/block_store.hpp",
            "hipcub/warp/warp_reduce.hpp",
            "hipcub/warp/warp_scan.hpp",
            "cub/cub.cuh",
            "cub/block/block_reduce.cuh",
            "cub/block/block_scan.cuh",
            "cub/block/block_load.cuh",
            "cub/block/block_store.cuh",
            "cub/warp/warp_reduce.cuh",
            "cub/warp/warp_scan.cuh",
        ],
    ),
];

pub(crate) fn stand_in(db: &dyn Db, included: &str) -> Option<File> {
    let (name, text, _) = HEADERS.iter().find(|it| it.2.contains(&included))?;
    Some(bundled_file(db, &format!("include/{name}"), text))
}
