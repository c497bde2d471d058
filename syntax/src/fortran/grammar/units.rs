//! The statements that open and close program units and procedures.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{declarations::generic_spec, expressions::arg_list, types};
use crate::fortran::{
    SyntaxKind::{self, *},
    nesting::{Context, END_KEYWORDS, end_keyword},
    parser::{Parser, is_name_start},
};

const PREFIXES: &[&str] =
    &["pure", "elemental", "impure", "recursive", "non_recursive", "module", "simple"];

pub(super) fn header(p: &mut Parser<'_>, context: Context) -> Option<SyntaxKind> {
    if let Some(kind) = procedure(p, context) {
        return Some(kind);
    }
    let at_top = context.group == SOURCE_FILE;
    let has_name = |keyword| p.after_keyword(keyword).is_some_and(|it| is_name_start(p.byte(it)));
    let kind = if !at_top && has_name("module procedure") {
        if context.may_list_procedures() {
            return None;
        }
        p.eat_keyword("module procedure");
        SEPARATE_PROCEDURE_STMT
    } else if context.group != INTERFACE && p.eat_keyword("module") {
        MODULE_STMT
    } else if p.eat_keyword("program") {
        PROGRAM_STMT
    } else if p.eat_keyword("submodule") {
        p.node(NAME_LIST, |p| p.parenthesized(|p| (p.name(), p.eat(":") && p.eat_name())));
        SUBMODULE_STMT
    } else if p.eat_keyword("block data") {
        p.eat_name();
        return Some(BLOCK_DATA_STMT);
    } else if p.eat_keyword("entry") {
        signature(p, false);
        return Some(ENTRY_STMT);
    } else {
        return (p.eat_keyword("contains") || eat_half_typed(p, "contains", "conta".len()))
            .then_some(CONTAINS_STMT);
    };
    p.name();
    if kind == PROGRAM_STMT && p.at("(") {
        name_list(p);
    }
    Some(kind)
}

// attributes(device) pure real function f(x) result(y)
fn procedure(p: &mut Parser<'_>, context: Context) -> Option<SyntaxKind> {
    static WORDS: LazyLock<[Finder<'_>; 2]> =
        LazyLock::new(|| ["function", "subroutine"].map(Finder::new));
    // In fixed form, `real functional(n)` and `module subroutines` are what their place allows.
    let is_other = p.at_keyword("module") && context.group == SOURCE_FILE
        || p.ignores_blanks() && !context.expects_procedure && types::at_type(p);
    if is_other || p.at_keyword("use") || WORDS.iter().all(|it| it.find(p.rest()).is_none()) {
        return None;
    }
    let (snapshot, has_prefix) = (p.snapshot(), p.at_keyword("attributes"));
    let mut has_type = false;
    loop {
        if !has_type && types::at_type(p) {
            types::type_spec(p);
            has_type = true;
        } else if !prefix(p) {
            break;
        }
    }
    let is_function = p.after_keyword("function").is_some_and(|name| {
        let open = p.after_name(name);
        let has_dummies =
            p.byte(open) == b'*' || p.byte(open) == b'(' && !p.byte(open + 1).is_ascii_digit();
        !has_type || is_name_start(p.byte(name)) && (has_dummies || !p.ignores_blanks())
    });
    if is_function {
        p.eat_keyword("function");
        signature(p, true);
        Some(FUNCTION_STMT)
    } else if !has_type
        && (p.eat_keyword("subroutine")
            || has_prefix && context.expects_procedure && p.eat_as(KEYWORD, "subroutine"))
    {
        signature(p, false);
        Some(SUBROUTINE_STMT)
    } else {
        p.rewind(snapshot);
        None
    }
}

fn prefix(p: &mut Parser<'_>) -> bool {
    if p.eat_keyword("attributes") {
        p.parenthesized(|p| {
            p.list(|p| {
                p.node(PREFIX, |p| {
                    p.expect_keyword(&["global", "device", "host", "grid_global"]);
                    if p.at_name() && p.failed {
                        p.bump(RAW_TEXT, p.name_end(0));
                    }
                })
            });
        });
    } else if p.at_keyword("launch_bounds") || p.at_keyword("cluster_dims") {
        p.node(PREFIX, |p| (p.eat_any_keyword(&["launch_bounds", "cluster_dims"]), arg_list(p)));
    } else if PREFIXES.iter().any(|it| p.at_keyword(it)) {
        p.node(PREFIX, |p| p.eat_any_keyword(PREFIXES));
    } else {
        return false;
    }
    true
}

// f*8(a, *) result(r) bind(c)
fn signature(p: &mut Parser<'_>, is_function: bool) {
    p.name();
    if is_function && p.at("*") {
        types::length(p);
    }
    if p.at("(") {
        name_list(p);
    }
    for _ in 0..2 {
        if p.at_keyword("bind") {
            types::attribute(p, false);
        } else if p.at_keyword("result") {
            p.node(RESULT, |p| (p.eat_keyword("result"), p.parenthesized(Parser::name)));
        }
    }
}

pub(super) fn name_list(p: &mut Parser<'_>) {
    p.node(NAME_LIST, |p| {
        p.parenthesized_list(|p| {
            if !p.eat_as(STAR, "*") && !p.eat_as(STAR, "&") {
                p.name();
            }
        });
    });
}

/// Any `end` statement. `ends` gets the kind of group that it names, if it names one.
pub(super) fn end(
    p: &mut Parser<'_>,
    context: Context,
    ends: &mut Option<SyntaxKind>,
) -> SyntaxKind {
    let is_here = |&&(kind, keyword): &&(SyntaxKind, &str)| {
        // `end block data` also closes a block that is named `data`.
        p.at_keyword(keyword) && !(kind == BLOCK_DATA && context.group == BLOCK_CONSTRUCT)
    };
    let Some(&(kind, keyword)) = END_KEYWORDS.iter().find(is_here) else {
        if !p.at_keyword_before("end", 0) {
            if eat_half_typed(p, end_keyword(context.group), "end".len()) {
                *ends = Some(context.group);
                return END_STMT;
            }
            return super::unknown(p);
        }
        // By its indentation, a bare `end` may be the start of an `end do`.
        if context.inner_column.is_some() && p.column() == context.inner_column {
            p.error(p.rest().len(), format!("expected `{}`", end_keyword(context.group)));
            *ends = Some(context.group);
        }
        p.eat_keyword("end");
        return END_STMT;
    };
    p.eat_keyword(keyword);
    if kind == CHANGE_TEAM_CONSTRUCT && p.at("(") {
        arg_list(p);
    }
    if p.at_name() {
        generic_spec(p);
    }
    *ends = Some(kind);
    END_STMT
}

/// Takes, with an error, a statement that is at least `least` letters of the start of `keyword`.
fn eat_half_typed(p: &mut Parser<'_>, keyword: &str, least: usize) -> bool {
    let typed = || p.rest().iter().copied().filter(|&it| it != b' ');
    let mut wanted = keyword.bytes().filter(|&it| it != b' ');
    let found = typed().all(|it| wanted.next() == Some(it)) && typed().count() >= least;
    if found {
        p.error(p.rest().len(), format!("expected `{keyword}`"));
    }
    found
}
