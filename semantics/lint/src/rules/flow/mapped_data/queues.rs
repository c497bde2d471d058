//! Work that `async` and `nowait` leave running, and the waits for it.

use cuf_base::workspace::source;
use cuf_fortran::hir::{Directive, DirectiveFamily, StmtId};
use cuf_ir::flow::VariableId;

use super::actions::{Action, Cause, Fact};
use super::events::Pass;

/// How much of an array its queued work writes on the device.
#[derive(PartialEq)]
pub enum Extent {
    Whole,
    /// What these loops run over.
    Loops(Vec<StmtId>),
}

impl Pass<'_, '_> {
    /// Opens the fact if the directive does not wait.
    pub(super) fn queue(&mut self, directive: &Directive, fact: Fact, variable: VariableId) {
        let Some(clause) = directive.clause("async").or(directive.clause("nowait")) else { return };
        let queue = clause.arguments.value().and_then(|it| self.body.typed(it).as_integer());
        // `acc_async_sync` is negative.
        if queue.is_none_or(|it| it >= 0) {
            self.events.queues.insert(variable, queue);
            self.extents.remove(&variable);
            self.actions.push(Action::Open(
                fact,
                variable,
                Cause::Statement(self.body.span(clause.at)),
            ));
        }
    }

    pub(super) fn upload(&mut self, directive: &Directive, variable: VariableId) {
        if self.family == DirectiveFamily::OpenAcc && directive.clause("async").is_some() {
            self.queue(directive, Fact::IsBeingComputed, variable);
            self.extents.insert(variable, Extent::Whole);
        }
    }

    /// Whether the directive's queue and that of the variable's latest work are known to differ.
    pub(super) fn is_other_queue(&self, directive: &Directive, variable: VariableId) -> bool {
        let Some(&Some(latest)) = self.events.queues.get(&variable) else { return false };
        let own =
            directive.clause("async").map(|it| self.body.typed(it.arguments.value()?).as_integer());
        own.is_none_or(|own| own.is_some_and(|it| it != latest))
    }

    /// Whether a region may read what another queue is writing. Loops over other ranges are how
    /// codes overlap their halos with their interiors.
    pub(super) fn overtakes(&self, region: &Directive, variable: VariableId) -> bool {
        let header = |&it: &StmtId| {
            let text = source(self.body.sema.db, self.body.span(it));
            text.replace(' ', "").to_ascii_lowercase()
        };
        self.is_other_queue(region, variable)
            && self.extents.get(&variable).is_some_and(|it| match it {
                Extent::Whole => true,
                Extent::Loops(loops) => {
                    !loops.is_empty()
                        && loops.iter().map(header).eq(self.loops_of(region).iter().map(header))
                }
            })
    }

    pub(super) fn loops_of(&self, region: &Directive) -> Vec<StmtId> {
        let (unit, mut loops) = (self.body.unit, Vec::new());
        unit.walk_stmts(&region.region, &mut |it| loops.extend(unit.as_loop(it).map(|_| it)));
        loops
    }

    pub(super) fn wait(&mut self, directive: &Directive) {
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
}
