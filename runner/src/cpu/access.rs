//! Loads, stores and atomic operations of a wave.

use super::block::Block;
use super::finding::{Access, Array, Element, Fault};
use super::lanes::{Halves, LANES, Mask, Registers, Words, first_lane, lanes, lanes_with};
use super::memory::{self, Window};
use super::program::{AddressSpace, Pc, Transfer};
use super::storage::Memory;
use super::wave::Wave;

/// The offset of a lane that misses the array.
const STRAY: u32 = u32::MAX;

/// The array that an address leads to.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub window: Window,
    array: &'a Array,
    bytes: u32,
}

/// The lanes of one instruction that address the same array.
pub struct Request<'a> {
    pub pc: Pc,
    pub transfer: &'a Transfer,
    pub target: Target<'a>,
    /// In bounds and aligned, for the lanes of the mask.
    pub offsets: &'a Words,
    pub mask: Mask,
}

impl Request<'_> {
    pub fn element(&self, offset: i64) -> Element {
        Element {
            array: self.target.array.clone(),
            array_bytes: self.target.bytes,
            is_shared: matches!(self.target.window, Window::Shared(_)),
            offset,
            bytes: self.transfer.bytes(),
        }
    }
}

impl Wave {
    #[inline(always)]
    pub fn transfer(&mut self, block: &mut Block, pc: Pc, transfer: &Transfer, mut rest: Mask) {
        let is_simple = rest == Mask::MAX && transfer.is_plain_word && !block.grid.options.check;
        if is_simple && self.transfer_runs(block, transfer).is_some() {
            return;
        }
        if block.grid.options.trial.is_some() {
            block.log.survey.transfers.insert(transfer.number);
        }
        // The block keeps them, so that no access has to clear its own.
        let Some(mut offsets) = block.offsets.take() else { return };
        while rest != 0 {
            let lane = first_lane(rest);
            let address = self.address(transfer, lane);
            let Some(target) = block.locate(memory::key_of(address)) else {
                let fault = Fault::InvalidAddress(transfer.manner.access, address);
                block.report(pc, block.thread(self.first + lane), fault);
                rest &= !self.lanes_near(transfer, rest, address);
                continue;
            };
            let end = target.bytes.saturating_sub(transfer.bytes() - 1);
            // Each lane has its own allocations, so there are no others to look for.
            let (asked, mask) = if let Window::Heap(_) = target.window {
                let offset = memory::offset_of(address).try_into().unwrap_or(STRAY);
                offsets[lane] = offset;
                let is_valid = offset < end && offset.is_multiple_of(transfer.bytes());
                (1 << lane, Mask::from(is_valid) << lane)
            } else {
                let start = target.window.address();
                (rest, rest & resolve(&self.registers, transfer, start, end, &mut offsets))
            };
            let request = Request { pc, transfer, target, offsets: &offsets, mask };
            if mask != asked {
                let strays = self.lanes_near(transfer, asked & !mask, address);
                self.reject(block, &request, strays);
                rest &= !strays;
            }
            rest &= !mask;
            if mask != 0 {
                if block.grid.options.check {
                    self.check(block, &request);
                }
                self.perform(block, &request);
            }
        }
        block.offsets = Some(offsets);
    }

    /// The commonest access of all needs no offset for each lane.
    #[inline(always)]
    fn transfer_runs(&mut self, block: &Block, transfer: &Transfer) -> Option<()> {
        let stores = transfer.manner.access == Access::Write;
        let (low, high, words) = self.registers.split(transfer.base, transfer.parts[0])?;
        if transfer.space == AddressSpace::Shared {
            let address = |lane: usize| low[lane].wrapping_add(transfer.offset as u32);
            let index = memory::shared_index_of(address(0))?;
            let (end, memory) =
                (block.grid.shared.get(index)?.bytes, block.shared[index].storage.memory());
            let start = memory::generic_to_shared(Window::Shared(index).address());
            return memory.move_runs(
                low,
                |lane| Some(address(lane).wrapping_sub(start)),
                end,
                stores,
                words,
            );
        }
        let address = |lane: usize| {
            (u64::from(high[0]) << 32 | u64::from(low[lane])).wrapping_add_signed(transfer.offset)
        };
        let window @ Window::Global(index) = Window::of_key(memory::key_of(address(0)))? else {
            return None;
        };
        let global = block.grid.global(index)?;
        (high.iter().fold(0, |differs, word| differs | word ^ high[0]) == 0).then_some(())?;
        let offset = |lane| address(lane).wrapping_sub(window.address()).try_into().ok();
        global.memory.move_runs(low, offset, global.region.bytes, stores, words)
    }

    /// Those whose addresses lie in the same window as this one.
    #[cold]
    fn lanes_near(&self, transfer: &Transfer, mask: Mask, address: u64) -> Mask {
        let is_near =
            |&lane: &usize| memory::key_of(self.address(transfer, lane)) == memory::key_of(address);
        lanes(mask).filter(is_near).fold(0, |all, lane| all | 1 << lane)
    }

    /// Reports lanes that miss their array. They store nothing and load zero.
    #[cold]
    fn reject(&mut self, block: &mut Block, request: &Request, mask: Mask) {
        let (transfer, lane) = (request.transfer, first_lane(mask));
        let offset_of = |lane| memory::offset_of(self.address(transfer, lane));
        let Some(furthest) = lanes(mask).map(offset_of).max() else { return };
        let (offset, bytes) = (offset_of(lane), i64::from(transfer.bytes()));
        let is_inside = (0..=i64::from(request.target.bytes) - bytes).contains(&offset);
        let fault = if is_inside { Fault::Misaligned } else { Fault::OutOfBounds };
        let thread = block.thread(self.first + lane);
        block.report(request.pc, thread, fault(transfer.manner.access, request.element(offset)));
        let reach = block.log.survey.reach.entry(request.target.array.clone()).or_default();
        *reach = (*reach).max(furthest + bytes);
        if transfer.manner.access != Access::Write {
            transfer.parts.iter().for_each(|&row| self.registers.write(row, mask, &[0; LANES]));
        }
    }

    #[inline(always)]
    pub fn address(&self, transfer: &Transfer, lane: usize) -> u64 {
        let address = self.registers.get(transfer.base, lane).wrapping_add_signed(transfer.offset);
        match transfer.space {
            AddressSpace::Shared => memory::shared_to_generic(address as u32),
            _ => address,
        }
    }

    #[inline(always)]
    fn perform(&mut self, block: &mut Block, request: &Request) {
        let Request { transfer, offsets, mask, target, .. } = *request;
        let (memory, start, stride) = self.memory(block, target.window);
        let is_shared_by_blocks = matches!(target.window, Window::Global(_));
        let is_one_step = is_shared_by_blocks && transfer.is_strong() && transfer.bytes() <= 8;
        if transfer.update.is_some() || is_one_step || stride != 0 || transfer.part_bytes != 4 {
            self.perform_by_lanes(request, memory, (start, stride), is_one_step);
        } else {
            for (part, &row) in transfer.parts.iter().enumerate() {
                // SAFETY: a request's offsets leave room for all the parts.
                unsafe {
                    if transfer.manner.access == Access::Write {
                        memory.scatter(offsets, 4 * part, mask, self.registers.row(row));
                    } else {
                        memory.gather(offsets, 4 * part, mask, self.registers.row_mut(row));
                    }
                }
            }
        }
        if is_shared_by_blocks && block.grid.finds_poison {
            self.find_poison(block, request);
        }
    }

    #[inline(never)]
    fn perform_by_lanes(
        &mut self,
        request: &Request,
        memory: Memory,
        (start, stride): (usize, usize),
        is_one_step: bool,
    ) {
        let Request { transfer, offsets, mask, .. } = *request;
        let (registers, bytes) = (&mut self.registers, transfer.part_bytes);
        let place = |lane: usize| start + lane * stride + offsets[lane] as usize;
        if transfer.update.is_some() || is_one_step {
            return lanes(mask).for_each(|lane| {
                update(registers, transfer, memory, place(lane), lane, is_one_step)
            });
        }
        for (part, &row) in transfer.parts.iter().enumerate() {
            let (skip, words) = (part * bytes as usize, registers.row_mut(row));
            if transfer.manner.access == Access::Write {
                lanes(mask).for_each(|lane| memory.store(place(lane) + skip, bytes, words[lane]));
            } else {
                lanes(mask).for_each(|lane| words[lane] = memory.load(place(lane) + skip, bytes));
            }
        }
    }

    /// An array's memory, where the first lane's copy starts, and the step to the next lane's.
    #[inline(always)]
    fn memory(&mut self, block: &Block, window: Window) -> (Memory, usize, usize) {
        let memory = match window {
            Window::Global(index) => block.grid.global(index).expect("it was located").memory,
            Window::Shared(index) => block.shared[index].storage.memory(),
            Window::Heap(index) => block.heap.get(index).expect("it was located").storage.memory(),
            Window::Local { variable, depth } => {
                let bytes = block.grid.program.locals[variable].bytes.next_multiple_of(8) as usize;
                // The lanes past the end of a small block have no copies.
                let all = bytes * (LANES - self.threads.leading_zeros() as usize);
                let storage = &mut self.locals[variable].storage;
                storage.grow((depth + 1) * all);
                return (storage.memory(), depth * all, bytes);
            }
        };
        (memory, 0, 0)
    }

    /// The bytes that one lane sees from an address to the end of its array.
    pub fn bytes_at<'a>(&'a mut self, block: &'a Block, lane: usize, address: u64) -> Bytes<'a> {
        let Some(target) = block.locate(memory::key_of(address)) else {
            return Bytes { memory: None, range: 0..0, owner: self };
        };
        let offset = memory::offset_of(address).try_into().unwrap_or(target.bytes as usize);
        let (memory, start, stride) = self.memory(block, target.window);
        let start = start + lane * stride;
        let range = start + offset..start + target.bytes as usize;
        Bytes { memory: Some(memory), range, owner: self }
    }
}

pub struct Bytes<'a> {
    memory: Option<Memory>,
    range: std::ops::Range<usize>,
    #[expect(dead_code, reason = "its local memory must not move meanwhile")]
    owner: &'a Wave,
}

impl Iterator for Bytes<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        Some(self.memory?.load(self.range.next()?, 1) as u8)
    }
}

impl Bytes<'_> {
    pub fn overwrite(self, bytes: &[u8]) {
        if let Some(memory) = self.memory {
            self.range.zip(bytes).for_each(|(at, &byte)| memory.store(at, 1, byte.into()));
        }
    }
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn locate(&self, key: u32) -> Option<Target<'a>> {
        let (window, grid) = (Window::of_key(key)?, self.grid);
        let region = match window {
            Window::Heap(index) => {
                return Some(Target {
                    window,
                    array: &Array::Heap,
                    bytes: self.heap.get(index)?.bytes,
                });
            }
            Window::Global(index) => &grid.global(index)?.region,
            Window::Shared(index) => grid.shared.get(index)?,
            Window::Local { variable, .. } => grid.program.locals.get(variable)?,
        };
        Some(Target { window, array: &region.array, bytes: region.bytes })
    }
}

/// Gives each lane its offset from `start`. Returns those whose offset is aligned and below `end`.
#[inline(always)]
fn resolve(
    registers: &Registers,
    transfer: &Transfer,
    start: u64,
    end: u32,
    offsets: &mut Words,
) -> Mask {
    let (low, misaligned) = (registers.row(transfer.base.row), transfer.bytes() - 1);
    let (mut furthest, mut lane) = (0, 0);
    let mut set = |lane: usize, Halves(offset, high): Halves| {
        let is_stray = (high | offset & misaligned != 0) | (offset >= end);
        let offset = offset | u32::from(is_stray).wrapping_neg();
        offsets[lane] = offset;
        furthest = furthest.max(offset);
    };
    if transfer.space == AddressSpace::Shared {
        let shift = (transfer.offset as u32).wrapping_sub(memory::generic_to_shared(start));
        while lane < LANES {
            set(lane, Halves(low[lane].wrapping_add(shift), 0));
            lane += 1;
        }
    } else {
        let (high, shift) = (registers.row(transfer.base.row + 1), transfer.offset as u64);
        let shift = shift.wrapping_sub(start);
        let shift = Halves(shift as u32, (shift >> 32) as u32);
        while lane < LANES {
            set(lane, Halves(low[lane], high[lane]).plus(shift));
            lane += 1;
        }
    }
    if furthest == STRAY { !lanes_with(offsets, STRAY) } else { Mask::MAX }
}

/// One lane's atomic operation, or an access that other host threads must see whole.
#[inline(always)]
fn update(
    registers: &mut Registers,
    transfer: &Transfer,
    memory: Memory,
    at: usize,
    lane: usize,
    is_one_step: bool,
) {
    let (parts, bits) = (&transfer.parts[..], 8 * transfer.part_bytes as usize);
    let operands = transfer.update.as_ref().map(|update| {
        (update, registers.get(update.operands[0], lane), registers.get(update.operands[1], lane))
    });
    let new = |old: u64| match operands {
        Some((update, b, _)) if update.adds => old.wrapping_add(b),
        Some((update, b, c)) => (update.apply)([old, b, c, 0]),
        None if transfer.manner.access == Access::Read => old,
        None => {
            let part = |row| u64::from(registers.row(row)[lane] & u32::MAX >> (32 - bits));
            parts.iter().rev().fold(0, |all, &row| all << bits | part(row))
        }
    };
    let mut old = match is_one_step {
        true => memory.update(at, transfer.bytes(), new),
        false => memory.replace(at, transfer.bytes(), new),
    };
    if transfer.manner.access != Access::Write {
        for &row in parts {
            registers.row_mut(row)[lane] = old as u32;
            old >>= bits;
        }
    }
}
