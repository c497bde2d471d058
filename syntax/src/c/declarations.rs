//! Declarations, their specifiers, structs, enums and attributes.

use super::Kind::*;
use super::names::NameKind;
use super::parser::{Closer, Parser};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    File,
    /// After `template <...>`, at file scope.
    Template,
    Member,
    Block,
    Parameter,
    TypeName,
}

/// What the specifiers tell the parser.
#[derive(Default, Clone, Copy)]
pub(super) struct Specified {
    is_typedef: bool,
    pub(super) is_vector: bool,
    runs_on_device: bool,
    is_constexpr: bool,
}

impl Parser<'_> {
    // static const float a = 1, *b;
    // kernel void f(global float *x) { ... }
    pub(super) fn declaration(&mut self, context: Context) {
        let (start, attempt) = (self.position, self.attempt());
        let starts_well = self.starts_path(start)
            || self.current().is_specifier()
            || self.at_attribute()
            || self.at_destructor(context)
            || self.at(OperatorKw);
        if !starts_well {
            self.expected("a declaration");
        } else if self.at(Ident)
            && self.nth(1) == LParen
            && self.names.get(self.text_at(start)).is_none()
        {
            self.expected("a type");
        }
        let specified = self.specifiers(context);
        let mut more = !self.at(Semicolon) && self.is_ok();
        while more {
            let (first, marker) = (self.position, self.start());
            let declared = self.declarator(context);
            if let Some(name) = declared.name {
                self.declare(name, specified, context, first);
            }
            if context != Context::Block
                && self.is_cpp
                && let Some(parameters) = &declared.parameters
            {
                self.with_parameters(&parameters.names, Self::member_initializers);
            }
            if let Some(parameters) = declared.parameters.filter(|_| context != Context::Block)
                && self.at_body(parameters.open)
            {
                if !self.skip_if_doubtful(&attempt) {
                    self.recover_head(parameters.open);
                    self.function_body(&parameters.names, specified, context);
                    self.complete(attempt.marker, FunctionDefinition);
                }
                return;
            }
            self.initializer(context);
            self.complete(marker, InitDeclarator);
            more = self.eat(Comma);
        }
        self.expect(Semicolon);
        self.conclude(attempt, Declaration);
    }

    /// The declaration in the head of a `for`, whose failure is the loop's.
    pub(super) fn clause_declaration(&mut self) {
        self.declarators();
        self.expect(Semicolon);
    }

    pub(super) fn declarators(&mut self) {
        let specified = self.specifiers(Context::Block);
        let mut more = self.is_ok();
        while more {
            self.node(InitDeclarator, |p| {
                let first = p.position;
                if let Some(name) = p.declarator(Context::Block).name {
                    p.declare(name, specified, Context::Block, first);
                }
                p.initializer(Context::Block);
            });
            more = self.eat(Comma);
        }
    }

    fn declare(&mut self, name: usize, specified: Specified, context: Context, first: usize) {
        let text = self.text_at(name);
        let is_vector = name == first
            && (specified.is_vector
                || (name..self.position).any(|at| self.is_vector_attribute(at)));
        match context {
            _ if specified.is_typedef => {
                self.names
                    .declare(text, if is_vector { NameKind::VectorType } else { NameKind::Type });
            }
            // A member that is defined outside its class declares nothing.
            _ if name > 0 && self.kind_at(name - 1) == ColonColon => {}
            Context::Template => self.names.declare_for_good(text, NameKind::FunctionTemplate),
            Context::Member if !self.is_cpp => {}
            // A constructor does not hide its class.
            Context::Member if self.names.get(text).is_some_and(NameKind::is_type) => {}
            Context::Member if self.is_member_template => {
                self.names.declare_for_good(text, NameKind::FunctionTemplate)
            }
            Context::Member
                if self.names.get(text) == Some(NameKind::FunctionTemplate)
                    && self.kind_at(name + 1) == LParen => {}
            // An overload does not hide the templates of its name.
            Context::File if self.names.get(text) == Some(NameKind::FunctionTemplate) => {}
            _ => self.names.declare(text, NameKind::Value),
        }
    }

    fn is_vector_attribute(&self, index: usize) -> bool {
        let name = self.text_at(index).trim_matches('_');
        matches!(name, "ext_vector_type" | "vector_size")
    }

    /// Whether a body follows the function head whose parameters open at `open`.
    fn at_body(&self, open: usize) -> bool {
        if self.is_ok() {
            return self.at(LBrace);
        }
        let end =
            (open..).find(|&at| matches!(self.kind_at(at), LBrace | RBrace | Semicolon | Eof));
        end.is_some_and(|at| self.kind_at(at) == LBrace)
    }

    fn function_body(&mut self, parameters: &[usize], specified: Specified, context: Context) {
        let is_strict = !self.is_cpp || (specified.runs_on_device && context != Context::Member);
        let was_strict = std::mem::replace(&mut self.is_strict, is_strict);
        if !self.at(LBrace) {
            let end = (self.position..).find(|&at| matches!(self.kind_at(at), LBrace | Eof));
            self.node(Error, |p| p.bump_to(end.unwrap_or_default()));
        }
        let was_for_device = std::mem::replace(
            &mut self.is_for_device,
            specified.runs_on_device || specified.is_constexpr,
        );
        self.is_member_template = false;
        self.with_parameters(parameters, Self::block);
        (self.is_strict, self.is_for_device) = (was_strict, was_for_device);
    }

    pub(super) fn with_parameters(&mut self, names: &[usize], parse: impl FnOnce(&mut Self)) {
        self.scoped(|p| {
            names.iter().for_each(|&name| p.names.declare(p.text_at(name), NameKind::Value));
            parse(p);
        });
    }

    // : low(a), high{b}
    fn member_initializers(&mut self) {
        let mut more = self.eat(Colon);
        while more {
            self.node(MemberInitializer, |p| {
                p.path();
                if p.at(LBrace) { p.initial_value() } else { p.arguments() }
            });
            more = self.eat(Comma);
        }
    }

    fn initializer(&mut self, context: Context) {
        if context == Context::Member && self.eat(Colon) {
            self.node(BitWidth, |p| _ = p.conditional());
            self.attributes();
        }
        match self.current() {
            _ if !self.is_ok() => {}
            Eq => {
                self.bump();
                self.initial_value();
            }
            LParen if self.is_cpp => self.arguments(),
            LBrace if self.is_cpp => self.initial_value(),
            _ => {}
        }
    }

    pub(super) fn specifiers(&mut self, context: Context) -> Specified {
        let (first, marker) = (self.position, self.start());
        let mut specified = Specified::default();
        // An unknown name may be a type, or a macro for a qualifier.
        let (mut has_type, mut has_unknown) = (false, false);
        while self.is_ok() {
            let kind = self.current();
            match kind {
                StructKw | UnionKw => self.record(context),
                EnumKw => self.enumeration(),
                TypeofKw => {
                    _ = self.node(Typeof, |p| {
                        p.bump();
                        p.arguments();
                    })
                }
                _ if self.at_attribute() => self.attributes(),
                _ if kind.is_specifier() => {
                    specified.is_typedef |= kind == TypedefKw;
                    specified.is_constexpr |= kind == ConstexprKw;
                    specified.runs_on_device |= matches!(kind, KernelKw | DeviceKw);
                    self.bump();
                }
                _ if self.starts_path(self.position) => {
                    let (name, after) = self.peek_path(self.position);
                    let is_type = name.is_some_and(NameKind::is_type);
                    let next = self.kind_at(after);
                    let precedes_more = matches!(next, Ident | Star | Amp)
                        || (next.is_specifier() && !matches!(next, AttributeKw | BareAttributeKw));
                    let is_specifier = match (has_type, has_unknown) {
                        (false, false) => is_type || name.is_none() || precedes_more,
                        (false, true) => is_type || precedes_more,
                        (true, _) => {
                            name.is_none() && precedes_more && !self.token(after).starts_line
                        }
                    };
                    // `Point(...)` and `Point::Point(...)` are constructors.
                    let constructs = self.is_cpp
                        && next == LParen
                        && !matches!(context, Context::TypeName | Context::Parameter)
                        && !matches!(self.kind_at(after + 1), Star | Amp);
                    // A name goes on with `::~` or `::operator`.
                    if !is_specifier || constructs || next == ColonColon {
                        break;
                    }
                    specified.is_vector |= name == Some(NameKind::VectorType);
                    has_type |= is_type;
                    has_unknown |= !is_type;
                    self.path();
                }
                _ => break,
            }
            has_type |= kind.is_type_keyword();
        }
        let may_construct = self.is_cpp
            && matches!(self.current(), Ident | OperatorKw)
            && (context == Context::Member || self.at_outer_constructor(context));
        if self.position == first && !may_construct && !self.at_destructor(context) {
            self.expected("a type");
        }
        specified.is_vector |=
            specified.is_typedef && (first..self.position).any(|at| self.is_vector_attribute(at));
        self.complete(marker, Specifiers);
        specified
    }

    // Grid<T>::Grid(   Grid::~Grid(
    fn at_outer_constructor(&self, context: Context) -> bool {
        let after = self.peek_path(self.position).1;
        let is_named_as_class =
            after > self.position + 2 && self.text_at(after - 1) == self.text_at(self.position);
        matches!(context, Context::File | Context::Template)
            && match self.kind_at(after) {
                LParen => is_named_as_class,
                kind => kind == ColonColon && self.kind_at(after + 1) == Tilde,
            }
    }

    pub(super) fn at_destructor(&self, context: Context) -> bool {
        self.is_cpp && context == Context::Member && self.at(Tilde) && self.nth(1) == Ident
    }

    // struct point { float x, y; }
    fn record(&mut self, context: Context) {
        let marker = self.start();
        self.bump();
        self.attributes();
        if self.at(Ident) {
            let name = self.text_at(self.position);
            match context {
                _ if context == Context::Template
                    || std::mem::take(&mut self.is_member_template) =>
                {
                    self.names.declare_for_good(name, NameKind::TypeTemplate)
                }
                _ if self.nth(1) == Less => {}
                _ if self.is_cpp => self.names.declare(name, NameKind::Type),
                _ => {}
            }
            self.node(Name, Self::bump);
        } else if !self.at(LBrace) && !self.at(Colon) {
            self.expected("a name or `{`");
        }
        if self.is_cpp {
            self.class_head();
        }
        if self.at(LBrace) && self.is_ok() {
            self.nested(|p| p.node(Members, |p| p.closed_by(Closer::Bracket, Self::members)));
            self.attributes();
        }
        self.complete(marker, Record);
    }

    // <T, 2> final : public base<T>, other
    fn class_head(&mut self) {
        if self.at(Less) {
            self.template_arguments();
        }
        if self.text_at(self.position) == "final" && matches!(self.nth(1), Colon | LBrace) {
            self.bump();
        }
        if self.at(Colon) && self.is_ok() {
            self.node(Bases, |p| {
                p.bump();
                while p.is_ok() {
                    while p.eat(ForeignKw) {}
                    p.node(TypeName, |p| _ = p.node(Specifiers, |p| _ = p.path()));
                    if !p.eat(Comma) {
                        break;
                    }
                }
            });
        }
    }

    fn members(&mut self) {
        let (open, is_closed) = (self.position, self.after_brackets(self.position).is_some());
        self.bump();
        let scope = self.names.enter();
        while !matches!(self.current(), RBrace | Eof) {
            let is_outdented =
                |p: &Self| p.is_in_first_column(p.position) && !p.is_in_first_column(open + 1);
            if self.is_strict && !is_closed && (self.at(KernelKw) || is_outdented(self)) {
                self.fail_unclosed(open);
                break;
            }
            if self.at(ForeignKw) && self.nth(1) == Colon {
                self.bump_to(self.position + 2);
            } else {
                self.item(Context::Member);
            }
        }
        // In C, enumerators that a struct declares belong to the scope around it.
        if self.is_cpp {
            self.names.leave(scope);
        }
        self.expect(RBrace);
    }

    // enum class side : char { left, right = 4 }
    fn enumeration(&mut self) {
        let marker = self.start();
        self.bump();
        let is_scoped = self.is_cpp && self.eat(StructKw);
        self.attributes();
        if self.at(Ident) {
            if self.is_cpp {
                self.names.declare(self.text_at(self.position), NameKind::Type);
            }
            self.node(Name, Self::bump);
        }
        if self.is_cpp && self.eat(Colon) {
            self.type_name();
        }
        if self.at(LBrace) && self.is_ok() {
            self.node(Enumerators, |p| p.list(RBrace, |p| p.enumerator(is_scoped)));
            self.attributes();
        }
        self.complete(marker, Enum);
    }

    fn enumerator(&mut self, is_scoped: bool) {
        self.node(Enumerator, |p| {
            if p.at(Ident) && !is_scoped {
                p.names.declare(p.text_at(p.position), NameKind::Value);
            }
            p.node(Name, |p| p.expect(Ident));
            p.attributes();
            if p.eat(Eq) {
                p.conditional();
            }
        });
    }

    pub(super) fn at_attribute(&self) -> bool {
        matches!(self.current(), AttributeKw | BareAttributeKw)
            || (self.at(LBracket) && self.nth(1) == LBracket)
    }

    // __attribute__((aligned(16), packed)) __launch_bounds__(256) [[maybe_unused]]
    pub(super) fn attributes(&mut self) {
        while self.at_attribute() && self.is_ok() {
            self.node(AttributeList, |p| match p.current() {
                LBracket => p.bump_brackets(),
                BareAttributeKw => p.attribute(),
                _ => {
                    p.bump();
                    p.expect(LParen);
                    if p.at(LParen) {
                        p.list(RParen, Self::attribute)
                    } else {
                        p.expected("`(`")
                    }
                    p.expect(RParen);
                }
            });
        }
    }

    fn attribute(&mut self) {
        if !self.at(Ident) && !self.current().is_keyword() {
            return;
        }
        self.node(Attribute, |p| {
            p.node(Name, |p| p.bump_as(Ident, 1));
            if p.at(LParen) {
                p.arguments();
            }
        });
    }
}
