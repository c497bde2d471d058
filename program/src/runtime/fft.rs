//! cuFFT. Every transform is computed in double precision, and is not normalised.

use rustc_hash::FxHashMap;
use rustfft::num_complex::Complex64;
use rustfft::{FftDirection, FftPlannerScalar};

use super::Runtime;
use super::actual::{read_real, write_real};
use super::call::{Arguments, Failure, Handler};

const INVALID_PLAN: i64 = 1;
const INVALID_TYPE: i64 = 3;
pub const INVALID_VALUE: i64 = 4;
const INVALID_SIZE: i64 = 8;

const C2C: i64 = 0x29;
const R2C: i64 = 0x2a;
const C2R: i64 = 0x2c;
/// Added to one of those, it gives the type of double precision.
const DOUBLE: i64 = 0x40;

pub struct Plans {
    /// None for one that is created and not yet made.
    by_handle: FxHashMap<i64, Option<Plan>>,
    planner: FftPlannerScalar<f64>,
}

impl Default for Plans {
    fn default() -> Plans {
        Plans { by_handle: FxHashMap::default(), planner: FftPlannerScalar::new() }
    }
}

#[derive(Clone)]
struct Plan {
    /// Slowest first, as in C.
    sizes: Vec<usize>,
    kind: i64,
    batch: usize,
    /// Of the input and the output, if they are not the default.
    layouts: Option<[Layout; 2]>,
}

/// In elements of its own array's type.
#[derive(Clone)]
struct Layout {
    embed: Vec<usize>,
    stride: usize,
    distance: usize,
}

pub fn handler(name: &str) -> Option<Handler> {
    Some(match name {
        "cufftcreate" => |it, args| it.add_plan(args, None),
        "cufftplan1d" => |it, args| it.add_plan(args, Some(Plan::simple(&args.after(1), 1)?)),
        "cufftplan2d" => |it, args| it.add_plan(args, Some(Plan::simple(&args.after(1), 2)?)),
        "cufftplan3d" => |it, args| it.add_plan(args, Some(Plan::simple(&args.after(1), 3)?)),
        "cufftplanmany" => |it, args| it.add_plan(args, Some(Plan::many(&args.after(1))?)),
        "cufftmakeplan1d" => |it, args| it.make_plan(args, Plan::simple(&args.after(1), 1)?),
        "cufftmakeplan2d" => |it, args| it.make_plan(args, Plan::simple(&args.after(1), 2)?),
        "cufftmakeplan3d" => |it, args| it.make_plan(args, Plan::simple(&args.after(1), 3)?),
        "cufftmakeplanmany" | "cufftmakeplanmany64" => {
            |it, args| it.make_plan(args, Plan::many(&args.after(1))?)
        }
        "cufftdestroy" => |it, args| {
            it.plans
                .by_handle
                .remove(&args.integer(0)?)
                .map(|_| 0)
                .ok_or(Failure::Status(INVALID_PLAN))
        },
        "cufftsetstream"
        | "cufftsetautoallocation"
        | "cufftsetworkarea"
        | "cufftsetcompatibilitymode" => |it, args| it.plans.get(args).map(|_| 0),
        "cufftgetversion" => |_, args| args.set(0, 11300),
        // No work area is needed.
        _ if name.starts_with("cufftgetsize") || name.starts_with("cufftestimate") => {
            |_, args| args.set(args.len().saturating_sub(1), 0)
        }
        // For a generic over several of the others.
        "cufftexec" => |it, args| {
            let kind = it.plans.get(args)?.as_ref().map_or(0, |it| it.kind);
            it.plans.execute(args, kind)
        },
        "cufftexecc2c" => |it, args| it.plans.execute(args, C2C),
        "cufftexecr2c" => |it, args| it.plans.execute(args, R2C),
        "cufftexecc2r" => |it, args| it.plans.execute(args, C2R),
        "cufftexecz2z" => |it, args| it.plans.execute(args, C2C + DOUBLE),
        "cufftexecd2z" => |it, args| it.plans.execute(args, R2C + DOUBLE),
        "cufftexecz2d" => |it, args| it.plans.execute(args, C2R + DOUBLE),
        _ => return None,
    })
}

impl Runtime {
    fn add_plan(&mut self, args: &Arguments, plan: Option<Plan>) -> Result<i64, Failure> {
        let handle = self.streams.new_handle();
        self.plans.by_handle.insert(handle, plan);
        // The program's own interface may declare a pointer for what is an `int`.
        args.set(0, handle)
    }

    fn make_plan(&mut self, args: &Arguments, plan: Plan) -> Result<i64, Failure> {
        *self.plans.get(args)? = Some(plan);
        args.set(args.len() - 1, 0)
    }
}

impl Plan {
    /// `args` has the sizes, the type, and for one dimension the batch.
    fn simple(args: &Arguments, rank: usize) -> Result<Plan, Failure> {
        let sizes = (0..rank).map(|it| args.integer(it)).collect::<Result<_, _>>()?;
        Plan::new(sizes, args.integer(rank)?, if rank == 1 { args.integer(2)? } else { 1 }, None)
    }

    fn many(args: &Arguments) -> Result<Plan, Failure> {
        let rank = Some(args.count(0)?)
            .filter(|it| (1..=3).contains(it))
            .ok_or(Failure::Status(INVALID_SIZE))?;
        let list = |index: usize| {
            let mut actual = args.get(index).ok()?.clone();
            if args.is_address(index) {
                (actual.base, actual.element_bytes) = (args.address(index, 4).ok()?, 4);
            }
            Some((0..rank).map(|it| actual.integer(it)).collect::<Vec<i64>>())
        };
        let layout = |first: usize| {
            let embed = list(first)?.into_iter().map(|it| it.max(0) as usize).collect();
            Some(Layout {
                embed,
                stride: args.count(first + 1).ok()?,
                distance: args.count(first + 2).ok()?,
            })
        };
        let layouts = layout(2).zip(layout(5)).map(Into::into);
        Plan::new(list(1).ok_or(Failure::Absent)?, args.integer(8)?, args.integer(9)?, layouts)
    }

    fn new(
        sizes: Vec<i64>,
        kind: i64,
        batch: i64,
        layouts: Option<[Layout; 2]>,
    ) -> Result<Plan, Failure> {
        if ![C2C, R2C, C2R].contains(&(kind & !DOUBLE)) {
            return Err(Failure::Status(INVALID_TYPE));
        }
        if sizes.iter().chain([&batch]).any(|&it| it < 1) {
            return Err(Failure::Status(INVALID_SIZE));
        }
        Ok(Plan {
            sizes: sizes.into_iter().map(|it| it as usize).collect(),
            kind,
            batch: batch as usize,
            layouts,
        })
    }
}

/// The input or the output of a transform.
struct Side {
    start: usize,
    part_bytes: usize,
    is_real: bool,
    sizes: Vec<usize>,
    layout: Layout,
}

impl Side {
    fn address(&self, batch: usize, mut index: usize) -> usize {
        let (mut offset, mut scale) = (0, self.layout.stride);
        for (size, embed) in self.sizes.iter().zip(&self.layout.embed).rev() {
            offset += index % size * scale;
            (index, scale) = (index / size, scale * embed);
        }
        self.start + (batch * self.layout.distance + offset) * self.element_bytes()
    }

    fn element_bytes(&self) -> usize {
        self.part_bytes * if self.is_real { 1 } else { 2 }
    }

    fn read(&self, batch: usize) -> Vec<Complex64> {
        let read = |address| {
            let im = if self.is_real {
                0.0
            } else {
                read_real(address + self.part_bytes, self.part_bytes)
            };
            Complex64::new(read_real(address, self.part_bytes), im)
        };
        (0..self.sizes.iter().product()).map(|it| read(self.address(batch, it))).collect()
    }

    fn write(&self, batch: usize, values: &[Complex64]) {
        for (index, value) in values.iter().enumerate() {
            let address = self.address(batch, index);
            write_real(address, self.part_bytes, value.re);
            if !self.is_real {
                write_real(address + self.part_bytes, self.part_bytes, value.im);
            }
        }
    }
}

impl Plans {
    fn get(&mut self, args: &Arguments) -> Result<&mut Option<Plan>, Failure> {
        self.by_handle.get_mut(&args.integer(0)?).ok_or(Failure::Status(INVALID_PLAN))
    }

    fn execute(&mut self, args: &Arguments, kind: i64) -> Result<i64, Failure> {
        let plan = self.get(args)?.clone().ok_or(Failure::Status(INVALID_PLAN))?;
        if plan.kind != kind {
            return Err(Failure::Status(INVALID_TYPE));
        }
        let (form, last) = (kind & !DOUBLE, plan.sizes.len() - 1);
        let direction = match form {
            R2C => FftDirection::Forward,
            C2R => FftDirection::Inverse,
            _ if args.integer(3)? == -1 => FftDirection::Forward,
            _ if args.integer(3)? == 1 => FftDirection::Inverse,
            _ => return Err(Failure::Absent),
        };
        let (length, half) = (plan.sizes[last], plan.sizes[last] / 2 + 1);
        let is_in_place = args.address(1, 0)? == args.address(2, 0)?;
        let side = |index: usize| {
            let is_real = form == [R2C, C2R][index];
            let mut sizes = plan.sizes.clone();
            sizes[last] = if form == C2C || is_real { length } else { half };
            let mut embed = sizes.clone();
            embed[last] = if is_real && is_in_place { 2 * half } else { sizes[last] };
            let default = Layout { distance: embed.iter().product(), stride: 1, embed };
            let layout = plan.layouts.as_ref().map_or(default, |it| it[index].clone());
            let side = Side {
                start: 0,
                part_bytes: if kind == form { 4 } else { 8 },
                is_real,
                sizes,
                layout,
            };
            let end = side.address(plan.batch - 1, side.sizes.iter().product::<usize>() - 1)
                + side.element_bytes();
            Ok(Side { start: args.address(1 + index, end)?, ..side })
        };
        let (input, output) = (side(0)?, side(1)?);
        // In place, one batch's output may lie on another's input.
        let batches: Vec<Vec<Complex64>> = (0..plan.batch).map(|it| input.read(it)).collect();
        for (batch, mut values) in batches.into_iter().enumerate() {
            if form == C2R {
                (0..last).for_each(|axis| self.along(&mut values, &input.sizes, axis, direction));
                let mirror = |row: &[Complex64], k: usize| {
                    if k < half { row[k] } else { row[length - k].conj() }
                };
                values = values
                    .chunks(half)
                    .flat_map(|row| (0..length).map(move |k| mirror(row, k)))
                    .collect();
                self.along(&mut values, &plan.sizes, last, direction);
            } else {
                self.along(&mut values, &plan.sizes, last, direction);
                values = values
                    .chunks(length)
                    .flat_map(|row| &row[..output.sizes[last]])
                    .copied()
                    .collect();
                (0..last).for_each(|axis| self.along(&mut values, &output.sizes, axis, direction));
            }
            output.write(batch, &values);
        }
        Ok(0)
    }

    fn along(
        &mut self,
        values: &mut [Complex64],
        sizes: &[usize],
        axis: usize,
        direction: FftDirection,
    ) {
        let (length, stride) = (sizes[axis], sizes[axis + 1..].iter().product::<usize>());
        let fft = self.planner.plan_fft(length, direction);
        if stride == 1 {
            return fft.process(values);
        }
        for slab in values.chunks_mut(length * stride) {
            let mut lines: Vec<Complex64> =
                (0..slab.len()).map(|it| slab[it % length * stride + it / length]).collect();
            fft.process(&mut lines);
            lines
                .into_iter()
                .enumerate()
                .for_each(|(it, value)| slab[it % length * stride + it / length] = value);
        }
    }
}
