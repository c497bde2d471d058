use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_ir::flow::{
    Access, Allocation, Call, CallForm, Doubt, Effects, Home, Kind, Memory, Mode, Procedure, Root,
    Set, Side, Step, Traits, UnsetPath, Variable,
};
use cuf_syntax::Span;

use super::{Check, Context, name_of, unset_globals, unset_result};

declare_rule! {
    /// ## What it does
    /// Finds variables that are read before anything sets them: on every path, on the first trip of
    /// a loop, or whenever one test turns out one way. It is a hint where other tests, or cases
    /// that may cover all that occurs, could rule the path out. Unknown calls, input, `common`,
    /// `save` and inactive branches count as setting what they can reach.
    ///
    /// A Fortran function's result is read when it returns. A module's scalar or `dim3` is reported
    /// where it goes to a launch or to the device, if no statement of the program sets it.
    ///
    /// ## Why is this bad?
    /// The value is whatever the register or the memory held. It is often 0 until the compiler, its
    /// flags or the device change.
    ///
    /// ## Example
    /// ```fortran
    /// do j = 1, n
    ///   total = total + a(j)
    /// end do
    /// ```
    /// Use instead:
    /// ```fortran
    /// total = 0.0
    /// do j = 1, n
    ///   total = total + a(j)
    /// end do
    /// ```
    pub UNSET_VALUE: "unset-value", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds device data that a kernel, a kernel loop or a library reads, and that nothing has
    /// filled: since it was declared or allocated or, for a module's, anywhere in the program. A copy
    /// to the host or an MPI message reads it too, and a copy of an unset array fills nothing.
    ///
    /// ## Why is this bad?
    /// Device memory is not cleared. Most likely a copy from the host is missing.
    ///
    /// ## Example
    /// ```fortran
    /// allocate(a_d(n))
    /// call double<<<blocks, 256>>>(a_d, n)
    /// ```
    /// Use instead:
    /// ```fortran
    /// allocate(a_d(n))
    /// a_d = a
    /// call double<<<blocks, 256>>>(a_d, n)
    /// ```
    pub UNFILLED_DEVICE_DATA: "unfilled-device-data", Warning
}

pub static CHECK: Check = Check { rules: &[&UNSET_VALUE, &UNFILLED_DEVICE_DATA], run: check };

/// Looking for a path walks the procedure, so only so many reads get one.
const MAX_SEARCHES: usize = 200;

/// The variables that have no value on entry, and those that we would accuse.
pub fn suspects(procedure: &Procedure) -> (Set, Set) {
    let is_followed = |it: &Variable| !it.is(Traits::ALIASED | Traits::HAS_DEFAULTS);
    let unset = procedure.variables_where(|it| {
        let has_run = matches!(it.home, Home::Global(_)) && procedure.kind != Kind::Program;
        is_followed(it) && it.is(Traits::STARTS_UNSET) && !has_run
    });
    (unset, procedure.variables_where(is_followed))
}

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let (unset, renewed) = suspects(procedure);
    let mut hits = procedure.first_reads(unset, &renewed);
    hits.sort_by_key(|it| !it.is_certain);
    let (mut is_done, mut searches) = (Set::with_capacity(renewed.len()), 0);
    let mut doubtful: Vec<(usize, Diagnostic)> = Vec::new();
    for hit in hits {
        let variable = &procedure.variables[hit.item];
        if is_done[hit.item] || !hit.is_certain && searches == MAX_SEARCHES {
            continue;
        }
        let diagnostic = match procedure.steps[hit.step] {
            Step::Return(span) => {
                searches += usize::from(!hit.is_certain);
                unset_result::check(cx, hit, span)
            }
            _ if unset_globals::is_never_filled(cx, variable) => None,
            Step::Read(read) if hit.is_certain => on_all_paths(cx, &read, hit.step),
            Step::Read(read) if !variable.is(Traits::ARRAY) && variable.home != Home::Saved => {
                searches += 1;
                on_some_paths(cx, &read, hit.step)
            }
            _ => None,
        };
        match diagnostic {
            Some(it) if it.severity == Severity::Hint => doubtful.push((hit.item, it)),
            Some(it) => {
                // One report serves the three axes of a `dim3`.
                let is_axis_of = |id: &usize| {
                    let other = &procedure.variables[*id];
                    other.parent.is_some()
                        && other.parent == variable.parent
                        && other.is(Traits::STARTS_UNSET)
                };
                is_done.extend((0..procedure.variables.len()).filter(is_axis_of).chain([hit.item]));
                found.push(it);
            }
            None => {}
        }
    }
    found.extend(doubtful.into_iter().filter(|it| !is_done.put(it.0)).map(|it| it.1));
    if cx.uses_device {
        unset_globals::check(cx, found);
    }
}

fn on_all_paths(cx: &Context<'_>, read: &Access, step: usize) -> Option<Diagnostic> {
    let (procedure, call) = (cx.procedure, cx.call_of(read));
    let (variable, name) = (&procedure[read.variable], &procedure[read.variable].name);
    let is_launch = call.is_some_and(|it| it.form == CallForm::Launch);
    let is_device_data = matches!(variable.memory, Memory::Device | Memory::Managed)
        && read.side == Side::Device
        && (is_launch || !matches!(procedure.kind, Kind::Kernel | Kind::Device));
    if cx.body.is_some_and(|it| cuf_fortran::flow::may_be_macro(it, name)) {
        return None;
    }
    let is_fetched = read.side == Side::Transfer && is_fetched(cx, read, step);
    let mut diagnostic = match call {
        Some(call) if is_fetched && call.name.starts_with("mpi_") => {
            let message = format!("`{}` sends `{name}`, but nothing has filled it", name_of(call));
            Diagnostic::new(&UNFILLED_DEVICE_DATA, read.span, message)
        }
        _ if is_fetched => {
            let message = format!("`{name}` is copied from the device, but nothing has filled it");
            Diagnostic::new(&UNFILLED_DEVICE_DATA, read.span, message)
                .help("check the direction of this copy, and the launch that should fill the array")
        }
        // An array that is only passed on may be scratch, or go unused.
        _ if variable.is(Traits::ARRAY)
            && (read.side == Side::Transfer || !read.is_sure && call.is_some() && !is_launch) =>
        {
            return None;
        }
        _ if is_device_data => {
            let reader =
                call.map_or("this kernel loop".to_owned(), |it| format!("`{}`", name_of(it)));
            let verb = if read.is_sure || call.is_none() { "reads" } else { "may read" };
            let message = format!("{reader} {verb} `{name}`, but nothing has filled it");
            Diagnostic::new(&UNFILLED_DEVICE_DATA, read.span, message)
                .help("copy its values to the device first, or clear it")
        }
        Some(call) => {
            let message =
                format!("`{name}` is given to `{}` to read, but nothing has set it", name_of(call));
            Diagnostic::new(&UNSET_VALUE, read.span, message)
        }
        None => {
            Diagnostic::new(&UNSET_VALUE, read.span, format!("`{name}` is read before it is set"))
        }
    };
    let is_scratch = call.is_some() && variable.is(Traits::ARRAY) && !is_device_data && !is_fetched;
    if is_scratch
        || !read.is_sure
            && call.is_some_and(|it| is_launch || is_needed(cx, it, read) == Some(false))
    {
        diagnostic.severity = Severity::Hint;
    }
    let allocated = procedure.above(step, |it| match *it {
        Step::Allocate { variable, span, how: Allocation::Fresh } if variable == read.variable => {
            Some(span)
        }
        _ => None,
    });
    match (allocated, variable.span) {
        (Some(span), _) => diagnostic = diagnostic.label(span, "allocated here, with no values"),
        (_, Some(span)) if variable.home != Home::Local => {
            diagnostic = diagnostic.label(span, "`intent(out)` discards the caller's value")
        }
        (_, Some(span)) if span != read.span => {
            diagnostic = diagnostic.label(span, "declared here, with no value")
        }
        _ => {}
    }
    let empty_copy = procedure.above(step, |it| match it {
        Step::Copy(copy) if copy.to == Some(read.variable) => Some((copy.span, copy.from?)),
        _ => None,
    });
    if let Some((span, from)) =
        empty_copy.filter(|it| allocated.is_none_or(|at| at.range.start() < it.0.range.start()))
    {
        let label = format!("`{}` has no values yet when it is copied here", procedure[from].name);
        diagnostic = diagnostic.label(span, label);
    }
    let later = procedure.steps[step..].iter().find_map(|it| match it {
        Step::Write(it) if it.variable == read.variable && it.is_sure => Some(it.span),
        _ => None,
    });
    let is_apart = |it: &Span| super::line_of(cx.db, *it) != super::line_of(cx.db, read.span);
    Some(
        later
            .filter(is_apart)
            .into_iter()
            .fold(diagnostic, |all, it| all.label(it, "not set until here")),
    )
}

/// Whether a callee takes a value as an input and is sure to read it; `None` if we cannot see. Callers
/// often pass a placeholder where a flag keeps the callee from reading it.
fn is_needed(cx: &Context<'_>, call: &Call, read: &Access) -> Option<bool> {
    let input = call.arguments.iter().find(|it| it.span == read.span && it.mode == Mode::In);
    let Some(input) = input else { return Some(false) };
    let is_sure = |it: &(Root, Effects)| {
        it.0 == Root::Dummy(input.position) && it.1.contains(Effects::SURELY)
    };
    Some(cx.callees.summary(call)?.effects.iter().any(is_sure))
}

/// Whether a read takes an array off the device, to the host or to another process.
fn is_fetched(cx: &Context<'_>, read: &Access, step: usize) -> bool {
    let procedure = cx.procedure;
    let goes_to_host = |it: &Step| match it {
        Step::Copy(copy) => Some(
            copy.from == Some(read.variable)
                && copy.to.is_some_and(|it| procedure[it].memory != Memory::Device),
        ),
        _ => None,
    };
    procedure[read.variable].memory == Memory::Device
        && read.is_sure
        && (cx.call_of(read).is_some_and(|it| it.name.starts_with("mpi_"))
            || procedure.above(step, goes_to_host) == Some(true))
}

fn on_some_paths(cx: &Context<'_>, read: &Access, step: usize) -> Option<Diagnostic> {
    let path = cx.procedure.unset_path(read.variable, step)?;
    let is_used = |call| path.doubt.is_none() && is_needed(cx, call, read) == Some(true);
    let name = &cx.procedure[read.variable].name;
    (read.is_sure || cx.call_of(read).map_or(path.choice.is_some(), is_used))
        .then(|| on_one_path(name, read.span, &format!("`{name}` is read with no value"), path))
}

pub fn on_one_path(name: &str, span: Span, fault: &str, path: UnsetPath<'_>) -> Diagnostic {
    let doubt = match path.doubt {
        None => "",
        Some(Doubt::Guarded) => ", unless other tests rule that out",
        Some(Doubt::Trip) => ", unless an earlier trip has set it",
        Some(Doubt::Thread) => ", unless another thread has set it",
        Some(Doubt::Cases) => ", unless one of the cases always holds",
    };
    let diagnostic = match path.choice {
        Some((test, passes)) => {
            let outcome = if passes { "holds" } else { "does not hold" };
            Diagnostic::new(&UNSET_VALUE, span, format!("{fault} on one path{doubt}"))
                .label(test.span, format!("if this {outcome}, `{name}` is not set"))
                .label(path.write, "another path sets it here")
        }
        None => {
            let message = format!("{fault} on the first trip of its loop{doubt}");
            Diagnostic::new(&UNSET_VALUE, span, message).label(path.write, "not set until here")
        }
    };
    diagnostic.severity(if path.doubt.is_some() { Severity::Hint } else { Severity::Warning })
}
