//! Fixed source form, with the tab form and `&` in column 1.

use super::{Layout, Reader, Statement, Stop};
use crate::{
    fortran::SyntaxKind::*,
    preprocess::{is_blank, line_end, skip_blanks},
    text_range,
};

/// The width of columns 7 to 72.
const CODE_COLUMNS: usize = 66;

impl Layout {
    /// The layouts to try, the likelier first.
    pub(in crate::fortran) fn likely_for_fixed_form(text: &str) -> &'static [Layout] {
        let (mut numbered, mut long) = (0, 0);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
            let line = text.as_bytes()[start..end].trim_ascii_end();
            start = end + 1;
            if line.len() <= 72
                || !b" \t0123456789".contains(&line[0])
                || line[..73].contains(&b'!')
            {
                continue;
            }
            let is_number = line[72..].iter().all(|it| it.is_ascii_alphanumeric() || *it == b' ');
            if line[66..72] == *b"      "
                || is_number && line.len() == 80 && line[79].is_ascii_digit()
            {
                numbered += 1;
            } else {
                long += 1;
            }
        }
        match (numbered, long) {
            (0, 0) => &[Layout::Extended],
            _ if numbered > long => &[Layout::Cards, Layout::Extended],
            _ => &[Layout::Extended, Layout::Cards],
        }
    }
}

enum Card {
    /// Blank, or a comment from this offset.
    Comment(usize),
    Directive(usize, usize),
    MissingInclude,
    Code(Fields),
}

struct Fields {
    /// The end of a sentinel such as `!@cuf`, or the line's start.
    label: usize,
    /// Column 6.
    mark: usize,
    code: usize,
    continues: bool,
}

impl Reader<'_> {
    pub(super) fn read_fixed(&mut self, statement: &mut Statement) {
        let (mut start, mut end) = match self.rest_of_line.take() {
            Some(end) => (self.position, end),
            None => match self.first_card(statement) {
                Some(range) => range,
                None => return,
            },
        };
        loop {
            let stop = self.read_code(statement, start, end);
            if let Stop::Semicolon(next) = stop {
                (self.position, self.rest_of_line) = (next, Some(end));
                return;
            }
            // A short line is padded with blanks, which a Hollerith constant counts.
            let width = self.text[start..end].strip_suffix(b"\r").map_or(end - start, <[u8]>::len);
            let padding = CODE_COLUMNS.saturating_sub(width);
            statement.hollerith_left = statement.hollerith_left.saturating_sub(padding);
            self.position = line_end(self.text, end) + 1;
            match self.continuation_card(statement, matches!(stop, Stop::Ampersand)) {
                Some(range) => (start, end) = range,
                None => return,
            }
        }
    }

    /// Reads up to the code of a statement's first line, and returns the range of that code.
    fn first_card(&mut self, statement: &mut Statement) -> Option<(usize, usize)> {
        while self.position < self.text.len() {
            let (line, end) = (self.position, line_end(self.text, self.position));
            self.position = end + 1;
            match self.card(line, end) {
                Card::Comment(start) => self.trivia(COMMENT, start, end),
                Card::Directive(start, length) => {
                    self.read_directive(statement, start, length);
                    return None;
                }
                Card::MissingInclude => {
                    self.read_missing_include(statement, line);
                    return None;
                }
                Card::Code(fields) => {
                    for offset in fields.label..fields.mark {
                        if self.text[offset].is_ascii_digit() {
                            statement.push(self.text[offset], offset);
                        }
                    }
                    statement.label_length = Some(statement.code.len()).filter(|&it| it > 0);
                    return Some(self.enter_card(line, end, &fields));
                }
            }
        }
        None
    }

    /// Moves to the next line of code if that continues the statement.
    fn continuation_card(
        &mut self,
        statement: &mut Statement,
        promised: bool,
    ) -> Option<(usize, usize)> {
        // Where to go on if the statement is over, and how much of the trivia then stands.
        let mut resume = None;
        let mut line = self.position;
        while line < self.text.len() {
            let end = line_end(self.text, line);
            match self.card(line, end) {
                Card::Comment(start) => self.trivia(COMMENT, start, end),
                Card::Directive(start, _) => {
                    resume.get_or_insert((line, self.trivia.len()));
                    self.trivia(COMMENT, start, end);
                }
                Card::MissingInclude => {
                    resume.get_or_insert((line, self.trivia.len()));
                    statement.incomplete |= statement.code.ends_with(b",");
                }
                Card::Code(fields) if fields.continues || promised => {
                    return Some(self.enter_card(line, end, &fields));
                }
                Card::Code(_) => break,
            }
            line = end + 1;
        }
        let (position, trivia) = resume.unwrap_or((line, self.trivia.len()));
        self.position = position;
        self.trivia.truncate(trivia);
        None
    }

    /// Notes the trivia in front of a line's code, and returns the range of that code.
    fn enter_card(&mut self, line: usize, end: usize, fields: &Fields) -> (usize, usize) {
        self.trivia(CONDITIONAL_SENTINEL, line, fields.label);
        self.trivia(CONTINUATION, fields.mark, fields.code);
        let last = fields.code + CODE_COLUMNS;
        let is_cut = self.layout == Layout::Cards
            && last < end
            && !self.expanded.is_from_macro(text_range(line, end));
        (fields.code, if is_cut { self.expanded.text.ceil_char_boundary(last) } else { end })
    }

    fn card(&self, line: usize, end: usize) -> Card {
        let text = &self.text[..end];
        let first = skip_blanks(text, line);
        let mut label = line;
        match (text.get(first), first - line) {
            (None, _) => return Card::Comment(end),
            (Some(b'!'), 5) if !text[line..first].contains(&b'\t') => {}
            (Some(b'!'), _) | (Some(b'c' | b'C' | b'*'), 0) => {
                if let Some(length) = self.directive_sentinel(first) {
                    return Card::Directive(first, length);
                }
                let Some(length) = self.sentinels.conditional(&text[first..]) else {
                    return Card::Comment(first);
                };
                label = first + length;
                if first > line {
                    return Card::Code(Fields {
                        label,
                        mark: label,
                        code: label,
                        continues: false,
                    });
                }
            }
            // A debugging line.
            (Some(b'd' | b'D'), 0) => return Card::Comment(first),
            (Some(b'#'), 0) if self.is_missing_include(line) => return Card::MissingInclude,
            (Some(b'&'), 0) => {
                return Card::Code(Fields { label, mark: line, code: line + 1, continues: true });
            }
            (_, 72..) if self.layout == Layout::Cards => return Card::Comment(first),
            _ => {}
        }
        let mut mark = label;
        while mark < line + 5 && text.get(mark).is_some_and(|&it| it == b' ' || it.is_ascii_digit())
        {
            mark += 1;
        }
        let (code, continues) = match text.get(mark) {
            Some(b'\t') if matches!(text.get(mark + 1), Some(b'1'..=b'9')) => (mark + 2, true),
            Some(b'\t') => (mark + 1, false),
            Some(&byte) if mark == line + 5 => {
                (self.expanded.text.ceil_char_boundary(mark + 1), byte != b'0' && !is_blank(byte))
            }
            // Code in the label's columns, as a macro or a free-form include may leave.
            _ => (mark, false),
        };
        Card::Code(Fields { label, mark, code, continues })
    }
}
