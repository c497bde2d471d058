//! Inlining.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::{
    Block, CallSite, CallSiteId, Function, FunctionId, Inst, Module, Op, Terminator, Type, Value,
    fold, normalize,
};

/// Once a function has grown to this many instructions, its further calls stay calls.
pub const MAX_INLINED_SIZE: usize = 200_000;
const MAX_INLINE_DEPTH: usize = 64;

/// A function in SSA form with all its calls inlined, except those that recurse or pass a limit.
pub fn flatten(module: &Module, id: FunctionId) -> Function {
    inline_calls(module, id, &|_| true)
}

/// As [`flatten`], but only for the callees that `wanted` picks.
pub fn inline_calls(
    module: &Module,
    id: FunctionId,
    wanted: &dyn Fn(FunctionId) -> bool,
) -> Function {
    let source = &module.functions[id];
    if !source.insts().any(|value| matches!(source[value].op, Op::Call(callee) if wanted(callee))) {
        return source.clone();
    }
    let mut out = Function::new(&source.name, source.span);
    (out.result, out.no_inline, out.probes) = (source.result, source.no_inline, source.probes);
    out.reserve(2 * source.values.len());
    let params = source.params.iter();
    let args: Vec<Value> = params.map(|p| out.add_param(&p.name, p.ty, p.span)).collect();
    let mut inliner = Inliner { module, wanted, out, active: Vec::new() };
    for (block, value) in inliner.copy_body(id, &args, Function::ENTRY, None) {
        inliner.out[block].terminator = Terminator::Return(value);
    }
    normalize(&mut inliner.out);
    inliner.out
}

struct Inliner<'a> {
    module: &'a Module,
    wanted: &'a dyn Fn(FunctionId) -> bool,
    out: Function,
    active: Vec<FunctionId>,
}

impl Inliner<'_> {
    /// Copies a body, starting at the end of `entry`. Gives the blocks that return, with their
    /// results; they have no terminator yet.
    fn copy_body(
        &mut self,
        id: FunctionId,
        args: &[Value],
        entry: Block,
        site: Option<CallSiteId>,
    ) -> SmallVec<[(Block, Option<Value>); 2]> {
        let source = &self.module.functions[id];
        self.active.push(id);
        let first_site = self.out.call_sites.len();
        let map_site = |inner: Option<CallSiteId>| {
            inner.map(|inner| CallSiteId::new(first_site + inner.index())).or(site)
        };
        let sites = source.call_sites.iter();
        self.out
            .call_sites
            .extend(sites.map(|s| CallSite { parent: map_site(s.parent), ..s.clone() }));

        let mut values = ValueMap { source, args, copies: vec![None; source.values.len()] };
        // Only the blocks that the arguments leave reachable are copied, each after its dominators.
        let mut starts = vec![None; source.blocks.len()];
        let mut ends = starts.clone();
        starts[Function::ENTRY] = Some(entry);
        let mut pending = BinaryHeap::from([Reverse((Function::ENTRY, entry))]);
        let mut returns = SmallVec::new();
        while let Some(Reverse((block, mut end))) = pending.pop() {
            let data = &source[block];
            if block != Function::ENTRY {
                self.out[end].unroll = data.unroll;
            }
            for &value in &data.insts {
                let old = &source[value];
                let operands = if matches!(old.op, Op::Phi) { &[] } else { &old.args[..] };
                let mut args = SmallVec::from_slice(operands);
                args.iter_mut().for_each(|arg| *arg = values.get(&mut self.out, *arg));
                let inst =
                    Inst { op: old.op.clone(), args, call_site: map_site(old.call_site), ..*old };
                values.copies[value] = Some(self.append(&mut end, inst));
            }
            ends[block] = Some(end);
            (self.out[end].span, self.out[end].call_site) = (data.span, map_site(data.call_site));
            let terminator = data.terminator.map_operand(|value| values.get(&mut self.out, value));
            let terminator = match terminator {
                Terminator::Return(value) => {
                    returns.push((end, value));
                    continue;
                }
                Terminator::Branch { condition, then, otherwise }
                    if let Some(truth) = self.out.as_integer(condition) =>
                {
                    Terminator::Jump(if truth != 0 { then } else { otherwise })
                }
                _ => terminator,
            };
            self.out[end].terminator = terminator.map_targets(|target| {
                *starts[target].get_or_insert_with(|| {
                    let start = self.out.add_block();
                    pending.push(Reverse((target, start)));
                    start
                })
            });
        }
        for block in source.block_ids().skip(1) {
            let Some(start) = starts[block] else { continue };
            let leads_here =
                |end: &Block| self.out[*end].terminator.successors().any(|it| it == start);
            let edges: SmallVec<[(usize, Block); 2]> =
                (source[block].predecessors.iter().enumerate())
                    .filter_map(|(edge, &from)| Some((edge, ends[from].filter(leads_here)?)))
                    .collect();
            self.out[start].predecessors = edges.iter().map(|it| it.1).collect();
            for &phi in source.phis(block) {
                let old = edges.iter().map(|it| source[phi].args[it.0]);
                let args = old.map(|arg| values.get(&mut self.out, arg)).collect();
                let copy = values.get(&mut self.out, phi);
                self.out[copy].args = args;
            }
        }
        self.active.pop();
        returns
    }

    /// Appends to `block`, which an inlined call moves on.
    fn append(&mut self, block: &mut Block, mut inst: Inst) -> Value {
        let callee = match inst.op {
            Op::Call(callee) if self.may_inline(callee, &inst) => callee,
            _ => {
                return fold(&mut self.out, &mut inst)
                    .unwrap_or_else(|| self.out.append(*block, inst));
            }
        };
        let name = self.module.functions[callee].name.clone();
        self.out.call_sites.push(CallSite {
            callee: name,
            span: inst.span,
            parent: inst.call_site,
        });
        let site = CallSiteId::new(self.out.call_sites.len() - 1);
        let returns = self.copy_body(callee, &inst.args, *block, Some(site));
        if let [(end, value)] = returns[..] {
            *block = end;
            return value.unwrap_or_else(|| self.out.undefined(inst.ty));
        }
        *block = self.out.add_block();
        for &(end, _) in &returns {
            self.out.terminate(end, Terminator::Jump(*block));
        }
        if inst.ty == Type::Void || returns.is_empty() {
            return self.out.undefined(inst.ty);
        }
        let args = returns.iter().filter_map(|&(_, value)| value).collect();
        self.out.append(*block, Inst { op: Op::Phi, args, ..inst })
    }

    fn may_inline(&self, callee: FunctionId, call: &Inst) -> bool {
        (self.wanted)(callee)
            && !self.active.contains(&callee)
            && self.active.len() < MAX_INLINE_DEPTH
            && self.out.values.len() + self.out.call_sites.len() < MAX_INLINED_SIZE
            && self.out.matches_call(call, &self.module.functions[callee])
    }
}

impl Function {
    /// Whether a call in this function has the types that its callee takes and gives.
    pub fn matches_call(&self, call: &Inst, callee: &Function) -> bool {
        call.ty == callee.result
            && call.args.iter().map(|&arg| self.ty(arg)).eq(callee.params.iter().map(|p| p.ty))
    }
}

struct ValueMap<'a> {
    source: &'a Function,
    args: &'a [Value],
    copies: Vec<Option<Value>>,
}

impl ValueMap<'_> {
    /// Leaves are copied on first use; every other value has been by then.
    #[inline]
    fn get(&mut self, out: &mut Function, value: Value) -> Value {
        *self.copies[value].get_or_insert_with(|| match &self.source[value].op {
            &Op::Param(index) => self.args[index as usize],
            &Op::Local(local) => out.add_local(self.source.locals[local].clone()),
            leaf => out.leaf(leaf.clone(), self.source.ty(value)),
        })
    }
}
