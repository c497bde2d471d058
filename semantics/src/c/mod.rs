//! OpenCL C, HIP and CUDA C.

pub mod builtins;
mod constant;
mod dialect;
mod display;
pub mod hir;
mod layout;
pub mod to_kernel;
pub mod types;

use cuf_syntax::Language;

pub use self::constant::Constant;
pub use self::dialect::{Dialect, Version};
use self::hir::Program;
use crate::diagnostic::Diagnostic;
use crate::workspace::{Db, File, options};

pub fn check(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    program(db, file).diagnostics.clone()
}

/// The file and what it includes, with names resolved and expressions typed.
#[salsa::tracked(no_eq, lru = 32)]
pub fn program(db: &dyn Db, file: File) -> Program {
    Program { dialect: dialect(db, file), ..Program::default() }
}

pub fn dialect(db: &dyn Db, file: File) -> Dialect {
    let options = options(db, file);
    match options.language {
        Language::Hip => Dialect::Hip,
        Language::Cuda => Dialect::Cuda,
        _ => Dialect::OpenCl(Version(options.cl_std as u16)),
    }
}
