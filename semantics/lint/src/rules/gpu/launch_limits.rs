use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_base::workspace::{Db, File, Target, options};
use cuf_ir::flow::{Launch, Term};

use super::context::{Context, sizes};
use super::report::Traits;

declare_rule! {
    /// ## What it does
    /// Finds launches whose block, grid or shared memory is over the target's limits, whose block is
    /// over the kernel's `launch_bounds`, or that have no threads at all.
    ///
    /// ## Why is this bad?
    /// The launch fails, and unless the program asks for the last error it goes on without results.
    ///
    /// ## Example
    /// ```fortran
    /// call clear<<<1, dim3(64, 64, 1)>>>(a_d)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call clear<<<dim3(2, 2, 1), dim3(32, 32, 1)>>>(a_d)
    /// ```
    pub LAUNCH_LIMIT: "launch-limit", Error
}

pub fn check(
    db: &dyn Db,
    file: File,
    launch: &Launch,
    traits: Option<&Traits>,
) -> Option<Diagnostic> {
    let target = &options(db, file).gpu;
    let [grid, block] =
        [&launch.shape.grid, &launch.shape.block].map(|it| it.each_ref().map(Term::constant));
    let bound = traits.and_then(|it| it.bounds.max_threads).filter(|&it| it > 0);
    let over_bound = || {
        let (bound, threads) = (bound?, product(block));
        (threads > bound.into()).then(|| {
            format!(
                "the block has {threads} threads, but the launch bounds of `{}` allow {bound}",
                launch.kernel.name
            )
        })
    };
    let over_shared = || {
        let bytes = launch.shape.bytes.as_ref()?.constant()?;
        let total = bytes.saturating_add(traits.map_or(0, |it| it.static_shared_bytes as i64));
        let limit = target.limits.shared_bytes;
        (total > limit as i64 && bytes > 0).then(|| {
            format!(
                "the block needs {total} bytes of shared memory, but {} allows {limit}",
                target.name
            )
        })
    };
    let message = block_fault(target, block)
        .or_else(over_bound)
        .or_else(|| axis_fault(target, "grid", grid, target.limits.grid))
        .or_else(over_shared)?;
    Some(Diagnostic::new(&LAUNCH_LIMIT, launch.span, message))
}

/// The directive of a kernel loop.
pub fn check_loop(cx: &mut Context<'_>) {
    let (target, loops) = (&options(cx.db, cx.file).target, &cx.subject.kernel.loops);
    let block = [0, 1, 2].map(|axis| loops.get(axis).and_then(|it| it.block).map(i64::from));
    let fault = block_fault(target, block);
    cx.diagnostics.extend(fault.map(|it| Diagnostic::new(&LAUNCH_LIMIT, cx.info.name_span, it)));
}

/// At least this many, where some sizes are unknown.
fn product(sizes: [Option<i64>; 3]) -> i64 {
    sizes.into_iter().flatten().fold(1, i64::saturating_mul)
}

fn block_fault(target: &Target, block: [Option<i64>; 3]) -> Option<String> {
    let (threads, limit) = (product(block), target.limits.threads_per_block);
    if threads <= limit as i64 {
        return axis_fault(target, "block", block, target.limits.block);
    }
    let shape = sizes(block.map(|it| it.unwrap_or(1)));
    let total = if shape.contains(' ') { format!("{shape} = {threads}") } else { shape };
    Some(format!("the block has {total} threads, but {} allows {limit}", target.name))
}

fn axis_fault(
    target: &Target,
    what: &str,
    sizes: [Option<i64>; 3],
    limits: [u64; 3],
) -> Option<String> {
    ["x", "y", "z"].into_iter().zip(sizes).zip(limits).find_map(|((axis, size), limit)| match size?
    {
        size @ ..=0 => {
            Some(format!("the {what}'s size along {axis} is {size}, but it must be at least 1"))
        }
        size => (size as u64 > limit).then(|| {
            format!("the {what}'s size along {axis} is {size}, but {} allows {limit}", target.name)
        }),
    })
}
