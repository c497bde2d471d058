//! The CPU device: executes PTX 64 threads at a time, and checks every access.
//!
//! It follows the PTX ISA, and knows nothing of the source languages. What only a compiler can
//! know comes as a few [additions to PTX](crate::ptx).

mod access;
mod block;
mod calls;
mod checks;
mod collective;
mod compute;
mod counters;
mod crew;
mod decode;
mod finding;
mod grid;
mod heap;
mod lanes;
mod local;
mod memory;
mod moves;
mod order;
mod printf;
mod probes;
mod program;
mod races;
mod registers;
mod regular;
mod request;
mod resident;
mod rounding;
mod storage;
mod transfer;
mod undefined;
mod wave;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, ensure};
pub use counters::Counters;
pub use finding::{
    Access, Array, Doubt, Element, Fault, Finding, Hazard, Observation, Rival, ShuffleFault,
    Thread, coordinates,
};
pub use heap::DEFAULT_HEAP_BYTES;
use rustc_hash::{FxHashMap, FxHashSet};

use self::crew::Crew;
use self::grid::Grid;
use self::memory::Window;
use self::program::Program;
use crate::launch::{Launch, Parameter, Shape};
use crate::ptx::{self, Location};

pub const MAX_BLOCK_THREADS: u64 = 1024;
/// What a program's fresh device memory is filled with. It is a NaN, and so is a pair of them.
pub const POISON: u32 = 0x7FF4_DEAD;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Look for races, uninitialised reads and divergent barriers. Addresses and the module's
    /// probes are checked in any case.
    pub check: bool,
    /// With `check`, count the requests of each line and the bytes that are written.
    pub counts: bool,
    /// With `check`, a read of [`POISON`] from global memory is uninitialised.
    pub poison: bool,
    pub timeout: Duration,
    pub heap_bytes: u64,
    /// The thread whose `watch` instructions are recorded.
    pub trace: Option<Thread>,
    /// Makes it a trial, which fills in the [`Survey`] and stops after about so many instructions.
    /// It takes blocks from both ends of the grid.
    pub trial: Option<u64>,
    /// Runs only so many blocks, likewise.
    pub most_blocks: Option<u64>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            check: false,
            counts: false,
            poison: false,
            timeout: Duration::MAX,
            heap_bytes: DEFAULT_HEAP_BYTES,
            trace: None,
            trial: None,
            most_blocks: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub elapsed: Duration,
    /// A few of each kind for each instruction, those of the lowest thread first.
    pub findings: Vec<Finding>,
    pub counters: BTreeMap<Location, Counters>,
    pub printed: String,
    pub printed_too_much: bool,
    /// Part of global memory was not checked for races.
    pub history_full: bool,
    pub trace: Vec<Observation>,
    pub trace_is_cut: bool,
    /// For each buffer, the bytes that a trial or a run that counts has written.
    pub written: Vec<u64>,
    pub survey: Survey,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub instructions: u64,
    /// How many ran to their end.
    pub blocks: u64,
    /// For each array that was overrun, the end of the furthest such access, in bytes.
    pub reach: FxHashMap<Array, i64>,
    /// The numbers of the loads and stores that some thread came to.
    pub transfers: FxHashSet<usize>,
    /// For each probe that failed, the least and the greatest of each value that it showed.
    pub spreads: FxHashMap<usize, Vec<[i64; 2]>>,
}

impl Survey {
    fn add_spread(&mut self, probe: usize, values: impl Iterator<Item = [i64; 2]>) {
        let spreads = self.spreads.entry(probe).or_default();
        for (position, [least, greatest]) in values.enumerate() {
            match spreads.get_mut(position) {
                Some(it) => *it = [it[0].min(least), it[1].max(greatest)],
                None => spreads.push([least, greatest]),
            }
        }
    }
}

/// An array in global memory, which the caller owns.
#[derive(Debug, Clone, Copy)]
pub struct Borrowed {
    pub start: *mut u8,
    /// Only those that the kernel touches cost time.
    pub bytes: usize,
    pub may_change: bool,
    /// The kernel must write an element before it reads it.
    pub is_unset: bool,
}

/// The device's address of the first byte of one of a launch's buffers.
pub fn address_of(buffer: usize) -> u64 {
    Window::Global(buffer).address()
}

/// A kernel that is ready for any number of launches.
pub struct Kernel {
    program: Program,
    /// One for each host thread that is not at work.
    idle: Mutex<Vec<Crew>>,
}

impl Kernel {
    /// `symbols` names the module's variables that a launch's buffers hold, with their indices.
    /// The others are the kernel's own, and keep their values from one launch to the next.
    pub fn new(ptx: &str, entry: &str, symbols: &[(&str, usize)]) -> Result<Kernel> {
        let program = decode::decode(&ptx::parse(ptx)?, entry, symbols)?;
        Ok(Kernel { program, idle: Mutex::default() })
    }

    /// For a launch, and for any other with the same buffers.
    pub fn for_launch(ptx: &str, launch: &Launch) -> Result<Kernel> {
        let symbols = launch.buffers.iter().enumerate();
        let symbols = symbols.filter_map(|(index, it)| Some((it.symbol.as_deref()?, index)));
        Kernel::new(ptx, &launch.entry, &symbols.collect::<Vec<_>>())
    }

    /// Leaves the results in the launch's buffers.
    pub fn run(&self, launch: &mut Launch, options: Options) -> Result<Outcome> {
        let buffers = launch.buffers.iter_mut().map(|buffer| {
            buffer.contents.link(address_of);
            let (start, bytes) = (buffer.contents.bytes.as_mut_ptr(), buffer.contents.bytes.len());
            Borrowed { start, bytes, may_change: buffer.may_change, is_unset: buffer.is_unset }
        });
        let buffers: Vec<Borrowed> = buffers.collect();
        // SAFETY: the launch is borrowed until this returns.
        unsafe { self.launch(launch.shape, &launch.parameters, &buffers, options) }
    }

    /// A small launch runs on the calling thread.
    ///
    /// # Safety
    ///
    /// Whatever the kernel reaches of a buffer's bytes must be valid for reads and writes, and
    /// nothing else may use them meanwhile.
    pub unsafe fn launch(
        &self,
        shape: Shape,
        parameters: &[Parameter],
        buffers: &[Borrowed],
        options: Options,
    ) -> Result<Outcome> {
        ensure!(
            (1..=MAX_BLOCK_THREADS).contains(&shape.threads_per_block())
                && (1..=u32::MAX.into()).contains(&shape.blocks()),
            "the CPU device runs up to 1,024 threads in each of up to 2^32 - 1 blocks"
        );
        ensure!(
            !self.program.spans_grid
                || shape.blocks() * shape.threads_per_block() <= resident::MAX_THREADS,
            "a kernel with a barrier across the grid can have at most {} threads, since all must be resident at once",
            resident::MAX_THREADS
        );
        // SAFETY: the caller's promise.
        let grid = unsafe { Grid::new(&self.program, shape, parameters, buffers, options)? };
        Ok(grid.run(&self.idle))
    }
}

/// Runs the launch, and leaves the results in its buffers.
pub fn run(ptx: &str, launch: &mut Launch, options: Options) -> Result<Outcome> {
    Kernel::for_launch(ptx, launch)?.run(launch, options)
}
