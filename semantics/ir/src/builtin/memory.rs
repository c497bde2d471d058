//! The heap, atomics that have a memory order, and what ends a kernel.

use super::Expansion;
use crate::{
    Access, AtomicOp, BinaryOp, Builder, CountedLoop, Op, Predicate, Scope, Type, UnaryOp, Value,
};

operations! {
    Service {
        HeapAllocate, HeapFree,
        /// `[to, byte, count]`; gives `to`.
        FillBytes,
        /// A hint, which is not passed on.
        Prefetch,
        Assert, Trap,
    }
}

operations! {
    /// After the address and the operands may come an order of C11's.
    Ordered {
        OrderedInit, OrderedLoad, OrderedExchange, OrderedSetFlag, OrderedClearFlag,
        /// With a modifier that says how to combine.
        OrderedFetch,
        /// `[address, address of the expected value, new value]`.
        OrderedCompareExchange,
    }
}

operations! {
    /// What depends on the types that pointers point to, and so is a front end's to expand.
    pub Transfer {
        Load, LoadInvariant, LoadVolatile, Store,
        /// `[offset, pointer]`, with the offset counted in whole vectors.
        LoadLanes, LoadAlignedLanes,
        /// `[lanes, offset, pointer]`.
        StoreLanes, StoreAlignedLanes,
        /// `[to, from, count]`; gives `to`.
        CopyBytes,
        /// `[to, from, count, stride, event]`, shared by a block's threads. The stride is optional.
        GroupCopy,
        PrintFormatted,
    }
}

const RELAXED: i64 = 0;

impl Builder {
    /// A loop over the indices below `count`: from a start and by a step, or else for all.
    pub fn begin_indices(&mut self, share: Option<[Value; 2]>, count: Value) -> CountedLoop {
        let [first, step] = match share {
            Some(share) => share.map(|value| self.convert(value, Type::I64)),
            None => [0, 1].map(|value| self.integer(Type::I64, value)),
        };
        let (count, one) = (self.convert(count, Type::I64), self.integer(Type::I64, 1));
        let last = self.binary(BinaryOp::Sub, count, one);
        self.begin_counted(first, last, step)
    }
}

impl Expansion<'_> {
    pub(super) fn service(&mut self, service: Service, args: &[Value]) -> Option<Value> {
        match (service, args) {
            (Service::HeapAllocate, &[bytes]) => {
                return Some(self.push(Op::Allocate, Type::Ptr, &[bytes]));
            }
            (Service::HeapFree, &[pointer]) => _ = self.push(Op::Free, Type::Void, &[pointer]),
            (Service::FillBytes, &[to, byte, count]) => {
                let byte = self.convert(byte, Type::I8);
                let bytes = self.begin_indices(None, count);
                let target = self.advance(to, bytes.index, 1);
                self.store(target, byte);
                self.end_counted(bytes);
                return Some(to);
            }
            (Service::Prefetch, _) => {}
            (Service::Assert, &[condition]) => {
                let holds = self.is_true(condition);
                let fails = self.unary(UnaryOp::Not, holds);
                let branch = self.begin_if(fails);
                let message = format!("An assertion failed in {}\n", self.name.replace('%', "%%"));
                self.push(Op::Print(message.into()), Type::I32, &[]);
                self.trap();
                self.end_if(branch);
            }
            (Service::Trap, []) => self.trap(),
            _ => return None,
        }
        Some(self.undefined(Type::I32))
    }

    /// Any order but relaxed is met with a fence on both sides.
    pub(super) fn ordered_atomic(&mut self, function: Ordered, args: &[Value]) -> Option<Value> {
        use Ordered::*;
        let (&pointer, rest) = args.split_first()?;
        let (operands, orders) = rest.split_at_checked(match function {
            OrderedLoad | OrderedSetFlag | OrderedClearFlag => 0,
            OrderedCompareExchange => 2,
            _ => 1,
        })?;
        let ty = match (function, operands.last()) {
            (_, Some(&operand)) => self.ty(operand),
            (OrderedLoad, _) => self.call.result,
            _ => Type::I32,
        };
        if ty.bits() < 32 {
            return None;
        }
        let order = orders.first().and_then(|&order| self.as_integer(order));
        let fence = |this: &mut Self| {
            if order != Some(RELAXED) && function != OrderedInit {
                this.push(Op::Fence(Scope::Device), Type::Void, &[]);
            }
        };
        fence(self);
        let result = match function {
            OrderedInit => {
                self.store(pointer, operands[0]);
                operands[0]
            }
            OrderedLoad => {
                self.load_with(Access { volatile: true, ..Access::natural(ty) }, ty, pointer)
            }
            OrderedExchange => self.atomic(AtomicOp::Exchange, pointer, operands),
            OrderedSetFlag | OrderedClearFlag => {
                let flag = self.integer(ty, (function == OrderedSetFlag).into());
                let old = self.atomic(AtomicOp::Exchange, pointer, &[flag]);
                self.is_true(old)
            }
            OrderedCompareExchange => {
                let expected = self.load(ty, operands[0]);
                let old = self.atomic(AtomicOp::CompareExchange, pointer, &[expected, operands[1]]);
                self.store(operands[0], old);
                let [old, expected] = [old, expected].map(|value| self.as_bits(value));
                self.compare(Predicate::Eq, old, expected)
            }
            OrderedFetch => {
                let op = self.combiner()?;
                self.atomic(AtomicOp::Apply(op), pointer, operands)
            }
        };
        fence(self);
        Some(result)
    }
}
