//! Branches, calls, barriers and warp-level instructions.

use anyhow::{Context, Result, bail};

use super::transfer::combination;
use super::{Decoder, operand, type_of, unsupported};
use crate::cpu::program::{
    Barrier, Call, Callee, Collective, Exchange, Op, Reduction, Shuffle, Slot, Vote,
};
use crate::ptx::{Instruction, Operand, Type};

impl<'a> Decoder<'a> {
    pub fn flow(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let op = match instruction.opcode {
            "bra" => Op::Branch(self.label(operand(instruction, 0)?)?),
            "brx" => {
                let index = self.source(operand(instruction, 0)?, Type::U32)?;
                let Operand::Name(name) = operand(instruction, 1)? else { return unsupported() };
                let table = self.scopes.iter().rev().find_map(|scope| scope.tables.get(name));
                let labels = table.context("the targets are missing")?.iter();
                Op::BranchTable(index, labels.map(|l| self.label(l)).collect::<Result<_>>()?)
            }
            "call" => Op::Call(Box::new(self.call(instruction)?)),
            "ret" => self.return_op(),
            "exit" => Op::Exit,
            _ => Op::Trap,
        };
        self.emit(op);
        Ok(())
    }

    pub fn return_op(&self) -> Op {
        let is_kernel = self.program.functions.is_empty();
        if is_kernel { Op::Exit } else { Op::Return }
    }

    fn call(&mut self, instruction: &'a Instruction<'a>) -> Result<Call> {
        use Operand::{List, Name};
        let (results, name, arguments) = match &instruction.operands[..] {
            [List(results), Name(name), List(arguments)] => (&results[..], name, &arguments[..]),
            [List(results), Name(name)] => (&results[..], name, &[][..]),
            [Name(name), List(arguments)] => (&[][..], name, &arguments[..]),
            [Name(name)] => (&[][..], name, &[][..]),
            _ => bail!("calls through a pointer are not supported"),
        };
        let defined = self.module.functions.iter().find(|f| f.name == *name && !f.is_entry);
        let callee = match (defined, *name) {
            (Some(function), _) => {
                let known = self.queue.iter().position(|known| std::ptr::eq(*known, function));
                Callee::Function(known.unwrap_or_else(|| {
                    self.queue.push(function);
                    self.queue.len() - 1
                }))
            }
            (None, "vprintf") => Callee::Printf,
            (None, "__assertfail") => Callee::AssertFail,
            (None, "malloc") => Callee::Malloc,
            (None, "free") => Callee::Free,
            (None, _) => bail!("`{name}` has no body"),
        };
        Ok(Call { callee, arguments: self.slots(arguments)?, results: self.slots(results)? })
    }

    fn slots(&mut self, operands: &'a [Operand<'a>]) -> Result<Vec<Slot>> {
        let slot = |operand: &'a Operand<'a>| match operand {
            Operand::Name(name) => self.slot(name),
            Operand::Single(_) => self.source(operand, Type::F32).map(Slot::Register),
            _ => self.source(operand, Type::U64).map(Slot::Register),
        };
        operands.iter().map(slot).collect()
    }

    pub fn barrier(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        if instruction.has("warp") {
            return self.collective(instruction);
        }
        let reduction = match &instruction.operands[..] {
            [_] if instruction.has("sync") => None,
            [result, _, predicate] if instruction.has("red") => {
                Some(self.reduction(instruction, result, predicate)?)
            }
            _ => bail!("barriers for part of a block are not supported"),
        };
        let orders = ["skips_shared", "skips_global"].map(|it| !instruction.has(it));
        self.emit(Op::Barrier(Barrier { reduction, orders }));
        Ok(())
    }

    fn reduction(
        &mut self,
        instruction: &Instruction,
        result: &'a Operand<'a>,
        predicate: &'a Operand<'a>,
    ) -> Result<Reduction> {
        let vote = instruction.modifiers.iter().find_map(|modifier| match *modifier {
            "all" | "and" => Some(Vote::All),
            "any" | "or" => Some(Vote::Any),
            "uni" => Some(Vote::Uniform),
            "popc" => Some(Vote::Count),
            "ballot" => Some(Vote::Ballot),
            _ => None,
        });
        let ty = match vote {
            Some(Vote::Ballot) => self.mask_type(),
            Some(Vote::Count) => Type::U32,
            _ => Type::PREDICATE,
        };
        Ok(Reduction {
            vote: vote.map_or_else(unsupported, Ok)?,
            result: self.result(result, ty)?,
            predicate: self.source(predicate, Type::PREDICATE)?,
        })
    }

    pub fn mask_type(&self) -> Type {
        if self.module.has_wide_warps { Type::U64 } else { Type::U32 }
    }

    pub fn collective(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let first = operand(instruction, 0)?;
        let exchange = match instruction.opcode {
            "shfl" => {
                let mode = instruction.modifiers.iter().find_map(|modifier| match *modifier {
                    "up" => Some(Shuffle::Up),
                    "down" => Some(Shuffle::Down),
                    "bfly" => Some(Shuffle::Butterfly),
                    "idx" => Some(Shuffle::Index),
                    _ => None,
                });
                let [result, value, lane, clamp] = self.registers(instruction, [Type::U32; 4])?;
                let (mode, valid) =
                    (mode.map_or_else(unsupported, Ok)?, self.second_result(first)?);
                Exchange::Shuffle { mode, result, valid, value, lane, clamp }
            }
            "vote" => {
                Exchange::Vote(self.reduction(instruction, first, operand(instruction, 1)?)?)
            }
            "match" => {
                let [result, value] =
                    self.registers(instruction, [self.mask_type(), type_of(instruction)?])?;
                let agree = self.second_result(first)?;
                Exchange::Match { all: instruction.has("all"), result, agree, value }
            }
            "redux" => {
                let ty = type_of(instruction)?;
                let [result, value] = self.registers(instruction, [ty; 2])?;
                Exchange::Reduce { result, value, combine: combination(instruction, ty)? }
            }
            _ => Exchange::Synchronise,
        };
        let members = match instruction.operands.last().filter(|_| instruction.has("sync")) {
            Some(members) => Some(self.source(members, self.mask_type())?),
            None => None,
        };
        self.emit(Op::Collective(Box::new(Collective { members, exchange })));
        Ok(())
    }
}
