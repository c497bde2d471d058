//! Reductions, scans and broadcasts over a warp or, with the modifier `block`, over a block.

use super::Expansion;
use crate::{Axis, Barrier, BinaryOp, Predicate, Scope, Shuffle, Special, Type, Value};

operations! {
    Reduction {
        Reduce, ScanInclusive, ScanExclusive,
        /// `[value, x, y, z]`, of a block only. The last two are optional.
        Broadcast,
    }
}

/// The room that each thread has in the memory through which a block exchanges values.
const SLOT: u64 = 8;

impl Expansion<'_> {
    pub(super) fn reduction(&mut self, function: Reduction, args: &[Value]) -> Option<Value> {
        if self.operation.scope == Scope::Block {
            return self.over_block(function, args);
        }
        let (mask, &[value]) = self.split_mask(args)? else { return None };
        let (own, width) = (self.special(Special::Lane), self.call.warp_size);
        let count = self.integer(Type::I32, width);
        self.combine(function, own, count, |this, lane| {
            let shifted = this.binary(BinaryOp::UShr, mask, lane);
            let bit = this.with(BinaryOp::And, shifted, 1.0);
            let takes_part = this.is_true(bit);
            let source = this.select(takes_part, lane, own);
            Some((this.shuffle(Shuffle::Index, mask, &[value, source])?, takes_part))
        })
    }

    fn over_block(&mut self, function: Reduction, args: &[Value]) -> Option<Value> {
        let &[buffer, value, ref indices @ ..] = args else { return None };
        let (own, ty) = (self.thread_rank(), self.ty(value));
        let slot = self.advance(buffer, own, SLOT);
        self.store(slot, value);
        self.barrier(Barrier::FULL, &[]);
        let fetch = |this: &mut Self, thread: Value| {
            let slot = this.advance(buffer, thread, SLOT);
            Some((this.load(ty, slot), this.boolean(true)))
        };
        let result = if function == Reduction::Broadcast {
            let mut thread = self.zero(Type::I32);
            for (&index, axis) in indices.iter().zip(Axis::ALL).rev() {
                let index = self.convert(index, Type::I32);
                let size = self.special(Special::BlockDim(axis));
                let before = self.binary(BinaryOp::Mul, thread, size);
                thread = self.binary(BinaryOp::Add, before, index);
            }
            fetch(self, thread)?.0
        } else {
            let count = self.block_size();
            self.combine(function, own, count, fetch)?
        };
        self.barrier(Barrier::FULL, &[]);
        Some(result)
    }

    /// The operation that the modifier names, for numbers of the result's type.
    pub(super) fn combiner(&self) -> Option<BinaryOp> {
        Some(match (self.operation.combiner?, self.call.has_unsigned_result) {
            (BinaryOp::Min, true) => BinaryOp::UMin,
            (BinaryOp::Max, true) => BinaryOp::UMax,
            (op, _) => op,
        })
    }

    /// Folds the values of `count` threads. `fetch` gives one, and whether it counts.
    fn combine(
        &mut self,
        function: Reduction,
        own: Value,
        count: Value,
        fetch: impl FnOnce(&mut Self, Value) -> Option<(Value, Value)>,
    ) -> Option<Value> {
        let (op, ty) = (self.combiner()?, self.call.result);
        let least = -1i64 << (ty.bits() - 1);
        let identity = match (op, ty.is_float()) {
            (BinaryOp::Min, true) => self.number(ty, f64::INFINITY),
            (BinaryOp::Max, true) => self.number(ty, f64::NEG_INFINITY),
            (BinaryOp::Min, _) => self.integer(ty, !least),
            (BinaryOp::Max, _) => self.integer(ty, least),
            (BinaryOp::Mul, _) => self.number(ty, 1.0),
            (BinaryOp::And | BinaryOp::UMin, _) => self.number(ty, -1.0),
            _ => self.zero(ty),
        };
        let total = self.variable(ty);
        self.set(total, identity);
        let [zero, one] = [0, 1].map(|value| self.integer(Type::I32, value));
        let last = self.arithmetic(BinaryOp::Sub, count, one);
        let threads = self.begin_counted(zero, last, one);
        self.builder[threads.header].unroll = Some(1);
        let (value, mut counts) = fetch(self, threads.index)?;
        if function != Reduction::Reduce {
            let is_inclusive = function == Reduction::ScanInclusive;
            let test = if is_inclusive { Predicate::Le } else { Predicate::Lt };
            let is_reached = self.compare(test, threads.index, own);
            counts = self.binary(BinaryOp::And, counts, is_reached);
        }
        let before = self.get(total);
        let combined = self.binary(op, before, value);
        let after = self.select(counts, combined, before);
        self.set(total, after);
        self.end_counted(threads);
        Some(self.get(total))
    }
}
