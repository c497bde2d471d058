//! What a procedure does to the two copies of its dummies and of globals, as its callers see it.

use cuf_base::workspace::{Db, File};
use cuf_fortran::flow::{self, Workspace};
use cuf_fortran::hir::{DirectiveFamily, UnitId};
use cuf_fortran::{Body, Sema, UnitRef};
use cuf_ir::flow::{Hit, Home, Kind, Procedure, Root, Set, Step, Traits, Variable, VariableId};

use super::actions::{Action, Cause, Events, FACTS, Fact, Manner, Start, subject};
use super::calls::Reach;
use super::conditions::Condition;
use super::events::Pass;
use super::residence::Residence;
use super::{is_understood, verdicts};
use crate::rules::directives::has_line_off;

/// Of one fact. Finding the conditions of each walks the blocks above it.
const MAX_CHECKS: usize = 4;
const MAX_CLOSERS: usize = 16;
const MAX_FIRST_TRIPS: usize = 32;

/// It holds no positions, so an edit that leaves it equal rechecks no caller.
#[derive(PartialEq, Default)]
pub struct Summary {
    pub uses: Vec<Use>,
    pub waited: Vec<i64>,
    pub closes_queued: bool,
    pub closes_shared: bool,
    pub has_directives: bool,
}

#[derive(PartialEq)]
pub struct Use {
    pub root: Root,
    /// The component of the root that is meant.
    pub part: Option<Variable>,
    /// The root is a structure, to any of whose components anything may happen.
    pub touches_parts: bool,
    /// What holds whether or not the caller has put it on the device.
    pub unknown: Effects,
    /// What holds if the caller has, unless that is the same.
    pub resident: Option<Effects>,
}

#[derive(PartialEq, Default)]
pub struct Effects {
    /// The facts that must not hold on entry.
    pub checks: Vec<(Fact, Manner)>,
    /// For each fact, whether the procedure may end it.
    pub closes: [bool; FACTS.len()],
    /// The facts that hold when it returns.
    pub opens: Vec<(Fact, Manner)>,
    pub queue: Option<i64>,
    pub is_mapped: bool,
    pub is_read_by_host: bool,
    /// Whether it is surely on the device afterwards, if the procedure may change that.
    pub stays: Option<bool>,
    /// A fact that the procedure opens and then runs into, and the procedure in which it does.
    pub fault: Option<(Fact, UnitRef)>,
}

/// The reach shrinks with each call, which bounds the cost and ends recursion.
#[tracing::instrument(skip_all)]
#[salsa::tracked]
pub fn mapping_summary(
    db: &dyn Db,
    file: File,
    unit: UnitId,
    family: DirectiveFamily,
    reach: Reach,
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
    let callees = Workspace { db, file };
    let run = |is_assumed: bool| {
        let mut pass = Pass::new(&procedure, body, family, &callees, reach);
        pass.residence.is_assumed = is_assumed || reach.is_routine;
        let (events, residence) = pass.run();
        let effects = effects(&procedure, &body, &events, &residence);
        (events, effects)
    };
    let (events, unknown) = run(false);
    let differs = has(family) || events.depends_on_residence || events.has_concurrent_loop;
    // For a callee both passes follow the same calls, and so number the variables alike.
    let resident = if differs && !reach.is_routine { run(true).1 } else { Vec::new() };
    Some(Summary { has_directives: has(family), ..summarize(&events, unknown, resident) })
}

#[salsa::tracked(returns(copy))]
fn has_directives_off(db: &dyn Db, file: File, unit: UnitId) -> bool {
    let hir = cuf_fortran::file_hir(db, file);
    hir.units.get(unit).is_none() || has_line_off(db, file, Some(hir.spans(unit).whole), &[""])
}

fn summarize(events: &Events, unknown: Vec<Effects>, resident: Vec<Effects>) -> Summary {
    let waited = events.waits.iter().map(|it| it.1).collect();
    let (mut summary, mut touched) = (Summary { waited, ..Summary::default() }, Vec::new());
    for action in events.actions.iter().flatten() {
        match *action {
            Action::CloseQueued => summary.closes_queued = true,
            Action::CloseShared => summary.closes_shared = true,
            Action::CloseParts(variable) => touched.push(variable.index()),
            _ => {}
        }
    }
    let mut resident = resident.into_iter();
    for (at, unknown) in unknown.into_iter().enumerate() {
        let (variable, resident) =
            (&events.variables[at], resident.next().filter(|it| *it != unknown));
        let owner = variable.parent.map_or(variable, |it| &events.variables[it.index()]);
        let is_structure = variable.is(Traits::HAS_DEFAULTS) && variable.parent.is_none();
        let touches_parts = is_structure && (variable.is(Traits::ALIASED) || touched.contains(&at));
        let matters = match events.followed.contains(at) {
            true => unknown != Effects::default() || resident.is_some(),
            false => {
                variable.is(Traits::ARRAY) && !is_structure || touches_parts || unknown.is_mapped
            }
        };
        let root = match owner.home {
            Home::Dummy(position) => Root::Dummy(position),
            Home::Global(_) if matters => Root::Global(owner.clone()),
            _ => continue,
        };
        let part = variable.parent.map(|_| Variable { parent: None, ..variable.clone() });
        summary.uses.push(Use { root, part, touches_parts, unknown, resident });
    }
    summary
}

/// A loop that reads an array and then changes it finds the old one on its first trip.
fn sure_hits_from_entry(procedure: &Procedure, events: &Events) -> Vec<Hit> {
    let mut hits = events.track(procedure, Start::Entry(&[]), |_| false);
    let mut seen = Set::with_capacity(events.items());
    let firsts = hits.iter().copied().filter(|it| !seen.put(it.item) && !it.is_certain);
    let on_first_trip = |it: &Hit| {
        events.checks(*it).any(|it| events.is_direct(it.0))
            && verdicts::is_made_on_first_trip(procedure, it.step)
    };
    let ends: Vec<_> = firsts.take(MAX_FIRST_TRIPS).filter(on_first_trip).collect();
    if !ends.is_empty() {
        hits = events.track(procedure, Start::Entry(&ends), |_| false);
    }
    hits.retain(|it| it.is_certain);
    hits
}

/// For each variable.
fn effects(
    procedure: &Procedure,
    body: &Body<'_>,
    events: &Events,
    residence: &Residence,
) -> Vec<Effects> {
    let is_seen = |id: VariableId| {
        let owner = events.variables[id.index()].parent.unwrap_or(id);
        matches!(events.variables[owner.index()].home, Home::Dummy(_) | Home::Global(_))
    };
    let of_variable = |at: usize| {
        let id = VariableId(at as u32);
        let is_unclear = residence.unclear.contains(&id)
            || residence.entered.contains(&id) && events.mapped.contains(at);
        Effects {
            closes: [!events.followed.contains(at); FACTS.len()],
            is_mapped: events.mapped.contains(at),
            stays: residence.certain.contains(&id).then_some(true).or(is_unclear.then_some(false)),
            ..Effects::default()
        }
    };
    let mut all: Vec<Effects> = (0..events.variables.len()).map(of_variable).collect();
    events.host_uses.iter().for_each(|it| all[it.1.index()].is_read_by_host = true);
    for action in events.actions.iter().flatten() {
        if let Action::Open(fact, variable, _) | Action::Close(fact, variable) = *action {
            all[variable.index()].closes[fact as usize] = true;
        }
    }
    let returns = |step: usize| matches!(procedure.steps[step], Step::Return(_));
    let mut judged = vec![0; events.items()];
    for hit in sure_hits_from_entry(procedure, events) {
        let (fact, variable) = subject(hit.item);
        if returns(hit.step) || !is_seen(variable) {
            continue;
        }
        for (site, _) in events.checks(hit).take(MAX_CHECKS - judged[hit.item]) {
            judged[hit.item] += 1;
            let (checks, check) =
                (&mut all[variable.index()].checks, (fact, events.manner(procedure, site)));
            if !checks.contains(&check) {
                checks.push(check);
            }
        }
    }
    let hits = events.track(procedure, Start::Within, returns);
    for &hit in hits.iter().rev().filter(|it| it.is_certain && returns(it.step)) {
        let (fact, variable) = subject(hit.item);
        let effects = &mut all[variable.index()];
        if is_seen(variable)
            && effects.opens.iter().all(|it| it.0 != fact)
            && let Some((site, cause)) = events.opening(hit)
        {
            let mut manner = events.manner(procedure, site);
            // A caller may know that another arm runs, which works on the other side.
            let closes = |step: &usize| {
                events.actions[*step]
                    .iter()
                    .any(|it| matches!(*it, Action::Close(of, id) if of == fact && id == variable))
            };
            let is_other_arm = |step| {
                Condition::before(procedure, events.anchors[step])
                    .any(|it| manner.conditions.iter().any(|own| own.contradicts(&it)))
            };
            if !manner.conditions.is_empty()
                && (0..procedure.steps.len()).filter(closes).take(MAX_CLOSERS).any(is_other_arm)
            {
                continue;
            }
            manner.conditions.extend(Condition::before(procedure, hit.step));
            manner.needs_absence = matches!(cause, Cause::Clause(_));
            effects.opens.push((fact, manner));
            effects.queue = events.queues.get(&variable).copied().flatten();
        }
    }
    let inner = hits.into_iter().filter(|it| !returns(it.step));
    for verdict in verdicts::of(procedure, body, events, inner) {
        let within = verdict.within.map_or(body.id, |it| it[0]);
        all[verdict.variable.index()].fault = Some((verdict.fact, within));
    }
    all
}
