//! The layout of data in memory.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::SmolStr;

use super::Type;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum DataType {
    Signed(Type),
    Unsigned(Type),
    /// An integer that is 0 for false. We store 1 for true, and take any other value as true.
    Logical(Type),
    Float(Type),
    /// Two floats: the real part, then the imaginary.
    Complex(Type),
    Pointer,
    Vector {
        element: Arc<DataType>,
        lanes: u8,
        size: u32,
        align: u32,
    },
    Array(Arc<DataType>, u64),
    Record(Arc<Record>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub name: SmolStr,
    pub size: u64,
    pub align: u32,
    /// They overlap in a union.
    pub fields: Vec<Field>,
    /// Of a component's [`descriptor`]: the type of its elements, if a launch can make them.
    pub element: Option<DataType>,
}

impl Hash for Record {
    /// Leaves out the fields' types, whose number may double at each depth.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.name, self.size, self.align).hash(hasher);
        self.fields.iter().for_each(|it| (&it.name, it.offset).hash(hasher));
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: SmolStr,
    pub offset: u64,
    pub data: DataType,
}

impl Record {
    /// Lays the fields out in order, as C does.
    pub fn sequential(name: &str, fields: impl IntoIterator<Item = (SmolStr, DataType)>) -> Record {
        let mut record =
            Record { name: name.into(), size: 0, align: 1, fields: Vec::new(), element: None };
        for (name, data) in fields {
            let offset = record.size.next_multiple_of(data.align().into());
            record.size = offset + data.size();
            record.align = record.align.max(data.align());
            record.fields.push(Field { name, offset, data });
        }
        record.size = record.size.next_multiple_of(record.align.into());
        record
    }
}

impl DataType {
    /// No object is larger; sizes stop here so that sums of them cannot overflow.
    pub const MAX_SIZE: u64 = 1 << 44;

    pub fn size(&self) -> u64 {
        match self {
            DataType::Complex(part) => 2 * part.size(),
            DataType::Vector { size, .. } => (*size).into(),
            DataType::Array(element, count) => {
                element.size().saturating_mul(*count).min(DataType::MAX_SIZE)
            }
            DataType::Record(record) => record.size,
            _ => self.scalar().map_or(0, Type::size),
        }
    }

    pub fn align(&self) -> u32 {
        match self {
            DataType::Complex(part) => part.size() as u32,
            DataType::Vector { align, .. } => *align,
            DataType::Array(element, _) => element.align(),
            DataType::Record(record) => record.align,
            _ => self.size() as u32,
        }
    }

    /// The type of the one value that holds it, if one does.
    pub fn scalar(&self) -> Option<Type> {
        match *self {
            DataType::Signed(ty)
            | DataType::Unsigned(ty)
            | DataType::Logical(ty)
            | DataType::Float(ty) => Some(ty),
            DataType::Pointer => Some(Type::Ptr),
            _ => None,
        }
    }

    /// The offset and type of each scalar in it, or `None` if there are more than `limit`.
    pub fn scalars(&self, limit: usize) -> Option<Vec<(u64, Type)>> {
        let mut scalars = Vec::new();
        self.collect_scalars(0, limit, &mut scalars)?;
        Some(scalars)
    }

    fn collect_scalars(&self, at: u64, limit: usize, out: &mut Vec<(u64, Type)>) -> Option<()> {
        let mut repeat = |element: &DataType, count: u64| {
            (count <= limit as u64).then_some(())?;
            (0..count)
                .try_for_each(|i| element.collect_scalars(at + i * element.size(), limit, out))
        };
        match self {
            DataType::Complex(part) => repeat(&DataType::Float(*part), 2)?,
            DataType::Vector { element, lanes, .. } => repeat(element, (*lanes).into())?,
            DataType::Array(element, count) => repeat(element, *count)?,
            DataType::Record(record) if record.is_union() => {
                let word = Type::integer(record.align.min(4).into())?;
                repeat(&DataType::Unsigned(word), record.size / word.size())?;
            }
            DataType::Record(record) => {
                for field in &record.fields {
                    field.data.collect_scalars(at + field.offset, limit, out)?;
                }
            }
            _ => out.push((at, self.scalar()?)),
        }
        (out.len() <= limit).then_some(())
    }
}

impl Record {
    pub fn is_union(&self) -> bool {
        self.fields.windows(2).any(|pair| pair[1].offset < pair[0].offset + pair[0].data.size())
    }
}

/// In numpy's words, which serve all three languages.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DataType::Signed(ty) => write!(f, "int{}", ty.bits()),
            DataType::Unsigned(ty) => write!(f, "uint{}", ty.bits()),
            DataType::Logical(ty) => write!(f, "logical{}", ty.bits()),
            DataType::Float(ty) => write!(f, "float{}", ty.bits()),
            DataType::Complex(ty) => write!(f, "complex{}", 2 * ty.bits()),
            DataType::Pointer => f.write_str("pointer"),
            DataType::Vector { element, lanes, .. } => write!(f, "{element}x{lanes}"),
            DataType::Array(element, count) => write!(f, "{element}[{count}]"),
            DataType::Record(record) => f.write_str(&record.name),
        }
    }
}

/// The layout of an assumed-shape, allocatable or pointer array's descriptor: the address of its
/// first element, then three `I64` for each dimension.
pub mod descriptor {
    use super::{Arc, DataType, Record, Type};

    const NAME: &str = "descriptor";
    /// Null when the array is not allocated.
    pub const BASE: u64 = 0;
    pub const ALIGN: u32 = 8;

    /// Dimensions count from 0.
    pub const fn lower(dimension: usize) -> u64 {
        8 + 24 * dimension as u64
    }

    pub const fn extent(dimension: usize) -> u64 {
        lower(dimension) + 8
    }

    /// In bytes, and negative for a reversed section.
    pub const fn stride(dimension: usize) -> u64 {
        lower(dimension) + 16
    }

    pub const fn size(rank: usize) -> u64 {
        lower(rank)
    }

    pub fn data_type(rank: usize) -> DataType {
        of_component(rank, None)
    }

    pub fn of_component(rank: usize, element: Option<DataType>) -> DataType {
        let dimensions = DataType::Array(Arc::new(DataType::Signed(Type::I64)), 3 * rank as u64);
        let fields = [("base".into(), DataType::Pointer), ("dimensions".into(), dimensions)];
        DataType::Record(Arc::new(Record { element, ..Record::sequential(NAME, fields) }))
    }

    /// If this is a descriptor.
    pub fn rank_of(data: &DataType) -> Option<usize> {
        let DataType::Record(record) = data else { return None };
        let is_one = record.name == NAME && record.fields.first()?.data == DataType::Pointer;
        is_one.then(|| ((record.size - size(0)) / (size(1) - size(0))) as usize)
    }
}
