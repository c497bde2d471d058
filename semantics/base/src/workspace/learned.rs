//! A `cuf.toml` that says what a build's log says.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use cuf_syntax::Language;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use toml::Value;

use super::compile_commands::{Compilation, build_log};
use super::settings::Dialect;
use super::{Db, Project, SETTINGS_FILE, language_of, language_when_named, paths};

pub struct Learned {
    pub settings: String,
    /// How many of the project's files the log builds.
    pub built: usize,
    /// The sources that it names and the project lacks.
    pub strangers: Vec<String>,
    /// Those that it compiles again with other flags.
    pub repeated: Vec<String>,
    /// Those under a `cuf.toml` of their own, which these settings do not reach.
    pub nested: Vec<String>,
}

/// Keys and their values, in the order of writing.
type Entries = Vec<(&'static str, Value)>;

/// Files that are built alike.
type Group<'a> = (Entries, Vec<&'a Path>);

pub fn learn_settings(db: &dyn Db, project: Project, log: &str) -> Learned {
    let root = project.root(db);
    let named = project.paths_named(db, |it| language_when_named(Path::new(it)).is_some());
    let sources: Vec<&Path> = named.map(PathBuf::as_path).collect();
    let mut log = build_log::read(log, root, &sources);
    let is_nested = |path: &Path| {
        let mut folders = path.ancestors().skip(1).take_while(|&it| it != root);
        folders.any(|it| it.join(SETTINGS_FILE).is_file())
    };
    let nested = log.compilations.extract_if(.., |path, _| is_nested(path));
    let nested = nested.map(|it| relative(&it.0, root)).collect();
    let all = sources.iter().copied();
    let built = log.compilations.keys().map(PathBuf::as_path);
    let tree = Tree { root, sources: Counts::of(all), built: Counts::of(built.clone()) };
    let mut groups: IndexMap<String, Group<'_>> = IndexMap::new();
    for (path, compilation) in &log.compilations {
        let entries = entries(compilation, path, root);
        groups.entry(written(&entries)).or_insert((entries, Vec::new())).1.push(path);
    }
    let built_files = ("built", tree.cover(built, &tree.sources));
    let (top, overrides) = factored(&tree, groups.into_values().collect());
    let mut settings = written(&top);
    settings += "\n# Where two files define one module, these win.\n";
    settings += &written(&[built_files]);
    for entries in overrides {
        _ = write!(settings, "\n[[overrides]]\n{}", written(&entries));
    }
    let repeated = log.repeated.iter().map(|it| relative(it, root)).collect();
    let built = log.compilations.len();
    Learned { settings, built, strangers: log.strangers, repeated, nested }
}

/// The top level and the overrides. Flags reach no folder in which nothing is built, since another
/// program may live there.
fn factored(tree: &Tree<'_>, groups: Vec<Group<'_>>) -> (Entries, Vec<Entries>) {
    let is_fortran = |it: &&Group<'_>| language_of(it.1[0]).is_some_and(Language::is_fortran);
    // Whatever uses a built module needs its default kinds.
    let mut top = common(groups.iter().filter(is_fortran));
    top.retain(|it| it.0.starts_with("default-"));
    let mut shared = without(&common(groups.iter()), &top);
    let mut overrides = Vec::new();
    let all = tree.cover(groups.iter().flat_map(|it| it.1.iter().copied()), &tree.built);
    let with_files = |files, entries: Entries| [vec![("files", files)], entries].concat();
    shared.retain(|it| it.0 != "language");
    let given = [shared.clone(), top.clone()].concat();
    if all == Value::from(vec!["."]) {
        top = given.clone();
    } else if !shared.is_empty() {
        overrides.push(with_files(all, shared));
    }
    for (entries, files) in &groups {
        let own = without(entries, &given);
        // A folder or a glob would give the language to files that are no sources.
        let files = match value_of(&own, "language") {
            Some(_) => Vec::from_iter(files.iter().map(|it| tree.pattern(it))).into(),
            None => tree.cover(files.iter().copied(), &tree.built),
        };
        overrides.extend((!own.is_empty()).then(|| with_files(files, own)));
    }
    (top, overrides)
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

fn common<'a>(mut groups: impl Iterator<Item = &'a Group<'a>>) -> Entries {
    let mut common = groups.next().map(|it| it.0.clone()).unwrap_or_default();
    for (other, _) in groups {
        common.retain_mut(|(key, ours)| match (ours, value_of(other, key)) {
            (Value::Array(ours), Some(Value::Array(theirs))) if key.ends_with("defines") => {
                ours.retain(|it| theirs.contains(it));
                !ours.is_empty()
            }
            (ours, theirs) => Some(&*ours) == theirs,
        });
    }
    common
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

/// How many files lie under each folder, and how many of each extension directly in it.
#[derive(Default)]
struct Counts<'a> {
    under: FxHashMap<&'a Path, usize>,
    alike: FxHashMap<Kind<'a>, usize>,
}

type Kind<'a> = (Option<&'a Path>, Option<&'a OsStr>);

fn kind(file: &Path) -> Kind<'_> {
    (file.parent(), file.extension())
}

impl<'a> Counts<'a> {
    fn of(files: impl Iterator<Item = &'a Path>) -> Counts<'a> {
        let mut counts = Counts::default();
        for file in files.filter(|it| language_of(it).is_some()) {
            file.ancestors().for_each(|it| *counts.under.entry(it).or_default() += 1);
            *counts.alike.entry(kind(file)).or_default() += 1;
        }
        counts
    }
}

struct Tree<'a> {
    root: &'a Path,
    sources: Counts<'a>,
    built: Counts<'a>,
}

impl Tree<'_> {
    fn pattern(&self, path: &Path) -> String {
        let pattern = globset::escape(&relative(path, self.root));
        // Without a `/`, a glob would match at any depth.
        if pattern.contains('[') && !pattern.contains('/') {
            format!("./{pattern}")
        } else {
            pattern
        }
    }

    /// Names a folder in the place of its files if it holds no other source, and else all of one
    /// extension in a folder if that takes in none of `rivals`.
    fn cover<'a>(
        &self,
        files: impl Iterator<Item = &'a Path> + Clone,
        rivals: &Counts<'_>,
    ) -> Value {
        let chosen = Counts::of(files.clone());
        let is_whole = |it: &&Path| {
            it.starts_with(self.root) && self.sources.under.get(it) == chosen.under.get(it)
        };
        let widest = |file: &'a Path| {
            let folder = file.ancestors().skip(1).take_while(is_whole).last();
            let alike = chosen.alike.get(&kind(file));
            match (folder, kind(file)) {
                _ if language_of(file).is_none() => self.pattern(file),
                (Some(folder), _) => self.pattern(folder),
                (None, (Some(folder), Some(extension)))
                    if alike > Some(&1) && alike == rivals.alike.get(&kind(file)) =>
                {
                    format!("{}/*.{}", self.pattern(folder), extension.display())
                }
                _ => self.pattern(file),
            }
        };
        Vec::from_iter(BTreeSet::from_iter(files.map(widest))).into()
    }
}
