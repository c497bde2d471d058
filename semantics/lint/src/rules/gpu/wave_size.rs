use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_c::hir::{BinaryOp, Callee, ExprId, ExprKind, Program};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::waves::{
    MAX_DEPTH, bare, builtin_call, initializer, reads, reads_wave_size, tests_wave_size,
};

declare_rule! {
    /// ## What it does
    /// Finds HIP code that takes a wave to have 32 lanes in one place and its true size in another:
    /// it numbers lanes with `% 32`, or starts a ladder of shuffles at 16, while it also divides by
    /// `warpSize` or reads a lane of the whole wave. Code that keeps to groups of 32 is left alone.
    ///
    /// ## Why is this bad?
    /// In a wave of 64 lanes, values are left out, counted twice or taken from the wrong half.
    ///
    /// ## Example
    /// ```cpp
    /// for (int step = 16; step > 0; step /= 2) v += __shfl_down(v, step);
    /// if (threadIdx.x % warpSize == 0) atomicAdd(sum, v);
    /// ```
    /// Use instead:
    /// ```cpp
    /// for (int step = warpSize / 2; step > 0; step /= 2) v += __shfl_down(v, step);
    /// ```
    pub LITERAL_WAVE_SIZE: "literal-wave-size", Warning
}

/// What the names of variables that number lanes or waves have in them.
const LANE_WORDS: [&str; 4] = ["lane", "warp", "wave", "wid"];

/// What a function does that depends on the width.
#[derive(Default, Clone)]
struct Habits {
    /// Where it numbers lanes or waves by 32, and where by their size.
    counts_32: Vec<Span>,
    counts_whole: Option<Span>,
    /// Where a ladder of shuffles starts at 16.
    ladder_32: Vec<Span>,
    /// Where it shuffles across the whole wave.
    spans_whole: Option<Span>,
    callees: Vec<u64>,
    is_aware: bool,
}

pub(super) fn check<'a>(layers: impl Iterator<Item = &'a Program>, found: &mut Vec<Diagnostic>) {
    let layers: Vec<&Program> = layers.collect();
    let shuffles = |program: &&Program| {
        let mut calls = program.exprs.iter().filter_map(|it| builtin_call(program, it.0));
        calls.any(|it| it.0.name.starts_with("__shfl"))
    };
    if !layers.iter().any(shuffles) {
        return;
    }
    let mut functions = FxHashMap::default();
    for program in layers {
        // A layer of declarations may hold several bodies.
        for function in program.functions.values() {
            if let Some(body) = function.body {
                functions
                    .insert(function.identity.key, Habits::of(program, program.stmts[body].span));
            }
        }
    }
    for (&key, own) in &functions {
        let (mut reached, mut seen) = (vec![own], FxHashSet::from_iter([key]));
        for _ in 0..2 {
            let callees = reached.iter().flat_map(|it| &it.callees).filter(|&&it| seen.insert(it));
            let callees: Vec<_> = callees.filter_map(|it| functions.get(it)).collect();
            reached.extend(callees);
        }
        if reached.iter().any(|it| it.is_aware) {
            continue;
        }
        let mut warn = |at: Span, what: &str, other: Span| {
            let message = format!("this {what}, but a wave may have 64");
            let warning = Diagnostic::new(&LITERAL_WAVE_SIZE, at, message)
                .label(other, "this takes the whole wave");
            found.push(warning.help("use `warpSize` here, or give the shuffles a width of 32"));
        };
        let spans_whole = reached.iter().find_map(|it| it.spans_whole);
        if let Some(other) = spans_whole.or(own.counts_whole.filter(|_| own.ladder_32.is_empty())) {
            own.counts_32.iter().for_each(|&it| warn(it, "counts waves of 32 lanes", other));
        }
        if let Some(other) = own.counts_whole.filter(|_| spans_whole.is_none()) {
            let ladders = reached.iter().flat_map(|it| &it.ladder_32);
            ladders.take(1).for_each(|&it| warn(it, "combines 32 lanes", other));
        }
    }
    found.sort_by_key(|it| (it.span.file, it.span.range.start()));
}

impl Habits {
    fn of(program: &Program, body: Span) -> Habits {
        let mut habits = Habits { is_aware: tests_wave_size(program), ..Habits::default() };
        for (id, expr) in program.exprs.iter().filter(|it| body.contains(it.1.span)) {
            match expr.kind {
                ExprKind::Call { callee: Callee::Function(it), .. } => {
                    habits.callees.push(program.functions[it].identity.key);
                }
                ExprKind::Call { .. } => habits.add_shuffle(program, id),
                ExprKind::Binary { op: BinaryOp::Equal, left, right }
                    if program.integer_constant(right) == Some(0) =>
                {
                    habits.add_numbering(program, left);
                }
                _ => {}
            }
        }
        for variable in program.variables.values().filter(|it| body.contains(it.name.span)) {
            let name = variable.name.text.to_ascii_lowercase();
            if let Some(value) = variable.initializer
                && LANE_WORDS.iter().any(|it| name.contains(it))
            {
                habits.add_numbering(program, value);
            }
        }
        habits
    }

    fn add_numbering(&mut self, program: &Program, id: ExprId) {
        use BinaryOp::*;
        let expr = &program.exprs[bare(program, id)];
        let ExprKind::Binary { op: op @ (Remainder | Divide | BitAnd | ShiftRight), left, right } =
            expr.kind
        else {
            return;
        };
        if !reads(program, left, MAX_DEPTH, &["threadIdx"]) || reads_wave_size(program, left) {
            return;
        }
        if reads_wave_size(program, right) {
            self.counts_whole.get_or_insert(expr.span);
        } else if let (Remainder | Divide, Some(32)) | (BitAnd, Some(31)) | (ShiftRight, Some(5)) =
            (op, program.integer_constant(right))
        {
            self.counts_32.push(expr.span);
        }
    }

    fn add_shuffle(&mut self, program: &Program, id: ExprId) {
        let Some((builtin, arguments)) = builtin_call(program, id) else { return };
        let Some(sort) = builtin.name.strip_prefix("__shfl") else { return };
        let rest = arguments.get(1 + usize::from(sort.ends_with("_sync"))..).unwrap_or_default();
        let lane = match *rest {
            [lane] => lane,
            [lane, width] if reads_wave_size(program, width) => lane,
            _ => return,
        };
        let (first, span) = (initializer(program, lane).unwrap_or(lane), program.exprs[id].span);
        match (sort.trim_end_matches("_sync"), program.integer_constant(first)) {
            ("", Some(0..32)) if first == lane => _ = self.spans_whole.get_or_insert(span),
            ("_down" | "_xor", Some(16)) => self.ladder_32.push(program.exprs[first].span),
            ("_down" | "_xor", step) if step == Some(32) || reads_wave_size(program, first) => {
                self.spans_whole.get_or_insert(span);
            }
            _ => {}
        }
    }
}
