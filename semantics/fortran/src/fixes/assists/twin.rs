//! Passes the device's copy of an array in place of the host's.

use cuf_base::diagnostic::{Edit, Fix};
use cuf_syntax::Span;

use super::Assist;
use crate::finding::Place;
use crate::fixes::lines::typed_span;
use crate::hir::{CudaAttr, Expr, ExprId, Site, StmtKind};
use crate::rules::HOST_ARGUMENT;
use crate::{Body, Name, SymbolId, Type};

pub fn offers(body: &Body<'_>, place: Span) -> Vec<Assist> {
    let faults = body.inference.findings.iter().filter(|it| *it.rule == HOST_ARGUMENT);
    let actuals = faults
        .filter_map(|it| if let Place::Site(Site::Expr(it)) = it.place { Some(it) } else { None });
    let is_here = |&it: &ExprId| {
        let mut statements = body.spans().stmts.iter();
        statements.any(|stmt| stmt.contains(place) && stmt.contains(body.span(it)))
    };
    actuals.filter(is_here).filter_map(|it| offer(body, it)).collect()
}

fn offer(body: &Body<'_>, actual: ExprId) -> Option<Assist> {
    let (unit, id) = (body.unit, body.last_symbol(actual)?);
    let (host, name) = (body.symbol(id), unit.last_name(actual)?);
    let designator = if let Expr::Apply { base, .. } = unit[actual] { base } else { actual };
    let find = |name: Name| match unit[designator] {
        Expr::Component { base, .. } => match body.typed(base).ty {
            Type::Derived { def, .. } => body.sema.member(def, name),
            _ => None,
        },
        _ => body
            .lookup(name, &[])
            .filter(|_| body.inference.constructs.values().all(|it| it.get(name).is_none())),
    };
    let fits = |it: SymbolId| {
        let twin = body.symbol(it);
        let has_same_start =
            || twin.dims().iter().zip(host.dims()).all(|(a, b)| a.lower.value == b.lower.value);
        matches!(twin.cuda, Some(CudaAttr::Device | CudaAttr::Managed))
            && twin.ty == host.ty
            && host.shape.is_array()
            && twin.shape.rank() == host.shape.rank()
            && !twin.shape.conflicts_with(&host.shape)
            && (designator == actual || has_same_start())
    };
    let is_twin = |&it: &Name| find(it).is_some_and(fits);
    let mut twins: Vec<_> = namesakes(name.name.as_str()).filter(is_twin).collect();
    if twins.is_empty() {
        twins = copies(body, id, body.span(actual)).into_iter().filter(is_twin).collect();
    }
    let twin = twins.first().copied().filter(|first| twins.iter().all(|it| it == first))?;
    let declared = body.symbol(find(twin)?);
    let spelling = if declared.name == twin { declared.spelling.as_str() } else { twin.as_str() };
    let fix = Fix::suggested(
        format!("Pass the device array `{spelling}`"),
        [Edit::new(typed_span(body, name)?, spelling)],
    );
    Some(Assist { fix, mends: Some(body.span(actual)) })
}

/// The arrays that the unit fills from it above `call`, and from nothing else.
fn copies(body: &Body<'_>, host: SymbolId, call: Span) -> Vec<Name> {
    let assignments = body.unit.stmts.values().filter_map(|it| match it.kind {
        StmtKind::Assign { target, value } => Some((body.unit.last_name(target)?.name, value)),
        _ => None,
    });
    let assignments: Vec<_> = assignments.collect();
    let is_host =
        |it: ExprId| body.last_symbol(it) == Some(host) && body.typed(it).shape.is_array();
    let is_above = |it: ExprId| body.span(it).range.start() < call.range.start();
    let filled = assignments.iter().filter(|it| is_host(it.1) && is_above(it.1)).map(|it| it.0);
    filled.filter(|&name| assignments.iter().all(|it| it.0 != name || is_host(it.1))).collect()
}

/// `a_d`, `d_a` and their like, for `a` or `a_h`.
fn namesakes(name: &str) -> impl Iterator<Item = Name> {
    let stem = name
        .strip_suffix("_h")
        .or(name.strip_prefix("h_"))
        .or(name.strip_suffix("_host"))
        .unwrap_or(name);
    let marked = ["d", "dev", "gpu"]
        .into_iter()
        .flat_map(move |it| [format!("{stem}_{it}"), format!("{it}_{stem}")]);
    marked.map(|it| Name::new(&it))
}
