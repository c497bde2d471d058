//! What evaluating an expression reads and writes.

use std::hash::{Hash, Hasher};

use cuf_ir::flow::{self, Comparison, Label, Step, Test, Traits};
use cuf_syntax::Span;
use rustc_hash::FxHasher;

use super::Lowering;
use super::variables::Part;
use crate::hir::{BinaryOp, Conversion, ExprId, ExprKind, UnaryOp, VariableId};
use crate::types::{Type, TypeId};

/// A deeper expression may do anything to what it names.
const MAX_DEPTH: u32 = 200;

impl Lowering<'_> {
    pub(super) fn expression_statement(&mut self, id: ExprId) {
        match self.program.exprs[id].kind {
            ExprKind::Call { .. } | ExprKind::Unknown(_) => {
                self.call(id, flow::CallForm::Statement)
            }
            ExprKind::Convert { conversion: Conversion::Discard, operand } => {
                if !matches!(
                    self.program.exprs[operand].kind,
                    ExprKind::Load(_) | ExprKind::Variable(_)
                ) {
                    self.expression_statement(operand)
                }
            }
            ExprKind::Comma { first, second } if self.depth < MAX_DEPTH => {
                self.depth += 1;
                [first, second].into_iter().for_each(|it| self.expression_statement(it));
                self.depth -= 1;
            }
            ExprKind::Assign { .. } | ExprKind::Update { .. } => self.locate(id),
            _ => self.evaluate(id),
        }
    }

    /// For a value that goes somewhere we do not follow, so that what it points to escapes.
    pub(super) fn evaluate(&mut self, id: ExprId) {
        if self.depth == MAX_DEPTH {
            return self.anything_to(id);
        }
        self.depth += 1;
        let expr = &self.program.exprs[id];
        match self.program.types[expr.ty] {
            _ if expr.place.is_some() => self.bind(id),
            Type::Pointer(_) => {
                if let Some(target) = self.address(id) {
                    self.escape(target, id);
                }
                self.escape_behind(id);
            }
            _ => self.compute(id),
        }
        self.depth -= 1;
    }

    /// Through the address of a pointer, others may reach what it points to, or point it anywhere.
    pub(super) fn escape_behind(&mut self, address: ExprId) {
        if let Some(pointer) = self.addressed_pointer(address) {
            let buffer = self.variable(pointer, Part::Buffer);
            self.escape(buffer, address);
        }
    }

    /// For a place that a reference is bound to.
    pub(super) fn bind(&mut self, place: ExprId) {
        self.locate(place);
        if let Some(holder) = self.holder(place) {
            self.escape(holder, place);
        }
    }

    /// Evaluates a pointer, and gives what it points into.
    pub(super) fn address(&mut self, pointer: ExprId) -> Option<flow::VariableId> {
        self.read_pointer(pointer);
        self.pointee(pointer)
    }

    fn read_pointer(&mut self, mut pointer: ExprId) {
        loop {
            pointer = match self.program.exprs[pointer].kind {
                ExprKind::AddressOf(place)
                | ExprKind::Convert { conversion: Conversion::Decay, operand: place } => {
                    break self.locate(place);
                }
                ExprKind::Convert { conversion: Conversion::Pointer, operand } => operand,
                ExprKind::Binary {
                    op: BinaryOp::PointerAdd | BinaryOp::PointerSubtract,
                    left,
                    right,
                } => {
                    self.evaluate(right);
                    left
                }
                _ => break self.compute(pointer),
            };
        }
    }

    /// Evaluates what picks a place.
    pub(super) fn locate(&mut self, mut place: ExprId) {
        loop {
            place = match self.program.exprs[place].kind {
                ExprKind::Variable(_) => return,
                ExprKind::Field { base, .. } | ExprKind::Swizzle { base, .. } => base,
                ExprKind::Lane { base, index } => {
                    self.evaluate(index);
                    base
                }
                ExprKind::Deref(pointer) => return self.read_pointer(pointer),
                ExprKind::Index { pointer, index } => {
                    self.evaluate(index);
                    return self.read_pointer(pointer);
                }
                _ => return self.compute(place),
            };
        }
    }

    pub(super) fn load(&mut self, place: ExprId) {
        self.record_touch(place);
        self.locate(place);
        if let Some(variable) = self.holder(place) {
            self.mentioned.push(variable);
            let mut access = self.b.access(variable, self.program.exprs[place].span, true);
            access.side = self.b.side;
            self.b.push(Step::Read(access));
        }
    }

    pub(super) fn compute(&mut self, id: ExprId) {
        let (program, expr) = (self.program, &self.program.exprs[id]);
        match expr.kind {
            ExprKind::Load(place) => self.load(place),
            ExprKind::Assign { place, value } => {
                self.evaluate(value);
                self.locate(place);
                if let Some(variable) = self.holder(place) {
                    let (ty, span) = (program.exprs[place].ty, program.exprs[place].span);
                    self.store(self.path(place), variable, ty, value, span);
                }
                self.record_touch(place);
                self.record_store(place, value, false);
            }
            ExprKind::Update { place, value, .. } => {
                self.load(place);
                self.compute(value);
                if let Some(variable) = self.holder(place) {
                    self.step_counter(variable, place, value);
                    self.write(variable, program.exprs[place].span);
                }
                self.record_store(place, value, true);
                if let Type::Pointer(_) = program.types[expr.ty]
                    && let Some(buffer) = self.pointee(place)
                {
                    self.escape(buffer, place);
                }
            }
            ExprKind::Conditional { condition, then, otherwise } if self.is_scalar(condition) => {
                self.choose(condition, |this, passed| {
                    this.evaluate(if passed { then } else { otherwise })
                })
            }
            ExprKind::Binary { op: BinaryOp::And | BinaryOp::Or, .. } if self.is_scalar(id) => {
                self.choose(id, |_, _| {})
            }
            ExprKind::Statements { ref statements, value } => {
                statements.iter().for_each(|&it| self.statement(it));
                value.into_iter().for_each(|it| self.evaluate(it));
            }
            ExprKind::Convert { conversion: Conversion::Discard, .. } => {
                self.expression_statement(id)
            }
            ExprKind::Convert { conversion: Conversion::PointerToInteger, operand }
                if program.scalar(expr.ty).is_some_and(|it| it.size() == 1) =>
            {
                self.read_pointer(operand)
            }
            ExprKind::Call { .. } | ExprKind::Unknown(_) => self.call(id, flow::CallForm::Function),
            ExprKind::Launch(ref launch) => self.launch(id, launch),
            ExprKind::Block(_) => {
                self.b.variables_mut().iter_mut().for_each(|it| it.traits |= Traits::ALIASED)
            }
            ExprKind::Variable(_) => self.bind(id),
            ref kind => {
                if let ExprKind::Binary { op: BinaryOp::Remainder | BinaryOp::BitAnd, .. } = kind {
                    self.b.note_remainder();
                }
                self.record_arithmetic(id);
                kind.for_each_operand(|it| self.evaluate(it));
            }
        }
    }

    fn is_scalar(&self, id: ExprId) -> bool {
        self.program.scalar(self.program.exprs[id].ty).is_some()
    }

    /// `path` is given for a variable or a member of one.
    pub(super) fn store(
        &mut self,
        path: Option<(VariableId, String)>,
        variable: flow::VariableId,
        ty: TypeId,
        value: ExprId,
        span: Span,
    ) {
        if let Some((root, path)) = path {
            if let Type::Pointer(_) = self.program.types[self.program.variables[root].ty.ty] {
                self.repoint(root, value, span);
            }
            if self.follows_integers() && !self.b.variable(variable).is(Traits::ALIASED) {
                let assignments = self.assignments(root, &path, ty, value);
                if !assignments.is_empty() {
                    self.b.push(Step::Assign(assignments));
                }
            }
        }
        self.write(variable, span);
    }

    /// Follows `i++` and `i += n`, by which hosts number a kernel's arguments.
    fn step_counter(&mut self, variable: flow::VariableId, place: ExprId, value: ExprId) {
        if self.recorder.is_some()
            && !self.b.variable(variable).is(Traits::ALIASED)
            && let Some(assignment) = self.stepped(place, value)
        {
            self.b.push(Step::Assign(vec![assignment]));
        }
    }

    /// A pointer that is given anything but fresh memory may share its buffer with another.
    fn repoint(&mut self, pointer: VariableId, mut value: ExprId, span: Span) {
        while let ExprKind::Convert { operand, .. } = self.program.exprs[value].kind {
            value = operand;
        }
        let buffer = self.variable(pointer, Part::Buffer);
        let is_fresh = matches!(self.program.exprs[value].kind, ExprKind::Integer(_))
            || matches!(self.callee_name(value), Some("malloc" | "calloc"));
        if !is_fresh {
            self.b.variable(buffer).traits |= Traits::ALIASED;
            self.b.variable(buffer).memory = flow::Memory::Host;
        }
        let how = match self.callee_name(value) {
            Some("malloc") => flow::Allocation::Fresh,
            _ => flow::Allocation::Maybe,
        };
        self.b.push(Step::Allocate { variable: buffer, span, how });
    }

    fn write(&mut self, variable: flow::VariableId, span: Span) {
        let access = flow::Access { side: self.b.side, ..self.b.access(variable, span, true) };
        self.b.push(Step::Write(access));
    }

    /// For code that we cannot read: it may set all that it names, and keep its address.
    pub(super) fn anything_to(&mut self, root: ExprId) {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if let ExprKind::Variable(named) = self.program.exprs[id].kind {
                for part in [Part::Itself, Part::Buffer] {
                    let variable = self.variable(named, part);
                    self.escape(variable, id);
                }
            }
            self.program.exprs[id].kind.for_each_operand(|it| pending.push(it));
        }
    }

    pub(super) fn test(&mut self, condition: ExprId, passed: Label, failed: Label) {
        let (program, id) = (self.program, self.unconverted_truth(condition));
        if let Some(value) = program.integer_constant(condition) {
            return self.b.jump([if value != 0 { passed } else { failed }]);
        }
        self.depth += 1;
        match program.exprs[id].kind {
            _ if self.depth >= MAX_DEPTH => {
                self.anything_to(id);
                self.b.jump([passed, failed]);
            }
            ExprKind::Unary { op: UnaryOp::Not, operand } => self.test(operand, failed, passed),
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                let second = self.b.label();
                match op {
                    BinaryOp::And => self.test(left, second, failed),
                    _ => self.test(left, passed, second),
                }
                self.b.enter(second);
                self.test(right, passed, failed);
            }
            _ => {
                self.mentioned.clear();
                self.evaluate(id);
                let test = self.describe_test(id);
                self.b.branch(test, passed, failed);
            }
        }
        self.depth -= 1;
    }

    /// Without the conversions between `bool` and `int` that C puts around a truth value.
    fn unconverted_truth(&self, condition: ExprId) -> ExprId {
        let inner = self.unconverted(condition);
        let is_truth =
            self.program.scalar(self.program.exprs[inner].ty).is_some_and(|it| !it.is_float());
        if is_truth { inner } else { condition }
    }

    /// The test must have just been evaluated.
    pub(super) fn describe_test(&mut self, id: ExprId) -> Test {
        let mut hasher = FxHasher::default();
        let (mut answer, mut comparison) = (true, Comparison::Other);
        if let ExprKind::Binary { op, left, right } = self.program.exprs[id].kind {
            let asked = match op {
                BinaryOp::NotEqual => BinaryOp::Equal,
                BinaryOp::GreaterEqual => BinaryOp::Less,
                BinaryOp::LessEqual => BinaryOp::Greater,
                other => other,
            };
            (answer, comparison) = (asked == op, self.comparison(asked, left, right));
            (asked as u8, self.spelling(left), self.spelling(right)).hash(&mut hasher);
        } else {
            self.spelling(id).hash(&mut hasher);
        }
        let variables = self.mentioned.drain(..).collect();
        Test {
            span: self.program.exprs[id].span,
            question: hasher.finish(),
            answer,
            variables,
            comparison,
        }
    }

    fn comparison(&self, op: BinaryOp, left: ExprId, right: ExprId) -> Comparison {
        let program = self.program;
        let is_variable = matches!(program.exprs[self.unconverted(left)].kind, ExprKind::Load(it)
            if matches!(program.exprs[it].kind, ExprKind::Variable(_)));
        match (op, program.integer_constant(right)) {
            _ if program.scalar(program.exprs[left].ty).is_some_and(|it| it.is_float()) => {
                Comparison::Reals
            }
            (BinaryOp::Less | BinaryOp::Greater, _) => Comparison::Order,
            (BinaryOp::Equal, Some(value)) if is_variable => {
                value.try_into().map_or(Comparison::Other, Comparison::Equal)
            }
            _ => Comparison::Other,
        }
    }

    /// Equal for expressions that are written alike.
    pub(super) fn spelling(&self, root: ExprId) -> u64 {
        let (mut pending, mut hasher) = (vec![root], FxHasher::default());
        while let Some(id) = pending.pop() {
            let kind = &self.program.exprs[id].kind;
            match *kind {
                ExprKind::Convert { .. } => {}
                ExprKind::Variable(variable) => variable.hash(&mut hasher),
                ExprKind::Integer(value) => value.hash(&mut hasher),
                ExprKind::Float(value) => value.to_bits().hash(&mut hasher),
                ExprKind::Field { index, .. } => index.hash(&mut hasher),
                ExprKind::Swizzle { ref lanes, .. } => lanes.hash(&mut hasher),
                ExprKind::Binary { op, .. } => (op as u8).hash(&mut hasher),
                ExprKind::BuiltinVariable(builtin) => builtin.name.hash(&mut hasher),
                ExprKind::Call { .. } | ExprKind::Unknown(_) => {
                    self.callee_name(id).hash(&mut hasher)
                }
                _ => std::mem::discriminant(kind).hash(&mut hasher),
            }
            kind.for_each_operand(|it| pending.push(it));
        }
        hasher.finish()
    }
}
