//! Fortran: from what was written to what it means.

mod body;
mod build_flags;
pub mod bundled;
mod check;
mod cycles;
mod environment;
pub mod finding;
pub mod fixes;
mod frame;
pub mod hir;
pub mod host;
pub mod inactive;
mod infer;
mod inference;
pub mod intrinsics;
mod library_calls;
pub mod lower;
mod modules;
mod name;
mod providers;
mod queries;
mod relative;
pub mod rules;
mod scope;
mod sema;
mod summary;
mod symbol;
#[cfg(test)]
mod tests;
pub mod to_kernel;
mod types;
mod view;

pub use self::body::Body;
pub use self::check::{check, typing_faults, with_advice, with_syntax_errors};
pub use self::inference::{Call, Callee, Choice, Resolution};
pub use self::library_calls::LibraryCall;
pub use self::modules::scan_ahead;
pub use self::name::{Name, Spelling};
pub use self::queries::{file_hir, parse, preprocessed};
pub use self::scope::Scope;
pub use self::sema::Sema;
pub use self::symbol::*;
pub use self::types::*;
pub use self::view::TypeKey;
