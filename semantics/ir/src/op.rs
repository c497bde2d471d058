//! Types and instructions.

use std::sync::Arc;

use cuf_syntax::Span;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{CallSiteId, FunctionId, GlobalId, ImageOp, LocalId, Math, Probe, Value};

/// Every value is a scalar. Integers have no sign; operations do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Void,
    /// A truth value. It is never in addressable memory.
    I1,
    I8,
    I16,
    I32,
    I64,
    /// Only moved and converted; the builder computes in `F32`.
    F16,
    F32,
    F64,
    /// A 64-bit address in any space. The space follows from the object that it points into.
    Ptr,
}

impl Type {
    pub fn integer(bytes: u64) -> Option<Type> {
        [Type::I8, Type::I16, Type::I32, Type::I64].into_iter().find(|ty| ty.size() == bytes)
    }

    pub fn float(bytes: u64) -> Option<Type> {
        [Type::F16, Type::F32, Type::F64].into_iter().find(|ty| ty.size() == bytes)
    }

    pub fn bits(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::I1 => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 | Type::Ptr => 64,
        }
    }

    pub fn size(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// The low bits of `value` as constants hold them: sign-extended, except that true is 1.
    pub fn wrap(self, value: i64) -> i64 {
        match self.bits() {
            0 | 1 => value & 1,
            bits => value << (64 - bits) >> (64 - bits),
        }
    }

    /// The low bits of `value`, zero-extended.
    pub fn unsigned(self, value: i64) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits().max(1))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// Not known.
    Generic,
    Global,
    /// One block's memory; OpenCL's `__local`.
    Shared,
    Constant,
    /// One thread's memory; PTX's `.local`.
    Private,
    /// A kernel's arguments.
    Param,
}

#[derive(Debug, Hash)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub mode: Mode,
    pub args: SmallVec<[Value; 4]>,
    pub span: Span,
    /// The inlined call that it came from.
    pub call_site: Option<CallSiteId>,
}

impl Clone for Inst {
    /// A `SmallVec` clones its items one by one.
    #[inline]
    fn clone(&self) -> Inst {
        Inst { op: self.op.clone(), args: SmallVec::from_slice(&self.args), ..*self }
    }
}

/// How exactly arithmetic is done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Integers wrap. Floats round to nearest, and a product may fuse with a sum. Conversion to
    /// an integer truncates and saturates.
    Default,
    /// Signed overflow does not happen.
    NoWrap,
    /// Rounds as given, and never fuses.
    Rounded(Rounding),
    /// The hardware's quick `F32` division or square root.
    Approximate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

/// Each variant's comment lists its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a float, or an integer as [`Type::wrap`] gives it.
    Const(u64),
    Undefined,
    Param(u32),
    /// The address of a variable.
    Global(GlobalId),
    Local(LocalId),

    /// One argument for each predecessor.
    Phi,
    Special(Special),
    Unary(UnaryOp),
    /// Both have the result's type, except that a shift's count is `I32`.
    Binary(BinaryOp),
    /// `[a, b, c]`: `a * b + c`, rounded once.
    Fma,
    Compare(Predicate),
    /// `[condition, if_true, if_false]`.
    Select,
    /// Between numeric types. `signed` describes the integer; of two, the argument.
    Convert {
        signed: bool,
    },
    /// Between types of one size.
    Bitcast,
    Math(Math),

    /// `[pointer, bytes: I64]`: a component, or a part of dynamic shared memory.
    Offset,
    /// `[pointer, subscripts…]`: an array's element, or C's pointer arithmetic. Read it with
    /// [`Function::subscripts`](super::Function::subscripts).
    Element(Arc<Indexing>),
    /// `[address]`: from one space's addresses to another's. Only the code generator makes it.
    SpaceCast {
        from: Space,
        to: Space,
    },
    /// `[pointer]`.
    Load(Access),
    /// `[pointer, value]`.
    Store(Access),
    /// `[pointer, operand]`, or `[pointer, expected, new]`. Relaxed; gives the old value.
    Atomic(AtomicOp, Scope, Space),

    /// Waits for the whole block. Those that vote take `[predicate]`.
    Barrier(Barrier),
    Fence(Scope),
    Warp(WarpOp),
    Image(ImageOp),

    Call(FunctionId),
    /// C's `printf` with this format. Arguments are `I32`, `I64`, `F64` or `Ptr`; gives `I32`.
    Print(Arc<str>),
    /// `[bytes: I64]`: memory from the device's heap.
    Allocate,
    /// `[pointer]`.
    Free,
    /// `[condition]`: unless it holds, prints this line and aborts the kernel. It is no branch
    /// until the code generator expands it, so the analyses see only runs that go on.
    Require(Arc<str>),
    /// `[holds, shown…]`: the CPU device records the values unless the condition holds.
    Probe(Arc<Probe>),
    /// `[value, holds, shown…]`: gives the value. Unless the condition holds, the CPU device
    /// follows that to see whether it matters.
    Taint(Arc<Probe>),
    /// What cannot be compiled, with the message that says so. The result may depend on the
    /// arguments, and memory may be read or written through them.
    Opaque(Arc<str>),
}

impl Op {
    /// Leaves stand in no block, and each exists once in a function.
    pub fn is_leaf(&self) -> bool {
        matches!(self, Op::Const(_) | Op::Undefined | Op::Param(_) | Op::Global(_) | Op::Local(_))
    }

    /// The result depends only on the arguments and the thread, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        match self {
            Op::Special(special) => !matches!(special, Special::Clock),
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Select => true,
            Op::Convert { .. } | Op::Bitcast | Op::Math(_) | Op::Taint(_) => true,
            Op::Offset | Op::Element(_) | Op::SpaceCast { .. } => true,
            _ => self.is_leaf(),
        }
    }

    /// It is known to touch only an image, even if it cannot be compiled.
    pub fn is_image_operation(&self) -> bool {
        match self {
            Op::Opaque(what) => what.starts_with("the image function"),
            other => matches!(other, Op::Image(_)),
        }
    }

    /// It must run even if its result is unused.
    pub fn has_effect(&self) -> bool {
        match self {
            Op::Load(access) => access.volatile,
            Op::Phi => false,
            _ => !self.is_pure(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];
}

/// Indices start at 0 in every language. All are `I32`, except that the clock is `I64`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Special {
    ThreadIdx(Axis),
    BlockIdx(Axis),
    BlockDim(Axis),
    GridDim(Axis),
    Lane,
    Clock,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
    Abs,
    Sqrt,
    /// To a whole number, in the same float type.
    Round(Rounding),
    PopCount,
    LeadingZeros,
    BitReverse,
    /// The hardware's approximations, for `F32`. `FastRsqrt` takes `F64` too.
    FastRsqrt,
    FastSin,
    FastCos,
    FastExp2,
    FastLog2,
}

/// Signed or floating-point, unless the name starts with `U`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    UDiv,
    /// Integers only; has the dividend's sign.
    Rem,
    URem,
    /// Of a number and a NaN, the number.
    Min,
    UMin,
    Max,
    UMax,
    And,
    Or,
    Xor,
    /// Counts are unsigned, and one past the width shifts everything out.
    Shl,
    Shr,
    UShr,
    /// The upper half of the double-width product.
    MulHi,
    UMulHi,
    /// The magnitude of the first with the sign of the second.
    CopySign,
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | Min | UMin | Max | UMax | And | Or | Xor | MulHi | UMulHi)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UShr)
    }
}

/// `U` means unsigned for integers, and "or unordered" for floats. `Ne` holds for a NaN.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Predicate {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    ULt,
    ULe,
    UGt,
    UGe,
}

impl Predicate {
    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Predicate {
        use Predicate::*;
        match self {
            Eq | Ne => self,
            Lt => Gt,
            Le => Ge,
            Gt => Lt,
            Ge => Le,
            ULt => UGt,
            ULe => UGe,
            UGt => ULt,
            UGe => ULe,
        }
    }

    /// The opposite test for operands of type `ty`.
    pub fn negated(self, ty: Type) -> Predicate {
        use Predicate::*;
        let (integer, float) = match self {
            Eq => (Ne, Ne),
            Ne => (Eq, Eq),
            Lt => (Ge, UGe),
            Le => (Gt, UGt),
            Gt => (Le, ULe),
            Ge => (Lt, ULt),
            ULt => (UGe, Ge),
            ULe => (UGt, Gt),
            UGt => (ULe, Le),
            UGe => (ULt, Lt),
        };
        if ty.is_float() { float } else { integer }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Predicate::ULt | Predicate::ULe | Predicate::UGt | Predicate::UGe)
    }
}

/// What an [`Op::Element`] indexes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Indexing {
    /// As the source calls the array at this place; empty if it has no name.
    pub name: SmolStr,
    pub element_size: u64,
    /// One for each subscript, or none if the user wrote no subscripts.
    pub subscript_spans: SmallVec<[Span; 3]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    /// Where the source says that the pointer points.
    pub space: Space,
    /// Of the address; more than the value's size lets neighbouring accesses merge.
    pub align: u32,
    pub volatile: bool,
    /// Nothing writes this memory during the launch.
    pub invariant: bool,
    /// It stores part of an object that is copied whole, which may not all be set.
    pub is_copy: bool,
    /// The code generator's alias class. Two classes share no memory, unless one is 0.
    pub class: u32,
}

impl Access {
    pub fn aligned(align: u32) -> Access {
        Access {
            space: Space::Generic,
            align,
            volatile: false,
            invariant: false,
            is_copy: false,
            class: 0,
        }
    }

    pub fn natural(ty: Type) -> Access {
        Access::aligned(ty.size() as u32)
    }

    /// The access to a part that lies `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Access {
        Access { align: 1 << (u64::from(self.align) | offset).trailing_zeros(), ..self }
    }
}

/// For 32- and 64-bit integers and floats. What the target lacks becomes a loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Stores `old op operand`.
    Apply(BinaryOp),
    Exchange,
    CompareExchange,
    /// CUDA's `atomicInc` and `atomicDec`, which wrap at the operand.
    WrappingInc,
    WrappingDec,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Block,
    Device,
    System,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Barrier {
    /// Which memory the source asks it to order. CUDA's barriers order both.
    pub fences_shared: bool,
    pub fences_global: bool,
    pub vote: Option<BarrierVote>,
    /// It waits for every block, which must then all be resident at once.
    pub spans_grid: bool,
}

impl Barrier {
    pub const FULL: Barrier =
        Barrier { fences_shared: true, fences_global: true, vote: None, spans_grid: false };
    pub const GRID: Barrier = Barrier { spans_grid: true, ..Barrier::FULL };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BarrierVote {
    /// Gives `I1`.
    All,
    Any,
    /// Gives `I32`.
    Count,
}

/// The first argument of each but `ActiveMask` is the mask of the lanes that take part.
/// A mask is an `I32`, or an `I64` if the module's warps are wide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum WarpOp {
    ActiveMask,
    /// `[mask]`.
    Sync,
    /// `[mask, value, lane or distance: I32, width: I32]`. Lanes start at 0.
    Shuffle(Shuffle),
    /// `[mask, predicate]`; gives `I1`.
    All,
    Any,
    /// `[mask, predicate]`; gives a mask.
    Ballot,
    /// `[mask, value]`; gives the mask of the lanes that hold the same value.
    MatchAny,
    /// `[mask, value]`; gives `mask` if all hold the same value, else 0.
    MatchAll,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}
