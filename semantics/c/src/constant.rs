//! The values of constant expressions.

use super::hir::{
    BinaryOp, Callee, Conversion, ExprId, ExprKind, Program, StmtId, StmtKind, Storage, Symbol,
    UnaryOp, VariableId,
};
use super::types::{Scalar, Space, TypeId};

/// How many operations one evaluation may visit. Constants that name each other twice over
/// would otherwise take exponential time.
const FUEL: u32 = 20_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Constant {
    Integer(i128),
    Float(f64),
}

struct Evaluator<'a> {
    program: &'a Program,
    fuel: u32,
    /// The variables of the calls under way, innermost last.
    arguments: Vec<(VariableId, Option<Constant>)>,
    /// What the place of the innermost compound assignment holds.
    current: Option<Constant>,
}

/// How a statement ends.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Normal,
    Break,
    Continue,
    Return(Constant),
}

impl Evaluator<'_> {
    fn evaluate(&mut self, id: ExprId) -> Option<Constant> {
        self.fuel = self.fuel.checked_sub(1)?;
        let expr = &self.program.exprs[id];
        let scalar = self.program.scalar(expr.ty)?;
        let value = match expr.kind {
            ExprKind::Integer(value) => Constant::Integer(value),
            ExprKind::Float(value) => Constant::Float(value),
            ExprKind::Load(place) => self.load(place)?,
            ExprKind::Convert { conversion: Conversion::Numeric, operand } => {
                self.evaluate(operand)?
            }
            ExprKind::Unary { op, operand } => match (op, self.evaluate(operand)?) {
                (UnaryOp::Negate, Constant::Integer(value)) => Constant::Integer(-value),
                (UnaryOp::Negate, Constant::Float(value)) => Constant::Float(-value),
                (UnaryOp::Complement, Constant::Integer(value)) => Constant::Integer(!value),
                (UnaryOp::Not, value) => Constant::Integer((!value.is_true()).into()),
                (UnaryOp::Complement, Constant::Float(_)) => return None,
            },
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                let left = self.evaluate(left)?;
                if left.is_true() == (op == BinaryOp::Or) { left } else { self.evaluate(right)? }
            }
            ExprKind::Binary { op, left, right } => {
                binary(op, self.evaluate(left)?, self.evaluate(right)?, scalar)?
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let taken = if self.evaluate(condition)?.is_true() { then } else { otherwise };
                self.evaluate(taken)?
            }
            ExprKind::Assign { place, value } | ExprKind::Update { place, value, .. } => {
                let ExprKind::Variable(id) = self.program.exprs[place].kind else { return None };
                let slot = self.arguments.iter().rposition(|it| it.0 == id)?;
                let old = self.arguments[slot].1;
                let outer = std::mem::replace(&mut self.current, old);
                let new = self.evaluate(value)?;
                (self.current, self.arguments[slot].1) = (outer, Some(new));
                if matches!(expr.kind, ExprKind::Update { postfix: true, .. }) { old? } else { new }
            }
            ExprKind::Current => self.current?,
            ExprKind::Comma { first, second } if !self.arguments.is_empty() => {
                self.evaluate(first)?;
                self.evaluate(second)?
            }
            ExprKind::Call { callee, ref arguments } if !self.program.dialect.is_opencl() => {
                self.call(callee, arguments)?
            }
            _ => return None,
        };
        Some(value.converted(scalar))
    }

    fn load(&mut self, place: ExprId) -> Option<Constant> {
        if let ExprKind::Variable(id) = self.program.exprs[place].kind
            && let Some(&(_, value)) = self.arguments.iter().rfind(|argument| argument.0 == id)
        {
            return value;
        }
        let stored = self.stored_value(place)?;
        self.evaluate(stored)
    }

    /// The expression that a read-only place was initialized with.
    fn stored_value(&mut self, place: ExprId) -> Option<ExprId> {
        self.fuel = self.fuel.checked_sub(1)?;
        let exprs = &self.program.exprs;
        let (whole, index) = match exprs[place].kind {
            ExprKind::Variable(id) => return self.program.constant_initializer(id),
            ExprKind::Field { base, index } => (base, u64::from(index)),
            ExprKind::Index { pointer, index } => {
                let ExprKind::Convert { conversion: Conversion::Decay, operand } =
                    exprs[pointer].kind
                else {
                    return None;
                };
                let Constant::Integer(index) = self.evaluate(index)? else { return None };
                (operand, u64::try_from(index).ok()?)
            }
            _ => return None,
        };
        let ExprKind::Aggregate(parts) = &exprs[self.stored_value(whole)?].kind else {
            return None;
        };
        Some(parts[parts.binary_search_by_key(&index, |part| part.0).ok()?].1)
    }

    /// Follows a C++ function that computes with scalars of its own, and nothing else.
    fn call(&mut self, callee: Callee, arguments: &[ExprId]) -> Option<Constant> {
        let values: Vec<_> =
            arguments.iter().map(|&argument| self.evaluate(argument)).collect::<Option<_>>()?;
        let function = match (callee, &values[..]) {
            (Callee::Function(id), _)
                if self.program.obstacles.of(Symbol::Function(id)).is_none() =>
            {
                &self.program.functions[id]
            }
            (Callee::Builtin(builtin), &[Constant::Integer(a), Constant::Integer(b)]) => {
                let value = match builtin.name.as_str() {
                    "min" => a.min(b),
                    "max" => a.max(b),
                    _ => return None,
                };
                return Some(Constant::Integer(value));
            }
            _ => return None,
        };
        let outer = self.arguments.len();
        self.arguments
            .extend(function.parameters.iter().copied().zip(values.into_iter().map(Some)));
        let exit = self.run(function.body?)?;
        self.arguments.truncate(outer);
        if let Exit::Return(value) = exit { Some(value) } else { None }
    }

    fn run(&mut self, statement: StmtId) -> Option<Exit> {
        self.fuel = self.fuel.checked_sub(1)?;
        let stmts = &self.program.stmts;
        Some(match stmts[statement].kind {
            StmtKind::Return(value) => Exit::Return(self.evaluate(value?)?),
            StmtKind::Block(ref statements) => self.run_all(statements)?,
            StmtKind::If { condition, then, otherwise } => {
                let taken =
                    if self.evaluate(condition)?.is_true() { Some(then) } else { otherwise };
                self.run_all(taken.as_slice())?
            }
            StmtKind::Declare(ref variables) => {
                for &id in variables {
                    let variable = &self.program.variables[id];
                    self.program.scalar(variable.ty.ty).filter(|_| {
                        variable.storage == Storage::Automatic || variable.ty.qualifiers.is_const
                    })?;
                    let value = match variable.initializer {
                        Some(it) => Some(self.evaluate(it)?),
                        None => None,
                    };
                    self.arguments.push((id, value));
                }
                Exit::Normal
            }
            StmtKind::Expr(expr) => self.evaluate(expr).map(|_| Exit::Normal)?,
            StmtKind::Loop { condition, step, body, mut tests_last, .. } => loop {
                if let Some(condition) = condition.filter(|_| !std::mem::take(&mut tests_last))
                    && !self.evaluate(condition)?.is_true()
                {
                    break Exit::Normal;
                }
                match self.run(body)? {
                    Exit::Break => break Exit::Normal,
                    exit @ Exit::Return(_) => break exit,
                    Exit::Normal | Exit::Continue => {}
                }
                if let Some(step) = step {
                    self.evaluate(step)?;
                }
            },
            StmtKind::Switch { value, body, ref cases } => {
                let Constant::Integer(value) = self.evaluate(value)? else { return None };
                let labelled = |wanted| {
                    cases
                        .iter()
                        .find(|&&it| matches!(stmts[it].kind, StmtKind::Case(own) if own == wanted))
                };
                let Some(case) = labelled(Some(value)).or_else(|| labelled(None)) else {
                    return Some(Exit::Normal);
                };
                let StmtKind::Block(all) = &stmts[body].kind else { return None };
                // Labels stand in a block with the statement that follows them.
                let start = all.iter().position(|it| it == case || matches!(&stmts[*it].kind, StmtKind::Block(parts) if parts.contains(case) && parts.iter().take_while(|it| *it != case).all(|&it| matches!(stmts[it].kind, StmtKind::Case(_)))))?;
                match self.run_all(&all[start..])? {
                    Exit::Break => Exit::Normal,
                    exit => exit,
                }
            }
            StmtKind::Case(_) => Exit::Normal,
            StmtKind::Break => Exit::Break,
            StmtKind::Continue => Exit::Continue,
            _ => return None,
        })
    }

    fn run_all(&mut self, statements: &[StmtId]) -> Option<Exit> {
        statements
            .iter()
            .map(|&it| self.run(it))
            .find(|it| *it != Some(Exit::Normal))
            .unwrap_or(Some(Exit::Normal))
    }
}

impl Program {
    /// The value of a scalar expression, following `const` variables to their initializers.
    pub fn constant(&self, expr: ExprId) -> Option<Constant> {
        Evaluator { program: self, fuel: FUEL, arguments: Vec::new(), current: None }.evaluate(expr)
    }

    pub fn integer_constant(&self, expr: ExprId) -> Option<i128> {
        match self.constant(expr)? {
            Constant::Integer(value) => Some(value),
            Constant::Float(_) => None,
        }
    }

    /// The initializer of a variable that can never hold anything else.
    pub fn constant_initializer(&self, id: VariableId) -> Option<ExprId> {
        let variable = &self.variables[id];
        let qualifiers = variable.ty.qualifiers;
        // The host can write to CUDA's `__constant__` memory, but not to OpenCL's.
        let read_only = qualifiers.is_const
            || (self.dialect.is_opencl() && qualifiers.space == Space::Constant);
        let fixed = read_only
            && !qualifiers.is_volatile
            && variable.storage != Storage::Parameter
            && variable.ty.ty != TypeId::UNKNOWN
            && !self.special(variable.ty.ty).has_mutable;
        variable.initializer.filter(|_| fixed)
    }
}

impl Constant {
    pub fn is_true(self) -> bool {
        self != Constant::Integer(0) && self != Constant::Float(0.0)
    }

    pub fn converted(self, to: Scalar) -> Constant {
        match (self, to) {
            (_, Scalar::Bool) => Constant::Integer(self.is_true().into()),
            (Constant::Integer(value), Scalar::Double) => Constant::Float(value as f64),
            (Constant::Integer(value), Scalar::Float | Scalar::Half) => {
                Constant::Float((value as f32).into())
            }
            (Constant::Float(_), Scalar::Double) => self,
            (Constant::Float(value), Scalar::Float | Scalar::Half) => {
                Constant::Float((value as f32).into())
            }
            (Constant::Float(value), _) => Constant::Integer(wrap(value as i128, to)),
            (Constant::Integer(value), _) => Constant::Integer(wrap(value, to)),
        }
    }
}

/// An integer, brought into the range of its type.
pub(super) fn wrap(value: i128, ty: Scalar) -> i128 {
    let unused = 128 - 8 * ty.size() as u32;
    if ty.is_signed_integer() {
        value << unused >> unused
    } else {
        ((value as u128) << unused >> unused) as i128
    }
}

fn binary(op: BinaryOp, left: Constant, right: Constant, ty: Scalar) -> Option<Constant> {
    use BinaryOp::*;
    use Constant::{Float, Integer};
    let order = match (left, right) {
        (Integer(left), Integer(right)) => left.partial_cmp(&right),
        (Float(left), Float(right)) => left.partial_cmp(&right),
        _ => return None,
    };
    let holds = |test: fn(std::cmp::Ordering) -> bool| Integer(order.is_some_and(test).into());
    let count = |count: i128| count as u32 % (8 * ty.size() as u32);
    Some(match (op, left, right) {
        (Equal, ..) => holds(|order| order.is_eq()),
        (NotEqual, ..) => Integer(order.is_none_or(|order| order.is_ne()).into()),
        (Less, ..) => holds(|order| order.is_lt()),
        (LessEqual, ..) => holds(|order| order.is_le()),
        (Greater, ..) => holds(|order| order.is_gt()),
        (GreaterEqual, ..) => holds(|order| order.is_ge()),
        (Add, Integer(a), Integer(b)) => Integer(a + b),
        (Subtract, Integer(a), Integer(b)) => Integer(a - b),
        (Multiply, Integer(a), Integer(b)) => Integer(a.wrapping_mul(b)),
        (Divide, Integer(a), Integer(b)) => Integer(a.checked_div(b)?),
        (Remainder, Integer(a), Integer(b)) => Integer(a.checked_rem(b)?),
        (ShiftLeft, Integer(a), Integer(b)) => Integer(a << count(b)),
        (ShiftRight, Integer(a), Integer(b)) => Integer(a >> count(b)),
        (BitAnd, Integer(a), Integer(b)) => Integer(a & b),
        (BitOr, Integer(a), Integer(b)) => Integer(a | b),
        (BitXor, Integer(a), Integer(b)) => Integer(a ^ b),
        (Add, Float(a), Float(b)) => Float(a + b),
        (Subtract, Float(a), Float(b)) => Float(a - b),
        (Multiply, Float(a), Float(b)) => Float(a * b),
        (Divide, Float(a), Float(b)) => Float(a / b),
        _ => return None,
    })
}
