//! Function templates: checked once as written, and again for each set of arguments.
//!
//! As written, a type parameter is an open record of its name, which silences what depends on it
//! and marks its place for deduction.

use cuf_syntax::c::{Kind, Node};

use super::bindings::Entry;
use super::layer::{BodyRef, Facts, NodeRef};
use super::specifiers::Site;
use super::{Checker, Voice};
use crate::constant::wrap;
use crate::hir::*;
use crate::layers::{Map, layered};
use crate::types::{Qualified, Qualifiers, Space, Type, TypeId};

/// How many instances one layer and those below it may declare, and how deep one may call for another.
const MAX_INSTANCES: usize = 100_000;
const MAX_DEPTH: usize = 40;

#[derive(Default)]
pub(super) struct Templates {
    all: Map<FunctionId, Template>,
    instances: Map<(FunctionId, Vec<TemplateArgument>), FunctionId>,
    heads: Map<FunctionId, InstanceHead>,
    count: usize,
    head: Head,
    depth: usize,
    /// In an instance, how many functions had been declared when its template was.
    pub(super) horizon: Option<u32>,
}

layered!(Templates { all, instances, heads } copies { count } ..Templates::default());

#[derive(Clone, Copy)]
struct InstanceHead {
    /// Of the parameters.
    scope: ScopeId,
    /// The declaration that it was read from.
    item: NodeRef,
    depth: usize,
}

/// How the function being declared relates to templates.
#[derive(Default, Clone)]
pub(super) enum Head {
    #[default]
    Plain,
    /// A template, which belongs to this scope.
    Template(ScopeId),
    /// It gets no name in any scope.
    Detached(Genericity),
}

#[derive(Clone)]
struct Template {
    node: NodeRef,
    /// The definition, or else the first declaration.
    item: NodeRef,
    scope: ScopeId,
    /// For each parameter, the record that stands for it, if it is a type.
    markers: Vec<Option<RecordId>>,
    /// The first declaration, which may hold default arguments.
    first: NodeRef,
    /// How many functions had been declared.
    horizon: u32,
}

impl Templates {
    pub(super) fn body_of(
        &self,
        id: FunctionId,
        program: &Program,
        facts: &Facts,
    ) -> Option<BodyRef> {
        let written = match program.functions[id].genericity {
            Genericity::Instance { template, .. } => template,
            _ => id,
        };
        Some(facts.deferred.get(&written)?.body)
    }

    pub(super) fn is_instantiating(&self) -> bool {
        self.depth > 0
    }

    pub(super) fn is_detached(&self) -> bool {
        matches!(self.head, Head::Detached(_))
    }

    pub(super) fn is_specialization(&self) -> bool {
        matches!(self.head, Head::Detached(Genericity::Plain))
    }

    pub(super) fn home(&self) -> Option<ScopeId> {
        match self.head {
            Head::Template(scope) => Some(scope),
            _ => None,
        }
    }

    pub(super) fn genericity(&self) -> Genericity {
        match &self.head {
            Head::Plain => Genericity::Plain,
            Head::Template(_) => Genericity::Template,
            Head::Detached(genericity) => genericity.clone(),
        }
    }

    pub(super) fn enter_body(&mut self) -> Head {
        std::mem::take(&mut self.head)
    }

    pub(super) fn leave_body(&mut self, head: Head) {
        self.head = head;
    }
}

fn parameters<'t>(template: &Node<'t>) -> impl Iterator<Item = Node<'t>> + use<'t> {
    template.nodes().filter(|it| matches!(it.kind(), Kind::TemplateParameter | Kind::Parameter))
}

/// The name that a definition or a declaration declares, and whether it is a function's.
fn declared_name<'t>(item: &Node<'t>) -> Option<(Node<'t>, bool)> {
    if item.kind() == Kind::Alias {
        return Some((item.child(Kind::Name)?, false));
    }
    match item.child(Kind::InitDeclarator).as_ref().unwrap_or(item).child(Kind::Declarator) {
        Some(declarator) => Some((declarator.child(Kind::Name)?, declarator.has(Kind::Parameters))),
        None => {
            Some((item.child(Kind::Specifiers)?.child(Kind::Record)?.child(Kind::Name)?, false))
        }
    }
}

impl<'t> Checker<'t> {
    pub(super) fn template(&mut self, node: &Node<'t>) {
        let Some(item) = node
            .last_child()
            .filter(|it| !matches!(it.kind(), Kind::TemplateParameter | Kind::Parameter))
        else {
            return;
        };
        let home = self.scope;
        let name = declared_name(&item);
        let is_function = name.as_ref().is_some_and(|name| name.1);
        let name = name.map(|name| name.0);
        if !node.has(Kind::Less) {
            return name
                .iter()
                .filter(|_| is_function)
                .for_each(|name| self.explicit_instance(&item, name));
        }
        let is_primary = is_function && parameters(node).next().is_some();
        // We do not choose among specializations, nor follow templates of classes and variables.
        let hidden = name
            .filter(|name| !is_primary && !name.has(Kind::ColonColon))
            .and_then(|it| it.token(Kind::Ident));
        if let Some(token) = &hidden {
            self.bind(self.name(token).text, Entry::Opaque);
        }
        self.scoped(node.span(), |this| {
            let markers =
                parameters(node).map(|parameter| this.generic_parameter(&parameter)).collect();
            let head = match is_primary {
                true => Head::Template(home),
                false if parameters(node).next().is_none() => Head::Detached(Genericity::Plain),
                false => Head::Detached(Genericity::Template),
            };
            let outer = std::mem::replace(&mut this.templates.head, head);
            if !is_function {
                this.no_louder_than(Voice::Launches, |this| this.item(&item));
            } else if let Some((id, scope)) = this.function_head(&item) {
                let earlier = this.templates.all.get(&id);
                let first = earlier.map_or(this.keep(node), |earlier| earlier.first);
                if is_primary && (earlier.is_none() || item.has(Kind::Block)) {
                    let template = Template {
                        node: this.keep(node),
                        item: this.keep(&item),
                        scope: home,
                        markers,
                        first,
                        horizon: this.program.functions.end(),
                    };
                    this.templates.all.insert(id, template);
                }
                this.body_now_or_later(id, scope, &item);
            }
            this.templates.head = outer;
        });
        if let Some(token) = hidden {
            self.bind(self.name(&token).text, Entry::Opaque);
        }
    }

    fn generic_parameter(&mut self, node: &Node<'t>) -> Option<RecordId> {
        let span = node.span();
        if node.kind() == Kind::TemplateParameter {
            let token = node.name_token();
            let marker = self.new_record(self.name_or_blank(token.as_ref(), span), false);
            self.program.records[marker].is_open = true;
            let ty = self.intern(Type::Record(marker));
            token.iter().for_each(|token| _ = self.define_typedef(token, ty.unqualified(), span));
            return Some(marker);
        }
        let specs = self.specifiers(node, Site::Declaration);
        let declared = self.declarator(node, &specs);
        let token = declared.token()?;
        let qualifiers = Qualifiers { space: Space::Private, is_const: true, is_volatile: false };
        let id = self.program.variables.alloc(Variable {
            name: self.name(&token),
            span,
            ty: Qualified { ty: declared.ty.ty, qualifiers },
            storage: Storage::TemplateParameter,
            initializer: None,
            is_restrict: false,
            align: None,
            function: None,
        });
        self.define(&token, Symbol::Variable(id));
        None
    }

    // template __global__ void scale<float>(float *);
    fn explicit_instance(&mut self, item: &Node<'t>, name: &Node<'t>) {
        let Some(resolved) = self.resolve(name) else { return };
        let Some(Entry::Functions(overloads)) = resolved.entry else { return };
        let Some(holder) = item.child(Kind::InitDeclarator) else { return };
        let declared = self.no_louder_than(Voice::Silent, |this| {
            let specs = this.specifiers(item, Site::Declaration);
            this.declarator(&holder, &specs)
        });
        let Type::Function(signature) = self.kind(declared.ty.ty).clone() else { return };
        let explicit =
            resolved.template_arguments.map(|it| self.template_arguments(&it)).unwrap_or_default();
        let given: Vec<_> = signature.parameters.iter().map(|ty| ty.unqualified()).collect();
        let chosen = overloads.iter().find_map(|&id| {
            let fits = self.program.functions[id].parameters.len() == given.len();
            Some((id, fits.then(|| self.instance(id, &explicit, &given))??))
        });
        chosen.iter().for_each(|it| self.want(it.1));
        let template = chosen.map_or(overloads[0], |it| it.0);
        self.note(&resolved.token, Symbol::Function(template), Role::Read);
    }

    /// `None` stands for one that we cannot know.
    pub(super) fn template_arguments(&mut self, list: &Node<'t>) -> Vec<Option<TemplateArgument>> {
        self.no_louder_than(Voice::Launches, |this| {
            list.nodes().map(|node| this.template_argument(&node)).collect()
        })
    }

    fn template_argument(&mut self, node: &Node<'t>) -> Option<TemplateArgument> {
        if node.kind() == Kind::TypeName {
            let ty = self.type_name(node);
            return (!self.mentions_unknown(ty.ty)).then_some(TemplateArgument::Type(ty));
        }
        let value = self.value_of(node);
        self.program.integer_constant(value).map(TemplateArgument::Value)
    }

    /// The instance for a call with arguments of these types, if we can tell which it is.
    pub(super) fn instance(
        &mut self,
        id: FunctionId,
        explicit: &[Option<TemplateArgument>],
        given: &[Qualified],
    ) -> Option<FunctionId> {
        let template = self.templates.all.get(&id)?.clone();
        if explicit.len() > template.markers.len() || explicit.contains(&None) {
            return None;
        }
        let mut deduced = vec![None; template.markers.len()];
        for (&parameter, &argument) in
            self.program.functions[id].parameters.clone().iter().zip(given)
        {
            let declared = self.program.variables[parameter].ty.ty;
            let (pattern, actual) = match *self.kind(declared) {
                Type::Reference(pattern) => (pattern, self.referred(argument)),
                _ => (declared.unqualified(), self.decayed(argument).unqualified()),
            };
            if let Some((index, ty)) = self.deduce(pattern, actual, &template.markers)
                && index >= explicit.len()
                && (self.mentions_unknown(ty.ty)
                    || *deduced[index].get_or_insert(TemplateArgument::Type(ty))
                        != TemplateArgument::Type(ty))
            {
                return None;
            }
        }
        deduced[..explicit.len()].copy_from_slice(explicit);
        self.instantiate(id, &template, deduced)
    }

    /// Whether both are instances, and each parameter of the first's template says at least as
    /// much of its type as the second's, and one says more.
    pub(super) fn is_more_specialized(&self, first: Callee, second: Callee) -> bool {
        let details = |callee| {
            let Callee::Function(id) = callee else { return None };
            let Genericity::Instance { template, .. } = self.program.functions[id].genericity
            else {
                return None;
            };
            let parameters = self.program.functions[template].parameters.iter();
            Some(
                parameters
                    .map(|&it| self.detail(self.referred(self.program.variables[it].ty).ty))
                    .collect::<Vec<_>>(),
            )
        };
        details(first)
            .zip(details(second))
            .is_some_and(|(a, b)| a != b && a.iter().zip(&b).all(|(a, b)| a >= b))
    }

    /// How much of a type is written around a template's parameter.
    fn detail(&self, ty: TypeId) -> usize {
        match *self.kind(ty) {
            _ if !self.mentions_unknown(ty) => usize::MAX,
            Type::Pointer(to) => 1 + usize::from(to.qualifiers.is_const) + self.detail(to.ty),
            Type::Array(element, _) => self.detail(element).saturating_add(1),
            _ => 0,
        }
    }

    pub(super) fn referred(&self, ty: Qualified) -> Qualified {
        match *self.kind(ty.ty) {
            Type::Reference(referent) => referent,
            _ => ty,
        }
    }

    fn decayed(&mut self, ty: Qualified) -> TypeId {
        match *self.kind(ty.ty) {
            Type::Array(element, _) => self.pointer_to(Qualified { ty: element, ..ty }),
            _ => ty.ty,
        }
    }

    /// The parameter that `pattern` mentions, and what stands in its place in `actual`.
    fn deduce(
        &self,
        pattern: Qualified,
        actual: Qualified,
        markers: &[Option<RecordId>],
    ) -> Option<(usize, Qualified)> {
        match (self.kind(pattern.ty), self.kind(actual.ty)) {
            (&Type::Record(record), _) => {
                let qualifiers = Qualifiers {
                    space: Space::Unspecified,
                    is_const: actual.qualifiers.is_const && !pattern.qualifiers.is_const,
                    is_volatile: actual.qualifiers.is_volatile && !pattern.qualifiers.is_volatile,
                };
                Some((
                    markers.iter().position(|&it| it == Some(record))?,
                    Qualified { ty: actual.ty, qualifiers },
                ))
            }
            (&Type::Pointer(pattern), &Type::Pointer(actual)) => {
                self.deduce(pattern, actual, markers)
            }
            (&Type::Array(inner, _), &Type::Array(element, _)) => self.deduce(
                Qualified { ty: inner, ..pattern },
                Qualified { ty: element, ..actual },
                markers,
            ),
            _ => None,
        }
    }

    fn instantiate(
        &mut self,
        id: FunctionId,
        template: &Template,
        known: Vec<Option<TemplateArgument>>,
    ) -> Option<FunctionId> {
        let find = |this: &Self, arguments: Vec<_>| {
            this.templates.instances.get(&(id, arguments)).copied()
        };
        if let Some(instance) =
            known.iter().copied().collect::<Option<_>>().and_then(|all| find(self, all))
        {
            return Some(instance);
        }
        if self.templates.depth >= MAX_DEPTH || self.templates.count >= MAX_INSTANCES {
            return None;
        }
        self.in_instance(id, template, |this| {
            let arguments = this.bind_arguments(template, &known)?;
            if let Some(instance) = find(this, arguments.clone()) {
                return Some(instance);
            }
            this.templates.head =
                Head::Detached(Genericity::Instance { template: id, arguments: arguments.clone() });
            let item = this.node(template.item);
            let (instance, scope) = this.function_head(&item)?;
            let Function { execution, is_deferred, .. } = this.program.functions[id];
            let function = &mut this.program.functions[instance];
            (function.execution, function.is_deferred) = (execution, is_deferred);
            this.templates.instances.insert((id, arguments), instance);
            this.templates.count += 1;
            let head = InstanceHead { scope, item: template.item, depth: this.templates.depth };
            this.templates.heads.insert(instance, head);
            if let Some(block) = item.child(Kind::Block).filter(|_| !is_deferred) {
                this.function_body(instance, scope, &block);
            }
            Some(instance)
        })
    }

    /// Runs `check` in silence, in a new scope beside the template.
    fn in_instance<T>(
        &mut self,
        id: FunctionId,
        template: &Template,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.templates.depth += 1;
        let (head, body) = (self.templates.enter_body(), std::mem::take(&mut self.body));
        self.body.holder =
            Some(Identity { piece: Identity::LOCAL, ..self.program.functions[id].identity });
        let moment = self.bindings.look_from(None);
        let (span, horizon) =
            (self.node(template.node).span(), self.templates.horizon.replace(template.horizon));
        let result = self.no_louder_than(Voice::Silent, |this| {
            this.within(template.scope, |this| this.scoped(span, check))
        });
        (self.templates.head, self.body, self.templates.horizon) = (head, body, horizon);
        self.templates.depth -= 1;
        self.bindings.look_from(moment);
        result
    }

    /// Declares the template's parameters with their arguments, or else their defaults.
    fn bind_arguments(
        &mut self,
        template: &Template,
        known: &[Option<TemplateArgument>],
    ) -> Option<Vec<TemplateArgument>> {
        let mut arguments = Vec::new();
        for ((node, first), known) in parameters(&self.node(template.node))
            .zip(parameters(&self.node(template.first)))
            .zip(known)
        {
            let default = || {
                first
                    .last_child()
                    .filter(|it| it.kind() == Kind::TypeName || it.kind().is_expression())
            };
            let argument = known.or_else(|| self.template_argument(&default()?))?;
            arguments.push(argument);
            match (node.kind(), argument) {
                (Kind::TemplateParameter, TemplateArgument::Type(ty)) => {
                    node.name_token()
                        .iter()
                        .for_each(|token| _ = self.define_typedef(token, ty, node.span()));
                }
                (Kind::Parameter, TemplateArgument::Value(value)) => {
                    let specs = self.specifiers(&node, Site::Declaration);
                    let declared = self.declarator(&node, &specs);
                    let value = wrap(value, self.program.scalar(declared.ty.ty)?);
                    if let Some(token) = declared.token() {
                        self.bind(self.name(&token).text, Entry::Constant(declared.ty.ty, value));
                    }
                }
                _ => return None,
            }
        }
        (arguments.len() == known.len()).then_some(arguments)
    }

    /// Notes that a function is used, so that an instance gets its body.
    pub(super) fn want(&mut self, id: FunctionId) {
        if let Genericity::Instance { template, .. } = self.program.functions[id].genericity {
            if self.program.functions[template].is_deferred
                && !self.program.functions[id].is_deferred
            {
                self.program.functions[id].is_deferred = true;
            }
            self.program.instances.push(id);
        }
    }

    pub(super) fn instance_body(&mut self, instance: FunctionId, block: &Node<'t>) {
        let Genericity::Instance { template: id, arguments } =
            self.program.functions[instance].genericity.clone()
        else {
            return;
        };
        let (template, head) = (self.templates.all[id].clone(), self.templates.heads[instance]);
        let depth = std::mem::replace(&mut self.templates.depth, head.depth - 1);
        self.ambient = self.facts.deferred[id].ambient.clone();
        self.in_instance(id, &template, |this| {
            let mut scope = head.scope;
            // The template was defined after its use, maybe with other names.
            if head.item != template.item {
                this.bind_arguments(
                    &template,
                    &arguments.into_iter().map(Some).collect::<Vec<_>>(),
                )?;
                this.templates.head = Head::Detached(Genericity::Template);
                let defined;
                (defined, scope) = this.function_head(&this.node(template.item))?;
                let Function { parameters, name, .. } = this.program.functions[defined].clone();
                parameters
                    .iter()
                    .for_each(|&id| this.program.variables[id].function = Some(instance));
                let function = &mut this.program.functions[instance];
                (function.parameters, function.name) = (parameters, name);
            }
            this.function_body(instance, scope, block);
            Some(())
        });
        self.templates.depth = depth;
    }
}
