//! Our additions to PTX: `probe`, `taint` and `watch`.

use anyhow::{Result, bail};

use super::{Decoder, type_of};
use crate::cpu::program::{Op, Probe, Purpose};
use crate::cpu::registers::Width;
use crate::ptx::{Instruction, Operand, Type};

impl<'a> Decoder<'a> {
    pub fn probe(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let (purpose, rest) = match (instruction.opcode, &instruction.operands[..]) {
            ("taint", [result, value, rest @ ..]) => {
                let ty = type_of(instruction)?;
                let (result, value) = (self.result(result, ty)?, self.raw_source(value, ty)?);
                self.extend(result, value, ty);
                let is_non_finite = instruction.has("nonfinite");
                (
                    if is_non_finite {
                        Purpose::NonFinite(result)
                    } else {
                        Purpose::Undefined(result)
                    },
                    rest,
                )
            }
            ("watch", operands) => (Purpose::Watch, operands),
            (_, operands) => (Purpose::Check, operands),
        };
        let [Operand::Integer(number), condition, shown @ ..] = rest else {
            bail!("expected a number and a condition")
        };
        let condition = self.raw_source(condition, Type::PREDICATE)?;
        let shown = shown.iter().map(|operand| match *operand {
            Operand::Name(name) => self.register(name, Width::Wide),
            Operand::Single(_) => self.raw_source(operand, Type::F32),
            _ => self.raw_source(operand, Type::U64),
        });
        let shown = shown.collect::<Result<_>>()?;
        self.emit(Op::Probe(Box::new(Probe {
            number: *number as usize,
            purpose,
            condition,
            shown,
        })));
        Ok(())
    }
}
