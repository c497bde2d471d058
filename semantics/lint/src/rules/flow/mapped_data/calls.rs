//! What a call from the host does to the two copies: what its callee's summary says, or anything.

use cuf_fortran::Name;
use cuf_fortran::flow::{may_have_device_version, may_offload};
use cuf_fortran::hir::UnitId;
use cuf_ir::flow::{Call, CallForm, Callee, Home, Root, Traits, Variable, VariableId};
use cuf_syntax::Span;

use super::actions::{Action, Cause, FACTS, Manner};
use super::events::Pass;
use super::summary::{Summary, Use, mapping_summary};

impl<'a> Pass<'a, '_> {
    pub(super) fn call(&mut self, call: &Call) {
        if is_mpi(call) && !self.is_side_unclear() {
            return;
        }
        if let Some(summary) = self.summary(call) {
            return self.follow(call, summary);
        }
        call.arguments.iter().for_each(|it| self.forget(it.variable));
        self.actions.push(Action::CloseQueued);
        self.actions.extend(
            (!matches!(call.callee, Callee::Library { .. })).then_some(Action::CloseShared),
        );
    }

    fn summary(&self, call: &Call) -> Option<&'a Summary> {
        let depth = self.depth.checked_sub(1)?;
        if call.form == CallForm::Launch || self.is_side_unclear() || self.concurrent[self.at] {
            return None;
        }
        let (db, key) = (self.body.sema.db, self.callees.definition(call)?);
        let (file, unit) = (db.file(key.file), UnitId(key.item));
        let offloads = may_offload(db, file, self.family);
        let is_given_array = call.arguments.iter().any(|it| self[it.variable].is(Traits::ARRAY));
        if !offloads && !is_given_array && depth == 0 {
            return None;
        }
        let depth = if offloads { depth } else { 0 };
        let summary = mapping_summary(db, file, unit, self.family, depth).as_ref()?;
        let accuses =
            summary.uses.iter().any(|it| !it.1.checks.is_empty() || !it.1.opens.is_empty());
        let is_replaced = accuses
            && !summary.has_directives
            && may_have_device_version(db, db.file(self.body.id.file), file, Name::new(&call.name));
        (!is_replaced).then_some(summary)
    }

    fn follow(&mut self, call: &Call, summary: &Summary) {
        self.skipped = call.effects;
        let mut bound: Vec<(VariableId, Span, &Use)> = Vec::new();
        let mut unlisted = Vec::new();
        for argument in &call.arguments {
            match summary.uses.iter().find(|it| it.0 == Root::Dummy(argument.position)) {
                Some((_, used)) => bound.push((argument.variable, argument.span, used)),
                None => unlisted.push(argument.variable),
            }
        }
        for (root, used) in &summary.uses {
            if let Root::Global(variable) = root {
                bound.extend(self.global(variable).map(|it| (it, call.span, used)));
            }
        }
        bound.retain(|it| self.events.followed.contains(it.0.index()));
        for &(variable, span, used) in &bound {
            let queue = self.events.queues.get(&variable).copied().flatten();
            for (fact, manner) in &used.checks {
                let is_waited =
                    queue.map_or(!manner.waited.is_empty(), |it| manner.waited.contains(&it));
                if !(fact.is_queued() && is_waited) {
                    self.act(Action::Check(*fact, variable, span), manner);
                }
            }
        }
        unlisted.into_iter().for_each(|it| self.forget(it));
        self.wait_for(&summary.waited);
        self.actions.extend(summary.closes_queued.then_some(Action::CloseQueued));
        self.actions.extend(summary.closes_shared.then_some(Action::CloseShared));
        for &(variable, span, used) in &bound {
            if used.is_mapped {
                self.events.mapped.grow_and_insert(variable.index());
            }
            for (fact, manner) in &used.opens {
                if fact.is_queued() {
                    self.events.queues.insert(variable, used.queue);
                }
                if fact.is_queued() || self.has_two_copies(variable) {
                    self.act(Action::Open(*fact, variable, Cause::Statement(span)), manner);
                }
            }
        }
        // These come last, since a variable that is bound twice may be updated under either name.
        for &(variable, _, used) in &bound {
            let is_closed = |fact| used.opens.iter().all(|it| it.0 != fact);
            let closed = FACTS.into_iter().filter(|&it| used.closes[it as usize] && is_closed(it));
            self.actions.extend(closed.map(|it| Action::Close(it, variable)));
        }
    }

    pub(super) fn act(&mut self, action: Action, manner: &Manner) {
        self.events.within.insert((self.at, self.actions.len()), manner.clone());
        self.actions.push(action);
    }

    /// A callee's global, which this procedure may not name.
    fn global(&mut self, variable: &Variable) -> Option<VariableId> {
        let Home::Global(key) = variable.home else { return None };
        let events = &mut self.events;
        Some(*self.globals.entry(key).or_insert_with(|| {
            events.followed.grow_and_insert(events.variables.len());
            events.variables.push(variable.clone());
            VariableId(events.variables.len() as u32 - 1)
        }))
    }
}

/// Outside `host_data` it works on the host's copy, and waits for no queue.
pub fn is_mpi(call: &Call) -> bool {
    matches!(call.callee, Callee::Library { .. }) && call.name.starts_with("mpi_")
}
