//! The builtins that move data of a C type: hinted and vector loads and stores, and copies.

use cuf_ir::{Access, BinaryOp, DataType, Mode, Transfer, Type, Value};
use smallvec::smallvec;

use super::{Call, Lanes, Lowering, Shape};
use crate::hir::{Conversion, ExprId, ExprKind};
use crate::types::{self, Scalar};

impl Lowering<'_, '_> {
    pub(super) fn transfer(
        &mut self,
        transfer: Transfer,
        mode: Mode,
        call: &Call<'_>,
    ) -> Option<Lanes> {
        use Transfer::*;
        let is_aligned = matches!(transfer, LoadAlignedLanes | StoreAlignedLanes);
        Some(match (transfer, &call.lane(0)[..]) {
            (PrintFormatted, _) => smallvec![self.printf(call)?],
            (CopyBytes, &[to, from, bytes]) => {
                self.copy_bytes(call, to, from, bytes);
                smallvec![to]
            }
            (GroupCopy, &[to, from, count, ref stride @ .., event]) => {
                self.group_copy(call, to, from, count, stride.first().copied())?;
                smallvec![event]
            }
            (Load | LoadInvariant | LoadVolatile, &[pointer]) => {
                let mut place = self.place_at(pointer, self.pointee(call, 0)?);
                place.access.invariant = transfer == LoadInvariant;
                place.access.volatile = transfer == LoadVolatile;
                self.load(&place)
            }
            (Store, &[pointer, _]) => {
                self.store(&self.place_at(pointer, self.pointee(call, 0)?), &call.args[1]);
                Lanes::new()
            }
            (LoadLanes | LoadAlignedLanes, [_, _]) => {
                let Shape::Numbers(to, count) = call.result else { return None };
                let (stored, parts) = self.vector_parts(call, count, is_aligned)?;
                let lane = |(pointer, access)| {
                    let value =
                        self.b.load_with(access, super::super::memory_type(stored), pointer);
                    self.convert(value, stored, to)
                };
                parts.into_iter().map(lane).collect()
            }
            (StoreLanes | StoreAlignedLanes, [_, _, _]) => {
                let (from, lanes) = (self.scalar_of(call, 0)?, &call.args[0]);
                let (stored, parts) = self.vector_parts(call, lanes.len(), is_aligned)?;
                let values: Lanes =
                    lanes.iter().map(|&it| self.convert_with(mode, it, from, stored)).collect();
                for ((pointer, access), value) in parts.into_iter().zip(values) {
                    self.b.store_with(access, pointer, value);
                }
                Lanes::new()
            }
            _ => return None,
        })
    }

    /// The type in memory, and where each lane of a `vload` or `vstore` lies.
    fn vector_parts(
        &mut self,
        call: &Call<'_>,
        count: usize,
        is_aligned: bool,
    ) -> Option<(Scalar, Vec<(Value, Access)>)> {
        let &[.., offset, pointer] = &call.lane(0)[..] else { return None };
        let stored = self.program.scalar(self.pointee(call, call.args.len() - 1)?)?;
        let room =
            stored.size() * if is_aligned { count.next_power_of_two() } else { count } as u64;
        let access = Access::aligned(if is_aligned { room } else { stored.size() } as u32);
        let start = self.b.advance(pointer, offset, room);
        let offsets = (0..count as u64).map(|lane| lane * stored.size());
        Some((stored, offsets.map(|at| (self.b.offset(start, at), access.at_offset(at))).collect()))
    }

    /// The alignment of what a pointer pointed to before it became `void *`.
    fn original_alignment(&self, mut expr: ExprId) -> u64 {
        while let ExprKind::Convert { conversion: Conversion::Pointer, operand } =
            self.program.exprs[expr].kind
        {
            expr = operand;
        }
        match self.program.types[self.program.exprs[expr].ty] {
            types::Type::Pointer(pointee) => {
                self.program.layout(pointee.ty).map_or(1, |it| it.align)
            }
            _ => 1,
        }
    }

    fn copy_bytes(&mut self, call: &Call<'_>, to: Value, from: Value, bytes: Value) {
        let Some(size) = self.b.as_integer(bytes).and_then(|size| u64::try_from(size).ok()) else {
            let each = self.b.begin_indices(None, bytes);
            let [target, source] = [to, from].map(|base| self.b.advance(base, each.index, 1));
            let byte = self.b.load(Type::I8, source);
            self.b.store(target, byte);
            return self.b.end_counted(each);
        };
        let [a, b] = [0, 1].map(|position| self.original_alignment(call.arguments[position]));
        let word = Type::integer(1 << (a | b | size | 8).trailing_zeros()).unwrap_or(Type::I8);
        let data = DataType::Array(DataType::Unsigned(word).into(), size / word.size());
        self.b.copy(&data, (to, Access::natural(word)), (from, Access::natural(word)));
    }

    /// The work-items share the copy; `wait_group_events` is then a barrier.
    fn group_copy(
        &mut self,
        call: &Call<'_>,
        to: Value,
        from: Value,
        count: Value,
        stride: Option<Value>,
    ) -> Option<()> {
        let types::Type::Pointer(element) = self.program.types[call.types[0]] else { return None };
        let gathers = element.qualifiers.space == types::Space::Local;
        let (size, share) = (self.size_of(element.ty), [self.b.thread_rank(), self.b.block_size()]);
        let each = self.b.begin_indices(Some(share), count);
        let index = each.index;
        let spread = stride.map_or(index, |stride| self.b.binary(BinaryOp::Mul, index, stride));
        let (target, source) = if gathers { (index, spread) } else { (spread, index) };
        let [target, source] = [(to, target), (from, source)].map(|(base, index)| {
            let pointer = self.b.advance(base, index, size);
            self.place_at(pointer, element.ty)
        });
        self.copy(&target, &source);
        self.b.end_counted(each);
        Some(())
    }
}
