//! OpenACC and OpenMP compute regions and `do concurrent`, as kernels.
//!
//! [`regions`] cuts host code into kernels and says which loops are parallel. [`iterations`] reads
//! what those loops do, [`hazards`] what goes wrong in them, and [`suspects`] which deserve the
//! analyses of the IR. [`schedule`] gives loops to threads, for the outliner of kernel loops.

mod atomic;
mod directives;
pub(super) mod elements;
pub(super) mod gangs;
mod hazards;
mod iterations;
mod linear;
mod phases;
pub(super) mod regions;
pub(super) mod schedule;
mod sections;
mod suspects;
mod teams;

pub(super) use self::atomic::atomic_target;
pub use self::hazards::{Hazard, HazardKind};
pub(crate) use self::iterations::independent_depth;
pub use self::sections::{Overrun, overruns};
pub use self::suspects::{Doubt, Review, Suspect, has_parallel_loops, review};
pub(super) use self::teams::asks_for_team;

/// The kernel that follows this one in the same `kernels` region.
pub fn next_in_region(
    unit: &crate::hir::Unit,
    key: cuf_ir::KernelKey,
) -> Option<cuf_ir::KernelKey> {
    let key_of =
        |it: &regions::Piece| super::entry::key_of_stmt(crate::hir::UnitId(key.item), it.item.stmt);
    let opening = |it: &regions::Piece| it.opening.map(|it| it.0);
    let pieces = regions::pieces(unit);
    let pair = pieces.windows(2).find(|it| key_of(&it[0]) == key)?;
    (opening(&pair[0]).is_some() && opening(&pair[0]) == opening(&pair[1]))
        .then(|| key_of(&pair[1]))
}
