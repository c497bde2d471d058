//! Finds the names of the units that a file may define, far faster than a parse.

use std::ops::Range;

use smol_str::{SmolStr, StrExt};

use super::{Keyword, Keywords};
use crate::{
    SourceForm,
    preprocess::{line_end, skip_blanks},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum UnitKeyword {
    Module,
    Submodule,
    Procedure,
}

impl Keywords<'_> {
    /// The lower-case names after `module`, `submodule`, `subroutine`, `function` and `entry`, in
    /// every branch of every conditional. Some may name no unit.
    pub fn units(&self, form: SourceForm) -> Vec<(UnitKeyword, SmolStr)> {
        let unit = |(keyword, start, end)| match keyword {
            Keyword::Module => header(self.text, start..end, UnitKeyword::Module, form),
            Keyword::Subroutine | Keyword::Function | Keyword::Entry => {
                header(self.text, start..end, UnitKeyword::Procedure, form)
            }
            Keyword::Include | Keyword::Global | Keyword::Alloc => None,
        };
        self.all().filter_map(unit).collect()
    }
}

fn header(
    text: &str,
    word: Range<usize>,
    mut keyword: UnitKeyword,
    form: SourceForm,
) -> Option<(UnitKeyword, SmolStr)> {
    let near = &text.as_bytes()[word.start.saturating_sub(256)..word.start];
    let mut before = &near[memchr::memrchr(b'\n', near).map_or(0, |it| it + 1)..];
    let is_comment = form == SourceForm::Fixed
        && matches!(before.first(), Some(b'c' | b'C' | b'*'))
        || before.contains(&b'!');
    let is_live = !is_comment || before.contains(&b'@') || before.contains(&b'$');
    let ends_with = |text: &[u8], end: &[u8; 3]| {
        text.last_chunk::<3>().is_some_and(|it| it.eq_ignore_ascii_case(end))
    };
    if keyword == UnitKeyword::Module && ends_with(before, b"sub") {
        (before, keyword) = (&before[..before.len() - "sub".len()], UnitKeyword::Submodule);
    }
    if !is_live || ends_with(before.trim_ascii_end(), b"end") || ends_with(before, b"sub") {
        return None;
    }
    let mut name = skip_gaps(text, word.end, form);
    if keyword == UnitKeyword::Submodule {
        let close = text[name..].bytes().take(512).position(|it| it == b')')?;
        name = skip_gaps(text, name + close + 1, form);
    }
    let name = leading_name(&text[name..]);
    (!name.is_empty()).then(|| (keyword, name.to_ascii_lowercase_smolstr()))
}

/// Skips blanks and continuations.
pub(super) fn skip_gaps(text: &str, offset: usize, form: SourceForm) -> usize {
    let bytes = text.as_bytes();
    let mut offset = skip_blanks(bytes, offset);
    let continued = form == SourceForm::Fixed || bytes.get(offset) == Some(&b'&');
    while continued && matches!(bytes.get(offset), Some(b'&' | b'!' | b'\n' | b'#')) {
        let line = (line_end(bytes, offset) + 1).min(bytes.len());
        offset = skip_blanks(bytes, line);
        let is_mark = match form {
            SourceForm::Fixed => {
                offset == line + 5 && bytes.get(offset).is_some_and(u8::is_ascii_graphic)
            }
            SourceForm::Free => bytes.get(offset) == Some(&b'&'),
        };
        if is_mark {
            offset = skip_blanks(bytes, offset + 1);
        }
    }
    offset
}

pub(super) fn leading_name(text: &str) -> &str {
    let is_part = |it: &u8| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'$');
    &text[..text.bytes().take(256).take_while(is_part).count()]
}

pub(super) fn strip_word<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then(|| rest.trim_ascii_start())
}
