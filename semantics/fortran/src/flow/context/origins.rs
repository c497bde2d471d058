//! Following a variable back through copies and calls, to where its value or its bounds are made.

use cuf_base::workspace::project;
use cuf_ir::flow::Aspect;
use cuf_ir::library::Access;

use super::super::vocabulary;
use super::callers::{Point, Site, callee};
use super::data::{Datum, Overlap, Part, Parts};
use super::definitions::{Definition, From, How};
use super::{Tracer, actual};
use crate::hir::{Decl, Expr, ExprId, Intent};
use crate::{ArrayForm, Attrs, Body, Callee, Space, SymbolId, SymbolKind, Type};

const MAX_DEPTH: u32 = 64;
const MAX_PARTS: usize = 8;
/// A module's variable that more files than this name is not looked for in them.
const MAX_FILES: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// These parts of an expression, with the variable that first took it.
    Expr {
        at: Point,
        expr: ExprId,
        parts: Parts,
        taker: Option<Datum>,
    },
    /// An array with its bounds, in an `allocate` or to the left of `=>`.
    Shaped {
        at: Point,
        object: ExprId,
        model: Option<ExprId>,
    },
    /// The declaration of an array, in the run that it belongs to.
    Declared(usize, SymbolId),
    Counter {
        at: Point,
        start: ExprId,
        variable: Datum,
    },
    Read(Point, Datum),
    /// A value that a library gives it in the smallest run.
    Usual(Datum, i64),
    /// We cannot tell.
    Lost(Datum),
}

impl<'a> Tracer<'a> {
    pub(super) fn origins(&mut self, at: Point, datum: &Datum, aspect: Aspect) -> Vec<Origin> {
        let found =
            self.once((Some(at), datum.clone(), aspect), |this| this.look_back(at, datum, aspect));
        if found.is_empty() { vec![Origin::Lost(datum.clone())] } else { found }
    }

    fn once(
        &mut self,
        key: (Option<Point>, Datum, Aspect),
        find: impl FnOnce(&mut Self) -> Vec<Origin>,
    ) -> Vec<Origin> {
        if let Some(known) = self.origins.get(&key) {
            return known.clone();
        }
        if self.depth > MAX_DEPTH || key.1.parts.len() > MAX_PARTS {
            return Vec::new();
        }
        self.origins.insert(key.clone(), Vec::new());
        self.depth += 1;
        let mut found = Vec::new();
        for origin in find(self) {
            if !found.contains(&origin) {
                found.push(origin);
            }
        }
        self.depth -= 1;
        self.origins.insert(key, found.clone());
        found
    }

    fn look_back(&mut self, at: Point, datum: &Datum, aspect: Aspect) -> Vec<Origin> {
        let (body, root, last) = (self.body(at), self.sema.symbol(datum.root), datum.last());
        let is_own = datum.root.unit == body.id;
        if let SymbolKind::Associate { selector } = root.kind {
            return if is_own {
                self.follow(at, selector, &datum.parts, aspect)
            } else {
                Vec::new()
            };
        }
        if aspect == Aspect::Bounds
            && self.sema.symbol(last).array_form() != Some(ArrayForm::Deferred)
        {
            let frame = if last.unit == body.id { at.frame } else { self.home_of(last) };
            return vec![Origin::Declared(frame, last)];
        }
        if root.kind == SymbolKind::Parameter {
            return self.initial(datum, aspect);
        }
        if root.has(Attrs::IN_NAMELIST) && aspect != Aspect::Bounds {
            return vec![Origin::Read(Point::entry(self.home_of(datum.root)), datum.clone())];
        }
        let (mut found, reaches_entry) = match at.step {
            Some(step) => self.reaching(at.frame, From::Step(step), datum, aspect),
            None => (Vec::new(), true),
        };
        if !reaches_entry {
            return found;
        }
        let inherited = if !is_own {
            self.of_shared(at.frame, datum, aspect)
        } else if root.has(Attrs::DUMMY) {
            let passed =
                self.caller(at.frame).and_then(|it| Some((it.at, actual(body, it, datum.root)?)));
            passed.map_or(Vec::new(), |(at, actual)| self.follow(at, actual, &datum.parts, aspect))
        } else if found.is_empty() || root.has(Attrs::INITIALIZED) {
            let inner = self.set_in(
                datum,
                aspect,
                body.unit.contained.iter().map(|&it| body.sibling(it)).collect(),
            );
            if inner.is_empty() { self.initial(datum, aspect) } else { inner }
        } else {
            Vec::new()
        };
        // An array that is allocated on some paths is not used on the others.
        let matters = |it: &Origin| aspect != Aspect::Bounds || !matches!(it, Origin::Lost(_));
        let is_first = found.is_empty();
        found.extend(inherited.into_iter().filter(|it| is_first || matters(it)));
        found
    }

    fn home_of(&mut self, id: SymbolId) -> usize {
        self.frame_of(self.sema.body(id.unit), None)
    }

    /// From the declaration of the variable, or else of its component.
    fn initial(&mut self, datum: &Datum, aspect: Aspect) -> Vec<Origin> {
        let components =
            datum.parts.iter().enumerate().filter_map(|(position, part)| match *part {
                Part::Component(id) => Some((id, &datum.parts[position + 1..])),
                _ => None,
            });
        let mut owners = [(datum.root, &datum.parts[..])].into_iter().chain(components);
        let first = owners.find_map(|(id, parts)| Some((id, self.sema.symbol(id).init?, parts)));
        let Some((id, init, parts)) = first.filter(|_| aspect != Aspect::Bounds) else {
            return Vec::new();
        };
        let symbol = self.sema.symbol(id);
        // A size that starts as 0 or -1 is set by code that we have not found.
        let is_unset =
            symbol.value.as_ref().and_then(|it| it.as_integer()).is_some_and(|it| it <= 0);
        if is_unset && symbol.kind != SymbolKind::Parameter {
            return Vec::new();
        }
        let at = Point::entry(self.home_of(id));
        self.copy(at, init, parts, datum, aspect)
    }

    /// Of a variable of a module or a host.
    fn of_shared(&mut self, mut frame: usize, datum: &Datum, aspect: Aspect) -> Vec<Origin> {
        if self.sema.symbol(datum.root).has(Attrs::DUMMY) {
            let host = self.home_of(datum.root);
            return self.origins(Point::entry(host), datum, aspect);
        }
        let all = self.once((None, datum.clone(), aspect), |this| this.set_anywhere(datum, aspect));
        // Of several, the one that the callers run last is the one that counts.
        for _ in 0..if all.len() > 1 { 4 } else { 0 } {
            let Some(Site { at: Point { frame: above, step: Some(step) }, .. }) =
                self.caller(frame)
            else {
                break;
            };
            match self.reaching(above, From::Step(step), datum, aspect) {
                (found, false) => return found,
                (_, true) => frame = above,
            }
        }
        all
    }

    fn set_anywhere(&mut self, datum: &Datum, aspect: Aspect) -> Vec<Origin> {
        let (db, root) = (self.sema.db, self.sema.symbol(datum.root));
        let home = db.file(datum.root.unit.file);
        let mut files = match self.sema.scope(datum.root.unit).exports {
            Some(_) => self.files_naming(datum.root.unit, &[root.name]),
            None => vec![home],
        };
        let is_complete = files.len() <= MAX_FILES;
        if !is_complete && aspect == Aspect::Bounds && datum.parts.is_empty() {
            files = self.nearest_first(
                home,
                vocabulary::allocators(db, project(db, home), root.name).iter().copied(),
            );
            files.truncate(MAX_FILES);
        } else if !is_complete {
            return Vec::new();
        }
        let units = files.into_iter().flat_map(|it| self.units_naming(it, &[root.name]));
        let found = self.set_in(datum, aspect, units.map(|it| self.sema.body(it)).collect());
        if found.is_empty() && is_complete { self.initial(datum, aspect) } else { found }
    }

    /// What these procedures leave, on the host, in a variable that is not their own.
    fn set_in(&mut self, datum: &Datum, aspect: Aspect, bodies: Vec<Body<'a>>) -> Vec<Origin> {
        let mut found = Vec::new();
        for body in bodies {
            if !body.occurrences().any(|it| it.1.symbol() == Some(datum.root))
                || !matches!(body.space(), Space::Host | Space::HostDevice)
                || body.id == datum.root.unit && body.unit.kind.is_procedure()
            {
                continue;
            }
            let frame = self.frame_of(body, None);
            if aspect != Aspect::Bounds && is_in_namelist(body, datum.root) {
                found.push(Origin::Read(Point::entry(frame), datum.clone()));
            } else if !body.unit.execution.is_empty() {
                found.extend(self.reaching(frame, From::Ends, datum, aspect).0);
            }
        }
        found
    }

    /// Within one run of a procedure. Also says whether the value on entry may be left.
    pub(super) fn reaching(
        &mut self,
        frame: usize,
        from: From,
        datum: &Datum,
        aspect: Aspect,
    ) -> (Vec<Origin>, bool) {
        let mut found = Vec::new();
        let Some(graph) = self.graph(self.frames[frame].body).filter(|_| self.depth <= MAX_DEPTH)
        else {
            return (found, true);
        };
        self.depth += 4;
        let reaches_entry = graph.reaching(from, datum.root, |definition| {
            let at = Point { frame, step: Some(definition.step) };
            let (made, hides) = self.made_by(at, definition, datum, aspect);
            if !made.is_empty() && !self.may_be_reached(at) {
                return false;
            }
            found.extend(made);
            hides
        });
        self.depth -= 4;
        (found, reaches_entry)
    }

    /// Also says whether it hides the definitions before it.
    fn made_by(
        &mut self,
        at: Point,
        definition: &Definition,
        datum: &Datum,
        aspect: Aspect,
    ) -> (Vec<Origin>, bool) {
        let (overlap, nothing) = (definition.target.overlap(datum), (Vec::new(), false));
        let (body, wants_value) = (self.body(at), aspect != Aspect::Bounds);
        let origin = match (definition.how, overlap) {
            (_, Overlap::None) => return nothing,
            (How::Read, _) if wants_value => Origin::Read(at, datum.clone()),
            (How::Assigned(_), Overlap::Touches) if wants_value => {
                return (vec![Origin::Lost(datum.clone())], false);
            }
            (_, Overlap::Touches) | (How::Read, _) => return nothing,
            (How::Passed { call, position }, Overlap::Covers(parts)) => {
                return self
                    .made_by_call(at, call, position, (datum, parts), aspect)
                    .unwrap_or(nothing);
            }
            (How::Counted(start), _) => Origin::Counter { at, start, variable: datum.clone() },
            (How::Assigned(_), Overlap::Covers([])) if !wants_value => return nothing,
            (How::Pointed { target: object, value }, Overlap::Covers([]))
                if !wants_value && matches!(body.unit[object], Expr::Apply { .. }) =>
            {
                Origin::Shaped { at, object, model: Some(value) }
            }
            (How::Assigned(value) | How::Pointed { value, .. }, Overlap::Covers(parts)) => {
                return (self.copy(at, value, parts, datum, aspect), true);
            }
            (How::Allocated { object, model }, Overlap::Covers([])) if !wants_value => {
                Origin::Shaped { at, object, model }
            }
            (How::Allocated { model: Some(model), .. }, Overlap::Covers(parts)) => {
                return (self.copy(at, model, parts, datum, aspect), true);
            }
            (How::Allocated { .. }, _) => return nothing,
        };
        (vec![origin], true)
    }

    /// `None` if the call leaves the argument alone, as one that we cannot see is taken to.
    fn made_by_call(
        &mut self,
        at: Point,
        expr: ExprId,
        position: usize,
        (datum, parts): (&Datum, &[Part]),
        aspect: Aspect,
    ) -> Option<(Vec<Origin>, bool)> {
        let body = self.body(at);
        let call = body
            .call(expr)
            .filter(|it| !matches!(it.callee, Callee::Intrinsic(_) | Callee::Constructor(_)))?;
        if let Some(library) = body.library_call(expr) {
            let index = library.args.iter().position(|&it| it == call.args[position])?;
            (library.contract.parameters[index].access == Access::Write
                && aspect != Aspect::Bounds)
                .then_some(())?;
            let origin = match body.unit.last_name(expr)?.name.as_str() {
                _ if let Some(source) = library.arg("src") => {
                    return Some((self.copy(at, source, parts, datum, aspect), true));
                }
                "mpi_comm_size" => Origin::Usual(datum.clone(), 1),
                "mpi_comm_rank" | "mpi_cart_coords" | "mpi_cart_rank" => {
                    Origin::Usual(datum.clone(), 0)
                }
                _ => Origin::Lost(datum.clone()),
            };
            return Some((vec![origin], true));
        }
        let unit = callee(body, expr)?;
        let dummy = (*self.sema.interface(SymbolId::of_unit(unit))?.dummies.get(position)?)?;
        let symbol = self.sema.symbol(dummy);
        let may_reshape = !parts.is_empty() || symbol.array_form() == Some(ArrayForm::Deferred);
        if symbol.intent == Some(Intent::In)
            || symbol.has(Attrs::VALUE)
            || aspect == Aspect::Bounds && !may_reshape
        {
            return None;
        }
        let frame = self.enter(Site { at, call }, unit)?;
        let (found, is_left) =
            self.reaching(frame, From::Returns, &Datum::whole(dummy).with(parts), aspect);
        Some((found, !is_left))
    }

    fn copy(
        &mut self,
        at: Point,
        value: ExprId,
        parts: &[Part],
        taker: &Datum,
        aspect: Aspect,
    ) -> Vec<Origin> {
        let mut found = self.follow(at, value, parts, aspect);
        for origin in &mut found {
            if let Origin::Expr { taker: none @ None, .. } = origin {
                *none = Some(taker.clone());
            }
        }
        found
    }

    /// Of a list of integers such as `n(direction)`, the one that the program's constants pick.
    fn element_at(&mut self, at: Point, expr: ExprId) -> Option<Part> {
        let (body, source) = (self.body(at), self.source);
        let Expr::Apply { base, args } = &body.unit[expr] else { return None };
        let ([subscript], [dim]) = (&args[..], body.symbol(body.last_symbol(*base)?).dims()) else {
            return None;
        };
        let is_integer = matches!(body.typed(expr).ty, Type::Integer(_));
        (is_integer && body.typed(expr).shape.is_scalar() && self.depth <= MAX_DEPTH)
            .then_some(())?;
        let lower = dim.lower.value.or(dim.lower.expr.is_none().then_some(1))?;
        self.depth += 1;
        let value = self.constant_of(at, subscript.value);
        (self.source, self.depth) = (source, self.depth - 1);
        Some(Part::Element(value?.as_integer()?.checked_sub(lower)?.try_into().ok()?))
    }

    /// Of some parts of an expression.
    pub(super) fn follow(
        &mut self,
        at: Point,
        expr: ExprId,
        mut parts: &[Part],
        aspect: Aspect,
    ) -> Vec<Origin> {
        let body = self.body(at);
        let typed = body.typed(expr);
        if let [Part::Element(_) | Part::Somewhere, rest @ ..] = parts
            && typed.shape.is_scalar()
        {
            parts = rest;
        }
        let (inner, rest) = match (&body.unit[expr], parts, body.call(expr), typed.ty) {
            (&Expr::Paren(inner), ..) => (Some(inner), parts),
            (Expr::Array { items, .. }, &[Part::Element(position), ref rest @ ..], ..)
                if items.iter().all(|&it| {
                    body.typed(it).shape.is_scalar() && !matches!(body.unit[it], Expr::ImpliedDo(_))
                }) =>
            {
                (items.get(position).copied(), rest)
            }
            (_, &[Part::Component(id), ref rest @ ..], Some(call), Type::Derived { def, .. })
                if matches!(call.callee, Callee::Constructor(_)) =>
            {
                let position = self.sema.components(def).iter().position(|&it| it == id);
                (position.and_then(|it| *call.args.get(it)?), rest)
            }
            _ => (None, parts),
        };
        if let Some(inner) = inner {
            return self.follow(at, inner, rest, aspect);
        }
        let is_section = matches!(body.unit[expr], Expr::Apply { .. }) && parts.is_empty();
        let datum = Datum::of(body, expr).filter(|it| {
            let is_pinned = self.pinned.contains(&it.root) || self.sema.view().is_bundled(it.root);
            !(aspect == Aspect::Bounds && is_section || typed.value.is_some() && is_pinned)
        });
        if let Some(mut datum) = datum {
            if let Some(last @ Part::Somewhere) = datum.parts.last_mut() {
                *last = self.element_at(at, expr).unwrap_or(*last);
            }
            return self.origins(at, &datum.with(parts), aspect);
        }
        let returned = callee(body, expr).and_then(|unit| {
            let frame = self.enter(Site { at, call: body.call(expr)? }, unit)?;
            let result = Datum::whole(self.frames[frame].body.procedure()?.result?).with(parts);
            Some(self.reaching(frame, From::Returns, &result, aspect).0).filter(|it| !it.is_empty())
        });
        returned
            .unwrap_or_else(|| vec![Origin::Expr { at, expr, parts: parts.into(), taker: None }])
    }
}

fn is_in_namelist(body: Body<'_>, id: SymbolId) -> bool {
    body.unit.declarations(&body.unit.specification).any(|(_, decl)| {
        let Decl::Namelist(groups) = decl else { return false };
        groups
            .iter()
            .flat_map(|it| &it.objects)
            .any(|it| body.resolution(it.id).symbol() == Some(id))
    })
}
