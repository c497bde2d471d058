//! The tree of a half-typed statement, with a marker at the cursor and its brackets closed.

use cuf_syntax::c::{Grammar, Kind, NameKind, Node, Parse, Token, parse};
use cuf_syntax::{Language, Source};

pub(super) const MARKER: &str = "cuf_cursor_marker";
/// An `else` may start the statement.
const OPENING: &str = "void cuf_function() { if (0);\n";

pub(super) struct Reader<'a> {
    pub is_cpp: bool,
    pub kind_of: &'a dyn Fn(&str) -> Option<NameKind>,
}

impl Reader<'_> {
    /// The marker follows `statement` directly.
    pub fn closed(&self, statement: &str) -> Parse {
        self.read(statement, &closers(&self.read(statement, "")))
    }

    pub fn read(&self, statement: &str, closers: &str) -> Parse {
        let text = format!("{OPENING}{statement}{MARKER}{closers};}}");
        let source =
            Source::standalone(&text, if self.is_cpp { Language::Hip } else { Language::OpenCl });
        parse(&source, Grammar { is_cpp: self.is_cpp, has_pipes: false }, &|name| {
            (self.kind_of)(name).or((name == MARKER).then_some(NameKind::Value))
        })
    }
}

/// Those of the statement, and all that follow.
pub(super) fn typed_tokens(tree: &Parse) -> impl Iterator<Item = Token<'_>> {
    tree.view().all_tokens().filter(|it| usize::from(it.span().range.start()) >= OPENING.len())
}

/// Where a token starts in the statement.
pub(super) fn offset_of(token: Token<'_>) -> usize {
    usize::from(token.span().range.start()) - OPENING.len()
}

/// The outermost comes first.
pub(super) fn nodes_around(token: Token<'_>) -> Vec<Node<'_>> {
    let holds = |node: &Node<'_>| node.span().range.contains_range(token.span().range);
    std::iter::successors(Some(token.tree().view()), |it| it.nodes().find(holds)).collect()
}

/// For the brackets that are open at the marker.
fn closers(tree: &Parse) -> String {
    let (mut open, mut angles) = (Vec::<&str>::new(), 0);
    for token in tree.view().all_tokens().take_while(|it| it.text() != MARKER) {
        // In a statement that did not parse, `>>>` is three tokens.
        angles = if token.kind() == Kind::Greater { angles + 1 } else { 0 };
        match token.kind() {
            Kind::Greater if angles == 3 => _ = open.pop_if(|it| it.starts_with('>')),
            Kind::LParen => open.push(")"),
            Kind::LBracket => open.push("]"),
            Kind::OpenChevrons => open.push(">>>()"),
            Kind::RParen | Kind::RBracket | Kind::CloseChevrons => _ = open.pop(),
            _ => {}
        }
    }
    open.into_iter().rev().collect()
}

/// `a`, `b` and `c`, of `a[i].b(x)->c`.
pub(super) fn names_of(node: Node<'_>) -> Vec<String> {
    let mut names = match node.kind() {
        Kind::Member | Kind::Index | Kind::Call | Kind::Paren | Kind::Prefix => {
            node.first_child().map_or(Vec::new(), names_of)
        }
        _ => Vec::new(),
    };
    names.extend(
        node.tokens().filter(|it| it.kind() == Kind::Ident).last().map(|it| it.text().to_owned()),
    );
    names
}
