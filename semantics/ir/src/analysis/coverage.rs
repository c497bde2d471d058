//! How a kernel maps the threads of a grid to elements, and what its spare threads do.

use super::evaluate::Evaluator;
use super::probe::{Clock, Observer, Plan};
use super::{Atom, Dependence, Scenario, Site, Subject, Thread};
use crate::flow::{Rounding, Shape, Term, Unknown};
use crate::{Axis, Op, Space, Special, Subscript, Value};

/// How a kernel treats the global index along one axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mapping {
    /// Each thread has one element, and tests that it exists.
    Guarded,
    /// Each thread has one element.
    Unguarded,
    /// Threads stride over the grid, or their work is shared out in some other way.
    Other,
}

pub fn mapping(subject: &Subject<'_>, axis: Axis) -> Mapping {
    let strides = |it: Value| subject.function[it].op == Op::Special(Special::GridDim(axis));
    let mut sites =
        subject.sites.iter().filter(|site| indexed_by(subject, site, axis).is_some()).peekable();
    let index = Dependence::thread(axis) | Dependence::block(axis);
    let is_bounded_loop = |exit: &Dependence| exit.contains(index);
    if sites.peek().is_none()
        || subject.function.insts().any(strides)
        || subject.dependences.exits.iter().any(is_bounded_loop)
    {
        Mapping::Other
    } else if sites.any(|site| subject.guard(site).contains(index)) {
        Mapping::Guarded
    } else {
        Mapping::Unguarded
    }
}

/// The subscript of a global array that grows with the global index, unclamped.
fn indexed_by(subject: &Subject<'_>, site: &Site, axis: Axis) -> Option<Subscript> {
    let index = Dependence::thread(axis) | Dependence::block(axis);
    if site.space != Space::Global || !subject.dependence(site.pointer).contains(index) {
        return None;
    }
    site.elements.iter().flat_map(|&it| subject.function.subscripts(it)).find(|subscript| {
        let polynomial = subject.polynomial(subscript.index);
        subject.is_affine_in(&polynomial, index)
            && [Special::ThreadIdx(axis), Special::BlockIdx(axis)]
                .into_iter()
                .all(|special| polynomial.mentions(Atom::Special(special)))
    })
}

/// An access by a thread that is past the count from which the grid was rounded up.
pub struct SpareAccess {
    pub site: usize,
    pub axis: Axis,
    /// The count, as an example unless the launch is constant.
    pub count: i64,
    pub threads: i64,
    /// A guard stops the later spare threads, but not the first.
    pub is_off_by_one: bool,
}

pub fn spare_accesses(subject: &Subject<'_>, launch: &Shape) -> Vec<SpareAccess> {
    Axis::ALL.into_iter().filter_map(|axis| spare_along(subject, launch, axis)).flatten().collect()
}

fn spare_along(subject: &Subject<'_>, launch: &Shape, axis: Axis) -> Option<Vec<SpareAccess>> {
    let along = axis as usize;
    let Rounding::Up { count, divisor } = launch.grid[along].rounding()? else { return None };
    let sizes: Vec<&Unknown> = launch.block.iter().flat_map(|it| it.unknowns()).collect();
    let counts: Vec<&Unknown> = launch.grid.iter().flat_map(|it| it.unknowns()).collect();
    let value = |unknown: &Unknown| match sizes.contains(&unknown) {
        true => Some(8),
        false => counts.contains(&unknown).then_some(1001),
    };
    // An extent tells nothing of our example unless it is computed from the same things.
    let (mut related, own) = (launch.clone(), count.unknowns());
    for bounds in related.arrays.iter_mut().flat_map(|it| &mut it.dimensions) {
        let unknowns = bounds.extent.unknowns();
        if !unknowns.iter().all(|it| own.contains(it))
            || !own.iter().all(|it| unknowns.contains(it) || sizes.contains(it))
        {
            bounds.extent = Term::Unknown(Unknown { number: u32::MAX, name: Default::default() });
        }
    }
    let scenario = Scenario::of_values(subject, &related, &value)?;
    let (count, size) = (count.evaluate(&mut |it| value(it))?, i64::from(scenario.block[along]));
    let threads = i64::from(scenario.grid[along]) * size;
    if divisor.evaluate(&mut |it| value(it))? != size || !(1..threads).contains(&count) {
        return None;
    }
    let index = Dependence::thread(axis) | Dependence::block(axis);
    let is_watched = |site: &Site| {
        let guard = subject.guard(site);
        let limits = subject.dependences.guards[site.block].varying;
        // A guard on some other size knows of other bounds.
        let tests_count = limits.inputs().next().is_none()
            || limits.inputs().any(|it| scenario.input(it) == count);
        indexed_by(subject, site, axis).is_some()
            && (!guard.intersects(index) || scenario.guessed(limits).is_empty() && tests_count)
    };
    let watched: Vec<bool> = subject.sites.iter().map(is_watched).collect();
    if !watched.contains(&true) {
        return None;
    }
    let plan = Plan::new(subject, &watched, false);
    let accesses_of = |place: i64| {
        let mut thread =
            Thread { block: [0; 3], index: scenario.block.map(|size| (size - 1).min(2)) };
        (thread.block[along], thread.index[along]) = ((place / size) as u32, (place % size) as u32);
        let mut seen = Seen { subject, scenario: &scenario, axis, count, sites: Vec::new() };
        plan.run(subject, &scenario, &[thread], &mut seen);
        seen.sites
    };
    let (first, last) = (accesses_of(count), accesses_of(threads - 1));
    let found = first.into_iter().map(|site| SpareAccess {
        site,
        axis,
        count,
        threads,
        is_off_by_one: !last.contains(&site),
    });
    Some(found.collect())
}

struct Seen<'a> {
    subject: &'a Subject<'a>,
    scenario: &'a Scenario,
    axis: Axis,
    count: i64,
    sites: Vec<usize>,
}

impl Observer for Seen<'_> {
    fn access(&mut self, _: Thread, index: usize, values: &Evaluator<'_>, _: Clock) {
        let site = &self.subject.sites[index];
        let Some(subscript) = indexed_by(self.subject, site, self.axis) else { return };
        let is_known = |value| self.scenario.guessed(self.subject.dependence(value)).is_empty();
        let position = values.values[subscript.index].wrapping_sub(values.values[subscript.lower]);
        let is_guarded = self.subject.guard(site).contains(Dependence::block(self.axis));
        let is_outside = match subscript.extent.filter(|&it| is_known(it)) {
            Some(extent) if is_known(subscript.index) && is_known(subscript.lower) => {
                !(0..values.values[extent]).contains(&position)
            }
            // A guard that lets this thread by may know of a halo.
            _ if is_guarded => subscript.extent.is_none() && position == self.count,
            // The threads at a tile's edge load its halo, which has room to spare.
            _ => !self.subject.guard(site).contains(Dependence::thread(self.axis)),
        };
        if is_outside && !self.sites.contains(&index) {
            self.sites.push(index);
        }
    }
}
