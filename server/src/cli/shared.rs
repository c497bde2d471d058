//! The options that all commands share, and the workspace that they describe.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use cuf_base::workspace::{self, Database, Db, File, MAX_FILE_BYTES, ProjectSpec, Settings, paths};

#[derive(Debug, Clone, clap::Args)]
pub(super) struct SharedArgs {
    #[command(flatten)]
    pub settings: Settings,
    /// Read no settings file, and see only the given paths and what they include
    #[arg(long, help_heading = "Source and target")]
    pub isolated: bool,
}

impl SharedArgs {
    /// Loads the projects around `paths`, and gives the source files at or under them.
    pub fn open_all(&self, paths: &[PathBuf]) -> anyhow::Result<(Database, Vec<File>)> {
        for path in paths {
            let metadata = std::fs::metadata(path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            if metadata.is_dir() {
                std::fs::read_dir(path)
                    .with_context(|| format!("cannot read {}", path.display()))?;
            } else {
                self.require_language(path)?;
            }
        }
        let mut db = Database::default();
        let paths: Vec<PathBuf> = paths.iter().map(|path| paths::normalize(path)).collect();
        self.load(&mut db, &paths)?;
        let files = files_under(&db, &paths);
        require_settings(&db, &files)?;
        Ok((db, files))
    }

    /// The files of a command that takes paths, or standard input with the name to give it.
    pub fn open_inputs(
        &self,
        paths: &[PathBuf],
        stdin: Option<(&Path, &[u8])>,
    ) -> anyhow::Result<(Database, Vec<File>)> {
        let names_stdin = |path: &PathBuf| path.as_os_str() == "-";
        match stdin {
            Some((name, text)) if paths.iter().all(|path| names_stdin(path) || path == name) => {
                let (db, file) = self.open(name, Some(text))?;
                let is_excluded = !workspace::project(&db, file).contains(&db, file);
                Ok((db, if is_excluded { Vec::new() } else { vec![file] }))
            }
            Some(_) => bail!("--stdin-filename reads standard input, so it takes no other paths"),
            None if paths.iter().any(names_stdin) => {
                bail!("give --stdin-filename, whose extension tells the language")
            }
            None if paths.is_empty() => self.open_all(&[".".into()]),
            None => self.open_all(paths),
        }
    }

    /// Loads the project around one file. With `text`, the file need not be on disk.
    pub fn open(&self, path: &Path, text: Option<&[u8]>) -> anyhow::Result<(Database, File)> {
        if text.is_none()
            && std::fs::metadata(path)
                .with_context(|| format!("cannot read {}", path.display()))?
                .is_dir()
        {
            bail!("{} is a folder, not a source file", path.display());
        }
        self.require_language(path)?;
        let mut db = Database::default();
        let path = paths::normalize(path);
        if let Some(text) = text {
            db.set_overlay(&path, Some(workspace::decode(text).into()));
        }
        let file = db.file_at(&path);
        self.load(&mut db, &[path])?;
        require_settings(&db, &[file])?;
        Ok((db, file))
    }

    fn require_language(&self, path: &Path) -> anyhow::Result<()> {
        if workspace::language_when_named(path).is_none() && self.settings.source_form.is_none() {
            bail!(
                "{} is not Fortran, OpenCL C, HIP or CUDA C by its extension; for Fortran, give --source-form",
                path.display()
            );
        }
        Ok(())
    }

    pub fn load(&self, db: &mut Database, paths: &[PathBuf]) -> anyhow::Result<()> {
        let here = std::env::current_dir().context("cannot read the current folder")?;
        // In order of path, so that a project is loaded after any that holds it, and with its own paths.
        let mut by_root: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        let mut roots = BTreeMap::new();
        for path in paths {
            let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(path);
            let find = || workspace::find_root(folder).filter(|_| !self.isolated);
            let root = roots.entry(folder).or_insert_with(find).clone();
            by_root.entry(root.unwrap_or_else(|| here.clone())).or_default().push(path.clone());
        }
        for (root, paths) in by_root {
            let spec = ProjectSpec {
                rules: Some(*cuf_lint::rules::CATALOG),
                ..ProjectSpec::new(root, self.settings.clone())
            };
            let root = spec.root.clone();
            // A project below this one matters only if a file of it is asked for.
            _ = db.load_project(ProjectSpec { paths, isolated: self.isolated, ..spec });
            let loaded = db.projects().iter().find(|it| it.root(db) == root);
            if let Some(error) = loaded.and_then(|it| it.settings_error(db).clone()) {
                return Err(error.into());
            }
        }
        Ok(())
    }
}

/// The source files at or under `paths`, in order of path.
pub(super) fn files_under(db: &Database, paths: &[PathBuf]) -> Vec<File> {
    let paths = Vec::from_iter(paths.iter().map(|it| paths::normalize(it)));
    let projects = db.projects().iter();
    let mut files = Vec::from_iter(projects.flat_map(|it| it.under(db, it.files(db), &paths)));
    files.sort_by_cached_key(|file| paths::InOrder::new(file.path(db)));
    files.dedup();
    files
}

fn require_settings(db: &Database, files: &[File]) -> anyhow::Result<()> {
    match files.iter().find_map(|&file| workspace::project(db, file).settings_error(db).clone()) {
        Some(error) => Err(error.into()),
        None => Ok(()),
    }
}

/// All of standard input, or enough of it to pass the size limit.
pub(super) fn read_stdin() -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_FILE_BYTES + 4)
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    Ok(bytes)
}
