//! Loads, stores, atomic operations and address conversions.

use anyhow::{Result, bail, ensure};
use smallvec::SmallVec;

use super::float::Arithmetic;
use super::operands::Symbol;
use super::{Decoder, operand, type_of, unsupported};
use crate::cpu::finding::Access;
use crate::cpu::lanes::{Register, Scalar};
use crate::cpu::memory::{self, FIRST_STATIC, Window};
use crate::cpu::program::{AddressSpace, Manner, Op, Preset, Scope, Strength, Transfer, Update};
use crate::cpu::rounding::Exact;
use crate::ptx::{Instruction, Operand, Type};

impl<'a> Decoder<'a> {
    pub fn load_or_store(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let ty = type_of(instruction)?;
        let (access, address, data) = match instruction.opcode {
            "st" => (Access::Write, 0, 1),
            _ => (Access::Read, 1, 0),
        };
        let elements = match operand(instruction, data)? {
            Operand::List(elements) => &elements[..],
            element => std::slice::from_ref(element),
        };
        ensure!(matches!(elements.len(), 1 | 2 | 4 | 8), "a vector has 2, 4 or 8 elements");
        let register = |element| match access {
            Access::Write => self.raw_source(element, ty),
            _ => self.whole_result(element, ty),
        };
        let registers = elements.iter().map(register).collect::<Result<Vec<_>>>()?;
        let transfer = self.transfer(instruction, access, address, &registers, ty)?;
        if let Some(offset) = self.parameter_offset(instruction, &transfer)? {
            self.load_parameter(offset, &registers, ty);
            return Ok(());
        }
        self.emit_ordered(instruction, transfer);
        for register in registers {
            if access == Access::Read && ty.bits < if register.wide { 64 } else { 32 } {
                self.extend(register, register, ty);
            }
        }
        Ok(())
    }

    /// The index and the offset of a load from the kernel's parameters, which is the same in all threads.
    fn parameter_offset(
        &mut self,
        instruction: &'a Instruction<'a>,
        transfer: &Transfer,
    ) -> Result<Option<(usize, usize)>> {
        if transfer.manner.access == Access::Read
            && instruction.has("param")
            && let Operand::Address(address) = operand(instruction, 1)?
            && let Operand::Name(name) | Operand::Offset(name, _) = **address
            && let Symbol::Global(address) = self.lookup(name)?
            && let Some(Window::Global(index)) = Window::of_key(memory::key_of(address))
            && let Some(index) = index.checked_sub(FIRST_STATIC)
            && let Some(parameter) = self.program.parameters.get(index)
            && let Ok(offset) = u32::try_from(transfer.offset)
            && offset.is_multiple_of(transfer.bytes())
            && offset.saturating_add(transfer.bytes()) <= parameter.bytes
        {
            return Ok(Some((index, offset as usize)));
        }
        Ok(None)
    }

    fn load_parameter(&mut self, (index, start): (usize, usize), into: &[Register], ty: Type) {
        for (&register, offset) in into.iter().zip((start..).step_by(ty.bytes() as usize)) {
            let value = self.allocate(ty.is_wide());
            for (row, offset) in value.rows().zip([offset, offset + 4]) {
                let bytes = ty.bytes().min(4);
                self.program.presets.push((row, Preset::Parameter { index, offset, bytes }));
            }
            self.extend(register, value, ty);
        }
    }

    pub fn atomic(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let ty = type_of(instruction)?;
        let (result, address) = match instruction.opcode {
            "red" => (self.scratch(true), 0),
            _ => (self.result(operand(instruction, 0)?, ty)?, 1),
        };
        let first = self.source(operand(instruction, address + 1)?, ty)?;
        let second = match instruction.has("cas") {
            true => self.source(operand(instruction, address + 2)?, ty)?,
            false => first,
        };
        let (apply, adds) =
            (combination(instruction, ty)?, instruction.has("add") && !ty.is_float());
        let mut transfer = self.transfer(instruction, Access::Atomic, address, &[result], ty)?;
        transfer.update = Some(Update { operands: [first, second], apply, adds });
        self.emit_ordered(instruction, transfer);
        Ok(())
    }

    fn transfer(
        &mut self,
        instruction: &'a Instruction<'a>,
        access: Access,
        address: usize,
        data: &[Register],
        ty: Type,
    ) -> Result<Transfer> {
        let mut space = space_of(instruction);
        let Operand::Address(address) = operand(instruction, address)? else {
            bail!("expected an address")
        };
        let (name, offset) = match **address {
            Operand::Name(name) => (Some(name), 0),
            Operand::Offset(name, offset) => (Some(name), offset),
            Operand::Integer(address) => (None, address),
            _ => bail!("expected an address"),
        };
        let base = match name {
            Some(name) => {
                if let Symbol::Shared(_) = self.lookup(name)? {
                    space = AddressSpace::Shared;
                }
                self.named(name)?
            }
            None => self.constant(0),
        };
        ensure!(base.wide || space == AddressSpace::Shared, "the address needs 64 bits");
        let rows = |register: &Register| register.row..=register.row + usize::from(ty.is_wide());
        let parts: SmallVec<_> = data.iter().flat_map(rows).collect();
        let is_ordered = ["relaxed", "acquire", "release"].iter().any(|it| instruction.has(it));
        let strength = if access == Access::Atomic || is_ordered {
            Strength::Atomic(scope_of(instruction))
        } else if instruction.has("volatile") {
            Strength::Volatile
        } else {
            Strength::Weak
        };
        let (result, compares) = (self.uses.of_result(instruction), instruction.has("cas"));
        let replaces = compares || instruction.has("exch");
        let manner = Manner { access, strength, result, replaces, compares };
        self.program.transfers.push(self.location);
        Ok(Transfer {
            number: self.program.transfers.len() - 1,
            is_plain_word: strength == Strength::Weak && ty.bytes() == 4 && parts.len() == 1,
            manner,
            space,
            base,
            offset,
            parts,
            part_bytes: ty.bytes().min(4),
            is_wide: ty.is_wide(),
            update: None,
            finds_unset: self.module.is_probed && !instruction.has("param"),
            is_copy: instruction.has("copy"),
        })
    }

    fn emit_ordered(&mut self, instruction: &Instruction, transfer: Transfer) {
        if instruction.has("release") || instruction.has("acq_rel") {
            self.emit(Op::Fence(scope_of(instruction)));
        }
        self.emit(Op::Memory(Box::new(transfer)));
    }

    pub fn address_conversion(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let is_shared = instruction.has("shared");
        if instruction.opcode == "isspacep" {
            let wanted = (is_shared, instruction.has("local"));
            return self.scalar(instruction, [Type::PREDICATE, Type::U64], move |[address, ..]| {
                let window = Window::of_key(memory::key_of(address));
                let is_local = matches!(window, Some(Window::Local { .. }));
                u64::from(wanted == (matches!(window, Some(Window::Shared(_))), is_local))
            });
        }
        let ty = type_of(instruction)?;
        if !is_shared {
            self.mov(instruction)
        } else if instruction.has("to") {
            self.scalar(instruction, [ty, ty], |[a, ..]| memory::generic_to_shared(a).into())
        } else {
            self.scalar(instruction, [ty, Type::U32], |[a, ..]| memory::shared_to_generic(a as u32))
        }
    }
}

pub fn scope_of(instruction: &Instruction) -> Scope {
    if instruction.has("cta") { Scope::Block } else { Scope::Device }
}

fn space_of(instruction: &Instruction) -> AddressSpace {
    let named = instruction.modifiers.iter().find_map(|modifier| match *modifier {
        "global" => Some(AddressSpace::Global),
        "shared" => Some(AddressSpace::Shared),
        "local" | "const" | "param" => Some(AddressSpace::Unshared),
        _ => None,
    });
    named.unwrap_or(AddressSpace::Generic)
}

/// The operation that `atom`, `red` or `redux` names, from the old value and the operands.
pub fn combination(instruction: &Instruction, ty: Type) -> Result<Scalar> {
    let is_less = move |a, b| match ty.is_signed() {
        true => (ty.extend(a) as i64) < ty.extend(b) as i64,
        false => a < b,
    };
    for modifier in &instruction.modifiers {
        return Ok(match *modifier {
            "add" if ty == Type::F32 => Box::new(|[a, b, ..]| {
                (f32::from_bits(a as u32) + f32::from_bits(b as u32)).to_bits().into()
            }),
            "add" if ty == Type::F64 => {
                Box::new(|[a, b, ..]| (f64::from_bits(a) + f64::from_bits(b)).to_bits())
            }
            "add" if ty.is_float() => {
                Arithmetic::of(instruction, ty).lift(|[a, b, _]| Exact::sum(a, b))
            }
            "exch" => Box::new(|[_, b, ..]| b),
            _ if ty.is_float() => continue,
            "add" => Box::new(|[a, b, ..]| a.wrapping_add(b)),
            "and" => Box::new(|[a, b, ..]| a & b),
            "or" => Box::new(|[a, b, ..]| a | b),
            "xor" => Box::new(|[a, b, ..]| a ^ b),
            "min" => Box::new(move |[a, b, ..]| if is_less(b, a) { b } else { a }),
            "max" => Box::new(move |[a, b, ..]| if is_less(a, b) { b } else { a }),
            "inc" => Box::new(|[a, b, ..]| if a >= b { 0 } else { a + 1 }),
            "dec" => Box::new(|[a, b, ..]| if a == 0 || a > b { b } else { a - 1 }),
            "cas" => Box::new(|[a, b, c, _]| if a == b { c } else { a }),
            _ => continue,
        });
    }
    unsupported()
}
