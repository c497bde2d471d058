//! From a plan to the bytes of a launch.

use std::hash::{Hash, Hasher};

use anyhow::{Context, Result, ensure};

use super::{Input, Plan, Role};
use crate::cpu::Array;
use crate::data::product;
use crate::launch::{Buffer, Image, Launch, Parameter, Pointer};

impl Plan<'_> {
    pub fn bytes(&self, index: usize) -> Result<Vec<u8>> {
        let input = &self.inputs[index];
        let (Some(source), Some(form)) = (&input.source, &input.form) else {
            return Ok(input.initial_bytes());
        };
        ensure!(form.bytes() <= self.memory_limit, "`{}` is too large", input.name);
        let mut seed = rustc_hash::FxHasher::default();
        (self.options.seed.unwrap_or(0), input.name).hash(&mut seed);
        let bytes = source.bytes(form, seed.finish(), self.is_fortran().into());
        bytes.with_context(|| format!("argument `{}`", input.name))
    }

    /// The inputs that have memory of their own, and what the CPU device calls it.
    pub fn arrays(&self) -> Vec<(usize, Array)> {
        let mut buffers = 0..;
        let array = |(index, input): (usize, &Input)| match input.role {
            Role::Value => None,
            Role::Shared => Some((index, Array::Parameter(index))),
            _ => Some((index, Array::Buffer(buffers.next()?))),
        };
        self.inputs.iter().enumerate().filter_map(array).collect()
    }

    pub fn launch(&self) -> Result<Launch> {
        let named = |source: &str, ours: &str| {
            if self.uses_source_names { source } else { ours }.to_owned()
        };
        let entry = named(&self.kernel().name, &self.subject.entry.symbol);
        let mut launch = Launch { entry, shape: self.shape, ..Launch::default() };
        let mut descriptors = Vec::new();
        // Where each input's bytes go: among the buffers, or else the parameters.
        let mut homes: Vec<Result<usize, usize>> = Vec::new();
        for (index, input) in self.inputs.iter().enumerate() {
            let format = input.format()?;
            homes.push(if input.role == Role::Value {
                Err(index)
            } else {
                Ok(launch.buffers.len())
            });
            let bytes = || {
                let bytes = input.value.clone().map_or_else(|| self.bytes(index), Ok)?;
                anyhow::Ok(if let Some(format) = format { format.unpack(&bytes) } else { bytes })
            };
            launch.samplers.extend(input.is_sampler.then_some(index));
            let symbol = input.variable.map(|variable| named(input.name, &variable.symbol));
            let mut image = Image::pointer_to(launch.buffers.len());
            match input.role {
                Role::Shared => {
                    let bytes = input.bytes().try_into().unwrap_or(u32::MAX);
                    launch.parameters.push(Parameter::Shared(bytes));
                    continue;
                }
                Role::Value => image = Image::plain(bytes()?),
                _ => launch.buffers.push(Buffer {
                    contents: Image::plain(bytes()?),
                    symbol: symbol.clone().filter(|_| input.role != Role::Descriptor),
                    may_change: input.may_write,
                    is_unset: self.kernel().arguments.get(index).is_some_and(|it| it.write_only),
                    format,
                    stream: input.stream,
                }),
            }
            if let Some(format) = format {
                image.bytes = format.descriptor();
            }
            if input.role == Role::Descriptor {
                image.bytes = input.descriptor().context("an array has no extents")?;
            }
            match symbol {
                None if let Some(component) = input.component => {
                    let holder = match homes[component.parent] {
                        Ok(buffer) => &mut launch.buffers[buffer].contents,
                        Err(index) if let Parameter::Value(it) = &mut launch.parameters[index] => {
                            it
                        }
                        Err(_) => continue,
                    };
                    let (step, pointer) =
                        (self.inputs[component.parent].data.size() as usize, image.pointers[0]);
                    let bytes = product(&input.extents[..component.rank]) * input.data.size();
                    for element in 0..holder.bytes.len() / step.max(1) {
                        let offset = element * step + component.offset as usize;
                        holder.bytes[offset..][..image.bytes.len()].copy_from_slice(&image.bytes);
                        holder.pointers.push(Pointer {
                            offset,
                            start: element as u64 * bytes,
                            ..pointer
                        });
                    }
                }
                None => launch.parameters.push(Parameter::Value(image)),
                Some(_) if input.role == Role::Descriptor => {
                    descriptors.push(Buffer { contents: image, symbol, ..Buffer::default() });
                }
                Some(_) => {}
            }
        }
        launch.buffers.extend(descriptors);
        Ok(launch)
    }
}
