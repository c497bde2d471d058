//! The `atomic` directive.

use cuf_ir::{AtomicOp, BinaryOp, DataType, Op, Predicate, Type, Value};

use crate::Body;
use crate::hir::{ConstructKind, Directive, ExprId, StmtId, StmtKind};
use crate::to_kernel::accumulation::accumulation;
use crate::to_kernel::places::Place;
use crate::to_kernel::syntax::{same, subexprs};
use crate::to_kernel::{Lowerer, Result, values::Scalar};

struct Atomic {
    target: ExprId,
    /// None for a read.
    change: Option<Change>,
    /// Where the old value goes, or the new.
    old: Option<ExprId>,
    new: Option<ExprId>,
}

#[derive(Clone, Copy)]
struct Change {
    value: ExprId,
    /// The test of `compare`.
    condition: Option<ExprId>,
}

/// An assignment, alone or as all of an `if`.
fn assignment(body: Body<'_>, stmt: StmtId) -> Option<(ExprId, Change)> {
    match &body.unit[stmt].kind {
        &StmtKind::Assign { target, value } if body.call(stmt).is_none() => {
            Some((target, Change { value, condition: None }))
        }
        StmtKind::Construct(it) if let ConstructKind::If(arms) = &it.kind => {
            let [arm] = &arms[..] else { return None };
            let &[inner] = &arm.body[..] else { return None };
            let (target, change) = assignment(body, inner).filter(|it| it.1.condition.is_none())?;
            Some((target, Change { condition: arm.guard, ..change }))
        }
        _ => None,
    }
}

fn read(body: Body<'_>, directive: &Directive) -> Option<Atomic> {
    let stmts = directive.region.iter().filter(|&&it| body.unit.directive(it).is_none());
    let assignments: Option<Vec<_>> = stmts.map(|&it| assignment(body, it)).collect();
    let keeps = |copy: Change, target| copy.condition.is_none() && same(body, copy.value, target);
    let (target, change, old, new) = match assignments?[..] {
        [(kept, copy)] if directive.clause("read").is_some() => {
            (copy.value, None, Some(kept), None)
        }
        [(target, change)] => (target, Some(change), None, None),
        [(kept, copy), (target, change)] if keeps(copy, target) => {
            (target, Some(change), Some(kept), None)
        }
        [(target, change), (kept, copy)] if keeps(copy, target) => {
            (target, Some(change), None, Some(kept))
        }
        _ => return None,
    };
    Some(Atomic { target, change, old, new })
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
        let Some(Atomic { target, change, old, new }) = form else {
            return self.refuse("this form of `atomic`");
        };
        let place = self.place(target)?;
        if matches!(self.b[self.b.root(place.base)].op, Op::Local(_)) {
            self.block(&directive.region);
            return Ok(());
        }
        let before = self.update(&place, target, change)?;
        if let Some(kept) = old.or(new) {
            let captured = match change.filter(|_| new.is_some()) {
                Some(change) => {
                    let after = self.changed(&place.data, target, &before, change)?;
                    self.load(&after)?
                }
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

    /// A temporary with what `target` would hold after the change, if it held `held`.
    fn changed(
        &mut self,
        data: &DataType,
        target: ExprId,
        held: &Scalar,
        change: Change,
    ) -> Result<Place> {
        let value = self.value_with(target, held, change.value)?;
        let new = self.spill(&value, data)?;
        if let Some(condition) = change.condition {
            self.frame.assumed = Some((target, held.clone()));
            let holds = self.condition(condition);
            self.frame.assumed = None;
            self.at(target);
            let old = self.spill(held, data)?;
            let Some(ty) = Type::integer(data.size()) else {
                return self.refuse("`atomic compare` on a variable of this type");
            };
            let bits = [new.base, old.base].map(|it| self.b.load(ty, it));
            let chosen = self.b.select(holds, bits[0], bits[1]);
            self.b.store(new.base, chosen);
        }
        Ok(new)
    }

    /// Gives the old value.
    fn update(&mut self, place: &Place, target: ExprId, change: Option<Change>) -> Result<Scalar> {
        let body = self.body;
        let value = change.filter(|it| it.condition.is_none()).map(|it| it.value);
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
            _ => self.exchange(place, target, change),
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
    fn exchange(
        &mut self,
        place: &Place,
        target: ExprId,
        change: Option<Change>,
    ) -> Result<Scalar> {
        let fits = |it: &Type| it.size() >= 4 && u64::from(place.data.align()) == it.size();
        let Some(ty) = Type::integer(place.data.size()).filter(fits) else {
            return self.refuse("`atomic` on a variable of this type");
        };
        let (zero, old) = (self.b.zero(ty), self.temporary(&place.data, &[])?);
        let bits_of = |this: &mut Self, change| -> Result<Value> {
            let held = this.load(&old)?;
            let new = this.changed(&place.data, target, &held, change)?;
            Ok(this.b.load(ty, new.base))
        };
        self.b.store(old.base, zero);
        self.at(target);
        let found = match change {
            None => self.b.atomic(AtomicOp::Apply(BinaryOp::Or), place.base, &[zero]),
            Some(change @ Change { value, condition: None })
                if !subexprs(self.body, value).any(|it| same(self.body, target, it)) =>
            {
                let new = bits_of(self, change)?;
                self.b.atomic(AtomicOp::Exchange, place.base, &[new])
            }
            Some(change) => {
                let first = self.b.atomic(AtomicOp::Apply(BinaryOp::Or), place.base, &[zero]);
                self.b.store(old.base, first);
                let again = self.b.add_block();
                self.b.fall_into(again);
                let (expected, new) = (self.b.load(ty, old.base), bits_of(self, change)?);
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
