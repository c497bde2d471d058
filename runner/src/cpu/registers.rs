//! The registers of a wave.
//!
//! A row holds 32 bits for each lane, and a 64-bit register fills two. Narrower values stand in
//! the low bits. A predicate is a mask at the start of its row. Literals and special registers
//! have rows too, so every operand is a register.

use std::cell::UnsafeCell;

use super::lanes::{LANES, Mask, Words, blend, by_lane, lanes_with};
use crate::ptx::Type;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Row(pub Words);

impl Row {
    pub const ZERO: Row = Row([0; LANES]);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Bank {
    /// One for all the waves of a block, which keeps it in the host's first cache. It holds what is
    /// the same in all of them, and values that live within one run of straight code. No other path
    /// can need one of those, so a write need not spare the inactive lanes.
    Common,
    Own,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Width {
    Bit,
    Narrow,
    Wide,
}

impl Width {
    pub fn of(ty: Type) -> Width {
        match ty {
            Type::PREDICATE => Width::Bit,
            _ if ty.is_wide() => Width::Wide,
            _ => Width::Narrow,
        }
    }
}

/// Only the decoder makes one, and counts its rows in those of the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register {
    pub bank: Bank,
    pub row: u32,
    pub width: Width,
}

impl Register {
    #[inline(always)]
    pub fn is_wide(self) -> bool {
        matches!(self.width, Width::Wide)
    }

    /// A small number that no other register has.
    #[inline(always)]
    pub fn number(self) -> usize {
        2 * self.row as usize + self.bank as usize
    }
}

/// A type that a register can hold. `()` stands for no operand.
///
/// # Safety
///
/// It has 0, 4 or 8 bytes, and any bits are a value.
pub unsafe trait Value: Copy + Default + PartialOrd + Send + Sync + 'static {}

macro_rules! values {
    ($($ty:ty),*) => {$(
        // SAFETY: they are such types.
        unsafe impl Value for $ty {}
    )*};
}

values!((), u32, i32, f32, u64, i64, f64);

#[derive(Default)]
pub struct Registers {
    /// By [`Bank`]. A wave has the common one only while it runs.
    banks: [Box<[UnsafeCell<Row>]>; 2],
    /// The lanes that have no thread, whose values nothing needs.
    pub vacant: Mask,
}

impl Registers {
    pub fn add_bank(&mut self, bank: Bank, rows: u32) {
        // With one to spare, any register can be taken for a wide one.
        self.banks[bank as usize] = (0..=rows).map(|_| Row::ZERO.into()).collect();
    }

    #[inline(always)]
    pub fn swap_common(&mut self, other: &mut Registers) {
        const COMMON: usize = Bank::Common as usize;
        std::mem::swap(&mut self.banks[COMMON], &mut other.banks[COMMON]);
    }

    /// The start of a register. Testing its row would take a quarter of each instruction's time.
    #[inline(always)]
    fn start<T>(&self, register: Register) -> *mut T {
        let (bank, row) = (&self.banks[register.bank as usize], register.row as usize);
        debug_assert!(size_of::<Row>() * row + size_of::<T>() <= size_of_val::<[_]>(bank));
        UnsafeCell::raw_get(bank.as_ptr()).wrapping_add(row).cast()
    }

    #[inline(always)]
    pub fn lanes<T: Value>(&self, register: Register) -> &[T; LANES] {
        // SAFETY: the banks have the program's rows, and a wave runs only with both. Any bits
        // are a value.
        unsafe { &*self.start(register) }
    }

    #[inline(always)]
    pub fn lanes_mut<T: Value>(&mut self, register: Register) -> &mut [T; LANES] {
        // SAFETY: as above.
        unsafe { &mut *self.start(register) }
    }

    /// The lanes in which a predicate holds.
    #[inline(always)]
    pub fn holds(&self, predicate: Register) -> Mask {
        // SAFETY: as above.
        unsafe { *self.start(predicate) }
    }

    #[inline(always)]
    pub fn set_holds(&mut self, predicate: Register, mask: Mask, holds: Mask) {
        // SAFETY: as above.
        unsafe { *self.start(predicate) = self.holds(predicate) & !mask | holds & mask }
    }

    /// The lanes that a write under a mask must leave as they are.
    #[inline(always)]
    pub fn spared(&self, register: Register, mask: Mask) -> Mask {
        !(mask | self.vacant) & (register.bank as Mask).wrapping_neg()
    }

    #[inline(always)]
    pub fn get(&self, register: Register, lane: usize) -> u64 {
        match register.width {
            Width::Bit => self.holds(register) >> lane & 1,
            Width::Narrow => self.lanes::<u32>(register)[lane].into(),
            Width::Wide => self.lanes::<u64>(register)[lane],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, register: Register, lane: usize, value: u64) {
        match register.width {
            Width::Bit => self.set_holds(register, 1 << lane, value << lane),
            Width::Narrow => self.lanes_mut(register)[lane] = value as u32,
            Width::Wide => self.lanes_mut(register)[lane] = value,
        }
    }

    /// Gives the lanes of a mask one value.
    #[inline(always)]
    pub fn fill(&mut self, register: Register, mask: Mask, value: u64) {
        match register.width {
            Width::Bit => self.set_holds(register, mask, (value & 1).wrapping_neg()),
            Width::Narrow => blend(self.lanes_mut(register), mask, &[value as u32; LANES]),
            Width::Wide => blend(self.lanes_mut(register), mask, &[value; LANES]),
        }
    }

    /// The low or the high 32 bits of each lane.
    #[inline(always)]
    pub fn half(&self, register: Register, half: usize) -> Words {
        match register.width {
            Width::Bit => by_lane(|lane| self.get(register, lane) as u32),
            Width::Narrow => *self.lanes(register),
            Width::Wide => {
                by_lane(|lane| (self.lanes::<u64>(register)[lane] >> (32 * half)) as u32)
            }
        }
    }

    /// The reverse of [`Registers::half`]. Only a wide register takes the high halves.
    #[inline(always)]
    pub fn set_halves(&mut self, register: Register, mask: Mask, low: &Words, high: &Words) {
        match register.width {
            Width::Bit => self.set_holds(register, mask, !lanes_with(low, 0)),
            Width::Narrow => blend(self.lanes_mut(register), mask, low),
            Width::Wide => {
                let whole = |lane: usize| u64::from(high[lane]) << 32 | u64::from(low[lane]);
                blend(self.lanes_mut(register), mask, &by_lane(whole));
            }
        }
    }
}
