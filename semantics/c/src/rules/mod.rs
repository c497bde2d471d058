//! OpenCL C, HIP and CUDA C.

mod device_malloc;
mod kernels;
mod language;
mod opencl;
mod recursion;
mod warnings;

use cuf_base::diagnostic::{Diagnostic, Rule};
pub use cuf_base::rules::shared::{
    ARGUMENT_COUNT, ARGUMENT_MISMATCH, DUPLICATE_DECLARATION, MISSING_CHEVRONS, NOT_A_KERNEL,
    NOT_CONSTANT, TYPE_MISMATCH, UNDECLARED_NAME,
};
use cuf_base::workspace::Db;
use cuf_syntax::preprocess::Preprocessed;

pub use self::device_malloc::DEVICE_MALLOC;
pub use self::kernels::*;
pub use self::language::*;
pub use self::opencl::*;
pub use self::recursion::RECURSION;
pub use self::warnings::*;
use crate::Dialect;
use crate::hir::Program;

pub static RULES: &[&Rule] = &[
    &INVALID_DECLARATION,
    &INVALID_ATTRIBUTE,
    &INVALID_INITIALIZER,
    &INVALID_OPERANDS,
    &INVALID_CAST,
    &NOT_ASSIGNABLE,
    &UNKNOWN_MEMBER,
    &NO_MATCHING_OVERLOAD,
    &INVALID_CONTROL_FLOW,
    &ADDRESS_SPACE,
    &OPAQUE_TYPE,
    &NOT_IN_OPENCL,
    &UNAVAILABLE_FEATURE,
    &MISSING_EXTENSION,
    &INVALID_KERNEL,
    &INVALID_LAUNCH,
    &EXECUTION_SPACE,
    &RECURSION,
    &DEVICE_MALLOC,
    &PRINTF_FORMAT,
    &ASSIGNMENT_IN_CONDITION,
    &EMPTY_IF,
    &PRECEDENCE,
    &UNSIGNED_COMPARISON,
    &WIDE_SHIFT,
    &MISSING_RETURN,
    &UNUSED_VARIABLE,
];

/// What the rules find in one layer, some of which only the whole unit can judge.
#[derive(Default)]
pub(crate) struct Findings {
    calls: Vec<recursion::Call>,
    heap_uses: Vec<Diagnostic>,
    warnings: warnings::Warnings,
}

impl Findings {
    pub(crate) fn of(program: &Program) -> Findings {
        let mut findings = Findings::default();
        match program.dialect {
            Dialect::OpenCl(_) => findings.calls = recursion::calls(program),
            Dialect::Hip => device_malloc::check(program, &mut findings.heap_uses),
            Dialect::Cuda => {}
        }
        program.functions.values().for_each(|it| findings.warnings.add(program, it));
        findings
    }
}

pub(crate) fn check<'a>(
    db: &dyn Db,
    layers: impl Iterator<Item = &'a Findings> + Clone,
    preprocessed: &Preprocessed,
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    recursion::check(layers.clone().flat_map(|it| &it.calls), &mut found);
    layers.clone().for_each(|it| it.warnings.report(db, &preprocessed.inactive, &mut found));
    found.extend(
        layers
            .flat_map(|it| &it.heap_uses)
            .filter(|_| !device_malloc::is_enabled(preprocessed))
            .cloned(),
    );
    found
}
