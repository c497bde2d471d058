//! A launch that a running program made, and that no plan of ours describes.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{Db, File};
use cuf_codegen::Compiled;
use cuf_ir::{DataType, KernelInfo};

use crate::cpu::Finding;
use crate::data::{Form, Number, flattened, npy};
use crate::launch::Shape;
use crate::plan::Plan;
use crate::report::findings::Translator;

/// An argument, a module variable, or an array that one of them leads to.
#[derive(Debug, Clone)]
pub struct Seen {
    pub name: String,
    pub data: DataType,
    /// The bytes of a scalar or a descriptor.
    pub value: Option<Vec<u8>>,
    pub lower: Vec<i64>,
    pub extents: Vec<u64>,
    /// The buffer that holds it, and the byte at which it starts there.
    pub buffer: Option<(usize, i64)>,
}

impl Seen {
    pub fn named(name: String, data: DataType) -> Seen {
        Seen { name, data, value: None, lower: Vec::new(), extents: Vec::new(), buffer: None }
    }
}

/// Words the CPU device's findings. `seen` has the arguments, the module variables, and then the rest.
pub fn explain(
    db: &dyn Db,
    file: File,
    kernel: &KernelInfo,
    compiled: &Compiled,
    shape: Shape,
    seen: &[Seen],
    findings: &[Finding],
) -> Vec<Diagnostic> {
    let subject = crate::run::subject(compiled, db, file).expect("the kernel is compiled");
    let plan = &Plan::observed(subject, shape, seen);
    Translator { db, file, compiled, plan, definition: kernel.span }.diagnostics(findings)
}

/// A scalar as `--arg` reads it, if that gives the same bytes.
pub fn number_text(data: &DataType, bytes: &[u8]) -> Option<String> {
    let number = Number::read(data.scalar().map(|_| data)?, bytes);
    number.as_float().is_finite().then(|| number.text(data))
}

/// Writes a Fortran array or scalar as `--arg` reads it.
pub fn save(path: &Path, data: &DataType, extents: &[u64], bytes: &[u8]) -> Result<()> {
    ensure!(
        !path.is_symlink(),
        "{} is a link; remove it, or choose another folder",
        path.display()
    );
    let ((item, count), mut shape) = (flattened(data), extents.to_vec());
    match shape.first_mut() {
        Some(fastest) => *fastest *= count,
        None => shape.extend((count > 1).then_some(count)),
    }
    let written = npy::write(path, &Form { item, shape, column_major: true }, bytes);
    written.with_context(|| format!("cannot write {}", path.display()))
}
