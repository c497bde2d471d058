//! What a launch must know of a kernel: its arguments, variables and limits.

use cuf_syntax::{Language, Span};
use smol_str::SmolStr;

use super::{BinaryOp, DataType, Formula, FunctionId, ImageField, ImageType, Space, descriptor};

#[derive(Debug, Clone, Hash)]
pub struct Kernel {
    /// In lower case for Fortran.
    pub name: SmolStr,
    /// The name, or the directive of a kernel loop.
    pub span: Span,
    pub language: Language,
    pub function: FunctionId,
    /// One for each of the function's parameters, and so for each `.param` of the PTX entry.
    pub arguments: Vec<Argument>,
    pub launch_bounds: LaunchBounds,
    /// For outlined host code, the loops that are spread over x, y and z: innermost first.
    /// Each strides over the grid, so any launch gives the same result.
    pub loops: Vec<KernelLoop>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct LaunchBounds {
    pub max_threads: Option<u32>,
    pub min_blocks: Option<u32>,
    /// OpenCL's `reqd_work_group_size`.
    pub required_block: Option<[u32; 3]>,
}

#[derive(Debug, Clone, Hash)]
pub struct KernelLoop {
    pub variable: SmolStr,
    pub trips: Option<Formula>,
    /// What the directive asks for, unless it says `*`.
    pub block: Option<u32>,
    pub grid: Option<u32>,
}

#[derive(Debug, Clone, Hash)]
pub struct Argument {
    pub name: SmolStr,
    pub span: Span,
    /// Of one element, if it is an array or a pointer.
    pub data: DataType,
    pub passing: Passing,
    /// Fastest first, and empty for a scalar. A C pointer has one, of unknown extent.
    pub dimensions: Vec<Dimension>,
    /// Declared `intent(in)`, `const` or `__constant`.
    pub read_only: bool,
    /// Declared `intent(out)`, so it has no value until the kernel gives it one.
    pub write_only: bool,
    /// No other argument reaches its memory if either is written: `restrict`, or a Fortran dummy.
    pub no_alias: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Passing {
    /// The launch passes its bytes. Unless [it is a scalar](DataType::scalar), the parameter is a
    /// pointer to the thread's own copy.
    Value,
    /// The launch passes the 8-byte address of global memory.
    Buffer,
    /// The launch passes the bytes of a [`descriptor`], and the parameter points to them.
    Descriptor,
    /// An OpenCL `__local` pointer. The launch passes a 4-byte offset into dynamic shared memory.
    Shared,
    /// A buffer of one element, into which the kernel combines its result.
    Reduction(BinaryOp),
    /// The launch passes the bytes of [`ImageField::record`], and the parameter points to them.
    Image(ImageType),
    /// As a value: the flags of an OpenCL sampler.
    Sampler,
}

impl Argument {
    /// The size and alignment of what a launch passes.
    pub fn layout(&self) -> (u64, u32) {
        match self.passing {
            Passing::Value => (self.data.size(), self.data.align()),
            Passing::Buffer | Passing::Reduction(_) => (8, 8),
            Passing::Descriptor => (descriptor::size(self.dimensions.len()), descriptor::ALIGN),
            Passing::Shared | Passing::Sampler => (4, 4),
            Passing::Image(_) => (ImageField::record().size(), 8),
        }
    }

    /// Where the parameter points, if it is a pointer.
    pub fn space(&self) -> Option<Space> {
        match self.passing {
            Passing::Value if self.data.scalar().is_some() => None,
            Passing::Sampler => None,
            Passing::Value | Passing::Descriptor | Passing::Image(_) => Some(Space::Param),
            Passing::Buffer | Passing::Reduction(_) => Some(Space::Global),
            Passing::Shared => Some(Space::Shared),
        }
    }
}

/// `None` where the declaration does not say, or says more than a formula can.
#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct Dimension {
    pub lower: Option<Formula>,
    pub extent: Option<Formula>,
}

impl Dimension {
    pub fn constant(lower: i64, extent: i64) -> Dimension {
        Dimension { lower: Some(Formula::Const(lower)), extent: Some(Formula::Const(extent)) }
    }
}

/// A variable in global, constant or shared memory.
#[derive(Debug, Clone, Hash)]
pub struct Global {
    /// As in the source, and not unique. Empty for a literal or a table that the compiler made.
    pub name: SmolStr,
    /// The name in its declaration.
    pub span: Span,
    pub space: Space,
    /// Of one element.
    pub data: DataType,
    /// Fastest first.
    pub dimensions: Vec<Dimension>,
    pub storage: Storage,
    pub align: u32,
    /// The first bytes of its initial value; the rest are zero.
    pub initializer: Option<Vec<u8>>,
    /// A named constant or a literal, which not even the host can change.
    pub immutable: bool,
    /// No argument or pointer reaches its data: a Fortran variable that is no target or pointer.
    pub no_alias: bool,
}

#[derive(Debug, Clone, PartialEq, Hash)]
pub enum Storage {
    /// This many bytes.
    Static(u64),
    /// An allocatable or pointer: the variable holds a [`descriptor`].
    Descriptor,
    /// The address of every such variable is the start of dynamic shared memory. The code adds
    /// `offset` bytes to it.
    Dynamic { offset: Option<Formula> },
}

impl Global {
    /// A variable of fixed size with no initial value. `bounds` holds lower bounds and extents.
    pub fn fixed(
        name: &str,
        span: Span,
        space: Space,
        data: DataType,
        bounds: &[(i64, i64)],
    ) -> Global {
        let size = bounds.iter().fold(data.size(), |size, &(_, extent)| {
            size.saturating_mul(extent.max(0) as u64).min(DataType::MAX_SIZE)
        });
        Global {
            name: name.into(),
            span,
            space,
            align: data.align(),
            data,
            dimensions: bounds
                .iter()
                .map(|&(low, extent)| Dimension::constant(low, extent))
                .collect(),
            storage: Storage::Static(size),
            initializer: None,
            immutable: false,
            no_alias: false,
        }
    }

    /// The bytes that it takes in its space, not counting dynamic shared memory.
    pub fn size(&self) -> u64 {
        match self.storage {
            Storage::Static(size) => size,
            Storage::Descriptor => descriptor::size(self.dimensions.len()),
            Storage::Dynamic { .. } => 0,
        }
    }
}
