use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_c::host::{Action, Event, deallocator, runtime_name};

use super::memory::span_of;

declare_rule! {
    /// ## What it does
    /// Finds pointers that HIP or CUDA host code launches a kernel on, copies, reads or frees after
    /// every path has freed them.
    ///
    /// ## Why is this bad?
    /// The call fails, or works on memory that now belongs to something else.
    ///
    /// ## Example
    /// ```cpp
    /// hipFree(d);
    /// hipMemcpy(h, d, bytes, hipMemcpyDeviceToHost);
    /// ```
    /// Use instead:
    /// ```cpp
    /// hipMemcpy(h, d, bytes, hipMemcpyDeviceToHost);
    /// hipFree(d);
    /// ```
    pub USE_AFTER_FREE: "use-after-free", Warning
}

pub fn check(event: &Event) -> Option<Diagnostic> {
    let operand = event.operands.iter().find(|it| it.freed_at.is_some())?;
    // These are the way to ask whether a pointer is still valid.
    if runtime_name(event.name()).is_some_and(|it| it.contains("Get"))
        || matches!(event.action, Action::Store(_))
    {
        return None;
    }
    let name = operand.slot()?.name();
    let message = match deallocator(event.name()) {
        Some(_) => format!("`{name}` is freed twice"),
        None => format!("`{name}` is used after it is freed"),
    };
    Some(
        Diagnostic::new(&USE_AFTER_FREE, span_of(operand, event), message)
            .label(operand.freed_at?, "freed here"),
    )
}
