//! The formats for terminals.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet, renderer};
use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::edits::line_around;
use cuf_base::workspace::{self, Db};
use cuf_syntax::Span;

use super::{Place, printable, relative_path};

/// An excerpt shows this many bytes of a line on each side of its places.
const MAX_CONTEXT: usize = 400;

/// Whether a stream is a terminal, unless `NO_COLOR` or `CLICOLOR_FORCE` decides.
pub(in crate::cli) fn wants_colour(stream: &impl anstream::stream::RawStream) -> bool {
    anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never
}

pub(super) fn concise(db: &dyn Db, diagnostic: &Diagnostic, colour: bool) -> String {
    let Place { file, line, column, .. } = Place::of(db, diagnostic.span);
    let style = match diagnostic.severity {
        _ if !colour => renderer::DEFAULT_NONE_STYLE,
        Severity::Error => renderer::DEFAULT_ERROR_STYLE,
        Severity::Warning => renderer::DEFAULT_WARNING_STYLE,
        Severity::Hint => renderer::DEFAULT_INFO_STYLE,
    };
    let (severity, code) = (diagnostic.severity.name(), diagnostic.rule.code);
    let (file, message) = (printable(&file), printable(&diagnostic.message));
    format!("{file}:{line}:{column}: {style}{severity}[{code}]{style:#}: {message}\n")
}

/// The message, excerpts of the places that it concerns, and the help.
pub(in crate::cli) fn full(db: &dyn Db, diagnostic: &Diagnostic, colour: bool) -> String {
    let diagnostic = &diagnostic.clone().in_host(db);
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::INFO.with_name("hint"),
    };
    let (title, details) = diagnostic.message.split_once('\n').unwrap_or((&diagnostic.message, ""));
    let mut places = vec![(diagnostic.span, None)];
    places.extend(diagnostic.labels.iter().map(|label| (label.span, Some(label.message.as_str()))));
    let mut excerpts = Vec::new();
    while let Some(&(first, _)) = places.first() {
        let near: Vec<_> = places.extract_if(.., |(span, _)| are_near(db, first, *span)).collect();
        excerpts.extend(excerpt(db, &near));
    }
    let lines = |text: &str| text.lines().map(printable).collect::<Vec<_>>().join("\n");
    let details = (!details.is_empty()).then(|| Level::NOTE.message(lines(details)));
    let help = diagnostic.help.as_deref().map(|help| Level::HELP.message(lines(help)));
    let title = level.primary_title(printable(title)).id(diagnostic.rule.code);
    let report = [title.elements(excerpts).elements(details).elements(help)];
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    // The renderer replaces the other control characters of a source.
    renderer.render(&report).replace(|it| ('\u{80}'..='\u{9f}').contains(&it), " ") + "\n"
}

/// An excerpt costs as much as all the lines between its places.
fn are_near(db: &dyn Db, first: Span, other: Span) -> bool {
    const MAX_LINES_APART: u32 = 200;
    const MAX_BYTES_APART: usize = MAX_CONTEXT * 40;
    let bytes_apart = usize::from(first.range.start()).abs_diff(other.range.start().into());
    first.file == other.file
        && bytes_apart <= MAX_BYTES_APART
        && Place::of(db, first).line.abs_diff(Place::of(db, other).line) <= MAX_LINES_APART
}

/// The lines of one file that hold `places`. The place without a label is the primary one.
fn excerpt<'a>(db: &'a dyn Db, places: &[(Span, Option<&'a str>)]) -> Vec<Element<'a>> {
    let file = db.file(places[0].0.file);
    let text = workspace::text(db, file);
    let bytes = |span: Span| -> Range<usize> {
        text.floor_char_boundary(span.range.start().into())
            ..text.floor_char_boundary(span.range.end().into())
    };
    let whole = places.iter().fold(places[0].0, |whole, (span, _)| whole.cover(*span));
    let lines = bytes(Span::new(whole.file, line_around(db, whole)));
    let start =
        lines.start.max(text.floor_char_boundary(bytes(whole).start.saturating_sub(MAX_CONTEXT)));
    let end = lines.end.min(text.floor_char_boundary(bytes(whole).end + MAX_CONTEXT));
    let annotations = places.iter().map(|&(span, label)| {
        let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
        kind.span(bytes(span).start - start..bytes(span).end - start).label(label.map(printable))
    });
    let snippet = Snippet::source(&text[start..end])
        .line_start(Place::of(db, whole).line as usize)
        .annotations(annotations);
    let path = printable(&relative_path(db, file));
    if start == lines.start {
        return vec![snippet.path(path).into()];
    }
    // The snippet would count its column from the cut.
    let Place { line, column, .. } = Place::of(db, places[0].0);
    vec![Origin::path(path).line(line as usize).char_column(column as usize).into(), snippet.into()]
}
