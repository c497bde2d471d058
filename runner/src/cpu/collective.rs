//! Shuffles, votes and the other instructions on which lanes work together.
//!
//! Lanes wait for all that their mask names and that have not ended. Those may come to another
//! instruction, if it is of the same kind and has the same mask.

use smallvec::SmallVec;

use super::block::Block;
use super::finding::{Doubt, Fault, ShuffleFault};
use super::lanes::{
    LANES, Mask, Words, blend, first_lane, lanes, lanes_with, mask_of, span, vectorised,
};
use super::program::{Collective, Exchange, Op, Pc, Program, Shuffle, Vote};
use super::wave::{Path, Wave};

/// For each lane, the lanes of the wave that it names.
type Members = [Mask; LANES];

fn collective_at(program: &Program, pc: Pc) -> &Collective {
    match &program.code[pc].op {
        Op::Collective(collective) => collective,
        _ => unreachable!("lanes wait only at a collective instruction"),
    }
}

impl Wave {
    /// Each warp of the wave waits by itself.
    #[inline(never)]
    pub fn arrive(&mut self, block: &mut Block, Path { pc, mask }: Path) {
        let program = block.grid.program;
        if vectorised(
            #[inline(always)]
            || self.shuffle_whole_warps(block, Path { pc, mask }),
        )
        .is_some()
        {
            return self.schedule(pc + 1, mask);
        }
        let mut complete = 0;
        for (first, mut mask) in program.warps_in(mask) {
            let is_of_warp = |other: &Path| {
                other.pc == pc && program.warp_of(first_lane(other.mask)) == program.warp_of(first)
            };
            if let Some(place) = self.at_collective.iter().position(is_of_warp) {
                mask |= self.at_collective.swap_remove(place).mask;
            }
            if self.absent(program, Path { pc, mask }) == 0 {
                complete |= mask;
            } else {
                self.at_collective.push(Path { pc, mask });
            }
        }
        if complete != 0 {
            self.exchange(block, &[Path { pc, mask: complete }]);
        }
    }

    /// The usual shuffle has nothing to wait for and nothing undefined. `None` for any other.
    #[inline(always)]
    fn shuffle_whole_warps(&mut self, block: &mut Block, Path { pc, mask }: Path) -> Option<()> {
        let (program, registers) = (block.grid.program, &mut self.registers);
        let (Collective { members, exchange }, size) =
            (collective_at(program, pc), program.warp_size());
        let &Exchange::Shuffle { mode, result, valid, value, lane: operand, clamp } = exchange
        else {
            return None;
        };
        let [operands, clamps]: [&Words; 2] = [registers.lanes(operand), registers.lanes(clamp)];
        let limits = [operands[first_lane(mask)], clamps[first_lane(mask)]];
        let named = members.map_or(Mask::MAX, |it| match it.is_wide() {
            true => lanes_with(registers.lanes(it), u64::MAX),
            false => lanes_with(registers.lanes(it), u32::MAX),
        });
        let is_usual = !block.undefined.is_tracked
            && mask & !(named & lanes_with(operands, limits[0]) & lanes_with(clamps, limits[1]))
                == 0
            && program.warps_in(mask).all(|(first, lanes)| lanes == span(first, size))
            && width_fault(mode, size as i32, limits).is_none();
        is_usual.then_some(())?;
        let (values, mut results, mut found) = (registers.lanes::<u32>(value), [0; LANES], 0);
        for (lane, result) in results.iter_mut().enumerate() {
            let own = lane & (size - 1);
            let source = shuffle_source(mode, size as u32, own as u32, limits);
            *result = values[source.map_or(lane, |source| lane - own + source) % LANES];
            found |= Mask::from(source.is_some()) << lane;
        }
        blend(registers.lanes_mut(result), mask, &results);
        registers.set_holds(valid, mask, found);
        if block.grid.options.check {
            block.order.warps(self.first, mask).for_each(|warp| block.order.pass_exchange(warp));
        }
        Some(())
    }

    /// When no lane can run, some of those that wait go on.
    pub fn release_collective(&mut self, block: &mut Block) {
        self.at_collective.sort_by_key(|path| path.pc);
        let Some(&first) = self.at_collective.first() else { return };
        let complete = self.complete_group(block.grid.program);
        if complete.is_none() && block.grid.options.check {
            self.report_deadlock(block, first);
        }
        let group = complete.unwrap_or_else(|| [first].into_iter().collect());
        let leaving = group.iter().fold(0, |all, path| all | path.mask);
        self.at_collective.iter_mut().for_each(|path| path.mask &= !leaving);
        self.at_collective.retain(|path| path.mask != 0);
        self.exchange(block, &group);
    }

    fn members(&self, program: &Program, path: Path) -> Members {
        let (register, mut members) = (collective_at(program, path.pc).members, [0; LANES]);
        for (first, mask) in program.warps_in(path.mask) {
            for lane in lanes(mask) {
                members[lane] = register.map_or(mask, |it| self.registers.get(it, lane) << first);
            }
        }
        members
    }

    /// The lanes that a path waits for.
    fn absent(&self, program: &Program, path: Path) -> Mask {
        let members = self.members(program, path);
        lanes(path.mask).fold(0, |named, lane| named | members[lane]) & self.live & !path.mask
    }

    /// Waiting lanes that lack none of their members.
    fn complete_group(&self, program: &Program) -> Option<SmallVec<[Path; 2]>> {
        self.at_collective.iter().find_map(|&path| {
            if self.absent(program, path) == 0 {
                return Some([path].into_iter().collect());
            }
            let (exchange, members) =
                (&collective_at(program, path.pc).exchange, self.members(program, path));
            lanes(path.mask).find_map(|lane| {
                let alike = self
                    .at_collective
                    .iter()
                    .filter(|it| collective_at(program, it.pc).exchange.is_like(exchange));
                let parts = alike.map(|&other| {
                    let own = self.members(program, other);
                    Path { mask: other.mask & mask_of(|it| own[it] == members[lane]), ..other }
                });
                let group: SmallVec<[Path; 2]> = parts.filter(|part| part.mask != 0).collect();
                let present = group.iter().fold(0, |all, part| all | part.mask);
                (members[lane] & self.live & !present == 0).then_some(group)
            })
        })
    }

    #[cold]
    fn report_deadlock(&self, block: &mut Block, path: Path) {
        let program = block.grid.program;
        let absent = self.absent(program, path);
        let mut waiting = self.at_barrier.iter().chain(&self.at_collective);
        if let Some(other) = waiting.find(|other| other.mask & absent != 0) {
            let rival = block.thread(self.first + first_lane(other.mask & absent));
            let fault = Fault::Deadlock(rival, program.code[other.pc].location);
            block.report(path.pc, block.thread(self.first + first_lane(path.mask)), fault);
        }
    }

    /// Every lane gives its operand before any takes its result.
    fn exchange(&mut self, block: &mut Block, group: &[Path]) {
        let program = block.grid.program;
        let (mut values, mut members, mut present) = ([0_u64; LANES], [0; LANES], 0);
        let mut origins = [None; LANES];
        for &path in group {
            let (own, operand) =
                (self.members(program, path), collective_at(program, path.pc).exchange.operand());
            present |= path.mask;
            for lane in lanes(path.mask) {
                members[lane] = own[lane];
                values[lane] = operand.map_or(0, |operand| self.registers.get(operand, lane));
            }
            if let Some(operand) = operand.filter(|_| block.undefined.is_tracked) {
                lanes(path.mask).for_each(|lane| origins[lane] = self.undefined.get(operand, lane));
            }
        }
        let named = members.iter().fold(present, |named, members| named | members);
        // A deadlock has its own finding.
        let checks = block.grid.options.check && named & self.live & !present == 0;
        for &Path { pc, mask } in group {
            let exchange = &collective_at(program, pc).exchange;
            if let Exchange::Shuffle { mode, result, valid, lane: operand, clamp, .. } = *exchange {
                let [operands, clamps] =
                    [operand, clamp].map(|it| *self.registers.lanes::<u32>(it));
                let size = program.warp_size();
                for lane in lanes(mask) {
                    let (own, limits) = (lane & (size - 1), [operands[lane], clamps[lane]]);
                    let source = shuffle_source(mode, size as u32, own as u32, limits);
                    let from = source.map_or(lane, |source| lane - own + source);
                    self.registers.set(result, lane, values[from]);
                    self.registers.set(valid, lane, source.is_some().into());
                    if block.undefined.is_tracked {
                        self.undefined.set(result, lane, origins[from]);
                    }
                    if checks
                        && let Some(fault) = width_fault(mode, size as i32, limits)
                            .or_else(|| lane_fault([lane, from], size, present, members[lane]))
                    {
                        self.doubt(block, pc, result, 1 << lane, |_, _| Doubt::Shuffle(fault));
                    }
                }
            } else {
                let members = members.map(|members| members & present);
                self.combine(program, exchange, mask, &values, &members);
            }
            self.schedule(pc + 1, mask);
        }
        if block.grid.options.check {
            self.order_after(
                block,
                &collective_at(program, group[0].pc).exchange,
                present,
                &members,
            );
        }
    }

    fn order_after(
        &self,
        block: &mut Block,
        exchange: &Exchange,
        present: Mask,
        members: &Members,
    ) {
        let program = block.grid.program;
        let threads_of = |first| program.warps_in(self.threads).find(|it| it.0 == first);
        for (first, mut rest) in program.warps_in(present) {
            let warp = program.warp_of(self.first + first);
            let is_whole =
                threads_of(first).is_some_and(|it| it.1 & !members[first_lane(rest)] == 0);
            match exchange {
                Exchange::Synchronise if is_whole => block.order.pass_warp_barrier(warp),
                Exchange::Synchronise => {
                    while rest != 0 {
                        let part = members[first_lane(rest)] | 1 << first_lane(rest);
                        block.order.pass_lane_barrier(self.first, part);
                        rest &= !part;
                    }
                }
                _ => block.order.pass_exchange(warp),
            }
        }
    }

    fn combine(
        &mut self,
        program: &Program,
        exchange: &Exchange,
        mask: Mask,
        values: &[u64; LANES],
        members: &Members,
    ) {
        let (registers, holds) = (&mut self.registers, mask_of(|lane| values[lane] != 0));
        for lane in lanes(mask) {
            let (members, first) = (members[lane], lane & !(program.warp_size() - 1));
            match *exchange {
                Exchange::Synchronise | Exchange::Shuffle { .. } => {}
                Exchange::Vote(reduction) => {
                    let result = match (reduction.vote, holds & members) {
                        (Vote::All, votes) => u64::from(votes == members),
                        (Vote::Any, votes) => u64::from(votes != 0),
                        (Vote::Uniform, votes) => u64::from(votes == 0 || votes == members),
                        (Vote::Count, votes) => votes.count_ones().into(),
                        (Vote::Ballot, votes) => votes >> first,
                    };
                    registers.set(reduction.result, lane, result);
                }
                Exchange::Match { all, result, agree, .. } => {
                    let same = members & mask_of(|other| values[other] == values[lane]);
                    let everyone = same == members;
                    registers.set(result, lane, if all && !everyone { 0 } else { same >> first });
                    registers.set(agree, lane, everyone.into());
                }
                Exchange::Reduce { result, ref combine, .. } => {
                    let values = lanes(members).map(|lane| values[lane]);
                    let total = values.reduce(|a, b| combine([a, b, 0, 0])).unwrap_or(0);
                    registers.set(result, lane, total);
                }
            }
        }
    }
}

/// The lane that `shfl` reads in a warp of `size`, unless it is outside the reader's segment.
#[inline(always)]
fn shuffle_source(
    mode: Shuffle,
    size: u32,
    lane: u32,
    [operand, clamp]: [u32; 2],
) -> Option<usize> {
    let [operand, segment, last] = [operand, clamp >> 8, clamp].map(|it| it & (size - 1));
    let first = lane & segment;
    let bound = first | last & !segment;
    let source = match mode {
        Shuffle::Up => lane.checked_sub(operand).filter(|&source| source >= bound)?,
        Shuffle::Down => lane + operand,
        Shuffle::Butterfly => lane ^ operand,
        Shuffle::Index => first | operand & !segment,
    };
    (matches!(mode, Shuffle::Up) || source <= bound).then_some(source as usize)
}

/// Compilers put `size - width` above the clamp, and the GPU drops the bits that do not fit.
fn width_fault(mode: Shuffle, size: i32, [operand, clamp]: [u32; 2]) -> Option<ShuffleFault> {
    let width = size - (clamp as i32 >> 8);
    if !(1..=size).contains(&width) || width.count_ones() != 1 {
        return Some(ShuffleFault::Width(width));
    }
    let is_far = mode != Shuffle::Index && operand as i32 >= size;
    is_far.then_some(ShuffleFault::Distance(operand))
}

fn lane_fault(
    [reader, source]: [usize; 2],
    size: usize,
    present: Mask,
    members: Mask,
) -> Option<ShuffleFault> {
    if present >> source & 1 == 0 {
        return Some(ShuffleFault::Inactive((source % size) as u8));
    }
    let unnamed = [reader, source].into_iter().find(|lane| members >> lane & 1 == 0)?;
    Some(ShuffleFault::Unnamed((unnamed % size) as u8))
}
