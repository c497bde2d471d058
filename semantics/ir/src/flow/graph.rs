//! A procedure's variables, blocks and loops.

use std::ops::{Index, Range};

use bitflags::bitflags;
use cuf_syntax::{FileId, Span};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{Call, Set, Step, Term};

#[derive(Debug, Clone)]
pub struct Procedure {
    pub span: Span,
    pub kind: Kind,
    pub variables: Vec<Variable>,
    /// In the terms of steps, the number of an [`Unknown`](super::Unknown) is that of a place.
    pub places: Vec<Place>,
    /// What declarations say of places, in terms of the values on entry.
    pub declared: Vec<(u32, Term)>,
    pub steps: Vec<Step>,
    pub calls: Vec<Call>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    /// Outer loops come before those that they hold.
    pub loops: Vec<Loop>,
    /// Outside its loops it computes a remainder, so it may deal with what a division leaves over.
    pub takes_remainder: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A main program, which runs once and first.
    Program,
    Host,
    Kernel,
    /// It can run on the device.
    Device,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub u32);

impl VariableId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A variable, a part of one that is followed by itself, or the buffer that a pointer points to.
#[derive(Debug, Clone, PartialEq)]
pub struct Variable {
    pub name: SmolStr,
    /// Its name in its declaration, if that is in this procedure.
    pub span: Option<Span>,
    pub home: Home,
    pub memory: Memory,
    pub traits: Traits,
    /// What it is a part of.
    pub parent: Option<VariableId>,
}

impl Variable {
    /// Whether it has any of `traits`.
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Local,
    Dummy(u32),
    /// It is declared outside this procedure.
    Global(Key),
    /// It outlives the call, but no other procedure knows it by a name.
    Saved,
}

/// A front end's name for a procedure or a variable, which no edit of a body changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub file: FileId,
    pub item: u32,
    pub index: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Host,
    Pinned,
    Device,
    Managed,
}

bitflags! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
    pub struct Traits: u16 {
        /// A write may set only some of it.
        const ARRAY = 1 << 0;
        const ALLOCATABLE = 1 << 1;
        /// For a global, this and the next hold when the program starts.
        const STARTS_UNSET = 1 << 2;
        const STARTS_UNALLOCATED = 1 << 3;
        /// Procedures can change it without being given it.
        const SHARED = 1 << 4;
        /// It can change under another name, so its steps do not tell all.
        const ALIASED = 1 << 5;
        /// The caller expects a value in it.
        const OUTPUT = 1 << 6;
        /// Fresh memory may already hold its default values.
        const HAS_DEFAULTS = 1 << 7;
        /// It has components, and a write of any counts for all.
        const STRUCTURE = 1 << 8;
    }
}

/// An integer: a variable, a part or a bound of one, or an expression that we do not look into.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub name: SmolStr,
    pub variable: Option<VariableId>,
    /// Other procedures can change it.
    pub is_shared: bool,
    /// It changes when its variable is allocated, and not when that is written.
    pub is_bound: bool,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub steps: Range<usize>,
    /// With a test, where it leads if it passes and if it fails. With none, any may come next.
    pub successors: SmallVec<[u32; 2]>,
    pub test: Option<Test>,
}

#[derive(Debug, Clone)]
pub struct Test {
    pub span: Span,
    /// Equal for tests that ask the same question.
    pub question: u64,
    /// The answer with which it passes.
    pub answer: bool,
    pub variables: SmallVec<[VariableId; 4]>,
    pub comparison: Comparison,
}

/// What kind of question a test asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// Whether its one variable has this value.
    Equal(i64),
    /// Which of two integers is the larger.
    Order,
    /// It compares real numbers, which are data rather than flags or counts.
    Reals,
    Other,
}

#[derive(Debug, Clone)]
pub struct Loop {
    pub span: Span,
    pub steps: Range<usize>,
    pub trips: Option<i64>,
    /// What its bounds or its condition read.
    pub limits: SmallVec<[VariableId; 4]>,
}

impl Index<VariableId> for Procedure {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.index()]
    }
}

impl Procedure {
    pub fn variable_ids(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.variables.len() as u32).map(VariableId)
    }

    pub fn variables_where(&self, is_wanted: impl Fn(&Variable) -> bool) -> Set {
        let mut set = Set::with_capacity(self.variables.len());
        set.extend((0..self.variables.len()).filter(|&it| is_wanted(&self.variables[it])));
        set
    }

    pub fn block_of(&self, step: usize) -> usize {
        self.blocks.partition_point(|it| it.steps.end <= step)
    }

    pub fn steps_of(&self, block: usize) -> &[Step] {
        &self.steps[self.blocks[block].steps.clone()]
    }

    /// The successors of a block, but for those of back edges.
    pub fn onwards(&self, block: usize) -> impl Iterator<Item = usize> {
        let successors = self.blocks[block].successors.iter();
        successors.map(|&it| it as usize).filter(move |&it| it > block)
    }

    /// The nearest step above `step` for which `pick` gives something.
    pub fn above<'a, T>(&'a self, step: usize, pick: impl Fn(&'a Step) -> Option<T>) -> Option<T> {
        self.steps[..step].iter().rev().find_map(pick)
    }

    /// Whether it names the device's memory or starts work there.
    pub fn uses_device(&self) -> bool {
        self.variables.iter().any(|it| it.memory != Memory::Host)
            || self.steps.iter().any(|it| matches!(it, Step::Start(_) | Step::Copy(_)))
    }
}
