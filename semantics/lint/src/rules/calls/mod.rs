//! Calls that no compiler checks: of externals in other files, and of libraries.

mod counts;
mod externals;
mod fft_plans;
mod library_arguments;
mod misspelt;
mod mpi_datatypes;
mod operands;
mod ruled_out;
mod streams;

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_base::rules::shared::ARGUMENT_COUNT;
use cuf_fortran::hir::{Site, StmtKind};
use cuf_fortran::{Body, Callee, LibraryCall};
use rustc_hash::FxHashSet;

use super::fortran_language::context::{Cx, Sink};
use super::unit_checks::Check;

pub static CHECK: Check = Check {
    rules: &[
        &externals::EXTERNAL_MISMATCH,
        &externals::WORK_ARRAY_TYPE,
        &misspelt::MISSPELT_NAME,
        &library_arguments::LIBRARY_ARGUMENT,
        &mpi_datatypes::MPI_DATATYPE,
        &counts::WRONG_COUNT,
        &streams::MISUSED_STREAM,
        &fft_plans::FFT_PLAN_TYPE,
    ],
    run: check,
};

/// Whether one mistake may give this rule's warning at every call of a procedure.
pub fn is_repeated_by_calls(rule: &Rule) -> bool {
    [&ARGUMENT_COUNT, &externals::EXTERNAL_MISMATCH, &library_arguments::LIBRARY_ARGUMENT]
        .contains(&rule)
}

fn check(body: &Body<'_>, diagnostics: &mut Vec<Diagnostic>) {
    let (cx, known) = (&Cx(*body), diagnostics.len());
    check_calls(cx, &mut Sink::new(diagnostics));
    if diagnostics.len() > known {
        let dead = ruled_out::statements(cx);
        // A misspelt name fails the link even there.
        let is_moot = |it: &mut Diagnostic| {
            *it.rule != misspelt::MISSPELT_NAME && dead.iter().any(|dead| dead.contains(it.span))
        };
        diagnostics.extract_if(known.., is_moot).for_each(drop);
    }
}

fn check_calls(cx: &Cx<'_>, sink: &mut Sink<'_>) {
    let mut launches = FxHashSet::default();
    for stmt in cx.unit.stmts.values() {
        let chevrons = match &stmt.kind {
            StmtKind::Call { call, launch: Some(chevrons) } => {
                launches.insert(*call);
                &**chevrons
            }
            StmtKind::KernelDo(it) if let Some(chevrons) = &it.chevrons => chevrons,
            _ => continue,
        };
        sink.take(cx, chevrons.at, streams::check_launch(cx, chevrons));
    }
    let mut calls: Vec<_> = (cx.calls())
        .filter(|(_, it)| matches!(it.callee, Callee::External(_) | Callee::Procedure(_)))
        .filter_map(|(site, call)| if let Site::Expr(it) = site { Some((it, call)) } else { None })
        .filter(|(expr, _)| !launches.contains(expr))
        .collect();
    calls.sort_unstable_by_key(|it| it.0);
    let mut externals = externals::Externals::new(*cx);
    for (expr, call) in calls {
        if call.is_faulty {
            if let Some(call) = cx.refused_library_call(expr) {
                check_datatypes(cx, &call, sink);
            }
        } else if let Some(call) = cx.library_call(expr) {
            check_datatypes(cx, &call, sink);
            let check = library_arguments::check(cx, expr, &call)
                .and_then(|()| streams::check_call(cx, &call))
                .and_then(|()| counts::check(cx, &call))
                .and_then(|()| fft_plans::check(cx, expr));
            sink.take(cx, expr, check);
        } else if let Callee::External(_) = call.callee {
            sink.take(cx, expr, externals.check(expr, call));
        } else {
            sink.take(cx, expr, fft_plans::check(cx, expr));
        }
    }
    misspelt::check_library_names(cx, sink);
}

/// A wrong datatype is a mistake of its own, whatever else is wrong with the call.
fn check_datatypes(cx: &Cx<'_>, call: &LibraryCall, sink: &mut Sink<'_>) {
    if let Some(&first) = call.args.iter().flatten().next() {
        sink.take(cx, first, mpi_datatypes::check(cx, call));
    }
}
