//! The statements of one procedure that may define a variable, and the paths between them.

use cuf_ir::flow::{Procedure, Step};
use rustc_hash::FxHashMap;

use super::super::{Lowering, statement_of};
use super::data::Datum;
use crate::hir::{ConstructKind, DoControl, Expr, ExprId, IoKind, StmtId, StmtKind};
use crate::{Body, SymbolId, name};

pub(super) struct Graph {
    procedure: Procedure,
    predecessors: Vec<Vec<usize>>,
    steps: FxHashMap<StmtId, usize>,
    /// By the root of their targets, in the order of their steps.
    definitions: FxHashMap<SymbolId, Vec<Definition>>,
}

pub(super) struct Definition {
    pub step: usize,
    pub target: Datum,
    pub how: How,
}

#[derive(Clone, Copy)]
pub(super) enum How {
    Assigned(ExprId),
    /// The target may have bounds of its own.
    Pointed {
        target: ExprId,
        value: ExprId,
    },
    /// With its `source` or `mold`.
    Allocated {
        object: ExprId,
        model: Option<ExprId>,
    },
    Read,
    /// By a loop that starts here.
    Counted(ExprId),
    Passed {
        call: ExprId,
        position: usize,
    },
}

/// Where a walk backwards starts.
#[derive(Clone, Copy)]
pub(super) enum From {
    Step(usize),
    Returns,
    /// Wherever the procedure returns or stops.
    Ends,
}

impl Graph {
    pub fn new(body: Body<'_>) -> Graph {
        let procedure = Lowering { marks_statements: true, ..Lowering::new(body, false) }.run();
        let mut predecessors = vec![Vec::new(); procedure.blocks.len()];
        for (number, block) in procedure.blocks.iter().enumerate() {
            block.successors.iter().for_each(|&it| predecessors[it as usize].push(number));
        }
        let (mut steps, mut definitions) =
            (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (step, it) in procedure.steps.iter().enumerate() {
            let Step::Mark(number) = *it else { continue };
            steps.insert(statement_of(number), step);
            defined_by(body, statement_of(number), &mut |target, how| {
                if let Some(target) = Datum::of(body, target) {
                    definitions.entry(target.root).or_default().push(Definition {
                        step,
                        target,
                        how,
                    });
                }
            });
        }
        Graph { procedure, predecessors, steps, definitions }
    }

    pub fn step_of(&self, stmt: StmtId) -> Option<usize> {
        self.steps.get(&stmt).copied()
    }

    pub fn statement_at(&self, step: usize) -> Option<StmtId> {
        let Step::Mark(number) = self.procedure.steps[step] else { return None };
        Some(statement_of(number))
    }

    /// Visits the definitions of a variable that reach a point, latest first. `visit` says whether
    /// one hides those before it. Returns whether a path leads back to the entry.
    pub fn reaching(
        &self,
        from: From,
        root: SymbolId,
        mut visit: impl FnMut(&Definition) -> bool,
    ) -> bool {
        let Some(definitions) = self.definitions.get(&root) else { return true };
        let blocks = &self.procedure.blocks;
        let returns =
            |block| matches!(self.procedure.steps_of(block).last(), Some(Step::Return(_)));
        let ends = (0..blocks.len()).filter(|&it| blocks[it].successors.is_empty());
        let mut pending: Vec<(usize, usize)> = match from {
            From::Step(step) => vec![(self.procedure.block_of(step), step)],
            From::Returns => ends.filter(|&it| returns(it)).map(|it| (it, usize::MAX)).collect(),
            From::Ends => ends.map(|it| (it, usize::MAX)).collect(),
        };
        let (mut is_seen, mut reaches_entry) = (vec![false; blocks.len()], false);
        while let Some((block, end)) = pending.pop() {
            let steps = &blocks[block].steps;
            let [first, last] = [steps.start, steps.end.min(end)]
                .map(|step| definitions.partition_point(|it| it.step < step));
            if definitions[first..last].iter().rev().any(&mut visit) {
                continue;
            }
            reaches_entry |= block == 0;
            for &above in &self.predecessors[block] {
                if !std::mem::replace(&mut is_seen[above], true) {
                    pending.push((above, usize::MAX));
                }
            }
        }
        reaches_entry
    }
}

fn defined_by(body: Body<'_>, id: StmtId, add: &mut impl FnMut(ExprId, How)) {
    let without_bounds = |it: ExprId| match body.unit[it] {
        Expr::Apply { base, .. } => base,
        _ => it,
    };
    let mut pass = |call: ExprId| {
        let actuals = body.call(call).into_iter().flat_map(|it| it.args.iter().enumerate());
        for (position, actual) in actuals {
            actual.iter().for_each(|&it| add(it, How::Passed { call, position }));
        }
    };
    match &body.unit[id].kind {
        StmtKind::Call { call, launch: None } => pass(*call),
        &StmtKind::Assign { target, value } => {
            // As in `status = cudaMemcpy(...)`.
            pass(value);
            add(target, How::Assigned(value));
        }
        &StmtKind::PointerAssign { target, value } => {
            add(without_bounds(target), How::Pointed { target, value })
        }
        StmtKind::Allocate { objects, options, .. } => {
            let is_model = |it| it == name!("source") || it == name!("mold");
            let model =
                options.iter().find(|it| it.keyword.is_some_and(is_model)).map(|it| it.value);
            objects
                .iter()
                .for_each(|&object| add(without_bounds(object), How::Allocated { object, model }));
        }
        StmtKind::Io { kind: IoKind::Read, items, .. } => {
            let mut pending = items.to_vec();
            while let Some(item) = pending.pop() {
                match &body.unit[item] {
                    Expr::ImpliedDo(it) => pending.extend(&it.items),
                    _ => add(item, How::Read),
                }
            }
        }
        StmtKind::Construct(it) => {
            if let ConstructKind::Do { control: DoControl::Counted(control), .. } = it.kind {
                add(control.variable, How::Counted(control.start));
            }
        }
        _ => {}
    }
}
