//! Kernel IR to PTX.
//!
//! No code is emitted that could be wrong in silence: what cannot be compiled is a diagnostic.

mod emit;
mod link;
mod maths;
mod output;
mod passes;
mod refusals;

use std::cell::RefCell;
use std::fmt::Write;

use cuf_semantics::check::sort_and_deduplicate;
use cuf_semantics::diagnostic::Diagnostic;
use cuf_semantics::kernel::{self, Function, KernelInfo, Module};
use cuf_semantics::workspace::{self, Db, File, Target};
pub use output::{Compiled, Entry, Location, PrivateVariable, Variable};
pub use passes::PASSES;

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

/// Compiles some of a file's [kernels](kernel::kernels) into one PTX module.
pub fn compile(
    db: &dyn Db,
    file: File,
    kernels: &[KernelInfo],
    options: &CompileOptions,
) -> Result<Compiled, Vec<Diagnostic>> {
    compile_observed(db, file, kernels, options, &|_, _, _| {})
}

/// The kernels' IR as the front end makes it, or as one of the [`PASSES`] leaves it.
pub fn ir_text(
    db: &dyn Db,
    file: File,
    kernels: &[KernelInfo],
    options: &CompileOptions,
    after: Option<&str>,
) -> Result<String, Vec<Diagnostic>> {
    let text = RefCell::new(String::new());
    compile_observed(db, file, kernels, options, &|pass, module, function| {
        if after == Some(pass) && !db.file(function.span.file).is_bundled(db) {
            _ = write!(text.borrow_mut(), "{}", module.display(function));
        }
    })?;
    Ok(if after.is_some() {
        text.into_inner()
    } else {
        kernel::lower(db, file, kernels).to_string()
    })
}

fn compile_observed(
    db: &dyn Db,
    file: File,
    kernels: &[KernelInfo],
    options: &CompileOptions,
    observer: &dyn Fn(&str, &Module, &Function),
) -> Result<Compiled, Vec<Diagnostic>> {
    let target = options.target.as_ref().unwrap_or(&workspace::options(db, file).target);
    let module = kernel::lower(db, file, kernels);
    let errors = refusals::source_errors(db, file, &module);
    let compiled = if errors.is_empty() {
        link::link(db, module, target, options.optimize, observer)
            .and_then(|linked| emit::emit(db, &linked, target, options.lineinfo))
    } else {
        Err(errors)
    };
    compiled.map_err(|mut diagnostics| {
        sort_and_deduplicate(db, &mut diagnostics);
        diagnostics
    })
}
