//! Declarators, parameters and type names.

use super::Kind::*;
use super::declarations::Context;
use super::names::NameKind;
use super::parser::{Closer, Parser};
use crate::tree::CompletedMarker;

/// Token indices of what a declarator declares.
#[derive(Default)]
pub(super) struct Declared {
    pub(super) name: Option<usize>,
    /// The list nearest to the name.
    pub(super) parameters: Option<ParameterList>,
}

pub(super) struct ParameterList {
    pub(super) open: usize,
    pub(super) names: Vec<usize>,
}

impl Parser<'_> {
    // *const (*rows[4])(int)
    pub(super) fn declarator(&mut self, context: Context) -> Declared {
        let marker = self.start();
        while self.is_ok()
            && (matches!(self.current(), Star | Caret)
                || (self.is_cpp && matches!(self.current(), Amp | AmpAmp)))
        {
            self.node(Pointer, Self::pointer);
        }
        self.attributes();
        if self.is_cpp && context == Context::Parameter {
            self.eat(Ellipsis);
        }
        let mut declared = self.declarator_core(context);
        while self.is_ok() {
            match self.current() {
                _ if self.at_attribute() => self.attributes(),
                LBracket => _ = self.node(Extent, Self::extent),
                LParen if self.at_parameters(context) => {
                    let parameters = self.parameters();
                    declared.parameters.get_or_insert(parameters);
                    self.function_suffixes();
                }
                AsmKw if self.nth(1) == LParen => {
                    self.bump();
                    self.bump_brackets();
                }
                _ => break,
            }
        }
        self.complete(marker, Declarator);
        declared
    }

    fn pointer(&mut self) {
        self.bump();
        while self.is_ok() {
            match self.current() {
                ConstKw | VolatileKw | RestrictKw | SpaceKw => self.bump(),
                AttributeKw => self.attributes(),
                // A macro for a qualifier, as in `float *RESTRICT x`.
                Ident
                    if self.nth(1) == Ident
                        && !self.is_macro_on_own_line(self.position + 1)
                        && self.names.get(self.text_at(self.position)).is_none() =>
                {
                    self.path();
                }
                _ => break,
            }
        }
    }

    fn is_macro_on_own_line(&self, at: usize) -> bool {
        self.token(at).starts_line && super::looks_like_macro(self.text_at(at))
    }

    fn declarator_core(&mut self, context: Context) -> Declared {
        let is_optional = matches!(context, Context::Parameter | Context::TypeName)
            || (context == Context::Member && self.at(Colon));
        let opens_declarator = match self.nth(1) {
            Star | Caret | Amp => true,
            _ => !is_optional,
        };
        let mut declared = Declared::default();
        match self.current() {
            _ if !self.is_ok() => {}
            LParen if opens_declarator => {
                self.bump();
                declared = self.nested(|p| p.declarator(context));
                self.expect(RParen);
            }
            Ident | OperatorKw if context != Context::TypeName => {
                self.node(Name, |p| declared.name = p.declared_name());
            }
            _ if self.at_destructor(context) => _ = self.node(Name, |p| p.bump_to(p.position + 2)),
            _ if is_optional => {}
            _ => self.expected("a name"),
        }
        declared
    }

    // x   a::b<T>::f   operator+=
    fn declared_name(&mut self) -> Option<usize> {
        while self.at(Ident) {
            let name = self.position;
            let kind = self.names.get(self.text_at(name));
            self.bump();
            if self.after_template_arguments(self.position, kind).is_some() {
                self.template_arguments();
            }
            if !self.eat(ColonColon) {
                return Some(name);
            }
        }
        if self.eat(Tilde) {
            self.expect(Ident);
        } else if !self.eat(OperatorKw) {
            self.expected("a name");
        } else if self.current().is_specifier() || self.at(Ident) {
            self.node(TypeName, Self::type_with_pointers);
        } else if self.at(LParen) {
            self.bump_brackets();
        } else {
            let length = (1..4).find(|&ahead| self.nth(ahead) == LParen).unwrap_or_default();
            self.bump_to(self.position + length);
        }
        None
    }

    /// A type that brackets after it are no part of.
    pub(super) fn type_with_pointers(&mut self) {
        self.specifiers(Context::TypeName);
        self.node(Declarator, |p| {
            while matches!(p.current(), Star | Amp) && p.is_ok() {
                p.node(Pointer, Self::pointer);
            }
        });
    }

    fn extent(&mut self) {
        self.bump();
        while matches!(self.current(), ConstKw | VolatileKw | RestrictKw | StaticKw) {
            self.bump();
        }
        if !self.at(RBracket) {
            self.closed_by(Closer::Bracket, Self::assignment);
        }
        self.expect(RBracket);
    }

    /// Tells `dim3 grid(n)` from `int f(n_t)`.
    fn at_parameters(&self, context: Context) -> bool {
        let first = self.position + 1;
        if !self.is_cpp || matches!(self.nth(1), RParen | Ellipsis) {
            return true;
        }
        if self.starts_path(first) && self.peek_path(first).0.is_none() {
            return context != Context::Block;
        }
        self.starts_type_name(first)
            || (self.nth(1) == LBracket && self.nth(2) == LBracket)
            || (context != Context::Block && self.starts_declaration(first))
    }

    pub(super) fn parameters(&mut self) -> ParameterList {
        let mut list = ParameterList { open: self.position, names: Vec::new() };
        let marker = self.start();
        self.nested(|p| {
            p.scoped(|p| {
                p.list(RParen, |p| {
                    if !p.eat(Ellipsis) {
                        list.names.extend(p.named_parameter());
                    }
                    // A host's macro for more parameters brings its own comma.
                    let word = p.text_at(p.position);
                    if p.at(Ident) && super::looks_like_macro(word) && p.names.get(word).is_none() {
                        list.names.extend(p.named_parameter());
                    }
                });
            });
        });
        self.complete(marker, Parameters);
        list
    }

    pub(super) fn parameter(&mut self) {
        self.named_parameter();
    }

    fn named_parameter(&mut self) -> Option<usize> {
        let marker = self.start();
        self.specifiers(Context::Parameter);
        let name = self.declarator(Context::Parameter).name;
        if let Some(name) = name {
            self.names.declare(self.text_at(name), NameKind::Value);
        }
        if self.is_cpp && self.eat(Eq) {
            self.initial_value();
        }
        self.complete(marker, Parameter);
        name
    }

    // const noexcept -> float
    pub(super) fn function_suffixes(&mut self) {
        while self.is_cpp && self.is_ok() {
            match self.text_at(self.position) {
                "const" | "override" | "final" => self.bump(),
                "noexcept" => {
                    self.bump();
                    if self.at(LParen) {
                        self.bump_brackets();
                    }
                }
                "->" => {
                    self.bump();
                    self.type_name();
                }
                _ => break,
            }
        }
    }

    /// Returns whether it is an OpenCL vector.
    pub(super) fn type_name(&mut self) -> bool {
        self.marked_type_name().1
    }

    pub(super) fn marked_type_name(&mut self) -> (CompletedMarker, bool) {
        let marker = self.start();
        let is_vector = self.nested(|p| p.specifiers(Context::TypeName).is_vector);
        let end = self.position;
        self.declarator(Context::TypeName);
        (self.complete(marker, TypeName), is_vector && self.position == end)
    }
}
