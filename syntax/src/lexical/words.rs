//! Quick searches of a whole text for words.

use super::Sentinel;
use crate::lanes::{self, Lanes, WIDTH};
use crate::preprocess::line_end;

/// Whether the text has one of these words in any letter case, be it in a comment or a string.
/// They are given in lower case.
pub fn holds_word(text: &str, words: &[&str]) -> bool {
    let text = text.as_bytes().to_ascii_lowercase();
    let is_part = |it: Option<&u8>| it.is_some_and(|&it| it.is_ascii_alphanumeric() || it == b'_');
    words.iter().any(|word| {
        memchr::memmem::find_iter(&text, word)
            .any(|at| !is_part(text[..at].last()) && !is_part(text.get(at + word.len())))
    })
}

/// Gives each run of letters, digits and `_`, but for those in lines that start with a plain `!`.
pub fn for_each_word_in_fortran(text: &[u8], mut found: impl FnMut(&[u8])) {
    let is_comment_line = |at: usize| {
        text[..at].iter().rfind(|it| !matches!(it, b' ' | b'\t')).is_none_or(|&it| it == b'\n')
            && Sentinel::read(&text[at + 1..]).is_none()
    };
    let mut next = 0;
    while next < text.len() {
        let (lanes, first) = (Lanes::at(text, next), next);
        let parts = lanes.word_parts();
        next += WIDTH;
        for lane in lanes::ones(parts & !(parts << 1) | lanes.any_of(*b"!")) {
            let (start, length) = (first + lane, (parts >> lane).trailing_ones() as usize);
            if lane + length == WIDTH {
                next = lanes::find(text, next, |it| !it.word_parts());
                found(&text[start..next]);
            } else if length > 0 {
                found(&text[start..start + length]);
            } else if is_comment_line(start) {
                next = line_end(text, start);
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_whole_wherever_they_start() {
        for indent in 0..2 * WIDTH {
            let blanks = " ".repeat(indent);
            let text = format!("{blanks}a_very_long_name_of_a_thing('!',b2)\n{blanks}! no\n!$ yes");
            let mut words = Vec::new();
            for_each_word_in_fortran(text.as_bytes(), |it| words.push(it.to_vec()));
            assert_eq!(words, [&b"a_very_long_name_of_a_thing"[..], b"b2", b"yes"]);
        }
    }
}
