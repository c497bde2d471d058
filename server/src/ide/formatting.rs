//! Formats Fortran, for `cuf-fmt` and the editors.

use std::fmt;

use cuf_base::diagnostic::Edit;
use cuf_base::workspace::{self, Db, File, ReadError};
use cuf_syntax::fortran::{self, Parse};
use cuf_syntax::{
    ErrorKind, Language, SourceForm, Span, SyntaxError, TextRange, TextSize, lexical,
};

use super::Cursor;

const FREE_FORM: Language = Language::Fortran(SourceForm::Free);

/// Why a file is left as it is.
#[derive(Debug)]
pub enum Refusal {
    NotFortran,
    FixedForm,
    Unreadable(ReadError),
    /// With the line of the error, from 1.
    Broken(u32, String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::NotFortran => write!(f, "this is not Fortran; use clang-format"),
            Refusal::FixedForm => write!(f, "this is fixed form, whose columns have meaning"),
            Refusal::Unreadable(error) => error.fmt(f),
            Refusal::Broken(line, message) => {
                write!(f, "line {line} has a syntax error: {message}")
            }
        }
    }
}

/// The edits, in order. Each is right without the others.
pub fn file(db: &dyn Db, file: File) -> Result<Vec<Edit>, Refusal> {
    match workspace::options(db, file).language {
        Language::Fortran(SourceForm::Free) => {}
        Language::Fortran(SourceForm::Fixed) => return Err(Refusal::FixedForm),
        _ => return Err(Refusal::NotFortran),
    }
    if let Some(error) = workspace::read_error(db, file) {
        return Err(Refusal::Unreadable(error.clone()));
    }
    // A tree that the database kept would only fill the memory of a batch.
    let parse = workspace::with_source(db, file, |source| fortran::parse(&source));
    let is_own =
        |it: &&SyntaxError| it.span.file == parse.file && it.kind != ErrorKind::ErrorDirective;
    match parse.errors.iter().filter(is_own).min_by_key(|it| it.span.range.start()) {
        Some(error) => {
            let line = workspace::line_index(db, file).line_col(error.span.range.start()).line;
            Err(Refusal::Broken(line + 1, error.message.clone()))
        }
        None => Ok(edits(db, file, &parse)),
    }
}

/// Those of [`file`]'s edits that are on the lines of a selection.
pub fn selection(db: &dyn Db, source: File, range: TextRange) -> Result<Vec<Edit>, Refusal> {
    let text = workspace::text(db, source);
    let selected = &text[range];
    let end = range.start() + TextSize::of(selected.strip_suffix('\n').unwrap_or(selected));
    Ok(on_lines(text, file(db, source)?, TextRange::new(range.start(), end)))
}

/// Tidies the line that Enter has just ended. The rest of the file may be half typed.
pub fn line_above(db: &dyn Db, Cursor { file, offset }: Cursor) -> Vec<Edit> {
    let text = workspace::text(db, file);
    let Some(end) = text[..offset.into()].rfind('\n') else { return Vec::new() };
    let parse = || cuf_fortran::parse(db, file);
    if workspace::options(db, file).language != FREE_FORM
        || lexical::lines_upward(&text[..=end], FREE_FORM).next().is_none_or(|it| it.is_open)
        || parse().errors.iter().any(|it| it.kind == ErrorKind::NotSource)
    {
        return Vec::new();
    }
    on_lines(text, edits(db, file, parse()), TextRange::empty(TextSize::new(end as u32)))
}

fn edits(db: &dyn Db, file: File, parse: &Parse) -> Vec<Edit> {
    let style = workspace::options(db, file).style;
    let changes = fortran::format::format(workspace::text(db, file), parse, style).into_iter();
    changes.map(|it| Edit::new(Span::new(parse.file, it.range), it.text)).collect()
}

fn on_lines(text: &str, mut edits: Vec<Edit>, range: TextRange) -> Vec<Edit> {
    let [start, end] = [range.start(), range.end()].map(usize::from);
    let first = text[..start].rfind('\n').map_or(0, |it| it + 1);
    let last = text[end..].find('\n').map_or(text.len(), |it| end + it);
    edits.retain(|it| (first..=last).contains(&it.span.range.start().into()));
    edits
}
