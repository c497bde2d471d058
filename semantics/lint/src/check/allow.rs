//! `cuf: allow(code, …)` comments: after code they cover their own statement, alone on a line the next.

use std::ops::Range;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::rules::common::UNUSED_ALLOW;
use cuf_base::workspace::{self, Db, File};
use cuf_syntax::{FileId, Language, Span, TextRange, TextSize, lexical};
use rustc_hash::FxHashMap;

use crate::rules;

const MARK: &str = "cuf:";

struct Allow<'a> {
    code: &'a str,
    code_range: TextRange,
    statement: Range<usize>,
    is_used: bool,
}

/// Drops what the comments of `unit` and its included files silence, and reports those of `unit` that are idle.
pub(super) fn apply(db: &dyn Db, unit: File, diagnostics: &mut Vec<Diagnostic>) {
    let language = workspace::options(db, unit).language;
    let allows_of = |file: FileId| find_allows(workspace::text(db, db.file(file)), language);
    let mut by_file = FxHashMap::default();
    by_file.insert(unit.id(db), allows_of(unit.id(db)));
    diagnostics.retain(|diagnostic| {
        let allows =
            by_file.entry(diagnostic.span.file).or_insert_with(|| allows_of(diagnostic.span.file));
        let start = usize::from(diagnostic.span.range.start());
        let first = allows.partition_point(|allow| allow.statement.end < start);
        let covering =
            allows[first..].iter_mut().take_while(|allow| allow.statement.start <= start);
        covering
            .filter(|allow| allow.code == diagnostic.rule.code)
            .map(|allow| allow.is_used = true)
            .count()
            == 0
    });
    for allow in
        by_file[&unit.id(db)].iter().filter(|allow| !allow.is_used && allow.code != OF_A_RUN)
    {
        let message = match rules::CATALOG.find(allow.code) {
            // A rule that is not selected may not have run.
            Ok(rule) if !rules::is_selected(&workspace::options(db, unit).selection, rule) => {
                continue;
            }
            Ok(rule) => format!("there is no `{}` to allow here", rule.code),
            Err(message) => message,
        };
        diagnostics.push(Diagnostic::new(
            &UNUSED_ALLOW,
            Span::new(unit.id(db), allow.code_range),
            message,
        ));
    }
}

/// The one finding of a run that a program may mean to have. No check can tell if it is needed.
const OF_A_RUN: &str = "integer-overflow";

/// Whether a comment silences a finding of a run.
pub fn is_allowed_in_run(db: &dyn Db, language: Language, finding: &Diagnostic) -> bool {
    let (Span { file, range }, code) = (finding.span, finding.rule.code);
    let covers = |it: &Allow| it.code == code && it.statement.contains(&range.start().into());
    code == OF_A_RUN && find_allows(workspace::text(db, db.file(file)), language).iter().any(covers)
}

fn find_allows(text: &str, language: Language) -> Vec<Allow<'_>> {
    if memchr::memmem::find(text.as_bytes(), MARK.as_bytes()).is_none() {
        return Vec::new();
    }
    let offset_of = |part: &str| part.as_ptr() as usize - text.as_ptr() as usize;
    let mut allows = Vec::new();
    // Allows from this index on wait for the end of their statement.
    let mut pending = 0;
    let mut statement: Option<Range<usize>> = None;
    let mut close = |allows: &mut [Allow<'_>], end: usize, statement: Range<usize>| {
        allows[pending..end].iter_mut().for_each(|allow| allow.statement = statement.clone());
        pending = end;
    };
    // How many allows had been seen at the last line of code.
    let mut attached = 0;
    for line in lexical::lines(text, language) {
        if line.has_code() {
            if !line.continues
                && let Some(finished) = statement.take()
            {
                close(&mut allows, attached, finished);
            }
            statement.get_or_insert(line.range()).end = line.range().end;
        }
        allows.extend(line.comments().flat_map(allowed_codes).map(|code| {
            let code_range =
                TextRange::at(TextSize::new(offset_of(code) as u32), TextSize::of(code));
            Allow { code, code_range, statement: usize::MAX..usize::MAX, is_used: false }
        }));
        if line.has_code() {
            attached = allows.len();
        }
    }
    if let Some(last) = statement {
        close(&mut allows, attached, last);
    }
    allows
}

fn allowed_codes(comment: &str) -> impl Iterator<Item = &str> {
    let lists = comment.split(MARK).skip(1).filter_map(|rest| {
        let (codes, _) = rest
            .trim_start()
            .strip_prefix("allow")?
            .trim_start()
            .strip_prefix('(')?
            .split_once(')')?;
        Some(codes)
    });
    lists.flat_map(|codes| codes.split(',')).map(str::trim).filter(|code| !code.is_empty())
}

#[cfg(test)]
mod tests {
    use cuf_syntax::SourceForm;

    use super::*;

    fn covered(text: &str, language: Language) -> Vec<(&str, &str)> {
        let allows = find_allows(text, language);
        allows
            .into_iter()
            .map(|allow| (allow.code, text.get(allow.statement).unwrap_or("")))
            .collect()
    }

    #[test]
    fn covers_its_own_statement_or_the_next() {
        let free = Language::Fortran(SourceForm::Free);
        let continued = "a = &\n  b ! cuf: allow(x, y)";
        assert_eq!(
            covered(&format!("z = 1\n{continued}\nc = 1\n"), free),
            [("x", continued), ("y", continued)]
        );
        assert_eq!(
            covered("z = 1\n! cuf: allow(x)\n\na = &\n b\nc = 1", free),
            [("x", "a = &\n b")]
        );
        assert_eq!(
            covered("! cuf: allow(x)\n!$cuf kernel do\ndo i = 1, 2", free),
            [("x", "!$cuf kernel do")]
        );
        let branches = "a = &\n#if A\n b &\n#endif\n + c ! cuf: allow(x)";
        assert_eq!(covered(branches, free), [("x", branches)]);
        assert_eq!(covered("/* Why.\n cuf: allow(x) */\nf();", Language::Hip), [("x", "f();")]);
        assert_eq!(covered("print *, '! cuf: allow(x)'", free), []);
        let fixed = Language::Fortran(SourceForm::Fixed);
        assert_eq!(
            covered("C cuf: allow(x)\n      A =\n     & B\n      END", fixed),
            [("x", "      A =\n     & B")]
        );
        assert_eq!(
            covered("{\n// cuf: allow(x)\nf(a,\n b);\ng();", Language::OpenCl),
            [("x", "f(a,\n b);")]
        );
    }
}
