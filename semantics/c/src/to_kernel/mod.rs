//! Lowers the device code of the C family to the kernel IR.
//!
//! A vector is its lanes, and a structure is the address of a copy. Functions take lanes as
//! separate parameters, and give anything but a scalar back through a first, hidden pointer.

mod assignment;
mod bit_fields;
mod builtins;
mod convert;
mod expr;
mod function;
mod lifetimes;
mod linking;
mod objects;
mod place;
mod refusals;

mod sieve;
mod statics;
mod stmt;

use std::sync::Arc;

use cuf_base::workspace::{Db, File, absolute};
use cuf_ir::{
    DataType, Field, FunctionId, GlobalId, KernelInfo, Lanes, Module, Record, Type, WarpSize,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::function::Lowering;
pub(crate) use self::linking::keep_last_unit_only;
pub use self::linking::{Code, kernel_code};
pub use self::sieve::{Reach, reach};
use super::hir::{self, Genericity, Program};
use super::types::{self, Length, Scalar, TypeId};
use super::unit::{Body, Definition, typed_bodies};

/// A template is a kernel once for each of its instances.
#[salsa::tracked(returns(deref))]
pub fn kernels(db: &dyn Db, file: File) -> Vec<KernelInfo> {
    let info = |definition: &Definition| {
        let info = kernel_info(&definition.body(db));
        KernelInfo {
            name_span: absolute(db, info.name_span),
            span: absolute(db, info.span),
            ..info
        }
    };
    typed_bodies(db, file).kernels.values().map(info).collect()
}

fn kernel_info(body: &Body) -> KernelInfo {
    let function = body.function();
    KernelInfo {
        name: body.typed.program().function_name(body.id).into(),
        is_loop: false,
        is_offloaded: false,
        name_span: function.name.span,
        span: function.span,
        key: cuf_ir::KernelKey::of(function.identity.item()),
    }
}

/// `item` is that of its key.
pub fn kernel(db: &dyn Db, file: File, item: u32) -> Option<&KernelInfo> {
    kernels(db, file).get(typed_bodies(db, file).kernels.get_index_of(&item)?)
}

/// `(float *, int)`, which tells a kernel from its overloads.
pub fn parameter_list(db: &dyn Db, file: File, item: u32) -> Option<String> {
    let body = typed_bodies(db, file).kernels.get(&item)?.body(db);
    let program = body.typed.program();
    let types =
        body.function().parameters.iter().map(|&it| program.type_text(program.variables[it].ty.ty));
    Some(format!("({})", types.collect::<Vec<_>>().join(", ")))
}

/// The kernel templates of which no instance is in sight. Their spans are relative.
pub fn unused_templates(db: &dyn Db, file: File) -> Vec<&hir::Name> {
    let instances = typed_bodies(db, file)
        .kernels
        .values()
        .filter(|it| it.head().genericity != Genericity::Plain);
    let used: FxHashSet<_> = instances.map(|it| it.head().name.span).collect();
    let declarations = &crate::read_unit(db, file).declarations;
    // Another unit makes the instances of a header that says `extern template`.
    let externs = declarations.last().into_iter().flat_map(|it| it.layer.extern_instances());
    let elsewhere: FxHashSet<_> = externs.map(|it| db.file(it.name.span.file)).collect();
    let kernels = declarations.iter().flat_map(|it| it.program().kernels());
    let templates = kernels.filter(|it| it.1.genericity == Genericity::Template);
    templates
        .map(|it| &it.1.name)
        .filter(|it| !used.contains(&it.span) && !elsewhere.contains(&db.file(it.span.file)))
        .collect()
}

pub fn lower(
    db: &dyn Db,
    file: File,
    kernels: &[KernelInfo],
    warp_size: WarpSize,
    probes: cuf_ir::Probes,
) -> Module {
    let (mut unit, mut module) =
        (Unit::new(db, file), Module { warp_size, probes, ..Module::default() });
    let by_item: FxHashMap<_, _> =
        unit.program.kernels().map(|(id, it)| (it.identity.item(), id)).collect();
    for info in kernels {
        let kernel = match by_item.get(&info.key.item) {
            Some(&id) => Lowering::kernel(&mut unit, &mut module, id, info),
            None => Lowering::lost_kernel(&mut unit, &mut module, info),
        };
        module.kernels.push(kernel);
        unit.lower_pending(&mut module);
    }
    module
}

/// What has been lowered of one layer, into one module.
pub struct Unit<'p> {
    program: &'p Program,
    functions: FxHashMap<hir::FunctionId, FunctionId>,
    /// Whether the functions that are called are left to be linked in.
    links: bool,
    imports: Vec<(FunctionId, hir::FunctionId)>,
    /// Called, and still without a body in the module.
    pending: Vec<hir::FunctionId>,
    /// `None` for a variable whose size or initial value we cannot work out.
    globals: FxHashMap<hir::VariableId, Option<GlobalId>>,
    /// The shared array through which work-group functions pass values.
    exchange: Option<GlobalId>,
    data_types: FxHashMap<TypeId, Option<DataType>>,
    has_destructors: bool,
}

impl<'p> Unit<'p> {
    pub fn new(db: &'p dyn Db, file: File) -> Unit<'p> {
        Unit::of(super::program(db, file), false)
    }

    fn of(program: &'p Program, links: bool) -> Unit<'p> {
        Unit {
            program,
            has_destructors: program.has_destructors,
            functions: FxHashMap::default(),
            links,
            imports: Vec::new(),
            pending: Vec::new(),
            globals: FxHashMap::default(),
            exchange: None,
            data_types: FxHashMap::default(),
        }
    }

    /// Adds a function and all that it uses to `module`, which must be the same on each call.
    pub fn function_named(&mut self, module: &mut Module, name: &str) -> Option<FunctionId> {
        let mut functions = self.program.functions.iter();
        let (id, _) = functions.find(|(_, it)| it.name.text == name && it.body.is_some())?;
        let lowered = self.function(module, id);
        self.lower_pending(module);
        Some(lowered)
    }

    fn function(&mut self, module: &mut Module, id: hir::FunctionId) -> FunctionId {
        *self.functions.entry(id).or_insert_with(|| {
            let function = &self.program.functions[id];
            let declared = module.declare_function(&function.name.text, function.span);
            if self.links {
                self.imports.push((declared, id));
            } else {
                self.pending.push(id);
            }
            declared
        })
    }

    fn lower_pending(&mut self, module: &mut Module) {
        while let Some(id) = self.pending.pop() {
            let function = Lowering::device_function(self, module, id);
            module.functions[self.functions[&id]] = function;
        }
    }

    fn shape(&self, ty: TypeId) -> Shape {
        match self.program.types[ty] {
            types::Type::Void => Shape::Void,
            types::Type::Scalar(scalar) | types::Type::Atomic(scalar) => Shape::Numbers(scalar, 1),
            types::Type::Opaque(types::Opaque::Sampler) => Shape::Numbers(Scalar::UInt, 1),
            types::Type::Enum(id) => Shape::Numbers(self.program.enums[id].underlying, 1),
            types::Type::Vector(scalar, lanes) => Shape::Numbers(scalar, lanes.into()),
            types::Type::Array(..) | types::Type::Record(_) => Shape::Object,
            _ => Shape::Pointer,
        }
    }

    /// `None` for a type whose layout is not known.
    fn data_type(&mut self, ty: TypeId) -> Option<DataType> {
        if let Some(known) = self.data_types.get(&ty) {
            return known.clone();
        }
        let data = self.new_data_type(ty);
        self.data_types.insert(ty, data.clone());
        data
    }

    fn new_data_type(&mut self, ty: TypeId) -> Option<DataType> {
        let program = self.program;
        let layout = program.layout(ty).filter(|layout| layout.size < DataType::MAX_SIZE)?;
        let (size, align) = (layout.size, u32::try_from(layout.align).ok()?.max(1));
        Some(match (&program.types[ty], self.shape(ty)) {
            (&types::Type::Vector(scalar, lanes), _) => DataType::Vector {
                element: scalar_data(scalar).into(),
                lanes,
                size: size as u32,
                align,
            },
            (&types::Type::Array(element, Length::Known(length)), _) => {
                DataType::Array(self.data_type(element)?.into(), length)
            }
            (&types::Type::Record(id), _) => {
                let record = &program.records[id];
                let flexible = |field: &&hir::Field| {
                    matches!(program.types[field.ty.ty], types::Type::Array(_, Length::Omitted))
                };
                let fields = record.fields.iter().filter(|field| !flexible(field)).map(|field| {
                    let data = match field.bits {
                        Some(bits) => {
                            DataType::Array(scalar_data(Scalar::UChar).into(), bits.bytes())
                        }
                        None => self.data_type(field.ty.ty)?,
                    };
                    Some(Field { name: field.name.text.clone(), offset: field.offset, data })
                });
                let fields = fields.collect::<Option<_>>()?;
                DataType::Record(Arc::new(Record {
                    element: None,
                    name: record.name.text.clone(),
                    size,
                    align,
                    fields,
                }))
            }
            (_, Shape::Numbers(scalar, _)) => scalar_data(scalar),
            _ => DataType::Pointer,
        })
    }
}

/// How a value of a C type is held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Shape {
    Void,
    Numbers(Scalar, usize),
    /// Also OpenCL's handles, and a value of an unknown type.
    Pointer,
    Object,
}

impl Shape {
    /// The type of each lane, and their count.
    fn lanes(self) -> (Type, usize) {
        match self {
            Shape::Void => (Type::Void, 0),
            Shape::Numbers(scalar, count) => (value_type(scalar), count),
            Shape::Pointer | Shape::Object => (Type::Ptr, 1),
        }
    }

    fn is_returned_in_memory(self) -> bool {
        matches!(self, Shape::Object | Shape::Numbers(_, 2..))
    }
}

fn value_type(scalar: Scalar) -> Type {
    if scalar == Scalar::Bool { Type::I1 } else { memory_type(scalar) }
}

fn memory_type(scalar: Scalar) -> Type {
    let of_size = if scalar.is_float() { Type::float } else { Type::integer };
    of_size(scalar.size()).expect("every scalar has an IR type")
}

fn scalar_data(scalar: Scalar) -> DataType {
    let kind = match scalar {
        Scalar::Bool => DataType::Logical,
        _ if scalar.is_float() => DataType::Float,
        _ if scalar.is_signed_integer() => DataType::Signed,
        _ => DataType::Unsigned,
    };
    kind(memory_type(scalar))
}
