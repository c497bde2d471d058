//! Finds the registers of a kernel whose values can be computed before its blocks run.

use rustc_hash::FxHashMap;

use super::operands::special;
use super::uses::{names, split};
use crate::cpu::program::Stage;
use crate::ptx::{self, Function, Instruction, Operand};

/// Their results depend on more than their operands.
const IMPURE: [&str; 12] = [
    "atom",
    "call",
    "bar",
    "barrier",
    "shfl",
    "vote",
    "match",
    "redux",
    "activemask",
    "taint",
    "addc",
    "subc",
];

/// For each register that an instruction writes, its stage if it has one.
#[derive(Default)]
pub struct Stages<'a>(FxHashMap<&'a str, Option<Stage>>);

impl<'a> Stages<'a> {
    pub fn of(kernel: &'a Function<'a>) -> Stages<'a> {
        let mut writes: FxHashMap<&str, usize> = FxHashMap::default();
        ptx::for_each_instruction(&kernel.body, &mut |it| {
            results(it).for_each(|name| *writes.entry(name).or_default() += 1)
        });
        let mut stages = Stages(writes.keys().map(|&name| (name, None)).collect());
        ptx::for_each_instruction(&kernel.body, &mut |instruction| {
            if results(instruction).all(|name| writes[name] == 1) {
                let stage = stages.earliest(kernel, instruction);
                stages.0.extend(results(instruction).map(|name| (name, stage)));
            }
        });
        stages
    }

    pub fn of_register(&self, name: &str) -> Option<Stage> {
        *self.0.get(name)?
    }

    pub fn of_instruction(&self, instruction: &Instruction) -> Option<Stage> {
        self.of_register(results(instruction).next()?)
    }

    fn earliest(&self, kernel: &Function, instruction: &Instruction) -> Option<Stage> {
        let carries = instruction.has("cc") || instruction.opcode == "madc";
        if instruction.guard.is_some() || IMPURE.contains(&instruction.opcode) || carries {
            return None;
        }
        let mut sources = split(instruction).1.iter().flat_map(names);
        let stage = sources.try_fold(Stage::Launch, |stage, name| {
            match (stage, self.of_source(name)?) {
                (Stage::Launch, other) | (other, Stage::Launch) => Some(other),
                (stage, other) => (stage == other).then_some(stage),
            }
        })?;
        let is_load = matches!(instruction.opcode, "ld" | "ldu");
        let is_early =
            !is_load || stage == Stage::Launch && self.reads_constant(kernel, instruction);
        is_early.then_some(stage)
    }

    fn of_source(&self, name: &str) -> Option<Stage> {
        match self.0.get(name) {
            Some(&stage) => stage,
            None if name.starts_with("%clock") || name == "%globaltimer" => None,
            // Otherwise it is a variable's address.
            None => Some(special(name, 0).map_or(Stage::Launch, |it| it.stage())),
        }
    }

    /// Whether a load is of memory that does not change during a launch.
    fn reads_constant(&self, kernel: &Function, load: &Instruction) -> bool {
        // The results of calls come in parameters too.
        let is_kernels =
            |name| self.0.contains_key(name) || kernel.parameters.iter().any(|it| it.name == name);
        let address = load.operands.get(1).into_iter().flat_map(names);
        load.has("nc") || load.has("const") || load.has("param") && { address }.all(is_kernels)
    }
}

fn results<'a>(instruction: &Instruction<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let result: Option<&Operand<'a>> = split(instruction).0;
    result.map(names).unwrap_or_default().into_iter().filter(|&name| name != "_")
}
