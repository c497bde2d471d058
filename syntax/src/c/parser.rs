//! The cursor over tokens.

use super::lexer::Token;
use super::names::{NameKind, Names};
use super::{Grammar, Kind, Kind::*, MAX_NESTING};
use crate::TextRange;
use crate::tree::{CompletedMarker, Events, Marker};

pub(super) struct Parser<'a> {
    text: &'a str,
    pub(super) tokens: Vec<Token>,
    pub(super) position: usize,
    pub(super) events: Events<Kind>,
    pub(super) is_cpp: bool,
    /// It is C++ with a `...` somewhere, without which no parentheses need a search for one.
    pub(super) has_ellipsis: bool,
    pub(super) names: Names<'a>,
    /// The first error of the statement or declaration being parsed.
    pub(super) failure: Option<Failure>,
    /// Syntax errors are reported here: everywhere in OpenCL, and in device functions.
    pub(super) is_strict: bool,
    /// The code may run on a device, so that more of C++ is read in it.
    pub(super) is_for_device: bool,
    /// The member being read follows `template <...>`.
    pub(super) is_member_template: bool,
    /// What would close the list being parsed, and so is no operator.
    pub(super) closer: Closer,
    /// Where the last error ended, if nothing has been parsed well since.
    pub(super) last_error: Option<usize>,
    /// How many more tokens may be parsed twice. Nested failures would take exponential time.
    pub(super) rereads_left: usize,
    depth: usize,
    too_deep: Option<TextRange>,
}

pub(super) struct Failure {
    pub(super) position: usize,
    pub(super) range: TextRange,
    pub(super) message: std::string::String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Closer {
    Bracket,
    Angle,
    Chevrons,
}

impl<'a> Parser<'a> {
    pub(super) fn new(
        text: &'a str,
        tokens: Vec<Token>,
        grammar: Grammar,
        builtin: &'a dyn Fn(&str) -> Option<NameKind>,
    ) -> Parser<'a> {
        Parser {
            text,
            rereads_left: 16 * tokens.len(),
            has_ellipsis: grammar.is_cpp && tokens.iter().any(|it| it.kind == Ellipsis),
            tokens,
            position: 0,
            events: Events::default(),
            is_cpp: grammar.is_cpp,
            names: Names::new(builtin),
            failure: None,
            is_strict: !grammar.is_cpp,
            is_for_device: false,
            is_member_template: false,
            closer: Closer::Bracket,
            last_error: None,
            depth: 0,
            too_deep: None,
        }
    }

    pub(super) fn finish(self) -> Events<Kind> {
        let Some(range) = self.too_deep else { return self.events };
        let mut events = Events::default();
        events.limit_exceeded(range, format!("this nests more than {MAX_NESTING} levels deep"));
        events
    }

    pub(super) fn token(&self, index: usize) -> &Token {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    pub(super) fn kind_at(&self, index: usize) -> Kind {
        self.token(index).kind
    }

    pub(super) fn text_at(&self, index: usize) -> &'a str {
        &self.text[self.token(index).range]
    }

    /// The index after the bracket that closes the one at `index`.
    pub(super) fn after_brackets(&self, index: usize) -> Option<usize> {
        Some(self.token(index).partner as usize + 1).filter(|&after| after > 1)
    }

    pub(super) fn is_in_first_column(&self, index: usize) -> bool {
        self.text[..self.token(index).range.start().into()].ends_with('\n')
    }

    pub(super) fn current(&self) -> Kind {
        self.nth(0)
    }

    pub(super) fn nth(&self, ahead: usize) -> Kind {
        self.kind_at(self.position + ahead)
    }

    pub(super) fn at(&self, kind: Kind) -> bool {
        self.current() == kind
    }

    /// Whether the token `ahead` is of this kind and touches the one before it.
    pub(super) fn is_joined(&self, ahead: usize, kind: Kind) -> bool {
        let index = self.position + ahead;
        self.kind_at(index) == kind
            && self.token(index - 1).range.end() == self.token(index).range.start()
    }

    pub(super) fn bump(&mut self) {
        self.bump_as(self.current(), 1);
    }

    /// Takes several tokens as one.
    pub(super) fn bump_as(&mut self, kind: Kind, count: usize) {
        if !self.at(Eof) {
            let last = self.token(self.position + count - 1).range;
            self.events.token(kind, self.tokens[self.position].range.cover(last));
            self.position += count;
        }
    }

    pub(super) fn bump_to(&mut self, end: usize) {
        while self.position < end && !self.at(Eof) {
            self.bump();
        }
    }

    /// Takes an opening bracket and all up to its partner, without looking inside.
    pub(super) fn bump_brackets(&mut self) {
        match self.after_brackets(self.position) {
            Some(end) => self.bump_to(end),
            None => self.fail("this bracket is never closed"),
        }
    }

    /// After a failure nothing more is taken, so that the parse unwinds to its statement.
    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind) && self.is_ok();
        if found {
            self.bump();
        }
        found
    }

    pub(super) fn expect(&mut self, kind: Kind) {
        if self.eat(kind) || !self.is_ok() {
            return;
        }
        let what = match kind {
            LParen => "`(`",
            RParen => "`)`",
            RBracket => "`]`",
            LBrace => "`{`",
            RBrace => "`}`",
            Semicolon => "`;`",
            Colon => "`:`",
            Comma => "`,`",
            Less => "`<`",
            Greater => "`>`",
            Eq => "`=`",
            WhileKw => "`while`",
            _ => "a name",
        };
        self.expected(what);
        // What is missing at the end of a line belongs to that line.
        if self.token(self.position).starts_line && self.position > 0 {
            let previous = self.tokens[self.position - 1].range;
            self.failure.iter_mut().for_each(|failure| failure.range = previous);
        }
    }

    pub(super) fn expected(&mut self, what: &str) {
        if !self.is_ok() {
            return;
        }
        let text = self.text_at(self.position);
        let message = match self.current() {
            Eof => format!("expected {what} before the end of the file"),
            Stray if text.starts_with("/*") => "this comment is never closed".to_owned(),
            Stray if text != "''" && text.contains(['"', '\'']) => {
                "this quote is never closed".to_owned()
            }
            String | PragmaLine => format!("expected {what}"),
            _ => format!("expected {what}, found `{}`", text.escape_debug()),
        };
        self.fail(&message);
    }

    pub(super) fn fail(&mut self, message: &str) {
        let position = self.position;
        let shown = if self.at(Eof) { position.saturating_sub(1) } else { position };
        let range = self.token(shown).range;
        self.failure.get_or_insert_with(|| Failure {
            position,
            range,
            message: message.to_owned(),
        });
    }

    pub(super) fn is_ok(&self) -> bool {
        self.failure.is_none()
    }

    pub(super) fn start(&mut self) -> Marker {
        self.events.start()
    }

    pub(super) fn complete(&mut self, marker: Marker, kind: Kind) -> CompletedMarker {
        self.events.complete(marker, kind)
    }

    pub(super) fn node(&mut self, kind: Kind, parse: impl FnOnce(&mut Self)) -> CompletedMarker {
        let marker = self.start();
        parse(self);
        self.complete(marker, kind)
    }

    /// Parses one level deeper. Past the limit, the rest of the file is dropped.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        self.check_depth(0);
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// `extra` counts levels that a loop has added to the tree.
    pub(super) fn check_depth(&mut self, extra: usize) {
        if self.depth + extra > MAX_NESTING && self.too_deep.is_none() {
            self.too_deep = Some(self.token(self.position).range);
            self.tokens.iter_mut().for_each(|token| token.kind = Eof);
        }
    }

    pub(super) fn closed_by<T>(&mut self, closer: Closer, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.closer, closer);
        let result = parse(self);
        self.closer = outer;
        result
    }

    /// An opening bracket, items between commas, and `close`.
    pub(super) fn list(&mut self, close: Kind, mut item: impl FnMut(&mut Self)) {
        self.bump();
        let closer = if close == Greater { Closer::Angle } else { Closer::Bracket };
        self.closed_by(closer, |p| {
            let mut more = !p.at(close);
            while more {
                item(p);
                more = p.eat(Comma) && !(close == RBrace && p.at(RBrace));
            }
        });
        self.expect(close);
    }
}
