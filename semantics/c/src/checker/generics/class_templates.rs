//! The templates of classes, variables and aliases, and the choice among their specializations.

use std::sync::Arc;

use cuf_syntax::c::{Kind, Node, Token, ast};
use la_arena::Idx;

use super::deduction::{Deduction, Failure, Slot};
use super::templates::{Form, Head, Templates};
use crate::checker::layer::NodeRef;
use crate::checker::names::bindings::{Class, Entry};
use crate::checker::names::scopes::Owner;
use crate::checker::{Context, Instantiator};
use crate::hir::*;
use crate::obstacles::Obstacle;

#[derive(Clone)]
pub(crate) struct Family {
    name: Name,
    identity: Identity,
    /// The template as it is written.
    symbol: Option<Symbol>,
    is_class: bool,
    primary: Arc<Form>,
    /// The first declaration, which may hold default arguments.
    first: NodeRef,
    specializations: Vec<Arc<Form>>,
    /// Member functions that are defined outside the class.
    members: Vec<Arc<Form>>,
}

type Arguments = Vec<Option<TemplateArgument>>;

impl Templates {
    pub(crate) fn identity_of(&self, id: TemplateId) -> Identity {
        self.families[index(id)].identity
    }
}

fn index(id: TemplateId) -> Idx<Family> {
    Idx::from_raw(id.0.into())
}

impl<'t> Instantiator<'_, 't> {
    /// The scope in force is that of the template's parameters.
    pub(super) fn family_template(&mut self, item: ast::Item<'t>, mut form: Form) {
        let name = item.name().filter(|it| !it.is_qualified());
        let Some(token) = name.and_then(ast::Path::first) else {
            // A qualified name may specialize a member, which we would miss.
            let last = item.name().and_then(ast::Path::last);
            last.filter(|_| item.arguments().is_some())
                .into_iter()
                .for_each(|it| self.hide_everywhere(it.text(), None));
            return self.declarer().item(&item.syntax());
        };
        let (name, home, list) = (self.name(&token), form.scope, item.arguments());
        form.pattern = match list {
            Some(list) => self.template_arguments(&list),
            None => form
                .slots
                .iter()
                .map(|&it| self.own_argument(it))
                .chain(form.has_pack.then_some(TemplateArgument::Expansion))
                .collect(),
        };
        let (form, earlier) = (
            Arc::new(form),
            if list.is_some() {
                self.names().lookup(&name.text)
            } else {
                self.bindings.get(home, &name.text).cloned()
            },
        );
        let id = match self.template_named(earlier.as_ref()) {
            Some(id) => {
                self.note_extension(self.templates.families[index(id)].identity);
                let family = &mut self.templates.families[index(id)];
                match list {
                    _ if item.record().is_some_and(|it| it.members().is_none()) => {}
                    Some(_) => family.specializations.push(form.clone()),
                    None => family.primary = form.clone(),
                }
                id
            }
            None if list.is_some() || matches!(earlier, Some(Entry::Opaque)) => {
                return self.declarer().item(&item.syntax());
            }
            None => {
                let (identity, is_class) = (self.new_identity(&name.text), item.record().is_some());
                let (primary, first) = (form.clone(), form.node);
                let family = Family {
                    name: name.clone(),
                    identity,
                    symbol: None,
                    is_class,
                    primary,
                    first,
                    specializations: Vec::new(),
                    members: Vec::new(),
                };
                let id = TemplateId(self.templates.families.alloc(family).into_raw().into_u32());
                self.bindings.insert(home, Class::Name, name.text.clone(), Entry::Template(id));
                id
            }
        };
        if !self.templates.is_instantiating() {
            self.check_as_written(id, item, &token, &form);
        }
    }

    /// An argument that is only the name of a template.
    pub(super) fn bare_template(&mut self, node: &Node<'t>) -> Option<TemplateArgument> {
        let is_name =
            node.all_tokens().all(|it| matches!(it.kind(), Kind::Ident | Kind::ColonColon));
        let path = node.specifiers().filter(|_| is_name)?.first_child()?;
        let occurrences = self.program.occurrences.len();
        let resolved = self.resolve(&path)?;
        let Some(Entry::Template(id)) = resolved.entry else {
            self.program.occurrences.truncate(occurrences);
            return None;
        };
        let symbol = self.templates.families[index(id)].symbol?;
        self.note(&resolved.token, symbol, Role::Read);
        Some(TemplateArgument::Template(id, symbol))
    }

    fn own_argument(&self, slot: Slot) -> TemplateArgument {
        match slot {
            Slot::Type(id) => TemplateArgument::Type(self.program.typedefs[id].ty),
            Slot::Value(id) => TemplateArgument::Parameter(id),
            Slot::Unnamed => TemplateArgument::Unknown,
        }
    }

    /// For the editor, and for the launches in it.
    fn check_as_written(
        &mut self,
        id: TemplateId,
        item: ast::Item<'t>,
        token: &Token<'t>,
        form: &Form,
    ) {
        let (known, is_primary) =
            (self.templates.families[index(id)].symbol, item.arguments().is_none());
        let symbol = match item.record() {
            Some(node) => {
                let record = match known {
                    Some(Symbol::Record(it))
                        if is_primary && !self.program.records[it].is_defined =>
                    {
                        it
                    }
                    _ => self.new_record(self.name(token), node.is_union()),
                };
                let name = self.name(token);
                let written = &mut self.program.records[record];
                (written.is_open, written.instance, written.name) =
                    (true, Some((id, form.pattern.clone())), name);
                let role = match node.members() {
                    _ if !is_primary => Role::Read,
                    Some(_) => Role::Definition,
                    None => Role::Declaration,
                };
                self.note(token, known.unwrap_or(Symbol::Record(record)), role);
                if !(self.sources.is_stand_in)(token.span().file) {
                    self.declarer().define_record(record, node);
                }
                Some(Symbol::Record(record))
            }
            None => {
                self.declarer().item(&item.syntax());
                if let Some(&Entry::Symbol(symbol)) = self.names().declared_here(token.text()) {
                    Some(symbol)
                } else {
                    None
                }
            }
        };
        if known.is_none() {
            self.templates.families[index(id)].symbol = symbol;
            self.program.scopes[form.scope].symbols.extend(symbol);
        }
    }

    /// The class template whose member a function's qualified name is.
    pub(super) fn class_of_member(&mut self, item: ast::Item<'t>) -> Option<TemplateId> {
        let (name, occurrences) =
            (item.name().filter(|it| it.is_qualified())?, self.program.occurrences.len());
        let owner = self.qualifier(&name);
        self.program.occurrences.truncate(occurrences);
        let (Owner::Class(Some(class)), _) = owner? else { return None };
        let record = &self.program.records[class];
        Some(record.instance.as_ref().filter(|_| record.is_open)?.0)
    }

    pub(super) fn add_member_definition(&mut self, id: TemplateId, form: Form) {
        self.note_extension(self.templates.families[index(id)].identity);
        self.templates.families[index(id)]
            .members
            .push(Arc::new(Form { horizon: u32::MAX, ..form }));
    }

    /// With the arguments of the instance, which their parameters stand for.
    pub(super) fn member_definitions(
        &self,
        class: RecordId,
    ) -> Option<(Vec<Arc<Form>>, Arguments)> {
        let (id, arguments) = self.program.records[class]
            .instance
            .as_ref()
            .filter(|_| !self.is_dependent_class(class))?;
        Some((
            self.templates.families[index(*id)].members.clone(),
            arguments.iter().copied().map(Some).collect(),
        ))
    }

    /// For a specialization that we cannot place, and so could not choose.
    pub(super) fn hide_everywhere(&mut self, name: &str, class: Option<RecordId>) {
        let mut scopes: Vec<_> = self.bindings.in_namespaces(name).iter().map(|it| it.0).collect();
        if let Some(class) = class {
            self.facts.classes.or_default(class).hidden.insert(name.into());
            scopes = self.program.records[class].scope.into_iter().collect();
        }
        scopes
            .into_iter()
            .for_each(|it| self.bindings.insert(it, Class::Name, name.into(), Entry::Opaque));
    }

    /// `tokens` follow the word `struct` in text that we skipped.
    pub(crate) fn hide_specialized(&mut self, tokens: &[Token<'t>]) {
        let length = tokens
            .iter()
            .take_while(|it| matches!(it.kind(), Kind::Ident | Kind::ColonColon))
            .count();
        if length > 0 && tokens.get(length).is_some_and(|it| it.kind() == Kind::Less) {
            self.hide_everywhere(tokens[length - 1].text(), None);
        }
    }

    // template class table<float>;
    pub(super) fn explicit_class_instance(&mut self, node: ast::Record<'t>, list: &Node<'t>) {
        if let Some(token) = node.name()
            && let Some(id) = self.template_named(self.names().lookup(token.text()).as_ref())
            && let Entry::Symbol(Symbol::Record(class)) = self.apply_template(id, &token, list)
        {
            self.program.records[class].methods.clone().into_iter().for_each(|it| self.want(it));
        }
    }

    /// What `name<list>` means.
    pub(crate) fn apply_template(
        &mut self,
        id: TemplateId,
        token: &Token<'t>,
        list: &Node<'t>,
    ) -> Entry {
        if let Some(symbol) = self.templates.families[index(id)].symbol {
            self.note(token, symbol, Role::Read);
        }
        let arguments = self.template_arguments(list);
        let entry = self.applied(id, arguments);
        if let Entry::Symbol(symbol) = entry {
            self.templates.applied =
                Some((token.spelling().unwrap_or_else(|| token.span()), symbol));
        }
        entry
    }

    fn applied(&mut self, id: TemplateId, arguments: Vec<TemplateArgument>) -> Entry {
        let key = (id, arguments);
        let is_known = key.1.iter().all(|&it| self.program.is_known_argument(it));
        if let Some(entry) = self
            .templates
            .other_instances
            .get(&key)
            .filter(|it| is_known != self.stands_for_unknown(it))
        {
            return entry.clone();
        }
        let made = if is_known { self.instance_of(id, &key.1) } else { Err(Failure::Unsure) };
        self.templates.has_failed |= made.as_ref().is_err_and(|it| *it == Failure::Mismatch);
        let Family { name, is_class, .. } = &self.templates.families[index(id)];
        let entry = match made {
            Ok(entry) => entry,
            Err(_) if !is_class => return Entry::Opaque,
            Err(_) => {
                let record = self.new_record(name.clone(), false);
                (self.program.records[record].is_open, self.program.records[record].instance) =
                    (true, Some(key.clone()));
                self.blame_symbol(
                    Symbol::Record(record),
                    Obstacle::Construct(
                        "a template's argument or definition that cuf does not follow",
                    ),
                );
                Entry::Symbol(Symbol::Record(record))
            }
        };
        if !key.1.contains(&TemplateArgument::Unknown) {
            self.templates.other_instances.insert(key, entry.clone());
        }
        entry
    }

    fn stands_for_unknown(&self, entry: &Entry) -> bool {
        matches!(*entry, Entry::Symbol(Symbol::Record(id)) if self.program.records[id].is_open && self.program.records[id].scope.is_none())
    }

    fn instance_of(
        &mut self,
        id: TemplateId,
        given: &[TemplateArgument],
    ) -> Result<Entry, Failure> {
        self.templates.spend()?;
        let family = self.templates.families[index(id)].clone();
        let arguments = self.completed(&family, given)?;
        let key = (id, arguments.clone());
        if let Some(entry) =
            self.templates.other_instances.get(&key).filter(|it| !self.stands_for_unknown(it))
        {
            return Ok(entry.clone());
        }
        let (form, bound) = self.best_form(&family, &arguments)?;
        let identity = self.instance_identity(family.identity, &arguments);
        self.beside(&form, identity, |this| {
            this.bind_arguments(&form, form.node, &bound)?;
            let item = ast::Item::cast(this.node(form.item)).ok_or(Failure::Unsure)?;
            if let Some(node) = item.record() {
                node.members().ok_or(Failure::Unsure)?;
                let name = this.name_or_blank(node.name().as_ref(), family.name.span);
                let record = this.new_record(name, node.is_union());
                (this.program.records[record].identity, this.program.records[record].instance) =
                    (identity, Some(key.clone()));
                this.facts.homes.insert(Symbol::Record(record), form.scope);
                this.templates.other_instances.insert(key, Entry::Symbol(Symbol::Record(record)));
                (this.body.has_lazy_members, this.templates.head) = (true, Head::Plain);
                this.declarer().define_record(record, node);
                return Ok(Entry::Symbol(Symbol::Record(record)));
            }
            this.declarer().item(&item.syntax());
            let entry =
                this.names().declared_here(&family.name.text).ok_or(Failure::Unsure)?.clone();
            if this.templates.has_failed {
                return Err(Failure::Mismatch);
            }
            this.templates.other_instances.insert(key, entry.clone());
            Ok(entry)
        })
    }

    /// With the defaults filled in.
    fn completed(
        &mut self,
        family: &Family,
        given: &[TemplateArgument],
    ) -> Result<Vec<TemplateArgument>, Failure> {
        let known: Vec<_> = given.iter().copied().map(Some).collect();
        self.beside(&family.primary, family.identity, |this| {
            this.bind_arguments(&family.primary, family.first, &known)
        })
    }

    /// The most specialized form that fits, with the arguments for its own parameters.
    fn best_form(
        &mut self,
        family: &Family,
        arguments: &[TemplateArgument],
    ) -> Result<(Arc<Form>, Arguments), Failure> {
        let mut fitting = Vec::new();
        for form in &family.specializations {
            match self.fit_form(family, form, arguments) {
                Ok(bound) => fitting.push((form.clone(), bound)),
                Err(Failure::Mismatch) => {}
                Err(Failure::Unsure) => return Err(Failure::Unsure),
            }
        }
        if fitting.is_empty() {
            return Ok((family.primary.clone(), arguments.iter().copied().map(Some).collect()));
        }
        let beats_all = |form: &Arc<Form>| {
            fitting
                .iter()
                .all(|(other, _)| Arc::ptr_eq(form, other) || self.is_narrower(form, other))
        };
        fitting.iter().find(|it| beats_all(&it.0)).cloned().ok_or(Failure::Unsure)
    }

    fn fit_form(
        &mut self,
        family: &Family,
        form: &Form,
        arguments: &[TemplateArgument],
    ) -> Result<Arguments, Failure> {
        let is_known = |it: &TemplateArgument| self.program.is_known_argument(*it);
        let differs = |(a, b): (&TemplateArgument, &TemplateArgument)| {
            matches!(a, TemplateArgument::Type(_)) && is_known(a) && a != b
        };
        if form.pattern.iter().zip(arguments).any(differs) {
            return Err(Failure::Mismatch);
        }
        let mut deduction = Deduction::new(self.program, &form.slots, &[]);
        deduction.lists(&form.pattern, arguments)?;
        let found = deduction.found;
        // The pattern, read again with what was found, must give the arguments back.
        let written = self.beside(form, family.identity, |this| {
            this.bind_arguments(form, form.node, &found)?;
            let list = ast::Item::cast(this.node(form.item))
                .and_then(ast::Item::arguments)
                .ok_or(Failure::Unsure)?;
            let written = this.template_arguments(&list);
            if this.templates.has_failed { Err(Failure::Mismatch) } else { Ok(written) }
        })?;
        if self.completed(family, &written)? == arguments {
            Ok(found)
        } else {
            Err(Failure::Mismatch)
        }
    }

    /// Whether all that fits `a` fits `b`, and not the other way.
    fn is_narrower(&self, a: &Form, b: &Form) -> bool {
        let covers = |general: &Form, special: &Form| {
            let keeps = |pair: (&TemplateArgument, &TemplateArgument)| match pair {
                _ if self.program.is_known_argument(*pair.0) => pair.0 == pair.1,
                (TemplateArgument::Type(a), TemplateArgument::Type(b)) => {
                    a.qualifiers.is_const <= b.qualifiers.is_const
                        && a.qualifiers.is_volatile <= b.qualifiers.is_volatile
                        && self.program.detail(a.ty) <= self.program.detail(b.ty)
                }
                _ => true,
            };
            let is_open = |it: &Form| it.pattern.last() == Some(&TemplateArgument::Expansion);
            (is_open(general) || !is_open(special))
                && general.pattern.iter().zip(&special.pattern).all(keeps)
                && Deduction::new(self.program, &general.slots, &[])
                    .lists(&general.pattern, &special.pattern)
                    .is_ok()
        };
        a.slots.is_empty() && !b.slots.is_empty() || covers(b, a) && !covers(a, b)
    }
}

impl<Job> Context<'_, '_, Job> {
    /// Inside a class template, its name alone is the class, and with arguments the template.
    pub(crate) fn template_named(&self, entry: Option<&Entry>) -> Option<TemplateId> {
        match *entry? {
            Entry::Template(id) => Some(id),
            Entry::Symbol(Symbol::Record(id)) => {
                Some(self.program.records[id].instance.as_ref()?.0)
            }
            _ => None,
        }
    }

    /// The class whose members a definition outside it can see.
    pub(crate) fn written_class(&self, class: RecordId) -> RecordId {
        let record = &self.program.records[class];
        match record
            .instance
            .as_ref()
            .filter(|_| record.scope.is_none())
            .and_then(|it| self.templates.families[index(it.0)].symbol)
        {
            Some(Symbol::Record(written)) => written,
            _ => class,
        }
    }
}
