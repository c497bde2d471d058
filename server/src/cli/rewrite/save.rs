//! Saves a draft so that the file keeps all that it was: links, owner, mode and attributes.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::draft::Draft;

/// Fails if the file may not be written, or is no longer what was checked.
pub(in crate::cli) fn check(path: &Path, draft: &Draft) -> io::Result<()> {
    open(path, draft).map(drop)
}

/// `None` if it was fixed already, under another name.
fn open(path: &Path, draft: &Draft) -> io::Result<Option<File>> {
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    match fs::read(path)? {
        current if current == draft.fixed => Ok(None),
        current if current == draft.original => File::options().write(true).open(path).map(Some),
        _ => Err(io::Error::other("it changed while it was being checked")),
    }
}

pub(in crate::cli) fn save(path: &Path, draft: &Draft) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let folder = path.parent().unwrap_or(&path);
    // The slow writes come before the last look at the file.
    let replacement = stored(folder, &draft.fixed).ok().filter(|it| imitate(it.as_file(), &path));
    if let Some(replacement) = replacement {
        if open(&path, draft)?.is_some() {
            replacement.persist(&path)?;
        }
        return Ok(());
    }
    let backup = stored(folder, &draft.original)
        .or_else(|_| stored(&std::env::temp_dir(), &draft.original))?;
    let Some(mut file) = open(&path, draft)? else { return Ok(()) };
    let Err(error) = overwrite(&mut file, &draft.fixed) else { return Ok(()) };
    if overwrite(&mut file, &draft.original).is_ok() {
        return Err(error);
    }
    let (_, kept) = backup.keep()?;
    Err(io::Error::other(format!("{error}; its old text is in {}", kept.display())))
}

fn stored(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::with_prefix_in(".cuf-", folder)?;
    overwrite(file.as_file_mut(), bytes)?;
    Ok(file)
}

fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Gives `new` the owner and mode of the file at `path`. Returns whether it can now take its place.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn imitate(new: &File, path: &Path) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};

    // Access control lists are among these.
    let has_attributes = rustix::fs::listxattr(path, &mut [0u8; 0]).is_ok_and(|bytes| bytes > 0);
    fs::metadata(path).is_ok_and(|old| {
        old.nlink() == 1
            && !has_attributes
            && fchown(new, Some(old.uid()), Some(old.gid())).is_ok()
            && new.set_permissions(old.permissions()).is_ok()
    })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn imitate(_: &File, _: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.f90");
        fs::write(&path, "newer").unwrap();
        let draft = Draft { original: b"older".into(), fixed: b"fixed".into() };
        assert!(save(&path, &draft).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"newer");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
