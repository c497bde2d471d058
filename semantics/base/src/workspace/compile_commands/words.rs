//! A command as the words that its compiler acts on.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::workspace::{files, paths};

/// How many launchers, such as `ccache`, may come before the compiler.
const MAX_LAUNCHERS: usize = 4;

/// Options whose value is meant for another tool, or is a path that may look like an option.
const WITH_IGNORED_VALUE: &[&str] = &[
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-include-pch",
    "-mllvm",
    "-Xarch_host",
    "-Xassembler",
    "-Xcicc",
    "-Xcudafe",
    "-Xfatbin",
    "-Xlinker",
    "-Xnvlink",
    "-Xptxas",
    "--linker-options",
    "--nvlink-options",
    "--ptxas-options",
];

/// Cray's and Intel's switches of two words, which are read as one.
const WITH_SEPARATE_CHOICE: &[&str] = &["-f", "-h", "-s", "-real-size", "-integer-size"];

/// The words of each file of options, which many commands share.
#[derive(Default)]
pub(super) struct ResponseFiles(FxHashMap<PathBuf, Vec<String>>);

impl ResponseFiles {
    fn words(&mut self, path: PathBuf) -> &[String] {
        let read = |path: &PathBuf| files::read(path).map(|text| split(&text)).unwrap_or_default();
        self.0.entry(path).or_insert_with_key(read)
    }
}

pub(super) struct Command {
    /// The names of the compiler and its launchers.
    programs: Vec<String>,
    /// With files of options read in, and options for the preprocessor or host compiler unwrapped.
    pub words: Vec<String>,
}

impl Command {
    pub fn new(mut words: Vec<String>, directory: &Path, files: &mut ResponseFiles) -> Command {
        let programs = words.iter().take_while(|it| !it.starts_with(['-', '@']));
        let programs = programs.take(MAX_LAUNCHERS + 1).map(|it| program_name(it).into()).collect();
        let mut command = Command { programs, words: Vec::new() };
        let mut seen = FxHashSet::default();
        let mut read = |name: &str| {
            let path = paths::normalize(&directory.join(name));
            if seen.insert(path.clone()) { files.words(path).to_vec() } else { Vec::new() }
        };
        words.reverse();
        while let Some(word) = words.pop() {
            let mut value = |names: &[&str]| {
                names.iter().find_map(|name| match word.strip_prefix(name)? {
                    "" => words.pop(),
                    joined => joined.strip_prefix('=').map(str::to_owned),
                })
            };
            let unwrapped = if let Some(name) = word.strip_prefix('@') {
                read(name)
            } else if let Some(list) = value(&["--options-file", "-optf"]) {
                list.split(',').flat_map(&mut read).collect()
            } else if let Some(list) = value(&["-Xcompiler", "--compiler-options"]) {
                items(&list)
                    .iter()
                    .flat_map(|it| split(it))
                    .map(|it| it.replace(',', "\\,"))
                    .collect()
            } else if let Some(list) = word.strip_prefix("-Wp,").or(word.strip_prefix("-WF,")) {
                list.split(',').map(str::to_owned).collect()
            } else if value(WITH_IGNORED_VALUE).is_some()
                || matches!(&*word, "-Xclang" | "-Xflang" | "-Xpreprocessor" | "-Xarch_device")
            {
                continue;
            } else {
                let is_choice = |it: &mut String| {
                    WITH_SEPARATE_CHOICE.contains(&&*word) && it.chars().all(char::is_alphanumeric)
                };
                let choice = words.pop_if(is_choice).unwrap_or_default();
                command.words.push(word + &choice);
                continue;
            };
            words.extend(unwrapped.into_iter().rev());
        }
        command
    }

    pub fn runs(&self, program: &str) -> bool {
        self.programs.iter().any(|it| it == program)
    }

    /// The values in one option, of which nvcc takes a list.
    pub fn values(&self, value: &str) -> Vec<String> {
        if self.runs("nvcc") { items(value) } else { vec![value.to_owned()] }
    }
}

pub(super) fn program_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".exe")
}

/// The words of a command line or of a file of options.
pub(super) fn split(line: &str) -> Vec<String> {
    // On Windows a backslash escapes only a quote.
    let escaped = cfg!(windows).then(|| line.replace('\\', "\\\\").replace("\\\\\"", "\\\""));
    shlex::split(&escaped.as_deref().unwrap_or(line).replace('\r', "")).unwrap_or_default()
}

/// Splits at each comma that is not escaped, in quotes or in parentheses.
fn items(list: &str) -> Vec<String> {
    let (mut items, mut item) = (Vec::new(), String::new());
    let (mut is_quoted, mut depth) = (false, 0);
    let mut characters = list.chars().peekable();
    while let Some(mut character) = characters.next() {
        match character {
            '\\' => character = characters.next_if(|it| ",\"".contains(*it)).unwrap_or('\\'),
            '"' => is_quoted = !is_quoted,
            '(' if !is_quoted => depth += 1,
            ')' if !is_quoted => depth -= 1,
            ',' if !is_quoted && depth <= 0 => {
                items.push(std::mem::take(&mut item));
                continue;
            }
            _ => {}
        }
        item.push(character);
    }
    items.push(item);
    items.retain(|it| !it.is_empty());
    items
}
