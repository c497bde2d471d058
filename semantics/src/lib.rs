//! Names, types, the kernel IR and the rules.
//!
//! Everything is a salsa query over file texts and settings. Only `workspace` touches the disk.

pub mod c;
pub mod check;
pub mod diagnostic;
pub mod fixture;
pub mod fortran;
pub mod kernel;
pub mod rules;
pub mod spelling;
pub mod workspace;
