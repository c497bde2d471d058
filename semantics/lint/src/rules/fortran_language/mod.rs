//! The rules of standard Fortran for declarations and statements, as far as nvfortran enforces them.

mod allocation;
mod attributes;
mod bindings;
mod branches;
mod characteristics;
mod construct_names;
pub(super) mod context;
mod data;
mod declarations;
mod definability;
mod derived_types;
mod formats;
mod image_control;
mod intrinsic_arguments;
mod io;
mod io_specifiers;
mod labels;
pub(super) mod loops;
mod masks;
mod objects;
mod operators;
mod order;
mod procedures;
mod purity;
mod selection;
mod separate_procedures;
mod statement_functions;
pub(super) mod statements;
mod storage;
mod subscripts;
mod type_queries;
mod whole_arrays;

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_base::workspace::File;
use cuf_fortran::{Body, Sema};

use self::context::{Cx, Sink};
use super::unit_checks;

pub static RULES: &[&Rule] = &[
    &order::STATEMENT_ORDER,
    &attributes::BAD_ATTRIBUTE,
    &objects::BAD_DECLARATION,
    &objects::BAD_BOUNDS,
    &objects::BAD_INITIALIZATION,
    &storage::BAD_STORAGE,
    &data::BAD_DATA,
    &procedures::BAD_PROCEDURE,
    &operators::BAD_OPERATOR,
    &derived_types::BAD_TYPE,
    &bindings::BAD_BINDING,
    &bindings::BAD_OVERRIDE,
    &definability::READ_ONLY,
    &definability::LOOP_VARIABLE_CHANGED,
    &purity::SIDE_EFFECT,
    &purity::IMPURE_CALL,
    &intrinsic_arguments::INTRINSIC_REQUIREMENT,
    &whole_arrays::UNKNOWN_SIZE,
    &subscripts::SUBSCRIPT_OUT_OF_RANGE,
    &allocation::BAD_ALLOCATION,
    &loops::BAD_LOOP,
    &masks::BAD_MASK,
    &selection::BAD_SELECT,
    &branches::STATEMENT_OPERAND,
    &labels::BAD_LABEL,
    &construct_names::END_NAME_MISMATCH,
    &construct_names::MISPLACED_JUMP,
    &io::IO_SPECIFIER,
    &io::IO_ITEM,
    &formats::BAD_FORMAT,
    &image_control::MISPLACED_IMAGE_CONTROL,
];

pub(crate) static CHECK: unit_checks::Check = unit_checks::Check { rules: RULES, run: check };

/// Checks one unit. A statement that has an error in `diagnostics` already gets no other.
fn check(body: &Body<'_>, diagnostics: &mut Vec<Diagnostic>) {
    let (cx, sink) = (&Cx(*body), &mut Sink::new(diagnostics));
    order::check(cx, sink);
    procedures::check(cx, sink);
    declarations::check(cx, sink);
    statement_functions::check(cx, sink);
    statements::check(cx, sink);
    labels::check(cx, sink);
    subscripts::check(cx, sink);
}

/// Checks how the units of a file fit together.
pub(crate) fn check_file<'a>(sema: &'a Sema<'a>, file: File, diagnostics: &mut Vec<Diagnostic>) {
    procedures::check_program_units(sema, file, &mut Sink::new(diagnostics));
}
