//! The expressions and statements of a typed body.

use cuf_syntax::Span;

use super::{ExprId, FunctionId, LabelId, StmtId, VariableId};
use crate::builtins::Builtin;
use crate::types::{Qualifiers, TypeId};

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    /// The qualifiers of the memory that it names, if it is a place (an lvalue) and not a value.
    pub place: Option<Qualifiers>,
    /// Without the parentheses around it.
    pub span: Span,
    pub is_parenthesized: bool,
}

/// Operands are values unless it says otherwise.
#[derive(Debug, Clone)]
pub enum ExprKind {
    /// Wrong, or beyond the dialect. It may change the places among its parts.
    Unknown(Vec<ExprId>),
    /// A literal, an enumerator or a `sizeof`. With a pointer or an opaque type, it is null.
    Integer(i128),
    Float(f64),
    /// A place that holds an array of `char`. The final zero is left out here.
    String(Box<[u8]>),
    /// A place. If the variable is a reference, it is the place referred to.
    Variable(VariableId),
    /// The name of a function, used other than to call it.
    Function(FunctionId),
    /// `threadIdx`, `blockIdx`, `blockDim` and `gridDim` (`uint3` values), and `warpSize`.
    BuiltinVariable(&'static Builtin),
    /// The value in a place. For a class, it is a copy made as the class says.
    Load(ExprId),
    /// The place that a pointer points to.
    Deref(ExprId),
    /// A pointer to a place.
    AddressOf(ExprId),
    /// The place `pointer[index]`. An array base has decayed. The index has any integer type.
    Index {
        pointer: ExprId,
        index: ExprId,
    },
    /// A place if the base is one. `p->f` is a field of a `Deref`.
    Field {
        base: ExprId,
        index: u32,
    },
    /// Lanes of a vector, a place if the base is one; a scalar if there is one lane.
    /// `v.hi` and `v.odd` of three lanes name a fourth, which is undefined.
    Swizzle {
        base: ExprId,
        lanes: Box<[u8]>,
    },
    /// `v[index]`, a place if the vector is one.
    Lane {
        base: ExprId,
        index: ExprId,
    },
    /// To the type of this expression.
    Convert {
        conversion: Conversion,
        operand: ExprId,
    },
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Binary {
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    },
    /// Stores in a place; its value is what was stored. In C++ it is that place, until it is read.
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// `place op= value`, `++` and `--`. The place is evaluated once. `value` computes what to
    /// store, from an [`ExprKind::Current`]. The result is that, or if `postfix` the old value.
    Update {
        place: ExprId,
        value: ExprId,
        postfix: bool,
    },
    /// What the place of the nearest enclosing `Update` holds.
    Current,
    /// The condition is a `bool`; or a vector, and then both sides are evaluated and each lane
    /// is chosen by the top bit of the condition's.
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Comma {
        first: ExprId,
        second: ExprId,
    },
    /// Arguments are converted to the parameters' types, with defaults filled in; one for a
    /// reference is a place. The call is a place if the function returns a reference.
    Call {
        callee: Callee,
        arguments: Vec<ExprId>,
    },
    /// The lanes of a vector in order, from scalars and vectors of its element type.
    Vector(Vec<ExprId>),
    /// An array, struct or union: values by element or field index, ascending. The rest is zero,
    /// and then as [`ExprKind::Members`] leaves it.
    Aggregate(Vec<(u64, ExprId)>),
    /// An object whose fields get these values, as in a constructor. The rest get their own
    /// initializers or default constructors, or stay unset.
    Members(Vec<(u64, ExprId)>),
    /// A fresh private place that holds a value: a compound literal, or what a reference binds to.
    Temporary(ExprId),
    /// An OpenCL block literal.
    Block(FunctionId),
    /// GNU's `({ ... })`: statements, then the value.
    Statements {
        statements: Vec<StmtId>,
        value: Option<ExprId>,
    },
    Launch(Box<Launch>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    /// Between arithmetic and enum types, or lane by lane. To `bool`, it is `!= 0`.
    Numeric,
    /// A scalar of the element type, to every lane.
    Splat,
    /// An array place, to a pointer to its first element.
    Decay,
    /// Between pointers, whose address spaces may differ.
    Pointer,
    /// To `bool`, it is a test against null.
    PointerToInteger,
    IntegerToPointer,
    /// The same bits: `as_float` and its kin. Three lanes count as four.
    Reinterpret,
    /// To `void`. The operand may be a place.
    Discard,
    /// An integer to a sampler, an event or a queue.
    Opaque,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
    /// Of a `bool`, giving a `bool`; or of a vector, giving -1 in each lane that is zero.
    Not,
}

/// Both operands have one type, but for the `Pointer` operations.
///
/// Comparing scalars or pointers gives a `bool` (which C then converts to `int`). Comparing
/// vectors gives signed integer lanes of the same width, -1 for true.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// OpenCL takes the count modulo the width.
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// Of two `bool`s, short-circuit; or of two vectors, lane by lane like a comparison.
    And,
    Or,
    /// A pointer and any integer, counted in elements.
    PointerAdd,
    PointerSubtract,
    /// Two pointers, giving a `long` count of elements.
    PointerDifference,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    /// Never a template, but its instance. A member function takes its object, as a reference,
    /// before its other parameters.
    Function(FunctionId),
    /// The types of the arguments and of the call tell which overload it is.
    Builtin(&'static Builtin),
    Block(ExprId),
}

/// A launch by chevrons or by `hipLaunchKernelGGL`.
#[derive(Debug, Clone)]
pub struct Launch {
    /// The kernel or its instance; its template, if the template's arguments are unknown.
    pub kernel: Option<FunctionId>,
    /// A `uint3`, unless its type is unknown. An integer `n` is the [`ExprKind::Vector`] of
    /// `n, 1, 1`, and so is `dim3(n)`.
    pub grid: ExprId,
    pub block: ExprId,
    pub shared_bytes: Option<ExprId>,
    pub stream: Option<ExprId>,
    pub arguments: Vec<ExprId>,
}

#[derive(Debug, Clone)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// Conditions are `bool` values.
#[derive(Debug, Clone)]
pub enum StmtKind {
    /// Wrong, or beyond the dialect. It names these variables and may change them, and it holds
    /// these statements, which may run any number of times.
    Skipped {
        variables: Vec<VariableId>,
        statements: Vec<StmtId>,
    },
    /// Also the empty statement, and a declaration of no variable.
    Block(Vec<StmtId>),
    /// Variables come to life, in order, with their initializers.
    Declare(Vec<VariableId>),
    /// A value or a place, thrown away.
    Expr(ExprId),
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    },
    /// `while` and `for`, whose first clause is a statement before it in a block; `do` if
    /// `tests_last`. `unroll` is from `#pragma unroll` or `opencl_unroll_hint`; 0 means fully.
    Loop {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
        tests_last: bool,
        unroll: Option<u32>,
    },
    /// `cases` are the `Case` statements that belong to it, wherever they stand in the body.
    Switch {
        value: ExprId,
        body: StmtId,
        cases: Vec<StmtId>,
    },
    /// Marks the place of a `case`, or with no value of `default`.
    Case(Option<i128>),
    /// Marks the place of a label.
    Label(LabelId),
    Goto(LabelId),
    Break,
    Continue,
    /// A place, if the function returns a reference.
    Return(Option<ExprId>),
}

impl ExprKind {
    /// Calls `visit` on each direct operand, in order of evaluation.
    pub fn for_each_operand(&self, mut visit: impl FnMut(ExprId)) {
        use ExprKind::*;
        match self {
            Integer(_) | Float(_) | String(_) | Variable(_) | Function(_) | BuiltinVariable(_)
            | Current | Block(_) => {}
            &(Load(operand)
            | Deref(operand)
            | AddressOf(operand)
            | Temporary(operand)
            | Field { base: operand, .. }
            | Swizzle { base: operand, .. }
            | Convert { operand, .. }
            | Unary { operand, .. }) => visit(operand),
            &(Index { pointer: first, index: second }
            | Lane { base: first, index: second }
            | Binary { left: first, right: second, .. }
            | Assign { place: first, value: second }
            | Update { place: first, value: second, .. }
            | Comma { first, second }) => [first, second].into_iter().for_each(visit),
            &Conditional { condition, then, otherwise } => {
                [condition, then, otherwise].into_iter().for_each(visit);
            }
            Call { callee, arguments } => {
                if let &Callee::Block(block) = callee {
                    visit(block);
                }
                arguments.iter().copied().for_each(visit);
            }
            Unknown(parts) | Vector(parts) => parts.iter().copied().for_each(visit),
            Aggregate(parts) | Members(parts) => parts.iter().for_each(|&(_, part)| visit(part)),
            Statements { value, .. } => value.iter().copied().for_each(visit),
            Launch(launch) => [launch.grid, launch.block]
                .into_iter()
                .chain(launch.shared_bytes)
                .chain(launch.stream)
                .chain(launch.arguments.iter().copied())
                .for_each(visit),
        }
    }
}
