//! The tests that stand between two points of a procedure.

use std::ops::Range;

use super::{Procedure, Step, Test, VariableId};

/// A test, and the outcome that leads to a block.
#[derive(Clone, Copy)]
pub(super) struct Guard<'a> {
    pub(super) block: usize,
    pub(super) test: &'a Test,
    pub(super) passes: bool,
    /// Where the other outcome leads.
    pub(super) other: usize,
}

impl Guard<'_> {
    pub(super) fn answer(&self) -> bool {
        self.test.answer == self.passes
    }

    pub(super) fn shares_variable(&self, other: &Guard<'_>) -> bool {
        self.test.variables.iter().any(|it| other.test.variables.contains(it))
    }
}

impl Procedure {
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

    /// The blocks from which `last` is reached with no back edge.
    pub(super) fn reaching(&self, last: usize) -> Vec<bool> {
        let mut reaches = vec![false; last + 1];
        reaches[last] = true;
        for block in (0..last).rev() {
            reaches[block] = self.onwards(block).any(|it| it <= last && reaches[it]);
        }
        reaches
    }

    /// The test that ends a block, if just one of its outcomes leads to a block that is wanted.
    pub(super) fn guard_at(
        &self,
        block: usize,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Option<Guard<'_>> {
        let test = self.blocks[block].test.as_ref()?;
        let next = [0, 1].map(|it| self.blocks[block].successors[it] as usize);
        let [passes, fails] = next.map(|it| it > block && is_wanted(it));
        (passes != fails).then_some(Guard { block, test, passes, other: next[usize::from(passes)] })
    }

    /// The tests between two blocks that can keep a run from the second.
    pub(super) fn guards(&self, first: usize, last: usize) -> Vec<Guard<'_>> {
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

    pub(super) fn varies_in(&self, variables: &[VariableId], steps: Range<usize>) -> bool {
        self.steps[steps].iter().any(|step| match step {
            Step::Write(it) => variables.contains(&it.variable),
            _ => false,
        })
    }

    /// The steps that only one outcome of a test leads to.
    pub(super) fn arm(&self, taken: usize, mut other: usize) -> Vec<&Step> {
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
}
