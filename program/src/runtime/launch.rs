//! One launch: its arguments, the CPU device's run, and its findings.

use std::mem::discriminant;
use std::time::{Duration, Instant};

use cuf_base::diagnostic::Diagnostic;
use cuf_ir::{DataType, Dimension, Formula, Passing, Storage, descriptor};
use cuf_runner::cpu::{self, Fault};
use cuf_runner::launch::{Image, Parameter, Shape};
use cuf_runner::observed::{self, Seen};
use rustc_hash::FxHashSet;

use super::Runtime;
use super::actual::{Actual, Block, bytes};
use super::copies::is_only_copied;
use super::device::{ILLEGAL_ADDRESS, LAUNCH_FAILURE, error_row};
use super::geometry::Refused;
use super::notes::{Passed, Spans, take_passed};
use super::staging::{Linked, Placed, Staging};
use crate::kernel::{Kernel, Shared};
use crate::layout::Element;
use crate::{digest, rules};

/// What is kept of a kernel between its launches.
#[derive(Default)]
pub struct State {
    decoded: Option<cpu::Kernel>,
    providers: Vec<Option<unsafe extern "C" fn()>>,
    /// The faults that have been put into words, by place and kind.
    explained: FxHashSet<u64>,
    pub dynamic_shared_limit: Option<u64>,
}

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
    pub(super) fn launch(&mut self, index: usize, chevrons: &[Option<Actual>]) {
        let kernel = &self.program.kernels[index];
        let arguments = take_passed(kernel.elements.len());
        if self.errors.sticky != 0 {
            return;
        }
        if self.kernels[index].decoded.is_none() {
            self.decode(index);
        }
        let variables: Vec<Passed> =
            (0..kernel.variables.len()).map(|it| self.variable(index, it)).collect();
        let addressed = std::mem::replace(&mut self.addressed, Spans::new());
        self.run_with(index, chevrons, &addressed, &arguments, &variables);
        self.addressed = addressed;
    }

    fn run_with(
        &mut self,
        index: usize,
        chevrons: &[Option<Actual>],
        addressed: &Spans<Element>,
        arguments: &[Passed],
        variables: &[Passed],
    ) {
        let kernel = &self.program.kernels[index];
        let mut staged = self
            .stage(kernel, addressed, arguments, variables)
            .unwrap_or_else(|it| self.refuse(it));
        let trips: Vec<Option<i64>> = kernel
            .entry()
            .kernel
            .loops
            .iter()
            .map(|it| staged.evaluate(it.trips.as_ref()))
            .collect();
        if trips.iter().any(|it| it.is_some_and(|it| it <= 0)) {
            return;
        }
        staged.shape = match self.shape(index, chevrons, &trips) {
            Ok(shape) => shape,
            Err(refused) => return self.fail_launch(kernel, refused),
        };
        if let Some(name) = staged.misdeclared() {
            self.refuse(format!(
                "a variable in the bounds of `{name}` has changed since the procedure began"
            ));
        }
        let linked = staged.staging.link();
        let capture = self.capture_inputs(&staged);
        let outcome = self.execute(index, &staged, &linked);
        if let Some(capture) = capture {
            self.capture_results(&staged, capture);
        }
        staged.staging.finish(&linked).unwrap_or_else(|it| self.refuse(it));
        self.conclude(index, &staged, &linked, outcome);
    }

    fn decode(&mut self, index: usize) {
        let kernel = &self.program.kernels[index];
        let symbol = |(buffer, it): (usize, &Shared)| {
            (kernel.compiled.variables[it.index].symbol.as_str(), buffer)
        };
        let symbols: Vec<_> = kernel.variables.iter().enumerate().map(symbol).collect();
        let decoded = cpu::Kernel::new(&kernel.compiled.ptx, &kernel.entry().symbol, &symbols);
        self.kernels[index].decoded =
            Some(decoded.unwrap_or_else(|it| self.refuse(format!("{it:#}"))));
        let provider = |it: &Shared| {
            // SAFETY: the rewriter made it, with no arguments.
            let found = unsafe { self.library.get(it.provider.as_ref()?.as_bytes()) };
            Some(*found.unwrap_or_else(|it| self.refuse(it.to_string())))
        };
        self.kernels[index].providers = kernel.variables.iter().map(provider).collect();
    }

    fn variable(&mut self, kernel: usize, position: usize) -> Passed {
        if let Some(provide) = self.kernels[kernel].providers[position] {
            // SAFETY: it only passes one variable.
            unsafe { provide() };
            return take_passed(1).remove(0);
        }
        let kernel = &self.program.kernels[kernel];
        let global = &kernel.compiled.variables[kernel.variables[position].index].global;
        let block = self.saved.entry(global.span).or_insert_with(|| {
            let (block, initial) = (
                Block::new(global.size() as usize),
                global.initializer.as_deref().unwrap_or_default(),
            );
            bytes(block.address(), initial.len()).copy_from_slice(initial);
            block
        });
        let mut passed = Passed::default();
        passed.actual = Actual::scalar(block.address(), block.span().len())
            .filter(|_| global.storage != Storage::Descriptor);
        passed
    }

    fn stage<'a>(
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

    fn fail_launch(&mut self, kernel: &Kernel, Refused { error, reason, is_empty }: Refused) {
        self.errors.set(error);
        if !is_empty {
            self.report_unread_error();
            let message = format!("`{}` is not launched: {reason}", kernel.info.name);
            let help = format!(
                "a GPU skips it in silence; `cudaGetLastError` would give `{}`",
                error_row(error).0
            );
            self.errors.unread =
                Some(Diagnostic::new(&rules::FAILED_LAUNCH, self.site, message).help(help));
        }
    }

    pub(super) fn device_options(&self, check: bool) -> cpu::Options {
        let timeout =
            self.deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
        cpu::Options {
            check,
            poison: check,
            timeout,
            heap_bytes: self.device.heap_bytes(),
            ..Default::default()
        }
    }

    fn execute(&self, index: usize, staged: &Staged, linked: &Linked) -> cpu::Outcome {
        let parameter =
            |it: &Input| Parameter::Value(Image::plain(&*bytes(it.image.0, it.image.1)));
        let parameters: Vec<Parameter> =
            staged.inputs[..staged.kernel.elements.len()].iter().map(parameter).collect();
        let decoded = self.kernels[index].decoded.as_ref().expect("the kernel is decoded");
        // SAFETY: the buffers are the program's arrays, and it waits for this call.
        let outcome = unsafe {
            decoded.launch(
                staged.shape,
                &parameters,
                &linked.buffers,
                self.device_options(self.options.check),
            )
        };
        outcome.unwrap_or_else(|it| self.refuse(format!("{it:#}")))
    }

    fn conclude(&mut self, index: usize, staged: &Staged, linked: &Linked, outcome: cpu::Outcome) {
        if !outcome.printed.is_empty() {
            self.print(&outcome.printed);
        }
        if outcome.printed_too_much {
            self.note("a kernel printed more than 1 MiB in one launch, and the rest was dropped");
        }
        if outcome.history_full {
            self.note(&format!(
                "the arrays of `{}` are too large for all of them to be checked for races",
                staged.kernel.info.name
            ));
        }
        let mut is_new = false;
        for finding in &outcome.findings {
            is_new |= self.kernels[index]
                .explained
                .insert(digest((finding.location, discriminant(&finding.fault))));
            match finding.fault {
                Fault::InvalidAddress(..) | Fault::Misaligned(..) => {
                    self.errors.sticky = ILLEGAL_ADDRESS
                }
                Fault::Trap(_) | Fault::StackOverflow => self.errors.sticky = LAUNCH_FAILURE,
                _ => {}
            }
        }
        if is_new {
            let Kernel { file, info, compiled, .. } = staged.kernel;
            let seen = staged.seen(linked);
            for mut finding in observed::explain(
                &self.db,
                *file,
                info,
                compiled,
                staged.shape,
                &seen,
                &outcome.findings,
            ) {
                let is_unset = finding.rule.code == "uninitialised-global";
                if is_unset && is_only_copied(&self.db, staged.kernel, finding.span) {
                    continue;
                }
                if finding.rule.code == "invalid-address" && finding.help.is_some() {
                    finding.help = Some(
                        "an array may not be allocated, or a pointer may not lead to device data"
                            .into(),
                    );
                }
                self.find(&if info.is_loop {
                    finding
                } else {
                    finding.label(self.site, "in this launch")
                });
            }
        }
        if outcome.findings.iter().any(|it| matches!(it.fault, Fault::Timeout)) {
            std::process::exit(1);
        }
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
    fn misdeclared(&self) -> Option<&str> {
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

    fn seen(&self, linked: &Linked) -> Vec<Seen> {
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
