//! Edits on offer at a place: the diagnostics' fixes, allow comments, assists and the run comment.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix};
use cuf_base::workspace::{self, Db, File};
use cuf_fortran::fixes::Assist;
use cuf_lint::check::check_open_file;
use cuf_syntax::{Language, SourceForm, Span, TextRange, TextSize};

use super::{code, kernels, line_at};

#[derive(Debug)]
pub struct Action {
    pub fix: Fix,
    pub purpose: Purpose,
}

#[derive(Debug)]
pub enum Purpose {
    Fix(Box<Diagnostic>),
    /// What `cuf-check --fix` would do.
    FixAll,
    Assist,
}

/// The actions for the lines that `range` touches.
pub fn actions(db: &dyn Db, file: File, range: TextRange) -> Vec<Action> {
    let lines_of =
        |range: TextRange| line_at(db, file, range.start())..=line_at(db, file, range.end());
    let asked = lines_of(range);
    let mut diagnostics = check_open_file(db, file);
    diagnostics.retain(|it| it.span.file == file.id(db));
    let mut here: Vec<_> = diagnostics
        .iter()
        .filter(|it| {
            let lines = lines_of(it.span.range);
            lines.start() <= asked.end() && asked.start() <= lines.end()
        })
        .collect();
    here.sort_by_key(|it| it.span.range.intersect(range).is_none());

    let fixes = here.iter().flat_map(|&it| it.fixes.iter().map(move |fix| (fix.clone(), it)));
    let allows = here.iter().filter_map(|&it| Some((allow(db, file, it)?, it)));
    let assists = cuf_fortran::fixes::assists(
        db,
        file,
        Span::new(file.id(db), TextRange::empty(range.start())),
    );
    let mended = |assist: &Assist| here.iter().copied().find(|it| Some(it.span) == assist.mends);
    let mending = assists.iter().filter_map(|it| Some((it.fix.clone(), mended(it)?)));
    let mut actions: Vec<Action> = Vec::new();
    for (fix, diagnostic) in fixes.chain(mending).chain(allows) {
        if !actions.iter().any(|it| it.fix == fix) {
            actions.push(Action { fix, purpose: Purpose::Fix(Box::new(diagnostic.clone())) });
        }
    }
    actions.extend(fix_all(db, &diagnostics).map(|fix| Action { fix, purpose: Purpose::FixAll }));
    let others = assists.iter().filter(|it| mended(it).is_none()).map(|it| it.fix.clone());
    let others = others.chain(run_comment(db, file, range));
    actions.extend(others.map(|fix| Action { fix, purpose: Purpose::Assist }));
    actions
}

/// A comment on a line of its own, above the statement.
fn allow(db: &dyn Db, file: File, diagnostic: &Diagnostic) -> Option<Fix> {
    let rule = diagnostic.rule.code;
    if matches!(
        rule,
        "syntax-error" | "internal-error" | "unreadable-file" | "limit-exceeded" | "unused-allow"
    ) {
        return None;
    }
    let is_in_string = workspace::embedded_at(db, file, diagnostic.span.range.start()).is_some();
    if is_in_string || file.path(db).extension().is_some_and(|it| it == "py") {
        return None;
    }
    let (text, language) = (workspace::text(db, file), workspace::options(db, file).language);
    let at = usize::from(diagnostic.span.range.start());
    // In masked Fortran, a line is a whole statement.
    let line_start = code::masked(db, file).get(..at)?.rfind('\n').map_or(0, |end| end + 1);
    let line = &text[line_start..];
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    let opening = match language {
        Language::Fortran(SourceForm::Fixed) => "!".to_owned(),
        Language::Fortran(SourceForm::Free) => format!("{indent}!"),
        _ => format!("{indent}//"),
    };
    let place = Span::new(file.id(db), TextRange::empty(TextSize::new(line_start as u32)));
    Some(Fix::suggested(
        format!("Allow `{rule}` here"),
        [Edit::new(place, format!("{opening} cuf: allow({rule})\n"))],
    ))
}

fn fix_all(db: &dyn Db, diagnostics: &[Diagnostic]) -> Option<Fix> {
    let mut compatible = cuf_base::edits::Compatible::default();
    let safe = diagnostics.iter().filter_map(|it| it.fixes.iter().find(|fix| fix.is_safe));
    let edits: Vec<Edit> =
        safe.filter(|fix| compatible.admits(db, fix)).flat_map(|fix| fix.edits.clone()).collect();
    (!edits.is_empty())
        .then(|| Fix { is_safe: true, ..Fix::suggested("Apply all safe fixes", edits) })
}

fn run_comment(db: &dyn Db, file: File, range: TextRange) -> Option<Fix> {
    let kernel = kernels::at(db, file, range)?;
    let (offset, comment) =
        cuf_runner::run_comment(db, file, line_at(db, file, kernel.head.start()) + 1)?;
    let place = Span::new(file.id(db), TextRange::empty(offset));
    Some(Fix::suggested("Write the launch in a `cuf: run` comment", [Edit::new(place, comment)]))
}
