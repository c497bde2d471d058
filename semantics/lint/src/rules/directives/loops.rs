//! The loops that a directive applies to.

use cuf_base::diagnostic::declare_rule;
use cuf_fortran::Type;
use cuf_fortran::hir::{Extent, StmtId, StmtKind, index};

use super::{At, tolerated};
use crate::rules::fortran_language::context::{Check, ensure};

declare_rule! {
    /// ## What it does
    /// Finds an OpenACC or OpenMP loop directive that no counted `do` loop follows, a `collapse` or
    /// `tile` that is deeper than the nest, a loop directive inside a collapsed nest, and in OpenACC a
    /// collapsed loop whose bounds depend on an outer one.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc parallel loop collapse(2)
    /// do i = 1, n
    ///   a(i) = 0
    /// end do
    /// ```
    pub BAD_DIRECTIVE_LOOP: "bad-directive-loop", Error
}

pub(super) fn check(at: &At<'_>) -> Check {
    let (directive, name) = (at.directive, at.directive.name());
    if directive.extent() != Some(Extent::Loop) || !at.spans().broken.is_empty() {
        return Ok(());
    }
    let Some(first) = directive.associated_loop() else {
        // nvfortran takes an assignment to a whole array for a loop.
        let next = at.unit.stmts.values().nth(index(at.stmt) + 1).map(|it| &it.kind);
        let is_built = matches!(next, Some(&StmtKind::Assign { target, .. }) if at.is_openacc() && !at.typed(target).shape.is_scalar());
        let fault = at.diagnostic(
            &BAD_DIRECTIVE_LOOP,
            directive.at,
            format!("a `do` loop must follow `{name}`"),
        );
        return tolerated(is_built, Err(Box::new(fault)));
    };
    // A transformation in between makes other loops than those that are written.
    let is_transformed =
        directive.region.iter().filter_map(|&it| at.unit.directive(it)).any(|it| it.has("tile"));
    if is_transformed || matches!(at.unit[first].kind, StmtKind::KernelDo(_)) {
        return Ok(());
    }
    let nest = at.loop_nest(directive);
    nest.iter()
        .try_for_each(|&it| tolerated(directive.clause("seq").is_some(), check_counted(at, it)))?;
    check_depth(at, first)?;
    if at.is_openacc() {
        check_inner_directives(at, &nest)?;
        check_rectangular(at, &nest)?;
    }
    Ok(())
}

fn check_counted(at: &At<'_>, stmt: StmtId) -> Check {
    let Some((control, _)) = at.unit.as_loop(stmt) else { return Ok(()) };
    let message = match control.indices().next() {
        None => "needs a loop that counts, as in `do i = 1, n`",
        Some(index) if matches!(at.typed(index).ty, Type::Real(_)) => {
            "needs a loop whose variable is an integer"
        }
        Some(_) => return Ok(()),
    };
    let fault =
        at.diagnostic(&BAD_DIRECTIVE_LOOP, stmt, format!("`{}` {message}", at.directive.name()));
    Err(Box::new(fault.label(at.span(at.directive.at), "the directive")))
}

fn check_depth(at: &At<'_>, first: StmtId) -> Check {
    let deepening = ["collapse", "tile", "sizes", "ordered"];
    let clause = at.directive.clauses.iter().find(|it| deepening.contains(&it.name.as_str()));
    let Some((clause, wanted)) = clause.zip(at.loop_depth(at.directive)) else { return Ok(()) };
    let depth = depth_of(at, first, wanted);
    ensure!(
        at,
        depth >= wanted,
        BAD_DIRECTIVE_LOOP,
        clause.at,
        "`{}` needs {wanted} nested loops, but there {}",
        clause.name,
        if depth == 1 { "is only one".to_owned() } else { format!("are only {depth}") }
    );
    Ok(())
}

/// Of the deepest nest in `stmt`, as far as `wanted`.
fn depth_of(at: &At<'_>, stmt: StmtId, wanted: usize) -> usize {
    let own = at.unit.as_loop(stmt).map_or(0, |it| it.0.controls().len().max(1));
    let mut inner = 0;
    if own < wanted {
        at.unit[stmt].kind.for_each_block(|block| {
            inner = block.iter().map(|&it| depth_of(at, it, wanted - own)).fold(inner, usize::max);
        });
    }
    own + inner
}

fn check_inner_directives(at: &At<'_>, nest: &[StmtId]) -> Check {
    for &stmt in nest.iter().skip(1) {
        let inner = at.unit.regions_around(stmt, at.directive.family).next();
        if let Some((_, inner)) =
            inner.filter(|it| it.0 != at.stmt && it.1.associated_loop() == Some(stmt))
        {
            let message = "this loop is merged with the one around it, so it takes no directive";
            let fault = at.diagnostic(&BAD_DIRECTIVE_LOOP, inner.at, message.to_owned());
            return Err(Box::new(
                fault.label(at.span(at.directive.at), "merged by this directive"),
            ));
        }
    }
    Ok(())
}

fn check_rectangular(at: &At<'_>, nest: &[StmtId]) -> Check {
    let mut outer = Vec::new();
    for control in nest.iter().filter_map(|&it| at.unit.as_loop(it)).flat_map(|it| it.0.controls())
    {
        let mut reads =
            control.exprs().skip(1).filter_map(|it| at.find_read(it, |id, _| outer.contains(&id)));
        if let Some((read, _)) = reads.next() {
            let message = format!(
                "these loops cannot be merged: the bounds of an inner one depend on {}",
                at.quote(read)
            );
            let fault = at.diagnostic(&BAD_DIRECTIVE_LOOP, at.directive.at, message);
            return Err(Box::new(fault.label(at.span(read), "used here")));
        }
        outer.extend(at.root_symbol(control.variable));
    }
    Ok(())
}
