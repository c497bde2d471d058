//! Regions with no `end`, and `end`s with no region.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_fortran::hir::{ConstructKind, DirectiveFamily, Extent, StmtKind};

use super::spelling::suggest;
use super::{At, report, tolerated};
use crate::rules::fortran_language::context::{Check, Cx};

declare_rule! {
    /// ## What it does
    /// Finds an OpenACC or OpenMP region that has no `end` directive in the block where it starts, and
    /// an `end` directive that closes nothing or names another region.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc data copy(a)
    /// !$acc parallel
    /// a(1) = 0
    /// !$acc end data
    /// ```
    pub UNMATCHED_DIRECTIVE: "unmatched-directive", Error
}

pub(super) fn check(cx: &Cx<'_>, directives: &[At<'_>], found: &mut Vec<Diagnostic>) {
    let is_broken = || {
        !cx.spans().broken.is_empty()
            || cx.unit.end.at.is_none()
            || cx.unit.stmts.values().any(|it| match &it.kind {
                StmtKind::Construct(it) => {
                    let is_labelled =
                        matches!(it.kind, ConstructKind::Do { terminal: Some(_), .. });
                    it.end.at.is_none() && !it.is_single_statement && !is_labelled
                }
                kind => *kind == StmtKind::Error,
            })
    };
    for at in directives {
        report(found, check_name(at));
    }
    for family in DirectiveFamily::PARALLEL {
        let own = || directives.iter().filter(|it| it.directive.family == family);
        // A directive that is not understood may be the other half.
        let unmatched: Vec<_> = own().filter(|it| is_unclosed(it) || is_stray(it)).collect();
        if unmatched.is_empty() || own().any(|it| it.directive.spec.is_none()) || is_broken() {
            continue;
        }
        let mut rest = &unmatched[..];
        while let Some(at) = rest.split_off_first() {
            match rest.first().filter(|next| is_unclosed(at) && is_stray(next)) {
                Some(end) => {
                    found.push(mismatch(at, end));
                    rest = &rest[1..];
                }
                None => report(found, tolerated(is_idle_end(at), Err(Box::new(alone(at))))),
            }
        }
    }
}

fn is_unclosed(at: &At<'_>) -> bool {
    let directive = at.directive;
    directive.extent() == Some(Extent::Block)
        && directive.partner.is_none()
        && directive.region.is_empty()
        && directive
            .clauses
            .first()
            .is_none_or(|it| it.spec.is_some() || it.arguments.has_parentheses)
}

fn is_stray(at: &At<'_>) -> bool {
    let directive = at.directive;
    directive.is_end
        && directive.partner.is_none()
        && directive.clauses.iter().all(|it| it.spec.is_some())
}

/// nvfortran passes over an `end loop` wherever it stands.
fn is_idle_end(at: &At<'_>) -> bool {
    at.is_openacc() && at.directive.name() == "loop"
}

fn alone(at: &At<'_>) -> Diagnostic {
    let directive = at.directive;
    let name = directive.spec.map_or("", |it| it.end_name());
    let message = match directive.spec.map(|it| it.extent) {
        _ if !directive.is_end => {
            format!("this region has no `{} end {name}`", directive.family.sentinel())
        }
        Some(Extent::Block) => format!("no `{name}` region is open here"),
        Some(Extent::Loop) => {
            format!("`end {name}` must directly follow the loop of a `{name}` directive")
        }
        Some(Extent::Statement) => {
            format!("`end {name}` must directly follow the statements of `{name}`")
        }
        _ => format!("`{name}` has no region, and so no `end`"),
    };
    at.diagnostic(&UNMATCHED_DIRECTIVE, directive.at, message)
}

fn mismatch(opening: &At<'_>, end: &At<'_>) -> Diagnostic {
    let (opened, closed) = (opening.directive.name(), end.directive.name());
    let message = match opened == closed {
        true => format!(
            "`end {closed}` must be in the same block as its `{closed}`, after the ends of inner regions"
        ),
        false => format!("the open region is `{opened}`, and not `{closed}`"),
    };
    let fault = end.diagnostic(&UNMATCHED_DIRECTIVE, end.directive.at, message);
    let meant = (opened != closed).then(|| format!("end {opened}"));
    suggest(end, fault.label(end.span(opening.directive.at), "opened here"), meant.as_deref())
}

/// The two halves of a `critical` region have one name.
fn check_name(end: &At<'_>) -> Check {
    let opening =
        end.directive.partner.and_then(|it| end.unit.directive(it)).filter(|it| it.has("critical"));
    let Some(opening) = opening else { return Ok(()) };
    let [opened, closed] =
        [opening, end.directive].map(|it| it.arguments.words.first().map(|it| it.name));
    if opened == closed {
        return Ok(());
    }
    let message = "`critical` and its `end` must have the same name".to_owned();
    let fault = end.diagnostic(&UNMATCHED_DIRECTIVE, end.directive.at, message);
    tolerated(closed.is_none(), Err(Box::new(fault.label(end.span(opening.at), "opened here"))))
}
