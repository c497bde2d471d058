//! Fortran: from what was written to what it means.

pub mod hir;
mod name;
mod types;

pub use self::name::{Name, Spelling};
pub use self::types::*;
