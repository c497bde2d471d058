//! What each step does to the two copies of each variable.
//!
//! Steps stand in source order, so one pass knows the regions around each. A caller may have put any
//! dummy or global on the device, which makes a `copy` of it do nothing. So a fact is opened only
//! where it holds either way, unless the pass assumes that all of them are there. Whatever is not
//! understood closes the facts of its variables.

use std::ops::Index;

use cuf_base::workspace::GpuMemory;
use cuf_fortran::Body;
use cuf_fortran::hir::{
    ClauseTraits, Directive, DirectiveFamily, DoControl, Expr, StmtId, StmtKind,
};
use cuf_ir::flow::{
    Access, Allocation, Callees, Home, Key, Memory, Procedure, Set, Side, Step, Traits, Variable,
    VariableId,
};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::actions::{Action, Cause, Events, FACTS, Fact, Manner, subject};
use super::calls::{Reach, is_mpi, is_output};
use super::directives::Region;
use super::queues::Extent;
use super::residence::Residence;
use super::style::{self, Style};
use super::variables::Names;

pub struct Pass<'a, 'p> {
    pub procedure: &'p Procedure,
    pub body: Body<'a>,
    pub family: DirectiveFamily,
    pub callees: &'p dyn Callees,
    pub reach: Reach,
    style: Style,
    pub names: Names,
    pub globals: FxHashMap<Key, VariableId>,
    /// The scalars that have a copy on the device.
    pub scalars: FxHashSet<VariableId>,
    /// Of both families, outermost first.
    pub regions: Vec<Region<'a>>,
    pub residence: Residence,
    pub extents: FxHashMap<VariableId, Extent>,
    /// The results that a compute region copies only in. A data region often counts on a caller's.
    pub dropped: FxHashMap<VariableId, Span>,
    /// What the device has changed or is changing, as far as the order of the text tells.
    pub changed: FxHashSet<VariableId>,
    /// The steps of `do concurrent` loops.
    concurrent: Set,
    /// They are taken to run on the device. Otherwise they may run on either side.
    pub guesses_side: bool,
    /// The targets of assignments that set only one component.
    partial_writes: FxHashSet<Span>,
    /// The targets of array functions, which may compute their results in place and on the device.
    results: FxHashSet<Span>,
    /// The calls of libraries that write their arguments to files.
    outputs: Vec<Span>,
    /// The graph has a directive change all that it names, which we know better.
    pub current: Option<Span>,
    /// How many of the next steps are the effects of a call that has been followed.
    pub skipped: usize,
    /// The latest call is of a library, which knows none of the program's data.
    pub is_in_library: bool,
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
    pub fn new(
        procedure: &'p Procedure,
        body: Body<'a>,
        family: DirectiveFamily,
        callees: &'p dyn Callees,
        reach: Reach,
    ) -> Pass<'a, 'p> {
        let (names, unit) = (Names::of(procedure, &body), body.unit);
        let followed = names.followed(procedure, &body);
        let (mut headers, mut partial_writes) = (FxHashSet::default(), FxHashSet::default());
        let mut results = FxHashSet::default();
        for (id, stmt) in unit.stmts.iter() {
            if let StmtKind::Assign { target, value } = stmt.kind {
                let is_result = !body.typed(value).shape.is_scalar()
                    && body.call(value).is_some_and(|it| it.callee.procedure().is_some());
                results.extend(is_result.then(|| body.span(target)));
                let is_partial = !matches!(unit[target], Expr::Name(_)) && body.call(id).is_none();
                partial_writes
                    .extend((is_partial && unit.path(target).len() > 1).then(|| body.span(target)));
            } else if matches!(unit.as_loop(id), Some((DoControl::Concurrent(_), _))) {
                headers.insert(body.span(id));
            }
        }
        let mut concurrent = Set::with_capacity(procedure.steps.len());
        let loops = procedure.loops.iter().filter(|it| headers.contains(&it.span));
        loops.for_each(|it| concurrent.insert_range(it.steps.clone()));
        let style = style::of(body.sema.db, body.sema.db.file(body.id.file), family);
        let globals = procedure.variable_ids().filter_map(|it| match procedure[it].home {
            Home::Global(key) => Some((key, it)),
            _ => None,
        });
        let (scalars, regions, residence, extents, dropped, changed, actions) = Default::default();
        let mut pass = Pass {
            guesses_side: !headers.is_empty()
                && style.offloads_concurrent(&body, procedure, callees),
            events: Events {
                variables: procedure.variables.clone(),
                followed,
                has_concurrent_loop: !headers.is_empty(),
                ..Events::default()
            },
            globals: globals.collect(),
            procedure,
            body,
            family,
            callees,
            reach,
            style,
            names,
            scalars,
            regions,
            residence,
            extents,
            dropped,
            changed,
            concurrent,
            partial_writes,
            results,
            outputs: procedure.calls.iter().filter(|it| is_output(it)).map(|it| it.span).collect(),
            current: None,
            skipped: 0,
            is_in_library: false,
            at: 0,
            actions,
        };
        pass.read_declarations();
        pass
    }

    /// Finds what is on the device from the start, and the scalars that directives put there.
    fn read_declarations(&mut self) {
        let body = self.body;
        let wholes = Vec::from_iter(self.names.wholes.iter().map(|(&symbol, &id)| (symbol, id)));
        for (symbol, id) in wholes {
            if self.events.followed.contains(id.index())
                && body.is_declared_on_device(symbol, self.family)
            {
                self.declare(id);
            }
        }
        let (mut mapped, mut updated) = (FxHashSet::default(), Vec::new());
        for directive in body.unit.directives().filter(|it| it.family == self.family) {
            let moves = ClauseTraits::TO_HOST | ClauseTraits::TO_DEVICE;
            // OpenMP's `update` passes over what is not there.
            let shows_presence = directive.has("update")
                && directive.clause("if").or(directive.clause("if_present")).is_none();
            for (clause, item) in
                directive.listed(ClauseTraits::MAPS | ClauseTraits::LOCATES | moves)
            {
                let Some(id) = self.names.item(&body, item) else { continue };
                self.scalars.extend((!self[id].is(Traits::ARRAY)).then_some(id));
                updated.extend(shows_presence.then_some(id));
                mapped.extend(clause.does(ClauseTraits::MAPS).then_some(id));
            }
        }
        for id in updated.into_iter().filter(|it| !mapped.contains(it)) {
            if self.home(id) != Home::Local
                && self[id].is(Traits::ARRAY)
                && self.procedure.calls.is_empty()
            {
                self.residence.enter(id, false);
            }
        }
    }

    pub(super) fn declare(&mut self, variable: VariableId) {
        self.residence.declared.insert(variable);
        self.events.mapped.grow_and_insert(variable.index());
        self.scalars.extend((!self[variable].is(Traits::ARRAY)).then_some(variable));
    }

    pub fn run(mut self) -> (Events, Residence) {
        for (at, step) in self.procedure.steps.iter().enumerate() {
            self.at = at;
            let region = self.regions.iter().find(|it| it.directive.is_offload());
            self.events.anchors.push(region.map_or(at, |it| it.start));
            self.step(step);
            self.note_changes();
            self.events.actions.push(std::mem::take(&mut self.actions));
        }
        let mut events = self.events;
        let items = events.items();
        (events.queued, events.shared) = (Set::with_capacity(items), Set::with_capacity(items));
        for item in 0..items {
            let (fact, id) = subject(item);
            let owner = events.variables[id.index()].parent;
            events.queued.set(item, fact.is_queued());
            events
                .shared
                .set(item, events.variables[owner.unwrap_or(id).index()].is(Traits::SHARED));
            owner.into_iter().for_each(|it| events.parts.entry(it).or_default().push(item));
        }
        (events, self.residence)
    }

    fn note_changes(&mut self) {
        let variables = &self.events.variables;
        for action in &self.actions {
            match *action {
                Action::Open(fact, variable, _) if fact != Fact::DeviceIsStale => {
                    _ = self.changed.insert(variable)
                }
                Action::Close(Fact::HostIsStale, variable) => _ = self.changed.remove(&variable),
                Action::CloseShared => self.changed.retain(|it| {
                    !variables[variables[it.index()].parent.unwrap_or(*it).index()]
                        .is(Traits::SHARED)
                }),
                _ => {}
            }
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
            Step::Read(it) | Step::Write(it)
                if self.events.followed.contains(it.variable.index()) =>
            {
                self.access(it, matches!(step, Step::Write(_)))
            }
            Step::Write(it)
                if self.is_structure(it.variable) && !self.partial_writes.contains(&it.span) =>
            {
                self.forget(it.variable)
            }
            Step::Allocate { variable, how: Allocation::Fresh, .. }
            | Step::Free { variable, .. } => self.forget(variable),
            Step::Call(number) => self.call(&self.procedure.calls[number as usize]),
            Step::Clobber { .. } if std::mem::take(&mut self.is_in_library) => {}
            Step::Clobber { .. } if !self.is_device_code() => {
                self.actions.push(Action::CloseQueued);
                self.lose_track();
            }
            Step::Return(_) => self.actions.extend(
                self.dropped.iter().map(|(&it, &span)| Action::Check(Fact::HostIsStale, it, span)),
            ),
            _ => {}
        }
    }

    /// Code that is not followed may have done anything with what is shared.
    pub(super) fn lose_track(&mut self) {
        self.actions.push(Action::CloseShared);
        self.residence.has_lost_track = true;
    }

    pub(super) fn forget(&mut self, variable: VariableId) {
        match self.is_structure(variable) {
            true => self.actions.push(Action::CloseParts(variable)),
            false => self.actions.extend(FACTS.map(|it| Action::Close(it, variable))),
        }
    }

    pub(super) fn is_structure(&self, variable: VariableId) -> bool {
        self[variable].is(Traits::HAS_DEFAULTS) && !self.events.followed.contains(variable.index())
    }

    pub(super) fn compute(&self) -> Option<&'a Directive> {
        let mut around = self.regions.iter().map(|it| it.directive);
        around.find(|it| it.family == self.family && it.is_offload())
    }

    pub(super) fn is_device_code(&self) -> bool {
        self.reach.is_routine
            || self.compute().is_some()
            || self.guesses_side && self.concurrent[self.at]
    }

    /// In such a place a name may stand for either copy.
    pub(super) fn is_side_unclear(&self) -> bool {
        self.concurrent[self.at] && !self.is_device_code()
            || self.regions.iter().map(|it| it.directive).any(|it| {
                it.listed(ClauseTraits::DEVICE_ADDRESS).next().is_some()
                    || it.is_offload()
                        && (it.family != self.family && self.compute().is_none()
                            || ["if", "self", "device"]
                                .iter()
                                .any(|name| it.clause(name).is_some()))
            })
    }

    fn access(&mut self, access: Access, is_write: bool) {
        let Access { variable, span, .. } = access;
        if is_write && self.results.contains(&span) {
            return self.forget(variable);
        }
        let call = access.call.map(|it| &self.procedure.calls[it as usize]);
        let mpi = call.filter(|it| is_mpi(it));
        let is_plain =
            call.map_or(access.is_sure, |_| mpi.is_some() && (access.is_sure || !is_write));
        let check = |fact| Action::Check(fact, variable, span);
        if self.is_side_unclear() || matches!(access.side, Side::Device | Side::Transfer) {
            let mut listed = self
                .regions
                .iter()
                .flat_map(|it| it.directive.listed(ClauseTraits::DEVICE_ADDRESS));
            let is_sent = mpi.is_some()
                && !is_write
                && listed.any(|it| self.names.item(&self.body, it.1) == Some(variable));
            self.actions.extend(is_sent.then(|| check(Fact::IsBeingComputed)));
            return self.forget(variable);
        }
        if self[variable].is(Traits::ARRAY) && self.outputs.iter().any(|it| it.contains(span)) {
            self.events.host_uses.push((self.at, variable));
            return self.actions.extend([Fact::IsArriving, Fact::HostIsStale].map(check));
        }
        if !is_plain && !is_write && call.is_none() {
            return;
        }
        if self.is_device_code() {
            return match () {
                _ if self.is_private(variable) => {}
                _ if is_plain => self.on_device(variable, span, is_write),
                _ => self.forget(variable),
            };
        }
        let is_in_place = mpi.is_some_and(|call| {
            call.arguments
                .iter()
                .any(|it| self[it.variable].name.eq_ignore_ascii_case("mpi_in_place"))
        });
        if is_plain && (!is_write || is_in_place) {
            self.events.host_uses.push((self.at, variable));
            self.actions.extend([Fact::IsArriving, Fact::HostIsStale].map(check));
        }
        if is_write || !is_plain {
            self.forget(variable);
        }
        if is_write && is_plain && self.has_two_copies(variable) {
            let action = Action::Open(Fact::DeviceIsStale, variable, Cause::Statement(span));
            match mpi {
                Some(_) => self.act(action, &Manner { is_by_mpi: true, ..Manner::default() }),
                None => self.actions.push(action),
            }
        }
    }

    pub(super) fn has_two_copies(&self, variable: VariableId) -> bool {
        let is_separate = || {
            self.body.sema.gpu_memory(self.body.sema.db.file(self.body.id.file))
                == GpuMemory::Separate
        };
        self[variable].memory == Memory::Host
            && !self.style.shares_memory
            && self.events.followed.contains(variable.index())
            && (self[variable].is(Traits::ARRAY)
                || self.scalars.contains(&variable) && is_separate())
    }

    pub(super) fn is_private(&self, variable: VariableId) -> bool {
        self.regions.iter().any(|it| it.private.contains(&variable))
    }

    /// Whether device code here works on a copy that outlasts it, and not on one of its own.
    pub(super) fn uses_lasting_copy(&self, variable: VariableId) -> bool {
        if self[variable].is(Traits::ARRAY) {
            let is_default = |it: &Region<'_>| {
                it.directive.clause("default").is_some_and(|it| it.arguments.has_word("present"))
            };
            return self.is_there(variable) || self.regions.iter().any(is_default);
        }
        // OpenMP passes a scalar by value, whatever a data region says.
        let is_seen = |it: &&Region<'_>| {
            self.family == DirectiveFamily::OpenAcc && self.compute().is_some()
                || it.directive.is_offload()
        };
        let names_it = |it: &Region<'_>| {
            it.reduced.contains(&variable) || it.kept.iter().any(|it| it.variable == variable)
        };
        self.residence.declared.contains(&variable)
            || self.regions.iter().filter(is_seen).any(names_it)
    }

    fn on_device(&mut self, variable: VariableId, span: Span, is_write: bool) {
        let region = self.compute();
        if let Some(region) =
            region.filter(|_| self[variable].memory == Memory::Managed && is_write)
        {
            self.queue(region, Fact::IsArriving, variable);
        }
        if !self.has_two_copies(variable) {
            // A routine's scalar may be an element of its caller's array.
            return if self[variable].memory == Memory::Host {
                self.forget(variable)
            };
        }
        if !self.uses_lasting_copy(variable) {
            return self.forget(variable);
        }
        if is_write {
            self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            self.actions.push(Action::Open(Fact::HostIsStale, variable, Cause::Statement(span)));
            if let Some(region) =
                region.filter(|it| it.clause("async").or(it.clause("nowait")).is_some())
            {
                self.queue(region, Fact::IsBeingComputed, variable);
                self.extents.insert(variable, Extent::Loops(self.loops_of(region)));
            }
        } else if !self.is_loop_bound(span) {
            self.actions.push(Action::Check(Fact::DeviceIsStale, variable, span));
            if region.is_some_and(|it| self.overtakes(it, variable)) {
                self.actions.push(Action::Check(Fact::IsBeingComputed, variable, span));
            }
        }
    }

    /// The host may compute those.
    fn is_loop_bound(&self, span: Span) -> bool {
        let Some(region) = self.compute() else {
            return self.procedure.loops.iter().any(|it| it.span.contains(span));
        };
        let is_loop = |&it: &StmtId| self.body.unit.as_loop(it).is_some();
        let loops = region.region.iter().copied().chain(self.body.loop_nest(region));
        loops.filter(is_loop).any(|it| self.body.span(it).contains(span))
    }
}
