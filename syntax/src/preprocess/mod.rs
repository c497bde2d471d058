//! The preprocessor of both languages: text in, text out, with a map back to what was typed.
//!
//! The expanded text has no directives and no line splices, with two exceptions. In C, `#pragma`
//! lines stay, and `_Pragma` becomes one. In Fortran, a line that is a lone `#` stands for an
//! include that was not found.

mod condition;
mod directives;
mod expand;
mod lexer;
mod output;
mod recordings;
mod runs;
mod scan;
#[cfg(test)]
mod tests;

use std::{rc::Rc, sync::Arc};

pub use output::Expanded;
pub use recordings::Recordings;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use self::{
    expand::{Macro, Macros},
    lexer::Lexer,
    output::Output,
};
pub(crate) use self::{
    lexer::{is_blank, is_fixed_continuation, line_end, skip_blanks},
    output::{Hidden, Provenance, Segment},
    scan::Sentinels,
};
use crate::{
    ErrorKind, FileId, IncludeStyle, Includes, Language, Source, Span, SyntaxError, TextRange,
    TextSize, text_range,
};

/// How deep includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 200;
/// How many bytes one file may include, counting a file each time that it is read.
pub const MAX_INCLUDED_BYTES: usize = 64 << 20;
/// How many tokens the macros of one file may produce, plus one for each byte of the file.
pub const MAX_EXPANDED_TOKENS: usize = 4_000_000;
/// How deep macro calls may nest in arguments, and parentheses in a condition.
pub const MAX_NESTING: usize = 256;

/// What the preprocessor saw, in the file and in those that it includes.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Preprocessed {
    /// The lines that conditionals skip.
    pub inactive: Vec<Span>,
    /// Each branch of a conditional that was tested, from its directive to the next one.
    pub branches: Vec<Span>,
    /// Every definition, the predefined ones first.
    pub definitions: Vec<MacroDefinition>,
    /// Every place where the user typed a defined macro's name, outside macro bodies.
    pub uses: Vec<MacroUse>,
    pub includes: Vec<Include>,
    /// The names that conditionals test, defined or not, in skipped branches too.
    pub tested: Vec<(SmolStr, Span)>,
    /// The names that `#undef` removed, and that nothing defined again.
    pub undefined: Vec<SmolStr>,
    /// In Fortran, the names that `#define` has in skipped branches.
    pub skipped_definitions: FxHashSet<SmolStr>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MacroDefinition {
    pub name: SmolStr,
    /// The name in `#define`; none for a predefined macro.
    pub span: Option<Span>,
    /// The whole directive.
    pub directive: Option<Span>,
    /// None for an object-like macro. A variadic one ends with `__VA_ARGS__` or its own name.
    pub parameters: Option<Vec<SmolStr>>,
    pub variadic: bool,
    pub body: SmolStr,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MacroUse {
    pub name: Span,
    /// The name and its arguments.
    pub call: Span,
    /// An index into [`Preprocessed::definitions`].
    pub definition: usize,
    /// None in a directive, and in another macro's argument.
    pub expansion: Option<SmolStr>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Include {
    pub name: SmolStr,
    pub style: IncludeStyle,
    /// `#include`, and not Fortran's `include`.
    pub is_directive: bool,
    /// The name with its quotes.
    pub span: Span,
    /// None if it was not found.
    pub file: Option<FileId>,
    /// Where it stands in the expanded text.
    pub expanded_offset: TextSize,
}

impl Preprocessed {
    pub fn missing_includes(&self) -> impl Iterator<Item = &Include> {
        self.includes.iter().filter(|include| include.file.is_none())
    }
}

pub fn preprocess(source: &Source<'_>) -> Expanded {
    let mut preprocessor = Preprocessor {
        language: source.language,
        includes: source.includes,
        sentinels: Sentinels::new(source),
        frame: Frame::new(source.file, source.text.clone()),
        outer: Vec::new(),
        macros: Macros::new(source.language),
        once: FxHashSet::default(),
        opened: Vec::new(),
        looks_around: 0,
        output: Output::new(source.file, source.text.clone()),
        info: Preprocessed::default(),
        errors: Vec::new(),
        tokens_left: MAX_EXPANDED_TOKENS + source.text.len(),
        bytes_left: MAX_INCLUDED_BYTES,
        nesting: 0,
        counter: 0,
        in_call: false,
        gave_up: false,
    };
    for (head, body) in &source.defines {
        preprocessor.predefine(head, body);
    }
    for (file, text) in &source.prelude {
        preprocessor.read_file(*file, text.clone(), Span::new(source.file, TextRange::default()));
    }
    preprocessor.scan();
    let Preprocessor { output, mut info, errors, macros, .. } = preprocessor;
    info.undefined.retain(|name| macros.get(name).is_none());
    output.finish(info, errors)
}

struct Preprocessor<'a> {
    language: Language,
    includes: &'a dyn Includes,
    sentinels: Sentinels,
    /// The file being read.
    frame: Frame,
    /// The files that include it, outermost first.
    outer: Vec<Frame>,
    macros: Macros,
    once: FxHashSet<FileId>,
    opened: Vec<recordings::Opened>,
    /// How often the outcome depended on the includers in a way that a recording cannot hold.
    looks_around: usize,
    output: Output,
    info: Preprocessed,
    errors: Vec<SyntaxError>,
    tokens_left: usize,
    bytes_left: usize,
    nesting: usize,
    counter: usize,
    /// A macro call in the text is being expanded.
    in_call: bool,
    /// A limit was passed: nothing more is expanded or included.
    gave_up: bool,
}

struct Frame {
    file: FileId,
    text: Arc<str>,
    position: usize,
    /// The text before this is already written or hidden.
    copied: usize,
    conditionals: Vec<Conditional>,
    /// An offset and its line, so that `__LINE__` counts each newline once.
    line: (usize, usize),
}

struct Conditional {
    opening: Span,
    /// The directive of the current branch.
    branch: Span,
    taken: bool,
    seen_else: bool,
}

impl Frame {
    fn new(file: FileId, text: Arc<str>) -> Frame {
        Frame { file, text, position: 0, copied: 0, conditionals: Vec::new(), line: (0, 1) }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, text_range(start, end))
    }

    fn line(&mut self) -> usize {
        let (offset, line) = self.line;
        let unseen = self.text.as_bytes().get(offset..self.position).unwrap_or_default();
        self.line = (offset + unseen.len(), line + memchr::memchr_iter(b'\n', unseen).count());
        self.line.1
    }
}

impl Preprocessor<'_> {
    /// Writes another file's text in place of `site`.
    fn read_file(&mut self, file: FileId, text: Arc<str>, site: Span) {
        self.output.seam(site);
        let including = std::mem::replace(&mut self.frame, Frame::new(file, text));
        self.outer.push(including);
        self.scan_or_replay();
        self.frame = self.outer.pop().expect("the frame pushed above");
        self.output.seam(site);
    }

    /// Writes the text that has been passed over, up to `end`.
    fn copy_to(&mut self, end: usize) {
        let Frame { ref text, copied, .. } = self.frame;
        if copied < end {
            let span = self.frame.span(copied, end);
            if self.outer.is_empty() {
                self.output.keep(span.range);
            } else {
                self.output.copy(&text[copied..end], span);
            }
            self.frame.copied = end;
        }
    }

    /// Leaves the text from `start` to `end` out of the output.
    fn hide(&mut self, start: usize, end: usize, why: Hidden) {
        if self.in_call {
            return;
        }
        self.copy_to(start);
        self.frame.copied = end;
        if self.outer.is_empty() {
            self.output.hide(text_range(start, end), why);
        }
    }

    fn lexer<'t>(&self, text: &'t str, position: usize) -> Lexer<'t> {
        Lexer::new(text, position, self.frame.file, self.language)
    }

    fn record_use(&mut self, definition: &Rc<Macro>, name: Span, call: Span) {
        if let Some(definition) = definition.definition {
            self.info.uses.push(MacroUse { name, call, definition, expansion: None });
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(ErrorKind::Syntax, span, message.into());
    }

    fn give_up(&mut self, kind: ErrorKind, span: Span, message: String) {
        self.report(kind, span, message);
        self.gave_up = true;
    }

    fn report(&mut self, kind: ErrorKind, span: Span, message: String) {
        let error = SyntaxError { kind, span, message };
        if !self.gave_up && self.errors.last() != Some(&error) {
            self.errors.push(error);
        }
    }
}
