//! Compiler flags that the build files near a source mention.
//!
//! They may belong to another target or compiler, so they never change what a program means.
//! They only excuse what would be correct under them.

use std::path::PathBuf;

use cuf_base::workspace::{Db, File, GpuMemory, Project, project, text};
use rustc_hash::{FxHashMap, FxHashSet};

/// These are looked for above a source even if the project does not list them.
const MAIN_FILES: &[&str] = &["Makefile", "makefile", "CMakeLists.txt"];

/// It speaks for its own folder and those below.
fn is_local_build_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("makefile")
        || name.ends_with(".sh") && ["build", "compile", "make"].iter().any(|it| name.contains(it))
        || matches!(name.as_str(), "cmakelists.txt" | "meson.build" | "fpm.toml")
}

/// Any other build file may include it.
fn is_shared_build_file(name: &str) -> bool {
    name.starts_with("make.")
        || name.starts_with("CMakeLists") && name != "CMakeLists.txt"
        || name.ends_with(".mk")
        || name.ends_with(".cmake")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct BuildFlags {
    pub memory: GpuMemory,
    pub has_wide_reals: bool,
    pub has_wide_integers: bool,
    /// Device code may then call procedures that have no `routine` directive.
    pub inlines: bool,
}

impl BuildFlags {
    fn or(self, other: BuildFlags) -> BuildFlags {
        BuildFlags {
            memory: most_shared(self.memory, other.memory),
            inlines: self.inlines || other.inlines,
            has_wide_reals: self.has_wide_reals || other.has_wide_reals,
            has_wide_integers: self.has_wide_integers || other.has_wide_integers,
        }
    }
}

pub(super) fn most_shared(a: GpuMemory, b: GpuMemory) -> GpuMemory {
    if a == GpuMemory::Separate || b == GpuMemory::Unified { b } else { a }
}

pub(super) fn build_flags(db: &dyn Db, file: File) -> BuildFlags {
    match file.path(db).parent().filter(|_| !file.is_bundled(db)) {
        Some(folder) => folder_flags(db, project(db, file), folder.to_owned()),
        None => BuildFlags::default(),
    }
}

#[salsa::tracked(returns(copy))]
fn folder_flags(db: &dyn Db, project: Project, folder: PathBuf) -> BuildFlags {
    let files = files_for(db, project, folder);
    files.iter().map(|&it| flags_in(db, it)).fold(BuildFlags::default(), BuildFlags::or)
}

/// Whether a build file near `file` may define the macro `name`, or replace it with `sed`.
pub(super) fn may_define(db: &dyn Db, file: File, name: &str) -> bool {
    let folder = file.path(db).parent().filter(|_| !file.is_bundled(db));
    let files = folder.map_or(&[][..], |it| files_for(db, project(db, file), it.to_owned()));
    files.iter().any(|&it| macros_in(db, it).contains(name))
}

#[salsa::tracked]
fn macros_in(db: &dyn Db, build_file: File) -> FxHashSet<String> {
    let name = build_file.path(db).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    // These list their macros with no `-D`.
    let is_bare = name.contains("cmake") || name == "fpm.toml";
    let text = text(db, build_file);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-'));
    let names = words.filter_map(|word| {
        word.strip_prefix("-D").or((is_bare && !word.contains(char::is_lowercase)).then_some(word))
    });
    let scripts = text.lines().filter(|it| it.trim_start().starts_with("sed "));
    let replaced = scripts.filter_map(|it| Some(it.split_once("s/")?.1.split_once('/')?.0));
    names.chain(replaced).map(str::to_owned).collect()
}

#[salsa::tracked(returns(deref))]
fn files_for(db: &dyn Db, project: Project, folder: PathBuf) -> Vec<File> {
    let above = folder.ancestors().take_while(|it| it.starts_with(project.root(db)));
    let main = above.flat_map(|it| MAIN_FILES.iter().map(|name| it.join(name)));
    let (local, shared) = build_files(db, project);
    let local = folder.ancestors().filter_map(|it| local.get(it)).flatten();
    let paths = main.chain(local.chain(shared).cloned());
    paths.map(|path| db.file_at(&path)).filter(|it| it.exists(db)).collect()
}

/// Whether a build file of the project may define a macro of this name.
pub(super) fn is_defined_by_build(db: &dyn Db, file: File, name: &str) -> bool {
    let (local, shared) = build_files(db, project(db, file));
    let (flag, setting) = (format!("-D{name}"), format!("{name}="));
    let mut texts = local.values().flatten().chain(shared).map(|path| text(db, db.file_at(path)));
    texts.any(|it| it.contains(&flag) || it.contains(&setting))
}

/// The local ones by their folder, and the shared ones.
#[salsa::tracked]
fn build_files(db: &dyn Db, project: Project) -> (FxHashMap<PathBuf, Vec<PathBuf>>, Vec<PathBuf>) {
    let mut local: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for path in project.paths_named(db, is_local_build_file) {
        local.entry(path.parent().unwrap_or(path).to_owned()).or_default().push(path.clone());
    }
    (local, project.paths_named(db, is_shared_build_file).cloned().collect())
}

#[salsa::tracked(returns(copy))]
fn flags_in(db: &dyn Db, build_file: File) -> BuildFlags {
    let code = text(db, build_file).lines().filter_map(|line| line.split('#').next());
    let words =
        code.flat_map(|line| line.split(|c: char| c.is_whitespace() || "\"'();>".contains(c)));
    words.map(flag).fold(BuildFlags::default(), BuildFlags::or)
}

fn flag(word: &str) -> BuildFlags {
    let is_gpu_flag = word.contains("-gpu=") || word.contains("-ta=");
    let has_option = |name| is_gpu_flag && word.split(['=', ',', ':']).any(|option| option == name);
    let ends_with =
        |flags: &[&str]| flags.contains(&word.rsplit(['=', ':']).next().unwrap_or(word));
    BuildFlags {
        memory: match (has_option("unified"), has_option("managed")) {
            (true, _) => GpuMemory::Unified,
            (_, true) => GpuMemory::Managed,
            _ => GpuMemory::Separate,
        },
        has_wide_reals: ends_with(&["-r8", "-Mr8", "-fdefault-real-8"]),
        inlines: word.contains("-Minline") || word.contains("routineseq"),
        has_wide_integers: ends_with(&["-i8", "-fdefault-integer-8"]),
    }
}
