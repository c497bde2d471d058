//! A unit as a whole: its header, its place among its hosts, and what it exports.

use cuf_base::workspace::File;

use super::Checker;
use crate::environment::Environment;
use crate::finding::Finding;
use crate::frame::{Exports, Frame, Meaning};
use crate::hir::*;
use crate::name;
use crate::rules::{MODULE_CYCLE, UNKNOWN_MODULE};
use crate::scope::{Implicit, Scope};
use crate::summary::{self, Child, UnitSummary};
use crate::{
    Attrs, Const, Name, Procedure, Sema, Space, Symbol, SymbolId, SymbolKind, Type, UnitRef,
    bundled, cycles, modules, queries,
};

pub(crate) fn build_scope<'a>(sema: &'a Sema<'a>, file: File, id: UnitId) -> Scope {
    build_scope_from(sema, file, id, queries::unit_summary(sema.db, file, id))
}

pub(crate) fn build_scope_from<'a>(
    sema: &'a Sema<'a>,
    file: File,
    id: UnitId,
    summary: &'a UnitSummary,
) -> Scope {
    // Boxed, since a chain of modules nests one of these for each.
    let mut checker = Box::new(Checker::new(sema, file, id, &summary.unit, None));
    let host = checker.enter_host(summary);
    checker.collect_imports(&summary.unit.specification);
    checker.declare_unit(summary);
    checker.into_scope(host, summary)
}

impl<'a> Checker<'a> {
    fn enter_host(&mut self, summary: &UnitSummary) -> Option<UnitRef> {
        let unit = self.unit;
        let host = unit.host.map(|id| UnitRef { id, ..self.id }).or_else(|| {
            self.parent().filter(|&parent| !cycles::closes_cycle(self.sema.db, self.id, parent))
        });
        let host_scope = host.map(|host| self.sema.scope(host));
        self.env = Environment::inside(self.sema, host_scope);
        self.env.frames.push(Frame::default());
        let container = host_scope.filter(|_| unit.host.is_some());
        self.outermost = container.map_or(self.id, |it| it.outermost);
        let enclosing = container.filter(|_| !unit.is_interface_body);
        self.implicit = enclosing.map_or_else(|| self.default_implicit(), |it| it.implicit.clone());
        self.space = self.declared_space().unwrap_or(match enclosing.map(|it| it.space) {
            Some(Space::Global | Space::GridGlobal) => Space::Device,
            space => space.unwrap_or_default(),
        });
        self.has_lost_declarations = unit.has_lost_declarations;
        self.has_offload_directives =
            summary.has_offload_directives || enclosing.is_some_and(|it| it.has_offload_directives);
        // The names of a `block` are in no scope, so an interface body there cannot see them.
        let is_in_block = unit.is_interface_body && self.as_child().is_none();
        let is_orphan = unit.kind == UnitKind::Submodule && host.is_none();
        self.frame_mut().gaps.is_wide =
            unit.has_lost_declarations || unit.has_lost_names || is_orphan || is_in_block;
        if unit.is_interface_body && !unit.has_prefix(&PrefixKind::Module) {
            self.frame_mut().host_names = Some(Vec::new());
        }
        host
    }

    fn as_child(&self) -> Option<&'a Child> {
        let siblings = &queries::unit_summary(self.sema.db, self.file, self.unit.host?).children;
        siblings.get(&self.id.id)
    }

    fn parent(&self) -> Option<UnitRef> {
        let parent = self.unit.parent_submodule.map(|it| it.name);
        modules::find_parent(self.sema.db, self.file, self.unit.ancestor?.name, parent)
    }

    fn default_implicit(&self) -> Implicit {
        let (real, integer) = (Type::Real(self.kinds.real), Type::Integer(self.kinds.integer));
        Implicit {
            rules: vec![(b'a', b'z', real), (b'i', b'n', integer)],
            requires_external: false,
        }
    }

    fn declared_space(&self) -> Option<Space> {
        let has = |kind| self.unit.has_prefix(&kind);
        match (has(PrefixKind::Host), has(PrefixKind::Device)) {
            _ if has(PrefixKind::Global) => Some(Space::Global),
            _ if has(PrefixKind::GridGlobal) => Some(Space::GridGlobal),
            (true, true) => Some(Space::HostDevice),
            (false, true) => Some(Space::Device),
            (true, false) => Some(Space::Host),
            (false, false) => None,
        }
    }

    fn declare_unit(&mut self, summary: &'a UnitSummary) {
        let unit = self.unit;
        let own = match unit.name {
            Some(name) => self.new_symbol(name, SymbolKind::Unit),
            None => {
                self.add_symbol(Symbol::new(name!("main"), name!("main").into(), SymbolKind::Unit))
            }
        };
        let mut procedures = Vec::new();
        if unit.kind.is_procedure() {
            procedures.push((own, unit.name, &unit.signature));
        }
        for (nth, (stmt, name, signature)) in summary::entries(unit).enumerate() {
            self.new_symbol(name, SymbolKind::Unit);
            let id = SymbolId::entry(self.id, nth);
            self.symbol_mut(id).stmt = Some(stmt);
            procedures.push((id, Some(name), signature));
        }
        let interface = self.separate_interface();
        let inherited = interface.filter(|_| unit.kind == UnitKind::SeparateProcedure);
        if let Some(interface) = inherited {
            self.inherit_interface(interface);
            procedures.remove(0);
        } else if unit.kind == UnitKind::SeparateProcedure {
            self.frame_mut().gaps.is_wide = true;
            self.has_lost_declarations = true;
        }
        if let Some(interface) = interface.filter(|_| self.declared_space().is_none()) {
            self.space = self.sema.scope(interface.unit).space;
        }
        if self.space.runs_on_device() && !self.file.is_bundled(self.sema.db) {
            self.env.show_device_builtins(self.sema);
        }
        for &(id, name, signature) in &procedures {
            self.declare_signature(id, name, signature);
        }
        self.collect(&unit.specification, &summary.children);
        for child in unit.contained.iter().filter_map(|id| summary.children.get(id)) {
            self.declare_contained(child, &summary.children);
        }
        self.apply_uses_in_body(summary);
        // A subprogram's name is its host's to declare, so that a generic there can share it.
        if unit.host.is_none() || unit.is_interface_body {
            for &(id, name, _) in &procedures {
                if let Some(name) = name.filter(|it| self.frame().get(it.name).is_none()) {
                    self.frame_mut().declared.insert(name.name, Meaning::One(id));
                }
            }
        }
        self.finish_declarations(&unit.specification, 0);
        for &(id, _, signature) in &procedures {
            self.finish_procedure(id, signature);
        }
        if unit.is_interface_body && self.as_child().is_some_and(|it| it.is_abstract) {
            self.symbol_mut(own).attrs |= Attrs::ABSTRACT;
        }
        self.symbol_mut(own).alias_of = interface.or_else(|| self.declaration_in_host());
    }

    fn is_separate_definition(&self) -> bool {
        let unit = self.unit;
        !unit.is_interface_body
            && (unit.kind == UnitKind::SeparateProcedure || unit.has_prefix(&PrefixKind::Module))
    }

    /// The interface that a separate module procedure implements.
    fn separate_interface(&self) -> Option<SymbolId> {
        let name = self.unit.name.filter(|_| self.is_separate_definition())?.name;
        let meanings = self.env.scopes.iter().filter_map(|it| it.frame.declared.get(&name));
        meanings.flat_map(Meaning::symbols).copied().find(|id| {
            let file = self.sema.db.file(id.unit.file);
            id.is_unit()
                && queries::unit_summary(self.sema.db, file, id.unit.id).unit.is_interface_body
        })
    }

    /// `module procedure` has the dummies and the result of its interface.
    fn inherit_interface(&mut self, interface: SymbolId) {
        let symbol = self.sema.symbol(interface);
        let own = &mut self.out.locals[0];
        *own = Symbol { ident: own.ident, spelling: own.spelling, ..symbol.clone() };
        let SymbolKind::Procedure(procedure) = &mut own.kind else { return };
        procedure.is_interface_body = false;
        let inherited = procedure.dummies.iter().flatten().chain(&procedure.result);
        let names: Vec<_> =
            inherited.map(|&id| (self.sema.symbol(id).name, Meaning::One(id))).collect();
        self.frame_mut().declared.extend(names);
    }

    /// The dummy procedure or procedure pointer that this interface body declares.
    fn declaration_in_host(&self) -> Option<SymbolId> {
        let meaning = self.env.scopes.first()?.frame.declared.get(&self.unit.name?.name)?;
        let own = Some(SymbolId::of_unit(self.id));
        meaning.symbols().iter().copied().find(|&id| {
            matches!(self.symbol(id).kind, SymbolKind::DeclaredProcedure { interface, .. } if interface == own)
        })
    }

    fn declare_signature(&mut self, id: SymbolId, name: Option<Ident>, signature: &Signature) {
        let unit = self.unit;
        let dummies = signature.dummies.iter().map(|&dummy| {
            let dummy = dummy?;
            // nvfortran lets a dummy hide a name that a module gives.
            let is_new = !self.frame().declared.contains_key(&dummy.name);
            let symbol =
                if is_new { self.add_entity(dummy, None) } else { self.entity(dummy, None) };
            if id.is_unit() && self.symbol(symbol).has(Attrs::DUMMY) {
                self.report_duplicate(dummy, symbol);
            }
            self.symbol_mut(symbol).attrs |= Attrs::DUMMY;
            Some(symbol)
        });
        let dummies = dummies.collect();
        let result_name = signature.result.or(name).filter(|_| unit.kind == UnitKind::Function);
        let result = result_name.map(|ident| {
            let has_own_name = name.is_some_and(|it| it.name == ident.name);
            let result = if !self.frame().declared.contains_key(&ident.name) {
                self.add_entity(ident, None)
            } else {
                self.entity(ident, None)
            };
            self.symbol_mut(result).attrs |= Attrs::RESULT;
            if has_own_name {
                let symbol = self.symbol_mut(result);
                symbol.alias_of = Some(id);
            }
            if id.is_unit() {
                self.pending_mut(result).ty = unit.result_type.as_ref();
            }
            result
        });
        let is_elemental = unit.has_prefix(&PrefixKind::Elemental);
        let is_pure = unit.has_prefix(&PrefixKind::Pure)
            || unit.has_prefix(&PrefixKind::Simple)
            || is_elemental && !unit.has_prefix(&PrefixKind::Impure);
        self.symbol_mut(id).kind = SymbolKind::Procedure(Box::new(Procedure {
            dummies,
            result,
            space: self.space,
            is_pure,
            is_elemental,
            is_interface_body: unit.is_interface_body,
            binding_label: None,
            is_uncertain: false,
        }));
    }

    /// The body shows some typed scalars to be functions.
    fn apply_uses_in_body(&mut self, summary: &UnitSummary) {
        let called = summary.called.iter().map(|&name| (name, None));
        let defined = summary.statement_functions.iter().map(|&(name, stmt)| (name, Some(stmt)));
        for (name, definition) in defined.chain(called) {
            let Some(id) = self.own_entity(name).filter(|&id| self.may_be_function(id)) else {
                continue;
            };
            let is_dummy = self.symbol(id).has(Attrs::DUMMY);
            match definition {
                None => self.make_procedure(id, None),
                Some(stmt) if !is_dummy => {
                    self.symbol_mut(id).kind = SymbolKind::StatementFunction(stmt);
                }
                Some(_) => {}
            }
        }
    }

    fn finish_procedure(&mut self, id: SymbolId, signature: &Signature) {
        let label = signature.bind.map(|bind| match bind.name {
            Some(name) => match self.muted(|this| this.expr(name).value.clone()) {
                Some(Const::Character(text)) => text.trim().into(),
                _ => Box::default(),
            },
            None => self.symbol(id).name.as_str().into(),
        });
        let is_in_doubt =
            |it: &Symbol| it.has(Attrs::HALF_DECLARED) && it.has(Attrs::DUMMY | Attrs::RESULT);
        let is_uncertain = self.has_lost_declarations || self.out.locals.iter().any(is_in_doubt);
        let symbol = self.symbol_mut(id);
        symbol.attrs.set(Attrs::BIND_C, label.is_some());
        let SymbolKind::Procedure(procedure) = &mut symbol.kind else { return };
        procedure.binding_label = label;
        procedure.is_uncertain = is_uncertain;
        if let Some(result) = procedure.result {
            let Symbol { ty, shape, .. } = self.symbol(result).clone();
            (self.symbol_mut(id).ty, self.symbol_mut(id).shape) = (ty, shape);
        }
    }

    fn into_scope(mut self: Box<Self>, host: Option<UnitRef>, summary: &UnitSummary) -> Scope {
        let is_bundled = self.file.is_bundled(self.sema.db);
        let exports = (self.unit.kind == UnitKind::Module).then(|| self.exports(is_bundled));
        self.out.locals.shrink_to_fit();
        Scope {
            id: self.id,
            host,
            outermost: self.outermost,
            space: self.space,
            is_bundled,
            has_offload_directives: self.has_offload_directives,
            has_lost_declarations: self.has_lost_declarations,
            symbols: self.out.locals,
            entries: summary::entries(&summary.unit).count(),
            frame: self.env.frames.pop().unwrap_or_default(),
            implicit: self.implicit,
            exports,
            findings: self.findings.into_inner(),
        }
    }

    fn exports(&mut self, is_bundled: bool) -> Exports {
        let (mut public, mut private) = (Vec::new(), Vec::new());
        let mut is_private_by_default = false;
        for (_, decl) in self.unit.declarations(&self.unit.specification) {
            let (attrs, names): (&[Attr], Vec<Name>) = match decl {
                Decl::Attribute { attr, entities, .. } => {
                    is_private_by_default |= attr.kind == AttrKind::Private && entities.is_empty();
                    (std::slice::from_ref(attr), entities.iter().map(|it| it.name.name).collect())
                }
                Decl::Entities { attrs, entities, .. }
                | Decl::Procedures { attrs, entities, .. } => {
                    (attrs, entities.iter().map(|it| it.name.name).collect())
                }
                Decl::DerivedType(DerivedType { attrs, name, .. })
                | Decl::Generic { attrs, name, .. } => (attrs, vec![name.name]),
                _ => continue,
            };
            for attr in attrs {
                match attr.kind {
                    AttrKind::Public => public.extend(&names),
                    AttrKind::Private => private.extend(&names),
                    _ => {}
                }
            }
        }
        let mut exports = if is_private_by_default {
            Exports::only(self.frame(), public.into_iter())
        } else {
            Exports::all_of(self.frame(), private.into_iter())
        };
        exports.gaps.is_wide |= self.has_lost_declarations || self.unit.has_lost_names;
        let name = self.out.locals[0].name.as_str();
        if is_bundled && bundled::library(name).is_some() {
            exports.gaps.add_missing(name);
        }
        let hidden = |symbol: &Symbol| {
            !symbol.has(Attrs::IN_CONSTRUCT) && exports.get(symbol.name).is_none()
        };
        let declared = self.frame().declared.values().flat_map(Meaning::symbols);
        let own = declared.copied().filter(|&id| self.fresh_position(id).is_some());
        for id in own.filter(|&id| hidden(self.symbol(id))).collect::<Vec<_>>() {
            self.symbol_mut(id).attrs |= Attrs::PRIVATE;
        }
        exports
    }

    pub(super) fn check_header(&mut self) {
        let unit = self.unit;
        let own = SymbolId::of_unit(self.id);
        for name in unit.name.iter().chain(&unit.end.name) {
            if name.name == self.symbol(own).name {
                self.bind(*name, own);
            }
        }
        self.check_signature(&unit.signature);
        if let Some(ty) = &unit.result_type {
            self.type_spec(ty);
        }
        for prefix in &unit.prefixes {
            if let PrefixKind::LaunchBounds(args) | PrefixKind::ClusterDims(args) = &prefix.kind {
                self.exprs(args);
            }
        }
        if let Some(ancestor) = unit.ancestor {
            self.check_parent(ancestor);
        }
    }

    pub(super) fn check_signature(&mut self, signature: &Signature) {
        for &name in signature.dummies.iter().flatten().chain(&signature.result) {
            self.mention(name);
        }
        self.exprs(signature.bind.and_then(|bind| bind.name).as_slice());
    }

    fn check_parent(&mut self, ancestor: Ident) {
        if let Some(module) = modules::find_parent(self.sema.db, self.file, ancestor.name, None) {
            self.bind(ancestor, SymbolId::of_unit(module));
        }
        let ident = self.unit.parent_submodule.unwrap_or(ancestor);
        let name = self.spelling(ident);
        let Some(parent) = self.parent() else {
            let message =
                format!("`{name}` was not found, so names that it may declare are not checked");
            return self.report(Finding::new(&UNKNOWN_MODULE, ident, message));
        };
        self.bind(ident, SymbolId::of_unit(parent));
        if cycles::closes_cycle(self.sema.db, self.id, parent) {
            let message = format!("`{name}` in turn depends on this submodule");
            self.report(Finding::new(&MODULE_CYCLE, ident, message));
        }
    }
}
