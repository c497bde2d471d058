//! The constants of any type that origins give.

use cuf_ir::flow::Aspect;

use super::super::arithmetic::intrinsic;
use super::Tracer;
use super::callers::Point;
use super::data::Part;
use super::origins::Origin;
use super::values::MAX_NESTING;
use crate::hir::{BinaryOp, Expr, ExprId, UnaryOp};
use crate::{Const, Type};

impl Tracer<'_> {
    /// The value that all the origins agree on.
    pub(super) fn constant(&mut self, origins: &[Origin]) -> Option<Const> {
        self.source = self.source.or(self.place_of(origins));
        let mut values = origins.iter().map(|origin| match *origin {
            Origin::Expr { at, expr, ref parts, .. } => self.constant_at(at, expr, parts, true),
            _ => None,
        });
        let first = values.next()??;
        values.all(|it| it.as_ref() == Some(&first)).then_some(first)
    }

    pub(super) fn constant_of(&mut self, at: Point, expr: ExprId) -> Option<Const> {
        let origins = self.follow(at, expr, &[], Aspect::Numbers);
        self.standing((at, None), |this, _| {
            (this.depth <= MAX_NESTING).then(|| this.constant(&origins))?
        })
    }

    pub(super) fn constant_at(
        &mut self,
        at: Point,
        expr: ExprId,
        parts: &[Part],
        computes: bool,
    ) -> Option<Const> {
        let body = self.body(at);
        let typed = body.typed(expr);
        let Some(mut value) = typed.value.as_ref() else {
            return (computes && parts.is_empty() && typed.shape.is_scalar())
                .then(|| self.compute(at, expr))?;
        };
        let mut ty = typed.ty;
        for &part in parts {
            value = match (part, value, ty) {
                (Part::Element(position), Const::Array(all), _) => all.get(position)?,
                (Part::Component(id), Const::Structure(all), Type::Derived { def, .. }) => {
                    ty = self.sema.symbol(id).ty;
                    all.get(self.sema.components(def).iter().position(|&it| it == id)?)?
                }
                _ => return None,
            };
        }
        Some(value.clone())
    }

    /// Arithmetic on variables that hold constants.
    fn compute(&mut self, at: Point, expr: ExprId) -> Option<Const> {
        let (body, ty) = (self.body(at), self.body(at).typed(expr).ty);
        if let Type::Integer(_) = ty {
            let term = self.term(at, expr);
            return self.context.value_of(&term).map(Const::Integer);
        }
        // One that is defined by itself, as a sum is, has no one value.
        let key = vec![Origin::Expr { at, expr, parts: Default::default(), taker: None }];
        (matches!(ty, Type::Real(_)) && self.integers.insert(key.clone(), None).is_none())
            .then_some(())?;
        let mut real = |it| match numbers(&self.constant_of(at, it)?)?[..] {
            [only] => Some(only),
            _ => None,
        };
        let value = match (&body.unit[expr], intrinsic(body, expr)) {
            (&Expr::Unary { op: UnaryOp::Minus, operand }, _) => -real(operand)?,
            (&Expr::Binary { op, lhs, rhs }, _) => {
                let (left, right) = (real(lhs)?, real(rhs)?);
                match op {
                    BinaryOp::Add => left + right,
                    BinaryOp::Subtract => left - right,
                    BinaryOp::Multiply => left * right,
                    BinaryOp::Divide => left / right,
                    BinaryOp::Power => left.powf(right),
                    _ => return None,
                }
            }
            (_, Some(("real" | "dble" | "float" | "dfloat", &[Some(it), ..]))) => real(it)?,
            (_, Some(("sqrt", &[Some(it)]))) => real(it)?.sqrt(),
            _ => return None,
        };
        self.integers.remove(&key);
        Const::Real(value).convert(ty).filter(|_| value.is_finite())
    }
}

pub(super) fn numbers(value: &Const) -> Option<Vec<f64>> {
    Some(match value {
        &Const::Integer(it) => vec![Some(it as f64).filter(|&near| near as i64 == it)?],
        &Const::Real(it) => vec![it],
        &Const::Complex(re, im) => vec![re, im],
        &Const::Logical(it) => vec![f64::from(it)],
        Const::Array(all) | Const::Structure(all) => {
            all.iter().map(numbers).collect::<Option<Vec<_>>>()?.concat()
        }
        Const::Character(_) => return None,
    })
}
