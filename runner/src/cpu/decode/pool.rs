//! Lends rows of the common bank to registers that live within one run of straight code.
//!
//! Most registers do. Sharing rows keeps them in the host's first cache.

use rustc_hash::FxHashMap;

use super::uses::{names, split};
use crate::cpu::registers::{Register, Width};
use crate::ptx::{Instruction, Operand, Statement};

/// For one function.
#[derive(Default)]
pub struct Pool<'a> {
    /// The last instruction to name each register that may have a loan, counting from 1.
    last_uses: FxHashMap<&'a str, usize>,
    /// For a register that only copies another, that one.
    originals: FxHashMap<&'a str, &'a str>,
    done: usize,
    /// By [`Width`].
    free: [Vec<Register>; 3],
    lent: FxHashMap<&'a str, Register>,
    /// When each row's loan ends.
    ends: FxHashMap<Register, usize>,
    ending: FxHashMap<usize, Vec<Register>>,
}

/// Where a register is named.
#[derive(Default)]
struct Survey<'a> {
    /// The run and the last instruction, unless it lives on.
    lives: FxHashMap<&'a str, Option<(usize, usize)>>,
    originals: FxHashMap<&'a str, &'a str>,
    run: usize,
    count: usize,
}

impl<'a> Pool<'a> {
    pub fn of(body: &'a [Statement<'a>]) -> Pool<'a> {
        let mut survey = Survey::default();
        survey.statements(body);
        let last_uses = survey.lives.into_iter().filter_map(|(name, life)| Some((name, life?.1)));
        Pool { last_uses: last_uses.collect(), originals: survey.originals, ..Pool::default() }
    }

    pub fn may_lend(&self, name: &str) -> bool {
        self.last_uses.contains_key(name)
    }

    /// Rows that the register can have, if the pool has any. A copy shares those of its original.
    pub fn take(&mut self, name: &str, width: Width) -> Option<Register> {
        let original = self.originals.get(name).and_then(|it| self.lent.get(it));
        original.copied().filter(|it| it.width == width).or_else(|| self.free[width as usize].pop())
    }

    pub fn lend(&mut self, name: &'a str, register: Register) {
        let end = self.ends.entry(register).or_default();
        *end = (*end).max(self.last_uses[name]);
        self.ending.entry(*end).or_default().push(register);
        self.lent.insert(name, register);
    }

    pub fn end_instruction(&mut self) {
        self.done += 1;
        for register in self.ending.remove(&self.done).unwrap_or_default() {
            if self.ends.get(&register) == Some(&self.done) {
                self.ends.remove(&register);
                self.free[register.width as usize].push(register);
            }
        }
    }
}

/// Other paths run while it waits, and before it has taken its operands.
pub fn waits(instruction: &Instruction) -> bool {
    ["call", "bar", "barrier", "shfl", "vote", "match", "redux"].contains(&instruction.opcode)
}

impl<'a> Survey<'a> {
    fn statements(&mut self, statements: &'a [Statement<'a>]) {
        for statement in statements {
            match statement {
                Statement::Label(_) => self.run += 1,
                Statement::Block(inner) => self.statements(inner),
                Statement::Instruction(instruction) => self.instruction(instruction),
                _ => {}
            }
        }
    }

    fn instruction(&mut self, instruction: &'a Instruction<'a>) {
        const JUMPS: [&str; 6] = ["bra", "brx", "ret", "exit", "trap", "brkpt"];
        self.count += 1;
        let waits = waits(instruction);
        if let [Operand::Name(copy), Operand::Name(original)] = instruction.operands[..]
            && (instruction.opcode == "mov"
                || instruction.opcode == "cvta" && !instruction.has("shared"))
        {
            self.originals.insert(copy, original);
        }
        let (here, (result, sources)) = ((self.run, self.count), split(instruction));
        for name in sources.iter().chain(&instruction.guard).flat_map(names) {
            let life = self.lives.entry(name).or_insert(None);
            *life = life.filter(|&(run, _)| run == self.run && !waits).map(|_| here);
        }
        for name in result.into_iter().flat_map(names) {
            let is_whole = instruction.guard.is_none() && !waits;
            self.lives.entry(name).and_modify(|it| *it = None).or_insert(is_whole.then_some(here));
        }
        self.run += usize::from(waits || JUMPS.contains(&instruction.opcode));
    }
}
