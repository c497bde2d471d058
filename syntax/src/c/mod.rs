//! OpenCL C, and the kernel dialect of HIP and CUDA C.
//!
//! A syntax error costs one statement or declaration. Where the text may be right in a way that we
//! cannot see (C++ beyond the dialect, a macro that is not defined), there is no error: the
//! statement becomes a [`Kind::Skipped`] node.

pub mod ast;
mod declarations;
mod declarators;
mod expressions;
mod items;
mod kind;
mod lexer;
mod names;
mod outline;
mod parser;
mod recovery;
mod statements;
#[cfg(test)]
mod tests;

use smol_str::SmolStr;

pub use self::ast::{Node, Token};
pub use self::kind::{C, Kind};
pub use self::lexer::{Nesting, is_blank, nesting};
pub use self::names::{NameKind, looks_like_macro};
pub use self::outline::definition_ends;
use self::parser::Parser;
use crate::{
    Source,
    preprocess::{Expanded, preprocess},
    tree,
};

pub type Parse = tree::Tree<C>;
pub type SyntaxNode = rowan::SyntaxNode<C>;
pub type SyntaxToken = rowan::SyntaxToken<C>;

/// How deep statements, expressions and declarators may nest.
pub const MAX_NESTING: usize = 4000;

/// Which words are keywords.
#[derive(Debug, Clone, Copy)]
pub struct Grammar {
    pub is_cpp: bool,
    pub has_pipes: bool,
}

/// `builtin` tells what a name means if the source does not declare it.
pub fn parse(
    source: &Source<'_>,
    grammar: Grammar,
    builtin: &dyn Fn(&str) -> Option<NameKind>,
) -> Parse {
    parse_expanded(preprocess(source), grammar, builtin).0
}

/// Also gives the names that the text declares. `outer` tells what any other name means.
pub fn parse_expanded(
    expanded: Expanded,
    grammar: Grammar,
    outer: &dyn Fn(&str) -> Option<NameKind>,
) -> (Parse, Vec<(SmolStr, NameKind)>) {
    let text = expanded.text.clone();
    let (tokens, trivia) = lexer::lex(&text, grammar);
    let mut parser = Parser::new(&text, tokens, grammar, outer);
    parser.items(false);
    let declared = parser.names.declared();
    (tree::build(expanded, Kind::Root, trivia, parser.finish()), declared)
}
