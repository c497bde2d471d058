//! AMD's data-parallel primitives: moves across a wave, in rows of 16 lanes and banks of 4.

use super::Expansion;
use crate::BinaryOp::{Add, And, Or, UShr, Xor};
use crate::{Predicate, Special, Type, Value};

impl Expansion<'_> {
    /// A lane that the masks leave out keeps `old`. So does one with no source, unless it gets zero.
    pub(super) fn data_parallel_move(
        &mut self,
        old: Value,
        value: Value,
        controls: &[Value],
    ) -> Option<Value> {
        let &[control, rows, banks, gives_zero] = controls else { return None };
        let (own, control) = (self.special(Special::Lane), self.as_integer(control)?);
        let (source, exists) = self.source_lane(own, control)?;
        let (active, _) = self.split_mask(&[])?;
        let source = self.select(exists, source, own);
        let is_active = self.has_bit(active, source);
        let (has_source, source) =
            (self.binary(And, exists, is_active), self.select(is_active, source, own));
        let ty = self.ty(value);
        let (moved, zero) = (self.read_lane(value, source)?, self.zero(ty));
        let lacking = if self.as_integer(gives_zero)? == 0 { old } else { zero };
        let new = self.select(has_source, moved, lacking);
        let (row, quad) = (self.with(UShr, own, 4.0), self.with(UShr, own, 2.0));
        let bank = self.with(And, quad, 3.0);
        let (in_rows, in_banks) = (self.has_bit(rows, row), self.has_bit(banks, bank));
        let is_written = self.binary(And, in_rows, in_banks);
        Some(self.select(is_written, new, old))
    }

    /// The lane to read, and whether there is one.
    fn source_lane(&mut self, own: Value, control: i64) -> Option<(Value, Value)> {
        let (count, is_wide) = ((control & 15) as f64, self.call.warp_size > 32);
        let (row, always) = (self.with(And, own, -16.0), self.integer(Type::I1, 1));
        Some(match control {
            0..=0xff => (self.swizzled_lane(0x8000 | control as u16)?, always),
            0x101..=0x10f | 0x111..=0x11f => {
                let source = self.with(Add, own, if control < 0x110 { count } else { -count });
                let its_row = self.with(And, source, -16.0);
                (source, self.compare(Predicate::Eq, its_row, row))
            }
            0x121..=0x12f => {
                let turned = self.with(Add, own, -count);
                let place = self.with(And, turned, 15.0);
                (self.binary(Or, row, place), always)
            }
            // Shifts and rotations of the whole wave by one lane.
            0x130 | 0x134 | 0x138 | 0x13c if is_wide => {
                let next = self.with(Add, own, if control < 0x138 { 1.0 } else { -1.0 });
                let source = self.with(And, next, 63.0);
                (
                    source,
                    if control & 4 == 0 {
                        self.compare(Predicate::Eq, source, next)
                    } else {
                        always
                    },
                )
            }
            0x140 => (self.with(Xor, own, 15.0), always),
            0x141 => (self.with(Xor, own, 7.0), always),
            0x142 => (self.with(Add, row, -1.0), self.test_with(Predicate::Gt, own, 15.0)),
            0x143 => (self.integer(Type::I32, 31), self.test_with(Predicate::Gt, own, 31.0)),
            0x150..=0x15f => (self.with(Or, row, count), always),
            0x160..=0x16f => (self.with(Xor, own, count), always),
            _ => return None,
        })
    }

    fn has_bit(&mut self, mask: Value, position: Value) -> Value {
        let lowered = self.binary(UShr, mask, position);
        let bit = self.with(And, lowered, 1.0);
        self.is_true(bit)
    }
}
