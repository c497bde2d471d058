//! Assignments, whose right side is evaluated first.

use super::Lanes;
use super::function::Lowering;
use super::objects::Operation;
use super::place::Place;
use crate::hir::{Callee, Expr, ExprId, ExprKind};

impl Lowering<'_, '_> {
    /// Gives the place, and what was stored unless that is an object with special members.
    pub fn assign(&mut self, place: ExprId, value: ExprId) -> (Place, Lanes) {
        let Expr { ty, ref kind, .. } = self.program.exprs[value];
        if !self.is_plain(ty) {
            let source =
                self.place(if let &ExprKind::Load(source) = kind { source } else { value });
            let place = self.place(place);
            self.operate(Operation::Assign, &place, Some(&source));
            return (place, Lanes::new());
        }
        let lanes = self.value(value);
        let (span, place) = (self.program.exprs[place].span, self.place(place));
        self.store(&place, &lanes);
        self.trace_assignment(span, &place);
        let lanes = self.as_stored(&place, lanes);
        (place, lanes)
    }

    /// Gives the place, and the value of the expression.
    pub fn update(&mut self, target: ExprId, value: ExprId, postfix: bool) -> (Place, Lanes) {
        let early = self
            .right_operand(value)
            .filter(|&right| self.has_effects(right) || self.has_effects(target));
        let early = early.map(|right| (right, self.value(right)));
        let place = self.place(target);
        let old = self.load(&place);
        let outer =
            (std::mem::replace(&mut self.current, old), std::mem::replace(&mut self.early, early));
        let new = self.value(value);
        self.early = outer.1;
        let old = std::mem::replace(&mut self.current, outer.0);
        self.b.span = self.program.exprs[target].span;
        self.store(&place, &new);
        self.trace_assignment(self.b.span, &place);
        let value = if postfix { old } else { self.as_stored(&place, new) };
        (place, value)
    }

    /// A bit-field keeps only a part of what it is given.
    fn as_stored(&mut self, place: &Place, given: Lanes) -> Lanes {
        if place.bits.is_some() { self.load(place) } else { given }
    }

    pub fn trace_assignment(&mut self, target: cuf_syntax::Span, place: &Place) {
        if self.b.probes.trace
            && place.bits.is_none()
            && let Some(data) = self.unit.data_type(place.ty)
        {
            self.b.trace_assignment(target, place.pointer, &data);
        }
    }

    /// The `b` in what `a += b` computes.
    fn right_operand(&self, mut value: ExprId) -> Option<ExprId> {
        loop {
            match self.program.exprs[value].kind {
                ExprKind::Convert { operand, .. } => value = operand,
                ExprKind::Binary { right, .. } => return Some(right),
                _ => return None,
            }
        }
    }

    fn has_effects(&self, expr: ExprId) -> bool {
        self.has_part(expr, |part| match part.kind {
            ExprKind::Call { callee: Callee::Builtin(_), ref arguments } => arguments
                .iter()
                .any(|&it| self.unit.shape(self.program.exprs[it].ty) == super::Shape::Pointer),
            ExprKind::Call { .. }
            | ExprKind::Assign { .. }
            | ExprKind::Update { .. }
            | ExprKind::Statements { .. } => true,
            _ => !self.is_plain(part.ty),
        })
    }

    pub fn has_part(&self, expr: ExprId, test: impl Fn(&Expr) -> bool) -> bool {
        let mut pending = vec![expr];
        while let Some(id) = pending.pop() {
            if test(&self.program.exprs[id]) {
                return true;
            }
            self.program.exprs[id].kind.for_each_operand(|operand| pending.push(operand));
        }
        false
    }
}
