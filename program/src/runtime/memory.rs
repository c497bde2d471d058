//! The runtime API's allocation, copies and fills. Fortran's forms count elements, and C's bytes.

use super::actual::{Block, bytes, copy};
use super::call::{Arguments, Failure, Handler};
use super::device::{INVALID_PITCH, MEMORY_ALLOCATION};
use super::{Runtime, notes};

/// More is refused with an error status, as a GPU would.
const MAX_ALLOCATION: usize = 1 << 36;

pub fn handler(name: &str) -> Option<Handler> {
    Some(match name {
        "cudamalloc" | "cudamallocmanaged" | "cudamallocasync" => {
            |it, args| it.allocate(args, true)
        }
        "cudamallochost" | "cudahostalloc" => |it, args| it.allocate(args, false),
        "cudafree" | "cudafreehost" | "cudafreeasync" => |it, args| match args.integer(0)? as usize
        {
            0 => Ok(0),
            address => it.allocations.remove(&address).map(|_| 0).ok_or(Failure::Absent),
        },
        "cudahostgetdevicepointer" => |_, args| args.set(0, args.address(1, 0)? as i64),
        "cudahostregister" | "cudahostunregister" | "cudamemadvise" | "cudamemprefetchasync" => {
            |_, args| args.get(0).map(|_| 0)
        }

        "cudamemcpy" | "cudamemcpyasync" => {
            |it, args| it.copy_rows(args, [0, 1], [0, 0], args.count(2)?, 1)
        }
        "cudamemcpypeer" | "cudamemcpypeerasync" => {
            |it, args| it.copy_rows(args, [0, 2], [0, 0], args.count(4)?, 1)
        }
        "cudamemcpy2d" | "cudamemcpy2dasync" => |it, args| {
            let (pitches, width) = ([args.count(1)?, args.count(3)?], args.count(4)?);
            if pitches.iter().any(|&pitch| pitch < width) {
                return Err(Failure::Cuda(INVALID_PITCH));
            }
            it.copy_rows(args, [0, 2], pitches, width, args.count(5)?)
        },
        "cudamemcpytosymbol" | "cudamemcpytosymbolasync" => |it, args| it.copy_with_offset(args, 0),
        "cudamemcpyfromsymbol" | "cudamemcpyfromsymbolasync" => {
            |it, args| it.copy_with_offset(args, 1)
        }
        "cudamemset" | "cudamemsetasync" => |it, args| it.fill_rows(args, 0, 1, args.count(2)?, 1),
        "cudamemset2d" | "cudamemset2dasync" => {
            |it, args| it.fill_rows(args, args.count(1)?, 2, args.count(3)?, args.count(4)?)
        }
        _ => return None,
    })
}

/// Is given the address and the size of a variable of which `c_devloc` is asked.
pub fn note_addressed(runtime: &mut Runtime, args: &Arguments) -> Result<i64, Failure> {
    let (start, size, element) =
        (args.count(0)?, args.count(1)?, args.call.record.ok_or(Failure::Absent)?);
    // A dummy argument may be a part of an array that is known already.
    if !runtime
        .addressed
        .at(start)
        .is_some_and(|(span, known)| known == element && start + size <= span.end)
    {
        runtime.addressed.add(start..start + size, element);
    }
    Ok(0)
}

/// The bytes that a count of 1 stands for.
fn unit(args: &Arguments, arrays: &[usize]) -> Result<usize, Failure> {
    let is_raw = args.call.is_c || arrays.iter().any(|&it| args.is_address(it));
    Ok(if is_raw { 1 } else { args.get(arrays[0])?.element_bytes })
}

/// From the start of the first row to the end of the last.
pub fn reach(pitch: usize, width: usize, height: usize) -> usize {
    if width == 0 || height == 0 {
        0
    } else {
        pitch.saturating_mul(height - 1).saturating_add(width)
    }
}

impl Runtime {
    fn allocate(&mut self, args: &Arguments, is_device: bool) -> Result<i64, Failure> {
        let size = Some(args.count(1)?)
            .filter(|&it| it <= MAX_ALLOCATION)
            .ok_or(Failure::Cuda(MEMORY_ALLOCATION))?;
        let block = Block::new(size);
        notes::add_array(block.span(), is_device);
        args.set(0, block.address() as i64)?;
        self.allocations.insert(block.address(), block);
        Ok(0)
    }

    /// `arrays` and `pitches` have the destination first.
    fn copy_rows(
        &mut self,
        args: &Arguments,
        arrays: [usize; 2],
        pitches: [usize; 2],
        width: usize,
        height: usize,
    ) -> Result<i64, Failure> {
        if width == 0 || height == 0 {
            return Ok(0);
        }
        let unit = unit(args, &arrays)?;
        let address = |side: usize| {
            args.address(arrays[side], reach(pitches[side], width, height).saturating_mul(unit))
        };
        let (to, from) = (address(0)?, address(1)?);
        (0..height).for_each(|row| {
            copy(to + row * pitches[0] * unit, from + row * pitches[1] * unit, width * unit)
        });
        if args.is_device(arrays[1]) && !args.is_device(arrays[0]) && !args.is_address(arrays[0]) {
            let rows = (0..height).map(|row| &*bytes(to + row * pitches[0] * unit, width * unit));
            self.check_fetched(rows);
        }
        self.errors.of_work()
    }

    fn copy_with_offset(&self, args: &Arguments, symbol: usize) -> Result<i64, Failure> {
        let unit = unit(args, &[0, 1])?;
        let (size, offset) =
            (args.count(2)?.saturating_mul(unit), args.count(3).unwrap_or(0).saturating_mul(unit));
        let address = |side| {
            let offset = if side == symbol { offset } else { 0 };
            Ok(args.address(side, size.saturating_add(offset))? + offset)
        };
        copy(address(0)?, address(1)?, size);
        self.errors.of_work()
    }

    fn fill_rows(
        &self,
        args: &Arguments,
        pitch: usize,
        value: usize,
        width: usize,
        height: usize,
    ) -> Result<i64, Failure> {
        let (unit, value) = (unit(args, &[0])?, args.get(value)?);
        let start = args.address(0, reach(pitch, width, height).saturating_mul(unit))?;
        let array = args.get(0)?;
        let is_alike = value.element_bytes == unit
            && value.is_integer() == array.is_integer()
            && value.is_real() == array.is_real();
        let pattern = match value.number() {
            _ if is_alike || unit == 1 && value.is_integer() => bytes(value.base, unit).to_vec(),
            [0.0, 0.0] => vec![0; unit],
            _ => self.refuse(format!(
                "the value of `{}` must have the type and kind of its array",
                args.call.name
            )),
        };
        (0..height)
            .for_each(|row| notes::fill(bytes(start + row * pitch * unit, width * unit), &pattern));
        self.errors.of_work()
    }
}
