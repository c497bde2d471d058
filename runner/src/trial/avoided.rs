//! Faults that earlier choices led to, and that the last ones do not.

use cuf_base::diagnostic::Diagnostic;
use cuf_ir::flow::Nature;

use super::Trial;
use super::suspects::{Kind, Suspect};
use crate::cpu::Fault;
use crate::joined;
use crate::options::extents_text;
use crate::plan::{Plan, Purpose};
use crate::report::findings::Translator;

/// The faults of the trials that the search has gone on from.
#[derive(Default)]
pub struct History<'a>(Vec<(Diagnostic, Plan<'a>)>);

impl<'a> History<'a> {
    pub(super) fn add(&mut self, translator: Translator, trial: &Trial<'a>) {
        // After an access that went astray, anything may follow.
        let has_overrun = trial.suspects.iter().any(|it| it.kind == Kind::Bounds);
        self.add_some(translator, trial, |it| {
            !has_overrun || matches!(it.kind, Kind::Bounds | Kind::Shape)
        });
    }

    /// Of a trial whose arrays have no size yet, what passes a halo of the program's.
    pub(super) fn add_unfitted(&mut self, translator: Translator, trial: &Trial<'a>) {
        let model = &trial.plan.model;
        let is_width = |it: u32| {
            matches!(model.purposes[it as usize], Purpose::Constant(_))
                && matches!(model.nature(it), Nature::Read | Nature::Unknown)
        };
        self.add_some(translator, trial, |suspect| {
            suspect.overruns.iter().any(|it| {
                let open = trial.plan.open_in(&it.end());
                open.iter().all(|&it| model.purposes[it as usize] != Purpose::Room)
                    && trial.plan.open_in(&it.lower).into_iter().any(is_width)
            })
        });
    }

    fn add_some(
        &mut self,
        translator: Translator,
        trial: &Trial<'a>,
        counts: impl Fn(&Suspect) -> bool,
    ) {
        for fault in faults(translator, trial, counts) {
            if !self.0.iter().any(|it| translator.is_same_fault(&it.0, &fault)) {
                self.0.push((fault, trial.plan.clone()));
            }
        }
    }

    pub(super) fn notes(&self, translator: Translator, last: &Trial) -> Vec<String> {
        let left = faults(translator, last, |_| true);
        let gone = self
            .0
            .iter()
            .filter(|(fault, _)| !left.iter().any(|it| translator.is_same_fault(it, fault)));
        translator.avoided(&gone.map(|it| (&it.0, changes(&it.1, &last.plan))).collect::<Vec<_>>())
    }
}

fn faults(
    translator: Translator,
    trial: &Trial,
    counts: impl Fn(&Suspect) -> bool,
) -> Vec<Diagnostic> {
    let findings = trial.suspects.iter().filter(|it| counts(it)).flat_map(|it| it.finding.clone());
    let findings: Vec<_> = findings.filter(|it| !matches!(it.fault, Fault::Timeout)).collect();
    Translator { plan: &trial.plan, ..translator }.diagnostics(&findings)
}

/// The options that give back what an earlier plan had.
fn changes(earlier: &Plan, last: &Plan) -> Vec<String> {
    let pairs = || earlier.inputs.iter().zip(&last.inputs).filter(|it| it.0.source.is_some());
    let values = pairs().filter(|it| it.0.text != it.1.text);
    let mut flags: Vec<_> =
        values.map(|(it, _)| format!("--arg {}={}", it.name, it.text)).collect();
    if earlier.shape.block != last.shape.block {
        flags.push(format!("--block {}", extents_text(earlier.shape.block)));
    }
    if earlier.choices.grid != last.choices.grid {
        flags.push(format!("--grid {}", extents_text(earlier.shape.grid)));
    }
    if flags.is_empty() {
        let shapes = pairs().filter(|it| it.0.extents != it.1.extents);
        flags.extend(
            shapes.map(|(it, _)| format!("--arg {}=random:{}", it.name, joined(&it.extents, ","))),
        );
    }
    flags
}
