//! A way down the tree that borrows it. Unlike rowan's cursors it allocates nothing, sees no
//! trivia, and does not make the tree build its lossless form.

use std::hash::{Hash, Hasher};

use rowan::NodeOrToken;

use super::{
    Tree, TreeLanguage,
    flat::{Element, Shape},
};
use crate::{FileId, Span, TextRange, TextSize};

pub struct View<'t, L, const IS_NODE: bool> {
    tree: &'t Tree<L>,
    index: usize,
}

pub type Node<'t, L> = View<'t, L, true>;
pub type Token<'t, L> = View<'t, L, false>;

impl<L, const IS_NODE: bool> Clone for View<'_, L, IS_NODE> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L, const IS_NODE: bool> Copy for View<'_, L, IS_NODE> {}

/// How far a part of a file has moved.
#[derive(Debug, Clone, Copy)]
pub struct Shift {
    file: FileId,
    from: TextSize,
    to: TextSize,
}

impl Shift {
    /// Where a span of that part now is. One in another file stays.
    #[inline]
    pub fn apply(self, span: Span) -> Span {
        let start = u32::from(span.range.start()).wrapping_sub(self.from.into());
        let start = TextSize::new(start.wrapping_add(self.to.into()));
        match span.file == self.file && start.checked_add(span.range.len()).is_some() {
            true => Span::new(span.file, TextRange::at(start, span.range.len())),
            false => span,
        }
    }
}

/// Finds a node again in the tree that it came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(usize);

impl NodeId {
    /// The same node in a copy, at `to`, of the node `from` that holds it.
    pub fn moved(self, from: NodeId, to: NodeId) -> NodeId {
        NodeId(self.0 - from.0 + to.0)
    }
}

impl<L> Tree<L> {
    pub fn node(&self, id: NodeId) -> Node<'_, L> {
        View { tree: self, index: id.0 }
    }

    pub fn view(&self) -> Node<'_, L> {
        View { tree: self, index: 0 }
    }

    /// Changes the spans that views give. The tree has no lossless form after this.
    pub fn map_spans(&mut self, mut map: impl FnMut(Span) -> Span) {
        self.flat.elements.iter_mut().for_each(|it| it.span = map(it.span));
    }
}

impl<'t, L: TreeLanguage, const IS_NODE: bool> View<'t, L, IS_NODE> {
    #[inline]
    pub fn kind(self) -> L::Kind {
        L::kind_from_raw(self.element().kind)
    }

    /// As [`Tree::span`] and [`Tree::token_span`].
    #[inline]
    pub fn span(self) -> Span {
        self.element().span
    }

    pub fn tree(self) -> &'t Tree<L> {
        self.tree
    }

    /// Ids are in the order of the text.
    pub fn id(self) -> NodeId {
        NodeId(self.index)
    }

    #[inline]
    fn element(self) -> &'t Element {
        &self.tree.flat.elements[self.index]
    }
}

impl<'t, L: TreeLanguage> Node<'t, L> {
    #[inline]
    pub fn elements(self) -> impl Iterator<Item = NodeOrToken<Node<'t, L>, Token<'t, L>>> {
        let tree = self.tree;
        self.children().map(move |(index, shape)| match shape {
            Shape::Node => NodeOrToken::Node(View { tree, index }),
            _ => NodeOrToken::Token(View { tree, index }),
        })
    }

    #[inline]
    pub fn nodes(self) -> impl Iterator<Item = Node<'t, L>> + Clone {
        let tree = self.tree;
        self.children().filter(|it| it.1 == Shape::Node).map(move |(index, _)| View { tree, index })
    }

    #[inline]
    pub fn tokens(self) -> impl Iterator<Item = Token<'t, L>> + Clone {
        let tree = self.tree;
        self.children().filter(|it| it.1 != Shape::Node).map(move |(index, _)| View { tree, index })
    }

    /// How far it has moved, if nothing else tells it from a node of an earlier tree.
    pub fn shift_from(self, old: Node<'_, L>) -> Option<Shift> {
        let [from, to] = [old.span(), self.span()].map(|it| it.range.start());
        let shift = Shift { file: self.span().file, from, to };
        let (ours, theirs) = (&self.up_to_end()[self.index..], &old.up_to_end()[old.index..]);
        let is_same = |(at, (a, b)): (usize, (&Element, &Element))| {
            (a.kind, a.shape, a.is_typed, a.descendants)
                == (b.kind, b.shape, b.is_typed, b.descendants)
                && a.span == shift.apply(b.span)
                && (a.shape == Shape::Node
                    || self.tree.flat.text(&self.tree.expanded, self.index + at)
                        == old.tree.flat.text(&old.tree.expanded, old.index + at))
        };
        ours.iter().zip(theirs).enumerate().all(is_same).then_some(shift)
    }

    /// Its tokens at any depth.
    pub fn all_tokens(self) -> impl Iterator<Item = Token<'t, L>> {
        let (tree, elements) = (self.tree, self.up_to_end());
        let tokens = (self.index..elements.len()).filter(|&it| elements[it].shape != Shape::Node);
        tokens.map(move |index| View { tree, index })
    }

    /// This takes as long as all that the parent holds before it.
    pub fn parent(self) -> Option<Node<'t, L>> {
        let View { tree, index: child } = self;
        let holds = |&it: &usize| it + tree.flat.elements[it].descendants as usize >= child;
        (0..child).rfind(holds).map(|index| View { tree, index })
    }

    /// Its first element, if that is a token. This is quicker than a search.
    #[inline]
    pub fn leading_token(self) -> Option<Token<'t, L>> {
        let (index, elements) = (self.index + 1, &self.tree.flat.elements);
        let is_token = self.element().descendants > 0 && elements[index].shape != Shape::Node;
        is_token.then_some(View { tree: self.tree, index })
    }

    /// The kinds of its own nodes and tokens.
    #[inline]
    pub fn child_kinds(self) -> impl Iterator<Item = L::Kind> {
        let elements = self.up_to_end();
        self.children().map(move |(index, _)| L::kind_from_raw(elements[index].kind))
    }

    /// The kinds of the node and of all the nodes and tokens inside it.
    #[inline]
    pub fn all_kinds(self) -> impl Iterator<Item = L::Kind> {
        self.up_to_end()[self.index..].iter().map(|it| L::kind_from_raw(it.kind))
    }

    #[inline]
    fn children(self) -> impl Iterator<Item = (usize, Shape)> + Clone {
        let (elements, mut next) = (self.up_to_end(), self.index + 1);
        std::iter::from_fn(move || {
            let (index, child) = (next, elements.get(next)?);
            next += 1 + child.descendants as usize;
            Some((index, child.shape))
        })
    }

    #[inline]
    fn up_to_end(self) -> &'t [Element] {
        &self.tree.flat.elements[..=self.index + self.element().descendants as usize]
    }
}

impl<'t, L: TreeLanguage> Token<'t, L> {
    /// As [`Tree::is_typed`].
    #[inline]
    pub fn is_typed(self) -> bool {
        self.element().is_typed
    }

    /// As [`Tree::spelling`].
    #[inline]
    pub fn spelling(self) -> Option<Span> {
        if self.is_typed() { None } else { self.tree.expanded.spelling(self.element().range) }
    }

    /// As [`Tree::text`].
    #[inline]
    pub fn text(self) -> &'t str {
        self.tree.flat.text(&self.tree.expanded, self.index)
    }
}

/// By all that a view shows of it and of its parts.
impl<L: TreeLanguage, const IS_NODE: bool> Hash for View<'_, L, IS_NODE> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Tree { flat, expanded, .. } = self.tree;
        for index in self.index..=self.index + self.element().descendants as usize {
            let Element { kind, shape, is_typed, descendants, span, .. } = flat.elements[index];
            (kind.0, is_typed, descendants, span.range).hash(hasher);
            if shape != Shape::Node {
                span.file.hash(hasher);
                hasher.write(flat.text(expanded, index).as_bytes());
            }
        }
    }
}
