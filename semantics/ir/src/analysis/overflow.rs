//! Offsets that are computed in 32 bits, and that a stated launch takes past them.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::evaluate::Evaluator;
use super::probe::{Clock, Observer, Plan};
use super::{Dependence, Scenario, Site, Subject, Thread};
use crate::{BinaryOp, Op, Space, Type, Value};

/// Longer chains of arithmetic are not followed.
const MAX_DEPTH: usize = 12;

#[derive(Debug, Clone)]
pub struct Overflow {
    /// The sum or product that does not fit.
    pub value: Value,
    pub site: usize,
    pub thread: Thread,
    pub scenario: Scenario,
    pub exact: i128,
}

/// A 32-bit value that becomes a part of an address.
#[derive(Clone, Copy)]
struct Suspect {
    value: Value,
    is_signed: bool,
}

pub fn find(subject: &Subject<'_>, scenarios: &[Scenario]) -> Vec<Overflow> {
    let mut found = IndexMap::<_, _, FxBuildHasher>::default();
    for scenario in scenarios.iter().filter(|it| it.has_launch && it.is_grid_stated) {
        let is_known = |it: &Suspect| {
            let dependence = subject.dependence(it.value);
            scenario.guessed(dependence).is_empty()
                && (scenario.certainty == super::scenario::Certainty::Stated
                    || !dependence.intersects(Dependence::THREAD | Dependence::SHAPE))
        };
        let of_site = |site| suspects(subject, site).into_iter().filter(is_known).collect();
        let suspects: Vec<Vec<Suspect>> = subject.sites.iter().map(of_site).collect();
        let watched: Vec<bool> = suspects.iter().map(|it| !it.is_empty()).collect();
        if !watched.contains(&true) {
            continue;
        }
        // A guard may stop the last thread, and seldom the first of its block or of the one before.
        let back = |blocks| scenario.grid.map(|size| size.saturating_sub(blocks));
        let threads = [
            Thread { block: back(1), index: [0; 3] },
            Thread { block: back(1), index: scenario.block.map(|size| size - 1) },
            Thread { block: back(2), index: [0; 3] },
        ];
        let mut watch = Watch { subject, scenario, suspects: &suspects, found: &mut found };
        Plan::new(subject, &watched, false).run(subject, scenario, &threads, &mut watch);
    }
    found.into_values().collect()
}

fn suspects(subject: &Subject<'_>, site: &Site) -> Vec<Suspect> {
    let function = &subject.function;
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = Vec::from_iter(
        (!matches!(site.space, Space::Private | Space::Shared)).then_some(site.pointer),
    );
    while let Some(value) = pending.pop().filter(|_| seen.len() < MAX_DEPTH * 4) {
        let inst = &function[value];
        match inst.op {
            _ if !seen.insert(value) => {}
            Op::Element(_) => {
                pending.extend(function.subscripts(value).map(|it| it.index).chain([inst.args[0]]))
            }
            Op::Convert { signed }
                if inst.ty == Type::I64 && function.ty(inst.args[0]) == Type::I32 =>
            {
                found.push(Suspect { value: inst.args[0], is_signed: signed });
            }
            _ if inst.ty == Type::I32 => found.push(Suspect { value, is_signed: true }),
            Op::Offset | Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) => {
                pending.extend(&inst.args)
            }
            _ => {}
        }
    }
    found.retain(|it| matches!(function[it.value].op, Op::Binary(_)));
    found
}

struct Watch<'a> {
    subject: &'a Subject<'a>,
    scenario: &'a Scenario,
    suspects: &'a [Vec<Suspect>],
    found: &'a mut IndexMap<Value, Overflow, FxBuildHasher>,
}

impl Observer for Watch<'_> {
    fn access(&mut self, thread: Thread, site: usize, values: &Evaluator<'_>, _: Clock) {
        for suspect in &self.suspects[site] {
            let limit = if suspect.is_signed { i32::MAX.into() } else { u32::MAX.into() };
            let mut first = None;
            if self.exact(suspect.value, values, limit, 0, &mut first).is_some_and(|it| it > limit)
                && let Some((value, exact)) = first
            {
                let overflow =
                    || Overflow { value, site, thread, scenario: self.scenario.clone(), exact };
                self.found.entry(value).or_insert_with(overflow);
            }
        }
    }
}

impl Watch<'_> {
    /// The value with no wrapping. `first` is the first step that passes `limit`.
    fn exact(
        &self,
        value: Value,
        values: &Evaluator<'_>,
        limit: i128,
        depth: usize,
        first: &mut Option<(Value, i128)>,
    ) -> Option<i128> {
        let inst = &self.subject.function[value];
        let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)) =
            inst.op
        else {
            return values.get(value).map(i128::from);
        };
        let mut operand = |at: usize| {
            (depth < MAX_DEPTH)
                .then(|| self.exact(inst.args[at], values, limit, depth + 1, first))?
        };
        let (left, right) = (operand(0)?, operand(1)?);
        let exact = match op {
            BinaryOp::Add => left.checked_add(right),
            BinaryOp::Sub => left.checked_sub(right),
            BinaryOp::Mul => left.checked_mul(right),
            _ => left.checked_mul(1 << u32::try_from(right).ok().filter(|&it| it < 32)?),
        }?;
        if exact > limit {
            first.get_or_insert((value, exact));
        }
        Some(exact)
    }
}
