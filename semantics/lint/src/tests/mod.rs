mod c_units;
mod equal_kernels;
mod externals;
mod fixes;
mod incremental;
mod per_item;
mod summaries;

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::fixture::Fixture;
use cuf_base::workspace::File;

fn problems(fixture: &Fixture, file: File) -> Vec<Diagnostic> {
    let mut found = crate::check::language_rules(&fixture.db, file);
    found.retain(|it| it.severity != Severity::Hint);
    found
}
