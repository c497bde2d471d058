//! What is known of code outside the workspace: modules that are bundled as Fortran source, and
//! the names that well-known libraries may supply.

mod libraries;
mod marks;

pub use self::libraries::{Library, library};
pub(crate) use self::marks::{linked_operation, lowering};

/// A module whose source is part of this program.
#[derive(Debug, PartialEq, Eq)]
pub struct Module {
    pub name: &'static str,
    pub file_name: &'static str,
    pub text: &'static str,
}

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        &[$(Module {
            name: $name,
            file_name: concat!($name, ".cuf"),
            text: include_str!(concat!("modules/", $name, ".cuf")),
        }),*]
    };
}

pub const MODULES: &[Module] = modules![
    "cooperative_groups",
    "cublas",
    "cublas_common",
    "cublas_v2",
    "cuda_device_specifics",
    "cuda_runtime_api",
    "cuda_runtime_types",
    "cudadevice",
    "cudafor",
    "cufft",
    "curand",
    "curand_device",
    "cusolverdn",
    "cusparse",
    "ieee_arithmetic",
    "ieee_exceptions",
    "ieee_features",
    "iso_c_binding",
    "iso_fortran_env",
    "libm",
    "nvtx",
];

/// `name` is in lower case.
pub fn module(name: &str) -> Option<&'static Module> {
    MODULES.iter().find(|module| module.name == name)
}
