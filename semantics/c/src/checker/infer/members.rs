//! Members, swizzles and subscripts.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix};
use cuf_base::spelling::nearest;
use cuf_syntax::Span;
use cuf_syntax::c::{Token, ast};

use crate::checker::names::bindings::Entry;
use crate::checker::names::scopes::Resolved;
use crate::checker::{Inferrer, Voice};
use crate::hir::*;
use crate::rules::{INVALID_OPERANDS, UNKNOWN_MEMBER};
use crate::types::{Opaque, Qualified, Scalar, Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    pub(super) fn member(&mut self, node: ast::Member<'t>) -> ExprId {
        let span = node.span();
        let Some(token) = node.name() else {
            let base = self.operand(node.base(), &node);
            return self.unknown([base], span);
        };
        let base = self.member_base(node, &token);
        self.member_of(base, &token, span)
    }

    /// What stands before a `.`, or what the pointer before a `->` points to.
    pub(super) fn member_base(&mut self, node: ast::Member<'t>, member: &Token<'t>) -> ExprId {
        let base = self.operand(node.base(), &node);
        if !node.is_arrow() {
            return base;
        }
        let base = match self.has_method(self.ty(base), "operator->") {
            true => self.method_call(base, "operator->", Vec::new(), node.span()),
            false => base,
        };
        let pointer = self.value(base);
        let ty = self.ty(pointer);
        if self.pointee(ty).is_none() && !self.is_vague(ty) {
            let message = format!("{} is not a pointer; use `.`", self.quote(ty));
            return self.refuse(&INVALID_OPERANDS, member.span(), message, [pointer]);
        }
        self.dereference(pointer, self.span_of(pointer))
    }

    pub(super) fn member_of(&mut self, base: ExprId, token: &Token<'t>, span: Span) -> ExprId {
        let ty = self.ty(base);
        let message = match *self.kind(ty) {
            Type::Record(record) => return self.field(base, record, token, span),
            Type::Vector(scalar, lanes) => return self.swizzle(base, scalar, lanes, token, span),
            Type::Unknown | Type::Parameter(_) | Type::Opaque(Opaque::NdRange) => {
                return self.unknown([base], span);
            }
            Type::Scalar(Scalar::Half) if self.is_cpp => return self.unknown([base], span),
            Type::Pointer(_) => format!("{} is a pointer; use `->`", self.quote(ty)),
            _ => format!("{} has no members", self.quote(ty)),
        };
        self.refuse(&UNKNOWN_MEMBER, token.span(), message, [base])
    }

    /// The indices that lead to a member, through any anonymous structs.
    pub(super) fn find_field(&self, record: RecordId, name: &str) -> Option<Vec<(RecordId, u32)>> {
        // A class's own members hide those of its bases.
        let fields = self.program.records[record].fields.iter().zip(0..);
        fields
            .clone()
            .filter(|it| !it.0.is_base)
            .chain(fields.take_while(|it| it.0.is_base))
            .find_map(|(field, index)| {
                let mut path = match *self.kind(field.ty.ty) {
                    _ if field.name.text == name => Vec::new(),
                    Type::Record(inner) if field.name.text.is_empty() => {
                        self.find_field(inner, name)?
                    }
                    _ => return None,
                };
                path.insert(0, (record, index));
                Some(path)
            })
    }

    fn field(&mut self, base: ExprId, record: RecordId, token: &Token<'t>, span: Span) -> ExprId {
        let Some(path) = self.find_field(record, token.text()) else {
            if let Some(entry @ Entry::Symbol(Symbol::Variable(_) | Symbol::Enumerator(_))) =
                self.names().member_entry(record, token.text())
            {
                let value = self.named_value(
                    Resolved { entry: Some(entry), token: *token, template_arguments: None },
                    span,
                );
                return if matches!(self.program.exprs[base].kind, ExprKind::Variable(_)) {
                    value
                } else {
                    self.comma(&[base, value])
                };
            }
            self.unknown_member(record, token);
            return self.unknown([base], span);
        };
        let (record, index) = path[path.len() - 1];
        self.note(token, Symbol::Field(record, index), Role::Read);
        // The whole object lives for as long as its member is used.
        let base = if self.program.special(self.ty(base)).is_plain() {
            base
        } else {
            self.in_memory(base)
        };
        self.follow_fields(base, &path, span)
    }

    pub(super) fn follow_fields(
        &mut self,
        mut base: ExprId,
        path: &[(RecordId, u32)],
        span: Span,
    ) -> ExprId {
        for &(record, index) in path {
            let Field { ty: field, is_mutable, .. } =
                self.program.records[record].fields[index as usize];
            let kind = ExprKind::Field { base, index };
            base = match self.program.exprs[base].place {
                _ if let Type::Reference(referent) = *self.kind(field.ty) => {
                    self.new_place(kind, referent, span)
                }
                Some(mut qualifiers) => {
                    qualifiers.is_const &= !is_mutable;
                    qualifiers.is_const |= field.qualifiers.is_const;
                    qualifiers.is_volatile |= field.qualifiers.is_volatile;
                    self.new_place(kind, Qualified { ty: field.ty, qualifiers }, span)
                }
                None => self.new_value(kind, field.ty, span),
            };
        }
        base
    }

    pub(super) fn unknown_member(&mut self, id: RecordId, token: &Token<'t>) {
        let (name, span) = (token.text(), token.span());
        let ty = self.intern(Type::Record(id));
        let record = &self.program.records[id];
        if let Some(&method) =
            record.methods.iter().find(|&&it| self.program.functions[it].name.text == name)
        {
            return self.note(token, Symbol::Function(method), Role::Call);
        }
        let has_open_part =
            record.fields.iter().any(|it| it.name.text.is_empty() && self.is_vague(it.ty.ty));
        if self.is_vague(ty) || has_open_part || (!record.is_defined && !self.is_incomplete(ty)) {
            return;
        }
        let mut error = Diagnostic::new(
            &UNKNOWN_MEMBER,
            span,
            format!("{} has no member `{name}`", self.quote(ty)),
        );
        if !record.is_defined {
            error.message = format!("{} is not defined here, so it has no members", self.quote(ty));
        } else if let Some(near) = nearest(name, record.fields.iter().map(|field| &field.name.text))
        {
            error.message += &format!("; did you mean `{near}`?");
            let fix =
                Fix::suggested(format!("Change to `{near}`"), [Edit::new(span, near.as_str())]);
            error.fixes.extend(token.is_typed().then_some(fix));
        }
        self.report(Voice::Full, error);
    }

    fn swizzle(
        &mut self,
        base: ExprId,
        scalar: Scalar,
        count: u8,
        token: &Token<'t>,
        span: Span,
    ) -> ExprId {
        let name = token.text();
        let lanes = match self.is_cpp {
            true if name.len() > 1
                && self.ambient.has_vector_extensions
                && let Some(lanes) = swizzle_lanes(name, count).filter(|it| it.len() != 3) =>
            {
                Some(lanes)
            }
            true if name.len() > 1 => return self.unknown([base], span),
            true => "xyzw".find(name).map(|lane| vec![lane as u8]),
            false => swizzle_lanes(name, count),
        };
        let is_half = matches!(name, "hi" | "odd");
        let whose = self.quote(self.ty(base));
        let problem = match lanes {
            None => format!("{whose} has no member `{name}`"),
            Some(lanes) if !is_half && lanes.iter().any(|&lane| lane >= count) => {
                format!("`{name}` reaches past the {count} lanes of {whose}")
            }
            Some(lanes) if !matches!(lanes.len(), 1..=4 | 8 | 16) => {
                format!("`{name}` names {} lanes, and no vector has that many", lanes.len())
            }
            Some(lanes) => {
                let ty = self.vector_or_scalar(scalar, lanes.len() as u8);
                return self.part_of(
                    base,
                    ExprKind::Swizzle { base, lanes: lanes.into() },
                    ty,
                    span,
                );
            }
        };
        self.refuse(&UNKNOWN_MEMBER, token.span(), problem, [base])
    }

    pub(super) fn vector_or_scalar(&mut self, scalar: Scalar, lanes: u8) -> TypeId {
        if lanes == 1 { scalar.id() } else { self.intern(Type::Vector(scalar, lanes)) }
    }

    /// A place if the vector is one.
    fn part_of(&mut self, vector: ExprId, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        match self.program.exprs[vector].place {
            Some(qualifiers) => self.new_place(kind, Qualified { ty, qualifiers }, span),
            None => self.new_value(kind, ty, span),
        }
    }

    pub(super) fn index(&mut self, node: ast::Index<'t>) -> ExprId {
        let span = node.span();
        let parts: Vec<_> = node.parts().map(|part| self.expr(&part)).collect();
        let [base, index] = parts[..] else { return self.unknown(parts, span) };
        if self.has_method(self.ty(base), "operator[]") {
            return self.method_call(base, "operator[]", vec![index], span);
        }
        let vector = match *self.kind(self.ty(base)) {
            Type::Vector(scalar, _) if !self.is_cpp || self.ambient.has_vector_extensions => {
                Some(scalar)
            }
            _ => None,
        };
        let (mut base, mut index) = (
            if vector.is_some() { base } else { self.number_or_value(base) },
            self.number_or_value(index),
        );
        if self.pointee(self.ty(index)).is_some() && self.is_integer(self.ty(base)) {
            (base, index) = (index, base);
        }
        let (base_type, index_type) = (self.ty(base), self.ty(index));
        let pointee = self.pointee(base_type);
        if pointee.is_none() && vector.is_none() {
            if self.may_overload(base_type)
                || self.is_vague(index_type) && self.is_integer(base_type)
            {
                return self.unknown([base, index], span);
            }
            let message = format!("{} is not an array or a pointer", self.quote(base_type));
            return self.refuse(&INVALID_OPERANDS, self.span_of(base), message, [base, index]);
        }
        let index = match self.program.scalar(index_type) {
            Some(scalar) if !scalar.is_float() => self.numeric(index, scalar.promoted().id()),
            _ if self.is_vague(index_type) => self.unknown([index], span),
            _ => {
                let message = format!("a subscript is an integer, not {}", self.quote(index_type));
                self.refuse(&INVALID_OPERANDS, self.span_of(index), message, [index])
            }
        };
        match (pointee, vector) {
            (Some(pointee), _) if pointee.ty != TypeId::VOID && self.is_incomplete(pointee.ty) => {
                let message = format!("the size of {} is not known here", self.quote(pointee.ty));
                self.refuse(&INVALID_OPERANDS, span, message, [base, index])
            }
            (Some(pointee), _) => {
                self.new_place(ExprKind::Index { pointer: base, index }, pointee, span)
            }
            (None, scalar) => self.part_of(
                base,
                ExprKind::Lane { base, index },
                scalar.map_or(TypeId::UNKNOWN, Scalar::id),
                span,
            ),
        }
    }
}

/// The lanes that an OpenCL selector names in a vector of `count`.
fn swizzle_lanes(name: &str, count: u8) -> Option<Vec<u8>> {
    let (whole, half) = (count.next_power_of_two(), count.next_power_of_two() / 2);
    let letters =
        |set: &str| name.chars().map(|letter| Some(set.find(letter)? as u8)).collect::<Option<_>>();
    match name {
        "lo" => Some((0..half).collect()),
        "hi" => Some((half..whole).collect()),
        "even" => Some((0..whole).step_by(2).collect()),
        "odd" => Some((1..whole).step_by(2).collect()),
        _ if let Some(digits) =
            name.strip_prefix(['s', 'S']).filter(|digits| !digits.is_empty()) =>
        {
            digits.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect()
        }
        _ => letters("xyzw").or_else(|| letters("rgba")),
    }
}
