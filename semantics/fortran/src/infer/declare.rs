//! The first pass over declarations: it makes the symbols and gathers their attributes.

use super::Checker;
use super::complete::Pending;
use crate::finding::{Finding, Place};
use crate::frame::Meaning;
use crate::hir::*;
use crate::rules::DUPLICATE_DECLARATION;
use crate::summary::{Child, Children};
use crate::{Attrs, Ignore, Name, Pass, SymbolId, SymbolKind, Type, UnitRef};

impl<'a> Checker<'a> {
    /// `children` has the interface bodies among `stmts`.
    pub(super) fn collect(&mut self, stmts: &'a [StmtId], children: &Children) {
        for (stmt, decl) in self.unit.declarations(stmts) {
            self.collect_decl(stmt, decl, children);
        }
        // These may come before the declarations of the names that they list.
        for (stmt, decl) in self.unit.declarations(stmts) {
            match decl {
                Decl::Namelist(groups) => {
                    for &object in groups.iter().flat_map(|group| &group.objects) {
                        self.mark_or_imply(object, stmt, Attrs::IN_NAMELIST);
                    }
                }
                Decl::Equivalence(sets) => {
                    for root in sets.iter().flatten().filter_map(|&it| self.unit.root_name(it)) {
                        self.mark_or_imply(root, stmt, Attrs::IN_EQUIVALENCE);
                    }
                }
                // A module gives its users even a variable that nothing else names.
                Decl::Data(sets) if self.unit.kind == UnitKind::Module => {
                    let objects = sets.iter().flat_map(|it| &it.objects);
                    for root in objects.filter_map(|&it| self.unit.root_name(it)) {
                        self.mark_or_imply(root, stmt, Attrs::empty());
                    }
                }
                Decl::IgnoreTkr(items) => items.iter().for_each(|item| self.apply_ignore(item)),
                _ => {}
            }
        }
    }

    fn collect_decl(&mut self, stmt: StmtId, decl: &'a Decl, children: &Children) {
        match decl {
            Decl::Entities { ty, attrs, entities } => {
                for entity in entities {
                    let id = self.entity(entity.name, Some(stmt));
                    self.give_type(id, entity.name, stmt, ty);
                    self.describe_entity(id, entity, attrs);
                }
            }
            Decl::Procedures { interface, attrs, entities } => {
                for entity in entities {
                    let id = self.entity(entity.name, Some(stmt));
                    self.declare_procedure(id, entity, stmt, interface, attrs);
                }
            }
            Decl::Attribute { attr, entities, .. } => {
                entities.iter().for_each(|entity| self.collect_attribute(stmt, attr, entity));
            }
            Decl::DerivedType(definition) => self.collect_type(stmt, definition),
            Decl::Interface(interface) => {
                if let Some(name) = interface.generic {
                    self.declare_generic(name, stmt);
                }
                for child in interface.bodies.iter().filter_map(|id| children.get(id)) {
                    self.declare_interface_body(child);
                }
            }
            Decl::Generic { name, .. } => self.declare_generic(*name, stmt),
            Decl::Enum(enumerators) => {
                let mut previous = None;
                for entity in enumerators {
                    let id = self.entity(entity.name, Some(stmt));
                    self.symbol_mut(id).kind = SymbolKind::Parameter;
                    self.describe_entity(id, entity, &[]);
                    self.pending_mut(id).enumerator = Some(previous.replace(id));
                }
            }
            Decl::Common(blocks) => {
                for entity in blocks.iter().flat_map(|block| &block.objects) {
                    let id = self.entity(entity.name, Some(stmt));
                    self.symbol_mut(id).attrs |= Attrs::IN_COMMON;
                    self.describe_entity(id, entity, &[]);
                }
            }
            Decl::Namelist(groups) => {
                for group in groups {
                    let earlier = self.frame().get(group.name.name);
                    let is_group = |&id: &SymbolId| self.symbol(id).kind == SymbolKind::Namelist;
                    if !earlier.is_some_and(|it| it.symbols().iter().any(is_group)) {
                        let id = self.new_symbol(group.name, SymbolKind::Namelist);
                        self.symbol_mut(id).stmt = Some(stmt);
                        self.enter(group.name, id);
                    }
                }
            }
            Decl::CrayPointers(pairs) => {
                for (pointer, pointee) in pairs {
                    let id = self.entity(*pointer, Some(stmt));
                    self.symbol_mut(id).attrs |= Attrs::CRAY_POINTER;
                    let id = self.entity(pointee.name, Some(stmt));
                    self.symbol_mut(id).attrs |= Attrs::CRAY_POINTEE;
                    self.describe_entity(id, pointee, &[]);
                }
            }
            Decl::Use(_)
            | Decl::Import { .. }
            | Decl::ImplicitNone { .. }
            | Decl::Implicit(_)
            | Decl::Sequence
            | Decl::Bindings { .. }
            | Decl::Final(_)
            | Decl::Equivalence(_)
            | Decl::Data(_)
            | Decl::Entry { .. }
            | Decl::Format(_)
            | Decl::IgnoreTkr(_)
            | Decl::MissingInclude(_) => {}
        }
    }

    fn collect_attribute(&mut self, stmt: StmtId, attr: &'a Attr, entity: &'a Entity) {
        let name = entity.name.name;
        let is_foreign =
            || self.own_entity(name).is_none() && self.env.declared(name).next().is_some();
        match attr.kind {
            AttrKind::Public | AttrKind::Private => return,
            // These may be given to a variable of a module or of the host.
            AttrKind::Volatile | AttrKind::Asynchronous if is_foreign() => return,
            // The statement may be repeated, and a generic may extend the intrinsic.
            AttrKind::Intrinsic
                if self.own_entity(name).is_none() && self.frame().get(name).is_some() =>
            {
                return;
            }
            _ => {}
        }
        let id = match self.frame().declared.get(&name) {
            Some(&Meaning::One(body)) if body.is_unit() && body.unit != self.id => {
                let id = self.add_entity(entity.name, Some(stmt));
                self.make_procedure(id, Some(body));
                id
            }
            _ => self.entity(entity.name, Some(stmt)),
        };
        self.describe_entity(id, entity, std::slice::from_ref(attr));
    }

    /// The variable, constant or declared procedure that this frame has under `name`.
    pub(super) fn own_entity(&self, name: Name) -> Option<SymbolId> {
        self.frame().declared.get(&name)?.symbols().iter().copied().find(|&id| {
            self.fresh_position(id).is_some_and(|position| self.pending[position].is_some())
        })
    }

    /// The entity that `ident` adds an attribute to, which it declares if it is the first to.
    pub(super) fn entity(&mut self, ident: Ident, stmt: Option<StmtId>) -> SymbolId {
        if let Some(id) = self.own_entity(ident.name) {
            self.bind(ident, id);
            return id;
        }
        let id = self.detached_entity(ident, stmt, SymbolKind::Variable);
        self.enter(ident, id);
        id
    }

    /// Declares an entity in place of whatever has its name.
    pub(super) fn add_entity(&mut self, ident: Ident, stmt: Option<StmtId>) -> SymbolId {
        let id = self.detached_entity(ident, stmt, SymbolKind::Variable);
        self.frame_mut().declared.insert(ident.name, Meaning::One(id));
        id
    }

    pub(super) fn detached_entity(
        &mut self,
        ident: Ident,
        stmt: Option<StmtId>,
        kind: SymbolKind,
    ) -> SymbolId {
        let id = self.new_symbol(ident, kind);
        self.pending[id.position()] = Some(Pending::default());
        let is_in_construct = self.scope.is_some();
        let symbol = self.symbol_mut(id);
        symbol.stmt = stmt;
        symbol.attrs.set(Attrs::IN_CONSTRUCT, is_in_construct);
        id
    }

    /// Puts a new symbol of this unit in the frame, unless its name is taken.
    pub(super) fn enter(&mut self, ident: Ident, id: SymbolId) {
        if let Err(earlier) = self.try_enter(ident.name, id) {
            self.report_duplicate(ident, earlier);
        }
    }

    fn try_enter(&mut self, name: Name, id: SymbolId) -> Result<(), SymbolId> {
        let mut meaning = Meaning::One(id);
        let mut outcome = Ok(());
        if let Some(declared) = self.frame().declared.get(&name) {
            if let Some(&other) =
                declared.symbols().iter().find(|&&it| !self.may_share_name(id, it))
            {
                return Err(other);
            }
            meaning = declared.clone().merge(&meaning);
        } else if let Some(imported) = self.frame().imported(name) {
            match imported.symbols().iter().find(|&&other| !self.may_share_name(id, other)) {
                None if self.is_generic(id) || !imported.symbols().is_empty() => {
                    meaning = meaning.merge(&imported);
                }
                // A bundled module may have more names than the real one.
                Some(&other)
                    if !self.view().is_bundled(other) && self.frame().gaps.rivals.is_empty() =>
                {
                    outcome = Err(other)
                }
                _ => {}
            }
        }
        self.frame_mut().declared.insert(name, meaning);
        outcome
    }

    pub(super) fn is_generic(&self, id: SymbolId) -> bool {
        matches!(self.symbol(id).kind, SymbolKind::Generic { .. })
    }

    fn may_share_name(&self, a: SymbolId, b: SymbolId) -> bool {
        let goes_with_generic = |id: SymbolId| {
            let symbol = self.symbol(id);
            self.is_generic(id) || symbol.is_procedure() || symbol.as_derived().is_some()
        };
        (self.is_generic(a) || self.is_generic(b)) && goes_with_generic(a) && goes_with_generic(b)
    }

    pub(super) fn report_duplicate(&self, ident: Ident, earlier: SymbolId) {
        self.report_clash(ident.into(), self.spelling(ident).as_str(), earlier);
    }

    fn report_clash(&self, place: Place, name: &str, earlier: SymbolId) {
        let is_imported = earlier.unit != self.id
            && self
                .frame()
                .imported(Name::new(name))
                .is_some_and(|it| it.symbols().contains(&earlier));
        let finding = if is_imported {
            let message = format!("`{name}` comes from a module, and cannot be declared again");
            Finding::new(&DUPLICATE_DECLARATION, place, message)
                .help("rename one of them, or leave it out of the `use` with `only`")
        } else {
            Finding::new(&DUPLICATE_DECLARATION, place, format!("`{name}` is already declared"))
        };
        self.report(finding.label(Place::Declaration(earlier), "first declared here"));
    }

    pub(super) fn pending_mut(&mut self, id: SymbolId) -> &mut Pending<'a> {
        self.pending[id.position()].get_or_insert_default()
    }

    fn give_type(&mut self, id: SymbolId, ident: Ident, stmt: StmtId, ty: &'a TypeSpec) {
        let pending = self.pending_mut(id);
        if pending.ty.is_some() || pending.interface.is_some() {
            return self.report_duplicate(ident, id);
        }
        pending.ty = Some(ty);
        let spelling = self.spelling(ident);
        let symbol = self.symbol_mut(id);
        (symbol.ident, symbol.stmt, symbol.spelling) = (Some(ident.id), Some(stmt), spelling);
    }

    pub(super) fn declare_procedure(
        &mut self,
        id: SymbolId,
        entity: &'a Entity,
        stmt: StmtId,
        interface: &'a ProcedureInterface,
        attrs: &'a [Attr],
    ) {
        match interface {
            ProcedureInterface::None => {}
            ProcedureInterface::Named(name) => {
                if self.pending_mut(id).interface.replace(*name).is_some() {
                    self.report_duplicate(entity.name, id);
                }
                let symbol = self.symbol_mut(id);
                (symbol.ident, symbol.stmt) = (Some(entity.name.id), Some(stmt));
            }
            ProcedureInterface::Type(ty) => self.give_type(id, entity.name, stmt, ty),
        }
        self.symbol_mut(id).attrs |= Attrs::EXTERNAL;
        self.make_procedure(id, None);
        self.describe_entity(id, entity, attrs);
    }

    pub(super) fn make_procedure(&mut self, id: SymbolId, interface: Option<SymbolId>) {
        let kind = &mut self.symbol_mut(id).kind;
        if interface.is_some() || !matches!(kind, SymbolKind::DeclaredProcedure { .. }) {
            *kind = SymbolKind::DeclaredProcedure { interface, pass: Pass::None };
        }
    }

    /// Whether nothing about a scalar says that it is data.
    pub(super) fn may_be_function(&self, id: SymbolId) -> bool {
        let symbol = self.symbol(id);
        let pending = self.fresh_position(id).and_then(|position| self.pending[position].as_ref());
        let harmless = Attrs::DUMMY
            | Attrs::OPTIONAL
            | Attrs::IMPLICIT_TYPE
            | Attrs::PRIVATE
            | Attrs::IN_CONSTRUCT;
        symbol.kind == SymbolKind::Variable
            && harmless.contains(symbol.attrs)
            && (symbol.intent, symbol.cuda, symbol.corank) == (None, None, 0)
            && !symbol.shape.is_array()
            && pending.is_none_or(|it| it.dims.is_none())
    }

    pub(super) fn describe_entity(&mut self, id: SymbolId, entity: &'a Entity, attrs: &'a [Attr]) {
        let mut dims = entity.dims.as_ref();
        let mut codims = entity.codims.as_ref();
        for attr in attrs {
            match &attr.kind {
                AttrKind::Dimension(spec) => dims = dims.or(spec.as_ref()),
                AttrKind::Codimension(spec) => codims = codims.or(spec.as_ref()),
                AttrKind::Cuda(attr) => {
                    self.symbol_mut(id).cuda.get_or_insert(*attr);
                }
                AttrKind::Intent(intent) => self.symbol_mut(id).intent = Some(*intent),
                AttrKind::Parameter => self.symbol_mut(id).kind = SymbolKind::Parameter,
                AttrKind::Intrinsic => self.symbol_mut(id).kind = SymbolKind::Intrinsic,
                AttrKind::External => self.make_procedure(id, None),
                _ => {}
            }
            self.symbol_mut(id).attrs |= flag(&attr.kind);
        }
        if let Some(ArraySpec::Dims(codims)) = codims {
            self.symbol_mut(id).corank = codims.len().min(u8::MAX.into()) as u8;
        }
        let pending = self.pending_mut(id);
        pending.length = entity.length.or(pending.length);
        pending.init = entity.init.as_ref().or(pending.init);
        if dims.is_some() && std::mem::replace(&mut pending.dims, dims).is_some() {
            let is_reported = self.findings.borrow().last().is_some_and(
                |it| matches!(it.place, Place::Site(site) if site == entity.name.into()),
            );
            if !is_reported {
                let message = format!("`{}` already has dimensions", self.spelling(entity.name));
                self.report(Finding::new(&DUPLICATE_DECLARATION, entity.name, message));
            }
        }
    }

    fn declare_generic(&mut self, name: Ident, stmt: StmtId) {
        if self.own_generic(name.name).is_none() {
            let id = self.new_symbol(name, SymbolKind::Generic { specifics: Vec::new() });
            self.symbol_mut(id).stmt = Some(stmt);
            self.enter(name, id);
        }
    }

    pub(super) fn own_generic(&self, name: Name) -> Option<SymbolId> {
        let symbols = self.frame().declared.get(&name)?.symbols();
        symbols.iter().copied().find(|&id| id.unit == self.id && self.is_generic(id))
    }

    fn declare_interface_body(&mut self, child: &Child) {
        let body = SymbolId::of_unit(UnitRef { id: child.id, ..self.id });
        let is_bare = |id: &SymbolId| {
            let pending = self.pending[id.position()].as_ref();
            self.symbol(*id).kind == SymbolKind::Variable
                && pending.is_some_and(|it| it.ty.is_none())
        };
        if let Some(id) = self.own_entity(child.name).filter(is_bare) {
            self.make_procedure(id, Some(body));
        } else if let Err(earlier) = self.try_enter(child.name, body) {
            // Compilers let the interface of one external procedure be repeated.
            if !earlier.is_unit() {
                self.report_clash(Place::Declaration(body), child.name.as_str(), earlier);
            }
        }
    }

    pub(super) fn declare_contained(&mut self, child: &Child, siblings: &Children) {
        let unit = UnitRef { id: child.id, ..self.id };
        if child.is_separate
            && self.env.meanings(child.name).any(|it| it.symbols().iter().any(|id| id.is_unit()))
        {
            return;
        }
        let entries = child.entries.iter().enumerate();
        let entries = entries.map(|(nth, &name)| (name, SymbolId::entry(unit, nth)));
        for (name, id) in [(child.name, SymbolId::of_unit(unit))].into_iter().chain(entries) {
            let Err(earlier) = self.try_enter(name, id) else { continue };
            let is_interface =
                |it: &Child| it.is_separate && UnitRef { id: it.id, ..self.id } == earlier.unit;
            if siblings.values().any(is_interface) {
                // nvfortran takes a definition with no `module` prefix, and goes by its dummies.
                self.frame_mut().declared.insert(name, Meaning::One(id));
                self.replaced.push((earlier, id));
            } else if self.unit.has_lost_declarations && !earlier.is_unit_or_entry() {
                // It may be a binding whose `type` statement did not parse.
                self.frame_mut().declared.insert(name, Meaning::One(id));
            } else if earlier.unit == self.id && self.symbol(earlier).kind == SymbolKind::Variable {
                let message =
                    format!("`{name}` is a contained procedure, and needs no declaration");
                let finding =
                    Finding::new(&DUPLICATE_DECLARATION, Place::Declaration(earlier), message);
                self.report(finding.declared(id));
                self.frame_mut().declared.insert(name, Meaning::One(id));
            } else {
                self.report_clash(Place::Declaration(id), name.as_str(), earlier);
            }
        }
    }

    fn mark_or_imply(&mut self, ident: Ident, stmt: StmtId, mark: Attrs) {
        let is_elsewhere = self.env.declared(ident.name).next().is_some()
            || self.env.gaps(ident.name).any(|gaps| gaps.may_supply(ident.name));
        let id = match self.own_entity(ident.name) {
            Some(id) => id,
            None if is_elsewhere || self.implicit.type_of(ident.name).is_none() => return,
            None => self.entity(ident, Some(stmt)),
        };
        self.symbol_mut(id).attrs |= mark;
    }

    fn apply_ignore(&mut self, item: &IgnoreTkr) {
        let waived = match item.letters.as_deref() {
            None | Some("") => Ignore::DEFAULT,
            Some(letters) => letters.chars().filter_map(Ignore::from_letter).collect(),
        };
        let is_named = |name| item.name.is_none_or(|it| it.name == name);
        for symbol in &mut self.out.locals {
            if symbol.has(Attrs::DUMMY) && is_named(symbol.name) {
                symbol.ignore |= waived;
            }
        }
    }

    /// Resolves the names in declarations, and evaluates the symbols from `first` on.
    pub(super) fn finish_declarations(&mut self, stmts: &'a [StmtId], first: usize) {
        self.muted(|this| {
            for (_, decl) in this.unit.declarations(stmts) {
                this.link(decl);
            }
            // Constants first and in order, so that a long chain of them needs no recursion.
            for only_constants in [true, false] {
                for position in first..this.out.locals.len() {
                    if !only_constants || this.out.locals[position].kind == SymbolKind::Parameter {
                        this.complete(this.fresh_id(position));
                    }
                }
            }
        });
    }

    fn link(&mut self, decl: &'a Decl) {
        match decl {
            Decl::ImplicitNone { types, externals } => {
                if *types {
                    self.implicit.rules.clear();
                }
                self.implicit.requires_external |= externals;
            }
            Decl::Implicit(rules) => {
                for rule in rules {
                    let ty: Type = self.type_spec(&rule.ty);
                    self.implicit.rules.extend(rule.letters.iter().map(|&(a, z)| (a, z, ty)));
                }
            }
            Decl::Interface(Interface { generic: Some(name), bodies, procedures, .. }) => {
                let bodies = bodies.iter().map(|&id| SymbolId::of_unit(UnitRef { id, ..self.id }));
                self.link_generic(*name, bodies.collect(), procedures);
            }
            Decl::Generic { name, specifics, .. } => {
                self.link_generic(*name, Vec::new(), specifics)
            }
            Decl::DerivedType(definition) => self.link_type(definition),
            _ => {}
        }
    }

    fn link_generic(&mut self, name: Ident, mut found: Vec<SymbolId>, named: &[Ident]) {
        let Some(id) = self.own_generic(name.name) else { return };
        for &(interface, definition) in &self.replaced {
            found.iter_mut().filter(|it| **it == interface).for_each(|it| *it = definition);
        }
        let expected = found.len() + named.len();
        found.extend(named.iter().filter_map(|it| self.find_specific(it.name)));
        let is_incomplete = found.len() < expected || self.has_lost_declarations;
        let generic = self.symbol_mut(id);
        if is_incomplete {
            generic.attrs |= Attrs::INCOMPLETE;
        }
        if let SymbolKind::Generic { specifics } = &mut generic.kind {
            specifics.extend(found);
        }
    }
}

pub(super) fn flag(attr: &AttrKind) -> Attrs {
    match attr {
        AttrKind::Abstract => Attrs::ABSTRACT,
        AttrKind::Allocatable => Attrs::ALLOCATABLE,
        AttrKind::Asynchronous => Attrs::ASYNCHRONOUS,
        AttrKind::Bind(_) => Attrs::BIND_C,
        AttrKind::Contiguous => Attrs::CONTIGUOUS,
        AttrKind::Deferred => Attrs::DEFERRED,
        AttrKind::External => Attrs::EXTERNAL,
        AttrKind::Kind => Attrs::KIND,
        AttrKind::NonOverridable => Attrs::NON_OVERRIDABLE,
        AttrKind::Optional => Attrs::OPTIONAL,
        AttrKind::Pointer => Attrs::POINTER,
        AttrKind::Private => Attrs::PRIVATE,
        AttrKind::Protected => Attrs::PROTECTED,
        AttrKind::Save => Attrs::SAVE,
        AttrKind::Target => Attrs::TARGET,
        AttrKind::Value => Attrs::VALUE,
        AttrKind::Volatile => Attrs::VOLATILE,
        _ => Attrs::empty(),
    }
}
