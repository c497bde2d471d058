//! The lossless tree of both languages.
//!
//! A tree's text is its file's text. Directives, inactive lines and macro calls are trivia. Tokens
//! from macros and includes have no width, and stand before the call or line that gave them. So ask
//! the [`Tree`], not rowan, for a token's text and for any span.
//!
//! Rowan's form is built when [`Tree::root`] first asks for it. A [`Tree::view`] costs far less.

mod builder;
mod events;
mod flat;
mod shared;
mod view;

use std::{fmt::Write, marker::PhantomData, mem, ptr, sync::OnceLock};

use rowan::{GreenNode, NodeOrToken, SyntaxNode, SyntaxToken, WalkEvent};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use self::flat::Flat;
pub use self::{
    events::{Checkpoint, CompletedMarker, Events, Marker},
    view::{Node, NodeId, Shift, Token},
};
use crate::{
    FileId, Span, SyntaxError, TextRange, TextSize,
    preprocess::{Expanded, Preprocessed},
};

/// The kinds of trivia that the builder makes.
pub trait TreeLanguage: rowan::Language {
    const WHITESPACE: Self::Kind;
    const COMMENT: Self::Kind;
    /// A preprocessor directive, or Fortran's `include` line.
    const DIRECTIVE: Self::Kind;
    const INACTIVE: Self::Kind;
    const MACRO_CALL: Self::Kind;

    fn is_trivia(kind: Self::Kind) -> bool;
}

/// One file, parsed in one configuration.
#[derive(Debug)]
pub struct Tree<L> {
    pub file: FileId,
    pub errors: Vec<SyntaxError>,
    pub preprocessed: Preprocessed,
    /// Without its `info` and its errors.
    expanded: Expanded,
    flat: Flat,
    trivia: Vec<(rowan::SyntaxKind, TextRange)>,
    lossless: OnceLock<Lossless>,
    language: PhantomData<fn() -> L>,
}

#[derive(Debug)]
struct Lossless {
    green: GreenNode,
    /// The tokens whose text or span is not rowan's, by the address of their green token.
    tokens: FxHashMap<usize, Origin>,
    /// Likewise for nodes.
    nodes: FxHashMap<usize, Span>,
}

#[derive(Debug)]
struct Origin {
    text: SmolStr,
    span: Span,
    typed: bool,
    spelling: Option<Span>,
}

/// Makes the tree, under a node of the kind `root`.
///
/// `trivia` holds the comments and their like, in order; whatever else lies between tokens is white
/// space. Trivia goes outside any node that it borders.
pub fn build<L: TreeLanguage>(
    mut expanded: Expanded,
    root: L::Kind,
    trivia: Vec<(L::Kind, TextRange)>,
    events: Events<L::Kind>,
) -> Tree<L> {
    let Events { events, cooked, errors } = events;
    let mut all = mem::take(&mut expanded.errors);
    all.extend(errors.into_iter().map(|(kind, range, message)| SyntaxError {
        kind,
        span: expanded.span(range),
        message,
    }));
    SyntaxError::keep_refusals(&mut all);
    Tree {
        file: expanded.file,
        errors: all,
        preprocessed: mem::take(&mut expanded.info),
        flat: Flat::new::<L>(&expanded, root, events, cooked),
        expanded,
        trivia: trivia.into_iter().map(|(kind, range)| (L::kind_to_raw(kind), range)).collect(),
        lossless: OnceLock::new(),
        language: PhantomData,
    }
}

fn address<T>(green: &T) -> usize {
    ptr::from_ref(green).addr()
}

impl<L: TreeLanguage> Tree<L> {
    pub fn root(&self) -> SyntaxNode<L> {
        SyntaxNode::new_root(self.lossless().green.clone())
    }

    /// What the token says, wherever it came from, with no continuation marks.
    pub fn text<'a>(&'a self, token: &'a SyntaxToken<L>) -> &'a str {
        self.origin(token).map_or(token.text(), |origin| &origin.text)
    }

    /// Where the token was typed; for one that a macro made, the macro's call.
    pub fn token_span(&self, token: &SyntaxToken<L>) -> Span {
        self.origin(token).map_or_else(|| Span::new(self.file, token.text_range()), |it| it.span)
    }

    /// From the node's first token to its last; the first alone if they are in different files.
    pub fn span(&self, node: &SyntaxNode<L>) -> Span {
        let moved = self.lossless().nodes.get(&address(node.green())).copied();
        moved.unwrap_or_else(|| Span::new(self.file, node.text_range()))
    }

    /// Whether the token's span holds the token itself, and not a macro call that made it.
    pub fn is_typed(&self, token: &SyntaxToken<L>) -> bool {
        self.origin(token).is_none_or(|origin| origin.typed)
    }

    /// The place in a macro's body that the token was copied from.
    pub fn spelling(&self, token: &SyntaxToken<L>) -> Option<Span> {
        self.origin(token)?.spelling
    }

    /// The tokens, other than trivia, that were typed at or beside `offset` in `file`.
    /// A macro's argument gives one for each time that the macro uses it.
    pub fn tokens_at(&self, file: FileId, offset: TextSize) -> Vec<SyntaxToken<L>> {
        let root = self.root();
        let is_here = |span: Span| span.file == file && span.range.contains_inclusive(offset);
        let mut found = Vec::new();
        let mut walk = root.preorder_with_tokens();
        let moved =
            self.lossless().tokens.values().any(|origin| origin.typed && is_here(origin.span));
        while let Some(event) = walk.next() {
            match event {
                WalkEvent::Enter(NodeOrToken::Node(node))
                    if !moved && !is_here(Span::new(self.file, node.text_range())) =>
                {
                    walk.skip_subtree();
                }
                WalkEvent::Enter(NodeOrToken::Token(token))
                    if !L::is_trivia(token.kind())
                        && self.is_typed(&token)
                        && is_here(self.token_span(&token)) =>
                {
                    found.push(token);
                }
                _ => {}
            }
        }
        found
    }

    /// The tree on one line for each child of the root, without trivia, and then the errors.
    pub fn dump(&self) -> String {
        let mut dump = String::new();
        for child in self.root().children() {
            for event in child.preorder_with_tokens() {
                let _ = match event {
                    WalkEvent::Enter(NodeOrToken::Node(node)) if node == child => {
                        write!(dump, "({:?}", node.kind())
                    }
                    WalkEvent::Enter(NodeOrToken::Node(node)) => {
                        write!(dump, " ({:?}", node.kind())
                    }
                    WalkEvent::Leave(NodeOrToken::Node(_)) => write!(dump, ")"),
                    WalkEvent::Enter(NodeOrToken::Token(token)) if !L::is_trivia(token.kind()) => {
                        write!(dump, " {}", self.text(&token))
                    }
                    _ => Ok(()),
                };
            }
            dump.push('\n');
        }
        for error in &self.errors {
            let _ = writeln!(dump, "error {:?}: {}", error.span.range, error.message);
        }
        dump
    }

    fn origin(&self, token: &SyntaxToken<L>) -> Option<&Origin> {
        self.lossless().tokens.get(&address(token.green()))
    }

    fn lossless(&self) -> &Lossless {
        self.lossless.get_or_init(|| builder::weave(self))
    }
}
