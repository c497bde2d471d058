//! Fortran: from what was written to what it means.

pub mod bundled;
pub mod hir;
pub mod intrinsics;
pub mod lower;
mod name;
mod types;

pub use self::name::{Name, Spelling};
pub use self::types::*;

pub fn check(
    _db: &dyn crate::workspace::Db,
    _file: crate::workspace::File,
) -> Vec<crate::diagnostic::Diagnostic> {
    Vec::new()
}
