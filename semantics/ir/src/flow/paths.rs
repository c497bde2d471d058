//! Showing a path on which a scalar is read with no value, where other paths give it one.
//!
//! Most such paths cannot be taken, since tests agree with each other. So we look for one test
//! whose outcome alone leaves the variable unset, and say what could still excuse it.

use std::ops::Range;

use cuf_syntax::Span;

use super::{CallForm, Comparison, Procedure, Step, Test, Traits, VariableId};

#[derive(Debug, Clone, Copy)]
pub struct UnsetPath<'a> {
    /// The test and its outcome. With none, it is the first trip of a loop.
    pub choice: Option<(&'a Test, bool)>,
    /// Where other paths set it.
    pub write: Span,
    pub doubt: Option<Doubt>,
}

/// Why the path may never be taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// Other tests must let it through to the read.
    Guarded,
    /// The test varies from trip to trip, and the first may always set the variable.
    Trip,
    /// The test varies from thread to thread, and another may set the variable for all.
    Thread,
    /// It passes none of several cases, which may cover all that occurs.
    Cases,
}

/// A test, and the outcome that leads to a block.
#[derive(Clone, Copy)]
struct Guard<'a> {
    block: usize,
    test: &'a Test,
    passes: bool,
    /// Where the other outcome leads.
    other: usize,
}

impl Guard<'_> {
    fn answer(&self) -> bool {
        self.test.answer == self.passes
    }

    fn shares_variable(&self, other: &Guard<'_>) -> bool {
        self.test.variables.iter().any(|it| other.test.variables.contains(it))
    }
}

/// Each try walks the blocks above the read.
const MAX_TRIES: usize = 4;

impl Procedure {
    /// `read` is a step at which [`Procedure::first_reads`] is not certain of the variable.
    pub fn unset_path(&self, variable: VariableId, read: usize) -> Option<UnsetPath<'_>> {
        let last = self.block_of(read);
        let is_declared = |it: &Step| matches!(*it, Step::Declare(it) if it == variable);
        let birth = self.steps[..read].iter().rposition(is_declared);
        // The first blocks may have tests and no steps.
        let (first, birth) = birth.map_or((0, 0), |it| (self.block_of(it), it));
        let sets = |step: &Step| match step {
            Step::Write(it) => it.variable == variable,
            Step::Clobber { .. } => self[variable].is(Traits::SHARED),
            _ => false,
        };
        let writes = |block: usize| block < last && self.steps_of(block).iter().any(sets);
        let reaches = self.reaching(last);
        // Whether a write may lie between the block's start and the read, and above its end.
        let (mut below, mut above) = (vec![false; last + 1], vec![false; last + 1]);
        for block in (first..last).rev().filter(|&it| reaches[it]) {
            above[block] = writes(block);
            below[block] = above[block] || self.onwards(block).any(|it| it <= last && below[it]);
        }
        for block in first..last {
            for next in self.onwards(block).filter(|&it| it <= last) {
                above[next] |= above[block];
            }
        }
        if !above[last] {
            return self.first_trip(variable, read, birth);
        }
        let decides = |block: usize| {
            let guard = self.guard_at(block, |it| it <= last && reaches[it] && !below[it])?;
            (!above[block] && guard.other > block && below.get(guard.other) == Some(&true))
                .then_some(guard)
        };
        let paths = (first..last).filter_map(decides).take(MAX_TRIES).filter_map(|choice| {
            let start = self.blocks[choice.other].steps.start;
            let write = self.write_in(variable, start..read)?;
            let doubt = self.judge(choice, variable, read, birth, &below)?;
            Some(UnsetPath { choice: Some((choice.test, choice.passes)), write, doubt })
        });
        paths.min_by_key(|it| it.doubt)
    }

    /// Whether every run that returns comes to this step, if its loops make a trip.
    pub fn is_unguarded(&self, step: usize) -> bool {
        self.guards(0, self.block_of(step)).is_empty()
    }

    /// The tests that must turn out one way for a step to be reached.
    pub fn tests_before(&self, step: usize) -> impl Iterator<Item = &Test> {
        self.guards(0, self.block_of(step)).into_iter().map(|it| it.test)
    }

    /// Those tests, each with the answer that its question must have.
    pub fn answers_before(&self, step: usize) -> impl Iterator<Item = (&Test, bool)> {
        let guards = self.guards(0, self.block_of(step)).into_iter();
        guards.map(|it| (it.test, it.passes == it.test.answer))
    }

    fn write_in(&self, variable: VariableId, steps: Range<usize>) -> Option<Span> {
        self.steps.get(steps)?.iter().find_map(|step| match step {
            Step::Write(it) if it.variable == variable && it.is_sure => Some(it.span),
            _ => None,
        })
    }

    /// The blocks from which `last` is reached with no back edge.
    fn reaching(&self, last: usize) -> Vec<bool> {
        let mut reaches = vec![false; last + 1];
        reaches[last] = true;
        for block in (0..last).rev() {
            reaches[block] = self.onwards(block).any(|it| it <= last && reaches[it]);
        }
        reaches
    }

    /// The test that ends a block, if just one of its outcomes leads to a block that is wanted.
    fn guard_at(&self, block: usize, is_wanted: impl Fn(usize) -> bool) -> Option<Guard<'_>> {
        let test = self.blocks[block].test.as_ref()?;
        let next = [0, 1].map(|it| self.blocks[block].successors[it] as usize);
        let [passes, fails] = next.map(|it| it > block && is_wanted(it));
        (passes != fails).then_some(Guard { block, test, passes, other: next[usize::from(passes)] })
    }

    /// The tests between two blocks that can keep a run from the second.
    fn guards(&self, first: usize, last: usize) -> Vec<Guard<'_>> {
        let (reaches, mut is_seen) = (self.reaching(last), vec![false; last + 1]);
        let mut guards = Vec::new();
        is_seen[first.min(last)] = true;
        for block in first..last {
            if is_seen[block] && reaches[block] {
                self.onwards(block).filter(|&it| it <= last).for_each(|it| is_seen[it] = true);
                guards.extend(self.guard_at(block, |it| it <= last && reaches[it]));
            }
        }
        guards
    }

    fn varies_in(&self, variables: &[VariableId], steps: Range<usize>) -> bool {
        self.steps[steps].iter().any(|step| match step {
            Step::Write(it) => variables.contains(&it.variable),
            _ => false,
        })
    }

    /// The outermost loop around a step in which a variable keeps its value, and is written.
    fn carrying_loop(
        &self,
        variable: VariableId,
        step: usize,
        birth: usize,
    ) -> Option<&super::Loop> {
        let around = self
            .loops
            .iter()
            .find(|it| it.steps.contains(&step) && (it.steps.start > birth || birth == 0))?;
        let writes = |it: &Step| matches!(it, Step::Write(it) if it.variable == variable);
        self.steps[around.steps.clone()].iter().any(writes).then_some(around)
    }

    fn first_trip(&self, variable: VariableId, read: usize, birth: usize) -> Option<UnsetPath<'_>> {
        let around = self.carrying_loop(variable, read, birth)?;
        let guards = self.guards(self.block_of(around.steps.start), self.block_of(read));
        let write = self.write_in(variable, around.steps.clone())?;
        let is_skipped =
            guards.iter().any(|it| self.varies_in(&it.test.variables, around.steps.clone()));
        let mut inner = self
            .loops
            .iter()
            .filter(|it| it.steps.start > around.steps.start && it.steps.contains(&read));
        let is_skipped =
            is_skipped || inner.any(|it| self.varies_in(&it.limits, around.steps.clone()));
        let doubt = (!guards.is_empty()).then_some(Doubt::Guarded);
        (!is_skipped).then_some(UnsetPath { choice: None, write, doubt })
    }

    /// The steps that only one outcome of a test leads to.
    fn arm(&self, taken: usize, mut other: usize) -> Vec<&Step> {
        // The other operand of an `or` leads to the same arm.
        while self.blocks[other].test.is_some()
            && self.onwards(other).any(|it| it == taken)
            && let Some(next) = self.onwards(other).find(|&it| it != taken)
        {
            other = next;
        }
        // Bit 0 is for the arm, and bit 1 for the other outcome.
        let mut reached = std::collections::BTreeMap::from([(taken, 1u8)]);
        *reached.entry(other).or_default() |= 2;
        let mut steps = Vec::new();
        while reached.values().any(|&it| it == 1)
            && let Some((block, from)) = reached.pop_first()
        {
            steps.extend(self.steps_of(block).iter().filter(|_| from == 1));
            self.onwards(block).for_each(|it| *reached.entry(it).or_default() |= from);
        }
        steps
    }

    /// Whether an arm seems to report an error, from which it may not return.
    fn may_give_up(&self, arm: &[&Step]) -> bool {
        const WORDS: [&str; 9] =
            ["abort", "err", "stop", "exit", "fatal", "die", "fail", "quit", "crash"];
        let mut calls = arm.iter().filter_map(|it| match it {
            Step::Call(it) => {
                Some(&self.calls[*it as usize]).filter(|it| it.form == CallForm::Statement)
            }
            _ => None,
        });
        let is_idle = is_idle(arm);
        calls.any(|call| {
            is_idle || WORDS.iter().any(|it| call.name.to_ascii_lowercase().contains(it))
        })
    }

    /// Whether a test of one of these variables, at the end of one of these blocks, may give up.
    fn gives_up_on(&self, variables: &[VariableId], mut blocks: Range<usize>) -> bool {
        blocks.any(|block| {
            let Some(test) = &self.blocks[block].test else { return false };
            test.variables.iter().any(|it| variables.contains(it))
                && [[0, 1], [1, 0]].iter().any(|order| {
                    let [taken, other] = order.map(|it| self.blocks[block].successors[it] as usize);
                    self.may_give_up(&self.arm(taken, other))
                })
        })
    }

    /// Whether a test may pick one thread of a parallel region, with a directive before the read.
    fn picks_thread(&self, choice: Guard<'_>, read: usize) -> bool {
        let (at, test) = (self.blocks[choice.block].steps.end, choice.test);
        let is_directive = |it: &Step| matches!(it, Step::Directive(_) | Step::RegionEnd(_));
        let varies_since = |region: u32| {
            let opens = |it: &Step| matches!(*it, Step::Directive(it) if it == region);
            self.steps[..at].iter().rposition(opens).is_some_and(|start| {
                test.variables.is_empty() || self.varies_in(&test.variables, start..at)
            })
        };
        (test.variables.is_empty() || matches!(test.comparison, Comparison::Equal(_)))
            && self.steps[at..read].iter().any(is_directive)
            && self.steps[at..]
                .iter()
                .any(|it| matches!(*it, Step::RegionEnd(it) if varies_since(it)))
    }

    /// `None` if tests that go with the choice may well keep the path from the read.
    fn judge(
        &self,
        choice: Guard<'_>,
        variable: VariableId,
        read: usize,
        birth: usize,
        is_set_below: &[bool],
    ) -> Option<Option<Doubt>> {
        let taken = self.blocks[choice.block].successors[usize::from(!choice.passes)] as usize;
        let arm = self.arm(taken, choice.other);
        if self.may_give_up(&arm) {
            return None;
        }
        // A negated test passes into the `else`, which lies below the arm that it skips.
        let is_else = taken > choice.other && !self.steps_of(choice.other).is_empty();
        let is_default = is_idle(&arm) && (!choice.passes || is_else);
        let before = self.guards(0, choice.block);
        let contradicts = |it: &Guard<'_>| {
            it.test.question == choice.test.question && it.answer() != choice.answer()
        };
        if before.iter().any(contradicts) {
            return None;
        }
        let known = || before.iter().chain([&choice]);
        let at = self.blocks[choice.block].steps.end;
        let mut doubt = None;
        for guard in self.guards(taken, self.block_of(read)) {
            let is_same = |it: &&Guard<'_>| {
                let between = self.blocks[it.block].steps.end..self.blocks[guard.block].steps.end;
                it.test.question == guard.test.question
                    && !self.varies_in(&guard.test.variables, between)
            };
            match known().find(is_same) {
                Some(same) if same.answer() == guard.answer() => continue,
                Some(_) => return None,
                None => {}
            }
            let varies =
                self.varies_in(&guard.test.variables, at..self.blocks[guard.block].steps.end);
            if guard.shares_variable(&choice)
                || self.carrying_loop(variable, read, birth).is_some_and(|it| it.steps.start >= at)
            {
                return None;
            }
            // Below the read, a return may be where both outcomes meet.
            let is_exit = guard.other < self.block_of(read)
                || !matches!(self.steps_of(guard.other).last(), Some(Step::Return(_)));
            let stops = self.blocks[guard.other].successors.is_empty() && is_exit && !varies;
            doubt = doubt.max((!stops).then_some(Doubt::Guarded));
        }
        let carrying = self.carrying_loop(variable, at.saturating_sub(1), birth);
        let is_left = self
            .loops
            .iter()
            .any(|it| it.steps.contains(&at.saturating_sub(1)) && !it.steps.contains(&read));
        // Data is in no order that the first trip could count on, unless the loop keeps a record.
        let may_pass_first = || {
            choice.test.comparison != Comparison::Reals
                || assigned(&self.arm(choice.other, taken))
                    .any(|it| choice.test.variables.contains(&it))
        };
        if carrying.is_some_and(|it| self.varies_in(&choice.test.variables, it.steps.clone()))
            && (is_left || is_idle(&arm) && may_pass_first())
        {
            doubt = Some(Doubt::Trip);
        }
        if self.picks_thread(choice, read) {
            doubt = Some(Doubt::Thread);
        }
        // The components of one structure are as unrelated as any two variables.
        let is_subject = |it: &VariableId| {
            choice.test.variables.contains(it)
                && !self[*it].is(Traits::HAS_DEFAULTS | Traits::STRUCTURE)
        };
        let is_alternative = |it: &Guard<'_>| {
            is_set_below.get(it.other) == Some(&true) || it.test.variables.iter().any(is_subject)
        };
        let is_validated = || self.gives_up_on(&choice.test.variables, 0..choice.block);
        // The arm only notes an error, for which the program may stop further down.
        let noted: Vec<VariableId> = assigned(&arm).collect();
        if is_default && before.iter().any(is_alternative)
            || is_idle(&arm) && is_validated()
            || noted.len() == 1 && self.gives_up_on(&noted, taken..self.block_of(read))
        {
            doubt = Some(Doubt::Cases);
        }
        Some(doubt)
    }
}

fn assigned(steps: &[&Step]) -> impl Iterator<Item = VariableId> {
    steps.iter().filter_map(|it| match it {
        Step::Write(it) if it.is_sure && it.call.is_none() => Some(it.variable),
        _ => None,
    })
}

fn is_idle(steps: &[&Step]) -> bool {
    assigned(steps).next().is_none()
}
