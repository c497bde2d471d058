//! Turns locals into SSA values, one for each scalar of an aggregate.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{
    Block, Dominators, Function, Inst, LocalId, Mode, Op, Probe, Replacements, Type, Value,
};

/// A scalar part of a local.
#[derive(Clone)]
struct Slot {
    ty: Type,
    stored_in: SmallVec<[Block; 2]>,
    /// Some block reads it before storing to it, so it may need phis.
    crosses_blocks: bool,
    /// Where reads of what is unset are probed: the local, and the slot that says if this is set.
    flag: Option<(LocalId, usize)>,
}

/// Promotes each local that is only loaded and stored, at constant offsets within its bounds.
/// Says whether there was one.
pub fn promote_locals(function: &mut Function) -> bool {
    if function.locals.is_empty() {
        return false;
    }
    let (mut slots, slot_of) = find_slots(function);
    if slots.is_empty() {
        return false;
    }
    for block in function.block_ids() {
        for &value in &function[block].insts {
            let Some(slot) = slot_of[value] else { continue };
            let slot = &mut slots[slot as usize];
            if slot.stored_in.last() != Some(&block) {
                match function[value].op {
                    Op::Store(_) => slot.stored_in.push(block),
                    _ => slot.crosses_blocks = true,
                }
            }
        }
    }
    let count = slots.len();
    for index in 0..count {
        if let Some((local, _)) = slots[index].flag {
            slots[index].flag = Some((local, slots.len()));
            slots.push(Slot { ty: Type::I1, flag: None, ..slots[index].clone() });
        }
    }
    let dominators = Dominators::new(function);
    let phis = place_phis(function, &dominators, &slots);
    rename(function, &dominators, &slots, &slot_of, &phis);
    let flags = phis.iter().flatten().filter(|&&(slot, _)| slot >= count);
    settle_flags(function, flags.map(|&(_, phi)| phi).collect());
    true
}

/// Of the phis that say whether a slot is set, those that no unset path reaches become true.
fn settle_flags(function: &mut Function, mut phis: Vec<Value>) {
    if phis.is_empty() {
        return;
    }
    let (set, mut unset) =
        (function.boolean(true), FxHashSet::from_iter([function.boolean(false)]));
    loop {
        let before = phis.len();
        phis.retain(|&phi| {
            !(function[phi].args.iter().any(|it| unset.contains(it)) && unset.insert(phi))
        });
        if phis.len() == before {
            return phis.into_iter().for_each(|phi| function[phi].args.fill(set));
        }
    }
}

/// The slots, and the slot of each load and store.
fn find_slots(function: &Function) -> (Vec<Slot>, Vec<Option<u32>>) {
    let mut derived: Vec<Option<(LocalId, i64)>> = vec![None; function.values.len()];
    let place = |derived: &Vec<_>, pointer: Value| match function[pointer].op {
        Op::Local(local) => Some((local, 0)),
        _ => derived[pointer],
    };
    let mut escapes = vec![false; function.locals.len()];
    let mut accesses: Vec<(LocalId, i64, Type, Value)> = Vec::with_capacity(derived.len() / 2);
    let mut late = Vec::new();
    for value in function.insts() {
        let inst = &function[value];
        match inst.op {
            Op::Offset | Op::Element(_)
                if let Some((local, offset)) = place(&derived, inst.args[0]) =>
            {
                let step = function.constant_step(value, true);
                derived[value] = step.and_then(|step| Some((local, offset.checked_add(step)?)));
            }
            // Its operands may come later.
            Op::Phi => {
                late.extend_from_slice(&inst.args);
                continue;
            }
            _ => {}
        }
        for (position, &arg) in inst.args.iter().enumerate() {
            let Some((local, offset)) = place(&derived, arg) else { continue };
            match (&inst.op, position) {
                (Op::Load(_), 0) => accesses.push((local, offset, inst.ty, value)),
                (Op::Store(_), 0) => {
                    accesses.push((local, offset, function.ty(inst.args[1]), value))
                }
                _ => escapes[local] |= derived[value].is_none(),
            }
        }
    }
    let returned = function.blocks.iter().filter_map(|block| block.terminator.operand());
    for (local, _) in returned.chain(late).filter_map(|value| place(&derived, value)) {
        escapes[local] = true;
    }

    accesses.retain(|access| !escapes[access.0]);
    if accesses.is_empty() {
        return Default::default();
    }
    accesses.sort_unstable_by_key(|&(local, offset, _, value)| (local, offset, value));
    let mut slots = Vec::new();
    let mut slot_of = vec![None; function.values.len()];
    for of_local in accesses.chunk_by(|a, b| a.0 == b.0) {
        let size = function.locals[of_local[0].0].size as i64;
        let inside = of_local.iter().all(|a| (0..=size - a.2.size() as i64).contains(&a.1));
        let same_or_apart = |pair: &[(LocalId, i64, Type, Value)]| match pair[1].1 - pair[0].1 {
            0 => pair[0].2.bits() == pair[1].2.bits(),
            gap => gap >= pair[0].2.size() as i64,
        };
        if !inside || !of_local.windows(2).all(same_or_apart) {
            continue;
        }
        for of_slot in of_local.chunk_by(|a, b| a.1 == b.1) {
            for access in of_slot {
                slot_of[access.3] = Some(slots.len() as u32);
            }
            let (local, ty) = (of_slot[0].0, of_slot[0].2);
            // An unset pointer is null, which has a finding of its own.
            let is_probed = function.probes.checks
                && !function.locals[local].name.is_empty()
                && of_slot.iter().all(|access| access.2 != Type::Ptr);
            slots.push(Slot {
                ty,
                flag: is_probed.then_some((local, 0)),
                stored_in: SmallVec::new(),
                crosses_blocks: false,
            });
        }
    }
    (slots, slot_of)
}

/// Each block's new phis with their slots, placed on iterated dominance frontiers.
fn place_phis(
    function: &mut Function,
    dominators: &Dominators,
    slots: &[Slot],
) -> Vec<Vec<(usize, Value)>> {
    let count = function.blocks.len();
    let mut frontiers: Vec<SmallVec<[Block; 2]>> = vec![SmallVec::new(); count];
    for join in function.block_ids() {
        for &predecessor in &function[join].predecessors {
            let mut runner = Some(predecessor);
            while let Some(block) = runner
                && runner != dominators.parent(join)
                && frontiers[block].last() != Some(&join)
            {
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    let mut phis: Vec<Vec<(usize, Value)>> = vec![Vec::new(); count];
    for (index, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.crosses_blocks) {
        let mut pending = slot.stored_in.clone();
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if phis[join].last().is_some_and(|&(last, _)| last == index) {
                    continue;
                }
                let undefined = function.undefined(slot.ty);
                let data = &function[join];
                let phi = Inst {
                    op: Op::Phi,
                    ty: slot.ty,
                    mode: Mode::Default,
                    args: smallvec![undefined; data.predecessors.len()],
                    span: data.span,
                    call_site: data.call_site,
                };
                phis[join].push((index, function.add_value(phi)));
                pending.push(join);
            }
        }
    }
    phis
}

fn rename(
    function: &mut Function,
    dominators: &Dominators,
    slots: &[Slot],
    slot_of: &[Option<u32>],
    phis: &[Vec<(usize, Value)>],
) {
    let mut current: Vec<Value> = slots.iter().map(|slot| function.undefined(slot.ty)).collect();
    for (index, slot) in slots.iter().enumerate() {
        if let Some((_, flag)) = slot.flag {
            (current[index], current[flag]) = (function.zero(slot.ty), function.boolean(false));
        }
    }
    let mut undo: Vec<(Block, usize, Value)> = Vec::new();
    let (mut replacements, mut insts) = (Replacements::default(), Vec::new());
    for block in dominators.preorder(function) {
        while let Some((_, slot, old)) = undo.pop_if(|entry| !dominators.dominates(entry.0, block))
        {
            current[slot] = old;
        }
        for &(slot, phi) in &phis[block.index()] {
            undo.push((block, slot, std::mem::replace(&mut current[slot], phi)));
            insts.push(phi);
        }
        let mut old = std::mem::take(&mut function[block].insts);
        for value in old.drain(..) {
            let Some(slot) = slot_of[value.index()].map(|slot| slot as usize) else {
                insts.push(value);
                continue;
            };
            let is_store = matches!(function[value].op, Op::Store(_));
            let (mut source, ty) = match is_store {
                true => (replacements.resolve(function[value].args[1]), slots[slot].ty),
                false => (current[slot], function.ty(value)),
            };
            match slots[slot].flag {
                Some((_, flag)) if is_store => {
                    undo.push((
                        block,
                        flag,
                        std::mem::replace(&mut current[flag], function.boolean(true)),
                    ));
                }
                Some((local, flag)) if function.as_integer(current[flag]) != Some(1) => {
                    let op = Op::Taint(
                        Probe::Unset(function.locals[local].name.clone(), function[value].span)
                            .into(),
                    );
                    let args = smallvec![source, current[flag]];
                    source = function.add_value(Inst {
                        op,
                        ty: slots[slot].ty,
                        args,
                        ..function[value]
                    });
                    insts.push(source);
                }
                _ => {}
            }
            let result = if function.ty(source) == ty {
                source
            } else {
                let inst = &mut function[value];
                (inst.op, inst.ty, inst.args) = (Op::Bitcast, ty, smallvec![source]);
                insts.push(value);
                value
            };
            if is_store {
                undo.push((block, slot, std::mem::replace(&mut current[slot], result)));
            } else if result != value {
                replacements.insert(value, result);
            }
        }
        old.append(&mut insts);
        function[block].insts = old;
        for successor in function[block].terminator.successors() {
            if !phis[successor.index()].is_empty() {
                let edge = function.edge_index(block, successor);
                for &(slot, phi) in &phis[successor.index()] {
                    function[phi].args[edge] = current[slot];
                }
            }
        }
    }
    replacements.apply(function);
}
