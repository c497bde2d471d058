//! The command lines.

pub mod check;
pub mod ls;
pub mod ptx;
pub mod run;
