//! Adds the probes that need nothing but the IR: of subscripts, divisors and floats.

use std::sync::Arc;

use cuf_ir::{
    BinaryOp, CheckedSubscript, Function, Inst, Op, Predicate, Probe, Probes, Subscript, Type,
    UnaryOp, Value, remove_dead_code,
};
use cuf_syntax::Span;
use rustc_hash::FxHashSet;

use super::rewrite::{Pass, Rewriter, rewrite};

/// `is_ours` tells the code of our own libraries, which keeps no probes.
pub(crate) fn add_probes(function: &mut Function, probes: Probes, is_ours: &dyn Fn(Span) -> bool) {
    if probes != Probes::default() {
        remove_dead_code(function, |inst| inst.op.has_effect());
        rewrite(function, false, &mut Prober { probes, is_ours, checked: FxHashSet::default() });
    }
}

struct Prober<'a> {
    probes: Probes,
    is_ours: &'a dyn Fn(Span) -> bool,
    /// The elements whose subscripts have a probe in this block.
    checked: FxHashSet<Value>,
}

impl Pass for Prober<'_> {
    fn enter_block(&mut self, _: &mut Rewriter<'_>) {
        self.checked.clear();
    }

    fn rewrite(&mut self, r: &mut Rewriter<'_>, value: Value) -> Value {
        use BinaryOp::{Div, Rem, UDiv, URem};
        let (inst, checks) = (r.resolved(value), self.probes.checks);
        match inst.op {
            Op::Probe(_) if (self.is_ours)(inst.span) => return value,
            Op::Taint(_) if (self.is_ours)(inst.span) => return inst.args[0],
            _ if (self.is_ours)(inst.span) => {}
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) if checks => {
                let never = r.function.boolean(false);
                self.subscripts(r, inst.args[0], never, !matches!(inst.op, Op::Load(_)));
            }
            Op::Probe(ref probe) if **probe == Probe::Element => {
                self.subscripts(r, inst.args[1], inst.args[0], false);
                return value;
            }
            Op::Binary(op @ (Div | Rem | UDiv | URem)) if checks && inst.ty.is_integer() => {
                let zero = r.function.zero(inst.ty);
                let holds = r.compare(Predicate::Ne, inst.args[1], zero);
                let result = r.emit_with(inst.mode, inst.op.clone(), inst.ty, &inst.args);
                let probe = Probe::ZeroDivisor { is_signed: matches!(op, Div | Rem) };
                return r.emit(Op::Taint(probe.into()), inst.ty, &[result, holds, inst.args[0]]);
            }
            _ if self.probes.non_finite && may_leave_range(r.function, &inst) => {
                return non_finite(r, inst);
            }
            _ => {}
        }
        r.keep_as(value, inst)
    }
}

impl Prober<'_> {
    /// Checks each array on the way to an access. Only an access makes a subscript wrong: C may
    /// point past the end, and Fortran may pass an empty section.
    fn subscripts(
        &mut self,
        r: &mut Rewriter<'_>,
        mut pointer: Value,
        excused: Value,
        writes: bool,
    ) {
        loop {
            let indexing = match &r.function[pointer].op {
                Op::Offset => {
                    pointer = r.function[pointer].args[0];
                    continue;
                }
                Op::Element(indexing) if self.checked.insert(pointer) => Arc::clone(indexing),
                _ => return,
            };
            let mut span = r.function[pointer].span;
            let mut subscripts: Vec<(Subscript, Span)> = Vec::new();
            // In C, each pair of brackets is an element of its own.
            while let Op::Element(outer) = &r.function[pointer].op
                && outer.name == indexing.name
                && (subscripts.is_empty() || is_inside(r.function[pointer].span, span))
            {
                let spans = outer.subscript_spans.iter().copied();
                subscripts.extend(r.function.subscripts(pointer).zip(spans));
                (span, pointer) = (r.function[pointer].span, r.function[pointer].args[0]);
            }
            let is_open = probe_subscripts(r, &indexing.name, &subscripts, excused, writes);
            // From a pointer or an assumed size, an index may lead anywhere in the array beneath.
            if is_open {
                return;
            }
        }
    }
}

fn is_inside(inner: Span, outer: Span) -> bool {
    inner != outer && outer.contains(inner)
}

/// Returns whether the last has no upper bound.
fn probe_subscripts(
    r: &mut Rewriter<'_>,
    array: &str,
    subscripts: &[(Subscript, Span)],
    excused: Value,
    writes: bool,
) -> bool {
    let (mut args, mut checked) = (vec![r.function.boolean(true)], Vec::new());
    for (position, &(Subscript { index, lower, extent, .. }, span)) in subscripts.iter().enumerate()
    {
        // Older code declares `a(1)` or `data[1]` for an array of any size.
        let is_last = position + 1 == subscripts.len();
        let extent = extent.filter(|&it| !is_last || r.function.as_integer(it) != Some(1));
        if let Some(extent) = extent {
            let ty = [index, lower, extent].into_iter().fold(Type::I32, |ty, it| ty.max(r.ty(it)));
            let [index, lower, extent] = [index, lower, extent].map(|it| r.convert(it, ty, true));
            let (steps, zero) = (r.binary(BinaryOp::Sub, index, lower), r.function.zero(ty));
            let extent = r.binary(BinaryOp::Max, extent, zero);
            let is_within = r.compare(Predicate::ULt, steps, extent);
            args[0] = r.binary(BinaryOp::And, args[0], is_within);
        }
        args.extend([index, lower, extent.unwrap_or(lower)]);
        checked.push(CheckedSubscript { span, is_bounded: extent.is_some() });
    }
    args[0] = r.binary(BinaryOp::Or, args[0], excused);
    let is_open = checked.last().is_none_or(|it| !it.is_bounded);
    if r.function.as_integer(args[0]) != Some(1) {
        let probe = Probe::Subscripts { array: array.into(), writes, subscripts: checked };
        r.emit(Op::Probe(probe.into()), Type::Void, &args);
    }
    is_open
}

fn may_leave_range(function: &Function, inst: &Inst) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    let may = match inst.op {
        Op::Binary(Add | Sub | Mul | Div) | Op::Fma | Op::Math(_) => true,
        Op::Unary(Sqrt | FastRsqrt | FastExp2 | FastLog2) => true,
        Op::Convert { .. } => function.ty(inst.args[0]) == Type::F64,
        _ => false,
    };
    may && matches!(inst.ty, Type::F32 | Type::F64)
}

/// Marks a NaN or an infinity that is made of finite variables.
fn non_finite(r: &mut Rewriter<'_>, inst: Inst) -> Value {
    let test = |r: &mut Rewriter<'_>, predicate, value: Value| {
        let ty = r.ty(value);
        let (size, infinity) =
            (r.emit(Op::Unary(UnaryOp::Abs), ty, &[value]), r.function.float(ty, f64::INFINITY));
        r.compare(predicate, size, infinity)
    };
    let result = r.emit_with(inst.mode, inst.op.clone(), inst.ty, &inst.args);
    let mut holds = test(r, Predicate::Lt, result);
    for &operand in &inst.args {
        if r.ty(operand).is_float() && r.function.as_float(operand).is_none() {
            let was_already = test(r, Predicate::UGe, operand);
            holds = r.binary(BinaryOp::Or, holds, was_already);
        }
    }
    let args = [&[result, holds], &inst.args[..], &[result]].concat();
    r.emit(Op::Taint(Probe::NonFinite(inst.op).into()), inst.ty, &args)
}
