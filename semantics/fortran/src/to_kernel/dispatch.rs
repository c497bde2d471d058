//! Which subprogram a call runs.

use crate::hir::{Expr, ExprId};
use crate::intrinsics::{self, Lowering};
use crate::{Attrs, Body, Call, Callee, Name, Pass, Sema, SymbolId, SymbolKind, Type, bundled};

/// The subprogram that a call runs, if that is certain and its body can be seen. `expr` is none
/// for a defined assignment.
pub(super) fn definition(body: Body<'_>, expr: Option<ExprId>, call: &Call) -> Option<SymbolId> {
    let (sema, mut id) = (body.sema, call.callee.procedure()?);
    if is_dispatched(body, expr, call) {
        return None;
    }
    if let Some(Type::Derived { def, .. }) = object_type(body, expr, call) {
        // A generic binding may have led to one that this type overrides.
        id = sema.member(def, sema.symbol(id).name).unwrap_or(id);
    }
    match sema.symbol(id).kind {
        SymbolKind::Binding { target, .. } => body_of(sema, target?),
        _ => body_of(sema, id),
    }
}

/// What the row of the builtin that is called says that it is.
pub(super) fn lowering(body: Body<'_>, call: &Call) -> Option<Lowering> {
    match call.callee {
        Callee::Intrinsic(name) => {
            intrinsics::lookup_declared(name)?.lowering(call.binding.as_ref()?.form)
        }
        callee => {
            let id = callee.procedure().filter(|&it| body.sema.bundled_module(it).is_some())?;
            bundled::lowering(builtin_name(body, call, id))
        }
    }
}

/// A bundled generic, and not the specific that it shares with others, says what is done.
pub(super) fn builtin_name(body: Body<'_>, call: &Call, specific: SymbolId) -> Name {
    let generic = call.generic.filter(|&it| body.sema.bundled_module(it).is_some());
    body.symbol(generic.unwrap_or(specific)).name
}

/// Whether the dynamic type of an object picks the procedure.
pub(super) fn is_dispatched(body: Body<'_>, expr: Option<ExprId>, call: &Call) -> bool {
    let is_fixed = |it| body.symbol(it).has(Attrs::NON_OVERRIDABLE);
    object_type(body, expr, call).is_some_and(Type::is_polymorphic)
        && !call.callee.procedure().is_some_and(is_fixed)
}

/// The type of the object whose binding is called.
fn object_type(body: Body<'_>, expr: Option<ExprId>, call: &Call) -> Option<Type> {
    let id = call.callee.procedure()?;
    let SymbolKind::Binding { pass, .. } = body.symbol(id).kind else { return None };
    let object = match pass {
        Pass::First => (*call.args.first()?)?,
        Pass::Named(name) => {
            let mut dummies = body.sema.interface(id)?.dummies.iter();
            let is_object =
                |it: &Option<SymbolId>| it.is_some_and(|it| body.symbol(it).name == name);
            (*call.args.get(dummies.position(is_object)?)?)?
        }
        Pass::None => {
            let Expr::Apply { base, .. } = body.unit[expr?] else { return None };
            let Expr::Component { base, .. } = body.unit[base] else { return None };
            base
        }
    };
    Some(body.typed(object).ty)
}

/// The subprogram that defines a procedure.
pub(super) fn body_of<'a>(sema: &'a Sema<'a>, id: SymbolId) -> Option<SymbolId> {
    let (symbol, file) = (sema.symbol(id), sema.db.file(id.unit.file));
    let label = |it| sema.interface(it).and_then(|it| it.binding_label.as_deref());
    let found = match &symbol.kind {
        _ if symbol.has(Attrs::DUMMY | Attrs::POINTER) => None,
        SymbolKind::Procedure(it) if !it.is_interface_body => Some(id),
        SymbolKind::Procedure(_) | SymbolKind::DeclaredProcedure { .. } | SymbolKind::Variable => {
            let is_linked = |&it: &SymbolId| label(id).is_none() || label(id) == label(it);
            sema.external(file, symbol.name).filter(is_linked).or_else(|| {
                let units = sema.hir(file).units.iter();
                let mut units = units.map(|it| SymbolId::of_unit(sema.unit_ref(file, it.0)));
                units.find(|&it| sema.symbol(it).alias_of == Some(id))
            })
        }
        _ => None,
    };
    found.filter(|it| it.is_unit())
}
