//! What a parser is given, and how it names places.

use std::sync::Arc;

use rowan::TextRange;

/// A file, as numbered by the caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A place that the user typed: in the parsed file or in one that it includes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub range: TextRange,
}

impl Span {
    #[inline]
    pub fn new(file: FileId, range: TextRange) -> Span {
        Span { file, range }
    }

    /// Both spans and what lies between them; `self` alone if they are in different files.
    #[inline]
    pub fn cover(self, other: Span) -> Span {
        if self.file == other.file {
            Span::new(self.file, self.range.cover(other.range))
        } else {
            self
        }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.range.contains_range(other.range)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SourceForm {
    Free,
    Fixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    Fortran(SourceForm),
    OpenCl,
    Hip,
    Cuda,
}

impl Language {
    pub fn is_fortran(self) -> bool {
        matches!(self, Language::Fortran(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum IncludeStyle {
    /// `#include "name"`, or Fortran's `include 'name'`.
    Quoted,
    /// `#include <name>`.
    Angled,
}

/// Finds the files that a source includes.
pub trait Includes {
    fn open(&self, name: &str, style: IncludeStyle, from: FileId) -> Option<(FileId, Arc<str>)>;

    /// What to read in place of a library's header that was not found. That still counts as missing.
    fn stand_in(&self, _name: &str) -> Option<(FileId, Arc<str>)> {
        None
    }

    /// Where to keep what a C header gives, for its other includers.
    fn recordings(&self, _file: FileId) -> Option<&crate::preprocess::Recordings> {
        None
    }
}

/// No file can be found.
impl Includes for () {
    fn open(&self, _: &str, _: IncludeStyle, _: FileId) -> Option<(FileId, Arc<str>)> {
        None
    }
}

/// One file in one configuration. The text has no byte order mark.
pub struct Source<'a> {
    pub file: FileId,
    pub text: Arc<str>,
    pub language: Language,
    /// Every predefined macro, as `NAME` or `NAME(a,b)` and its body. The last one of a name wins.
    pub defines: Vec<(String, String)>,
    /// The macros that the user turns off. Without `_OPENACC` or `_OPENMP`, those directives are comments.
    pub undefines: Vec<String>,
    /// Files that are read first, as if included above the first line.
    pub prelude: Vec<(FileId, Arc<str>)>,
    pub includes: &'a dyn Includes,
}

impl Source<'static> {
    /// A text on its own, with no macros and no includes.
    pub fn standalone(text: &str, language: Language) -> Self {
        Source {
            file: FileId(0),
            text: text.into(),
            language,
            defines: Vec::new(),
            undefines: Vec::new(),
            prelude: Vec::new(),
            includes: &(),
        }
    }
}
