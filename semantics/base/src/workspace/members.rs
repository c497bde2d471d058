//! The files of a project, the names that they have there, and how near they are to each other.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use super::host_files::may_be_host;
use super::paths::InOrder;
use super::walk::{self, Found};
use super::{Database, Db, File, Project, language_of, paths, project};

const UNTITLED_FOLDER: &str = ".unsaved-";

/// A path in `folder` for an editor's buffer that has none. It never takes a real file's place.
pub fn untitled_path(folder: &Path, number: u64, name: &str) -> PathBuf {
    folder.join(format!("{UNTITLED_FOLDER}{number}")).join(name)
}

fn is_untitled(path: &Path) -> bool {
    let folder = path.parent().and_then(Path::file_name).and_then(|it| it.to_str());
    folder.is_some_and(|it| it.starts_with(UNTITLED_FOLDER))
}

/// [`paths::distance`] between the nearest names of two files.
pub fn distance(db: &dyn Db, from: File, to: File) -> (usize, usize) {
    const SIDE_BY_SIDE: (usize, usize) = (1, 1);
    let names = |file| project(db, file).names(db, file);
    let mut nearest = (usize::MAX, usize::MAX);
    for to in names(to).filter(|it| !is_untitled(it)) {
        nearest = names(from).map(|from| paths::distance(from, to)).fold(nearest, Ord::min);
        if nearest <= SIDE_BY_SIDE {
            break;
        }
    }
    nearest
}

/// Whether `built` or a compile command names the file.
#[salsa::tracked(returns(copy))]
pub fn is_built(db: &dyn Db, file: File) -> bool {
    project(db, file).configuration(db).builds(file.path(db))
}

impl Database {
    /// Lists again each project that may have gained or lost something at `path`.
    pub(super) fn refresh_members(&mut self, path: &Path, relinked: &[File]) {
        let file = self.file_at(path);
        for project in self.projects().to_vec() {
            let listed = project.paths_by_name(self).get(path.file_name().unwrap_or_default());
            let was_listed = listed.is_some_and(|paths| paths.iter().any(|listed| listed == path));
            let is_as_listed = was_listed && file.exists(self);
            if path.starts_with(project.root(self)) && !is_as_listed || !relinked.is_empty() {
                self.list_members(project);
            }
        }
    }

    pub(super) fn list_members(&mut self, project: Project) {
        let (spec, configuration) = (project.spec(self), project.configuration(self));
        let asked: FxHashSet<&OsStr> = spec.paths.iter().map(|it| it.as_os_str()).collect();
        let mut found = self.find_members(project);
        // Of a file's names, the first becomes its path.
        if found.iter().any(|it| it.elsewhere.is_some()) {
            found.sort_by_cached_key(|it| {
                (!it.path.ancestors().any(|it| asked.contains(it.as_os_str())), it.is_linked)
            });
        }
        let linked: FxHashSet<_> =
            found.iter().filter(|it| it.is_linked).map(Found::target).collect();

        let (mut files, mut possible_hosts) = (Vec::new(), Vec::new());
        let mut other_names: FxHashMap<File, Vec<PathBuf>> = FxHashMap::default();
        let mut paths_by_name: FxHashMap<OsString, Vec<PathBuf>> = FxHashMap::default();
        paths_by_name.reserve(found.len());
        for (path, target) in found.iter().map(|it| (&*it.path, it.target())) {
            let is_source =
                language_of(path).or(configuration.language_of_target(path, target)).is_some()
                    || asked.contains(path.as_os_str());
            let may_be_host = !is_source && may_be_host(path);
            if is_source || may_be_host || linked.contains(target) {
                let file = self.registry().intern_existing(self, path, target);
                files.extend(is_source.then_some(file));
                possible_hosts.extend(may_be_host.then_some(file));
                if file.path(self).as_os_str() != path.as_os_str() {
                    other_names.entry(file).or_default().push(path.to_owned());
                }
            }
            if let Some(name) = path.file_name().filter(|_| !is_untitled(path)) {
                paths_by_name.entry(name.to_owned()).or_default().push(path.to_owned());
            }
        }
        for list in [&mut files, &mut possible_hosts] {
            list.sort_by_cached_key(|file| InOrder::new(file.path(self)));
            list.dedup();
        }
        for paths in paths_by_name.values_mut().chain(other_names.values_mut()) {
            paths.sort();
            paths.dedup();
        }
        if project.files(self) != files {
            project.set_files(self).to(files);
        }
        if project.possible_hosts(self) != possible_hosts {
            project.set_possible_hosts(self).to(possible_hosts);
        }
        if *project.other_names(self) != other_names {
            project.set_other_names(self).to(other_names);
        }
        if *project.paths_by_name(self) != paths_by_name {
            project.set_paths_by_name(self).to(paths_by_name);
        }
    }

    /// Files of every kind: those under the root, the unsaved ones, and those that were asked for.
    fn find_members(&self, project: Project) -> Vec<Found> {
        let (spec, configuration) = (project.spec(self), project.configuration(self));
        let single = |path: &Path| {
            // It may be on no disk, which interning it as found would not notice.
            self.file_at(path);
            Found {
                path: path.to_owned(),
                elsewhere: Some(paths::resolve(path)).filter(|it| it != path),
                is_linked: path.is_symlink(),
            }
        };
        let mut found = Vec::new();
        if !spec.isolated {
            found = walk::files_under(&spec.root, spec.shallow.then_some(1), configuration);
            let open = self.registry().at_or_under(&spec.root).into_iter();
            let open = open.filter(|file| file.overlay(self).is_some() && !file.is_bundled(self));
            let paths = open.map(|file| file.path(self));
            found.extend(paths.filter(|path| !configuration.excludes(path)).map(single));
        }
        let mut unseen: FxHashSet<&OsStr> = spec.paths.iter().map(|it| it.as_os_str()).collect();
        found.iter().for_each(|it| _ = unseen.remove(it.path.as_os_str()));
        let is_new =
            |path: &&PathBuf| unseen.contains(path.as_os_str()) && !configuration.excludes(path);
        for path in spec.paths.iter().filter(is_new) {
            if !path.is_dir() {
                found.push(single(path));
            } else if !found.iter().any(|it| it.path.starts_with(path)) || spec.isolated {
                found.extend(walk::files_under(path, None, configuration));
            }
        }
        found
    }
}
