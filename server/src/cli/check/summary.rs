//! The last lines of a check: what was found, and what went unchecked.

use std::path::{Path, PathBuf};

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::wording::count;
use cuf_base::workspace::{self, Database, Db, File, paths};
use cuf_lint::unchecked::{Gap, Unchecked};
use rustc_hash::FxHashSet;

use super::parallel::Checker;

/// Fortran that a walk does not read: templates for other tools, and rare extensions.
const UNREAD_FORTRAN: &[&str] = &[".fypp", ".fpp", ".f18", ".f90.in", ".f.in", ".cuf.in", ".cl.in"];
const CPP: &[&str] = &[".cpp", ".cc", ".cxx", ".hpp", ".hh", ".c", ".h"];
const KERNEL_WORDS: &[&str] = &["__global__", "kernel void"];

/// `paths` are those that the user gave, and `files` the sources that they led to.
pub(super) fn gaps(
    db: &Database,
    checker: &Checker,
    paths: &[PathBuf],
    files: &[File],
    mut all: Unchecked,
) -> Vec<Gap> {
    for file in skipped_files(db, checker, paths, files) {
        all.skip(file.path(db));
    }
    all.gaps(db)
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

/// The files under `paths` that may hold kernels, and that were neither checked nor included.
fn skipped_files(
    db: &Database,
    checker: &Checker,
    paths: &[PathBuf],
    checked: &[File],
) -> Vec<File> {
    let folders: FxHashSet<PathBuf> =
        paths.iter().filter(|it| it.is_dir()).map(|it| paths::normalize(it)).collect();
    let mut others = Vec::new();
    for &project in db.projects().iter().filter(|_| !folders.is_empty()) {
        let seen: FxHashSet<File> =
            workspace::included_files(db, project).chain(checked.iter().copied()).collect();
        let named =
            project.paths_named(db, |name| ends_with(name, CPP) || ends_with(name, UNREAD_FORTRAN));
        let inside = named.filter(|path| path.ancestors().any(|it: &Path| folders.contains(it)));
        let skipped = checker.map(db, &inside.collect::<Vec<_>>(), |db, path| {
            may_hold_kernels(path).then(|| db.file_at(path)).filter(|it| !seen.contains(it))
        });
        others.extend(skipped.into_iter().flatten());
    }
    others
}

fn ends_with(name: &str, endings: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    endings.iter().any(|it| name.ends_with(it))
}

fn may_hold_kernels(path: &Path) -> bool {
    let has_kernel = |text: &str| {
        let has = |word: &str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
        KERNEL_WORDS.iter().copied().any(has) && !has("\0")
    };
    ends_with(&path.to_string_lossy(), UNREAD_FORTRAN)
        || workspace::read(path).is_ok_and(|text| has_kernel(&text))
}
