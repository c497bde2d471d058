//! The grid and the block of a launch, and whether a GPU would start it.

use cuf_runner::launch::Shape;

use super::Runtime;
use super::actual::Actual;
use super::device::{INVALID_CONFIGURATION, INVALID_HANDLE, INVALID_VALUE};

const LOOP_THREADS: u64 = 128;
/// A kernel loop strides over its grid, so more blocks would only cost time.
const LOOP_BLOCKS: u64 = 1024;
/// For a loop whose trips only the kernel can count.
const GUESSED_TRIPS: u64 = 256;
/// It stands for `*`.
const CHOSEN: i64 = -1;

/// A launch that a GPU would not start.
pub struct Refused {
    pub error: i64,
    pub reason: String,
    /// It had no blocks, so no work is lost.
    pub is_empty: bool,
}

/// An integer, a `dim3`, or the list of a kernel loop.
fn extents(actual: Option<&Actual>) -> [i64; 3] {
    let Some(actual) = actual else { return [CHOSEN; 3] };
    let mut parts = actual.clone();
    let count = if actual.is_integer() {
        actual.count()
    } else {
        parts.element_bytes = 4;
        3
    };
    std::array::from_fn(|axis| if axis < count { parts.integer(axis) } else { 1 })
}

impl Runtime {
    /// `chevrons` has the grid, the block, the bytes and the stream. `trips` is for a kernel loop.
    pub(super) fn shape(
        &self,
        kernel: usize,
        chevrons: &[Option<Actual>],
        trips: &[Option<i64>],
    ) -> Result<Shape, Refused> {
        let [mut grid, mut block] = [0, 1].map(|it| extents(chevrons[it].as_ref()));
        let [shared, stream] = [2, 3].map(|it| chevrons[it].as_ref().map_or(0, |it| it.integer(0)));
        if !trips.is_empty() {
            choose(&mut grid, &mut block, trips);
        } else if chevrons[0].is_none() {
            grid = [super::device::MULTIPROCESSORS, 1, 1];
        }
        let (entry, limits) = (self.program.kernels[kernel].entry(), self.program.target.limits);
        let refuse = |error, reason| Err(Refused { error, reason, is_empty: grid.contains(&0) });
        for (what, extents, limits) in [("block", block, limits.block), ("grid", grid, limits.grid)]
        {
            for ((axis, extent), limit) in ["x", "y", "z"].into_iter().zip(extents).zip(limits) {
                if !(1..=limit as i64).contains(&extent) {
                    return refuse(
                        INVALID_CONFIGURATION,
                        format!(
                            "the {what} has {extent} along {axis}, and must have from 1 to {limit}"
                        ),
                    );
                }
            }
        }
        let threads = block.iter().product::<i64>() as u64;
        if threads > limits.threads_per_block {
            return refuse(
                INVALID_CONFIGURATION,
                format!(
                    "the block has {threads} threads, and the limit is {}",
                    limits.threads_per_block
                ),
            );
        }
        if let Some(most) = entry.kernel.launch_bounds.max_threads.filter(|&it| threads > it.into())
        {
            return refuse(
                INVALID_VALUE,
                format!(
                    "the block has {threads} threads, and the kernel's launch bounds allow {most}"
                ),
            );
        }
        let most = self.dynamic_shared_limit(kernel);
        if !(0..=most as i64).contains(&shared) {
            return refuse(
                INVALID_VALUE,
                format!(
                    "it asks for {shared} bytes of dynamic shared memory, and the kernel may have {most}"
                ),
            );
        }
        if !self.streams.is_valid(stream) {
            return refuse(
                INVALID_HANDLE,
                "its stream was never created, or has been destroyed".into(),
            );
        }
        let [grid, block] = [grid, block].map(|it| it.map(|it| it as u32));
        Ok(Shape { grid, block, shared_bytes: shared as u32 })
    }

    pub(super) fn dynamic_shared_limit(&self, kernel: usize) -> u64 {
        let fixed = self.program.kernels[kernel].entry().static_shared_bytes;
        let default = self.program.target.limits.static_shared_bytes.saturating_sub(fixed);
        self.kernels[kernel].dynamic_shared_limit.unwrap_or(default)
    }
}

/// Fills in each `*` of a kernel loop.
fn choose(grid: &mut [i64; 3], block: &mut [i64; 3], trips: &[Option<i64>]) {
    let trips: [u64; 3] = std::array::from_fn(|axis| match trips.get(axis) {
        Some(count) => count.map_or(GUESSED_TRIPS, |it| it.max(1) as u64),
        None => 1,
    });
    let room = |extents: &[i64; 3], most: u64| {
        (most
            / extents.iter().fold(1, |product: u64, &it| product.saturating_mul(it.max(1) as u64)))
        .max(1)
    };
    for axis in 0..3 {
        if block[axis] == CHOSEN {
            block[axis] = trips[axis]
                .next_power_of_two()
                .min(room(block, LOOP_THREADS))
                .min([1024, 1024, 64][axis]) as i64;
        }
    }
    for axis in 0..3 {
        if grid[axis] == CHOSEN {
            grid[axis] =
                trips[axis].div_ceil(block[axis].max(1) as u64).min(room(grid, LOOP_BLOCKS)) as i64;
        }
    }
}
