//! Typed views of the tree. Any part may be absent, since the code may be half typed.
//!
//! Read a token's text with [`Tree::text`](crate::tree::Tree::text).

use rowan::NodeOrToken;
pub use rowan::ast::AstNode;

use super::{
    Fortran,
    SyntaxKind::{self, *},
    SyntaxNode, SyntaxToken,
};

/// The parts that many kinds of node have.
pub trait Parts: AstNode<Language = Fortran> {
    fn kind(&self) -> SyntaxKind {
        self.syntax().kind()
    }

    fn child<N: AstNode<Language = Fortran>>(&self) -> Option<N> {
        self.children().next()
    }

    fn children<N: AstNode<Language = Fortran>>(&self) -> impl Iterator<Item = N> + use<Self, N> {
        // The green node says cheaply whether there is any.
        let mut kinds = self.syntax().green().children().filter_map(NodeOrToken::into_node);
        let any =
            kinds.any(|it| N::can_cast(<Fortran as rowan::Language>::kind_from_raw(it.kind())));
        any.then(|| self.syntax().children()).into_iter().flatten().filter_map(N::cast)
    }

    fn token(&self, kind: SyntaxKind) -> Option<SyntaxToken> {
        self.tokens(kind).next()
    }

    fn tokens(&self, kind: SyntaxKind) -> impl Iterator<Item = SyntaxToken> + use<Self> {
        let is_wanted = |it: &rowan::GreenTokenData| it.kind().0 == kind as u16;
        let tokens = self.syntax().green().children().filter_map(NodeOrToken::into_token);
        let count = tokens.filter(|it| is_wanted(it)).count();
        let elements =
            (count > 0).then(|| self.syntax().children_with_tokens()).into_iter().flatten();
        elements.filter_map(NodeOrToken::into_token).filter(move |it| it.kind() == kind).take(count)
    }

    fn name(&self) -> Option<SyntaxToken> {
        self.token(IDENT)
    }

    fn exprs(&self) -> impl Iterator<Item = Expr> + use<Self> {
        self.children()
    }
}

impl<N: AstNode<Language = Fortran>> Parts for N {}

macro_rules! nodes {
    ($($(#[$doc:meta])* $name:ident = $test:expr, { $($part:ident: $shape:ident<$ty:ident>),* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        pub struct $name(SyntaxNode);

        impl AstNode for $name {
            type Language = Fortran;

            fn can_cast(kind: SyntaxKind) -> bool {
                Test::passes($test, kind)
            }

            fn cast(node: SyntaxNode) -> Option<Self> {
                Self::can_cast(node.kind()).then_some(Self(node))
            }

            fn syntax(&self) -> &SyntaxNode {
                &self.0
            }
        }

        impl $name {
            $(nodes!(@part $part $shape $ty);)*
        }
    )*};
    (@part $part:ident Option $ty:ident) => {
        pub fn $part(&self) -> Option<$ty> {
            self.child()
        }
    };
    (@part $part:ident Many $ty:ident) => {
        pub fn $part(&self) -> impl Iterator<Item = $ty> + use<> {
            self.children()
        }
    };
}

/// One kind, or a family of kinds.
trait Test {
    fn passes(self, kind: SyntaxKind) -> bool;
}

impl Test for SyntaxKind {
    fn passes(self, kind: SyntaxKind) -> bool {
        self == kind
    }
}

impl<F: Fn(SyntaxKind) -> bool> Test for F {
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
    Error = ERROR, {}
}

/// A child of a group.
#[derive(Debug, Clone)]
pub enum Item {
    Stmt(Stmt),
    Group(Group),
}

impl Item {
    pub fn kind(&self) -> SyntaxKind {
        match self {
            Item::Stmt(stmt) => stmt.kind(),
            Item::Group(group) => group.kind(),
        }
    }
}

impl Group {
    pub fn file(parse: &super::Parse) -> Group {
        Group(parse.root())
    }

    /// Everything in the group, with the statements that open and close it.
    pub fn items(&self) -> impl Iterator<Item = Item> + use<> {
        self.0.children().map(|node| match node.kind().is_group() {
            true => Item::Group(Group(node)),
            false => Item::Stmt(Stmt(node)),
        })
    }
}

impl Arg {
    pub fn keyword(&self) -> Option<SyntaxToken> {
        (self.kind() == KEYWORD_ARG).then(|| self.name())?
    }

    pub fn value(&self) -> Option<Expr> {
        Expr::cast(self.0.clone()).or_else(|| self.child())
    }
}

impl Expr {
    /// The lower bound, upper bound and stride of a range.
    pub fn range_parts(&self) -> [Option<Expr>; 3] {
        let (mut parts, mut colons) = (<[Option<Expr>; 3]>::default(), 0);
        for element in self.0.children_with_tokens() {
            match element {
                NodeOrToken::Node(node) => parts[colons] = Expr::cast(node),
                NodeOrToken::Token(token) => colons += usize::from(token.kind() == COLON),
            }
        }
        parts
    }
}
