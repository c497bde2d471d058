//! `present` of data that nothing puts on the device.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_fortran::Body;
use cuf_fortran::hir::{ClauseTraits, DirectiveFamily};
use cuf_ir::flow::{Home, Memory, Set, Step, Traits};

use super::events::plain_variables;
use super::{Context, is_named_off};

declare_rule! {
    /// ## What it does
    /// Finds `present` of an array that nothing in the program puts on the device: no data clause,
    /// no `declare`, and no procedure that it is passed to. The program stops there.
    ///
    /// ## Example
    /// ```fortran
    /// real :: work(n)
    /// !$acc parallel loop present(work)
    /// ```
    /// Use `create(work)`, or put `!$acc enter data create(work)` before the region.
    pub NEVER_PRESENT: "never-present", Warning
}

pub fn check(cx: &Context<'_>, body: &Body<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let listed = |traits| body.unit.directives().flat_map(move |it| it.listed(traits));
    let mut claims = listed(ClauseTraits::LOCATES).filter(|it| it.0.is("present")).peekable();
    if claims.peek().is_none() {
        return;
    }
    let variables = plain_variables(procedure, body);
    let variable_of = |item| variables.get(&body.root_symbol(item)?).copied();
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
    for (_, item) in claims {
        let Some((symbol, id)) = body.root_symbol(item).zip(variable_of(item)) else { continue };
        let variable = &procedure[id];
        if is_settled.put(id.index())
            || !variable.is(Traits::ARRAY)
            || variable.memory != Memory::Host
        {
            continue;
        }
        let is_unmapped = || match variable.home {
            Home::Local => !variable.is(Traits::SHARED),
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
