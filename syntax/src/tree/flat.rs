//! A tree without its trivia, as one array in which each node comes before what it holds.

use std::mem;

use smol_str::SmolStr;

use super::{TreeLanguage, events::Event};
use crate::{
    Span, TextRange, TextSize,
    preprocess::{Expanded, Provenance, Segment},
};

#[derive(Debug, Clone, Copy)]
pub(super) struct Element {
    pub kind: rowan::SyntaxKind,
    pub shape: Shape,
    /// A token whose span holds it, and not a macro call that made it.
    pub is_typed: bool,
    /// How many of the elements after it lie inside it.
    pub descendants: u32,
    pub span: Span,
    /// A token's place in the expanded text.
    pub range: TextRange,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Node,
    Token,
    /// A token whose text is not that of its range.
    Cooked,
}

#[derive(Debug)]
pub(super) struct Flat {
    /// The root comes first.
    pub elements: Vec<Element>,
    /// In order of their elements.
    cooked: Vec<(usize, SmolStr)>,
}

/// A token's span, and whether it was typed there. The segments before it are dropped.
#[inline]
fn place(segments: &mut &[Segment], token: TextRange) -> (Span, bool) {
    let Segment { range, origin, provenance, .. } = &segments[0];
    if range.start() <= token.start()
        && token.end() < range.end()
        && !matches!(provenance, Provenance::Generated(_))
    {
        let start = token.start() - range.start() + origin.range.start();
        return (Span::new(origin.file, TextRange::at(start, token.len())), true);
    }
    let parts = Expanded::advance(segments, token);
    let first = parts[0].origin_of(token);
    let span = if let [_, .., last] = parts { first.cover(last.origin_of(token)) } else { first };
    (span, Segment::are_typed(parts))
}

impl Flat {
    pub(super) fn new<L: TreeLanguage>(
        expanded: &Expanded,
        root: L::Kind,
        mut events: Vec<Event<L::Kind>>,
        texts: Vec<SmolStr>,
    ) -> Flat {
        let mut last = Span::new(expanded.file, TextRange::default());
        let whole = Span::new(expanded.file, TextRange::up_to(TextSize::of(&*expanded.original)));
        let node = |kind| Element {
            kind: L::kind_to_raw(kind),
            shape: Shape::Node,
            is_typed: false,
            descendants: 0,
            span: whole,
            range: TextRange::default(),
        };
        let mut elements = Vec::with_capacity(events.len());
        elements.push(node(root));
        let (mut texts, mut cooked) = (texts.into_iter(), Vec::new());
        let mut segments = &expanded.segments[..];
        // The open nodes, and how many of them hold a token.
        let (mut open, mut begun) = (Vec::new(), 0);
        for index in 0..events.len() {
            match events[index] {
                Event::Start { .. } => {
                    let (first, mut next) = (elements.len(), index);
                    let done = Event::Start { kind: None, parent: 0 };
                    while let Event::Start { kind, parent } = mem::replace(&mut events[next], done)
                    {
                        if let Some(kind) = kind {
                            open.push(elements.len());
                            elements.push(node(kind));
                        }
                        next += parent as usize;
                        if parent == 0 {
                            break;
                        }
                    }
                    elements[first..].reverse();
                }
                Event::Finish => {
                    let at = open.pop().expect("an open node");
                    let descendants = (elements.len() - at - 1) as u32;
                    let element = &mut elements[at];
                    element.descendants = descendants;
                    element.span = match begun > open.len() {
                        true => element.span.cover(last),
                        false => Span::new(last.file, TextRange::empty(last.range.end())),
                    };
                    begun = begun.min(open.len());
                }
                event @ (Event::Token(kind, range) | Event::Cooked(kind, range)) => {
                    let is_typed;
                    (last, is_typed) = place(&mut segments, range);
                    for &at in &open[begun..] {
                        elements[at].span = last;
                    }
                    begun = open.len();
                    let mut shape = Shape::Token;
                    if let Event::Cooked(..) = event {
                        cooked.push((elements.len(), texts.next().unwrap_or_default()));
                        shape = Shape::Cooked;
                    }
                    elements.push(Element { shape, is_typed, span: last, range, ..node(kind) });
                }
            }
        }
        elements[0].descendants = elements.len() as u32 - 1;
        Flat { elements, cooked }
    }

    /// What a token says.
    #[inline]
    pub(super) fn text<'a>(&'a self, expanded: &'a Expanded, index: usize) -> &'a str {
        match self.elements[index] {
            Element { shape: Shape::Cooked, .. } => {
                &self.cooked[self.cooked.partition_point(|it| it.0 < index)].1
            }
            Element { range, .. } => &expanded.text[range],
        }
    }
}
