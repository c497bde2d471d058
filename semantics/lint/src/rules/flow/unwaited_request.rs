use std::ops::Range;

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_fortran::hir::Expr;
use cuf_fortran::{Body, LibraryCall};
use cuf_ir::flow::{Argument, Callee, Hit, Home, Procedure, Set, Step, Traits, VariableId};
use cuf_ir::library::{Timing, contract};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;

use super::{Check, Context};

declare_rule! {
    /// ## What it does
    /// Finds an MPI request in a local variable that nothing waits for, tests, frees or passes on
    /// after it is started, or that the next operation or trip overwrites first. Elements of an array
    /// of requests are told apart if their subscripts are constants. It is reported once for each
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
    let started = || requests.iter().enumerate().filter_map(|(call, it)| Some((call, (*it)?)));
    let Some(body) = cx.body.filter(|_| started().next().is_some()) else { return };
    let mut starts: FxHashMap<VariableId, Vec<(usize, &Argument)>> = FxHashMap::default();
    started().for_each(|it| starts.entry(it.1.variable).or_default().push(it));
    let (starts_of, elements) = (|it| starts.get(&it).into_iter().flatten(), elements(body));
    let may_meet = |a: &Argument, b: &Argument| {
        let both = elements.get(&a.span).zip(elements.get(&b.span));
        both.is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
    };
    let is_fixed =
        |it: &Argument| it.is_whole && it.spelling == 0 || elements.contains_key(&it.span);
    // A scalar has no spelling, and may be any component of its variable.
    let is_alike =
        |a: &Argument, b: &Argument| a.spelling == b.spelling && (a.spelling != 0 || a.is_whole);
    let hits = procedure.track(Set::with_capacity(requests.len()), |facts, step| match *step {
        Step::Call(call) if let Some(request) = requests[call as usize] => {
            let same = starts_of(request.variable).filter(|it| is_alike(it.1, request));
            for &(start, _) in same {
                facts.check(start);
                if is_fixed(request) {
                    facts.close(start);
                }
            }
            facts.open(call as usize);
        }
        Step::Call(call) => {
            for given in &procedure.calls[call as usize].arguments {
                for &(start, _) in starts_of(given.variable).filter(|it| may_meet(given, it.1)) {
                    facts.check(start);
                    facts.close(start);
                }
            }
        }
        Step::Read(it) if it.call.is_none() => starts_of(it.variable).for_each(|it| {
            facts.check(it.0);
            facts.close(it.0);
        }),
        Step::Clobber { .. } => started()
            .filter(|it| procedure[it.1.variable].is(Traits::SHARED))
            .for_each(|it| facts.close(it.0)),
        _ => {}
    });
    let (mut is_used, mut overwritten) = (Set::with_capacity(requests.len()), FxHashMap::default());
    for hit in hits {
        let again = match procedure.steps[hit.step] {
            Step::Call(call) => requests[call as usize],
            _ => None,
        };
        match again {
            Some(again) if hit.is_certain && overwrites(procedure, hit, is_fixed(again)) => {
                overwritten.entry(hit.item).or_insert(again.span);
            }
            Some(_) => {}
            None => is_used.insert(hit.item),
        }
    }
    let mut first: Option<Diagnostic> = None;
    for (call, request) in started() {
        let variable = &procedure[request.variable];
        let is_own = variable.home == Home::Local && !variable.is(Traits::SHARED);
        let message =
            format!("nothing waits for the request that this call puts in `{}`", variable.name);
        let diagnostic = Diagnostic::new(&UNWAITED_REQUEST, request.span, message)
            .help("pass it to `MPI_Wait` or `MPI_Waitall` before the buffer is used again");
        let diagnostic = match overwritten.get(&call) {
            Some(&again) if again == request.span => {
                diagnostic.label(again, "the next trip overwrites it")
            }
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

/// Whether a start that is written like an open one is sure to follow it, into the same place.
fn overwrites(procedure: &Procedure, hit: Hit, is_fixed: bool) -> bool {
    let is_open = |it: &Step| matches!(*it, Step::Call(it) if it as usize == hit.item);
    let Some(open) = procedure.steps.iter().position(is_open) else { return false };
    let answers = |step| procedure.answers_before(step).map(|it| (it.0.question, it.1));
    if open == hit.step {
        let Some(around) = procedure.loops.iter().rfind(|it| it.steps.contains(&open)) else {
            return false;
        };
        return is_fixed && answers(open).count() == answers(around.steps.start).count();
    }
    let is_assignment = |it: &Step| matches!(it, Step::Write(it) if it.call.is_none());
    open < hit.step
        && (is_fixed || !procedure.steps[open..hit.step].iter().any(is_assignment))
        && answers(open).all(|it| answers(hit.step).any(|later| later == it))
}

/// The subscripts of the requests that each argument gives to MPI, where they are constants.
fn elements(body: Body<'_>) -> FxHashMap<Span, Range<i64>> {
    let range = |call: LibraryCall| {
        let at = call.contract.request()?;
        let (request, count) = (call.args[at]?, call.contract.parameters[at].count);
        let first = match (&body.unit[request], body.symbol(body.last_symbol(request)?).dims()) {
            (Expr::Apply { args, .. }, [_]) => body.typed(args.first()?.value).as_integer()?,
            (Expr::Name(_), [only]) => only.lower.value?,
            _ => return None,
        };
        let count = count.map_or(Some(1), |at| body.typed(call.args[at]?).as_integer())?;
        Some((body.span(request), first..first.checked_add(count)?))
    };
    body.unit.exprs.iter().filter_map(|it| range(body.library_call(it.0)?)).collect()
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
