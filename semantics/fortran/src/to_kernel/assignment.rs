//! The assignment statement. Its value is what it was before any part of the target changed.

use super::arrays::Operand;
use super::places::Binding;
use super::syntax::subexprs;
use super::{Lowerer, Result};
use crate::Attrs;
use crate::hir::{ExprId, StmtId};

impl<'a> Lowerer<'a> {
    pub(super) fn assignment(
        &mut self,
        stmt: StmtId,
        target: ExprId,
        value: ExprId,
        mask: &Option<Operand<'a>>,
    ) -> Result<()> {
        match self.body.call(stmt) {
            Some(call) => self.defined_assignment(call, mask),
            None => self.intrinsic_assignment(target, value, mask),
        }
    }

    fn intrinsic_assignment(
        &mut self,
        target: ExprId,
        value: ExprId,
        mask: &Option<Operand<'a>>,
    ) -> Result<()> {
        let ty = self.body.typed(target).ty;
        let traits = self.traits(ty);
        if traits.has_allocatables {
            return self.refuse("the assignment of a type with allocatable components");
        }
        if traits.has_final && mask.is_some() {
            return self.refuse("the masked assignment of a type with a final subroutine");
        }
        if ty.is_polymorphic() && self.body.typed(value).ty.is_polymorphic() {
            return self.refuse("the assignment of a polymorphic value to a polymorphic variable");
        }
        let data = self.data_of(target);
        let operand = match &data {
            Ok(data) => self.operand_for(value, data),
            Err(_) => self.operand(value),
        };
        let mut operand = match (operand, data.as_ref().ok().and_then(|it| it.scalar())) {
            (Err(refusal), Some(ty)) => self.opaque(&refusal, ty, &[value]).into(),
            (operand, _) => operand?,
        };
        self.at(target);
        let runs_procedures = traits.has_final || traits.has_bound_assignment;
        let reads_target = |it| self.is_designator(it) && self.may_share_memory(target, it);
        if matches!(ty, crate::Type::Character { .. })
            && subexprs(self.body, value).any(reads_target)
        {
            operand = self.settled(operand)?;
        }
        if runs_procedures || !operand.extents().is_empty() && self.may_overlap(target, value) {
            let selected = if operand.extents().is_empty() { &None } else { mask };
            let copy = self.temporary(&data?, operand.extents())?;
            self.fill_where(&copy, &operand, selected)?;
            operand = self.read(copy)?;
        }
        let is_allocatable = self.whole_symbol(target).is_some_and(|it| it.has(Attrs::ALLOCATABLE));
        let binding = if is_allocatable && mask.is_none() {
            self.binding(target)?
        } else {
            Binding::Direct(self.place(target)?)
        };
        self.at(target);
        if traits.has_final {
            self.end_lifetime(&binding, ty, false)?;
        }
        let place = match binding {
            Binding::Described(descriptor) => {
                self.reallocate(&descriptor, target, value, operand.extents())?;
                self.dereference(&descriptor)
            }
            Binding::Direct(place) | Binding::Pointee(place, _) => place,
        };
        self.fill_with(&place, &operand, mask, |this, to, value| {
            this.assign_components(to, value, ty)?;
            this.b.trace_assignment(this.body.span(target), to.base, &to.data);
            Ok(())
        })
    }
}
