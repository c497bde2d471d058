//! The calls that are open at the cursor, read from the tree of its statement.

use cuf_syntax::c::{Kind, Node, Parse};
use cuf_syntax::lexical::{COMMENT, STRING, STRING_END};

use super::marker::{MARKER, Reader, names_of, nodes_around, offset_of, typed_tokens};

/// How many of a statement's first tokens may be passed over to find what parses.
const MAX_PASSED: usize = 48;

#[derive(Debug, PartialEq)]
pub(super) struct OpenCall {
    /// `a` and `f`, of `a[i].f<2>(`.
    pub names: Vec<String>,
    /// Where the last of them ends in the statement.
    pub name_end: usize,
    pub is_chevrons: bool,
    /// Of the argument that is being typed.
    pub position: usize,
}

/// The innermost comes first. `statement` is masked.
pub(super) fn open_calls(reader: &Reader<'_>, statement: &str) -> Vec<OpenCall> {
    // A string stands as a number. Without their `#`, directives hide nothing.
    let plain = |byte| match byte {
        STRING | STRING_END => '0',
        COMMENT | b'#' | b'\\' => ' ',
        _ => char::from(byte),
    };
    let statement: String = statement.bytes().map(plain).collect();
    // It may begin with the end of a loop's head, or with a directive.
    let whole = reader.read(&statement, "");
    let starts = typed_tokens(&whole).map(offset_of).take_while(|&it| it < statement.len());
    for start in starts.take(MAX_PASSED) {
        // The marker is an operand of its own, or is added to one that is complete.
        for joint in [" ", " + "] {
            let tree = reader.closed(&format!("{}{joint}", &statement[start..]));
            if !tree.view().all_kinds().any(|it| matches!(it, Kind::Error | Kind::Skipped)) {
                return calls_around_marker(&tree, start);
            }
        }
    }
    Vec::new()
}

fn calls_around_marker(tree: &Parse, start: usize) -> Vec<OpenCall> {
    let Some(marker) = typed_tokens(tree).find(|it| it.text() == MARKER) else { return Vec::new() };
    let open_call = |pair: &[Node<'_>]| {
        let (call, list) = (pair[0], pair[1]);
        let callee = match (call.kind(), list.kind()) {
            (Kind::Call, Kind::Arguments | Kind::Chevrons) => call.first_child()?,
            (Kind::Construct, Kind::Arguments) => call.first_child()?.first_child()?,
            _ => return None,
        };
        let name = callee.tokens().filter(|it| it.kind() == Kind::Ident).last()?;
        let commas = list.tokens().filter(|it| it.kind() == Kind::Comma);
        Some(OpenCall {
            names: names_of(callee),
            name_end: start + offset_of(name) + name.text().len(),
            is_chevrons: list.kind() == Kind::Chevrons,
            position: commas.filter(|it| it.id() < marker.id()).count(),
        })
    };
    nodes_around(marker).windows(2).rev().filter_map(open_call).collect()
}

#[cfg(test)]
mod tests {
    use cuf_syntax::c::NameKind;

    use super::*;

    #[test]
    fn the_tree_tells_which_argument_is_typed() {
        let kind_of = |name: &str| (name == "pick").then_some(NameKind::FunctionTemplate);
        let at = |statement| {
            let calls = open_calls(&Reader { is_cpp: true, kind_of: &kind_of }, statement);
            let words = calls.iter().map(|it| format!("{} {}", it.names.join("."), it.position));
            words.collect::<Vec<_>>().join(", ")
        };
        assert_eq!(at("x = f(a[1], g(2, 3), h("), "h 0, f 2");
        assert_eq!(at("f(pick<1, 2>(x), b[i]"), "f 1");
        assert_eq!(at("pick<1, 2>(x, (y + "), "pick 1");
        assert_eq!(at(" i++) cells[i].add(1, n"), "cells.add 1");
        assert_eq!(at("for (int i = first(1, "), "first 1");
        assert_eq!(at("#define TWICE(x) f(x, "), "f 1");
        assert_eq!(at("k<<<f(1, 2), 3>>>(a, "), "k 1");
        assert_eq!(at("f(1) + "), "");
    }
}
