//! A cuFFT plan is a plain integer, so the compiler takes any plan for any transform.

use cuf_base::diagnostic::declare_rule;
use cuf_fortran::flow::files_naming;
use cuf_fortran::hir::{Expr, ExprId, Intent, Site, StmtKind, UnitKind};
use cuf_fortran::{Attrs, Callee, LibraryCall, SymbolId};
use cuf_ir::library::contract;

use crate::rules::fortran_language::context::{Check, Cx};

declare_rule! {
    /// ## What it does
    /// Finds a cuFFT transform whose plan was made for another type. Plans are looked for in the
    /// program unit of the call and, for a module's plan, in all the program.
    ///
    /// ## Why is this bad?
    /// The call only returns a status, and leaves its output as it was.
    ///
    /// ## Example
    /// ```fortran
    /// istat = cufftPlan1d(plan, n, CUFFT_C2C, 1)
    /// istat = cufftExecZ2Z(plan, a_d, a_d, CUFFT_FORWARD)
    /// ```
    /// Use instead:
    /// ```fortran
    /// istat = cufftPlan1d(plan, n, CUFFT_Z2Z, 1)
    /// ```
    pub FFT_PLAN_TYPE: "fft-plan-type", Warning
}

/// The values of `CUFFT_R2C` and its like.
const TYPES: [(i64, &str); 6] =
    [(0x2a, "R2C"), (0x2c, "C2R"), (0x29, "C2C"), (0x6a, "D2Z"), (0x6c, "Z2D"), (0x69, "Z2Z")];

/// A call of cuFFT, through its bundled module or through interfaces that the project has written.
fn fft_call(cx: &Cx<'_>, expr: ExprId) -> Option<LibraryCall> {
    let Expr::Apply { base, .. } = cx.unit[expr] else { return None };
    let name = cx.unit.last_name(base)?.name.as_str();
    let contract = name.starts_with("cufft").then(|| contract(name))??;
    let given = &cx.call(expr).filter(|it| !it.is_faulty)?.args;
    let args = (0..contract.parameters.len()).map(|at| given.get(at).copied().flatten()).collect();
    Some(LibraryCall { contract, args, module: None })
}

pub(super) fn check(cx: &Cx<'_>, expr: ExprId) -> Check {
    let Some(call) = fft_call(cx, expr) else { return Ok(()) };
    let Some(wanted) = call.contract.name.strip_prefix("cufftExec") else { return Ok(()) };
    let Some((plan, variable)) = call.arg("plan").and_then(|it| Some((it, cx.last_symbol(it)?)))
    else {
        return Ok(());
    };
    let mut other = None;
    let elsewhere = std::iter::once_with(|| units_naming(cx, variable)).flatten();
    for unit in cx.units_around(variable).into_iter().chain(elsewhere) {
        if is_set_unseen(&unit, variable) {
            return Ok(());
        }
        for made in unit.unit.exprs.iter().filter_map(|it| fft_call(&unit, it.0)) {
            let Some((theirs, ty)) = made.arg("plan").zip(made.arg("ffttype")) else { continue };
            if unit.last_symbol(theirs) != Some(variable)
                || !cx.may_be_same_element(plan, &unit, theirs)
            {
                continue;
            }
            let value = unit.typed(unit.definition(ty)).as_integer();
            // A project's own module may keep the types in variables.
            let named =
                unit.unit.last_name(ty).and_then(|it| it.name.as_str().strip_prefix("cufft_"));
            let is_it = |it: &&(i64, &str)| {
                value.map_or(named.is_some_and(|name| name.eq_ignore_ascii_case(it.1)), |value| {
                    value == it.0
                })
            };
            match TYPES.iter().find(is_it) {
                Some(&(_, name)) if name != wanted => other = other.or(Some((name, unit.span(ty)))),
                _ => return Ok(()),
            }
        }
    }
    let Some((made, place)) = other.filter(|_| !cx.symbol(variable).has(Attrs::DUMMY)) else {
        return Ok(());
    };
    let message =
        format!("{} is a plan for `CUFFT_{made}`, but this transform is {wanted}", cx.quote(plan));
    let diagnostic = cx.diagnostic(&FFT_PLAN_TYPE, cx.callee_site(expr), message);
    Err(Box::new(diagnostic.label(place, "the plan is made here")))
}

/// Those of the whole program, if a module declares the plan.
fn units_naming<'a>(cx: &Cx<'a>, plan: SymbolId) -> Vec<Cx<'a>> {
    let (sema, name) = (cx.sema, cx.symbol(plan).name);
    let files =
        (sema.unit(plan.unit).kind == UnitKind::Module).then(|| files_naming(sema, plan)).flatten();
    let bodies = files.into_iter().flatten().flat_map(|it| sema.bodies(it));
    let names_it = |it: &Cx<'_>| {
        it.unit.idents.values().any(|it| it.as_str().eq_ignore_ascii_case(name.as_str()))
    };
    bodies.map(Cx).filter(names_it).collect()
}

/// Whether the unit copies another plan into it, or lets a procedure of the program make it.
fn is_set_unseen(cx: &Cx<'_>, plan: SymbolId) -> bool {
    let is_plan = |expr: ExprId| cx.last_symbol(expr) == Some(plan);
    let is_copied = cx.unit.stmts.values().any(|stmt| {
        matches!(stmt.kind, StmtKind::Assign { target, value } if is_plan(target) && cx.typed(value).value.is_none())
    });
    is_copied
        || cx.calls().any(|(site, call)| {
            let is_known = match call.callee {
                _ if matches!(site, Site::Expr(it) if fft_call(cx, it).is_some()) => true,
                Callee::Procedure(id) => cx.sema.view().is_bundled(id),
                callee => matches!(callee, Callee::Intrinsic(_)),
            };
            let only_reads = |at: usize| {
                let dummy = || *cx.sema.interface(call.callee.procedure()?)?.dummies.get(at)?;
                let dummy = dummy().map(|it| cx.symbol(it));
                dummy.is_some_and(|it| it.intent == Some(Intent::In) || it.has(Attrs::VALUE))
            };
            let mut args = call.args.iter().enumerate();
            !is_known && args.any(|(at, arg)| arg.is_some_and(is_plan) && !only_reads(at))
        })
}
