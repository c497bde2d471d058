//! Local variables. Each word of one is a row, so lanes that use the same offset move as registers do.

use std::ops::Range;

use super::block::Block;
use super::finding::{Access, Doubt};
use super::lanes::{Mask, Words, blend, first_lane, lanes, lanes_with};
use super::registers::{Registers, Row};
use super::request::Request;
use super::wave::Wave;

/// For each word of the largest access, the lanes that find it unset.
pub type UnsetWords = [Mask; 16];

pub struct Local {
    words: usize,
    /// One depth of recursion after another, as far as they have been used.
    rows: Vec<Row>,
    /// For each word at depth 0, the lanes that have written it.
    written: Vec<Mask>,
}

impl Local {
    pub fn new(bytes: u32) -> Local {
        Local { words: bytes.div_ceil(4) as usize, rows: Vec::new(), written: Vec::new() }
    }

    /// For these lanes, the variable is not set.
    pub fn forget(&mut self, mask: Mask) {
        self.written.iter_mut().for_each(|word| *word &= !mask);
    }

    #[inline(always)]
    pub fn rows(&mut self, depth: usize) -> &mut [Row] {
        let end = (depth + 1) * self.words;
        if self.rows.len() < end {
            self.rows.resize(end, Row::ZERO);
        }
        &mut self.rows[end - self.words..end]
    }

    /// Of up to eight aligned bytes.
    #[inline(always)]
    pub fn load(&self, depth: usize, lane: usize, offset: usize, bytes: u32) -> u64 {
        let word = |skip: usize| {
            let row = self.rows.get(depth * self.words + offset / 4 + skip);
            row.map_or(0, |it| u64::from(it.0[lane]))
        };
        match bytes {
            8 => word(1) << 32 | word(0),
            _ => word(0) >> (8 * (offset % 4)) & u64::MAX >> (64 - 8 * bytes),
        }
    }

    #[inline(always)]
    pub fn store(&mut self, depth: usize, lane: usize, offset: usize, bytes: u32, value: u64) {
        let rows = &mut self.rows(depth)[offset / 4..];
        if bytes == 8 {
            rows[1].0[lane] = (value >> 32) as u32;
        }
        let shift = 8 * (offset % 4);
        let field = u32::MAX >> (32 - 8 * bytes.min(4)) << shift;
        rows[0].0[lane] = rows[0].0[lane] & !field | (value as u32) << shift & field;
    }

    /// Notes a store, or adds the lanes that read what they have not written.
    #[inline(always)]
    fn note(&mut self, words: Range<usize>, mask: Mask, stores: bool, unset: &mut UnsetWords) {
        self.written.resize(self.words, 0);
        for (unset, word) in unset.iter_mut().zip(&mut self.written[words]) {
            *word |= if stores { mask } else { 0 };
            *unset |= !*word & mask;
        }
    }
}

impl Request<'_> {
    /// Those that a lane's access covers.
    #[inline(always)]
    pub fn words(&self, lane: usize) -> Range<usize> {
        let offset = self.offsets[lane] as usize;
        offset / 4..(offset + self.transfer.bytes() as usize).div_ceil(4)
    }
}

impl Wave {
    #[inline(always)]
    pub fn access_local(
        &mut self,
        block: &mut Block,
        request: &Request,
        variable: usize,
        depth: usize,
    ) {
        let Request { transfer, offsets, pattern, .. } = *request;
        let (local, mask, lane) =
            (&mut self.locals[variable], pattern.mask, first_lane(pattern.mask));
        let is_uniform = mask & !lanes_with(offsets, offsets[lane]) == 0;
        let (access, mut unset) = (transfer.manner.access, UnsetWords::default());
        if block.grid.options.check && transfer.finds_unset && depth == 0 {
            let mut note = |lane, mask| {
                local.note(request.words(lane), mask, access != Access::Read, &mut unset)
            };
            if is_uniform { note(lane, mask) } else { lanes(mask).for_each(|it| note(it, 1 << it)) }
        }
        if is_uniform && transfer.element_bytes >= 4 && access != Access::Atomic {
            let rows = &mut local.rows(depth)[request.words(lane)];
            for (skip, element) in transfer.placed_elements() {
                let rows = &mut rows[skip / 4..][..transfer.element_bytes as usize / 4];
                if access == Access::Write {
                    for (half, row) in rows.iter_mut().enumerate() {
                        blend(&mut row.0, mask, &self.registers.half(element, half));
                    }
                } else {
                    let high: &Words = &rows.get(1).unwrap_or(&Row::ZERO).0;
                    self.registers.set_halves(element, mask, &rows[0].0, high);
                }
            }
        } else {
            move_by_lanes(&mut self.registers, request, local, depth);
        }
        if unset.iter().fold(0, |any, it| any | it) != 0 {
            self.doubt_unset(block, request, &unset);
        }
    }

    #[cold]
    pub fn doubt_unset(&mut self, block: &mut Block, request: &Request, unset: &UnsetWords) {
        let transfer = request.transfer;
        for (skip, element) in transfer.placed_elements() {
            let words = &unset[skip / 4..][..transfer.element_bytes.div_ceil(4) as usize];
            let doubt = |_: &Registers, lane: usize| {
                Doubt::Unset(request.element(i64::from(request.offsets[lane]) + skip as i64))
            };
            self.doubt(block, request.pc, element, words.iter().fold(0, |any, it| any | it), doubt);
        }
    }
}

#[inline(never)]
fn move_by_lanes(registers: &mut Registers, request: &Request, local: &mut Local, depth: usize) {
    let (transfer, bytes) = (request.transfer, request.transfer.element_bytes);
    for (skip, element) in transfer.placed_elements() {
        for lane in lanes(request.pattern.mask) {
            let offset = request.offsets[lane] as usize + skip;
            if transfer.manner.access == Access::Write {
                local.store(depth, lane, offset, bytes, registers.get(element, lane));
                continue;
            }
            let old = local.load(depth, lane, offset, bytes);
            if let Some(update) = &transfer.update {
                local.store(depth, lane, offset, bytes, update.of(old, registers, lane));
            }
            registers.set(element, lane, old);
        }
    }
}
