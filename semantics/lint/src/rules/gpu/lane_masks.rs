use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_c::hir::{BinaryOp, Conversion, ExprId, ExprKind, Program};
use cuf_c::types::Scalar;

use super::waves::{MAX_DEPTH, bare, builtin_call, initializer, size, tests_wave_size};

declare_rule! {
    /// ## What it does
    /// Finds a mask of 32 bits that HIP code gives to a `_sync` function, unless the target is NVIDIA's.
    ///
    /// ## Why is this bad?
    /// AMD's headers refuse it with a static assertion, whatever the size of a wave.
    ///
    /// ## Example
    /// ```cpp
    /// v += __shfl_down_sync(0xffffffff, v, step);
    /// ```
    /// Use instead:
    /// ```cpp
    /// v += __shfl_down_sync(~0ull, v, step);
    /// ```
    pub LANE_MASK_TYPE: "lane-mask-type", Error
}

declare_rule! {
    /// ## What it does
    /// Finds HIP code that keeps, counts or compares a ballot or another mask of lanes in 32 bits,
    /// unless waves are known to have 32 lanes.
    ///
    /// ## Why is this bad?
    /// In a wave of 64 lanes, as on all of AMD's compute GPUs, the upper half is lost.
    ///
    /// ## Example
    /// ```cpp
    /// unsigned votes = __ballot(flag);
    /// int count = __popc(votes);
    /// ```
    /// Use instead:
    /// ```cpp
    /// unsigned long long votes = __ballot(flag);
    /// int count = __popcll(votes);
    /// ```
    pub TRUNCATED_LANE_MASK: "truncated-lane-mask", Warning
}

const MAKERS: [&str; 7] = [
    "__ballot",
    "__ballot_sync",
    "__activemask",
    "__match_any_sync",
    "__match_all_sync",
    "__builtin_amdgcn_ballot_w64",
    "__builtin_amdgcn_read_exec",
];

pub(super) fn check(
    program: &Program,
    is_amd: bool,
    may_be_wide: bool,
    found: &mut Vec<Diagnostic>,
) {
    let mut has_masks = false;
    for (id, _) in program.exprs.iter() {
        let Some((builtin, arguments)) = builtin_call(program, id) else { continue };
        has_masks |= MAKERS.contains(&builtin.name.as_str());
        if (builtin.name.ends_with("_sync") || builtin.name == "__syncwarp")
            && let Some(mask) = arguments.first().and_then(|&it| widened(program, it))
            && is_amd
        {
            let message =
                format!("HIP's `{}` takes a mask of 64 bits, and this has fewer", builtin.name);
            let help = "give it the type `unsigned long long`; all lanes are `~0ull`";
            found.push(
                Diagnostic::new(&LANE_MASK_TYPE, program.exprs[mask].span, message).help(help),
            );
        }
    }
    if has_masks && may_be_wide && !tests_wave_size(program) && !takes_upper_half(program) {
        found.extend(program.exprs.iter().filter_map(|it| truncation(program, it.0)));
    }
}

/// The narrow integer that an implicit conversion makes 64 bits of.
fn widened(program: &Program, id: ExprId) -> Option<ExprId> {
    let ExprKind::Convert { conversion: Conversion::Numeric, operand } = program.exprs[id].kind
    else {
        return None;
    };
    let is_implicit = program.exprs[id].span == program.exprs[operand].span;
    (is_implicit && size(program, id)? == 8 && size(program, operand)? < 8).then_some(operand)
}

/// The function whose mask of all lanes a value of 64 bits holds, or a part of it.
fn maker(program: &Program, id: ExprId, depth: u32) -> Option<&'static str> {
    let deeper = |it| maker(program, it, depth.checked_sub(1)?);
    size(program, id).filter(|&it| it == 8)?;
    match program.exprs[id].kind {
        ExprKind::Convert { operand, .. }
        | ExprKind::Load(operand)
        | ExprKind::Unary { operand, .. } => deeper(operand),
        ExprKind::Binary { op: BinaryOp::BitAnd, left, right } => {
            // A constant picks the lanes on purpose.
            let varies = [left, right].iter().all(|&it| program.integer_constant(it).is_none());
            varies.then(|| deeper(left).or_else(|| deeper(right)))?
        }
        ExprKind::Variable(_) => deeper(initializer(program, id)?),
        _ => MAKERS
            .into_iter()
            .find(|&name| builtin_call(program, id).is_some_and(|it| it.0.name == name)),
    }
}

/// Code that shifts a mask down deals with its halves one by one.
fn takes_upper_half(program: &Program) -> bool {
    program.exprs.values().any(|it| match it.kind {
        ExprKind::Binary { op: BinaryOp::ShiftRight, left, right } => {
            maker(program, left, MAX_DEPTH).is_some()
                && program.integer_constant(right).is_none_or(|it| it == 32)
        }
        _ => false,
    })
}

fn truncation(program: &Program, id: ExprId) -> Option<Diagnostic> {
    let maker = |it| maker(program, it, MAX_DEPTH);
    let warn = |at: ExprId, message: String, help: &str| {
        Some(Diagnostic::new(&TRUNCATED_LANE_MASK, program.exprs[at].span, message).help(help))
    };
    match program.exprs[id].kind {
        ExprKind::Convert { conversion: Conversion::Numeric, operand } => {
            let to = program.scalar(program.exprs[id].ty).filter(|&it| it != Scalar::Bool)?;
            let (name, bits) = (maker(operand).filter(|_| to.size() < 8)?, 8 * to.size());
            let message =
                format!("`{name}` has a bit for each of up to 64 lanes, and only {bits} are kept");
            warn(id, message, "use `unsigned long long`, with `__popcll` and `__ffsll`")
        }
        ExprKind::Binary { op, left, right } => {
            let (name, other) = [(left, right), (right, left)]
                .into_iter()
                .find_map(|(mask, other)| Some((maker(mask)?, other)))?;
            if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) {
                let message = format!("`{name}` sets up to 64 bits, so this is not all lanes");
                let is_half = program.integer_constant(other) == Some(u32::MAX.into());
                return warn(other, message, "use `__all`, or compare with `__activemask()`")
                    .filter(|_| is_half);
            }
            let message = format!("this is shifted in 32 bits, but `{name}` has up to 64");
            let is_narrow = op == BinaryOp::BitAnd && is_narrow_shift(program, other, MAX_DEPTH);
            warn(other, message, "shift `1ull`").filter(|_| is_narrow)
        }
        _ => None,
    }
}

/// As `(1u << lane) - 1`.
fn is_narrow_shift(program: &Program, id: ExprId, depth: u32) -> bool {
    let deeper = |it| depth > 0 && is_narrow_shift(program, it, depth - 1);
    let id = bare(program, id);
    match program.exprs[id].kind {
        ExprKind::Binary { op: BinaryOp::ShiftLeft, right, .. } => {
            size(program, id) == Some(4) && program.integer_constant(right).is_none()
        }
        ExprKind::Binary { op: BinaryOp::Subtract, left: operand, .. }
        | ExprKind::Unary { operand, .. } => deeper(operand),
        _ => initializer(program, id).is_some_and(deeper),
    }
}
