//! `present` of data that nothing puts on the device.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_fortran::hir::{ClauseTraits, Directive, DirectiveFamily, Expr, ExprId, StmtKind};
use cuf_fortran::{Attrs, Body, Type};
use cuf_ir::flow::{Home, Memory, Set, Step, Traits};

use super::variables::Names;
use super::{Context, is_named_off};

/// Elements.
const MAX_PRIVATE: i64 = 64;

declare_rule! {
    /// ## What it does
    /// Finds `present` of an array that nothing in the program puts on the device: no data clause,
    /// no `declare`, and no procedure that it is passed to. The program stops there, as it does at
    /// OpenACC's `update` of such an array, and at its use under `default(present)`.
    ///
    /// ## Example
    /// ```fortran
    /// real :: work(n)
    /// !$acc parallel loop present(work)
    /// ```
    /// Use `create(work)`, or put `!$acc enter data create(work)` before the region.
    pub NEVER_PRESENT: "never-present", Warning
}

/// The places at which an array must be on the device.
fn claims(body: &Body<'_>) -> Vec<ExprId> {
    let (unit, mut claims) = (body.unit, Vec::new());
    let is_certain = |it: &&Directive| {
        ["if", "if_present", "self"]
            .iter()
            .all(|name| it.clause(name).is_none() || it.has("update") && *name == "self")
    };
    for directive in unit.directives().filter(is_certain) {
        let moves = ClauseTraits::TO_HOST | ClauseTraits::TO_DEVICE;
        let listed = directive.listed(ClauseTraits::LOCATES | moves);
        claims.extend(
            listed.filter(|it| it.0.is("present") || directive.has("update")).map(|it| it.1),
        );
        let is_default =
            directive.clause("default").is_some_and(|it| it.arguments.has_word("present"));
        if !is_default || !directive.is_offload() {
            continue;
        }
        let (mut own, mut used) =
            (Vec::from_iter(directive.listed(ClauseTraits::all())), Vec::new());
        unit.walk_stmts(&directive.region, &mut |stmt| match &unit[stmt].kind {
            StmtKind::Directive(inner) => own.extend(inner.listed(ClauseTraits::all())),
            kind @ StmtKind::Assign { .. } => kind.for_each_expr(|root| {
                unit.walk_expr(root, |it| {
                    let is_inquiry = body
                        .call(it)
                        .is_some_and(|_| matches!(body.typed(it).ty, Type::Integer(_)));
                    used.extend(matches!(unit[it], Expr::Name(_)).then_some(it));
                    !is_inquiry
                })
            }),
            _ => {}
        });
        // A compiler may make a small array private, so only a large one counts.
        let is_shared = |&it: &ExprId| {
            body.last_symbol(it).map(|it| body.symbol(it)).is_some_and(|it| {
                it.array.is_some() && it.shape.size().is_none_or(|it| it > MAX_PRIVATE)
            }) && own.iter().all(|own| body.root_symbol(own.1) != body.root_symbol(it))
        };
        claims.extend(used.into_iter().filter(is_shared));
    }
    claims
}

pub fn check(cx: &Context<'_>, body: &Body<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let listed = |traits| body.unit.directives().flat_map(move |it| it.listed(traits));
    let claims = claims(body);
    if claims.is_empty() {
        return;
    }
    let names = Names::of(procedure, body);
    let variable_of = |item| {
        let id = *names.wholes.get(&body.root_symbol(item)?)?;
        (!procedure[id].is(Traits::ALIASED | Traits::HAS_DEFAULTS)).then_some(id)
    };
    let mut is_settled = Set::with_capacity(procedure.variables.len());
    is_settled.extend(listed(ClauseTraits::MAPS).filter_map(|it| Some(variable_of(it.1)?.index())));
    // A callee may map what it is given, and another build what its own lines name.
    is_settled
        .extend(procedure.calls.iter().flat_map(|it| &it.arguments).map(|it| it.variable.index()));
    let in_directives: Vec<_> = body.unit.directive_stmts().map(|it| body.span(it.0)).collect();
    is_settled.extend(procedure.steps.iter().filter_map(|step| match step {
        Step::Write(it) if !it.is_sure && !in_directives.contains(&it.span) => {
            Some(it.variable.index())
        }
        _ => None,
    }));
    for item in claims {
        let Some((symbol, id)) = body.root_symbol(item).zip(variable_of(item)) else { continue };
        let variable = &procedure[id];
        if is_settled.put(id.index())
            || !variable.is(Traits::ARRAY)
            || variable.memory != Memory::Host
        {
            continue;
        }
        let is_unmapped = || match variable.home {
            // A function's result may be its caller's variable.
            Home::Local => !variable.is(Traits::SHARED) && !body.symbol(symbol).has(Attrs::RESULT),
            Home::Global(key) => cuf_fortran::flow::is_never_mapped(cx.db, key),
            Home::Dummy(_) | Home::Saved => false,
        };
        let is_declared =
            DirectiveFamily::PARALLEL.iter().any(|&it| body.is_declared_on_device(symbol, it));
        if !is_declared
            && is_unmapped()
            && !is_named_off(cx, body, &variable.name.to_ascii_lowercase())
        {
            let message = format!(
                "`{}` must be present here, but nothing puts it on the device",
                variable.name
            );
            let fault = Diagnostic::new(&NEVER_PRESENT, body.span(item), message);
            found.push(cx.with_declaration(
                fault.help(
                    "list it in `copy`, `copyin` or `create`, here or in an earlier `enter data`",
                ),
                variable,
            ));
        }
    }
}
