//! What is checked of an access that is in bounds: races, and reads of what is not set.

use super::POISON;
use super::access::Request;
use super::block::Block;
use super::finding::{Access, Doubt, Fault, Hazard, Rival};
use super::lanes::{Mask, Registers, first_lane, lanes, lanes_with};
use super::memory::Window;
use super::order::Stamp;
use super::program::{AddressSpace, Manner, Op, Scope, Strength, Transfer, Use};
use super::races::{Event, Page};
use super::wave::Wave;

impl Manner {
    fn reads(self) -> bool {
        let only_exchanges = self.replaces && !self.compares && self.result == Use::None;
        self.access != Access::Write && !only_exchanges
    }
}

impl Wave {
    /// Before the access is performed.
    #[inline(always)]
    pub fn check(&mut self, block: &mut Block, request: &Request) {
        let Request { pc, transfer, offsets, mask, target } = *request;
        let (grid, manner) = (block.grid, transfer.manner);
        let (array, shift) = match target.window {
            Window::Shared(index) => (2 * index, grid.program.shared_granule),
            Window::Global(index) if transfer.space != AddressSpace::Unshared => {
                (2 * index + 1, grid.program.global_granule)
            }
            Window::Global(_) => return,
            Window::Heap(_) | Window::Local { .. } => return self.check_private(block, request),
        };
        let now = block.order.begin(pc, self.first, mask, manner, array);
        let event = Event { now, order: &block.order, array };
        let count = transfer.bytes() as usize >> shift;
        let mut watch = Watch { transfer, registers: &self.registers, event, count, race: None };
        let starts = || lanes(mask).map(|lane| (lane, offsets[lane] as usize >> shift));
        let counters = &mut block.log.counters[transfer.number];
        let mut unset = 0;
        if let Window::Shared(index) = target.window {
            counters.count_shared(offsets, mask, transfer.bytes());
            let history = &mut block.shared[index].history;
            if manner.reads() && !history.page.is_all_written() {
                for (lane, start) in starts() {
                    unset |= Mask::from(!history.page.is_any_written(start, count)) << lane;
                }
            }
            if let Some(page) = history.page_for(event, manner, request, shift) {
                starts().for_each(|(lane, start)| watch.access(lane, page, start));
            }
        } else if let Window::Global(index) = target.window {
            counters.count_global(offsets, mask, transfer.bytes());
            let global = grid.global(index).expect("it was located");
            // A host often zeroes an output before the threads add to it.
            let finds_unset = global.is_unset && manner.access == Access::Read;
            if let Some(history) = &global.history {
                history.visit(starts(), &grid.history_bytes, |lane, page, start| {
                    unset |= Mask::from(finds_unset && !page.is_any_written(start, count)) << lane;
                    watch.access(lane, page, start);
                });
            }
        }
        if let Some((lane, earlier)) = watch.race {
            self.report_race(block, request, lane, earlier);
        }
        if unset != 0 {
            self.report_unset(block, request, unset);
        }
    }

    #[cold]
    fn report_unset(&self, block: &mut Block, request: &Request, mask: Mask) {
        let lane = first_lane(mask);
        let element = request.element(request.offsets[lane].into());
        let fault = match element.is_shared {
            true => Fault::UninitialisedShared(element),
            false => Fault::UninitialisedGlobal(element),
        };
        block.report(request.pc, block.thread(self.first + lane), fault);
    }

    /// After the access is performed.
    pub fn find_poison(&self, block: &mut Block, request: &Request) {
        let transfer = request.transfer;
        if !transfer.manner.reads() || transfer.part_bytes < 4 {
            return;
        }
        let poisoned = transfer.parts.chunks(1 + usize::from(transfer.is_wide)).map(|element| {
            let words = element.iter().map(|&row| lanes_with(self.registers.row(row), POISON));
            words.fold(request.mask, |all, lanes| all & lanes)
        });
        let mask = poisoned.fold(0, |any, lanes| any | lanes);
        if mask != 0 {
            self.report_unset(block, request, mask);
        }
    }

    /// Local memory and the heap, where races are not looked for.
    #[inline(never)]
    fn check_private(&mut self, block: &mut Block, request: &Request) {
        let Request { pc, transfer, offsets, mask, target } = *request;
        let (program, stores) = (block.grid.program, transfer.manner.access != Access::Read);
        let words = |lane: usize| {
            let offset = offsets[lane] as usize;
            offset / 4..(offset + transfer.bytes() as usize).div_ceil(4)
        };
        // The lanes that find each word of the access unset.
        let mut unset = [0; 16];
        match target.window {
            Window::Heap(index) => {
                // A lock may lie there.
                block.order.begin(pc, self.first, mask, transfer.manner, 1);
                let Some(allocation) = block.heap.get_mut(index) else { return };
                let lane = first_lane(mask);
                for (unset, word) in unset.iter_mut().zip(&mut allocation.is_written[words(lane)]) {
                    *word |= stores;
                    *unset = Mask::from(!*word) << lane;
                }
            }
            Window::Local { variable, depth: 0 } if transfer.finds_unset => {
                let written = &mut self.locals[variable].written;
                written.resize(program.locals[variable].bytes.div_ceil(4) as usize, 0);
                for lane in lanes(mask) {
                    for (unset, word) in unset.iter_mut().zip(&mut written[words(lane)]) {
                        *word |= Mask::from(stores) << lane;
                        *unset |= !*word & 1 << lane;
                    }
                }
            }
            _ => return,
        }
        for (part, &row) in transfer.parts.iter().enumerate().filter(|_| transfer.finds_unset) {
            let skip = part * transfer.part_bytes as usize;
            let doubt = |_: &Registers, lane: usize| {
                Doubt::Unset(request.element(i64::from(offsets[lane]) + skip as i64))
            };
            self.doubt(block, pc, row, unset[skip / 4], doubt);
        }
    }

    #[cold]
    fn report_race(&self, block: &mut Block, request: &Request, lane: usize, earlier: Stamp) {
        if !block.log.racing.insert(request.pc) {
            return;
        }
        let (program, thread) = (block.grid.program, block.thread(self.first + lane));
        let (code, element) = (&program.code, request.element(request.offsets[lane].into()));
        let manners = [block.order.manner(earlier), request.transfer.manner];
        let rival = Rival {
            access: manners[0].access,
            location: code[earlier.pc()].location,
            thread: earlier.thread(),
        };
        let (is_near, strengths) =
            (rival.thread.block == thread.block, manners.map(|it| it.strength));
        let hazard = if let Some(barrier) = block.order.barrier_since(earlier) {
            Hazard::WrongFence(code[barrier].location)
        } else if !is_near && strengths.contains(&Strength::Atomic(Scope::Block)) {
            Hazard::NarrowAtomic
        } else if !is_near && code.iter().any(|it| matches!(it.op, Op::Fence(Scope::Block))) {
            Hazard::NarrowFence
        } else if manners.iter().any(|it| it.access == Access::Atomic) {
            Hazard::OneAtomic
        } else if strengths.contains(&Strength::Volatile) {
            Hazard::Volatile
        } else if is_near
            && program.warp_of(rival.thread.thread as usize) == program.warp_of(self.first + lane)
            && code.iter().any(|it| matches!(it.op, Op::Collective(_)))
        {
            Hazard::SameWarp
        } else {
            Hazard::Nothing
        };
        block.report(request.pc, thread, Fault::Race(manners[1].access, element, rival, hazard));
    }
}

/// Enters one request into the histories, and keeps the first race.
struct Watch<'a> {
    transfer: &'a Transfer,
    registers: &'a Registers,
    /// Of the first lane.
    event: Event<'a>,
    /// The cells that one lane's access covers.
    count: usize,
    race: Option<(usize, Stamp)>,
}

impl<'a> Watch<'a> {
    #[inline(always)]
    fn event(&self, lane: usize) -> Event<'a> {
        Event { now: self.event.now.in_lane(lane), ..self.event }
    }

    #[inline(always)]
    fn access(&mut self, lane: usize, page: &mut Page, start: usize) {
        let (event, cells) = (self.event(lane), start..start + self.count);
        match self.transfer.manner.access {
            Access::Read => cells.for_each(|cell| self.note(lane, page.read(cell, event))),
            Access::Atomic => cells.for_each(|cell| self.note(lane, page.update(cell, event))),
            Access::Write => {
                let unused = 32 - 8 * self.transfer.part_bytes;
                let value = self.transfer.parts.iter().fold(0_u32, |hash, &row| {
                    hash.wrapping_mul(0x9E37_79B1).rotate_left(13)
                        ^ self.registers.row(row)[lane] << unused
                });
                cells.for_each(|cell| self.note(lane, page.write(cell, event, value)));
            }
        }
    }

    #[inline(always)]
    fn note(&mut self, lane: usize, rival: Option<Stamp>) {
        if let Some(earlier) = rival {
            self.race.get_or_insert((lane, earlier));
        }
    }
}
