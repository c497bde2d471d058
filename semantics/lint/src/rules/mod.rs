//! Every rule: its code, its explanation and its check.

mod arithmetic;
mod binding;
pub(crate) mod calls;
pub mod directives;
pub mod flow;
pub mod fortran;
pub mod fortran_cuda;
pub mod fortran_language;
pub mod gpu;
pub mod host;
pub(crate) mod unit_checks;

use std::sync::LazyLock;

use cuf_base::diagnostic::{Rule, Severity};
use cuf_base::rules::{Catalog, common, shared};
use cuf_base::workspace::Selection;

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let separate = unit_checks::CHECKS.iter().flat_map(|it| it.rules).copied();
    let groups = vec![
        ("All languages", common::RULES),
        ("Names, types and calls", shared::RULES),
        ("Fortran names, types and calls", fortran::RULES),
        ("Fortran declarations and statements", fortran_language::RULES),
        ("CUDA Fortran", fortran_cuda::RULES),
        ("OpenACC and OpenMP", directives::RULES),
        ("OpenCL C, HIP and CUDA C", cuf_c::rules::RULES),
        ("Fortran in its program", Vec::from_iter(separate).leak()),
        ("Values, copies and their order", Vec::from_iter(flow::rules()).leak()),
        ("The host against its kernels", host::RULES),
        ("GPU bugs that compile", Vec::from_iter(gpu::rules()).leak()),
    ];
    Catalog(groups.leak())
});

/// Whether anything that the rule can find would be reported.
pub(crate) fn is_selected(selection: &Selection, rule: &Rule) -> bool {
    [rule.severity, Severity::Warning, Severity::Hint]
        .into_iter()
        .any(|it| it >= rule.severity && selection.reports_as(rule, it))
}
