//! Actual arguments, and how each reaches its dummy.

use cuf_ir::{DataType, Type, UnaryOp, Value};

use super::arrays::Operand;
use super::dispatch::body_of;
use super::places::{Binding, Place};
use super::text::{as_text, has_assumed_length};
use super::variables::Convention;
use super::{Lowerer, Purpose, Result, values::Scalar};
use crate::hir::{Expr, ExprId, Intent};
use crate::{Attrs, Category, Ignore, Symbol, SymbolId};

#[derive(Clone)]
pub(super) enum Actual<'a> {
    Absent,
    Variable(Place),
    /// A whole variable, or an element of one, that is absent if its address is 0.
    Optional(Place),
    /// An allocatable or a pointer, for a dummy that is one too.
    Descriptor(Value),
    Value(Operand<'a>),
    /// The callee is compiled once for each.
    Procedure(SymbolId),
}

/// An argument that was copied to make it contiguous, if the condition held.
pub(super) struct Copied {
    pub(super) condition: Value,
    pub(super) original: Place,
    pub(super) copy: Place,
}

impl<'a> Lowerer<'a> {
    pub(super) fn actual(&mut self, dummy: &Symbol, arg: Option<ExprId>) -> Result<Actual<'a>> {
        let Some(mut arg) = arg else { return Ok(Actual::Absent) };
        self.at(arg);
        let is_by_value = dummy.has(Attrs::VALUE);
        match self.body.unit[arg] {
            _ if dummy.is_procedure() => {
                let named = self.body.last_symbol(arg).filter(|_| !dummy.has(Attrs::POINTER));
                let known = named
                    .and_then(|it| self.bound_procedure(it).or_else(|| body_of(self.sema, it)));
                return known.map_or_else(
                    || self.refuse("this procedure as an argument"),
                    |it| Ok(Actual::Procedure(it)),
                );
            }
            Expr::PassedBy { value, operand } if value == is_by_value => arg = operand,
            Expr::Conditional { .. } if !is_by_value && dummy.intent != Some(Intent::In) => {
                return self.refuse("a conditional argument for a dummy without `intent(in)`");
            }
            _ => {}
        }
        let category = self.body.typed(arg).category;
        if category == Category::Null {
            return Ok(if dummy.has(Attrs::ALLOCATABLE | Attrs::POINTER) {
                Actual::Descriptor(self.empty_descriptor(dummy.dims().len()))
            } else {
                Actual::Absent
            });
        }
        let is_variable = self.is_designator(arg)
            && (category == Category::Variable || dummy.array.is_some())
            && self.thread_index(arg).is_none();
        if !is_variable {
            // Such a dummy sees the value's own bytes.
            let is_untyped = dummy.ignore.intersects(Ignore::TYPE | Ignore::KIND) && !is_by_value;
            let value = self.operand(arg)?;
            return if is_untyped {
                self.materialize(&value, &self.data_of(arg)?).map(Actual::Variable)
            } else {
                Ok(Actual::Value(value))
            };
        }
        if dummy.has(Attrs::ALLOCATABLE | Attrs::POINTER)
            && self.is_described(arg)
            && let Binding::Described(descriptor) = self.binding(arg)?
        {
            if dummy.has(Attrs::ALLOCATABLE)
                && dummy.intent == Some(Intent::Out)
                && descriptor.at.invariant
            {
                return self.refuse("changing the allocation of data that the host manages");
            }
            return Ok(Actual::Descriptor(descriptor.at.base));
        }
        if dummy.has(Attrs::OPTIONAL)
            && let Some(place) = self.possibly_absent(arg)?
        {
            return Ok(Actual::Optional(place));
        }
        let place = self.place(arg)?;
        // Only an elemental assignment may define an array with a vector subscript.
        let is_defined = matches!(dummy.intent, Some(Intent::Out | Intent::InOut));
        if is_by_value || place.has_vector_subscript() && !is_defined {
            self.at(arg);
            self.read(place).map(Actual::Value)
        } else {
            Ok(Actual::Variable(place))
        }
    }

    /// What a dummy procedure stands for in this instance.
    pub(super) fn bound_procedure(&self, dummy: SymbolId) -> Option<SymbolId> {
        self.frame.procedures.iter().find(|it| it.0 == dummy).map(|it| it.1)
    }

    /// Whether the expression is a whole allocatable or pointer.
    fn is_described(&self, expr: ExprId) -> bool {
        self.whole_symbol(expr).is_some_and(|it| it.has(Attrs::ALLOCATABLE | Attrs::POINTER))
    }

    /// The argument's value, in memory of its own.
    pub(super) fn copied(
        &mut self,
        actual: Actual<'a>,
        data: &DataType,
        mask: &Option<Operand<'a>>,
    ) -> Result<Actual<'a>> {
        let value = match actual {
            Actual::Variable(place) => self.read(place)?,
            Actual::Value(value) => value,
            other => return Ok(other),
        };
        if matches!(&value, Operand::Scalar(it) if as_text(it).is_some()) {
            return self.settled(value).map(Actual::Value);
        }
        let copy = self.temporary(data, value.extents())?;
        self.fill_where(&copy, &value, if value.extents().is_empty() { &None } else { mask })?;
        Ok(Actual::Variable(copy))
    }

    /// The shape of an elemental call. An argument that may be absent is asked last.
    pub(super) fn shape_of(&mut self, actuals: &[Actual<'a>]) -> Result<Vec<Value>> {
        let (mut certain, mut doubtful) = (Vec::new(), Vec::new());
        for actual in actuals {
            match actual {
                Actual::Variable(place) => certain.push(self.extents(place)?),
                Actual::Value(value) => certain.push(value.extents().to_vec()),
                Actual::Optional(place) => doubtful.push(self.extents(place)?),
                Actual::Absent | Actual::Descriptor(_) | Actual::Procedure(_) => {}
            }
        }
        let shapes = if certain.iter().all(Vec::is_empty) { doubtful } else { certain };
        Ok(self.common_extents(shapes.iter().map(Vec::as_slice)))
    }

    /// Copies a scalar that an elemental procedure reads, so that every element sees one value.
    pub(super) fn steady(&mut self, actual: Actual<'a>, dummy: &Symbol) -> Result<Actual<'a>> {
        let is_input = dummy.intent == Some(Intent::In) || dummy.has(Attrs::VALUE);
        match actual {
            Actual::Value(value) => self.settled(value).map(Actual::Value),
            Actual::Variable(ref place) if is_input && place.axes.is_empty() => {
                self.copied(actual.clone(), &place.data, &None)
            }
            Actual::Optional(place) if is_input && place.axes.is_empty() => {
                self.copy_if_present(&place).map(Actual::Optional)
            }
            other => Ok(other),
        }
    }

    pub(super) fn element_of(&mut self, actual: &Actual<'a>, at: &[Value]) -> Result<Actual<'a>> {
        Ok(match actual {
            Actual::Variable(place) => Actual::Variable(self.element(place, at)?),
            Actual::Optional(place) => {
                let (present, mut element) = (self.b.is_true(place.base), self.element(place, at)?);
                element.base = self.b.select(present, element.base, place.base);
                Actual::Optional(element)
            }
            Actual::Value(value) => Actual::Value(Operand::Scalar(value.at(self, at)?)),
            Actual::Absent | Actual::Descriptor(_) | Actual::Procedure(_) => actual.clone(),
        })
    }

    pub(super) fn pass(
        &mut self,
        id: SymbolId,
        actual: Actual<'a>,
        copies: &mut Vec<Copied>,
    ) -> Result<Value> {
        if self.sema.symbol(id).is_procedure() {
            // Only `present` looks at it.
            let is_present =
                self.b.integer(Type::I64, matches!(actual, Actual::Procedure(_)).into());
            return Ok(self.b.bitcast(is_present, Type::Ptr));
        }
        let (dummy, data) = (self.sema.symbol(id), self.data_of_symbol(id)?);
        if has_assumed_length(dummy) {
            let text = match &actual {
                Actual::Variable(place) if place.axes.is_empty() => Some(place),
                Actual::Value(Operand::Scalar(value)) => as_text(value),
                _ => None,
            };
            let Some(text) = text else { return self.refuse("this character argument") };
            let (characters, descriptor) = (self.characters(text), self.empty_descriptor(1));
            return self.describe(descriptor, &characters, 1).map(|()| descriptor);
        }
        let convention = Convention::of(dummy, &data);
        let null = self.b.zero(Type::Ptr);
        let may_be_absent = matches!(actual, Actual::Optional(_));
        let mut place = match actual {
            Actual::Absent if dummy.has(Attrs::OPTIONAL) => return Ok(null),
            Actual::Absent | Actual::Procedure(_) => {
                return self.refuse("a call that lacks an argument");
            }
            Actual::Descriptor(address) => return Ok(address),
            Actual::Optional(place) if dummy.has(Attrs::VALUE) => self.copy_if_present(&place)?,
            Actual::Optional(place) => place,
            Actual::Variable(place) if dummy.has(Attrs::VALUE) => {
                let value = Actual::Value(self.read(place)?);
                return self.pass(id, value, copies);
            }
            Actual::Variable(place) => self.rebased(&place)?,
            Actual::Value(value) if convention == Convention::Value => {
                let value = value.at(self, &[])?;
                let value = self.convert(&value, &data)?;
                return Ok(self
                    .b
                    .convert(self.number(&value)?, data.scalar().unwrap_or(Type::I32)));
            }
            Actual::Value(ref value @ Operand::Scalar(Scalar::Record(ref place)))
                if dummy.ty.is_polymorphic() =>
            {
                self.materialize(value, &place.data)?
            }
            Actual::Value(value) => self.materialize(&value, &data)?,
        };
        if convention == Convention::Address || dummy.has(Attrs::CONTIGUOUS) {
            place = self.made_contiguous(place, id, copies)?;
        }
        if convention == Convention::Address {
            return Ok(place.base);
        }
        let descriptor = self.empty_descriptor(place.rank());
        self.describe(descriptor, &place, dummy.dims().len())?;
        if !may_be_absent {
            return Ok(descriptor);
        }
        let present = self.b.is_true(place.base);
        Ok(self.b.select(present, descriptor, null))
    }

    fn made_contiguous(
        &mut self,
        place: Place,
        dummy: SymbolId,
        copies: &mut Vec<Copied>,
    ) -> Result<Place> {
        let contiguous = self.is_contiguous(&place);
        // The rules take a pointer's target to be contiguous, as they do a launch's arrays.
        let is_assumed =
            self.purpose == Purpose::Analysis && self.b.as_integer(contiguous).is_none();
        if is_assumed || self.b.as_integer(contiguous) == Some(1) {
            return Ok(place);
        }
        let extents = self.extents(&place)?;
        let condition = self.b.unary(UnaryOp::Not, contiguous);
        let mut base = self.reserve_if(condition, &place.data, &extents)?;
        let copy = self.array_at(base, &place.data, &extents);
        self.when(condition, |this| this.read(place.clone()).and_then(|it| this.fill(&copy, &it)))?;
        base = self.b.select(condition, base, place.base);
        let passed = self.array_at(base, &place.data, &extents);
        if !place.invariant && self.effects.may_write(self.sema, dummy) {
            copies.push(Copied { condition, original: place, copy });
        }
        Ok(passed)
    }
}
