//! Launches, kernel loops, and assignments that copy to or from the device.

use cuf_ir::flow::{
    Array, CallForm, Callees, Element, Home, KernelRef, Launch, Memory, Root, Shape, Side, Step,
    Traits, Transfer, VariableId, Work, WorkKind,
};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Lowering, Workspace, symbol_of};
use crate::hir::{Chevrons, CudaAttr, Expr, ExprId, KernelDo, StmtId};
use crate::intrinsics::{self, Class};
use crate::{Attrs, Call, Callee, Category, SymbolKind, Type};

impl Lowering<'_> {
    /// Reads the value of an assignment. Says who writes its target, if not the code at hand.
    pub(super) fn copy(&mut self, target: ExprId, value: ExprId) -> Option<Side> {
        let body = self.body;
        let mut on_device = Vec::new();
        if self.b.side != Side::Device && self.names_device {
            [target, value].into_iter().for_each(|it| self.device_designators(it, &mut on_device));
        }
        let is_element = |it: &ExprId| body.typed(*it).shape.is_scalar();
        if on_device.is_empty() {
            if self.b.side != Side::Device && self.is_whole_managed(value) {
                self.b.push(Step::Wait);
            }
            self.read(value);
            // The runtime may copy a whole managed array in the order of the stream.
            let is_managed = !is_element(&target)
                && self
                    .variable_of(target)
                    .is_some_and(|it| self.b.variable(it).memory == Memory::Managed);
            return (is_managed && self.b.side == Side::Host).then_some(Side::Unknown);
        }
        self.b.push(Step::Wait);
        let is_one = on_device.iter().all(is_element) && is_element(&target);
        self.transfer(target, value, is_one.then(|| (on_device[0], &on_device[..])));
        self.read_to_copy(value);
        (self.b.side == Side::Host).then_some(Side::Transfer)
    }

    /// The runtime copies such an array, after the work that the device has.
    fn is_whole_managed(&self, value: ExprId) -> bool {
        let typed = self.body.typed(value);
        typed.cuda == Some(CudaAttr::Managed)
            && typed.shape.is_array()
            && matches!(self.body.unit[value], Expr::Name(_) | Expr::Component { .. })
    }

    /// A variable that is only copied is not used yet.
    pub(super) fn read_to_copy(&mut self, value: ExprId) {
        let first = self.b.steps().len();
        self.read(value);
        if self.b.side != Side::Device
            && self.body.typed(value).category == Category::Variable
            && let [.., Step::Read(source)] = self.b.steps_mut(first)
        {
            source.side = Side::Transfer;
        }
    }

    /// The outermost designators of device data whose values an expression uses.
    fn device_designators(&self, root: ExprId, found: &mut Vec<ExprId>) {
        let body = self.body;
        body.unit.walk_expr(root, |id| match body.call(id).map(|it| it.callee) {
            Some(Callee::Intrinsic(name)) => intrinsics::lookup_declared(name)
                .is_some_and(|it| !matches!(it.class, Class::Inquiry | Class::TypeInquiry)),
            Some(_) => false,
            None if body.typed(id).category == Category::Variable => {
                let is_there =
                    matches!(body.typed(id).cuda, Some(CudaAttr::Device | CudaAttr::Constant));
                found.extend(is_there.then_some(id));
                false
            }
            None => true,
        });
    }

    /// `element` is the device's, with all the designators that pick one.
    pub(super) fn transfer(
        &mut self,
        to: ExprId,
        from: ExprId,
        element: Option<(ExprId, &[ExprId])>,
    ) {
        let body = self.body;
        let element = element.filter(|_| self.b.side == Side::Host).and_then(|(element, parts)| {
            let mut picked_by = Vec::new();
            for &part in parts {
                let root = body.root_symbol(part);
                body.unit.walk_expr(part, |id| {
                    if let Expr::Name(_) = body.unit[id] {
                        let other = body.root_symbol(id).filter(|&it| Some(it) != root);
                        picked_by.extend(other.and_then(|it| self.variable(it)));
                    }
                    true
                });
            }
            let mut sizes = body.parts(element).map(|it| body.symbol(it).shape.size());
            let elements = sizes.try_fold(1i64, |all, it| all.checked_mul(it?));
            let name = body.unit.spelling(body.unit.last_name(element)?).as_str().into();
            Some((body.span(element), Element { name, picked_by, elements }))
        });
        let (span, element) = element.map_or((body.span(to), None), |it| (it.0, Some(it.1)));
        let [to, from] =
            [to, from].map(|it| self.variable_of(it).filter(|_| body.call(it).is_none()));
        self.b.push(Step::Copy(Box::new(Transfer { span, to, from, element })));
    }

    /// Allocating and freeing what the device can reach may wait for it.
    pub(super) fn wait_for_memory(&mut self, objects: &[ExprId]) {
        let variables: Vec<_> = objects.iter().filter_map(|&it| self.variable_of(it)).collect();
        if self.b.side != Side::Device
            && variables.into_iter().any(|it| self.b.variable(it).memory != Memory::Host)
        {
            self.b.push(Step::Wait);
        }
    }

    pub(super) fn launch(&mut self, id: StmtId, apply: ExprId, call: &Call, chevrons: &Chevrons) {
        chevrons.args.iter().for_each(|it| self.read(it.value));
        let mut made = self.begin_call(apply, call, CallForm::Launch);
        made.span = self.body.span(id);
        self.pass_arguments(apply, call, &mut made);
        if self.follows_integers
            && !self.describes_loops
            && let Some(launch) = self.describe_launch(&made, call, chevrons)
        {
            self.b.push(Step::Launch(Box::new(launch)));
        }
        self.b.call(made);
    }

    fn describe_launch(
        &mut self,
        made: &cuf_ir::flow::Call,
        call: &Call,
        chevrons: &Chevrons,
    ) -> Option<Launch> {
        let (body, sema) = (self.body, self.body.sema);
        let (grid, block) = (chevrons.grid()?, chevrons.block()?);
        let call = Some(call).filter(|call| !call.is_faulty);
        let declared = call.and_then(|call| call.callee.procedure());
        let defined = declared.and_then(|it| match &sema.symbol(it).kind {
            SymbolKind::Procedure(procedure) if !procedure.is_interface_body => Some(it),
            SymbolKind::Procedure(_) => {
                sema.external(sema.db.file(body.id.file), sema.symbol(it).name)
            }
            _ => None,
        });
        let kernel = KernelRef {
            file: defined.map_or(body.id.file, |it| it.unit.file),
            name: made.name.clone(),
            key: defined.map(|it| it.unit.id.0),
        };
        let mut shape = Shape {
            grid: self.sizes(grid),
            block: self.sizes(block),
            bytes: chevrons.bytes().map(|it| self.term(it)),
            arguments: Vec::new(),
            scalars: Vec::new(),
            arrays: Vec::new(),
        };
        let interface = defined.or(declared).and_then(|it| sema.interface(it));
        let dummies = interface.map_or(&[][..], |it| &it.dummies);
        for (dummy, actual) in dummies.iter().zip(call.map_or(&[][..], |call| &call.args)) {
            let (&Some(dummy), &Some(actual)) = (dummy, actual) else { continue };
            let dummy = sema.symbol(dummy);
            let name = SmolStr::new(dummy.name.as_str());
            match dummy.ty {
                // With `ignore_tkr`, the kernel may count elements of another size.
                _ if dummy.ty.size() != body.typed(actual).ty.size() && dummy.shape.is_array() => {}
                _ if dummy.shape.is_array() => {
                    let dimensions = self.bounds_of(actual);
                    shape.arrays.extend(dimensions.map(|dimensions| Array {
                        name,
                        is_global: false,
                        dimensions,
                    }));
                }
                Type::Integer(_) if dummy.has(Attrs::VALUE) => {
                    shape.arguments.push((name, self.term(actual)))
                }
                Type::Integer(_) if dummy.shape.is_scalar() => {
                    shape.scalars.push((name, self.term(actual)))
                }
                _ => {}
            }
        }
        self.add_globals(made, &mut shape);
        Some(Launch {
            span: made.span,
            kernel,
            shape,
            grid_span: body.span(grid),
            block_span: body.span(block),
            bytes_span: chevrons.bytes().map(|it| body.span(it)),
            host: body.spans().whole,
            remainders: Default::default(),
            demands: Vec::new(),
        })
    }

    /// The module data that the kernel uses.
    fn add_globals(&mut self, launch: &cuf_ir::flow::Call, shape: &mut Shape) {
        let (body, db) = (self.body, self.body.sema.db);
        let workspace = Workspace { db, file: db.file(body.id.file) };
        for (root, _) in workspace.summary(launch).into_iter().flat_map(|it| &it.effects) {
            let Root::Global(cuf_ir::flow::Variable { home: Home::Global(key), .. }) = *root else {
                continue;
            };
            let (id, symbol) = (symbol_of(key), body.symbol(symbol_of(key)));
            let name = SmolStr::new(symbol.name.as_str());
            if symbol.has(Attrs::ALLOCATABLE) && symbol.shape.is_array() {
                let dimensions = self.declared_bounds(id, &name, id);
                shape.arrays.extend(dimensions.map(|dimensions| Array {
                    name,
                    is_global: true,
                    dimensions,
                }));
            } else if symbol.shape.is_scalar() && matches!(symbol.ty, Type::Integer(_)) {
                let value = cuf_ir::flow::Term::Unknown(self.place(id, &name));
                shape.scalars.push((name, value));
            }
        }
    }

    pub(super) fn kernel_loop(&mut self, id: StmtId, nest: &KernelDo) {
        let (body, span) = (self.body, self.body.span(id));
        nest.chevrons.iter().flat_map(|it| &it.args).for_each(|it| self.read(it.value));
        if self.describes_loops {
            self.describe_loop(id, nest);
        }
        let (host, first) =
            (std::mem::replace(&mut self.b.side, Side::Device), self.b.steps().len());
        self.block(nest.body.as_slice());
        self.b.side = host;

        // A scalar that the loop reads before it writes it is a reduction.
        let (mut is_read_first, mut written) = (FxHashMap::default(), Vec::<VariableId>::new());
        for step in &self.b.steps()[first..] {
            match step {
                Step::Read(it) => drop(is_read_first.entry(it.variable).or_insert(true)),
                Step::Write(it) if it.is_sure => {
                    is_read_first.entry(it.variable).or_insert(false);
                    written.push(it.variable);
                }
                _ => {}
            }
        }
        written.sort_unstable();
        written.dedup();
        let mut reduced: Vec<_> = (written.iter().copied())
            .filter(|it| is_read_first[it] && !self.b.variable(*it).is(Traits::ARRAY))
            .collect();
        let named = nest.reductions.iter().flat_map(|it| &it.variables);
        reduced.extend(named.filter_map(|&it| self.variable_of(it)));
        self.b.push(Step::Start(Box::new(Work { span, kind: WorkKind::Loop, writes: written })));
        // The host waits for the result of a reduction.
        if !reduced.is_empty() {
            self.b.push(Step::Wait);
        }
        reduced.into_iter().for_each(|it| self.b.may_change(it, body.span(id)));
    }
}
