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
mod phases;
pub(super) mod regions;
pub(super) mod schedule;
mod suspects;
mod teams;

pub(super) use self::atomic::atomic_target;
pub use self::hazards::{Hazard, HazardKind};
pub(crate) use self::iterations::independent_depth;
pub use self::suspects::{Doubt, Review, Suspect, has_parallel_loops, review};
pub(super) use self::teams::asks_for_team;
