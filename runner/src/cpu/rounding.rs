//! PTX's floating-point formats and rounding modes, on a host that only rounds to nearest.

use half::{bf16, f16};

use crate::ptx::{Class, Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

/// A real number: the nearest double, and an error that has the sign of the rest.
#[derive(Debug, Clone, Copy)]
pub struct Exact {
    value: f64,
    error: f64,
}

impl From<f64> for Exact {
    fn from(value: f64) -> Exact {
        Exact { value, error: 0.0 }
    }
}

impl Exact {
    fn new(value: f64, error: f64, operands: &[f64]) -> Exact {
        let overflowed = value.is_infinite() && operands.iter().all(|x| x.is_finite());
        let error = if overflowed { -value } else { error };
        Exact { value, error: if error.is_nan() { 0.0 } else { error } }
    }

    pub fn integer(integer: i128) -> Exact {
        let value = integer as f64;
        Exact { value, error: (integer - value as i128) as f64 }
    }

    pub fn sum(a: f64, b: f64) -> Exact {
        let value = a + b;
        let taken = value - a;
        Exact::new(value, (a - (value - taken)) + (b - taken), &[a, b])
    }

    pub fn product(a: f64, b: f64) -> Exact {
        Exact::new(a * b, a.mul_add(b, -(a * b)), &[a, b])
    }

    pub fn fused(a: f64, b: f64, c: f64) -> Exact {
        let value = a.mul_add(b, c);
        let product = Exact::product(a, b);
        let low = Exact::sum(c, product.error);
        let high = Exact::sum(product.value, low.value);
        Exact::new(value, (high.value - value) + high.error + low.error, &[a, b, c])
    }

    pub fn quotient(a: f64, b: f64) -> Exact {
        Exact::new(a / b, (-a / b).mul_add(b, a) * b.signum(), &[a, 1.0 / b])
    }

    pub fn root(a: f64) -> Exact {
        Exact::new(a.sqrt(), (-a.sqrt()).mul_add(a.sqrt(), a), &[a])
    }

    /// The bits of this number in a floating-point type.
    pub fn round(self, ty: Type, rounding: Rounding) -> u64 {
        let mut value = self.value;
        // Rounding to odd first keeps two roundings from differing from one.
        if !ty.is_wide() && self.error != 0.0 && value.to_bits().is_multiple_of(2) {
            value = if self.error > 0.0 { value.next_up() } else { value.next_down() };
        }
        let nearest = match (ty.class, ty.bits) {
            (_, 64) => value.to_bits(),
            (_, 32) => (value as f32).to_bits().into(),
            (Class::BrainFloat, _) => bf16::from_f32(to_odd_single(value)).to_bits().into(),
            _ => f16::from_f32(to_odd_single(value)).to_bits().into(),
        };
        let rounded = widen(nearest, ty);
        let error = if rounded == self.value { self.error } else { self.value - rounded };
        let is_outward = (error < 0.0) == rounded.is_sign_negative();
        let moves = match rounding {
            Rounding::Nearest => false,
            Rounding::Zero => !is_outward && error.abs() > 0.0,
            Rounding::Down => error < 0.0,
            Rounding::Up => error > 0.0,
        };
        match (moves, is_outward) {
            (false, _) => nearest,
            (true, true) => nearest + 1,
            (true, false) => nearest.wrapping_sub(1),
        }
    }
}

fn to_odd_single(value: f64) -> f32 {
    let inward = f32::from_bits(Exact::from(value).round(Type::F32, Rounding::Zero) as u32);
    f32::from_bits(inward.to_bits() | u32::from(f64::from(inward) != value))
}

/// The value of a float's bits.
pub fn widen(bits: u64, ty: Type) -> f64 {
    match (ty.class, ty.bits) {
        (_, 64) => f64::from_bits(bits),
        (_, 32) => f32::from_bits(bits as u32).into(),
        (Class::BrainFloat, _) => bf16::from_bits(bits as u16).into(),
        _ => f16::from_bits(bits as u16).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_modes(exact: Exact, ty: Type) -> [f64; 4] {
        [Rounding::Nearest, Rounding::Zero, Rounding::Down, Rounding::Up]
            .map(|rounding| widen(exact.round(ty, rounding), ty))
    }

    #[test]
    fn directed_modes_step_to_the_right_neighbour() {
        let below = 1f64.next_down();
        assert_eq!(all_modes(Exact::sum(1.0, -1e-30), Type::F64), [1.0, below, below, 1.0]);
        let beyond = (-1f32).next_down().into();
        assert_eq!(all_modes(Exact::sum(-1.0, -1e-30), Type::F32), [-1.0, -1.0, beyond, -1.0]);
        assert_eq!(all_modes(Exact::fused(2.0, 3.0, 1.0), Type::F32), [7.0; 4]);
        let (largest, infinity) = (f64::MAX, f64::INFINITY);
        let overflow = Exact::product(largest, 2.0);
        assert_eq!(all_modes(overflow, Type::F64), [infinity, largest, largest, infinity]);
    }

    #[test]
    fn an_integer_is_rounded_once() {
        let integer = (1 << 60) + (1 << 36) + 1;
        assert_eq!(all_modes(Exact::integer(integer), Type::F32)[0], f64::from(integer as f32));
    }
}
