//! A cheap look at all the parallel loops of a unit, which leaves few to lower and analyze.

use cuf_ir::KernelKey;

use super::hazards::{self, Hazard};
use super::iterations::{Iterations, holds, subscripts, variable, with_offset};
use super::regions::{Item, Region, is_routine, items, pieces};
use super::teams;
use crate::hir::{
    ConstructKind, DirectiveFamily, Expr, ExprId, LoopControl, StmtId, StmtKind, Unit,
};
use crate::to_kernel::captures::{Access, Path};
use crate::to_kernel::effects::Effects;
use crate::to_kernel::entry::{key_of_nest, key_of_stmt};
use crate::to_kernel::syntax::{same, subexprs};
use crate::{ArrayForm, Body, Bound, Kind, Type};

#[derive(Default)]
pub struct Review {
    pub hazards: Vec<Hazard>,
    pub suspects: Vec<Suspect>,
}

/// A kernel or a loop in one that the GPU rules may find fault with.
pub struct Suspect {
    pub key: KernelKey,
    /// Its directive or its first statement.
    pub owner: StmtId,
    pub doubt: Doubt,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// Between the iterations of this one loop.
    Races,
    /// A subscript may leave its bounds, or a literal is too precise.
    Values,
    /// As well, or instead, neighbouring threads may walk along a slow subscript.
    Strides,
}

/// Whether [`review`] may find anything. It needs no types.
pub fn has_parallel_loops(unit: &Unit) -> bool {
    !pieces(unit).is_empty() || unit.directives().any(|it| it.has("loop")) && is_routine(unit)
}

pub fn review(body: Body<'_>) -> Review {
    let (mut review, effects) = (Review::default(), Effects::default());
    for piece in pieces(body.unit) {
        let region = Region::of(body, &piece);
        let known = (review.hazards.len(), review.suspects.len());
        review.visit(region, &effects, piece.item);
        if review.hazards.len() > known.0 {
            // The analyses would only repeat it in other words.
            review.suspects.truncate(known.1);
        } else if let Some(doubt) = Sieve::doubt(region, piece.item) {
            let (key, owner) = (key_of_stmt(body.id.id, piece.item.stmt), piece.item.stmt);
            review.suspects.push(Suspect { key, owner, doubt });
        }
    }
    if is_routine(body.unit) {
        let region = Region { body, family: Some(DirectiveFamily::OpenAcc), opening: None };
        let outermost = items(body.unit, region.family, &body.unit.execution);
        outermost.for_each(|it| review.visit(region, &effects, it));
    }
    review
}

impl Review {
    /// Inner loops come first, since a clause on one of them may mend the outer ones too.
    fn visit<'a>(&mut self, region: Region<'a>, effects: &Effects, item: Item<'a>) {
        let (body, known) = (region.body, self.hazards.len());
        let Some(nest) = region.nest(item).filter(|it| it.is_asserted) else {
            region.children(item).for_each(|it| self.visit(region, effects, it));
            if region.replicates(item) {
                self.hazards.extend(teams::hazards(region, effects, item));
            }
            return;
        };
        region
            .items(nest.innermost_block(body.unit))
            .for_each(|it| self.visit(region, effects, it));
        let iterations = Iterations::of(region, effects, nest);
        for hazard in hazards::of_loop(region, &iterations) {
            let is_sum = matches!(hazard.kind, hazards::HazardKind::Unreduced { .. });
            match self.hazards[known..].iter().position(|it| it.name == hazard.name) {
                // A sum over both loops needs its clause on the outer one above all.
                Some(inner) if is_sum => self.hazards[known + inner] = hazard,
                Some(_) => {}
                None => self.hazards.push(hazard),
            }
        }
        let may_race = |(path, accesses): (&Path, &Vec<Access>)| {
            !iterations.are_apart(accesses)
                && is_traceable(body, accesses)
                && !iterations.has_copies_of(path[0])
        };
        if iterations.written.iter().any(may_race) {
            let key = key_of_nest(body.id.id, item.stmt);
            self.suspects.push(Suspect { key, owner: item.stmt, doubt: Doubt::Races });
        }
    }
}

/// The analyses cannot follow a store through a table of subscripts, unless it is an update.
fn is_traceable(body: Body<'_>, accesses: &[Access]) -> bool {
    let is_lookup = |it| matches!(body.unit[it], Expr::Apply { .. }) && body.call(it).is_none();
    let is_indirect = |it: &Access| subscripts(body, it.expr).into_iter().any(is_lookup);
    !accesses.iter().all(|it| it.is_atomic || it.writes() && is_indirect(it))
}

/// Looks for subscripts that may leave their bounds or stride badly, and for stray precision.
struct Sieve<'a> {
    body: Body<'a>,
    /// The loops around the statement, outermost first.
    loops: Vec<LoopControl>,
    /// How many of them the directive collapses.
    collapsed: usize,
    has_doubt: bool,
    strides: bool,
}

impl<'a> Sieve<'a> {
    fn doubt(region: Region<'a>, item: Item<'a>) -> Option<Doubt> {
        let body = region.body;
        let nest = region.nest(item).filter(|it| it.is_asserted && item.directive.is_some());
        // With loops inside those, the compiler chooses which one goes along a warp.
        let is_loop = |it: &StmtKind| matches!(it, StmtKind::Construct(it) if matches!(it.kind, ConstructKind::Do { .. }));
        let nest = nest.filter(|it| !holds(body, it.innermost_block(body.unit), is_loop));
        let collapsed = nest.map_or(0, |it| it.controls(body.unit).count());
        let mut sieve =
            Sieve { body, loops: Vec::new(), collapsed, has_doubt: false, strides: false };
        sieve.block(&item.stmts());
        sieve.strides.then_some(Doubt::Strides).or(sieve.has_doubt.then_some(Doubt::Values))
    }

    fn block(&mut self, block: &[StmtId]) {
        let unit = self.body.unit;
        for &stmt in block.iter().filter(|&&it| !matches!(unit[it].kind, StmtKind::Directive(_))) {
            unit[stmt].kind.for_each_expr(|root| {
                unit.walk_expr(root, |it| {
                    self.has_doubt = self.has_doubt || self.is_doubtful(it);
                    self.strides = self.strides || self.is_transposed(it);
                    true
                })
            });
            let outer = self.loops.len();
            self.loops.extend(unit.as_loop(stmt).into_iter().flat_map(|it| it.0.controls()));
            unit[stmt].kind.for_each_block(|it| self.block(it));
            self.loops.truncate(outer);
        }
    }

    fn is_transposed(&self, expr: ExprId) -> bool {
        let (body, [outer @ .., inner]) = (self.body, &self.loops[..]) else { return false };
        let Expr::Apply { args, .. } = &body.unit[expr] else { return false };
        let follows = |subscript, control: &LoopControl| {
            with_offset(body, subscript).0.is_some_and(|it| same(body, it, control.variable))
        };
        self.collapsed > 1
            && args.iter().skip(1).any(|it| follows(it.value, inner))
            && outer.iter().any(|it| follows(args[0].value, it))
            && body.call(expr).is_none()
    }

    fn is_doubtful(&self, expr: ExprId) -> bool {
        let body = self.body;
        match &body.unit[expr] {
            Expr::Apply { base, args } if body.call(expr).is_none() => {
                let Some(id) = body.last_symbol(*base) else { return false };
                let array = body.symbol(id);
                let mut dimensions = args.iter().zip(array.dims());
                // The bounds' expressions belong to the unit that declares the array.
                let own = |it: Bound| Bound { expr: it.expr.filter(|_| id.unit == body.id), ..it };
                array.array_form() != Some(ArrayForm::Deferred)
                    && dimensions
                        .any(|(arg, dim)| self.may_leave(arg.value, own(dim.lower), own(dim.upper)))
            }
            &Expr::Binary { lhs, rhs, .. } => {
                [(lhs, rhs), (rhs, lhs)].iter().any(|&(literal, other)| {
                    matches!(body.unit[literal], Expr::Literal(_))
                        && body.typed(literal).ty == Type::Real(Kind(8))
                        && body.typed(other).ty == Type::Real(Kind(4))
                })
            }
            _ => false,
        }
    }

    fn may_leave(&self, subscript: ExprId, lower: Bound, upper: Bound) -> bool {
        let body = self.body;
        let control_of = |expr| {
            let index = variable(body, expr)?;
            self.loops.iter().rfind(|it| variable(body, it.variable) == Some(index))
        };
        let (Some(base), offset) = with_offset(body, subscript) else { return false };
        let Some(control) = control_of(base) else {
            let counts = |it| match body.unit[it] {
                Expr::Name(_) => control_of(it).is_some() || body.typed(it).value.is_some(),
                ref other => !matches!(other, Expr::Apply { .. } | Expr::Range { .. }),
            };
            return upper.value.is_some() && subexprs(body, base).all(counts);
        };
        // How far a loop's first or last value puts the subscript above a bound.
        let excess = |end: ExprId, bound: Bound| {
            let (from, by) = with_offset(body, end);
            let (limit, past) = match bound.value {
                Some(value) => (None, value),
                None => with_offset(body, bound.expr?),
            };
            let is_comparable = from.zip(limit).map_or(from == limit, |(a, b)| same(body, a, b));
            is_comparable.then(|| by.saturating_add(offset).saturating_sub(past))
        };
        [control.start, control.end].into_iter().any(|end| {
            excess(end, lower).is_some_and(|it| it < 0)
                || excess(end, upper).is_some_and(|it| it > 0)
        })
    }
}
