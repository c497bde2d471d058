//! Changes to things that may not be changed.

use cuf_base::diagnostic::declare_rule;
use cuf_fortran::hir::{Expr, ExprId, Intent, StmtId, UnitKind};
use cuf_fortran::{Attrs, Call, Callee, Category, SymbolId, SymbolKind, Type, name};

use super::context::{Check, Cx, ensure, fail};
use super::purity::{SIDE_EFFECT, outside_pure};
use super::statements::Nest;

declare_rule! {
    /// ## What it does
    /// Finds a change to a named constant, an `intent(in)` argument, a `protected` variable of
    /// another module, or something that is no variable. Assignment, `read`, `allocate`, a `do`
    /// loop and passing to an `intent(out)` or `intent(inout)` argument all count as changes.
    ///
    /// ## Example
    /// ```fortran
    /// integer, intent(in) :: n
    /// n = n + 1
    /// ```
    /// Use instead:
    /// ```fortran
    /// integer, intent(inout) :: n
    /// n = n + 1
    /// ```
    pub READ_ONLY: "read-only", Error
}

declare_rule! {
    /// ## What it does
    /// Finds a change to the variable of a loop from inside that loop.
    ///
    /// ## Example
    /// ```fortran
    /// do i = 1, n
    ///   do i = 1, m
    /// ```
    /// Use instead:
    /// ```fortran
    /// do j = 1, n
    ///   do i = 1, m
    /// ```
    pub LOOP_VARIABLE_CHANGED: "loop-variable-changed", Error
}

/// What is changed about a designator.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Value,
    /// Where a pointer points.
    Association,
}

pub(super) fn check_assignment(
    cx: &Cx<'_>,
    stmt: StmtId,
    target: ExprId,
    value: ExprId,
    nest: &Nest<'_>,
) -> Check {
    if cx.call(stmt).is_some() {
        return Ok(());
    }
    check_value(cx, target, nest)?;
    let typed = cx.typed(target);
    let Some(symbol) = cx.last(target) else { return Ok(()) };
    let name = symbol.spelling;
    let whole = cx.whole(target);

    // An assignment that the type defines may be out of sight.
    let may_be_defined = cx.typed(value).ty == Type::Unknown
        || matches!(typed.ty, Type::Derived { def, .. }
        if cx.lineage(def).any(|(_, it)| it.is_incomplete));
    let is_reallocated = whole.is_some_and(|it| it.has(Attrs::ALLOCATABLE));
    ensure!(
        cx,
        !typed.ty.is_polymorphic() || is_reallocated || may_be_defined,
        READ_ONLY,
        target,
        "`{name}` is polymorphic, so only a whole allocatable can be assigned; use `select type`"
    );
    Ok(())
}

/// Checks that the value of `expr` may be changed.
pub(super) fn check_value(cx: &Cx<'_>, expr: ExprId, nest: &Nest<'_>) -> Check {
    if let Some((id, symbol)) = cx.named(expr)
        && let Some(&(_, header)) = nest.indices.iter().find(|(index, _)| *index == id)
    {
        let message =
            format!("`{}` cannot be changed inside the loop that it counts", symbol.spelling);
        let fault = cx.diagnostic(&LOOP_VARIABLE_CHANGED, expr, message);
        return Err(Box::new(
            fault.label(cx.span(header), "the loop").help("use another variable"),
        ));
    }
    check_change(cx, expr, expr, Change::Value, nest)
}

/// Checks that the pointer `expr` may be pointed elsewhere, or the allocatable `expr` allocated.
pub(super) fn check_association(cx: &Cx<'_>, expr: ExprId, nest: &Nest<'_>) -> Check {
    check_change(cx, expr, expr, Change::Association, nest)
}

pub(super) fn check_arguments(cx: &Cx<'_>, call: &Call, nest: &Nest<'_>) -> Check {
    let Callee::Procedure(callee) = call.callee else { return Ok(()) };
    let Some(interface) = cx.sema.interface(callee) else { return Ok(()) };
    for (dummy, actual) in interface.dummies.iter().zip(&call.args) {
        let (Some(dummy), &Some(actual)) = (dummy.map(|it| cx.symbol(it)), actual) else {
            continue;
        };
        match dummy.intent {
            None | Some(Intent::In) => {}
            _ if cx.typed(actual).category != Category::Variable || dummy.has(Attrs::VALUE) => {}
            // nvfortran does not check device data here, and kernels that fill a component rely on it.
            _ if cx.typed(actual).cuda.is_some() && cx.named(actual).is_none() => {}
            _ if dummy.has(Attrs::POINTER) => check_association(cx, actual, nest)?,
            Some(Intent::Out) => check_value(cx, actual, nest)?,
            // The callee may leave a loop variable as it is.
            Some(Intent::InOut) => check_change(cx, actual, actual, Change::Value, nest)?,
        }
    }
    Ok(())
}

/// `site` is where the change is written; `expr` is what it reaches through associations.
fn check_change(cx: &Cx<'_>, site: ExprId, expr: ExprId, change: Change, nest: &Nest<'_>) -> Check {
    let root = cx.root_symbol(expr).map(|id| (id, cx.symbol(id)));
    let Some((id, symbol)) = root else {
        let is_value = matches!(cx.typed(expr).category, Category::Constant | Category::Value);
        ensure!(
            cx,
            !is_value,
            READ_ONLY,
            site,
            "{} is not a variable, so it cannot be changed",
            cx.quote(site)
        );
        return Ok(());
    };
    let name = symbol.spelling;
    let skipped = usize::from(change == Change::Association);
    let through_pointer =
        || cx.parts(expr).skip(skipped).any(|it| cx.symbol(it).has(Attrs::POINTER));
    let (message, help) = match symbol.kind {
        SymbolKind::Parameter => (
            format!("`{name}` is a named constant, so it cannot be changed"),
            "remove `parameter`, or use another variable",
        ),
        SymbolKind::Variable if cx.sema.bundled_module(id) == Some(name!("cudadevice")) => (
            format!("`{name}` is set by the launch, so it cannot be changed"),
            "change a local copy",
        ),
        SymbolKind::Associate { .. } if through_pointer() => return Ok(()),
        SymbolKind::Associate { selector } if id.unit == cx.id => {
            ensure!(
                cx,
                !has_vector_subscript(cx, selector),
                READ_ONLY,
                site,
                "`{name}` stands for a section with a vector subscript, so it cannot be changed"
            );
            return check_change(cx, site, selector, Change::Value, nest);
        }
        _ if symbol.intent == Some(Intent::In) && !through_pointer() => (
            format!("`{name}` is `intent(in)`, so it cannot be changed"),
            "declare it `intent(inout)`, or change a local copy",
        ),
        _ if symbol.has(Attrs::PROTECTED) && is_outside_module(cx, id) && !through_pointer() => (
            format!("`{name}` is `protected`, so only its module can change it"),
            "change it through a procedure of that module",
        ),
        _ => {
            if let Some(reason) = outside_pure(cx, id, nest) {
                fail!(
                    cx,
                    SIDE_EFFECT,
                    site,
                    "a pure procedure cannot change `{name}`, which is {reason}"
                );
            }
            return Ok(());
        }
    };
    Err(cx.with_declaration(cx.diagnostic(&READ_ONLY, site, message).help(help), id))
}

fn is_outside_module(cx: &Cx<'_>, symbol: SymbolId) -> bool {
    !cx.and_hosts().any(|it| it.id == symbol.unit || it.unit.kind == UnitKind::Submodule)
}

pub(super) fn has_vector_subscript(cx: &Cx<'_>, mut expr: ExprId) -> bool {
    loop {
        match &cx.unit[expr] {
            Expr::Apply { base, args } if cx.call(expr).is_none() => {
                let is_vector = |it: ExprId| {
                    !matches!(cx.unit[it], Expr::Range { .. }) && cx.typed(it).shape.is_array()
                };
                if args.iter().any(|arg| is_vector(arg.value)) {
                    return true;
                }
                expr = *base;
            }
            Expr::Component { base, .. } => expr = *base,
            _ => return false,
        }
    }
}
