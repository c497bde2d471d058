//! Declarators, which derive pointers, arrays and functions from a base type; and typedefs.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token, ast, looks_like_macro};

use super::attributes::Attributes;
use super::specifiers::{Site, Specs};
use crate::builtins::BuiltinKind;
use crate::checker::names::bindings::Entry;
use crate::checker::names::undeclared::Usage;
use crate::checker::{Context, Declarer};
use crate::hir::{Role, ScopeId, Symbol, Typedef, TypedefId, VariableId};
use crate::rules::{
    ADDRESS_SPACE, INVALID_DECLARATION, NOT_CONSTANT, NOT_IN_OPENCL, OPAQUE_TYPE,
    UNAVAILABLE_FEATURE,
};
use crate::types::{Length, Opaque, Qualified, Qualifiers, Signature, Space, Type, TypeId};

pub(crate) struct Declared<'t> {
    pub(crate) name: Option<ast::Path<'t>>,
    /// Of the name, or else of the declarator.
    pub(crate) span: Span,
    pub(crate) ty: Qualified,
    /// If it declares a function.
    pub(crate) parameters: Option<Parameters>,
    /// With those among the specifiers.
    pub(crate) attributes: Attributes,
    pub(crate) is_restrict: bool,
    /// It is `T &&`, for a parameter of its template.
    pub(crate) is_forwarding: bool,
}

impl<'t> Declared<'t> {
    /// The last identifier of its name.
    pub(crate) fn token(&self) -> Option<Token<'t>> {
        self.name?.last()
    }
}

pub(crate) struct Parameters {
    pub(crate) scope: ScopeId,
    pub(crate) variables: Vec<VariableId>,
    /// Those declared as `size_t` or its kin.
    pub(crate) size_like: Vec<VariableId>,
    pub(crate) variadic: bool,
    /// A macro that we do not know stands for any number of them.
    pub(crate) has_macro: bool,
}

impl<'t> Declarer<'_, 't> {
    pub(crate) fn type_name(&mut self, node: &Node<'t>) -> Qualified {
        let specs = self.specifiers(node, Site::TypeName);
        self.declarator(node, &specs).ty
    }

    /// Reads the `Declarator` child of `parent`.
    pub(crate) fn declarator(&mut self, parent: &Node<'t>, specs: &Specs) -> Declared<'t> {
        let mut next = parent.declarator();
        let mut declared = Declared {
            name: None,
            span: specs.span,
            ty: specs.base,
            parameters: None,
            attributes: specs.attributes.clone(),
            is_restrict: false,
            is_forwarding: false,
        };
        let mut own = Attributes::default();
        while let Some(node) = next.take().filter(|node| node.child_kinds().next().is_some()) {
            declared.span = specs.span.cover(node.span());
            let mut suffixes = Vec::new();
            for child in node.parts() {
                match child.kind() {
                    _ if let Some(it) = ast::Pointer::cast(child) => {
                        self.pointer(it, specs, &mut declared)
                    }
                    Kind::Extent | Kind::Parameters => suffixes.push(child),
                    Kind::Declarator => next = ast::Declarator::cast(child),
                    Kind::Name => {
                        declared.span = child.span();
                        declared.name = ast::Path::cast(child);
                    }
                    _ if let Some(list) = ast::AttributeList::cast(child) => {
                        self.attributes(list, &mut own);
                        let attributes = &mut declared.attributes;
                        self.no_louder_than(crate::checker::Voice::Silent, |this| {
                            this.attributes(list, attributes)
                        });
                    }
                    _ => {}
                }
            }
            for suffix in suffixes.into_iter().rev() {
                if let Some(extent) = ast::Extent::cast(suffix) {
                    self.array(extent, &mut declared);
                } else if let Some(list) = ast::Parameters::cast(suffix) {
                    self.function_type(list, node, &mut declared);
                }
            }
        }
        declared.ty.ty = if own.hides_type {
            TypeId::UNKNOWN
        } else {
            self.with_vector_attribute(declared.ty.ty, &own)
        };
        declared
    }

    fn pointer(&mut self, node: ast::Pointer<'t>, specs: &Specs, declared: &mut Declared<'t>) {
        let (span, pointee) = (node.span(), declared.ty);
        let mut qualifiers = Qualifiers::default();
        node.tokens().for_each(|token| self.qualify(&token, &mut qualifiers));
        self.attributes_of(&node, &mut declared.attributes);
        for path in node.macros() {
            if let Some(resolved) = self.resolve(&path) {
                self.undeclared(&resolved.token, Usage::Value);
            }
        }
        let ty = match (node.operator(), self.kind(pointee.ty)) {
            (Kind::Caret, Type::Function(signature)) => {
                qualifiers.is_const = true;
                self.block_type(signature.clone(), span)
            }
            (Kind::Caret, _) => TypeId::UNKNOWN,
            (Kind::Star, Type::Function(_))
                if !self.is_cpp
                    && !self
                        .ambient
                        .pragmas
                        .extensions
                        .contains("__cl_clang_function_pointers") =>
            {
                self.error(&NOT_IN_OPENCL, span, "OpenCL C has no pointers to functions");
                TypeId::UNKNOWN
            }
            (
                Kind::Star,
                Type::Image(..) | Type::Pipe(..) | Type::Block(_) | Type::Opaque(Opaque::Sampler),
            ) => {
                self.error(
                    &OPAQUE_TYPE,
                    span,
                    format!("there can be no pointer to {}", self.quote(pointee.ty)),
                );
                TypeId::UNKNOWN
            }
            (Kind::Star, _) => self.pointer_to(pointee),
            (_, Type::Reference(_)) => pointee.ty,
            // A reference to a temporary, or a forwarding one. `auto &&` binds to anything.
            (Kind::AmpAmp, kind) if specs.traits.is_deduced && pointee == specs.base => {
                // For a temporary, an instance takes the value itself.
                declared.is_forwarding = true;
                if matches!(kind, Type::Parameter(_)) {
                    self.reference_to(pointee)
                } else {
                    pointee.ty
                }
            }
            (Kind::AmpAmp, _) if !specs.storage_is(Kind::AutoKw) => TypeId::UNKNOWN,
            _ => self.reference_to(pointee),
        };
        declared.ty = Qualified { ty, qualifiers };
        declared.is_restrict = node.is_restrict();
        declared.parameters = None;
    }

    pub(super) fn block_type(&mut self, signature: Signature, span: Span) -> TypeId {
        if !self.has_feature("__opencl_c_device_enqueue") {
            self.error(
                &UNAVAILABLE_FEATURE,
                span,
                "blocks need OpenCL C 2.0 and `__opencl_c_device_enqueue`",
            );
            return TypeId::UNKNOWN;
        }
        if signature.variadic {
            self.refuse_variadic(span);
        }
        self.intern(Type::Block(signature))
    }

    pub(super) fn refuse_variadic(&mut self, span: Span) {
        if !self.is_cpp
            && !self.ambient.pragmas.extensions.contains("__cl_clang_variadic_functions")
        {
            self.error(&NOT_IN_OPENCL, span, "OpenCL C has no variable argument lists");
        }
    }

    fn array(&mut self, extent: ast::Extent<'t>, declared: &mut Declared<'t>) {
        let length = extent.size().map_or(Length::Omitted, |size| self.array_length(&size));
        let element = declared.ty.ty;
        declared.parameters = None;
        let rule = match self.kind(element) {
            Type::Image(..) | Type::Pipe(..) | Type::Block(_) | Type::Opaque(Opaque::Sampler) => {
                &OPAQUE_TYPE
            }
            Type::Function(_) => &INVALID_DECLARATION,
            _ if self.is_incomplete(element) => &INVALID_DECLARATION,
            _ => return declared.ty.ty = self.intern(Type::Array(element, length)),
        };
        self.error(
            rule,
            extent.span(),
            format!("there can be no array of {}", self.quote(element)),
        );
        declared.ty.ty = TypeId::UNKNOWN;
    }

    fn array_length(&mut self, size: &Node<'t>) -> Length {
        let (expr, span) = (self.inferrer().value_of(size), size.span());
        let ty = self.ty(expr);
        if !self.is_integer(ty) && !self.is_vague(ty) {
            self.error(
                &INVALID_DECLARATION,
                span,
                format!("an array's size is an integer, not {}", self.quote(ty)),
            );
        } else if let Some(length) = self.program.integer_constant(expr) {
            match u64::try_from(length) {
                Ok(length) => return Length::Known(length),
                Err(_) => {
                    self.error(&INVALID_DECLARATION, span, format!("this array's size is {length}"))
                }
            }
        } else if let Some(id) = self.value_parameter(expr) {
            return Length::Parameter(id);
        } else if self.varies_at_run_time(expr) || (!self.is_cpp && self.mentions_address(expr)) {
            self.error(&NOT_CONSTANT, span, "on a device, an array's size must be a constant");
        }
        Length::Unknown
    }

    fn function_type(
        &mut self,
        list: ast::Parameters<'t>,
        declarator: ast::Declarator<'t>,
        declared: &mut Declared<'t>,
    ) {
        let parameters = self.parameters(list);
        let mut result = declared.ty;
        if let Some(trailing) = declarator.trailing_result() {
            result = self.within(parameters.scope, |this| this.type_name(&trailing));
        }
        // In `void MANGLE(module, name)(int)`, a macro that we did not see makes the name.
        let is_mangled = matches!(self.kind(result.ty), Type::Function(_))
            && declared.token().is_some_and(|it| looks_like_macro(it.text()));
        if !is_mangled {
            self.check_result_type(result, declared.span);
        }
        let signature = self.signature(result.ty, &parameters.variables, parameters.variadic);
        declared.ty = self.intern(Type::Function(signature)).unqualified();
        declared.parameters = Some(parameters);
    }

    fn check_result_type(&mut self, result: Qualified, span: Span) {
        let rule = match self.kind(result.ty) {
            Type::Array(..) | Type::Function(_) => &INVALID_DECLARATION,
            Type::Image(..) | Type::Pipe(..) | Type::Block(_) | Type::Opaque(Opaque::Sampler) => {
                &OPAQUE_TYPE
            }
            _ if result.qualifiers.space != Space::Unspecified && result.ty != TypeId::UNKNOWN => {
                return self.error(
                    &ADDRESS_SPACE,
                    span,
                    "a function's result has no address space",
                );
            }
            _ => return self.require_half(result.ty, span, "a `half` result"),
        };
        self.error(rule, span, format!("a function cannot return {}", self.quote(result.ty)));
    }

    pub(super) fn typedef(&mut self, specs: &Specs, declared: Declared<'t>, span: Span) {
        let Some(token) = declared.token() else { return };
        self.refuse_kernel_attributes(&declared.attributes);
        if let Type::Record(id) = *self.kind(declared.ty.ty)
            && self.program.records[id].name.text.is_empty()
        {
            self.program.records[id].name = self.name(&token);
        } else if let Type::Enum(id) = *self.kind(declared.ty.ty)
            && self.program.enums[id].name.text.is_empty()
        {
            self.program.enums[id].name = self.name(&token);
        }
        // A typedef can lower an alignment, which our types cannot say.
        let natural = self.program.layout(declared.ty.ty).map(|it| it.align);
        let is_lowered = declared.attributes.align.is_some_and(|it| Some(it) < natural);
        let ty = match is_lowered || declared.attributes.unfollowed.is_some() {
            true => Qualified { ty: TypeId::UNKNOWN, ..declared.ty },
            false => declared.ty,
        };
        let id = self.define_typedef(&token, ty, span);
        let is_plain = self.innermost(declared.ty.ty) == specs.base.ty;
        let mut traits = if is_plain { specs.traits } else { Default::default() };
        traits.is_deduced = false;
        traits.align = traits.align.max(declared.attributes.align);
        self.facts.typedef_traits.insert(id, traits);
    }

    /// A typedef may be repeated, with the same type.
    pub(crate) fn define_typedef(
        &mut self,
        token: &Token<'t>,
        ty: Qualified,
        span: Span,
    ) -> TypedefId {
        let name = self.name(token);
        let at_file_scope = self.program.scopes[self.scope].parent.is_none();
        let earlier = match self.names().declared_here(&name.text) {
            Some(&Entry::Symbol(symbol @ Symbol::Typedef(_))) => Some(symbol),
            None if at_file_scope && !self.is_cpp => self
                .names()
                .builtin(&name.text)
                .filter(|it| it.kind == BuiltinKind::Type)
                .map(Symbol::Builtin),
            _ => None,
        };
        match earlier.and_then(|symbol| Some((symbol, self.type_named_by(symbol)?))) {
            Some((symbol, before)) => {
                let is_known = !self.mentions_unknown(before.ty) && !self.mentions_unknown(ty.ty);
                if before != ty && is_known {
                    self.redeclared(
                        &name,
                        symbol,
                        &format!("already names {}", self.quote(before.ty)),
                    );
                }
                if let Symbol::Typedef(id) = symbol {
                    self.note(token, symbol, Role::Declaration);
                    return id;
                }
            }
            None => self.require_new(&name),
        }
        let id = self.program.typedefs.alloc(Typedef { name: name.clone(), span, ty });
        self.bind(name.text, Entry::Symbol(Symbol::Typedef(id)));
        self.note(token, Symbol::Typedef(id), Role::Definition);
        id
    }
}

impl<Job> Context<'_, '_, Job> {
    pub(crate) fn is_incomplete(&self, ty: TypeId) -> bool {
        match *self.kind(ty) {
            Type::Void | Type::Array(_, Length::Omitted) => true,
            Type::Record(id) => {
                let record = &self.program.records[id];
                !(record.is_defined || record.is_open || self.is_cpp || self.ambient.is_open)
            }
            _ => false,
        }
    }

    pub(crate) fn signature(
        &self,
        result: TypeId,
        parameters: &[VariableId],
        variadic: bool,
    ) -> Signature {
        let parameters = parameters.iter().map(|&id| self.program.variables[id].ty.ty).collect();
        Signature { result, parameters, variadic }
    }
}
