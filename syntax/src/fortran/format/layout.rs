//! Writes the lines of each statement, in the best way that fits.

use super::{
    Case, Style,
    columns::{Anchor, Stop},
    lines::{BLANKS, Line, LineKind, pad},
    macros::Macros,
    spacing::{has_blank, would_fuse},
    statements::{Reading, Statement, Token},
};
use crate::{fortran::SyntaxKind::*, lexical::Sentinel};

/// The new text of a line.
#[derive(Default)]
pub(super) struct Row {
    pub text: String,
    pub anchors: [Option<Anchor>; Stop::ALL.len()],
    /// For a continuation that lines up with the first row: where to pad it, and the column there.
    pub follows: Option<(usize, usize)>,
    /// How many more bytes than characters the text has.
    excess: usize,
}

impl Row {
    fn new(column: usize, content: &str) -> Row {
        let mut row =
            Row { text: String::with_capacity(column + content.len() + 16), ..Row::default() };
        pad(&mut row.text, column);
        row.push(content);
        row
    }

    fn column(&self) -> usize {
        self.text.len() - self.excess
    }

    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        if !text.is_ascii() {
            self.excess += text.len() - text.chars().count();
        }
    }

    /// Goes on to `column`, or leaves one blank after what is there.
    fn reach(&mut self, column: usize) {
        let blanks = column.saturating_sub(self.column());
        let least = usize::from(!self.text.is_empty() && !self.text.ends_with(' '));
        pad(&mut self.text, blanks.max(least));
    }

    fn mark(&mut self, stop: Stop, line: &Line<'_>, offset: usize) {
        if self.anchors[stop as usize].is_none() {
            let before = &line.text[line.indent..offset - line.start];
            let is_wide =
                |it| if stop.ends_line() { before.ends_with(it) } else { before.contains(it) };
            self.anchors[stop as usize] = Some(Anchor {
                offset: self.text.len(),
                column: self.column(),
                typed_column: line.column(offset),
                was_padded: is_wide("  ") || is_wide("\t"),
            });
        }
    }
}

/// Where the continuations inside one pair of brackets go.
#[derive(Clone, Copy)]
struct Margin {
    column: usize,
    /// For a line that starts by closing the bracket.
    closing: usize,
    /// The column in the first row that they line up with.
    follows: Option<usize>,
}

pub(super) struct Page<'a> {
    pub text: &'a str,
    pub lines: &'a [Line<'a>],
    pub macros: &'a Macros<'a>,
    pub style: Style,
}

impl Page<'_> {
    /// `None` for a line that stays as it is.
    pub fn rows(&self, reading: &Reading) -> Vec<Option<Row>> {
        let mut rows = Vec::with_capacity(self.lines.len());
        let margin = self.margin_of_fragment(reading);
        let column_of = |level| margin + level * self.style.indent_width;
        let mut moved = 0;
        for statement in &reading.statements {
            let tokens = &reading.tokens[statement.tokens.clone()];
            let typed = self.typed_column(statement, tokens);
            let wanted = match statement.is_alternative {
                true => typed.saturating_add_signed(moved),
                false => statement.level.map_or(typed, column_of),
            };
            let own = self.statement(statement, tokens, typed, wanted);
            let column = if own.is_some() { wanted } else { typed };
            moved = column as isize - typed as isize;
            let is_divider = statement.kind.is_branch() || statement.kind == CONTAINS_STMT;
            for line in &self.lines[rows.len()..statement.lines.start] {
                let column = match statement.level {
                    Some(_) if is_divider && line.indentation() == typed => column,
                    Some(_) => column_of(statement.level_above),
                    None => line.indentation(),
                };
                rows.push(without_code(line, column));
            }
            rows.extend(own.into_iter().flatten());
            rows.resize_with(statement.lines.end, || None);
        }
        let last = &self.lines[rows.len()..];
        rows.extend(last.iter().map(|line| without_code(line, line.indentation())));
        rows
    }

    /// Statements that are meant to be included keep the margin that they have.
    fn margin_of_fragment(&self, reading: &Reading) -> usize {
        let is_plain = |it: &&Statement| {
            self.lines[it.lines.start].content().starts_with(|it: char| it.is_ascii_alphabetic())
        };
        let is_header =
            |it: &Statement| (PROGRAM_STMT..=SEPARATE_PROCEDURE_STMT).contains(&it.kind);
        let first = reading.statements.iter().find(is_plain);
        let first = first.filter(|it| it.level_above == 0 && !is_header(it));
        first.map_or(0, |it| self.lines[it.lines.start].indentation())
    }

    /// A label, and a sentinel in the first column, stand in the margin.
    fn head(&self, line: &Line<'_>, tokens: &[Token]) -> usize {
        let first = match tokens {
            [label, next, ..] if label.kind == LABEL && next.start < line.end() => next,
            _ if line.indent == 0 && is_conditional(line) => &tokens[0],
            _ => return line.start + line.indent,
        };
        first.start
    }

    fn typed_column(&self, statement: &Statement, tokens: &[Token]) -> usize {
        let line = &self.lines[statement.lines.start];
        line.column(self.head(line, tokens))
    }

    fn statement(
        &self,
        statement: &Statement,
        tokens: &[Token],
        typed: usize,
        column: usize,
    ) -> Option<Vec<Option<Row>>> {
        let lines = &self.lines[statement.lines.clone()];
        if lines.iter().any(|it| it.is_pinned && it.has_code()) {
            return None;
        }
        let fitting = |rows: Vec<Option<Row>>| {
            let fits = |(line, row): (&Line<'_>, &Option<Row>)| {
                row.as_ref().is_none_or(|it| line.takes(&it.text))
            };
            lines.iter().zip(&rows).all(fits).then_some(rows)
        };
        let is_foreign = statement.kind == IGNORE_TKR_STMT
            || statement.kind == DIRECTIVE_STMT && !tokens[0].text(self.text).starts_with("!$");
        let respaced = |aligns| fitting(self.respaced(lines, tokens, column, aligns));
        let best = (!statement.keeps_spacing && !is_foreign)
            .then(|| respaced(true).or_else(|| (lines.len() > 1).then(|| respaced(false))?));
        best.flatten().or_else(|| fitting(self.moved(statement, tokens, typed, column)))
    }

    /// Every line goes as far as the first does.
    fn moved(&self, it: &Statement, tokens: &[Token], from: usize, to: usize) -> Vec<Option<Row>> {
        let lines = &self.lines[it.lines.clone()];
        let row = |(index, line): (usize, &Line<'_>)| {
            let column = (line.indentation() + to).saturating_sub(from);
            if !line.has_code() {
                return without_code(line, column);
            }
            let content = line.content().trim_end_matches(BLANKS);
            if index == 0 && !it.is_alternative {
                let head = self.head(line, tokens) - line.start - line.indent;
                let mut row = Row::new(0, content[..head].trim_end_matches(BLANKS));
                row.reach(to);
                row.push(&content[head..]);
                return Some(row);
            }
            // With no `&` to start the line, its first blanks may be in a string or part two names.
            let is_delicate = !content.starts_with(['&', '!'])
                && (is_inside_token(tokens, line)
                    || line.indent == 0 && index > 0 && !lines[index - 1].text.contains(" &")
                    || index == 0 && content.contains(['\'', '"']));
            let is_in_margin = line.indent == 0 && is_conditional(line);
            let least = usize::from(line.indent > 0);
            (!is_delicate && !is_in_margin).then(|| Row::new(column.max(least), content))
        };
        lines.iter().enumerate().map(row).collect()
    }

    /// With `aligns`, a continuation lines up with what it continues. Otherwise it hangs.
    fn respaced(
        &self,
        lines: &[Line<'_>],
        tokens: &[Token],
        column: usize,
        aligns: bool,
    ) -> Vec<Option<Row>> {
        let hanging = column + 2 * self.style.indent_width;
        let outermost = Margin { column: hanging, closing: hanging, follows: None };
        let mut margins = vec![outermost];
        let mut rows = Vec::with_capacity(lines.len());
        let mut next = 0;
        for (index, line) in lines.iter().enumerate() {
            let mut margin = margins[margins.len() - 1];
            if !line.has_code() {
                rows.push(without_code(line, margin.column));
                continue;
            }
            let count = tokens[next..].iter().take_while(|it| it.start < line.end()).count();
            if count > 0 && is_closing(tokens[next].text(self.text)) {
                margin.column = margin.closing;
            }
            let (mut row, mut written) = match index {
                0 => self.first_row(line, &tokens[0], column),
                _ if tokens[0].kind == SENTINEL => self.copied_lead(line, &tokens[next..], column),
                _ => self.continuation(line, tokens, next, margin, hanging),
            };
            let start = if index == 0 { column } else { row.column() };
            let follows = row.follows.map(|it| it.1);
            for number in next..next + count {
                let token = &tokens[number];
                if number > 0 && written == tokens[number - 1].end {
                    self.gap(&mut row, &tokens[number - 1], token, column);
                }
                if index == 0
                    && margins.len() == 1
                    && let Some(stop) = Stop::at(token, self.text)
                {
                    row.mark(stop, line, token.start);
                }
                written = token.end.min(line.end());
                self.write(&mut row, token, written);
                let is_followed = number + 1 < next + count;
                let follows = if index == 0 { Some(row.column()) } else { follows };
                let lined_up = |column| Margin { column, closing: column, follows };
                match token.text(self.text) {
                    "(" | "[" | "<<<" if !aligns => margins.push(outermost),
                    "(" | "[" | "<<<" if is_followed => margins.push(lined_up(row.column())),
                    "(" | "[" | "<<<" => margins.push(Margin {
                        column: start + 2 * self.style.indent_width,
                        closing: start,
                        follows: row.follows.map(|it| it.1),
                    }),
                    text if is_closing(text) && margins.len() > 1 => _ = margins.pop(),
                    _ if aligns
                        && is_followed
                        && margins.len() == 1
                        && starts_list(token, self.text) =>
                    {
                        margins[0] = lined_up(row.column() + 1);
                    }
                    _ => {}
                }
            }
            next += count;
            self.tail(&mut row, line, written, tokens, next);
            rows.push(Some(row));
        }
        rows
    }

    /// Each of these starts a row, and says up to where in the file it is written.
    fn first_row(&self, line: &Line<'_>, first: &Token, column: usize) -> (Row, usize) {
        let lead = self.text[line.start + line.indent..first.start].trim_end_matches(BLANKS);
        let is_in_margin = line.indent == 0 && !lead.is_empty() || first.kind == LABEL;
        let mut row = Row::new(if is_in_margin { 0 } else { column }, lead);
        row.reach(if first.kind == LABEL { 0 } else { column });
        (row, first.start)
    }

    /// Authors line up the clauses of a directive after its sentinel.
    fn copied_lead(&self, line: &Line<'_>, rest: &[Token], column: usize) -> (Row, usize) {
        let end = rest.first().map_or(line.end(), |it| it.start.min(line.end()));
        let end = end.min(line.comment.unwrap_or(end));
        let lead = &self.text[line.start + line.indent..end];
        let has_token = rest.first().is_some_and(|it| it.start == end);
        let lead = if has_token { lead } else { lead.trim_end_matches(BLANKS) };
        (Row::new(column, lead), line.start + line.indent + lead.len())
    }

    fn continuation(
        &self,
        line: &Line<'_>,
        tokens: &[Token],
        next: usize,
        margin: Margin,
        hanging: usize,
    ) -> (Row, usize) {
        let content = line.start + line.indent;
        let previous = &tokens[next - 1];
        let first = tokens.get(next).filter(|it| it.start < line.end());
        let joined = match first {
            _ if previous.end > line.start => Some(previous.end.min(line.end())),
            Some(first) if self.are_joined(previous, first) => Some(first.start),
            Some(_) => None,
            None => Some(content),
        };
        if let Some(end) = joined {
            let row = match line.content().starts_with('&') {
                true => Row::new(hanging, &self.text[content..end]),
                false => Row::new(0, &self.text[line.start..end]),
            };
            return (row, end);
        }
        let end = tokens[next].start;
        let lead = self.text[content..end].trim_end_matches(BLANKS);
        let sentinel = lead.trim_end_matches('&').trim_end_matches(BLANKS);
        let mark = if lead.ends_with('&') { "& " } else { "" };
        let column = margin.column.saturating_sub(mark.len());
        let before = if line.indent == 0 { 0 } else { column.saturating_sub(sentinel.len() + 1) };
        let mut row = Row::new(if sentinel.is_empty() { 0 } else { before }, sentinel);
        row.reach(column);
        row.follows = margin.follows.map(|it| (row.text.len(), it));
        row.push(mark);
        (row, end)
    }

    /// Whether a continuation leaves nothing between two tokens that a blank would part.
    fn are_joined(&self, left: &Token, right: &Token) -> bool {
        let between = &self.text[left.end..right.start];
        between.starts_with('&')
            && between.ends_with('&')
            && would_fuse(left.text(self.text), right.text(self.text))
    }

    fn gap(&self, row: &mut Row, left: &Token, right: &Token, column: usize) {
        match self.text[left.end..right.start].trim_matches(BLANKS) {
            "" if left.kind == LABEL => row.reach(column),
            "" if has_blank(self.text, left, right) => row.push(" "),
            "" => {}
            separator => {
                row.push(separator);
                row.push(" ");
            }
        }
    }

    fn write(&self, row: &mut Row, token: &Token, end: usize) {
        let typed = &self.text[token.start..end];
        let is_word = token.kind == KEYWORD
            && !matches!(token.parent, DIRECTIVE_STMT | CLAUSE | CLAUSE_ARGS | MODIFIER)
            || matches!(token.kind, OPERATOR | LOGICAL) && typed.starts_with('.');
        // Projects hide attributes and types behind macros of the same name.
        let is_risky = self.macros.are_incomplete && matches!(token.parent, ATTRIBUTE | TYPE_SPEC);
        let cased =
            match self.style.keyword_case.filter(|_| is_word && !is_risky && end == token.end) {
                Some(Case::Lower) => typed.to_ascii_lowercase(),
                Some(Case::Upper) => typed.to_ascii_uppercase(),
                None => return row.push(typed),
            };
        let is_macro = [typed, &cased].iter().any(|it| self.macros.has(it.trim_matches('.')));
        row.push(if is_macro { typed } else { &cased });
    }

    /// The `;`, the `&` and the comment. `next` is the first token of the later lines.
    fn tail(&self, row: &mut Row, line: &Line<'_>, written: usize, tokens: &[Token], next: usize) {
        let last = &tokens[next - 1];
        if last.end > line.end() {
            // It ends in `&` or a comment, so its last blanks are in no token.
            row.push(&self.text[written..line.end()]);
            return row.text.truncate(row.text.trim_end_matches(BLANKS).len());
        }
        let end = line.comment.filter(|&it| it >= written).unwrap_or(line.end());
        let marks = self.text[written..end].trim_matches(BLANKS);
        if marks == "&" && !tokens.get(next).is_some_and(|it| self.are_joined(last, it)) {
            row.reach(0);
            row.mark(Stop::Ampersand, line, written + self.text[written..].find('&').unwrap_or(0));
        }
        row.push(marks);
        if end < line.end() {
            row.reach(0);
            row.mark(Stop::Comment, line, end);
            row.push(self.text[end..line.end()].trim_end_matches(BLANKS));
        }
    }
}

/// A comment goes to `column`, unless it is in the first, where commented-out code is kept.
fn without_code(line: &Line<'_>, column: usize) -> Option<Row> {
    if line.is_pinned || line.kind != LineKind::Fortran || line.has_code() {
        return None;
    }
    let content = line.content().trim_end_matches(BLANKS);
    let column = if line.indent == 0 || content.is_empty() { 0 } else { column };
    Some(Row::new(column, content)).filter(|it| line.takes(&it.text))
}

fn is_conditional(line: &Line<'_>) -> bool {
    line.content().starts_with('!')
        && Sentinel::of(line.content()).is_some_and(Sentinel::is_conditional)
}

fn is_inside_token(tokens: &[Token], line: &Line<'_>) -> bool {
    let above = tokens.partition_point(|it| it.start < line.start);
    tokens[..above].last().is_some_and(|it| it.end > line.start)
}

fn is_closing(text: &str) -> bool {
    matches!(text, ")" | "]" | ">>>")
}

/// Whether the rest of the statement is one value or one list.
fn starts_list(token: &Token, file: &str) -> bool {
    match token.text(file) {
        "=" | "=>" => matches!(token.parent, ASSIGNMENT_STMT | POINTER_ASSIGNMENT_STMT),
        "::" => true,
        ":" => matches!(token.parent, USE_STMT | IMPORT_STMT),
        _ => false,
    }
}
