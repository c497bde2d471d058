//! The cursor over one statement, with which the grammar records tokens, nodes and errors.

use super::{
    MAX_NESTING,
    SyntaxKind::{self, *},
    reader::{FILLER, Line, Statement},
    switched_off::lacks_lines,
};
use crate::{
    SourceForm, TextRange, TextSize,
    preprocess::Expanded,
    text_range,
    tree::{Checkpoint, CompletedMarker, Events, Marker},
};

pub(super) struct Parser<'a> {
    expanded: &'a Expanded,
    text: &'a str,
    fixed_form: bool,
    /// From here on, a header that we could not read may have defined macros.
    unknown_macros: Option<TextSize>,
    pub(super) statement: Statement,
    pub(super) events: Events<SyntaxKind>,
    position: usize,
    depth: usize,
    /// The statement has an error. Only its first is reported.
    pub(super) failed: bool,
    /// Where the last statement starts, if it has an error and may have lost an `&`.
    pub(super) broken_column: Option<usize>,
    /// The file declares records, so `a.b.c` names a field.
    pub(super) has_records: bool,
}

pub(super) struct Snapshot(Checkpoint, usize, bool);

#[inline]
pub(super) const fn is_name_start(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte == b'_' || byte == b'$'
}

#[inline]
fn is_name_part(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut index) = ([false; 256], 0);
        while index < table.len() {
            table[index] = is_name_start(index as u8) || (index as u8).is_ascii_digit();
            index += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

impl<'a> Parser<'a> {
    pub(super) fn new(expanded: &'a Expanded, fixed_form: bool) -> Self {
        let mut missing = expanded.info.missing_includes();
        let header = missing.find(|it| it.is_directive && it.name != "mpif.h");
        Parser {
            expanded,
            text: &expanded.text,
            fixed_form,
            unknown_macros: header.map(|it| it.expanded_offset),
            statement: Statement::default(),
            events: Events::for_text(expanded.text.len()),
            position: 0,
            depth: 0,
            failed: false,
            broken_column: None,
            has_records: false,
        }
    }

    pub(super) fn begin_statement(&mut self) {
        (self.position, self.depth, self.failed) = (0, 0, self.statement.incomplete);
    }

    /// Whether a name may follow a keyword with nothing between them.
    pub(super) fn ignores_blanks(&self) -> bool {
        self.fixed_form && self.statement.line == Line::Code
    }

    pub(super) fn form(&self) -> SourceForm {
        if self.fixed_form { SourceForm::Fixed } else { SourceForm::Free }
    }

    // Looking ahead. Offsets count from the cursor.

    #[inline]
    pub(super) fn rest(&self) -> &[u8] {
        &self.statement.code[self.position..]
    }

    /// Zero past the end.
    #[inline]
    pub(super) fn byte(&self, offset: usize) -> u8 {
        self.statement.code.get(self.position + offset).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn at(&self, text: &str) -> bool {
        text.bytes().enumerate().all(|(offset, byte)| self.byte(offset) == byte)
    }

    pub(super) fn at_end(&self) -> bool {
        self.rest().is_empty()
    }

    pub(super) fn at_name(&self) -> bool {
        is_name_start(self.byte(0))
    }

    pub(super) fn at_digit(&self) -> bool {
        self.byte(0).is_ascii_digit()
    }

    #[inline]
    pub(super) fn skip_while(&self, offset: usize, test: impl Fn(u8) -> bool) -> usize {
        let (code, mut end) = (&self.statement.code[..], self.position + offset);
        while end < code.len() && test(code[end]) {
            end += 1;
        }
        end - self.position
    }

    #[inline]
    pub(super) fn skip_blank(&self, offset: usize) -> usize {
        offset + usize::from(self.byte(offset) == b' ')
    }

    #[inline]
    pub(super) fn name_end(&self, offset: usize) -> usize {
        self.skip_while(offset, is_name_part)
    }

    /// Past the name at `offset`, and a blank after it.
    pub(super) fn after_name(&self, offset: usize) -> usize {
        self.skip_blank(self.name_end(offset))
    }

    /// The first byte from `offset` on that passes the test and is in no inner brackets, or else
    /// the bracket that closes the current ones, or the end.
    pub(super) fn find_outside_brackets(
        &self,
        offset: usize,
        test: impl Fn(usize) -> bool,
    ) -> usize {
        let mut depth = 0;
        for (index, byte) in self.rest().iter().enumerate().skip(offset) {
            match byte {
                b'(' | b'[' => depth += 1,
                b')' | b']' if depth == 0 => return index,
                b')' | b']' => depth -= 1,
                _ if depth == 0 && test(index) => return index,
                _ => {}
            }
        }
        self.rest().len()
    }

    /// Past the brackets that open at `offset`, and a blank after them.
    pub(super) fn after_brackets(&self, offset: usize) -> usize {
        self.skip_blank(self.find_outside_brackets(offset + 1, |_| false) + 1)
    }

    /// Whether `=` stands at `offset`, and is not a part of `==` or `=>`.
    pub(super) fn is_equals(&self, offset: usize) -> bool {
        self.byte(offset) == b'=' && !matches!(self.byte(offset + 1), b'=' | b'>')
    }

    /// Whether `name =` comes next.
    pub(super) fn at_name_equals(&self) -> bool {
        self.at_name() && self.is_equals(self.after_name(0))
    }

    /// Past the keyword and a blank, if it comes next. Blanks between its words are optional.
    pub(super) fn after_keyword(&self, keyword: &str) -> Option<usize> {
        let mut offset = 0;
        for &byte in keyword.as_bytes() {
            match byte {
                b' ' => offset = self.skip_blank(offset),
                _ if self.byte(offset) == byte => offset += 1,
                _ => return None,
            }
        }
        (self.ignores_blanks() || !is_name_part(self.byte(offset))).then(|| self.skip_blank(offset))
    }

    #[inline]
    pub(super) fn at_keyword(&self, keyword: &str) -> bool {
        self.byte(0) == keyword.as_bytes()[0] && self.after_keyword(keyword).is_some()
    }

    /// Whether the keyword comes next, and then `next`.
    pub(super) fn at_keyword_before(&self, keyword: &str, next: u8) -> bool {
        self.after_keyword(keyword).is_some_and(|it| self.byte(it) == next)
    }

    /// Whether a name starts with this word and was typed with a blank after it.
    pub(super) fn at_spaced_word(&self, word: &str) -> bool {
        let offsets = &self.statement.offsets[self.position..];
        self.at(word)
            && is_name_start(self.byte(word.len()))
            && offsets[word.len()] > offsets[word.len() - 1] + 1
    }

    // Taking tokens.

    /// Takes this many bytes, at least one, as a token.
    #[inline(always)]
    pub(super) fn bump(&mut self, kind: SyntaxKind, length: usize) {
        let (first, offsets) = (self.position, &self.statement.offsets);
        let (start, end) = (offsets[first], offsets[first + length - 1] + 1);
        self.position += self.skip_blank(length);
        if end.wrapping_sub(start) != length as u32 {
            return self.cook(kind, first, length);
        }
        self.events.token(kind, TextRange::new(start.into(), end.into()));
    }

    #[cold]
    fn cook(&mut self, kind: SyntaxKind, first: usize, length: usize) {
        let cooked = self.typed(first, length);
        self.events.cooked_token(kind, self.range(first, length), &cooked);
    }

    #[inline]
    pub(super) fn eat_as(&mut self, kind: SyntaxKind, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.bump(kind, text.len());
        }
        found
    }

    #[inline]
    pub(super) fn eat(&mut self, punctuation: &str) -> bool {
        self.eat_as(PUNCTUATION, punctuation)
    }

    #[inline]
    pub(super) fn expect(&mut self, punctuation: &str) -> bool {
        self.expect_as(PUNCTUATION, punctuation)
    }

    #[inline]
    pub(super) fn expect_as(&mut self, kind: SyntaxKind, text: &str) -> bool {
        let found = self.eat_as(kind, text);
        if !found {
            self.expected_text("", text);
        }
        found
    }

    #[cold]
    fn expected_text(&mut self, others: &str, text: &str) {
        self.expected(&format!("{others}`{text}`"));
    }

    /// Takes the bracket that ends a list.
    #[inline]
    pub(super) fn close_list(&mut self, bracket: &str) {
        if !self.eat(bracket) {
            self.expected_text("`,` or ", bracket);
        }
    }

    #[inline]
    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            for word in keyword.as_bytes().split(|&it| it == b' ') {
                self.bump(KEYWORD, word.len());
            }
        }
        found
    }

    #[inline]
    pub(super) fn eat_any_keyword(&mut self, keywords: &[&str]) -> bool {
        let first = self.byte(0);
        keywords.iter().any(|it| it.as_bytes()[0] == first && self.eat_keyword(it))
    }

    pub(super) fn expect_keyword(&mut self, keywords: &[&str]) {
        if !self.eat_any_keyword(keywords) {
            let mut list = format!("`{}`", keywords.join("`, `"));
            if let Some(last) = list.rfind(", ") {
                list.replace_range(last..=last, " or");
            }
            self.expected(&list);
        }
    }

    pub(super) fn eat_name(&mut self) -> bool {
        let found = self.at_name();
        if found {
            self.bump(IDENT, self.name_end(0));
        }
        found
    }

    pub(super) fn name(&mut self) {
        if !self.eat_name() {
            self.expected("a name");
        }
    }

    /// Takes this many digits, or all of them, and returns their value.
    pub(super) fn digits(&mut self, kind: SyntaxKind, length: Option<usize>) -> u32 {
        let length = length.unwrap_or_else(|| self.skip_while(0, |it| it.is_ascii_digit()));
        let digits = self.rest()[..length].iter().map(|it| u32::from(it - b'0'));
        let value = digits.fold(0, |sum: u32, digit| sum.saturating_mul(10).saturating_add(digit));
        self.bump(kind, length);
        value
    }

    /// Takes the rest of the statement as one token.
    pub(super) fn raw_rest(&mut self) {
        if !self.at_end() {
            self.bump(RAW_TEXT, self.rest().len());
        }
    }

    /// Takes a name, a string or a character that the grammar has no place for.
    pub(super) fn unread_token(&mut self) {
        self.bump(if self.at_name() { IDENT } else { RAW_TEXT }, self.lexeme_length());
    }

    // Nodes.

    #[inline]
    pub(super) fn start(&mut self) -> Marker {
        self.events.start()
    }

    #[inline]
    pub(super) fn complete(&mut self, marker: Marker, kind: SyntaxKind) -> CompletedMarker {
        self.events.complete(marker, kind)
    }

    #[inline]
    pub(super) fn node<T>(
        &mut self,
        kind: SyntaxKind,
        parse: impl FnOnce(&mut Self) -> T,
    ) -> CompletedMarker {
        let marker = self.start();
        parse(self);
        self.complete(marker, kind)
    }

    /// One item or more, between commas.
    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) {
        item(self);
        while self.eat(",") {
            item(self);
        }
    }

    /// A list in parentheses, which may be empty.
    pub(super) fn parenthesized_list<T>(&mut self, item: impl FnMut(&mut Self) -> T) {
        if self.expect("(") && !self.eat(")") {
            self.list(item);
            self.close_list(")");
        }
    }

    pub(super) fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) {
        if self.expect("(") {
            inside(self);
            self.expect(")");
        }
    }

    /// Counts one more level of nesting. Past the limit, the statement is given up.
    #[inline]
    pub(super) fn descend(&mut self) -> bool {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.give_up();
        }
        self.depth <= MAX_NESTING
    }

    #[cold]
    fn give_up(&mut self) {
        if !self.at_end() {
            let message = format!("this statement nests more than {MAX_NESTING} deep");
            self.events.limit_exceeded(self.range(self.position, 1), message);
            self.failed = true;
            self.raw_rest();
        }
    }

    pub(super) fn ascend(&mut self, levels: usize) {
        self.depth -= levels;
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot(self.events.checkpoint(), self.position, self.failed)
    }

    pub(super) fn rewind(&mut self, Snapshot(events, position, failed): Snapshot) {
        self.events.rewind(events);
        (self.position, self.failed) = (position, failed);
    }

    // Errors.

    #[cold]
    pub(super) fn expected(&mut self, what: &str) {
        if self.failed {
            return;
        }
        if self.at_end() {
            let end = TextRange::empty(self.whole().end());
            return self.error_at(end, format!("expected {what} before the end of the statement"));
        }
        let length = self.lexeme_length();
        let found = match self.byte(0) {
            b'"' | b'\'' => "a string".to_owned(),
            _ => {
                let typed = self.typed(self.position, length);
                format!("`{}`", typed.chars().take(40).collect::<String>().escape_debug())
            }
        };
        self.error(length, format!("expected {what}, found {found}"));
    }

    /// Reports this many bytes at the cursor.
    pub(super) fn error(&mut self, length: usize, message: String) {
        self.error_at(self.range(self.position, length), message);
    }

    pub(super) fn error_at(&mut self, range: TextRange, message: String) {
        if !self.failed && !self.may_hold_unknown_macro(range) {
            self.events.error(range, message);
        }
        self.failed = true;
    }

    /// Whether the error is at or just after a name that a missing header could have defined.
    fn may_hold_unknown_macro(&self, error: TextRange) -> bool {
        if self.unknown_macros.is_none_or(|it| it > error.start()) {
            return false;
        }
        let before = self.typed(0, self.position);
        let is_capitals =
            |word: &str| !word.contains(char::is_lowercase) && word.contains(char::is_uppercase);
        let mut words =
            before.trim_end().rsplit(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let is_applied = |word: &str| self.at("(") && before.contains(&format!("{word}("));
        self.at_name()
            || words.next().is_some_and(is_capitals)
            || !is_capitals(&before)
                && words.any(|word| is_capitals(word) && (word.contains('_') || is_applied(word)))
    }

    /// Whether only the build makes this a statement: it holds a macro that is defined only in a
    /// branch that is off, or a mark from a macro's body that a script turns into a line break, or
    /// some of its lines are off.
    pub(super) fn is_finished_by_build(&self) -> bool {
        let whole = self.whole();
        let mut start = whole.start();
        let is_gap = |it: char| !it.is_ascii_alphanumeric() && it != '_';
        if self.statement.line != Line::Code {
            return false;
        }
        let mut bytes = self.statement.code.iter().zip(&self.statement.offsets);
        bytes.any(|(&byte, &at)| byte == b'@' && self.expanded.is_generated(at.into()))
            || lacks_lines(self.expanded, whole, self.form())
            || self.text.get(whole.start().into()..whole.end().into()).is_some_and(|text| {
                text.split_inclusive(is_gap).any(|piece| {
                    let (word, offset) = (piece.trim_end_matches(is_gap), start);
                    start += TextSize::of(piece);
                    let is_break = matches!(word.trim_matches('_'), "NEWLINE" | "NEW_LINE" | "NL");
                    is_break && self.expanded.is_generated(offset)
                        || self.expanded.info.skipped_definitions.contains(word)
                })
            })
    }

    /// Whether the statement starts as a number or a string does, or is one word that a script
    /// may replace with one.
    pub(super) fn starts_like_value(&self) -> bool {
        matches!(self.statement.code[0], b'0'..=b'9' | b'+' | b'-' | b'.' | b'"' | b'\'')
            || self.statement.code.iter().all(|&it| is_name_part(it))
    }

    /// Ends a statement: anything left is an error, and goes in an `ERROR` node.
    pub(super) fn end_statement(&mut self) {
        if !self.at_end() {
            self.expected("the end of the statement");
        }
        if self.failed {
            self.node(ERROR, |p| {
                while !p.at_end() {
                    p.unread_token();
                }
            });
        }
    }

    fn lexeme_length(&self) -> usize {
        match self.byte(0) {
            quote @ (b'"' | b'\'') => self.skip_while(1, |it| it == FILLER || it == quote),
            FILLER | 0x80.. => self.skip_while(1, |it| it == self.byte(0) || it & 0xc0 == 0x80),
            _ => self.name_end(0).max(1),
        }
    }

    pub(super) fn whole(&self) -> TextRange {
        self.range(0, self.statement.code.len())
    }

    /// The column at which the statement starts, if that is within a usual line.
    pub(super) fn column(&self) -> Option<usize> {
        let before = &self.text.as_bytes()[..self.statement.offsets[0] as usize];
        before.iter().rev().take(132).position(|&it| it == b'\n')
    }

    fn range(&self, start: usize, length: usize) -> TextRange {
        let offsets = &self.statement.offsets;
        text_range(offsets[start] as usize, offsets[start + length - 1] as usize + 1)
    }

    /// A part of the statement as it was typed.
    fn typed(&self, start: usize, length: usize) -> String {
        let offsets = &self.statement.offsets[start..start + length];
        let bytes: Vec<u8> = offsets.iter().map(|&it| self.text.as_bytes()[it as usize]).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
