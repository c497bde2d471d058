//! Expressions, argument lists and literals.

use super::types;
use crate::{
    fortran::{
        SyntaxKind::*,
        parser::{Parser, is_name_start},
        reader::{FILLER, HOLLERITH_MARK},
    },
    tree::CompletedMarker,
};

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Power {
    None,
    DefinedBinary,
    Equivalence,
    Or,
    And,
    Not,
    Comparison,
    Concatenation,
    Sum,
    Product,
    Exponent,
    DefinedUnary,
}

pub(super) fn expr(p: &mut Parser<'_>) -> CompletedMarker {
    expr_above(p, Power::None)
}

/// An expression whose operators all bind tighter than `floor`.
fn expr_above(p: &mut Parser<'_>, floor: Power) -> CompletedMarker {
    let mut left = if p.descend() { operand(p, floor) } else { missing(p, "an expression") };
    while let Some((length, power)) = binary_operator(p).filter(|it| it.1 > floor) {
        let marker = p.events.precede(left);
        p.bump(OPERATOR, length);
        expr_above(p, if power == Power::Exponent { Power::Product } else { power });
        left = p.complete(marker, BINARY_EXPR);
    }
    p.ascend(1);
    left
}

#[inline(always)]
fn binary_operator(p: &Parser<'_>) -> Option<(usize, Power)> {
    Some(match (p.byte(0), p.byte(1)) {
        (b'+' | b'-', _) => (1, Power::Sum),
        (b'*', b'*') => (2, Power::Exponent),
        (b'*', _) => (1, Power::Product),
        (b'/', b'/') => (2, Power::Concatenation),
        (b'/' | b'=' | b'<' | b'>', b'=') | (b'<', b'>') => (2, Power::Comparison),
        (b'/', _) if p.byte(p.skip_blank(1)) != b')' => (1, Power::Product),
        (b'<', b'<') | (b'>', b'>') => return None,
        (b'<' | b'>', _) => (1, Power::Comparison),
        (b'.', _) => {
            let (word, length) = dotted_word(p, 0)?;
            if matches!(word, b"not" | b"true" | b"false") {
                return None;
            }
            (length, intrinsic_power(word).unwrap_or(Power::DefinedBinary))
        }
        _ => return None,
    })
}

fn intrinsic_power(word: &[u8]) -> Option<Power> {
    Some(match word {
        b"eq" | b"ne" | b"lt" | b"le" | b"gt" | b"ge" => Power::Comparison,
        b"and" => Power::And,
        b"or" => Power::Or,
        b"eqv" | b"neqv" | b"xor" => Power::Equivalence,
        _ => return None,
    })
}

/// The word of `.word.` at `offset`, and the offset past it.
#[inline]
fn dotted_word<'p>(p: &'p Parser<'_>, offset: usize) -> Option<(&'p [u8], usize)> {
    let start = (p.byte(offset) == b'.').then(|| p.skip_blank(offset + 1))?;
    let end = p.skip_while(start, is_name_start);
    let dot = p.skip_blank(end);
    let found = end > start && p.byte(dot) == b'.';
    found.then(|| (&p.rest()[start..end], dot + 1))
}

/// Any operator, as in `operator(+)` or `reduce(+:x)`.
pub(super) fn eat_operator(p: &mut Parser<'_>) -> bool {
    let length = match dotted_word(p, 0) {
        Some((_, length)) => Some(length),
        None => binary_operator(p).map(|it| it.0).or(p.at("/").then_some(1)),
    };
    length.map(|length| p.bump(OPERATOR, length)).is_some()
}

fn operand(p: &mut Parser<'_>, floor: Power) -> CompletedMarker {
    let (length, power) = match p.byte(0) {
        // A sign may follow another operator, as in `a * -b`.
        b'+' | b'-' => (1, if floor > Power::Sum { floor } else { Power::Sum }),
        b'.' if let Some((word, length)) = dotted_word(p, 0) => match word {
            _ if logical_length(p).is_some() => return primary(p),
            b"not" => (length, Power::Not),
            _ if intrinsic_power(word).is_some() => return missing(p, "an expression"),
            _ => (length, Power::DefinedUnary),
        },
        _ => return primary(p),
    };
    p.node(UNARY_EXPR, |p| {
        p.bump(OPERATOR, length);
        expr_above(p, power)
    })
}

fn missing(p: &mut Parser<'_>, what: &str) -> CompletedMarker {
    p.expected(what);
    p.node(MISSING_EXPR, |_| ())
}

pub(super) fn primary(p: &mut Parser<'_>) -> CompletedMarker {
    match (p.byte(0), p.byte(1)) {
        (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => number(p),
        (b'"' | b'\'', _) => string(p, 0),
        (b'.', _) if let Some(length) = logical_length(p) => p.node(LITERAL, |p| {
            p.bump(LOGICAL, length);
            kind_suffix(p);
        }),
        (b'(', _) if p.byte(p.skip_blank(1)) == b'/' => array(p),
        (b'[', _) => array(p),
        (b'%', _) => p.node(PASSED_BY_EXPR, |p| {
            p.eat("%");
            p.expect_keyword(&["val", "ref", "loc", "descr"]);
            p.parenthesized(expr);
        }),
        (b'(', _) => parenthesized(p),
        (b'b' | b'o' | b'z' | b'x', b'"' | b'\'') => p.node(LITERAL, |p| quoted(p, BOZ, 1)),
        _ if p.at_name() => {
            let end = p.name_end(0);
            if matches!(p.byte(end), b'"' | b'\'') && end > 1 && p.byte(end - 1) == b'_' {
                return string(p, end - 1);
            }
            let name = p.node(NAME_REF, |p| p.bump(IDENT, end));
            if matches!(p.byte(0), b'(' | b'[' | b'%' | b'.') { parts(p, name) } else { name }
        }
        _ => missing(p, "an expression"),
    }
}

/// `.true.`, or `.t.` where that is no operator.
fn logical_length(p: &Parser<'_>) -> Option<usize> {
    let (word, length) = dotted_word(p, 0)?;
    let next = p.byte(p.skip_blank(length));
    let is_operator = next.is_ascii_alphanumeric() || next == b'(' || next == b'[';
    (matches!(word, b"true" | b"false") || matches!(word, b"t" | b"f") && !is_operator)
        .then_some(length)
}

// 1_8, 1.5d-3, 4habcd
fn number(p: &mut Parser<'_>) -> CompletedMarker {
    let digits = |offset| p.skip_while(offset, |it| it.is_ascii_digit());
    let whole = digits(0);
    if p.byte(whole) == b'_' && matches!(p.byte(whole + 1), b'"' | b'\'') {
        return string(p, whole);
    }
    if p.byte(whole) == HOLLERITH_MARK {
        return p.node(LITERAL, |p| p.bump(HOLLERITH, p.skip_while(whole + 1, |it| it == FILLER)));
    }
    let mut end = whole;
    let is_operator = dotted_word(p, end).is_some_and(|it| !it.0.starts_with(b"_"));
    if p.byte(end) == b'.' && !is_operator {
        end = digits(end + 1);
    }
    let exponent = end + 1 + usize::from(matches!(p.byte(end + 1), b'+' | b'-'));
    if matches!(p.byte(end), b'e' | b'd' | b'q') && p.byte(exponent).is_ascii_digit() {
        end = digits(exponent);
    }
    p.node(LITERAL, |p| {
        p.bump(if end == whole { INT_NUMBER } else { REAL_NUMBER }, end);
        kind_suffix(p);
    })
}

fn kind_suffix(p: &mut Parser<'_>) {
    if p.eat("_") {
        if p.at_digit() {
            integer(p)
        } else {
            name_ref(p)
        };
    }
}

/// Digits alone, as in `real*8 d1`.
pub(super) fn integer(p: &mut Parser<'_>) -> CompletedMarker {
    p.node(LITERAL, |p| p.digits(INT_NUMBER, None))
}

// ascii_"text"(1:2), 'ff'x
fn string(p: &mut Parser<'_>, kind_length: usize) -> CompletedMarker {
    let literal = p.node(LITERAL, |p| {
        if kind_length > 0 {
            let (node, token) =
                if p.at_digit() { (LITERAL, INT_NUMBER) } else { (NAME_REF, IDENT) };
            p.node(node, |p| p.bump(token, kind_length));
            p.eat("_");
        }
        quoted(p, STRING, 0);
    });
    if !p.at("(") {
        return literal;
    }
    let marker = p.events.precede(literal);
    arg_list(p);
    p.complete(marker, APPLY_EXPR)
}

fn quoted(p: &mut Parser<'_>, kind: crate::fortran::SyntaxKind, open: usize) {
    let quote = p.byte(open);
    let mut end = open;
    while p.byte(end) == quote {
        end = p.skip_while(end + 1, |it| it == FILLER);
        if p.byte(end) != quote {
            p.error(end, format!("expected `{}` to end this string", char::from(quote)));
            return p.bump(kind, end);
        }
        end += 1;
    }
    let has_radix = matches!(p.byte(end), b'b' | b'o' | b'z' | b'x') && p.name_end(end) == end + 1;
    if has_radix && kind == STRING { p.bump(BOZ, end + 1) } else { p.bump(kind, end) }
}

pub(super) fn name_ref(p: &mut Parser<'_>) -> CompletedMarker {
    if p.at_name() { p.node(NAME_REF, Parser::name) } else { missing(p, "a name") }
}

// a(i, :)%b[2]
pub(super) fn designator(p: &mut Parser<'_>) -> CompletedMarker {
    let name = name_ref(p);
    parts(p, name)
}

fn parts(p: &mut Parser<'_>, mut base: CompletedMarker) -> CompletedMarker {
    let mut levels = 0;
    while matches!(p.byte(0), b'(' | b'[' | b'%') || at_field(p) {
        levels += 1;
        if !p.descend() {
            break;
        }
        let marker = p.events.precede(base);
        let kind = match p.byte(0) {
            b'(' => {
                arg_list(p);
                APPLY_EXPR
            }
            b'[' => {
                p.node(ARG_LIST, bracketed_args);
                COINDEX_EXPR
            }
            _ => {
                p.bump(PUNCTUATION, 1);
                if !p.eat_name() {
                    p.expected("a component's name");
                }
                COMPONENT_EXPR
            }
        };
        base = p.complete(marker, kind);
    }
    p.ascend(levels);
    base
}

/// Whether the dot of `record.field` comes next, and not an operator.
fn at_field(p: &Parser<'_>) -> bool {
    if p.byte(0) != b'.' || !is_name_start(p.byte(1)) {
        return false;
    }
    let Some((word, end)) = dotted_word(p, 0) else {
        return intrinsic_power(&p.rest()[1..p.name_end(1)]).is_none();
    };
    let before_operator = dotted_word(p, end - 1).is_some_and(|it| intrinsic_power(it.0).is_some());
    p.has_records
        && intrinsic_power(word).is_none()
        && (before_operator || is_name_start(p.byte(end)))
}

// (a, 1:n, key=*, *10, %val(x))
pub(super) fn arg_list(p: &mut Parser<'_>) {
    p.node(ARG_LIST, |p| p.parenthesized_list(arg));
}

pub(super) fn bracketed_args(p: &mut Parser<'_>) {
    if p.expect("[") {
        p.list(arg);
        p.close_list("]");
    }
}

pub(super) fn arg(p: &mut Parser<'_>) {
    keyword_arg(p, arg_value);
}

/// `value` or `name=value`.
#[inline]
pub(super) fn keyword_arg(p: &mut Parser<'_>, value: fn(&mut Parser<'_>)) {
    if !p.at_name_equals() {
        return value(p);
    }
    p.node(KEYWORD_ARG, |p| {
        p.name();
        p.eat_as(EQ, "=");
        value(p);
    });
}

fn arg_value(p: &mut Parser<'_>) {
    match p.byte(0) {
        b'*' | b'&' if p.byte(p.skip_blank(1)).is_ascii_digit() => {
            p.bump(PUNCTUATION, 1);
            label_ref(p);
        }
        b'.' if p.eat_as(DOT2, "..") => {}
        _ => subscript(p),
    }
}

// i, :, 1:n:2, 0:*
fn subscript(p: &mut Parser<'_>) {
    let marker = if p.at(":") {
        p.start()
    } else {
        let lower = star_or_expr(p);
        if !p.at(":") {
            return;
        }
        p.events.precede(lower)
    };
    p.bump(COLON, 1);
    if !matches!(p.byte(0), b':' | b',' | b')' | b']' | 0) {
        star_or_expr(p);
    }
    if p.eat_as(COLON, ":") {
        expr(p);
    }
    p.complete(marker, RANGE_EXPR);
}

pub(super) fn star_or_expr(p: &mut Parser<'_>) -> CompletedMarker {
    if p.at("*") { p.node(STAR_EXPR, |p| p.bump(STAR, 1)) } else { expr(p) }
}

pub(super) fn label_ref(p: &mut Parser<'_>) -> Option<u32> {
    if !p.at_digit() {
        p.expected("a label");
        return None;
    }
    let marker = p.start();
    let value = p.digits(INT_NUMBER, None);
    p.complete(marker, LABEL_REF);
    Some(value)
}

// (a), (re, im), (test ? a : b)
fn parenthesized(p: &mut Parser<'_>) -> CompletedMarker {
    let marker = p.start();
    p.eat("(");
    let first = expr(p);
    let mut kind = PAREN_EXPR;
    if p.eat(",") {
        expr(p);
        kind = COMPLEX_EXPR;
    } else {
        conditional_tail(p, first);
    }
    p.expect(")");
    p.complete(marker, kind)
}

fn conditional_tail(p: &mut Parser<'_>, test: CompletedMarker) {
    if !p.at("?") {
        return;
    }
    let marker = p.events.precede(test);
    p.eat("?");
    expr(p);
    p.expect(":");
    let otherwise = expr(p);
    if p.descend() {
        conditional_tail(p, otherwise);
    }
    p.ascend(1);
    p.complete(marker, CONDITIONAL_EXPR);
}

// [real :: 1, (i, i = 1, 3)], (/ 1, 2 /)
fn array(p: &mut Parser<'_>) -> CompletedMarker {
    p.node(ARRAY_EXPR, |p| {
        let is_square = p.eat("[");
        if !is_square {
            p.eat("(");
            p.eat("/");
        }
        let closer = if is_square { "]" } else { "/" };
        let is_typed = types::eat_type_and_colons(p);
        if !(is_typed && p.at(closer)) {
            p.list(array_item);
        }
        if !p.eat(closer) {
            p.expected(if is_square { "`,` or `]`" } else { "`,` or `/)`" });
        } else if !is_square {
            p.expect(")");
        }
    })
}

fn array_item(p: &mut Parser<'_>) {
    if p.at("*") || p.at(":") {
        expr(p);
    } else if !eat_implied_do(p, array_item) {
        // `[1:n]` is an extension.
        subscript(p);
    }
}

// (a(i), b(i), i = 1, n)
pub(super) fn eat_implied_do(p: &mut Parser<'_>, item: fn(&mut Parser<'_>)) -> bool {
    let is_control = |it| p.is_equals(it) && !matches!(p.byte(it - 1), b'=' | b'/' | b'<' | b'>');
    if !p.at("(") || p.byte(p.find_outside_brackets(1, is_control)) != b'=' {
        return false;
    }
    p.node(IMPLIED_DO, |p| {
        p.eat("(");
        if p.descend() {
            item(p);
            while p.expect(",") && !types::eat_type_and_colons(p) && !p.at_name_equals() {
                item(p);
            }
            loop_control(p, ",");
        }
        p.ascend(1);
        p.expect(")");
    });
    true
}

// i = 1, n, 2
// i = 1:n:2
pub(super) fn loop_control(p: &mut Parser<'_>, separator: &str) {
    p.node(LOOP_CONTROL, |p| {
        name_ref(p);
        p.expect_as(EQ, "=");
        expr(p);
        p.expect(separator);
        expr(p);
        if p.eat(separator) {
            expr(p);
        }
    });
}

/// Takes `(a, b, c)` if it is a whole item of a list.
pub(super) fn eat_tuple(p: &mut Parser<'_>, item: fn(&mut Parser<'_>)) -> bool {
    if !p.at("(") || p.byte(p.skip_blank(1)) == b'/' {
        return false;
    }
    let has_comma = p.byte(p.find_outside_brackets(1, |it| p.byte(it) == b',')) == b',';
    let found = (has_comma || p.byte(p.skip_blank(1)) == b'*')
        && matches!(p.byte(p.after_brackets(0)), b',' | b'>' | b')' | 0);
    if found {
        p.node(TUPLE_EXPR, |p| {
            if p.descend() {
                p.parenthesized_list(item);
            }
            p.ascend(1);
        });
    }
    found
}
