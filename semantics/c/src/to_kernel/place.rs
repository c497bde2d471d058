//! Places in memory, and reading and writing them.

use cuf_ir::{Access, Indexing, Space, Subscript, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::function::Lowering;
use super::{Lanes, Shape, memory_type, value_type};
use crate::hir::{Bits, Callee, Conversion, ExprId, ExprKind, Field, Storage, Symbol, VariableId};
use crate::types::{self, Length, Scalar, TypeId};

#[derive(Clone)]
pub(super) struct Place {
    pub pointer: Value,
    pub access: Access,
    pub ty: TypeId,
    /// For a swizzle, the lanes that it names of the vector at `pointer`.
    lanes: Option<SmallVec<[u8; 4]>>,
    pub bits: Option<Bits>,
}

impl<'p> Lowering<'_, 'p> {
    pub fn place_at(&self, pointer: Value, ty: TypeId) -> Place {
        let align = self.program.layout(ty).map_or(16, |layout| layout.align.clamp(1, 1 << 16));
        Place { pointer, access: Access::aligned(align as u32), ty, lanes: None, bits: None }
    }

    pub fn temporary(&mut self, ty: TypeId) -> Place {
        let pointer = self.allocate("", ty, None);
        self.place_at(pointer, ty)
    }

    fn allocate(&mut self, name: &str, ty: TypeId, align: Option<u64>) -> Value {
        let Some(data) = self.unit.data_type(ty) else {
            self.unknown_layout(ty);
            return self.b.local(name, 0, 1);
        };
        let align = data.align().max(align.unwrap_or(1).min(1 << 16) as u32);
        self.b.local(name, data.size(), align)
    }

    /// Where a variable is kept; for a reference, where its pointer is.
    pub fn storage(&mut self, id: VariableId) -> Place {
        let variable = &self.program.variables[id];
        let is_automatic = matches!(variable.storage, Storage::Automatic | Storage::Parameter);
        let pointer = match self.variables.get(&id).copied() {
            Some(pointer) => pointer,
            None if is_automatic && self.table(id).is_none() => {
                let span = std::mem::replace(&mut self.b.span, variable.name.span);
                let pointer = match self.account_for(Symbol::Variable(id))
                    || self.program.layout(variable.ty.ty).is_some()
                {
                    true => self.allocate(&variable.name.text, variable.ty.ty, variable.align),
                    false => self.b.local(&variable.name.text, 0, 1),
                };
                self.b.span = span;
                *self.variables.entry(id).or_insert(pointer)
            }
            None => {
                self.account_for(Symbol::Variable(id));
                self.static_address(id)
            }
        };
        self.place_at(pointer, variable.ty.ty)
    }

    /// The address of an expression, or of a copy if it has none.
    pub fn address(&mut self, expr: ExprId) -> Value {
        let place = self.place(expr);
        if place.lanes.is_none() && place.bits.is_none() {
            return place.pointer;
        }
        let (lanes, copy) = (self.load(&place), self.temporary(place.ty));
        self.store(&copy, &lanes);
        copy.pointer
    }

    /// A value that is not a place is put in a temporary.
    pub fn place(&mut self, id: ExprId) -> Place {
        let expr = &self.program.exprs[id];
        self.b.span = expr.span;
        let mut place = match self.nested(|this| this.unqualified_place(id)) {
            Some(place) => place,
            None => self.too_deep(|this, what| this.unsupported_place(what, id)),
        };
        self.b.span = expr.span;
        if let Some(qualifiers) = expr.place {
            place.access.volatile |= qualifiers.is_volatile;
            place.access.space = match qualifiers.space {
                _ if !self.program.dialect.is_opencl() => Space::Generic,
                types::Space::Global => Space::Global,
                types::Space::Local => Space::Shared,
                _ => Space::Generic,
            };
        }
        place
    }

    fn unsupported_place(&mut self, what: &str, id: ExprId) -> Place {
        let pointer = self.unsupported(what, Type::Ptr, &[]);
        self.place_at(pointer, self.program.exprs[id].ty)
    }

    fn unqualified_place(&mut self, id: ExprId) -> Place {
        let expr = &self.program.exprs[id];
        let pointer = match expr.kind {
            ExprKind::Variable(variable) => {
                let place = self.storage(variable);
                match self.program.types[place.ty] {
                    types::Type::Reference(_) => self.b.load(Type::Ptr, place.pointer),
                    _ => place.pointer,
                }
            }
            ExprKind::String(ref bytes) => self.string(bytes),
            ExprKind::Deref(pointer) => self.pointer(pointer),
            ExprKind::Index { pointer, index } => return self.element(id, pointer, index),
            ExprKind::Field { base, index } => return self.field(id, base, index),
            ExprKind::Swizzle { base, ref lanes } => return self.swizzle(id, base, lanes),
            ExprKind::Lane { base, index } => {
                let mut vector = self.place(base);
                if vector.lanes.is_some() {
                    return self.unsupported_place("a subscript on a swizzle", id);
                }
                let (index, size) = (self.index(index), self.size_of(expr.ty));
                vector.pointer = self.b.advance(vector.pointer, index, size);
                return Place { ty: expr.ty, access: vector.access.at_offset(size), ..vector };
            }
            ExprKind::Temporary(value) => {
                let place = self.temporary(expr.ty);
                self.initialize(&place, value);
                self.end_temporary(id, &place);
                return place;
            }
            ExprKind::Assign { place, value } if expr.place.is_some() => {
                return self.assign(place, value).0;
            }
            ExprKind::Update { place, value, .. } if expr.place.is_some() => {
                return self.update(place, value, false).0;
            }
            ExprKind::Comma { first, second } if expr.place.is_some() => {
                self.discard(first);
                return self.place(second);
            }
            _ if expr.place.is_none() => {
                let lanes = self.value(id);
                if self.unit.shape(expr.ty) == Shape::Object {
                    lanes[0]
                } else {
                    let place = self.temporary(expr.ty);
                    self.store(&place, &lanes);
                    return place;
                }
            }
            ExprKind::Call { callee: Callee::Function(function), ref arguments } => {
                let address = self.call(function, arguments, None, expr.span);
                self.conform(address, TypeId::UNKNOWN)[0]
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.choose(condition, [then, otherwise], (Type::Ptr, 1), |this, arm| {
                    smallvec![this.address(arm)]
                })[0]
            }
            _ => self.unknown_expr(id, TypeId::UNKNOWN)[0],
        };
        self.place_at(pointer, expr.ty)
    }

    pub fn pointer(&mut self, expr: ExprId) -> Value {
        let lanes = self.value(expr);
        self.conform(lanes, TypeId::UNKNOWN)[0]
    }

    /// An integer of any type as a signed one of 32 or 64 bits.
    pub fn index(&mut self, expr: ExprId) -> Value {
        let lanes = self.value(expr);
        match self.unit.shape(self.program.exprs[expr].ty) {
            Shape::Numbers(from, 1) if !from.is_float() => {
                let to = if from <= Scalar::Int { Scalar::Int } else { Scalar::Long };
                self.convert(lanes[0], from, to)
            }
            _ => self.conform(lanes, TypeId::LONG)[0],
        }
    }

    /// As pointer arithmetic counts it: `void` has one byte.
    pub fn size_of(&mut self, ty: TypeId) -> u64 {
        let layout = self.program.layout(ty);
        if layout.is_none() && ty != TypeId::VOID {
            self.unknown_layout(ty);
        }
        layout.map_or(1, |layout| layout.size)
    }

    fn element(&mut self, id: ExprId, pointer: ExprId, index: ExprId) -> Place {
        let exprs = &self.program.exprs;
        let array = match exprs[pointer].kind {
            ExprKind::Convert { conversion: Conversion::Decay, operand } => {
                Some(self.place(operand))
            }
            _ => None,
        };
        let base = array.as_ref().map_or_else(|| self.pointer(pointer), |array| array.pointer);
        let (subscript_span, index) = (exprs[index].span, self.index(index));
        self.b.span = exprs[id].span;
        let size = self.size_of(exprs[id].ty);
        let extent = array.as_ref().and_then(|array| match self.program.types[array.ty] {
            types::Type::Array(_, Length::Known(length @ 1..)) => {
                Some(self.b.integer(Type::I64, length as i64))
            }
            _ => None,
        });
        let indexing = Indexing {
            name: self.array_name(pointer).into(),
            element_size: size,
            subscript_spans: smallvec![subscript_span],
        };
        let lower = self.b.zero_like(index);
        let pointer =
            self.b.element(base, indexing, &[Subscript { index, lower, extent, stride: None }]);
        let mut place = self.place_at(pointer, exprs[id].ty);
        if let Some(array) = array {
            let steps = self.b.as_integer(index).unwrap_or(1) as u64;
            place.access = array.access.at_offset(size.wrapping_mul(steps));
        }
        place
    }

    fn array_name(&self, mut expr: ExprId) -> &str {
        loop {
            expr = match self.program.exprs[expr].kind {
                ExprKind::Variable(id) => return &self.program.variables[id].name.text,
                ExprKind::Field { base, index } => {
                    return self.field_of(base, index).map_or("", |field| &field.name.text);
                }
                ExprKind::Load(inner)
                | ExprKind::Convert { operand: inner, .. }
                | ExprKind::Index { pointer: inner, .. } => inner,
                _ => return "",
            };
        }
    }

    fn field_of(&self, base: ExprId, index: u32) -> Option<&'p Field> {
        let types::Type::Record(id) = self.program.types[self.program.exprs[base].ty] else {
            return None;
        };
        self.program.records[id].fields.get(index as usize)
    }

    fn field(&mut self, id: ExprId, base: ExprId, index: u32) -> Place {
        let whole = self.place(base);
        let field = self.field_of(base, index).filter(|_| self.program.layout(whole.ty).is_some());
        let expr = &self.program.exprs[id];
        self.b.span = expr.span;
        let Some(field) = field else {
            return self.unsupported_place(&self.program.type_obstacle(whole.ty), id);
        };
        let part = self.field_in(&whole, field);
        if let types::Type::Reference(_) = self.program.types[part.ty] {
            let pointer = self.load(&part)[0];
            return self.place_at(pointer, expr.ty);
        }
        part
    }

    pub fn part(&mut self, whole: &Place, offset: u64, ty: TypeId) -> Place {
        let pointer = self.b.offset(whole.pointer, offset);
        Place { pointer, access: whole.access.at_offset(offset), ty, lanes: None, bits: None }
    }

    pub fn field_in(&mut self, whole: &Place, field: &Field) -> Place {
        Place { bits: field.bits, ..self.part(whole, field.offset, field.ty.ty) }
    }

    fn swizzle(&mut self, id: ExprId, base: ExprId, lanes: &[u8]) -> Place {
        let (vector, expr) = (self.place(base), &self.program.exprs[id]);
        self.b.span = expr.span;
        let through = |&lane: &u8| match &vector.lanes {
            Some(inner) => inner.get(usize::from(lane)).copied().unwrap_or(inner[0]),
            None => lane,
        };
        let lanes: SmallVec<[u8; 4]> = lanes.iter().map(through).collect();
        if let [lane] = lanes[..] {
            let offset = u64::from(lane) * self.size_of(expr.ty);
            return self.part(&vector, offset, expr.ty);
        }
        Place { ty: expr.ty, lanes: Some(lanes), ..vector }
    }

    fn lane_at(&mut self, place: &Place, scalar: Scalar, position: usize) -> (Value, Access) {
        let lane = place.lanes.as_ref().map_or(position as u64, |lanes| lanes[position].into());
        let offset = lane * scalar.size();
        (self.b.offset(place.pointer, offset), place.access.at_offset(offset))
    }

    pub fn load(&mut self, place: &Place) -> Lanes {
        match self.unit.shape(place.ty) {
            Shape::Void => Lanes::new(),
            Shape::Pointer => smallvec![self.b.load_with(place.access, Type::Ptr, place.pointer)],
            Shape::Numbers(scalar, _) if let Some(bits) = place.bits => {
                smallvec![self.load_bits(place, bits, scalar)]
            }
            Shape::Numbers(scalar, count) => (0..count)
                .map(|position| {
                    let (pointer, access) = self.lane_at(place, scalar, position);
                    let value = self.b.load_with(access, memory_type(scalar), pointer);
                    if value_type(scalar) == Type::I1 { self.b.is_true(value) } else { value }
                })
                .collect(),
            Shape::Object => {
                let copy = self.temporary(place.ty);
                self.copy(&copy, place);
                smallvec![copy.pointer]
            }
        }
    }

    pub fn store(&mut self, place: &Place, lanes: &[Value]) {
        let lanes = self.conform(lanes.into(), place.ty);
        match self.unit.shape(place.ty) {
            Shape::Void => {}
            Shape::Pointer => self.b.store_with(place.access, place.pointer, lanes[0]),
            Shape::Numbers(..) if let Some(bits) = place.bits => {
                self.store_bits(place, bits, lanes[0])
            }
            Shape::Numbers(scalar, _) => {
                for (position, &lane) in lanes.iter().enumerate() {
                    let (pointer, access) = self.lane_at(place, scalar, position);
                    let value = self.b.convert(lane, memory_type(scalar));
                    self.b.store_with(access, pointer, value);
                }
            }
            Shape::Object => self.copy(place, &self.place_at(lanes[0], place.ty)),
        }
    }

    pub fn copy(&mut self, to: &Place, from: &Place) {
        if to.bits.or(from.bits).is_some() {
            let value = self.load(from);
            return self.store(to, &value);
        }
        // A string may be shorter than the array that it fills, or one zero longer.
        let smaller = [to.ty, from.ty]
            .into_iter()
            .min_by_key(|&ty| self.program.layout(ty).map(|it| it.size));
        match smaller.and_then(|ty| self.unit.data_type(ty)) {
            Some(data) => self.b.copy(&data, (to.pointer, to.access), (from.pointer, from.access)),
            None => self.unknown_layout(to.ty),
        }
    }

    /// Gives a new object its first value.
    pub fn initialize(&mut self, place: &Place, id: ExprId) {
        let expr = &self.program.exprs[id];
        let is_object = self.unit.shape(place.ty) == Shape::Object;
        if matches!(expr.kind, ExprKind::Aggregate(_) | ExprKind::Members(_)) {
            self.clear_bit_fields(place);
        }
        match expr.kind {
            _ if !self.is_plain(place.ty) => self.construct(place, id),
            ExprKind::Members(ref parts) => self.construct_parts(place, parts, true),
            ExprKind::Aggregate(ref parts) if is_object => {
                self.b.span = expr.span;
                if self.part_count(place.ty) != Some(parts.len() as u64) {
                    self.clear(place);
                }
                for &(index, value) in parts {
                    let Some((offset, ty)) = self.part_of(place.ty, index) else {
                        return self.unknown_layout(place.ty);
                    };
                    let bits = self.bits_of(place.ty, index);
                    let part = Place { bits, ..self.part(place, offset, ty) };
                    self.initialize(&part, value);
                }
            }
            ExprKind::String(_) if is_object => self.initialize_from(place, id),
            ExprKind::Load(source) if is_object => self.initialize_from(place, source),
            _ => {
                let span = self.b.span;
                let lanes = self.argument(id, place.ty);
                self.b.span = span;
                self.store(place, &lanes);
            }
        }
    }

    fn initialize_from(&mut self, place: &Place, source: ExprId) {
        let source = self.place(source);
        if source.ty != place.ty {
            self.clear(place);
        }
        self.copy(place, &source);
    }

    pub fn clear(&mut self, place: &Place) {
        if let Some(data) = self.unit.data_type(place.ty) {
            self.b.clear(&data, place.pointer, place.access);
        }
    }

    /// A write of a bit-field reads its neighbours, which must not count as a use of what is unset.
    pub fn clear_bit_fields(&mut self, new: &Place) {
        if self.program.has_bit_fields(new.ty) {
            self.clear(new);
        }
    }

    pub fn bits_of(&self, ty: TypeId, index: u64) -> Option<Bits> {
        let types::Type::Record(id) = self.program.types[ty] else { return None };
        self.program.records[id].fields.get(index as usize)?.bits
    }

    /// How many initializers leave nothing of an array or a structure to be zero.
    pub fn part_count(&self, ty: TypeId) -> Option<u64> {
        match self.program.types[ty] {
            types::Type::Array(_, Length::Known(length)) => Some(length),
            types::Type::Record(id) => Some(self.program.records[id].fields.len() as u64),
            _ => None,
        }
    }

    /// The offset and type of an element or a field.
    pub fn part_of(&self, ty: TypeId, index: u64) -> Option<(u64, TypeId)> {
        self.program.layout(ty)?;
        match self.program.types[ty] {
            types::Type::Array(element, Length::Known(length)) if index < length => {
                Some((index * self.program.layout(element)?.size, element))
            }
            types::Type::Record(id) => {
                let field = self.program.records[id].fields.get(index as usize)?;
                Some((field.offset, field.ty.ty))
            }
            _ => None,
        }
    }
}
