//! Running the rules on each kernel of a file, and what launches need to know of the result.

use std::hash::BuildHasher;

use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_base::rules::common::ERROR_DIRECTIVE;
use cuf_base::workspace::{Db, File, has_holes, options};

use cuf_ir::analysis::coverage::{self, Mapping};
use cuf_ir::analysis::{MAX_INSTRUCTIONS, Object, Subject, synchronises};
use cuf_ir::flow::KernelRef;
use cuf_ir::{
    Axis, Function, FunctionId, KernelInfo, KernelKey, LaunchBounds, Module, Op, Space, Type,
    WarpSize,
};
use cuf_syntax::{Language, Span};

use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use super::context::{Context, line_of};
use super::out_of_bounds::OUT_OF_BOUNDS;
use super::{equal_kernels, kernel_checks, launch_limits, memory_limits};
use crate::{kernels, launches};

declare_rule! {
    /// ## What it does
    /// Says that a kernel was not searched for races, divergence and overruns, or only in part: it
    /// has more than 100,000 instructions once its calls are inlined, it holds code that cuf cannot
    /// follow, or it is a template that nothing instantiates.
    ///
    /// ## Why is this bad?
    /// It is not a fault. The lack of warnings in this kernel means nothing.
    pub KERNEL_NOT_ANALYZED: "kernel-not-analyzed", Hint
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Report {
    /// The definitions of the kernel and of all that it calls.
    pub spans: Vec<Span>,
    pub diagnostics: Vec<Diagnostic>,
    traits: Option<Traits>,
}

/// Holds no position, so that most edits of a kernel leave its launchers unchecked.
#[derive(Debug, Clone, PartialEq)]
pub struct Traits {
    pub bounds: LaunchBounds,
    pub static_shared_bytes: u64,
    /// An array that takes its bytes from the launch.
    pub dynamic_shared: Option<SmolStr>,
    pub mappings: [Mapping; 3],
}

/// Its spans are relative.
#[tracing::instrument(skip_all)]
#[salsa::tracked]
pub fn kernel_report(db: &dyn Db, file: File, key: KernelKey) -> Report {
    if options(db, file).language.is_fortran() {
        analyze(db, file, key)
    } else {
        equal_kernels::report(db, file, key, || analyze(db, file, key))
    }
}

fn analyze(db: &dyn Db, file: File, key: KernelKey) -> Report {
    let warp_size = kernels::warp_size(db, file);
    let Some((info, ref module)) = kernels::module_of(db, file, key, warp_size.unwrap_or_default())
    else {
        return Report::default();
    };
    let kernel = &module.kernels[0];
    let reached = with_callees(module, kernel.function);
    let spans = reached.iter().map(|it| it.span).chain([info.span]).collect();
    let gap = first_gap(db, info, &reached);
    // Other languages' launches need the traits.
    if kernel.language == Language::OpenCl && !reached.iter().any(|it| concerns_rules(it)) {
        return Report { spans, diagnostics: gap.into_iter().collect(), traits: None };
    }
    let Some(subject) = Subject::new(module, kernel) else {
        let message = format!(
            "`{}` is too large to analyze: the limit is {MAX_INSTRUCTIONS} instructions",
            info.name
        );
        let diagnostics = vec![Diagnostic::new(&KERNEL_NOT_ANALYZED, info.name_span, message)];
        return Report { spans, diagnostics, traits: None };
    };
    let launches = match () {
        _ if info.is_offloaded => &[],
        _ if info.is_loop => launches::shape_of_loop(db, file, key),
        _ => launches::shapes_of(db, file, key.item, info.name.clone()),
    };
    let mut cx = Context::new(db, file, info, &subject, launches);
    kernel_checks::run(&mut cx);
    if warp_size.is_none() {
        doubt_warp_size(&mut cx);
    }
    let static_shared_bytes = memory_limits::check_shared(&mut cx);
    launch_limits::check_loop(&mut cx);
    cx.diagnostics.extend(gap);
    let traits = (!info.is_loop).then(|| Traits::new(&subject, static_shared_bytes));
    Report { spans, diagnostics: cx.diagnostics, traits }
}

/// Makes a hint of each warning that holds for only one width of a warp.
fn doubt_warp_size(cx: &mut Context<'_>) {
    let is_warning = |it: &Diagnostic| it.severity == Severity::Warning;
    let has_warning = cx.diagnostics.iter().any(is_warning);
    // Most often, wide warps overrun a shared array that was sized for narrow ones.
    let may_overrun = || {
        options(cx.db, cx.file).selection.reports_as(&OUT_OF_BOUNDS, Severity::Hint)
            && cx.subject.module.globals.iter().any(|it| it.space == Space::Shared)
    };
    if !has_warning && !may_overrun() {
        return;
    }
    let Some((_, ref module)) = kernels::module_of(cx.db, cx.file, cx.info.key, WarpSize::Wide)
    else {
        return;
    };
    let digest = |it: &Module| FxBuildHasher.hash_one(&it.functions);
    if !has_warning && digest(module) == digest(cx.subject.module) {
        return;
    }
    let Some(subject) = Subject::new(module, &module.kernels[0]) else { return };
    let mut wide = Context::new(cx.db, cx.file, cx.info, &subject, cx.launches);
    kernel_checks::run(&mut wide);
    wide.diagnostics.retain(is_warning);
    let db = cx.db;
    let key = |it: &Diagnostic| (it.rule.code, line_of(db, it.span));
    let [if_narrow, if_wide] = [&cx.diagnostics, &wide.diagnostics]
        .map(|found| Vec::from_iter(found.iter().filter(|it| is_warning(it)).map(key)));
    let group = if subject.kernel.language == Language::OpenCl { "a sub-group" } else { "a warp" };
    cx.diagnostics.extend(wide.diagnostics.into_iter().filter(|it| !if_narrow.contains(&key(it))));
    for it in cx.diagnostics.iter_mut().filter(|it| is_warning(it)) {
        let lanes = match (if_narrow.contains(&key(it)), if_wide.contains(&key(it))) {
            (true, true) => continue,
            (true, false) => "32 lanes and not 64",
            (false, _) => "64 lanes and not 32",
        };
        it.message += &format!(", if {group} has {lanes}");
        it.severity = Severity::Hint;
    }
}

/// Points at the first code that the analyses must take to do anything.
fn first_gap(db: &dyn Db, info: &KernelInfo, functions: &[&Function]) -> Option<Diagnostic> {
    let mut insts = functions.iter().flat_map(|function| function.insts().map(|it| &function[it]));
    let (span, reason) = insts.find_map(|inst| match &inst.op {
        op @ Op::Opaque(reason) if synchronises(op) => Some((inst.span, reason)),
        _ => None,
    })?;
    let message = format!("`{}` was analyzed only in part", info.name);
    let hint = Diagnostic::new(&KERNEL_NOT_ANALYZED, info.name_span, message);
    Some(if db.file(span.file).is_bundled(db) { hint } else { hint.label(span, &**reason) })
}

/// Says of each kernel that it is not analyzed, if its text is not the one that is built.
pub fn of_incomplete_source(
    db: &dyn Db,
    file: File,
    known: &[Diagnostic],
) -> Option<Vec<Diagnostic>> {
    let is_stopped = |it: &Diagnostic| *it.rule == ERROR_DIRECTIVE && it.severity == Severity::Hint;
    let reason = match () {
        _ if has_holes(db, file) => "its host fills in parts of its text",
        _ if known.iter().any(is_stopped) => "an `#error` asks for a macro of its host",
        _ => return None,
    };
    let hint = |it: KernelInfo| {
        let message = format!("`{}` was checked only for slips, since {reason}", it.name);
        Diagnostic::new(&KERNEL_NOT_ANALYZED, it.name_span, message)
    };
    Some(kernels::in_file(db, file).into_iter().map(hint).collect())
}

/// A template's own body has no types to analyze.
pub fn unused_templates(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    if options(db, file).language.is_fortran() {
        return Vec::new();
    }
    let hint = |it: &cuf_c::hir::Name| {
        let message =
            format!("`{}` was not analyzed, since no instance of it is in sight", it.text);
        Diagnostic::new(&KERNEL_NOT_ANALYZED, it.span, message)
    };
    cuf_c::to_kernel::unused_templates(db, file).into_iter().map(hint).collect()
}

fn with_callees(module: &Module, root: FunctionId) -> Vec<&Function> {
    let mut reached = indexmap::IndexSet::<_, FxBuildHasher>::from_iter([root]);
    let mut functions = Vec::new();
    while let Some(&id) = reached.get_index(functions.len()) {
        let function = &module.functions[id];
        functions.push(function);
        for value in function.insts() {
            if let Op::Call(callee) = function[value].op {
                reached.insert(callee);
            }
        }
    }
    functions
}

/// False for code that only computes in single precision, as kernels on images often do.
fn concerns_rules(function: &Function) -> bool {
    function.insts().map(|value| &function[value]).any(|inst| match inst.op {
        Op::Element(_) | Op::Barrier(_) | Op::Warp(_) | Op::Atomic(..) => true,
        Op::Load(access) | Op::Store(access) => access.space != Space::Private,
        _ => inst.ty == Type::F64,
    })
}

impl Traits {
    fn new(subject: &Subject<'_>, static_shared_bytes: u64) -> Traits {
        let dynamic = subject.sites.iter().find(|site| site.object == Object::DynamicShared);
        Traits {
            bounds: subject.kernel.launch_bounds,
            static_shared_bytes,
            dynamic_shared: dynamic.map(|site| subject.name(site)),
            mappings: Axis::ALL.map(|axis| coverage::mapping(subject, axis)),
        }
    }
}

#[salsa::tracked]
fn traits(db: &dyn Db, file: File, item: u32) -> Option<Traits> {
    kernel_report(db, file, KernelKey::of(item)).traits.clone()
}

pub fn traits_of<'db>(db: &'db dyn Db, kernel: &KernelRef) -> Option<&'db Traits> {
    traits(db, db.file(kernel.file), kernel.key?).as_ref()
}
