//! The datatype of an MPI call, against its buffer.

use cuf_base::diagnostic::declare_rule;
use cuf_fortran::hir::{Expr, ExprId};
use cuf_fortran::{Category, Kind, LibraryCall, SymbolKind, Type};
use cuf_ir::library::Access;

use super::counts::is_whole_size;
use super::operands::Difference;
use crate::rules::fortran_language::context::{Check, Cx, fail};

declare_rule! {
    /// ## What it does
    /// Finds a predefined MPI datatype that does not fit the type or the kind of its buffer. A named
    /// constant is followed to its value. Datatypes in variables, derived datatypes and bytes fit all.
    /// It also finds a datatype in the place of a reduction's operation.
    ///
    /// ## Why is this bad?
    /// MPI moves too few bytes or too many, or adds up the bits of one type as another.
    ///
    /// ## Example
    /// ```fortran
    /// real(8) :: part, total
    /// call MPI_Allreduce(part, total, 1, MPI_REAL, MPI_SUM, comm, ierror)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call MPI_Allreduce(part, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm, ierror)
    /// ```
    pub MPI_DATATYPE: "mpi-datatype", Warning
}

/// The names after `MPI_`. The first is the one to suggest.
const DATATYPES: &[(Type, &str)] = &[
    (Type::Integer(Kind(1)), "INTEGER1 INT8_T"),
    (Type::Integer(Kind(2)), "INTEGER2 INT16_T SHORT"),
    (Type::Integer(Kind(4)), "INTEGER INTEGER4 2INTEGER INT INT32_T 2INT"),
    (Type::Integer(Kind(8)), "INTEGER8 INT64_T LONG_LONG LONG_LONG_INT AINT OFFSET"),
    (Type::Real(Kind(4)), "REAL REAL4 2REAL FLOAT"),
    (Type::Real(Kind(8)), "DOUBLE_PRECISION REAL8 2DOUBLE_PRECISION DOUBLE"),
    (Type::Real(Kind(16)), "REAL16"),
    (Type::Complex(Kind(4)), "COMPLEX COMPLEX8 C_FLOAT_COMPLEX"),
    (Type::Complex(Kind(8)), "DOUBLE_COMPLEX COMPLEX16 C_DOUBLE_COMPLEX"),
    (Type::Logical(Kind(4)), "LOGICAL"),
];

/// No chain of named constants in real code is longer.
const MAX_ALIASES: usize = 8;

pub(super) fn check(cx: &Cx<'_>, call: &LibraryCall) -> Check {
    for (parameter, buffer) in call.contract.parameters.iter().zip(&call.args) {
        if let Some(arg) = buffer.filter(|_| parameter.form.is_named("MPI_Op"))
            && let Some((name, _)) = predefined(cx, arg)
        {
            let routine = &call.contract.name;
            fail!(
                cx,
                MPI_DATATYPE,
                arg,
                "`MPI_{name}` is a datatype, but stands for `op` of `{routine}`"
            );
        }
        let datatype = parameter.datatype.and_then(|at| call.args[at]);
        let Some((buffer, datatype)) = buffer.zip(datatype) else { continue };
        let count = parameter.count.and_then(|at| call.args[at]);
        let typed = cx.typed(buffer);
        // A rank that receives nothing may pass anything.
        let is_filler = parameter.access != Access::Read && typed.category != Category::Variable;
        if is_filler
            || is_sentinel(cx, buffer)
            || count.is_some_and(|it| cx.typed(it).as_integer() == Some(0))
        {
            continue;
        }
        let Some((name, ty)) = predefined(cx, datatype) else { continue };
        if is_misfit(cx, call, name, ty, buffer, count) {
            let (buffer_name, given) = (cx.quote(buffer), cx.describe(typed.ty));
            let message =
                format!("`MPI_{name}` is {}, but {buffer_name} is {given}", cx.describe(ty));
            let mut diagnostic = cx.diagnostic(&MPI_DATATYPE, datatype, message);
            let fitting =
                DATATYPES.iter().find(|it| it.0 == typed.ty).and_then(|it| it.1.split(' ').next());
            diagnostic.help = fitting.map(|it| format!("its datatype is `MPI_{it}`"));
            return Err(match cx.last_symbol(buffer) {
                Some(variable) => cx.with_declaration(diagnostic, variable),
                None => Box::new(diagnostic),
            });
        }
    }
    Ok(())
}

pub(super) fn is_sentinel(cx: &Cx<'_>, buffer: ExprId) -> bool {
    cx.last(buffer).is_some_and(|it| matches!(it.name.as_str(), "mpi_in_place" | "mpi_bottom"))
}

fn is_misfit(
    cx: &Cx<'_>,
    call: &LibraryCall,
    name: &str,
    ty: Type,
    buffer: ExprId,
    count: Option<ExprId>,
) -> bool {
    let (given, kinds) = (cx.typed(buffer).ty, cx.sema.default_kinds(cx.file()));
    // A library that is built with `-r8` or `-i8` widens these too.
    let is_default = match name.trim_start_matches('2') {
        "REAL" | "COMPLEX" => given == ty.with_kind(kinds.real),
        "INTEGER" | "LOGICAL" => given == ty.with_kind(kinds.integer),
        _ => false,
    };
    let is_narrow = ty.kind() == Some(Kind(4)) && given.kind() == Some(Kind(8));
    let is_pair = |it: Type| matches!(it, Type::Integer(_) | Type::Logical(_));
    match cx.difference(ty, given) {
        _ if is_default || given.kind().is_none() || matches!(given, Type::Character { .. }) => {
            false
        }
        // `-r8` widens the buffer, but not the datatype.
        None => {
            is_narrow && ty.same_category(given) && !cx.last(buffer).is_none_or(|it| it.ty == ty)
        }
        Some(Difference::Parts) => count.is_some_and(|it| is_whole_size(cx, it, buffer)),
        Some(Difference::Type) if is_pair(ty) && is_pair(given) && ty.kind() == given.kind() => {
            call.contract.position("op").is_some()
        }
        Some(_) => true,
    }
}

/// The name and the type of a datatype that stands for one Fortran type.
pub(super) fn predefined(cx: &Cx<'_>, datatype: ExprId) -> Option<(&'static str, Type)> {
    let (mut cx, mut expr) = (*cx, datatype);
    for _ in 0..MAX_ALIASES {
        let Expr::Name(ident) = cx.unit[expr] else { return None };
        let resolved = cx.resolve(ident);
        if resolved.is_some_and(|(_, it)| it.kind != SymbolKind::Parameter) {
            return None;
        }
        let name = resolved.map_or(ident.name, |(_, it)| it.name).as_str();
        match resolved.and_then(|(id, it)| Some((id.unit, it.init?))) {
            Some((unit, init)) if matches!(cx.sema.unit(unit)[init], Expr::Name(_)) => {
                (cx, expr) = (Cx(cx.sema.body(unit)), init);
            }
            _ => {
                let name = name.strip_prefix("mpi_")?;
                return DATATYPES.iter().find_map(|&(ty, names)| {
                    Some((names.split(' ').find(|it| it.eq_ignore_ascii_case(name))?, ty))
                });
            }
        }
    }
    None
}
