//! The order in which files are checked.

use cuf_base::workspace::{self, Database, File};
use rustc_hash::FxHashSet;

/// An included file is checked through all its includers. They come first, listed or not, so that
/// each is checked in a batch of bounded size.
pub(super) fn includers_first(db: &Database, files: &[File]) -> Vec<File> {
    let mut seen = FxHashSet::default();
    let units = files.iter().flat_map(|&file| workspace::units_of(db, file));
    units.chain(files).copied().filter(|&file| seen.insert(file)).collect()
}
