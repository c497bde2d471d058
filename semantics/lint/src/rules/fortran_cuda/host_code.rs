//! What host code may do with device data: copy it, pass it on, and ask about it.

use cuf_base::diagnostic::declare_rule;
use cuf_fortran::Category;
use cuf_fortran::bundled;
use cuf_fortran::hir::{CudaAttr, Decl, Expr, ExprId, IoKind, Specifier, StmtId, StmtKind};
use cuf_fortran::intrinsics::Origin;
use cuf_fortran::name;
use cuf_fortran::rules::NONSTANDARD;

use super::data_attributes::{BAD_CUDA_ATTRIBUTE, INEFFECTIVE_ATTRIBUTE};
use crate::rules::fortran_language::context::{Check, Cx, ensure, fail, intrinsic_of};

declare_rule! {
    /// ## What it does
    /// Finds host code that reads device memory other than by a copy: it computes with several
    /// device objects, stores a result computed from one on the device, or prints one.
    ///
    /// ## Example
    /// ```fortran
    /// c_d = a_d * b_d
    /// print *, c_d(1)
    /// ```
    /// Use instead:
    /// ```fortran
    /// !$cuf kernel do
    /// do i = 1, n
    ///   c_d(i) = a_d(i) * b_d(i)
    /// end do
    /// first = c_d(1)
    /// print *, first
    /// ```
    pub DEVICE_DATA_IN_HOST_CODE: "device-data-in-host-code", Error
}

/// `cudafor` has versions of these that run on the device.
const DEVICE_REDUCTIONS: [&str; 5] = ["sum", "maxval", "minval", "maxloc", "minloc"];

pub(super) fn check(cx: &Cx<'_>, stmt: StmtId) -> Check {
    match &cx.unit[stmt].kind {
        &StmtKind::Assign { target, value } if cx.call(stmt).is_none() => {
            check_transfer(cx, target, value)?
        }
        StmtKind::Io { kind: IoKind::Print | IoKind::Write | IoKind::Read, items, .. } => {
            refuse_reads(cx, items.iter().copied(), "input and output")?
        }
        StmtKind::Allocate { objects, options, .. } => check_allocation(cx, objects, options)?,

        _ => {}
    }
    cx.each_call(stmt, |_, call| match intrinsic_of(call) {
        Some(it)
            if it.is_subroutine() && it.origin == Origin::Standard && it.name != "move_alloc" =>
        {
            refuse_reads(cx, call.args.iter().flatten().copied(), "an intrinsic subroutine")
        }
        _ => Ok(()),
    })
}

/// The device objects whose values the host would need in order to compute `root`.
fn device_reads(cx: &Cx<'_>, root: ExprId) -> Vec<ExprId> {
    let mut reads = Vec::new();
    cx.unit.walk_expr(root, |expr| {
        let typed = cx.typed(expr);
        if let Some(call) = cx.call(expr) {
            return intrinsic_of(call)
                .is_some_and(|it| !it.is_inquiry() && !DEVICE_REDUCTIONS.contains(&it.name));
        }
        match cx.unit[expr] {
            Expr::Name(_) | Expr::Component { .. } | Expr::Apply { .. } => {
                if typed.category == Category::Variable
                    && typed.cuda.is_some_and(CudaAttr::is_device_only)
                {
                    reads.push(expr);
                }
                false
            }
            _ => true,
        }
    });
    if reads.is_empty() || may_overload_for_device(cx) { Vec::new() } else { reads }
}

/// A module out of sight, such as `cutensorEx`, may define operations on device data.
fn may_overload_for_device(cx: &Cx<'_>) -> bool {
    let file = cx.sema.db.file(cx.id.file);
    cx.and_hosts().any(|unit| {
        unit.unit.specification.iter().any(|&stmt| match unit.declaration(stmt) {
            Some(Decl::Use(it)) if !it.only => {
                bundled::library(it.module.name.as_str()).is_none_or(|it| it.may_supply("matmul"))
                    && cx.sema.module(file, it.module.name).is_none()
            }
            _ => false,
        })
    })
}

fn refuse_reads(cx: &Cx<'_>, exprs: impl IntoIterator<Item = ExprId>, place: &str) -> Check {
    let Some(read) = exprs.into_iter().find_map(|it| device_reads(cx, it).first().copied()) else {
        return Ok(());
    };
    let message =
        format!("{} is on the device, so {place} on the host cannot use it", cx.quote(read));
    Err(Box::new(
        cx.diagnostic(&DEVICE_DATA_IN_HOST_CODE, read, message)
            .help("copy it to a host variable first"),
    ))
}

fn check_transfer(cx: &Cx<'_>, target: ExprId, mut value: ExprId) -> Check {
    while let Expr::Paren(inner) = cx.unit[value] {
        value = inner;
    }
    let is_constant_scalar = |it: &ExprId| {
        cx.typed(*it).cuda == Some(CudaAttr::Constant) && cx.typed(*it).shape.is_scalar()
    };
    let reads = device_reads(cx, value);
    let Err(fault) = check_reads(cx, target, value, &reads) else { return Ok(()) };
    let (constants, others): (Vec<_>, Vec<_>) = reads.into_iter().partition(is_constant_scalar);
    check_reads(cx, target, value, &others)?;
    let Some(&constant) = constants.first() else { return Err(fault) };
    let name = cx.quote(constant);
    fail!(
        cx,
        NONSTANDARD,
        constant,
        "NVIDIA's guide forbids the host to compute with {name}, which is `constant`"
    )
}

fn check_reads(cx: &Cx<'_>, target: ExprId, value: ExprId, reads: &[ExprId]) -> Check {
    let Some(&first) = reads.first() else { return Ok(()) };
    let (culprit, message) = match reads.iter().find(|&&it| !cx.parts(it).eq(cx.parts(first))) {
        Some(&second) => (
            second,
            format!(
                "the host cannot compute with both {} and {}, which are on the device",
                cx.quote(first),
                cx.quote(second)
            ),
        ),
        // nvfortran converts an array in place, by way of the host.
        None if cx.parts(first).eq(cx.parts(target)) && is_conversion(cx, value) => return Ok(()),
        None if first != value && cx.typed(target).cuda.is_some_and(CudaAttr::is_device_only) => (
            first,
            format!(
                "the host cannot compute a value for the device from {}, which is on the device",
                cx.quote(first)
            ),
        ),
        None => return Ok(()),
    };
    let help = "compute it in a `!$cuf kernel do` loop, or copy the data to the host first";
    Err(Box::new(cx.diagnostic(&DEVICE_DATA_IN_HOST_CODE, culprit, message).help(help)))
}

fn is_conversion(cx: &Cx<'_>, expr: ExprId) -> bool {
    let intrinsic = cx.call(expr).and_then(intrinsic_of);
    intrinsic.is_some_and(|it| matches!(it.generic, "cmplx" | "real" | "dble" | "int"))
}

fn check_allocation(cx: &Cx<'_>, objects: &[ExprId], options: &[Specifier]) -> Check {
    let option = |keyword| options.iter().find(|it| it.keyword == Some(keyword));
    for &object in objects {
        let Some(symbol) = cx.last(object) else { continue };
        let name = symbol.spelling;
        if let Some(stream) = option(name!("stream")) {
            ensure!(
                cx,
                matches!(symbol.cuda, Some(CudaAttr::Device | CudaAttr::Managed)),
                BAD_CUDA_ATTRIBUTE,
                stream.at,
                "`stream=` is for device data, but `{name}` is on the host"
            );
        }
    }
    let is_pinned = |it: &ExprId| cx.last(*it).is_none_or(|it| it.cuda == Some(CudaAttr::Pinned));
    match option(name!("pinned")) {
        Some(pinned) if !objects.iter().any(is_pinned) => {
            let message =
                "`pinned=` only reports success; declare the array `pinned` to pin it".to_owned();
            Err(Box::new(cx.diagnostic(&INEFFECTIVE_ATTRIBUTE, pinned.at, message)))
        }
        _ => Ok(()),
    }
}
