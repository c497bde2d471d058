//! What the indexes of a whole project read of each file.
//!
//! Nearly every query depends on those indexes. So an open file's landmarks are an input of their
//! own, which typing seldom changes, and a keystroke revalidates nothing of the other files.

use std::sync::LazyLock;

use cuf_syntax::fortran::{UnitKeyword, may_hold_kernel, scan_units};
use cuf_syntax::{IncludeStyle, SourceForm};
use memchr::memmem::Finder;
use smol_str::SmolStr;

use super::{Db, File, scan};

#[derive(Debug, Clone, PartialEq)]
pub struct Landmarks {
    includes: Vec<(String, IncludeStyle)>,
    free_units: Vec<(UnitKeyword, SmolStr)>,
    fixed_units: Vec<(UnitKeyword, SmolStr)>,
    may_hold_kernel: bool,
}

impl Landmarks {
    pub(super) fn of(text: &str) -> Landmarks {
        Landmarks {
            includes: find_include_lines(text),
            free_units: scan_units(text, SourceForm::Free),
            fixed_units: scan_units(text, SourceForm::Fixed),
            may_hold_kernel: may_hold_kernel(text),
        }
    }
}

/// See [`scan_units`].
pub fn fortran_units(db: &dyn Db, file: File, form: SourceForm) -> Vec<(UnitKeyword, SmolStr)> {
    match (file.landmarks(db), form) {
        (Some(it), SourceForm::Free) => it.free_units.clone(),
        (Some(it), SourceForm::Fixed) => it.fixed_units.clone(),
        (None, _) => scan(db, file, |text| scan_units(text, form)),
    }
}

#[salsa::tracked(returns(copy))]
pub fn may_hold_fortran_kernel(db: &dyn Db, file: File) -> bool {
    let known = file.landmarks(db).as_ref();
    known.map_or_else(|| scan(db, file, may_hold_kernel), |it| it.may_hold_kernel)
}

/// The names in a file's include lines, found without preprocessing it.
#[salsa::tracked(returns(deref))]
pub(super) fn include_lines(db: &dyn Db, file: File) -> Vec<(String, IncludeStyle)> {
    let known = file.landmarks(db).as_ref();
    known.map_or_else(|| scan(db, file, find_include_lines), |it| it.includes.clone())
}

fn find_include_lines(text: &str) -> Vec<(String, IncludeStyle)> {
    static FINDERS: LazyLock<[Finder<'_>; 2]> =
        LazyLock::new(|| ["nclude", "NCLUDE"].map(Finder::new));
    let words = FINDERS.iter().flat_map(|it| it.find_iter(text.as_bytes()));
    let includes = words.filter_map(|at| {
        let before = text[..at].strip_suffix(['i', 'I'])?.trim_end_matches([' ', '\t', '#']);
        let before = before.strip_suffix("!@cuf").unwrap_or(before).trim_end_matches([' ', '\t']);
        if !(before.is_empty() || before.ends_with('\n')) {
            return None;
        }
        let after = text[at + "nclude".len()..].lines().next()?.trim_start();
        let (close, style) = match after.chars().next()? {
            '<' => ('>', IncludeStyle::Angled),
            quote @ ('"' | '\'') => (quote, IncludeStyle::Quoted),
            _ => return None,
        };
        Some((after[1..].split_once(close)?.0.to_owned(), style))
    });
    includes.collect()
}
