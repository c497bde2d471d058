//! What each step does to the two copies of each variable.
//!
//! Steps stand in source order, so one pass knows the regions around each. A caller may have put any
//! dummy or global on the device, which makes a `copy` of it do nothing. So a fact is opened only
//! where it holds either way, unless the pass assumes that all of them are there. Whatever is not
//! understood closes the facts of its variables.

use std::ops::Index;

use cuf_fortran::Body;
use cuf_fortran::hir::{ClauseTraits, Directive, DirectiveFamily, DoControl, Expr, StmtKind};
use cuf_ir::flow::{
    Allocation, Callees, Home, Key, Procedure, Set, Step, Traits, Variable, VariableId,
};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::actions::{Action, Events, FACTS, Fact, subject};
use super::calls::{Reach, is_output};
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
    pub style: Style,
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
    pub results: FxHashSet<Span>,
    /// The calls of libraries that write their arguments to files.
    pub outputs: Vec<Span>,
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
            Step::Allocate { variable, how: Allocation::Fresh, .. } => self.forget(variable),
            Step::Free { variable, span, .. } => {
                // Freeing managed memory waits for the device.
                if self.has_two_copies(variable) && !self.is_device_code() {
                    self.actions.push(Action::Check(Fact::IsArriving, variable, span));
                }
                self.forget(variable)
            }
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
}
