//! `printf`.

use cuf_ir::{BinaryOp, Op, Type, Value};

use super::{Call, Lowering};
use crate::hir::{ExprId, ExprKind};
use crate::types::Scalar;

impl Lowering<'_, '_> {
    pub(super) fn printf(&mut self, call: &Call<'_>) -> Option<Value> {
        let Some(format) = self.literal(*call.arguments.first()?) else {
            let what = "`printf` with a format that is not a literal";
            return Some(self.unsupported(what, Type::I32, &[]));
        };
        let (format, args) = self.device_format(&format, call)?;
        let status = self.b.push(Op::Print(format.into()), Type::I32, &args);
        let is_opencl = self.program.dialect.is_opencl();
        Some(if is_opencl { self.immediate(BinaryOp::Shr, status, 31) } else { status })
    }

    fn literal(&self, id: ExprId) -> Option<String> {
        let next = |&id: &ExprId| match self.program.exprs[id].kind {
            ExprKind::Convert { operand: inner, .. } | ExprKind::Load(inner) => Some(inner),
            ExprKind::Variable(variable) => self.program.constant_initializer(variable),
            _ => None,
        };
        let last = std::iter::successors(Some(id), next).take(32).last()?;
        let ExprKind::String(bytes) = &self.program.exprs[last].kind else { return None };
        Some(String::from_utf8_lossy(bytes).into_owned())
    }

    /// The format as the GPU's `printf` takes it, which knows no vectors and few lengths, with
    /// the arguments that go with it. `None` if they do not fit the format.
    fn device_format(&mut self, mut rest: &str, call: &Call<'_>) -> Option<(String, Vec<Value>)> {
        let (mut format, mut args, mut next) = (String::new(), Vec::new(), 1..call.args.len());
        while let Some((text, after)) = rest.split_once('%') {
            format.push_str(text);
            let take = |text: &str, letters: &str| {
                text.len() - text.trim_start_matches(|it| letters.contains(it)).len()
            };
            let (flags, after) = after.split_at(take(after, "-+ #0123456789.*"));
            let (length, after) = after.split_at(take(after, "v0123456789hlLzjt"));
            let letter = after.chars().next()?;
            rest = &after[letter.len_utf8()..];
            if letter == '%' {
                format.push_str("%%");
                continue;
            }
            for _ in flags.matches('*') {
                args.push(self.b.convert(call.scalar_arg(next.next()?)?, Type::I32));
            }
            let position = next.next()?;
            for (index, &lane) in call.args[position].iter().enumerate() {
                let value = match self.scalar_of(call, position) {
                    Some(scalar) => self.printed(lane, scalar, length, letter),
                    None => lane,
                };
                let comma = if index > 0 { "," } else { "" };
                let long = if self.b.ty(value) == Type::I64 { "ll" } else { "" };
                format.push_str(&format!("{comma}%{flags}{long}{letter}"));
                args.push(value);
            }
        }
        Some((format + rest, args))
    }

    fn printed(&mut self, value: Value, scalar: Scalar, length: &str, letter: char) -> Value {
        if scalar.is_float() {
            return self.convert(value, scalar, Scalar::Double);
        }
        let size = match length.trim_start_matches(|it: char| it == 'v' || it.is_ascii_digit()) {
            "hh" => Scalar::Char,
            "h" => Scalar::Short,
            "" | "hl" => Scalar::Int,
            _ => Scalar::Long,
        };
        let named = size.integer(matches!(letter, 'd' | 'i'));
        let value = self.convert(value, scalar, named);
        self.convert(value, named, named.promoted())
    }
}
