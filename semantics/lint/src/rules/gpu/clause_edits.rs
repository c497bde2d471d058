//! Edits that add a clause to a loop, or a directive to a statement.

use cuf_base::diagnostic::Edit;
use cuf_base::workspace::{options, source};
use cuf_fortran::Body;
use cuf_fortran::hir::{StmtId, StmtKind};
use cuf_syntax::{Language, SourceForm, Span, TextRange};

use super::context::{line_of, part_of};

fn is_fixed_form(body: Body<'_>) -> bool {
    let db = body.sema.db;
    options(db, db.file(body.id.file)).language == Language::Fortran(SourceForm::Fixed)
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// `owner` is a loop's directive or a `do concurrent`.
pub fn add_clause(body: Body<'_>, owner: StmtId, clause: &str) -> Option<Edit> {
    let (db, span) = (body.sema.db, body.span(owner));
    let written = source(db, span).trim_end();
    let at = |offset: usize| part_of(span, offset..offset);
    let Some(directive) = body.unit.directive(owner) else {
        return written.ends_with(')').then(|| Edit::new(at(written.len()), format!(" {clause}")));
    };
    // After `device_type`, a clause would be for that device only, if it is allowed at all.
    if let Some(limit) = directive.clause("device_type") {
        let start = body.span(limit.name_at);
        return Some(Edit::new(
            Span::new(start.file, TextRange::empty(start.range.start())),
            format!("{clause} "),
        ));
    }
    let (end, sentinel) = (at(written.len()), directive.family.sentinel());
    let line = source(db, line_of(db, end));
    let text = match is_fixed_form(body) {
        true if line.len() + clause.len() >= 72 => format!("\n{sentinel}& {clause}"),
        false if line.len() + clause.len() >= 132 => {
            format!(" &\n{}{sentinel} {clause}", indent_of(line))
        }
        _ => format!(" {clause}"),
    };
    Some(Edit::new(end, text))
}

/// Only above an assignment to a scalar that starts its line and holds `place`.
pub fn directive_above(body: Body<'_>, place: Span, directive: &str) -> Option<Edit> {
    let db = body.sema.db;
    let (stmt, _) = body.unit.stmts.iter().find(|&(id, it)| {
        matches!(it.kind, StmtKind::Assign { target, .. } if body.typed(target).shape.is_scalar())
            && body.span(id).contains(place)
    })?;
    let (span, line) = (body.span(stmt), line_of(db, body.span(stmt)));
    let indent = indent_of(source(db, line));
    let starts_line = part_of(line, indent.len()..indent.len()).range.start() == span.range.start();
    let indent = if is_fixed_form(body) { "" } else { indent };
    starts_line.then(|| Edit::new(part_of(line, 0..0), format!("{indent}{directive}\n")))
}
