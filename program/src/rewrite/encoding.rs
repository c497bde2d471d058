//! Literals that are not in UTF-8, whose bytes the compiler must get as they were typed.

use cuf_base::workspace::{absolute, source, text_of};
use cuf_syntax::Span;

use super::Rewriter;
use crate::Source;

const LOST: char = char::REPLACEMENT_CHARACTER;
/// In a rewritten text, the 256 private characters from here on stand for single bytes.
const FIRST_BYTE: u32 = 0x10_FE00;

impl Rewriter<'_> {
    /// Puts back what was lost in decoding the text, which was typed at `span`.
    pub(super) fn as_typed(&self, text: &str, span: Span) -> String {
        if !text.contains(LOST) {
            return text.into();
        }
        let (db, span) = (self.sema.db, absolute(self.sema.db, span));
        let before = text_of(db, span.file).get(..span.range.start().into()).unwrap_or_default();
        let bytes = std::fs::read(db.file(span.file).path(db)).unwrap_or_default();
        let lost = bytes.utf8_chunks().flat_map(|chunk| {
            let typed = chunk.valid().matches(LOST).map(str::as_bytes);
            typed.chain(Some(chunk.invalid()).filter(|it| !it.is_empty()))
        });
        // A macro may hide them, or a comment stand between them. Then only the length is kept.
        let is_plain = source(db, span).matches(LOST).count() == text.matches(LOST).count();
        let mut lost = lost.skip(before.matches(LOST).count()).filter(|_| is_plain);
        let mut pieces = text.split(LOST);
        let mut typed = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let bytes = lost.next().unwrap_or(b"?").iter();
            typed.extend(bytes.filter_map(|&it| char::from_u32(FIRST_BYTE + u32::from(it))));
            typed += piece;
        }
        typed
    }
}

impl Source {
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.text.len());
        for character in self.text.chars() {
            match u8::try_from(u32::from(character).wrapping_sub(FIRST_BYTE)) {
                Ok(byte) => bytes.push(byte),
                Err(_) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        bytes
    }
}
