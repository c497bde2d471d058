//! Computes calls whose arguments are constant. `None` means "not computed", never "not constant".

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::matching::Bound;
use super::{Class, Demands, fold_arrays, fold_inquiries};
use crate::Const::{self, Character, Complex, Integer, Logical, Real};
use crate::{Type, Typed};

pub(super) fn fold(call: &Bound<'_>, result: &Typed) -> Option<Const> {
    let all_known = || call.arguments.iter().all(|it| it.typed.value.is_some());
    let value = match call.intrinsic.class {
        Class::TypeInquiry => fold_inquiries::of_type(call)?,
        Class::Inquiry => fold_inquiries::of_object(call)?,
        Class::Elemental if all_known() => elemental(call, result)?,
        Class::Transformational if all_known() => {
            fold_inquiries::selected_kind(call).or_else(|| fold_arrays::fold(call, result))?
        }
        _ => return None,
    };
    if result.ty.is_numeric() { value.convert(result.ty) } else { Some(value) }
}

/// The length of a string, or of the strings of an array.
pub(super) fn common_length(value: &Const) -> Option<u32> {
    match value.elements().first()? {
        Character(text) => u32::try_from(text.chars().count()).ok(),
        _ => None,
    }
}

fn elemental(call: &Bound<'_>, result: &Typed) -> Option<Const> {
    let mut operands = SmallVec::<[&Typed; 4]>::new();
    for parameter in call.form.parameters.iter().filter(|it| !it.demands.contains(Demands::KIND)) {
        let given = call.pairs().filter(|(it, _)| std::ptr::eq(*it, parameter));
        operands.extend(given.map(|(_, typed)| typed));
    }
    let first = operands.first()?.ty;
    // A BOZ literal gives a real its bits, not its value.
    if first == Type::Typeless && !matches!(result.ty, Type::Integer(_) | Type::Logical(_)) {
        return None;
    }
    let is_count = matches!(call.intrinsic.generic, "leadz" | "trailz" | "popcnt" | "poppar");
    let sized = if is_count || !result.ty.is_numeric() { first } else { result.ty };
    let bits = sized.size().and_then(|bytes| u32::try_from(8 * bytes).ok()).filter(|&it| it <= 64);
    let element = |index: usize| {
        let values = operands.iter().map(|it| match it.value.as_ref()? {
            Const::Array(elements) => elements.get(index),
            scalar => Some(scalar),
        });
        scalar(call.intrinsic.generic, &values.collect::<Option<SmallVec<[_; 4]>>>()?, bits)
    };
    if result.shape.is_scalar() {
        return element(0);
    }
    (0..result.shape.size()? as usize).map(element).collect::<Option<_>>().map(Const::Array)
}

fn scalar(name: &str, values: &[&Const], bits: Option<u32>) -> Option<Const> {
    Some(match (name, values) {
        ("int" | "real" | "dble" | "logical" | "cmplx", &[value]) => value.clone(),
        ("cmplx", [re, im]) => Complex(as_real(re)?, as_real(im)?),
        ("aimag", [Complex(_, im)]) => Real(*im),
        ("conjg", [Complex(re, im)]) => Complex(*re, -im),
        ("abs", [Complex(re, im)]) => Real(re.hypot(*im)),
        ("merge", &[chosen, _, Logical(true)] | &[_, chosen, Logical(false)]) => chosen.clone(),
        ("max", _) => extreme(values.iter().copied(), Ordering::Greater)?.1.clone(),
        ("min", _) => extreme(values.iter().copied(), Ordering::Less)?.1.clone(),
        ("char" | "achar", [Integer(code)]) => {
            Character(char::from_u32(u32::try_from(*code).ok()?)?.to_string().into())
        }
        ("ichar", [Character(text)]) => Integer(u32::from(text.chars().next()?).into()),
        (_, [Character(text), rest @ ..]) if text.is_ascii() => of_string(name, text, rest)?,
        (_, [Integer(i)]) => of_integer(name, *i, bits?)?,
        (_, [Integer(i), Integer(j)]) => of_integers(name, *i, *j, bits?)?,
        ("ibits", [Integer(i), Integer(position @ 0..64), Integer(length @ 0..64)]) => {
            Integer((*i as u64 >> position & ((1 << length) - 1)) as i64)
        }
        (_, [Real(x)]) => Real(of_real(name, *x).filter(|it| it.is_finite())?),
        (_, [x, y]) => Real(of_reals(name, as_real(x)?, as_real(y)?).filter(|it| it.is_finite())?),
        _ => return None,
    })
}

pub(super) fn as_real(value: &Const) -> Option<f64> {
    match *value {
        Integer(value) => Some(value as f64),
        Real(value) => Some(value),
        _ => None,
    }
}

/// The first of the greatest or of the least numbers, with its position.
pub(super) fn extreme<'a>(
    values: impl Iterator<Item = &'a Const>,
    wanted: Ordering,
) -> Option<(usize, &'a Const)> {
    let mut values = values.enumerate();
    let first = values.next()?;
    values.try_fold(first, |best, next| {
        let order = match (next.1, best.1) {
            (Integer(a), Integer(b)) => a.cmp(b),
            (a, b) => as_real(a)?.partial_cmp(&as_real(b)?)?,
        };
        Some(if order == wanted { next } else { best })
    })
}

fn of_string(name: &str, text: &str, rest: &[&Const]) -> Option<Const> {
    let width = text.len();
    let (other, back) = match (name, rest) {
        ("iachar", []) => return Some(Integer(text.bytes().next()?.into())),
        ("len_trim", []) => return Some(Integer(text.trim_end_matches(' ').len() as i64)),
        ("adjustl", []) => {
            return Some(Character(
                format!(
                    "{:<width$}",
                    text.trim_start_matches(' '),
                    width = width.min(u16::MAX.into())
                )
                .into(),
            ));
        }
        ("adjustr", []) => {
            return Some(Character(
                format!(
                    "{:>width$}",
                    text.trim_end_matches(' '),
                    width = width.min(u16::MAX.into())
                )
                .into(),
            ));
        }
        (_, [Character(other)]) => (&**other, false),
        (_, [Character(other), Logical(back)]) => (&**other, *back),
        _ => return None,
    };
    let is_sought = |c: char| other.contains(c) == (name == "scan");
    let position = match (name, back) {
        ("index", false) => text.find(other),
        ("index", true) => text.rfind(other),
        ("scan" | "verify", false) => text.find(is_sought),
        ("scan" | "verify", true) => text.rfind(is_sought),
        _ => return None,
    };
    Some(Integer(position.map_or(0, |it| it as i64 + 1)))
}

/// The low `bits` bits, as an unsigned number.
fn unsigned(value: i64, bits: u32) -> u64 {
    value as u64 & (u64::MAX >> (64 - bits))
}

/// The low `bits` bits, as a signed number.
pub(super) fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

fn of_integer(name: &str, i: i64, bits: u32) -> Option<Const> {
    let ones = || u64::MAX.checked_shr(64u32.checked_sub(u32::try_from(i).ok()?)?).or(Some(0));
    Some(Integer(match name {
        "abs" => i.checked_abs()?,
        "nint" => i,
        "not" => !i,
        "leadz" => (unsigned(i, bits).leading_zeros() - (64 - bits)).into(),
        "trailz" => i.trailing_zeros().min(bits).into(),
        "popcnt" => unsigned(i, bits).count_ones().into(),
        "poppar" => (unsigned(i, bits).count_ones() % 2).into(),
        "maskr" => signed(ones()?, bits),
        "maskl" => ones()?.reverse_bits() as i64 >> (64 - bits),
        _ => return None,
    }))
}

fn of_integers(name: &str, i: i64, j: i64, bits: u32) -> Option<Const> {
    let count = u32::try_from(j.unsigned_abs()).unwrap_or(u32::MAX);
    let bit = 1u64.unbounded_shl(count);
    Some(Integer(match name {
        "btest" => return Some(Logical(i as u64 & bit != 0)),
        "iand" => i & j,
        "ior" => i | j,
        "ieor" => i ^ j,
        "ibset" => signed(i as u64 | bit, bits),
        "ibclr" => signed(i as u64 & !bit, bits),
        "ishft" | "shiftl" if j >= 0 => signed((i as u64).unbounded_shl(count), bits),
        "ishft" | "shiftr" => signed(unsigned(i, bits).unbounded_shr(count), bits),
        "shifta" => i.unbounded_shr(count),
        "mod" => i.checked_rem(j)?,
        "modulo" => match i.checked_rem(j)? {
            remainder if remainder != 0 && (remainder < 0) != (j < 0) => remainder + j,
            remainder => remainder,
        },
        "dim" => i.checked_sub(j)?.max(0),
        "sign" => i.checked_abs()? * if j < 0 { -1 } else { 1 },
        _ => return None,
    }))
}

fn of_real(name: &str, x: f64) -> Option<f64> {
    Some(match name {
        "abs" => x.abs(),
        "acos" => x.acos(),
        "acosh" => x.acosh(),
        "aint" => x.trunc(),
        "anint" | "nint" => x.round(),
        "asin" => x.asin(),
        "asinh" => x.asinh(),
        "atan" => x.atan(),
        "atanh" => x.atanh(),
        "ceiling" => x.ceil(),
        "cos" => x.cos(),
        "cosd" => sine_of_degrees(90.0 - x.abs() % 360.0),
        "cosh" => x.cosh(),
        "exp" => x.exp(),
        "floor" => x.floor(),
        "log" => x.ln(),
        "log10" => x.log10(),
        "sin" => x.sin(),
        "sind" => sine_of_degrees(x),
        "sinh" => x.sinh(),
        "sqrt" => x.sqrt(),
        "tan" => x.tan(),
        "tanh" => x.tanh(),
        _ => return None,
    })
}

/// Reduces the angle exactly, so that a multiple of 180 gives 0.
fn sine_of_degrees(x: f64) -> f64 {
    let half_turns = (x % 360.0 / 180.0).round();
    let sine = (x % 360.0 - 180.0 * half_turns).to_radians().sin();
    if half_turns % 2.0 == 0.0 { sine } else { 0.0 - sine }
}

fn of_reals(name: &str, x: f64, y: f64) -> Option<f64> {
    Some(match name {
        "atan" | "atan2" => x.atan2(y),
        "dim" => (x - y).max(0.0),
        "dprod" => x * y,
        "hypot" => x.hypot(y),
        "mod" => x % y,
        "modulo" if x % y != 0.0 && (x < 0.0) != (y < 0.0) => x % y + y,
        "modulo" => (x % y).copysign(y),
        "scale" => x * y.exp2(),
        "sign" => x.copysign(y),
        _ => return None,
    })
}
