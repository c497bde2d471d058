//! `do` loops.

use cuf_ir::{Axis, BinaryOp, DataType, Mode, Predicate, Special, Type, UnaryOp, Value};

use super::places::Place;
use super::support::localized;
use super::{Lowerer, Purpose, Result};
use crate::hir::{Concurrent, DoControl, LoopControl, StmtId};

/// Who shares the iterations of a loop.
#[derive(Clone, Copy)]
pub(super) enum Spread {
    /// All the threads along an axis of the grid.
    Grid(Axis),
    /// The blocks along one, in each of which all threads run the same iterations.
    Blocks(Axis),
    /// The threads of each block.
    Threads,
}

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
                let spread = self.frame.mapped.get(&id).and_then(|it| it[0]);
                self.counted_by(control, spread, &variable, iteration)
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
        let mut bound = |expr| match self.frame.host_bounds.iter().find(|it| it.0 == expr) {
            Some(&(_, given)) => self.b.convert(given, ty),
            None => self.number_as(expr, ty),
        };
        let ([first, last], step) =
            ([control.start, control.end].map(&mut bound), control.step.map(bound));
        Ok([first, last, step.unwrap_or_else(|| self.b.integer(ty, 1))])
    }

    /// This thread's place among those that share a loop, from 0, and how many they are.
    fn position_among(&mut self, spread: Spread, ty: Type) -> (Value, Value) {
        let mut special = |special| {
            let value = self.b.special(special);
            self.b.convert(value, ty)
        };
        match spread {
            Spread::Blocks(axis) => {
                (special(Special::BlockIdx(axis)), special(Special::GridDim(axis)))
            }
            Spread::Threads => {
                let (rank, size) = (self.b.thread_rank(), self.b.block_size());
                (self.b.convert(rank, ty), self.b.convert(size, ty))
            }
            Spread::Grid(axis) => {
                let specials =
                    [Special::ThreadIdx, Special::BlockIdx, Special::BlockDim, Special::GridDim];
                let [thread, block, width, blocks] = specials.map(|it| special(it(axis)));
                let before = self.mul(block, width);
                // The 32-bit count of a huge grid is used only modulo its range.
                let mode = if self.purpose == Purpose::Code { Mode::Default } else { Mode::NoWrap };
                (self.add(before, thread), self.b.binary_with(mode, BinaryOp::Mul, width, blocks))
            }
        }
    }

    fn counted_by(
        &mut self,
        control: &LoopControl,
        sharers: Option<Spread>,
        variable: &Place,
        iteration: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let span = self.b.span;
        let bounds = self.loop_bounds(control)?;
        self.b.span = span;
        self.counted(bounds, sharers, variable, Some(control.variable), iteration)
    }

    pub(super) fn counted(
        &mut self,
        [mut first, last, step]: [Value; 3],
        sharers: Option<Spread>,
        variable: &Place,
        name: Option<crate::hir::ExprId>,
        iteration: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (ty, ascends) = (self.b.ty(first), self.test_with(Predicate::Gt, step, 0.0));
        let [header, exit] = [(); 2].map(|()| self.b.add_block());
        let (mut stride, mut spread, guards) = (step, None, self.purpose == Purpose::Code);
        if let Some(sharers) = sharers {
            if guards {
                // A thread past the last iteration must stop before its index can wrap.
                let (thread, threads) = self.position_among(sharers, Type::I64);
                let (runs, steps) =
                    (self.is_within(first, last, ascends), self.steps_left(first, last, step));
                let has_turn = self.b.compare(Predicate::ULe, thread, steps);
                let works = self.b.binary(BinaryOp::And, runs, has_turn);
                self.b.continue_if(works, exit);
                spread = Some(threads);
            }
            let (thread, threads) = self.position_among(sharers, ty);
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
        if let Some(name) = name {
            self.b.trace_assignment(self.body.span(name), variable.base, &variable.data);
        }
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
                let locals = this.private_copies(localized(&header.locality))?;
                this.with_private(locals, |this| iteration(this))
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
        let (control, spread) =
            (&header.controls[index], self.frame.mapped.get(&id).and_then(|it| *it.get(index)?));
        self.with_index(control.variable, |this, variable| {
            this.counted_by(control, spread, variable, &mut |this| {
                this.concurrent_loops(id, header, index, iteration)
            })
        })
    }
}
