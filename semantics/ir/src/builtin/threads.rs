//! Atomic operations, and what the threads of a warp or a block do together.

use super::Expansion;
use crate::{
    AtomicOp, Barrier, BarrierVote, BinaryOp, Op, Predicate, Scope, Shuffle, Space, Special, Type,
    UnaryOp, Value, WarpOp,
};

operations! {
    /// Named as in OpenCL C, but for CUDA's `atomicInc` and `atomicDec`, which wrap.
    Atomic {
        AtomicAdd, AtomicSub, AtomicMin, AtomicMax, AtomicAnd, AtomicOr, AtomicXor, AtomicXchg,
        AtomicCmpxchg, AtomicInc, AtomicDec, WrappingInc, WrappingDec,
    }
}

operations! {
    Collective {
        /// `[value, lane, width]`; the width is optional.
        Shfl, ShflUp, ShflDown, ShflXor,
        VoteAll, VoteAny, VoteUni, VoteBallot, MatchAny, MatchAll, ActiveMask,
        /// True in the first lane alone, and the value of that lane.
        Elect, BroadcastFirst,
        /// OpenCL's, whose first argument says which memories they order.
        GroupBarrier, SubGroupBarrier, MemoryFence,
        /// The threads share a group's copies, so this is a barrier.
        WaitForCopies,
        /// The mask is optional.
        SyncWarp,
        SyncThreads, SyncThreadsAnd, SyncThreadsOr, SyncThreadsCount, SyncGrid, Fence, Clock,
        /// A pause of no time, which is within what `nanosleep` promises.
        Pause,
    }
}

const LOCAL_FENCE: i64 = 1;
/// Our images lie in global memory, so their flag counts too.
const GLOBAL_FENCE: i64 = 2 | 4;

impl Expansion<'_> {
    pub(super) fn atomic_function(&mut self, atomic: Atomic, args: &[Value]) -> Option<Value> {
        use {Atomic::*, AtomicOp::Apply};
        let (ty, scope) =
            (Some(self.call.result).filter(|it| it.bits() >= 32)?, self.operation.scope);
        let ([min, max], mut args) = (self.extremes(ty), args.to_vec());
        if matches!(atomic, AtomicInc | AtomicDec) {
            args.push(self.number(ty, 1.0));
        }
        if args.len() != 2 + usize::from(atomic == AtomicCmpxchg) {
            return None;
        }
        let op = match atomic {
            AtomicAdd | AtomicInc => Apply(BinaryOp::Add),
            AtomicSub | AtomicDec => {
                args[1] = self.unary(UnaryOp::Neg, args[1]);
                Apply(BinaryOp::Add)
            }
            AtomicMin => Apply(min),
            AtomicMax => Apply(max),
            AtomicAnd => Apply(BinaryOp::And),
            AtomicOr => Apply(BinaryOp::Or),
            AtomicXor => Apply(BinaryOp::Xor),
            AtomicXchg => AtomicOp::Exchange,
            AtomicCmpxchg => AtomicOp::CompareExchange,
            WrappingInc => AtomicOp::WrappingInc,
            WrappingDec => AtomicOp::WrappingDec,
        };
        Some(self.push(Op::Atomic(op, scope, Space::Generic), ty, &args))
    }

    pub(super) fn collective(&mut self, function: Collective, args: &[Value]) -> Option<Value> {
        use Collective::*;
        let scope = self.operation.scope;
        let flags = args.first().and_then(|&flags| self.as_integer(flags));
        let [fences_shared, fences_global] =
            [LOCAL_FENCE, GLOBAL_FENCE].map(|flag| flags.is_none_or(|flags| flags & flag != 0));
        Some(match (function, args) {
            (GroupBarrier, _) => {
                self.barrier(Barrier { fences_shared, fences_global, ..Barrier::FULL }, &[])
            }
            (MemoryFence, _) => {
                let scope = if fences_global { Scope::Device } else { Scope::Block };
                self.push(Op::Fence(scope), Type::Void, &[])
            }
            (SubGroupBarrier, _) => {
                let (mask, _) = self.split_mask(args)?;
                self.warp(WarpOp::Sync, &[mask])
            }
            (Clock, []) => self.special(Special::Clock),
            (Pause, &[time]) => time,
            (Fence, []) => self.push(Op::Fence(scope), Type::Void, &[]),
            (SyncGrid, []) => self.barrier(Barrier::GRID, &[]),
            (SyncThreads, []) | (WaitForCopies, _) => self.barrier(Barrier::FULL, &[]),
            (SyncThreadsAnd, &[holds]) => self.block_vote(BarrierVote::All, holds),
            (SyncThreadsOr, &[holds]) => self.block_vote(BarrierVote::Any, holds),
            (SyncThreadsCount, &[holds]) => self.block_vote(BarrierVote::Count, holds),
            (SyncWarp, _) => {
                let mask = args.first().copied().unwrap_or_else(|| self.integer(Type::I32, -1));
                let mask = self.as_mask(mask);
                self.warp(WarpOp::Sync, &[mask])
            }
            _ => {
                let (mask, rest) = self.split_mask(args)?;
                self.warp_function(function, mask, rest)?
            }
        })
    }

    /// One bit for each lane of a warp.
    pub(super) fn mask_type(&self) -> Type {
        if self.call.warp_size > 32 { Type::I64 } else { Type::I32 }
    }

    /// A narrow mask of all lanes stays one.
    fn as_mask(&mut self, mask: Value) -> Value {
        let ty = self.mask_type();
        self.convert(mask, ty)
    }

    /// The lanes that take part, and the other arguments.
    pub(super) fn split_mask<'a>(&mut self, args: &'a [Value]) -> Option<(Value, &'a [Value])> {
        let ty = self.mask_type();
        if self.operation.has_mask {
            let (&mask, rest) = args.split_first()?;
            return Some((self.as_mask(mask), rest));
        }
        if !self.operation.is_whole {
            return Some((self.push(Op::Warp(WarpOp::ActiveMask), ty, &[]), args));
        }
        let (ones, size) = (self.integer(ty, -1), self.threads_in_warp());
        let absent = self.binary(BinaryOp::Shl, ones, size);
        Some((self.unary(UnaryOp::Not, absent), args))
    }

    fn lowest_lane(&mut self, mask: Value) -> Value {
        let reversed = self.unary(UnaryOp::BitReverse, mask);
        let zeros = self.unary(UnaryOp::LeadingZeros, reversed);
        self.convert(zeros, Type::I32)
    }

    fn holds(&mut self, predicate: Value) -> Value {
        if self.ty(predicate) == Type::I1 { predicate } else { self.is_true(predicate) }
    }

    fn block_vote(&mut self, vote: BarrierVote, predicate: Value) -> Value {
        let predicate = self.holds(predicate);
        self.barrier(Barrier { vote: Some(vote), ..Barrier::FULL }, &[predicate])
    }

    fn warp_function(
        &mut self,
        function: Collective,
        mask: Value,
        args: &[Value],
    ) -> Option<Value> {
        use Collective::*;
        let lanes = match (function, args) {
            (ActiveMask, []) => mask,
            (Elect, []) => {
                let (first, own) = (self.lowest_lane(mask), self.special(Special::Lane));
                return Some(self.compare(Predicate::Eq, first, own));
            }
            (BroadcastFirst, &[value]) => {
                let first = self.lowest_lane(mask);
                return self.shuffle(Shuffle::Index, mask, &[value, first]);
            }
            (VoteAll | VoteAny | VoteUni | VoteBallot, &[predicate]) => {
                let args = [mask, self.holds(predicate)];
                match function {
                    VoteAll => return Some(self.warp(WarpOp::All, &args)),
                    VoteAny => return Some(self.warp(WarpOp::Any, &args)),
                    VoteUni => {
                        let [all, any] = [WarpOp::All, WarpOp::Any].map(|op| self.warp(op, &args));
                        return Some(self.compare(Predicate::Eq, all, any));
                    }
                    _ => self.warp(WarpOp::Ballot, &args),
                }
            }
            (MatchAny | MatchAll, &[value]) => {
                let ty = self.ty(value).max(Type::I32);
                let op = if function == MatchAny { WarpOp::MatchAny } else { WarpOp::MatchAll };
                let value = self.convert(value, ty);
                self.warp(op, &[mask, value])
            }
            (Shfl, _) => return self.shuffle(Shuffle::Index, mask, args),
            (ShflUp, _) => return self.shuffle(Shuffle::Up, mask, args),
            (ShflDown, _) => return self.shuffle(Shuffle::Down, mask, args),
            (ShflXor, _) => return self.shuffle(Shuffle::Xor, mask, args),
            _ => return None,
        };
        let ty = self.call.result;
        Some(self.convert_unsigned(lanes, ty))
    }

    pub(super) fn shuffle(
        &mut self,
        shuffle: Shuffle,
        mask: Value,
        args: &[Value],
    ) -> Option<Value> {
        let &[value, lane, ref width @ ..] = args else { return None };
        let [first, whole] =
            [self.operation.first_lane, self.call.warp_size].map(|it| self.integer(Type::I32, it));
        let [lane, width] =
            [lane, *width.first().unwrap_or(&whole)].map(|it| self.convert(it, Type::I32));
        let lane = self.arithmetic(BinaryOp::Sub, lane, first);
        Some(self.warp(WarpOp::Shuffle(shuffle), &[mask, value, lane, width]))
    }
}
