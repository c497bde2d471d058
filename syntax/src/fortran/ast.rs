//! Typed views of the tree. Any part may be absent, since the code may be half typed.

use rowan::NodeOrToken;

use super::{
    Fortran,
    SyntaxKind::{self, *},
};
use crate::{Span, tree};

pub type Node<'t> = tree::Node<'t, Fortran>;
pub type Token<'t> = tree::Token<'t, Fortran>;

/// A typed node, and the parts that many kinds have.
pub trait AstNode<'t>: Copy {
    fn cast(node: Node<'t>) -> Option<Self>;

    fn syntax(&self) -> Node<'t>;

    fn kind(&self) -> SyntaxKind {
        self.syntax().kind()
    }

    fn span(&self) -> Span {
        self.syntax().span()
    }

    fn child<N: AstNode<'t>>(&self) -> Option<N> {
        self.children().next()
    }

    fn children<N: AstNode<'t>>(&self) -> impl Iterator<Item = N> + Clone + use<'t, Self, N> {
        self.syntax().nodes().filter_map(N::cast)
    }

    fn token(&self, kind: SyntaxKind) -> Option<Token<'t>> {
        self.tokens(kind).next()
    }

    fn tokens(&self, kind: SyntaxKind) -> impl Iterator<Item = Token<'t>> + Clone + use<'t, Self> {
        self.syntax().tokens().filter(move |it| it.kind() == kind)
    }

    fn name(&self) -> Option<Token<'t>> {
        self.token(IDENT)
    }

    fn exprs(&self) -> impl Iterator<Item = Expr<'t>> + Clone + use<'t, Self> {
        self.children()
    }
}

macro_rules! nodes {
    ($($(#[$doc:meta])* $name:ident = $test:expr, { $($part:ident: $shape:ident<$ty:ident>),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'t>(Node<'t>);

        impl<'t> AstNode<'t> for $name<'t> {
            #[inline]
            fn cast(node: Node<'t>) -> Option<Self> {
                Test::passes($test, node.kind()).then_some(Self(node))
            }

            #[inline]
            fn syntax(&self) -> Node<'t> {
                self.0
            }
        }

        impl<'t> $name<'t> {
            $(nodes!(@part 't $part $shape $ty);)*
        }
    )*};
    (@part $t:lifetime $part:ident Option $ty:ident) => {
        pub fn $part(&self) -> Option<$ty<$t>> {
            self.child()
        }
    };
    (@part $t:lifetime $part:ident Many $ty:ident) => {
        pub fn $part(&self) -> impl Iterator<Item = $ty<$t>> + Clone + use<$t> {
            self.children()
        }
    };
}

/// One kind, or a family of kinds.
trait Test {
    fn passes(self, kind: SyntaxKind) -> bool;
}

impl Test for SyntaxKind {
    #[inline]
    fn passes(self, kind: SyntaxKind) -> bool {
        self == kind
    }
}

impl<F: Fn(SyntaxKind) -> bool> Test for F {
    #[inline]
    fn passes(self, kind: SyntaxKind) -> bool {
        self(kind)
    }
}

nodes! {
    /// The file, a unit, a construct, an interface block or the definition of a type.
    Group = |kind: SyntaxKind| kind.is_group() || kind == SOURCE_FILE, {}

    /// Any statement; its kind says which parts it may have.
    Stmt = SyntaxKind::is_statement, {
        construct_name: Option<ConstructName>,
        prefixes: Many<Prefix>,
        type_spec: Option<TypeSpec>,
        length: Option<Length>,
        name_list: Option<NameList>,
        result: Option<ResultName>,
        attributes: Many<Attribute>,
        entities: Many<Entity>,
        generic_specs: Many<GenericSpec>,
        slashed_names: Many<SlashedName>,
        use_items: Many<UseItem>,
        implicit_rules: Many<ImplicitRule>,
        data_sets: Many<DataSet>,
        arg_list: Option<ArgList>,
        short_specifier: Option<ShortSpecifier>,
        loop_control: Option<LoopControl>,
        concurrent_header: Option<ConcurrentHeader>,
        localities: Many<Locality>,
        reductions: Many<Reduction>,
        associations: Many<Association>,
        chevrons: Option<Chevrons>,
        ignore_tkr_items: Many<IgnoreTkrItem>,
        clauses: Many<Clause>,
        action: Option<Stmt>,
        error: Option<Error>
    }

    /// Any expression; its operands are its `exprs`.
    Expr = SyntaxKind::is_expr, {
        arg_list: Option<ArgList>,
        chevrons: Option<Chevrons>,
        type_spec: Option<TypeSpec>,
        loop_control: Option<LoopControl>
    }

    /// An expression, or `keyword=value`.
    Arg = |kind: SyntaxKind| kind.is_expr() || kind == KEYWORD_ARG, {}
    /// Arguments, subscripts, bounds or specifiers.
    ArgList = ARG_LIST, {
        args: Many<Arg>,
        type_spec: Option<TypeSpec>,
        associations: Many<Association>
    }
    CoarraySpec = COARRAY_SPEC, { args: Many<Arg> }
    Chevrons = CHEVRONS, { args: Many<Arg> }
    /// The `*` of `print *`, or the 5 of `rewind 5`.
    ShortSpecifier = SHORT_SPECIFIER, { value: Option<Expr> }

    ConstructName = CONSTRUCT_NAME, {}
    /// Names in parentheses, such as dummy arguments.
    NameList = NAME_LIST, {}
    Prefix = PREFIX, { arg_list: Option<ArgList> }
    ResultName = RESULT, {}
    /// A name, or the like of `operator(+)`.
    GenericSpec = GENERIC_SPEC, {}
    UseItem = USE_ITEM, { specs: Many<GenericSpec> }
    ImplicitRule = IMPLICIT_RULE, { type_spec: Option<TypeSpec>, ranges: Many<LetterRange> }
    LetterRange = LETTER_RANGE, {}

    /// `inner` is what stands in `type(...)` or `class(...)`.
    TypeSpec = TYPE_SPEC, { inner: Option<TypeSpec>, arg_list: Option<ArgList>, length: Option<Length> }
    /// `*8` or `*(*)`.
    Length = LENGTH, { value: Option<Expr> }
    Attribute = ATTRIBUTE, { bounds: Option<ArgList>, cobounds: Option<CoarraySpec> }
    Entity = ENTITY, {
        bounds: Option<ArgList>,
        cobounds: Option<CoarraySpec>,
        length: Option<Length>,
        initializer: Option<Initializer>
    }
    Initializer = INITIALIZER, { value: Option<Expr>, data_values: Many<DataValue> }
    /// `/name/`, of a common block, a namelist group or a structure.
    SlashedName = SLASHED_NAME, {}
    DataSet = DATA_SET, { initializer: Option<Initializer> }
    DataValue = DATA_VALUE, {}

    LoopControl = LOOP_CONTROL, {}
    ConcurrentHeader = CONCURRENT_HEADER, {
        type_spec: Option<TypeSpec>,
        controls: Many<LoopControl>,
        mask: Option<Expr>
    }
    Locality = LOCALITY, {}
    Reduction = REDUCTION, {}
    Association = ASSOCIATION, { selector: Option<Expr> }
    IgnoreTkrItem = IGNORE_TKR_ITEM, { letters: Option<NameList> }
    Clause = CLAUSE, { arguments: Option<ClauseArgs> }
    /// The arguments of a clause or a directive. Its own names are of items that did not parse.
    ClauseArgs = CLAUSE_ARGS, { modifiers: Many<Modifier>, common_blocks: Many<SlashedName> }
    Modifier = MODIFIER, {}
    Error = ERROR, {}
}

/// A child of a group.
#[derive(Clone, Copy)]
pub enum Item<'t> {
    Stmt(Stmt<'t>),
    Group(Group<'t>),
}

impl Item<'_> {
    pub fn kind(&self) -> SyntaxKind {
        match self {
            Item::Stmt(stmt) => stmt.kind(),
            Item::Group(group) => group.kind(),
        }
    }
}

impl<'t> Group<'t> {
    pub fn file(parse: &'t super::Parse) -> Self {
        Group(parse.view())
    }

    /// Everything in the group, with the statements that open and close it.
    pub fn items(&self) -> impl Iterator<Item = Item<'t>> + use<'t> {
        self.0.nodes().map(|node| Group::cast(node).map_or(Item::Stmt(Stmt(node)), Item::Group))
    }
}

impl<'t> Arg<'t> {
    pub fn keyword(&self) -> Option<Token<'t>> {
        (self.kind() == KEYWORD_ARG).then(|| self.name())?
    }

    pub fn value(&self) -> Option<Expr<'t>> {
        Expr::cast(self.0).or_else(|| self.child())
    }
}

impl<'t> Expr<'t> {
    /// The lower bound, upper bound and stride of a range.
    pub fn range_parts(&self) -> [Option<Expr<'t>>; 3] {
        let (mut parts, mut colons) = ([None; 3], 0);
        for element in self.0.elements() {
            match element {
                NodeOrToken::Node(node) => parts[colons] = Expr::cast(node),
                NodeOrToken::Token(token) => colons += usize::from(token.kind() == COLON),
            }
        }
        parts
    }
}
