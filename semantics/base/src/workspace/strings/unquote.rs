//! The text that strings stand for, with each character as near to its place in the host as can be.

use std::ops::Range;

use super::expressions::{Expression, Filling, Piece};
use super::lexer::{comment_length, is_word_byte, line_length};

/// What the host fills in reads as a name of these, which nothing declares.
const FILLER: char = 'X';

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Unquoted {
    /// The offset in the host of the first byte of `text`.
    pub start: usize,
    pub text: String,
    pub has_holes: bool,
    pub is_appended: bool,
}

pub(super) fn unquote(host: &str, expression: &Expression) -> Unquoted {
    let start = expression.pieces[0].range().start.saturating_sub(1);
    let out = Unquoted {
        start,
        text: String::new(),
        has_holes: false,
        is_appended: expression.is_appended,
    };
    let mut writer = Writer { host, out, quote: None, line_start: 0 };
    for piece in &expression.pieces {
        match piece {
            Piece::String(range, quoting) => {
                let filling =
                    if quoting.is_formatted { Filling::Braces } else { expression.filling };
                writer.string(range.clone(), quoting.is_raw, filling);
            }
            Piece::Stringified(range) => writer.stringified(range.clone()),
            Piece::Hole(range) => writer.hole(range.clone()),
        }
    }
    writer.out
}

struct Writer<'a> {
    host: &'a str,
    out: Unquoted,
    /// That of the OpenCL string or character being written.
    quote: Option<char>,
    line_start: usize,
}

impl Writer<'_> {
    /// Blanks take the room of quotes and escapes, at the first place where they change no token.
    fn put(&mut self, character: char, at: usize) {
        let text = &mut self.out.text;
        let lag = (at - self.out.start).saturating_sub(text.len());
        let last = text.bytes().next_back().unwrap_or(b' ');
        let is_in_word =
            is_word_byte(last) && character.is_ascii() && is_word_byte(character as u8);
        let is_late = lag > 0 && (self.quote.is_some() || last == b'\\' || is_in_word);
        if !is_late {
            text.extend(std::iter::repeat_n(' ', lag));
        }
        let is_escaped = last == b'\\' && !text.ends_with("\\\\");
        // Both texts must have the same boundaries between characters.
        text.push(if is_late && !character.is_ascii() { '?' } else { character });
        match (character, self.quote) {
            ('\n', _) if !is_escaped => (self.quote, self.line_start) = (None, text.len()),
            ('"' | '\'', None) => self.quote = Some(character),
            (_, Some(quote)) if quote == character && !is_escaped => self.quote = None,
            _ => {}
        }
    }

    fn copy(&mut self, range: Range<usize>) {
        for (offset, character) in self.host[range.clone()].char_indices() {
            self.put(character, range.start + offset);
        }
    }

    fn hole(&mut self, range: Range<usize>) {
        self.out.has_holes = true;
        range.take(2).for_each(|at| self.put(FILLER, at));
    }

    fn string(&mut self, range: Range<usize>, is_raw: bool, filling: Filling) {
        let mut at = range.start;
        while let Some(first) = self.host[at..range.end].chars().next() {
            let rest = &self.host[at..range.end];
            let starts_line = || self.out.text[self.line_start..].trim_end().is_empty();
            let (meant, length) = match (first, filling) {
                ('\\', _) if !is_raw => escape(rest),
                ('%', Filling::Percent) if rest.starts_with("%%") => (Some('%'), 2),
                ('{', Filling::Braces) if rest.starts_with("{{") => (Some('{'), 2),
                ('}', Filling::Braces) if rest.starts_with("}}") => (Some('}'), 2),
                // A statement of a template stands for no text of its own.
                ('%' | '{' | '<', _) if let Some(length) = control(rest, starts_line) => {
                    self.out.has_holes = true;
                    (None, length)
                }
                ('%' | '{' | '$', _) if let Some(length) = placeholder(rest, filling) => {
                    let after = rest[length..].trim_start_matches([' ', '\t', '\r']);
                    // A line of its own stands for whole statements, and a name would spoil the next.
                    let is_line =
                        starts_line() && (after.starts_with('\n') || after.starts_with("\\n"));
                    self.hole(at..if is_line { at } else { at + length });
                    (None, length)
                }
                _ => (Some(first), first.len_utf8()),
            };
            meant.into_iter().for_each(|it| self.put(it, at));
            at += length;
        }
    }

    /// Such a macro makes blanks of line ends and comments, so only `\n` ends a directive.
    fn stringified(&mut self, range: Range<usize>) {
        self.put('\n', range.start - 1);
        let (mut at, mut in_directive) = (range.start, false);
        while let Some(first) = self.host[at..range.end].chars().next() {
            let rest = &self.host[at..range.end];
            let length = match first {
                _ if self.quote.is_some() => first.len_utf8(),
                '/' if rest.starts_with("//") => line_length(rest.as_bytes()),
                '/' if rest.starts_with("/*") => comment_length(rest.as_bytes()),
                '\\' => escape(rest).1,
                _ => first.len_utf8(),
            };
            match first {
                '\\' if rest.starts_with("\\n") && length == 2 => {
                    self.put('\n', at);
                    in_directive = rest[2..].trim_start().starts_with('#');
                }
                '\\' if length > 1 => {}
                '\n' | '\r' if in_directive => {}
                '/' if in_directive && length > 1 => {}
                _ => self.copy(at..at + length),
            }
            if first == '/' && length > 1 {
                self.quote = None;
            }
            at += length;
        }
        self.put('\n', range.end);
    }
}

/// What a backslash and its sequel stand for, and their length.
fn escape(rest: &str) -> (Option<char>, usize) {
    match rest.as_bytes().get(1) {
        Some(b'\n') => (None, 2),
        Some(b'\r') => (None, 2 + usize::from(rest[2..].starts_with('\n'))),
        Some(b'n') => (Some('\n'), 2),
        Some(b't' | b'r' | b'0' | b'f' | b'v') => (Some(' '), 2),
        Some(&it @ (b'\\' | b'"' | b'\'' | b'?')) => (Some(it.into()), 2),
        _ => (Some('\\'), 1),
    }
}

/// The length of a field at most, so that an unclosed one costs little.
const MAX_FIELD: usize = 2048;

fn through(rest: &str, end: &str) -> Option<usize> {
    Some(rest[..rest.floor_char_boundary(MAX_FIELD)].find(end)? + end.len())
}

/// The length of a statement of Mako or Jinja.
fn control(rest: &str, starts_line: impl Fn() -> bool) -> Option<usize> {
    const WORDS: [&str; 6] = ["if ", "elif ", "else:", "endif", "for ", "endfor"];
    match rest.get(..2)? {
        "{%" => through(rest, "%}"),
        "<%" => through(rest, "%>").or_else(|| through(rest, ">")),
        _ => {
            let words = rest.strip_prefix('%')?.trim_start_matches(' ');
            (WORDS.iter().any(|it| words.starts_with(it)) && starts_line())
                .then(|| line_length(rest.as_bytes()))
        }
    }
}

/// The length of a field. Those that are no OpenCL count wherever the host fills them in.
fn placeholder(rest: &str, filling: Filling) -> Option<usize> {
    let bytes = rest.as_bytes();
    let run = |from: usize, test: fn(u8) -> bool| {
        from + bytes[from..].iter().take_while(|&&it| test(it)).count()
    };
    let is_flag = |it: u8| it.is_ascii_digit() || b".#+-lzh".contains(&it);
    match (bytes[0], *bytes.get(1)?) {
        (b'$', b'{') => through(rest, "}"),
        (b'$', it) if is_word_byte(it) => Some(run(1, is_word_byte)),
        (b'{', _) if filling == Filling::Braces => through(rest, "}"),
        (b'{', b'{') => through(rest, "}}").filter(|&end| {
            let name = rest[2..end - 2].trim();
            name.starts_with(char::is_alphabetic) && !name.contains([',', '{', ';', '\n'])
        }),
        (b'%', b'(') => {
            let name = run(2, is_word_byte);
            let end = (bytes.get(name) == Some(&b')')).then(|| run(name + 1, is_flag))?;
            bytes.get(end)?.is_ascii_alphabetic().then_some(end + 1)
        }
        (b'%', _) if filling == Filling::Percent => {
            let end = run(1, is_flag);
            bytes.get(end)?.is_ascii_alphabetic().then_some(end + 1)
        }
        _ => None,
    }
}
