use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_ir::flow::{
    Access, Allocation, Call, CallForm, Doubt, Effects, Home, Kind, Memory, Mode, Procedure, Root,
    Set, Side, Step, Traits, UnsetPath, Variable,
};

use super::{Check, Context};

declare_rule! {
    /// ## What it does
    /// Finds variables that are read before anything sets them: on every path, on the first trip of
    /// a loop, or whenever one test turns out one way. It is a hint where other tests, or cases
    /// that may cover all that occurs, could rule the path out. Unknown calls, input, `common`,
    /// `save` and inactive branches count as setting what they can reach.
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
    /// filled: since it was declared or allocated or, for a module's, anywhere in the program.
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
        let Step::Read(read) = procedure.steps[hit.step] else { continue };
        let variable = &procedure[read.variable];
        if is_done[hit.item] || is_never_set(cx, variable) {
            continue;
        }
        let diagnostic = if hit.is_certain {
            on_all_paths(cx, &read, hit.step)
        } else if read.is_sure
            && !variable.is(Traits::ARRAY)
            && variable.home != Home::Saved
            && searches < MAX_SEARCHES
        {
            searches += 1;
            procedure.unset_path(read.variable, hit.step).map(|path| on_one_path(cx, &read, path))
        } else {
            None
        };
        match diagnostic {
            Some(it) if it.severity == Severity::Hint => doubtful.push((hit.item, it)),
            Some(it) => {
                is_done.insert(hit.item);
                found.push(it);
            }
            None => {}
        }
    }
    found.extend(doubtful.into_iter().filter(|it| !is_done.put(it.0)).map(|it| it.1));
    if cx.uses_device {
        check_module_data(cx, found);
    }
}

fn on_all_paths(cx: &Context<'_>, read: &Access, step: usize) -> Option<Diagnostic> {
    let (procedure, call) = (cx.procedure, cx.call_of(read));
    let (variable, name) = (&procedure[read.variable], &procedure[read.variable].name);
    let is_launch = call.is_some_and(|it| it.form == CallForm::Launch);
    let is_device_data = matches!(variable.memory, Memory::Device | Memory::Managed)
        && read.side == Side::Device
        && (is_launch || !matches!(procedure.kind, Kind::Kernel | Kind::Device));
    let mut diagnostic = match call {
        // An array that is only passed on may be scratch, or go unused.
        _ if variable.is(Traits::ARRAY)
            && (read.side == Side::Transfer || !read.is_sure && call.is_some() && !is_launch) =>
        {
            return None;
        }
        _ if is_device_data => {
            let reader = call.map_or("this kernel loop".to_owned(), |it| format!("`{}`", it.name));
            let verb = if read.is_sure || call.is_none() { "reads" } else { "may read" };
            let message = format!("{reader} {verb} `{name}`, but nothing has filled it");
            Diagnostic::new(&UNFILLED_DEVICE_DATA, read.span, message)
                .help("copy its values to the device first, or clear it")
        }
        Some(call) => {
            let message =
                format!("`{name}` is given to `{}` to read, but nothing has set it", call.name);
            Diagnostic::new(&UNSET_VALUE, read.span, message)
        }
        None => {
            Diagnostic::new(&UNSET_VALUE, read.span, format!("`{name}` is read before it is set"))
        }
    };
    let is_scratch = call.is_some() && variable.is(Traits::ARRAY) && !is_device_data;
    if is_scratch || !read.is_sure && call.is_some_and(|it| is_launch || !is_needed(cx, it, read)) {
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
    let later = procedure.steps[step..].iter().find_map(|it| match it {
        Step::Write(it) if it.variable == read.variable && it.is_sure => Some(it.span),
        _ => None,
    });
    let is_apart =
        |it: &cuf_syntax::Span| super::line_of(cx.db, *it) != super::line_of(cx.db, read.span);
    Some(
        later
            .filter(is_apart)
            .into_iter()
            .fold(diagnostic, |all, it| all.label(it, "not set until here")),
    )
}

/// Whether a callee takes a value as an input, and is not seen to do without it. Callers often pass a
/// placeholder where a flag keeps the callee from reading it.
fn is_needed(cx: &Context<'_>, call: &Call, read: &Access) -> bool {
    let input = call.arguments.iter().find(|it| it.span == read.span && it.mode == Mode::In);
    input.is_some_and(|input| {
        let is_sure = |it: &(Root, Effects)| {
            it.0 == Root::Dummy(input.position) && it.1.contains(Effects::SURELY)
        };
        cx.callees.summary(call).is_none_or(|it| it.effects.iter().any(is_sure))
    })
}

fn on_one_path(cx: &Context<'_>, read: &Access, path: UnsetPath<'_>) -> Diagnostic {
    let name = &cx.procedure[read.variable].name;
    let doubt = match path.doubt {
        None => "",
        Some(Doubt::Guarded) => ", unless other tests rule that out",
        Some(Doubt::Trip) => ", unless an earlier trip has set it",
        Some(Doubt::Cases) => ", unless one of the cases always holds",
    };
    let diagnostic = match path.choice {
        Some((test, passes)) => {
            let message = format!("`{name}` is read with no value on one path{doubt}");
            let outcome = if passes { "holds" } else { "does not hold" };
            Diagnostic::new(&UNSET_VALUE, read.span, message)
                .label(test.span, format!("if this {outcome}, `{name}` is not set"))
                .label(path.write, "another path sets it here")
        }
        None => {
            let message =
                format!("`{name}` is read with no value on the first trip of its loop{doubt}");
            Diagnostic::new(&UNSET_VALUE, read.span, message)
                .label(path.write, "not set until here")
        }
    };
    diagnostic.severity(if path.doubt.is_some() { Severity::Hint } else { Severity::Warning })
}

fn is_never_set(cx: &Context<'_>, variable: &Variable) -> bool {
    let Home::Global(key) = variable.home else { return false };
    cx.body.is_some()
        && variable.memory == Memory::Device
        && variable.is(Traits::STARTS_UNSET | Traits::STARTS_UNALLOCATED)
        && !variable.is(Traits::ALIASED | Traits::HAS_DEFAULTS)
        && cuf_fortran::flow::is_never_set(cx.db, key)
}

/// What no statement of the program fills is reported where device code reads it, or is given it.
fn check_module_data(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let mut is_done = Set::with_capacity(procedure.variables.len());
    for step in &procedure.steps {
        let Step::Read(read) = step else { continue };
        let is_named = cx.call_of(read).is_none_or(|it| read.is_sure && it.span != read.span);
        if read.side == Side::Device
            && is_named
            && !is_done.put(read.variable.index())
            && is_never_set(cx, &procedure[read.variable])
        {
            let name = &procedure[read.variable].name;
            let message =
                format!("`{name}` is read on the device, but nothing in the program fills it");
            let diagnostic = Diagnostic::new(&UNFILLED_DEVICE_DATA, read.span, message);
            found.push(
                cx.with_declaration(diagnostic, &procedure[read.variable])
                    .help("copy its values to the device before the first launch"),
            );
        }
    }
}
