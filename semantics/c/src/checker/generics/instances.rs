//! The instances of function templates. A head is made for each candidate of a call, and a body
//! only for a function that is used.

use cuf_syntax::c::{Kind, Node, ast};

use super::deduction::{Deduction, Failure};
use super::templates::{FunctionTemplate, Head, InstanceHead};
use crate::checker::infer::conversions::Operand;
use crate::checker::names::bindings::Entry;
use crate::checker::{Context, Instantiator, Voice};
use crate::hir::*;
use crate::types::{Qualified, Type, TypeId};

impl<'t> Instantiator<'_, 't> {
    /// The instance for a call with these arguments.
    pub(crate) fn instance(
        &mut self,
        id: FunctionId,
        explicit: &[TemplateArgument],
        operands: &[Operand],
    ) -> Result<FunctionId, Failure> {
        let (mut pairs, parameters) = (Vec::new(), self.program.functions[id].parameters.clone());
        let pack = parameters.last().filter(|_| self.takes_pack(id));
        for (&parameter, operand) in parameters.iter().chain(pack.into_iter().cycle()).zip(operands)
        {
            let declared = self.program.variables[parameter].ty.ty;
            pairs.push(match (self.kind(declared), operand.place) {
                (&Type::Reference(pattern), Some(place))
                    if self.facts.forwarding.contains_key(&parameter) =>
                {
                    (pattern, self.reference_to(place).unqualified())
                }
                (&Type::Reference(pattern), place) => {
                    (pattern, place.unwrap_or(operand.ty.unqualified()))
                }
                _ => (declared.unqualified(), operand.ty.unqualified()),
            });
        }
        self.instance_for(id, explicit, &pairs)
    }

    /// `pairs` holds types as the template writes them, each with what stands for it.
    fn instance_for(
        &mut self,
        id: FunctionId,
        explicit: &[TemplateArgument],
        pairs: &[(Qualified, Qualified)],
    ) -> Result<FunctionId, Failure> {
        let template = self.templates.functions.get(&id).ok_or(Failure::Unsure)?.clone();
        if explicit.len() > template.form.slots.len() && !template.form.has_pack {
            return Err(Failure::Mismatch);
        }
        let mut deduction = Deduction::new(self.program, &template.form.slots, explicit);
        let is_packed = template.form.has_pack && self.takes_pack(id);
        let fixed =
            if is_packed { self.program.functions[id].parameters.len() - 1 } else { pairs.len() };
        let (fixed, packed) = pairs.split_at(fixed.min(pairs.len()));
        let outcome = fixed
            .iter()
            .try_for_each(|&(pattern, actual)| deduction.types(pattern, actual))
            .and_then(|()| match packed {
                [] => Ok(()),
                _ => deduction.pack(packed, |it, &(pattern, actual)| it.types(pattern, actual)),
            });
        let (found, owner) = (deduction.found, self.program.functions[id].owner);
        let is_sure = found.iter().flatten().all(|&it| self.program.is_known_argument(it))
            && !owner.is_some_and(|it| self.is_dependent_class(it));
        if !is_sure || outcome.is_err() && pairs.iter().any(|it| self.mentions_unknown(it.1.ty)) {
            return Err(Failure::Unsure);
        }
        outcome?;
        self.instantiate(id, &template, &found)
    }

    fn instantiate(
        &mut self,
        id: FunctionId,
        template: &FunctionTemplate,
        known: &[Option<TemplateArgument>],
    ) -> Result<FunctionId, Failure> {
        let find = |this: &Self, arguments: Vec<_>| {
            this.templates.function_instances.get(&(id, arguments)).copied()
        };
        if let Some(instance) =
            known.iter().copied().collect::<Option<_>>().and_then(|all| find(self, all))
        {
            return Ok(instance);
        }
        self.templates.spend()?;
        self.beside(&template.form, self.local_to(id), |this| {
            let arguments = this.bind_arguments(&template.form, template.first, known)?;
            if let Some(instance) = find(this, arguments.clone()) {
                return Ok(instance);
            }
            let genericity = Genericity::Instance { template: id, arguments: arguments.clone() };
            let (instance, scope) = this
                .read_head_again(id, genericity, &this.node(template.form.item))
                .ok_or(Failure::Unsure)?;
            if this.templates.has_failed {
                return Err(Failure::Mismatch);
            }
            let Function { execution, is_deferred, .. } = this.program.functions[id];
            let function = &mut this.program.functions[instance];
            (function.execution, function.is_deferred) = (execution, is_deferred);
            this.inherit_defaults(instance, id);
            this.templates.function_instances.insert((id, arguments), instance);
            this.templates.heads.insert(
                instance,
                InstanceHead { scope, item: template.form.item, depth: this.templates.depth },
            );
            Ok(instance)
        })
    }

    /// Those that only an earlier declaration writes. They must not depend on the template's parameters.
    fn inherit_defaults(&mut self, id: FunctionId, from: FunctionId) {
        let [own, others] = [id, from].map(|it| self.program.functions[it].parameters.clone());
        for (own, other) in own.into_iter().zip(others) {
            let (ty, default) =
                (self.program.variables[own].ty.ty, self.program.variables[other].initializer);
            if self.program.variables[own].initializer.is_none()
                && default.is_some_and(|it| self.ty(it) == ty)
            {
                self.program.variables[own].initializer = default;
            }
        }
    }

    pub(super) fn local_to(&self, id: FunctionId) -> Identity {
        Identity { piece: Identity::LOCAL, ..self.program.functions[id].identity }
    }

    fn read_head_again(
        &mut self,
        id: FunctionId,
        genericity: Genericity,
        item: &Node<'t>,
    ) -> Option<(FunctionId, ScopeId)> {
        (self.templates.head, self.body.owner) =
            (Head::Detached(genericity), self.program.functions[id].owner);
        self.declarer().function_head(item)
    }

    /// Gives `id` the parameters and the places of another reading of its head.
    fn adopt_head(&mut self, id: FunctionId, defined: FunctionId) {
        self.inherit_defaults(defined, id);
        let Function { parameters, name, span, .. } = self.program.functions[defined].clone();
        parameters.iter().for_each(|&it| self.program.variables[it].function = Some(id));
        let function = &mut self.program.functions[id];
        (function.parameters, function.name, function.span) = (parameters, name, span);
    }

    pub(crate) fn type_when_wanted(&mut self, id: FunctionId, scope: ScopeId, item: &Node<'t>) {
        self.templates
            .heads
            .insert(id, InstanceHead { scope, item: self.keep(item), depth: self.templates.depth });
    }

    /// Notes that a function is used, so that an instance or a member of one gets its body.
    pub(crate) fn want(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        let is_member = function.owner.is_some() || self.templates.heads.contains_key(&id);
        let template = if let Genericity::Instance { template, .. } = function.genericity {
            Some(template)
        } else {
            None
        };
        let is_done = function.body.is_some() || self.templates.begun.contains_key(&id);
        self.program.instances.extend(template.map(|_| id));
        match template {
            _ if is_done => {}
            Some(template) if self.facts.deferred.contains_key(&template) => {
                // A write would copy the function into this layer.
                if self.program.functions[id].is_deferred {
                    return;
                }
                self.program.functions[id].is_deferred = true;
            }
            Some(template) => match self.body_at(self.templates.functions[template].form.item) {
                Some(block) => self.instance_body(id, &block),
                None => self.templates.unfinished.push(id),
            },
            None if let Some(&head) = self.templates.heads.get(&id) => {
                self.templates.begun.insert(id, ());
                let block = self.body_at(head.item);
                self.apart(self.local_to(id), None, |this| {
                    block.iter().for_each(|it| this.declarer().function_body(id, head.scope, it))
                });
            }
            None if is_member && !self.define_outside_class(id) => {
                self.templates.unfinished.push(id)
            }
            None => {}
        }
    }

    pub(crate) fn finish_wanted(&mut self) {
        std::mem::take(&mut self.templates.unfinished).into_iter().for_each(|it| self.want(it));
    }

    pub(crate) fn instance_body(&mut self, instance: FunctionId, block: &Node<'t>) {
        let Genericity::Instance { template: id, arguments } =
            self.program.functions[instance].genericity.clone()
        else {
            return;
        };
        let (template, head) =
            (self.templates.functions[id].clone(), self.templates.heads[instance]);
        let depth = self.templates.depth;
        self.templates.depth = depth.max(head.depth - 1);
        self.templates.begun.insert(instance, ());
        self.beside(&template.form, self.local_to(id), |this| {
            let mut scope = head.scope;
            // The template was defined after its use, maybe with other names.
            if head.item != template.form.item {
                this.bind_arguments(
                    &template.form,
                    template.first,
                    &arguments.into_iter().map(Some).collect::<Vec<_>>(),
                )
                .ok()?;
                let defined;
                (defined, scope) =
                    this.read_head_again(id, Genericity::Template, &this.node(template.form.item))?;
                this.adopt_head(instance, defined);
            }
            this.declarer().function_body(instance, scope, block);
            Some(())
        });
        self.templates.depth = depth;
    }

    /// Looks for a member's definition among those that follow its class template.
    fn define_outside_class(&mut self, id: FunctionId) -> bool {
        let Some((forms, arguments)) =
            self.program.functions[id].owner.and_then(|it| self.member_definitions(it))
        else {
            return false;
        };
        let name = self.program.functions[id].name.text.clone();
        forms.iter().any(|form| {
            let item = self.node(form.item);
            let words = ast::Item::cast(item)
                .and_then(ast::Item::name)
                .into_iter()
                .flat_map(|it| it.tokens());
            let last =
                words.filter(|it| matches!(it.kind(), Kind::Ident | Kind::OperatorKw)).last();
            let Some(block) =
                self.body_at(form.item).filter(|_| last.is_some_and(|it| name.contains(it.text())))
            else {
                return false;
            };
            self.beside(form, self.local_to(id), |this| {
                this.bind_arguments(form, form.node, &arguments).ok()?;
                let (defined, scope) = this.read_head_again(id, Genericity::Template, &item)?;
                let is_same = this.program.functions[defined].owner
                    == this.program.functions[id].owner
                    && this.have_one_head(id, defined);
                is_same.then(|| {
                    this.templates.begun.insert(id, ());
                    this.adopt_head(id, defined);
                    this.declarer().function_body(id, scope, &block);
                })
            })
            .is_some()
        })
    }

    fn have_one_head(&self, a: FunctionId, b: FunctionId) -> bool {
        let [a, b] = [a, b].map(|it| &self.program.functions[it]);
        let ty = |it: &VariableId| self.program.variables[*it].ty.ty;
        a.name.text == b.name.text && a.parameters.iter().map(ty).eq(b.parameters.iter().map(ty))
    }

    // template <> __device__ int size<float>() { ... }
    pub(super) fn function_specialization(&mut self, item: ast::Item<'t>) {
        self.templates.head = Head::Detached(Genericity::Plain);
        let Some((id, scope)) = self.declarer().function_head(&item.syntax()) else { return };
        let instance = self.instance_named(item, id);
        if let Some(instance) = instance
            && self.program.functions[id].execution == Execution::Host
        {
            self.program.functions[id].execution = self.program.functions[instance].execution;
        }
        self.declarer().body_now_or_later(id, scope, &item.syntax());
        let Function { owner, name, .. } = self.program.functions[id].clone();
        let mut members =
            owner.iter().flat_map(|&it| self.program.records[it].methods.iter().copied());
        match (instance, members.find(|&it| self.have_one_head(it, id))) {
            (Some(instance), _)
                if let Genericity::Instance { template, arguments } =
                    self.program.functions[instance].genericity.clone() =>
            {
                self.inherit_defaults(id, instance);
                self.templates.function_instances.insert((template, arguments), id);
            }
            // It was declared before.
            (Some(earlier), _) | (None, Some(earlier)) => {
                self.templates.begun.insert(earlier, ());
                self.inherit_defaults(id, earlier);
                self.program.functions[earlier] = self.program.functions[id].clone();
                if let Some(deferred) = self.facts.deferred.get(&id).cloned() {
                    self.facts.deferred.insert(earlier, deferred);
                }
            }
            (None, None) => self.hide_everywhere(&name.text, owner),
        }
    }

    // template __global__ void scale<float>(float *);
    pub(super) fn explicit_instance(&mut self, item: ast::Item<'t>, is_extern: bool) {
        if let Some((record, list)) = item.record().zip(item.arguments()) {
            return self.explicit_class_instance(record, &list);
        }
        let outer =
            std::mem::replace(&mut self.templates.head, Head::Detached(Genericity::Template));
        let occurrences = self.program.occurrences.len();
        let head = self.no_louder_than(Voice::Silent, |this| {
            item.is_function().then(|| this.declarer().function_head(&item.syntax()))?
        });
        self.templates.head = outer;
        let Some((id, _)) = head else { return };
        let own = self.program.occurrences[occurrences..]
            .iter()
            .position(|it| it.symbol == Symbol::Function(id));
        own.into_iter().for_each(|at| _ = self.program.occurrences.remove(occurrences + at));
        let Some(instance) = self.instance_named(item, id) else { return };
        self.templates.are_extern.insert(instance, is_extern);
        if !is_extern {
            self.want(instance);
        }
    }

    /// The instance whose head is that of `declared`.
    fn instance_named(&mut self, item: ast::Item<'t>, declared: FunctionId) -> Option<FunctionId> {
        let resolved = self.resolve(&item.name()?.syntax())?;
        let Function { name, parameters, result, .. } = self.program.functions[declared].clone();
        let entry = if resolved.token.kind() == Kind::OperatorKw {
            self.names().lookup(&name.text)
        } else {
            resolved.entry
        };
        let Entry::Functions(overloads) = entry? else { return None };
        let explicit =
            resolved.template_arguments.map(|it| self.template_arguments(&it)).unwrap_or_default();
        let types = |this: &Self, parameters: &[VariableId], result: TypeId| -> Vec<_> {
            parameters
                .iter()
                .map(|&it| this.program.variables[it].ty.ty)
                .chain([result])
                .map(TypeId::unqualified)
                .collect()
        };
        let (given, mut best) =
            (types(self, &parameters, result), None::<(FunctionId, FunctionId)>);
        for &id in &overloads {
            let written = types(
                self,
                &self.program.functions[id].parameters,
                self.program.functions[id].result,
            );
            let pairs: Vec<_> = written.iter().copied().zip(given.iter().copied()).collect();
            if written.len() == given.len()
                && let Ok(instance) = self.instance_for(id, &explicit, &pairs)
                && self.have_one_head(instance, declared)
                && best.is_none_or(|it| {
                    self.is_more_specialized(Callee::Function(instance), Callee::Function(it.1))
                })
            {
                best = Some((id, instance));
            }
        }
        if !self.templates.is_specialization() {
            self.note(
                &resolved.token,
                Symbol::Function(best.map_or(overloads[0], |it| it.0)),
                Role::Read,
            );
        }
        Some(best?.1)
    }
}

impl<Job> Context<'_, '_, Job> {
    /// Whether both are instances, and each parameter of the first's template says at least as
    /// much of its type as the second's, and one says more.
    pub(crate) fn is_more_specialized(&self, first: Callee, second: Callee) -> bool {
        let details = |callee| {
            let Callee::Function(id) = callee else { return None };
            let Genericity::Instance { template, .. } = self.program.functions[id].genericity
            else {
                return None;
            };
            let parameters = self.program.functions[template].parameters.iter();
            let detail = |&it| self.program.detail(self.referred(self.program.variables[it].ty).ty);
            Some((parameters.map(detail).collect::<Vec<_>>(), self.takes_pack(template)))
        };
        details(first).zip(details(second)).is_some_and(|((a, is_open), (b, is_other_open))| {
            let parts = || a.iter().zip(&b);
            parts().all(|(a, b)| a >= b)
                && (parts().any(|(a, b)| a > b) || is_other_open && (!is_open || a.len() > b.len()))
        })
    }

    pub(crate) fn referred(&self, ty: Qualified) -> Qualified {
        match *self.kind(ty.ty) {
            Type::Reference(referent) => referent,
            _ => ty,
        }
    }
}
