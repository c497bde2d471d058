//! From a kernel and the options that were given to a launch, choosing whatever is left open.

mod defaults;
mod example;
mod geometry;
mod input;
mod limits;
mod observed;

use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cuf_base::workspace::Limits;
use cuf_codegen::{Entry, Variable};
use cuf_ir::{Formula, Space, Special, Storage};
use cuf_syntax::Language;

pub use self::example::Example;
pub use self::input::{Input, Role};
use crate::cpu::{self, Array, Fault};
use crate::data::source::Source;
use crate::data::{Number, product};
use crate::launch::{Buffer, Image, Launch, Parameter, Shape};
use crate::options::LaunchOptions;

/// Sizes that we choose shrink until their arrays fit in this.
const SMALL_BYTES: u64 = 16 << 20;
/// A trial run does not make an array larger than this.
const MAX_GUESSED_BYTES: u64 = 256 << 20;
const MAX_TRIALS: usize = 6;

/// A kernel, as a launch sees it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub entry: &'a Entry,
    pub variables: &'a [Variable],
    /// Absent if only an OpenCL driver can compile the kernel.
    pub ptx: Option<&'a str>,
    pub limits: Limits,
    pub example: Option<&'a Example>,
}

pub struct Plan<'a> {
    pub subject: Subject<'a>,
    /// The arguments, in order, and then the module's variables.
    pub inputs: Vec<Input<'a>>,
    pub shape: Shape,
    /// The extents of the problem along each axis.
    size: [u64; 3],
    seed: u64,
    memory_limit: u64,
    /// The kernel has dynamic shared memory whose size nothing says.
    guesses_shared: bool,
    /// Another compiler's code will run, which does not know our symbols.
    pub uses_source_names: bool,
    pub notes: Vec<String>,
    /// Empty unless a program made the launch.
    seen: &'a [crate::observed::Seen],
}

impl<'a> Plan<'a> {
    pub fn new(
        subject: Subject<'a>,
        options: &LaunchOptions,
        memory_limit: u64,
    ) -> Result<Plan<'a>> {
        let (inputs, seed) = (input::bind(subject, options)?, options.seed.unwrap_or(0));
        let mut plan = Plan { seed, memory_limit, ..Plan::with_inputs(subject, inputs) };
        for index in 0..plan.inputs.len() {
            if plan.inputs[index].is_scalar() && plan.inputs[index].source.is_some() {
                plan.inputs[index].settle(Vec::new())?;
                plan.inputs[index].value = Some(plan.bytes(index)?);
            }
        }
        plan.solve_extents();
        let may_shrink = plan.choose_geometry(options);
        let before = plan.inputs.clone();
        loop {
            plan.choose_scalars()?;
            plan.settle_arrays()?;
            if !may_shrink || plan.total_bytes() <= SMALL_BYTES || !plan.shrink(options) {
                break;
            }
            plan.inputs.clone_from(&before);
        }
        plan.choose_grid(options);
        plan.choose_shared(options);
        plan.check_limits()?;
        Ok(plan)
    }

    fn with_inputs(subject: Subject<'a>, inputs: Vec<Input<'a>>) -> Plan<'a> {
        Plan {
            subject,
            inputs,
            shape: Shape::default(),
            size: [1; 3],
            seed: 0,
            memory_limit: u64::MAX,
            guesses_shared: false,
            uses_source_names: false,
            notes: Vec::new(),
            seen: &[],
        }
    }

    fn kernel(&self) -> &'a cuf_ir::Kernel {
        &self.subject.entry.kernel
    }

    fn is_fortran(&self) -> bool {
        self.kernel().language.is_fortran()
    }

    fn index_of(&self, input: cuf_ir::Input) -> Option<usize> {
        match input {
            cuf_ir::Input::Argument { index, .. } => Some(index),
            cuf_ir::Input::Global { global, .. } => {
                self.inputs.iter().position(|it| it.variable.is_some_and(|it| it.id == global))
            }
            cuf_ir::Input::Special(_) => None,
        }
    }

    fn value_of(&self, input: cuf_ir::Input) -> Option<i64> {
        let (offset, ty) = match input {
            cuf_ir::Input::Argument { offset, ty, .. }
            | cuf_ir::Input::Global { offset, ty, .. } => (offset as usize, ty),
            cuf_ir::Input::Special(Special::BlockDim(axis)) => {
                return Some(self.shape.block[axis as usize].into());
            }
            cuf_ir::Input::Special(Special::GridDim(axis)) => {
                return Some(self.shape.grid[axis as usize].into());
            }
            cuf_ir::Input::Special(_) => return None,
        };
        let index = self.index_of(input)?;
        let holder = &self.inputs[index];
        let bytes = match &holder.value {
            Some(bytes) => bytes.clone(),
            None if holder.role == Role::Descriptor => holder.descriptor()?,
            // An element of a small array, such as `a(dims(1))`.
            None if holder.form.as_ref()?.bytes() <= 1024 => self.bytes(index).ok()?,
            None => return None,
        };
        let bytes = bytes.get(offset..offset + ty.size() as usize)?;
        Some(Number::read(&cuf_ir::DataType::Signed(ty), bytes).as_integer() as i64)
    }

    pub fn evaluate(&self, formula: Option<&Formula>) -> Option<i64> {
        formula?.evaluate(&mut |&input| self.value_of(input))
    }

    pub fn input_named(&self, name: &str) -> Result<usize> {
        input::find(&self.inputs, name, &self.kernel().name)
    }

    /// Two modules may each have a variable of one name.
    pub fn unique_name(&self, index: usize) -> String {
        let name = self.inputs[index].name;
        match self.inputs[..index].iter().filter(|input| input.name == name).count() {
            0 => name.into(),
            earlier => format!("{name}-{}", earlier + 1),
        }
    }

    pub fn bytes(&self, index: usize) -> Result<Vec<u8>> {
        let input = &self.inputs[index];
        let (Some(source), Some(form)) = (&input.source, &input.form) else {
            return Ok(input.initial_bytes());
        };
        ensure!(form.bytes() <= self.memory_limit, "`{}` is too large", input.name);
        let mut seed = rustc_hash::FxHasher::default();
        (self.seed, input.name).hash(&mut seed);
        let bytes = source.bytes(form, seed.finish(), self.is_fortran().into());
        bytes.with_context(|| format!("argument `{}`", input.name))
    }

    /// Gives each array its extents. Those that are declared may use the others' descriptors.
    fn settle_arrays(&mut self) -> Result<()> {
        let mut order: Vec<usize> = (0..self.inputs.len()).collect();
        order.retain(|&index| !self.inputs[index].is_scalar());
        order.sort_by_key(|&index| self.inputs[index].role != Role::Descriptor);
        for index in order {
            let input = &self.inputs[index];
            let declared = input.dimensions.iter().map(|dimension| {
                let extent = self.evaluate(dimension.extent.as_ref());
                extent.filter(|_| input.role != Role::Descriptor).map(|it| it.max(0) as u64)
            });
            let declared: Vec<Option<u64>> = declared.collect();
            let lower = input.dimensions.iter().map(|it| self.evaluate(it.lower.as_ref()));
            let lower = lower.map(|lower| lower.unwrap_or(self.is_fortran().into())).collect();
            let guesses = self.guess_extents(input, &declared);
            let input = &mut self.inputs[index];
            if input.lower.is_empty() {
                input.lower = lower;
            }
            if input.form.is_none() {
                input.is_guessed = declared.contains(&None);
            } else {
                input
                    .check_extents(&declared)
                    .with_context(|| format!("argument `{}`", input.name))?;
            }
            input.settle(guesses)?;
            if input.source.is_none() && !input.has_initial_value() {
                let is_output = input.may_write && !input.may_read;
                input.choose(if is_output { "zeros" } else { "random" })?;
            }
        }
        Ok(())
    }

    fn guess_extents(&self, input: &Input, declared: &[Option<u64>]) -> Vec<u64> {
        let guess = |dimension: usize| match input.role {
            Role::Shared => self.shape.threads_per_block(),
            // A trial run finds how far the kernel goes.
            Role::Buffer if dimension + 1 == declared.len() && self.has_trial() => 1,
            Role::Buffer if declared.len() == 1 => product(&self.size),
            _ => self.size[dimension.min(self.axes() - 1)],
        };
        declared.iter().enumerate().map(|(index, it)| it.unwrap_or_else(|| guess(index))).collect()
    }

    fn choose_shared(&mut self, options: &LaunchOptions) {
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
            self.guesses_shared |= extents.is_none() && options.shared.is_none();
            let elements = extents.map_or(self.shape.threads_per_block(), |it| product(&it));
            let start = self.evaluate(offset.as_ref()).unwrap_or(0).max(0) as u64;
            needed = needed.max(start.saturating_add(elements.saturating_mul(global.data.size())));
        }
        self.shape.shared_bytes = options.shared.unwrap_or(needed.try_into().unwrap_or(u32::MAX));
    }

    /// An OpenCL driver may run what the CPU device cannot.
    fn has_trial(&self) -> bool {
        self.subject.ptx.is_some() && self.shape.threads_per_block() <= cpu::MAX_BLOCK_THREADS
    }

    /// Runs the kernel on trial, and makes each array whose size we guessed as large as it needs.
    pub fn fit_guesses(&mut self, timeout: Duration) -> Result<()> {
        let Some(ptx) = self.subject.ptx.filter(|_| self.has_trial()) else { return Ok(()) };
        if !self.guesses_shared
            && !self.inputs.iter().any(|it| it.is_guessed && !matches!(it.role, Role::Image(_)))
        {
            return Ok(());
        }
        let (started, before) = (Instant::now(), self.inputs.clone());
        let mut grown = Vec::new();
        for _ in 0..MAX_TRIALS {
            let timeout = timeout.saturating_sub(started.elapsed());
            let outcome =
                cpu::run(ptx, &mut self.launch()?, cpu::Options { timeout, ..Default::default() })?;
            let ran_out = outcome.findings.iter().any(|it| matches!(it.fault, Fault::Timeout));
            let shared_bytes = self.shape.shared_bytes;
            grown = self.grow(&outcome, ran_out)?;
            self.check_limits()?;
            if ran_out || grown.is_empty() && shared_bytes == self.shape.shared_bytes {
                grown.clear();
                break;
            }
        }
        // A kernel that passes the end of an array of any size has a bug, not too small an array.
        for index in grown.into_iter().filter(|&index| before[index].role == Role::Descriptor) {
            self.inputs[index] = before[index].clone();
        }
        self.shape_flat_arrays();
        Ok(())
    }

    /// Returns the inputs that grew.
    fn grow(&mut self, outcome: &cpu::Outcome, is_partial: bool) -> Result<Vec<usize>> {
        let reach = |array: &Array| outcome.reach.get(array).map_or(0, |&end| end.max(0) as u64);
        let shared_limit = self.subject.limits.static_shared_bytes;
        if self.guesses_shared && reach(&Array::DynamicShared) <= shared_limit {
            let reach = reach(&Array::DynamicShared) as u32;
            self.shape.shared_bytes = self.shape.shared_bytes.max(reach);
        }
        let threads = self.shape.blocks().saturating_mul(self.shape.threads_per_block());
        let mut grown = Vec::new();
        for (index, array) in self.arrays() {
            let input = &mut self.inputs[index];
            let (mut bytes, mut limit) = (reach(&array), MAX_GUESSED_BYTES);
            if input.role == Role::Shared {
                limit = shared_limit;
            } else if is_partial {
                bytes = bytes.max(threads.saturating_mul(input.data.size()).min(limit));
            }
            if input.is_guessed
                && !matches!(input.role, Role::Image(_))
                && bytes > input.bytes()
                && bytes <= limit
            {
                input.grow(bytes)?;
                grown.push(index);
            }
        }
        Ok(grown)
    }

    /// A guessed C array with one element for each point of a 2-D problem is shown as a matrix.
    fn shape_flat_arrays(&mut self) {
        let [width, height, _] = self.size;
        for input in self.inputs.iter_mut().filter(|input| input.is_guessed) {
            if let Some(form) = &mut input.form
                && !form.column_major
                && height > 1
                && form.shape == [width.saturating_mul(height)]
            {
                form.shape = vec![height, width];
            }
        }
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
        for (index, input) in self.inputs.iter().enumerate() {
            let format = input.format()?;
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

    /// The options that repeat this launch, as a comment would hold them.
    pub fn options(&self) -> Vec<String> {
        let [grid, block] = [self.shape.grid, self.shape.block].map(crate::options::extents_text);
        let mut options = vec![format!("--grid {grid}"), format!("--block {block}")];
        if self.shape.shared_bytes > 0 {
            options.push(format!("--shared {}", self.shape.shared_bytes));
        }
        // An array's size is left to follow the scalars that the user will edit.
        let is_listed =
            |input: &&Input| input.is_scalar() && matches!(input.source, Some(Source::Numbers(_)));
        let scalars = self.inputs.iter().filter(is_listed).filter(|input| input.text.len() <= 60);
        options.extend(scalars.map(|input| format!("--arg {}={}", input.name, input.text)));
        options
    }
}
