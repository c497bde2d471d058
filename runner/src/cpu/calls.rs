//! Calls and returns.
//!
//! Each function has rows of its own, so a call only copies its arguments. A lane that enters a
//! function again saves its column of those rows.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::block::{Block, Stop};
use super::finding::Fault;
use super::lanes::{LANES, Mask, lanes};
use super::memory::{MAX_CALL_DEPTH, Window};
use super::printf;
use super::program::{Call, Callee, Op, Pc, Slot};
use super::wave::{Path, Wave};
use crate::MAX_PRINTED_BYTES;

/// `printf` takes 32 arguments, and a conversion up to three. A call this long is likely part of a
/// longer line, which is kept apart from other threads' lines.
const FULL_CALL: usize = 30;

pub struct Frame {
    call: Pc,
    function: usize,
    saved: Vec<u32>,
}

type Argument = SmallVec<[u8; 16]>;

impl Wave {
    pub fn call(&mut self, block: &mut Block, call: &Call, path: Path) -> Result<(), Stop> {
        for lane in lanes(path.mask) {
            let thread = block.thread(self.first + lane);
            let arguments = self.gather(block, &call.arguments, lane);
            let value = |index: usize| arguments.get(index).map_or(0, |bytes| word(bytes));
            match call.callee {
                Callee::Function(_) if self.stacks[lane].len() == MAX_CALL_DEPTH => {
                    return Err(block.stop(path.pc, thread, Fault::StackOverflow));
                }
                Callee::Function(function) => {
                    self.enter(block, function, path.pc, lane, &arguments);
                }
                Callee::Printf => {
                    self.print(block, path.pc, lane, value(0), value(1));
                    self.scatter(block, &call.results, lane, &[Argument::from_elem(0, 4)]);
                }
                Callee::Malloc => {
                    let limit = block.grid.options.heap_bytes;
                    let result =
                        block.heap.allocate(value(0), limit, path.pc, thread).to_le_bytes();
                    self.scatter(block, &call.results, lane, &[result[..].into()]);
                }
                Callee::Free if block.heap.free(value(0)) => {}
                Callee::Free => block.report(path.pc, thread, Fault::InvalidFree(value(0))),
                Callee::AssertFail => {
                    let text = self.string_at(block, lane, value(0));
                    return Err(block.stop(path.pc, thread, Fault::Trap(Some(text))));
                }
            }
        }
        let next = match call.callee {
            Callee::Function(function) => block.grid.program.functions[function].entry,
            _ => path.pc + 1,
        };
        self.schedule(next, path.mask);
        Ok(())
    }

    fn enter(&mut self, block: &Block, index: usize, call: Pc, lane: usize, values: &[Argument]) {
        let function = &block.grid.program.functions[index];
        let depth = self.stacks[lane].iter().filter(|frame| frame.function == index).count();
        let in_use = if depth == 0 { 0..0 } else { function.rows.clone() };
        let saved = in_use.map(|row| self.registers.row(row)[lane]).collect();
        self.stacks[lane].push(Frame { call, function: index, saved });
        for &(variable, address) in &function.locals {
            self.registers.set(address, lane, Window::Local { variable, depth }.address());
            if depth == 0 {
                self.locals[variable].written.iter_mut().for_each(|word| *word &= !(1 << lane));
            }
        }
        self.scatter(block, &function.parameters, lane, values);
    }

    pub fn leave(&mut self, block: &Block, mask: Mask) {
        let program = block.grid.program;
        for lane in lanes(mask) {
            let Some(frame) = self.stacks[lane].pop() else { continue };
            let function = &program.functions[frame.function];
            let results = self.gather(block, &function.results, lane);
            for (row, word) in function.rows.clone().zip(frame.saved) {
                self.registers.row_mut(row)[lane] = word;
            }
            if let Op::Call(call) = &program.code[frame.call].op {
                self.scatter(block, &call.results, lane, &results);
            }
            self.schedule(frame.call + 1, 1 << lane);
        }
    }

    fn gather(&mut self, block: &Block, slots: &[Slot], lane: usize) -> Vec<Argument> {
        let read = |slot: &Slot| match *slot {
            Slot::Register(register) => self.registers.get(register, lane).to_le_bytes()[..].into(),
            Slot::Memory { address, bytes } => {
                let address = self.registers.get(address, lane);
                self.bytes_at(block, lane, address).take(bytes as usize).collect()
            }
        };
        slots.iter().map(read).collect()
    }

    fn scatter(&mut self, block: &Block, slots: &[Slot], lane: usize, values: &[Argument]) {
        for (slot, value) in slots.iter().zip(values) {
            match *slot {
                Slot::Register(register) => self.registers.set(register, lane, word(value)),
                Slot::Memory { address, .. } => {
                    let address = self.registers.get(address, lane);
                    self.bytes_at(block, lane, address).overwrite(value);
                }
            }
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

    fn string_at(&mut self, block: &Block, lane: usize, address: u64) -> String {
        let bytes = self.bytes_at(block, lane, address).take_while(|&byte| byte != 0);
        String::from_utf8_lossy(&bytes.take(MAX_PRINTED_BYTES).collect::<Vec<_>>()).into_owned()
    }
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
