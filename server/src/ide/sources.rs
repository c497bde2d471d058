//! The files that the analysis of one file reads.

use cuf_base::workspace::{self, Db, File};
use cuf_fortran::hir::{Decl, StmtKind};
use cuf_fortran::{Sema, UnitRef};
use cuf_syntax::{Language, Span};
use rustc_hash::FxHashSet;

use super::frontend::{unit_of, with_frontend};

/// The file's unit, the modules that it uses, and what all those include.
pub fn read_for(db: &dyn Db, file: File) -> Vec<File> {
    let unit = unit_of(db, file);
    let units = std::iter::once(unit).chain(imported_by(db, unit));
    units.flat_map(|unit| with_includes(db, unit)).collect()
}

/// The language of a source, or of the source that includes a header.
pub fn language(db: &dyn Db, file: File) -> Option<Language> {
    let is_ours = |&unit: &File| workspace::source_language(db, unit).is_some();
    let unit = workspace::units_of(db, file).iter().copied().find(is_ours)?;
    Some(workspace::options(db, unit).language)
}

/// Whether a place is in a kernel or a device function of C++.
pub fn is_in_device_code(db: &dyn Db, cursor: super::Cursor) -> bool {
    let functions =
        cuf_c::layers(db, unit_of(db, cursor.file)).flat_map(|it| it.functions.values());
    let mut on_device = functions.filter(|it| it.execution != cuf_c::hir::Execution::Host);
    on_device.any(|it| workspace::absolute(db, it.span).contains(cursor.span(db)))
}

/// The lines that the preprocessor skips in a unit and in what it includes.
#[salsa::tracked(returns(deref))]
pub(super) fn inactive_in(db: &dyn Db, unit: File) -> Vec<Span> {
    with_frontend(db, unit, |frontend| frontend.preprocessed().inactive.clone())
}

/// Remembered, since a project's modules are more than the trees that stay in memory.
#[salsa::tracked(returns(clone))]
pub(super) fn with_includes(db: &dyn Db, unit: File) -> Vec<File> {
    let included: Vec<File> = with_frontend(db, unit, |frontend| {
        frontend.preprocessed().includes.iter().filter_map(|it| Some(db.file(it.file?))).collect()
    });
    let prelude = workspace::options(db, unit).prelude.iter().map(|path| db.file_at(path));
    let mut seen = FxHashSet::default();
    let files = std::iter::once(unit).chain(included).chain(prelude);
    files.filter(|&file| !file.is_bundled(db) && seen.insert(file)).collect()
}

/// The other files whose modules a unit uses, directly or not.
pub(super) fn imported_by(db: &dyn Db, unit: File) -> Vec<File> {
    let mut seen = FxHashSet::from_iter([unit]);
    let mut files =
        Vec::from_iter(workspace::options(db, unit).language.is_fortran().then_some(unit));
    let mut done = 0;
    while let Some(&file) = files.get(done) {
        files.extend(used_files(db, file).iter().filter(|&&it| seen.insert(it)));
        done += 1;
    }
    files.into_iter().skip(1).collect()
}

#[salsa::tracked(returns(deref))]
fn used_files(db: &dyn Db, file: File) -> Vec<File> {
    let sema = Sema::new(db);
    let mut modules: Vec<UnitRef> = Vec::new();
    for (_, unit) in sema.hir(file).units.iter() {
        let used = unit.stmts.values().filter_map(|stmt| match &stmt.kind {
            StmtKind::Decl(decl) if let Decl::Use(it) = &**decl => Some(it.module),
            _ => None,
        });
        modules.extend(used.chain(unit.ancestor).filter_map(|it| sema.module(file, it.name)));
    }
    modules.into_iter().map(|it| db.file(it.file)).filter(|it| !it.is_bundled(db)).collect()
}
