//! The ways to call a procedure, a generic, a binding, an intrinsic or a constructor.

use cuf_fortran::{Attrs, Name, Pass, SymbolId, SymbolKind, intrinsics};
use cuf_syntax::{Language, SourceForm};

use super::scope::FortranScope;
use super::{Fortran, describe, open_calls};
use crate::ide::doc_comment;
use crate::ide::frontend::Handle;
use crate::ide::signature::{CallSite, Signature};

pub(super) const FORTRAN: Language = Language::Fortran(SourceForm::Free);

pub(super) fn at_end_of(scope: &FortranScope<'_>, statement: &str) -> Option<CallSite> {
    open_calls::at_end_of(statement).into_iter().find_map(|call| {
        let names: Vec<&str> = call.callee.iter().map(String::as_str).collect();
        let signatures = match call.is_chevrons {
            true => vec![Signature::of_chevrons(names.last()?)],
            false => of_call(scope, &names),
        };
        CallSite::new(signatures, call.argument, call.callee_end)
    })
}

pub(super) fn of_call(scope: &FortranScope<'_>, names: &[&str]) -> Vec<Signature> {
    let fortran = scope.fortran;
    match scope.callee(names) {
        Some(Handle::Intrinsic(name)) => of_intrinsic(name),
        Some(Handle::Fortran(id)) => match &fortran.sema.symbol(id).kind {
            SymbolKind::Generic { specifics } => {
                let own = specifics
                    .iter()
                    .filter_map(|&it| of_procedure(fortran, it, id, names.len() > 1));
                own.chain(of_intrinsic(fortran.sema.symbol(id).name)).collect()
            }
            SymbolKind::DerivedType(_) => vec![with_parameters(
                fortran,
                id,
                id,
                "",
                fortran.sema.components(id).into_iter().map(Some),
            )],
            _ => of_procedure(fortran, id, id, names.len() > 1).into_iter().collect(),
        },
        _ => Vec::new(),
    }
}

fn of_intrinsic(name: Name) -> Vec<Signature> {
    let Some(intrinsic) = intrinsics::lookup_declared(name) else { return Vec::new() };
    let signatures = intrinsic.forms.iter().map(|form| {
        let parameters =
            form.parameters.iter().map(|it| (it.keyword.to_owned(), it.to_string(), None));
        Signature {
            doc: Some(intrinsic.doc.clone()),
            ..Signature::new(&format!("{name}("), parameters, ")")
        }
    });
    signatures.collect()
}

/// `called` is the name at the call. A call through an object passes that as one of the arguments.
fn of_procedure(
    fortran: Fortran<'_>,
    id: SymbolId,
    called: SymbolId,
    has_object: bool,
) -> Option<Signature> {
    let (sema, procedure) = (fortran.sema, fortran.sema.interface(id)?);
    let pass = match sema.symbol(id).kind {
        SymbolKind::Binding { pass, .. } | SymbolKind::DeclaredProcedure { pass, .. }
            if has_object =>
        {
            pass
        }
        _ => Pass::None,
    };
    let written = procedure.dummies.iter().enumerate().filter(|&(position, dummy)| match pass {
        Pass::None => true,
        Pass::First => position > 0,
        Pass::Named(name) => dummy.is_none_or(|it| sema.symbol(it).name != name),
    });
    let result = procedure
        .result
        .map(|it| format!(" -> {}", sema.describe(sema.symbol(it).ty)))
        .unwrap_or_default();
    let signature = with_parameters(fortran, id, called, &result, written.map(|(_, &dummy)| dummy));
    let target = if matches!(sema.symbol(id).kind, SymbolKind::Binding { .. }) {
        sema.interface_symbol(id)?
    } else {
        id
    };
    Some(Signature { handle: Some(Handle::Fortran(target)), ..signature })
}

fn with_parameters(
    fortran: Fortran<'_>,
    id: SymbolId,
    called: SymbolId,
    result: &str,
    dummies: impl Iterator<Item = Option<SymbolId>>,
) -> Signature {
    let sema = fortran.sema;
    let comment = |id: SymbolId| doc_comment::of(sema.db, describe::statement_of(fortran, id)?);
    let parameters = dummies.map(|dummy| {
        let Some(dummy) = dummy else { return (String::new(), "*".to_owned(), None) };
        let name = sema.symbol(dummy).spelling.to_string();
        let text = if sema.symbol(dummy).has(Attrs::OPTIONAL) {
            format!("[{name}]")
        } else {
            name.clone()
        };
        let doc = [Some(describe::heading(fortran, dummy)), comment(dummy)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n");
        (name, text, Some(doc))
    });
    let name = sema.symbol(if sema.bundled_module(id).is_some() { called } else { id }).spelling;
    let signature = Signature::new(&format!("{name}("), parameters, &format!("){result}"));
    Signature { doc: comment(id).or_else(|| comment(called)), ..signature }
}
