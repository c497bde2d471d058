//! Finds included files, and the files that include one.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cuf_syntax::{FileId, IncludeStyle, Includes, Language, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use super::builds::make_flags;
use super::host_files::{Host, host_kind, hosts};
use super::landmarks::include_lines;
use super::{
    Db, File, Project, is_only_host, language_of, options, paths, project, read_error, text,
};

/// Calls `parse` with the file as its settings present it.
pub fn with_source<T>(db: &dyn Db, file: File, parse: impl FnOnce(Source<'_>) -> T) -> T {
    db.registry().parsed.lock().unwrap().insert(file);
    let options = options(db, file);
    let with_text = |file: File| (file.id(db), text(db, file).clone());
    parse(Source {
        file: file.id(db),
        text: if is_all_strings(db, file) { Arc::default() } else { text(db, file).clone() },
        language: options.language,
        defines: options.defines.clone(),
        undefines: options.undefines.clone(),
        prelude: prelude(db, file, &options.prelude).map(with_text).collect(),
        includes: &Search { db, unit: file, include_dirs: &options.include_dirs },
    })
}

/// Whether all that we read of a file is in its [embedded](super::embedded()) programs.
fn is_all_strings(db: &dyn Db, file: File) -> bool {
    options(db, file).language == Language::OpenCl && is_only_host(db, file)
}

/// Takes the latest of the files that have been parsed. Its results are likely still in memory.
pub fn take_parsed(db: &dyn Db) -> Option<File> {
    db.registry().parsed.lock().unwrap().pop()
}

/// Counts results that stay until the next eviction, as a size of source. That of a C file says
/// little of what its macros and templates make.
pub fn note_kept(db: &dyn Db, bytes: usize) {
    db.registry().kept_bytes.fetch_add(bytes, Relaxed);
}

/// What has been [counted](note_kept) since the last call.
pub fn take_kept(db: &dyn Db) -> usize {
    db.registry().kept_bytes.swap(0, Relaxed)
}

/// The size of what a file's own include lines name, once for each line, in any `#if` branch.
#[salsa::tracked(returns(copy))]
pub fn included_bytes(db: &dyn Db, unit: File) -> usize {
    let lines = include_lines(db, unit);
    if lines.is_empty() {
        return 0;
    }
    let search = Search { db, unit, include_dirs: &options(db, unit).include_dirs };
    let included = lines.iter().filter_map(|(name, style)| search.find(name, *style, unit));
    included.map(|file| text(db, file).len()).sum()
}

/// A file that is itself in the prelude comes after those listed before it.
fn prelude(db: &dyn Db, file: File, paths: &[impl AsRef<Path>]) -> impl Iterator<Item = File> {
    paths.iter().map(|path| db.file_at(path.as_ref())).take_while(move |&first| first != file)
}

struct Search<'a> {
    db: &'a dyn Db,
    unit: File,
    include_dirs: &'a [std::path::PathBuf],
}

impl Includes for Search<'_> {
    fn open(&self, name: &str, style: IncludeStyle, from: FileId) -> Option<(FileId, Arc<str>)> {
        let file = self.find(name, style, self.db.file(from))?;
        read_error(self.db, file).is_none().then(|| (file.id(self.db), text(self.db, file).clone()))
    }
}

impl Search<'_> {
    fn find(&self, name: &str, style: IncludeStyle, from: File) -> Option<File> {
        let db = self.db;
        let is_quoted = style == IncludeStyle::Quoted;
        let names =
            [from, self.unit].into_iter().flat_map(|it| project(db, self.unit).names(db, it));
        let beside = names.filter(|_| is_quoted).filter_map(Path::parent);
        let inside = |folder: &Path| {
            Some(db.file_at(&paths::normalize(&folder.join(name)))).filter(|it| it.exists(db))
        };
        let by_make = || make_flags(db, self.unit)?.include_dirs.iter().find_map(|it| inside(it));
        beside
            .chain(self.include_dirs.iter().map(AsRef::as_ref))
            .find_map(inside)
            .or_else(by_make)
            .or_else(|| is_quoted.then(|| self.nearest_in_project(Path::new(name), from))?)
    }

    /// No setting is required, so take the project's nearest file of that name, unless two are as near.
    fn nearest_in_project(&self, name: &Path, from: File) -> Option<File> {
        let (db, name) = (self.db, name.strip_prefix(".").unwrap_or(name));
        let namesakes = project(db, self.unit).paths_by_name(db).get(name.file_name()?)?;
        from.path(db).ancestors().find_map(|folder| {
            // They are in order, so those under a folder are together.
            let after = &namesakes[namesakes.partition_point(|it| **it < *folder)..];
            let under = after.iter().take_while(|it| it.starts_with(folder));
            let mut files = under
                .filter(|it| it.ends_with(name))
                .map(|it| db.file_at(it))
                .filter(|&it| it != from);
            let nearest = files.next()?;
            Some(files.all(|it| it == nearest).then_some(nearest))
        })?
    }
}

/// The files to parse in order to see `file`: the outermost ones that include it, or else itself.
#[salsa::tracked(returns(deref))]
pub fn units_of(db: &dyn Db, file: File) -> Vec<File> {
    if file.is_bundled(db) || file.host(db).is_some() || read_error(db, file).is_some() {
        return vec![file];
    }
    let project = project(db, file);
    let mut maps = vec![includers(db, project)];
    // Fortran does not pay for a scan of the C++ beside it.
    let is_fortran = |it: &File| language_of(it.path(db)).is_some_and(Language::is_fortran);
    if !maps[0].get(&file).into_iter().flatten().chain([&file]).any(is_fortran) {
        maps.push(including_hosts(db, project));
    }
    let all = maps.iter().filter_map(|it| it.get(&file)).flatten().copied();
    let outermost: Vec<File> =
        all.filter(|unit| maps.iter().all(|it| !it.contains_key(unit))).collect();
    // In a cycle of includes no file is outermost.
    if outermost.is_empty() { vec![file] } else { outermost }
}

/// The files that the project's sources include.
pub fn included_files(db: &dyn Db, project: Project) -> impl Iterator<Item = File> {
    let by_name = includers(db, project);
    let others = including_hosts(db, project).keys().filter(|it| !by_name.contains_key(it));
    by_name.keys().chain(others).copied()
}

/// For each included file, the project's files that include it, directly or not, in any `#if` branch.
#[salsa::tracked]
fn includers(db: &dyn Db, project: Project) -> FxHashMap<File, Vec<File>> {
    let mut includers: FxHashMap<File, Vec<File>> = FxHashMap::default();
    for &(file, unit) in project.groups(db).flat_map(|group| inclusions(db, project, group)) {
        includers.entry(file).or_default().push(unit);
    }
    includers
}

/// The same for its hosts. One of OpenCL has no say in how a kernel's header is read.
#[salsa::tracked]
fn including_hosts(db: &dyn Db, project: Project) -> FxHashMap<File, Vec<File>> {
    let mut includers: FxHashMap<File, Vec<File>> = FxHashMap::default();
    for &unit in hosts(db, project) {
        if host_kind(db, unit).is_some_and(Host::is_device_source) {
            host_includes(db, unit)
                .iter()
                .for_each(|&it| includers.entry(it).or_default().push(unit));
        }
    }
    includers
}

#[salsa::tracked(returns(deref))]
fn host_includes(db: &dyn Db, unit: File) -> Vec<File> {
    let mut files = all_included(db, unit);
    files.retain(|it| language_of(it.path(db)) != Some(Language::OpenCl));
    files
}

/// What the files of a group include, each with the file of the group.
#[salsa::tracked(returns(deref))]
fn inclusions(db: &dyn Db, project: Project, group: usize) -> Vec<(File, File)> {
    let units = project.group(db, group).iter();
    units.flat_map(|&unit| all_included(db, unit).into_iter().map(move |it| (it, unit))).collect()
}

pub(super) fn all_included(db: &dyn Db, unit: File) -> Vec<File> {
    if include_lines(db, unit).is_empty() {
        return Vec::new();
    }
    let settings = super::file_options::settings_of(db, unit);
    let search = Search { db, unit, include_dirs: &settings.include_dirs };
    let (mut seen, mut all) = (FxHashSet::from_iter([unit]), Vec::new());
    let mut pending = vec![unit];
    while let Some(from) = pending.pop() {
        let lines = include_lines(db, from).iter();
        let included = lines.filter_map(|(name, style)| search.find(name, *style, from));
        for file in included.filter(|&file| seen.insert(file)) {
            all.push(file);
            pending.push(file);
        }
    }
    all
}
