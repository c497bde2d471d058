//! The `-I` and `-D` options that the Makefile beside a HIP or CUDA source gives every build.
//! Nothing in it is run, and what takes `make` to work out is left out.

use std::path::PathBuf;

use cuf_syntax::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::workspace::settings::macro_name;
use crate::workspace::{Db, File, language_when_named, paths, text};

const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

/// How many variables deep a value is expanded, and how long it may grow.
const MAX_DEPTH: u32 = 4;
const MAX_LENGTH: usize = 1 << 14;

#[derive(Debug, Default, PartialEq)]
pub(in crate::workspace) struct MakeFlags {
    pub include_dirs: Vec<PathBuf>,
    /// As `-D` takes them.
    pub defines: Vec<String>,
}

pub(in crate::workspace) fn make_flags(db: &dyn Db, source: File) -> Option<&MakeFlags> {
    let is_cpp =
        matches!(language_when_named(source.path(db)), Some(Language::Hip | Language::Cuda));
    Some(flags_of(db, is_cpp.then(|| makefile_of(db, source))??))
}

/// `None` too if the build's own command is known.
#[salsa::tracked(returns(copy))]
fn makefile_of(db: &dyn Db, source: File) -> Option<File> {
    let path = source.path(db);
    let is_known = super::project(db, source).configuration(db).has_command(path);
    let folder = path.parent().filter(|_| !is_known && !source.is_bundled(db))?;
    NAMES.iter().map(|it| db.file_at(&folder.join(it))).find(|it| it.exists(db))
}

#[salsa::tracked]
fn flags_of(db: &dyn Db, makefile: File) -> MakeFlags {
    let (mut flags, folder) = (MakeFlags::of(text(db, makefile)), makefile.path(db).parent());
    for it in &mut flags.include_dirs {
        *it = paths::normalize(&folder.unwrap_or(it).join(&it));
    }
    flags
}

/// A variable's value outside all conditionals. `None` if some build replaces that.
type Variables<'a> = FxHashMap<&'a str, Option<String>>;

impl MakeFlags {
    fn of(text: &str) -> MakeFlags {
        let mut flags = MakeFlags::default();
        if !["hipcc", "nvcc"].iter().any(|it| text.contains(it)) {
            return flags;
        }
        let joined = text.replace("\\\r\n", " ").replace("\\\n", " ");
        let lines = || joined.lines().map(|it| it.split('#').next().unwrap_or(it));
        let variables = variables(lines().filter(|it| !it.starts_with('\t')));
        let expanded =
            lines().filter(|it| it.starts_with('\t')).map(|it| expand(it, &variables, 0));
        let is_source = |it: &str| it == "$<" || it.ends_with(".cu") || it.ends_with(".hip");
        let commands: Vec<String> = expanded
            .filter(|it| it.split_whitespace().any(|it| it == "-c" || is_source(it)))
            .collect();
        let mut folders = indexmap::IndexSet::new();
        folders.extend(commands.iter().flat_map(|it| values(it, "-I")));
        flags.include_dirs = folders.into_iter().map(PathBuf::from).collect();
        // The commands may build different programs, so a macro counts only if all have it.
        let mut defines = commands.iter().map(|it| values(it, "-D"));
        let mut common = defines.next().unwrap_or_default();
        defines.for_each(|other| common.retain(|it| other.contains(it)));
        let mut seen = FxHashSet::default();
        common.retain(|&it| seen.insert(it));
        let is_undefined = |it: &str| joined.contains(&format!("-U{}", macro_name(it)));
        flags.defines = common.into_iter().filter(|it| !is_undefined(it)).map(Into::into).collect();
        flags
    }
}

fn variables<'a>(lines: impl Iterator<Item = &'a str>) -> Variables<'a> {
    let (mut all, mut depth) = (Variables::default(), 0usize);
    for line in lines.map(str::trim) {
        match line.split([' ', '\t', '(']).next() {
            Some("ifeq" | "ifneq" | "ifdef" | "ifndef" | "define") => depth += 1,
            Some("endif" | "endef") => depth = depth.saturating_sub(1),
            _ => {}
        }
        let Some((left, value)) = line.split_once('=') else { continue };
        let name = left.trim_end_matches([':', '+', '?']).trim_end();
        let name = name.trim_start_matches("override ").trim_start_matches("export ");
        match (left.chars().last(), depth) {
            (Some('+'), 0) => {
                let known = all.entry(name).or_insert(Some(String::new()));
                known.iter_mut().for_each(|it| *it += &format!(" {value}"));
            }
            (Some('+'), _) => {}
            (Some('?'), _) if all.contains_key(name) => {}
            (_, 0) if !left.ends_with('!') => {
                // `FLAGS := $(FLAGS) -g` adds to the value that it had.
                let before = all.get(name).cloned().flatten().unwrap_or("$?".to_owned());
                let value = value.trim().replace(&format!("$({name})"), &before);
                all.insert(name, (value.len() < MAX_LENGTH).then_some(value));
            }
            _ => _ = all.insert(name, None),
        }
    }
    all
}

/// What cannot be expanded keeps its `$`. A call of a function becomes `$?`.
fn expand(mut text: &str, variables: &Variables<'_>, depth: u32) -> String {
    let mut result = String::new();
    while let Some(start) = text.find("$(").into_iter().chain(text.find("${")).min()
        && result.len() < MAX_LENGTH
    {
        result += &text[..start];
        let mut open = 0;
        let closes = |it: char| {
            open += i32::from(matches!(it, '(' | '{')) - i32::from(matches!(it, ')' | '}'));
            open == 0
        };
        let Some(length) = text[start + 1..].find(closes) else { return result + "$?" };
        match variables.get(&text[start + 2..start + 1 + length]) {
            Some(Some(value)) if depth < MAX_DEPTH => {
                result += &expand(value, variables, depth + 1)
            }
            _ => result += "$?",
        }
        text = &text[start + length + 2..];
    }
    if result.len() < MAX_LENGTH { result + text } else { "$?".to_owned() }
}

/// The literal values of an option.
fn values<'a>(command: &'a str, option: &str) -> Vec<&'a str> {
    let (mut words, mut found) = (command.split_whitespace(), Vec::new());
    while let Some(word) = words.next() {
        found.extend(match word.strip_prefix(option) {
            Some("") => words.next(),
            joined => joined,
        });
    }
    found.retain(|it| !it.contains(['$', '`', '\\', '"', '\'', ',']));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let MakeFlags { include_dirs, defines } = MakeFlags::of(text);
        format!("{include_dirs:?} {defines:?}")
    }

    #[test]
    fn only_what_every_build_gets_is_taken() {
        let text = "CC = hipcc\nUP = ..\nN ?= 4\nFLAGS := $(EXTRA) -I$(UP)/common -DN=$(N) \\\n -D M=$(shell id) # -DOLD\n\
            ifeq ($(DEBUG),yes)\n  FLAGS += -DDEBUG\n  REAL = double\nendif\nFLAGS += -DREAL=$(REAL) -DFAST\n\
            a.o: a.cu\n\t$(CC) ${FLAGS} -DA -c $<\nb.o: b.cu\n\t$(CC) $(FLAGS) -c $<\nclean:\n\trm *.o\n";
        assert_eq!(read(text), r#"["../common"] ["N=4", "FAST"]"#);
        assert_eq!(read(&text.replace("hipcc", "g++")), "[] []");
    }

    #[test]
    fn variables_that_hold_each_other_end() {
        assert_eq!(read("A = nvcc $(B) $(B)\nB = $(A) -DX $(A\na:\n\t$(A) -c $("), r#"[] ["X"]"#);
    }
}
