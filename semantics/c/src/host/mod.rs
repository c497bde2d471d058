//! The host statements of HIP and CUDA C as actions.

mod terms;

use cuf_base::workspace::{Db, File};
use cuf_ir::launches::host::{Action, Data, Numbering, Procedure, Variable, Work, returns_at_once};
use cuf_ir::launches::{KernelRef, Launch, Shape};
use cuf_syntax::c::looks_like_macro;
use rustc_hash::FxHashSet;

use crate::hir::{
    self, BinaryOp, Callee, Conversion, Execution, ExprId, ExprKind, Genericity, Program, StmtId,
    StmtKind, Storage, VariableId,
};
use crate::obstacles::Obstacle;

use crate::types::Type;

/// A copy of more bytes than this is not of one element.
const MAX_ELEMENT_BYTES: i128 = 16;

#[salsa::tracked(returns(deref))]
#[tracing::instrument(skip_all)]
pub fn procedures(db: &dyn Db, file: File) -> Vec<Procedure> {
    crate::layers(db, file).flat_map(|program| in_layer(db, file, program)).collect()
}

fn in_layer(db: &dyn Db, file: File, program: &Program) -> Vec<Procedure> {
    let lower = |function: &hir::Function| {
        let mut lowering = Lowering {
            db,
            file,
            program,
            numbering: Numbering::default(),
            actions: Vec::new(),
            managed: FxHashSet::default(),
            escaped: FxHashSet::default(),
            is_host: function.execution == Execution::Host,
            uses_device: false,
        };
        let actions = lowering.nested(|this| this.statement(function.body.expect("it is defined")));
        let Lowering { numbering, uses_device, .. } = lowering;
        uses_device.then(|| numbering.finish(function.span, actions))
    };
    let has_launches = program.exprs.values().any(|expr| matches!(expr.kind, ExprKind::Launch(_)));
    let is_wanted = |it: &&hir::Function| {
        it.body.is_some()
            && (it.execution == Execution::Host
                || has_launches && it.genericity == Genericity::Plain)
    };
    program.functions.values().filter(is_wanted).filter_map(lower).collect()
}

struct Lowering<'a> {
    db: &'a dyn Db,
    file: File,
    program: &'a Program,
    numbering: Numbering<VariableId>,
    actions: Vec<Action>,
    /// The pointers that have been given managed memory.
    managed: FxHashSet<VariableId>,
    /// The variables whose addresses have been taken.
    escaped: FxHashSet<VariableId>,
    is_host: bool,
    uses_device: bool,
}

impl<'a> Lowering<'a> {
    fn nested(&mut self, lower: impl FnOnce(&mut Self)) -> Vec<Action> {
        let outer = std::mem::take(&mut self.actions);
        lower(self);
        std::mem::replace(&mut self.actions, outer)
    }

    fn statement(&mut self, id: StmtId) {
        let program = self.program;
        let stmt = &program.stmts[id];
        match stmt.kind {
            StmtKind::Block(ref statements) => statements.iter().for_each(|&it| self.statement(it)),
            StmtKind::Declare(ref variables) => variables.iter().for_each(|&it| self.declare(it)),
            StmtKind::Expr(expr) => {
                let actions = self.nested(|this| this.effects(expr));
                let is_call = matches!(
                    program.exprs[expr].kind,
                    ExprKind::Call { .. } | ExprKind::Unknown(_)
                );
                let copies = actions.iter().any(|it| matches!(it, Action::CopyElement { .. }));
                let does_work = is_call && !copies && actions.contains(&Action::Call);
                self.actions.extend(actions.into_iter().chain(does_work.then_some(Action::Bulk)));
            }
            StmtKind::If { condition, then, otherwise } => {
                self.effects(condition);
                let arms = match program.integer_constant(condition) {
                    Some(0) => vec![otherwise],
                    Some(_) => vec![Some(then)],
                    None => vec![Some(then), otherwise],
                };
                let lower = |arm: Option<StmtId>| {
                    self.nested(|this| arm.into_iter().for_each(|it| this.statement(it)))
                };
                let arms = arms.into_iter().map(lower).collect();
                let tested = self.variables_in(condition);
                self.actions.push(Action::Branch { tested, arms });
            }
            StmtKind::Loop { condition: Some(condition), body, tests_last: true, .. }
                if program.integer_constant(condition) == Some(0) =>
            {
                self.statement(body);
            }
            StmtKind::Loop { condition, step, body, .. } => {
                let body = self.nested(|this| {
                    condition.into_iter().for_each(|it| this.effects(it));
                    this.statement(body);
                    step.into_iter().for_each(|it| this.effects(it));
                });
                let trips = condition.and_then(|it| self.upper_bound(it));
                self.actions.push(Action::Loop { body, span: stmt.span, trips });
            }
            StmtKind::Switch { value, body, .. } => {
                self.effects(value);
                let statements = match &program.stmts[body].kind {
                    StmtKind::Block(statements) => &statements[..],
                    _ => std::slice::from_ref(&body),
                };
                let mut arms = vec![Vec::new()];
                for case in
                    statements.split(|&it| matches!(program.stmts[it].kind, StmtKind::Case(_)))
                {
                    arms.push(self.nested(|this| case.iter().for_each(|&it| this.statement(it))));
                }
                let tested = self.variables_in(value);
                self.actions.push(Action::Branch { tested, arms });
            }
            StmtKind::Skipped { ref variables, ref statements } => {
                let mut body = self.nested(|this| variables.iter().for_each(|&it| this.change(it)));
                body.extend([Action::Call, Action::Wait]);
                body.extend(
                    self.nested(|this| statements.iter().for_each(|&it| this.statement(it))),
                );
                body.push(Action::Wait);
                self.actions.push(Action::Loop { body, span: stmt.span, trips: Some(1) });
            }
            StmtKind::Label(_) => self.actions.push(Action::Label),
            StmtKind::Return(value) => {
                value.into_iter().for_each(|it| self.effects(it));
                self.actions.push(Action::Return);
            }
            StmtKind::Case(_) | StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue => {}
        }
    }

    /// The `n` of `i < n`, which few loops pass.
    fn upper_bound(&self, condition: ExprId) -> Option<i64> {
        match self.program.exprs[self.unconverted(condition)].kind {
            ExprKind::Binary { op: BinaryOp::Less | BinaryOp::LessEqual, right, .. } => {
                self.program.integer_constant(right)?.try_into().ok()
            }
            _ => None,
        }
    }

    fn declare(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        let Some(value) = variable.initializer else { return self.change(id) };
        self.effects(value);
        if let Type::Reference(_) = self.program.types[variable.ty.ty] {
            self.escaped.extend(self.root(value).into_iter().chain([id]));
        }
        if variable.storage == Storage::Automatic {
            self.assign(id, &variable.name.text, variable.ty.ty, value);
        }
    }

    fn assign(&mut self, root: VariableId, path: &str, ty: crate::types::TypeId, value: ExprId) {
        let assignments = self.assignments(root, path, ty, value);
        if assignments.is_empty() || self.escaped.contains(&root) {
            self.change(root);
        } else {
            self.actions.push(Action::Assign(assignments));
        }
    }

    fn change(&mut self, id: VariableId) {
        self.actions.push(Action::Change(self.numbering.variable(id)));
    }

    /// The effects of evaluating an expression, operands first.
    fn effects(&mut self, root: ExprId) {
        // Each entry says whether its operands are done, and whether it is read or only named.
        let mut pending = vec![(root, false, true)];
        while let Some((id, is_ready, is_read)) = pending.pop() {
            if is_ready {
                self.effect(id, is_read);
                continue;
            }
            pending.push((id, true, is_read));
            let (kind, first) = (&self.program.exprs[id].kind, pending.len());
            kind.for_each_operand(|operand| {
                let is_read = match *kind {
                    ExprKind::AddressOf(_)
                    | ExprKind::Convert { conversion: Conversion::Decay, .. } => false,
                    ExprKind::Assign { place, .. } => operand != place,
                    ExprKind::Field { .. } | ExprKind::Swizzle { .. } => is_read,
                    _ => true,
                };
                pending.push((operand, false, is_read));
            });
            pending[first..].reverse();
        }
    }

    fn effect(&mut self, id: ExprId, is_read: bool) {
        let expr = &self.program.exprs[id];
        match expr.kind {
            ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Deref(_) if is_read => {
                self.touch(id, false)
            }
            ExprKind::Assign { place, value } => {
                self.touch(place, true);
                match (self.path(place), self.root(place)) {
                    (Some((root, path)), _) => {
                        self.managed.remove(&root);
                        self.assign(root, &path, self.program.exprs[place].ty, value);
                    }
                    (None, root) => root.into_iter().for_each(|it| self.change(it)),
                }
            }
            ExprKind::Update { place, .. } => {
                self.root(place).into_iter().for_each(|it| self.change(it))
            }
            ExprKind::AddressOf(place) => {
                if let Some((root, _)) = self.path(place) {
                    self.escaped.insert(root);
                    self.change(root);
                }
            }
            ExprKind::Binary { op: BinaryOp::Remainder | BinaryOp::BitAnd, .. } => {
                self.actions.push(Action::Remainder)
            }
            ExprKind::Launch(ref launch) => self.launch(id, launch),
            ExprKind::Statements { ref statements, .. } => {
                statements.iter().for_each(|&it| self.statement(it))
            }
            ExprKind::Call { ref arguments, .. } | ExprKind::Unknown(ref arguments) => {
                self.call(id, arguments)
            }
            _ => {}
        }
    }

    /// The name of what a call calls, also where we do not know that function.
    fn callee_name(&self, id: ExprId) -> Option<&'a str> {
        let expr = &self.program.exprs[id];
        match expr.kind {
            ExprKind::Call { callee: Callee::Builtin(builtin), .. } => Some(&builtin.name),
            ExprKind::Call { callee: Callee::Function(id), .. } => {
                Some(&self.program.functions[id].name.text)
            }
            ExprKind::Unknown(ref arguments) => {
                let name = self.program.unknown_callees.get(&id)?.trim_start_matches("std::");
                // A macro around a call, as for checking its status, does nothing of its own.
                let wraps_call = looks_like_macro(name) && self.holds_call(arguments);
                (!wraps_call).then_some(name)
            }
            _ => None,
        }
    }

    fn holds_call(&self, roots: &[ExprId]) -> bool {
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            let kind = &self.program.exprs[id].kind;
            if matches!(kind, ExprKind::Call { .. })
                || self.program.unknown_callees.contains_key(&id)
            {
                return true;
            }
            kind.for_each_operand(|operand| pending.push(operand));
        }
        false
    }

    /// Whether it is a `<<` of a class, as on a stream.
    fn is_output(&self, id: ExprId) -> bool {
        matches!(self.program.obstacles.exprs.get(&id), Some(Obstacle::Operator(it)) if it == "<<")
            || self.callee_name(id) == Some("operator<<")
    }

    fn call(&mut self, id: ExprId, arguments: &[ExprId]) {
        let program = self.program;
        let name = self.callee_name(id);
        let routine = name.and_then(|it| it.strip_prefix("hip").or(it.strip_prefix("cuda")));
        match (routine, arguments) {
            (Some("MallocManaged"), &[address, ..]) => self.managed.extend(self.root(address)),
            (
                Some("Memcpy" | "MemcpyAsync" | "MemcpyHtoD" | "MemcpyDtoH"),
                &[to, from, bytes, ..],
            ) if program.integer_constant(bytes).is_some_and(|it| it <= MAX_ELEMENT_BYTES)
                && self.is_host =>
            {
                let named =
                    self.root(to).map_or("".into(), |it| program.variables[it].name.text.clone());
                let roots =
                    [to, from].map(|it| self.root(it).map(|it| self.numbering.variable(it)));
                let mut picked_by = [self.variables_in(to), self.variables_in(from)].concat();
                picked_by.retain(|&it| !roots.contains(&Some(it)));
                let span = program.exprs[id].span;
                self.actions.push(Action::CopyElement {
                    name: named,
                    span,
                    picked_by,
                    elements: None,
                });
                self.uses_device = true;
            }
            _ => {}
        }
        let is_library =
            matches!(program.exprs[id].kind, ExprKind::Call { callee: Callee::Builtin(_), .. });
        let only_reads =
            name.is_some_and(|it| terms::PURE_FUNCTIONS.contains(&it) || it.ends_with("assert"));
        let is_output = self.is_output(id);
        for &argument in arguments.iter().filter(|_| !only_reads && !is_output) {
            // A place that is passed as such may be bound to a reference.
            if let Some((root, _)) = self.path(argument) {
                self.change(root);
            }
        }
        match name {
            Some("exit" | "abort") => self.actions.push(Action::Return),
            Some(name) if routine.is_some() => {
                self.actions.extend((!returns_at_once(name)).then_some(Action::Wait))
            }
            Some(_) if !is_library && !only_reads => {
                self.actions.extend([Action::Call, Action::Wait])
            }
            _ => {}
        }
    }

    /// The variable that a place or a pointer starts from.
    fn root(&self, mut id: ExprId) -> Option<VariableId> {
        loop {
            id = match self.program.exprs[id].kind {
                ExprKind::Variable(variable) => return Some(variable),
                ExprKind::Load(inner)
                | ExprKind::Deref(inner)
                | ExprKind::AddressOf(inner)
                | ExprKind::Index { pointer: inner, .. }
                | ExprKind::Field { base: inner, .. }
                | ExprKind::Swizzle { base: inner, .. }
                | ExprKind::Convert { operand: inner, .. }
                | ExprKind::Binary { op: BinaryOp::PointerAdd, left: inner, .. } => inner,
                _ => return None,
            };
        }
    }

    fn variables_in(&mut self, root: ExprId) -> Vec<Variable> {
        let (mut pending, mut found) = (vec![root], Vec::new());
        while let Some(id) = pending.pop() {
            match self.program.exprs[id].kind {
                ExprKind::Variable(variable) => found.push(self.numbering.variable(variable)),
                ref kind => kind.for_each_operand(|operand| pending.push(operand)),
            }
        }
        found
    }

    fn managed(&mut self, expr: ExprId) -> Option<Data> {
        let id = self.root(expr).filter(|_| self.is_host)?;
        let variable = &self.program.variables[id];
        let is_global = variable.storage == Storage::Managed;
        (is_global || self.managed.contains(&id)).then(|| Data {
            variable: self.numbering.variable(id),
            name: variable.name.text.clone(),
            is_global,
        })
    }

    fn touch(&mut self, place: ExprId, is_write: bool) {
        // A pointer to managed memory is itself on the host.
        if let Some(data) =
            self.managed(place).filter(|it| it.is_global || self.path(place).is_none())
        {
            self.actions.push(Action::Touch {
                data,
                span: self.program.exprs[place].span,
                is_write,
            });
        }
    }

    fn launch(&mut self, id: ExprId, launch: &hir::Launch) {
        let program = self.program;
        self.uses_device = true;
        let function = launch.kernel.map(|it| &program.functions[it]);
        let is_defined = function.is_some_and(|it| it.is_defined());
        let kernel = KernelRef {
            file: self.file.id(self.db),
            name: function.map(|it| it.name.text.clone()).unwrap_or_default(),
            key: function.filter(|_| is_defined).map(|it| it.identity.item()),
        };
        let (mut arguments, mut data) = (Vec::new(), Vec::new());
        for (&parameter, &actual) in
            function.iter().flat_map(|it| &it.parameters).zip(&launch.arguments)
        {
            let parameter = &program.variables[parameter];
            let name = parameter.name.text.clone();
            if self.is_integer(parameter.ty.ty) {
                arguments.push((name, self.term(actual)));
            } else if let Type::Pointer(_) = program.types[parameter.ty.ty] {
                data.extend(self.managed(actual).map(|it| (name, it.variable)));
            }
        }
        let bytes = launch.shared_bytes.map(|it| self.term(it));
        let shape = Shape {
            grid: self.sizes(launch.grid),
            block: self.sizes(launch.block),
            bytes,
            arguments,
        };
        let span_of = |expr: ExprId| program.exprs[expr].span;
        self.actions.push(Action::Launch(Box::new(Launch {
            span: span_of(id),
            kernel: kernel.clone(),
            shape,
            grid_span: span_of(launch.grid),
            block_span: span_of(launch.block),
            bytes_span: launch.shared_bytes.map(span_of),
        })));
        self.actions.push(Action::Start(Box::new(Work {
            span: span_of(id),
            kernel: Some(kernel),
            data,
        })));
    }
}
