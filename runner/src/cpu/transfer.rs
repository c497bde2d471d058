//! Loads, stores and atomic operations, decoded.

use smallvec::SmallVec;

use super::compute::Scalar;
use super::finding::Access;
use super::memory;
use super::registers::{Register, Registers};

/// A load, a store or an atomic operation.
pub struct Transfer {
    pub number: usize,
    pub manner: Manner,
    pub space: AddressSpace,
    pub base: Register,
    pub offset: i64,
    /// The data, or an atomic operation's result. A register may be larger than its element.
    pub elements: SmallVec<[Register; 4]>,
    pub element_bytes: u32,
    /// A plain load or store of one whole register, other than the base, which is of its space's width.
    pub is_simple: bool,
    pub update: Option<Update>,
    /// What it reads of a thread's own memory is undefined unless that was written.
    pub finds_unset: bool,
    /// It stores part of an object that is copied whole, set or not.
    pub is_copy: bool,
}

impl Transfer {
    #[inline(always)]
    pub fn bytes(&self) -> u32 {
        self.element_bytes * self.elements.len() as u32
    }

    /// Each with its distance from the address.
    #[inline(always)]
    pub fn placed_elements(&self) -> impl Iterator<Item = (usize, Register)> {
        let bytes = self.element_bytes as usize;
        self.elements.iter().enumerate().map(move |(index, &it)| (index * bytes, it))
    }

    /// A lane's generic address.
    #[inline(always)]
    pub fn address(&self, registers: &Registers, lane: usize) -> u64 {
        let address = registers.get(self.base, lane).wrapping_add_signed(self.offset);
        match self.space {
            AddressSpace::Shared => memory::shared_to_generic(address as u32),
            _ => address,
        }
    }

    #[inline(always)]
    pub fn is_strong(&self) -> bool {
        self.manner.strength != Strength::Weak
    }
}

/// What decides whether an access may meet another.
#[derive(Clone, Copy)]
pub struct Manner {
    pub access: Access,
    pub strength: Strength,
    pub result: Use,
    /// An exchange, or a compare-and-swap.
    pub replaces: bool,
    pub compares: bool,
}

impl Manner {
    /// What was there matters to it.
    #[inline(always)]
    pub fn reads(self) -> bool {
        let only_exchanges = self.replaces && !self.compares && self.result == Use::None;
        self.access != Access::Write && !only_exchanges
    }

    /// The thread learns from it what another has done, as from a flag or a counter.
    pub fn observes(self) -> bool {
        match self.strength {
            Strength::Weak => false,
            Strength::Volatile => self.result == Use::Tested,
            Strength::Atomic(_) => self.result != Use::None,
        }
    }

    /// A loop of compare-and-swap starts from a plain read, and checks what that gave.
    pub fn starts_swap(self, other: Manner) -> bool {
        self.access == Access::Read && self.result == Use::Tested && other.compares
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    Weak,
    Volatile,
    /// Relaxed, acquiring and releasing loads and stores too.
    Atomic(Scope),
}

/// What becomes of a value that is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    None,
    Data,
    /// It is compared with something.
    Tested,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressSpace {
    Generic,
    Global,
    Shared,
    /// Local memory, constant memory and parameters, where threads cannot race.
    Unshared,
}

pub struct Update {
    pub operands: [Register; 2],
    /// From the old value and the operands to the new value.
    pub apply: Scalar,
    /// The commonest of all needs no call.
    pub adds: bool,
}

impl Update {
    /// What a lane makes of the old value.
    #[inline(always)]
    pub fn of(&self, old: u64, registers: &Registers, lane: usize) -> u64 {
        let operand = |index: usize| registers.get(self.operands[index], lane);
        match self.adds {
            true => old.wrapping_add(operand(0)),
            false => (self.apply)([old, operand(0), operand(1), 0]),
        }
    }
}

/// The threads that a fence or an atomic operation is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Block,
    Device,
}
