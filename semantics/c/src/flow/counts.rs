//! Tells a count of elements from a count of bytes, by where a function puts its `sizeof`s.

use cuf_ir::flow::{self, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Lowering;
use super::events::Recorder;
use super::variables::Part;
use crate::hir::{BinaryOp, ExprId, ExprKind, Storage, VariableId};
use crate::host::{self, Form, Measure};

/// How many parts of an integer, and of the variables in it, are looked at.
const MAX_PARTS: usize = 64;

#[derive(Default)]
pub(super) struct Counts {
    /// What each variable is assigned.
    values: FxHashMap<VariableId, SmallVec<[ExprId; 2]>>,
    products: Vec<ExprId>,
    /// What is divided by a `sizeof`.
    dividends: Vec<ExprId>,
    /// The lengths of new arrays and vectors.
    lengths: Vec<ExprId>,
    /// What calls may set.
    changed: FxHashSet<flow::VariableId>,
}

/// The spellings of what a function uses as a number of bytes, and of elements that are wider.
pub(super) struct Units {
    elements: FxHashSet<u64>,
    bytes: FxHashSet<u64>,
}

impl Counts {
    pub fn assign(&mut self, variable: VariableId, value: ExprId) {
        self.values.entry(variable).or_default().push(value);
    }

    pub fn note_changes(&mut self, steps: &[Step]) {
        self.changed.extend(steps.iter().filter_map(|step| match step {
            Step::Write(it) if !it.is_sure || it.call.is_some() => Some(it.variable),
            _ => None,
        }));
    }

    pub fn construct(&mut self, name: &str, arguments: &[ExprId]) {
        if matches!(host::unqualified(name), "new[]" | "vector") {
            self.lengths.extend(arguments.first());
        }
    }
}

impl Lowering<'_> {
    pub(super) fn record_arithmetic(&mut self, id: ExprId) {
        if self.recorder.is_none() {
            return;
        }
        let (product, dividend) = (self.factors(id).map(|_| id), self.dividend(id));
        if let Some(Recorder { counts, .. }) = &mut self.recorder {
            counts.products.extend(product);
            counts.dividends.extend(dividend);
        }
    }

    /// The `x` of `x / sizeof(T)`.
    fn dividend(&self, id: ExprId) -> Option<ExprId> {
        let ExprKind::Binary { op: BinaryOp::Divide, left, right } = self.program.exprs[id].kind
        else {
            return None;
        };
        self.is_size(self.bare(right)).then(|| self.bare(left))
    }

    fn factors(&self, id: ExprId) -> Option<[ExprId; 2]> {
        match (&self.program.exprs[id].kind, self.untyped(id, "*")) {
            (&ExprKind::Binary { op: BinaryOp::Multiply, left, right }, _)
            | (_, Some(&[left, right])) => Some([left, right]),
            _ => None,
        }
    }

    fn is_size(&self, id: ExprId) -> bool {
        matches!(self.program.host.forms.get(&id), Some(Form::Size(_)))
    }

    /// What sums and products make an integer from.
    fn leaves(&self, root: ExprId) -> Vec<ExprId> {
        let (mut pending, mut leaves) = (vec![root], Vec::new());
        for _ in 0..MAX_PARTS {
            let Some(id) = pending.pop().map(|it| self.bare(it)) else { break };
            match self.program.exprs[id].kind {
                ExprKind::Binary { op: BinaryOp::Add | BinaryOp::Subtract, left, right } => {
                    pending.extend([left, right])
                }
                _ if let Some(factors) = self.factors(id) => pending.extend(factors),
                _ => leaves.push(id),
            }
        }
        [leaves, pending].concat()
    }

    pub(super) fn units(&self, counts: &Counts) -> Units {
        let is_wide =
            |&it: &ExprId| self.is_size(it) && self.program.integer_constant(it) != Some(1);
        let scaled = counts.products.iter().filter_map(|&it| {
            let mut factors = vec![it];
            while let Some(at) = factors.iter().position(|&it| self.factors(it).is_some())
                && factors.len() < MAX_PARTS
            {
                let inner = self.factors(factors.swap_remove(at))?;
                factors.extend(inner.map(|it| self.bare(it)));
            }
            factors.iter().any(is_wide).then_some(it)
        });
        let leaves = scaled.chain(counts.lengths.iter().copied()).flat_map(|it| self.leaves(it));
        let is_variable = |&&it: &&ExprId| self.program.integer_constant(it).is_none();
        Units {
            elements: leaves.filter(|&it| !self.is_size(it)).map(|it| self.spelling(it)).collect(),
            bytes: counts
                .dividends
                .iter()
                .filter(is_variable)
                .map(|&it| self.spelling(it))
                .collect(),
        }
    }

    pub(super) fn measure(&self, root: ExprId, counts: &Counts, units: &Units) -> Measure {
        let program = self.program;
        if units.bytes.contains(&self.spelling(self.bare(root))) {
            return Measure::Bytes;
        }
        let values = |id: VariableId| match counts.values.get(&id) {
            Some(values) => values.clone(),
            None => program.variables[id]
                .initializer
                .filter(|_| program.variables[id].function.is_none())
                .into_iter()
                .collect(),
        };
        let (mut pending, mut seen) = (vec![root], FxHashSet::default());
        while let Some(id) = pending.pop() {
            if self.is_size(id) || seen.len() + pending.len() > 4 * MAX_PARTS {
                return Measure::Bytes;
            }
            match program.exprs[id].kind {
                ExprKind::Variable(it) if seen.insert(it) => pending.extend(values(it)),
                _ if self.dividend(id).is_some() => {}
                ref kind => kind.for_each_operand(|it| pending.push(it)),
            }
        }
        let is_set_elsewhere = |id: VariableId| {
            let variable = self.b.find(&(id, Part::Itself));
            program.variables[id].storage != Storage::Automatic
                && !program.variables[id].ty.qualifiers.is_const
                || program.variables[id].storage == Storage::Parameter
                || variable.is_none_or(|it| counts.changed.contains(&it))
        };
        let (mut pending, mut seen) = (self.leaves(root), FxHashSet::default());
        while let Some(id) = pending.pop() {
            match program.exprs[id].kind {
                _ if self.is_length(id) => {}
                _ if program.integer_constant(id).is_some()
                    || units.elements.contains(&self.spelling(id)) => {}
                ExprKind::Variable(it) if !is_set_elsewhere(it) => {
                    let values = values(it).into_iter().filter(|_| !seen.contains(&it));
                    pending.extend(values.flat_map(|it| self.leaves(it)).collect::<Vec<_>>());
                    seen.insert(it);
                }
                _ => return Measure::Other,
            }
        }
        Measure::Counts
    }
}
