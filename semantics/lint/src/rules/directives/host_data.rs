//! Arrays that a `use_device` list leaves out.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix, Severity, declare_rule};
use cuf_base::workspace::GpuMemory;
use cuf_fortran::hir::{ClauseTraits, Expr, ExprId, Site, StmtKind};
use cuf_fortran::{Attrs, Call, Callee, Category, Ignore, Name, SymbolId, SymbolKind, Type};
use cuf_ir::library::{Library, Parameter};
use rustc_hash::FxHashSet;

use super::At;

declare_rule! {
    /// ## What it does
    /// Finds a call in a `host_data` or `use_device_addr` region that gets the host's copy of an array
    /// which the list leaves out, where the callee would take either: MPI, or a procedure with no
    /// interface. It then reads old values, or a kernel gets a host address. Where the interface
    /// needs device data, the error is `host-argument`.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc host_data use_device(send)
    /// call mpi_alltoall(send, n, mpi_real, receive, n, mpi_real, comm, ierr)
    /// !$acc end host_data
    /// ```
    /// Use instead:
    /// ```fortran
    /// !$acc host_data use_device(send, receive)
    /// ```
    pub MISSING_USE_DEVICE: "missing-use-device", Warning
}

pub(super) fn check(at: &At<'_>, found: &mut Vec<Diagnostic>) {
    let Some((_, last)) = at.directive.listed(ClauseTraits::DEVICE_ADDRESS).last() else { return };
    let is_understood =
        at.directive.clauses.iter().all(|it| it.spec.is_some() && !it.arguments.is_malformed)
            && at
                .directive
                .listed(ClauseTraits::DEVICE_ADDRESS)
                .all(|it| at.root_symbol(it.1).is_some());
    if !is_understood || at.sema.gpu_memory(at.sema.db.file(at.id.file)) != GpuMemory::Separate {
        return;
    }
    // A region that maps nothing is there only for its calls.
    let only_lists = !at.directive.clauses.iter().any(|it| it.does(ClauseTraits::MAPS));
    let mut seen = FxHashSet::default();
    at.unit.walk_stmts(&at.directive.region, &mut |stmt| {
        // What the host sets here, it means to pass.
        if let StmtKind::PointerAssign { target, .. } | StmtKind::Assign { target, .. } =
            at.unit[stmt].kind
            && at.unit.offload_around(stmt).is_none()
        {
            seen.insert(at.unit.path(target));
        }
        let mut around = at.unit.regions_around(stmt, at.directive.family);
        let innermost = around.find(|it| {
            it.1.is_offload() || it.1.listed(ClauseTraits::DEVICE_ADDRESS).next().is_some()
        });
        if innermost.is_none_or(|it| it.0 != at.stmt) {
            return;
        }
        let _ = at.each_call(stmt, |site, call| {
            let is_listed =
                |&it: &ExprId| at.unit.has_device_address(stmt, it, &[at.directive.family]);
            let (listed, others): (Vec<_>, Vec<_>) =
                open_arguments(at, site, call).into_iter().partition(is_listed);
            let module = call.callee.procedure().and_then(|it| at.sema.bundled_module(it));
            let is_gpu_library = module.is_some_and(|it| it.as_str().starts_with("cu"))
                || only_lists
                    && callee_name(at, site).is_some_and(|it| it.as_str().starts_with("mpi_"));
            // These take a work array on the host, after that on the device.
            let has_host_work =
                callee_name(at, site).is_some_and(|it| it.as_str().starts_with("cusolverdnx"));
            for actual in others.into_iter().filter(|&it| {
                let known = parameter(at, site, it);
                // Other integers are counts and shapes, which stay on the host.
                let is_data = matches!(at.typed(it).ty, Type::Real(_) | Type::Complex(_));
                let is_buffer = known.is_some_and(|it| it.1.name.contains("buf"));
                let needs_device = known.is_some_and(|(library, it)| {
                    matches!(library, Library::Cublas | Library::Cufft)
                        && it.is_array
                        && it.name != "param"
                });
                let is_device_call =
                    is_data && !has_host_work && (is_gpu_library || !listed.is_empty());
                (is_data || is_buffer)
                    && is_host_array(at, it)
                    && is_on_device(at, it, is_device_call)
                    && (needs_device || !is_updated(at, it))
            }) {
                let is_reported = found
                    .iter()
                    .any(|it| it.severity == Severity::Error && at.span(site).contains(it.span));
                if !is_reported && seen.insert(at.unit.path(actual)) {
                    found.push(left_out(at, actual, last));
                }
            }
            Ok(())
        });
    });
}

fn callee_name(at: &At<'_>, site: Site) -> Option<Name> {
    let Site::Expr(call) = site else { return None };
    Some(at.unit.last_name(call)?.name)
}

/// The arguments whose place no interface checks, and that the callee does not map by itself.
fn open_arguments(at: &At<'_>, site: Site, call: &Call) -> Vec<ExprId> {
    let by_name = || at.sema.external(at.sema.db.file(at.id.file), callee_name(at, site)?);
    let callee = match call.callee {
        Callee::Intrinsic(_) | Callee::Constructor(_) => return Vec::new(),
        Callee::Procedure(id) => at.sema.interface_symbol(id).or_else(by_name),
        Callee::External(id) => id.or_else(by_name),
        Callee::Unknown => by_name(),
    };
    let dummies = callee.and_then(|it| at.sema.interface(it)).map(|it| &it.dummies);
    // That is a stub for the build without a GPU, and tells nothing of the real one.
    if dummies.is_some_and(|it| it.len() < call.args.len()) {
        return Vec::new();
    }
    let is_open = |position: usize| {
        dummies.and_then(|it| *it.get(position)?).is_none_or(|id| {
            let dummy = at.symbol(id);
            let is_checked = dummy.cuda.is_some()
                && !dummy.ignore.contains(Ignore::DEVICE)
                && matches!(call.callee, Callee::Procedure(_));
            let wants_address = dummy.cuda.is_some()
                || !at.sema.scope(id.unit).has_offload_directives
                || at.sema.unit(id.unit).lists_as_address(dummy.name);
            !is_checked && wants_address
        })
    };
    call.args.iter().enumerate().filter(|it| is_open(it.0)).filter_map(|it| *it.1).collect()
}

/// What a library's contract says of an argument.
fn parameter(at: &At<'_>, site: Site, actual: ExprId) -> Option<(Library, &'static Parameter)> {
    let Site::Expr(call) = site else { return None };
    let call = at.library_call(call)?;
    let position = call.args.iter().position(|&it| it == Some(actual))?;
    Some((call.contract.library, &call.contract.parameters[position]))
}

fn is_host_array(at: &At<'_>, actual: ExprId) -> bool {
    let typed = at.typed(actual);
    typed.category == Category::Variable
        && typed.cuda.is_none()
        && at.last(actual).is_some_and(|it| it.array.is_some() && it.kind != SymbolKind::Parameter)
        && at.parts(actual).all(|it| {
            !matches!(at.symbol(it).kind, SymbolKind::Associate { .. })
                && !at.symbol(it).has(Attrs::CRAY_POINTEE)
        })
}

/// Whether the unit keeps up the host's copy, which it may then mean to pass.
fn is_updated(at: &At<'_>, actual: ExprId) -> bool {
    let updates = at.unit.directives().filter(|it| it.has("update") || it.has("target update"));
    let own = updates.filter(|it| it.family == at.directive.family);
    let mut listed = own.flat_map(|it| it.listed(ClauseTraits::all()));
    listed.any(|it| at.unit.path(it.1) == at.unit.path(actual))
}

/// Whether the unit shows that the array has a device copy. `is_device_call` says that the callee
/// works on device data.
fn is_on_device(at: &At<'_>, actual: ExprId, is_device_call: bool) -> bool {
    let path = &at.unit.path(actual)[..];
    // Only this unit, or a callee, can map a local.
    let is_local =
        |it: SymbolId| it.unit == at.id && !at.symbol(it).has(Attrs::DUMMY | Attrs::POINTER);
    let is_named = |it: &ExprId| at.unit.path(*it)[..] == *path;
    let may_be_mapped_elsewhere = || {
        let mut passed = at.unit.exprs.values().filter_map(|it| match it {
            Expr::Apply { args, .. } => args.iter().map(|it| it.value).find(is_named),
            _ => None,
        });
        !at.root_symbol(actual).is_some_and(is_local) || passed.any(|it| it != actual)
    };
    let mut is_mapped = is_device_call && may_be_mapped_elsewhere()
        || at
            .root_symbol(actual)
            .is_some_and(|it| at.is_declared_on_device(it, at.directive.family));
    for directive in at.unit.directives().filter(|it| it.family == at.directive.family) {
        for (clause, _) in
            directive.listed(ClauseTraits::all()).filter(|it| at.unit.path(it.1)[..] == *path)
        {
            if clause.gives_addresses() {
                return false;
            }
            is_mapped |= clause
                .does(ClauseTraits::MAPS | ClauseTraits::LOCATES | ClauseTraits::DEVICE_ADDRESS);
        }
    }
    is_mapped || is_used_on_device(at, path)
}

fn is_used_on_device(at: &At<'_>, path: &[Name]) -> bool {
    let mut is_used = false;
    for (_, stmt) in at.unit.stmts.iter().filter(|it| at.unit.offload_around(it.0).is_some()) {
        stmt.kind.for_each_expr(|root| {
            at.unit.walk_expr(root, |it| {
                is_used |= matches!(at.unit[it], Expr::Name(name) | Expr::Component { name, .. } if path.last() == Some(&name.name));
                !is_used
            })
        });
    }
    is_used
}

fn left_out(at: &At<'_>, actual: ExprId, last: ExprId) -> Diagnostic {
    let name = Vec::from_iter(at.parts(actual).map(|it| at.symbol(it).spelling.as_str()));
    let name = Vec::from_iter(name.into_iter().rev()).join("%");
    let message = format!(
        "`{name}` is not in the list of this region, so the call gets the host's copy of it"
    );
    let mut end = at.span(last);
    end.range = rowan::TextRange::empty(end.range.end());
    (at.diagnostic(&MISSING_USE_DEVICE, actual, message))
        .label(at.span(at.directive.at), "the region starts here")
        .fix(Fix::suggested(
            format!("Add `{name}` to the list"),
            [Edit::new(end, format!(", {name}"))],
        ))
}
