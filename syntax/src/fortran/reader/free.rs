//! Free source form.

use super::{Reader, Statement, Stop};
use crate::{
    fortran::SyntaxKind::*,
    preprocess::{line_end, skip_blanks},
};

impl Reader<'_> {
    pub(super) fn read_free(&mut self, statement: &mut Statement) {
        let mut continued = false;
        while self.position < self.text.len() {
            let line = self.position;
            let after_semicolon = self.rest_of_line.take();
            let end = after_semicolon.unwrap_or_else(|| line_end(self.text, line));
            self.position = end + 1;
            let mut first = skip_blanks(self.text, line);
            if after_semicolon.is_none() && self.text.get(first) == Some(&b'!') {
                if let Some(length) = self.sentinels.conditional(&self.text[first..end]) {
                    self.trivia(CONDITIONAL_SENTINEL, first, first + length);
                    first = skip_blanks(self.text, first + length);
                }
                if !continued
                    && self.text.get(first) == Some(&b'!')
                    && let Some(length) = self.directive_sentinel(first)
                {
                    return self.read_directive(statement, first, length);
                }
            }
            let start = match self.text[first..end] {
                [] => continue,
                [b'!', ..] => {
                    self.trivia(COMMENT, first, end);
                    continue;
                }
                [b'#'] if self.is_missing_include(line) => {
                    if !continued {
                        return self.read_missing_include(statement, line);
                    }
                    // The include may have held the statement's last line.
                    statement.incomplete = true;
                    self.position = line;
                    return;
                }
                [b'&', ..] => {
                    self.trivia(CONTINUATION, first, first + 1);
                    first + 1
                }
                _ => {
                    statement.separate(line.saturating_sub(1));
                    first
                }
            };
            match self.read_code(statement, start, end) {
                Stop::End => return,
                Stop::Semicolon(next) => {
                    (self.position, self.rest_of_line) = (next, Some(end));
                    return;
                }
                Stop::Ampersand => {
                    continued = true;
                    // Projects paste names together this way, but never a keyword and a name.
                    if let Some(&last) = statement.offsets.last()
                        && [&b"subroutine"[..], b"function"]
                            .iter()
                            .any(|it| statement.code.ends_with(it))
                    {
                        self.pastes += 1;
                        if self.expanded.is_generated(last.into()) {
                            statement.separate(end);
                        }
                    }
                }
            }
        }
    }
}
