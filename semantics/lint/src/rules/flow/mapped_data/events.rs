//! What each step does to the two copies of each array.
//!
//! Steps stand in source order, so one pass knows the regions around each. A caller may have put any
//! dummy or global on the device, which makes a `copy` of it do nothing. So a fact is opened only
//! where it holds either way, and whatever is not understood closes the facts of its variables.

use std::ops::Index;

use cuf_fortran::hir::{ClauseTraits, Directive, DirectiveFamily, DoControl, StmtId};
use cuf_fortran::{Body, Name, SymbolId};
use cuf_ir::flow::{
    Access, Allocation, Callee, Callees, Home, Key, Memory, Procedure, Set, Side, Step, Traits,
    Variable, VariableId,
};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::actions::{Action, Cause, Events, FACTS, Fact, Manner, subject};
use super::calls::is_mpi;
use super::directives::Region;

impl Events {
    /// It follows `depth` levels of calls.
    pub fn of(
        procedure: &Procedure,
        body: &Body<'_>,
        family: DirectiveFamily,
        callees: &dyn Callees,
        depth: u8,
    ) -> Events {
        let mut pass = Pass::new(procedure, *body, family, callees, depth);
        for (at, step) in procedure.steps.iter().enumerate() {
            pass.at = at;
            let region = pass.regions.iter().find(|it| it.directive.is_offload());
            pass.events.anchors.push(region.map_or(at, |it| it.start));
            pass.step(step);
            pass.events.actions.push(std::mem::take(&mut pass.actions));
        }
        let mut events = pass.events;
        let items = events.items();
        (events.queued, events.shared) = (Set::with_capacity(items), Set::with_capacity(items));
        for item in 0..items {
            let (fact, variable) = subject(item);
            events.queued.set(item, fact.is_queued());
            events.shared.set(item, events.variables[variable.index()].is(Traits::SHARED));
        }
        events
    }
}

/// The variables of the graph that have no other name, by their symbols.
pub fn plain_variables(procedure: &Procedure, body: &Body<'_>) -> FxHashMap<SymbolId, VariableId> {
    let plain = procedure
        .variable_ids()
        .filter(|&it| procedure[it].parent.is_none() && !procedure[it].is(Traits::ALIASED));
    let symbol_of = |it: VariableId| match procedure[it].home {
        Home::Global(key) => Some(cuf_fortran::flow::symbol_of(key)),
        _ => body.lookup(Name::new(&procedure[it].name), &[]),
    };
    let known = plain.filter_map(|it| Some((symbol_of(it)?, it)));
    known.filter(|it| body.symbol(it.0).ty.kind().is_some()).collect()
}

pub struct Pass<'a, 'p> {
    pub procedure: &'p Procedure,
    pub body: Body<'a>,
    pub family: DirectiveFamily,
    pub variables: FxHashMap<SymbolId, VariableId>,
    /// Those that are followed.
    pub symbols: FxHashMap<VariableId, SymbolId>,
    /// Of both families, outermost first.
    pub regions: Vec<Region<'a>>,
    /// What `enter data` or a declaration keeps on the device.
    pub lasting: FxHashSet<VariableId>,
    /// The results that a compute region copies only in. A data region often counts on a caller's.
    pub dropped: FxHashMap<VariableId, Span>,
    /// The steps of `do concurrent` loops, which may run on either side.
    pub concurrent: Set,
    /// The graph has a directive change all that it names, which we know better.
    pub current: Option<Span>,
    pub callees: &'p dyn Callees,
    pub depth: u8,
    pub globals: FxHashMap<Key, VariableId>,
    /// How many of the next steps are the effects of a call that has been followed.
    pub skipped: usize,
    /// The step at hand, and its actions.
    pub at: usize,
    pub actions: Vec<Action>,
    pub events: Events,
}

impl Index<VariableId> for Pass<'_, '_> {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.events.variables[id.index()]
    }
}

impl<'a, 'p> Pass<'a, 'p> {
    fn new(
        procedure: &'p Procedure,
        body: Body<'a>,
        family: DirectiveFamily,
        callees: &'p dyn Callees,
        depth: u8,
    ) -> Pass<'a, 'p> {
        let mut variables = plain_variables(procedure, &body);
        for directive in body.unit.directives() {
            let is_conditional = !directive.is_offload() && directive.clause("if").is_some();
            for (clause, item) in directive.listed(ClauseTraits::MAPS | ClauseTraits::LOCATES) {
                if is_conditional || clause.gives_addresses() || clause.is("no_create") {
                    body.root_symbol(item).and_then(|it| variables.remove(&it));
                }
            }
        }
        let is_concurrent =
            |it: &StmtId| matches!(body.unit.as_loop(*it), Some((DoControl::Concurrent(_), _)));
        let headers: FxHashSet<_> = body
            .unit
            .stmts
            .iter()
            .map(|it| it.0)
            .filter(is_concurrent)
            .map(|it| body.span(it))
            .collect();
        let mut concurrent = Set::with_capacity(procedure.steps.len());
        procedure
            .loops
            .iter()
            .filter(|it| headers.contains(&it.span))
            .for_each(|it| concurrent.insert_range(it.steps.clone()));
        let declared = variables.iter().filter(|it| {
            procedure[*it.1].is(Traits::ARRAY) && body.is_declared_on_device(*it.0, family)
        });
        let lasting: FxHashSet<_> = declared.map(|it| *it.1).collect();
        let events = Events {
            variables: procedure.variables.clone(),
            followed: variables.values().map(|it| it.index()).collect(),
            mapped: lasting.iter().map(|it| it.index()).collect(),
            ..Events::default()
        };
        let globals = procedure.variable_ids().filter_map(|it| match procedure[it].home {
            Home::Global(key) => Some((key, it)),
            _ => None,
        });
        Pass {
            callees,
            depth,
            globals: globals.collect(),
            skipped: 0,
            at: 0,
            events,
            procedure,
            body,
            family,
            symbols: variables.iter().map(|(&symbol, &it)| (it, symbol)).collect(),
            lasting,
            variables,
            regions: Vec::new(),
            dropped: FxHashMap::default(),
            concurrent,
            current: None,
            actions: Vec::new(),
        }
    }

    fn step(&mut self, step: &Step) {
        if self.skipped > 0 {
            self.skipped -= 1;
            return;
        }
        if matches!(step, Step::Write(it) if !it.is_sure && Some(it.span) == self.current) {
            return;
        }
        self.current = None;
        match *step {
            Step::Directive(number) => self.directive(cuf_fortran::flow::statement_of(number)),
            Step::RegionEnd(number) => self.leave(cuf_fortran::flow::statement_of(number)),
            Step::Read(it) | Step::Write(it) if self.symbols.contains_key(&it.variable) => {
                self.access(it, matches!(step, Step::Write(_)))
            }
            Step::Allocate { variable, how: Allocation::Fresh, .. }
            | Step::Free { variable, .. } => self.forget(variable),
            Step::Call(number) if self.compute().is_none() => {
                self.call(&self.procedure.calls[number as usize])
            }
            // A `routine` may set the globals that the device has.
            Step::Call(number)
                if !matches!(
                    self.procedure.calls[number as usize].callee,
                    Callee::Library { .. }
                ) =>
            {
                self.actions.push(Action::CloseShared)
            }
            Step::Clobber { .. } if self.compute().is_none() => {
                self.actions.extend([Action::CloseShared, Action::CloseQueued])
            }
            Step::Return(_) => self.actions.extend(
                self.dropped.iter().map(|(&it, &span)| Action::Check(Fact::HostIsStale, it, span)),
            ),
            _ => {}
        }
    }

    pub(super) fn forget(&mut self, variable: VariableId) {
        self.actions.extend(FACTS.map(|it| Action::Close(it, variable)));
    }

    pub(super) fn compute(&self) -> Option<&'a Directive> {
        let mut around = self.regions.iter().map(|it| it.directive);
        around.find(|it| it.family == self.family && it.is_offload())
    }

    /// In such a region a name may stand for either copy.
    pub(super) fn is_side_unclear(&self) -> bool {
        self.regions.iter().map(|it| it.directive).any(|it| {
            it.listed(ClauseTraits::DEVICE_ADDRESS).next().is_some()
                || it.is_offload()
                    && (it.family != self.family && self.compute().is_none()
                        || it.clause("if").is_some()
                        || it.clause("self").is_some()
                        || it.clause("device").is_some())
        })
    }

    fn access(&mut self, access: Access, is_write: bool) {
        let Access { variable, span, .. } = access;
        let call = access.call.map(|it| &self.procedure.calls[it as usize]);
        let is_plain =
            call.map_or(access.is_sure, |it| is_mpi(it) && (access.is_sure || !is_write));
        if self.is_side_unclear() || matches!(access.side, Side::Device | Side::Transfer) {
            return self.forget(variable);
        }
        match self.compute() {
            Some(_) if self.regions.iter().any(|it| it.private.contains(&variable)) => {}
            _ if !is_plain && !is_write && call.is_none() => {}
            Some(region) if is_plain => self.on_device(region, variable, span, is_write),
            _ if !is_plain || self.concurrent[self.at] => self.forget(variable),
            _ if is_write => {
                self.forget(variable);
                if self.has_two_copies(variable) {
                    let action =
                        Action::Open(Fact::DeviceIsStale, variable, Cause::Statement(span));
                    match call {
                        Some(_) => {
                            self.act(action, &Manner { is_by_mpi: true, ..Manner::default() })
                        }
                        None => self.actions.push(action),
                    }
                }
            }
            _ => self.actions.extend(
                [Fact::IsArriving, Fact::HostIsStale].map(|it| Action::Check(it, variable, span)),
            ),
        }
    }

    pub(super) fn has_two_copies(&self, variable: VariableId) -> bool {
        self[variable].is(Traits::ARRAY) && self[variable].memory == Memory::Host
    }

    fn on_device(&mut self, region: &Directive, variable: VariableId, span: Span, is_write: bool) {
        let is_default = |it: &Region<'_>| {
            it.directive.clause("default").is_some_and(|it| it.arguments.has_word("present"))
        };
        if self[variable].memory == Memory::Managed && is_write {
            self.queue(region, Fact::IsArriving, variable);
        }
        if !self.has_two_copies(variable) {
            return;
        }
        if !self.is_kept(variable)
            && !self.lasting.contains(&variable)
            && !self.regions.iter().any(is_default)
        {
            return self.forget(variable);
        }
        if is_write {
            self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            self.actions.push(Action::Open(Fact::HostIsStale, variable, Cause::Statement(span)));
            self.queue(region, Fact::IsBeingComputed, variable);
        } else if !self.is_loop_bound(region, span) {
            self.actions.push(Action::Check(Fact::DeviceIsStale, variable, span));
        }
    }

    /// The host may compute those.
    fn is_loop_bound(&self, region: &Directive, span: Span) -> bool {
        let loops = region.region.iter().copied().chain(self.body.loop_nest(region));
        loops
            .filter(|&it| self.body.unit.as_loop(it).is_some())
            .any(|it| self.body.span(it).contains(span))
    }

    pub(super) fn is_kept(&self, variable: VariableId) -> bool {
        self.regions.iter().any(|it| it.kept.iter().any(|it| it.0 == variable))
    }

    /// Opens the fact if the directive does not wait.
    pub(super) fn queue(&mut self, directive: &Directive, fact: Fact, variable: VariableId) {
        let Some(clause) = directive.clause("async").or(directive.clause("nowait")) else { return };
        let queue = clause.arguments.value().map(|it| self.body.typed(it).as_integer());
        // `acc_async_sync` is negative.
        if queue.flatten().is_none_or(|it| it >= 0) {
            self.events.queues.insert(variable, queue.flatten());
            self.actions.push(Action::Open(
                fact,
                variable,
                Cause::Statement(self.body.span(clause.at)),
            ));
        }
    }
}
