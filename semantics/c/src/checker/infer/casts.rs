//! Casts, vector literals and `T(...)`.

use cuf_syntax::Span;
use cuf_syntax::c::ast;

use super::constructors::Form;
use super::conversions::Purpose;
use crate::checker::Inferrer;
use crate::checker::declare::specifiers::Site;
use crate::hir::*;
use crate::rules::{ADDRESS_SPACE, INVALID_CAST, INVALID_INITIALIZER};
use crate::types::{Opaque, Qualified, Scalar, Space, Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    pub(super) fn cast(&mut self, node: ast::CastExpr<'t>) -> ExprId {
        let span = node.span();
        let (Some(type_name), Some(operand)) = (node.type_name(), node.operand()) else {
            return self.unknown([], span);
        };
        let specs = self.declarer().specifiers(&type_name, Site::TypeName);
        let Qualified { ty: to, qualifiers } = self.declarer().declarator(&type_name, &specs).ty;
        let list = ast::Paren::cast(operand).and_then(|it| ast::Sequence::cast(it.inner()?));
        if let Some(list) =
            list.filter(|_| !self.is_cpp && matches!(self.kind(to), Type::Vector(..)))
        {
            let parts: Vec<_> = list.parts().map(|part| self.value_of(&part)).collect();
            return self.vector_literal(to, parts, span);
        }
        let expr = self.expr(&operand);
        let keyword = node.keyword().map_or("", |it| it.text());
        if let Type::Reference(referent) = *self.kind(to) {
            return self.reference_cast(expr, referent, keyword, span);
        }
        if keyword == "reinterpret_cast"
            && self.pointee(to).is_some()
            && self
                .pointee(self.ty(expr))
                .is_some_and(|it| matches!(self.kind(it.ty), Type::Record(_)))
        {
            let pointer = self.value(expr);
            return self.new_value(
                ExprKind::Convert { conversion: Conversion::Pointer, operand: pointer },
                to,
                span,
            );
        }
        let cast = self.cast_to(expr, to, span);
        if cast != expr {
            self.program.exprs[cast].span = span;
        }
        if qualifiers.is_const && matches!(self.kind(to), Type::Record(_)) {
            self.facts.const_values.insert(cast);
        }
        cast
    }

    fn reference_cast(
        &mut self,
        expr: ExprId,
        referent: Qualified,
        keyword: &str,
        span: Span,
    ) -> ExprId {
        let (mut is_bitwise, is_reinterpret) =
            (keyword != "static_cast", keyword == "reinterpret_cast");
        let is_place = self.program.exprs[expr].place.is_some();
        if let Some(offset) =
            self.base_offset(self.ty(expr), referent.ty).filter(|_| !is_reinterpret)
        {
            let reference = self.intern(Type::Reference(referent));
            if let Some(base) = self.as_base(expr, reference) {
                return base;
            }
            is_bitwise = offset == 0;
        }
        if !is_place || !(is_bitwise || self.ty(expr) == referent.ty) {
            return self.new_place(ExprKind::Unknown(vec![expr]), referent, span);
        }
        let (address, ty) = (self.address_of(expr, span), self.pointer_to(referent));
        let pointer = self.converted(Conversion::Pointer, address, ty);
        self.dereference(pointer, span)
    }

    pub(super) fn cast_to(&mut self, expr: ExprId, to: TypeId, span: Span) -> ExprId {
        if to == TypeId::VOID {
            return self.converted(Conversion::Discard, expr, to);
        }
        if let Some(value) =
            self.converted_by_operator(expr, to, true).or_else(|| self.as_base(expr, to))
        {
            return value;
        }
        if self.has_constructors(to) {
            return self.construct_object(to, vec![expr], Form::Parentheses, span);
        }
        let value = self.value(expr);
        let from = self.ty(value);
        let (is_number, is_integer) = (self.program.scalar(from).is_some(), self.is_integer(from));
        self.require_half(to, span, "a cast to `half`");
        let is_known = match (self.kind(from), self.kind(to)) {
            _ if from == to => return value,
            _ if self.is_vague(from) || self.is_vague(to) => false,
            (Type::Atomic(_), _) => false,
            (_, Type::Scalar(_) | Type::Enum(_)) if is_number => true,
            (Type::Pointer(_), _) if self.is_integer(to) => true,
            (_, Type::Pointer(_)) if is_integer || self.is_null(value) => true,
            (&Type::Pointer(a), &Type::Pointer(b)) => {
                if !self.may_overlap(a, b) {
                    let message = format!(
                        "{} and {} point into different address spaces",
                        self.quote(from),
                        self.quote(to)
                    );
                    self.error(&ADDRESS_SPACE, span, message);
                }
                // From a base to its class, only where both start at one address.
                self.base_offset(a.ty, b.ty).is_none_or(|it| it == 0)
            }
            (_, Type::Vector(Scalar::UInt, 3)) if is_number => true,
            _ if self.may_overload(from) || self.may_overload(to) => false,
            (Type::Pointer(_), Type::Vector(..)) if self.is_null(value) => false,
            (_, &Type::Vector(scalar, _)) if is_number => {
                // A `true` sets every bit of each lane.
                if from == TypeId::BOOL {
                    let one = self.numeric(value, scalar.id());
                    let lane = self.new_value(
                        ExprKind::Unary { op: UnaryOp::Negate, operand: one },
                        scalar.id(),
                        span,
                    );
                    return self.apply(lane, to);
                }
                true
            }
            (_, Type::Opaque(Opaque::Event | Opaque::Queue)) if self.is_null(value) => true,
            (_, Type::Opaque(Opaque::Sampler)) if is_integer => true,
            (_, Type::Record(id)) if self.program.records[*id].is_union && !self.is_cpp => false,
            (Type::Block(_), _) | (_, Type::Block(_)) => false,
            (source, target) => {
                let mut message = format!("cannot cast {} to {}", self.quote(from), self.quote(to));
                if let (Type::Vector(_, a), Type::Vector(_, b)) = (source, target)
                    && a == b
                {
                    message += &format!("; use `convert_{}`", self.program.type_text(to));
                }
                self.error(&INVALID_CAST, span, message);
                false
            }
        };
        if is_known {
            self.apply(value, to)
        } else {
            self.new_value(ExprKind::Unknown(vec![value]), to, span)
        }
    }

    /// Whether pointers to these can point to the same memory.
    pub(super) fn may_overlap(&self, a: Qualified, b: Qualified) -> bool {
        let (first, second) = (a.qualifiers.space, b.qualifiers.space);
        // An unknown type may bring an address space of its own.
        let is_hidden = |it: Qualified| {
            it.ty == TypeId::UNKNOWN
                && matches!(it.qualifiers.space, Space::Private | Space::Generic)
        };
        first.includes(second) || second.includes(first) || is_hidden(a) || is_hidden(b)
    }

    /// An OpenCL vector from scalars and shorter vectors.
    pub(super) fn vector_literal(&mut self, ty: TypeId, parts: Vec<ExprId>, span: Span) -> ExprId {
        let Type::Vector(scalar, lanes) = *self.kind(ty) else { return self.unknown(parts, span) };
        let (mut count, mut converted) = (Some(0), Vec::new());
        for part in parts {
            let (part, width) = match *self.kind(self.ty(part)) {
                Type::Vector(_, width) => {
                    let wanted = self.intern(Type::Vector(scalar, width));
                    (self.convert(part, wanted, Purpose::Initialization), Some(usize::from(width)))
                }
                Type::Unknown => (part, None),
                _ => (self.convert(part, scalar.id(), Purpose::Initialization), Some(1)),
            };
            count = count.zip(width).map(|(count, width)| count + width);
            converted.push(part);
        }
        if let Some(count) = count.filter(|&count| count != usize::from(lanes)) {
            let message = format!("{} has {lanes} lanes, but this gives {count}", self.quote(ty));
            self.error(&INVALID_INITIALIZER, span, message);
        }
        let kind = if count == Some(lanes.into()) {
            ExprKind::Vector(converted)
        } else {
            ExprKind::Unknown(converted)
        };
        self.new_value(kind, ty, span)
    }

    pub(super) fn compound_literal(&mut self, node: ast::CompoundLiteral<'t>) -> ExprId {
        let span = node.span();
        let (Some(type_name), Some(list)) = (node.type_name(), node.list()) else {
            return self.unknown([], span);
        };
        let ty = self.declarer().type_name(&type_name);
        let value = self.initializer(ty.ty, &list, false);
        if !self.program.special(ty.ty).is_plain() {
            return value;
        }
        self.new_place(ExprKind::Temporary(value), Qualified { ty: self.ty(value), ..ty }, span)
    }

    // float(x)   dim3(4, 4)   point{1, 2}
    pub(super) fn construct(&mut self, node: ast::Construct<'t>) -> ExprId {
        let (specs, span) = (self.declarer().specifiers(&node, Site::TypeName), node.span());
        let Some(list) =
            node.arguments().map(ast::Arguments::syntax).or(node.list().map(ast::InitList::syntax))
        else {
            return self.unknown([], span);
        };
        let only = node.arguments().and_then(ast::Arguments::only);
        let value = match only {
            Some(only) => {
                let expr = self.expr(&only);
                match *self.kind(specs.base.ty) {
                    Type::Reference(referent) => self.reference_cast(expr, referent, "", span),
                    _ => self.cast_to(expr, specs.base.ty, span),
                }
            }
            None => self.initializer(specs.base.ty, &list, specs.traits.is_dim3),
        };
        self.program.exprs[value].span = span;
        value
    }

    /// A `dim3` from up to three sizes.
    pub(crate) fn dim3(&mut self, sizes: &[ExprId], span: Span) -> ExprId {
        let (ty, lane) = (self.intern(Type::Vector(Scalar::UInt, 3)), Scalar::UInt.id());
        match *sizes {
            [only] if self.ty(only) == ty => return self.value(only),
            [only] if self.program.scalar(self.ty(only)).is_none() => {
                return self.new_value(ExprKind::Unknown(vec![only]), ty, span);
            }
            [_, _, _, _, ..] => return self.new_value(ExprKind::Unknown(sizes.to_vec()), ty, span),
            _ => {}
        }
        let lanes = (0..3).map(|at| match sizes.get(at) {
            Some(&size) => self.convert(size, lane, Purpose::Initialization),
            None => self.integer(1, lane, span),
        });
        let kind = ExprKind::Vector(lanes.collect());
        self.new_value(kind, ty, span)
    }
}
