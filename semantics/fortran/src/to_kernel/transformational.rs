//! The intrinsic functions that rearrange arrays.

use cuf_ir::{BinaryOp, DataType, Predicate, Type, Value};

use super::arrays::{Array, Operand};
use super::intrinsics::Arguments;
use super::places::Place;
use super::{Lowerer, Result, values::Scalar};
use crate::Const;
use crate::hir::ExprId;
use crate::intrinsics::{ArrayFunction, Lowering};

impl<'a> Lowerer<'a> {
    pub(super) fn transformational(
        &mut self,
        expr: ExprId,
        name: &str,
        function: ArrayFunction,
        first: ExprId,
        args: &Arguments,
        data: &DataType,
    ) -> Result<Operand<'a>> {
        let mut source = self.operand(first)?;
        // These functions may ask for an element out of order, more than once, or not at all.
        if self.has_impure_call(first) {
            source = self.snapshot(&source, &self.data_of(first)?)?;
        }
        let extents = source.extents().to_vec();
        self.at(expr);
        match (function, &extents[..]) {
            (ArrayFunction::Transfer, _) => {
                self.transfer(expr, &source, &self.data_of(first)?, args, data)
            }
            (ArrayFunction::Spread, _) => {
                let dim = self.dimension(args, extents.len() + 1)?.unwrap_or(0);
                let copies = self.required(args, "ncopies").map(|it| self.index(it))?;
                let source = self.settled(source)?;
                let extents = inserted(&extents, dim, self.with(BinaryOp::Max, copies, 0.0));
                Ok(Operand::Array(Array::new(extents, move |this, at| {
                    source.at(this, &removed(at, dim))
                })))
            }
            (_, []) => self.unsupported(name),
            (ArrayFunction::Transpose, &[rows, columns]) => {
                Ok(Operand::Array(Array::new(vec![columns, rows], move |this, at| {
                    source.at(this, &[at[1], at[0]])
                })))
            }
            (ArrayFunction::Contract { conjugates }, _) => {
                let Some(second) = args.nth(1) else { return self.unsupported(name) };
                let second = self.operand(second)?;
                self.at(expr);
                self.contraction(source, second, conjugates, data)
            }
            (ArrayFunction::Reshape, _) => {
                let shape = self.required(args, "shape").and_then(|it| self.operand(it))?;
                let mut extents = Vec::new();
                for index in 0..self.body.typed(expr).shape.extents().len() {
                    let extent = match self.body.typed(expr).shape.extents()[index] {
                        Some(extent) => self.int(extent).into(),
                        None => {
                            let position = self.int(index as i64);
                            shape.at(self, &[position])?
                        }
                    };
                    extents.push(self.bits(&extent)?);
                }
                self.reshaped(&source, &extents, args, data)
            }
            (ArrayFunction::Shift { is_circular }, _) => {
                self.shifted(source, is_circular, args, data)
            }
            (ArrayFunction::Pack, _) => {
                let mask = Some(self.required(args, "mask").and_then(|it| self.operand(it))?);
                let filler = args.get("vector").map(|it| self.operand(it)).transpose()?;
                let size = self.size_of(filler.as_ref().map_or(&extents[..], |it| it.extents()), 1);
                let (vector, count) = (self.temporary(data, &[size])?, self.counter());
                filler.iter().try_for_each(|it| self.fill(&vector, it))?;
                self.for_each(&extents, |this, at| {
                    this.masked(&mask, at, |this| {
                        source
                            .at(this, at)
                            .and_then(|it| this.append(&vector, count, &Operand::Scalar(it)))
                    })
                })?;
                let count = filler.map_or(self.b.get(count), |it| it.extents()[0]);
                let packed = self.array_at(vector.base, data, &[count]);
                self.read(packed)
            }
            (ArrayFunction::Unpack, _) => {
                let mask = self.required(args, "mask").and_then(|it| self.operand(it))?;
                let field = self.required(args, "field").and_then(|it| self.operand(it))?;
                let (result, count) = (self.temporary(data, mask.extents())?, self.counter());
                self.fill(&result, &field)?;
                self.for_each(mask.extents(), |this, at| {
                    this.masked(&Some(mask.clone()), at, |this| {
                        let position = this.b.get(count);
                        let (value, next) = (
                            source.at(this, &[position])?,
                            this.with(BinaryOp::Add, position, 1.0),
                        );
                        this.b.set(count, next);
                        this.element(&result, at).and_then(|it| this.store(&it, &value))
                    })
                })?;
                self.read(result)
            }
            (ArrayFunction::Locate(extreme), _) => {
                self.location(extreme, source, &self.data_of(first)?, args, data)
            }
            (ArrayFunction::Fold(_) | ArrayFunction::Count | ArrayFunction::Norm, _) => {
                self.reduction(function, source, args, data)
            }
            (ArrayFunction::Transpose, _) => self.unsupported(name),
        }
    }

    fn reshaped(
        &mut self,
        source: &Operand<'a>,
        extents: &[Value],
        args: &Arguments,
        data: &DataType,
    ) -> Result<Operand<'a>> {
        let mut order: Vec<usize> = (0..extents.len()).collect();
        if let Some(given) = args.get("order") {
            let values = self.body.typed(given).value.iter().flat_map(|it| it.elements());
            let position = |it: &Const| {
                if let &Const::Integer(it) = it { usize::try_from(it - 1).ok() } else { None }
            };
            order = values.filter_map(position).collect();
            if order.len() != extents.len() || !(0..extents.len()).all(|it| order.contains(&it)) {
                return self.refuse("`reshape` with an `order` that is not constant");
            }
        }
        let mut flat = self.materialize(source, data)?;
        if let Some(pad) = args.get("pad") {
            let pad = self.operand(pad).and_then(|it| self.materialize(&it, data))?;
            let sizes = [self.extents(&flat)?, self.extents(&pad)?, extents.to_vec()];
            let [given, period, wanted] = sizes.map(|it| self.size_of(&it, 1));
            let period = self.with(BinaryOp::Max, period, 1.0);
            let padded = self.temporary(data, &[wanted])?;
            self.for_each(&[wanted], |this, at| {
                let (is_given, beyond) =
                    (this.test(Predicate::Lt, at[0], given), this.sub(at[0], given));
                let beyond = this.apply(BinaryOp::Rem, beyond, period);
                let [own, other] = [(&flat, at[0]), (&pad, beyond)]
                    .map(|(from, at)| this.b.advance(from.base, at, data.size()));
                let from = Place::scalar(this.b.select(is_given, own, other), data.clone());
                let (value, to) = (this.load(&from)?, this.element(&padded, at)?);
                this.store(&to, &value)
            })?;
            flat = padded;
        }
        let permuted = |values: &[Value]| Vec::from_iter(order.iter().map(|&it| values[it]));
        let stored = self.array_at(flat.base, data, &permuted(extents));
        let stored = self.read(stored)?;
        Ok(Operand::Array(Array::new(extents.to_vec(), move |this, at| {
            stored.at(this, &Vec::from_iter(order.iter().map(|&it| at[it])))
        })))
    }

    fn required(&self, args: &Arguments, keyword: &str) -> Result<ExprId> {
        args.get(keyword).map_or_else(|| self.refuse(format!("a call without `{keyword}`")), Ok)
    }

    /// An optional argument, which is `default` if it is written but absent.
    pub(super) fn optional(
        &mut self,
        args: &Arguments,
        keyword: &str,
        default: Scalar,
    ) -> Result<Option<Operand<'a>>> {
        args.get(keyword).map(|it| self.operand_or(it, Operand::Scalar(default))).transpose()
    }

    fn transfer(
        &mut self,
        expr: ExprId,
        source: &Operand<'a>,
        from: &DataType,
        args: &Arguments,
        to: &DataType,
    ) -> Result<Operand<'a>> {
        if let (
            Operand::Scalar(Scalar::Number(value)),
            &(DataType::Signed(ty) | DataType::Float(ty)),
        ) = (source, to)
            && self.b.ty(*value).bits() == ty.bits()
            && self.body.typed(expr).shape.is_scalar()
        {
            return Ok(self.b.bitcast(*value, ty).into());
        }
        let (given, size) = (self.size_of(source.extents(), from.size()), to.size().max(1) as f64);
        let extents = match args.get("size") {
            _ if self.body.typed(expr).shape.is_scalar() => Vec::new(),
            Some(count) => vec![self.index(count)],
            None => {
                let padded = self.with(BinaryOp::Add, given, size - 1.0);
                vec![self.with(BinaryOp::Div, padded, size)]
            }
        };
        let wanted = self.size_of(&extents, to.size());
        let bytes = self.apply(BinaryOp::Max, given, wanted);
        let padded = self.with(BinaryOp::Add, bytes, 7.0);
        let words = self.with(BinaryOp::Div, padded, 8.0);
        let base = self.reserve("", &DataType::Signed(Type::I64), &[words])?;
        let stored = self.array_at(base, from, source.extents());
        self.fill(&stored, source)?;
        let result = self.array_at(base, to, &extents);
        self.read(result)
    }

    fn shifted(
        &mut self,
        source: Operand<'a>,
        is_circular: bool,
        args: &Arguments,
        data: &DataType,
    ) -> Result<Operand<'a>> {
        let extents = source.extents().to_vec();
        let dim = self.dimension(args, extents.len())?.unwrap_or(0);
        let shift = self.required(args, "shift").and_then(|it| self.operand(it))?;
        let boundary = match args.get("boundary") {
            _ if is_circular => None,
            // A derived type has no default, so its boundary is there.
            Some(given) if matches!(data, DataType::Record(_)) => {
                Some(self.operand(given).and_then(|it| self.settled(it))?)
            }
            _ => {
                let zero = self.identity(BinaryOp::Add, data)?;
                Some(
                    self.optional(args, "boundary", zero.clone())?.unwrap_or(Operand::Scalar(zero)),
                )
            }
        };
        let length = self.with(BinaryOp::Max, extents[dim], 1.0);
        Ok(Operand::Array(Array::new(extents, move |this, at| {
            let others = removed(at, dim);
            let shift = shift.at(this, &others)?;
            // A shift by more than the length is cut down first, so that the sum cannot wrap.
            let shift = this.bits(&shift)?;
            let shift = if is_circular {
                this.apply(BinaryOp::Rem, shift, length)
            } else {
                this.apply(BinaryOp::Min, shift, length)
            };
            let moved = this.add(at[dim], shift);
            let wrapped = this.elemental(
                "modulo",
                Lowering::parse("modulo").expect("an operation"),
                &[moved.into(), length.into()],
                &DataType::Signed(Type::I64),
            )?;
            let wrapped = this.number(&wrapped)?;
            let element = source.at(this, &inserted(&others, dim, wrapped))?;
            let Some(boundary) = &boundary else { return Ok(element) };
            let (is_inside, boundary) =
                (this.test(Predicate::Eq, moved, wrapped), boundary.at(this, &others)?);
            this.choose(is_inside, &element, &boundary)
        })))
    }
}

pub(super) fn inserted(values: &[Value], index: usize, value: Value) -> Vec<Value> {
    [&values[..index], &[value], &values[index..]].concat()
}

pub(super) fn removed(values: &[Value], index: usize) -> Vec<Value> {
    [&values[..index], &values[index + 1..]].concat()
}
