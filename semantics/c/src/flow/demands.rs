//! What a host function tests its sizes for, on its way to a launch.

use std::cmp::Ordering;

use cuf_ir::flow::{Demand, Operator, Term, names_a_stop, names_a_test};

use super::Lowering;
use crate::hir::{BinaryOp, ExprId, ExprKind, StmtId, StmtKind, UnaryOp};

impl Lowering<'_> {
    pub(super) fn demands(&mut self, launch: ExprId) -> Vec<Demand> {
        let (program, mut found) = (self.program, Vec::new());
        let goal = program.exprs[launch].span;
        let holds_goal = |it: StmtId| program.stmts[it].span.contains(goal);
        let mut pending = Vec::from_iter(self.function.body);
        while let Some(id) = pending.pop().filter(|_| found.len() < Demand::MAX_COUNT) {
            let mut demand = |this: &mut Self, test, wanted| {
                found.extend(this.demand(test, wanted, Demand::MAX_NESTING));
            };
            match program.stmts[id].kind {
                StmtKind::Block(ref all) => {
                    let count =
                        all.iter().position(|&it| holds_goal(it)).map_or(all.len(), |it| it + 1);
                    pending.extend(&all[..count]);
                }
                StmtKind::If { condition, then, otherwise } => {
                    let arms = [then].into_iter().chain(otherwise);
                    match arms.clone().find(|&it| holds_goal(it)) {
                        Some(arm) => {
                            demand(self, condition, arm == then);
                            pending.push(arm);
                        }
                        None if self.gives_up(then) || self.adjusts(then, condition) => {
                            demand(self, condition, false);
                            pending.extend(otherwise);
                        }
                        None => pending.extend(arms),
                    }
                }
                StmtKind::Loop { body, .. } if holds_goal(body) => pending.push(body),
                StmtKind::Loop { condition: Some(test), body, step: None, .. }
                    if self.adjusts(body, test) =>
                {
                    demand(self, test, false);
                    let doubled = self.expressions(body).filter_map(|it| self.doubled(it));
                    for place in doubled.collect::<Vec<_>>() {
                        found.push(Demand::power_of_two(self.term(place)));
                    }
                }
                StmtKind::Expr(expr) => {
                    let call = self.undiscarded(expr);
                    if self.callee_name(call).is_some_and(names_a_test)
                        && let ExprKind::Call { arguments, .. } | ExprKind::Unknown(arguments) =
                            &program.exprs[call].kind
                        && let Some(&test) = arguments.first()
                    {
                        demand(self, test, true);
                    }
                }
                _ => {}
            }
        }
        let powers = self.powers.iter().cloned().map(Demand::power_of_two);
        found.into_iter().chain(powers).flat_map(Demand::split).collect()
    }

    fn demand(&mut self, test: ExprId, wanted: bool, depth: u32) -> Option<Demand> {
        let (test, depth) = (self.unconverted(test), depth.checked_sub(1)?);
        let (left, right, holds): (_, _, fn(Ordering) -> bool) = match self.program.exprs[test].kind
        {
            ExprKind::Unary { op: UnaryOp::Not, operand } => {
                return self.demand(operand, !wanted, depth);
            }
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                let parts = [left, right].map(|it| self.demand(it, wanted, depth));
                return Demand::join((op == BinaryOp::And) == wanted, parts);
            }
            ExprKind::Binary { op, left, right } => match op {
                BinaryOp::Equal => (left, Some(right), Ordering::is_eq),
                BinaryOp::NotEqual => (left, Some(right), Ordering::is_ne),
                BinaryOp::Less => (left, Some(right), Ordering::is_lt),
                BinaryOp::LessEqual => (left, Some(right), Ordering::is_le),
                BinaryOp::Greater => (left, Some(right), Ordering::is_gt),
                BinaryOp::GreaterEqual => (left, Some(right), Ordering::is_ge),
                _ => (test, None, Ordering::is_ne),
            },
            _ => return None,
        };
        self.is_integer(self.program.exprs[left].ty).then_some(())?;
        let right = right.map_or(Term::Const(0), |it| self.masked(it));
        Some(Demand::order(self.masked(left), right, |it| holds(it) == wanted))
    }

    /// A term, which may be like `n & 255`.
    fn masked(&mut self, expr: ExprId) -> Term {
        match self.program.exprs[self.unconverted(expr)].kind {
            ExprKind::Binary { op: BinaryOp::BitAnd, left, right } => Term::binary(
                Operator::Bits(cuf_ir::BinaryOp::And),
                self.term(left),
                self.term(right),
            ),
            _ => self.term(expr),
        }
    }

    fn gives_up(&self, arm: StmtId) -> bool {
        let returns = |it| matches!(self.program.stmts[it].kind, StmtKind::Return(_));
        self.statements(arm).any(returns)
            || self.expressions(arm).any(|it| self.callee_name(it).is_some_and(names_a_stop))
    }

    /// As in `if (n > most) n = most`.
    fn adjusts(&self, arm: StmtId, test: ExprId) -> bool {
        self.expressions(arm).any(|it| {
            let (ExprKind::Assign { place, .. } | ExprKind::Update { place, .. }) =
                self.program.exprs[it].kind
            else {
                return false;
            };
            let (changed, mut pending) = (self.spelling(place), vec![test]);
            while let Some(part) = pending.pop() {
                match self.program.exprs[part].kind {
                    ExprKind::Load(read) if self.spelling(read) == changed => return true,
                    ref kind => kind.for_each_operand(|it| pending.push(it)),
                }
            }
            false
        })
    }

    /// The `n` of `n *= 2` and `n <<= 1`.
    fn doubled(&self, expr: ExprId) -> Option<ExprId> {
        let program = self.program;
        let (ExprKind::Assign { place, value } | ExprKind::Update { place, value, .. }) =
            program.exprs[expr].kind
        else {
            return None;
        };
        let ExprKind::Binary { op, left, right } = program.exprs[self.unconverted(value)].kind
        else {
            return None;
        };
        let is_double = [left, right].iter().any(|&it| program.integer_constant(it) == Some(2));
        (op == BinaryOp::ShiftLeft || op == BinaryOp::Multiply && is_double).then_some(place)
    }

    fn statements(&self, arm: StmtId) -> impl Iterator<Item = StmtId> {
        match &self.program.stmts[arm].kind {
            StmtKind::Block(all) => all.clone().into_iter(),
            _ => vec![arm].into_iter(),
        }
    }

    /// Those that stand as statements of an arm.
    fn expressions(&self, arm: StmtId) -> impl Iterator<Item = ExprId> {
        self.statements(arm).filter_map(|it| match self.program.stmts[it].kind {
            StmtKind::Expr(expr) => Some(self.undiscarded(expr)),
            _ => None,
        })
    }

    fn undiscarded(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Convert { operand, .. } | ExprKind::Load(operand) =
            self.program.exprs[expr].kind
        {
            expr = operand;
        }
        expr
    }
}
