//! From a place in the source to the kernel's instructions there, and what they follow.

use std::cell::RefCell;
use std::rc::Rc;

use cuf_ir::analysis::influence::{Cause, Influence};
use cuf_ir::{BinaryOp, Op, Subscript, Value};
use cuf_syntax::{FileId, Span, TextSize};
use rustc_hash::FxHashMap;

use super::ranges::count_of;
use super::suspects::Roots;
use crate::cpu::{Array, Element};
use crate::data::product;
use crate::plan::Plan;
use crate::plan::usage::Usage;

/// Which of an instruction's values a fault is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Focus {
    Address,
    Operands,
    Subscript,
    /// Of an operation on integers.
    Integers,
    Divisor,
    /// Of the arrays in an operation.
    Extents,
}

type Influences = FxHashMap<(Span, Focus), Option<Rc<Influence>>>;

pub struct Detective<'a> {
    pub(super) usage: Option<&'a Usage<'a>>,
    /// By where they start.
    insts: FxHashMap<(FileId, TextSize), Vec<Value>>,
    /// With their elements.
    pub(super) subscripts: FxHashMap<Span, Vec<(Value, Subscript)>>,
    influences: RefCell<Influences>,
}

impl<'a> Detective<'a> {
    pub fn new(usage: Option<&'a Usage<'a>>) -> Detective<'a> {
        let (insts, subscripts, influences) = Default::default();
        let mut detective = Detective { usage, insts, subscripts, influences };
        let Some(function) = usage.map(|it| &it.code.function) else { return detective };
        for value in function.insts() {
            let span = function[value].span;
            detective.insts.entry((span.file, span.range.start())).or_default().push(value);
            if let Op::Element(indexing) = &function[value].op {
                for (&span, subscript) in
                    indexing.subscript_spans.iter().zip(function.subscripts(value))
                {
                    detective.subscripts.entry(span).or_default().push((value, subscript));
                }
            }
        }
        detective
    }

    /// What any branch of the kernel rests on.
    pub fn conditions(&self, plan: &Plan) -> Roots {
        self.usage.map_or_else(Roots::default, |it| Roots::of(plan, &it.of_conditions))
    }

    /// How many places an access can go to, if the code says.
    pub(super) fn addresses_at(&self, span: Span) -> Option<u64> {
        let code = &self.usage?.code;
        let insts = self.insts.get(&(span.file, span.range.start()))?;
        let accesses = insts.iter().map(|&it| &code.function[it]);
        let accesses = accesses.filter(|it| matches!(it.op, Op::Load(_) | Op::Store(_)));
        let counts: Option<Vec<u64>> = accesses.map(|it| count_of(code, it.args[0])).collect();
        counts?.into_iter().max()
    }

    /// Whether more threads go to an array than it has places for them.
    pub(super) fn is_crowded(&self, plan: &Plan, span: Span, element: &Element) -> bool {
        let is_fixed = match plan.input_at(element) {
            Some((index, _)) => plan.has_fixed_shape(index),
            None => matches!(element.array, Array::Symbol(_)),
        };
        let elements = is_fixed.then(|| u64::from(element.array_bytes / element.bytes.max(1)));
        let block = plan.shape.threads_per_block();
        let threads = match element.is_shared {
            true => block,
            false => product(&plan.problem()).min(plan.shape.blocks().saturating_mul(block)),
        };
        self.addresses_at(span).into_iter().chain(elements).any(|it| it < threads)
    }

    /// Of a variable that no statement can have set before it is computed with, what leads there.
    pub(super) fn never_set(&self, plan: &Plan, read: Span) -> Option<Roots> {
        let code = &self.usage?.code;
        let function = &code.function;
        let is_unset = |it: &Value| function[*it].op == Op::Undefined;
        let starts_unset = |&it: &Value| {
            function[it].args.iter().any(is_unset) && code.causes(&[it]).contains(&Cause::Trip(it))
        };
        let users =
            function.insts().filter(|&it| matches!(function[it].op, Op::Binary(_) | Op::Fma));
        let user = users
            .filter(|&it| function[it].span.contains(read))
            .min_by_key(|&it| function[it].span.range.len())?;
        let args = &function[user].args;
        if args.iter().any(is_unset) {
            return Some(Roots::default());
        }
        args.iter().any(starts_unset).then(|| Roots::of(plan, &code.influence(&[], user).guards))
    }

    pub(super) fn influence(&self, span: Span, focus: Focus) -> Option<Rc<Influence>> {
        let code = &self.usage?.code;
        let find = || {
            let (function, mut all) = (&code.function, None::<Influence>);
            let mut add = |one: Influence| match &mut all {
                Some(all) => {
                    all.data.extend(one.data);
                    all.limits.extend(one.limits);
                    all.guards.extend(one.guards);
                    all.is_limited &= one.is_limited;
                }
                none => *none = Some(one),
            };
            if focus == Focus::Subscript {
                self.subscripts
                    .get(&span)?
                    .iter()
                    .for_each(|it| add(code.influence(&[it.1.index], it.0)));
                return all.map(Rc::new);
            }
            let starting = self.insts.get(&(span.file, span.range.start()));
            let mut insts: Vec<Value> = starting.cloned().unwrap_or_default();
            if focus == Focus::Extents {
                insts = function.insts().filter(|&it| span.contains(function[it].span)).collect();
            } else if matches!(focus, Focus::Integers | Focus::Divisor)
                && insts.iter().any(|&it| function[it].span == span)
            {
                insts.retain(|&it| function[it].span == span);
            }
            for value in insts {
                let inst = &function[value];
                match (focus, &inst.op) {
                    (Focus::Address, Op::Load(_) | Op::Store(_) | Op::Atomic(..)) => {
                        add(code.influence(&inst.args[..1], value))
                    }
                    (_, Op::Image(_)) => {
                        let coordinates =
                            inst.args.iter().copied().filter(|&it| function.ty(it).is_integer());
                        add(code.influence(&coordinates.collect::<Vec<_>>(), value))
                    }
                    (Focus::Operands | Focus::Extents, Op::Element(_)) => {
                        let bounds = function
                            .subscripts(value)
                            .flat_map(|it| [it.index, it.lower].into_iter().chain(it.extent));
                        add(code.influence(&bounds.collect::<Vec<_>>(), value))
                    }
                    (Focus::Integers, Op::Binary(_) | Op::Unary(_)) if inst.ty.is_integer() => {
                        add(code.influence(&inst.args, value))
                    }
                    (
                        Focus::Divisor,
                        Op::Binary(BinaryOp::Div | BinaryOp::UDiv | BinaryOp::Rem | BinaryOp::URem),
                    ) => add(code.influence(&inst.args[1..], value)),
                    (Focus::Operands, Op::Warp(_)) => add(code.influence(&[], value)),
                    (Focus::Operands, _) => add(code.influence(&inst.args, value)),
                    _ => {}
                }
            }
            let ends = function
                .block_ids()
                .filter(|&it| focus == Focus::Operands && function[it].span == span);
            ends.for_each(|it| add(code.influence_in(&[], Some(it))));
            // Arrays that are left with no subscripts have constant shapes.
            let all = all.or_else(|| (focus == Focus::Extents).then(Influence::default));
            all.map(Rc::new)
        };
        self.influences.borrow_mut().entry((span, focus)).or_insert_with(find).clone()
    }
}
