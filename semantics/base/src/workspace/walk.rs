//! Lists the files under a folder, as `.gitignore` and the settings say.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::configuration::Configuration;
use super::paths;

pub(super) struct Found {
    pub path: PathBuf,
    /// The path with its links followed, if that is another.
    pub elsewhere: Option<PathBuf>,
    /// It is a link, or lies in a folder that the walk reached through one.
    pub is_linked: bool,
}

impl Found {
    pub fn target(&self) -> &Path {
        self.elsewhere.as_ref().unwrap_or(&self.path)
    }
}

/// Every regular file under `folder`, down to `max_depth`. What cannot be listed is passed over.
pub(super) fn files_under(
    folder: &Path,
    max_depth: Option<usize>,
    configuration: &Arc<Configuration>,
) -> Vec<Found> {
    let real_folder = paths::resolve(folder);
    let place = |path: &Path| {
        let target = paths::resolve(path);
        let is_linked = target.strip_prefix(&real_folder) != path.strip_prefix(folder);
        ((target != path).then_some(target), is_linked)
    };
    let mut parents = FxHashMap::default();
    let found = |entry: ignore::DirEntry| {
        let (elsewhere, is_linked) =
            match entry.path().parent().filter(|_| !entry.path_is_symlink()) {
                Some(parent) => {
                    let known = parents.entry(parent.as_os_str().to_owned());
                    let (elsewhere, is_linked) = known.or_insert_with(|| place(parent));
                    (elsewhere.as_ref().map(|it| it.join(entry.file_name())), *is_linked)
                }
                None => place(entry.path()),
            };
        Found { path: entry.into_path(), elsewhere, is_linked }
    };
    let real_folder = real_folder.clone();
    let followed = Mutex::new(FxHashSet::default());
    // A link into the walk, above it or to a place already seen would list files twice, or without end.
    let leads_somewhere_new = move |link: &Path| {
        dunce::canonicalize(link).is_ok_and(|target| {
            !target.starts_with(&real_folder)
                && !real_folder.starts_with(&target)
                && followed.lock().unwrap().insert(target)
        })
    };
    let configuration = configuration.clone();
    ignore::WalkBuilder::new(folder)
        .follow_links(true)
        .require_git(false)
        .max_depth(max_depth)
        .filter_entry(move |entry| {
            let is_linked_folder =
                entry.path_is_symlink() && entry.file_type().is_some_and(|kind| kind.is_dir());
            !configuration.excludes(entry.path())
                && (!is_linked_folder || leads_somewhere_new(entry.path()))
        })
        .build()
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .map(found)
        .collect()
}
