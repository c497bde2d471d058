//! The values of constant expressions.

use super::hir::{BinaryOp, Conversion, ExprId, ExprKind, Program, Storage, UnaryOp, VariableId};
use super::types::{Scalar, Space, TypeId};

/// How many operations one evaluation may visit. Constants that name each other twice over
/// would otherwise take exponential time.
const FUEL: u32 = 20_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Constant {
    Integer(i128),
    Float(f64),
}

impl Program {
    /// The value of a scalar expression, following `const` variables to their initializers.
    pub fn constant(&self, expr: ExprId) -> Option<Constant> {
        self.evaluate(expr, &mut { FUEL })
    }

    pub fn integer_constant(&self, expr: ExprId) -> Option<i128> {
        match self.constant(expr)? {
            Constant::Integer(value) => Some(value),
            Constant::Float(_) => None,
        }
    }

    fn evaluate(&self, id: ExprId, fuel: &mut u32) -> Option<Constant> {
        *fuel = fuel.checked_sub(1)?;
        let expr = &self.exprs[id];
        let scalar = self.scalar(expr.ty)?;
        let value = match expr.kind {
            ExprKind::Integer(value) => Constant::Integer(value),
            ExprKind::Float(value) => Constant::Float(value),
            ExprKind::Load(place) => self.evaluate(self.stored_value(place, fuel)?, fuel)?,
            ExprKind::Convert { conversion: Conversion::Numeric, operand } => {
                self.evaluate(operand, fuel)?
            }
            ExprKind::Unary { op, operand } => match (op, self.evaluate(operand, fuel)?) {
                (UnaryOp::Negate, Constant::Integer(value)) => Constant::Integer(-value),
                (UnaryOp::Negate, Constant::Float(value)) => Constant::Float(-value),
                (UnaryOp::Complement, Constant::Integer(value)) => Constant::Integer(!value),
                (UnaryOp::Not, value) => Constant::Integer((!value.is_true()).into()),
                (UnaryOp::Complement, Constant::Float(_)) => return None,
            },
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                let left = self.evaluate(left, fuel)?;
                if left.is_true() == (op == BinaryOp::Or) {
                    left
                } else {
                    self.evaluate(right, fuel)?
                }
            }
            ExprKind::Binary { op, left, right } => {
                binary(op, self.evaluate(left, fuel)?, self.evaluate(right, fuel)?, scalar)?
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let taken =
                    if self.evaluate(condition, fuel)?.is_true() { then } else { otherwise };
                self.evaluate(taken, fuel)?
            }
            _ => return None,
        };
        Some(value.converted(scalar))
    }

    /// The expression that a read-only place was initialized with.
    fn stored_value(&self, place: ExprId, fuel: &mut u32) -> Option<ExprId> {
        *fuel = fuel.checked_sub(1)?;
        let (whole, index) = match self.exprs[place].kind {
            ExprKind::Variable(id) => return self.constant_initializer(id),
            ExprKind::Field { base, index } => (base, u64::from(index)),
            ExprKind::Index { pointer, index } => {
                let ExprKind::Convert { conversion: Conversion::Decay, operand } =
                    self.exprs[pointer].kind
                else {
                    return None;
                };
                let Constant::Integer(index) = self.evaluate(index, fuel)? else { return None };
                (operand, u64::try_from(index).ok()?)
            }
            _ => return None,
        };
        let ExprKind::Aggregate(parts) = &self.exprs[self.stored_value(whole, fuel)?].kind else {
            return None;
        };
        Some(parts[parts.binary_search_by_key(&index, |part| part.0).ok()?].1)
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
            && variable.ty.ty != TypeId::UNKNOWN;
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
