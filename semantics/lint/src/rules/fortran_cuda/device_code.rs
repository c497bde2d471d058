//! The statements that device code may hold, and the data that it may touch.

use cuf_base::diagnostic::{Severity, declare_rule};
use cuf_base::workspace::GpuMemory;
use cuf_fortran::hir::{
    CudaAttr, DoControl, Expr, ExprId, IoKind, Locality, Specifier, StmtId, StmtKind,
};
use cuf_fortran::inactive::is_on_device_elsewhere;
use cuf_fortran::name;
use cuf_fortran::{Attrs, SymbolId, SymbolKind, Type};

use super::statements::Place;
use crate::rules::fortran_language::context::{Check, Cx, ensure, fail, is_dynamic};

declare_rule! {
    /// ## What it does
    /// Finds device code that uses a variable in host memory: a module variable in a kernel or a
    /// device procedure, or an array in a `!$cuf kernel do` loop, which copies only scalars.
    ///
    /// If you compile with `-gpu=mem:managed` or `-gpu=mem:unified`, say so with `--gpu-memory`.
    /// Where an `#ifdef` that is not taken gives the attribute, this is only a hint.
    ///
    /// ## Example
    /// ```fortran
    /// real :: gravity
    /// ```
    /// Use instead:
    /// ```fortran
    /// real, constant :: gravity
    /// ```
    pub HOST_DATA_IN_DEVICE_CODE: "host-data-in-device-code", Error
}

declare_rule! {
    /// ## What it does
    /// Finds what only the host can do: file input and output, `pause`, a `!$cuf kernel do` loop,
    /// a change to `constant` data, and allocating a module's arrays.
    ///
    /// Device code can use `print *` and `write(*, *)`. Do the rest before or after the launch.
    pub UNSUPPORTED_IN_DEVICE_CODE: "unsupported-in-device-code", Error
}

pub(super) fn check_statement(cx: &Cx<'_>, stmt: StmtId) -> Check {
    let what = match &cx.unit[stmt].kind {
        StmtKind::KernelDo(_) => "hold a `!$cuf kernel do` loop; its loops run in one thread",
        StmtKind::Pause(_) => "`pause`",
        StmtKind::ImageControl { .. } => "synchronize images",
        StmtKind::Io { kind, specifiers, .. } if !is_device_io(cx, *kind, specifiers) => {
            "use files or read input; it can only print"
        }
        &StmtKind::Assign { target, .. } => {
            ensure!(
                cx,
                cx.typed(target).cuda != Some(CudaAttr::Constant),
                UNSUPPORTED_IN_DEVICE_CODE,
                target,
                "{} is `constant`, so only the host can change it; declare it `device` instead",
                cx.quote(target)
            );
            return Ok(());
        }
        StmtKind::Allocate { objects, .. } | StmtKind::Deallocate { objects, .. } => {
            let is_global = |id: SymbolId| {
                id.unit != cx.id
                    && cx.symbol(id).has(Attrs::ALLOCATABLE)
                    && cx.symbol(id).cuda.is_some()
            };
            match objects
                .iter()
                .find(|&&it| cx.last_symbol(it).is_some_and(is_global) && cx.parts(it).count() == 1)
            {
                Some(&object) => fail!(
                    cx,
                    UNSUPPORTED_IN_DEVICE_CODE,
                    object,
                    "only the host can allocate or deallocate {}",
                    cx.quote(object)
                ),
                None => return Ok(()),
            }
        }
        _ => return Ok(()),
    };
    fail!(cx, UNSUPPORTED_IN_DEVICE_CODE, stmt, "device code cannot {what}")
}

fn is_device_io(cx: &Cx<'_>, kind: IoKind, specifiers: &[Specifier]) -> bool {
    let unit =
        specifiers.iter().find(|it| it.keyword == Some(name!("unit"))).map(|it| cx.typed(it.value));
    match kind {
        IoKind::Print => true,
        // A variable may hold the unit of standard output.
        IoKind::Write => unit.is_none_or(|it| matches!(it.as_integer(), None | Some(0 | 6))),
        IoKind::Read => unit.is_some_and(|it| matches!(it.ty, Type::Character { .. })),
        _ => false,
    }
}

pub(super) fn check_data(cx: &Cx<'_>, stmt: StmtId, place: Place) -> Check {
    let mut found = None;
    cx.unit[stmt]
        .kind
        .for_each_expr(|root| found = found.or_else(|| find_host_data(cx, stmt, root, place)));
    let Some((expr, id)) = found else { return Ok(()) };
    let symbol = cx.symbol(id);
    if is_on_device_elsewhere(cx.sema, id) {
        let message = format!(
            "`{}` is on the device only under a macro that is not set; give it with `-D`",
            symbol.spelling
        );
        return Err(Box::new(
            cx.diagnostic(&HOST_DATA_IN_DEVICE_CODE, expr, message).severity(Severity::Hint),
        ));
    }
    let help = match place {
        _ if is_dynamic(symbol) => {
            "declare it `device` or `managed`, or set `--gpu-memory` as you compile"
        }
        Place::KernelLoop => "declare it `device` or `managed`",
        _ => "declare it `device`, `constant` or `parameter`, or pass it as an argument",
    };
    let message = format!("`{}` is in host memory, so device code cannot use it", symbol.spelling);
    Err(cx.with_declaration(cx.diagnostic(&HOST_DATA_IN_DEVICE_CODE, expr, message).help(help), id))
}

fn find_host_data(
    cx: &Cx<'_>,
    stmt: StmtId,
    root: ExprId,
    place: Place,
) -> Option<(ExprId, SymbolId)> {
    let mut found = None;
    // An object on the host may lead to components on the device.
    let mut exempt = Vec::new();
    cx.unit.walk_expr(root, |expr| {
        match cx.unit[expr] {
            _ if found.is_some() || cx.is_inquiry(expr) => return false,
            Expr::Component { name, .. }
                if cx.resolve(name).is_some_and(|(_, it)| it.cuda.is_some()) =>
            {
                exempt.extend(cx.unit.root_name(expr))
            }
            Expr::Component { name, .. }
                if place == Place::KernelLoop && is_host_component(cx, expr) =>
            {
                found = cx.resolve(name).map(|(id, _)| (expr, id));
            }
            Expr::Name(name) if !exempt.contains(&name) => {
                let data = cx.resolve(name).and_then(|(id, _)| host_data(cx, id, place));
                found = data.filter(|&id| !is_local_to_loop(cx, stmt, id)).map(|id| (expr, id));
            }
            _ => {}
        }
        true
    });
    found
}

/// Whether a `do concurrent` around the statement gives each iteration a new variable of that name.
fn is_local_to_loop(cx: &Cx<'_>, stmt: StmtId, id: SymbolId) -> bool {
    let lists_it = |it: &Locality| matches!(it, Locality::Local(names) if names.iter().any(|&it| cx.root_symbol(it) == Some(id)));
    let mut is_inside = false;
    for (control, block) in cx.unit.stmts.iter().filter_map(|it| cx.unit.as_loop(it.0)) {
        if matches!(control, DoControl::Concurrent(header) if header.locality.iter().any(lists_it))
        {
            cx.unit.walk_stmts(block, &mut |it| is_inside |= it == stmt);
        }
    }
    is_inside
}

/// An allocatable component of a plain host variable. A dummy argument may be a managed object.
fn is_host_component(cx: &Cx<'_>, expr: ExprId) -> bool {
    let is_plain = |id| {
        let part = cx.symbol(id);
        part.cuda.is_none() && !part.has(Attrs::DUMMY | Attrs::POINTER | Attrs::IN_CONSTRUCT)
    };
    let is_array_of_numbers = cx
        .last(expr)
        .is_some_and(|it| it.has(Attrs::ALLOCATABLE) && it.array.is_some() && it.ty.is_numeric());
    is_array_of_numbers
        && cx.parts(expr).all(is_plain)
        && cx.root_symbol(expr).is_some_and(|root| is_only_on_host(cx, root, true))
}

/// The variable out of the device's reach that `id` is, or is an array associated with.
fn host_data(cx: &Cx<'_>, id: SymbolId, place: Place) -> Option<SymbolId> {
    let symbol = cx.symbol(id);
    let SymbolKind::Associate { selector } = symbol.kind else {
        return is_out_of_reach(cx, id, place).then_some(id);
    };
    // In device code, the `associate` statement itself is checked.
    let is_host_array = place == Place::KernelLoop
        && id.unit == cx.id
        && symbol.shape.is_array()
        && symbol.cuda.is_none();
    if !is_host_array {
        return None;
    }
    match cx.parts(selector).count() {
        1 => host_data(cx, cx.root_symbol(selector)?, place),
        _ => cx.last_symbol(selector).filter(|_| is_host_component(cx, selector)),
    }
}

fn is_out_of_reach(cx: &Cx<'_>, id: SymbolId, place: Place) -> bool {
    let id = cx.sema.canonical(id);
    let symbol = cx.symbol(id);
    let is_host_variable = symbol.kind == SymbolKind::Variable
        && !symbol.has(Attrs::IN_CONSTRUCT | Attrs::CRAY_POINTEE)
        && matches!(cx.sema.residence(id), None | Some(CudaAttr::Pinned));
    let is_needed_there = match place {
        Place::KernelLoop => symbol.array.is_some(),
        _ => id.unit != cx.id && !symbol.has(Attrs::DUMMY | Attrs::RESULT),
    };
    is_host_variable
        && is_needed_there
        && is_only_on_host(cx, id, is_dynamic(symbol) || symbol.has(Attrs::DUMMY))
}

/// Whether nothing makes data with no attribute visible to the device after all.
fn is_only_on_host(cx: &Cx<'_>, id: SymbolId, may_be_on_heap: bool) -> bool {
    if cx.sema.scope(id.unit).has_lost_declarations {
        return false;
    }
    match cx.sema.gpu_memory(cx.sema.db.file(cx.id.file)) {
        GpuMemory::Unified => false,
        GpuMemory::Managed if may_be_on_heap => false,
        // OpenACC or OpenMP may keep a copy on the device.
        _ => !cx.scope.has_offload_directives && !cx.sema.scope(id.unit).has_offload_directives,
    }
}
