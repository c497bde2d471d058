//! Fortran and CUDA Fortran.
//!
//! No word is reserved and fixed form ignores blanks, so there is no token stream. The reader cuts
//! the text into statements, the grammar parses one at a time from its characters, and `nesting`
//! gathers them into constructs and units.

pub mod ast;
mod grammar;
mod kind;
mod nesting;
mod parser;
mod reader;
mod scan;

pub use self::{
    kind::{Fortran, SyntaxKind},
    scan::{UnitKeyword, may_hide_units, scan_units},
};
use self::{
    nesting::Nesting,
    parser::Parser,
    reader::{Layout, Reader},
};
use crate::{
    Language, Source, SourceForm, TextRange,
    preprocess::{Expanded, Sentinels, preprocess},
    tree::{self, Events, Tree},
};

pub type Parse = Tree<Fortran>;
pub type SyntaxNode = rowan::SyntaxNode<Fortran>;
pub type SyntaxToken = rowan::SyntaxToken<Fortran>;

/// How deep expressions may nest, and constructs. A chain such as `a + b + c` does not nest.
pub const MAX_NESTING: usize = 500;

/// A file is in the other source form if that has this many times fewer errors.
const ERRORS_OF_WRONG_FORM: usize = 4;

pub fn parse(source: &Source<'_>) -> Parse {
    let expanded = preprocess(source);
    let sentinels = Sentinels::new(source);
    let layouts = match source.language {
        Language::Fortran(SourceForm::Fixed) => Layout::likely_for_fixed_form(&expanded.text),
        _ => &[Layout::Free],
    };
    let mut best = read(&expanded, Reader::new(&expanded, layouts[0], false, sentinels));
    if best.0.error_count() > 0 {
        // Only a build's flags say where lines end, and whether a backslash escapes a quote.
        let has_escapes = expanded.text.contains("\\'") || expanded.text.contains("\\\"");
        let others = layouts.get(1).map(|&it| (it, false)).into_iter();
        for (layout, escapes) in others.chain(has_escapes.then_some((layouts[0], true))) {
            let other = read(&expanded, Reader::new(&expanded, layout, escapes, sentinels));
            best = std::cmp::min_by_key(best, other, |it| it.0.error_count());
        }
    }
    // Fixed form would forgive a slip in free form, by ignoring blanks or a line that starts with `c`.
    let least = if layouts[0] == Layout::Free { ERRORS_OF_WRONG_FORM } else { 1 };
    if best.0.error_count() >= least {
        let (layout, form) = match layouts[0] {
            Layout::Free => (Layout::likely_for_fixed_form(&expanded.text)[0], "fixed"),
            _ => (Layout::Free, "free"),
        };
        let mut other = read(&expanded, Reader::new(&expanded, layout, false, sentinels));
        if other.0.error_count() * ERRORS_OF_WRONG_FORM < best.0.error_count() {
            let message = format!(
                "expected the other source form: this file seems to be in {form} form, so give \
                 `--source-form {form}`, or `source-form` in cuf.toml"
            );
            other.0.error(best.0.first_error().unwrap_or_default(), message);
            best = other;
        }
    }
    tree::build(expanded, SyntaxKind::SOURCE_FILE, best.1, best.0)
}

/// The events and the trivia.
fn read(
    expanded: &Expanded,
    mut reader: Reader<'_>,
) -> (Events<SyntaxKind>, Vec<(SyntaxKind, TextRange)>) {
    let mut parser = Parser::new(expanded, reader.layout != Layout::Free);
    let mut nesting = Nesting::default();
    while reader.read(&mut parser.statement) {
        let statement = grammar::statement(&mut parser, nesting.context());
        nesting.place(statement, &mut parser.events);
    }
    nesting.finish(&mut parser.events);
    (parser.events, reader.trivia)
}
