//! Loads, stores and atomic operations of a warp, with their checks.

use super::block::Block;
use super::finding::{Access, Array, Element, Fault, Rival};
use super::lanes::{LANES, Mask, Registers, Value, Words, first_lane, lanes, mask_of};
use super::memory::{self, Storage, Window};
use super::program::{AddressSpace, Op, Pc, Transfer};
use super::races::{Cell, Order, Stamp};
use super::warp::Warp;

/// The lanes of one instruction that address the same array.
struct Request<'a> {
    pc: Pc,
    transfer: &'a Transfer,
    window: Window,
    array: &'a Array,
    array_bytes: u32,
    offsets: &'a Words,
    mask: Mask,
}

impl Request<'_> {
    fn element(&self, offset: i64) -> Element {
        Element {
            array: self.array.clone(),
            array_bytes: self.array_bytes,
            is_shared: matches!(self.window, Window::Shared(_)),
            offset,
            bytes: self.transfer.bytes(),
        }
    }
}

impl Warp {
    #[inline(always)]
    pub fn transfer(&mut self, block: &mut Block, pc: Pc, transfer: &Transfer, mut rest: Mask) {
        let (keys, offsets) = split_addresses(&self.registers, transfer);
        while rest != 0 {
            let key = keys[first_lane(rest)];
            let group = rest & mask_of(|lane| keys[lane] == key);
            rest &= !group;
            let Some((window, array, array_bytes)) = block.locate(key) else {
                self.report_address(block, pc, transfer, first_lane(group));
                continue;
            };
            let bytes = transfer.bytes();
            let end = array_bytes.saturating_sub(bytes - 1);
            let valid = mask_of(|lane| (offsets[lane] < end) & (offsets[lane] & (bytes - 1) == 0));
            let request = Request {
                pc,
                transfer,
                window,
                array,
                array_bytes,
                offsets: &offsets,
                mask: group & valid,
            };
            if group != request.mask {
                self.reject(block, &request, group & !valid);
            }
            if request.mask != 0 {
                if block.grid.check {
                    self.check(block, &request);
                }
                self.perform(block, &request);
            }
        }
    }

    #[cold]
    fn report_address(&self, block: &mut Block, pc: Pc, transfer: &Transfer, lane: usize) {
        let fault = Fault::InvalidAddress(transfer.access, self.address(transfer, lane));
        block.report(pc, block.thread(self.number, lane), fault);
    }

    /// Reports lanes that miss their array. They store nothing and load zero.
    #[cold]
    fn reject(&mut self, block: &mut Block, request: &Request, mask: Mask) {
        let (transfer, lane) = (request.transfer, first_lane(mask));
        let offset = memory::offset_of(self.address(transfer, lane));
        let last = i64::from(request.array_bytes) - i64::from(transfer.bytes());
        let fault =
            if (0..=last).contains(&offset) { Fault::Misaligned } else { Fault::OutOfBounds };
        let thread = block.thread(self.number, lane);
        block.report(request.pc, thread, fault(transfer.access, request.element(offset)));
        let furthest =
            lanes(mask).map(|lane| memory::offset_of(self.address(transfer, lane))).max();
        let reach = block.log.reach.entry(request.array.clone()).or_default();
        *reach = (*reach).max(furthest.unwrap_or(0) + i64::from(transfer.bytes()));
        if transfer.access != Access::Write {
            transfer.parts.iter().for_each(|&row| self.registers.write(row, mask, &[0; LANES]));
        }
    }

    fn address(&self, transfer: &Transfer, lane: usize) -> u64 {
        let address = self.registers.get(transfer.base, lane).wrapping_add_signed(transfer.offset);
        match transfer.space {
            AddressSpace::Shared => memory::shared_to_generic(address as u32),
            _ => address,
        }
    }

    #[inline(always)]
    fn perform(&mut self, block: &Block, request: &Request) {
        let Request { transfer, offsets, mask, .. } = *request;
        let (storage, start, stride) = block.storage(&mut self.locals, request.window);
        let registers = &mut self.registers;
        let place = |lane: usize| start + lane * stride + offsets[lane] as usize;
        if transfer.update.is_some() || transfer.strong && transfer.bytes() == 8 {
            return lanes(mask)
                .for_each(|lane| update(registers, transfer, storage, place(lane), lane));
        }
        for (part, &row) in transfer.parts.iter().enumerate() {
            let skip = part * transfer.part_bytes as usize;
            if transfer.access == Access::Write {
                let words = registers.row(row);
                for lane in lanes(mask) {
                    storage.store(place(lane) + skip, transfer.part_bytes, words[lane]);
                }
            } else if mask == Mask::MAX && transfer.part_bytes == 4 && stride == 0 {
                for (word, &offset) in registers.row_mut(row).iter_mut().zip(offsets) {
                    *word = storage.word(offset as usize / 4 + part);
                }
            } else {
                let words = registers.row_mut(row);
                lanes(mask).for_each(|lane| words[lane] = storage.load(place(lane) + skip));
            }
        }
    }

    #[inline(always)]
    fn check(&self, block: &mut Block, request: &Request) {
        let Request { pc, transfer, offsets, mask, .. } = *request;
        let grid = block.grid;
        if transfer.strong && transfer.access != Access::Write {
            block.order.acquire();
        }
        let swaps = transfer.update.as_ref().is_some_and(|update| update.is_compare_and_swap);
        let mut watch = Watch {
            transfer,
            registers: &self.registers,
            order: &block.order,
            now: block.order.stamp(pc, self.number, transfer.strong, swaps),
            race: None,
        };
        let mut uninitialised = 0;
        match request.window {
            Window::Shared(index) => {
                block.log.counters[pc].count_shared(offsets, mask, transfer.bytes());
                let (cells, shift) = (&mut block.shared_cells[index], grid.shared_granule);
                let count = transfer.bytes() as usize >> shift;
                if count == 1 && transfer.access == Access::Read {
                    // The commonest case of all, so it has a loop of its own.
                    for lane in lanes(mask) {
                        let cell = &mut cells[offsets[lane] as usize >> shift];
                        uninitialised |= Mask::from(!cell.is_written()) << lane;
                        watch.read(lane, cell);
                    }
                } else {
                    for lane in lanes(mask) {
                        let cells = &mut cells[offsets[lane] as usize >> shift..][..count];
                        // A copy of a structure may read its padding.
                        if transfer.access != Access::Write && !cells.iter().any(Cell::is_written) {
                            uninitialised |= 1 << lane;
                        }
                        watch.access(lane, cells);
                    }
                }
            }
            Window::Global(index) if transfer.space != AddressSpace::Unshared => {
                block.log.counters[pc].count_global(offsets, mask, transfer.bytes());
                if let Some(history) = &grid.histories[index] {
                    let shift = grid.global_granule;
                    let starts = lanes(mask).map(|lane| (lane, offsets[lane] as usize >> shift));
                    let count = transfer.bytes() as usize >> shift;
                    history.visit(starts, count, &grid.history_bytes, |lane, cells| {
                        watch.access(lane, cells);
                    });
                }
            }
            _ => {}
        }
        if let Some((lane, earlier)) = watch.race {
            self.report_race(block, request, lane, earlier);
        }
        if uninitialised != 0 {
            let lane = first_lane(uninitialised);
            let fault = Fault::UninitialisedShared(request.element(offsets[lane].into()));
            block.report(pc, block.thread(self.number, lane), fault);
        }
    }

    #[cold]
    fn report_race(&self, block: &mut Block, request: &Request, lane: usize, earlier: Stamp) {
        let instruction = &block.grid.program.code[earlier.pc()];
        let Op::Memory(other) = &instruction.op else { return };
        let rival = Rival {
            access: other.access,
            location: instruction.location,
            thread: earlier.thread(),
        };
        let element = request.element(request.offsets[lane].into());
        let fault = Fault::Race(request.transfer.access, element, rival);
        block.report(request.pc, block.thread(self.number, lane), fault);
    }

    /// The bytes that one lane sees from an address to the end of its array.
    pub fn bytes_at<'a>(&'a mut self, block: &'a Block, lane: usize, address: u64) -> Bytes<'a> {
        let Some((window, _, len)) = block.locate(memory::key_of(address)) else {
            return Bytes { storage: None, range: 0..0 };
        };
        let offset = memory::offset_of(address).try_into().unwrap_or(len as usize);
        let (storage, start, stride) = block.storage(&mut self.locals, window);
        let start = start + lane * stride;
        Bytes { storage: Some(storage), range: start + offset..start + len as usize }
    }
}

pub struct Bytes<'a> {
    storage: Option<&'a Storage>,
    range: std::ops::Range<usize>,
}

impl Iterator for Bytes<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        Some(self.storage?.load(self.range.next()?) as u8)
    }
}

impl Bytes<'_> {
    pub fn overwrite(self, bytes: &[u8]) {
        if let Some(storage) = self.storage {
            self.range.zip(bytes).for_each(|(at, &byte)| storage.store(at, 1, byte.into()));
        }
    }
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn locate(&self, key: u32) -> Option<(Window, &'a Array, u32)> {
        let window = Window::of_key(key)?;
        let region = match window {
            Window::Heap(index) => return Some((window, &Array::Heap, self.heap.get(index)?.0)),
            Window::Global(index) => &self.grid.globals.get(index)?.region,
            Window::Shared(index) => self.grid.program.shared.get(index)?,
            Window::Local { variable, .. } => self.grid.program.locals.get(variable)?,
        };
        Some((window, &region.array, region.bytes))
    }

    /// An array's storage, where the first lane's copy starts, and the step to the next lane's.
    #[inline(always)]
    fn storage<'s>(
        &'s self,
        locals: &'s mut [Storage],
        window: Window,
    ) -> (&'s Storage, usize, usize) {
        match window {
            Window::Global(index) => (&self.grid.globals[index].storage, 0, 0),
            Window::Shared(index) => (&self.shared[index], 0, 0),
            Window::Heap(index) => (&self.heap.get(index).expect("it was located").1, 0, 0),
            Window::Local { variable, depth } => {
                let stride = self.grid.program.locals[variable].bytes.next_multiple_of(8) as usize;
                let (storage, end) = (&mut locals[variable], (depth + 1) * LANES * stride);
                if storage.len() < end {
                    storage.grow(end);
                }
                (storage, depth * LANES * stride, stride)
            }
        }
    }
}

/// Each lane's window and offset. An offset that 32 bits cannot hold becomes one that is too big.
#[inline(always)]
fn split_addresses(registers: &Registers, transfer: &Transfer) -> (Words, Words) {
    let (mut keys, mut offsets) = ([0; LANES], [0; LANES]);
    let low = registers.row(transfer.base.row);
    if transfer.space == AddressSpace::Shared {
        for lane in 0..LANES {
            let address = low[lane].wrapping_add(transfer.offset as u32);
            keys[lane] = memory::shared_key_of(address);
            offsets[lane] = memory::shared_offset_of(address) as u32;
        }
    } else {
        let high = registers.row(transfer.base.row + 1);
        for lane in 0..LANES {
            let address =
                u64::from_words(low[lane], high[lane]).wrapping_add_signed(transfer.offset);
            keys[lane] = memory::key_of(address);
            offsets[lane] = memory::offset_of(address).try_into().unwrap_or(u32::MAX);
        }
    }
    (keys, offsets)
}

/// One lane's atomic operation, or its volatile access of eight bytes.
fn update(
    registers: &mut Registers,
    transfer: &Transfer,
    storage: &Storage,
    at: usize,
    lane: usize,
) {
    let shifts = || transfer.parts.iter().zip((0..).step_by(8 * transfer.part_bytes as usize));
    let old = storage.update(at, transfer.bytes(), |old| match &transfer.update {
        Some(update) => {
            let [b, c] = update.operands.map(|operand| registers.get(operand, lane));
            (update.apply)([old, b, c, 0])
        }
        None if transfer.access == Access::Read => old,
        None => {
            let part = |row| registers.row(row)[lane] & u32::MAX >> (32 - 8 * transfer.part_bytes);
            shifts().map(|(&row, shift): (_, u32)| u64::from(part(row)) << shift).sum()
        }
    });
    if transfer.access != Access::Write {
        shifts().for_each(|(&row, shift)| registers.row_mut(row)[lane] = (old >> shift) as u32);
    }
}

/// Enters one request into the histories, and keeps the first race.
struct Watch<'a> {
    transfer: &'a Transfer,
    registers: &'a Registers,
    order: &'a Order<'a>,
    now: Stamp,
    race: Option<(usize, Stamp)>,
}

impl Watch<'_> {
    #[inline(always)]
    fn access(&mut self, lane: usize, cells: &mut [Cell]) {
        if self.transfer.access == Access::Read {
            return cells.iter_mut().for_each(|cell| self.read(lane, cell));
        }
        let value = (self.transfer.access == Access::Write).then(|| {
            let unused = 32 - 8 * self.transfer.part_bytes;
            self.transfer.parts.iter().fold(0_u32, |hash, &row| {
                hash.wrapping_mul(0x9E37_79B1).rotate_left(13)
                    ^ self.registers.row(row)[lane] << unused
            })
        });
        for cell in cells {
            if let Some(earlier) = cell.write(self.now.in_lane(lane), value, self.order) {
                self.race.get_or_insert((lane, earlier));
            }
        }
    }

    #[inline(always)]
    fn read(&mut self, lane: usize, cell: &mut Cell) {
        if let Some(earlier) = cell.read(self.now.in_lane(lane), self.order) {
            self.race.get_or_insert((lane, earlier));
        }
    }
}
