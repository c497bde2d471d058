//! cuBLAS, by the system's BLAS.

use std::sync::LazyLock;

use libloading::Library;

use super::Runtime;
use super::actual::{Actual, Block, bytes, copy, read_real, write_integer, write_real};
use super::blas_shapes::Shapes;
use super::call::{Arguments, Failure, Handler, Returns};
use super::memory::reach;

pub const INVALID_VALUE: i64 = 7;

const LIBRARIES: [&str; 6] = [
    "libopenblas.so.0",
    "libblas.so.3",
    "libflexiblas.so.3",
    "libblas.so",
    "libmkl_rt.so",
    "/System/Library/Frameworks/Accelerate.framework/Accelerate",
];

/// Each row has names less their first letter, the letters that they take, and the parameters:
///
/// - `t` transposition, `u` triangle, `d` diagonal, `s` side
/// - `m`, `n`, `k` sizes, `i` any other integer
/// - `a` a scalar of the routine's type, `r` a real one
/// - `x` a vector of `n` elements and its increment, `v` one of another length
/// - `M` a matrix and its leading dimension, `P` a packed one
const ROUTINES: &[(&str, &str, &str)] = &[
    ("axpy", "sdcz", "naxx"),
    ("copy swap", "sdcz", "nxx"),
    ("scal", "sdcz", "nax"),
    ("sscal", "c", "nrx"),
    ("dscal", "z", "nrx"),
    ("rot", "sd", "nxxrr"),
    ("dot", "sd", "nxx"),
    ("dotc dotu", "cz", "nxx"),
    ("nrm2 asum amax amin", "sdcz", "nx"),
    ("gemv", "sdcz", "tmnaMvav"),
    ("gbmv", "sdcz", "tmniiaMvav"),
    ("ger", "sd", "mnavvM"),
    ("gerc geru", "cz", "mnavvM"),
    ("symv", "sd", "unaMxax"),
    ("hemv", "cz", "unaMxax"),
    ("sbmv", "sd", "unkaMxax"),
    ("hbmv", "cz", "unkaMxax"),
    ("spmv", "sd", "unaPxax"),
    ("hpmv", "cz", "unaPxax"),
    ("syr", "sd", "unaxM"),
    ("her", "cz", "unrxM"),
    ("syr2", "sd", "unaxxM"),
    ("her2", "cz", "unaxxM"),
    ("trmv trsv", "sdcz", "utdnMx"),
    ("tbmv tbsv", "sdcz", "utdnkMx"),
    ("tpmv tpsv", "sdcz", "utdnPx"),
    ("gemm", "sdcz", "ttmnkaMMaM"),
    ("symm", "sdcz", "sumnaMMaM"),
    ("hemm", "cz", "sumnaMMaM"),
    ("syrk", "sdcz", "utnkaMaM"),
    ("herk", "cz", "utnkrMrM"),
    ("syr2k", "sdcz", "utnkaMMaM"),
    ("her2k", "cz", "utnkaMMrM"),
    ("trsm trmm", "sdcz", "sutdmnaMM"),
];

/// They give a value, and libraries differ in how they return one. So these are computed here.
const FUNCTIONS: [&str; 7] = ["dot", "dotc", "dotu", "nrm2", "asum", "amax", "amin"];

static BLAS: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: these are the system's libraries.
    LIBRARIES.iter().find_map(|&name| unsafe { Library::new(name) }.ok())
});

/// With room for the most arguments, and then the lengths of the strings among them.
type Subroutine = unsafe extern "C" fn(
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
);

pub struct Routine {
    pub letter: char,
    stem: &'static str,
    parameters: &'static str,
    /// It takes a handle first, returns a status, and takes a function's result last.
    has_handle: bool,
    batching: Batching,
}

#[derive(Clone, Copy, PartialEq)]
enum Batching {
    None,
    /// Each matrix is an array of addresses.
    Addresses,
    /// Each matrix has a stride after its leading dimension.
    Strides,
}

pub fn is_blas(name: &str) -> bool {
    !name.starts_with("cublas") && Routine::named(name, 0).is_some()
}

/// The routines that the BLAS does not have.
pub fn handler(name: &str) -> Option<Handler> {
    Some(match name.strip_prefix("cublas")? {
        "create" => |it, args| args.set(0, it.streams.new_handle()),
        "sgetrfbatched" => |_, args| super::lu::factor_batch(args, 4, 1),
        "dgetrfbatched" => |_, args| super::lu::factor_batch(args, 8, 1),
        "cgetrfbatched" => |_, args| super::lu::factor_batch(args, 4, 2),
        "zgetrfbatched" => |_, args| super::lu::factor_batch(args, 8, 2),
        "gethandle" => |_, _| Ok(1),
        "getstream" | "getpointermode" | "getmathmode" => |_, args| args.set(1, 0),
        "getversion" => |_, args| args.set(1, 120800),
        "init" | "shutdown" | "destroy" | "geterror" | "setstream" | "setkernelstream"
        | "setmathmode" | "setpointermode" | "setatomicsmode" | "setworkspace" => |_, _| Ok(0),
        "setvector" | "getvector" | "setvectorasync" | "getvectorasync" => {
            |_, args| copy_columns(&args.after(1), 1, args.count(0)?)
        }
        "setmatrix" | "getmatrix" | "setmatrixasync" | "getmatrixasync" => {
            |_, args| copy_columns(&args.after(2), args.count(0)?, args.count(1)?)
        }
        _ => return None,
    })
}

/// `args` has the size of an element, and the source and the destination with their strides.
fn copy_columns(args: &Arguments, rows: usize, columns: usize) -> Result<i64, Failure> {
    let (size, strides) = (args.count(0)?, [args.count(2)?, args.count(4)?]);
    let address = |side: usize| {
        args.address(1 + 2 * side, reach(strides[side], rows, columns).saturating_mul(size))
    };
    let (from, to) = (address(0)?, address(1)?);
    (0..columns).for_each(|it| {
        copy(to + it * strides[1] * size, from + it * strides[0] * size, rows * size)
    });
    Ok(0)
}

impl Routine {
    pub fn named(name: &str, arguments: usize) -> Option<Routine> {
        let plain = name.strip_prefix("cublas").unwrap_or(name);
        let (plain, batching) =
            match (plain.strip_suffix("stridedbatched"), plain.strip_suffix("batched")) {
                (Some(plain), _) => (plain, Batching::Strides),
                (_, Some(plain)) => (plain, Batching::Addresses),
                _ => (plain, Batching::None),
            };
        // As `idamax`, and `dznrm2`, which takes a complex vector.
        let is_measure = |it: &&str| ["nrm2", "asum"].iter().any(|end| it.ends_with(end));
        let plain = match plain.strip_prefix('i') {
            Some(rest) => Some(rest).filter(|it| it.ends_with("amax") || it.ends_with("amin"))?,
            None if plain.starts_with("sc") || plain.starts_with("dz") => {
                Some(&plain[1..]).filter(is_measure).unwrap_or(plain)
            }
            None => Some(plain).filter(|it| !it.ends_with("amax") && !it.ends_with("amin"))?,
        };
        let (letter, rest) = (plain.chars().next()?, plain.get(1..)?);
        let (stem, parameters) = ROUTINES
            .iter()
            .filter(|row| row.1.contains(letter))
            .find_map(|row| Some((row.0.split(' ').find(|&it| it == rest)?, row.2)))?;
        let count = parameters.len() + parameters.matches(['x', 'v', 'M']).count();
        let is_known = batching == Batching::None
            || stem == "gemm"
            || stem == "trsm" && batching == Batching::Addresses;
        // With a handle, `trmm` has a third matrix.
        let has_handle = arguments > count;
        (is_known && !(has_handle && stem == "trmm")).then_some(Routine {
            letter,
            stem,
            parameters,
            has_handle,
            batching,
        })
    }

    pub fn has_status(&self) -> bool {
        self.has_handle
    }

    pub fn returns(&self) -> Returns {
        match self.stem {
            "dotc" | "dotu" if !self.has_handle => Returns::Complex(self.part_bytes() as u8),
            "dot" | "nrm2" | "asum" if !self.has_handle => Returns::Real(self.part_bytes() as u8),
            _ => Returns::Integer(4),
        }
    }

    pub fn unavailable(&self) -> Option<&'static str> {
        (!FUNCTIONS.contains(&self.stem) && self.subroutine().is_none()).then_some(
            "a BLAS library, and none was found; install one with `apt install libopenblas0` or `dnf install openblas`",
        )
    }

    fn subroutine(&self) -> Option<Subroutine> {
        // SAFETY: a C function may be given more arguments than it takes.
        unsafe { BLAS.as_ref()?.get(format!("{}{}_", self.letter, self.stem).as_bytes()) }
            .ok()
            .map(|it| *it)
    }

    fn part_bytes(&self) -> usize {
        if matches!(self.letter, 's' | 'c') { 4 } else { 8 }
    }

    fn element_bytes(&self) -> usize {
        self.part_bytes() * if matches!(self.letter, 'c' | 'z') { 2 } else { 1 }
    }

    pub(super) fn run(&self, runtime: &mut Runtime, args: &Arguments) -> Result<i64, Failure> {
        let args = args.after(self.has_handle.into());
        if FUNCTIONS.contains(&self.stem) {
            return self.function(runtime, &args);
        }
        let subroutine = self.subroutine().ok_or(Failure::Absent)?;
        let batches = if self.batching == Batching::None { 1 } else { args.count(args.len() - 1)? };
        for batch in 0..batches {
            let scalars = Block::new(16 * 16);
            let Some(mut words) = self.words(&args, batch, scalars.address())? else {
                return Ok(0);
            };
            words.resize(15, 1);
            let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = words[..] else { unreachable!() };
            // SAFETY: the words are the addresses that the routine takes, and the arrays are large enough.
            unsafe { subroutine(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o) };
        }
        Ok(0)
    }

    /// The routine's arguments, or none if there is nothing to do. Scalars are put at `scalars`.
    fn words(
        &self,
        args: &Arguments,
        batch: usize,
        scalars: usize,
    ) -> Result<Option<Vec<usize>>, Failure> {
        let (mut words, mut next, mut shapes) = (Vec::new(), 0, Shapes::default());
        for parameter in self.parameters.chars() {
            let slot = scalars + 16 * words.len();
            match parameter {
                't' | 'u' | 'd' | 's' => {
                    let letter =
                        option_letter(parameter, args.get(next)?).ok_or(Failure::Absent)?;
                    shapes.options.push(letter);
                    write_integer(slot, 1, letter.into());
                }
                'm' | 'n' | 'k' | 'i' => {
                    let is_level_one = self.parameters.starts_with('n');
                    let size = if is_level_one {
                        args.integer(next)?.max(0) as usize
                    } else {
                        args.count(next)?
                    };
                    if size == 0 && matches!(parameter, 'm' | 'n') {
                        return Ok(None);
                    }
                    shapes.sizes.push(size);
                    write_integer(slot, 4, size as i64);
                }
                'a' | 'r' if args.is_address(next) => {
                    copy(slot, args.address(next, 1)?, self.element_bytes())
                }
                'a' | 'r' => {
                    let parts = args.get(next)?.number().into_iter().enumerate();
                    parts.for_each(|(it, value)| {
                        write_real(slot + it * self.part_bytes(), self.part_bytes(), value)
                    });
                }
                'P' => {
                    words.push(args.address(
                        next,
                        shapes.sizes[0] * (shapes.sizes[0] + 1) / 2 * self.element_bytes(),
                    )?);
                    next += 1;
                    continue;
                }
                _ => {
                    let step = args.integer(next + 1)?;
                    let used =
                        shapes.elements(self.stem, parameter, step).ok_or(Failure::Absent)?
                            * self.element_bytes();
                    words.push(match self.batching {
                        Batching::None => args.address(next, used)?,
                        Batching::Addresses => {
                            let list = Actual::scalar(args.address(next, 8 * (batch + 1))?, 8)
                                .ok_or(Failure::Absent)?;
                            list.integer(batch) as usize
                        }
                        Batching::Strides => {
                            let offset = batch * args.count(next + 2)? * self.element_bytes();
                            args.address(next, offset + used)? + offset
                        }
                    });
                    write_integer(slot + 16, 4, step);
                    words.push(slot + 16);
                    next += if self.batching == Batching::Strides { 3 } else { 2 };
                    continue;
                }
            }
            words.push(slot);
            next += 1;
        }
        Ok(Some(words))
    }

    fn function(&self, runtime: &mut Runtime, args: &Arguments) -> Result<i64, Failure> {
        let (count, part, size) =
            (args.integer(0)?.max(0) as usize, self.part_bytes(), self.element_bytes());
        let vector = |first: usize| {
            let step = args.integer(first + 1)?;
            let stride = step.unsigned_abs() as usize;
            let start = args.address(first, reach(stride, 1, count) * size)?;
            let count = if step <= 0 && self.parameters == "nx" { 0 } else { count };
            Ok((0..count).map(move |index| {
                let address =
                    start + if step < 0 { count - 1 - index } else { index } * stride * size;
                [
                    read_real(address, part),
                    if size == part { 0.0 } else { read_real(address + part, part) },
                ]
            }))
        };
        let magnitudes = || Ok(vector(1)?.map(|[re, im]| re.abs() + im.abs()));
        let value = match self.stem {
            "asum" => [magnitudes()?.sum(), 0.0],
            "nrm2" => {
                let scale = magnitudes()?.fold(f64::MIN_POSITIVE, f64::max);
                [
                    vector(1)?.flatten().map(|it| (it / scale).powi(2)).sum::<f64>().sqrt() * scale,
                    0.0,
                ]
            }
            "amax" | "amin" => {
                let sign = if self.stem == "amax" { -1.0 } else { 1.0 };
                let first =
                    magnitudes()?.enumerate().min_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)));
                let position = first.map_or(0, |it| it.0 as i64 + 1);
                return if self.has_handle { args.set(3, position) } else { Ok(position) };
            }
            stem => vector(1)?.zip(vector(3)?).fold([0.0; 2], |[re, im], ([a, b], [c, d])| {
                let b = if stem == "dotc" { -b } else { b };
                [re + a * c - b * d, im + a * d + b * c]
            }),
        };
        if !self.has_handle {
            return Ok(runtime.complex_result(value));
        }
        let (result, parts) = (
            args.address(args.len() - 1, 0)?,
            if self.stem.len() == 4 && self.stem.starts_with("dot") { 2 } else { 1 },
        );
        (0..parts).for_each(|it| write_real(result + it * part, part, value[it]));
        Ok(0)
    }
}

/// The letter for an option that is given as one, or as a constant of cuBLAS.
fn option_letter(parameter: char, actual: &Actual) -> Option<u8> {
    let letters: &[u8] = match parameter {
        't' => b"NTC",
        'u' => b"LU",
        'd' => b"NU",
        _ => b"LR",
    };
    // gfortran describes a string of one letter as an integer.
    let first = bytes(actual.base, 1)[0].to_ascii_uppercase();
    letters.get(usize::from(first)).or(letters.iter().find(|&&it| it == first)).copied()
}
