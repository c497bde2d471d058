//! Weaves a parser's events, which speak of the expanded text, with the file's own text.

use std::{marker::PhantomData, mem};

use rowan::{GreenNode, GreenToken, NodeOrToken};
use rustc_hash::FxHashMap;

use super::{
    Origin, Tree, TreeLanguage, address,
    events::{Event, Events},
    shared::Shared,
};
use crate::{
    ErrorKind, Span, SyntaxError, TextRange, TextSize,
    preprocess::{Expanded, Hidden, Provenance},
};

/// Makes the tree, under a node of the kind `root`.
///
/// `trivia` holds the comments and their like, in order; whatever else lies between tokens is white
/// space. Trivia goes outside any node that it borders.
pub fn build<L: TreeLanguage>(
    expanded: Expanded,
    root: L::Kind,
    trivia: Vec<(L::Kind, TextRange)>,
    events: Events<L::Kind>,
) -> Tree<L> {
    let Events { mut events, cooked, errors } = events;
    let mut builder = Builder::<L>::new(&expanded, place_trivia::<L>(&expanded, trivia));
    let mut cooked = cooked.into_iter();
    let mut wrappers = Vec::new();
    for index in 0..events.len() {
        match events[index] {
            Event::Start { kind, parent: 0 } => builder.open.extend(kind.map(Open::new)),
            Event::Start { .. } => {
                let mut next = index;
                let done = Event::Start { kind: None, parent: 0 };
                while let Event::Start { kind, parent } = mem::replace(&mut events[next], done) {
                    wrappers.extend(kind);
                    next += parent as usize;
                    if parent == 0 {
                        break;
                    }
                }
                builder.open.extend(wrappers.drain(..).rev().map(Open::new));
            }
            Event::Finish => builder.finish_node(),
            Event::Token(kind, range) => builder.token(kind, range, None),
            Event::Cooked(kind, range) => builder.token(kind, range, cooked.next().as_deref()),
        }
    }
    builder.trivia_to(TextSize::of(&*expanded.original));
    let Builder { children, tokens, nodes, .. } = builder;
    let green = GreenNode::new(L::kind_to_raw(root), children);

    let mut all = expanded.errors.clone();
    all.extend(errors.into_iter().map(|(kind, range, message)| SyntaxError {
        kind,
        span: expanded.span(range),
        message,
    }));
    // What follows a refusal says nothing about the code.
    let is_refusal =
        |it: &SyntaxError| matches!(it.kind, ErrorKind::LimitExceeded | ErrorKind::IncludeCycle);
    if all.iter().any(is_refusal) {
        all.retain(is_refusal);
    }
    let Expanded { file, info: preprocessed, .. } = expanded;
    Tree { file, errors: all, preprocessed, green, tokens, nodes, language: PhantomData }
}

/// The lexer's trivia and the preprocessor's, in order, at their places in the file.
fn place_trivia<L: TreeLanguage>(
    expanded: &Expanded,
    trivia: Vec<(L::Kind, TextRange)>,
) -> Vec<(L::Kind, TextRange)> {
    if expanded.hidden.is_empty() && expanded.segments.len() == 1 {
        return trivia;
    }
    let mut placed = Vec::with_capacity(trivia.len() + expanded.hidden.len());
    let mut segments = &expanded.segments[..];
    for (kind, range) in trivia {
        while segments.len() > 1 && segments[0].range.end() <= range.start() {
            segments = &segments[1..];
        }
        let parts = segments.iter().take_while(|it| it.range.start() < range.end());
        let kept = parts.filter(|it| it.provenance == Provenance::Kept);
        placed.extend(kept.map(|it| (kind, it.origin_of(range).range)));
    }
    placed.extend(expanded.hidden.iter().map(|&(range, why)| {
        let kind = match why {
            Hidden::Directive => L::DIRECTIVE,
            Hidden::Inactive => L::INACTIVE,
            Hidden::MacroCall => L::MACRO_CALL,
            Hidden::Comment => L::COMMENT,
            Hidden::Blank => L::WHITESPACE,
        };
        (kind, range)
    }));
    placed.sort_by_key(|it| it.1.start());
    placed
}

struct Builder<'a, L: TreeLanguage> {
    expanded: &'a Expanded,
    trivia: Vec<(L::Kind, TextRange)>,
    next_trivia: usize,
    segment: usize,
    /// How much of the file is in the tree.
    offset: TextSize,
    /// The span of the last token that is not trivia.
    last: Span,
    children: Vec<NodeOrToken<GreenNode, GreenToken>>,
    open: Vec<Open<L::Kind>>,
    /// How many of the open nodes have a child.
    begun: usize,
    shared: Shared<'a>,
    /// The last child, if that is a shared token.
    last_shared: Option<usize>,
    tokens: FxHashMap<usize, Origin>,
    nodes: FxHashMap<usize, Span>,
}

struct Open<K> {
    kind: K,
    first_child: usize,
    offset: TextSize,
    first: Option<Span>,
}

impl<K> Open<K> {
    fn new(kind: K) -> Self {
        Open { kind, first_child: 0, offset: TextSize::new(0), first: None }
    }
}

impl<'a, L: TreeLanguage> Builder<'a, L> {
    fn new(expanded: &'a Expanded, trivia: Vec<(L::Kind, TextRange)>) -> Self {
        Builder {
            expanded,
            trivia,
            next_trivia: 0,
            segment: 0,
            offset: TextSize::new(0),
            last: Span::new(expanded.file, TextRange::default()),
            children: Vec::new(),
            open: Vec::new(),
            begun: 0,
            shared: Shared::default(),
            last_shared: None,
            tokens: FxHashMap::default(),
            nodes: FxHashMap::default(),
        }
    }

    fn token(&mut self, kind: L::Kind, range: TextRange, cooked: Option<&str>) {
        let expanded = self.expanded;
        let segments = &expanded.segments;
        while self.segment + 1 < segments.len()
            && segments[self.segment].range.end() <= range.start()
        {
            self.segment += 1;
        }
        let first = &segments[self.segment];
        let parts = &segments[self.segment..];
        let extra = parts[1..].iter().take_while(|it| it.range.start() < range.end()).count();
        let last = &parts[extra];
        let span = first.origin_of(range).cover(last.origin_of(range));
        let in_place = first.provenance == Provenance::Kept && last.provenance == Provenance::Kept;
        let place = match first.provenance {
            _ if in_place => span.range,
            Provenance::Kept => TextRange::empty(first.origin_of(range).range.start()),
            _ => TextRange::empty(first.anchor.max(self.offset)),
        };
        self.trivia_to(place.start());
        self.begin_nodes();
        for open in self.open.iter_mut().rev().take_while(|it| it.first.is_none()) {
            open.first = Some(span);
        }
        self.last = span;
        if in_place && extra == 0 && cooked.is_none() && !place.is_empty() {
            return self.push_shared(kind, place.end());
        }
        let green = GreenToken::new(L::kind_to_raw(kind), &expanded.original[place]);
        let (typed, spelling) = match first.provenance {
            Provenance::Generated(spelling) => (false, spelling.filter(|_| extra == 0)),
            _ => (in_place || extra == 0, None),
        };
        let text = cooked.unwrap_or(&expanded.text[range]).into();
        self.tokens.insert(address(&*green), Origin { text, span, typed, spelling });
        self.children.push(green.into());
        (self.offset, self.last_shared) = (place.end(), None);
    }

    fn begin_nodes(&mut self) {
        for open in &mut self.open[self.begun..] {
            open.first_child = self.children.len();
            open.offset = self.offset;
        }
        self.begun = self.open.len();
    }

    fn finish_node(&mut self) {
        self.begin_nodes();
        let Open { kind, first_child, offset, first } = self.open.pop().expect("an open node");
        self.begun = self.open.len();
        let kind = L::kind_to_raw(kind);
        if let Some(token) = self.last_shared.take()
            && first.is_some()
            && first_child + 1 == self.children.len()
        {
            self.children[first_child] = self.shared.node(kind, token).into();
            return;
        }
        let green = GreenNode::new(kind, self.children.drain(first_child..));
        let span = match first {
            Some(first) => first.cover(self.last),
            None => Span::new(self.last.file, TextRange::empty(self.last.range.end())),
        };
        if span != Span::new(self.expanded.file, TextRange::new(offset, self.offset)) {
            self.nodes.insert(address(&*green), span);
        }
        self.children.push(green.into());
    }

    fn trivia_to(&mut self, end: TextSize) {
        while self.offset < end {
            match self.trivia.get(self.next_trivia).copied() {
                Some((_, range)) if range.end() <= self.offset => self.next_trivia += 1,
                Some((kind, range)) if range.start() <= self.offset => {
                    self.push_shared(kind, range.end().min(end));
                }
                Some((_, range)) => self.push_shared(L::WHITESPACE, range.start().min(end)),
                None => self.push_shared(L::WHITESPACE, end),
            }
        }
    }

    /// Adds the file's text up to `end` as one token.
    fn push_shared(&mut self, kind: L::Kind, end: TextSize) {
        let text = &self.expanded.original[TextRange::new(self.offset, end)];
        let kind = L::kind_to_raw(kind);
        self.last_shared = self.shared.find(kind, text);
        let green = self
            .last_shared
            .map_or_else(|| GreenToken::new(kind, text), |it| self.shared.token(it));
        self.children.push(green.into());
        self.offset = end;
    }
}
