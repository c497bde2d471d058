//! Unary, binary and assignment operators.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Token, ast};
use rowan::NodeOrToken;

use super::conversions::Purpose;
use crate::checker::Inferrer;
use crate::dialect::Dialect;
use crate::hir::*;
use crate::obstacles::Obstacle;
use crate::rules::{ADDRESS_SPACE, INVALID_OPERANDS, OPAQUE_TYPE};
use crate::types::{Opaque, Qualified, Qualifiers, Scalar, Type, TypeId};

/// Why two operands have no common type: the end of a message, or `None` to stay silent.
pub(super) type Refusal = Option<&'static str>;

impl<'t> Inferrer<'_, 't> {
    pub(super) fn binary_chain(&mut self, node: ast::Binary<'t>) -> ExprId {
        let (mut left, mut operator) = (None, None);
        // With its parentheses, which the operand's own span leaves out.
        let first = node.first().unwrap_or(*node).span();
        for element in node.elements() {
            match element {
                NodeOrToken::Token(token) => operator = Some(token),
                NodeOrToken::Node(operand) => {
                    let right = self.expr(&operand);
                    left = Some(match (left, &operator) {
                        (Some(left), Some(operator)) => {
                            self.join(operator, left, right, first.cover(operand.span()))
                        }
                        _ => right,
                    });
                }
            }
        }
        left.unwrap_or_else(|| self.unknown([], node.span()))
    }

    pub(super) fn join(
        &mut self,
        operator: &Token<'t>,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> ExprId {
        if operator.kind() == Kind::Comma {
            return self.comma(&[left, right]);
        }
        let result = self.overloaded_operator(operator, &[left, right], span);
        let result = result.unwrap_or_else(|| self.binary(operator, left, right, span));
        self.blame_operator(result, operator)
    }

    fn blame_operator(&mut self, result: ExprId, operator: &Token<'t>) -> ExprId {
        match self.program.exprs[result].kind {
            ExprKind::Unknown(_) => self.blame(result, Obstacle::Operator(operator.text().into())),
            _ => result,
        }
    }

    fn binary(&mut self, operator: &Token<'t>, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (left, right) = (self.number_or_value(left), self.number_or_value(right));
        let (op, types) = (binary_op(operator.kind()), [self.ty(left), self.ty(right)]);
        let refusal = match self.try_binary(op, left, right, span) {
            Ok(result) => return result,
            Err(refusal) => refusal,
        };
        let has_class = self.is_cpp
            && types.iter().any(|&ty| matches!(self.kind(ty), Type::Record(_)))
            && self.ambient.is_open;
        let Some(reason) =
            refusal.filter(|_| !has_class && !types.iter().any(|&ty| self.may_overload(ty)))
        else {
            return self.unknown([left, right], span);
        };
        let rule = if reason == DISJOINT { &ADDRESS_SPACE } else { &INVALID_OPERANDS };
        let [first, second] = types.map(|ty| self.quote(ty));
        self.error(
            rule,
            operator.span(),
            format!("`{}` cannot take {first} and {second}{reason}", operator.text()),
        );
        self.unknown([left, right], span)
    }

    fn try_binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Result<ExprId, Refusal> {
        use BinaryOp::*;
        let types = [self.ty(left), self.ty(right)];
        let has_float = types.iter().any(|&ty| self.element(ty).is_some_and(Scalar::is_float));
        let has_vector = types.iter().any(|&ty| matches!(self.kind(ty), Type::Vector(..)));
        let is_comparison =
            matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual);
        match op {
            And | Or if has_float && self.before(120) => return Err(Some(" before OpenCL C 1.2")),
            And | Or if !has_vector => {
                // With an unknown operand, it may yet be an operation on vectors.
                if !self.is_cpp && types.contains(&TypeId::UNKNOWN) {
                    return Err(None);
                }
                let (left, right) = (self.condition(left), self.condition(right));
                return Ok(self.truth(ExprKind::Binary { op, left, right }, span));
            }
            _ if types.iter().any(|&ty| self.is_vague(ty)) => {
                return self.vague_offset(op, left, right, span);
            }
            _ if has_vector
                && self.is_cpp
                && (is_comparison
                    || matches!(op, And | Or)
                    || self.program.dialect == Dialect::Cuda) =>
            {
                return Err(None);
            }
            Remainder | ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor if has_float => {
                return Err(Some("; it is for integers"));
            }
            ShiftLeft | ShiftRight => return self.shift(op, left, right, span),
            _ => {}
        }
        if types.iter().any(|&ty| self.element(ty).is_none()) {
            return self.pointer_binary(op, is_comparison, left, right, span);
        }
        let ty = self.common_type(types[0], types[1])?;
        let kind =
            ExprKind::Binary { op, left: self.widen(left, ty), right: self.widen(right, ty) };
        Ok(match *self.kind(ty) {
            _ if !is_comparison && !matches!(op, And | Or) => self.new_value(kind, ty, span),
            Type::Vector(scalar, lanes) => {
                let mask = self.intern(Type::Vector(scalar.integer(true), lanes));
                self.new_value(kind, mask, span)
            }
            _ => self.truth(kind, span),
        })
    }

    /// In C, a pointer plus anything is still that pointer.
    fn vague_offset(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Result<ExprId, Refusal> {
        let ty = self.ty(left);
        if op != BinaryOp::Add || self.pointee(ty).is_none() {
            return Err(None);
        }
        Ok(self.new_value(ExprKind::Unknown(vec![left, right]), ty, span))
    }

    /// A scalar, or what a vector is made of.
    pub(super) fn element(&self, ty: TypeId) -> Option<Scalar> {
        match *self.kind(ty) {
            Type::Vector(scalar, _) => Some(scalar),
            _ => self.program.scalar(ty),
        }
    }

    /// A comparison of scalars is an `int` in C, and a `bool` in C++.
    fn truth(&mut self, kind: ExprKind, span: Span) -> ExprId {
        let value = self.new_value(kind, TypeId::BOOL, span);
        if self.is_cpp { value } else { self.numeric(value, TypeId::INT) }
    }

    /// The usual arithmetic conversions.
    pub(super) fn common_type(&self, a: TypeId, b: TypeId) -> Result<TypeId, Refusal> {
        let (Some(first), Some(second)) = (self.element(a), self.element(b)) else {
            return Err(Some(""));
        };
        let with_scalar =
            |vector, element: Scalar, scalar: Scalar| match scalar <= element || self.is_cpp {
                true => Ok(vector),
                false => Err(Some(": the scalar is of a higher rank than the vector's elements")),
            };
        match (self.kind(a), self.kind(b)) {
            (Type::Vector(..), Type::Vector(..)) if a == b => Ok(a),
            (Type::Vector(..), Type::Vector(..)) => {
                Err(Some(": vectors do not convert implicitly"))
            }
            (Type::Vector(..), _) => with_scalar(a, first, second),
            (_, Type::Vector(..)) => with_scalar(b, second, first),
            _ if (first.min(second), first.max(second)) == (Scalar::ULong, Scalar::LongLong) => {
                Ok(Scalar::ULongLong.id())
            }
            _ => Ok(first.max(second).promoted().id()),
        }
    }

    /// To a common type.
    pub(super) fn widen(&mut self, value: ExprId, to: TypeId) -> ExprId {
        match (self.kind(self.ty(value)), self.kind(to)) {
            (Type::Scalar(_) | Type::Enum(_), &Type::Vector(scalar, _)) => {
                let lane = self.numeric(value, scalar.id());
                self.converted(Conversion::Splat, lane, to)
            }
            _ => self.numeric(value, to),
        }
    }

    fn shift(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Result<ExprId, Refusal> {
        let (shifted, count) = (self.ty(left), self.ty(right));
        let element =
            self.element(shifted).filter(|_| self.element(count).is_some()).ok_or(Some(""))?;
        let ty = match (self.kind(shifted), self.kind(count)) {
            (Type::Vector(_, a), Type::Vector(_, b)) if a != b => {
                return Err(Some(": their lengths differ"));
            }
            (Type::Vector(..), _) => shifted,
            (_, Type::Vector(..)) => {
                return Err(Some(": only a vector can be shifted by a vector"));
            }
            _ => element.promoted().id(),
        };
        let kind =
            ExprKind::Binary { op, left: self.widen(left, ty), right: self.widen(right, ty) };
        Ok(self.new_value(kind, ty, span))
    }

    fn pointer_binary(
        &mut self,
        op: BinaryOp,
        is_comparison: bool,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Result<ExprId, Refusal> {
        let (a, b) = (self.ty(left), self.ty(right));
        let (op, left, right, ty) = match (op, self.pointee(a), self.pointee(b)) {
            (BinaryOp::Add, None, Some(_)) if self.is_integer(a) => {
                return self.pointer_binary(op, false, right, left, span);
            }
            (BinaryOp::Add | BinaryOp::Subtract, Some(to), None) if self.is_integer(b) => {
                if to.ty != TypeId::VOID && self.is_incomplete(to.ty) {
                    return Err(Some(": the size of an element is not known here"));
                }
                let count = self.promote_by_default(right);
                (
                    if op == BinaryOp::Add {
                        BinaryOp::PointerAdd
                    } else {
                        BinaryOp::PointerSubtract
                    },
                    left,
                    count,
                    a,
                )
            }
            (_, Some(first), Some(second))
                if (is_comparison || op == BinaryOp::Subtract)
                    && !self.may_overlap(first, second)
                    && !self.is_null(left)
                    && !self.is_null(right) =>
            {
                return Err(Some(DISJOINT));
            }
            (BinaryOp::Subtract, Some(first), Some(second))
                if self.are_compatible(first.ty, second.ty) =>
            {
                let common = self.common_pointer(left, right);
                (
                    BinaryOp::PointerDifference,
                    self.apply(left, common),
                    self.apply(right, common),
                    TypeId::LONG,
                )
            }
            _ if is_comparison => {
                let is_handle =
                    |ty| matches!(self.kind(ty), Type::Opaque(Opaque::Queue | Opaque::ClkEvent));
                let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
                let common = match (self.pointee(a), self.pointee(b)) {
                    (Some(_), Some(_)) => self.common_pointer(left, right),
                    (Some(_), None) if self.is_integer(b) => a,
                    (None, Some(_)) if self.is_integer(a) => b,
                    _ if is_equality
                        && is_handle(a)
                        && (a == b || self.is_null(right) && self.takes_zero(a)) =>
                    {
                        a
                    }
                    _ if is_equality
                        && is_handle(b)
                        && self.is_null(left)
                        && self.takes_zero(b) =>
                    {
                        b
                    }
                    _ => return Err(Some("")),
                };
                let kind = ExprKind::Binary {
                    op,
                    left: self.apply(left, common),
                    right: self.apply(right, common),
                };
                return Ok(self.truth(kind, span));
            }
            _ => return Err(Some("")),
        };
        Ok(self.new_value(ExprKind::Binary { op, left, right }, ty, span))
    }

    fn takes_zero(&self, handle: TypeId) -> bool {
        *self.kind(handle) == Type::Opaque(Opaque::Queue)
    }

    /// A pointer type that both pointers convert to.
    pub(super) fn common_pointer(&mut self, left: ExprId, right: ExprId) -> TypeId {
        let (a, b) = (self.ty(left), self.ty(right));
        let (Some(first), Some(second)) = (self.pointee(a), self.pointee(b)) else { return a };
        match () {
            _ if self.is_null(right) => return a,
            _ if self.is_null(left) => return b,
            _ if self.mentions_unknown(a) || self.mentions_unknown(b) => {
                return self.pointer_to(TypeId::UNKNOWN.unqualified());
            }
            _ => {}
        }
        let (had, other) = (first.qualifiers, second.qualifiers);
        let qualifiers = Qualifiers {
            space: if had.space.includes(other.space) { had.space } else { other.space },
            is_const: had.is_const || other.is_const,
            is_volatile: had.is_volatile || other.is_volatile,
        };
        let ty = if self.are_compatible(first.ty, second.ty) { first.ty } else { TypeId::VOID };
        self.pointer_to(Qualified { ty, qualifiers })
    }

    pub(super) fn assignment(&mut self, node: ast::Assign<'t>) -> ExprId {
        let (span, first_occurrence) = (node.span(), self.program.occurrences.len());
        let (place, operator) = (self.operand(node.target(), &node), node.operator());
        let (Some(operator), Some(right)) = (operator, node.value()) else {
            return self.unknown([place], span);
        };
        let ty = self.ty(place);
        let value = if right.kind() == Kind::InitList {
            self.initializer(ty, &right, false)
        } else {
            self.expr(&right)
        };
        let written = self.methods(ty, "operator=").map_or(0, |all| all.len());
        if right.kind() == Kind::InitList
            && written > usize::from(matches!(self.program.special(ty).assign, Action::Written(_)))
        {
            let unknown = self.unknown([place, value], span);
            return self.blame(
                unknown,
                Obstacle::Construct("a list in braces for an overloaded `operator=`"),
            );
        }
        let is_copy = operator.kind() == Kind::Eq && self.ty(value) == ty;
        let special = self.program.special(ty);
        if operator.kind() == Kind::Eq && special.moves && !(is_copy && self.is_lvalue(value)) {
            let unknown = self.unknown([place, value], span);
            return self.blame(unknown, Obstacle::Construct("a move assignment"));
        }
        let is_implicit = is_copy && matches!(special.assign, Action::Trivial | Action::Memberwise);
        if !is_implicit
            && let Some(call) = self.overloaded_operator(&operator, &[place, value], span)
        {
            return call;
        }
        if !self.require_modifiable(place, first_occurrence) {
            let value = self.passed_by_value(vec![value])[0];
            return self.unknown([place, value], span);
        }
        if operator.kind() != Kind::Eq {
            return self.update(&operator, place, value, false, span);
        }
        if matches!(self.kind(self.ty(value)), Type::Atomic(_)) {
            return self.refuse(
                &OPAQUE_TYPE,
                self.span_of(value),
                "an atomic object is read with `atomic_load`",
                [place, value],
            );
        }
        let value = self.convert(value, ty, Purpose::Assignment);
        self.assigned(ExprKind::Assign { place, value }, place, span)
    }

    /// In C++ an assignment is the place that it assigns to.
    fn assigned(&mut self, kind: ExprKind, place: ExprId, span: Span) -> ExprId {
        let Expr { ty, place, .. } = self.program.exprs[place];
        self.program.exprs.alloc(Expr {
            kind,
            ty,
            place: place.filter(|_| self.is_cpp),
            span,
            is_parenthesized: false,
        })
    }

    /// Whether it is a place, and no part of a temporary.
    pub(super) fn is_lvalue(&self, expr: ExprId) -> bool {
        self.program.exprs[expr].place.is_some() && self.program.temporary_of(expr).is_none()
    }

    fn update(
        &mut self,
        operator: &Token<'t>,
        place: ExprId,
        operand: ExprId,
        postfix: bool,
        span: Span,
    ) -> ExprId {
        let ty = self.ty(place);
        let current = self.new_value(ExprKind::Current, ty, self.span_of(place));
        let result = self.binary(operator, current, operand, span);
        let result = self.blame_operator(result, operator);
        let value = self.convert(result, ty, Purpose::Assignment);
        let kind = ExprKind::Update { place, value, postfix };
        if postfix { self.new_value(kind, ty, span) } else { self.assigned(kind, place, span) }
    }

    pub(super) fn unary(&mut self, node: ast::Unary<'t>) -> ExprId {
        let (span, first_occurrence) = (node.span(), self.program.occurrences.len());
        let operand = self.operand(node.operand(), &node);
        let Some(operator) = node.operator() else { return self.unknown([operand], span) };
        if !node.is_postfix()
            && let Some(call) = self.overloaded_operator(&operator, &[operand], span)
        {
            return call;
        }
        // `x++` calls `operator++` with a zero.
        if node.is_postfix()
            && self.is_cpp
            && matches!(self.kind(self.ty(operand)), Type::Record(_) | Type::Enum(_))
        {
            let zero = self.integer(0, TypeId::INT, span);
            let call = self.overloaded_operator(&operator, &[operand, zero], span);
            return call.unwrap_or_else(|| self.unknown([operand], span));
        }
        let kind = operator.kind();
        if kind == Kind::Amp {
            return self.address_of(operand, span);
        }
        let steps = matches!(kind, Kind::PlusPlus | Kind::MinusMinus);
        if steps && !self.require_modifiable(operand, first_occurrence) {
            return self.unknown([operand], span);
        }
        let operand = match kind {
            _ if steps => operand,
            Kind::Bang
                if let Some(truth) = self.converted_by_operator(operand, TypeId::BOOL, true) =>
            {
                truth
            }
            _ => self.number_or_value(operand),
        };
        let ty = self.ty(operand);
        let (element, is_vector) = (self.element(ty), matches!(self.kind(ty), Type::Vector(..)));
        let is_float = element.is_some_and(Scalar::is_float);
        let promoted = element.filter(|_| !is_vector).map_or(ty, |scalar| scalar.promoted().id());
        let op = match kind {
            Kind::Star => return self.dereference(operand, span),
            _ if self.is_vague(ty) || (is_vector && self.program.dialect == Dialect::Cuda) => {
                return self.unknown([operand], span);
            }
            _ if steps
                && (self.pointee(ty).is_some() || element.is_some())
                && !(is_vector && is_float) =>
            {
                let one = self.integer(
                    1,
                    element.filter(|_| is_vector).map_or(TypeId::INT, Scalar::id),
                    span,
                );
                return self.update(&operator, operand, one, node.is_postfix(), span);
            }
            Kind::Bang if is_float && self.before(120) => None,
            Kind::Bang if let Type::Vector(scalar, lanes) = *self.kind(ty) => {
                let mask = self.intern(Type::Vector(scalar.integer(true), lanes));
                return self.new_value(ExprKind::Unary { op: UnaryOp::Not, operand }, mask, span);
            }
            Kind::Bang if element.is_some() || self.pointee(ty).is_some() => {
                let operand = self.condition(operand);
                return self.truth(ExprKind::Unary { op: UnaryOp::Not, operand }, span);
            }
            Kind::Plus if element.is_some() => return self.numeric(operand, promoted),
            Kind::Minus if element.is_some() => Some(UnaryOp::Negate),
            Kind::Tilde if element.is_some() && !is_float => Some(UnaryOp::Complement),
            _ if (self.is_cpp && element.is_none()) || self.may_overload(ty) => {
                return self.unknown([operand], span);
            }
            _ => None,
        };
        let Some(op) = op else {
            let message = format!("`{}` cannot take {}", operator.text(), self.quote(ty));
            return self.refuse(&INVALID_OPERANDS, operator.span(), message, [operand]);
        };
        let operand = self.numeric(operand, promoted);
        self.new_value(ExprKind::Unary { op, operand }, promoted, span)
    }
}

pub(super) const DISJOINT: &str = ", which point into different address spaces";

fn binary_op(operator: Kind) -> BinaryOp {
    match operator {
        Kind::Minus | Kind::MinusEq | Kind::MinusMinus => BinaryOp::Subtract,
        Kind::Star | Kind::StarEq => BinaryOp::Multiply,
        Kind::Slash | Kind::SlashEq => BinaryOp::Divide,
        Kind::Percent | Kind::PercentEq => BinaryOp::Remainder,
        Kind::Shl | Kind::ShlEq => BinaryOp::ShiftLeft,
        Kind::Shr | Kind::ShrEq => BinaryOp::ShiftRight,
        Kind::Amp | Kind::AmpEq => BinaryOp::BitAnd,
        Kind::Pipe | Kind::PipeEq => BinaryOp::BitOr,
        Kind::Caret | Kind::CaretEq => BinaryOp::BitXor,
        Kind::EqEq => BinaryOp::Equal,
        Kind::BangEq => BinaryOp::NotEqual,
        Kind::Less => BinaryOp::Less,
        Kind::LessEq => BinaryOp::LessEqual,
        Kind::Greater => BinaryOp::Greater,
        Kind::GreaterEq => BinaryOp::GreaterEqual,
        Kind::AmpAmp => BinaryOp::And,
        Kind::PipePipe => BinaryOp::Or,
        _ => BinaryOp::Add,
    }
}
