//! Fortran names, types and calls. Typing a unit finds these faults as it goes.

mod ambiguous_generic;
mod extensions;
mod half_declared;
mod stray_variable;

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_fortran::Body;
pub use cuf_fortran::rules::*;

pub(crate) use self::half_declared::drop_echoes;
pub use self::stray_variable::STRAY_VARIABLE;
use super::unit_checks::Check;

pub static RULES: &[&Rule] = &[
    &AMBIGUOUS_NAME,
    &MISUSED_NAME,
    &STRAY_VARIABLE,
    &UNKNOWN_COMPONENT,
    &PRIVATE_NAME,
    &NOT_IN_MODULE,
    &UNKNOWN_MODULE,
    &MODULE_CYCLE,
    &SHAPE_MISMATCH,
    &SUBSCRIPT_COUNT,
    &INVALID_KIND,
    &INVALID_CONSTRUCTOR,
    &INVALID_POINTER_ASSIGNMENT,
    &ARGUMENT_KEYWORD,
    &HOST_ARGUMENT,
    &DEVICE_ARGUMENT,
    &NO_MATCHING_SPECIFIC,
    &AMBIGUOUS_GENERIC,
    &NONSTANDARD,
];

/// The rules that need a finished unit.
pub(crate) static CHECK: Check =
    Check { rules: &[&AMBIGUOUS_GENERIC, &STRAY_VARIABLE], run: check };

fn check(body: &Body, diagnostics: &mut Vec<Diagnostic>) {
    ambiguous_generic::check(body, diagnostics);
    extensions::check(body, diagnostics);
    stray_variable::check(body, diagnostics);
}
