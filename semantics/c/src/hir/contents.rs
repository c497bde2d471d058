//! All that a statement holds.

use super::{ExprId, ExprKind, Program, StmtId, StmtKind};

#[derive(Default)]
pub(crate) struct Contents {
    /// Each before what it holds.
    pub stmts: Vec<StmtId>,
    /// Each before its operands, with what holds it.
    pub exprs: Vec<(ExprId, Option<ExprId>)>,
}

impl Contents {
    pub fn of(program: &Program, root: StmtId) -> Contents {
        let mut all = Contents::default();
        let (mut stmts, mut exprs) = (vec![root], Vec::new());
        while let Some(id) = stmts.pop() {
            all.stmts.push(id);
            let first = stmts.len();
            let mut add = |it: ExprId| exprs.push((it, None));
            match &program.stmts[id].kind {
                StmtKind::Skipped { statements, .. } | StmtKind::Block(statements) => {
                    stmts.extend(statements)
                }
                StmtKind::Declare(variables) => {
                    variables
                        .iter()
                        .filter_map(|&it| program.variables[it].initializer)
                        .for_each(add);
                }
                &(StmtKind::Expr(expr) | StmtKind::Return(Some(expr))) => add(expr),
                &StmtKind::If { condition, then, otherwise } => {
                    add(condition);
                    stmts.extend([then].into_iter().chain(otherwise));
                }
                &StmtKind::Loop { condition, step, body, .. } => {
                    condition.into_iter().chain(step).for_each(add);
                    stmts.push(body);
                }
                &StmtKind::Switch { value, body, .. } => {
                    add(value);
                    stmts.push(body);
                }
                _ => {}
            }
            while let Some((expr, parent)) = exprs.pop() {
                all.exprs.push((expr, parent));
                let kind = &program.exprs[expr].kind;
                let first = exprs.len();
                kind.for_each_operand(|it| exprs.push((it, Some(expr))));
                exprs[first..].reverse();
                if let ExprKind::Statements { statements, .. } = kind {
                    stmts.extend(statements);
                }
            }
            stmts[first..].reverse();
        }
        all
    }
}
