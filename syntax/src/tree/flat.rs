//! A tree without its trivia, as one array in which each node comes before what it holds.

use std::mem;

use smol_str::SmolStr;

use super::{TreeLanguage, events::Event};
use crate::{
    FileId, Span, TextRange, TextSize,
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

/// Finds the spans of tokens, which come in order.
struct Placer<'a> {
    segments: &'a [Segment],
    /// The end of the first segment if that was typed, and else zero.
    typed_end: TextSize,
    file: FileId,
    /// From an offset in that segment to one in the file.
    shift: u32,
}

impl Placer<'_> {
    /// Also says whether it was typed there.
    #[inline(always)]
    fn place(&mut self, token: TextRange) -> (Span, bool) {
        if token.end() >= self.typed_end {
            return self.advance(token);
        }
        let start = u32::from(token.start()).wrapping_add(self.shift);
        (Span::new(self.file, TextRange::at(start.into(), token.len())), true)
    }

    #[inline(never)]
    fn advance(&mut self, token: TextRange) -> (Span, bool) {
        let parts = Expanded::advance(&mut self.segments, token);
        let Segment { range, origin, provenance, .. } = &self.segments[0];
        let is_typed = !matches!(provenance, Provenance::Generated(_));
        self.typed_end =
            if is_typed && range.start() <= token.end() { range.end() } else { 0.into() };
        self.file = origin.file;
        self.shift = u32::from(origin.range.start()).wrapping_sub(range.start().into());
        let first = parts[0].origin_of(token);
        let span =
            if let [_, .., last] = parts { first.cover(last.origin_of(token)) } else { first };
        (span, Segment::are_typed(parts))
    }
}

impl Element {
    #[inline(always)]
    fn node<L: TreeLanguage>(kind: L::Kind) -> Element {
        let (range, kind) = (TextRange::default(), L::kind_to_raw(kind));
        let span = Span::new(FileId(0), range);
        Element { kind, shape: Shape::Node, is_typed: false, descendants: 0, span, range }
    }
}

/// Opens the node that starts at `next` and those that wrap it, outermost first.
#[inline]
fn open_parents<L: TreeLanguage>(
    events: &mut [Event<L::Kind>],
    mut next: usize,
    elements: &mut Vec<Element>,
    open: &mut Vec<usize>,
) {
    let (first, done) = (elements.len(), Event::Start { kind: None, parent: 0 });
    while let Event::Start { kind, parent } = mem::replace(&mut events[next], done) {
        if let Some(kind) = kind {
            open.push(elements.len());
            elements.push(Element::node::<L>(kind));
        }
        if parent == 0 {
            break;
        }
        next += parent as usize;
    }
    elements[first..].reverse();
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
        let node = Element::node::<L>;
        let mut elements = Vec::with_capacity(events.len());
        elements.push(Element { span: whole, ..node(root) });
        let (mut texts, mut cooked) = (texts.into_iter(), Vec::new());
        let mut placer =
            Placer { segments: &expanded.segments, typed_end: 0.into(), file: last.file, shift: 0 };
        // The open nodes, and how many of them hold a token.
        let (mut open, mut begun) = (Vec::new(), 0);
        let mut index = 0;
        while index < events.len() {
            match events[index..] {
                // Most nodes are a name or a literal.
                [
                    Event::Start { kind: Some(kind), parent },
                    Event::Token(token, range),
                    Event::Finish,
                    ..,
                ] => {
                    if parent != 0 {
                        open_parents::<L>(
                            &mut events,
                            index + parent as usize,
                            &mut elements,
                            &mut open,
                        );
                    }
                    let is_typed;
                    (last, is_typed) = placer.place(range);
                    open[begun..].iter().for_each(|&at| elements[at].span = last);
                    begun = open.len();
                    elements.extend([
                        Element { descendants: 1, span: last, ..node(kind) },
                        Element { shape: Shape::Token, is_typed, span: last, range, ..node(token) },
                    ]);
                    index += 2;
                }
                [Event::Start { kind, parent }, ..] => {
                    if parent != 0 {
                        open_parents::<L>(
                            &mut events,
                            index + parent as usize,
                            &mut elements,
                            &mut open,
                        );
                    }
                    if let Some(kind) = kind {
                        open.push(elements.len());
                        elements.push(node(kind));
                    }
                }
                [event @ (Event::Token(kind, range) | Event::Cooked(kind, range)), ..] => {
                    let is_typed;
                    (last, is_typed) = placer.place(range);
                    open[begun..].iter().for_each(|&at| elements[at].span = last);
                    begun = open.len();
                    let mut shape = Shape::Token;
                    if let Event::Cooked(..) = event {
                        cooked.push((elements.len(), texts.next().unwrap_or_default()));
                        shape = Shape::Cooked;
                    }
                    elements.push(Element { shape, is_typed, span: last, range, ..node(kind) });
                }
                [Event::Finish, ..] | [] => {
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
            }
            index += 1;
        }
        elements[0].descendants = elements.len() as u32 - 1;
        Flat { elements, cooked }
    }

    /// What a token says.
    #[inline(always)]
    pub(super) fn text<'a>(&'a self, expanded: &'a Expanded, index: usize) -> &'a str {
        match self.elements[index] {
            Element { shape: Shape::Cooked, .. } => self.cooked(index),
            Element { range, .. } => &expanded.text[range],
        }
    }

    #[cold]
    fn cooked(&self, index: usize) -> &str {
        &self.cooked[self.cooked.partition_point(|it| it.0 < index)].1
    }
}
