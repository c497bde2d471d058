//! The builder's control flow.

use super::{
    AtomicOp, BinaryOp, Block, Builder, Predicate, Shuffle, Special, Terminator, Type, Value,
    Variable, WarpOp,
};

#[must_use]
pub struct If {
    otherwise: Option<Block>,
    end: Block,
}

#[must_use]
pub struct CountedLoop {
    /// The counter, in the body and after the loop.
    pub index: Value,
    pub header: Block,
    /// The target of `cycle`.
    pub next: Block,
    /// The target of `exit`.
    pub exit: Block,
    counter: Variable,
    step: Value,
}

impl Builder {
    /// What follows is unreachable until [`Builder::switch_to`].
    pub fn jump(&mut self, target: Block) {
        self.terminate_block(Terminator::Jump(target));
    }

    /// Jumps to a block that has no terminator yet, and goes on there.
    pub fn fall_into(&mut self, target: Block) {
        self.end_block_and_enter(Terminator::Jump(target), Some(target));
    }

    /// What follows is unreachable until [`Builder::switch_to`].
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.terminate_block(self.branch_terminator(condition, then, otherwise));
    }

    /// Goes on if `condition` holds, and else jumps to `otherwise`.
    pub fn continue_if(&mut self, condition: Value, otherwise: Block) {
        let then = self.add_block();
        self.end_block_and_enter(self.branch_terminator(condition, then, otherwise), Some(then));
    }

    fn branch_terminator(&self, condition: Value, then: Block, otherwise: Block) -> Terminator {
        match self.as_integer(condition) {
            Some(0) => Terminator::Jump(otherwise),
            None if then != otherwise => Terminator::Branch { condition, then, otherwise },
            _ => Terminator::Jump(then),
        }
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.terminate_block(Terminator::Return(value));
    }

    pub fn exit(&mut self) {
        self.terminate_block(Terminator::Exit);
    }

    pub fn trap(&mut self) {
        self.terminate_block(Terminator::Trap);
    }

    pub fn begin_if(&mut self, condition: Value) -> If {
        let (otherwise, end) = (self.add_block(), self.add_block());
        self.continue_if(condition, otherwise);
        If { otherwise: Some(otherwise), end }
    }

    pub fn begin_else(&mut self, branch: &mut If) {
        if let Some(otherwise) = branch.otherwise.take() {
            self.end_block_and_enter(Terminator::Jump(branch.end), Some(otherwise));
        }
    }

    pub fn end_if(&mut self, mut branch: If) {
        self.begin_else(&mut branch);
        self.fall_into(branch.end);
    }

    /// Fortran's `do index = first, last, step`. All three have one integer type.
    pub fn begin_counted(&mut self, first: Value, last: Value, step: Value) -> CountedLoop {
        let ty = self.ty(first);
        let counter = self.variable(ty);
        self.set(counter, first);
        let zero = self.zero(ty);
        let ascends = self.compare(Predicate::Gt, step, zero);
        let [header, next, exit] = [(); 3].map(|()| self.add_block());
        self.fall_into(header);
        let index = self.get(counter);
        let below = self.compare(Predicate::Le, index, last);
        let above = self.compare(Predicate::Ge, index, last);
        let goes_on = self.select(ascends, below, above);
        self.continue_if(goes_on, exit);
        CountedLoop { index, header, next, exit, counter, step }
    }

    pub fn end_counted(&mut self, counted: CountedLoop) {
        self.fall_into(counted.next);
        let next = self.arithmetic(BinaryOp::Add, counted.index, counted.step);
        self.set(counted.counter, next);
        self.end_block_and_enter(Terminator::Jump(counted.header), Some(counted.exit));
    }

    /// Combines every thread's `value` into the 32- or 64-bit number at `pointer`. All the threads
    /// of a block must come here.
    pub fn reduce_into(&mut self, op: BinaryOp, pointer: Value, value: Value) {
        let [zero, last_lane, warp, all] = [0, 31, 32, -1].map(|n| self.integer(Type::I32, n));
        let threads = self.block_size();
        let spare = self.binary(BinaryOp::And, threads, last_lane);
        let warps_are_full = self.compare(Predicate::Eq, spare, zero);

        let (total, done) = (self.variable(self.ty(value)), self.add_block());
        self.set(total, value);
        let branch = self.begin_if(warps_are_full);
        let mut partial = value;
        for distance in [16, 8, 4, 2, 1] {
            let distance = self.integer(Type::I32, distance);
            let other = self.warp(WarpOp::Shuffle(Shuffle::Down), &[all, partial, distance, warp]);
            partial = self.binary(op, partial, other);
        }
        self.set(total, partial);
        let lane = self.special(Special::Lane);
        let leads = self.compare(Predicate::Eq, lane, zero);
        self.continue_if(leads, done);
        self.end_if(branch);
        let total = self.get(total);
        self.atomic(AtomicOp::Apply(op), pointer, &[total]);
        self.fall_into(done);
    }
}
