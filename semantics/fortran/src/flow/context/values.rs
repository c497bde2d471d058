//! The integers and bounds that origins give.

use cuf_base::workspace::source;
use cuf_ir::flow::{Aspect, Bounds, Demand, MAX_DEPTH, Nature, Operator, Term};
use cuf_syntax::Span;

use super::super::arithmetic::{Arithmetic, extent_of, intrinsic};
use super::callers::Point;
use super::data::{Datum, Part};
use super::origins::Origin;
use super::{Tracer, actual};
use crate::hir::{BinaryOp, Expr, ExprId};
use crate::{ArrayForm, Body, Bound, SymbolId, Type};

/// A smaller one may be the size of a block.
const LARGE_FACTOR: i64 = 4096;
const MAX_TERM_SIZE: usize = 256;
pub(super) const MAX_NESTING: u32 = 96;

impl<'a> Tracer<'a> {
    pub(super) fn term(&mut self, at: Point, expr: ExprId) -> Term {
        self.standing((at, None), |this, body| this.term_in(body, expr, MAX_DEPTH))
    }

    pub(super) fn standing<T>(
        &mut self,
        at: (Point, Option<usize>),
        work: impl FnOnce(&mut Self, Body<'a>) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.at, at);
        self.depth += 1;
        let result = work(self, self.body(at.0));
        (self.at, self.depth) = (outer, self.depth - 1);
        result
    }

    /// `None` if it is defined by itself.
    pub(super) fn integer(&mut self, mut origins: Vec<Origin>) -> Option<Term> {
        // Whatever else sets it is a default.
        if let Some(read) = origins.iter().find(|it| matches!(it, Origin::Read(..))) {
            origins = vec![read.clone()];
        }
        if !self.integers.contains_key(&origins) && self.depth <= MAX_NESTING {
            self.integers.insert(origins.clone(), None);
            let outer = self.source;
            let made = self.make_integer(&origins).map(|it| (it, self.place_of(&origins)));
            self.integers.insert(origins.clone(), made);
            self.source = outer;
        }
        let (term, source) = self.integers.get(&origins)?.clone()?;
        self.source = self.source.or(source);
        Some(term)
    }

    fn make_integer(&mut self, origins: &[Origin]) -> Option<Term> {
        let name = self.name_of(origins.first()?);
        let nature = match *origins {
            [Origin::Expr { at, expr, ref parts, ref taker }] => {
                let body = self.body(at);
                let element = if let [Part::Element(it)] = parts[..] { Some(it) } else { None };
                let constant =
                    self.constant_at(at, expr, parts, false).and_then(|it| it.as_integer());
                let term = match constant {
                    Some(value) if !parts.is_empty() => Term::Const(value),
                    _ if parts.is_empty() || element.is_some() => self
                        .standing((at, element), |this, body| this.term_in(body, expr, MAX_DEPTH)),
                    _ => return Some(self.context.add(name, Nature::Unknown)),
                };
                let mut is_pinned = false;
                body.unit.walk_expr(expr, |it| {
                    is_pinned |= body.typed(it).value.is_some()
                        && body.root_symbol(it).is_some_and(|it| self.pinned.contains(&it));
                    true
                });
                match term.constant() {
                    Some(value) if taker.is_some() && !is_pinned => Nature::Constant(value),
                    _ if term.size() > MAX_TERM_SIZE => Nature::Unknown,
                    _ if taker.is_some() && !is_pinned => {
                        return Some(self.with_factors(&term, &name));
                    }
                    _ => return Some(term),
                }
            }
            [Origin::Counter { at, start, .. }] => Nature::Likely(self.term(at, start)),
            [Origin::Usual(_, value)] => Nature::Likely(Term::Const(value)),
            [Origin::Read(..)] => Nature::Read,
            [_] => Nature::Unknown,
            _ => return Some(self.one_of(origins, name)),
        };
        Some(self.context.add(name, nature))
    }

    /// Of an integer that several statements may have set.
    fn one_of(&mut self, origins: &[Origin], name: String) -> Term {
        let known = origins.iter().filter(|it| !matches!(it, Origin::Lost(_)));
        let mut terms: Vec<Term> = known.filter_map(|it| self.integer(vec![it.clone()])).collect();
        if terms.len() == origins.len() && terms.iter().all(|it| self.is_same(it, &terms[0])) {
            return terms.swap_remove(0);
        }
        let is_step = |it: &Term| it.unknowns().iter().any(|it| self.cyclic.contains(&it.number));
        // Of a count, the start says more than the step that leads on from it.
        terms.sort_by_key(is_step);
        let is_count = terms.last().is_some_and(is_step);
        if is_count && self.has_ended(origins) {
            let doubles = matches!(terms.last(), Some(Term::Binary(Operator::Multiply, it))
                if it.contains(&Term::Const(2)));
            let count = self.context.add(name, Nature::Unknown);
            self.context.demands.extend(doubles.then(|| Demand::power_of_two(count.clone())));
            return count;
        }
        // A zero is often only where a count starts, or stands for "not set".
        let may_be_zero = is_count && self.is_running(origins, self.goal);
        let is_useful =
            |it: &Term| self.context.value_of(it).is_none_or(|it| it > 0 || may_be_zero);
        let nature = terms.into_iter().find(is_useful).map_or(Nature::Unknown, Nature::Likely);
        self.context.add(name, nature)
    }

    /// Whether a loop around a point steps a variable, so that its first value gets there.
    fn is_running(&self, origins: &[Origin], point: Point) -> bool {
        origins.iter().any(|it| {
            matches!(it, Origin::Expr { at, .. } if at.frame == point.frame && at.step > point.step)
        })
    }

    /// Whether one procedure starts a count and finishes it before the launch.
    fn has_ended(&self, origins: &[Origin]) -> bool {
        let frame =
            |it: &Origin| if let Origin::Expr { at, .. } = it { Some(at.frame) } else { None };
        origins.iter().all(|it| frame(it).is_some() && frame(it) == frame(&origins[0]))
            && !self.chain().into_iter().any(|it| self.is_running(origins, it))
    }

    /// Makes a quantity of each large constant factor, as in `n = 1024 * 1024 * threads`.
    fn with_factors(&mut self, term: &Term, name: &str) -> Term {
        match (term, term.constant()) {
            (_, Some(value)) if value > LARGE_FACTOR => {
                self.context.add(format!("a factor of {name}"), Nature::Constant(value))
            }
            (Term::Binary(Operator::Multiply, it), None) => Term::binary(
                Operator::Multiply,
                self.with_factors(&it[0], name),
                self.with_factors(&it[1], name),
            ),
            _ => term.clone(),
        }
    }

    fn is_same(&self, a: &Term, b: &Term) -> bool {
        a.equals(b)
            || self.context.value_of(a).is_some_and(|it| self.context.value_of(b) == Some(it))
    }

    fn name_of(&self, origin: &Origin) -> String {
        match origin {
            Origin::Expr { taker: Some(datum), .. }
            | Origin::Counter { variable: datum, .. }
            | Origin::Read(_, datum)
            | Origin::Usual(datum, _)
            | Origin::Lost(datum) => datum.name(self.sema),
            &Origin::Expr { at, expr, .. } | &Origin::Shaped { at, object: expr, .. } => {
                let text = source(self.sema.db, self.body(at).span(expr));
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            }
            &Origin::Declared(_, id) => self.sema.symbol(id).name.as_str().into(),
        }
    }

    pub(super) fn place_of(&self, origins: &[Origin]) -> Option<Span> {
        origins.iter().find_map(|origin| match *origin {
            Origin::Expr { at, expr, .. }
            | Origin::Shaped { at, object: expr, .. }
            | Origin::Counter { at, start: expr, .. } => Some(self.body(at).span(expr)),
            Origin::Read(at, _) => Some(self.body(at).span(self.statement(at)?)),
            Origin::Declared(_, id) => Some(self.sema.declaration(id)),
            Origin::Usual(..) | Origin::Lost(_) => None,
        })
    }

    pub(super) fn bounds(&mut self, origins: Vec<Origin>) -> Option<Vec<Bounds>> {
        if !self.bounds.contains_key(&origins) && self.depth <= MAX_NESTING {
            self.bounds.insert(origins.clone(), None);
            let outer = self.source.take();
            let made = self.make_bounds(&origins).map(|it| (it, self.source));
            self.bounds.insert(origins.clone(), made);
            self.source = outer;
        }
        let (bounds, source) = self.bounds.get(&origins)?.clone()?;
        self.source = self.source.or(source);
        Some(bounds)
    }

    fn make_bounds(&mut self, origins: &[Origin]) -> Option<Vec<Bounds>> {
        match *origins {
            [Origin::Declared(frame, id)] => self.declared(frame, id),
            [Origin::Shaped { at, object, model }] => self.standing((at, None), |this, body| {
                this.source = this.place_of(origins);
                let Expr::Apply { args, .. } = &body.unit[object] else {
                    return this.array_bounds(body, model?);
                };
                this.allocated_bounds(body, object).or_else(|| {
                    // As in `p(0:, 0:) => a`.
                    let pairs = this.array_bounds(body, model?)?.into_iter().zip(args);
                    let bounds = pairs.map(|(bounds, arg)| match body.unit[arg.value] {
                        Expr::Range { lower: Some(it), .. } => {
                            Some(Bounds { lower: this.term(at, it), ..bounds })
                        }
                        _ => None,
                    });
                    bounds.collect()
                })
            }),
            [Origin::Expr { at, expr, ref parts, .. }] if parts.is_empty() => {
                let Expr::Apply { base, args } = &self.body(at).unit[expr] else { return None };
                self.standing((at, None), |this, body| {
                    let all =
                        body.call(expr).is_none().then(|| this.array_bounds(body, *base))??;
                    this.section(body, args, all)
                })
            }
            [Origin::Lost(ref datum)] => {
                let (name, rank) =
                    (datum.name(self.sema), self.sema.symbol(datum.last()).dims().len());
                Some((1..=rank).map(|it| self.open_bounds(&name, it)).collect())
            }
            [_] => None,
            _ => {
                let known = origins.iter().filter(|it| !matches!(it, Origin::Lost(_)));
                let all: Vec<_> = known.filter_map(|it| self.bounds(vec![it.clone()])).collect();
                // A stand-in of one element is often allocated where an array is not needed.
                let is_stand_in = |it: &&Vec<Bounds>| {
                    it.iter().all(|it| it.extent.constant().is_some_and(|it| it <= 1))
                };
                let mut first = all.iter().find(|it| !is_stand_in(it)).or(all.first())?.clone();
                let name = self.name_of(&origins[0]);
                let name = name.split('(').next().unwrap_or_default();
                for (number, bounds) in first.iter_mut().enumerate() {
                    let others = || all.iter().filter_map(|it| it.get(number));
                    let is_whole = all.len() == origins.len();
                    if !others().all(|it| self.is_same(&it.lower, &bounds.lower)) {
                        bounds.lower = self.context.add(
                            format!("lbound({name}, {})", number + 1),
                            Nature::Likely(bounds.lower.clone()),
                        );
                    }
                    if !is_whole || !others().all(|it| self.is_same(&it.extent, &bounds.extent)) {
                        bounds.extent = self.context.add(
                            format!("size({name}, {})", number + 1),
                            Nature::Likely(bounds.extent.clone()),
                        );
                    }
                }
                Some(first)
            }
        }
    }

    fn open_bounds(&mut self, name: &str, dimension: usize) -> Bounds {
        let lower = self
            .context
            .add(format!("lbound({name}, {dimension})"), Nature::Likely(Term::Const(1)));
        Bounds {
            lower,
            extent: self.context.add(format!("size({name}, {dimension})"), Nature::Unknown),
        }
    }

    fn declared(&mut self, frame: usize, id: SymbolId) -> Option<Vec<Bounds>> {
        let (body, symbol) = (self.frames[frame].body, self.sema.symbol(id));
        let passed = match symbol.array_form()? {
            ArrayForm::Explicit => None,
            ArrayForm::AssumedShape => {
                let passed = self.caller(frame).and_then(|it| Some((it.at, actual(body, it, id)?)));
                let origins =
                    passed.map(|(at, actual)| self.follow(at, actual, &[], Aspect::Bounds));
                let bounds = origins
                    .and_then(|it| self.bounds(it))
                    .filter(|it| it.len() == symbol.dims().len());
                bounds.or_else(|| self.bounds(vec![Origin::Lost(Datum::whole(id))]))
            }
            _ => return None,
        };
        if passed.is_none() {
            self.source = Some(self.sema.declaration(id));
        }
        let mut term = |bound: Bound| match bound.expr {
            Some(expr) if body.id == id.unit => Some(self.term(Point::entry(frame), expr)),
            _ => bound.value.map(Term::Const),
        };
        let bounds = symbol.dims().iter().enumerate().map(|(number, dim)| {
            let lower = term(dim.lower)?;
            let extent = match &passed {
                Some(passed) => passed[number].extent.clone(),
                None => extent_of(&lower, term(dim.upper)?),
            };
            Some(Bounds { lower, extent })
        });
        bounds.collect()
    }
}

impl<'a> Arithmetic<'a> for Tracer<'a> {
    fn opaque(&mut self, body: Body<'a>, expr: ExprId) -> Term {
        if let Some((name @ ("iand" | "modulo"), &[Some(left), Some(right)])) =
            intrinsic(body, expr)
            && matches!(body.typed(expr).ty, Type::Integer(_))
            && self.depth < MAX_NESTING
        {
            let and = Operator::Bits(cuf_ir::BinaryOp::And);
            let operands =
                [left, right].map(|it| self.standing(self.at, |this, _| this.term_in(body, it, 4)));
            if name == "iand" {
                return Term::Binary(and, operands.into());
            }
            let divisor = operands[1].clone();
            let remainder = Term::Binary(Operator::Remainder, operands.into());
            let positive = Term::binary(Operator::Add, remainder, divisor.clone());
            return Term::binary(Operator::Remainder, positive, divisor);
        }
        let (at, element) = self.at;
        let element = element.map(Part::Element);
        let origins = self.follow(at, expr, element.as_slice(), Aspect::Integer);
        let is_itself = matches!(origins[..], [Origin::Expr { at: there, expr: it, .. }] if (there, it) == (at, expr));
        let constant =
            self.constant_at(at, expr, element.as_slice(), false).and_then(|it| it.as_integer());
        let known = if is_itself { constant.map(Term::Const) } else { self.integer(origins) };
        known.unwrap_or_else(|| {
            let name =
                self.name_of(&Origin::Expr { at, expr, parts: Default::default(), taker: None });
            let context = &mut self.context;
            let term = self.opaque.entry((at, expr, element)).or_insert_with(|| {
                let term = context.add(name, Nature::Unknown);
                let is_power = is_power_of_two(body, expr);
                context.demands.extend(is_power.then(|| Demand::power_of_two(term.clone())));
                term
            });
            self.cyclic.extend(term.unknowns().iter().map(|it| it.number).filter(|_| !is_itself));
            term.clone()
        })
    }

    fn named_constant(&mut self, body: Body<'a>, expr: ExprId, _: u32) -> Option<Term> {
        body.typed(expr).value.is_some().then(|| self.opaque(body, expr))
    }

    fn array_bounds(&mut self, _: Body<'a>, array: ExprId) -> Option<Vec<Bounds>> {
        let origins = self.follow(self.at.0, array, &[], Aspect::Bounds);
        self.bounds(origins)
    }

    fn value_of(&self, term: &Term) -> Option<i64> {
        self.context.value_of(term)
    }
}

fn is_power_of_two(body: Body<'_>, expr: ExprId) -> bool {
    match (&body.unit[expr], intrinsic(body, expr)) {
        (&Expr::Binary { op: BinaryOp::Power, lhs: base, .. }, _)
        | (_, Some(("ishft" | "shiftl" | "lshift", &[Some(base), _]))) => {
            body.typed(base).as_integer().is_some_and(|it| it.count_ones() == 1)
        }
        _ => false,
    }
}
