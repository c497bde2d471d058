//! Calls of the HIP and CUDA runtime against its prototypes, and the stream of a launch.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::shared::{ARGUMENT_COUNT, ARGUMENT_MISMATCH};
use cuf_c::host::{
    Action, Class, Event, Operand, Prototype, PrototypeParameter, Source, prototypes, runtime_name,
};
use cuf_c::rules::INVALID_LAUNCH;
use cuf_syntax::c::looks_like_macro;

use super::memory::span_of;

/// The form of a runtime's function that a call has.
pub fn prototype_of(event: &Event) -> Option<Prototype> {
    runtime_name(event.name())?;
    prototypes(event.name()).into_iter().find(|it| it.takes(event.operands.len()))
}

pub fn check(event: &Event) -> Option<Diagnostic> {
    if let Action::Launch { misplaced_stream: Some(span) } = event.action {
        let message = "a launch's third setting is its bytes of shared memory, not its stream";
        return Some(Diagnostic::new(&INVALID_LAUNCH, span, message).help("write `0,` before it"));
    }
    let name = &event.call().filter(|it| it.is_builtin)?.name;
    let (all, count) = (prototypes(runtime_name(name).and(Some(name))?), event.operands.len());
    let help = format!("it is declared as `{}`", all.first()?.text);
    // A macro that we do not know may stand for several arguments.
    let is_macro =
        |it: &Operand| it.slot().is_some_and(|it| !it.is_declared() && looks_like_macro(it.name()));
    if event.operands.iter().any(is_macro) && all.iter().any(|it| it.parameters.len() > count) {
        return None;
    }
    // In early releases it was the macro that is now `hipLaunchKernelGGL`.
    if name == "hipLaunchKernel" && count > 5 {
        return None;
    }
    if !all.iter().any(|it| it.takes(count)) {
        let mut counts: Vec<_> =
            all.iter().flat_map(|it| it.required()..=it.parameters.len()).collect();
        counts.sort_unstable();
        counts.dedup();
        let plural = if counts == [1] { "" } else { "s" };
        let counts = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
        let message = format!("`{name}` takes {counts} argument{plural}, but this gives {count}");
        return Some(Diagnostic::new(&ARGUMENT_COUNT, event.span, message).help(help));
    }
    let faults = all.iter().filter(|it| it.takes(count)).map(|prototype| {
        let mut pairs = prototype.parameters.iter().zip(&event.operands);
        pairs.find_map(|(parameter, operand)| {
            let (problem, severity) = mismatch(parameter, operand)?;
            let message = format!("`{}` of `{name}` {problem}", parameter.name);
            Some(
                Diagnostic::new(&ARGUMENT_MISMATCH, span_of(operand, event), message)
                    .severity(severity),
            )
        })
    });
    Some(faults.collect::<Option<Vec<_>>>()?.swap_remove(0).help(help))
}

fn mismatch(parameter: &PrototypeParameter, operand: &Operand) -> Option<(String, Severity)> {
    let (given, text) = (operand.datum.class, &operand.datum.text);
    let is_direction = matches!(&operand.source, Source::Constant(name)
        if runtime_name(name).is_some_and(|it| it.starts_with("Memcpy")));
    let is_null = matches!(operand.source, Source::Null);
    let points_to_data = operand.pointee.as_ref().is_some_and(|it| {
        matches!(it.class, Class::Float | Class::Compound)
            || it.class == Class::Integer && it.bytes != Some(8)
    });
    Some(match parameter.class {
        Class::Pointer if given == Class::Unknown && parameter.pointee.as_ref() == Some(text) => {
            (format!("is the address of a `{text}`; write `&` before this"), Severity::Error)
        }
        Class::Pointer if matches!(given, Class::Integer | Class::Float) && !is_null => {
            (format!("is a pointer, not `{text}`"), Severity::Error)
        }
        Class::Pointer if parameter.sets_pointer && points_to_data => (
            "is the address of a pointer, but this is the pointer itself; write `&` before it"
                .to_owned(),
            if operand.is_cast { Severity::Warning } else { Severity::Error },
        ),
        Class::Integer if given == Class::Pointer && !is_null => {
            ("is a number, not a pointer".to_owned(), Severity::Error)
        }
        Class::Integer if is_direction && !parameter.is_direction => {
            ("is a number, not the direction of a copy".to_owned(), Severity::Warning)
        }
        _ => return None,
    })
}
