//! Floating-point arithmetic. Approximate instructions give the nearest result.

use anyhow::Result;

use super::{Decoder, type_of, unsupported};
use crate::cpu::compute::{Compute, Scalar, each_lane, map1, map2, map3};
use crate::cpu::rounding::{Exact, Rounding, widen};
use crate::ptx::{Class, Instruction, Type};

/// How an instruction reads and writes its floats.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    ty: Type,
    rounding: Rounding,
    flush: bool,
    saturate: bool,
}

impl Arithmetic {
    pub fn of(instruction: &Instruction, ty: Type) -> Arithmetic {
        let rounding = instruction.modifiers.iter().find_map(|modifier| match *modifier {
            "rz" => Some(Rounding::Zero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        });
        Arithmetic {
            ty,
            rounding: rounding.unwrap_or(Rounding::Nearest),
            flush: instruction.has("ftz") && ty == Type::F32,
            saturate: instruction.has("sat"),
        }
    }

    pub fn read(self, bits: u64) -> f64 {
        widen(self.flushed(bits), self.ty)
    }

    pub fn write(self, exact: Exact) -> u64 {
        let bits = self.flushed(exact.round(self.ty, self.rounding));
        if !self.saturate {
            return bits;
        }
        let value = self.read(bits);
        Exact::from(if value > 0.0 { value.min(1.0) } else { 0.0 }).round(self.ty, self.rounding)
    }

    fn flushed(self, bits: u64) -> u64 {
        if self.flush && f32::from_bits(bits as u32).is_subnormal() { bits & 1 << 31 } else { bits }
    }

    /// Makes a function of numbers one of bits, element by element for a pair of halves.
    pub fn lift(self, f: fn([f64; 3]) -> Exact) -> Scalar {
        if self.ty.class == Class::HalfPair {
            let half = Arithmetic { ty: Type { class: Class::Float, bits: 16 }, ..self }.lift(f);
            return Box::new(move |pairs| half(pairs) | half(pairs.map(|pair| pair >> 16)) << 16);
        }
        Box::new(move |[a, b, c, _]| self.write(f([a, b, c].map(|bits| self.read(bits)))))
    }
}

/// The instructions that round to nearest and have no other modifier.
macro_rules! plain {
    ($decoder:ident, $instruction:ident, $ty:ident, $float:ty) => {{
        let (decoder, instruction, ty) = ($decoder, $instruction, $ty);
        Some(match instruction.opcode {
            "add" => map2(decoder.registers(instruction, [ty; 3])?, |a: $float, b: $float| a + b),
            "sub" => map2(decoder.registers(instruction, [ty; 3])?, |a: $float, b: $float| a - b),
            "mul" => map2(decoder.registers(instruction, [ty; 3])?, |a: $float, b: $float| a * b),
            "div" => map2(decoder.registers(instruction, [ty; 3])?, |a: $float, b: $float| a / b),
            "fma" | "mad" => map3(decoder.registers(instruction, [ty; 4])?, <$float>::mul_add),
            "neg" => map1(decoder.registers(instruction, [ty; 2])?, |a: $float| -a),
            "abs" => map1(decoder.registers(instruction, [ty; 2])?, <$float>::abs),
            "sqrt" => map1(decoder.registers(instruction, [ty; 2])?, <$float>::sqrt),
            "rcp" => map1(decoder.registers(instruction, [ty; 2])?, <$float>::recip),
            "rsqrt" => map1(decoder.registers(instruction, [ty; 2])?, |a: $float| {
                f64::from(a).sqrt().recip() as $float
            }),
            // Each prefers a number to NaN, and -0 is less than +0.
            "min" | "max" if instruction.has("NaN") => return unsupported(),
            "min" => map2(decoder.registers(instruction, [ty; 3])?, |a: $float, b: $float| {
                let is_first = (a < b) | b.is_nan() | (a == b) & a.is_sign_negative();
                if is_first { a } else { b }
            }),
            "max" => map2(decoder.registers(instruction, [ty; 3])?, |a: $float, b: $float| {
                let is_first = (a > b) | b.is_nan() | (a == b) & a.is_sign_positive();
                if is_first { a } else { b }
            }),
            "copysign" => map2(decoder.registers(instruction, [ty; 3])?, |sign, size: $float| {
                size.copysign(sign)
            }),
            _ => return Ok(None),
        })
    }};
}

impl<'a> Decoder<'a> {
    pub fn float(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let ty = type_of(instruction)?;
        if instruction.opcode == "testp" {
            return self.classify(instruction, ty);
        }
        if ["relu", "xorsign", "abs"].iter().any(|modifier| instruction.has(modifier)) {
            return unsupported();
        }
        if let Some(compute) = self.plain_float(instruction, ty)? {
            self.compute(compute);
            return Ok(());
        }
        let (arity, f): (usize, fn([f64; 3]) -> Exact) = match instruction.opcode {
            "add" => (2, |[a, b, _]| Exact::sum(a, b)),
            "sub" => (2, |[a, b, _]| Exact::sum(a, -b)),
            "mul" => (2, |[a, b, _]| Exact::product(a, b)),
            "div" => (2, |[a, b, _]| Exact::quotient(a, b)),
            "fma" | "mad" => (3, |[a, b, c]| Exact::fused(a, b, c)),
            "min" | "max" if instruction.has("NaN") => return unsupported(),
            "min" => (2, |[a, b, _]| minimum(a, b).into()),
            "max" => (2, |[a, b, _]| (-minimum(-a, -b)).into()),
            "neg" => (1, |[a, ..]| (-a).into()),
            "abs" => (1, |[a, ..]| a.abs().into()),
            "rcp" => (1, |[a, ..]| Exact::quotient(1.0, a)),
            "sqrt" => (1, |[a, ..]| Exact::root(a)),
            "rsqrt" => (1, |[a, ..]| a.sqrt().recip().into()),
            "sin" => (1, |[a, ..]| a.sin().into()),
            "cos" => (1, |[a, ..]| a.cos().into()),
            "tanh" => (1, |[a, ..]| a.tanh().into()),
            "lg2" => (1, |[a, ..]| a.log2().into()),
            "ex2" => (1, |[a, ..]| a.exp2().into()),
            _ => return unsupported(),
        };
        let ([result, sources @ ..], true) =
            (&instruction.operands[..], instruction.operands.len() == arity + 1)
        else {
            return unsupported();
        };
        let result = self.result(result, ty)?;
        let sources = sources.iter().map(|source| self.raw_source(source, ty));
        let sources = sources.collect::<Result<_>>()?;
        self.compute(each_lane(result, sources, Arithmetic::of(instruction, ty).lift(f)));
        Ok(())
    }

    fn plain_float(
        &mut self,
        instruction: &'a Instruction<'a>,
        ty: Type,
    ) -> Result<Option<Compute>> {
        let Arithmetic { rounding: Rounding::Nearest, flush: false, saturate: false, .. } =
            Arithmetic::of(instruction, ty)
        else {
            return Ok(None);
        };
        Ok(match ty {
            Type::F32 => plain!(self, instruction, ty, f32),
            Type::F64 => plain!(self, instruction, ty, f64),
            _ => None,
        })
    }

    fn classify(&mut self, instruction: &'a Instruction<'a>, ty: Type) -> Result<()> {
        let smallest = if ty.is_wide() { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
        let test: fn(f64, f64) -> bool = match instruction.modifiers[0] {
            "finite" => |size, _| size.is_finite(),
            "infinite" => |size, _| size.is_infinite(),
            "number" => |size, _| !size.is_nan(),
            "notanumber" => |size, _| size.is_nan(),
            // The ISA counts zero as normal.
            "normal" => |size, smallest| size == 0.0 || size.is_finite() && size >= smallest,
            "subnormal" => |size, smallest| size > 0.0 && size < smallest,
            _ => return unsupported(),
        };
        self.scalar(instruction, [Type::PREDICATE, ty], move |[bits, ..]| {
            test(widen(bits, ty).abs(), smallest).into()
        })
    }
}

/// Prefers a number to NaN, and -0 to +0.
fn minimum(a: f64, b: f64) -> f64 {
    if a < b || b.is_nan() || a == b && a.is_sign_negative() { a } else { b }
}
