//! What directives and the ends of their regions do to the two copies.

use cuf_fortran::hir::{Clause, ClauseTraits, Directive, DirectiveFamily, ExprId, Intent, StmtId};
use cuf_ir::flow::{Home, Traits, VariableId};

use super::actions::{Action, Cause, Fact};
use super::events::Pass;

pub struct Region<'a> {
    stmt: StmtId,
    /// The step of its directive.
    pub start: usize,
    pub directive: &'a Directive,
    /// What it keeps on the device, each with whether that was there before.
    pub kept: Vec<(VariableId, &'a Clause, ExprId, bool)>,
    pub private: Vec<VariableId>,
}

impl<'a> Pass<'a, '_> {
    fn listed(
        &self,
        directive: &'a Directive,
        traits: ClauseTraits,
    ) -> Vec<(VariableId, &'a Clause, ExprId)> {
        let variable = |item| self.variables.get(&self.body.root_symbol(item)?).copied();
        directive
            .listed(traits)
            .filter_map(|(clause, item)| Some((variable(item)?, clause, item)))
            .collect()
    }

    pub(super) fn directive(&mut self, stmt: StmtId) {
        let Some(directive) = self.body.unit.directive(stmt) else { return };
        self.current = Some(self.body.span(stmt));
        let mut region =
            Region { stmt, start: self.at, directive, kept: Vec::new(), private: Vec::new() };
        if directive.family == self.family {
            self.wait(directive);
            let moves = ClauseTraits::MAPS | ClauseTraits::TO_HOST | ClauseTraits::TO_DEVICE;
            for (variable, ..) in self.listed(directive, moves) {
                self.events.mapped.grow_and_insert(variable.index());
            }
            let private = self.listed(
                directive,
                ClauseTraits::PRIVATE | ClauseTraits::FIRSTPRIVATE | ClauseTraits::REDUCES,
            );
            region.private = private.into_iter().map(|it| it.0).collect();
            match directive.name() {
                "update" | "target update" => self.update(directive),
                "exit data" | "target exit data" => self.exit_data(directive),
                "declare" => {}
                _ => region.kept = self.map(directive),
            }
        }
        if directive.region.is_empty() {
            self.lasting.extend(
                region.kept.iter().filter(|it| it.1.does(ClauseTraits::MAPS)).map(|it| it.0),
            );
        } else {
            self.regions.push(region);
        }
    }

    fn wait(&mut self, directive: &Directive) {
        let waited = if directive.has("wait") {
            Some(&directive.arguments)
        } else {
            directive.clause("wait").map(|it| &it.arguments)
        };
        let orders_tasks = self.family == DirectiveFamily::OpenMp
            && !directive.is_end
            && directive.clause("nowait").is_none();
        let Some(waited) = waited else {
            return self.actions.extend(orders_tasks.then_some(Action::CloseQueued));
        };
        let numbers: Option<Vec<_>> =
            waited.exprs().map(|it| self.body.typed(it).as_integer()).collect();
        match numbers.filter(|it| !it.is_empty()) {
            Some(numbers) => self.wait_for(&numbers),
            None => self.actions.push(Action::CloseQueued),
        }
    }

    pub(super) fn wait_for(&mut self, numbers: &[i64]) {
        if numbers.is_empty() {
            return;
        }
        self.events.waits.extend(numbers.iter().map(|&it| (self.at, it)));
        let done =
            self.events.queues.iter().filter(|it| it.1.is_none_or(|it| numbers.contains(&it)));
        self.actions.extend(done.flat_map(|(&it, _)| {
            [Fact::IsArriving, Fact::IsBeingComputed].map(|fact| Action::Close(fact, it))
        }));
    }

    fn update(&mut self, directive: &'a Directive) {
        for (variable, clause, item) in
            self.listed(directive, ClauseTraits::TO_HOST | ClauseTraits::TO_DEVICE)
        {
            if clause.does(ClauseTraits::TO_HOST) {
                self.copy_out(directive, variable, item);
            }
            self.actions.extend(
                [Fact::HostIsStale, Fact::DeviceIsStale].map(|it| Action::Close(it, variable)),
            );
        }
    }

    fn copy_out(&mut self, directive: &Directive, variable: VariableId, item: ExprId) {
        if !directive.is_offload()
            && directive.clause("async").is_none()
            && self.family == DirectiveFamily::OpenAcc
        {
            self.actions.push(Action::Check(Fact::IsBeingComputed, variable, self.body.span(item)));
        }
        self.actions.push(Action::Close(Fact::HostIsStale, variable));
        self.queue(directive, Fact::IsArriving, variable);
    }

    fn exit_data(&mut self, directive: &'a Directive) {
        for (variable, clause, item) in self.listed(directive, ClauseTraits::all()) {
            self.lasting.remove(&variable);
            self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            if clause.does(ClauseTraits::TO_HOST) {
                self.copy_out(directive, variable, item);
            }
        }
    }

    fn map(&mut self, directive: &'a Directive) -> Vec<(VariableId, &'a Clause, ExprId, bool)> {
        let listed = self.listed(directive, ClauseTraits::MAPS | ClauseTraits::LOCATES);
        let mut kept = Vec::new();
        for &(variable, clause, item) in &listed {
            let is_new = !self.is_kept(variable) && !self.lasting.contains(&variable);
            let copies_in =
                listed.iter().any(|it| it.0 == variable && it.1.does(ClauseTraits::TO_DEVICE))
                    || clause.arguments.has_word("zero");
            let data = &self.procedure[variable];
            let is_input = matches!(self.intent(variable), Some(Intent::In | Intent::InOut))
                && clause.does(ClauseTraits::TO_HOST);
            let is_ours = data.home == Home::Local && !data.is(Traits::SHARED);
            let cause = Cause::Clause(self.body.span(item));
            match () {
                _ if !clause.does(ClauseTraits::MAPS) || !self.has_two_copies(variable) => {}
                _ if copies_in
                    && (!self.is_kept(variable) || clause.arguments.has_word("always")) =>
                {
                    self.actions.push(Action::Close(Fact::DeviceIsStale, variable))
                }
                _ if is_new && (is_ours || is_input) => {
                    self.actions.push(Action::Open(Fact::DeviceIsStale, variable, cause))
                }
                _ if is_new => {
                    self.actions.push(Action::Note(Fact::DeviceIsStale, variable, cause))
                }
                _ => {}
            }
            self.dropped.remove(&variable);
            kept.push((variable, clause, item, !is_new));
        }
        kept
    }

    fn intent(&self, variable: VariableId) -> Option<Intent> {
        self.body.symbol(*self.symbols.get(&variable)?).intent
    }

    pub(super) fn leave(&mut self, stmt: StmtId) {
        let Some(position) = self.regions.iter().rposition(|it| it.stmt == stmt) else { return };
        let Region { directive, kept, .. } = self.regions.remove(position);
        if directive.family != self.family {
            return;
        }
        if self.family == DirectiveFamily::OpenMp
            && !directive.is_offload()
            && self.compute().is_none()
        {
            self.actions.push(Action::CloseQueued);
        }
        for (variable, ..) in self.listed(directive, ClauseTraits::REDUCES) {
            self.forget(variable);
            if directive.is_offload() && !self.is_kept(variable) {
                self.queue(directive, Fact::IsArriving, variable);
            }
        }
        for &(variable, clause, item, was_there) in
            kept.iter().filter(|it| it.1.does(ClauseTraits::MAPS))
        {
            let copies_out =
                kept.iter().any(|it| it.0 == variable && it.1.does(ClauseTraits::TO_HOST));
            if copies_out && (!self.is_kept(variable) || clause.arguments.has_word("always")) {
                self.copy_out(directive, variable, item);
            }
            if !was_there {
                self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            }
            if !was_there && !copies_out {
                let span = self.body.span(item);
                self.actions.push(Action::Note(Fact::HostIsStale, variable, Cause::Clause(span)));
                if matches!(self.intent(variable), Some(Intent::Out | Intent::InOut))
                    && clause.does(ClauseTraits::TO_DEVICE)
                    && directive.is_offload()
                {
                    self.dropped.insert(variable, span);
                }
            }
        }
    }
}
