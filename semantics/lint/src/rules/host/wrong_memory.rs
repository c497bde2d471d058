use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_c::host::{Action, At, Event, deallocator, runtime_name};
use cuf_ir::flow::Memory;

use super::memory::{Context, span_of};

declare_rule! {
    /// ## What it does
    /// Finds HIP and CUDA host code that gives a kernel a pointer into the host's ordinary memory:
    /// from `malloc`, `new`, a `std::vector`, an array or a variable, or one that the function
    /// copies as the host's while the kernel does not get the copy. It also finds host code that
    /// reads or writes the device's memory, and memory that the other side's function fills or frees.
    ///
    /// Host memory is not reported under `--gpu-memory unified`, nor in a file that registers
    /// memory, advises on it or asks for access to pageable memory.
    ///
    /// ## Why is this bad?
    /// Each side faults on the other's addresses.
    ///
    /// ## Example
    /// ```cpp
    /// float *h = (float *)malloc(bytes), *d;
    /// hipMalloc(&d, bytes);
    /// scale<<<blocks, 256>>>(h, n);
    /// ```
    /// Use instead:
    /// ```cpp
    /// scale<<<blocks, 256>>>(d, n);
    /// ```
    pub WRONG_MEMORY: "wrong-memory", Warning
}

pub fn check<'db>(cx: &Context<'db>, at: At, event: &'db Event) -> Vec<Diagnostic> {
    let (name, first) = (event.name(), event.operands.get(..1).unwrap_or_default());
    let is_fill = runtime_name(name).is_some_and(|it| it.starts_with("Memset"));
    let is_own = event.call().is_some_and(|it| it.definition.is_some());
    let frees = deallocator(name).filter(|_| !is_own);
    let (operands, wanted, consequence) = match (&event.action, frees) {
        (Action::Launch { .. }, _) => {
            (&event.operands[..], Memory::Device, "a kernel cannot reach".to_owned())
        }
        (Action::Touch, _) => (first, Memory::Host, "host code cannot reach".to_owned()),
        (_, Some(memory)) => (first, memory, format!("`{name}` cannot free")),
        _ if is_fill => (first, Memory::Device, format!("`{name}` cannot fill")),
        _ => return Vec::new(),
    };
    let fault = |operand| {
        let allocation = match wanted {
            Memory::Device if matches!(event.action, Action::Launch { .. }) => cx
                .host_allocation(at, operand)
                .or_else(|| cx.copied_from_host(at, event, operand))?,
            Memory::Device => cx.host_allocation(at, operand)?,
            _ => cx.allocation(at, operand).filter(|it| it.memory == Memory::Device)?,
        };
        let side = if wanted == Memory::Device { "host" } else { "device" };
        let message =
            format!("{} points to the {side}'s memory, which {consequence}", cx.quote(operand));
        Some(allocation.label(Diagnostic::new(&WRONG_MEMORY, span_of(operand, event), message)))
    };
    operands.iter().filter_map(fault).collect()
}
