//! Parts of an expanded text, which can be parsed and known again without the rest.

use super::{Expanded, Provenance, Segment};
use crate::{FileId, Span, TextRange, TextSize};

impl Expanded {
    /// The stretches of the text between the starts and ends of included files.
    pub fn runs(&self) -> impl Iterator<Item = TextRange> {
        let starts = self.seams.iter().map(|&it| it + TextSize::new(1));
        let ends = self.seams.iter().copied().chain([TextSize::of(&*self.text)]);
        let runs = [TextSize::new(0)].into_iter().chain(starts).zip(ends);
        runs.map(|(start, end)| TextRange::new(start, end)).filter(|it| !it.is_empty())
    }

    /// The file in which a run starts.
    pub fn file_of(&self, run: TextRange) -> FileId {
        self.segments_in(run).next().map_or(self.file, |it| it.origin.file)
    }

    /// The length and origin of each stretch of a part, and whether a macro made it. With the text,
    /// this is all that [`Expanded::part`] gives.
    pub fn origins(&self, part: TextRange) -> impl Iterator<Item = (TextSize, Span, bool)> {
        self.segments_in(part).map(|it| {
            (it.range.len(), it.origin, matches!(it.provenance, Provenance::Generated(_)))
        })
    }

    /// A stretch of the text. It knows no macros' bodies, and gives no lossless tree.
    pub fn part(&self, runs: TextRange) -> Expanded {
        let moved = |it: Segment| Segment {
            range: it.range - runs.start(),
            provenance: match it.provenance {
                Provenance::Generated(_) => Provenance::Generated(None),
                typed => typed,
            },
            ..it
        };
        let segments: Vec<_> = self.segments_in(runs).map(moved).collect();
        Expanded {
            text: self.text[runs].into(),
            info: Default::default(),
            errors: Vec::new(),
            file: segments[0].origin.file,
            original: "".into(),
            segments,
            hidden: Vec::new(),
            seams: Vec::new(),
        }
    }

    /// The first and the last are cut to fit.
    fn segments_in(&self, part: TextRange) -> impl Iterator<Item = Segment> {
        let is_before =
            |it: &Segment| it.range.start() < part.start() && it.range.end() <= part.start();
        let start = self.segments.partition_point(is_before);
        let end = self.segments.partition_point(|it| it.range.start() < part.end());
        self.segments[start..end].iter().map(move |it| match it.range.intersect(part) {
            Some(range) if range != it.range => {
                Segment { range, origin: it.origin_of(range), ..*it }
            }
            _ => *it,
        })
    }
}
