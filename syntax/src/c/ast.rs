//! Finding the parts of a node: by kind, and through a type for each construct that has several.

use super::{C, Kind};
use crate::tree;

pub type Node<'t> = tree::Node<'t, C>;
pub type Token<'t> = tree::Token<'t, C>;

impl<'t> Node<'t> {
    #[inline]
    pub fn child(self, kind: Kind) -> Option<Node<'t>> {
        self.children_of(kind).next()
    }

    #[inline]
    pub fn children_of(self, kind: Kind) -> impl Iterator<Item = Node<'t>> {
        self.nodes().filter(move |child| child.kind() == kind)
    }

    #[inline]
    pub fn first_child(self) -> Option<Node<'t>> {
        self.nodes().next()
    }

    pub fn last_child(self) -> Option<Node<'t>> {
        self.nodes().last()
    }

    #[inline]
    pub fn operands(self) -> impl Iterator<Item = Node<'t>> {
        self.nodes().filter(|child| child.kind().is_expression())
    }

    #[inline]
    pub fn token(self, kind: Kind) -> Option<Token<'t>> {
        self.tokens().find(|token| token.kind() == kind)
    }

    /// Of its own tokens; `Eof` if it has none.
    #[inline]
    pub fn first_token_kind(self) -> Kind {
        self.tokens().next().map_or(Kind::Eof, Token::kind)
    }

    /// Whether one of its own nodes or tokens is of this kind.
    #[inline]
    pub fn has(self, kind: Kind) -> bool {
        self.child_kinds().any(|it| it == kind)
    }

    /// The identifier in its `Name` child.
    pub fn name_token(self) -> Option<Token<'t>> {
        self.child(Kind::Name)?.token(Kind::Ident)
    }
}

macro_rules! nodes {
    ($($(#[$doc:meta])* $name:ident: $kinds:pat,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'t>(Node<'t>);

        impl<'t> $name<'t> {
            pub fn cast(node: Node<'t>) -> Option<Self> {
                matches!(node.kind(), $kinds).then_some($name(node))
            }

            pub fn syntax(self) -> Node<'t> {
                self.0
            }
        }
    )*};
}

nodes! {
    Template: Kind::Template,
    /// What can follow `template <...>`.
    Item: Kind::Declaration | Kind::FunctionDefinition | Kind::Alias,
    Record: Kind::Record,
    If: Kind::If,
    Switch: Kind::Switch,
    Loop: Kind::Loop,
    RangeFor: Kind::RangeFor,
    Call: Kind::Call,
    Lambda: Kind::Lambda,
    Capture: Kind::Capture,
}

/// The statements that another governs, and the first clause of a `for`.
fn statements<'t>(node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    node.nodes()
        .filter(|it| !matches!(it.kind(), Kind::Init | Kind::Condition | Kind::Step | Kind::Error))
}

impl<'t> Template<'t> {
    /// `TemplateParameter`s for types, and `Parameter`s for values.
    pub fn parameters(self) -> impl Iterator<Item = Node<'t>> {
        self.0.nodes().filter(|it| matches!(it.kind(), Kind::TemplateParameter | Kind::Parameter))
    }

    pub fn item(self) -> Option<Node<'t>> {
        self.0
            .last_child()
            .filter(|it| !matches!(it.kind(), Kind::TemplateParameter | Kind::Parameter))
    }

    /// An explicit instance that another unit makes.
    pub fn is_extern(self) -> bool {
        self.0.has(Kind::ExternKw)
    }

    pub fn is_explicit_instance(self) -> bool {
        !self.0.has(Kind::Less)
    }
}

impl<'t> Item<'t> {
    /// The first.
    pub fn declarator(self) -> Option<Node<'t>> {
        self.0.child(Kind::InitDeclarator).unwrap_or(self.0).child(Kind::Declarator)
    }

    /// The class that it declares, if it declares nothing else.
    pub fn record(self) -> Option<Record<'t>> {
        Record::cast(self.0.child(Kind::Specifiers)?.child(Kind::Record)?)
            .filter(|_| self.declarator().is_none())
    }

    pub fn name(self) -> Option<Node<'t>> {
        let holder = self.declarator().or(self.record().map(Record::syntax));
        holder.unwrap_or(self.0).child(Kind::Name)
    }

    /// Those after its name, if it is a specialization.
    pub fn arguments(self) -> Option<Node<'t>> {
        self.record()
            .map(Record::syntax)
            .or(self.name())?
            .children_of(Kind::TemplateArguments)
            .last()
    }

    pub fn is_function(self) -> bool {
        self.declarator().is_some_and(|it| it.has(Kind::Parameters))
    }

    pub fn has_keyword(self, word: &str) -> bool {
        self.0.child(Kind::Specifiers).is_some_and(|it| it.tokens().any(|it| it.text() == word))
    }

    pub fn body(self) -> Option<Node<'t>> {
        self.0.child(Kind::Block)
    }
}

impl<'t> Record<'t> {
    pub fn is_union(self) -> bool {
        self.0.first_token_kind() == Kind::UnionKw
    }

    /// Each is a `TypeName`.
    pub fn bases(self) -> impl Iterator<Item = Node<'t>> {
        self.0.children_of(Kind::Bases).flat_map(Node::nodes)
    }

    pub fn has_virtual_base(self) -> bool {
        self.0.children_of(Kind::Bases).flat_map(Node::tokens).any(|it| it.text() == "virtual")
    }

    pub fn members(self) -> Option<Node<'t>> {
        self.0.child(Kind::Members)
    }

    /// Whether any member may be other than public.
    pub fn limits_access(self) -> bool {
        let mut words = self.0.tokens().chain(self.members().into_iter().flat_map(Node::tokens));
        words.any(|it| matches!(it.text(), "class" | "private" | "protected"))
    }
}

impl<'t> If<'t> {
    pub fn is_constexpr(self) -> bool {
        self.0.has(Kind::ConstexprKw)
    }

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
    pub fn declaration(self) -> Option<Node<'t>> {
        self.0.child(Kind::Declaration)
    }

    pub fn range(self) -> Option<Node<'t>> {
        self.0.operands().next()
    }

    pub fn body(self) -> Option<Node<'t>> {
        statements(self.0).nth(2)
    }
}

impl<'t> Call<'t> {
    pub fn callee(self) -> Option<Node<'t>> {
        self.0.first_child()
    }

    pub fn arguments(self) -> impl Iterator<Item = Node<'t>> {
        self.0.children_of(Kind::Arguments).flat_map(Node::nodes)
    }

    pub fn chevrons(self) -> Option<Node<'t>> {
        self.0.child(Kind::Chevrons)
    }
}

impl<'t> Lambda<'t> {
    pub fn captures(self) -> impl Iterator<Item = Capture<'t>> {
        self.0.children_of(Kind::Captures).flat_map(Node::nodes).filter_map(Capture::cast)
    }

    pub fn parameters(self) -> Option<Node<'t>> {
        self.0.child(Kind::Parameters)
    }

    pub fn is_mutable(self) -> bool {
        self.0.tokens().any(|it| it.text() == "mutable")
    }

    pub fn result(self) -> Option<Node<'t>> {
        self.0.child(Kind::TypeName)
    }

    pub fn body(self) -> Option<Node<'t>> {
        self.0.child(Kind::Block)
    }
}

impl<'t> Capture<'t> {
    /// `None` for `=`, `&` and `this`.
    pub fn name(self) -> Option<Token<'t>> {
        self.0.name_token()
    }

    pub fn is_by_reference(self) -> bool {
        self.0.has(Kind::Amp)
    }

    pub fn initializer(self) -> Option<Node<'t>> {
        self.0.operands().next()
    }
}
