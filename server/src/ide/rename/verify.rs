//! Makes the edits in the sandbox, and requires that every build reads the program as before.

use cuf_base::diagnostic::Edit;
use cuf_base::workspace::File;
use cuf_fortran::Type;
use cuf_syntax::{FileId, Span, TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::builds::{Trial, survey_all};
use super::family::Family;
use super::sandbox::Sandbox;
use super::survey::{Names, Reading, Survey};
use super::{first_few, places};

enum Change {
    Meaning(Span),
    Type(Span),
    Error(Span, String),
    Width(File),
}

/// `edits` are in order.
pub(super) fn require_same_program(
    sandbox: &mut Sandbox<'_>,
    trials: &[Trial],
    family: &Family<'_>,
    names: &Names,
    edits: &[Edit],
) -> Result<(), String> {
    let shifts = Shifts::of(edits);
    for trial in trials {
        sandbox.stage(&trial.build, &trial.files, edits);
        let units: Vec<File> = trial.surveys.iter().map(|(unit, _)| *unit).collect();
        let after = survey_all(&mut sandbox.db, &units, names);
        let mut pairs = trial.surveys.iter().zip(&after);
        let change = pairs.find_map(|((unit, before), (_, after))| {
            compare(*unit, before, after, family, names, &shifts)
        });
        let Some(change) = change else { continue };
        sandbox.restore();
        let (db, Names { old, new }) = (&sandbox.db, names);
        let reason = match change {
            Change::Meaning(span) => {
                format!("`{new}` already means something else at {}", places(db, [span]))
            }
            Change::Type(span) => {
                format!("`{old}` takes its type from its first letter, at {}", places(db, [span]))
            }
            Change::Error(span, message) => {
                format!(
                    "`{new}` does not go with what is already at {}: {message}",
                    places(db, [span])
                )
            }
            Change::Width(unit) => format!(
                "the new name would make a line of {} too long once its macros are expanded",
                unit.path(db).file_name().unwrap_or_default().display()
            ),
        };
        let answers = trial
            .build
            .iter()
            .map(|(test, &holds)| format!("{}{test}", if holds { "" } else { "not " }));
        return Err(if trial.build.is_empty() {
            reason
        } else {
            format!("{reason} (in a build with {})", first_few(answers.collect()))
        });
    }
    sandbox.restore();
    Ok(())
}

fn compare(
    unit: File,
    before: &Survey,
    after: &Survey,
    family: &Family<'_>,
    names: &Names,
    shifts: &Shifts,
) -> Option<Change> {
    type Key = (Span, String, Option<Span>);
    let start = |span: Span| Span::new(span.file, TextRange::empty(span.range.start()));
    let key = |it: &Reading, name: &str, back: &dyn Fn(Span) -> Span| -> (Key, Option<Type>) {
        ((back(it.span), name.to_ascii_lowercase(), it.meaning.identity.home.map(back)), it.ty)
    };
    let expected: FxHashMap<Key, Option<Type>> = (before.readings.iter())
        .map(|it| {
            let name = &it.meaning.identity.name;
            let is_renamed = family.contains(it) && name.eq_ignore_ascii_case(&names.old);
            key(it, if is_renamed { &names.new } else { name }, &start)
        })
        .collect();
    let found: FxHashMap<Key, Option<Type>> = after
        .readings
        .iter()
        .map(|it| key(it, &it.meaning.identity.name, &|span| shifts.back(span)))
        .collect();
    let changed = expected
        .keys()
        .filter(|it| !found.contains_key(it))
        .chain(found.keys().filter(|it| !expected.contains_key(it)));
    let first = |span: &Span| (span.file, span.range.start());
    if let Some(span) = changed.map(|it| it.0).min_by_key(first) {
        return Some(Change::Meaning(span));
    }
    let mut hidden = after.hidden.iter().map(|&it| shifts.back(it));
    if let Some(span) = hidden.find(|&span| before.hidden.iter().all(|&it| start(it) != span)) {
        return Some(Change::Meaning(span));
    }
    let retyped = expected.iter().filter(|(key, ty)| found[key] != **ty);
    if let Some(span) = retyped.map(|(key, _)| key.0).min_by_key(first) {
        return Some(Change::Type(span));
    }
    let known: FxHashSet<_> =
        before.errors.iter().map(|it| (start(it.span), it.rule.code)).collect();
    let fresh =
        after.errors.iter().find(|it| !known.contains(&(shifts.back(it.span), it.rule.code)));
    match fresh.filter(|_| after.errors.len() > before.errors.len()) {
        Some(error) => Some(Change::Error(shifts.back(error.span), error.message.clone())),
        None => (after.overlong_lines > before.overlong_lines).then_some(Change::Width(unit)),
    }
}

/// For each file, the range of every edit after and before the edits.
struct Shifts(FxHashMap<FileId, Vec<(TextRange, TextRange)>>);

impl Shifts {
    fn of(edits: &[Edit]) -> Shifts {
        let mut shifts: FxHashMap<FileId, Vec<(TextRange, TextRange)>> = FxHashMap::default();
        for Edit { span, text } in edits {
            let list = shifts.entry(span.file).or_default();
            let (after, before) = list.last().copied().unwrap_or_default();
            let start = after.end() + (span.range.start() - before.end());
            list.push((TextRange::at(start, TextSize::of(text.as_str())), span.range));
        }
        Shifts(shifts)
    }

    /// Where the start of a span was before the edits.
    fn back(&self, span: Span) -> Span {
        let (list, at) =
            (self.0.get(&span.file).map_or(&[][..], Vec::as_slice), span.range.start());
        let earlier = &list[..list.partition_point(|(after, _)| after.start() <= at)];
        let offset = match earlier.last() {
            Some((after, before)) if at < after.end() => before.start(),
            Some((after, before)) => before.end() + (at - after.end()),
            None => at,
        };
        Span::new(span.file, TextRange::empty(offset))
    }
}
