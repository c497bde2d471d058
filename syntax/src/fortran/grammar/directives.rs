//! Directives. `!$cuf kernel do` and `ignore_tkr` are statements of their own, and can have errors.

use super::{
    actions::chevrons,
    clauses::name_and_clauses,
    constructs::eat_reduction,
    expressions::{arg_list, eat_tuple, star_or_expr},
};
use crate::fortran::{
    SyntaxKind::{self, *},
    directives::DirectiveFamily,
    parser::Parser,
};

pub(super) fn directive(p: &mut Parser<'_>, sentinel: usize) -> SyntaxKind {
    let is_cuf = p.at("!$cuf");
    let family = DirectiveFamily::of(p.rest());
    p.bump(SENTINEL, sentinel);
    if is_cuf && (p.at_keyword("kernel") || p.at_keyword("kernel do")) {
        return kernel_do(p);
    }
    // PGI also spelt the letters into the word.
    let words =
        ["ignore_tkr", "ignore_tk", "ignore_tr", "ignore_kr", "ignore_t", "ignore_k", "ignore_r"];
    if p.eat_any_keyword(&words) {
        return ignore_tkr(p);
    }
    if p.eat_keyword("attributes no_arg_check") {
        p.eat("::");
        return ignore_tkr(p);
    }
    name_and_clauses(p, family);
    DIRECTIVE_STMT
}

// kernel do(2) <<<*, (32, 4), stream=s>>> reduce(+:sum)
fn kernel_do(p: &mut Parser<'_>) -> SyntaxKind {
    if !p.eat_keyword("kernel do") {
        p.eat_keyword("kernel");
        p.expected("`do`");
    }
    if p.at("(") {
        arg_list(p);
    }
    if p.at("<") {
        chevrons(p, shape);
    }
    while eat_reduction(p) || p.eat(",") {}
    KERNEL_DO_STMT
}

fn shape(p: &mut Parser<'_>) {
    if p.at(",") || p.at(">") {
        p.node(STAR_EXPR, |_| ());
    } else if !eat_tuple(p, shape) {
        star_or_expr(p);
    }
}

// ignore_tkr (tkr) a, (d) b
fn ignore_tkr(p: &mut Parser<'_>) -> SyntaxKind {
    while !p.at_end() && !p.failed {
        p.node(IGNORE_TKR_ITEM, |p| {
            if !p.at("(") {
                return p.name();
            }
            p.node(NAME_LIST, |p| p.parenthesized(Parser::eat_name));
            p.eat_name();
        });
        p.eat(",");
    }
    IGNORE_TKR_STMT
}
