//! Chooses fixes, tries them in memory, and keeps those that do what they claim.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use cuf_base::diagnostic::{Diagnostic, Edit, Fix, Severity};
use cuf_base::edits::Compatible;
use cuf_base::workspace::{self, Database, Db, File};
use cuf_syntax::{FileId, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::count;
use crate::cli::report::{printable, relative_path};
use crate::cli::rewrite::{Draft, Originals, diff, save};
use crate::cli::{log, print_source};

/// One fix can uncover another. This many rounds end any that would undo each other.
const MAX_ROUNDS: usize = 200;

pub(super) struct Fixer {
    /// Only files that the user asked to check are changed.
    checked: FxHashSet<File>,
    originals: Originals,
    takes_guesses: bool,
    /// `None` for a file that cannot be edited.
    drafts: BTreeMap<FileId, Option<Draft>>,
    /// The files of each fix that changed several, and is wrong in only some.
    tied: Vec<Vec<FileId>>,
    /// Findings whose fix was tried and taken back.
    refused: FxHashSet<Finding>,
    applied: usize,
}

/// A diagnostic, as it is known from one round to the next.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Finding {
    file: FileId,
    start: TextSize,
    code: &'static str,
    message: String,
}

impl Finding {
    fn of(it: &Diagnostic) -> Finding {
        let (file, start) = (it.span.file, it.span.range.start());
        Finding { file, start, code: it.rule.code, message: it.message.clone() }
    }
}

/// The edits of one round, in order of place.
struct Round<'a>(BTreeMap<FileId, Vec<&'a Edit>>);

impl<'a> Round<'a> {
    fn new(fixes: &[(&Diagnostic, &'a Fix)]) -> Round<'a> {
        let mut edits: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for edit in fixes.iter().flat_map(|(_, fix)| &fix.edits) {
            edits.entry(edit.span.file).or_default().push(edit);
        }
        edits.values_mut().for_each(|it| it.sort_by_key(|it| it.span.range.start()));
        Round(edits)
    }

    /// Where a finding will be after these edits. Ask before they are applied.
    fn moved(&self, db: &Database, finding: Finding) -> Finding {
        let text = workspace::text(db, db.file(finding.file));
        let edits = self.0.get(&finding.file).into_iter().flatten();
        let above = edits.take_while(|it| it.span.range.end() <= finding.start);
        let start = above.fold(finding.start, |at, it| {
            at + TextSize::of(&it.text_for(text)) - it.span.range.len()
        });
        Finding { start, ..finding }
    }
}

impl Fixer {
    pub fn new(
        files: &[File],
        named: &[PathBuf],
        stdin: Option<Vec<u8>>,
        takes_guesses: bool,
    ) -> Fixer {
        Fixer {
            checked: files.iter().copied().collect(),
            originals: Originals::new(named, stdin),
            takes_guesses,
            drafts: BTreeMap::new(),
            tied: Vec::new(),
            refused: FxHashSet::default(),
            applied: 0,
        }
    }

    pub fn applied(&self) -> usize {
        self.applied
    }

    /// Applies fixes in memory, and gives what `check` finds afterwards.
    ///
    /// A fix is taken back if its finding stays, and a guess also if it adds an error to any file.
    pub fn apply(
        &mut self,
        db: &mut Database,
        mut found: Vec<Diagnostic>,
        check: impl Fn(&mut Database) -> Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let mut limit = usize::MAX;
        for _ in 0..MAX_ROUNDS {
            let fixes = self.choose(db, &found, limit);
            if fixes.is_empty() {
                break;
            }
            let round = Round::new(&fixes);
            let moved: Vec<_> = fixes.iter().map(|it| round.moved(db, Finding::of(it.0))).collect();
            let refused = self.refused.iter().map(|it| round.moved(db, it.clone())).collect();
            let before = self.edit(db, &round);
            let after = check(db);

            let left: FxHashSet<_> = after.iter().map(Finding::of).collect();
            let mut failed: Vec<_> = fixes
                .iter()
                .zip(&moved)
                .filter(|it| left.contains(it.1))
                .map(|it| it.0.0)
                .collect();
            let has_harmed = fixes.iter().any(|it| !it.1.is_safe) && adds_error(&found, &after);
            if failed.is_empty() && !has_harmed {
                let files = |fix: &Fix| fix.edits.iter().map(|it| it.span.file).collect::<Vec<_>>();
                self.tied.extend(fixes.iter().map(|it| files(it.1)).filter(|it| it.len() > 1));
                self.applied += fixes.len();
                (self.refused, found, limit) = (refused, after, limit.saturating_mul(2));
                continue;
            }
            match fixes[..] {
                [(only, _)] => failed = vec![only],
                _ if failed.is_empty() => limit = fixes.len() / 2,
                _ => {}
            }
            self.refused.extend(failed.into_iter().map(Finding::of));
            before.into_iter().for_each(|(file, bytes)| _ = self.replace(db, file, bytes));
        }
        found
    }

    fn choose<'a>(
        &mut self,
        db: &Database,
        found: &'a [Diagnostic],
        limit: usize,
    ) -> Vec<(&'a Diagnostic, &'a Fix)> {
        let mut compatible = Compatible::default();
        let chosen = found.iter().filter_map(|diagnostic| {
            let takes_guess = self.takes_guesses && diagnostic.severity != Severity::Hint;
            let guess = diagnostic.fixes.first().filter(|_| takes_guess);
            let fix = diagnostic.fixes.iter().find(|fix| fix.is_safe).or(guess)?;
            let is_possible = !self.refused.contains(&Finding::of(diagnostic))
                && fix.edits.iter().all(|edit| self.can_edit(db, db.file(edit.span.file)));
            (is_possible && compatible.admits(db, fix)).then_some((diagnostic, fix))
        });
        chosen.take(limit).collect()
    }

    /// Gives the bytes that each file had.
    fn edit(&mut self, db: &mut Database, round: &Round) -> Vec<(FileId, Vec<u8>)> {
        let edited = round.0.iter().filter_map(|(&file, edits)| {
            let bytes =
                self.drafts[&file].as_ref()?.edited(workspace::text(db, db.file(file)), edits);
            Some((file, self.replace(db, file, bytes)?))
        });
        edited.collect()
    }

    fn replace(&mut self, db: &mut Database, file: FileId, bytes: Vec<u8>) -> Option<Vec<u8>> {
        let path = db.file(file).path(db).to_owned();
        db.set_overlay(&path, Some(workspace::decode(&bytes).into()));
        Some(std::mem::replace(&mut self.drafts.get_mut(&file)?.as_mut()?.fixed, bytes))
    }

    fn can_edit(&mut self, db: &Database, file: File) -> bool {
        let open = || {
            let name = || relative_path(db, file);
            let refuse = |why| log(format_args!("not fixed: {} {why}", printable(&name())));
            self.originals.draft(db, file).map_err(refuse).ok()
        };
        self.checked.contains(&file)
            && self.drafts.entry(file.id(db)).or_insert_with(open).is_some()
    }

    fn changed<'a>(&'a self, db: &'a Database) -> impl Iterator<Item = (File, &'a Draft)> {
        let drafts =
            self.drafts.iter().filter_map(|(&id, draft)| Some((db.file(id), draft.as_ref()?)));
        drafts.filter(|(_, draft)| draft.original != draft.fixed)
    }

    /// A unified diff that `patch -p0` and `git apply -p0` take.
    pub fn diff(&self, db: &Database) -> Vec<u8> {
        self.changed(db).flat_map(|(file, draft)| diff::unified(file.path(db), draft)).collect()
    }

    /// Saves the fixed files, or prints the fixed standard input. Returns whether all were saved.
    pub fn write(&self, db: &Database) -> io::Result<bool> {
        let mut failed = FxHashSet::default();
        if let Some(stdin) = &self.originals.stdin {
            print_source(self.changed(db).next().map_or(stdin, |(_, draft)| &draft.fixed))?;
        } else {
            // Trying all first keeps a fix from reaching only some of its files.
            for step in [save::check, save::save] {
                for (file, draft) in self.changed(db) {
                    let mut partners =
                        self.tied.iter().filter(|it| it.contains(&file.id(db))).flatten();
                    let outcome = match failed.contains(&file.id(db)) {
                        true => continue,
                        false if partners.any(|it| failed.contains(it)) => Err(io::Error::other(
                            "a fix in it also needs a file that cannot be written",
                        )),
                        false => step(file.path(db), draft),
                    };
                    if let Err(error) = outcome {
                        log(format_args!(
                            "error: cannot write {}: {error}",
                            printable(&relative_path(db, file))
                        ));
                        failed.insert(file.id(db));
                    }
                }
            }
        }
        if failed.is_empty() {
            log(format_args!("Fixed {}.", count(self.applied, "problem")));
        }
        Ok(failed.is_empty())
    }
}

/// Whether some file has more errors of some rule than it had.
fn adds_error(before: &[Diagnostic], after: &[Diagnostic]) -> bool {
    let mut gained: FxHashMap<_, isize> = FxHashMap::default();
    for (found, step) in [(before, -1), (after, 1)] {
        for error in found.iter().filter(|it| it.severity == Severity::Error) {
            *gained.entry((error.span.file, error.rule.code)).or_default() += step;
        }
    }
    gained.into_values().any(|it| it > 0)
}
