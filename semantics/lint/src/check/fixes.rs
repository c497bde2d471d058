//! Every fix passes here: wrong edits are dropped, and this alone decides which fixes are safe.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix, Severity};
use cuf_base::workspace::{self, Db, File};
use cuf_fortran::fixes::{fit_columns, has_conditional_lines, is_behind_sentinel};
use cuf_syntax::{Language, Span, TextSize};

use super::preprocessed;

pub(super) fn review(db: &dyn Db, unit: File, diagnostics: &mut [Diagnostic]) {
    if diagnostics.iter().all(|it| it.fixes.is_empty()) {
        return;
    }
    let language = workspace::options(db, unit).language;
    let mut macros: Vec<Span> = preprocessed(db, unit).uses.iter().map(|it| it.name).collect();
    macros.sort_by_key(|it| (it.file, it.range.end()));
    for diagnostic in diagnostics {
        for mut fix in std::mem::take(&mut diagnostic.fixes) {
            if fix.edits.iter().any(|it| {
                db.file(it.span.file).is_bundled(db) || loses_macro(db, &macros, it, &fix)
            }) {
                continue;
            }
            fix.edits.iter_mut().for_each(|it| keep_line_end_whole(db, it));
            if let Language::Fortran(form) = language {
                let Some(edits) = fit_columns(db, form, fix.edits) else { continue };
                fix.edits = edits;
            }
            fix.is_safe = is_safe(db, diagnostic, &fix);
            diagnostic.fixes.push(fix);
        }
    }
}

/// A fix is safe if every build refuses the one file that it changes, so that none can break.
fn is_safe(db: &dyn Db, diagnostic: &Diagnostic, fix: &Fix) -> bool {
    let (Some(evidence), place) = (&fix.evidence, diagnostic.span) else { return false };
    diagnostic.severity == Severity::Error
        && evidence.contains(&place.file)
        && fix.edits.iter().all(|it| it.span.file == place.file)
        && !is_behind_sentinel(db, place)
        && evidence.iter().all(|&file| is_same_in_every_build(db, db.file(file)))
}

/// Whether all builds read the file as we did. A host may put any text before an OpenCL source,
/// and we do not read all of C++, so only Fortran can be.
#[salsa::tracked(returns(copy))]
fn is_same_in_every_build(db: &dyn Db, file: File) -> bool {
    let options = workspace::options(db, file);
    if !options.language.is_fortran() || workspace::language_of(file.path(db)).is_none() {
        return false;
    }
    let seen = cuf_fortran::preprocessed(db, file);
    seen.branches.is_empty()
        && seen.includes.is_empty()
        && seen.uses.is_empty()
        && options.prelude.is_empty()
        && !has_conditional_lines(db, file)
        && cuf_fortran::with_syntax_errors(db, file, Vec::new).is_empty()
        && workspace::units_of(db, file) == [file]
        // Another configuration may have other modules, or a macro of the name.
        && workspace::project(db, file).configurations(db).count() <= 1
        // Through a link, it may be built beside other modules.
        && workspace::project(db, file).names(db, file).count() == 1
}

/// Whether the edit replaces a macro's call as though it were the text that the call expands to.
fn loses_macro(db: &dyn Db, macros: &[Span], edit: &Edit, fix: &Fix) -> bool {
    let Span { file, range } = edit.span;
    let first = macros.partition_point(|it| (it.file, it.range.end()) <= (file, range.start()));
    let mut touched =
        macros[first..].iter().take_while(|it| it.file == file && it.range.start() < range.end());
    touched.any(|&name| {
        let is_kept = fix.edits.iter().any(|it| it.text.contains(workspace::source(db, name)));
        !range.contains_range(name.range) || !is_kept
    })
}

/// A token that runs to the end of its line may hold the first half of a CRLF.
fn keep_line_end_whole(db: &dyn Db, edit: &mut Edit) {
    let range = edit.span.range;
    let above = workspace::text(db, db.file(edit.span.file)).get(..range.start().into());
    if range.is_empty() && above.is_some_and(|it| it.ends_with('\r')) {
        edit.span.range -= TextSize::of('\r');
    }
}
