//! What a name is, in Markdown.

use cuf_base::workspace::{self, Database, Db, File};
use cuf_syntax::{Language, Span, TextRange};

use super::frontend::{Handle, with_frontend};
use super::index::{Definition, index_of};
use super::search::{Family, in_order};
use super::{Cursor, Role, Traits, doc_comment, kernels, macros, markdown, place_text};

const MAX_LAUNCHES_LISTED: usize = 8;

pub fn hover(db: &Database, cursor: Cursor) -> Option<(TextRange, String)> {
    let index = index_of(db, cursor.file);
    let Some(occurrence) = index.at(db, cursor) else {
        let found = with_frontend(db, index.unit, |it| it.explain_keyword(cursor.span(db)));
        return found.map(|(span, text)| (span.range, text));
    };
    let (named, chosen) = (index.target(occurrence), index.chosen(occurrence));
    let (description, choice) = with_frontend(db, index.unit, |frontend| match chosen.handle {
        Handle::Macro(number) => {
            (macros::describe(frontend.preprocessed(), number, occurrence.span), None)
        }
        handle => {
            let mut description = frontend.describe(handle);
            if named.handle != handle {
                description.statements.extend(frontend.describe(named.handle).statements);
            }
            description.facts.splice(..0, frontend.facts_at(handle, occurrence.span));
            (description, frontend.explain_choice(occurrence.span))
        }
    });
    let language = match workspace::options(db, index.unit).language {
        _ if matches!(chosen.handle, Handle::Macro(_)) => "c",
        Language::Fortran(_) => "fortran",
        Language::OpenCl => "c",
        Language::Hip | Language::Cuda => "cpp",
    };
    let mut paragraphs = vec![markdown::block(language, &description.code)];
    paragraphs
        .extend(description.statements.iter().find_map(|&statement| documentation(db, statement)));
    paragraphs.extend(choice.into_iter().chain(description.facts));
    if chosen.traits.contains(Traits::KERNEL) {
        paragraphs.extend(kernel_facts(db, index.unit, chosen));
    }
    Some((occurrence.span.range, paragraphs.join("\n\n")))
}

/// Our own modules are documented in Markdown; a user's comment stays text.
fn documentation(db: &dyn Db, statement: Span) -> Option<String> {
    let comment = doc_comment::of(db, statement)?;
    Some(if db.file(statement.file).is_bundled(db) { comment } else { markdown::escape(&comment) })
}

fn kernel_facts(db: &Database, unit: File, kernel: &Definition) -> Vec<String> {
    let shared = kernel.definition.and_then(|name| kernels::static_shared_bytes(db, name));
    let family = Family::of(db, unit, kernel);
    let launches = in_order(
        db,
        family.occurrences().filter(|(_, it)| it.role == Role::Call).map(|(_, it)| it.span),
    );
    let mut listed: Vec<_> = launches
        .iter()
        .take(MAX_LAUNCHES_LISTED)
        .map(|&it| markdown::inline(&place_text(db, it)))
        .collect();
    if launches.len() > listed.len() {
        listed.push(format!("and {} more", launches.len() - listed.len()));
    }
    let launched = (!listed.is_empty()).then(|| format!("Launched at {}.", listed.join(", ")));
    shared
        .map(|bytes| format!("Static shared memory: {bytes} bytes."))
        .into_iter()
        .chain(launched)
        .collect()
}
