//! The statements that open and divide constructs, and their one-line forms.

use super::{
    actions,
    expressions::{
        arg, arg_list, designator, eat_operator, expr, label_ref, loop_control, name_ref,
        star_or_expr,
    },
    types,
};
use crate::fortran::{
    SyntaxKind::{self, *},
    nesting::Context,
    parser::Parser,
};

pub(super) fn construct(p: &mut Parser<'_>, context: Context) -> Option<SyntaxKind> {
    let kind = match p.byte(0) {
        b'i' if p.eat_keyword("if") => if_stmt(p),
        b'w' | b'f' => return masked(p),
        b's' if p.eat_keyword("select case") => {
            p.parenthesized(expr);
            SELECT_CASE_STMT
        }
        b's' if p.eat_keyword("select type") => {
            p.parenthesized(association);
            SELECT_TYPE_STMT
        }
        b's' if p.eat_keyword("select rank") => {
            p.parenthesized(association);
            SELECT_RANK_STMT
        }
        b'a' if p.eat_keyword("associate") => {
            p.parenthesized(|p| p.list(named_association));
            ASSOCIATE_STMT
        }
        b'b' if p.at_keyword_before("block", 0) && p.eat_keyword("block") => BLOCK_STMT,
        b'c' if p.eat_keyword("critical") => {
            if p.at("(") {
                arg_list(p);
            }
            CRITICAL_STMT
        }
        b'c' if p.eat_keyword("change team") => {
            p.node(ARG_LIST, |p| {
                p.parenthesized_list(|p| if at_association(p) { association(p) } else { arg(p) });
            });
            CHANGE_TEAM_STMT
        }
        _ => {
            let kind = branch(p, context)?;
            p.eat_name();
            kind
        }
    };
    Some(kind)
}

fn branch(p: &mut Parser<'_>, context: Context) -> Option<SyntaxKind> {
    let kind = match p.byte(0) {
        b'e' if p.eat_keyword("else if") => {
            condition(p);
            p.expect_keyword(&["then"]);
            ELSE_IF_STMT
        }
        b'e' if p.eat_keyword("else where") => {
            if p.at("(") {
                condition(p);
            }
            ELSEWHERE_STMT
        }
        b'e' if p.eat_keyword("else") => ELSE_STMT,
        b'c' if p.eat_keyword("case default") => CASE_STMT,
        b'c' if p.eat_keyword("case") => {
            arg_list(p);
            CASE_STMT
        }
        b'c' if p.eat_keyword("class default") => TYPE_GUARD_STMT,
        b'c' | b't'
            if p.at_keyword_before("class is", b'(')
                || p.at_keyword_before("type is", b'(') && context.group.is_construct() =>
        {
            p.eat_any_keyword(&["class is", "type is"]);
            p.parenthesized(types::bare_type_spec);
            TYPE_GUARD_STMT
        }
        b'r' if p.eat_keyword("rank default") => RANK_STMT,
        b'r' if p.at_keyword_before("rank", b'(') && p.eat_keyword("rank") => {
            p.parenthesized(star_or_expr);
            RANK_STMT
        }
        _ => return None,
    };
    Some(kind)
}

fn condition(p: &mut Parser<'_>) {
    p.expect("(");
    expr(p);
    if p.is_equals(0) {
        p.expected("`==` or `)`");
    }
    p.expect(")");
}

// if (a) then
// if (a) x = 1
// if (a) 10, 20, 30
fn if_stmt(p: &mut Parser<'_>) -> SyntaxKind {
    condition(p);
    if p.at_keyword_before("then", 0) && p.eat_keyword("then") {
        return IF_THEN_STMT;
    }
    if p.failed {
        return if p.rest().ends_with(b"then") { IF_THEN_STMT } else { IF_STMT };
    }
    if p.at_digit() {
        label_ref(p);
        for _ in 0..2 {
            p.expect(",");
            label_ref(p);
        }
        return ARITHMETIC_IF_STMT;
    }
    let marker = p.start();
    let is_arithmetic = p.at_keyword_before("if", b'(')
        && p.byte(p.after_brackets(p.after_name(0))).is_ascii_digit();
    let kind = super::assignment(p)
        .or_else(|| actions::action(p))
        .or_else(|| masked(p))
        .or_else(|| (is_arithmetic && p.eat_keyword("if")).then(|| if_stmt(p)));
    match kind.filter(|it| it.is_action()) {
        Some(kind) => _ = p.complete(marker, kind),
        None => p.expected("`then` or a statement"),
    }
    IF_STMT
}

// where (mask) a = 0
// forall (i = 1:n)
fn masked(p: &mut Parser<'_>) -> Option<SyntaxKind> {
    let (statement, construct) = if p.eat_keyword("where") {
        condition(p);
        (WHERE_STMT, WHERE_CONSTRUCT_STMT)
    } else if p.eat_keyword("forall") {
        concurrent_header(p);
        (FORALL_STMT, FORALL_CONSTRUCT_STMT)
    } else {
        return None;
    };
    if p.at_end() {
        return Some(construct);
    }
    let marker = p.start();
    match super::assignment(p) {
        Some(kind) => _ = p.complete(marker, kind),
        None => p.expected("an assignment"),
    }
    Some(statement)
}

pub(super) fn at_do(p: &Parser<'_>) -> bool {
    let is_type = p.at_keyword("double precision") || p.at_keyword("double complex");
    !is_type && ["do", "do while", "do concurrent"].iter().any(|it| p.at_keyword(it))
}

/// Returns the label of the loop's last statement, if it has one.
// do 10, i = 1, n
// do while (a)
// do concurrent (i = 1:n) local(x)
pub(super) fn do_stmt(p: &mut Parser<'_>) -> Option<u32> {
    p.bump(KEYWORD, "do".len());
    let terminal = if p.at_digit() { label_ref(p) } else { None };
    p.eat(",");
    if !p.at_name_equals() && p.eat_keyword("while") {
        condition(p);
    } else if !p.at_name_equals() && p.eat_keyword("concurrent") {
        concurrent_header(p);
        while !p.at_end() && !p.failed {
            locality(p);
        }
    } else if !p.at_end() {
        loop_control(p, ",");
    }
    terminal
}

// (integer :: i = 1:n, j = 1:m, i /= j)
fn concurrent_header(p: &mut Parser<'_>) {
    p.node(CONCURRENT_HEADER, |p| {
        p.parenthesized(|p| {
            types::eat_type_and_colons(p);
            loop_control(p, ":");
            while p.eat(",") {
                if !p.at_name_equals() {
                    expr(p);
                    break;
                }
                loop_control(p, ":");
            }
        });
    });
}

fn locality(p: &mut Parser<'_>) {
    if eat_reduction(p) {
        return;
    }
    p.node(LOCALITY, |p| {
        if p.eat_keyword("default") {
            return p.parenthesized(|p| p.expect_keyword(&["none"]));
        }
        p.expect_keyword(&["local_init", "local", "shared", "reduce", "default"]);
        p.parenthesized_list(name_ref);
    });
}

// reduce(+: a, b)
pub(super) fn eat_reduction(p: &mut Parser<'_>) -> bool {
    let found = p.at_keyword("reduce") || p.at_keyword("reduction");
    if found {
        p.node(REDUCTION, |p| {
            p.eat_any_keyword(&["reduce", "reduction"]);
            p.parenthesized(|p| {
                if p.at_name() {
                    p.bump(OPERATOR, p.name_end(0));
                } else if !eat_operator(p) {
                    p.expected("an operator such as `+` or `max`");
                }
                p.expect(":");
                p.list(designator);
            });
        });
    }
    found
}

fn at_association(p: &Parser<'_>) -> bool {
    let mut end = p.after_name(0);
    if p.byte(end) == b'[' {
        end = p.after_brackets(end);
    }
    p.at_name() && p.byte(end) == b'=' && p.byte(end + 1) == b'>'
}

fn named_association(p: &mut Parser<'_>) {
    if !at_association(p) {
        p.expected("`name => selector`");
    }
    association(p);
}

// name => selector
fn association(p: &mut Parser<'_>) {
    p.node(ASSOCIATION, |p| {
        if at_association(p) {
            types::declarator(p);
            p.expect_as(FAT_ARROW, "=>");
        }
        expr(p);
    });
}
