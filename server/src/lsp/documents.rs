//! The open documents, and which URI stands for which file.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuf_base::workspace::{self, Db, File, paths};
use lsp_types::Url;
use rustc_hash::FxHashMap;

#[derive(Debug, Clone)]
pub(super) struct Document {
    /// As the client spells it.
    pub uri: Url,
    pub file: File,
    pub version: i32,
    pub text: Arc<str>,
    /// The client's text starts with a byte order mark, which the database's never does.
    pub has_mark: bool,
    /// Greater in a document that was opened or changed later.
    pub recency: u64,
    /// It is C, C++ or Python, from a client that sends all those.
    pub is_shared: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Documents {
    /// By [`canonical`] URI. A link and its target are two documents, each with its own text.
    pub all: FxHashMap<Url, Document>,
    /// For each file, the document that was changed last, whose text is the one analysed.
    pub open: FxHashMap<File, Document>,
    /// A folder of the server's own, for texts that the client needs as files.
    pub scratch: Arc<Path>,
}

impl Documents {
    pub(super) fn file(&self, db: &dyn Db, uri: &Url) -> Option<File> {
        if let Some(document) = self.all.get(&canonical(uri)) {
            return Some(document.file);
        }
        let path = path_of(uri)?;
        let bundled =
            path.strip_prefix(self.bundled_copies()).map(|rest| Path::new("/").join(rest));
        Some(db.file_at(&bundled.unwrap_or(path)))
    }

    /// A bundled file is copied to the disk, so that every editor can open it.
    pub(super) fn uri(&self, db: &dyn Db, file: File) -> Option<Url> {
        let file = file.host(db).unwrap_or(file);
        if let Some(document) = self.open.get(&file) {
            return Some(document.uri.clone());
        }
        if !file.is_bundled(db) {
            return Url::from_file_path(file.path(db)).ok();
        }
        let copy = self.bundled_copies().join(file.path(db).strip_prefix("/").ok()?);
        if !copy.exists() {
            fs::create_dir_all(copy.parent()?).ok()?;
            fs::write(&copy, workspace::text(db, file).as_bytes()).ok()?;
        }
        Url::from_file_path(copy).ok()
    }

    fn bundled_copies(&self) -> PathBuf {
        self.scratch.join("library")
    }
}

pub(super) fn path_of(uri: &Url) -> Option<PathBuf> {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?;
    Some(paths::normalize(&path))
}

/// One spelling for all those of a URI, such as `c%2B%2B` and `c++`.
pub(super) fn canonical(uri: &Url) -> Url {
    path_of(uri).and_then(|path| Url::from_file_path(path).ok()).unwrap_or_else(|| uri.clone())
}

/// A file name for a document that has no path. Its extension gives the language.
pub(super) fn made_up_name(uri: &Url, language_id: &str) -> String {
    let name = uri.path().rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("untitled");
    if workspace::language_of(Path::new(name)).is_some() {
        return name.to_owned();
    }
    let language = language_id.to_ascii_lowercase();
    let extensions =
        [("fixed", "f"), ("fortran", "cuf"), ("opencl", "cl"), ("hip", "hip"), ("cuda", "cu")];
    let known = extensions.into_iter().find(|(word, _)| language.contains(word));
    format!("{name}.{}", known.map_or("cuf", |(_, extension)| extension))
}
