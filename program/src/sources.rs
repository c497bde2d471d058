//! Which of the workspace's files a program may be made of.

use std::path::PathBuf;

use cuf_base::workspace::{self, Db, File};
use cuf_fortran::hir::UnitKind;
use cuf_fortran::{Name, Sema, UnitRef};
use cuf_syntax::Language;
use cuf_syntax::fortran::UnitKeyword;
use rustc_hash::FxHashSet;

/// The files that define a module or a procedure which a named file defines too. They must be left
/// out of the workspace, or the nearer of the two would be taken.
pub fn shadowed_files(db: &dyn Db, named: &[File]) -> Vec<PathBuf> {
    let names: FxHashSet<Name> = named.iter().flat_map(|&file| outermost_names(db, file)).collect();
    let Some(&first) = named.first().filter(|_| !names.is_empty()) else { return Vec::new() };
    let is_shadowed = |&file: &File| {
        !named.contains(&file)
            && scanned(db, file).any(|(_, name)| names.contains(&name))
            && outermost_names(db, file).any(|name| names.contains(&name))
            // What a named file includes is a part of it.
            && !workspace::units_of(db, file).iter().any(|unit| named.contains(unit))
    };
    members(db, first).filter(is_shadowed).map(|file| file.path(db).to_owned()).collect()
}

/// The submodules of a module, at any depth.
pub fn submodules(sema: &Sema, module: UnitRef) -> Vec<UnitRef> {
    let db = sema.db;
    let Some(name) = sema.unit(module).name.map(|it| it.name) else { return Vec::new() };
    let mut files: Vec<File> = members(db, db.file(module.file))
        .filter(|&file| scanned(db, file).any(|(keyword, _)| keyword == UnitKeyword::Submodule))
        .collect();
    files.sort_by_key(|&file| workspace::distance(db, db.file(module.file), file));
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for file in files {
        for (id, unit) in sema.hir(file).units.iter() {
            if unit.ancestor.is_some_and(|it| it.name == name)
                && sema.module(file, name) == Some(module)
                && seen.insert(unit.name.map(|it| it.name))
            {
                found.push(sema.unit_ref(file, id));
            }
        }
    }
    found
}

/// The `block data` units of the files beside `file`, which no call or `use` leads to.
pub fn block_data_beside(sema: &Sema, file: File) -> Vec<UnitRef> {
    let db = sema.db;
    let beside = members(db, file).filter(|it| it.path(db).parent() == file.path(db).parent());
    let units = |file: File| {
        let units = sema.hir(file).units.iter();
        let is_alone = !units.clone().any(|(_, unit)| unit.kind == UnitKind::Program);
        let units = units.filter(move |(_, unit)| is_alone && unit.kind == UnitKind::BlockData);
        units.map(move |(id, _)| sema.unit_ref(file, id))
    };
    beside.flat_map(units).collect()
}

fn members(db: &dyn Db, of: File) -> impl Iterator<Item = File> {
    let files = workspace::project(db, of).files(db).iter().copied();
    files
        .filter(move |&file| workspace::source_language(db, file).is_some_and(Language::is_fortran))
}

fn scanned(db: &dyn Db, file: File) -> impl Iterator<Item = (UnitKeyword, Name)> {
    let units = match workspace::options(db, file).language {
        Language::Fortran(form) => workspace::landmarks_of(db, file).fortran_units(form).to_vec(),
        _ => Vec::new(),
    };
    units.into_iter().map(|(keyword, name)| (keyword, Name::new(&name)))
}

fn outermost_names(db: &dyn Db, file: File) -> impl Iterator<Item = Name> {
    let units = cuf_fortran::file_hir(db, file).units.iter().map(|(_, unit)| unit);
    let linked = units.filter(|unit| unit.host.is_none() && unit.kind != UnitKind::Program);
    linked.filter_map(|unit| Some(unit.name?.name))
}
