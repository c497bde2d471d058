//! Cuts a file into excerpts, each of which ends with a definition in braces.
//!
//! The cuts depend on the file's text alone, so all includers of a header agree on its spans.

use std::hash::{Hash, Hasher};

use cuf_base::workspace::{Db, Excerpt, File, text};
use cuf_syntax::c::definition_ends;
use cuf_syntax::preprocess::Expanded;
use cuf_syntax::{Span, TextRange, TextSize};
use indexmap::IndexMap;
use indexmap::map::Slice;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::digest;

/// By key, in order. Each leaves out its last line end.
#[salsa::tracked]
fn stretches(db: &dyn Db, file: File) -> IndexMap<u32, TextRange, FxBuildHasher> {
    let (text, mut start) = (text(db, file), TextSize::new(0));
    let (mut found, mut namesakes) = (IndexMap::default(), FxHashMap::<&str, u32>::default());
    for (head, end) in definition_ends(text) {
        let count = namesakes.entry(head).and_modify(|it| *it += 1).or_default();
        found.entry(digest((head, *count)) as u32).or_insert(TextRange::new(start, end));
        start = end + TextSize::new(1);
    }
    found
}

fn locate(db: &dyn Db, file: File, key: u32) -> Option<Span> {
    Some(Span::new(file.id(db), *stretches(db, file).get(&key)?))
}

/// Covers the places in a part of the text, as [`relative`] makes them.
pub(super) fn hash_places(db: &dyn Db, text: &Expanded, part: TextRange, hasher: &mut impl Hasher) {
    let (mut file, mut all, mut at) = (None, Slice::new(), 0);
    for (length, origin, is_generated) in text.origins(part) {
        let (start, end) = (origin.range.start(), origin.range.end());
        if file.replace(origin.file) != Some(origin.file) {
            all = stretches(db, db.file(origin.file)).as_slice();
            origin.file.hash(hasher);
        }
        if all.get_index(at).is_none_or(|it| !it.1.contains_inclusive(start)) {
            at = all.partition_point(|_, it| it.end() < start);
        }
        (length, origin.range.len(), is_generated).hash(hasher);
        for (key, lines) in all[at..].iter().take_while(|it| it.1.start() <= end) {
            (key, u32::from(start).wrapping_sub(lines.start().into())).hash(hasher);
        }
    }
}

/// Makes spans relative. It is quickest on spans that come in order.
pub(super) fn relative(db: &dyn Db) -> impl FnMut(Span) -> Span {
    let mut last: Option<(Span, Excerpt)> = None;
    let mut known = FxHashMap::default();
    move |span| {
        if last.is_none_or(|(lines, _)| !lines.contains(span)) {
            let file = db.file(span.file);
            let all = stretches(db, file);
            let at = all.partition_point(|_, it| it.end() < span.range.start());
            let Some((&key, &range)) = all.get_index(at) else { return span };
            let excerpt =
                known.entry((file, key)).or_insert_with(|| Excerpt::of(db, file, key, locate));
            last = excerpt.map(|it| (Span::new(span.file, range), it));
        }
        last.map_or(span, |(_, excerpt)| excerpt.relative(span))
    }
}
