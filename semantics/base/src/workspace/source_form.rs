//! Projects that keep free form in files with an extension of fixed form, and tell the compiler so.

use cuf_syntax::fortran::is_free_form;
use cuf_syntax::{Language, SourceForm, lexical};

use super::{Db, File, Project, language_of, project, scan};

/// One such file may be a slip. This many are the project's way.
const FILES_OF_A_HABIT: usize = 3;

/// The form of a file whose extension says fixed form, and for which no setting speaks.
pub(super) fn form_by_habit(db: &dyn Db, file: File) -> SourceForm {
    match may_be_free(db, file) && has_habit(db, project(db, file)) {
        true => SourceForm::Free,
        false => SourceForm::Fixed,
    }
}

#[salsa::tracked(returns(copy))]
fn has_habit(db: &dyn Db, project: Project) -> bool {
    let fixed = Some(Language::Fortran(SourceForm::Fixed));
    let files = project.files(db).iter().filter(|it| language_of(it.path(db)) == fixed);
    files.filter(|&&it| has_free_text(db, it)).nth(FILES_OF_A_HABIT - 1).is_some()
}

#[salsa::tracked(returns(copy))]
fn has_free_text(db: &dyn Db, file: File) -> bool {
    scan(db, file, is_free_form)
}

/// A file that only includes others shows no form of its own.
#[salsa::tracked(returns(copy))]
fn may_be_free(db: &dyn Db, file: File) -> bool {
    let free = Language::Fortran(SourceForm::Free);
    let has_no_code =
        |text: &str| lexical::lines(text, free).all(|it| it.is_preprocessor || !it.has_code());
    has_free_text(db, file) || scan(db, file, has_no_code)
}
