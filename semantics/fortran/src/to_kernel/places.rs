//! Variables in memory: whole arrays, sections, elements and components.

use cuf_ir::{
    Access, BinaryOp, DataType, Indexing, Op, Predicate, Subscript, Type, Value, descriptor,
};
use cuf_syntax::Span;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::arrays::{Array, Operand};
use super::text::as_text;
use super::{Lowerer, Result, values::Scalar};
use crate::hir::{Arg, Expr, ExprId, Ident};
use crate::{ArrayForm, Attrs, SymbolId};

/// A scalar at `base`, or some elements of the array that starts there.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) base: Value,
    /// Of one element.
    pub(super) data: DataType,
    pub(super) axes: Vec<Axis>,
    /// That of a character scalar, where it is no constant.
    pub(super) length: Option<Value>,
    pub(super) name: SmolStr,
    pub(super) volatile: bool,
    pub(super) invariant: bool,
    /// In `a(:)%b`, the size of an element of `a` and the offset of `b` in it.
    part: Option<(u64, Value)>,
    subscript_spans: SmallVec<[Span; 3]>,
}

#[derive(Clone)]
pub(super) struct Axis {
    pub(super) lower: Value,
    /// None for an assumed size.
    pub(super) extent: Option<Value>,
    /// In bytes; none if it follows the axis before without a gap.
    pub(super) stride: Option<Value>,
    pick: Pick,
}

#[derive(Clone)]
enum Pick {
    All,
    One(Value),
    Range {
        first: Value,
        step: Value,
        count: Value,
    },
    /// The subscripts, in a temporary.
    Vector(Box<Place>),
}

/// How a variable is reached.
#[derive(Clone)]
pub(super) enum Binding {
    Direct(Place),
    Described(Descriptor),
    /// A Cray pointee, and the integer that holds its address.
    Pointee(Place, SymbolId),
}

/// The descriptor of an allocatable or a pointer.
#[derive(Clone)]
pub(super) struct Descriptor {
    /// Its address, with the type, the name and the volatility of the elements. It is invariant if
    /// the kernel cannot change the descriptor.
    pub(super) at: Place,
    pub(super) rank: usize,
    pub(super) contiguous: bool,
}

impl Axis {
    pub(super) fn new(lower: Value, extent: Option<Value>, stride: Option<Value>) -> Axis {
        Axis { lower, extent, stride, pick: Pick::All }
    }
}

impl Place {
    pub(super) fn scalar(base: Value, data: DataType) -> Place {
        let (axes, name, subscript_spans) = Default::default();
        Place {
            base,
            data,
            axes,
            length: None,
            name,
            volatile: false,
            invariant: false,
            part: None,
            subscript_spans,
        }
    }

    pub(super) fn rank(&self) -> usize {
        self.axes.iter().filter(|it| !matches!(it.pick, Pick::One(_))).count()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.part.is_none() && self.axes.iter().all(|it| matches!(it.pick, Pick::All))
    }

    pub(super) fn has_vector_subscript(&self) -> bool {
        self.axes.iter().any(|it| matches!(it.pick, Pick::Vector(_)))
    }

    pub(super) fn access(&self) -> Access {
        Access {
            volatile: self.volatile,
            invariant: self.invariant,
            ..Access::aligned(self.data.align())
        }
    }

    fn element_size(&self) -> u64 {
        self.part.map_or(self.data.size(), |it| it.0)
    }

    /// Another scalar that is reached through this place.
    fn inner(&self, base: Value, data: DataType) -> Place {
        Place { volatile: self.volatile, invariant: self.invariant, ..Place::scalar(base, data) }
    }
}

impl<'a> Lowerer<'a> {
    /// Whether the expression names memory: a variable or a named constant, or a part of one.
    pub(super) fn is_designator(&self, expr: ExprId) -> bool {
        match self.body.unit[expr] {
            Expr::Name(_) | Expr::Component { .. } => true,
            Expr::Apply { .. } => self.body.call(expr).is_none(),
            _ => false,
        }
    }

    /// The variable or component that the expression names, if it has no subscripts.
    pub(super) fn whole_symbol(&self, expr: ExprId) -> Option<&'a crate::Symbol> {
        let (Expr::Name(name) | Expr::Component { name, .. }) = self.body.unit[expr] else {
            return None;
        };
        Some(self.sema.symbol(self.body.resolution(name.id).symbol()?))
    }

    pub(super) fn place(&mut self, expr: ExprId) -> Result<Place> {
        let body = self.body;
        match &body.unit[expr] {
            &Expr::Component { base, name } if body.typed(base).ty.is_numeric() => {
                let whole = self.place(base)?;
                let DataType::Complex(part) = whole.data else {
                    return self.refuse("this component");
                };
                let offset = if name.name.as_str() == "im" { part.size() } else { 0 };
                let offset = self.b.integer(Type::I64, offset as i64);
                Ok(self.part(whole, offset, DataType::Float(part)))
            }
            Expr::Name(_) | Expr::Component { .. } => self.whole(expr, &[]),
            Expr::Apply { base, args }
                if let (crate::Type::Character { .. }, [range]) =
                    (body.typed(*base).ty, &args[..])
                    && body.typed(*base).shape.is_scalar()
                    && self.is_designator(expr) =>
            {
                self.substring(*base, range.value)
            }
            Expr::Apply { base, args } if self.is_designator(expr) => {
                let mut place = self.whole(*base, args)?;
                self.at(expr);
                if place.rank() == 0 {
                    place = self.element(&place, &[])?;
                }
                Ok(place)
            }
            &Expr::PassedBy { value: false, operand } => self.place(operand),
            _ => {
                let value = self.operand(expr)?;
                match &value {
                    Operand::Scalar(it) if let Some(text) = as_text(it) => {
                        Ok(as_text(&self.copy_of_text(text)?).unwrap_or(text).clone())
                    }
                    _ => self.materialize(&value, &self.data_of(expr)?),
                }
            }
        }
    }

    /// A name or a component, with its subscripts if it has any.
    fn whole(&mut self, expr: ExprId, args: &[Arg]) -> Result<Place> {
        if let Expr::Component { base, name } = self.body.unit[expr]
            && !self.body.typed(base).shape.is_scalar()
            && self.captured(expr).is_none()
        {
            return self.component_of_array(base, name, args);
        }
        let place = match self.binding(expr)? {
            Binding::Direct(place) => place,
            Binding::Described(descriptor) => self.dereference(&descriptor),
            Binding::Pointee(place, pointer) => {
                let Binding::Direct(pointer) = self.variable(pointer)? else {
                    return self.refuse("this Cray pointer");
                };
                let address = self.load(&pointer)?;
                let address = self.b.convert(self.number(&address)?, Type::I64);
                Place { base: self.b.bitcast(address, Type::Ptr), ..place }
            }
        };
        if args.is_empty() { Ok(place) } else { self.subscripted(place, args) }
    }

    /// A name, or a component of a scalar.
    pub(super) fn binding(&mut self, expr: ExprId) -> Result<Binding> {
        let mut binding = match self.captured(expr) {
            Some(binding) => binding?,
            None => self.declared_binding(expr)?,
        };
        let root = self.body.unit.root_name(expr).map(|it| it.name);
        if root.is_some_and(|it| self.facts(self.body.id).volatile.contains(&it)) {
            let (Binding::Direct(place)
            | Binding::Pointee(place, _)
            | Binding::Described(Descriptor { at: place, .. })) = &mut binding;
            place.volatile = true;
        }
        Ok(binding)
    }

    fn declared_binding(&mut self, expr: ExprId) -> Result<Binding> {
        let mut binding = match self.body.unit[expr] {
            Expr::Name(name) => {
                self.at(expr);
                self.variable(self.symbol_of(name)?)?
            }
            Expr::Component { base, name } => {
                let parent = self.place(base)?;
                self.at(expr);
                self.member(&parent, self.symbol_of(name)?)?
            }
            _ => return self.refuse("this designator"),
        };
        if let (
            Expr::Name(name) | Expr::Component { name, .. },
            Binding::Direct(place) | Binding::Described(Descriptor { at: place, .. }),
        ) = (&self.body.unit[expr], &mut binding)
            && !self.body.typed(expr).shape.is_scalar()
        {
            place.name = self.body.unit.spelling(*name).as_str().into();
        }
        Ok(binding)
    }

    pub(super) fn symbol_of(&self, name: Ident) -> Result<SymbolId> {
        match self.body.resolution(name.id).symbol() {
            Some(id) => Ok(id),
            None => self.refuse(format!("`{}`, whose declaration cannot be seen,", name.name)),
        }
    }

    /// A component of a scalar.
    pub(super) fn member(&mut self, parent: &Place, id: SymbolId) -> Result<Binding> {
        let offset = self.field(parent, id)?;
        let address = self.b.offset(parent.base, offset);
        self.component(parent.inner(address, self.data_of_symbol(id)?), id)
    }

    /// Copies the bytes of one component from a scalar to another of its type.
    pub(super) fn copy_member(&mut self, to: &Place, from: &Place, id: SymbolId) -> Result<()> {
        let name = self.sema.symbol(id).name;
        let DataType::Record(record) = &to.data else { return self.refuse("this component") };
        let (offset, data) = match record.fields.iter().find(|it| it.name == name.as_str()) {
            Some(field) => (field.offset, field.data.clone()),
            None => (0, self.data_of_symbol(id)?),
        };
        let [to, from] =
            [to, from].map(|it| (self.b.offset(it.base, offset), it.access().at_offset(offset)));
        self.b.copy(&data, to, from);
        Ok(())
    }

    /// A component's offset.
    fn field(&self, parent: &Place, id: SymbolId) -> Result<u64> {
        let name = self.sema.symbol(id).name;
        let refusal = || self.refuse(format!("this use of `%{name}`"));
        let DataType::Record(record) = &parent.data else { return refusal() };
        match record.fields.iter().find(|it| it.name == name.as_str()) {
            Some(field) => Ok(field.offset),
            // The parent type's part comes first.
            None if matches!(self.data_of_symbol(id)?, DataType::Record(_)) => Ok(0),
            None => refusal(),
        }
    }

    /// The component `id`, given its address and the type of its elements.
    pub(super) fn component(&mut self, mut place: Place, id: SymbolId) -> Result<Binding> {
        let symbol = self.sema.symbol(id);
        if symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER) {
            let contiguous = symbol.has(Attrs::ALLOCATABLE | Attrs::CONTIGUOUS);
            return Ok(Binding::Described(Descriptor {
                at: place,
                rank: symbol.dims().len(),
                contiguous,
            }));
        }
        if symbol.array_form().is_some_and(|it| it != ArrayForm::Explicit) {
            return self.refuse("this component");
        }
        place.axes = self.constant_axes(&self.constant_bounds(id)?);
        Ok(Binding::Direct(place))
    }

    pub(super) fn constant_axes(&mut self, bounds: &[(i64, i64)]) -> Vec<Axis> {
        bounds
            .iter()
            .map(|&(lower, extent)| Axis::new(self.int(lower), Some(self.int(extent)), None))
            .collect()
    }

    /// `base%name(args)`, where `base` is an array and the rest a scalar.
    fn component_of_array(&mut self, base: ExprId, name: Ident, args: &[Arg]) -> Result<Place> {
        let parent = self.place(base)?;
        let id = self.symbol_of(name)?;
        let offset = self.field(&parent, id)?;
        let data = self.data_of_symbol(id)?;
        let bounds = self.constant_bounds(id)?;
        if bounds.len() != args.len() {
            return self.refuse("this component");
        }
        let mut offset = self.b.integer(Type::I64, offset as i64);
        let mut stride = data.size() as f64;
        for (arg, (lower, extent)) in args.iter().zip(bounds) {
            let index = self.number_as(arg.value, Type::I64);
            let steps = self.with(BinaryOp::Sub, index, lower as f64);
            let bytes = self.with(BinaryOp::Mul, steps, stride);
            offset = self.add(offset, bytes);
            stride *= extent as f64;
        }
        Ok(self.part(parent, offset, data))
    }

    /// What lies `offset` bytes into a scalar, or into each element of an array.
    pub(super) fn part(&mut self, place: Place, offset: Value, data: DataType) -> Place {
        if place.axes.is_empty() {
            return place.inner(self.b.push(Op::Offset, Type::Ptr, &[place.base, offset]), data);
        }
        let offset = place.part.map_or(offset, |it| self.add(it.1, offset));
        Place { part: Some((place.element_size(), offset)), data, ..place }
    }

    pub(super) fn dereference(&mut self, descriptor: &Descriptor) -> Place {
        let at = &descriptor.at;
        let mut read = |ty, offset| {
            let address = self.b.offset(at.base, offset);
            self.b.load_with(Access { invariant: at.invariant, ..Access::natural(ty) }, ty, address)
        };
        let base = read(Type::Ptr, descriptor::BASE);
        let axis = |it| {
            let stride = (!descriptor.contiguous).then(|| read(Type::I64, descriptor::stride(it)));
            Axis::new(
                read(Type::I64, descriptor::lower(it)),
                Some(read(Type::I64, descriptor::extent(it))),
                stride,
            )
        };
        Place {
            base,
            axes: (0..descriptor.rank).map(axis).collect(),
            invariant: false,
            ..at.clone()
        }
    }

    /// Fills the descriptor at `address`.
    pub(super) fn describe(&mut self, address: Value, place: &Place, rank: usize) -> Result<()> {
        let place = self.rebased(place)?;
        if place.rank() != rank {
            return self.refuse("an array of another rank than is declared");
        }
        self.b.store(address, place.base);
        let strides = self.strides(&place);
        for (index, (axis, stride)) in place.axes.iter().zip(strides).enumerate() {
            let Some(extent) = axis.extent else {
                return self.refuse("this use of an assumed-size array");
            };
            let offsets =
                [descriptor::lower(index), descriptor::extent(index), descriptor::stride(index)];
            for (offset, value) in offsets.into_iter().zip([axis.lower, extent, stride]) {
                let (field, value) =
                    (self.b.offset(address, offset), self.b.convert(value, Type::I64));
                self.b.store(field, value);
            }
        }
        Ok(())
    }

    fn subscripted(&mut self, mut place: Place, args: &[Arg]) -> Result<Place> {
        if place.axes.len() != args.len() {
            return self.refuse(if place.axes.is_empty() {
                "a substring"
            } else {
                "a wrong number of subscripts"
            });
        }
        place.subscript_spans = args.iter().map(|it| self.body.span(it.value)).collect();
        for (axis, arg) in place.axes.iter_mut().zip(args) {
            axis.pick = self.pick(axis, arg.value)?;
        }
        Ok(place)
    }

    fn pick(&mut self, axis: &Axis, subscript: ExprId) -> Result<Pick> {
        let Expr::Range { lower, upper, stride } = self.body.unit[subscript] else {
            if !self.body.typed(subscript).shape.is_array() {
                return Ok(Pick::One(self.index(subscript)));
            }
            let (data, vector) = (self.data_of(subscript)?, self.operand(subscript)?);
            return Ok(Pick::Vector(Box::new(self.materialize(&vector, &data)?)));
        };
        let first = lower.map_or(axis.lower, |it| self.index(it));
        let step = match stride {
            Some(stride) => self.index(stride),
            None => self.int(1),
        };
        let count = match (upper, axis.extent) {
            (None, Some(extent)) if lower.is_none() && stride.is_none() => extent,
            (None, Some(_)) => {
                let last = self.upper_bound(axis)?;
                self.trip_count(first, last, step)
            }
            (Some(upper), _) => {
                match self.constant_distance(lower, upper).filter(|_| stride.is_none()) {
                    Some(distance) => self.int(distance.saturating_add(1).max(0)),
                    None => {
                        let last = self.index(upper);
                        self.trip_count(first, last, step)
                    }
                }
            }
            (None, None) => return self.refuse("this section of an assumed-size array"),
        };
        Ok(Pick::Range { first, step, count })
    }

    pub(super) fn upper_bound(&mut self, axis: &Axis) -> Result<Value> {
        let Some(extent) = axis.extent else {
            return self.refuse("the size of an assumed-size array");
        };
        let before = self.with(BinaryOp::Sub, axis.lower, 1.0);
        Ok(self.add(before, extent))
    }

    pub(super) fn trip_count(&mut self, first: Value, last: Value, step: Value) -> Value {
        let ty = self.b.ty(first).max(self.b.ty(last)).max(self.b.ty(step));
        // A long step past the last value may leave the type's range.
        let wide = if self.b.as_integer(step) == Some(1) { ty } else { Type::I64 };
        let [first, last, step] = [first, last, step].map(|it| self.b.convert(it, wide));
        let before = self.sub(first, step);
        let distance = self.sub(last, before);
        let count = self.div(distance, step);
        let count = self.with(BinaryOp::Max, count, 0.0);
        self.b.convert(count, ty)
    }

    /// The extent of each dimension that is left.
    pub(super) fn extents(&mut self, place: &Place) -> Result<Vec<Value>> {
        let extent = |axis: &Axis| match &axis.pick {
            Pick::One(_) => None,
            Pick::All => Some(axis.extent),
            Pick::Range { count, .. } => Some(Some(*count)),
            Pick::Vector(vector) => Some(vector.axes.first().and_then(|it| it.extent)),
        };
        let extents: Option<Vec<Value>> = place.axes.iter().filter_map(extent).collect();
        let Some(extents) = extents else {
            return self.refuse("the size of an assumed-size array");
        };
        // A declared extent may be negative.
        Ok(extents.into_iter().map(|it| self.with(BinaryOp::Max, it, 0.0)).collect())
    }

    /// The element at these positions, which count from 0, in the dimensions that are left.
    pub(super) fn element(&mut self, place: &Place, positions: &[Value]) -> Result<Place> {
        if place.axes.is_empty() {
            return Ok(place.clone());
        }
        let mut positions = positions.iter().copied();
        let mut subscripts: SmallVec<[Subscript; 4]> = SmallVec::new();
        for &Axis { lower, extent, stride, ref pick } in &place.axes {
            let mut position =
                || positions.next().map_or_else(|| self.refuse("arrays of different ranks"), Ok);
            let index = match *pick {
                Pick::One(index) => index,
                Pick::All => {
                    let position = position()?;
                    self.add(position, lower)
                }
                Pick::Range { first, step, .. } => {
                    let position = position()?;
                    let distance = self.mul(position, step);
                    self.add(distance, first)
                }
                Pick::Vector(ref vector) => {
                    let position = position()?;
                    let subscript = self.element(vector, &[position])?;
                    let subscript = self.load(&subscript)?;
                    self.bits(&subscript)?
                }
            };
            subscripts.push(Subscript { index, lower, extent, stride });
        }
        let subscript_spans = place.subscript_spans.clone();
        let indexing = Indexing {
            name: place.name.clone(),
            element_size: place.element_size(),
            subscript_spans,
        };
        let address = self.b.element(place.base, indexing, &subscripts);
        let element = place.inner(address, place.data.clone());
        Ok(match place.part {
            Some((_, offset)) => self.part(element, offset, place.data.clone()),
            None => element,
        })
    }

    /// The bytes from one element to the next along each axis of the underlying array.
    pub(super) fn strides(&mut self, place: &Place) -> Vec<Value> {
        let mut next = self.b.integer(Type::I64, place.element_size() as i64);
        let stride = |axis: &Axis| {
            let stride = axis.stride.unwrap_or(next);
            next = axis.extent.map_or(stride, |extent| self.mul(stride, extent));
            stride
        };
        place.axes.iter().map(stride).collect()
    }

    /// A section as a whole array of its own, whose bounds start at 1.
    pub(super) fn rebased(&mut self, place: &Place) -> Result<Place> {
        if place.is_whole() {
            return Ok(place.clone());
        }
        if place.has_vector_subscript() {
            return self.refuse("a vector subscript here");
        }
        let (zero, one) = (self.int(0), self.int(1));
        self.check_section(place)?;
        let mut rebased = self.element(place, &vec![zero; place.rank()])?;
        rebased.name = place.name.clone();
        let mut gapless = place.part.is_none();
        for (axis, stride) in place.axes.iter().zip(self.strides(place)) {
            gapless &= axis.stride.is_none();
            let (step, count) = match axis.pick {
                Pick::Range { step, count, .. } => (step, Some(count)),
                Pick::All => (one, axis.extent),
                _ => {
                    gapless &= axis.extent == Some(one);
                    continue;
                }
            };
            gapless &= self.b.as_integer(step) == Some(1);
            let stride = (!gapless).then(|| self.mul(stride, step));
            rebased.axes.push(Axis::new(one, count, stride));
            gapless &= count == axis.extent;
        }
        Ok(rebased)
    }

    /// A section's last element, since later subscripts are checked against the section alone.
    fn check_section(&mut self, place: &Place) -> Result<()> {
        let extents = if self.b.probes.checks { self.extents(place).ok() } else { None };
        let Some(extents) = extents.filter(|it| !it.is_empty()) else { return Ok(()) };
        let size = self.size_of(&extents, 1);
        let last: Vec<Value> =
            extents.iter().map(|&it| self.with(BinaryOp::Sub, it, 1.0)).collect();
        let (is_empty, last) =
            (self.test_with(Predicate::Eq, size, 0.0), self.element(place, &last)?);
        self.b.check_element(is_empty, last.base);
        Ok(())
    }

    /// Whether the elements of a whole array are adjacent.
    pub(super) fn is_contiguous(&mut self, place: &Place) -> Value {
        let mut contiguous = self.b.boolean(true);
        let mut expected = self.b.integer(Type::I64, place.data.size() as i64);
        for axis in &place.axes {
            if let (Some(stride), Some(extent)) = (axis.stride, axis.extent) {
                let (adjacent, single) = (
                    self.test(Predicate::Eq, stride, expected),
                    self.test_with(Predicate::Le, extent, 1.0),
                );
                let fits = self.b.binary(BinaryOp::Or, adjacent, single);
                contiguous = self.b.binary(BinaryOp::And, contiguous, fits);
            }
            expected = axis.extent.map_or(expected, |extent| self.mul(expected, extent));
        }
        contiguous
    }

    pub(super) fn load(&mut self, place: &Place) -> Result<Scalar> {
        let access = place.access();
        Ok(match place.data {
            DataType::Signed(ty) | DataType::Float(ty) => {
                self.b.load_with(access, ty, place.base).into()
            }
            DataType::Logical(ty) => {
                let stored = self.b.load_with(access, ty, place.base);
                self.b.is_true(stored).into()
            }
            DataType::Complex(ty) => {
                let im = self.b.offset(place.base, ty.size());
                Scalar::Complex(
                    self.b.load_with(access, ty, place.base),
                    self.b.load_with(access, ty, im),
                )
            }
            DataType::Record(_) | DataType::Array(..) => Scalar::Record(Box::new(place.clone())),
            _ => return self.refuse("data of this type"),
        })
    }

    pub(super) fn store(&mut self, place: &Place, value: &Scalar) -> Result<()> {
        let access = Access { invariant: false, ..place.access() };
        match self.convert(value, &place.data)? {
            Scalar::Number(value) => {
                let stored = self.b.convert(value, place.data.scalar().unwrap_or(Type::I32));
                self.b.store_with(access, place.base, stored);
            }
            Scalar::Complex(re, im) => {
                self.b.store_with(access, place.base, re);
                let address = self.b.offset(place.base, self.b.ty(im).size());
                self.b.store_with(access, address, im);
            }
            Scalar::Record(from) if matches!(from.data, DataType::Array(..)) => {
                self.assign_text(place, &from)?
            }
            Scalar::Record(from) => {
                self.b.copy(&place.data, (place.base, access), (from.base, from.access()))
            }
        }
        Ok(())
    }

    /// A scalar's value, or an array that reads each element when it is asked for.
    pub(super) fn read(&mut self, place: Place) -> Result<Operand<'a>> {
        if place.axes.is_empty() {
            return self.load(&place).map(Operand::Scalar);
        }
        let (extents, span) = (self.extents(&place)?, self.b.span);
        Ok(Operand::Array(Array::new(extents, move |this, positions| {
            let outer = std::mem::replace(&mut this.b.span, span);
            let value = this.element(&place, positions).and_then(|it| this.load(&it));
            this.b.span = outer;
            value
        })))
    }
}
