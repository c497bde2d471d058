//! Implicit conversions: whether one exists, how good it is, and its expression.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_syntax::Span;

use super::constructors::Form;

use crate::checker::{Context, Inferrer, Voice};
use crate::hir::*;
use crate::rules::{ADDRESS_SPACE, ARGUMENT_MISMATCH, INVALID_OPERANDS, TYPE_MISMATCH};
use crate::types::{Length, Opaque, Qualified, Scalar, Type, TypeId};

/// How well a value fits a type, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Exact,
    MoreQualified,
    ToGeneric,
    /// Between `long` and `long long` and their kin, or pointers to them.
    Twin,
    /// Of an enum, to the narrow type that it is stored as.
    Underlying,
    Promotion,
    Conversion,
    Splat,
    /// Only C allows it.
    Lax,
    /// Between pointers that C allows with a warning. Any overload with none of these is better.
    Dubious,
    /// By a constructor, if the class has one that fits; or by a conversion operator.
    Constructed,
    /// We cannot tell.
    Vague,
    WrongSpace,
    None,
}

impl Fit {
    pub(crate) fn is_viable(self) -> bool {
        self <= Fit::Vague
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    Initialization,
    Assignment,
    Return,
    /// The function's name, and the argument's index.
    Argument(&'a str, usize),
    Launch(&'a str, usize),
}

/// What a conversion needs to know of its operand.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    /// After an array has decayed.
    pub(crate) ty: TypeId,
    /// The place that it names, if any.
    pub(crate) place: Option<Qualified>,
    is_null: bool,
}

impl Operand {
    pub(crate) fn of(ty: TypeId) -> Operand {
        Operand { ty, place: None, is_null: false }
    }
}

impl Inferrer<'_, '_> {
    /// Whether C++ that we did not see may give operators and conversions to this type.
    pub(super) fn may_overload(&self, ty: TypeId) -> bool {
        self.is_vague(ty)
            || (self.is_cpp
                && matches!(self.kind(ty), Type::Vector(..) | Type::Scalar(Scalar::Half)))
    }

    pub(super) fn operand_of(&mut self, expr: ExprId) -> Operand {
        let Expr { ty, place, .. } = self.program.exprs[expr];
        let decayed = match *self.kind(ty) {
            Type::Array(element, _) => {
                self.pointer_to(Qualified { ty: element, qualifiers: place.unwrap_or_default() })
            }
            _ => ty,
        };
        let place = place.map(|qualifiers| Qualified { ty, qualifiers });
        Operand { ty: decayed, place, is_null: self.is_null(expr) }
    }

    pub(super) fn fit(&self, operand: Operand, to: TypeId) -> Fit {
        let from = operand.ty;
        if from == to {
            return if from == TypeId::UNKNOWN { Fit::Vague } else { Fit::Exact };
        }
        let number = self.program.scalar(from);
        match (self.kind(from), self.kind(to)) {
            (_, &Type::Reference(referent)) => self.reference_fit(operand, referent),
            _ if self.program.path_to_base(from, to).is_some() => Fit::Conversion,
            _ if self.conversion_operator(from, to, false).is_some() => Fit::Constructed,
            // A `signed char` is promoted to `int` sooner than it becomes a `char`.
            (Type::Scalar(from), Type::Scalar(to))
                if from.plain() == to.plain() && to.size() > 1 =>
            {
                Fit::Twin
            }
            (Type::Record(_), _)
                if self.is_closed_class(from)
                    && !self.has_constructors(to)
                    && !self.mentions_unknown(to)
                    && self.job.is_choosing.get() =>
            {
                Fit::None
            }
            (_, Type::Record(_))
                if self.is_closed_class(to)
                    && !self.has_constructors(to)
                    && !self.mentions_unknown(from)
                    && !self.may_convert_itself(from)
                    && self.job.is_choosing.get() =>
            {
                Fit::None
            }
            _ if self.has_constructors(to)
                && !self.mentions_unknown(to)
                && self.is_closed_class(from) =>
            {
                if self.job.is_choosing.get() && !self.may_construct_from_one(to) {
                    Fit::None
                } else {
                    Fit::Constructed
                }
            }
            _ if self.is_vague(from) || self.is_vague(to) => Fit::Vague,
            (Type::Enum(_), &Type::Scalar(target))
                if number == Some(target) && target < Scalar::Int =>
            {
                Fit::Underlying
            }
            (Type::Atomic(_), _) => Fit::Vague,
            (_, &Type::Scalar(target)) if let Some(number) = number => {
                let promotes = (number.promoted() == target && !number.is_float())
                    || (number, target) == (Scalar::Float, Scalar::Double);
                if promotes { Fit::Promotion } else { Fit::Conversion }
            }
            (_, Type::Enum(_) | Type::Atomic(_)) if number.is_some() => Fit::Lax,
            (_, Type::Vector(..)) if number.is_some() && !self.is_cpp => Fit::Splat,
            (_, Type::Vector(Scalar::UInt, 3)) if number.is_some() => Fit::Splat,
            (_, Type::Pointer(_)) if operand.is_null => Fit::Conversion,
            (&Type::Pointer(from), &Type::Pointer(to)) => self.pointer_fit(from, to),
            (Type::Pointer(_), Type::Scalar(Scalar::Bool)) => Fit::Conversion,
            (Type::Pointer(_), Type::Scalar(_)) if self.is_cpp && operand.is_null => Fit::Lax,
            (_, Type::Opaque(Opaque::Event | Opaque::Queue))
                if operand.is_null && number.is_some() =>
            {
                Fit::Conversion
            }
            (_, Type::Opaque(Opaque::Sampler)) if number.is_some_and(|it| it <= Scalar::UInt) => {
                Fit::Conversion
            }
            (Type::Block(_), Type::Block(_)) | (Type::Pipe(..), Type::Pipe(..))
                if self.are_compatible(from, to) =>
            {
                Fit::Exact
            }
            (_, Type::Block(_)) if operand.is_null => Fit::Vague,
            // The constructor of HIP's vectors from one number is explicit.
            (Type::Scalar(_), Type::Vector(..)) if self.job.is_choosing.get() => Fit::None,
            (Type::Vector(..) | Type::Scalar(_), Type::Vector(..) | Type::Scalar(_))
                if self.program.dialect == crate::Dialect::Hip =>
            {
                let both_vectors = number.is_none() && self.program.scalar(to).is_none();
                if number.is_some() || both_vectors { Fit::Vague } else { Fit::None }
            }
            _ => Fit::None,
        }
    }

    fn may_construct_from_one(&self, ty: TypeId) -> bool {
        let Type::Record(id) = *self.kind(ty) else { return false };
        let constructors = self.methods(ty, &self.program.records[id].name.text);
        constructors.is_none_or(|all| all.iter().any(|&it| self.function_candidate(it).takes(1)))
    }

    fn reference_fit(&self, operand: Operand, referent: Qualified) -> Fit {
        let keeps_const =
            referent.qualifiers.is_const || operand.place.is_some_and(|it| !it.qualifiers.is_const);
        match operand.place {
            _ if self.program.path_to_base(operand.ty, referent.ty).is_some() => {
                if keeps_const {
                    Fit::Conversion
                } else {
                    Fit::None
                }
            }
            Some(place)
                if keeps_const
                    && place.ty != referent.ty
                    && self.are_twins(place.ty, referent.ty) =>
            {
                Fit::Twin
            }
            _ if referent.qualifiers.is_const
                && operand.ty != referent.ty
                && self.conversion_operator(operand.ty, referent.ty, false).is_some() =>
            {
                Fit::Constructed
            }
            _ if self.mentions_unknown(referent.ty)
                || (!self.is_closed_class(operand.ty) && operand.ty != referent.ty) =>
            {
                Fit::Vague
            }
            Some(place) if place.ty == referent.ty => {
                let [had, wants] =
                    [place, referent].map(|it| (it.qualifiers.is_const, it.qualifiers.is_volatile));
                match () {
                    _ if had == wants => Fit::Exact,
                    _ if had.0 && !wants.0 => Fit::None,
                    _ if had.1 && !wants.1 => Fit::Dubious,
                    _ => Fit::MoreQualified,
                }
            }
            _ if referent.qualifiers.is_const => self.fit(operand, referent.ty),
            // We hold as values some things that C++ holds as places.
            None if operand.ty == referent.ty => Fit::Vague,
            _ if self.job.is_choosing.get()
                && !self.mentions_unknown(operand.ty)
                && !self.may_convert_itself(operand.ty) =>
            {
                Fit::None
            }
            _ if self.job.is_choosing.get()
                && self.number_conversion(operand.ty).is_some()
                && matches!(self.kind(referent.ty), Type::Record(_)) =>
            {
                Fit::None
            }
            _ if self.mentions_unknown(operand.ty) || self.is_vague(operand.ty) => Fit::Vague,
            _ => Fit::None,
        }
    }

    fn pointer_fit(&self, from: Qualified, to: Qualified) -> Fit {
        let (had, wants) = (from.qualifiers, to.qualifiers);
        if self.mentions_unknown(from.ty) || self.mentions_unknown(to.ty) {
            return Fit::Vague;
        }
        if !wants.space.includes(had.space) {
            return Fit::WrongSpace;
        }
        let drops = (had.is_const && !wants.is_const) || (had.is_volatile && !wants.is_volatile);
        let same_width = |a: TypeId, b: TypeId| {
            let unsigned = |ty| {
                self.program.scalar(ty).filter(|it| !it.is_float()).map(|it| it.integer(false))
            };
            unsigned(a).is_some() && unsigned(a) == unsigned(b)
        };
        let fit = match (self.kind(from.ty), self.kind(to.ty)) {
            _ if self.are_compatible(from.ty, to.ty) => match () {
                _ if had.space != wants.space => Fit::ToGeneric,
                _ if self.are_twins(from.ty, to.ty) && from.ty != to.ty => Fit::Twin,
                _ if had != wants => Fit::MoreQualified,
                _ => Fit::Exact,
            },
            (_, Type::Void) => Fit::Conversion,
            _ if self.program.path_to_base(from.ty, to.ty).is_some() => Fit::Conversion,
            (&Type::Pointer(from), &Type::Pointer(to)) => {
                let innermost = |mut a: Qualified, mut b: Qualified| loop {
                    match (self.pointee(a.ty), self.pointee(b.ty)) {
                        _ if a.qualifiers.space != b.qualifiers.space => break Fit::WrongSpace,
                        (Some(inner_a), Some(inner_b)) => (a, b) = (inner_a, inner_b),
                        _ => break if a.ty == b.ty { Fit::Dubious } else { Fit::None },
                    }
                };
                innermost(from, to)
            }
            (Type::Void, _) if !self.is_cpp => Fit::Lax,
            _ if !self.is_cpp && same_width(from.ty, to.ty) => Fit::Dubious,
            _ => Fit::None,
        };
        match drops {
            true if self.is_cpp => Fit::None,
            true => fit.max(Fit::Dubious),
            false => fit,
        }
    }

    pub(super) fn are_twins(&self, a: TypeId, b: TypeId) -> bool {
        matches!((self.kind(a), self.kind(b)), (Type::Scalar(a), Type::Scalar(b)) if a.plain() == b.plain())
    }

    /// Converts as an assignment does, or reports why it cannot.
    pub(crate) fn convert(&mut self, expr: ExprId, to: TypeId, purpose: Purpose<'_>) -> ExprId {
        if self.ty(expr) == to && !matches!(self.kind(to), Type::Array(..)) {
            return self.value(expr);
        }
        let (operand, span) = (self.operand_of(expr), self.span_of(expr));
        let fit = self.fit(operand, to);
        if fit == Fit::Constructed {
            let wanted = self.referred(to.unqualified());
            let made = match self.converted_by_operator(expr, wanted.ty, false) {
                Some(made) => made,
                None => self.construct_object(wanted.ty, vec![expr], Form::Conversion, span),
            };
            return if wanted.ty == to {
                made
            } else {
                self.new_place(ExprKind::Temporary(made), wanted, span)
            };
        }
        if fit < Fit::Vague {
            return self.apply(expr, to);
        }
        if fit != Fit::Vague {
            self.mismatch(operand.ty, to, fit, purpose, span);
        }
        if self.is_tolerated(operand.ty, to, fit) {
            return self.apply(expr, to);
        }
        let is_reference = matches!(self.kind(to), Type::Reference(_));
        let is_read = !is_reference && (!self.is_cpp || to != TypeId::UNKNOWN);
        let expr = if is_read { self.passed_by_value(vec![expr])[0] } else { expr };
        self.new_value(
            ExprKind::Unknown(vec![expr]),
            if is_reference { TypeId::UNKNOWN } else { to },
            span,
        )
    }

    /// Drivers of OpenCL 1 convert between pointers to different data, with a warning.
    fn is_tolerated(&self, from: TypeId, to: TypeId, fit: Fit) -> bool {
        let points_to_data = |ty| self.pointee(ty).is_some_and(|it| self.pointee(it.ty).is_none());
        self.before(200) && fit == Fit::None && points_to_data(from) && points_to_data(to)
    }

    fn mismatch(&mut self, from: TypeId, to: TypeId, fit: Fit, purpose: Purpose<'_>, span: Span) {
        let (given, wanted) = (self.quote(from), self.quote(to));
        let (mut rule, mut message) = match purpose {
            Purpose::Initialization => {
                (&TYPE_MISMATCH, format!("cannot initialize {wanted} with {given}"))
            }
            Purpose::Assignment => (&TYPE_MISMATCH, format!("cannot assign {given} to {wanted}")),
            Purpose::Return => (&TYPE_MISMATCH, format!("cannot return {given} as {wanted}")),
            Purpose::Argument(name, index) | Purpose::Launch(name, index) => (
                &ARGUMENT_MISMATCH,
                format!("argument {} of `{name}` is {wanted}, but this is {given}", index + 1),
            ),
        };
        if fit == Fit::WrongSpace {
            rule = &ADDRESS_SPACE;
            message += ", which points into another address space";
        }
        let mut error = Diagnostic::new(rule, span, message);
        let is_builtin =
            matches!(purpose, Purpose::Argument(name, _) if self.names().builtin(name).is_some());
        if self.is_tolerated(from, to, fit) && !is_builtin {
            error = error
                .severity(Severity::Warning)
                .help("add a cast: clang 22 and later refuse this, though most drivers accept it");
        }
        if let (Type::Vector(_, from), Type::Vector(_, lanes)) = (self.kind(from), self.kind(to))
            && from == lanes
            && !self.is_cpp
        {
            error = error.help(format!("use `convert_{}`", self.program.type_text(to)));
        }
        self.report(
            if matches!(purpose, Purpose::Launch(..)) { Voice::Launches } else { Voice::Full },
            error,
        );
    }

    /// Makes the conversion, which is known to exist.
    pub(crate) fn apply(&mut self, expr: ExprId, to: TypeId) -> ExprId {
        let span = self.span_of(expr);
        if let Some(base) = self.as_base(expr, to) {
            return base;
        }
        if let Type::Reference(referent) = *self.kind(to) {
            if (self.ty(expr) == referent.ty || self.are_twins(self.ty(expr), referent.ty))
                && self.program.exprs[expr].place.is_some()
            {
                return expr;
            }
            let value = self.apply(expr, referent.ty);
            return self.new_place(ExprKind::Temporary(value), referent, span);
        }
        let value = self.value(expr);
        let from = self.ty(value);
        let conversion = match (self.kind(from), self.kind(to)) {
            _ if from == to => return value,
            (_, Type::Pointer(_) | Type::Opaque(Opaque::Event | Opaque::Queue))
                if self.is_null(value) =>
            {
                return self.integer(0, to, span);
            }
            (Type::Pointer(_), Type::Pointer(_)) => Conversion::Pointer,
            (Type::Pointer(_), _) => Conversion::PointerToInteger,
            (_, Type::Pointer(_)) => Conversion::IntegerToPointer,
            (_, Type::Opaque(_)) => Conversion::Opaque,
            (_, Type::Vector(..)) if self.is_cpp => return self.dim3(&[value], span),
            (_, &Type::Vector(scalar, _)) => {
                let element = self.numeric(value, scalar.id());
                return self.converted(Conversion::Splat, element, to);
            }
            (_, &Type::Atomic(scalar)) => {
                let element = self.numeric(value, scalar.id());
                return self.converted(Conversion::Reinterpret, element, to);
            }
            (Type::Block(_) | Type::Pipe(..), _) => Conversion::Reinterpret,
            _ => Conversion::Numeric,
        };
        self.converted(conversion, value, to)
    }

    pub(super) fn converted(
        &mut self,
        conversion: Conversion,
        operand: ExprId,
        to: TypeId,
    ) -> ExprId {
        self.new_value(ExprKind::Convert { conversion, operand }, to, self.span_of(operand))
    }

    pub(super) fn numeric(&mut self, value: ExprId, to: TypeId) -> ExprId {
        if self.ty(value) == to { value } else { self.converted(Conversion::Numeric, value, to) }
    }

    /// As an argument for `...`.
    pub(super) fn promote_by_default(&mut self, expr: ExprId) -> ExprId {
        let value = self.value(expr);
        match self.program.scalar(self.ty(value)) {
            Some(scalar) if scalar.is_float() => self.numeric(value, Scalar::Double.id()),
            Some(scalar) => self.numeric(value, scalar.promoted().id()),
            None => value,
        }
    }

    /// As a `bool`.
    pub(super) fn condition(&mut self, expr: ExprId) -> ExprId {
        let expr = self.converted_by_operator(expr, TypeId::BOOL, true).unwrap_or(expr);
        let value = self.value(expr);
        let (ty, span) = (self.ty(value), self.span_of(value));
        if let ExprKind::Convert { conversion: Conversion::Numeric, operand } =
            self.program.exprs[value].kind
            && self.ty(operand) == TypeId::BOOL
        {
            return operand;
        }
        match self.kind(ty) {
            Type::Scalar(_) | Type::Enum(_) | Type::Pointer(_) => {
                return self.apply(value, TypeId::BOOL);
            }
            Type::Atomic(_) | Type::Block(_) => {}
            _ if self.is_vague(ty) => {}
            kind => {
                let mut error = Diagnostic::new(
                    &INVALID_OPERANDS,
                    span,
                    format!("a condition cannot be {}", self.quote(ty)),
                );
                if matches!(kind, Type::Vector(..)) && !self.is_cpp {
                    error = error.help("use `any` or `all`");
                }
                self.report(Voice::Full, error);
            }
        }
        self.new_value(ExprKind::Unknown(vec![value]), TypeId::BOOL, span)
    }
}

impl<Job> Context<'_, '_, Job> {
    pub(crate) fn is_integer(&self, ty: TypeId) -> bool {
        self.program.scalar(ty).is_some_and(|scalar| !scalar.is_float())
    }

    /// Whether it is `0`, `NULL` or `nullptr`.
    pub(crate) fn is_null(&self, expr: ExprId) -> bool {
        let Expr { ty, ref kind, .. } = self.program.exprs[expr];
        match (self.kind(ty), kind) {
            (Type::Pointer(to), ExprKind::Integer(0)) => {
                *to == TypeId::VOID.in_space(self.default_space())
            }
            (
                Type::Scalar(scalar),
                ExprKind::Integer(_) | ExprKind::Convert { .. } | ExprKind::Binary { .. },
            ) => !scalar.is_float() && self.program.integer_constant(expr) == Some(0),
            _ => false,
        }
    }

    /// Whether two declarations of one thing may have these types.
    pub(crate) fn are_compatible(&self, a: TypeId, b: TypeId) -> bool {
        match (self.kind(a), self.kind(b)) {
            _ if a == b || self.mentions_unknown(a) || self.mentions_unknown(b) => true,
            (&Type::Array(a, first), &Type::Array(b, second)) => {
                self.are_compatible(a, b)
                    && (first == second || first == Length::Omitted || second == Length::Omitted)
            }
            (Type::Pointer(a), Type::Pointer(b)) => {
                a.qualifiers == b.qualifiers && self.are_compatible(a.ty, b.ty)
            }
            (Type::Function(a), Type::Function(b)) | (Type::Block(a), Type::Block(b)) => {
                self.are_compatible(a.result, b.result)
                    && a.parameters.len() == b.parameters.len()
                    && a.parameters
                        .iter()
                        .zip(&b.parameters)
                        .all(|(&a, &b)| self.are_compatible(a, b))
            }
            (Type::Scalar(a), Type::Scalar(b)) => a.plain() == b.plain(),
            (Type::Enum(_), Type::Scalar(_)) | (Type::Scalar(_), Type::Enum(_)) => {
                !self.is_cpp && self.program.scalar(a) == self.program.scalar(b)
            }
            _ => false,
        }
    }
}
