//! One block: its shared memory, its barriers, and the turns that its waves take.

use std::mem::Discriminant;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::counters::Counters;
use super::crew::Crew;
use super::finding::{Fault, Finding, Observation, Thread};
use super::grid::Grid;
use super::heap::Heap;
use super::lanes::first_lane;
use super::memory::Region;
use super::order::Order;
use super::program::{Barrier, Op, Pc, Vote};
use super::races::{LatestRequests, SharedHistory};
use super::storage::Storage;
use super::undefined::UndefinedMemory;
use super::wave::{Path, Wave};

/// A launch that ends sooner is not worth waking other threads for.
const TIME_ALONE: Duration = Duration::from_micros(100);
/// The clock is read once in so many instructions.
const TIME_CHECK_INTERVAL: u64 = 1 << 11;

/// The launch ends early, and a finding says why.
pub struct Stop;

/// What one host thread has seen.
#[derive(Default)]
pub struct Log {
    pub findings: Vec<Finding>,
    reported: FxHashSet<(Pc, Discriminant<Fault>)>,
    /// The instructions that have a finding of a race, which is slow to describe.
    pub racing: FxHashSet<Pc>,
    /// One for each transfer.
    pub counters: Vec<Counters>,
    /// With the block that printed it.
    pub printed: Vec<(u32, String)>,
    pub trace: Vec<Observation>,
    pub trace_is_cut: bool,
    pub survey: super::Survey,
    /// In instructions.
    next_time_check: u64,
}

pub struct Shared {
    pub storage: Storage,
    pub history: SharedHistory,
    /// By this block.
    pub is_used: bool,
}

/// Each host thread has one, and reuses it for every block that it runs.
pub struct Block<'a> {
    pub grid: &'a Grid<'a>,
    pub index: u32,
    pub shared: Vec<Shared>,
    pub undefined: UndefinedMemory,
    pub heap: Heap,
    pub order: Order<'a>,
    pub latest: LatestRequests,
    pub log: Log,
    /// Sets other host threads to work.
    recruit: Option<&'a dyn Fn()>,
}

impl<'a> Block<'a> {
    pub fn new(grid: &'a Grid<'a>, recruit: Option<&'a dyn Fn()>) -> Block<'a> {
        let shared = |region: &Region| {
            let bytes = region.bytes as usize;
            let cells = if grid.options.check {
                bytes.div_ceil(1 << grid.program.shared_granule)
            } else {
                0
            };
            Shared {
                storage: Storage::new(&[], bytes),
                history: SharedHistory::new(cells),
                is_used: false,
            }
        };
        let counted = if grid.options.counts { grid.program.transfers.len() } else { 0 };
        let counters = vec![Counters::default(); counted];
        Block {
            grid,
            index: 0,
            shared: grid.shared.iter().map(shared).collect(),
            undefined: UndefinedMemory::default(),
            heap: Heap::default(),
            order: Order::new(0, grid.program, &grid.releases),
            latest: LatestRequests::default(),
            log: Log { counters, ..Log::default() },
            recruit,
        }
    }

    pub fn run(&mut self, index: u32, crew: &mut Crew) -> Result<(), Stop> {
        self.start(index, crew)?;
        while !self.take_turn(crew)? {}
        Ok(())
    }

    pub fn start(&mut self, index: u32, crew: &mut Crew) -> Result<(), Stop> {
        let grid = self.grid;
        self.index = index;
        if grid.options.check {
            self.order = Order::new(index, grid.program, &grid.releases);
        }
        for shared in self.shared.iter_mut().filter(|it| it.is_used) {
            shared.storage.clear();
            shared.history.clear();
            shared.is_used = false;
        }
        self.undefined.clear();
        crew.start(grid, index);
        self.check_time(grid.program.functions[0].entry, 0)
    }

    /// Runs until the block ends, and says so, or until a thread waits for a flag.
    pub fn take_turn(&mut self, crew: &mut Crew) -> Result<bool, Stop> {
        let grid = self.grid;
        loop {
            crew.try_for_each(|wave| wave.run(self))?;
            let waves = crew.waves();
            if waves.iter().all(|wave| wave.live == 0) {
                break;
            }
            if waves.iter().any(Wave::is_polling) {
                return Ok(false);
            }
            self.pass_barrier(waves);
        }
        self.log.survey.blocks += 1;
        let heap = std::mem::take(&mut self.heap);
        if grid.options.check {
            grid.heap_demand.add(&heap, grid.shape.threads_per_block());
        }
        Ok(true)
    }

    /// Every thread that has not ended waits at a barrier.
    fn pass_barrier(&mut self, waves: &mut [Wave]) {
        if self.grid.options.check {
            self.check_barrier(waves);
        }
        let barrier = |path: &Path| match self.grid.program.code[path.pc].op {
            Op::Barrier(barrier) => barrier,
            _ => Barrier { reduction: None, orders: [true; 2] },
        };
        let (mut voters, mut votes, mut last) = (0, 0, None);
        for wave in &*waves {
            for path in &wave.at_barrier {
                last = Some(*path);
                if barrier(path).reduction.is_some() {
                    voters += path.mask.count_ones();
                    votes += (wave.votes & path.mask).count_ones();
                }
            }
        }
        for wave in waves {
            while let Some(path) = wave.at_barrier.pop() {
                if let Some(reduction) = barrier(&path).reduction {
                    let result = match reduction.vote {
                        Vote::All => u32::from(votes == voters),
                        Vote::Any => u32::from(votes > 0),
                        _ => votes,
                    };
                    wave.registers.fill(reduction.result, path.mask, result.into());
                }
                wave.schedule(path.pc + 1, path.mask);
            }
        }
        if let Some(path) = last {
            self.order.pass_barrier(path.pc, barrier(&path).orders);
        }
    }

    fn check_barrier(&mut self, waves: &[Wave]) {
        let block = self.index;
        let first_of =
            |wave: &Wave, mask| Thread { block, thread: (wave.first + first_lane(mask)) as u32 };
        let waiting = waves.iter().flat_map(|wave| {
            wave.at_barrier.iter().map(move |path| (path.pc, first_of(wave, path.mask)))
        });
        let Some((pc, thread)) = waiting.clone().min() else { return };
        if let Some((other_pc, other)) = waiting.clone().find(|&(other_pc, _)| other_pc != pc) {
            let location = self.grid.program.code[other_pc].location;
            self.report(pc, thread, Fault::SplitBarrier(other, location));
        } else if let Some(wave) = waves.iter().find(|wave| wave.live != wave.threads) {
            self.report(pc, thread, Fault::MissedBarrier(first_of(wave, wave.threads ^ wave.live)));
        }
    }

    pub fn thread(&self, thread: usize) -> Thread {
        Thread { block: self.index, thread: thread as u32 }
    }

    #[cold]
    pub fn report(&mut self, pc: Pc, thread: Thread, fault: Fault) {
        if self.log.reported.insert((pc, std::mem::discriminant(&fault))) {
            let location = self.grid.program.code[pc].location;
            self.log.findings.push(Finding { location, thread, fault });
        }
    }

    /// Ends the launch, and reports the fault unless it has ended already.
    pub fn stop(&mut self, pc: Pc, thread: Thread, fault: Fault) -> Stop {
        if !self.grid.stopped.swap(true, Relaxed) {
            self.report(pc, thread, fault);
        }
        Stop
    }

    #[inline(always)]
    pub fn check_time(&mut self, pc: Pc, thread: usize) -> Result<(), Stop> {
        match self.log.survey.instructions < self.log.next_time_check {
            true => Ok(()),
            false => self.read_clock(pc, self.thread(thread)),
        }
    }

    #[cold]
    fn read_clock(&mut self, pc: Pc, thread: Thread) -> Result<(), Stop> {
        self.log.next_time_check = self.log.survey.instructions + TIME_CHECK_INTERVAL;
        let elapsed = self.grid.started.elapsed();
        if let Some(recruit) = self.recruit.take_if(|_| elapsed > TIME_ALONE) {
            recruit();
        }
        let is_spent = self.grid.options.trial.is_some_and(|it| self.log.survey.instructions > it);
        if is_spent || self.grid.stopped.load(Relaxed) || elapsed > self.grid.options.timeout {
            return Err(self.stop(pc, thread, Fault::Timeout));
        }
        Ok(())
    }
}
