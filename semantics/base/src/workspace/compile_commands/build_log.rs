//! Finds the compile lines in a saved `make -n` or verbose build. Nothing in it is run.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cuf_syntax::{Language, SourceForm};
use rustc_hash::FxHashMap;

use super::words::{self, Command, ResponseFiles};
use super::{Compilation, compilers, flags, shell};
use crate::workspace::settings::{Form, OPENACC, OPENMP, macro_name};
use crate::workspace::{language_of, language_when_named, paths};

#[derive(Default)]
pub(in crate::workspace) struct BuildLog {
    pub compilations: BTreeMap<PathBuf, Compilation>,
    /// The sources that are not in the project, as the log names them.
    pub strangers: Vec<String>,
    /// The sources that are compiled again with other flags.
    pub repeated: BTreeSet<PathBuf>,
}

/// `sources` are the project's files. The log may come from another folder or machine.
pub(in crate::workspace) fn read(log: &str, root: &Path, sources: &[&Path]) -> BuildLog {
    let mut reader = Reader::default();
    for &path in sources {
        reader.by_name.entry(path.file_name().unwrap_or_default()).or_default().push(path);
    }
    // Each folder with its make, such as `make[2]`. Under `-j`, one level is in several at once.
    let mut entered = vec![("", root.to_owned())];
    let log = log.replace("\r\n", "\n").replace("\\\n", " ");
    for line in log.lines() {
        let folder = |it: &str| root.join(it.trim().trim_matches(['`', '\'', '"', '‘', '’']));
        if let Some((make, name)) = line.split_once(": Entering directory ") {
            entered.push((make.rsplit(' ').next().unwrap_or(make), folder(name)));
        } else if let Some((_, name)) = line.split_once(": Leaving directory ") {
            let left = folder(name);
            if let Some(at) = entered[1..].iter().rposition(|it| it.1 == left) {
                entered.remove(at + 1);
            }
        } else {
            let innermost = entered[entered.len() - 1].0;
            let open = entered.iter().rev().take(MAX_JOBS).filter(|it| it.0 == innermost);
            reader.line(line, open.map(|it| it.1.clone()).collect(), true);
        }
    }
    reader.log
}

const MAX_JOBS: usize = 64;

/// Of several commands for one file, the first of the highest rank counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// How many of their last names the log's path and the file's share.
    likeness: usize,
    compiles: bool,
    is_for_gpu: bool,
}

#[derive(Default)]
struct Reader<'a> {
    by_name: FxHashMap<&'a OsStr, Vec<&'a Path>>,
    response_files: ResponseFiles,
    ranks: FxHashMap<PathBuf, Rank>,
    /// The sources that were only preprocessed so far, by [`stem`].
    preprocessed: FxHashMap<String, PathBuf>,
    log: BuildLog,
}

impl<'a> Reader<'a> {
    /// The line ran in one of `folders`.
    fn line(&mut self, line: &str, mut folders: Vec<PathBuf>, is_outermost: bool) {
        for command in shell::simple_commands(line) {
            let mut words = words::split(&command);
            match &words[..] {
                [cd, to, ..] if cd == "cd" => folders.iter_mut().for_each(|it| it.push(to)),
                [shell, option, script]
                    if is_outermost && shell.ends_with("sh") && option == "-c" =>
                {
                    self.line(script, folders.clone(), false);
                }
                _ if let Some(compiler) = compilers::position(&words) => {
                    words.drain(..compiler);
                    let command = Command::new(words, &folders[0], &mut self.response_files);
                    self.command(&command, &folders);
                }
                _ => {}
            }
        }
    }

    fn command(&mut self, command: &Command, folders: &[PathBuf]) {
        if command.only_lists_dependencies() {
            return;
        }
        let operands = command.words.windows(2).filter(|it| !flags::takes_next_word(&it[0]));
        let operands = operands.map(|it| &it[1]).filter(|it| !it.starts_with('-'));
        for word in operands.filter(|it| language_when_named(Path::new(it)).is_some()) {
            for operand in self.expand(Path::new(word), &folders[0]) {
                self.operand(command, &operand, folders);
            }
        }
    }

    /// What the shell would make of `src/*.F90`.
    fn expand(&self, word: &Path, folder: &Path) -> Vec<PathBuf> {
        let Some(ending) = word.file_name().and_then(|it| it.to_str()?.strip_prefix('*')) else {
            return vec![word.to_owned()];
        };
        let names = self.by_name.keys().filter(|it| it.to_string_lossy().ends_with(ending));
        let is_there =
            |it: &PathBuf| self.find(it, &[folder.to_owned()]).is_some_and(|it| it.likeness > 1);
        names.map(|it| word.with_file_name(it)).filter(is_there).collect()
    }

    fn operand(&mut self, command: &Command, word: &Path, folders: &[PathBuf]) {
        let mut compilation = flags::read(command, word);
        let by_name = language_of(word);
        if by_name.is_none() && compilation.language.is_none() {
            return;
        }
        let compiles = !command.only_preprocesses();
        let settings = &mut compilation.settings;
        if compiles && by_name.is_some_and(Language::is_fortran) {
            if !command.preprocesses_fortran(word) {
                settings.defines.retain(|it| [OPENACC, OPENMP, "_CUDA"].contains(&it.as_str()));
            }
            let is_defined = settings.defines.iter().any(|it| macro_name(it) == "_CUDA");
            if !is_defined && !command.may_compile_cuda_fortran(word) {
                settings.undefines.push("_CUDA".into());
            }
        }
        let found = self.find(word, folders);
        let original = if compiles { self.preprocessed.remove(&stem(word)) } else { None };
        if let Some(original) =
            original.filter(|it| found.is_none() || it.file_name() != word.file_name())
        {
            return self.add_second_step(&original, compilation, by_name);
        }
        let Some(found) = found else {
            if !self.preprocessed.contains_key(&stem(word)) {
                self.log.strangers.push(word.to_string_lossy().into_owned());
            }
            return;
        };
        for list in [&mut compilation.settings.include_dirs, &mut compilation.settings.prelude] {
            *list = list.iter().filter_map(|it| found.here(it)).collect();
        }
        let rank = Rank { likeness: found.likeness, compiles, is_for_gpu: compilation.is_for_gpu };
        let source = found.source.to_owned();
        match self.ranks.get(&source) {
            Some(first) if *first > rank => {}
            Some(first) if *first == rank => {
                if self.log.compilations[&source] != compilation {
                    self.log.repeated.insert(source);
                }
            }
            // `cpp a.F a.f90` names its output too.
            _ if !compiles && self.is_output(word, &source) => {}
            _ => {
                if !compiles {
                    self.preprocessed.insert(stem(word), source.clone());
                }
                self.ranks.insert(source.clone(), rank);
                self.log.compilations.insert(source, compilation);
            }
        }
    }

    fn is_output(&self, word: &Path, source: &Path) -> bool {
        self.preprocessed.get(&stem(word)).is_some_and(|it| it.parent() == source.parent())
    }

    /// `second` compiles what the preprocessor made of `original`, under a name of this language.
    fn add_second_step(
        &mut self,
        original: &Path,
        mut second: Compilation,
        language: Option<Language>,
    ) {
        let Some(first) = self.log.compilations.get_mut(original) else { return };
        let settings = &mut second.settings;
        settings.include_dirs.clear();
        settings
            .undefines
            .retain(|name| !first.settings.defines.iter().any(|it| macro_name(it) == name));
        if language == Some(Language::Fortran(SourceForm::Free))
            && language != language_of(original)
        {
            settings.source_form.get_or_insert(Form::Free);
        }
        first.settings.overlay(settings);
    }

    /// The one file whose path ends most like the word's, from any of the folders.
    fn find(&self, word: &Path, folders: &[PathBuf]) -> Option<Found<'a>> {
        let namesakes = self.by_name.get(word.file_name()?)?;
        let mut all = Vec::new();
        for folder in folders {
            let named = paths::normalize(&folder.join(word));
            all.extend(namesakes.iter().map(|&source| Found::new(folder, &named, source)));
        }
        let best = all.iter().map(|it| it.likeness).max()?;
        let mut nearest = all.into_iter().filter(|it| it.likeness == best);
        nearest.next().filter(|first| nearest.all(|it| it.source == first.source))
    }
}

/// A file of the project that a command names.
struct Found<'a> {
    source: &'a Path,
    likeness: usize,
    /// Where the command ran.
    folder: PathBuf,
    /// The folder of the build's machine below which the two paths agree.
    root_there: PathBuf,
}

impl<'a> Found<'a> {
    fn new(folder: &Path, named: &Path, source: &'a Path) -> Found<'a> {
        let likeness =
            named.iter().rev().zip(source.iter().rev()).take_while(|(a, b)| a == b).count();
        let root_there = named.ancestors().nth(likeness).unwrap_or(named).to_owned();
        Found { source, likeness, folder: folder.to_owned(), root_there }
    }

    /// Where another path of that command is on this machine.
    fn here(&self, path: &Path) -> Option<PathBuf> {
        let root = self.source.ancestors().nth(self.likeness).unwrap_or(self.source);
        let path = paths::normalize(&self.folder.join(path));
        let moved = path.strip_prefix(&self.root_there).map(|it| paths::normalize(&root.join(it)));
        moved.into_iter().chain([path]).find(|it| it.exists())
    }
}

/// What `a.F90` shares with its preprocessed forms, such as `a.f90` and `a.F90-pp.f90`.
fn stem(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}
