//! Which `File` a path names. A link and its target are one file, known by the first name seen.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use cuf_syntax::FileId;
use dashmap::DashMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use salsa::Durability;

use super::excerpts::Excerpts;
use super::{Db, File, language_of, paths};

pub struct Files {
    by_name: DashMap<PathBuf, Named, FxBuildHasher>,
    /// More than one only where extensions give the same text different languages.
    by_target: DashMap<PathBuf, Vec<File>, FxBuildHasher>,
    /// The programs in hosts' strings, which no path names.
    parts: DashMap<(File, usize), File, FxBuildHasher>,
    /// Read at every step of a query, so it has no lock.
    by_id: boxcar::Vec<File>,
    numbering: Mutex<()>,
    pub(super) excerpts: Excerpts,
    pub(super) parsed: Mutex<IndexSet<File, FxBuildHasher>>,
    pub(super) kept_bytes: AtomicUsize,
}

impl Default for Files {
    fn default() -> Files {
        // Paths are slow to hash again each time that a table grows.
        const ROOM: usize = 4096;
        Files {
            by_name: DashMap::with_capacity_and_hasher(ROOM, FxBuildHasher),
            by_target: DashMap::with_capacity_and_hasher(ROOM, FxBuildHasher),
            parts: DashMap::default(),
            by_id: boxcar::Vec::new(),
            numbering: Mutex::default(),
            excerpts: Excerpts::default(),
            parsed: Mutex::default(),
            kept_bytes: AtomicUsize::new(0),
        }
    }
}

#[derive(Clone)]
struct Named {
    file: File,
    /// The name with its links followed. Unknown until the file exists or is opened.
    target: Option<PathBuf>,
}

impl Files {
    pub(super) fn by_id(&self, id: FileId) -> File {
        self.by_id[self.excerpts.home(id).0 as usize]
    }

    pub(super) fn all(&self) -> Vec<File> {
        self.by_id.iter().map(|(_, &file)| file).collect()
    }

    pub(super) fn intern(&self, db: &dyn Db, path: &Path, text: Option<&str>) -> File {
        self.intern_with(db, path, text, || {
            (text.is_none() && path.is_file()).then(|| paths::resolve(path))
        })
    }

    /// For a path that a walk has just seen, which saves asking the disk again.
    pub(super) fn intern_existing(&self, db: &dyn Db, path: &Path, target: &Path) -> File {
        self.intern_with(db, path, None, || Some(target.to_owned()))
    }

    fn intern_with(
        &self,
        db: &dyn Db,
        path: &Path,
        text: Option<&str>,
        target: impl FnOnce() -> Option<PathBuf>,
    ) -> File {
        if let Some(named) = self.by_name.get(path) {
            return named.file;
        }
        let named = self.by_name.entry(path.to_owned()).or_insert_with(|| {
            let target = target();
            let create = || self.create(db, path, text.is_some() || target.is_some(), text, None);
            let file = match &target {
                Some(target) => self.of_target(db, path, target, create),
                None => create(),
            };
            Named { file, target }
        });
        named.file
    }

    pub(super) fn intern_part(&self, db: &dyn Db, host: File, number: usize) -> File {
        let create = || self.create(db, host.path(db), true, None, Some((host, number)));
        *self.parts.entry((host, number)).or_insert_with(create)
    }

    fn create(
        &self,
        db: &dyn Db,
        path: &Path,
        exists: bool,
        text: Option<&str>,
        part_of: Option<(File, usize)>,
    ) -> File {
        let _alone = self.numbering.lock().unwrap();
        let id = FileId(self.by_id.count() as u32);
        let file = File::builder(path.to_owned(), id, exists, text.map(Arc::from), None, 0)
            .part_of(part_of)
            .durability(Durability::HIGH)
            .new(db);
        self.by_id.push(file);
        file
    }

    fn of_target(
        &self,
        db: &dyn Db,
        name: &Path,
        target: &Path,
        new: impl FnOnce() -> File,
    ) -> File {
        let mut files = self.by_target.entry(target.to_owned()).or_default();
        let known = files.iter().find(|it| language_of(it.path(db)) == language_of(name)).copied();
        known.unwrap_or_else(|| *files.push_mut(new()))
    }

    /// The files with a name or a target at or under `path`.
    pub(super) fn at_or_under(&self, path: &Path) -> Vec<File> {
        let named = at_or_under(&self.by_name, path).into_iter().map(|(_, it)| it.file);
        let linked = at_or_under(&self.by_target, &paths::resolve(path)).into_iter();
        named.chain(linked.flat_map(|(_, files)| files)).collect()
    }

    /// Follows the names at or under `path` afresh. Gives the files that have gained or lost a name.
    pub(super) fn relink(&self, db: &dyn Db, path: &Path) -> Vec<File> {
        let mut changed = Vec::new();
        for (name, Named { file, target: old }) in at_or_under(&self.by_name, path) {
            let target = paths::resolve(&name);
            if old.as_ref() == Some(&target) {
                continue;
            }
            if file.path(db) != name {
                self.by_name.remove(&name);
                changed.push(file);
                continue;
            }
            if let Some(old) = &old {
                self.by_target.entry(old.clone()).or_default().retain(|&it| it != file);
                self.by_name.retain(|_, it| it.file != file);
            }
            let known = self.of_target(db, &name, &target, || file);
            // An open buffer keeps its text.
            let now = if file.overlay(db).is_some() { file } else { known };
            self.by_name.insert(name, Named { file: now, target: Some(target) });
            changed.extend((old.is_some() || now != file).then_some(file));
        }
        changed
    }
}

fn at_or_under<T: Clone>(
    map: &DashMap<PathBuf, T, FxBuildHasher>,
    path: &Path,
) -> Vec<(PathBuf, T)> {
    match map.get(path).map(|it| it.clone()) {
        Some(value) if !path.is_dir() => vec![(path.to_owned(), value)],
        _ => {
            let under = map.iter().filter(|entry| entry.key().starts_with(path));
            under.map(|entry| (entry.key().clone(), entry.value().clone())).collect()
        }
    }
}
