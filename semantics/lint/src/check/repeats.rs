//! Says once what a file repeats, such as calls of a procedure whose header has changed.

use cuf_base::diagnostic::{Diagnostic, Severity};
use rustc_hash::FxHashMap;

use crate::rules::calls::is_repeated_by_calls;

/// Fewer are easier to read apart.
pub(crate) const MIN_REPEATS: usize = 3;

/// Gives a warning that a file repeats word for word once, with a label at each other place.
pub(super) fn fold(diagnostics: &mut Vec<Diagnostic>) {
    let mut groups: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (at, it) in diagnostics.iter().enumerate() {
        if it.severity == Severity::Warning && is_repeated_by_calls(it.rule) {
            groups.entry((it.span.file, it.message.clone())).or_default().push(at);
        }
    }
    let mut is_folded = vec![false; diagnostics.len()];
    for mut group in groups.into_values().filter(|it| it.len() >= MIN_REPEATS) {
        group.sort_by_key(|&at| diagnostics[at].span.range.start());
        let mut first = diagnostics[group[0]].clone();
        first.message += &format!(" ({} times in this file)", group.len());
        for &at in &group[1..] {
            first = first.label(diagnostics[at].span, "here too");
            is_folded[at] = true;
        }
        diagnostics[group[0]] = first;
    }
    let mut is_folded = is_folded.into_iter();
    diagnostics.retain(|_| is_folded.next() == Some(false));
}
