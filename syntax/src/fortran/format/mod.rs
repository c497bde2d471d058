//! Lays out free-form Fortran. Only blanks change, and the case of keywords if that is asked for.
//!
//! The file is read as it was typed: every branch and every conditional line, with no macro
//! expanded. So one layout serves all builds. A statement that does not parse that way moves as a
//! whole, and a unit whose constructs do not pair up keeps its indentation.

mod columns;
mod layout;
mod levels;
mod lines;
mod macros;
mod spacing;
mod statements;

use self::{layout::Row, lines::Line};
use super::Parse;
use crate::{TextRange, text_range};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Style {
    pub indent_width: usize,
    /// No line is made longer than this.
    pub line_length: usize,
    /// `None` leaves keywords as they were typed.
    pub keyword_case: Option<Case>,
}

impl Default for Style {
    fn default() -> Style {
        Style { indent_width: 2, line_length: 132, keyword_case: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Upper,
}

/// Both sides are ASCII and within one line. Each change is right without the others.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub range: TextRange,
    pub text: String,
}

/// The changes to `text`, in order. `parse` is its tree in any one build, and tells of its macros.
pub fn format(text: &str, parse: &Parse, style: Style) -> Vec<Change> {
    let mut lines = lines::split(text);
    let macros = macros::Macros::new(parse, &lines);
    macros.set_limits(&mut lines, style.line_length);
    let reading = statements::read(text, &mut lines, &macros);
    let mut rows = layout::Page { text, lines: &lines, macros: &macros, style }.rows(&reading);
    columns::align(&lines, &reading.statements, &mut rows);
    let mut changes = Vec::new();
    for (line, row) in lines.iter().zip(&rows) {
        if let Some(row) = row.as_ref().filter(|it| it.text != line.text) {
            compare(line, row, &mut changes);
        }
    }
    changes
}

/// What is not ASCII is left out, since the file may hold it in another encoding.
fn compare(line: &Line<'_>, row: &Row, changes: &mut Vec<Change>) {
    let is_foreign = |it: char| !it.is_ascii();
    let mut start = line.start;
    for (old, new) in
        line.text.split_inclusive(is_foreign).zip(row.text.split_inclusive(is_foreign).chain([""]))
    {
        if old != new {
            let same = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
            let tails = old[same..].bytes().rev().zip(new[same..].bytes().rev());
            let tail = tails.take_while(|(a, b)| a == b).count();
            changes.push(Change {
                range: text_range(start + same, start + old.len() - tail),
                text: new[same..new.len() - tail].to_owned(),
            });
        }
        start += old.len();
    }
}
