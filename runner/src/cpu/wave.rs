//! 64 threads that run in step: the interpreter's loop, and the paths on which they diverge.
//!
//! Two narrow warps share a wave, which halves the cost of each instruction's dispatch. Only
//! collective instructions, the memory model and the counters tell them apart.

use std::sync::atomic::{Ordering::SeqCst, fence};

use super::block::{Block, Stop};
use super::calls::Frame;
use super::finding::Fault;
use super::lanes::{Mask, first_lane, lanes};
use super::local::Local;
use super::program::{Instruction, Op, Pc, Preset, Program};
use super::registers::{Bank, Registers};
use super::undefined::UndefinedRegisters;

/// A loop that polls memory lets others run after this many turns, since it may wait for them.
const POLLS_PER_TURN: u32 = 64;

/// Lanes that are at the same instruction.
#[derive(Clone, Copy)]
pub struct Path {
    pub pc: Pc,
    pub mask: Mask,
}

#[derive(Default)]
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
    /// The calls that have not returned, the latest last.
    pub frames: Vec<Frame>,
    /// By falling program counter.
    ready: Vec<Path>,
    /// They have given up their turn.
    polling: Vec<Path>,
    pub at_collective: Vec<Path>,
    pub at_barrier: Vec<Path>,
    /// The lanes at a barrier whose predicate holds.
    pub votes: Mask,
    polls: u32,
    /// There has been an atomic or volatile access since the last jump back.
    polled: bool,
}

impl Wave {
    pub fn new(program: &Program) -> Wave {
        let locals = program.locals.iter().map(|it| Local::new(it.bytes)).collect();
        let mut wave = Wave { locals, ..Wave::default() };
        wave.registers.add_bank(Bank::Own, program.rows[Bank::Own as usize]);
        for &(register, preset) in program.presets.iter().filter(|it| it.0.bank == Bank::Own) {
            if let Preset::Constant(bits) = preset {
                wave.registers.fill(register, Mask::MAX, bits);
            }
        }
        wave
    }

    /// For a new launch. An earlier one may have been stopped.
    pub fn reset(&mut self, first: usize, threads: Mask) {
        (self.first, self.threads) = (first, threads);
        self.frames.clear();
        for paths in
            [&mut self.ready, &mut self.polling, &mut self.at_collective, &mut self.at_barrier]
        {
            paths.clear();
        }
    }

    pub fn start(&mut self, program: &Program) {
        self.frames.clear();
        self.undefined.clear();
        self.open_lines.clear();
        self.locals.iter_mut().for_each(|local| local.forget(Mask::MAX));
        self.live = self.threads;
        self.schedule(program.functions[0].entry, self.threads);
    }

    pub fn is_polling(&self) -> bool {
        !self.polling.is_empty()
    }

    #[inline(always)]
    pub fn schedule(&mut self, pc: Pc, mask: Mask) {
        if mask == 0 {
            return;
        }
        if self.next_path() > pc {
            return self.ready.push(Path { pc, mask });
        }
        let place = self.ready.iter().rposition(|path| path.pc >= pc);
        match place {
            Some(place) if self.ready[place].pc == pc => self.ready[place].mask |= mask,
            _ => self.ready.insert(place.map_or(0, |place| place + 1), Path { pc, mask }),
        }
    }

    #[inline(always)]
    fn next_path(&self) -> Pc {
        self.ready.last().map_or(Pc::MAX, |path| path.pc)
    }

    /// Runs until every lane has ended, waits at a barrier or has given up its turn.
    pub fn run(&mut self, block: &mut Block) -> Result<(), Stop> {
        while let Some(path) = self.polling.pop() {
            self.schedule(path.pc, path.mask);
        }
        loop {
            while let Some(path) = self.ready.pop() {
                self.follow(block, path)?;
            }
            if self.is_polling() || self.at_collective.is_empty() {
                return Ok(());
            }
            self.release_collective(block);
        }
    }

    /// Runs a path until it waits, or meets or passes the next one.
    #[inline(always)]
    fn follow(&mut self, block: &mut Block, Path { mut pc, mut mask }: Path) -> Result<(), Stop> {
        let code = &block.grid.program.code[..];
        let mut end = self.next_path().min(code.len());
        self.registers.vacant = !self.live;
        while pc < end {
            if !block.undefined.is_tracked {
                let done = self.run_straight(&code[pc..end], mask);
                block.log.survey.instructions += done as u64;
                pc += done;
                if pc == end {
                    break;
                }
            }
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
                &Op::Branch(target) if target > pc && active == mask => pc = target - 1,
                &Op::Branch(target) if target > pc => {
                    self.schedule(target, active);
                    (mask, end) = (mask & !active, end.min(target));
                }
                &Op::Branch(target) if !self.polled => {
                    block.check_time(pc, self.first + first_lane(active))?;
                    if active != mask {
                        self.schedule(pc + 1, mask & !active);
                        (mask, end) = (active, pc + 1);
                    }
                    pc = target;
                    continue;
                }
                Op::Probe(probe) => {
                    let failing = active & !self.registers.holds(probe.condition);
                    if failing != 0 {
                        self.probe(block, pc, probe, failing);
                    }
                }
                op @ (Op::ActiveMask(_) | Op::Clock(_) | Op::Fence(_)) => {
                    self.run_rare(block, op, active)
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

    /// Runs arithmetic and passes probes that hold, as far as the code has them. Returns how many.
    #[inline(never)]
    fn run_straight(&mut self, code: &[Instruction], mask: Mask) -> usize {
        for (done, instruction) in code.iter().enumerate() {
            match &instruction.op {
                Op::Compute(compute) if instruction.guard.is_none() => {
                    (**compute)(&mut self.registers, mask)
                }
                Op::Probe(probe) if mask & !self.registers.holds(probe.condition) == 0 => {}
                _ => return done,
            }
        }
        code.len()
    }

    #[inline(never)]
    fn run_rare(&mut self, block: &mut Block, op: &Op, active: Mask) {
        match *op {
            Op::ActiveMask(result) => {
                for (first, mask) in block.grid.program.warps_in(active) {
                    self.registers.fill(result, mask, mask >> first);
                }
            }
            Op::Clock(result) => {
                self.registers.fill(result, active, block.grid.started.elapsed().as_nanos() as u64)
            }
            Op::Fence(scope) => {
                fence(SeqCst);
                for warp in block.order.warps(self.first, active) {
                    block.order.pass_fence(warp, scope);
                }
            }
            _ => unreachable!("the loop runs the others"),
        }
    }

    #[inline(always)]
    fn steer(&mut self, block: &mut Block, op: &Op, path: Path) -> Result<(), Stop> {
        let thread = self.first + first_lane(path.mask);
        block.check_time(path.pc, thread)?;
        let trap = |block: &mut Block| block.stop(path.pc, block.thread(thread), Fault::Trap(None));
        match op {
            &Op::Branch(target) => self.poll_again(path, target),
            Op::BranchTable(index, targets) => {
                for lane in lanes(path.mask) {
                    let target = targets.get(self.registers.get(*index, lane) as usize);
                    self.schedule(*target.ok_or_else(|| trap(block))?, 1 << lane);
                }
            }
            Op::Call(call) => self.call(block, call, path)?,
            Op::Return => self.leave(block, path.mask),
            Op::Trap => return Err(trap(block)),
            Op::Barrier(barrier) => {
                let votes = barrier.reduction.map_or(0, |it| self.registers.holds(it.predicate));
                self.votes = self.votes & !path.mask | votes & path.mask;
                self.at_barrier.push(path);
            }
            Op::Collective(_) => self.arrive(block, path),
            _ => self.live &= !path.mask,
        }
        Ok(())
    }

    /// A jump back, after an atomic or volatile access.
    fn poll_again(&mut self, from: Path, target: Pc) {
        (self.polled, self.polls) = (false, self.polls.wrapping_add(1));
        match self.polls.is_multiple_of(POLLS_PER_TURN) {
            true => self.polling.push(Path { pc: target, mask: from.mask }),
            false => self.schedule(target, from.mask),
        }
    }
}
