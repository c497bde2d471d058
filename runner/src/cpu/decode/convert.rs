//! Moves, conversions, comparisons and selections: the instructions that every type has.

use std::cmp::Ordering;

use anyhow::{Result, bail, ensure};

use super::float::Arithmetic;
use super::{Decoder, operand, type_of, unsupported};
use crate::cpu::compute::{Compute, Scalar, each_lane, map1, map2, select, test};
use crate::cpu::program::Op;
use crate::cpu::registers::{Register, Value, Width};
use crate::cpu::rounding::{Exact, Rounding};
use crate::ptx::{Class, Instruction, Operand, Type};

impl<'a> Decoder<'a> {
    pub fn mov(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let ty = type_of(instruction)?;
        let part_of = |parts: &[Operand]| {
            ensure!(matches!(parts.len(), 2 | 4), "a vector has 2 or 4 elements");
            Ok(Type { class: Class::Unsigned, bits: ty.bits / parts.len() as u32 })
        };
        match &instruction.operands[..] {
            [Operand::List(parts), whole] => {
                let (part_type, whole) = (part_of(parts)?, self.source(whole, ty)?);
                for (index, part) in (0..).zip(parts) {
                    let (part, shift) = (self.result(part, part_type)?, index * part_type.bits);
                    self.compute(match whole.is_wide() {
                        true => map1([part, whole], move |a: u64| (a >> shift) as u32),
                        false => map1([part, whole], move |a: u32| a >> shift),
                    });
                }
            }
            [whole, Operand::List(parts)] => {
                let (part_type, whole) = (part_of(parts)?, self.result(whole, ty)?);
                let parts = parts.iter().map(|part| self.source(part, part_type));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                let bits = part_type.bits;
                self.compute(if bits == 32 {
                    let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
                    map2([whole, parts[0], parts[1]], join)
                } else {
                    let pack =
                        move |parts: [u64; 4]| parts.iter().rev().fold(0, |a, b| a << bits | b);
                    each_lane(whole, parts, Box::new(pack))
                });
            }
            [result, Operand::Name("%clock" | "%clock64" | "%globaltimer")] => {
                let result = self.result(result, ty)?;
                self.emit(Op::Clock(result));
            }
            [result, source] => {
                let (result, source) = (self.result(result, ty)?, self.raw_source(source, ty)?);
                self.extend(result, source, ty);
            }
            _ => bail!("expected two operands"),
        }
        Ok(())
    }

    pub fn convert(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let ([to, from], [result, source]) =
            (&instruction.types().collect::<Vec<_>>()[..], &instruction.operands[..])
        else {
            return unsupported();
        };
        let (to, from) = (*to, *from);
        ensure!(to != Type::PREDICATE && from != Type::PREDICATE, "a predicate is no number");
        let result = self.whole_result(result, to)?;
        if !to.is_float() && !from.is_float() && !instruction.has("sat") {
            let source = self.whole_source(source, from)?;
            if to.bits <= from.bits {
                self.extend(result, source, to);
            } else {
                self.extend(result, source, from);
                if to.bits < if result.is_wide() { 64 } else { 32 } {
                    self.extend(result, result, to);
                }
            }
            return Ok(());
        }
        let source = self.raw_source(source, from)?;
        let common = common_conversion(instruction, [result, source], to, from);
        let compute = match common.filter(|_| result.is_wide() == to.is_wide()) {
            Some(compute) => compute,
            None => each_lane(result, vec![source], conversion(instruction, to, from)),
        };
        self.compute(compute);
        Ok(())
    }

    pub fn compare(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let Some(ty) = instruction.types().last().filter(|ty| ty.class != Class::HalfPair) else {
            return unsupported();
        };
        let outcomes = outcomes(instruction.modifiers[0], ty)?;
        let gives =
            if instruction.opcode == "setp" { Type::PREDICATE } else { type_of(instruction)? };
        let [result, a, b] = self.registers(instruction, [gives, ty, ty])?;
        let first = operand(instruction, 0)?;
        let is_plain = instruction.opcode == "setp"
            && instruction.operands.len() == 3
            && matches!(first, Operand::Name(_));
        let holds = if is_plain { result } else { self.scratch(Width::Bit) };
        let operands = [holds, a, b];
        self.compute(match (ty.class, ty.is_wide()) {
            _ if ty.is_float() && (ty.bits == 16 || instruction.has("ftz")) => {
                let arithmetic = Arithmetic::of(instruction, ty);
                let compare = move |[a, b, ..]: [u64; 4]| {
                    let order = arithmetic.read(a).partial_cmp(&arithmetic.read(b));
                    outcomes[order.map_or(3, |order: Ordering| (order as isize + 1) as usize)]
                        .into()
                };
                each_lane(holds, vec![a, b], Box::new(compare))
            }
            (Class::Float, false) => comparison::<f32>(operands, outcomes),
            (Class::Float, true) => comparison::<f64>(operands, outcomes),
            (Class::Signed, false) => comparison::<i32>(operands, outcomes),
            (Class::Signed, true) => comparison::<i64>(operands, outcomes),
            (_, false) => comparison::<u32>(operands, outcomes),
            (_, true) => comparison::<u64>(operands, outcomes),
        });
        if is_plain { Ok(()) } else { self.combine(instruction, result, holds) }
    }

    /// The forms with a third operand, a second result, or a number as their result.
    fn combine(
        &mut self,
        instruction: &'a Instruction<'a>,
        result: Register,
        holds: Register,
    ) -> Result<()> {
        let other = match instruction.operands.get(3) {
            Some(other) => self.source(other, Type::PREDICATE)?,
            None => self.constant(1, Width::Bit),
        };
        let copy = self.scratch(Width::Bit);
        self.extend(copy, other, Type::PREDICATE);
        let join: fn(u64, u64) -> u64 = match (instruction.has("or"), instruction.has("xor")) {
            (true, _) => |a, b| a | b,
            (_, true) => |a, b| a ^ b,
            _ => |a, b| a & b,
        };
        let truth = match type_of(instruction)? {
            _ if instruction.opcode == "setp" => 1,
            ty if ty.is_float() => Exact::from(1.0).round(ty, Rounding::Nearest),
            _ => u32::MAX.into(),
        };
        let second = self.second_result(operand(instruction, 0)?)?;
        for (result, flip) in [(second, 1), (result, 0)] {
            let apply = move |[holds, other, ..]: [u64; 4]| join(holds ^ flip, other) * truth;
            self.compute(each_lane(result, vec![holds, copy], Box::new(apply)));
        }
        Ok(())
    }

    pub fn select(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let ty = type_of(instruction)?;
        ensure!(ty != Type::PREDICATE, "a predicate is no number");
        let operands = self.registers(instruction, [ty, ty, ty, Type::PREDICATE])?;
        self.compute(if ty.is_wide() { select::<u64>(operands) } else { select::<u32>(operands) });
        Ok(())
    }
}

/// Whether a comparison holds when its operands are less, equal, greater and unordered.
fn outcomes(name: &str, ty: Type) -> Result<[bool; 4]> {
    let unordered = name.strip_suffix('u').filter(|_| ty.is_float());
    let [less, equal, greater] = match unordered.unwrap_or(name) {
        "eq" => [false, true, false],
        "ne" => [true, false, true],
        "lt" | "lo" => [true, false, false],
        "le" | "ls" => [true, true, false],
        "gt" | "hi" => [false, false, true],
        "ge" | "hs" => [false, true, true],
        "num" => [true; 3],
        "nan" => return Ok([false, false, false, true]),
        _ => return unsupported(),
    };
    Ok([less, equal, greater, unordered.is_some()])
}

fn comparison<T: Value>(operands: [Register; 3], outcomes: [bool; 4]) -> Compute {
    let [result, a, b] = operands;
    // Each test is one of three, perhaps turned round, or its opposite.
    let (is_opposite, wanted) = (outcomes[3], outcomes.map(|it| it != outcomes[3]));
    let operands = if wanted[2] && !wanted[0] { [result, b, a] } else { operands };
    match (wanted[0] != wanted[2], wanted[0], wanted[1]) {
        (true, _, false) => test(operands, is_opposite, |a: T, b| a < b),
        (true, _, true) => test(operands, is_opposite, |a: T, b| a <= b),
        (_, false, _) => test(operands, is_opposite, |a: T, b| a == b),
        (_, true, false) => test(operands, is_opposite, |a: T, b| (a < b) | (a > b)),
        (_, true, true) => test(operands, is_opposite, |a: T, b| (a < b) | (a >= b)),
    }
}

fn common_conversion(
    instruction: &Instruction,
    operands: [Register; 2],
    to: Type,
    from: Type,
) -> Option<Compute> {
    const S32: Type = Type { class: Class::Signed, bits: 32 };
    const S64: Type = Type { class: Class::Signed, bits: 64 };
    Some(match (&instruction.modifiers[..instruction.modifiers.len() - 2], to, from) {
        ([], Type::F64, Type::F32) => map1(operands, |a: f32| f64::from(a)),
        (["rn"], Type::F32, Type::F64) => map1(operands, |a: f64| a as f32),
        (["rn"], Type::F32, S32) => map1(operands, |a: i32| a as f32),
        (["rn"], Type::F64, S32) => map1(operands, |a: i32| f64::from(a)),
        (["rn"], Type::F32, Type::U32) => map1(operands, |a: u32| a as f32),
        (["rzi"], S32, Type::F32) => map1(operands, truncate),
        (["rni"], S32, Type::F32) => map1(operands, |a: f32| truncate(a.round_ties_even())),
        (["rzi"], S32, Type::F64) => map1(operands, truncate_double),
        (["rni"], S32, Type::F64) => map1(operands, |a: f64| truncate_double(a.round_ties_even())),
        (["rzi"], Type::U32, Type::F32) => map1(operands, |a: f32| a as u32),
        (["rn"], Type::F64, Type::U32) => map1(operands, |a: u32| f64::from(a)),
        (["rn"], Type::F32, S64) => map1(operands, |a: i64| a as f32),
        (["rn"], Type::F64, S64) => map1(operands, |a: i64| a as f64),
        (["rn"], Type::F32, Type::U64) => map1(operands, |a: u64| a as f32),
        (["rn"], Type::F64, Type::U64) => map1(operands, |a: u64| a as f64),
        (["rpi"], Type::F64, Type::F64) => map1(operands, f64::ceil),
        (["rzi"], Type::F32, Type::F32) => map1(operands, f32::trunc),
        (["rmi"], Type::F32, Type::F32) => map1(operands, f32::floor),
        (["rpi"], Type::F32, Type::F32) => map1(operands, f32::ceil),
        (["rzi"], Type::F64, Type::F64) => map1(operands, f64::trunc),
        (["rmi"], Type::F64, Type::F64) => map1(operands, f64::floor),
        (["rni"], Type::F32, Type::F32) => map1(operands, f32::round_ties_even),
        (["rni"], Type::F64, Type::F64) => map1(operands, f64::round_ties_even),
        _ => return None,
    })
}

/// What `as` gives, in a form that becomes vector code.
#[inline(always)]
fn truncate(value: f32) -> i32 {
    let fits = value.abs() < -(i32::MIN as f32);
    let limit = if value > 0.0 { i32::MAX } else { i32::from(value < 0.0) << 31 };
    // SAFETY: what is converted is finite and in range.
    let whole = unsafe { (if fits { value } else { 0.0 }).to_int_unchecked() };
    if fits { whole } else { limit }
}

/// A NaN gives the least integer.
#[inline(always)]
fn truncate_double(value: f64) -> i32 {
    let (least, greatest) = (f64::from(i32::MIN), f64::from(i32::MAX));
    let value = if value > least { value } else { least };
    // SAFETY: what is converted is finite and in range.
    unsafe { (if value < greatest { value } else { greatest }).to_int_unchecked() }
}

fn conversion(instruction: &Instruction, to: Type, from: Type) -> Scalar {
    let (input, output) = (Arithmetic::of(instruction, from), Arithmetic::of(instruction, to));
    let whole = instruction.modifiers.iter().find_map(|modifier| match *modifier {
        "rni" => Some(f64::round_ties_even as fn(f64) -> f64),
        "rzi" => Some(f64::trunc),
        "rmi" => Some(f64::floor),
        "rpi" => Some(f64::ceil),
        _ => None,
    });
    let magnitude = to.bits - u32::from(to.is_signed());
    let (lowest, highest) = (-(i128::from(to.is_signed()) << magnitude), (1 << magnitude) - 1);
    Box::new(move |[bits, ..]| {
        let integer = if from.is_float() {
            let value = input.read(bits);
            let value = whole.map_or(value, |whole| whole(value));
            if to.is_float() {
                return output.write(value.into());
            }
            // The ISA's value for NaN is 0 only from a narrow float to a narrow integer.
            if value.is_nan() && (from.is_wide() || to.is_wide()) {
                return to.extend(1 << (to.bits - 1));
            }
            value as i128
        } else if from.is_signed() {
            (from.extend(bits) as i64).into()
        } else {
            from.extend(bits).into()
        };
        match to.is_float() {
            true => output.write(Exact::integer(integer)),
            false => integer.clamp(lowest, highest) as u64,
        }
    })
}
