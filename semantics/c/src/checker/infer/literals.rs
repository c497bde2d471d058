//! Numbers, characters and strings.

use cuf_base::rules::common::SYNTAX_ERROR;
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, ast};

use crate::checker::{Context, Inferrer};

use crate::Constant;
use crate::constant::wrap;
use crate::hir::{ExprId, ExprKind};
use crate::types::{Length, Scalar, Space, Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    pub(super) fn literal(&mut self, node: ast::Literal<'t>) -> ExprId {
        let span = node.span();
        let Some(token) = node.value() else { return self.unknown([], span) };
        let text = token.text();
        match token.kind() {
            Kind::Number => self.number(text, span),
            // A wide character is its code, which for ASCII is its one byte.
            Kind::Character
                if !text.starts_with('\'')
                    && (text.contains("\\x") || unescape(text).len() > 1) =>
            {
                self.unknown([], span)
            }
            Kind::Character => {
                let bytes = unescape(text);
                let value = bytes
                    .iter()
                    .fold(0, |value, &byte| wrap(value << 8 | i128::from(byte), Scalar::Int));
                let is_one = bytes.len() == 1 && text.starts_with('\'');
                let ty = match text.as_bytes() {
                    [b'u', b'8', ..] => Scalar::Char,
                    [b'u', ..] => Scalar::UShort,
                    [b'U', ..] => Scalar::UInt,
                    _ if self.is_cpp && is_one => Scalar::Char,
                    _ => Scalar::Int,
                };
                self.integer(if is_one { wrap(value, Scalar::Char) } else { value }, ty.id(), span)
            }
            Kind::ThisKw => {
                let object = self.written_this(span);
                self.address_of(object, span)
            }
            Kind::NullptrKw => {
                let ty = self.pointer_to(TypeId::VOID.unqualified());
                self.integer(0, ty, span)
            }
            kind => self.integer((kind == Kind::TrueKw).into(), TypeId::BOOL, span),
        }
    }

    fn number(&mut self, text: &str, span: Span) -> ExprId {
        let cleaned = text.to_ascii_lowercase().replace('\'', "");
        match parse_number(&cleaned) {
            Some((Constant::Integer(value), ty)) => {
                let ty = if self.is_cpp && cleaned.contains("ll") { ty.twin() } else { ty };
                self.integer(value, ty.id(), span)
            }
            Some((Constant::Float(value), mut ty)) => {
                if ty == Scalar::Double && self.setting.disables("cl_khr_fp64") {
                    ty = Scalar::Float;
                }
                self.require_half(ty.id(), span, "a `half` constant");
                self.new_value(ExprKind::Float(value), ty.id(), span)
            }
            // C++ lets libraries add suffixes.
            None if self.is_cpp
                && (cleaned.contains('_') || cleaned.ends_with(['i', 's', '6'])) =>
            {
                self.unknown([], span)
            }
            None => self.refuse(&SYNTAX_ERROR, span, format!("`{text}` is not a number"), []),
        }
    }

    pub(super) fn strings(&mut self, node: ast::Strings<'t>) -> ExprId {
        let bytes = node.tokens().flat_map(|token| unescape(token.text())).collect();
        if node.tokens().any(|token| !token.text().starts_with('"')) {
            return self.unknown([], node.span());
        }
        self.string(bytes, node.span())
    }

    pub(super) fn string(&mut self, bytes: Vec<u8>, span: Span) -> ExprId {
        let ty = self.intern(Type::Array(Scalar::Char.id(), Length::Known(bytes.len() as u64 + 1)));
        self.new_place(ExprKind::String(bytes.into()), ty.in_space(Space::Constant), span)
    }
}

impl<Job> Context<'_, '_, Job> {
    pub(crate) fn integer(&mut self, value: i128, ty: TypeId, span: Span) -> ExprId {
        self.new_value(ExprKind::Integer(value), ty, span)
    }
}

/// The text is in lower case.
fn parse_number(text: &str) -> Option<(Constant, Scalar)> {
    let hex = text.strip_prefix("0x");
    if text.contains('.') || hex.map_or(text.contains('e'), |hex| hex.contains('p')) {
        let (digits, ty) = match text.as_bytes().last()? {
            b'f' => (&text[..text.len() - 1], Scalar::Float),
            b'h' => (&text[..text.len() - 1], Scalar::Half),
            b'l' => (&text[..text.len() - 1], Scalar::Double),
            _ => (text, Scalar::Double),
        };
        let value = match digits.strip_prefix("0x") {
            Some(hex) => hex_float(hex)?,
            None if ty == Scalar::Float => digits.parse::<f32>().ok()?.into(),
            None => digits.parse().ok()?,
        };
        return Some((Constant::Float(value).converted(ty), ty));
    }
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let (is_unsigned, is_long) = (suffix.contains('u'), suffix.contains('l'));
    let fits = |&ty: &Scalar| {
        let is_allowed =
            if ty.is_signed_integer() { !is_unsigned } else { is_unsigned || radix != 10 };
        is_allowed && (ty.size() == 8 || !is_long) && wrap(value, ty) == value
    };
    let ty =
        [Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(fits).unwrap_or(Scalar::ULong);
    (suffix.len() <= 3).then_some((Constant::Integer(value), ty))
}

/// `1.8p3`, after its `0x`.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = &fraction[..fraction.floor_char_boundary(20)];
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    // In two steps, since one power of two may not be a double.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The bytes between the quotes.
fn unescape(quoted: &str) -> Vec<u8> {
    let start = quoted.find(['"', '\'']).map_or(0, |quote| quote + 1);
    let mut rest = quoted.as_bytes().get(start..quoted.len() - 1).unwrap_or_default();
    let mut bytes = Vec::new();
    while let [first, tail @ ..] = rest {
        let digits = |text: &[u8], radix: u32, most: usize| {
            let values = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
            values.fold((0u8, 0), |(value, count), digit| {
                (value.wrapping_mul(radix as u8).wrapping_add(digit as u8), count + 1)
            })
        };
        if let Some((character, used)) = universal_character(rest) {
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            rest = &rest[used..];
            continue;
        }
        let (byte, used) = match (first, tail) {
            (b'\\', [b'e', ..]) => (0x1b, 1),
            (b'\\', [b'x', hex @ ..]) => {
                let (byte, count) = digits(hex, 16, usize::MAX);
                (byte, count + 1)
            }
            (b'\\', [b'0'..=b'7', ..]) => digits(tail, 8, 3),
            (b'\\', [escaped, ..]) => {
                let at = b"abtnvfr".iter().position(|letter| letter == escaped);
                (at.map_or(*escaped, |at| 7 + at as u8), 1)
            }
            _ => (*first, 0),
        };
        bytes.push(byte);
        rest = &tail[used..];
    }
    bytes
}

/// `\u00e9` at the start of the text, and its length.
fn universal_character(text: &[u8]) -> Option<(char, usize)> {
    let end = match text {
        [b'\\', b'u', ..] => 6,
        [b'\\', b'U', ..] => 10,
        _ => return None,
    };
    let code = u32::from_str_radix(str::from_utf8(text.get(2..end)?).ok()?, 16).ok()?;
    Some((char::from_u32(code)?, end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_get_the_types_of_c() {
        let integer = |value, ty| Some((Constant::Integer(value), ty));
        assert_eq!(parse_number("017"), integer(15, Scalar::Int));
        assert_eq!(parse_number("0xffffffff"), integer(0xffff_ffff, Scalar::UInt));
        assert_eq!(parse_number("4294967295"), integer(0xffff_ffff, Scalar::Long));
        assert_eq!(parse_number("1ul"), integer(1, Scalar::ULong));
        assert_eq!(parse_number("0x1e"), integer(30, Scalar::Int));
        assert_eq!(parse_number("0x1.8p1f"), Some((Constant::Float(3.0), Scalar::Float)));
        assert_eq!(parse_number("0x1p-1074"), Some((Constant::Float(5e-324), Scalar::Double)));
        assert_eq!(parse_number("1f"), None);
        assert_eq!(parse_number("09"), None);
    }

    #[test]
    fn escapes_become_bytes() {
        assert_eq!(unescape(r#""a\n\x41\101\0\"""#), b"a\nAA\0\"");
    }
}
