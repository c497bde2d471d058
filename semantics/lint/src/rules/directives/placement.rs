//! Where a directive may stand.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_fortran::Parallelism;
use cuf_fortran::hir::{Clause, DirectiveTraits, Extent, StmtId, UnitKind};
use rustc_hash::FxHashSet;

use super::{At, either, report, tolerated};
use crate::rules::fortran_language::context::{Check, Cx, ensure, fail};

declare_rule! {
    /// ## What it does
    /// Finds an OpenACC or OpenMP directive where it cannot stand: an executable one in a module, one
    /// for the host in a compute region, a `gang` loop inside a `vector` loop or in a `routine seq`, a
    /// `barrier` that only one thread can reach, a `section` outside `sections`.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc parallel loop vector
    /// do j = 1, n
    ///   !$acc loop gang
    /// ```
    /// Put `gang` on the outer loop and `vector` on the inner one.
    pub MISPLACED_DIRECTIVE: "misplaced-directive", Error
}

const ONE_THREAD_AT_A_TIME: &[&str] = &[
    "do",
    "sections",
    "single",
    "workshare",
    "critical",
    "ordered",
    "master",
    "masked",
    "task",
    "taskloop",
];

/// OpenMP directives, and the regions that they cannot be in with no `parallel` in between.
const NOT_CLOSELY_IN: &[(&[&str], &[&str])] = &[
    (&["do", "sections", "single", "workshare", "barrier"], ONE_THREAD_AT_A_TIME),
    (&["master", "masked"], &["do", "sections", "single", "workshare", "task", "taskloop"]),
];

/// OpenMP directives that, in any region, must be directly in one of these.
const DIRECTLY_IN: &[(&str, &[&str])] = &[
    ("section", &["sections"]),
    ("teams", &["target", "target data"]),
    ("distribute", &["teams"]),
];

pub(super) fn check(cx: &Cx<'_>, directives: &[At<'_>], found: &mut Vec<Diagnostic>) {
    let mut in_loops = FxHashSet::default();
    if directives.iter().any(|it| it.directive.has("cache")) {
        mark_loop_bodies(cx, &cx.unit.execution, &mut in_loops);
    }
    for at in directives.iter().filter(|it| it.directive.opening().is_some()) {
        let check = check_unit(at).and_then(|()| match at.is_openacc() {
            true => check_openacc(at, &in_loops),
            false => check_openmp(at),
        });
        report(found, check);
    }
}

fn mark_loop_bodies(cx: &Cx<'_>, block: &[StmtId], marked: &mut FxHashSet<StmtId>) {
    for &stmt in block {
        match cx.unit.as_loop(stmt) {
            Some((_, body)) => cx.unit.walk_stmts(body, &mut |it| _ = marked.insert(it)),
            None => cx.unit[stmt].kind.for_each_block(|it| mark_loop_bodies(cx, it, marked)),
        }
    }
}

fn check_unit(at: &At<'_>) -> Check {
    let (directive, name) = (at.directive, at.directive.name());
    let is_executable = !matches!(directive.extent(), Some(Extent::Declaration | Extent::Anywhere));
    let executes =
        !at.is_module() && at.unit.kind != UnitKind::BlockData && !at.unit.is_interface_body;
    ensure!(
        at,
        executes || !is_executable,
        MISPLACED_DIRECTIVE,
        directive.at,
        "`{name}` is executed, so it must be in the body of a procedure"
    );
    let names_nothing = directive.has("routine") && !directive.arguments.has_parentheses;
    ensure!(
        at,
        !names_nothing || at.unit.kind.is_procedure() || at.unit.name.is_none(),
        MISPLACED_DIRECTIVE,
        directive.at,
        "`routine` must name its procedure, or stand inside it"
    );
    Ok(())
}

fn check_openacc(at: &At<'_>, in_loops: &FxHashSet<StmtId>) -> Check {
    let directive = at.directive;
    let compute = at.around().find(|it| it.directive.is_offload());
    if let Some(region) = compute
        .filter(|_| directive.spec.is_some_and(|it| it.traits.contains(DirectiveTraits::HOST_ONLY)))
    {
        return inside(
            at,
            &region,
            format!("`{}` runs on the host, so it cannot be in a compute region", directive.name()),
        );
    }
    if directive.has("cache") {
        let is_in_loop =
            in_loops.contains(&at.stmt) || compute.is_some() || at.own_routine().is_some();
        ensure!(at, is_in_loop, MISPLACED_DIRECTIVE, directive.at, "`cache` must be inside a loop");
    }
    if !directive.has("loop") || directive.is_offload() {
        return Ok(());
    }
    // In `kernels`, nvfortran makes nested levels the dimensions of a grid.
    let is_built = compute.is_some_and(|it| it.directive.has("kernels"));
    levels(at).try_for_each(|(level, clause)| {
        let is_built = is_built || is_vector_again(level, at.around());
        tolerated(is_built, check_level(at, level, clause, compute.is_none()))
    })
}

/// nvfortran builds a `vector` loop or routine whose nearest parallel loop is `vector` too.
pub(super) fn is_vector_again<'a>(
    level: Parallelism,
    mut around: impl Iterator<Item = At<'a>>,
) -> bool {
    level == Parallelism::Vector
        && around.find_map(|it| levels(&it).map(|it| it.0).max()) == Some(Parallelism::Vector)
}

/// Those that hold for every device.
pub(super) fn levels<'a>(at: &At<'a>) -> impl Iterator<Item = (Parallelism, &'a Clause)> + use<'a> {
    let general = at.directive.clauses.iter().take_while(|it| !it.is("device_type"));
    general.filter_map(|it| Some((Parallelism::of(it)?, it))).filter(|it| it.0 != Parallelism::Seq)
}

fn check_level(at: &At<'_>, level: Parallelism, clause: &Clause, is_orphan: bool) -> Check {
    let dimension = |clause: &Clause| {
        clause.arguments.labelled("dim").map_or(Some(1), |it| at.typed(it).as_integer())
    };
    for outer in at.around().filter(|it| it.directive.has("loop")) {
        for (other, around) in levels(&outer) {
            let is_lower_dimension =
                || dimension(clause).zip(dimension(around)).is_none_or(|(own, outer)| own < outer);
            if other >= level && !(other == Parallelism::Gang && is_lower_dimension()) {
                let message =
                    format!("a `{}` loop cannot be inside a `{}` loop", clause.name, around.name);
                let fault = at.diagnostic(&MISPLACED_DIRECTIVE, clause.at, message);
                return Err(Box::new(fault.label(at.span(around.at), "the outer loop")));
            }
        }
    }
    if let Some(own) =
        at.own_routine().and_then(|it| it.level).filter(|&it| is_orphan && it > level)
    {
        fail!(
            at,
            MISPLACED_DIRECTIVE,
            clause.at,
            "a `routine {}` cannot hold a `{}` loop",
            own.keyword(),
            clause.name
        );
    }
    Ok(())
}

fn check_openmp(at: &At<'_>) -> Check {
    let Some(first) = at.directive.opening().map(|it| it.leaves[0]) else { return Ok(()) };
    let outer = at.around().next();
    let last = outer.and_then(|it| it.directive.spec?.leaves.last().copied());
    if let Some((_, hosts)) = DIRECTLY_IN.iter().find(|it| it.0 == first)
        && let Some((outer, last)) = outer.zip(last)
        && !hosts.contains(&last)
        && last != "begin metadirective"
    {
        return inside(
            at,
            &outer,
            format!("`{first}` must be directly inside {}", either(hosts[..1].iter().copied())),
        );
    }
    match outer.zip(last) {
        Some((outer, last))
            if NOT_CLOSELY_IN.iter().any(|it| it.0.contains(&first) && it.1.contains(&last)) =>
        {
            inside(
                at,
                &outer,
                format!(
                    "not all threads reach this together, so `{first}` cannot be inside `{last}`"
                ),
            )
        }
        _ => Ok(()),
    }
}

fn inside(at: &At<'_>, region: &At<'_>, message: String) -> Check {
    let fault = at.diagnostic(&MISPLACED_DIRECTIVE, at.directive.at, message);
    Err(Box::new(fault.label(at.span(region.directive.at), "the region starts here")))
}
