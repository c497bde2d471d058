use cuf_base::diagnostic::{Diagnostic, Fix, Severity, declare_rule};
use cuf_fortran::hir::Expr;
use cuf_ir::flow::{Access, Home, Memory, Step, Work, WorkKind};
use cuf_syntax::Language;
use rustc_hash::FxHashSet;

use super::{Check, Context, name_of};
use crate::rules::gpu::context::insert_above;

declare_rule! {
    /// ## What it does
    /// Finds managed data that the host uses after launching a kernel that writes it, with nothing
    /// between the two that waits for the device. The launch, the wait and the use may each be in a
    /// procedure that is called. It is a hint if the kernel has a section, and the host another part.
    ///
    /// ## Why is this bad?
    /// A launch returns at once. The host sees old values or, on some systems, faults.
    ///
    /// ## Example
    /// ```fortran
    /// call number<<<1, 64>>>(a, 64)
    /// print *, a(64)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call number<<<1, 64>>>(a, 64)
    /// istat = cudaDeviceSynchronize()
    /// print *, a(64)
    /// ```
    pub UNSYNCHRONIZED_MANAGED_ACCESS: "unsynchronized-managed-access", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds host arrays that are used while an asynchronous copy into them may be under way. It is
    /// a hint for a local array that is not pinned, since today's drivers finish such a copy at once,
    /// and where the copy goes to a section and the host uses another part.
    ///
    /// ## Why is this bad?
    /// The call only queues the copy, so the host sees old values.
    ///
    /// ## Example
    /// ```fortran
    /// istat = cudaMemcpyAsync(a, a_d, n, stream)
    /// print *, a(n)
    /// ```
    /// Use instead:
    /// ```fortran
    /// istat = cudaMemcpyAsync(a, a_d, n, stream)
    /// istat = cudaStreamSynchronize(stream)
    /// print *, a(n)
    /// ```
    pub UNFINISHED_COPY: "unfinished-copy", Warning
}

pub static CHECK: Check =
    Check { rules: &[&UNSYNCHRONIZED_MANAGED_ACCESS, &UNFINISHED_COPY], run: check };

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let mut uses = if cx.uses_device { cx.procedure.unfinished() } else { return };
    // The latest work is the one to show.
    uses.reverse();
    uses.sort_by_key(|it| it.2);
    // One wait mends all the uses up to the next start.
    let mut mended = FxHashSet::default();
    for (work, variable, step) in uses {
        let (access, verb) = match &cx.procedure.steps[step] {
            Step::Read(it) => (it, "reads"),
            Step::Write(it) => (it, "writes"),
            _ => continue,
        };
        let is_start = |it: &Step| matches!(it, Step::Start(_));
        let is_of_last_trip = work.span.range.start() > access.span.range.start();
        if !mended.insert((cx.procedure.steps[..step].iter().rposition(is_start), is_of_last_trip))
        {
            continue;
        }
        let (variable, name) = (&cx.procedure[variable], &cx.procedure[variable].name);
        let user =
            cx.call_of(access).map_or("the host".to_owned(), |it| format!("`{}`", name_of(it)));
        let (writer, start) = match &work.kind {
            WorkKind::Kernel(name) => (format!("`{name}`"), "launched here"),
            WorkKind::Loop => ("a kernel loop".to_owned(), "launched here"),
            WorkKind::Copy => ("a copy".to_owned(), "the copy is queued here"),
            WorkKind::Call(name) => {
                (format!("what `{name}` started"), "this returns without waiting")
            }
        };
        let (rule, kind) = match variable.memory {
            Memory::Managed => (&UNSYNCHRONIZED_MANAGED_ACCESS, "managed "),
            // The kernel must have been given it in a way that we do not know.
            _ if matches!(work.kind, WorkKind::Kernel(_)) => continue,
            _ => (&UNFINISHED_COPY, ""),
        };
        let message =
            format!("{user} {verb} {kind}`{name}` while {writer} may still be writing it");
        let mut diagnostic = Diagnostic::new(rule, access.span, message)
            .label(work.span, start)
            .help("wait for the device or the stream first");
        if variable.memory == Memory::Host && !matches!(variable.home, Home::Dummy(_))
            || may_be_apart(cx, work, access) == Some(true)
        {
            diagnostic.severity = Severity::Hint;
        }
        let wait = match cx.language {
            Language::Fortran(_) => "if (cudaDeviceSynchronize() /= cudaSuccess) error stop",
            Language::Hip => "hipDeviceSynchronize();",
            Language::Cuda | Language::OpenCl => "cudaDeviceSynchronize();",
        };
        let edit = insert_above(cx.db, cx.language, access.span, wait);
        let edit = edit.map(|it| cuf_fortran::fixes::for_cuda_only(cx.db, it));
        diagnostic.fixes.extend(edit.map(|edit| Fix::suggested("Wait for the device", [edit])));
        found.push(diagnostic);
    }
}

/// Whether the work is given a section of the array, and the host picks its part in another way.
fn may_be_apart(cx: &Context<'_>, work: &Work, access: &Access) -> Option<bool> {
    let (body, call) = (cx.body?, cx.procedure.calls.iter().find(|it| it.span == work.span)?);
    let given = call.arguments.iter().find(|it| it.variable == access.variable)?;
    let part = |span| {
        let id = cx.expression_at(span)?;
        let Expr::Apply { args, .. } = &body.unit[id] else { return None };
        let is_all =
            |it| matches!(body.unit[it], Expr::Range { lower: None, upper: None, stride: None });
        args.iter().any(|it| !is_all(it.value)).then_some(id)
    };
    let (section, used) = (part(given.span)?, part(access.span)?);
    let spelling = |it| cuf_fortran::flow::spelling(body.unit, it);
    Some(body.typed(section).shape.is_array() && spelling(section) != spelling(used))
}
