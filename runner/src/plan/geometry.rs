//! The block, the size of the problem, and the grid that covers it.

use cuf_ir::flow::{Nature, Term};
use cuf_ir::{Space, Storage};

use super::purpose::Purpose;
use super::{Choices, Input, Plan, Subject};
use crate::data::product;

/// By the number of axes that a kernel uses.
const BLOCKS: [[u32; 3]; 3] = [[256, 1, 1], [16, 16, 1], [8, 8, 4]];
const SIZES: [u64; 3] = [1024, 64, 16];
/// A declared array with more elements than this does not size the grid.
const MAX_DECLARED: u64 = 1 << 22;
/// Blocks that wait for each other must all be resident, as so many are on any GPU.
const RESIDENT_BLOCKS: u32 = 16;

/// By axis, whether the kernel reads its thread's index and its block's; and how many axes it has.
pub(super) fn indices(subject: Subject<'_>) -> ([[bool; 2]; 3], usize) {
    let reads = |name: String, axis| subject.ptx.map_or(axis == "x", |ptx| ptx.contains(&name));
    let indices =
        ["x", "y", "z"].map(|axis| ["tid", "ctaid"].map(|it| reads(format!("%{it}.{axis}"), axis)));
    let axes = match subject.entry.kernel.loops.len() {
        0 => indices.iter().rposition(|it| it[0] || it[1]).unwrap_or(0) + 1,
        loops => loops.min(3),
    };
    (indices, axes)
}

/// A size near this one that leaves a part of any block over, and so do its neighbours.
fn ragged(size: u64) -> u64 {
    size.saturating_sub(1) / 8 * 8 + 3
}

impl<'a> Plan<'a> {
    pub fn reads_thread(&self, axis: usize) -> bool {
        self.indices[axis][0]
    }

    pub fn reads_block(&self, axis: usize) -> bool {
        self.indices[axis][1]
    }

    pub fn uses_warps(&self) -> bool {
        let marks = ["%laneid", "shfl.", "vote.", "bar.warp"];
        self.subject.ptx.is_some_and(|ptx| marks.iter().any(|mark| ptx.contains(mark)))
    }

    pub(super) fn fixed_block(&self) -> Option<[u32; 3]> {
        self.options.block.or(self.kernel().launch_bounds.required_block)
    }

    fn extents_of(&self, terms: &Option<[Term; 3]>) -> Option<[u32; 3]> {
        let [x, y, z] = terms.as_ref()?.each_ref().map(|it| u32::try_from(self.value(it)?).ok());
        Some([x?, y?, z?])
    }

    pub(super) fn settle_block(&mut self) {
        let known = self.fixed_block().or_else(|| self.extents_of(&self.model.context.block));
        self.is_block_chosen = known.is_none();
        self.shape.block = known.or(self.choices.block).unwrap_or(self.usual_block);
    }

    /// The program's grid is for the program's block.
    fn has_program_grid(&self) -> bool {
        let context = &self.model.context;
        self.options.grid.is_none()
            && context.grid.is_some()
            && self.extents_of(&context.block) == Some(self.shape.block)
    }

    /// The program takes any size along this axis, since it rounds its grid up.
    fn is_ragged(&self, axis: usize) -> bool {
        self.has_program_grid() && self.model.rounded_up(axis).is_some()
    }

    /// The axes along which the program's last block has threads to spare.
    pub fn spare_threads(&self) -> [bool; 3] {
        std::array::from_fn(|axis| {
            let rounded = self.model.rounded_up(axis).filter(|_| self.has_program_grid());
            rounded
                .and_then(|(count, divisor)| self.value(&count)?.checked_rem(self.value(&divisor)?))
                .is_some_and(|it| it != 0)
        })
    }

    /// Whether a size spreads over several blocks, and with another value would not.
    pub fn loses_blocks(&self, quantity: u32, value: i64) -> bool {
        match (&self.model.context.grid, self.model.purposes[quantity as usize]) {
            (Some(grid), _) if self.has_program_grid() => grid.iter().any(|it| {
                self.value(it) > Some(1) && self.value_if(it, Some((quantity, value))) <= Some(1)
            }),
            (_, Purpose::Size(axis)) => {
                let block = Some(self.shape.block[axis.min(self.axes - 1)].into());
                self.quantity(quantity) > block && Some(value) <= block
            }
            _ => false,
        }
    }

    pub(super) fn choose_size(&mut self) {
        let (given, default, grid) = (self.sizes_given(), self.default_size(), self.options.grid);
        let declared = self.declared_size().filter(|_| given == [None; 3]);
        self.choices.size = [1; 3];
        for axis in 0..self.axes {
            let threads = |blocks: u32| u64::from(blocks) * u64::from(self.shape.block[axis]);
            let has_own_size = self.sizes(axis).next().is_some();
            let chosen = match given[0] {
                Some(first) if !has_own_size => first,
                // Unequal sizes show which of them a guard has.
                _ if self.is_ragged(axis) => ragged(default - default / 4 * (axis as u64 % 2)),
                _ if !self.reads_block(axis) && self.reads_thread(axis) => {
                    threads(if self.counts_trips(axis) { 4 } else { 1 })
                }
                _ if let Some(declared) = &declared => declared[axis],
                _ => default.next_multiple_of(threads(1).max(1)),
            };
            self.choices.size[axis] =
                given[axis].or(grid.map(|it| threads(it[axis]))).unwrap_or(chosen);
        }
        self.is_size_free = grid.is_none() && given == [None; 3] && declared.is_none();
    }

    /// The constant extents of the largest array that the kernel writes and that has one dimension
    /// for each axis, if no integer says how large the problem is.
    fn declared_size(&self) -> Option<Vec<u64>> {
        let axes = self.axes;
        if (0..axes).any(|axis| self.sizes(axis).next().is_some()) {
            return None;
        }
        let arrays = self.inputs.iter().filter(|it| it.may_write && it.dimensions.len() == axes);
        let largest =
            arrays.filter_map(Input::constant_shape).max_by_key(|shape| product(shape))?;
        // A smaller array holds results for blocks, or the like.
        (self.shape.threads_per_block()..=MAX_DECLARED)
            .contains(&product(&largest))
            .then_some(largest)
    }

    pub(super) fn is_one_block(&self) -> bool {
        self.kernel().loops.is_empty() && !(0..3).any(|axis| self.reads_block(axis))
    }

    /// In a kernel for one block whose arrays all have constant shapes, that of the largest.
    fn declared_block(&self) -> Option<Vec<u64>> {
        let shapes: Option<Vec<_>> = self.inputs.iter().map(Input::constant_shape).collect();
        let largest = shapes?.into_iter().max_by_key(|shape| product(shape))?;
        let fits = largest.len() == self.axes && product(&largest) > 1;
        (self.is_one_block() && fits).then_some(largest)
    }

    /// Several sizes multiply the work, so each is smaller.
    fn default_size(&self) -> u64 {
        let open = (0..3).flat_map(|axis| self.sizes(axis)).filter(|&it| self.is_open(it)).count();
        SIZES[self.axes - 1].min(if open > 1 { 256 } else { u64::MAX })
    }

    pub(super) fn default_block(&self) -> [u32; 3] {
        let axes = self.axes;
        let mut block = BLOCKS[axes - 1];
        let mut most = self.kernel().launch_bounds.max_threads.unwrap_or(1024).max(1);
        most = most.min(self.subject.limits.threads_per_block.try_into().unwrap_or(u32::MAX));
        // A static shared array usually has a place for each thread, and perhaps a border.
        let mut tile: Option<[u32; 3]> = None;
        for global in self.subject.variables.iter().map(|variable| &variable.global) {
            let extents =
                global.dimensions.iter().filter_map(|it| self.evaluate(it.extent.as_ref()));
            let extents: Vec<u32> = extents.map(|it| 1 << it.clamp(1, 1024).ilog2()).collect();
            let is_static =
                global.space == Space::Shared && matches!(global.storage, Storage::Static(_));
            // A narrow array of one dimension holds sums for warps, or the like.
            let width: u64 = extents.iter().take(axes).map(|&it| u64::from(it)).product();
            if !is_static || width < 8 {
                continue;
            }
            if extents.len() < axes {
                most = most.min(extents.iter().product());
            } else {
                let tile = tile.get_or_insert([1024; 3]);
                (0..3).for_each(|axis| {
                    tile[axis] = tile[axis].min(if axis < axes { extents[axis] } else { 1 })
                });
            }
        }
        if let Some(declared) = self.declared_block() {
            for (extent, declared) in block.iter_mut().zip(declared) {
                *extent = u64::from(*extent).min(declared) as u32;
            }
        }
        block = tile.unwrap_or(block);
        for (axis, extent) in block.iter_mut().enumerate() {
            *extent = (*extent).min(self.subject.limits.block[axis] as u32);
            match self.kernel().loops.get(axis) {
                Some(nest) => *extent = nest.block.unwrap_or(*extent),
                None if !self.reads_thread(axis) => *extent = 1,
                None => {}
            }
        }
        // A shuffle in a warp that is not full reads lanes that do not exist.
        let threads = product(&block.map(u64::from));
        if self.uses_warps() && threads < 32 && self.kernel().loops.is_empty() {
            block[0] *= 32 / threads.max(1) as u32;
        }
        let is_free =
            |axis: usize| self.kernel().loops.get(axis).is_none_or(|it| it.block.is_none());
        while product(&block.map(u64::from)) > most.into()
            && let Some(axis) = (0..3)
                .filter(|&axis| is_free(axis) && block[axis] > 1)
                .max_by_key(|&axis| block[axis])
        {
            block[axis] /= 2;
        }
        block
    }

    /// The quantities that say how large the problem is along an axis.
    fn sizes(&self, axis: usize) -> impl Iterator<Item = u32> {
        let purposes = self.model.purposes.iter().zip(0..);
        let own = purposes.filter(
            move |it| matches!(*it.0, Purpose::Size(own) if own.min(self.axes - 1) == axis),
        );
        own.map(|it| it.1).filter(|it| {
            self.model.used.contains(it) && !matches!(self.model.nature(*it), Nature::Likely(_))
        })
    }

    /// What a grid of ours must cover. The program's constants may say more than our size.
    pub fn problem(&self) -> [u64; 3] {
        std::array::from_fn(|axis| {
            let values = self
                .sizes(axis)
                .filter(|&it| self.is_scalar(it) || self.is_spread(it))
                .filter_map(|it| self.quantity(it));
            values.max().map_or(self.choices.size[axis], |it| it.max(1) as u64)
        })
    }

    /// Whether a size says how often a loop goes round, which one trip would not put to the test.
    fn counts_trips(&self, axis: usize) -> bool {
        let parts = self.subject.usage.map(|it| it.counting(&self.inputs)).unwrap_or_default();
        let terms = parts.into_iter().filter_map(|it| self.model.term_of(it));
        terms.flat_map(|it| self.open_in(it)).any(|it| self.sizes(axis).any(|size| size == it))
    }

    /// Whether it says which threads of the grid have work.
    pub fn is_spread(&self, quantity: u32) -> bool {
        let parts = self.subject.usage.map(|it| it.spreading(&self.inputs)).unwrap_or_default();
        let mut terms = parts.into_iter().filter_map(|it| self.model.term_of(it));
        terms.any(|it| self.model.quantities_of(it).contains(&quantity))
    }

    /// Whether an integer that the kernel gets rests on a quantity.
    fn is_scalar(&self, quantity: u32) -> bool {
        let mut slots = self.model.inputs.iter().flat_map(|it| &it.slots);
        slots.any(|it| self.model.quantities_of(&it.term).contains(&quantity))
    }

    /// What the options say about the size: by integers, or else by the largest array.
    fn sizes_given(&self) -> [Option<u64>; 3] {
        let axes = self.axes;
        let arrays =
            self.inputs.iter().filter(|it| !it.is_scalar() && it.role != super::Role::Shared);
        let extents = arrays
            .map(Input::given_extents)
            .filter(|it| !it.is_empty())
            .max_by_key(|it| product(it));
        std::array::from_fn(|axis| {
            let fixed = self
                .sizes(axis)
                .filter(|&it| self.is_scalar(it))
                .filter_map(|it| self.model.fixed.get(&it));
            let values = fixed.filter_map(|&it| u64::try_from(it).ok());
            let by_array = || match extents.as_ref()? {
                _ if axis >= axes => None,
                extents if axes == 1 && !self.is_fortran() => Some(product(extents)),
                extents if extents.len() >= axes => Some(extents[axis]),
                extents => Some(((product(extents) as f64).powf(1.0 / axes as f64) + 1e-6) as u64),
            };
            values.max().or_else(by_array).map(|size| size.max(1))
        })
    }

    /// With half the problem, and half the block if that is ours. `None` at the least size.
    pub fn with_halved_size(&self) -> Option<Plan<'a>> {
        let is_tiled = self.subject.entry.static_shared_bytes > 0 || self.uses_warps();
        let (mut choices, mut block) = (self.choices.clone(), self.shape.block);
        for (axis, size) in choices.size.iter_mut().enumerate().filter(|_| self.is_size_free) {
            let (half, threads) = (*size / 2, u64::from(block[axis]));
            *size = (*size).min(match () {
                _ if self.is_ragged(axis) => ragged(half),
                _ if !self.kernel().loops.is_empty() => half.max(4),
                _ if is_tiled || !self.is_block_chosen => {
                    (half / threads).max(1 + u64::from(is_tiled)) * threads
                }
                _ => half.max(4),
            });
            if !is_tiled && self.kernel().loops.get(axis).is_none_or(|it| it.block.is_none()) {
                block[axis] = block[axis].min(*size as u32);
            }
        }
        let choices =
            Choices { block: Some(block), grid: None, values: self.lasting_values(), ..choices };
        (choices.size != self.choices.size).then(|| self.with(choices).ok())?
    }

    /// Those that do not grow with the problem.
    fn lasting_values(&self) -> std::collections::BTreeMap<u32, i64> {
        let mut values = self.choices.values.clone();
        values
            .retain(|&it, value| *value <= 4 && self.model.purposes[it as usize] != Purpose::Room);
        values
    }

    /// With the program's large constants halved.
    pub fn with_halved_constants(&self) -> Option<Plan<'a>> {
        let smaller = self
            .with(Choices {
                halvings: self.choices.halvings + 1,
                values: self.lasting_values(),
                ..self.choices.clone()
            })
            .ok()?;
        let size = |it: &Plan| (it.total_bytes(), it.shape.blocks());
        (size(&smaller) < size(self) && smaller.shape.blocks() > 0).then_some(smaller)
    }

    pub(super) fn settle_grid(&mut self) {
        let known = self.options.grid.or_else(|| {
            self.extents_of(&self.model.context.grid).filter(|_| self.has_program_grid())
        });
        self.is_grid_chosen = known.is_none();
        let problem = self.problem();
        let most = if self.waits_for_grid { RESIDENT_BLOCKS >> (self.axes - 1) } else { u32::MAX };
        self.shape.grid = known.or(self.choices.grid).unwrap_or(std::array::from_fn(|axis| {
            let nest = self.kernel().loops.get(axis);
            let trips = nest.and_then(|nest| self.evaluate(nest.trips.as_ref()));
            let work = trips.map_or(problem[axis], |trips| trips.max(1) as u64);
            let blocks = work.div_ceil(self.shape.block[axis].max(1).into());
            match nest {
                Some(nest) => {
                    nest.grid.unwrap_or(blocks.min(self.subject.limits.grid[axis]) as u32)
                }
                None if self.reads_block(axis) => blocks.min(most.into()) as u32,
                None => 1,
            }
        }));
    }
}
