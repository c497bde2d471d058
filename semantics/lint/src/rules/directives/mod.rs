//! The rules of OpenACC and OpenMP, as far as nvfortran enforces them.

mod atomic;
mod calls;
mod clauses;
mod defaults;
mod ends;
mod host_data;
mod jumps;
mod lists;
mod loops;
mod other_builds;
mod placement;
mod spelling;

use std::ops::Deref;

use cuf_base::diagnostic::{Diagnostic, Rule, Severity};
use cuf_fortran::Body;
use cuf_fortran::hir::{Directive, DirectiveFamily, StmtId};
use cuf_fortran::rules::NONSTANDARD;

pub(crate) use self::other_builds::{excuse, has_line_off};
use super::fortran_language::context::{Check, Cx};
use super::unit_checks;

pub static RULES: &[&Rule] = &[
    &spelling::UNKNOWN_DIRECTIVE,
    &clauses::BAD_CLAUSE,
    &ends::UNMATCHED_DIRECTIVE,
    &placement::MISPLACED_DIRECTIVE,
    &loops::BAD_DIRECTIVE_LOOP,
    &atomic::BAD_ATOMIC,
    &jumps::JUMP_OUT_OF_REGION,
    &defaults::UNLISTED_VARIABLE,
    &calls::MISSING_ROUTINE,
    &host_data::MISSING_USE_DEVICE,
];

pub(crate) static CHECK: unit_checks::Check = unit_checks::Check { rules: RULES, run: check };

/// One directive, and the unit that it stands in.
#[derive(Clone, Copy)]
struct At<'a> {
    cx: Cx<'a>,
    stmt: StmtId,
    directive: &'a Directive,
}

impl<'a> Deref for At<'a> {
    type Target = Cx<'a>;

    fn deref(&self) -> &Cx<'a> {
        &self.cx
    }
}

impl<'a> At<'a> {
    fn is_openacc(&self) -> bool {
        self.directive.family == DirectiveFamily::OpenAcc
    }

    /// Innermost first.
    fn around(&self) -> impl Iterator<Item = At<'a>> + use<'a> {
        let cx = self.cx;
        let regions = cx.0.unit.regions_around(self.stmt, self.directive.family);
        regions.map(move |(stmt, directive)| At { cx, stmt, directive })
    }
}

fn check(body: &Body<'_>, found: &mut Vec<Diagnostic>) {
    let cx = Cx(*body);
    let directives =
        body.unit.directive_stmts().map(|(stmt, directive)| At { cx, stmt, directive });
    let all: Vec<_> =
        directives.filter(|it| it.directive.family != DirectiveFamily::Compiler).collect();
    if all.is_empty() {
        return;
    }
    let meant: Vec<_> = all.into_iter().filter(|it| !body.is_prose(it.directive)).collect();
    for at in &meant {
        spelling::check(at, found);
        if at.directive.spec.is_none() {
            continue;
        }
        clauses::check(at, found);
        if !at.directive.is_end {
            lists::check(at, found);
            for check in [loops::check, atomic::check] {
                report(found, check(at));
            }
            defaults::check(at, found);
            host_data::check(at, found);
        }
    }
    placement::check(&cx, &meant, found);
    lists::check_declared_once(&meant, found);
    ends::check(&cx, &meant, found);
    jumps::check(&cx, found);
    calls::check(&cx, found);
}

fn report(found: &mut Vec<Diagnostic>, check: Check) {
    found.extend(check.err().map(|it| *it));
}

/// The fault becomes a hint if nvfortran builds such code.
fn tolerated(is_built: bool, check: Check) -> Check {
    check.map_err(|mut fault| {
        if is_built {
            (fault.rule, fault.severity) = (&NONSTANDARD, Severity::Hint);
        }
        fault
    })
}

/// "`a`, `b` or `c`".
fn either<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    let mut list = format!("`{}`", Vec::from_iter(words).join("`, `"));
    if let Some(last) = list.rfind(", ") {
        list.replace_range(last..=last, " or");
    }
    list
}
