//! Which of the checks that find their fact open show a mistake.

use cuf_fortran::hir::{BinaryOp, Expr, ExprId, StmtKind};
use cuf_fortran::{Body, UnitRef};
use cuf_ir::flow::{Hit, Procedure, Set, Step, VariableId};
use cuf_syntax::Span;

use super::actions::{Action, Cause, Events, Fact, Manner, Start, subject};
use super::conditions::{self, Condition};

/// Of one fact in one procedure. Judging each walks the steps above it.
const MAX_JUDGED: u8 = 16;
/// In one procedure. Each follows all its facts again.
const MAX_RETRIALS: usize = 12;

pub struct Verdict {
    pub fact: Fact,
    pub variable: VariableId,
    pub span: Span,
    pub cause: Cause,
    /// The steps that open the fact and that run into it.
    pub steps: [usize; 2],
    /// The procedure that does both, if it is another, and the callee that leads there.
    pub within: Option<[UnitRef; 2]>,
}

/// At most one for each variable.
pub fn of(
    procedure: &Procedure,
    body: &Body<'_>,
    events: &Events,
    hits: impl Iterator<Item = Hit>,
) -> Vec<Verdict> {
    let mut is_settled = Set::with_capacity(events.variables.len());
    let (mut judged, mut retrials, mut found) = (vec![0; events.items()], 0, Vec::new());
    for hit in hits {
        let (fact, variable) = subject(hit.item);
        if is_settled[variable.index()] || judged[hit.item] == MAX_JUDGED {
            continue;
        }
        judged[hit.item] += 1;
        let Some((opening, cause)) = events.opening(hit) else { continue };
        let opened = events.manner(procedure, opening);
        let mut checks =
            events.checks(hit).map(|(site, span)| (site, events.manner(procedure, site), span));
        let Some((site, check, span)) =
            checks.find(|it| conditions::can_meet(fact, &opened, &it.1))
        else {
            continue;
        };
        if !hit.is_certain {
            let spared = updates_for_other_uses(procedure, events, hit, &check);
            let is_worth = !spared.is_empty()
                || events.is_direct(site) && is_made_on_first_trip(procedure, hit.step);
            if !is_worth || retrials == MAX_RETRIALS {
                continue;
            }
            retrials += 1;
            let again = events.track(procedure, Start::Retrial(hit, &spared), |_| false);
            if !again
                .iter()
                .any(|it| (it.step, it.item, it.is_certain) == (hit.step, hit.item, true))
            {
                continue;
            }
        }
        is_settled.insert(variable.index());
        if fact != Fact::HostIsStale || !expects_old_value(body, span) {
            found.push(Verdict {
                fact,
                variable,
                span,
                cause,
                steps: [opening.0, hit.step],
                within: None,
            });
        }
    }
    for fault in &events.faults {
        let may_be_for_cpu =
            Condition::before(procedure, fault.step).any(|it| it.may_choose_side());
        if !may_be_for_cpu && !is_settled.put(fault.variable.index()) {
            found.push(Verdict {
                fact: fault.fact,
                variable: fault.variable,
                span: fault.span,
                cause: Cause::Statement(fault.span),
                steps: [fault.step; 2],
                within: Some([fault.within, fault.callee]),
            });
        }
    }
    found
}

/// Whether the step is in loops whose first trips come to it, before any later step can mend things.
pub fn is_made_on_first_trip(procedure: &Procedure, step: usize) -> bool {
    let mut around = procedure.loops.iter().filter(|it| it.steps.contains(&step));
    let Some(outermost) = around.next() else { return false };
    let steps = &procedure.steps[outermost.steps.clone()];
    let varies = |id: &VariableId| {
        steps.iter().any(|it| matches!(it, Step::Write(it) if it.variable == *id))
    };
    let before = procedure.tests_before(outermost.steps.start).count();
    procedure.tests_before(step).count() == before && !around.any(|it| it.limits.iter().any(varies))
}

/// The updates of the host that stand with a use of their own under a test, which has nothing to
/// do with that of the hit. They mend it only by chance.
fn updates_for_other_uses(
    procedure: &Procedure,
    events: &Events,
    hit: Hit,
    check: &Manner,
) -> Vec<usize> {
    let (fact, variable) = subject(hit.item);
    if fact != Fact::HostIsStale || check.conditions.is_empty() {
        return Vec::new();
    }
    let closes = |step: &usize| {
        matches!(procedure.steps[*step], Step::Directive(_) | Step::Call(_))
            && events.actions[*step]
                .iter()
                .any(|it| matches!(*it, Action::Close(Fact::HostIsStale, of) if of == variable))
    };
    let is_for_other_use = |&step: &usize| {
        let own: Vec<_> = Condition::before(procedure, step).collect();
        let next_use = events.host_uses.iter().find(|it| it.0 >= step && it.1 == variable);
        own.iter().any(|it| it.is_apart_from(&check.conditions))
            && check.conditions.iter().any(|it| it.is_apart_from(&own))
            && !own.iter().any(Condition::may_choose_side)
            && next_use.is_some_and(|it| {
                let of_use: Vec<_> = Condition::before(procedure, it.0).collect();
                it.0 < hit.step && own.iter().all(|it| of_use.contains(it))
            })
    };
    (0..hit.step).filter(closes).take(MAX_JUDGED.into()).filter(is_for_other_use).collect()
}

/// Whether the read is compared with a constant that the host itself gave the array.
fn expects_old_value(body: &Body<'_>, read: Span) -> bool {
    let unit = body.unit;
    let is_given = |array: ExprId, constant: ExprId| {
        let value = body.typed(constant).value.as_ref();
        unit.stmts.iter().any(|(id, stmt)| {
            matches!(stmt.kind, StmtKind::Assign { target, value: given }
                if value.is_some() && body.typed(given).value.as_ref() == value
                    && body.root_symbol(target) == body.root_symbol(array)
                    && unit.offload_around(id).is_none())
        })
    };
    unit.exprs.values().any(|it| matches!(*it, Expr::Binary { op: BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Eqv | BinaryOp::Neqv, lhs, rhs } if body.span(lhs).contains(read) && is_given(lhs, rhs)))
}
