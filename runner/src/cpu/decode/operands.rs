//! From operands to rows.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::{Decoder, operand};
use crate::cpu::lanes::{Halves, Register, Row, each_lane, map1, map2};
use crate::cpu::program::Preset;
use crate::cpu::rounding::{Exact, Rounding};
use crate::ptx::{Instruction, Operand, Type, Variable};

#[derive(Default)]
pub struct Scope<'a> {
    pub names: FxHashMap<&'a str, Symbol<'a>>,
    /// Families such as `%r<9>`, and whether they are wide. A member gets rows at its first use.
    pub families: Vec<(&'a str, bool)>,
    pub labels: FxHashMap<&'a str, usize>,
    pub tables: FxHashMap<&'a str, &'a [Operand<'a>]>,
}

#[derive(Clone, Copy)]
pub enum Symbol<'a> {
    Register(Register),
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
    pub fn allocate(&mut self, wide: bool) -> Register {
        let row = self.program.rows;
        self.program.rows += 1 + usize::from(wide);
        Register { row, wide }
    }

    pub fn scratch(&mut self, wide: bool) -> Register {
        if self.scratch_used == self.scratch.len() {
            let fresh = self.allocate(true);
            self.scratch.push(fresh.row);
        }
        self.scratch_used += 1;
        Register { row: self.scratch[self.scratch_used - 1], wide }
    }

    /// A new wide register that starts with `bits`.
    pub fn preset_register(&mut self, bits: u64) -> Register {
        let register = self.allocate(true);
        let halves = [bits as u32, (bits >> 32) as u32].map(Preset::Constant);
        self.program.presets.extend((register.row..).zip(halves));
        register
    }

    pub fn constant(&mut self, bits: u64) -> Register {
        if !self.constants.contains_key(&bits) {
            let row = self.preset_register(bits).row;
            self.constants.insert(bits, row);
        }
        Register { row: self.constants[&bits], wide: true }
    }

    pub fn lookup(&mut self, name: &'a str) -> Result<Symbol<'a>> {
        let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
        for depth in (0..self.scopes.len()).rev() {
            let scope = &self.scopes[depth];
            let symbol = match scope.names.get(name) {
                Some(&Symbol::UnusedShared(variable)) => Symbol::Shared(self.shared(variable)?),
                Some(&symbol) => return Ok(symbol),
                None => match scope.families.iter().find(|(prefix, _)| *prefix == family) {
                    Some(&(_, wide)) => {
                        let lent = self.pool.lend(name, wide);
                        Symbol::Register(lent.unwrap_or_else(|| self.allocate(wide)))
                    }
                    None => continue,
                },
            };
            self.scopes[depth].names.insert(name, symbol);
            return Ok(symbol);
        }
        self.special(name).map(Symbol::Register).with_context(|| format!("`{name}` is unknown"))
    }

    fn special(&mut self, name: &str) -> Option<Register> {
        let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
        let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
        let preset = match name {
            "%tid" => Preset::ThreadIndex(axis),
            "%ctaid" => Preset::BlockIndex(axis),
            "%ntid" => Preset::BlockSize(axis),
            "%nctaid" => Preset::GridSize(axis),
            "%laneid" => Preset::Lane,
            "%warpid" => Preset::Warp,
            "WARP_SZ" => Preset::Constant(self.program.warp_size() as u32),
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
        };
        if !self.presets.contains_key(&preset) {
            let row = self.allocate(true).row;
            self.program.presets.push((row, preset));
            self.presets.insert(preset, row);
        }
        Some(Register { row: self.presets[&preset], wide: true })
    }

    pub fn register(&mut self, name: &'a str) -> Result<Register> {
        if name == "_" {
            return Ok(self.scratch(true));
        }
        match self.lookup(name)? {
            Symbol::Register(register) => Ok(register),
            _ => bail!("`{name}` is not a register"),
        }
    }

    /// A register's value or a variable's address.
    pub fn named(&mut self, name: &'a str) -> Result<Register> {
        Ok(match self.lookup(name)? {
            Symbol::Register(register) | Symbol::Local { address: register, .. } => register,
            Symbol::Global(address) => self.constant(address),
            Symbol::Shared(address) => self.constant(address.into()),
            Symbol::UnusedShared(_) => unreachable!("`lookup` places a shared variable"),
        })
    }

    pub fn label(&self, operand: &Operand) -> Result<usize> {
        let Operand::Name(name) = operand else { bail!("expected a label") };
        let label = self.scopes.iter().rev().find_map(|scope| scope.labels.get(name));
        label.copied().with_context(|| format!("there is no label `{name}`"))
    }

    /// An operand's bits. Above a narrow type's they are undefined.
    pub fn raw_source(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        let register = match *operand {
            Operand::Name(name) => self.named(name)?,
            Operand::Offset(name, offset) => {
                let (base, offset) = (self.named(name)?, self.constant(offset as u64));
                ensure!(base.wide, "`{name}` is not an address");
                let sum = self.scratch(true);
                self.compute(map2([sum.row, base.row, offset.row], Halves::plus));
                sum
            }
            Operand::Not(name) => {
                let (predicate, negated) = (self.register(name)?, self.scratch(false));
                self.compute(map1([negated.row, predicate.row], |p: u32| p ^ 1));
                negated
            }
            _ => self.constant(literal_bits(operand, ty).context("expected a value")?),
        };
        narrowed(register, ty)
    }

    /// An operand's value, with a narrow integer extended to 32 bits.
    pub fn source(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        let register = self.raw_source(operand, ty)?;
        if ty.bits >= 32 {
            return Ok(register);
        }
        let extended = self.scratch(false);
        self.extend(extended, register, ty);
        Ok(extended)
    }

    /// The register that an instruction writes, at its full width.
    pub fn whole_result(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        let (Operand::Name(name) | Operand::Pair(name, _)) = *operand else {
            bail!("the result is not a register")
        };
        let register = self.register(name)?;
        narrowed(register, ty).and(Ok(register))
    }

    pub fn result(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Register> {
        narrowed(self.whole_result(operand, ty)?, ty)
    }

    /// The predicate of `%r|%p`.
    pub fn second_result(&mut self, operand: &'a Operand<'a>) -> Result<Row> {
        let name = if let Operand::Pair(_, name) = operand { name } else { "_" };
        Ok(self.register(name)?.row)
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

    pub fn rows<const N: usize>(
        &mut self,
        instruction: &'a Instruction<'a>,
        types: [Type; N],
    ) -> Result<[Row; N]> {
        Ok(self.registers(instruction, types)?.map(|register| register.row))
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
        let rows = [into.row, from.row];
        let unused = 32_u32.saturating_sub(ty.bits);
        self.compute(match (into.wide, ty.is_signed()) {
            (true, _) if ty.is_wide() => map1(rows, |a: Halves| a),
            (true, true) => map1(rows, move |a: i32| {
                Halves((a << unused >> unused) as u32, (a << unused >> 31) as u32)
            }),
            (true, false) => map1(rows, move |a: u32| Halves(a << unused >> unused, 0)),
            (false, _) if unused == 0 => map1(rows, |a: u32| a),
            (false, true) => map1(rows, move |a: i32| a << unused >> unused),
            (false, false) => map1(rows, move |a: u32| a << unused >> unused),
        });
    }
}

fn narrowed(register: Register, ty: Type) -> Result<Register> {
    ensure!(register.wide || !ty.is_wide(), "a register is too narrow");
    Ok(Register { row: register.row, wide: ty.is_wide() })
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
