//! Says once what a file repeats: calls of a procedure whose header has changed, or a habit.

use cuf_base::diagnostic::{Diagnostic, Severity};
use rustc_hash::FxHashMap;

use crate::rules::calls::is_repeated_by_calls;
use crate::rules::gpu::parallel_loops::{MISSING_PRIVATE, MISSING_REDUCTION};

/// Fewer are easier to read apart.
const MIN_REPEATS: usize = 3;

/// A file that leaves this many variables unlisted counts on its compiler to infer the clause.
const MIN_HABIT: usize = 20;

/// Of such a file's warnings, the first stays and the others become hints.
pub(super) fn soften_habits(diagnostics: &mut [Diagnostic]) {
    for rule in [&MISSING_PRIVATE, &MISSING_REDUCTION] {
        let is_warned = |it: &&mut Diagnostic| it.rule == rule && it.severity == Severity::Warning;
        let mut found: Vec<_> = diagnostics.iter_mut().filter(is_warned).collect();
        let count = found.len();
        if count >= MIN_HABIT {
            found.sort_by_key(|it| (it.span.file, it.span.range.start()));
            found[0].message +=
                &format!(" (the first of {count} in this file; the others are hints)");
            found[1..].iter_mut().for_each(|it| it.severity = Severity::Hint);
        }
    }
}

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
