//! Declares a unit's symbols, then types its statements.
//!
//! One [`Checker`] does both, since declarations hold expressions and `block` holds declarations.
//! It runs twice for a unit: on the summary, to build the [`Scope`] that others read, and then on
//! the whole unit. The first run evaluates declarations in silence; the second reports on them.

mod arguments;
mod assignment;
mod calls;
mod complete;
mod constructors;
mod constructs;
mod declare;
mod designators;
mod directives;
mod expr;
mod external_calls;
mod fold;
mod generics;
mod header;
mod imports;
mod intrinsic_calls;
mod misfit;
mod names;
mod operators;
mod placement;
mod sieve;
mod specification;
mod statements;
mod type_definitions;

use std::cell::RefCell;

use cuf_base::recycle::Recycled;
use cuf_base::wording::count;
use cuf_base::workspace::{Db, File, GpuMemory};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::complete::Pending;
pub(super) use self::header::{build_scope, build_scope_from};
use super::calls::Calls;
use super::environment::Environment;
use super::finding::Finding;
use super::frame::{Frame, Meaning};
use super::hir::{ExprId, Ident, StmtId, Unit, UnitId, index};
use super::inference::{Inference, Resolution};
use super::scope::{Implicit, Scope};
use super::view::{Own, View};
use super::{
    DefaultKinds, Name, Sema, Space, Spelling, Symbol, SymbolId, SymbolKind, Type, Typed, UnitRef,
    queries,
};

/// About as many as one procedure uses.
const USUAL_NAMES: usize = 56;

#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 1024)]
pub(super) fn infer_unit(db: &dyn Db, file: File, id: UnitId) -> Recycled<Inference> {
    let sema = Sema::new(db);
    let scope = sema.scope(sema.unit_ref(file, id));
    let mut checker = Checker::new(&sema, file, id, queries::unit_body(db, file, id), Some(scope));
    checker.check_unit(scope);
    Recycled::new(Inference { findings: checker.findings.into_inner(), ..checker.out })
}

struct Checker<'a> {
    sema: &'a Sema<'a>,
    file: File,
    id: UnitRef,
    unit: &'a Unit,
    /// `None` while it is being built.
    scope: Option<&'a Scope>,
    kinds: DefaultKinds,
    memory: GpuMemory,
    space: Space,
    outermost: UnitRef,
    implicit: Implicit,
    has_lost_declarations: bool,
    has_offload_directives: bool,
    env: Environment<'a>,
    /// What the finished scopes say of each name that was looked up.
    known: FxHashMap<Name, Option<Meaning>>,
    /// The variables and constants of finished scopes that were named, with their values.
    named: FxHashMap<Name, (SymbolId, Typed)>,
    /// `locals` holds the symbols of this run.
    out: Inference,
    findings: RefCell<Vec<Finding>>,
    is_muted: bool,
    /// What is yet to be evaluated for each of `out.locals`.
    pending: Vec<Option<Pending<'a>>>,
    completion_depth: usize,
    /// The derived type whose parameters are in sight.
    current_type: Option<SymbolId>,
    /// The values of implied-do variables in a constant that is being computed.
    bound: Vec<(Name, i64)>,
    /// Implied-do iterations that may still be computed.
    fuel: usize,
    /// The names that were reported as missing, each with the type that lacks it, if one does.
    undeclared: FxHashSet<(Option<SymbolId>, Name)>,
    construct_names: Vec<(Name, SymbolId)>,
    /// Interface bodies that a later definition in the module replaces.
    replaced: Vec<(SymbolId, SymbolId)>,
    in_loop_kernel: bool,
    /// The executable statement that is being typed.
    statement: Option<StmtId>,
}

impl<'a> Checker<'a> {
    fn new(
        sema: &'a Sema<'a>,
        file: File,
        id: UnitId,
        unit: &'a Unit,
        scope: Option<&'a Scope>,
    ) -> Checker<'a> {
        let id = sema.unit_ref(file, id);
        Checker {
            sema,
            file,
            id,
            unit,
            scope,
            kinds: sema.default_kinds(file),
            memory: scope.map_or(GpuMemory::Separate, |_| sema.gpu_memory(file)),
            space: scope.map_or(Space::Host, |it| it.space),
            outermost: scope.map_or(id, |it| it.outermost),
            implicit: scope.map(|it| it.implicit.clone()).unwrap_or_default(),
            has_lost_declarations: scope.is_some_and(|it| it.has_lost_declarations),
            has_offload_directives: scope.is_some_and(|it| it.has_offload_directives),
            env: Environment::inside(sema, scope),
            known: FxHashMap::default(),
            named: FxHashMap::with_capacity_and_hasher(
                scope.map_or(0, |_| unit.idents.len().min(USUAL_NAMES)),
                FxBuildHasher,
            ),
            out: Inference {
                exprs: std::iter::repeat_with(Typed::default).take(unit.exprs.len()).collect(),
                idents: vec![Resolution::Unknown; unit.idents.len()],
                calls: Calls::for_unit(unit),
                ..Inference::default()
            },
            findings: RefCell::default(),
            is_muted: false,
            pending: Vec::new(),
            completion_depth: 0,
            current_type: None,
            bound: Vec::new(),
            fuel: 1 << 18,
            undeclared: FxHashSet::default(),
            construct_names: Vec::new(),
            replaced: Vec::new(),
            in_loop_kernel: false,
            statement: None,
        }
    }

    fn check_unit(&mut self, scope: &'a Scope) {
        // OpenACC code calls the device's atomics too.
        if self.space.runs_on_device() || self.has_offload_directives {
            self.env.show_device_builtins(self.sema);
        }
        for (id, symbol) in scope.symbols() {
            if let Some(ident) = symbol.ident {
                self.out.idents[index(ident)] = Resolution::Symbol(id);
            }
        }
        self.check_header();
        self.declare_statement_functions();
        self.block(&self.unit.specification);
        scope.symbols().for_each(|(id, _)| self.require_type(id));
        self.block(&self.unit.execution);
    }

    fn view(&self) -> View<'_, 'a> {
        let declared = self.scope.map(|scope| &scope.symbols[..]);
        let own = Own { unit: self.id, space: self.space, declared, fresh: &self.out.locals };
        View::with_own(self.sema, own)
    }

    #[inline]
    fn symbol(&self, id: SymbolId) -> &Symbol {
        match self.scope {
            Some(scope) if id.unit == self.id && !id.is_local() => &scope.symbols[id.position()],
            _ => self.view().symbol(id),
        }
    }

    /// The place in `out.locals` of a symbol that this run made.
    fn fresh_position(&self, id: SymbolId) -> Option<usize> {
        (id.unit == self.id && id.is_local() == self.scope.is_some()).then(|| id.position())
    }

    fn symbol_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.out.locals[id.position()]
    }

    fn fresh_id(&self, position: usize) -> SymbolId {
        match self.scope {
            Some(_) => SymbolId::local(self.id, position),
            None => SymbolId::declared(self.id, position),
        }
    }

    fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.out.locals.push(symbol);
        self.pending.push(None);
        self.fresh_id(self.out.locals.len() - 1)
    }

    /// A symbol that `ident` declares, in no frame yet.
    fn new_symbol(&mut self, ident: Ident, kind: SymbolKind) -> SymbolId {
        let symbol = Symbol::new(ident.name, self.spelling(ident), kind);
        let id = self.add_symbol(Symbol { ident: Some(ident.id), ..symbol });
        self.bind(ident, id);
        id
    }

    fn frame(&self) -> &Frame {
        self.env.all_frames().next().expect("a unit has a frame")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.env.frames.last_mut().expect("declarations are made in an open frame")
    }

    fn spelling(&self, ident: Ident) -> Spelling {
        self.unit.spelling(ident)
    }

    fn resolve(&mut self, ident: Ident, resolution: Resolution) {
        self.out.idents[index(ident.id)] = resolution;
    }

    fn bind(&mut self, ident: Ident, id: SymbolId) {
        self.resolve(ident, Resolution::Symbol(id));
    }

    fn resolution(&self, ident: Ident) -> Resolution {
        self.out.idents[index(ident.id)]
    }

    fn typed(&self, expr: ExprId) -> &Typed {
        &self.out.exprs[index(expr)]
    }

    /// The symbols along a designator, last first.
    fn parts(&self, expr: ExprId) -> impl Iterator<Item = SymbolId> {
        super::body::parts(self.unit, &self.out, expr)
    }

    fn describe(&self, ty: Type) -> String {
        self.view().describe(ty)
    }

    fn describe_expr(&self, expr: ExprId) -> String {
        self.view().describe_value(self.typed(expr))
    }

    fn is_device_code(&self) -> bool {
        self.in_loop_kernel || self.space.runs_on_device() || self.is_offloaded()
    }

    fn report(&self, finding: Finding) {
        if !self.is_muted {
            self.findings.borrow_mut().push(finding);
        }
    }

    fn muted<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_muted = std::mem::replace(&mut self.is_muted, true);
        let result = work(self);
        self.is_muted = was_muted;
        result
    }
}
