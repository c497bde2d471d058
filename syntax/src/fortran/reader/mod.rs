//! Cuts the preprocessed text into statements, leaving out comments and continuation marks.

mod fixed;
mod free;

use std::{array, mem};

use super::SyntaxKind::{self, *};
use crate::{
    TextRange,
    lanes::{self, Lanes, WIDTH},
    lexical::Sentinel,
    preprocess::{Expanded, Sentinels, is_blank, line_end, skip_blanks},
    text_range,
};

/// Stands for the `H` of a Hollerith constant.
pub(super) const HOLLERITH_MARK: u8 = 1;
/// Stands for each byte inside a string or a Hollerith constant.
pub(super) const FILLER: u8 = 2;
/// Stands for a control character in the code.
const STRAY: u8 = 3;

/// Old editors end a file with it.
const CONTROL_Z: u8 = 0x1a;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Free,
    /// Fixed form, ending at column 72.
    Cards,
    /// Fixed form, with lines of any length.
    Extended,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum Line {
    #[default]
    Code,
    /// A directive, whose sentinel has this length.
    Directive(usize),
    MissingInclude,
}

#[derive(Default)]
pub(super) struct Statement {
    pub(super) line: Line,
    /// In lower case, with strings masked, and in fixed form without blanks.
    pub(super) code: Vec<u8>,
    /// Where each byte of `code` is in the text.
    pub(super) offsets: Vec<u32>,
    /// A part of it was in an include that is missing.
    pub(super) incomplete: bool,
    /// The length of a label that stood in columns 1 to 5.
    pub(super) label_length: Option<usize>,
    quote: Option<u8>,
    hollerith_left: usize,
}

impl Statement {
    #[inline]
    fn push(&mut self, byte: u8, offset: usize) {
        self.code.push(byte);
        self.offsets.push(offset as u32);
    }

    /// Adds the bytes from `start` on that stand for themselves, and gives the offset of the first
    /// that does not, or else `end`. Nearly all code passes here.
    fn copy_plain(
        &mut self,
        text: &[u8],
        mut start: usize,
        end: usize,
        keeps_blanks: bool,
    ) -> usize {
        while start < end {
            let (lanes, last) = (Lanes::at(text, start).to_lower_case(), self.code.last());
            let blanks = lanes.any_of(*b" ");
            let follows_blank = blanks << 1 | u32::from(last.is_none_or(|&it| it == b' '));
            let follows_digit =
                lanes.between(b'0', b'9') << 1 | u32::from(last.is_some_and(u8::is_ascii_digit));
            let stops = lanes.between(0, 0x1f)
                | lanes.any_of(*b"!&;\"'")
                | lanes.any_of(*b"h") & follows_digit
                | if keeps_blanks { blanks & follows_blank } else { blanks };
            let count = (stops.trailing_zeros() as usize).min(WIDTH).min(end - start);
            // Whole lanes are quicker to copy than a part of them.
            let length = self.code.len() + count;
            self.code.extend_from_slice(&lanes.bytes());
            self.offsets
                .extend_from_slice(&array::from_fn::<_, WIDTH, _>(|it| (start + it) as u32));
            self.code.truncate(length);
            self.offsets.truncate(length);
            start += count;
            if count < WIDTH && start < end {
                if !is_blank(text[start]) && text[start] != CONTROL_Z {
                    break;
                }
                if keeps_blanks {
                    self.separate(start);
                }
                start = skip_blanks(text, start + 1).min(end);
            }
        }
        start
    }

    /// Adds the bytes from `start` on that cannot end a string, and gives the offset past them.
    fn copy_quoted(&mut self, text: &[u8], start: usize, end: usize) -> usize {
        let stop = lanes::find(text, start, |it| it.any_of(*b"\n\r&\"'\\")).min(end);
        self.code.resize(self.code.len() + stop - start, FILLER);
        self.offsets.extend(start as u32..stop as u32);
        stop
    }

    /// Keeps the next token apart from the last, if no string is open.
    fn separate(&mut self, offset: usize) {
        if self.quote.is_none() && self.code.last().is_some_and(|&it| it != b' ') {
            self.push(b' ', offset);
        }
    }

    /// The count before an `h` at `offset`, if that begins a Hollerith constant.
    fn hollerith_count(&self, offset: usize) -> Option<usize> {
        let digits = self.code.iter().rev().take_while(|it| it.is_ascii_digit()).count();
        let (before, count) = self.code.split_at(self.code.len() - digits);
        let adjacent = digits > 0 && self.offsets.last() == Some(&(offset as u32 - 1));
        let is_format = || {
            let label = self.code.iter().take_while(|it| it.is_ascii_digit()).count();
            let rest = self.code[label..].trim_ascii_start().strip_prefix(b"format");
            label > 0 && rest.is_some_and(|it| it.trim_ascii_start().starts_with(b"("))
        };
        let starts_operand = match before.trim_ascii_end() {
            [.., b'(' | b',' | b'/' | b'=' | b'+' | b'-' | b'a'..=b'z', b'.'] => true,
            [.., b'(' | b',' | b'/' | b'=' | b'+' | b'-'] | [.., b'0'..=b'9', b'*'] => true,
            _ => adjacent && is_format(),
        };
        let count = str::from_utf8(count).ok()?.parse().ok()?;
        (starts_operand && (adjacent || is_format()) && count > 0).then_some(count)
    }
}

/// Why the code of a line ends.
enum Stop {
    End,
    /// The text goes on at this offset, with another statement.
    Semicolon(usize),
    Ampersand,
}

pub(super) struct Reader<'a> {
    expanded: &'a Expanded,
    text: &'a [u8],
    pub(super) layout: Layout,
    /// A backslash in a string takes the next character with it.
    escapes: bool,
    pub(super) sentinels: Sentinels,
    pub(super) position: usize,
    /// Counts the continuations whose meaning depends on whether a macro gave the text.
    pub(super) pastes: usize,
    /// After a `;`, where the code of its line ends.
    rest_of_line: Option<usize>,
    pub(super) trivia: Vec<(SyntaxKind, TextRange)>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        expanded: &'a Expanded,
        layout: Layout,
        escapes: bool,
        sentinels: Sentinels,
    ) -> Self {
        let text = expanded.text.as_bytes();
        let trivia = Vec::new();
        Reader {
            expanded,
            text,
            layout,
            escapes,
            sentinels,
            position: 0,
            pastes: 0,
            rest_of_line: None,
            trivia,
        }
    }

    /// Where reading goes on, if that is the start of a line.
    pub(super) fn next_line(&self) -> Option<usize> {
        Some(self.position).filter(|&it| self.rest_of_line.is_none() && it <= self.text.len())
    }

    /// Reads the next statement, if there is one.
    pub(super) fn read(&mut self, statement: &mut Statement) -> bool {
        statement.code.clear();
        statement.offsets.clear();
        while statement.code.is_empty() && self.position < self.text.len() {
            statement.line = Line::Code;
            (statement.incomplete, statement.label_length) = (false, None);
            (statement.quote, statement.hollerith_left) = (None, 0);
            match self.layout {
                Layout::Free => self.read_free(statement),
                Layout::Cards | Layout::Extended => self.read_fixed(statement),
            }
            while statement.code.pop_if(|it| *it == b' ').is_some() {
                statement.offsets.pop();
            }
        }
        !statement.code.is_empty()
    }

    #[inline]
    fn trivia(&mut self, kind: SyntaxKind, start: usize, end: usize) {
        let end = start + self.text[start..end].trim_ascii_end().len();
        if start < end {
            self.trivia.push((kind, text_range(start, end)));
        }
    }

    /// Adds the code between two offsets of one line to the statement.
    fn read_code(&mut self, statement: &mut Statement, start: usize, end: usize) -> Stop {
        let keeps_blanks = self.layout == Layout::Free || statement.line != Line::Code;
        let (line, mut after_backslash) = (&self.text[..end], false);
        let mut next = start;
        while next < end {
            let is_masked = statement.quote.is_some() || statement.hollerith_left > 0;
            let offset = match is_masked {
                false => statement.copy_plain(self.text, next, end, keeps_blanks),
                true if statement.hollerith_left > 0 || after_backslash => next,
                true => statement.copy_quoted(self.text, next, end),
            };
            let Some(&byte) = line.get(offset) else { break };
            next = offset + 1;
            if is_masked {
                if byte == b'&' && self.continues_string(statement, offset, end) {
                    return self.ampersand(offset, end);
                }
                let is_escaped = mem::take(&mut after_backslash);
                after_backslash = self.escapes && byte == b'\\' && !is_escaped;
                if statement.quote.take_if(|it| *it == byte && !is_escaped).is_some() {
                    statement.push(byte, offset);
                } else if byte != b'\r' {
                    statement.push(FILLER, offset);
                    let ends_character = line.get(offset + 1).is_none_or(|it| it & 0xc0 != 0x80);
                    statement.hollerith_left =
                        statement.hollerith_left.saturating_sub(ends_character.into());
                }
                continue;
            }
            let code = match byte {
                b'h' | b'H'
                    if statement.code.last().is_some_and(u8::is_ascii_digit)
                        && statement.line == Line::Code
                        && let Some(count) = statement.hollerith_count(offset) =>
                {
                    statement.hollerith_left = count;
                    HOLLERITH_MARK
                }
                b'h' | b'H' => b'h',
                b'!' => {
                    self.trivia(COMMENT, offset, line_end(self.text, offset));
                    return Stop::End;
                }
                b'&' if line.get(skip_blanks(line, offset + 1)).is_none_or(|&it| it == b'!') => {
                    return self.ampersand(offset, end);
                }
                b';' if statement.line == Line::Code => {
                    self.trivia(SEMICOLON, offset, offset + 1);
                    return Stop::Semicolon(offset + 1);
                }
                b'"' | b'\'' => {
                    statement.quote = Some(byte);
                    byte
                }
                ..=0x1f => STRAY,
                _ => byte,
            };
            statement.push(code, offset);
        }
        if self.layout == Layout::Cards {
            self.trivia(COMMENT, end, line_end(self.text, end));
        }
        Stop::End
    }

    fn continues_string(&self, statement: &Statement, ampersand: usize, end: usize) -> bool {
        let next = skip_blanks(&self.text[..end], ampersand + 1);
        let is_comment = |quote| self.text[next] == b'!' && !self.text[next..end].contains(&quote);
        self.layout == Layout::Free && (next == end || statement.quote.is_some_and(is_comment))
    }

    fn ampersand(&mut self, offset: usize, end: usize) -> Stop {
        self.trivia(CONTINUATION, offset, offset + 1);
        let comment = skip_blanks(&self.text[..end], offset + 1);
        self.trivia(COMMENT, comment, line_end(self.text, end));
        Stop::Ampersand
    }

    /// Reads the directive that starts at `start`, with its continuation lines.
    fn read_directive(&mut self, statement: &mut Statement, start: usize, length: usize) {
        statement.line = Line::Directive(length);
        let sentinel = &self.text[start + 1..start + length];
        statement.push(b'!', start);
        for (index, byte) in sentinel.iter().enumerate() {
            statement.push(byte.to_ascii_lowercase(), start + 1 + index);
        }
        let mut code = start + length;
        loop {
            let end = line_end(self.text, code);
            let continued = matches!(self.read_code(statement, code, end), Stop::Ampersand);
            self.position = end + 1;
            let trivia = self.trivia.len();
            let Some((first, rest)) = self.directive_continuation(end + 1, sentinel, continued)
            else {
                return self.trivia.truncate(trivia);
            };
            code = rest;
            self.trivia(CONTINUATION, first, code);
            // Writers put `&` between two clauses without a blank, but not between two list items.
            let count = |bracket| statement.code.iter().filter(|&&it| it == bracket).count();
            let is_name_part = |it: &u8| it.is_ascii_alphanumeric() || *it == b'_';
            let joins_name = self.text.get(code).is_some_and(is_name_part)
                && statement.code.last().is_some_and(is_name_part);
            if !joins_name || count(b'(') == count(b')') {
                statement.separate(end);
            }
        }
    }

    /// Where the sentinel and the code start on the line that continues a directive, past comments.
    fn directive_continuation(
        &mut self,
        mut line: usize,
        sentinel: &[u8],
        is_promised: bool,
    ) -> Option<(usize, usize)> {
        let is_fixed = self.layout != Layout::Free;
        while line < self.text.len() && (is_promised || is_fixed) {
            let (first, end) = (skip_blanks(self.text, line), line_end(self.text, line));
            let in_margin = is_fixed && first == line;
            let text = &self.text[first..end];
            match text {
                [] | [b'!', ..] => {}
                [b'c' | b'C' | b'*', ..] if in_margin => {}
                _ => return None,
            }
            let code = first + 1 + sentinel.len();
            if text.get(1..=sentinel.len()).is_some_and(|it| it.eq_ignore_ascii_case(sentinel)) {
                let is_marked = in_margin
                    && self.text.get(code).is_some_and(|&it| it.is_ascii_graphic() && it != b'0');
                let mark = skip_blanks(self.text, code);
                let has_mark = is_marked && !is_promised || self.text.get(mark) == Some(&b'&');
                return (is_promised || is_marked)
                    .then_some((first, if has_mark { mark + 1 } else { code }));
            }
            if text.get(1..).and_then(Sentinel::read).is_some() {
                return None;
            }
            self.trivia(COMMENT, first, end);
            line = end + 1;
        }
        None
    }

    /// The length of the sentinel, if this comment is a directive.
    fn directive_sentinel(&self, comment: usize) -> Option<usize> {
        let (sentinel, length) = Sentinel::read(&self.text[comment + 1..])?;
        let is_read = sentinel == Sentinel::Directive
            && !self.sentinels.ignores(&self.text[comment..])
            || sentinel == Sentinel::CudaDirective && self.sentinels.cuda;
        is_read.then_some(1 + length)
    }

    /// Whether the line is the preprocessor's mark for an include that is missing.
    fn is_missing_include(&self, line: usize) -> bool {
        self.text[line..].starts_with(b"#\n")
    }

    fn read_missing_include(&mut self, statement: &mut Statement, line: usize) {
        statement.line = Line::MissingInclude;
        statement.push(b'#', line);
        self.position = line + 2;
    }
}
