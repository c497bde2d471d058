//! From a kernel and the options that were given to a launch.
//!
//! The [`model`] has every integer and bound as a term over a few quantities, as far as the program
//! relates them. A plan is that model under one set of [`Choices`], and `trial` looks for the best.

mod choices;
pub mod components;
mod demands;
mod geometry;
mod input;
mod limits;
mod memory;
mod model;
mod observed;
mod purpose;
mod sources;
pub mod usage;
mod values;

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cuf_base::workspace::{Db, File, Limits};
use cuf_codegen::{Entry, Variable};
use cuf_ir::flow::{self, Given};
use cuf_ir::{Formula, KernelInfo, Special};

pub use self::choices::Choices;
use self::components::Component;
pub use self::input::{Input, Role};
use self::model::Model;
pub use self::purpose::Purpose;
use self::usage::Usage;
use crate::data::Number;
use crate::data::source::Source;
use crate::launch::Shape;
use crate::options::LaunchOptions;

/// Sizes that we choose shrink until their arrays fit in this.
const SMALL_BYTES: u64 = 4 << 20;
/// The program's own sizes shrink beyond these, and are given up beyond sixteen times the bytes.
const LARGE_BYTES: u64 = 64 << 20;
const LARGE_THREADS: u64 = 1 << 22;

/// A kernel, as a launch sees it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub entry: &'a Entry,
    pub variables: &'a [Variable],
    pub components: &'a [Component],
    /// Absent if only an OpenCL driver can compile the kernel.
    pub ptx: Option<&'a str>,
    pub limits: Limits,
    pub usage: Option<&'a Usage<'a>>,
    pub host: Option<Host<'a>>,
}

/// Where to look for the code that launches it.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub db: &'a dyn Db,
    pub file: File,
    pub kernel: &'a KernelInfo,
}

#[derive(Clone)]
pub struct Plan<'a> {
    pub subject: Subject<'a>,
    pub options: Rc<LaunchOptions>,
    /// The inputs as the options leave them.
    given: Rc<[Input<'a>]>,
    pub model: Rc<Model>,
    /// What the program says, unless that has been given up.
    context: Option<Rc<flow::Context>>,
    pub choices: Choices,
    /// The arguments, in order, then the module's variables, and then their components.
    pub inputs: Vec<Input<'a>>,
    pub shape: Shape,
    /// How many of x, y and z the kernel spreads over.
    pub axes: usize,
    /// By axis, whether it reads its thread's index and its block's.
    indices: [[bool; 2]; 3],
    usual_block: [u32; 3],
    waits_for_grid: bool,
    /// Nothing but our choice decides the size.
    is_size_free: bool,
    pub is_block_chosen: bool,
    pub is_grid_chosen: bool,
    pub is_shared_chosen: bool,
    /// A launch that would take too long is run only so far, from both ends of its grid.
    pub most_blocks: Option<u64>,
    memory_limit: u64,
    /// Another compiler's code will run, which does not know our symbols.
    pub uses_source_names: bool,
    /// Empty unless a program made the launch.
    seen: &'a [crate::observed::Seen],
}

impl<'a> Plan<'a> {
    pub fn new(
        subject: Subject<'a>,
        options: &LaunchOptions,
        memory_limit: u64,
    ) -> Result<Plan<'a>> {
        let inputs = input::bind(subject, options)?;
        let mut bare = Plan {
            memory_limit,
            options: options.clone().into(),
            ..Plan::with_inputs(subject, inputs)
        };
        for index in 0..bare.inputs.len() {
            if bare.inputs[index].is_scalar() && bare.inputs[index].source.is_some() {
                bare.inputs[index].settle(Vec::new())?;
                bare.inputs[index].value = Some(bare.bytes(index)?);
            }
        }
        bare.given = bare.inputs.clone().into();
        bare.usual_block = bare.default_block();
        let is_open = options.grid.is_none()
            || options.block.is_none()
            || bare.inputs.iter().any(|it| !it.is_given || it.role == Role::Descriptor);
        let context = subject.host.filter(|_| is_open).map_or_else(flow::Context::default, |it| {
            cuf_lint::launches::context(
                it.db,
                it.file,
                it.kernel,
                &Model::questions(subject, &bare.inputs),
            )
        });
        let own = bare.in_context(context.clone()).and_then(|plan| {
            ensure!(plan.total_bytes() <= 16 * LARGE_BYTES, "it is too large for a quick run");
            plan.check_limits().map(|()| plan)
        });
        let bare = Plan { context: Some(context.into()), ..bare };
        match own {
            Ok(plan) => Ok(Plan { context: bare.context, ..plan }),
            Err(error) => {
                tracing::debug!(context = ?bare.context, "the program's sizes are given up: {error:#}");
                bare.apart()
            }
        }
    }

    /// A plan that takes no sizes from the program.
    pub fn apart(&self) -> Result<Plan<'a>> {
        let mut context =
            flow::Context::clone(self.context.as_ref().context("the sizes are ours already")?);
        forget_sizes(&mut context);
        let choices = Choices { is_apart: true, ..Choices::default() };
        let plan = Plan { inputs: self.given.to_vec(), context: None, choices, ..self.clone() }
            .in_context(context)?;
        plan.check_limits().map(|()| plan)
    }

    fn in_context(&self, context: flow::Context) -> Result<Plan<'a>> {
        let mut model = Model::new(self.subject, &self.inputs, context);
        model.find_purposes(self.subject, &self.inputs, self.axes);
        let mut plan = Plan { model: model.into(), ..self.clone() };
        plan.settle_block();
        plan.choices.size = plan.shape.block.map(u64::from);
        ensure!(plan.follow_options(), "the options contradict the program");
        plan.settle_block();
        plan.choose_size();
        let mut plan = plan.with(plan.choices.clone())?;
        while plan.is_larger_than(1)
            && let Some(smaller) = plan.with_halved_constants()
        {
            plan = smaller;
        }
        while plan.total_bytes() > SMALL_BYTES
            && let Some(smaller) = plan.with_halved_size()
            && smaller.total_bytes() < plan.total_bytes() / 8 * 7
        {
            plan = smaller;
        }
        Ok(plan)
    }

    /// It may be beyond the [limits](Plan::check_limits).
    pub fn with(&self, choices: Choices) -> Result<Plan<'a>> {
        let mut plan = Plan { choices, inputs: self.given.to_vec(), ..self.clone() };
        plan.meet_demands();
        plan.settle_block();
        plan.settle_numbers()?;
        plan.settle_arrays()?;
        plan.settle_grid();
        plan.settle_shared();
        plan.shape_flat_arrays();
        Ok(plan)
    }

    pub fn is_larger_than(&self, times_large: u64) -> bool {
        let threads = self.shape.blocks().saturating_mul(self.shape.threads_per_block());
        self.total_bytes() > times_large * LARGE_BYTES || threads > times_large * LARGE_THREADS
    }

    /// Trials have made arrays larger than a size of ours should need.
    pub fn has_grown_large(&self) -> bool {
        self.is_size_free && self.total_bytes() > 4 * SMALL_BYTES && !self.choices.values.is_empty()
    }

    /// Whether a trial could change anything.
    pub fn has_choices(&self) -> bool {
        let steering = self.subject.usage.map(|it| it.steering(&self.inputs)).unwrap_or_default();
        let is_ours = |part: &usage::Part| {
            self.model.term_of(*part).is_none()
                && matches!(*part, usage::Part::Data(it, _) if self.has_chosen_contents(it))
        };
        let terms = self.model.inputs.iter().flat_map(|it| it.terms());
        let mut quantities = terms.flat_map(|it| self.model.quantities_of(it));
        quantities.any(|it| !self.model.fixed.contains_key(&it))
            || self.options.grid.is_none() && self.is_larger_than(1)
            || steering.iter().any(is_ours)
            || self.kernel().loops.is_empty() && (self.is_block_chosen || self.is_grid_chosen)
            || self.is_shared_chosen && !self.is_shared_declared()
    }

    fn with_inputs(subject: Subject<'a>, inputs: Vec<Input<'a>>) -> Plan<'a> {
        let (indices, axes) = geometry::indices(subject);
        Plan {
            subject,
            options: Rc::default(),
            given: inputs.clone().into(),
            model: Model { inputs: vec![Default::default(); inputs.len()], ..Model::default() }
                .into(),
            context: None,
            most_blocks: None,
            choices: Choices::default(),
            inputs,
            shape: Shape::default(),
            axes,
            indices,
            usual_block: [1; 3],
            waits_for_grid: subject.ptx.is_some_and(|it| it.contains(cuf_codegen::GRID_BARRIER)),
            is_size_free: false,
            is_block_chosen: false,
            is_grid_chosen: false,
            is_shared_chosen: false,
            memory_limit: u64::MAX,
            uses_source_names: false,
            seen: &[],
        }
    }

    fn model_mut(&mut self) -> &mut Model {
        Rc::make_mut(&mut self.model)
    }

    pub fn kernel(&self) -> &'a cuf_ir::Kernel {
        &self.subject.entry.kernel
    }

    pub fn is_fortran(&self) -> bool {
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
        let scalars = self
            .inputs
            .iter()
            .filter(is_listed)
            .filter(|it| it.component.is_none())
            .filter(|input| input.text.len() <= 60);
        options.extend(scalars.map(|input| format!("--arg {}={}", input.name, input.text)));
        options
    }
}

/// Leaves the block, the lower bounds that are constant, and what is no size.
fn forget_sizes(context: &mut flow::Context) {
    (context.grid, context.bytes, context.demands) = (None, None, Vec::new());
    let known = context.clone();
    context.block.take_if(|block| block.iter().any(|it| known.value_of(it).is_none()));
    let mut answers = std::mem::take(&mut context.answers);
    for answer in &mut answers {
        match answer.as_mut().map(|it| &mut it.given) {
            Some(Given::Bounds(all)) => {
                for bounds in all {
                    bounds.lower = flow::Term::Const(known.value_of(&bounds.lower).unwrap_or(1));
                    bounds.extent = context.add("", flow::Nature::Unknown);
                }
            }
            Some(Given::Integer(_)) => *answer = None,
            _ => {}
        }
    }
    context.answers = answers;
}
