//! What a builtin's row says that a call of it is.

use cuf_ir::{BinaryOp, Operation, Predicate};

/// An operation of the IR, or one on arrays, memory or groups of threads that only Fortran has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lowering {
    Scalar(Operation),
    Complex(ComplexFunction),
    /// One number, or the two parts of a complex one, in the type of the result.
    Cast,
    Merge,
    ValueOfClass,
    Inquiry(Inquiry),
    Array(ArrayFunction),
    Text(TextFunction),
    MoveBits,
    MoveAllocation,
    Thread(ThreadFunction),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ComplexFunction {
    Abs,
    Conjugate,
    Cos,
    Cosh,
    Exp,
    Imaginary,
    Log,
    Sin,
    Sinh,
    Sqrt,
    Tan,
    Tanh,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inquiry {
    Size,
    Extents,
    LowerBounds,
    UpperBounds,
    Bytes,
    ElementBits,
    IsPresent,
    HasTarget,
    IsContiguous,
    Address,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArrayFunction {
    Transfer,
    Spread,
    Transpose,
    Reshape,
    Pack,
    Unpack,
    Shift {
        is_circular: bool,
    },
    Contract {
        conjugates: bool,
    },
    Fold(BinaryOp),
    Count,
    Norm,
    /// With `Max` or `Min`, the place of that extreme; with none, that of a given value.
    Locate(Option<BinaryOp>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextFunction {
    OfCode,
    Code,
    Length,
    TrimmedLength,
    Trim,
    AdjustLeft,
    AdjustRight,
    Repeat,
    Index,
    /// Finds a character that is in a set, or one that is not.
    Scan {
        is_member: bool,
    },
    Compare(Predicate),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ThreadFunction {
    Barrier,
    Store,
    /// It waits for copies, which we make at once.
    Nothing,
    /// A load that bypasses a cache must see what other blocks have written.
    Load {
        is_volatile: bool,
    },
    Group(Group),
    OnDevice,
    OnHost,
    /// Of OpenMP's team or thread, from 0.
    Number(Level),
    Count(Level),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Team,
    Thread,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Warp,
    Block,
    Grid,
}

const WORDS: &[(&str, Lowering)] = {
    use ArrayFunction::*;
    use Lowering::{Array, Complex, Text, Thread};
    &[
        ("cast", Lowering::Cast),
        ("merge", Lowering::Merge),
        ("value_of_class", Lowering::ValueOfClass),
        ("move_bits", Lowering::MoveBits),
        ("move_allocation", Lowering::MoveAllocation),
        ("conjugate", Complex(ComplexFunction::Conjugate)),
        ("imaginary", Complex(ComplexFunction::Imaginary)),
        ("size", Lowering::Inquiry(Inquiry::Size)),
        ("extents", Lowering::Inquiry(Inquiry::Extents)),
        ("lower_bounds", Lowering::Inquiry(Inquiry::LowerBounds)),
        ("upper_bounds", Lowering::Inquiry(Inquiry::UpperBounds)),
        ("bytes", Lowering::Inquiry(Inquiry::Bytes)),
        ("element_bits", Lowering::Inquiry(Inquiry::ElementBits)),
        ("is_present", Lowering::Inquiry(Inquiry::IsPresent)),
        ("has_target", Lowering::Inquiry(Inquiry::HasTarget)),
        ("is_contiguous", Lowering::Inquiry(Inquiry::IsContiguous)),
        ("address", Lowering::Inquiry(Inquiry::Address)),
        ("transfer", Array(Transfer)),
        ("spread", Array(Spread)),
        ("transpose", Array(Transpose)),
        ("reshape", Array(Reshape)),
        ("pack", Array(Pack)),
        ("unpack", Array(Unpack)),
        ("shift.circular", Array(Shift { is_circular: true })),
        ("shift.end_off", Array(Shift { is_circular: false })),
        ("contract", Array(Contract { conjugates: false })),
        ("contract.conjugated", Array(Contract { conjugates: true })),
        ("fold.add", Array(Fold(BinaryOp::Add))),
        ("fold.mul", Array(Fold(BinaryOp::Mul))),
        ("fold.max", Array(Fold(BinaryOp::Max))),
        ("fold.min", Array(Fold(BinaryOp::Min))),
        ("fold.and", Array(Fold(BinaryOp::And))),
        ("fold.or", Array(Fold(BinaryOp::Or))),
        ("fold.xor", Array(Fold(BinaryOp::Xor))),
        ("count", Array(Count)),
        ("norm", Array(Norm)),
        ("locate", Array(Locate(None))),
        ("locate.max", Array(Locate(Some(BinaryOp::Max)))),
        ("locate.min", Array(Locate(Some(BinaryOp::Min)))),
        ("text.of_code", Text(TextFunction::OfCode)),
        ("text.code", Text(TextFunction::Code)),
        ("text.length", Text(TextFunction::Length)),
        ("text.trimmed_length", Text(TextFunction::TrimmedLength)),
        ("text.trim", Text(TextFunction::Trim)),
        ("text.adjust_left", Text(TextFunction::AdjustLeft)),
        ("text.adjust_right", Text(TextFunction::AdjustRight)),
        ("text.repeat", Text(TextFunction::Repeat)),
        ("text.index", Text(TextFunction::Index)),
        ("text.scan", Text(TextFunction::Scan { is_member: true })),
        ("text.verify", Text(TextFunction::Scan { is_member: false })),
        ("text.ge", Text(TextFunction::Compare(Predicate::Ge))),
        ("text.gt", Text(TextFunction::Compare(Predicate::Gt))),
        ("text.le", Text(TextFunction::Compare(Predicate::Le))),
        ("text.lt", Text(TextFunction::Compare(Predicate::Lt))),
        ("group_barrier", Thread(ThreadFunction::Barrier)),
        ("store", Thread(ThreadFunction::Store)),
        ("nothing", Thread(ThreadFunction::Nothing)),
        ("load", Thread(ThreadFunction::Load { is_volatile: false })),
        ("load.volatile", Thread(ThreadFunction::Load { is_volatile: true })),
        ("group.warp", Thread(ThreadFunction::Group(Group::Warp))),
        ("group.block", Thread(ThreadFunction::Group(Group::Block))),
        ("group.grid", Thread(ThreadFunction::Group(Group::Grid))),
        ("team_number", Thread(ThreadFunction::Number(Level::Team))),
        ("thread_number", Thread(ThreadFunction::Number(Level::Thread))),
        ("team_count", Thread(ThreadFunction::Count(Level::Team))),
        ("thread_count", Thread(ThreadFunction::Count(Level::Thread))),
        ("on_host", Thread(ThreadFunction::OnHost)),
        ("on_device", Thread(ThreadFunction::OnDevice)),
    ]
};

impl Lowering {
    pub fn parse(word: &str) -> Option<Lowering> {
        let own = WORDS.iter().find(|it| it.0 == word).map(|it| it.1);
        own.or_else(|| Operation::parse(word).map(Lowering::Scalar))
    }

    /// What it is for one complex argument.
    pub fn of_complex(self) -> Option<ComplexFunction> {
        use ComplexFunction::*;
        if let Lowering::Complex(function) = self {
            return Some(function);
        }
        let extended = [
            ("abs", Abs),
            ("cos", Cos),
            ("cosh", Cosh),
            ("exp", Exp),
            ("log", Log),
            ("sin", Sin),
            ("sinh", Sinh),
            ("sqrt", Sqrt),
            ("tan", Tan),
            ("tanh", Tanh),
        ];
        extended.into_iter().find(|it| Lowering::parse(it.0) == Some(self)).map(|it| it.1)
    }
}
