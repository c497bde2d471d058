//! Fortran and CUDA Fortran.
//!
//! No word is reserved and fixed form ignores blanks, so there is no token stream. The reader cuts
//! the text into statements, the grammar parses one at a time from its characters, and `nesting`
//! gathers them into constructs and units.

pub mod ast;
mod census;
pub mod directives;
mod externals;
mod form;
pub mod format;
mod grammar;
mod keywords;
mod kind;
mod nesting;
mod parser;
mod reader;
mod recall;
mod scan;
mod switched_off;

use self::{
    census::Census,
    nesting::Nesting,
    parser::Parser,
    reader::{Layout, Reader},
    recall::Recall,
};
pub use self::{
    externals::{ExternalSubroutine, end_of_declarations, scan_external_subroutines},
    form::is_free_form,
    keywords::{Keyword, Keywords},
    kind::{Fortran, SyntaxKind},
    recall::Procedures,
    scan::UnitKeyword,
};
use crate::{
    ErrorKind, Language, Source, SourceForm, TextRange,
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
    parse_with(source, None).0
}

/// As [`parse`], but quick for what an earlier state of the file had too.
pub fn parse_again(source: &Source<'_>, earlier: &Procedures) -> (Parse, Procedures) {
    parse_with(source, Some(earlier))
}

fn parse_with(source: &Source<'_>, earlier: Option<&Procedures>) -> (Parse, Procedures) {
    let expanded = preprocess(source);
    let sentinels = Sentinels::new(source);
    let layouts = match source.language {
        Language::Fortran(SourceForm::Fixed) => Layout::likely_for_fixed_form(&expanded.text),
        _ => &[Layout::Free],
    };
    let reader = |layout, escapes| Reader::new(&expanded, layout, escapes, sentinels);
    let earlier = earlier.filter(|_| layouts[0] == Layout::Free);
    let (mut best, procedures) = read(&expanded, || reader(layouts[0], false), earlier);
    let read = |layout, escapes| read(&expanded, || reader(layout, escapes), None).0;
    if best.0.error_count() > 0 {
        // Only a build's flags say where lines end, and whether a backslash escapes a quote.
        let has_escapes = expanded.text.contains("\\'") || expanded.text.contains("\\\"");
        let others = layouts.get(1).map(|&it| (it, false)).into_iter();
        for (layout, escapes) in others.chain(has_escapes.then_some((layouts[0], true))) {
            let other = read(layout, escapes);
            best = std::cmp::min_by_key(best, other, |it| it.0.error_count());
        }
    }
    // Fixed form would forgive a slip in free form, by ignoring blanks or a line that starts with `c`.
    let least = if layouts[0] == Layout::Free { ERRORS_OF_WRONG_FORM } else { 1 };
    if best.0.error_count() >= least && !best.0.has_error_of(ErrorKind::NotSource) {
        let (layout, form) = match layouts[0] {
            Layout::Free => (Layout::likely_for_fixed_form(&expanded.text)[0], "fixed"),
            _ => (Layout::Free, "free"),
        };
        let mut other = read(layout, false);
        if !other.0.has_error_of(ErrorKind::NotSource)
            && other.0.error_count() * ERRORS_OF_WRONG_FORM < best.0.error_count()
        {
            let message = format!(
                "expected the other source form: this file seems to be in {form} form, so give \
                 `--source-form {form}`, or `source-form` in cuf.toml"
            );
            other.0.error(best.0.first_error().unwrap_or_default(), message);
            best = other;
        }
    }
    (tree::build(expanded, SyntaxKind::SOURCE_FILE, best.1, best.0), procedures)
}

/// The events and the trivia.
type Reading = (Events<SyntaxKind>, Vec<(SyntaxKind, TextRange)>);

fn read<'a>(
    expanded: &Expanded,
    reader: impl Fn() -> Reader<'a>,
    earlier: Option<&Procedures>,
) -> (Reading, Procedures) {
    let mut recall = earlier.map(|it| Recall::new(&expanded.text, it));
    let (plain, unclosed) = read_once(expanded, reader(), Nesting::default(), recall.as_mut());
    let procedures = recall.map(Recall::finish).unwrap_or_default();
    let Some(unclosed) = unclosed else { return (plain, procedures) };
    // The indentation tells better than the next `end` does where an `end` is missing.
    let mut recall = earlier.map(|_| Recall::new(&expanded.text, &procedures));
    let nesting = Nesting::by_indentation_in(unclosed);
    let (indented, _) = read_once(expanded, reader(), nesting, recall.as_mut());
    (std::cmp::min_by_key(indented, plain, |it| it.0.error_count()), procedures)
}

/// Also gives a range that covers the groups with no `end`.
fn read_once(
    expanded: &Expanded,
    mut reader: Reader<'_>,
    mut nesting: Nesting,
    mut recall: Option<&mut Recall<'_>>,
) -> (Reading, Option<TextRange>) {
    let mut parser = Parser::new(expanded, reader.layout != Layout::Free);
    let mut census = Census::default();
    loop {
        if let Some(recall) = &mut recall {
            census.has_statement |= recall.step(&mut reader, &mut parser, &mut nesting);
        }
        if !reader.read(&mut parser.statement) {
            break;
        }
        let context = nesting.context();
        let statement = grammar::statement(&mut parser, context);
        if context.expects_procedure
            && !statement.kind.is_opening()
            && switched_off::lacks_header(expanded, statement.range, parser.form())
        {
            nesting.lose_header();
        }
        census.add(&statement);
        nesting.place(statement, &mut parser.events);
    }
    let unclosed = nesting.finish(&mut parser.events);
    if let Some(first) = parser.events.first_error().filter(|_| census.is_data()) {
        let message = "this file holds values and no Fortran, so it is not checked";
        parser.events.replace_errors(ErrorKind::NotSource, first, message);
    }
    ((parser.events, reader.trivia), unclosed)
}
