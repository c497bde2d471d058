//! The kinds of tokens and nodes.

use crate::tree::TreeLanguage;

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Kind { $($(#[$doc])* $name),* }

        const KINDS: &[Kind] = &[$(Kind::$name),*];
    };
}

kinds! {
    Whitespace Comment Directive Inactive MacroCall

    Eof Stray Ident Number Character String
    /// A whole `#pragma` line that the checker reads. Others are trivia.
    PragmaLine

    LParen RParen LBracket RBracket LBrace RBrace Semicolon Comma Colon ColonColon Question Dot
    Arrow Ellipsis Tilde Bang PlusPlus MinusMinus OpenChevrons CloseChevrons
    Plus Minus Star Slash Percent Amp Pipe Caret Shl Shr AmpAmp PipePipe
    Less Greater LessEq GreaterEq EqEq BangEq
    Eq PlusEq MinusEq StarEq SlashEq PercentEq AmpEq PipeEq CaretEq ShlEq ShrEq

    IfKw ElseKw WhileKw DoKw ForKw SwitchKw CaseKw DefaultKw BreakKw ContinueKw ReturnKw GotoKw
    AsmKw SizeofKw AlignofKw VecStepKw TrueKw FalseKw NullptrKw ThisKw StaticAssertKw
    NamespaceKw UsingKw TemplateKw OperatorKw
    /// `static_cast` and its kin.
    CastKw
    /// A keyword of C++ that the dialect does without.
    ForeignKw

    VoidKw BoolKw CharKw ShortKw IntKw LongKw FloatKw DoubleKw SignedKw UnsignedKw AutoKw
    StructKw UnionKw EnumKw TypeofKw
    ConstKw VolatileKw RestrictKw
    /// An OpenCL address space.
    SpaceKw
    /// `read_only` and its kin.
    AccessKw
    /// `__attribute__`.
    AttributeKw
    /// `__launch_bounds__`, `__align__` and others that are an attribute on their own.
    BareAttributeKw
    PipeKw TypedefKw ExternKw StaticKw RegisterKw InlineKw ConstexprKw TypenameKw KernelKw
    HostKw DeviceKw SharedKw ConstantKw ManagedKw BlockKw

    Root
    /// What a syntax error cost. It is a child of the statement or declaration, and may be empty.
    Error
    /// C++ beyond the dialect, or a call of a macro that is not defined: tokens and `Block`s.
    Skipped
    Pragma Namespace NamespaceAlias Linkage Template TemplateParameter Using Alias StaticAssert
    Declaration FunctionDefinition InitDeclarator BitWidth
    /// `x(1)` after a constructor's colon.
    MemberInitializer
    Specifiers Record Bases Members Enum Enumerators Enumerator Typeof AttributeList Attribute
    /// `Pointer`s, then a `Name` or a nested declarator, then `Extent`s and `Parameters`.
    Declarator
    Pointer Name Extent Parameters Parameter TypeName TemplateArguments

    /// `auto [a, b] = pair;`
    Bindings
    /// What an `if` or a `switch` declares or does before its condition.
    Init
    Block ExprStmt If Loop RangeFor Switch Condition Step Goto Break Continue Return Asm
    /// `Case`s, `Label`s, `Pragma`s and `AttributeList`s, then their statement, if any.
    Prefixed
    Case Label

    Literal Strings Path Paren
    /// Two or more operands, between operators of one precedence.
    Binary
    Assign Conditional Sequence Prefix Postfix Call Index Member Cast CompoundLiteral Sizeof
    /// `float(x)` and `dim3{1, 2}`.
    Construct
    /// Only host code has these two.
    New Delete
    /// `pattern...`, in a list.
    Expansion
    /// `(pack + ...)` and its kin.
    Fold
    BlockLiteral Lambda StatementExpr InitList Designated
    /// Stands where an expression should be.
    Missing
    Arguments Chevrons Designator Captures Capture
}

impl Kind {
    pub fn is_expression(self) -> bool {
        (Kind::Literal..=Kind::Missing).contains(&self)
    }

    /// A keyword that can stand among a declaration's specifiers.
    pub fn is_specifier(self) -> bool {
        (Kind::VoidKw..=Kind::BlockKw).contains(&self)
    }

    /// A keyword that starts a type by itself.
    pub fn is_type_keyword(self) -> bool {
        (Kind::VoidKw..=Kind::TypeofKw).contains(&self)
    }

    pub fn is_keyword(self) -> bool {
        (Kind::IfKw..=Kind::BlockKw).contains(&self)
    }

    pub fn is_assignment(self) -> bool {
        (Kind::Eq..=Kind::ShrEq).contains(&self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum C {}

impl rowan::Language for C {
    type Kind = Kind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> Kind {
        KINDS[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: Kind) -> rowan::SyntaxKind {
        rowan::SyntaxKind(kind as u16)
    }
}

impl TreeLanguage for C {
    const WHITESPACE: Kind = Kind::Whitespace;
    const COMMENT: Kind = Kind::Comment;
    const DIRECTIVE: Kind = Kind::Directive;
    const INACTIVE: Kind = Kind::Inactive;
    const MACRO_CALL: Kind = Kind::MacroCall;

    fn is_trivia(kind: Kind) -> bool {
        kind <= Kind::MacroCall
    }
}
