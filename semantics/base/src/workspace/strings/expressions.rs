//! Finds the expressions of a host that put strings together.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::lexer::{Kind, Quoting, Token};

/// A value in the midst of strings is at most this many tokens long.
const MAX_HOLE: usize = 48;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Piece {
    String(Range<usize>, Quoting),
    /// The argument of a macro that makes a string of it.
    Stringified(Range<usize>),
    /// A value that the host works out.
    Hole(Range<usize>),
}

/// How the host fills in a text that it has put together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Filling {
    #[default]
    None,
    /// As `printf` does.
    Percent,
    /// As Python's `format` does.
    Braces,
}

#[derive(Debug, Clone)]
pub(super) struct Expression {
    pub pieces: Vec<Piece>,
    pub filling: Filling,
    /// It is added to a text, or stands in a sum with other values, so it may be a mere part.
    pub is_appended: bool,
}

impl Piece {
    pub(super) fn range(&self) -> Range<usize> {
        let (Piece::String(range, _) | Piece::Stringified(range) | Piece::Hole(range)) = self;
        range.clone()
    }
}

struct Reader<'a> {
    text: &'a str,
    tokens: &'a [Token],
    is_python: bool,
    /// For each opening bracket, its closing one.
    partners: Vec<Option<usize>>,
    stringifiers: FxHashSet<&'a str>,
}

pub(super) fn expressions(text: &str, tokens: &[Token], is_python: bool) -> Vec<Expression> {
    let (partners, stringifiers) = (vec![None; tokens.len()], FxHashSet::default());
    let mut reader = Reader { text, tokens, is_python, partners, stringifiers };
    reader.pair_brackets();
    let (mut found, mut open, mut at) = (Vec::new(), Vec::new(), 0);
    while at < tokens.len() {
        if let Some((expression, end)) = reader.expression(at, open.last().copied()) {
            let is_statement = |it: Option<Kind>| matches!(it, None | Some(Kind::End));
            let is_docstring = is_python && is_statement(reader.kind(at.wrapping_sub(1)));
            found.extend((!is_docstring).then_some(expression));
            at = end;
            continue;
        }
        match tokens[at].kind {
            Kind::Mark(b'(' | b'[' | b'{') => open.push(at),
            Kind::Mark(b')' | b']' | b'}') => _ = open.pop(),
            _ => {}
        }
        at += 1;
    }
    found
}

/// Whether a kernel's definition starts here, with OpenCL's keyword or the usual macro for it.
pub fn starts_kernel(text: &str, tokens: &[Token]) -> bool {
    let word = |at: usize| tokens.get(at).map(|it| it.text(text));
    matches!(word(0), Some("kernel" | "__kernel" | "KERNEL"))
        && match word(1) {
            Some("void") => matches!(word(3), Some("(")) || word(2) == Some("__attribute__"),
            next => next == Some("__attribute__"),
        }
}

impl Reader<'_> {
    fn kind(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|it| it.kind)
    }

    fn spells(&self, at: usize, marks: &[u8]) -> bool {
        marks.iter().zip(at..).all(|(&mark, at)| self.kind(at) == Some(Kind::Mark(mark)))
    }

    fn word(&self, at: usize) -> Option<&str> {
        self.tokens.get(at).filter(|it| it.kind == Kind::Word).map(|it| it.text(self.text))
    }

    /// A kernel that stands in parentheses is no C++, so their macro makes a string of it.
    fn pair_brackets(&mut self) {
        let mut open: [Vec<usize>; 3] = Default::default();
        for (at, token) in self.tokens.iter().enumerate() {
            let place = |marks: &[u8]| marks.iter().position(|&it| token.kind == Kind::Mark(it));
            if let Some(sort) = place(b"([{") {
                open[sort].push(at);
            } else if let Some(start) = place(b")]}").and_then(|sort| open[sort].pop()) {
                self.partners[start] = Some(at);
            } else if let Some(&start) = open[0].last().filter(|&&it| it > 0 && !self.is_python)
                && self.tokens[start - 1].kind == Kind::Word
                && starts_kernel(self.text, &self.tokens[at..])
            {
                self.stringifiers.insert(self.tokens[start - 1].text(self.text));
            }
        }
    }

    /// The text that starts at a token, and the token after it.
    fn piece(&self, at: usize) -> Option<(Piece, usize)> {
        let token = self.tokens.get(at)?;
        if let Kind::String(quoting) = token.kind {
            return Some((Piece::String(token.contents()?, quoting), at + 1));
        }
        let is_call = self.spells(at + 1, b"(") && self.stringifiers.contains(self.word(at)?);
        let end = is_call.then(|| self.partners[at + 1])??;
        let inside = self.tokens[at + 1].range.end..self.tokens[end].range.start;
        Some((Piece::Stringified(inside), end + 1))
    }

    /// `bracket` is the innermost that is open.
    fn expression(&self, start: usize, bracket: Option<usize>) -> Option<(Expression, usize)> {
        let (first, mut at) = self.piece(start)?;
        let mut pieces = vec![first];
        let is_list = bracket.is_some_and(|it| !self.spells(it, b"("));
        let mut open_braces = 0;
        loop {
            let last = pieces.last().map_or("", |it| &self.text[it.range()]);
            open_braces += last.matches('{').count() as isize - last.matches('}').count() as isize;
            // A list may as well hold whole programs, or a name and a program.
            let end = last.trim_end().trim_end_matches("\\n").trim_end();
            let is_line = open_braces > 0
                || !(end.ends_with('}') || end == last && end.ends_with(char::is_alphanumeric));
            let continues_list = is_list && is_line && self.spells(at, b",");
            let after = if continues_list { at + 1 } else { self.after_operator(at) };
            let next = if continues_list { Some(after) } else { self.next_piece(after) };
            let Some((next, (piece, end))) = next.and_then(|it| Some((it, self.piece(it)?))) else {
                break;
            };
            if next > after {
                let hole = self.tokens[after].range.start..self.tokens[next - 1].range.end;
                pieces.push(Piece::Hole(hole));
            }
            pieces.push(piece);
            at = end;
        }
        let follows =
            |marks: &[u8]| start.checked_sub(marks.len()).is_some_and(|it| self.spells(it, marks));
        let is_appended = [&b"+="[..], b"<<", b"+"].into_iter().any(follows)
            || self.after_operator(at) > at
            || self.callee(bracket).is_some_and(|it| matches!(it, "append" | "strcat"));
        Some((Expression { pieces, filling: self.filling(at, bracket), is_appended }, at))
    }

    fn after_operator(&self, at: usize) -> usize {
        match () {
            _ if self.spells(at, b"+") => at + 1,
            _ if self.spells(at, b"<<") => at + 2,
            _ => at,
        }
    }

    /// The first text at or after a token, past a value such as `std::to_string(n) +`.
    fn next_piece(&self, start: usize) -> Option<usize> {
        let mut at = start;
        while at < start + MAX_HOLE {
            at = match self.kind(at)? {
                _ if self.piece(at).is_some() => return Some(at),
                Kind::Mark(b'(' | b'[') if at > start || self.spells(start - 1, b"+") => {
                    self.partners[at]? + 1
                }
                Kind::Word if matches!(self.word(at)?, "if" | "else" | "or" | "and" | "in") => {
                    return None;
                }
                Kind::Word | Kind::Mark(b'+' | b'<' | b'_') => at + 1,
                Kind::Mark(b'.') if at > start => at + 1,
                Kind::Mark(_) if self.spells(at, b"::") || self.spells(at, b"->") => at + 2,
                _ => return None,
            };
        }
        None
    }

    fn callee(&self, bracket: Option<usize>) -> Option<&str> {
        self.word(bracket.filter(|&it| self.spells(it, b"("))?.checked_sub(1)?)
    }

    fn filling(&self, end: usize, bracket: Option<usize>) -> Filling {
        let end = end + usize::from(self.spells(end, b")") && self.callee(bracket).is_none());
        let callee = self.callee(bracket).unwrap_or_default();
        if self.spells(end, b"%") || callee.contains("printf") {
            Filling::Percent
        } else if callee == "format"
            || self.spells(end, b".") && self.word(end + 1) == Some("format")
        {
            Filling::Braces
        } else {
            Filling::None
        }
    }
}
