//! Walks the executable statements, knowing where each runs.

use cuf_fortran::Space;
use cuf_fortran::hir::{ConstructKind, DoControl, StmtId, StmtKind};

use super::{chevrons, default_stream, device_calls, device_code, host_code, kernel_loops};
use crate::rules::fortran_language::context::{Check, Cx, Sink};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Host,
    /// A `device` or `global` procedure.
    Device,
    KernelLoop,
    /// `host, device` procedures, and what OpenACC, OpenMP or `do concurrent` may offload.
    Either,
}

pub(super) fn check(cx: &Cx<'_>, sink: &mut Sink<'_>) {
    let place = match cx.space() {
        Space::Host if is_offloaded_routine(cx) || has_lost_header(cx) => Place::Either,
        Space::Host => Place::Host,
        Space::HostDevice => Place::Either,
        Space::Device | Space::Global | Space::GridGlobal => Place::Device,
    };
    let has_cuda_data = || cx.unit.exprs.iter().any(|(it, _)| cx.typed(it).cuda.is_some());
    let has_kernels = || {
        cx.unit.stmts.values().any(|it| {
            matches!(it.kind, StmtKind::KernelDo(_) | StmtKind::Call { launch: Some(_), .. })
        })
    };
    let calls_device =
        || cx.calls().any(|(_, call)| device_calls::device_only_callee(cx, call).is_some());
    if place == Place::Device || has_cuda_data() || has_kernels() || calls_device() {
        check_block(cx, &cx.unit.execution, place, &mut Vec::new(), sink);
    }
}

/// Then its `attributes` may be lost too.
fn has_lost_header(cx: &Cx<'_>) -> bool {
    cx.unit.has_lost_declarations
        && (cx.unit.name.is_none() || cx.spans().broken.contains(&cx.spans().header))
}

/// Whether a directive in the unit asks for a device version of it.
pub(super) fn is_offloaded_routine(cx: &Cx<'_>) -> bool {
    cx.unit.directives().filter(|it| it.is_routine()).any(|it| {
        it.arguments.variables.is_empty()
            || cx.unit.name.is_some_and(|own| it.mentions(cx.unit, own.name))
    })
}

/// `path` holds, for each enclosing block, its statements up to the current one.
fn check_block<'a>(
    cx: &Cx<'a>,
    block: &'a [StmtId],
    place: Place,
    path: &mut Vec<&'a [StmtId]>,
    sink: &mut Sink<'_>,
) {
    for (position, &stmt) in block.iter().enumerate() {
        let kind = &cx.0.unit[stmt].kind;
        if let StmtKind::Directive(_) = kind {
            continue;
        }
        let is_concurrent = matches!(kind, StmtKind::Construct(it) if matches!(it.kind, ConstructKind::Do { control: DoControl::Concurrent(_), .. }));
        let place =
            if place == Place::Host && (cx.unit.offload_around(stmt).is_some() || is_concurrent) {
                Place::Either
            } else {
                place
            };
        path.push(&block[..=position]);
        sink.take(cx, stmt, check_statement(cx, stmt, place, path));
        let inner = match kind {
            StmtKind::KernelDo(it) if matches!(place, Place::Host | Place::Either) => {
                kernel_loops::check_exits(cx, it, sink);
                Place::KernelLoop
            }
            _ => place,
        };
        kind.for_each_block(|block| check_block(cx, block, inner, path, sink));
        path.pop();
    }
}

fn check_statement(cx: &Cx<'_>, stmt: StmtId, place: Place, path: &[&[StmtId]]) -> Check {
    match place {
        Place::Host => {
            cx.each_call(stmt, |site, call| device_calls::check_from_host(cx, site, call))?;
            host_code::check(cx, stmt)?;
            default_stream::check(cx, stmt, path)?;
        }
        Place::Device | Place::KernelLoop => {
            device_code::check_statement(cx, stmt)?;
            // The bounds of the loops that become the grid are computed on the host.
            if !kernel_loops::is_mapped(cx, path) {
                cx.each_call(stmt, |site, call| {
                    device_calls::check_from_device(cx, stmt, site, call)
                })?;
                device_code::check_data(cx, stmt, place)?;
            }
        }
        Place::Either => {}
    }
    match &cx.unit[stmt].kind {
        StmtKind::Call { launch: Some(launch), .. } => chevrons::check_launch(cx, launch),
        StmtKind::KernelDo(directive) => kernel_loops::check(cx, stmt, directive),
        _ => Ok(()),
    }
}
