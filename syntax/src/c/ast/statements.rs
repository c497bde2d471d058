//! Statements.

use super::{Declaration, Kind, Node, Skipped, Token};

choice! {
    /// A block may also hold some of [`TopLevel`](super::TopLevel), such as `using`.
    Stmt {
        Block(Block), Declaration(Declaration), If(If), Loop(Loop), RangeFor(RangeFor), Switch(Switch),
        Bindings(Bindings), Prefixed(Prefixed), Skipped(Skipped), Asm(Skipped), Return(Return),
        Goto(Goto), Break(Jump), Continue(Jump), ExprStmt(ExprStmt),
    }
}

constructs! {
    Block(Block) { statements: children() }
    If(If) { init: inside(Init), condition: inside(Condition), is_constexpr: has(ConstexprKw) }
    Switch(Switch) { init: inside(Init), condition: inside(Condition) }
    Loop(Loop) { condition: inside(Condition), step: inside(Step) }
    RangeFor(RangeFor) { declaration: one(Declaration), range: operand() }
    /// `auto [a, b] = pair;`
    Bindings(Bindings) { source: operand(), is_const: has(ConstKw) }
    Prefixed(Prefixed) {
        /// `Case`s, `Label`s, `Pragma`s and `AttributeList`s, then their statement, if any.
        parts: children(),
    }
    /// `default` has no value, and a range has two.
    Case(Case) { values: operands() }
    Label(Label) { name: name() }
    Return(Return) { value: operand() }
    Goto(Goto) { label: name() }
    Jump(Break | Continue) {}
    ExprStmt(ExprStmt) { value: operand() }
}

/// The statements that another governs, and the first clause of a `for`.
fn statements<'t>(node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    node.nodes()
        .filter(|it| !matches!(it.kind(), Kind::Init | Kind::Condition | Kind::Step | Kind::Error))
}

impl<'t> If<'t> {
    pub fn then(self) -> Option<Node<'t>> {
        statements(self.0).next()
    }

    pub fn otherwise(self) -> Option<Node<'t>> {
        statements(self.0).nth(1)
    }
}

impl<'t> Switch<'t> {
    pub fn body(self) -> Option<Node<'t>> {
        statements(self.0).next()
    }
}

impl<'t> Loop<'t> {
    pub fn tests_last(self) -> bool {
        self.0.first_token_kind() == Kind::DoKw
    }

    pub fn first_clause(self) -> Option<Node<'t>> {
        statements(self.0).next().filter(|_| statements(self.0).nth(1).is_some())
    }

    pub fn body(self) -> Option<Node<'t>> {
        statements(self.0).last()
    }
}

impl<'t> RangeFor<'t> {
    pub fn body(self) -> Option<Node<'t>> {
        statements(self.0).nth(2)
    }
}

impl<'t> Bindings<'t> {
    pub fn is_reference(self) -> bool {
        self.0.has(Kind::Amp) || self.0.has(Kind::AmpAmp)
    }

    pub fn names(self) -> impl Iterator<Item = Token<'t>> {
        self.0.children_of(Kind::Name).filter_map(|it| it.token(Kind::Ident))
    }
}
