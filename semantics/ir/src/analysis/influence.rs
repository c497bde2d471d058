//! Which of a launch's inputs a value comes from, and which decide whether it is computed.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::flow::condition;
use super::{Object, Subject};
use crate::{BinaryOp, Block, ImageOp, Op, Special, Type, UnaryOp, Value};

/// A part of an argument or a module variable, or of what one leads to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Memory {
    /// A parameter or a global.
    pub root: Object,
    /// The `field` of each pointer that is loaded on the way.
    pub pointers: SmallVec<[u64; 2]>,
    /// In bytes from the start of its element.
    pub field: u64,
    /// In bytes from the start of the array, if its subscripts are constant.
    pub offset: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Cause {
    Memory(Memory),
    Launch(Special),
    /// A variable that a loop changes.
    Trip(Value),
    /// An integer that something is compared with.
    Compared(i64),
}

pub type Causes = FxHashSet<Cause>;

#[derive(Debug, Default)]
pub struct Influence {
    pub data: Causes,
    /// Of the conditions on the threads and trips that the values follow.
    pub limits: Causes,
    /// Of the other conditions.
    pub guards: Causes,
    /// Each thread and block index that the values follow is in a condition that has no others.
    pub is_limited: bool,
}

impl Cause {
    fn is_index(&self) -> bool {
        matches!(self, Cause::Launch(Special::ThreadIdx(_) | Special::BlockIdx(_)))
    }
}

impl Subject<'_> {
    /// What values have at `user`.
    pub fn influence(&self, values: &[Value], user: Value) -> Influence {
        self.influence_in(values, self.flow.value_blocks[user])
    }

    pub fn influence_in(&self, values: &[Value], block: Option<Block>) -> Influence {
        let mut influence = Influence { data: self.causes(values), ..Influence::default() };
        let trips = influence.data.iter().filter_map(|it| match *it {
            Cause::Trip(phi) => self.flow.headed_by(self.flow.value_blocks[phi]?),
            _ => None,
        });
        let exits = trips.flat_map(|it| self.flow.exits[it].iter().copied());
        let indices =
            |causes: &Causes| causes.iter().filter(|it| it.is_index()).cloned().collect::<Causes>();
        let (followed, mut tested) = (indices(&influence.data), Causes::default());
        for test in self.tests(block, exits.collect()) {
            let causes = self.causes(&[test]);
            let is_shared = |it: &Cause| {
                (it.is_index() || matches!(it, Cause::Trip(_))) && influence.data.contains(it)
            };
            if causes.iter().any(is_shared) {
                tested.extend(
                    Some(indices(&causes))
                        .filter(|it| it.is_subset(&followed))
                        .into_iter()
                        .flatten(),
                );
                influence.limits.extend(causes);
            } else {
                influence.guards.extend(causes);
            }
        }
        Influence { is_limited: tested == followed, ..influence }
    }

    /// The parts of the conditions that decide whether a block runs, and of these other branches.
    fn tests(&self, block: Option<Block>, mut branches: Vec<Block>) -> Vec<Value> {
        branches.extend(block.iter().flat_map(|&it| &self.flow.controllers[it]));
        let (mut seen, mut pending, mut tests) = (FxHashSet::default(), Vec::new(), Vec::new());
        while let Some(branch) = branches.pop() {
            if seen.insert(branch) {
                branches.extend(&self.flow.controllers[branch]);
                pending.extend(condition(&self.function, branch));
            }
        }
        let mut seen = FxHashSet::default();
        while let Some(test) = pending.pop() {
            let inst = &self.function[test];
            match inst.op {
                _ if !seen.insert(test) => {}
                Op::Binary(BinaryOp::And | BinaryOp::Or) | Op::Unary(UnaryOp::Not) | Op::Select => {
                    pending.extend(&inst.args)
                }
                // As `a && b` leaves it.
                Op::Phi if let Some(block) = self.flow.value_blocks[test] => {
                    pending.extend(inst.args.iter().copied().chain(self.selectors(block)))
                }
                _ => tests.push(test),
            }
        }
        tests
    }

    fn selectors(&self, block: Block) -> impl Iterator<Item = Value> {
        self.flow.selectors[block].iter().filter_map(|&it| condition(&self.function, it))
    }

    /// The conditions of all branches.
    pub fn conditions(&self) -> Vec<Value> {
        self.function.block_ids().filter_map(|it| condition(&self.function, it)).collect()
    }

    /// Of a pointer, what decides where in its array it points.
    pub fn causes(&self, values: &[Value]) -> Causes {
        let (function, mut causes) = (&self.function, Causes::default());
        let (mut pending, mut seen, mut stored) =
            (values.to_vec(), FxHashSet::default(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            let inst = &function[value];
            match inst.op {
                _ if !seen.insert(value) => {}
                Op::Special(special) => drop(causes.insert(Cause::Launch(special))),
                Op::Param(index) if inst.ty != Type::Ptr => {
                    let root = Object::Param(index);
                    causes.insert(Cause::Memory(Memory {
                        root,
                        pointers: SmallVec::new(),
                        field: 0,
                        offset: Some(0),
                    }));
                }
                Op::Element(_) => pending
                    .extend(function.subscripts(value).map(|it| it.index).chain([inst.args[0]])),
                Op::Load(_) if inst.ty == Type::Ptr => pending.push(inst.args[0]),
                Op::Load(_) | Op::Atomic(..) => {
                    causes.extend(self.memory(inst.args[0]).map(Cause::Memory));
                    pending.extend(&inst.args);
                    let root = function.root(inst.args[0]);
                    if matches!(function[root].op, Op::Local(_) | Op::Global(_))
                        && stored.insert(root)
                    {
                        let stores = self.sites.iter().filter(|it| it.root == root);
                        pending.extend(stores.filter_map(|it| self.stored_value(it)));
                    }
                }
                Op::Phi if let Some(block) = self.flow.value_blocks[value] => {
                    causes.extend(self.flow.headed_by(block).map(|_| Cause::Trip(value)));
                    pending.extend(inst.args.iter().copied().chain(self.selectors(block)));
                }
                Op::Image(op) if let Op::Param(index) = function[inst.args[0]].op => {
                    let (pointers, field) = match op {
                        ImageOp::Query(field) => (SmallVec::new(), field as u64),
                        _ => (SmallVec::from_slice(&[0]), 0),
                    };
                    causes.insert(Cause::Memory(Memory {
                        root: Object::Param(index),
                        pointers,
                        field,
                        offset: None,
                    }));
                    pending.extend(&inst.args[1..]);
                }
                Op::Compare(_) => {
                    causes.extend(function.as_integer(inst.args[1]).map(Cause::Compared));
                    pending.extend(&inst.args);
                }
                _ => pending.extend(&inst.args),
            }
        }
        causes
    }

    /// `None` for a local, and for a pointer that may lead to several places.
    pub fn memory(&self, pointer: Value) -> Option<Memory> {
        let (function, root) = (&self.function, self.function.root(pointer));
        let (base, offset) = function.constant_offset(pointer);
        let (mut field, mut part) = (0i64, pointer);
        while part != root {
            if function[part].op == Op::Offset {
                field =
                    field.wrapping_add(function.as_integer(function[part].args[1]).unwrap_or(0));
            }
            part = function[part].args[0];
        }
        let (root, pointers) = match function[root].op {
            Op::Param(index) => (Object::Param(index), SmallVec::new()),
            Op::Global(id) => (Object::Global(id), SmallVec::new()),
            Op::Load(_) => {
                let mut holder = self.memory(function[root].args[0])?;
                holder.pointers.push(holder.field);
                (holder.root, holder.pointers)
            }
            _ => return None,
        };
        let offset = u64::try_from(offset).ok().filter(|_| base == part);
        Some(Memory { root, pointers, field: field.try_into().ok()?, offset })
    }
}
