//! What the CPU device saw, in terms of the PTX.

use crate::ptx::Location;

#[derive(Debug, Clone)]
pub struct Finding {
    pub location: Location,
    pub thread: Thread,
    pub fault: Fault,
}

#[derive(Debug, Clone)]
pub enum Fault {
    OutOfBounds(Access, Element),
    Misaligned(Access, Element),
    /// The address is near no array.
    InvalidAddress(Access, u64),
    UninitialisedShared(Element),
    /// It holds poison, or is of an output that nothing has written.
    UninitialisedGlobal(Element),
    Race(Access, Element, Rival, Hazard),
    /// With the place where the value is used.
    Undefined(Doubt, Location),
    /// A condition of the compiler's does not hold.
    Probe(Observation),
    /// In bytes, for the threads that a GPU runs at once.
    HeapTooSmall {
        needed: u64,
        limit: u64,
    },
    /// The warp waits for another of its threads, which waits elsewhere.
    Deadlock(Thread, Location),
    /// Another thread of the block waits at another barrier.
    SplitBarrier(Thread, Location),
    /// Another thread of the block ended without reaching the barrier.
    MissedBarrier(Thread),
    /// With the text of the assertion, if one failed.
    Trap(Option<String>),
    StackOverflow,
    /// `free` of what is not allocated.
    InvalidFree(u64),
    Timeout,
}

/// Why a value is undefined.
#[derive(Debug, Clone)]
pub enum Doubt {
    Shuffle(ShuffleFault),
    /// It was read from local memory or the heap, where nothing was written.
    Unset(Element),
    Probe(Observation),
    NonFinite(Observation),
}

/// The number that a `probe`, a `taint` or a `watch` bears, and the bits of its operands.
#[derive(Debug, Clone)]
pub struct Observation {
    pub probe: usize,
    pub values: smallvec::SmallVec<[u64; 3]>,
}

/// What may have seemed to order the two accesses of a race.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    Nothing,
    OneAtomic,
    Volatile,
    /// An atomic operation or a fence that is only for its block.
    NarrowAtomic,
    NarrowFence,
    SameWarp,
    /// A barrier that orders only the other kind of memory.
    WrongFence(Location),
}

#[derive(Debug, Clone, Copy)]
pub enum ShuffleFault {
    /// The lane that it reads.
    Inactive(u8),
    /// That lane or the reader, which the mask leaves out.
    Unnamed(u8),
    Width(i32),
    Distance(u32),
}

/// The earlier access of a race.
#[derive(Debug, Clone, Copy)]
pub struct Rival {
    pub access: Access,
    pub location: Location,
    pub thread: Thread,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// Indices from 0, with `x` running fastest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Thread {
    pub block: u32,
    pub thread: u32,
}

#[derive(Debug, Clone)]
pub struct Element {
    pub array: Array,
    pub array_bytes: u32,
    pub is_shared: bool,
    /// In bytes from the start of the array.
    pub offset: i64,
    /// The size of the access.
    pub bytes: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Array {
    /// An index into the launch's buffers.
    Buffer(usize),
    /// The index of a `__local` parameter.
    Parameter(usize),
    /// What all shared arrays without a size stand for.
    DynamicShared,
    /// A result of `malloc`.
    Heap,
    /// A variable of the PTX module.
    Symbol(String),
}

/// The coordinates of a linear index.
pub fn coordinates(index: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [index % x, index / x % y, index / x / y]
}
