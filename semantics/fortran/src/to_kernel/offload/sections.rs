//! Loops that use more of an array than the section that a clause maps.

use super::iterations::{holds, variable};
use super::linear::Linear;
use crate::hir::{
    ClauseTraits, ConstructKind, Directive, Expr, ExprId, LoopControl, StmtId, StmtKind,
};
use crate::to_kernel::syntax::subexprs;
use crate::{Body, SymbolId};

pub struct Overrun {
    pub element: ExprId,
    pub section: ExprId,
    /// By how much a subscript passes the section's upper bound, or if negative its lower one.
    pub excess: i64,
}

/// At most one for each section.
pub fn overruns(body: Body<'_>) -> Vec<Overrun> {
    let (unit, mut found) = (body.unit, Vec::new());
    for directive in unit.directives().filter(|it| !it.region.is_empty()) {
        for (_, section) in directive.listed(ClauseTraits::MAPS) {
            let Expr::Apply { base, args } = &unit[section] else { continue };
            let is_bounded = |it| matches!(unit[it], Expr::Range { lower, upper, .. } if lower.or(upper).is_some());
            let Some(array) = variable(body, *base) else { continue };
            if args.iter().any(|it| is_bounded(it.value)) {
                let mut search = Search { body, array, section, loops: Vec::new(), found: None };
                search.block(&directive.region);
                found.extend(search.found.take().filter(|_| search.is_all_there_is(directive)));
            }
        }
    }
    found
}

struct Search<'a> {
    body: Body<'a>,
    array: SymbolId,
    section: ExprId,
    /// Around the statement at hand, outermost first.
    loops: Vec<LoopControl>,
    found: Option<Overrun>,
}

impl<'a> Search<'a> {
    /// Looks only at assignments that every trip makes.
    fn block(&mut self, block: &[StmtId]) {
        let (body, unit) = (self.body, self.body.unit);
        let jumps = |it: &StmtKind| {
            matches!(it, StmtKind::Cycle(_) | StmtKind::Exit(_) | StmtKind::Goto(_))
        };
        for &stmt in block {
            match &unit[stmt].kind {
                &StmtKind::Assign { target, value } if unit.offload_around(stmt).is_some() => {
                    let mut all = subexprs(body, value).chain(subexprs(body, target));
                    self.found = self.found.take().or_else(|| all.find_map(|it| self.overrun(it)));
                }
                StmtKind::Construct(it)
                    if let ConstructKind::Do { control, body: inner, .. } = &it.kind
                        && (unit.offload_around(stmt).is_none() || !holds(body, inner, jumps)) =>
                {
                    let outer = self.loops.len();
                    self.loops.extend(control.controls().iter().filter(|it| it.step.is_none()));
                    self.block(inner);
                    self.loops.truncate(outer);
                }
                _ => {}
            }
        }
    }

    fn overrun(&self, element: ExprId) -> Option<Overrun> {
        let (body, unit) = (self.body, self.body.unit);
        let (Expr::Apply { base, args }, Expr::Apply { args: ranges, .. }) =
            (&unit[element], &unit[self.section])
        else {
            return None;
        };
        variable(body, *base).filter(|&it| it == self.array)?;
        let excess = args.iter().zip(ranges).find_map(|(subscript, range)| {
            let Expr::Range { lower, upper, .. } = unit[range.value] else { return None };
            let past = |bound: Option<ExprId>, sign: i64| {
                let distance = self.extreme(subscript.value, sign).plus(-1, bound?);
                distance.as_constant().filter(|it| it.signum() == sign)
            };
            past(upper, 1).or_else(|| past(lower, -1))
        })?;
        Some(Overrun { element, section: self.section, excess })
    }

    /// The largest value that the loops give a subscript, or with a negative sign the least.
    fn extreme(&self, subscript: ExprId, sign: i64) -> Linear<'a> {
        self.loops.iter().rfold(Linear::of(self.body, subscript), |sum, it| {
            let grows = sum.factor_of(it.variable).signum() == sign;
            sum.at(it.variable, if grows { it.end } else { it.start })
        })
    }

    /// Whether nothing else maps the array, and the section's bounds keep their values.
    fn is_all_there_is(&self, directive: &Directive) -> bool {
        let (body, unit) = (self.body, self.body.unit);
        let is_named = |id| subexprs(body, self.section).skip(2).any(|it| variable(body, it) == id);
        let changes_bound = |it: &StmtKind| matches!(*it, StmtKind::Assign { target, .. } if variable(body, target).is_some_and(|it| is_named(Some(it))));
        let maps_more = |other: &Directive| {
            other.listed(ClauseTraits::MAPS).any(|(_, it)| {
                it != self.section
                    && body.root_symbol(it) == Some(self.array)
                    && !other.is_offload()
            })
        };
        let mut own = directive.listed(ClauseTraits::MAPS);
        !unit.directives().any(maps_more)
            && own.all(|it| it.1 == self.section || body.root_symbol(it.1) != Some(self.array))
            && !holds(body, &directive.region, changes_bound)
            && !body.is_declared_on_device(self.array, directive.family)
    }
}
