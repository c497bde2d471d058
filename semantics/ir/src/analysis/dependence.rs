//! Uniformity, and more: what each value and each branch depends on.

use bitflags::bitflags;
use rustc_hash::FxHashMap;

use super::flow::{Flow, condition};
use super::sites::{Kind, Object, Site};
use crate::{Axis, BinaryOp, Block, Function, Op, Space, Special, Type, Value};

bitflags! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
    pub struct Dependence: u64 {
        /// One bit for each axis.
        const THREAD = 0b111;
        const BLOCK = 0b111 << 3;
        /// The size of the block or the grid.
        const SHAPE = 1 << 6;
        /// Contents of memory and results of real arithmetic, by who sees them alike.
        const THREAD_DATA = 1 << 7;
        const BLOCK_DATA = 1 << 8;
        const UNIFORM_DATA = 1 << 9;
        /// What threads tell each other by atomics and shuffles, or what we cannot compile.
        const OPAQUE = 1 << 10;
        /// Bit operations on an input, which is then likely to be a mask or a power of two.
        const MASKED = 1 << 11;
        /// A thread's index divided by an input.
        const QUOTIENT = 1 << 12;
        /// Arithmetic that splits a block into warps.
        const LANES = 1 << 13;
        /// A thread's index in its block, as opposed to its lane alone.
        const PLACE = 1 << 14;
        /// One bit for each [`Input`].
        const INPUTS = u64::MAX << 16;

        const DATA = Self::THREAD_DATA.bits() | Self::BLOCK_DATA.bits() | Self::UNIFORM_DATA.bits();
        /// All that a probe has to make up.
        const GUESSED = Self::DATA.bits() | Self::OPAQUE.bits() | Self::INPUTS.bits();
    }
}

const FIRST_INPUT: usize = 16;
const MAX_INPUTS: usize = 64 - FIRST_INPUT;
/// Each round carries facts once more around the loops.
const MAX_ROUNDS: usize = 24;

impl Dependence {
    pub fn thread(axis: Axis) -> Dependence {
        Dependence::from_bits_retain(1 << axis as u64)
    }

    pub fn block(axis: Axis) -> Dependence {
        Dependence::from_bits_retain(8 << axis as u64)
    }

    pub fn input(index: usize) -> Dependence {
        Dependence::from_bits_retain(1 << (FIRST_INPUT + index))
    }

    pub fn inputs(self) -> impl Iterator<Item = usize> {
        (0..MAX_INPUTS).filter(move |&index| self.contains(Dependence::input(index)))
    }

    /// Whether it may differ between the threads of a block.
    pub fn varies(self) -> bool {
        self.intersects(Dependence::THREAD | Dependence::THREAD_DATA)
    }

    /// As a value that cannot be computed from it.
    fn obscured(self) -> Dependence {
        self | if self.varies() {
            Dependence::THREAD_DATA
        } else if self.intersects(Dependence::BLOCK | Dependence::BLOCK_DATA) {
            Dependence::BLOCK_DATA
        } else {
            Dependence::UNIFORM_DATA
        }
    }
}

/// An integer that the host sets: an argument, or a fixed place in an argument or a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Input {
    pub holder: Value,
    pub offset: Option<i64>,
}

/// What the conditions around a block depend on.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Guard {
    pub all: Dependence,
    /// Of the conditions that differ between threads.
    pub varying: Dependence,
    /// Of the conditions that need no guess.
    pub exact: Dependence,
    /// Of the conditions that are the same in every block.
    pub within_block: Dependence,
}

impl Guard {
    fn add(&mut self, outer: Guard, condition: Dependence) {
        let when = |holds: bool| if holds { condition } else { Dependence::empty() };
        self.all |= outer.all | condition;
        self.varying |= outer.varying | when(condition.varies());
        self.exact |= outer.exact | when(!condition.intersects(Dependence::GUESSED));
        self.within_block |= outer.within_block | when(!condition.intersects(Dependence::BLOCK));
    }
}

pub struct Dependences {
    pub values: Vec<Dependence>,
    pub guards: Vec<Guard>,
    /// For each loop, what its exits depend on.
    pub exits: Vec<Dependence>,
    pub inputs: Vec<Input>,
    /// The parameters and loads that are inputs, with their places in `inputs`.
    pub input_of: FxHashMap<Value, usize>,
    /// Of the indices that the kernel reads.
    pub used: Dependence,
    /// For each private variable that stays in memory, what is stored in it.
    locals: Vec<Dependence>,
}

impl Dependences {
    pub fn new(function: &Function, flow: &Flow, sites: &[Site]) -> Dependences {
        let mut this = Dependences {
            values: vec![Dependence::empty(); function.values.len()],
            guards: vec![Guard::default(); function.blocks.len()],
            exits: vec![Dependence::empty(); flow.loops.all.len()],
            inputs: Vec::new(),
            input_of: FxHashMap::default(),
            used: Dependence::empty(),
            locals: vec![Dependence::empty(); function.locals.len()],
        };
        this.find_inputs(function, sites);
        let one_round_is_enough = flow.loops.all.is_empty();
        let mut rounds = 0;
        while this.propagate(function, flow, sites) && !one_round_is_enough {
            rounds += 1;
            if rounds == MAX_ROUNDS {
                this.values.iter_mut().for_each(|it| *it |= Dependence::OPAQUE);
                this.guards.iter_mut().for_each(|it| it.all |= Dependence::OPAQUE);
                break;
            }
        }
        this
    }

    fn find_inputs(&mut self, function: &Function, sites: &[Site]) {
        for (index, inst) in function.values.iter().enumerate() {
            if let Op::Param(_) = inst.op {
                let holder = Value::new(index);
                self.add_input(holder, inst.ty, Input { holder, offset: None });
            }
        }
        for site in sites.iter().filter(|site| site.kind == Kind::Read && !site.is_volatile) {
            let (holder, offset) = function.constant_offset(site.pointer);
            if site.space != Space::Shared
                && matches!(function[holder].op, Op::Param(_) | Op::Global(_))
            {
                let input = Input { holder, offset: Some(offset) };
                self.add_input(site.inst, function.ty(site.inst), input);
            }
        }
    }

    fn add_input(&mut self, value: Value, ty: Type, input: Input) {
        let index = self.inputs.iter().position(|&it| it == input).unwrap_or(self.inputs.len());
        if ty.is_integer() && index < MAX_INPUTS {
            if index == self.inputs.len() {
                self.inputs.push(input);
            }
            self.input_of.insert(value, index);
            self.values[value] = Dependence::input(index);
        } else if ty != Type::Ptr {
            self.values[value] = Dependence::UNIFORM_DATA;
        }
    }

    /// Says whether anything changed.
    fn propagate(&mut self, function: &Function, flow: &Flow, sites: &[Site]) -> bool {
        let mut changed = false;
        let mut sites = sites.iter().peekable();
        for block in function.block_ids() {
            let mut guard = self.guards[block];
            for &branch in &flow.controllers[block] {
                guard.add(self.guards[branch], self.of_branch(function, flow, branch));
            }
            changed |= std::mem::replace(&mut self.guards[block], guard) != guard;
            for &value in &function[block].insts {
                let mut found = Dependence::empty();
                for &arg in &function[value].args {
                    found |= self.seen_from(flow, arg, block);
                }
                let site = sites.next_if(|site| site.inst == value);
                if let Some(&Site { object: Object::Local(id), kind: Kind::Write, .. }) = site {
                    changed |= grow(&mut self.locals[id], found | guard.all);
                }
                let found = match site {
                    Some(site) => self.of_access(function, site, found),
                    None => self.of_operation(function, flow, block, value, found),
                };
                changed |= grow(&mut self.values[value], found);
            }
        }
        for id in flow.loops.ids() {
            for &branch in &flow.exits[id] {
                let found = self.of_branch(function, flow, branch);
                changed |= grow(&mut self.exits[id], found);
            }
        }
        changed
    }

    pub fn of_branch(&self, function: &Function, flow: &Flow, block: Block) -> Dependence {
        condition(function, block).map_or(Dependence::empty(), |it| self.seen_from(flow, it, block))
    }

    /// After a loop, its values also depend on when it was left.
    fn seen_from(&self, flow: &Flow, value: Value, block: Block) -> Dependence {
        let mut found = self.values[value];
        if let Some(defined) = flow.value_blocks[value].filter(|&defined| defined != block) {
            for id in flow.loops.around(defined).take_while(|&id| !flow.loops.contains(id, block)) {
                found |= self.exits[id];
            }
        }
        found
    }

    fn of_access(&self, function: &Function, site: &Site, args: Dependence) -> Dependence {
        match (site.kind, site.object, site.space) {
            (Kind::Write, ..) => Dependence::empty(),
            (Kind::Atomic, ..) => args | Dependence::OPAQUE | Dependence::THREAD_DATA,
            (_, Object::Local(id), _) => args | self.locals[id],
            (_, _, Space::Private | Space::Generic) => args.obscured() | Dependence::OPAQUE,
            (_, _, Space::Shared) => (args | Dependence::BLOCK_DATA).obscured(),
            _ if site.is_volatile => args.obscured() | Dependence::OPAQUE,
            _ if self.input_of.contains_key(&site.inst) => args,
            _ if args.is_empty() && function.ty(site.inst) == Type::Ptr => args,
            _ => args.obscured(),
        }
    }

    fn of_operation(
        &mut self,
        function: &Function,
        flow: &Flow,
        block: Block,
        value: Value,
        args: Dependence,
    ) -> Dependence {
        let inst = &function[value];
        match inst.op {
            Op::Special(special) => {
                let found = match special {
                    Special::ThreadIdx(axis) => Dependence::thread(axis) | Dependence::PLACE,
                    Special::BlockIdx(axis) => Dependence::block(axis),
                    Special::BlockDim(_) | Special::GridDim(_) => Dependence::SHAPE,
                    Special::Lane => Dependence::thread(Axis::X) | Dependence::LANES,
                    Special::Clock => Dependence::OPAQUE | Dependence::THREAD_DATA,
                };
                // A builtin that numbers the threads of a block says nothing of its shape.
                if !matches!(special, Special::ThreadIdx(Axis::Y | Axis::Z))
                    || !is_part_of_rank(function, block, value)
                {
                    self.used |= found;
                }
                found
            }
            Op::Phi => flow.selectors[block]
                .iter()
                .fold(args, |found, &branch| found | self.of_branch(function, flow, branch)),
            Op::Binary(op) if inst.ty.is_integer() && inst.ty != Type::I1 => {
                args | self.of_integer_operation(function, op, inst.args[0], inst.args[1])
            }
            Op::Barrier(_) => Dependence::BLOCK_DATA,
            Op::Warp(_) | Op::Allocate => args | Dependence::OPAQUE | Dependence::THREAD_DATA,
            Op::Call(_) | Op::Opaque(_) | Op::Image(_) | Op::Print(_) => {
                for &arg in &inst.args {
                    if let Op::Local(id) = function[function.root(arg)].op {
                        self.locals[id] |= args.obscured() | Dependence::OPAQUE;
                    }
                }
                let reads_memory = inst.op.is_image_operation();
                args.obscured() | if reads_memory { args } else { Dependence::OPAQUE }
            }
            _ if !inst.ty.is_float() && inst.args.iter().any(|&it| function.ty(it).is_float()) => {
                args.obscured()
            }
            _ => args,
        }
    }

    fn of_integer_operation(
        &self,
        function: &Function,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Dependence {
        use BinaryOp::*;
        let is_guessed = |value: Value| self.values[value].intersects(Dependence::GUESSED);
        let varies = self.values[left].varies();
        match (op, function.as_integer(right)) {
            (Div | UDiv | Rem | URem, Some(32 | 64))
            | (And, Some(31 | 63 | -32 | -64))
            | (Shr | UShr, Some(5 | 6))
                if varies =>
            {
                Dependence::LANES
            }
            (And | Or | Xor, None) if is_guessed(left) || is_guessed(right) => Dependence::MASKED,
            (Shl | Shr | UShr, None) if is_guessed(left) || is_guessed(right) => Dependence::MASKED,
            (Div | UDiv | Rem | URem, None) if varies && is_guessed(right) => Dependence::QUOTIENT,
            _ => Dependence::empty(),
        }
    }
}

/// Whether one word of the source reads the thread's index along all three axes.
fn is_part_of_rank(function: &Function, block: Block, value: Value) -> bool {
    const REACH: u32 = 16;
    let near = function[block].insts.partition_point(|it| it.0 + REACH < value.0);
    let neighbours =
        || function[block].insts[near..].iter().take(2 * REACH as usize).map(|&it| &function[it]);
    Axis::ALL.into_iter().all(|axis| {
        neighbours().any(|it| {
            it.op == Op::Special(Special::ThreadIdx(axis)) && it.span == function[value].span
        })
    })
}

fn grow(set: &mut Dependence, more: Dependence) -> bool {
    let grows = !set.contains(more);
    *set |= more;
    grows
}
