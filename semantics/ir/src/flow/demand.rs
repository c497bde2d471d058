//! What a host asks of its integers before it launches.

use std::cmp::Ordering;

use super::{Operator, Term, Unknown};
use crate::BinaryOp;

#[derive(Debug, Clone, PartialEq)]
pub enum Demand {
    /// Whether the first may be less than, equal to and greater than the second.
    Order([Term; 2], [bool; 3]),
    All(Vec<Demand>),
    Any(Vec<Demand>),
}

impl Demand {
    /// No more tests than this are followed for one launch.
    pub const MAX_COUNT: usize = 32;
    /// Nor is a test followed deeper than this.
    pub const MAX_NESTING: u32 = 8;

    pub fn order(left: Term, right: Term, allows: impl Fn(Ordering) -> bool) -> Demand {
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        Demand::Order([left, right], orders.map(allows))
    }

    pub fn power_of_two(term: Term) -> Demand {
        let below = Term::binary(Operator::Subtract, term.clone(), Term::Const(1));
        let common = Term::binary(Operator::Bits(BinaryOp::And), term, below);
        Demand::order(common, Term::Const(0), Ordering::is_eq)
    }

    /// Of the parts that are understood.
    pub fn join(needs_all: bool, parts: [Option<Demand>; 2]) -> Option<Demand> {
        let mut parts: Vec<Demand> = parts.into_iter().flatten().collect();
        match parts.len() {
            0 | 1 => parts.pop(),
            _ if needs_all => Some(Demand::All(parts)),
            _ => Some(Demand::Any(parts)),
        }
    }

    /// Those that must each be met.
    pub fn split(self) -> Vec<Demand> {
        match self {
            Demand::All(parts) => parts.into_iter().flat_map(Demand::split).collect(),
            one => vec![one],
        }
    }

    pub fn is_met(&self, value: &impl Fn(&Term) -> Option<i64>) -> bool {
        match self {
            Demand::Order([left, right], allowed) => value(left)
                .zip(value(right))
                .is_some_and(|(left, right)| allowed[(left.cmp(&right) as i8 + 1) as usize]),
            Demand::All(parts) => parts.iter().all(|it| it.is_met(value)),
            Demand::Any(parts) => parts.iter().any(|it| it.is_met(value)),
        }
    }

    pub fn unknowns(&self) -> Vec<&Unknown> {
        match self {
            Demand::Order(terms, _) => terms.iter().flat_map(Term::unknowns).collect(),
            Demand::All(it) | Demand::Any(it) => it.iter().flat_map(Demand::unknowns).collect(),
        }
    }

    pub fn terms_mut(&mut self) -> Vec<&mut Term> {
        match self {
            Demand::Order(terms, _) => terms.iter_mut().collect(),
            Demand::All(it) | Demand::Any(it) => {
                it.iter_mut().flat_map(Demand::terms_mut).collect()
            }
        }
    }
}

/// Whether a procedure's name says that it ends the program.
pub fn names_a_stop(name: &str) -> bool {
    has_any(name, &["abort", "err", "stop", "exit", "fatal", "die", "finalize", "usage"])
}

/// Whether a procedure's name says that it tests its arguments.
pub fn names_a_test(name: &str) -> bool {
    has_any(name, &["assert", "check", "require", "valid", "verif"])
}

fn has_any(name: &str, words: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    words.iter().any(|it| name.contains(it))
}
