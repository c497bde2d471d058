//! What can be out of date about a variable, and the steps at which that starts, ends and matters.

use cuf_fortran::UnitRef;
use cuf_ir::flow::{Hit, Procedure, Set, Variable, VariableId};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;

use super::conditions::Condition;

#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    HostIsStale,
    DeviceIsStale,
    /// Queued work is writing the host's copy.
    IsArriving,
    IsBeingComputed,
}

pub const FACTS: [Fact; 4] =
    [Fact::HostIsStale, Fact::DeviceIsStale, Fact::IsArriving, Fact::IsBeingComputed];

impl Fact {
    pub fn item(self, variable: VariableId) -> usize {
        variable.index() * FACTS.len() + self as usize
    }

    pub fn is_queued(self) -> bool {
        matches!(self, Fact::IsArriving | Fact::IsBeingComputed)
    }
}

#[derive(Clone, Copy)]
pub enum Cause {
    Statement(Span),
    /// An item of a clause that copies too little.
    Clause(Span),
}

#[derive(Clone, Copy)]
pub enum Action {
    Open(Fact, VariableId, Cause),
    /// A better cause of a fact, if that is open.
    Note(Fact, VariableId, Cause),
    Close(Fact, VariableId),
    Check(Fact, VariableId, Span),
    CloseQueued,
    CloseShared,
    /// All the facts of a structure's components.
    CloseParts(VariableId),
}

/// How a fact is opened or checked. It holds no positions.
#[derive(Clone, PartialEq, Default)]
pub struct Manner {
    pub conditions: Vec<Condition>,
    /// The queues that have been waited for by then.
    pub waited: Vec<i64>,
    pub is_by_mpi: bool,
    /// A clause causes it, which does nothing if the variable is on the device already.
    pub needs_absence: bool,
}

/// A call in which a fact is both opened and run into.
pub struct Fault {
    pub step: usize,
    pub fact: Fact,
    pub variable: VariableId,
    pub span: Span,
    pub callee: UnitRef,
    /// The procedure in which that happens: the callee, or one that it calls.
    pub within: UnitRef,
}

/// Which facts are followed.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// Those that hold on entry. The paths that make these hits end there.
    Entry(&'a [Hit]),
    /// Those that the procedure opens.
    Within,
    /// The same, but the paths that make this hit end there, and these steps do not close its fact.
    Retrial(Hit, &'a [usize]),
}

/// A step, and one of its actions.
pub type Site = (usize, usize);

#[derive(Default)]
pub struct Events {
    /// Those of the graph, then the globals that only callees name.
    pub variables: Vec<Variable>,
    /// For each step.
    pub actions: Vec<Vec<Action>>,
    /// For each step, the one at which its compute region starts, or else itself.
    pub anchors: Vec<usize>,
    /// What a callee or MPI adds to the manner of an action.
    pub within: FxHashMap<Site, Manner>,
    /// Each step that waits for a numbered queue.
    pub waits: Vec<(usize, i64)>,
    /// The queue of each variable's latest work, if that is a constant.
    pub queues: FxHashMap<VariableId, Option<i64>>,
    /// The variables that have no other name.
    pub followed: Set,
    /// Those that a directive copies or allocates, which shows that memory is not shared.
    pub mapped: Set,
    /// The items of queued work, and those of the variables that any call may reach.
    pub queued: Set,
    pub shared: Set,
    /// The items of each structure's components.
    pub parts: FxHashMap<VariableId, Vec<usize>>,
    /// The steps at which the host reads a variable.
    pub host_uses: Vec<(usize, VariableId)>,
    pub faults: Vec<Fault>,
    /// A callee does something else to data that is on the device.
    pub depends_on_residence: bool,
    pub has_concurrent_loop: bool,
}

impl Events {
    pub fn items(&self) -> usize {
        self.variables.len() * FACTS.len()
    }

    /// The checks that find their fact open. Where `checks_all` says so, a step checks every fact.
    pub fn track(
        &self,
        procedure: &Procedure,
        start: Start<'_>,
        checks_all: impl Fn(usize) -> bool,
    ) -> Vec<Hit> {
        let from_entry = matches!(start, Start::Entry(_));
        let mut open = Set::with_capacity(self.items());
        open.set_range(.., from_entry);
        let mut hits = procedure.track(open, |facts, _| {
            let step = facts.step();
            let is_spared = matches!(start, Start::Retrial(_, spared) if spared.contains(&step));
            let is_last = |item| match start {
                Start::Entry(hits) => hits.iter().any(|it| (it.step, it.item) == (step, item)),
                Start::Retrial(hit, _) => hit.step == step,
                Start::Within => false,
            };
            for action in self.actions[facts.step()].iter().filter(|_| !is_spared) {
                match *action {
                    Action::Open(fact, variable, _) if !from_entry => {
                        facts.open(fact.item(variable))
                    }
                    Action::Open(fact, variable, _) | Action::Close(fact, variable) => {
                        facts.close(fact.item(variable))
                    }
                    Action::Check(fact, variable, _) if is_last(fact.item(variable)) => {
                        facts.require(fact.item(variable))
                    }
                    Action::Check(fact, variable, _) => facts.check(fact.item(variable)),
                    Action::CloseQueued => facts.close_each(&self.queued),
                    Action::CloseShared => facts.close_each(&self.shared),
                    Action::CloseParts(owner) => {
                        self.parts.get(&owner).into_iter().flatten().for_each(|&it| facts.close(it))
                    }
                    Action::Note(..) => {}
                }
            }
            if checks_all(facts.step()) {
                (0..self.items()).for_each(|it| facts.check(it));
            }
        });
        hits.dedup_by_key(|it| (it.step, it.item));
        hits
    }

    /// The actions that made a hit.
    pub fn checks(&self, hit: Hit) -> impl Iterator<Item = (Site, Span)> {
        self.actions[hit.step].iter().enumerate().filter_map(move |(at, it)| match *it {
            Action::Check(fact, variable, span) if fact.item(variable) == hit.item => {
                Some(((hit.step, at), span))
            }
            _ => None,
        })
    }

    /// The nearest action above a hit that opens its fact, and the best cause since then.
    pub fn opening(&self, hit: Hit) -> Option<(Site, Cause)> {
        let mut noted = None;
        for (step, actions) in self.actions[..hit.step].iter().enumerate().rev() {
            for (at, action) in actions.iter().enumerate().rev() {
                match *action {
                    Action::Open(fact, variable, cause) if fact.item(variable) == hit.item => {
                        return Some(((step, at), noted.unwrap_or(cause)));
                    }
                    Action::Note(fact, variable, cause) if fact.item(variable) == hit.item => {
                        noted.get_or_insert(cause);
                    }
                    _ => {}
                }
            }
        }
        None
    }

    /// Whether the callee that makes this check, if any, makes it under no test.
    pub fn is_direct(&self, site: Site) -> bool {
        self.within.get(&site).is_none_or(|it| it.conditions.is_empty())
    }

    pub fn manner(&self, procedure: &Procedure, site: Site) -> Manner {
        let mut manner = self.within.get(&site).cloned().unwrap_or_default();
        manner.conditions.extend(Condition::before(procedure, self.anchors[site.0]));
        manner.waited.extend(self.waits.iter().filter(|it| it.0 < site.0).map(|it| it.1));
        manner
    }
}

pub fn subject(item: usize) -> (Fact, VariableId) {
    (FACTS[item % FACTS.len()], VariableId((item / FACTS.len()) as u32))
}
