//! What the program tests its sizes for, on its way to the launch.

use cuf_ir::flow::{Demand, names_a_stop, names_a_test};
use rustc_hash::FxHashSet;

use super::Tracer;
use super::callers::{Point, Site, callee};
use super::conditions::Condition;
use super::origins::Origin;
use crate::hir::{BinaryOp, ConstructKind, DoControl, Expr, ExprId, StmtId, StmtKind, UnaryOp};
use crate::{Body, SymbolId, Type};

impl<'a> Tracer<'a> {
    /// Looks in the launch's procedure, in its callers, and wherever a size is read.
    pub(super) fn find_demands(&mut self) {
        let mut traced: FxHashSet<SymbolId> = self.origins.keys().map(|it| it.1.root).collect();
        let chain = self.chain();
        let mut readers = Vec::new();
        for origin in self.origins.values().flatten() {
            if let Origin::Read(at, datum) = origin {
                traced.insert(datum.root);
                readers.extend(chain.iter().all(|it| it.frame != at.frame).then_some(at.frame));
            }
        }
        readers.sort_unstable();
        readers.dedup();
        for goal in chain.into_iter().chain(readers.into_iter().map(Point::entry)) {
            self.demands_before(goal, &mut traced, true);
        }
    }

    /// A goal with no step stands for the whole procedure.
    fn demands_before(&mut self, goal: Point, traced: &mut FxHashSet<SymbolId>, may_enter: bool) {
        let (body, last, around) = (self.body(goal), self.statement(goal), self.conditions(goal));
        let mut statements = Vec::new();
        body.unit.walk_stmts(&body.unit.execution, &mut |it| statements.push(it));
        for &(at, condition) in &around {
            if let Condition::Is(test, wanted) = condition {
                self.demand(at, test, wanted, traced);
            }
        }
        for id in statements.into_iter().take_while(|&it| Some(it) != last) {
            let at = self.point(goal.frame, id);
            // Where the test has been made to fail.
            let after = if last.is_some() { goal } else { at };
            match &body.unit[id].kind {
                _ if around.iter().any(|it| it.0 == at) => {}
                StmtKind::Construct(it) => match &it.kind {
                    ConstructKind::If(arms) => {
                        for (test, arm) in arms.iter().filter_map(|it| Some((it.guard?, &it.body)))
                        {
                            if leaves(body, arm, last.is_some()) {
                                self.demand(at, test, false, traced);
                            } else if adjusts(body, arm, test) {
                                self.demand(after, test, false, traced);
                            }
                        }
                    }
                    ConstructKind::Do { control: DoControl::While(test), body: trip, .. } => {
                        let mut holds_goal = false;
                        body.unit.walk_stmts(trip, &mut |it| holds_goal |= Some(it) == last);
                        if !holds_goal {
                            self.demand(after, *test, false, traced);
                        }
                    }
                    _ => {}
                },
                &StmtKind::Call { call, launch: None } if may_enter => {
                    self.demands_of_call(at, call, traced);
                }
                _ => {}
            }
        }
    }

    /// As in `call assert(n > 0)` and `call check_sizes(n)`.
    fn demands_of_call(
        &mut self,
        at: Point,
        expr: ExprId,
        traced: &mut FxHashSet<SymbolId>,
    ) -> Option<()> {
        let body = self.body(at);
        names_a_test(body.unit.last_name(expr)?.name.as_str()).then_some(())?;
        let call = body.call(expr)?;
        let arguments = || call.args.iter().flatten().copied();
        arguments().for_each(|it| self.demand(at, it, true, traced));
        let is_traced = |it| names(body, it, |it| traced.contains(&it));
        (call.args.is_empty() || arguments().any(is_traced)).then_some(())?;
        let frame = self.enter(Site { at, call }, callee(body, expr)?)?;
        traced.extend(self.frames[frame].body.procedure()?.dummies.iter().flatten());
        self.demands_before(Point::entry(frame), traced, false);
        Some(())
    }

    fn demand(&mut self, at: Point, test: ExprId, wanted: bool, traced: &FxHashSet<SymbolId>) {
        if self.context.demands.len() < Demand::MAX_COUNT {
            let demand = self.demand_in(at, test, wanted, traced, Demand::MAX_NESTING);
            self.context.demands.extend(demand.into_iter().flat_map(Demand::split));
        }
    }

    fn demand_in(
        &mut self,
        at: Point,
        test: ExprId,
        wanted: bool,
        traced: &FxHashSet<SymbolId>,
        depth: u32,
    ) -> Option<Demand> {
        let (body, depth) = (self.body(at), depth.checked_sub(1)?);
        let is_integer = |it| matches!(body.typed(it).ty, Type::Integer(_));
        match body.unit[test] {
            Expr::Paren(inner) => self.demand_in(at, inner, wanted, traced, depth),
            Expr::Unary { op: UnaryOp::Not, operand } => {
                self.demand_in(at, operand, !wanted, traced, depth)
            }
            Expr::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), lhs, rhs } => Demand::join(
                (op == BinaryOp::And) == wanted,
                [lhs, rhs].map(|it| self.demand_in(at, it, wanted, traced, depth)),
            ),
            Expr::Binary { op, lhs, rhs }
                if op.holds_for(std::cmp::Ordering::Equal).is_some()
                    && is_integer(lhs)
                    && is_integer(rhs)
                    && names(body, test, |it| traced.contains(&it)) =>
            {
                let allows = |it| op.holds_for(it) == Some(wanted);
                Some(Demand::order(self.term(at, lhs), self.term(at, rhs), allows))
            }
            _ => None,
        }
    }
}

fn names(body: Body<'_>, expr: ExprId, is_meant: impl Fn(SymbolId) -> bool) -> bool {
    let mut is_found = false;
    body.unit.walk_expr(expr, |it| {
        is_found |= body.root_symbol(it).is_some_and(&is_meant);
        !is_found
    });
    is_found
}

fn leaves(body: Body<'_>, arm: &[StmtId], counts_returns: bool) -> bool {
    arm.iter().any(|&it| match body.unit[it].kind {
        StmtKind::Stop { .. } => true,
        StmtKind::Return(_) => counts_returns,
        StmtKind::Call { call, launch: None } => {
            body.unit.last_name(call).is_some_and(|it| names_a_stop(it.name.as_str()))
        }
        _ => false,
    })
}

/// As in `if (n > most) n = most`.
fn adjusts(body: Body<'_>, arm: &[StmtId], test: ExprId) -> bool {
    arm.iter().any(|&it| match body.unit[it].kind {
        StmtKind::Assign { target, .. } => {
            names(body, test, |it| Some(it) == body.root_symbol(target))
        }
        _ => false,
    })
}
