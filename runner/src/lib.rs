//! One kernel launch on one device.

pub mod cpu;
pub mod launch;
pub mod ptx;
