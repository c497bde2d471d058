//! Whether a blank stands between two tokens of a line.

use super::statements::Token;
use crate::fortran::SyntaxKind::*;

pub(super) fn has_blank(file: &str, left: &Token, right: &Token) -> bool {
    let was_spaced = left.end < right.start;
    let (before, after) = (left.text(file), right.text(file));
    let wanted = wanted((left, before), (right, after));
    wanted.unwrap_or(was_spaced) || was_spaced && would_fuse(before, after)
}

/// Whether two tokens would read as something else with nothing between them.
pub(super) fn would_fuse(before: &str, after: &str) -> bool {
    let is_word = |it: u8| it.is_ascii_alphanumeric() || b"_$.'\"".contains(&it);
    let pair = [before.as_bytes()[before.len() - 1], after.as_bytes()[0]];
    pair.into_iter().all(is_word)
        || matches!(&pair, b"/*" | b"*/" | b"//" | b"**" | b"(/" | b"/)" | b"::" | b"<<" | b">>")
        || matches!(&pair, b"==" | b"=>" | b"<=" | b">=" | b"/=" | b"<>")
}

/// `None` leaves it to the author.
fn wanted((left, before): (&Token, &str), (right, after): (&Token, &str)) -> Option<bool> {
    let is_slash = |token: &Token, text| token.parent == ARRAY_EXPR && text == "/";
    let is_group_name = |token: &Token| [token.parent, token.grandparent].contains(&SLASHED_NAME);
    Some(match (before, after) {
        (_, "," | ")" | "]" | ">>>") | ("(" | "[" | "<<<", _) => false,
        ("," | "::", _) | (_, "::") => true,
        _ if is_slash(left, before) || is_slash(right, after) => true,
        _ if left.kind == LABEL => true,
        // `!$ompx` is another sentinel.
        _ if left.kind == SENTINEL => return None,
        (_, "<<<") => left.parent == KERNEL_DO_STMT || left.grandparent == KERNEL_DO_STMT,
        (">>>", "(") => false,
        (":", _) if matches!(left.parent, CONSTRUCT_NAME | USE_STMT | IMPORT_STMT) => true,
        _ if let Some(spaced) = around(left, before).or(around(right, after)) => spaced,
        _ if left.kind == OPERATOR && left.parent == UNARY_EXPR => before.starts_with('.'),
        (_, "(" | "[") => !is_applied(left, right)?,
        ("/", "/") => return None,
        _ if is_group_name(left) || is_group_name(right) => {
            is_group_name(left) != is_group_name(right)
        }
        (_, "/") | ("/", _) => return None,
        (")", _) => true,
        _ if left.kind == KEYWORD && !matches!(right.kind, KEYWORD | COLON | RAW_TEXT) => true,
        _ => return None,
    })
}

/// For a token that has the same on both sides.
fn around(token: &Token, text: &str) -> Option<bool> {
    Some(match (token.kind, token.parent) {
        (EQ | FAT_ARROW, KEYWORD_ARG | ATTRIBUTE) => false,
        (EQ | FAT_ARROW, _) => true,
        (OPERATOR, BINARY_EXPR) => match text {
            "*" | "/" | "**" => false,
            "+" | "-" => !token.is_in_index,
            _ => true,
        },
        (PUNCTUATION, CONDITIONAL_EXPR) => true,
        (COLON, RANGE_EXPR) | (PUNCTUATION, COMPONENT_EXPR) => false,
        (PUNCTUATION, LENGTH) if text == "*" => false,
        (PUNCTUATION, LETTER_RANGE) => false,
        (PUNCTUATION, CONSTRUCT_NAME | USE_STMT | IMPORT_STMT | LOOP_CONTROL) if text == ":" => {
            false
        }
        _ => return None,
    })
}

/// Whether a bracket belongs to what stands before it, as in `real(8)` but not in `if (a)`.
fn is_applied(left: &Token, bracket: &Token) -> Option<bool> {
    let owner = match bracket.parent {
        ARG_LIST | NAME_LIST | COARRAY_SPEC | CLAUSE_ARGS => bracket.grandparent,
        parent => parent,
    };
    Some(match owner {
        _ if !matches!(left.kind, KEYWORD | IDENT | STRING | PUNCTUATION) => return None,
        APPLY_EXPR | COINDEX_EXPR | ENTITY | ASSOCIATION | PASSED_BY_EXPR | LENGTH => true,
        TYPE_SPEC | ATTRIBUTE | RESULT | PREFIX | GENERIC_SPEC | LOCALITY | REDUCTION => true,
        SUBROUTINE_STMT | FUNCTION_STMT | ENTRY_STMT | TYPE_STMT | PROCEDURE_DECL_STMT => true,
        IO_STMT | ALLOCATE_STMT | DEALLOCATE_STMT | NULLIFY_STMT | IMAGE_CONTROL_STMT => true,
        KERNEL_DO_STMT | DIRECTIVE_STMT | CLAUSE => true,
        ATTRIBUTE_STMT => left.parent == ATTRIBUTE_STMT,
        _ if left.kind == KEYWORD || left.parent == TYPE_SPEC => false,
        IMPLICIT_RULE | IMPLIED_DO | PAREN_EXPR | ARRAY_EXPR if left.parent == ARG_LIST => false,
        _ => return None,
    })
}
