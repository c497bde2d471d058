//! The argument lists that are open at the cursor, read from the tree of its statement.

use cuf_syntax::Source;
use cuf_syntax::fortran::SyntaxKind::*;
use cuf_syntax::fortran::{self, SyntaxNode};
use cuf_syntax::lexical::{COMMENT, STRING, STRING_END};

use super::completion_context::{designator, own_name, own_tokens};
use super::signatures::FORTRAN;
use crate::ide::signature::Argument;

/// How often the parser starts again after what it cannot read, such as a macro.
const MAX_RESTARTS: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) struct OpenCall {
    /// `a` and `b` for `a(i)%b(`.
    pub callee: Vec<String>,
    /// Where that ends in the statement.
    pub callee_end: usize,
    pub is_chevrons: bool,
    pub argument: Argument,
}

/// Innermost first. `statement` is masked, and stops at the cursor.
pub(super) fn at_end_of(statement: &str) -> Vec<OpenCall> {
    // Offsets stay as they are, and a string becomes a number.
    let code = statement.replace([STRING, COMMENT].map(char::from), " ");
    let mut code = code.replace(char::from(STRING_END), "0");
    for _ in 0..MAX_RESTARTS {
        let root = fortran::parse(&Source::standalone(&code, FORTRAN)).root();
        let mut unread =
            root.descendants().filter(|it| it.kind() == ERROR).flat_map(|it| own_tokens(&it));
        let Some(stop) = unread.next().map(|it| it.text_range()) else {
            let mut calls: Vec<_> = root.descendants().filter_map(|it| open_call(&it)).collect();
            calls.reverse();
            return calls;
        };
        // What could be read in front of the fault may hold the start of the call.
        let is_in_list = root.descendants().any(|it| open_call(&it).is_some());
        let is_stuck = code[..stop.start().into()].trim().is_empty();
        let blank = match is_in_list || is_stuck {
            true => stop.into(),
            false => 0..usize::from(stop.start()),
        };
        code.replace_range(blank.clone(), &" ".repeat(blank.len()));
    }
    Vec::new()
}

fn open_call(list: &SyntaxNode) -> Option<OpenCall> {
    let closer = match list.kind() {
        ARG_LIST => ")",
        CHEVRONS => ">>>",
        _ => return None,
    };
    let callee = list.parent().filter(|it| it.kind() == APPLY_EXPR)?.first_child()?;
    if callee.kind() == APPLY_EXPR || own_tokens(list).any(|it| it.text() == closer) {
        return None;
    }
    let commas: Vec<_> = own_tokens(list).filter(|it| it.text() == ",").collect();
    let is_last = |it: &SyntaxNode| commas.last().is_none_or(|comma| comma.index() < it.index());
    let keyword = list.last_child().filter(|it| it.kind() == KEYWORD_ARG && is_last(it));
    Some(OpenCall {
        callee: designator(&callee)?,
        callee_end: callee.text_range().end().into(),
        is_chevrons: list.kind() == CHEVRONS,
        argument: Argument {
            position: commas.len(),
            keyword: keyword.and_then(|it| Some(own_name(&it)?.text().to_owned())),
        },
    })
}

#[cfg(test)]
mod tests {
    use cuf_syntax::lexical::mask;

    use super::*;

    #[test]
    fn finds_the_lists_that_are_open() {
        let cases = [
            ("call f(", "f:0"),
            ("call a(i)%f(1, 'x,(', n", "a%f:2"),
            ("call f(a, n = g(1, 2) + ", "f:1:n"),
            ("call f(n=1, ", "f:1"),
            ("call f(a, 'it, ", "f:1"),
            ("x = f([1, 2], g((1, 2), (a + ", "g:1 f:1"),
            ("if (f(a == 1, ", "f:1"),
            ("if (a) call k<<<n, f(1), ", "k<<<:2"),
            ("call k<<<1, 2>>> (a, ", "k:1"),
            ("real :: a(size(b, ", "size:1"),
            ("write (*, *) 'a', f(1, ", "f:1"),
            ("f(1, ", "f:1"),
            ("SOME_MACRO x = f(1, ", "f:1"),
            ("parallel loop num_gangs(max(1, ", "max:1 num_gangs:0"),
            ("call f(a b, c, ", "f:2"),
            ("x = f(1) + ", ""),
        ];
        let wrong = cases.iter().filter_map(|(text, expected)| {
            let calls = at_end_of(&mask(text, FORTRAN)).into_iter().map(|it| {
                let chevrons = if it.is_chevrons { "<<<" } else { "" };
                let keyword = it.argument.keyword.map(|it| format!(":{it}")).unwrap_or_default();
                format!("{}{chevrons}:{}{keyword}", it.callee.join("%"), it.argument.position)
            });
            let found = calls.collect::<Vec<_>>().join(" ");
            (found != *expected).then(|| format!("{text}: {found}"))
        });
        assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
    }
}
