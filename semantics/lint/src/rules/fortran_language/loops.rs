//! The headers of `do`, `do concurrent` and `forall`.

use cuf_base::diagnostic::{Rule, declare_rule};
use cuf_fortran::hir::{
    Concurrent, ConstructKind, DoControl, ExprId, Intent, Locality, LoopControl, Reduction,
    StmtKind,
};
use cuf_fortran::{ArrayForm, Attrs, Const, Symbol, SymbolId, SymbolKind, Type};

use super::branches::{STATEMENT_OPERAND, expect_number};
use super::context::{Check, Cx, Wanted, ensure, fail};
use super::definability;
use super::statements::{Nest, loop_controls};

declare_rule! {
    /// ## What it does
    /// Finds a step of zero, a concurrent loop whose bounds use its own indices, and a variable that
    /// its `local`, `shared` or `reduce` clause cannot take.
    ///
    /// ## Example
    /// ```fortran
    /// do concurrent (i = 1:n, j = 1:i)
    /// ```
    /// Use instead:
    /// ```fortran
    /// do concurrent (i = 1:n, j = 1:n, j <= i)
    /// ```
    pub BAD_LOOP: "bad-loop", Error
}

pub(super) fn concurrent_header(kind: &ConstructKind) -> Option<&Concurrent> {
    match kind {
        ConstructKind::Do { control: DoControl::Concurrent(header), .. }
        | ConstructKind::Forall { header, .. } => Some(header),
        _ => None,
    }
}

pub(super) fn check(cx: &Cx<'_>, kind: &ConstructKind, nest: &Nest<'_>) -> Check {
    if let ConstructKind::Do { control: DoControl::Counted(control), .. } = kind {
        return check_counted(cx, *control, nest);
    }
    let Some(header) = concurrent_header(kind) else { return Ok(()) };
    let indices: Vec<_> =
        header.controls.iter().filter_map(|it| Some(cx.named(it.variable)?.0)).collect();
    for (position, control) in header.controls.iter().enumerate() {
        for expr in control.exprs() {
            cx.expect_scalar(
                &STATEMENT_OPERAND,
                expr,
                Wanted::Integer,
                "an index or bound of a concurrent loop",
            )?;
        }
        check_step(cx, *control)?;
        let name = |it: &LoopControl| cx.unit.root_name(it.variable).map(|it| it.name);
        let is_forall = matches!(kind, ConstructKind::Forall { .. });
        let enclosing = nest
            .constructs
            .iter()
            .filter(|_| is_forall)
            .filter_map(|(_, it)| concurrent_header(&it.kind));
        let mut earlier =
            header.controls[..position].iter().chain(enclosing.flat_map(|it| &it.controls));
        ensure!(
            cx,
            !earlier.any(|it| name(it) == name(control)),
            BAD_LOOP,
            control.variable,
            "{} is already an index of this loop",
            cx.quote(control.variable)
        );
        // The bounds are outside the scope of the indices, so they are compared by name.
        let is_index =
            |_, it: &Symbol| indices.iter().any(|&index| cx.symbol(index).name == it.name);
        if let Some((used, _)) =
            control.exprs().skip(1).find_map(|bound| cx.find_read(bound, is_index))
        {
            fail!(
                cx,
                BAD_LOOP,
                used,
                "the bounds of a concurrent loop cannot use its index {}; use a mask or an inner loop",
                cx.quote(used)
            );
        }
    }
    check_locality(cx, header, indices, nest)?;
    check_listed(cx, kind)
}

/// nvfortran still takes real variables and bounds.
pub(super) fn check_counted(cx: &Cx<'_>, control: LoopControl, nest: &Nest<'_>) -> Check {
    expect_number(cx, control.variable, "a loop variable")?;
    definability::check_value(cx, control.variable, nest)?;
    control.exprs().skip(1).try_for_each(|it| expect_number(cx, it, "a loop bound"))?;
    check_step(cx, control)
}

fn check_step(cx: &Cx<'_>, control: LoopControl) -> Check {
    match control.step {
        Some(step) if cx.typed(step).value == Some(Const::Integer(0)) => {
            fail!(cx, BAD_LOOP, step, "the step of a loop cannot be 0")
        }
        _ => Ok(()),
    }
}

fn check_locality(
    cx: &Cx<'_>,
    header: &Concurrent,
    indices: Vec<SymbolId>,
    nest: &Nest<'_>,
) -> Check {
    let mut listed: Vec<_> = indices.into_iter().map(|it| cx.symbol(it).name).collect();
    for locality in &header.locality {
        if let Locality::Reduce(reduction) = locality {
            check_reduction(cx, &BAD_LOOP, reduction)?;
        }
        for &variable in variables(locality) {
            let Some((_, symbol)) = cx.named(variable) else { continue };
            let name = symbol.spelling;
            ensure!(
                cx,
                !listed.contains(&symbol.name),
                BAD_LOOP,
                variable,
                "`{name}` is listed twice in this loop"
            );
            listed.push(symbol.name);
            let is_variable =
                matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Associate { .. });
            ensure!(
                cx,
                is_variable,
                BAD_LOOP,
                variable,
                "`{name}` is {}, not a variable",
                symbol.noun()
            );
            if !matches!(locality, Locality::Shared(_)) {
                check_private(cx, header, variable, locality, nest)?;
            }
        }
    }
    Ok(())
}

/// Under `default(none)`, checks that the header lists each variable that the body uses.
fn check_listed(cx: &Cx<'_>, kind: &ConstructKind) -> Check {
    let ConstructKind::Do { control: DoControl::Concurrent(header), body, .. } = kind else {
        return Ok(());
    };
    if !header.locality.contains(&Locality::DefaultNone) {
        return Ok(());
    }
    let indices = |kind| loop_controls(kind).iter().map(|it| it.variable);
    let name = |expr| cx.unit.root_name(expr).map(|it| it.name);
    let mut listed: Vec<_> = indices(kind)
        .chain(header.locality.iter().flat_map(variables).copied())
        .filter_map(name)
        .collect();
    let mut unlisted = None;
    cx.unit.walk_stmts(body, &mut |stmt| {
        let kind = &cx.unit[stmt].kind;
        if let StmtKind::Construct(inner) = kind
            && concurrent_header(&inner.kind).is_some()
        {
            listed.extend(indices(&inner.kind).filter_map(name));
        }
        let is_unlisted = |_, it: &Symbol| {
            it.kind == SymbolKind::Variable
                && !it.has(Attrs::IN_CONSTRUCT)
                && !listed.contains(&it.name)
        };
        kind.for_each_expr(|expr| unlisted = unlisted.or_else(|| cx.find_read(expr, is_unlisted)));
    });
    match unlisted {
        Some((used, _)) => fail!(
            cx,
            BAD_LOOP,
            used,
            "the loop has `default(none)`, so list {} as `shared` or `local`",
            cx.quote(used)
        ),
        None => Ok(()),
    }
}

fn variables(locality: &Locality) -> &[ExprId] {
    match locality {
        Locality::Local(variables)
        | Locality::LocalInit(variables)
        | Locality::Shared(variables)
        | Locality::Reduce(Reduction { variables, .. }) => variables,
        Locality::DefaultNone => &[],
    }
}

/// Checks a variable of which each iteration gets its own copy.
fn check_private(
    cx: &Cx<'_>,
    header: &Concurrent,
    variable: ExprId,
    locality: &Locality,
    nest: &Nest<'_>,
) -> Check {
    let Some((id, symbol)) = cx.named(variable) else { return Ok(()) };
    let is_reduced = matches!(locality, Locality::Reduce(_));
    let obstacle = match () {
        _ if symbol.intent == Some(Intent::In) => Some("`intent(in)`"),
        _ if symbol.has(Attrs::OPTIONAL) => Some("optional"),
        _ if symbol.corank > 0 => Some("a coarray"),
        _ if symbol.array_form() == Some(ArrayForm::AssumedSize) => Some("of assumed size"),
        _ if is_reduced => symbol.has(Attrs::VOLATILE | Attrs::ASYNCHRONOUS).then_some("volatile or asynchronous"),
        _ if cx.is_or_holds(symbol, |it| it.has(Attrs::ALLOCATABLE)) => Some("allocatable, or has allocatable parts"),
        _ if symbol.ty.is_polymorphic() && !symbol.has(Attrs::POINTER) => Some("polymorphic"),
        _ => matches!(symbol.ty, Type::Derived { def, .. } if cx.lineage(def).any(|(_, it)| !it.finals.is_empty()))
            .then_some("finalizable"),
    };
    if let Some(obstacle) = obstacle {
        fail!(
            cx,
            BAD_LOOP,
            variable,
            "iterations cannot have their own `{}`, since it is {obstacle}",
            symbol.spelling
        );
    }
    if is_reduced {
        return definability::check_value(cx, variable, nest);
    }
    let mut inputs = header.controls.iter().flat_map(|it| it.exprs().skip(1)).chain(header.mask);
    if matches!(locality, Locality::Local(_))
        && let Some((used, _)) = inputs.find_map(|it| cx.find_read(it, |read, _| read == id))
    {
        fail!(
            cx,
            BAD_LOOP,
            used,
            "the header cannot use `{}`, which is local to each iteration",
            symbol.spelling
        );
    }
    Ok(())
}

/// Checks that the operator of a reduction takes the types of its variables.
pub(crate) fn check_reduction(cx: &Cx<'_>, rule: &'static Rule, reduction: &Reduction) -> Check {
    let operator = reduction.operator.as_str();
    for &variable in &reduction.variables {
        let ty = cx.typed(variable).ty;
        let Some(fits) = can_reduce(operator, ty) else {
            fail!(cx, rule, reduction.at, "`{operator}` is not an operator of a reduction");
        };
        ensure!(
            cx,
            fits,
            rule,
            variable,
            "`{operator}` cannot reduce {}, which is {}",
            cx.quote(variable),
            cx.describe(ty)
        );
    }
    Ok(())
}

/// `None` if no reduction has this operator.
pub(crate) fn can_reduce(operator: &str, ty: Type) -> Option<bool> {
    Some(match operator {
        _ if ty.is_unknown() => true,
        "+" | "*" => ty.is_numeric(),
        "max" | "min" => matches!(ty, Type::Integer(_) | Type::Real(_)),
        "iand" | "ior" | "ieor" => matches!(ty, Type::Integer(_)),
        ".and." | ".or." | ".eqv." | ".neqv." => matches!(ty, Type::Logical(_)),
        _ => return None,
    })
}
