//! What the editor shows of OpenACC and OpenMP directives.

use cuf_fortran::hir::{
    Anchor, Clause, Directive, DirectiveFamily, DirectiveSpec, Extent, Stmt, StmtId, StmtKind,
    Unit, UnitSpans,
};
use cuf_fortran::{Body, Reason, Sharing, SharingKind, SymbolId};
use cuf_syntax::Span;

use super::Fortran;
use super::scope::FortranScope;
use crate::ide::{line_at, markdown};

/// The names of the directives and of their clauses, and the keywords among their arguments.
pub(super) fn keywords(fortran: Fortran<'_>) -> Vec<Span> {
    let hir = fortran.sema.hir(fortran.unit);
    let mut spans = Vec::new();
    for (id, unit) in hir.units.iter() {
        for directive in unit.directives().filter(|it| it.spec.is_some()) {
            let clauses =
                directive.clauses.iter().filter(|it| it.spec.is_some()).map(|it| it.name_at);
            let words = directive.all_arguments().flat_map(|it| &it.words).map(|it| it.at);
            let own = Some(directive.at).filter(|_| !directive.is_misspelt);
            spans
                .extend(own.into_iter().chain(clauses).chain(words).map(|it| hir.spans(id).of(it)));
        }
    }
    spans
}

/// From each directive to its `end`, or to that of its loop.
pub(super) fn regions(unit: &Unit, spans: &UnitSpans) -> Vec<Span> {
    let regions =
        unit.directive_stmts().filter(|it| !it.1.is_end).filter_map(|(stmt, directive)| {
            let loop_end = || match &unit[directive.associated_loop()?].kind {
                StmtKind::Construct(it) => Some(spans.of(it.end.at?)),
                _ => None,
            };
            Some(spans.of(stmt).cover(directive.partner.map(|it| spans.of(it)).or_else(loop_end)?))
        });
    regions.collect()
}

/// What the directive or the clause at `place` does, in Markdown.
pub(super) fn explain(fortran: Fortran<'_>, place: Span) -> Option<(Span, String)> {
    let body = FortranScope::at(fortran, place).body?;
    let (_, directive) = body.unit.directive_stmts().find(|it| body.span(it.0).contains(place))?;
    let is_here = |at: Anchor| body.span(at).contains(place);
    if is_here(directive.at) {
        let spec = directive.spec.filter(|_| !directive.is_misspelt)?;
        return Some((body.span(directive.at), describe(directive.family, spec)));
    }
    let place_in = |clause: &Clause| {
        let words = clause.arguments.words.iter().map(|it| it.at);
        words.chain([clause.name_at]).find(|&it| is_here(it))
    };
    let (at, spec) = directive.clauses.iter().find_map(|it| Some((place_in(it)?, it.spec?)))?;
    let heading = format!("{} {} {}", directive.family.sentinel(), directive.name(), spec.names[0]);
    Some((body.span(at), format!("{}\n\n{}", markdown::block("fortran", &heading), spec.doc)))
}

pub(super) fn describe(family: DirectiveFamily, spec: &DirectiveSpec) -> String {
    let heading = markdown::block("fortran", &format!("{} {}", family.sentinel(), spec.name));
    format!("{heading}\n\n{}", documentation(spec))
}

pub(super) fn documentation(spec: &DirectiveSpec) -> String {
    let parts = spec.leaves.iter().zip(&spec.docs).map(|(leaf, doc)| format!("`{leaf}`: {doc}"));
    match spec.docs[..] {
        [only] => only.to_owned(),
        _ => Vec::from_iter(parts).join("\n\n"),
    }
}

/// Whether the threads around `place` share the variable: a sentence for each family.
pub(super) fn sharing(fortran: Fortran<'_>, variable: SymbolId, place: Span) -> Vec<String> {
    let Some(body) = FortranScope::at(fortran, place).body else { return Vec::new() };
    let Some(stmt) = statement_at(&body, place) else { return Vec::new() };
    let sentence = |family: DirectiveFamily| {
        let sharing = body.sharings(stmt, family).of(variable)?;
        let directive = body.unit.directive(sharing.directive)?;
        let span = body.span(sharing.directive);
        let line =
            line_at(fortran.sema.db, fortran.sema.db.file(span.file), span.range.start()) + 1;
        let region = format!("the {} `{}` of line {line}", family.title(), directive.name());
        Some(match family == DirectiveFamily::OpenMp && body.is_threadprivate(variable) {
            true => format!("**Threadprivate** in {region}: each thread has a lasting copy."),
            false => word(sharing, directive, &region),
        })
    };
    DirectiveFamily::PARALLEL.into_iter().filter_map(sentence).collect()
}

fn word(sharing: Sharing, directive: &Directive, region: &str) -> String {
    let (kind, meaning) = match sharing.kind {
        SharingKind::Shared => ("Shared".to_owned(), "all threads use one copy"),
        SharingKind::Private => ("Private".to_owned(), "each thread has a copy of its own"),
        SharingKind::FirstPrivate => (
            "Firstprivate".to_owned(),
            "the region has copies that start with its value, and the original does not change",
        ),
        SharingKind::LastPrivate => (
            "Lastprivate".to_owned(),
            "each thread has a copy, and the original gets that of the last iteration",
        ),
        SharingKind::Reduced(operator) => (
            format!("Reduced by {}", markdown::inline(operator.as_str())),
            "each thread has a copy, and these are combined at the end",
        ),
    };
    let reason = match sharing.reason {
        Reason::Listed(at) | Reason::Default(at) => {
            match directive.clauses.iter().find(|it| it.name_at == at) {
                Some(clause) => format!("by its `{}` clause", clause.name),
                None => "by a data region around it".to_owned(),
            }
        }
        Reason::LoopVariable => "as a loop variable".to_owned(),
        Reason::DeclaredInside => "since it is declared there".to_owned(),
        Reason::Implicit => "since no clause lists it".to_owned(),
    };
    format!("**{kind}** in {region}, {reason}: {meaning}.")
}

/// The innermost statement that has the name at `place`.
fn statement_at(body: &Body<'_>, place: Span) -> Option<StmtId> {
    body.unit.directives().find(|it| it.extent().is_some_and(|it| it != Extent::Declaration))?;
    let holds = |&(id, stmt): &(StmtId, &Stmt)| {
        let mut holds = body.span(id).contains(place);
        stmt.kind.for_each_expr(|it| holds |= body.span(it).contains(place));
        holds
    };
    body.unit.stmts.iter().find(holds).map(|it| it.0)
}
