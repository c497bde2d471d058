use cuf_base::diagnostic::declare_rule;
use cuf_ir::analysis::coverage::{self, SpareAccess};

use super::context::Context;
use super::kernel_checks::Check;

declare_rule! {
    /// ## What it does
    /// Finds kernels that index an array by the global thread index with no guard, or with one that
    /// is off by one, though a launch rounds their grid up.
    ///
    /// ## Why is this bad?
    /// The spare threads of the last block read and write past the end of the array.
    ///
    /// ## Example
    /// ```fortran
    /// a(i) = 0.0
    /// ! ...
    /// call clear<<<(n + 255) / 256, 256>>>(a_d, n)
    /// ```
    /// Use instead:
    /// ```fortran
    /// if (i <= n) a(i) = 0.0
    /// ```
    pub MISSING_GUARD: "missing-guard", Warning
}

pub static CHECK: Check = Check {
    rules: &[&MISSING_GUARD],
    explained_by: &[&super::zero_based_index::CHECK],
    run: check,
};

const MAX_LAUNCHES: usize = 8;

/// Says whether a guard is missing. One guard mends all the accesses, so only the first is shown.
fn check(cx: &mut Context<'_>) -> bool {
    if cx.info.is_loop {
        return false;
    }
    let mut spare = cx.launches.iter().take(MAX_LAUNCHES).filter_map(|&(file, ref shape)| {
        let first =
            coverage::spare_accesses(cx.subject, shape).into_iter().min_by_key(|it| it.site)?;
        Some((file, shape, first))
    });
    let Some((file, shape, access)) = spare.next() else { return false };
    let SpareAccess { site, axis, count, threads, is_off_by_one } = access;
    let site = &cx.subject.sites[site];
    let name = cx.subject.name(site);
    let fault = if is_off_by_one {
        "the guard lets one spare thread past"
    } else {
        "nothing keeps the spare threads from"
    };
    let axis = if shape.grid[1].constant() == Some(1) {
        String::new()
    } else {
        format!(" along {}", ["x", "y", "z"][axis as usize])
    };
    let message = format!(
        "{fault} the end of `{name}`: the grid is rounded up{axis}, so that {count} elements get {threads} threads"
    );
    let mut diagnostic = cx.diagnostic(&MISSING_GUARD, site.inst, message);
    let mut help = "compare the index with the number of elements before using it".to_owned();
    match cx.launch_with(file, shape) {
        Some(launch) => {
            diagnostic = diagnostic.label(launch.grid_span, "rounded up in this launch")
        }
        None => help += &format!("; the launch is in {}", cx.name_of(file)),
    }
    cx.diagnostics.push(diagnostic.help(help));
    true
}
