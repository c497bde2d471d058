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
pub use super::shared::{
    ARGUMENT_COUNT, ARGUMENT_MISMATCH, DUPLICATE_DECLARATION, MISSING_CHEVRONS, NOT_A_KERNEL,
    NOT_CONSTANT, TYPE_MISMATCH, UNDECLARED_NAME,
};
use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[
    &AMBIGUOUS_NAME,
    &MISUSED_NAME,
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
