//! Where each variable lives: dummy arguments, locals, shared arrays and the data of modules.

use cuf_ir::{
    BinaryOp, DataType, Dimension, Formula, Global, GlobalId, Op, Space, Storage, Type, Value,
    descriptor,
};

use super::arrays::Owned;
use super::facts::UnitFacts;
use super::places::{Axis, Binding, Descriptor, Place};
use super::text::has_assumed_length;
use super::{Lowerer, Purpose, Result};
use crate::hir::{CudaAttr, UnitKind};
use crate::{ArrayForm, Attrs, Bound, Const, Symbol, SymbolId, SymbolKind, UnitRef};

/// What an argument's parameter holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    /// The value of a number or a logical.
    Value,
    /// The address of the data, or null if it is absent.
    Address,
    /// The address of a descriptor, or null.
    Descriptor,
}

impl Convention {
    pub(super) fn of(dummy: &Symbol, data: &DataType) -> Convention {
        if dummy.has(Attrs::ALLOCATABLE | Attrs::POINTER)
            || dummy.array_form() == Some(ArrayForm::AssumedShape)
            || has_assumed_length(dummy)
        {
            Convention::Descriptor
        } else if dummy.has(Attrs::VALUE)
            && !dummy.has(Attrs::OPTIONAL)
            && dummy.array.is_none()
            && data.scalar().is_some()
        {
            Convention::Value
        } else {
            Convention::Address
        }
    }
}

impl<'a> Lowerer<'a> {
    /// Gives the variable its memory, unless it has some already.
    pub(super) fn variable(&mut self, id: SymbolId) -> Result<Binding> {
        if let Some(known) = self.frame.variables.get(&id) {
            return known.clone();
        }
        let symbol = self.sema.symbol(id);
        if let Some(place) = self.builtin_variable(id)? {
            return Ok(Binding::Direct(place));
        }
        if symbol.kind == SymbolKind::Parameter {
            return self.named_constant(id).map(Binding::Direct);
        }
        let cycle = self.refuse(format!("`{}`, whose bounds depend on itself,", symbol.name));
        self.frame.variables.insert(id, cycle);
        let outer = self.b.span;
        let binding = self.declare(id);
        self.b.span = outer;
        self.frame.variables.insert(id, binding.clone());
        binding
    }

    fn named_constant(&mut self, id: SymbolId) -> Result<Place> {
        let (symbol, data, bounds) =
            (self.sema.symbol(id), self.data_of_symbol(id)?, self.constant_bounds(id)?);
        match (&symbol.value, symbol.init) {
            (Some(value), _) => self.table(value, &data, &bounds),
            // The checker did not fold it, so the kernel computes it.
            (None, Some(init)) => {
                let axes = self.constant_axes(&bounds);
                let extents: Vec<Value> = axes.iter().filter_map(|it| it.extent).collect();
                let mut place = self.temporary(&data, &extents)?;
                place.axes = axes;
                self.inside(id, |this| this.operand(init).and_then(|it| this.fill(&place, &it)))
                    .map(|()| place)
            }
            (None, None) => self.refuse(format!("`{}`, whose value is not known,", symbol.name)),
        }
    }

    /// Lowers expressions of the unit that declares `id`.
    pub(super) fn inside<T>(&mut self, id: SymbolId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let inner = if id.unit == self.body.id { self.body } else { self.sema.body(id.unit) };
        let outer = (std::mem::replace(&mut self.body, inner), self.b.span);
        let result = lower(self);
        (self.body, self.b.span) = outer;
        result
    }

    fn declare(&mut self, id: SymbolId) -> Result<Binding> {
        let symbol = self.sema.symbol(id);
        let name = symbol.name;
        if let Some(&flag) = self.frame.parameters.get(&id).filter(|_| symbol.is_procedure()) {
            return Ok(Binding::Direct(Place::scalar(flag, DataType::Pointer)));
        }
        if symbol.kind != SymbolKind::Variable {
            return self.refuse(format!("`{name}`, which is {},", symbol.noun()));
        }
        self.account_for_data(id, Attrs::empty())?;
        let mut place = Place::scalar(self.b.zero(Type::Ptr), self.data_of_symbol(id)?);
        (place.name, place.volatile) =
            (symbol.spelling.as_str().into(), symbol.has(Attrs::VOLATILE));
        self.b.span = self.sema.declaration(id);
        if let Some(&parameter) = self.frame.parameters.get(&id) {
            return self.dummy(id, place, parameter);
        }
        let facts = self.facts(id.unit);
        if let Some(&pointer) = facts.cray_pointers.get(&id) {
            place.axes = self.declared_axes(id)?;
            return Ok(Binding::Pointee(place, pointer));
        }
        let is_saved = facts.saved.contains(&id)
            || facts.data.contains_key(&id)
            || symbol.has(Attrs::SAVE | Attrs::INITIALIZED);
        if symbol.cuda == Some(CudaAttr::Shared) {
            self.shared(id, place).map(Binding::Direct)
        } else if symbol.has(Attrs::IN_COMMON) {
            self.common_member(id, place)
        } else if is_saved || self.is_in_module(id) {
            self.global(id, place)
        } else if id.unit == self.body.id && !symbol.has(Attrs::DUMMY) {
            self.local(id, place)
        } else {
            self.refuse(format!("`{name}`, a variable of the host procedure,"))
        }
    }

    pub(super) fn is_in_module(&self, id: SymbolId) -> bool {
        matches!(self.sema.unit(id.unit).kind, UnitKind::Module | UnitKind::Submodule)
    }

    fn dummy(&mut self, id: SymbolId, mut place: Place, parameter: Value) -> Result<Binding> {
        let symbol = self.sema.symbol(id);
        place.base = parameter;
        let from_launch = self.frame.is_kernel;
        if has_assumed_length(symbol) {
            if from_launch {
                return self.refuse("a kernel's argument of assumed length");
            }
            let characters = self.dereference(&Descriptor { at: place, rank: 1, contiguous: true });
            let length = self.extents(&characters)?[0];
            return Ok(Binding::Direct(self.text_at(characters.base, length)));
        }
        if Convention::of(symbol, &place.data) == Convention::Descriptor {
            let contiguous = from_launch && self.purpose == Purpose::Analysis
                || symbol.has(Attrs::ALLOCATABLE | Attrs::CONTIGUOUS);
            place.invariant = from_launch;
            let descriptor = Descriptor { at: place, rank: symbol.dims().len(), contiguous };
            if symbol.array_form() == Some(ArrayForm::AssumedShape) {
                let place = self.assumed_shape(id, descriptor)?;
                return self.own_copy(symbol, place).map(Binding::Direct);
            }
            return Ok(Binding::Described(descriptor));
        }
        place.axes = self.declared_axes(id)?;
        if self.b.ty(parameter) != Type::Ptr {
            place.base = self.reserve(&place.name, &place.data, &[])?;
            self.b.store(place.base, parameter);
        } else if symbol.array.is_some() || place.data.scalar().is_some() {
            place = self.own_copy(symbol, place)?;
        }
        Ok(Binding::Direct(place))
    }

    /// A launch passes an array or an optional with `value` in memory that all threads share.
    fn own_copy(&mut self, dummy: &Symbol, place: Place) -> Result<Place> {
        if !self.frame.is_kernel || !dummy.has(Attrs::VALUE) {
            return Ok(place);
        }
        let mut copy = self.copy_if_present(&place)?;
        copy.axes.iter_mut().zip(&place.axes).for_each(|(to, from)| to.lower = from.lower);
        Ok(copy)
    }

    pub(super) fn assumed_shape(
        &mut self,
        id: SymbolId,
        mut descriptor: Descriptor,
    ) -> Result<Place> {
        let symbol = self.sema.symbol(id);
        if symbol.has(Attrs::OPTIONAL) && !self.frame.is_kernel {
            descriptor = self.empty_if_absent(descriptor);
        }
        let mut place = self.dereference(&descriptor);
        for (axis, dim) in place.axes.iter_mut().zip(symbol.dims()) {
            axis.lower = self.bound(id, dim.lower)?;
        }
        Ok(place)
    }

    pub(super) fn empty_descriptor(&mut self, rank: usize) -> Value {
        let data = descriptor::data_type(rank);
        let place = Place::scalar(self.b.local("", data.size(), data.align()), data);
        self.b.clear(&place.data, place.base, place.access());
        place.base
    }

    pub(super) fn local(&mut self, id: SymbolId, mut place: Place) -> Result<Binding> {
        let symbol = self.sema.symbol(id);
        if symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER) {
            let rank = symbol.dims().len();
            place.base = self.empty_descriptor(rank);
            if symbol.has(Attrs::ALLOCATABLE) {
                let binding = self.component(place.clone(), id)?;
                self.frame.heap.push(Owned::Object(binding, symbol.ty));
            }
            return self.component(place, id);
        }
        place.axes = self.declared_axes(id)?;
        let extents = self.extents(&place)?;
        place.base = self.reserve(&place.name, &place.data, &extents)?;
        self.initialize(&place, symbol.ty)?;
        self.own(&place, symbol.ty);
        Ok(Binding::Direct(place))
    }

    /// The bounds of an explicit-shape or assumed-size array.
    pub(super) fn declared_axes(&mut self, id: SymbolId) -> Result<Vec<Axis>> {
        let symbol = self.sema.symbol(id);
        let mut axes = Vec::new();
        for (index, dim) in symbol.dims().iter().enumerate() {
            let lower = self.bound(id, dim.lower)?;
            let is_last = index + 1 == symbol.dims().len();
            let is_open = is_last && symbol.array_form() == Some(ArrayForm::AssumedSize);
            let extent = match dim.extent() {
                _ if is_open => None,
                Some(extent) => Some(self.int(extent)),
                None => {
                    let (upper, before) =
                        (self.bound(id, dim.upper)?, self.with(BinaryOp::Sub, lower, 1.0));
                    Some(self.sub(upper, before))
                }
            };
            axes.push(Axis::new(lower, extent, None));
        }
        Ok(axes)
    }

    fn bound(&mut self, id: SymbolId, bound: Bound) -> Result<Value> {
        match bound {
            Bound { value: Some(value), .. } => Ok(self.int(value)),
            Bound { expr: Some(expr), .. } => Ok(self.inside(id, |this| this.index(expr))),
            _ => self.refuse("these bounds"),
        }
    }

    pub(super) fn dimensions(&self, axes: &[Axis]) -> Vec<Dimension> {
        let formula = |value| Formula::of(&self.b, value);
        axes.iter()
            .map(|it| Dimension { lower: formula(it.lower), extent: it.extent.and_then(formula) })
            .collect()
    }

    /// Automatic arrays follow one another in the launch's bytes; assumed-size ones share the rest.
    fn shared(&mut self, id: SymbolId, mut place: Place) -> Result<Place> {
        place.axes = self.declared_axes(id)?;
        let mut global =
            Global::fixed(&place.name, self.b.span, Space::Shared, place.data.clone(), &[]);
        if let Ok(bounds) = self.constant_bounds(id) {
            global =
                Global::fixed(&place.name, self.b.span, Space::Shared, place.data.clone(), &bounds);
            let global = self.add_global(id, global);
            place.base = self.b.global(global);
            return Ok(place);
        }
        let used = self.frame.dynamic_shared.unwrap_or_else(|| self.b.zero(Type::I64));
        let align = f64::from(place.data.align());
        let padded = self.with(BinaryOp::Add, used, align - 1.0);
        let offset = self.with(BinaryOp::And, padded, -align);
        if let Ok(extents) = self.extents(&place) {
            if !self.frame.is_kernel || self.sema.symbol(id).has(Attrs::IN_CONSTRUCT) {
                return self
                    .refuse("an automatic shared array that is not declared by the kernel itself");
            }
            let bytes = self.size_of(&extents, place.data.size());
            self.frame.dynamic_shared = Some(self.add(offset, bytes));
        }
        global.storage = Storage::Dynamic { offset: Formula::of(&self.b, offset) };
        global.dimensions = self.dimensions(&place.axes);
        let global = self.add_global(id, global);
        let start = self.b.global(global);
        place.base = self.b.push(Op::Offset, Type::Ptr, &[start, offset]);
        Ok(place)
    }

    fn add_global(&mut self, id: SymbolId, global: Global) -> GlobalId {
        *self.globals.entry(id).or_insert_with(|| self.module.add_global(global))
    }

    fn global(&mut self, id: SymbolId, mut place: Place) -> Result<Binding> {
        let symbol = self.sema.symbol(id);
        let is_described = symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER);
        // The host allocates a module's data, but cannot reach what a procedure saves.
        let is_from_host = is_described && self.is_in_module(id);
        let is_constant = symbol.cuda == Some(CudaAttr::Constant) && !is_described;
        let global = match self.globals.get(&id) {
            Some(&global) => global,
            None => {
                let space = if is_constant { Space::Constant } else { Space::Global };
                let bounds = if is_described { Vec::new() } else { self.constant_bounds(id)? };
                let data = if is_described && !is_from_host {
                    descriptor::data_type(symbol.dims().len())
                } else {
                    place.data.clone()
                };
                let mut global = Global::fixed(&place.name, self.b.span, space, data, &bounds);
                global.no_alias = !symbol.has(Attrs::TARGET | Attrs::POINTER | Attrs::VOLATILE);
                if is_from_host {
                    (global.storage, global.align) = (Storage::Descriptor, descriptor::ALIGN);
                    global.dimensions = vec![Dimension::default(); symbol.dims().len()];
                } else if is_described {
                    global.initializer = Some(vec![0; global.size() as usize]);
                } else if let Some(value) = self.initial_value(id)? {
                    global.initializer = Some(self.encode(&value, &place.data, &bounds)?);
                }
                self.add_global(id, global)
            }
        };
        (place.base, place.invariant) = (self.b.global(global), is_from_host || is_constant);
        self.component(place, id)
    }

    /// The members of all declarations of a block share memory, one by one.
    fn common_member(&mut self, id: SymbolId, place: Place) -> Result<Binding> {
        let name = self.sema.symbol(id).name;
        let Some((block, members)) =
            self.facts(id.unit).common.iter().find(|it| it.1.contains(&id))
        else {
            return self.refuse(format!("`{name}`, whose common block is not known,"));
        };
        let (block, members) = (*block, members.clone());
        let layout = |this: &Self, id| {
            Some((this.data_of_symbol(id).ok()?, this.sema.symbol(id).shape.size()?))
        };
        let first = self.common_blocks.entry(block).or_insert_with(|| members.clone()).clone();
        let position = members.iter().position(|&it| it == id).unwrap_or(0);
        let agrees = |at: usize| {
            first.get(at).is_some_and(|&it| layout(self, it) == layout(self, members[at]))
        };
        if !(0..=position).all(agrees) {
            return self
                .refuse(format!("`{name}`, whose common block is laid out otherwise elsewhere,"));
        }
        let mut units = self.sema.hir(self.sema.db.file(id.unit.file)).units.iter();
        if units.any(|it| it.1.kind == UnitKind::BlockData) {
            return self.refuse(format!("`{name}`, which a `block data` may set,"));
        }
        if let Some(&global) = self.globals.get(&first[position]) {
            self.globals.insert(id, global);
        }
        let binding = self.global(id, place)?;
        self.globals.insert(first[position], self.globals[&id]);
        Ok(binding)
    }

    fn initial_value(&mut self, id: SymbolId) -> Result<Option<Const>> {
        let symbol = self.sema.symbol(id);
        let value = match self.facts(id.unit).data.get(&id) {
            Some(value) => value.clone(),
            None if symbol.has(Attrs::INITIALIZED) => self.initializer(id),
            None => return self.default_value(symbol.ty),
        };
        value.map_or_else(
            || self.refuse(format!("the initial value of `{}`", symbol.name)),
            |it| Ok(Some(it)),
        )
    }

    pub(super) fn facts(&mut self, unit: UnitRef) -> &UnitFacts {
        self.facts.entry(unit).or_insert_with(|| UnitFacts::of(self.sema.body(unit)))
    }
}
