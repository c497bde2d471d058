//! Files and their texts.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{fmt, fs};

use ::line_index::LineIndex;
use cuf_syntax::FileId;

use super::Db;
use super::landmarks::Landmarks;

pub const MAX_FILE_BYTES: u64 = 32 << 20;

/// Bundled files have paths in this folder, which is on no disk.
const BUNDLED_FOLDER: &str = "/cuf-bundled";

#[salsa::input(debug)]
pub struct File {
    #[returns(deref)]
    pub path: PathBuf,
    #[returns(copy)]
    pub id: FileId,
    /// It has an overlay, or is a regular file on disk.
    #[returns(copy)]
    pub exists: bool,
    /// Text that stands in for the disk's: an editor's buffer, standard input or a bundled source.
    pub overlay: Option<Arc<str>>,
    /// Those of an overlay that may change.
    pub(super) landmarks: Option<Landmarks>,
    /// Counts changes on disk.
    #[returns(copy)]
    pub(super) revision: u32,
    /// Of a program in a host's strings: the host, and how many come before it.
    #[returns(copy)]
    #[default]
    pub(super) part_of: Option<(File, usize)>,
}

impl File {
    /// The file in whose strings it stands, if it is [embedded](super::embedded()).
    pub fn host(self, db: &dyn Db) -> Option<File> {
        self.part_of(db).map(|it| it.0)
    }

    pub fn is_bundled(self, db: &dyn Db) -> bool {
        // Bytes are far cheaper to compare than components, and rule out nearly all.
        let path = self.path(db);
        path.as_os_str().as_encoded_bytes().starts_with(BUNDLED_FOLDER.as_bytes())
            && path.starts_with(BUNDLED_FOLDER)
    }
}

/// A source that ships inside cuf. `name` is a relative path; its extension gives the language.
/// One bundled file can include another once that has been asked for.
pub fn bundled_file(db: &dyn Db, name: &str, text: &str) -> File {
    db.registry().intern(db, &Path::new(BUNDLED_FOLDER).join(name), Some(text))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ReadError {
    Io(String),
    NotRegular,
    TooLarge,
    NotText,
    NoLineFeeds,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadError::Io(cause) => write!(f, "this file cannot be read: {cause}"),
            ReadError::NotRegular => write!(f, "this is not a regular file"),
            ReadError::TooLarge => {
                write!(f, "this file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
            }
            ReadError::NoLineFeeds => {
                write!(
                    f,
                    "this file's lines end in a carriage return alone; save it with LF or CRLF"
                )
            }
            ReadError::NotText => {
                write!(
                    f,
                    "this file holds NUL bytes: it is binary, or UTF-16 with no byte order mark"
                )
            }
        }
    }
}

/// A file's bytes as text, without a byte order mark. Bytes that are not UTF-8 become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The file's text, which is empty if it cannot be read.
pub fn text(db: &dyn Db, file: File) -> &Arc<str> {
    static EMPTY: LazyLock<Arc<str>> = LazyLock::new(Arc::default);
    contents(db, file).as_ref().unwrap_or(&EMPTY)
}

pub fn read_error(db: &dyn Db, file: File) -> Option<&ReadError> {
    contents(db, file).as_ref().err()
}

pub fn line_index(db: &dyn Db, file: File) -> &LineIndex {
    own_line_index(db, file.host(db).unwrap_or(file))
}

#[salsa::tracked]
fn own_line_index(db: &dyn Db, file: File) -> LineIndex {
    LineIndex::new(text(db, file))
}

#[salsa::tracked]
fn contents(db: &dyn Db, file: File) -> Result<Arc<str>, ReadError> {
    if let Some(host) = file.host(db) {
        return Ok(super::strings::text_in_place(db, host, file));
    }
    let text = match file.overlay(db) {
        Some(text) if text.len() as u64 > MAX_FILE_BYTES => return Err(ReadError::TooLarge),
        Some(text) => text.clone(),
        None => {
            // Read for the dependency alone.
            file.revision(db);
            read(file.path(db))?
        }
    };
    check_text(&text).map(|()| text)
}

pub(super) fn check_text(text: &str) -> Result<(), ReadError> {
    // Compilers pass over a stray one in a comment.
    if memchr::memchr_iter(0, text.as_bytes()).nth(text.len() / 10_000).is_some() {
        Err(ReadError::NotText)
    } else if !text.contains('\n') && text.trim_end().contains('\r') {
        Err(ReadError::NoLineFeeds)
    } else {
        Ok(())
    }
}

/// The text on disk at this moment, for a file that is no part of the database.
pub fn read(path: &Path) -> Result<Arc<str>, ReadError> {
    let io = |error: std::io::Error| ReadError::Io(error.to_string());
    // Opening a pipe would wait for ever, so look first.
    let metadata = fs::metadata(path).map_err(io)?;
    if !metadata.is_file() {
        return Err(ReadError::NotRegular);
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    // Unlike `fs::read`, this does not ask for the size again.
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    fs::File::open(path).and_then(|it| it.take(u64::MAX).read_to_end(&mut bytes)).map_err(io)?;
    Ok(decode(&bytes).into())
}
