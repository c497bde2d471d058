//! The salsa database, and the only ways to change it.

use std::path::Path;
use std::sync::Arc;

use cuf_syntax::FileId;
use salsa::{Durability, Setter};

use super::files::File;
use super::landmarks::Landmarks;
use super::paths;
use super::projects::Projects;
use super::registry::Files;

/// The stack that a thread needs to run queries on input nested up to the stated limits.
pub const STACK_SIZE: usize = 256 << 20;

#[salsa::db]
pub trait Db: salsa::Database {
    /// The file that a span names.
    fn file(&self, id: FileId) -> File;

    /// The file at a normalized path, whether or not it exists.
    fn file_at(&self, path: &Path) -> File;

    #[doc(hidden)]
    fn registry(&self) -> &Files;
}

/// A clone is a snapshot for another thread. A change waits for all snapshots, and cancels their queries.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: Arc<Files>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, id: FileId) -> File {
        self.files.by_id(id)
    }

    fn file_at(&self, path: &Path) -> File {
        self.files.intern(self, path, None)
    }

    fn registry(&self) -> &Files {
        &self.files
    }
}

impl Default for Database {
    fn default() -> Database {
        Database::with_storage(salsa::Storage::default())
    }
}

impl Database {
    /// A database that tells `observer` of each salsa event.
    pub fn observed(observer: impl Fn(salsa::Event) + Send + Sync + 'static) -> Database {
        Database::with_storage(salsa::Storage::new(Some(Box::new(observer))))
    }

    fn with_storage(storage: salsa::Storage<Database>) -> Database {
        let db = Database { storage, files: Arc::default() };
        Projects::create(&db);
        db
    }

    /// Puts unsaved text in the place of a file's, or with `None` goes back to the disk.
    pub fn set_overlay(&mut self, path: &Path, text: Option<Arc<str>>) -> File {
        let file = self.file_at(&paths::normalize(path));
        let (was_open, is_open) = (file.overlay(self).is_some(), text.is_some());
        let landmarks = text.as_deref().map(Landmarks::of);
        if *file.landmarks(self) != landmarks {
            let durability = if is_open { Durability::MEDIUM } else { Durability::HIGH };
            file.set_landmarks(self).with_durability(durability).to(landmarks);
        }
        // Typing is the one change of low durability, so it revalidates only what depends on open files.
        let durability = if is_open { Durability::LOW } else { Durability::HIGH };
        file.set_overlay(self).with_durability(durability).to(text);
        if was_open != is_open {
            self.path_changed(path);
        }
        file
    }

    /// Takes note that a file or folder was created, changed or deleted on disk.
    ///
    /// After a change to a settings file, load the project again instead.
    pub fn path_changed(&mut self, path: &Path) {
        let path = paths::normalize(path);
        let files = self.files.at_or_under(&path);
        let relinked = self.files.relink(self, &path);
        for file in files {
            let revision = file.revision(self) + 1;
            file.set_revision(self).to(revision);
            let is_open = file.overlay(self).is_some();
            let exists = is_open || file.path(self).is_file();
            // Whatever found a file by a name that it has lost asked whether it exists.
            if file.exists(self) != exists || relinked.contains(&file) {
                file.set_exists(self).to(exists);
            }
        }
        self.refresh_members(&path, &relinked);
    }
}
