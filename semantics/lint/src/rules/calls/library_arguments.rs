//! The arguments of a library call, against its contract.

use cuf_base::diagnostic::{Severity, declare_rule};
use cuf_base::rules::shared::ARGUMENT_COUNT;
use cuf_base::wording::count;
use cuf_fortran::hir::{Expr, ExprId};
use cuf_fortran::{Category, Kind, LibraryCall, Type, name};
use cuf_ir::library::{Access, Form, Library, Parameter};

use super::operands::{Difference, Memory};
use crate::rules::fortran_language::context::{Check, Cx, fail};

declare_rule! {
    /// ## What it does
    /// Finds an argument of MPI, the BLAS, cuBLAS or cuFFT that has the wrong type or precision, or
    /// that is on the host where the routine works on the device, or the reverse. It applies whether
    /// or not the call has an explicit interface, but not if the workspace defines the routine.
    ///
    /// A complex array may stand for a real one of its kind, and the reverse.
    ///
    /// ## Example
    /// ```fortran
    /// call dgemm('n', 'n', n, n, n, 1.0, a_d, n, b_d, n, 0.0, c_d, n)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call dgemm('n', 'n', n, n, n, 1.0d0, a_d, n, b_d, n, 0.0d0, c_d, n)
    /// ```
    pub LIBRARY_ARGUMENT: "library-argument", Warning
}

pub(super) fn check(cx: &Cx<'_>, expr: ExprId, call: &LibraryCall) -> Check {
    let library = call.contract.library;
    if call.module.is_none() {
        // The workspace may bind the names of NVIDIA's libraries to wrappers of its own, in C.
        if !matches!(library, Library::Mpi | Library::Blas | Library::OpenMp) {
            return Ok(());
        }
        check_count(cx, expr, call)?;
        check_result(cx, expr, call)?;
    }
    if matches!(library, Library::Mpi | Library::Blas | Library::Cublas | Library::Cufft) {
        for (parameter, arg) in call.contract.parameters.iter().zip(&call.args) {
            arg.map_or(Ok(()), |arg| check_type(cx, call, parameter, arg))?;
        }
        check_memory(cx, call)?;
    }
    Ok(())
}

fn check_count(cx: &Cx<'_>, expr: ExprId, call: &LibraryCall) -> Check {
    let (name, parameters) = (&call.contract.name, &call.contract.parameters);
    let Expr::Apply { args, .. } = &cx.unit[expr] else { return Ok(()) };
    let message = match parameters.get(args.len()..) {
        Some([]) => return Ok(()),
        Some([last]) if last.name == "ierror" => {
            format!(
                "`{name}` is given {}, and lacks one for `ierror`",
                count(args.len(), "argument")
            )
        }
        _ => format!(
            "`{name}` takes {}, but is given {}",
            count(parameters.len(), "argument"),
            args.len()
        ),
    };
    let names: Vec<_> = parameters.iter().map(|it| &*it.name).collect();
    let diagnostic = cx.diagnostic(&ARGUMENT_COUNT, cx.callee_site(expr), message);
    let help = format!("it is `{name}({})`", names.join(", "));
    Err(Box::new(diagnostic.severity(Severity::Warning).help(help)))
}

fn check_result(cx: &Cx<'_>, expr: ExprId, call: &LibraryCall) -> Check {
    let taken = cx.typed(expr).ty;
    let Some(result) = call.contract.result.as_ref().and_then(type_of) else { return Ok(()) };
    if cx.difference(result, taken).is_some() {
        let (name, result, taken) = (&call.contract.name, cx.describe(result), cx.describe(taken));
        fail!(
            cx,
            LIBRARY_ARGUMENT,
            cx.callee_site(expr),
            "`{name}` returns {result}, but here it is {taken}"
        );
    }
    Ok(())
}

/// The kinds of plain integers depend on how the library was built.
fn type_of(form: &Form) -> Option<Type> {
    Some(match *form {
        Form::Integer => Type::Integer(Kind::UNKNOWN),
        Form::Size => Type::Integer(Kind(8)),
        Form::Logical => Type::Logical(Kind::UNKNOWN),
        Form::Text => Type::Character { kind: Kind::UNKNOWN, length: None },
        Form::Real(kind) => Type::Real(Kind(kind)),
        Form::Complex(kind) => Type::Complex(Kind(kind)),
        Form::Any | Form::Procedure | Form::Stream | Form::Named(_) => return None,
    })
}

fn check_type(cx: &Cx<'_>, call: &LibraryCall, parameter: &Parameter, arg: ExprId) -> Check {
    let (contract, typed) = (call.contract, cx.typed(arg));
    let is_mpi = contract.library == Library::Mpi;
    let has_integer_handles = is_mpi && call.module != Some(name!("mpi_f08"));
    let wanted = match parameter.form {
        // A count of 8 bytes works where it is only read.
        Form::Integer | Form::Named(_)
            if has_integer_handles
                && (parameter.is_array
                    || parameter.access != Access::Read
                    || call.module.is_some())
                && cx.sema.default_kinds(cx.file()).integer == Kind(4) =>
        {
            Type::Integer(Kind(4))
        }
        Form::Named(_) if has_integer_handles => Type::Integer(Kind::UNKNOWN),
        Form::Size if !is_mpi => return Ok(()),
        ref form if let Some(ty) = type_of(form) => ty,
        _ => return Ok(()),
    };
    let is_address = matches!(typed.ty, Type::Derived { .. }) && !is_mpi;
    let Some(difference) = cx.difference(wanted, typed.ty).filter(|_| !is_address) else {
        return check_status(cx, call, parameter, arg);
    };
    let only_moves = ["copy", "swap"].iter().any(|it| contract.name.contains(it));
    let is_meant = match (difference, wanted, typed.ty) {
        (Difference::Parts, ..) => parameter.is_array || matches!(wanted, Type::Real(_)),
        (Difference::Type, ..) if !is_mpi => {
            parameter.is_array && (only_moves || call.module.is_none())
        }
        // Old code writes 0 and 1 for a logical.
        (_, Type::Logical(_), Type::Integer(_)) => call.module.is_none(),
        // What is only passed along to fill a place is never looked at.
        _ => parameter.access == Access::Address && typed.category == Category::Constant,
    };
    if is_meant {
        return Ok(());
    }
    let (wanted, given) = (cx.describe(wanted), cx.describe(typed.ty));
    let message =
        format!("`{}` of `{}` is {wanted}, but this is {given}", parameter.name, contract.name);
    let diagnostic = cx.diagnostic(&LIBRARY_ARGUMENT, arg, message);
    Err(Box::new(match parameter.form {
        Form::Size if contract.name.starts_with("MPI_File") => {
            diagnostic.help("give it the kind `MPI_OFFSET_KIND`")
        }
        Form::Size => diagnostic.help("give it the kind `MPI_ADDRESS_KIND`"),
        _ => diagnostic,
    }))
}

/// MPI writes a whole status, however little room it is given.
fn check_status(cx: &Cx<'_>, call: &LibraryCall, parameter: &Parameter, arg: ExprId) -> Check {
    let is_integer = matches!(cx.typed(arg).ty, Type::Integer(_));
    if parameter.form.is_named("MPI_Status") && is_integer && !cx.is_in_array(arg) {
        let (name, routine) = (cx.quote(arg), &call.contract.name);
        let message = format!("{name} is one integer, but `{routine}` needs a whole status");
        let diagnostic = cx.diagnostic(&LIBRARY_ARGUMENT, arg, message);
        return Err(Box::new(
            diagnostic.help("give it `MPI_STATUS_SIZE` elements, or pass `MPI_STATUS_IGNORE`"),
        ));
    }
    Ok(())
}

fn check_memory(cx: &Cx<'_>, call: &LibraryCall) -> Check {
    let (name, pairs) = (&call.contract.name, call.contract.parameters.iter().zip(&call.args));
    let arrays = pairs.filter(|(it, _)| {
        it.is_array && matches!(it.form, Form::Real(_) | Form::Complex(_)) && it.name != "param"
    });
    let arrays = arrays.filter_map(|(_, arg)| arg.filter(|&it| cx.typed(it).ty.is_numeric()));
    let first_in = |memory| arrays.clone().find(|&it| cx.memory(it) == Some(memory));
    let (arg, message, help) = match (
        call.contract.library,
        first_in(Memory::Host),
        first_in(Memory::Device),
    ) {
        (Library::Blas, _, Some(device)) if call.module.is_none() => (
            device,
            format!("{} is on the device, but this `{name}` is the host's", cx.quote(device)),
            "add `use cublas`",
        ),
        (Library::Blas, Some(host), Some(device)) => (
            host,
            format!("{} is on the host, but {} is on the device", cx.quote(host), cx.quote(device)),
            "the arrays of one call must all be in the same memory",
        ),
        (Library::Cublas | Library::Cufft, Some(host), _) => (
            host,
            format!("{} is on the host, but `{name}` needs device data", cx.quote(host)),
            "pass a `device` copy; if the build passes `-gpu=mem:managed` or `mem:unified`, set `gpu-memory`",
        ),
        _ => return Ok(()),
    };
    let diagnostic = cx.diagnostic(&LIBRARY_ARGUMENT, arg, message).help(help);
    Err(match cx.last_symbol(arg) {
        Some(variable) => cx.with_declaration(diagnostic, variable),
        None => Box::new(diagnostic),
    })
}
