//! Variables whose values nothing reads.

use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Body;
use crate::hir::{Conversion, ExprId, ExprKind, Role, StmtKind, Storage, Symbol, VariableId};
use crate::types::Type;

declare_rule! {
    /// ## What it does
    /// Finds a local variable of device code that is set and never used. A function that has
    /// inactive code is left alone, and so is a variable that is cast to `void`.
    ///
    /// It is a warning if a computed result is lost, and a hint for a flag, a counter or a variable
    /// that is only initialized.
    ///
    /// ## Why is this bad?
    /// The result was meant to be stored, or another variable is used in its place.
    ///
    /// ## Example
    /// ```c
    /// float sum = 0;
    /// for (int j = 0; j < n; j++) sum += a[j];
    /// out[i] = a[i];
    /// ```
    /// Use instead:
    /// ```c
    /// out[i] = sum;
    /// ```
    pub UNUSED_VARIABLE: "unused-variable", Warning
}

pub(super) fn check(body: &Body<'_>, found: &mut Vec<Diagnostic>) {
    let program = body.program;
    // With the statements that set each.
    let mut unused: IndexMap<VariableId, Vec<ExprId>, FxBuildHasher> = IndexMap::default();
    let mut targets = FxHashSet::default();
    for &id in &body.stmts {
        match &program.stmts[id].kind {
            StmtKind::Declare(variables) => unused.extend(
                variables.iter().filter(|&&it| is_plain(body, it)).map(|&it| (it, Vec::new())),
            ),
            &StmtKind::Expr(expr) if let Some((place, variable)) = target(body, expr) => {
                targets.insert(place);
                unused.get_mut(&variable).into_iter().for_each(|it| it.push(expr));
            }
            StmtKind::Skipped { .. } => return,
            _ => {}
        }
    }
    for &(id, _) in &body.exprs {
        match body.expr(id).kind {
            ExprKind::Variable(variable) if !targets.contains(&id) => {
                drop(unused.swap_remove(&variable))
            }
            ExprKind::Block(_) => return,
            _ => {}
        }
    }
    if unused.is_empty() {
        return;
    }
    // An extent, a `sizeof` or a template's argument leaves no trace of its names in the typed body.
    let typed: FxHashSet<_> = targets.iter().map(|&it| body.expr(it).span).collect();
    for occurrence in
        program.occurrences.iter().filter(|it| matches!(it.role, Role::Read | Role::Write))
    {
        if let Symbol::Variable(id) = occurrence.symbol
            && unused.contains_key(&id)
            && !typed.contains(&occurrence.span)
        {
            unused.swap_remove(&id);
        }
    }
    for (id, stores) in unused {
        let variable = &program.variables[id];
        // A macro may declare more than each of its uses needs.
        let is_written = usize::from(variable.name.span.range.len()) == variable.name.text.len();
        if !is_written || stores.is_empty() && variable.initializer.is_none() {
            continue;
        }
        let message = format!("`{}` is set, but never used", variable.name.text);
        let diagnostic = Diagnostic::new(&UNUSED_VARIABLE, variable.name.span, message);
        found.push(match stores.into_iter().rfind(|&it| is_computed(body, it)) {
            Some(store) => diagnostic.label(body.expr(store).span, "this result is lost"),
            None => diagnostic.severity(Severity::Hint),
        });
    }
}

/// Whether a store keeps more than a constant, a count or a copy of another variable.
fn is_computed(body: &Body<'_>, store: ExprId) -> bool {
    let is_trivial = |it| {
        body.program.constant(it).is_some()
            || matches!(body.expr(body.bare(it)).kind, ExprKind::Current)
    };
    match body.expr(store).kind {
        ExprKind::Assign { value, .. } => !is_trivial(value) && body.variable(value).is_none(),
        ExprKind::Update { value, .. } => {
            !matches!(body.expr(body.bare(value)).kind, ExprKind::Binary { left, right, .. } if is_trivial(left) && is_trivial(right))
        }
        _ => false,
    }
}

/// Making, setting and dropping it has no effect of its own.
fn is_plain(body: &Body<'_>, id: VariableId) -> bool {
    let (program, variable) = (body.program, &body.program.variables[id]);
    let mut ty = variable.ty.ty;
    while let Type::Array(element, _) = program.types[ty] {
        ty = element;
    }
    variable.storage == Storage::Automatic
        && !variable.ty.qualifiers.is_volatile
        && matches!(program.types[ty], Type::Scalar(_) | Type::Vector(..) | Type::Pointer(_))
}

/// The variable that a statement only sets, with the expression that names it.
fn target(body: &Body<'_>, statement: ExprId) -> Option<(ExprId, VariableId)> {
    let (ExprKind::Assign { mut place, .. } | ExprKind::Update { mut place, .. }) =
        body.expr(statement).kind
    else {
        return None;
    };
    loop {
        place = match body.expr(place).kind {
            ExprKind::Variable(variable) => return Some((place, variable)),
            ExprKind::Swizzle { base, .. } | ExprKind::Lane { base, .. } => base,
            ExprKind::Index { pointer, .. }
                if let ExprKind::Convert { conversion: Conversion::Decay, operand } =
                    body.expr(pointer).kind =>
            {
                operand
            }
            _ => return None,
        };
    }
}
