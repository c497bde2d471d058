use cuf_base::diagnostic::declare_rule;
use cuf_ir::analysis::overflow;

use super::context::{Context, sizes};
use super::kernel_checks::Check;

declare_rule! {
    /// ## What it does
    /// Finds a subscript or an offset that is computed in 32 bits, where the grid and the arguments
    /// of a launch take it past them.
    ///
    /// ## Why is this bad?
    /// It wraps before it is widened, so the thread uses memory gigabytes away from what was meant.
    ///
    /// ## Example
    /// ```c
    /// const long long first = row * width;
    /// ```
    /// Use instead:
    /// ```c
    /// const long long first = (long long)row * width;
    /// ```
    pub INDEX_OVERFLOW: "index-overflow", Warning
}

pub static CHECK: Check = Check {
    rules: &[&INDEX_OVERFLOW],
    explained_by: &[],
    run: |cx| {
        check(cx);
        false
    },
};

fn check(cx: &mut Context<'_>) {
    for it in overflow::find(cx.subject, &cx.scenarios) {
        let (site, thread) = (&cx.subject.sites[it.site], cx.thread(&it.scenario, it.thread, true));
        let message = format!(
            "in a grid of {}, {thread} computes {} here, which overflows 32 bits",
            sizes(it.scenario.grid),
            it.exact
        );
        let help = match cx.subject.is_fortran() {
            true => "widen the first factor, as in `int(row, 8) * width`",
            false => "widen the first factor, as in `(size_t)row * width`",
        };
        let label = format!("it becomes an offset into `{}` here", cx.subject.name(site));
        let diagnostic = cx.diagnostic(&INDEX_OVERFLOW, it.value, message);
        cx.diagnostics.push(diagnostic.label(cx.subject.span(site), label).help(help));
    }
}
