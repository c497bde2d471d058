//! PTX tokens.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name, or an opcode with its modifiers.
    Word,
    Directive,
    Number,
    /// Punctuation, a string, or a character that PTX lacks.
    Other,
    End,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
}

pub(super) struct Lexer<'a> {
    rest: &'a str,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { rest: text, line: 1 }
    }

    pub fn next_token(&mut self) -> Token<'a> {
        self.skip_trivia();
        let line = self.line;
        let bytes = self.rest.as_bytes();
        let end_of = |goes_on: &dyn Fn(usize) -> bool| {
            (1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len())
        };
        let in_name = |at: usize| bytes[at].is_ascii_alphanumeric() || b"_$".contains(&bytes[at]);
        let in_double_colon = |at: usize| {
            bytes[at] == b':' && (bytes[at - 1] == b':' || bytes.get(at + 1) == Some(&b':'))
        };
        let (kind, len) = match self.rest.chars().next() {
            None => (Kind::End, 0),
            Some('.') => (Kind::Directive, end_of(&in_name)),
            Some('0'..='9') => {
                let is_decimal = !bytes.get(1).is_some_and(|radix| b"xXfFdD".contains(radix));
                let in_exponent = |at: usize| {
                    is_decimal && b"+-".contains(&bytes[at]) && b"eE".contains(&bytes[at - 1])
                };
                (Kind::Number, end_of(&|at| in_name(at) || bytes[at] == b'.' || in_exponent(at)))
            }
            Some('a'..='z' | 'A'..='Z' | '_' | '$' | '%') => {
                (Kind::Word, end_of(&|at| in_name(at) || bytes[at] == b'.' || in_double_colon(at)))
            }
            Some('"') => {
                let inside = end_of(&|at| !b"\"\n".contains(&bytes[at]));
                (Kind::Other, bytes.len().min(inside + 1))
            }
            Some(other) => (Kind::Other, other.len_utf8()),
        };
        Token { kind, text: self.advance(len), line }
    }

    fn skip_trivia(&mut self) {
        loop {
            let len = if self.rest.starts_with("//") {
                self.rest.find('\n').unwrap_or(self.rest.len())
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                comment.find("*/").map_or(self.rest.len(), |end| end + 4)
            } else {
                self.rest.len() - self.rest.trim_ascii_start().len()
            };
            if len == 0 {
                return;
            }
            self.advance(len);
        }
    }

    fn advance(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.line += taken.matches('\n').count() as u32;
        self.rest = rest;
        taken
    }
}
