//! The heap in HIP's device code.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_syntax::preprocess::Preprocessed;

use crate::hir::{Execution, Program, Role, Symbol};

const SWITCH: &str = "__HIP_ENABLE_DEVICE_MALLOC__";

declare_rule! {
    /// ## What it does
    /// Finds `malloc` and `free` in HIP's device code, when `__HIP_ENABLE_DEVICE_MALLOC__` is not set to a
    /// value other than zero.
    ///
    /// ## Why is this bad?
    /// The code compiles, and the kernel traps at the call.
    ///
    /// ## Example
    /// ```cpp
    /// __global__ void k() { int *cell = (int *)malloc(4); }
    /// ```
    /// Use instead:
    /// ```cpp
    /// #define __HIP_ENABLE_DEVICE_MALLOC__ 1
    /// __global__ void k() { int *cell = (int *)malloc(4); }
    /// ```
    pub DEVICE_MALLOC: "device-malloc", Warning
}

pub(super) fn is_enabled(preprocessed: &Preprocessed) -> bool {
    let setting = preprocessed.definitions.iter().rfind(|it| it.name == SWITCH);
    let is_zero =
        |body: &str| body.trim_matches(['(', ')', ' ', '0', 'u', 'U', 'l', 'L']).is_empty();
    setting.is_some_and(|it| !is_zero(&it.body) && it.body != "false")
}

pub(super) fn check(program: &Program, found: &mut Vec<Diagnostic>) {
    for call in program.occurrences.iter().filter(|it| it.role == Role::Call) {
        let on_device = call.within.is_some_and(|id| {
            matches!(program.functions[id].execution, Execution::Kernel | Execution::Device)
        });
        if let Symbol::Builtin(builtin) = call.symbol
            && matches!(builtin.name.as_str(), "malloc" | "free")
            && on_device
        {
            let message = format!(
                "`{}` traps in device code unless `{SWITCH}` is set to a value other than zero",
                builtin.name
            );
            found.push(
                Diagnostic::new(&DEVICE_MALLOC, call.span, message)
                    .help(format!("build with `-D{SWITCH}=1`")),
            );
        }
    }
}
