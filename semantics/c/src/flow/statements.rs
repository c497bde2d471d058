//! Statements as steps and blocks.

use cuf_ir::flow::{Comparison, Label, Step, Test, Traits};

use super::Lowering;
use super::variables::Part;
use crate::hir::{BinaryOp, ExprId, ExprKind, LabelId, StmtId, StmtKind, Storage, VariableId};

impl Lowering<'_> {
    pub(super) fn statement(&mut self, id: StmtId) {
        let program = self.program;
        let stmt = &program.stmts[id];
        self.mentioned.clear();
        match stmt.kind {
            StmtKind::Block(ref statements) => statements.iter().for_each(|&it| self.statement(it)),
            StmtKind::Declare(ref variables) => variables.iter().for_each(|&it| self.declare(it)),
            StmtKind::Expr(expr) => self.expression_statement(expr),
            StmtKind::If { condition, then, otherwise } => {
                self.choose(condition, |this, passed| {
                    (if passed { Some(then) } else { otherwise })
                        .into_iter()
                        .for_each(|it| this.statement(it))
                });
            }
            StmtKind::Loop { condition, step, body, tests_last, .. } => {
                let [next_trip, end] = [(); 2].map(|()| self.b.label());
                let outer = std::mem::replace(&mut self.exits, (Some(end), Some(next_trip)));
                let constant = condition.map_or(Some(1), |it| program.integer_constant(it));
                let trips = if constant == Some(0) {
                    Some(1)
                } else {
                    condition.and_then(|it| self.upper_bound(it))
                };
                let top = self.b.begin_loop(stmt.span, trips);
                let test = |this: &mut Self| match (constant, condition) {
                    (Some(0), _) => this.b.jump([end]),
                    (None, Some(condition)) => {
                        this.mentioned.clear();
                        this.evaluate(condition);
                        // The first is most likely its counter.
                        this.b.limit_loop(this.mentioned.get(1..).unwrap_or_default());
                        this.b.may_jump([end]);
                    }
                    _ => {}
                };
                if !tests_last {
                    test(self);
                }
                self.statement(body);
                self.b.enter(next_trip);
                step.into_iter().for_each(|it| self.expression_statement(it));
                if tests_last {
                    test(self);
                }
                // As if the test were repeated here, so that what the body sets is seen to get out.
                self.b.jump([top].into_iter().chain(constant.is_none().then_some(end)));
                self.b.end_loop();
                self.exits = outer;
                self.b.enter(end);
            }
            StmtKind::Switch { value, body, ref cases } => self.switch(value, body, cases),
            StmtKind::Case(_) => {
                if let Some(&label) = self.cases.get(&id) {
                    self.b.enter(label);
                }
            }
            StmtKind::Skipped { ref variables, ref statements } => {
                for &id in variables {
                    self.record_lost(id, stmt.span);
                    for variable in [Part::Itself, Part::Buffer].map(|it| self.variable(id, it)) {
                        self.b.variable(variable).traits |= Traits::ALIASED;
                        self.b.may_change(variable, stmt.span);
                    }
                }
                let end = self.b.label();
                let outer = std::mem::replace(&mut self.exits, (Some(end), Some(end)));
                let outer_end = self.unread_end.replace(end);
                self.b.unknown_code();
                let top = self.b.begin_loop(stmt.span, Some(1));
                for &statement in statements {
                    self.b.may_jump([end]);
                    self.record_gap(stmt.span);
                    self.statement(statement);
                }
                self.b.unknown_code();
                self.b.may_jump([top]);
                self.b.end_loop();
                (self.exits, self.unread_end) = (outer, outer_end);
                self.b.enter(end);
            }
            StmtKind::Label(label) => {
                let label = self.label(label);
                self.b.enter(label);
            }
            StmtKind::Goto(label) => {
                let label = self.label(label);
                self.b.jump([label]);
            }
            StmtKind::Break => self.b.jump(self.exits.0),
            StmtKind::Continue => self.b.jump(self.exits.1),
            StmtKind::Return(value) => {
                value.into_iter().for_each(|it| self.evaluate(it));
                if let Some(end) = self.unread_end {
                    // It may be a lambda's.
                    self.b.may_jump([end]);
                }
                value.into_iter().for_each(|it| self.record_return(it));
                self.b.leave(stmt.span);
            }
        }
    }

    /// Runs `arm` for the passing and for the failing of a test.
    pub(super) fn choose(&mut self, condition: ExprId, mut arm: impl FnMut(&mut Self, bool)) {
        let [passed, failed, end] = [(); 3].map(|()| self.b.label());
        self.test(condition, passed, failed);
        self.b.enter(passed);
        arm(self, true);
        self.b.jump([end]);
        self.b.enter(failed);
        arm(self, false);
        self.b.enter(end);
    }

    fn switch(&mut self, value: ExprId, body: StmtId, cases: &[StmtId]) {
        let (program, end) = (self.program, self.b.label());
        self.evaluate(value);
        let (known, mut otherwise) = (program.integer_constant(value), end);
        let test = self.describe_test(value);
        for &case in cases {
            let [label, next] = [(); 2].map(|()| self.b.label());
            self.cases.insert(case, label);
            match program.stmts[case].kind {
                StmtKind::Case(Some(number)) if known == Some(number) => self.b.jump([label]),
                StmtKind::Case(Some(number)) if known.is_none() => {
                    let (span, question) =
                        (program.stmts[case].span, test.question ^ number as u64);
                    self.b.branch(
                        Test { span, question, comparison: Comparison::Other, ..test.clone() },
                        label,
                        next,
                    );
                }
                StmtKind::Case(None) => otherwise = label,
                _ => {}
            }
            self.b.enter(next);
        }
        self.b.jump([otherwise]);
        let outer = self.exits.0.replace(end);
        self.statement(body);
        self.exits.0 = outer;
        self.b.enter(end);
    }

    fn label(&mut self, id: LabelId) -> Label {
        *self.labels.entry(id).or_insert_with(|| self.b.label())
    }

    /// The `n` of `i < n`, which few loops pass.
    fn upper_bound(&self, condition: ExprId) -> Option<i64> {
        match self.program.exprs[self.unconverted(condition)].kind {
            ExprKind::Binary { op: BinaryOp::Less | BinaryOp::LessEqual, right, .. } => {
                self.program.integer_constant(right)?.try_into().ok()
            }
            _ => None,
        }
    }

    fn declare(&mut self, id: VariableId) {
        let declared = &self.program.variables[id];
        if declared.storage != Storage::Automatic {
            return;
        }
        let variable = self.variable(id, Part::Itself);
        match declared.initializer {
            Some(value) if self.program.is_reference(declared.ty.ty) => self.bind(value),
            Some(value) => {
                self.evaluate(value);
                self.store(
                    Some((id, declared.name.text.to_string())),
                    variable,
                    declared.ty.ty,
                    value,
                    declared.name.span,
                );
            }
            None => self.b.push(Step::Declare(variable)),
        }
        self.record_declaration(id);
    }
}
