//! `!$cuf kernel do`: its loop nest, its parameters and its reductions.

use rustc_hash::FxHashSet;

use super::chevrons;
use crate::diagnostic::declare_rule;
use crate::fortran::hir::{Construct, ConstructKind, DoControl, KernelDo, StmtId, StmtKind};
use crate::rules::fortran_language::context::{Check, Cx, Sink, Wanted, ensure, fail};
use crate::rules::fortran_language::loops::check_reduction;

declare_rule! {
    /// ## What it does
    /// Finds a `!$cuf kernel do(n)` that is not followed by `n` tightly nested counted loops, a
    /// reduction that does not suit its variable, and a jump out of those loops.
    ///
    /// ## Example
    /// ```fortran
    /// !$cuf kernel do(2) <<<*, *>>>
    /// do j = 1, m
    ///   row = j * h
    ///   do i = 1, n
    /// ```
    /// Move `row = j * h` into the inner loop, or use `do(1)`.
    pub BAD_KERNEL_LOOP: "bad-kernel-loop", Error
}

pub(super) fn check(cx: &Cx<'_>, stmt: StmtId, directive: &KernelDo) -> Check {
    if let Some(depth) = directive.depth {
        cx.expect_scalar(&BAD_KERNEL_LOOP, depth, Wanted::Integer, "the number of loops")?;
        ensure!(
            cx,
            !cx.varies(depth) && cx.typed(depth).as_integer().is_none_or(|it| it > 0),
            BAD_KERNEL_LOOP,
            depth,
            "the number of loops must be a positive constant"
        );
    }
    if let Some(depth) = depth(cx, directive) {
        let found: usize = nest(cx, directive).map(|(_, indices)| indices).sum();
        let has_lost_loop = || cx.unit.stmts.values().any(|it| it.kind == StmtKind::Error);
        match found {
            _ if found >= depth || has_lost_loop() => {}
            0 => fail!(
                cx,
                BAD_KERNEL_LOOP,
                stmt,
                "`!$cuf kernel do` must be followed by a counted `do` loop"
            ),
            _ => fail!(
                cx,
                BAD_KERNEL_LOOP,
                stmt,
                "`!$cuf kernel do({depth})` needs {depth} counted loops with no statement between them, but has {found}"
            ),
        }
    }
    if let Some(parameters) = &directive.chevrons {
        chevrons::check_types(cx, parameters)?;
        if let Some(bytes) = parameters.bytes() {
            ensure!(
                cx,
                cx.typed(bytes).as_integer().is_none_or(|it| it == 0),
                BAD_KERNEL_LOOP,
                bytes,
                "a kernel loop has no dynamic shared memory; give 0, and the stream after it"
            );
        }
    }
    directive.reductions.iter().try_for_each(|it| check_reduction(cx, &BAD_KERNEL_LOOP, it))
}

fn depth(cx: &Cx<'_>, directive: &KernelDo) -> Option<usize> {
    directive.depth.map_or(Some(1), |it| cx.typed(it).as_integer()?.try_into().ok())
}

fn construct<'a>(cx: &Cx<'a>, stmt: StmtId) -> Option<&'a Construct> {
    match &cx.0.unit[stmt].kind {
        StmtKind::Construct(construct) => Some(construct),
        _ => None,
    }
}

/// The tightly nested counted loops after the directive, each with its number of indices.
fn nest<'a>(cx: &Cx<'a>, directive: &KernelDo) -> impl Iterator<Item = (StmtId, usize)> + use<'a> {
    let cx = *cx;
    let mut next = directive.body;
    std::iter::from_fn(move || {
        let stmt = next.take()?;
        let ConstructKind::Do { control, terminal, body } = &construct(&cx, stmt)?.kind else {
            return None;
        };
        let is_filler = |&&it: &&StmtId| match cx.unit[it].kind {
            StmtKind::Directive { .. } => true,
            StmtKind::Continue => terminal.is_some() && cx.unit[it].label.is_some(),
            _ => false,
        };
        let mut inner = body.iter().filter(|it| !is_filler(it));
        next = inner.next().filter(|_| inner.next().is_none()).copied();
        match control {
            DoControl::Counted(_) => Some((stmt, 1)),
            DoControl::Concurrent(header) => Some((stmt, header.controls.len())),
            DoControl::Forever | DoControl::While(_) => None,
        }
    })
}

/// The loops that become the grid.
fn mapped(cx: &Cx<'_>, directive: &KernelDo) -> Vec<StmtId> {
    let (depth, mut loops, mut covered) = (depth(cx, directive).unwrap_or(1), Vec::new(), 0);
    for (stmt, indices) in nest(cx, directive) {
        if covered < depth {
            loops.push(stmt);
        }
        covered += indices;
    }
    loops
}

/// Whether the last statement of `path` is one of the loops that become the grid.
pub(super) fn is_mapped(cx: &Cx<'_>, path: &[&[StmtId]]) -> bool {
    let mut statements = path.iter().rev().filter_map(|it| it.last().copied());
    let Some(stmt) = statements.next().filter(|&it| construct(cx, it).is_some()) else {
        return false;
    };
    statements.any(|it| matches!(&cx.unit[it].kind, StmtKind::KernelDo(directive) if mapped(cx, directive).contains(&stmt)))
}

/// Finds the jumps that leave a loop which is mapped to the grid.
pub(super) fn check_exits(cx: &Cx<'_>, directive: &KernelDo, sink: &mut Sink<'_>) {
    let Some(&innermost) = mapped(cx, directive).last() else { return };
    let mut labels = FxHashSet::default();
    cx.unit.walk_stmts(directive.body.as_slice(), &mut |stmt| {
        let end = construct(cx, stmt).and_then(|it| it.end.label);
        labels.extend(cx.unit[stmt].label.into_iter().chain(end).map(|it| it.value));
    });
    let mut search = Exits { cx, labels, inner: Vec::new(), sink };
    cx.unit[innermost].kind.for_each_block(|block| search.visit(block));
}

struct Exits<'a, 'b, 'c> {
    cx: &'b Cx<'a>,
    labels: FxHashSet<u32>,
    /// The constructs between the mapped loops and the statement.
    inner: Vec<&'a Construct>,
    sink: &'b mut Sink<'c>,
}

impl Exits<'_, '_, '_> {
    fn visit(&mut self, block: &[StmtId]) {
        let cx = self.cx;
        for &stmt in block {
            let leaves = match &cx.unit[stmt].kind {
                StmtKind::Exit(None) => {
                    !self.inner.iter().any(|it| matches!(it.kind, ConstructKind::Do { .. }))
                }
                StmtKind::Exit(Some(name)) => {
                    !self.inner.iter().any(|it| it.name.is_some_and(|it| it.name == name.name))
                }
                StmtKind::Goto(label) => !self.labels.contains(&label.value),
                StmtKind::Return(_) => true,
                _ => false,
            };
            if leaves {
                let message = "the iterations of a kernel loop run at once, so none can leave it; use `cycle`".to_owned();
                self.sink.take(
                    cx,
                    stmt,
                    Err(Box::new(cx.diagnostic(&BAD_KERNEL_LOOP, stmt, message))),
                );
            }
            if let Some(construct) = construct(cx, stmt) {
                self.inner.push(construct);
                cx.unit[stmt].kind.for_each_block(|inner| self.visit(inner));
                self.inner.pop();
            }
        }
    }
}
