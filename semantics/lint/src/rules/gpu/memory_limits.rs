use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_base::workspace::{Db, File, options};
use cuf_c::hir::Storage;
use cuf_c::types::Space as CSpace;
use cuf_fortran::hir::{CudaAttr, UnitKind};
use cuf_fortran::{Sema, SymbolKind};
use cuf_ir::{Op, Space};
use cuf_syntax::{Language, Span};

use super::context::Context;

declare_rule! {
    /// ## What it does
    /// Finds kernels whose static shared arrays, with those of the procedures that they call, need
    /// more than a block can have: 48 KiB on NVIDIA's GPUs, and 64 KiB on most of AMD's. With no
    /// target given, HIP has AMD's limit, and OpenCL gets a warning between the two.
    ///
    /// ## Why is this bad?
    /// The kernel cannot be built or launched. More is available only as dynamic shared memory,
    /// after a call of `cudaFuncSetAttribute`.
    ///
    /// ## Example
    /// ```fortran
    /// real(8), shared :: tile(128, 96)
    /// ```
    /// Use instead:
    /// ```fortran
    /// real(8), shared :: tile(128, 48)
    /// ```
    pub SHARED_MEMORY_LIMIT: "shared-memory-limit", Error
}

declare_rule! {
    /// ## What it does
    /// Finds a Fortran module, or a file in C, with more than 64 KiB of constant memory. AMD's GPUs
    /// have no such limit, so with no target given, OpenCL gets only a hint.
    ///
    /// ## Why is this bad?
    /// It cannot be built.
    ///
    /// ## Example
    /// ```fortran
    /// real(8), constant :: table(10000)
    /// ```
    /// Use instead:
    /// ```fortran
    /// real(8), device :: table(10000)
    /// ```
    pub CONSTANT_MEMORY_LIMIT: "constant-memory-limit", Error
}

const AMD_SHARED_BYTES: u64 = 64 << 10;

/// Gives the bytes of static shared memory that the kernel uses.
pub fn check_shared(cx: &mut Context<'_>) -> u64 {
    let (function, globals) = (&cx.subject.function, &cx.subject.module.globals);
    let operands = function.insts().flat_map(|value| &function[value].args);
    let mut used: Vec<_> = operands
        .filter_map(|&operand| match function[operand].op {
            Op::Global(id) if globals[id].space == Space::Shared => Some(id),
            _ => None,
        })
        .collect();
    let is_own = |span: Span| cx.info.span.contains(span);
    used.sort_by_key(|&id| (!is_own(globals[id].span), globals[id].span.range.start(), id));
    used.dedup();
    let total = used.iter().map(|&id| globals[id].size()).sum();
    let target = &options(cx.db, cx.file).gpu;
    let limit = target.limits.static_shared_bytes;
    if let Some(&id) = first_past(limit, used.iter().map(|id| (id, globals[*id].size()))) {
        let (global, kernel) = (&globals[id], &cx.info.name);
        let message = format!(
            "with `{}`, `{kernel}` needs {total} bytes of static shared memory, but {} allows {limit}",
            global.name, target.name
        );
        let span = if cx.is_in_file(global.span) { global.span } else { cx.info.name_span };
        let may_run_on_amd = cx.language() == Language::OpenCl && !target.is_amd();
        let fits_amd = may_run_on_amd && total <= AMD_SHARED_BYTES;
        cx.diagnostics.push(
            Diagnostic::new(&SHARED_MEMORY_LIMIT, span, message)
                .severity(if fits_amd { Severity::Warning } else { Severity::Error })
                .help("use smaller tiles, or dynamic shared memory"),
        );
    }
    total
}

fn first_past<T>(limit: u64, mut items: impl Iterator<Item = (T, u64)>) -> Option<T> {
    let mut total = 0u64;
    items.find_map(|(item, size)| {
        total = total.saturating_add(size);
        (total > limit).then_some(item)
    })
}

pub fn check_constants(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let options = options(db, file);
    let limit = options.gpu.limits.constant_bytes;
    let may_run_on_amd = options.language == Language::OpenCl && options.warp_size.is_none();
    let check = |variables: Vec<(Span, u64)>| {
        let total = variables.iter().fold(0u64, |total, it| total.saturating_add(it.1));
        let span = first_past(limit, variables.into_iter())?;
        let message = format!(
            "constant memory comes to {total} bytes, but {} allows {limit}",
            options.gpu.name
        );
        Some(
            Diagnostic::new(&CONSTANT_MEMORY_LIMIT, span, message)
                .severity(if may_run_on_amd { Severity::Hint } else { Severity::Error })
                .help("keep large tables in global memory"),
        )
    };
    if let Language::Fortran(_) = options.language {
        let sema = Sema::new(db);
        let modules = sema.hir(file).units.iter().filter(|it| it.1.kind == UnitKind::Module);
        let constants = |id| {
            let symbols = sema.body(sema.unit_ref(file, id)).symbols();
            let constant = symbols.filter(|it| {
                it.1.cuda == Some(CudaAttr::Constant) && it.1.kind == SymbolKind::Variable
            });
            constant
                .filter_map(|(id, it)| {
                    Some((
                        sema.declaration(id),
                        it.ty.size()?.saturating_mul(it.shape.size()? as u64),
                    ))
                })
                .collect()
        };
        return modules.filter_map(|(id, _)| check(constants(id))).collect();
    }

    let is_array = |it: &&cuf_c::hir::Variable| {
        it.ty.qualifiers.space == CSpace::Constant && it.storage == Storage::Static
    };
    let mut seen = rustc_hash::FxHashSet::default();
    let sizes = cuf_c::layers(db, file).flat_map(|program| {
        program
            .variables
            .values()
            .filter(is_array)
            .filter_map(|it| Some((it.name.span, program.layout(it.ty.ty)?.size)))
    });
    let sizes: Vec<_> = sizes.filter(|it| seen.insert(it.0)).collect();
    check(sizes).into_iter().collect()
}
