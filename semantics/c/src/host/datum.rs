//! As much of a type as a host and a kernel must agree on.

use smol_str::SmolStr;

use super::unqualified;
use crate::hir::Program;
use crate::types::{Opaque, Scalar, Space, Type, TypeId};

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Datum {
    pub class: Class,
    pub bytes: Option<u64>,
    /// For messages.
    pub text: SmolStr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Class {
    Integer,
    Float,
    /// A vector or a struct.
    Compound,
    Void,
    Pointer,
    /// A memory object of OpenCL, or a kernel's parameter that takes one.
    Buffer,
    /// An amount of local memory, or a kernel's parameter that takes one.
    Local,
    Sampler,
    /// A template's parameter.
    Generic,
    #[default]
    Unknown,
}

impl Datum {
    pub(crate) fn of(program: &Program, ty: TypeId) -> Datum {
        let is_kernel = program.dialect.is_opencl();
        let mut text = program.type_text(ty).into();
        let class = match program.types[ty] {
            _ if let Some(scalar) = program.scalar(ty) => class_of(scalar),
            Type::Pointer(to) if is_kernel => match to.qualifiers.space {
                Space::Local => Class::Local,
                Space::Global | Space::Constant => Class::Buffer,
                _ => Class::Unknown,
            },
            Type::Pointer(to) if let Type::Record(id) = program.types[to.ty] => {
                let name = &program.records[id].name.text;
                let handle = Datum::named(name.trim_start_matches('_'));
                let is_handle = name.starts_with("_cl_") && handle.class != Class::Unknown;
                text = if is_handle { handle.text } else { text };
                if is_handle { handle.class } else { Class::Pointer }
            }
            Type::Pointer(_) => Class::Pointer,
            Type::Image(..) | Type::Pipe(..) => Class::Buffer,
            Type::Opaque(Opaque::Sampler) => Class::Sampler,
            Type::Record(id) if program.records[id].name.text == "LocalSpaceArg" => {
                return Datum::named("cl::LocalSpaceArg");
            }
            Type::Record(id) if program.records[id].layout.is_none() => Class::Unknown,
            Type::Vector(..) | Type::Record(_) | Type::Array(..) => Class::Compound,
            Type::Void => Class::Void,
            Type::Parameter(_) => Class::Generic,
            _ => Class::Unknown,
        };
        // A class of the C++ bindings stands for the handle in it.
        let is_wrapper = matches!(program.types[ty], Type::Record(id) if !program.records[id].methods.is_empty());
        match is_wrapper && !is_kernel {
            true => Datum { bytes: program.layout(ty).map(|it| it.size), ..Datum::default() },
            false => Datum { class, bytes: program.layout(ty).map(|it| it.size), text },
        }
    }

    /// A type of C, of OpenCL's host or of its C++ bindings, by its name alone.
    pub fn named(written: &str) -> Datum {
        let name = written.trim_start_matches("const ").trim_end_matches(['&', ' ']);
        let is_bindings = name.starts_with("cl::");
        let (class, bytes) = match unqualified(name) {
            "cl_mem" => (Class::Buffer, Some(8)),
            "cl_sampler" => (Class::Sampler, Some(8)),
            it if is_bindings
                && ["Buffer", "Image", "Memory"].iter().any(|kind| it.starts_with(kind)) =>
            {
                (Class::Buffer, Some(8))
            }
            "Sampler" if is_bindings => (Class::Sampler, Some(8)),
            "LocalSpaceArg" => (Class::Local, None),
            "size_t" => (Class::Integer, Some(8)),
            "unsigned" | "unsigned int" => (Class::Integer, Some(4)),
            "cl_half" | "cl_bool" => (Class::Unknown, None),
            it => {
                let bare = it.trim_start_matches("cl_");
                let (element, lanes) = bare.split_at(bare.trim_end_matches(char::is_numeric).len());
                match (Scalar::named(element), lanes.parse::<u64>()) {
                    (Some(scalar), Ok(lanes @ ..=16)) if bare != it => {
                        (Class::Compound, Some(scalar.size() * lanes.next_power_of_two()))
                    }
                    (Some(scalar), _) if lanes.is_empty() => {
                        (class_of(scalar), Some(scalar.size()))
                    }
                    _ => (Class::Unknown, None),
                }
            }
        };
        Datum { class, bytes, text: name.into() }
    }
}

fn class_of(scalar: Scalar) -> Class {
    if scalar.is_float() { Class::Float } else { Class::Integer }
}
