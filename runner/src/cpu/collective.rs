//! Shuffles, votes and the other instructions on which lanes work together.

use super::block::Block;
use super::lanes::{LANES, Mask, Words, lanes, mask_of};
use super::program::{Collective, Exchange, Op, Shuffle, Vote};
use super::warp::{Path, Warp};

impl Warp {
    /// The lanes wait until all that they name have arrived or ended.
    pub fn arrive(&mut self, block: &mut Block, collective: &Collective, mut path: Path) {
        if let Some(place) = self.at_collective.iter().position(|other| other.pc == path.pc) {
            path.mask |= self.at_collective.swap_remove(place).mask;
        }
        let members = self.members(collective, path.mask);
        let named = lanes(path.mask).fold(0, |named, lane| named | members[lane]);
        if named & self.live & !path.mask == 0 {
            self.exchange(block, collective, path);
        } else {
            self.at_collective.push(path);
        }
    }

    /// When no lane can run, the first that wait go on without the lanes that they named.
    pub fn release_collective(&mut self, block: &mut Block) -> bool {
        self.at_collective.sort_by_key(|path| std::cmp::Reverse(path.pc));
        let Some(path) = self.at_collective.pop() else { return false };
        if let Op::Collective(collective) = &block.grid.program.code[path.pc].op {
            self.exchange(block, collective, path);
        }
        true
    }

    fn members(&self, collective: &Collective, active: Mask) -> Words {
        collective.members.map_or([active; LANES], |row| *self.registers.row(row))
    }

    fn exchange(&mut self, block: &mut Block, collective: &Collective, Path { pc, mask }: Path) {
        let members = self.members(collective, mask).map(|members| members & mask);
        let registers = &mut self.registers;
        match collective.exchange {
            Exchange::Synchronise => {}
            Exchange::Shuffle { mode, result, valid, value, lane, clamp } => {
                let [values, operands, clamps] =
                    [value, lane, clamp].map(|row| *registers.row(row));
                for lane in lanes(mask) {
                    let source = shuffle_source(mode, lane as u32, operands[lane], clamps[lane]);
                    registers.row_mut(result)[lane] = values[source.unwrap_or(lane)];
                    registers.row_mut(valid)[lane] = source.is_some().into();
                }
            }
            Exchange::Vote(reduction) => {
                let holds = registers.holds(reduction.predicate);
                let results = members.map(|members| match (reduction.vote, holds & members) {
                    (Vote::All, votes) => u32::from(votes == members),
                    (Vote::Any, votes) => u32::from(votes != 0),
                    (Vote::Uniform, votes) => u32::from(votes == 0 || votes == members),
                    (Vote::Count, votes) => votes.count_ones(),
                    (Vote::Ballot, votes) => votes,
                });
                registers.write(reduction.result, mask, &results);
            }
            Exchange::Match { all, result, agree, value } => {
                let values: [u64; LANES] = std::array::from_fn(|lane| registers.get(value, lane));
                for lane in lanes(mask) {
                    let same = members[lane] & mask_of(|other| values[other] == values[lane]);
                    let everyone = same == members[lane];
                    registers.row_mut(result)[lane] = if all && !everyone { 0 } else { same };
                    registers.row_mut(agree)[lane] = everyone.into();
                }
            }
            Exchange::Reduce { result, value, ref combine } => {
                let values = *registers.row(value);
                let results = members.map(|members| {
                    let values = lanes(members).map(|lane| u64::from(values[lane]));
                    values.reduce(|a, b| combine([a, b, 0, 0])).unwrap_or(0) as u32
                });
                registers.write(result, mask, &results);
            }
        }
        block.order.pass_warp_barrier(self.number);
        self.schedule(pc + 1, mask);
    }
}

/// The lane that `shfl` reads, unless it is outside the reader's segment.
fn shuffle_source(mode: Shuffle, lane: u32, operand: u32, clamp: u32) -> Option<usize> {
    let (operand, segment) = (operand % 32, (clamp >> 8) % 32);
    let first = lane & segment;
    let bound = first | (clamp % 32) & !segment;
    let source = match mode {
        Shuffle::Up => lane.checked_sub(operand).filter(|&source| source >= bound)?,
        Shuffle::Down => lane + operand,
        Shuffle::Butterfly => lane ^ operand,
        Shuffle::Index => first | operand & !segment,
    };
    (matches!(mode, Shuffle::Up) || source <= bound).then_some(source as usize)
}
