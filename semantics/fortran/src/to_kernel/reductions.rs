//! The intrinsic functions that reduce or search arrays.

use cuf_ir::{BinaryOp, DataType, Predicate, Type, UnaryOp, Value};

use super::arrays::{Array, Operand};
use super::intrinsics::Arguments;
use super::transformational::{inserted, removed};
use super::{Lowerer, Result, values::Scalar};
use crate::hir;
use crate::intrinsics::{ArrayFunction, ComplexFunction};

impl<'a> Lowerer<'a> {
    /// The value that changes nothing under a reduction's operation.
    pub(super) fn identity(&mut self, op: BinaryOp, data: &DataType) -> Result<Scalar> {
        let value = match (op, data) {
            (BinaryOp::Max, &DataType::Signed(ty)) => {
                self.b.integer(ty, i64::MIN >> (64 - ty.bits()))
            }
            (BinaryOp::Min, &DataType::Signed(ty)) => {
                self.b.integer(ty, i64::MAX >> (64 - ty.bits()))
            }
            (BinaryOp::Max, _) => self.b.float(Type::F64, f64::NEG_INFINITY),
            (BinaryOp::Min, _) => self.b.float(Type::F64, f64::INFINITY),
            (BinaryOp::Mul, _) => self.int(1),
            (BinaryOp::And, _) => self.int(-1),
            _ => self.int(0),
        };
        self.convert(&value.into(), data)
    }

    /// Combines the terms at all positions.
    fn fold(
        &mut self,
        op: BinaryOp,
        data: &DataType,
        extents: &[Value],
        mask: &Option<Operand<'a>>,
        term: &dyn Fn(&mut Self, &[Value]) -> Result<Scalar>,
    ) -> Result<Scalar> {
        // Any number replaces a NaN, so an extreme is a NaN only if all the elements are.
        let extreme = match (op, data) {
            (BinaryOp::Max | BinaryOp::Min, &DataType::Float(ty)) => Some((ty, self.counter())),
            _ => None,
        };
        let start = match extreme {
            Some((ty, _)) => self.constant_of(ty, f64::NAN).into(),
            None => self.identity(op, data)?,
        };
        let total = self.spill(&start, data)?;
        self.for_each(extents, |this, at| {
            this.masked(mask, at, |this| {
                let (term, so_far) = (term(this, at)?, this.load(&total)?);
                let next = match op {
                    BinaryOp::Add | BinaryOp::Mul => this.checked_arithmetic(op, &so_far, &term)?,
                    _ => this.apply(op, this.number(&so_far)?, this.number(&term)?).into(),
                };
                if let Some((_, has_term)) = extreme {
                    let yes = this.int(1);
                    this.b.set(has_term, yes);
                }
                this.store(&total, &next)
            })
        })?;
        let total = self.load(&total)?;
        let Some((ty, has_term)) = extreme else { return Ok(total) };
        let huge = match ty {
            Type::F64 => f64::MAX,
            Type::F32 => f32::MAX.into(),
            _ => 65504.0,
        };
        let of_none = self.constant_of(ty, if op == BinaryOp::Max { -huge } else { huge });
        let has_term = self.b.get(has_term);
        let has_term = self.b.is_true(has_term);
        self.choose(has_term, &total, &of_none.into())
    }

    /// Applies `reduce` to the whole of the array and mask, or to each line along `dim`.
    fn along(
        &mut self,
        dim: Option<usize>,
        source: Operand<'a>,
        mask: Option<Operand<'a>>,
        data: &DataType,
        reduce: impl Fn(&mut Self, Operand<'a>, Option<Operand<'a>>) -> Result<Scalar> + 'a,
    ) -> Result<Operand<'a>> {
        let Some(dim) = dim.filter(|_| source.extents().len() > 1) else {
            return reduce(self, source, mask).map(Operand::Scalar);
        };
        let (length, others) = (source.extents()[dim], removed(source.extents(), dim));
        let lines = Array::new(others, move |this, at| {
            let line = |whole: &Operand<'a>| {
                let (whole, at) = (whole.clone(), at.to_vec());
                Operand::Array(Array::new(vec![length], move |this, step| {
                    whole.at(this, &inserted(&at, dim, step[0]))
                }))
            };
            reduce(this, line(&source), mask.as_ref().map(line))
        });
        self.snapshot(&Operand::Array(lines), data)
    }

    pub(super) fn reduction(
        &mut self,
        function: ArrayFunction,
        source: Operand<'a>,
        args: &Arguments,
        data: &DataType,
    ) -> Result<Operand<'a>> {
        let op = if let ArrayFunction::Fold(op) = function { op } else { BinaryOp::Add };
        let (counts, is_norm) = (function == ArrayFunction::Count, function == ArrayFunction::Norm);
        let all = self.b.boolean(true).into();
        let mask =
            if args.get("array").is_some() { self.optional(args, "mask", all)? } else { None };
        let dim = self.dimension(args, source.extents().len())?;
        let result = data.clone();
        self.along(dim, source, mask, data, move |this, source, mask| {
            if is_norm {
                return this.norm(&source, &result);
            }
            let term = |this: &mut Self, at: &[Value]| {
                let element = source.at(this, at)?;
                if counts {
                    let holds = this.truth(&element)?;
                    return Ok(this.b.convert(holds, Type::I32).into());
                }
                Ok(element)
            };
            this.fold(op, &result, source.extents(), &mask, &term)
        })
    }

    /// Sums products along the last dimension of `left` and the first of `right`.
    pub(super) fn contraction(
        &mut self,
        left: Operand<'a>,
        right: Operand<'a>,
        conjugates: bool,
        data: &DataType,
    ) -> Result<Operand<'a>> {
        let (Some((inner, rows)), Some((other, columns))) =
            (left.extents().split_last(), right.extents().split_first())
        else {
            return self.refuse("this product");
        };
        let length = self.common_extents([&[*inner][..], &[*other]]);
        let (split, extents) = (rows.len(), [rows, columns].concat());
        let is_logical = matches!(data, DataType::Logical(_));
        let result = data.clone();
        let entry = move |this: &mut Self, at: &[Value]| {
            let term = |this: &mut Self, step: &[Value]| {
                let mut a = left.at(this, &[&at[..split], step].concat())?;
                let b = right.at(this, &[step, &at[split..]].concat())?;
                if conjugates && matches!(a, Scalar::Complex(..)) {
                    a = this.complex_function(ComplexFunction::Conjugate, &a)?;
                }
                this.binary(
                    if is_logical { hir::BinaryOp::And } else { hir::BinaryOp::Multiply },
                    &a,
                    &b,
                )
            };
            this.fold(
                if is_logical { BinaryOp::Or } else { BinaryOp::Add },
                &result,
                &length,
                &None,
                &term,
            )
        };
        if extents.is_empty() {
            return entry(self, &[]).map(Operand::Scalar);
        }
        self.snapshot(&Operand::Array(Array::new(extents, entry)), data)
    }

    pub(super) fn location(
        &mut self,
        extreme: Option<BinaryOp>,
        source: Operand<'a>,
        element: &DataType,
        args: &Arguments,
        data: &DataType,
    ) -> Result<Operand<'a>> {
        let [yes, no] = [true, false].map(|it| self.b.boolean(it));
        let (mask, sought) = (
            self.optional(args, "mask", yes.into())?,
            args.get("value").map(|it| self.scalar(it)).transpose()?,
        );
        let back = match self.optional(args, "back", no.into())? {
            Some(back) => back.at(self, &[]).and_then(|it| self.truth(&it))?,
            None => no,
        };
        let better =
            if extreme == Some(BinaryOp::Max) { hir::BinaryOp::Gt } else { hir::BinaryOp::Lt };
        let element = element.clone();
        let search = move |this: &mut Self,
                           source: Operand<'a>,
                           mask: Option<Operand<'a>>|
              -> Result<Vec<Value>> {
            let found: Vec<_> = source.extents().iter().map(|_| this.counter()).collect();
            let start = match &sought {
                Some(sought) => sought.clone(),
                None => this.identity(BinaryOp::Add, &element)?,
            };
            let best = this.spill(&start, &element)?;
            this.for_each(source.extents(), |this, at| {
                this.masked(&mask, at, |this| {
                    let (value, so_far, position) =
                        (source.at(this, at)?, this.load(&best)?, this.b.get(found[0]));
                    let is_first = this.test_with(Predicate::Eq, position, 0.0);
                    let equal =
                        this.binary(hir::BinaryOp::Eq, &value, sought.as_ref().unwrap_or(&so_far))?;
                    let equal = this.truth(&equal)?;
                    let takes = if sought.is_some() {
                        let is_wanted = this.b.binary(BinaryOp::Or, is_first, back);
                        this.b.binary(BinaryOp::And, equal, is_wanted)
                    } else {
                        let beats = this.binary(better, &value, &so_far)?;
                        // Any number beats a NaN that came first.
                        let (old, new) = (this.number(&so_far)?, this.number(&value)?);
                        let (was_nan, is_number) = (
                            this.b.compare(Predicate::Ne, old, old),
                            this.b.compare(Predicate::Eq, new, new),
                        );
                        let others = [(equal, back), (was_nan, is_number)]
                            .map(|(a, b)| this.b.binary(BinaryOp::And, a, b));
                        let beats = this.truth(&beats)?;
                        [beats, others[0], others[1]]
                            .into_iter()
                            .fold(is_first, |a, b| this.b.binary(BinaryOp::Or, a, b))
                    };
                    this.when(takes, |this| {
                        for (&variable, &position) in found.iter().zip(at) {
                            let subscript = this.with(BinaryOp::Add, position, 1.0);
                            let subscript = this.b.convert(subscript, Type::I32);
                            this.b.set(variable, subscript);
                        }
                        this.store(&best, &value)
                    })
                })
            })?;
            Ok(found.into_iter().map(|it| this.b.get(it)).collect())
        };
        match self.dimension(args, source.extents().len())? {
            None => search(self, source, mask).map(|it| self.vector(it)),
            dim => self.along(dim, source, mask, data, move |this, line, mask| {
                Ok(search(this, line, mask)?[0].into())
            }),
        }
    }

    /// Sums the squares at three scales, and takes the one that neither overflows nor underflows.
    fn norm(&mut self, source: &Operand<'a>, data: &DataType) -> Result<Scalar> {
        let (ty, scale, least) = match data {
            DataType::Float(Type::F64) => (Type::F64, f64::exp2(600.0), f64::exp2(-900.0)),
            _ => (Type::F32, f64::exp2(90.0), f64::exp2(-100.0)),
        };
        let zero = self.b.zero(ty);
        let sums = [1.0, 1.0 / scale, scale].map(|factor| (self.b.variable(ty), factor));
        sums.iter().for_each(|it| self.b.set(it.0, zero));
        self.for_each(source.extents(), |this, at| {
            let element = source.at(this, at)?;
            let element = this.b.convert(this.number(&element)?, ty);
            for (sum, factor) in sums {
                let scaled = this.with(BinaryOp::Mul, element, factor);
                let (so_far, square) = (this.b.get(sum), this.mul(scaled, scaled));
                let next = this.add(so_far, square);
                this.b.set(sum, next);
            }
            Ok(())
        })?;
        let [plain, of_large, of_small] =
            sums.map(|(sum, factor)| (self.b.get(sum), self.like(zero, 1.0 / factor)));
        let (mut total, mut back) = plain;
        let limits = [(Predicate::Eq, f64::INFINITY, of_large), (Predicate::Lt, least, of_small)];
        for (predicate, limit, (sum, factor)) in limits {
            let is_needed = self.test_with(predicate, plain.0, limit);
            (total, back) =
                (self.b.select(is_needed, sum, total), self.b.select(is_needed, factor, back));
        }
        let root = self.b.unary(UnaryOp::Sqrt, total);
        Ok(self.mul(root, back).into())
    }
}
