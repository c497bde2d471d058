//! The door to Fortran semantics: symbols, scopes and typed bodies of the whole workspace.

use std::cell::{Cell, RefCell};

use cuf_base::workspace::{Db, File, GpuMemory, options};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;

use super::build_flags::{build_flags, most_shared};
use super::hir::{CudaAttr, Hir, Site, Unit, UnitId, UnitSpans};
use super::inference::Inference;
use super::scope::Scope;
use super::view::View;
use super::{
    Body, DefaultKinds, Kind, Name, Procedure, Symbol, SymbolId, Type, UnitRef, bundled, infer,
    modules, queries, relative, scope,
};

/// Several times as many as the scopes that one procedure looks into.
const SLOTS: usize = 128;

/// Cheap to make. It remembers the queries that it has asked, so keep one for a whole request.
pub struct Sema<'db> {
    pub db: &'db dyn Db,
    is_relative: bool,
    spans: RefCell<FxHashMap<UnitRef, &'db UnitSpans>>,
    /// By their ids, which are hashes. Nearly every question about a symbol starts here.
    scopes: [Cell<Option<&'db Scope>>; SLOTS],
    ousted_scopes: RefCell<FxHashMap<UnitRef, &'db Scope>>,
    inferences: RefCell<FxHashMap<UnitRef, &'db Inference>>,
}

impl<'db> Sema<'db> {
    pub fn new(db: &'db dyn Db) -> Sema<'db> {
        let (spans, ousted_scopes, inferences) = Default::default();
        let scopes = [const { Cell::new(None) }; SLOTS];
        Sema { db, is_relative: false, spans, scopes, ousted_scopes, inferences }
    }

    /// For the query of one item. Its spans are relative, so no edit elsewhere changes them.
    pub fn relative(db: &'db dyn Db) -> Sema<'db> {
        Sema { is_relative: true, ..Sema::new(db) }
    }

    pub fn unit(&self, id: UnitRef) -> &'db Unit {
        queries::unit_body(self.db, self.db.file(id.file), id.id)
    }

    pub fn spans(&self, id: UnitRef) -> &'db UnitSpans {
        self.spans.borrow_mut().entry(id).or_insert_with(|| match self.is_relative {
            true => relative::unit_spans(self.db, self.db.file(id.file), id.id),
            false => self.hir(self.db.file(id.file)).spans(id.id),
        })
    }

    /// Any edit of the file changes this, so the query of one item should not ask for it.
    pub fn hir(&self, file: File) -> &'db Hir {
        queries::file_hir(self.db, file)
    }

    pub fn unit_ref(&self, file: File, id: UnitId) -> UnitRef {
        UnitRef { file: file.id(self.db), id }
    }

    pub fn body(&'db self, id: UnitRef) -> Body<'db> {
        let (scope, inference) = (self.scope(id), self.inference(id));
        Body { sema: self, id, unit: self.unit(id), scope, inference }
    }

    /// Every unit of a file, interface bodies included, each host before what it contains.
    pub fn bodies(&'db self, file: File) -> impl Iterator<Item = Body<'db>> {
        self.hir(file).units.iter().map(move |(id, _)| self.body(self.unit_ref(file, id)))
    }

    #[inline]
    pub fn scope(&self, unit: UnitRef) -> &'db Scope {
        match self.slot(unit).get() {
            Some(known) if known.id == unit => known,
            _ => self.find_scope(unit),
        }
    }

    #[inline]
    fn slot(&self, unit: UnitRef) -> &Cell<Option<&'db Scope>> {
        &self.scopes[unit.id.0 as usize % SLOTS]
    }

    #[inline(never)]
    fn find_scope(&self, unit: UnitRef) -> &'db Scope {
        let known = self.ousted_scopes.borrow().get(&unit).copied();
        let scope =
            known.unwrap_or_else(|| scope::unit_scope(self.db, self.db.file(unit.file), unit.id));
        if let Some(ousted) = self.slot(unit).replace(Some(scope)) {
            self.ousted_scopes.borrow_mut().insert(ousted.id, ousted);
        }
        scope
    }

    pub(super) fn inference(&self, unit: UnitRef) -> &'db Inference {
        let mut inferences = self.inferences.borrow_mut();
        inferences
            .entry(unit)
            .or_insert_with(|| infer::infer_unit(self.db, self.db.file(unit.file), unit.id))
    }

    pub fn symbol(&self, id: SymbolId) -> &'db Symbol {
        if id.is_local() {
            &self.inference(id.unit).locals[id.position()]
        } else {
            &self.scope(id.unit).symbols[id.position()]
        }
    }

    /// The span of the name in the symbol's declaration.
    pub fn declaration(&self, id: SymbolId) -> Span {
        let name = self.symbol(id).ident;
        match self.is_relative {
            true => relative::declaration(self.db, self.db.file(id.unit.file), id.unit.id, name),
            false => self.spans(id.unit).of(name.map_or(Site::Header, Site::from)),
        }
    }

    /// The module that `use name` in `from` finds.
    pub fn module(&self, from: File, name: Name) -> Option<UnitRef> {
        modules::find_module(self.db, from, name, None).first().copied()
    }

    /// That module, and then any others of its name that are as near.
    pub fn nearest_modules(&self, from: File, name: Name) -> Vec<UnitRef> {
        modules::find_module(self.db, from, name, None).to_vec()
    }

    /// The external procedure that a call of `name` in `from` would be linked to.
    pub fn external(&self, from: File, name: Name) -> Option<SymbolId> {
        modules::find_external(self.db, from, name).first().copied().map(SymbolId::of_unit)
    }

    /// The bundled interface of a library's procedure that is called as an external.
    pub fn library_external(&self, name: Name) -> Option<SymbolId> {
        let module =
            bundled::module_for_external(cuf_ir::library::contract(name.as_str())?.library)?;
        let exports = self.scope(self.library_module(module)?).exports.as_ref()?;
        exports.get(name)?.symbols().first().copied()
    }

    /// A bundled module, even if the workspace has one of that name.
    pub fn library_module(&self, name: &str) -> Option<UnitRef> {
        modules::bundled_module(self.db, Name::new(name))
    }

    /// The names that `use` of a module gives.
    pub fn exports(&self, module: UnitRef) -> impl Iterator<Item = (Name, SymbolId)> + use<'db> {
        self.scope(module).exports.iter().flat_map(|exports| exports.symbols())
    }

    /// The modules that `from` can use, as far as a quick scan of the workspace tells.
    pub fn module_names(&self, from: File) -> Vec<Name> {
        modules::module_names(self.db, from)
    }

    /// The name of the bundled module that declares `id`, if one does.
    pub fn bundled_module(&self, id: SymbolId) -> Option<Name> {
        let module = self.scope(id.unit).outermost;
        self.scope(module).is_bundled.then(|| self.symbol(SymbolId::of_unit(module)).name)
    }

    /// The entity that `id` is a view of, or else `id`. All its occurrences share this symbol.
    pub fn canonical(&self, id: SymbolId) -> SymbolId {
        self.symbol(id).alias_of.map_or(id, |original| self.canonical(original))
    }

    pub fn default_kinds(&self, file: File) -> DefaultKinds {
        let options = options(self.db, file);
        let kind = |is_wide: bool| Kind(if is_wide { 8 } else { 4 });
        let integer = kind(options.default_integer_8);
        DefaultKinds { integer, real: kind(options.default_real_8), logical: integer }
    }

    /// Whether a build file has a flag that would give this default type another kind.
    pub fn may_be_widened(&self, file: File, ty: Type) -> bool {
        let (kinds, flags) = (self.default_kinds(file), || build_flags(self.db, file));
        match ty {
            Type::Real(Kind(4)) | Type::Complex(Kind(4)) => {
                kinds.real == Kind(4) && flags().has_wide_reals
            }
            Type::Integer(Kind(4)) | Type::Logical(Kind(4)) => {
                kinds.integer == Kind(4) && flags().has_wide_integers
            }
            _ => false,
        }
    }

    /// The memory model of the settings, or a more lenient one that a nearby build file mentions.
    pub fn gpu_memory(&self, file: File) -> GpuMemory {
        most_shared(options(self.db, file).gpu_memory, build_flags(self.db, file).memory)
    }

    pub fn view(&'db self) -> View<'db, 'db> {
        View::new(self)
    }

    /// The procedure that gives `id` its interface: itself, the `p` of `procedure(p)`, or the
    /// target of a binding.
    pub fn interface_symbol(&'db self, id: SymbolId) -> Option<SymbolId> {
        self.view().interface_symbol(id)
    }

    /// The explicit interface of a procedure, a procedure pointer or a binding.
    pub fn interface(&'db self, id: SymbolId) -> Option<&'db Procedure> {
        self.view().interface(id)
    }

    /// Where a variable lives. Those of a device procedure are `device` unless they say otherwise,
    /// or are dummies with `value`.
    pub fn residence(&'db self, id: SymbolId) -> Option<CudaAttr> {
        self.view().residence(id)
    }

    /// The data and procedure components of a derived type in order, inherited ones first.
    pub fn components(&'db self, def: SymbolId) -> Vec<SymbolId> {
        self.view().components(def)
    }

    /// All that may follow `%`, without what is overridden.
    pub fn members(&'db self, def: SymbolId) -> Vec<SymbolId> {
        self.view().members(def)
    }

    pub fn member(&'db self, def: SymbolId, name: Name) -> Option<SymbolId> {
        self.view().member(def, name)
    }

    /// Whether `def` is `ancestor` or an extension of it, or may be through an unseen parent.
    pub fn may_extend(&'db self, def: SymbolId, ancestor: SymbolId) -> bool {
        self.view().may_extend(def, ancestor)
    }

    /// Whether a variable of type `declared` may hold a value of type `actual` unconverted.
    pub fn is_compatible(&'db self, declared: Type, actual: Type) -> bool {
        self.view().is_compatible(declared, actual)
    }

    /// A type as a declaration would spell it.
    pub fn describe(&'db self, ty: Type) -> String {
        self.view().describe(ty)
    }
}
