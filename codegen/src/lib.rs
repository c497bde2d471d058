//! Kernel IR to PTX.

mod output;

use cuf_semantics::diagnostic::Diagnostic;
use cuf_semantics::kernel::KernelInfo;
use cuf_semantics::workspace::{Db, File, Target};
pub use output::{Compiled, Entry, Location, PrivateVariable, Variable};

#[derive(Debug, Clone)]
pub struct CompileOptions {
    /// In place of the target of the file's settings.
    pub target: Option<Target>,
    /// Emits `.loc` directives.
    pub lineinfo: bool,
    /// When false, only the passes that PTX cannot do without are run.
    pub optimize: bool,
}

impl Default for CompileOptions {
    fn default() -> CompileOptions {
        CompileOptions { target: None, lineinfo: false, optimize: true }
    }
}

/// Compiles some of a file's [kernels](cuf_semantics::kernel::kernels) into one PTX module.
pub fn compile(
    _db: &dyn Db,
    _file: File,
    _kernels: &[KernelInfo],
    _options: &CompileOptions,
) -> Result<Compiled, Vec<Diagnostic>> {
    Err(Vec::new())
}
