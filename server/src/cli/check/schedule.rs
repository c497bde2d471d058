//! The order in which files are checked, and what each is taken to cost.

use cuf_base::workspace::{self, Database, File};
use rustc_hash::{FxHashMap, FxHashSet};

/// An included file is checked through all its includers. They come first, listed or not, so that
/// each is checked in a batch of bounded size.
pub(super) fn includers_first(db: &Database, files: &[File]) -> Vec<File> {
    let mut seen = FxHashSet::default();
    let units = files.iter().flat_map(|&file| workspace::units_of(db, file));
    units.chain(files).copied().filter(|&file| seen.insert(file)).collect()
}

/// How many bytes each unit includes, directly or not.
pub(super) fn included_bytes(db: &Database, units: &[File]) -> FxHashMap<File, usize> {
    let mut bytes = FxHashMap::default();
    if units.iter().all(|it| workspace::language_of(it.path(db)).is_some_and(|it| it.is_fortran()))
    {
        return bytes;
    }
    for header in db.projects().iter().flat_map(|&it| workspace::included_files(db, it)) {
        for &unit in workspace::units_of(db, header) {
            *bytes.entry(unit).or_default() += workspace::text(db, header).len();
        }
    }
    bytes
}
