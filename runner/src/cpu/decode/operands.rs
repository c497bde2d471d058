//! From operands to registers.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::{Decoder, operand};
use crate::cpu::compute::{each_lane, logic, map1, map2};
use crate::cpu::program::{Preset, Slot, Stage};
use crate::cpu::registers::{Bank, Register, Width};
use crate::cpu::rounding::{Exact, Rounding};
use crate::ptx::{Instruction, Operand, Type, Variable};

#[derive(Default)]
pub struct Scope<'a> {
    pub names: FxHashMap<&'a str, Symbol<'a>>,
    /// Families such as `%r<9>`. A member gets rows at its first use.
    pub families: Vec<(&'a str, Width)>,
    pub labels: FxHashMap<&'a str, usize>,
    pub tables: FxHashMap<&'a str, &'a [Operand<'a>]>,
}

#[derive(Clone, Copy)]
pub enum Symbol<'a> {
    Register(Register),
    Special(Preset),
    /// A generic address.
    Global(u64),
    /// An address in the shared space.
    Shared(u32),
    /// A shared variable that nothing has used yet.
    UnusedShared(&'a Variable<'a>),
    Local {
        address: Register,
        bytes: u32,
    },
}

impl<'a> Decoder<'a> {
    pub fn allocate(&mut self, bank: Bank, width: Width) -> Register {
        let rows = &mut self.program.rows[bank as usize];
        let register = Register { bank, row: *rows, width };
        *rows += 1 + u32::from(register.is_wide());
        self.function.registers.extend((bank == Bank::Own).then_some(Slot::Register(register)));
        register
    }

    /// For a declared register, which keeps its rows.
    pub fn allocate_for(&mut self, name: &str, width: Width) -> Register {
        self.allocate(self.stages.of_register(name).map_or(Bank::Own, bank_for), width)
    }

    fn lend_or_allocate(&mut self, name: &'a str, width: Width) -> Register {
        if self.stages.of_register(name).is_some() || !self.pool.may_lend(name) {
            return self.allocate_for(name, width);
        }
        let register =
            self.pool.take(name, width).unwrap_or_else(|| self.allocate(Bank::Common, width));
        self.pool.lend(name, register);
        register
    }

    pub fn scratch(&mut self, width: Width) -> Register {
        if self.waits {
            return self.allocate(Bank::Own, width);
        }
        if self.scratch_used == self.scratch.len() {
            let fresh = self.allocate(Bank::Common, Width::Wide);
            self.scratch.push(fresh);
        }
        self.scratch_used += 1;
        Register { width, ..self.scratch[self.scratch_used - 1] }
    }

    pub fn constant(&mut self, bits: u64, width: Width) -> Register {
        self.preset(Preset::Constant(bits), width)
    }

    fn preset(&mut self, preset: Preset, width: Width) -> Register {
        if let Some(&known) = self.presets.get(&(preset, width)) {
            return known;
        }
        let register = self.allocate(bank_for(preset.stage()), width);
        self.program.presets.push((register, preset));
        self.presets.insert((preset, width), register);
        register
    }

    pub fn lookup(&mut self, name: &'a str) -> Result<Symbol<'a>> {
        let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
        for depth in (0..self.scopes.len()).rev() {
            let scope = &self.scopes[depth];
            let symbol = match scope.names.get(name) {
                Some(&Symbol::UnusedShared(variable)) => Symbol::Shared(self.shared(variable)?),
                Some(&symbol) => return Ok(symbol),
                None => match scope.families.iter().find(|(prefix, _)| *prefix == family) {
                    Some(&(_, width)) => Symbol::Register(self.lend_or_allocate(name, width)),
                    None => continue,
                },
            };
            self.scopes[depth].names.insert(name, symbol);
            return Ok(symbol);
        }
        let special = special(name, self.program.warp_size());
        special.map(Symbol::Special).with_context(|| format!("`{name}` is unknown"))
    }

    /// `width` is for a name that has none of its own.
    pub fn register(&mut self, name: &'a str, width: Width) -> Result<Register> {
        if name == "_" {
            return Ok(self.scratch(width));
        }
        match self.lookup(name)? {
            Symbol::Register(register) => Ok(register),
            _ => bail!("`{name}` is not a register"),
        }
    }

    pub fn predicate(&mut self, name: &'a str) -> Result<Register> {
        holding(self.register(name, Width::Bit)?, Type::PREDICATE)
    }

    /// A register's value or a variable's address. `width` is as above.
    pub fn named(&mut self, name: &'a str, width: Width) -> Result<Register> {
        Ok(match self.lookup(name)? {
            Symbol::Register(register) | Symbol::Local { address: register, .. } => register,
            Symbol::Special(preset) => self.preset(preset, width),
            Symbol::Global(address) => self.constant(address, width),
            Symbol::Shared(address) => self.constant(address.into(), width),
            Symbol::UnusedShared(_) => unreachable!("`lookup` places a shared variable"),
        })
    }

    pub fn label(&self, operand: &Operand) -> Result<usize> {
        let Operand::Name(name) = operand else { bail!("expected a label") };
        let label = self.scopes.iter().rev().find_map(|scope| scope.labels.get(name));
        label.copied().with_context(|| format!("there is no label `{name}`"))
    }

    /// The register that holds an operand, at its full width.
    pub fn whole_source(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        let width = Width::of(ty);
        let register = match *operand {
            Operand::Name(name) => self.named(name, width)?,
            Operand::Offset(name, offset) => {
                let (base, sum) = (self.named(name, Width::Wide)?, self.scratch(Width::Wide));
                ensure!(base.is_wide(), "`{name}` is not an address");
                let offset = self.constant(offset as u64, Width::Wide);
                self.compute(map2([sum, base, offset], u64::wrapping_add));
                sum
            }
            Operand::Not(name) => {
                let (predicate, negated) = (self.predicate(name)?, self.scratch(Width::Bit));
                self.compute(logic([negated, predicate, predicate], |a, _| !a));
                negated
            }
            _ => self.constant(literal_bits(operand, ty).context("expected a value")?, width),
        };
        holding(register, ty)
    }

    /// An operand's bits. Above a narrow type's they are undefined.
    pub fn raw_source(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        let register = self.whole_source(operand, ty)?;
        if register.width == Width::of(ty) {
            return Ok(register);
        }
        let low = self.scratch(Width::Narrow);
        self.extend(low, register, Type::U32);
        Ok(low)
    }

    /// An operand's value, with a narrow integer extended to 32 bits.
    pub fn source(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        let register = self.raw_source(operand, ty)?;
        if ty.bits >= 32 {
            return Ok(register);
        }
        let extended = self.scratch(Width::Narrow);
        self.extend(extended, register, ty);
        Ok(extended)
    }

    /// The register that an instruction writes, at its full width.
    pub fn whole_result(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        let (Operand::Name(name) | Operand::Pair(name, _)) = *operand else {
            bail!("the result is not a register")
        };
        holding(self.register(name, Width::of(ty))?, ty)
    }

    pub fn result(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        let register = self.whole_result(operand, ty)?;
        ensure!(register.width == Width::of(ty), "a register is too wide");
        Ok(register)
    }

    /// The predicate of `%r|%p`.
    pub fn second_result(&mut self, operand: &'a Operand<'a>) -> Result<Register> {
        self.predicate(if let Operand::Pair(_, name) = operand { name } else { "_" })
    }

    /// The result and the sources of an instruction, given their types.
    pub fn registers<const N: usize>(
        &mut self,
        instruction: &'a Instruction<'a>,
        types: [Type; N],
    ) -> Result<[Register; N]> {
        let mut registers = [self.result(operand(instruction, 0)?, types[0])?; N];
        for index in 1..N {
            registers[index] = self.source(operand(instruction, index)?, types[index])?;
        }
        Ok(registers)
    }

    /// Decodes an instruction that is computed one lane at a time, from its sources' bits.
    pub fn scalar<const N: usize>(
        &mut self,
        instruction: &'a Instruction<'a>,
        types: [Type; N],
        f: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
    ) -> Result<()> {
        let registers = self.registers(instruction, types)?;
        self.compute(each_lane(registers[0], registers[1..].to_vec(), Box::new(f)));
        Ok(())
    }

    /// Copies a value of type `ty`, and extends it to the width of `into`.
    pub fn extend(&mut self, into: Register, from: Register, ty: Type) {
        let (both, unused) = ([into, from], 32_u32.saturating_sub(ty.bits));
        let signed = move |a: u32| (a << unused).cast_signed() >> unused;
        let unsigned = move |a: u32| a << unused >> unused;
        let is_whole = into.width == Width::of(ty) && into.width == from.width && unused == 0;
        self.compute(match (into.is_wide(), from.is_wide(), ty.is_signed()) {
            _ if is_whole && into == from => return,
            _ if into.width == Width::Bit => logic([into, from, from], |a, _| a),
            (true, ..) if is_whole => map1(both, |a: u64| a),
            (false, ..) if is_whole => map1(both, |a: u32| a),
            (true, true, true) => map1(both, move |a: u64| i64::from(signed(a as u32))),
            (true, true, false) => map1(both, move |a: u64| u64::from(unsigned(a as u32))),
            (true, false, true) => map1(both, move |a| i64::from(signed(a))),
            (true, false, false) => map1(both, move |a| u64::from(unsigned(a))),
            (false, true, true) => map1(both, move |a: u64| signed(a as u32)),
            (false, true, false) => map1(both, move |a: u64| unsigned(a as u32)),
            (false, false, true) => map1(both, signed),
            (false, false, false) => map1(both, unsigned),
        });
    }
}

fn bank_for(stage: Stage) -> Bank {
    if stage == Stage::Wave { Bank::Own } else { Bank::Common }
}

pub fn special(name: &str, warp_size: usize) -> Option<Preset> {
    let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
    Some(match name {
        "%tid" => Preset::ThreadIndex(axis),
        "%ctaid" => Preset::BlockIndex(axis),
        "%ntid" => Preset::BlockSize(axis),
        "%nctaid" => Preset::GridSize(axis),
        "%laneid" => Preset::Lane,
        "%warpid" => Preset::Warp,
        "WARP_SZ" => Preset::Constant(warp_size as u64),
        "%nwarpid" => Preset::Constant(32),
        "%smid" | "%gridid" => Preset::Constant(0),
        "%nsmid" => Preset::Constant(1),
        "%dynamic_smem_size" => Preset::DynamicSharedBytes,
        "%lanemask_lt" => Preset::LaneMask([true, false, false]),
        "%lanemask_le" => Preset::LaneMask([true, true, false]),
        "%lanemask_eq" => Preset::LaneMask([false, true, false]),
        "%lanemask_ge" => Preset::LaneMask([false, true, true]),
        "%lanemask_gt" => Preset::LaneMask([false, false, true]),
        _ => return None,
    })
}

fn holding(register: Register, ty: Type) -> Result<Register> {
    ensure!(register.is_wide() || !ty.is_wide(), "a register is too narrow");
    ensure!(
        (register.width == Width::Bit) == (ty == Type::PREDICATE),
        "a register has the wrong type"
    );
    Ok(register)
}

pub fn literal_bits(operand: &Operand, ty: Type) -> Option<u64> {
    let float = |value: f64| Exact::from(value).round(ty, Rounding::Nearest);
    Some(match *operand {
        Operand::Integer(value) if ty == Type::PREDICATE => u64::from(value != 0),
        Operand::Integer(value) if ty.is_float() => float(value as f64),
        Operand::Integer(value) => value as u64,
        Operand::Single(value) if ty.bits == 32 => value.to_bits().into(),
        Operand::Single(value) => float(value.into()),
        Operand::Double(value) => float(value),
        _ => return None,
    })
}
