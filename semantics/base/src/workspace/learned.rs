//! A `cuf.toml` that says what a build's log says.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use cuf_syntax::Language;
use rustc_hash::{FxHashMap, FxHashSet};
use toml::Value;

use super::compile_commands::{Compilation, build_log};
use super::settings::Dialect;
use super::{Db, Project, language_of, language_when_named, paths};

pub struct Learned {
    pub settings: String,
    /// How many of the project's files the log builds.
    pub built: usize,
    /// The sources that it names and the project lacks.
    pub strangers: Vec<String>,
}

/// Keys and their values, in the order of writing.
type Entries = Vec<(&'static str, Value)>;

pub fn learn_settings(db: &dyn Db, project: Project, log: &str) -> Learned {
    let root = project.root(db);
    let named = project.paths_named(db, |it| language_when_named(Path::new(it)).is_some());
    let sources: Vec<&Path> = named.map(PathBuf::as_path).collect();
    let log = build_log::read(log, root, &sources);
    let mut groups: Vec<(Entries, Vec<&Path>)> = Vec::new();
    let mut numbers = FxHashMap::default();
    for (path, compilation) in BTreeMap::from_iter(&log.compilations) {
        let entries = entries(compilation, path, root);
        let number = *numbers.entry(written(&entries)).or_insert(groups.len());
        if number == groups.len() {
            groups.push((entries, Vec::new()));
        }
        groups[number].1.push(path);
    }
    let mut common = groups.first().map(|it| it.0.clone()).unwrap_or_default();
    // These would mislead about the files that are not built.
    common.retain(|it| !matches!(it.0, "language" | "source-form"));
    groups.iter().for_each(|(entries, _)| keep_common(&mut common, entries));
    let tree = Tree::new(root, sources.iter().copied().filter(|it| language_of(it).is_some()));
    let mut settings = written(&common);
    settings += "\n# Where two files define one module, these win.\n";
    settings += &written(&[("built", tree.cover(log.compilations.keys().map(PathBuf::as_path)))]);
    for (entries, files) in &groups {
        let own = without(entries, &common);
        if !own.is_empty() {
            let files = written(&[("files", tree.cover(files.iter().copied()))]);
            _ = write!(settings, "\n[[overrides]]\n{files}{}", written(&own));
        }
    }
    Learned { settings, built: log.compilations.len(), strangers: log.strangers }
}

fn entries(
    Compilation { settings: it, language, .. }: &Compilation,
    path: &Path,
    root: &Path,
) -> Entries {
    fn name(value: Option<impl ValueEnum>) -> Option<Value> {
        Some(value?.to_possible_value()?.get_name().into())
    }
    fn list(items: impl Iterator<Item = String>) -> Option<Value> {
        let mut seen = FxHashSet::default();
        let items: Vec<String> = items.filter(|it| seen.insert(it.clone())).collect();
        (!items.is_empty()).then(|| items.into())
    }
    let places = |paths: &[PathBuf]| list(paths.iter().map(|it| relative(it, root)));
    let dialect = match language.filter(|&it| Some(it) != language_of(path)) {
        Some(Language::Hip) => Some(Dialect::Hip),
        Some(Language::Cuda) => Some(Dialect::Cuda),
        Some(Language::OpenCl) => Some(Dialect::OpenCl),
        Some(Language::Fortran(_)) | None => None,
    };
    let all = [
        ("defines", list(it.defines.iter().cloned())),
        ("undefines", list(it.undefines.iter().cloned())),
        ("include-dirs", places(&it.include_dirs)),
        ("prelude", places(&it.prelude)),
        ("language", name(dialect)),
        ("source-form", name(it.source_form)),
        ("default-real-8", it.default_real_8.map(Value::from)),
        ("default-integer-8", it.default_integer_8.map(Value::from)),
        ("cl-std", name(it.cl_std)),
        ("arch", it.arch.clone().map(Value::from)),
        ("warp-size", it.warp_size.map(Value::from)),
        ("gpu-memory", name(it.gpu_memory)),
    ];
    all.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn value_of<'a>(entries: &'a Entries, key: &str) -> Option<&'a Value> {
    entries.iter().find(|it| it.0 == key).map(|it| &it.1)
}

fn keep_common(common: &mut Entries, other: &Entries) {
    common.retain_mut(|(key, ours)| match (ours, value_of(other, key)) {
        (Value::Array(ours), Some(Value::Array(theirs))) if key.ends_with("defines") => {
            ours.retain(|it| theirs.contains(it));
            !ours.is_empty()
        }
        (ours, theirs) => Some(&*ours) == theirs,
    });
}

fn without(entries: &Entries, common: &Entries) -> Entries {
    let own = |(key, value): &(&'static str, Value)| match (value, value_of(common, key)) {
        (Value::Array(ours), Some(Value::Array(shared))) => {
            let rest: Vec<Value> = ours.iter().filter(|it| !shared.contains(it)).cloned().collect();
            (!rest.is_empty()).then_some((*key, rest.into()))
        }
        (_, shared) => shared.is_none().then(|| (*key, value.clone())),
    };
    entries.iter().filter_map(own).collect()
}

fn written(entries: &[(&str, Value)]) -> String {
    let line = |(key, value): &(&str, Value)| match value {
        Value::Array(items) if value.to_string().len() > 80 => {
            format!(
                "{key} = [\n{}]\n",
                items.iter().map(|it| format!("    {it},\n")).collect::<String>()
            )
        }
        _ => format!("{key} = {value}\n"),
    };
    entries.iter().map(line).collect()
}

fn relative(path: &Path, root: &Path) -> String {
    match path.strip_prefix(root).or(path.strip_prefix(paths::resolve(root))) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
        Ok(inside) => Vec::from_iter(inside.iter().map(|it| it.to_string_lossy())).join("/"),
        Err(_) => path.to_string_lossy().into_owned(),
    }
}

/// How many sources lie under each folder.
struct Tree<'a> {
    root: &'a Path,
    sources: FxHashMap<&'a Path, usize>,
}

impl<'a> Tree<'a> {
    fn new(root: &'a Path, files: impl Iterator<Item = &'a Path>) -> Tree<'a> {
        let mut sources = FxHashMap::default();
        let folders = files.flat_map(|it| it.ancestors().take_while(|it| it.starts_with(root)));
        folders.for_each(|it| *sources.entry(it).or_default() += 1);
        Tree { root, sources }
    }

    /// Names a folder in the place of its files if it holds no other source.
    fn cover(&self, files: impl Iterator<Item = &'a Path> + Clone) -> Value {
        let chosen = Tree::new(self.root, files.clone());
        let has_other_language = files.clone().any(|it| language_of(it).is_none());
        let is_whole =
            |it: &&Path| !has_other_language && self.sources.get(it) == chosen.sources.get(it);
        let widest = |file: &'a Path| {
            let inside = file.ancestors().take_while(|it| it.starts_with(self.root));
            inside.take_while(is_whole).last().unwrap_or(file)
        };
        let mut names: Vec<String> =
            files.map(|it| globset::escape(&relative(widest(it), self.root))).collect();
        names.sort();
        names.dedup();
        names.into()
    }
}
