//! Expressions, for their values.

use cuf_ir::{BinaryOp, Block, Mode, Predicate, Rounding, Type, UnaryOp, Value, Variable};
use smallvec::{SmallVec, smallvec};

use super::function::Lowering;
use super::{Lanes, Shape, value_type};
use crate::Constant;
use crate::hir::{self, Callee, Conversion, ExprId, ExprKind, Storage};
use crate::types::{self, Scalar, TypeId};

/// Chains of binary operators do not count, however long.
const MAX_DEPTH: u32 = 4_000;

impl Lowering<'_, '_> {
    /// Runs `lower` one level deeper, unless that passes the limit.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.depth < MAX_DEPTH).then(|| {
            self.depth += 1;
            let result = lower(self);
            self.depth -= 1;
            result
        })
    }

    pub fn too_deep<T>(&mut self, refuse: impl FnOnce(&mut Self, &str) -> T) -> T {
        refuse(self, &format!("code that is nested more than {MAX_DEPTH} deep"))
    }

    /// The lanes always have the form of the expression's type.
    pub fn value(&mut self, id: ExprId) -> Lanes {
        if let Some((_, lanes)) = self.early.take_if(|it| it.0 == id) {
            return lanes;
        }
        let expr = &self.program.exprs[id];
        self.b.span = expr.span;
        let lanes = match self.nested(|this| this.unchecked_value(id)) {
            Some(lanes) => lanes,
            None => self.too_deep(|this, what| this.unsupported_lanes(what, expr.ty, &[])),
        };
        self.b.span = expr.span;
        self.conform(lanes, expr.ty)
    }

    pub fn discard(&mut self, id: ExprId) {
        let expr = &self.program.exprs[id];
        match expr.kind {
            _ if expr.place.is_none() => _ = self.value(id),
            // Its address would keep the variables out of registers.
            ExprKind::Conditional { condition, then, otherwise } if self.depth < MAX_DEPTH => {
                self.nested(|this| {
                    this.choose(condition, [then, otherwise], (Type::Void, 0), |this, arm| {
                        this.discard(arm);
                        Lanes::new()
                    })
                });
            }
            _ => _ = self.place(id),
        }
    }

    /// The value of a scalar that the checker can work out.
    pub fn known_value(&mut self, id: ExprId) -> Option<Value> {
        let ty = value_type(self.program.scalar(self.program.exprs[id].ty)?);
        Some(match self.program.constant(id)? {
            Constant::Integer(value) => self.b.integer(ty, value as i64),
            Constant::Float(value) if value.is_nan() => return None,
            Constant::Float(value) => self.b.number(ty, value),
        })
    }

    fn unchecked_value(&mut self, id: ExprId) -> Lanes {
        let expr = &self.program.exprs[id];
        let shape = self.unit.shape(expr.ty);
        let (ty, count) = shape.lanes();
        match expr.kind {
            _ if !self.is_plain(expr.ty) => {
                let place = self.temporary(expr.ty);
                self.construct(&place, id);
                self.destroy_after_expression(&place);
                smallvec![place.pointer]
            }
            _ if expr.place.is_some() => self.read(id),
            ExprKind::Load(place) => self.read(place),
            ExprKind::Integer(value) if ty.is_float() => {
                smallvec![self.b.number(ty, value as f64); count]
            }
            ExprKind::Integer(value) => smallvec![self.b.integer(ty, value as i64); count],
            ExprKind::Float(value) => smallvec![self.b.number(ty, value); count],
            ExprKind::BuiltinVariable(builtin) => self.builtin_variable(builtin, expr.ty),
            ExprKind::AddressOf(place) => smallvec![self.address(place)],
            ExprKind::Field { .. } | ExprKind::Lane { .. } => self.read(id),
            ExprKind::Swizzle { base, ref lanes } => {
                let base = self.value(base);
                let lane = |&lane: &u8| {
                    base.get(usize::from(lane)).copied().unwrap_or_else(|| self.b.undefined(ty))
                };
                lanes.iter().map(lane).collect()
            }
            ExprKind::Convert { conversion, operand } => self.conversion(id, conversion, operand),
            ExprKind::Unary { op, operand } => self.unary(id, op, operand),
            ExprKind::Binary { .. } if self.short_circuit(id).is_some() => {
                let truths = [true, false].map(|truth| self.b.boolean(truth));
                self.choose(id, truths, (Type::I1, 1), |_, truth| smallvec![truth])
            }
            ExprKind::Binary { .. } => self.binary_chain(id),
            ExprKind::Assign { place, value } => self.assign(place, value).1,
            ExprKind::Update { place, value, postfix } => self.update(place, value, postfix).1,
            ExprKind::Current => self.current.clone(),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(id, condition, [then, otherwise])
            }
            ExprKind::Comma { first, second } => {
                self.discard(first);
                self.value(second)
            }
            ExprKind::Call { callee: Callee::Function(function), ref arguments } => {
                self.call(function, arguments, None, expr.span)
            }
            ExprKind::Call { callee: Callee::Builtin(builtin), ref arguments } => {
                self.builtin_call(id, builtin, arguments)
            }
            ExprKind::Vector(ref parts) => {
                parts.iter().flat_map(|&part| self.value(part)).collect()
            }
            ExprKind::Aggregate(_) | ExprKind::Members(_) if shape == Shape::Object => {
                let place = self.temporary(expr.ty);
                self.initialize(&place, id);
                smallvec![place.pointer]
            }
            ExprKind::Aggregate(ref parts) if parts.is_empty() => smallvec![self.b.zero(ty); count],
            ExprKind::Statements { ref statements, value } => self.scope(|this| {
                statements.iter().for_each(|&statement| this.stmt(statement));
                value
                    .map_or_else(Lanes::new, |value| this.full_expression(|this| this.value(value)))
            }),
            ExprKind::Call { callee: Callee::Block(_), .. } | ExprKind::Block(_) => {
                self.unsupported_lanes("a block", expr.ty, &[])
            }
            ExprKind::Launch(_) => {
                self.unsupported_lanes("a launch from device code", expr.ty, &[])
            }
            ExprKind::Function(_) => self.unsupported_lanes("a function pointer", expr.ty, &[]),
            _ => self.unknown_expr(id, expr.ty),
        }
    }

    fn read(&mut self, place: ExprId) -> Lanes {
        let expr = &self.program.exprs[place];
        if let ExprKind::Variable(id) = expr.kind
            && self.program.variables[id].storage != Storage::Automatic
            && self.unit.shape(expr.ty) != Shape::Object
            && let Some(initializer) = self.program.constant_initializer(id)
        {
            match self.known_value(initializer) {
                Some(value) => return smallvec![value],
                None if self.unit.shape(expr.ty) == Shape::Pointer => {
                    return self.value(initializer);
                }
                None => {}
            }
        }
        let place = self.place(place);
        self.load(&place)
    }

    fn unary(&mut self, id: ExprId, op: hir::UnaryOp, operand: ExprId) -> Lanes {
        let (lanes, expr) = (self.value(operand), &self.program.exprs[id]);
        self.b.span = expr.span;
        let shape = self.unit.shape(expr.ty);
        let lane = |&lane: &Value| match op {
            _ if self.b.ty(lane) == Type::Ptr => lane,
            hir::UnaryOp::Negate => self.b.unary(UnaryOp::Neg, lane),
            hir::UnaryOp::Complement => self.b.unary(UnaryOp::Not, lane),
            hir::UnaryOp::Not => {
                let zero = self.b.zero_like(lane);
                let is_zero = self.b.compare(Predicate::Eq, lane, zero);
                self.truth(is_zero, shape)
            }
        };
        lanes.iter().map(lane).collect()
    }

    /// The operands of a scalar `&&` or `||`, and whether it is the first.
    fn short_circuit(&self, id: ExprId) -> Option<(ExprId, ExprId, bool)> {
        let expr = &self.program.exprs[id];
        match expr.kind {
            ExprKind::Binary { op: op @ (hir::BinaryOp::And | hir::BinaryOp::Or), left, right } => {
                (expr.ty == TypeId::BOOL).then_some((left, right, op == hir::BinaryOp::And))
            }
            _ => None,
        }
    }

    /// A `bool` without the trips through `int` that C gives it.
    fn bare_condition(&self, mut id: ExprId) -> ExprId {
        let converted = |id: ExprId| match self.program.exprs[id].kind {
            ExprKind::Convert { conversion: Conversion::Numeric, operand } => Some(operand),
            _ => None,
        };
        while let Some(inner) = converted(id).and_then(converted)
            && self.program.exprs[inner].ty == TypeId::BOOL
        {
            id = inner;
        }
        id
    }

    /// Ends the current block.
    pub fn branch_on(&mut self, condition: ExprId, mut then: Block, mut otherwise: Block) {
        let mut id = self.bare_condition(condition);
        // The right operands along the left spine, each with its block and its targets.
        let mut later = Vec::new();
        loop {
            if let ExprKind::Unary { op: hir::UnaryOp::Not, operand } = self.program.exprs[id].kind
            {
                (id, then, otherwise) = (self.bare_condition(operand), otherwise, then);
            } else if let Some((left, right, is_and)) = self.short_circuit(id) {
                let middle = self.b.add_block();
                later.push((right, middle, then, otherwise));
                *(if is_and { &mut then } else { &mut otherwise }) = middle;
                id = self.bare_condition(left);
            } else {
                break;
            }
        }
        let truth = self.value(id);
        let truth = self.conform(truth, TypeId::BOOL)[0];
        self.b.branch(truth, then, otherwise);
        self.lifetimes.conditions += 1;
        for (right, middle, then, otherwise) in later.into_iter().rev() {
            self.b.switch_to(middle);
            if self.nested(|this| this.branch_on(right, then, otherwise)).is_none() {
                let truth = self.too_deep(|this, what| this.unsupported(what, Type::I1, &[]));
                self.b.branch(truth, then, otherwise);
            }
        }
        self.lifetimes.conditions -= 1;
    }

    /// Evaluates only the arm that the condition picks.
    pub fn choose<Arm>(
        &mut self,
        condition: ExprId,
        arms: [Arm; 2],
        (ty, count): (Type, usize),
        evaluate: impl Fn(&mut Self, Arm) -> Lanes,
    ) -> Lanes {
        let results: SmallVec<[Variable; 4]> = (0..count).map(|_| self.b.variable(ty)).collect();
        let [then, otherwise, end] = [(); 3].map(|()| self.b.add_block());
        self.branch_on(condition, then, otherwise);
        self.lifetimes.conditions += 1;
        for (block, arm) in [then, otherwise].into_iter().zip(arms) {
            self.b.switch_to(block);
            for (&result, lane) in results.iter().zip(evaluate(self, arm)) {
                self.b.set(result, lane);
            }
            self.b.jump(end);
        }
        self.lifetimes.conditions -= 1;
        self.b.switch_to(end);
        results.iter().map(|&result| self.b.get(result)).collect()
    }

    fn conditional(&mut self, id: ExprId, condition: ExprId, arms: [ExprId; 2]) -> Lanes {
        let ty = self.program.exprs[id].ty;
        let shape = self.unit.shape(ty);
        if let Shape::Numbers(_, 2..) = self.unit.shape(self.program.exprs[condition].ty) {
            let tests = self.value(condition);
            let [then, otherwise] = arms.map(|arm| self.argument(arm, ty));
            let lane = |((&test, if_true), if_false)| {
                let is_set = self.b.top_bit(test);
                self.b.select(is_set, if_true, if_false)
            };
            return tests.iter().zip(then).zip(otherwise).map(lane).collect();
        }
        if shape != Shape::Object {
            return self.choose(condition, arms, shape.lanes(), |this, arm| this.argument(arm, ty));
        }
        let result = self.temporary(ty);
        self.choose(condition, arms, (Type::Void, 0), |this, arm| {
            this.initialize(&result, arm);
            Lanes::new()
        });
        smallvec![result.pointer]
    }

    fn binary_chain(&mut self, mut id: ExprId) -> Lanes {
        let mut chain: SmallVec<[_; 4]> = SmallVec::new();
        while let ExprKind::Binary { op, left, right } = self.program.exprs[id].kind
            && self.short_circuit(id).is_none()
        {
            chain.push((id, op, left, right));
            id = left;
        }
        let mut lanes = self.value(id);
        for (id, op, left, right) in chain.into_iter().rev() {
            lanes = self.binary(id, op, (&lanes, self.program.exprs[left].ty), right);
            lanes = self.conform(lanes, self.program.exprs[id].ty);
        }
        lanes
    }

    fn binary(
        &mut self,
        id: ExprId,
        op: hir::BinaryOp,
        (left, ty): (&[Value], TypeId),
        right: ExprId,
    ) -> Lanes {
        use hir::BinaryOp::*;
        let expr = &self.program.exprs[id];
        let right = match op {
            PointerAdd | PointerSubtract => smallvec![self.index(right)],
            _ => self.argument(right, ty),
        };
        self.b.span = expr.span;
        let shape = self.unit.shape(expr.ty);
        let scalar = match (op, &self.program.types[ty], self.unit.shape(ty)) {
            (
                PointerAdd | PointerSubtract | PointerDifference,
                types::Type::Pointer(pointee),
                _,
            ) => {
                let size = self.size_of(pointee.ty);
                return smallvec![self.pointer_arithmetic(op, left[0], right[0], size)];
            }
            (PointerAdd | PointerSubtract | PointerDifference, ..) => None,
            (Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual, _, Shape::Pointer) => {
                Some(Scalar::ULong)
            }
            (_, _, Shape::Numbers(scalar, _)) => Some(scalar),
            _ => None,
        };
        let Some(scalar) = scalar else {
            return self.unsupported_lanes(
                &self.program.expr_obstacle(id).0,
                expr.ty,
                &[left, &right].concat(),
            );
        };
        left.iter()
            .zip(right)
            .map(|(&left, right)| self.operator(op, scalar, shape, left, right))
            .collect()
    }

    fn pointer_arithmetic(
        &mut self,
        op: hir::BinaryOp,
        left: Value,
        right: Value,
        size: u64,
    ) -> Value {
        match op {
            hir::BinaryOp::PointerAdd => self.b.advance(left, right, size),
            hir::BinaryOp::PointerSubtract => {
                let zero = self.b.zero_like(right);
                let back = self.b.arithmetic(BinaryOp::Sub, zero, right);
                self.b.advance(left, back, size)
            }
            _ => {
                let [left, right] = [left, right].map(|pointer| self.b.bitcast(pointer, Type::I64));
                let bytes = self.b.binary(BinaryOp::Sub, left, right);
                match size.is_power_of_two() {
                    true => self.immediate(BinaryOp::Shr, bytes, size.ilog2().into()),
                    false => self.immediate(BinaryOp::Div, bytes, size as i64),
                }
            }
        }
    }

    /// One lane of an operator whose operands are `scalar` and whose result is `shape`.
    pub fn operator(
        &mut self,
        op: hir::BinaryOp,
        scalar: Scalar,
        shape: Shape,
        left: Value,
        mut right: Value,
    ) -> Value {
        use hir::BinaryOp::*;
        let signed = scalar.is_signed_integer() || scalar.is_float();
        let test = |if_signed, if_unsigned| Err(if signed { if_signed } else { if_unsigned });
        let either = |if_signed, if_unsigned| Ok(if signed { if_signed } else { if_unsigned });
        let operation = match op {
            Add => Ok(BinaryOp::Add),
            Subtract => Ok(BinaryOp::Sub),
            Multiply => Ok(BinaryOp::Mul),
            Divide => either(BinaryOp::Div, BinaryOp::UDiv),
            Remainder => either(BinaryOp::Rem, BinaryOp::URem),
            ShiftLeft => Ok(BinaryOp::Shl),
            ShiftRight => either(BinaryOp::Shr, BinaryOp::UShr),
            BitAnd => Ok(BinaryOp::And),
            BitOr => Ok(BinaryOp::Or),
            BitXor => Ok(BinaryOp::Xor),
            Equal => Err(Predicate::Eq),
            NotEqual => Err(Predicate::Ne),
            Less => test(Predicate::Lt, Predicate::ULt),
            LessEqual => test(Predicate::Le, Predicate::ULe),
            Greater => test(Predicate::Gt, Predicate::UGt),
            GreaterEqual => test(Predicate::Ge, Predicate::UGe),
            _ => {
                let [left, right] = [left, right].map(|side| self.b.is_true(side));
                let holds = self.b.binary(
                    if op == And { BinaryOp::And } else { BinaryOp::Or },
                    left,
                    right,
                );
                return self.truth(holds, shape);
            }
        };
        let op = match operation {
            Ok(op) => op,
            Err(predicate) => {
                let holds = self.b.compare(predicate, left, right);
                return self.truth(holds, shape);
            }
        };
        if op.is_shift() && self.program.dialect.is_opencl() {
            right = self.immediate(BinaryOp::And, right, 8 * scalar.size() as i64 - 1);
        }
        let may_fuse =
            matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) && scalar >= Scalar::Float;
        match shape {
            _ if may_fuse && self.program.forbids_fusion => {
                self.b.binary_with(Mode::Rounded(Rounding::Nearest), op, left, right)
            }
            Shape::Numbers(Scalar::Int | Scalar::Long, 1) => {
                self.b.check_overflow(op, left, right);
                self.b.arithmetic(op, left, right)
            }
            _ => self.b.binary(op, left, right),
        }
    }
}
