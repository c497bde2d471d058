//! What typing one unit finds out.

use rustc_hash::FxHashMap;

use super::calls::Calls;
use super::finding::Finding;
use super::frame::Frame;
use super::hir::{ExprId, StmtId};
use super::{Name, Symbol, SymbolId, Typed};

/// Read it through [`super::Body`].
#[derive(Debug, Default)]
pub struct Inference {
    pub(super) exprs: Vec<Typed>,
    pub(super) idents: Vec<Resolution>,
    pub(super) calls: Calls,
    /// Symbols that only the execution part declares.
    pub(super) locals: Vec<Symbol>,
    /// Implicitly declared variables and statement functions.
    pub(super) implicit: FxHashMap<Name, SymbolId>,
    /// The names that each construct declares.
    pub(super) constructs: FxHashMap<StmtId, Frame>,
    pub(super) findings: Vec<Finding>,
}

/// What one occurrence of a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Resolution {
    /// It may come from something that cannot be seen, or it names no symbol.
    #[default]
    Unknown,
    /// Certainly not declared; this has been reported.
    Undeclared,
    Symbol(SymbolId),
    /// The intrinsic procedure of this name.
    Intrinsic(Name),
    /// An external procedure that the unit does not declare. [`super::Sema::external`] finds it.
    External(Name),
}

impl Resolution {
    pub fn symbol(self) -> Option<SymbolId> {
        match self {
            Resolution::Symbol(id) => Some(id),
            _ => None,
        }
    }
}

/// A procedure reference, a structure constructor, a defined operation or a defined assignment.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub callee: Callee,
    /// The generic that led to `callee`, or in which nothing fitted.
    pub generic: Option<SymbolId>,
    pub choice: Choice,
    /// The actual argument of each dummy in order, with a passed object in its place. For a
    /// constructor, of each component. For an intrinsic, or with no known interface, the arguments
    /// as written.
    pub args: Box<[Option<ExprId>]>,
    /// For an intrinsic, the parameters that `args` are passed to.
    pub binding: Option<crate::intrinsics::Binding>,
    /// The arguments did not fit, and that has been reported. Other rules should stay silent.
    pub is_faulty: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    /// A specific procedure with an explicit interface, a declared procedure, a statement
    /// function, or a binding. [`super::Sema::interface`] gives its dummies.
    Procedure(SymbolId),
    /// Called with no explicit interface. The symbol is its definition, which is looked for only
    /// in a launch, in device code, in the same file and among kernels.
    External(Option<SymbolId>),
    Intrinsic(Name),
    Constructor(SymbolId),
    /// Cannot be seen, or no single specific could be chosen.
    Unknown,
}

impl Callee {
    /// The procedure that is called, if it is declared anywhere.
    pub fn procedure(self) -> Option<SymbolId> {
        match self {
            Callee::Procedure(id) | Callee::External(Some(id)) => Some(id),
            _ => None,
        }
    }
}

/// Why a call goes where it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// The name is not generic.
    Direct,
    /// The only specific that fits.
    OnlyFit,
    /// Of several that fit, the nearest by CUDA attributes.
    Nearest,
    /// Of several that fit, the one that runs where the caller does.
    SameSpace,
    /// Of several that fit, the one that is not elemental.
    NotElemental,
    /// In device code, the intrinsic beat a specific that runs only on the host.
    IntrinsicOverHost,
    /// No specific fits, but the intrinsic or the constructor of that name does.
    Fallback,
}
