//! All that changes: the database, the open documents and the projects that are loaded.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuf_base::workspace::{self, Database, File, ProjectSpec};
use lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Url};
use rustc_hash::FxHashMap;

use super::Flags;
use super::capabilities::ClientSupport;
use super::documents::{Document, Documents, canonical, made_up_name, path_of};
use super::launch::RunFindings;
use super::positions::apply_change;
use super::settings::UserSettings;
use super::snapshot::Snapshot;

/// Past this many changes at once, listing the projects afresh costs less than following each.
const MANY_CHANGES: usize = 32;

/// What each file's last run found, by the file that was run.
pub(super) type Findings = FxHashMap<File, RunFindings>;

pub(super) struct State {
    pub db: Database,
    pub support: ClientSupport,
    pub findings: Arc<Findings>,
    documents: Arc<Documents>,
    flags: Arc<Flags>,
    settings: Arc<UserSettings>,
    folders: Vec<PathBuf>,
    /// Counts the times that projects were loaded.
    loads: u64,
    clock: u64,
}

impl State {
    pub(super) fn new(flags: Flags, scratch: &Path) -> State {
        State {
            db: Database::default(),
            support: ClientSupport::default(),
            findings: Arc::default(),
            documents: Arc::new(Documents {
                all: FxHashMap::default(),
                open: FxHashMap::default(),
                scratch: scratch.into(),
            }),
            flags: Arc::new(flags),
            settings: Arc::default(),
            folders: Vec::new(),
            loads: 0,
            clock: 0,
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot {
            db: self.db.clone(),
            support: self.support,
            documents: self.documents.clone(),
            findings: self.findings.clone(),
            flags: self.flags.clone(),
            settings: self.settings.clone(),
            loads: self.loads,
        }
    }

    /// Evicting would interrupt readers, so it waits for a time with none.
    pub(super) fn tidy(&mut self) {
        // Every snapshot shares the flags.
        if Arc::strong_count(&self.flags) == 1 {
            salsa::Database::trigger_lru_eviction(&mut self.db);
        }
    }

    pub(super) fn open(&mut self, item: TextDocumentItem) {
        let path = match self.documents.file(&self.db, &item.uri) {
            Some(file) if file.is_bundled(&self.db) => return,
            Some(file) => file.path(&self.db).to_owned(),
            None => {
                // Inside the first folder, it sees the project's modules and settings.
                let folder =
                    self.folders.first().map_or(&*self.documents.scratch, PathBuf::as_path);
                workspace::untitled_path(
                    folder,
                    self.clock,
                    &made_up_name(&item.uri, &item.language_id),
                )
            }
        };
        if workspace::is_settings_file(&path) {
            return;
        }
        let is_shared =
            self.support.shares_hosts && super::hosts::LANGUAGES.contains(&&*item.language_id);
        let file = self.store(&path, item.uri, item.version, &item.text, Some(is_shared));
        // A library's header is no reason to list its folder.
        if !is_shared || workspace::host_kind(&self.db, file).is_some() {
            self.load_project_of(&path);
        }
    }

    pub(super) fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some(document) = self.documents.all.get(&canonical(&params.text_document.uri)) else {
            return;
        };
        let mark = if document.has_mark { "\u{feff}" } else { "" };
        let mut text = [mark, &document.text].concat();
        for change in params.content_changes {
            apply_change(&mut text, change, self.support.encoding);
        }
        let path = document.file.path(&self.db).to_owned();
        self.store(&path, params.text_document.uri, params.text_document.version, &text, None);
    }

    pub(super) fn close(&mut self, uri: &Url) {
        let documents = Arc::make_mut(&mut self.documents);
        let Some(Document { file, .. }) = documents.all.remove(&canonical(uri)) else { return };
        let twin = documents
            .all
            .values()
            .filter(|it| it.file == file)
            .max_by_key(|it| it.recency)
            .cloned();
        let path = file.path(&self.db).to_owned();
        self.db.set_overlay(&path, twin.as_ref().map(|it| it.text.clone()));
        if let Some(twin) = twin {
            documents.open.insert(file, twin);
        } else {
            documents.open.remove(&file);
            Arc::make_mut(&mut self.findings).remove(&file);
        }
    }

    pub(super) fn changed_on_disk(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let (settings, sources): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .filter(|path| may_matter(path))
            .partition(|path| workspace::is_settings_file(path));
        let are_many = sources.len() > MANY_CHANGES;
        if are_many {
            self.keep_projects(|_| false);
        }
        sources.iter().for_each(|path| self.db.path_changed(path));
        if are_many || !settings.is_empty() {
            self.load_projects();
        }
    }

    pub(super) fn change_folders(&mut self, added: &[Url], removed: &[Url]) {
        self.folders
            .retain(|folder| !removed.iter().any(|uri| path_of(uri).as_ref() == Some(folder)));
        self.folders.extend(added.iter().filter_map(path_of));
        self.load_projects();
    }

    pub(super) fn configure(&mut self, settings: UserSettings) {
        let has_new_build = settings.arch() != self.settings.arch()
            || settings.configuration != self.settings.configuration;
        self.settings = Arc::new(settings);
        if has_new_build {
            self.load_projects();
        }
    }

    /// With no `is_shared`, that stays as it was.
    fn store(
        &mut self,
        path: &Path,
        uri: Url,
        version: i32,
        text: &str,
        is_shared: Option<bool>,
    ) -> File {
        let unmarked = text.strip_prefix('\u{feff}');
        let (has_mark, text) = (unmarked.is_some(), Arc::<str>::from(unmarked.unwrap_or(text)));
        let file = self.db.set_overlay(path, Some(text.clone()));
        self.clock += 1;
        let was_shared = self.documents.all.get(&canonical(&uri)).is_some_and(|it| it.is_shared);
        let is_shared = is_shared.unwrap_or(was_shared);
        let document =
            Document { uri, file, version, text, has_mark, recency: self.clock, is_shared };
        let documents = Arc::make_mut(&mut self.documents);
        documents.all.insert(canonical(&document.uri), document.clone());
        documents.open.insert(file, document);
        file
    }

    fn load_projects(&mut self) {
        self.findings = Arc::default();
        let mut specs: Vec<_> =
            self.folders.iter().map(|folder| self.spec_of(folder, false)).collect();
        specs.sort_by(|a, b| a.root.cmp(&b.root));
        specs.dedup_by(|later, first| {
            later.root == first.root && {
                first.paths.append(&mut later.paths);
                true
            }
        });
        // A project that stays keeps its identity, and with it the results that still hold.
        self.keep_projects(|root| {
            specs.iter().any(|spec| spec.root == root) || is_nested(root, &specs)
        });
        specs.into_iter().for_each(|spec| self.load(spec));
        let is_ours =
            |it: &&Document| !it.is_shared || workspace::host_kind(&self.db, it.file).is_some();
        let open = self.documents.open.values().filter(is_ours);
        let open: Vec<_> = open.map(|it| it.file.path(&self.db).to_owned()).collect();
        open.iter().for_each(|path| self.load_project_of(path));
    }

    fn keep_projects(&mut self, is_kept: impl Fn(&Path) -> bool) {
        let roots: Vec<_> =
            self.db.projects().iter().map(|it| it.root(&self.db).to_owned()).collect();
        roots.iter().filter(|root| !is_kept(root)).for_each(|root| self.db.remove_project(root));
    }

    /// Gives a file outside every workspace folder its repository, or else its neighbours.
    fn load_project_of(&mut self, path: &Path) {
        let Some(folder) = path.parent() else { return };
        let mut specs = self.db.projects().iter().map(|project| project.spec(&self.db));
        if !specs.any(
            |spec| if spec.shallow { spec.root == folder } else { path.starts_with(&spec.root) },
        ) {
            self.load(self.spec_of(folder, true));
        }
    }

    fn spec_of(&self, folder: &Path, is_stray: bool) -> ProjectSpec {
        let mut flags = self.flags.settings.clone();
        flags.arch = flags.arch.or(self.settings.arch().map(str::to_owned));
        flags.preferred_configuration.clone_from(&self.settings.configuration);
        // As for `cuf-check --isolated`, all folders are then one project.
        let here = self.flags.isolated.then(|| workspace::paths::normalize(Path::new(".")));
        let root = here.filter(|_| !is_stray).or_else(|| workspace::find_root(folder));
        let shallow = is_stray && root.is_none();
        ProjectSpec {
            root: root.unwrap_or_else(|| folder.to_owned()),
            rules: Some(*cuf_lint::rules::CATALOG),
            flags,
            paths: if is_stray { Vec::new() } else { vec![folder.to_owned()] },
            isolated: self.flags.isolated,
            shallow,
        }
    }

    fn load(&mut self, spec: ProjectSpec) {
        self.loads += 1;
        // The database keeps the error, and the client gets it as a diagnostic.
        _ = self.db.load_project(spec);
    }
}

/// Whether `root` has settings of its own inside one of `specs`.
fn is_nested(root: &Path, specs: &[ProjectSpec]) -> bool {
    specs.iter().any(|spec| root.starts_with(&spec.root))
        && root.join(workspace::SETTINGS_FILE).is_file()
}

/// Builds and version control write many files that no source includes.
pub(super) fn may_matter(path: &Path) -> bool {
    const NOISE: &[&str] =
        &["o", "a", "so", "obj", "d", "mod", "smod", "log", "out", "swp", "tmp", "lock", "pyc"];
    let is_noise =
        path.extension().is_some_and(|extension| NOISE.iter().any(|it| extension == *it));
    !is_noise && !path.components().any(|part| part.as_os_str() == ".git")
}
