//! Showing a path on which a scalar is read with no value, where other paths give it one.
//!
//! Most such paths cannot be taken, since tests agree with each other. So we look for one test
//! whose outcome alone leaves the variable unset, and `doubts.rs` says what could still excuse it.

use std::ops::Range;

use cuf_syntax::Span;

use super::doubts::Trial;
use super::{Comparison, Loop, Procedure, Step, Test, Traits, VariableId};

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

#[derive(PartialEq)]
pub(super) enum Use {
    Reads,
    Sets,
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
        let writes =
            |block: usize| block < last && self.first_access(variable, block) == Some(Use::Sets);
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
            let doubt = Trial::new(self, choice, variable, read, birth).judge(&below)?;
            Some(UnsetPath { choice: Some((choice.test, choice.passes)), write, doubt })
        });
        paths.min_by_key(|it| it.doubt)
    }

    /// An update reads first, so it sets nothing that had no value.
    pub(super) fn first_access(&self, variable: VariableId, block: usize) -> Option<Use> {
        self.steps_of(block).iter().find_map(|step| match step {
            Step::Read(it) if it.variable == variable && it.is_sure => Some(Use::Reads),
            Step::Write(it) if it.variable == variable => Some(Use::Sets),
            Step::Clobber { .. } if self[variable].is(Traits::SHARED) => Some(Use::Sets),
            _ => None,
        })
    }

    fn write_in(&self, variable: VariableId, steps: Range<usize>) -> Option<Span> {
        self.steps.get(steps)?.iter().find_map(|step| match step {
            Step::Write(it) if it.variable == variable && it.is_sure => Some(it.span),
            _ => None,
        })
    }

    /// The outermost loop around a step in which a variable keeps its value, and is written.
    pub(super) fn carrying_loop(
        &self,
        variable: VariableId,
        step: usize,
        birth: usize,
    ) -> Option<&Loop> {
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
        let varies = |variables: &[VariableId]| self.varies_in(variables, around.steps.clone());
        let path = |doubt| Some(UnsetPath { choice: None, write, doubt });
        // No trip may set it, if a test that the loop leaves alone keeps all writes from this arm.
        let fixed: Vec<_> = guards
            .iter()
            .filter(|it| !it.test.variables.is_empty() && !varies(&it.test.variables))
            .collect();
        let is_shut_out = |block: usize| {
            let mut before = self.guards(self.block_of(around.steps.start), block).into_iter();
            before
                .any(|it| fixed.iter().any(|own| own.block == it.block && own.passes != it.passes))
        };
        let blocks = self.block_of(around.steps.start)..=self.block_of(around.steps.end - 1);
        let mut setters = blocks.filter(|&it| self.first_access(variable, it) == Some(Use::Sets));
        if !fixed.is_empty() && setters.all(is_shut_out) {
            return path(None);
        }
        let mut inner = self
            .loops
            .iter()
            .filter(|it| it.steps.start > around.steps.start && it.steps.contains(&read));
        let skipping: Vec<_> = guards.iter().filter(|it| varies(&it.test.variables)).collect();
        match skipping[..] {
            _ if inner.any(|it| varies(&it.limits)) => None,
            [] => path((!guards.is_empty()).then_some(Doubt::Guarded)),
            [only] if only.test.comparison == Comparison::Reals => path(Some(Doubt::Trip)),
            _ => None,
        }
    }
}
