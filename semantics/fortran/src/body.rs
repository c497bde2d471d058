//! One typed unit: the view that rules, lowering and editor features work on.

use cuf_syntax::Span;

use super::environment::Environment;
use super::hir::{Expr, ExprId, IdentId, Site, StmtId, StmtKind, Unit, UnitId, UnitSpans, index};
use super::inference::{Call, Inference, Resolution};
use super::scope::Scope;
use super::{Name, Procedure, Sema, Space, Symbol, SymbolId, Typed, UnitRef};

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub sema: &'a Sema<'a>,
    pub id: UnitRef,
    pub unit: &'a Unit,
    pub scope: &'a Scope,
    pub(super) inference: &'a Inference,
}

impl<'a> Body<'a> {
    pub fn span(&self, site: impl Into<Site>) -> Span {
        self.spans().of(site)
    }

    pub fn spans(&self) -> &'a UnitSpans {
        self.sema.spans(self.id)
    }

    /// Whether a simple statement has a syntax error. It is lowered only as far as it goes.
    #[inline]
    pub fn is_broken(&self, id: StmtId) -> bool {
        self.unit.has_broken_statements
            && self.spans().broken.contains(&self.span(id))
            && !matches!(self.unit[id].kind, StmtKind::Construct(_) | StmtKind::KernelDo(_))
    }

    /// Another unit of the same file.
    pub fn sibling(&self, id: UnitId) -> Body<'a> {
        self.sema.body(UnitRef { id, ..self.id })
    }

    pub fn host(&self) -> Option<Body<'a>> {
        self.unit.host.map(|id| self.sibling(id))
    }

    /// The unit's own interface, if it is a procedure.
    pub fn procedure(&self) -> Option<&'a Procedure> {
        self.sema.interface(SymbolId::of_unit(self.id))
    }

    /// Where the unit runs. The body of a `!$cuf kernel do` is device code whatever this says.
    pub fn space(&self) -> Space {
        self.scope.space
    }

    #[inline]
    pub fn typed(&self, expr: ExprId) -> &'a Typed {
        &self.inference.exprs[index(expr)]
    }

    #[inline]
    pub fn resolution(&self, ident: IdentId) -> Resolution {
        self.inference.idents[index(ident)]
    }

    /// Every occurrence of a name in the unit, with what it stands for.
    pub fn occurrences(&self) -> impl Iterator<Item = (IdentId, Resolution)> + use<'a> {
        self.unit.idents.iter().map(|(id, _)| id).zip(self.inference.idents.iter().copied())
    }

    #[inline]
    pub fn symbol(&self, id: SymbolId) -> &'a Symbol {
        match id.unit == self.id && !id.is_local() {
            true => &self.scope.symbols[id.position()],
            false => self.sema.symbol(id),
        }
    }

    /// The symbols that the unit declares, in constructs and implicitly too. The first is its own.
    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &'a Symbol)> + use<'a> {
        let unit = self.id;
        let locals = self.inference.locals.iter().enumerate();
        self.scope.symbols().chain(locals.map(move |(i, it)| (SymbolId::local(unit, i), it)))
    }

    /// The call that an `Apply` or an operator makes, or that an assignment statement makes.
    #[inline]
    pub fn call(&self, site: impl Into<Site>) -> Option<&'a Call> {
        self.inference.calls.get(site.into())
    }

    /// Whether an executable statement makes a call, or holds a statement that does.
    #[inline]
    pub fn has_calls(&self, stmt: StmtId) -> bool {
        self.inference.calls.has_any_in(stmt)
    }

    /// All calls, in no particular order.
    pub fn calls(&self) -> impl Iterator<Item = (Site, &'a Call)> + use<'a> {
        self.inference.calls.iter()
    }

    /// The symbols along a designator, last first: `b` then `a` for `a(i)%b(1:2)`.
    /// It stops at a function reference, and at a name that is not resolved.
    pub fn parts(&self, expr: ExprId) -> impl Iterator<Item = SymbolId> + use<'a> {
        parts(self.unit, self.inference, expr)
    }

    /// The symbol of the last name in a designator.
    pub fn last_symbol(&self, expr: ExprId) -> Option<SymbolId> {
        self.parts(expr).next()
    }

    /// The symbol of the name that a designator starts with.
    pub fn root_symbol(&self, expr: ExprId) -> Option<SymbolId> {
        let root = self.resolution(self.unit.root_name(expr)?.id).symbol()?;
        (matches!(self.unit[expr], Expr::Name(_)) || self.parts(expr).last() == Some(root))
            .then_some(root)
    }

    /// The names in sight inside `constructs` (outermost first), each as it is called there.
    /// Intrinsic procedures are left out.
    pub fn visible_names(&self, constructs: &[StmtId]) -> Vec<(Name, SymbolId)> {
        let implicit = self.inference.implicit.iter().map(|(&name, &id)| (name, id));
        self.environment(constructs).visible().into_iter().chain(implicit).collect()
    }

    /// What `name` means inside `constructs` (outermost first).
    pub fn lookup(&self, name: Name, constructs: &[StmtId]) -> Option<SymbolId> {
        match self.environment(constructs).meanings(name).next() {
            Some(meaning) => meaning.symbols().first().copied(),
            None => self.inference.implicit.get(&name).copied(),
        }
    }

    fn environment(&self, constructs: &[StmtId]) -> Environment<'a> {
        let mut environment = Environment::inside(self.sema, Some(self.scope));
        let frames = constructs.iter().filter_map(|id| self.inference.constructs.get(id));
        environment.frames.extend(frames.cloned());
        let is_loop_kernel = |&id: &StmtId| matches!(self.unit[id].kind, StmtKind::KernelDo(_));
        if self.space().runs_on_device() || constructs.iter().any(is_loop_kernel) {
            environment.show_device_builtins(self.sema);
        }
        environment
    }
}

pub(super) fn parts<'a>(
    unit: &'a Unit,
    inference: &'a Inference,
    expr: ExprId,
) -> impl Iterator<Item = SymbolId> + use<'a> {
    let mut next = Some(expr);
    std::iter::from_fn(move || {
        loop {
            let id = next.take()?;
            match unit[id] {
                Expr::Name(name) => return inference.idents[index(name.id)].symbol(),
                Expr::Component { base, name } => {
                    let symbol = inference.idents[index(name.id)].symbol();
                    // `z%re` is a part of `z` and has no symbol of its own.
                    let is_complex = inference.exprs[index(base)].ty.is_numeric();
                    next = (symbol.is_some() || is_complex).then_some(base);
                    if !is_complex {
                        return symbol;
                    }
                }
                Expr::Apply { .. } if inference.calls.get(id.into()).is_some() => return None,
                Expr::Apply { base, .. } | Expr::Coindex { base, .. } => next = Some(base),
                _ => return None,
            }
        }
    })
}
