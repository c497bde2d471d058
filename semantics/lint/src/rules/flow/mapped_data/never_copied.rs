//! A module's array that is kept on the device, and that one side reads although nothing in the
//! program ever gives that side a value.

use cuf_base::diagnostic::Diagnostic;
use cuf_fortran::Body;
use cuf_fortran::flow::{reader_of_empty_device, reader_of_empty_host};
use cuf_fortran::hir::{ClauseTraits, Directive, DirectiveFamily, Expr};
use cuf_ir::flow::{Home, Kind, Memory, Traits};

use super::variables::Names;
use super::{Context, STALE_MAPPED_DATA, Spellings, style};

/// `found` has what following the calls has shown, which says more.
pub fn check(
    cx: &Context<'_>,
    body: &Body<'_>,
    family: DirectiveFamily,
    found: &mut Vec<Diagnostic>,
) {
    let lasts = |it: &&Directive| {
        it.family == family
            && match it.name() {
                "enter data" | "target enter data" => true,
                name => name.ends_with("data") && cx.procedure.kind == Kind::Program,
            }
    };
    let mut listed = body
        .unit
        .directives()
        .filter(lasts)
        .flat_map(|it| it.listed(ClauseTraits::MAPS))
        .peekable();
    if listed.peek().is_none() || style::of(cx.db, cx.file, family).shares_memory {
        return;
    }
    let (names, spellings) = (Names::of(cx.procedure, body), Spellings::of(family));
    for (clause, item) in
        listed.filter(|it| matches!(body.unit[it.1], Expr::Name(_) | Expr::Apply { .. }))
    {
        let Some(variable) = names.item(body, item).map(|it| &cx.procedure[it]) else { continue };
        let (Home::Global(key), name) = (variable.home, &variable.name) else { continue };
        let symbol = cuf_fortran::flow::symbol_of(key);
        if !variable.is(Traits::ARRAY)
            || variable.memory != Memory::Host
            || body.symbol(symbol).ty.kind().is_none()
            || found.iter().any(|it| it.message.contains(&format!("`{name}`")))
            || body.is_declared_on_device(symbol, family)
        {
            continue;
        }
        let on_device = || {
            let reader = reader_of_empty_device(cx.db, key)?;
            let message = format!(
                "in `{reader}`, the device reads `{name}`, but nothing in the program copies it there or sets it there"
            );
            Some((message, spellings.to_device))
        };
        let on_host = || {
            let reader = reader_of_empty_host(cx.db, key)?;
            let message = format!(
                "in `{reader}`, the host reads `{name}`, but nothing in the program copies back what the device computes"
            );
            Some((message, spellings.to_host))
        };
        let fault = (!clause.does(ClauseTraits::TO_DEVICE)).then(on_device).flatten();
        let fault = fault.or_else(|| (!clause.does(ClauseTraits::TO_HOST)).then(on_host)?);
        found.extend(fault.map(|(message, update)| {
            Diagnostic::new(&STALE_MAPPED_DATA, body.span(item), message)
                .help(format!("put `{update}({name})` before that use"))
        }));
    }
}
