//! What a procedure does to the two copies of its dummies and of globals, as its callers see it.

use cuf_base::workspace::{Db, File};
use cuf_fortran::Sema;
use cuf_fortran::flow::{self, Workspace};
use cuf_fortran::hir::{DirectiveFamily, UnitId};
use cuf_ir::flow::{Home, Kind, Procedure, Root, Step, Traits};

use super::actions::{Action, Cause, Events, FACTS, Fact, Manner, subject};
use super::conditions::Condition;
use super::is_understood;
use crate::rules::directives::has_line_off;

/// Of one fact. Finding the conditions of each walks the blocks above it.
const MAX_CHECKS: usize = 4;

/// It holds no positions, so an edit that leaves it equal rechecks no caller.
#[derive(PartialEq, Default)]
pub struct Summary {
    pub uses: Vec<(Root, Use)>,
    pub waited: Vec<i64>,
    pub closes_queued: bool,
    pub closes_shared: bool,
    pub has_directives: bool,
}

#[derive(PartialEq, Default)]
pub struct Use {
    /// The facts that must not hold on entry.
    pub checks: Vec<(Fact, Manner)>,
    /// For each fact, whether the procedure may end it.
    pub closes: [bool; FACTS.len()],
    /// The facts that hold when it returns.
    pub opens: Vec<(Fact, Manner)>,
    pub queue: Option<i64>,
    pub is_mapped: bool,
}

/// It follows `depth` further levels of calls, which bounds the cost and ends recursion.
#[tracing::instrument(skip_all)]
#[salsa::tracked]
pub fn mapping_summary(
    db: &dyn Db,
    file: File,
    unit: UnitId,
    family: DirectiveFamily,
    depth: u8,
) -> Option<Summary> {
    let sema = Sema::relative(db);
    let body = sema.body(sema.unit_ref(file, unit));
    let has = |family| body.unit.directives().any(|it| it.family == family && it.is_for_device());
    if !body.unit.directives().all(is_understood)
        || !has(family) && DirectiveFamily::PARALLEL.into_iter().any(has)
        || flow::has_entry(body)
        || flow::has_hidden_call(db, file, unit)
        || has_directives_off(db, file, unit)
    {
        return None;
    }
    let procedure = flow::procedure(body).filter(|it| it.kind == Kind::Host)?;
    let events = Events::of(&procedure, &body, family, &Workspace { db, file }, depth);
    Some(Summary { has_directives: has(family), ..summarize(&procedure, &events) })
}

#[salsa::tracked(returns(copy))]
fn has_directives_off(db: &dyn Db, file: File, unit: UnitId) -> bool {
    let hir = cuf_fortran::file_hir(db, file);
    hir.units.get(unit).is_none() || has_line_off(db, file, Some(hir.spans(unit).whole), &[""])
}

fn summarize(procedure: &Procedure, events: &Events) -> Summary {
    let waited = events.waits.iter().map(|it| it.1).collect();
    let mut summary = Summary { waited, ..Summary::default() };
    let is_seen = |at: usize| match events.variables[at].home {
        Home::Dummy(_) => true,
        Home::Global(_) => events.variables[at].is(Traits::ARRAY),
        Home::Local | Home::Saved => false,
    };
    let mut uses: Vec<Use> = (0..events.variables.len())
        .map(|at| Use {
            closes: [!events.followed.contains(at); FACTS.len()],
            is_mapped: events.mapped.contains(at),
            ..Use::default()
        })
        .collect();
    for action in events.actions.iter().flatten() {
        match *action {
            Action::Open(fact, variable, _) | Action::Close(fact, variable) => {
                uses[variable.index()].closes[fact as usize] = true
            }
            Action::CloseQueued => summary.closes_queued = true,
            Action::CloseShared => summary.closes_shared = true,
            Action::Check(..) | Action::Note(..) => {}
        }
    }
    let returns = |step: usize| matches!(procedure.steps[step], Step::Return(_));
    let mut judged = vec![0; events.items()];
    for hit in events.track(procedure, true, |_| false) {
        let (fact, variable) = subject(hit.item);
        if returns(hit.step) || !is_seen(variable.index()) {
            continue;
        }
        for (site, _) in events.checks(hit).take(MAX_CHECKS - judged[hit.item]) {
            judged[hit.item] += 1;
            let (checks, check) =
                (&mut uses[variable.index()].checks, (fact, events.manner(procedure, site)));
            if !checks.contains(&check) {
                checks.push(check);
            }
        }
    }
    for hit in events.track(procedure, false, returns).into_iter().rev() {
        let (fact, variable) = subject(hit.item);
        let used = &mut uses[variable.index()];
        if returns(hit.step)
            && is_seen(variable.index())
            && used.opens.iter().all(|it| it.0 != fact)
            && let Some((site, Cause::Statement(_))) = events.opening(hit)
        {
            let mut manner = events.manner(procedure, site);
            manner.conditions.extend(Condition::before(procedure, hit.step));
            used.opens.push((fact, manner));
            used.queue = events.queues.get(&variable).copied().flatten();
        }
    }
    for (at, used) in uses.into_iter().enumerate().filter(|it| is_seen(it.0)) {
        let root = match events.variables[at].home {
            Home::Dummy(position) => Root::Dummy(position),
            _ => Root::Global(events.variables[at].clone()),
        };
        summary.uses.push((root, used));
    }
    summary
}
