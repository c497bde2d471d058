use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_c::host::{Class, Event, Source};
use cuf_ir::flow::Term;

use super::Enqueue;
use super::arguments::if_all;
use super::kernels::{Kernel, Kernels};
use crate::rules::gpu::context::sizes;

declare_rule! {
    /// ## What it does
    /// Finds OpenCL launches whose local size is not the kernel's `reqd_work_group_size`, or, before
    /// OpenCL C 2.0, does not divide the global size. It also finds sizes that are no `size_t`, or
    /// fewer than the dimensions.
    ///
    /// ## Why is this bad?
    /// The launch fails with `CL_INVALID_WORK_GROUP_SIZE`.
    ///
    /// ## Example
    /// ```c
    /// // __attribute__((reqd_work_group_size(64, 1, 1))) kernel void sum(...)
    /// size_t local = 128;
    /// clEnqueueNDRangeKernel(queue, sum, 1, NULL, &global, &local, 0, NULL, NULL);
    /// ```
    /// Use instead:
    /// ```c
    /// size_t local = 64;
    /// ```
    pub WORK_GROUP_SIZE: "work-group-size", Warning
}

/// The arrays of sizes that a call of C gives, whatever its kernel is.
pub fn check_size_arrays(event: &Event) -> Option<Diagnostic> {
    let ("clEnqueueNDRangeKernel", [_, _, rank, _, global, local, ..]) =
        (event.name(), &event.operands[..])
    else {
        return None;
    };
    let rank = rank.term().and_then(Term::constant).unwrap_or(1);
    [global, local].into_iter().find_map(|sizes| {
        let element = sizes.pointee.as_ref().filter(|it| it.class == Class::Integer)?;
        let message = match sizes.source {
            _ if element.bytes == Some(4) => {
                format!("these sizes must be `size_t`, not `{}`", element.text)
            }
            Source::Object { bytes: Some(bytes), .. }
                if bytes as i64 / 8 < rank && !sizes.has_offset =>
            {
                format!(
                    "the launch has {rank} dimensions, but this gives a size for only {}",
                    bytes / 8
                )
            }
            _ => return None,
        };
        Some(Diagnostic::new(&WORK_GROUP_SIZE, sizes.span?, message))
    })
}

pub(super) fn check(kernels: &Kernels<'_>, launch: &Enqueue) -> Option<Diagnostic> {
    launch.local.first()?;
    let local = [0, 1, 2].map(|it| launch.local.get(it).map_or(Some(1), Term::constant));
    let against_attribute = |kernel: &Kernel<'_>| {
        let required = kernel.signature.required_group?.map(|it| it as i64);
        let axis = (0..3).find(|&it| local[it].is_some_and(|size| size != required[it]))?;
        let (name, size) = (&kernel.signature.name, local[axis]?);
        let message = format!(
            "`{name}` requires work-groups of {}, but the local size in dimension {axis} is {size}",
            sizes(required)
        );
        Some(
            Diagnostic::new(&WORK_GROUP_SIZE, launch.span, message)
                .label(kernel.signature.span, "defined here"),
        )
    };
    let against_global = |kernel: &Kernel<'_>| {
        let global = |axis: usize| launch.global.get(axis)?.constant();
        let mut pairs = (0..3).filter_map(|axis| Some((axis, global(axis)?, local[axis]?)));
        let (axis, global, local) = pairs.find(|it| it.2 > 0 && it.1 % it.2 != 0)?;
        let message = format!(
            "in dimension {axis}, the local size {local} does not divide the global size {global}"
        );
        let is_uniform = !cuf_c::dialect(kernels.db, kernel.file).is_opencl_since(200)
            && !cuf_base::workspace::text(kernels.db, kernels.host).contains("-cl-std=CL");
        is_uniform.then(|| Diagnostic::new(&WORK_GROUP_SIZE, launch.span, message))
    };
    if_all(&kernels.of_any(&launch.kernels), |it| {
        against_attribute(it).or_else(|| against_global(it))
    })
}
