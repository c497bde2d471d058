//! Reads the statements as they were typed.

use std::ops::Range;

use rowan::NodeOrToken;

use super::{
    levels::Levels,
    lines::{self, Line, LineKind},
    macros::Macros,
};
use crate::{
    fortran::{
        Fortran, Parse,
        SyntaxKind::{self, *},
        grammar,
        parser::Parser,
        reader::{Layout, Reader},
    },
    preprocess::{Expanded, Sentinels},
    tree::{self, Node},
};

pub(super) struct Reading {
    pub statements: Vec<Statement>,
    pub tokens: Vec<Token>,
}

/// With the others that share its lines, after a `;`.
pub(super) struct Statement {
    pub kind: SyntaxKind,
    pub lines: Range<usize>,
    pub tokens: Range<usize>,
    /// `None` if it cannot be known.
    pub level: Option<usize>,
    /// The level of what stands just above it.
    pub level_above: usize,
    /// The blanks between its tokens may matter, to a macro or to the reader of a table.
    pub keeps_spacing: bool,
    /// It is another branch's ending of the statement above.
    pub is_alternative: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub start: usize,
    pub end: usize,
    pub kind: SyntaxKind,
    pub parent: SyntaxKind,
    pub grandparent: SyntaxKind,
    /// It is in a subscript such as `2*i-1`, which reads best without blanks.
    pub is_in_index: bool,
}

impl Token {
    pub fn text<'t>(&self, file: &'t str) -> &'t str {
        &file[self.start..self.end]
    }
}

/// Also finds the comment of each line.
pub(super) fn read(text: &str, lines: &mut [Line<'_>], macros: &Macros<'_>) -> Reading {
    let (tree, placed) = parse(text, lines);
    let mut reading = Reading { statements: Vec::with_capacity(placed.len()), tokens: Vec::new() };
    for (node, mut statement) in tree.view().nodes().zip(placed) {
        let first = reading.tokens.len();
        collect(node, &mut reading.tokens);
        statement.tokens = first..reading.tokens.len();
        statement.keeps_spacing |= node.all_kinds().any(|it| it == ERROR)
            || is_sensitive(text, &reading.tokens[first..], macros);
        match reading.statements.last_mut().filter(|it| it.lines.end > statement.lines.start) {
            Some(last) => {
                (last.lines.end, last.tokens.end) = (statement.lines.end, statement.tokens.end);
                last.keeps_spacing |= statement.keeps_spacing;
            }
            None => reading.statements.push(statement),
        }
    }
    reading
}

/// The root's children are the statements. Their `tokens` are still to be set.
fn parse(text: &str, lines: &mut [Line<'_>]) -> (Parse, Vec<Statement>) {
    let expanded = Expanded::verbatim(lines::fortran_only(text, lines).into());
    let mut reader = Reader::new(&expanded, Layout::Free, false, Sentinels::ALL);
    let mut parser = Parser::new(&expanded, false);
    let mut levels = Levels::default();
    let mut statements: Vec<Statement> = Vec::new();
    // For each open conditional, whether it starts in the middle of a statement.
    let mut cuts = Vec::new();
    let (mut seen, mut follows_cut) = (0, false);
    while reader.read(&mut parser.statement) {
        let (from, last_end) =
            statements.last().map_or((0, 0), |it| (it.lines.start, it.lines.end));
        let own =
            lines::covering(lines, last_end.saturating_sub(1).max(from), parser.whole().into());
        let (mut is_alternative, mut follows_conditional) = (false, false);
        for (number, line) in lines.iter().enumerate().take(own.start).skip(seen) {
            match line.kind {
                LineKind::If => {
                    cuts.push(number < last_end);
                    levels.enter_conditional();
                    follows_conditional = true;
                }
                LineKind::Else => {
                    is_alternative = number >= last_end && cuts.last() == Some(&true);
                    levels.next_branch();
                }
                LineKind::EndIf => {
                    is_alternative &= cuts.pop() != Some(true);
                    levels.leave_conditional();
                }
                _ => {}
            }
        }
        seen = own.start;
        parser.broken_column = None;
        let parsed = grammar::statement(&mut parser, levels.context());
        is_alternative |= follows_cut && follows_conditional && parsed.failed
            || own.start >= last_end && lines[own.start].content().starts_with('&');
        let is_cut = lines[own.clone()].iter().any(|it| it.kind != LineKind::Fortran);
        follows_cut = is_cut || is_alternative;
        let level_above = levels.depth();
        let level = (!is_alternative).then(|| levels.place(&parsed, statements.len()));
        statements.push(Statement {
            kind: parsed.kind,
            keeps_spacing: parsed.failed
                || follows_cut
                || own.len() > 1 && parsed.kind == DATA_STMT,
            lines: own,
            tokens: 0..0,
            level,
            level_above,
            is_alternative,
        });
    }
    let known = levels.finish(statements.len());
    for (statement, is_known) in statements.iter_mut().zip(known) {
        statement.level = statement.level.filter(|_| is_known);
    }
    let mut line = 0;
    for (_, comment) in reader.trivia.iter().filter(|it| it.0 == COMMENT) {
        let start = usize::from(comment.start());
        line = lines::covering(lines, line, start..start).start;
        lines[line].comment =
            Some(start).filter(|it| (lines[line].start..lines[line].end()).contains(it));
    }
    let events = parser.events;
    (tree::build(expanded, SOURCE_FILE, Vec::new(), events), statements)
}

/// A chain such as `a + b + c` is as deep as it is long, so this does not recurse.
fn collect(statement: Node<'_, Fortran>, tokens: &mut Vec<Token>) {
    let mut open = vec![(statement.elements(), statement.kind(), SOURCE_FILE, false)];
    while let Some((elements, parent, grandparent, is_in_index)) = open.last_mut() {
        let (parent, grandparent, is_in_index) = (*parent, *grandparent, *is_in_index);
        match elements.next() {
            Some(NodeOrToken::Node(node)) => {
                let is_subscript = matches!(parent, ARG_LIST | RANGE_EXPR);
                let is_in_index = if is_subscript { is_index(node, parent) } else { is_in_index };
                open.push((node.elements(), node.kind(), parent, is_in_index));
            }
            Some(NodeOrToken::Token(token)) => {
                let Range { start, end } = token.span().range.into();
                let kind = token.kind();
                tokens.push(Token { start, end, kind, parent, grandparent, is_in_index });
            }
            None => _ = open.pop(),
        }
    }
}

/// Any bound of a section, and a formula of names and integers that has one of those.
fn is_index(node: Node<'_, Fortran>, parent: SyntaxKind) -> bool {
    let is_plain = |it| {
        matches!(it, BINARY_EXPR | UNARY_EXPR | COMPONENT_EXPR | NAME_REF | LITERAL)
            || matches!(it, IDENT | INT_NUMBER | OPERATOR | PUNCTUATION)
    };
    parent == RANGE_EXPR
        || node.kind() == BINARY_EXPR
            && node.all_kinds().all(is_plain)
            && node.all_kinds().any(|it| it == INT_NUMBER)
}

fn is_sensitive(text: &str, tokens: &[Token], macros: &Macros<'_>) -> bool {
    tokens.iter().zip(&tokens[1..]).any(|(token, next)| {
        let between = &text[token.end..next.start];
        next.text(text) == "(" && token.kind == IDENT && macros.may_take_arguments(token.text(text))
            // Values on several lines are a table.
            || matches!(token.parent, ARRAY_EXPR | INITIALIZER)
                && token.text(text) == ","
                && between.contains('\n')
    }) || tokens.iter().any(|it| {
        // Only a build's flags say where such a string ends.
        it.kind == STRING && ["\\'", "\\\""].iter().any(|escape| it.text(text).contains(escape))
    })
}
