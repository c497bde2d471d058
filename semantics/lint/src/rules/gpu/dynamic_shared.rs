use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_base::workspace::{Db, File, options};
use cuf_ir::analysis::Subject;
use cuf_ir::analysis::shortfall::{Shortfall, has_known_bytes, shared_shortfall};
use cuf_ir::flow::{KernelRef, Launch, Shape};
use cuf_ir::{KernelKey, WarpSize};

use super::context::sizes;
use super::report::Traits;
use crate::kernels;

declare_rule! {
    /// ## What it does
    /// Finds launches that give a kernel's dynamic shared arrays no bytes, or fewer than its threads
    /// use, or so many that they and its static arrays pass 48 KiB, where neither the launch's file
    /// nor the kernel's calls `cudaFuncSetAttribute`.
    ///
    /// ## Why is this bad?
    /// An assumed-size, automatic or `extern` shared array has only the bytes of the launch's third
    /// parameter. Past them, threads fault or overwrite other data.
    ///
    /// ## Example
    /// ```fortran
    /// real, shared :: s(*)
    /// ! ...
    /// call reverse<<<blocks, 256, 256>>>(a_d)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call reverse<<<blocks, 256, 256 * 4>>>(a_d)
    /// ```
    pub DYNAMIC_SHARED_SIZE: "dynamic-shared-size", Warning
}

pub fn check(db: &dyn Db, file: File, launch: &Launch, traits: &Traits) -> Option<Diagnostic> {
    let report = |message: String| Diagnostic::new(&DYNAMIC_SHARED_SIZE, launch.span, message);
    let bytes = launch.shape.bytes.as_ref().map_or(Some(0), |it| it.constant());
    let limit = options(db, file).gpu.limits.static_shared_bytes as i64;
    let fixed = traits.static_shared_bytes as i64;
    if let Some(bytes) = bytes.filter(|&it| it > 0 && it.saturating_add(fixed) > limit)
        && ![file, db.file(launch.kernel.file)]
            .iter()
            .any(|&it| super::elsewhere::sets_kernel_attributes(db, it))
    {
        let own =
            if fixed > 0 { format!(", with the kernel's own {fixed},") } else { String::new() };
        let message = format!(
            "{bytes} bytes of shared memory{own} are more than the {limit} that a kernel gets unasked"
        );
        return Some(
            report(message).help("raise the kernel's limit with `cudaFuncSetAttribute` first"),
        );
    }
    let array = traits.dynamic_shared.as_ref().filter(|_| has_known_bytes(&launch.shape))?;
    let shortfall = shortfall(db, Question::new(db, launch.kernel.clone(), launch.shape.clone()));
    if bytes == Some(0) && shortfall.is_some() {
        let message = format!(
            "`{}` has the dynamic shared array `{array}`, but the launch gives it no bytes",
            launch.kernel.name
        );
        return Some(report(message).help("give their number as the third launch parameter"));
    }
    let Shortfall { given, needed, block, is_example } = shortfall.clone()?;
    let example =
        if is_example { format!("for a block of {}, ", sizes(block)) } else { String::new() };
    let message = format!(
        "{example}the launch gives `{array}` {given} bytes, but the threads use at least {}",
        needed?
    );
    Some(report(message).help("the third launch parameter counts bytes, not elements"))
}

#[salsa::interned]
struct Question<'db> {
    kernel: KernelRef,
    shape: Shape,
}

#[salsa::tracked]
fn shortfall<'db>(db: &'db dyn Db, question: Question<'db>) -> Option<Shortfall> {
    let kernel = question.kernel(db);
    let file = db.file(kernel.file);
    let at = |warp_size| {
        let (_, ref module) = kernels::module_of(db, file, KernelKey::of(kernel.key?), warp_size)?;
        shared_shortfall(&Subject::new(module, module.kernels.first()?)?, question.shape(db))
    };
    match kernels::warp_size(db, file) {
        Some(size) => at(size),
        None => at(WarpSize::Narrow).filter(|_| at(WarpSize::Wide).is_some()),
    }
}
