//! The launches under which a kernel is probed.
//!
//! An input that no launch fixes gets a large, arbitrary value. Two addresses that then agree, and
//! agree again under another seed, agree for all values: no precondition could tell them apart.

use super::dependence::Input;
use super::evaluate::arbitrary;
use super::shape::{BlockBounds, expects_blocks, used_axes};
use super::{Dependence, Subject};
use crate::flow::{Array, Shape, Term, Unknown};
use crate::{Axis, Op, Passing, Predicate, Space, Storage, descriptor};

const MAX_LAUNCHES: usize = 4;
/// Kernels may divide the size of their grid, and expect no remainder.
const GUESSED_BLOCKS: u32 = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Thread {
    pub block: [u32; 3],
    pub index: [u32; 3],
}

/// How we came by the size of the block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// A launch or an attribute says it.
    Stated,
    /// It fills the shared arrays.
    Implied,
    Guessed,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Scenario {
    pub block: [u32; 3],
    pub grid: [u32; 3],
    pub certainty: Certainty,
    pub is_grid_stated: bool,
    pub(super) has_launch: bool,
    pub(super) warp_size: u32,
    /// No narrower block would suit the kernel.
    pub(super) least_width: u32,
    /// The inputs that have a chosen value.
    pub(super) inputs: Vec<Option<i64>>,
    /// Those of them that a launch states.
    pub(super) stated: Dependence,
    /// The value of the integers in memory that a whole block sees alike.
    pub(super) data: Option<i64>,
    pub(super) seed: u64,
}

impl Subject<'_> {
    /// One scenario for each distinct launch, or the likeliest if there is no launch.
    pub fn scenarios<'s>(&self, launches: impl IntoIterator<Item = &'s Shape>) -> Vec<Scenario> {
        let bounds = BlockBounds::of(self);
        let mut scenarios = Vec::new();
        for launch in launches {
            let scenario = Scenario::new(self, &bounds, Some(launch));
            if scenarios.len() < MAX_LAUNCHES && !scenarios.contains(&scenario) {
                scenarios.push(scenario);
            }
        }
        if scenarios.is_empty() {
            scenarios.push(Scenario::new(self, &bounds, None));
        }
        scenarios
    }

    /// What a launch says of an input.
    fn given<'s>(&self, launch: &'s Shape, input: Input) -> Option<&'s Term> {
        let (name, is_global, has_descriptor) = match self.function[input.holder].op {
            Op::Param(index) => {
                let passing = self.kernel.arguments.get(index as usize).map(|it| it.passing);
                (
                    &self.function.params[index as usize].name,
                    false,
                    passing == Some(Passing::Descriptor),
                )
            }
            Op::Global(id) => {
                let global = &self.module.globals[id];
                (&global.name, true, global.storage == Storage::Descriptor)
            }
            _ => return None,
        };
        let integers = match input.offset {
            None => &launch.arguments,
            Some(0) if !has_descriptor => &launch.scalars,
            Some(offset) => {
                let is_it =
                    |it: &&Array| it.is_global == is_global && it.name.eq_ignore_ascii_case(name);
                let mut dimensions = launch
                    .arrays
                    .iter()
                    .find(is_it)
                    .filter(|_| has_descriptor)?
                    .dimensions
                    .iter()
                    .enumerate();
                return dimensions.find_map(|(number, bounds)| {
                    match u64::try_from(offset).ok()? {
                        it if it == descriptor::lower(number) => Some(&bounds.lower),
                        it => (it == descriptor::extent(number)).then_some(&bounds.extent),
                    }
                });
            }
        };
        integers.iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| &it.1)
    }
}

impl Scenario {
    fn new(subject: &Subject<'_>, bounds: &BlockBounds, launch: Option<&Shape>) -> Scenario {
        let size = |term: &Term, most: i64| term.constant().filter(|it| (1..=most).contains(it));
        let sizes =
            |terms: &[Term; 3], most| terms.each_ref().map(|it| Some(size(it, most)? as u32));
        let mut given = launch.map_or([None; 3], |launch| sizes(&launch.block, 1024));
        if let Some(required) = subject.kernel.launch_bounds.required_block {
            given = required.map(|it| Some(it.clamp(1, 1024)));
        }
        if given.iter().flatten().product::<u32>() > 1024 {
            given = [None; 3];
        }
        let block = bounds.likely(subject, given);
        let used = used_axes(subject);
        let unknown = || (0..3).filter(|&axis| given[axis].is_none());
        let certainty = if unknown().count() == 0 {
            Certainty::Stated
        } else if unknown().all(|axis| !used[axis] || bounds.by_extent[axis].is_some()) {
            Certainty::Implied
        } else {
            Certainty::Guessed
        };
        let given_grid = launch.map_or([None; 3], |launch| sizes(&launch.grid, i32::MAX.into()));
        let grid = Axis::ALL.map(|axis| {
            given_grid[axis as usize].unwrap_or(if expects_blocks(subject, axis) {
                GUESSED_BLOCKS
            } else {
                1
            })
        });
        let mut scenario = Scenario {
            block,
            grid,
            certainty,
            warp_size: subject.warp_size(),
            least_width: bounds.least_width,
            has_launch: launch.is_some(),
            is_grid_stated: given_grid.iter().all(Option::is_some),
            inputs: vec![None; subject.dependences.inputs.len()],
            stated: Dependence::empty(),
            data: None,
            seed: 0,
        };
        if let Some(launch) = launch {
            scenario.pass_arguments(subject, launch, &|_| None);
        }
        scenario
    }

    /// A launch with values for its unknowns. `None` if they do not give a valid block.
    pub(super) fn of_values(
        subject: &Subject<'_>,
        launch: &Shape,
        value: &dyn Fn(&Unknown) -> Option<i64>,
    ) -> Option<Scenario> {
        let size = |term: &Term| u32::try_from(term.evaluate(&mut |it| value(it))?).ok();
        let [x, y, z] = launch.block.each_ref().map(|it| size(it).filter(|&it| it <= 1024));
        let block =
            Some([x?, y?, z?]).filter(|it| (1..=1024).contains(&it.iter().product::<u32>()))?;
        let mut scenario = Scenario {
            block,
            grid: launch.grid.each_ref().map(|it| size(it).unwrap_or(1).max(1)),
            certainty: Certainty::Stated,
            is_grid_stated: true,
            has_launch: true,
            warp_size: subject.warp_size(),
            least_width: 1,
            inputs: vec![None; subject.dependences.inputs.len()],
            stated: Dependence::empty(),
            data: None,
            seed: 0,
        };
        scenario.pass_arguments(subject, launch, value);
        Some(scenario)
    }

    fn pass_arguments(
        &mut self,
        subject: &Subject<'_>,
        launch: &Shape,
        value: &dyn Fn(&Unknown) -> Option<i64>,
    ) {
        for (index, input) in subject.dependences.inputs.iter().enumerate() {
            if let Some(term) = subject.given(launch, *input)
                && let Some(found) = term.evaluate(&mut |it| value(it))
            {
                self.inputs[index] = Some(found);
                self.stated |= Dependence::input(index);
            }
        }
    }

    pub(super) fn input(&self, index: usize) -> i64 {
        self.inputs[index].unwrap_or_else(|| arbitrary(index as i64, self.seed))
    }

    /// The part of a dependence that this scenario makes up.
    pub(super) fn guessed(&self, dependence: Dependence) -> Dependence {
        (dependence & Dependence::GUESSED) - self.stated
    }

    /// Whether it holds a value that nobody chose.
    pub(super) fn is_arbitrary(&self, dependence: Dependence) -> bool {
        dependence.intersects(Dependence::DATA)
            || dependence.inputs().any(|index| self.inputs[index].is_none())
    }

    pub(super) fn with_inputs(&self, which: Dependence, value: impl Fn(usize) -> i64) -> Scenario {
        let mut scenario = self.clone();
        which.inputs().for_each(|index| scenario.inputs[index] = Some(value(index)));
        scenario
    }

    /// With each input that is tested against a constant, and is in no subscript, equal to it.
    pub(super) fn with_flags_flipped(&self, subject: &Subject<'_>) -> Option<Scenario> {
        let function = &subject.function;
        let addresses = subject.sites.iter().map(|site| subject.dependence(site.pointer));
        let sizes = addresses.fold(Dependence::empty(), |all, it| all | it);
        let mut flipped = self.clone();
        for inst in function.insts().map(|value| &function[value]) {
            if let Op::Compare(Predicate::Eq | Predicate::Ne) = inst.op
                && let Some(constant) = function.as_integer(inst.args[1])
                && let Some(&index) = subject.dependences.input_of.get(&inst.args[0])
                && !sizes.contains(Dependence::input(index))
            {
                flipped.inputs[index].get_or_insert(constant);
            }
        }
        (flipped != *self).then_some(flipped)
    }

    pub(super) fn reseeded(&self) -> Scenario {
        Scenario { seed: self.seed + 1, ..self.clone() }
    }

    /// With a block so small that what collides in it collides in any real one.
    pub(super) fn shrunk(&self) -> Scenario {
        let most = if self.block[1..] == [1, 1] { 16 } else { 4 };
        let mut block = self.block.map(|size| size.min(most));
        block[0] = block[0].max(self.least_width).min(self.block[0]);
        Scenario { block, ..self.clone() }
    }

    pub fn warp(&self, thread: Thread) -> u32 {
        self.rank(thread) / self.warp_size
    }

    /// A thread's place in its block.
    pub(super) fn rank(&self, thread: Thread) -> u32 {
        let [x, y, z] = thread.index;
        x + self.block[0] * (y + self.block[1] * z)
    }

    /// The threads that stand for the launch: more of them where they cooperate.
    pub(super) fn threads(&self, subject: &Subject<'_>) -> Vec<Thread> {
        let cooperates = subject.sites.iter().any(|site| site.space == Space::Shared);
        let mut threads = if cooperates { self.threads_of_first_block() } else { Vec::new() };
        let last = self.block.map(|size| size - 1);
        // Far enough from the corner to pass the guards of a stencil.
        let centre = last.map(|last| last.min(2));
        let reach = if self.block[1..] == [1, 1] { 8 } else { 3 };
        let mut add = |block, index| threads.push(Thread { block, index });
        add([0; 3], [0; 3]);
        for axis in 0..3 {
            let along = |mut place: [u32; 3], value: u32| {
                place[axis] = value;
                place
            };
            for index in (0..last[axis].min(reach + 1)).chain([last[axis]]) {
                add([0; 3], along(centre, index));
            }
            if self.grid[axis] > 1 {
                for index in [[0; 3], along(centre, 0), centre] {
                    add(along([0; 3], 1), index);
                }
            }
        }
        if self.certainty == Certainty::Stated && self.block[0] > self.warp_size {
            add([0; 3], [self.warp_size, 0, 0]);
        }
        if self.is_grid_stated {
            add(self.grid.map(|size| size - 1), last);
        }
        threads.sort_unstable();
        threads.dedup();
        threads
    }

    /// The first threads along each axis, and those whose places in the grid are near one of `ends`.
    pub(super) fn threads_around(&self, mut ends: Vec<i64>) -> Vec<Thread> {
        const MAX_ENDS: usize = 6;
        ends.sort_unstable();
        ends.dedup();
        let centre = Thread { block: [0; 3], index: self.block.map(|size| (size - 1).min(2)) };
        let mut threads = vec![centre];
        for axis in 0..3 {
            let (size, blocks) = (i64::from(self.block[axis]), i64::from(self.grid[axis]));
            let near = ends
                .iter()
                .rev()
                .take(MAX_ENDS)
                .flat_map(|&end| end.saturating_sub(4)..end.saturating_add(4));
            for place in near.chain([0, 1]).filter(|it| (0..size * blocks).contains(it)) {
                let mut thread = centre;
                (thread.block[axis], thread.index[axis]) =
                    ((place / size) as u32, (place % size) as u32);
                threads.push(thread);
            }
        }
        threads.sort_unstable();
        threads.dedup();
        threads
    }

    /// Those at both ends, and those that halving, doubling and transposing pair them with.
    pub(super) fn threads_of_first_block(&self) -> Vec<Thread> {
        let rank = self.block.iter().filter(|&&size| size > 1).count();
        let [xs, ys, zs] = self.block.map(|size| {
            let mut places = match rank {
                3 => vec![0, 1, size - 1],
                2 => vec![0, 1, 2, 4, size / 2, size - 1],
                _ => (0..=8)
                    .chain((4..10).flat_map(|power| [(1 << power) - 1, 1 << power]))
                    .collect(),
            };
            if rank < 2 {
                places.extend([size / 4, size / 2, size.saturating_sub(2), size - 1]);
            }
            places.retain(|&place| place < size);
            places.sort_unstable();
            places.dedup();
            places
        });
        let mut threads = Vec::new();
        for &z in &zs {
            for &y in &ys {
                threads.extend(xs.iter().map(|&x| Thread { block: [0; 3], index: [x, y, z] }));
            }
        }
        threads
    }
}
