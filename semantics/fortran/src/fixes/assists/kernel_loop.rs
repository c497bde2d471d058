//! Puts `!$cuf kernel do` above a loop that gives the same result on the device.

use cuf_base::diagnostic::{Edit, Fix};
use cuf_syntax::{Span, TextSize};

use super::writing::{differs_between_builds, file_of, indent_of, lines};
use crate::fixes::lines::{for_cuda_only, insert_after, insertion, is_fixed_form};
use crate::hir::{
    ConstructKind, CudaAttr, DirectiveFamily, DoControl, Expr, ExprId, Site, StmtId, StmtKind,
};
use crate::intrinsics::{self, Class};
use crate::to_kernel::offload::independent_depth;
use crate::{Attrs, Body, Callee, Resolution, Space, SymbolKind, Type, name};

pub fn offer(body: &Body<'_>, place: Span) -> Option<Fix> {
    let (db, unit) = (body.sema.db, body.unit);
    let is_here = |&it: &StmtId| {
        matches!(unit.as_loop(it), Some((DoControl::Counted(_), _)))
            && body.span(it).contains(place)
    };
    let stmt = unit.stmts.iter().map(|it| it.0).find(is_here)?;
    let StmtKind::Construct(construct) = &unit[stmt].kind else { return None };
    let (start, end) = (body.span(stmt), Site::from(construct.end.at?));
    let is_host = body.space() == Space::Host
        && body.own_routine().is_none()
        && body.procedure().is_none_or(|it| !it.is_pure);
    if !is_host
        || body.span(end).file != start.file
        || !is_free(body, stmt)
        || differs_between_builds(body, start.cover(body.span(end)))
    {
        return None;
    }
    let memories = memories(body, stmt)?;
    let depth =
        Some(independent_depth(*body, stmt)).filter(|&it| it > 0 && !memories.is_empty())?;
    let indent = indent_of(body, stmt.into())?;
    let count = if depth > 1 { format!("({depth})") } else { String::new() };
    let margin = if is_fixed_form(db, file_of(body)) { "" } else { indent };
    let directive = format!("{margin}!$cuf kernel do{count} <<<*, *>>>\n");
    let mut edits = vec![insertion(start, start.range.start() - TextSize::of(indent), directive)];
    // The host goes on at once, and could touch managed data while the loop still runs.
    if memories.contains(&CudaAttr::Managed) {
        body.lookup(name!("cudadevicesynchronize"), &[])?;
        let wait =
            lines(body, indent, &["if (cudaDeviceSynchronize() /= 0) error stop".to_owned()]);
        let place = insert_after(body, end, "").filter(|_| wait.lines().count() == 1)?;
        edits.push(for_cuda_only(db, Edit { text: wait, ..place }));
    }
    Some(Fix::suggested(
        format!("Run this loop on the device with `!$cuf kernel do{count}`"),
        edits,
    ))
}

/// Whether no directive or parallel construct has a claim on the loop.
fn is_free(body: &Body<'_>, stmt: StmtId) -> bool {
    let unit = body.unit;
    let mut is_free =
        DirectiveFamily::PARALLEL.iter().all(|&it| unit.regions_around(stmt, it).next().is_none());
    let mut is_after_directive = false;
    unit.walk_stmts(&unit.execution, &mut |it| {
        is_free &= !(it == stmt && is_after_directive);
        is_after_directive = matches!(unit[it].kind, StmtKind::Directive(_));
        if matches!(unit[it].kind, StmtKind::KernelDo(_))
            || matches!(unit.as_loop(it), Some((DoControl::Concurrent(_), _)))
        {
            unit.walk_stmts(&[it], &mut |inner| is_free &= inner != stmt);
        }
    });
    is_free
}

/// Where the loop's arrays live. `None` unless the device can reach them and can run all of it.
fn memories(body: &Body<'_>, stmt: StmtId) -> Option<Vec<CudaAttr>> {
    let (unit, mut found, mut fits) = (body.unit, Vec::new(), true);
    unit.walk_stmts(&[stmt], &mut |id| {
        let is_loop = unit.as_loop(id).is_some();
        fits &= match &unit[id].kind {
            &StmtKind::Assign { target, .. } => {
                let typed = body.typed(target);
                let is_element = matches!(unit[target], Expr::Apply { .. });
                typed.shape.is_scalar() && body.call(id).is_none() && (is_element || typed.cuda.is_none()) && typed.cuda != Some(CudaAttr::Constant)
            }
            StmtKind::Construct(it) => matches!(it.kind, ConstructKind::If(_) | ConstructKind::Do { control: DoControl::Counted(_), .. }),
            other => matches!(other, StmtKind::Continue | StmtKind::Cycle(None)),
        };
        unit[id].kind.for_each_expr(|root| {
            unit.walk_expr(root, |it| {
                let is_inquiry = matches!(body.call(it).map(|it| it.callee), Some(Callee::Intrinsic(name)) if intrinsics::lookup_declared(name).is_some_and(|it| matches!(it.class, Class::Inquiry | Class::TypeInquiry)));
                // The host computes the bounds of the loops.
                if is_inquiry && is_loop || body.typed(it).value.is_some() && body.typed(it).shape.is_scalar() {
                    return false;
                }
                let memory = body.typed(it).cuda.filter(|_| matches!(unit[it], Expr::Name(_)));
                fits &= suits_device(body, it) && !(is_loop && memory.is_some());
                found.extend(memory);
                true
            })
        });
    });
    fits.then_some(found)
}

fn suits_device(body: &Body<'_>, expr: ExprId) -> bool {
    let typed = body.typed(expr);
    match (&body.unit[expr], body.call(expr).map(|it| it.callee)) {
        (_, Some(Callee::Intrinsic(name))) => intrinsics::lookup_declared(name)
            .is_some_and(|it| it.device && it.class == Class::Elemental),
        (_, Some(Callee::Procedure(id))) => {
            body.sema.interface(id).is_some_and(|it| it.space.is_callable_from_device())
        }
        (_, Some(_)) => false,
        (Expr::Name(name), None) => {
            match body.resolution(name.id).symbol().map(|it| body.symbol(it)) {
                Some(it) if it.kind == SymbolKind::Variable => {
                    let is_on_device = matches!(
                        it.cuda,
                        Some(CudaAttr::Device | CudaAttr::Managed | CudaAttr::Constant)
                    );
                    let is_number = it.ty.is_numeric() || matches!(it.ty, Type::Logical(_));
                    is_number
                        && it.ty.kind().is_some_and(|it| it.0 <= 8)
                        && (is_on_device || it.shape.is_scalar())
                        && !it.has(Attrs::OPTIONAL)
                }
                Some(it) => it.is_procedure() || matches!(it.kind, SymbolKind::Generic { .. }),
                None => matches!(body.resolution(name.id), Resolution::Intrinsic(_)),
            }
        }
        (
            Expr::Apply { .. }
            | Expr::Unary { .. }
            | Expr::Binary { .. }
            | Expr::Paren(_)
            | Expr::Literal(_),
            None,
        ) => typed.shape.is_scalar(),
        _ => false,
    }
}
