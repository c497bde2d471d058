//! The lines of the file, and which of them are not ours to change.

use std::ops::Range;

pub(super) const BLANKS: [char; 2] = [' ', '\t'];
const TAB_WIDTH: usize = 8;

pub(super) struct Line<'t> {
    pub start: usize,
    /// Without its line break.
    pub text: &'t str,
    /// The length of its leading blanks.
    pub indent: usize,
    /// Where its comment starts in the file.
    pub comment: Option<usize>,
    pub kind: LineKind,
    /// It must stay as it is.
    pub is_pinned: bool,
    /// The most characters that it may get.
    pub limit: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineKind {
    Fortran,
    If,
    Else,
    EndIf,
    Include,
    /// Anything else that only the preprocessor reads.
    Hidden,
}

impl Line<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_blank(&self) -> bool {
        self.kind == LineKind::Fortran && self.indent == self.text.len()
    }

    pub fn is_comment(&self) -> bool {
        self.comment == Some(self.start + self.indent)
    }

    pub fn has_code(&self) -> bool {
        self.kind == LineKind::Fortran && !self.is_blank() && !self.is_comment()
    }

    /// Without its leading blanks.
    pub fn content(&self) -> &str {
        &self.text[self.indent..]
    }

    /// The column of an offset in the file.
    pub fn column(&self, offset: usize) -> usize {
        self.text[..offset - self.start].chars().fold(0, |column, it| match it {
            '\t' => (column + 1).next_multiple_of(TAB_WIDTH),
            _ => column + 1,
        })
    }

    pub fn indentation(&self) -> usize {
        self.column(self.start + self.indent)
    }

    pub fn takes(&self, text: &str) -> bool {
        text.len() <= self.limit || text.chars().count() <= self.limit
    }
}

pub(super) fn split(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::with_capacity(text.len() / 32);
    let mut hidden = Hidden::default();
    let (mut start, mut is_spliced, mut is_off) = (0, false, false);
    for raw in text.split_inclusive('\n') {
        let text = raw.trim_end_matches(['\n', '\r']);
        let content = text.trim_start_matches(BLANKS);
        let was_off = is_off;
        is_off = switch(content).map_or(is_off, |on| !on);
        let after_hidden = lines.last().is_some_and(|it: &Line<'_>| it.kind != LineKind::Fortran);
        let kind = match is_spliced && after_hidden {
            true => LineKind::Hidden,
            false => hidden.kind_of(content),
        };
        // Trimming the blanks after a backslash would join the next line to it.
        let splices = content.trim_end().ends_with('\\');
        let is_pinned = kind != LineKind::Fortran || is_spliced || splices || is_off || was_off;
        let indent = text.len() - content.len();
        lines.push(Line { start, text, indent, comment: None, kind, is_pinned, limit: 0 });
        (start, is_spliced) = (start + raw.len(), splices);
    }
    lines
}

/// The text with blanks in the place of all that is not Fortran.
pub(super) fn fortran_only(text: &str, lines: &[Line<'_>]) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for line in lines.iter().filter(|it| it.kind != LineKind::Fortran) {
        result.push_str(&text[copied..line.start]);
        pad(&mut result, line.text.len());
        copied = line.end();
    }
    result + &text[copied..]
}

pub(super) fn pad(text: &mut String, blanks: usize) {
    text.extend(std::iter::repeat_n(' ', blanks));
}

/// The lines that hold a range of the file. The search starts at the line `from`.
pub(super) fn covering(lines: &[Line<'_>], from: usize, range: Range<usize>) -> Range<usize> {
    let holding = |from: usize, offset: usize| {
        from + lines[from + 1..].iter().take_while(|it| it.start <= offset).count()
    };
    let first = holding(from, range.start);
    first..holding(first, range.end.saturating_sub(1)) + 1
}

/// Whether `! cuf: format on` or `off` turns formatting on.
fn switch(content: &str) -> Option<bool> {
    let rest = content.strip_prefix('!')?.trim_start_matches(['!', ' ', '\t']);
    let rest = rest.get(..4).filter(|it| it.eq_ignore_ascii_case("cuf:")).map(|_| &rest[4..])?;
    let mut words = rest.split_ascii_whitespace().map(str::to_ascii_lowercase);
    match (words.next()?.as_str(), words.next()?.as_str()) {
        ("format", "on") => Some(true),
        ("format", "off") => Some(false),
        _ => None,
    }
}

/// Follows C comments and `#if 0`, which often hold prose.
#[derive(Default)]
struct Hidden {
    in_comment: bool,
    /// How many conditionals are open since an `#if 0`.
    disabled: usize,
}

impl Hidden {
    fn kind_of(&mut self, content: &str) -> LineKind {
        let directive = content.strip_prefix('#').map(str::trim_ascii_start);
        let opens_comment = content.starts_with("/*") && !content.starts_with("/*(")
            || directive.is_some_and(|it| it.contains(" /*"));
        let in_comment = self.in_comment;
        self.in_comment = (in_comment || opens_comment) && !content.contains("*/");
        let Some(directive) = directive.filter(|_| !in_comment) else {
            let is_comment =
                in_comment || self.in_comment || opens_comment && content.ends_with("*/");
            return if is_comment || self.disabled > 0 {
                LineKind::Hidden
            } else {
                LineKind::Fortran
            };
        };
        let name = directive.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
        match name {
            "if" | "ifdef" | "ifndef" => {
                let is_never = directive[name.len()..].split_ascii_whitespace().eq(["0"]);
                self.disabled += usize::from(self.disabled > 0 || is_never);
                LineKind::If
            }
            "else" | "elif" | "elifdef" | "elifndef" => {
                self.disabled -= usize::from(self.disabled == 1);
                LineKind::Else
            }
            "endif" => {
                self.disabled = self.disabled.saturating_sub(1);
                LineKind::EndIf
            }
            "include" => LineKind::Include,
            _ => LineKind::Hidden,
        }
    }
}
