//! Text to lossless trees. Parsing never fails and does no I/O: it returns a tree and its errors.

pub mod c;
mod error;
pub mod fortran;
mod lanes;
pub mod lexical;
pub mod preprocess;
mod source;
pub mod tree;

pub use error::{ErrorKind, SyntaxError};
pub use rowan::{TextRange, TextSize};
pub use source::{FileId, IncludeStyle, Includes, Language, Source, SourceForm, Span};

/// The range between two byte offsets. Texts are far smaller than 4 GiB.
#[inline]
pub(crate) fn text_range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}
