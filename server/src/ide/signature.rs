//! Signature help, in parentheses and in chevrons.

use std::ops::Range;

use cuf_base::workspace::{self, Db};
use cuf_syntax::TextSize;

use super::frontend::{Handle, unit_of, with_frontend};
use super::index::index_of;
use super::{Cursor, code};

#[derive(Debug)]
pub struct Help {
    pub signatures: Vec<Signature>,
    pub active: usize,
}

#[derive(Debug)]
pub struct Signature {
    pub label: String,
    pub parameters: Vec<Parameter>,
    pub doc: Option<String>,
    /// The parameter under the cursor.
    pub active: Option<usize>,
    /// The procedure, if it is declared anywhere.
    pub(super) handle: Option<Handle>,
}

#[derive(Debug)]
pub struct Parameter {
    /// Its part of the label.
    pub range: Range<usize>,
    pub name: String,
    pub doc: Option<String>,
}

impl Signature {
    /// Each parameter is its name, its text in the label and its documentation.
    pub(super) fn new(
        open: &str,
        parameters: impl IntoIterator<Item = (String, String, Option<String>)>,
        close: &str,
    ) -> Signature {
        let mut label = open.to_owned();
        let mut placed = Vec::new();
        for (name, text, doc) in parameters {
            label.push_str(if placed.is_empty() { "" } else { ", " });
            placed.push(Parameter { range: label.len()..label.len() + text.len(), name, doc });
            label.push_str(&text);
        }
        Signature {
            label: label + close,
            parameters: placed,
            doc: None,
            active: None,
            handle: None,
        }
    }

    pub(super) fn of_chevrons(kernel: &str) -> Signature {
        let parameters = CHEVRON_PARAMETERS
            .map(|(name, doc)| (name.to_owned(), name.to_owned(), Some(doc.to_owned())));
        Signature::new(&format!("{kernel}<<<"), parameters, ">>>")
    }

    fn parameter_for(&self, argument: &Argument) -> Option<usize> {
        if let Some(keyword) = &argument.keyword {
            return self.parameters.iter().position(|it| it.name.eq_ignore_ascii_case(keyword));
        }
        let last = self.parameters.len().checked_sub(1)?;
        let repeats = self.label[self.parameters[last].range.clone()].contains("...");
        Some(argument.position).filter(|&position| position <= last).or(repeats.then_some(last))
    }
}

/// The argument that is being typed.
#[derive(Debug, PartialEq)]
pub(super) struct Argument {
    pub position: usize,
    pub keyword: Option<String>,
}

/// A call that is being typed.
pub(super) struct CallSite {
    signatures: Vec<Signature>,
    /// Where the name that is called ends, in its statement.
    name_end: usize,
}

impl CallSite {
    /// `None` with no signatures.
    pub(super) fn new(
        mut signatures: Vec<Signature>,
        argument: Argument,
        name_end: usize,
    ) -> Option<CallSite> {
        for signature in &mut signatures {
            signature.active = signature.parameter_for(&argument);
        }
        (!signatures.is_empty()).then_some(CallSite { signatures, name_end })
    }
}

pub(super) const CHEVRON_PARAMETERS: [(&str, &str); 4] = [
    ("grid", "Blocks in the grid: an integer or a dim3."),
    ("block", "Threads in each block: an integer or a dim3."),
    ("bytes", "Dynamic shared memory for each block, in bytes. Optional."),
    ("stream", "The stream to launch on. Optional."),
];

pub fn help(db: &dyn Db, cursor: Cursor) -> Option<Help> {
    let language = workspace::options(db, cursor.file).language;
    let typed = &code::masked(db, cursor.file)[..cursor.offset.into()];
    let statement = code::last_statement(typed, language);
    let CallSite { signatures, name_end } =
        with_frontend(db, unit_of(db, cursor.file), |frontend| {
            frontend.scope_at(cursor.span(db)).call_at_end_of(statement)
        })?;
    let name_end = typed.len() - statement.len() + name_end;
    let chosen = chosen_at(db, Cursor { offset: TextSize::new(name_end as u32), ..cursor });
    let best = signatures
        .iter()
        .enumerate()
        .min_by_key(|(_, it)| (it.active.is_none(), chosen.is_none() || it.handle != chosen));
    Some(Help { active: best.map_or(0, |(position, _)| position), signatures })
}

/// The specific or overload that the checker took for the name that ends at the cursor.
fn chosen_at(db: &dyn Db, cursor: Cursor) -> Option<Handle> {
    let index = index_of(db, cursor.file);
    Some(index.chosen(index.at(db, cursor)?).handle)
}
