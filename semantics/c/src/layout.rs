//! Sizes and alignments, for a 64-bit device.

use super::hir::Program;
use super::types::{Layout, Length, Scalar, Type, TypeId};

const POINTER: Layout = Layout { size: 8, align: 8 };

impl Program {
    /// `None` for a type that is unknown or incomplete.
    pub fn layout(&self, ty: TypeId) -> Option<Layout> {
        let natural = |size| Layout { size, align: size };
        Some(match self.types[ty] {
            Type::Scalar(scalar) | Type::Atomic(scalar) => natural(scalar.size()),
            Type::Enum(id) => natural(self.enums[id].underlying.size()),
            Type::Vector(scalar, lanes) if self.dialect.is_opencl() => {
                natural(scalar.size() * u64::from(lanes.next_power_of_two()))
            }
            Type::Vector(scalar, lanes) => {
                let size = scalar.size() * u64::from(lanes);
                Layout { size, align: if lanes == 3 { scalar.size() } else { size.min(16) } }
            }
            Type::Array(element, Length::Known(length)) => {
                let element = self.layout(element)?;
                Layout { size: element.size.checked_mul(length)?, align: element.align }
            }
            Type::Record(id) => self.records[id].layout?,
            Type::Pointer(_)
            | Type::Reference(_)
            | Type::Block(_)
            | Type::Image(..)
            | Type::Pipe(..)
            | Type::Opaque(_) => POINTER,
            Type::Unknown
            | Type::Parameter(_)
            | Type::Void
            | Type::Function(_)
            | Type::Array(..) => return None,
        })
    }

    /// The arithmetic type that a scalar or an enum computes in.
    pub fn scalar(&self, ty: TypeId) -> Option<Scalar> {
        match self.types[ty] {
            Type::Scalar(scalar) => Some(scalar),
            Type::Enum(id) => Some(self.enums[id].underlying),
            _ => None,
        }
    }
}
