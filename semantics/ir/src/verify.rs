//! Checks a function's types, edges and dominance.

use super::{
    AtomicOp, BinaryOp, Dominators, Function, Inst, Module, Op, Terminator, Type, Value, WarpOp,
};

/// The first fault, followed by the function's text. The blocks must be in reverse postorder.
pub fn verify(module: &Module, function: &Function) -> Result<(), String> {
    check(module, function).map_err(|fault| format!("{fault} in\n{}", module.display(function)))
}

fn check(module: &Module, function: &Function) -> Result<(), String> {
    check_edges(function)?;
    let dominators = Dominators::new(function);
    let homes = function.value_blocks();
    let mut defined = vec![false; function.values.len()];
    for block in function.block_ids() {
        let data = &function[block];
        let reaches = |value: Value, user| {
            let inst: &Inst = &function[value];
            inst.op.is_leaf() || homes[value].is_some_and(|home| dominators.dominates(home, user))
        };
        let phi_count = function.phis(block).len();
        for (position, &value) in data.insts.iter().enumerate() {
            let inst = &function[value];
            let fault = |what| Err(format!("instruction {position} of b{} {what}", block.0));
            if inst.op == Op::Phi {
                if position >= phi_count || inst.args.len() != data.predecessors.len() {
                    return fault("is a misplaced phi");
                }
                if !inst.args.iter().zip(&data.predecessors).all(|(&arg, &from)| reaches(arg, from))
                {
                    return fault("has an input that does not reach its edge");
                }
            } else if !(inst.args.iter())
                .all(|&arg| reaches(arg, block) && (homes[arg] != Some(block) || defined[arg]))
            {
                return fault("uses a value that does not dominate it");
            }
            if !is_well_typed(module, function, inst) {
                let types: Vec<_> = inst.args.iter().map(|&arg| function.ty(arg)).collect();
                return fault(&format!("({:?} of {types:?}) is ill-typed", inst.op));
            }
            defined[value] = true;
        }
        let operand = data.terminator.operand();
        let expected = match data.terminator {
            Terminator::Branch { .. } => Type::I1,
            Terminator::Return(_) => function.result,
            Terminator::Jump(_) | Terminator::Exit | Terminator::Trap => Type::Void,
        };
        if operand.map_or(Type::Void, |value| function.ty(value)) != expected
            || operand.is_some_and(|value| !reaches(value, block))
        {
            return Err(format!("the terminator of b{} has a bad operand", block.0));
        }
    }
    Ok(())
}

fn check_edges(function: &Function) -> Result<(), String> {
    let mut sources = vec![Vec::new(); function.blocks.len()];
    for block in function.block_ids() {
        for successor in function[block].terminator.successors() {
            sources[successor].push(block);
        }
    }
    for block in function.block_ids() {
        let mut listed = function[block].predecessors.to_vec();
        listed.sort();
        listed.dedup();
        let in_order = listed.first().map_or(block == Function::ENTRY, |&first| first < block);
        if listed != sources[block] || !in_order {
            return Err(format!("b{} has the wrong predecessors", block.0));
        }
    }
    Ok(())
}

fn is_well_typed(module: &Module, function: &Function, inst: &Inst) -> bool {
    use Type::*;
    let ty = inst.ty;
    let args: Vec<Type> = inst.args.iter().map(|&arg| function.ty(arg)).collect();
    let is_number = |ty: Type| ty.is_integer() || ty.is_float();
    // The code generator turns pointers into integers.
    let is_address = |ty: Type| matches!(ty, Ptr | I32 | I64);
    match (&inst.op, &args[..]) {
        (Op::Phi, _) => args.iter().all(|&arg| arg == ty),
        (Op::Special(_) | Op::Warp(WarpOp::ActiveMask), []) => ty.is_integer(),
        (Op::Unary(_), &[operand]) => operand == ty && is_number(ty),
        (&Op::Binary(op), &[left, right]) => {
            use BinaryOp::*;
            let allowed = match op {
                Add | Sub | Mul | Div | Min | Max => is_number(ty) && ty != I1,
                And | Or | Xor => ty.is_integer(),
                CopySign => ty.is_float(),
                _ => ty.is_integer() && ty != I1,
            };
            allowed && left == ty && right == if op.is_shift() { I32 } else { ty }
        }
        (Op::Fma, _) => ty.is_float() && args == [ty; 3],
        (Op::Compare(_), &[left, right]) => ty == I1 && left == right && left != Void,
        (Op::Select, _) => args == [I1, ty, ty],
        (Op::Convert { .. }, &[from]) => is_number(from) && is_number(ty) && ty != I1,
        (Op::Bitcast, &[from]) => from.bits() == ty.bits(),
        (Op::Math(math), _) => (args.iter().enumerate()).all(|(position, &arg)| {
            if math.integer_argument() == Some(position) {
                arg == I32
            } else {
                arg.is_float() && (arg == ty || math.returns_integer())
            }
        }),
        (Op::Offset, [Ptr, I64]) | (Op::Allocate, [I64]) => is_address(ty),
        (Op::Element(_), [Ptr, rest @ ..]) => {
            ty == Ptr && rest.len() % 4 == 0 && rest.iter().all(|ty| ty.is_integer())
        }
        (Op::SpaceCast { .. }, &[from]) => is_address(from) && is_address(ty),
        (Op::Load(_), &[address]) => is_address(address) && !matches!(ty, Void | I1),
        (Op::Store(_), &[address, value]) => is_address(address) && !matches!(value, Void | I1),
        (Op::Atomic(op, ..), &[address, ref operands @ ..]) => {
            let count = if *op == AtomicOp::CompareExchange { 2 } else { 1 };
            is_address(address) && ty.bits() >= 32 && operands == &[ty; 2][..count]
        }
        (Op::Barrier(barrier), _) => args == [I1][..usize::from(barrier.vote.is_some())],
        (Op::Fence(_), []) | (Op::Warp(WarpOp::Sync), [I32 | I64]) => ty == Void,
        (Op::Require(_), [I1]) | (Op::Probe(_), [I1, ..]) => ty == Void,
        (Op::Taint(_), &[value, I1, ..]) => value == ty,
        (Op::Free, &[address]) => is_address(address),
        (Op::Warp(WarpOp::Shuffle(_)), &[I32 | I64, value, I32, I32]) => value == ty,
        (Op::Warp(WarpOp::All | WarpOp::Any), [I32 | I64, I1]) => true,
        (Op::Warp(WarpOp::Ballot), &[mask @ (I32 | I64), I1])
        | (Op::Warp(WarpOp::MatchAny | WarpOp::MatchAll), &[mask @ (I32 | I64), _]) => ty == mask,
        (Op::Call(callee), _) => function.matches_call(inst, &module.functions[*callee]),
        (Op::Print(_), _) => args.iter().all(|arg| matches!(arg, I32 | I64 | F64 | Ptr)),
        (Op::Opaque(_) | Op::Image(_), _) => true,
        _ => false,
    }
}
