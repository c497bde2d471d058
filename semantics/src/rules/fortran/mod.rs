//! Fortran names, types and calls. Typing a unit finds these faults as it goes.

mod ambiguous_generic;
mod calls;
mod names;
mod stray_variable;
mod types;

pub use self::ambiguous_generic::AMBIGUOUS_GENERIC;
pub use self::calls::*;
pub use self::names::*;
pub use self::stray_variable::STRAY_VARIABLE;
pub use self::types::*;
pub use super::shared::{
    ARGUMENT_COUNT, ARGUMENT_MISMATCH, DUPLICATE_DECLARATION, MISSING_CHEVRONS, NOT_A_KERNEL,
    NOT_CONSTANT, TYPE_MISMATCH, UNDECLARED_NAME,
};
use crate::diagnostic::{Diagnostic, Rule};
use crate::fortran::Body;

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
];

/// The rules that need a finished unit.
pub(crate) fn check(body: &Body, diagnostics: &mut Vec<Diagnostic>) {
    ambiguous_generic::check(body, diagnostics);
    stray_variable::check(body, diagnostics);
}
