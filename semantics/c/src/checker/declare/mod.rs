//! Declarations: what they name, and of which type. They hold no body of their own.

pub(super) mod accounted;
pub(super) mod attributes;
pub(super) mod classes;
pub(super) mod declarators;
pub(super) mod functions;
pub(super) mod items;
pub(super) mod kernels;
mod parameters;
pub(super) mod placement;
pub(super) mod pragmas;
pub(super) mod records;
pub(super) mod special_members;
pub(super) mod specifiers;
pub(super) mod variables;
