//! The specifiers of a declaration: its base type, qualifiers and storage.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix};
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token, ast, looks_like_macro};
use rowan::NodeOrToken;

use super::attributes::Attributes;
use crate::checker::names::bindings::Entry;

use crate::builtins::BuiltinKind;
use crate::checker::names::undeclared::Usage;
use crate::checker::{Context, Declarer, Voice};
use crate::hir::{Expr, ExprKind, Role, Symbol};
use crate::rules::{
    ADDRESS_SPACE, INVALID_DECLARATION, MISSING_EXTENSION, OPAQUE_TYPE, UNAVAILABLE_FEATURE,
};
use crate::types::{Access, Qualified, Qualifiers, Scalar, Space, Type, TypeId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Site {
    Declaration,
    /// With no declarator, as in `struct node;`.
    Alone,
    TypeName,
}

/// What a typedef keeps beside its type.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Traits {
    /// `size_t` or its kin.
    pub(crate) is_size_like: bool,
    pub(crate) is_dim3: bool,
    /// A parameter of a function template, in the template or in an instance.
    pub(crate) is_deduced: bool,

    pub(crate) align: Option<u64>,
}

pub(crate) struct Specs {
    pub(crate) base: Qualified,
    pub(crate) span: Span,
    /// The keywords that are no part of the type.
    keywords: Vec<(Kind, Span)>,
    pub(crate) attributes: Attributes,
    pub(crate) traits: Traits,
    /// An unknown name among them may be a macro for any keywords.
    pub(crate) has_macro: bool,
    pub(crate) is_mutable: bool,
    pub(crate) is_explicit: bool,
    pub(crate) is_friend: bool,
}

impl Specs {
    pub(crate) fn keyword(&self, kind: Kind) -> Option<Span> {
        self.keywords.iter().find(|keyword| keyword.0 == kind).map(|keyword| keyword.1)
    }

    pub(crate) fn storage_is(&self, kind: Kind) -> bool {
        self.keyword(kind).is_some()
    }
}

/// The words that make up a base type.
#[derive(Default)]
struct TypeWords {
    named: Option<Qualified>,
    is_from_typedef: bool,
    keyword: Option<Kind>,
    sign: Option<bool>,
    shorts: u8,
    longs: u8,
    count: u8,
    unknown: u8,
    access: Vec<(Access, Span)>,
}

impl<'t> Declarer<'_, 't> {
    /// Reads the `Specifiers` child of `parent`.
    pub(crate) fn specifiers(&mut self, parent: &Node<'t>, site: Site) -> Specs {
        let node = parent.specifiers();
        let mut specs = Specs {
            base: TypeId::UNKNOWN.unqualified(),
            span: node.as_ref().unwrap_or(parent).span(),
            keywords: Vec::new(),
            attributes: Attributes::default(),
            traits: Traits::default(),
            has_macro: false,
            is_mutable: false,
            is_explicit: false,
            is_friend: false,
        };
        let (mut words, mut qualifiers) = (TypeWords::default(), Qualifiers::default());
        for element in node.iter().flat_map(|node| node.elements()) {
            match element {
                NodeOrToken::Token(token) if token.kind().is_specifier() => {
                    self.specifier_keyword(&token, &mut specs, &mut words, &mut qualifiers);
                }
                NodeOrToken::Token(_) => {}
                NodeOrToken::Node(node) if let Some(list) = ast::AttributeList::cast(node) => {
                    self.attributes(list, &mut specs.attributes);
                }
                NodeOrToken::Node(node) => self.type_specifier(&node, site, &mut specs, &mut words),
            }
        }
        specs.has_macro |= words.unknown > 0 && words.count + words.unknown > 1;
        if let Some((space, span)) = specs.attributes.space {
            self.add_space(&mut qualifiers, space, span);
        }

        let mut base = self.base_type(&words, &specs);
        base.ty = self.with_vector_attribute(base.ty, &specs.attributes);
        if let Some(pipe) = specs.keyword(Kind::PipeKw) {
            if self.pointee(base.ty).is_some() {
                self.error(&OPAQUE_TYPE, pipe, "a pipe cannot carry pointers");
            }
            base.ty = self.intern(Type::Pipe(base.ty, Access::ReadOnly));
            words.is_from_typedef = false;
        }
        base.ty = self.with_access(base.ty, &words);
        base.qualifiers.is_const |= qualifiers.is_const;
        base.qualifiers.is_volatile |= qualifiers.is_volatile;
        self.add_space(&mut base.qualifiers, qualifiers.space, specs.span);
        specs.base = base;
        specs
    }

    fn specifier_keyword(
        &mut self,
        token: &Token<'t>,
        specs: &mut Specs,
        words: &mut TypeWords,
        qualifiers: &mut Qualifiers,
    ) {
        let (kind, span) = (token.kind(), token.span());
        let text = token.text();
        match kind {
            Kind::ConstKw | Kind::VolatileKw | Kind::SpaceKw => self.qualify(token, qualifiers),
            Kind::AccessKw => {
                words.access.extend(Access::named(text.trim_start_matches('_')).zip(Some(span)))
            }
            Kind::SignedKw | Kind::UnsignedKw => words.sign = Some(kind == Kind::SignedKw),
            Kind::ShortKw => words.shorts = words.shorts.saturating_add(1),
            Kind::LongKw => words.longs = words.longs.saturating_add(1),
            Kind::AutoKw => specs.keywords.push((kind, span)),
            _ if kind.is_type_keyword() => {
                words.keyword = Some(kind);
                words.count = words.count.saturating_add(1);
            }
            _ => {
                specs.attributes.is_noinline |= text == "__noinline__";
                specs.is_mutable |= text == "mutable";
                specs.is_explicit |= text == "explicit";
                specs.is_friend |= text == "friend";
                if kind == Kind::PipeKw && words.count > 0 {
                    self.error(
                        &INVALID_DECLARATION,
                        span,
                        "`pipe` must come before the type of its packets",
                    );
                }
                self.check_storage_keyword(kind, text, span);
                specs.keywords.push((kind, span));
            }
        }
    }

    fn check_storage_keyword(&mut self, kind: Kind, text: &str, span: Span) {
        if self.is_cpp
            || self.ambient.pragmas.extensions.contains("cl_clang_storage_class_specifiers")
        {
            return;
        }
        match kind {
            Kind::RegisterKw | Kind::BlockKw => {
                self.error(
                    &INVALID_DECLARATION,
                    span,
                    format!("OpenCL C has no `{text}` storage class"),
                );
            }
            Kind::StaticKw | Kind::ExternKw if self.before(120) => {
                self.error(&UNAVAILABLE_FEATURE, span, format!("`{text}` needs OpenCL C 1.2"));
            }
            _ => {}
        }
    }

    pub(super) fn qualify(&mut self, token: &Token<'t>, qualifiers: &mut Qualifiers) {
        match token.kind() {
            Kind::ConstKw => qualifiers.is_const = true,
            Kind::VolatileKw => qualifiers.is_volatile = true,
            Kind::SpaceKw => {
                let (text, span) = (token.text(), token.span());
                let space = space_named(text.trim_start_matches('_')).unwrap_or_default();
                if space == Space::Generic && !self.has_generic_space() {
                    let message = format!(
                        "`{text}` needs OpenCL C 2.0 and `__opencl_c_generic_address_space`"
                    );
                    return self.error(&UNAVAILABLE_FEATURE, span, message);
                }
                self.add_space(qualifiers, space, span);
            }
            _ => {}
        }
    }

    pub(super) fn add_space(&mut self, qualifiers: &mut Qualifiers, space: Space, span: Span) {
        if qualifiers.space == Space::Unspecified {
            qualifiers.space = space;
        } else if space != Space::Unspecified && space != qualifiers.space {
            let message = format!(
                "a type cannot be both `{}` and `{}`",
                qualifiers.space.name(),
                space.name()
            );
            self.error(&ADDRESS_SPACE, span, message);
        }
    }

    fn type_specifier(
        &mut self,
        node: &Node<'t>,
        site: Site,
        specs: &mut Specs,
        words: &mut TypeWords,
    ) {
        let ty = match *node {
            node if let Some(it) = ast::Record::cast(node) => self.record(it, site).unqualified(),
            node if let Some(it) = ast::Enum::cast(node) => self.enumeration(it).unqualified(),
            node if let Some(it) = ast::Typeof::cast(node) => self.type_of(it),
            _ => match self.named_type(node, specs, words) {
                Some(ty) => ty,
                None => return words.unknown = words.unknown.saturating_add(1),
            },
        };
        words.named = Some(ty);
        words.count = words.count.saturating_add(1);
    }

    fn named_type(
        &mut self,
        path: &Node<'t>,
        specs: &mut Specs,
        words: &mut TypeWords,
    ) -> Option<Qualified> {
        let resolved = self.resolve(path)?;
        let name = resolved.token.text();
        if let Some(arguments) = &resolved.template_arguments {
            self.instantiator().template_arguments(arguments);
        }
        let symbol = match resolved.entry {
            Some(Entry::Symbol(symbol)) => Some(symbol),
            Some(Entry::Opaque | Entry::Template(_)) => return Some(TypeId::UNKNOWN.unqualified()),
            None => {
                specs.has_macro |= looks_like_macro(name) || name.starts_with("__");
                self.undeclared(&resolved.token, Usage::Type);
                return None;
            }
            Some(_) => None,
        };
        let Some((symbol, ty)) =
            symbol.and_then(|symbol| Some((symbol, self.type_named_by(symbol)?)))
        else {
            if !self.is_cpp {
                self.error(&INVALID_DECLARATION, path.span(), format!("`{name}` is not a type"));
            }
            return None;
        };
        self.note(&resolved.token, symbol, Role::Read);
        match symbol {
            Symbol::Typedef(id) => {
                words.is_from_typedef = true;
                specs.traits = self.facts.typedef_traits.get(&id).copied().unwrap_or_default();
            }
            Symbol::Builtin(_) => {
                specs.traits.is_size_like =
                    matches!(name, "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t");
                specs.traits.is_dim3 = name == "dim3";
            }
            _ => {}
        }
        Some(ty)
    }

    pub(crate) fn type_of(&mut self, node: ast::Typeof<'t>) -> Qualified {
        match node.operand() {
            Some(operand) if operand.kind() == Kind::TypeName => self.type_name(&operand),
            Some(operand) => {
                let expr = self.unevaluated(|this| this.inferrer().expr(&operand));
                let is_decltype = node.keyword().is_some_and(|it| it.text() == "decltype");
                let Expr { ty, place, ref kind, .. } = self.program.exprs[expr];
                let Some(qualifiers) = place.filter(|_| self.is_cpp) else {
                    return ty.unqualified();
                };
                let declared = match (operand.kind(), kind) {
                    _ if !is_decltype => Qualified { ty, qualifiers },
                    (Kind::Path, &ExprKind::Variable(id)) => self.program.variables[id].ty,
                    (Kind::Path | Kind::Member, &ExprKind::Field { base, index })
                        if let Type::Record(id) = *self.kind(self.ty(base)) =>
                    {
                        self.program.records[id].fields[index as usize].ty
                    }
                    (Kind::Member, _) => ty.unqualified(),
                    (_, ExprKind::Unknown(_)) => TypeId::UNKNOWN.unqualified(),
                    // That of any other place is a reference.
                    _ => self.intern(Type::Reference(Qualified { ty, qualifiers })).unqualified(),
                };
                Qualified {
                    qualifiers: Qualifiers { space: Space::Unspecified, ..declared.qualifiers },
                    ..declared
                }
            }
            None => TypeId::UNKNOWN.unqualified(),
        }
    }

    fn base_type(&mut self, words: &TypeWords, specs: &Specs) -> Qualified {
        let is_sized = words.sign.is_some() || words.shorts > 0 || words.longs > 0;
        let unknown = TypeId::UNKNOWN.unqualified();
        if words.unknown > 0 || specs.storage_is(Kind::AutoKw) || specs.attributes.hides_type {
            // A macro before a result type is most likely for `inline` or `__device__`.
            let is_plain_void = words.keyword == Some(Kind::VoidKw) && self.is_cpp;
            return if is_plain_void { TypeId::VOID.unqualified() } else { unknown };
        }
        let scalar = match words.keyword {
            _ if words.count > 1 || (words.shorts > 0 && words.longs > 0) => None,
            _ if let Some(named) = words.named.filter(|_| !is_sized) => return named,
            None if words.count > 0 => None,
            None if !is_sized => {
                if !self.is_cpp {
                    self.error(&INVALID_DECLARATION, specs.span, "this declaration has no type");
                }
                return unknown;
            }
            None | Some(Kind::IntKw) if words.shorts > 0 => Some(Scalar::Short),
            None | Some(Kind::IntKw) => {
                Some(if words.longs > 0 { Scalar::Long } else { Scalar::Int })
            }
            Some(Kind::CharKw) if words.shorts + words.longs == 0 => Some(Scalar::Char),
            Some(Kind::DoubleKw) if words.longs == 1 => return unknown,
            _ if is_sized => None,
            Some(Kind::VoidKw) => return TypeId::VOID.unqualified(),
            Some(Kind::BoolKw) => Some(Scalar::Bool),
            Some(Kind::FloatKw) => Some(Scalar::Float),
            Some(_) => Some(Scalar::Double),
        };
        let Some(scalar) = scalar else {
            self.error(&INVALID_DECLARATION, specs.span, "these words do not make one type");
            return unknown;
        };
        if scalar == Scalar::Double && self.setting.disables("cl_khr_fp64") {
            self.error(&UNAVAILABLE_FEATURE, specs.span, "`double` needs `cl_khr_fp64`");
        }
        let is_twin =
            self.is_cpp && (words.longs > 1 || scalar == Scalar::Char && words.sign == Some(true));
        let scalar = words.sign.map_or(scalar, |signed| scalar.integer(signed));
        if is_twin { scalar.twin() } else { scalar }.id().unqualified()
    }

    fn with_access(&mut self, ty: TypeId, words: &TypeWords) -> TypeId {
        let Some(&(access, span)) = words.access.first() else { return ty };
        let (accessed, inherited) = match *self.kind(ty) {
            Type::Image(image, inherited) => (Type::Image(image, access), inherited),
            Type::Pipe(element, inherited) => (Type::Pipe(element, access), inherited),
            Type::Unknown => return ty,
            _ => {
                let message = format!("only an image or a pipe can be `{}`", access.name());
                self.error(&OPAQUE_TYPE, span, message);
                return ty;
            }
        };
        if words.access.iter().any(|other| other.0 != access)
            || (words.is_from_typedef && inherited != access)
        {
            self.error(&OPAQUE_TYPE, span, "this type has two different access qualifiers");
        } else if access == Access::ReadWrite && matches!(accessed, Type::Pipe(..)) {
            self.error(&OPAQUE_TYPE, span, "a pipe is either `read_only` or `write_only`");
        } else if access == Access::ReadWrite && !self.has_feature("__opencl_c_read_write_images") {
            let message =
                "a `read_write` image needs OpenCL C 2.0 and `__opencl_c_read_write_images`";
            self.error(&UNAVAILABLE_FEATURE, span, message);
        }
        self.intern(accessed)
    }
}

impl<Job> Context<'_, '_, Job> {
    pub(crate) fn type_named_by(&mut self, symbol: Symbol) -> Option<Qualified> {
        Some(match symbol {
            Symbol::Typedef(id) => self.program.typedefs[id].ty,
            Symbol::Record(id) => self.intern(Type::Record(id)).unqualified(),
            Symbol::Enum(id) => self.intern(Type::Enum(id)).unqualified(),
            Symbol::Builtin(builtin) if self.is_cpp && builtin.name == "int8_t" => {
                Scalar::SChar.id().unqualified()
            }
            Symbol::Builtin(builtin) if builtin.kind == BuiltinKind::Type => {
                builtin.shape().intern(&self.program.types).unqualified()
            }
            _ => return None,
        })
    }

    /// Reports a use of `half` as a value, unless the pragma allows it. `what` names the use.
    pub(crate) fn require_half(&mut self, ty: TypeId, span: Span, what: &str) {
        if self.is_cpp
            || self.innermost(ty) != Scalar::Half.id()
            || self.ambient.pragmas.extensions.contains("cl_khr_fp16")
        {
            return;
        }
        // A file that we cannot see may hold the pragma.
        if self.ambient.is_open {
            return;
        }
        let file = (self.sources.home)(span.file);
        let pragma = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable";
        let edit = match self
            .ambient
            .pragmas
            .half_disabled_at
            .filter(|it| (self.sources.home)(it.file) == file)
        {
            Some(last) => {
                let end = Span::new(last.file, cuf_syntax::TextRange::empty(last.range.end()));
                Edit::new(end, format!("\n{pragma}"))
            }
            None => Edit::new(Span::new(file, Default::default()), format!("{pragma}\n")),
        };
        let fix = Fix::suggested("Enable `cl_khr_fp16`", [edit]);
        let error = Diagnostic::new(&MISSING_EXTENSION, span, format!("{what} needs `{pragma}`"))
            .help("without it, reach halves only through `vload_half` and `vstore_half`");
        self.report(Voice::Full, error.fix(fix));
    }
}

pub(crate) fn space_named(name: &str) -> Option<Space> {
    let all = [Space::Private, Space::Global, Space::Local, Space::Constant, Space::Generic];
    all.into_iter().find(|space| space.name()[2..] == *name)
}
