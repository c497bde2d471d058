//! The two copies of the data that OpenACC and OpenMP map to a device.

mod accesses;
mod actions;
mod calls;
mod conditions;
mod directives;
mod events;
mod never_copied;
mod present;
mod queues;
mod residence;
mod style;
mod summary;
mod variables;
mod verdicts;

use std::collections::hash_map::Entry;

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_base::workspace::absolute;
use cuf_fortran::flow::{is_never_mapped, may_offload};
use cuf_fortran::hir::{Directive, DirectiveFamily};
use cuf_fortran::{Body, SymbolId, UnitRef, inactive};
use cuf_ir::flow::{Call, Home, Kind, Procedure, Step};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use self::actions::{Cause, Events, Fact, Start};
use self::calls::Reach;
use self::events::Pass;
use self::verdicts::Verdict;
use super::{Check, Context};
use crate::rules::directives::has_line_off;
use crate::rules::gpu::context::line_of;

declare_rule! {
    /// ## What it does
    /// Finds data that is read on one side after only the other has changed it, in OpenACC or
    /// OpenMP: a missing `update`, a result that is only in `copyin` or `map(to:)`, or an input that is
    /// only in `copyout`, `create` or `map(from:)`. Also finds an `update` that goes the wrong way.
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
    let drives = |family| {
        let offloads = |it: &Call| {
            cx.callees
                .definition(it)
                .is_some_and(|it| may_offload(cx.db, cx.db.file(it.file), family))
        };
        !has_any
            && !cx.procedure.calls.is_empty()
            && (may_offload(cx.db, cx.file, family)
                || cx.procedure.kind == Kind::Program && cx.procedure.calls.iter().any(offloads))
    };
    let families: Vec<_> =
        DirectiveFamily::PARALLEL.into_iter().filter(|&it| has(it) || drives(it)).collect();
    if families.is_empty()
        || body.own_routine().is_some()
        || !body.unit.directives().all(is_understood)
    {
        return;
    }
    present::check(cx, &body, found);
    for family in families {
        check_family(cx, &body, family, found);
        never_copied::check(cx, &body, family, found);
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
    let (events, _) = Pass::new(procedure, *body, family, cx.callees, Reach::OWN).run();
    let hits = events.track(procedure, Start::Within, |_| false);
    let mut lines = FxHashMap::<_, usize>::default();
    for verdict in verdicts::of(procedure, body, &events, hits.into_iter()) {
        let (fact, variable) = (verdict.fact, &events.variables[verdict.variable.index()]);
        // Code for managed memory says `present` too, but maps nothing.
        let is_mapped = || {
            events.mapped.contains(verdict.variable.index())
                || matches!(variable.home, Home::Global(key) if !is_never_mapped(cx.db, key))
        };
        let is_call = |&step: &usize| matches!(procedure.steps[step], Step::Call(_));
        if !fact.is_queued() && verdict.steps.iter().any(is_call) && !is_mapped()
            || verdict.within.into_iter().flatten().any(|it| is_found_in(cx, it, family, fact))
        {
            continue;
        }
        let word =
            if fact.is_queued() { "wait".to_owned() } else { variable.name.to_ascii_lowercase() };
        // Another build may run on the device what looks like the host's code here.
        let mut words = ["parallel", "kernels", "serial", "target", word.as_str()].into_iter();
        if words.any(|it| is_named_off(cx, body, it)) || is_only_for_cpu(cx, verdict.span) {
            continue;
        }
        // One line often reads many arrays that one mistake has left behind, and a region waits once.
        let (step, anchor) = (verdict.steps[1], events.anchors[verdict.steps[1]]);
        let region = (fact.is_queued() && anchor != step).then_some(anchor);
        let line = region.is_none().then(|| line_of(cx.db, verdict.span));
        match lines.entry((region, line, fact as usize, verdict.within)) {
            Entry::Occupied(it) => {
                found[*it.get()].message += &format!("; likewise `{}`", variable.name)
            }
            Entry::Vacant(it) => {
                it.insert(found.len());
                found.push(describe(body, procedure, &events, family, verdict));
            }
        }
    }
}

/// Whether the check of a callee finds such a fault by itself.
fn is_found_in(cx: &Context<'_>, callee: UnitRef, family: DirectiveFamily, fact: Fact) -> bool {
    let file = cx.db.file(callee.file);
    let summary = || summary::mapping_summary(cx.db, file, callee.id, family, Reach::OWN).as_ref();
    may_offload(cx.db, file, family)
        && summary().is_some_and(|it| {
            it.uses.iter().any(|it| it.unknown.fault.as_ref().is_some_and(|it| it.0 == fact))
        })
}

/// Whether a build that defines a macro such as `USE_GPU` leaves the place out.
fn is_only_for_cpu(cx: &Context<'_>, place: Span) -> bool {
    let is_switch =
        |name: &&str| ["CUDA", "GPU", "OPENACC", "OFFLOAD"].iter().any(|it| name.contains(it));
    let tested = cuf_fortran::preprocessed(cx.db, cx.file).tested.iter().map(|it| it.0.as_str());
    let switches: FxHashSet<_> = tested.filter(is_switch).collect();
    switches
        .into_iter()
        .any(|it| inactive::is_on_without(cx.db, cx.file, absolute(cx.db, place), it))
}

/// Whether a directive of another build has the word.
fn is_named_off(cx: &Context<'_>, body: &Body<'_>, word: &str) -> bool {
    has_line_off(cx.db, cx.file, Some(absolute(cx.db, body.spans().whole)), &[word])
}

/// How a family writes the remedies.
struct Spellings {
    to_host: &'static str,
    to_device: &'static str,
    wait: &'static str,
    /// Up to the list of variables.
    both_ways: &'static str,
}

impl Spellings {
    fn of(family: DirectiveFamily) -> Spellings {
        let [to_host, to_device, wait, both_ways] = match family {
            DirectiveFamily::OpenAcc => {
                ["!$acc update self", "!$acc update device", "!$acc wait", "copy("]
            }
            _ => [
                "!$omp target update from",
                "!$omp target update to",
                "!$omp taskwait",
                "map(tofrom: ",
            ],
        };
        Spellings { to_host, to_device, wait, both_ways }
    }
}

fn describe(
    body: &Body<'_>,
    procedure: &Procedure,
    events: &Events,
    family: DirectiveFamily,
    verdict: Verdict,
) -> Diagnostic {
    let Verdict { fact, cause, span, .. } = verdict;
    let name = &events.variables[verdict.variable.index()].name;
    let is_update = matches!(procedure.steps[verdict.steps[1]], Step::Directive(number)
        if body.unit.directive(cuf_fortran::flow::statement_of(number)).is_some_and(|it| it.name().ends_with("update")));
    let Spellings { to_host, to_device, wait, both_ways } = Spellings::of(family);
    let both_ways = format!("{both_ways}{name})");
    let (rule, message, label, help) = match (fact, cause) {
        (Fact::HostIsStale, Cause::Statement(_)) if is_update => (
            &STALE_MAPPED_DATA,
            format!("this copies the host's old `{name}` over what the device has computed"),
            "the device changes it here",
            format!("use `{to_host}({name})`"),
        ),
        (Fact::DeviceIsStale, Cause::Statement(_)) if is_update => (
            &STALE_MAPPED_DATA,
            format!("this copies the device's old `{name}` over what the host has set"),
            "the host changes it here",
            format!("use `{to_device}({name})`"),
        ),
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
    if let Some([within, _]) = verdict.within {
        let within = body.symbol(SymbolId::of_unit(within)).spelling.as_str();
        let help = help.replace("before this", "before that use");
        return Diagnostic::new(rule, span, format!("in `{within}`, {message}")).help(help);
    }
    let (Cause::Clause(place) | Cause::Statement(place)) = cause;
    Diagnostic::new(rule, span, message).label(place, label).help(help)
}
