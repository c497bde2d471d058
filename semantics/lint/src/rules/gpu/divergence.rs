use cuf_base::diagnostic::{Severity, declare_rule};
use cuf_ir::analysis::divergence::{self, Divergence};
use cuf_ir::{Block, Op};
use cuf_syntax::{Language, Span};
use rustc_hash::FxHashSet;

use super::context::Context;
use super::kernel_checks::Check;

declare_rule! {
    /// ## What it does
    /// Finds barriers that only some threads of a block reach: in a branch that depends on the
    /// thread, in a loop whose count does, or in OpenCL after an early `return`. It is a hint where
    /// the threads may agree in a way that cannot be seen.
    ///
    /// ## Why is this bad?
    /// The kernel can hang, or go on before shared memory is written.
    ///
    /// ## Example
    /// ```fortran
    /// if (i <= n) then
    ///   s(t) = a(i)
    ///   call syncthreads()
    ///   a(i) = s(1)
    /// end if
    /// ```
    /// Use instead:
    /// ```fortran
    /// if (i <= n) s(t) = a(i)
    /// call syncthreads()
    /// if (i <= n) a(i) = s(1)
    /// ```
    pub DIVERGENT_BARRIER: "divergent-barrier", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds shuffles, votes and `syncwarp` whose mask names every lane, where only some lanes of a
    /// warp reach them.
    ///
    /// ## Why is this bad?
    /// The warp can hang, and a shuffle from a missing lane gives an undefined value.
    ///
    /// ## Example
    /// ```c
    /// if (i < n) x += __shfl_down_sync(0xffffffff, x, 1);
    /// ```
    /// Use instead:
    /// ```c
    /// x = i < n ? x : 0;
    /// x += __shfl_down_sync(0xffffffff, x, 1);
    /// ```
    pub DIVERGENT_WARP_OPERATION: "divergent-warp-operation", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds barriers and warp operations, outside OpenCL, that some threads miss because they
    /// have returned.
    ///
    /// ## Why is this bad?
    /// A barrier does not wait for threads that have exited, so this often works. But those
    /// threads fill no shared memory and give nothing to a shuffle.
    ///
    /// ## Example
    /// ```fortran
    /// if (i > n) return
    /// s(t) = a(i)
    /// call syncthreads()
    /// ```
    /// Use instead:
    /// ```fortran
    /// s(t) = 0.0
    /// if (i <= n) s(t) = a(i)
    /// call syncthreads()
    /// ```
    pub BARRIER_AFTER_RETURN: "barrier-after-return", Hint
}

pub static CHECK: Check = Check {
    rules: &[&DIVERGENT_BARRIER, &DIVERGENT_WARP_OPERATION, &BARRIER_AFTER_RETURN],
    explained_by: &[],
    run: check,
};

/// Says whether a barrier diverges.
fn check(cx: &mut Context<'_>) -> bool {
    let (function, is_opencl) = (&cx.subject.function, cx.language() == Language::OpenCl);
    let returns: FxHashSet<&Span> = cx.subject.module.returns.iter().collect();
    // In a kernel that one macro makes, all places are the same.
    let is_return = |block: Block| {
        returns.contains(&function[block].span) && !function[block].span.contains(function.span)
    };
    let mut barrier_diverges = false;
    for found in divergence::find(cx.subject, &cx.scenarios, &|it| !is_opencl && is_return(it)) {
        let Divergence { inst, ref scenario, threads: [more, fewer], .. } = found;
        let is_barrier = matches!(function[inst].op, Op::Barrier(_));
        let early_return = found.early_end.filter(|&block| is_return(block));
        let (rule, what) = match is_barrier {
            true => (&DIVERGENT_BARRIER, "barrier"),
            false => (&DIVERGENT_WARP_OPERATION, "warp operation"),
        };
        let rule = if early_return.is_some() && !is_opencl { &BARRIER_AFTER_RETURN } else { rule };
        let [first, second] = [more.0, fewer.0].map(|it| cx.thread(scenario, it, false));
        let message = match (early_return, fewer.1) {
            (Some(_), _) => format!("{first} reaches this {what} after {second} has returned"),
            (None, 0) => format!("{first} reaches this {what}, but {second} does not"),
            (None, _) => format!("{first} passes this {what} more often than {second}"),
        };
        let mut diagnostic = cx.diagnostic(rule, inst, message);
        if let Some(block) = early_return {
            diagnostic = diagnostic.label(function[block].span, format!("{second} returns here"));
        } else if let Some(block) = found.branch {
            diagnostic = diagnostic
                .label(function[block].span, format!("this differs between {}", cx.threads()));
        }
        if !found.is_certain {
            diagnostic = diagnostic.severity(Severity::Hint);
        }
        barrier_diverges |= is_barrier && rule != &BARRIER_AFTER_RETURN;
        let help = format!("let all {} reach it, and guard only the work around it", cx.threads());
        cx.diagnostics.push(diagnostic.help(help));
    }
    barrier_diverges
}
