//! An order in which one thread can act out an OpenMP region that counts its teams or threads.
//!
//! With no schedule, OpenMP lets the first of them do all the shared work. The code between two
//! pieces of that runs once for each.

use super::regions::{Item, Region, privatized};
use super::teams::SHARES_WORK;
use crate::hir::{DirectiveFamily, StmtId};
use crate::intrinsics::Level;
use crate::to_kernel::captures::uses_in;
use crate::to_kernel::effects::Effects;

pub(super) struct Phase {
    pub stmts: Vec<StmtId>,
    /// It runs once, and not once for each team or thread.
    pub is_shared: bool,
}

/// Clauses that say who gets which iteration, or that may lower the count.
const ASSIGNING: [&str; 5] = ["schedule", "dist_schedule", "if", "copyprivate", "ordered"];

/// `None` if no such order gives a result that OpenMP allows.
pub(super) fn phases<'a>(region: Region<'a>, item: Item<'a>, level: Level) -> Option<Vec<Phase>> {
    let (body, unit, directive) = (region.body, region.body.unit, item.directive?);
    let mut is_free = region.family == Some(DirectiveFamily::OpenMp);
    unit.walk_stmts(&item.stmts(), &mut |stmt| {
        let assigns = unit.directive(stmt).is_some_and(|it| {
            ASSIGNING.iter().any(|name| it.clause(name).is_some())
                || it.clause("bind").is_some_and(|it| it.arguments.has_word("thread"))
                || it.clause("num_threads").is_some() && it.clause("thread_limit").is_some()
        });
        is_free &= !assigns && unit[stmt].label.is_none();
    });
    if !region.replicates(item) {
        return is_free.then(|| vec![Phase { stmts: directive.region.to_vec(), is_shared: true }]);
    }
    let mut phases: Vec<Phase> = Vec::new();
    for inner in region.children(item) {
        let divides = SHARES_WORK.iter().any(|it| inner.has(it));
        let is_shared = inner.has("barrier")
            || divides
                && (!inner.has("parallel") || level == Level::Team && inner.has("distribute"));
        is_free &= is_shared || !divides && !region.cooperates(inner);
        match phases.last_mut().filter(|it| it.is_shared == is_shared) {
            Some(phase) => phase.stmts.extend(inner.stmts()),
            None => phases.push(Phase { stmts: inner.stmts(), is_shared }),
        }
    }
    // Each phase gets new private copies, so none may read what an earlier one left there.
    let private = privatized(body, directive);
    let mut written = Vec::new();
    for phase in &phases {
        let uses = uses_in(body, &Effects::default(), region.family, &phase.stmts).captures;
        is_free &= uses.iter().all(|(path, it)| !it.is_input || !written.contains(&path[0]));
        let own = private.iter().filter_map(|it| body.root_symbol(it.0));
        written.extend(own.filter(|id| {
            uses.iter().any(|(path, it)| path[0] == *id && (it.is_written || it.may_be_written))
        }));
    }
    is_free.then_some(phases)
}
