//! All the diagnostics of a Fortran file.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{Db, File};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;

use super::finding::{Finding, Place};
use super::{Body, Sema, queries};

/// What parsing and typing find.
pub fn check(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let sema = Sema::new(db);
    with_syntax_errors(db, file, || {
        sema.bodies(file).flat_map(|it| with_advice(&it, typing_faults(&it))).collect()
    })
}

pub fn typing_faults(body: &Body<'_>) -> Vec<Diagnostic> {
    findings(body).map(|finding| place(body, finding)).collect()
}

/// Adds the fixes and explanations that take the whole file into account, so spans must be absolute.
pub fn with_advice(body: &Body<'_>, mut faults: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mendable = findings(body).filter(|it| !it.remedies.is_empty());
    let remedies: FxHashMap<_, _> =
        mendable.map(|it| ((span(body, it.place), &*it.message), &it.remedies)).collect();
    for fault in &mut faults {
        for &remedy in remedies.get(&(fault.span, &*fault.message)).copied().into_iter().flatten() {
            *fault = super::fixes::attach(body, remedy, fault.clone());
        }
    }
    super::inactive::explain(body, &mut faults);
    super::stand_ins::excuse(body, &mut faults);
    faults
}

fn findings<'a>(body: &Body<'a>) -> impl Iterator<Item = &'a Finding> + use<'a> {
    body.scope.findings.iter().chain(&body.inference.findings)
}

fn span(body: &Body<'_>, place: Place) -> Span {
    match place {
        Place::Site(site) => body.span(site),
        Place::Declaration(symbol) => body.sema.declaration(symbol),
    }
}

/// The file's syntax errors, and those of its other faults that do not follow from them.
pub fn with_syntax_errors(
    db: &dyn Db,
    file: File,
    faults: impl FnOnce() -> Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let lowered = queries::lowered(db, file);
    let mut diagnostics = lowered.syntax_diagnostics.clone();
    if lowered.is_cut_short {
        super::inactive::explain_stops(db, file, &mut diagnostics);
        return diagnostics;
    }
    let mut broken = lowered.hir.broken.clone();
    broken.sort_by_key(|span| (span.file, span.range.end()));
    diagnostics.extend(faults().into_iter().filter(|it| !touches_any(it.span, &broken)));
    diagnostics
}

/// `statements` do not overlap, and are in order.
fn touches_any(span: Span, statements: &[Span]) -> bool {
    let next = statements
        .partition_point(|it| (it.file, it.range.end()) < (span.file, span.range.start()));
    statements
        .get(next)
        .is_some_and(|it| it.file == span.file && it.range.start() <= span.range.end())
}

fn place(body: &Body, finding: &Finding) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(finding.rule, span(body, finding.place), &finding.message)
        .severity(finding.severity);
    diagnostic.help = finding.help.clone();
    for (place, message) in &finding.labels {
        let label = span(body, *place);
        if label != diagnostic.span && !body.sema.db.file(label.file).is_bundled(body.sema.db) {
            diagnostic = diagnostic.label(label, message);
        }
    }
    diagnostic
}
