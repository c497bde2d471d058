//! Types, attributes and the entities that they are given to.

use super::expressions::{self, arg_list, bracketed_args, designator, expr, primary, star_or_expr};
use crate::fortran::{SyntaxKind::*, parser::Parser};

const INTRINSIC_TYPES: &[&str] = &[
    "integer",
    "real",
    "logical",
    "character",
    "complex",
    "double precision",
    "double complex",
    "byte",
];

pub(super) const CUDA_ATTRIBUTES: &[&str] =
    &["device", "managed", "constant", "shared", "pinned", "texture", "unified"];

/// The attributes that are one word, and may begin a statement.
pub(super) const PLAIN_ATTRIBUTES: &[&str] = &[
    "allocatable",
    "asynchronous",
    "automatic",
    "contiguous",
    "external",
    "intrinsic",
    "optional",
    "parameter",
    "pointer",
    "private",
    "protected",
    "public",
    "save",
    "static",
    "target",
    "value",
    "volatile",
];

pub(super) fn at_type(p: &Parser<'_>) -> bool {
    INTRINSIC_TYPES.iter().any(|it| p.at_keyword(it))
        || ["type", "class", "typeof", "classof"].iter().any(|it| p.at_keyword_before(it, b'('))
}

// real(8), real*8, character(len=*), type(point), class(*)
pub(super) fn type_spec(p: &mut Parser<'_>) {
    type_spec_with(p, |_| true);
}

/// `is_selector` says whether parentheses after an intrinsic type belong to it.
pub(super) fn type_spec_with(p: &mut Parser<'_>, is_selector: fn(&Parser<'_>) -> bool) {
    p.node(TYPE_SPEC, |p| {
        if p.eat_any_keyword(INTRINSIC_TYPES) {
            if p.at("*") {
                length(p);
            } else if p.at("(") && is_selector(p) {
                arg_list(p);
            }
        } else if p.eat_any_keyword(&["typeof", "classof"]) {
            p.parenthesized(designator);
        } else if p.eat_any_keyword(&["type", "class"]) {
            p.parenthesized(|p| {
                if !p.eat_as(STAR, "*") {
                    bare_type_spec(p);
                }
            });
        } else {
            p.expected("a type");
        }
    });
}

/// Whether an intrinsic type comes next, and not a name that starts like one.
pub(super) fn at_intrinsic_type(p: &Parser<'_>) -> bool {
    let ends = |it| matches!(p.byte(it), b'(' | b')' | b'*' | b':');
    INTRINSIC_TYPES.iter().any(|it| *it != "byte" && p.after_keyword(it).is_some_and(ends))
}

// real(8), matrix(k=8)
pub(super) fn bare_type_spec(p: &mut Parser<'_>) {
    if at_intrinsic_type(p) {
        return type_spec(p);
    }
    p.node(TYPE_SPEC, |p| {
        if !p.eat_name() {
            p.expected("a type");
        } else if p.at("(") {
            arg_list(p);
        }
    });
}

// real(8) ::
pub(super) fn eat_type_and_colons(p: &mut Parser<'_>) -> bool {
    let mut end = p.after_name(0);
    if p.at("double ") {
        end = p.after_name(end);
    }
    if p.byte(end) == b'*' {
        end = p.after_name(p.skip_blank(end + 1));
    }
    if p.byte(end) == b'(' {
        end = p.after_brackets(end);
    }
    let found = p.at_name() && p.byte(end) == b':' && p.byte(end + 1) == b':';
    if found {
        bare_type_spec(p);
        p.expect("::");
    }
    found
}

// *8, *(*), *(n + 1)
pub(super) fn length(p: &mut Parser<'_>) {
    p.node(LENGTH, |p| {
        p.eat("*");
        if p.at_digit() {
            expressions::integer(p);
        } else if p.at("(") {
            p.parenthesized(|p| {
                if p.at(":") { p.node(RANGE_EXPR, |p| p.bump(COLON, 1)) } else { star_or_expr(p) }
            });
        } else {
            p.expected("a length");
        }
    });
}

pub(super) fn at_comma_and_attribute(p: &Parser<'_>) -> bool {
    let start = p.skip_blank(1);
    let word = &p.rest()[start..p.name_end(start)];
    let mut known = PLAIN_ATTRIBUTES.iter().chain(CUDA_ATTRIBUTES).chain(&["intent", "dimension"]);
    known.any(|it| it.as_bytes() == word)
}

// , intent(in), device ::
pub(super) fn attributes(p: &mut Parser<'_>) {
    let mut any = false;
    while p.eat(",") {
        any = true;
        attribute(p, true);
    }
    if !p.eat("::") && any {
        p.expected("`,` or `::`");
    }
}

/// `with_bounds` is false in a statement such as `dimension a(3)`.
pub(super) fn attribute(p: &mut Parser<'_>, with_bounds: bool) {
    p.node(ATTRIBUTE, |p| {
        if p.eat_keyword("intent") {
            p.parenthesized(|p| p.expect_keyword(&["in out", "in", "out"]));
        } else if p.eat_any_keyword(&["dimension", "virtual"]) {
            if with_bounds {
                array_spec(p);
            }
        } else if p.eat_keyword("codimension") {
            if with_bounds {
                p.node(COARRAY_SPEC, bracketed_args);
            }
        } else if p.eat_keyword("bind") {
            p.parenthesized(|p| {
                p.expect_keyword(&["c"]);
                if p.eat(",") {
                    p.expect_keyword(&["name"]);
                    p.expect_as(EQ, "=");
                    expr(p);
                }
            });
        } else if p.eat_keyword("extends")
            || p.at_keyword_before("pass", b'(') && p.eat_keyword("pass")
        {
            p.parenthesized(Parser::name);
        } else if !p.eat_any_keyword(PLAIN_ATTRIBUTES)
            && !p.eat_any_keyword(CUDA_ATTRIBUTES)
            && !p.eat_any_keyword(&[
                "abstract",
                "deferred",
                "non_overridable",
                "nopass",
                "pass",
                "kind",
                "len",
            ])
        {
            p.expected("an attribute");
            // The rest of the declaration still counts.
            if p.at_name() {
                p.bump(RAW_TEXT, p.name_end(0));
            }
        }
    });
}

fn array_spec(p: &mut Parser<'_>) {
    p.node(ARG_LIST, |p| {
        if p.expect("(") {
            p.list(expressions::arg);
            p.close_list(")");
        }
    });
}

// a(n)[*]*8 = 0, p => null(), b /1, 2/
pub(super) fn entity(p: &mut Parser<'_>) {
    p.node(ENTITY, |p| {
        declarator(p);
        if p.at("/") {
            return data_values(p);
        }
        if p.at("=") {
            p.node(INITIALIZER, |p| {
                let _ = p.eat_as(FAT_ARROW, "=>") || p.eat_as(EQ, "=");
                expr(p);
            });
        }
    });
}

/// An entity's name and shape.
pub(super) fn declarator(p: &mut Parser<'_>) {
    if p.at("%fill") {
        p.bump(RAW_TEXT, "%fill".len());
    } else {
        p.name();
    }
    let length_first = p.at("*");
    if length_first {
        length(p);
    }
    if p.at("(") {
        array_spec(p);
    }
    if p.at("[") {
        p.node(COARRAY_SPEC, bracketed_args);
    }
    if p.at("*") && !length_first {
        length(p);
    }
}

// /1, 3*-2.0/
pub(super) fn data_values(p: &mut Parser<'_>) {
    p.node(INITIALIZER, |p| {
        if p.expect("/") {
            p.list(|p| {
                p.node(DATA_VALUE, |p| {
                    data_constant(p);
                    if p.eat_as(STAR, "*") {
                        data_constant(p);
                    }
                })
            });
            p.close_list("/");
        }
    });
}

fn data_constant(p: &mut Parser<'_>) {
    if p.at("+") || p.at("-") {
        p.node(UNARY_EXPR, |p| (p.bump(OPERATOR, 1), primary(p)));
    } else {
        primary(p);
    }
}
