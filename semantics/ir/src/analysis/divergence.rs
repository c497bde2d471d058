//! Barriers and warp operations that threads pass a different number of times.

use rustc_hash::FxHashSet;

use super::probe::{Observer, Plan};
use super::scenario::Certainty;
use super::{Dependence, Scenario, Subject, Thread};
use crate::{Block, Op, Value, WarpOp};

pub struct Divergence {
    pub inst: Value,
    pub scenario: Scenario,
    /// Each thread with the number of its passes; the second has fewer.
    pub threads: [(Thread, i64); 2],
    /// Where the second thread returns, if the first does not return there.
    pub early_end: Option<Block>,
    /// The nearest branch around it that differs between threads.
    pub branch: Option<Block>,
    /// False if the threads may agree in a way that we cannot see.
    pub is_certain: bool,
}

/// `is_exit` says whether the threads that return from a block are excused.
pub fn find(
    subject: &Subject<'_>,
    scenarios: &[Scenario],
    is_exit: &dyn Fn(Block) -> bool,
) -> Vec<Divergence> {
    let suspects = suspects(subject);
    let mut found: Vec<Option<Divergence>> = suspects.iter().map(|_| None).collect();
    if suspects.is_empty() {
        return Vec::new();
    }
    let is_excused = |it: &Divergence| it.early_end.is_some_and(is_exit);
    let plan = Plan::new(subject, &vec![false; subject.sites.len()], false);
    for scenario in scenarios.iter().flat_map(|it| variations(subject, it, &suspects)) {
        let mut passes = Passes { suspects: &suspects, current: Vec::new(), threads: Vec::new() };
        passes.current = vec![Count::default(); suspects.len()];
        plan.run(subject, &scenario, &scenario.threads_of_first_block(), &mut passes);
        for (index, slot) in found.iter_mut().enumerate() {
            if slot.as_ref().is_none_or(is_excused)
                && let Some(witness) = passes.witness(subject, &scenario, index, is_exit)
                && (slot.is_none() || !is_excused(&witness))
            {
                *slot = Some(witness);
            }
        }
        if found.iter().all(Option::is_some) {
            break;
        }
    }
    found.into_iter().flatten().collect()
}

fn guard(subject: &Subject<'_>, inst: Value) -> Dependence {
    subject.flow.value_blocks[inst]
        .map_or(Dependence::empty(), |block| subject.dependences.guards[block].varying)
}

fn suspects(subject: &Subject<'_>) -> Vec<Value> {
    let function = &subject.function;
    let needs_all = |inst: Value| match function[inst].op {
        Op::Barrier(_) => true,
        Op::Warp(WarpOp::ActiveMask) => false,
        Op::Warp(_) => function.as_integer(function[inst].args[0]) == Some(-1),
        _ => false,
    };
    function.insts().filter(|&inst| needs_all(inst) && guard(subject, inst).varies()).collect()
}

/// The scenario with sizes that end inside its first block, as sizes that nobody padded do.
fn variations(subject: &Subject<'_>, scenario: &Scenario, suspects: &[Value]) -> Vec<Scenario> {
    let guards = suspects.iter().fold(Dependence::empty(), |all, &it| all | guard(subject, it));
    let mut variations = vec![scenario.clone()];
    if guards.intersects(Dependence::GUESSED - Dependence::THREAD_DATA) {
        let shortest = scenario.block.into_iter().filter(|&size| size > 1).min().unwrap_or(1);
        let inside = i64::from(shortest / 2 + 1);
        // A size that a launch gives as whole blocks ends where the first block does.
        let sizes = [scenario.block.iter().product(), scenario.block.into_iter().fold(1, u32::max)];
        let whole = |index: usize| {
            let is_stated = scenario.stated.contains(Dependence::input(index));
            let value = scenario.inputs[index].filter(|&it| is_stated && it > 0)?;
            sizes.map(i64::from).into_iter().find(|size| value % size == 0)
        };
        for spread in [0, 1, -1] {
            let place = |index| guards.inputs().position(|it| it == index).unwrap_or(0) as i64;
            let cut = scenario.with_inputs(guards, |index| {
                whole(index).unwrap_or((inside + spread * place(index)).max(1))
            });
            variations.push(Scenario { data: Some(inside), ..cut });
        }
        variations.dedup();
    }
    if scenario.certainty == Certainty::Guessed && scenario.block == [64, 1, 1] {
        variations.push(Scenario { block: [256, 1, 1], ..scenario.clone() });
    }
    let other_branches: Vec<Scenario> =
        variations.iter().filter_map(|it| it.with_flags_flipped(subject)).collect();
    variations.extend(other_branches);
    variations
}

#[derive(Clone, Copy, Default)]
struct Count {
    passes: i64,
    may_be_more: bool,
}

struct Passes<'a> {
    suspects: &'a [Value],
    current: Vec<Count>,
    threads: Vec<(Thread, Option<Block>, Vec<Count>)>,
}

impl Passes<'_> {
    fn count(&mut self, inst: Value) -> Option<&mut Count> {
        Some(&mut self.current[self.suspects.iter().position(|&it| it == inst)?])
    }

    fn witness(
        &self,
        subject: &Subject<'_>,
        scenario: &Scenario,
        index: usize,
        is_exit: &dyn Fn(Block) -> bool,
    ) -> Option<Divergence> {
        let inst = self.suspects[index];
        let is_warp = matches!(subject.function[inst].op, Op::Warp(_));
        let pairs = self.threads.iter().filter_map(|(thread, end, counts)| {
            let (end, count) = ((*end)?, Some(counts[index]).filter(|it| !it.may_be_more)?);
            let (other, other_end, more) = self.threads.iter().find(|(other, _, counts)| {
                counts[index].passes > count.passes
                    && (!is_warp || scenario.warp(*other) == scenario.warp(*thread))
            })?;
            let threads = [(*other, more[index].passes), (*thread, count.passes)];
            Some((threads, Some(end).filter(|&end| Some(end) != *other_end)))
        });
        let (threads, early_end) = pairs.min_by_key(|(_, end)| end.is_some_and(is_exit))?;
        let doubts = Dependence::OPAQUE | Dependence::QUOTIENT | Dependence::MASKED;
        // Data that a warp's number picks is the same in all its lanes.
        let by_warp = Dependence::LANES | Dependence::THREAD_DATA;
        let guard = guard(subject, inst);
        Some(Divergence {
            inst,
            scenario: scenario.clone(),
            threads,
            early_end,
            branch: varying_branch(subject, inst),
            is_certain: !(guard.intersects(doubts) || is_warp && guard.contains(by_warp)),
        })
    }
}

impl Observer for Passes<'_> {
    fn synchronise(&mut self, inst: Value) {
        if let Some(count) = self.count(inst) {
            count.passes = count.passes.saturating_add(1);
        }
    }

    fn skip(&mut self, inst: Value, times: Option<i64>) {
        match (self.count(inst), times) {
            (Some(count), Some(times)) if count.passes > 0 => {
                count.passes = count.passes.saturating_add(times);
            }
            (Some(count), None) => count.may_be_more = true,
            _ => {}
        }
    }

    fn finish(&mut self, thread: Thread, end: Option<Block>) {
        let fresh = vec![Count::default(); self.suspects.len()];
        self.threads.push((thread, end, std::mem::replace(&mut self.current, fresh)));
    }
}

fn varying_branch(subject: &Subject<'_>, inst: Value) -> Option<Block> {
    let Subject { function, flow, dependences, .. } = subject;
    let mut blocks = vec![flow.value_blocks[inst]?];
    let mut seen = FxHashSet::default();
    let mut next = 0;
    while let Some(&block) = blocks.get(next) {
        for &branch in flow.controllers[block].iter().filter(|&&it| seen.insert(it)) {
            if dependences.of_branch(function, flow, branch).varies() {
                return Some(branch);
            }
            blocks.push(branch);
        }
        next += 1;
    }
    None
}
