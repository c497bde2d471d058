//! Formatting requests: ours for Fortran, and the user's clang-format for the C family.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use cuf_base::diagnostic::Edit;
use cuf_base::workspace::{self, File};
use lsp_types::{Position, Range, TextEdit};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::snapshot::Snapshot;
use crate::ide::formatting::{self, Refusal};

const CLANG_FORMAT: &str = "clang-format";
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// What can be settled on a snapshot.
pub(super) enum Plan {
    Edits(Vec<TextEdit>),
    Refused(String),
    Delegated { path: PathBuf, text: Arc<str>, range: Option<Range>, end: Position },
}

pub(super) fn plan(snapshot: &Snapshot, file: File, range: Option<Range>) -> Plan {
    let (db, lines) = (&snapshot.db, snapshot.lines(file));
    let edits = match range {
        Some(range) => formatting::selection(db, file, lines.text_range(range)),
        None => formatting::file(db, file),
    };
    match edits {
        Ok(edits) => Plan::Edits(text_edits(snapshot, edits)),
        Err(Refusal::NotFortran) => Plan::Delegated {
            path: file.path(db).to_owned(),
            text: workspace::text(db, file).clone(),
            range,
            end: lines.position(rowan::TextSize::of(lines.text)),
        },
        Err(refusal) => Plan::Refused(refusal.to_string()),
    }
}

pub(super) fn text_edits(snapshot: &Snapshot, edits: Vec<Edit>) -> Vec<TextEdit> {
    edits.into_iter().map(|it| TextEdit::new(snapshot.range(it.span), it.text)).collect()
}

impl Plan {
    pub(super) async fn carry_out(self) -> Result<Vec<TextEdit>, String> {
        let (path, text, range, end) = match self {
            Plan::Edits(edits) => return Ok(edits),
            Plan::Refused(reason) => return Err(reason),
            Plan::Delegated { path, text, range, end } => (path, text, range, end),
        };
        let mut command = Command::new(CLANG_FORMAT);
        // The name leads it to the project's `.clang-format`.
        command.arg("--assume-filename").arg(path);
        command.args(range.map(|Range { start, end }| {
            let last = end.line.saturating_add((end.character > 0).into());
            format!("--lines={}:{}", start.line + 1, last.max(start.line + 1))
        }));
        let formatted = tokio::time::timeout(TIME_LIMIT, filter(command, &text)).await;
        let formatted = formatted.map_err(|_| format!("{CLANG_FORMAT} did not finish"))??;
        Ok(changed_lines(&text, &formatted, end))
    }
}

async fn filter(mut command: Command, text: &str) -> Result<String, String> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.kill_on_drop(true).spawn().map_err(|error| {
        format!("the C family needs {CLANG_FORMAT} on the PATH, and it cannot be started: {error}")
    })?;
    let mut input = child.stdin.take().expect("a pipe");
    let feed = async move { input.write_all(text.as_bytes()).await };
    let (fed, output) = tokio::join!(feed, child.wait_with_output());
    let output = output.map_err(|error| format!("{CLANG_FORMAT} failed: {error}"))?;
    // It prints nothing for a file that `.clang-format-ignore` lists.
    match String::from_utf8(output.stdout) {
        Ok(formatted) if output.status.success() && formatted.is_empty() => Ok(text.to_owned()),
        Ok(formatted) if output.status.success() && fed.is_ok() => Ok(formatted),
        _ => Err(format!(
            "{CLANG_FORMAT} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )),
    }
}

/// `end` is the end of `old`.
fn changed_lines(old: &str, new: &str, end: Position) -> Vec<TextEdit> {
    let [old, new] = [old, new].map(|it| it.split_inclusive('\n').collect::<Vec<_>>());
    let start_of = |line: usize| Position::new(line as u32, 0).min(end);
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let changes = diff.ops().iter().map(|it| it.as_tag_tuple());
    changes
        .filter(|it| it.0 != similar::DiffTag::Equal)
        .map(|(_, from, to)| {
            TextEdit::new(Range::new(start_of(from.start), start_of(from.end)), new[to].concat())
        })
        .collect()
}
