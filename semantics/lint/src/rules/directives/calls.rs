//! Calls from compute regions, and from the procedures that those call.

use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_fortran::hir::{ConstructKind, Directive, DirectiveFamily, Site, StmtId, StmtKind};
use cuf_fortran::{Attrs, Call, Callee, Const, Declared, Name, Parallelism, Space, SymbolId};
use rustc_hash::FxHashSet;

use super::placement::{MISPLACED_DIRECTIVE, is_vector_again, levels};
use super::{At, report, tolerated};
use crate::rules::fortran_language::context::{Check, Cx};

declare_rule! {
    /// ## What it does
    /// Finds a call, in a compute region or in a `routine`, of a procedure that is not compiled for the
    /// device: it has no `!$acc routine`, `!$omp declare target` or `attributes(device)`.
    ///
    /// OpenMP needs no directive for a procedure in the same file. In OpenACC such a call is a warning,
    /// since only newer compilers imply the directive; a `pure` or `elemental` one is not reported.
    ///
    /// ## Example
    /// ```fortran
    /// real function flux(u)
    /// ```
    /// Use instead:
    /// ```fortran
    /// real function flux(u)
    ///   !$acc routine seq
    /// ```
    pub MISSING_ROUTINE: "missing-routine", Error
}

pub(super) fn check(cx: &Cx<'_>, found: &mut Vec<Diagnostic>) {
    let own = cx.own_routine().map(|it| it.family);
    let mut reported = FxHashSet::default();
    let mut dead = FxHashSet::default();
    cx.unit.walk_stmts(&cx.unit.execution, &mut |stmt| {
        let region = cx.unit.offload_around(stmt).map(|it| it.1);
        let Some(family) = region.map(|it| it.family).or(own) else { return };
        // The compiler drops what stands under a constant such as `debug`.
        if let StmtKind::Construct(construct) = &cx.unit[stmt].kind
            && let ConstructKind::If(arms) = &construct.kind
        {
            let is_false = |it| cx.typed(it).value == Some(Const::Logical(false));
            for arm in arms.iter().filter(|it| it.guard.is_some_and(is_false)) {
                cx.unit.walk_stmts(&arm.body, &mut |it| _ = dead.insert(it));
            }
        }
        if dead.contains(&stmt) || region.is_some_and(|it| is_counted_by_host(cx, it, stmt)) {
            return;
        }
        let check = cx.each_call(stmt, |site, call| {
            let Some((name, callee)) = host_procedure(cx, call) else { return Ok(()) };
            match routine_of(cx, name, call, callee) {
                Some(routine) => check_level(cx, stmt, site, name, routine),
                None if reported.insert(name) => {
                    missing(cx, site, name, callee, family, region.is_some())
                }
                None => Ok(()),
            }
        });
        report(found, check);
    });
}

/// The host needs the bounds of these loops to size the launch.
fn is_counted_by_host(cx: &Cx<'_>, region: &Directive, stmt: StmtId) -> bool {
    let mut around = cx.0.unit.regions_around(stmt, region.family).map(|it| it.1);
    let is_outermost = |it: &Directive| {
        it.is_offload()
            || region.has("kernels") && it.region.iter().any(|it| region.region.contains(it))
    };
    cx.unit.as_loop(stmt).is_some()
        && (region.has("kernels") && region.region.contains(&stmt)
            || around.any(|it| is_outermost(it) && cx.loop_nest(it).contains(&stmt)))
}

/// The procedure that is called, if it is the project's and has no CUDA attribute.
fn host_procedure(cx: &Cx<'_>, call: &Call) -> Option<(Name, SymbolId)> {
    let callee = match call.callee {
        Callee::Procedure(id) if cx.symbol(id).has(Attrs::DUMMY | Attrs::POINTER) => return None,
        Callee::Procedure(id) | Callee::External(Some(id)) => cx.sema.interface_symbol(id)?,
        _ => return None,
    };
    let interface = cx.sema.interface(callee)?;
    let is_known = !interface.is_uncertain && !cx.sema.scope(callee.unit).has_lost_declarations;
    let is_users =
        cx.sema.bundled_module(callee).is_none() && !cx.symbol(callee).has(Attrs::ABSTRACT);
    (is_known && is_users && interface.space == Space::Host)
        .then(|| (cx.symbol(callee).name, callee))
}

fn routine_of<'a>(cx: &Cx<'a>, name: Name, call: &Call, callee: SymbolId) -> Option<&'a Declared> {
    let definition = || {
        cx.sema
            .external(cx.sema.db.file(cx.id.file), name)
            .filter(|_| cx.sema.interface(callee).is_some_and(|it| it.is_interface_body))
    };
    let named =
        [callee].into_iter().chain(call.generic).chain(std::iter::once_with(definition).flatten());
    named.flat_map(|it| cx.declarations_of(it)).find(|it| it.is_routine())
}

fn missing(
    cx: &Cx<'_>,
    site: Site,
    name: Name,
    callee: SymbolId,
    family: DirectiveFamily,
    is_in_region: bool,
) -> Check {
    let is_declared_only = cx.sema.interface(callee).is_some_and(|it| it.is_interface_body);
    let is_near = callee.unit.file == cx.id.file && !is_declared_only;
    let (directive, is_certain) = match family {
        // OpenACC 3.3 implies `routine seq`, and a pure procedure can hardly be unfit for it.
        _ if is_near && cx.sema.interface(callee).is_some_and(|it| it.is_pure) => return Ok(()),
        DirectiveFamily::OpenAcc => ("!$acc routine seq", !is_near && is_in_region),
        // Its definition may have the directive, or be in a library.
        _ if is_near || is_declared_only => return Ok(()),
        _ => ("!$omp declare target", false),
    };
    let message = format!("`{name}` is not compiled for the device, where this call runs");
    let fault = cx
        .diagnostic(&MISSING_ROUTINE, site, message)
        .help(format!("add `{directive}` to its declarations"));
    Err(cx.with_declaration(
        fault.severity(if is_certain { Severity::Error } else { Severity::Warning }),
        callee,
    ))
}

/// A procedure's own loops must fit inside those around the call.
fn check_level(cx: &Cx<'_>, stmt: StmtId, site: Site, name: Name, routine: &Declared) -> Check {
    let Some(level) = routine.level.filter(|&it| it != Parallelism::Seq) else { return Ok(()) };
    let around = || {
        let regions = cx.0.unit.regions_around(stmt, DirectiveFamily::OpenAcc);
        regions.map(|(stmt, directive)| At { cx: *cx, stmt, directive })
    };
    let mut outer = around().flat_map(|it| levels(&it));
    let clash =
        outer.find(|(other, clause)| *other >= level && clause.arguments.labelled("dim").is_none());
    let Some((_, clause)) = clash else { return Ok(()) };
    let message = format!(
        "`{name}` is a `routine {}`, so it cannot be called in a `{}` loop",
        level.keyword(),
        clause.name
    );
    let fault =
        cx.diagnostic(&MISPLACED_DIRECTIVE, site, message).label(cx.span(clause.at), "the loop");
    tolerated(is_vector_again(level, around()), Err(Box::new(fault)))
}
