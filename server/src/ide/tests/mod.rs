//! Each feature on small workspaces. `$0` is the cursor, and carets in a comment mark the places expected.

mod assistance;
mod assists;
mod completion;
mod directives;
mod hosts;
mod hover;
mod libraries;
mod navigation;
mod rename;
mod rename_builds;
mod searches;
mod structure;

use cuf_base::diagnostic::Edit;
use cuf_base::fixture::Fixture;
use cuf_base::workspace::{self, Database, Db};
use cuf_syntax::{Span, TextRange, TextSize};

use super::{Cursor, place_text, search, text_at};

fn at_cursor<T>(fixture: &str, ask: impl FnOnce(&Database, Cursor) -> T) -> T {
    let Fixture { db, cursor, files, .. } = Fixture::new(fixture);
    let (file, offset) = cursor.unwrap_or((files[0], TextSize::new(0)));
    ask(&db, Cursor { file, offset })
}

/// Asserts that `find` gives just the places that carets mark.
#[track_caller]
fn check_places(fixture: &str, find: impl FnOnce(&Database, Cursor) -> Vec<Span>) {
    let (found, expected) = at_cursor(fixture, |db, cursor| {
        let shown = |spans| {
            search::in_order(db, spans).into_iter().map(|span| {
                format!("{} {:?} {}", place_text(db, span), span.range, text_at(db, span))
            })
        };
        (shown(find(db, cursor)).collect::<Vec<_>>(), shown(marked(db)).collect::<Vec<_>>())
    });
    assert_eq!(found, expected);
}

fn marked(db: &Database) -> Vec<Span> {
    let mut spans = Vec::new();
    for file in super::workspace_files(db) {
        let (mut start, mut code_start) = (0, 0);
        for line in workspace::text(db, file).split_inclusive('\n') {
            if line.contains('^') {
                let carets: Vec<_> =
                    line.match_indices('^').map(|(column, _)| code_start + column).collect();
                let runs = carets.chunk_by(|a, b| a + 1 == *b);
                spans.extend(runs.map(|run| {
                    Span::new(file.id(db), super::range_of(run[0]..run[0] + run.len()))
                }));
            } else {
                code_start = start;
            }
            start += line.len();
        }
    }
    spans
}

fn whole(db: &Database, cursor: Cursor) -> TextRange {
    TextRange::up_to(TextSize::of(&**workspace::text(db, cursor.file)))
}

/// The text of each file that `edits` change.
fn edited(db: &Database, edits: &[Edit]) -> String {
    let mut texts = String::new();
    for file in
        search::in_order(db, edits.iter().map(|it| it.span)).chunk_by(|a, b| a.file == b.file)
    {
        let mut text = workspace::text(db, db.file(file[0].file)).to_string();
        for span in file.iter().rev() {
            let edit = edits.iter().find(|it| it.span == *span).unwrap();
            text.replace_range(std::ops::Range::<usize>::from(span.range), &edit.text);
        }
        texts += &text;
    }
    texts
}
