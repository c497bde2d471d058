//! What is known of code outside the workspace: modules that are bundled as Fortran source, and
//! the names that well-known libraries may supply.

mod interfaces;
mod libraries;
mod marks;

use std::sync::OnceLock;

pub use self::libraries::{Library, library};
pub(crate) use self::marks::{linked_operation, lowering};

/// A module whose source is part of this program.
#[derive(Debug)]
pub struct Module {
    pub name: &'static str,
    pub file_name: &'static str,
    source: &'static str,
    text: OnceLock<String>,
}

impl Module {
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| interfaces::expand(self.source))
    }
}

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        [$(Module {
            name: $name,
            file_name: concat!($name, ".cuf"),
            source: include_str!(concat!("modules/", $name, ".cuf")),
            text: OnceLock::new(),
        }),*]
    };
}

pub static MODULES: [Module; 29] = modules![
    "blas_externals",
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
    "mpi",
    "mpi_standard_constants",
    "mpi_f08",
    "mpif_h",
    "nvtx",
    "omp_lib",
    "openacc",
    "wmma",
];

/// `name` is in lower case.
pub fn module(name: &str) -> Option<&'static Module> {
    MODULES.iter().find(|module| module.name == name)
}

/// The module that stands for an include file which was not found.
pub fn module_for_include(path: &str) -> Option<&'static str> {
    const MODULES: [(&str, &str); 3] =
        [("mpif.h", "mpif_h"), ("omp_lib.h", "omp_lib"), ("openacc_lib.h", "openacc")];
    let file = path.rsplit('/').next()?;
    MODULES.iter().find(|it| it.0.eq_ignore_ascii_case(file)).map(|it| it.1)
}

/// The module that describes a procedure of `library` which is called with no interface.
pub(crate) fn module_for_external(library: cuf_ir::library::Library) -> Option<&'static str> {
    use cuf_ir::library::Library::*;
    match library {
        Mpi => Some("mpi"),
        OpenMp => Some("omp_lib"),
        OpenAcc => Some("openacc"),
        Blas => Some("blas_externals"),
        CudaRuntime | Cublas | Cufft => None,
    }
}
