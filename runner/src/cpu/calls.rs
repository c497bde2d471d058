//! Calls and returns.
//!
//! Each function has registers of its own, so a call only copies its arguments. A lane that enters a
//! function again saves its values of those registers.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::block::{Block, Stop};
use super::finding::Fault;
use super::lanes::{LANES, Mask, blend, first_lane, lanes, lanes_with, vectorised};
use super::memory::{self, MAX_CALL_DEPTH, Window};
use super::printf;
use super::program::{Call, Callee, Op, Pc, Slot};
use super::registers::{Register, Row};
use super::wave::{Path, Wave};
use crate::MAX_PRINTED_BYTES;

/// `printf` takes 32 arguments, and a conversion up to three. A call this long is likely part of a
/// longer line, which is kept apart from other threads' lines.
const FULL_CALL: usize = 30;

pub struct Frame {
    call: Pc,
    function: usize,
    /// The lanes that have not returned.
    mask: Mask,
    /// Empty unless some of them were in the function already.
    saved: Vec<Argument>,
}

/// A row for each of its words.
type Argument = SmallVec<[Row; 2]>;

impl Wave {
    #[inline(never)]
    pub fn call(&mut self, block: &mut Block, call: &Call, path: Path) -> Result<(), Stop> {
        let arguments = self.gather(&call.arguments, path.mask);
        if let Callee::Function(function) = call.callee {
            if block.undefined.is_tracked {
                self.track_call(block, call, path);
            }
            return self.enter(block, function, path, &arguments);
        }
        let mut result = Argument::from_buf([Row::ZERO; 2]);
        for lane in lanes(path.mask) {
            let thread = block.thread(self.first + lane);
            let word = |index: usize, half: usize| {
                arguments
                    .get(index)
                    .and_then(|it| it.get(half))
                    .map_or(0, |it| u64::from(it.0[lane]))
            };
            let value = |index| word(index, 1) << 32 | word(index, 0);
            match call.callee {
                Callee::Printf => self.print(block, path.pc, lane, value(0), value(1)),
                Callee::Malloc => {
                    let limit = block.grid.options.heap_bytes;
                    let address = block.heap.allocate(value(0), limit, path.pc, thread);
                    (result[0].0[lane], result[1].0[lane]) =
                        (address as u32, (address >> 32) as u32);
                }
                Callee::Free if block.heap.free(value(0)) => {}
                Callee::Free => block.report(path.pc, thread, Fault::InvalidFree(value(0))),
                Callee::AssertFail => {
                    let text = self.string_at(block, lane, value(0));
                    return Err(block.stop(path.pc, thread, Fault::Trap(Some(text))));
                }
                Callee::Function(_) => unreachable!("it has been entered"),
            }
        }
        self.scatter(&call.results, path.mask, &[result]);
        self.schedule(path.pc + 1, path.mask);
        Ok(())
    }

    fn enter(
        &mut self,
        block: &mut Block,
        index: usize,
        Path { pc, mask }: Path,
        arguments: &[Argument],
    ) -> Result<(), Stop> {
        let frames = &self.frames;
        let frames_of = |lane: usize| frames.iter().filter(move |it| it.mask >> lane & 1 != 0);
        if frames.len() >= MAX_CALL_DEPTH
            && let Some(lane) = lanes(mask).find(|&it| frames_of(it).count() == MAX_CALL_DEPTH)
        {
            return Err(block.stop(pc, block.thread(self.first + lane), Fault::StackOverflow));
        }
        let function = &block.grid.program.functions[index];
        let inside =
            frames.iter().filter(|it| it.function == index).fold(0, |all, it| all | it.mask);
        let depths: Vec<(usize, usize)> = lanes(mask & inside)
            .map(|lane| (lane, frames_of(lane).filter(|it| it.function == index).count()))
            .collect();
        let in_use = if depths.is_empty() { &[][..] } else { &function.registers };
        let saved = self.gather(in_use, mask);
        self.frames.push(Frame { call: pc, function: index, mask, saved });
        for &(variable, address) in &function.locals {
            let at = |depth| Window::Local { variable, depth }.address();
            self.registers.fill(address, mask, at(0));
            depths.iter().for_each(|&(lane, depth)| self.registers.set(address, lane, at(depth)));
            self.locals[variable].forget(mask & !inside);
        }
        self.scatter(&function.parameters, mask, arguments);
        self.schedule(function.entry, mask);
        Ok(())
    }

    #[inline(never)]
    pub fn leave(&mut self, block: &Block, mut rest: Mask) {
        let program = block.grid.program;
        while let Some(place) = self.frames.iter().rposition(|it| it.mask & rest != 0) {
            let mut frame = self.frames.remove(place);
            let (function, mask) = (&program.functions[frame.function], frame.mask & rest);
            let results = self.gather(&function.results, mask);
            self.scatter(&function.registers, mask, &frame.saved);
            if let Op::Call(call) = &program.code[frame.call].op {
                self.scatter(&call.results, mask, &results);
            }
            self.schedule(frame.call + 1, mask);
            (frame.mask, rest) = (frame.mask & !mask, rest & !mask);
            if frame.mask != 0 {
                self.frames.insert(place, frame);
            }
        }
    }

    fn gather(&mut self, slots: &[Slot], mask: Mask) -> Vec<Argument> {
        let read = |slot: &Slot| match *slot {
            Slot::Register(register) => {
                let halves = 0..=usize::from(register.is_wide());
                halves.map(|half| Row(self.registers.half(register, half))).collect()
            }
            Slot::Memory { address, bytes } => {
                let mut argument = Argument::from_elem(Row::ZERO, bytes.div_ceil(4) as usize);
                self.for_each_copy(address, mask, |rows, mask| copy(&mut argument, mask, rows));
                argument
            }
        };
        slots.iter().map(read).collect()
    }

    fn scatter(&mut self, slots: &[Slot], mask: Mask, arguments: &[Argument]) {
        for (slot, argument) in slots.iter().zip(arguments) {
            match *slot {
                Slot::Register(register) => {
                    let [low, high] = [0, 1].map(|it| argument.get(it).unwrap_or(&Row::ZERO));
                    self.registers.set_halves(register, mask, &low.0, &high.0);
                }
                Slot::Memory { address, .. } => {
                    self.for_each_copy(address, mask, |rows, mask| copy(rows, mask, argument))
                }
            }
        }
    }

    /// Of the local variable at an address: one for each depth of recursion that some lanes are at.
    fn for_each_copy(
        &mut self,
        address: Register,
        mut rest: Mask,
        mut visit: impl FnMut(&mut [Row], Mask),
    ) {
        let addresses = self.registers.lanes::<u64>(address);
        while rest != 0 {
            let address = addresses[first_lane(rest)];
            let mask = rest
                & vectorised(
                    #[inline(always)]
                    || lanes_with(addresses, address),
                );
            if let Some(Window::Local { variable, depth }) = Window::of_key(memory::key_of(address))
            {
                visit(self.locals[variable].rows(depth), mask);
            }
            rest &= !mask;
        }
    }

    fn print(&mut self, block: &mut Block, pc: Pc, lane: usize, format: u64, pack: u64) {
        if block.grid.printed_bytes.load(Relaxed) > MAX_PRINTED_BYTES {
            return;
        }
        let format = self.string_at(block, lane, format);
        let arguments: Vec<u8> = self.bytes_at(block, lane, pack).take(1 << 12).collect();
        if block.undefined.is_tracked {
            self.track_printing(block, pc, lane, pack, arguments.len());
        }
        let text = printf::format(&format, &arguments, |at| self.string_at(block, lane, at));
        block.grid.printed_bytes.fetch_add(text.len().max(1), Relaxed);
        let printed = &mut block.log.printed;
        self.open_lines.resize(LANES, None);
        let line = self.open_lines[lane].take().unwrap_or_else(|| {
            printed.push((block.index, String::new()));
            printed.len() - 1
        });
        printed[line].1 += &text;
        let goes_on = format.matches('%').count() >= FULL_CALL && !text.ends_with('\n');
        self.open_lines[lane] = goes_on.then_some(line);
    }

    fn string_at(&self, block: &Block, lane: usize, address: u64) -> String {
        let bytes = self.bytes_at(block, lane, address).take_while(|&byte| byte != 0);
        String::from_utf8_lossy(&bytes.take(MAX_PRINTED_BYTES).collect::<Vec<_>>()).into_owned()
    }
}

fn copy(into: &mut [Row], mask: Mask, from: &[Row]) {
    vectorised(
        #[inline(always)]
        || {
            for (into, from) in into.iter_mut().zip(from) {
                blend(&mut into.0, mask, &from.0);
            }
        },
    )
}
