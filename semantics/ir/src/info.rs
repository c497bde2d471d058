//! What is known of a kernel before it is lowered.

use cuf_syntax::Span;
use smol_str::SmolStr;

/// A kernel that has a body, before it is lowered.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KernelInfo {
    /// In lower case for Fortran. A kernel loop is named after its procedure and its line.
    pub name: SmolStr,
    /// Host code that is outlined: a `!$cuf kernel do` nest, or what `is_offloaded`.
    pub is_loop: bool,
    /// An OpenACC or OpenMP region, or a `do concurrent`, which only some builds put on a GPU.
    pub is_offloaded: bool,
    /// The name, or the directive of a kernel loop.
    pub name_span: Span,
    /// The whole definition.
    pub span: Span,
    pub key: KernelKey,
}

/// How a front end finds a kernel again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct KernelKey {
    /// Of the procedure or the instance.
    pub item: u32,
    /// Of a kernel loop in it.
    pub part: u32,
}

impl KernelKey {
    /// The key of a kernel that is a whole item.
    pub fn of(item: u32) -> KernelKey {
        KernelKey { item, part: u32::MAX }
    }
}
