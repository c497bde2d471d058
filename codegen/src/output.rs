//! PTX, with what a launch and a sanitizer need to know about it.

use std::sync::Arc;

use cuf_ir::{Global, GlobalId, Kernel, Local, Probe, Type, WarpSize};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Default)]
pub struct Compiled {
    pub ptx: String,
    /// In the order of the kernels that were asked for.
    pub entries: Vec<Entry>,
    /// The variables that the code or an argument's extent uses. Each is declared in the PTX.
    pub variables: Vec<Variable>,
    pub private_variables: Vec<PrivateVariable>,
    /// What each `.loc` stands for. The maths library's code has the place of the user's call.
    pub locations: FxHashMap<Location, Span>,
    /// By the numbers that they have in the PTX.
    pub probes: Vec<ProbeSite>,
    pub warp_size: WarpSize,
}

#[derive(Debug, Clone)]
pub struct ProbeSite {
    pub probe: Arc<Probe>,
    pub span: Span,
    /// Of the values that it shows.
    pub types: Vec<Type>,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub symbol: String,
    pub kernel: Kernel,
    /// For each argument, whether the kernel may load what it leads to; an atomic is no load.
    pub may_read: Vec<bool>,
    /// For each argument, whether the kernel may change the memory that it leads to.
    pub may_write: Vec<bool>,
    pub static_shared_bytes: u64,
}

#[derive(Debug, Clone)]
pub struct Variable {
    /// As a [`Formula`](cuf_ir::Formula) names it.
    pub id: GlobalId,
    pub symbol: String,
    pub global: Global,
    /// For a descriptor, these two are about the array that it describes.
    pub may_read: bool,
    pub may_write: bool,
}

/// A `.local` variable. Its symbol is unique in the module.
#[derive(Debug, Clone)]
pub struct PrivateVariable {
    pub symbol: String,
    pub local: Local,
}

/// The three numbers of a `.loc` directive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}
