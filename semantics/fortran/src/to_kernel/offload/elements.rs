//! An array assignment in a `kernels` region, with a thread for each element.

use cuf_ir::{Axis, BinaryOp, DataType, Formula, KernelLoop, Type, Value};

use crate::hir::{ConstructKind, Expr, ExprId, StmtId, StmtKind};
use crate::intrinsics::{self, Class};
use crate::to_kernel::arrays::Operand;
use crate::to_kernel::loops::Spread;
use crate::to_kernel::places::Place;
use crate::to_kernel::syntax::subexprs;
use crate::to_kernel::{Lowerer, Result};
use crate::{Callee, Category};

#[derive(Clone, Copy, PartialEq)]
pub struct Elements {
    /// That of an `if` statement around it.
    condition: Option<ExprId>,
    target: ExprId,
    value: ExprId,
}

impl<'a> Lowerer<'a> {
    /// None if an element may need another of the target.
    pub(super) fn elementwise_assignment(&self, stmt: StmtId) -> Option<Elements> {
        let body = self.body;
        let (condition, stmt) = match &body.unit[stmt].kind {
            StmtKind::Construct(it) => match &it.kind {
                ConstructKind::If(arms)
                    if let [arm] = &arms[..]
                        && let [inner] = arm.body[..] =>
                {
                    (arm.guard, inner)
                }
                _ => return None,
            },
            _ => (None, stmt),
        };
        let StmtKind::Assign { target, value } = body.unit[stmt].kind else { return None };
        let is_plain = |expr: ExprId| match (&body.unit[expr], body.call(expr).map(|it| it.callee))
        {
            (_, Some(Callee::Intrinsic(name))) => intrinsics::lookup_declared(name)
                .is_some_and(|it| it.class == Class::Elemental || it.is_inquiry()),
            (Expr::Array { .. }, _) | (_, Some(_)) => false,
            (Expr::Apply { args, .. }, None) => {
                let is_vector = |it| {
                    !matches!(body.unit[it], Expr::Range { .. }) && body.typed(it).shape.is_array()
                };
                // Every thread reads a scalar, which another may have assigned by then.
                let is_read_by_all = body.typed(expr).shape.is_scalar()
                    && body.typed(expr).category == Category::Variable;
                !(args.iter().any(|it| is_vector(it.value))
                    || is_read_by_all && self.may_share_memory(target, expr))
            }
            _ => true,
        };
        let typed = body.typed(target);
        (typed.shape.is_array()
            && !matches!(typed.ty, crate::Type::Derived { .. })
            && body.call(stmt).is_none()
            && [target, value]
                .into_iter()
                .chain(condition)
                .flat_map(|it| subexprs(body, it))
                .all(is_plain)
            && !self.may_overlap(target, value))
        .then_some(Elements { condition, target, value })
    }

    pub(in crate::to_kernel) fn assign_elements(
        &mut self,
        elements: Elements,
    ) -> Result<Vec<KernelLoop>> {
        let Elements { condition, target, value } = elements;
        let place = self.place(target)?;
        let extents = self.extents(&place)?;
        let describe = |(index, &extent): (usize, &Value)| KernelLoop {
            variable: format!("dimension {}", index + 1).into(),
            trips: Formula::of(&self.b, extent),
            block: None,
            grid: None,
        };
        let loops: Vec<_> =
            extents.iter().enumerate().take(Axis::ALL.len()).map(describe).collect();
        let works = self.is_on_used_axes(loops.len(), true);
        let holds = condition.map(|it| self.condition(it));
        let works = holds.map_or(works, |it| self.b.binary(BinaryOp::And, works, it));
        self.when(works, |this| {
            let operand = this.operand_for(value, &place.data)?;
            this.b.trace_statement();
            let extents = this.common_extents([&extents[..], operand.extents()]);
            this.spread_elements((&place, target), &operand, &extents, &mut extents.clone())
        })?;
        Ok(loops)
    }

    fn spread_elements(
        &mut self,
        (place, target): (&Place, ExprId),
        operand: &Operand<'a>,
        extents: &[Value],
        positions: &mut [Value],
    ) -> Result<()> {
        let Some((&extent, inner)) = extents.split_last() else {
            let value = operand.at(self, positions)?;
            self.at(target);
            let element = self.element(place, positions)?;
            self.store(&element, &value)?;
            self.b.trace_assignment(self.body.span(target), element.base, &element.data);
            return Ok(());
        };
        let ty = self.b.ty(extent).max(Type::I32);
        let bounds =
            [self.like(extent, 0.0), self.with(BinaryOp::Sub, extent, 1.0), self.like(extent, 1.0)];
        let position = self.temporary(&DataType::Signed(ty), &[])?;
        let spread = Axis::ALL.get(inner.len()).copied().map(Spread::Grid);
        self.counted(bounds, spread, &position, None, &mut |this| {
            positions[inner.len()] = this.b.load(ty, position.base);
            this.spread_elements((place, target), operand, inner, positions)
        })
    }
}
