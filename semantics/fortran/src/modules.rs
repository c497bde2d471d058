//! Finds modules, submodules and external procedures by name.
//!
//! A lexical scan of every file says where a name may be defined. Only those files are parsed.

use std::path::PathBuf;
use std::sync::LazyLock;

use cuf_base::spelling::is_slip;
use cuf_base::workspace::{
    Db, File, Project, bundled_file, distance, is_built, landmarks_of, language_of, options,
    project, scan, units_of,
};
use cuf_syntax::Language;
use cuf_syntax::fortran::UnitKeyword;
use cuf_syntax::lexical::holds_word;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::hir::{UnitId, UnitKind};
use super::queries::file_summary;
use super::{Name, UnitRef, bundled};

/// The best definition, then any that are as near, of which a build may take any one.
pub(super) type Definitions = SmallVec<[UnitRef; 1]>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Module(Name),
    Submodule {
        ancestor: Name,
        name: Name,
    },
    Procedure(Name),
    /// As `Procedure`, found without a parse of its statements.
    Header(Name),
}

type Index = FxHashMap<(UnitKeyword, Name), SmallVec<[File; 2]>>;

static STANDARD_MODULES: LazyLock<Vec<Name>> = LazyLock::new(|| {
    let names = bundled::MODULES.iter().map(|it| it.name);
    names.filter(|it| it.starts_with("iso_") || it.starts_with("ieee_")).map(Name::new).collect()
});

/// `intrinsic` is the nature that the `use` statement asks for.
pub(super) fn find_module(
    db: &dyn Db,
    from: File,
    name: Name,
    intrinsic: Option<bool>,
) -> Definitions {
    let own = match intrinsic {
        Some(true) => Definitions::new(),
        _ => nearest(db, from, Key::Module(name)).clone(),
    };
    // A stand-in for a module of the standard is seldom in the build of another folder.
    let is_elsewhere = |it: &UnitRef| db.file(it.file).path(db).parent() != from.path(db).parent();
    let is_standard = || STANDARD_MODULES.contains(&name);
    match own.first() {
        Some(first) if !(intrinsic.is_none() && is_standard() && is_elsewhere(first)) => own,
        _ => bundled_module(db, name).into_iter().chain(own).collect(),
    }
}

pub(super) fn bundled_module(db: &dyn Db, name: Name) -> Option<UnitRef> {
    let module = bundled::module(name.as_str())?;
    let file = bundled_file(db, module.file_name, module.text());
    defined_in(db, file, Key::Module(name))
}

/// The module or submodule that `submodule (ancestor:parent)` extends.
pub(super) fn find_parent(
    db: &dyn Db,
    from: File,
    ancestor: Name,
    parent: Option<Name>,
) -> Option<UnitRef> {
    let key = parent.map_or(Key::Module(ancestor), |name| Key::Submodule { ancestor, name });
    nearest(db, from, key).first().copied()
}

pub(super) fn find_external(db: &dyn Db, from: File, name: Name) -> &Definitions {
    nearest(db, from, Key::Procedure(name))
}

/// Whether finding the external `name` is cheap or may turn up a kernel. Ordinary calls ask this
/// first, so that checking a file does not parse all that it calls.
pub(super) fn is_local_or_kernel(db: &dyn Db, from: File, name: Name) -> bool {
    definitions(db, from).contains_key(&Key::Procedure(name))
        || kernel_index(db, project(db, from)).contains_key(&(UnitKeyword::Procedure, name))
}

pub(super) fn find_header(db: &dyn Db, from: File, name: Name) -> &Definitions {
    nearest(db, from, Key::Header(name))
}

pub(super) fn holds_one_procedure(db: &dyn Db, file: File) -> bool {
    matches!(scanned_units(db, file), [(UnitKeyword::Procedure, _)])
}

/// The names that the file gives to several procedures, as the branches of an `#if` do.
pub(super) fn repeated_procedures(db: &dyn Db, file: File) -> FxHashSet<Name> {
    let procedures = scanned_units(db, file).iter().filter(|it| it.0 == UnitKeyword::Procedure);
    let mut seen = FxHashSet::default();
    procedures.map(|it| it.1).filter(|&name| !seen.insert(name)).collect()
}

pub(super) fn procedures_near(db: &dyn Db, from: File, name: Name) -> &[Name] {
    slips_in(db, project(db, from), name)
}

#[salsa::tracked(returns(deref))]
fn slips_in(db: &dyn Db, project: Project, name: Name) -> Vec<Name> {
    let text = name.as_str();
    let all = procedure_names(db, project).iter().filter(|it| is_slip(text, it.0));
    all.map(|it| it.1).collect()
}

#[salsa::tracked(returns(deref))]
fn procedure_names(db: &dyn Db, project: Project) -> Vec<(&'static str, Name)> {
    let keys = unit_index(db, project).keys().filter(|it| it.0 == UnitKeyword::Procedure);
    let mut names: Vec<_> = keys.map(|&(_, name)| (name.as_str(), name)).collect();
    names.sort_unstable_by_key(|it| it.0);
    names
}

pub(super) fn is_named_elsewhere(db: &dyn Db, from: File, name: Name) -> bool {
    first_files_naming(db, project(db, from), name).iter().any(|&it| it != from)
}

/// Two are enough to tell any file that another one has the word.
#[salsa::tracked(returns(deref))]
fn first_files_naming(db: &dyn Db, project: Project, name: Name) -> Vec<File> {
    // C spells a name with underscores after it for Fortran's sake.
    let spellings = ["", "_", "__"].map(|end| format!("{name}{end}"));
    let spellings = spellings.each_ref().map(String::as_str);
    let has_name = |&file: &File| scan(db, file, |text| holds_word(text, &spellings));
    let is_c = |name: &str| [".c", ".cc", ".cpp", ".cxx"].iter().any(|it| name.ends_with(it));
    let in_c = project.paths_named(db, is_c).map(|it| db.file_at(it));
    project.files(db).iter().copied().chain(in_c).filter(has_name).take(2).collect()
}

/// Whether a scan finds the name in the header of any procedure of the project.
pub(super) fn may_define_procedure(db: &dyn Db, from: File, name: Name) -> bool {
    files_with_procedure(db, from, name).next().is_some()
}

pub(super) fn files_with_procedure(
    db: &dyn Db,
    from: File,
    name: Name,
) -> impl Iterator<Item = File> {
    candidates(db, project(db, from), (UnitKeyword::Procedure, name)).iter().map(|it| it.1)
}

/// Whether the project defines a module of this name more than once.
pub(super) fn has_namesake(db: &dyn Db, from: File, name: Name) -> bool {
    unit_index(db, project(db, from))
        .get(&(UnitKeyword::Module, name))
        .is_some_and(|it| it.len() > 1)
}

pub(super) fn may_declare_kernel(db: &dyn Db, file: File) -> bool {
    landmarks_of(db, file).may_hold_kernel
        && options(db, file).language.is_fortran()
        && units_of(db, file) == [file]
}

pub(super) fn module_names(db: &dyn Db, from: File) -> Vec<Name> {
    sorted_module_names(db, project(db, from)).clone()
}

#[salsa::tracked]
fn sorted_module_names(db: &dyn Db, project: Project) -> Vec<Name> {
    let keys = unit_index(db, project).keys();
    let own = keys.filter(|(keyword, _)| *keyword == UnitKeyword::Module).map(|&(_, name)| name);
    let mut names: Vec<Name> =
        own.chain(bundled::MODULES.iter().map(|it| Name::new(it.name))).collect();
    names.sort_by_cached_key(|name| name.as_str());
    names.dedup();
    names
}

/// The files that may define a module or a submodule.
pub(super) fn module_files(db: &dyn Db, project: Project) -> impl Iterator<Item = File> {
    project.files(db).iter().copied().filter(move |&file| may_hold_module(db, file))
}

pub(super) fn may_hold_module(db: &dyn Db, file: File) -> bool {
    scanned_units(db, file).iter().any(|(keyword, _)| *keyword != UnitKeyword::Procedure)
}

pub(super) fn may_define_module(db: &dyn Db, file: File, name: Name) -> bool {
    scanned_units(db, file).contains(&(UnitKeyword::Module, name))
}

/// Does the scans that a project's first lookup needs of each file, so that callers can spread
/// them over threads.
pub fn scan_ahead(db: &dyn Db, file: File) {
    scanned_units(db, file);
    crate::flow::scan_ahead(db, file);
}

/// The modules and submodules of a file.
pub(super) fn modules_in(db: &dyn Db, file: File) -> impl Iterator<Item = UnitRef> {
    let modules = definitions(db, file).iter().filter(|(key, _)| !matches!(key, Key::Procedure(_)));
    modules.map(move |(_, &id)| UnitRef { file: file.id(db), id })
}

#[salsa::tracked]
fn nearest(db: &dyn Db, from: File, key: Key) -> Definitions {
    let own = if let Key::Header(name) = key { Key::Procedure(name) } else { key };
    if let Some(unit) = defined_in(db, from, own) {
        return smallvec::smallvec![unit];
    }
    let scanned = match key {
        Key::Module(name) => (UnitKeyword::Module, name),
        Key::Submodule { name, .. } => (UnitKeyword::Submodule, name),
        Key::Procedure(name) | Key::Header(name) => (UnitKeyword::Procedure, name),
    };
    let home = project(db, from);
    let candidates = candidates(db, home, scanned);
    if let &[(_, only)] = candidates {
        return defined_in(db, only, key).into_iter().collect();
    }
    let built = candidates.iter().map(|it| it.1).filter(|&it| is_built(db, it));
    if !candidates.is_empty()
        && is_built(db, from)
        && let Some(found) = best_within(db, from, key, built, usize::MAX)
    {
        return found;
    }
    // Widening the search folder by folder spares ranking namesakes that are far away.
    let depth = if candidates.is_empty() { 0 } else { from.path(db).ancestors().count() };
    let near = (1..depth).find_map(|steps| {
        let folders = home.names(db, from).filter_map(|it| it.ancestors().nth(steps));
        let under = folders.flat_map(|folder| {
            let after = &candidates[candidates.partition_point(|(it, _)| **it < *folder)..];
            after.iter().take_while(move |(it, _)| it.starts_with(folder))
        });
        best_within(db, from, key, under.map(|it| it.1), steps)
    });
    near.or_else(|| best_within(db, from, key, candidates.iter().map(|it| it.1), usize::MAX))
        .unwrap_or_default()
}

/// The nearest definitions in those of `files` that lie at most `steps` up from `from`.
fn best_within(
    db: &dyn Db,
    from: File,
    key: Key,
    files: impl Iterator<Item = File>,
    steps: usize,
) -> Option<Definitions> {
    let ranked = files.map(|file| (distance(db, from, file), file));
    let mut ranked: Vec<_> = ranked.filter(|((up, _), _)| *up <= steps).collect();
    ranked.sort_by_key(|&(distance, file)| (distance, file.path(db)));
    ranked.dedup();
    let defined = |&(_, file): &(_, File)| defined_in(db, file, key);
    let mut equally_near = ranked.chunk_by(|(a, _), (b, _)| a.0 == b.0 && (a.1 == 1) == (b.1 == 1));
    equally_near.find_map(|files| {
        let mut found: Definitions = files.iter().filter_map(defined).take(MAX_RIVALS).collect();
        if let (Key::Module(name), [_, _, ..]) = (key, &found[..]) {
            found.sort_by_cached_key(|it| unlikeliness(db, db.file(it.file), name));
        }
        (!found.is_empty()).then_some(found)
    })
}

/// A file with a main program links into no other, and most modules have a file of their name.
fn unlikeliness(db: &dyn Db, file: File, module: Name) -> (bool, bool) {
    let has_program = file_summary(db, file).values().any(|it| it.unit.kind == UnitKind::Program);
    let stem = file.path(db).file_stem().unwrap_or_default();
    (has_program, !stem.eq_ignore_ascii_case(module.as_str()))
}

/// The files to parse for a scanned unit, under each name that they have, in order of name.
#[salsa::tracked(returns(deref))]
fn candidates(db: &dyn Db, home: Project, scanned: (UnitKeyword, Name)) -> Vec<(PathBuf, File)> {
    let files = unit_index(db, home).get(&scanned).into_iter().flatten();
    let named =
        |&file: &File| project(db, file).names(db, file).map(move |it| (it.to_owned(), file));
    let mut found: Vec<_> = files.flat_map(|&file| units_of(db, file)).flat_map(named).collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

const MAX_RIVALS: usize = 8;

fn defined_in(db: &dyn Db, file: File, key: Key) -> Option<UnitRef> {
    if let Key::Header(name) = key {
        return super::externals::header(db, file, name).map(|it| it.unit);
    }
    definitions(db, file).get(&key).map(|&id| UnitRef { file: file.id(db), id })
}

#[salsa::tracked]
fn definitions(db: &dyn Db, file: File) -> FxHashMap<Key, UnitId> {
    let mut definitions = FxHashMap::default();
    for (&id, summary) in file_summary(db, file) {
        let unit = &summary.unit;
        let Some(name) = unit.name.filter(|_| unit.host.is_none()).map(|it| it.name) else {
            continue;
        };
        let key = match (unit.kind, unit.ancestor) {
            (UnitKind::Module, _) => Key::Module(name),
            (UnitKind::Submodule, Some(ancestor)) => {
                Key::Submodule { ancestor: ancestor.name, name }
            }
            (UnitKind::Subroutine | UnitKind::Function, _) => Key::Procedure(name),
            _ => continue,
        };
        definitions.entry(key).or_insert(id);
    }
    definitions
}

#[salsa::tracked]
fn unit_index(db: &dyn Db, project: Project) -> Index {
    index_of(db, project, false)
}

#[salsa::tracked]
fn kernel_index(db: &dyn Db, project: Project) -> Index {
    index_of(db, project, true)
}

fn index_of(db: &dyn Db, project: Project, near_kernels: bool) -> Index {
    let mut index = Index::default();
    for &(unit, file) in
        project.groups(db).flat_map(|it| units_in_group(db, project, it, near_kernels))
    {
        index.entry(unit).or_default().push(file);
    }
    index
}

#[salsa::tracked(returns(deref))]
fn units_in_group(
    db: &dyn Db,
    project: Project,
    group: usize,
    near_kernels: bool,
) -> Vec<((UnitKeyword, Name), File)> {
    let files = project
        .group(db, group)
        .iter()
        .filter(|&&it| !near_kernels || landmarks_of(db, it).may_hold_kernel);
    files.flat_map(|&file| scanned_units(db, file).iter().map(move |&unit| (unit, file))).collect()
}

#[salsa::tracked(returns(deref))]
fn scanned_units(db: &dyn Db, file: File) -> Vec<(UnitKeyword, Name)> {
    if language_of(file.path(db)).is_some_and(|language| !language.is_fortran()) {
        return Vec::new();
    }
    let Language::Fortran(form) = options(db, file).language else { return Vec::new() };
    let units = landmarks_of(db, file).fortran_units(form);
    units.iter().map(|(keyword, name)| (*keyword, Name::new(name))).collect()
}
