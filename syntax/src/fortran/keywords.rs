//! One quick pass for all the words that the indexes of a project start from.

use crate::lanes::{self, Lanes, WIDTH};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Subroutine,
    Function,
    Module,
    Entry,
    Include,
    Global,
    /// A part of any name, as of `allocate` and `move_alloc`.
    Alloc,
}

/// Each with the place in it of a pair of [`RARE_PAIRS`].
const KEYWORDS: [(Keyword, &str, usize); 7] = [
    (Keyword::Subroutine, "subroutine", 2),
    (Keyword::Function, "function", 2),
    (Keyword::Module, "module", 2),
    (Keyword::Entry, "entry", 3),
    (Keyword::Include, "include", 1),
    (Keyword::Global, "global", 2),
    (Keyword::Alloc, "alloc", 3),
];
const RARE_PAIRS: [[u8; 2]; 6] = [*b"br", *b"nc", *b"du", *b"ry", *b"ob", *b"oc"];

/// Where they stand in a text, in any letter case, in comments and inside other words too.
pub struct Keywords<'a> {
    pub text: &'a str,
    found: Vec<(Keyword, usize, usize)>,
}

impl<'a> Keywords<'a> {
    pub fn of(text: &'a str) -> Keywords<'a> {
        let (bytes, mut found) = (text.as_bytes(), Vec::new());
        for first in (0..bytes.len()).step_by(WIDTH) {
            let pairs =
                Lanes::at(bytes, first).letter_pairs(Lanes::at(bytes, first + 1), RARE_PAIRS);
            for pair in lanes::ones(pairs) {
                found.extend(keyword_around(bytes, first + pair));
            }
        }
        Keywords { text, found }
    }

    /// With the offsets at which each starts and ends, in order.
    pub fn all(&self) -> impl Iterator<Item = (Keyword, usize, usize)> {
        self.found.iter().copied()
    }

    pub fn find(&self, keyword: Keyword) -> impl Iterator<Item = (usize, usize)> {
        self.all().filter(move |it| it.0 == keyword).map(|it| (it.1, it.2))
    }

    /// Whether `global)` stands anywhere, as it does in the header of every kernel.
    pub fn may_hold_kernel(&self) -> bool {
        self.find(Keyword::Global)
            .any(|(_, end)| self.text[end..].trim_ascii_start().starts_with(')'))
    }
}

#[inline(never)]
fn keyword_around(text: &[u8], pair: usize) -> Option<(Keyword, usize, usize)> {
    let before = text.get(pair.wrapping_sub(1))?.to_ascii_lowercase();
    KEYWORDS.iter().find_map(|&(keyword, word, place)| {
        let start = pair.checked_sub(place).filter(|_| word.as_bytes()[place - 1] == before)?;
        let end = start + word.len();
        text.get(start..end)?.eq_ignore_ascii_case(word.as_bytes()).then_some((keyword, start, end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_is_found_once_at_any_offset() {
        for (keyword, word, _) in KEYWORDS {
            for offset in 0..2 * WIDTH {
                for word in [word.to_owned(), word.to_uppercase()] {
                    let text = " ".repeat(offset) + &word;
                    assert!(
                        Keywords::of(&text).all().eq([(keyword, offset, text.len())]),
                        "{text}"
                    );
                }
            }
        }
    }
}
