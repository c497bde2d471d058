//! Edits that add a clause to a loop, or a directive to a statement.

use cuf_base::diagnostic::Edit;
use cuf_base::workspace::{options, source};
use cuf_fortran::Body;
use cuf_fortran::hir::{StmtId, StmtKind};
use cuf_syntax::{Language, SourceForm, Span, TextRange};

use super::context::{line_of, part_of};

const MAX_CLAUSE: usize = 60;

fn is_fixed_form(body: Body<'_>) -> bool {
    let db = body.sema.db;
    options(db, db.file(body.id.file)).language == Language::Fortran(SourceForm::Fixed)
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Clauses such as `private(a, b)`, from their openings and names. Each fits a line of fixed form.
pub fn list_clauses<'a>(items: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<String> {
    let mut clauses: Vec<String> = Vec::new();
    for (opening, name) in items {
        let has_room =
            |it: &&mut String| it.starts_with(opening) && it.len() + name.len() < MAX_CLAUSE;
        match clauses.iter_mut().rfind(has_room) {
            Some(clause) => clause.insert_str(clause.len() - 1, &format!(", {name}")),
            None => clauses.push(format!("{opening}{name})")),
        }
    }
    clauses
}

/// `owner` is a loop's directive or a `do concurrent`.
pub fn add_clauses(body: Body<'_>, owner: StmtId, clauses: &[String]) -> Option<Edit> {
    let (db, span, directive) = (body.sema.db, body.span(owner), body.unit.directive(owner));
    let written = source(db, span).trim_end();
    // After `device_type`, a clause would be for that device only, if it is allowed at all.
    if let Some(limit) = directive.and_then(|it| it.clause("device_type")) {
        let start = body.span(limit.name_at);
        let start = Span::new(start.file, TextRange::empty(start.range.start()));
        return Some(Edit::new(start, clauses.join(" ") + " "));
    }
    if directive.is_none() && !written.ends_with(')') {
        return None;
    }
    let end = part_of(span, written.len()..written.len());
    let line = source(db, line_of(db, end));
    let sentinel = directive.map(|it| it.family.sentinel());
    let (limit, next_line) = match is_fixed_form(body) {
        true => (72, format!("\n{}&", sentinel.unwrap_or("     "))),
        false => (130, format!(" &\n{}{}", indent_of(line), sentinel.unwrap_or(" "))),
    };
    let (mut text, mut column) = (String::new(), line.len());
    for clause in clauses {
        if column + clause.len() >= limit {
            text += &next_line;
            column = next_line.len();
        }
        text += &format!(" {clause}");
        column += clause.len() + 1;
    }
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
