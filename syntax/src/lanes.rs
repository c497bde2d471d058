//! Tests on sixteen bytes of text at a time. Each gives a bit for each byte, the first byte's lowest.

use wide::u8x16;

pub(crate) const WIDTH: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Lanes(u8x16);

impl Lanes {
    /// Line feeds stand for what is past the end.
    #[inline(always)]
    pub(crate) fn at(text: &[u8], offset: usize) -> Lanes {
        #[cold]
        fn padded(rest: &[u8]) -> [u8; WIDTH] {
            std::array::from_fn(|it| rest.get(it).copied().unwrap_or(b'\n'))
        }
        let rest = &text[offset..];
        Lanes(u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| padded(rest))))
    }

    #[inline(always)]
    pub(crate) fn any_of<const N: usize>(self, bytes: [u8; N]) -> u32 {
        let equal = |all, byte| all | self.0.simd_eq(u8x16::splat(byte));
        bytes.into_iter().fold(u8x16::splat(0), equal).to_bitmask()
    }

    #[inline(always)]
    pub(crate) fn between(self, first: u8, last: u8) -> u32 {
        self.select(first, last).to_bitmask()
    }

    /// ASCII letters, digits and `_`.
    #[inline(always)]
    pub(crate) fn word_parts(self) -> u32 {
        let letters = Lanes(self.0 | u8x16::splat(0x20)).select(b'a', b'z');
        (letters | self.select(b'0', b'9') | self.0.simd_eq(u8x16::splat(b'_'))).to_bitmask()
    }

    /// Where one of these pairs of letters starts, in any case. `next` is one byte further on.
    #[inline(always)]
    pub(crate) fn letter_pairs<const N: usize>(self, next: Lanes, pairs: [[u8; 2]; N]) -> u32 {
        let is =
            |lanes: Lanes, letter| (lanes.0 | u8x16::splat(0x20)).simd_eq(u8x16::splat(letter));
        let add = |all, [first, second]: [u8; 2]| all | is(self, first) & is(next, second);
        pairs.into_iter().fold(u8x16::splat(0), add).to_bitmask()
    }

    #[inline(always)]
    pub(crate) fn to_lower_case(self) -> Lanes {
        Lanes(self.0 | self.select(b'A', b'Z') & u8x16::splat(0x20))
    }

    #[inline(always)]
    pub(crate) fn bytes(self) -> [u8; WIDTH] {
        self.0.to_array()
    }

    #[inline(always)]
    fn select(self, first: u8, last: u8) -> u8x16 {
        let above_first = self.0 - u8x16::splat(first);
        above_first.min(u8x16::splat(last - first)).simd_eq(above_first)
    }
}

/// The places of the bits that are set.
#[inline(always)]
pub(crate) fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}

/// The first offset from `start` on whose bit `test` sets, which it must do for a line feed.
#[inline(always)]
pub(crate) fn find(text: &[u8], mut start: usize, test: impl Fn(Lanes) -> u32) -> usize {
    loop {
        match test(Lanes::at(text, start)) as u16 {
            0 => start += WIDTH,
            bits => return start + bits.trailing_zeros() as usize,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_agrees_with_the_one_for_a_byte() {
        let text = Vec::from_iter(0..=u8::MAX);
        for offset in 0..=text.len() {
            let lanes = Lanes::at(&text, offset);
            let byte = |at: usize| text.get(offset + at).copied().unwrap_or(b'\n');
            let bits = |test: fn(u8) -> bool| (0..WIDTH).filter(move |&at| test(byte(at)));
            assert!(
                ones(lanes.word_parts()).eq(bits(|it| it.is_ascii_alphanumeric() || it == b'_'))
            );
            assert!(ones(lanes.any_of(*b"\n!")).eq(bits(|it| it == b'\n' || it == b'!')));
            assert!(ones(lanes.between(0x80, 0xff)).eq(bits(|it| !it.is_ascii())));
            let lower: [u8; WIDTH] = std::array::from_fn(|at| byte(at).to_ascii_lowercase());
            assert_eq!(lanes.to_lower_case().bytes(), lower);
        }
    }
}
