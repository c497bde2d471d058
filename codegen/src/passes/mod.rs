//! From the front ends' IR to IR that maps onto PTX. `ptxas` allocates registers and schedules;
//! the rest is done here.

mod addresses;
mod algebra;
mod atomics;
mod branches;
mod division;
#[cfg(test)]
mod file_tests;
mod forward;
mod hoist;
mod legalize;
mod masks;
mod memory;
mod origins;
mod peel;
mod probes;
mod requirements;
pub(crate) mod rewrite;
mod stride;
mod subscripts;

pub(crate) use algebra::base_and_offset;
use cuf_ir::{Function, Kernel, Module, WarpSize, normalize, remove_dead_code, simplify, verify};
pub(crate) use memory::{Footprint, fold_constant_loads};
pub(crate) use origins::Object;
pub(crate) use probes::add_probes;

/// The names of the passes, in order.
pub const PASSES: [&str; 11] = [
    "inline",
    "unroll",
    "classify",
    "number",
    "branches",
    "rotate",
    "hoist",
    "addresses",
    "forward",
    "stride",
    "legalize",
];

/// Each round unrolls one level of a nest.
const MAX_UNROLL_ROUNDS: usize = 8;

/// The passes over one function, whose calls have been inlined.
pub(crate) struct Pipeline<'a> {
    pub module: &'a Module,
    pub kernel: Option<&'a Kernel>,
    pub sm: u32,
    pub optimize: bool,
    /// The names of the passes to run.
    pub passes: &'a [&'a str],
    /// Is shown the function after each pass, with the name of the pass.
    pub observer: &'a dyn Fn(&str, &Module, &Function),
}

impl Pipeline<'_> {
    /// Leaves the maths library's functions as operations, which are pure.
    pub fn lower(&self, function: &mut Function) -> Footprint {
        let Pipeline { module, kernel, optimize, .. } = *self;
        self.run("inline", function, |function| {
            // The lanes of a wide warp always meet again after a branch.
            if module.warp_size == WarpSize::Narrow {
                masks::name_lanes(function, kernel.is_some(), self.sm);
            }
            requirements::expand_requirements(function);
        });
        self.run_if_optimizing("unroll", function, |function| {
            for _ in 0..MAX_UNROLL_ROUNDS {
                let folded = memory::fold_constant_loads(module, function);
                if folded {
                    normalize(function);
                }
                if !peel::unroll_loops(function) && !folded {
                    break;
                }
            }
        });
        let mut footprint = Footprint::default();
        self.run("classify", function, |function| {
            if let Some(kernel) = kernel {
                memory::copy_changed_arguments(kernel, function);
            }
            footprint = memory::classify_accesses(module, kernel, function);
            atomics::expand_atomics(function, self.sm);
        });
        self.run_if_optimizing("number", function, number);
        self.run_if_optimizing("branches", function, branches::flatten_branches);
        self.run_if_optimizing("rotate", function, peel::rotate_loops);
        self.run_if_optimizing("hoist", function, hoist::hoist_invariants);
        self.run("addresses", function, |function| {
            addresses::lower_addresses(module, kernel, function, optimize)
        });
        self.run_if_optimizing("forward", function, |function| {
            forward::forward_loads(function);
            sweep(function);
        });
        self.run_if_optimizing("stride", function, |function| {
            hoist::hoist_invariants(function);
            stride::step_pointers(function);
        });
        footprint
    }

    /// Once the maths library is linked.
    pub fn finish(&self, function: &mut Function) {
        self.run("legalize", function, |function| {
            legalize::legalize(function, self.optimize);
            if self.optimize {
                sweep(function)
            } else {
                simplify(function)
            }
            branches::skip_empty_blocks(function);
        });
    }

    fn run(&self, name: &str, function: &mut Function, pass: impl FnOnce(&mut Function)) {
        if !self.passes.contains(&name) {
            return;
        }
        pass(function);
        if cfg!(debug_assertions)
            && let Err(fault) = verify(self.module, function)
        {
            panic!("after the pass `{name}`: {fault}");
        }
        (self.observer)(name, self.module, function);
    }

    fn run_if_optimizing(
        &self,
        name: &str,
        function: &mut Function,
        pass: impl FnOnce(&mut Function),
    ) {
        if self.optimize {
            self.run(name, function, pass);
        }
    }
}

fn number(function: &mut Function) {
    rewrite::rewrite(function, true, &mut ());
    sweep(function);
}

fn sweep(function: &mut Function) {
    simplify(function);
    remove_dead_code(function, |inst| inst.op.has_effect());
}
