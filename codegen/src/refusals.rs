//! Why a kernel is not compiled.

use cuf_semantics::check::check_file;
use cuf_semantics::diagnostic::{Diagnostic, Rule, Severity};
use cuf_semantics::kernel::{CallSiteId, Function, Inst, Module};
use cuf_semantics::rules::common::ERROR_DIRECTIVE;
use cuf_semantics::workspace::{self, Db, File};
use cuf_semantics::{c, fortran};
use cuf_syntax::Span;

/// The errors that the checker finds in the module's functions. Those elsewhere in the file, such
/// as in host code, do not stop a kernel.
pub(crate) fn source_errors(db: &dyn Db, file: File, module: &Module) -> Vec<Diagnostic> {
    let stops = |it: &Diagnostic| {
        it.severity == Severity::Error
            && (it.rule == &ERROR_DIRECTIVE
                || module.functions.iter().any(|function| function.span.contains(it.span)))
    };
    let is_fortran = workspace::options(db, file).language.is_fortran();
    let mut units = vec![file];
    for function in module.functions.iter().filter(|_| is_fortran) {
        let home = db.file(function.span.file);
        if !units.contains(&home) && !home.is_bundled(db) {
            units.extend(workspace::units_of(db, home).first());
        }
    }
    units.sort_by_key(|unit| unit.id(db));
    units.dedup();
    // The front end alone is quicker; the full check knows what the user has silenced.
    let front_end = |unit| if is_fortran { fortran::check(db, unit) } else { c::check(db, unit) };
    units.retain(|&unit| front_end(unit).iter().any(stops));
    units.into_iter().flat_map(|unit| check_file(db, unit)).filter(stops).collect()
}

/// The innermost place in the user's own source, since the maths library is inlined too.
pub(crate) fn user_span(
    db: &dyn Db,
    function: &Function,
    span: Span,
    site: Option<CallSiteId>,
) -> Option<Span> {
    let calls = function.call_stack(site).map(|call| call.span);
    [span].into_iter().chain(calls).find(|span| !db.file(span.file).is_bundled(db))
}

/// A diagnostic at an instruction, which also shows the calls that lead there.
pub(crate) fn refuse(
    rule: &'static Rule,
    function: &Function,
    inst: &Inst,
    message: impl Into<String>,
) -> Diagnostic {
    function
        .call_stack(inst.call_site)
        .fold(Diagnostic::new(rule, inst.span, message), |it, call| {
            it.label(call.span, format!("`{}` is called here", call.callee))
        })
}
