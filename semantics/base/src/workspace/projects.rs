//! A project: the files that see each other's modules, under one set of settings.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Durability, Setter};

use super::configuration::Configuration;
use super::paths::InOrder;
use super::{Database, Db, File, SETTINGS_FILE, Settings, SettingsError};
use crate::rules::Catalog;

const FILES_PER_GROUP: usize = 64;

/// How to load a project. Its paths are normalized.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProjectSpec {
    pub root: PathBuf,
    /// Settings that beat those in files. Relative paths in them start at the current folder.
    pub flags: Settings,
    /// Files and folders that belong to it even if they are ignored or outside the root.
    pub paths: Vec<PathBuf>,
    /// Read no settings file, and see only `paths`.
    pub isolated: bool,
    /// Leave out the root's subfolders, for a stray file whose folder may be a home directory.
    pub shallow: bool,
    /// The rules that settings may name. With none, their codes are not checked.
    pub rules: Option<Catalog>,
}

impl ProjectSpec {
    pub fn new(root: PathBuf, flags: Settings) -> ProjectSpec {
        ProjectSpec { root, flags, paths: Vec::new(), isolated: false, shallow: false, rules: None }
    }
}

/// The nearest folder at or above a normalized path with a `cuf.toml`, else with `.git`.
pub fn find_root(path: &Path) -> Option<PathBuf> {
    let nearest_with = |name: &str| path.ancestors().find(|folder| folder.join(name).exists());
    nearest_with(SETTINGS_FILE).or_else(|| nearest_with(".git")).map(Path::to_owned)
}

#[salsa::input(debug)]
pub struct Project {
    pub spec: ProjectSpec,
    /// Its source files, in order of path.
    #[returns(deref)]
    pub files: Vec<File>,
    /// Its other C, C++ and Python files, of which [`hosts`](super::hosts()) picks some.
    #[returns(deref)]
    #[default]
    pub possible_hosts: Vec<File>,
    /// Its files of every kind, by their last name, for includes that no setting finds.
    pub(super) paths_by_name: FxHashMap<OsString, Vec<PathBuf>>,
    /// The names that links give its files, besides their paths.
    pub(super) other_names: FxHashMap<File, Vec<PathBuf>>,
    pub(super) configuration: Arc<Configuration>,
    /// Why its settings were not read, the last time that it was loaded.
    pub settings_error: Option<SettingsError>,
}

impl Project {
    pub fn root(self, db: &dyn Db) -> &Path {
        &self.spec(db).root
    }

    /// Its files of any kind whose last name passes `test`.
    pub fn paths_named(
        self,
        db: &dyn Db,
        test: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = &PathBuf> {
        let named =
            self.paths_by_name(db).iter().filter(move |(name, _)| name.to_str().is_some_and(&test));
        named.flat_map(|(_, paths)| paths)
    }

    /// The file's path, then the names that links give it in this project.
    pub fn names(self, db: &dyn Db, file: File) -> impl Iterator<Item = &Path> {
        let others = self.other_names(db).get(&file).into_iter().flatten();
        std::iter::once(file.path(db)).chain(others.map(PathBuf::as_path))
    }

    /// Its files in numbered groups. An index that is built group by group is quick to revalidate,
    /// since salsa passes over a group with no open file at one step.
    pub fn groups(self, db: &dyn Db) -> Range<usize> {
        0..self.files(db).len().div_ceil(FILES_PER_GROUP)
    }

    pub fn group(self, db: &dyn Db, number: usize) -> &[File] {
        self.files(db).chunks(FILES_PER_GROUP).nth(number).unwrap_or_default()
    }

    pub fn contains(self, db: &dyn Db, file: File) -> bool {
        let (lists, key) =
            ([self.files(db), self.possible_hosts(db)], |it: &File| InOrder::new(it.path(db)));
        lists.iter().any(|it| it.binary_search_by_key(&key(&file), key).is_ok())
    }

    /// Those of `files`, which is one of its lists, that have a name at or under one of `paths`.
    pub fn under(self, db: &dyn Db, files: &[File], paths: &[PathBuf]) -> Vec<File> {
        let mut found = Vec::new();
        for path in paths {
            let first = files.partition_point(|it| InOrder::new(it.path(db)) < InOrder::new(path));
            let after = &files[first..];
            found.extend(&after[..after.partition_point(|it| it.path(db).starts_with(path))]);
        }
        let others = self.other_names(db);
        if !others.is_empty() {
            let wanted: FxHashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
            let is_wanted = |name: &PathBuf| name.ancestors().any(|it| wanted.contains(it));
            found.extend(
                files.iter().filter(|it| others.get(it).is_some_and(|it| it.iter().any(is_wanted))),
            );
        }
        found.sort_by_cached_key(|it: &File| InOrder::new(it.path(db)));
        found.dedup();
        found
    }

    /// The names of those in its `cuf.toml`.
    pub fn configurations(self, db: &dyn Db) -> impl Iterator<Item = &str> {
        self.configuration(db).names()
    }

    /// That of the one in force.
    pub fn configuration_name(self, db: &dyn Db) -> Option<&str> {
        self.configuration(db).chosen_name()
    }

    pub fn has_choice_of_configuration(self, db: &dyn Db) -> bool {
        self.configuration(db).leaves_choice()
    }

    fn empty(db: &dyn Db, spec: ProjectSpec) -> Project {
        Project::builder(
            spec,
            Vec::new(),
            FxHashMap::default(),
            FxHashMap::default(),
            Arc::default(),
            None,
        )
        .durability(Durability::HIGH)
        .new(db)
    }
}

#[salsa::input(singleton)]
pub(super) struct Projects {
    #[returns(deref)]
    pub(super) loaded: Vec<Project>,
    /// Has no files and default settings.
    #[returns(copy)]
    fallback: Project,
}

impl Projects {
    pub(super) fn create(db: &dyn Db) {
        let fallback = Project::empty(db, ProjectSpec::new(PathBuf::new(), Settings::default()));
        let _ = Projects::builder(Vec::new(), fallback).durability(Durability::HIGH).new(db);
    }
}

/// The innermost project that lists the file, else the innermost whose root holds it, else an empty one.
#[salsa::tracked(returns(copy))]
pub fn project(db: &dyn Db, file: File) -> Project {
    let projects = Projects::get(db);
    if file.is_bundled(db) {
        return projects.fallback(db);
    }
    let ranked = projects.loaded(db).iter().filter_map(|&project| {
        let is_inside = file.path(db).starts_with(project.root(db));
        let rank = (is_inside, project.root(db).as_os_str().len());
        (is_inside || project.contains(db, file)).then_some((rank, project))
    });
    ranked
        .max_by_key(|(rank, _)| *rank)
        .map_or_else(|| projects.fallback(db), |(_, project)| project)
}

impl Database {
    pub fn projects(&self) -> &[Project] {
        Projects::get(self).loaded(self)
    }

    pub fn settings_errors(&self) -> Vec<SettingsError> {
        let mut errors: Vec<_> =
            self.projects().iter().filter_map(|it| it.settings_error(self).clone()).collect();
        // Every project reports a fault in the flags.
        errors.dedup();
        errors
    }

    /// Loads the project at a root, or loads it again, and each project with a `cuf.toml` below it.
    ///
    /// On an error a project is still loaded, with its last good settings or else the flags.
    pub fn load_project(&mut self, spec: ProjectSpec) -> Result<Project, SettingsError> {
        let loaded =
            if spec.isolated { Configuration::of_flags(&spec) } else { Configuration::load(&spec) };
        let project = self.project_at(&spec);
        project.set_spec(self).to(spec.clone());
        project.set_settings_error(self).to(loaded.as_ref().err().cloned());
        let mut outcome = loaded.map(|configuration| {
            project.set_configuration(self).to(Arc::new(configuration));
            project
        });
        self.list_members(project);
        let settings_files = project.paths_by_name(self).get(&OsString::from(SETTINGS_FILE));
        let roots = settings_files.into_iter().flatten().filter_map(|path| path.parent());
        let mut nested: Vec<PathBuf> =
            roots.filter(|root| *root != spec.root).map(Path::to_owned).collect();
        nested.sort();
        // Loading one loads those below it.
        nested.dedup_by(|inner, outer| inner.starts_with(outer));
        for root in nested.into_iter().filter(|root| !spec.isolated && root.starts_with(&spec.root))
        {
            let paths = spec.paths.iter().filter(|path| path.starts_with(&root)).cloned().collect();
            let loaded = self.load_project(ProjectSpec { root, paths, ..spec.clone() });
            outcome = outcome.and_then(|project| loaded.and(Ok(project)));
        }
        outcome
    }

    /// Puts the configuration of this name in force, in each project that has a choice of it.
    pub fn prefer_configuration(&mut self, name: &str) {
        for project in self.projects().to_vec() {
            if project.has_choice_of_configuration(self)
                && project.configurations(self).any(|it| it == name)
                && project.configuration_name(self) != Some(name)
            {
                let mut spec = project.spec(self).clone();
                spec.flags.preferred_configuration = Some(name.to_owned());
                // The first load has checked every configuration.
                _ = self.load_project(spec);
            }
        }
    }

    /// Forgets the projects at and below a root.
    pub fn remove_project(&mut self, root: &Path) {
        let kept = self
            .projects()
            .iter()
            .copied()
            .filter(|project| !project.root(self).starts_with(root))
            .collect();
        Projects::get(self).set_loaded(self).to(kept);
    }

    fn project_at(&mut self, spec: &ProjectSpec) -> Project {
        if let Some(&project) =
            self.projects().iter().find(|project| project.root(self) == spec.root)
        {
            return project;
        }
        let project = Project::empty(self, spec.clone());
        // These hold if its settings file is broken.
        if let Ok(flags) = Configuration::of_flags(spec) {
            project.set_configuration(self).to(Arc::new(flags));
        }
        let loaded = [self.projects(), &[project]].concat();
        Projects::get(self).set_loaded(self).to(loaded);
        project
    }
}
