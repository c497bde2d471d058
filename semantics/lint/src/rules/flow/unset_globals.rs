//! Module data that the device is given, and that no statement of the program sets.

use cuf_base::diagnostic::Diagnostic;
use cuf_ir::flow::{Access, CallForm, Home, Memory, Set, Side, Step, Traits, Variable};

use super::Context;
use super::unset::{UNFILLED_DEVICE_DATA, UNSET_VALUE};

pub fn is_never_filled(cx: &Context<'_>, variable: &Variable) -> bool {
    variable.memory == Memory::Device
        && variable.is(Traits::STARTS_UNSET | Traits::STARTS_UNALLOCATED)
        && !variable.is(Traits::HAS_DEFAULTS)
        && is_never_set(cx, variable)
}

fn is_never_set(cx: &Context<'_>, variable: &Variable) -> bool {
    let Home::Global(key) = variable.home else { return false };
    cx.body.is_some()
        && !variable.is(Traits::ALIASED)
        && cuf_fortran::flow::is_never_set(cx.db, key)
}

pub fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let launches: Vec<_> =
        procedure.calls.iter().filter(|it| it.form == CallForm::Launch).map(|it| it.span).collect();
    // Each costs a look at the whole program, so other host data is left alone.
    let is_sent = |read: &Access| {
        let variable = &procedure[read.variable];
        variable.memory == Memory::Host
            && matches!(variable.home, Home::Global(_))
            && !variable.is(Traits::ARRAY)
            && read.is_sure
            && read.call.is_none()
            && (read.side == Side::Transfer || launches.iter().any(|it| it.contains(read.span)))
    };
    let mut is_done = Set::with_capacity(procedure.variables.len());
    for step in &procedure.steps {
        let Step::Read(read) = step else { continue };
        let (variable, name) = (&procedure[read.variable], &procedure[read.variable].name);
        let is_named = cx.call_of(read).is_none_or(|it| read.is_sure && it.span != read.span);
        let is_on_device = read.side == Side::Device && is_named;
        if !is_on_device && !is_sent(read) || is_done.put(read.variable.index()) {
            continue;
        }
        let diagnostic = if is_on_device && is_never_filled(cx, variable) {
            let message =
                format!("`{name}` is read on the device, but nothing in the program fills it");
            Diagnostic::new(&UNFILLED_DEVICE_DATA, read.span, message)
                .help("copy its values to the device before the first launch")
        } else if !is_on_device && is_never_set(cx, variable) {
            let message = format!("`{name}` is read, but nothing in the program sets it");
            Diagnostic::new(&UNSET_VALUE, read.span, message)
        } else {
            continue;
        };
        found.push(cx.with_declaration(diagnostic, variable));
    }
}
