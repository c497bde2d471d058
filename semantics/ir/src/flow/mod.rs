//! How data moves through the procedures of any language, on the host and on the device.
//!
//! A front end turns a procedure into a [`Procedure`] with a [`Builder`]: a control-flow graph whose
//! [`Step`]s read, write, allocate, copy, call, start work on the device and wait for it. Steps and
//! blocks stand in source order, so a loop is a range of them and only its back edge goes upwards.
//!
//! | To learn | Use |
//! |---|---|
//! | Whether something that one step opens is still open at another | [`Procedure::track`] |
//! | Which reads find no value | [`Procedure::first_reads`], then [`Procedure::unset_path`] |
//! | A launch's grid, scalars and array bounds, as related [`Term`]s | [`Procedure::launches`] |
//! | The values of any terms at a [`Step::Mark`] | [`Procedure::resolve_at_marks`] |
//! | The same through the callers, for a run | A front end's [`Context`] |
//! | What a call does | [`Procedure::follow_calls`], which reads the callee's [`Summary`] |
//!
//! No analysis looks at calls. Each [`Step::Call`] is followed by steps for the worst that it may
//! do: set its arguments and all that is shared, and wait. Following the call puts what the callee
//! really does in their place. That costs a query, so rules follow only the calls that matter.

mod builder;
mod calls;
mod context;
mod demand;
mod doubts;
mod graph;
mod launch;
mod paths;
mod step;
mod summary;
mod term;
mod track;
mod unset_path;
mod values;
mod wrappers;

pub use fixedbitset::FixedBitSet as Set;

pub use self::builder::{Builder, Label};
pub use self::context::{Answer, Aspect, Context, Given, Nature, Quantity, Question, Selector};
pub use self::demand::{Demand, names_a_stop, names_a_test};
pub use self::graph::*;
pub use self::launch::{Array, Bounds, KernelRef, Launch, Remainders, Shape, returns_at_once};
pub use self::step::*;
pub use self::summary::{Callees, Effects, Root, Summary};
pub use self::term::{MAX_DEPTH, Operator, Rounding, Term, Unknown};
pub use self::track::{Facts, Hit};
pub use self::unset_path::{Doubt, UnsetPath};
pub use self::wrappers::Wrapped;
