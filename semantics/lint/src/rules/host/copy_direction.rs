use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_c::host::{At, Event};
use cuf_ir::flow::Memory;

use super::memory::{Context, direction};

declare_rule! {
    /// ## What it does
    /// Finds copies of HIP and CUDA whose direction does not fit the memory that their pointers were
    /// allocated in. Page-locked and managed memory fit either end.
    ///
    /// ## Why is this bad?
    /// If the pointers are swapped, the copy overwrites the data that it should have moved. If the
    /// direction alone is wrong, the result depends on the runtime.
    ///
    /// ## Example
    /// ```cpp
    /// hipMalloc(&d, bytes);
    /// hipMemcpy(d, h, bytes, hipMemcpyDeviceToHost);
    /// ```
    /// Use instead:
    /// ```cpp
    /// hipMemcpy(d, h, bytes, hipMemcpyHostToDevice);
    /// ```
    pub COPY_DIRECTION: "copy-direction", Warning
}

pub fn check<'db>(cx: &Context<'db>, at: At, event: &'db Event) -> Option<Diagnostic> {
    let (prototype, stated, sides) = direction(&cx.host, at, event)?;
    let ends = [("src", "source"), ("dst", "target")].into_iter().zip(&sides);
    ends.into_iter().find_map(|((parameter, role), &side)| {
        let (name, allocation) = match prototype.position(&[parameter]) {
            Some(position) => {
                let operand = event.operands.get(position)?;
                let allocation = match side {
                    Memory::Device => cx.host_allocation(at, operand)?,
                    _ => cx.allocation(at, operand).filter(|it| it.memory == Memory::Device)?,
                };
                (cx.quote(operand), Some(allocation))
            }
            None if side == Memory::Host => {
                (cx.quote(&event.operands[prototype.position(&["symbol"])?]), None)
            }
            None => return None,
        };
        let [wanted, actual] =
            if side == Memory::Host { ["host", "device"] } else { ["device", "host"] };
        let message =
            format!("`{stated}` needs a {role} on the {wanted}, but {name} is on the {actual}");
        let warning = Diagnostic::new(&COPY_DIRECTION, event.span, message)
            .help("the target comes first; swap the pointers, or change the direction");
        Some(allocation.iter().fold(warning, |warning, it| it.label(warning)))
    })
}
