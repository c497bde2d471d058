//! The run itself, on the CPU device.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::PRINTED_TOO_MUCH_NOTE;
use crate::cpu::{self, Array, Fault};
use crate::launch::Buffer;
use crate::plan::Plan;
use crate::report::findings::Translator;
use crate::report::non_finite::has_non_finite;
use crate::report::{Report, caveats};
use crate::trial::Detective;

/// Returns the buffers as the kernel left them, or none if it did not finish.
pub fn run_on_cpu(
    translator: &Translator,
    detective: &Detective,
    options: cpu::Options,
    repeat: u32,
    report: &mut Report,
) -> Result<Vec<Buffer>> {
    let (mut seconds, mut spent) = (Vec::new(), Duration::ZERO);
    loop {
        let mut launch = translator.plan.launch()?;
        let started = Instant::now();
        let options = cpu::Options { timeout: options.timeout.saturating_sub(spent), ..options };
        let outcome = cpu::run(&translator.compiled.ptx, &mut launch, options)?;
        spent += started.elapsed();
        let ends_early =
            |fault: &Fault| matches!(fault, Fault::Timeout | Fault::Trap(_) | Fault::StackOverflow);
        let is_complete = !outcome.findings.iter().any(|finding| ends_early(&finding.fault));
        if is_complete {
            seconds.push(outcome.elapsed.as_secs_f64());
            if seconds.len() < repeat as usize {
                continue;
            }
        }
        report.seconds = outcome.elapsed.as_secs_f64();
        report.record_times(seconds);
        let excuses = detective.excuses(translator, &outcome.findings, &outcome.survey);
        let (findings, notes) = translator.sort_out(&outcome.findings, &excuses);
        report.findings = findings;
        report.notes.extend(notes);
        if options.check
            && options.most_blocks.is_none()
            && is_complete
            && outcome.printed.is_empty()
        {
            report.notes.extend(caveats::untouched(translator.plan, &outcome.written));
        }
        report.counters = translator.counters(&outcome.counters);
        report.printed = outcome.printed;
        report.trace =
            options.trace.map(|it| translator.trace(it, &outcome.trace, outcome.trace_is_cut));
        if outcome.printed_too_much {
            report.notes.push(PRINTED_TOO_MUCH_NOTE.into());
        }
        if outcome.history_full {
            report
                .notes
                .push("the arrays are too large for all of them to be checked for races".into());
        }
        return Ok(if is_complete { launch.buffers } else { Vec::new() });
    }
}

/// Runs the launch again, with code that follows each NaN and infinity from where it is made.
pub fn find_non_finite(
    translator: &Translator,
    options: cpu::Options,
    report: &mut Report,
) -> Result<()> {
    let mut launch = translator.plan.launch()?;
    let inputs_are_finite = !holds_non_finite(translator.plan, &launch.buffers, |_| true);
    let options = cpu::Options { check: false, counts: false, trace: None, ..options };
    let outcome = cpu::run(&translator.compiled.ptx, &mut launch, options)?;
    report.first_non_finite = translator.first_non_finite(&outcome.findings, inputs_are_finite);
    if report.first_non_finite.is_none() {
        let note = "no arithmetic was seen to make the results' NaN or infinity, so it comes from an input or a constant";
        report.notes.push(note.into());
    }
    Ok(())
}

pub fn holds_non_finite(plan: &Plan, buffers: &[Buffer], counts: impl Fn(&Buffer) -> bool) -> bool {
    plan.arrays().into_iter().any(|(index, array)| {
        let Array::Buffer(buffer) = array else { return false };
        let buffer = buffers.get(buffer).filter(|it| counts(it));
        buffer.is_some_and(|it| has_non_finite(plan.inputs[index].data, &it.contents.bytes))
    })
}
