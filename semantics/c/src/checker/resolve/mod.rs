//! Conversions, and the choice among overloads.

pub(super) mod calls;
pub(super) mod conversions;
pub(super) mod overloads;
