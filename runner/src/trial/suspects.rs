//! A fault, with the choices that it rests on.

use cuf_ir::Special;
use cuf_ir::analysis::influence::{Cause, Causes};
use cuf_ir::flow::{Operator, Term};
use cuf_syntax::Span;

use crate::cpu::Finding;
use crate::plan::Plan;
use crate::plan::usage::{Part, locate};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Bounds,
    Race {
        is_shared: bool,
    },
    Unset {
        is_shared: bool,
    },
    /// Arrays that do not conform.
    Shape,
    /// An overflow, or a division by zero.
    Arithmetic,
    /// Threads that part where they must not.
    Divergence,
    /// A trap, or too much time, stack or heap.
    Stop,
}

/// The choices among some causes.
#[derive(Debug, Clone, Default)]
pub struct Roots {
    pub quantities: Vec<u32>,
    /// Those of them that the code reads. The others only shape the launch.
    pub read: Vec<u32>,
    /// The inputs whose contents are ours.
    pub contents: Vec<usize>,
    pub has_block: bool,
    pub has_grid: bool,
    /// They differ from thread to thread or from trip to trip, and from block to block.
    pub varies: bool,
    pub follows_blocks: bool,
    /// Integers that the code compares something with.
    pub compared: Vec<i64>,
}

pub struct Suspect {
    pub kind: Kind,
    pub span: Span,
    /// As in [`Influence`](cuf_ir::analysis::influence::Influence).
    pub data: Roots,
    pub limits: Roots,
    pub guards: Roots,
    pub is_limited: bool,
    pub overruns: Vec<Overrun>,
    /// How many elements it is off by.
    pub excess: u64,
    /// Numbers that the fault shows, which may be good values for a quantity.
    pub shown: Vec<i64>,
    /// The code was too large to look into, or the array's size is only a guess.
    pub is_doubtful: bool,
    /// Its subscript takes only a few values, or more threads race than there are places.
    pub is_confined: bool,
    pub finding: Option<Finding>,
}

/// Subscripts that pass the bounds of one dimension.
pub struct Overrun {
    pub lower: Term,
    pub extent: Term,
    pub least: i64,
    pub greatest: i64,
    /// The open quantities that the subscripts rest on.
    pub followed: Vec<u32>,
}

impl Roots {
    pub fn of(plan: &Plan, causes: &Causes) -> Roots {
        let (mut roots, context) = (Roots::default(), &plan.model.context);
        let of_axis = |terms: &Option<[Term; 3]>, axis| {
            terms.iter().flat_map(|it| plan.open_in(&it[axis as usize])).collect::<Vec<_>>()
        };
        for cause in causes {
            roots.follows_blocks |= matches!(cause, Cause::Launch(Special::BlockIdx(_)));
            roots.varies |= roots.follows_blocks
                || matches!(cause, Cause::Trip(_) | Cause::Launch(Special::ThreadIdx(_)));
            match *cause {
                Cause::Memory(ref memory) => match locate(&plan.inputs, memory) {
                    Some(part) if let Some(term) = plan.model.term_of(part) => {
                        roots.read.extend(plan.open_in(term))
                    }
                    Some(Part::Data(input, _)) if plan.has_chosen_contents(input) => {
                        roots.contents.push(input)
                    }
                    _ => {}
                },
                // Any launch gives a kernel loop the same result.
                Cause::Launch(_) if !plan.kernel().loops.is_empty() => {}
                Cause::Launch(Special::ThreadIdx(axis) | Special::BlockDim(axis)) => {
                    match plan.is_block_chosen {
                        true => roots.has_block = true,
                        false if plan.options.block.is_none() => {
                            roots.quantities.extend(of_axis(&context.block, axis))
                        }
                        false => {}
                    }
                }
                Cause::Launch(Special::BlockIdx(axis) | Special::GridDim(axis)) => {
                    match plan.is_grid_chosen {
                        true => roots.has_grid = true,
                        false if plan.options.grid.is_none() => {
                            roots.quantities.extend(of_axis(&context.grid, axis))
                        }
                        false => {}
                    }
                }
                Cause::Compared(value) => roots.compared.push(value),
                Cause::Launch(_) | Cause::Trip(_) => {}
            }
        }
        roots.add(&Roots { quantities: roots.read.clone(), ..Roots::default() });
        roots
    }

    pub fn add(&mut self, other: &Roots) {
        fn join<T: Ord + Copy>(all: &mut Vec<T>, more: &[T]) {
            all.extend(more);
            all.sort_unstable();
            all.dedup();
        }
        join(&mut self.quantities, &other.quantities);
        join(&mut self.read, &other.read);
        join(&mut self.contents, &other.contents);
        join(&mut self.compared, &other.compared);
        self.has_block |= other.has_block;
        self.has_grid |= other.has_grid;
        self.varies |= other.varies;
        self.follows_blocks |= other.follows_blocks;
    }
}

impl Suspect {
    pub fn new(kind: Kind, span: Span) -> Suspect {
        let (data, limits, guards, overruns, shown) = Default::default();
        Suspect {
            kind,
            span,
            data,
            limits,
            guards,
            is_limited: true,
            overruns,
            excess: 0,
            shown,
            is_doubtful: false,
            is_confined: false,
            finding: None,
        }
    }

    /// Whether a quantity only says how much work the blocks share, where any full block has the
    /// fault. To make it small would hide that.
    pub fn is_indifferent_to(&self, plan: &Plan, quantity: u32) -> bool {
        let is_tested = self.limits.follows_blocks && self.limits.quantities.contains(&quantity);
        let is_in_each_block = match self.kind {
            Kind::Bounds => is_tested && (!self.data.follows_blocks || self.is_confined),
            Kind::Arithmetic => is_tested && self.data.follows_blocks,
            Kind::Race { .. } | Kind::Unset { .. } | Kind::Divergence => {
                !plan.is_grid_chosen || plan.is_spread(quantity)
            }
            Kind::Shape | Kind::Stop => false,
        };
        is_in_each_block && !self.data.read.contains(&quantity) && plan.loses_blocks(quantity, 1)
    }

    /// The contents of an array decide whether it happens.
    pub fn is_steered(&self) -> bool {
        !self.limits.contents.is_empty() || !self.guards.contents.is_empty()
    }

    pub fn overrun(&mut self, plan: &Plan, overrun: Overrun) {
        let (before, after) = overrun.excess(plan);
        if before > 0 || after > 0 {
            self.excess = self.excess.saturating_add(before).saturating_add(after);
            self.overruns.push(overrun);
        }
    }
}

impl Overrun {
    pub fn end(&self) -> Term {
        Term::binary(Operator::Add, self.lower.clone(), self.extent.clone())
    }

    /// How many elements it reaches before the first, and after the last.
    pub fn excess(&self, plan: &Plan) -> (u64, u64) {
        let before = plan.value(&self.lower).map_or(0, |it| it.saturating_sub(self.least));
        let after = plan
            .value(&self.end())
            .map_or(0, |it| self.greatest.saturating_sub(it).saturating_add(1));
        (before.max(0) as u64, after.max(0) as u64)
    }
}
