//! Comments, strings, sentinels and continuations of text as it was typed.
//!
//! This is for where a tree does not reach: branches that are off, half-typed statements, and text
//! that an edit is about to write. Nothing is preprocessed, and all branches are read.

mod c;
mod fortran;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

pub use self::fortran::Sentinel;
pub use self::words::{for_each_word_in_fortran, holds_word};
use crate::Language;

/// Stands in a mask for each byte of a comment. It counts as white space.
pub const COMMENT: u8 = 0x0b;
/// Stands in a mask for each byte of a string, but for its closing quote.
pub const STRING: u8 = b'"';
/// Stands in a mask for the quote that closes a string.
pub const STRING_END: u8 = b'\'';

#[derive(Debug, Clone, Default)]
pub struct Line<'a> {
    /// Its offset in the text that was read.
    pub start: usize,
    pub sentinel: Option<Sentinel>,
    /// It starts with `#`, or in C continues a line that does.
    pub is_preprocessor: bool,
    /// It belongs to the statement of an earlier line.
    pub continues: bool,
    /// Its statement goes on: it ends with `&`, or in C with none of `;`, `{` and `}`.
    pub is_open: bool,
    pub ends_in_string: bool,
    /// With its carriage return, if it has one.
    raw: &'a str,
    code: Range<usize>,
    pieces: Vec<(Piece, Range<usize>)>,
}

/// A part of a line that is not plain code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Piece {
    Comment,
    String,
    StringEnd,
    /// A sentinel, or a mark of continuation.
    Mark,
}

impl<'a> Line<'a> {
    /// Reads a line as if nothing stood above it.
    pub fn alone(text: &'a str, language: Language) -> Line<'a> {
        Scanner::default().line(text, 0, language)
    }

    /// Without its line break.
    pub fn text(&self) -> &'a str {
        self.raw.strip_suffix('\r').unwrap_or(self.raw)
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text().len()
    }

    /// From its first token to its last, with no sentinel, continuation mark or comment around.
    pub fn code(&self) -> &'a str {
        &self.raw[self.code.clone()]
    }

    pub fn has_code(&self) -> bool {
        !self.code.is_empty()
    }

    /// Its comments, each with its marks. Only C has more than one.
    pub fn comments(&self) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        let comments = self.pieces.iter().filter(|it| it.0 == Piece::Comment);
        comments.map(|it| self.raw[it.1.clone()].trim_end())
    }

    /// All of the line up to a comment that no code follows.
    pub fn before_comment(&self) -> &'a str {
        let is_last =
            |it: &&(Piece, Range<usize>)| it.0 == Piece::Comment && it.1.end > self.code.end;
        self.pieces.iter().find(is_last).map_or(self.text(), |it| &self.raw[..it.1.start])
    }

    fn add_code(&mut self, range: Range<usize>) {
        self.code = if self.has_code() { self.code.start..range.end } else { range };
    }

    fn add(&mut self, piece: Piece, range: Range<usize>) {
        if matches!(piece, Piece::String | Piece::StringEnd) && !range.is_empty() {
            self.add_code(range.clone());
        }
        self.pieces.push((piece, range));
    }
}

/// What one line leaves unfinished for the next.
#[derive(Default)]
struct Scanner {
    is_open: bool,
    quote: Option<u8>,
    in_comment: bool,
    in_preprocessor: bool,
}

impl Scanner {
    fn line<'a>(&mut self, raw: &'a str, start: usize, language: Language) -> Line<'a> {
        let mut line = Line { raw, start, ..Line::default() };
        match language {
            Language::Fortran(form) => self.fortran(&mut line, form),
            _ => self.c(&mut line),
        }
        line
    }
}

pub fn lines(text: &str, language: Language) -> impl Iterator<Item = Line<'_>> {
    let (mut scanner, mut next) = (Scanner::default(), 0);
    text.split_terminator('\n').map(move |raw| {
        let start = next;
        next += raw.len() + 1;
        scanner.line(raw, start, language)
    })
}

/// The lines of Fortran that have a sentinel, at little cost for the others. One continues only a
/// line that is right above it.
pub fn sentinel_lines(text: &str, language: Language) -> impl Iterator<Item = Line<'_>> {
    let (bytes, mut scanner, mut next) = (text.as_bytes(), Scanner::default(), 0);
    let marks = memchr::memchr2_iter(b'$', b'@', bytes);
    let lines = marks.filter_map(move |at| {
        let start = next + memchr::memrchr(b'\n', bytes.get(next..at)?).map_or(0, |it| it + 1);
        let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |it| at + it);
        if start != next {
            scanner = Scanner::default();
        }
        next = end + 1;
        Some(scanner.line(&text[start..end], start, language))
    });
    lines.filter(|it| it.sentinel.is_some())
}

/// The lines of `text`, the last first, at no cost for those that are not asked for. None knows
/// that it continues an open line. In C, `text` must not end inside a comment.
pub fn lines_upward(text: &str, language: Language) -> impl Iterator<Item = Line<'_>> {
    let mut end = text.strip_suffix('\n').unwrap_or(text).len() + 1;
    // Where the block comment starts that holds the start of the line below.
    let mut comment = None;
    text.split_terminator('\n').rev().map(move |raw| {
        let start = end - raw.len() - 1;
        end = start;
        comment = comment.filter(|&it| it < start);
        if comment.is_none() && !language.is_fortran() && c::closes_earlier_comment(raw) {
            comment = text[..start].rfind("/*");
        }
        Scanner { in_comment: comment.is_some(), ..Scanner::default() }.line(raw, start, language)
    })
}

/// The text, byte for byte, in ASCII and with comments and strings masked. In Fortran, sentinels
/// and continuations are blanks, so that each statement is one line.
pub fn mask(text: &str, language: Language) -> String {
    let ascii = |byte: u8| if byte.is_ascii() { byte } else { b'?' };
    let mut bytes: Vec<u8> = text.bytes().map(ascii).collect();
    let join = |gap: &mut [u8]| gap.iter_mut().filter(|it| **it == b'\n').for_each(|it| *it = b' ');
    let (mut code_end, mut is_open) = (0, false);
    for line in lines(text, language) {
        let (start, end) = (line.start, line.start + line.raw.len());
        for (piece, range) in &line.pieces {
            bytes[start..end][range.clone()].fill(match piece {
                Piece::Comment => COMMENT,
                Piece::String => STRING,
                Piece::StringEnd => STRING_END,
                Piece::Mark => b' ',
            });
        }
        if !language.is_fortran() {
            continue;
        }
        if line.is_preprocessor && is_open {
            bytes[start..end].fill(b' ');
        } else if !line.is_preprocessor && (line.has_code() || line.is_open) {
            if line.continues {
                join(&mut bytes[code_end..start]);
            }
            (code_end, is_open) = (end, line.is_open);
        }
    }
    if is_open {
        join(&mut bytes[code_end..]);
    }
    String::from_utf8(bytes).expect("a mask is ASCII")
}
