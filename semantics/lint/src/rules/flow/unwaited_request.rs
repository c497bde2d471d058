use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_base::workspace::source;
use cuf_ir::flow::{Argument, Callee, Home, Procedure, Set, Step, Traits, VariableId};
use cuf_ir::library::{Timing, contract};
use rustc_hash::FxHashMap;

use super::{Check, Context};

declare_rule! {
    /// ## What it does
    /// Finds an MPI request in a local variable that nothing waits for, tests, frees or passes on
    /// after it is started, or that the next operation overwrites first. It is reported once for each
    /// procedure, with a label at each such request.
    ///
    /// ## Why is this bad?
    /// The data may not have arrived when it is read, or may change while it is sent. The request is
    /// never freed either.
    ///
    /// ## Example
    /// ```fortran
    /// call MPI_Irecv(halo, n, MPI_REAL, left, 0, comm, request, ierror)
    /// u(0, :) = halo
    /// ```
    /// Use instead:
    /// ```fortran
    /// call MPI_Irecv(halo, n, MPI_REAL, left, 0, comm, request, ierror)
    /// call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
    /// u(0, :) = halo
    /// ```
    pub UNWAITED_REQUEST: "unwaited-request", Warning
}

pub static CHECK: Check = Check { rules: &[&UNWAITED_REQUEST], run: check };

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let requests: Vec<_> =
        (0..procedure.calls.len()).map(|it| started_request(procedure, it)).collect();
    let mut starts: FxHashMap<VariableId, Set> = FxHashMap::default();
    for (call, request) in requests.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))) {
        starts
            .entry(request.variable)
            .or_insert_with(|| Set::with_capacity(requests.len()))
            .insert(call);
    }
    if starts.is_empty() {
        return;
    }
    // The variables whose requests a step may complete or hand on.
    let used_by = |step: &Step| match step {
        &Step::Call(call) if requests[call as usize].is_none() => {
            procedure.calls[call as usize].arguments.iter().map(|it| it.variable).collect()
        }
        Step::Read(it) if it.call.is_none() => vec![it.variable],
        _ => Vec::new(),
    };
    let hits = procedure.track(Set::with_capacity(requests.len()), |facts, step| match *step {
        Step::Call(call) if requests[call as usize].is_some() => {
            facts.open(call as usize);
        }
        _ => {
            let open = used_by(step).into_iter().filter_map(|it| starts.get(&it));
            open.flat_map(Set::ones).for_each(|call| facts.require(call));
        }
    });
    let mut is_used = Set::with_capacity(requests.len());
    is_used.extend(hits.iter().map(|it| it.item));
    let mut overwritten = FxHashMap::default();
    for block in &procedure.blocks {
        let mut pending: FxHashMap<_, usize> = FxHashMap::default();
        for step in &procedure.steps[block.steps.clone()] {
            match *step {
                Step::Call(call) if let Some(request) = requests[call as usize] => {
                    let written = (request.variable, source(cx.db, request.span));
                    overwritten.extend(
                        pending.insert(written, call as usize).map(|it| (it, request.span)),
                    );
                }
                // A subscript may have changed.
                Step::Write(it) if it.call.is_none() => {
                    pending.retain(|_, &mut call| !is_element(procedure, requests[call]))
                }
                _ if used_by(step).iter().any(|it| starts.contains_key(it)) => pending.clear(),
                _ => {}
            }
        }
    }
    let mut first: Option<Diagnostic> = None;
    for (call, request) in requests.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))) {
        let variable = &procedure.variables[request.variable.index()];
        let is_own = variable.home == Home::Local && !variable.is(Traits::SHARED);
        let message =
            format!("nothing waits for the request that this call puts in `{}`", variable.name);
        let diagnostic = Diagnostic::new(&UNWAITED_REQUEST, request.span, message)
            .help("pass it to `MPI_Wait` or `MPI_Waitall` before the buffer is used again");
        let diagnostic = match overwritten.get(&call) {
            Some(&again) => diagnostic.label(again, "this overwrites it"),
            None if is_own && !is_used[call] => diagnostic,
            None => continue,
        };
        first = Some(match first {
            Some(it) => it.label(request.span, "nor for this one"),
            None => diagnostic,
        });
    }
    found.extend(first);
}

fn is_element(procedure: &Procedure, request: Option<&Argument>) -> bool {
    request.is_some_and(|it| {
        let variable = &procedure.variables[it.variable.index()];
        variable.is(Traits::ARRAY) || variable.parent.is_some()
    })
}

fn started_request(procedure: &Procedure, call: usize) -> Option<&Argument> {
    let call = &procedure.calls[call];
    let is_mpi = matches!(call.callee, Callee::Library { .. }) && call.name.starts_with("mpi_");
    let position = is_mpi
        .then(|| contract(&call.name))?
        .filter(|it| it.timing == Timing::Starts)?
        .request()?;
    let request = call.arguments.iter().find(|it| it.position as usize == position)?;
    (!procedure.variables[request.variable.index()].is(Traits::ALIASED)).then_some(request)
}
