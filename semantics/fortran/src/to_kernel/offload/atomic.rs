//! The `atomic` directive.

use cuf_ir::{AtomicOp, BinaryOp, DataType, Op, Predicate, Type, Value};

use crate::Body;
use crate::hir::{Directive, ExprId, StmtKind};
use crate::to_kernel::accumulation::accumulation;
use crate::to_kernel::places::Place;
use crate::to_kernel::syntax::{same, subexprs};
use crate::to_kernel::{Lowerer, Result, values::Scalar};

struct Atomic {
    target: ExprId,
    /// None for a read.
    value: Option<ExprId>,
    /// Where the old value goes, or the new.
    old: Option<ExprId>,
    new: Option<ExprId>,
}

fn read(body: Body<'_>, directive: &Directive) -> Option<Atomic> {
    let stmts = directive.region.iter().filter(|&&it| body.unit.directive(it).is_none());
    let assignments = stmts.map(|&it| match body.unit[it].kind {
        StmtKind::Assign { target, value } if body.call(it).is_none() => Some((target, value)),
        _ => None,
    });
    let (target, value, old, new) = match assignments.collect::<Option<Vec<_>>>()?[..] {
        [(kept, target)] if directive.clause("read").is_some() => (target, None, Some(kept), None),
        [(target, value)] => (target, Some(value), None, None),
        [(kept, source), (target, value)] if same(body, source, target) => {
            (target, Some(value), Some(kept), None)
        }
        [(target, value), (kept, source)] if same(body, source, target) => {
            (target, Some(value), None, Some(kept))
        }
        _ => return None,
    };
    Some(Atomic { target, value, old, new })
}

/// The variable that the directive protects.
pub fn atomic_target(body: Body<'_>, directive: &Directive) -> Option<ExprId> {
    if !directive.has("atomic") {
        return None;
    }
    // With `compare`, it is assigned under a test that reads it.
    let mut assigned = Vec::new();
    body.unit.walk_stmts(&directive.region, &mut |it| {
        if let StmtKind::Assign { target, .. } = body.unit[it].kind {
            assigned.push((directive.region.contains(&it), target));
        }
    });
    read(body, directive)
        .map(|it| it.target)
        .or(assigned.iter().min_by_key(|it| it.0).map(|it| it.1))
}

impl Lowerer<'_> {
    pub(super) fn atomic_region(&mut self, directive: &Directive) -> Result<()> {
        let form =
            read(self.body, directive).filter(|it| self.body.typed(it.target).shape.is_scalar());
        let Some(Atomic { target, value, old, new }) = form else {
            return self.refuse("this form of `atomic`");
        };
        let place = self.place(target)?;
        if matches!(self.b[self.b.root(place.base)].op, Op::Local(_)) {
            self.block(&directive.region);
            return Ok(());
        }
        let before = self.update(&place, target, value)?;
        if let Some(kept) = old.or(new) {
            let captured = match value.filter(|_| new.is_some()) {
                Some(value) => self.value_with(target, &before, value)?,
                None => before,
            };
            let (captured, kept) = (self.convert(&captured, &place.data)?, self.place(kept)?);
            self.store(&kept, &captured)?;
        }
        Ok(())
    }

    /// Computes `value` as though `target` held `held`.
    fn value_with(&mut self, target: ExprId, held: &Scalar, value: ExprId) -> Result<Scalar> {
        self.frame.assumed = Some((target, held.clone()));
        let result = self.scalar(value);
        self.frame.assumed = None;
        self.at(target);
        result
    }

    /// Gives the old value.
    fn update(&mut self, place: &Place, target: ExprId, value: Option<ExprId>) -> Result<Scalar> {
        let body = self.body;
        let folds = |&it: &ExprId| body.typed(it).ty.same_category(body.typed(target).ty);
        let folded =
            value.filter(folds).and_then(|it| Some((accumulation(body, target, it)?.0, it)));
        match (folded, &place.data) {
            (
                Some((op, value)),
                &(DataType::Signed(ty) | DataType::Float(ty) | DataType::Complex(ty)),
            ) if ty.size() >= 4 && (op == BinaryOp::Add || place.data.scalar().is_some()) => {
                let identity = self.identity(op, &place.data)?;
                let operand = self.value_with(target, &identity, value)?;
                self.for_each_part(op, place, &operand, |this, address, part| {
                    this.b.atomic(AtomicOp::Apply(op), address, &[part])
                })
            }
            _ => self.exchange(place, target, value),
        }
    }

    /// Calls `combine` with the address and the operand, or twice with the parts of complex ones.
    pub(in crate::to_kernel) fn for_each_part(
        &mut self,
        op: BinaryOp,
        place: &Place,
        operand: &Scalar,
        combine: impl Fn(&mut Self, Value, Value) -> Value,
    ) -> Result<Scalar> {
        match (self.convert(operand, &place.data)?, &place.data) {
            (
                Scalar::Number(value),
                &(DataType::Signed(ty) | DataType::Float(ty) | DataType::Logical(ty)),
            ) if ty.size() >= 4 => {
                let value = self.b.convert(value, ty);
                Ok(combine(self, place.base, value).into())
            }
            (Scalar::Complex(re, im), &DataType::Complex(ty)) if op == BinaryOp::Add => {
                let second = self.b.offset(place.base, ty.size());
                Ok(Scalar::Complex(combine(self, place.base, re), combine(self, second, im)))
            }
            _ => self.refuse("a reduction of this type"),
        }
    }

    /// Any other read, write or update, on the variable's bits.
    fn exchange(&mut self, place: &Place, target: ExprId, value: Option<ExprId>) -> Result<Scalar> {
        let fits = |it: &Type| it.size() >= 4 && u64::from(place.data.align()) == it.size();
        let Some(ty) = Type::integer(place.data.size()).filter(fits) else {
            return self.refuse("`atomic` on a variable of this type");
        };
        let (zero, old) = (self.b.zero(ty), self.temporary(&place.data, &[])?);
        let bits_of = |this: &mut Self, value| -> Result<Value> {
            let held = this.load(&old)?;
            let new = this.value_with(target, &held, value)?;
            let new = this.spill(&new, &place.data)?;
            Ok(this.b.load(ty, new.base))
        };
        self.b.store(old.base, zero);
        self.at(target);
        let found = match value {
            None => self.b.atomic(AtomicOp::Apply(BinaryOp::Or), place.base, &[zero]),
            Some(value) if !subexprs(self.body, value).any(|it| same(self.body, target, it)) => {
                let new = bits_of(self, value)?;
                self.b.atomic(AtomicOp::Exchange, place.base, &[new])
            }
            Some(value) => {
                let first = self.b.atomic(AtomicOp::Apply(BinaryOp::Or), place.base, &[zero]);
                self.b.store(old.base, first);
                let again = self.b.add_block();
                self.b.fall_into(again);
                let (expected, new) = (self.b.load(ty, old.base), bits_of(self, value)?);
                let found = self.b.atomic(AtomicOp::CompareExchange, place.base, &[expected, new]);
                self.b.store(old.base, found);
                let is_done = self.b.compare(Predicate::Eq, found, expected);
                self.b.continue_if(is_done, again);
                found
            }
        };
        self.b.store(old.base, found);
        self.load(&old)
    }
}
