//! The two copies of the data that OpenACC and OpenMP map to a device.

mod events;
mod present;

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_base::workspace::absolute;
use cuf_fortran::Body;
use cuf_fortran::hir::{BinaryOp, Directive, DirectiveFamily, Expr, ExprId, StmtKind};
use cuf_ir::flow::{Set, VariableId};
use cuf_syntax::Span;

use self::events::{Action, Cause, Events, Fact};
use super::{Check, Context};
use crate::rules::directives::has_line_off;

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
    let Some(body) =
        cx.body.filter(|it| it.scope.has_offload_directives && it.own_routine().is_none())
    else {
        return;
    };
    if !body.unit.directives().all(is_understood) {
        return;
    }
    present::check(cx, &body, found);
    for family in DirectiveFamily::PARALLEL {
        if body.unit.directives().any(|it| it.family == family && it.is_for_device()) {
            check_family(cx, &body, family, found);
        }
    }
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
    let events = Events::of(procedure, body, family);
    let hits = procedure.track_strictly(Set::with_capacity(events.items()), |facts, _| {
        for action in &events.actions[facts.step()] {
            match *action {
                Action::Open(fact, variable, _) => facts.open(fact.item(variable)),
                Action::Close(fact, variable) => facts.close(fact.item(variable)),
                Action::Check(fact, variable, _) => facts.check(fact.item(variable)),
                Action::CloseQueued => facts.close_each(&events.queued),
                Action::CloseShared => facts.close_each(&events.shared),
                Action::Note(..) => {}
            }
        }
    });
    let mut is_reported = Set::with_capacity(procedure.variables.len());
    for hit in hits.iter().filter(|it| it.is_certain) {
        let checked = events.actions[hit.step].iter().find_map(|it| match *it {
            Action::Check(fact, variable, span) if fact.item(variable) == hit.item => {
                Some((fact, variable, span))
            }
            _ => None,
        });
        let Some((fact, variable, span)) = checked.filter(|it| !is_reported.put(it.1.index()))
        else {
            continue;
        };
        let cause = events.actions[..hit.step].iter().flatten().rev().find_map(|it| match *it {
            Action::Open(other, of, cause) | Action::Note(other, of, cause)
                if (other, of) == (fact, variable) =>
            {
                Some(cause)
            }
            _ => None,
        });
        if fact == Fact::HostIsStale && expects_old_value(body, span) {
            continue;
        }
        let word = if fact.is_queued() {
            "wait".to_owned()
        } else {
            procedure[variable].name.to_ascii_lowercase()
        };
        if let Some(cause) = cause.filter(|_| !is_named_off(cx, body, &word)) {
            found.push(describe(cx, family, fact, variable, span, cause));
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
    cx: &Context<'_>,
    family: DirectiveFamily,
    fact: Fact,
    variable: VariableId,
    span: Span,
    cause: Cause,
) -> Diagnostic {
    let name = &cx.procedure[variable].name;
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
