//! Names, types, the kernel IR and the rules.

pub mod fortran;
