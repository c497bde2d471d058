//! Follows undefined values, to see whether they matter.
//!
//! Right code often reads lanes that take no part in a shuffle, copies what is not set, or divides
//! by zero, and then drops what it got. So such a value is a finding only once it reaches global
//! memory, an address, a branch or `printf`. Nothing is followed in a block until it has made one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::Block;
use super::finding::{Access, Doubt, Fault};
use super::lanes::{LANES, Mask, lanes};
use super::memory::{self, Window};
use super::program::{Barrier, Call, Exchange, Flow, Op, Pc, Slot, Spread};
use super::registers::{Register, Registers};
use super::transfer::Transfer;
use super::wave::{Path, Wave};

/// The instruction and the thread that an undefined value comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pc: u32,
    thread: u16,
}

/// A block's undefined values.
#[derive(Default)]
pub struct UndefinedMemory {
    pub is_tracked: bool,
    doubts: FxHashMap<Origin, Doubt>,
    /// In shared and local memory: by address and, for local memory, thread.
    places: FxHashMap<(u64, usize), Origin>,
    /// The instructions that have their finding. This outlives the block.
    settled: FxHashSet<u32>,
}

impl UndefinedMemory {
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_tracked) {
            self.doubts.clear();
            self.places.clear();
        }
    }
}

/// A wave's, by the number of each register.
#[derive(Default)]
pub struct UndefinedRegisters {
    masks: Vec<Mask>,
    origins: Vec<[Origin; LANES]>,
}

impl UndefinedRegisters {
    pub fn lanes(&self, register: Register) -> Mask {
        self.masks.get(register.number()).copied().unwrap_or(0)
    }

    fn lanes_of(&self, registers: impl IntoIterator<Item = Register>) -> Mask {
        registers.into_iter().fold(0, |all, it| all | self.lanes(it))
    }

    pub fn get(&self, register: Register, lane: usize) -> Option<Origin> {
        (self.lanes(register) >> lane & 1 != 0).then(|| self.origins[register.number()][lane])
    }

    pub fn set(&mut self, register: Register, lane: usize, origin: Option<Origin>) {
        let Some(origin) = origin else { return self.define(register, 1 << lane) };
        let number = register.number();
        if self.masks.len() <= number {
            self.masks.resize(number + 1, 0);
            self.origins.resize(self.origins.len().max(number + 1), [Origin::default(); LANES]);
        }
        self.masks[number] |= 1 << lane;
        self.origins[number][lane] = origin;
    }

    fn define(&mut self, register: Register, lanes: Mask) {
        if let Some(mask) = self.masks.get_mut(register.number()) {
            *mask &= !lanes;
        }
    }

    pub fn clear(&mut self) {
        self.masks.clear();
    }
}

impl Wave {
    /// Marks some lanes of a register as undefined from here on.
    pub fn doubt(
        &mut self,
        block: &mut Block,
        pc: Pc,
        register: Register,
        mask: Mask,
        doubt: impl Fn(&Registers, usize) -> Doubt,
    ) {
        if mask == 0 || block.undefined.settled.contains(&(pc as u32)) {
            return;
        }
        block.undefined.is_tracked = true;
        for lane in lanes(mask) {
            let origin = Origin { pc: pc as u32, thread: (self.first + lane) as u16 };
            block.undefined.doubts.entry(origin).or_insert_with(|| doubt(&self.registers, lane));
            self.undefined.set(register, lane, Some(origin));
        }
    }

    /// Before the instruction runs. `active` are the lanes of `path` that its guard lets through.
    #[cold]
    pub fn track(&mut self, block: &mut Block, pc: Pc, path: Mask, active: Mask) {
        let instruction = &block.grid.program.code[pc];
        if let Some(flow) = &instruction.flow {
            self.track_registers(flow, active);
        }
        match (&instruction.op, instruction.guard) {
            (Op::Memory(transfer), _) => self.track_memory(block, pc, transfer, active),
            (Op::Branch(_), Some(guard)) => {
                for lane in lanes(path & self.undefined.lanes(guard.predicate)) {
                    let origin = self.undefined.origins[guard.predicate.number()][lane];
                    // A lane that got nothing from a shuffle may still compare it, to no effect.
                    let matters = |it: &Doubt| matches!(it, Doubt::Unset(_) | Doubt::Probe(_));
                    block.report_undefined(origin, pc, matters);
                }
            }
            // A vote's result is not followed.
            (Op::Collective(collective), _)
                if !matches!(collective.exchange, Exchange::Shuffle { .. }) =>
            {
                if let Some(operand) = collective.exchange.operand() {
                    self.lose_sight(block, Path { pc, mask: active }, Slot::Register(operand));
                }
            }
            (Op::Barrier(Barrier { reduction: Some(vote), .. }), _) => {
                self.lose_sight(block, Path { pc, mask: active }, Slot::Register(vote.predicate))
            }
            _ => {}
        }
    }

    pub fn track_call(&self, block: &mut Block, call: &Call, path: Path) {
        call.arguments.iter().for_each(|&it| self.lose_sight(block, path, it));
    }

    /// What was read of unset shared memory is a finding unless it is seen to be dropped.
    fn lose_sight(&self, block: &mut Block, Path { pc, mask }: Path, slot: Slot) {
        for lane in lanes(mask) {
            let origin = match slot {
                Slot::Register(register) => self.undefined.get(register, lane),
                Slot::Memory { address, bytes } => self.first_undefined(
                    block,
                    lane,
                    self.registers.get(address, lane),
                    bytes as usize,
                ),
            };
            if let Some(origin) = origin {
                block.report_undefined(
                    origin,
                    pc,
                    |it| matches!(it, Doubt::Unset(it) if it.is_shared),
                );
            }
        }
    }

    fn track_registers(&mut self, flow: &Flow, active: Mask) {
        let touched = active & self.undefined.lanes_of(flow.sources.iter().flatten().copied());
        let results = || flow.results.iter().copied();
        for lane in lanes(touched) {
            let origin = self.origin_of_result(flow, lane);
            results().for_each(|it| self.undefined.set(it, lane, origin));
        }
        results().for_each(|it| self.undefined.define(it, active & !touched));
    }

    fn origin_of_result(&self, flow: &Flow, lane: usize) -> Option<Origin> {
        let source = |index: usize| flow.sources.get(index).copied().flatten();
        let origin = |index| self.undefined.get(source(index)?, lane);
        let bits =
            if flow.results.iter().any(|it| it.is_wide()) { u64::MAX } else { u32::MAX.into() };
        let value = |index| {
            Some(self.registers.get(source(index)?, lane) & bits)
                .filter(|_| origin(index).is_none())
        };
        let is = |index, wanted| value(index) == Some(wanted);
        match flow.spread {
            Spread::Select if value(0).is_some_and(|first| is(1, first)) => None,
            Spread::Select => origin(2).or_else(|| origin(usize::from(is(2, 0)))),
            Spread::AbsorbedBy(value) if is(0, value) || is(1, value) => origin(2),
            _ => (0..flow.sources.len()).find_map(origin),
        }
    }

    fn track_memory(&mut self, block: &mut Block, pc: Pc, transfer: &Transfer, active: Mask) {
        let operands = transfer.update.iter().flat_map(|update| update.operands);
        let used = operands.chain([transfer.base]);
        for lane in lanes(active & self.undefined.lanes_of(used.clone())) {
            if let Some(origin) = used.clone().find_map(|it| self.undefined.get(it, lane)) {
                block.report_undefined(origin, pc, |_| true);
            }
        }
        let stores = transfer.manner.access == Access::Write;
        let stored = self.undefined.lanes_of(transfer.elements.iter().copied());
        let involved = if block.undefined.places.is_empty() { stored } else { Mask::MAX };
        for lane in lanes(active & involved) {
            let address = transfer.address(&self.registers, lane);
            let window = Window::of_key(memory::key_of(address));
            let owner = if let Some(Window::Local { .. }) = window { self.first + lane } else { 0 };
            for (skip, element) in transfer.placed_elements() {
                let words = (skip..skip + transfer.element_bytes as usize).step_by(4);
                let mut places = words.map(|it| (address.wrapping_add(it as u64), owner));
                let known = &mut block.undefined.places;
                match (self.undefined.get(element, lane), window) {
                    (Some(origin), Some(Window::Global(_))) if stores => {
                        let bits = self.registers.get(element, lane);
                        block.report_undefined(origin, pc, |it| {
                            spoils_result(it, transfer, skip, bits)
                        });
                    }
                    (_, Some(Window::Global(_))) => {}
                    _ if !stores => self.undefined.set(
                        element,
                        lane,
                        places.find_map(|it| known.get(&it).copied()),
                    ),
                    (Some(origin), _) => known.extend(places.map(|it| (it, origin))),
                    (None, _) => places.for_each(|it| _ = known.remove(&it)),
                }
            }
        }
    }

    pub fn track_printing(&self, block: &mut Block, pc: Pc, lane: usize, pack: u64, len: usize) {
        if let Some(origin) = self.first_undefined(block, lane, pack, len) {
            block.report_undefined(origin, pc, |_| true);
        }
    }

    /// Among some bytes of a local variable.
    fn first_undefined(
        &self,
        block: &Block,
        lane: usize,
        start: u64,
        len: usize,
    ) -> Option<Origin> {
        let mut places =
            (0..len).step_by(4).map(|offset| (start + offset as u64, self.first + lane));
        places.find_map(|place| block.undefined.places.get(&place).copied())
    }
}

/// Of a store to global memory, for the element with these bits that lies `skip` bytes on.
fn spoils_result(doubt: &Doubt, store: &Transfer, skip: usize, bits: u64) -> bool {
    let is_wide = store.element_bytes == 8;
    match doubt {
        Doubt::Shuffle(_) => true,
        Doubt::Unset(element) if element.is_shared => true,
        Doubt::NonFinite(_) if is_wide => !f64::from_bits(bits).is_finite(),
        Doubt::NonFinite(_) => !f32::from_bits(bits as u32).is_finite(),
        // A vector often has lanes to spare, which are never set.
        Doubt::Unset(_) | Doubt::Probe(_) => {
            !store.is_copy && (skip == 0 || store.elements.len() < 4 || is_wide)
        }
    }
}

impl Block<'_> {
    fn report_undefined(&mut self, origin: Origin, user: Pc, matters: impl Fn(&Doubt) -> bool) {
        if let Some(doubt) = self.undefined.doubts.get(&origin).filter(|it| matters(it))
            && self.undefined.settled.insert(origin.pc)
        {
            let fault = match doubt.clone() {
                Doubt::Unset(element) if element.is_shared => Fault::UninitialisedShared(element),
                doubt => Fault::Undefined(doubt, self.grid.program.code[user].location),
            };
            self.report(origin.pc as Pc, self.thread(origin.thread.into()), fault);
        }
    }
}
