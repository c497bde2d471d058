//! Operations by the names that the printer gives them.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use crate::print::{lower, opcode};
use crate::*;

pub const TYPES: [Type; 9] = [
    Type::I1,
    Type::I8,
    Type::I16,
    Type::I32,
    Type::I64,
    Type::F16,
    Type::F32,
    Type::F64,
    Type::Ptr,
];
pub const SPACES: [Space; 6] =
    [Space::Generic, Space::Global, Space::Shared, Space::Constant, Space::Private, Space::Param];
const ROUNDINGS: [Rounding; 4] = [Rounding::Nearest, Rounding::Zero, Rounding::Down, Rounding::Up];

/// All but the operations that hold a string or a function.
pub fn find(word: &str) -> Option<(Op, Mode)> {
    let modes = [Mode::NoWrap, Mode::Approximate].into_iter().chain(ROUNDINGS.map(Mode::Rounded));
    let mut suffixed =
        modes.filter_map(|mode| Some((word.strip_suffix(&format!(".{}", lower(mode)))?, mode)));
    let (name, mode) = suffixed.next().unwrap_or((word, Mode::Default));
    let op = match name.split_once('.') {
        Some(("math", function)) => Op::Math(Math::from_name(function)?),
        Some(("element", size)) => Op::Element(Arc::new(Indexing {
            name: "".into(),
            element_size: size.parse().ok()?,
            subscript_spans: Default::default(),
        })),
        _ => BY_NAME.get(name)?.clone(),
    };
    Some((op, mode))
}

static BY_NAME: LazyLock<FxHashMap<String, Op>> = LazyLock::new(|| {
    let all = [arithmetic(), memory(), cooperation()].concat();
    all.into_iter().map(|op| (opcode(&Module::default(), &op, Mode::Default), op)).collect()
});

const BINARY: &[BinaryOp] = {
    use BinaryOp::*;
    &[
        Add, Sub, Mul, Div, UDiv, Rem, URem, Min, UMin, Max, UMax, And, Or, Xor, Shl, Shr, UShr,
        MulHi, UMulHi, CopySign,
    ]
};

fn arithmetic() -> Vec<Op> {
    use {Predicate::*, UnaryOp::*};
    let mut ops = vec![Op::Phi, Op::Fma, Op::Select, Op::Bitcast];
    ops.extend([true, false].map(|signed| Op::Convert { signed }));
    ops.extend([Neg, Not, Abs, Sqrt, PopCount, LeadingZeros, BitReverse].map(Op::Unary));
    ops.extend([FastRsqrt, FastSin, FastCos, FastExp2, FastLog2].map(Op::Unary));
    ops.extend(ROUNDINGS.map(Round).map(Op::Unary));
    ops.extend(BINARY.iter().copied().map(Op::Binary));
    ops.extend([Eq, Ne, Lt, Le, Gt, Ge, ULt, ULe, UGt, UGe].map(Op::Compare));
    ops
}

fn memory() -> Vec<Op> {
    use AtomicOp::*;
    let mut ops = vec![Op::Offset, Op::Allocate, Op::Free];
    for space in SPACES {
        ops.extend(SPACES.map(|to| Op::SpaceCast { from: space, to }));
        for (volatile, invariant) in [(false, false), (true, false), (false, true), (true, true)] {
            let access = Access { space, volatile, invariant, ..Access::aligned(1) };
            ops.extend([Op::Load(access), Op::Store(access)]);
        }
    }
    for scope in [Scope::Block, Scope::Device, Scope::System] {
        let atomics = BINARY.iter().copied().map(Apply).chain([
            Exchange,
            CompareExchange,
            WrappingInc,
            WrappingDec,
        ]);
        ops.extend(
            atomics.map(|it| Op::Atomic(it, scope, Space::Generic)).chain([Op::Fence(scope)]),
        );
    }
    ops
}

fn cooperation() -> Vec<Op> {
    use {Special::*, WarpOp::*};
    let mut ops = vec![Op::Special(Lane), Op::Special(Clock), Op::Barrier(Barrier::GRID)];
    for axis in Axis::ALL {
        ops.extend(
            [ThreadIdx(axis), BlockIdx(axis), BlockDim(axis), GridDim(axis)].map(Op::Special),
        );
    }
    for vote in [None, Some(BarrierVote::All), Some(BarrierVote::Any), Some(BarrierVote::Count)] {
        let fences = [(false, false), (true, false), (false, true), (true, true)];
        ops.extend(fences.map(|(fences_shared, fences_global)| {
            Op::Barrier(Barrier { fences_shared, fences_global, vote, spans_grid: false })
        }));
    }
    ops.extend([ActiveMask, Sync, All, Any, Ballot, MatchAny, MatchAll].map(Op::Warp));
    let shuffles =
        [crate::Shuffle::Index, crate::Shuffle::Up, crate::Shuffle::Down, crate::Shuffle::Xor];
    ops.extend(shuffles.map(|it| Op::Warp(WarpOp::Shuffle(it))));
    ops
}
