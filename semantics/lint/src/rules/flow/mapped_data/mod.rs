//! The two copies of the data that OpenACC and OpenMP map to a device.

mod actions;
mod calls;
mod conditions;
mod directives;
mod events;
mod present;
mod summary;

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_base::workspace::absolute;
use cuf_fortran::Body;
use cuf_fortran::flow::{is_never_mapped, may_offload};
use cuf_fortran::hir::{BinaryOp, Directive, DirectiveFamily, Expr, ExprId, StmtKind};
use cuf_ir::flow::{Home, Kind, Set, Step};
use cuf_syntax::Span;

use self::actions::{Cause, Events, Fact, subject};
use super::{Check, Context};
use crate::rules::directives::has_line_off;

/// How many levels of calls are followed.
const DEPTH: u8 = 2;

/// Of one fact in one procedure. Judging each walks the steps above it.
const MAX_JUDGED: u8 = 16;

declare_rule! {
    /// ## What it does
    /// Finds an array that is read on one side after only the other has changed it, in OpenACC or
    /// OpenMP: a missing `update`, a result that is only in `copyin` or `map(to:)`, or an input that is
    /// only in `copyout`, `create` or `map(from:)`.
    ///
    /// ## Why is this bad?
    /// The reader gets old or unset values. It works on a CPU and with unified memory, so tests miss it.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc data copy(a)
    /// !$acc kernels
    /// a = 2 * a
    /// !$acc end kernels
    /// print *, a(1)
    /// !$acc end data
    /// ```
    /// Put `!$acc update self(a)` before the `print`.
    pub STALE_MAPPED_DATA: "stale-mapped-data", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds the result of an `async` or `nowait` directive that is used before any `wait` for it.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc update self(a) async(1)
    /// print *, a(1)
    /// ```
    /// Put `!$acc wait(1)` before the `print`.
    pub MISSING_WAIT: "missing-wait", Warning
}

pub static CHECK: Check =
    Check { rules: &[&STALE_MAPPED_DATA, &MISSING_WAIT, &present::NEVER_PRESENT], run: check };

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let is_host = matches!(cx.procedure.kind, Kind::Host | Kind::Program);
    let Some(body) = cx.body.filter(|_| is_host) else { return };
    let has = |family| body.unit.directives().any(|it| it.family == family && it.is_for_device());
    let has_any = DirectiveFamily::PARALLEL.into_iter().any(has);
    // A procedure with no directives may call those that have them.
    let drives =
        |family| !has_any && !cx.procedure.calls.is_empty() && may_offload(cx.db, cx.file, family);
    let families: Vec<_> =
        DirectiveFamily::PARALLEL.into_iter().filter(|&it| has(it) || drives(it)).collect();
    if families.is_empty()
        || body.own_routine().is_some()
        || !body.unit.directives().all(is_understood)
    {
        return;
    }
    present::check(cx, &body, found);
    families.into_iter().for_each(|it| check_family(cx, &body, it, found));
}

/// The code of a region that lacks its loop or its `end` would pass for the host's.
fn is_understood(directive: &Directive) -> bool {
    let is_known = directive.spec.is_some() && directive.clauses.iter().all(|it| it.spec.is_some());
    let lacks_region = directive.is_offload() && directive.region.is_empty();
    directive.family == DirectiveFamily::Compiler || is_known && !lacks_region
}

fn check_family(
    cx: &Context<'_>,
    body: &Body<'_>,
    family: DirectiveFamily,
    found: &mut Vec<Diagnostic>,
) {
    let procedure = cx.procedure;
    let events = Events::of(procedure, body, family, cx.callees, DEPTH);
    let mut is_reported = Set::with_capacity(events.variables.len());
    let mut judged = vec![0; events.items()];
    for hit in events.hits(procedure) {
        let (fact, id) = subject(hit.item);
        if is_reported[id.index()] || judged[hit.item] == MAX_JUDGED {
            continue;
        }
        judged[hit.item] += 1;
        let Some((opening, cause)) = events.opening(hit) else { continue };
        let opened = events.manner(procedure, opening);
        let meets = |site| conditions::can_meet(fact, &opened, &events.manner(procedure, site));
        let Some((_, span)) = events.checks(hit).find(|it| meets(it.0)) else { continue };
        let variable = &events.variables[id.index()];
        // Code for managed memory says `present` too, but maps nothing.
        let is_mapped = || {
            events.mapped.contains(id.index())
                || matches!(variable.home, Home::Global(key) if !is_never_mapped(cx.db, key))
        };
        let is_call = |step: usize| matches!(procedure.steps[step], Step::Call(_));
        if !fact.is_queued() && (is_call(opening.0) || is_call(hit.step)) && !is_mapped() {
            continue;
        }
        is_reported.insert(id.index());
        let word =
            if fact.is_queued() { "wait".to_owned() } else { variable.name.to_ascii_lowercase() };
        let is_meant = fact == Fact::HostIsStale && expects_old_value(body, span);
        // Another build may run on the device what looks like the host's code here.
        let mut words = ["parallel", "kernels", "serial", "target", word.as_str()].into_iter();
        if !is_meant && !words.any(|it| is_named_off(cx, body, it)) {
            found.push(describe(family, fact, &variable.name, span, cause));
        }
    }
}

/// Whether the read is compared with a constant that the host itself gave the array.
fn expects_old_value(body: &Body<'_>, read: Span) -> bool {
    let unit = body.unit;
    let is_given = |array: ExprId, constant: ExprId| {
        let value = body.typed(constant).value.as_ref();
        unit.stmts.iter().any(|(id, stmt)| {
            matches!(stmt.kind, StmtKind::Assign { target, value: given }
                if value.is_some() && body.typed(given).value.as_ref() == value
                    && body.root_symbol(target) == body.root_symbol(array)
                    && unit.offload_around(id).is_none())
        })
    };
    unit.exprs.values().any(|it| matches!(*it, Expr::Binary { op: BinaryOp::Eq | BinaryOp::Ne, lhs, rhs } if body.span(lhs).contains(read) && is_given(lhs, rhs)))
}

/// Whether a directive of another build has the word.
fn is_named_off(cx: &Context<'_>, body: &Body<'_>, word: &str) -> bool {
    has_line_off(cx.db, cx.file, Some(absolute(cx.db, body.spans().whole)), &[word])
}

fn describe(
    family: DirectiveFamily,
    fact: Fact,
    name: &str,
    span: Span,
    cause: Cause,
) -> Diagnostic {
    let (to_host, to_device, wait, both_ways) = match family {
        DirectiveFamily::OpenAcc => {
            ("!$acc update self", "!$acc update device", "!$acc wait", format!("copy({name})"))
        }
        _ => (
            "!$omp target update from",
            "!$omp target update to",
            "!$omp taskwait",
            format!("map(tofrom: {name})"),
        ),
    };
    let (rule, message, label, help) = match (fact, cause) {
        (Fact::HostIsStale, Cause::Clause(_)) => (
            &STALE_MAPPED_DATA,
            format!("what the device wrote to `{name}` never reaches the host"),
            "this does not copy it back",
            format!("use `{both_ways}`, or `{to_host}({name})` while it is on the device"),
        ),
        (Fact::HostIsStale, _) => (
            &STALE_MAPPED_DATA,
            format!("the host reads its old copy of `{name}`, which the device has changed"),
            "the device changes it here",
            format!("put `{to_host}({name})` before this"),
        ),
        (Fact::DeviceIsStale, Cause::Clause(_)) => (
            &STALE_MAPPED_DATA,
            format!("the device reads `{name}`, but nothing has copied it there or set it there"),
            "this does not copy it in",
            format!("use `{both_ways}`, or put `{to_device}({name})` before the region"),
        ),
        (Fact::DeviceIsStale, _) => (
            &STALE_MAPPED_DATA,
            format!("the device reads its old copy of `{name}`, which the host has changed"),
            "the host changes it here",
            format!("put `{to_device}({name})` before the region"),
        ),
        (Fact::IsArriving | Fact::IsBeingComputed, _) => (
            &MISSING_WAIT,
            format!("`{name}` is used while queued work may still be writing it"),
            "this does not wait",
            format!("put `{wait}` before this"),
        ),
    };
    let (Cause::Clause(place) | Cause::Statement(place)) = cause;
    Diagnostic::new(rule, span, message).label(place, label).help(help)
}
