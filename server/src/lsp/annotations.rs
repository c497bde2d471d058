//! What a traced run has to say beside each line, in the words that every client shows.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

/// Of a line that ran more often, these first visits and the last are shown.
const VISITS_SHOWN: usize = 3;
const MAX_CHARACTERS: usize = 200;

#[derive(Deserialize)]
struct Step {
    file: PathBuf,
    line: u32,
    values: Vec<Assigned>,
}

#[derive(Deserialize)]
struct Assigned {
    name: String,
    value: String,
}

/// The file, the line from 1 and the text, for each line of a report's trace.
pub(super) fn of_trace(report: &Value) -> impl Iterator<Item = (PathBuf, u32, String)> + use<> {
    let mut lines: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for step in Vec::<Step>::deserialize(&report["trace"]["steps"]).unwrap_or_default() {
        let values: Vec<_> =
            step.values.iter().map(|it| format!("{} = {}", it.name, it.value)).collect();
        lines.entry((step.file, step.line)).or_default().push(values.join(", "));
    }
    lines.into_iter().map(|((file, line), visits)| (file, line, summary(visits)))
}

fn summary(mut visits: Vec<String>) -> String {
    let count = visits.len();
    visits.retain(|it| !it.is_empty());
    if visits.len() > VISITS_SHOWN + 1 {
        visits.splice(
            VISITS_SHOWN..visits.len() - 1,
            [format!("… {} more", visits.len() - VISITS_SHOWN - 1)],
        );
    }
    let text = match (visits.is_empty(), count) {
        (true, 1) => return "ran".into(),
        (true, _) => return format!("ran {count} times"),
        _ => visits.join(" | "),
    };
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
