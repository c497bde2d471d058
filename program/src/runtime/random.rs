//! cuRAND's host API, by kernels over the generators of `curand_device`.

use anyhow::{Context, Result};
use cuf_base::workspace::bundled_file;
use cuf_runner::compile::compile;
use cuf_runner::cpu::{self, Borrowed};
use cuf_runner::launch::{Image, Parameter, Shape};
use rustc_hash::FxHashMap;

use super::Runtime;
use super::actual::Block;
use super::call::{Arguments, Failure, Handler};

const NOT_INITIALIZED: i64 = 101;
pub const OUT_OF_RANGE: i64 = 104;
const LENGTH_NOT_MULTIPLE: i64 = 105;

const XORWOW: [i64; 2] = [100, 101];
const FIRST_QUASI: i64 = 200;
const SHAPE: Shape = Shape { grid: [32, 1, 1], block: [128, 1, 1], shared_bytes: 0 };

#[derive(Default)]
pub struct Generators {
    by_handle: FxHashMap<i64, Generator>,
    kernels: Option<Kernels>,
}

struct Kernels {
    seed: cpu::Kernel,
    draw: cpu::Kernel,
    state_bytes: usize,
}

#[derive(Default)]
struct Generator {
    seed: i64,
    offset: i64,
    /// The states, once they are seeded, and the number of the next draw.
    states: Option<(Block, i64)>,
}

/// As random.cuf numbers them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Distribution {
    Bits,
    Uniform,
    UniformDouble,
    Normal,
    NormalDouble,
    LogNormal,
    LogNormalDouble,
}

pub fn handler(name: &str) -> Option<Handler> {
    use Distribution::*;
    Some(match name.strip_prefix("curand")? {
        "creategenerator" | "creategeneratorhost" => |it, args| {
            match args.integer(1)? {
                FIRST_QUASI.. => it.refuse("cuRAND's quasirandom generators are not provided by cuf-run --program"),
                kind if XORWOW.contains(&kind) => {}
                _ => it.note("XORWOW stands in for the program's cuRAND generator, so a GPU would draw other numbers"),
            }
            let handle = it.streams.new_handle();
            it.generators.by_handle.insert(handle, Generator::default());
            args.set(0, handle)
        },
        "destroygenerator" => |it, args| {
            it.generators
                .by_handle
                .remove(&args.integer(0)?)
                .map(|_| 0)
                .ok_or(Failure::Status(NOT_INITIALIZED))
        },
        "setpseudorandomgeneratorseed" => |it, args| {
            let generator = it.generators.get(args)?;
            (generator.seed, generator.states) = (args.integer(1)?, None);
            Ok(0)
        },
        "setgeneratoroffset" => |it, args| {
            let generator = it.generators.get(args)?;
            (generator.offset, generator.states) = (args.count(1)? as i64, None);
            Ok(0)
        },
        "setstream" | "generateseeds" | "setgeneratorordering" => {
            |it, args| it.generators.get(args).map(|_| 0)
        }
        // Fortran's generic chooses by the array's type, and by whether a mean is given.
        "generate" => |it, args| {
            let array = args.get(1)?;
            let choices =
                if args.len() > 3 { [Normal, NormalDouble] } else { [Uniform, UniformDouble] };
            let is_real = array.is_real() && !args.call.is_c;
            it.generate(
                args,
                if is_real { choices[usize::from(array.element_bytes == 8)] } else { Bits },
            )
        },
        "generateuniform" => |it, args| it.generate_of_kind(args, [Uniform, UniformDouble]),
        "generatenormal" => |it, args| it.generate_of_kind(args, [Normal, NormalDouble]),
        "generatelognormal" => |it, args| it.generate_of_kind(args, [LogNormal, LogNormalDouble]),
        "generateuniformdouble" => |it, args| it.generate(args, UniformDouble),
        "generatenormaldouble" => |it, args| it.generate(args, NormalDouble),
        "generatelognormaldouble" => |it, args| it.generate(args, LogNormalDouble),
        _ => return None,
    })
}

impl Generators {
    fn get(&mut self, args: &Arguments) -> Result<&mut Generator, Failure> {
        self.by_handle.get_mut(&args.integer(0)?).ok_or(Failure::Status(NOT_INITIALIZED))
    }
}

impl Runtime {
    fn generate_of_kind(
        &mut self,
        args: &Arguments,
        choices: [Distribution; 2],
    ) -> Result<i64, Failure> {
        let array = args.get(1)?;
        self.generate(
            args,
            choices[usize::from(array.is_real() && array.element_bytes == 8 && !args.call.is_c)],
        )
    }

    fn generate(&mut self, args: &Arguments, what: Distribution) -> Result<i64, Failure> {
        use Distribution::*;
        let size =
            if matches!(what, UniformDouble | NormalDouble | LogNormalDouble) { 8 } else { 4 };
        let (count, per_draw) = (args.count(2)?, if what >= Normal { 2 } else { 1 });
        if count % per_draw != 0 {
            return Err(Failure::Status(LENGTH_NOT_MULTIPLE));
        }
        if what == Bits && !args.is_address(1) && args.get(1)?.element_bytes != 4 {
            self.refuse("only integers of 4 bytes are drawn by cuf-run --program");
        }
        let output = lend(args.address(1, count.saturating_mul(size))?, count * size);
        let [mean, deviation] = [(3, 0.0), (4, 1.0)]
            .map(|(index, default)| args.get(index).map_or(default, |it| it.number()[0]));
        let mut generator = std::mem::take(self.generators.get(args)?);
        let drawn =
            self.draw(&mut generator, what, (count / per_draw) as i64, [mean, deviation], output);
        drawn.unwrap_or_else(|it| self.refuse(format!("{it:#}")));
        *self.generators.get(args)? = generator;
        Ok(0)
    }

    fn draw(
        &mut self,
        generator: &mut Generator,
        what: Distribution,
        count: i64,
        [mean, deviation]: [f64; 2],
        output: Borrowed,
    ) -> Result<()> {
        let options = self.device_options(false);
        let kernels = match &mut self.generators.kernels {
            Some(kernels) => kernels,
            empty => empty.insert(Kernels::compile(&self.db)?),
        };
        let value = |bytes: &[u8]| Parameter::Value(Image::plain(bytes));
        let (word, address) =
            (|it: i64| value(&it.to_le_bytes()), |it| value(&cpu::address_of(it).to_le_bytes()));
        let state_bytes =
            kernels.state_bytes * (SHAPE.blocks() * SHAPE.threads_per_block()) as usize;
        let is_new = generator.states.is_none();
        let (states, next) =
            generator.states.get_or_insert_with(|| (Block::new(state_bytes), generator.offset));
        let buffers = [lend(states.address(), state_bytes), output];
        if is_new {
            // SAFETY: the states are ours, and the program waits for its array.
            unsafe {
                kernels.seed.launch(
                    SHAPE,
                    &[address(0), word(generator.seed), word(generator.offset)],
                    &buffers,
                    options,
                )
            }?;
        }
        let (what, mean, deviation) = (
            value(&(what as i32).to_le_bytes()),
            value(&mean.to_le_bytes()),
            value(&deviation.to_le_bytes()),
        );
        let parameters = [
            address(0),
            word(*next),
            word(count),
            what,
            mean,
            deviation,
            address(1),
            address(1),
            address(1),
        ];
        // SAFETY: as above.
        unsafe { kernels.draw.launch(SHAPE, &parameters, &buffers, options) }?;
        *next += count;
        Ok(())
    }
}

impl Kernels {
    fn compile(db: &cuf_base::workspace::Database) -> Result<Kernels> {
        let file = bundled_file(db, "cuf__random.cuf", include_str!("random.cuf"));
        let compiled =
            compile(db, file, &cuf_lint::kernels::in_file(db, file), &Default::default());
        let compiled = compiled.ok().context("cuf's own generators do not compile")?;
        let decode =
            |index: usize| cpu::Kernel::new(&compiled.ptx, &compiled.entries[index].symbol, &[]);
        let state_bytes = compiled.entries[0].kernel.arguments[0].data.size() as usize;
        Ok(Kernels { seed: decode(0)?, draw: decode(1)?, state_bytes })
    }
}

fn lend(address: usize, bytes: usize) -> Borrowed {
    Borrowed {
        start: std::ptr::with_exposed_provenance_mut(address),
        bytes,
        may_change: true,
        is_unset: false,
    }
}
