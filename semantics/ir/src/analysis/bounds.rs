//! Accesses outside an array's bounds.

use std::cell::LazyCell;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::probe::{Clock, Observer, Plan};
use super::scenario::Certainty;
use super::shape::BlockBounds;
use super::{Dependence, Scenario, Site, Subject, Thread};
use crate::flow::{Shape, Unknown};
use crate::{Op, Passing, Subscript};

/// An extent that ends within the first few threads.
const SMALL_EXTENT: i64 = 3;
/// A guarded subscript that is off by more than this is taken to have other bounds in mind.
const MAX_SLIP: i64 = 2;
const MAX_EXTENTS: usize = 4;
const MAX_LAUNCHES: usize = 3;

#[derive(Debug, Clone)]
pub struct Overrun {
    pub site: usize,
    pub thread: Thread,
    pub scenario: Scenario,
    pub subscripts: SmallVec<[i64; 3]>,
    pub limit: Limit,
    /// How far outside it is, in the units of the limit. Negative before the start.
    pub distance: i64,
    /// The extent's input, with the value that shows the fault.
    pub example: Option<(crate::Value, i64)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    Dimension {
        number: usize,
        rank: usize,
        lower: i64,
        extent: Option<i64>,
    },
    Bytes(i64),
    /// The elements of the array that the launch gives.
    Given(i64),
}

pub fn find<'s>(
    subject: &Subject<'_>,
    scenarios: &[Scenario],
    launches: impl Iterator<Item = &'s Shape>,
) -> Vec<Overrun> {
    let mut found = Overruns::default();
    // One thread makes all the trips of a kernel loop, the first and the last among them.
    let serial =
        scenarios.first().filter(|_| !subject.kernel.loops.is_empty()).map(|it| Scenario {
            block: [1; 3],
            grid: [1; 3],
            certainty: Certainty::Stated,
            is_grid_stated: true,
            ..it.clone()
        });
    let scenarios = if serial.is_some() { serial.as_slice() } else { scenarios };
    for scenario in scenarios {
        let watched: Vec<bool> =
            subject.sites.iter().map(|it| may_overrun(subject, scenario, it)).collect();
        if !watched.contains(&true) {
            continue;
        }
        let plan = Plan::new(subject, &watched, false);
        let run = |scenario: &Scenario, threads: &[Thread]| {
            Watch::run(subject, scenario, &plan, threads, Dependence::empty())
        };
        if scenario.certainty == Certainty::Stated {
            let mut threads = scenario.threads(subject);
            threads.retain(|thread| scenario.is_grid_stated || thread.block == [0; 3]);
            found.extend(run(scenario, &threads));
            continue;
        }
        // Only the first thread is sure to exist, and it must go wrong in blocks of any size.
        let mut overruns = run(scenario, &[Thread::default()]);
        if !overruns.is_empty() {
            let larger = scenario.block.map(|size| if size > 1 { size * 2 } else { 1 });
            for block in [larger, scenario.shrunk().block] {
                let again = run(&Scenario { block, ..scenario.reseeded() }, &[Thread::default()]);
                overruns.retain(|site, it| {
                    again.get(site).is_some_and(|other| other.distance == it.distance)
                });
            }
        }
        found.extend(overruns);
    }
    for overrun in scenarios.first().into_iter().flat_map(|it| past_variable_extents(subject, it)) {
        found.entry(overrun.site).or_insert(overrun);
    }
    for overrun in launches.take(MAX_LAUNCHES).flat_map(|it| past_given_extents(subject, it)) {
        found.entry(overrun.site).or_insert(overrun);
    }
    found.sort_keys();
    found.into_values().collect()
}

type Overruns = IndexMap<usize, Overrun, FxBuildHasher>;

fn dimensions<'a>(
    subject: &'a Subject<'_>,
    site: &'a Site,
) -> impl Iterator<Item = Subscript> + 'a {
    let element = site.elements.first().filter(|&&element| {
        let written = matches!(&subject.function[element].op, Op::Element(it) if !it.subscript_spans.is_empty());
        written && subject.is_fortran()
    });
    element.into_iter().flat_map(|&element| subject.function.subscripts(element))
}

fn may_overrun(subject: &Subject<'_>, scenario: &Scenario, site: &Site) -> bool {
    let is_known = |value| scenario.guessed(subject.dependence(value)).is_empty();
    let may_leave = |subscript: Subscript| {
        is_known(subscript.index)
            && is_known(subscript.lower)
            && (subscript.extent.is_some_and(is_known)
                || subject.position(subscript).is_some_and(|it| it.terms().any(|term| term.1 < 0)))
    };
    let is_indexed = !site.elements.is_empty() && subject.object_size(site).is_some();
    !subject
        .guard(site)
        .intersects(Dependence::THREAD_DATA | Dependence::OPAQUE | Dependence::MASKED)
        && ((is_indexed && is_known(site.pointer)) || dimensions(subject, site).any(may_leave))
}

/// Finds `a(i + 1)` under `i <= n`, where `a` has `n` elements, by making `n` small.
fn past_variable_extents(subject: &Subject<'_>, scenario: &Scenario) -> Vec<Overrun> {
    let extent_of = |site: &Site, subscript: Subscript| {
        let extent = subject.dependence(subscript.extent?);
        let (index, guard) = (subject.dependence(subscript.index), subject.guard(site));
        let is_tied = extent.bits().is_power_of_two()
            && Dependence::INPUTS.contains(extent)
            && guard.contains(extent)
            && !guard.intersects(Dependence::DATA | Dependence::OPAQUE)
            && extent.contains(index & Dependence::GUESSED)
            && subject.function.as_integer(subscript.lower).is_some()
            && subject.function.as_integer(subscript.index).is_none();
        is_tied.then_some(extent)
    };
    let extents = |site: &Site| {
        let tied = dimensions(subject, site).filter_map(|it| extent_of(site, it));
        tied.fold(Dependence::empty(), |all, it| all | it)
    };
    let extents: Vec<Dependence> = subject.sites.iter().map(extents).collect();
    let all = extents.iter().fold(Dependence::empty(), |all, &it| all | it);
    let mut found = Vec::new();
    for input in scenario.guessed(all).inputs().take(MAX_EXTENTS) {
        let small = Dependence::input(input);
        let watched: Vec<bool> = extents.iter().map(|it| it.contains(small)).collect();
        let plan = Plan::new(subject, &watched, false);
        let sized = if scenario.certainty == Certainty::Stated {
            scenario.clone()
        } else {
            scenario.shrunk()
        };
        let run = |extent: i64| {
            let scenario =
                Scenario { is_grid_stated: false, ..sized.with_inputs(small, |_| extent) };
            Watch::run(subject, &scenario, &plan, &scenario.threads(subject), small)
        };
        let mut overruns = run(SMALL_EXTENT);
        overruns.retain(|_, it| it.distance <= MAX_SLIP);
        if !overruns.is_empty() {
            // A kernel may need an extent that is even, or not so very small.
            let again = run(SMALL_EXTENT + 1);
            overruns.retain(|site, it| {
                again.get(site).is_some_and(|other| other.distance == it.distance)
            });
        }
        let example = Some((subject.dependences.inputs[input].holder, SMALL_EXTENT));
        found.extend(overruns.into_values().map(|it| Overrun { example, ..it }));
    }
    found
}

/// Follows the threads at the ends of a launch's arrays. Sizes that the host does not fix get
/// several sets of values, in all of which an access must be off by the same little.
fn past_given_extents(subject: &Subject<'_>, launch: &Shape) -> Vec<Overrun> {
    /// The size of a block, the first count, the step to the next, and how many counts there are.
    /// Those numbers differ, so that no two unknowns are equal in all the examples.
    const EXAMPLES: [(i64, i64, i64, u32); 3] = [(4, 5, 1, 12), (8, 32, -2, 13), (4, 11, 3, 11)];
    let extents = || launch.arrays.iter().flat_map(|it| &it.dimensions).map(|it| &it.extent);
    let run = |value: &dyn Fn(&Unknown) -> Option<i64>| {
        let Some(scenario) = Scenario::of_values(subject, launch, value) else {
            return Overruns::default();
        };
        let is_known = |value| scenario.guessed(subject.dependence(value)).is_empty();
        let buffers = given_buffers(subject, launch, value);
        let is_watched = |site: &Site| {
            scenario.guessed(subject.guard(site)).is_empty()
                && (buffers.iter().any(|it| subject.function[site.root].op == Op::Param(it.0))
                    || dimensions(subject, site)
                        .any(|it| is_known(it.index) && it.extent.is_some_and(is_known)))
        };
        let watched: Vec<bool> = subject.sites.iter().map(is_watched).collect();
        let ends = extents().filter_map(|it| it.evaluate(&mut |it| value(it))).collect();
        let mut threads = scenario.threads_around(ends);
        if !buffers.is_empty() {
            let counts =
                launch.arguments.iter().filter_map(|it| it.1.evaluate(&mut |it| value(it)));
            threads.extend(corners(&scenario, counts.take(MAX_EXTENTS).collect()));
        }
        let mut watch = Watch {
            subject,
            scenario: &scenario,
            small: Dependence::empty(),
            keeps_worst: true,
            buffers,
            found: Overruns::default(),
        };
        if watched.contains(&true) {
            Plan::new(subject, &watched, false).run(subject, &scenario, &threads, &mut watch);
        }
        watch.found
    };
    if launch.arrays.is_empty() {
        return Vec::new();
    }
    if launch.grid.iter().chain(&launch.block).all(|it| it.constant().is_some()) {
        let certain = run(&|_| None);
        // A kernel loop's sizes are among its arguments.
        if !certain.is_empty() || subject.kernel.loops.is_empty() {
            return certain.into_values().collect();
        }
    }
    // A block that we make up must fit the kernel's own tiles.
    let tiles = LazyCell::new(|| BlockBounds::of(subject));
    let room = |axis: usize| tiles.by_extent[axis].into_iter().chain(tiles.by_stride[axis]).min();
    let sizes: Vec<(&Unknown, Option<u32>)> = (0..3)
        .flat_map(|axis| launch.block[axis].unknowns().into_iter().map(move |it| (it, room(axis))))
        .collect();
    let mut examples = EXAMPLES.into_iter().map(|(size, first, step, counts)| {
        run(&|it| {
            let rooms = sizes.iter().filter(|size| size.0 == it).map(|it| it.1);
            let fitted = rooms.map(|room| room.map_or(size, |it| size.min(it.into()))).min();
            fitted.or(Some(first + step * i64::from(it.number % counts)))
        })
    });
    let mut found = examples.next().unwrap_or_default();
    found.retain(|_, it| it.distance.abs() <= MAX_SLIP);
    while !found.is_empty()
        && let Some(again) = examples.next()
    {
        found.retain(|site, it| again.get(site).is_some_and(|other| other.distance == it.distance));
    }
    found
        .into_values()
        .map(|it| Overrun { example: Some((subject.sites[it.site].pointer, 0)), ..it })
        .collect()
}

/// The threads that are the last along all axes at once, if these counts are the sizes.
fn corners(scenario: &Scenario, counts: Vec<i64>) -> Vec<Thread> {
    let mut threads = vec![Thread::default()];
    for axis in 0..3 {
        let (size, blocks) = (i64::from(scenario.block[axis]), i64::from(scenario.grid[axis]));
        // The grid covers an axis's size with no block to spare.
        let ends = counts.iter().filter(|&&it| it > size * (blocks - 1) && it <= size * blocks);
        let moved = ends.flat_map(|end| {
            threads.iter().map(move |&(mut thread)| {
                thread.block[axis] = ((end - 1) / size) as u32;
                thread.index[axis] = ((end - 1) % size) as u32;
                thread
            })
        });
        let moved: Vec<Thread> = moved.collect();
        if !moved.is_empty() {
            threads = moved;
        }
    }
    threads
}

/// The parameters that get only an address, each with the elements that the launch has there.
fn given_buffers(
    subject: &Subject<'_>,
    launch: &Shape,
    value: &dyn Fn(&Unknown) -> Option<i64>,
) -> Vec<(u32, i64)> {
    let parameters = subject.kernel.arguments.iter().zip(subject.function.params.iter()).zip(0..);
    let buffers = parameters
        .filter(|it| it.0.0.passing == Passing::Buffer && subject.kernel.loops.is_empty());
    let sized = buffers.filter_map(|((_, parameter), index)| {
        let array = launch
            .arrays
            .iter()
            .find(|it| !it.is_global && it.name.eq_ignore_ascii_case(&parameter.name))?;
        let mut extents = array.dimensions.iter().map(|it| it.extent.evaluate(&mut |it| value(it)));
        Some((index, extents.try_fold(1i64, |all, it| all.checked_mul(it?))?))
    });
    // Old code declares an array of any size as `a(1)`.
    sized.filter(|it| it.1 > 1).collect()
}

struct Watch<'a> {
    subject: &'a Subject<'a>,
    scenario: &'a Scenario,
    /// If set, only the upper bounds that depend on this input count.
    small: Dependence,
    /// Otherwise it keeps the first overrun of each access.
    keeps_worst: bool,
    buffers: Vec<(u32, i64)>,
    found: Overruns,
}

impl Watch<'_> {
    fn run(
        subject: &Subject<'_>,
        scenario: &Scenario,
        plan: &Plan,
        threads: &[Thread],
        small: Dependence,
    ) -> Overruns {
        let mut watch = Watch {
            subject,
            scenario,
            small,
            keeps_worst: !small.is_empty(),
            buffers: Vec::new(),
            found: Overruns::default(),
        };
        plan.run(subject, scenario, threads, &mut watch);
        watch.found
    }

    fn is_known(&self, dependence: Dependence) -> bool {
        self.small.contains(self.scenario.guessed(dependence))
    }

    /// Whether the threads would get there under the real values of what the guards test.
    fn is_reached(&self, site: &Site, index: Dependence, distance: i64) -> bool {
        let guard = self.subject.dependences.guards[site.block];
        !self.small.is_empty()
            || self.is_known(guard.all)
            || (-MAX_SLIP..0).contains(&distance)
            || (self.is_known(guard.within_block) && !index.intersects(Dependence::BLOCK))
    }

    fn check_dimensions(&self, site: &Site, values: &Evaluator<'_>) -> Option<(Limit, i64)> {
        let subject = self.subject;
        let known = |value| values.get(value).filter(|_| self.is_known(subject.dependence(value)));
        dimensions(subject, site).enumerate().find_map(|(number, subscript)| {
            let lower = known(subscript.lower)?;
            let extent = subscript.extent.and_then(known);
            let distance = outside(known(subscript.index)?.checked_sub(lower)?, extent)?;
            let is_asked = self.small.is_empty()
                || (distance > 0 && subject.dependence(subscript.extent?) == self.small);
            let rank = dimensions(subject, site).count();
            (is_asked && self.is_reached(site, subject.dependence(subscript.index), distance))
                .then_some((Limit::Dimension { number, rank, lower, extent }, distance))
        })
    }

    fn check_given(&self, site: &Site, values: &Evaluator<'_>) -> Option<(Limit, i64)> {
        let subject = self.subject;
        let is_root = |it: &&(u32, i64)| subject.function[site.root].op == Op::Param(it.0);
        let &(index, elements) = self.buffers.iter().find(is_root)?;
        let size = i64::try_from(subject.kernel.arguments[index as usize].data.size()).ok()?;
        let offset = values.values[site.pointer].wrapping_sub(values.values[site.root]);
        let distance = outside(offset.checked_div(size)?, Some(elements))?;
        let address = subject.dependence(site.pointer) - subject.dependence(site.root);
        (distance > 0 && self.is_known(address) && self.is_reached(site, address, distance))
            .then_some((Limit::Given(elements), distance))
    }

    fn check_object(&self, site: &Site, values: &Evaluator<'_>) -> Option<(Limit, i64)> {
        let address = self.subject.dependence(site.pointer);
        let size = self.subject.object_size(site)?;
        let offset = values.values[site.pointer].wrapping_sub(values.values[site.root]);
        let distance = outside(offset, Some(size))?;
        let elements = distance.div_euclid(site.size.max(1).into());
        (self.small.is_empty()
            && self.is_known(address)
            && self.is_reached(site, address, elements))
        .then_some((Limit::Bytes(size), distance))
    }
}

fn outside(position: i64, extent: Option<i64>) -> Option<i64> {
    match extent {
        _ if position < 0 => Some(position),
        Some(extent) if position >= extent => {
            Some(position.saturating_sub(extent).saturating_add(1))
        }
        _ => None,
    }
}

impl Observer for Watch<'_> {
    fn access(&mut self, thread: Thread, index: usize, values: &Evaluator<'_>, _: Clock) {
        let site = &self.subject.sites[index];
        let Some((limit, distance)) = self
            .check_dimensions(site, values)
            .or_else(|| self.check_object(site, values))
            .or_else(|| self.check_given(site, values))
        else {
            return;
        };
        let is_worse = |old: &Overrun| self.keeps_worst && distance > old.distance;
        if self.found.get(&index).is_none_or(is_worse) {
            let (scenario, subscripts) =
                (self.scenario.clone(), self.subject.subscripts(site, values));
            let overrun = Overrun {
                site: index,
                thread,
                scenario,
                subscripts,
                limit,
                distance,
                example: None,
            };
            self.found.insert(index, overrun);
        }
    }
}
