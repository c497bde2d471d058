//! The functions that mix the lanes of vectors.

use smallvec::smallvec;

use super::threads::Collective;
use super::{Expansion, Lanes};
use crate::{BinaryOp, Math, Predicate, Type, UnaryOp, Value};

operations! {
    Vector {
        /// The lanes of all the arguments.
        Concatenate,
        /// Whether the top bit is set in any lane, or in all.
        AnyLane, AllLanes,
        /// `[if_false, if_true, tests]`. Of several tests, the top bits decide.
        SelectLanes,
        /// `[sources…, indices]`.
        Permute,
        /// A warp's ballot, as four words.
        BallotWords,
        Dot, Cross, Distance, Normalize,
        /// Of the lanes of all the arguments.
        Length, InverseLength,
    }
}

impl Expansion<'_> {
    pub(super) fn vector_function(&mut self, function: Vector, args: &[Lanes]) -> Option<Lanes> {
        use Vector::*;
        let scalar = |value: Value| Some(smallvec![value]);
        match (function, args) {
            (Concatenate, _) => Some(args.concat().into()),
            (AnyLane | AllLanes, [lanes]) => {
                let op = if function == AnyLane { BinaryOp::Or } else { BinaryOp::And };
                let merged = lanes.iter().copied().reduce(|a, b| self.binary(op, a, b))?;
                let is_set = self.top_bit(merged);
                scalar(self.convert(is_set, Type::I32))
            }
            (SelectLanes, [a, b, tests]) => {
                let lane = |((&a, &b), &test)| {
                    let is_set =
                        if tests.len() == 1 { self.is_true(test) } else { self.top_bit(test) };
                    self.select(is_set, b, a)
                };
                Some(a.iter().zip(b).zip(tests).map(lane).collect())
            }
            (Permute, [sources @ .., mask]) => {
                let sources = sources.concat();
                Some(mask.iter().map(|&index| self.pick(&sources, index)).collect())
            }
            (BallotWords, [predicate]) => {
                self.call.result = self.mask_type();
                let ballot = self.collective(Collective::VoteBallot, predicate)?;
                let high = self.with(BinaryOp::UShr, ballot, 32.0);
                let [low, high] = [ballot, high].map(|word| self.convert(word, Type::I32));
                let zero = self.zero(Type::I32);
                Some(smallvec![low, if self.call.warp_size > 32 { high } else { zero }, zero, zero])
            }
            _ if !self.ty(*args.first()?.first()?).is_float() => None,
            (Dot, [a, b]) => scalar(self.dot(a, b)),
            (Cross, [a, b]) => {
                let mut lanes: Lanes = smallvec![self.zero_like(a[0]); a.len()];
                for (lane, (i, j)) in lanes.iter_mut().zip([(1, 2), (2, 0), (0, 1)]) {
                    let [p, q] =
                        [(i, j), (j, i)].map(|(i, j)| self.binary(BinaryOp::Mul, a[i], b[j]));
                    *lane = self.binary(BinaryOp::Sub, p, q);
                }
                Some(lanes)
            }
            (Length, _) => scalar(self.length(&args.concat())),
            (InverseLength, _) => {
                let length = self.length(&args.concat());
                let one = self.like(length, 1.0);
                scalar(self.binary(BinaryOp::Div, one, length))
            }
            (Distance, [a, b]) => {
                let gap: Lanes =
                    a.iter().zip(b).map(|(&a, &b)| self.binary(BinaryOp::Sub, a, b)).collect();
                scalar(self.length(&gap))
            }
            (Normalize, [point]) => {
                let (point, squares, _) = self.scaled_squares(point);
                let inverse = match self.operation.is_fast {
                    true => self.unary(UnaryOp::FastRsqrt, squares),
                    false => self.math(Math::Rsqrt, &[squares]),
                };
                let has_length = self.is_true(squares);
                let factor = self.select(has_length, inverse, squares);
                Some(point.iter().map(|&lane| self.binary(BinaryOp::Mul, lane, factor)).collect())
            }
            _ => None,
        }
    }

    /// The lane at `index`, modulo their number.
    fn pick(&mut self, lanes: &[Value], index: Value) -> Value {
        let index = self.with(BinaryOp::And, index, lanes.len() as f64 - 1.0);
        let ty = self.ty(index);
        lanes.iter().enumerate().skip(1).fold(lanes[0], |picked, (position, &lane)| {
            let position = self.integer(ty, position as i64);
            let is_it = self.compare(Predicate::Eq, index, position);
            self.select(is_it, lane, picked)
        })
    }

    fn dot(&mut self, a: &[Value], b: &[Value]) -> Value {
        let first = self.binary(BinaryOp::Mul, a[0], b[0]);
        a.iter().zip(b).skip(1).fold(first, |sum, (&a, &b)| {
            let product = self.binary(BinaryOp::Mul, a, b);
            self.binary(BinaryOp::Add, sum, product)
        })
    }

    fn length(&mut self, point: &[Value]) -> Value {
        let (_, squares, unscale) = self.scaled_squares(point);
        let root = self.unary(UnaryOp::Sqrt, squares);
        self.binary(BinaryOp::Mul, root, unscale)
    }

    /// The point, scaled so that the sum of its squares stays in range; that sum; and the factor
    /// that undoes the scaling.
    fn scaled_squares(&mut self, point: &[Value]) -> (Lanes, Value, Value) {
        let ty = self.ty(point[0]);
        let (squares, one) = (self.dot(point, point), self.number(ty, 1.0));
        if self.operation.is_fast {
            return (point.into(), squares, one);
        }
        let (limit, shift) = match ty {
            Type::F64 => (960, 600),
            Type::F32 => (100, 90),
            _ => (10, 10),
        };
        let (mut scale, mut unscale) = (one, one);
        for (test, sign) in [(Predicate::Gt, 1), (Predicate::Lt, -1)] {
            let [limit, down, up] =
                [limit, -shift, shift].map(|it| self.number(ty, 2f64.powi(sign * it)));
            let is_past = self.compare(test, squares, limit);
            (scale, unscale) =
                (self.select(is_past, down, scale), self.select(is_past, up, unscale));
        }
        let point: Lanes =
            point.iter().map(|&lane| self.binary(BinaryOp::Mul, lane, scale)).collect();
        let squares = self.dot(&point, &point);
        (point, squares, unscale)
    }
}
