//! What the GPU rules know about one kernel.
//!
//! Static passes say what each value depends on ([`dependence`]) and how subscripts are built
//! ([`polynomial`]). Those facts only pick suspects. A finding needs a witness, which comes from
//! following a few threads of a plausible launch ([`scenario`]) through the kernel ([`probe`]).

mod accesses;
pub mod bounds;
pub mod coverage;
mod dependence;
pub mod divergence;
mod evaluate;
mod flow;
pub mod influence;
mod opening;
pub mod overflow;
mod polynomial;
mod probe;
pub mod races;
mod scenario;
mod shape;
pub mod shortfall;
mod sites;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use self::dependence::Dependence;
use self::dependence::Dependences;
use self::flow::Flow;
pub use self::polynomial::{Atom, Polynomial};
pub use self::probe::synchronises;
pub use self::scenario::{Scenario, Thread};
pub use self::sites::{Kind, Object, Site};
use super::{Axis, Function, Kernel, Module, Op, Value, flatten};

/// The instructions that the probes of one kernel may execute in all.
pub const STEP_BUDGET: usize = 1_000_000;
/// Kernels that are larger than this, with their callees inlined, are not analysed.
pub const MAX_INSTRUCTIONS: usize = 100_000;

/// A kernel with its calls inlined, and the static facts about it.
pub struct Subject<'a> {
    pub module: &'a Module,
    pub kernel: &'a Kernel,
    pub function: Function,
    /// Every access to memory, in the order of the blocks.
    pub sites: Vec<Site>,
    flow: Flow,
    dependences: Dependences,
    polynomials: RefCell<FxHashMap<Value, Rc<Polynomial>>>,
    steps_left: Cell<usize>,
}

impl<'a> Subject<'a> {
    /// `None` if the kernel is too large.
    pub fn new(module: &'a Module, kernel: &'a Kernel) -> Option<Subject<'a>> {
        Subject::of_function(module, kernel, flatten(module, kernel.function))
    }

    /// The same kernel with `kept` wherever it had `other`. Its sites keep their numbers.
    pub fn with_one_for_other(&self, kept: Value, other: Value) -> Option<Subject<'a>> {
        let mut function = self.function.clone();
        let operands = function.values.iter_mut().flat_map(|it| &mut it.args);
        operands.filter(|it| **it == other).for_each(|it| *it = kept);
        Subject::of_function(self.module, self.kernel, function)
    }

    fn of_function(
        module: &'a Module,
        kernel: &'a Kernel,
        function: Function,
    ) -> Option<Subject<'a>> {
        if function.inst_count() > MAX_INSTRUCTIONS {
            return None;
        }
        let flow = Flow::new(&function)?;
        let sites = sites::collect(module, kernel, &function);
        let mut dependences = Dependences::new(&function, &flow, &sites);
        // A kernel loop reads the indices of its spare axes only to idle there.
        for &axis in Axis::ALL.iter().skip(kernel.loops.len()).filter(|_| !kernel.loops.is_empty())
        {
            dependences.used -= Dependence::thread(axis) | Dependence::block(axis);
        }
        Some(Subject {
            module,
            kernel,
            function,
            sites,
            flow,
            dependences,
            polynomials: RefCell::default(),
            steps_left: Cell::new(STEP_BUDGET),
        })
    }

    pub fn dependence(&self, value: Value) -> Dependence {
        self.dependences.values[value]
    }

    /// What decides whether a thread makes an access.
    pub fn guard(&self, site: &Site) -> Dependence {
        self.dependences.guards[site.block].all
    }

    fn warp_size(&self) -> u32 {
        self.module.warp_size as u32
    }

    pub fn is_fortran(&self) -> bool {
        self.kernel.language.is_fortran()
    }

    /// Whether two values are computed in the same way from the same things.
    pub fn same_value(&self, left: Value, right: Value) -> bool {
        let mut pending = vec![(left, right)];
        for _ in 0..256 {
            let Some((left, right)) = pending.pop() else { return true };
            if left == right {
                continue;
            }
            let (a, b) = (&self.function[left], &self.function[right]);
            let same_operation = match (&a.op, &b.op) {
                (Op::Element(a), Op::Element(b)) => a.element_size == b.element_size,
                (Op::Load(_), Op::Load(_)) => true,
                (a, b) => a == b && a.is_pure() && !a.is_leaf(),
            };
            if !same_operation || a.args.len() != b.args.len() {
                return false;
            }
            pending.extend(a.args.iter().copied().zip(b.args.iter().copied()));
        }
        false
    }
}
