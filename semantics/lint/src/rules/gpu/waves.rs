//! What the rules on HIP's waves share: when they apply, and how they read an expression.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::workspace::{Db, File, options};
use cuf_c::builtins::Builtin;
use cuf_c::hir::{Callee, ExprId, ExprKind, Genericity, Program, Storage};
use cuf_syntax::Language;

use super::{lane_masks, wave_size};

/// Parts of the names of macros by which a build tells the source what GPU it is for.
const SWITCHES: [&str; 6] = ["GFX", "WAVE", "WARP", "ROCM", "AMD", "HIP"];

/// How many variables and operators deep a value is followed.
pub(super) const MAX_DEPTH: u32 = 8;

/// The spans are relative.
pub(super) fn check(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let options = options(db, file);
    let is_for_nvidia = options.gpu == options.target && !options.target.is_amd();
    if options.language != Language::Hip || !is_surely_hip(db, file) {
        return Vec::new();
    }
    let mut found = Vec::new();
    let may_be_wide = options.warp_size != Some(32) && !has_only_narrow_blocks(db, file);
    for program in cuf_c::layers(db, file) {
        let is_bounded =
            program.functions.values().any(|it| it.max_threads.is_some_and(|it| it <= 32));
        lane_masks::check(program, !is_for_nvidia, may_be_wide && !is_bounded, &mut found);
    }
    if may_be_wide {
        wave_size::check(cuf_c::layers(db, file), &mut found);
    }
    found.into_iter().map(|it| doubt(db, file, it, "")).collect()
}

/// Makes a hint of a finding in HIP that tests a macro about the GPU, with this start, that we lack.
pub(super) fn doubt(db: &dyn Db, file: File, mut finding: Diagnostic, start: &str) -> Diagnostic {
    let options = options(db, file);
    if options.language == Language::Hip
        && !options.target.is_amd()
        && let Some(name) = open_switch(db, file, start)
    {
        finding.message += &format!(", unless the build's `{name}` makes other code of this");
        finding.severity = Severity::Hint;
    }
    finding
}

/// Any C++ with kernels is read as HIP, and may as well be meant for nvcc.
fn is_surely_hip(db: &dyn Db, file: File) -> bool {
    cuf_base::workspace::source_language(db, file) == Some(Language::Hip)
        || cuf_c::preprocessed(db, file).includes.iter().any(|it| it.name.contains("hip_"))
}

fn has_only_narrow_blocks(db: &dyn Db, file: File) -> bool {
    let launches = crate::launches::in_file(db, file);
    let threads = |it: &cuf_ir::flow::Launch| {
        it.shape.block.iter().try_fold(1i64, |all, it| all.checked_mul(it.constant()?))
    };
    !launches.is_empty() && launches.iter().all(|it| threads(it).is_some_and(|it| it <= 32))
}

/// A macro about the GPU that the source tests, and that we do not have.
fn open_switch<'db>(db: &'db dyn Db, file: File, start: &str) -> Option<&'db str> {
    let seen = cuf_c::preprocessed(db, file);
    let is_about_gpu = |name: &&str| {
        let name = name.to_ascii_uppercase();
        name.starts_with(start)
            && SWITCHES.iter().any(|it| name.contains(it))
            && !name.contains("NV")
    };
    let tested = seen.tested.iter().filter(|it| !db.file(it.1.file).is_bundled(db));
    let mut names = tested.map(|it| it.0.as_str()).filter(is_about_gpu);
    names.find(|&name| seen.definitions.iter().all(|it| it.name != name))
}

/// Without the conversions and the read around it.
pub(super) fn bare(program: &Program, mut id: ExprId) -> ExprId {
    while let ExprKind::Convert { operand, .. } | ExprKind::Load(operand) = program.exprs[id].kind {
        id = operand;
    }
    id
}

/// The first value of a local variable that an expression names.
pub(super) fn initializer(program: &Program, id: ExprId) -> Option<ExprId> {
    let ExprKind::Variable(variable) = program.exprs[bare(program, id)].kind else { return None };
    Some(&program.variables[variable]).filter(|it| it.storage != Storage::Parameter)?.initializer
}

pub(super) fn builtin_call(program: &Program, id: ExprId) -> Option<(&'static Builtin, &[ExprId])> {
    match &program.exprs[id].kind {
        ExprKind::Call { callee: Callee::Builtin(builtin), arguments } => {
            Some((builtin, arguments))
        }
        _ => None,
    }
}

/// The bytes of a scalar.
pub(super) fn size(program: &Program, id: ExprId) -> Option<u64> {
    Some(program.scalar(program.exprs[id].ty)?.size())
}

/// Whether it is `warpSize`, or is worked out from it.
pub(super) fn reads_wave_size(program: &Program, id: ExprId) -> bool {
    reads(program, id, MAX_DEPTH, &["warpSize", "__builtin_amdgcn_wavefrontsize"])
}

/// Whether one of these builtins goes into the value by arithmetic.
pub(super) fn reads(program: &Program, id: ExprId, depth: u32, names: &[&str]) -> bool {
    let id = bare(program, id);
    let deeper = |it| depth > 0 && reads(program, it, depth - 1, names);
    match program.exprs[id].kind {
        ExprKind::BuiltinVariable(it) | ExprKind::Call { callee: Callee::Builtin(it), .. } => {
            names.contains(&it.name.as_str())
        }
        ExprKind::Binary { left, right, .. } => deeper(left) || deeper(right),
        ExprKind::Swizzle { base, .. } | ExprKind::Field { base, .. } => deeper(base),
        _ => initializer(program, id).is_some_and(deeper),
    }
}

/// Whether the code of a layer asks how wide a wave is, and so may have a branch for each width.
pub(super) fn tests_wave_size(program: &Program) -> bool {
    use cuf_c::hir::BinaryOp::*;
    let is_generic = program.functions.values().any(|it| it.genericity != Genericity::Plain);
    program.exprs.values().any(|it| match it.kind {
        // A template's parameter may be the width.
        ExprKind::Binary { op: Equal | NotEqual, right, .. } if is_generic => {
            matches!(program.integer_constant(right), Some(32 | 64))
        }
        ExprKind::Binary { op: Equal | NotEqual | Greater | LessEqual | Less, left, right } => {
            matches!(program.integer_constant(right), Some(32 | 64))
                && reads_wave_size(program, left)
                && initializer(program, left).is_none_or(|it| {
                    !matches!(program.exprs[bare(program, it)].kind, ExprKind::Binary { .. })
                })
                && !matches!(program.exprs[bare(program, left)].kind, ExprKind::Binary { .. })
        }
        _ => false,
    })
}
