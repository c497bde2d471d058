//! Types, shapes and constant values.

use std::fmt;
use std::sync::Arc;

use cuf_syntax::FileId;

use super::hir::{CudaAttr, UnitId};

/// A scoping unit anywhere in the workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct UnitRef {
    pub file: FileId,
    pub id: UnitId,
}

/// A declared entity anywhere in the workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId {
    pub unit: UnitRef,
    pub index: u32,
}

/// A kind type parameter: bytes, or for a complex the bytes of each part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind(pub u8);

impl Kind {
    /// The kind is named by something that cannot be seen. It fits every kind.
    pub const UNKNOWN: Kind = Kind(0);

    pub fn get(self) -> Option<u8> {
        (self != Kind::UNKNOWN).then_some(self.0)
    }

    pub fn may_equal(self, other: Kind) -> bool {
        self == other || self == Kind::UNKNOWN || other == Kind::UNKNOWN
    }

    /// The kind of an operation on both.
    pub fn wider(self, other: Kind) -> Kind {
        self.get().zip(other.get()).map_or(Kind::UNKNOWN, |(a, b)| Kind(a.max(b)))
    }
}

/// The kinds that `-i8` and `-r8` change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DefaultKinds {
    pub integer: Kind,
    pub real: Kind,
    pub logical: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Type {
    /// Not known, or not data. It silences every check.
    #[default]
    Unknown,
    Integer(Kind),
    Real(Kind),
    Complex(Kind),
    Logical(Kind),
    /// `length` is known if it is constant.
    Character {
        kind: Kind,
        length: Option<u32>,
    },
    Derived {
        def: SymbolId,
        class: bool,
    },
    /// `class(*)`.
    Unlimited,
    /// `type(*)`.
    Assumed,
    /// A BOZ or Hollerith literal, which takes the type that its context wants.
    Typeless,
}

impl Type {
    pub const fn character(length: Option<u32>) -> Type {
        Type::Character { kind: Kind(1), length }
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Type::Unknown)
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Type::Integer(_) | Type::Real(_) | Type::Complex(_))
    }

    pub fn is_polymorphic(self) -> bool {
        matches!(self, Type::Derived { class: true, .. } | Type::Unlimited)
    }

    /// `None` unless the type is intrinsic.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Type::Integer(kind)
            | Type::Real(kind)
            | Type::Complex(kind)
            | Type::Logical(kind)
            | Type::Character { kind, .. } => Some(kind),
            _ => None,
        }
    }

    pub fn with_kind(self, kind: Kind) -> Type {
        match self {
            Type::Integer(_) => Type::Integer(kind),
            Type::Real(_) => Type::Real(kind),
            Type::Complex(_) => Type::Complex(kind),
            Type::Logical(_) => Type::Logical(kind),
            Type::Character { length, .. } => Type::Character { kind, length },
            other => other,
        }
    }

    /// Whether both are integer, both real, and so on, whatever their kinds.
    pub fn same_category(self, other: Type) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// The bytes of one value of an intrinsic type.
    pub fn size(self) -> Option<u64> {
        let kind = u64::from(self.kind()?.get()?);
        match self {
            Type::Complex(_) => Some(2 * kind),
            Type::Character { length, .. } => Some(kind * u64::from(length?)),
            _ => Some(kind),
        }
    }
}

/// Derived types have no name here; `Sema::describe` gives it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Unknown => "unknown type",
            Type::Integer(_) => "integer",
            Type::Real(_) => "real",
            Type::Complex(_) => "complex",
            Type::Logical(_) => "logical",
            Type::Character { kind: Kind(0 | 1), .. } => return f.write_str("character"),
            Type::Character { kind, .. } => return write!(f, "character(kind={})", kind.0),
            Type::Derived { .. } => "a derived type",
            Type::Unlimited => "class(*)",
            Type::Assumed => "type(*)",
            Type::Typeless => "a typeless literal",
        })?;
        self.kind().and_then(Kind::get).map_or(Ok(()), |kind| write!(f, "({kind})"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub enum Shape {
    #[default]
    Unknown,
    Scalar,
    /// One extent for each dimension, known if it is constant.
    Array(Arc<[Option<i64>]>),
    AssumedRank,
}

impl Shape {
    /// An array with no constant extent; a scalar for rank 0.
    pub fn of_rank(rank: usize) -> Shape {
        Shape::from_extents(std::iter::repeat_n(None, rank))
    }

    pub fn from_extents(extents: impl IntoIterator<Item = Option<i64>>) -> Shape {
        let mut extents = extents.into_iter().peekable();
        if extents.peek().is_none() { Shape::Scalar } else { Shape::Array(extents.collect()) }
    }

    pub fn rank(&self) -> Option<usize> {
        match self {
            Shape::Scalar => Some(0),
            Shape::Array(extents) => Some(extents.len()),
            Shape::Unknown | Shape::AssumedRank => None,
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Shape::Scalar)
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Shape::Array(_))
    }

    pub fn extents(&self) -> &[Option<i64>] {
        match self {
            Shape::Array(extents) => extents,
            _ => &[],
        }
    }

    /// The number of elements, if it is constant.
    pub fn size(&self) -> Option<i64> {
        self.rank()?;
        self.extents().iter().try_fold(1i64, |size, &extent| size.checked_mul(extent?))
    }

    /// Whether an elemental operation on both is certainly wrong.
    pub fn conflicts_with(&self, other: &Shape) -> bool {
        let (Shape::Array(a), Shape::Array(b)) = (self, other) else { return false };
        a.len() != b.len()
            || a.iter().zip(b.iter()).any(|(a, b)| a.is_some() && b.is_some() && a != b)
    }

    /// The shape of an elemental operation on both.
    pub fn broadcast(&self, other: &Shape) -> Shape {
        match (self, other) {
            (Shape::Scalar, shape) | (shape, Shape::Scalar) => shape.clone(),
            _ if self.conflicts_with(other) => Shape::Unknown,
            (Shape::Array(a), Shape::Array(b)) if a != b => {
                Shape::from_extents(a.iter().zip(b.iter()).map(|(a, b)| a.or(*b)))
            }
            (shape @ Shape::Array(_), _) | (_, shape @ Shape::Array(_)) => shape.clone(),
            _ => Shape::Unknown,
        }
    }
}

/// The value of a constant expression. Its type and shape are those of the expression.
#[derive(Debug, Clone, PartialEq)]
pub enum Const {
    /// Also the bits of a BOZ literal.
    Integer(i64),
    /// Already rounded to single precision if its kind is 4.
    Real(f64),
    Complex(f64, f64),
    Logical(bool),
    Character(Arc<str>),
    /// In array element order. Arrays longer than [`Const::MAX_ELEMENTS`] are not evaluated.
    Array(Arc<[Const]>),
    /// One value for each component, inherited ones first.
    Structure(Arc<[Const]>),
}

impl Const {
    pub const MAX_ELEMENTS: usize = 1 << 16;

    pub fn as_integer(&self) -> Option<i64> {
        match *self {
            Const::Integer(value) => Some(value),
            _ => None,
        }
    }

    /// The elements of an array; a scalar is its own one element.
    pub fn elements(&self) -> &[Const] {
        match self {
            Const::Array(elements) => elements,
            scalar => std::slice::from_ref(scalar),
        }
    }

    /// The value that assignment to `ty` gives.
    pub fn convert(&self, ty: Type) -> Option<Const> {
        let round = |x: f64| if ty.kind() == Some(Kind(4)) { f64::from(x as f32) } else { x };
        let (re, im) = match (self, ty) {
            (Const::Array(elements), _) => {
                let converted = elements.iter().map(|element| element.convert(ty));
                return converted.collect::<Option<_>>().map(Const::Array);
            }
            (Const::Character(text), Type::Character { length: Some(length), .. }) => {
                let padded = text.chars().chain(std::iter::repeat(' ')).take(length as usize);
                return (length as usize <= Const::MAX_ELEMENTS)
                    .then(|| Const::Character(padded.collect::<String>().into()));
            }
            (Const::Integer(_), Type::Integer(_))
            | (Const::Logical(_), Type::Logical(_))
            | (Const::Character(_), Type::Character { .. })
            | (Const::Structure(_), Type::Derived { .. }) => return Some(self.clone()),
            (&Const::Integer(value), _) => (value as f64, 0.0),
            (&Const::Real(value), _) => (value, 0.0),
            (&Const::Complex(re, im), _) => (re, im),
            _ => return None,
        };
        match ty {
            Type::Integer(_) => (re.abs() < i64::MAX as f64).then_some(Const::Integer(re as i64)),
            Type::Real(_) => Some(Const::Real(round(re))),
            Type::Complex(_) => Some(Const::Complex(round(re), round(im))),
            _ => None,
        }
    }
}

impl fmt::Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        let (open, elements, close) = match self {
            Const::Integer(value) => return write!(f, "{value}"),
            Const::Real(value) if f64::from(*value as f32) == *value => {
                return write!(f, "{:?}", *value as f32);
            }
            Const::Real(value) => return write!(f, "{value:?}"),
            Const::Complex(re, im) => {
                return write!(f, "({}, {})", Const::Real(*re), Const::Real(*im));
            }
            Const::Logical(value) => return write!(f, ".{value}."),
            Const::Character(text) => return write!(f, "'{}'", text.replace('\'', "''")),
            Const::Array(elements) => ('[', elements, ']'),
            Const::Structure(elements) => ('(', elements, ')'),
        };
        let shown: Vec<_> = elements.iter().take(SHOWN).map(Const::to_string).collect();
        let rest = if elements.len() > SHOWN { ", ..." } else { "" };
        write!(f, "{open}{}{rest}{close}", shown.join(", "))
    }
}

/// What an expression is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Category {
    #[default]
    Unknown,
    /// A designator of a variable, or a reference to a function that returns a pointer.
    Variable,
    /// A constant expression, whether or not its value could be computed.
    Constant,
    /// Any other value.
    Value,
    /// A procedure or a procedure pointer that is named but not called.
    Procedure,
    /// `null()`.
    Null,
}

/// All that is known about one expression.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Typed {
    pub ty: Type,
    pub shape: Shape,
    pub category: Category,
    /// Where a variable lives, with the defaults of device code applied.
    pub cuda: Option<CudaAttr>,
    pub value: Option<Const>,
}

impl Typed {
    pub fn value(ty: Type, shape: Shape) -> Typed {
        Typed { ty, shape, category: Category::Value, cuda: None, value: None }
    }

    pub fn constant(ty: Type, value: Option<Const>) -> Typed {
        Typed { ty, shape: Shape::Scalar, category: Category::Constant, cuda: None, value }
    }

    pub fn as_integer(&self) -> Option<i64> {
        self.value.as_ref()?.as_integer()
    }
}
