//! Loads, stores, atomic operations and address conversions.

use anyhow::{Result, bail, ensure};

use super::float::Arithmetic;
use super::operands::Symbol;
use super::{Decoder, operand, type_of, unsupported};
use crate::cpu::compute::Scalar;
use crate::cpu::finding::Access;
use crate::cpu::memory::{self, FIRST_STATIC, Window};
use crate::cpu::program::{Early, Guard, Op};
use crate::cpu::registers::{Bank, Register, Width};
use crate::cpu::rounding::Exact;
use crate::cpu::transfer::{AddressSpace, Manner, Scope, Strength, Transfer, Update};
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
        ensure!(ty != Type::PREDICATE, "a predicate has no place in memory");
        ensure!(matches!(elements.len(), 1 | 2 | 4 | 8), "a vector has 2, 4 or 8 elements");
        let register = |element| match access {
            Access::Write => self.whole_source(element, ty),
            _ => self.whole_result(element, ty),
        };
        let registers = elements.iter().map(register).collect::<Result<Vec<_>>>()?;
        let transfer = self.transfer(instruction, access, address, &registers, ty)?;
        match self.stage {
            Some(stage) => {
                let is_settled = self.allocate(Bank::Common, Width::Bit);
                if !self.is_within_parameter(instruction, &transfer)? {
                    let spare: Vec<_> = registers.iter().map(|it| self.scratch(it.width)).collect();
                    let again = self.transfer(instruction, access, address, &spare, ty)?;
                    self.guard = Some(Guard { predicate: is_settled, negated: true });
                    self.emit(Op::Memory(again.into()));
                }
                let early = Early::Load { transfer: transfer.into(), is_settled };
                self.program.early[stage as usize].push(early);
            }
            None => self.emit_ordered(instruction, transfer),
        }
        for register in registers.into_iter().filter(|_| access == Access::Read && ty.is_signed()) {
            self.extend(register, register, ty);
        }
        Ok(())
    }

    /// Such a load cannot go wrong.
    fn is_within_parameter(
        &mut self,
        instruction: &'a Instruction<'a>,
        load: &Transfer,
    ) -> Result<bool> {
        if let Operand::Address(address) = operand(instruction, 1)?
            && let Operand::Name(name) | Operand::Offset(name, _) = **address
            && let Symbol::Global(address) = self.lookup(name)?
            && let Some(Window::Global(index)) = Window::of_key(memory::key_of(address))
            && let Some(index) = index.checked_sub(FIRST_STATIC)
            && let Some(parameter) = self.program.parameters.get(index)
            && let Ok(offset) = u32::try_from(load.offset)
        {
            let end = offset.saturating_add(load.bytes());
            return Ok(offset.is_multiple_of(load.bytes()) && end <= parameter.bytes);
        }
        Ok(false)
    }

    pub fn atomic(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        let ty = type_of(instruction)?;
        let (result, address) = match instruction.opcode {
            "red" => (self.scratch(Width::of(ty)), 0),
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
                self.named(
                    name,
                    if space == AddressSpace::Shared { Width::Narrow } else { Width::Wide },
                )?
            }
            None => self.constant(0, Width::Wide),
        };
        ensure!(base.is_wide() || space == AddressSpace::Shared, "the address needs 64 bits");
        let is_ordered = ["relaxed", "acquire", "release"].iter().any(|it| instruction.has(it));
        // Much code frees a lock with a fence and a plain store, which no GPU reorders.
        let frees_lock = self.stage.is_none()
            && std::mem::take(&mut self.follows_fence)
            && self.uses.takes_lock
            && access == Access::Write
            && !ty.is_float();
        let strength = if access == Access::Atomic || is_ordered {
            Strength::Atomic(scope_of(instruction))
        } else if instruction.has("volatile") || frees_lock {
            Strength::Volatile
        } else {
            Strength::Weak
        };
        let (result, compares) = (self.uses.of_result(instruction), instruction.has("cas"));
        let replaces = compares || instruction.has("exch");
        let manner = Manner { access, strength, result, replaces, compares };
        self.program.transfers.push(self.location);
        let is_simple = strength == Strength::Weak
            && matches!(*data, [only] if only != base && ty.bytes() == 4 << u32::from(only.is_wide()))
            && base.is_wide() == (space != AddressSpace::Shared)
            && !instruction.has("local");
        Ok(Transfer {
            is_simple,
            number: self.program.transfers.len() - 1,
            manner,
            space,
            base,
            offset,
            elements: data.into(),
            element_bytes: ty.bytes(),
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
