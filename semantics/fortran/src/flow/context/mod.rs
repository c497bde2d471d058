//! What a whole program gives one kernel or kernel loop.
//!
//! Each question is followed backwards on demand: through its procedure's graph to the statements
//! that define it, down into the procedures that it is passed to, up into one chain of callers, and
//! for a module's data to wherever that is set. What cannot be followed becomes a quantity.

mod callers;
mod conditions;
mod constants;
mod data;
mod definitions;
mod demands;
mod mentions;
mod origins;
mod values;

use std::rc::Rc;

use cuf_base::workspace::{Db, File};
use cuf_ir::KernelKey;
use cuf_ir::flow::{Answer, Aspect, Bounds, Context, Given, Question, Selector, Term};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use self::callers::{Frame, Point, Site};
use self::data::{Datum, Part};
use self::definitions::Graph;
use self::origins::Origin;
use super::statement_of;
use super::variables::AXES;
use crate::hir::{ExprId, StmtId, StmtKind, UnitId};
use crate::to_kernel::host_bound_named;
use crate::{Attrs, Body, Name, Sema, SymbolId, Type, UnitRef};

/// How many launches of a kernel are looked at for one whose block is constant.
const MAX_LAUNCHES: usize = 8;

pub fn context(db: &dyn Db, file: File, key: KernelKey, questions: &[Question]) -> Context {
    let sema = Sema::new(db);
    let body = sema.body(sema.unit_ref(file, UnitId(key.item)));
    let region = (key != KernelKey::of(key.item)).then(|| statement_of(key.part));
    let mentioned = mentions::of_kernel(body, region);
    let mut tracer = Tracer::new(&sema, mentioned.iter().copied().collect());
    let frame = tracer.frame_of(body, region);
    let launch = region.is_none().then(|| tracer.launch(body)).flatten();
    let at = match (launch, region) {
        (Some(launch), _) => launch.at,
        (_, Some(region)) => tracer.point(frame, region),
        _ => Point::entry(frame),
    };
    tracer.goal = at;
    tracer.assume_reached(at);
    for question in questions {
        let mut names = question.name.split('%').map(Name::new);
        let name = names.next();
        let is_named = |id: &SymbolId| {
            Some(sema.symbol(*id).name) == name
                && (!question.is_global || !sema.symbol(*id).has(Attrs::DUMMY))
        };
        let components = names.map(|it| Selector::Component(it.as_str().into()));
        let selectors = components.chain(question.selectors.iter().cloned());
        let datum =
            mentioned.iter().copied().find(is_named).and_then(|it| select(&sema, it, selectors));
        let bound = match region.map(|it| &body.unit[it].kind) {
            Some(StmtKind::KernelDo(nest)) => host_bound_named(body, nest, &question.name),
            _ => None,
        };
        tracer.source = bound.map(|it| body.span(it));
        let given = match bound {
            Some(bound) => Some(Given::Integer(tracer.term(at, bound))),
            None => datum.and_then(|it| tracer.answer(body, launch, at, &it, question.aspect)),
        };
        tracer.context.answers.push(given.map(|given| Answer { given, source: tracer.source }));
    }
    tracer.find_demands();
    tracer.context
}

fn select<'a>(
    sema: &'a Sema<'a>,
    root: SymbolId,
    selectors: impl Iterator<Item = Selector>,
) -> Option<Datum> {
    let mut datum = Datum::whole(root);
    for selector in selectors {
        datum.parts.push(match (selector, sema.symbol(datum.last()).ty) {
            (Selector::Element(position), _) => Part::Element(position),
            (Selector::Component(name), Type::Derived { def, .. }) => {
                Part::Component(sema.member(def, Name::new(&name))?)
            }
            _ => return None,
        });
    }
    Some(datum)
}

/// What origins give, and where it comes from.
type Made<T> = FxHashMap<Vec<Origin>, Option<(T, Option<Span>)>>;

struct Tracer<'a> {
    sema: &'a Sema<'a>,
    context: Context,
    /// The symbols that the kernel's code depends on. A named constant among them cannot change.
    pinned: FxHashSet<SymbolId>,
    graphs: FxHashMap<UnitRef, Rc<Graph>>,
    frames: Vec<Frame<'a>>,
    /// The frames that find their own callers, and those that are entered from a call.
    own_frames: FxHashMap<UnitRef, usize>,
    entered_frames: FxHashMap<Point, usize>,
    /// An entry is empty while it is being worked out.
    origins: FxHashMap<(Option<Point>, Datum, Aspect), Vec<Origin>>,
    integers: Made<Term>,
    bounds: Made<Vec<Bounds>>,
    /// The expressions that are quantities of their own, and those of them that are defined by themselves.
    opaque: FxHashMap<(Point, ExprId, Option<Part>), Term>,
    cyclic: Vec<u32>,
    /// The launch.
    goal: Point,
    /// Where the expression at hand stands, and which of its elements is meant if it is an array.
    at: (Point, Option<usize>),
    /// Where the answer at hand comes from.
    source: Option<Span>,
    depth: u32,
}

impl<'a> Tracer<'a> {
    fn new(sema: &'a Sema<'a>, pinned: FxHashSet<SymbolId>) -> Tracer<'a> {
        Tracer {
            sema,
            context: Context::default(),
            pinned,
            graphs: FxHashMap::default(),
            frames: Vec::new(),
            own_frames: FxHashMap::default(),
            entered_frames: FxHashMap::default(),
            origins: FxHashMap::default(),
            integers: FxHashMap::default(),
            bounds: FxHashMap::default(),
            opaque: FxHashMap::default(),
            cyclic: Vec::new(),
            goal: Point::entry(0),
            at: (Point::entry(0), None),
            source: None,
            depth: 0,
        }
    }

    /// Picks one of the kernel's launches, and gives the context its shape.
    fn launch(&mut self, kernel: Body<'a>) -> Option<Site<'a>> {
        let mut launches = Vec::new();
        self.find_caller(kernel, &mut |this, site| {
            this.goal = site.at;
            let Some(block) = this.chevron(site, 1) else { return false };
            let is_constant = block.iter().all(|it| this.context.value_of(it).is_some());
            launches.push((!this.may_be_reached(site.at), !is_constant, site));
            launches.len() == MAX_LAUNCHES || launches.last().is_some_and(|it| !it.0 && !it.1)
        });
        let site = launches.into_iter().min_by_key(|it| (it.0, it.1))?.2;
        self.goal = site.at;
        self.context.launch = Some(self.body(site.at).span(self.statement(site.at)?));
        (self.context.grid, self.context.block) = (self.chevron(site, 0), self.chevron(site, 1));
        self.context.bytes = self.chevron(site, 2).map(|[bytes, ..]| bytes);
        Some(site)
    }

    /// A launch's grid, block or bytes.
    fn chevron(&mut self, site: Site<'a>, position: usize) -> Option<[Term; 3]> {
        let body = self.body(site.at);
        let StmtKind::Call { launch: Some(it), .. } = &body.unit[self.statement(site.at)?].kind
        else {
            return None;
        };
        let expr = [it.grid(), it.block(), it.bytes()][position]?;
        let Type::Derived { def, .. } = body.typed(expr).ty else {
            return Some([self.term(site.at, expr), Term::Const(1), Term::Const(1)]);
        };
        let [x, y, z] = AXES.map(|axis| {
            let axis = Part::Component(self.sema.member(def, Name::new(axis))?);
            let origins = self.follow(site.at, expr, &[axis], Aspect::Integer);
            self.integer(origins)
        });
        Some([x?, y?, z?])
    }

    fn answer(
        &mut self,
        kernel: Body<'a>,
        launch: Option<Site<'a>>,
        at: Point,
        datum: &Datum,
        aspect: Aspect,
    ) -> Option<Given> {
        let is_passed = kernel.space().is_kernel() && kernel.symbol(datum.root).has(Attrs::DUMMY);
        let origins = match is_passed {
            true => self.follow(at, actual(kernel, launch?, datum.root)?, &datum.parts, aspect),
            false => self.origins(at, datum, aspect),
        };
        Some(match aspect {
            Aspect::Integer => Given::Integer(self.integer(origins)?),
            Aspect::Numbers => Given::Numbers(constants::numbers(&self.constant(&origins)?)?),
            Aspect::Bounds => Given::Bounds(self.bounds(origins)?),
        })
    }

    fn body(&self, at: Point) -> Body<'a> {
        self.frames[at.frame].body
    }

    fn statement(&self, at: Point) -> Option<StmtId> {
        self.graphs.get(&self.body(at).id)?.statement_at(at.step?)
    }
}

/// What a call passes to a dummy of `callee`.
fn actual(callee: Body<'_>, site: Site<'_>, dummy: SymbolId) -> Option<ExprId> {
    let position = callee.procedure()?.dummies.iter().position(|&it| it == Some(dummy))?;
    *site.call.args.get(position)?
}
