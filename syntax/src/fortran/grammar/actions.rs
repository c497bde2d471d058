//! Action statements, other than assignments and those that hold another statement.

use super::{
    expressions::{
        arg, arg_list, designator, eat_implied_do, eat_tuple, expr, keyword_arg, label_ref,
        name_ref, star_or_expr,
    },
    types,
};
use crate::fortran::{
    SyntaxKind::{self, *},
    parser::Parser,
};

const IMAGE_CONTROL: &[&str] = &[
    "sync all",
    "sync images",
    "sync memory",
    "sync team",
    "event post",
    "event wait",
    "form team",
    "fail image",
    "notify wait",
    "lock",
    "unlock",
];

pub(super) fn action(p: &mut Parser<'_>) -> Option<SyntaxKind> {
    let kind = match p.byte(0) {
        b'c' if p.eat_keyword("call") => call(p),
        b'c' if p.eat_keyword("continue") => CONTINUE_STMT,
        b'c' if p.eat_keyword("cycle") => {
            p.eat_name();
            CYCLE_STMT
        }
        b'e' if p.eat_keyword("exit") => {
            p.eat_name();
            EXIT_STMT
        }
        b'r' if p.eat_keyword("return") => {
            optional_expr(p);
            RETURN_STMT
        }
        b'p' if p.eat_keyword("pause") => {
            optional_expr(p);
            PAUSE_STMT
        }
        b's' | b'e' if p.eat_any_keyword(&["stop", "error stop"]) => stop(p),
        b'g' if p.eat_keyword("go to") => goto(p),
        b'a' if p.eat_keyword("assign") => {
            label_ref(p);
            p.expect_keyword(&["to"]);
            name_ref(p);
            ASSIGN_STMT
        }
        b'a' if p.eat_keyword("allocate") => {
            p.node(ARG_LIST, |p| {
                if p.expect("(") {
                    types::eat_type_and_colons(p);
                    p.list(allocation);
                    p.close_list(")");
                }
            });
            ALLOCATE_STMT
        }
        b'd' if p.eat_keyword("deallocate") => {
            p.node(ARG_LIST, |p| p.parenthesized(|p| p.list(allocation)));
            DEALLOCATE_STMT
        }
        b'n' if p.eat_keyword("nullify") => {
            p.node(ARG_LIST, |p| p.parenthesized(|p| p.list(designator)));
            NULLIFY_STMT
        }
        b'f' if p.at_keyword_before("format", b'(') && p.eat_keyword("format") => format(p),
        b's' | b'e' | b'f' | b'n' | b'l' | b'u' if p.eat_any_keyword(IMAGE_CONTROL) => {
            if !p.at_end() {
                arg_list(p);
            }
            IMAGE_CONTROL_STMT
        }
        _ => return input_output(p).then_some(IO_STMT),
    };
    Some(kind)
}

fn optional_expr(p: &mut Parser<'_>) {
    if !p.at_end() && !p.at(",") {
        expr(p);
    }
}

fn allocation(p: &mut Parser<'_>) {
    if p.at_name_equals() {
        arg(p);
    } else {
        designator(p);
    }
}

// call kernel<<<grid, block>>>(a)
fn call(p: &mut Parser<'_>) -> SyntaxKind {
    let callee = designator(p);
    if p.at("<") {
        let marker = p.events.precede(callee);
        chevrons(p, |p| {
            star_or_expr(p);
        });
        if p.at("(") {
            arg_list(p);
        }
        p.complete(marker, APPLY_EXPR);
    }
    CALL_STMT
}

pub(super) fn chevrons(p: &mut Parser<'_>, value: fn(&mut Parser<'_>)) {
    // Too few or too many brackets still leave the arguments readable.
    let brackets = |p: &mut Parser<'_>, text: &str, expected: &str| {
        let length = p.skip_while(0, |it| it == text.as_bytes()[0]);
        if length != text.len() {
            p.expected(expected);
        }
        if length > 0 {
            p.bump(PUNCTUATION, length);
        }
    };
    p.node(CHEVRONS, |p| {
        brackets(p, "<<<", "`<<<`");
        if !p.at(">>>") {
            p.list(|p| keyword_arg(p, value));
        }
        brackets(p, ">>>", "`,` or `>>>`");
    });
}

// error stop 1, quiet=.true.
fn stop(p: &mut Parser<'_>) -> SyntaxKind {
    optional_expr(p);
    if p.eat(",") {
        if !p.at_keyword_before("quiet", b'=') {
            p.expected("`quiet=`");
        }
        arg(p);
    }
    STOP_STMT
}

// go to 10
// go to (10, 20), i
// go to i, (10, 20)
fn goto(p: &mut Parser<'_>) -> SyntaxKind {
    if p.at("(") {
        p.node(ARG_LIST, |p| p.parenthesized_list(label_ref));
        p.eat(",");
        expr(p);
    } else if p.at_name() {
        name_ref(p);
        if p.eat(",") || p.at("(") {
            p.parenthesized_list(label_ref);
        }
    } else {
        label_ref(p);
    }
    GOTO_STMT
}

fn format(p: &mut Parser<'_>) -> SyntaxKind {
    let length = p.rest().len();
    let close = p.find_outside_brackets(1, |_| false);
    if close == length {
        p.error(length, "expected `)` to end this format".to_owned());
    }
    p.bump(RAW_TEXT, length.min(close + 1));
    FORMAT_STMT
}

// write (unit, fmt=10) a, (b(i), i = 1, n)
// print *, a
// rewind 5
fn input_output(p: &mut Parser<'_>) -> bool {
    // `type 10, x` is an old spelling of `print`.
    let is_type = p.after_keyword("type").is_some_and(|it| b"*'\"0123456789".contains(&p.byte(it)));
    if p.eat_any_keyword(&["print", "accept"]) || is_type && p.eat_keyword("type") {
        short_transfer(p);
    } else if p.eat_keyword("read") {
        let after = p.byte(p.after_brackets(0));
        if p.at("(") && after != b'/' { transfer(p) } else { short_transfer(p) }
    } else if p.eat_any_keyword(&["write", "inquire"])
        || ["encode", "decode"].iter().any(|it| p.at_keyword_before(it, b'(') && p.eat_keyword(it))
    {
        transfer(p);
    } else if p.eat_any_keyword(&["open", "close", "wait"]) {
        arg_list(p);
    } else if p.eat_any_keyword(&["rewind", "backspace", "end file", "flush"]) {
        if p.at("(") && p.byte(p.after_brackets(0)) == 0 {
            arg_list(p);
        } else {
            p.node(SHORT_SPECIFIER, expr);
        }
    } else {
        return false;
    }
    true
}

fn transfer(p: &mut Parser<'_>) {
    arg_list(p);
    p.eat(",");
    if !p.at_end() {
        p.list(item);
    }
}

fn short_transfer(p: &mut Parser<'_>) {
    p.node(SHORT_SPECIFIER, star_or_expr);
    if !p.at_end() && p.expect(",") && !p.at_end() {
        p.list(item);
    }
}

fn item(p: &mut Parser<'_>) {
    if !eat_implied_do(p, item) && !eat_tuple(p, item) {
        expr(p);
    }
}
