//! Follows undefined values, to see whether they matter.
//!
//! Right code often reads lanes that take no part in a shuffle, copies what is not set, or divides
//! by zero, and then drops what it got. So such a value is a finding only once it reaches global
//! memory, an address, a branch or `printf`. Nothing is followed in a block until it has made one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::Block;
use super::finding::{Access, Doubt, Fault};
use super::lanes::{LANES, Mask, Register, Registers, Row, lanes};
use super::memory::{self, Window};
use super::program::{Flow, Op, Pc, Spread, Transfer};
use super::wave::Wave;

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

/// A wave's.
#[derive(Default)]
pub struct UndefinedRegisters {
    masks: Vec<Mask>,
    origins: Vec<[Origin; LANES]>,
}

impl UndefinedRegisters {
    pub fn lanes(&self, row: Row) -> Mask {
        self.masks.get(row).copied().unwrap_or(0)
    }

    fn lanes_of(&self, registers: impl IntoIterator<Item = Register>) -> Mask {
        registers.into_iter().flat_map(Register::rows).fold(0, |all, row| all | self.lanes(row))
    }

    pub fn get(&self, row: Row, lane: usize) -> Option<Origin> {
        (self.lanes(row) >> lane & 1 != 0).then(|| self.origins[row][lane])
    }

    fn of_register(&self, register: Register, lane: usize) -> Option<Origin> {
        register.rows().find_map(|row| self.get(row, lane))
    }

    pub fn set(&mut self, row: Row, lane: usize, origin: Option<Origin>) {
        let Some(origin) = origin else { return self.define(row, 1 << lane) };
        if self.masks.len() <= row {
            self.masks.resize(row + 1, 0);
            self.origins.resize(self.origins.len().max(row + 1), [Origin::default(); LANES]);
        }
        self.masks[row] |= 1 << lane;
        self.origins[row][lane] = origin;
    }

    fn define(&mut self, row: Row, lanes: Mask) {
        if let Some(mask) = self.masks.get_mut(row) {
            *mask &= !lanes;
        }
    }

    pub fn clear(&mut self) {
        self.masks.clear();
    }
}

impl Wave {
    /// Marks some lanes of a row as undefined from here on.
    pub fn doubt(
        &mut self,
        block: &mut Block,
        pc: Pc,
        row: Row,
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
            self.undefined.set(row, lane, Some(origin));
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
                    let origin = self.undefined.origins[guard.predicate][lane];
                    // A lane that got nothing from a shuffle may still compare it, to no effect.
                    let matters = |it: &Doubt| matches!(it, Doubt::Unset(_) | Doubt::Probe(_));
                    block.report_undefined(origin, pc, matters);
                }
            }
            _ => {}
        }
    }

    fn track_registers(&mut self, flow: &Flow, active: Mask) {
        let touched = active & self.undefined.lanes_of(flow.sources.iter().flatten().copied());
        let results = || flow.results.iter().flat_map(|result| result.rows());
        for lane in lanes(touched) {
            let origin = self.origin_of_result(flow, lane);
            results().for_each(|row| self.undefined.set(row, lane, origin));
        }
        results().for_each(|row| self.undefined.define(row, active & !touched));
    }

    fn origin_of_result(&self, flow: &Flow, lane: usize) -> Option<Origin> {
        let source = |index: usize| flow.sources.get(index).copied().flatten();
        let origin = |index| self.undefined.of_register(source(index)?, lane);
        let bits = if flow.results.iter().any(|it| it.wide) { u64::MAX } else { u32::MAX.into() };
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
            if let Some(origin) = used.clone().find_map(|it| self.undefined.of_register(it, lane)) {
                block.report_undefined(origin, pc, |_| true);
            }
        }
        let stores = transfer.manner.access == Access::Write;
        let stored = self.undefined.lanes_of(transfer.parts.iter().copied().map(Register::narrow));
        let involved = if block.undefined.places.is_empty() { stored } else { Mask::MAX };
        for lane in lanes(active & involved) {
            let address = self.address(transfer, lane);
            let window = Window::of_key(memory::key_of(address));
            let owner = if let Some(Window::Local { .. }) = window { self.first + lane } else { 0 };
            for (part, &row) in transfer.parts.iter().enumerate() {
                let place =
                    (address.wrapping_add(part as u64 * u64::from(transfer.part_bytes)), owner);
                match (self.undefined.get(row, lane), window) {
                    (_, Some(Window::Global(_))) if !stores => {}
                    _ if !stores => {
                        self.undefined.set(row, lane, block.undefined.places.get(&place).copied());
                    }
                    (Some(origin), Some(Window::Global(_))) => {
                        let top = transfer.parts[part | usize::from(transfer.is_wide)];
                        let exponent = if transfer.is_wide { 0x7FF0_0000 } else { 0x7F80_0000 };
                        let is_finite = self.registers.row(top)[lane] & exponent != exponent;
                        block.report_undefined(origin, pc, |doubt| match doubt {
                            Doubt::Shuffle(_) => true,
                            Doubt::NonFinite(_) => !is_finite,
                            // A vector often has lanes to spare, which are never set.
                            Doubt::Unset(_) | Doubt::Probe(_) => {
                                !transfer.is_copy
                                    && (part == 0 || transfer.parts.len() < 4 || transfer.is_wide)
                            }
                        });
                    }
                    (None, Some(Window::Global(_))) => {}
                    (Some(origin), _) => _ = block.undefined.places.insert(place, origin),
                    (None, _) => _ = block.undefined.places.remove(&place),
                }
            }
        }
    }

    pub fn track_printing(&self, block: &mut Block, pc: Pc, lane: usize, pack: u64, len: usize) {
        let place = |offset| (pack + offset as u64, self.first + lane);
        let mut places = (0..len).step_by(4).map(place);
        if let Some(origin) = places.find_map(|place| block.undefined.places.get(&place).copied()) {
            block.report_undefined(origin, pc, |_| true);
        }
    }
}

impl Block<'_> {
    fn report_undefined(&mut self, origin: Origin, user: Pc, matters: impl Fn(&Doubt) -> bool) {
        if let Some(doubt) = self.undefined.doubts.get(&origin).filter(|it| matters(it))
            && self.undefined.settled.insert(origin.pc)
        {
            let fault = Fault::Undefined(doubt.clone(), self.grid.program.code[user].location);
            self.report(origin.pc as Pc, self.thread(origin.thread.into()), fault);
        }
    }
}
