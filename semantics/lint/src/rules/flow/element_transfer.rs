use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_ir::flow::{CallForm, Callee, Loop, Procedure, Step};

use super::{Check, Context};

declare_rule! {
    /// ## What it does
    /// Finds host loops that copy an array to or from the device one element at a time. Each nest
    /// of loops is reported once, and as a hint if it makes no more than 100 trips. Loops that
    /// launch kernels, or that make no more than eight trips, are left alone.
    ///
    /// ## Why is this bad?
    /// Each element is a transfer of its own, which takes about as long as one of 100 KB.
    ///
    /// ## Example
    /// ```fortran
    /// do i = 1, n
    ///   a_d(i) = real(i)
    /// end do
    /// ```
    /// Use instead:
    /// ```fortran
    /// do i = 1, n
    ///   a(i) = real(i)
    /// end do
    /// a_d = a
    /// ```
    pub TRANSFER_IN_LOOP: "transfer-in-loop", Warning
}

const FEW_TRIPS: i64 = 8;
/// This many transfers take about a millisecond.
const CHEAP_TRIPS: i64 = 100;
const MAX_LABELS: usize = 3;

pub static CHECK: Check = Check { rules: &[&TRANSFER_IN_LOOP], run: check };

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    if !cx.uses_device {
        return;
    }
    let mut end = 0;
    for (number, outer) in procedure.loops.iter().enumerate() {
        if outer.steps.start >= end && only_copies_elements(procedure, outer) {
            end = outer.steps.end;
            let nest = procedure.loops[number..].iter().take_while(|it| it.steps.start < end);
            found.extend(as_one(transfers(procedure, &nest.collect::<Vec<_>>())));
        }
    }
}

/// Whether a loop has no work that dwarfs a transfer: a launch, a subroutine or a whole copy.
fn only_copies_elements(procedure: &Procedure, around: &Loop) -> bool {
    procedure.steps[around.steps.clone()].iter().all(|step| match step {
        Step::Start(work) => work.kind == cuf_ir::flow::WorkKind::Copy,
        Step::Copy(copy) => copy.element.is_some(),
        &Step::Call(number) => {
            let call = &procedure.calls[number as usize];
            call.form != CallForm::Statement || matches!(call.callee, Callee::Library { .. })
        }
        _ => true,
    })
}

/// `nest` holds a loop and those inside it.
fn transfers(procedure: &Procedure, nest: &[&Loop]) -> Vec<Diagnostic> {
    let (Some(outer), mut found) = (nest.first(), Vec::new()) else { return Vec::new() };
    let changed: rustc_hash::FxHashSet<_> = (procedure.steps[outer.steps.clone()].iter())
        .filter_map(|it| if let Step::Write(it) = it { Some(it.variable) } else { None })
        .collect();
    for at in outer.steps.clone() {
        let Step::Copy(copy) = &procedure.steps[at] else { continue };
        let Some(element) =
            copy.element.as_ref().filter(|it| it.picked_by.iter().any(|it| changed.contains(it)))
        else {
            continue;
        };
        let around = || nest.iter().filter(|it| it.steps.contains(&at));
        let trips = around().try_fold(1i64, |all, it| Some(all.saturating_mul(it.trips?)));
        if trips.is_some_and(|it| it <= FEW_TRIPS) {
            continue;
        }
        let message = format!(
            "each trip of this loop transfers one element of `{}` between host and device",
            element.name
        );
        let is_cheap = trips.or(element.elements).is_some_and(|it| it <= CHEAP_TRIPS);
        let diagnostic = Diagnostic::new(&TRANSFER_IN_LOOP, copy.span, message)
            .help("copy the whole array once, outside the loop, or make the loop a kernel")
            .severity(if is_cheap { Severity::Hint } else { Severity::Warning });
        let innermost = around().next_back().map(|it| it.span).filter(|it| !it.contains(copy.span));
        found.push(innermost.into_iter().fold(diagnostic, |all, it| all.label(it, "in this loop")));
    }
    found
}

/// The gravest of a nest's transfers, with some of the others as labels.
fn as_one(mut transfers: Vec<Diagnostic>) -> Option<Diagnostic> {
    transfers.sort_by_key(|it| it.severity);
    let mut transfers = transfers.into_iter();
    let first = transfers.next()?;
    Some(transfers.take(MAX_LABELS).fold(first, |all, it| all.label(it.span, "so does this")))
}
