//! PTX text as a tree. Names are not resolved, and opcodes are not interpreted.
//!
//! Code that is only for the CPU device may have these additions, which `ptxas` refuses:
//!
//! | Addition | Meaning |
//! |---|---|
//! | `.wide_warps` | A warp has 64 lanes, and masks have 64 bits |
//! | `.probed` | What is read of local memory or the heap before it is written is undefined |
//! | `probe n, p, values…` | A finding, unless `p` holds |
//! | `taint.type d, a, n, p, values…` | A move, whose result is undefined unless `p` holds |
//! | `taint.nonfinite.type …` | The same, but it matters only while it is a NaN or an infinity |
//! | `watch n, 0, values…` | Recorded for the thread that is traced |
//! | `st.copy` | What it stores need not be defined |
//! | `bar.sync.skips_shared`, `.skips_global` | It does not order that memory |

mod lexer;
mod needs;
mod parser;

pub use needs::Needs;

use std::fmt;

pub use parser::parse;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub line: u32,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {} of the PTX: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}

#[derive(Debug, Default)]
pub struct Module<'a> {
    pub variables: Vec<Variable<'a>>,
    /// Those with a body.
    pub functions: Vec<Function<'a>>,
    pub has_wide_warps: bool,
    pub is_probed: bool,
}

#[derive(Debug)]
pub struct Function<'a> {
    pub name: &'a str,
    pub is_entry: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    pub body: Vec<Statement<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Register,
    Parameter,
    Local,
    Shared,
    Global,
    Constant,
}

#[derive(Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub space: Space,
    pub ty: Type,
    /// `None` for `name[]` without an initialiser.
    pub elements: Option<u64>,
    /// `%r<8>` declares `%r0` to `%r7`.
    pub numbered: bool,
    pub initial: Vec<Operand<'a>>,
}

impl Variable<'_> {
    pub fn bytes(&self) -> u64 {
        self.elements.unwrap_or(0).saturating_mul(self.ty.bytes().into())
    }
}

#[derive(Debug)]
pub enum Statement<'a> {
    Variable(Variable<'a>),
    Label(&'a str),
    BranchTargets(&'a str, Vec<Operand<'a>>),
    Instruction(Instruction<'a>),
    Block(Vec<Statement<'a>>),
}

pub fn for_each_instruction<'a, 'b>(
    body: &'b [Statement<'a>],
    visit: &mut impl FnMut(&'b Instruction<'a>),
) {
    for statement in body {
        match statement {
            Statement::Block(inner) => for_each_instruction(inner, visit),
            Statement::Instruction(instruction) => visit(instruction),
            _ => {}
        }
    }
}

/// The operands of a `.loc` directive; all zero if there is none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub struct Instruction<'a> {
    pub guard: Option<Operand<'a>>,
    pub opcode: &'a str,
    /// What follows the opcode, without the dots.
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
    pub location: Location,
    /// The line in the PTX text.
    pub line: u32,
}

impl Instruction<'_> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.modifiers.iter().filter_map(|modifier| Type::from_name(modifier))
    }
}

#[derive(Debug, PartialEq)]
pub enum Operand<'a> {
    Name(&'a str),
    /// `name+4`
    Offset(&'a str, i64),
    /// `!%p`
    Not(&'a str),
    Integer(i64),
    Single(f32),
    Double(f64),
    /// `[operand]`
    Address(Box<Operand<'a>>),
    /// `{a, b}` or `(a, b)`
    List(Vec<Operand<'a>>),
    /// `%r|%p`
    Pair(&'a str, &'a str),
    /// In an initialiser, `0xFF00(name)` is one byte of an address.
    Masked(u64, Box<Operand<'a>>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Predicate,
    /// Untyped bits too.
    Unsigned,
    Signed,
    Float,
    BrainFloat,
    /// `f16x2`
    HalfPair,
}

impl Type {
    pub const PREDICATE: Type = Type { class: Class::Predicate, bits: 32 };
    pub const U32: Type = Type { class: Class::Unsigned, bits: 32 };
    pub const U64: Type = Type { class: Class::Unsigned, bits: 64 };
    pub const F32: Type = Type { class: Class::Float, bits: 32 };
    pub const F64: Type = Type { class: Class::Float, bits: 64 };

    fn from_name(name: &str) -> Option<Type> {
        let (class, bits) = match name {
            "pred" => return Some(Type::PREDICATE),
            "f16x2" => (Class::HalfPair, "32"),
            "bf16" => (Class::BrainFloat, "16"),
            "f16" | "f32" | "f64" => (Class::Float, &name[1..]),
            _ => match name.split_at_checked(1)? {
                ("b" | "u", bits) => (Class::Unsigned, bits),
                ("s", bits) => (Class::Signed, bits),
                _ => return None,
            },
        };
        let bits = bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
        Some(Type { class, bits })
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8
    }

    pub fn is_wide(self) -> bool {
        self.bits == 64
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float | Class::BrainFloat | Class::HalfPair)
    }

    /// The low bits of `value`, extended as this type says.
    pub fn extend(self, value: u64) -> u64 {
        let unused = 64 - self.bits;
        if self.is_signed() {
            ((value << unused) as i64 >> unused) as u64
        } else {
            value << unused >> unused
        }
    }
}
