//! What is checked of an access that is in bounds: races, and reads of what is not set.

use super::POISON;
use super::block::Block;
use super::finding::{Access, Doubt, Fault, Hazard, Rival};
use super::lanes::{Mask, first_lane, lanes_with};
use super::local::UnsetWords;
use super::memory::Window;
use super::moves;
use super::order::Stamp;
use super::program::Op;
use super::races::{Event, Store};
use super::registers::Registers;
use super::request::{Pattern, Request, Run};
use super::storage::Memory;
use super::transfer::{AddressSpace, Scope, Strength, Transfer};
use super::wave::Wave;

struct Stored<'a> {
    registers: &'a Registers,
    request: &'a Request<'a>,
    memory: Memory,
}

impl Store for Stored<'_> {
    fn changes_nothing(&self, lane: usize) -> bool {
        moves::changes_nothing(self.registers, self.request, self.memory, lane)
    }

    #[inline(always)]
    fn perform(&self, run: Run) {
        let pattern = Pattern { mask: run.mask(), starts: 1 << run.lane, ..self.request.pattern };
        moves::store(self.registers, self.request, self.memory, pattern);
    }
}

impl Wave {
    /// Before the access is performed. Returns whether it has performed it, as it does for a store
    /// to an array with a history.
    #[inline(always)]
    pub fn check(&mut self, block: &mut Block, request: &Request, memory: Memory) -> bool {
        let Request { pc, transfer, offsets, pattern, target } = *request;
        let (grid, manner, bytes) = (block.grid, transfer.manner, transfer.bytes());
        let (array, granule) = match target.window {
            Window::Shared(index) => (2 * index, grid.program.shared_granule),
            Window::Global(index) if transfer.space != AddressSpace::Unshared => {
                (2 * index + 1, grid.program.global_granule)
            }
            Window::Heap(index) => {
                self.check_heap(block, request, index);
                return false;
            }
            _ => return false,
        };
        let now = block.order.begin(pc, self.first, pattern.mask, manner, array);
        let width = (bytes as usize >> granule).max(1);
        let event = Event { now, order: &block.order, array, manner, granule, width };
        let stored = Stored { registers: &self.registers, request, memory };
        let store = (manner.access == Access::Write).then_some(&stored);
        let counters = block.log.counters.get_mut(transfer.number);
        let verdict = match target.window {
            Window::Shared(index) => {
                if let Some(counters) = counters {
                    counters.count_shared(offsets, pattern, bytes);
                }
                block.shared[index].history.enter(&event, request, store)
            }
            Window::Global(index) => {
                if let Some(counters) = counters {
                    counters.count_global(offsets, pattern, bytes);
                }
                let Some(history) = &grid.global(index).expect("it was located").history else {
                    return false;
                };
                if block.latest.repeats(request, now) {
                    return false;
                }
                let verdict = history.enter(&event, request, store, &grid.history_bytes);
                if verdict.has_agreed {
                    block.latest.forget(transfer);
                }
                verdict
            }
            _ => unreachable!("the others have returned"),
        };
        if let Some((lane, earlier)) = verdict.race {
            self.report_race(block, request, lane, earlier);
        }
        if verdict.unset != 0 {
            self.read_unset(block, request, verdict.unset);
        }
        manner.access == Access::Write
    }

    /// A warp often reads a whole array of partial sums, and then uses only those that exist.
    #[cold]
    fn read_unset(&mut self, block: &mut Block, request: &Request, mask: Mask) {
        let is_shared = matches!(request.target.window, Window::Shared(_));
        let Request { pc, transfer, offsets, .. } = *request;
        if !is_shared || transfer.is_strong() || !block.grid.program.follows_values {
            return self.report_unset(block, request, mask);
        }
        for &element in &transfer.elements {
            let doubt =
                |_: &Registers, lane: usize| Doubt::Unset(request.element(offsets[lane].into()));
            self.doubt(block, pc, element, mask, doubt);
        }
    }

    #[cold]
    pub fn report_unset(&self, block: &mut Block, request: &Request, mask: Mask) {
        let lane = first_lane(mask);
        let element = request.element(request.offsets[lane].into());
        let fault = match element.is_shared {
            true => Fault::UninitialisedShared(element),
            false => Fault::UninitialisedGlobal(element),
        };
        block.report(request.pc, block.thread(self.first + lane), fault);
    }

    /// The lanes that have just read poison, if they took part.
    #[inline(always)]
    pub fn poisoned(&self, transfer: &Transfer) -> Mask {
        if !transfer.manner.reads() || transfer.element_bytes < 4 {
            return 0;
        }
        let mut poisoned = 0;
        for &element in &transfer.elements {
            let high = if transfer.element_bytes == 8 { u64::from(POISON) << 32 } else { 0 };
            poisoned |= match element.is_wide() {
                true => lanes_with(self.registers.lanes(element), high | u64::from(POISON)),
                false => lanes_with(self.registers.lanes(element), POISON),
            };
        }
        poisoned
    }

    /// Races are not looked for there.
    #[inline(never)]
    fn check_heap(&mut self, block: &mut Block, request: &Request, index: usize) {
        let Request { pc, transfer, pattern, .. } = *request;
        // A lock may lie there.
        block.order.begin(pc, self.first, pattern.mask, transfer.manner, 1);
        let Some(allocation) = block.heap.get_mut(index) else { return };
        let (words, mut unset) = (request.words(first_lane(pattern.mask)), UnsetWords::default());
        for (unset, word) in unset.iter_mut().zip(&mut allocation.is_written[words]) {
            *word |= transfer.manner.access != Access::Read;
            *unset = if *word { 0 } else { pattern.mask };
        }
        if transfer.finds_unset {
            self.doubt_unset(block, request, &unset);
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
