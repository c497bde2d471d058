//! One launch: its memory, and the host threads that run its blocks.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::block::{Block, Log};
use super::counters::Counters;
use super::crew::Crew;
use super::finding::{Array, Fault, Finding};
use super::heap::Demand;
use super::memory::{self, FIRST_STATIC, Region, Window};
use super::order::Releases;
use super::program::Program;
use super::races::{History, MAX_HISTORY_BYTES};
use super::storage::{Memory, Storage};
use super::{Borrowed, Options, Outcome, Survey, address_of};
use crate::MAX_PRINTED_BYTES;
use crate::launch::{Image, Parameter, Shape};

/// A host thread takes up to so many neighbouring blocks at once, which keeps threads apart in memory.
const MAX_BATCH: u64 = 64;

/// An array in global memory.
pub struct Global {
    pub region: Region,
    pub memory: Memory,
    /// If threads can race on it, and that is looked for.
    pub history: Option<History>,
}

/// What the blocks of a launch share.
pub struct Grid<'a> {
    pub program: &'a Program,
    pub shape: Shape,
    pub options: Options,
    pub finds_poison: bool,
    buffers: Vec<Global>,
    /// The kernel's parameters, and then the module's own variables.
    statics: Vec<Global>,
    #[expect(dead_code, reason = "it holds the memory of the first statics")]
    parameters: Vec<Storage>,
    /// The program's arrays, and then those of `__local` parameters.
    pub shared: Vec<Region>,
    pub history_bytes: AtomicUsize,
    pub releases: Releases,
    pub heap_demand: Demand,
    pub printed_bytes: AtomicUsize,
    next_block: AtomicU64,
    pub started: Instant,
    pub stopped: AtomicBool,
}

impl<'a> Grid<'a> {
    /// # Safety
    ///
    /// As for [`Kernel::launch`](super::Kernel::launch).
    pub unsafe fn new(
        program: &'a Program,
        shape: Shape,
        parameters: &[Parameter],
        borrowed: &[Borrowed],
        options: Options,
    ) -> Result<Self> {
        let global = |region: Region, memory, may_change: bool, is_unset: bool| {
            let cells = (region.bytes as usize).div_ceil(1 << program.global_granule);
            let has_history = options.check && (may_change || is_unset);
            Global { region, memory, history: has_history.then(|| History::new(cells, is_unset)) }
        };
        ensure!(borrowed.len() < FIRST_STATIC, "the launch has too many arrays");
        let mut buffers = Vec::with_capacity(borrowed.len());
        for (index, buffer) in borrowed.iter().enumerate() {
            let bytes = buffer.bytes.try_into().ok();
            let bytes = bytes.context("the CPU device takes arrays of under 4 GiB")?;
            // SAFETY: the caller's promise.
            let memory = unsafe { Memory::new(buffer.start, buffer.bytes) };
            let region = Region { array: Array::Buffer(index), bytes };
            buffers.push(global(region, memory, buffer.may_change, buffer.is_unset));
        }
        let (parameters, shared) = bind(program, shape, parameters)?;
        let passed = program.parameters.iter().zip(&parameters);
        let passed =
            passed.map(|(region, storage)| global(region.clone(), storage.memory(), false, false));
        let own = program.variables.iter();
        let own =
            own.map(|it| global(it.region.clone(), it.storage.memory(), it.may_change, false));
        Ok(Grid {
            program,
            shape,
            options,
            finds_poison: options.check && options.poison,
            buffers,
            statics: passed.chain(own).collect(),
            parameters,
            shared,
            history_bytes: AtomicUsize::new(0),
            releases: Releases::default(),
            heap_demand: Demand::default(),
            printed_bytes: AtomicUsize::new(0),
            next_block: AtomicU64::new(0),
            started: Instant::now(),
            stopped: AtomicBool::new(false),
        })
    }

    #[inline(always)]
    pub fn global(&self, index: usize) -> Option<&Global> {
        match index.checked_sub(FIRST_STATIC) {
            None => self.buffers.get(index),
            Some(index) => self.statics.get(index),
        }
    }

    /// The calling thread starts alone, and asks for help once the launch proves long enough.
    pub fn run(&self, idle: &Mutex<Vec<Crew>>) -> Outcome {
        if self.program.spans_grid {
            let log = super::resident::run(self);
            return Outcome { elapsed: self.started.elapsed(), ..self.merge(vec![log]) };
        }
        let logs = Mutex::new(Vec::new());
        let work = |recruit: Option<&dyn Fn()>| {
            let kept = idle.lock().unwrap().pop();
            let mut crew = kept.unwrap_or_else(|| Crew::new(self.program));
            let log = self.work(&mut crew, recruit);
            idle.lock().unwrap().push(crew);
            logs.lock().unwrap().push(log);
        };
        // What a trial finds must not depend on how threads are scheduled.
        if self.shape.blocks() == 1 || self.options.trial.is_some() {
            work(None);
        } else {
            rayon::in_place_scope(|scope| {
                work(Some(&|| {
                    let left = self.shape.blocks().saturating_sub(self.next_block.load(Relaxed));
                    for _ in 0..left.min(rayon::current_num_threads() as u64 - 1) {
                        scope.spawn(|_| work(None));
                    }
                }));
            });
        }
        Outcome { elapsed: self.started.elapsed(), ..self.merge(logs.into_inner().unwrap()) }
    }

    /// Runs blocks, in rising order, until none is left.
    fn work(&self, crew: &mut Crew, recruit: Option<&dyn Fn()>) -> Log {
        let (mut block, blocks) = (Block::new(self, recruit), self.shape.blocks());
        let turns = self.options.most_blocks.map_or(blocks, |it| it.min(blocks));
        let batch = (turns / 1024).clamp(1, MAX_BATCH);
        crew.prepare(self);
        loop {
            let first = self.next_block.fetch_add(batch, Relaxed);
            for turn in first..first + batch {
                let index = match self.options.trial.or(self.options.most_blocks) {
                    Some(_) if turn % 2 == 1 => blocks.wrapping_sub(1 + turn / 2),
                    Some(_) => turn / 2,
                    None => turn,
                };
                if turn >= turns || block.run(index as u32, crew).is_err() {
                    return block.log;
                }
            }
        }
    }

    fn merge(&self, logs: Vec<Log>) -> Outcome {
        let (mut outcome, code) = (Outcome::default(), &self.program.code);
        let mut printed = Vec::new();
        for log in logs {
            outcome.findings.extend(log.findings);
            outcome.trace.extend(log.trace);
            outcome.trace_is_cut |= log.trace_is_cut;
            printed.extend(log.printed);
            outcome.survey =
                Survey { blocks: outcome.survey.blocks + log.survey.blocks, ..log.survey };
            for (&location, counters) in self.program.transfers.iter().zip(log.counters) {
                if counters != Counters::default() {
                    *outcome.counters.entry(location).or_default() += counters;
                }
            }
        }
        let limit = self.options.heap_bytes;
        if let Some((needed, thread, pc)) = self.heap_demand.peak().filter(|it| it.0 > limit) {
            let fault = Fault::HeapTooSmall { needed, limit };
            outcome.findings.push(Finding { location: code[pc].location, thread, fault });
        }
        outcome.findings.sort_by_key(|finding| finding.thread);
        printed.sort_by_key(|(block, _)| *block);
        outcome.printed = printed.into_iter().map(|(_, text)| text).collect();
        outcome.printed_too_much = self.printed_bytes.load(Relaxed) > MAX_PRINTED_BYTES;
        if self.options.counts || self.options.trial.is_some() {
            let cells =
                self.buffers.iter().map(|it| it.history.as_ref().map_or(0, History::written));
            outcome.written = cells.map(|it| (it as u64) << self.program.global_granule).collect();
        }
        outcome.history_full = self.history_bytes.load(Relaxed) >= MAX_HISTORY_BYTES;
        outcome
    }
}

/// The bytes of each parameter, and the launch's shared arrays.
fn bind(
    program: &Program,
    shape: Shape,
    parameters: &[Parameter],
) -> Result<(Vec<Storage>, Vec<Region>)> {
    let (wanted, given) = (program.parameters.len(), parameters.len());
    ensure!(wanted == given, "the kernel has {wanted} parameters, but {given} are given");
    let mut shared = program.shared.clone();
    shared[0] = Region::shared(0, Array::DynamicShared, shape.shared_bytes.into())?;
    let mut values = Vec::with_capacity(given);
    for (index, (parameter, region)) in parameters.iter().zip(&program.parameters).enumerate() {
        let mut image = match *parameter {
            Parameter::Value(ref image) => image.clone(),
            // An offset that leads to a window of its own, so that overruns are seen.
            Parameter::Shared(bytes) => {
                let [own, dynamic] = [shared.len(), 0]
                    .map(|index| memory::generic_to_shared(Window::Shared(index).address()));
                shared.push(Region::shared(shared.len(), Array::Parameter(index), bytes.into())?);
                Image::plain((own - dynamic).to_le_bytes())
            }
        };
        image.link(address_of);
        let bytes = region.bytes as usize;
        ensure!(image.bytes.len() == bytes, "parameter {} takes {bytes} bytes", index + 1);
        values.push(Storage::new(&image.bytes, bytes));
    }
    Ok((values, shared))
}
