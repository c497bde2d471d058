//! What could keep a run from the path that one outcome of a test opens to an unset read.

use std::ops::Range;

use super::paths::Guard;
use super::unset_path::Use;
use super::{Call, CallForm, Comparison, Doubt, Procedure, Set, Step, Traits, VariableId};

pub(super) struct Trial<'a> {
    procedure: &'a Procedure,
    choice: Guard<'a>,
    variable: VariableId,
    read: usize,
    birth: usize,
    /// The block that the choice leads to, and the steps that only it leads to.
    taken: usize,
    arm: Vec<&'a Step>,
    /// The tests that lead to the choice.
    before: Vec<Guard<'a>>,
    /// The blocks up to the read that the path may run through.
    on_path: Set,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        procedure: &'a Procedure,
        choice: Guard<'a>,
        variable: VariableId,
        read: usize,
        birth: usize,
    ) -> Trial<'a> {
        let taken = procedure.blocks[choice.block].successors[usize::from(!choice.passes)] as usize;
        let mut on_path = Set::with_capacity(procedure.blocks.len());
        on_path.insert(taken);
        for block in taken..procedure.block_of(read) {
            if on_path[block] {
                on_path.extend(procedure.onwards(block));
            }
        }
        on_path.insert_range(..choice.block + 1);
        let (arm, before) = (procedure.arm(taken, choice.other), procedure.guards(0, choice.block));
        Trial { procedure, choice, variable, read, birth, taken, arm, before, on_path }
    }

    /// `None` if tests that go with the choice may well keep the path from the read.
    pub(super) fn judge(&self, is_set_below: &[bool]) -> Option<Option<Doubt>> {
        let (procedure, choice) = (self.procedure, self.choice);
        let contradicts = |it: &Guard<'_>| {
            it.test.question == choice.test.question && it.answer() != choice.answer()
        };
        if procedure.may_give_up(self.taken, choice.other) || self.before.iter().any(contradicts) {
            return None;
        }
        let mut doubt = self.judge_other_operands()?;
        for guard in procedure.guards(self.taken, procedure.block_of(self.read)) {
            doubt = doubt.max(self.judge_guard(guard)?);
        }
        let doubts = [
            self.may_be_set_on_first_trip().then_some(Doubt::Trip),
            self.picks_thread().then_some(Doubt::Thread),
            self.may_be_no_case(is_set_below).then_some(Doubt::Cases),
        ];
        Some(doubts.into_iter().fold(doubt, Ord::max))
    }

    fn at(&self) -> usize {
        self.procedure.blocks[self.choice.block].steps.end
    }

    /// Whether the path may change what a test asks about, after one block and up to the test.
    fn changes(&self, after: usize, guard: &Guard<'_>) -> bool {
        let mut blocks = (after + 1..=guard.block).filter(|&it| self.on_path[it]);
        blocks.any(|it| {
            self.procedure.varies_in(&guard.test.variables, self.procedure.blocks[it].steps.clone())
        })
    }

    fn judge_guard(&self, guard: Guard<'_>) -> Option<Option<Doubt>> {
        let (procedure, choice) = (self.procedure, self.choice);
        let is_same = |it: &&Guard<'_>| {
            it.test.question == guard.test.question && !self.changes(it.block, &guard)
        };
        if let Some(same) = self.before.iter().chain([&choice]).find(is_same) {
            return (same.answer() == guard.answer()).then_some(None);
        }
        if procedure.first_access(self.variable, guard.other) == Some(Use::Reads) {
            return Some(None);
        }
        // What the other arm changes goes with the choice too.
        let between = self.at()..procedure.blocks[guard.block].steps.end;
        let is_fixed = !procedure.varies_in(&guard.test.variables, between);
        // An arm that does work of its own is meant to pass the checks of the input.
        let is_check = self.leads_to_error(guard) && (is_fixed || !self.is_set_in_arms(guard));
        let carrying = procedure.carrying_loop(self.variable, self.read, self.birth);
        if guard.shares_variable(&choice) && (!is_check || is_idle(&self.arm))
            || carrying.is_some_and(|it| it.steps.start >= self.at())
        {
            return None;
        }
        // Below the read, a return may be where both outcomes meet.
        let is_exit = procedure.blocks[guard.other].successors.is_empty()
            && (guard.other < procedure.block_of(self.read)
                || !matches!(procedure.steps_of(guard.other).last(), Some(Step::Return(_))));
        Some((!(is_check || is_fixed && is_exit)).then_some(Doubt::Guarded))
    }

    fn is_set_in_arms(&self, guard: Guard<'_>) -> bool {
        let other = self.procedure.arm(self.choice.other, self.taken);
        assigned(&other).chain(assigned(&self.arm)).any(|it| guard.test.variables.contains(&it))
    }

    /// Whether the other outcome of a guard only notes an error, as `info = -3` does.
    fn leads_to_error(&self, guard: Guard<'_>) -> bool {
        let procedure = self.procedure;
        let onward = procedure.blocks[guard.block].successors[usize::from(!guard.passes)] as usize;
        let noted: Vec<_> = assigned(&procedure.arm(guard.other, onward)).collect();
        noted.len() == 1 && procedure.gives_up_on(&noted, guard.other..procedure.blocks.len())
    }

    /// Where the read is in the first operand of an `and` or an `or`, a later one may decide.
    fn judge_other_operands(&self) -> Option<Option<Doubt>> {
        let (procedure, first) = (self.procedure, self.procedure.block_of(self.read));
        let Step::Read(read) = procedure.steps[self.read] else { return Some(None) };
        if read.is_sure || read.call.is_some() {
            return Some(None);
        }
        procedure.blocks[first].test.as_ref().filter(|it| it.span.contains(read.span))?;
        let is_operand = |&block: &usize| {
            procedure.onwards(block - 1).any(|it| it == block)
                && is_idle(&Vec::from_iter(procedure.steps_of(block)))
        };
        let blocks = (first + 1..procedure.blocks.len()).take_while(is_operand);
        let mut doubt = None;
        for test in blocks.map_while(|it| procedure.blocks[it].test.as_ref()) {
            if test.variables.iter().any(|it| self.choice.test.variables.contains(it)) {
                return None;
            }
            let is_flag = matches!(test.comparison, Comparison::Other | Comparison::Equal(_));
            doubt = doubt.max(is_flag.then_some(Doubt::Guarded));
        }
        Some(doubt)
    }

    fn may_be_set_on_first_trip(&self) -> bool {
        let (procedure, test, last) =
            (self.procedure, self.choice.test, self.at().saturating_sub(1));
        let is_left = procedure
            .loops
            .iter()
            .any(|it| it.steps.contains(&last) && !it.steps.contains(&self.read));
        // Data is in no order that the first trip could count on, unless the loop keeps a record.
        let may_pass_first = || {
            let setting = procedure.arm(self.choice.other, self.taken);
            test.comparison != Comparison::Reals
                || assigned(&setting).any(|it| test.variables.contains(&it))
        };
        let carrying = procedure.carrying_loop(self.variable, last, self.birth);
        carrying.is_some_and(|it| procedure.varies_in(&test.variables, it.steps.clone()))
            && (is_left || !self.is_alternative() && may_pass_first())
    }

    /// Whether the arm does work of its own, or the same work as the other in another way.
    fn is_alternative(&self) -> bool {
        !is_idle(&self.arm) || self.arm.iter().any(|it| matches!(it, Step::Call(_)))
    }

    /// Whether the test may pick one thread of a parallel region, with a directive before the read.
    fn picks_thread(&self) -> bool {
        let (steps, at, test) = (&self.procedure.steps, self.at(), self.choice.test);
        let is_directive = |it: &Step| matches!(it, Step::Directive(_) | Step::RegionEnd(_));
        let varies_since = |region: u32| {
            let opens = |it: &Step| matches!(*it, Step::Directive(it) if it == region);
            steps[..at].iter().rposition(opens).is_some_and(|start| {
                test.variables.is_empty() || self.procedure.varies_in(&test.variables, start..at)
            })
        };
        (test.variables.is_empty() || matches!(test.comparison, Comparison::Equal(_)))
            && steps[at..self.read].iter().any(is_directive)
            && steps[at..].iter().any(|it| matches!(*it, Step::RegionEnd(it) if varies_since(it)))
    }

    /// Whether the arm is what is left over from cases that may cover all that occurs.
    fn may_be_no_case(&self, is_set_below: &[bool]) -> bool {
        let (procedure, choice) = (self.procedure, self.choice);
        // A negated test passes into the `else`, which lies below the arm that it skips.
        let is_else = self.taken > choice.other && !procedure.steps_of(choice.other).is_empty();
        // The components of one structure are as unrelated as any two variables.
        let is_subject = |it: &VariableId| {
            choice.test.variables.contains(it)
                && !procedure[*it].is(Traits::HAS_DEFAULTS | Traits::STRUCTURE)
        };
        let is_case = |it: &Guard<'_>| {
            is_set_below.get(it.other) == Some(&true) || it.test.variables.iter().any(is_subject)
        };
        match assigned(&self.arm).collect::<Vec<_>>()[..] {
            [] => {
                (!choice.passes || is_else) && self.before.iter().any(is_case)
                    || procedure.gives_up_on(&choice.test.variables, 0..choice.block)
            }
            // It only notes an error, for which the program may stop further down.
            [noted] => procedure.gives_up_on(&[noted], self.taken..procedure.block_of(self.read)),
            _ => false,
        }
    }
}

impl Procedure {
    /// Whether the arm at `taken` seems to report an error, from which it may not return.
    fn may_give_up(&self, taken: usize, other: usize) -> bool {
        const WORDS: [&str; 9] =
            ["abort", "err", "stop", "exit", "fatal", "die", "fail", "quit", "crash"];
        let called = |step: &&Step| match **step {
            Step::Call(it) => {
                Some(&self.calls[it as usize]).filter(|it| it.form == CallForm::Statement)
            }
            _ => None,
        };
        let arm = self.arm(taken, other);
        let is_in_both = |call: &Call| {
            self.arm(other, taken).iter().filter_map(called).any(|it| it.name == call.name)
        };
        arm.iter().filter_map(called).any(|call| {
            WORDS.iter().any(|it| call.name.to_ascii_lowercase().contains(it))
                || is_idle(&arm) && !is_in_both(call)
        })
    }

    /// Whether a test of one of these variables, at the end of one of these blocks, may give up.
    fn gives_up_on(&self, variables: &[VariableId], mut blocks: Range<usize>) -> bool {
        blocks.any(|block| {
            let Some(test) = &self.blocks[block].test else { return false };
            test.variables.iter().any(|it| variables.contains(it))
                && [[0, 1], [1, 0]].iter().any(|order| {
                    let [taken, other] = order.map(|it| self.blocks[block].successors[it] as usize);
                    self.may_give_up(taken, other)
                })
        })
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
