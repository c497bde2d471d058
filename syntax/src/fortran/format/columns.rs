//! Keeps lined up what the author lined up on neighbouring lines.

use std::ops::Range;

use super::{
    layout::Row,
    lines::Line,
    statements::{Statement, Token},
};
use crate::fortran::SyntaxKind::*;

/// What may stand in a column, from left to right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    /// The first attribute of a declaration.
    Attributes,
    /// `::`, or the `only` of a `use`.
    Colons,
    Equals,
    Ampersand,
    Comment,
}

impl Stop {
    pub const ALL: [Stop; 5] =
        [Stop::Attributes, Stop::Colons, Stop::Equals, Stop::Ampersand, Stop::Comment];

    pub fn at(token: &Token, file: &str) -> Option<Stop> {
        match (token.kind, token.parent) {
            (KEYWORD, USE_STMT) if token.text(file).eq_ignore_ascii_case("only") => {
                Some(Stop::Colons)
            }
            (_, USE_STMT) => None,
            (KEYWORD, ATTRIBUTE) if token.grandparent == TYPE_DECL_STMT => Some(Stop::Attributes),
            (PUNCTUATION, _) if token.text(file) == "::" => Some(Stop::Colons),
            (EQ | FAT_ARROW, ASSIGNMENT_STMT | POINTER_ASSIGNMENT_STMT | INITIALIZER) => {
                Some(Stop::Equals)
            }
            _ => None,
        }
    }

    pub fn ends_line(self) -> bool {
        matches!(self, Stop::Ampersand | Stop::Comment)
    }
}

/// The place of a [`Stop`] in a row.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    pub offset: usize,
    pub column: usize,
    pub typed_column: usize,
    /// The author left more than one blank before it or, within a statement, further left.
    pub was_padded: bool,
}

/// A row of a run, with those that may follow it to the right.
struct Member {
    rows: Range<usize>,
    anchor: Anchor,
}

pub(super) fn align(lines: &[Line<'_>], statements: &[Statement], rows: &mut [Option<Row>]) {
    for stop in Stop::ALL {
        let mut run: Vec<Member> = Vec::new();
        let mut statements = statements.iter().peekable();
        for (number, line) in lines.iter().enumerate() {
            let statement = statements.next_if(|it| it.lines.start == number);
            let mut anchor = rows[number].as_ref().and_then(|it| it.anchors[stop as usize]);
            if stop == Stop::Comment && line.is_comment() && rows[number].is_some() {
                anchor = run.last().and_then(|above| continued_comment(line, above.anchor));
            }
            let column = run.last().map(|it| it.anchor.typed_column);
            let is_break = match anchor {
                Some(anchor) => Some(anchor.typed_column) != column,
                None if stop == Stop::Ampersand => line.has_code(),
                None => stop == Stop::Comment || statement.is_some() || line.is_blank(),
            };
            if is_break && !run.is_empty() {
                line_up(&run, stop, lines, rows);
                run.clear();
            }
            let end = statement.filter(|_| !stop.ends_line()).map_or(number + 1, |it| it.lines.end);
            run.extend(anchor.map(|anchor| Member { rows: number..end, anchor }));
        }
        line_up(&run, stop, lines, rows);
    }
}

/// A comment on a line of its own that stands right under the one above goes on with it.
fn continued_comment(line: &Line<'_>, above: Anchor) -> Option<Anchor> {
    let anchor = Anchor { offset: 0, column: 0, was_padded: true, ..above };
    (line.indentation() == above.typed_column).then_some(anchor)
}

fn line_up(run: &[Member], stop: Stop, lines: &[Line<'_>], rows: &mut [Option<Row>]) {
    if !run.iter().any(|it| it.anchor.was_padded) || run.len() == 1 && stop != Stop::Comment {
        return;
    }
    let least = if stop.ends_line() { run[0].anchor.typed_column } else { 0 };
    let column = run.iter().map(|it| it.anchor.column).fold(least, usize::max);
    let mut padded = Vec::new();
    for Member { rows: numbers, anchor } in run {
        for number in numbers.clone() {
            let Some(row) = &rows[number] else { continue };
            let offset = match row.follows {
                _ if number == numbers.start => anchor.offset,
                Some((offset, leader)) if leader > anchor.column => offset,
                _ => continue,
            };
            let (before, after) = row.text.split_at(offset);
            let after = if lines[number].is_comment() { after.trim_start() } else { after };
            let blanks = column - anchor.column;
            let text =
                format!("{before}{:blanks$}{after}", "", blanks = blanks.min(u16::MAX.into()));
            if !lines[number].takes(&text) {
                return;
            }
            padded.push((number, text, offset, blanks));
        }
    }
    for (number, text, offset, blanks) in padded {
        let Some(row) = &mut rows[number] else { continue };
        row.text = text;
        for anchor in row.anchors.iter_mut().flatten().filter(|it| it.offset >= offset) {
            anchor.offset += blanks;
            anchor.column += blanks;
        }
        row.follows = row.follows.map(|(offset, leader)| (offset, leader + blanks));
    }
}
