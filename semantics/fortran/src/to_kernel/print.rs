//! List-directed output, as `printf`.

use cuf_ir::{Op, Type, Value};

use super::places::Place;
use super::text::as_text;
use super::{Lowerer, Result, values::Scalar};
use crate::Const;
use crate::hir::{Expr, ExprId, Literal, Specifier};

/// CUDA's `printf` takes no more.
const MAX_ARGUMENTS: usize = 32;

/// One call prints as much as it can, so that the lines of different threads do not mix.
#[derive(Default)]
struct Line {
    format: String,
    args: Vec<Value>,
}

impl Lowerer<'_> {
    pub(super) fn print(&mut self, specifiers: &[Specifier], items: &[ExprId]) -> Result<()> {
        let is_default = |it: &Specifier| {
            let is_terminal = it.keyword == Some(crate::name!("unit"))
                && self.body.typed(it.value).as_integer() == Some(6);
            is_terminal || self.body.unit[it.value] == Expr::Star
        };
        if !specifiers.iter().all(is_default) {
            return self.refuse("input or output other than `print *`");
        }
        let (mut line, span) = (Line::default(), self.b.span);
        items.iter().try_for_each(|&it| self.print_item(it, &mut line))?;
        line.format.push('\n');
        self.b.span = span;
        self.flush(&mut line);
        Ok(())
    }

    fn print_item(&mut self, item: ExprId, line: &mut Line) -> Result<()> {
        let body = self.body;
        let known = match (&body.typed(item).value, &body.unit[item]) {
            (Some(Const::Character(text)), _) => Some(&**text),
            (_, Expr::Literal(Literal::String { value, .. })) if !value.contains('\\') => {
                Some(value.as_str())
            }
            _ => None,
        };
        if let Some(text) = known {
            line.format += &format!(" {}", text.replace('%', "%%"));
            return Ok(());
        }
        if let Expr::ImpliedDo(implied) = &body.unit[item] {
            self.flush(line);
            let after = self.implied_do(implied, |this, item| {
                this.print_item(item, line).map(|()| this.flush(line))
            })?;
            // Unlike that of a constructor, this index is the unit's own variable.
            let variable = self.place(implied.control.variable)?;
            return self.store(&variable, &after.into());
        }
        let value = self.operand(item)?;
        let is_straight = self.unrolls(value.extents());
        if !is_straight {
            self.flush(line);
        }
        self.for_each(value.extents(), |this, positions| {
            match value.at(this, positions)? {
                Scalar::Number(number) => this.print_number(" ", number, line),
                Scalar::Complex(re, im) => {
                    this.print_number(" (", re, line);
                    this.print_number(",", im, line);
                    line.format.push(')');
                }
                ref scalar if let Some(text) = as_text(scalar) => this.print_text(text, line)?,
                Scalar::Record(_) => return this.refuse("printing a derived type"),
            }
            if !is_straight {
                this.flush(line);
            }
            Ok(())
        })
    }

    fn print_text(&mut self, text: &Place, line: &mut Line) -> Result<()> {
        let length = [self.length_of(text)];
        let is_straight = self.unrolls(&length);
        line.format.push(' ');
        if !is_straight {
            self.flush(line);
        }
        self.for_each(&length, |this, at| {
            if line.args.len() == MAX_ARGUMENTS {
                this.flush(line);
            }
            line.args.push(this.character(text, at[0])?);
            line.format += "%c";
            if !is_straight {
                this.flush(line);
            }
            Ok(())
        })
    }

    fn print_number(&mut self, before: &str, number: Value, line: &mut Line) {
        if line.args.len() == MAX_ARGUMENTS {
            self.flush(line);
        }
        let (format, value) = match self.b.ty(number) {
            Type::I1 => {
                let [yes, no] = [b'T', b'F'].map(|it| self.int(it.into()));
                ("%c", self.b.select(number, yes, no))
            }
            Type::I64 => ("%lld", number),
            Type::F64 => ("%#.16g", number),
            ty if ty.is_float() => ("%#.7g", self.b.convert(number, Type::F64)),
            _ => ("%d", self.b.convert(number, Type::I32)),
        };
        line.format.extend([before, format]);
        line.args.push(value);
    }

    fn flush(&mut self, line: &mut Line) {
        let Line { format, args } = std::mem::take(line);
        if !format.is_empty() {
            self.b.push(Op::Print(format.into()), Type::I32, &args);
        }
    }
}
