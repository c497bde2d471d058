//! The waves that run a block, and what is computed for them before it starts.

use super::POISON;
use super::finding::coordinates;
use super::grid::{Global, Grid};
use super::lanes::{LANES, Mask, span, vectorised};
use super::memory::{self, Window};
use super::program::{Early, Preset, Program, Stage};
use super::registers::{Bank, Register, Registers};
use super::transfer::Transfer;
use super::wave::Wave;

/// Each host thread has one, and keeps it from one launch to the next.
pub struct Crew {
    /// Holds the common bank between the waves' turns.
    keeper: Registers,
    waves: Vec<Wave>,
    /// The waves that a block of this launch needs.
    count: usize,
    block_indices: Vec<(Register, usize)>,
}

impl Crew {
    pub fn new(program: &Program) -> Crew {
        let (mut keeper, mut block_indices) = (Registers::default(), Vec::new());
        keeper.add_bank(Bank::Common, program.rows[Bank::Common as usize]);
        for &(register, preset) in &program.presets {
            match preset {
                Preset::Constant(bits) if register.bank == Bank::Common => {
                    keeper.fill(register, Mask::MAX, bits)
                }
                Preset::BlockIndex(axis) => block_indices.push((register, axis)),
                _ => {}
            }
        }
        Crew { keeper, waves: Vec::new(), count: 0, block_indices }
    }

    pub fn waves(&mut self) -> &mut [Wave] {
        &mut self.waves[..self.count]
    }

    /// Lends each wave the common bank in turn, until one fails.
    #[inline(always)]
    pub fn try_for_each<E>(
        &mut self,
        mut work: impl FnMut(&mut Wave) -> Result<(), E>,
    ) -> Result<(), E> {
        self.waves[..self.count].iter_mut().try_for_each(|wave| {
            wave.registers.swap_common(&mut self.keeper);
            let result = work(wave);
            wave.registers.swap_common(&mut self.keeper);
            result
        })
    }

    pub fn prepare(&mut self, grid: &Grid) {
        let (program, threads) = (grid.program, grid.shape.threads_per_block() as usize);
        // Where threads signal to each other, some races show only if one warp runs ahead.
        let size =
            if grid.options.check && program.has_flags { program.warp_size() } else { LANES };
        self.count = threads.div_ceil(size);
        self.waves.extend((self.waves.len()..self.count).map(|_| Wave::new(program)));
        let mut start = 0;
        _ = self.try_for_each(|wave| {
            wave.reset(start - start % LANES, span(start % LANES, size.min(threads - start)));
            set_specials(grid, &mut wave.registers, wave.first);
            if start == 0 {
                compute_early(grid, Stage::Launch, &mut wave.registers);
            }
            compute_early(grid, Stage::Wave, &mut wave.registers);
            start += size;
            Ok::<_, ()>(())
        });
    }

    pub fn start(&mut self, grid: &Grid, block: u32) {
        let (block, registers) =
            (coordinates(block, grid.shape.grid), &mut self.waves[0].registers);
        registers.swap_common(&mut self.keeper);
        vectorised(
            #[inline(always)]
            || {
                for &(register, axis) in &self.block_indices {
                    registers.fill(register, Mask::MAX, block[axis].into());
                }
            },
        );
        compute_early(grid, Stage::Block, registers);
        registers.swap_common(&mut self.keeper);
        self.waves().iter_mut().for_each(|wave| wave.start(grid.program));
    }
}

/// For the wave that starts at a thread.
fn set_specials(grid: &Grid, registers: &mut Registers, first: usize) {
    let (program, shape) = (grid.program, grid.shape);
    for &(register, preset) in &program.presets {
        let of_lane = |lane: usize| {
            let own = (lane % program.warp_size()) as u32;
            match preset {
                Preset::ThreadIndex(axis) => coordinates((first + lane) as u32, shape.block)[axis],
                Preset::Warp => program.warp_of(first + lane) as u32,
                Preset::LaneMask(wanted) => {
                    let own = 1_u32.unbounded_shl(own);
                    let masks = [own.wrapping_sub(1), own, !(own.wrapping_sub(1) | own)];
                    masks.into_iter().zip(wanted).map(|(mask, on)| mask * u32::from(on)).sum()
                }
                _ => own,
            }
        };
        let value = match preset {
            Preset::BlockSize(axis) => shape.block[axis],
            Preset::GridSize(axis) => shape.grid[axis],
            Preset::DynamicSharedBytes => shape.shared_bytes,
            Preset::Constant(_) | Preset::BlockIndex(_) => continue,
            _ => {
                (0..LANES).for_each(|lane| registers.set(register, lane, of_lane(lane).into()));
                continue;
            }
        };
        registers.fill(register, Mask::MAX, value.into());
    }
}

fn compute_early(grid: &Grid, stage: Stage, registers: &mut Registers) {
    for step in &grid.program.early[stage as usize] {
        match step {
            Early::Compute(compute) => (**compute)(registers, Mask::MAX),
            Early::Load { transfer, is_settled } => {
                let is_unremarkable = load_early(grid, transfer, registers);
                registers.fill(*is_settled, Mask::MAX, is_unremarkable.into());
            }
        }
    }
}

/// What is out of bounds reads as 0. Returns whether there is nothing to check or to count.
fn load_early(grid: &Grid, transfer: &Transfer, registers: &mut Registers) -> bool {
    let address = transfer.address(registers, 0);
    let global = match Window::of_key(memory::key_of(address)) {
        Some(Window::Global(index)) => grid.global(index),
        _ => None,
    };
    let (offset, bytes) = (memory::offset_of(address), i64::from(transfer.bytes()));
    let global = global.filter(|it| {
        (0..=i64::from(it.region.bytes) - bytes).contains(&offset) && offset % bytes == 0
    });
    let mut is_poison = false;
    for (skip, element) in transfer.placed_elements() {
        let read = |it: &Global| it.memory.load(offset as usize + skip, transfer.element_bytes);
        let value = global.map_or(0, read);
        is_poison |= value as u32 == POISON;
        registers.fill(element, Mask::MAX, value);
    }
    let is_watched = grid.options.counts || grid.options.trial.is_some();
    global.is_some_and(|it| it.history.is_none()) && !is_poison && !is_watched
}
