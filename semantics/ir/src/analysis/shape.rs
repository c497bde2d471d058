//! The size of block that a kernel was written for, read from its arrays and subscripts.

use super::flow::unconverted;
use super::{Atom, Dependence, Kind, Polynomial, Site, Subject};
use crate::{Axis, BinaryOp, Op, Predicate, Space, Special, Value};

/// Upper bounds on a block's dimensions, past which the kernel is plainly not meant to run.
#[derive(Debug, Clone, Copy, Default)]
pub struct BlockBounds {
    /// More threads would run off the end of an array.
    pub by_extent: [Option<u32>; 3],
    /// More threads would run into the next row, tile or trip.
    pub by_stride: [Option<u32>; 3],
    /// The kernel splits a row of threads into warps, or into groups of this size.
    pub least_width: u32,
}

/// Smaller strides are more often those of a stencil or a vector than of a block.
const MIN_STRIDE: i64 = 4;

impl BlockBounds {
    pub fn of(subject: &Subject<'_>) -> BlockBounds {
        let mut bounds = BlockBounds::default();
        for site in &subject.sites {
            if subject.dependence(site.pointer).intersects(Dependence::THREAD) {
                bounds.add_site(subject, site);
            }
        }
        for value in subject.function.insts() {
            bounds.add_operation(subject, value);
        }
        bounds
    }

    fn add_operation(&mut self, subject: &Subject<'_>, value: Value) {
        use BinaryOp::*;
        let function = &subject.function;
        let inst = &function[value];
        let constant = || function.as_integer(inst.args[1]);
        let group = match inst.op {
            Op::Warp(_) if subject.kernel.loops.is_empty() => Some(subject.warp_size().into()),
            Op::Binary(_) if !subject.dependence(value).contains(Dependence::thread(Axis::X)) => {
                None
            }
            Op::Binary(_) if subject.dependence(value).intersects(Dependence::DATA) => None,
            Op::Binary(Div | UDiv | Rem | URem) => constant(),
            Op::Binary(Shr | UShr) => {
                constant().filter(|it| (0..16).contains(it)).map(|it| 1 << it)
            }
            Op::Compare(Predicate::Eq | Predicate::Ne) => {
                if let Op::Special(Special::BlockDim(axis)) =
                    function[unconverted(function, inst.args[0])].op
                    && let Some(size) = constant().filter(|&it| it > 1)
                {
                    tighten(&mut self.by_extent[axis as usize], size);
                }
                None
            }
            _ => None,
        };
        if let Some(group @ (32 | 64 | 128 | 256 | 512 | 1024)) = group {
            self.least_width = self.least_width.max(group as u32).max(2 * subject.warp_size());
        }
    }

    fn add_site(&mut self, subject: &Subject<'_>, site: &Site) {
        let guard = subject.dependences.guards[site.block].exact;
        let is_shared = site.space == Space::Shared;
        if !is_shared && site.kind != Kind::Write {
            return;
        }
        for &element in &site.elements {
            for subscript in subject.function.subscripts(element) {
                if let Some(position) = subject.position(subscript) {
                    let extent = subscript.extent.and_then(|it| subject.function.as_integer(it));
                    self.add_strides(&position, guard);
                    if is_shared {
                        self.add_extent(&position, extent, guard);
                    }
                }
            }
        }
        if let Some(size) = subject.object_size(site).filter(|_| is_shared)
            && let Some(offset) = subject.byte_offset(site)
        {
            self.add_extent(&offset, Some(size), guard);
        }
    }

    fn add_extent(&mut self, position: &Polynomial, extent: Option<i64>, guard: Dependence) {
        let start = position.coefficient(&[]);
        let is_plain = position.terms().count() == 1 + usize::from(start != 0);
        for (axis, step) in steps(position, guard) {
            let room = match extent {
                Some(extent) if step > 0 => extent - 1 - start.max(0),
                _ if step < 0 && is_plain => start,
                _ => continue,
            };
            if room >= step.abs() {
                tighten(&mut self.by_extent[axis as usize], room / step.abs() + 1);
            }
        }
    }

    fn add_strides(&mut self, position: &Polynomial, guard: Dependence) {
        for (axis, step) in steps(position, guard) {
            for (atoms, stride) in position.terms() {
                let is_index = matches!(
                    atoms,
                    [Atom::Special(Special::ThreadIdx(_) | Special::BlockIdx(_)) | Atom::Trips(_)]
                );
                // A tile may be thin in y or z. In x, such a stride is a forgotten `blockDim`.
                let is_tile = axis != Axis::X && atoms == [Atom::Special(Special::BlockIdx(axis))];
                if is_index && (stride / step).abs() >= if is_tile { 1 } else { MIN_STRIDE } {
                    tighten(&mut self.by_stride[axis as usize], (stride / step).abs());
                }
            }
        }
    }

    /// The most likely block, given the dimensions that are known.
    pub fn likely(&self, subject: &Subject<'_>, given: [Option<u32>; 3]) -> [u32; 3] {
        let used = used_axes(subject);
        let defaults = match used {
            _ if knows_only_lanes(subject) => [subject.warp_size(), 1, 1],
            [_, false, false] => [self.least_width.max(64), 1, 1],
            _ if self.least_width > 0 => [32, 4, 2],
            [_, _, false] => [8, 8, 1],
            _ => [4, 4, 4],
        };
        let mut block = [0, 1, 2].map(|axis| {
            let sized = self.by_extent[axis].map(without_halo);
            let likely = sized.unwrap_or(if used[axis] { defaults[axis] } else { 1 });
            given[axis].unwrap_or(likely.min(self.by_stride[axis].unwrap_or(u32::MAX)))
        });
        let most = subject.kernel.launch_bounds.max_threads.unwrap_or(1024).clamp(1, 1024);
        while block.iter().product::<u32>() > most {
            let free = (0..3).filter(|&axis| given[axis].is_none() && block[axis] > 1);
            let Some(axis) = free.max_by_key(|&axis| block[axis]) else { break };
            block[axis] /= 2;
        }
        block
    }
}

/// The axes along which a kernel expects several threads.
pub fn used_axes(subject: &Subject<'_>) -> [bool; 3] {
    let mut used =
        Axis::ALL.map(|axis| subject.dependences.used.contains(Dependence::thread(axis)));
    if used == [false; 3] {
        used[0] = subject.sites.iter().any(|site| site.space == Space::Shared);
    }
    // A global index does not say whether the block or the grid extends along its axis.
    if used.iter().filter(|&&it| it).count() > 1 && cooperates(subject) {
        let local = Axis::ALL.map(|axis| used[axis as usize] && has_local_index(subject, axis));
        if local != [false; 3] {
            return local;
        }
    }
    used
}

fn cooperates(subject: &Subject<'_>) -> bool {
    subject.sites.iter().any(|site| site.space == Space::Shared)
        || subject.function.insts().any(|it| matches!(subject.function[it].op, Op::Barrier(_)))
}

/// Whether a thread's place in its block along `axis` serves for more than its global index.
fn has_local_index(subject: &Subject<'_>, axis: Axis) -> bool {
    let (function, thread) = (&subject.function, Dependence::thread(axis));
    let is_local = |&value: &Value| {
        let dependence = subject.dependence(value);
        dependence.contains(thread)
            && !dependence.contains(Dependence::block(axis) | Dependence::SHAPE)
    };
    let uses_local = |value: Value| match function[value].op {
        Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Convert { .. } => false,
        _ => function[value].args.iter().any(is_local),
    };
    let picks_shared = |site: &Site| {
        site.space == Space::Shared && subject.dependence(site.pointer).contains(thread)
    };
    subject.sites.iter().any(picks_shared) || function.insts().any(uses_local)
}

/// A kernel that cannot tell the warps of a block apart is meant for blocks of one warp.
fn knows_only_lanes(subject: &Subject<'_>) -> bool {
    let dependences =
        subject.sites.iter().map(|it| subject.dependence(it.pointer) | subject.guard(it));
    let all = dependences.fold(Dependence::empty(), |all, it| all | it);
    all.contains(Dependence::LANES) && !all.contains(Dependence::PLACE)
}

/// A kernel that only tests its global index, to pick one thread, may be meant for one block.
pub fn expects_blocks(subject: &Subject<'_>, axis: Axis) -> bool {
    let block = Dependence::block(axis);
    let tells_blocks_apart = |site: &Site| {
        let guard = subject.dependences.guards[site.block];
        let stored =
            subject.stored_value(site).map_or(Dependence::empty(), |it| subject.dependence(it));
        (subject.dependence(site.pointer) | stored | (guard.all - guard.varying)).contains(block)
    };
    subject.dependences.used.contains(block) && subject.sites.iter().any(tells_blocks_apart)
}

/// What one more thread adds, along each axis that no condition restricts.
fn steps(position: &Polynomial, guard: Dependence) -> impl Iterator<Item = (Axis, i64)> {
    let step = |axis| (axis, position.coefficient(&[Atom::Special(Special::ThreadIdx(axis))]));
    let free = Axis::ALL.into_iter().filter(move |&axis| !guard.contains(Dependence::thread(axis)));
    free.map(step).filter(|&(_, step)| step != 0)
}

fn tighten(bound: &mut Option<u32>, value: i64) {
    *bound = Some(value.min(bound.map_or(1024, i64::from)) as u32);
}

/// A few elements over a round number are padding or a halo.
fn without_halo(size: u32) -> u32 {
    let round = 1 << size.ilog2();
    if round >= 8 && size - round <= (round / 4).min(8) && !size.is_multiple_of(10) {
        round
    } else {
        size
    }
}
