//! A launch of the kernel in the workspace, which lends its shape.

use cuf_semantics::kernel::KernelInfo;
use cuf_semantics::workspace::{Db, File};

pub struct Example {
    pub block: [u32; 3],
    pub place: String,
}
impl Example {
    pub fn find(_db: &dyn Db, _file: File, _kernel: &KernelInfo) -> Option<Example> {
        None
    }
    pub fn constant_grid(&self) -> Option<[u32; 3]> {
        None
    }
    pub fn constant_arguments(&self) -> Vec<(&str, i64)> {
        Vec::new()
    }
    pub fn grid_for(&self, _value_of: impl Fn(&str) -> Option<i64>) -> Option<[u32; 3]> {
        None
    }
}
