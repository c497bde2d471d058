//! A Fortran function that returns with no value in its result.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_ir::flow::{CallForm, Hit, Step, Traits, VariableId};
use cuf_syntax::Span;

use super::Context;
use super::unset::{UNSET_VALUE, on_one_path};

/// `span` is that of the return.
pub fn check(cx: &Context<'_>, hit: Hit, span: Span) -> Option<Diagnostic> {
    let (procedure, result) = (cx.procedure, VariableId(hit.item as u32));
    let name = &procedure[result].name;
    let fault = format!("the result `{name}` is returned with no value");
    let mut diagnostic = match hit.is_certain {
        true => Diagnostic::new(&UNSET_VALUE, span, fault),
        false if procedure[result].is(Traits::ARRAY) => return None,
        false => on_one_path(name, span, &fault, procedure.unset_path(result, hit.step)?),
    };
    // An early return is most often for an error, of which the caller learns in another way.
    let is_early = procedure.steps[hit.step..].iter().any(|it| !matches!(it, Step::Return(_)));
    // A stub, or a function that is called for its effects, has callers that expect nothing.
    let has_no_value = || {
        let computes = |it: &Step| matches!(it, Step::Write(it) if it.is_sure && it.call.is_none());
        procedure.calls.iter().any(|it| it.form == CallForm::Statement)
            || !procedure.steps.iter().any(computes)
    };
    // The returns above, as those of a search, may cover all that occurs.
    let is_set =
        || procedure.steps.iter().any(|it| matches!(it, Step::Write(it) if it.variable == result));
    if is_early || hit.is_certain && (has_no_value() || is_set()) {
        diagnostic.severity = Severity::Hint;
    }
    Some(diagnostic)
}
