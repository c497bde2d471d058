//! Editor features in plain types: byte offsets in, spans and text out. Nothing here knows the protocol.
//!
//! Each language has a [`frontend::Frontend`], which fills one [`index::Index`] of definitions and
//! their occurrences. Navigation, references, rename, calls and highlighting read only that.

pub mod actions;
mod c;
pub mod calls;
mod code;
pub mod completion;
mod doc_comment;
pub mod formatting;
mod fortran;
mod frontend;
pub mod highlighting;
pub mod hover;
mod index;
pub mod inlay;
pub mod kernels;
mod macros;
mod manuals;
pub mod markdown;
pub mod navigation;
pub mod outline;
pub mod references;
pub mod rename;
pub mod run_comment;
mod search;
pub mod signature;
pub mod sources;
pub mod structure;
#[cfg(test)]
mod tests;

use cuf_base::workspace::{self, Database, Db, File};
use cuf_syntax::{Span, TextRange, TextSize};

#[derive(Debug, Clone, Copy)]
pub struct Cursor {
    pub file: File,
    pub offset: TextSize,
}

impl Cursor {
    fn span(self, db: &dyn Db) -> Span {
        Span::new(self.file.id(db), TextRange::empty(self.offset))
    }
}

/// What a name names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Module,
    Program,
    Procedure,
    Method,
    Generic,
    /// A procedure that is declared here and defined elsewhere.
    Interface,
    Struct,
    Type,
    Enum,
    Enumerator,
    Field,
    Variable,
    Argument,
    Constant,
    TypeParameter,
    Label,
    Macro,
}

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
    pub struct Traits: u16 {
        const READONLY = 1 << 0;
        /// Built in, or from a bundled module.
        const LIBRARY = 1 << 1;
        /// Data that lives on the device, or a procedure that runs there.
        const DEVICE = 1 << 2;
        const KERNEL = 1 << 3;
        const SHARED = 1 << 4;
        const MANAGED = 1 << 5;
        /// A variable or an argument that only its own procedure's body can use.
        const LOCAL = 1 << 6;
        const DECLARATION = 1 << 7;
        const UNUSED = 1 << 8;
        const INACTIVE = 1 << 9;
    }
}

/// What an occurrence does with its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Definition,
    Declaration,
    /// A call or a launch.
    Call,
    Write,
    Read,
    /// In an `only` list, after `end`, as a keyword and so on.
    Mention,
}

impl Role {
    fn declares(self) -> bool {
        matches!(self, Role::Definition | Role::Declaration)
    }
}

/// The source files of all projects.
pub fn workspace_files(db: &Database) -> Vec<File> {
    let mut files: Vec<File> =
        db.projects().iter().flat_map(|&project| workspace::all_sources(db, project)).collect();
    files.retain(|&it| {
        workspace::language_of(it.path(db)).is_some() || !workspace::is_only_host(db, it)
    });
    files.sort_by_key(|file| file.id(db));
    files.dedup();
    files
}

/// Those, and the files that they include.
pub fn sources_and_includes(db: &Database) -> rustc_hash::FxHashSet<File> {
    let included = db.projects().iter().flat_map(|&it| workspace::included_files(db, it));
    workspace_files(db).into_iter().chain(included).collect()
}

fn text_at(db: &dyn Db, span: Span) -> &str {
    let text = workspace::text(db, db.file(span.file));
    text.get(std::ops::Range::<usize>::from(span.range)).unwrap_or_default()
}

/// Counts from 0.
fn line_at(db: &dyn Db, file: File, offset: TextSize) -> u32 {
    workspace::line_index(db, file).try_line_col(offset).map_or(0, |place| place.line)
}

/// A place as `file.cuf:12`.
fn place_text(db: &dyn Db, span: Span) -> String {
    let file = db.file(span.file);
    let name = file.path(db).file_name().unwrap_or_default();
    format!("{}:{}", name.display(), line_at(db, file, span.range.start()) + 1)
}

fn range_of(range: std::ops::Range<usize>) -> TextRange {
    TextRange::new(TextSize::new(range.start as u32), TextSize::new(range.end as u32))
}
