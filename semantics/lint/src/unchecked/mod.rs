//! What a check could not see, so that silence does not pass for a clean bill.

mod inactive;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::common::{ERROR_DIRECTIVE, MISSING_INCLUDE, SYNTAX_ERROR};
use cuf_base::rules::shared::UNDECLARED_NAME;
use cuf_base::wording;
use cuf_base::workspace::{Db, File, source};
use cuf_fortran::rules::UNKNOWN_MODULE;
use cuf_syntax::Span;
use cuf_syntax::preprocess::Preprocessed;
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, StrExt};

use self::inactive::Inactive;
use crate::rules::gpu::KERNEL_NOT_ANALYZED;

const MAX_NAMES: usize = 4;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Unchecked {
    modules: BTreeSet<SmolStr>,
    includes: BTreeSet<SmolStr>,
    /// Declared nowhere, and taken for what a build supplies.
    names: BTreeSet<SmolStr>,
    kernels: FxHashSet<Span>,
    inactive: Inactive,
    skipped_files: BTreeSet<PathBuf>,
    skipped_includers: BTreeSet<PathBuf>,
}

/// One kind of thing that went unchecked.
#[derive(Debug, PartialEq, Eq)]
pub struct Gap {
    pub kind: &'static str,
    pub count: usize,
    /// Such as "2 missing modules".
    pub label: String,
    /// The label, with the first few names.
    pub message: String,
    pub help: &'static str,
}

impl Unchecked {
    /// `found` is all that the rules found in the unit, selected or not.
    pub(crate) fn of_unit(
        db: &dyn Db,
        preprocessed: &Preprocessed,
        found: &[Diagnostic],
    ) -> Unchecked {
        let mut this =
            Unchecked { inactive: Inactive::of_unit(db, preprocessed), ..Unchecked::default() };
        this.inactive.retain(|it| !db.file(it).is_bundled(db));
        for it in found
            .iter()
            .filter(|it| it.severity == Severity::Hint && !db.file(it.span.file).is_bundled(db))
        {
            let written = source(db, it.span);
            let is_fortran =
                cuf_base::workspace::options(db, db.file(it.span.file)).language.is_fortran();
            match it.rule {
                rule if *rule == UNKNOWN_MODULE => {
                    this.modules.insert(written.to_ascii_lowercase_smolstr())
                }
                rule if *rule == MISSING_INCLUDE => {
                    let name = written.trim_matches(['"', '\'', '<', '>']);
                    cuf_fortran::bundled::module_for_include(name).is_none()
                        && this.includes.insert(name.into())
                }
                // In a macro's body, its place is the macro's call.
                rule if *rule == UNDECLARED_NAME => this.names.insert(
                    it.message.split('`').nth(1).filter(|_| !is_fortran).unwrap_or(written).into(),
                ),
                // Statements for another file's function.
                rule if *rule == SYNTAX_ERROR && found.len() == 1 => {
                    this.skipped_files.insert(db.file(it.span.file).path(db).to_owned())
                }
                rule if *rule == ERROR_DIRECTIVE && is_fortran => {
                    this.skipped_files.insert(db.file(it.span.file).path(db).to_owned())
                }
                rule if *rule == KERNEL_NOT_ANALYZED => this.kernels.insert(it.span),
                _ => false,
            };
        }
        this
    }

    /// Leaves out the kernels and the lines of other files. What they lack may still hide faults here.
    pub fn keep_to(&mut self, db: &dyn Db, file: File) {
        self.kernels.retain(|it| it.file == file.id(db));
        self.inactive.retain(|it| it == file.id(db));
    }

    pub fn add(&mut self, other: &Unchecked) {
        self.modules.extend(other.modules.iter().cloned());
        self.includes.extend(other.includes.iter().cloned());
        self.names.extend(other.names.iter().cloned());
        self.kernels.extend(&other.kernels);
        self.inactive.add(&other.inactive);
        self.skipped_files.extend(other.skipped_files.iter().cloned());
        self.skipped_includers.extend(other.skipped_includers.iter().cloned());
    }

    /// What is declared nowhere, and taken for what a build supplies.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(SmolStr::as_str)
    }

    /// Notes a file that may hold kernels, and that was not read.
    pub fn skip(&mut self, path: &Path) {
        self.skipped_files.insert(path.to_owned());
    }

    /// Notes a unit in which a header was not checked.
    pub(crate) fn skip_includer(&mut self, path: &Path) {
        self.skipped_includers.insert(path.to_owned());
    }

    pub fn gaps(&self, db: &dyn Db) -> Vec<Gap> {
        let (lines, switches) = self.inactive.count(db);
        let kernels: BTreeSet<SmolStr> = self
            .kernels
            .iter()
            .map(|&it| source(db, it).lines().next().unwrap_or_default().into())
            .collect();
        let [files, includers] = [&self.skipped_files, &self.skipped_includers].map(|paths| {
            let names = paths.iter().filter_map(|it| it.file_name());
            names.map(|it| it.to_string_lossy().into()).collect::<BTreeSet<SmolStr>>()
        });
        let gaps = [
            Gap::new(
                "modules",
                self.modules.len(),
                "missing module",
                &self.modules,
                "add a module's source to the workspace, or link to its folder, to check the names that come from it",
            ),
            Gap::new(
                "includes",
                self.includes.len(),
                "missing include",
                &self.includes,
                "give its folder with `-I`, or `include-dirs` in cuf.toml, to check the names that it may declare",
            ),
            Gap::new(
                "names",
                self.names.len(),
                "unknown name",
                &self.names,
                "give the build's macros with `-D`, or `defines` or `prelude` in cuf.toml",
            ),
            Gap::new(
                "inactive",
                lines,
                "inactive line",
                &switches,
                "set the build's macros with `-D` and `-U`, or `defines` in cuf.toml",
            ),
            Gap::new(
                "kernels",
                self.kernels.len(),
                "incompletely analyzed kernel",
                &kernels,
                "`--select kernel-not-analyzed` says why",
            ),
            Gap::new(
                "files",
                self.skipped_files.len(),
                "skipped file",
                &files,
                "name a `.h` or `.fpp` file on the command line; check what a template or a host generates; set the macro that guards an include",
            ),
            Gap::new(
                "includers",
                self.skipped_includers.len(),
                "further includer",
                &includers,
                "run `cuf-check` on this header to check it in all the files that include it",
            ),
        ];
        gaps.into_iter().filter(|it| it.count > 0).collect()
    }
}

impl Gap {
    fn new<'a>(
        kind: &'static str,
        count: usize,
        noun: &str,
        names: impl IntoIterator<Item = &'a SmolStr>,
        help: &'static str,
    ) -> Gap {
        let label = wording::count(count, noun);
        let mut names: Vec<&str> =
            names.into_iter().take(MAX_NAMES + 1).map(SmolStr::as_str).collect();
        names.iter_mut().skip(MAX_NAMES).for_each(|it| *it = "...");
        let message = if names.is_empty() {
            label.clone()
        } else {
            format!("{label} ({})", names.join(", "))
        };
        Gap { kind, count, label, message, help }
    }
}
