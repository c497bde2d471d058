//! The data-flow solver: things that one step opens, another closes and a third asks about.

use super::{Home, Memory, Procedure, Set, Side, Step, Traits, VariableId};

/// Only jumps that go back over each other need more. The answer is then that nothing is open.
const MAX_SWEEPS: usize = 64;

/// The state of each item at one step. What an item is, the analysis decides.
pub struct Facts {
    state: State,
    step: usize,
    hits: Vec<Hit>,
}

struct State {
    /// On some path.
    open: Set,
    /// On some path it was open, and has been closed since.
    closed: Set,
}

/// An item that is open where a step asks about it.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub item: usize,
    pub step: usize,
    /// No path to the step has closed it. Otherwise the paths that leave it open may never be taken.
    pub is_certain: bool,
}

impl Facts {
    /// The index of the step at hand.
    pub fn step(&self) -> usize {
        self.step
    }

    #[inline]
    pub fn open(&mut self, item: usize) {
        self.state.open.insert(item);
        self.state.closed.remove(item);
    }

    #[inline]
    pub fn close(&mut self, item: usize) {
        if self.state.open.contains(item) {
            self.state.open.remove(item);
            self.state.closed.insert(item);
        }
    }

    pub fn close_each(&mut self, items: &Set) {
        let State { open, closed } = &mut self.state;
        let words = open.as_mut_slice().iter_mut().zip(closed.as_mut_slice());
        for ((open, closed), items) in words.zip(items.as_slice()) {
            *closed |= *open & items;
            *open &= !items;
        }
    }

    pub fn close_all(&mut self) {
        self.state.closed.union_with(&self.state.open);
        self.state.open.clear();
    }

    /// Whether the item is open, and no path has closed it.
    pub fn is_certain(&self, item: usize) -> bool {
        self.state.open.contains(item) && !self.state.closed.contains(item)
    }

    /// Makes a hit if the item is open.
    #[inline]
    pub fn check(&mut self, item: usize) {
        if self.state.open.contains(item) {
            let is_certain = !self.state.closed.contains(item);
            self.hits.push(Hit { item, step: self.step, is_certain });
        }
    }

    /// As [`Facts::check`], but the paths on which it is open end here: they have gone wrong.
    #[inline]
    pub fn require(&mut self, item: usize) {
        self.check(item);
        self.state.open.remove(item);
    }
}

/// The states in which the blocks begin, in one allocation.
struct Entries {
    words: Vec<usize>,
    /// Of one set.
    length: usize,
    is_reached: Vec<bool>,
}

impl Entries {
    #[inline]
    fn of(&mut self, block: usize) -> (&mut [usize], &mut [usize]) {
        self.words[2 * block * self.length..][..2 * self.length].split_at_mut(self.length)
    }

    /// Says whether it grew, or is reached for the first time.
    fn join(&mut self, block: usize, state: &State) -> bool {
        let mut added = usize::from(!std::mem::replace(&mut self.is_reached[block], true));
        let (open, closed) = self.of(block);
        for (ours, theirs) in [(open, &state.open), (closed, &state.closed)] {
            for (ours, theirs) in ours.iter_mut().zip(theirs.as_slice()) {
                added |= theirs & !*ours;
                *ours |= theirs;
            }
        }
        added != 0
    }
}

impl Procedure {
    /// Runs `apply` over the steps until the facts settle, and gives the hits in source order.
    /// `open` holds the items that are open on entry, and its length is the number of items.
    pub fn track(&self, open: Set, apply: impl FnMut(&mut Facts, &Step)) -> Vec<Hit> {
        self.solve(State { closed: Set::with_capacity(open.len()), open }, apply)
    }

    /// As [`Procedure::track`], but the other items count as closed on entry. A hit is then certain
    /// only if every path opens its item.
    pub fn track_strictly(&self, open: Set, apply: impl FnMut(&mut Facts, &Step)) -> Vec<Hit> {
        let mut closed = open.clone();
        closed.toggle_range(..);
        self.solve(State { open, closed }, apply)
    }

    fn solve(&self, state: State, mut apply: impl FnMut(&mut Facts, &Step)) -> Vec<Hit> {
        let (length, blocks) = (state.open.as_slice().len(), self.blocks.len());
        let mut entries = Entries {
            words: vec![0; 2 * length * blocks],
            length,
            is_reached: vec![false; blocks],
        };
        entries.join(0, &state);
        let mut facts = Facts { state, step: 0, hits: Vec::new() };
        // A block's last visit sees its final state, so only the hits of that visit count.
        let mut hits = vec![0..0; self.blocks.len()];
        let mut pending = Set::with_capacity(self.blocks.len());
        pending.insert(0);
        for _ in 0..MAX_SWEEPS {
            let Some(first) = pending.minimum() else {
                return hits.into_iter().flat_map(|it| &facts.hits[it]).copied().collect();
            };
            for (number, block) in self.blocks.iter().enumerate().skip(first) {
                if !pending[number] {
                    continue;
                }
                pending.remove(number);
                let (open, closed) = entries.of(number);
                facts.state.open.as_mut_slice().copy_from_slice(open);
                facts.state.closed.as_mut_slice().copy_from_slice(closed);
                let before = facts.hits.len();
                for step in block.steps.clone() {
                    facts.step = step;
                    apply(&mut facts, &self.steps[step]);
                }
                hits[number] = before..facts.hits.len();
                for &next in &block.successors {
                    if entries.join(next as usize, &facts.state) {
                        pending.insert(next as usize);
                    }
                }
            }
        }
        Vec::new()
    }

    /// The variables that a [`Step::Clobber`] reaches: from the host, and from the device.
    pub fn clobbered(&self) -> [Set; 2] {
        [false, true].map(|on_device| {
            self.variables_where(|it| {
                it.is(Traits::SHARED)
                    && (!on_device || matches!(it.memory, Memory::Device | Memory::Managed))
            })
        })
    }

    /// The reads that can come before any write. Items are variables, of which `unset` start with
    /// no value. Those of `renewed` lose theirs whenever they are declared or allocated, and
    /// a copy of such a host array sets nothing. A return reads the function's result.
    pub fn first_reads(&self, unset: Set, renewed: &Set) -> Vec<Hit> {
        let clobbered = self.clobbered();
        let result =
            self.variables.iter().position(|it| it.is(Traits::OUTPUT) && it.home == Home::Local);
        let is_renewed_array = |it: VariableId| renewed[it.index()] && self[it].is(Traits::ARRAY);
        let mut given_nothing = None;
        self.track_strictly(unset, |facts, step| match *step {
            Step::Copy(ref copy) => {
                let is_empty = |it: VariableId| {
                    is_renewed_array(it)
                        && self[it].memory != Memory::Device
                        && facts.is_certain(it.index())
                };
                given_nothing = copy.to.filter(|_| copy.from.is_some_and(is_empty));
            }
            Step::Read(it) if it.side == Side::Transfer && is_renewed_array(it.variable) => {
                facts.check(it.variable.index())
            }
            Step::Write(it) if given_nothing.take_if(|to| *to == it.variable).is_some() => {}
            Step::Return(_) => result.into_iter().for_each(|it| facts.check(it)),
            Step::Read(it) if it.is_sure => facts.require(it.variable.index()),
            Step::Read(it) => facts.check(it.variable.index()),
            Step::Write(it) => facts.close(it.variable.index()),
            Step::Declare(variable)
            | Step::Allocate { variable, how: super::Allocation::Fresh, .. }
                if renewed[variable.index()] =>
            {
                facts.open(variable.index())
            }
            Step::Allocate { variable, how, .. } if how != super::Allocation::Tested => {
                facts.close(variable.index())
            }
            Step::Clobber { on_device } => facts.close_each(&clobbered[usize::from(on_device)]),
            _ => {}
        })
    }
}
