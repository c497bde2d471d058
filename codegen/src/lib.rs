//! Kernel IR to PTX.
//!
//! No code is emitted that could be wrong in silence: what cannot be compiled is a diagnostic.

mod emit;
mod images;
mod link;
mod maths;
mod output;
mod passes;
mod refusals;
mod sources;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::Target;
use cuf_ir::{Function, Module};
pub use output::{Compiled, Entry, Location, PrivateVariable, ProbeSite, Variable};
pub use passes::PASSES;
pub use sources::{LibraryFile, SourceLine, Sources};

/// The function that a module with a barrier across the grid calls, and the counter that it keeps.
pub const GRID_BARRIER: &str = "$meet_blocks";
pub const GRID_COUNTER: &str = "$arrivals";

pub struct Options<'a> {
    pub target: &'a Target,
    /// Emits `.loc` directives.
    pub lineinfo: bool,
    /// When false, only the passes that PTX cannot do without are run.
    pub optimize: bool,
    /// Sees each function as each of the [`PASSES`] leaves it.
    pub observer: &'a dyn Fn(&str, &Module, &Function),
}

/// Compiles the module's kernels into one PTX module.
pub fn generate(
    module: Module,
    sources: &dyn Sources,
    options: &Options,
) -> Result<Compiled, Vec<Diagnostic>> {
    let linked = link::link(sources, module, options.target, options.optimize, options.observer)?;
    emit::emit(sources, &linked, options.target, options.lineinfo)
}
