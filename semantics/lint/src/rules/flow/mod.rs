//! Rules on how data moves through host and device code. [`cuf_ir::flow`] explains the graph.
//!
//! To add one, write a file with its rule and a [`Check`], and list that in [`CHECKS`].

mod aliased_launch;
mod element_transfer;
mod followed;
mod lost_scalar;
mod mapped_data;
mod stale_copy;
mod unallocated;
mod unfinished;
mod unset;
mod unset_globals;
mod unset_result;
mod unwaited_request;

use cuf_base::diagnostic::{Diagnostic, Rule, Severity};
use cuf_base::workspace::{Db, File, options};
use cuf_fortran::hir::{ExprId, UnitId};
use cuf_fortran::{Body, Sema};
use cuf_ir::flow::{Access, Call, Callee, Callees, Home, Procedure, Variable};
use cuf_syntax::{Language, Span};
use rustc_hash::FxHashSet;

use super::gpu::context::line_of;
use super::gpu::isolation::Errors;
use super::is_selected;

pub struct Check {
    pub rules: &'static [&'static Rule],
    pub run: fn(&Context<'_>, &mut Vec<Diagnostic>),
}

static CHECKS: &[&Check] = &[
    &unallocated::CHECK,
    &unset::CHECK,
    &lost_scalar::CHECK,
    &stale_copy::CHECK,
    &mapped_data::CHECK,
    &unfinished::CHECK,
    &aliased_launch::CHECK,
    &unwaited_request::CHECK,
    &element_transfer::CHECK,
];

/// A statement with an error may be the one that was meant to give the value.
static NEED_WHOLE_PROCEDURE: &[&Check] =
    &[&unallocated::CHECK, &unset::CHECK, &stale_copy::CHECK, &mapped_data::CHECK];

pub struct Context<'a> {
    pub db: &'a dyn Db,
    pub file: File,
    pub language: Language,
    /// With the calls that matter followed.
    pub procedure: &'a Procedure,
    pub uses_device: bool,
    pub callees: &'a dyn Callees,
    /// The Fortran unit that the graph was made from.
    pub body: Option<Body<'a>>,
}

impl Context<'_> {
    /// The call that makes an access.
    pub fn call_of(&self, access: &Access) -> Option<&Call> {
        access.call.map(|it| &self.procedure.calls[it as usize])
    }

    /// The Fortran expression that stands here. This looks at all of them.
    pub fn expression_at(&self, span: Span) -> Option<ExprId> {
        let body = self.body?;
        body.unit.exprs.iter().map(|it| it.0).find(|&it| body.span(it) == span)
    }

    pub fn with_declaration(&self, diagnostic: Diagnostic, variable: &Variable) -> Diagnostic {
        let declared = match (variable.home, self.body) {
            (Home::Global(key), Some(body)) => {
                Some(body.sema.declaration(cuf_fortran::flow::symbol_of(key)))
            }
            _ => variable.span,
        };
        declared.into_iter().fold(diagnostic, |all, it| all.label(it, "declared here"))
    }
}

/// A callee's name, as its library writes it.
fn name_of(call: &Call) -> &str {
    let is_library = matches!(call.callee, Callee::Library { .. });
    cuf_ir::library::contract(&call.name).filter(|_| is_library).map_or(&call.name, |it| &it.name)
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    CHECKS.iter().flat_map(|it| it.rules).copied()
}

/// `known` is what the front end found.
pub fn check(db: &dyn Db, file: File, known: &[Diagnostic]) -> Vec<Diagnostic> {
    if !rules().any(|rule| is_selected(&options(db, file).selection, rule)) {
        return Vec::new();
    }
    let reports: Vec<&Report> = if options(db, file).language.is_fortran() {
        let units = cuf_fortran::file_hir(db, file).units.iter();
        let procedures = units.filter(|it| !it.1.execution.is_empty());
        procedures.filter_map(|it| flow_report(db, file, it.0).as_ref()).collect()
    } else {
        c_reports(db, file).iter().collect()
    };
    if reports.is_empty() {
        return Vec::new();
    }
    let (errors, mut found) = (Errors::new(db, file, known), Vec::new());
    for report in reports.into_iter().filter(|it| errors.spare_structure(it.span)) {
        let is_whole = errors.spare_all_of(report.span);
        let stands = |it: &&Diagnostic| {
            is_whole || NEED_WHOLE_PROCEDURE.iter().all(|check| !check.rules.contains(&it.rule))
        };
        let findings = report.diagnostics.iter().filter(stands).map(|it| it.clone().absolute(db));
        found.extend(findings.filter(|it| errors.spare(it)));
    }
    // A template is seen as it is written, and in an instance.
    let mut seen = FxHashSet::default();
    found.retain(|it| seen.insert((line_of(db, it.span), it.message.clone())));
    found
}

/// Its spans are relative.
#[derive(PartialEq)]
struct Report {
    span: Span,
    diagnostics: Vec<Diagnostic>,
}

#[tracing::instrument(skip_all)]
#[salsa::tracked]
fn flow_report(db: &dyn Db, file: File, unit: UnitId) -> Option<Report> {
    let sema = Sema::relative(db);
    let body = sema.body(sema.unit_ref(file, unit));
    let mut procedure = cuf_fortran::flow::procedure(body)?;
    report(db, file, &mut procedure, &cuf_fortran::flow::Workspace { db, file }, Some(unit))
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(deref))]
fn c_reports(db: &dyn Db, file: File) -> Vec<Report> {
    let (procedures, callees) =
        (cuf_c::flow::procedures(db, file), cuf_c::flow::Workspace { db, file });
    procedures.filter_map(|mut it| report(db, file, &mut it, &callees, None)).collect()
}

fn report(
    db: &dyn Db,
    file: File,
    procedure: &mut Procedure,
    callees: &dyn Callees,
    unit: Option<UnitId>,
) -> Option<Report> {
    followed::follow_what_matters(procedure, callees);
    let mut diagnostics = run_checks(db, file, procedure, callees, unit);
    // The path that a warning shows may end in a call. Few procedures need so many summaries.
    let is_accused =
        |it: &Diagnostic| *it.rule == unset::UNSET_VALUE && it.severity == Severity::Warning;
    if diagnostics.iter().any(is_accused) && followed::follow_stops(procedure, callees) {
        diagnostics = run_checks(db, file, procedure, callees, unit);
    }
    (!diagnostics.is_empty()).then_some(Report { span: procedure.span, diagnostics })
}

fn run_checks(
    db: &dyn Db,
    file: File,
    procedure: &Procedure,
    callees: &dyn Callees,
    unit: Option<UnitId>,
) -> Vec<Diagnostic> {
    let sema = Sema::relative(db);
    let body = unit.map(|it| sema.body(sema.unit_ref(file, it)));
    let (options, uses_device) = (options(db, file), procedure.uses_device());
    let cx =
        Context { db, file, language: options.language, procedure, uses_device, callees, body };
    let mut diagnostics = Vec::new();
    for check in
        CHECKS.iter().filter(|it| it.rules.iter().any(|it| is_selected(&options.selection, it)))
    {
        (check.run)(&cx, &mut diagnostics);
    }
    diagnostics
}
