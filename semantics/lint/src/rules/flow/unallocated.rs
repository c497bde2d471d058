use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_ir::flow::{Access, CallForm, Home, Kind, Set, Step, Traits, Variable};

use super::{Check, Context};

declare_rule! {
    /// ## What it does
    /// Finds allocatables that are used where no path has allocated them, or after every path has
    /// freed them. A module's is reported if no statement of the program allocates it.
    ///
    /// ## Why is this bad?
    /// The program faults, or works on an array with no elements. Assigning a scalar to the whole
    /// array does not allocate it.
    ///
    /// ## Example
    /// ```fortran
    /// real, allocatable :: work(:)
    /// work(1:n) = 0.0
    /// ```
    /// Use instead:
    /// ```fortran
    /// real, allocatable :: work(:)
    /// allocate(work(n))
    /// work(1:n) = 0.0
    /// ```
    pub UNALLOCATED_ARRAY: "unallocated-array", Warning
}

pub static CHECK: Check = Check { rules: &[&UNALLOCATED_ARRAY], run: check };

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let allocatable = procedure.variables_where(|it| it.is(Traits::ALLOCATABLE));
    if allocatable.is_clear() {
        return;
    }
    // An array that is only passed on may go unused.
    let is_use = |it: &Access| {
        allocatable[it.variable.index()]
            && cx.call_of(it).is_none_or(|call| {
                it.is_sure || call.form == CallForm::Launch && call.span != it.span
            })
            && (it.is_sure || it.call.is_some())
    };
    let is_subscripted = |access: &Access| {
        let mut given = cx.call_of(access).into_iter().flat_map(|it| &it.arguments);
        given.any(|it| it.span == access.span && !it.is_whole)
    };
    let mut is_done = check_module_arrays(cx, &|it| is_use(it) || is_subscripted(it), found);
    let unallocated = procedure.variables_where(|it| {
        it.is(Traits::STARTS_UNALLOCATED)
            && (!matches!(it.home, Home::Global(_)) || procedure.kind == Kind::Program)
    });
    if unallocated.is_clear() && !procedure.steps.iter().any(|it| matches!(it, Step::Free { .. })) {
        return;
    }
    let [clobbered, _] = procedure.clobbered();
    let mut parts = vec![Vec::new(); procedure.variables.len()];
    for part in allocatable.ones() {
        procedure.variables[part].parent.into_iter().for_each(|it| parts[it.index()].push(part));
    }
    let hits = procedure.track_strictly(unallocated, |facts, step| match *step {
        // What sets a structure may allocate its components.
        Step::Write(it) if !parts[it.variable.index()].is_empty() => {
            parts[it.variable.index()].iter().for_each(|&part| facts.close(part));
            if is_use(&it) {
                facts.require(it.variable.index())
            }
        }
        Step::Read(it) | Step::Write(it) if is_use(&it) => facts.require(it.variable.index()),
        Step::Write(it) if procedure[it.variable].parent.is_some() => {
            facts.close(it.variable.index())
        }
        Step::Allocate { variable, .. } => facts.close(variable.index()),
        Step::Free { variable, .. } if allocatable[variable.index()] => {
            facts.open(variable.index())
        }
        Step::Clobber { on_device: false } => facts.close_each(&clobbered),
        _ => {}
    });
    for hit in hits.iter().filter(|it| it.is_certain) {
        let (Step::Read(access) | Step::Write(access)) = procedure.steps[hit.step] else {
            continue;
        };
        if is_done.put(hit.item) {
            continue;
        }
        let (variable, name) = (&procedure[access.variable], &procedure[access.variable].name);
        let freed = procedure.above(hit.step, |it| match *it {
            Step::Free { variable, span } if variable == access.variable => Some(span),
            _ => None,
        });
        let report = |message| Diagnostic::new(&UNALLOCATED_ARRAY, access.span, message);
        found.push(match freed {
            Some(span) => {
                report(format!("`{name}` is used after it is freed")).label(span, "freed here")
            }
            None => cx.with_declaration(
                report(format!("`{name}` is used, but nothing has allocated it")),
                variable,
            ),
        });
    }
}

/// Gives the variables that it has reported.
fn check_module_arrays(
    cx: &Context<'_>,
    is_use: &dyn Fn(&Access) -> bool,
    found: &mut Vec<Diagnostic>,
) -> Set {
    let procedure = cx.procedure;
    let is_in_module =
        |it: &Variable| matches!(it.home, Home::Global(_)) && it.is(Traits::STARTS_UNALLOCATED);
    let (mut suspects, mut reported) =
        (procedure.variables_where(is_in_module), Set::with_capacity(procedure.variables.len()));
    if suspects.is_clear() {
        return reported;
    }
    for step in &procedure.steps {
        if let Step::Allocate { variable, .. } = step {
            suspects.remove(variable.index());
        }
    }
    for step in &procedure.steps {
        let (Step::Read(access) | Step::Write(access)) = step else { continue };
        if !suspects[access.variable.index()] || !is_use(access) {
            continue;
        }
        suspects.remove(access.variable.index());
        let variable = &procedure[access.variable];
        if matches!(variable.home, Home::Global(key) if cuf_fortran::flow::is_never_allocated(cx.db, key))
        {
            reported.insert(access.variable.index());
            // A callee that uses it has a report of its own.
            if cx.call_of(access).is_none_or(|it| it.span != access.span) {
                let message =
                    format!("`{}` is used, but nothing in the program allocates it", variable.name);
                found.push(cx.with_declaration(
                    Diagnostic::new(&UNALLOCATED_ARRAY, access.span, message),
                    variable,
                ));
            }
        }
    }
    reported
}
