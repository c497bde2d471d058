//! Places: reading them, writing them, taking their address, and whether a value is fixed.

use cuf_syntax::Span;

use crate::builtins::Side;
use crate::checker::{Context, Inferrer};
use crate::hir::*;
use crate::rules::{INVALID_OPERANDS, NOT_ASSIGNABLE, OPAQUE_TYPE};
use crate::types::{Opaque, Qualified, Scalar, Space, Type, TypeId};

impl Inferrer<'_, '_> {
    /// Reads a place, or lets an array decay.
    pub(crate) fn value(&mut self, expr: ExprId) -> ExprId {
        let Expr { ty, place, span, .. } = self.program.exprs[expr];
        let Some(qualifiers) = place else {
            return match self.kind(ty) {
                // An array in a struct that a call returned.
                Type::Array(..) => {
                    let stored = self.in_memory(expr);
                    self.value(stored)
                }
                _ => expr,
            };
        };
        if let Type::Array(element, _) = *self.kind(ty) {
            let pointer = self.pointer_to(Qualified { ty: element, qualifiers });
            return self.converted(Conversion::Decay, expr, pointer);
        }
        self.require_half_access(expr, "reading");
        // These are places in C++, but their values need no address.
        let kind = match self.program.exprs[expr].kind {
            ExprKind::Conditional { condition, then, otherwise } => ExprKind::Conditional {
                condition,
                then: self.value(then),
                otherwise: self.value(otherwise),
            },
            ExprKind::Comma { first, second } => {
                ExprKind::Comma { first, second: self.value(second) }
            }
            ref kind @ (ExprKind::Assign { .. } | ExprKind::Update { .. })
                if self.program.special(ty).is_plain() =>
            {
                kind.clone()
            }
            _ => ExprKind::Load(expr),
        };
        let value = self.new_value(kind, ty, span);
        self.program.exprs[value].is_parenthesized = self.program.exprs[expr].is_parenthesized;
        if self.is_narrow_bit_field(expr) { self.numeric(value, TypeId::INT) } else { value }
    }

    /// Whether arithmetic takes it for an `int`, though it is declared as unsigned or wider.
    fn is_narrow_bit_field(&self, place: ExprId) -> bool {
        let ExprKind::Field { base, index } = self.program.exprs[place].kind else { return false };
        let Type::Record(id) = *self.kind(self.ty(base)) else { return false };
        let field = &self.program.records[id].fields[index as usize];
        field.bits.is_some_and(|it| it.width < 32)
            && matches!(*self.kind(field.ty.ty), Type::Scalar(it) if it.size() >= 4)
    }

    pub(super) fn require_half_access(&mut self, place: ExprId, access: &str) {
        let Expr { ty, span, ref kind, .. } = self.program.exprs[place];
        if ty == Scalar::Half.id() && matches!(kind, ExprKind::Deref(_) | ExprKind::Index { .. }) {
            self.require_half(ty, span, &format!("{access} a `half` directly"));
        }
    }

    /// The expression if it is a place, or else a temporary that holds it.
    pub(crate) fn in_memory(&mut self, expr: ExprId) -> ExprId {
        let Expr { ty, place, span, .. } = self.program.exprs[expr];
        if place.is_some() {
            expr
        } else {
            let mut ty = ty.unqualified();
            ty.qualifiers.is_const = self.facts.const_values.contains(&expr);
            self.new_place(ExprKind::Temporary(expr), ty, span)
        }
    }

    pub(super) fn is_scalar_or_pointer(&self, ty: TypeId) -> bool {
        self.program.scalar(ty).is_some() || self.pointee(ty).is_some()
    }

    /// Reads the scalars among the arguments of a faulty call, which then is known not to change them.
    pub(super) fn passed_by_value(&mut self, arguments: Vec<ExprId>) -> Vec<ExprId> {
        let read = |it| {
            if self.is_scalar_or_pointer(self.ty(it)) {
                self.no_louder_than(crate::checker::Voice::Silent, |this| this.value(it))
            } else {
                it
            }
        };
        arguments.into_iter().map(read).collect()
    }

    /// A place of this type, or the one referred to if it is a reference.
    pub(super) fn new_place_through(
        &mut self,
        kind: ExprKind,
        ty: Qualified,
        span: Span,
    ) -> ExprId {
        match *self.kind(ty.ty) {
            Type::Reference(referent) => self.new_place(kind, referent, span),
            _ => self.new_place(kind, ty, span),
        }
    }

    /// Reports why a place cannot be written, if it cannot. Returns whether it is known to be fit.
    pub(super) fn require_modifiable(&mut self, place: ExprId, first_occurrence: usize) -> bool {
        let Expr { ty, span, place: qualifiers, ref kind, .. } = self.program.exprs[place];
        let root = self.root_variable(place);
        let variable = root.map(|(id, _)| &self.program.variables[id]);
        let subject = variable.map_or("this".to_owned(), |it| format!("`{}`", it.name.text));
        let in_constant = variable.is_some_and(|it| it.ty.qualifiers.space == Space::Constant);
        let problem = match (self.kind(ty), qualifiers) {
            _ if self.is_cpp && in_constant && self.side() == Side::Device => {
                Some(format!("{subject} is `__constant__`, which only the host can write"))
            }
            (Type::Unknown, _) => None,
            _ if self.is_vague(ty) || matches!(kind, ExprKind::Unknown(_)) => None,
            (Type::Record(_) | Type::Vector(..), None) if self.is_cpp => return false,
            (_, None) if self.is_place_held_as_value(place) => return false,
            (_, None) => Some("this is a value, not a place that can be assigned".to_owned()),
            (Type::Array(..), _) => Some("an array cannot be assigned as a whole".to_owned()),
            (
                Type::Image(..) | Type::Pipe(..) | Type::Block(_) | Type::Opaque(Opaque::Sampler),
                _,
            ) => {
                self.error(&OPAQUE_TYPE, span, format!("{} cannot be assigned", self.quote(ty)));
                return false;
            }
            (Type::Atomic(_), _) => {
                self.error(
                    &OPAQUE_TYPE,
                    span,
                    "an atomic object is written with `atomic_store` or `atomic_init`",
                );
                return false;
            }
            (_, Some(it)) if it.space == Space::Constant => {
                Some(format!("{subject} is in `__constant` memory, which is read-only"))
            }
            (_, Some(it)) if it.is_const && root.is_some_and(|(id, _)| self.is_captured(id)) => {
                Some(format!("a block cannot change {subject}, which it captures"))
            }
            (_, Some(it)) if it.is_const => Some(format!("{subject} is `const`")),
            (&Type::Record(id), _)
                if self.program.records[id].fields.iter().any(|it| it.ty.qualifiers.is_const) =>
            {
                Some(format!("{} has a `const` member, so it cannot be assigned", self.quote(ty)))
            }
            _ if self.repeats_lane(place) => {
                Some("this names a lane twice, so it cannot be assigned".to_owned())
            }
            _ => None,
        };
        self.require_half_access(place, "writing");
        if let Some((id, at)) = root {
            let mut recent = self.program.occurrences[first_occurrence..].iter_mut();
            if let Some(occurrence) =
                recent.find(|it| it.span == at && it.symbol == Symbol::Variable(id))
            {
                occurrence.role = Role::Write;
            }
        }
        let is_fit = problem.is_none()
            && qualifiers.is_some()
            && ty != TypeId::UNKNOWN
            && self.methods(ty, "operator=").is_some();
        if let Some(problem) = problem {
            self.error(&NOT_ASSIGNABLE, span, problem);
        }
        is_fit
    }

    /// Whether the language takes for a place what we hold as a value.
    fn is_place_held_as_value(&self, expr: ExprId) -> bool {
        match self.program.exprs[expr].kind {
            ExprKind::Field { base, .. } | ExprKind::Swizzle { base, .. } if self.is_cpp => {
                !matches!(self.program.exprs[base].kind, ExprKind::BuiltinVariable(_))
            }
            ExprKind::Swizzle { base, .. } => self.is_place_held_as_value(base),
            ExprKind::Vector(_) => true,
            ExprKind::Conditional { .. } => self.is_cpp,
            _ => false,
        }
    }

    fn repeats_lane(&self, place: ExprId) -> bool {
        matches!(&self.program.exprs[place].kind, ExprKind::Swizzle { base, lanes }
            if (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at])) || self.repeats_lane(*base))
    }

    pub(super) fn address_of(&mut self, place: ExprId, span: Span) -> ExprId {
        let Expr { ty, place: qualifiers, ref kind, .. } = self.program.exprs[place];
        let problem = match (self.kind(ty), qualifiers, kind) {
            (Type::Unknown, None, _) => return self.unknown([place], span),
            (
                Type::Image(..) | Type::Pipe(..) | Type::Block(_) | Type::Opaque(Opaque::Sampler),
                ..,
            ) => {
                format!("{} has no address", self.quote(ty))
            }
            (_, None, _) if self.is_cpp => return self.unknown([place], span),
            (_, None, _) => "this is a value, which has no address".to_owned(),
            (.., ExprKind::Swizzle { .. } | ExprKind::Lane { .. }) if !self.is_cpp => {
                "the lanes of a vector have no address".to_owned()
            }
            (.., &ExprKind::Variable(id)) if self.is_captured(id) => {
                "a block cannot take the address of what it captures".to_owned()
            }
            (_, Some(qualifiers), _) => {
                let pointer = self.pointer_to(Qualified { ty, qualifiers });
                return self.new_value(ExprKind::AddressOf(place), pointer, span);
            }
        };
        self.refuse(&INVALID_OPERANDS, span, problem, [place])
    }

    pub(super) fn dereference(&mut self, pointer: ExprId, span: Span) -> ExprId {
        let ty = self.ty(pointer);
        match self.pointee(ty) {
            Some(pointee) => self.new_place(ExprKind::Deref(pointer), pointee, span),
            None if self.may_overload(ty) => self.unknown([pointer], span),
            None => self.refuse(
                &INVALID_OPERANDS,
                span,
                format!("{} is not a pointer", self.quote(ty)),
                [pointer],
            ),
        }
    }
}

impl<Job> Context<'_, '_, Job> {
    /// The object that a place is part of, or the nearest one that a pointer leads to.
    fn whole(&self, mut place: ExprId) -> &Expr {
        loop {
            let expr = &self.program.exprs[place];
            place = match expr.kind {
                ExprKind::Field { base, index }
                    if let Type::Record(id) = *self.kind(self.ty(base))
                        && self.program.is_reference(
                            self.program.records[id].fields[index as usize].ty.ty,
                        ) =>
                {
                    return expr;
                }
                ExprKind::Field { base, .. }
                | ExprKind::Swizzle { base, .. }
                | ExprKind::Lane { base, .. } => base,
                ExprKind::Index { pointer, .. } | ExprKind::Deref(pointer)
                    if let ExprKind::Convert { conversion: Conversion::Decay, operand } =
                        self.program.exprs[pointer].kind =>
                {
                    operand
                }
                _ => return expr,
            };
        }
    }

    /// The variable that a place is part of, if it is reached through no pointer.
    fn root_variable(&self, place: ExprId) -> Option<(VariableId, Span)> {
        match *self.whole(place) {
            Expr { kind: ExprKind::Variable(id), span, .. } => Some((id, span)),
            _ => None,
        }
    }

    /// Whether `test` holds for any part of an expression, all of which we understand.
    fn has_part(&self, expr: ExprId, test: impl Fn(&Expr) -> bool) -> bool {
        let (mut pending, mut found) = (vec![expr], false);
        while let Some(expr) = pending.pop() {
            let expr = &self.program.exprs[expr];
            if expr.ty == TypeId::UNKNOWN || matches!(expr.kind, ExprKind::Unknown(_)) {
                return false;
            }
            found |= test(expr);
            expr.kind.for_each_operand(|operand| pending.push(operand));
        }
        found
    }

    /// Whether an expression is certainly no constant.
    pub(crate) fn varies_at_run_time(&self, expr: ExprId) -> bool {
        let is_automatic = |place| {
            self.root_variable(place).is_some_and(|(id, _)| {
                let variable = &self.program.variables[id];
                matches!(variable.storage, Storage::Automatic | Storage::Parameter)
                    || variable.ty.qualifiers.space == Space::Local
            })
        };
        self.program.constant(expr).is_none()
            && self.has_part(expr, |part| match part.kind {
                ExprKind::Call { .. } => !self.is_cpp,
                ExprKind::Assign { .. } | ExprKind::Update { .. } => true,
                ExprKind::BuiltinVariable(builtin) => builtin.name != "warpSize",
                ExprKind::Load(place) => match self.whole(place).kind {
                    ExprKind::Variable(id) => self.holds_varying(id),
                    ExprKind::Temporary(_) | ExprKind::String(_) => false,
                    _ => !self.is_cpp,
                },
                ExprKind::AddressOf(place) => is_automatic(place),
                _ => false,
            })
    }

    fn holds_varying(&self, id: VariableId) -> bool {
        let variable = &self.program.variables[id];
        match self.program.constant_initializer(id) {
            _ if *self.kind(variable.ty.ty) == Type::Opaque(Opaque::Sampler) => true,
            Some(_) => self.facts.varying_constants.contains_key(&id),
            None if variable.storage == Storage::Parameter => true,
            None => !variable.ty.qualifiers.is_const || !self.is_cpp,
        }
    }

    pub(crate) fn mentions_address(&self, expr: ExprId) -> bool {
        self.has_part(expr, |part| matches!(part.kind, ExprKind::AddressOf(place) if self.root_variable(place).is_some()))
    }
}
