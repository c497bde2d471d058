//! Expressions. Operands are allocated before the expression that holds them.

use smol_str::SmolStr;

use super::{ExprId, Ident, Label, TypeSpec};

#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    /// Stands for what did not parse.
    Missing,
    Literal(Literal),
    Name(Ident),
    /// `base%name`.
    Component {
        base: ExprId,
        name: Ident,
    },
    /// `base(args)`: an element, a section, a substring, a call or a structure constructor.
    Apply {
        base: ExprId,
        args: Box<[Arg]>,
    },
    /// `base[args]`.
    Coindex {
        base: ExprId,
        args: Box<[Arg]>,
    },
    /// `lower:upper:stride`, in a subscript, a substring, a `case` or an `allocate`.
    Range {
        lower: Option<ExprId>,
        upper: Option<ExprId>,
        stride: Option<ExprId>,
    },
    /// A lone `*`: a unit, a format, a cobound, a type parameter or a launch shape.
    Star,
    /// A label as a format, as `err=`, `end=` or `eor=`, or as an alternate return.
    Label(Label),
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Binary {
        op: BinaryOp,
        lhs: ExprId,
        rhs: ExprId,
    },
    /// The name of `op` is `operator(.name.)`.
    DefinedUnary {
        op: Ident,
        operand: ExprId,
    },
    DefinedBinary {
        op: Ident,
        lhs: ExprId,
        rhs: ExprId,
    },
    Paren(ExprId),
    /// `(re, im)`.
    Complex {
        re: ExprId,
        im: ExprId,
    },
    /// `(a, b, c)` in the chevrons of `!$cuf kernel do`.
    Tuple(Box<[ExprId]>),
    Array {
        ty: Option<Box<TypeSpec>>,
        items: Box<[ExprId]>,
    },
    /// In an array constructor, an input or output list, or `data`.
    ImpliedDo(Box<ImpliedDo>),
    /// `(condition ? then : otherwise)`.
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// `%val(x)` or `%ref(x)`.
    PassedBy {
        value: bool,
        operand: ExprId,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Arg {
    pub keyword: Option<Ident>,
    pub value: ExprId,
}

/// `kind` is what follows `_` (or precedes it, for a string): an integer literal or a name.
#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    /// `value` is `None` if it does not fit.
    Integer {
        value: Option<i64>,
        kind: Option<ExprId>,
    },
    Real {
        value: f64,
        exponent: Exponent,
        kind: Option<ExprId>,
    },
    Logical {
        value: bool,
        kind: Option<ExprId>,
    },
    /// Without its quotes, and with doubled quotes made single.
    String {
        value: SmolStr,
        kind: Option<ExprId>,
    },
    /// The low 64 bits.
    Boz(u64),
    Hollerith(SmolStr),
}

/// The letter that gives a real literal its precision. One with no exponent is `E`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exponent {
    E,
    D,
    Q,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ImpliedDo {
    pub items: Box<[ExprId]>,
    pub ty: Option<TypeSpec>,
    pub control: LoopControl,
}

/// `variable = start, end, step`, or `variable = start:end:step`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LoopControl {
    /// An [`Expr::Name`].
    pub variable: ExprId,
    pub start: ExprId,
    pub end: ExprId,
    pub step: Option<ExprId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Plus,
    Minus,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Concat,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
    Eqv,
    /// Also `.xor.`.
    Neqv,
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Plus => "+",
            UnaryOp::Minus => "-",
            UnaryOp::Not => ".not.",
        }
    }
}

impl BinaryOp {
    /// The operator as it stands in the name `operator(...)`.
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::Power => "**",
            BinaryOp::Concat => "//",
            BinaryOp::Eq => "==",
            BinaryOp::Ne => "/=",
            BinaryOp::Lt => "<",
            BinaryOp::Le => "<=",
            BinaryOp::Gt => ">",
            BinaryOp::Ge => ">=",
            BinaryOp::And => ".and.",
            BinaryOp::Or => ".or.",
            BinaryOp::Eqv => ".eqv.",
            BinaryOp::Neqv => ".neqv.",
        }
    }

    pub fn is_arithmetic(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Subtract | Multiply | Divide | Power)
    }

    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }

    /// The result of a comparison whose operands are in this order.
    pub fn holds_for(self, order: std::cmp::Ordering) -> Option<bool> {
        Some(match self {
            BinaryOp::Eq => order.is_eq(),
            BinaryOp::Ne => order.is_ne(),
            BinaryOp::Lt => order.is_lt(),
            BinaryOp::Le => order.is_le(),
            BinaryOp::Gt => order.is_gt(),
            BinaryOp::Ge => order.is_ge(),
            _ => return None,
        })
    }

    pub fn is_logical(self) -> bool {
        use BinaryOp::*;
        matches!(self, And | Or | Eqv | Neqv)
    }
}
