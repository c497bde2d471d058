//! What a name means where it stands, and what to say when it means nothing.

use super::Checker;
use crate::finding::{Finding, Place, Remedy};
use crate::frame::Meaning;
use crate::hir::{Ident, UnitKind};
use crate::rules::{
    AMBIGUOUS_NAME, MISUSED_NAME, PRIVATE_NAME, UNDECLARED_NAME, UNKNOWN_COMPONENT,
};
use crate::scope::Scope;
use crate::{
    Attrs, Name, Resolution, Spelling, Symbol, SymbolId, SymbolKind, intrinsics, modules, queries,
};

/// Suggestions cost time in proportion to the names in sight, so a unit gets only so many.
const MAX_SUGGESTIONS: usize = 50;

impl Checker<'_> {
    pub(super) fn lookup(&mut self, name: Name) -> Option<Meaning> {
        if let Some(id) = self.current_type.and_then(|def| self.view().member(def, name))
            && self.symbol(id).kind == SymbolKind::TypeParameter
        {
            return Some(Meaning::One(id));
        }
        if self.scope.is_none() {
            return self.env.meanings(name).next();
        }
        for frame in self.env.frames.iter().rev() {
            match frame.get(name) {
                None if frame.sees_host(name) => {}
                meaning => return meaning,
            }
        }
        self.declared(name).or_else(|| {
            let own = self.out.implicit.get(&name).copied().map(Meaning::One);
            own.or_else(|| self.env.builtin(name)).or_else(|| self.implicit_in_host(name))
        })
    }

    /// What the finished scopes say of a name that no open frame has.
    pub(super) fn declared(&mut self, name: Name) -> Option<Meaning> {
        if let Some(meaning) = self.scope?.frame.declared.get(&name) {
            return Some(meaning.clone());
        }
        self.known.entry(name).or_insert_with(|| self.env.declared(name).next()).clone()
    }

    fn implicit_in_host(&self, name: Name) -> Option<Meaning> {
        let host = self.env.scopes.get(1).filter(|_| !self.unit.is_interface_body)?;
        let is_procedure = matches!(host.symbols[0].kind, SymbolKind::Procedure(_));
        let is_program = host.exports.is_none() && host.host.is_none() && self.unit.host.is_some();
        host.implicit.type_of(name).filter(|_| is_procedure || is_program)?;
        self.sema.inference(host.id).implicit.get(&name).copied().map(Meaning::One)
    }

    /// Whether a name that is not declared may yet come from something that cannot be seen.
    pub(super) fn may_be_unseen(&self, ident: Ident) -> bool {
        self.env.gaps(ident.name).any(|gaps| {
            gaps.may_supply(ident.name)
                // While a scope is built, a rival could lead back to it.
                || self.scope.is_some() && gaps.rivals.iter().any(|&it| self.may_export(it, ident))
        })
    }

    /// Whether a module that cannot be seen may add specifics to a generic or an intrinsic.
    pub(super) fn may_be_overloaded(&self, name: Name) -> bool {
        self.env.gaps(name).any(|gaps| gaps.is_wide)
    }

    /// Whether the build may take another module in place of the one that holds `id`.
    pub(super) fn is_contested(&self, id: SymbolId) -> bool {
        id.unit.file != self.id.file && {
            let module = self.sema.scope(id.unit).outermost;
            let name = self.symbol(SymbolId::of_unit(module)).name;
            modules::find_module(self.sema.db, self.file, name, None).len() > 1
        }
    }

    /// The scope that declares `id`, unless that one is being built or waits for the one that is.
    pub(super) fn finished_scope_of(&self, id: SymbolId) -> Option<&Scope> {
        let is_pending = self.scope.is_none() && (id.unit == self.id || id.is_unit_or_entry());
        (!is_pending).then(|| self.sema.scope(id.unit))
    }

    /// Whether a declaration that cannot be seen may give `id` further attributes.
    pub(super) fn may_lack_attributes(&self, id: SymbolId) -> bool {
        if self.symbol(id).has(Attrs::HALF_DECLARED) {
            return true;
        }
        if id.unit == self.id {
            return self.has_lost_declarations;
        }
        self.finished_scope_of(id).is_none_or(|scope| scope.has_lost_declarations)
    }

    /// The symbol that stands for a meaning where the context does not choose among several.
    pub(super) fn principal(&self, meaning: &Meaning) -> Option<SymbolId> {
        match meaning.symbols() {
            [only] => Some(*only),
            several => several.iter().copied().min_by_key(|&id| {
                let is_type = self.symbol(id).as_derived().is_some();
                (self.view().is_bundled(id), !is_type, !self.is_generic(id))
            }),
        }
    }

    /// Like [`Self::principal`], where a clash between two modules is an error.
    pub(super) fn single(&self, ident: Ident, meaning: &Meaning) -> Option<SymbolId> {
        if let Meaning::One(only) = meaning {
            return Some(*only);
        }
        let first = self.principal(meaning)?;
        // nvfortran lets a rename win over the name that the module has itself.
        let is_renamed =
            |id: &&SymbolId| meaning.symbols().len() > 1 && self.symbol(**id).name != ident.name;
        if let Some(&renamed) = meaning.symbols().iter().find(is_renamed) {
            return Some(renamed);
        }
        let clashes = |&other: &SymbolId| {
            let (a, b) = (self.symbol(first), self.symbol(other));
            let is_data =
                |it: &Symbol| matches!(it.kind, SymbolKind::Variable | SymbolKind::Parameter);
            let are_equal_constants = a.kind == SymbolKind::Parameter
                && a.kind == b.kind
                && (a.value == b.value || a.value.is_none() || b.value.is_none());
            let owner = |id: SymbolId| self.symbol(SymbolId::of_unit(id.unit)).name;
            first != other
                && is_data(a)
                && is_data(b)
                && !are_equal_constants
                && !self.view().is_bundled(other)
                && (first.unit == other.unit || owner(first) != owner(other))
        };
        let Some(&other) = meaning.symbols().iter().find(|it| clashes(it)) else {
            return Some(first);
        };
        let is_listed = self.env.all_frames().any(|frame| frame.listed.contains_key(&ident.name));
        if !self.is_muted && !is_listed && !self.is_contested(first) && !self.is_contested(other) {
            let message =
                format!("`{}` is ambiguous: two modules declare it", self.spelling(ident));
            self.report(
                Finding::new(&AMBIGUOUS_NAME, ident, message)
                    .label(Place::Declaration(first), "this is one")
                    .label(Place::Declaration(other), "this is the other")
                    .help("rename one in its `use`, or leave it out with `only`"),
            );
        }
        None
    }

    /// Resolves a name that a declaration repeats, and says nothing if it cannot.
    pub(super) fn mention(&mut self, ident: Ident) {
        if self.resolution(ident) == Resolution::Unknown
            && let Some(id) = self.lookup(ident.name).and_then(|it| self.principal(&it))
        {
            self.bind(ident, id);
        }
    }

    /// Resolves a name that stands for data, declaring it implicitly if the rules allow.
    pub(super) fn variable(&mut self, ident: Ident) -> Option<SymbolId> {
        let id = match self.lookup(ident.name) {
            Some(meaning) => self.single(ident, &meaning)?,
            None if self.scope.is_none() || self.may_be_unseen(ident) => return None,
            None => self.imply(ident)?,
        };
        self.complete(id);
        self.bind(ident, id);
        Some(id)
    }

    pub(super) fn variable_name(&mut self, ident: Ident) {
        self.variable(ident);
    }

    fn imply(&mut self, ident: Ident) -> Option<SymbolId> {
        let Some(ty) = self.implicit.type_of(ident.name) else {
            self.report_undeclared(ident);
            return None;
        };
        let id = self.new_symbol(ident, SymbolKind::Variable);
        let symbol = self.symbol_mut(id);
        (symbol.ty, symbol.attrs) = (ty, Attrs::IMPLICIT_TYPE);
        self.out.implicit.insert(ident.name, id);
        Some(id)
    }

    fn hidden_in_host(&self, ident: Ident) -> Option<SymbolId> {
        let mut frames = self.env.all_frames().filter(|_| self.unit.is_interface_body);
        self.principal(&frames.find_map(|frame| frame.get(ident.name))?)
    }

    /// Reports the first use in the unit of a name that nothing declares.
    pub(super) fn report_undeclared(&mut self, ident: Ident) {
        self.resolve(ident, Resolution::Undeclared);
        if self.is_muted || !self.undeclared.insert((None, ident.name)) {
            return;
        }
        let name = self.spelling(ident);
        let finding = |rule, message: String| Finding::new(rule, ident, message);
        let imports = self.env.all_frames().flat_map(|frame| &frame.imports);
        let mut private =
            imports.filter(|it| !it.renamed.contains(&ident.name)).filter_map(|import| {
                let scope = self.sema.scope(import.module);
                let meaning =
                    scope.frame.declared.get(&ident.name).filter(|_| !scope.is_bundled)?;
                Some((scope.symbols[0].spelling, self.principal(meaning)?))
            });
        let finding = if let Some(id) = self.hidden_in_host(ident) {
            finding(&UNDECLARED_NAME, format!("`{name}` is not imported into this interface body"))
                .declared(id)
                .help(format!("add `import :: {name}`"))
                .remedy(Remedy::Import(ident))
        } else if let Some((module, id)) = private.next() {
            finding(&PRIVATE_NAME, format!("`{name}` is private to module `{module}`"))
                .declared(id)
                .help(format!("add `public :: {name}` to `{module}`"))
        } else if self.undeclared.len() > MAX_SUGGESTIONS {
            finding(&UNDECLARED_NAME, format!("`{name}` is not declared"))
        } else {
            finding(&UNDECLARED_NAME, format!("`{name}` is not declared"))
                .respell(ident, self.names_like(ident))
                .remedy(Remedy::Use(ident))
        };
        self.report(finding);
    }

    fn names_like(&self, ident: Ident) -> Vec<Spelling> {
        let mut names = self.spellings_near(ident, self.env.visible().into_iter());
        if self.unit.code_exprs().any(|expr| self.is_applied(expr, ident)) {
            names.extend(intrinsics::all().map(|it| Spelling::from(Name::new(it.name))));
        }
        names
    }

    /// The nearest of `names`, as its declaration spells it.
    pub(super) fn spellings_near(
        &self,
        ident: Ident,
        names: impl Iterator<Item = (Name, SymbolId)>,
    ) -> Vec<Spelling> {
        let names: Vec<_> = names.collect();
        let nearest =
            cuf_base::spelling::nearest(ident.name.as_str(), names.iter().map(|it| it.0.as_str()));
        let found = names.iter().filter(|(name, _)| Some(name.as_str()) == nearest);
        let spell = |&(name, id): &(Name, SymbolId)| match self.symbol(id) {
            symbol if symbol.name == name => symbol.spelling,
            _ => name.into(),
        };
        found.map(spell).collect()
    }

    pub(super) fn report_misuse(&self, ident: Ident, id: SymbolId, wanted: &str) {
        if self.has_lost_declarations && id.unit == self.id {
            return;
        }
        let message =
            format!("`{}` is {}, not {wanted}", self.spelling(ident), self.symbol(id).noun());
        self.report(Finding::new(&MISUSED_NAME, ident, message).declared(id));
    }

    pub(super) fn type_name(&mut self, ident: Ident) -> Option<SymbolId> {
        // A variable may have the name of its type from an outer scope.
        let is_type = |id: &SymbolId| self.symbol(*id).as_derived().is_some();
        let found = self.env.meanings(ident.name).find_map(|meaning| {
            let types = meaning.symbols().iter().copied().filter(is_type);
            let best = types.min_by_key(|&id| self.view().is_bundled(id));
            (best.is_some() || meaning.is_partial()).then_some(best)
        });
        match (found, self.lookup(ident.name)) {
            (Some(Some(def)), _) => self.bind(ident, def),
            (Some(None), _) => {}
            (None, _) if self.may_be_unseen(ident) => {}
            (None, Some(other)) => {
                self.principal(&other)
                    .into_iter()
                    .for_each(|id| self.report_misuse(ident, id, "a type"));
            }
            (None, None) => self.report_undeclared(ident),
        }
        found.flatten()
    }

    /// The specific procedure of this name, which a generic may share.
    pub(super) fn find_specific(&self, name: Name) -> Option<SymbolId> {
        let found = self.env.meanings(name).find_map(|meaning| {
            let mut symbols = meaning.symbols().iter().copied();
            let specific =
                symbols.find(|&id| id.is_unit_or_entry() || self.symbol(id).is_procedure());
            let is_generic =
                meaning.symbols().iter().any(|&id| !id.is_unit() && self.is_generic(id));
            (specific.is_some() || !is_generic).then_some(specific)
        });
        found.flatten()
    }

    /// Resolves a name that a declaration gives as a specific procedure or as an interface.
    pub(super) fn procedure_name(&mut self, ident: Ident) {
        if let Some(id) = self.find_specific(ident.name) {
            return self.bind(ident, id);
        }
        match self.lookup(ident.name) {
            Some(meaning) if meaning.is_partial() => {}
            _ if self.may_be_unseen(ident) => {}
            Some(meaning) => {
                if let Some(id) = self.principal(&meaning) {
                    self.bind(ident, id);
                    self.report_misuse(ident, id, "a specific procedure");
                }
            }
            None if intrinsics::lookup(ident.name).is_some() => {
                self.resolve(ident, Resolution::Intrinsic(ident.name));
            }
            None => self.report_undeclared(ident),
        }
    }

    /// Resolves the name after `%`.
    pub(super) fn member(&mut self, def: SymbolId, ident: Ident) -> Option<SymbolId> {
        let view = self.view();
        let Some(id) = view.member(def, ident.name) else {
            // NVIDIA's structures gain fields with each release.
            let is_growing = view.is_bundled(def) && view.components(def).len() > 3;
            let is_certain = !self.is_muted
                && !view.may_lack_members(def)
                && !is_growing
                && !self.is_contested(def);
            if is_certain && self.undeclared.insert((Some(def), ident.name)) {
                let view = self.view();
                let message = format!(
                    "type `{}` has no `{}`",
                    self.symbol(def).spelling,
                    self.spelling(ident)
                );
                let members = view.members(def).into_iter().map(|id| self.symbol(id).spelling);
                self.report(
                    Finding::new(&UNKNOWN_COMPONENT, ident, message)
                        .respell(ident, members)
                        .declared(def),
                );
            }
            if is_certain {
                self.resolve(ident, Resolution::Undeclared);
            }
            return None;
        };
        self.complete(id);
        self.bind(ident, id);
        if !self.is_muted && !self.is_accessible(id) {
            let module = self.symbol(SymbolId::of_unit(id.unit)).spelling;
            let message = format!("`{}` is private to module `{module}`", self.spelling(ident));
            self.report(Finding::new(&PRIVATE_NAME, ident, message).declared(id));
        }
        Some(id)
    }

    pub(super) fn is_accessible(&self, member: SymbolId) -> bool {
        let db = self.sema.db;
        let is_orphan = || {
            let kind = queries::unit_summary(db, self.file, self.outermost.id).unit.kind;
            kind == UnitKind::Submodule
                && self.env.scopes.iter().any(|it| it.is_open() && it.id == self.outermost)
        };
        !self.symbol(member).has(Attrs::PRIVATE)
            || member.unit == self.id
            || self.env.scopes.iter().any(|scope| scope.id == member.unit)
            || is_orphan()
    }
}
