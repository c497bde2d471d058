//! Lends the rows of the [pool](POOL) to registers that live within one run of straight code.
//!
//! Most registers do. Sharing rows keeps a wave's registers in the host's first cache.

use rustc_hash::FxHashMap;

use super::uses::{names, split};
use crate::cpu::lanes::{POOL, Register, Row};
use crate::ptx::{Instruction, Statement};

/// Narrow registers take the rows below this, and wide ones the rest.
const FIRST_WIDE: Row = POOL.start + (POOL.end - POOL.start) / 2;

/// For one function.
#[derive(Default)]
pub struct Pool<'a> {
    /// The last instruction to name each register that may have a loan, counting from 1.
    last_uses: FxHashMap<&'a str, usize>,
    done: usize,
    narrow: Vec<Row>,
    wide: Vec<Row>,
    loans: Vec<(usize, Register)>,
}

/// Where a register is named.
#[derive(Default)]
struct Survey<'a> {
    /// The run and the last instruction, unless it lives on.
    lives: FxHashMap<&'a str, Option<(usize, usize)>>,
    run: usize,
    count: usize,
}

impl<'a> Pool<'a> {
    pub fn of(body: &'a [Statement<'a>]) -> Pool<'a> {
        let mut survey = Survey::default();
        survey.statements(body);
        let last_uses = survey.lives.into_iter().filter_map(|(name, life)| Some((name, life?.1)));
        Pool {
            last_uses: last_uses.collect(),
            narrow: (POOL.start..FIRST_WIDE).rev().collect(),
            wide: (FIRST_WIDE..POOL.end).step_by(2).rev().collect(),
            ..Pool::default()
        }
    }

    pub fn lend(&mut self, name: &str, wide: bool) -> Option<Register> {
        let last_use = *self.last_uses.get(name)?;
        let row = if wide { self.wide.pop() } else { self.narrow.pop() }?;
        self.loans.push((last_use, Register { row, wide }));
        Some(Register { row, wide })
    }

    pub fn end_instruction(&mut self) {
        self.done += 1;
        for (_, register) in self.loans.extract_if(.., |loan| loan.0 == self.done) {
            if register.wide { &mut self.wide } else { &mut self.narrow }.push(register.row);
        }
    }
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
        const WAITS: [&str; 7] = ["call", "bar", "barrier", "shfl", "vote", "match", "redux"];
        const JUMPS: [&str; 6] = ["bra", "brx", "ret", "exit", "trap", "brkpt"];
        self.count += 1;
        // Other paths run while one waits, and before it has taken its operands.
        let waits = WAITS.contains(&instruction.opcode);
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
