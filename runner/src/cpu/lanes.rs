//! The lanes of a wave, and what makes code for all of them at once vector code.
//!
//! The compiler does that reliably for a loop over all lanes with no branch in it, and for little else.
//! Such loops use `while`: a build without optimisation is several times quicker so.

/// The threads that run in step: one wide warp, or two narrow ones.
pub const LANES: usize = 64;
/// The lanes whose words fill the widest vector.
pub const CHUNK: usize = 16;

/// One bit for each lane.
pub type Mask = u64;
pub type Words = [u32; LANES];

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

/// So many bits, from the first. There is at least one.
#[inline(always)]
pub fn span(first: usize, count: usize) -> Mask {
    Mask::MAX >> (LANES - count) << first
}

/// The lanes that hold a value.
#[inline(always)]
pub fn lanes_with<T: Copy + PartialEq>(values: &[T; LANES], value: T) -> Mask {
    mask_of(
        #[inline(always)]
        |lane| values[lane] == value,
    )
}

#[inline(always)]
pub fn mask_of(test: impl Fn(usize) -> bool) -> Mask {
    mask_among(LANES, test)
}

/// For the first lanes, which fill some chunks.
#[inline(always)]
pub fn mask_among(count: usize, test: impl Fn(usize) -> bool) -> Mask {
    let (mut mask, mut first) = (0, 0);
    while first < count {
        let (mut bytes, mut lane) = ([0; CHUNK], 0);
        while lane < CHUNK {
            bytes[lane] = -(test(first + lane) as i8);
            lane += 1;
        }
        mask |= Mask::from(signs(bytes)) << first;
        first += CHUNK;
    }
    mask
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn signs(bytes: [i8; CHUNK]) -> u16 {
    use std::arch::x86_64::{__m128i, _mm_movemask_epi8};
    // SAFETY: every x86-64 has SSE2, and any bits are a vector.
    unsafe { _mm_movemask_epi8(std::mem::transmute::<[i8; CHUNK], __m128i>(bytes)) as u16 }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn signs(bytes: [i8; CHUNK]) -> u16 {
    // The product brings the sign of each of eight bytes to the highest byte.
    let gather =
        |half: u64| (half & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56;
    let all = u128::from_le_bytes(bytes.map(i8::cast_unsigned));
    (gather(all as u64) | gather((all >> 64) as u64) << 8) as u16
}

/// Copies the lanes of a mask.
#[inline(always)]
pub fn blend<T: Copy + Default>(into: &mut [T; LANES], mask: Mask, from: &[T; LANES]) {
    *into = pick(mask, from, into);
}

/// `chosen` in the lanes of the mask, and `other` in the rest.
#[inline(always)]
pub fn pick<T: Copy + Default>(mask: Mask, chosen: &[T; LANES], other: &[T; LANES]) -> [T; LANES] {
    by_lane(
        #[inline(always)]
        |lane| std::hint::select_unpredictable(mask >> lane & 1 != 0, chosen[lane], other[lane]),
    )
}

/// As `array::from_fn`, which may not be inlined.
#[inline(always)]
pub fn by_lane<T: Copy + Default>(f: impl Fn(usize) -> T) -> [T; LANES] {
    let (mut all, mut lane) = ([T::default(); LANES], 0);
    while lane < LANES {
        all[lane] = f(lane);
        lane += 1;
    }
    all
}

/// Evaluates to `$work`, in a function that is compiled for the widest vectors that the processor
/// has. A closure that is made in it has them too.
macro_rules! with_widest_vectors {
    (<$($ty:ident),*> |$name:ident: $input:ty| -> $output:ty $work:block) => {{
        #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
        {
            #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,fma,bmi1,bmi2,popcnt")]
            fn with_avx512<$($ty),*>($name: $input) -> $output $work
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
            fn with_avx2<$($ty),*>($name: $input) -> $output $work
            // SAFETY: the processor has the features.
            match *VECTOR_BITS {
                512 => return unsafe { with_avx512($name) },
                256 => return unsafe { with_avx2($name) },
                _ => {}
            }
        }
        $work
    }};
}

#[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
static VECTOR_BITS: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| {
    macro_rules! has {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    match has!("avx2", "fma", "bmi1", "bmi2", "popcnt") {
        true if has!("avx512f", "avx512bw", "avx512dq", "avx512vl") => 512,
        true => 256,
        false => 128,
    }
});

/// Runs `work`, which must be inlined, with the widest vectors.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    with_widest_vectors!(<R> |work: impl FnOnce() -> R| -> R { work() })
}

pub type Vectorised<T> = Box<dyn Fn(&mut T, Mask) + Send + Sync>;

/// As [`vectorised`], but the choice is made once.
#[allow(clippy::redundant_closure, reason = "the closure inherits the features")]
pub fn boxed<T>(work: impl Fn(&mut T, Mask) + Send + Sync + 'static) -> Vectorised<T> {
    with_widest_vectors!(<T> |work: impl Fn(&mut T, Mask) + Send + Sync + 'static| -> Vectorised<T> {
        Box::new(move |it, mask| work(it, mask))
    })
}
