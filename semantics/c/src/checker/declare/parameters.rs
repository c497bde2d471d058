//! A function's parameters.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, ast};

use super::declarators::{Declared, Parameters};
use super::specifiers::{Site, Specs};
use crate::checker::Declarer;
use crate::checker::names::bindings::Entry;
use crate::hir::{Storage, Symbol, Variable, VariableId};
use crate::rules::{ADDRESS_SPACE, INVALID_DECLARATION, OPAQUE_TYPE};
use crate::types::{Qualified, Space, Type, TypeId};

impl<'t> Declarer<'_, 't> {
    pub(crate) fn parameters(&mut self, list: ast::Parameters<'t>) -> Parameters {
        let scope = self.new_scope(list.span());
        let variadic = list.is_variadic();
        let mut parameters = Parameters {
            scope,
            variables: Vec::new(),
            size_like: Vec::new(),
            variadic,
            has_macro: false,
        };
        self.within(scope, |this| {
            for node in list.all() {
                if node.declares_pack()
                    && let Some(all) = this.parameter_pack(node)
                {
                    parameters.variables.extend(all);
                    continue;
                }
                let specs = this.specifiers(&node, Site::Declaration);
                if specs.base.ty == TypeId::UNKNOWN && this.is_macro_call(&node) {
                    parameters.has_macro = true;
                    continue;
                }
                let declared = this.declarator(&node, &specs);
                if declared.ty.ty == TypeId::VOID && declared.name.is_none() && !list.are_several()
                {
                    break;
                }
                let is_size_like = specs.traits.is_size_like && declared.ty.ty == specs.base.ty;
                let id = this.parameter(node, &specs, declared);
                parameters.variables.push(id);
                if node.declares_pack() {
                    this.facts.packs.insert(id, ());
                }
                parameters.size_like.extend(is_size_like.then_some(id));
            }
        });
        parameters
    }

    /// The parameters that `Ts... xs` stands for in an instance. They are called `xs0`, `xs1` and so on.
    fn parameter_pack(&mut self, node: ast::Parameter<'t>) -> Option<Vec<VariableId>> {
        let all = self.for_each_element(node.specifiers()?, |this| {
            let specs = this.specifiers(&node, Site::Declaration);
            let declared = this.declarator(&node, &specs);
            this.parameter(node, &specs, declared)
        })?;
        if let Some(name) = node.declarator().and_then(ast::Declarator::name) {
            for (index, &id) in all.iter().enumerate() {
                self.program.variables[id].name.text = format!("{}{index}", name.text()).into();
            }
            let entries = all.iter().map(|&it| Entry::Symbol(Symbol::Variable(it)));
            self.bind(name.text().into(), Entry::Pack(entries.collect()));
        }
        Some(all)
    }

    /// Whether a parameter is a name in capitals, alone or before brackets.
    fn is_macro_call(&self, parameter: &Node<'t>) -> bool {
        let tokens = parameter.all_tokens();
        let mut words =
            tokens.filter(|it| matches!(it.kind(), Kind::Ident | Kind::LParen | Kind::Star));
        words.next().is_some_and(|name| cuf_syntax::c::looks_like_macro(name.text()))
            && words.next().is_none_or(|next| next.kind() == Kind::LParen)
    }

    fn parameter(
        &mut self,
        node: ast::Parameter<'t>,
        specs: &Specs,
        declared: Declared<'t>,
    ) -> VariableId {
        self.refuse_function_specifiers(specs, &declared);
        let token = declared.token();
        let name = self.name_or_blank(token.as_ref(), declared.span);
        let mut ty = self.parameter_type(declared.ty, name.span);
        ty.qualifiers.space = Space::Private;
        let default = node
            .default()
            .map(|default| self.inferrer().initializer(ty.ty, &default, specs.traits.is_dim3));
        let id = self.program.variables.alloc(Variable {
            name,
            span: node.span(),
            ty,
            storage: Storage::Parameter,
            initializer: default,
            is_restrict: declared.is_restrict,
            align: None,
            function: None,
        });
        if let Some(token) = token {
            self.define(&token, Symbol::Variable(id));
        }
        if declared.is_forwarding {
            self.facts.forwarding.insert(id, ());
        }
        self.blame_attributes(Symbol::Variable(id), &declared.attributes);
        self.blame_type(Symbol::Variable(id), ty.ty, &node);
        id
    }

    fn parameter_type(&mut self, mut ty: Qualified, span: Span) -> Qualified {
        let (rule, message) = match *self.kind(ty.ty) {
            Type::Array(element, _) => {
                if ty.qualifiers.space == Space::Unspecified {
                    ty.qualifiers.space = Space::Private;
                }
                return self.pointer_to(Qualified { ty: element, ..ty }).unqualified();
            }
            Type::Function(_) if self.is_cpp => return self.pointer_to(ty).unqualified(),
            Type::Function(_) => {
                (&crate::rules::NOT_IN_OPENCL, "OpenCL C has no pointers to functions")
            }
            Type::Block(_) => (&OPAQUE_TYPE, "a block cannot be a parameter"),
            Type::Void => (&INVALID_DECLARATION, "a parameter cannot be `void`"),
            Type::Unknown => return ty,
            _ if !matches!(ty.qualifiers.space, Space::Unspecified | Space::Private) => {
                let message =
                    "a parameter is private: only what a pointer points to has an address space";
                (&ADDRESS_SPACE, message)
            }
            _ => {
                self.require_half(ty.ty, span, "a `half` parameter");
                return ty;
            }
        };
        self.error(rule, span, message);
        TypeId::UNKNOWN.unqualified()
    }
}
