//! Reads a table of contracts.
//!
//! ```text
//! let size = count                    the form of parameters that name none; by default `int`
//! returns int                         the result of the rows below, or `nothing`
//! ends >ierror                        a last parameter for the rows below
//! cudaMemcpy{,Async}(>dst:any[count] src:any[count] count kdir?) queued -> int ! What it does.
//! ```
//!
//! Braces in a name make a family, and `$1` is the choice in the first. An indented line continues
//! a row. Before a parameter, `>` says that it is written, `&` updated, `+` allocated, `-` freed and
//! `@` only located; otherwise it is read. After it, `?` makes it optional and `*` an array, and
//! brackets name its count and its datatype.

use rustc_hash::FxHashMap;

use super::{Access, Contract, Form, Library, Parameter, Timing};
use crate::expand_names;

pub(super) fn read(library: Library, text: &str) -> Vec<Contract> {
    let text = text.replace("\n    ", " ");
    let (mut rows, mut forms, mut result) = (Vec::new(), FxHashMap::default(), None);
    let mut last = None;
    for line in text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')) {
        if let Some((form, names)) = line.strip_prefix("let ").and_then(|it| it.split_once(" = ")) {
            forms.extend(names.split(' ').map(|name| (name, form)));
        } else if let Some(word) = line.strip_prefix("returns ") {
            result = result_form(word);
        } else if let Some(word) = line.strip_prefix("ends ") {
            last = Some(parameter(word, &forms));
        } else {
            let (names, rest) = line.split_once('(').expect("a row has parameters");
            expand_names(names, rest, &mut |name, rest| {
                let mut row = row(library, name, &rest, &forms, result.clone());
                row.parameters.extend(last.clone());
                rows.push(row);
            });
        }
    }
    rows
}

fn row(
    library: Library,
    name: &str,
    text: &str,
    forms: &FxHashMap<&str, &str>,
    result: Option<Form>,
) -> Contract {
    let (text, doc) = text.split_once(" ! ").expect("a row says what it does");
    let (parameters, flags) = text.split_once(')').expect("parentheses balance");
    let mut row = Contract {
        name: name.into(),
        library,
        parameters: parameters.split_whitespace().map(|it| parameter(it, forms)).collect(),
        result,
        timing: Timing::Immediate,
        runs_anywhere: false,
        doc: doc.into(),
    };
    for (at, word) in parameters.split_whitespace().enumerate() {
        let Some((_, links)) = word.trim_end_matches(']').split_once('[') else { continue };
        let find = |name: &str| {
            (!name.is_empty()).then(|| row.position(name).expect("brackets name parameters"))
        };
        let (count, datatype) = links.split_once(',').unwrap_or((links, ""));
        (row.parameters[at].count, row.parameters[at].datatype) = (find(count), find(datatype));
    }
    let mut flags = flags.split_whitespace();
    while let Some(flag) = flags.next() {
        match flag {
            "->" => row.result = flags.next().and_then(result_form),
            "anywhere" => row.runs_anywhere = true,
            "queued" => row.timing = Timing::Queued,
            "starts" => row.timing = Timing::Starts,
            "waits" => row.timing = Timing::Waits,
            "records" => row.timing = Timing::Records,
            "orders" => row.timing = Timing::Orders,
            _ => unreachable!("`{flag}` in the row of `{name}`"),
        }
    }
    row
}

fn parameter(word: &str, forms: &FxHashMap<&str, &str>) -> Parameter {
    let access = match word.as_bytes()[0] {
        b'>' => Access::Write,
        b'&' => Access::Update,
        b'+' => Access::Allocate,
        b'-' => Access::Free,
        b'@' => Access::Address,
        _ => Access::Read,
    };
    let word = &word[usize::from(access != Access::Read)..word.find('[').unwrap_or(word.len())];
    let bare = word.trim_end_matches(['?', '*']);
    let (name, form) =
        bare.split_once(':').unwrap_or_else(|| (bare, forms.get(bare).copied().unwrap_or("int")));
    Parameter {
        name: name.into(),
        form: form_of(form.trim_end_matches('*')),
        access,
        is_array: word.contains('*') || form.ends_with('*'),
        is_optional: word.contains('?'),
        count: None,
        datatype: None,
    }
}

fn result_form(word: &str) -> Option<Form> {
    (word != "nothing").then(|| form_of(word))
}

/// Numbers have the letters of the BLAS and of cuFFT; `re` before one gives its real part.
fn form_of(word: &str) -> Form {
    match word {
        "int" => Form::Integer,
        "size" => Form::Size,
        "logical" => Form::Logical,
        "text" => Form::Text,
        "any" => Form::Any,
        "procedure" => Form::Procedure,
        "stream" => Form::Stream,
        "s" | "S" | "R" | "res" | "rec" => Form::Real(4),
        "d" | "D" | "red" | "rez" => Form::Real(8),
        "c" | "C" => Form::Complex(4),
        "z" | "Z" => Form::Complex(8),
        name => Form::Named(name.into()),
    }
}
