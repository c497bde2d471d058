//! How Fortran's types and constants lie in memory.

use std::sync::Arc;

use cuf_ir::{DataType, Global, Record, Space, Type, descriptor};

use super::arrays::Operand;
use super::places::Place;
use super::text::{has_assumed_length, text_type};
use super::{Lowerer, Result, values::Scalar};
use crate::hir::{Expr, ExprId};
use crate::{Attrs, Body, Call, Callee, Category, Const, SymbolId, SymbolKind};

/// How deep derived types may nest. Faulty code may hold a type inside itself.
const MAX_TYPE_DEPTH: usize = 32;
const MAX_POINTEE_DEPTH: usize = 4;
/// The largest initial value, in bytes.
const MAX_INITIALIZER: u64 = 16 << 20;

impl<'a> Lowerer<'a> {
    pub(super) fn data_of(&self, expr: ExprId) -> Result<DataType> {
        self.data_type(self.body.typed(expr).ty, 0)
    }

    /// The type of one element.
    pub(super) fn data_of_symbol(&self, id: SymbolId) -> Result<DataType> {
        let symbol = self.sema.symbol(id);
        if symbol.ty.is_unknown() {
            return self.refuse(format!("`{}`, whose type is not known,", symbol.name));
        }
        if has_assumed_length(symbol) {
            return Ok(text_type(0));
        }
        if symbol.ty.is_polymorphic() && !symbol.shape.is_scalar() {
            return self.refuse("a polymorphic array");
        }
        self.data_type(symbol.ty, 0)
    }

    fn data_type(&self, ty: crate::Type, depth: usize) -> Result<DataType> {
        let bytes = ty.kind().map_or(0, |it| it.0.into());
        let data = match ty {
            crate::Type::Integer(_) => Type::integer(bytes).map(DataType::Signed),
            crate::Type::Logical(_) => Type::integer(bytes).map(DataType::Logical),
            crate::Type::Real(_) => Type::float(bytes).map(DataType::Float),
            crate::Type::Complex(_) => Type::float(bytes).map(DataType::Complex),
            crate::Type::Typeless => Some(DataType::Signed(Type::I64)),
            crate::Type::Character { .. } => ty.size().filter(|_| bytes == 1).map(text_type),
            crate::Type::Derived { def, .. } if depth < MAX_TYPE_DEPTH => {
                Some(self.record(def, depth + 1)?)
            }
            _ => None,
        };
        match data {
            Some(data) => Ok(data),
            None if ty.is_unknown() || ty.kind().is_some() && bytes == 0 => {
                self.refuse("data whose type is not known")
            }
            None => self.refuse(format!("data of type `{}`", self.sema.describe(ty))),
        }
    }

    fn record(&self, def: SymbolId, depth: usize) -> Result<DataType> {
        if let Some(known) = self.records.borrow().get(&def) {
            return Ok(known.clone());
        }
        let symbol = self.sema.symbol(def);
        self.account_for_type(def)?;
        let Some(derived) = symbol.as_derived() else { return self.refuse("this type") };
        // The parent's part keeps its padding, so that it can be copied whole.
        let parent = derived.parent.map(|def| crate::Type::Derived { def, class: false });
        let parent = parent.map(|it| self.data_type(it, depth)).transpose()?;
        let mut fields = Vec::from_iter(parent.clone().map(|it| (Default::default(), it)));
        for &id in &derived.components {
            let component = self.sema.symbol(id);
            let is_data = component.kind == SymbolKind::Component;
            if is_data {
                self.account_for_data(id, Attrs::empty())?;
            }
            let data = if !is_data {
                DataType::Pointer
            } else if component.has(Attrs::ALLOCATABLE | Attrs::POINTER) {
                descriptor::of_component(component.dims().len(), self.pointee(component.ty, depth))
            } else {
                let element = self.data_type(component.ty, depth)?;
                let bounds = self.constant_bounds(id)?;
                bounds
                    .iter()
                    .fold(element, |inner, it| DataType::Array(Arc::new(inner), it.1 as u64))
            };
            fields.push((component.name.as_str().into(), data));
        }
        let mut record = Record::sequential(symbol.name.as_str(), fields);
        if let Some(DataType::Record(parent)) = parent {
            record.fields.splice(..1, parent.fields.iter().cloned());
        }
        let record = DataType::Record(Arc::new(record));
        self.records.borrow_mut().insert(def, record.clone());
        Ok(record)
    }

    /// `None` for a type that may lead back to the one that points to it.
    fn pointee(&self, ty: crate::Type, depth: usize) -> Option<DataType> {
        self.is_shallow(ty, MAX_POINTEE_DEPTH).then(|| self.data_type(ty, depth).ok())?
    }

    fn is_shallow(&self, ty: crate::Type, depth: usize) -> bool {
        let crate::Type::Derived { def, class } = ty else { return true };
        let mut inner = self.sema.components(def).into_iter().map(|it| self.sema.symbol(it).ty);
        !class && depth > 0 && inner.all(|it| self.is_shallow(it, depth - 1))
    }

    /// Lower bounds and extents.
    pub(super) fn constant_bounds(&self, id: SymbolId) -> Result<Vec<(i64, i64)>> {
        let symbol = self.sema.symbol(id);
        let extents = symbol.shape.extents();
        let bound = |(index, extent): (usize, &Option<i64>)| {
            Some((symbol.dims().get(index).map_or(Some(1), |it| it.lower.value)?, (*extent)?))
        };
        let bounds: Option<Vec<_>> = extents.iter().enumerate().map(bound).collect();
        bounds.map_or_else(
            || self.refuse(format!("`{}`, whose bounds are not known,", symbol.name)),
            Ok,
        )
    }

    pub(super) fn constant(
        &mut self,
        value: &Const,
        data: &DataType,
        extents: &[Option<i64>],
    ) -> Result<Operand<'a>> {
        let scalar = match (value, data) {
            (&Const::Integer(value), &DataType::Signed(ty)) => self.b.integer(ty, value).into(),
            (&Const::Real(value), &DataType::Float(ty)) => self.constant_of(ty, value).into(),
            (&Const::Logical(value), _) => self.b.boolean(value).into(),
            (&Const::Complex(re, im), &DataType::Complex(ty)) => {
                Scalar::Complex(self.constant_of(ty, re), self.constant_of(ty, im))
            }
            (Const::Character(text), _) if text.is_empty() && extents.is_empty() => {
                Scalar::Record(Box::new(Place::scalar(self.b.zero(Type::Ptr), text_type(0))))
            }
            _ => {
                let bounds: Option<Vec<_>> = extents.iter().map(|it| Some((1, (*it)?))).collect();
                let Some(bounds) = bounds else { return self.refuse("this constant") };
                let table = self.table(value, data, &bounds)?;
                return self.read(table);
            }
        };
        Ok(Operand::Scalar(scalar))
    }

    /// A constant in memory.
    pub(super) fn table(
        &mut self,
        value: &Const,
        data: &DataType,
        bounds: &[(i64, i64)],
    ) -> Result<Place> {
        let key = (self.encode(value, data, bounds)?, data.clone());
        let global = *self.tables.entry(key).or_insert_with_key(|(bytes, _)| {
            let global = Global::fixed("", self.b.span, Space::Global, data.clone(), bounds);
            self.module.add_global(Global {
                initializer: Some(bytes.clone()),
                immutable: true,
                ..global
            })
        });
        let mut place = Place::scalar(self.b.global(global), data.clone());
        (place.axes, place.invariant) = (self.constant_axes(bounds), true);
        Ok(place)
    }

    /// The bytes of an array with these bounds. A scalar fills all of it.
    pub(super) fn encode(
        &self,
        value: &Const,
        data: &DataType,
        bounds: &[(i64, i64)],
    ) -> Result<Vec<u8>> {
        let count = bounds.iter().fold(1u64, |count, it| count.saturating_mul(it.1 as u64));
        let whole = DataType::Array(Arc::new(data.clone()), count);
        let mut bytes = vec![0; whole.size().min(MAX_INITIALIZER) as usize];
        if whole.size() > MAX_INITIALIZER || write(value, &whole, &mut bytes).is_none() {
            return self.refuse("this initial value");
        }
        Ok(bytes)
    }

    /// The value in a declaration.
    pub(super) fn initializer(&self, id: SymbolId) -> Option<Const> {
        let symbol = self.sema.symbol(id);
        let computed = || self.structure_value(self.sema.body(id.unit), symbol.init?, symbol.ty, 0);
        symbol.value.clone().or_else(computed)
    }

    /// Also of the constructors that the checker leaves, which omit a component or broadcast one.
    fn structure_value(
        &self,
        body: Body<'_>,
        expr: ExprId,
        ty: crate::Type,
        depth: usize,
    ) -> Option<Const> {
        let typed = body.typed(expr);
        match &typed.value {
            Some(value) => return value.convert(ty).filter(|_| typed.ty != crate::Type::Typeless),
            None if typed.category == Category::Null => return Some(unset()),
            None if depth > MAX_TYPE_DEPTH => return None,
            None => {}
        }
        let inner = |expr, ty| self.structure_value(body, expr, ty, depth + 1);
        match (&body.unit[expr], body.call(expr)) {
            (Expr::Array { items, .. }, _)
                if items.iter().all(|&it| body.typed(it).shape.is_scalar()) =>
            {
                items.iter().map(|&it| inner(it, ty)).collect::<Option<_>>().map(Const::Array)
            }
            (Expr::Name(_), _) => {
                let id = body.last_symbol(expr)?;
                let init =
                    body.symbol(id).init.filter(|_| body.symbol(id).kind == SymbolKind::Parameter);
                self.structure_value(self.sema.body(id.unit), init?, ty, depth + 1)
            }
            (
                Expr::Apply { args, .. },
                Some(call @ Call { callee: Callee::Constructor(def), .. }),
            ) if call.args.iter().flatten().count() == args.len() => {
                let defaults = self.default_value(ty).ok()?;
                let value = |(index, (id, arg)): (usize, (SymbolId, &Option<ExprId>))| match (
                    arg, &defaults,
                ) {
                    (&Some(arg), _) => inner(arg, self.sema.symbol(id).ty),
                    (None, Some(Const::Structure(defaults))) => defaults.get(index).cloned(),
                    (None, _) => None,
                };
                let components = self.sema.components(*def).into_iter().zip(&call.args);
                components.enumerate().map(value).collect::<Option<_>>().map(Const::Structure)
            }
            _ => None,
        }
    }

    /// What a new variable of a derived type holds, if its type says.
    pub(super) fn default_value(&self, ty: crate::Type) -> Result<Option<Const>> {
        let crate::Type::Derived { def, .. } = ty else { return Ok(None) };
        if let Some(known) = self.defaults.borrow().get(&def) {
            return Ok(known.clone());
        }
        // A type that has a layout is finite.
        self.data_type(ty, 0)?;
        let (mut values, mut any) = (Vec::new(), false);
        for id in self.sema.components(def) {
            let component = self.sema.symbol(id);
            let is_indirect = component.has(Attrs::ALLOCATABLE | Attrs::POINTER);
            let value = match self.initializer(id) {
                _ if is_indirect => None,
                Some(value) => Some(value),
                None if component.has(Attrs::INITIALIZED) => {
                    return self.refuse(format!("the default value of `{}`", component.name));
                }
                None => self.default_value(component.ty)?,
            };
            any |= is_indirect || value.is_some();
            values.push(value.unwrap_or_else(unset));
        }
        let value = any.then(|| Const::Structure(values.into()));
        self.defaults.borrow_mut().insert(def, value.clone());
        Ok(value)
    }
}

/// Stands for a part with no value, which is left zero.
pub(super) fn unset() -> Const {
    Const::Structure(Arc::default())
}

fn write(value: &Const, data: &DataType, bytes: &mut [u8]) -> Option<()> {
    match (value, data) {
        _ if bytes.is_empty() || *value == unset() => {}
        (Const::Character(text), DataType::Array(element, _))
            if **element == DataType::Unsigned(Type::I8) =>
        {
            bytes
                .iter_mut()
                .zip(text.chars().map(|it| it as u8).chain(std::iter::repeat(b' ')))
                .for_each(|(to, from)| *to = from);
        }
        // The rows of an array, as against its strings.
        (_, DataType::Array(row, _))
            if let DataType::Array(element, _) = &**row
                && **element != DataType::Unsigned(Type::I8) =>
        {
            let count = bytes.len() as u64 / element.size().max(1);
            write(value, &DataType::Array(element.clone(), count), bytes)?;
        }
        (_, DataType::Array(element, _)) => {
            for (chunk, value) in
                bytes.chunks_exact_mut(element.size() as usize).zip(value.elements().iter().cycle())
            {
                write(value, element, chunk)?;
            }
        }
        (Const::Structure(values), DataType::Record(record)) => {
            for (field, value) in record.fields.iter().zip(values.iter()) {
                write(
                    value,
                    &field.data,
                    &mut bytes[field.offset as usize..][..field.data.size() as usize],
                )?;
            }
        }
        (&Const::Integer(value), DataType::Signed(_)) => {
            bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()])
        }
        (&Const::Logical(value), DataType::Logical(_)) => bytes[0] = value.into(),
        (&Const::Real(value), DataType::Float(Type::F64)) => {
            bytes.copy_from_slice(&value.to_le_bytes())
        }
        (&Const::Real(value), DataType::Float(Type::F32)) => {
            bytes.copy_from_slice(&(value as f32).to_le_bytes())
        }
        (&Const::Complex(re, im), &DataType::Complex(ty)) => {
            let (low, high) = bytes.split_at_mut(ty.size() as usize);
            write(&Const::Real(re), &DataType::Float(ty), low)?;
            write(&Const::Real(im), &DataType::Float(ty), high)?;
        }
        _ => return None,
    }
    Some(())
}
