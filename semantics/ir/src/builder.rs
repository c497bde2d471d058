//! How front ends make a function.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use cuf_syntax::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Access, AtomicOp, Barrier, BarrierVote, BinaryOp, Block, DataType, Function, FunctionId,
    Indexing, Inst, Local, Math, Mode, Op, Predicate, Scope, Space, Special, Subscript, Terminator,
    Type, UnaryOp, Value, WarpOp, fold, normalize,
};

/// Appends instructions, folding what it can. Constants, parameters and locals come from the
/// [`Function`] that it dereferences to.
///
/// Front ends need no phis: they keep their variables in [locals](Builder::local), and
/// [`Builder::finish`] turns each whose address does not escape into SSA values.
pub struct Builder {
    function: Function,
    block: Block,
    /// Given to every instruction that is appended.
    pub span: Span,
    /// What scalar locals were last given or seen to hold in this block.
    held: FxHashMap<Value, Value>,
    /// An empty block that nothing leads to, for the code after a terminator. Most often there is none.
    spare: Option<Block>,
}

impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.function
    }
}

/// A temporary of any type, `I1` too, that may be assigned many times.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variable {
    address: Value,
    ty: Type,
}

/// Aggregates with more scalars than this are copied by a loop.
const MAX_UNROLLED_COPY: usize = 128;

impl Builder {
    /// `span` covers the whole definition.
    pub fn new(name: &str, span: Span, result: Type) -> Builder {
        let mut function = Function::new(name, span);
        function.result = result;
        Builder { function, block: Function::ENTRY, span, held: FxHashMap::default(), spare: None }
    }

    /// Returns from the current block, and puts the function into SSA form.
    pub fn finish(mut self) -> Function {
        let result = self.result;
        let value = (result != Type::Void).then(|| self.undefined(result));
        self.terminate_block(Terminator::Return(value));
        normalize(&mut self.function);
        self.function
    }

    pub(super) fn current_block(&self) -> Block {
        self.block
    }

    /// Whether nothing leads to the current block so far.
    pub fn is_cut_off(&self) -> bool {
        self.block != Function::ENTRY && self.function[self.block].predecessors.is_empty()
    }

    /// Goes on in a block that has no terminator yet.
    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
        self.held.clear();
    }

    /// Ends the current block. What follows is unreachable until [`Builder::switch_to`].
    pub fn terminate_block(&mut self, terminator: Terminator) {
        self.end_block_and_enter(terminator, None);
    }

    pub(super) fn end_block_and_enter(&mut self, terminator: Terminator, next: Option<Block>) {
        let block = self.block;
        self.function[block].span = self.span;
        self.function.terminate(block, terminator);
        self.spare.take_if(|&mut it| it == block || !self.function[it].insts.is_empty());
        let next =
            next.unwrap_or_else(|| *self.spare.get_or_insert_with(|| self.function.add_block()));
        self.switch_to(next);
    }

    pub fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.push_with(Mode::Default, op, ty, args)
    }

    pub fn push_with(&mut self, mode: Mode, op: Op, ty: Type, args: &[Value]) -> Value {
        let is_arithmetic =
            matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Math(_));
        if is_arithmetic && args.iter().any(|&arg| self.ty(arg) == Type::F16) {
            return self.push_widened(mode, op, ty, args);
        }
        let mut inst = Inst { op, ty, mode, args: args.into(), span: self.span, call_site: None };
        if let Some(value) = fold(&mut self.function, &mut inst) {
            return value;
        }
        let stores_directly = matches!(inst.op, Op::Store(_)) && self.is_local(args[0]);
        if inst.op.has_effect() && !stores_directly && !matches!(inst.op, Op::Probe(_)) {
            self.held.clear();
        }
        self.function.append(self.block, inst)
    }

    fn push_widened(&mut self, mode: Mode, op: Op, ty: Type, args: &[Value]) -> Value {
        let widen = |ty| if ty == Type::F16 { Type::F32 } else { ty };
        let args: SmallVec<[Value; 3]> =
            args.iter().map(|&arg| self.convert(arg, widen(self.ty(arg)))).collect();
        let result = self.push_with(mode, op, widen(ty), &args);
        self.convert(result, ty)
    }

    pub fn special(&mut self, special: Special) -> Value {
        let ty = if special == Special::Clock { Type::I64 } else { Type::I32 };
        self.push(Op::Special(special), ty, &[])
    }

    pub fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        self.push(Op::Unary(op), self.ty(value), &[value])
    }

    /// Integers wrap. A shift's count may have any integer type.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.binary_with(Mode::Default, op, left, right)
    }

    pub fn binary_with(&mut self, mode: Mode, op: BinaryOp, left: Value, right: Value) -> Value {
        let right = if op.is_shift() { self.convert(right, Type::I32) } else { right };
        self.push_with(mode, Op::Binary(op), self.ty(left), &[left, right])
    }

    /// For floats, and for signed integers that may be assumed not to overflow.
    pub fn arithmetic(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let may_wrap = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
        let mode =
            if may_wrap && self.ty(left).is_integer() { Mode::NoWrap } else { Mode::Default };
        self.binary_with(mode, op, left, right)
    }

    pub fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.push(Op::Compare(predicate), Type::I1, &[left, right])
    }

    /// Whether a number or pointer is not zero.
    pub fn is_true(&mut self, value: Value) -> Value {
        let zero = self.function.zero(self.ty(value));
        self.compare(Predicate::Ne, value, zero)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.push(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Between numeric types, with signed integers. True becomes 1.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        self.push(Op::Convert { signed: self.ty(value) != Type::I1 }, to, &[value])
    }

    pub fn convert_unsigned(&mut self, value: Value, to: Type) -> Value {
        self.push(Op::Convert { signed: false }, to, &[value])
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        self.push(Op::Bitcast, to, &[value])
    }

    pub fn math(&mut self, function: Math, args: &[Value]) -> Value {
        let float = args[usize::from(function.integer_argument() == Some(0))];
        let ty = if function.returns_integer() { Type::I32 } else { self.ty(float) };
        self.push(Op::Math(function), ty, args)
    }

    /// The address of new private memory, declared at the current span.
    pub fn local(&mut self, name: &str, size: u64, align: u32) -> Value {
        self.function.add_local(Local { name: name.into(), size, align, span: self.span })
    }

    pub fn variable(&mut self, ty: Type) -> Variable {
        Variable { address: self.local("", ty.size(), ty.size() as u32), ty }
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.load(variable.ty, variable.address)
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        debug_assert_eq!(self.ty(value), variable.ty);
        self.store(variable.address, value);
    }

    pub fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.integer(Type::I64, bytes as i64);
        self.push(Op::Offset, Type::Ptr, &[pointer, bytes])
    }

    /// The address of an element. Subscripts come fastest first.
    pub fn element(&mut self, base: Value, indexing: Indexing, subscripts: &[Subscript]) -> Value {
        let absent = self.undefined(Type::I64);
        let mut args: SmallVec<[Value; 13]> = SmallVec::from_slice(&[base]);
        for &Subscript { index, lower, extent, stride } in subscripts {
            args.extend([index, lower, extent.unwrap_or(absent), stride.unwrap_or(absent)]);
        }
        self.push(Op::Element(Arc::new(indexing)), Type::Ptr, &args)
    }

    /// The address `index` elements past `base`, where the user wrote no subscript.
    pub fn advance(&mut self, base: Value, index: Value, element_size: u64) -> Value {
        let indexing = Indexing { name: "".into(), element_size, subscript_spans: SmallVec::new() };
        let lower = self.function.zero(self.ty(index));
        self.element(base, indexing, &[Subscript { index, lower, extent: None, stride: None }])
    }

    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.load_with(Access::natural(ty), ty, pointer)
    }

    pub fn load_with(&mut self, access: Access, ty: Type, pointer: Value) -> Value {
        if !self.is_local(pointer) {
            return self.push(Op::Load(access), ty, &[pointer]);
        }
        if let Some(&value) = self.held.get(&pointer).filter(|&&value| self.ty(value) == ty) {
            return value;
        }
        let value = self.push(Op::Load(access), ty, &[pointer]);
        self.held.insert(pointer, value);
        value
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.store_with(Access::natural(self.ty(value)), pointer, value);
    }

    pub fn store_with(&mut self, access: Access, pointer: Value, value: Value) {
        self.push(Op::Store(access), Type::Void, &[pointer, value]);
        if self.is_local(pointer) {
            self.held.insert(pointer, value);
        }
    }

    fn is_local(&self, pointer: Value) -> bool {
        matches!(self.function[pointer].op, Op::Local(_))
    }

    /// Assigns one object to another that is the same or does not overlap it.
    pub fn copy(&mut self, data: &DataType, to: (Value, Access), from: (Value, Access)) {
        let is_whole = matches!(data, DataType::Record(_) | DataType::Array(..));
        let to = (to.0, Access { is_copy: is_whole && self.probes.checks, ..to.1 });
        let Some(scalars) = data.scalars(MAX_UNROLLED_COPY) else {
            let align = to.1.align.min(from.1.align).min(data.align());
            return self.for_each_word(data.size(), align, |builder, word, index| {
                let source = builder.advance(from.0, index, word.size());
                let value = builder.load_with(from.1.at_offset(word.size()), word, source);
                let target = builder.advance(to.0, index, word.size());
                builder.store_with(to.1.at_offset(word.size()), target, value);
            });
        };
        let mut values = Vec::with_capacity(scalars.len());
        for &(offset, ty) in &scalars {
            let source = self.offset(from.0, offset);
            values.push(self.load_with(from.1.at_offset(offset), ty, source));
        }
        for (&(offset, _), value) in scalars.iter().zip(values) {
            let target = self.offset(to.0, offset);
            self.store_with(to.1.at_offset(offset), target, value);
        }
    }

    /// Sets an object to zero.
    pub fn clear(&mut self, data: &DataType, pointer: Value, access: Access) {
        let Some(scalars) = data.scalars(MAX_UNROLLED_COPY) else {
            let align = access.align.min(data.align());
            return self.for_each_word(data.size(), align, |builder, word, index| {
                let (target, zero) =
                    (builder.advance(pointer, index, word.size()), builder.zero(word));
                builder.store_with(access.at_offset(word.size()), target, zero);
            });
        };
        for (offset, ty) in scalars {
            let (target, zero) = (self.offset(pointer, offset), self.zero(ty));
            self.store_with(access.at_offset(offset), target, zero);
        }
    }

    fn for_each_word(&mut self, size: u64, align: u32, body: impl FnOnce(&mut Self, Type, Value)) {
        let word = Type::integer(align.into()).unwrap_or(Type::I64);
        let [first, last, step] =
            [0, (size / word.size()) as i64 - 1, 1].map(|value| self.integer(Type::I64, value));
        let words = self.begin_counted(first, last, step);
        body(self, word, words.index);
        self.end_counted(words);
    }

    /// Relaxed, across the device. Gives the old value.
    pub fn atomic(&mut self, op: AtomicOp, pointer: Value, operands: &[Value]) -> Value {
        let args = [&[pointer], operands].concat();
        self.push(Op::Atomic(op, Scope::Device, Space::Generic), self.ty(operands[0]), &args)
    }

    /// `args` holds the predicate of a barrier that votes.
    pub fn barrier(&mut self, barrier: Barrier, args: &[Value]) -> Value {
        let ty = match barrier.vote {
            None => Type::Void,
            Some(BarrierVote::All | BarrierVote::Any) => Type::I1,
            Some(BarrierVote::Count) => Type::I32,
        };
        self.push(Op::Barrier(barrier), ty, args)
    }

    pub fn warp(&mut self, op: WarpOp, args: &[Value]) -> Value {
        let ty = match op {
            WarpOp::Sync => Type::Void,
            WarpOp::Shuffle(_) => self.ty(args[1]),
            WarpOp::All | WarpOp::Any => Type::I1,
            WarpOp::ActiveMask => Type::I32,
            WarpOp::Ballot | WarpOp::MatchAny | WarpOp::MatchAll => self.ty(args[0]),
        };
        self.push(Op::Warp(op), ty, args)
    }

    pub fn call(&mut self, callee: FunctionId, result: Type, args: &[Value]) -> Value {
        self.push(Op::Call(callee), result, args)
    }

    /// Aborts the kernel with this message unless the condition holds.
    pub fn require(&mut self, condition: Value, message: &str) {
        if self.as_integer(condition) != Some(1) {
            self.push(Op::Require(message.into()), Type::Void, &[condition]);
        }
    }

    /// Stands in for what cannot be compiled. `message` is shown to the user, at the current span.
    pub fn opaque(&mut self, message: &str, ty: Type, args: &[Value]) -> Value {
        self.push(Op::Opaque(message.into()), ty, args)
    }
}
