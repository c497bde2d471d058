//! New statements: their text, their lines and their place.

use cuf_base::diagnostic::Edit;
use cuf_base::workspace::{File, source};
use cuf_syntax::{Span, TextSize};

use super::declarations;
use crate::fixes::lines::{
    FIXED_MARGIN, before, branches_around, insert_after, insertion, is_behind_sentinel,
    is_fixed_form,
};
use crate::hir::{Decl, Expr, ExprId, Site, StmtId, StmtKind, TypeSpec};
use crate::inactive::{lines_off, words};
use crate::{Body, queries};

/// Where a line of free form is broken.
const WIDTH: usize = 100;

pub fn file_of(body: &Body<'_>) -> File {
    body.sema.db.file(body.id.file)
}

/// A statement with no string in it that starts in `column`, broken at blanks.
pub fn wrapped(body: &Body<'_>, column: usize, statement: &str) -> String {
    let (width, next) = match is_fixed_form(body.sema.db, file_of(body)) {
        true => (72, "\n     &  ".to_owned()),
        false => (WIDTH, format!(" &\n{}", " ".repeat(column.min(WIDTH / 2) + 2))),
    };
    let (mut text, mut column) = (String::new(), column);
    for word in statement.split(' ') {
        if !text.is_empty() && column + 1 + word.len() > width {
            text += &next;
            column = next.rsplit('\n').next().map_or(0, str::len);
        } else if !text.is_empty() {
            text.push(' ');
            column += 1;
        }
        text += word;
        column += word.len();
    }
    text
}

/// Whole lines. A tab may count for eight columns.
pub fn lines(body: &Body<'_>, indent: &str, statements: &[String]) -> String {
    let column = indent.len() + 7 * indent.matches('\t').count();
    statements.iter().map(|it| format!("{indent}{}\n", wrapped(body, column, it))).collect()
}

/// That of a statement which starts its line.
pub fn indent_of<'a>(body: &Body<'a>, site: Site) -> Option<&'a str> {
    let (db, span) = (body.sema.db, body.span(site));
    let indent = before(db, span).trim_start_matches('\u{feff}');
    let has_margin =
        !is_fixed_form(db, file_of(body)) || indent.len() >= FIXED_MARGIN || indent.contains('\t');
    (is_in_all_builds(body, span) && indent.trim().is_empty() && has_margin).then_some(indent)
}

/// Whether every build that has the unit reads this place, from the unit's own file.
pub fn is_in_all_builds(body: &Body<'_>, place: Span) -> bool {
    let (db, whole) = (body.sema.db, body.spans().whole);
    place.file == whole.file
        && !is_behind_sentinel(db, place)
        && branches_around(db, file_of(body), place).iter().all(|it| it.contains(whole))
}

/// The lines that are off in `within`, or in a file that the unit includes.
pub fn code_off(body: &Body<'_>, within: Span) -> Vec<Span> {
    let is_included = |it: Span| {
        it.file != within.file && body.spans().stmts.iter().any(|stmt| stmt.file == it.file)
    };
    let all = lines_off(body.sema.db, file_of(body)).iter().copied();
    all.filter(|&it| overlaps(within, it) || is_included(it)).collect()
}

fn overlaps(a: Span, b: Span) -> bool {
    a.file == b.file && a.range.intersect(b.range).is_some_and(|it| !it.is_empty())
}

/// Whether some build reads other code in `within`, or the unit's macros mean something else there.
pub fn differs_between_builds(body: &Body<'_>, within: Span) -> bool {
    let (db, file) = (body.sema.db, file_of(body));
    let preprocessed = queries::preprocessed(db, file);
    let is_fixed = is_fixed_form(db, file);
    let is_conditional = |line: &str| {
        cuf_syntax::lexical::Sentinel::of(line).is_some_and(|it| it.is_conditional())
            || is_fixed && line.starts_with(['d', 'D'])
    };
    !code_off(body, within).is_empty()
        || preprocessed.branches.iter().any(|&it| overlaps(within, it) && !it.contains(within))
        || source(db, within).lines().skip(1).any(is_conditional)
        || has_other_macros(body, within)
}

/// Whether a branch that is off defines a macro that `within` names.
pub fn has_other_macros(body: &Body<'_>, within: Span) -> bool {
    let skipped = &queries::preprocessed(body.sema.db, file_of(body)).skipped_definitions;
    !skipped.is_empty() && words(source(body.sema.db, within)).any(|it| skipped.contains(it))
}

/// The text at a site, if that is on one line and no macro or include wrote it.
pub fn typed_text<'a>(body: &Body<'a>, site: impl Into<Site>) -> Option<&'a str> {
    let (db, span) = (body.sema.db, body.span(site));
    let mut macros = queries::preprocessed(db, file_of(body)).uses.iter();
    let text = source(db, span).trim();
    (!text.is_empty() && !text.contains('\n') && !macros.any(|it| overlaps(it.name, span)))
        .then_some(text)
}

/// Whether each name in an expression of `owner` means the same in `body`.
pub fn reads_alike(body: &Body<'_>, owner: &Body<'_>, root: ExprId) -> bool {
    let mut is_alike = true;
    owner.unit.walk_expr(root, |it| {
        if let Expr::Name(name) = owner.unit[it] {
            is_alike &= owner.resolution(name.id).symbol() == body.lookup(name.name, &[]);
        }
        true
    });
    is_alike
}

/// A type as `owner` writes it, if that means the same in `body`.
pub fn borrowed_type(body: &Body<'_>, owner: &Body<'_>, ty: &TypeSpec) -> Option<String> {
    let text = typed_text(owner, ty.at)?;
    ty.kind.is_none_or(|it| reads_alike(body, owner, it)).then(|| text.to_owned())
}

/// New lines after the last statement of the specification that must precede them, or else as
/// soon after it as all builds read them.
pub fn insert_declarations(
    body: &Body<'_>,
    precedes: impl Fn(StmtId, &Decl) -> bool,
    statements: &[String],
) -> Option<Edit> {
    let db = body.sema.db;
    let last = declarations(body).filter(|it| precedes(it.0, it.1)).last().map(|it| it.0);
    let anchor = last.map_or(Site::Header, Site::Stmt);
    let after =
        insert_after(body, anchor, "").filter(|_| is_in_all_builds(body, body.span(anchor)));
    let after = after.map(|it| (it.span, it.text.trim_end_matches('\n').to_owned()));
    let above_next = || {
        let mut rest = body.unit.statements().skip_while(|&it| last.is_some_and(|last| last != it));
        let next = rest.nth(usize::from(last.is_some()))?;
        let (span, indent) = (body.span(next), indent_of(body, next.into())?);
        let is_directive = matches!(body.unit[next].kind, StmtKind::Directive(_));
        let start = insertion(span, span.range.start() - TextSize::of(indent), String::new()).span;
        (!is_directive).then(|| (start, indent.to_owned()))
    };
    // Another build may have a later statement that must come first.
    let is_late_enough = |it: &(Span, String)| {
        let later = code_off(body, body.spans().whole)
            .into_iter()
            .filter(|off| off.range.end() > it.0.range.start());
        let end = body
            .unit
            .execution
            .first()
            .map_or(body.spans().whole.range.end(), |&it| body.span(it).range.start());
        let mut found =
            later.filter(|it| it.range.start() < end).flat_map(|it| words(source(db, it)));
        !found.any(|word| {
            ["use", "implicit", "import", "include"].iter().any(|it| word.eq_ignore_ascii_case(it))
        })
    };
    let (place, indent) =
        after.filter(is_late_enough).or_else(|| above_next().filter(is_late_enough))?;
    let indent = match is_fixed_form(db, file_of(body))
        && indent.len() < FIXED_MARGIN
        && !indent.contains('\t')
    {
        true => " ".repeat(FIXED_MARGIN),
        false => indent,
    };
    Some(Edit::new(place, lines(body, &indent, statements)))
}

/// Whether no declaration of a type may stand before it.
pub fn opens_specification(decl: &Decl) -> bool {
    matches!(
        decl,
        Decl::Use(_) | Decl::Import { .. } | Decl::Implicit(_) | Decl::ImplicitNone { .. }
    )
}
