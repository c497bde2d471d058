//! Character data. A value stays in memory, as one of a derived type does.

use std::sync::Arc;

use cuf_ir::{BinaryOp, DataType, Predicate, Type, Value};

use super::arrays::Operand;
use super::intrinsics::Arguments;
use super::places::Place;
use super::{Lowerer, Result, values::Scalar};
use crate::hir::{Expr, ExprId, Length};
use crate::intrinsics::TextFunction;
use crate::{Attrs, Const, Symbol};

const BYTE: DataType = DataType::Unsigned(Type::I8);

pub(super) fn text_type(length: u64) -> DataType {
    DataType::Array(Arc::new(BYTE), length)
}

pub(super) fn as_text(scalar: &Scalar) -> Option<&Place> {
    match scalar {
        Scalar::Record(place) if matches!(place.data, DataType::Array(..)) => Some(place),
        _ => None,
    }
}

/// A scalar dummy with `len=*`, which is passed as a descriptor of its characters.
pub(super) fn has_assumed_length(symbol: &Symbol) -> bool {
    symbol.length == Some(Length::Assumed)
        && symbol.ty.kind() == Some(crate::Kind(1))
        && symbol.has(Attrs::DUMMY)
        && symbol.shape.is_scalar()
        && !symbol.has(Attrs::VALUE | Attrs::POINTER | Attrs::ALLOCATABLE | Attrs::OPTIONAL)
}

impl<'a> Lowerer<'a> {
    pub(super) fn length_of(&mut self, text: &Place) -> Value {
        text.length.unwrap_or_else(|| self.int(text.data.size() as i64))
    }

    /// A literal that has no value yet. A character outside ASCII stands for its bytes in UTF-8.
    pub(super) fn unfolded_text(&mut self, literal: &str) -> Result<Operand<'a>> {
        if literal.contains('\\') {
            return self.refuse("a literal with a backslash, which may be an escape,");
        }
        if literal.contains(char::REPLACEMENT_CHARACTER) {
            return self.refuse("a literal that is not in UTF-8");
        }
        let codes: String = literal.bytes().map(char::from).collect();
        self.constant(&Const::Character(codes.into()), &text_type(literal.len() as u64), &[])
    }

    /// The characters from `base` on.
    pub(super) fn text_at(&mut self, base: Value, length: Value) -> Place {
        let length = self.b.convert(length, Type::I32);
        let length = self.with(BinaryOp::Max, length, 0.0);
        let known = self.b.as_integer(length);
        let mut text = Place::scalar(base, text_type(known.unwrap_or(0) as u64));
        text.length = known.is_none().then_some(length);
        text
    }

    /// As an array of bytes.
    pub(super) fn characters(&mut self, text: &Place) -> Place {
        let length = self.length_of(text);
        self.array_at(text.base, &BYTE, &[length])
    }

    /// A blank past the end. `position` counts from 0.
    pub(super) fn character(&mut self, text: &Place, position: Value) -> Result<Value> {
        let (length, code, blank) =
            (self.length_of(text), self.b.variable(Type::I32), self.int(b' '.into()));
        self.b.set(code, blank);
        let is_inside = self.test(Predicate::Lt, position, length);
        self.when(is_inside, |this| {
            let address = this.b.advance(text.base, position, 1);
            let byte = this.b.load_with(text.access(), Type::I8, address);
            let byte = this.b.convert_unsigned(byte, Type::I32);
            this.b.set(code, byte);
            Ok(())
        })?;
        Ok(self.b.get(code))
    }

    fn fill_text(
        &mut self,
        text: &Place,
        code_at: impl Fn(&mut Self, Value) -> Result<Value>,
    ) -> Result<()> {
        let length = self.length_of(text);
        self.for_each(&[length], |this, at| {
            let code = code_at(this, at[0])?;
            let (address, byte) =
                (this.b.advance(text.base, at[0], 1), this.b.convert(code, Type::I8));
            this.b.store(address, byte);
            Ok(())
        })
    }

    fn new_text(
        &mut self,
        length: Value,
        code_at: impl Fn(&mut Self, Value) -> Result<Value>,
    ) -> Result<Scalar> {
        let room = self.with(BinaryOp::Max, length, 1.0);
        let base = self.reserve("", &BYTE, &[room])?;
        let text = self.text_at(base, length);
        self.fill_text(&text, code_at)?;
        Ok(Scalar::Record(Box::new(text)))
    }

    /// Cuts the value off, or pads it with blanks. The two do not overlap.
    pub(super) fn assign_text(&mut self, to: &Place, from: &Place) -> Result<()> {
        self.fill_text(to, |this, at| this.character(from, at))
    }

    pub(super) fn copy_of_text(&mut self, text: &Place) -> Result<Scalar> {
        let length = self.length_of(text);
        self.new_text(length, |this, at| this.character(text, at))
    }

    pub(super) fn substring(&mut self, whole: ExprId, range: ExprId) -> Result<Place> {
        let Expr::Range { lower, upper, stride: None } = self.body.unit[range] else {
            return self.refuse("this substring");
        };
        let text = self.place(whole)?;
        let (one, length) = (self.int(1), self.length_of(&text));
        let first = lower.map_or(one, |it| self.index(it));
        let last = upper.map_or(length, |it| self.index(it));
        let count = match upper.and_then(|it| self.constant_distance(lower, it)) {
            Some(distance) => self.int(distance.saturating_add(1)),
            None => self.trip_count(first, last, one),
        };
        let skipped = self.sub(first, one);
        let base = self.b.advance(text.base, skipped, 1);
        let mut part = self.text_at(base, count);
        (part.volatile, part.invariant) = (text.volatile, text.invariant);
        Ok(part)
    }

    pub(super) fn concatenate(&mut self, left: &Place, right: &Place) -> Result<Scalar> {
        let [first, second] = [left, right].map(|it| self.length_of(it));
        let length = self.add(first, second);
        self.new_text(length, |this, at| {
            let (is_left, beyond) = (this.test(Predicate::Lt, at, first), this.sub(at, first));
            let beyond = this.with(BinaryOp::Max, beyond, 0.0);
            let (a, b) = (this.character(left, at)?, this.character(right, beyond)?);
            Ok(this.b.select(is_left, a, b))
        })
    }

    /// The first difference of their codes, or 0.
    pub(super) fn compare_text(&mut self, left: &Place, right: &Place) -> Result<Value> {
        let [first, second] = [left, right].map(|it| self.length_of(it));
        let (length, difference) = (self.apply(BinaryOp::Max, first, second), self.counter());
        self.for_each(&[length], |this, at| {
            let (a, b) = (this.character(left, at[0])?, this.character(right, at[0])?);
            let (so_far, here) = (this.b.get(difference), this.sub(a, b));
            let is_decided = this.b.is_true(so_far);
            let next = this.b.select(is_decided, so_far, here);
            this.b.set(difference, next);
            Ok(())
        })?;
        Ok(self.b.get(difference))
    }

    /// From 1, the first or else the last of `count` positions at which `holds`; 0 if none does.
    fn search(
        &mut self,
        count: Value,
        takes_last: Value,
        holds: impl Fn(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        let found = self.counter();
        self.for_each(&[count], |this, at| {
            let (is_match, so_far) = (holds(this, at[0])?, this.b.get(found));
            let is_first = this.test_with(Predicate::Eq, so_far, 0.0);
            let is_wanted = this.b.binary(BinaryOp::Or, is_first, takes_last);
            let (takes, number) = (
                this.b.binary(BinaryOp::And, is_match, is_wanted),
                this.with(BinaryOp::Add, at[0], 1.0),
            );
            let next = this.b.select(takes, number, so_far);
            this.b.set(found, next);
            Ok(())
        })?;
        Ok(self.b.get(found))
    }

    fn non_blank(&mut self, text: &Place, takes_last: bool) -> Result<Value> {
        let (length, takes_last) = (self.length_of(text), self.b.boolean(takes_last));
        self.search(length, takes_last, |this, at| {
            let code = this.character(text, at)?;
            Ok(this.test_with(Predicate::Ne, code, b' '.into()))
        })
    }

    pub(super) fn text_call(
        &mut self,
        expr: ExprId,
        function: TextFunction,
        args: &Arguments,
    ) -> Result<Operand<'a>> {
        let given = (0..).map_while(|it| args.nth(it)).map(|it| self.operand(it));
        let mut operands = given.collect::<Result<Vec<_>>>()?;
        if let (TextFunction::Length, Operand::Array(_)) = (function, &operands[0]) {
            let length =
                args.nth(0).map(|it| self.data_of(it)).transpose()?.map_or(0, |it| it.size());
            operands[0] = Operand::Scalar(Scalar::Record(Box::new(Place::scalar(
                self.b.zero(Type::Ptr),
                text_type(length),
            ))));
        }
        let is_text = matches!(self.body.typed(expr).ty, crate::Type::Character { .. });
        let data = if is_text { None } else { Some(self.data_of(expr)?) };
        self.at(expr);
        self.elementwise(operands, move |this, args| {
            let value = this.text_function(function, args)?;
            data.as_ref().map_or(Ok(value.clone()), |it| this.convert(&value, it))
        })
    }

    fn text_function(&mut self, function: TextFunction, args: &[Scalar]) -> Result<Scalar> {
        let (zero, one) = (self.int(0), self.int(1));
        let Some(text) = as_text(&args[0]) else {
            let code = self.bits(&args[0])?;
            return self.new_text(one, |_, _| Ok(code));
        };
        let (length, other) = (self.length_of(text), args.get(1).and_then(as_text));
        let back = args.get(2).map_or(Ok(self.b.boolean(false)), |it| self.truth(it))?;
        Ok(match (function, other) {
            (TextFunction::Length, _) => length,
            (TextFunction::Code, _) => self.character(text, zero)?,
            (TextFunction::TrimmedLength, _) => self.non_blank(text, true)?,
            (TextFunction::Trim, _) => {
                let length = self.non_blank(text, true)?;
                return Ok(Scalar::Record(Box::new(self.text_at(text.base, length))));
            }
            (TextFunction::AdjustLeft, _) => {
                let first = self.non_blank(text, false)?;
                let blanks = self.sub(first, one);
                let blanks = self.apply(BinaryOp::Max, blanks, zero);
                return self.new_text(length, |this, at| {
                    let from = this.add(at, blanks);
                    this.character(text, from)
                });
            }
            (TextFunction::AdjustRight, _) => {
                let kept = self.non_blank(text, true)?;
                return self.new_text(length, |this, at| {
                    let from = this.add(at, kept);
                    let from = this.apply(BinaryOp::Rem, from, length);
                    this.character(text, from)
                });
            }
            (TextFunction::Repeat, _) => {
                let copies = self.bits(&args[1])?;
                let copies = self.b.convert(copies, Type::I32);
                let total = self.mul(length, copies);
                return self.new_text(total, |this, at| {
                    let from = this.apply(BinaryOp::Rem, at, length);
                    this.character(text, from)
                });
            }
            (TextFunction::Compare(predicate), Some(other)) => {
                let difference = self.compare_text(text, other)?;
                self.test(predicate, difference, zero)
            }
            (TextFunction::Index, Some(part)) => {
                let width = self.length_of(part);
                let starts = self.trip_count(width, length, one);
                self.search(starts, back, |this, at| {
                    let start = this.b.advance(text.base, at, 1);
                    let window = this.text_at(start, width);
                    let difference = this.compare_text(&window, part)?;
                    Ok(this.test(Predicate::Eq, difference, zero))
                })?
            }
            (TextFunction::Scan { is_member }, Some(set)) => {
                self.search(length, back, |this, at| {
                    let (code, size) = (this.character(text, at)?, this.length_of(set));
                    let place = this.search(size, back, |this, at| {
                        let member = this.character(set, at)?;
                        Ok(this.test(Predicate::Eq, member, code))
                    })?;
                    Ok(this.test(
                        if is_member { Predicate::Ne } else { Predicate::Eq },
                        place,
                        zero,
                    ))
                })?
            }
            _ => return self.refuse("this function of characters"),
        }
        .into())
    }
}
