//! Modules, functions and blocks.

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};

use cuf_syntax::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{Global, Inst, Kernel, Mode, Op, Probes, Type};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn new(index: usize) -> $name {
                $name(index as u32)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;

            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    )*};
}

ids!(
    /// An instruction and its result. Like every id here, it can index a `Vec`.
    Value,
    Block,
    LocalId,
    GlobalId,
    FunctionId,
    CallSiteId,
    LoopId
);

/// Some kernels, with all the functions and variables that they use.
#[derive(Debug, Clone, Default, Hash)]
pub struct Module {
    pub kernels: Vec<Kernel>,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    /// What the code was told when it asked. No NVIDIA GPU takes any but the default.
    pub warp_size: WarpSize,
    /// The source's `return` statements, which tell the blocks that they end from a function's last.
    pub returns: Vec<Span>,
    pub probes: Probes,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum WarpSize {
    #[default]
    Narrow = 32,
    /// The waves of AMD's compute GPUs, and many OpenCL sub-groups.
    Wide = 64,
}

impl Module {
    /// Reserves an id for a function whose body is stored in `functions` later.
    pub fn declare_function(&mut self, name: &str, span: Span) -> FunctionId {
        self.functions.push(Function::new(name, span));
        FunctionId::new(self.functions.len() - 1)
    }

    pub fn add_global(&mut self, global: Global) -> GlobalId {
        self.globals.push(global);
        GlobalId::new(self.globals.len() - 1)
    }
}

/// After [`Builder::finish`](super::Builder::finish) and [`simplify`](super::simplify), every
/// block is reachable and blocks are numbered in reverse postorder.
#[derive(Debug, Clone)]
pub struct Function {
    pub name: SmolStr,
    /// The whole definition.
    pub span: Span,
    pub params: Vec<Param>,
    /// Complex numbers, vectors and structures are returned through a pointer parameter.
    pub result: Type,
    /// The source asks that calls to it stay calls.
    pub no_inline: bool,
    /// As its module's. A front end sets this before it builds the body.
    pub probes: Probes,
    pub locals: Vec<Local>,
    pub blocks: Vec<BlockData>,
    /// Also holds instructions that were removed; the blocks say which are in use.
    pub values: Vec<Inst>,
    pub call_sites: Vec<CallSite>,
    leaves: FxHashMap<(Op, Type), Value>,
}

#[derive(Debug, Clone, Hash)]
pub struct Param {
    pub name: SmolStr,
    pub ty: Type,
    pub span: Span,
}

/// Memory that is private to one thread and one call.
#[derive(Debug, Clone, Hash)]
pub struct Local {
    /// Empty for a temporary.
    pub name: SmolStr,
    pub size: u64,
    pub align: u32,
    pub span: Span,
}

/// A call that was inlined.
#[derive(Debug, Clone, Hash)]
pub struct CallSite {
    pub callee: SmolStr,
    pub span: Span,
    pub parent: Option<CallSiteId>,
}

#[derive(Debug, Clone, Hash)]
pub struct BlockData {
    /// Phis come first.
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// Where the terminator stands.
    pub span: Span,
    pub call_site: Option<CallSiteId>,
    /// Each once, in the order of the phis' arguments.
    pub predecessors: SmallVec<[Block; 2]>,
    /// On a loop's header, the source's request to unroll: 1 forbids it, `u32::MAX` is in full.
    pub unroll: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Terminator {
    Jump(Block),
    /// The two targets differ.
    Branch {
        condition: Value,
        then: Block,
        otherwise: Block,
    },
    Return(Option<Value>),
    /// Ends the thread, from any depth of calls.
    Exit,
    /// Aborts the whole launch.
    Trap,
}

impl Terminator {
    #[inline]
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block> {
        match self {
            Terminator::Jump(target) => [Some(target), None],
            Terminator::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Terminator::Return(_) | Terminator::Exit | Terminator::Trap => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn operand(self) -> Option<Value> {
        match self {
            Terminator::Branch { condition, .. } => Some(condition),
            Terminator::Return(value) => value,
            Terminator::Jump(_) | Terminator::Exit | Terminator::Trap => None,
        }
    }

    pub fn map_operand(self, map: impl FnOnce(Value) -> Value) -> Terminator {
        match self {
            Terminator::Branch { condition, then, otherwise } => {
                Terminator::Branch { condition: map(condition), then, otherwise }
            }
            Terminator::Return(value) => Terminator::Return(value.map(map)),
            Terminator::Jump(_) | Terminator::Exit | Terminator::Trap => self,
        }
    }

    #[inline]
    pub fn map_targets(self, mut map: impl FnMut(Block) -> Block) -> Terminator {
        match self {
            Terminator::Jump(target) => Terminator::Jump(map(target)),
            Terminator::Branch { condition, then, otherwise } => {
                Terminator::Branch { condition, then: map(then), otherwise: map(otherwise) }
            }
            Terminator::Return(_) | Terminator::Exit | Terminator::Trap => self,
        }
    }
}

impl Hash for Function {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Function {
            name,
            span,
            params,
            result,
            no_inline,
            probes,
            locals,
            blocks,
            values,
            call_sites,
            leaves: _,
        } = self;
        (name, span, params, result, no_inline, probes, locals, blocks, values, call_sites)
            .hash(hasher);
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

impl Function {
    /// Has no predecessors.
    pub const ENTRY: Block = Block(0);

    pub fn new(name: &str, span: Span) -> Function {
        let mut function = Function {
            name: name.into(),
            span,
            params: Vec::new(),
            result: Type::Void,
            no_inline: false,
            probes: Probes::default(),
            locals: Vec::new(),
            blocks: Vec::new(),
            values: Vec::new(),
            call_sites: Vec::new(),
            leaves: FxHashMap::default(),
        };
        function.add_block();
        function
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// Every instruction that stands in a block.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.insts.iter().copied())
    }

    pub fn inst_count(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len() + 1).sum()
    }

    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = &self[block].insts;
        &insts[..insts.iter().take_while(|&&value| matches!(self[value].op, Op::Phi)).count()]
    }

    /// The block of each value; `None` for leaves and removed instructions.
    pub fn value_blocks(&self) -> Vec<Option<Block>> {
        let mut blocks = vec![None; self.values.len()];
        for block in self.block_ids() {
            for &value in &self[block].insts {
                blocks[value] = Some(block);
            }
        }
        blocks
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// The value of an integer constant, sign-extended; true is 1.
    pub fn as_integer(&self, value: Value) -> Option<i64> {
        match self[value].op {
            Op::Const(bits) if !self.ty(value).is_float() => Some(bits as i64),
            _ => None,
        }
    }

    pub fn as_float(&self, value: Value) -> Option<f64> {
        match (&self[value].op, self.ty(value)) {
            (&Op::Const(bits), Type::F32) => Some(f32::from_bits(bits as u32).into()),
            (&Op::Const(bits), Type::F64) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The one value for an operation that [is a leaf](Op::is_leaf).
    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        let span = self.span;
        *self.leaves.entry((op, ty)).or_insert_with_key(|(op, _)| {
            self.values.push(Inst {
                op: op.clone(),
                ty,
                mode: Mode::Default,
                args: SmallVec::new(),
                span,
                call_site: None,
            });
            Value::new(self.values.len() - 1)
        })
    }

    /// An integer or pointer constant, wrapped to the type.
    pub fn integer(&mut self, ty: Type, value: i64) -> Value {
        debug_assert!(!ty.is_float());
        self.leaf(Op::Const(ty.wrap(value) as u64), ty)
    }

    /// An `F32` or `F64` constant.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        debug_assert!(matches!(ty, Type::F32 | Type::F64));
        let bits = if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
        self.leaf(Op::Const(bits), ty)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.integer(Type::I1, value.into())
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.leaf(Op::Const(0), ty)
    }

    pub fn zero_like(&mut self, value: Value) -> Value {
        self.zero(self.ty(value))
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.leaf(Op::Undefined, ty)
    }

    /// The address of a module's variable.
    pub fn global(&mut self, global: GlobalId) -> Value {
        self.leaf(Op::Global(global), Type::Ptr)
    }

    pub fn add_param(&mut self, name: &str, ty: Type, span: Span) -> Value {
        self.params.push(Param { name: name.into(), ty, span });
        self.leaf(Op::Param(self.params.len() as u32 - 1), ty)
    }

    /// The address of new private memory.
    pub fn add_local(&mut self, local: Local) -> Value {
        self.locals.push(local);
        self.leaf(Op::Local(LocalId::new(self.locals.len() - 1)), Type::Ptr)
    }

    /// Makes room for about this many instructions.
    pub fn reserve(&mut self, count: usize) {
        self.values.reserve(count);
        self.blocks.reserve(count / 8);
        self.leaves.reserve(count / 8);
    }

    /// An instruction that stands in no block yet.
    pub fn add_value(&mut self, inst: Inst) -> Value {
        self.values.push(inst);
        Value::new(self.values.len() - 1)
    }

    pub fn append(&mut self, block: Block, inst: Inst) -> Value {
        const USUAL_LENGTH: usize = 16;
        let (value, insts) = (self.add_value(inst), &mut self[block].insts);
        insts.reserve(if insts.capacity() == 0 { USUAL_LENGTH } else { 1 });
        insts.push(value);
        value
    }

    /// An empty block that traps until it is given a terminator.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData {
            insts: Vec::new(),
            terminator: Terminator::Trap,
            span: self.span,
            call_site: None,
            predecessors: SmallVec::new(),
            unroll: None,
        });
        Block::new(self.blocks.len() - 1)
    }

    /// Ends a block that has no successors yet. The caller extends the targets' phis.
    pub fn terminate(&mut self, block: Block, terminator: Terminator) {
        self[block].terminator = terminator;
        for successor in terminator.successors() {
            self[successor].predecessors.push(block);
        }
    }

    /// The place of `from` among the predecessors of `to`, and so among its phis' arguments.
    pub fn edge_index(&self, from: Block, to: Block) -> usize {
        self[to].predecessors.iter().position(|&block| block == from).expect("the edge exists")
    }

    /// Takes `from` out of the predecessors and phis of `to`. The caller changes the terminator.
    pub fn remove_edge(&mut self, from: Block, to: Block) {
        let index = self.edge_index(from, to);
        self[to].predecessors.remove(index);
        for position in 0..self.phis(to).len() {
            let phi = self[to].insts[position];
            self[phi].args.remove(index);
        }
    }

    /// A copy for another module. By the old ids, `calls` has what each call becomes, and `globals` the new ids.
    pub fn relinked(&self, calls: &[Op], globals: &[GlobalId]) -> Function {
        let moved = |op: &Op| match *op {
            Op::Call(id) => Some(calls[id.index()].clone()),
            Op::Global(id) => Some(Op::Global(globals[id.index()])),
            _ => None,
        };
        let mut copy = self.clone();
        for inst in &mut copy.values {
            if let Some(op) = moved(&inst.op) {
                inst.op = op;
            }
        }
        if !globals.is_empty() {
            copy.leaves = self
                .leaves
                .iter()
                .map(|(&(_, ty), &value)| ((copy.values[value].op.clone(), ty), value))
                .collect();
        }
        copy
    }

    /// Forgets the instructions that were removed, which are most. The other values keep their order.
    pub fn compact(&mut self) {
        let mut is_kept = vec![false; self.values.len()];
        self.insts().chain(self.leaves.values().copied()).for_each(|it| is_kept[it] = true);
        self.map_operands(|it| {
            is_kept[it] = true;
            it
        });
        let mut numbers = Vec::with_capacity(is_kept.len());
        let mut values = Vec::with_capacity(is_kept.iter().filter(|&&it| it).count());
        for (inst, is_kept) in std::mem::take(&mut self.values).into_iter().zip(is_kept) {
            numbers.push(Value::new(values.len()));
            values.extend(is_kept.then_some(inst));
        }
        self.values = values;
        self.leaves.shrink_to_fit();
        let insts = self.blocks.iter_mut().flat_map(|it| &mut it.insts);
        insts.chain(self.leaves.values_mut()).for_each(|it| *it = numbers[*it]);
        self.map_operands(|it| numbers[it]);
    }

    /// Rewrites every operand in the function.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in &mut self.blocks {
            for &value in &block.insts {
                for arg in &mut self.values[value].args {
                    *arg = map(*arg);
                }
            }
            block.terminator = block.terminator.map_operand(&mut map);
        }
    }

    /// The spans of the inlined calls around a site, innermost first.
    pub fn call_stack(&self, site: Option<CallSiteId>) -> impl Iterator<Item = &CallSite> {
        std::iter::successors(site, |&site| self.call_sites[site].parent)
            .map(|site| &self.call_sites[site])
    }
}
