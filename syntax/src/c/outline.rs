//! Where a file's definitions end, found without preprocessing it.

use memchr::{memchr, memmem};

use crate::TextSize;

/// The end of each line on which the outermost braces close, and the end of the text. Each comes
/// with the code that stands before its opening brace. A namespace's braces do not count.
pub fn definition_ends(text: &str) -> Vec<(&str, TextSize)> {
    let bytes = text.as_bytes();
    let line_end = |from: usize| memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |it| from + it);
    let (mut found, mut at, mut depth) = (Vec::new(), 0, 0usize);
    let (mut code_start, mut head, mut has_closed) = (None, None, false);
    while let Some(&byte) = bytes.get(at) {
        let next = bytes.get(at + 1);
        at = 1 + match byte {
            b'\n' if has_closed && depth == 0 => {
                found.push((head.take().unwrap_or_default(), TextSize::new(at as u32)));
                (code_start, has_closed) = (None, false);
                at
            }
            b'/' if next == Some(&b'/') => line_end(at) - 1,
            b'/' if next == Some(&b'*') => {
                memmem::find(&bytes[at + 2..], b"*/").map_or(bytes.len(), |it| at + it + 3)
            }
            b'#' => {
                let mut end = line_end(at);
                while end < bytes.len() && matches!(bytes[..end], [.., b'\\'] | [.., b'\\', b'\r'])
                {
                    end = line_end(end + 1);
                }
                end - 1
            }
            b'\'' if at > 0 && bytes[at - 1].is_ascii_hexdigit() => at,
            b'"' | b'\'' => super::lexer::quoted(bytes, at).1 - 1,
            b'{' if depth == 0 => {
                let before = &text[code_start.take().unwrap_or(at)..at];
                let is_linkage = before.starts_with("extern") && before.trim_end().ends_with('"');
                if !is_linkage && !before.split_whitespace().take(2).any(|it| it == "namespace") {
                    (depth, head) = (1, head.or(Some(before)));
                }
                at
            }
            b'{' | b'}' if depth > 0 => {
                depth = if byte == b'{' { depth + 1 } else { depth - 1 };
                has_closed = true;
                at
            }
            _ if depth > 0 || byte.is_ascii_whitespace() => at,
            b';' | b'}' => {
                code_start = None;
                at
            }
            _ => {
                code_start.get_or_insert(at);
                at
            }
        };
    }
    if found.last().is_none_or(|it| usize::from(it.1) + 1 < bytes.len()) {
        found.push((head.unwrap_or_default(), TextSize::of(text)));
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_definition_ends_with_its_outermost_brace() {
        let text =
            "namespace a {\nint n; // {\nvoid f() {\n{ '}'; }\n}\n#define B {\nvoid g() {}\n}";
        let ends = super::definition_ends(text);
        let lines: Vec<_> =
            ends.iter().map(|it| (it.0, text[..it.1.into()].lines().count())).collect();
        assert_eq!(lines, [("void f() ", 5), ("void g() ", 7), ("", 8)]);
    }
}
