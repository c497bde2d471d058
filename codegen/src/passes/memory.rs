//! Marks each access with its space and its alias class, and finds what is never written.

use cuf_ir::{
    Access, Function, Inst, Kernel, Local, Mode, Module, Op, Passing, Replacements, Space, Storage,
    Type, Value, descriptor, normalize,
};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::origins::{Object, Origin, Origins};

/// The class of memory that several pointer arguments may reach.
const OPEN_CLASS: u32 = 1;

/// What a function may read and write in global memory. Atomics count as writes alone.
#[derive(Debug, Default)]
pub(crate) struct Footprint {
    pub read: Reach,
    pub written: Reach,
}

#[derive(Debug, Default)]
pub(crate) struct Reach {
    objects: FxHashSet<Object>,
    through_unknown_pointer: bool,
}

impl Reach {
    fn add(&mut self, access: Access, object: Option<Object>) {
        let may_be_global = matches!(access.space, Space::Global | Space::Generic);
        self.through_unknown_pointer |= object.is_none() && may_be_global;
        self.objects.extend(object);
    }

    pub fn names(&self, object: Object) -> bool {
        self.objects.contains(&object)
    }

    pub fn may_include(&self, object: Object) -> bool {
        self.through_unknown_pointer || self.names(object)
    }
}

pub(crate) fn may_alias(a: Access, b: Access) -> bool {
    let spaces_meet = a.space == b.space || [a.space, b.space].contains(&Space::Generic);
    spaces_meet && (a.class == b.class || a.class == 0 || b.class == 0)
}

/// The memory that an instruction may change, or that other threads may be seen to have changed
/// after it.
pub(crate) fn clobbered(inst: &Inst) -> Option<Access> {
    match inst.op {
        Op::Store(access) if !access.volatile => Some(access),
        Op::Probe(_) => None,
        _ => inst.op.has_effect().then_some(Access::aligned(1)),
    }
}

/// Gives the thread its own copy of each by-value argument that is more than read.
pub(super) fn copy_changed_arguments(kernel: &Kernel, function: &mut Function) {
    let mut changed = vec![false; kernel.arguments.len()];
    for inst in function.insts().map(|value| &function[value]) {
        if matches!(inst.op, Op::Load(_) | Op::Offset | Op::Element(_)) {
            continue;
        }
        for &arg in &inst.args {
            if let Op::Param(index) = function[function.root(arg)].op {
                let index = index as usize;
                changed[index] |= kernel.arguments[index].space() == Some(Space::Param);
            }
        }
    }
    if !changed.contains(&true) {
        return;
    }
    let (mut copies, mut replacements) = (Vec::new(), Replacements::default());
    for (index, argument) in kernel.arguments.iter().enumerate().filter(|it| changed[it.0]) {
        let data = match argument.passing {
            Passing::Descriptor => descriptor::data_type(argument.dimensions.len()),
            Passing::Image(_) => cuf_ir::ImageField::record(),
            _ => argument.data.clone(),
        };
        let (span, (size, align)) = (argument.span, argument.layout());
        let param = function.leaf(Op::Param(index as u32), Type::Ptr);
        let local = function.add_local(Local { name: argument.name.clone(), size, align, span });
        replacements.insert(param, local);
        // A larger argument is refused when the entry is emitted.
        for (offset, ty) in data.scalars(1 << 15).unwrap_or_default() {
            let bytes = function.integer(Type::I64, offset as i64);
            let mut add = |op, ty, args: &[Value]| {
                let inst =
                    Inst { op, ty, mode: Mode::Default, args: args.into(), span, call_site: None };
                copies.push(function.add_value(inst));
                copies[copies.len() - 1]
            };
            let access = Access::aligned(align).at_offset(offset);
            let [source, target] =
                [param, local].map(|base| add(Op::Offset, Type::Ptr, &[base, bytes]));
            let value = add(Op::Load(access), ty, &[source]);
            add(Op::Store(access), Type::Void, &[target, value]);
        }
    }
    replacements.apply(function);
    function[Function::ENTRY].insts.splice(0..0, copies);
    normalize(function);
}

/// Replaces loads of known parts of immutable variables with their values.
pub(crate) fn fold_constant_loads(module: &Module, function: &mut Function) -> bool {
    let mut replacements = Replacements::default();
    for value in function.insts().collect::<Vec<_>>() {
        let (inst, ty) = (&function[value], function.ty(value));
        let Op::Load(_) = inst.op else { continue };
        let (base, offset) = function.constant_offset(inst.args[0]);
        let Op::Global(id) = function[base].op else { continue };
        let global = &module.globals[id];
        if global.immutable && (0..=global.size() as i64 - ty.size() as i64).contains(&offset) {
            let bytes = global.initializer.iter().flatten().skip(offset as usize);
            let bytes = bytes.take(ty.size() as usize).enumerate();
            let bits = bytes.fold(0, |bits, (place, &byte)| bits | u64::from(byte) << (8 * place));
            let bits = if ty.is_float() { bits } else { ty.wrap(bits as i64) as u64 };
            replacements.insert(value, function.leaf(Op::Const(bits), ty));
        }
    }
    replacements.apply(function)
}

pub(super) fn classify_accesses(
    module: &Module,
    kernel: Option<&Kernel>,
    function: &mut Function,
) -> Footprint {
    let origins = Origins::new(module, kernel, function);
    let mut exclusive: IndexSet<Object, FxBuildHasher> = IndexSet::default();
    let mut classify = |access: Access, origin: Origin| {
        let space = match (origin.space, access.space) {
            (Space::Generic, said @ (Space::Global | Space::Shared)) => said,
            (found, _) => found,
        };
        let class = match origin.object {
            None => 0,
            Some(object) if is_exclusive(module, kernel, object) => {
                OPEN_CLASS + 1 + exclusive.insert_full(object).0 as u32
            }
            Some(_) => OPEN_CLASS,
        };
        Access { space, class, ..access }
    };

    let insts: Vec<Value> = function.insts().collect();
    let mut footprint = Footprint::default();
    let mut written: FxHashSet<Access> = FxHashSet::default();
    for &value in &insts {
        let inst = &mut function[value];
        let (access, object) = match &mut inst.op {
            Op::Store(access) => {
                let origin = origins.of(inst.args[0]);
                *access = classify(*access, origin);
                (*access, origin.object)
            }
            Op::Atomic(_, _, space) => {
                let origin = origins.of(inst.args[0]);
                let access = classify(Access { space: *space, ..Access::aligned(1) }, origin);
                *space = access.space;
                (access, origin.object)
            }
            Op::Call(_) => {
                footprint.read.add(Access::aligned(1), None);
                (Access::aligned(1), None)
            }
            _ => continue,
        };
        written.insert(Access { space: access.space, class: access.class, ..Access::aligned(1) });
        footprint.written.add(access, object);
    }
    for &value in &insts {
        let inst = &mut function[value];
        let Op::Load(access) = &mut inst.op else { continue };
        let origin = origins.of(inst.args[0]);
        *access = classify(*access, origin);
        footprint.read.add(*access, origin.object);
        let is_unwritten = || kernel.is_some() && !written.iter().any(|&it| may_alias(*access, it));
        access.invariant |= match (access.space, origin.object) {
            (Space::Param | Space::Constant, _) => true,
            (_, Some(Object::Global(id))) if module.globals[id].immutable => true,
            (Space::Global, _) => !access.volatile && is_unwritten(),
            _ => false,
        };
    }
    footprint
}

/// Whether only pointers that derive from the object can reach it.
fn is_exclusive(module: &Module, kernel: Option<&Kernel>, object: Object) -> bool {
    match object {
        Object::Local(_) => true,
        Object::Global(id) => match module.globals[id].storage {
            Storage::Static(_) => {
                module.globals[id].no_alias || module.globals[id].space != Space::Global
            }
            Storage::Descriptor => true,
            Storage::Dynamic { .. } => false,
        },
        Object::Argument(index) => kernel.is_some_and(|kernel| kernel.arguments[index].no_alias),
        Object::BehindArgument(index) => kernel.is_some_and(|kernel| {
            let argument = &kernel.arguments[index];
            argument.no_alias && argument.passing == Passing::Descriptor
        }),
        Object::BehindGlobal(id) => module.globals[id].no_alias,
    }
}
