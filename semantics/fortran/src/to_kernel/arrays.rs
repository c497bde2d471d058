//! Array values, the loops over them, and temporaries.
//!
//! An array value is its extents and a way to compute any one element. Scalar operands are
//! computed once, before the loop that asks for the elements.

use std::rc::Rc;

use cuf_ir::{BinaryOp, DataType, Op, Type, Value, Variable};
use smallvec::SmallVec;

use super::places::{Axis, Binding, Place};
use super::text::as_text;
use super::{Lowerer, Result, values::Scalar};

type Elements<'a> = dyn Fn(&mut Lowerer<'a>, &[Value]) -> Result<Scalar> + 'a;

#[derive(Clone)]
pub(super) struct Array<'a> {
    pub(super) extents: Vec<Value>,
    /// Takes positions that count from 0.
    pub(super) at: Rc<Elements<'a>>,
}

impl<'a> Array<'a> {
    pub(super) fn new(
        extents: Vec<Value>,
        at: impl Fn(&mut Lowerer<'a>, &[Value]) -> Result<Scalar> + 'a,
    ) -> Self {
        Array { extents, at: Rc::new(at) }
    }
}

#[derive(Clone)]
pub(super) enum Operand<'a> {
    Scalar(Scalar),
    Array(Array<'a>),
}

impl<'a> Operand<'a> {
    pub(super) fn extents(&self) -> &[Value] {
        match self {
            Operand::Scalar(_) => &[],
            Operand::Array(array) => &array.extents,
        }
    }

    /// A scalar is the same at every position.
    pub(super) fn at(&self, this: &mut Lowerer<'a>, positions: &[Value]) -> Result<Scalar> {
        match self {
            Operand::Scalar(scalar) => Ok(scalar.clone()),
            Operand::Array(array) if array.extents.len() == positions.len() => {
                (array.at)(this, positions)
            }
            Operand::Array(_) => this.refuse("arrays of different ranks"),
        }
    }
}

impl From<Value> for Operand<'_> {
    fn from(value: Value) -> Self {
        Operand::Scalar(value.into())
    }
}

/// What must be freed or finalized when its scope ends.
#[derive(Clone)]
pub(super) enum Owned {
    Memory(Value),
    /// Where an address is kept, which may be null.
    Holder(Value),
    /// An allocatable, or a variable whose type has a final subroutine or allocatable components.
    Object(Binding, crate::Type),
}

pub(super) const HEAP_IS_FULL: &str = "The device's heap has no room for an array";

/// Arrays up to this size are handled without a loop, so that they can live in registers.
const MAX_UNROLLED: i64 = 16;
/// The bytes of private memory that a GPU gives one thread.
const MAX_PRIVATE_BYTES: u64 = 512 << 10;

impl<'a> Lowerer<'a> {
    /// Applies a scalar operation at each position of the arrays among the operands.
    pub(super) fn elementwise(
        &mut self,
        operands: Vec<Operand<'a>>,
        operation: impl Fn(&mut Self, &[Scalar]) -> Result<Scalar> + 'a,
    ) -> Result<Operand<'a>> {
        let extents = self.common_extents(operands.iter().map(Operand::extents));
        let operands = if extents.is_empty() {
            operands
        } else {
            operands.into_iter().map(|it| self.settled(it)).collect::<Result<_>>()?
        };
        let span = self.b.span;
        let at = move |this: &mut Self, positions: &[Value]| {
            let scalars: SmallVec<[Scalar; 3]> =
                operands.iter().map(|it| it.at(this, positions)).collect::<Result<_>>()?;
            this.b.span = span;
            operation(this, &scalars)
        };
        if extents.is_empty() {
            at(self, &[]).map(Operand::Scalar)
        } else {
            Ok(Operand::Array(Array::new(extents, at)))
        }
    }

    /// A scalar that later stores do not change: one of a derived type is read only when used.
    pub(super) fn settled(&mut self, operand: Operand<'a>) -> Result<Operand<'a>> {
        match &operand {
            Operand::Scalar(it) if let Some(text) = as_text(it) => {
                self.copy_of_text(text).map(Operand::Scalar)
            }
            Operand::Scalar(Scalar::Record(place)) => self.snapshot(&operand, &place.data),
            _ => Ok(operand),
        }
    }

    /// The shape of conforming arrays, with each extent a constant if it is one in any of them.
    pub(super) fn common_extents<'e>(
        &mut self,
        shapes: impl IntoIterator<Item = &'e [Value]>,
    ) -> Vec<Value> {
        let mut common: Vec<Value> = Vec::new();
        for shape in shapes {
            if common.is_empty() {
                common = shape.to_vec();
            }
            self.b.check_extents(&common, shape);
            for (known, &other) in common.iter_mut().zip(shape) {
                if self.b.as_integer(*known).is_none() && self.b.as_integer(other).is_some() {
                    *known = other;
                }
            }
        }
        common
    }

    /// Runs `body` for each position, in array element order.
    pub(super) fn for_each(
        &mut self,
        extents: &[Value],
        mut body: impl FnMut(&mut Self, &[Value]) -> Result<()>,
    ) -> Result<()> {
        let size = self.constant_size(extents);
        let unrolls = self.unrolls(extents);
        let outer = self.unrolled;
        if unrolls {
            self.unrolled *= size.unwrap_or(1).max(1);
        }
        let result = self.nest(extents, &mut extents.to_vec(), unrolls, &mut body);
        self.unrolled = outer;
        result
    }

    /// Whether [`Self::for_each`] would need no loop.
    pub(super) fn unrolls(&self, extents: &[Value]) -> bool {
        let fits =
            |size| (1..=MAX_UNROLLED).contains(&size) && size * self.unrolled <= MAX_UNROLLED * 4;
        self.constant_size(extents).is_some_and(fits)
    }

    fn nest(
        &mut self,
        extents: &[Value],
        positions: &mut [Value],
        unrolls: bool,
        body: &mut dyn FnMut(&mut Self, &[Value]) -> Result<()>,
    ) -> Result<()> {
        let Some((&extent, inner)) = extents.split_last() else {
            return self.scoped(|this| body(this, positions));
        };
        if let Some(count) = self.b.as_integer(extent).filter(|_| unrolls) {
            return (0..count).try_for_each(|position| {
                positions[inner.len()] = self.int(position);
                self.nest(inner, positions, unrolls, body)
            });
        }
        let (zero, one, last) =
            (self.like(extent, 0.0), self.like(extent, 1.0), self.with(BinaryOp::Sub, extent, 1.0));
        let counted = self.b.begin_counted(zero, last, one);
        positions[inner.len()] = counted.index;
        let result = self.nest(inner, positions, unrolls, body);
        self.b.end_counted(counted);
        result
    }

    /// Runs `body` only if the condition holds.
    pub(super) fn when(
        &mut self,
        condition: Value,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if let Some(holds) = self.b.as_integer(condition) {
            return if holds == 0 { Ok(()) } else { self.scoped(body) };
        }
        let branch = self.b.begin_if(condition);
        let result = self.scoped(body);
        self.b.end_if(branch);
        result
    }

    /// Frees the heap memory that `body` takes.
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.heap.len();
        let result = body(self);
        self.release(outer);
        self.frame.heap.truncate(outer);
        result
    }

    /// Frees all but the first `kept` pieces of heap memory.
    pub(super) fn release(&mut self, kept: usize) {
        for index in (kept..self.frame.heap.len()).rev() {
            match self.frame.heap[index].clone() {
                Owned::Memory(pointer) => _ = self.b.push(Op::Free, Type::Void, &[pointer]),
                Owned::Holder(holder) => {
                    let pointer = self.b.load(Type::Ptr, holder);
                    self.free_if_held(pointer);
                }
                Owned::Object(binding, ty) => {
                    let result = self.scoped(|this| this.end_lifetime(&binding, ty, true));
                    self.go_on_after(result);
                }
            }
        }
    }

    pub(super) fn free_if_held(&mut self, pointer: Value) {
        let is_held = self.b.is_true(pointer);
        let branch = self.b.begin_if(is_held);
        self.b.push(Op::Free, Type::Void, &[pointer]);
        self.b.end_if(branch);
    }

    /// Null if the heap is full. An empty array has an address too.
    pub(super) fn try_heap(&mut self, data: &DataType, extents: &[Value]) -> Value {
        let bytes = self.size_of(extents, data.size());
        let bytes = self.with(BinaryOp::Max, bytes, 1.0);
        self.b.push(Op::Allocate, Type::Ptr, &[bytes])
    }

    pub(super) fn heap(&mut self, data: &DataType, extents: &[Value]) -> Value {
        let pointer = self.try_heap(data, extents);
        let is_held = self.b.is_true(pointer);
        self.b.require(is_held, HEAP_IS_FULL);
        pointer
    }

    pub(super) fn constant_size(&self, extents: &[Value]) -> Option<i64> {
        extents.iter().try_fold(1i64, |size, &it| size.checked_mul(self.b.as_integer(it)?.max(0)))
    }

    /// The product of the extents, times `unit`, in 64 bits.
    pub(super) fn size_of(&mut self, extents: &[Value], unit: u64) -> Value {
        let unit = self.b.integer(Type::I64, unit as i64);
        extents.iter().fold(unit, |size, &extent| {
            let extent = self.with(BinaryOp::Max, extent, 0.0);
            self.mul(size, extent)
        })
    }

    /// Private memory if the size is constant, and else the heap's, until the scope ends.
    pub(super) fn reserve(
        &mut self,
        name: &str,
        data: &DataType,
        extents: &[Value],
    ) -> Result<Value> {
        if let Some(count) = self.constant_size(extents) {
            let size = data.size().saturating_mul(count as u64);
            if size > MAX_PRIVATE_BYTES {
                return self
                    .refuse(format!("local data of more than {} KiB", MAX_PRIVATE_BYTES >> 10));
            }
            return Ok(self.b.local(name, size, data.align()));
        }
        let pointer = self.heap(data, extents);
        self.frame.heap.push(Owned::Memory(pointer));
        Ok(pointer)
    }

    /// Like [`Self::reserve`], but the heap is left alone unless the condition holds.
    pub(super) fn reserve_if(
        &mut self,
        condition: Value,
        data: &DataType,
        extents: &[Value],
    ) -> Result<Value> {
        if self.constant_size(extents).is_some() {
            return self.reserve("", data, extents);
        }
        let holder = self.empty_descriptor(0);
        self.frame.heap.push(Owned::Holder(holder));
        self.when(condition, |this| {
            let pointer = this.heap(data, extents);
            this.b.store(holder, pointer);
            Ok(())
        })?;
        Ok(self.b.load(Type::Ptr, holder))
    }

    pub(super) fn temporary(&mut self, data: &DataType, extents: &[Value]) -> Result<Place> {
        let base = self.reserve("", data, extents)?;
        Ok(self.array_at(base, data, extents))
    }

    /// Adjacent elements, with bounds that start at 1.
    pub(super) fn array_at(&mut self, base: Value, data: &DataType, extents: &[Value]) -> Place {
        let (mut place, one) = (Place::scalar(base, data.clone()), self.int(1));
        place.axes = extents.iter().map(|&it| Axis::new(one, Some(it), None)).collect();
        place
    }

    pub(super) fn spill(&mut self, value: &Scalar, data: &DataType) -> Result<Place> {
        let place = self.temporary(data, &[])?;
        self.store(&place, value).map(|()| place)
    }

    pub(super) fn materialize(&mut self, value: &Operand<'a>, data: &DataType) -> Result<Place> {
        let place = self.temporary(data, value.extents())?;
        self.fill(&place, value).map(|()| place)
    }

    /// Computes an array now, so that later stores do not change it.
    pub(super) fn snapshot(&mut self, value: &Operand<'a>, data: &DataType) -> Result<Operand<'a>> {
        let place = self.materialize(value, data)?;
        self.read(place)
    }

    /// Stores a value that does not overlap the target.
    pub(super) fn fill(&mut self, target: &Place, value: &Operand<'a>) -> Result<()> {
        self.fill_where(target, value, &None)
    }

    pub(super) fn fill_where(
        &mut self,
        target: &Place,
        value: &Operand<'a>,
        mask: &Option<Operand<'a>>,
    ) -> Result<()> {
        self.fill_with(target, value, mask, Self::store)
    }

    pub(super) fn fill_with(
        &mut self,
        target: &Place,
        value: &Operand<'a>,
        mask: &Option<Operand<'a>>,
        store: impl Fn(&mut Self, &Place, &Scalar) -> Result<()>,
    ) -> Result<()> {
        let (extents, span) = (self.extents(target)?, self.b.span);
        if extents.is_empty() && !value.extents().is_empty() {
            return self.refuse("the assignment of an array to a scalar");
        }
        let extents = self.common_extents([&extents[..], value.extents()]);
        self.for_each(&extents, |this, positions| {
            this.masked(mask, positions, |this| {
                let scalar = value.at(this, positions)?;
                this.b.span = span;
                let element = this.element(target, positions)?;
                store(this, &element, &scalar)
            })
        })
    }

    /// Runs `body` unless there is a mask that is false at these positions.
    pub(super) fn masked(
        &mut self,
        mask: &Option<Operand<'a>>,
        positions: &[Value],
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(mask) = mask else { return body(self) };
        let selected = mask.at(self, positions)?;
        let selected = self.truth(&selected)?;
        self.when(selected, body)
    }

    /// Stores a value after those that `count` has counted in a vector.
    pub(super) fn append(
        &mut self,
        vector: &Place,
        count: Variable,
        value: &Operand<'a>,
    ) -> Result<()> {
        self.for_each(value.extents(), |this, positions| {
            let scalar = value.at(this, positions)?;
            let position = this.b.get(count);
            let element = this.element(vector, &[position])?;
            let next = this.with(BinaryOp::Add, position, 1.0);
            this.b.set(count, next);
            this.store(&element, &scalar)
        })
    }

    /// A variable that starts at 0.
    pub(super) fn counter(&mut self) -> Variable {
        let (counter, zero) = (self.b.variable(Type::I32), self.int(0));
        self.b.set(counter, zero);
        counter
    }
}
