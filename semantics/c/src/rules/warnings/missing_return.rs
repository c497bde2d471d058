//! The end of a function that must return a value.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_syntax::{Span, TextRange, TextSize};

use super::Body;
use crate::hir::{Callee, ExprId, ExprKind, Genericity, StmtId, StmtKind};
use crate::types::{Type, TypeId};

declare_rule! {
    /// ## What it does
    /// Finds a device function with a result that can reach its end with no `return`.
    ///
    /// ## Why is this bad?
    /// The caller gets any value, and a C++ compiler may drop the path altogether.
    ///
    /// ## Example
    /// ```c
    /// float positive(float x) { if (x > 0) return x; }
    /// ```
    /// Use instead:
    /// ```c
    /// float positive(float x) { if (x > 0) return x; return 0; }
    /// ```
    pub MISSING_RETURN: "missing-return", Warning
}

pub(super) fn check(body: &Body<'_>, root: StmtId, found: &mut Vec<Diagnostic>) {
    let function = body.function;
    let is_constructor = function.owner.is_some() && function.named_result.is_some();
    let has_result = !matches!(function.result, TypeId::VOID | TypeId::UNKNOWN) && !is_constructor;
    let span = body.program.stmts[root].span;
    let mut flow = Flow { body, breaks: false, continues: false };
    // Its specializations have the code.
    let is_placeholder = function.genericity == Genericity::Template && flow.is_refusal(root);
    if has_result && !is_placeholder && flow.passes(root, true) {
        let end = span.range.end();
        let brace = Span::new(
            span.file,
            TextRange::new(end.checked_sub(TextSize::new(1)).unwrap_or(end), end),
        );
        let message =
            format!("`{}` can reach its end without returning a value", function.name.text);
        found.push(
            Diagnostic::new(&MISSING_RETURN, brace, message)
                .label(function.name.span, "it has a result"),
        );
    }
}

struct Flow<'a> {
    body: &'a Body<'a>,
    /// Whether one was reached in the innermost loop or `switch`.
    breaks: bool,
    continues: bool,
}

impl Flow<'_> {
    /// Whether control surely can come out of the end of a statement.
    fn passes(&mut self, id: StmtId, is_reached: bool) -> bool {
        let program = self.body.program;
        let truth = |it: ExprId| program.constant(it).map(|it| it.is_true());
        match program.stmts[id].kind {
            StmtKind::Block(ref parts) => {
                parts.iter().fold(is_reached, |is_reached, &it| self.passes(it, is_reached))
            }
            StmtKind::Case(_) | StmtKind::Label(_) => true,
            StmtKind::Declare(_) => is_reached,
            StmtKind::Expr(expr) => is_reached && !self.may_stop(expr),
            StmtKind::Skipped { .. } | StmtKind::Return(_) | StmtKind::Goto(_) => false,
            StmtKind::Break => {
                self.breaks |= is_reached;
                false
            }
            StmtKind::Continue => {
                self.continues |= is_reached;
                false
            }
            StmtKind::If { condition, then, otherwise } => {
                let truth = truth(condition);
                let first = self.passes(then, is_reached && truth != Some(false));
                let is_reached = is_reached && truth != Some(true);
                let second = otherwise.map_or(is_reached && !self.is_settled(condition), |it| {
                    self.passes(it, is_reached) && !self.is_refusal(it)
                });
                first || second
            }
            StmtKind::Loop { condition, body, tests_last, .. } => {
                let mut inner = Flow { body: self.body, breaks: false, continues: false };
                let repeats = inner.passes(body, is_reached) || inner.continues;
                let is_tested = repeats || is_reached && !tests_last;
                inner.breaks || is_tested && condition.is_some_and(|it| truth(it) != Some(true))
            }
            StmtKind::Switch { value, body, ref cases } => {
                let mut inner = Flow { body: self.body, breaks: false, continues: false };
                let ends = inner.passes(body, false) || inner.breaks;
                self.continues |= inner.continues;
                let has_default =
                    cases.iter().any(|&it| matches!(program.stmts[it].kind, StmtKind::Case(None)));
                let is_enum = matches!(
                    program.types[self.body.expr(self.body.bare(value)).ty],
                    Type::Enum(_)
                );
                is_reached
                    && (ends
                        || !(has_default
                            || is_enum
                            || self.is_settled(value)
                            || truth(value).is_some()))
            }
        }
    }

    /// A branch with no code, such as the `static_assert` that ends a chain of `if constexpr`.
    fn is_refusal(&self, branch: StmtId) -> bool {
        let program = self.body.program;
        matches!(&program.stmts[branch].kind, StmtKind::Block(parts)
            if !program.dialect.is_opencl() && parts.iter().all(|&it| self.is_refusal(it)))
    }

    /// Each instance of a template may decide it, and so may what we cannot see.
    fn is_settled(&self, condition: ExprId) -> bool {
        self.body.function.genericity == Genericity::Template
            || matches!(self.body.expr(condition).kind, ExprKind::Unknown(_))
    }

    /// Whether it may be a trap, a failed assertion, or a call of something that holds one.
    fn may_stop(&self, expr: ExprId) -> bool {
        let program = self.body.program;
        match self.body.expr(self.body.bare(expr)).kind {
            ExprKind::Unknown(ref parts) => {
                parts.is_empty() || program.unknown_callees.get(&expr).is_some()
            }
            ExprKind::Call { callee: Callee::Builtin(it), .. } => {
                ["trap", "assert", "abort", "unreachable"].iter().any(|word| it.name.contains(word))
            }
            ExprKind::Call { callee: Callee::Function(it), .. } => {
                let callee = &program.functions[it];
                !program.dialect.is_opencl() && callee.result == TypeId::VOID
            }
            _ => false,
        }
    }
}
