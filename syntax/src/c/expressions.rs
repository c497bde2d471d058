//! Expressions and initializers.

use super::Kind::{self, *};
use super::declarations::Context;
use super::names::NameKind;
use super::parser::{Closer, Parser};
use crate::tree::CompletedMarker;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> CompletedMarker {
        let first = self.assignment();
        if !self.at(Comma) || !self.is_ok() {
            return first;
        }
        let marker = self.events.precede(first);
        while self.eat(Comma) {
            self.assignment();
        }
        self.complete(marker, Sequence)
    }

    pub(super) fn assignment(&mut self) -> CompletedMarker {
        let left = self.conditional();
        let (operator, length) = self.operator();
        if !operator.is_assignment() {
            return left;
        }
        let marker = self.events.precede(left);
        self.bump_as(operator, length);
        if self.is_cpp && self.at(LBrace) {
            self.initial_value();
        } else {
            self.nested(Self::assignment);
        }
        self.complete(marker, Assign)
    }

    pub(super) fn conditional(&mut self) -> CompletedMarker {
        let condition = self.binary(1);
        if !self.at(Question) || !self.is_ok() {
            return condition;
        }
        let marker = self.events.precede(condition);
        self.bump();
        self.nested(|p| {
            if !p.at(Colon) {
                p.expression();
            }
            p.expect(Colon);
            if p.is_cpp { p.assignment() } else { p.conditional() }
        });
        self.complete(marker, Conditional)
    }

    fn binary(&mut self, lowest: u8) -> CompletedMarker {
        let mut left = self.unary();
        loop {
            let level = precedence(self.operator().0);
            if level < lowest {
                return left;
            }
            let marker = self.events.precede(left);
            while let (operator, length) = self.operator()
                && precedence(operator) == level
            {
                self.bump_as(operator, length);
                self.binary(level + 1);
            }
            left = self.complete(marker, Binary);
        }
    }

    /// The operator here, and how many tokens it takes.
    fn operator(&self) -> (Kind, usize) {
        match self.current() {
            _ if !self.is_ok() => (Eof, 0),
            Greater if self.closer == Closer::Angle => (Eof, 0),
            Greater if self.closer == Closer::Chevrons && self.at_close_chevrons() => (Eof, 0),
            Greater if self.is_joined(1, Greater) && self.is_joined(2, Eq) => (ShrEq, 3),
            Greater if self.is_joined(1, Greater) => (Shr, 2),
            Greater if self.is_joined(1, Eq) => (GreaterEq, 2),
            kind => (kind, 1),
        }
    }

    fn at_close_chevrons(&self) -> bool {
        (0..3).all(|ahead| self.nth(ahead) == Greater)
    }

    fn unary(&mut self) -> CompletedMarker {
        self.nested(|p| match p.current() {
            _ if !p.is_ok() => p.node(Missing, |_| {}),
            Plus | Minus | Bang | Tilde | Star | Amp | PlusPlus | MinusMinus => {
                p.node(Prefix, |p| {
                    p.bump();
                    p.unary();
                })
            }
            SizeofKw | AlignofKw | VecStepKw => p.node(Sizeof, |p| {
                p.bump();
                if p.is_cpp && p.eat(Ellipsis) {
                    p.expect(LParen);
                    p.path();
                    p.expect(RParen);
                } else if p.at(LParen) && p.starts_type_name(p.position + 1) {
                    p.parenthesized_type();
                } else if p.at(LParen) {
                    let operand = p.primary();
                    p.postfix(operand);
                } else {
                    p.unary();
                }
            }),
            LParen if p.at_cast() => p.cast(),
            ForeignKw if p.at_on_host("new") && p.nth(1) != LParen => p.node(New, Self::new_object),
            ForeignKw if p.at_on_host("delete") && p.nth(1) != Semicolon => p.node(Delete, |p| {
                p.bump();
                if p.at(LBracket) {
                    p.bump_brackets();
                }
                p.unary();
            }),
            _ => {
                let operand = p.primary();
                p.postfix(operand)
            }
        })
    }

    fn at_on_host(&self, word: &str) -> bool {
        !self.is_for_device && self.text_at(self.position) == word
    }

    // new float *[n]()   new Grid(nx, ny)
    fn new_object(&mut self) {
        self.bump();
        self.node(TypeName, Self::type_with_pointers);
        if self.eat(LBracket) {
            self.closed_by(Closer::Bracket, Self::expression);
            self.expect(RBracket);
        }
        match self.current() {
            LParen => self.arguments(),
            LBrace => self.initial_value(),
            _ => {}
        }
    }

    fn parenthesized_type(&mut self) -> bool {
        self.bump();
        let is_vector = self.closed_by(Closer::Bracket, Self::type_name);
        self.expect(RParen);
        is_vector
    }

    // (int)x   (float4)(a, b).x   (point){1, 2}
    fn cast(&mut self) -> CompletedMarker {
        let marker = self.start();
        let is_vector = self.parenthesized_type();
        let whole = if self.at(LBrace) && self.is_ok() {
            self.initial_value();
            self.complete(marker, CompoundLiteral)
        } else if is_vector && self.at(LParen) && self.is_ok() && !self.at_cast() {
            self.primary();
            self.complete(marker, Cast)
        } else {
            self.unary();
            return self.complete(marker, Cast);
        };
        self.postfix(whole)
    }

    fn postfix(&mut self, mut operand: CompletedMarker) -> CompletedMarker {
        for length in 0.. {
            self.check_depth(length);
            let spaced_chevrons = self.is_cpp && self.at(Shl) && self.nth(1) == Less;
            let kind = match self.current() {
                _ if !self.is_ok() => break,
                LParen | OpenChevrons => Call,
                Shl if spaced_chevrons => Call,
                LBracket => Index,
                Dot | Arrow => Member,
                PlusPlus | MinusMinus => Postfix,
                _ => break,
            };
            let marker = self.events.precede(operand);
            match kind {
                Call if self.at(LParen) => self.arguments(),
                Call => {
                    self.node(Chevrons, |p| p.chevrons(1 + usize::from(spaced_chevrons)));
                    self.arguments();
                }
                Index => {
                    self.bump();
                    self.closed_by(Closer::Bracket, Self::expression);
                    self.expect(RBracket);
                }
                Member => {
                    self.bump();
                    let is_template = self.eat(TemplateKw)
                        || self.names.get(self.text_at(self.position))
                            == Some(NameKind::FunctionTemplate);
                    self.expect(Ident);
                    let end = self.after_template_arguments(
                        self.position,
                        Some(NameKind::FunctionTemplate).filter(|_| is_template),
                    );
                    if is_template
                        && self.is_ok()
                        && end.is_some_and(|it| self.kind_at(it) == LParen)
                    {
                        self.template_arguments();
                    }
                }
                _ => self.bump(),
            }
            operand = self.complete(marker, kind);
        }
        operand
    }

    // <<<grid, block, bytes, stream>>>
    fn chevrons(&mut self, opening_tokens: usize) {
        self.bump_as(OpenChevrons, 1);
        self.bump_to(self.position + opening_tokens - 1);
        self.closed_by(Closer::Chevrons, |p| {
            p.initial_value();
            while p.eat(Comma) {
                p.initial_value();
            }
        });
        if !self.at_close_chevrons() {
            self.expected("`>>>`");
        } else if self.is_joined(1, Greater) && self.is_joined(2, Greater) {
            self.bump_as(CloseChevrons, 3);
        } else {
            self.bump_to(self.position + 3);
        }
    }

    /// Macros and some builtins take types, so any argument may be one.
    pub(super) fn arguments(&mut self) {
        if !self.at(LParen) {
            self.expected("`(`");
        } else if self.is_ok() {
            self.node(Arguments, |p| p.list(RParen, Self::type_or_value));
        }
    }

    pub(super) fn template_arguments(&mut self) {
        self.nested(|p| p.node(TemplateArguments, |p| p.list(Greater, Self::type_or_value)));
    }

    fn type_or_value(&mut self) {
        let pattern = if self.starts_type_name(self.position) {
            self.marked_type_name().0
        } else if self.is_cpp {
            self.initial_element()
        } else {
            self.assignment()
        };
        self.expansion(pattern);
    }

    // f(xs)...
    fn expansion(&mut self, pattern: CompletedMarker) {
        if self.is_cpp && self.at(Ellipsis) && self.is_ok() {
            let marker = self.events.precede(pattern);
            self.bump();
            self.complete(marker, Expansion);
        }
    }

    // (xs + ...)   (... + xs)   (0 + ... + xs)
    fn fold(&mut self) {
        let operator = |p: &mut Self| match p.operator() {
            (kind, length) if kind == Comma || precedence(kind) > 0 => p.bump_as(kind, length),
            _ => p.expected("an operator"),
        };
        self.bump();
        self.closed_by(Closer::Bracket, |p| {
            if !p.at(Ellipsis) {
                p.unary();
                operator(p);
            }
            p.expect(Ellipsis);
            if !p.at(RParen) {
                operator(p);
                p.unary();
            }
        });
        self.expect(RParen);
    }

    fn primary(&mut self) -> CompletedMarker {
        match self.current() {
            Number | Character | TrueKw | FalseKw | NullptrKw | ThisKw => {
                self.node(Literal, Self::bump)
            }
            String => self.node(Strings, |p| while p.eat(String) {}),
            LParen if self.has_ellipsis && self.holds_at_top(self.position, Ellipsis) => {
                self.node(Fold, Self::fold)
            }
            LParen => {
                let kind = if self.nth(1) == LBrace { StatementExpr } else { Paren };
                self.node(kind, |p| {
                    p.bump();
                    p.closed_by(Closer::Bracket, |p| match kind {
                        Paren => _ = p.expression(),
                        _ => p.block(),
                    });
                    p.expect(RParen);
                })
            }
            CastKw => self.node(Cast, |p| {
                p.bump();
                p.expect(Less);
                p.closed_by(Closer::Angle, Self::type_name);
                p.expect(Greater);
                p.expect(LParen);
                p.closed_by(Closer::Bracket, Self::expression);
                p.expect(RParen);
            }),
            TypeofKw if self.starts_member_of_decltype(self.position) => self.node(Path, |p| {
                p.node(Typeof, |p| {
                    p.bump();
                    p.arguments();
                });
                p.expect(ColonColon);
                p.expect(Ident);
            }),
            LBracket if self.at_lambda() => self.node(Lambda, Self::lambda),
            Caret if !self.is_cpp => self.node(BlockLiteral, Self::block_literal),
            _ if self.is_cpp && self.at_constructor() => {
                self.node(Construct, |p| {
                    p.node(Specifiers, |p| {
                        if p.starts_path(p.position) { _ = p.path() } else { p.bump() }
                    });
                    if p.at(LBrace) { p.initial_value() } else { p.arguments() }
                })
            }
            _ if self.starts_path(self.position) => self.path(),
            _ => self.node(Missing, |p| p.expected("an expression")),
        }
    }

    fn at_constructor(&self) -> bool {
        if !self.starts_path(self.position) {
            return (VoidKw..=UnsignedKw).contains(&self.current())
                && matches!(self.nth(1), LParen | LBrace);
        }
        let (kind, after) = self.peek_path(self.position);
        match self.kind_at(after) {
            LParen => kind.is_some_and(NameKind::is_type),
            LBrace => kind.is_none_or(NameKind::is_type) && !self.token(after).starts_line,
            _ => false,
        }
    }

    // x   ::a::b<float, 4>::c
    pub(super) fn path(&mut self) -> CompletedMarker {
        let end = if self.is_cpp { self.peek_path(self.position).1 } else { 0 };
        self.node(Path, |p| {
            p.eat(ColonColon);
            p.expect(Ident);
            while p.position < end && p.is_ok() {
                if p.at(Less) {
                    p.template_arguments();
                } else {
                    p.expect(ColonColon);
                    p.eat(TemplateKw);
                    p.expect(Ident);
                }
            }
        })
    }

    /// A host's lambda that takes references stays unread, so that it may do anything to them.
    fn at_lambda(&self) -> bool {
        let Some(end) = self.after_brackets(self.position).filter(|_| self.is_cpp) else {
            return false;
        };
        self.is_for_device
            || (self.position..end).all(|at| !matches!(self.kind_at(at), Amp | ThisKw))
    }

    // [=, &sum, n = 2] __device__ (int i) mutable -> float { ... }
    fn lambda(&mut self) {
        self.node(Captures, |p| {
            p.list(RBracket, |p| {
                _ = p.node(Capture, |p| {
                    let has_mode = p.eat(Amp) || p.eat(Eq) || p.eat(ThisKw);
                    if p.at(Ident) || !has_mode {
                        p.node(Name, |p| p.expect(Ident));
                        if p.eat(Eq) {
                            p.assignment();
                        }
                    }
                })
            })
        });
        let keywords = |p: &mut Self| {
            let mut is_for_device = false;
            while p.is_ok() && matches!(p.current(), HostKw | DeviceKw | InlineKw | ConstexprKw) {
                is_for_device |= p.at(DeviceKw);
                p.bump();
            }
            is_for_device
        };
        let mut is_for_device = keywords(self);
        let parameters = (self.at(LParen) && self.is_ok()).then(|| self.parameters().names);
        is_for_device |= keywords(self);
        self.function_suffixes();
        if !self.at(LBrace) || !self.is_ok() {
            return self.expected("`{`");
        }
        let outer = (self.is_strict, self.is_for_device);
        (self.is_strict, self.is_for_device) = (false, is_for_device || outer.1);
        self.with_parameters(&parameters.unwrap_or_default(), |p| {
            p.closed_by(Closer::Bracket, Self::block)
        });
        (self.is_strict, self.is_for_device) = outer;
    }

    // ^int (local void *scratch) { ... }
    fn block_literal(&mut self) {
        self.bump();
        if !matches!(self.current(), LParen | LBrace) {
            self.specifiers(Context::TypeName);
        }
        let parameters = (self.at(LParen) && self.is_ok()).then(|| self.parameters().names);
        if !self.at(LBrace) || !self.is_ok() {
            return self.expected("`{`");
        }
        self.with_parameters(&parameters.unwrap_or_default(), |p| {
            p.closed_by(Closer::Bracket, Self::block)
        });
    }

    // 1   {1, {2, 3}, .x = 4, [5] = 6}
    pub(super) fn initial_value(&mut self) {
        self.initial_element();
    }

    fn initial_element(&mut self) -> CompletedMarker {
        if self.at(LBrace) && self.is_ok() {
            self.nested(|p| p.node(InitList, |p| p.list(RBrace, Self::list_element)))
        } else {
            self.assignment()
        }
    }

    fn list_element(&mut self) {
        if !matches!(self.current(), Dot | LBracket) {
            let pattern = self.initial_element();
            return self.expansion(pattern);
        }
        self.node(Designated, |p| {
            while matches!(p.current(), Dot | LBracket) && p.is_ok() {
                p.node(Designator, |p| {
                    if p.eat(Dot) {
                        return p.expect(Ident);
                    }
                    p.bump();
                    p.conditional();
                    if p.eat(Ellipsis) {
                        p.conditional();
                    }
                    p.expect(RBracket);
                });
            }
            p.expect(Eq);
            p.initial_value();
        });
    }
}

/// Zero for what is no binary operator.
fn precedence(operator: Kind) -> u8 {
    match operator {
        PipePipe => 1,
        AmpAmp => 2,
        Pipe => 3,
        Caret => 4,
        Amp => 5,
        EqEq | BangEq => 6,
        Less | Greater | LessEq | GreaterEq => 7,
        Shl | Shr => 8,
        Plus | Minus => 9,
        Star | Slash | Percent => 10,
        _ => 0,
    }
}
