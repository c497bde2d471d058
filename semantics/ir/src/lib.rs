//! The kernel IR: typed SSA over scalars, to which all three languages are lowered.
//!
//! Front ends make it with a [`Builder`]. The GPU rules read it [flattened](flatten), while every
//! access still has its object, subscripts and span. The code generator reads nothing else.

mod address;
pub mod analysis;
mod builder;
mod builtin;
mod cfg;
mod data;
pub mod flow;
mod fold;
mod formula;
mod image;
mod info;
mod inline;
mod ir;
pub mod library;
mod math;
mod op;
mod parse;
mod print;
mod probes;
mod promote;
mod signature;
mod simplify;
mod structured;
#[cfg(test)]
mod tests;
mod verify;

pub use address::Subscript;
pub use builder::{Builder, Variable};
pub use builtin::{CallContext, Lanes, Operation, Transfer, expand_names};
pub use cfg::{Dominators, Loop, Loops};
pub use data::{DataType, Field, Record, descriptor};
pub use fold::fold;
pub use formula::{Formula, Input};
pub use image::{ImageField, ImageOp, ImageType, Texel};
pub use info::{KernelInfo, KernelKey};
pub use inline::{flatten, inline_calls};
pub use ir::*;
pub use math::Math;
pub use op::*;
pub use parse::parse;
pub use probes::{CheckedSubscript, Probe, Probes};
use promote::promote_locals;
pub use signature::*;
pub use simplify::{Replacements, normalize, order_blocks, remove_dead_code, simplify};
pub use structured::{CountedLoop, If};
pub use verify::verify;
