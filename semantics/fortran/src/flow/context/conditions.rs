//! The conditions around a statement, as far as the program's constants decide them.

use cuf_ir::flow::{Nature, Term};

use super::Tracer;
use super::callers::Point;
use crate::hir::{BinaryOp, ConstructKind, Expr, ExprId, StmtId, StmtKind, UnaryOp};
use crate::{Body, Const, Type};

/// Conditions are not followed through the conditions of their own variables further than this.
const MAX_DEPTH: u32 = 24;

#[derive(Clone, Copy)]
pub(super) enum Condition<'a> {
    Is(ExprId, bool),
    /// A selector has one of these values, or none of them.
    Among(ExprId, &'a [ExprId], bool),
}

impl<'a> Tracer<'a> {
    pub(super) fn may_be_reached(&mut self, at: Point) -> bool {
        if self.depth > MAX_DEPTH {
            return true;
        }
        let (source, depth) = (self.source, self.depth);
        self.depth += MAX_DEPTH / 2;
        let may = self.conditions(at).into_iter().all(|(at, condition)| match condition {
            Condition::Is(expr, wanted) => self.truth(at, expr) != Some(!wanted),
            Condition::Among(selector, values, wanted) => {
                let equal: Vec<_> =
                    values.iter().map(|&it| self.compare(at, BinaryOp::Eq, selector, it)).collect();
                if wanted {
                    equal.iter().any(|&it| it != Some(false))
                } else {
                    !equal.contains(&Some(true))
                }
            }
        });
        (self.source, self.depth) = (source, depth);
        may
    }

    /// Gives a quantity the value that the conditions ask of it.
    pub(super) fn assume_reached(&mut self, at: Point) {
        for (at, condition) in self.conditions(at) {
            let (body, mut pending) = (self.body(at), vec![condition]);
            while let Some(condition) = pending.pop() {
                match condition {
                    Condition::Among(selector, &[value, ..], true) => {
                        self.assume_equal(at, selector, value)
                    }
                    Condition::Among(..) => {}
                    Condition::Is(expr, wanted) => match (&body.unit[expr], wanted) {
                        (&Expr::Paren(it), _) => pending.push(Condition::Is(it, wanted)),
                        (&Expr::Binary { op: BinaryOp::And, lhs, rhs }, true)
                        | (&Expr::Binary { op: BinaryOp::Or, lhs, rhs }, false) => {
                            pending.extend([lhs, rhs].map(|it| Condition::Is(it, wanted)))
                        }
                        (&Expr::Binary { op: BinaryOp::Eq, lhs, rhs }, true)
                        | (&Expr::Binary { op: BinaryOp::Ne, lhs, rhs }, false) => {
                            self.assume_equal(at, lhs, rhs)
                        }
                        _ => {}
                    },
                }
            }
        }
    }

    fn assume_equal(&mut self, at: Point, variable: ExprId, value: ExprId) {
        let body = self.body(at);
        if let Some(value) = body.typed(value).as_integer()
            && let Type::Integer(_) = body.typed(variable).ty
            && let Term::Unknown(it) = self.term(at, variable)
        {
            let nature = &mut self.context.quantities[it.number as usize].nature;
            if !matches!(nature, Nature::Constant(_)) {
                *nature = Nature::Likely(Term::Const(value));
            }
        }
    }

    /// Each with the point at which it is tested.
    pub(super) fn conditions(&mut self, at: Point) -> Vec<(Point, Condition<'a>)> {
        let (body, mut found) = (self.body(at), Vec::new());
        if let Some(goal) = self.statement(at) {
            gather(body, &body.unit.execution, goal, &mut found);
        }
        found.into_iter().map(|(stmt, it)| (self.point(at.frame, stmt), it)).collect()
    }

    fn truth(&mut self, at: Point, expr: ExprId) -> Option<bool> {
        match self.body(at).unit[expr] {
            Expr::Paren(inner) => self.truth(at, inner),
            Expr::Unary { op: UnaryOp::Not, operand } => self.truth(at, operand).map(|it| !it),
            Expr::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), lhs, rhs } => {
                let decisive = Some(op == BinaryOp::Or);
                let first = self.truth(at, lhs);
                let second = if first == decisive { first } else { self.truth(at, rhs) };
                if second == decisive { second } else { first.and(second) }
            }
            Expr::Binary { op, lhs, rhs } => self.compare(at, op, lhs, rhs),
            _ => match self.constant_of(at, expr)? {
                Const::Logical(it) => Some(it),
                _ => None,
            },
        }
    }

    fn compare(&mut self, at: Point, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Option<bool> {
        let order = match (self.constant_of(at, rhs)?, self.constant_of(at, lhs)?) {
            (Const::Integer(right), Const::Integer(left)) => left.cmp(&right),
            (Const::Character(right), Const::Character(left)) => {
                left.trim_end().cmp(right.trim_end())
            }
            _ => return None,
        };
        op.holds_for(order)
    }
}

/// Says whether the block holds the goal.
fn gather<'a>(
    body: Body<'a>,
    block: &[StmtId],
    goal: StmtId,
    found: &mut Vec<(StmtId, Condition<'a>)>,
) -> bool {
    block.iter().any(|&id| {
        let (kind, mut arm, mut arms) = (&body.unit[id].kind, None, 0..);
        kind.for_each_block(|it| {
            let number = arms.next();
            arm = arm.or_else(|| number.filter(|_| gather(body, it, goal, found)));
        });
        let (Some(arm), StmtKind::Construct(construct)) = (arm, kind) else {
            return arm.is_some() || id == goal;
        };
        match &construct.kind {
            ConstructKind::If(arms) => found.extend(
                arms[..=arm]
                    .iter()
                    .enumerate()
                    .filter_map(|(number, it)| Some((id, Condition::Is(it.guard?, number == arm)))),
            ),
            ConstructKind::SelectCase { selector, arms } => {
                found.extend(arms.iter().enumerate().filter_map(|(number, it)| {
                    Some((id, Condition::Among(*selector, it.guard.as_deref()?, number == arm)))
                }))
            }
            _ => {}
        }
        true
    })
}
