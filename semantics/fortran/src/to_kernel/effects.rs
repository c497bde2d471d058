//! What a procedure does to its dummy arguments, whatever their intent leaves unsaid.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::captures::{Use, uses};
use crate::hir::Intent;
use crate::{Attrs, Sema, SymbolId, UnitRef};

/// How far a chain of calls is followed.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub(super) struct Effects {
    /// None while a procedure is being read, which only recursion sees.
    known: RefCell<FxHashMap<UnitRef, Option<Rc<Summary>>>>,
    depth: Cell<usize>,
}

struct Summary {
    /// Those that are more than read.
    dummies: FxHashMap<SymbolId, Use>,
    names_outer_data: bool,
}

impl Effects {
    /// What passing a variable to a subprogram's dummy does to it.
    pub(super) fn on<'a>(&self, sema: &'a Sema<'a>, dummy: SymbolId) -> Use {
        declared_use(sema, dummy).unwrap_or_else(|| match self.summary(sema, dummy.unit) {
            Some(summary) => summary.dummies.get(&dummy).copied().unwrap_or(Use::Read),
            None => Use::Pass,
        })
    }

    pub(super) fn may_write<'a>(&self, sema: &'a Sema<'a>, dummy: SymbolId) -> bool {
        self.on(sema, dummy) != Use::Read
    }

    /// Whether the subprogram, or one that it calls, may use a variable that is not its own.
    pub(super) fn names_outer_data<'a>(&self, sema: &'a Sema<'a>, procedure: SymbolId) -> bool {
        self.summary(sema, procedure.unit).is_none_or(|it| it.names_outer_data)
    }

    fn summary<'a>(&self, sema: &'a Sema<'a>, unit: UnitRef) -> Option<Rc<Summary>> {
        if let Some(known) = self.known.borrow().get(&unit) {
            return known.clone();
        }
        let depth = Some(self.depth.get()).filter(|&it| it < MAX_DEPTH)?;
        self.known.borrow_mut().insert(unit, None);
        self.depth.set(depth + 1);
        let summary = Rc::new(self.summarize(sema, unit));
        self.depth.set(depth);
        self.known.borrow_mut().insert(unit, Some(summary.clone()));
        Some(summary)
    }

    fn summarize<'a>(&self, sema: &'a Sema<'a>, unit: UnitRef) -> Summary {
        let body = sema.body(unit);
        let (mut dummies, mut names_outer_data) = (FxHashMap::default(), false);
        for (path, capture) in uses(body, self, body.unit.statements()) {
            let root = sema.symbol(path[0]);
            names_outer_data |= path[0].unit != unit || root.has(Attrs::IN_COMMON);
            let is_indirect =
                |&it: &SymbolId| sema.symbol(it).has(Attrs::ALLOCATABLE | Attrs::POINTER);
            let how = match (capture.is_written, capture.is_read_first) {
                (false, _) if !capture.may_be_written && !root.has(Attrs::TARGET) => continue,
                (true, true) if !path[1..].iter().any(is_indirect) => Use::Update,
                (true, false) if !path[1..].iter().any(is_indirect) => Use::Modify,
                _ => Use::Pass,
            };
            let known = dummies.entry(path[0]).or_insert(how);
            if *known == Use::Pass || how == Use::Update {
                *known = how;
            }
        }
        // An internal procedure may write them too.
        if !body.unit.contained.is_empty() {
            for &dummy in body.procedure().iter().flat_map(|it| it.dummies.iter().flatten()) {
                dummies.entry(dummy).or_insert(Use::Pass);
            }
        }
        let mut callees = body.calls().filter_map(|(site, call)| {
            let expr = if let crate::hir::Site::Expr(expr) = site { Some(expr) } else { None };
            super::dispatch::definition(body, expr, call)
        });
        let is_procedure = |&it: &SymbolId| sema.symbol(it).is_procedure();
        names_outer_data |=
            body.procedure().iter().flat_map(|it| it.dummies.iter().flatten()).any(is_procedure);
        names_outer_data = names_outer_data || callees.any(|it| self.names_outer_data(sema, it));
        Summary { dummies, names_outer_data }
    }
}

/// What the dummy's declaration alone says.
pub(super) fn declared_use(sema: &Sema<'_>, dummy: SymbolId) -> Option<Use> {
    let dummy = sema.symbol(dummy);
    match dummy.intent {
        _ if dummy.has(Attrs::VALUE) => Some(Use::Read),
        // The target of such a pointer may still change.
        Some(Intent::In) => Some(if dummy.has(Attrs::POINTER) { Use::Pass } else { Use::Read }),
        Some(Intent::Out) => Some(Use::Write),
        Some(Intent::InOut) | None => None,
    }
}
