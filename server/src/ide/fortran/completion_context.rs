//! What may stand at the cursor, read from the tree of its statement with a marker typed there.

use cuf_fortran::hir::DirectiveFamily;
use cuf_syntax::Source;
use cuf_syntax::fortran::SyntaxKind::{self, *};
use cuf_syntax::fortran::{self, SyntaxNode, SyntaxToken};
use cuf_syntax::lexical::{COMMENT, STRING, STRING_END, Sentinel};

use super::directive_completion::InDirective;
use super::signatures::FORTRAN;

const MARKER: &str = "cuf_cursor_marker";

const UNITS: &str = "associate, block, do, function, if, interface, module, program, select, submodule, subroutine, type, where";
const CUDA_PREFIXES: &str = "global, device, host, grid_global, managed, constant, shared, pinned";

#[derive(Debug, PartialEq)]
pub(super) enum Context {
    /// A new name, or the end of the statement.
    Nothing,
    Statement,
    /// After the condition of an `if`.
    ThenOrStatement,
    /// One of a list with commas.
    Keywords(&'static str),
    Attribute,
    /// A name that the statement declares.
    Entity,
    Module,
    Export {
        module: String,
        takes_only: bool,
    },
    /// After the `%` of a designator with these names.
    Member(Vec<String>),
    /// The start of an argument, after some with no keyword and some with these.
    Argument {
        callee: Vec<String>,
        positional: usize,
        keywords: Vec<String>,
    },
    Name(Wanted),
    Directive(InDirective),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Value,
    Variable,
    /// After `call`.
    Subroutine,
    Type,
    Procedure,
    Anything,
}

impl Context {
    /// `statement` is masked, so that it is one line of free form, and stops at the cursor's word.
    /// `line` is its first line as it was typed, which has the sentinel.
    pub(super) fn at_end_of(statement: &str, line: &str) -> Context {
        let family = DirectiveFamily::of(line.trim_start().as_bytes());
        let prefix = match Sentinel::of(line) {
            Some(Sentinel::CudaDirective) => "!$cuf",
            Some(Sentinel::Directive) => family.sentinel(),
            _ => "",
        };
        let code = statement.replace(char::from(STRING), "").replace(char::from(COMMENT), " ");
        let code = code.replace(char::from(STRING_END), "''").to_ascii_lowercase();
        let source = Source::standalone(&format!("{prefix} {code}{MARKER}"), FORTRAN);
        let defines = vec![("_CUDA".to_owned(), "1".to_owned())];
        let root = fortran::parse(&Source { defines, ..source }).root();
        let tokens = root.descendants_with_tokens().filter_map(|it| it.into_token());
        let is_code = |it: &SyntaxToken| {
            !it.kind().is_trivia() && it.kind() != LABEL && !has_parent(it, CONSTRUCT_NAME)
        };
        match &tokens.filter(is_code).collect::<Vec<_>>()[..] {
            [_] => Context::Statement,
            [.., previous, marker]
                if family != DirectiveFamily::Compiler
                    && let Some(context) = InDirective::at(family, previous, marker) =>
            {
                Context::Directive(context)
            }
            [before @ .., previous, marker] => Cursor { before, previous, marker }.context(),
            // The body of a macro.
            [] => Context::Name(Wanted::Value),
        }
    }
}

struct Cursor<'a> {
    /// The tokens in front of `previous`.
    before: &'a [SyntaxToken],
    previous: &'a SyntaxToken,
    marker: &'a SyntaxToken,
}

impl Cursor<'_> {
    fn context(&self) -> Context {
        if self.previous.text() == "%" {
            let base = self.previous.parent().filter(|it| it.kind() == COMPONENT_EXPR);
            let names = base.and_then(|it| designator(&it.first_child()?));
            return names.map_or(Context::Nothing, Context::Member);
        }
        let statement = self.previous.parent_ancestors().find(|it| it.kind().is_statement());
        match (self.open_bracket(), statement) {
            (Some((head, bracket)), _) => self.in_brackets(head, bracket),
            (None, Some(statement)) => self.in_statement(&statement),
            (None, None) => Context::Nothing,
        }
    }

    /// The innermost bracket that is not closed, after the token in front of it.
    fn open_bracket(&self) -> Option<(Option<&SyntaxToken>, &SyntaxToken)> {
        let mut tokens = self.before.iter().chain([self.previous]).rev();
        let mut depth = 0;
        let bracket = tokens.find(|it| {
            depth += match it.text() {
                ")" | "]" | ">>>" => 1,
                "(" | "[" | "<<<" => -1,
                _ => 0,
            };
            depth < 0
        })?;
        Some((tokens.next(), bracket))
    }

    fn in_brackets(&self, head: Option<&SyntaxToken>, bracket: &SyntaxToken) -> Context {
        let Some(list) = bracket.parent() else { return Context::Nothing };
        let starts_item = self.previous == bracket || self.previous.text() == ",";
        let head = head.map(|it| (it.kind(), it.text()));
        match (list.kind(), head) {
            // Outside its construct, `type is (t)` reads as the definition of a type.
            (NAME_LIST | TYPE_GUARD_STMT, Some((_, "is"))) => Context::Name(Wanted::Type),
            (NAME_LIST | RESULT, _) => Context::Nothing,
            (ASSOCIATE_STMT, _) if starts_item => Context::Nothing,
            (_, Some((KEYWORD, "attributes"))) => Context::Keywords(CUDA_PREFIXES),
            (_, Some((KEYWORD, "intent"))) => Context::Keywords("in, out, inout"),
            (TYPE_SPEC | ATTRIBUTE, Some((KEYWORD, "type" | "class" | "extends"))) => {
                Context::Name(Wanted::Type)
            }
            (PROCEDURE_DECL_STMT, _) => Context::Name(Wanted::Procedure),
            (ARG_LIST, _) if starts_item && let Some(argument) = self.argument(&list) => argument,
            _ => Context::Name(Wanted::Value),
        }
    }

    fn argument(&self, list: &SyntaxNode) -> Option<Context> {
        let callee = list.parent().filter(|it| it.kind() == APPLY_EXPR)?.first_child()?;
        let callee = designator(&callee).filter(|_| callee.kind() != APPLY_EXPR)?;
        let earlier = || {
            list.children().filter(|it| it.text_range().end() <= self.marker.text_range().start())
        };
        let keywords = earlier().filter(|it| it.kind() == KEYWORD_ARG);
        Some(Context::Argument {
            callee,
            positional: earlier().take_while(|it| it.kind() != KEYWORD_ARG).count(),
            keywords: keywords.filter_map(|it| Some(own_name(&it)?.text().to_owned())).collect(),
        })
    }

    fn in_statement(&self, statement: &SyntaxNode) -> Context {
        let is_second_word = self.before.is_empty();
        let ends_own_brackets =
            self.previous.text() == ")" && has_parent(self.previous, statement.kind());
        let in_initializer = self.marker.parent_ancestors().any(|it| it.kind() == INITIALIZER);
        let first = self.before.first().unwrap_or(self.previous).text();
        match (statement.kind(), self.previous.text()) {
            (USE_STMT, _) => self.in_use(statement),
            (_, "!$cuf") => Context::Keywords("kernel do"),
            (IGNORE_TKR_STMT, _) => Context::Name(Wanted::Variable),
            (_, "end") if is_second_word => Context::Keywords(UNITS),
            (_, "else") if is_second_word => Context::Keywords("if, where"),
            (_, "select") if is_second_word => Context::Keywords("case, type, rank"),
            (_, "implicit") if is_second_word => Context::Keywords("none"),
            // A prefix, such as `pure`.
            (UNKNOWN_STMT, _) if is_second_word && self.previous.kind() == IDENT => {
                Context::Statement
            }
            (CALL_STMT, "call") => Context::Name(Wanted::Subroutine),
            (IF_STMT, _) if ends_own_brackets => Context::ThenOrStatement,
            (ELSE_IF_STMT, _) if ends_own_brackets => Context::Keywords("then"),
            (WHERE_STMT | ATTRIBUTE_STMT, _) if ends_own_brackets => Context::Statement,
            (FORALL_STMT, ")") => Context::Statement,
            // Until `subroutine` is typed, a prefix reads as a statement that gives attributes.
            (ATTRIBUTE_STMT, ")") if first == "attributes" => Context::Statement,
            // Outside its interface block, `module procedure p` reads as a module's header.
            (MODULE_STMT, "procedure" | ",") | (GENERIC_STMT, "=>" | ",") | (FINAL_STMT, _) => {
                Context::Name(Wanted::Procedure)
            }
            (TYPE_DECL_STMT | PROCEDURE_DECL_STMT, ",") if self.is_among_attributes() => {
                Context::Attribute
            }
            (PROCEDURE_DECL_STMT, _) if in_initializer || !has_own_brackets(statement) => {
                Context::Name(Wanted::Procedure)
            }
            _ if in_initializer => Context::Name(Wanted::Value),
            (TYPE_DECL_STMT | PROCEDURE_DECL_STMT | COMMON_STMT | ENUMERATOR_STMT, _) => {
                Context::Entity
            }
            (ATTRIBUTE_STMT, _) if first == "dimension" => Context::Entity,
            (ATTRIBUTE_STMT, _) if matches!(first, "public" | "private") => {
                Context::Name(Wanted::Anything)
            }
            (IMPORT_STMT, _) => Context::Name(Wanted::Anything),
            _ if self.is_operand() => Context::Name(Wanted::Value),
            _ => Context::Nothing,
        }
    }

    fn is_among_attributes(&self) -> bool {
        let last = self.before.last();
        last.is_some_and(|it| {
            it.parent_ancestors().any(|it| matches!(it.kind(), TYPE_SPEC | ATTRIBUTE))
        }) || has_parent(self.marker, ATTRIBUTE)
    }

    /// After an earlier error, only the token in front tells.
    fn is_operand(&self) -> bool {
        let is_punctuation = |it: char| "=+-*/,<>.".contains(it);
        has_parent(self.marker, NAME_REF)
            || has_parent(self.marker, ENTITY)
            || has_parent(self.previous, ERROR) && self.previous.text().ends_with(is_punctuation)
    }

    fn in_use(&self, statement: &SyntaxNode) -> Context {
        let module = own_name(statement).filter(|it| it != self.marker);
        match (module, self.previous.text()) {
            (None, ",") => Context::Keywords("intrinsic, non_intrinsic"),
            (None, _) => Context::Module,
            (Some(module), "," | ":" | "=>") => Context::Export {
                takes_only: self.before.last() == Some(&module),
                module: module.text().to_owned(),
            },
            (Some(_), _) => Context::Nothing,
        }
    }
}

fn has_parent(token: &SyntaxToken, kind: SyntaxKind) -> bool {
    token.parent().is_some_and(|it| it.kind() == kind)
}

pub(super) fn own_tokens(node: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    node.children_with_tokens().filter_map(|it| it.into_token())
}

pub(super) fn own_name(node: &SyntaxNode) -> Option<SyntaxToken> {
    own_tokens(node).find(|it| it.kind() == IDENT)
}

fn has_own_brackets(node: &SyntaxNode) -> bool {
    own_tokens(node).any(|it| it.text() == "(")
}

/// `a` and `b` for `a(i)%b`.
pub(super) fn designator(node: &SyntaxNode) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for part in std::iter::successors(Some(node.clone()), SyntaxNode::first_child) {
        match part.kind() {
            APPLY_EXPR | COINDEX_EXPR => {}
            NAME_REF | COMPONENT_EXPR => names.push(own_name(&part)?.text().to_owned()),
            _ => return None,
        }
    }
    names.reverse();
    Some(names)
}

#[cfg(test)]
mod tests {
    use cuf_syntax::lexical::mask;

    use super::Context::*;
    use super::Wanted::*;
    use super::*;

    #[test]
    fn the_tree_tells_what_may_follow() {
        let names = |names: &[&str]| names.iter().map(|it| (*it).to_owned()).collect::<Vec<_>>();
        let argument = |callee, positional, keywords| Argument {
            callee: names(callee),
            positional,
            keywords: names(keywords),
        };
        let export = |takes_only| Export { module: "m".to_owned(), takes_only };
        let cases = [
            ("10 outer: ", Statement),
            ("pure ", Statement),
            ("attributes(global) ", Statement),
            ("if (a(1) > 0) ", ThenOrStatement),
            ("else if (a) ", Keywords("then")),
            ("if (a) call ", Name(Subroutine)),
            ("call = ", Name(Value)),
            ("use(1) = ", Name(Value)),
            ("real(2) = ", Name(Value)),
            ("end = ", Name(Value)),
            ("write (*, '(a, ') ", Name(Value)),
            ("SOME_MACRO x = ", Name(Value)),
            ("x = a(1) ", Nothing),
            ("select type (", Name(Value)),
            ("type is (", Name(Type)),
            ("class is (", Name(Type)),
            ("type, extends(", Name(Type)),
            ("real, intent(", Keywords("in, out, inout")),
            ("real(8), ", Attribute),
            ("real, dimension(3), ", Attribute),
            ("real a(3), ", Entity),
            ("real :: a = 1, ", Entity),
            ("real :: a(", Name(Value)),
            ("procedure :: a => ", Name(Procedure)),
            ("procedure(", Name(Procedure)),
            ("module procedure a, ", Name(Procedure)),
            ("public :: a, ", Name(Anything)),
            ("associate (a => b, ", Nothing),
            ("associate (a => ", Name(Value)),
            ("use, ", Keywords("intrinsic, non_intrinsic")),
            ("use, intrinsic :: ", Module),
            ("USE M, ", export(true)),
            ("use m, only: a => ", export(false)),
            ("print *, ')', a(f(1))%B(2) % ", Member(names(&["a", "b"]))),
            ("call a%f(g(1, 2), & ! c\n n=3, ", argument(&["a", "f"], 1, &["n"])),
            ("call k<<<1, 2>>>(", argument(&["k"], 0, &[])),
            ("call k<<<1, ", Name(Value)),
            ("!$cuf ", Keywords("kernel do")),
            ("!dir$ unroll ", Nothing),
            ("!$acc parallel copy(a(1, ", Name(Wanted::Value)),
            ("!$omp target map(to: a%", Member(names(&["a"]))),
            ("!@cuf call ", Name(Subroutine)),
        ];
        let wrong = cases.iter().filter_map(|(text, expected)| {
            let found = Context::at_end_of(&mask(text, FORTRAN), text);
            (found != *expected).then(|| format!("{text}: {found:?}"))
        });
        assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
    }
}
