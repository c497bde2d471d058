//! Whole CUDA Fortran programs, with no GPU and no vendor's compiler.
//!
//! `rewrite` prints the host code as standard Fortran, [`build`] has gfortran make a shared library
//! of it, and [`runtime`] loads that and serves its launches and library calls. All of it happens
//! in a worker, which [`process`] watches.
#![cfg(unix)]

pub mod build;
mod kernel;
mod layout;
pub mod process;
mod rewrite;
mod rules;
pub mod runtime;
mod sources;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use cuf_base::workspace::Target;
use cuf_syntax::Span;
use rustc_hash::FxHashMap;

pub use self::rewrite::{Directives, rewrite};
pub use self::sources::shadowed_files;

/// A program as standard Fortran, and what the calls in that text stand for.
pub struct Program {
    /// The `program` statement.
    start: Span,
    /// Each comes after those that it needs.
    sources: Vec<Source>,
    kernels: Vec<kernel::Kernel>,
    /// By the number that the Fortran passes.
    sites: FxHashMap<i64, Site>,
    layouts: layout::Layouts,
    /// Modules and includes that the compiler must have, each as a line that asks for it.
    foreign: Vec<(String, Span)>,
    uses_mpi: bool,
    /// The compiler's OpenMP and OpenACC library.
    uses_gomp: bool,
    /// It calls BLAS routines by their plain names, and does not define them.
    links_blas: bool,
    target: Target,
    /// The choices that were made for the user.
    pub notes: Vec<String>,
}

struct Source {
    /// Of the file that it was made from.
    path: PathBuf,
    text: String,
    flags: Vec<String>,
    /// The sources whose modules it uses.
    needs: Vec<usize>,
}

/// A launch, or a call of a library.
struct Site {
    span: Span,
    action: Action,
}

enum Action {
    Launch(usize),
    Call(runtime::Call),
}

/// The same in every run of one build of cuf.
fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn joined(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
