//! Assignment, pointer assignment and initialization.

use super::Checker;
use super::operators::{Overload, describe_conflict};
use crate::finding::Finding;
use crate::hir::*;
use crate::name;
use crate::rules::{INVALID_POINTER_ASSIGNMENT, MISUSED_NAME, SHAPE_MISMATCH, TYPE_MISMATCH};
use crate::{
    Attrs, Callee, Category, Resolution, Shape, SymbolId, SymbolKind, Type, Typed, summary,
};

impl Checker<'_> {
    /// The statement functions that no declaration gave a type.
    pub(super) fn declare_statement_functions(&mut self) {
        for (ident, stmt) in summary::statement_functions(self.unit) {
            if self.lookup(ident.name).is_none()
                && !self.may_be_unseen(ident)
                && let Some(ty) = self.implicit.type_of(ident.name)
            {
                let id = self.new_symbol(ident, SymbolKind::StatementFunction(stmt));
                let symbol = self.symbol_mut(id);
                (symbol.ty, symbol.stmt, symbol.attrs) = (ty, Some(stmt), Attrs::IMPLICIT_TYPE);
                self.out.implicit.insert(ident.name, id);
            }
        }
    }

    pub(super) fn assign(&mut self, stmt: StmtId, target: ExprId, value: ExprId) {
        let reported = self.findings.borrow().len();
        self.data(target);
        let is_target_reported = self.findings.borrow().len() > reported;
        self.data(value);
        let called = self.out.calls.get(target.into()).map(|call| call.callee);
        let is_definition = matches!(called, Some(Callee::Procedure(id))
            if id.unit == self.id && self.symbol(id).kind == SymbolKind::StatementFunction(stmt));
        if called.is_some() && !is_definition && self.typed(target).category != Category::Variable {
            if !is_target_reported && called != Some(Callee::Unknown) {
                self.report_call_as_target(target);
            }
            return;
        }
        let (to, from) = (self.typed(target), self.typed(value));
        if to.ty.is_unknown() && to.shape == Shape::Unknown || from.category == Category::Null {
            return;
        }
        let is_reallocated = self.is_whole(target, Attrs::ALLOCATABLE);
        let fault = self.misassignment(to, is_reallocated, value, || self.target_name(target));
        let is_derived = |typed: &Typed| matches!(typed.ty, Type::Derived { .. } | Type::Unlimited);
        let has_unknown_type = to.ty.is_unknown() || from.ty.is_unknown();
        if fault.is_some()
            || is_derived(to)
            || is_derived(from)
            || self.is_transfer(&[target, value])
        {
            let overload = match has_unknown_type {
                true => Overload::Unknown,
                false => self.overload(stmt.into(), name!("assignment(=)"), &[target, value]),
            };
            if let (Overload::None, Some(fault)) = (overload, fault) {
                self.report(fault);
            }
        }
    }

    fn report_call_as_target(&self, target: ExprId) {
        let Some(ident) = self.unit.last_name(target) else { return };
        let message = format!(
            "`{}` is not an array, so this assigns to a function's result",
            self.spelling(ident)
        );
        let finding = Finding::new(&MISUSED_NAME, ident, message);
        match self.resolution(ident) {
            Resolution::Symbol(id) if self.may_lack_attributes(id) => {}
            Resolution::Symbol(id) => self.report(finding.declared(id)),
            _ if self.may_be_unseen(ident) => {}
            _ => self.report(finding.help("declare it with its dimensions")),
        }
    }

    fn target_name(&self, target: ExprId) -> String {
        match (self.unit.last_name(target), &self.unit[target]) {
            (Some(name), Expr::Name(_) | Expr::Component { .. }) => {
                format!("`{}`", self.spelling(name))
            }
            _ => "the left side".to_owned(),
        }
    }

    /// Whether `expr` is a whole variable or component with any of `attrs`.
    pub(super) fn is_whole(&self, expr: ExprId, attrs: Attrs) -> bool {
        self.whole_symbol(expr).is_some_and(|id| self.symbol(id).has(attrs))
    }

    pub(super) fn whole_symbol(&self, expr: ExprId) -> Option<SymbolId> {
        match self.unit[expr] {
            Expr::Name(name) | Expr::Component { name, .. } => self.resolution(name).symbol(),
            Expr::Coindex { base, .. } => self.whole_symbol(base),
            _ => None,
        }
    }

    /// Whether intrinsic assignment converts `from` to `to`, as nvfortran has it.
    pub(super) fn is_assignable(&self, to: Type, from: Type) -> bool {
        match (to, from) {
            (Type::Integer(_) | Type::Logical(_), Type::Integer(_) | Type::Logical(_)) => true,
            (Type::Character { .. }, Type::Character { .. }) | (Type::Typeless, _) => true,
            _ if self.is_c_pointer(to) && self.is_c_pointer(from) => true,
            // An extension is cut down to the declared type only if that is polymorphic.
            _ => to.is_numeric() && from.is_numeric() || self.view().is_compatible(to, from),
        }
    }

    fn is_c_pointer(&self, ty: Type) -> bool {
        matches!(ty, Type::Derived { def, .. }
            if self.view().is_bundled(def) && matches!(self.symbol(def).name.as_str(), "c_ptr" | "c_devptr"))
    }

    fn misassignment(
        &self,
        to: &Typed,
        is_reallocated: bool,
        value: ExprId,
        target: impl Fn() -> String,
    ) -> Option<Finding> {
        let from = self.typed(value);
        let is_comparison = matches!(self.unit[value], Expr::Paren(_) | Expr::Binary { .. })
            && matches!(from.ty, Type::Logical(_));
        if !(self.is_assignable(to.ty, from.ty) || is_comparison && to.ty.is_numeric()) {
            let (wanted, actual) = (self.describe(to.ty), self.describe(from.ty));
            let message = format!("{} is {wanted}, and cannot be assigned {actual}", target());
            return Some(Finding::new(&TYPE_MISMATCH, value, message));
        }
        let message = if to.shape.is_scalar() && from.shape.is_array() {
            format!(
                "{} is a scalar, and cannot be assigned {}",
                target(),
                self.describe_expr(value)
            )
        } else if to.shape.conflicts_with(&from.shape)
            && !(is_reallocated && to.shape.rank() == from.shape.rank())
        {
            let (wanted, actual) = describe_conflict(&to.shape, &from.shape);
            format!("{} has {wanted}, but the value has {actual}", target())
        } else {
            return None;
        };
        Some(Finding::new(&SHAPE_MISMATCH, value, message))
    }

    pub(super) fn initializer(&mut self, symbol: Option<SymbolId>, name: Ident, value: ExprId) {
        self.data(value);
        let Some(symbol) = symbol.map(|id| self.symbol(id)) else { return };
        let declared = Typed::value(symbol.ty, symbol.shape.clone());
        // A short string is an old way to give an integer its bytes.
        let is_text = matches!(self.unit[value], Expr::Literal(Literal::String { ref value, .. })
            if symbol.ty.size().is_some_and(|size| size == value.len() as u64));
        match self.misassignment(&declared, false, value, || format!("`{}`", self.spelling(name))) {
            Some(fault) if !is_text => self.report(fault),
            _ => self.require_constant(value, "an initial value"),
        }
    }

    pub(super) fn pointer_initializer(&mut self, pointer: Option<SymbolId>, target: ExprId) {
        self.expr(target);
        if let Some(pointer) = pointer.filter(|&id| self.symbol(id).has(Attrs::POINTER)) {
            let shape = self.symbol(pointer).shape.clone();
            self.misassociation(pointer, &shape, target).into_iter().for_each(|it| self.report(it));
        }
    }

    pub(super) fn pointer_assign(&mut self, pointer: ExprId, target: ExprId) {
        self.exprs(&[pointer, target]);
        let (whole, is_remapped) = match &self.unit[pointer] {
            Expr::Apply { base, args } => {
                let has_upper =
                    |arg: &Arg| matches!(self.unit[arg.value], Expr::Range { upper: Some(_), .. });
                (*base, args.iter().any(has_upper))
            }
            _ => (pointer, false),
        };
        let Some(id) = self.whole_symbol(whole) else { return };
        let symbol = self.symbol(id);
        let fault = if symbol.has(Attrs::POINTER) {
            self.misassociation(
                id,
                if is_remapped { &Shape::Unknown } else { &symbol.shape },
                target,
            )
        } else {
            let message = format!("`{}` is not a pointer", symbol.spelling);
            let is_certain = !self.may_lack_attributes(id) && !self.is_contested(id);
            is_certain
                .then(|| Finding::new(&INVALID_POINTER_ASSIGNMENT, whole, message).declared(id))
        };
        fault.into_iter().for_each(|finding| self.report(finding));
    }

    fn misassociation(&self, id: SymbolId, shape: &Shape, target: ExprId) -> Option<Finding> {
        let (pointer, actual) = (self.symbol(id), self.typed(target));
        let name = pointer.spelling;
        let message = match actual.category {
            Category::Unknown | Category::Null => return None,
            Category::Procedure if pointer.is_procedure() => {
                let difference = self.interface_difference(id, self.whole_symbol(target)?)?;
                format!("`{name}` cannot point to this procedure: {difference}")
            }
            Category::Procedure => format!("`{name}` points to data, but this is a procedure"),
            _ if pointer.is_procedure() => {
                self.whole_symbol(target).filter(|&it| !self.may_be_function(it))?;
                format!("`{name}` points to a procedure, but this is data")
            }
            _ if !self.may_be_target(target) => {
                format!("`{name}` can only point to a pointer or to a variable with `target`")
            }
            _ if !self.view().is_compatible(pointer.ty, actual.ty)
                && actual.ty != Type::Unlimited
                && !self.may_be_widened(pointer.ty)
                && !self.may_be_widened(actual.ty) =>
            {
                let (wanted, actual) = (self.describe(pointer.ty), self.describe(actual.ty));
                format!("`{name}` points to {wanted}, but this is {actual}")
            }
            _ => {
                let (wanted, actual) =
                    shape.rank().zip(actual.shape.rank()).filter(|(a, b)| a != b)?;
                format!("`{name}` has rank {wanted}, but this has rank {actual}")
            }
        };
        Some(Finding::new(&INVALID_POINTER_ASSIGNMENT, target, message).declared(id))
    }

    pub(super) fn may_be_target(&self, expr: ExprId) -> bool {
        let is_target = |id: SymbolId| match self.symbol(id) {
            symbol if symbol.has(Attrs::TARGET | Attrs::POINTER | Attrs::CRAY_POINTEE) => true,
            symbol => match symbol.kind {
                // nvfortran does not look at the selector.
                SymbolKind::Associate { .. } => true,
                _ => self.may_lack_attributes(id),
            },
        };
        let root = self.unit.root_name(expr).map(|name| self.resolution(name).symbol());
        let is_rooted = root.is_some_and(|root| root.is_some() && self.parts(expr).last() == root);
        match self.typed(expr).category {
            Category::Variable => !is_rooted || self.parts(expr).any(is_target),
            category => category == Category::Unknown,
        }
    }
}
