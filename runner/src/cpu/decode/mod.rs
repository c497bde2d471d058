//! From the PTX tree to a program for one kernel.

mod control;
mod convert;
mod float;
mod integer;
mod layout;
mod operands;
mod pool;
mod probes;
mod stages;
mod transfer;
mod uses;
mod variables;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustc_hash::FxHashMap;

use self::operands::Scope;
use self::pool::Pool;
use self::stages::Stages;
use self::uses::Uses;
use super::compute::Compute;
use super::program::{
    Early, Flow, Function, Guard, Instruction, MAX_INSTRUCTIONS, Op, Pc, Preset, Program, Stage,
};
use super::registers::{Register, Width};
use super::transfer::AddressSpace;
use crate::ptx::{self, Location, Operand, Statement};

/// `symbols` are the variables that buffers hold, with the buffers' indices.
pub fn decode(module: &ptx::Module, entry: &str, symbols: &[(&str, usize)]) -> Result<Program> {
    let is_kernel = |function: &&ptx::Function| function.is_entry && function.name == entry;
    let kernel = module.functions.iter().find(is_kernel);
    let kernel = kernel.with_context(|| format!("the PTX has no kernel `{entry}`"))?;
    let mut follows_values = module.is_probed;
    for function in &module.functions {
        ptx::for_each_instruction(&function.body, &mut |it| follows_values |= it.opcode == "shfl");
    }
    let mut decoder = Decoder {
        pool: Pool::default(),
        uses: Uses::default(),
        flow: None,
        module,
        program: Program {
            follows_values,
            warp_bits: if module.has_wide_warps { 6 } else { 5 },
            ..Program::default()
        },
        queue: vec![kernel],
        scopes: vec![Scope::default()],
        stages: Stages::default(),
        stage: None,
        waits: false,
        follows_fence: false,
        presets: FxHashMap::default(),
        function: Function::default(),
        code: Vec::new(),
        labels: Vec::new(),
        carry: None,
        scratch: Vec::new(),
        scratch_used: 0,
        guard: None,
        location: Location::default(),
    };
    decoder.declare_module(kernel, symbols)?;
    let mut bodies = Vec::new();
    while let Some(&function) = decoder.queue.get(bodies.len()) {
        bodies.push(decoder.function(function)?);
    }
    layout::link(&mut decoder.program, bodies);
    ensure!(
        decoder.program.code.len() <= MAX_INSTRUCTIONS,
        "the kernel has more than {MAX_INSTRUCTIONS} instructions"
    );
    let mut program = decoder.program;
    program.spans_grid = decoder.queue.iter().any(|it| it.name == cuf_codegen::GRID_BARRIER);
    let transfers = || {
        program
            .code
            .iter()
            .filter_map(|it| if let Op::Memory(it) = &it.op { Some(it) } else { None })
    };
    // Accesses are aligned, so none splits a unit of the size of the smallest.
    let granules = [AddressSpace::Global, AddressSpace::Shared].map(|space| {
        let own = transfers().filter(|it| [space, AddressSpace::Generic].contains(&it.space));
        own.map(|it| it.bytes()).min().unwrap_or(16).trailing_zeros()
    });
    program.has_flags = transfers().any(|it| it.manner.observes());
    [program.global_granule, program.shared_granule] = granules;
    Ok(program)
}

struct Decoder<'a> {
    module: &'a ptx::Module<'a>,
    program: Program,
    /// The functions that the kernel needs, in the order of `Program::functions`.
    queue: Vec<&'a ptx::Function<'a>>,
    /// The module's comes first.
    scopes: Vec<Scope<'a>>,
    presets: FxHashMap<(Preset, Width), Register>,

    function: Function,
    uses: Uses<'a>,
    pool: Pool<'a>,
    stages: Stages<'a>,
    /// Until the function is complete, a branch holds an index into `labels`.
    code: Vec<Instruction>,
    labels: Vec<Pc>,
    carry: Option<Register>,

    /// Registers that carry values between the steps of one PTX instruction.
    scratch: Vec<Register>,
    scratch_used: usize,
    stage: Option<Stage>,
    /// Other paths may run before the instruction ends.
    waits: bool,
    /// No access has come since the last fence in the text.
    follows_fence: bool,
    guard: Option<Guard>,
    flow: Option<Box<Flow>>,
    location: Location,
}

impl<'a> Decoder<'a> {
    fn function(&mut self, function: &'a ptx::Function<'a>) -> Result<Vec<Instruction>> {
        self.stages = if function.is_entry { Stages::of(function) } else { Stages::default() };
        (self.uses, self.pool) = (Uses::of(&function.body), Pool::of(&function.body));
        self.carry = None;
        self.scopes.push(Scope::default());
        if !function.is_entry {
            self.function.parameters = self.declare_slots(&function.parameters)?;
            self.function.results = self.declare_slots(&function.results)?;
        }
        self.block(&function.body)?;
        self.scopes.pop();
        self.guard = None;
        self.emit(self.return_op());
        self.program.functions.push(std::mem::take(&mut self.function));

        let mut code = std::mem::take(&mut self.code);
        for target in code.iter_mut().flat_map(|instruction| instruction.op.targets_mut()) {
            *target = self.labels[*target];
        }
        Ok(code)
    }

    fn block(&mut self, statements: &'a [Statement<'a>]) -> Result<()> {
        let mut scope = Scope::default();
        for statement in statements {
            match statement {
                Statement::Label(name) => {
                    scope.labels.insert(name, self.labels.len());
                    self.labels.push(0);
                }
                Statement::BranchTargets(name, targets) => _ = scope.tables.insert(name, targets),
                _ => {}
            }
        }
        self.scopes.push(scope);
        for statement in statements {
            match statement {
                Statement::Variable(variable) => self.declare(variable)?,
                Statement::Label(name) => {
                    let label = self.label(&Operand::Name(name))?;
                    self.labels[label] = self.code.len();
                }
                Statement::BranchTargets(..) => {}
                Statement::Block(statements) => self.block(statements)?,
                Statement::Instruction(instruction) => {
                    self.instruction(instruction).map_err(|error| {
                        let name = [&[instruction.opcode], &instruction.modifiers[..]].concat();
                        let message = format!("`{}`: {error}", name.join("."));
                        anyhow!(ptx::Error { line: instruction.line, message })
                    })?;
                    self.pool.end_instruction();
                }
            }
        }
        self.scopes.pop();
        Ok(())
    }

    fn instruction(&mut self, instruction: &'a ptx::Instruction<'a>) -> Result<()> {
        self.location = instruction.location;
        (self.stage, self.waits) =
            (self.stages.of_instruction(instruction), pool::waits(instruction));
        let is_followed = self.program.follows_values && self.stage.is_none();
        self.flow = if is_followed { self.flow_of(instruction) } else { None };
        self.scratch_used = 0;
        self.guard = match instruction.guard {
            None => None,
            Some(Operand::Name(name) | Operand::Not(name)) => Some(Guard {
                predicate: self.predicate(name)?,
                negated: matches!(instruction.guard, Some(Operand::Not(_))),
            }),
            Some(_) => bail!("the guard is not a predicate"),
        };
        match instruction.opcode {
            "ld" | "ldu" | "st" => self.load_or_store(instruction),
            "atom" | "red" => self.atomic(instruction),
            "cvta" | "isspacep" => self.address_conversion(instruction),
            "mov" => self.mov(instruction),
            "cvt" => self.convert(instruction),
            "setp" | "set" => self.compare(instruction),
            "selp" => self.select(instruction),
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" => self.flow(instruction),
            "bar" | "barrier" => self.barrier(instruction),
            "shfl" | "vote" | "match" | "redux" => self.collective(instruction),
            "probe" | "taint" | "watch" => self.probe(instruction),
            "activemask" => {
                let result = self.result(operand(instruction, 0)?, self.mask_type())?;
                self.emit(Op::ActiveMask(result));
                Ok(())
            }
            "membar" | "fence" => {
                self.emit(Op::Fence(transfer::scope_of(instruction)));
                self.follows_fence = true;
                Ok(())
            }
            "nanosleep" | "prefetch" | "prefetchu" | "pmevent" => Ok(()),
            _ if type_of(instruction)?.is_float() => self.float(instruction),
            _ => self.integer(instruction),
        }
    }

    fn emit(&mut self, op: Op) {
        let (guard, location, flow) = (self.guard, self.location, self.flow.take());
        self.code.push(Instruction { op, guard, location, flow });
    }

    fn compute(&mut self, compute: Compute) {
        match self.stage {
            Some(stage) => self.program.early[stage as usize].push(Early::Compute(compute)),
            None => self.emit(Op::Compute(compute)),
        }
    }
}

fn unsupported<T>() -> Result<T> {
    bail!("the CPU device does not have this instruction")
}

fn type_of(instruction: &ptx::Instruction) -> Result<ptx::Type> {
    instruction.types().next().map_or_else(unsupported, Ok)
}

fn operand<'a>(instruction: &'a ptx::Instruction<'a>, index: usize) -> Result<&'a Operand<'a>> {
    instruction.operands.get(index).context("an operand is missing")
}
