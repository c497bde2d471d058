//! Finds the compile lines in a saved `make -n` or verbose build. Nothing in it is run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::words::{self, Command, ResponseFiles};
use super::{Compilations, flags, record};
use crate::workspace::{language_of, language_when_named, paths};

/// Each may have a version after it, as in `gfortran-13`, or a platform before it.
const COMPILERS: &[&str] = &[
    "nvfortran",
    "pgfortran",
    "pgf90",
    "pgf95",
    "pgf77",
    "ftn",
    "gfortran",
    "flang",
    "amdflang",
    "ifort",
    "ifx",
    "f77",
    "f90",
    "f95",
    "xlf",
    "xlf90",
    "xlf2003",
    "xlcuf",
    "mpif77",
    "mpif90",
    "mpifort",
    "mpiifort",
    "mpiifx",
    "mpixlf",
    "h5fc",
    "h5pfc",
    "nvcc",
    "hipcc",
    "clang",
    "clang++",
    "amdclang++",
    "nvc++",
    "CC",
    "cpp",
];

/// What runs the rest of its command line.
const LAUNCHERS: &[&str] = &[
    "ccache", "sccache", "distcc", "env", "time", "nice", "libtool", "sh", "bash", "compile:",
    "libtool:", "then", "do", "else", "+",
];

#[derive(Default)]
pub(in crate::workspace) struct BuildLog {
    pub compilations: Compilations,
    /// The sources that are not in the project, as the log names them.
    pub strangers: Vec<String>,
}

/// `sources` are the project's files. The log may come from another folder or machine.
pub(in crate::workspace) fn read(log: &str, root: &Path, sources: &[&Path]) -> BuildLog {
    let mut reader = Reader::default();
    for &path in sources {
        reader.by_name.entry(path.file_name().unwrap_or_default()).or_default().push(path);
    }
    let mut entered = vec![root.to_owned()];
    for line in log.replace("\r\n", "\n").replace("\\\n", " ").lines() {
        let quoted = |it: &str| PathBuf::from(it.trim().trim_matches(['`', '\'', '"', '‘', '’']));
        let folder = entered[entered.len() - 1].clone();
        if let Some((_, name)) = line.split_once(": Entering directory ") {
            entered.push(folder.join(quoted(name)));
        } else if line.contains(": Leaving directory ") {
            entered.truncate((entered.len() - 1).max(1));
        } else {
            reader.line(line, folder);
        }
    }
    reader.log
}

#[derive(Default)]
struct Reader<'a> {
    by_name: FxHashMap<&'a OsStr, Vec<&'a Path>>,
    response_files: ResponseFiles,
    log: BuildLog,
}

impl Reader<'_> {
    fn line(&mut self, line: &str, mut folder: PathBuf) {
        for command in simple_commands(line) {
            let mut words = words::split(command);
            let skipped = words.iter().take_while(|it| is_before_program(it)).count();
            words.drain(..skipped);
            match &words[..] {
                [cd, to, ..] if cd == "cd" => folder.push(to),
                [program, ..] if is_compiler(program) => self.command(words, &folder),
                _ => {}
            }
        }
    }

    fn command(&mut self, words: Vec<String>, folder: &Path) {
        let command = Command::new(words, folder, &mut self.response_files);
        let operands = command.words.windows(2).filter(|it| !flags::takes_next_word(&it[0]));
        for word in operands.map(|it| &it[1]).filter(|it| !it.starts_with('-')) {
            let named = paths::normalize(&folder.join(word));
            let mut compilation = flags::read(&command, &named);
            let is_ours = language_of(&named).is_some()
                || compilation.language.is_some() && language_when_named(&named).is_some();
            if !is_ours {
                continue;
            }
            let Some(source) = self.find(&named) else {
                self.log.strangers.push(word.clone());
                continue;
            };
            let shared = shared_ending(&named, &source);
            let [there, here] =
                [&named, &source].map(|it| it.ancestors().nth(shared).unwrap_or(it));
            let local = |path: &PathBuf| {
                let path = paths::normalize(&folder.join(path));
                let moved = path.strip_prefix(there).map(|it| paths::normalize(&here.join(it)));
                moved.into_iter().chain([path]).find(|it| it.exists())
            };
            let settings = &mut compilation.settings;
            settings.include_dirs = settings.include_dirs.iter().filter_map(local).collect();
            settings.prelude = settings.prelude.iter().filter_map(local).collect();
            record(&mut self.log.compilations, source, compilation);
        }
    }

    /// The one file whose path ends most like this one.
    fn find(&self, named: &Path) -> Option<PathBuf> {
        let namesakes = self.by_name.get(named.file_name()?)?;
        let best = namesakes.iter().map(|it| shared_ending(named, it)).max()?;
        let mut nearest = namesakes.iter().filter(|it| shared_ending(named, it) == best);
        nearest.next().filter(|_| nearest.next().is_none()).map(|it| it.to_path_buf())
    }
}

/// How many of their last names two paths share.
fn shared_ending(a: &Path, b: &Path) -> usize {
    a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

/// Cuts a shell's line at `;`, `&&`, pipes, parentheses and redirections.
fn simple_commands(line: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut is_escaped) = (None, false);
    line.split(move |it: char| {
        let was_escaped = std::mem::take(&mut is_escaped);
        match (it, quote) {
            _ if was_escaped => {}
            ('\\', None | Some('"')) => is_escaped = true,
            ('\'' | '"', None) => quote = Some(it),
            (_, None) => return ";&|()<>".contains(it),
            (_, Some(open)) => quote = quote.filter(|_| it != open),
        }
        false
    })
}

/// A launcher or its option, a variable, or a counter such as ninja's `[3/40]`.
fn is_before_program(word: &str) -> bool {
    LAUNCHERS.contains(&words::program_name(word))
        || word.starts_with(['-', '['])
        || word.contains('=')
}

fn is_compiler(word: &str) -> bool {
    words::program_name(word).split(['-', '_', '.']).any(|part| COMPILERS.contains(&part))
}
