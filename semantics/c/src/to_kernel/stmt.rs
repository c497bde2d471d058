//! Statements.

use cuf_ir::{Block, Predicate, Type, Value};

use super::function::Lowering;
use super::lifetimes::Target;
use super::{Shape, value_type};
use crate::hir::{ExprId, LabelId, StmtId, StmtKind, Storage, Symbol, VariableId};
use crate::obstacles::Obstacle;
use crate::types::TypeId;

impl Lowering<'_, '_> {
    pub fn stmt(&mut self, id: StmtId) {
        if self.is_dead() {
            return;
        }
        self.b.span = self.program.stmts[id].span;
        if self.nested(|this| this.unbounded_stmt(id)).is_none() {
            self.too_deep(|this, what| this.unsupported(what, Type::Void, &[]));
        }
    }

    /// Whether nothing leads here, and no label or `case` can lead into what follows. Much of a
    /// template's instance is like that.
    fn is_dead(&self) -> bool {
        self.b.is_cut_off() && self.cases.is_empty() && self.program.labels.end() == 0
    }

    fn unbounded_stmt(&mut self, id: StmtId) {
        let stmt = &self.program.stmts[id];
        if !matches!(stmt.kind, StmtKind::Block(_) | StmtKind::Case(_) | StmtKind::Label(_)) {
            self.b.trace_statement();
        }
        match stmt.kind {
            StmtKind::Skipped { ref variables, .. } => {
                let touched: Vec<Value> =
                    variables.iter().map(|&it| self.storage(it).pointer).collect();
                let what = self
                    .program
                    .obstacles
                    .stmts
                    .get(&id)
                    .map_or("a statement with an error".to_owned(), Obstacle::text);
                self.b.span = stmt.span;
                self.unsupported(&what, Type::Void, &touched);
                self.unread = Some((what, stmt.span));
            }
            StmtKind::Block(ref statements) => {
                self.scope(|this| statements.iter().for_each(|&it| this.stmt(it)))
            }
            StmtKind::Declare(ref variables) => variables.iter().for_each(|&it| self.declare(it)),
            StmtKind::Expr(expr) => {
                self.full_expression(|this| this.discard(expr));
                if let Some(macro_use @ Obstacle::Undeclared(_)) =
                    self.program.obstacles.exprs.get(&expr)
                {
                    self.unread = Some((macro_use.text(), stmt.span));
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                self.if_chain(condition, then, otherwise)
            }
            StmtKind::Loop { condition, step, body, tests_last, unroll } => {
                let [header, inside, next, exit] = [(); 4].map(|()| self.b.add_block());
                self.b[header].unroll =
                    unroll.map(|count| if count == 0 { u32::MAX } else { count });
                self.b.fall_into(header);
                self.test(condition.filter(|_| !tests_last), inside, exit);
                self.b.switch_to(inside);
                let targets = (self.target(exit), self.target(next));
                let outer =
                    (self.break_target.replace(targets.0), self.continue_target.replace(targets.1));
                self.stmt(body);
                (self.break_target, self.continue_target) = outer;
                self.b.fall_into(next);
                if let Some(step) = step {
                    self.full_expression(|this| this.discard(step));
                }
                self.test(condition.filter(|_| tests_last), header, exit);
                self.b.switch_to(exit);
            }
            StmtKind::Switch { value, body, ref cases } => self.switch(value, body, cases),
            StmtKind::Case(_) => {
                if let Some(block) = self.cases.remove(&id) {
                    self.b.fall_into(block);
                }
            }
            StmtKind::Label(label) => {
                let block = self.label(label);
                self.place_label(label, block);
            }
            StmtKind::Goto(label) => {
                let block = self.label(label);
                self.go_to(label, block);
            }
            StmtKind::Break => self.leave(self.break_target),
            StmtKind::Continue => self.leave(self.continue_target),
            StmtKind::Return(value) => self.lower_return(value, stmt.span),
        }
    }

    fn declare(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        if variable.storage != Storage::Automatic || self.table(id).is_some() {
            return;
        }
        self.b.span = variable.name.span;
        if let Some(initializer) =
            variable.initializer.filter(|_| variable.ty.ty == TypeId::UNKNOWN)
        {
            // For `auto`, this names the cause before the unknown type is met.
            if self.account_for(Symbol::Variable(id)) {
                self.unsupported(&self.program.expr_obstacle(initializer).0, Type::Void, &[]);
            }
        }
        let place = self.storage(id);
        self.clear_bit_fields(&place);
        if let Some(initializer) = variable.initializer {
            self.extending(initializer, |this| this.initialize(&place, initializer));
            self.trace_assignment(variable.name.span, &place);
        }
        if self.named_result != Some(id) {
            self.destroy_after_scope(&place);
        }
    }

    fn test(&mut self, condition: Option<ExprId>, then: Block, otherwise: Block) {
        if let Some(condition) = condition.filter(|_| self.b.probes.trace) {
            self.b.span = self.program.exprs[condition].span;
            self.b.trace_statement();
        }
        match condition {
            // Its temporaries end before either way is taken.
            Some(condition) if self.makes_temporaries(condition) => {
                let truth = self.full_expression(|this| this.value(condition));
                let truth = self.conform(truth, TypeId::BOOL)[0];
                self.b.branch(truth, then, otherwise);
            }
            Some(condition) => self.branch_on(condition, then, otherwise),
            None => self.b.jump(then),
        }
    }

    fn if_chain(&mut self, mut condition: ExprId, mut then: StmtId, mut otherwise: Option<StmtId>) {
        let end = self.b.add_block();
        loop {
            let [yes, no] = [(); 2].map(|()| self.b.add_block());
            self.test(Some(condition), yes, no);
            self.b.switch_to(yes);
            self.stmt(then);
            if !self.is_dead() {
                self.b.jump(end);
            }
            self.b.switch_to(no);
            match otherwise.map(|id| (id, &self.program.stmts[id].kind)) {
                _ if self.is_dead() => return self.b.switch_to(end),
                Some((_, &StmtKind::If { condition: c, then: t, otherwise: o })) => {
                    (condition, then, otherwise) = (c, t, o);
                }
                Some((id, _)) => break self.stmt(id),
                None => break,
            }
        }
        if self.is_dead() { self.b.switch_to(end) } else { self.b.fall_into(end) }
    }

    fn switch(&mut self, value: ExprId, body: StmtId, cases: &[StmtId]) {
        let lanes = self.full_expression(|this| this.value(value));
        let (selector, ty) = match self.unit.shape(self.program.exprs[value].ty) {
            Shape::Numbers(scalar, 1) if !scalar.is_float() => (lanes[0], value_type(scalar)),
            _ => (self.unsupported("a switch on this value", Type::I32, &lanes), Type::I32),
        };
        let exit = self.b.add_block();
        let mut default = exit;
        for &case in cases {
            let block = self.b.add_block();
            self.cases.insert(case, block);
            let StmtKind::Case(Some(label)) = self.program.stmts[case].kind else {
                default = block;
                continue;
            };
            let label = self.b.integer(ty, label as i64);
            let differs = self.b.compare(Predicate::Ne, selector, label);
            self.b.continue_if(differs, block);
        }
        let (unmatched, earlier) = (self.b.add_block(), self.unread.take());
        self.b.jump(unmatched);
        let target = self.target(exit);
        let outer = self.break_target.replace(target);
        self.stmt(body);
        self.break_target = outer;
        self.b.jump(exit);
        for block in cases.iter().filter_map(|case| self.cases.remove(case)).collect::<Vec<_>>() {
            self.b.switch_to(block);
            self.b.jump(if block == default { exit } else { unmatched });
        }
        self.b.switch_to(unmatched);
        // What we could not read may hold a `case`, though nothing that we see leads there.
        self.refuse_unread();
        self.unread = self.unread.take().or(earlier);
        self.b.jump(default);
        self.b.switch_to(exit);
    }

    fn refuse_unread(&mut self) {
        if let Some((what, span)) = self.unread.clone() {
            self.b.span = span;
            self.unsupported(&what, Type::Void, &[]);
        }
    }

    /// Refuses the jumps to labels in what we could not read.
    pub fn refuse_lost_labels(&mut self) {
        let mut lost: Vec<_> = self.labels.iter().map(|(&label, &block)| (label, block)).collect();
        lost.retain(|it| !self.lifetimes.has_placed(it.0));
        lost.sort_unstable_by_key(|it| it.0);
        for (label, block) in lost {
            let end = self.b.add_block();
            self.b.jump(end);
            self.place_label(label, block);
            self.b.span = self.program.labels[label].span;
            let what = format!(
                "a jump to `{}`, which stands in nothing that cuf follows,",
                self.program.labels[label].text
            );
            self.unsupported(&what, Type::Void, &[]);
            self.b.fall_into(end);
        }
    }

    fn label(&mut self, label: LabelId) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.b.add_block())
    }

    fn leave(&mut self, target: Option<Target>) {
        match target {
            Some(target) => self.leave_for(target),
            None => _ = self.unsupported("a jump out of no loop", Type::Void, &[]),
        }
    }
}
