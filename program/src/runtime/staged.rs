//! The inputs of a launch, as its kernel is to see them.

use cuf_ir::{DataType, Dimension, Formula, Passing, Storage, descriptor};
use cuf_runner::launch::Shape;
use cuf_runner::observed::Seen;

use super::Runtime;
use super::actual::{Actual, bytes};
use super::notes::{Passed, Spans};
use super::staging::{Linked, Placed, Staging};
use crate::kernel::{Kernel, Shared};
use crate::layout::Element;

/// An argument or a module variable.
pub struct Input<'a> {
    pub name: &'a str,
    pub data: &'a DataType,
    pub dimensions: &'a [Dimension],
    pub is_described: bool,
    pub may_write: bool,
    /// Where the parameter or the descriptor is, and its size.
    pub image: (usize, usize),
    /// None for a value, and for what is absent.
    pub placed: Option<Placed>,
    pub is_value: bool,
}

/// A launch that is ready to start.
pub struct Staged<'a> {
    pub kernel: &'a Kernel,
    pub staging: Staging<'a>,
    /// The arguments, and then the variables.
    pub inputs: Vec<Input<'a>>,
    pub shape: Shape,
}

impl Runtime {
    pub(super) fn stage<'a>(
        &self,
        kernel: &'a Kernel,
        addressed: &'a Spans<Element>,
        arguments: &[Passed],
        variables: &[Passed],
    ) -> Result<Staged<'a>, String> {
        let (entry, mut inputs) = (kernel.entry(), Vec::new());
        let mut staging = Staging::new(&self.program.layouts, addressed, variables.len());
        for (index, (argument, passed)) in entry.kernel.arguments.iter().zip(arguments).enumerate()
        {
            let (name, element, size) =
                (argument.name.as_str(), kernel.elements[index], argument.layout().0 as usize);
            let (is_value, is_described) =
                (argument.passing == Passing::Value, argument.passing == Passing::Descriptor);
            let (image, may_write, mut placed) =
                (staging.block(size), entry.may_write[index] && !is_value, None);
            if !is_value {
                placed = staging.place(
                    name,
                    passed,
                    element,
                    !is_described || kernel.is_dense[index],
                    may_write,
                )?;
            }
            match (&placed, &passed.actual) {
                (Some(placed), _)
                    if is_described && placed.actual.dims.len() != argument.dimensions.len() =>
                {
                    return Err(format!("`{name}` is given an array of another rank"));
                }
                (Some(placed), _) if is_described => staging.write_descriptor(image, placed),
                (Some(placed), _) => staging.write_address(image, placed),
                (None, Some(actual)) => staging.write_value(name, image, actual, element)?,
                (None, None) => {}
            }
            let (data, dimensions) = (&argument.data, &argument.dimensions[..]);
            inputs.push(Input {
                name,
                data,
                dimensions,
                is_described,
                may_write,
                image: (image, size),
                placed,
                is_value,
            });
        }
        for (buffer, (shared, passed)) in kernel.variables.iter().zip(variables).enumerate() {
            let variable = &kernel.compiled.variables[shared.index];
            let (global, may_write) = (&variable.global, variable.may_write);
            let (name, is_described) =
                (global.name.as_str(), global.storage == Storage::Descriptor);
            let placed = staging.place(name, passed, shared.element, false, may_write)?;
            let mut image = (0, 0);
            if is_described {
                let size = descriptor::size(global.dimensions.len()) as usize;
                image = (staging.block(size), size);
                staging.fix(buffer, image.0..image.0 + size, false);
                placed.iter().for_each(|it| staging.write_descriptor(image.0, it));
            } else if let Some(placed) = &placed {
                staging.fix(buffer, placed.actual.span(), may_write);
            }
            let (data, dimensions) = (&global.data, &global.dimensions[..]);
            inputs.push(Input {
                name,
                data,
                dimensions,
                is_described,
                may_write,
                image,
                placed,
                is_value: false,
            });
        }
        Ok(Staged { kernel, staging, inputs, shape: Shape::default() })
    }
}

impl Staged<'_> {
    pub fn evaluate(&self, formula: Option<&Formula>) -> Option<i64> {
        formula?.evaluate(&mut |&input| {
            let (input, offset, ty) = match input {
                cuf_ir::Input::Argument { index, offset, ty } => {
                    (&self.inputs[index], offset as usize, ty)
                }
                cuf_ir::Input::Global { global, offset, ty } => {
                    let is_it = |it: &Shared| self.kernel.compiled.variables[it.index].id == global;
                    let position = self.kernel.variables.iter().position(is_it)?;
                    (&self.inputs[self.kernel.elements.len() + position], offset as usize, ty)
                }
                cuf_ir::Input::Special(_) => return None,
            };
            let span = match &input.placed {
                _ if input.is_value || input.is_described => {
                    input.image.0..input.image.0 + input.image.1
                }
                placed => placed.as_ref()?.actual.span(),
            };
            let (start, size) = (span.start + offset, ty.size() as usize);
            Actual::scalar(start, size).filter(|_| start + size <= span.end).map(|it| it.integer(0))
        })
    }

    /// The lower bounds and the extents that the kernel gives an array. The last extent is all
    /// that the kernel may reach.
    pub fn bounds(&self, input: &Input, placed: &Placed) -> (Vec<i64>, Vec<u64>) {
        let given = |index: usize| placed.actual.dims.get(index).filter(|_| input.is_described);
        let lower = |(index, it): (usize, &Dimension)| {
            self.evaluate(it.lower.as_ref()).or(given(index).map(|it| it.lower)).unwrap_or(1)
        };
        let extent = |(index, it): (usize, &Dimension)| {
            given(index).map_or_else(
                || self.evaluate(it.extent.as_ref()).unwrap_or(1).max(0) as u64,
                |it| it.extent as u64,
            )
        };
        let mut extents: Vec<u64> = input.dimensions.iter().enumerate().map(extent).collect();
        if let Some((last, leading)) = extents.split_last_mut().filter(|_| !input.is_described)
            && let Some(reach) = self.staging.reach(placed)
        {
            let slice = leading.iter().fold(input.data.size(), |size, &it| size.saturating_mul(it));
            *last = (reach.end - placed.actual.base) as u64 / slice.max(1);
        }
        (input.dimensions.iter().enumerate().map(lower).collect(), extents)
    }

    /// A kernel loop computes an array's bounds from the variables in its declaration, as they are now.
    pub fn misdeclared(&self) -> Option<&str> {
        let is_wrong = |input: &&Input| {
            let dims =
                input.placed.iter().flat_map(|it| &it.actual.dims).filter(|_| !input.is_described);
            dims.zip(input.dimensions).enumerate().any(|(index, (given, declared))| {
                let differs = |formula: &Option<Formula>, value| {
                    self.evaluate(formula.as_ref()).is_some_and(|it| it != value)
                };
                let is_last = index + 1 == input.dimensions.len();
                given.extent > 0
                    && (differs(&declared.lower, given.lower)
                        || !is_last && differs(&declared.extent, given.extent as i64))
            })
        };
        let arguments = &self.inputs[..self.kernel.elements.len()];
        arguments.iter().filter(|_| self.kernel.info.is_loop).find(is_wrong).map(|it| it.name)
    }

    pub fn seen(&self, linked: &Linked) -> Vec<Seen> {
        let own = self.inputs.iter().map(|input| {
            let mut seen = Seen::named(input.name.into(), input.data.clone());
            if input.is_value || input.is_described {
                seen.value = Some(bytes(input.image.0, input.image.1).to_vec());
            }
            if let Some(placed) = &input.placed {
                (seen.lower, seen.extents) = self.bounds(input, placed);
                // The elements of a section lie as those of its array do.
                for (extent, pair) in seen
                    .extents
                    .iter_mut()
                    .zip(placed.actual.dims.windows(2))
                    .filter(|_| input.is_described)
                {
                    *extent = (pair[1].stride / pair[0].stride.max(1)).unsigned_abs() as u64;
                }
                seen.buffer = Some(linked.find(placed));
                if input.dimensions.is_empty() && !input.is_described {
                    seen.value =
                        Some(bytes(placed.actual.base, placed.actual.element_bytes).to_vec());
                }
            }
            seen
        });
        let components = self.staging.components.iter().map(|(seen, placed)| Seen {
            lower: placed.actual.dims.iter().map(|it| it.lower).collect(),
            extents: placed.actual.dims.iter().map(|it| it.extent as u64).collect(),
            buffer: Some(linked.find(placed)),
            ..seen.clone()
        });
        own.chain(components).collect()
    }
}
