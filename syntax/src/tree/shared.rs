//! The tokens that repeat in a file, and the nodes that hold one such token, are made once.

use rowan::{GreenNode, GreenToken, SyntaxKind};
use rustc_hash::FxHashMap;

/// Longer texts are mostly comments, which seldom repeat.
const MAX_LENGTH: usize = 32;

pub(super) struct Shared<'t> {
    /// Each token, with the last node that was made of it alone.
    entries: Vec<(GreenToken, Option<GreenNode>)>,
    by_text: FxHashMap<(u16, &'t str), usize>,
    /// The last token of each one-byte text. Half of all tokens are found here, with no hashing.
    by_byte: [Option<(SyntaxKind, usize)>; 128],
}

impl Default for Shared<'_> {
    fn default() -> Self {
        let by_text = FxHashMap::with_capacity_and_hasher(512, Default::default());
        Shared { entries: Vec::new(), by_text, by_byte: [None; 128] }
    }
}

impl<'t> Shared<'t> {
    #[inline]
    pub(super) fn find(&mut self, kind: SyntaxKind, text: &'t str) -> Option<usize> {
        let &[byte] = text.as_bytes() else {
            return (text.len() <= MAX_LENGTH).then(|| self.intern(kind, text));
        };
        let slot = usize::from(byte);
        if self.by_byte[slot].is_none_or(|it| it.0 != kind) {
            self.by_byte[slot] = Some((kind, self.intern(kind, text)));
        }
        self.by_byte[slot].map(|it| it.1)
    }

    fn intern(&mut self, kind: SyntaxKind, text: &'t str) -> usize {
        *self.by_text.entry((kind.0, text)).or_insert_with(|| {
            self.entries.push((GreenToken::new(kind, text), None));
            self.entries.len() - 1
        })
    }

    #[inline]
    pub(super) fn token(&self, index: usize) -> GreenToken {
        self.entries[index].0.clone()
    }

    /// A node whose only child is this token.
    #[inline]
    pub(super) fn node(&mut self, kind: SyntaxKind, index: usize) -> GreenNode {
        let (token, node) = &mut self.entries[index];
        node.take_if(|it| it.kind() != kind);
        node.get_or_insert_with(|| GreenNode::new(kind, [token.clone().into()])).clone()
    }
}
