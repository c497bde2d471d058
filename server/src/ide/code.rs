//! A view of source text for places where there is no tree: half-typed statements, skipped branches
//! and macro bodies.

use std::ops::Range;

use cuf_base::workspace::{self, Db, File};
use cuf_syntax::Language;
use cuf_syntax::lexical::STRING;
pub(super) use cuf_syntax::lexical::{COMMENT, mask};

/// The [`mask`] of the file's text.
#[salsa::tracked(returns(deref), lru = 16)]
pub(super) fn masked(db: &dyn Db, file: File) -> String {
    mask(workspace::text(db, file), workspace::options(db, file).language)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// The names in a range of masked text.
pub(super) fn words(code: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    runs(code, range).filter(move |word| !code.as_bytes()[word.start].is_ascii_digit())
}

fn runs(code: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let bytes = &code.as_bytes()[..range.end.min(code.len())];
    let mut at = range.start;
    std::iter::from_fn(move || {
        let start = at + bytes.get(at..)?.iter().position(|&byte| is_name_byte(byte))?;
        at = start + bytes[start..].iter().take_while(|&&byte| is_name_byte(byte)).count();
        Some(start..at)
    })
}

/// Those, and in Fortran the kinds of literals, as in `1.0_dp`.
pub(super) fn names(
    code: &str,
    range: Range<usize>,
    language: Language,
) -> impl Iterator<Item = Range<usize>> {
    runs(code, range).filter_map(move |run| {
        let follows_point = code[..run.start].ends_with('.') && language.is_fortran();
        let word = &code[run.clone()];
        let is_exponent = word.starts_with(['e', 'E', 'd', 'D'])
            && word[1..].starts_with(|c: char| c.is_ascii_digit());
        let is_literal = word.starts_with(|c: char| c.is_ascii_digit())
            || follows_point && (word.starts_with('_') || is_exponent && word.contains('_'));
        let kind = || word.find('_').map(|at| run.start + at + 1..run.end);
        if is_literal {
            kind().filter(|it| language.is_fortran() && !it.is_empty())
        } else {
            Some(run)
        }
    })
}

/// Splits off the name that `code` ends with, which may be empty.
pub(super) fn split_last_word(code: &str) -> (&str, &str) {
    code.split_at(code.len() - code.bytes().rev().take_while(|&byte| is_name_byte(byte)).count())
}

/// Whether text typed after `code` would be in a comment or a string.
pub(super) fn ends_in_prose(code: &str) -> bool {
    matches!(code.bytes().last(), Some(COMMENT | STRING))
}

/// The unfinished statement that `code` ends with.
pub(super) fn last_statement(code: &str, language: Language) -> &str {
    let ends: &[char] = if language.is_fortran() { &['\n', ';'] } else { &[';', '{', '}'] };
    &code[code.rfind(ends).map_or(0, |end| end + 1)..]
}

/// `code` without the bracketed groups that it ends with.
pub(super) fn before_groups(code: &str) -> &str {
    let mut depth = 0_usize;
    let last = code.bytes().rposition(|byte| {
        match byte {
            b')' | b']' => depth += 1,
            b'(' | b'[' if depth > 0 => depth -= 1,
            _ => return depth == 0 && !char::from(byte).is_whitespace(),
        }
        false
    });
    &code[..last.map_or(0, |last| last + 1)]
}

/// The names of the designator that `code` ends with: `a` and `b` for `a(i)%b`, `a[i].b` or `a->b`.
pub(super) fn last_designator(mut code: &str, language: Language) -> Vec<&str> {
    let mut names = Vec::new();
    loop {
        let (before, name) = split_last_word(before_groups(code));
        names.push(name);
        match before_selector(before, language) {
            Some(base) if !name.is_empty() => code = base,
            _ => return names.into_iter().rev().collect(),
        }
    }
}

/// `code` without the `%`, `.` or `->` that it ends with, if it does.
pub(super) fn before_selector(code: &str, language: Language) -> Option<&str> {
    let code = code.trim_end();
    if language.is_fortran() {
        code.strip_suffix('%')
    } else {
        code.strip_suffix('.').or(code.strip_suffix("->"))
    }
}

/// A list of arguments that is not yet closed.
#[derive(Debug, PartialEq)]
pub(super) struct OpenList<'a> {
    /// What stands before its bracket, and before any chevrons.
    pub head: &'a str,
    pub is_chevrons: bool,
    /// The last one is unfinished.
    pub arguments: Vec<&'a str>,
}

/// The lists that are open at the end of a statement, outermost first.
pub(super) fn open_lists(statement: &str) -> Vec<OpenList<'_>> {
    // Each list, with the start of its last argument.
    let mut open: Vec<(OpenList<'_>, usize)> = Vec::new();
    // The head of the chevrons that closed last, and their end.
    let mut launch = None;
    let mut at = 0;
    while at < statement.len() {
        let (before, rest) = statement.split_at(at);
        let is_chevrons = rest.starts_with("<<<") || rest.starts_with(">>>");
        at += if is_chevrons { 3 } else { 1 };
        match (rest.as_bytes()[0], is_chevrons) {
            (b'(' | b'[', _) | (b'<', true) => {
                let launched = launch.take().filter(|&(_, end)| before[end..].trim().is_empty());
                let head = launched.map_or(before.trim_end(), |(head, _)| head);
                open.push((OpenList { head, is_chevrons, arguments: Vec::new() }, at));
            }
            (b')' | b']', _) => _ = open.pop(),
            (b'>', true) => {
                launch = open.pop_if(|(list, _)| list.is_chevrons).map(|(list, _)| (list.head, at))
            }
            (b',', _) => {
                if let Some((list, start)) = open.last_mut() {
                    list.arguments.push(&before[std::mem::replace(start, at)..]);
                }
            }
            _ => {}
        }
    }
    open.iter_mut().for_each(|(list, start)| list.arguments.push(&statement[*start..]));
    open.into_iter().map(|(list, _)| list).collect()
}

#[cfg(test)]
mod tests {
    use cuf_syntax::SourceForm;

    use super::*;

    #[test]
    fn arguments_after_chevrons_belong_to_the_kernel() {
        let lists = open_lists("call k<<<f(1, 2), 3>>> (a(1, 2), g(");
        assert_eq!(
            lists[0],
            OpenList { head: "call k", is_chevrons: false, arguments: vec!["a(1, 2)", " g("] }
        );
        assert_eq!(
            last_designator("x = a(i, f(j)) % b(1)", Language::Fortran(SourceForm::Free)),
            ["a", "b"]
        );
    }
}
