//! Statements and units of which a part stands in a preprocessor branch that is off.
//!
//! A build picks one of several `#ifdef`s that each finish a statement. With no macros none is
//! picked, and what is left is no mistake of the author's.

use super::Keywords;
use crate::{
    Language, SourceForm, TextRange,
    lexical::{self, Line},
    preprocess::{Expanded, Hidden},
};

/// How many bytes of comments and directives may stand between a branch and its statement.
const MAX_GAP: u32 = 1024;

/// Whether lines that are off hold the start or the end of the statement at `range`.
pub(super) fn lacks_lines(expanded: &Expanded, range: TextRange, form: SourceForm) -> bool {
    let Some(it) = Surroundings::of(expanded, range, form) else { return false };
    let last_line = |branch| lexical::lines_upward(branch, it.language).find(is_code);
    let mut inside = (it.first..it.after).filter_map(|index| it.last_branch(index));
    inside.any(|branch| last_line(branch).is_some_and(|last| !last.is_open))
        || it.branch_above().and_then(last_line).is_some_and(|last| last.is_open)
        // Fixed form marks the line that continues, so the statement seems to end above it.
        || it.branch_below().and_then(|below| it.first_line(below)).is_some_and(|first| first.continues)
}

/// Whether the lines just above the statement at `range` are off, and leave a unit open.
pub(super) fn lacks_header(expanded: &Expanded, range: TextRange, form: SourceForm) -> bool {
    let Some(it) = Surroundings::of(expanded, range, form) else { return false };
    let is_end =
        |line: Line<'_>| line.code().get(..3).is_some_and(|it| it.eq_ignore_ascii_case("end"));
    it.branch_above().is_some_and(|branch| {
        !Keywords::of(branch).units(form).is_empty()
            && !lexical::lines_upward(branch, it.language).find(is_code).is_some_and(is_end)
    })
}

fn is_code(line: &Line<'_>) -> bool {
    line.has_code() && !line.is_preprocessor
}

/// A statement among the parts of its file that the preprocessor hid.
struct Surroundings<'a> {
    text: &'a str,
    language: Language,
    hidden: &'a [(TextRange, Hidden)],
    statement: TextRange,
    /// The indices of the first hidden part that is not above it, and of the first below it.
    first: usize,
    after: usize,
}

impl<'a> Surroundings<'a> {
    fn of(expanded: &'a Expanded, range: TextRange, form: SourceForm) -> Option<Self> {
        let hidden = &expanded.hidden[..];
        let span = (!hidden.is_empty()).then(|| expanded.span(range));
        let statement = span.filter(|it| it.file == expanded.file)?.range;
        let first = hidden.partition_point(|it| it.0.end() <= statement.start());
        let after = hidden.partition_point(|it| it.0.start() < statement.end()).max(first);
        let (text, language) = (&*expanded.original, Language::Fortran(form));
        Some(Surroundings { text, language, hidden, statement, first, after })
    }

    /// The hidden part, if it is a branch that is off and no later one takes its place.
    fn last_branch(&self, index: usize) -> Option<&'a str> {
        let &[(branch, Hidden::Inactive), (next, _)] = self.hidden.get(index..index + 2)? else {
            return None;
        };
        self.text[next].contains("endif").then(|| &self.text[branch])
    }

    fn branch_above(&self) -> Option<&'a str> {
        let index = self.first.checked_sub(2)?;
        let gap = TextRange::new(self.hidden[index].0.end(), self.statement.start());
        self.last_branch(index).filter(|_| self.is_empty(gap))
    }

    fn branch_below(&self) -> Option<&'a str> {
        let &(branch, why) = self.hidden.get(self.after + 1)?;
        let gap = TextRange::new(self.statement.end(), branch.start());
        (why == Hidden::Inactive && self.is_empty(gap)).then(|| &self.text[branch])
    }

    fn is_empty(&self, gap: TextRange) -> bool {
        gap.len() < MAX_GAP.into() && self.first_line(&self.text[gap]).is_none()
    }

    fn first_line(&self, text: &'a str) -> Option<Line<'a>> {
        lexical::lines(text, self.language).find(is_code)
    }
}
