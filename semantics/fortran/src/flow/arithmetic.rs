//! Integer expressions and array bounds as terms, for whoever knows what their variables hold.

use cuf_ir::flow::{Bounds, MAX_DEPTH, Operator, Term};

use crate::hir::{Arg, BinaryOp, Expr, ExprId, UnaryOp};
use crate::{Body, Callee, Const, Type};

pub(super) trait Arithmetic<'a> {
    /// A variable, or an expression that is not arithmetic.
    fn opaque(&mut self, body: Body<'a>, expr: ExprId) -> Term;

    /// `None` for any other name, and for one whose value says it all.
    fn named_constant(&mut self, body: Body<'a>, expr: ExprId, depth: u32) -> Option<Term>;

    fn array_bounds(&mut self, body: Body<'a>, array: ExprId) -> Option<Vec<Bounds>>;

    fn value_of(&self, term: &Term) -> Option<i64> {
        term.constant()
    }

    fn term_in(&mut self, body: Body<'a>, expr: ExprId, depth: u32) -> Term {
        let constant = body.typed(expr).as_integer();
        let is_integer = matches!(body.typed(expr).ty, Type::Integer(_));
        let built =
            depth.checked_sub(1).filter(|_| is_integer).and_then(|it| self.build(body, expr, it));
        match (built, constant) {
            (Some(term), Some(value))
                if self.value_of(&term) == Some(value) && term.size() < 32 =>
            {
                term
            }
            (_, Some(value)) => Term::Const(value),
            (Some(term), None) => term,
            (None, None) => self.opaque(body, expr),
        }
    }

    fn build(&mut self, body: Body<'a>, expr: ExprId, depth: u32) -> Option<Term> {
        if let Expr::Name(_) = body.unit[expr] {
            return self.named_constant(body, expr, depth);
        }
        let (operator, left, right) = match body.unit[expr] {
            Expr::Paren(operand) | Expr::Unary { op: UnaryOp::Plus, operand } => {
                return Some(self.term_in(body, operand, depth));
            }
            Expr::Unary { op: UnaryOp::Minus, operand } => {
                let negated = self.term_in(body, operand, depth);
                let is_varying = negated.constant().is_none();
                return is_varying
                    .then(|| Term::binary(Operator::Subtract, Term::Const(0), negated));
            }
            Expr::Binary { op: BinaryOp::Power, lhs, rhs }
                if body.typed(rhs).as_integer() == Some(2) =>
            {
                (Operator::Multiply, lhs, lhs)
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
                (name @ ("size" | "lbound" | "ubound"), &[Some(array), ref rest @ ..]) => {
                    let is_kind = matches!(&body.unit[expr], Expr::Apply { args, .. }
                        if args.iter().any(|it| it.keyword.is_some_and(|it| it.name.as_str() == "kind")));
                    return self.inquiry(
                        body,
                        name,
                        array,
                        rest.first().copied().flatten().filter(|_| !is_kind || rest.len() > 1),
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

    /// The value of `size`, `lbound` or `ubound`.
    fn inquiry(
        &mut self,
        body: Body<'a>,
        name: &str,
        array: ExprId,
        dimension: Option<ExprId>,
    ) -> Option<Term> {
        let mut all = self.array_bounds(body, array)?;
        let Some(dimension) = dimension else {
            let extents = all.into_iter().map(|it| it.extent).filter(|_| name == "size");
            return extents.reduce(|all, it| Term::binary(Operator::Multiply, all, it));
        };
        let number = usize::try_from(body.typed(dimension).as_integer()?).ok()?.checked_sub(1)?;
        let bounds = (number < all.len()).then(|| all.swap_remove(number))?;
        Some(match name {
            "size" => bounds.extent,
            "lbound" => bounds.lower,
            _ => upper_of(&bounds),
        })
    }

    /// The bounds of a section of an array that has `all`.
    fn section(
        &mut self,
        body: Body<'a>,
        subscripts: &[Arg],
        all: Vec<Bounds>,
    ) -> Option<Vec<Bounds>> {
        let mut section = Vec::new();
        for (subscript, bounds) in subscripts.iter().zip(all) {
            let mut term = |it| self.term_in(body, it, MAX_DEPTH);
            let extent = match body.unit[subscript.value] {
                Expr::Range { lower: None, upper: None, stride: None } => bounds.extent,
                Expr::Range { lower, upper, stride: None } => {
                    let upper = upper.map_or_else(|| upper_of(&bounds), &mut term);
                    extent_of(&lower.map_or(bounds.lower, term), upper)
                }
                Expr::Range { .. } => return None,
                _ if body.typed(subscript.value).shape.is_scalar() => continue,
                _ => return None,
            };
            section.push(Bounds { lower: Term::Const(1), extent });
        }
        (!section.is_empty()).then_some(section)
    }

    /// The bounds that an object of an `allocate` statement is given.
    fn allocated_bounds(&mut self, body: Body<'a>, object: ExprId) -> Option<Vec<Bounds>> {
        let Expr::Apply { args, .. } = &body.unit[object] else { return None };
        let bounds = args.iter().map(|arg| {
            let mut term = |it| self.term_in(body, it, MAX_DEPTH);
            let (lower, upper) = match body.unit[arg.value] {
                Expr::Range { lower, upper, .. } => (term(lower?), term(upper?)),
                _ => (Term::Const(1), term(arg.value)),
            };
            Some(Bounds { extent: extent_of(&lower, upper), lower })
        });
        bounds.collect()
    }
}

pub(super) fn intrinsic(body: Body<'_>, expr: ExprId) -> Option<(&'static str, &[Option<ExprId>])> {
    let call = body.call(expr)?;
    let Callee::Intrinsic(name) = call.callee else { return None };
    let given = call.args.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    Some((name.as_str(), &call.args[..given]))
}

pub(super) fn extent_of(lower: &Term, upper: Term) -> Term {
    match lower.constant().and_then(|it| 1i64.checked_sub(it)) {
        Some(0) => upper,
        Some(more) => Term::binary(Operator::Add, upper, Term::Const(more)),
        None => Term::binary(
            Operator::Add,
            Term::binary(Operator::Subtract, upper, lower.clone()),
            Term::Const(1),
        ),
    }
}

fn upper_of(bounds: &Bounds) -> Term {
    let end = Term::binary(Operator::Add, bounds.lower.clone(), bounds.extent.clone());
    Term::binary(Operator::Subtract, end, Term::Const(1))
}
