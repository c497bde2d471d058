//! Streams are plain integers, so the compiler takes one in any integer's place.

use cuf_base::diagnostic::declare_rule;
use cuf_fortran::hir::{Chevrons, ExprId};
use cuf_fortran::{Category, Kind, LibraryCall, SymbolId, Type};
use cuf_ir::library::Form;

use crate::rules::fortran_language::context::{Check, Cx};

declare_rule! {
    /// ## What it does
    /// Finds a stream in the third place of a launch, which is that of the bytes of shared memory,
    /// and a stream that is kept in an integer of less than 8 bytes.
    ///
    /// ## Why is this bad?
    /// A stream is an address. The launch fails for want of shared memory, or runs in the default
    /// stream; and half of an address names no stream.
    ///
    /// ## Example
    /// ```fortran
    /// call scale<<<grid, block, stream>>>(x)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call scale<<<grid, block, 0, stream>>>(x)
    /// ```
    pub MISUSED_STREAM: "misused-stream", Warning
}

pub(super) fn check_launch(cx: &Cx<'_>, chevrons: &Chevrons) -> Check {
    if let Some(bytes) = chevrons.bytes().filter(|&it| is_stream(cx, it)) {
        let message =
            format!("{} is a stream, but stands for the bytes of shared memory", cx.quote(bytes));
        let diagnostic = cx.diagnostic(&MISUSED_STREAM, bytes, message);
        return Err(Box::new(
            diagnostic
                .help("the order is `<<<grid, block, bytes, stream>>>`; write 0 for no bytes"),
        ));
    }
    chevrons.stream().map_or(Ok(()), |it| check_use(cx, it))
}

pub(super) fn check_call(cx: &Cx<'_>, call: &LibraryCall) -> Check {
    let Some((at, arg)) = call.contract.stream().and_then(|at| Some((at, call.args[at]?))) else {
        return Ok(());
    };
    match call.contract.parameters[at].access {
        _ if call.module.is_none() => Ok(()),
        cuf_ir::library::Access::Read => check_use(cx, arg),
        _ if is_narrow(cx, arg) => too_narrow(cx, arg),
        _ => Ok(()),
    }
}

/// A narrow variable may hold the default stream, 0, but no other.
fn check_use(cx: &Cx<'_>, stream: ExprId) -> Check {
    let is_cut = is_narrow(cx, stream)
        && is_stream(cx, cx.definition(stream))
        && cx.definition(stream) != stream;
    if is_cut { too_narrow(cx, stream) } else { Ok(()) }
}

fn is_narrow(cx: &Cx<'_>, expr: ExprId) -> bool {
    let typed = cx.typed(expr);
    typed.category == Category::Variable
        && matches!(typed.ty, Type::Integer(Kind(1..8)))
        && !cx.sema.may_be_widened(cx.file(), typed.ty)
}

fn too_narrow(cx: &Cx<'_>, stream: ExprId) -> Check {
    let Some(variable) = cx.last_symbol(stream) else { return Ok(()) };
    let (name, ty) = (cx.quote(stream), cx.describe(cx.typed(stream).ty));
    let message = format!("{name} is {ty}, but a stream needs 8 bytes");
    let diagnostic = cx.diagnostic(&MISUSED_STREAM, stream, message);
    Err(cx.with_declaration(diagnostic.help("declare it as `integer(cuda_stream_kind)`"), variable))
}

fn is_stream(cx: &Cx<'_>, expr: ExprId) -> bool {
    if cx.typed(expr).ty != Type::Integer(Kind(8)) {
        return false;
    }
    if let Some(call) = cx.call(expr) {
        let is_default =
            call.generic.is_some_and(|it| cx.symbol(it).name.as_str() == "cudaforgetdefaultstream");
        return is_default
            || cx.library_call(expr).is_some_and(|it| it.contract.result == Some(Form::Stream));
    }
    cx.last_symbol(expr).is_some_and(|it| has_stream_kind(cx, it) || is_used_as_stream(cx, it))
}

fn has_stream_kind(cx: &Cx<'_>, variable: SymbolId) -> bool {
    cx.kind_name(variable).is_some_and(|it| it.as_str() == "cuda_stream_kind")
}

fn is_used_as_stream(cx: &Cx<'_>, variable: SymbolId) -> bool {
    cx.units_around(variable).into_iter().any(|cx| {
        let mut streams = cx.library_calls().filter_map(|(_, it)| it.args[it.contract.stream()?]);
        streams.any(|it| cx.last_symbol(it) == Some(variable))
    })
}
