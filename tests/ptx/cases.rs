//! The files in the folders beside this one.
//!
//! Each comment `run: OPTIONS` starts a run of `cuf-ptx` on its file. The comments after it say
//! what must come of that: `status: N` (else 0), `has: TEXT`, `lacks: TEXT` and `count N: TEXT`,
//! about both outputs together, with each run of white space as one blank.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Run {
    pub options: Vec<String>,
    pub status: i32,
    /// A text, and how often it occurs; `None` for at least once.
    pub checks: Vec<(String, Option<usize>)>,
}

pub fn files_in(folder: &str) -> Vec<PathBuf> {
    fn walk(path: PathBuf) -> Vec<PathBuf> {
        match fs::read_dir(&path) {
            Ok(entries) => entries.flat_map(|entry| walk(entry.unwrap().path())).collect(),
            Err(_) => vec![path],
        }
    }
    let is_source = |path: &PathBuf| {
        path.extension()
            .is_some_and(|it| ["cl", "cu", "hip", "cuf"].iter().any(|known| it == *known))
    };
    let mut files = walk(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    files.retain(is_source);
    files.sort();
    assert!(!files.is_empty(), "{folder} has no source");
    files
}

pub fn runs(file: &Path) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for line in String::from_utf8_lossy(&fs::read(file).unwrap()).lines() {
        let comment = line.strip_prefix("// ").or(line.strip_prefix("! "));
        let Some((key, text)) = comment.and_then(|comment| comment.split_once(':')) else {
            continue;
        };
        let text = text.trim().to_owned();
        match (key, runs.last_mut()) {
            ("run", _) => {
                let options = text.split_whitespace().map(str::to_owned).collect();
                runs.push(Run { options, status: 0, checks: Vec::new() });
            }
            ("status", Some(run)) => run.status = text.parse().unwrap(),
            ("has", Some(run)) => run.checks.push((text, None)),
            ("lacks", Some(run)) => run.checks.push((text, Some(0))),
            (_, Some(run)) if let Some(count) = key.strip_prefix("count ") => {
                run.checks.push((text, Some(count.parse().unwrap())))
            }
            _ => {}
        }
    }
    runs
}
