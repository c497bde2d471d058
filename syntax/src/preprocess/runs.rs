//! Parts of an expanded text, which can be parsed and known again without the rest.

use std::hash::{Hash, Hasher};

use super::{Expanded, Provenance, Segment};
use crate::{FileId, TextRange, TextSize};

impl Expanded {
    /// The stretches of the text between the starts and ends of included files.
    pub fn runs(&self) -> impl Iterator<Item = TextRange> {
        let starts = self.seams.iter().map(|&it| it + TextSize::new(1));
        let ends = self.seams.iter().copied().chain([TextSize::of(&*self.text)]);
        let runs = [TextSize::new(0)].into_iter().chain(starts).zip(ends);
        runs.map(|(start, end)| TextRange::new(start, end)).filter(|it| !it.is_empty())
    }

    /// The files in which some runs were typed, each once, in order.
    pub fn files_in(&self, runs: TextRange) -> Vec<FileId> {
        let mut files = Vec::new();
        for part in self.segments_in(runs).chunk_by(|a, b| a.origin.file == b.origin.file) {
            if !files.contains(&part[0].origin.file) {
                files.push(part[0].origin.file);
            }
        }
        files
    }

    /// Covers all that [`Expanded::part`] gives.
    pub fn hash_part(&self, runs: TextRange, hasher: &mut impl Hasher) {
        self.text[runs].hash(hasher);
        for it in self.segments_in(runs) {
            let is_generated = matches!(it.provenance, Provenance::Generated(_));
            (it.range.len(), it.origin, is_generated).hash(hasher);
        }
    }

    /// Some runs in a row. It knows no macros' bodies, and gives no lossless tree.
    pub fn part(&self, runs: TextRange) -> Expanded {
        let moved = |it: &Segment| Segment {
            range: it.range - runs.start(),
            provenance: match it.provenance {
                Provenance::Generated(_) => Provenance::Generated(None),
                typed => typed,
            },
            ..*it
        };
        let segments: Vec<_> = self.segments_in(runs).iter().map(moved).collect();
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

    fn segments_in(&self, runs: TextRange) -> &[Segment] {
        let start = self.segments.partition_point(|it| it.range.start() < runs.start());
        &self.segments[start..self.segments.partition_point(|it| it.range.start() < runs.end())]
    }
}
