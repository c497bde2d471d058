//! A kernel and its callees, decoded for execution.
//!
//! The lanes with the lowest program counter run first. Callees lie before their callers and
//! loops before their exits, so lanes that diverge meet again as early as they can.

use smallvec::SmallVec;

use super::compute::{Compute, Scalar};
use super::lanes::{LANES, Mask};
use super::memory::Region;
use super::registers::Register;
use super::storage::Storage;
use super::transfer::{Scope, Transfer};
use crate::ptx::Location;

pub type Pc = usize;

/// The race detector keeps a program counter in 22 bits.
pub const MAX_INSTRUCTIONS: usize = 1 << 20;

#[derive(Default)]
pub struct Program {
    pub code: Vec<Instruction>,
    /// The kernel is first.
    pub functions: Vec<Function>,
    /// By [`Stage`]: what has been taken out of the code.
    pub early: [Vec<Early>; 3],
    /// Of each bank of registers.
    pub rows: [u32; 2],
    pub presets: Vec<(Register, Preset)>,
    pub parameters: Vec<Region>,
    pub variables: Vec<Variable>,
    /// The first stands for dynamic shared memory.
    pub shared: Vec<Region>,
    /// Local variables, and the parameters of calls.
    pub locals: Vec<Region>,
    /// Where each [`Transfer`] stands, by its number.
    pub transfers: Vec<Location>,
    /// The base-2 logarithm of the lanes of a warp.
    pub warp_bits: u32,
    /// The base-2 logarithm of the bytes that share a history, in global and in shared memory.
    pub global_granule: u32,
    pub shared_granule: u32,
    /// Some volatile variable is a flag that threads test.
    pub has_flags: bool,
    /// It may make undefined values, and its instructions have a [`Flow`].
    pub follows_values: bool,
    /// Its blocks wait for each other.
    pub spans_grid: bool,
}

impl Program {
    #[inline(always)]
    pub fn warp_size(&self) -> usize {
        1 << self.warp_bits
    }

    #[inline(always)]
    pub fn warp_of(&self, thread: usize) -> usize {
        thread >> self.warp_bits
    }

    /// The first lane of each warp that has lanes in a wave's mask, and those lanes.
    #[inline(always)]
    pub fn warps_in(&self, mask: Mask) -> impl Iterator<Item = (usize, Mask)> + use<> {
        let (size, all) = (self.warp_size(), Mask::MAX >> (LANES - self.warp_size()));
        let warps = (0..LANES).step_by(size).map(move |first| (first, mask & all << first));
        warps.filter(|&(_, lanes)| lanes != 0)
    }
}

/// A variable in global or constant memory that no buffer holds.
pub struct Variable {
    pub region: Region,
    pub storage: Storage,
    pub may_change: bool,
}

#[derive(Default)]
pub struct Function {
    pub entry: Pc,
    /// Those in a wave's own bank.
    pub registers: Vec<Slot>,
    /// Each local variable, with the register that holds its address.
    pub locals: Vec<(usize, Register)>,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
}

/// Where an argument or a result is passed.
#[derive(Clone, Copy)]
pub enum Slot {
    Register(Register),
    Memory { address: Register, bytes: u32 },
}

/// What a register holds before the kernel starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Preset {
    Constant(u64),
    ThreadIndex(usize),
    BlockIndex(usize),
    BlockSize(usize),
    GridSize(usize),
    DynamicSharedBytes,
    Lane,
    Warp,
    /// The lanes whose number is below, equal to or above this lane's.
    LaneMask([bool; 3]),
}

impl Preset {
    pub fn stage(self) -> Stage {
        match self {
            Preset::ThreadIndex(_) | Preset::Lane | Preset::Warp | Preset::LaneMask(_) => {
                Stage::Wave
            }
            Preset::BlockIndex(_) => Stage::Block,
            _ => Stage::Launch,
        }
    }
}

/// How often a value must be computed that does not rest on both a thread's index and its block's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Launch,
    /// Once in a launch for each wave of a block.
    Wave,
    Block,
}

pub enum Early {
    Compute(Compute),
    /// Of memory that does not change. The code repeats it where it stood, to be checked and
    /// counted there, unless the predicate says that there is no need.
    Load {
        transfer: Box<Transfer>,
        is_settled: Register,
    },
}

pub struct Instruction {
    pub op: Op,
    pub guard: Option<Guard>,
    pub location: Location,
    /// On the first step of a PTX instruction, in a module that may make undefined values.
    pub flow: Option<Box<Flow>>,
}

/// Which registers an instruction computes from which.
pub struct Flow {
    pub results: SmallVec<[Register; 2]>,
    /// `None` stands for the address of a variable, or the like.
    pub sources: SmallVec<[Option<Register>; 3]>,
    pub spread: Spread,
}

/// Which sources the result depends on.
#[derive(Clone, Copy)]
pub enum Spread {
    All,
    /// The third, and the one of the others that it picks.
    Select,
    /// Neither of the first two, if one of them has this value.
    AbsorbedBy(u64),
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub predicate: Register,
    pub negated: bool,
}

#[repr(u8)]
pub enum Op {
    Compute(Compute),
    Memory(Box<Transfer>),
    Branch(Pc),
    BranchTable(Register, Vec<Pc>),
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    Barrier(Barrier),
    Collective(Box<Collective>),
    Probe(Box<Probe>),
    ActiveMask(Register),
    Clock(Register),
    Fence(Scope),
}

#[derive(Clone, Copy)]
pub struct Barrier {
    pub reduction: Option<Reduction>,
    /// Whether it orders shared memory, and global memory.
    pub orders: [bool; 2],
}

pub struct Probe {
    pub number: usize,
    pub purpose: Purpose,
    pub condition: Register,
    pub shown: Vec<Register>,
}

/// What follows for a lane in which a probe's condition fails.
#[derive(Clone, Copy)]
pub enum Purpose {
    Check,
    Undefined(Register),
    NonFinite(Register),
    Watch,
}

impl Op {
    pub fn targets_mut(&mut self) -> &mut [Pc] {
        match self {
            Op::Branch(target) => std::slice::from_mut(target),
            Op::BranchTable(_, targets) => targets,
            _ => &mut [],
        }
    }
}

pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Function(usize),
    Printf,
    AssertFail,
    Malloc,
    Free,
}

/// A barrier's vote over the block.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub vote: Vote,
    pub result: Register,
    pub predicate: Register,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vote {
    All,
    Any,
    Uniform,
    Count,
    Ballot,
}

/// An instruction on which the lanes of a warp work together.
pub struct Collective {
    /// The lanes to wait for; without it, those that are active.
    pub members: Option<Register>,
    pub exchange: Exchange,
}

pub enum Exchange {
    Synchronise,
    Shuffle {
        mode: Shuffle,
        result: Register,
        valid: Register,
        value: Register,
        lane: Register,
        clamp: Register,
    },
    Vote(Reduction),
    Match {
        all: bool,
        result: Register,
        agree: Register,
        value: Register,
    },
    Reduce {
        result: Register,
        value: Register,
        combine: Scalar,
    },
}

impl Exchange {
    /// What each lane gives to the others.
    pub fn operand(&self) -> Option<Register> {
        match *self {
            Exchange::Synchronise => None,
            Exchange::Shuffle { value, .. }
            | Exchange::Reduce { value, .. }
            | Exchange::Match { value, .. } => Some(value),
            Exchange::Vote(reduction) => Some(reduction.predicate),
        }
    }

    pub fn is_like(&self, other: &Exchange) -> bool {
        match (self, other) {
            (Exchange::Shuffle { mode: a, .. }, Exchange::Shuffle { mode: b, .. }) => a == b,
            (Exchange::Vote(a), Exchange::Vote(b)) => a.vote == b.vote,
            (Exchange::Match { all: a, .. }, Exchange::Match { all: b, .. }) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}
