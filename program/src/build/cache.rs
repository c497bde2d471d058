//! Objects and libraries, kept by a digest of all that they were made from.
//!
//! An entry is a folder. It is made in a scratch folder and then renamed, so none is ever partial.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

/// What has not been used for this long is removed.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const SCRATCH_PREFIX: &str = "scratch-";

/// A folder for one run. It is in the cache, if the user has one that can be written.
pub fn scratch_folder() -> io::Result<TempDir> {
    let variable =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|it| !it.as_os_str().is_empty());
    let root = variable("CUF_CACHE_DIR")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("cuf")))
        .or_else(|| Some(std::env::home_dir()?.join(".cache/cuf")));
    let in_cache = root.and_then(|root| {
        let folder = std::path::absolute(root.join("programs")).ok()?;
        fs::create_dir_all(&folder).ok()?;
        TempDir::with_prefix_in(SCRATCH_PREFIX, folder).ok()
    });
    in_cache.map_or_else(|| TempDir::with_prefix("cuf-"), Ok)
}

pub(super) struct Cache<'a> {
    root: &'a Path,
    scratch: &'a Path,
}

impl<'a> Cache<'a> {
    pub fn around(scratch: &'a Path) -> Cache<'a> {
        let is_in_cache =
            scratch.file_name().is_some_and(|it| it.to_string_lossy().starts_with(SCRATCH_PREFIX));
        Cache { root: scratch.parent().filter(|_| is_in_cache).unwrap_or(scratch), scratch }
    }

    /// Makes the ranks of an MPI job wait for the first one's build. It is only to save work.
    pub fn lock(&self, key: u64) -> Option<File> {
        let file = File::create(self.root.join(format!("{key:016x}.lock"))).ok()?;
        file.lock().ok().map(|()| file)
    }

    /// The entry, which must hold `file`. `make` fills a new folder if there is none.
    pub fn entry(
        &self,
        key: u64,
        file: &str,
        make: impl FnOnce(&Path) -> anyhow::Result<()>,
    ) -> anyhow::Result<PathBuf> {
        let entry = self.root.join(format!("{key:016x}"));
        if entry.join(file).exists() {
            _ = File::open(&entry).and_then(|it| it.set_modified(SystemTime::now()));
            return Ok(entry);
        }
        let draft = self.draft(key)?;
        make(&draft)?;
        if entry.exists() && !entry.join(file).exists() {
            _ = fs::remove_dir_all(&entry);
        }
        // Another run may have made the same entry meanwhile.
        Ok(if fs::rename(&draft, &entry).is_ok() { entry } else { draft })
    }

    pub fn draft(&self, key: u64) -> io::Result<PathBuf> {
        let draft = self.scratch.join(format!("draft-{key:016x}"));
        fs::create_dir_all(&draft).map(|()| draft)
    }

    pub fn remove_old_entries(&self) {
        for entry in fs::read_dir(self.root).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let key = name.trim_end_matches(".lock");
            let is_ours = name.starts_with(SCRATCH_PREFIX)
                || key.len() == 16 && u64::from_str_radix(key, 16).is_ok();
            let age =
                entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            if is_ours && age.is_some_and(|it| it > LIFETIME) {
                _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
            }
        }
    }
}
