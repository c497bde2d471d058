//! One launch: its arguments, the CPU device's run, and its findings.

use std::mem::discriminant;
use std::time::{Duration, Instant};

use cuf_base::diagnostic::Diagnostic;
use cuf_ir::Storage;
use cuf_runner::cpu::{self, Fault};
use cuf_runner::launch::{Image, Parameter};
use cuf_runner::observed;
use rustc_hash::FxHashSet;

use super::Runtime;
use super::actual::{Actual, Block, bytes};
use super::copies::is_only_copied;
use super::device::{ILLEGAL_ADDRESS, LAUNCH_FAILURE, error_row};
use super::geometry::Refused;
use super::notes::{Passed, Spans, take_passed};
use super::staged::{Input, Staged};
use super::staging::Linked;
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
