//! What CUDA Fortran gives device code: thread indices, groups, and the calls of its modules.

use cuf_ir::{Axis, Barrier, BinaryOp, DataType, Special, Value, WarpOp};

use super::arrays::Operand;
use super::dispatch::lowering;
use super::places::Place;
use super::{Lowerer, Result, values::Scalar};
use crate::hir::{Expr, ExprId};
use crate::intrinsics::{Group, Lowering, ThreadFunction};
use crate::{Call, Name, SymbolId};

impl<'a> Lowerer<'a> {
    fn special_of(&self, id: SymbolId) -> Option<fn(Axis) -> Special> {
        let special = match self.sema.symbol(id).name.as_str() {
            "threadidx" => Special::ThreadIdx,
            "blockidx" => Special::BlockIdx,
            "blockdim" => Special::BlockDim,
            "griddim" => Special::GridDim,
            _ => return None,
        };
        self.sema.bundled_module(id).map(|_| special)
    }

    /// Fortran's indices count from 1.
    fn special(&mut self, special: Special) -> Value {
        let value = self.b.special(special);
        match special {
            Special::ThreadIdx(_) | Special::BlockIdx(_) => self.with(BinaryOp::Add, value, 1.0),
            _ => value,
        }
    }

    /// The value of `threadIdx%x` and its like.
    pub(super) fn thread_index(&mut self, expr: ExprId) -> Option<Value> {
        let Expr::Component { base, name } = self.body.unit[expr] else { return None };
        let axis = ["x", "y", "z"].iter().position(|it| *it == name.name.as_str())?;
        let special = self.special_of(self.body.last_symbol(base)?)?;
        Some(self.special(special(Axis::ALL[axis])))
    }

    /// A copy of `threadIdx` or its like, used whole.
    pub(super) fn builtin_variable(&mut self, id: SymbolId) -> Result<Option<Place>> {
        let Some(special) = self.special_of(id) else { return Ok(None) };
        let values = Axis::ALL.map(|it| self.special(special(it)));
        self.record_of(&self.data_of_symbol(id)?, &values).map(Some)
    }

    /// A record whose fields are these 32-bit integers.
    fn record_of(&mut self, data: &DataType, values: &[Value]) -> Result<Place> {
        let place = self.temporary(data, &[])?;
        for (index, &value) in values.iter().enumerate() {
            let field = self.b.offset(place.base, 4 * index as u64);
            self.b.store(field, value);
        }
        Ok(place)
    }

    /// A call of a procedure of a bundled module.
    pub(super) fn device_builtin(
        &mut self,
        expr: ExprId,
        module: Name,
        name: Name,
        call: &Call,
    ) -> Result<Option<Operand<'a>>> {
        let (name, args): (_, Vec<ExprId>) =
            (name.as_str(), call.args.iter().flatten().copied().collect());
        let function = match lowering(self.body, call) {
            Some(Lowering::Scalar(operation)) => {
                let args = self.passed(call)?;
                return self.operation_call(expr, name, operation, &args);
            }
            Some(Lowering::Thread(function)) => function,
            _ => return self.refuse(format!("`{name}` of the module `{module}`")),
        };
        let value = match (function, &args[..]) {
            (ThreadFunction::Barrier, _) => {
                return self.synchronize(expr, args.first()).map(|()| None);
            }
            (ThreadFunction::Nothing, _) => return Ok(None),
            (ThreadFunction::Store, &[memory, value]) => {
                let (target, value) = (self.place(memory)?, self.operand(value)?);
                self.at(expr);
                return self.fill(&target, &value).map(|()| None);
            }
            (ThreadFunction::Load { is_volatile }, &[memory]) => {
                let mut place = self.place(memory)?;
                place.volatile |= is_volatile;
                self.at(expr);
                return self.read(place).map(Some);
            }
            (ThreadFunction::Group(group), []) => {
                let data = self.data_of(expr)?;
                Scalar::Record(Box::new(self.group(group, &data)?))
            }
            (ThreadFunction::OnDevice, []) => self.b.boolean(true).into(),
            (ThreadFunction::OnHost, []) => self.b.boolean(false).into(),
            (ThreadFunction::Number(level), []) => self.place_in_team(level)?.0.into(),
            (ThreadFunction::Count(level), []) => self.place_in_team(level)?.1.into(),
            _ => return self.unsupported(name),
        };
        Ok(Some(Operand::Scalar(value)))
    }

    /// The barrier of a cooperative group, or of the block.
    fn synchronize(&mut self, expr: ExprId, group: Option<&ExprId>) -> Result<()> {
        let group =
            group.map(|&it| self.sema.describe(self.body.typed(it).ty).to_ascii_lowercase());
        self.at(expr);
        match group {
            Some(group) if group.contains("coalesced_group") => {
                let all = self.int(-1);
                self.b.warp(WarpOp::Sync, &[all])
            }
            Some(group) if group.contains("grid_group") => self.b.barrier(Barrier::GRID, &[]),
            Some(group) if !group.contains("thread_group") => {
                return self.refuse("a barrier across a cluster");
            }
            _ => self.b.barrier(Barrier::FULL, &[]),
        };
        Ok(())
    }

    /// A cooperative group: its size, and this thread's rank in it.
    fn group(&mut self, group: Group, data: &DataType) -> Result<Place> {
        let (mut size, mut rank) = (self.int(32), self.b.special(Special::Lane));
        if group != Group::Warp {
            (size, rank) = (self.int(1), self.int(0));
            let threads = Axis::ALL.map(|it| (Special::ThreadIdx(it), Special::BlockDim(it)));
            let blocks = Axis::ALL.map(|it| (Special::BlockIdx(it), Special::GridDim(it)));
            for (index, extent) in
                threads.into_iter().chain(blocks.into_iter().filter(|_| group == Group::Grid))
            {
                let (index, extent) = (self.b.special(index), self.b.special(extent));
                let before = self.mul(index, size);
                (rank, size) = (self.add(rank, before), self.mul(size, extent));
            }
        }
        let rank = self.with(BinaryOp::Add, rank, 1.0);
        self.record_of(data, &[size, rank])
    }
}
