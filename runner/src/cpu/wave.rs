//! 64 threads that run in step: the interpreter's loop, and the paths on which they diverge.
//!
//! Two narrow warps share a wave, which halves the cost of each instruction's dispatch. Only
//! collective instructions, the memory model and the counters tell them apart.

use std::sync::atomic::{Ordering::SeqCst, fence};

use super::block::{Block, Stop};
use super::calls::Frame;
use super::finding::{Fault, coordinates};
use super::grid::Grid;
use super::lanes::{LANES, Mask, Register, Registers, Row, first_lane, lanes, vectorised};
use super::program::{Op, Pc, Preset};
use super::storage::Storage;
use super::undefined::UndefinedRegisters;

/// A loop that polls memory lets others run after this many turns, since it may wait for them.
const POLLS_PER_TURN: u32 = 64;
const JUMPS_PER_TIME_CHECK: u32 = 256;

/// Lanes that are at the same instruction.
#[derive(Clone, Copy)]
pub struct Path {
    pub pc: Pc,
    pub mask: Mask,
}

/// One local variable.
#[derive(Default)]
pub struct Local {
    /// The copies of all lanes, one depth of recursion after another.
    pub storage: Storage,
    /// For each word, the lanes that have written it.
    pub written: Vec<Mask>,
}

pub struct Wave {
    /// The thread in its first lane.
    pub first: usize,
    /// The lanes that the block fills, and those of them that have not ended.
    pub threads: Mask,
    pub live: Mask,
    pub registers: Registers,
    pub undefined: UndefinedRegisters,
    /// For a lane whose line of output goes on, the place of that line in the log.
    pub open_lines: Vec<Option<usize>>,
    pub locals: Vec<Local>,
    pub stacks: [Vec<Frame>; LANES],
    /// By falling program counter.
    ready: Vec<Path>,
    /// They have given up their turn.
    polling: Vec<Path>,
    pub at_collective: Vec<Path>,
    pub at_barrier: Vec<Path>,
    block_index_rows: Vec<(Row, usize)>,
    jumps: u32,
    polls: u32,
    /// There has been an atomic or volatile access since the last jump back.
    polled: bool,
}

impl Wave {
    /// The waves that a block of this launch needs, made of those of an earlier launch if it can.
    pub fn for_block<'w>(grid: &Grid, waves: &'w mut Vec<Wave>) -> &'w mut [Wave] {
        let (program, threads) = (grid.program, grid.shape.threads_per_block() as usize);
        // Where threads signal to each other, some races show only if one warp runs ahead.
        let size =
            if grid.options.check && program.has_flags { program.warp_size() } else { LANES };
        let count = threads.div_ceil(size);
        waves.extend((waves.len()..count).map(|_| Wave::new(grid)));
        for (wave, start) in waves[..count].iter_mut().zip((0..).step_by(size)) {
            wave.first = start - start % LANES;
            wave.threads = Mask::MAX >> (LANES - size.min(threads - start)) << (start % LANES);
            wave.prepare(grid);
        }
        &mut waves[..count]
    }

    fn new(grid: &Grid) -> Wave {
        let program = grid.program;
        let mut registers = Registers::new(program.rows);
        let mut block_index_rows = Vec::new();
        for &(row, preset) in &program.presets {
            let lane = |lane: usize| (lane % program.warp_size()) as u32;
            *registers.row_mut(row) = match preset {
                Preset::Constant(value) => [value; LANES],
                Preset::Lane => std::array::from_fn(lane),
                Preset::LaneMask(wanted) => std::array::from_fn(|it| {
                    let own = 1_u32.unbounded_shl(lane(it));
                    let masks = [own.wrapping_sub(1), own, !(own.wrapping_sub(1) | own)];
                    masks.into_iter().zip(wanted).map(|(mask, on)| mask * u32::from(on)).sum()
                }),
                Preset::BlockIndex(axis) => {
                    block_index_rows.push((row, axis));
                    continue;
                }
                _ => continue,
            };
        }
        Wave {
            first: 0,
            threads: 0,
            live: 0,
            registers,
            undefined: UndefinedRegisters::default(),
            open_lines: Vec::new(),
            locals: program.locals.iter().map(|_| Local::default()).collect(),
            stacks: std::array::from_fn(|_| Vec::new()),
            ready: Vec::new(),
            polling: Vec::new(),
            at_collective: Vec::new(),
            at_barrier: Vec::new(),
            block_index_rows,
            jumps: 0,
            polls: 0,
            polled: false,
        }
    }

    fn prepare(&mut self, grid: &Grid) {
        let shape = grid.shape;
        for &(row, preset) in &grid.program.presets {
            *self.registers.row_mut(row) = match preset {
                Preset::ThreadIndex(axis) => std::array::from_fn(|lane| {
                    coordinates((self.first + lane) as u32, shape.block)[axis]
                }),
                Preset::Warp => {
                    std::array::from_fn(|lane| grid.program.warp_of(self.first + lane) as u32)
                }
                Preset::BlockSize(axis) => [shape.block[axis]; LANES],
                Preset::GridSize(axis) => [shape.grid[axis]; LANES],
                Preset::DynamicSharedBytes => [shape.shared_bytes; LANES],
                Preset::Parameter { index, offset, bytes } => {
                    [grid.parameters[index].memory().load(offset, bytes); LANES]
                }
                _ => continue,
            };
        }
        // An earlier launch may have been stopped.
        for paths in
            [&mut self.ready, &mut self.polling, &mut self.at_collective, &mut self.at_barrier]
        {
            paths.clear();
        }
    }

    pub fn start(&mut self, grid: &Grid, block: u32) {
        let block = coordinates(block, grid.shape.grid);
        for &(row, axis) in &self.block_index_rows {
            *self.registers.row_mut(row) = [block[axis]; LANES];
        }
        if grid.program.functions.len() > 1 {
            self.stacks.iter_mut().for_each(Vec::clear);
        }
        self.undefined.clear();
        self.open_lines.clear();
        self.locals.iter_mut().for_each(|local| local.written.clear());
        self.live = self.threads;
        self.schedule(grid.program.functions[0].entry, self.threads);
    }

    pub fn is_polling(&self) -> bool {
        !self.polling.is_empty()
    }

    #[inline(always)]
    pub fn schedule(&mut self, pc: Pc, mask: Mask) {
        if mask == 0 {
            return;
        }
        let place = self.ready.iter().rposition(|path| path.pc >= pc);
        match place {
            Some(place) if self.ready[place].pc == pc => self.ready[place].mask |= mask,
            _ => self.ready.insert(place.map_or(0, |place| place + 1), Path { pc, mask }),
        }
    }

    /// Runs until every lane has ended, waits at a barrier or has given up its turn.
    pub fn run(&mut self, block: &mut Block) -> Result<(), Stop> {
        while let Some(path) = self.polling.pop() {
            self.schedule(path.pc, path.mask);
        }
        loop {
            vectorised(
                #[inline(always)]
                || {
                    while let Some(path) = self.ready.pop() {
                        self.follow(block, path)?;
                    }
                    Ok(())
                },
            )?;
            if self.is_polling() || !self.release_collective(block) {
                return Ok(());
            }
        }
    }

    /// Runs a path until it branches, waits, or meets the next one.
    #[inline(always)]
    fn follow(&mut self, block: &mut Block, Path { mut pc, mask }: Path) -> Result<(), Stop> {
        let code = &block.grid.program.code;
        let next_path = self.ready.last().map_or(Pc::MAX, |path| path.pc);
        while pc < next_path {
            let instruction = &code[pc];
            block.log.survey.instructions += 1;
            let active = match instruction.guard {
                None => mask,
                Some(guard) if guard.negated => mask & !self.registers.holds(guard.predicate),
                Some(guard) => mask & self.registers.holds(guard.predicate),
            };
            if block.undefined.is_tracked {
                self.track(block, pc, mask, active);
            }
            match &instruction.op {
                _ if active == 0 => {}
                Op::Compute(compute) => compute(&mut self.registers, active),
                Op::Memory(transfer) => {
                    self.polled |= transfer.is_strong();
                    self.transfer(block, pc, transfer, active);
                }
                &Op::Branch(target) if active == mask && target > pc => pc = target - 1,
                Op::Probe(probe) => {
                    let failing = active & !self.registers.holds(probe.condition);
                    if failing != 0 {
                        self.probe(block, pc, probe, failing);
                    }
                }
                &Op::ActiveMask(result) => self.give_active_mask(block, result, active),
                Op::Clock(result) => {
                    let now = block.grid.started.elapsed().as_nanos() as u64;
                    lanes(active).for_each(|lane| self.registers.set(*result, lane, now));
                }
                &Op::Fence(scope) => {
                    fence(SeqCst);
                    for warp in block.order.warps(self.first, active) {
                        block.order.pass_fence(warp, scope);
                    }
                }
                control => {
                    self.schedule(pc + 1, mask & !active);
                    return self.steer(block, control, Path { pc, mask: active });
                }
            }
            pc += 1;
        }
        self.schedule(pc, mask);
        Ok(())
    }

    fn give_active_mask(&mut self, block: &Block, result: Register, active: Mask) {
        for (first, mask) in block.grid.program.warps_in(active) {
            lanes(mask).for_each(|lane| self.registers.set(result, lane, mask >> first));
        }
    }

    fn steer(&mut self, block: &mut Block, op: &Op, path: Path) -> Result<(), Stop> {
        let thread = block.thread(self.first + first_lane(path.mask));
        self.jumps = self.jumps.wrapping_add(1);
        if self.jumps.is_multiple_of(JUMPS_PER_TIME_CHECK) {
            block.check_time(path.pc, thread)?;
        }
        match op {
            &Op::Branch(target) => self.jump(path, target),
            Op::BranchTable(index, targets) => {
                for lane in lanes(path.mask) {
                    let Some(&target) = targets.get(self.registers.row(*index)[lane] as usize)
                    else {
                        return Err(block.stop(path.pc, thread, Fault::Trap(None)));
                    };
                    self.schedule(target, 1 << lane);
                }
            }
            Op::Call(call) => self.call(block, call, path)?,
            Op::Return => self.leave(block, path.mask),
            Op::Trap => return Err(block.stop(path.pc, thread, Fault::Trap(None))),
            Op::Barrier(_) => self.at_barrier.push(path),
            Op::Collective(_) => self.arrive(block, path),
            _ => self.live &= !path.mask,
        }
        Ok(())
    }

    fn jump(&mut self, from: Path, target: Pc) {
        if target <= from.pc && std::mem::take(&mut self.polled) {
            self.polls = self.polls.wrapping_add(1);
            if self.polls.is_multiple_of(POLLS_PER_TURN) {
                return self.polling.push(Path { pc: target, mask: from.mask });
            }
        }
        self.schedule(target, from.mask);
    }
}
