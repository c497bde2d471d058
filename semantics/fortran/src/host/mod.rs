//! Fortran statements as host actions.

mod terms;

use cuf_base::workspace::{Db, File, GpuMemory};
use cuf_ir::launches::host::{Action, Data, Numbering, Procedure, Variable, Work, returns_at_once};
use cuf_ir::launches::{KernelRef, Launch, Shape, Term};
use smol_str::SmolStr;

use crate::hir::{
    Chevrons, Construct, ConstructKind, CudaAttr, DirectiveFamily, DoControl, Expr, ExprId, Intent,
    IoKind, KernelDo, StmtId, StmtKind, UnitId, UnitKind,
};
use crate::{Attrs, Body, Call, Callee, Category, Const, Sema, SymbolId, SymbolKind, Type};

/// Its spans are relative.
pub fn procedures(db: &dyn Db, file: File) -> Vec<&Procedure> {
    let units = crate::file_hir(db, file).units.iter().filter(|it| !it.1.execution.is_empty());
    units.filter_map(|(id, _)| host_actions(db, file, id).as_ref()).collect()
}

#[salsa::tracked]
#[tracing::instrument(skip_all)]
fn host_actions(db: &dyn Db, file: File, unit: UnitId) -> Option<Procedure> {
    let sema = Sema::relative(db);
    let body = sema.body(sema.unit_ref(file, unit));
    uses_device(&body).then(|| Lowering::run(body, sema.gpu_memory(file)))
}

fn uses_device(body: &Body<'_>) -> bool {
    let launches = |kind: &StmtKind| {
        matches!(kind, StmtKind::Call { launch: Some(_), .. } | StmtKind::KernelDo(_))
    };
    let is_on_device =
        |expr| matches!(body.typed(expr).cuda, Some(CudaAttr::Device | CudaAttr::Constant));
    !body.unit.execution.is_empty()
        && (body.unit.stmts.values().any(|stmt| launches(&stmt.kind))
            || (!body.space().runs_on_device()
                && body.unit.exprs.iter().any(|it| is_on_device(it.0))))
}

struct Lowering<'a> {
    body: Body<'a>,
    memory: GpuMemory,
    numbering: Numbering<SymbolId>,
    actions: Vec<Action>,
    /// All of it runs on the host: it is no device procedure, and no directive offloads a part.
    is_plain_host: bool,
    has_jumps: bool,
}

impl<'a> Lowering<'a> {
    fn run(body: Body<'a>, memory: GpuMemory) -> Procedure {
        let offloads = |kind: &StmtKind| match kind {
            StmtKind::Directive(it) => {
                it.is_offload()
                    || it.is_routine()
                    || it.family == DirectiveFamily::OpenAcc && it.has("loop")
            }
            StmtKind::Construct(it) => {
                matches!(it.kind, ConstructKind::Do { control: DoControl::Concurrent(_), .. })
            }
            _ => false,
        };
        let jumps = |kind: &StmtKind| {
            use StmtKind::*;
            matches!(
                kind,
                Goto(_) | ComputedGoto { .. } | AssignedGoto { .. } | ArithmeticIf { .. }
            )
        };
        let kinds = || body.unit.stmts.values().map(|stmt| &stmt.kind);
        let mut lowering = Lowering {
            body,
            memory,
            numbering: Numbering::default(),
            actions: Vec::new(),
            is_plain_host: !body.space().runs_on_device() && !kinds().any(offloads),
            has_jumps: kinds().any(jumps),
        };
        let executed = lowering.block(&body.unit.execution);
        let mut actions = lowering.initial_values(&executed);
        actions.extend(executed);
        lowering.numbering.finish(body.spans().whole, actions)
    }

    /// A variable with an initial value is saved, so only a main program can change it and trust it.
    fn initial_values(&mut self, executed: &[Action]) -> Vec<Action> {
        let (mut changed, mut assigned) = (Vec::new(), Vec::new());
        Action::walk(executed, &mut |action| match action {
            Action::Change(variable) => changed.push(*variable),
            Action::Assign(assignments) => assigned.extend(assignments.iter().map(|it| it.0)),
            _ => {}
        });
        let runs_once = self.body.unit.kind == UnitKind::Program;
        let mut actions = Vec::new();
        for (id, symbol) in self.body.symbols().filter(|it| it.1.kind == SymbolKind::Variable) {
            let Some(init) = symbol.init.filter(|_| symbol.shape.is_scalar()) else { continue };
            let assignments = self.assignments(id, symbol.name.as_str(), symbol.ty, init);
            let is_fixed = self.body.unit.contained.is_empty()
                && !changed.contains(&self.numbering.variable(id))
                && !assignments.iter().any(|it| assigned.contains(&it.0));
            if runs_once || is_fixed {
                actions.push(Action::Assign(assignments));
            }
        }
        actions
    }

    fn block(&mut self, block: &[StmtId]) -> Vec<Action> {
        self.nested(|this| block.iter().for_each(|&stmt| this.statement(stmt)))
    }

    fn nested(&mut self, lower: impl FnOnce(&mut Self)) -> Vec<Action> {
        let outer = std::mem::take(&mut self.actions);
        lower(self);
        std::mem::replace(&mut self.actions, outer)
    }

    fn statement(&mut self, id: StmtId) {
        let stmt = &self.body.unit[id];
        if stmt.label.is_some() && self.has_jumps {
            self.actions.push(Action::Label);
        }
        match &stmt.kind {
            broken if self.body.is_broken(id) => self.anything(broken),
            &StmtKind::Assign { target, value } => self.assignment(id, target, value),
            StmtKind::Call { call, launch: Some(chevrons) } => self.launch(id, *call, chevrons),
            StmtKind::Construct(construct) => self.construct(id, construct),
            StmtKind::KernelDo(nest) => self.kernel_loop(id, nest),
            StmtKind::Return(_) | StmtKind::Stop { .. } => self.actions.push(Action::Return),
            StmtKind::Io { kind: IoKind::Write | IoKind::Print, items, .. } => {
                items.iter().for_each(|&item| self.read(item));
            }
            &StmtKind::Call { call, .. } => {
                self.read(call);
                let is_intrinsic = |it: &Call| matches!(it.callee, Callee::Intrinsic(_));
                self.actions.extend(
                    (!self.body.call(call).is_some_and(is_intrinsic)).then_some(Action::Bulk),
                );
            }
            StmtKind::Decl(_) | StmtKind::Continue | StmtKind::Cycle(_) | StmtKind::Exit(_) => {}
            other => self.anything(other),
        }
    }

    fn anything(&mut self, statement: &StmtKind) {
        statement.for_each_expr(|expr| self.change_all(expr));
        self.actions.push(Action::Wait);
    }

    fn construct(&mut self, id: StmtId, construct: &Construct) {
        let body = self.body;
        match &construct.kind {
            ConstructKind::If(branches) => {
                let (mut tested, mut arms) = (Vec::new(), Vec::new());
                let mut is_exhaustive = false;
                for arm in branches {
                    match arm.guard.map(|guard| (guard, &body.typed(guard).value)) {
                        Some((_, Some(Const::Logical(false)))) => continue,
                        Some((guard, None)) => {
                            self.read(guard);
                            tested.extend(self.variables_in(guard));
                        }
                        Some((guard, _)) => (is_exhaustive, ()) = (true, self.read(guard)),
                        None => is_exhaustive = true,
                    }
                    arms.push(self.block(&arm.body));
                    if is_exhaustive {
                        break;
                    }
                }
                arms.extend((!is_exhaustive).then(Vec::new));
                self.actions.push(Action::Branch { tested, arms });
            }
            ConstructKind::Do { control, body: block, .. } => {
                let mut trips = None;
                let actions = self.nested(|this| {
                    if let DoControl::Counted(control) = control {
                        let value = |expr| body.typed(expr).as_integer();
                        let length = value(control.end).zip(value(control.start));
                        trips = length.and_then(|(last, first)| {
                            last.checked_sub(first)?
                                .checked_div(control.step.map_or(Some(1), value)?)?
                                .checked_add(1)
                        });
                        this.change_all(control.variable);
                    }
                    body.unit[id].kind.for_each_expr(|expr| this.read(expr));
                    block.iter().for_each(|&stmt| this.statement(stmt));
                });
                self.actions.push(Action::Loop { body: actions, span: body.span(id), trips });
            }
            ConstructKind::Block(block) => block.iter().for_each(|&stmt| self.statement(stmt)),
            ConstructKind::Associate { associations, body: block } => {
                // The selectors may change under their other names, at any time until the end.
                associations.iter().for_each(|it| self.change(it.selector));
                block.iter().for_each(|&stmt| self.statement(stmt));
                associations.iter().for_each(|it| self.change(it.selector));
            }
            _ => {
                let (mut tested, mut arms) = (Vec::new(), vec![Vec::new()]);
                body.unit[id].kind.for_each_expr(|expr| tested.extend(self.variables_in(expr)));
                body.unit[id].kind.for_each_block(|block| arms.push(self.block(block)));
                self.actions.push(Action::Branch { tested, arms });
            }
        }
    }

    fn assignment(&mut self, id: StmtId, target: ExprId, value: ExprId) {
        let body = self.body;
        let mut on_device = Vec::new();
        for side in [target, value] {
            self.designators(side, &mut |expr| {
                if matches!(body.typed(expr).cuda, Some(CudaAttr::Device | CudaAttr::Constant)) {
                    on_device.push(expr);
                }
            });
        }
        if !on_device.is_empty() || body.call(id).is_some() {
            self.actions.push(Action::Wait);
        }
        let is_element = |&expr: &ExprId| body.typed(expr).shape.is_scalar();
        if let Some(&element) =
            on_device.first().filter(|_| on_device.iter().all(is_element) && is_element(&target))
        {
            self.copy_element(element, &on_device);
        } else if !on_device.is_empty() {
            self.actions.push(Action::Bulk);
        }
        self.read(value);
        if body.typed(target).shape.is_scalar() {
            self.touch(target, true);
        }
        match self.path(body, target) {
            Some((root, name))
                if body.typed(target).shape.is_scalar() && body.call(id).is_none() =>
            {
                let assignments = self.assignments(root, &name, body.typed(target).ty, value);
                let action = match assignments.is_empty() {
                    true => Action::Change(self.numbering.variable(root)),
                    false => Action::Assign(assignments),
                };
                self.actions.push(action);
            }
            _ => self.change(target),
        }
    }

    fn copy_element(&mut self, element: ExprId, parts: &[ExprId]) {
        if let Some(name) = self.body.unit.last_name(element).filter(|_| self.is_plain_host) {
            let mut picked_by = Vec::new();
            for &part in parts {
                let root = self.body.root_symbol(part).map(|it| self.numbering.variable(it));
                picked_by
                    .extend(self.variables_in(part).into_iter().filter(|&it| Some(it) != root));
            }
            let (name, span) =
                (self.body.unit.spelling(name).as_str().into(), self.body.span(element));
            let sizes = self.body.parts(element).map(|it| self.body.symbol(it).shape.size());
            let elements = sizes.into_iter().try_fold(1i64, |all, it| all.checked_mul(it?));
            self.actions.push(Action::CopyElement { name, span, picked_by, elements });
        }
    }

    /// Visits the outermost designators whose values an expression uses.
    fn designators(&self, root: ExprId, visit: &mut dyn FnMut(ExprId)) {
        self.body.unit.walk_expr(root, |expr| match self.body.call(expr) {
            Some(call) => {
                matches!(call.callee, Callee::Intrinsic(name) if !is_inquiry(name.as_str()))
            }
            None if self.body.typed(expr).category == Category::Variable => {
                visit(expr);
                false
            }
            None => true,
        });
    }

    /// The effects of evaluating an expression.
    fn read(&mut self, root: ExprId) {
        let body = self.body;
        body.unit.walk_expr(root, |expr| {
            if let Some(call) = body.call(expr) {
                self.call(call);
            } else if let Expr::Apply { .. } = body.unit[expr]
                && body.typed(expr).category == Category::Unknown
            {
                self.change_all(expr);
                self.actions.extend([Action::Call, Action::Wait]);
            }
            true
        });
        let mut used = Vec::new();
        self.designators(root, &mut |expr| used.push(expr));
        used.into_iter().for_each(|expr| self.touch(expr, false));
    }

    fn call(&mut self, call: &Call) {
        let sema = self.body.sema;
        match call.callee {
            Callee::Constructor(_) => return,
            Callee::Intrinsic(name) if !INTRINSIC_SUBROUTINES.contains(&name.as_str()) => {
                match (name.as_str(), &call.args[..]) {
                    ("mod" | "modulo" | "iand", _) => self.actions.push(Action::Remainder),
                    // Those of `cudafor` run on the device, after what is running there.
                    ("sum" | "maxval" | "minval", &[Some(array), ..])
                        if self.body.typed(array).cuda == Some(CudaAttr::Managed)
                            && self.body.lookup(crate::name!("cudasuccess"), &[]).is_some() =>
                    {
                        self.actions.push(Action::Wait);
                    }
                    _ => {}
                }
                return;
            }
            _ => {}
        }
        let callee = call.callee.procedure();
        let dummies = callee.and_then(|it| sema.interface(it)).map_or(&[][..], |it| &it.dummies);
        for (index, actual) in call.args.iter().enumerate() {
            let dummy = dummies.get(index).copied().flatten().map(|it| sema.symbol(it));
            let is_kept =
                dummy.is_some_and(|it| it.intent == Some(Intent::In) || it.has(Attrs::VALUE));
            actual.iter().filter(|_| !is_kept).for_each(|&actual| self.change(actual));
        }
        if matches!(call.callee, Callee::Intrinsic(_)) {
            return;
        }
        match call.generic.or(callee).filter(|&it| sema.bundled_module(it).is_some()) {
            Some(routine) => {
                let name = sema.symbol(routine).name.as_str();
                self.actions.extend((!returns_at_once(name)).then_some(Action::Wait));
                if let ("cudamemcpy" | "cudamemcpyasync", &[Some(to), Some(from), Some(count), ..]) =
                    (name, &call.args[..])
                    && self.body.typed(count).as_integer() == Some(1)
                {
                    let is_upload = self.body.typed(to).cuda.is_some();
                    self.copy_element(if is_upload { to } else { from }, &[to, from]);
                }
            }
            None => self.actions.extend([Action::Call, Action::Wait]),
        }
    }

    fn change(&mut self, designator: ExprId) {
        if let Some(root) = self.body.root_symbol(designator) {
            self.actions.push(Action::Change(self.numbering.variable(root)));
        }
    }

    fn change_all(&mut self, root: ExprId) {
        let changes = self.variables_in(root).into_iter().map(Action::Change);
        self.actions.extend(changes);
    }

    fn variables_in(&mut self, root: ExprId) -> Vec<Variable> {
        let (body, mut found) = (self.body, Vec::new());
        body.unit.walk_expr(root, |expr| {
            if let Expr::Name(_) = body.unit[expr] {
                found.extend(body.root_symbol(expr).map(|it| self.numbering.variable(it)));
            }
            true
        });
        found
    }

    fn managed(&mut self, designator: ExprId) -> Option<Data> {
        let id = self.body.last_symbol(designator)?;
        let symbol = self.body.symbol(id);
        let is_managed = match (self.body.typed(designator).cuda, self.memory) {
            (Some(CudaAttr::Managed | CudaAttr::Unified), _) | (None, GpuMemory::Unified) => true,
            (None, GpuMemory::Managed) => symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER),
            _ => false,
        };
        // Two objects of one type share their components' symbols, and we could not tell them apart.
        (is_managed && self.is_plain_host && symbol.kind == SymbolKind::Variable).then(|| Data {
            variable: self.numbering.variable(id),
            name: symbol.spelling.as_str().into(),
            is_global: id.unit != self.body.id,
        })
    }

    fn touch(&mut self, designator: ExprId, is_write: bool) {
        if let Some(data) = self.managed(designator) {
            self.actions.push(Action::Touch { data, span: self.body.span(designator), is_write });
        }
    }

    fn launch(&mut self, id: StmtId, call: ExprId, chevrons: &Chevrons) {
        let (body, sema) = (self.body, self.body.sema);
        let (Some(grid), Some(block), Some(name)) =
            (chevrons.grid(), chevrons.block(), body.unit.last_name(call))
        else {
            return;
        };
        let call = body.call(call).filter(|call| !call.is_faulty);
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
            name: declared.map_or(name.name, |it| sema.symbol(it).name).as_str().into(),
            key: defined.map(|it| it.unit.id.0),
        };
        let dummies = defined
            .or(declared)
            .and_then(|it| sema.interface(it))
            .map_or(&[][..], |it| &it.dummies);
        let (mut arguments, mut data) = (Vec::new(), Vec::new());
        for (dummy, actual) in dummies.iter().zip(call.map_or(&[][..], |call| &call.args)) {
            let (&Some(dummy), &Some(actual)) = (dummy, actual) else { continue };
            let dummy = sema.symbol(dummy);
            let name = SmolStr::new(dummy.name.as_str());
            if !dummy.has(Attrs::VALUE) {
                data.extend(self.managed(actual).map(|it| (name, it.variable)));
            } else if matches!(dummy.ty, Type::Integer(_)) {
                arguments.push((name, self.term(actual)));
            }
        }
        let bytes: Option<Term> = chevrons.bytes().map(|it| self.term(it));
        let shape = Shape { grid: self.sizes(grid), block: self.sizes(block), bytes, arguments };
        let span = body.span(id);
        self.actions.push(Action::Launch(Box::new(Launch {
            span,
            kernel: kernel.clone(),
            shape,
            grid_span: body.span(grid),
            block_span: body.span(block),
            bytes_span: chevrons.bytes().map(|it| body.span(it)),
        })));
        self.actions.push(Action::Start(Box::new(Work { span, kernel: Some(kernel), data })));
    }

    fn kernel_loop(&mut self, id: StmtId, nest: &KernelDo) {
        let body = self.body;
        let (mut data, mut reduces) = (Vec::new(), !nest.reductions.is_empty());
        body.unit.walk_stmts(nest.body.as_slice(), &mut |stmt| {
            if let StmtKind::Assign { target, value } = body.unit[stmt].kind {
                self.change(target);
                if let Expr::Name(_) = body.unit[target] {
                    let own = self.variables_in(target);
                    reduces |= self.variables_in(value).iter().any(|it| own.contains(it));
                } else {
                    data.extend(self.managed(target).map(|it| (it.name, it.variable)));
                }
            }
        });
        self.actions.push(Action::Start(Box::new(Work {
            span: body.span(id),
            kernel: None,
            data,
        })));
        // The host waits for the result of a reduction.
        self.actions.extend(reduces.then_some(Action::Wait));
    }
}

/// Those that can set an integer.
const INTRINSIC_SUBROUTINES: &[&str] =
    &["system_clock", "mvbits", "move_alloc", "get_command_argument", "get_environment_variable"];

fn is_inquiry(name: &str) -> bool {
    const NAMES: &str = "size shape lbound ubound allocated associated present kind len sizeof \
        c_sizeof storage_size loc c_loc c_devloc huge tiny epsilon precision rank is_contiguous";
    NAMES.split(' ').any(|it| it == name)
}
