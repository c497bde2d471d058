//! What a read or a write does to the two copies, by the side on which it runs.

use cuf_base::workspace::GpuMemory;
use cuf_fortran::hir::{ClauseTraits, Directive, DirectiveFamily, StmtId};
use cuf_ir::flow::{Access, Call, Callee, Memory, Side, Traits, VariableId};
use cuf_ir::library::{self, contract};
use cuf_syntax::Span;

use super::actions::{Action, Cause, FACTS, Fact, Manner};
use super::calls::is_mpi;
use super::directives::Region;
use super::events::Pass;
use super::queues::Extent;

impl Pass<'_, '_> {
    pub(super) fn access(&mut self, access: Access, is_write: bool) {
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
            let is_listed = self.has_device_address(variable);
            let is_sent = mpi.is_some() && !is_write && is_listed;
            self.actions.extend(is_sent.then(|| check(Fact::IsBeingComputed)));
            let Some(call) = call else { return self.forget(variable) };
            self.pass_on(variable);
            if is_write && self.is_only_on_device(variable) && is_result(call, variable) {
                self.actions.push(Action::Open(
                    Fact::HostIsStale,
                    variable,
                    Cause::Statement(span),
                ));
            }
            return;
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

    fn has_device_address(&self, variable: VariableId) -> bool {
        self.regions.iter().any(|it| self.lists_address(it.directive, variable))
    }

    fn lists_address(&self, directive: &Directive, variable: VariableId) -> bool {
        let mut listed = directive.listed(ClauseTraits::DEVICE_ADDRESS);
        listed.any(|it| self.names.item(&self.body, it.1) == Some(variable))
    }

    /// Whether its name surely stands for the device's copy here, so that no callee sees the host's.
    fn is_only_on_device(&self, variable: VariableId) -> bool {
        let is_sure = |it: &Directive| {
            it.family == self.family && it.clause("if").or(it.clause("if_present")).is_none()
        };
        let mut around = self.regions.iter().map(|it| it.directive);
        around.any(|it| is_sure(it) && self.lists_address(it, variable))
            && self.has_two_copies(variable)
    }

    /// A call that is not followed is given the variable.
    pub(super) fn pass_on(&mut self, variable: VariableId) {
        if !self.is_only_on_device(variable) {
            return self.forget(variable);
        }
        let others = FACTS.into_iter().filter(|&it| it != Fact::HostIsStale);
        self.actions.extend(others.map(|it| Action::Close(it, variable)));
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

/// Whether a library's contract has the call write the variable.
fn is_result(call: &Call, variable: VariableId) -> bool {
    let known = contract(&call.name).filter(|_| matches!(call.callee, Callee::Library { .. }));
    let given = call.arguments.iter().filter(|it| it.variable == variable);
    let mut parameters = given.filter_map(|it| known?.parameters.get(it.position as usize));
    parameters.any(|it| {
        it.is_array && matches!(it.access, library::Access::Write | library::Access::Update)
    })
}
