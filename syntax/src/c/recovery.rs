//! What happens after a statement or a declaration fails to parse.

use super::names::{NameKind, looks_like_macro};
use super::parser::{Closer, Failure, Parser};
use super::{Kind, Kind::*};
use crate::tree::{Checkpoint, Marker};

const UNCLOSED: &str = "this `{` is never closed";

/// A statement or a declaration that has begun.
pub(super) struct Attempt {
    checkpoint: Checkpoint,
    position: usize,
    pub(super) marker: Marker,
}

impl Parser<'_> {
    pub(super) fn attempt(&mut self) -> Attempt {
        let checkpoint = self.events.checkpoint();
        Attempt { checkpoint, position: self.position, marker: self.start() }
    }

    /// Completes the node. If it failed, reports that and passes over the rest of it, or else
    /// makes it all a `Skipped` node.
    pub(super) fn conclude(&mut self, attempt: Attempt, kind: Kind) {
        if !self.skip_if_doubtful(&attempt) {
            if let Some(failure) = self.failure.take() {
                let (failed_at, lacks_only_semicolon) =
                    (failure.position, failure.message.starts_with("expected `;`"));
                let is_at_next = failure.message == UNCLOSED;
                self.report(failure, attempt.position);
                self.node(Error, |p| {
                    if !is_at_next {
                        p.pass_over_rest(attempt.position)
                    }
                });
                if !lacks_only_semicolon || self.position > failed_at {
                    self.last_error = Some(self.position);
                }
            }
            self.complete(attempt.marker, kind);
        }
    }

    /// If the attempt failed where the text may be right, replaces it with a `Skipped` node.
    pub(super) fn skip_if_doubtful(&mut self, attempt: &Attempt) -> bool {
        let Some(failure) = &self.failure else { return false };
        let is_doubtful = || (attempt.position..=failure.position).any(|at| self.is_doubtful(at));
        if self.is_strict && (failure.message == UNCLOSED || !is_doubtful()) {
            return false;
        }
        self.failure = None;
        self.events.rewind(attempt.checkpoint);
        self.rereads_left = self.rereads_left.saturating_sub(self.position - attempt.position);
        self.position = attempt.position;
        self.node(Skipped, Self::skip);
        true
    }

    /// Ends a declaration whose brace at `open` has no partner, since the next one starts here.
    pub(super) fn fail_unclosed(&mut self, open: usize) {
        let (position, range) = (self.position, self.token(open).range);
        self.failure.get_or_insert(Failure { position, range, message: UNCLOSED.to_owned() });
    }

    /// A failure right after another is most likely its echo.
    pub(super) fn report(&mut self, failure: Failure, start: usize) {
        let is_echo = self.last_error.is_some_and(|end| {
            end >= start
                && (self.kind_at(end.saturating_sub(1)) != Semicolon
                    || failure.position <= start + 1)
        });
        if self.is_strict && !is_echo {
            self.events.error(failure.range, failure.message);
        }
    }

    fn is_doubtful(&self, index: usize) -> bool {
        let previous = if index == 0 { Eof } else { self.kind_at(index - 1) };
        match self.kind_at(index) {
            Ident if matches!(previous, Dot | Arrow) => {
                self.is_cpp && self.kind_at(index + 1) == Less
            }
            Ident => {
                let name = self.text_at(index);
                match self.names.get(name) {
                    None => self.is_cpp || looks_like_macro(name) || name.starts_with('_'),
                    Some(kind) => {
                        matches!(kind, NameKind::FunctionTemplate | NameKind::TypeTemplate)
                    }
                }
            }
            _ if !self.is_cpp => false,
            IfKw | WhileKw | SwitchKw => self.starts_declaration(index + 2),

            LBracket => !matches!(previous, Ident | RParen | RBracket),
            LBrace => !matches!(previous, Eq | Comma | LBrace | RParen | Semicolon),
            Star => matches!(previous, Dot | Arrow),
            ForeignKw | ColonColon | TemplateKw | TypenameKw | OperatorKw | Ellipsis | Colon
            | AutoKw | NamespaceKw | UsingKw | TypeofKw | ConstexprKw | StructKw | Tilde
            | AttributeKw => true,
            _ => false,
        }
    }

    /// Passes over one statement or declaration by its brackets, parsing only the bodies in it.
    fn skip(&mut self) {
        let start = self.position;
        let mut bracketed_to = start;
        loop {
            let is_inside = self.position < bracketed_to;
            match self.current() {
                Eof => return,
                RBrace if !is_inside && self.position > start => return,
                Semicolon if !is_inside => {
                    self.bump();
                    if self.kind_at(start) != IfKw || !self.at(ElseKw) {
                        return;
                    }
                }
                LBrace if self.rereads_left > 0 && self.is_body(start) => {
                    let was_strict = std::mem::replace(&mut self.is_strict, false);
                    self.closed_by(Closer::Bracket, Self::block);
                    self.is_strict = was_strict;
                    let continues = matches!(self.current(), Semicolon | Comma | ElseKw | RParen)
                        || (self.at(LParen) && !self.token(self.position).starts_line)
                        || self.text_at(self.position) == "catch";
                    if !is_inside && !continues {
                        return;
                    }
                }
                LParen | LBracket | LBrace if !is_inside => {
                    bracketed_to = self.after_brackets(self.position).unwrap_or(start);
                    self.bump();
                }
                _ if !is_inside && self.position > start && self.follows_macro_call(start) => {
                    return;
                }
                _ => self.bump(),
            }
        }
    }

    /// Whether the `{` here opens statements, and not an initializer or members.
    fn is_body(&self, start: usize) -> bool {
        let before = self.position.saturating_sub(1);
        self.position > start
            && (matches!(
                self.kind_at(before),
                RParen | RBracket | RBrace | ElseKw | DoKw | ConstKw | ForeignKw
            ) || matches!(self.text_at(before), "override" | "mutable")
                || (start..before).rev().take(8).any(|at| self.kind_at(at) == Arrow))
    }

    /// Whether all since `start` is `NAME` or `NAME(...)`, and something new starts here.
    fn follows_macro_call(&self, start: usize) -> bool {
        let end = match self.kind_at(start + 1) {
            LParen => self.after_brackets(start + 1),
            _ => Some(start + 1),
        };
        self.kind_at(start) == Ident
            && end == Some(self.position)
            && self.token(self.position).starts_line
            && (self.at(Ident) || self.current().is_keyword() || self.at(PragmaLine))
    }

    /// After an error: on to the next `;`, or to a line that starts something new.
    fn pass_over_rest(&mut self, start: usize) {
        let mut open_braces =
            (start..self.position).fold(0usize, |open, at| match self.kind_at(at) {
                LBrace => open + 1,
                RBrace => open.saturating_sub(1),
                _ => open,
            });
        let failed_at = self.position;
        loop {
            let kind = self.current();
            let starts_anew = self.token(self.position).starts_line
                && (kind.is_keyword() || (kind == Ident && self.position == failed_at));
            match kind {
                Eof => return,
                Semicolon => return self.bump(),
                RBrace if open_braces > 0 => open_braces -= 1,
                _ if self.position == start && kind != LBrace => {}
                RBrace => return,
                LBrace => {
                    let end = self.after_brackets(self.position).unwrap_or(self.position + 1);
                    self.bump_to(end);
                    self.eat(Semicolon);
                    if open_braces == 0 {
                        return;
                    }
                    continue;
                }
                _ if starts_anew && open_braces == 0 => return,
                _ => {}
            }
            self.bump();
        }
    }

    /// Ends the head of an `if`, a loop or a function, whose `(` was at `open`. After a failure,
    /// reports it and moves on to the body.
    pub(super) fn recover_head(&mut self, open: usize) {
        let Some(failure) = self.failure.take() else { return };
        self.report(failure, open);
        let close = self.after_brackets(open).filter(|&end| end >= self.position);
        self.node(Error, |p| {
            let is_past = |p: &Self| match close {
                Some(end) => p.position >= end,
                None => p.token(p.position).starts_line,
            };
            while !is_past(p) && !matches!(p.current(), LBrace | RBrace | Eof) {
                p.bump();
            }
        });
        self.last_error = Some(self.position);
    }
}
