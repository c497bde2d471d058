//! Making, copying, assigning and destroying C++ objects as their classes say.

use cuf_ir::{BinaryOp, Predicate, Type};

use super::function::Lowering;
use super::place::Place;
use crate::hir::{Action, Callee, ExprId, ExprKind, FunctionId, RecordId};
use crate::types::{self, Length, TypeId};

/// No thread has room for a larger object, and each of its members would cost code.
const MAX_OBJECT_BYTES: u64 = 512 << 10;

/// What is done to an object, or from a source to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Copy,
    Assign,
    Destroy,
}

impl Lowering<'_, '_> {
    pub fn is_plain(&self, ty: TypeId) -> bool {
        self.program.special(ty).is_plain()
    }

    /// Makes an object that is more than its bytes, in its final place.
    pub fn construct(&mut self, place: &Place, id: ExprId) {
        if self.nested(|this| this.construct_unbounded(place, id)).is_none() {
            self.too_deep(|this, what| this.unsupported(what, Type::Void, &[]));
        }
    }

    fn construct_unbounded(&mut self, place: &Place, id: ExprId) {
        let expr = &self.program.exprs[id];
        self.b.span = expr.span;
        match expr.kind {
            ExprKind::Load(source) => self.copy_construct(place, source),
            _ if expr.place.is_some() => self.copy_construct(place, id),
            ExprKind::Call { callee: Callee::Function(function), ref arguments } => {
                self.call(function, arguments, Some(place), expr.span);
            }
            ExprKind::Aggregate(ref parts) => {
                if self.part_count(place.ty) != Some(parts.len() as u64) {
                    self.clear(place);
                }
                match parts.is_empty() {
                    true => self.default_construct(place),
                    false => self.construct_parts(place, parts, false),
                }
            }
            ExprKind::Members(ref parts) => self.construct_parts(place, parts, true),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.choose(condition, [then, otherwise], (Type::Void, 0), |this, arm| {
                    this.construct(place, arm);
                    Default::default()
                });
            }
            ExprKind::Comma { first, second } => {
                self.discard(first);
                self.construct(place, second);
            }
            ExprKind::Statements { ref statements, value: Some(value) } => self.scope(|this| {
                statements.iter().for_each(|&it| this.stmt(it));
                this.full_expression(|this| this.construct(place, value));
            }),
            _ => _ = self.unknown_expr(id, TypeId::VOID),
        }
    }

    fn copy_construct(&mut self, place: &Place, source: ExprId) {
        let from = self.place(source);
        if self.program.temporary_of(source).is_some() {
            self.refuse_move(place.ty);
        }
        self.operate(Operation::Copy, place, Some(&from));
    }

    /// Refuses to copy where C++ would move, if that differs.
    pub fn refuse_move(&mut self, ty: TypeId) {
        if self.program.special(ty).moves {
            let what = format!("the move constructor of `{}`", self.program.type_text(ty));
            self.unsupported(&what, Type::Void, &[]);
        }
    }

    fn default_construct(&mut self, place: &Place) {
        match (self.program.special(place.ty).construct, &self.program.types[place.ty]) {
            (Action::Trivial, _) => {}
            (Action::Memberwise, _) | (_, types::Type::Array(..)) => {
                self.construct_parts(place, &[], true)
            }
            (Action::Written(call), _) => self.construct(place, call),
            (Action::Unfollowed, _) => self.unfollowed("default constructor", place.ty),
        }
    }

    /// Initializes the parts in order; those with no value get their defaults. Temporaries last
    /// for one part if `is_constructor`.
    pub fn construct_parts(
        &mut self,
        place: &Place,
        given: &[(u64, ExprId)],
        is_constructor: bool,
    ) {
        if !self.has_room(place.ty) {
            return;
        }
        let types::Type::Record(id) = self.program.types[place.ty] else {
            return self.construct_elements(place, given);
        };
        let record = &self.program.records[id];
        for (field, index) in record.fields.iter().zip(0..) {
            let value = given.binary_search_by_key(&index, |it| it.0).ok().map(|at| given[at].1);
            if record.is_union && value.is_none() && (field.default.is_none() || !given.is_empty())
            {
                continue;
            }
            let part = self.field_in(place, field);
            let initialize = |this: &mut Self| match (value, field.default) {
                (Some(value), _) => this.initialize(&part, value),
                (None, Some(default)) => {
                    this.with_object(id, place, |this| this.initialize(&part, default))
                }
                (None, None) => _ = this.nested(|this| this.default_construct(&part)),
            };
            if is_constructor { self.full_expression(initialize) } else { initialize(self) }
        }
    }

    fn construct_elements(&mut self, place: &Place, given: &[(u64, ExprId)]) {
        let types::Type::Array(_, Length::Known(length)) = self.program.types[place.ty] else {
            return;
        };
        let needs_default = self.program.special(place.ty).construct != Action::Trivial;
        let mut next = 0;
        for (index, value) in
            given.iter().map(|&(index, value)| (index, Some(value))).chain([(length, None)])
        {
            if needs_default {
                self.for_each_element(place, None, next..index, false, |this, element, _| {
                    this.full_expression(|this| this.default_construct(element))
                });
            }
            if let Some((value, (offset, ty))) = value.zip(self.part_of(place.ty, index)) {
                let part = self.part(place, offset, ty);
                self.initialize(&part, value);
            }
            next = index + 1;
        }
    }

    /// Lowers a field's own initializer, in which `this` is `place`.
    fn with_object(&mut self, record: RecordId, place: &Place, lower: impl FnOnce(&mut Self)) {
        let Some(object) = self.program.records[record].object else { return };
        let outer = self.variables.insert(object, place.pointer);
        lower(self);
        self.variables.extend(outer.map(|pointer| (object, pointer)));
    }

    /// Every operation but `Destroy` has a source.
    pub fn operate(&mut self, operation: Operation, place: &Place, source: Option<&Place>) {
        let special = self.program.special(place.ty);
        let (action, name) = match operation {
            Operation::Copy => (special.copy, "copy constructor"),
            Operation::Assign => (special.assign, "copy assignment"),
            Operation::Destroy => (special.destroy, "destructor"),
        };
        let is_destroyed = operation == Operation::Destroy;
        match (action, &self.program.types[place.ty]) {
            (Action::Trivial, _) => source.into_iter().for_each(|source| self.copy(place, source)),
            _ if !self.has_room(place.ty) => {}
            (_, &types::Type::Array(_, Length::Known(length))) => {
                self.for_each_element(
                    place,
                    source,
                    0..length,
                    is_destroyed,
                    |this, element, from| this.operate(operation, element, from),
                );
            }
            (Action::Unfollowed, _) => self.unfollowed(name, place.ty),
            (Action::Written(function), _) if !is_destroyed => {
                self.call_special(function, operation, place, source)
            }
            (_, &types::Type::Record(id)) => {
                if let Action::Written(function) = action {
                    self.call_special(function, operation, place, None);
                }
                self.operate_on_fields(operation, id, place, source);
            }
            _ => {}
        }
    }

    fn operate_on_fields(
        &mut self,
        operation: Operation,
        id: RecordId,
        place: &Place,
        source: Option<&Place>,
    ) {
        let record = &self.program.records[id];
        let mut fields: Vec<_> = record.fields.iter().filter(|_| !record.is_union).collect();
        if operation == Operation::Destroy {
            fields.reverse();
        }
        for field in fields {
            let part = self.field_in(place, field);
            let from = source.map(|source| self.field_in(source, field));
            if self.nested(|this| this.operate(operation, &part, from.as_ref())).is_none() {
                self.too_deep(|this, what| this.unsupported(what, Type::Void, &[]));
            }
        }
    }

    fn call_special(
        &mut self,
        id: FunctionId,
        operation: Operation,
        place: &Place,
        source: Option<&Place>,
    ) {
        let (function, span) = (&self.program.functions[id], self.b.span);
        if let Some(what) = self.call_refusal(id) {
            self.unsupported(&what, Type::Void, &[place.pointer]);
            return;
        }
        self.full_expression(|this| {
            let mut args = vec![place.pointer];
            if let Some((source, &parameter)) = source.zip(function.parameters.last()) {
                args.push(
                    match this.program.is_reference(this.program.variables[parameter].ty.ty) {
                        true => source.pointer,
                        false => {
                            let copy = this.temporary(place.ty);
                            this.operate(Operation::Copy, &copy, Some(source));
                            this.destroy_after_expression(&copy);
                            copy.pointer
                        }
                    },
                );
            }
            let (shape, mut returned) = (this.unit.shape(function.result), Type::Void);
            // A constructor's result is the object itself.
            let result = (operation != Operation::Copy && shape.is_returned_in_memory())
                .then(|| this.temporary(function.result));
            if let Some(result) = &result {
                args.insert(0, result.pointer);
            } else if operation != Operation::Copy {
                returned = shape.lanes().0;
            }
            this.b.span = span;
            let callee = this.unit.function(this.module, id);
            this.b.call(callee, returned, &args);
            result.iter().for_each(|result| this.destroy_after_expression(result));
        });
    }

    /// A loop over some elements of an array, and the same elements of `source`.
    fn for_each_element(
        &mut self,
        array: &Place,
        source: Option<&Place>,
        range: std::ops::Range<u64>,
        is_backward: bool,
        visit: impl FnOnce(&mut Self, &Place, Option<&Place>),
    ) {
        let Some((_, ty)) = self.part_of(array.ty, range.start).filter(|_| !range.is_empty())
        else {
            return;
        };
        let (first, last) = (range.start as i64, range.end as i64 - 1);
        let (first, last, step) = if is_backward { (last, first, -1) } else { (first, last, 1) };
        let (size, counter) = (self.size_of(ty), self.b.variable(Type::I32));
        let [first, last] = [first, last].map(|it| self.b.integer(Type::I32, it));
        self.b.set(counter, first);
        let [body, exit] = [(); 2].map(|()| self.b.add_block());
        self.b.fall_into(body);
        let index = self.b.get(counter);
        let mut element_of = |whole: &Place| {
            let pointer = self.b.advance(whole.pointer, index, size);
            let mut element = self.place_at(pointer, ty);
            element.access = whole.access.at_offset(size);
            element
        };
        let (element, from) = (element_of(array), source.map(element_of));
        visit(self, &element, from.as_ref());
        let next = self.immediate(BinaryOp::Add, index, step);
        self.b.set(counter, next);
        let has_more = self.b.compare(Predicate::Ne, index, last);
        self.b.branch(has_more, body, exit);
        self.b.switch_to(exit);
    }

    /// Refuses a type whose objects we cannot go through.
    fn has_room(&mut self, ty: TypeId) -> bool {
        match self.program.layout(ty) {
            Some(layout) if layout.size <= MAX_OBJECT_BYTES => return true,
            Some(_) => {
                let what = format!(
                    "`{}`, which has special members and more than 512 KiB,",
                    self.program.type_text(ty)
                );
                self.unsupported(&what, Type::Void, &[]);
            }
            None => self.unknown_layout(ty),
        }
        false
    }

    fn unfollowed(&mut self, member: &str, ty: TypeId) {
        let what = format!(
            "the {member} of `{}`, which is not a single plain definition in its class,",
            self.program.type_text(ty)
        );
        self.unsupported(&what, Type::Void, &[]);
    }
}
