//! A thread's place in its block and in the launch.

use super::Expansion;
use crate::{Axis, BinaryOp, Builder, Predicate, Special, Type, Value};

operations! {
    /// Named as in OpenCL C, whose sub-group is a warp. The first seven take a dimension from 0.
    WorkItem {
        GlobalId, GlobalSize, GlobalOffset, LocalId, LocalSize, GroupId, NumGroups,
        GlobalLinearId, LocalLinearId, WorkDim,
        LaneId, WarpSize, SubGroupSize, SubGroupId, NumSubGroups,
    }
}

impl Builder {
    /// The thread's index in its block, over all dimensions, as an `I32`.
    pub fn thread_rank(&mut self) -> Value {
        let rank = self.linear(WorkItem::LocalId, WorkItem::LocalSize);
        self.convert(rank, Type::I32)
    }

    /// The number of threads in a block.
    pub fn block_size(&mut self) -> Value {
        let [x, y, z] = Axis::ALL.map(|axis| self.special(Special::BlockDim(axis)));
        let plane = self.arithmetic(BinaryOp::Mul, x, y);
        self.arithmetic(BinaryOp::Mul, plane, z)
    }

    fn along(&mut self, function: WorkItem, axis: Axis, ty: Type) -> Value {
        let special = match function {
            WorkItem::LocalId => Special::ThreadIdx,
            WorkItem::LocalSize => Special::BlockDim,
            WorkItem::GroupId => Special::BlockIdx,
            WorkItem::NumGroups => Special::GridDim,
            WorkItem::GlobalSize => return self.threads_in(WorkItem::NumGroups, axis, ty),
            WorkItem::GlobalId => {
                let before = self.threads_in(WorkItem::GroupId, axis, ty);
                let thread = self.along(WorkItem::LocalId, axis, ty);
                return self.arithmetic(BinaryOp::Add, before, thread);
            }
            _ => return self.zero(ty),
        };
        let value = self.special(special(axis));
        self.convert(value, ty)
    }

    fn threads_in(&mut self, blocks: WorkItem, axis: Axis, ty: Type) -> Value {
        let [blocks, size] = [blocks, WorkItem::LocalSize].map(|it| self.along(it, axis, ty));
        self.arithmetic(BinaryOp::Mul, blocks, size)
    }

    fn linear(&mut self, id: WorkItem, size: WorkItem) -> Value {
        let mut linear = self.along(id, Axis::Z, Type::I64);
        for axis in [Axis::Y, Axis::X] {
            let [id, size] = [id, size].map(|it| self.along(it, axis, Type::I64));
            let before = self.arithmetic(BinaryOp::Mul, linear, size);
            linear = self.arithmetic(BinaryOp::Add, before, id);
        }
        linear
    }
}

impl Expansion<'_> {
    pub(super) fn work_item(&mut self, function: WorkItem, args: &[Value]) -> Option<Value> {
        use WorkItem::*;
        let width = self.call.warp_size;
        Some(match (function, args) {
            (GlobalId | GlobalOffset | LocalId | GroupId, &[at]) => self.on_axis(function, at, 0),
            (GlobalSize | LocalSize | NumGroups, &[at]) => self.on_axis(function, at, 1),
            (GlobalLinearId, []) => self.linear(GlobalId, GlobalSize),
            (LocalLinearId, []) => self.thread_rank(),
            (WorkDim, []) => self.work_dimensions(),
            (LaneId, []) => self.special(Special::Lane),
            (WarpSize, []) => self.integer(Type::I32, width),
            (SubGroupSize, []) => self.threads_in_warp(),
            (SubGroupId, []) => {
                let rank = self.thread_rank();
                self.with(BinaryOp::UDiv, rank, width as f64)
            }
            (NumSubGroups, []) => {
                let threads = self.block_size();
                let padded = self.with(BinaryOp::Add, threads, (width - 1) as f64);
                self.with(BinaryOp::UDiv, padded, width as f64)
            }
            _ => return None,
        })
    }

    /// Fewer than a whole warp at the end of a block.
    pub(super) fn threads_in_warp(&mut self) -> Value {
        let (threads, rank) = (self.block_size(), self.thread_rank());
        let width = self.call.warp_size as f64;
        let first = self.with(BinaryOp::And, rank, -width);
        let rest = self.binary(BinaryOp::Sub, threads, first);
        self.with(BinaryOp::Min, rest, width)
    }

    /// `beyond` is the answer for a dimension past the third.
    fn on_axis(&mut self, function: WorkItem, dimension: Value, beyond: i64) -> Value {
        let ty = self.call.result;
        let mut result = self.integer(ty, beyond);
        for axis in Axis::ALL {
            let is_it = self.test_with(Predicate::Eq, dimension, f64::from(axis as u8));
            if self.as_integer(is_it) != Some(0) {
                let value = self.along(function, axis, ty);
                result = self.select(is_it, value, result);
            }
        }
        result
    }

    /// A CUDA launch always has three dimensions, so this counts up to the last that is not 1.
    fn work_dimensions(&mut self) -> Value {
        let one = self.integer(Type::I64, 1);
        [Axis::Y, Axis::Z].into_iter().fold(one, |count, axis| {
            let size = self.along(WorkItem::GlobalSize, axis, Type::I64);
            let is_used = self.compare(Predicate::Ne, size, one);
            let more = self.integer(Type::I64, axis as i64 + 1);
            self.select(is_used, more, count)
        })
    }
}
