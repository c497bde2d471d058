//! A `!$cuf kernel do` nest as a kernel. Each mapped loop strides over the grid.

use cuf_ir::{
    Argument, Axis, BinaryOp, DataType, Formula, KernelLoop, Mode, Passing, Special, Type, UnaryOp,
    Value,
};
use smallvec::SmallVec;

use super::captures::{Capture, Captures, Path, path, read_after, reduction_operator, uses};
use super::places::{Binding, Descriptor, Place};
use super::support::SHARES_STORAGE;
use super::syntax::{same, subexprs};
use super::{Lowerer, Purpose, Result, values::Scalar};
use crate::hir::{ConstructKind, DoControl, Expr, ExprId, KernelDo, LoopControl, StmtId, StmtKind};
use crate::{ArrayForm, Attrs, SymbolKind};

/// A thread's own part of a reduction, and where the parts are combined.
struct Partial {
    op: BinaryOp,
    own: Place,
    total: Value,
}

impl<'a> Lowerer<'a> {
    pub(super) fn kernel_loop(
        &mut self,
        directive: &KernelDo,
        arguments: &mut Vec<Argument>,
    ) -> Result<Vec<KernelLoop>> {
        let span = self.b.span;
        let Some(nest) = directive.body else {
            return self.refuse("a kernel directive without a loop");
        };
        let mut captures = uses(self.body, &self.effects, [nest]);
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
        let depth = directive.depth.map_or(Some(1), |it| self.body.typed(it).as_integer());
        let controls = self.map_loops(nest, depth.unwrap_or(0))?;

        let kept = self.require_no_lost_scalar(nest, &captures);
        self.go_on_after(kept);
        self.b.span = span;

        // Scalars come first, since the bounds of arrays are computed from them.
        let (mut partials, mut order) = (Vec::new(), Vec::from_iter(&captures));
        order.sort_by_key(|(path, it)| (!self.body.typed(it.expr).shape.is_scalar(), path.len()));
        for (path, capture) in order {
            if (1..path.len()).any(|it| captures.contains_key(&path[..it])) {
                continue;
            }
            let is_read = captures.iter().any(|(other, it)| other.starts_with(path) && it.is_input);
            self.at(capture.expr);
            let binding = self.capture(path, capture, is_read, arguments, &mut partials);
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
        let written = |it: ExprId| {
            path(self.body, it)
                .and_then(|it| captures.get(&it))
                .is_some_and(|it| it.is_written && self.body.typed(it.expr).shape.is_scalar())
        };
        let is_index =
            |it: ExprId| controls.iter().any(|control| same(self.body, control.variable, it));
        let varies = |control: &LoopControl| {
            [Some(control.start), Some(control.end), control.step]
                .into_iter()
                .flatten()
                .flat_map(|it| subexprs(self.body, it))
                .any(|it| written(it) || is_index(it))
        };
        let varying: Vec<bool> = controls.iter().map(varies).collect();
        let loops =
            controls.iter().zip(varying).enumerate().map(|(axis, (control, varies))| {
                self.describe_loop(directive, axis, control, varies)
            });
        let loops = loops.collect::<Result<Vec<_>>>()?;

        // Threads along an axis that no loop uses would repeat the work.
        self.b.span = span;
        let mut spare = self.int(0);
        for &axis in &Axis::ALL[loops.len()..] {
            let indices =
                [Special::ThreadIdx(axis), Special::BlockIdx(axis)].map(|it| self.b.special(it));
            spare = indices.into_iter().fold(spare, |a, b| self.b.binary(BinaryOp::Or, a, b));
        }
        let is_spare = self.b.is_true(spare);
        let works = self.b.unary(UnaryOp::Not, is_spare);
        self.find_labels(&[nest], None);
        self.when(works, |this| {
            this.block(&[nest]);
            Ok(())
        })?;
        self.b.span = span;
        partials.iter().try_for_each(|it| self.combine(it)).map(|()| loops)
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
        let name = self.spelled(lost);
        self.refuse(format!("`{name}`, which is no reduction but is needed after the loop,"))
    }

    fn spelled(&self, path: &Path) -> String {
        path.iter().map(|&it| self.sema.symbol(it).name.as_str()).collect::<Vec<_>>().join("%")
    }

    /// Gives the three innermost of `depth` loops an axis each, and returns them, innermost first.
    fn map_loops(&mut self, nest: StmtId, depth: i64) -> Result<Vec<LoopControl>> {
        let body = self.body;
        let (mut found, mut next) = (Vec::new(), Some(nest));
        while (found.len() as i64) < depth.max(1) {
            let Some((id, StmtKind::Construct(construct))) =
                next.map(|it| (it, &body.unit[it].kind))
            else {
                return self
                    .refuse("a kernel directive with fewer tightly nested loops than it names");
            };
            let (controls, inner) = match &construct.kind {
                ConstructKind::Do { control: DoControl::Counted(control), body, .. } => {
                    (std::slice::from_ref(control), body)
                }
                ConstructKind::Do { control: DoControl::Concurrent(header), body, .. } => {
                    (&header.controls[..], body)
                }
                _ => return self.refuse("a kernel loop without a counter"),
            };
            self.frame.mapped.insert(id, SmallVec::from_elem(None, controls.len()));
            found.extend(controls.iter().enumerate().rev().map(|(index, it)| (id, index, *it)));
            // Every thread can repeat the assignment of a scalar of its own.
            let is_harmless = |it: &StmtId| match body.unit[*it].kind {
                StmtKind::Assign { target, value } => {
                    let is_own = |it| {
                        matches!(body.unit[it], Expr::Name(_))
                            && body.typed(it).shape.is_scalar()
                            && body.typed(it).cuda.is_none()
                    };
                    is_own(target)
                        && !subexprs(body, value).any(|it| {
                            same(body, target, it)
                                || body.call(it).is_some_and(|it| it.callee.procedure().is_some())
                        })
                }
                ref other => matches!(other, StmtKind::Directive(_) | StmtKind::Continue),
            };
            let mut rest = inner.iter().filter(|it| !is_harmless(it));
            next = rest.next().copied().filter(|_| rest.next().is_none());
        }
        let mapped = found.iter().rev().zip(Axis::ALL);
        for (&(id, index, _), axis) in mapped.clone() {
            self.frame.mapped.entry(id).and_modify(|it| it[index] = Some(axis));
        }
        Ok(mapped.map(|it| it.0.2).collect())
    }

    fn describe_loop(
        &mut self,
        directive: &KernelDo,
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
        let chevrons = directive.chevrons.as_ref();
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

    /// This thread's place along an axis of the grid, from 0, and how many threads there are.
    pub(super) fn position_in_grid(&mut self, axis: Axis, ty: Type) -> (Value, Value) {
        let specials = [
            Special::ThreadIdx(axis),
            Special::BlockIdx(axis),
            Special::BlockDim(axis),
            Special::GridDim(axis),
        ];
        let [thread, block, width, blocks] = specials.map(|it| {
            let value = self.b.special(it);
            self.b.convert(value, ty)
        });
        let before = self.mul(block, width);
        // The 32-bit count of a huge grid is used only modulo its range.
        let mode = if self.purpose == Purpose::Code { Mode::Default } else { Mode::NoWrap };
        (self.add(before, thread), self.b.binary_with(mode, BinaryOp::Mul, width, blocks))
    }

    /// The parameter that stands for a component such as `grid%cells`, if there is one.
    pub(super) fn captured(&self, expr: ExprId) -> Option<Result<Binding>> {
        if self.frame.captures.is_empty() || !matches!(self.body.unit[expr], Expr::Component { .. })
        {
            return None;
        }
        self.frame.captures.get(&path(self.body, expr)?)?.clone().transpose()
    }

    /// None for the device data of a module, which needs no parameter.
    fn capture(
        &mut self,
        path: &Path,
        capture: &Capture,
        is_read: bool,
        arguments: &mut Vec<Argument>,
        partials: &mut Vec<Partial>,
    ) -> Result<Option<Binding>> {
        let (root, id) = (self.sema.symbol(path[0]), path[path.len() - 1]);
        let (symbol, typed) = (self.sema.symbol(id), self.body.typed(capture.expr));
        let is_in_module = self.is_in_module(path[0]);
        if is_in_module && root.cuda.is_some() && capture.reduction.is_none() {
            return Ok(None);
        }
        let Some(rank) = typed.shape.rank() else {
            return self.refuse(format!("`{}`, whose rank is not known,", symbol.name));
        };
        let data = self.data_of_symbol(id)?;
        if root.kind == SymbolKind::Variable {
            self.account_for_data(path[0], SHARES_STORAGE)?;
        }
        let name = self.spelled(path);
        let is_written = capture.is_written || capture.may_be_written;
        let is_shared = rank > 0 || typed.cuda.is_some();
        if !is_shared && capture.reduction.is_none() && capture.is_read_first && capture.is_written
        {
            return self.refuse(format!("`{name}`, which one iteration leaves for the next,"));
        }
        let passing = match capture.reduction {
            Some(op) if rank == 0 => Passing::Reduction(op),
            _ if rank > 0 && !capture.has_declared_bounds => Passing::Descriptor,
            _ if is_shared && (rank > 0 || is_read || capture.is_written) => Passing::Buffer,
            _ if is_read => Passing::Value,
            _ => return self.temporary(&data, &[]).map(|it| Some(Binding::Direct(it))),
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
            Passing::Reduction(op) => {
                let identity = self.identity(op, &data)?;
                place = self.spill(&identity, &data)?;
                partials.push(Partial { op, own: place.clone(), total: parameter });
            }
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
        Ok(Some(Binding::Direct(place)))
    }

    fn combine(&mut self, partial: &Partial) -> Result<()> {
        let &Partial { op, ref own, total } = partial;
        match (self.load(own)?, &own.data) {
            (
                Scalar::Number(value),
                &(DataType::Signed(ty) | DataType::Float(ty) | DataType::Logical(ty)),
            ) if ty.size() >= 4 => {
                let value = self.b.convert(value, ty);
                self.b.reduce_into(op, total, value);
            }
            (Scalar::Complex(re, im), &DataType::Complex(ty)) if op == BinaryOp::Add => {
                self.b.reduce_into(op, total, re);
                let second = self.b.offset(total, ty.size());
                self.b.reduce_into(op, second, im);
            }
            _ => return self.refuse("a reduction of this type"),
        }
        Ok(())
    }
}
