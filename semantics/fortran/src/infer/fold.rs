//! Computes intrinsic operations on constants. Overflow and division by zero give no value.

use std::cmp::Ordering;

use crate::hir::{BinaryOp, UnaryOp};
use crate::{Const, Type};

pub(super) fn unary(op: UnaryOp, operand: &Const) -> Option<Const> {
    Some(match (op, operand) {
        (_, Const::Array(all)) => {
            Const::Array(all.iter().map(|it| unary(op, it)).collect::<Option<_>>()?)
        }
        (UnaryOp::Plus, _) => operand.clone(),
        (UnaryOp::Minus, Const::Integer(value)) => Const::Integer(value.checked_neg()?),
        (UnaryOp::Minus, Const::Real(value)) => Const::Real(-value),
        (UnaryOp::Minus, Const::Complex(re, im)) => Const::Complex(-re, -im),
        (UnaryOp::Not, Const::Logical(value)) => Const::Logical(!value),
        _ => return None,
    })
}

/// `ty` is the type in which the operation is done, which for a comparison is not its result's.
pub(super) fn binary(op: BinaryOp, lhs: &Const, rhs: &Const, ty: Type) -> Option<Const> {
    let elements: Option<_> = match (lhs, rhs) {
        (Const::Array(a), Const::Array(b)) if a.len() != b.len() => None,
        (Const::Array(a), Const::Array(b)) => {
            a.iter().zip(b.iter()).map(|(a, b)| scalar(op, a, b, ty)).collect()
        }
        (Const::Array(a), b) => a.iter().map(|a| scalar(op, a, b, ty)).collect(),
        (a, Const::Array(b)) => b.iter().map(|b| scalar(op, a, b, ty)).collect(),
        _ => return scalar(op, lhs, rhs, ty),
    };
    elements.map(Const::Array)
}

fn scalar(op: BinaryOp, lhs: &Const, rhs: &Const, ty: Type) -> Option<Const> {
    match (lhs, rhs) {
        (Const::Character(a), Const::Character(b)) => return text(op, a, b),
        (&Const::Logical(a), &Const::Logical(b)) => return logical(op, a, b).map(Const::Logical),
        _ => {}
    }
    let result = match (lhs.convert(ty)?, rhs.convert(ty)?) {
        (Const::Integer(a), Const::Integer(b)) if op.is_comparison() => compare(op, a.cmp(&b))?,
        (Const::Real(a), Const::Real(b)) if op.is_comparison() => compare(op, a.partial_cmp(&b)?)?,
        (Const::Integer(a), Const::Integer(b)) => Const::Integer(integer(op, a, b, ty)?),
        (Const::Real(a), Const::Real(b)) => Const::Real(real(op, a, b)?).convert(ty)?,
        (Const::Complex(a, b), Const::Complex(c, d)) => complex(op, (a, b), (c, d), ty)?,
        _ => return None,
    };
    (!matches!(result, Const::Real(value) if !value.is_finite())).then_some(result)
}

fn integer(op: BinaryOp, a: i64, b: i64, ty: Type) -> Option<i64> {
    let value = match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Subtract => a.checked_sub(b),
        BinaryOp::Multiply => a.checked_mul(b),
        BinaryOp::Divide => a.checked_div(b),
        BinaryOp::Power if b >= 0 => a.checked_pow(u32::try_from(b).ok()?),
        BinaryOp::Power if a.unsigned_abs() == 1 => Some(if b % 2 == 0 { 1 } else { a }),
        BinaryOp::Power => (a != 0).then_some(0),
        _ => None,
    }?;
    let bits = 8 * u32::from(ty.kind()?.get().unwrap_or(8).min(8));
    matches!(value >> (bits - 1), 0 | -1).then_some(value)
}

fn real(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::Power => a.powf(b),
        _ => return None,
    })
}

fn complex(op: BinaryOp, (a, b): (f64, f64), (c, d): (f64, f64), ty: Type) -> Option<Const> {
    let norm = c * c + d * d;
    let (re, im) = match op {
        BinaryOp::Add => (a + c, b + d),
        BinaryOp::Subtract => (a - c, b - d),
        BinaryOp::Multiply => (a * c - b * d, a * d + b * c),
        BinaryOp::Divide if norm != 0.0 => ((a * c + b * d) / norm, (b * c - a * d) / norm),
        BinaryOp::Eq | BinaryOp::Ne => {
            return Some(Const::Logical(((a, b) == (c, d)) == (op == BinaryOp::Eq)));
        }
        _ => return None,
    };
    Const::Complex(re, im).convert(ty)
}

fn logical(op: BinaryOp, a: bool, b: bool) -> Option<bool> {
    Some(match op {
        BinaryOp::And => a && b,
        BinaryOp::Or => a || b,
        BinaryOp::Eqv | BinaryOp::Eq => a == b,
        BinaryOp::Neqv | BinaryOp::Ne => a != b,
        _ => return None,
    })
}

fn text(op: BinaryOp, a: &str, b: &str) -> Option<Const> {
    if op == BinaryOp::Concat {
        return (a.len() + b.len() <= Const::MAX_ELEMENTS)
            .then(|| Const::Character([a, b].concat().into()));
    }
    let length = a.len().max(b.len());
    let padded = |text: &str| format!("{text:length$}");
    (length <= usize::from(u16::MAX)).then(|| compare(op, padded(a).cmp(&padded(b))))?
}

fn compare(op: BinaryOp, order: Ordering) -> Option<Const> {
    op.holds_for(order).map(Const::Logical)
}
