//! Changes to the user's files, as `cuf-check --fix` and `cuf-fmt` make them.

pub(super) mod diff;
mod draft;
pub(super) mod save;

use std::path::PathBuf;

use cuf_base::workspace::{self, Db, File, paths};
use rustc_hash::FxHashSet;

pub(super) use self::draft::Draft;

/// Where the bytes to change come from.
pub(super) struct Originals {
    /// The paths that the user gave, with links followed.
    named: FxHashSet<PathBuf>,
    pub stdin: Option<Vec<u8>>,
}

impl Originals {
    pub fn new(named: &[PathBuf], stdin: Option<Vec<u8>>) -> Originals {
        Originals { named: named.iter().map(|it| paths::resolve(it)).collect(), stdin }
    }

    /// Fails with the end of a sentence about the file.
    pub fn draft(&self, db: &dyn Db, file: File) -> Result<Draft, String> {
        let bytes = match &self.stdin {
            Some(bytes) => bytes.clone(),
            None => {
                let target = paths::resolve(file.path(db));
                let is_inside = target.ancestors().any(|it| self.named.contains(it))
                    || target.starts_with(paths::resolve(workspace::project(db, file).root(db)));
                if !is_inside {
                    return Err(
                        "lies outside the project, behind a link; name it to change it".into()
                    );
                }
                std::fs::read(&target).map_err(|error| format!("cannot be read: {error}"))?
            }
        };
        Draft::new(bytes, workspace::text(db, file))
            .ok_or_else(|| "is UTF-16, or has just changed".into())
    }
}
