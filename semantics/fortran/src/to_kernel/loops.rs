//! `do` loops.

use cuf_ir::{Axis, BinaryOp, DataType, Mode, Predicate, Type, UnaryOp, Value};

use super::places::{Binding, Place};
use super::support::localized;
use super::{Lowerer, Purpose, Result};
use crate::SymbolId;
use crate::hir::{Concurrent, DoControl, Locality, LoopControl, StmtId};

impl Lowerer<'_> {
    pub(super) fn do_loop(
        &mut self,
        id: StmtId,
        control: &DoControl,
        iteration: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match control {
            DoControl::Concurrent(header) => self.concurrent(id, header, iteration),
            DoControl::Counted(control) => {
                let variable = self.place(control.variable)?;
                let axis = self.frame.mapped.get(&id).and_then(|it| it[0]);
                self.counted(control, axis, &variable, iteration)
            }
            DoControl::Forever | DoControl::While(_) => {
                let [header, exit] = [(); 2].map(|()| self.b.add_block());
                self.b.fall_into(header);
                if let DoControl::While(condition) = *control {
                    let condition = self.condition(condition);
                    self.b.continue_if(condition, exit);
                }
                let result = iteration(self);
                self.b.jump(header);
                self.b.switch_to(exit);
                result
            }
        }
    }

    /// The first value, the last and the step.
    pub(super) fn loop_bounds(&mut self, control: &LoopControl) -> Result<[Value; 3]> {
        self.at(control.variable);
        let DataType::Signed(ty) = self.data_of(control.variable)? else {
            return self.refuse("a loop variable that is no integer");
        };
        // A short counter would wrap after its last value.
        let ty = ty.max(Type::I32);
        let [first, last] = [control.start, control.end].map(|it| self.number_as(it, ty));
        let step = control.step.map(|it| self.number_as(it, ty));
        Ok([first, last, step.unwrap_or_else(|| self.b.integer(ty, 1))])
    }

    /// With an axis, the threads along it share the iterations.
    fn counted(
        &mut self,
        control: &LoopControl,
        axis: Option<Axis>,
        variable: &Place,
        iteration: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let span = self.b.span;
        let [mut first, last, step] = self.loop_bounds(control)?;
        self.b.span = span;
        let (ty, ascends) = (self.b.ty(first), self.test_with(Predicate::Gt, step, 0.0));
        let [header, exit] = [(); 2].map(|()| self.b.add_block());
        let (mut stride, mut spread, guards) = (step, None, self.purpose == Purpose::Code);
        if let Some(axis) = axis {
            if guards {
                // A thread past the last iteration must stop before its index can wrap.
                let (thread, threads) = self.position_in_grid(axis, Type::I64);
                let (runs, steps) =
                    (self.is_within(first, last, ascends), self.steps_left(first, last, step));
                let has_turn = self.b.compare(Predicate::ULe, thread, steps);
                let works = self.b.binary(BinaryOp::And, runs, has_turn);
                self.b.continue_if(works, exit);
                spread = Some(threads);
            }
            let (thread, threads) = self.position_in_grid(axis, ty);
            let may_wrap = guards && self.b.as_integer(step) != Some(1);
            let mode = if may_wrap { Mode::Default } else { Mode::NoWrap };
            let skipped = self.b.binary_with(mode, BinaryOp::Mul, thread, step);
            first = self.b.binary_with(mode, BinaryOp::Add, first, skipped);
            stride = self.b.binary_with(mode, BinaryOp::Mul, threads, step);
        }
        let counter = self.b.variable(ty);
        self.b.set(counter, first);
        self.b.fall_into(header);
        let index = self.b.get(counter);
        let stored = self.store(variable, &index.into());
        self.b.trace_assignment(self.body.span(control.variable), variable.base, &variable.data);
        let goes_on = self.is_within(index, last, ascends);
        self.b.continue_if(goes_on, exit);
        let result = stored.and_then(|()| iteration(self));
        let next = if let Some(threads) = spread {
            let steps = self.steps_left(index, last, step);
            let has_turn = self.b.compare(Predicate::ULe, threads, steps);
            self.b.continue_if(has_turn, exit);
            self.b.binary(BinaryOp::Add, index, stride)
        } else {
            if guards && self.may_step_out_of_range(last, step) {
                let [most, least] =
                    [i64::MAX, i64::MIN].map(|it| self.b.integer(ty, it >> (64 - ty.bits())));
                let end = self.b.select(ascends, most, least);
                let limit = self.b.binary(BinaryOp::Sub, end, step);
                let has_room = self.is_within(index, limit, ascends);
                let wrapped = self.b.binary(BinaryOp::Add, index, step);
                self.store(variable, &wrapped.into())?;
                self.b.continue_if(has_room, exit);
            }
            self.add(index, stride)
        };
        self.b.set(counter, next);
        self.b.jump(header);
        self.b.switch_to(exit);
        result
    }

    fn is_within(&mut self, index: Value, last: Value, ascends: Value) -> Value {
        let [below, above] =
            [Predicate::Le, Predicate::Ge].map(|it| self.b.compare(it, index, last));
        self.b.select(ascends, below, above)
    }

    /// How many iterations follow that of `index`, as an unsigned number of 64 bits.
    fn steps_left(&mut self, index: Value, last: Value, step: Value) -> Value {
        let ascends = self.test_with(Predicate::Gt, step, 0.0);
        let [up, down] =
            [(last, index), (index, last)].map(|(a, b)| self.b.binary(BinaryOp::Sub, a, b));
        let (distance, length) =
            (self.b.select(ascends, up, down), self.b.unary(UnaryOp::Abs, step));
        let steps = self.b.binary(BinaryOp::UDiv, distance, length);
        self.b.convert_unsigned(steps, Type::I64)
    }

    /// Whether the value after the last may not fit. With a step of one, that takes a bound of
    /// `huge`, for which no compiler's loop ends, so only a constant one is looked for.
    fn may_step_out_of_range(&self, last: Value, step: Value) -> bool {
        let ty = self.b.ty(last);
        match (self.b.as_integer(last), self.b.as_integer(step)) {
            (Some(last), Some(step)) => last.checked_add(step).is_none_or(|it| ty.wrap(it) != it),
            (None, Some(1 | -1)) => false,
            _ => true,
        }
    }

    pub(super) fn concurrent(
        &mut self,
        id: StmtId,
        header: &Concurrent,
        iteration: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.concurrent_loops(id, header, header.controls.len(), &mut |this| {
            let selected =
                header.mask.map(|it| this.condition(it)).unwrap_or_else(|| this.b.boolean(true));
            this.when(selected, |this| {
                let locals = this.localized(&header.locality)?;
                this.with_bindings(locals, |this| iteration(this))
            })
        })
    }

    /// The first index varies fastest.
    fn concurrent_loops(
        &mut self,
        id: StmtId,
        header: &Concurrent,
        left: usize,
        iteration: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(index) = left.checked_sub(1) else { return iteration(self) };
        let (control, axis) =
            (&header.controls[index], self.frame.mapped.get(&id).and_then(|it| *it.get(index)?));
        self.with_index(control.variable, |this, variable| {
            this.counted(control, axis, variable, &mut |this| {
                this.concurrent_loops(id, header, index, iteration)
            })
        })
    }

    fn localized(&mut self, locality: &[Locality]) -> Result<Vec<(SymbolId, Binding)>> {
        let mut bindings = Vec::new();
        for spec in locality {
            let (variables, copies) = localized(spec);
            for &variable in variables {
                let Some(id) = self.body.last_symbol(variable) else {
                    return self.refuse("this variable");
                };
                let Binding::Direct(mut place) = self.variable(self.sema.canonical(id))? else {
                    return self.refuse("a `local` pointer");
                };
                let (original, extents) = (self.read(place.clone())?, self.extents(&place)?);
                place.base = self.reserve(&place.name, &place.data, &extents)?;
                place.axes.iter_mut().for_each(|it| it.stride = None);
                if copies {
                    self.fill(&place, &original)?;
                } else {
                    self.initialize(&place, self.sema.symbol(id).ty)?;
                }
                bindings.push((id, Binding::Direct(place)));
            }
        }
        Ok(bindings)
    }
}
