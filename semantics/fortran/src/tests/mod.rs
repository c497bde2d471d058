mod resolution;
mod reuse;
mod scale;
mod typing;

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::fixture::Fixture;
use cuf_base::workspace::{File, text};

use super::hir::StmtKind;
use super::{Body, Sema};

fn problems(fixture: &Fixture, file: File) -> Vec<Diagnostic> {
    let mut found = super::check(&fixture.db, file);
    found.retain(|it| it.severity != Severity::Hint);
    found
}

/// One line for each item of each `print` in a source that has no faults.
fn describe_printed(
    source: &str,
    describe: impl Fn(&Body, super::hir::ExprId) -> String,
) -> String {
    let fixture = Fixture::new(source);
    let file = *fixture.files.last().unwrap();
    assert_eq!(problems(&fixture, file), []);
    let sema = Sema::new(&fixture.db);
    let mut lines = String::new();
    for body in sema.bodies(file) {
        for stmt in body.unit.stmts.values() {
            let StmtKind::Io { items, .. } = &stmt.kind else { continue };
            for &item in items {
                let written = &text(&fixture.db, file)[body.span(item).range];
                lines += &format!("{written}: {}\n", describe(&body, item));
            }
        }
    }
    lines
}
