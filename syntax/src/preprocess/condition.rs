//! The expression of `#if`.

use super::{
    MAX_NESTING, Preprocessor,
    directives::header_name,
    lexer::{Kind, Token},
};
use crate::{ErrorKind, Span};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, operands: &[Token], head: Span) -> bool {
        let mut tokens = self.expand_all(operands.to_vec());
        tokens.retain(|it| !it.is_blank());
        let fortran = self.language.is_fortran();
        if fortran {
            tokens = translate_dotted_words(&tokens);
        } else {
            tokens.iter_mut().for_each(translate_cpp_word);
        }
        let mut parser = Condition { preprocessor: self, rest: &tokens, head, depth: 0 };
        let value = parser.conditional().and_then(|value| match parser.rest.first() {
            Some(comment) if fortran && (comment.is("//") || comment.is("!")) => Ok(value),
            Some(_) => Err(parser.expected("an operator")),
            None => Ok(value),
        });
        value.map_or_else(
            |Failure(kind, span, message)| {
                self.report(kind, span, message);
                false
            },
            |value| value.bits != 0,
        )
    }
}

fn translate_cpp_word(token: &mut Token) {
    const WORDS: &[(&str, &str)] = &[("and", "&&"), ("or", "||"), ("not", "!"), ("not_eq", "!=")];
    if let Some((_, text)) = WORDS.iter().find(|it| token.text == it.0) {
        *token = Token::generated(Kind::Punctuation, *text, token.site);
    }
}

/// Fortran compilers take `.and.`, `.true.` and their like in a condition.
fn translate_dotted_words(mut tokens: &[Token]) -> Vec<Token> {
    const WORDS: &[(&str, &str)] = &[
        ("and", "&&"),
        ("or", "||"),
        ("not", "!"),
        ("eq", "=="),
        ("eqv", "=="),
        ("ne", "!="),
        ("neqv", "!="),
        ("xor", "!="),
        ("lt", "<"),
        ("le", "<="),
        ("gt", ">"),
        ("ge", ">="),
        ("true", "1"),
        ("false", "0"),
    ];
    let mut translated = Vec::new();
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        if let [word, dot, rest @ ..] = rest
            && first.is(".")
            && dot.is(".")
            && let Some((_, text)) = WORDS.iter().find(|it| word.text.eq_ignore_ascii_case(it.0))
        {
            let kind = if matches!(*text, "0" | "1") { Kind::Number } else { Kind::Punctuation };
            translated.push(Token::generated(kind, *text, word.site));
            tokens = rest;
        } else {
            translated.push(first.clone());
        }
    }
    translated
}

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl Value {
    fn signed(bits: impl Into<i64>) -> Value {
        Value { bits: bits.into(), unsigned: false }
    }
}

struct Failure(ErrorKind, Span, String);

struct Condition<'p, 'a> {
    preprocessor: &'p mut Preprocessor<'a>,
    rest: &'p [Token],
    head: Span,
    depth: usize,
}

impl<'p> Condition<'p, '_> {
    fn conditional(&mut self) -> Result<Value, Failure> {
        let test = self.binary(0)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let yes = self.nested(Self::conditional)?;
        self.expect(":")?;
        let no = self.nested(Self::conditional)?;
        let bits = if test.bits != 0 { yes.bits } else { no.bits };
        Ok(Value { bits, unsigned: yes.unsigned || no.unsigned })
    }

    fn binary(&mut self, floor: u8) -> Result<Value, Failure> {
        let mut left = self.unary()?;
        while let [operator, rest @ ..] = self.rest
            && let Some(power) = binding_power(&operator.text).filter(|&it| it > floor)
        {
            self.rest = rest;
            left = apply(&operator.text, left, self.binary(power)?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Value, Failure> {
        let [token, rest @ ..] = self.rest else { return Err(self.expected("a value")) };
        let literal = match token.kind {
            Kind::Number => integer(&token.text),
            Kind::Quoted => character(&token.text),
            Kind::Name => {
                self.rest = rest;
                return self.name(token).map(Value::signed);
            }
            _ => None,
        };
        if literal.is_none() && !matches!(token.text.as_str(), "(" | "!" | "~" | "-" | "+") {
            return Err(self.expected("an integer"));
        }
        self.rest = rest;
        if let Some(value) = literal {
            return Ok(value);
        }
        if token.is("(") {
            let value = self.nested(Self::conditional)?;
            return self.expect(")").map(|()| value);
        }
        let value = self.nested(Self::unary)?;
        Ok(match token.text.as_str() {
            "!" => Value::signed(value.bits == 0),
            "~" => Value { bits: !value.bits, ..value },
            "-" => Value { bits: value.bits.wrapping_neg(), ..value },
            _ => value,
        })
    }

    fn name(&mut self, name: &Token) -> Result<bool, Failure> {
        if name.text.eq_ignore_ascii_case("defined") {
            let parenthesized = self.eat("(");
            let Some((operand, rest)) =
                self.rest.split_first().filter(|it| it.0.kind == Kind::Name)
            else {
                return Err(self.expected("a macro's name"));
            };
            self.rest = rest;
            if parenthesized {
                self.expect(")")?;
            }
            return Ok(self.preprocessor.is_defined(operand) || operand.text.starts_with("__has_"));
        }
        // A macro of a header that we cannot see is false, like any unknown name.
        let arguments = self.arguments()?;
        let Preprocessor { includes, ref frame, language, .. } = *self.preprocessor;
        Ok(match name.text.as_str() {
            "__has_include" | "__has_include_next" => header_name(arguments)
                .is_some_and(|(name, style)| includes.open(&name, style, frame.file).is_some()),
            "__has_attribute" | "__is_identifier" => true,
            "true" => !language.is_fortran(),
            _ => false,
        })
    }

    fn arguments(&mut self) -> Result<&'p [Token], Failure> {
        if !self.eat("(") {
            return Ok(&[]);
        }
        let mut depth = 1;
        let close = self.rest.iter().position(|it| {
            depth += i32::from(it.is("(")) - i32::from(it.is(")"));
            depth == 0
        });
        let arguments;
        (arguments, self.rest) = self.rest.split_at(close.unwrap_or(self.rest.len()));
        self.expect(")").map(|()| arguments)
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Value, Failure>) -> Result<Value, Failure> {
        if self.depth >= MAX_NESTING {
            let message = format!("this condition nests more than {MAX_NESTING} deep");
            return Err(Failure(ErrorKind::LimitExceeded, self.head, message));
        }
        self.depth += 1;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest.first().is_some_and(|it| it.is(text));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn expect(&mut self, text: &str) -> Result<(), Failure> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Failure {
        let span = self.rest.first().map_or(self.head, |it| it.site);
        Failure(ErrorKind::Syntax, span, format!("expected {what} in this condition"))
    }
}

fn binding_power(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" | "/=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

/// Division by zero gives zero, since it may stand in an operand that is not evaluated.
fn apply(operator: &str, left: Value, right: Value) -> Value {
    let is_shift = matches!(operator, "<<" | ">>");
    let unsigned = left.unsigned || right.unsigned && !is_shift;
    let widen = |it: Value| if unsigned { i128::from(it.bits as u64) } else { i128::from(it.bits) };
    let (a, b) = (widen(left), widen(right));
    let bits = match operator {
        "||" => return Value::signed(a != 0 || b != 0),
        "&&" => return Value::signed(a != 0 && b != 0),
        "==" => return Value::signed(a == b),
        "!=" | "/=" => return Value::signed(a != b),
        "<" => return Value::signed(a < b),
        ">" => return Value::signed(a > b),
        "<=" => return Value::signed(a <= b),
        ">=" => return Value::signed(a >= b),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "<<" => a << (b & 63),
        ">>" => a >> (b & 63),
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    Value { bits: bits as i64, unsigned }
}

fn integer(text: &str) -> Option<Value> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(Value { bits, unsigned: bits < 0 || text.contains('u') })
}

fn character(text: &str) -> Option<Value> {
    let inner = text.split_once('\'')?.1.strip_suffix('\'')?;
    let code = match inner.as_bytes() {
        [b'\\', b'n'] => 10,
        [b'\\', b't'] => 9,
        [b'\\', b'r'] => 13,
        [b'\\', b'x', ..] => u32::from_str_radix(&inner[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u32::from_str_radix(&inner[1..], 8).ok()?,
        _ => inner.chars().next_back()?.into(),
    };
    Some(Value::signed(code))
}
