//! Fortran's integer and `dim3` expressions as terms.

use cuf_base::workspace::source;
use cuf_ir::flow::{MAX_DEPTH, Operator, Place, Step, Term, Traits, Unknown};

use super::Lowering;
use super::variables::{AXES, Part};
use crate::hir::{BinaryOp, Expr, ExprId, UnaryOp, UnitKind};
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
        AXES.map(|axis| self.opaque(body, expr, &format!("%{axis}")))
    }

    fn opaque(&mut self, body: Body<'_>, expr: ExprId, suffix: &str) -> Term {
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

    fn term_in(&mut self, body: Body<'a>, expr: ExprId, depth: u32) -> Term {
        let constant = body.typed(expr).as_integer();
        let is_integer = matches!(body.typed(expr).ty, Type::Integer(_));
        let built =
            depth.checked_sub(1).filter(|_| is_integer).and_then(|it| self.build(body, expr, it));
        match (built, constant) {
            (Some(term), Some(value)) if term.constant() == Some(value) && term.size() < 32 => term,
            (_, Some(value)) => Term::Const(value),
            (Some(term), None) => term,
            (None, None) => self.opaque(body, expr, ""),
        }
    }

    fn build(&mut self, body: Body<'a>, expr: ExprId, depth: u32) -> Option<Term> {
        if let Some((body, init)) = self.definition(body, expr) {
            // Only a quotient tells more than its value.
            return Some(self.term_in(body, init, depth)).filter(|it| it.rounding().is_some());
        }
        let (operator, left, right) = match body.unit[expr] {
            Expr::Paren(operand) | Expr::Unary { op: UnaryOp::Plus, operand } => {
                return Some(self.term_in(body, operand, depth));
            }
            Expr::Binary { op: BinaryOp::Add, lhs, rhs } => (Operator::Add, lhs, rhs),
            Expr::Binary { op: BinaryOp::Subtract, lhs, rhs } => (Operator::Subtract, lhs, rhs),
            Expr::Binary { op: BinaryOp::Multiply, lhs, rhs } => (Operator::Multiply, lhs, rhs),
            Expr::Binary { op: BinaryOp::Divide, lhs, rhs } => (Operator::Divide, lhs, rhs),
            _ => match intrinsic(body, expr)? {
                ("min", &[Some(left), Some(right)]) => (Operator::Min, left, right),
                ("max", &[Some(left), Some(right)]) => (Operator::Max, left, right),
                ("mod", &[Some(left), Some(right)]) => (Operator::Remainder, left, right),
                ("ceiling", &[Some(value), ..]) => {
                    return self.rounded(body, value, Operator::DivideUp, depth);
                }
                ("floor" | "int", &[Some(value), ..]) => {
                    return self.rounded(body, value, Operator::Divide, depth);
                }
                (name @ ("size" | "lbound" | "ubound"), &[Some(array), ref rest @ ..])
                    if body.id == self.body.id && rest.len() < 2 =>
                {
                    let is_kind = matches!(&body.unit[expr], Expr::Apply { args, .. }
                        if args.iter().any(|it| it.keyword.is_some_and(|it| it.name.as_str() == "kind")));
                    return self.inquiry(
                        name,
                        array,
                        rest.first().copied().flatten().filter(|_| !is_kind),
                    );
                }
                ("sizeof" | "c_sizeof", &[Some(value)]) => {
                    let typed = body.typed(value);
                    return Some(Term::Const(
                        typed.shape.size()?.checked_mul(typed.ty.size()? as i64)?,
                    ));
                }
                _ => return None,
            },
        };
        Some(Term::binary(
            operator,
            self.term_in(body, left, depth),
            self.term_in(body, right, depth),
        ))
    }

    /// A whole number, or a real quotient of two, made an integer.
    fn rounded(
        &mut self,
        body: Body<'a>,
        mut expr: ExprId,
        division: Operator,
        depth: u32,
    ) -> Option<Term> {
        while let Expr::Paren(inner) = body.unit[expr] {
            expr = inner;
        }
        match body.unit[expr] {
            Expr::Binary { op: BinaryOp::Divide, lhs, rhs }
                if matches!(body.typed(expr).ty, Type::Real(_)) =>
            {
                Some(Term::binary(
                    division,
                    self.whole(body, lhs, depth)?,
                    self.whole(body, rhs, depth)?,
                ))
            }
            _ => self.whole(body, expr, depth),
        }
    }

    /// An integer, or a real number that was made from one.
    fn whole(&mut self, body: Body<'a>, expr: ExprId, depth: u32) -> Option<Term> {
        let (typed, depth) = (body.typed(expr), depth.checked_sub(1)?);
        let is_one = |it| body.typed(it).value == Some(Const::Real(1.0));
        match (&body.unit[expr], intrinsic(body, expr), &typed.value) {
            _ if matches!(typed.ty, Type::Integer(_)) => Some(self.term_in(body, expr, depth)),
            (&Expr::Paren(inner), ..)
            | (_, Some(("real" | "dble" | "float" | "dfloat", &[Some(inner), ..])), _) => {
                self.whole(body, inner, depth)
            }
            (&Expr::Binary { op: BinaryOp::Multiply, lhs, rhs }, ..)
                if is_one(lhs) || is_one(rhs) =>
            {
                self.whole(body, if is_one(lhs) { rhs } else { lhs }, depth)
            }
            (_, _, &Some(Const::Real(value))) if value.fract() == 0.0 => {
                Some(Term::Const(value as i64))
            }
            _ => None,
        }
    }
}

fn intrinsic(body: Body<'_>, expr: ExprId) -> Option<(&'static str, &[Option<ExprId>])> {
    let call = body.call(expr)?;
    let Callee::Intrinsic(name) = call.callee else { return None };
    let given = call.args.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    Some((name.as_str(), &call.args[..given]))
}
