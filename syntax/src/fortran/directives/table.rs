//! Reads `openacc.txt` and `openmp.txt`. Their rows are:
//!
//! ```text
//! directive NAME | EXTENT TRAITS | ARGUMENT | CLAUSES | DOCUMENTATION
//! combined NAME NAME…
//! former SPELLING | NAME
//! clause NAME ALIASES | FORM TRAITS | WORDS | DOCUMENTATION
//! argument NAME | FORM TRAITS | WORDS |
//! exclusive DIRECTIVE | CLAUSES
//! ```
//!
//! Among a directive's clauses, `+` marks those of which it needs one, `~` those that only
//! nvfortran takes, and `/` those of its `end`. `name@variant` tells namesakes apart.

use bitflags::Flags;

use super::{Allowed, ClauseSpec, DirectiveSpec, Extent, Form, Standing, Table};

type Row = Vec<&'static str>;

pub(super) fn read(text: &'static str) -> Table {
    let rows = |kind: &str| -> Vec<Row> {
        let lines = text.lines().filter_map(|it| it.strip_prefix(kind));
        lines.map(|it| it.split('|').map(str::trim).collect()).collect()
    };
    let (clauses, arguments) = (Clauses::new(rows("clause ")), Clauses::new(rows("argument ")));
    let exclusive = rows("exclusive ");
    let mut directives: Vec<_> = (rows("directive ").iter())
        .map(|row| directive(row, &clauses, &arguments, &exclusive))
        .collect();
    for row in rows("combined ") {
        directives.push(combined(row[0], &directives));
    }
    for row in rows("former ") {
        directives.push(DirectiveSpec { written: row[0], ..named(&directives, row[1]).clone() });
    }
    directives.sort_by_key(|it| std::cmp::Reverse(it.written.len()));
    Table { directives, clauses: clauses.specs }
}

struct Clauses {
    keys: Vec<&'static str>,
    specs: &'static [ClauseSpec],
}

impl Clauses {
    fn new(rows: Vec<Row>) -> Clauses {
        let keys = rows.iter().map(|row| first_word(row[0])).collect();
        Clauses { keys, specs: Vec::from_iter(rows.iter().map(clause)).leak() }
    }

    fn get(&self, key: &str) -> Option<&'static ClauseSpec> {
        Some(&self.specs[self.keys.iter().position(|&it| it == key)?])
    }
}

fn clause(row: &Row) -> ClauseSpec {
    let form = match first_word(row[1]) {
        "none" => Form::None,
        "condition" => Form::Condition,
        "integer" => Form::Integer,
        "integers" => Form::Integers,
        "constant" => Form::Constant,
        "variables" => Form::Variables,
        "reduction" => Form::Reduction,
        "stepped" => Form::Stepped,
        "procedures" => Form::Procedures,
        "word" => Form::Word,
        "words" => Form::Words,
        "schedule" => Form::Schedule,
        "unread" => Form::Unread,
        "nested" => Form::Nested,
        other => panic!("no form is called `{other}`"),
    };
    ClauseSpec {
        names: row[0].split(' ').map(|it| it.split_once('@').map_or(it, |it| it.0)).collect(),
        form,
        traits: traits(row[1]),
        words: row[2].split_whitespace().collect(),
        doc: row[3],
    }
}

fn directive(
    row: &Row,
    clauses: &Clauses,
    arguments: &Clauses,
    exclusive: &[Row],
) -> DirectiveSpec {
    let extent = match first_word(row[1]) {
        "alone" => Extent::Alone,
        "declaration" => Extent::Declaration,
        "anywhere" => Extent::Anywhere,
        "block" => Extent::Block,
        "loop" => Extent::Loop,
        "statement" => Extent::Statement,
        other => panic!("no extent is called `{other}`"),
    };
    let allowed = |entry: &str| {
        let (standing, key) = match entry.split_at(1) {
            ("+", key) => (Standing::Required, key),
            ("~", key) => (Standing::Tolerated, key),
            ("/", key) => (Standing::OnEnd, key),
            _ => (Standing::Optional, entry),
        };
        Allowed { spec: clauses.get(key).unwrap_or_else(|| panic!("`{key}` has no row")), standing }
    };
    let sets = exclusive.iter().filter(|it| it[0] == row[0]);
    DirectiveSpec {
        name: row[0],
        written: row[0],
        leaves: vec![row[0]],
        extent,
        traits: traits(row[1]),
        argument: arguments.get(row[2]),
        clauses: row[3].split_whitespace().map(allowed).collect(),
        exclusive: sets.map(|it| it[1].split(' ').collect()).collect(),
        docs: vec![row[4]],
    }
}

/// It takes the clauses of all its parts, and extends as the last one does.
fn combined(name: &'static str, directives: &[DirectiveSpec]) -> DirectiveSpec {
    let parts: Vec<_> = name.split(' ').map(|it| named(directives, it)).collect();
    DirectiveSpec {
        name,
        written: name,
        leaves: parts.iter().map(|it| it.name).collect(),
        extent: parts[parts.len() - 1].extent,
        traits: parts[0].traits,
        argument: None,
        clauses: parts.iter().flat_map(|it| &it.clauses).copied().collect(),
        exclusive: parts.iter().flat_map(|it| &it.exclusive).cloned().collect(),
        docs: parts.iter().flat_map(|it| &it.docs).copied().collect(),
    }
}

fn named<'a>(directives: &'a [DirectiveSpec], name: &str) -> &'a DirectiveSpec {
    directives.iter().find(|it| it.name == name).unwrap_or_else(|| panic!("`{name}` has no row"))
}

fn first_word(cell: &str) -> &str {
    cell.split_once(' ').map_or(cell, |it| it.0)
}

/// The words of a cell after its first.
fn traits<T: Flags>(cell: &str) -> T {
    let named = |it| T::from_name(it).unwrap_or_else(|| panic!("no trait is called `{it}`"));
    cell.split(' ').skip(1).map(named).fold(T::empty(), T::union)
}
