//! The symbolic integer: an expression over values that the code does not fix.

use std::fmt;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::{BinaryOp, Type, fold};

/// Deeper expressions are taken as unknown.
pub const MAX_DEPTH: u32 = 12;
/// A larger term is taken as unknown.
pub(super) const MAX_TERM_SIZE: usize = 64;

/// Its leaves are the host's values or, in a [`Formula`](crate::Formula), a kernel's inputs.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Term<Leaf = Unknown> {
    Const(i64),
    Unknown(Leaf),
    /// Not folded, since how a size was computed tells what it was meant to cover.
    Binary(Operator, Arc<[Term<Leaf>; 2]>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unknown {
    /// Equal numbers in one launch are equal values.
    pub number: u32,
    pub name: SmolStr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideUp,
    Remainder,
    Min,
    Max,
    /// An unsigned or bitwise operation, in 64 bits.
    Bits(BinaryOp),
}

impl From<BinaryOp> for Operator {
    fn from(op: BinaryOp) -> Operator {
        match op {
            BinaryOp::Add => Operator::Add,
            BinaryOp::Sub => Operator::Subtract,
            BinaryOp::Mul => Operator::Multiply,
            BinaryOp::Div => Operator::Divide,
            BinaryOp::Rem => Operator::Remainder,
            BinaryOp::Min => Operator::Min,
            BinaryOp::Max => Operator::Max,
            other => Operator::Bits(other),
        }
    }
}

/// How a number of blocks was computed from a count of elements.
#[derive(Debug, Clone, PartialEq)]
pub enum Rounding {
    Up { count: Term, divisor: Term },
    Down { count: Term, divisor: Term },
}

impl<Leaf> Term<Leaf> {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Term::Binary(operator, Arc::new([left, right]))
    }

    pub fn constant(&self) -> Option<i64> {
        self.evaluate(&mut |_| None)
    }

    pub fn evaluate(&self, value: &mut dyn FnMut(&Leaf) -> Option<i64>) -> Option<i64> {
        let (operator, operands) = match self {
            Term::Const(constant) => return Some(*constant),
            Term::Unknown(unknown) => return value(unknown),
            Term::Binary(operator, operands) => (operator, operands),
        };
        let (left, right) = (operands[0].evaluate(value)?, operands[1].evaluate(value)?);
        match operator {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            Operator::Multiply => left.checked_mul(right),
            Operator::Divide => left.checked_div(right),
            Operator::DivideUp => left.checked_neg()?.checked_div_euclid(right)?.checked_neg(),
            Operator::Remainder => left.checked_rem(right),
            Operator::Min => Some(left.min(right)),
            Operator::Max => Some(left.max(right)),
            Operator::Bits(op) => fold::integer_binary(*op, Type::I64, left, right),
        }
    }

    pub fn unknowns(&self) -> Vec<&Leaf> {
        match self {
            Term::Const(_) => Vec::new(),
            Term::Unknown(unknown) => vec![unknown],
            Term::Binary(_, operands) => operands.iter().flat_map(Term::unknowns).collect(),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Term::Binary(_, operands) => 1 + operands[0].size() + operands[1].size(),
            _ => 1,
        }
    }

    pub fn substitute<New>(&self, value: &mut impl FnMut(&Leaf) -> Term<New>) -> Term<New> {
        match self {
            Term::Const(constant) => Term::Const(*constant),
            Term::Unknown(unknown) => value(unknown),
            Term::Binary(operator, operands) => Term::binary(
                *operator,
                operands[0].substitute(value),
                operands[1].substitute(value),
            ),
        }
    }
}

impl Term {
    /// Whether both have one value under a few arbitrary values of their unknowns.
    pub fn equals(&self, other: &Term) -> bool {
        [1009, 77_773].into_iter().all(|scale: i64| {
            let mut value = |it: &Unknown| Some(scale * (i64::from(it.number) + 2).pow(2) + 7);
            self.evaluate(&mut value).is_some_and(|it| other.evaluate(&mut value) == Some(it))
        })
    }

    pub fn rounding(&self) -> Option<Rounding> {
        let Term::Binary(operator, operands) = self else { return None };
        let [left, right] = &**operands;
        let other_than_one = match (left.constant(), right.constant()) {
            (_, Some(1)) if left.rounding().is_some() => Some(left),
            (Some(1), _) => Some(right),
            _ => None,
        };
        match operator {
            Operator::DivideUp => {
                Some(Rounding::Up { count: left.clone(), divisor: right.clone() })
            }
            Operator::Divide if right.constant().is_some_and(|it| it <= 1) => None,
            Operator::Divide => Some(match left.less_padding(right) {
                Some(count) => Rounding::Up { count, divisor: right.clone() },
                None => Rounding::Down { count: left.clone(), divisor: right.clone() },
            }),
            Operator::Add => match other_than_one?.rounding()? {
                Rounding::Down { count: Term::Binary(Operator::Subtract, it), divisor }
                    if it[1] == Term::Const(1) =>
                {
                    Some(Rounding::Up { count: it[0].clone(), divisor })
                }
                Rounding::Down { count, divisor } => Some(Rounding::Up { count, divisor }),
                Rounding::Up { .. } => None,
            },
            Operator::Max => other_than_one?.rounding(),
            _ => None,
        }
    }

    /// The `n` of `n + divisor - 1` or of `n + divisor`, however the sum is written.
    fn less_padding(&self, divisor: &Term) -> Option<Term> {
        let mut addends = Vec::new();
        self.addends(true, &mut addends);
        let minus_one = Term::binary(Operator::Subtract, divisor.clone(), Term::Const(1));
        let mut take = |is_added: bool, term: &Term| {
            let place = addends.iter().rposition(|it| it.0 == is_added && it.1.equals(term));
            place.map(|place| addends.remove(place)).is_some()
        };
        if !take(true, &minus_one) {
            take(true, divisor).then_some(())?;
            take(false, &Term::Const(1));
        }
        let first = addends.remove(addends.iter().position(|it| it.0)?).1.clone();
        Some(addends.into_iter().fold(first, |sum, (is_added, term)| {
            Term::binary(
                if is_added { Operator::Add } else { Operator::Subtract },
                sum,
                term.clone(),
            )
        }))
    }

    fn addends<'a>(&'a self, is_added: bool, out: &mut Vec<(bool, &'a Term)>) {
        match self {
            Term::Binary(operator @ (Operator::Add | Operator::Subtract), operands) => {
                operands[0].addends(is_added, out);
                operands[1].addends(is_added == (*operator == Operator::Add), out);
            }
            _ => out.push((is_added, self)),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, least_binding: u8) -> fmt::Result {
        let (operator, [left, right]) = match (self, self.constant()) {
            (_, Some(constant)) | (&Term::Const(constant), _) => return write!(f, "{constant}"),
            (Term::Unknown(unknown), _) => return f.write_str(&unknown.name),
            (Term::Binary(operator, operands), _) => (operator, &**operands),
        };
        let (symbol, binding) = match operator {
            Operator::Add => ("+", 1),
            Operator::Subtract => ("-", 1),
            Operator::Multiply => ("*", 2),
            Operator::Divide => ("/", 2),
            Operator::DivideUp => {
                return write!(
                    f,
                    "ceiling({})",
                    Term::binary(Operator::Divide, left.clone(), right.clone())
                );
            }
            Operator::Remainder => return write!(f, "mod({left}, {right})"),
            Operator::Min => return write!(f, "min({left}, {right})"),
            Operator::Max => return write!(f, "max({left}, {right})"),
            Operator::Bits(op) => return write!(f, "{op:?}({left}, {right})"),
        };
        let (open, close) = if binding < least_binding { ("(", ")") } else { ("", "") };
        f.write_str(open)?;
        left.write(f, binding)?;
        write!(f, " {symbol} ")?;
        right.write(f, binding + 1)?;
        f.write_str(close)
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}
