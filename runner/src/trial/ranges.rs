//! What the code alone says of a value, whatever the inputs are.

use cuf_ir::analysis::Subject;
use cuf_ir::analysis::influence::Cause;
use cuf_ir::{BinaryOp, Op, Special, Type, Value};

const MAX_DEPTH: u32 = 12;

/// How many values an integer or an address can take in one launch, as `mod(k, 4) + 1` takes four.
pub fn count_of(code: &Subject, value: Value) -> Option<u64> {
    count_within(code, value, MAX_DEPTH)
}

fn count_within(code: &Subject, value: Value, depth: u32) -> Option<u64> {
    let (function, depth) = (&code.function, depth.checked_sub(1)?);
    let inst = &function[value];
    let constant = || u64::try_from(function.as_integer(inst.args[1])?).ok();
    let varies = |it: &Cause| {
        matches!(it, Cause::Trip(_) | Cause::Launch(Special::ThreadIdx(_) | Special::BlockIdx(_)))
    };
    match inst.op {
        _ if !code.causes(&[value]).iter().any(varies) => Some(1),
        _ if inst.ty == Type::I8 => Some(256),
        Op::Binary(BinaryOp::Rem | BinaryOp::URem) => constant(),
        Op::Binary(BinaryOp::And) => constant()?.checked_add(1),
        Op::Binary(_) | Op::Convert { .. } | Op::Element(_) | Op::Offset => {
            let mut counts = inst.args.iter().map(|&it| count_within(code, it, depth));
            counts.try_fold(1u64, |all, it| all.checked_mul(it?))
        }
        _ => None,
    }
}
