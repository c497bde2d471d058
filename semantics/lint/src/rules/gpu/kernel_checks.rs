//! The checks of one kernel, and which finding explains which.

use cuf_base::diagnostic::Rule;
use cuf_base::workspace::options;

use super::context::Context;
use super::{
    bank_conflict, data_race, divergence, double_literal, index_overflow, missing_guard,
    out_of_bounds, uncoalesced, zero_based_index,
};

pub struct Check {
    pub rules: &'static [&'static Rule],
    /// If one of these finds its fault, this check would only report the consequences.
    pub explained_by: &'static [&'static Check],
    /// Says whether it found a fault that has consequences.
    pub run: fn(&mut Context<'_>) -> bool,
}

pub static CHECKS: &[&Check] = &[
    &divergence::CHECK,
    &data_race::CHECK,
    &zero_based_index::CHECK,
    &missing_guard::CHECK,
    &out_of_bounds::CHECK,
    &index_overflow::CHECK,
    &uncoalesced::CHECK,
    &bank_conflict::CHECK,
    &double_literal::CHECK,
];

/// Runs the checks of the selected rules, and those that may explain their findings.
pub fn run(cx: &mut Context<'_>) {
    let selection = &options(cx.db, cx.file).selection;
    let mut outcomes = Vec::new();
    for check in
        CHECKS.iter().filter(|it| it.rules.iter().any(|rule| super::is_selected(selection, rule)))
    {
        finds_fault(cx, check, &mut outcomes);
    }
}

fn finds_fault(
    cx: &mut Context<'_>,
    check: &'static Check,
    outcomes: &mut Vec<(&'static Check, bool)>,
) -> bool {
    if let Some(&(_, outcome)) = outcomes.iter().find(|it| std::ptr::eq(it.0, check)) {
        return outcome;
    }
    let is_explained = check.explained_by.iter().any(|cause| finds_fault(cx, cause, outcomes));
    let outcome = is_explained || (check.run)(cx);
    outcomes.push((check, outcome));
    outcome
}
