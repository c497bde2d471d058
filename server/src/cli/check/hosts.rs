//! Finds the C, C++ and Python files that a check takes in for what they hold.

use std::path::PathBuf;

use cuf_base::workspace::{self, Database, File, paths};

use super::parallel::Checker;

/// Those under the folders among `paths`. `sources` are the other files to check.
pub(super) fn under(
    db: &Database,
    checker: &Checker,
    paths: &[PathBuf],
    sources: &[File],
) -> Vec<File> {
    let inside = candidates(db, paths);
    let is_fortran =
        |it: &File| workspace::language_of(it.path(db)).is_some_and(|it| it.is_fortran());
    // Any host may include a header, or give a kernel its macros.
    if !sources.iter().all(is_fortran) {
        let all = db.projects().iter().flat_map(|it| it.possible_hosts(db)).copied();
        checker.map(db, &Vec::from_iter(all), |db, it| workspace::host_kind(db, it));
    }
    let found = checker.map(db, &inside, |db, it| workspace::host_kind(db, it).map(|_| it));
    found.into_iter().flatten().collect()
}

/// All such files under the folders among `paths`, whatever they hold.
pub(super) fn candidates(db: &Database, paths: &[PathBuf]) -> Vec<File> {
    let folders =
        Vec::from_iter(paths.iter().filter(|it| it.is_dir()).map(|it| paths::normalize(it)));
    db.projects().iter().flat_map(|it| it.under(db, it.possible_hosts(db), &folders)).collect()
}
