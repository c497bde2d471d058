//! Text to lossless trees. Parsing never fails and does no I/O: it returns a tree and its errors.

pub mod c;
pub mod fortran;
pub mod preprocess;
mod source;

pub use rowan::{TextRange, TextSize};
pub use source::{FileId, IncludeStyle, Includes, Language, Source, SourceForm, Span};
