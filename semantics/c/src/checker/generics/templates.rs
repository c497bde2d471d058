//! Declaring templates. Each is checked once as it is written, where its parameters silence what
//! depends on them, and again for each set of arguments that is used.

use std::sync::Arc;

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, ast};
use smol_str::SmolStr;

use super::class_templates::Family;
use super::deduction::{Failure, Slot};
use crate::checker::declare::specifiers::{Site, Traits};
use crate::checker::infer::statements::Body;
use crate::checker::layer::{Ambient, NodeRef};
use crate::checker::names::bindings::Entry;
use crate::checker::{Context, Instantiator, Voice};
use crate::constant::wrap;
use crate::hir::*;
use crate::layers::{Arena, Map, layered};
use crate::types::{Qualified, Qualifiers, Space, Type, TypeId};

/// How many instances one body or one piece may make, and how deep one may call for another.
const MAX_INSTANCES: usize = 20_000;
const MAX_DEPTH: usize = 100;

#[derive(Default)]
pub(crate) struct Templates {
    pub(crate) functions: Map<FunctionId, FunctionTemplate>,
    /// The templates of classes, variables and aliases.
    pub(crate) families: Arena<Family>,
    pub(crate) function_instances: Map<(FunctionId, Vec<TemplateArgument>), FunctionId>,
    pub(crate) other_instances: Map<(TemplateId, Vec<TemplateArgument>), Entry>,
    /// Of functions that get their bodies when they are first used.
    pub(crate) heads: Map<FunctionId, InstanceHead>,
    pub(crate) begun: Map<FunctionId, ()>,
    /// Whether `extern template` leaves an instance to another unit.
    pub(crate) are_extern: Map<FunctionId, bool>,
    /// The names of the friends that classes define.
    pub(crate) friends: Map<SmolStr, ()>,
    /// Used, but with no definition so far.
    pub(crate) unfinished: Vec<FunctionId>,
    /// Member templates whose classes are not yet complete.
    postponed: Vec<(RecordId, FunctionId, ScopeId, NodeRef)>,
    /// The last instance that was named, and where. Its template has been noted there instead.
    pub(crate) applied: Option<(Span, Symbol)>,
    pub(crate) count: usize,
    pub(crate) head: Head,
    pub(crate) depth: usize,
    /// In an instance, how many functions had been declared when its template was.
    pub(crate) horizon: Option<u32>,
    /// Something has been named that surely does not exist for these arguments.
    pub(crate) has_failed: bool,
}

layered!(Templates {
    functions, families, function_instances, other_instances, heads, begun, are_extern, friends
} copies {} ..Templates::default());

/// How what is being declared relates to templates.
#[derive(Default, Clone)]
pub(crate) enum Head {
    #[default]
    Plain,
    /// A template, which belongs to this scope.
    Template(ScopeId),
    /// It gets no name in any scope.
    Detached(Genericity),
}

/// One `template <...>` and what follows it.
pub(crate) struct Form {
    pub(crate) node: NodeRef,
    pub(crate) item: NodeRef,
    /// Where it stands.
    pub(crate) scope: ScopeId,
    pub(crate) slots: Vec<Slot>,
    /// Its last parameter is a pack, which takes all further arguments.
    pub(crate) has_pack: bool,
    /// The arguments after a specialization's name.
    pub(crate) pattern: Vec<TemplateArgument>,
    pub(crate) ambient: Ambient,
    /// How many functions had been declared.
    pub(crate) horizon: u32,
}

#[derive(Clone)]
pub(crate) struct FunctionTemplate {
    /// The definition, or else the first declaration.
    pub(crate) form: Arc<Form>,
    /// The first declaration, which may hold default arguments.
    pub(crate) first: NodeRef,
}

#[derive(Clone, Copy)]
pub(crate) struct InstanceHead {
    /// Of the parameters.
    pub(crate) scope: ScopeId,
    /// The declaration that it was read from.
    pub(crate) item: NodeRef,
    pub(crate) depth: usize,
}

impl Templates {
    pub(crate) fn is_instantiating(&self) -> bool {
        self.depth > 0
    }

    pub(crate) fn is_detached(&self) -> bool {
        matches!(self.head, Head::Detached(_))
    }

    pub(crate) fn is_specialization(&self) -> bool {
        matches!(self.head, Head::Detached(Genericity::Plain))
    }

    pub(crate) fn is_declaring_class(&self) -> bool {
        matches!(self.head, Head::Detached(Genericity::Template))
    }

    pub(crate) fn home(&self) -> Option<ScopeId> {
        match self.head {
            Head::Template(scope) => Some(scope),
            _ => None,
        }
    }

    pub(crate) fn genericity(&self) -> Genericity {
        match &self.head {
            Head::Plain => Genericity::Plain,
            Head::Template(_) => Genericity::Template,
            Head::Detached(genericity) => genericity.clone(),
        }
    }

    pub(crate) fn enter_body(&mut self) -> Head {
        std::mem::take(&mut self.head)
    }

    pub(crate) fn leave_body(&mut self, head: Head) {
        self.head = head;
    }

    /// Counts a new instance, if there may be one.
    pub(crate) fn spend(&mut self) -> Result<(), Failure> {
        self.count += 1;
        if self.depth < MAX_DEPTH && self.count <= MAX_INSTANCES {
            Ok(())
        } else {
            Err(Failure::Unsure)
        }
    }
}

impl<'t> Instantiator<'_, 't> {
    pub(crate) fn template(&mut self, node: ast::Template<'t>) {
        let Some(inner) = node.item() else { return };
        let Some(item) = ast::Item::cast(inner).filter(|_| self.body.function.is_none()) else {
            return self.unread_template(node, inner);
        };
        let packs = || node.parameters().map(Node::declares_pack);
        let has_pack = packs().last() == Some(true);
        if packs().filter(|&it| it).count() > usize::from(has_pack) {
            return self.unread_template(node, inner);
        }
        if node.is_explicit_instance() {
            return self.explicit_instance(item, node.is_extern());
        }
        let scope = self.scope;
        self.scoped(node.span(), |this| {
            let slots = node
                .parameters()
                .map(|it| this.generic_parameter(&it, item.is_function()))
                .collect();
            let (ambient, horizon) = (this.ambient.clone(), this.program.functions.end());
            let form = Form {
                node: this.keep(&node.syntax()),
                item: this.keep(&inner),
                scope,
                slots,
                has_pack,
                pattern: Vec::new(),
                ambient,
                horizon,
            };
            let outer =
                std::mem::replace(&mut this.templates.head, Head::Detached(Genericity::Template));
            // As it is written, no list in it has a known length.
            let voice = if has_pack { Voice::Silent } else { Voice::Full };
            this.no_louder_than(voice, |this| match (item.is_function(), form.slots.is_empty()) {
                (true, true) => this.function_specialization(item),
                (true, false) => this.function_template(item, form),
                (false, _) => {
                    this.no_louder_than(Voice::Launches, |this| this.family_template(item, form))
                }
            });
            this.templates.head = outer;
        });
    }

    /// What it declares is hidden, and its bodies are searched for launches.
    fn unread_template(&mut self, node: ast::Template<'t>, inner: Node<'t>) {
        let home = self.scope;
        self.scoped(node.span(), |this| {
            node.parameters().for_each(|it| _ = this.generic_parameter(&it, false));
            let parameters: Vec<_> = this.bindings.local_names(this.scope).cloned().collect();
            let outer =
                std::mem::replace(&mut this.templates.head, Head::Detached(Genericity::Template));
            this.no_louder_than(Voice::Launches, |this| this.declarer().item(&inner));
            this.templates.head = outer;
            let is_rival = |name: &&SmolStr| {
                !parameters.contains(name)
                    && matches!(
                        this.bindings.get(home, name),
                        Some(Entry::Template(_) | Entry::Functions(_))
                    )
            };
            let rivals: Vec<_> =
                this.bindings.local_names(this.scope).filter(is_rival).cloned().collect();
            this.within(home, |this| {
                rivals.into_iter().for_each(|name| this.bind(name, Entry::Opaque))
            });
        });
    }

    fn function_template(&mut self, item: ast::Item<'t>, form: Form) {
        let (node, is_library) = (item.syntax(), (self.sources.is_stand_in)(item.span().file));
        let class = self.class_of_member(item);
        if class.is_none() {
            self.templates.head = Head::Template(form.scope);
        }
        let Some((id, scope)) = self.declarer().function_head(&node) else { return };
        let earlier = self.templates.functions.get(&id).map(|it| it.first);
        match class {
            Some(family) => self.add_member_definition(family, form),
            None if earlier.is_none() || item.body().is_some() => {
                let (first, horizon) = (earlier.unwrap_or(form.node), self.program.functions.end());
                // A class's templates see all its members.
                let horizon = if self.body.owner.is_some() { u32::MAX } else { horizon };
                self.templates.functions.insert(
                    id,
                    FunctionTemplate { form: Arc::new(Form { horizon, ..form }), first },
                );
            }
            None => {}
        }
        match self.body.owner {
            _ if is_library || self.templates.is_instantiating() => {}
            Some(owner) => self.templates.postponed.push((owner, id, scope, self.keep(&node))),
            None => self.declarer().body_now_or_later(id, scope, &node),
        }
    }

    pub(crate) fn finish_member_templates(&mut self, class: RecordId) {
        while let Some((_, id, scope, node)) = self.templates.postponed.pop_if(|it| it.0 == class) {
            self.body_at(node)
                .iter()
                .for_each(|block| self.declarer().function_body(id, scope, block));
        }
    }

    fn generic_parameter(&mut self, node: &Node<'t>, is_deduced: bool) -> Slot {
        let span = node.span();
        if node.kind() == Kind::TemplateParameter {
            let Some(token) = node.name_token() else { return Slot::Unnamed };

            let id = self.declarer().define_typedef(&token, TypeId::UNKNOWN.unqualified(), span);
            self.program.typedefs[id].ty.ty = self.intern(Type::Parameter(id));
            self.facts.typedef_traits.insert(id, Traits { is_deduced, ..Traits::default() });
            return Slot::Type(id);
        }
        let specs = self.declarer().specifiers(node, Site::Declaration);
        let declared = self.declarer().declarator(node, &specs);
        let Some(token) = declared.token() else { return Slot::Unnamed };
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
        Slot::Value(id)
    }

    pub(crate) fn template_arguments(&mut self, list: &Node<'t>) -> Vec<TemplateArgument> {
        self.no_louder_than(Voice::Launches, |this| {
            let mut all = Vec::new();
            for node in list.nodes() {
                if !this.expand_into(&mut all, node, Self::template_argument) {
                    all.extend(node.first_child().map(|pattern| this.template_argument(&pattern)));
                    all.push(TemplateArgument::Expansion);
                }
            }
            all
        })
    }

    fn template_argument(&mut self, node: &Node<'t>) -> TemplateArgument {
        if let Some(template) = self.bare_template(node) {
            return template;
        }
        let ty = if node.kind() == Kind::TypeName {
            Some(self.declarer().type_name(node))
        } else {
            self.member_type_at(node)
        };
        if let Some(ty) = ty {
            return if ty.ty == TypeId::UNKNOWN {
                TemplateArgument::Unknown
            } else {
                TemplateArgument::Type(ty)
            };
        }
        let value = self.inferrer().expr(node);
        let value = self.inferrer().number_or_value(value);
        match (self.program.integer_constant(value), self.value_parameter(value)) {
            (Some(value), _) => TemplateArgument::Value(value),
            (_, Some(id)) => TemplateArgument::Parameter(id),
            _ if self.is_null(value) => TemplateArgument::Value(0),
            _ => TemplateArgument::Unknown,
        }
    }

    /// The type that a path names, if it names one.
    pub(crate) fn type_at(&mut self, path: &Node<'t>) -> Option<Qualified> {
        let (occurrences, resolved) = (self.program.occurrences.len(), self.resolve(path)?);
        if let Some(Entry::Symbol(symbol)) = resolved.entry
            && let Some(ty) = self.type_named_by(symbol)
        {
            self.note(&resolved.token, symbol, Role::Read);
            return Some(ty);
        }
        self.program.occurrences.truncate(occurrences);
        None
    }

    /// The parser takes `A::B` for a value.
    pub(crate) fn member_type_at(&mut self, node: &Node<'t>) -> Option<Qualified> {
        // Reading nested arguments twice over would take exponential time.
        let is_plain = ast::Path::cast(*node).is_some_and(ast::Path::is_qualified)
            && node.all_tokens().filter(|it| it.kind() == Kind::Less).nth(4).is_none();
        is_plain.then(|| self.type_at(node))?
    }

    /// Runs `check` in silence, in a new scope beside a template, with none of its user's state.
    pub(super) fn beside<T>(
        &mut self,
        form: &Form,
        holder: Identity,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (span, ambient) =
            (self.node(form.node).span(), std::mem::replace(self.ambient, form.ambient.clone()));
        let result = self.apart(holder, Some(form.horizon), |this| {
            this.within(form.scope, |this| this.scoped(span, check))
        });
        *self.ambient = ambient;
        result
    }

    /// Declares a template's parameters with their arguments, or else with the defaults in `first`.
    pub(super) fn bind_arguments(
        &mut self,
        form: &Form,
        first: NodeRef,
        known: &[Option<TemplateArgument>],
    ) -> Result<Vec<TemplateArgument>, Failure> {
        let parameters =
            |it| ast::Template::cast(it).into_iter().flat_map(ast::Template::parameters);
        let is_deduced = ast::Item::cast(self.node(form.item)).is_some_and(ast::Item::is_function);
        let mut arguments = Vec::new();
        for (index, (node, first)) in
            parameters(self.node(form.node)).zip(parameters(self.node(first))).enumerate()
        {
            if node.declares_pack() {
                let rest: Vec<_> = known.iter().skip(index).flatten().copied().collect();
                arguments.extend(self.bind_pack(&node, &rest, is_deduced)?);
                return Ok(arguments);
            }
            let default = |it: Node<'t>| {
                it.last_child()
                    .filter(|it| it.kind() == Kind::TypeName || it.kind().is_expression())
            };
            let argument = match known.get(index).copied().flatten() {
                Some(argument) => argument,
                None => self
                    .template_argument(&default(node).or(default(first)).ok_or(Failure::Unsure)?),
            };
            let bound = self
                .program
                .is_known_argument(argument)
                .then(|| self.bind_argument(&node, argument, is_deduced));
            if self.templates.has_failed {
                return Err(Failure::Mismatch);
            }
            arguments.push(bound.unwrap_or(Err(Failure::Unsure))?);
        }
        if arguments.len() < known.len() { Err(Failure::Mismatch) } else { Ok(arguments) }
    }

    fn bind_pack(
        &mut self,
        node: &Node<'t>,
        given: &[TemplateArgument],
        is_deduced: bool,
    ) -> Result<Vec<TemplateArgument>, Failure> {
        let name = node.name_token().or_else(|| node.declarator()?.name()).map(|it| it.text());
        let (mut arguments, mut entries) = (Vec::new(), Vec::new());
        for &argument in given {
            if !self.program.is_known_argument(argument) {
                return Err(Failure::Unsure);
            }
            self.scoped(node.span(), |this| {
                arguments.push(this.bind_argument(node, argument, is_deduced)?);
                entries.extend(name.and_then(|it| this.names().declared_here(it).cloned()));
                Ok(())
            })?;
        }
        name.into_iter().for_each(|it| self.bind(it.into(), Entry::Pack(entries[..].into())));
        Ok(arguments)
    }

    fn bind_argument(
        &mut self,
        node: &Node<'t>,
        argument: TemplateArgument,
        is_deduced: bool,
    ) -> Result<TemplateArgument, Failure> {
        match (node.kind(), argument) {
            (Kind::TemplateParameter, TemplateArgument::Template(id, _))
                if node.has(Kind::TemplateKw) =>
            {
                node.name_token()
                    .into_iter()
                    .for_each(|it| self.bind(it.text().into(), Entry::Template(id)));
                Ok(argument)
            }
            (Kind::TemplateParameter, _) if node.has(Kind::TemplateKw) => Err(Failure::Unsure),
            (Kind::TemplateParameter, TemplateArgument::Type(ty)) => {
                if let Some(token) = node.name_token() {
                    let id = self.declarer().define_typedef(&token, ty, node.span());
                    self.facts
                        .typedef_traits
                        .insert(id, Traits { is_deduced, ..Traits::default() });
                }
                Ok(argument)
            }
            (Kind::Parameter, TemplateArgument::Value(value)) => {
                let specs = self.declarer().specifiers(node, Site::Declaration);
                let declared = self.declarer().declarator(node, &specs);
                let value = match self.program.scalar(declared.ty.ty) {
                    Some(scalar) => wrap(value, scalar),
                    None if value == 0 && !self.mentions_unknown(declared.ty.ty) => 0,
                    None => return Err(Failure::Unsure),
                };
                if let Some(token) = declared.token() {
                    self.bind(token.text().into(), Entry::Constant(declared.ty.ty, value));
                }
                Ok(TemplateArgument::Value(value))
            }
            _ => Err(Failure::Mismatch),
        }
    }
}

impl<Job> Context<'_, '_, Job> {
    /// The template's parameter that an expression is, if it is no more than that.
    pub(crate) fn value_parameter(&self, expr: ExprId) -> Option<VariableId> {
        let ExprKind::Load(place) = self.program.exprs[expr].kind else { return None };
        let ExprKind::Variable(id) = self.program.exprs[place].kind else { return None };
        (self.program.variables[id].storage == Storage::TemplateParameter).then_some(id)
    }
}

impl<Job> Context<'_, '_, Job> {
    /// Runs `check` in silence, as an instance, with none of its user's state.
    pub(crate) fn apart<T>(
        &mut self,
        holder: Identity,
        horizon: Option<u32>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.templates.depth += 1;
        let body = std::mem::replace(self.body, Body { holder: Some(holder), ..Body::default() });
        let (head, moment) = (self.templates.enter_body(), self.bindings.look_from(None));
        let horizon = std::mem::replace(&mut self.templates.horizon, horizon);
        let (has_failed, c_linkage) =
            (std::mem::take(&mut self.templates.has_failed), std::mem::take(&mut self.c_linkage));
        let result = self.no_louder_than(Voice::Silent, check);
        (self.templates.head, *self.body, self.templates.horizon) = (head, body, horizon);
        (self.templates.has_failed, self.c_linkage) = (has_failed, c_linkage);
        self.bindings.look_from(moment);
        self.templates.depth -= 1;
        result
    }
}
