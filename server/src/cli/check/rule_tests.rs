//! What users see of each rule: its message, labels and fixes, on the cases in `tests/diagnostics`.
//!
//! A rule's snapshot shows its first finding, and its first with a fix. `UPDATE_EXPECT=1` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use cuf_base::diagnostic::Diagnostic;
use cuf_base::rules::common::*;
use cuf_base::workspace::{Database, File, source};
use cuf_lint::rules::CATALOG;

use super::{Args, Checker, Fixer, Format};

struct Case {
    path: PathBuf,
    db: Database,
    files: Vec<File>,
}

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path()).collect();
    entries.sort();
    entries
}

fn cases(checker: &Checker) -> impl Iterator<Item = Case> {
    let areas = sorted_entries(Path::new("../tests/diagnostics"));
    areas.into_iter().flat_map(|area| sorted_entries(&area)).map(|path| {
        let texts = [path.clone()]
            .into_iter()
            .chain(sorted_entries(&path))
            .filter_map(|it| fs::read(it).ok());
        let mut words = vec!["cuf-check".to_owned(), "--isolated".to_owned()];
        for line in texts.flat_map(|it| {
            String::from_utf8_lossy(&it).lines().map(str::to_owned).collect::<Vec<_>>()
        }) {
            if let Some(("!" | "//" | "c" | "C", given)) = line.split_once(" args: ") {
                words.extend(given.split_whitespace().map(str::to_owned));
            }
        }
        let paths = std::slice::from_ref(&path);
        let (db, mut files) = Args::parse_from(words).shared.open_all(paths).unwrap();
        files.extend(super::hosts::under(&db, checker, paths, &files));
        Case { path, db, files }
    })
}

fn render(db: &Database, diagnostic: &Diagnostic) -> String {
    let mut shown = Format::Full.render(db, std::slice::from_ref(diagnostic), false);
    for fix in &diagnostic.fixes {
        shown += &format!("{} fix: {}\n", if fix.is_safe { "safe" } else { "unsafe" }, fix.title);
        for edit in &fix.edits {
            shown += &format!("  {:?} -> {:?}\n", source(db, edit.span), edit.text);
        }
    }
    shown
}

#[test]
fn each_rule_reads_as_its_snapshot_does() {
    let checker = Checker::new(None).unwrap();
    let mut shown = BTreeMap::new();
    for Case { mut db, files, .. } in cases(&checker) {
        for it in checker.check(&mut db, &files) {
            let forms: &mut BTreeMap<_, _> = shown.entry(it.rule.code).or_default();
            forms.entry((it.severity, !it.fixes.is_empty())).or_insert_with(|| render(&db, &it));
        }
    }
    // No source file alone leads to these.
    let exempt =
        [&CANNOT_COMPILE, &TARGET_TOO_OLD, &INTERNAL_ERROR, &UNREADABLE_FILE, &LIMIT_EXCEEDED];
    let mut without_case = Vec::new();
    for rule in CATALOG.rules().filter(|it| !exempt.contains(it)) {
        let snapshot: String = shown.remove(rule.code).unwrap_or_default().into_values().collect();
        if snapshot.is_empty() {
            without_case.push(rule.code);
            continue;
        }
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("../tests/snapshots/{}.txt", rule.code));
        expect_test::expect_file![path].assert_eq(&snapshot);
    }
    assert_eq!(without_case, [""; 0]);
}

#[test]
fn fixes_come_to_an_end_and_add_no_syntax_error() {
    let checker = Checker::new(None).unwrap();
    let syntax_errors =
        |all: &[Diagnostic]| all.iter().filter(|it| *it.rule == SYNTAX_ERROR).count();
    let mut applied = 0;
    for Case { path, mut db, files } in cases(&checker) {
        let before = checker.check(&mut db, &files);
        let mut fixer = Fixer::new(&files, std::slice::from_ref(&path), None, true);
        let mut fix =
            |found| (fixer.apply(&mut db, found, |db| checker.check(db, &files)), fixer.applied());
        let (after, count) = fix(before.clone());
        assert!(syntax_errors(&after) <= syntax_errors(&before), "{}", path.display());
        assert_eq!(fix(after).1, count, "{}", path.display());
        applied += count;
    }
    assert!(applied > 0);
}
