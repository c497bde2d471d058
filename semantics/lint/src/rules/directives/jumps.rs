//! Branches into and out of regions.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_fortran::hir::{Directive, DirectiveFamily, Expr, Extent, Ident, Label, StmtId, StmtKind};
use cuf_fortran::name;
use rustc_hash::FxHashMap;

use super::{report, tolerated};
use crate::rules::fortran_language::context::{Check, Cx};

declare_rule! {
    /// ## What it does
    /// Finds a `return`, `exit`, `cycle` or `go to` that leaves an OpenACC or OpenMP region, or a
    /// branch into one. A region is entered at its top and left at its end.
    ///
    /// ## Example
    /// ```fortran
    /// !$omp parallel do
    /// do i = 1, n
    ///   if (a(i) < 0) exit
    /// ```
    /// Set a flag with a reduction, and test it after the loop.
    pub JUMP_OUT_OF_REGION: "jump-out-of-region", Error
}

pub(super) fn check(cx: &Cx<'_>, found: &mut Vec<Diagnostic>) {
    let mut labels = FxHashMap::default();
    labels.extend(cx.unit.end.label.map(|it| (it.value, Landing::Outside)));
    for (id, stmt) in cx.unit.stmts.iter() {
        labels.extend(stmt.label.map(|it| (it.value, Landing::Before(id))));
        if let StmtKind::Construct(construct) = &stmt.kind {
            labels.extend(construct.end.label.map(|it| (it.value, Landing::Within(id))));
        }
    }
    Jumps { cx, labels, constructs: Vec::new(), found }.block(&cx.unit.execution);
}

#[derive(Clone, Copy)]
enum Landing {
    /// At the end of the unit.
    Outside,
    /// Before or after this statement, and so outside a directive that applies to it as a loop.
    Before(StmtId),
    /// At the end of this construct's body.
    Within(StmtId),
}

struct Jumps<'a, 'db> {
    cx: &'a Cx<'db>,
    labels: FxHashMap<u32, Landing>,
    constructs: Vec<StmtId>,
    found: &'a mut Vec<Diagnostic>,
}

impl Jumps<'_, '_> {
    fn block(&mut self, block: &[StmtId]) {
        for &stmt in block {
            for (word, landing) in self.landings(stmt) {
                let check = DirectiveFamily::PARALLEL
                    .into_iter()
                    .try_for_each(|it| self.check(stmt, word, landing, it));
                report(self.found, check);
            }
            self.constructs.push(stmt);
            self.cx.unit[stmt].kind.for_each_block(|it| self.block(it));
            self.constructs.pop();
        }
    }

    fn landings(&self, stmt: StmtId) -> Vec<(&'static str, Landing)> {
        let unit = self.cx.unit;
        let branch = |it: &Label| Some(("this branch", *self.labels.get(&it.value)?));
        match &unit[stmt].kind {
            StmtKind::Return(_) => vec![("`return`", Landing::Outside)],
            StmtKind::Exit(name) => {
                Vec::from_iter(self.construct(*name).map(|it| ("`exit`", Landing::Before(it))))
            }
            StmtKind::Cycle(name) => {
                Vec::from_iter(self.construct(*name).map(|it| ("`cycle`", Landing::Within(it))))
            }
            StmtKind::Goto(label) => Vec::from_iter(branch(label)),
            StmtKind::ComputedGoto { labels, .. } => labels.iter().filter_map(branch).collect(),
            StmtKind::ArithmeticIf { labels, .. } => labels.iter().filter_map(branch).collect(),
            StmtKind::Io { specifiers, .. } => {
                (specifiers.iter().filter(|it| it.keyword != Some(name!("fmt"))))
                    .filter_map(|it| {
                        if let Expr::Label(label) = &unit[it.value] { branch(label) } else { None }
                    })
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn construct(&self, name: Option<Ident>) -> Option<StmtId> {
        let unit = self.cx.unit;
        self.constructs.iter().rev().copied().find(|&it| match (name, &unit[it].kind) {
            (Some(name), StmtKind::Construct(it)) => it.name.is_some_and(|it| it.name == name.name),
            _ => name.is_none() && unit.as_loop(it).is_some(),
        })
    }

    fn check(&self, stmt: StmtId, word: &str, landing: Landing, family: DirectiveFamily) -> Check {
        let around = |it| self.cx.unit.regions_around(it, family);
        let here: Vec<_> = around(stmt).collect();
        let there: Vec<_> = match landing {
            Landing::Outside => Vec::new(),
            Landing::Before(it) => {
                around(it).filter(|region| region.1.associated_loop() != Some(it)).collect()
            }
            Landing::Within(it) => around(it).collect(),
        };
        let only_in = |a: &[(StmtId, &Directive)], b: &[(StmtId, &Directive)]| {
            a.iter()
                .rev()
                .filter(|it| b.iter().all(|other| other.0 != it.0))
                .map(|it| it.0)
                .collect::<Vec<_>>()
        };
        let left = only_in(&here, &there).into_iter().map(|it| (it, "leave"));
        let crossed = left.chain(only_in(&there, &here).into_iter().map(|it| (it, "enter")));
        let crossed = crossed.filter_map(|(it, verb)| Some((self.cx.unit.directive(it)?, verb)));
        let Some((region, verb)) =
            crossed.filter(|it| is_sealed(it.0)).min_by_key(|it| may_be_left(it.0, landing))
        else {
            return Ok(());
        };
        let message = format!("{word} cannot {verb} the `{}` region", region.name());
        let fault = self.cx.diagnostic(&JUMP_OUT_OF_REGION, stmt, message);
        tolerated(
            may_be_left(region, landing),
            Err(Box::new(fault.label(self.cx.span(region.at), "the region starts here"))),
        )
    }
}

/// A sequential loop is an ordinary one.
fn is_sealed(region: &Directive) -> bool {
    region.extent() != Some(Extent::Statement)
        && (region.is_offload() || region.clause("seq").is_none())
}

/// nvfortran runs an OpenACC loop that is left early in one thread, and builds a `return` in a data region.
fn may_be_left(region: &Directive, landing: Landing) -> bool {
    let leaves_only_loop =
        matches!(landing, Landing::Before(it) if region.associated_loop() == Some(it));
    region.family == DirectiveFamily::OpenAcc
        && (region.name() == "loop"
            || leaves_only_loop
            || region.has("data") && matches!(landing, Landing::Outside))
}
