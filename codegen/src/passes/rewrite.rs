//! The walk that most passes share: each instruction is rebuilt, simplified and numbered.

use cuf_ir::{
    BinaryOp, Block, CallSiteId, Dominators, Function, Inst, Mode, Op, Predicate, Replacements,
    Type, Value, fold,
};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::algebra;

/// Rules that rewrite their own results nest no deeper.
const MAX_RULE_DEPTH: u32 = 24;

pub(crate) trait Pass {
    /// The value that stands for `value` from now on. Phis are not offered.
    fn rewrite(&mut self, rewriter: &mut Rewriter<'_>, value: Value) -> Value {
        rewriter.keep(value)
    }

    fn enter_block(&mut self, _rewriter: &mut Rewriter<'_>) {}

    /// What is emitted here stands just before the terminator.
    fn leave_block(&mut self, _rewriter: &mut Rewriter<'_>) {}
}

/// Only simplifies, and removes common subexpressions.
impl Pass for () {}

type Key = (Op, Type, Mode, SmallVec<[Value; 4]>);

pub(crate) struct Rewriter<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub optimize: bool,
    dominators: Dominators,
    replacements: Replacements,
    /// The latest instruction of each form. In a preorder walk, none before it can be of use again.
    numbered: FxHashMap<Key, (Value, Block)>,
    place: (Span, Option<CallSiteId>),
    rule_depth: u32,
}

/// Visits blocks after their dominators. Unless `optimize`, only constants are folded.
pub(crate) fn rewrite(function: &mut Function, optimize: bool, pass: &mut impl Pass) {
    let dominators = Dominators::new(function);
    let order = dominators.preorder(function);
    let capacity = if optimize { function.inst_count() } else { 0 };
    let mut rewriter = Rewriter {
        place: (function.span, None),
        function,
        block: Function::ENTRY,
        optimize,
        dominators,
        replacements: Replacements::default(),
        numbered: FxHashMap::with_capacity_and_hasher(capacity, Default::default()),
        rule_depth: 0,
    };
    for block in order {
        rewriter.block = block;
        let phi_count = rewriter.function.phis(block).len();
        let insts = rewriter.function[block].insts.split_off(phi_count);
        pass.enter_block(&mut rewriter);
        for value in insts {
            let inst = &rewriter.function[value];
            rewriter.place = (inst.span, inst.call_site);
            let new = pass.rewrite(&mut rewriter, value);
            if new != value {
                rewriter.replacements.insert(value, new);
            }
        }
        let data = &rewriter.function[block];
        rewriter.place = (data.span, data.call_site);
        pass.leave_block(&mut rewriter);
    }
    rewriter.replacements.apply(rewriter.function);
}

impl Rewriter<'_> {
    pub fn resolve(&self, value: Value) -> Value {
        self.replacements.resolve(value)
    }

    /// A copy of an instruction of the old code, with its new operands.
    pub fn resolved(&self, value: Value) -> Inst {
        let mut inst = self.function[value].clone();
        for arg in &mut inst.args {
            *arg = self.resolve(*arg);
        }
        inst
    }

    /// Keeps an instruction of the old code, unless something simpler does as well.
    pub fn keep(&mut self, value: Value) -> Value {
        self.keep_as(value, self.resolved(value))
    }

    pub fn keep_as(&mut self, value: Value, inst: Inst) -> Value {
        self.place_inst(inst, Some(value))
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_with(Mode::Default, op, ty, args)
    }

    pub fn emit_with(&mut self, mode: Mode, op: Op, ty: Type, args: &[Value]) -> Value {
        let (span, call_site) = self.place;
        self.place_inst(Inst { op, ty, mode, args: args.into(), span, call_site }, None)
    }

    fn place_inst(&mut self, mut inst: Inst, slot: Option<Value>) -> Value {
        if let Some(value) = fold(self.function, &mut inst) {
            return value;
        }
        let is_repeatable = match inst.op {
            Op::Load(access) => access.invariant,
            Op::Element(_) => false,
            ref op => op.is_pure(),
        };
        if !self.optimize || !is_repeatable {
            return self.append(inst, slot);
        }
        if self.rule_depth < MAX_RULE_DEPTH {
            self.rule_depth += 1;
            let simpler = algebra::simplify(self, &inst);
            self.rule_depth -= 1;
            if let Some(value) = simpler {
                return value;
            }
        }
        let mut key = (inst.op.clone(), inst.ty, inst.mode, inst.args.clone());
        if matches!(inst.op, Op::Binary(op) if op.is_commutative()) {
            key.3.sort_unstable();
        }
        if let Some(&(value, home)) = self.numbered.get(&key)
            && self.dominators.dominates(home, self.block)
        {
            return value;
        }
        let value = self.append(inst, slot);
        self.numbered.insert(key, (value, self.block));
        value
    }

    fn append(&mut self, inst: Inst, slot: Option<Value>) -> Value {
        let Some(value) = slot else { return self.function.append(self.block, inst) };
        self.function[value] = inst;
        self.function[self.block].insts.push(value);
        value
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.binary_with(Mode::Default, op, left, right)
    }

    pub fn binary_with(&mut self, mode: Mode, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit_with(mode, Op::Binary(op), self.ty(left), &[left, right])
    }

    /// With a constant on the right.
    pub fn immediate(&mut self, mode: Mode, op: BinaryOp, left: Value, right: i64) -> Value {
        let ty = if op.is_shift() { Type::I32 } else { self.ty(left) };
        let right = self.function.integer(ty, right);
        self.binary_with(mode, op, left, right)
    }

    pub fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(predicate), Type::I1, &[left, right])
    }

    pub fn convert(&mut self, value: Value, to: Type, signed: bool) -> Value {
        self.emit(Op::Convert { signed }, to, &[value])
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        self.emit(Op::Bitcast, to, &[value])
    }
}
