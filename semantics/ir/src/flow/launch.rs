//! Launches, in any language, with their sizes as terms.

use cuf_syntax::{FileId, Span};
use smol_str::SmolStr;

use super::{Demand, Term};
use crate::KernelInfo;

#[derive(Debug, Clone, PartialEq)]
pub struct Launch {
    pub span: Span,
    pub kernel: KernelRef,
    pub shape: Shape,
    pub grid_span: Span,
    pub block_span: Span,
    pub bytes_span: Option<Span>,
    /// The procedure that holds it.
    pub host: Span,
    /// [`Procedure::launches`](super::Procedure::launches) fills this in.
    pub remainders: Remainders,
    /// Only a C host's; Fortran's are found with the whole [`Context`](super::Context).
    pub demands: Vec<Demand>,
}

impl Launch {
    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        self.shape.terms_mut().chain(self.demands.iter_mut().flat_map(Demand::terms_mut))
    }
}

/// Signs that the host deals with what a division leaves over.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Remainders {
    pub is_taken_here: bool,
    /// The unknowns of the grid that other procedures can see.
    pub shared: Vec<SmolStr>,
}

/// Holds no position, like [`Shape`], so that moving a launch changes nothing for its kernel.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct KernelRef {
    /// Where it is defined; failing that, where it is launched.
    pub file: FileId,
    /// In lower case for Fortran.
    pub name: SmolStr,
    /// The item of its [`KernelInfo::key`], if we found its definition.
    pub key: Option<u32>,
}

impl KernelRef {
    pub fn is(&self, file: FileId, kernel: &KernelInfo) -> bool {
        self.file == file && self.key == Some(kernel.key.item) && !kernel.is_loop
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    pub grid: [Term; 3],
    pub block: [Term; 3],
    pub bytes: Option<Term>,
    /// The integers that are passed by value, by the names that the kernel gives them.
    pub arguments: Vec<(SmolStr, Term)>,
    /// The integers in the device's memory that the kernel is given or finds in a module.
    pub scalars: Vec<(SmolStr, Term)>,
    pub arrays: Vec<Array>,
}

/// An array that a kernel is given or finds in a module, as the host has declared or allocated it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Array {
    /// The kernel's name for it.
    pub name: SmolStr,
    pub is_global: bool,
    /// Fastest first. A C buffer has one.
    pub dimensions: Vec<Bounds>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub lower: Term,
    pub extent: Term,
}

impl Shape {
    pub fn constant_block(&self) -> Option<[u32; 3]> {
        let [x, y, z] = self.block.each_ref().map(|it| u32::try_from(it.constant()?).ok());
        Some([x?, y?, z?])
    }

    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let sizes = self.grid.iter_mut().chain(&mut self.block).chain(&mut self.bytes);
        let integers = self.arguments.iter_mut().chain(&mut self.scalars).map(|it| &mut it.1);
        let bounds = self.arrays.iter_mut().flat_map(|it| &mut it.dimensions);
        sizes.chain(integers).chain(bounds.flat_map(|it| [&mut it.lower, &mut it.extent]))
    }
}

/// Whether a routine of the CUDA or HIP runtime is sure to return without waiting for the device.
pub fn returns_at_once(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let Some(rest) = name.strip_prefix("cuda").or(name.strip_prefix("hip")) else { return false };
    let starts =
        ["get", "peek", "eventrecord", "eventcreate", "streamcreate", "streamwait", "func"];
    rest.ends_with("async") && !rest.starts_with("memcpy")
        || starts.iter().any(|it| rest.starts_with(it))
}
