//! The statements and expressions of one body.

pub(super) mod calls;
pub(super) mod casts;
pub(super) mod compiler_builtins;
mod conditionals;
pub(super) mod constructors;
pub(super) mod conversions;
pub(super) mod desugaring;
pub(super) mod expressions;
mod folds;
pub(super) mod generic_builtins;
mod host_code;
pub(super) mod initializers;
pub(super) mod lambdas;
pub(super) mod launches;
pub(super) mod literals;
pub(super) mod members;
pub(super) mod objects;
pub(super) mod operators;
pub(super) mod overloads;
pub(super) mod places;
mod resolution;
pub(super) mod statements;
