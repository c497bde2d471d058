//! Gives each variable its memory or its rows.

use anyhow::{Result, bail, ensure};

use super::Decoder;
use super::operands::{Symbol, literal_bits};
use crate::cpu::finding::Array;
use crate::cpu::memory::{self, FIRST_STATIC, Region, Window};
use crate::cpu::program::{self, Preset, Slot};
use crate::cpu::registers::{Bank, Width};
use crate::cpu::storage::Storage;
use crate::ptx::{Function, Operand, Space, Variable};

const MAX_STATIC_BYTES: u64 = 2 << 30;
/// A GPU's limit for one thread.
const MAX_LOCAL_BYTES: u64 = 512 << 10;

impl<'a> Decoder<'a> {
    /// Declares the module's variables and the kernel's parameters.
    pub fn declare_module(
        &mut self,
        kernel: &'a Function<'a>,
        symbols: &[(&str, usize)],
    ) -> Result<()> {
        self.add_shared(Array::DynamicShared, 0)?;
        for variable in &kernel.parameters {
            let bytes = limited(variable, variable.bytes(), MAX_LOCAL_BYTES)?;
            self.program
                .parameters
                .push(Region { array: Array::Symbol(variable.name.into()), bytes });
        }
        let mut initialised = Vec::new();
        for variable in &self.module.variables {
            if let Some(&(_, buffer)) = symbols.iter().find(|(name, _)| *name == variable.name) {
                self.define(variable.name, Symbol::Global(Window::Global(buffer).address()));
            } else {
                initialised.extend(self.reserve(variable)?.map(|index| (variable, index)));
            }
        }
        // An initialiser may hold the address of a later variable.
        for (variable, index) in initialised {
            self.initialise(variable, index)?;
        }
        for (index, variable) in kernel.parameters.iter().enumerate() {
            self.define(
                variable.name,
                Symbol::Global(Window::Global(FIRST_STATIC + index).address()),
            );
        }
        Ok(())
    }

    pub fn declare(&mut self, variable: &'a Variable<'a>) -> Result<()> {
        match self.reserve(variable)? {
            Some(index) => self.initialise(variable, index),
            None => Ok(()),
        }
    }

    pub fn declare_slots(&mut self, variables: &'a [Variable<'a>]) -> Result<Vec<Slot>> {
        let declare = |variable: &'a Variable<'a>| {
            self.declare(variable)?;
            self.slot(variable.name)
        };
        variables.iter().map(declare).collect()
    }

    pub fn slot(&mut self, name: &'a str) -> Result<Slot> {
        match self.lookup(name)? {
            Symbol::Local { address, bytes } => Ok(Slot::Memory { address, bytes }),
            _ => self.named(name, Width::Wide).map(Slot::Register),
        }
    }

    /// Returns the index of a variable in global memory.
    fn reserve(&mut self, variable: &'a Variable<'a>) -> Result<Option<usize>> {
        let array = || Array::Symbol(variable.name.into());
        let symbol = match variable.space {
            Space::Register if variable.numbered => {
                let scope = self.scopes.last_mut().expect("the module's scope");
                scope.families.push((variable.name, Width::of(variable.ty)));
                return Ok(None);
            }
            Space::Register => {
                ensure!(variable.elements == Some(1), "vector registers are not supported");
                Symbol::Register(self.allocate_for(variable.name, Width::of(variable.ty)))
            }
            Space::Shared => Symbol::UnusedShared(variable),
            Space::Local | Space::Parameter => {
                let index = self.program.locals.len();
                ensure!(index < memory::MAX_LOCAL_VARIABLES, "there are too many local variables");
                let bytes = limited(variable, variable.bytes(), MAX_LOCAL_BYTES)?;
                self.program.locals.push(Region { array: array(), bytes });
                let window = Window::Local { variable: index, depth: 0 };
                let address = self.allocate(Bank::Own, Width::Wide);
                self.program.presets.push((address, Preset::Constant(window.address())));
                self.function.locals.push((index, address));
                Symbol::Local { address, bytes }
            }
            Space::Global | Space::Constant => {
                let bytes = limited(variable, variable.bytes(), MAX_STATIC_BYTES)?;
                let may_change = variable.space == Space::Global;
                let (index, region) =
                    (self.program.variables.len(), Region { array: array(), bytes });
                let storage = Storage::new(&[], bytes as usize);
                self.program.variables.push(program::Variable { region, storage, may_change });
                let window = Window::Global(FIRST_STATIC + self.program.parameters.len() + index);
                self.define(variable.name, Symbol::Global(window.address()));
                return Ok(Some(index));
            }
        };
        self.define(variable.name, symbol);
        Ok(None)
    }

    /// Returns the variable's address in the shared space.
    pub fn shared(&mut self, variable: &Variable) -> Result<u32> {
        match variable.elements {
            None => Ok(shared_address(0)),
            Some(_) => self.add_shared(Array::Symbol(variable.name.into()), variable.bytes()),
        }
    }

    fn add_shared(&mut self, array: Array, bytes: u64) -> Result<u32> {
        let index = self.program.shared.len();
        self.program.shared.push(Region::shared(index, array, bytes)?);
        Ok(shared_address(index))
    }

    fn define(&mut self, name: &'a str, symbol: Symbol<'a>) {
        self.scopes.last_mut().expect("the module's scope").names.insert(name, symbol);
    }

    fn initialise(&mut self, variable: &'a Variable<'a>, index: usize) -> Result<()> {
        let mut bytes = Vec::new();
        for value in &variable.initial {
            let bits = match literal_bits(value, variable.ty) {
                Some(bits) => bits,
                None => self.initial_address(value)?,
            };
            bytes.extend(&bits.to_le_bytes()[..variable.ty.bytes() as usize]);
        }
        ensure!(bytes.len() as u64 <= variable.bytes(), "`{}` has too many values", variable.name);
        if !bytes.is_empty() {
            self.program.variables[index].storage = Storage::new(&bytes, variable.bytes() as usize);
        }
        Ok(())
    }

    fn initial_address(&mut self, value: &'a Operand<'a>) -> Result<u64> {
        let (name, offset) = match *value {
            Operand::Name(name) => (name, 0),
            Operand::Offset(name, offset) => (name, offset),
            Operand::Masked(mask, ref inner) if mask != 0 => {
                return Ok((self.initial_address(inner)? & mask) >> mask.trailing_zeros());
            }
            _ => bail!("an initialiser is not a constant"),
        };
        match self.lookup(name)? {
            Symbol::Global(address) => Ok(address.wrapping_add_signed(offset)),
            _ => bail!("the address of `{name}` is not a constant"),
        }
    }
}

fn shared_address(index: usize) -> u32 {
    memory::generic_to_shared(Window::Shared(index).address())
}

fn limited(variable: &Variable, bytes: u64, limit: u64) -> Result<u32> {
    ensure!(bytes <= limit, "`{}` takes {bytes} bytes, and the limit is {limit}", variable.name);
    Ok(bytes as u32)
}
