//! A way down the tree that borrows it. Unlike rowan's cursors it allocates nothing.

use rowan::{GreenNodeData, GreenTokenData, NodeOrToken};

use super::{Tree, TreeLanguage, address};
use crate::{Span, TextRange, TextSize};

pub struct View<'t, L, Green> {
    tree: &'t Tree<L>,
    green: &'t Green,
    offset: TextSize,
}

pub type Node<'t, L> = View<'t, L, GreenNodeData>;
pub type Token<'t, L> = View<'t, L, GreenTokenData>;

impl<L, Green> Clone for View<'_, L, Green> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L, Green> Copy for View<'_, L, Green> {}

impl<L> Tree<L> {
    pub fn view(&self) -> Node<'_, L> {
        View { tree: self, green: &self.green, offset: TextSize::new(0) }
    }
}

impl<'t, L: TreeLanguage> Node<'t, L> {
    #[inline]
    pub fn kind(self) -> L::Kind {
        L::kind_from_raw(self.green.kind())
    }

    /// As [`Tree::span`].
    #[inline]
    pub fn span(self) -> Span {
        let moved = self.tree.nodes.get(&address(self.green)).copied();
        moved
            .unwrap_or(Span::new(self.tree.file, TextRange::at(self.offset, self.green.text_len())))
    }

    #[inline]
    pub fn elements(self) -> impl Iterator<Item = NodeOrToken<Node<'t, L>, Token<'t, L>>> {
        let View { tree, green, offset: mut end } = self;
        green.children().map(move |child| {
            let offset = end;
            end += child.text_len();
            match child {
                NodeOrToken::Node(green) => NodeOrToken::Node(View { tree, green, offset }),
                NodeOrToken::Token(green) => NodeOrToken::Token(View { tree, green, offset }),
            }
        })
    }

    #[inline]
    pub fn nodes(self) -> impl Iterator<Item = Node<'t, L>> {
        self.elements().filter_map(NodeOrToken::into_node)
    }

    #[inline]
    pub fn tokens(self) -> impl Iterator<Item = Token<'t, L>> {
        self.elements().filter_map(NodeOrToken::into_token)
    }
}

impl<'t, L: TreeLanguage> Token<'t, L> {
    #[inline]
    pub fn kind(self) -> L::Kind {
        L::kind_from_raw(self.green.kind())
    }

    /// As [`Tree::text`].
    #[inline]
    pub fn text(self) -> &'t str {
        self.tree.tokens.get(&self.key()).map_or(self.green.text(), |origin| &origin.text)
    }

    /// As [`Tree::token_span`].
    #[inline]
    pub fn span(self) -> Span {
        let in_place = Span::new(self.tree.file, TextRange::at(self.offset, self.green.text_len()));
        self.tree.tokens.get(&self.key()).map_or(in_place, |origin| origin.span)
    }

    /// Tokens with one key have the same kind and text. Most such tokens have the same key.
    #[inline]
    pub fn key(self) -> usize {
        address(self.green)
    }
}
