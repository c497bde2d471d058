//! Expressions.

use cuf_ir::{DataType, Type, UnaryOp, Value, Variable};

use super::arrays::Operand;
use super::places::{Binding, Place};
use super::syntax::same;
use super::{Lowerer, Result, values::Scalar};
use crate::Category;
use crate::hir::{BinaryOp, Expr, ExprId, ImpliedDo, Literal};

/// How deep an expression may be. Here a chain such as `a + b + c` counts too.
const MAX_DEPTH: usize = 5000;

impl<'a> Lowerer<'a> {
    pub(super) fn operand(&mut self, expr: ExprId) -> Result<Operand<'a>> {
        self.at(expr);
        if self.depth >= MAX_DEPTH {
            return self.refuse(format!("an expression more than {MAX_DEPTH} operations deep"));
        }
        self.depth += 1;
        let operand = self.evaluate(expr);
        self.depth -= 1;
        operand
    }

    /// A value that is to become a `data`. A BOZ literal gives a real its bits.
    pub(super) fn operand_for(&mut self, expr: ExprId, data: &DataType) -> Result<Operand<'a>> {
        let typed = self.body.typed(expr);
        match (typed.ty, typed.as_integer(), data) {
            (crate::Type::Typeless, Some(bits), &(DataType::Float(ty) | DataType::Complex(ty))) => {
                let bits = self.b.integer(Type::integer(ty.size()).unwrap_or(Type::I64), bits);
                Ok(self.b.bitcast(bits, ty).into())
            }
            _ => self.operand(expr),
        }
    }

    fn evaluate(&mut self, expr: ExprId) -> Result<Operand<'a>> {
        let body = self.body;
        let typed = body.typed(expr);
        if let Some(value) = typed.value.as_ref().filter(|_| typed.category == Category::Constant) {
            return self.constant(value, &self.data_of(expr)?, typed.shape.extents());
        }
        if let Some((_, held)) = self.frame.assumed.as_ref().filter(|it| same(body, it.0, expr)) {
            return Ok(Operand::Scalar(held.clone()));
        }
        if let Some(call) = body.call(expr) {
            return self
                .call(Some(expr), call)?
                .map_or_else(|| self.refuse("a subroutine in an expression"), Ok);
        }
        self.account_for_expression(&body.unit[expr])?;
        match body.unit[expr] {
            Expr::Name(_) | Expr::Component { .. } | Expr::Apply { .. } => {
                if let Some(value) = self.thread_index(expr) {
                    return Ok(value.into());
                }
                let place = self.place(expr)?;
                self.at(expr);
                self.read(place)
            }
            Expr::Paren(inner) | Expr::PassedBy { operand: inner, .. } => self.operand(inner),
            Expr::Unary { op, operand } => {
                let operand = self.operand(operand)?;
                self.at(expr);
                self.elementwise(vec![operand], move |this, it| this.unary(op, &it[0]))
            }
            Expr::Binary { op, lhs, rhs } => self.operation(expr, op, lhs, rhs),
            Expr::Complex { re, im } => {
                let DataType::Complex(ty) = self.data_of(expr)? else {
                    return self.refuse("this complex value");
                };
                Ok(Operand::Scalar(Scalar::Complex(self.number_as(re, ty), self.number_as(im, ty))))
            }
            Expr::Conditional { condition, then, otherwise } => {
                self.conditional(expr, condition, then, otherwise)
            }
            Expr::Array { ref items, .. } => self.constructor(expr, items),
            Expr::Literal(Literal::String { ref value, .. }) => self.unfolded_text(value),
            Expr::Literal(_) => self.refuse("a constant whose value is not known"),
            Expr::DefinedUnary { op, .. } | Expr::DefinedBinary { op, .. } => {
                self.refuse(format!("`{}`, whose definition cannot be seen,", op.name))
            }
            Expr::Missing => self.refuse("an expression with a syntax error"),
            Expr::Coindex { .. } => self.refuse("a coindexed object"),
            Expr::Range { .. } => self.refuse("a range outside a subscript"),
            Expr::Star => self.refuse("`*` as a value"),
            Expr::Label(_) => self.refuse("a label as a value"),
            Expr::Tuple(_) => self.refuse("a list in parentheses"),
            Expr::ImpliedDo(_) => self.refuse("an implied `do` outside a constructor"),
        }
    }

    fn operation(
        &mut self,
        expr: ExprId,
        op: BinaryOp,
        lhs: ExprId,
        rhs: ExprId,
    ) -> Result<Operand<'a>> {
        let is_condition = |it| {
            let typed = self.body.typed(it);
            typed.shape.is_scalar() && matches!(typed.ty, crate::Type::Logical(_))
        };
        // Fortran need not skip the right side, but code like `i <= n .and. a(i) > 0` counts on it.
        if matches!(op, BinaryOp::And | BinaryOp::Or)
            && is_condition(lhs)
            && is_condition(rhs)
            && self.needs_guard(rhs)
        {
            let (result, left) = (self.b.variable(Type::I1), self.condition(lhs));
            self.b.set(result, left);
            let undecided =
                if op == BinaryOp::And { left } else { self.b.unary(UnaryOp::Not, left) };
            self.when(undecided, |this| {
                let right = this.condition(rhs);
                this.b.set(result, right);
                Ok(())
            })?;
            return Ok(self.b.get(result).into());
        }
        let operands = vec![self.operand(lhs)?, self.operand(rhs)?];
        self.at(expr);
        self.elementwise(operands, move |this, it| this.binary(op, &it[0], &it[1]))
    }

    /// Computes only the scalar that the condition chooses.
    pub(super) fn conditional(
        &mut self,
        expr: ExprId,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    ) -> Result<Operand<'a>> {
        if !self.body.typed(expr).shape.is_scalar() {
            return self.refuse("a conditional expression of arrays");
        }
        let result = self.temporary(&self.data_of(expr)?, &[])?;
        let compute = |this: &mut Self, value| {
            this.scoped(|this| this.scalar(value).and_then(|it| this.store(&result, &it)))
        };
        let condition = self.condition(condition);
        let mut branch = self.b.begin_if(condition);
        let first = compute(self, then);
        self.b.begin_else(&mut branch);
        let second = compute(self, otherwise);
        self.b.end_if(branch);
        first.and(second)?;
        self.read(result)
    }

    pub(super) fn scalar(&mut self, expr: ExprId) -> Result<Scalar> {
        match self.operand(expr)? {
            Operand::Scalar(scalar) => Ok(scalar),
            Operand::Array(_) => self.refuse("an array in place of a scalar"),
        }
    }

    // These three always give a value, so that the control flow around them is kept.

    pub(super) fn number_as(&mut self, expr: ExprId, ty: Type) -> Value {
        let value = self.scoped(|this| this.scalar(expr).and_then(|it| this.number(&it)));
        value.map(|it| self.b.convert(it, ty)).unwrap_or_else(|it| self.opaque(&it, ty, &[expr]))
    }

    pub(super) fn condition(&mut self, expr: ExprId) -> Value {
        let value = self.scoped(|this| this.scalar(expr).and_then(|it| this.truth(&it)));
        let value = value.unwrap_or_else(|it| self.opaque(&it, Type::I1, &[expr]));
        self.at(expr);
        value
    }

    /// An integer of 32 bits, or of 64 if that is its kind.
    pub(super) fn index(&mut self, expr: ExprId) -> Value {
        let is_wide = self.body.typed(expr).ty == crate::Type::Integer(crate::Kind(8));
        self.number_as(expr, if is_wide { Type::I64 } else { Type::I32 })
    }

    fn constructor(&mut self, expr: ExprId, items: &[ExprId]) -> Result<Operand<'a>> {
        let data = self.data_of(expr)?;
        let known = self.body.typed(expr).shape.size();
        let (mut size, mut values) = (self.int(known.unwrap_or(0)), Vec::new());
        for &item in items {
            let is_loop = matches!(self.body.unit[item], Expr::ImpliedDo(_));
            values.push(if is_loop { None } else { Some(self.operand(item)?) });
        }
        for (&item, value) in items.iter().zip(&values).filter(|_| known.is_none()) {
            let count = match value {
                Some(value) => self.size_of(value.extents(), 1),
                None => self.item_count(item)?,
            };
            size = self.add(size, count);
        }
        self.at(expr);
        let size = self.b.convert(size, Type::I32);
        let (vector, count) = (self.temporary(&data, &[size])?, self.counter());
        for (&item, value) in items.iter().zip(&values) {
            match value {
                Some(value) => self.append(&vector, count, value)?,
                None => self.append_item(&vector, count, item)?,
            }
        }
        self.read(vector)
    }

    /// How many values an item of a constructor gives.
    fn item_count(&mut self, item: ExprId) -> Result<Value> {
        let body = self.body;
        let Expr::ImpliedDo(implied) = &body.unit[item] else {
            let value = self.operand(item)?;
            return Ok(self.size_of(value.extents(), 1));
        };
        let sizes = implied.items.iter().map(|&it| {
            body.typed(it).shape.size().filter(|_| !matches!(body.unit[it], Expr::ImpliedDo(_)))
        });
        let Some(each) = sizes.sum::<Option<i64>>() else {
            if self.has_impure_call(item) {
                return self.refuse("an implied do of unknown size that calls an impure function");
            }
            let total = self.counter();
            self.implied_do(implied, |this, item| {
                let count = this.item_count(item)?;
                let (so_far, count) = (this.b.get(total), this.b.convert(count, Type::I32));
                let sum = this.add(so_far, count);
                this.b.set(total, sum);
                Ok(())
            })?;
            return Ok(self.b.get(total));
        };
        let [first, last, step] = self.loop_bounds(&implied.control)?;
        let trips = self.trip_count(first, last, step);
        Ok(self.with(cuf_ir::BinaryOp::Mul, trips, each as f64))
    }

    fn append_item(&mut self, vector: &Place, count: Variable, item: ExprId) -> Result<()> {
        let body = self.body;
        if let Expr::ImpliedDo(implied) = &body.unit[item] {
            return self
                .implied_do(implied, |this, item| this.append_item(vector, count, item))
                .map(drop);
        }
        let value = self.operand(item)?;
        self.append(vector, count, &value)
    }

    /// Gives the value that follows the index's last.
    pub(super) fn implied_do(
        &mut self,
        implied: &ImpliedDo,
        mut each: impl FnMut(&mut Self, ExprId) -> Result<()>,
    ) -> Result<Value> {
        let [first, last, step] = self.loop_bounds(&implied.control)?;
        let trips = self.trip_count(first, last, step);
        self.with_index(implied.control.variable, |this, variable| {
            this.for_each(&[trips], |this, position| {
                let distance = this.mul(position[0], step);
                let index = this.add(first, distance);
                this.store(variable, &index.into())?;
                implied.items.iter().try_for_each(|&it| each(this, it))
            })
        })?;
        let distance = self.mul(trips, step);
        Ok(self.add(first, distance))
    }

    /// Runs `body` with a variable of its own under the name of an index.
    pub(super) fn with_index(
        &mut self,
        variable: ExprId,
        body: impl FnOnce(&mut Self, &Place) -> Result<()>,
    ) -> Result<()> {
        let Some(id) = self.body.last_symbol(variable) else { return self.refuse("this index") };
        let place = self.temporary(&self.data_of(variable)?, &[])?;
        self.with_bindings(vec![(id, Binding::Direct(place.clone()))], |this| body(this, &place))
    }
}
