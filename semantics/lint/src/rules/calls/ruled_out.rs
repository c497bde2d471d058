//! Arms that constants rule out. Code without a preprocessor picks its precision with them.

use cuf_fortran::Const;
use cuf_fortran::hir::{ConstructKind, ExprId, StmtId, StmtKind};
use cuf_syntax::Span;

use crate::rules::fortran_language::context::Cx;

/// The statements in them, however deep.
pub(super) fn statements(cx: &Cx<'_>) -> Vec<Span> {
    let mut found = Vec::new();
    let mut add = |block: &[StmtId]| cx.unit.walk_stmts(block, &mut |it| found.push(cx.span(it)));
    for stmt in cx.unit.stmts.values() {
        let StmtKind::Construct(construct) = &stmt.kind else { continue };
        match &construct.kind {
            ConstructKind::If(arms) => {
                let mut is_taken = false;
                for arm in arms {
                    let value = arm.guard.and_then(|it| cx.typed(it).value.as_ref());
                    if is_taken || value == Some(&Const::Logical(false)) {
                        add(&arm.body);
                    }
                    is_taken |= value == Some(&Const::Logical(true));
                }
            }
            ConstructKind::SelectCase { selector, arms } => {
                let Some(value) = cx.typed(*selector).as_integer() else { continue };
                let matches = |values: &[ExprId]| {
                    values.iter().try_fold(false, |any, &it| {
                        Some(any || cx.typed(it).as_integer()? == value)
                    })
                };
                let is_taken =
                    arms.iter().any(|it| it.guard.as_deref().and_then(matches) == Some(true));
                for arm in arms {
                    if arm.guard.as_deref().map_or(is_taken, |it| matches(it) == Some(false)) {
                        add(&arm.body);
                    }
                }
            }
            _ => {}
        }
    }
    found
}
