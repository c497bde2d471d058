//! The types of the C family, interned, with typedefs resolved.

use std::cell::RefCell;
use std::mem;
use std::ops::Index;
use std::sync::{LazyLock, Mutex};

use rustc_hash::FxHashMap;

use super::hir::{EnumId, RecordId, TypedefId, VariableId};

/// A type with no top-level qualifiers. Equal ids mean equal types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// Wrong, from a header that we did not see, or looked up in a template's parameter.
    /// It silences every check.
    Unknown,
    /// A template's parameter, in the template as it is written.
    Parameter(TypedefId),
    Void,
    Scalar(Scalar),
    /// An OpenCL vector, or one of the vector structs of HIP and CUDA. `dim3` is `uint3`.
    Vector(Scalar, u8),
    Pointer(Qualified),
    /// Only variables, parameters, fields and results have this type, never an expression.
    Reference(Qualified),
    /// The qualifiers of the elements stand on the array as a whole.
    Array(TypeId, Length),
    Record(RecordId),
    /// Laid out as its underlying type.
    Enum(EnumId),
    Function(Signature),
    Block(Signature),
    Image(Image, Access),
    Pipe(TypeId, Access),
    Atomic(Scalar),
    Opaque(Opaque),
}

/// Plain `char` is signed, and `size_t` is `ULong`. Only C++ has `SChar` and the `long long`s, by
/// which it chooses overloads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    Half,
    Float,
    Double,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Length {
    Known(u64),
    /// `[]`.
    Omitted,
    /// A template's parameter, in the template as it is written.
    Parameter(VariableId),
    /// Written, but not a constant that we can compute.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: TypeId,
    pub parameters: Box<[TypeId]>,
    pub variadic: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: TypeId,
    pub qualifiers: Qualifiers,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Qualifiers {
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
}

/// In HIP and CUDA a variable has a space (`__shared__` is `Local`, `__device__` and
/// `__managed__` are `Global`), but every pointer and every place is `Generic`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Space {
    /// Not written. No variable, place or pointee of a checked program has it.
    #[default]
    Unspecified,
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// An image type, by its place in [`Image::NAMES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Image(u8);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Opaque {
    Sampler,
    Event,
    ClkEvent,
    Queue,
    ReserveId,
    NdRange,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

/// Index it with a [`TypeId`]. All programs share one table, so that ids are equal across layers;
/// a record's type means something only beside its program.
#[derive(Debug, Default)]
pub struct Types;

type Ids = FxHashMap<Type, TypeId>;

/// Those whose ids are constants.
static BASIC: [Type; 2 + Scalar::WITH_TWINS.len()] = {
    let mut all = [const { Type::Unknown }; 2 + Scalar::WITH_TWINS.len()];
    mem::forget(mem::replace(&mut all[1], Type::Void));
    let mut index = 0;
    while index < Scalar::WITH_TWINS.len() {
        mem::forget(mem::replace(&mut all[2 + index], Type::Scalar(Scalar::WITH_TWINS[index])));
        index += 1;
    }
    all
};
static OTHERS: boxcar::Vec<Type> = boxcar::Vec::new();
static IDS: LazyLock<Mutex<Ids>> =
    LazyLock::new(|| Mutex::new(BASIC.iter().cloned().zip((0..).map(TypeId)).collect()));

impl Types {
    pub fn intern(&self, ty: Type) -> TypeId {
        thread_local!(static KNOWN: RefCell<Ids> = RefCell::default());
        let add = |ty: &Type| TypeId((BASIC.len() + OTHERS.push(ty.clone())) as u32);
        let find = |ty: &Type| *IDS.lock().unwrap().entry(ty.clone()).or_insert_with_key(add);
        KNOWN.with_borrow_mut(|known| *known.entry(ty).or_insert_with_key(find))
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        BASIC.get(id.0 as usize).unwrap_or_else(|| &OTHERS[id.0 as usize - BASIC.len()])
    }
}

impl TypeId {
    pub const UNKNOWN: TypeId = TypeId(0);
    pub const VOID: TypeId = TypeId(1);
    pub const BOOL: TypeId = Scalar::Bool.id();
    pub const INT: TypeId = Scalar::Int.id();
    pub const LONG: TypeId = Scalar::Long.id();
    pub const SIZE: TypeId = Scalar::ULong.id();

    pub fn unqualified(self) -> Qualified {
        Qualified { ty: self, qualifiers: Qualifiers::default() }
    }

    pub fn in_space(self, space: Space) -> Qualified {
        Qualified { ty: self, qualifiers: Qualifiers { space, ..Qualifiers::default() } }
    }
}

impl Scalar {
    pub const ALL: [Scalar; 12] = {
        use Scalar::*;
        [Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double]
    };

    const WITH_TWINS: [Scalar; 15] = {
        use Scalar::*;
        [
            Bool, Char, SChar, UChar, Short, UShort, Int, UInt, Long, ULong, LongLong, ULongLong,
            Half, Float, Double,
        ]
    };

    /// The one among [`Scalar::ALL`] that has the same values.
    pub fn plain(self) -> Scalar {
        match self {
            Scalar::SChar => Scalar::Char,
            Scalar::LongLong => Scalar::Long,
            Scalar::ULongLong => Scalar::ULong,
            other => other,
        }
    }

    /// The other type that C++ has for the same values, if there is one.
    pub fn twin(self) -> Scalar {
        match self {
            Scalar::Char => Scalar::SChar,
            Scalar::Long => Scalar::LongLong,
            Scalar::ULong => Scalar::ULongLong,
            other => other,
        }
    }

    pub const fn id(self) -> TypeId {
        TypeId(2 + self as u32)
    }

    /// As OpenCL spells it, and as the names of vectors start.
    pub fn name(self) -> &'static str {
        [
            "bool",
            "char",
            "signed char",
            "uchar",
            "short",
            "ushort",
            "int",
            "uint",
            "long",
            "ulong",
            "long long",
            "ulong long",
            "half",
            "float",
            "double",
        ][self as usize]
    }

    pub fn named(name: &str) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    pub fn size(self) -> u64 {
        [1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 8, 8, 2, 4, 8][self as usize]
    }

    pub fn is_float(self) -> bool {
        self >= Scalar::Half
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self.plain(), Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long)
    }

    /// The integer type of the same size.
    pub fn integer(self, signed: bool) -> Scalar {
        Scalar::ALL[1 + 2 * self.size().ilog2() as usize + usize::from(!signed)]
    }

    /// The integer of twice the size.
    pub fn widened(self) -> Scalar {
        Scalar::ALL[3 + 2 * self.size().ilog2() as usize + usize::from(!self.is_signed_integer())]
    }

    /// After C's integer promotions.
    pub fn promoted(self) -> Scalar {
        self.max(Scalar::Int)
    }
}

impl Space {
    pub fn name(self) -> &'static str {
        match self {
            Space::Unspecified | Space::Private => "__private",
            Space::Global => "__global",
            Space::Local => "__local",
            Space::Constant => "__constant",
            Space::Generic => "__generic",
        }
    }

    /// Whether a pointer into `other` is also a pointer into this space.
    pub fn includes(self, other: Space) -> bool {
        self == other || (self == Space::Generic && other != Space::Constant)
    }
}

impl Access {
    pub fn named(name: &str) -> Option<Access> {
        let all = [Access::ReadOnly, Access::WriteOnly, Access::ReadWrite];
        all.into_iter().find(|access| access.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Access::ReadOnly => "read_only",
            Access::WriteOnly => "write_only",
            Access::ReadWrite => "read_write",
        }
    }
}

impl Image {
    pub const NAMES: [&str; 12] = [
        "image1d_t",
        "image1d_array_t",
        "image1d_buffer_t",
        "image2d_t",
        "image2d_array_t",
        "image2d_depth_t",
        "image2d_array_depth_t",
        "image2d_msaa_t",
        "image2d_array_msaa_t",
        "image2d_msaa_depth_t",
        "image2d_array_msaa_depth_t",
        "image3d_t",
    ];

    /// Its axes, and whether it is an array. None if it has several samples in a pixel.
    pub fn shape(self) -> Option<(u8, bool)> {
        let name = self.name();
        (!name.contains("msaa")).then(|| (name.as_bytes()[5] - b'0', name.contains("array")))
    }

    pub fn named(name: &str) -> Option<Image> {
        Image::NAMES.iter().position(|&known| known == name).map(|index| Image(index as u8))
    }

    pub fn name(self) -> &'static str {
        Image::NAMES[self.0 as usize]
    }
}

impl Opaque {
    pub const ALL: [Opaque; 6] = {
        use Opaque::*;
        [Sampler, Event, ClkEvent, Queue, ReserveId, NdRange]
    };

    pub fn name(self) -> &'static str {
        ["sampler_t", "event_t", "clk_event_t", "queue_t", "reserve_id_t", "ndrange_t"]
            [self as usize]
    }
}
