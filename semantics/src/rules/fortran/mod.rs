//! Fortran names, types and calls. Typing a unit finds these faults as it goes.

mod ambiguous_generic;
mod calls;
mod names;
mod types;

pub use self::ambiguous_generic::AMBIGUOUS_GENERIC;
pub(crate) use self::ambiguous_generic::check;
pub use self::calls::*;
pub use self::names::*;
pub use self::types::*;
use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[
    &UNDECLARED_NAME,
    &DUPLICATE_DECLARATION,
    &AMBIGUOUS_NAME,
    &MISUSED_NAME,
    &UNKNOWN_COMPONENT,
    &PRIVATE_NAME,
    &NOT_IN_MODULE,
    &UNKNOWN_MODULE,
    &MODULE_CYCLE,
    &TYPE_MISMATCH,
    &SHAPE_MISMATCH,
    &SUBSCRIPT_COUNT,
    &INVALID_KIND,
    &NOT_CONSTANT,
    &INVALID_CONSTRUCTOR,
    &INVALID_POINTER_ASSIGNMENT,
    &ARGUMENT_COUNT,
    &ARGUMENT_KEYWORD,
    &ARGUMENT_MISMATCH,
    &HOST_ARGUMENT,
    &DEVICE_ARGUMENT,
    &NO_MATCHING_SPECIFIC,
    &MISSING_CHEVRONS,
    &NOT_A_KERNEL,
    &AMBIGUOUS_GENERIC,
];
