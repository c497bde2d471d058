//! Reading the tree.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token};

use super::{Context, Voice};
use crate::hir::Name;

impl<'t, Job> Context<'_, 't, Job> {
    pub(crate) fn name(&self, token: &Token<'t>) -> Name {
        Name { text: token.text().into(), span: token.span() }
    }

    /// The name of something that may have none.
    pub(crate) fn name_or_blank(&self, token: Option<&Token<'t>>, span: Span) -> Name {
        token.map_or(Name { text: "".into(), span }, |token| self.name(token))
    }

    /// Checks a statement or a declaration, in silence if it has a syntax error.
    pub(crate) fn unless_broken<T>(
        &mut self,
        node: &Node<'t>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(error) = node.error() else { return check(self) };
        self.excuse_names(&error);
        self.no_louder_than(Voice::Silent, check)
    }
}

/// Whether a call or a list of arguments expands a pack, so that its text does not tell their count.
pub(crate) fn expands_pack(node: Node<'_>) -> bool {
    node.has(Kind::Expansion) || node.last_child().is_some_and(|it| it.has(Kind::Expansion))
}
