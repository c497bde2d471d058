//! The instructions of AMD's GPUs that no other language has a name for.

use super::Expansion;
use super::bits::Bits;
use crate::BinaryOp::{Add, And, Max, Min, Mul, Or, Shl, Shr, UShr, Xor};
use crate::{Predicate, Shuffle, Special, Type, UnaryOp, Value};

operations! {
    /// Named as clang's `__builtin_amdgcn_*`.
    Amd {
        MbcntLo, MbcntHi, DsBpermute, DsSwizzle, MovDpp, UpdateDpp,
        Alignbit, Alignbyte, Perm, Ubfe, Sbfe, Sdot4, Udot4, Sudot4, Fmed3,
    }
}

impl Amd {
    pub(super) fn involves_lanes(self) -> bool {
        matches!(
            self,
            Amd::MbcntLo
                | Amd::MbcntHi
                | Amd::DsBpermute
                | Amd::DsSwizzle
                | Amd::MovDpp
                | Amd::UpdateDpp
        )
    }
}

impl Expansion<'_> {
    pub(super) fn amd_instruction(&mut self, instruction: Amd, args: &[Value]) -> Option<Value> {
        use Amd::*;
        Some(match (instruction, args) {
            (MbcntLo | MbcntHi, &[mask, base]) => {
                let (ones, lane) = (self.integer(Type::I64, -1), self.special(Special::Lane));
                let from_here = self.binary(Shl, ones, lane);
                let before = self.unary(UnaryOp::Not, from_here);
                let half = self.with(UShr, before, if instruction == MbcntHi { 32.0 } else { 0.0 });
                let half = self.convert(half, Type::I32);
                let set = self.binary(And, half, mask);
                let count = self.unary(UnaryOp::PopCount, set);
                self.binary(Add, count, base)
            }
            (DsBpermute, &[address, value]) => {
                let lane = self.with(UShr, address, 2.0);
                self.read_lane(value, lane)?
            }
            (DsSwizzle, &[value, pattern]) => {
                let pattern = self.as_integer(pattern)?;
                let lane = self.swizzled_lane(pattern as u16)?;
                self.read_lane(value, lane)?
            }
            (MovDpp, &[value, ref controls @ ..]) => {
                self.data_parallel_move(value, value, controls)?
            }
            (UpdateDpp, &[old, value, ref controls @ ..]) => {
                let ty = self.ty(value);
                let old = self.convert(old, ty);
                self.data_parallel_move(old, value, controls)?
            }
            (Alignbit, &[high, low, bits]) => {
                self.bit_function(Bits::FunnelshiftR, &[low, high, bits])?
            }
            (Alignbyte, &[high, low, bytes]) => {
                let bits = self.with(Shl, bytes, 3.0);
                self.amd_instruction(Alignbit, &[high, low, bits])?
            }
            (Perm, &[high, low, choices]) => {
                let (pair, mut word) = (self.joined(high, low)?, self.zero(Type::I32));
                for shift in [0.0, 8.0, 16.0, 24.0] {
                    let choice = self.byte(choices, shift, false);
                    let byte = self.chosen_byte(pair, choice);
                    let placed = self.with(Shl, byte, shift);
                    word = self.binary(Or, word, placed);
                }
                word
            }
            (Ubfe | Sbfe, &[value, offset, width]) => {
                let [offset, width] = [offset, width].map(|it| self.with(And, it, 31.0));
                let (shift, field) = match instruction {
                    Sbfe => (Shr, Bits::BitfieldExtractSigned),
                    _ => (UShr, Bits::BitfieldExtractUnsigned),
                };
                let (lowered, zero) = (self.binary(shift, value, offset), self.zero(Type::I32));
                self.bit_function(field, &[lowered, zero, width])?
            }
            (Sdot4 | Udot4, &[a, b, sum, clamps]) => {
                let is_signed = instruction == Sdot4;
                self.dot4([(a, is_signed), (b, is_signed)], (sum, is_signed), clamps)?
            }
            (Sudot4, &[a_sign, a, b_sign, b, sum, clamps]) => {
                let words =
                    [(a, self.as_integer(a_sign)? != 0), (b, self.as_integer(b_sign)? != 0)];
                self.dot4(words, (sum, true), clamps)?
            }
            (Fmed3, &[a, b, c]) => {
                let [low, high] = [Min, Max].map(|it| self.binary(it, a, b));
                let capped = self.binary(Min, high, c);
                self.binary(Max, low, capped)
            }
            _ => return None,
        })
    }

    pub(super) fn read_lane(&mut self, value: Value, lane: Value) -> Option<Value> {
        let (active, _) = self.split_mask(&[])?;
        let lane = self.with(And, lane, (self.call.warp_size - 1) as f64);
        self.shuffle(Shuffle::Index, active, &[value, lane])
    }

    /// For the patterns of three masks and of groups of four. Rotations and FFTs are refused.
    pub(super) fn swizzled_lane(&mut self, pattern: u16) -> Option<Value> {
        let own = self.special(Special::Lane);
        if pattern < 0x8000 {
            let [and, or, xor] = [0, 5, 10].map(|it| f64::from(pattern >> it & 31));
            let kept = self.with(And, own, and + 32.0);
            let set = self.with(Or, kept, or);
            return Some(self.with(Xor, set, xor));
        }
        let table = (pattern < 0xc000).then(|| self.integer(Type::I32, pattern.into()))?;
        let (first, place) = (self.with(And, own, -4.0), self.with(And, own, 3.0));
        let shift = self.with(Shl, place, 1.0);
        let entry = self.binary(UShr, table, shift);
        let entry = self.with(And, entry, 3.0);
        Some(self.binary(Or, first, entry))
    }

    fn byte(&mut self, word: Value, shift: f64, is_signed: bool) -> Value {
        let raised = self.with(Shl, word, 24.0 - shift);
        self.with(if is_signed { Shr } else { UShr }, raised, 24.0)
    }

    /// 0 to 7 pick a byte, 8 to 11 the sign of a half-word, 12 zeros, and the rest ones.
    fn chosen_byte(&mut self, pair: Value, choice: Value) -> Value {
        let (index, half) = (self.with(And, choice, 7.0), self.with(And, choice, 3.0));
        let (shift, start) = (self.with(Shl, index, 3.0), self.with(Shl, half, 4.0));
        let top = self.with(Add, start, 15.0);
        let [bytes, bits] = [shift, top].map(|it| {
            let lowered = self.binary(UShr, pair, it);
            self.convert(lowered, Type::I32)
        });
        let sign = self.with(And, bits, 1.0);
        let (signs, zero) = (self.unary(UnaryOp::Neg, sign), self.zero(Type::I32));
        let mut byte = self.integer(Type::I32, -1);
        for (limit, value) in [(13.0, zero), (12.0, signs), (8.0, bytes)] {
            let is_below = self.test_with(Predicate::Lt, choice, limit);
            byte = self.select(is_below, value, byte);
        }
        self.with(And, byte, 255.0)
    }

    /// Each value comes with whether it is signed.
    fn dot4(
        &mut self,
        words: [(Value, bool); 2],
        sum: (Value, bool),
        clamps: Value,
    ) -> Option<Value> {
        let mut products = self.zero(Type::I32);
        for shift in [0.0, 8.0, 16.0, 24.0] {
            let [a, b] = words.map(|(word, is_signed)| self.byte(word, shift, is_signed));
            let product = self.binary(Mul, a, b);
            products = self.binary(Add, products, product);
        }
        if self.as_integer(clamps)? == 0 {
            return Some(self.binary(Add, products, sum.0));
        }
        self.call.has_unsigned_arguments = !sum.1;
        self.number_function(super::numbers::Number::AddSat, &[products, sum.0])
    }
}
