//! Statements.

use super::Kind::{self, *};
use super::declarations::Context;
use super::names::NameKind;
use super::parser::{Closer, Parser};
use super::recovery::Attempt;

impl Parser<'_> {
    pub(super) fn block(&mut self) {
        let marker = self.start();
        let open = self.token(self.position).range;
        let is_closed = self.after_brackets(self.position).is_some();
        self.bump();
        self.scoped(|p| {
            while !matches!(p.current(), RBrace | Eof) && (is_closed || !p.at_next_function()) {
                p.statement();
            }
        });
        if !self.eat(RBrace) && self.is_strict && self.last_error != Some(self.position) {
            self.events.error(open, "this `{` is never closed");
            self.last_error = Some(self.position);
        }
        self.complete(marker, Block);
    }

    /// Whether a function is defined here, which ends any block that was left open.
    fn at_next_function(&self) -> bool {
        let start = self.position;
        if !self.is_in_first_column(start)
            || !(self.at(TemplateKw) || self.starts_declaration(start))
        {
            return false;
        }
        let end = (start..).find(|&at| matches!(self.kind_at(at), LBrace | Semicolon | Eq | Eof));
        end.is_some_and(|at| self.kind_at(at) == LBrace && self.kind_at(at - 1) == RParen)
    }

    fn statement(&mut self) {
        self.nested(|p| match p.current() {
            LBrace => p.block(),
            IfKw | SwitchKw | WhileKw | ForKw => p.scoped(Self::headed_statement),
            DoKw => p.do_statement(),
            UsingKw => p.using(),
            StaticAssertKw => p.static_assert(),
            _ if p.at_prefix() => p.prefixed(),
            _ if p.at_bindings() => p.bindings(),
            NamespaceKw => p.item(Context::Block),
            _ if p.starts_declaration(p.position) && !p.at_unknown_statement_macro() => {
                p.declaration(Context::Block);
            }
            _ => p.simple_statement(),
        });
    }

    /// Whether a lone name is followed by what can only be a statement of its own.
    fn at_unknown_statement_macro(&self) -> bool {
        self.at(Ident)
            && self.token(self.position + 1).starts_line
            && self.nth(1) == Ident
            && self.names.get(self.text_at(self.position)).is_none()
            && self.names.get(self.text_at(self.position + 1)).is_some()
    }

    fn at_bindings(&self) -> bool {
        let keyword = self.position + usize::from(self.at(ConstKw));
        self.is_for_device
            && self.kind_at(keyword) == AutoKw
            && self.kind_at(self.after_pointers(keyword + 1)) == LBracket
    }

    // const auto &[low, high] = range;
    fn bindings(&mut self) {
        let attempt = self.attempt();
        while !self.at(LBracket) {
            self.bump();
        }
        self.list(RBracket, |p| {
            p.names.declare(p.text_at(p.position), NameKind::Value);
            p.node(Name, |p| p.expect(Ident));
        });
        self.expect(Eq);
        self.assignment();
        self.expect(Semicolon);
        self.conclude(attempt, Bindings);
    }

    /// Whether the parentheses at `open` hold this token, outside any others.
    pub(super) fn holds_at_top(&self, open: usize, wanted: Kind) -> bool {
        let (mut at, end) = (open + 1, self.after_brackets(open).unwrap_or(open));
        while at < end && self.kind_at(at) != wanted {
            at = self.after_brackets(at).unwrap_or(at + 1);
        }
        at < end
    }

    fn at_prefix(&self) -> bool {
        match self.current() {
            CaseKw | DefaultKw | PragmaLine => true,
            Ident => self.nth(1) == Colon,
            LBracket => self.nth(1) == LBracket,
            AttributeKw => {
                self.after_brackets(self.position + 1)
                    .is_some_and(|at| !self.starts_declaration(at))
                    || self.text_at(self.position + 3).contains("unroll")
            }
            _ => false,
        }
    }

    // case 1: default: again: #pragma unroll
    fn prefixed(&mut self) {
        let attempt = self.attempt();
        while self.at_prefix() && self.is_ok() {
            match self.current() {
                PragmaLine => _ = self.node(Pragma, Self::bump),
                Ident => {
                    _ = self.node(Label, |p| {
                        p.node(Name, Self::bump);
                        p.bump();
                    })
                }
                CaseKw | DefaultKw => {
                    _ = self.node(Case, |p| {
                        if !p.eat(DefaultKw) {
                            p.bump();
                            p.conditional();
                            if p.eat(Ellipsis) {
                                p.conditional();
                            }
                        }
                        p.expect(Colon);
                    })
                }
                _ => self.attributes(),
            }
        }
        if self.is_ok() && !matches!(self.current(), RBrace | Eof) {
            self.statement();
        }
        self.conclude(attempt, Prefixed);
    }

    fn simple_statement(&mut self) {
        let attempt = self.attempt();
        let kind = match self.current() {
            BreakKw => Break,
            ContinueKw => Continue,
            GotoKw => Goto,
            ReturnKw => Return,
            AsmKw => Asm,
            _ => ExprStmt,
        };
        if kind != ExprStmt {
            self.bump();
        }
        match kind {
            Goto => _ = self.node(Name, |p| p.expect(Ident)),
            Asm => {
                while self.eat(VolatileKw) || self.eat(InlineKw) {}
                self.bump_brackets();
            }
            Return if self.is_cpp && self.at(LBrace) => self.initial_value(),
            Return | ExprStmt if !self.at(Semicolon) => _ = self.expression(),
            _ => {}
        }
        self.expect(Semicolon);
        self.conclude(attempt, kind);
    }

    // if (a) b; else c;   switch (a) b;   while (a) b;   for (a; b; c) d;
    fn headed_statement(&mut self) {
        let (keyword, attempt) = (self.current(), self.attempt());
        self.bump();
        self.eat(ConstexprKw);
        let is_range = keyword == ForKw
            && self.is_for_device
            && !self.holds_at_top(self.position, Semicolon)
            && self.holds_at_top(self.position, Colon);
        let keyword = if is_range { RangeFor } else { keyword };
        if !self.head(keyword, &attempt) {
            return;
        }
        self.body();
        if keyword == IfKw && self.eat(ElseKw) {
            self.body();
        }
        let kind = match keyword {
            IfKw => If,
            SwitchKw => Switch,
            RangeFor => RangeFor,
            _ => Loop,
        };
        self.conclude(attempt, kind);
    }

    /// Returns false if the whole statement was skipped.
    fn head(&mut self, keyword: Kind, attempt: &Attempt) -> bool {
        let open = self.position;
        self.expect(LParen);
        self.closed_by(Closer::Bracket, |p| {
            if keyword == RangeFor {
                return p.range_clause();
            }
            if keyword != ForKw {
                return p.condition_clause(keyword, open);
            }
            p.first_clause(open);
            if !p.at(Semicolon) {
                p.node(Condition, |p| _ = p.expression());
            }
            p.expect(Semicolon);
            if !p.at(RParen) {
                p.node(Step, |p| _ = p.expression());
            }
        });
        self.expect(RParen);
        let is_skipped = self.skip_if_doubtful(attempt);
        self.recover_head(open);
        !is_skipped
    }

    // float &x : row
    fn range_clause(&mut self) {
        self.node(Declaration, Self::declarators);
        self.expect(Colon);
        self.initial_value();
    }

    // n > 0   int n = f(); n > 0   int n = f()
    fn condition_clause(&mut self, keyword: Kind, open: usize) {
        if self.is_cpp && self.is_for_device && keyword != WhileKw && self.is_ok() {
            if self.holds_at_top(open, Semicolon) {
                self.node(Init, |p| p.first_clause(open));
            } else if self.starts_declaration(open + 1) && self.holds_at_top(open, Eq) {
                self.node(Init, |p| _ = p.node(Declaration, Self::declarators));
                return;
            }
        }
        self.node(Condition, |p| _ = p.expression());
    }

    fn first_clause(&mut self, open: usize) {
        if self.is_ok() && self.starts_declaration(open + 1) {
            self.node(Declaration, Self::clause_declaration);
        } else if !self.eat(Semicolon) {
            self.node(ExprStmt, |p| {
                p.expression();
                p.expect(Semicolon);
            });
        }
    }

    fn body(&mut self) {
        if matches!(self.current(), RBrace | Eof) {
            self.expected("a statement");
        } else {
            self.scoped(Self::statement);
        }
    }

    // do a; while (b);
    fn do_statement(&mut self) {
        let marker = self.start();
        self.bump();
        self.body();
        let open = self.position + 1;
        self.expect(WhileKw);
        self.expect(LParen);
        self.node(Condition, |p| _ = p.expression());
        self.expect(RParen);
        self.expect(Semicolon);
        self.recover_head(open);
        self.complete(marker, Loop);
    }
}
