//! The rules of CUDA Fortran, as far as nvfortran enforces them.

mod chevrons;
mod data_attributes;
mod default_stream;
mod device_calls;
mod device_code;
mod host_code;
mod ignore_tkr;
mod kernel_loops;
mod prefixes;
mod saved_locals;
mod statements;
mod writes;

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_fortran::Body;
use cuf_fortran::hir::Site;

use super::fortran_language::context::{Cx, Sink};
use super::unit_checks;

pub static RULES: &[&Rule] = &[
    &prefixes::BAD_DEVICE_PROCEDURE,
    &data_attributes::BAD_CUDA_ATTRIBUTE,
    &saved_locals::SAVED_IN_DEVICE_CODE,
    &data_attributes::INEFFECTIVE_ATTRIBUTE,
    &device_calls::HOST_CALL_IN_DEVICE_CODE,
    &device_calls::DEVICE_CALL_IN_HOST_CODE,
    &device_code::HOST_DATA_IN_DEVICE_CODE,
    &device_code::UNSUPPORTED_IN_DEVICE_CODE,
    &host_code::DEVICE_DATA_IN_HOST_CODE,
    &chevrons::BAD_LAUNCH_PARAMETER,
    &kernel_loops::BAD_KERNEL_LOOP,
    &ignore_tkr::BAD_IGNORE_TKR,
    &default_stream::STREAM_OF_UNALLOCATED_ARRAY,
];

pub(crate) static CHECK: unit_checks::Check = unit_checks::Check { rules: RULES, run: check };

/// Checks one unit. A statement that has an error in `diagnostics` already gets no other.
fn check(body: &Body<'_>, diagnostics: &mut Vec<Diagnostic>) {
    let (cx, sink) = (&Cx(*body), &mut Sink::new(diagnostics));
    sink.take(cx, Site::Header, prefixes::check(cx));
    data_attributes::check(cx, sink);
    saved_locals::check(cx, sink);
    ignore_tkr::check(cx, sink);
    statements::check(cx, sink);
}
