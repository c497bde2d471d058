//! Checks each of a project's named configurations, and merges what they find.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::rules::common::UNUSED_ALLOW;
use cuf_base::workspace::{self, Database, Db, File};
use cuf_lint::check::{sort_and_deduplicate, unchecked};
use cuf_lint::unchecked::Unchecked;
use indexmap::{IndexMap, IndexSet};

use super::parallel::Checker;

pub(super) struct Configurations {
    /// Empty if there is only one to check.
    names: IndexSet<String>,
}

impl Configurations {
    pub fn of(db: &Database) -> Configurations {
        let open = db.projects().iter().filter(|it| it.has_choice_of_configuration(db));
        Configurations {
            names: open.flat_map(|it| it.configurations(db)).map(str::to_owned).collect(),
        }
    }

    pub fn are_several(&self) -> bool {
        !self.names.is_empty()
    }

    /// Calls `work` with each in force.
    pub fn each(&self, db: &mut Database, mut work: impl FnMut(&mut Database)) {
        if self.names.is_empty() {
            return work(db);
        }
        for name in &self.names {
            db.prefer_configuration(name);
            work(db);
        }
    }

    /// Also gives what none of them saw. Salsa spares the files that they do not tell apart.
    pub fn check(
        &self,
        checker: &Checker,
        db: &mut Database,
        files: &[File],
    ) -> (Vec<Diagnostic>, Unchecked) {
        let mut merged: IndexMap<_, (Diagnostic, IndexSet<String>)> = IndexMap::new();
        let mut unseen = Unchecked::default();
        self.each(db, |db| {
            let mut files = files.to_vec();
            files
                .retain(|&it| self.names.is_empty() || workspace::project(db, it).contains(db, it));
            for found in checker.check(db, &files) {
                let project = workspace::project(db, db.file(found.span.file));
                let name = project
                    .configuration_name(db)
                    .filter(|_| project.has_choice_of_configuration(db));
                let key = (found.span, found.rule.code, found.message.clone());
                merged
                    .entry(key)
                    .or_insert((found, IndexSet::new()))
                    .1
                    .extend(name.map(str::to_owned));
            }
            checker
                .map(db, &files, |db, file| unchecked(db, file))
                .iter()
                .for_each(|it| unseen.add(it));
        });
        // An allowance that any of them needs is in use.
        merged.retain(|_, (found, names)| {
            let all =
                || workspace::project(db, db.file(found.span.file)).configurations(db).count();
            *found.rule != UNUSED_ALLOW || names.is_empty() || names.len() == all()
        });
        let labelled = merged.into_values().map(|(mut found, names)| {
            if !names.is_empty() {
                found.message += &format!(" (in {})", Vec::from_iter(names).join(", "));
            }
            found
        });
        let mut found = labelled.collect();
        if !self.names.is_empty() {
            sort_and_deduplicate(db, &mut found);
        }
        (found, unseen)
    }
}
