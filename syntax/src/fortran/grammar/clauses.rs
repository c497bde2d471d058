//! The names and clauses of OpenACC, OpenMP and compiler directives.
//!
//! Whether a compiler reads the line at all is for the checks to say, so nothing here is an error.
//! What cannot be read stays in the tree, in `ERROR` nodes below the statement's own children.

use super::expressions::{eat_operator, star_or_expr};
use crate::fortran::{
    SyntaxKind::*,
    directives::{ClauseSpec, ClauseTraits, DirectiveFamily, DirectiveSpec, Form, Table},
    parser::Parser,
};

// parallel loop gang collapse(2), reduction(+: sum)
// routine(f) seq
pub(super) fn name_and_clauses(p: &mut Parser<'_>, family: DirectiveFamily) {
    let table = family.table();
    let directive = name(p, table);
    eat_arguments(p, directive.and_then(|it| it.argument));
    while !p.at_end() {
        if p.at_name() {
            let length = p.name_end(0);
            let clause = table.clause(directive, &p.rest()[..length]);
            p.node(CLAUSE, |p| {
                p.bump(KEYWORD, length);
                eat_arguments(p, clause);
            });
        } else if !p.eat(",") {
            p.node(CLAUSE, |p| p.node(ERROR, Parser::unread_token));
        }
    }
}

/// The blanks between its words are optional, as in `endparalleldo`.
fn name(p: &mut Parser<'_>, table: &'static Table) -> Option<&'static DirectiveSpec> {
    if p.at("end") {
        p.bump(KEYWORD, "end".len());
    }
    let found = table.directives.iter().find(|it| p.eat_keyword(it.written));
    if found.is_none() && p.at_name() {
        p.bump(KEYWORD, p.name_end(0));
    }
    found
}

fn eat_arguments(p: &mut Parser<'_>, clause: Option<&ClauseSpec>) {
    if !p.at("(") {
        return;
    }
    let form = clause.map_or(Form::Unread, |it| it.form);
    p.node(CLAUSE_ARGS, |p| {
        p.eat("(");
        if matches!(form, Form::Unread | Form::Nested) {
            foreign_grammar(
                p,
                form,
                clause.is_some_and(|it| it.traits.contains(ClauseTraits::OPEN)),
            );
        } else if !p.at(")") {
            items(p, form, clause.map_or(&[], |it| &it.words));
        }
        if !p.eat(")") {
            p.node(ERROR, |_| ());
        }
    });
}

// inout: a(i)
// user={condition(n > 1)}: parallel do
fn foreign_grammar(p: &mut Parser<'_>, form: Form, starts_with_names: bool) {
    let left = p.rest().len() - p.find_outside_brackets(0, |_| false);
    let colon = p.find_outside_brackets(0, |it| p.byte(it) == b':');
    let after_keywords = match form {
        Form::Nested => left,
        _ if p.byte(colon) == b':' && !starts_with_names => p.rest().len() - colon,
        _ => p.rest().len(),
    };
    while p.rest().len() > after_keywords {
        if p.at_name() {
            p.bump(KEYWORD, p.name_end(0));
        } else {
            let length = if p.at("(") { p.after_brackets(0) } else { 1 };
            unread(p, length.min(p.rest().len() - after_keywords));
        }
    }
    unread(p, p.rest().len().saturating_sub(left));
}

fn items(p: &mut Parser<'_>, form: Form, words: &[&str]) {
    let has_colon = p.byte(p.find_outside_brackets(0, |it| p.byte(it) == b':')) == b':';
    let mut is_before_colon = has_colon;
    let mut starts_part = true;
    loop {
        let length = p.find_outside_brackets(0, |it| matches!(p.byte(it), b',' | b':'));
        let is_word = match form {
            Form::Word | Form::Words => true,
            Form::Schedule => is_before_colon || starts_part,
            // `gang(4, static: 2)`, but `num_teams(low: high)`.
            Form::Integers => {
                let text = p.rest()[..length].trim_ascii_end();
                p.byte(length) == b':' && words.iter().any(|it| it.as_bytes() == text)
            }
            Form::Stepped => false,
            _ => is_before_colon,
        };
        item(p, length, is_word);
        starts_part = p.eat_as(COLON, ":");
        is_before_colon &= !starts_part;
        if !starts_part && !p.eat(",") {
            break;
        }
    }
}

/// Takes the next `length` bytes.
fn item(p: &mut Parser<'_>, length: usize, is_word: bool) {
    let (start, left) = (p.snapshot(), p.rest().len() - length);
    if is_word {
        p.node(MODIFIER, |p| modifier(p, left));
    } else if p.at("/") {
        p.node(SLASHED_NAME, |p| (p.eat("/"), p.name(), p.expect("/")));
    } else {
        star_or_expr(p);
    }
    if length == 0 || p.failed || p.rest().len() != left {
        p.rewind(start);
        p.node(ERROR, |p| unread(p, length));
    }
}

// always
// .and.
// mapper(id)
// target enter data
fn modifier(p: &mut Parser<'_>, left: usize) {
    if !p.at_name() {
        eat_operator(p);
        return;
    }
    while p.at_name() {
        p.bump(KEYWORD, p.name_end(0));
    }
    if p.at("(") {
        unread(p, p.rest().len().saturating_sub(left));
    }
}

fn unread(p: &mut Parser<'_>, length: usize) {
    let left = p.rest().len() - length;
    while p.rest().len() > left {
        p.unread_token();
    }
}
