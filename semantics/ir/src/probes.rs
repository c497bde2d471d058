//! What code for the CPU device checks and shows as it runs. Code for a GPU has none of it.

use std::sync::Arc;

use cuf_syntax::Span;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{BinaryOp, Builder, DataType, Op, Predicate, Type, Value};

/// An assignment of more numbers than this is traced without them.
const MAX_TRACED_SCALARS: usize = 16;

/// Which probes a module has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Probes {
    /// Those that find mistakes.
    pub checks: bool,
    pub non_finite: bool,
    /// Of statements and assignments.
    pub trace: bool,
}

impl Probes {
    pub const CHECKS: Probes = Probes { checks: true, non_finite: false, trace: false };
}

/// What an [`Op::Probe`] or an [`Op::Taint`] is for. Each comment lists the values that it shows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Probe {
    /// `[index, lower bound, extent]` for each subscript, fastest first.
    Subscripts {
        array: SmolStr,
        writes: bool,
        subscripts: Vec<CheckedSubscript>,
    },
    /// `[pointer]`, which the code generator checks as it would for an access.
    Element,
    /// `[coordinate, size]` for each dimension of an image.
    Pixel {
        image: SmolStr,
        writes: bool,
    },
    /// `[extent, extent]`, of two arrays that must conform. Dimensions count from 0.
    Extents {
        dimension: usize,
        rank: usize,
    },
    /// `[left, right]`.
    Overflow(BinaryOp),
    /// `[dividend]`.
    ZeroDivisor {
        is_signed: bool,
    },
    /// A read of this local. Its place keeps it from being merged with another.
    Unset(SmolStr, Span),
    /// The operands of this operation, and then its result.
    NonFinite(Op),
    Statement,
    /// The value of each subscript, and then the scalars of `data` unless they are too many. A
    /// subscript that is not written has no span.
    Assignment {
        data: DataType,
        subscripts: Vec<Option<Span>>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CheckedSubscript {
    pub span: Span,
    /// Otherwise its extent means nothing.
    pub is_bounded: bool,
}

impl Builder {
    /// For a signed operation that the source spells out.
    pub fn check_overflow(&mut self, op: BinaryOp, left: Value, right: Value) {
        let ty = self.ty(left).max(self.ty(right));
        if !self.probes.checks || !ty.is_integer() || ty == Type::I1 {
            return;
        }
        let [left, right] = [left, right].map(|it| self.convert(it, ty));
        let holds = match op {
            BinaryOp::Add | BinaryOp::Sub => {
                let (result, zero) = (self.binary(op, left, right), self.zero(ty));
                let test = if op == BinaryOp::Add { Predicate::Lt } else { Predicate::Gt };
                let moved_down = self.compare(test, result, left);
                let should = self.compare(Predicate::Lt, right, zero);
                let overflows = self.binary(BinaryOp::Xor, moved_down, should);
                self.unary(super::UnaryOp::Not, overflows)
            }
            BinaryOp::Mul => {
                let [low, high] = [op, BinaryOp::MulHi].map(|op| self.binary(op, left, right));
                let last = self.integer(Type::I32, (ty.bits() - 1).into());
                let sign = self.binary(BinaryOp::Shr, low, last);
                self.compare(Predicate::Eq, high, sign)
            }
            BinaryOp::Div => {
                let [least, minus_one] = [-1 << (ty.bits() - 1), -1].map(|it| self.integer(ty, it));
                let is_above = self.compare(Predicate::Ne, left, least);
                let is_other = self.compare(Predicate::Ne, right, minus_one);
                self.binary(BinaryOp::Or, is_above, is_other)
            }
            _ => return,
        };
        self.probe(Probe::Overflow(op), holds, &[left, right]);
    }

    /// The subscripts that lead to `pointer` must be in bounds, unless they are `excused`.
    pub fn check_element(&mut self, excused: Value, pointer: Value) {
        self.probe(Probe::Element, excused, &[pointer]);
    }

    /// Of two arrays in one operation. A scalar has no extents.
    pub fn check_extents(&mut self, first: &[Value], second: &[Value]) {
        if !self.probes.checks {
            return;
        }
        for (dimension, (&a, &b)) in first.iter().zip(second).enumerate() {
            let ty = self.ty(a).max(self.ty(b));
            let [a, b] = [a, b].map(|it| self.convert(it, ty));
            let holds = self.compare(Predicate::Eq, a, b);
            self.probe(Probe::Extents { dimension, rank: first.len() }, holds, &[a, b]);
        }
    }

    /// The statement at the current span begins.
    pub fn trace_statement(&mut self) {
        if self.probes.trace {
            let never = self.boolean(false);
            self.probe(Probe::Statement, never, &[]);
        }
    }

    /// The last stores gave a value to what the source calls `target`, which lies at `pointer`.
    pub fn trace_assignment(&mut self, target: Span, pointer: Value, data: &DataType) {
        if !self.probes.trace {
            return;
        }
        let (mut subscripts, mut shown, mut part) = (Vec::new(), Vec::new(), pointer);
        while let Op::Offset | Op::Element(_) = self[part].op {
            if let Op::Element(indexing) = &self[part].op {
                let is_whole_array = part == pointer && !indexing.name.is_empty();
                for (position, subscript) in self.subscripts(part).enumerate() {
                    let span = indexing.subscript_spans.get(position).copied();
                    if span.map_or(is_whole_array, |span| target.contains(span)) {
                        subscripts.push(span);
                        shown.push(subscript.index);
                    }
                }
            }
            part = self[part].args[0];
        }
        let count = data.scalars(MAX_TRACED_SCALARS).map_or(0, |scalars| scalars.len());
        let base = self.constant_offset(pointer).0;
        let stores =
            self[self.current_block()].insts.iter().rev().take(8 * count).map(|&it| &self[it]);
        let stores = stores.filter(|it| {
            matches!(it.op, Op::Store(_)) && self.constant_offset(it.args[0]).0 == base
        });
        let stored: SmallVec<[Value; 4]> = stores.take(count).map(|it| it.args[1]).collect();
        if stored.len() == count {
            shown.extend(stored.iter().rev());
        }
        let (outer, never) = (std::mem::replace(&mut self.span, target), self.boolean(false));
        self.probe(Probe::Assignment { data: data.clone(), subscripts }, never, &shown);
        self.span = outer;
    }

    fn probe(&mut self, probe: Probe, holds: Value, shown: &[Value]) {
        if self.as_integer(holds) != Some(1) {
            self.push(Op::Probe(Arc::new(probe)), Type::Void, &[&[holds], shown].concat());
        }
    }
}
