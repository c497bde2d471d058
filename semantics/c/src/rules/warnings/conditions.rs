//! Conditions that do not test what they seem to.

use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use rustc_hash::FxHashSet;

use super::Body;
use crate::hir::{BinaryOp, ExprId, ExprKind, StmtKind, UnaryOp};
use crate::types::Scalar;

declare_rule! {
    /// ## What it does
    /// Finds an assignment that stands as a condition. Where that is meant, put it in a second pair
    /// of parentheses.
    ///
    /// ## Example
    /// ```c
    /// if (n = 0) return;
    /// ```
    /// Use instead:
    /// ```c
    /// if (n == 0) return;
    /// ```
    pub ASSIGNMENT_IN_CONDITION: "assignment-in-condition", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds a `;` straight after the condition of an `if`, so that what follows always runs.
    ///
    /// ## Example
    /// ```c
    /// if (i < n);
    ///   a[i] = 0;
    /// ```
    /// Remove the `;`.
    pub EMPTY_IF: "empty-if", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds a comparison with no parentheses as an operand of `&`, `|` or `^`, beside one that is no
    /// truth value. The comparison is made first. So is the `!` of `!flags & 4`.
    ///
    /// ## Example
    /// ```c
    /// if (i & 1 == 0) even++;
    /// ```
    /// Use instead:
    /// ```c
    /// if ((i & 1) == 0) even++;
    /// ```
    pub PRECEDENCE: "precedence", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds a test of whether an unsigned value is negative, which it never is.
    ///
    /// It is a hint where the same condition also tests an upper bound, since a value that has
    /// wrapped fails that test, and where the value is an index of the launch.
    ///
    /// ## Example
    /// ```c
    /// for (uint k = n - 1; k >= 0; k--) sum += a[k];
    /// ```
    /// Use instead:
    /// ```c
    /// for (int k = n - 1; k >= 0; k--) sum += a[k];
    /// ```
    pub UNSIGNED_COMPARISON: "unsigned-comparison", Warning
}

/// The most that stands between a condition and a `;` that follows at once: `) ;`, with a blank.
const MAX_GAP: u32 = 3;

pub(super) fn check(body: &Body<'_>, found: &mut Vec<Diagnostic>) {
    for &id in &body.stmts {
        let stmt = &body.program.stmts[id];
        let (StmtKind::If { condition, .. } | StmtKind::Loop { condition: Some(condition), .. }) =
            stmt.kind
        else {
            continue;
        };
        let test = body.expr(body.bare(condition));
        if matches!(test.kind, ExprKind::Assign { .. })
            && !body.is_parenthesized(condition)
            && test.span != stmt.span
        {
            let diagnostic =
                Diagnostic::new(&ASSIGNMENT_IN_CONDITION, test.span, "this condition assigns");
            found.push(
                diagnostic.help("compare with `==`, or add parentheses to show that it is meant"),
            );
        }
        if let StmtKind::If { then, otherwise: None, .. } = stmt.kind
            && let then = &body.program.stmts[then]
            && matches!(&then.kind, StmtKind::Block(it) if it.is_empty())
            && u32::from(then.span.range.len()) == 1
            && then
                .span
                .range
                .start()
                .checked_sub(test.span.range.end())
                .is_some_and(|it| u32::from(it) <= MAX_GAP)
        {
            let diagnostic =
                Diagnostic::new(&EMPTY_IF, then.span, "this `;` is the whole body of the `if`");
            found.push(diagnostic.help("remove it"));
        }
    }
    let mut bounded = None;
    for &(id, _) in &body.exprs {
        let ExprKind::Binary { op, left, right } = body.expr(id).kind else { continue };
        if matches!(op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor) {
            found.extend(
                precedence(body, id, left, right).or_else(|| precedence(body, id, right, left)),
            );
        } else if let Some((value, outcome)) = sign_test(body, id, op, left, right) {
            let is_harmless =
                bounded.get_or_insert_with(|| beside_upper_bounds(body)).contains(&id)
                    || is_launch_index(body, value);
            let message = format!(
                "this is always {outcome}, since `{}` is never negative",
                body.program.type_text(body.expr(value).ty)
            );
            let diagnostic = Diagnostic::new(&UNSIGNED_COMPARISON, body.expr(id).span, message);
            found.push(if is_harmless {
                diagnostic.severity(Severity::Hint)
            } else {
                diagnostic.help("use a signed type")
            });
        }
    }
}

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
}

fn precedence(
    body: &Body<'_>,
    whole: ExprId,
    comparison: ExprId,
    other: ExprId,
) -> Option<Diagnostic> {
    let inner = body.expr(body.bare(comparison));
    let flips = matches!(body.expr(whole).kind, ExprKind::Binary { op: BinaryOp::BitXor, .. });
    let first = match inner.kind {
        // As sorting networks turn a comparison round, with `a < b ^ down`.
        ExprKind::Binary { op, .. }
            if flips && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) =>
        {
            return None;
        }
        ExprKind::Binary { op, .. } if is_comparison(op) => "the comparison is made",
        // Only on the left could it be meant for the whole.
        ExprKind::Unary { op: UnaryOp::Not, operand }
            if inner.span.range.start() == body.expr(whole).span.range.start()
                && body.program.constant(other).is_some()
                && !is_truth_value(body, operand) =>
        {
            "the `!` is applied"
        }
        _ => return None,
    };
    let is_bare = !body.is_parenthesized(comparison);
    (is_bare && !is_truth_value(body, other)).then(|| {
        Diagnostic::new(
            &PRECEDENCE,
            body.expr(whole).span,
            format!("{first} before the operation on bits"),
        )
        .label(inner.span, "this is computed first")
        .help("put the operation on bits in parentheses")
    })
}

fn is_truth_value(body: &Body<'_>, mut id: ExprId) -> bool {
    loop {
        id = body.bare(id);
        match body.expr(id).kind {
            ExprKind::Binary {
                op: BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor,
                left,
                ..
            } => id = left,
            ExprKind::Binary { op, .. } if is_comparison(op) => return true,
            ExprKind::Unknown(_) | ExprKind::Current => return true,
            _ => return body.scalar(id) == Some(Scalar::Bool),
        }
    }
}

/// The unsigned value that is compared with a written 0, and what the comparison always gives.
fn sign_test(
    body: &Body<'_>,
    id: ExprId,
    op: BinaryOp,
    left: ExprId,
    right: ExprId,
) -> Option<(ExprId, bool)> {
    let is_zero = |it: ExprId| {
        let zero = body.expr(body.bare(it));
        matches!(zero.kind, ExprKind::Integer(0))
            && u32::from(zero.span.range.len()) <= "0ul".len() as u32
    };
    let (value, outcome) = match op {
        BinaryOp::GreaterEqual | BinaryOp::Less if is_zero(right) => {
            (left, op == BinaryOp::GreaterEqual)
        }
        BinaryOp::LessEqual | BinaryOp::Greater if is_zero(left) => {
            (right, op == BinaryOp::LessEqual)
        }
        _ => return None,
    };
    let is_unsigned = |it| {
        matches!(
            body.scalar(it),
            Some(Scalar::UChar | Scalar::UShort | Scalar::UInt | Scalar::ULong)
        )
    };
    let value = match body.expr(value).kind {
        ExprKind::Convert { operand, .. }
            if matches!(body.scalar(operand), Some(Scalar::UChar | Scalar::UShort))
                && body.scalar(value) == Some(Scalar::Int) =>
        {
            operand
        }
        _ => value,
    };
    let is_enum =
        matches!(body.program.types[body.expr(body.bare(value)).ty], crate::types::Type::Enum(_));
    (is_unsigned(value)
        && !is_enum
        && !body.is_from_macro(id, value)
        && body.program.constant(value).is_none())
    .then_some((value, outcome))
}

/// The tests that stand in one chain of `&&` and `||` with another comparison of size.
fn beside_upper_bounds(body: &Body<'_>) -> FxHashSet<ExprId> {
    let joined = |id: ExprId| match body.expr(body.bare(id)).kind {
        ExprKind::Binary {
            op: BinaryOp::And | BinaryOp::Or | BinaryOp::BitAnd | BinaryOp::BitOr,
            left,
            right,
        } => Some(vec![left, right]),
        ExprKind::Unary { op: UnaryOp::Not, operand } => Some(vec![operand]),
        _ => None,
    };
    let (mut found, mut seen) = (FxHashSet::default(), FxHashSet::default());
    for &(root, _) in body.exprs.iter().filter(|it| joined(it.0).is_some()) {
        let (mut pending, mut signs, mut bounds) = (vec![root], Vec::new(), FxHashSet::default());
        while let Some(id) = pending.pop().map(|it| body.bare(it)).filter(|&it| seen.insert(it)) {
            match body.expr(id).kind {
                _ if let Some(parts) = joined(id) => pending.extend(parts),
                ExprKind::Binary { op, left, right }
                    if let Some((value, _)) = sign_test(body, id, op, left, right) =>
                {
                    signs.push((id, first_variable(body, value)));
                }
                ExprKind::Binary { op, left, right }
                    if is_comparison(op) && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) =>
                {
                    bounds.extend([first_variable(body, left), first_variable(body, right)]);
                }
                _ => {}
            }
        }
        found.extend(signs.into_iter().filter(|it| bounds.contains(&it.1)).map(|it| it.0));
    }
    found
}

fn first_variable(body: &Body<'_>, mut id: ExprId) -> Option<crate::hir::VariableId> {
    while let ExprKind::Binary { left: part, .. }
    | ExprKind::Field { base: part, .. }
    | ExprKind::Swizzle { base: part, .. } = body.expr(body.bare(id)).kind
    {
        id = part;
    }
    body.variable(id)
}

fn is_launch_index(body: &Body<'_>, value: ExprId) -> bool {
    let initial = body
        .variable(value)
        .map(|it| &body.program.variables[it])
        .filter(|it| it.ty.qualifiers.is_const);
    match body.expr(body.bare(initial.and_then(|it| it.initializer).unwrap_or(value))).kind {
        ExprKind::Swizzle { base, .. } => {
            matches!(body.expr(body.bare(base)).kind, ExprKind::BuiltinVariable(_))
        }
        ExprKind::Call { callee: crate::hir::Callee::Builtin(it), .. } => {
            it.name.starts_with("get_")
        }
        _ => false,
    }
}
