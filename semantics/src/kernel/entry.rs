//! From a file to its kernels, whatever its language.

use cuf_syntax::Span;
use smol_str::SmolStr;

use super::Module;
use crate::workspace::{Db, File};

/// A kernel that has a body, before it is lowered.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KernelInfo {
    /// In lower case for Fortran. A kernel loop is named after its procedure and its line.
    pub name: SmolStr,
    /// A `!$cuf kernel do` nest.
    pub is_loop: bool,
    /// The name, or the directive of a kernel loop.
    pub name_span: Span,
    /// The whole definition.
    pub span: Span,
    /// How the front end finds it again.
    pub key: (u32, u32),
}

/// The kernels of a file, and of those that it includes, in source order.
pub fn kernels(_db: &dyn Db, _file: File) -> Vec<KernelInfo> {
    Vec::new()
}

/// Lowers some of a file's [`kernels`] into one module, in the order given. This never fails: what
/// cannot be compiled becomes [`Op::Opaque`](super::Op::Opaque).
pub fn lower(_db: &dyn Db, _file: File, _kernels: &[KernelInfo]) -> Module {
    Module::default()
}
