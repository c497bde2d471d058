//! Finds the names of the units that a file may define, far faster than a parse.

use smol_str::{SmolStr, StrExt};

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

/// The lower-case names after `module`, `submodule`, `subroutine`, `function` and `entry`, in every
/// branch of every conditional. Some may name no unit. See also [`may_hide_units`].
pub fn scan_units(text: &str, form: SourceForm) -> Vec<(UnitKeyword, SmolStr)> {
    let mut units = Vec::new();
    for_each_header(text, form, |keyword, name| {
        units.push((keyword, name.to_ascii_lowercase_smolstr()))
    });
    units
}

/// Whether the file may define units that [`scan_units`] does not name: it includes a file outside
/// any unit or among its procedures, or its macros may write or rename a header.
pub fn may_hide_units(text: &str, form: SourceForm) -> bool {
    let holds = |word| memchr::memmem::find(text.as_bytes(), word).is_some();
    if ![&b"nclude"[..], b"NCLUDE", b"define"].into_iter().any(holds) {
        return false;
    }
    let mut macros = Vec::new();
    // Whether a unit or a procedure could start here.
    let mut between_units = true;
    for line in text.lines().map(str::trim_ascii) {
        let is_comment =
            line.starts_with('!') || form == SourceForm::Fixed && line.starts_with(['c', 'C', '*']);
        let directive = line.strip_prefix('#').map(str::trim_ascii_start);
        if let Some(definition) = directive.and_then(|it| strip_word(it, "define")) {
            macros.push(leading_name(definition));
        } else if strip_word(directive.unwrap_or(line), "include").is_some() {
            // A header above the first unit holds macros, and such a file has units of its own.
            let is_header = line.contains(".h") && !line.contains(".hf");
            if between_units && !is_header {
                return true;
            }
        } else if directive.is_none() && !is_comment && !line.is_empty() {
            if between_units && macros.contains(&leading_name(line)) {
                return true;
            }
            between_units = strip_word(line, "end").is_some_and(|rest| {
                rest.is_empty()
                    || ["sub", "function", "module", "program"]
                        .iter()
                        .any(|it| strip_word(rest, it).is_some())
            });
        }
    }
    let mut renamed = false;
    if !macros.is_empty() {
        for_each_header(text, form, |_, name| renamed |= macros.contains(&name));
    }
    renamed
}

/// Whether `global)` stands anywhere, as it does in the header of every kernel.
pub fn may_hold_kernel(text: &str) -> bool {
    ["lobal", "LOBAL"].into_iter().any(|word| {
        let mut found = memchr::memmem::find_iter(text.as_bytes(), word);
        found.any(|at| text[at + word.len()..].trim_ascii_start().starts_with(')'))
    })
}

fn for_each_header(text: &str, form: SourceForm, mut found: impl FnMut(UnitKeyword, &str)) {
    const KEYWORDS: [(&str, UnitKeyword); 4] = [
        ("subroutine", UnitKeyword::Procedure),
        ("function", UnitKeyword::Procedure),
        ("module", UnitKeyword::Module),
        ("entry", UnitKeyword::Procedure),
    ];
    let lower = text.to_ascii_lowercase();
    for (word, keyword) in KEYWORDS {
        for offset in memchr::memmem::find_iter(lower.as_bytes(), word) {
            let near = &lower.as_bytes()[offset.saturating_sub(256)..offset];
            let before = &near[memchr::memrchr(b'\n', near).map_or(0, |it| it + 1)..];
            let is_comment = form == SourceForm::Fixed
                && matches!(before.first(), Some(b'c' | b'*'))
                || before.contains(&b'!');
            let is_live = !is_comment || before.contains(&b'@') || before.contains(&b'$');
            let (before, keyword) = match before.strip_suffix(b"sub") {
                Some(before) if keyword == UnitKeyword::Module => (before, UnitKeyword::Submodule),
                _ => (before, keyword),
            };
            if !is_live || before.trim_ascii_end().ends_with(b"end") || before.ends_with(b"sub") {
                continue;
            }
            let mut name = skip_gaps(text, offset + word.len(), form);
            if keyword == UnitKeyword::Submodule {
                let Some(close) = text[name..].bytes().take(512).position(|it| it == b')') else {
                    continue;
                };
                name = skip_gaps(text, name + close + 1, form);
            }
            let name = leading_name(&text[name..]);
            if !name.is_empty() {
                found(keyword, name);
            }
        }
    }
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
