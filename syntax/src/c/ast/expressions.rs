//! Expressions and initializers.

use super::{Block, Kind, Node, Parameters, Token};

choice! {
    /// An [`InitList`] is none, since it has no type of its own.
    Expr {
        Path(Path), Literal(Literal), Strings(Strings), Paren(Paren), Binary(Binary), Assign(Assign),
        Conditional(Conditional), Sequence(Sequence), Prefix(Unary), Postfix(Unary), Call(Call),
        Index(Index), Member(Member), Cast(CastExpr), CompoundLiteral(CompoundLiteral),
        Construct(Construct), Sizeof(Sizeof), Lambda(Lambda), New(New), BlockLiteral(BlockLiteral),
        StatementExpr(StatementExpr), Fold(Fold),
    }
}

constructs! {
    /// A name that is used or declared, with any qualifiers and template arguments.
    Path(Path | Name) {
        first: token(Ident),
        is_qualified: has(ColonColon),
        has_arguments: has(TemplateArguments),
        /// The type in `operator float`.
        conversion: child(TypeName),
    }
    Literal(Literal) { value: token() }
    Strings(Strings) {}
    Paren(Paren) { inner: operand() }
    /// Two or more operands, between operators of one precedence.
    Binary(Binary) { first: operand() }
    Assign(Assign) { target: operand(), operator: token(), value: operand(1) }
    Conditional(Conditional) { parts: operands(), question_mark: token(Question) }
    Sequence(Sequence) { parts: operands() }
    Unary(Prefix | Postfix) { operator: token(), operand: operand() }
    Call(Call) { callee: operand(), list: one(Arguments), chevrons: child(Chevrons) }
    Arguments(Arguments) {
        /// Any of them may be a `TypeName`.
        all: children(),
    }
    Index(Index) { parts: operands() }
    Member(Member) {
        base: operand(),
        is_arrow: has(Arrow),
        name: token(Ident),
        template_arguments: child(TemplateArguments),
    }
    CastExpr(Cast) { keyword: token(CastKw), type_name: child(TypeName), operand: operand() }
    CompoundLiteral(CompoundLiteral) { type_name: child(TypeName), list: one(InitList) }
    /// `float(x)` and `dim3{1, 2}`.
    Construct(Construct) { arguments: one(Arguments), list: one(InitList) }
    /// Also `alignof` and `vec_step`.
    Sizeof(Sizeof) { type_name: child(TypeName), operand: operand(), counts_pack: has(Ellipsis) }
    /// Its pattern is an expression or a `TypeName`.
    Expansion(Expansion) { parts: children() }
    /// The pack's pattern and any first value, in the order written.
    Fold(Fold) { parts: operands() }
    Lambda(Lambda) { parameters: one(Parameters), result: child(TypeName), body: child(Block) }
    Capture(Capture) {
        /// `None` for `=`, `&` and `this`.
        name: name(),
        is_by_reference: has(Amp),
        initializer: operand(),
    }
    New(New) { type_name: child(TypeName), is_array: has(LBracket), arguments: one(Arguments) }
    BlockLiteral(BlockLiteral) { parameters: one(Parameters), body: one(Block) }
    StatementExpr(StatementExpr) { body: one(Block) }
    InitList(InitList) { items: operands() }
    Designated(Designated) { designators: many(Designator), value: operand() }
    /// `.field`, `[index]` or `[first ... last]`.
    Designator(Designator) { field: token(Ident), indices: operands() }
}

impl<'t> Path<'t> {
    pub fn last(self) -> Option<Token<'t>> {
        self.0.tokens().filter(|it| it.kind() == Kind::Ident).last()
    }

    /// The path that an expression is, inside any parentheses.
    pub fn within_parentheses(node: Node<'t>) -> Option<Path<'t>> {
        std::iter::successors(Some(node), |&it| Paren::cast(it)?.inner()).find_map(Path::cast)
    }
}

impl<'t> Fold<'t> {
    pub fn operator(self) -> Option<Token<'t>> {
        self.0.tokens().find(|it| !matches!(it.kind(), Kind::LParen | Kind::Ellipsis))
    }

    /// Whether the dots come before every operand.
    pub fn starts_with_dots(self) -> bool {
        self.0.child_kinds().nth(1) == Some(Kind::Ellipsis)
    }
}

impl<'t> Arguments<'t> {
    /// Its argument, if it has one that cannot stand for several.
    pub fn only(self) -> Option<Node<'t>> {
        self.all().next().filter(|it| it.kind() != Kind::Expansion && self.all().nth(1).is_none())
    }
}

impl Unary<'_> {
    pub fn is_postfix(self) -> bool {
        self.0.kind() == Kind::Postfix
    }
}

impl Sizeof<'_> {
    pub fn keyword(self) -> Kind {
        self.0.first_token_kind()
    }
}

impl<'t> Call<'t> {
    pub fn arguments(self) -> impl Iterator<Item = Node<'t>> {
        self.list().into_iter().flat_map(Arguments::all)
    }
}

impl<'t> Lambda<'t> {
    pub fn captures(self) -> impl Iterator<Item = Capture<'t>> {
        self.0.children_of(Kind::Captures).flat_map(Node::nodes).filter_map(Capture::cast)
    }

    pub fn is_mutable(self) -> bool {
        self.0.tokens().any(|it| it.text() == "mutable")
    }
}
