//! Reads and writes of bit-fields. They touch only the bytes that hold the field, since another
//! thread may own the member beside it.

use cuf_ir::{BinaryOp, Type, Value};

use super::function::Lowering;
use super::place::Place;
use super::value_type;
use crate::hir::Bits;
use crate::types::Scalar;

/// The offset and the type of each aligned word of a field.
fn words(place: &Place, bits: Bits) -> impl Iterator<Item = (u64, Type)> + use<> {
    let (access, mut next) = (place.access, 0);
    std::iter::from_fn(move || {
        let left = bits.bytes().checked_sub(next).filter(|&it| it > 0)?;
        let size = (1 << left.ilog2()).min(u64::from(access.at_offset(next).align));
        next += size;
        Some((next - size, Type::integer(size)?))
    })
}

/// Ones where the field is.
pub(super) fn mask(bits: Bits) -> u64 {
    u64::MAX >> (64 - bits.width) << bits.first
}

impl Lowering<'_, '_> {
    pub fn load_bits(&mut self, place: &Place, bits: Bits, scalar: Scalar) -> Value {
        let mut all = self.b.zero(Type::I64);
        for (at, ty) in words(place, bits) {
            let pointer = self.b.offset(place.pointer, at);
            let word = self.b.load_with(place.access.at_offset(at), ty, pointer);
            let word = self.b.convert_unsigned(word, Type::I64);
            let word = self.with_constant(BinaryOp::Shl, word, 8 * at);
            all = self.b.binary(BinaryOp::Or, all, word);
        }
        let top = self.with_constant(BinaryOp::Shl, all, (64 - bits.first - bits.width).into());
        let down = if scalar.is_signed_integer() { BinaryOp::Shr } else { BinaryOp::UShr };
        let value = self.with_constant(down, top, (64 - bits.width).into());
        match value_type(scalar) {
            Type::I1 => self.b.is_true(value),
            ty => self.b.convert(value, ty),
        }
    }

    pub fn store_bits(&mut self, place: &Place, bits: Bits, value: Value) {
        let wide = self.b.convert(value, Type::I64);
        let placed = self.with_constant(BinaryOp::Shl, wide, bits.first.into());
        for (at, ty) in words(place, bits) {
            let (pointer, access) = (self.b.offset(place.pointer, at), place.access.at_offset(at));
            let part = self.with_constant(BinaryOp::UShr, placed, 8 * at);
            let (mut word, own) = (self.b.convert(part, ty), mask(bits) >> (8 * at));
            if ty.wrap(own as i64) != -1 {
                let old = self.b.load_with(access, ty, pointer);
                let kept = self.with_constant(BinaryOp::And, old, !own);
                let new = self.with_constant(BinaryOp::And, word, own);
                word = self.b.binary(BinaryOp::Or, kept, new);
            }
            self.b.store_with(access, pointer, word);
        }
    }

    fn with_constant(&mut self, op: BinaryOp, value: Value, constant: u64) -> Value {
        let ty = self.b.ty(value);
        let constant = self.b.integer(ty, constant as i64);
        self.b.binary(op, value, constant)
    }
}
