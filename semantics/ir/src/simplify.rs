//! The clean-up that every consumer wants: folding, and removal of dead code and blocks.

use super::cfg::reverse_postorder;
use super::{Block, Function, Inst, Op, Terminator, Value, fold, promote_locals};

/// Bounds the work on chains that give up one link in each round.
const MAX_ROUNDS: usize = 32;

/// Turns locals into SSA values and simplifies, until neither has more to do.
pub fn normalize(function: &mut Function) {
    order_blocks(function);
    promote_locals(function);
    simplify_in_order(function);
    for _ in 0..MAX_ROUNDS {
        if !promote_locals(function) {
            break;
        }
        simplify_in_order(function);
    }
}

/// Unused loads stay, since the rules must see every access.
pub fn simplify(function: &mut Function) {
    order_blocks(function);
    simplify_in_order(function);
}

fn simplify_in_order(function: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        let (mut replacements, mut again) = (Replacements::default(), false);
        let mut lost_edge = false;
        for block in function.block_ids() {
            again |= fold_block(function, block, &mut replacements);
            lost_edge |= fold_branch(function, block);
        }
        again |= replacements.apply(function);
        if lost_edge {
            order_blocks(function);
        } else if !again {
            break;
        }
    }
    merge_blocks(function);
    remove_dead_code(function, |inst| inst.op.has_effect() || matches!(inst.op, Op::Load(_)));
}

/// Values that stand for others until a pass ends.
#[derive(Default)]
pub struct Replacements {
    targets: Vec<Option<Value>>,
}

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        if self.targets.len() <= old.index() {
            self.targets.resize((old.index() + 1).next_power_of_two().max(64), None);
        }
        self.targets[old] = Some(new);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&Some(target)) = self.targets.get(value.index()) {
            value = target;
        }
        value
    }

    /// Rewrites the operands that are left, and says whether there were any.
    pub fn apply(&self, function: &mut Function) -> bool {
        let mut changed = false;
        if !self.targets.is_empty() {
            function.map_operands(|old| {
                let new = self.resolve(old);
                changed |= new != old;
                new
            });
        }
        changed
    }
}

/// Says whether a phi was removed.
fn fold_block(function: &mut Function, block: Block, replacements: &mut Replacements) -> bool {
    let mut removed_phi = false;
    let mut insts = std::mem::take(&mut function[block].insts);
    insts.retain(|&value| {
        for arg in &mut function[value].args {
            *arg = replacements.resolve(*arg);
        }
        let replacement = match function[value].op {
            Op::Phi => only_input(function, value).inspect(|_| removed_phi = true),
            Op::Element(_) | Op::Special(_) | Op::Fma => None,
            ref op if op.is_pure() => {
                let mut inst = function[value].clone();
                let folded = fold(function, &mut inst);
                function[value] = inst;
                folded
            }
            _ => None,
        };
        replacement.inspect(|&new| replacements.insert(value, new)).is_none()
    });
    let data = &mut function[block];
    data.insts = insts;
    data.terminator = data.terminator.map_operand(|value| replacements.resolve(value));
    removed_phi
}

fn only_input(function: &mut Function, phi: Value) -> Option<Value> {
    let mut inputs = function[phi].args.iter().copied().filter(|&arg| arg != phi);
    match inputs.next() {
        Some(first) => inputs.all(|other| other == first).then_some(first),
        None => Some(function.undefined(function.ty(phi))),
    }
}

fn fold_branch(function: &mut Function, block: Block) -> bool {
    let Terminator::Branch { condition, then, otherwise } = function[block].terminator else {
        return false;
    };
    let Some(truth) = function.as_integer(condition) else { return false };
    let (taken, lost) = if truth != 0 { (then, otherwise) } else { (otherwise, then) };
    function[block].terminator = Terminator::Jump(taken);
    function.remove_edge(block, lost);
    true
}

/// Drops unreachable blocks and numbers the rest in reverse postorder.
pub fn order_blocks(function: &mut Function) {
    let count = function.blocks.len();
    let order =
        reverse_postorder(count, Function::ENTRY, |block| function[block].terminator.successors());
    if !order.iter().copied().eq(function.block_ids()) {
        renumber_blocks(function, &order);
    }
}

/// Keeps the blocks of `order`, numbered by their places in it.
fn renumber_blocks(function: &mut Function, order: &[Block]) {
    let mut numbers = vec![None; function.blocks.len()];
    for (number, &block) in order.iter().enumerate() {
        numbers[block] = Some(Block::new(number));
    }
    for &block in order {
        for index in (0..function[block].predecessors.len()).rev() {
            let predecessor = function[block].predecessors[index];
            if numbers[predecessor].is_none() {
                function.remove_edge(predecessor, block);
            }
        }
    }
    let renumber = |block: Block| numbers[block].expect("kept blocks lead to kept blocks");
    let mut old: Vec<_> = std::mem::take(&mut function.blocks).into_iter().map(Some).collect();
    function.blocks.reserve_exact(order.len());
    function.blocks.extend(order.iter().filter_map(|&block| old[block].take()));
    for data in &mut function.blocks {
        data.terminator = data.terminator.map_targets(renumber);
        for predecessor in &mut data.predecessors {
            *predecessor = renumber(*predecessor);
        }
    }
}

/// Joins each block to its only predecessor, if that has no other successor.
fn merge_blocks(function: &mut Function) {
    let mut merged = false;
    for block in function.block_ids() {
        while let Terminator::Jump(next) = function[block].terminator
            && function[next].predecessors.len() == 1
            && function.phis(next).is_empty()
        {
            let data = &mut function[next];
            let terminator = std::mem::replace(&mut data.terminator, Terminator::Trap);
            let (insts, span, call_site) =
                (std::mem::take(&mut data.insts), data.span, data.call_site);
            for successor in terminator.successors() {
                let index = function.edge_index(next, successor);
                function[successor].predecessors[index] = block;
            }
            let data = &mut function[block];
            data.insts.extend(insts);
            (data.terminator, data.span, data.call_site) = (terminator, span, call_site);
            merged = true;
        }
    }
    if merged {
        order_blocks(function);
    }
}

/// Keeps the instructions that `is_needed` picks, and those on which they or terminators depend.
pub fn remove_dead_code(function: &mut Function, is_needed: impl Fn(&Inst) -> bool) {
    let mut live = vec![false; function.values.len()];
    let mut pending = Vec::with_capacity(live.len());
    pending.extend(function.insts().filter(|&it| is_needed(&function[it])));
    pending.extend(function.blocks.iter().filter_map(|block| block.terminator.operand()));
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value], true) {
            pending.extend(function[value].args.iter().filter(|&&arg| !live[arg]));
        }
    }
    for block in &mut function.blocks {
        block.insts.retain(|&value| live[value]);
    }
}
