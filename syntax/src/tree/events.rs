//! What a parser records. Ranges are in the expanded text.

use smol_str::SmolStr;

use crate::{ErrorKind, TextRange, TextSize};

#[derive(Debug)]
pub struct Events<K> {
    pub(super) events: Vec<Event<K>>,
    pub(super) cooked: Vec<SmolStr>,
    pub(super) errors: Vec<(ErrorKind, TextRange, String)>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Event<K> {
    /// `parent` is the distance to the start of a node that wraps this one, or zero.
    Start {
        kind: Option<K>,
        parent: u32,
    },
    Finish,
    Token(K, TextRange),
    /// A token that takes the next cooked text.
    Cooked(K, TextRange),
}

impl<K> Event<K> {
    fn moved(self, shift: impl Fn(TextRange) -> TextRange) -> Self {
        match self {
            Event::Token(kind, range) => Event::Token(kind, shift(range)),
            Event::Cooked(kind, range) => Event::Cooked(kind, shift(range)),
            other => other,
        }
    }
}

/// A node that has begun. One that is never completed leaves no trace.
#[derive(Debug, Clone, Copy)]
pub struct Marker(u32);

#[derive(Debug, Clone, Copy)]
pub struct CompletedMarker(u32);

/// A state to go back to.
#[derive(Debug, Clone, Copy)]
pub struct Checkpoint {
    events: usize,
    cooked: usize,
    errors: usize,
}

impl<K> Default for Events<K> {
    fn default() -> Self {
        Events { events: Vec::new(), cooked: Vec::new(), errors: Vec::new() }
    }
}

impl<K: Copy> Events<K> {
    /// With room for what a text of this length usually gives, to spare copies as it grows.
    pub fn for_text(length: usize) -> Self {
        Events { events: Vec::with_capacity(length / 2), ..Events::default() }
    }

    #[inline]
    pub fn start(&mut self) -> Marker {
        self.events.push(Event::Start { kind: None, parent: 0 });
        Marker(self.events.len() as u32 - 1)
    }

    #[inline]
    pub fn complete(&mut self, marker: Marker, node: K) -> CompletedMarker {
        if let Event::Start { kind, .. } = &mut self.events[marker.0 as usize] {
            *kind = Some(node);
        }
        self.events.push(Event::Finish);
        CompletedMarker(marker.0)
    }

    /// Ends a node just before `last`, which is the node completed last.
    pub fn complete_before(&mut self, marker: Marker, node: K, last: &mut CompletedMarker) {
        self.complete(marker, node);
        self.events[last.0 as usize..].rotate_right(1);
        last.0 += 1;
    }

    /// Starts a node just before `last`, which is the node completed last.
    pub fn start_before(&mut self, last: &mut CompletedMarker) -> Marker {
        self.start();
        self.events[last.0 as usize..].rotate_right(1);
        last.0 += 1;
        Marker(last.0 - 1)
    }

    /// Starts a node that wraps a completed one.
    #[inline]
    pub fn precede(&mut self, child: CompletedMarker) -> Marker {
        let marker = self.start();
        if let Event::Start { parent, .. } = &mut self.events[child.0 as usize] {
            *parent = marker.0 - child.0;
        }
        marker
    }

    /// Tokens come in order and do not overlap.
    #[inline]
    pub fn token(&mut self, kind: K, range: TextRange) {
        self.events.push(Event::Token(kind, range));
    }

    /// A token that means `text`, though the range holds more: a continuation, say.
    pub fn cooked_token(&mut self, kind: K, range: TextRange, text: &str) {
        self.events.push(Event::Cooked(kind, range));
        self.cooked.push(text.into());
    }

    pub fn error(&mut self, range: TextRange, message: impl Into<String>) {
        self.errors.push((ErrorKind::Syntax, range, message.into()));
    }

    pub fn limit_exceeded(&mut self, range: TextRange, message: impl Into<String>) {
        self.errors.push((ErrorKind::LimitExceeded, range, message.into()));
    }

    /// Puts one error in the place of all that there are.
    pub fn replace_errors(&mut self, kind: ErrorKind, range: TextRange, message: &str) {
        self.errors = vec![(kind, range, message.to_owned())];
    }

    pub fn has_error_of(&self, kind: ErrorKind) -> bool {
        self.errors.iter().any(|it| it.0 == kind)
    }

    pub fn first_error(&self) -> Option<TextRange> {
        self.errors.iter().map(|&(_, range, _)| range).min_by_key(|range| range.start())
    }

    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            events: self.events.len(),
            cooked: self.cooked.len(),
            errors: self.errors.len(),
        }
    }

    /// Whether what came after the checkpoint has no error, and starts with a node of such a kind.
    pub fn holds_only(&self, checkpoint: Checkpoint, is_wanted: impl Fn(K) -> bool) -> bool {
        let first = self.events.get(checkpoint.events);
        self.errors.len() == checkpoint.errors
            && matches!(first, Some(&Event::Start { kind: Some(kind), .. }) if is_wanted(kind))
    }

    /// The nodes and tokens after the checkpoint, with their ranges counted from `origin`.
    pub fn since(&self, checkpoint: Checkpoint, origin: TextSize) -> Self {
        let events = self.events[checkpoint.events..].iter();
        Events {
            events: events.map(|it| it.moved(|range| range - origin)).collect(),
            cooked: self.cooked[checkpoint.cooked..].to_vec(),
            errors: Vec::new(),
        }
    }

    /// Adds what [`Events::since`] gave, at a new origin.
    pub fn append(&mut self, other: &Self, origin: TextSize) {
        self.events.extend(other.events.iter().map(|it| it.moved(|range| range + origin)));
        self.cooked.extend_from_slice(&other.cooked);
    }

    /// Forgets what came after the checkpoint, which must not have wrapped an earlier node.
    pub fn rewind(&mut self, checkpoint: Checkpoint) {
        self.events.truncate(checkpoint.events);
        self.cooked.truncate(checkpoint.cooked);
        self.errors.truncate(checkpoint.errors);
    }
}
