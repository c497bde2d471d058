//! Settings from a build's `compile_commands.json`. The commands are read, never run.

pub(super) mod build_log;
mod compilers;
mod flags;
mod shell;
#[cfg(test)]
mod tests;
mod words;

use std::path::{Path, PathBuf};

use cuf_syntax::Language;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use self::words::ResponseFiles;
use super::{Settings, SettingsError, decode, paths};

pub(super) const FILE_NAME: &str = "compile_commands.json";
pub(super) const BUILD_FOLDER: &str = "build";

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// What one command says of its source.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Compilation {
    pub settings: Settings,
    /// The language, where the command overrides the extension with one of ours.
    pub language: Option<Language>,
    pub is_for_gpu: bool,
}

pub(super) type Compilations = FxHashMap<PathBuf, Compilation>;

/// Where the database may be, the first choice first.
pub(super) fn places(root: &Path) -> [PathBuf; 2] {
    [root.join(FILE_NAME), root.join(BUILD_FOLDER).join(FILE_NAME)]
}

/// How the database in `root` or `root/build` compiles each file, by its path with links followed.
pub(super) fn read(root: &Path) -> Result<Compilations, SettingsError> {
    let mut by_file = Compilations::default();
    let Some(path) = places(root).into_iter().find(|it| it.is_file()) else { return Ok(by_file) };
    let bytes = std::fs::read(&path).map_err(|error| SettingsError::in_file(&path, error))?;
    let text = decode(&bytes);
    let entries: Vec<Entry> = serde_json::from_str(&text)
        .map_err(|error| SettingsError::of_json(&path, &text, &error))?;
    let folder = path.parent().unwrap_or(root);
    let mut response_files = ResponseFiles::default();
    let mut folders = Folders { root, real_root: paths::resolve(root), seen: FxHashMap::default() };
    for entry in entries {
        let directory = folder.join(entry.directory);
        let words = entry.arguments.or_else(|| Some(words::split(&entry.command?)));
        let command =
            words::Command::new(words.unwrap_or_default(), &directory, &mut response_files);
        let mut compilation = flags::read(&command, &entry.file);
        folders.anchor(&mut compilation.settings, &directory);
        let file = paths::resolve(&directory.join(entry.file));
        // Many builds compile a file once for the CPU and once for the GPU.
        if by_file.get(&file).is_none_or(|first| compilation.is_for_gpu && !first.is_for_gpu) {
            by_file.insert(file, compilation);
        }
    }
    Ok(by_file)
}

/// Spells a build's paths as the project does, though either may reach the root through a link.
struct Folders<'a> {
    root: &'a Path,
    real_root: PathBuf,
    seen: FxHashMap<PathBuf, PathBuf>,
}

impl Folders<'_> {
    fn anchor(&mut self, settings: &mut Settings, directory: &Path) {
        for folder in &mut settings.include_dirs {
            *folder = self.respell(directory.join(&*folder));
        }
        // One that is nowhere is the system's.
        let find = |name: &PathBuf| {
            let folders = settings.include_dirs.iter().map(PathBuf::as_path);
            [directory].into_iter().chain(folders).map(|it| it.join(name)).find(|it| it.is_file())
        };
        settings.prelude =
            settings.prelude.iter().filter_map(find).map(|it| self.respell(it)).collect();
    }

    fn respell(&mut self, path: PathBuf) -> PathBuf {
        let respell = |path: &PathBuf| {
            let path = paths::normalize(path);
            match paths::resolve(&path).strip_prefix(&self.real_root) {
                Ok(inside) if !path.starts_with(self.root) => {
                    paths::normalize(&self.root.join(inside))
                }
                _ => path,
            }
        };
        self.seen.entry(path).or_insert_with_key(respell).clone()
    }
}
