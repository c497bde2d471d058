//! What directives and the ends of their regions do to the two copies.

use cuf_base::workspace::source;
use cuf_fortran::hir::{
    Clause, ClauseTraits, Directive, DirectiveFamily, Expr, ExprId, Intent, StmtId,
};
use cuf_ir::flow::VariableId;

use super::actions::{Action, Cause, Fact};
use super::events::Pass;

pub struct Region<'a> {
    stmt: StmtId,
    /// The step of its directive.
    pub start: usize,
    pub directive: &'a Directive,
    pub kept: Vec<Kept<'a>>,
    pub private: Vec<VariableId>,
    /// The reductions whose results stay on the device.
    pub reduced: Vec<VariableId>,
}

/// What a region keeps on the device.
pub struct Kept<'a> {
    pub variable: VariableId,
    clause: &'a Clause,
    item: ExprId,
    was_there: bool,
    /// The clause names all of it or a range, and not one element or column.
    pub is_range: bool,
}

impl Kept<'_> {
    pub fn maps(&self) -> bool {
        self.clause.does(ClauseTraits::MAPS)
    }
}

const MOVES: ClauseTraits = ClauseTraits::TO_HOST.union(ClauseTraits::TO_DEVICE);

impl<'a> Pass<'a, '_> {
    /// Structures are among them, for the sake of their components.
    fn listed(
        &self,
        directive: &'a Directive,
        traits: ClauseTraits,
    ) -> Vec<(VariableId, &'a Clause, ExprId)> {
        let variable = |item| self.names.item(&self.body, item);
        directive
            .listed(traits)
            .filter_map(|(clause, item)| Some((variable(item)?, clause, item)))
            .collect()
    }

    pub(super) fn directive(&mut self, stmt: StmtId) {
        let Some(directive) = self.body.unit.directive(stmt) else { return };
        self.current = Some(self.body.span(stmt));
        let (kept, private, reduced) = Default::default();
        let mut region = Region { stmt, start: self.at, directive, kept, private, reduced };
        if directive.family == self.family {
            self.wait(directive);
            for (variable, ..) in self.listed(directive, ClauseTraits::MAPS | MOVES) {
                self.events.mapped.grow_and_insert(variable.index());
            }
            self.move_structures(directive);
            match directive.name() {
                "update" | "target update" => self.update(directive),
                "exit data" | "target exit data" => self.exit_data(directive),
                "declare" => {}
                _ => region.kept = self.map(directive),
            }
            self.privatize(&mut region);
        }
        if !directive.region.is_empty() {
            return self.regions.push(region);
        }
        let is_certain = !region.kept.is_empty() && self.procedure.is_unguarded(self.at);
        for kept in region.kept.iter().filter(|it| it.maps()) {
            self.residence.enter(kept.variable, is_certain && kept.is_range);
        }
    }

    /// A compiler may copy the components along with their owner.
    fn move_structures(&mut self, directive: &'a Directive) {
        for (variable, _, item) in self.listed(directive, MOVES) {
            if self.is_structure(variable) && self.body.typed(item).ty.kind().is_none() {
                self.forget(variable);
            }
        }
    }

    fn privatize(&self, region: &mut Region<'a>) {
        let own = ClauseTraits::PRIVATE | ClauseTraits::FIRSTPRIVATE | ClauseTraits::REDUCES;
        let is_outermost = region.directive.is_offload() || self.family == DirectiveFamily::OpenAcc;
        for (variable, clause, _) in self.listed(region.directive, own) {
            let stays = clause.does(ClauseTraits::REDUCES)
                && is_outermost
                && (self.is_there(variable)
                    || region.kept.iter().any(|it| it.variable == variable));
            if stays { &mut region.reduced } else { &mut region.private }.push(variable);
        }
    }

    fn update(&mut self, directive: &'a Directive) {
        let is_certain = directive.clause("if").or(directive.clause("if_present")).is_none();
        for (variable, clause, item) in self.listed(directive, MOVES) {
            let is_to_host = clause.does(ClauseTraits::TO_HOST);
            let is_whole = !matches!(self.body.unit[item], Expr::Apply { .. });
            if is_whole && is_certain && !self.guesses_side && self.has_two_copies(variable) {
                let fact = if is_to_host { Fact::DeviceIsStale } else { Fact::HostIsStale };
                self.actions.push(Action::Check(fact, variable, self.body.span(item)));
            }
            if is_to_host {
                self.copy_out(directive, variable, item);
            } else if is_whole {
                self.upload(directive, variable);
            }
            self.actions.extend(
                [Fact::HostIsStale, Fact::DeviceIsStale].map(|it| Action::Close(it, variable)),
            );
        }
    }

    fn copy_out(&mut self, directive: &Directive, variable: VariableId, item: ExprId) {
        let is_whole = !matches!(self.body.unit[item], Expr::Apply { .. });
        let overtakes = directive.clause("async").is_none()
            || is_whole && self.is_other_queue(directive, variable);
        if !directive.is_offload() && overtakes && self.family == DirectiveFamily::OpenAcc {
            self.actions.push(Action::Check(Fact::IsBeingComputed, variable, self.body.span(item)));
        }
        self.actions.push(Action::Close(Fact::HostIsStale, variable));
        self.queue(directive, Fact::IsArriving, variable);
    }

    fn exit_data(&mut self, directive: &'a Directive) {
        for (variable, clause, item) in self.listed(directive, ClauseTraits::all()) {
            self.residence.entered.remove(&variable);
            self.residence.lose(variable);
            self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            if clause.does(ClauseTraits::TO_HOST) {
                self.copy_out(directive, variable, item);
            } else {
                let cause = Cause::Clause(self.body.span(item));
                self.actions.push(Action::Note(Fact::HostIsStale, variable, cause));
            }
        }
    }

    /// Whether the clause copies, though its variable may be on the device already.
    fn may_copy(&self, variable: VariableId, clause: &Clause) -> bool {
        !self.is_surely_there(variable) || clause.arguments.has_word("always")
    }

    fn map(&mut self, directive: &'a Directive) -> Vec<Kept<'a>> {
        let listed = self.listed(directive, ClauseTraits::MAPS | ClauseTraits::LOCATES);
        let mut kept = Vec::new();
        for &(variable, clause, item) in &listed {
            let was_there = self.is_there(variable);
            let copies_in =
                listed.iter().any(|it| it.0 == variable && it.1.does(ClauseTraits::TO_DEVICE))
                    || clause.arguments.has_word("zero");
            let is_input = matches!(self.intent(variable), Some(Intent::In | Intent::InOut))
                && clause.does(ClauseTraits::TO_HOST)
                && !self.expects_presence(clause);
            let cause = Cause::Clause(self.body.span(item));
            self.actions.extend(match () {
                _ if !clause.does(ClauseTraits::MAPS) || !self.has_two_copies(variable) => None,
                _ if copies_in => self
                    .may_copy(variable, clause)
                    .then_some(Action::Close(Fact::DeviceIsStale, variable)),
                _ if was_there => None,
                _ if is_input || self.is_surely_absent(variable) => {
                    Some(Action::Open(Fact::DeviceIsStale, variable, cause))
                }
                _ => Some(Action::Note(Fact::DeviceIsStale, variable, cause)),
            });
            self.dropped.remove(&variable);
            let is_range = match &self.body.unit[item] {
                Expr::Apply { args, .. } => {
                    args.iter().all(|it| matches!(self.body.unit[it.value], Expr::Range { .. }))
                }
                _ => true,
            };
            kept.push(Kept { variable, clause, item, was_there, is_range });
        }
        kept
    }

    /// Whether it is spelt `present_or_copyin` or `pcopyin`, and so counts on a caller.
    fn expects_presence(&self, clause: &Clause) -> bool {
        source(self.body.sema.db, self.body.span(clause.name_at)).starts_with(['p', 'P'])
    }

    fn intent(&self, variable: VariableId) -> Option<Intent> {
        self.body.symbol(*self.names.symbols.get(&variable)?).intent
    }

    pub(super) fn leave(&mut self, stmt: StmtId) {
        let Some(position) = self.regions.iter().rposition(|it| it.stmt == stmt) else { return };
        let Region { directive, kept, private, .. } = self.regions.remove(position);
        if directive.family != self.family {
            return;
        }
        if self.family == DirectiveFamily::OpenMp
            && !directive.is_offload()
            && self.compute().is_none()
        {
            self.actions.push(Action::CloseQueued);
        }
        self.move_structures(directive);
        for (variable, ..) in self.listed(directive, ClauseTraits::REDUCES) {
            if private.contains(&variable) {
                self.forget(variable);
                if directive.is_offload() {
                    self.queue(directive, Fact::IsArriving, variable);
                }
            }
        }
        for &Kept { variable, clause, item, was_there, .. } in kept.iter().filter(|it| it.maps()) {
            let copies_out = kept
                .iter()
                .any(|it| it.variable == variable && it.clause.does(ClauseTraits::TO_HOST));
            // A late copy of what the host already has does no harm.
            if copies_out && self.may_copy(variable, clause) {
                match self.changed.contains(&variable) && !self.expects_presence(clause) {
                    true => self.copy_out(directive, variable, item),
                    false => self.actions.push(Action::Close(Fact::HostIsStale, variable)),
                }
            }
            if !was_there {
                self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            }
            if !was_there && !copies_out {
                let span = self.body.span(item);
                self.actions.push(Action::Note(Fact::HostIsStale, variable, Cause::Clause(span)));
                if matches!(self.intent(variable), Some(Intent::Out | Intent::InOut))
                    && clause.does(ClauseTraits::TO_DEVICE)
                    && !self.expects_presence(clause)
                    && directive.is_offload()
                {
                    self.dropped.insert(variable, span);
                }
            }
        }
    }
}
