//! Refuses a launch that no GPU would start, or that needs too much memory.

use anyhow::{Result, ensure};

use super::{Input, Plan, Role};
use crate::options::extents_text;

const MEBIBYTE: u64 = 1 << 20;

impl Plan<'_> {
    pub fn total_bytes(&self) -> u64 {
        self.inputs.iter().map(Input::bytes).fold(0, u64::saturating_add)
    }

    pub fn check_limits(&self) -> Result<()> {
        if let Some(largest) = self.inputs.iter().max_by_key(|input| input.bytes()) {
            ensure!(
                self.total_bytes() <= self.memory_limit,
                "the arrays need {} MiB of memory, of which `{}` takes {}, and the limit is {} MiB; \
                 --max-memory raises it",
                self.total_bytes().div_ceil(MEBIBYTE),
                largest.name,
                largest.bytes().div_ceil(MEBIBYTE),
                self.memory_limit / MEBIBYTE
            );
        }

        let (shape, limits, bounds) =
            (self.shape, self.subject.limits, self.kernel().launch_bounds);
        let threads = shape.threads_per_block();
        ensure!(threads > 0 && shape.blocks() > 0, "the launch has no threads");
        ensure!(
            threads <= limits.threads_per_block,
            "a block of {threads} threads is impossible: the limit is {}",
            limits.threads_per_block
        );
        for (what, extents, limits) in
            [("block", shape.block, limits.block), ("grid", shape.grid, limits.grid)]
        {
            for ((axis, extent), limit) in ["x", "y", "z"].into_iter().zip(extents).zip(limits) {
                ensure!(
                    u64::from(extent) <= limit,
                    "a {what} of {extent} along {axis} is impossible: the limit is {limit}"
                );
            }
        }
        if let Some(most) = bounds.max_threads {
            ensure!(
                threads <= most.into(),
                "the kernel's launch bounds allow a block of {most} threads, not {threads}"
            );
        }
        if let Some(required) = bounds.required_block {
            ensure!(
                shape.block == required,
                "the kernel requires a block of {}",
                extents_text(required)
            );
        }

        let parameters = self.inputs.iter().filter(|input| input.role == Role::Shared);
        let dynamic = parameters.map(Input::bytes).sum::<u64>() + u64::from(shape.shared_bytes);
        let shared = self.subject.entry.static_shared_bytes + dynamic;
        ensure!(
            shared <= limits.shared_bytes,
            "{shared} bytes of shared memory in a block are impossible: the limit is {}",
            limits.shared_bytes
        );
        Ok(())
    }
}
