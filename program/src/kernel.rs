//! A kernel that the program launches.

use cuf_base::workspace::File;
use cuf_codegen::{Compiled, Entry, Variable};
use cuf_ir::{KernelInfo, Space};

use crate::layout::Element;

pub struct Kernel {
    pub file: File,
    pub info: KernelInfo,
    pub compiled: Compiled,
    /// One for each argument.
    pub elements: Vec<Element>,
    /// For each argument, whether its dummy is `contiguous`.
    pub is_dense: Vec<bool>,
    pub variables: Vec<Shared>,
}

/// A variable that outlives a launch.
pub struct Shared {
    /// Among the variables of the compiled module.
    pub index: usize,
    /// The generated procedure that hands it to the runtime, which owns it if there is none.
    pub provider: Option<String>,
    pub element: Element,
}

impl Kernel {
    pub fn entry(&self) -> &Entry {
        &self.compiled.entries[0]
    }
}

pub fn outlives_launch(variable: &Variable) -> bool {
    let global = &variable.global;
    global.space != Space::Shared && !global.immutable && !global.name.is_empty()
}
