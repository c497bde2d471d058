//! Loads, stores and atomic operations of a wave: from addresses to requests.

use super::block::Block;
use super::finding::{Access, Array, Fault};
use super::lanes::{Mask, first_lane, lanes, vectorised};
use super::memory::{self, Window};
use super::moves;
use super::program::Pc;
use super::request::{Offsets, Pattern, Request, Target};
use super::storage::Memory;
use super::transfer::Transfer;
use super::wave::Wave;

impl Wave {
    #[inline(never)]
    pub fn transfer(&mut self, block: &mut Block, pc: Pc, transfer: &Transfer, mut rest: Mask) {
        if block.grid.options.trial.is_some() {
            block.log.survey.transfers.insert(transfer.number);
        }
        if transfer.is_simple && self.transfer_regular(block, transfer, rest).is_some() {
            return;
        }
        while rest != 0 {
            rest &= !vectorised(
                #[inline(always)]
                || self.request(block, pc, transfer, rest),
            );
        }
    }

    /// Serves the lanes that address the same array as the first, and returns them.
    #[inline(always)]
    fn request(&mut self, block: &mut Block, pc: Pc, transfer: &Transfer, mut asked: Mask) -> Mask {
        let lane = first_lane(asked);
        let address = transfer.address(&self.registers, lane);
        let Some(target) = block.locate(memory::key_of(address)) else {
            let fault = Fault::InvalidAddress(transfer.manner.access, address);
            block.report(pc, block.thread(self.first + lane), fault);
            return self.lanes_near(transfer, asked, address);
        };
        let (end, mut offsets) = (target.bytes.saturating_sub(transfer.bytes() - 1), Offsets::ZERO);
        // Each lane has its own allocations, so there are no others to look for.
        let pattern = if let Window::Heap(_) = target.window {
            let offset = memory::offset_of(address).try_into().unwrap_or(u32::MAX);
            offsets.set(lane, offset);
            asked = 1 << lane;
            let is_valid = offset < end && offset.is_multiple_of(transfer.bytes());
            Pattern::scattered(Mask::from(is_valid) << lane, transfer.bytes())
        } else {
            let valid = offsets.resolve(&self.registers, transfer, target.window.address(), end);
            offsets.pattern(transfer, asked & valid)
        };
        let request = Request { pc, transfer, target, offsets: offsets.words(), pattern };
        let mut served = pattern.mask;
        if served != asked {
            let strays = self.lanes_near(transfer, asked & !served, address);
            self.reject(block, &request, strays);
            served |= strays;
        }
        if pattern.mask != 0 {
            self.perform(block, &request);
        }
        served
    }

    #[inline(always)]
    fn perform(&mut self, block: &mut Block, request: &Request) {
        let (grid, window) = (block.grid, request.target.window);
        if let Window::Local { variable, depth } = window {
            return self.access_local(block, request, variable, depth);
        }
        if let Window::Shared(index) = window {
            block.shared[index].is_used = true;
        }
        let memory = block.memory(window);
        if !(grid.options.check && self.check(block, request, memory)) {
            moves::perform(&mut self.registers, request, memory);
        }
        if grid.finds_poison && matches!(window, Window::Global(_)) {
            let poisoned = self.poisoned(request.transfer) & request.pattern.mask;
            if poisoned != 0 {
                self.report_unset(block, request, poisoned);
            }
        }
    }

    /// Those whose addresses lie in the same window as this one.
    #[cold]
    fn lanes_near(&self, transfer: &Transfer, mask: Mask, address: u64) -> Mask {
        let key_of = |lane| memory::key_of(transfer.address(&self.registers, lane));
        let near = lanes(mask).filter(|&lane| key_of(lane) == memory::key_of(address));
        near.fold(0, |all, lane| all | 1 << lane)
    }

    /// Reports lanes that miss their array. They store nothing and load zero.
    #[cold]
    fn reject(&mut self, block: &mut Block, request: &Request, mask: Mask) {
        let (transfer, lane) = (request.transfer, first_lane(mask));
        let offset_of = |lane| memory::offset_of(transfer.address(&self.registers, lane));
        let Some(furthest) = lanes(mask).map(offset_of).max() else { return };
        let (offset, bytes) = (offset_of(lane), i64::from(transfer.bytes()));
        let is_inside = (0..=i64::from(request.target.bytes) - bytes).contains(&offset);
        let fault = if is_inside { Fault::Misaligned } else { Fault::OutOfBounds };
        let thread = block.thread(self.first + lane);
        block.report(request.pc, thread, fault(transfer.manner.access, request.element(offset)));
        let reach = block.log.survey.reach.entry(request.target.array.clone()).or_default();
        *reach = (*reach).max(furthest + bytes);
        if transfer.manner.access != Access::Write {
            transfer.elements.iter().for_each(|&it| self.registers.fill(it, mask, 0));
        }
    }

    /// The bytes that one lane sees from an address to the end of its array.
    pub fn bytes_at(&self, block: &Block, lane: usize, address: u64) -> impl Iterator<Item = u8> {
        let start = memory::offset_of(address).try_into().unwrap_or(usize::MAX);
        block.locate(memory::key_of(address)).into_iter().flat_map(move |target| {
            (start..target.bytes as usize).map(move |offset| match target.window {
                Window::Local { variable, depth } => {
                    self.locals[variable].load(depth, lane, offset, 1) as u8
                }
                window => block.memory(window).load(offset, 1) as u8,
            })
        })
    }
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn locate(&self, key: u32) -> Option<Target<'a>> {
        let (window, grid) = (Window::of_key(key)?, self.grid);
        let region = match window {
            Window::Heap(index) => {
                let bytes = self.heap.get(index)?.bytes;
                return Some(Target { window, array: &Array::Heap, bytes });
            }
            Window::Global(index) => &grid.global(index)?.region,
            Window::Shared(index) => grid.shared.get(index)?,
            Window::Local { variable, .. } => grid.program.locals.get(variable)?,
        };
        Some(Target { window, array: &region.array, bytes: region.bytes })
    }

    /// Of a window that has been located.
    #[inline(always)]
    fn memory(&self, window: Window) -> Memory {
        match window {
            Window::Global(index) => self.grid.global(index).expect("it was located").memory,
            Window::Shared(index) => self.shared[index].storage.memory(),
            Window::Heap(index) => self.heap.get(index).expect("it was located").storage.memory(),
            Window::Local { .. } => unreachable!("a wave holds its own variables"),
        }
    }
}
