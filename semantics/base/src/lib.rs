//! Files, settings, targets and what a diagnostic is.
//!
//! Everything above is a salsa query over these inputs. Only `workspace` touches the disk.

pub mod diagnostic;
pub mod edits;
pub mod fixture;
pub mod recycle;
pub mod rules;
pub mod spelling;
pub mod wording;
pub mod workspace;
