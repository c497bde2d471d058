//! What the indexes of a whole project read of each file.
//!
//! Nearly every query depends on those indexes. So an open file's landmarks are an input of their
//! own, which typing seldom changes, and a keystroke revalidates nothing of the other files.

use cuf_syntax::fortran::{Keyword, Keywords, UnitKeyword};
use cuf_syntax::{IncludeStyle, SourceForm};
use smol_str::SmolStr;

use super::{Db, File, scan};

#[derive(Debug, Clone, PartialEq)]
pub struct Landmarks {
    includes: Vec<(String, IncludeStyle)>,
    free_units: Vec<(UnitKeyword, SmolStr)>,
    fixed_units: Vec<(UnitKeyword, SmolStr)>,
    pub may_hold_kernel: bool,
    pub may_allocate: bool,
}

impl Landmarks {
    pub(super) fn of(text: &str) -> Landmarks {
        let keywords = Keywords::of(text);
        let includes = keywords.find(Keyword::Include);
        Landmarks {
            includes: includes.filter_map(|(start, end)| included(text, start, end)).collect(),
            free_units: keywords.units(SourceForm::Free),
            fixed_units: keywords.units(SourceForm::Fixed),
            may_hold_kernel: keywords.may_hold_kernel(),
            may_allocate: keywords.find(Keyword::Alloc).next().is_some(),
        }
    }

    /// See [`Keywords::units`].
    pub fn fortran_units(&self, form: SourceForm) -> &[(UnitKeyword, SmolStr)] {
        match form {
            SourceForm::Free => &self.free_units,
            SourceForm::Fixed => &self.fixed_units,
        }
    }
}

#[salsa::tracked]
pub fn landmarks_of(db: &dyn Db, file: File) -> Landmarks {
    file.landmarks(db).clone().unwrap_or_else(|| scan(db, file, Landmarks::of))
}

/// The names in a file's include lines, found without preprocessing it.
pub(super) fn include_lines(db: &dyn Db, file: File) -> &[(String, IncludeStyle)] {
    &landmarks_of(db, file).includes
}

/// What a line includes, if the word `include` from `start` to `end` begins it.
fn included(text: &str, start: usize, end: usize) -> Option<(String, IncludeStyle)> {
    let before = text[..start].trim_end_matches([' ', '\t', '#']);
    let before = before.strip_suffix("!@cuf").unwrap_or(before).trim_end_matches([' ', '\t']);
    if !(before.is_empty() || before.ends_with('\n')) {
        return None;
    }
    let after = text[end..].lines().next()?.trim_start();
    let (close, style) = match after.chars().next()? {
        '<' => ('>', IncludeStyle::Angled),
        quote @ ('"' | '\'') => (quote, IncludeStyle::Quoted),
        _ => return None,
    };
    Some((after[1..].split_once(close)?.0.to_owned(), style))
}
