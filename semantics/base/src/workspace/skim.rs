//! Scans of a whole project that keep none of its text.
//!
//! A check of a few files must still look through all others for includes and definitions. Fresh
//! memory for their texts would cost more than reading and scanning them does.

use std::cell::{Cell, RefCell};
use std::fs;
use std::io::Read;

use super::files::check_text;
use super::{Db, File, MAX_FILE_BYTES, decode, text};

thread_local! {
    static BUFFER: RefCell<String> = const { RefCell::new(String::new()) };
    /// The file whose text is in the buffer.
    static SKIMMED: Cell<Option<File>> = const { Cell::new(None) };
}

/// What `scan` finds in the file's text. It must ask no query.
pub fn scan<T>(db: &dyn Db, file: File, scan: impl FnOnce(&str) -> T) -> T {
    if SKIMMED.get() != Some(file) {
        return scan(text(db, file));
    }
    // Read for the dependencies alone.
    _ = (file.overlay(db), file.revision(db));
    BUFFER.with_borrow(|text| scan(text))
}

/// Runs `queries`, whose [`scan`]s of the file share one reading of it that is then forgotten.
pub fn skim(db: &dyn Db, file: File, queries: impl FnOnce()) {
    if SKIMMED.get() == Some(file) {
        return queries();
    }
    struct Forget;
    impl Drop for Forget {
        fn drop(&mut self) {
            SKIMMED.set(None);
        }
    }
    let is_on_disk = file.exists(db) && file.overlay(db).is_none();
    let _forget = Forget;
    SKIMMED.set(Some(file).filter(|_| is_on_disk && fill_buffer(db, file).is_some()));
    queries();
}

/// `None` leaves an odd file to [`text`], which knows what is wrong with it.
fn fill_buffer(db: &dyn Db, file: File) -> Option<()> {
    let mut bytes = BUFFER.take().into_bytes();
    bytes.clear();
    bytes.reserve(1 << 16);
    let source = fs::File::open(file.path(db)).ok()?;
    let size = source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).ok()?;
    let text = match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') => text,
        Ok(text) => decode(text.as_bytes()).into_owned(),
        Err(error) => decode(error.as_bytes()).into_owned(),
    };
    (size as u64 <= MAX_FILE_BYTES && check_text(&text).is_ok()).then(|| BUFFER.set(text))
}
