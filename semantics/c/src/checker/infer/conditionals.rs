//! The operator `?:`.

use cuf_syntax::c::ast;

use super::operators::{DISJOINT, Refusal};
use crate::checker::Inferrer;
use crate::hir::*;
use crate::rules::{ADDRESS_SPACE, INVALID_OPERANDS, OPAQUE_TYPE};
use crate::types::{Qualified, Qualifiers, Scalar, Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    pub(super) fn conditional(&mut self, node: ast::Conditional<'t>) -> ExprId {
        let span = node.span();
        let parts: Vec<_> = node.parts().map(|part| self.expr(&part)).collect();
        if let [condition, then, otherwise] = parts[..]
            && let Some(ty) = self.common_place(then, otherwise)
        {
            let condition = self.condition(condition);
            return self.new_place(ExprKind::Conditional { condition, then, otherwise }, ty, span);
        }
        let are_alike = matches!(parts[..], [_, a, b] if self.ty(a) == self.ty(b));
        let parts: Vec<_> = parts
            .into_iter()
            .map(|part| if are_alike { self.value(part) } else { self.number_or_value(part) })
            .collect();
        let [condition, then, otherwise] = parts[..] else { return self.unknown(parts, span) };
        let blocks: Vec<_> =
            [then, otherwise].into_iter().filter(|&it| self.involves_block(it)).collect();
        for &block in &blocks {
            self.error(&OPAQUE_TYPE, self.span_of(block), "`?:` cannot choose between blocks");
        }
        let [test, a, b] = [condition, then, otherwise].map(|part| self.ty(part));
        if !self.is_cpp && self.element(test).is_some_and(Scalar::is_float) {
            let message = format!(
                "the condition of `?:` cannot be {}; compare it with zero",
                self.quote(test)
            );
            return self.refuse(&INVALID_OPERANDS, self.span_of(condition), message, parts);
        }
        if !blocks.is_empty()
            || ((self.is_vague(a) || self.is_vague(b)) && (a != b || self.mentions_unknown(a)))
            || (!self.is_cpp && test == TypeId::UNKNOWN)
        {
            return self.unknown(parts, span);
        }
        let (condition, common) = match *self.kind(test) {
            Type::Vector(mask, lanes) if !self.is_cpp => {
                (condition, self.selected_type(mask, lanes, a, b))
            }
            _ => (self.condition(condition), self.chosen_type(then, otherwise)),
        };
        let ty = match common {
            Ok(ty) => ty,
            Err(Some(reason)) if !self.may_overload(a) && !self.may_overload(b) => {
                let message = format!(
                    "`?:` cannot choose between {} and {}{reason}",
                    self.quote(a),
                    self.quote(b)
                );
                let at = node.question_mark().map_or(span, |token| token.span());
                self.error(
                    if reason == DISJOINT { &ADDRESS_SPACE } else { &INVALID_OPERANDS },
                    at,
                    message,
                );
                return self.unknown(parts, span);
            }
            Err(_) => return self.unknown(parts, span),
        };
        let [then, otherwise] = [then, otherwise].map(|part| match self.kind(ty) {
            Type::Void => self.converted(Conversion::Discard, part, ty),
            Type::Vector(..) => self.widen(part, ty),
            _ => self.apply(part, ty),
        });
        self.new_value(ExprKind::Conditional { condition, then, otherwise }, ty, span)
    }

    /// In C++, `?:` between two places of one type is a place.
    fn common_place(&self, then: ExprId, otherwise: ExprId) -> Option<Qualified> {
        let (a, b) = (&self.program.exprs[then], &self.program.exprs[otherwise]);
        let (first, second) = (a.place?, b.place?);
        let qualifiers = Qualifiers {
            is_const: first.is_const || second.is_const,
            is_volatile: first.is_volatile || second.is_volatile,
            ..first
        };
        let is_place = self.is_cpp
            && a.ty == b.ty
            && !self.mentions_unknown(a.ty)
            && !matches!(self.kind(a.ty), Type::Array(..))
            && self.is_lvalue(then)
            && self.is_lvalue(otherwise);
        is_place.then_some(Qualified { ty: a.ty, qualifiers })
    }

    fn involves_block(&self, expr: ExprId) -> bool {
        let expr = &self.program.exprs[expr];
        matches!(self.kind(expr.ty), Type::Block(_))
            || matches!(expr.kind, ExprKind::Call { callee: Callee::Block(_), .. })
    }

    fn chosen_type(&mut self, then: ExprId, otherwise: ExprId) -> Result<TypeId, Refusal> {
        let (a, b) = (self.ty(then), self.ty(otherwise));
        match (self.pointee(a), self.pointee(b)) {
            _ if a == b && (self.is_cpp || self.program.scalar(a).is_none()) => Ok(a),
            _ if a == TypeId::VOID || b == TypeId::VOID => Ok(TypeId::VOID),
            (Some(first), Some(second))
                if self.may_overlap(first, second)
                    || self.is_null(then)
                    || self.is_null(otherwise) =>
            {
                Ok(self.common_pointer(then, otherwise))
            }
            // Clang lets these through.
            (Some(first), Some(second))
                if (first.ty == TypeId::VOID) != (second.ty == TypeId::VOID) =>
            {
                Err(None)
            }
            (Some(_), Some(_)) => Err(Some(DISJOINT)),
            (Some(_), None) if self.is_integer(b) => Ok(a),
            (None, Some(_)) if self.is_integer(a) => Ok(b),
            _ => self.common_type(a, b),
        }
    }

    /// The result when a vector chooses lane by lane. Scalars are not promoted.
    fn selected_type(
        &mut self,
        mask: Scalar,
        lanes: u8,
        a: TypeId,
        b: TypeId,
    ) -> Result<TypeId, Refusal> {
        let ty = match (self.program.scalar(a), self.program.scalar(b)) {
            (Some(a), Some(b)) => self.intern(Type::Vector(a.max(b), lanes)),
            _ => self.common_type(a, b)?,
        };
        match *self.kind(ty) {
            Type::Vector(scalar, count) if count == lanes && scalar.size() == mask.size() => Ok(ty),
            _ => {
                Err(Some(": the condition must have as many lanes as they have, of the same width"))
            }
        }
    }
}
