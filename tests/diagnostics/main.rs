//! Runs `cuf-check` on each file or folder in the folders beside this one.
//!
//! A comment `expect: code, …` stands on every line that gets an error or a warning, and may name
//! the severity in place of the code. Hints count only in a case that expects their code somewhere.
//! A comment `args: …` gives options.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics");
    let cases =
        entries(&root).into_iter().filter(|area| area.is_dir()).flat_map(|area| entries(&area));
    let trials = cases.map(|case| {
        Trial::test(case.strip_prefix(&root).unwrap().to_string_lossy(), {
            let case = case.clone();
            move || run(&case)
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

fn files_of(case: &Path) -> Vec<PathBuf> {
    if case.is_dir() {
        entries(case).iter().flat_map(|entry| files_of(entry)).collect()
    } else {
        vec![case.to_owned()]
    }
}

fn run(case: &Path) -> Result<(), Failed> {
    let folder = case.parent().unwrap();
    let mut arguments = Vec::new();
    let mut expected = BTreeSet::new();
    for file in files_of(case) {
        for (line, number) in String::from_utf8_lossy(&fs::read(&file)?).lines().zip(1u64..) {
            if let Some((_, marks)) = line.split_once("expect: ") {
                let marks = marks.split(',').filter_map(|mark| mark.split_whitespace().next());
                expected.extend(marks.map(|mark| (file.clone(), number, mark.to_owned())));
            } else if let Some(("!" | "//" | "c" | "C", words)) = line.split_once(" args: ") {
                arguments.extend(words.split_whitespace().map(str::to_owned));
            }
        }
    }
    let output = Command::new(env!("CARGO_BIN_EXE_cuf-check"))
        .args(["--isolated", "--output-format=json"])
        .args(arguments)
        .arg(case.file_name().unwrap())
        .current_dir(folder)
        .output()?;
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(
            format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)).into()
        );
    }

    let mut missed = expected.clone();
    let mut problems = Vec::new();
    for found in serde_json::from_slice::<Vec<Value>>(&output.stdout)? {
        let [file, code, severity, message] =
            ["file", "code", "severity", "message"].map(|key| found[key].as_str().unwrap());
        let line = found["line"].as_u64().unwrap();
        let mark = [code, severity]
            .map(|mark| (folder.join(file), line, mark.to_owned()))
            .into_iter()
            .find(|mark| expected.contains(mark));
        match mark {
            Some(mark) => drop(missed.remove(&mark)),
            None if severity == "hint" && !expected.iter().any(|(_, _, mark)| mark == code) => {}
            None => {
                problems.push(format!("{file}:{line}: unexpected {severity}[{code}]: {message}"))
            }
        }
    }
    let name = |file: &Path| file.strip_prefix(folder).unwrap().display().to_string();
    problems.extend(
        missed.iter().map(|(file, line, mark)| format!("{}:{line}: missed {mark}", name(file))),
    );
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}
