//! Preprocessing tokens, for directives and macro calls. Other text is never split into tokens.

use memchr::memmem;
use smol_str::SmolStr;

use crate::{FileId, Language, SourceForm, Span, lanes, text_range};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Number,
    Quoted,
    Punctuation,
    Space,
    /// `/**/` in Fortran, which parts two tokens and leaves nothing between them.
    Glue,
    Newline,
}

#[derive(Debug, Clone)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) text: SmolStr,
    /// Where it was typed if `typed`; else the call that made it.
    pub(super) site: Span,
    pub(super) typed: bool,
    /// Its place in a macro's body.
    pub(super) spelling: Option<Span>,
    /// It names a macro that was being expanded, so it is never expanded.
    pub(super) painted: bool,
}

impl Token {
    pub(super) fn generated(kind: Kind, text: impl Into<SmolStr>, site: Span) -> Token {
        Token { kind, text: text.into(), site, typed: false, spelling: None, painted: false }
    }

    pub(super) fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub(super) fn is_blank(&self) -> bool {
        matches!(self.kind, Kind::Space | Kind::Glue | Kind::Newline)
    }
}

pub(super) fn trim(tokens: &[Token]) -> &[Token] {
    let start = tokens.iter().position(|it| !it.is_blank()).unwrap_or(tokens.len());
    let end = tokens.iter().rposition(|it| !it.is_blank()).map_or(start, |last| last + 1);
    &tokens[start..end]
}

pub(super) fn spell(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text.as_str()).collect()
}

const OPERATORS: &[&str] = &[
    "<<<", ">>>", "<<=", ">>=", "...", "##", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
    "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "->", "::", "//",
];

#[derive(Clone)]
pub(super) struct Lexer<'t> {
    text: &'t str,
    pub(super) position: usize,
    file: FileId,
    language: Language,
    /// In Fortran statements, unlike directives, comments and continuations are blanks.
    in_statement: bool,
}

impl<'t> Lexer<'t> {
    pub(super) fn new(text: &'t str, position: usize, file: FileId, language: Language) -> Self {
        Lexer { text, position, file, language, in_statement: false }
    }

    pub(super) fn in_statement(self) -> Self {
        Lexer { in_statement: self.language.is_fortran(), ..self }
    }

    /// The tokens before the next newline, which is left unread.
    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        let mut tokens = Vec::new();
        while self.text.as_bytes().get(self.position) != Some(&b'\n') {
            let Some(token) = self.next() else { break };
            tokens.push(token);
        }
        tokens
    }

    /// Moves over one token.
    pub(super) fn advance(&mut self) -> Option<Kind> {
        let (kind, end) = self.measure(*self.text.as_bytes().get(self.position)?);
        self.position = end;
        Some(kind)
    }

    fn measure(&self, first: u8) -> (Kind, usize) {
        let (bytes, start) = (self.text.as_bytes(), self.position);
        let fortran = self.language.is_fortran();
        let second = bytes.get(start + 1).copied().unwrap_or(0);
        match first {
            b'\n' => match self.fixed_continuation(start + 1) {
                Some(end) => (Kind::Space, end),
                None => (Kind::Newline, start + 1),
            },
            _ if is_blank(first) => (Kind::Space, skip_blanks(bytes, start)),
            b'\\' if let Some(end) = splice_end(bytes, start) => {
                let joins_words = fortran && bytes.get(end).is_some_and(|&it| is_name_part(it));
                (if joins_words { Kind::Glue } else { Kind::Space }, end)
            }
            b'/' if second == b'*' => match block_comment_end(bytes, start) {
                Some(end) if fortran && end == start + 4 => (Kind::Glue, end),
                Some(end) => (Kind::Space, end),
                None if fortran => (Kind::Punctuation, start + 1),
                None => (Kind::Space, bytes.len()),
            },
            b'/' if second == b'/' && !fortran => (Kind::Space, spliced_line_end(bytes, start)),
            b'!' if self.in_statement => (Kind::Space, line_end(bytes, start)),
            b'&' if self.in_statement => (Kind::Space, start + 1),
            b'"' | b'\'' => (Kind::Quoted, self.quoted_end(start)),
            b'0'..=b'9' if fortran => (Kind::Number, name_end(bytes, start)),
            b'0'..=b'9' => (Kind::Number, c_number_end(bytes, start)),
            b'.' if !fortran && second.is_ascii_digit() => {
                (Kind::Number, c_number_end(bytes, start))
            }
            _ if is_name_part(first) => {
                let end = name_end(bytes, start);
                match (bytes.get(end), &bytes[start..end]) {
                    _ if fortran => (Kind::Name, end),
                    (Some(b'"' | b'\''), b"L" | b"u" | b"U" | b"u8") => {
                        (Kind::Quoted, self.quoted_end(end))
                    }
                    (Some(b'"'), b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => {
                        raw_string_end(bytes, end)
                            .map_or((Kind::Name, end), |it| (Kind::Quoted, it))
                    }
                    _ => (Kind::Name, end),
                }
            }
            b'(' | b')' | b',' | b';' | b'[' | b']' | b'{' | b'}' => (Kind::Punctuation, start + 1),
            _ if !second.is_ascii_punctuation() => (Kind::Punctuation, start + 1),
            _ => {
                let operator =
                    OPERATORS.iter().find(|it| bytes[start..].starts_with(it.as_bytes()));
                (Kind::Punctuation, start + operator.map_or(1, |it| it.len()))
            }
        }
    }

    /// The start of the statement's text, if a fixed-form continuation line starts here.
    fn fixed_continuation(&self, line: usize) -> Option<usize> {
        let fixed = self.in_statement && self.language == Language::Fortran(SourceForm::Fixed);
        (fixed && is_fixed_continuation(&self.text.as_bytes()[line..])).then_some(line + 6)
    }

    /// A quote that is never closed ends with its line.
    fn quoted_end(&self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let mut position = start + 1;
        while let Some(&byte) = bytes.get(position) {
            position = match byte {
                b'\n' => return position,
                b'\\' if let Some(end) = splice_end(bytes, position) => end,
                b'\\' if !self.language.is_fortran() => position + 2,
                b'&' if self.in_statement
                    && let Some(end) = string_continuation_end(bytes, position) =>
                {
                    end
                }
                _ if byte == bytes[start] => return position + 1,
                _ => position + 1,
            };
        }
        bytes.len()
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let start = self.position;
        let kind = self.advance()?;
        let typed = &self.text[start..self.position];
        let text = match kind {
            Kind::Space | Kind::Newline => SmolStr::new_static(" "),
            Kind::Glue => SmolStr::default(),
            Kind::Quoted if typed.contains('\n') => join_lines(typed).into(),
            _ => typed.into(),
        };
        let site = Span::new(self.file, text_range(start, self.position));
        Some(Token { kind, text, site, typed: true, spelling: None, painted: false })
    }
}

/// A quoted token without its splices and continuation marks.
fn join_lines(quoted: &str) -> String {
    let bytes = quoted.as_bytes();
    let (mut joined, mut copied) = (String::new(), 0);
    for position in memchr::memchr2_iter(b'\\', b'&', bytes) {
        let end = match bytes[position] {
            _ if position < copied => None,
            b'&' => string_continuation_end(bytes, position),
            _ => splice_end(bytes, position),
        };
        if let Some(end) = end {
            joined.push_str(&quoted[copied..position]);
            copied = end;
        }
    }
    joined + &quoted[copied..]
}

fn string_continuation_end(bytes: &[u8], ampersand: usize) -> Option<usize> {
    let next_line = splice_end(bytes, ampersand)?;
    let first = skip_blanks(bytes, next_line);
    Some(if bytes.get(first) == Some(&b'&') { first + 1 } else { next_line })
}

pub(crate) fn is_fixed_continuation(line: &[u8]) -> bool {
    line.starts_with(b"     ") && line.get(5).is_some_and(|&it| it.is_ascii_graphic() && it != b'0')
}

#[inline]
pub(crate) const fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c)
}

#[inline]
pub(super) fn is_name_part(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut index) = ([false; 256], 0);
        while index < table.len() {
            table[index] = matches!(index as u8, b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80..);
            index += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

#[inline]
pub(crate) fn skip_blanks(bytes: &[u8], mut position: usize) -> usize {
    while bytes.get(position).is_some_and(|&it| is_blank(it)) {
        position = lanes::find(bytes, position + 1, |it| !it.any_of(*b" \t"));
    }
    position
}

#[inline]
pub(super) fn name_end(bytes: &[u8], mut position: usize) -> usize {
    while bytes.get(position).is_some_and(|&it| is_name_part(it)) {
        position += 1;
    }
    position
}

/// The offset of the next newline, or the end of the text.
#[inline]
pub(crate) fn line_end(bytes: &[u8], position: usize) -> usize {
    lanes::find(bytes, position, |it| it.any_of(*b"\n"))
}

/// The start of the next line, if only blanks follow the backslash at `position`.
pub(super) fn splice_end(bytes: &[u8], position: usize) -> Option<usize> {
    let end = skip_blanks(bytes, position + 1);
    (bytes.get(end) == Some(&b'\n')).then_some(end + 1)
}

fn spliced_line_end(bytes: &[u8], mut position: usize) -> usize {
    loop {
        let end = line_end(bytes, position);
        if end == bytes.len() || !bytes[position..end].trim_ascii_end().ends_with(b"\\") {
            return end;
        }
        position = end + 1;
    }
}

pub(super) fn block_comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    memmem::find(&bytes[start + 2..], b"*/").map(|it| start + it + 4)
}

fn c_number_end(bytes: &[u8], start: usize) -> usize {
    let mut position = start + 1;
    while let Some(&byte) = bytes.get(position) {
        let continues = match byte {
            b'+' | b'-' => matches!(bytes[position - 1], b'e' | b'E' | b'p' | b'P'),
            b'\'' => bytes.get(position + 1).is_some_and(u8::is_ascii_hexdigit),
            _ => byte == b'.' || is_name_part(byte),
        };
        if !continues {
            break;
        }
        position += 1;
    }
    position
}

fn raw_string_end(bytes: &[u8], quote: usize) -> Option<usize> {
    let rest = &bytes[quote + 1..];
    let open = rest.iter().take(17).position(|&it| it == b'(')?;
    let closer = [b")", &rest[..open], b"\""].concat();
    Some(memmem::find(rest, &closer).map_or(bytes.len(), |it| quote + 1 + it + closer.len()))
}
