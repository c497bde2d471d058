//! What one request sees, and how it names places to the client.

use std::borrow::Cow;
use std::sync::Arc;

use cuf_base::workspace::{self, Database, Db, File};
use cuf_syntax::Span;
use lsp_types::{Location, Position, Range, Url};

use super::Flags;
use super::capabilities::ClientSupport;
use super::documents::Documents;
use super::positions::Lines;
use super::settings::UserSettings;
use super::state::Findings;
use crate::ide::Cursor;

pub(super) struct Snapshot {
    pub db: Database,
    pub support: ClientSupport,
    pub documents: Arc<Documents>,
    pub findings: Arc<Findings>,
    pub flags: Arc<Flags>,
    pub settings: Arc<UserSettings>,
    /// Grows whenever a project is loaded.
    pub loads: u64,
}

impl Snapshot {
    pub(super) fn file(&self, uri: &Url) -> Option<File> {
        self.documents.file(&self.db, uri)
    }

    pub(super) fn uri(&self, file: File) -> Option<Url> {
        self.documents.uri(&self.db, file)
    }

    pub(super) fn version(&self, file: File) -> Option<i32> {
        self.documents.open.get(&file.host(&self.db).unwrap_or(file)).map(|it| it.version)
    }

    pub(super) fn lines(&self, file: File) -> Lines<'_> {
        let file = file.host(&self.db).unwrap_or(file);
        Lines {
            text: workspace::text(&self.db, file),
            index: Cow::Borrowed(workspace::line_index(&self.db, file)),
            encoding: self.support.encoding,
            has_mark: self.documents.open.get(&file).is_some_and(|it| it.has_mark),
        }
    }

    pub(super) fn cursor(&self, file: File, position: Position) -> Cursor {
        Cursor { file, offset: self.lines(file).offset(position) }
    }

    pub(super) fn range(&self, span: Span) -> Range {
        self.lines(self.db.file(span.file)).range(span.range)
    }

    pub(super) fn location(&self, span: Span) -> Option<Location> {
        Some(Location::new(self.uri(self.db.file(span.file))?, self.range(span)))
    }

    pub(super) fn locations(&self, spans: Vec<Span>) -> Vec<Location> {
        spans.into_iter().filter_map(|span| self.location(span)).collect()
    }
}
