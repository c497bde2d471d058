//! GPU bugs that compile.

mod bank_conflict;
mod clause_edits;
pub(super) mod context;
mod data_race;
mod divergence;
mod double_literal;
mod dynamic_shared;
mod elsewhere;
mod equal_kernels;
mod grid_size;
mod index_overflow;
pub(super) mod isolation;
mod kernel_checks;
mod lane_masks;
mod launch_limits;
mod memory_limits;
mod missing_guard;
mod out_of_bounds;
pub(crate) mod parallel_loops;
mod report;
mod uncoalesced;
mod wave_size;
mod waves;
mod zero_based_index;

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_base::workspace::{Db, File, options};
use rustc_hash::FxHashSet;

use self::context::line_of;
use self::isolation::Errors;
pub use self::report::KERNEL_NOT_ANALYZED;
use super::is_selected;
use crate::{kernels, launches};

/// Those about launches and limits. [`kernel_checks`] lists the rest.
static OTHER_RULES: &[&Rule] = &[
    &memory_limits::SHARED_MEMORY_LIMIT,
    &memory_limits::CONSTANT_MEMORY_LIMIT,
    &launch_limits::LAUNCH_LIMIT,
    &grid_size::SWAPPED_GRID_AND_BLOCK,
    &grid_size::TRUNCATED_GRID,
    &dynamic_shared::DYNAMIC_SHARED_SIZE,
    &parallel_loops::MISSING_REDUCTION,
    &parallel_loops::MISSING_PRIVATE,
    &parallel_loops::UNSET_PRIVATE,
    &lane_masks::LANE_MASK_TYPE,
    &lane_masks::TRUNCATED_LANE_MASK,
    &wave_size::LITERAL_WAVE_SIZE,
    &report::KERNEL_NOT_ANALYZED,
];

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    kernel_checks::CHECKS.iter().flat_map(|it| it.rules).chain(OTHER_RULES).copied()
}

/// `known` is what the front end found.
pub fn check(db: &dyn Db, file: File, known: &[Diagnostic]) -> Vec<Diagnostic> {
    if !rules().any(|rule| is_selected(&options(db, file).selection, rule)) {
        return Vec::new();
    }
    if let Some(hints) = report::of_incomplete_source(db, file, known) {
        return hints;
    }
    let errors = Errors::new(db, file, known);
    let mut found = memory_limits::check_constants(db, file);
    for kernel in kernels::in_file(db, file).into_iter().filter(|it| !it.is_offloaded) {
        let report = report::kernel_report(db, file, kernel.key);
        if report.spans.iter().all(|&it| errors.spare_structure(it)) {
            found.extend(report.diagnostics.iter().cloned());
        }
    }
    if options(db, file).language.is_fortran() {
        let units = parallel_loops::check(db, file).filter(|it| errors.spare_structure(it.0));
        found.extend(units.flat_map(|it| it.1).cloned());
    }
    found.extend(report::unused_templates(db, file));
    found.extend(waves::check(db, file));
    for launch in launches::in_file(db, file) {
        let traits = report::traits_of(db, &launch.kernel);
        let swapped = grid_size::check_order(db, launch);
        let fault = match launch_limits::check(db, file, launch, traits) {
            Some(error) => Some(Diagnostic {
                fixes: swapped.into_iter().flat_map(|it| it.fixes).collect(),
                ..waves::doubt(db, file, error, "__GFX")
            }),
            None if !errors.spare_structure(launch.host) => None,
            None => swapped
                .or_else(|| dynamic_shared::check(db, file, launch, traits?))
                .or_else(|| grid_size::check_rounding(db, file, launch, traits?)),
        };
        found.extend(fault);
    }
    let mut found: Vec<_> =
        found.into_iter().map(|it| it.absolute(db)).filter(|it| errors.spare(it)).collect();
    // A line of a template or a device procedure is reached once for each of its users.
    found.sort_by_key(|it| it.severity);
    let mut seen = FxHashSet::default();
    found.retain(|it| seen.insert((it.rule.code, line_of(db, it.span))));
    found
}
