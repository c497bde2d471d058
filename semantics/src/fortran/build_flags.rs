//! Compiler flags that the build files near a source mention.
//!
//! They may belong to another target or compiler, so they never change what a program means.
//! They only excuse what would be correct under them.

use std::path::Path;

use crate::workspace::{Db, File, GpuMemory, project, text};

const BUILD_FILES: &[&str] = &[
    "Makefile",
    "makefile",
    "GNUmakefile",
    "Makefile.inc",
    "make.inc",
    "CMakeLists.txt",
    "meson.build",
    "fpm.toml",
    "build.sh",
    "compile.sh",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct BuildFlags {
    pub memory: GpuMemory,
    pub has_wide_reals: bool,
    pub has_wide_integers: bool,
}

impl BuildFlags {
    fn or(self, other: BuildFlags) -> BuildFlags {
        BuildFlags {
            memory: most_shared(self.memory, other.memory),
            has_wide_reals: self.has_wide_reals || other.has_wide_reals,
            has_wide_integers: self.has_wide_integers || other.has_wide_integers,
        }
    }
}

pub(super) fn most_shared(a: GpuMemory, b: GpuMemory) -> GpuMemory {
    if a == GpuMemory::Separate || b == GpuMemory::Unified { b } else { a }
}

/// From the file's folder up to the root of its project.
#[salsa::tracked(returns(copy))]
pub(super) fn build_flags(db: &dyn Db, file: File) -> BuildFlags {
    let root = project(db, file).root(db);
    let is_inside = |folder: &&Path| folder.starts_with(root) && !file.is_bundled(db);
    let folders = file.path(db).ancestors().skip(1).take_while(is_inside);
    let files =
        folders.flat_map(|folder| BUILD_FILES.iter().map(|name| db.file_at(&folder.join(name))));
    files
        .filter(|it| it.exists(db))
        .map(|it| flags_in(db, it))
        .fold(BuildFlags::default(), BuildFlags::or)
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
        has_wide_integers: ends_with(&["-i8", "-fdefault-integer-8"]),
    }
}
