//! A private copy of the workspace, in which other builds and the edits can be tried.

use std::sync::Arc;

use cuf_base::diagnostic::{Edit, Severity};
use cuf_base::workspace::{self, Database, Db, File};
use cuf_syntax::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conditions::{Build, Conditions};
use crate::ide::{code, sources_and_includes};

pub(super) struct Sandbox<'a> {
    pub db: Database,
    real: &'a Database,
    originals: FxHashMap<File, Arc<Original>>,
    changed: FxHashSet<File>,
}

/// A file as the user has it.
pub(super) struct Original {
    pub text: Arc<str>,
    pub masked: String,
    pub language: Language,
    pub conditions: Conditions,
}

impl<'a> Sandbox<'a> {
    /// `open` is a file that may belong to no project.
    pub(super) fn new(real: &'a Database, open: File) -> Sandbox<'a> {
        let mut db = Database::default();
        for file in sources_and_includes(real).into_iter().chain([open]) {
            if let Some(text) = file.overlay(real) {
                db.set_overlay(file.path(real), Some(text.clone()));
            }
        }
        for project in real.projects() {
            let mut spec = project.spec(real).clone();
            // Only errors tell that an edit has broken a program.
            spec.flags.select = vec![Severity::Error.name().to_owned()];
            // The user has been shown any error, and the project is loaded in spite of it.
            _ = db.load_project(spec);
        }
        Sandbox { db, real, originals: FxHashMap::default(), changed: FxHashSet::default() }
    }

    pub(super) fn original(&mut self, file: File) -> Arc<Original> {
        let db = &self.db;
        let read = || {
            let (text, language) =
                (workspace::text(db, file).clone(), workspace::options(db, file).language);
            let masked = code::mask(&text, language);
            let conditions = Conditions::of(&text, &masked, language);
            Arc::new(Original { text, masked, language, conditions })
        };
        self.originals.entry(file).or_insert_with(read).clone()
    }

    /// Shows `files` as `build` reads them, and every file with the edits, which are in order.
    pub(super) fn stage(&mut self, build: &Build, files: &FxHashSet<File>, edits: &[Edit]) {
        salsa::Database::unwind_if_revision_cancelled(self.real);
        let by_file: FxHashMap<File, &[Edit]> = edits
            .chunk_by(|a, b| a.span.file == b.span.file)
            .map(|edits| (self.db.file(edits[0].span.file), edits))
            .collect();
        let mut staged = std::mem::take(&mut self.changed);
        staged.extend(files.iter().filter(|_| !build.is_empty()).chain(by_file.keys()));
        let no_answers = Build::new();
        for file in staged {
            let original = self.original(file);
            let build = if files.contains(&file) { build } else { &no_answers };
            let answered = original.conditions.answered(&original.text, build);
            let text =
                edited(&original.text, &answered, by_file.get(&file).copied().unwrap_or_default());
            if *text != *original.text {
                self.changed.insert(file);
            }
            if *text != **workspace::text(&self.db, file) {
                let path = file.path(&self.db).to_owned();
                self.db.set_overlay(&path, Some(text.into()));
            }
        }
    }

    pub(super) fn restore(&mut self) {
        self.stage(&Build::new(), &FxHashSet::default(), &[]);
    }
}

/// An edit of a macro's name in a test that is answered keeps the answer, and only takes its room.
pub(super) fn edited(original: &str, answered: &str, edits: &[Edit]) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for edit in edits {
        let range = std::ops::Range::<usize>::from(edit.span.range);
        text += &answered[copied..range.start];
        if original[range.clone()] == answered[range.clone()] {
            text += &edit.text;
        } else {
            text += &format!("{:1$}", answered[range.clone()].trim_end(), edit.text.len());
        }
        copied = range.end;
    }
    text + &answered[copied..]
}
