//! The checks of one typed Fortran unit.

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_base::rules::shared::DUPLICATE_DECLARATION;
use cuf_base::workspace::options;
use cuf_fortran::Body;

use super::{
    arithmetic, binding, calls, directives, fortran, fortran_cuda, fortran_language, is_selected,
};

pub struct Check {
    pub rules: &'static [&'static Rule],
    pub run: fn(&Body<'_>, &mut Vec<Diagnostic>),
}

/// Those that stand alone.
pub static CHECKS: &[&Check] = &[&binding::CHECK, &calls::CHECK, &arithmetic::CHECK];

/// Those whose rules share a walk. A statement with an error gets no second one, so an earlier
/// family may explain what a later one finds.
static FAMILIES: &[&Check] =
    &[&fortran::CHECK, &fortran_language::CHECK, &fortran_cuda::CHECK, &directives::CHECK];

static OF_ANY_FAMILY: &[&Rule] = &[&fortran::NONSTANDARD, &DUPLICATE_DECLARATION];

/// Adds to the faults that typing found.
pub fn run(body: &Body<'_>, found: &mut Vec<Diagnostic>) {
    let db = body.sema.db;
    let selection = &options(db, db.file(body.id.file)).selection;
    let selects = |rules: &[&Rule]| rules.iter().any(|rule| is_selected(selection, rule));
    let is_wanted = |family: &Check| selects(family.rules) || selects(OF_ANY_FAMILY);
    let run_with = |all_families: bool, found: &mut Vec<Diagnostic>| {
        let families = FAMILIES.iter().filter(|it| all_families || is_wanted(it));
        families
            .chain(CHECKS.iter().filter(|it| selects(it.rules)))
            .for_each(|it| (it.run)(body, found));
    };
    let typing_faults = found.len();
    run_with(false, found);
    // A family that is not selected matters only where there is something for it to explain.
    if found.len() > typing_faults && !FAMILIES.iter().all(|it| is_wanted(it)) {
        found.truncate(typing_faults);
        run_with(true, found);
    }
    fortran::drop_echoes(body, found);
}
