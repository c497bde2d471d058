//! The registers of a wave, and arithmetic on all its lanes at once.
//!
//! A row holds 32 bits for each lane. A 64-bit register is two rows, the low half first. Narrower
//! values stand in the low bits of a row, and a predicate is 0 or 1. Literals and special
//! registers have rows too, so every operand is a row number.

use std::convert::identity;
use std::ops::Range;

/// The threads that run in step: one wide warp, or two narrow ones.
pub const LANES: usize = 64;

/// Where a result goes before it is merged with what inactive lanes hold.
const SPARE: Row = 0;
/// For values that live within one run of straight code. No other path can need what such a row
/// holds, so a write need not spare the inactive lanes.
pub const POOL: Range<Row> = 2..98;

/// One bit for each lane.
pub type Mask = u64;
pub type Row = usize;
pub type Words = [u32; LANES];
pub type Compute = Box<dyn Fn(&mut Registers, Mask) + Send + Sync>;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Aligned(Words);

impl Aligned {
    /// Each holds an even lane below the odd one that follows it.
    #[inline(always)]
    fn pairs(&self) -> &[u64; LANES / 2] {
        // SAFETY: it has the same size, and is aligned.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    fn pairs_mut(&mut self) -> &mut [u64; LANES / 2] {
        // SAFETY: as above, and any bits are a value.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}

pub struct Registers(Vec<Aligned>);

/// The rows of one operand.
#[derive(Debug, Clone, Copy)]
pub struct Register {
    pub row: Row,
    pub wide: bool,
}

impl Register {
    pub fn narrow(row: Row) -> Register {
        Register { row, wide: false }
    }

    pub fn rows(self) -> Range<Row> {
        self.row..self.row + 1 + usize::from(self.wide)
    }
}

impl Registers {
    pub fn new(rows: usize) -> Registers {
        // Every row has one after it, as a wide register does.
        Registers(vec![Aligned([0; LANES]); rows + 1])
    }

    #[inline(always)]
    pub fn row(&self, row: Row) -> &Words {
        &self.0[row].0
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: Row) -> &mut Words {
        &mut self.0[row].0
    }

    /// The low and the high row of a register, and another row. The high row of a narrow one
    /// means nothing.
    #[inline(always)]
    pub fn split(
        &mut self,
        register: Register,
        other: Row,
    ) -> Option<(&Words, &Words, &mut Words)> {
        let high = if register.wide { register.row + 1 } else { SPARE };
        let [low, high, other] = self.0.get_disjoint_mut([register.row, high, other]).ok()?;
        Some((&low.0, &high.0, &mut other.0))
    }

    pub fn write(&mut self, row: Row, mask: Mask, words: &Words) {
        blend(self.row_mut(row), mask, words);
    }

    #[inline(always)]
    pub fn get(&self, register: Register, lane: usize) -> u64 {
        let high = if register.wide { self.row(register.row + 1)[lane] } else { 0 };
        u64::from_words(self.row(register.row)[lane], high)
    }

    #[inline(always)]
    pub fn set(&mut self, register: Register, lane: usize, value: u64) {
        self.row_mut(register.row)[lane] = value as u32;
        if register.wide {
            self.row_mut(register.row + 1)[lane] = (value >> 32) as u32;
        }
    }

    /// The lanes in which a predicate holds.
    #[inline(always)]
    pub fn holds(&self, predicate: Row) -> Mask {
        !lanes_with(self.row(predicate), 0)
    }
}

#[inline(never)]
fn blend(into: &mut Words, mask: Mask, words: &Words) {
    const BITS: [u32; 32] = {
        let (mut bits, mut lane) = ([0; 32], 0);
        while lane < 32 {
            bits[lane] = 1 << lane;
            lane += 1;
        }
        bits
    };
    vectorised(
        #[inline(always)]
        || {
            for half in [0, 32] {
                let mask = (mask >> half) as u32;
                for (lane, bit) in (half..).zip(BITS) {
                    let kept = u32::from(mask & bit == 0).wrapping_neg();
                    into[lane] = words[lane] & !kept | into[lane] & kept;
                }
            }
        },
    );
}

/// The lanes that hold a value.
#[inline(always)]
pub fn lanes_with(words: &Words, value: u32) -> Mask {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    // SAFETY: every x86-64 has SSE2, and each load lies within its chunk.
    return unsafe {
        use std::arch::x86_64::*;
        let mut mask = 0;
        for (index, chunk) in words.as_chunks::<16>().0.iter().enumerate() {
            let (start, value) = (chunk.as_ptr().cast::<__m128i>(), _mm_set1_epi32(value as i32));
            let test = |at| _mm_cmpeq_epi32(_mm_loadu_si128(start.add(at)), value);
            let halves = (_mm_packs_epi32(test(0), test(1)), _mm_packs_epi32(test(2), test(3)));
            let bits = _mm_movemask_epi8(_mm_packs_epi16(halves.0, halves.1));
            mask |= Mask::from(bits as u16) << (16 * index);
        }
        mask
    };
    #[cfg(not(all(target_arch = "x86_64", not(debug_assertions))))]
    mask_of(|lane| words[lane] == value)
}

#[inline(always)]
pub fn mask_of(test: impl Fn(usize) -> bool) -> Mask {
    let (mut mask, mut lane) = (0, 0);
    while lane < LANES {
        mask |= (test(lane) as Mask) << lane;
        lane += 1;
    }
    mask
}

#[inline(always)]
pub fn first_lane(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % LANES
}

#[inline(always)]
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (mask != 0).then(|| {
            let lane = first_lane(mask);
            mask &= mask - 1;
            lane
        })
    })
}

#[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
#[inline(always)]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
}

/// Runs `work`, which must be inlined, compiled for AVX2 and FMA if the processor has them.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma,bmi1")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has the features.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// As [`vectorised`], but the choice is made once.
fn boxed(work: impl Fn(&mut Registers, Mask) + Send + Sync + 'static) -> Compute {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma,bmi1")]
        #[allow(clippy::redundant_closure, reason = "the closure inherits the features")]
        fn with_avx2(work: impl Fn(&mut Registers, Mask) + Send + Sync + 'static) -> Compute {
            Box::new(move |registers, mask| work(registers, mask))
        }
        // SAFETY: the processor has the features.
        return unsafe { with_avx2(work) };
    }
    Box::new(work)
}

/// A type that a register can hold.
pub trait Value: Copy + PartialOrd + 'static {
    const WIDE: bool = size_of::<Self>() == 8;
    /// Vector code for it wants 64 bits in each element.
    const JOINED: bool = Self::WIDE;
    fn from_words(low: u32, high: u32) -> Self;
    fn bits(self) -> u64;

    #[inline(always)]
    fn words(self) -> (u32, u32) {
        (self.bits() as u32, (self.bits() >> 32) as u32)
    }
}

macro_rules! values {
    ($($ty:ty: $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Value for $ty {
            #[inline(always)]
            fn from_words(low: u32, high: u32) -> Self {
                $from_bits((low as u64 | (high as u64) << 32) as _)
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                $to_bits(self) as u64
            }
        }
    )*};
}

values! {
    u32: identity::<u32>, identity;
    u64: identity::<u64>, identity;
    i32: u32::cast_signed, i32::cast_unsigned;
    i64: u64::cast_signed, i64::cast_unsigned;
    f32: f32::from_bits, f32::to_bits;
    f64: f64::from_bits, f64::to_bits;
}

/// The low and the high word of an integer, for what is quicker without joining them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Halves(pub u32, pub u32);

impl Halves {
    #[inline(always)]
    pub fn plus(self, other: Halves) -> Halves {
        let low = self.0.wrapping_add(other.0);
        Halves(low, self.1.wrapping_add(other.1).wrapping_add(u32::from(low < self.0)))
    }
}

impl Value for Halves {
    const JOINED: bool = false;

    #[inline(always)]
    fn from_words(low: u32, high: u32) -> Halves {
        Halves(low, high)
    }

    fn bits(self) -> u64 {
        u64::from_words(self.0, self.1)
    }

    #[inline(always)]
    fn words(self) -> (u32, u32) {
        (self.0, self.1)
    }
}

type Rows = [Aligned; 2];

/// Applies `f` to every lane, inactive ones too, so `f` must be cheap and must not panic.
pub fn map3<A: Value, B: Value, C: Value, R: Value>(
    [result, a, b, c]: [Row; 4],
    f: impl Fn(A, B, C) -> R + Send + Sync + 'static,
) -> Compute {
    let written = Register { row: result, wide: R::WIDE }.rows();
    let sources = [(a, A::WIDE), (b, B::WIDE), (c, C::WIDE)];
    let is_apart = sources.into_iter().flat_map(|(row, wide)| Register { row, wide }.rows());
    let is_apart = { is_apart }.all(|row| !written.contains(&row));
    let (is_pooled, last) = (POOL.contains(&result), result.max(a).max(b).max(c) + 1);
    assert!(result.min(a).min(b).min(c) >= POOL.start);
    boxed(
        #[inline(always)]
        move |registers, mask| {
            let is_direct = is_apart && (is_pooled || mask == Mask::MAX);
            let rows = registers.0[..=last].as_mut_ptr();
            // SAFETY: no row lies past `last`. Those that are written are no source's: the second
            // row of a narrow value is taken to be a spare one, or its first.
            unsafe {
                let source = |row: Row, is_wide: bool| {
                    (&*rows.add(row), &*rows.add(row + usize::from(is_wide)))
                };
                let low = if is_direct { result } else { SPARE };
                let high = if R::WIDE { low + 1 } else { SPARE + 1 };
                let sources = (source(a, A::WIDE), source(b, B::WIDE), source(c, C::WIDE));
                apply(&mut *rows.add(low), &mut *rows.add(high), sources, &f);
            }
            if !is_direct {
                merge(registers, Register { row: result, wide: R::WIDE }, mask);
            }
        },
    )
}

#[inline(never)]
fn merge(registers: &mut Registers, result: Register, mask: Mask) {
    let Some((spare, rest)): Option<(&mut Rows, _)> = registers.0.split_first_chunk_mut() else {
        return;
    };
    for (row, words) in result.rows().zip(spare) {
        blend(&mut rest[row - POOL.start].0, mask, &words.0);
    }
}

type Source<'a> = (&'a Aligned, &'a Aligned);

#[inline(always)]
fn apply<A: Value, B: Value, C: Value, R: Value>(
    low: &mut Aligned,
    high: &mut Aligned,
    (a, b, c): (Source, Source, Source),
    f: &impl Fn(A, B, C) -> R,
) {
    #[inline(always)]
    fn read<T: Value>((low, high): Source, lane: usize) -> T {
        T::from_words(low.0[lane], high.0[lane])
    }
    #[inline(always)]
    fn read_pair<T: Value>((low, high): Source, pair: usize) -> (T, T) {
        let (low, high) = (low.pairs()[pair], high.pairs()[pair]);
        let odd = T::from_words((low >> 32) as u32, (high >> 32) as u32);
        (T::from_words(low as u32, high as u32), odd)
    }
    // A build without optimisation is several times quicker with `while` than with `for`.
    let mut at = 0;
    if A::JOINED || B::JOINED || C::JOINED || R::JOINED {
        // Shifts join the halves of neighbouring lanes; one lane at a time would take shuffles.
        while at < LANES / 2 {
            let (a, b, c) = (read_pair(a, at), read_pair(b, at), read_pair(c, at));
            let (even, odd) = (f(a.0, b.0, c.0).bits(), f(a.1, b.1, c.1).bits());
            low.pairs_mut()[at] = even & 0xFFFF_FFFF | odd << 32;
            if R::WIDE {
                high.pairs_mut()[at] = even >> 32 | odd & !0xFFFF_FFFF;
            }
            at += 1;
        }
    } else {
        while at < LANES {
            let words = f(read(a, at), read(b, at), read(c, at)).words();
            low.0[at] = words.0;
            if R::WIDE {
                high.0[at] = words.1;
            }
            at += 1;
        }
    }
}

pub fn map2<A: Value, B: Value, R: Value>(
    [result, a, b]: [Row; 3],
    f: impl Fn(A, B) -> R + Send + Sync + 'static,
) -> Compute {
    map3([result, a, b, a], move |a, b, _: u32| f(a, b))
}

pub fn map1<A: Value, R: Value>(
    [result, a]: [Row; 2],
    f: impl Fn(A) -> R + Send + Sync + 'static,
) -> Compute {
    map3([result, a, a, a], move |a, _: u32, _: u32| f(a))
}

/// A function of the bits of up to four operands.
pub type Scalar = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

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
