//! Arithmetic on all the lanes of a wave at once. The first register of each list takes the result.

use super::lanes::{LANES, Mask, Vectorised, blend, boxed, by_lane, lanes, mask_of, pick};
use super::registers::{Register, Registers, Value};

pub type Compute = Vectorised<Registers>;
/// A function of the bits of up to four operands.
pub type Scalar = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

/// Applies `f` to every lane, inactive ones too, so `f` must be cheap and must not panic.
pub fn map3<A: Value, B: Value, C: Value, R: Value>(
    [result, a, b, c]: [Register; 4],
    f: impl Fn(A, B, C) -> R + Send + Sync + 'static,
) -> Compute {
    assigning(
        result,
        #[inline(always)]
        move |registers| {
            let (a, b, c) = (registers.lanes(a), registers.lanes(b), registers.lanes(c));
            by_lane(
                #[inline(always)]
                |lane| f(a[lane], b[lane], c[lane]),
            )
        },
    )
}

pub fn map2<A: Value, B: Value, R: Value>(
    [result, a, b]: [Register; 3],
    f: impl Fn(A, B) -> R + Send + Sync + 'static,
) -> Compute {
    map3(
        [result, a, b, a],
        #[inline(always)]
        move |a, b, ()| f(a, b),
    )
}

pub fn map1<A: Value, R: Value>(
    [result, a]: [Register; 2],
    f: impl Fn(A) -> R + Send + Sync + 'static,
) -> Compute {
    map3(
        [result, a, a, a],
        #[inline(always)]
        move |a, (), ()| f(a),
    )
}

pub fn select<T: Value>([result, a, b, predicate]: [Register; 4]) -> Compute {
    assigning::<T>(
        result,
        #[inline(always)]
        move |registers| pick(registers.holds(predicate), registers.lanes(a), registers.lanes(b)),
    )
}

/// The result is a predicate: what `f` says, or its opposite.
pub fn test<T: Value>(
    [result, a, b]: [Register; 3],
    is_opposite: bool,
    f: impl Fn(T, T) -> bool + Send + Sync + 'static,
) -> Compute {
    let flipped = Mask::from(is_opposite).wrapping_neg();
    boxed(
        #[inline(always)]
        move |registers: &mut Registers, mask| {
            let (a, b) = (registers.lanes(a), registers.lanes(b));
            let holds = mask_of(
                #[inline(always)]
                |lane| f(a[lane], b[lane]),
            );
            registers.set_holds(result, mask, holds ^ flipped);
        },
    )
}

/// On predicates.
pub fn logic(
    [result, a, b]: [Register; 3],
    f: impl Fn(Mask, Mask) -> Mask + Send + Sync + 'static,
) -> Compute {
    Box::new(move |registers, mask| {
        registers.set_holds(result, mask, f(registers.holds(a), registers.holds(b)));
    })
}

/// Applies `f` to one active lane at a time, for instructions that are rare or slow anyway.
pub fn each_lane(result: Register, sources: Vec<Register>, f: Scalar) -> Compute {
    Box::new(move |registers, mask| {
        for lane in lanes(mask) {
            let mut values = [0; 4];
            for (value, &source) in values.iter_mut().zip(&sources) {
                *value = registers.get(source, lane);
            }
            registers.set(result, lane, f(values));
        }
    })
}

fn assigning<R: Value>(
    result: Register,
    f: impl Fn(&Registers) -> [R; LANES] + Send + Sync + 'static,
) -> Compute {
    boxed(
        #[inline(always)]
        move |registers: &mut Registers, mask| {
            let (values, spared) = (f(registers), registers.spared(result, mask));
            match spared {
                0 => *registers.lanes_mut(result) = values,
                _ => blend(registers.lanes_mut(result), !spared, &values),
            }
        },
    )
}
