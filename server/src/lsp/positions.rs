//! Byte offsets to and from the protocol's lines and columns.

use std::borrow::Cow;

use line_index::{LineCol, LineIndex, WideEncoding, WideLineCol};
use lsp_types::{Position, Range, TextDocumentContentChangeEvent};
use rowan::{TextRange, TextSize};

/// The unit in which the client counts columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub(super) fn measure(self, text: &str) -> u32 {
        match self {
            Encoding::Utf8 => text.len() as u32,
            Encoding::Utf16 => text.encode_utf16().count() as u32,
        }
    }
}

/// One text's positions. Whatever lies outside the text or inside a character is moved back.
pub(super) struct Lines<'a> {
    pub text: &'a str,
    pub index: Cow<'a, LineIndex>,
    pub encoding: Encoding,
    /// The client's first line starts with a byte order mark that `text` lacks.
    pub has_mark: bool,
}

impl Lines<'_> {
    pub(super) fn offset(&self, position: Position) -> TextSize {
        let Position { line, character } = position;
        let Some(range) = self.index.line(line) else { return TextSize::of(self.text) };
        let content = self.text[range].trim_end_matches(['\r', '\n']);
        let col = character.saturating_sub(self.mark_width(line)).min(content.len() as u32);
        let col = match self.encoding {
            Encoding::Utf8 => col,
            Encoding::Utf16 => self
                .index
                .to_utf8(WideEncoding::Utf16, WideLineCol { line, col })
                .map_or(col, |it| it.col),
        };
        range.start() + TextSize::from(content.floor_char_boundary(col as usize) as u32)
    }

    pub(super) fn text_range(&self, range: Range) -> TextRange {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        TextRange::new(start.min(end), start.max(end))
    }

    pub(super) fn position(&self, offset: TextSize) -> Position {
        let offset = TextSize::from(self.text.floor_char_boundary(offset.into()) as u32);
        let place @ LineCol { line, col } = self.index.line_col(offset);
        let col = match self.encoding {
            Encoding::Utf8 => col,
            Encoding::Utf16 => {
                self.index.to_wide(WideEncoding::Utf16, place).map_or(col, |it| it.col)
            }
        };
        Position::new(line, col + self.mark_width(line))
    }

    pub(super) fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    fn mark_width(&self, line: u32) -> u32 {
        if self.has_mark && line == 0 { self.encoding.measure("\u{feff}") } else { 0 }
    }
}

pub(super) fn apply_change(
    text: &mut String,
    change: TextDocumentContentChangeEvent,
    encoding: Encoding,
) {
    let Some(range) = change.range else {
        *text = change.text;
        return;
    };
    let lines = Lines { text, index: Cow::Owned(LineIndex::new(text)), encoding, has_mark: false };
    let range = std::ops::Range::<usize>::from(lines.text_range(range));
    text.replace_range(range, &change.text);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, encoding: Encoding, start: (u32, u32), end: (u32, u32)) -> String {
        let range = Range::new(Position::new(start.0, start.1), Position::new(end.0, end.1));
        let change = TextDocumentContentChangeEvent {
            range: Some(range),
            range_length: None,
            text: "_".into(),
        };
        let mut text = text.to_owned();
        apply_change(&mut text, change, encoding);
        text
    }

    #[test]
    fn columns_count_in_the_agreed_unit() {
        assert_eq!(edited("é𝛼x\n", Encoding::Utf16, (0, 3), (0, 4)), "é𝛼_\n");
        assert_eq!(edited("é𝛼x\n", Encoding::Utf8, (0, 6), (0, 7)), "é𝛼_\n");
    }

    #[test]
    fn places_that_do_not_exist_move_back() {
        assert_eq!(edited("ab\r\nc", Encoding::Utf16, (0, u32::MAX), (0, u32::MAX)), "ab_\r\nc");
        assert_eq!(edited("ab\r\nc", Encoding::Utf16, (1, 0), (9, 9)), "ab\r\n_");
        assert_eq!(edited("éx", Encoding::Utf8, (0, 1), (0, 1)), "_éx");
    }
}
