//! Lowers the device code of the C family to the kernel IR.
//!
//! A vector is its lanes, and a structure is the address of a copy. Functions take lanes as
//! separate parameters, and give anything but a scalar back through a first, hidden pointer.

mod assignment;
mod builtins;
mod convert;
mod expr;
mod function;
mod lifetimes;
mod objects;
mod place;
mod refusals;
mod reuse;
mod statics;
mod stmt;

use std::sync::Arc;

use cuf_base::workspace::{Db, File};
use cuf_ir::{
    DataType, Field, FunctionId, GlobalId, KernelInfo, Lanes, Module, Record, Type, WarpSize,
};
use rustc_hash::FxHashMap;

use self::function::Lowering;
use super::hir::{self, Genericity, Program};
use super::types::{self, Length, Scalar, TypeId};

/// A template is a kernel once for each of its instances.
#[salsa::tracked(returns(deref))]
pub fn kernels(db: &dyn Db, file: File) -> Vec<KernelInfo> {
    let program = super::program(db, file);
    let compilable = program.kernels().filter(|(_, it)| it.genericity != Genericity::Template);
    let info = |(id, function): (hir::FunctionId, &hir::Function)| KernelInfo {
        name: kernel_name(program, id).into(),
        is_loop: false,
        name_span: function.name.span,
        span: function.span,
        key: cuf_ir::KernelKey::of(id.into_raw().into_u32()),
    };
    compilable.map(info).collect()
}

fn kernel_name(program: &Program, id: hir::FunctionId) -> String {
    match program.functions[id].genericity {
        Genericity::Instance { .. } => program.function_name(id),
        _ => program.functions[id].name.text.to_string(),
    }
}

/// `item` is that of its key.
pub fn kernel(db: &dyn Db, file: File, item: u32) -> Option<&KernelInfo> {
    let all = kernels(db, file);
    Some(&all[all.binary_search_by_key(&item, |it| it.key.item).ok()?])
}

pub fn lower(db: &dyn Db, file: File, kernels: &[KernelInfo], warp_size: WarpSize) -> Module {
    Unit::new(db, file).lower(kernels, warp_size)
}

/// One kernel, for the analyses.
pub fn lower_item(
    db: &dyn Db,
    file: File,
    key: cuf_ir::KernelKey,
    warp_size: WarpSize,
) -> Option<(KernelInfo, Module)> {
    let info = kernel(db, file, key.item)?;
    let unit = Unit { library: Some(reuse::library(db, file, warp_size)), ..Unit::new(db, file) };
    Some((info.clone(), unit.lower(std::slice::from_ref(info), warp_size)))
}

/// What has been lowered of one file, into one module.
pub struct Unit<'p> {
    program: &'p Program,
    functions: FxHashMap<hir::FunctionId, FunctionId>,
    /// The reverse of `functions`.
    sources: FxHashMap<FunctionId, hir::FunctionId>,
    library: Option<&'p reuse::Library>,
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
        let program = super::program(db, file);
        Unit {
            program,
            has_destructors: program
                .records
                .values()
                .any(|it| it.special.destroy != hir::Action::Trivial),
            functions: FxHashMap::default(),
            sources: FxHashMap::default(),
            library: None,
            pending: Vec::new(),
            globals: FxHashMap::default(),
            exchange: None,
            data_types: FxHashMap::default(),
        }
    }

    fn lower(mut self, kernels: &[KernelInfo], warp_size: WarpSize) -> Module {
        let mut module = Module { warp_size, ..Module::default() };
        for info in kernels {
            let id = hir::FunctionId::from_raw(info.key.item.into());
            let kernel = Lowering::kernel(&mut self, &mut module, id, info);
            module.kernels.push(kernel);
            self.lower_pending(&mut module);
        }
        module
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
            self.pending.push(id);
            let function = &self.program.functions[id];
            let declared = module.declare_function(&function.name.text, function.span);
            self.sources.insert(declared, id);
            declared
        })
    }

    fn lower_pending(&mut self, module: &mut Module) {
        while let Some(id) = self.pending.pop() {
            let function = self.device_function(module, id);
            module.functions[self.functions[&id]] = function;
        }
    }

    fn shape(&self, ty: TypeId) -> Shape {
        match self.program.types[ty] {
            types::Type::Void => Shape::Void,
            types::Type::Scalar(scalar) | types::Type::Atomic(scalar) => Shape::Numbers(scalar, 1),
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
                    let data = self.data_type(field.ty.ty)?;
                    Some(Field { name: field.name.text.clone(), offset: field.offset, data })
                });
                let fields = fields.collect::<Option<_>>()?;
                DataType::Record(Arc::new(Record {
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
