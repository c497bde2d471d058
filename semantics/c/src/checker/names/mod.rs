//! Scopes, and what a name means in them.

pub(crate) mod bindings;
pub(super) mod identities;
pub(super) mod lookup;
pub(super) mod scopes;
pub(crate) mod undeclared;
pub(super) mod visible;
