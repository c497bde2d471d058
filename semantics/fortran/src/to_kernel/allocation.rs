//! Allocatables and pointers: the statements that change their descriptors.

use cuf_ir::{BinaryOp, Predicate, Type, UnaryOp, Value, Variable, descriptor};

use super::arrays::HEAP_IS_FULL;
use super::places::{Axis, Binding, Descriptor, Place};
use super::{Lowerer, Result};
use crate::hir::{Arg, Expr, ExprId, Specifier};
use crate::{Attrs, Category, Symbol};

impl<'a> Lowerer<'a> {
    /// The descriptor of a variable that this code may allocate or point elsewhere.
    fn own_descriptor(&mut self, expr: ExprId) -> Result<Descriptor> {
        match self.binding(expr)? {
            Binding::Described(descriptor) if !descriptor.at.invariant => Ok(descriptor),
            _ => self.refuse("changing the allocation of data that the host manages"),
        }
    }

    /// `lower:upper`, `lower:` or `upper` for each dimension.
    fn given_axes(&mut self, bounds: &[Arg]) -> Vec<Axis> {
        let axis = |arg: &Arg| {
            let (lower, upper) = match self.body.unit[arg.value] {
                Expr::Range { lower, upper, .. } => (lower, upper),
                _ => (None, Some(arg.value)),
            };
            let one = self.int(1);
            let lower = lower.map_or(one, |it| self.index(it));
            let extent = upper.map(|upper| {
                let upper = self.index(upper);
                self.trip_count(lower, upper, one)
            });
            Axis::new(lower, extent, None)
        };
        bounds.iter().map(axis).collect()
    }

    /// An object's descriptor and the bounds that follow its name.
    fn object(&mut self, object: ExprId) -> Result<(Descriptor, Vec<Axis>)> {
        let body = self.body;
        match &body.unit[object] {
            Expr::Apply { base, args } => Ok((self.own_descriptor(*base)?, self.given_axes(args))),
            _ => Ok((self.own_descriptor(object)?, Vec::new())),
        }
    }

    pub(super) fn pointer_assign(&mut self, pointer: ExprId, target: ExprId) -> Result<()> {
        let (descriptor, axes) = self.object(pointer)?;
        if axes.is_empty() {
            return self.point(descriptor.at.base, target, descriptor.rank);
        }
        let mut place = self.whole_place(target)?;
        if axes[0].extent.is_some() {
            let stride = place.axes.first().and_then(|it| it.stride);
            place.axes = axes;
            place.axes[0].stride = stride;
        } else {
            place.axes.iter_mut().zip(axes).for_each(|(axis, given)| axis.lower = given.lower);
        }
        self.describe(descriptor.at.base, &place, descriptor.rank)
    }

    pub(super) fn point(&mut self, descriptor: Value, target: ExprId, rank: usize) -> Result<()> {
        if self.body.typed(target).category == Category::Null {
            self.disassociate(descriptor);
            return Ok(());
        }
        let place = self.place(target)?;
        self.describe(descriptor, &place, rank)
    }

    pub(super) fn disassociate(&mut self, descriptor: Value) {
        let null = self.b.zero(Type::Ptr);
        self.b.store(descriptor, null);
    }

    pub(super) fn nullify(&mut self, objects: &[ExprId]) -> Result<()> {
        objects
            .iter()
            .try_for_each(|&it| self.own_descriptor(it).map(|it| self.disassociate(it.at.base)))
    }

    fn symbol_of_object(&self, object: ExprId) -> Result<&'a Symbol> {
        let symbol = self.body.last_symbol(object).map(|it| self.sema.symbol(it));
        symbol.map_or_else(|| self.refuse("this object"), Ok)
    }

    /// The values of `stat=`, `source=` and `mold=`.
    fn allocation_options(&self, options: &[Specifier]) -> Result<[Option<ExprId>; 3]> {
        let mut found = [None; 3];
        for option in options {
            let keyword = option.keyword.map_or("", |it| it.as_str());
            match ["stat", "source", "mold"].iter().position(|it| *it == keyword) {
                Some(index) => found[index] = Some(option.value),
                None => return self.refuse(format!("the option `{keyword}=`")),
            }
        }
        Ok(found)
    }

    /// Runs `body` if the condition holds. If not, sets the status, or aborts for lack of one.
    fn provided(
        &mut self,
        condition: Value,
        status: Option<Variable>,
        failure: &str,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(status) = status else {
            self.b.require(condition, failure);
            return body(self);
        };
        let (so_far, failed) = (self.b.get(status), self.int(1));
        let code = self.b.select(condition, so_far, failed);
        self.b.set(status, code);
        self.when(condition, body)
    }

    fn report_status(&mut self, stat: Option<ExprId>, status: Option<Variable>) -> Result<()> {
        let Some((stat, status)) = stat.zip(status) else { return Ok(()) };
        let (place, code) = (self.place(stat)?, self.b.get(status));
        self.fill(&place, &code.into())
    }

    /// The axes that an allocation takes from a value with these extents.
    pub(super) fn axes_like(&mut self, value: ExprId, extents: &[Value]) -> Result<Vec<Axis>> {
        let one = self.int(1);
        let mut axes: Vec<_> = extents.iter().map(|&it| Axis::new(one, Some(it), None)).collect();
        if !axes.is_empty()
            && matches!(self.body.unit[value], Expr::Name(_) | Expr::Component { .. })
        {
            let place = self.place(value)?;
            if place.is_whole() {
                axes.iter_mut().zip(place.axes).for_each(|(axis, given)| axis.lower = given.lower);
            }
        }
        Ok(axes)
    }

    pub(super) fn allocate(
        &mut self,
        names_type: bool,
        objects: &[ExprId],
        options: &[Specifier],
    ) -> Result<()> {
        let [stat, source, mold] = self.allocation_options(options)?;
        let (status, span) = (stat.map(|_| self.counter()), self.b.span);
        let mut model = source.or(mold).map(|it| self.operand(it)).transpose()?;
        // The source is computed once, and a pointer may be allocated from its own target.
        if let (Some(source), Some(value)) = (source, &model) {
            model = Some(self.snapshot(value, &self.data_of(source)?)?);
        }
        for &object in objects {
            let symbol = self.symbol_of_object(object)?;
            if symbol.ty.is_polymorphic() && (names_type || model.is_some()) {
                return self.refuse("an allocation that gives a dynamic type");
            }
            if source.is_some() && self.traits(symbol.ty).has_allocatables {
                return self.refuse("`source=` of a type with allocatable components");
            }
            let (descriptor, mut axes) = self.object(object)?;
            if let (Some(expr), Some(model), true) = (source.or(mold), &model, axes.is_empty()) {
                axes = self.axes_like(expr, model.extents())?;
            }
            self.b.span = span;
            let mut place = Place::scalar(descriptor.at.base, descriptor.at.data.clone());
            place.axes = axes;
            let is_free = if symbol.has(Attrs::POINTER) {
                self.b.boolean(true)
            } else {
                let old = self.b.load(Type::Ptr, descriptor.at.base);
                self.test_with(Predicate::Eq, old, 0.0)
            };
            let failure = format!("`{}` is already allocated", symbol.spelling);
            self.provided(is_free, status, &failure, |this| {
                let extents = this.extents(&place)?;
                place.base = this.try_heap(&place.data, &extents);
                this.describe(descriptor.at.base, &place, descriptor.rank)?;
                let is_held = this.b.is_true(place.base);
                this.provided(is_held, status, HEAP_IS_FULL, |this| {
                    match model.as_ref().filter(|_| source.is_some()) {
                        Some(value) => this.fill(&place, value),
                        None => this.initialize(&place, symbol.ty),
                    }
                })
            })?;
        }
        self.report_status(stat, status)
    }

    pub(super) fn deallocate(&mut self, objects: &[ExprId], options: &[Specifier]) -> Result<()> {
        let [stat, ..] = self.allocation_options(options)?;
        let status = stat.map(|_| self.counter());
        for &object in objects {
            let (symbol, descriptor) =
                (self.symbol_of_object(object)?, self.own_descriptor(object)?);
            if symbol.ty.is_polymorphic() && symbol.has(Attrs::POINTER) {
                return self.refuse("the deallocation of a polymorphic pointer");
            }
            let address = self.b.load(Type::Ptr, descriptor.at.base);
            let is_held = self.b.is_true(address);
            let failure = format!("`{}` is not allocated", symbol.spelling);
            self.provided(is_held, status, &failure, |this| {
                this.end_lifetime(&Binding::Described(descriptor), symbol.ty, true)
            })?;
        }
        self.report_status(stat, status)
    }

    pub(super) fn move_allocation(
        &mut self,
        from: ExprId,
        to: ExprId,
        stat: Option<ExprId>,
    ) -> Result<()> {
        let (source, target) = (self.own_descriptor(from)?, self.own_descriptor(to)?);
        if source.rank != target.rank || source.at.data != target.at.data {
            return self.refuse("`move_alloc` between different types");
        }
        self.end_lifetime(&Binding::Described(target.clone()), self.body.typed(to).ty, true)?;
        let access = cuf_ir::Access::aligned(descriptor::ALIGN);
        let data = descriptor::data_type(source.rank);
        self.b.copy(&data, (target.at.base, access), (source.at.base, access));
        self.disassociate(source.at.base);
        let status = self.counter();
        self.report_status(stat, Some(status))
    }

    /// Gives a whole allocatable the shape of the value that is about to be assigned to it.
    pub(super) fn reallocate(
        &mut self,
        descriptor: &Descriptor,
        target: ExprId,
        value: ExprId,
        extents: &[Value],
    ) -> Result<()> {
        let (symbol, old) = (self.symbol_of_object(target)?, self.dereference(descriptor));
        let mut fits = self.b.is_true(old.base);
        for (have, &want) in self.extents(&old)?.into_iter().zip(extents) {
            let same = self.test(Predicate::Eq, have, want);
            fits = self.b.binary(BinaryOp::And, fits, same);
        }
        // What the host allocated cannot be freed here, and all threads share it.
        let is_hosts = descriptor.at.invariant
            || self.body.root_symbol(target).is_none_or(|it| {
                let root = self.sema.symbol(it);
                self.is_in_module(it)
                    || self.frame.is_kernel && root.has(Attrs::DUMMY)
                    || self.frame.is_outlined && !root.has(Attrs::IN_CONSTRUCT)
            });
        if is_hosts || extents.len() != descriptor.rank {
            let name = symbol.spelling;
            let failure = format!("`{name}` is not allocated with the shape of the value");
            self.b.require(fits, &failure);
            return Ok(());
        }
        let (differs, span) = (self.b.unary(UnaryOp::Not, fits), self.b.span);
        self.when(differs, |this| {
            let mut place = Place::scalar(old.base, old.data.clone());
            place.axes = this.axes_like(value, extents)?;
            this.b.span = span;
            this.free_if_held(old.base);
            place.base = this.heap(&place.data, extents);
            this.describe(descriptor.at.base, &place, descriptor.rank)?;
            this.initialize(&place, symbol.ty)
        })
    }
}
