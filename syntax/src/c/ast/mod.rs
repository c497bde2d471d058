//! A type for each construct, which names its parts. A part is missing after a syntax error.
//!
//! A plain [`Node`] stands where any expression, statement or type name may. [`Expr`], [`Stmt`] and
//! [`TopLevel`] tell which construct it is.

/// Each row gives a type, the kinds of node that it wraps, and how each of its parts is found.
macro_rules! constructs {
    ($($(#[$doc:meta])* $name:ident($($kind:ident)|+) {
        $($(#[$part_doc:meta])* $part:ident: $how:ident($($what:tt)?)),* $(,)?
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'t>(pub(super) Node<'t>);

        impl<'t> $name<'t> {
            #[inline]
            pub fn cast(node: Node<'t>) -> Option<Self> {
                matches!(node.kind(), $(Kind::$kind)|+).then_some($name(node))
            }

            pub fn syntax(self) -> Node<'t> {
                self.0
            }

            $(part! { $(#[$part_doc])* $part $how($($what)?) })*
        }

        impl<'t> std::ops::Deref for $name<'t> {
            type Target = Node<'t>;

            fn deref(&self) -> &Node<'t> {
                &self.0
            }
        }
    )*};
}

macro_rules! part {
    ($(#[$doc:meta])* $part:ident -> $ty:ty, |$it:ident| $body:expr) => {
        $(#[$doc])*
        #[inline]
        pub fn $part(self) -> $ty {
            let $it = self.0;
            $body
        }
    };
    ($(#[$doc:meta])* $part:ident one($ty:ident)) => {
        part! { $(#[$doc])* $part -> Option<$ty<'t>>, |it| it.nodes().find_map($ty::cast) }
    };
    ($(#[$doc:meta])* $part:ident many($ty:ident)) => {
        part! { $(#[$doc])* $part -> impl Iterator<Item = $ty<'t>>, |it| it.nodes().filter_map($ty::cast) }
    };
    ($(#[$doc:meta])* $part:ident child($kind:ident)) => {
        part! { $(#[$doc])* $part -> Option<Node<'t>>, |it| it.child(Kind::$kind) }
    };
    ($(#[$doc:meta])* $part:ident inside($kind:ident)) => {
        part! { $(#[$doc])* $part -> Option<Node<'t>>, |it| it.child(Kind::$kind)?.first_child() }
    };
    ($(#[$doc:meta])* $part:ident children()) => {
        part! { $(#[$doc])* $part -> impl Iterator<Item = Node<'t>>, |it| it.nodes() }
    };
    ($(#[$doc:meta])* $part:ident operand()) => {
        part! { $(#[$doc])* $part -> Option<Node<'t>>, |it| it.operands().next() }
    };
    ($(#[$doc:meta])* $part:ident operand($index:literal)) => {
        part! { $(#[$doc])* $part -> Option<Node<'t>>, |it| it.operands().nth($index) }
    };
    ($(#[$doc:meta])* $part:ident operands()) => {
        part! { $(#[$doc])* $part -> impl Iterator<Item = Node<'t>>, |it| it.operands() }
    };
    ($(#[$doc:meta])* $part:ident token()) => {
        part! { $(#[$doc])* $part -> Option<Token<'t>>, |it| it.tokens().next() }
    };
    ($(#[$doc:meta])* $part:ident token($kind:ident)) => {
        part! { $(#[$doc])* $part -> Option<Token<'t>>, |it| it.token(Kind::$kind) }
    };
    ($(#[$doc:meta])* $part:ident name()) => {
        part! { $(#[$doc])* $part -> Option<Token<'t>>, |it| it.name_token() }
    };
    ($(#[$doc:meta])* $part:ident has($kind:ident)) => {
        part! { $(#[$doc])* $part -> bool, |it| it.has(Kind::$kind) }
    };
}

/// An enum with a variant for each of some kinds of node.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($kind:ident($ty:ident)),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub enum $name<'t> {
            $($kind($ty<'t>),)*
        }

        impl<'t> $name<'t> {
            #[inline]
            pub fn cast(node: Node<'t>) -> Option<Self> {
                match node.kind() {
                    $(Kind::$kind => Some($name::$kind($ty(node))),)*
                    _ => None,
                }
            }
        }
    };
}

mod declarations;
mod expressions;
mod statements;

pub use self::declarations::*;
pub use self::expressions::*;
pub use self::statements::*;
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

    /// What a syntax error cost, in a statement or a declaration.
    #[inline]
    pub fn error(self) -> Option<Node<'t>> {
        self.child(Kind::Error)
    }

    /// Of a declaration, a parameter, a type name or a construction.
    pub fn specifiers(self) -> Option<Node<'t>> {
        self.child(Kind::Specifiers)
    }

    pub fn declarator(self) -> Option<Declarator<'t>> {
        self.nodes().find_map(Declarator::cast)
    }

    /// Whether a parameter of a function or a template is a pack.
    pub fn declares_pack(self) -> bool {
        match self.declarator() {
            Some(declarator) => declarator.has(Kind::Ellipsis),
            None => self.has(Kind::Ellipsis) && !self.has(Kind::TemplateKw),
        }
    }

    pub fn attribute_lists(self) -> impl Iterator<Item = AttributeList<'t>> {
        self.nodes().filter_map(AttributeList::cast)
    }
}
