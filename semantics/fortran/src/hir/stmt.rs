//! Statements and constructs.

use smol_str::SmolStr;

use std::sync::Arc;

use super::{
    Anchor, Arg, Block, Decl, Directive, End, ExprId, Ident, Label, LoopControl, StmtId, TypeSpec,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Stmt {
    pub label: Option<Label>,
    pub kind: StmtKind,
}

#[derive(Debug, Clone, PartialEq)]
pub enum StmtKind {
    /// A statement that did not parse.
    Error,
    /// Shared with the unit's summary.
    Decl(Arc<Decl>),
    Construct(Box<Construct>),
    /// Also a statement function.
    Assign {
        target: ExprId,
        value: ExprId,
    },
    PointerAssign {
        target: ExprId,
        value: ExprId,
    },
    /// `call` is always an `Expr::Apply`, even where no parentheses were written.
    Call {
        call: ExprId,
        launch: Option<Box<Chevrons>>,
    },
    /// Objects have their bounds as the arguments of an `Expr::Apply`.
    Allocate {
        ty: Option<Box<TypeSpec>>,
        objects: Box<[ExprId]>,
        options: Box<[Specifier]>,
    },
    Deallocate {
        objects: Box<[ExprId]>,
        options: Box<[Specifier]>,
    },
    Nullify(Box<[ExprId]>),
    /// `print f` has the specifier `fmt`; `read f` too. Positional ones are named `unit` and `fmt`.
    Io {
        kind: IoKind,
        specifiers: Box<[Specifier]>,
        items: Box<[ExprId]>,
    },
    /// `sync all`, `event post`, `lock`, `form team`, `fail image` and the like.
    ImageControl {
        keyword: &'static str,
        args: Box<[Specifier]>,
    },
    Continue,
    Cycle(Option<Ident>),
    Exit(Option<Ident>),
    Return(Option<ExprId>),
    Stop {
        error: bool,
        code: Option<ExprId>,
        quiet: Option<ExprId>,
    },
    Pause(Option<ExprId>),
    Goto(Label),
    ComputedGoto {
        labels: Box<[Label]>,
        selector: ExprId,
    },
    AssignedGoto {
        variable: ExprId,
        labels: Box<[Label]>,
    },
    /// `assign 10 to variable`.
    AssignLabel {
        label: Label,
        variable: ExprId,
    },
    ArithmeticIf {
        value: ExprId,
        labels: [Label; 3],
    },
    /// `!$cuf kernel do`, which owns the loop that follows it.
    KernelDo(Box<KernelDo>),
    Directive(Box<Directive>),
}

/// A specifier such as `stat=ierr`. Its keyword names no symbol.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Specifier {
    pub keyword: Option<crate::Name>,
    pub value: ExprId,
    pub at: Anchor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IoKind {
    Read,
    Write,
    Print,
    Open,
    Close,
    Inquire,
    Backspace,
    Endfile,
    Rewind,
    Flush,
    Wait,
}

/// `<<<grid, block, bytes, stream>>>` as written. An empty slot is an `Expr::Star`.
#[derive(Debug, Clone, PartialEq)]
pub struct Chevrons {
    pub args: Box<[Arg]>,
    pub at: Anchor,
}

impl Chevrons {
    pub fn grid(&self) -> Option<ExprId> {
        self.positional(0)
    }

    pub fn block(&self) -> Option<ExprId> {
        self.positional(1)
    }

    pub fn bytes(&self) -> Option<ExprId> {
        self.positional(2)
    }

    pub fn stream(&self) -> Option<ExprId> {
        let is_stream =
            |arg: &&Arg| arg.keyword.is_some_and(|it| it.name == crate::name!("stream"));
        self.args.iter().find(is_stream).map(|arg| arg.value).or(self.positional(3))
    }

    fn positional(&self, index: usize) -> Option<ExprId> {
        self.args.get(index).filter(|arg| arg.keyword.is_none()).map(|arg| arg.value)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct KernelDo {
    /// The `n` of `do(n)`.
    pub depth: Option<ExprId>,
    pub chevrons: Option<Chevrons>,
    pub reductions: Box<[Reduction]>,
    /// The `do` construct that comes next, if one does.
    pub body: Option<StmtId>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reduction {
    /// In lower case: `+`, `max`, `.and.`, ...
    pub operator: SmolStr,
    pub variables: Box<[ExprId]>,
    pub at: Anchor,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Construct {
    pub name: Option<Ident>,
    pub kind: ConstructKind,
    /// `if (c) x = 1`, `where (m) a = 0` or `forall (...) a(i) = 0`, which have no `end`.
    pub is_single_statement: bool,
    pub end: End,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ConstructKind {
    /// An arm with no condition is the `else`.
    If(Box<[Arm<Option<ExprId>>]>),
    /// `terminal` is the 10 of `do 10 i = 1, n`. A statement that ends several loops is the last
    /// one in the innermost body.
    Do {
        control: DoControl,
        terminal: Option<Label>,
        body: Block,
    },
    SelectCase {
        selector: ExprId,
        arms: Box<[Arm<CaseValues>]>,
    },
    SelectType {
        selector: Association,
        arms: Box<[Arm<TypeGuard>]>,
    },
    /// A rank or a star; `None` is `rank default`.
    SelectRank {
        selector: Association,
        arms: Box<[Arm<Option<ExprId>>]>,
    },
    /// An arm with no mask is a plain `elsewhere`.
    Where(Box<[Arm<Option<ExprId>>]>),
    Forall {
        header: Concurrent,
        body: Block,
    },
    Associate {
        associations: Box<[Association]>,
        body: Block,
    },
    /// Declarations, then executable statements.
    Block(Block),
    Critical {
        options: Box<[Specifier]>,
        body: Block,
    },
    ChangeTeam {
        args: Box<[Specifier]>,
        associations: Box<[Association]>,
        body: Block,
    },
}

/// One branch of a construct, with the statement that opens it.
#[derive(Debug, Clone, PartialEq)]
pub struct Arm<Guard> {
    pub guard: Guard,
    pub body: Block,
    /// The construct's name where the branch repeats it; `None` in a first `if` or `where`.
    pub name: Option<Ident>,
    pub label: Option<Label>,
    pub at: Anchor,
}

#[derive(Debug, Clone, PartialEq)]
pub enum DoControl {
    Forever,
    Counted(LoopControl),
    While(ExprId),
    Concurrent(Concurrent),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Concurrent {
    pub ty: Option<TypeSpec>,
    pub controls: Box<[LoopControl]>,
    pub mask: Option<ExprId>,
    pub locality: Box<[Locality]>,
}

/// The variables are `Expr::Name`s.
#[derive(Debug, Clone, PartialEq)]
pub enum Locality {
    Local(Box<[ExprId]>),
    LocalInit(Box<[ExprId]>),
    Shared(Box<[ExprId]>),
    Reduce(Reduction),
    DefaultNone,
}

/// `name => selector`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Association {
    pub name: Option<Ident>,
    pub selector: ExprId,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TypeGuard {
    TypeIs(TypeSpec),
    ClassIs(TypeSpec),
    Default,
}

/// Values and ranges; `None` is `case default`.
pub type CaseValues = Option<Box<[ExprId]>>;
