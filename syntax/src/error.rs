//! What the preprocessor and the parsers report.

use crate::Span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: ErrorKind,
    pub span: Span,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    /// An active `#error` line.
    ErrorDirective,
    IncludeCycle,
    /// The input is past a stated limit, and the tree does not show all of it.
    LimitExceeded,
    /// The file holds data, whatever its extension says.
    NotSource,
}

impl SyntaxError {
    /// What follows a refusal says nothing about the code.
    pub fn keep_refusals(errors: &mut Vec<SyntaxError>) {
        let is_refusal = |it: &SyntaxError| {
            matches!(it.kind, ErrorKind::LimitExceeded | ErrorKind::IncludeCycle)
        };
        if errors.iter().any(is_refusal) {
            errors.retain(is_refusal);
        }
    }
}
