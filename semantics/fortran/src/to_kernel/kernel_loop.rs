//! Host code with parallel loops, as a kernel. Each loop that is spread strides over the grid.

use cuf_ir::{
    Argument, Axis, BinaryOp, Formula, KernelLoop, Passing, Special, Type, UnaryOp, Value,
};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::accumulation::reduction_operator;
use super::arrays::Operand;
use super::captures::{Capture, Captures, Path, path, read_after, spelled, uses, uses_without};
use super::dispatch::definition;
use super::host_bounds::host_bounds;
use super::loops::Spread;
use super::places::{Binding, Descriptor, Place};
use super::syntax::{exprs_in, same, subexprs};
use super::{Lowerer, Purpose, Result};
use crate::hir::{Chevrons, Expr, ExprId, KernelDo, LoopControl, StmtId, StmtKind};
use crate::{ArrayForm, Attrs, SymbolKind};

/// The threads of a gang, as nvfortran has them by default.
const VECTOR_LENGTH: u32 = 128;

/// What becomes a kernel.
pub(super) struct Outline<'a> {
    pub(super) stmts: Vec<StmtId>,
    pub(super) captures: Captures,
    /// Tightly nested `do` constructs, outermost first. The three innermost indices get an axis.
    pub(super) loops: Vec<StmtId>,
    pub(super) work: Work,
    pub(super) chevrons: Option<&'a Chevrons>,
    /// What the code around it has made private.
    pub(super) private: Vec<ExprId>,
    pub(super) host_bounds: Vec<(SmolStr, ExprId)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// A thread runs whole iterations. With no loops, one thread runs all.
    Iterations,
    /// A block does.
    Gangs,
    /// A thread assigns elements of an array.
    Elements(super::offload::elements::Elements),
}

/// A thread's own part of a reduction, and where the parts are combined.
pub(super) struct Partial {
    op: BinaryOp,
    pub(super) own: Place,
    total: Place,
}

impl Outline<'_> {
    pub(super) fn new(stmts: Vec<StmtId>) -> Self {
        let (captures, loops, private, host_bounds) = Default::default();
        Outline {
            stmts,
            captures,
            loops,
            work: Work::Iterations,
            chevrons: None,
            private,
            host_bounds,
        }
    }
}

impl<'a> Lowerer<'a> {
    /// The outline of a `!$cuf kernel do`.
    pub(super) fn kernel_do(&mut self, directive: &'a KernelDo) -> Result<Outline<'a>> {
        let span = self.b.span;
        let Some(nest) = directive.body else {
            return self.refuse("a kernel directive without a loop");
        };
        let depth = directive.depth.map_or(Some(1), |it| self.body.typed(it).as_integer());
        let loops = self.tight_loops(nest, depth.unwrap_or(0))?;
        let mut captures = uses(self.body, &self.effects, [nest]);
        let host_bounds = host_bounds(self.body, &loops, &captures);
        if !host_bounds.is_empty() {
            let skipped = host_bounds.iter().map(|it| it.1).collect();
            captures = uses_without(self.body, &self.effects, nest, skipped);
        }
        for (clause, &variable) in directive
            .reductions
            .iter()
            .flat_map(|it| it.variables.iter().map(move |variable| (it, variable)))
        {
            let Some(op) = reduction_operator(&clause.operator) else {
                return self.refuse("this reduction");
            };
            let Some(path) =
                path(self.body, variable).filter(|_| self.body.typed(variable).shape.is_scalar())
            else {
                return self.refuse("a reduction into an array");
            };
            captures.get_mut(&path).into_iter().for_each(|it| it.reduction = Some(op));
        }
        let kept = self.require_no_lost_scalar(nest, &captures);
        self.go_on_after(kept);
        self.b.span = span;
        let chevrons = directive.chevrons.as_ref();
        Ok(Outline { captures, loops, chevrons, host_bounds, ..Outline::new(vec![nest]) })
    }

    pub(super) fn outline(
        &mut self,
        outline: &Outline<'a>,
        arguments: &mut Vec<Argument>,
    ) -> Result<Vec<KernelLoop>> {
        let span = self.b.span;
        self.pass_host_bounds(&outline.host_bounds, arguments);
        let partials = self.pass_captures(outline, arguments);
        self.b.span = span;
        if let Work::Elements(elements) = outline.work {
            return self.assign_elements(elements);
        }
        let loops = self.spread_loops(outline)?;
        self.b.span = span;
        let works = self.is_on_used_axes(loops.len(), outline.work != Work::Gangs);
        self.find_labels(&outline.stmts, None);
        self.when(works, |this| {
            let private = this.private_copies(outline.private.iter().map(|&it| (it, false)))?;
            this.with_private(private, |this| this.block(&outline.stmts));
            Ok(())
        })?;
        self.b.span = span;
        partials.iter().try_for_each(|it| self.combine(it))?;
        if !loops.is_empty() {
            return Ok(loops);
        }
        let block = Some(if outline.work == Work::Gangs { VECTOR_LENGTH } else { 1 });
        Ok(vec![KernelLoop { variable: "".into(), trips: None, block, grid: Some(1) }])
    }

    /// False for the blocks, or also the threads, along other axes, which would repeat the work.
    pub(super) fn is_on_used_axes(&mut self, axes: usize, with_threads: bool) -> Value {
        let mut spare = self.int(0);
        for &axis in &Axis::ALL[axes..] {
            let thread = with_threads.then_some(Special::ThreadIdx(axis));
            for index in thread.into_iter().chain([Special::BlockIdx(axis)]) {
                let index = self.b.special(index);
                spare = self.b.binary(BinaryOp::Or, spare, index);
            }
        }
        let is_spare = self.b.is_true(spare);
        self.b.unary(UnaryOp::Not, is_spare)
    }

    fn pass_captures(
        &mut self,
        outline: &Outline<'a>,
        arguments: &mut Vec<Argument>,
    ) -> Vec<Partial> {
        let (body, captures) = (self.body, &outline.captures);
        // A routine sees a module's own variable, so the kernel cannot have a copy of it.
        let mut callees = exprs_in(body, &outline.stmts)
            .filter_map(|it| definition(body, Some(it), body.call(it)?));
        let calls_see_more = callees.any(|it| self.effects.names_outer_data(self.sema, it));
        // Scalars come first, since the bounds of arrays are computed from them.
        let (mut partials, mut order) = (Vec::new(), Vec::from_iter(captures));
        order.sort_by_key(|(path, it)| (!self.body.typed(it.expr).shape.is_scalar(), path.len()));
        for (path, capture) in order {
            if (1..path.len()).any(|it| captures.contains_key(&path[..it])) {
                continue;
            }
            let is_read = captures.iter().any(|(other, it)| other.starts_with(path) && it.is_input);
            self.at(capture.expr);
            let is_shared =
                captures.iter().any(|(other, it)| other.starts_with(path) && it.is_shared);
            let is_own =
                capture.is_written && !is_shared && body.typed(capture.expr).shape.is_scalar();
            let (root, is_in_module) = (self.sema.symbol(path[0]), self.is_in_module(path[0]));
            let is_seen = root.has(Attrs::IN_COMMON) || is_in_module && self.frame.region.is_some();
            let is_global = capture.reduction.is_none()
                && (is_in_module && root.cuda.is_some() || calls_see_more && is_seen && !is_own);
            let binding = match is_global {
                true => Ok(None),
                false => self
                    .capture(path, capture, (is_read, is_shared), arguments, &mut partials)
                    .map(Some),
            };
            self.frame.captures.insert(path.clone(), binding.clone());
            if let ([id], Some(binding)) = (&path[..], binding.transpose()) {
                self.frame.variables.insert(*id, binding);
            }
        }
        // Such a name may stand for the memory of any other argument.
        let is_alias = |it: &Path| {
            let root = self.sema.symbol(it[0]);
            root.kind != SymbolKind::Variable
                || root.has(Attrs::IN_EQUIVALENCE | Attrs::CRAY_POINTEE)
        };
        if captures.keys().any(is_alias) {
            arguments.iter_mut().for_each(|it| it.no_alias = false);
        }
        partials
    }

    /// Gives the three innermost indices an axis each, and describes them, innermost first.
    fn spread_loops(&mut self, outline: &Outline<'a>) -> Result<Vec<KernelLoop>> {
        let (body, is_ganged) = (self.body, outline.work == Work::Gangs);
        let controls_of = |id| body.unit.as_loop(id).map_or(&[][..], |it| it.0.controls());
        let mut map = |id, index: usize, spread| {
            let none = || SmallVec::from_elem(None, controls_of(id).len());
            self.frame.mapped.entry(id).or_insert_with(none)[index] = spread;
        };
        let indices = outline
            .loops
            .iter()
            .rev()
            .flat_map(|&id| (0..controls_of(id).len()).map(move |it| (id, it)));
        let mut controls = Vec::new();
        for (nth, (id, index)) in indices.enumerate() {
            let axis = Axis::ALL.get(nth).copied();
            map(id, index, axis.map(if is_ganged { Spread::Blocks } else { Spread::Grid }));
            controls.push(controls_of(id)[index]);
        }
        self.frame.gangs.spread_loops().for_each(|id| map(id, 0, Some(Spread::Threads)));

        let is_set_inside = |it: ExprId| {
            let is_index = controls.iter().any(|control| same(body, control.variable, it));
            let capture =
                path(body, it).filter(|_| body.typed(it).category == crate::Category::Variable);
            // What is not captured is private.
            let is_changed = |path: Path| match outline.captures.get(&path) {
                Some(it) => it.is_written && body.typed(it.expr).shape.is_scalar(),
                None => outline.captures.keys().all(|it| it[0] != path[0]),
            };
            is_index || capture.is_some_and(is_changed)
        };
        let mut loops = Vec::new();
        for (axis, control) in controls.iter().enumerate().take(Axis::ALL.len()) {
            let computed = control
                .exprs()
                .skip(1)
                .filter(|&it| outline.host_bounds.iter().all(|on| on.1 != it));
            let varies = computed.flat_map(|it| subexprs(body, it)).any(is_set_inside);
            let mut described = self.describe_loop(outline.chevrons, axis, control, varies)?;
            if is_ganged {
                let width = if axis == 0 { VECTOR_LENGTH } else { 1 };
                let threads = |it: Formula| {
                    Formula::binary(BinaryOp::Mul.into(), it, Formula::Const(width.into()))
                };
                (described.block, described.trips) = (Some(width), described.trips.map(threads));
            }
            loops.push(described);
        }
        Ok(loops)
    }

    /// Each thread has a scalar of its own, so the host never sees what the nest assigns to one.
    fn require_no_lost_scalar(&mut self, nest: StmtId, captures: &Captures) -> Result<()> {
        let is_private = |it: &Capture| {
            let typed = self.body.typed(it.expr);
            let is_carried = it.is_read_first || it.reduction.is_some();
            it.is_written
                && !is_carried
                && !it.is_counter
                && typed.shape.is_scalar()
                && typed.cuda.is_none()
        };
        let private: Vec<&Path> =
            captures.iter().filter(|it| is_private(it.1)).map(|it| it.0).collect();
        if private.is_empty() || self.purpose == Purpose::Analysis {
            return Ok(());
        }
        // What the nest itself never reads can only be meant for whoever else sees the variable.
        let is_result = |path: &&Path| {
            let root = self.sema.symbol(path[0]);
            let is_seen = root.has(Attrs::DUMMY | Attrs::RESULT | Attrs::IN_COMMON)
                && !root.has(Attrs::VALUE)
                || path[0].unit != self.body.id;
            is_seen && !captures[*path].is_read
        };
        let lost = private.iter().copied().find(is_result);
        let Some(lost) = lost.or_else(|| read_after(self.body, &self.effects, nest, &private))
        else {
            return Ok(());
        };
        self.at(captures[lost].expr);
        let name = spelled(self.body, lost);
        self.refuse(format!("`{name}`, which is no reduction but is needed after the loop,"))
    }

    /// The loops that have the first `depth` indices.
    fn tight_loops(&mut self, nest: StmtId, depth: i64) -> Result<Vec<StmtId>> {
        let unit = self.body.unit;
        let (mut loops, mut indices, mut next) = (Vec::new(), 0, Some(nest));
        while indices < depth.max(1) {
            let Some((id, (control, inner))) = next.and_then(|it| Some((it, unit.as_loop(it)?)))
            else {
                return self
                    .refuse("a kernel directive with fewer tightly nested loops than it names");
            };
            if control.controls().is_empty() {
                return self.refuse("a kernel loop without a counter");
            }
            loops.push(id);
            indices += control.controls().len() as i64;
            let is_harmless = |it: StmtId| {
                matches!(unit[it].kind, StmtKind::Directive(_) | StmtKind::Continue)
                    || self.own_assignment(it).is_some()
            };
            let mut rest = inner.iter().filter(|&&it| !is_harmless(it));
            next = rest.next().copied().filter(|_| rest.next().is_none());
        }
        Ok(loops)
    }

    /// The two sides of an assignment to a host scalar, which every thread can repeat.
    pub(super) fn own_assignment(&self, stmt: StmtId) -> Option<(ExprId, ExprId)> {
        let body = self.body;
        let StmtKind::Assign { target, value } = body.unit[stmt].kind else { return None };
        let is_own = matches!(body.unit[target], Expr::Name(_))
            && body.typed(target).shape.is_scalar()
            && body.typed(target).cuda.is_none();
        let does_more = |it| {
            same(body, target, it)
                || body.call(it).is_some_and(|it| it.callee.procedure().is_some())
        };
        (is_own && !subexprs(body, value).any(does_more)).then_some((target, value))
    }

    fn describe_loop(
        &mut self,
        chevrons: Option<&Chevrons>,
        axis: usize,
        control: &LoopControl,
        varies: bool,
    ) -> Result<KernelLoop> {
        let body = self.body;
        let asked = |shape: Option<ExprId>| {
            let item = match &body.unit[shape?] {
                Expr::Tuple(items) => *items.get(axis)?,
                _ => shape.filter(|_| axis == 0)?,
            };
            u32::try_from(body.typed(item).as_integer()?).ok()
        };
        let mut trips = None;
        if !varies {
            let [first, last, step] =
                self.loop_bounds(control)?.map(|it| self.b.convert(it, Type::I64));
            let count = self.trip_count(first, last, step);
            trips = Formula::of(&self.b, count);
        }
        Ok(KernelLoop {
            variable: body
                .unit
                .root_name(control.variable)
                .map_or("", |it| it.name.as_str())
                .into(),
            trips,
            block: asked(chevrons.and_then(|it| it.block())),
            grid: asked(chevrons.and_then(|it| it.grid())),
        })
    }

    /// The parameter that stands for a component such as `grid%cells`, if there is one.
    pub(super) fn captured(&self, expr: ExprId) -> Option<Result<Binding>> {
        if self.frame.captures.is_empty() || !matches!(self.body.unit[expr], Expr::Component { .. })
        {
            return None;
        }
        let path = path(self.body, expr).filter(|it| !self.frame.private.contains(&it[0]))?;
        self.frame.captures.get(&path)?.clone().transpose()
    }

    fn capture(
        &mut self,
        path: &Path,
        capture: &Capture,
        (is_read, is_shared): (bool, bool),
        arguments: &mut Vec<Argument>,
        partials: &mut Vec<Partial>,
    ) -> Result<Binding> {
        let (root, id) = (self.sema.symbol(path[0]), path[path.len() - 1]);
        let (symbol, typed) = (self.sema.symbol(id), self.body.typed(capture.expr));
        let Some(rank) = typed.shape.rank() else {
            return self.refuse(format!("`{}`, whose rank is not known,", symbol.name));
        };
        let data = self.data_of_symbol(id).and_then(|_| self.data_of(capture.expr))?;
        if root.kind == SymbolKind::Variable {
            self.account_for_data(path[0], Attrs::IN_EQUIVALENCE)?;
        }
        let name = spelled(self.body, path);
        let is_written = capture.is_written || capture.may_be_written;
        let is_shared = is_shared || rank > 0 || typed.cuda.is_some();
        let is_carried = capture.reduction.is_none() && capture.is_read_first && capture.is_written;
        if is_carried && !is_shared && self.frame.region.is_none() {
            return self.refuse(format!("`{name}`, which one iteration leaves for the next,"));
        }
        let passing = match capture.reduction {
            Some(op) if rank == 0 => Passing::Reduction(op),
            _ if rank > 0 && !capture.has_declared_bounds => Passing::Descriptor,
            _ if is_shared && (rank > 0 || is_read || capture.is_written) => Passing::Buffer,
            _ if is_read => Passing::Value,
            _ => return self.temporary(&data, &[]).map(Binding::Direct),
        };
        let by_value = data.scalar().filter(|_| passing == Passing::Value);
        let span = self.b.span;
        let parameter = self.b.add_param(&name, by_value.unwrap_or(Type::Ptr), span);
        let no_alias = !path
            .iter()
            .any(|&it| self.sema.symbol(it).has(Attrs::POINTER | Attrs::TARGET | Attrs::VOLATILE));
        let read_only = rank > 0 && !is_written;
        let dimensions = Vec::new();
        arguments.push(Argument {
            name: name.as_str().into(),
            span,
            data: data.clone(),
            passing,
            dimensions,
            read_only,
            write_only: false,
            no_alias,
        });

        let mut place = Place::scalar(parameter, data.clone());
        (place.name, place.volatile) =
            (name.into(), symbol.has(Attrs::VOLATILE) || root.has(Attrs::VOLATILE));
        match passing {
            Passing::Descriptor => {
                place.invariant = true;
                let contiguous = self.purpose == Purpose::Analysis
                    || symbol.has(Attrs::ALLOCATABLE | Attrs::CONTIGUOUS)
                    || matches!(
                        symbol.array_form(),
                        Some(ArrayForm::Explicit | ArrayForm::AssumedSize)
                    );
                place = self.dereference(&Descriptor { at: place, rank, contiguous });
                for (axis, dim) in place
                    .axes
                    .iter_mut()
                    .zip(symbol.dims())
                    .filter(|_| symbol.array_form() != Some(ArrayForm::Deferred))
                {
                    axis.lower = dim.lower.value.map_or(axis.lower, |it| self.int(it));
                }
            }
            _ if by_value.is_some() => {
                place.base = self.reserve(&place.name, &data, &[])?;
                self.b.store(place.base, parameter);
            }
            _ => place.axes = self.declared_axes(id)?,
        }
        let last = arguments.len() - 1;
        arguments[last].dimensions = self.argument_dimensions(&place, passing, last);
        if let Some(op) = capture.reduction {
            let partial = self.begin_reduction(op, place)?;
            place = partial.own.clone();
            partials.push(partial);
        }
        Ok(Binding::Direct(place))
    }

    /// Gives this thread a variable like `total` that holds the operation's identity.
    pub(super) fn begin_reduction(&mut self, op: BinaryOp, total: Place) -> Result<Partial> {
        let (mut own, extents) = (total.clone(), self.extents(&total)?);
        own.base = self.reserve(&own.name, &own.data, &extents)?;
        own.axes.iter_mut().for_each(|it| it.stride = None);
        let identity = self.identity(op, &own.data)?;
        self.fill(&own, &Operand::Scalar(identity))?;
        Ok(Partial { op, own, total })
    }

    /// All the threads of a block must come here.
    pub(super) fn combine(&mut self, partial: &Partial) -> Result<()> {
        let &Partial { op, ref own, ref total } = partial;
        let own = self.read(own.clone())?;
        self.fill_with(total, &own, &None, |this, total, own| {
            let combined = this.for_each_part(op, total, own, |this, address, part| {
                this.b.reduce_into(op, address, part);
                part
            });
            combined.map(drop)
        })
    }
}
