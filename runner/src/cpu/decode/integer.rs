//! Integer arithmetic and logic. Narrow operands arrive extended to 32 bits.

use anyhow::Result;

use super::{Decoder, type_of, unsupported};
use crate::cpu::compute::{Compute, each_lane, logic, map1, map2, map3};
use crate::cpu::registers::{Bank, Register, Width};
use crate::ptx::{Instruction, Type};

/// The ISA leaves division by zero open; hardware gives all ones.
trait Division {
    fn quotient(self, divisor: Self) -> Self;
    fn remainder(self, divisor: Self) -> Self;
}

macro_rules! divisions {
    ($($ty:ty: $divide:expr;)*) => {$(
        impl Division for $ty {
            #[inline(always)]
            fn quotient(self, divisor: $ty) -> $ty {
                let is_defined = self.checked_div(divisor).is_some();
                let quotient = $divide(self, if is_defined { divisor } else { 1 });
                if divisor == 0 { !0 } else { quotient }
            }

            #[inline(always)]
            fn remainder(self, divisor: $ty) -> $ty {
                let rest = self.wrapping_sub(self.quotient(divisor).wrapping_mul(divisor));
                if divisor == 0 { !0 } else { rest }
            }
        }
    )*};
}

// Vectors divide only floats, and a double's quotient has the right whole part.
// SAFETY: the quotient is defined, so the type holds it.
divisions! {
    i32: |a, b| unsafe { (f64::from(a) / f64::from(b)).to_int_unchecked::<i32>() };
    u32: |a, b| unsafe { (f64::from(a) / f64::from(b)).to_int_unchecked::<u32>() };
    i64: i64::wrapping_div;
    u64: u64::wrapping_div;
}

/// The common instructions at one width, which run on all lanes at once.
macro_rules! common {
    ($decoder:ident, $instruction:ident, $ty:ident, $u:ty, $s:ty) => {{
        let (decoder, instruction, ty) = ($decoder, $instruction, $ty);
        let shift = [ty, ty, Type::U32];
        Some(match (instruction.opcode, ty.is_signed()) {
            ("add", _) => map2(decoder.registers(instruction, [ty; 3])?, <$u>::wrapping_add),
            ("sub", _) => map2(decoder.registers(instruction, [ty; 3])?, <$u>::wrapping_sub),
            ("mul", _) => map2(decoder.registers(instruction, [ty; 3])?, <$u>::wrapping_mul),
            ("mad", _) => map3(decoder.registers(instruction, [ty; 4])?, |a: $u, b, c| {
                a.wrapping_mul(b).wrapping_add(c)
            }),
            ("neg", _) => map1(decoder.registers(instruction, [ty; 2])?, <$u>::wrapping_neg),
            ("abs", _) => map1(decoder.registers(instruction, [ty; 2])?, <$s>::wrapping_abs),
            ("min", true) => map2(decoder.registers(instruction, [ty; 3])?, <$s>::min),
            ("min", false) => map2(decoder.registers(instruction, [ty; 3])?, <$u>::min),
            ("max", true) => map2(decoder.registers(instruction, [ty; 3])?, <$s>::max),
            ("max", false) => map2(decoder.registers(instruction, [ty; 3])?, <$u>::max),
            ("and", _) => map2(decoder.registers(instruction, [ty; 3])?, |a: $u, b: $u| a & b),
            ("or", _) => map2(decoder.registers(instruction, [ty; 3])?, |a: $u, b: $u| a | b),
            ("xor", _) => map2(decoder.registers(instruction, [ty; 3])?, |a: $u, b: $u| a ^ b),
            ("not", _) => map1(decoder.registers(instruction, [ty; 2])?, |a: $u| !a),
            ("shl", _) => map2(decoder.registers(instruction, shift)?, <$u>::unbounded_shl),
            ("shr", true) => map2(decoder.registers(instruction, shift)?, <$s>::unbounded_shr),
            ("shr", false) => map2(decoder.registers(instruction, shift)?, <$u>::unbounded_shr),
            ("div", true) => map2(decoder.registers(instruction, [ty; 3])?, <$s>::quotient),
            ("div", false) => map2(decoder.registers(instruction, [ty; 3])?, <$u>::quotient),
            ("rem", true) => map2(decoder.registers(instruction, [ty; 3])?, <$s>::remainder),
            ("rem", false) => map2(decoder.registers(instruction, [ty; 3])?, <$u>::remainder),
            _ => return Ok(None),
        })
    }};
}

impl<'a> Decoder<'a> {
    pub fn integer(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let ty = type_of(instruction)?;
        if instruction.has("cc") || matches!(instruction.opcode, "addc" | "subc" | "madc") {
            return self.with_carry(instruction, ty);
        }
        match self.common_integer(instruction, ty)? {
            Some(compute) => {
                self.compute(compute);
                Ok(())
            }
            None => self.rare_integer(instruction, ty),
        }
    }

    fn common_integer(
        &mut self,
        instruction: &'a Instruction<'a>,
        ty: Type,
    ) -> Result<Option<Compute>> {
        Ok(match instruction.modifiers[..] {
            ["pred"] => Some(match instruction.opcode {
                "and" => logic(self.registers(instruction, [ty; 3])?, |a, b| a & b),
                "or" => logic(self.registers(instruction, [ty; 3])?, |a, b| a | b),
                "xor" => logic(self.registers(instruction, [ty; 3])?, |a, b| a ^ b),
                "not" => {
                    let [result, a] = self.registers(instruction, [ty; 2])?;
                    logic([result, a, a], |a, _| !a)
                }
                _ => return unsupported(),
            }),
            ["wide", "s32"] if instruction.opcode == "mad" => {
                let operands = self.registers(instruction, [Type::U64, ty, ty, Type::U64])?;
                Some(map3(operands, |a: i32, b: i32, c: i64| {
                    c.wrapping_add(i64::from(a) * i64::from(b))
                }))
            }
            ["wide", "s32"] if instruction.opcode == "mul" => {
                let operands = self.registers(instruction, [Type::U64, ty, ty])?;
                Some(map2(operands, |a: i32, b: i32| i64::from(a) * i64::from(b)))
            }
            ["wide", "u32"] if instruction.opcode == "mul" => {
                let operands = self.registers(instruction, [Type::U64, ty, ty])?;
                Some(map2(operands, |a: u32, b: u32| u64::from(a) * u64::from(b)))
            }
            ["hi", "s32"] if instruction.opcode == "mul" => {
                let high = |a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32;
                Some(map2(self.registers(instruction, [ty; 3])?, high))
            }
            ["hi", "u32"] if instruction.opcode == "mul" => {
                let high = |a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32;
                Some(map2(self.registers(instruction, [ty; 3])?, high))
            }
            ["hi", "s64"] if instruction.opcode == "mul" => {
                let high = |a: i64, b: i64| ((i128::from(a) * i128::from(b)) >> 64) as i64;
                Some(map2(self.registers(instruction, [ty; 3])?, high))
            }
            [_] | ["lo", _] if ty.is_wide() => common!(self, instruction, ty, u64, i64),
            [_] | ["lo", _] => common!(self, instruction, ty, u32, i32),
            _ => None,
        })
    }

    fn rare_integer(&mut self, instruction: &'a Instruction<'a>, ty: Type) -> Result<()> {
        let (word, bits) = (Type::U32, ty.bits);
        let saturate = instruction.has("sat");
        let limit = move |value: i128| match saturate {
            true => value.clamp(i32::MIN.into(), i32::MAX.into()) as u64,
            false => value as u64,
        };
        let value = move |bits| number(bits, ty);
        let double =
            if instruction.has("wide") { Type { bits: (2 * bits).min(64), ..ty } } else { ty };
        let product = product(instruction, ty);
        match instruction.opcode {
            "add" if saturate => {
                self.scalar(instruction, [ty; 3], move |[a, b, ..]| limit(value(a) + value(b)))
            }
            "sub" if saturate => {
                self.scalar(instruction, [ty; 3], move |[a, b, ..]| limit(value(a) - value(b)))
            }
            "mul" | "mul24" => {
                self.scalar(instruction, [double, ty, ty], move |[a, b, ..]| product(a, b) as u64)
            }
            "mad" | "mad24" => {
                self.scalar(instruction, [double, ty, ty, double], move |[a, b, c, _]| {
                    limit(product(a, b).wrapping_add(number(c, double)))
                })
            }
            "sad" => self.scalar(instruction, [ty; 4], move |[a, b, c, _]| {
                (value(a).abs_diff(value(b)) as u64).wrapping_add(c)
            }),
            "cnot" => self.scalar(instruction, [ty; 2], |[a, ..]| u64::from(a == 0)),
            "popc" => self.scalar(instruction, [word, ty], |[a, ..]| a.count_ones().into()),
            "clz" => self.scalar(instruction, [word, ty], move |[a, ..]| {
                (a.leading_zeros() - (64 - bits)).into()
            }),
            "brev" => {
                self.scalar(instruction, [ty; 2], move |[a, ..]| a.reverse_bits() >> (64 - bits))
            }
            "bfind" => {
                let as_shift = instruction.has("shiftamt");
                self.scalar(instruction, [word, ty], move |[a, ..]| {
                    let top = (value(a).max(!value(a))).checked_ilog2();
                    top.map_or(u32::MAX, |top| if as_shift { bits - 1 - top } else { top }).into()
                })
            }
            "bfe" => self.scalar(instruction, [ty, ty, word, word], move |[a, start, len, _]| {
                let (field, len) = (value(a).unbounded_shr(start as u32 % 256), len as u32 % 256);
                if len == 0 { 0 } else { Type { bits: len.min(64), ..ty }.extend(field as u64) }
            }),
            "bfi" => self.scalar(instruction, [ty, ty, ty, word, word], |[a, b, start, len]| {
                let (start, len) = (start as u32 % 256, len as u32 % 256);
                let field = (!u64::MAX.unbounded_shl(len)).unbounded_shl(start);
                b & !field | a.unbounded_shl(start) & field
            }),
            "shf" => {
                let (left, clamp) = (instruction.has("l"), instruction.has("clamp"));
                self.scalar(instruction, [word; 4], move |[low, high, count, _]| {
                    let count = if clamp { count.min(32) } else { count % 32 };
                    let both = high << 32 | low;
                    if left { both << count >> 32 } else { both >> count }
                })
            }
            "prmt" if instruction.modifiers.len() == 1 => {
                self.scalar(instruction, [word; 4], permute)
            }
            "lop3" => self.scalar(instruction, [word; 5], |[a, b, c, table]| {
                let term = |row: u64| {
                    let pick = |value: u64, bit: u64| if row & bit == 0 { !value } else { value };
                    pick(a, 4) & pick(b, 2) & pick(c, 1)
                };
                (0..8).filter(|row| table >> row & 1 == 1).fold(0, |sum, row| sum | term(row))
            }),
            _ => unsupported(),
        }
    }

    /// `add.cc`, `addc` and their kin.
    fn with_carry(&mut self, instruction: &'a Instruction<'a>, ty: Type) -> Result<()> {
        let carry = self.carry.unwrap_or_else(|| self.allocate(Bank::Own, Width::Narrow));
        self.carry = Some(carry);
        let carry_in =
            if instruction.opcode.ends_with('c') { carry } else { self.constant(0, Width::Narrow) };
        let unsigned = move |value: i128| value & ((1 << ty.bits) - 1);
        let (result, sources): (Register, _) = if instruction.opcode.starts_with("mad") {
            let [result, a, b, c] = self.registers(instruction, [ty; 4])?;
            (result, vec![carry_in, a, b, c])
        } else {
            let [result, a, b] = self.registers(instruction, [ty; 3])?;
            (result, vec![carry_in, a, b])
        };
        let (product, multiplies) = (product(instruction, ty), sources.len() == 4);
        let sign = if instruction.opcode.starts_with("sub") { -1 } else { 1 };
        let total = move |[carry, a, b, c]: [u64; 4]| match multiplies {
            true => unsigned(product(a, b)) + i128::from(c) + i128::from(carry),
            false => i128::from(a) + sign * (i128::from(b) + i128::from(carry)),
        };
        let carry_out = self.scratch(Width::Narrow);
        let overflows = move |values| u64::from(total(values) >> ty.bits != 0);
        self.compute(each_lane(carry_out, sources.clone(), Box::new(overflows)));
        self.compute(each_lane(result, sources, Box::new(move |values| total(values) as u64)));
        if instruction.has("cc") {
            self.extend(carry, carry_out, Type::U32);
        }
        Ok(())
    }
}

fn number(bits: u64, ty: Type) -> i128 {
    if ty.is_signed() { (ty.extend(bits) as i64).into() } else { ty.extend(bits).into() }
}

/// The part of a product that the instruction asks for.
fn product(instruction: &Instruction, ty: Type) -> impl Fn(u64, u64) -> i128 + Copy + use<> {
    let is_short = instruction.opcode.ends_with("24");
    let factor = if is_short { Type { bits: 24, ..ty } } else { ty };
    let shift = u32::from(instruction.has("hi")) * if is_short { 16 } else { ty.bits };
    move |a, b| number(a, factor).wrapping_mul(number(b, factor)) >> shift
}

fn permute([low, high, selectors, _]: [u64; 4]) -> u64 {
    let bytes = (high << 32 | low).to_le_bytes();
    let byte = |index: u64| {
        let selector = selectors >> (4 * index);
        let byte = bytes[selector as usize % 8];
        if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes([0, 1, 2, 3].map(byte)).into()
}
