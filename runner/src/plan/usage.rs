//! How a kernel's code uses its inputs.

use std::cell::OnceCell;

use cuf_ir::analysis::influence::{Cause, Causes, Memory};
use cuf_ir::analysis::{self, Kind, Object};
use cuf_ir::{ImageField, Module, Special, descriptor};
use rustc_hash::FxHashSet;

use super::{Input, Role};

pub struct Usage<'a> {
    pub code: analysis::Subject<'a>,
    /// All that the kernel reads or writes.
    pub touched: FxHashSet<(Memory, Kind)>,
    pub of_addresses: Causes,
    pub of_conditions: Causes,
    of_each_condition: OnceCell<Vec<Causes>>,
}

/// A part of one of a plan's inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// With the offset, if that is constant.
    Data(usize, Option<u64>),
    Lower(usize, usize),
    Extent(usize, usize),
}

impl<'a> Usage<'a> {
    /// `None` if the module's one kernel is too large to look into.
    pub fn of(module: &'a Module) -> Option<Usage<'a>> {
        let code = analysis::Subject::new(module, module.kernels.first()?)?;
        let touched =
            code.sites.iter().filter_map(|it| Some((code.memory(it.pointer)?, it.kind))).collect();
        let images = code
            .function
            .insts()
            .filter(|&it| matches!(code.function[it].op, cuf_ir::Op::Image(_)));
        let coordinates = images.flat_map(|it| code.function[it].args.iter().copied());
        let coordinates = coordinates.filter(|&it| code.function.ty(it).is_integer());
        let pointers: Vec<_> = code.sites.iter().map(|it| it.pointer).chain(coordinates).collect();
        let (of_addresses, of_conditions) =
            (code.causes(&pointers), code.causes(&code.conditions()));
        Some(Usage {
            code,
            touched,
            of_addresses,
            of_conditions,
            of_each_condition: OnceCell::new(),
        })
    }

    /// The parts that say how often loops go round.
    pub fn counting(&self, inputs: &[Input]) -> FxHashSet<Part> {
        self.tested_with(inputs, |it| matches!(it, Cause::Trip(_)))
    }

    /// The parts that a thread's place in the whole grid is compared with.
    pub fn spreading(&self, inputs: &[Input]) -> FxHashSet<Part> {
        self.tested_with(inputs, |it| matches!(it, Cause::Launch(Special::BlockIdx(_))))
    }

    fn tested_with(&self, inputs: &[Input], is_meant: fn(&Cause) -> bool) -> FxHashSet<Part> {
        let all = self.of_each_condition.get_or_init(|| {
            self.code.conditions().into_iter().map(|it| self.code.causes(&[it])).collect()
        });
        parts(inputs, all.iter().filter(|it| it.iter().any(is_meant)).flatten()).collect()
    }

    /// The parts that decide where the kernel goes, in its code or in memory.
    pub fn steering(&self, inputs: &[Input]) -> FxHashSet<Part> {
        parts(inputs, self.of_addresses.iter().chain(&self.of_conditions)).collect()
    }
}

pub fn parts<'c>(
    inputs: &[Input],
    causes: impl IntoIterator<Item = &'c Cause>,
) -> impl Iterator<Item = Part> {
    causes.into_iter().filter_map(|cause| match cause {
        Cause::Memory(memory) => locate(inputs, memory),
        _ => None,
    })
}

/// The input that some memory is of or lies behind, and the pointers that lead on from its data.
pub fn nearest<'m>(inputs: &[Input], memory: &'m Memory) -> Option<(usize, Option<&'m [u64]>)> {
    let mut index = match memory.root {
        Object::Param(index) => index as usize,
        Object::Global(id) => {
            inputs.iter().position(|it| it.variable.is_some_and(|it| it.id == id))?
        }
        _ => return None,
    };
    let mut pointers = &memory.pointers[..];
    if let Role::Descriptor | Role::Image(_) = inputs.get(index)?.role {
        let Some((_, rest)) = pointers.split_first() else { return Some((index, None)) };
        pointers = rest;
    }
    while let Some((&field, rest)) = pointers.split_first()
        && let Some(inner) = inputs
            .iter()
            .position(|it| it.component.is_some_and(|it| (it.parent, it.offset) == (index, field)))
    {
        (index, pointers) = (inner, rest);
    }
    Some((index, Some(pointers)))
}

pub fn locate(inputs: &[Input], memory: &Memory) -> Option<Part> {
    let in_descriptor = |index: usize, field: u64| {
        let is_at =
            |offset: fn(usize) -> u64| (0..inputs[index].rank()).find(|&it| offset(it) == field);
        let lower = is_at(descriptor::lower).map(|it| Part::Lower(index, it));
        lower.or(is_at(descriptor::extent).map(|it| Part::Extent(index, it)))
    };
    match nearest(inputs, memory)? {
        (index, None) if inputs[index].role == Role::Descriptor => {
            in_descriptor(index, memory.field)
        }
        (index, None) => {
            let fields = [ImageField::Width, ImageField::Height, ImageField::Depth];
            fields
                .iter()
                .position(|&it| it as u64 == memory.field)
                .map(|it| Part::Extent(index, it))
        }
        (index, Some([])) => {
            let holds = |it: &Input| {
                it.component.is_some_and(|it| {
                    it.parent == index
                        && (it.offset..it.offset + descriptor::size(it.rank))
                            .contains(&memory.field)
                })
            };
            match inputs.iter().position(holds) {
                Some(inner) => in_descriptor(inner, memory.field - inputs[inner].component?.offset),
                None => Some(Part::Data(index, memory.offset)),
            }
        }
        _ => None,
    }
}

/// The memory that a formula's input stands for.
pub fn memory_of(input: cuf_ir::Input) -> Option<Memory> {
    let (root, field) = match input {
        cuf_ir::Input::Argument { index, offset, .. } => (Object::Param(index as u32), offset),
        cuf_ir::Input::Global { global, offset, .. } => (Object::Global(global), offset),
        cuf_ir::Input::Special(_) => return None,
    };
    Some(Memory { root, pointers: Default::default(), field, offset: Some(field) })
}
