//! The loops of OpenACC and OpenMP regions, and `do concurrent`.

use cuf_base::diagnostic::{Diagnostic, Fix, Rule, Severity, declare_rule};
use cuf_base::workspace::{Db, File, absolute};
use cuf_fortran::hir::{ClauseTraits, Directive, DirectiveFamily, ExprId, StmtId, UnitId};
use cuf_fortran::to_kernel::offload::{self, Doubt, Hazard, HazardKind, Overrun};
use cuf_fortran::{Body, Name, Sema, inactive};
use cuf_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::clause_edits::{add_clauses, directive_above, list_clauses};
use super::data_race::{DATA_RACE, MISSING_ATOMIC};
use super::out_of_bounds::OUT_OF_BOUNDS;
use super::report::{KERNEL_NOT_ANALYZED, kernel_report};
use super::uncoalesced::UNCOALESCED_ACCESS;
use crate::check::repeats::MIN_REPEATS;

declare_rule! {
    /// ## What it does
    /// Finds a variable into which all iterations of an OpenACC or OpenMP offload loop, or of a
    /// `do concurrent`, accumulate, with no `reduction` clause and no `atomic`. The loops that a
    /// `kernels` region leaves to the compiler need none. Also finds such a variable in `private`, or
    /// in a `reduction` with another operator.
    ///
    /// ## Why is this bad?
    /// The threads lose each other's updates, or each adds to a copy that is thrown away. nvfortran
    /// infers the reduction of a scalar, but the languages do not, and nor do gfortran and Cray's
    /// compiler. It is a hint if OpenACC code keeps the scalar on the device, which shows that it
    /// counts on nvfortran.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc parallel loop
    /// do i = 1, n
    ///   total = total + x(i)
    /// end do
    /// ```
    /// Use instead:
    /// ```fortran
    /// !$acc parallel loop reduction(+:total)
    /// ```
    pub MISSING_REDUCTION: "missing-reduction", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds an array that each iteration of a parallel loop fills and then uses, while all share
    /// it. A scalar counts under OpenMP's `do`, and if a data clause or `shared`
    /// lists it; elsewhere nvfortran makes it private. For a `do concurrent` in a procedure with no
    /// other sign of a GPU, it is a hint.
    ///
    /// ## Why is this bad?
    /// An iteration reads what another one has just written.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc parallel loop
    /// do i = 1, n
    ///   d(1:3) = x(:, i) - centre
    ///   r(i) = sum(d**2)
    /// end do
    /// ```
    /// Use instead:
    /// ```fortran
    /// !$acc parallel loop private(d)
    /// ```
    pub MISSING_PRIVATE: "missing-private", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds a variable in the `private` clause of an offload loop that reads it and never sets it.
    ///
    /// ## Why is this bad?
    /// A private copy does not start with the value that the variable had before the loop.
    ///
    /// ## Example
    /// ```fortran
    /// dt = 0.1
    /// !$acc parallel loop private(dt)
    /// do i = 1, n
    ///   x(i) = x(i) + dt * v(i)
    /// end do
    /// ```
    /// Leave `dt` out of the clause, or use `firstprivate(dt)`.
    pub UNSET_PRIVATE: "unset-private", Warning
}

/// The findings of the units that have parallel loops, with the lines of each unit.
pub fn check(db: &dyn Db, file: File) -> impl Iterator<Item = (Span, &[Diagnostic])> {
    let hir = cuf_fortran::file_hir(db, file);
    let units = hir.units.iter().filter(|it| offload::has_parallel_loops(it.1));
    units.map(move |(id, _)| (hir.spans(id).whole, unit_loops(db, file, id)))
}

/// Its spans are relative.
#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(deref))]
fn unit_loops(db: &dyn Db, file: File, unit: UnitId) -> Vec<Diagnostic> {
    let sema = Sema::relative(db);
    let body = sema.body(sema.unit_ref(file, unit));
    let review = offload::review(body);
    // No build that reads the directive has the lines under `#ifndef _OPENACC`.
    let is_built = |owner, fault: &Diagnostic| {
        let is_for_cpu = |place: Span, family: DirectiveFamily| {
            inactive::is_on_without(db, file, absolute(db, place), family.macro_name())
        };
        let mut places = fault.labels.iter().map(|it| it.span).chain([fault.span]);
        let is_left_out = |place| {
            let is_apart = |it| is_for_cpu(place, it) && !is_for_cpu(body.span(owner), it);
            family(body, owner)
                .is_some_and(|it| is_for_cpu(place, it) || is_apart(DirectiveFamily::OpenAcc))
        };
        !places.any(is_left_out)
    };
    let mut clauses = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    let mut found = Vec::new();
    for hazard in &review.hazards {
        let fault = describe(body, hazard);
        if !is_built(hazard.owner, &fault) {
            continue;
        }
        match missing_clause(body, hazard).filter(|_| hazard.is_listable) {
            Some(clause) if let Some(old) = rival_clause(body, hazard) => found
                .push(fault.help(format!("move it from `{old}` to `{clause}{})`", hazard.name))),
            Some(clause) => {
                let key = (hazard.owner, fault.rule.code, fault.severity);
                clauses.entry(key).or_default().push((fault, clause, hazard.name.as_str()))
            }
            None => found.push(fault),
        }
    }
    for ((owner, ..), faults) in clauses {
        let size = if faults.len() < MIN_REPEATS { 1 } else { faults.len() };
        found.extend(faults.chunks(size).map(|it| with_clauses(body, owner, it)));
    }
    for suspect in review.suspects {
        let is_race = |rule: &Rule| *rule == DATA_RACE || *rule == MISSING_ATOMIC;
        let is_asked = |it: &&Diagnostic| match suspect.doubt {
            Doubt::Races => is_race(it.rule) || *it.rule == KERNEL_NOT_ANALYZED,
            Doubt::Values => !is_race(it.rule) && *it.rule != UNCOALESCED_ACCESS,
            Doubt::Strides => !is_race(it.rule),
        };
        let diagnostics = kernel_report(db, file, suspect.key).diagnostics.iter().filter(is_asked);
        let diagnostics = diagnostics.filter(|it| is_built(suspect.owner, it));
        found.extend(diagnostics.map(|it| with_remedy(body, suspect.owner, it.clone())));
    }
    for overrun in offload::overruns(body) {
        let fault = outside_section(body, &overrun);
        if found.iter().all(|it| (it.rule, it.span) != (fault.rule, fault.span)) {
            found.push(fault);
        }
    }
    // In a build that reads the directives, they may stand above other loops.
    let is_rearranged =
        || inactive::has_switched_statement(db, file, absolute(db, body.spans().whole));
    if !found.is_empty() && is_rearranged() { Vec::new() } else { found }
}

fn outside_section(body: Body<'_>, overrun: &Overrun) -> Diagnostic {
    let (section, by) = (body.span(overrun.section), overrun.excess.unsigned_abs());
    let way = if overrun.excess > 0 { "past the end" } else { "before the start" };
    let message = format!("a subscript here goes {by} {way} of the section that is on the device");
    Diagnostic::new(&OUT_OF_BOUNDS, body.span(overrun.element), message)
        .label(section, "only this is mapped")
        .help("widen the section, or list the whole array")
}

fn family(body: Body<'_>, owner: StmtId) -> Option<DirectiveFamily> {
    body.unit.directive(owner).map(|it| it.family)
}

/// How the clause that would mend it starts: `reduction(+:`.
fn missing_clause(body: Body<'_>, hazard: &Hazard) -> Option<String> {
    Some(match (hazard.kind, family(body, hazard.owner)) {
        (HazardKind::Unreduced { operator, .. }, Some(_)) => format!("reduction({operator}:"),
        (HazardKind::Unreduced { operator, .. }, None) => format!("reduce({operator}:"),
        (HazardKind::Scratch { .. }, Some(_)) => "private(".to_owned(),
        (HazardKind::Scratch { .. }, None) => "local(".to_owned(),
        _ => return None,
    })
}

/// A clause of the loop that lists the variable, and that cannot stand beside the missing one.
fn rival_clause(body: Body<'_>, hazard: &Hazard) -> Option<Name> {
    let mut rivals = ClauseTraits::SHARED | ClauseTraits::FIRSTPRIVATE;
    if matches!(hazard.kind, HazardKind::Scratch { .. }) {
        rivals |= ClauseTraits::MAPS | ClauseTraits::LOCATES;
    }
    let mut listed = body.unit.directive(hazard.owner)?.listed(rivals);
    Some(listed.find(|it| body.root_symbol(it.1) == body.root_symbol(hazard.at))?.0.name)
}

/// One finding and one fix for variables that one loop leaves out.
fn with_clauses(
    body: Body<'_>,
    owner: StmtId,
    faults: &[(Diagnostic, String, &str)],
) -> Diagnostic {
    let mut all = faults[0].0.clone();
    for (fault, _, name) in &faults[1..] {
        all = all.label(fault.span, format!("likewise `{name}`"));
    }
    if faults.len() > 1 {
        let others: Vec<_> = faults[1..].iter().map(|it| format!("`{}`", it.2)).collect();
        all.message += &format!("; likewise {}", others.join(", "));
    }
    let clauses = list_clauses(faults.iter().map(|it| (it.1.as_str(), it.2)));
    let what = match &clauses[..] {
        [only] => format!("`{only}`"),
        _ => "the missing clauses".to_owned(),
    };
    let fix =
        add_clauses(body, owner, &clauses).map(|it| Fix::suggested(format!("Add {what}"), [it]));
    Diagnostic { fixes: Vec::from_iter(fix), ..all.help(format!("add {what} to the loop")) }
}

fn describe(body: Body<'_>, hazard: &Hazard) -> Diagnostic {
    let (&Hazard { ref name, owner, .. }, at) = (hazard, body.span(hazard.at));
    let family = family(body, owner);
    let in_loop = |diagnostic: Diagnostic, otherwise: String| {
        let diagnostic = diagnostic.label(body.span(owner), "its iterations run at the same time");
        if hazard.is_listable { diagnostic } else { diagnostic.help(otherwise) }
    };
    let members = match body.unit.directive(owner) {
        Some(it) if it.has("teams") => "team",
        _ if family == Some(DirectiveFamily::OpenAcc) => "gang",
        _ => "thread",
    };
    match hazard.kind {
        HazardKind::Unreduced { is_array, .. } => {
            let keyword = if family.is_some() { "reduction" } else { "reduce" };
            let place = if is_array {
                format!("the same elements of `{name}`")
            } else {
                format!("`{name}`")
            };
            let message = format!(
                "all iterations accumulate into {place}, but no `{keyword}` clause lists it"
            );
            let mut fault = Diagnostic::new(&MISSING_REDUCTION, at, message);
            if !is_array && family == Some(DirectiveFamily::OpenAcc) && is_resident(body, hazard.at)
            {
                fault.message += ", so only nvfortran reduces it";
                fault = fault.severity(Severity::Hint);
            }
            in_loop(
                fault,
                format!("accumulate into a local variable, and list that in `{keyword}`"),
            )
        }
        HazardKind::Discarded { operator } => {
            let message =
                format!("`{name}` is private, so what the iterations accumulate in it is lost");
            Diagnostic::new(&MISSING_REDUCTION, at, message)
                .label(body.span(owner), "each thread gets an unset copy here")
                .help(format!("move it from `private` to `reduction({operator}:{name})`"))
        }
        HazardKind::Misreduced { operator } => {
            let message = format!(
                "the loop accumulates into `{name}` with `{operator}`, but its `reduction` names another operator"
            );
            Diagnostic::new(&MISSING_REDUCTION, at, message)
                .label(body.span(owner), "the threads' results are combined as this says")
                .help(format!("use `reduction({operator}:{name})`"))
        }
        HazardKind::Unset => {
            let message = format!("`{name}` is private, and the loop reads it but never sets it");
            Diagnostic::new(&UNSET_PRIVATE, at, message)
                .label(body.span(owner), "each thread gets an unset copy here")
                .help("take it out of `private`, so that it keeps its value")
        }
        HazardKind::Scratch { written } => {
            let keyword = if family.is_some() { "private" } else { "local" };
            let message =
                format!("all iterations share `{name}`, so this may read what another one wrote");
            let diagnostic = Diagnostic::new(&MISSING_PRIVATE, at, message)
                .label(body.span(written), "each writes it here");
            let is_for_gpu = family.is_some()
                || body.scope.has_offload_directives
                || body.symbols().any(|it| it.1.cuda.is_some());
            let diagnostic =
                diagnostic.severity(if is_for_gpu { Severity::Warning } else { Severity::Hint });
            in_loop(diagnostic, format!("use a local variable, and list that in `{keyword}`"))
        }
        HazardKind::Carried => {
            let message = format!(
                "each iteration reads the `{name}` that the one before it left, but they run at the same time"
            );
            let diagnostic = Diagnostic::new(&DATA_RACE, at, message);
            in_order(body, owner, diagnostic, &format!("compute `{name}` from the index"))
        }
        HazardKind::Mirrored { written } => {
            let message = format!(
                "an iteration from the other end of the loop writes this element of `{name}`"
            );
            let diagnostic = Diagnostic::new(&DATA_RACE, at, message)
                .label(body.span(written), "it writes it here")
                .label(body.span(owner), "its iterations run at the same time");
            diagnostic.help("write to another array, or swap pairs in a loop over half of it")
        }
        HazardKind::Repeated => {
            let message =
                format!("every {members} runs this statement, so they all update `{name}` at once");
            Diagnostic::new(&MISSING_ATOMIC, at, message)
                .label(body.span(owner), format!("the {members}s start here"))
                .help("move it into a parallel loop or out of the region, or make it `atomic`")
        }
        HazardKind::Unordered { written } => {
            let message =
                format!("another {members} may not yet have written this element of `{name}`");
            Diagnostic::new(&DATA_RACE, at, message)
                .label(body.span(written), "an earlier loop of the region writes it here")
                .help(format!("no barrier joins the {members}s between two loops: give each loop a region of its own"))
        }
    }
}

/// Whether the scalar stays on the device between regions, as the sums of `async` codes do.
fn is_resident(body: Body<'_>, scalar: ExprId) -> bool {
    let Some(id) = body.root_symbol(scalar) else { return false };
    let keeps = |directive: &Directive| {
        let lasting =
            if directive.has("enter data") { ClauseTraits::MAPS } else { ClauseTraits::empty() };
        directive
            .listed(lasting | ClauseTraits::LOCATES)
            .any(|it| body.root_symbol(it.1) == Some(id))
    };
    body.unit.directives().any(keeps) || body.is_declared_on_device(id, DirectiveFamily::OpenAcc)
}

/// Puts a loop's remedies in the place of a kernel's.
fn with_remedy(body: Body<'_>, owner: StmtId, diagnostic: Diagnostic) -> Diagnostic {
    if *diagnostic.rule == DATA_RACE {
        return in_order(body, owner, diagnostic, "write to another array");
    }
    if *diagnostic.rule != MISSING_ATOMIC {
        return diagnostic;
    }
    let directive = format!(
        "{} atomic update",
        family(body, owner).unwrap_or(DirectiveFamily::OpenAcc).sentinel()
    );
    let edit = directive_above(body, diagnostic.span, &directive);
    let fix = edit.map(|it| Fix::suggested(format!("Add `{directive}`"), [it]));
    Diagnostic {
        fixes: Vec::from_iter(fix),
        ..diagnostic.help(format!("put `{directive}` above the statement, or use a reduction"))
    }
}

fn in_order(body: Body<'_>, owner: StmtId, diagnostic: Diagnostic, first: &str) -> Diagnostic {
    let diagnostic =
        diagnostic.label(body.span(owner), "this says that the iterations are independent");
    let directive = body.unit.directive(owner).filter(|it| it.family == DirectiveFamily::OpenAcc);
    let Some(directive) = directive else {
        return diagnostic.help(format!("{first}, or run this loop in order"));
    };
    let conflicts = ["gang", "worker", "vector", "independent", "tile", "device_type"];
    let is_free = conflicts.iter().all(|it| directive.clause(it).is_none());
    let fix = add_clauses(body, owner, &["seq".to_owned()])
        .filter(|_| is_free)
        .map(|it| Fix::suggested("Add `seq`", [it]));
    Diagnostic {
        fixes: Vec::from_iter(fix),
        ..diagnostic.help(format!("{first}, or run this loop in order with `seq`"))
    }
}
