//! Applies edits to the bytes of a file, so that all else in it stays as it was.

use std::ops::Range;

use cuf_base::diagnostic::Edit;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(in crate::cli) struct Draft {
    pub original: Vec<u8>,
    pub fixed: Vec<u8>,
}

impl Draft {
    /// `None` unless the bytes are `text` in UTF-8, apart from a mark and bytes that are not UTF-8.
    pub fn new(bytes: Vec<u8>, text: &str) -> Option<Draft> {
        let unmarked = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        (String::from_utf8_lossy(unmarked) == text)
            .then(|| Draft { original: bytes.clone(), fixed: bytes })
    }

    pub fn edited(&self, text: &str, edits: &[&Edit]) -> Vec<u8> {
        edited(&self.fixed, text, edits)
    }
}

/// `bytes` after `edits`, which are in order and count in `text`, its decoded form.
fn edited(bytes: &[u8], text: &str, edits: &[&Edit]) -> Vec<u8> {
    let start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    // Where each run of valid UTF-8 starts, in the text and in the bytes.
    let mut runs = vec![(0, start)];
    for chunk in bytes[start..].utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()) {
        let (in_text, in_bytes) = runs[runs.len() - 1];
        let valid = chunk.valid().len();
        runs.push((
            in_text + valid + char::REPLACEMENT_CHARACTER.len_utf8(),
            in_bytes + valid + chunk.invalid().len(),
        ));
    }
    let to_bytes = |offset: usize| {
        let (in_text, in_bytes) = runs[runs.partition_point(|&(in_text, _)| in_text <= offset) - 1];
        in_bytes + offset - in_text
    };
    let mut result = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for edit in edits {
        let range = Range::<usize>::from(edit.span.range);
        result.extend_from_slice(&bytes[copied..to_bytes(range.start)]);
        result.extend_from_slice(edit.text_for(text).as_bytes());
        copied = to_bytes(range.end);
    }
    result.extend_from_slice(&bytes[copied..]);
    result
}

#[cfg(test)]
mod tests {
    use cuf_base::workspace;
    use cuf_syntax::{FileId, Span, TextRange};

    use super::*;

    #[test]
    fn keeps_the_mark_the_line_ends_and_latin_1() {
        let bytes = b"\xEF\xBB\xBF! caf\xE9 \xE8\r\nx = frist ! \xFF";
        let text = workspace::decode(bytes);
        let range = TextRange::at((text.find("frist").unwrap() as u32).into(), 5.into());
        let edit = Edit::new(Span::new(FileId(0), range), "&\nfirst");
        assert_eq!(
            edited(bytes, &text, &[&edit]),
            b"\xEF\xBB\xBF! caf\xE9 \xE8\r\nx = &\r\nfirst ! \xFF"
        );
    }
}
