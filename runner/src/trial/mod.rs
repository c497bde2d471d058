//! Trial runs on the CPU device, which look for choices under which the kernel works.
//!
//! A trial that goes wrong is traced to the choices that it rests on (`detective`). Arrays are then
//! made as large as it needed (`fit`), and other choices are changed one at a time (`moves`). A
//! change never counts if it only keeps the kernel from its work. What stays is put down to the
//! kernel or to us by `blame`, and what has gone is still told (`avoided`).

mod avoided;
mod blame;
mod code;
mod detective;
mod fit;
mod moves;
mod ranges;
mod suspects;

use std::borrow::Cow;
use std::time::{Duration, Instant};

use anyhow::Result;
use cuf_codegen::Compiled;
use cuf_ir::Probes;
use rustc_hash::FxHashSet;

use self::avoided::History;
pub use self::code::Detective;
use self::suspects::{Kind, Suspect};
use crate::compile::CompileOptions;
use crate::cpu::{self, Array, Fault, Outcome};
use crate::plan::{Choices, Host, Plan};
use crate::report::findings::Translator;

/// The instructions of one trial, each for up to 64 threads. A size of ours must need no more.
const TRIAL_INSTRUCTIONS: u64 = 1 << 21;
/// The program's own sizes shrink if they come near this. If they cannot, only some blocks run.
const LONG_INSTRUCTIONS: u64 = 1 << 25;
/// Of all trials together, where eight bytes of input count as one.
const BUDGET: u64 = 1 << 26;
const MAX_TRIALS: usize = 600;
const MAX_FITS: usize = 8;
/// Changes are tried on a launch that costs no more than this, if the size is ours.
const QUICK: u64 = 1 << 16;

struct Trial<'a> {
    plan: Plan<'a>,
    outcome: Outcome,
    /// One for each place that has a fault.
    suspects: Vec<Suspect>,
    is_cut: bool,
}

struct Search<'a, 'd> {
    detective: &'d Detective<'a>,
    /// Of code with probes. Its plan is not used.
    translator: Translator<'d>,
    kernel: cpu::Kernel,
    options: cpu::Options,
    deadline: Instant,
    spent: u64,
    tried: FxHashSet<Choices>,
    history: History<'a>,
}

/// `checked` is the kernel with the probes that trials need, if it has been compiled so. The
/// timeout is for all trials together. Also returns notes on the faults that were avoided.
pub fn tried_out<'a>(
    plan: Plan<'a>,
    detective: &Detective<'a>,
    checked: Option<&Compiled>,
    compile: &CompileOptions,
    options: cpu::Options,
) -> Result<(Plan<'a>, Vec<String>)> {
    // An OpenCL driver may run what the CPU device cannot.
    let can_run =
        plan.subject.ptx.is_some() && plan.shape.threads_per_block() <= cpu::MAX_BLOCK_THREADS;
    let Some(Host { db, file, kernel }) =
        plan.subject.host.filter(|_| can_run && plan.has_choices())
    else {
        return Ok((plan.with_room()?, Vec::new()));
    };
    let compile = CompileOptions { probes: Probes::CHECKS, lineinfo: true, ..compile.clone() };
    let own = || crate::compile::compile(db, file, std::slice::from_ref(kernel), &compile).ok();
    let Some(compiled) = checked.map(Cow::Borrowed).or_else(|| own().map(Cow::Owned)) else {
        return Ok((plan.with_room()?, Vec::new()));
    };
    let translator =
        Translator { db, file, compiled: &compiled, plan: &plan, definition: kernel.span };
    improve(&plan, detective, translator, options)
}

fn improve<'a>(
    plan: &Plan<'a>,
    detective: &Detective<'a>,
    translator: Translator<'_>,
    options: cpu::Options,
) -> Result<(Plan<'a>, Vec<String>)> {
    let kernel = cpu::Kernel::for_launch(&translator.compiled.ptx, &plan.launch()?)?;
    let options =
        cpu::Options { check: true, trace: None, trial: Some(TRIAL_INSTRUCTIONS), ..options };
    let (deadline, tried) =
        (Instant::now() + options.timeout.min(Duration::from_secs(3600)), FxHashSet::default());
    let (spent, history) = Default::default();
    let mut search =
        Search { detective, translator, kernel, options, deadline, spent, tried, history };
    let Some(mut trial) = search.best_from(plan.clone()) else {
        return Ok((plan.clone(), Vec::new()));
    };
    // What we followed of the program may be a path that it never takes.
    let is_in_doubt = |it: &Trial| {
        it.is_idle()
            || it.suspects.iter().any(|suspect| blame::may_be_of_the_path(&it.plan, suspect))
    };
    let is_certain = trial.suspects.iter().any(|it| !blame::is_excused(&trial.plan, it));
    if is_in_doubt(&trial) && !is_certain {
        (search.spent, search.tried) = (0, FxHashSet::default());
        let history = std::mem::take(&mut search.history);
        let apart = plan.apart().ok().and_then(|it| search.best_from(it));
        search.history = history;
        trial = apart.filter(|it| it.suspects.is_empty() && !it.is_idle()).unwrap_or(trial);
    }
    let is_long = trial.whole() > LONG_INSTRUCTIONS && trial.is_cut && plan.options.grid.is_none();
    let survey = &trial.outcome.survey;
    let most_blocks = (is_long && survey.blocks > 0)
        .then(|| LONG_INSTRUCTIONS * survey.blocks / survey.instructions.max(1));
    trial.plan.most_blocks = most_blocks;
    let notes = search.history.notes(translator, &trial);
    Ok((trial.plan, notes))
}

impl Trial<'_> {
    fn cost(&self) -> u64 {
        self.outcome.survey.instructions + self.plan.total_bytes() / 8
    }

    /// The instructions that all its blocks would take.
    fn whole(&self) -> u64 {
        let survey = &self.outcome.survey;
        survey.instructions.saturating_mul(self.plan.shape.blocks()) / survey.blocks.max(1)
    }

    fn written(&self) -> u64 {
        self.outcome.written.iter().sum()
    }

    fn is_idle(&self) -> bool {
        let may_write = self.plan.inputs.iter().any(|it| it.may_write);
        may_write && !self.is_cut && self.written() == 0 && self.outcome.printed.is_empty()
    }

    fn reached(&self) -> usize {
        self.outcome.survey.transfers.len()
    }

    /// Whether it lacks a larger trial's races, or a fault that no guess excuses.
    fn hides_a_fault_of(&self, larger: &Trial) -> bool {
        let races = |it: &Trial| it.suspects.iter().any(|it| matches!(it.kind, Kind::Race { .. }));
        let is_hidden = |fault: &Suspect| {
            !self.suspects.iter().any(|it| it.span == fault.span)
                && !blame::is_excused(&larger.plan, fault)
        };
        races(larger) && !races(self) || larger.suspects.iter().any(is_hidden)
    }

    /// Whether an access that raced through no guess of ours now goes wrong in another way.
    fn trades_a_race_of(&self, earlier: &Trial) -> bool {
        let races = earlier.suspects.iter().filter(|it| matches!(it.kind, Kind::Race { .. }));
        races.filter(|it| !blame::is_excused(&earlier.plan, it)).any(|race| {
            let there = || self.suspects.iter().filter(|it| it.span == race.span);
            there().next().is_some() && there().all(|it| it.kind != race.kind)
        })
    }

    /// How far its subscripts stray, which shows progress where the count of faults does not.
    fn excess(&self) -> u64 {
        self.suspects.iter().map(|it| u64::from(it.excess.max(1).ilog2())).sum()
    }

    /// The share of its largest output that it wrote.
    fn coverage(&self) -> f64 {
        let shares = written_shares(&self.plan, &self.outcome.written).into_iter();
        shares.max_by_key(|it| self.plan.inputs[it.0].bytes()).map_or(1.0, |it| it.1)
    }
}

/// For each input that the kernel may write, the share of it that a checked run did.
pub fn written_shares(plan: &Plan, written: &[u64]) -> Vec<(usize, f64)> {
    let share = |(index, array): (usize, Array)| match (array, &plan.inputs[index]) {
        (Array::Buffer(buffer), input) if input.may_write && input.bytes() > 0 => {
            Some((index, *written.get(buffer)? as f64 / input.bytes() as f64))
        }
        _ => None,
    };
    plan.arrays().into_iter().filter_map(share).collect()
}

impl<'a> Search<'a, '_> {
    fn best_from(&mut self, plan: Plan<'a>) -> Option<Trial<'a>> {
        let first = self.run(plan)?;
        self.history.add_unfitted(self.translator, &first);
        let trial = self.fit(first);
        self.history.add(self.translator, &trial);
        let trial = self.shorten(trial);
        let trial = self.mend(trial);
        let trial = self.shorten(trial);
        Some(self.cover(trial))
    }

    fn run(&mut self, plan: Plan<'a>) -> Option<Trial<'a>> {
        let timeout = self.deadline.checked_duration_since(Instant::now())?;
        let is_new = self.tried.len() < MAX_TRIALS
            && self.spent < BUDGET
            && self.tried.insert(plan.choices.clone());
        is_new.then(|| plan.check_limits().ok())??;
        let outcome = self
            .kernel
            .run(&mut plan.launch().ok()?, cpu::Options { timeout, ..self.options })
            .ok()?;
        let is_cut = outcome.findings.iter().any(|it| matches!(it.fault, Fault::Timeout));
        let translator = Translator { plan: &plan, ..self.translator };
        // A launch that is only long has finished some blocks.
        let counts = |it: &&cpu::Finding| match it.fault {
            Fault::Timeout => outcome.survey.blocks == 0,
            _ => translator.is_reported(it),
        };
        let mut suspects: Vec<Suspect> = Vec::new();
        for finding in outcome.findings.iter().filter(counts) {
            let suspect = self.detective.suspect(&translator, finding, &outcome.survey);
            if !suspects.iter().any(|it| (it.span, it.kind) == (suspect.span, suspect.kind)) {
                suspects.push(suspect);
            }
        }
        let trial = Trial { plan, outcome, suspects, is_cut };
        tracing::debug!(choices = ?trial.plan.choices, faults = trial.suspects.len(), reached = trial.reached(), cost = trial.cost());
        self.spent += trial.cost().min(BUDGET / 8);
        Some(trial)
    }

    /// Runs a plan, and then with arrays as large as it needs.
    fn fitted(&mut self, plan: Plan<'a>) -> Option<Trial<'a>> {
        self.run(plan).map(|it| self.fit(it))
    }

    fn fit(&mut self, mut best: Trial<'a>) -> Trial<'a> {
        let mut next = fit::fit(&best);
        for _ in 0..MAX_FITS {
            let Some(trial) = next.take().and_then(|it| self.run(it)) else { break };
            next = fit::fit(&trial);
            if (trial.suspects.len(), trial.excess()) <= (best.suspects.len(), best.excess())
                || trial.reached() > best.reached()
            {
                best = trial;
            }
        }
        best
    }

    /// Makes a launch smaller while it takes long, or needs arrays that are too large.
    fn shorten(&mut self, mut trial: Trial<'a>) -> Trial<'a> {
        while trial.is_cut || trial.plan.is_larger_than(1) || trial.plan.has_grown_large() {
            let is_long = trial.is_cut && trial.whole() > LONG_INSTRUCTIONS / 4;
            let smaller = trial
                .plan
                .with_halved_size()
                .or_else(|| is_long.then(|| trial.plan.with_halved_constants())?);
            let Some(smaller) = smaller.and_then(|it| self.fitted(it)) else { break };
            trial = smaller;
        }
        trial
    }

    /// Changes choices while the kernel has faults or writes nothing.
    fn mend(&mut self, mut trial: Trial<'a>) -> Trial<'a> {
        let has_moves = |it: &Trial| !moves::of(it, self.detective).is_empty();
        while has_moves(&trial) && trial.cost() > QUICK {
            let Some(smaller) = trial.plan.with_halved_size().and_then(|it| self.fitted(it)) else {
                break;
            };
            if smaller.reached() < trial.reached() || smaller.hides_a_fault_of(&trial) {
                break;
            }
            trial = smaller;
        }
        // A step that only brings a fault nearer is kept if a later one ends it.
        let mut nearer: Option<Trial> = None;
        while let Some(next) = self.step(nearer.as_ref().unwrap_or(&trial)) {
            match next.suspects.len() < trial.suspects.len() || trial.is_idle() && !next.is_idle() {
                true => {
                    self.history.add(self.translator, &next);
                    (trial, nearer) = (next, None)
                }
                false => nearer = Some(next),
            }
        }
        trial
    }

    fn step(&mut self, from: &Trial<'a>) -> Option<Trial<'a>> {
        let mut nearest: Option<Trial> = None;
        for choices in moves::of(from, self.detective) {
            let is_other_launch =
                (choices.block, choices.grid) != (from.plan.choices.block, from.plan.choices.grid);
            // A program that rounds its grid up means to take sizes that leave threads over.
            let keeps_spares = |it: &Plan| {
                from.plan
                    .spare_threads()
                    .into_iter()
                    .zip(it.spare_threads())
                    .all(|it| !it.0 || it.1)
            };
            let plan =
                from.plan.with(choices).ok().filter(|it| !it.is_larger_than(1) && keeps_spares(it));
            let Some(next) = plan.and_then(|it| self.fitted(it)) else { continue };
            let does_less = next.reached() < from.reached()
                || !keeps_spares(&next.plan)
                || next.is_idle() && !from.is_idle()
                || is_other_launch && next.written() < from.written()
                || next.trades_a_race_of(from);
            if does_less {
                continue;
            }
            if next.suspects.len() < from.suspects.len()
                || from.is_idle() && !next.is_idle() && next.suspects.len() <= from.suspects.len()
            {
                return Some(next);
            }
            let distance = |it: &Trial| match from.is_idle() {
                true => (it.is_idle(), usize::MAX - it.reached(), it.excess(), 0),
                // Threads that race write fewer places than they would apart.
                false
                    if from
                        .suspects
                        .iter()
                        .all(|it| it.kind == Kind::Race { is_shared: false }) =>
                {
                    (false, it.suspects.len(), it.excess(), u64::MAX - it.written())
                }
                false => (false, it.suspects.len(), it.excess(), 0),
            };
            if distance(&next) < distance(nearest.as_ref().unwrap_or(from)) {
                nearest = Some(next);
            }
        }
        nearest
    }

    /// Makes a grid of ours larger while that fills more of the output.
    fn cover(&mut self, mut trial: Trial<'a>) -> Trial<'a> {
        while !trial.is_cut && trial.coverage() < 0.95 {
            let mut best: Option<Trial> = None;
            for choices in moves::larger_grids(&trial.plan) {
                let plan = trial.plan.with(choices).ok().filter(|it| !it.is_larger_than(1));
                let Some(next) = plan.and_then(|it| self.fitted(it)) else { continue };
                let least = best.as_ref().map_or(1.05 * trial.coverage(), Trial::coverage);
                if next.suspects.len() <= trial.suspects.len() && next.coverage() > least {
                    best = Some(next);
                }
            }
            let Some(better) = best else { break };
            trial = better;
        }
        trial
    }
}
