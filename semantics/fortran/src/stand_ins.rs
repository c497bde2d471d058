//! Modules that take a library's place in the builds that lack it, and have only a part of it.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::shared::{ARGUMENT_COUNT, ARGUMENT_MISMATCH};
use cuf_base::workspace::File;

use crate::Body;
use crate::hir::Decl;
use crate::inactive::words;
use crate::rules::{ARGUMENT_KEYWORD, NO_MATCHING_SPECIFIC, NOT_IN_MODULE};

const NAMES: [&str; 5] = ["stub", "stubs", "dummy", "fake", "mock"];

/// Makes hints of the faults that the library itself may not have.
pub(super) fn excuse(body: &Body<'_>, faults: &mut [Diagnostic]) {
    for fault in faults.iter_mut().filter(|it| it.severity == Severity::Error) {
        let Some(home) = home_of(body, fault).filter(|it| it.id(body.sema.db) != body.id.file)
        else {
            continue;
        };
        let name = home.path(body.sema.db).file_name().unwrap_or_default().to_string_lossy();
        let mut parts = words(&name).flat_map(|it| it.split('_'));
        if parts.any(|part| NAMES.iter().any(|it| part.eq_ignore_ascii_case(it))) {
            fault.severity = Severity::Hint;
            fault.fixes.clear();
            fault.help = Some(format!(
                "{name} seems to stand in for a library; if your build has that, `exclude` the file"
            ));
        }
    }
}

/// The file of the module or the procedure that the code does not agree with.
fn home_of(body: &Body<'_>, fault: &Diagnostic) -> Option<File> {
    let db = body.sema.db;
    if *fault.rule == NOT_IN_MODULE {
        let mut declarations = body.unit.declarations(&body.unit.specification);
        let (_, Decl::Use(it)) = declarations.find(|it| body.span(it.0).contains(fault.span))?
        else {
            return None;
        };
        return Some(db.file(body.sema.module(db.file(body.id.file), it.module.name)?.file));
    }
    let of_calls = [&ARGUMENT_COUNT, &ARGUMENT_KEYWORD, &ARGUMENT_MISMATCH, &NO_MATCHING_SPECIFIC];
    fault.labels.first().filter(|_| of_calls.contains(&fault.rule)).map(|it| db.file(it.span.file))
}
