//! Every rule: its code, its explanation and its check.

pub mod c;
pub mod common;
pub mod fortran;
pub mod fortran_cuda;
pub mod fortran_language;
pub mod gpu;
pub mod shared;

use crate::diagnostic::Rule;

/// The rules, under the headings of the manual.
pub static GROUPS: &[(&str, &[&Rule])] = &[
    ("All languages", common::RULES),
    ("Names, types and calls", shared::RULES),
    ("Fortran names, types and calls", fortran::RULES),
    ("Fortran declarations and statements", fortran_language::RULES),
    ("CUDA Fortran", fortran_cuda::RULES),
    ("OpenCL C, HIP and CUDA C", c::RULES),
    ("GPU bugs that compile", gpu::RULES),
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    GROUPS.iter().flat_map(|(_, rules)| rules.iter().copied())
}

/// The rule of this code, or a message that suggests one.
pub fn find(code: &str) -> Result<&'static Rule, String> {
    all().find(|rule| rule.code == code).ok_or_else(|| {
        match crate::spelling::nearest(code, all().map(|rule| rule.code)) {
            Some(nearest) => format!("there is no rule `{code}`; did you mean `{nearest}`?"),
            None => format!("there is no rule `{code}`"),
        }
    })
}
