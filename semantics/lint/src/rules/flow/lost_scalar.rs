use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_ir::flow::{Kind, Memory, Set, Side, Step, Traits, WorkKind};

use super::{Check, Context};

declare_rule! {
    /// ## What it does
    /// Finds host scalars that a kernel loop assigns, other than by a reduction, and that the host
    /// then reads or returns.
    ///
    /// ## Why is this bad?
    /// Each thread has a copy of its own, and none comes back. The host sees the value from before
    /// the loop, where the same code without the directive gives the last one.
    ///
    /// ## Example
    /// ```fortran
    /// !$cuf kernel do <<<*, *>>>
    /// do i = 1, n
    ///   if (a_d(i) < 0.0) failed = 1
    /// end do
    /// if (failed == 1) stop
    /// ```
    /// Use instead:
    /// ```fortran
    /// !$cuf kernel do <<<*, *>>>
    /// do i = 1, n
    ///   if (a_d(i) < 0.0) failed = max(failed, 1)
    /// end do
    /// if (failed == 1) stop
    /// ```
    pub LOST_LOOP_SCALAR: "lost-loop-scalar", Warning
}

pub static CHECK: Check = Check { rules: &[&LOST_LOOP_SCALAR], run: check };

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let is_loop = |it: &Step| matches!(it, Step::Start(it) if it.kind == WorkKind::Loop);
    if !cx.uses_device
        || matches!(procedure.kind, Kind::Kernel | Kind::Device)
        || !procedure.steps.iter().any(is_loop)
    {
        return;
    }
    let scalars = procedure.variables_where(|it| {
        it.memory == Memory::Host
            && !it.is(Traits::ARRAY | Traits::ALIASED | Traits::HAS_DEFAULTS | Traits::STRUCTURE)
    });
    let ([clobbered, _], outputs) =
        (procedure.clobbered(), procedure.variables_where(|it| it.is(Traits::OUTPUT)));
    let hits = procedure.track(Set::with_capacity(scalars.len()), |facts, step| match step {
        Step::Start(work) if work.kind == WorkKind::Loop => work
            .writes
            .iter()
            .filter(|it| scalars[it.index()])
            .for_each(|it| facts.open(it.index())),
        Step::Read(it) if it.side != Side::Device => facts.require(it.variable.index()),
        Step::Write(it) if it.side != Side::Device => facts.close(it.variable.index()),
        Step::Clobber { on_device: false } => facts.close_each(&clobbered),
        Step::Return(_) => outputs.ones().for_each(|it| facts.check(it)),
        _ => {}
    });
    let mut is_done = Set::with_capacity(scalars.len());
    for hit in hits.iter().filter(|it| it.is_certain && !is_done.put(it.item)) {
        let name = &procedure.variables[hit.item].name;
        let in_loop = |step: &Step| match step {
            Step::Write(it) if it.variable.index() == hit.item && it.side == Side::Device => {
                Some(it.span)
            }
            _ => None,
        };
        let Some(write) =
            procedure.above(hit.step, in_loop).or_else(|| procedure.steps.iter().find_map(in_loop))
        else {
            continue;
        };
        let diagnostic = match procedure.steps[hit.step] {
            Step::Read(read) => {
                let message = format!(
                    "the host reads `{name}`, but what the kernel loop assigns to it stays on the device"
                );
                Diagnostic::new(&LOST_LOOP_SCALAR, read.span, message)
                    .label(write, "each thread assigns its own copy")
            }
            _ => {
                let message = format!(
                    "each thread assigns its own copy of `{name}`, so the caller never gets this value"
                );
                Diagnostic::new(&LOST_LOOP_SCALAR, write, message)
            }
        };
        found
            .push(diagnostic.help("make it a reduction, or a device variable that is copied back"));
    }
}
