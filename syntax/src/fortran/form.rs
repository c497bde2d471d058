//! Tells the source form from the look of the lines.

/// Whether a statement starts in the columns of a label or ends with `&`, and no line is one of
/// fixed form alone.
pub fn is_free_form(text: &str) -> bool {
    let (mut is_free, mut is_continued, mut in_c_comment) = (false, false, false);
    for line in text.lines().map(str::trim_ascii_end) {
        let code = line.trim_start_matches(' ');
        in_c_comment |= code.starts_with("/*");
        if in_c_comment {
            in_c_comment = !code.contains("*/");
            continue;
        }
        if code.trim_ascii_start().starts_with('!') || code.is_empty() {
            continue;
        }
        let continues = code.ends_with('\\') || code.contains('&');
        is_free |= line.eq_ignore_ascii_case("contains") || has_free_continuation(line);
        if std::mem::replace(&mut is_continued, continues) {
            continue;
        }
        match (line.len() - code.len(), code.as_bytes()) {
            (0, [b'*', ..] | [b'c' | b'C']) => return false,
            (0, [b'c' | b'C', next, ..]) if is_comment(*next, code) => return false,
            (0, [b'c' | b'C' | b'd' | b'D', ..]) => {}
            (0..5, [first, ..]) => is_free |= first.is_ascii_alphabetic(),
            (5, [b'&' | b'$' | b'+' | b'*' | b'.', ..]) => return false,
            _ => {}
        }
    }
    is_free
}

/// A mark in column 73 is meant for both forms.
fn has_free_continuation(line: &str) -> bool {
    let code = line.split('!').next().unwrap_or(line).trim_ascii_end();
    line.starts_with(' ') && code.ends_with('&') && ![6, 73].contains(&code.len())
}

/// `next` follows the `c` in column 1, which may also start `call`, `contains` or `c = 1`.
fn is_comment(next: u8, line: &str) -> bool {
    !next.is_ascii_alphanumeric() && next != b'_' && !line.contains('=') || line.contains("===")
}

#[cfg(test)]
mod tests {
    use super::is_free_form;

    #[test]
    fn tells_the_forms_apart() {
        let free = [
            "subroutine s\n     end",
            " use m\ncontains\nc = 1 &\n     & + 2\n",
            "      module m\nCONTAINS\n      end",
            "      x = 1 & ! one\n     & + 2",
        ];
        let fixed = [
            "      subroutine s\n      end",
            "C a comment\n    x = 1",
            "      contains\n      subroutine s(a,\n     1 b)",
            "    x = 1\n     &  + 2",
            "#define A \\\n  b\n/* a\n note */\n\tend",
        ];
        assert_eq!(free.map(is_free_form), [true; 4]);
        assert_eq!(fixed.map(is_free_form), [false; 5]);
    }
}
