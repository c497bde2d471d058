//! What compiles in device code, and is very likely not what was meant. Each rule reads the typed
//! body of one function.

mod arithmetic;
mod conditions;
mod format;
mod missing_return;
mod unused;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{Db, absolute};
use cuf_syntax::Span;

pub use self::arithmetic::WIDE_SHIFT;
pub use self::conditions::{ASSIGNMENT_IN_CONDITION, EMPTY_IF, PRECEDENCE, UNSIGNED_COMPARISON};
pub use self::format::PRINTF_FORMAT;
pub use self::missing_return::MISSING_RETURN;
pub use self::unused::UNUSED_VARIABLE;
use crate::hir::*;
use crate::types::Scalar;

struct Body<'a> {
    program: &'a Program,
    function: &'a Function,
    /// Each before what it holds.
    stmts: Vec<StmtId>,
    /// Each before its operands, with what holds it.
    exprs: Vec<(ExprId, Option<ExprId>)>,
}

#[derive(Default)]
pub(super) struct Warnings {
    certain: Vec<Diagnostic>,
    /// These hold only if their function's body has no inactive code, which may have what is missing.
    of_whole_bodies: Vec<(Span, Vec<Diagnostic>)>,
}

impl Warnings {
    pub(super) fn add(&mut self, program: &Program, function: &Function) {
        let is_instance = matches!(function.genericity, Genericity::Instance { .. });
        let Some(root) =
            function.body.filter(|_| function.execution != Execution::Host && !is_instance)
        else {
            return;
        };
        let Contents { stmts, exprs } = Contents::of(program, root);
        let body = Body { program, function, stmts, exprs };

        conditions::check(&body, &mut self.certain);
        arithmetic::check(&body, &mut self.certain);
        format::check(&body, &mut self.certain);
        let mut found = Vec::new();
        missing_return::check(&body, root, &mut found);
        unused::check(&body, &mut found);
        if !found.is_empty() {
            self.of_whole_bodies.push((program.stmts[root].span, found));
        }
    }

    /// `inactive` holds the branches that the preprocessor left out.
    pub(super) fn report(&self, db: &dyn Db, inactive: &[Span], found: &mut Vec<Diagnostic>) {
        found.extend_from_slice(&self.certain);
        for (body, diagnostics) in &self.of_whole_bodies {
            let body = absolute(db, *body);
            if !inactive.iter().any(|&it| body.contains(it)) {
                found.extend_from_slice(diagnostics);
            }
        }
    }
}

impl<'a> Body<'a> {
    fn expr(&self, id: ExprId) -> &'a Expr {
        &self.program.exprs[id]
    }

    /// Without the conversions and the read around it.
    fn bare(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Convert { operand, .. } | ExprKind::Load(operand) = self.expr(id).kind {
            id = operand;
        }
        id
    }

    /// Whether the source has parentheses around it, under whatever conversions.
    fn is_parenthesized(&self, id: ExprId) -> bool {
        match self.expr(id).kind {
            _ if self.expr(id).is_parenthesized => true,
            ExprKind::Convert { operand, .. } | ExprKind::Load(operand) => {
                self.is_parenthesized(operand)
            }
            _ => false,
        }
    }

    fn scalar(&self, id: ExprId) -> Option<Scalar> {
        self.program.scalar(self.expr(id).ty)
    }

    /// All that one call of a macro gives has the place of that call.
    fn is_from_macro(&self, whole: ExprId, part: ExprId) -> bool {
        self.expr(whole).span == self.expr(part).span
    }

    fn variable(&self, id: ExprId) -> Option<VariableId> {
        if let ExprKind::Variable(it) = self.expr(self.bare(id)).kind { Some(it) } else { None }
    }
}
