//! The last lines of a check: what was found, and what went unchecked.

use std::path::{Path, PathBuf};

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::shared::UNDECLARED_NAME;
use cuf_base::wording::count;
use cuf_base::workspace::{self, Database, Db, File, paths};
use cuf_lint::unchecked::{Gap, Unchecked};
use rustc_hash::FxHashSet;

/// Fortran that a walk does not read: templates for other tools, and rare extensions.
const UNREAD_FORTRAN: &[&str] = &[".fypp", ".fpp", ".f18", ".f90.in", ".f.in", ".cuf.in", ".cl.in"];

/// `paths` are those that the user gave, and `files` the sources that they led to.
pub(super) fn gaps(
    db: &Database,
    paths: &[PathBuf],
    files: &[File],
    mut all: Unchecked,
) -> Vec<Gap> {
    for file in skipped_files(db, paths, files) {
        all.skip(file.path(db));
    }
    all.gaps(db)
}

/// Keeps the first hint of each name that a project's build supplies.
pub(super) fn name_unseen_once(db: &Database, diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = FxHashSet::default();
    diagnostics.retain(|it| {
        let file = db.file(it.span.file);
        let is_unseen = *it.rule == UNDECLARED_NAME
            && it.severity == Severity::Hint
            && !workspace::options(db, file).language.is_fortran();
        !is_unseen
            || seen.insert((
                workspace::project(db, file),
                it.message.split('`').nth(1).map(str::to_owned),
            ))
    });
}

pub(super) fn summary(files: &[File], diagnostics: &[Diagnostic], gaps: &[Gap]) -> String {
    let found: Vec<String> = [Severity::Error, Severity::Warning, Severity::Hint]
        .into_iter()
        .map(|severity| (diagnostics.iter().filter(|it| it.severity == severity).count(), severity))
        .filter(|&(number, _)| number > 0)
        .map(|(number, severity)| count(number, severity.name()))
        .collect();
    let outcome = match (&found[..], gaps) {
        _ if files.is_empty() => {
            "no source file was found, or all are excluded or ignored".to_owned()
        }
        ([], []) => "no problems".to_owned(),
        ([], _) => "no findings".to_owned(),
        _ => found.join(", "),
    };
    let notes: String =
        gaps.iter().map(|it| format!("note: {}: {}\n", it.message, it.help)).collect();
    let labels: Vec<&str> = gaps.iter().map(|it| it.label.as_str()).collect();
    let unchecked =
        if gaps.is_empty() { String::new() } else { format!(" Unchecked: {}.", labels.join(", ")) };
    format!("{notes}Checked {}: {outcome}.{unchecked}", count(files.len(), "file"))
}

/// The files under `paths` that may hold kernels, and that were not checked, or not in full.
fn skipped_files(db: &Database, paths: &[PathBuf], checked: &[File]) -> Vec<File> {
    let folders: FxHashSet<PathBuf> =
        paths.iter().filter(|it| it.is_dir()).map(|it| paths::normalize(it)).collect();
    let mut others = super::hosts::candidates(db, paths);
    others.retain(|&it| workspace::has_unread_kernels(db, it));
    for &project in db.projects().iter().filter(|_| !folders.is_empty()) {
        let named = project.paths_named(db, |name| ends_with(name, UNREAD_FORTRAN));
        let inside = named.filter(|path| path.ancestors().any(|it: &Path| folders.contains(it)));
        others.extend(inside.map(|it| db.file_at(it)));
    }
    let checked: FxHashSet<&File> = checked.iter().collect();
    let is_seen = |it: File| checked.contains(&it) || workspace::units_of(db, it) != [it];
    others.retain(|&it| !is_seen(it) || workspace::is_only_host(db, it));
    others
}

fn ends_with(name: &str, endings: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    endings.iter().any(|it| name.ends_with(it))
}
