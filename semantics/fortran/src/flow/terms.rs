//! Fortran's integer and `dim3` expressions as terms.

use cuf_base::workspace::source;
use cuf_ir::flow::{Bounds, MAX_DEPTH, Place, Step, Term, Traits, Unknown};

use super::Lowering;
use super::arithmetic::Arithmetic;
use super::variables::{AXES, Part};
use crate::hir::{Expr, ExprId, UnitKind};
use crate::{Body, Callee, Const, SymbolId, SymbolKind, Type};

impl<'a> Lowering<'a> {
    pub(super) fn term(&mut self, expr: ExprId) -> Term {
        self.term_in(self.body, expr, MAX_DEPTH)
    }

    /// A grid or a block.
    pub(super) fn sizes(&mut self, expr: ExprId) -> [Term; 3] {
        self.sizes_in(self.body, expr, MAX_DEPTH)
    }

    /// What an assignment gives to the places that it covers; nothing if we follow none of them.
    pub(super) fn assignments(
        &mut self,
        root: SymbolId,
        name: &str,
        ty: Type,
        value: ExprId,
    ) -> Vec<(u32, Term)> {
        if let Type::Integer(_) = ty {
            vec![(self.place(root, name).number, self.term(value))]
        } else if self.is_dim3(ty) {
            let places = AXES.map(|axis| self.place(root, &format!("{name}%{axis}")).number);
            places.into_iter().zip(self.sizes(value)).collect()
        } else {
            Vec::new()
        }
    }

    /// A designator with no subscripts.
    pub(super) fn path(&self, body: Body<'_>, expr: ExprId) -> Option<(SymbolId, String)> {
        match body.unit[expr] {
            Expr::Name(name) => Some((body.root_symbol(expr)?, name.name.to_string())),
            Expr::Component { base, name } => {
                let (root, path) = self.path(body, base)?;
                Some((root, format!("{path}%{}", name.name)))
            }
            _ => None,
        }
    }

    pub(super) fn place(&mut self, root: SymbolId, name: &str) -> Unknown {
        let (variable, is_shared) = (self.variable(root), self.is_shared(root));
        self.b.place(Place { name: name.into(), variable, is_shared, is_bound: false }).0
    }

    pub(super) fn is_shared(&mut self, id: SymbolId) -> bool {
        self.variable(id).is_none_or(|it| self.b.variable(it).is(Traits::SHARED))
    }

    /// A variable with an initial value is saved, so only a main program can change it and trust it.
    pub(super) fn initial_values(&mut self) {
        let body = self.body;
        let written: rustc_hash::FxHashSet<_> = (self.b.steps().iter())
            .filter_map(|it| if let Step::Write(it) = it { Some(it.variable) } else { None })
            .collect();
        for (id, symbol) in body.symbols().filter(|it| it.1.kind == SymbolKind::Variable) {
            let Some(init) = symbol.init.filter(|_| symbol.shape.is_scalar()) else { continue };
            let Some(variable) = self.b.find(&(id, Part::Whole)) else { continue };
            let is_fixed = !self.is_shared(id) && !written.contains(&variable);
            if is_fixed || body.unit.kind == UnitKind::Program {
                let assignments = self.assignments(id, symbol.name.as_str(), symbol.ty, init);
                assignments.into_iter().for_each(|(place, value)| self.b.declare(place, value));
            }
        }
    }

    /// The expression that defines a named constant of this file.
    fn definition(&self, body: Body<'a>, expr: ExprId) -> Option<(Body<'a>, ExprId)> {
        let Expr::Name(_) = body.unit[expr] else { return None };
        let id = body.root_symbol(expr).filter(|id| id.unit.file == body.id.file)?;
        let symbol = body.symbol(id);
        Some((
            body.sema.body(id.unit),
            symbol.init.filter(|_| symbol.kind == SymbolKind::Parameter)?,
        ))
    }

    fn sizes_in(&mut self, body: Body<'a>, expr: ExprId, depth: u32) -> [Term; 3] {
        let typed = body.typed(expr);
        if let Type::Integer(_) = typed.ty {
            return [self.term_in(body, expr, depth), Term::Const(1), Term::Const(1)];
        }
        if let Some((body, init)) = self.definition(body, expr).filter(|_| depth > 0) {
            return self.sizes_in(body, init, depth - 1);
        }
        if let Some(call) = body.call(expr).filter(|_| self.is_dim3(typed.ty))
            && let (Callee::Constructor(_), &[Some(x), Some(y), Some(z)]) =
                (call.callee, &call.args[..])
        {
            return [x, y, z].map(|it| self.term_in(body, it, depth));
        }
        if let Some(Const::Structure(values)) = &typed.value
            && let [Const::Integer(x), Const::Integer(y), Const::Integer(z)] = values[..]
        {
            return [x, y, z].map(Term::Const);
        }
        AXES.map(|axis| self.unknown(body, expr, &format!("%{axis}")))
    }

    fn unknown(&mut self, body: Body<'_>, expr: ExprId, suffix: &str) -> Term {
        Term::Unknown(match self.path(body, expr) {
            Some((root, path)) => self.place(root, &(path + suffix)),
            None => {
                let words: Vec<&str> =
                    source(body.sema.db, body.span(expr)).split_whitespace().collect();
                let variable = body.root_symbol(expr).and_then(|it| self.variable(it));
                let name = (words.join(" ") + suffix).into();
                self.b.place(Place { name, variable, is_shared: true, is_bound: false }).0
            }
        })
    }
}

impl<'a> Arithmetic<'a> for Lowering<'a> {
    fn opaque(&mut self, body: Body<'a>, expr: ExprId) -> Term {
        self.unknown(body, expr, "")
    }

    fn named_constant(&mut self, body: Body<'a>, expr: ExprId, depth: u32) -> Option<Term> {
        let (body, init) = self.definition(body, expr)?;
        // Only a quotient tells more than its value.
        Some(self.term_in(body, init, depth)).filter(|it| it.rounding().is_some())
    }

    fn array_bounds(&mut self, body: Body<'a>, array: ExprId) -> Option<Vec<Bounds>> {
        (body.id == self.body.id).then(|| self.bounds_of(array))?
    }
}
