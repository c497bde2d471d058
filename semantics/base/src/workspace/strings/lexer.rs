//! Cuts a host program into words, strings and marks, which is enough to find the kernels in it.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    String(Quoting),
    Mark(u8),
    /// A whole line of C's preprocessor.
    Directive,
    /// The end of a Python statement.
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quoting {
    /// The bytes before and after the contents.
    opening: u8,
    closing: u8,
    pub is_raw: bool,
    /// An f-string.
    pub is_formatted: bool,
}

#[derive(Debug, Clone)]
pub struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

impl Token {
    pub fn text<'a>(&self, text: &'a str) -> &'a str {
        &text[self.range.clone()]
    }

    /// What stands between the quotes of a string.
    pub fn contents(&self) -> Option<Range<usize>> {
        let Kind::String(Quoting { opening, closing, .. }) = self.kind else { return None };
        Some(self.range.start + usize::from(opening)..self.range.end - usize::from(closing))
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

pub fn tokens(text: &str, is_python: bool) -> Vec<Token> {
    let (bytes, mut tokens) = (text.as_bytes(), Vec::new());
    let (mut at, mut depth, mut starts_line) = (0, 0usize, true);
    while let Some(&first) = bytes.get(at) {
        let (rest, second) = (&bytes[at..], bytes.get(at + 1).copied());
        let (kind, length) = match first {
            b'\n' => ((is_python && depth == 0).then_some(Kind::End), 1),
            b'\\' if rest[1..].starts_with(b"\r\n") => (None, 3),
            b'\\' if second == Some(b'\n') => (None, 2),
            // In a stringifying macro, where a word may follow it at once.
            b'\\' if second == Some(b'n') => (Some(Kind::Mark(first)), 2),
            b'#' if is_python => (None, line_length(rest)),
            b'#' if starts_line => (Some(Kind::Directive), spliced_line_length(rest)),
            b'/' if !is_python && second == Some(b'/') => (None, line_length(rest)),
            b'/' if !is_python && second == Some(b'*') => (None, comment_length(rest)),
            b'"' | b'\'' => quoted(rest, 0, is_python),
            _ if first.is_ascii_whitespace() => (None, 1),
            _ if is_word_byte(first) => word(rest, is_python),
            _ => (Some(Kind::Mark(first)), 1),
        };
        match first {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        starts_line = first == b'\n' || starts_line && kind.is_none();
        tokens.extend(kind.map(|kind| Token { kind, range: at..at + length }));
        at += length;
    }
    tokens
}

pub(super) fn line_length(rest: &[u8]) -> usize {
    memchr::memchr(b'\n', rest).unwrap_or(rest.len())
}

pub(super) fn comment_length(rest: &[u8]) -> usize {
    memchr::memmem::find(&rest[2..], b"*/").map_or(rest.len(), |it| it + 4)
}

fn spliced_line_length(rest: &[u8]) -> usize {
    let is_spliced = |&it: &usize| rest[..it].ends_with(b"\\") || rest[..it].ends_with(b"\\\r");
    memchr::memchr_iter(b'\n', rest).find(|it| !is_spliced(it)).unwrap_or(rest.len())
}

fn word(rest: &[u8], is_python: bool) -> (Option<Kind>, usize) {
    // C++ may write `1'000`.
    let is_number = rest[0].is_ascii_digit() && !is_python;
    let length =
        rest.iter().take_while(|&&it| is_word_byte(it) || is_number && it == b'\'').count();
    let is_prefix = match is_python {
        true => length <= 2 && rest[..length].iter().all(|it| b"rbfuRBFU".contains(it)),
        false => matches!(&rest[..length], b"R" | b"u8R" | b"u8"),
    };
    match rest.get(length) {
        Some(b'"' | b'\'') if is_prefix => quoted(rest, length, is_python),
        _ => (Some(Kind::Word), length),
    }
}

/// A string whose first quote follows a prefix of this length. One that is not closed is skipped.
fn quoted(rest: &[u8], prefix: usize, is_python: bool) -> (Option<Kind>, usize) {
    let has = |letter: u8| rest[..prefix].iter().any(|it| it.eq_ignore_ascii_case(&letter));
    let (quote, is_raw, is_formatted) = (rest[prefix], has(b'r'), has(b'f'));
    let string = |opening: usize, closing: usize| {
        let (opening, closing) = (opening as u8, closing as u8);
        Kind::String(Quoting { opening, closing, is_raw, is_formatted })
    };
    if is_raw && !is_python {
        const MAX_DELIMITER: usize = 16;
        let after = &rest[prefix + 1..];
        let Some(length) = after.iter().take(MAX_DELIMITER + 1).position(|&it| it == b'(') else {
            return (None, prefix + 1);
        };
        let (opening, end) = (prefix + length + 2, [b")", &after[..length], b"\""].concat());
        return match memchr::memmem::find(&rest[opening..], &end) {
            Some(it) => (Some(string(opening, end.len())), opening + it + end.len()),
            None => (None, rest.len()),
        };
    }
    let width = if is_python && rest[prefix..].starts_with(&[quote; 3]) { 3 } else { 1 };
    let mut at = prefix + width;
    while let Some(&byte) = rest.get(at) {
        if rest[at..].starts_with(&[quote; 3][..width]) {
            let is_character = quote == b'\'' && !is_python;
            let kind = if is_character { Kind::Word } else { string(prefix + width, width) };
            return (Some(kind), at + width);
        }
        at += match byte {
            b'\n' if width == 1 => return (None, at),
            b'\\' if rest[at + 1..].starts_with(b"\r\n") => 3,
            b'\\' => 2,
            _ => 1,
        };
    }
    (None, rest.len())
}
