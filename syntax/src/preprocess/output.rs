//! The expanded text, and the map from it back to what the user typed.

use std::sync::Arc;

use super::Preprocessed;
use crate::{FileId, Span, SyntaxError, TextRange, TextSize};

/// A preprocessed file.
#[derive(Debug)]
pub struct Expanded {
    /// What a lexer reads.
    pub text: Arc<str>,
    pub info: Preprocessed,
    pub errors: Vec<SyntaxError>,
    pub(crate) file: FileId,
    pub(crate) original: Arc<str>,
    /// These cover `text`, in order. There is at least one.
    pub(crate) segments: Vec<Segment>,
    /// The parts of the file that `text` leaves out, in order.
    pub(crate) hidden: Vec<(TextRange, Hidden)>,
    /// The line ends in `text` at which an included file starts or ends.
    pub(crate) seams: Vec<TextSize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hidden {
    Directive,
    Inactive,
    MacroCall,
    Comment,
    /// A line splice or a byte order mark.
    Blank,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Segment {
    /// Its place in the expanded text.
    pub(crate) range: TextRange,
    pub(crate) origin: Span,
    pub(crate) provenance: Provenance,
    /// The offset in the file at which it takes effect.
    pub(crate) anchor: TextSize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// The file's own text, in its own place.
    Kept,
    /// Typed at the origin: an included file or a macro's argument.
    Copied,
    /// Made by the macro call at the origin, maybe from this part of a macro's body.
    Generated(Option<Span>),
}

impl Segment {
    /// Whether the user typed the token that lies in these segments.
    #[inline]
    pub(crate) fn are_typed(parts: &[Segment]) -> bool {
        match parts {
            [only] => !matches!(only.provenance, Provenance::Generated(_)),
            [first, .., last] => [first, last].iter().all(|it| it.provenance == Provenance::Kept),
            [] => false,
        }
    }

    /// The origin of the part of `range` that lies in this segment.
    #[inline]
    pub(crate) fn origin_of(&self, range: TextRange) -> Span {
        if let Provenance::Generated(_) = self.provenance {
            return self.origin;
        }
        let part = self.range.intersect(range).unwrap_or(self.range);
        Span::new(self.origin.file, part - self.range.start() + self.origin.range.start())
    }
}

impl Expanded {
    /// A text that no preprocessor has read.
    pub(crate) fn verbatim(text: Arc<str>) -> Expanded {
        Output::new(FileId(0), text).finish(Preprocessed::default(), Vec::new())
    }

    /// Where a range of the expanded text was typed. An empty range goes with the text before it.
    pub fn span(&self, range: TextRange) -> Span {
        let last = self.segment_ending(range.end());
        if range.is_empty() {
            return last.origin_of(range);
        }
        let first = self.segment_ending(range.start() + TextSize::new(1));
        first.origin_of(range).cover(last.origin_of(range))
    }

    /// Whether a macro made or moved any of this range.
    pub fn is_from_macro(&self, range: TextRange) -> bool {
        let first = self.segments.partition_point(|it| it.range.end() <= range.start());
        self.segments[first..]
            .iter()
            .take_while(|it| it.range.end() < range.end())
            .any(|it| it.provenance != Provenance::Kept)
    }

    /// Whether the byte at `offset` comes from a macro's body.
    pub(crate) fn is_generated(&self, offset: TextSize) -> bool {
        let segment = self.segment_ending(offset + TextSize::new(1));
        matches!(segment.provenance, Provenance::Generated(_))
    }

    /// The segments, at least one, that a token lies in. Those before it are dropped from `rest`.
    #[inline]
    pub(crate) fn advance<'s>(rest: &mut &'s [Segment], token: TextRange) -> &'s [Segment] {
        while rest.len() > 1 && rest[0].range.end() <= token.start() {
            *rest = &rest[1..];
        }
        let extra = rest[1..].iter().take_while(|it| it.range.start() < token.end()).count();
        &rest[..=extra]
    }

    /// The place in a macro's body that a token was copied from.
    pub(crate) fn spelling(&self, token: TextRange) -> Option<Span> {
        let segment = self.segment_ending(token.start() + TextSize::new(1));
        match segment.provenance {
            Provenance::Generated(spelling) if token.end() <= segment.range.end() => spelling,
            _ => None,
        }
    }

    fn segment_ending(&self, end: TextSize) -> &Segment {
        let index = self.segments.partition_point(|it| it.range.end() < end);
        &self.segments[index.min(self.segments.len() - 1)]
    }
}

/// What an included file wrote, from `start` on.
pub(super) struct Excerpt {
    start: TextSize,
    text: Box<str>,
    segments: Box<[Segment]>,
    seams: Box<[TextSize]>,
}

pub(super) struct Output {
    file: FileId,
    original: Arc<str>,
    pub(super) text: String,
    segments: Vec<Segment>,
    hidden: Vec<(TextRange, Hidden)>,
    seams: Vec<TextSize>,
    /// The end of the last text that was kept.
    anchor: TextSize,
}

impl Output {
    pub(super) fn new(file: FileId, original: Arc<str>) -> Output {
        let (text, segments, hidden, seams) = Default::default();
        Output { file, original, text, segments, hidden, seams, anchor: TextSize::new(0) }
    }

    pub(super) fn keep(&mut self, range: TextRange) {
        if self.segments.is_empty() && range.len() == TextSize::of(&*self.original) {
            // The file is its own expansion, and `finish` shares it.
            return;
        }
        let original = self.original.clone();
        self.push(&original[range], Span::new(self.file, range), Provenance::Kept);
        self.anchor = range.end();
    }

    pub(super) fn copy(&mut self, text: &str, origin: Span) {
        self.push(text, origin, Provenance::Copied);
    }

    pub(super) fn generate(&mut self, text: &str, site: Span, spelling: Option<Span>) {
        self.push(text, site, Provenance::Generated(spelling));
    }

    /// Parts an included file from the text around it.
    pub(super) fn seam(&mut self, site: Span) {
        self.seams.push(TextSize::of(&self.text));
        self.generate("\n", site, None);
    }

    pub(super) fn mark(&self) -> [usize; 3] {
        [self.text.len(), self.segments.len(), self.seams.len()]
    }

    pub(super) fn since(&self, [text, segments, seams]: [usize; 3]) -> Excerpt {
        Excerpt {
            start: TextSize::new(text as u32),
            text: self.text[text..].into(),
            segments: self.segments[segments..].into(),
            seams: self.seams[seams..].into(),
        }
    }

    pub(super) fn append(&mut self, excerpt: &Excerpt) {
        let (start, anchor) = (TextSize::of(&self.text), self.anchor);
        self.text.push_str(&excerpt.text);
        self.segments.extend(excerpt.segments.iter().map(|it| Segment {
            range: it.range - excerpt.start + start,
            anchor,
            ..*it
        }));
        self.seams.extend(excerpt.seams.iter().map(|&it| it - excerpt.start + start));
    }

    pub(super) fn hide(&mut self, range: TextRange, why: Hidden) {
        if !range.is_empty() {
            self.hidden.push((range, why));
        }
    }

    fn push(&mut self, text: &str, origin: Span, provenance: Provenance) {
        let range = TextRange::at(TextSize::of(&self.text), TextSize::of(text));
        self.text.push_str(text);
        self.segments.push(Segment { range, origin, provenance, anchor: self.anchor });
    }

    pub(super) fn finish(self, info: Preprocessed, errors: Vec<SyntaxError>) -> Expanded {
        let Output { file, original, text, mut segments, hidden, seams, anchor } = self;
        let unchanged = segments.is_empty() && hidden.is_empty();
        let text: Arc<str> = if unchanged { original.clone() } else { text.into() };
        if segments.is_empty() {
            let range = TextRange::up_to(TextSize::of(&*text));
            let origin = Span::new(file, range);
            segments.push(Segment { range, origin, provenance: Provenance::Kept, anchor });
        }
        Expanded { text, info, errors, file, original, segments, hidden, seams }
    }
}
