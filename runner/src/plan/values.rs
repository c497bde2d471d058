//! From the model and the choices to each input's shape and contents.

use anyhow::{Context, Result};
use cuf_ir::{BinaryOp, DataType, Space, Storage};
use cuf_syntax::Language;

use super::{Input, Plan, Role};
use crate::data::source::Source;
use crate::data::{Leaf, Number, leaves, product};

impl Plan<'_> {
    /// Scalars, and the small arrays whose elements the model has.
    pub(super) fn settle_numbers(&mut self) -> Result<()> {
        for index in 0..self.inputs.len() {
            let (input, own) = (&self.inputs[index], &self.model.inputs[index]);
            let is_modelled = !own.slots.is_empty() || !own.numbers.is_empty();
            if input.source.is_some() || !input.is_scalar() && !is_modelled {
                continue;
            }
            let shape = input.constant_shape().unwrap_or_default();
            let numbers = self.numbers(index, product(&shape))?;
            self.inputs[index].settle(shape)?;
            let initial = self.bytes(index)?;
            let input = &mut self.inputs[index];
            if !input.has_initial_value() || is_modelled {
                let kinds = leaves(input.data)?;
                let words =
                    numbers.iter().zip(kinds.iter().cycle()).map(|(it, leaf)| it.text(&leaf.data));
                let text = crate::joined(words, ",");
                let text = if matches!(input.data, DataType::Complex(_)) {
                    format!("({text})")
                } else {
                    text
                };
                let before = (
                    input.source.replace(Source::Numbers(numbers)),
                    std::mem::replace(&mut input.text, text),
                );
                if input.has_initial_value() && self.bytes(index)? == initial {
                    (self.inputs[index].source, self.inputs[index].text) = before;
                }
            }
            if self.inputs[index].is_scalar() {
                self.inputs[index].value = Some(self.bytes(index)?);
            }
        }
        Ok(())
    }

    fn numbers(&self, index: usize, count: u64) -> Result<Vec<Number>> {
        let (input, own) = (&self.inputs[index], &self.model.inputs[index]);
        let (leaves, initial) =
            (leaves(input.data)?, input.variable.and_then(|it| it.global.initializer.as_ref()));
        let (mut numbers, mut constants) = (Vec::new(), [].iter().cycle().take(0));
        for (element, leaf) in
            (0..count).flat_map(|element| leaves.iter().map(move |it| (element, it)))
        {
            let offset = element * input.data.size() + leaf.offset as u64;
            if let Some((_, all)) = own.numbers.iter().find(|it| it.0 == offset) {
                // One number may be for a whole array.
                constants =
                    all.iter().cycle().take(if input.is_scalar() { all.len() } else { usize::MAX });
            }
            let slot = own.slots.iter().find(|it| it.offset == offset);
            let initial = initial
                .and_then(|it| it.get(offset as usize..(offset + leaf.data.size()) as usize));
            numbers.push(match (slot, constants.next(), initial) {
                (Some(slot), ..) => {
                    let value = self
                        .value(&slot.term)
                        .with_context(|| format!("`{}` has no value", slot.name))?;
                    Number::Integer(if slot.is_from_program {
                        value.into()
                    } else {
                        i128::from(value).min(largest(leaf))
                    })
                }
                (_, Some(&it), _) if matches!(leaf.data, DataType::Float(_)) => Number::Float(it),
                (_, Some(&it), _) => Number::Integer(it as i128),
                (.., Some(bytes)) => Number::read(&leaf.data, bytes),
                _ => self.default_of(index, leaf),
            });
        }
        Ok(numbers)
    }

    fn default_of(&self, index: usize, leaf: &Leaf) -> Number {
        let (input, largest) = (&self.inputs[index], largest(leaf));
        let is_float = matches!(leaf.data, DataType::Float(_));
        Number::Integer(match input.role {
            _ if leaf.is_unset || input.has_initial_value() => 0,
            Role::Reduction(BinaryOp::Min) if is_float => return Number::Float(f64::INFINITY),
            Role::Reduction(BinaryOp::Max) if is_float => return Number::Float(-f64::INFINITY),
            Role::Reduction(BinaryOp::Min) => largest,
            Role::Reduction(BinaryOp::Max) => -largest - 1,
            Role::Reduction(BinaryOp::And) if largest > 1 => -1,
            Role::Reduction(BinaryOp::Mul | BinaryOp::And) => 1,
            Role::Reduction(_) => 0,
            _ if input.may_write && !input.may_read => 0,
            _ if is_float => {
                let chosen = self.choices.contents.get(&index).and_then(|it| it.parse().ok());
                return Number::Float(chosen.unwrap_or(0.5));
            }
            _ => 1,
        })
    }

    /// Gives each array its extents. Those that are declared may use the others' descriptors.
    pub(super) fn settle_arrays(&mut self) -> Result<()> {
        let mut order: Vec<usize> = (0..self.inputs.len()).collect();
        order.retain(|&index| !self.inputs[index].is_scalar());
        let is_nested = |input: &Input| input.rank() < input.dimensions.len();
        order.sort_by_key(|&index| {
            (is_nested(&self.inputs[index]), self.inputs[index].role != Role::Descriptor)
        });
        for index in order {
            let (input, own) = (&self.inputs[index], &self.model.inputs[index]);
            let declared = input.dimensions.iter().map(|dimension| {
                let extent = self.evaluate(dimension.extent.as_ref());
                extent.filter(|_| input.role != Role::Descriptor).map(|it| it.max(0) as u64)
            });
            let mut declared: Vec<Option<u64>> = declared.collect();
            if let Some(component) = input.component.filter(|_| is_nested(input)) {
                declared[component.rank] = Some(product(&self.inputs[component.parent].extents));
            }
            let lower = input.dimensions.iter().enumerate().map(|(number, it)| {
                let modelled = own.bounds.get(number).filter(|_| input.defers_lower_bounds());
                let lower = modelled
                    .map_or_else(|| self.evaluate(it.lower.as_ref()), |it| self.value(&it.lower));
                lower.unwrap_or(self.is_fortran().into())
            });
            let (lower, extents) = (lower.collect(), self.extents(index, &declared));
            let input = &mut self.inputs[index];
            if !input.has_given_lower_bounds {
                input.lower = lower;
            }
            if input.form.is_some() {
                input
                    .check_extents(&declared)
                    .with_context(|| format!("argument `{}`", input.name))?;
            }
            input.settle(extents)?;
            if input.source.is_none() && !input.has_initial_value() {
                let is_output = input.may_write && !input.may_read;
                let usual = if is_output { "zeros" } else { "random" };
                input.choose(self.choices.contents.get(&index).map_or(usual, String::as_str))?;
            }
        }
        Ok(())
    }

    fn extents(&self, index: usize, declared: &[Option<u64>]) -> Vec<u64> {
        let (input, own) = (&self.inputs[index], &self.model.inputs[index]);
        let count = |term| self.value(term).map(|it| it.max(0) as u64);
        let size = |dimension: usize| self.choices.size[dimension.min(self.axes - 1)];
        let extents = declared.iter().enumerate().map(|(number, declared)| {
            declared.or_else(|| count(&own.bounds.get(number)?.extent)).unwrap_or(size(number))
        });
        let mut extents: Vec<u64> = extents.collect();
        if let (Some(total), Some((last, leading))) =
            (own.total.as_ref().and_then(count), extents.split_last_mut())
        {
            let needed = total.div_ceil(product(leading).max(1));
            *last = match input.role {
                Role::Shared => needed.max(self.shape.threads_per_block()),
                // With no trial to say how far the kernel goes.
                _ if self.subject.ptx.is_none() && leading.is_empty() => {
                    product(&self.choices.size)
                }
                _ => needed.max(1),
            };
        }
        extents
    }

    pub(super) fn settle_shared(&mut self) {
        let mut needed = 0;
        for variable in self.subject.variables {
            let global = &variable.global;
            let Storage::Dynamic { offset } = &global.storage else { continue };
            let extents = global.dimensions.iter().map(|it| self.evaluate(it.extent.as_ref()));
            let extents: Option<Vec<u64>> = extents.map(|it| Some(it?.max(0) as u64)).collect();
            // OpenCL's only dynamic memory is that of its parameters.
            if global.space != Space::Shared || self.kernel().language == Language::OpenCl {
                continue;
            }
            let elements = extents.map_or(self.shape.threads_per_block(), |it| product(&it));
            let start = self.evaluate(offset.as_ref()).unwrap_or(0).max(0) as u64;
            needed = needed.max(start.saturating_add(elements.saturating_mul(global.data.size())));
        }
        let bytes = self.model.context.bytes.as_ref().filter(|it| {
            !self.is_block_chosen && self.options.block.is_none() && self.open_in(it).is_empty()
        });
        let known = self.options.shared.or_else(|| self.value(bytes?)?.try_into().ok());
        self.is_shared_chosen = known.is_none();
        self.shape.shared_bytes =
            known.unwrap_or(needed.try_into().unwrap_or(u32::MAX).max(self.choices.shared_bytes));
    }

    /// A C array of our size with one element for each point of a 2-D problem is shown as a matrix.
    pub(super) fn shape_flat_arrays(&mut self) {
        let [width, height, _] = self.choices.size;
        for (input, given) in self.inputs.iter_mut().zip(self.given.iter()) {
            if let Some(form) = input.form.as_ref().filter(|_| given.form.is_none())
                && !form.column_major
                && height > 1
                && form.shape == [width.saturating_mul(height)]
                && input.constant_shape().is_none()
            {
                input.form.iter_mut().for_each(|it| it.shape = vec![height, width]);
            }
        }
    }
}

fn largest(leaf: &Leaf) -> i128 {
    match leaf.data {
        DataType::Signed(ty) | DataType::Unsigned(ty) => (1 << (ty.bits() - 1)) - 1,
        _ => 1,
    }
}
