//! Bounds of ours, moved out to what a trial needed.

use cuf_ir::flow::Term;

use super::Trial;
use super::suspects::Overrun;
use crate::cpu::Array;
use crate::plan::{Plan, Purpose};

/// A subscript further below a lower bound than this comes of some other choice.
const WIDEST_HALO: u64 = 16;

/// `None` if no bound can move.
pub fn fit<'a>(trial: &Trial<'a>) -> Option<Plan<'a>> {
    let mut plan = trial.plan.clone();
    let mut overruns: Vec<&Overrun> = trial.suspects.iter().flat_map(|it| &it.overruns).collect();
    // The size of a whole array says less than a subscript does, and is tried last.
    overruns
        .sort_by_key(|it| matches!(it.extent, Term::Binary(cuf_ir::flow::Operator::Multiply, _)));
    for overrun in &overruns {
        let is_loose =
            plan.choices == trial.plan.choices || plan.open_in(&overrun.extent).len() == 1;
        if overrun.excess(&plan).1 > 0 && (is_loose || !matches!(overrun.extent, Term::Binary(..)))
        {
            move_to(&mut plan, overrun, &overrun.extent, &overrun.end(), |end| {
                end > overrun.greatest
            });
        }
    }
    let reach = trial
        .outcome
        .survey
        .reach
        .get(&Array::DynamicShared)
        .and_then(|&it| u32::try_from(it).ok());
    if let Some(reach) = reach.filter(|&it| {
        plan.is_shared_chosen && u64::from(it) <= plan.subject.limits.static_shared_bytes
    }) {
        plan.choices.shared_bytes = plan.choices.shared_bytes.max(reach);
    }
    // A read past the end gives 0, which as a subscript would pass for a halo.
    if plan.choices == trial.plan.choices {
        for overrun in overruns {
            let end = plan.value(&overrun.end())?;
            if (1..=WIDEST_HALO).contains(&overrun.excess(&plan).0) {
                move_to(&mut plan, overrun, &overrun.lower, &overrun.lower, |lower| {
                    lower <= overrun.least
                });
                if plan.value(&overrun.end())? < end {
                    move_to(&mut plan, overrun, &overrun.extent, &overrun.end(), |it| it >= end);
                }
            }
        }
    }
    // Subscripts that follow no choice of ours need what they need.
    let is_needed = trial.suspects.iter().all(|it| {
        it.data.contents.is_empty() && it.overruns.iter().all(|it| it.followed.is_empty())
    });
    let fitted =
        (plan.choices != trial.plan.choices).then(|| trial.plan.with(plan.choices).ok())?;
    fitted.filter(|it| is_needed || !it.is_larger_than(2))
}

/// Moves a quantity of `bound` that the subscripts do not follow, until `term` passes a test.
fn move_to(
    plan: &mut Plan,
    overrun: &Overrun,
    bound: &Term,
    term: &Term,
    passes: impl Fn(i64) -> bool,
) {
    let mut loose = plan.open_in(bound);
    loose.retain(|it| !overrun.followed.contains(it));
    // Of several, the slowest dimension's.
    loose.reverse();
    loose.sort_by_key(|&it| plan.model.purposes[it as usize] != Purpose::Room);
    let moved = loose.into_iter().find_map(|it| Some((it, plan.solve(term, it, &passes)?)));
    plan.choices.values.extend(moved);
}
