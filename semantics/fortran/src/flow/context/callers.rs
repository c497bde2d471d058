//! The runs of procedures that a question passes through, and who calls them.

use std::rc::Rc;

use cuf_base::workspace::{File, project, units_of};

use super::super::vocabulary;
use super::Tracer;
use super::definitions::Graph;
use crate::hir::{ExprId, StmtId};
use crate::{Body, Call, Callee, Name, SymbolId, SymbolKind, UnitRef};

/// No more procedures than this are looked into.
const MAX_GRAPHS: usize = 200;
const MAX_FRAMES: usize = 2000;
/// Callers are looked for in so many files.
const MAX_FILES: usize = 24;

/// One run of a procedure.
pub(super) struct Frame<'a> {
    pub body: Body<'a>,
    /// The statement that its caller must lead to.
    goal: Option<StmtId>,
    /// Absent until it is needed.
    caller: Option<Option<Site<'a>>>,
}

/// Just before a step, or else on entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Point {
    pub frame: usize,
    pub step: Option<usize>,
}

impl Point {
    pub fn entry(frame: usize) -> Point {
        Point { frame, step: None }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub at: Point,
    pub call: &'a Call,
}

impl<'a> Tracer<'a> {
    pub(super) fn graph(&mut self, body: Body<'a>) -> Option<Rc<Graph>> {
        let has_room = self.graphs.len() < MAX_GRAPHS || self.graphs.contains_key(&body.id);
        has_room.then(|| {
            self.graphs.entry(body.id).or_insert_with(|| Rc::new(Graph::new(body))).clone()
        })
    }

    pub(super) fn point(&mut self, frame: usize, stmt: StmtId) -> Point {
        Point { frame, step: self.graph(self.frames[frame].body).and_then(|it| it.step_of(stmt)) }
    }

    pub(super) fn frame_of(&mut self, body: Body<'a>, goal: Option<StmtId>) -> usize {
        *self.own_frames.entry(body.id).or_insert_with(|| {
            self.frames.push(Frame { body, goal, caller: None });
            self.frames.len() - 1
        })
    }

    /// The run that a call starts.
    pub(super) fn enter(&mut self, site: Site<'a>, callee: UnitRef) -> Option<usize> {
        let known = self.entered_frames.get(&site.at).filter(|&&it| {
            let frame = &self.frames[it];
            frame.caller.flatten().is_some_and(|it| std::ptr::eq(it.call, site.call))
        });
        if let Some(&known) = known {
            return Some(known);
        }
        (self.frames.len() < MAX_FRAMES).then_some(())?;
        let body = self.sema.body(callee);
        // The caller that this procedure's own frame has chosen is no second run of it.
        let own = self.own_frames.get(&callee).copied().filter(|&it| {
            self.frames[it]
                .caller
                .flatten()
                .is_some_and(|it| it.at == site.at && std::ptr::eq(it.call, site.call))
        });
        let frame = own.unwrap_or_else(|| {
            self.frames.push(Frame { body, goal: None, caller: Some(Some(site)) });
            self.frames.len() - 1
        });
        self.entered_frames.insert(site.at, frame);
        Some(frame)
    }

    /// The first whose constants let the frame come to its goal.
    pub(super) fn caller(&mut self, frame: usize) -> Option<Site<'a>> {
        let Frame { body, goal, caller } = self.frames[frame];
        if let Some(known) = caller {
            return known;
        }
        self.frames[frame].caller = Some(None);
        let mut chosen = None;
        self.find_caller(body, &mut |this, site| {
            let goal = goal.and_then(|goal| {
                let trial = this.enter(site, body.id)?;
                Some(this.point(trial, goal))
            });
            let fits =
                this.may_be_reached(site.at) && goal.is_none_or(|it| this.may_be_reached(it));
            chosen = fits.then_some(site);
            fits
        });
        self.frames[frame].caller = Some(chosen);
        self.entered_frames.extend(chosen.map(|it| (it.at, frame)));
        chosen
    }

    /// The launch, and the calls that lead to it as far as they have been followed.
    pub(super) fn chain(&self) -> Vec<Point> {
        let mut chain = vec![self.goal];
        while let Some(Some(site)) = chain.last().and_then(|it| self.frames[it.frame].caller)
            && chain.iter().all(|it| it.frame != site.at.frame)
        {
            chain.push(site.at);
        }
        chain
    }

    /// Offers the calls of a procedure, the nearest first, until one is taken.
    pub(super) fn find_caller(
        &mut self,
        target: Body<'a>,
        take: &mut dyn FnMut(&mut Self, Site<'a>) -> bool,
    ) {
        if target.procedure().is_none() {
            return;
        }
        let names = names_of(target);
        let mut files = self.files_naming(target.id, &names);
        files.truncate(MAX_FILES);
        for body in
            files.into_iter().flat_map(|it| self.units_naming(it, &names)).collect::<Vec<_>>()
        {
            let body = self.sema.body(body);
            for (stmt, call) in calls_of(body, target.id) {
                let frame = self.frame_of(body, Some(stmt));
                let at = self.point(frame, stmt);
                if body.id != target.id && at.step.is_some() && take(self, Site { at, call }) {
                    return;
                }
            }
        }
    }

    /// Those that may name something of a unit, by how near they lie to it.
    pub(super) fn files_naming(&self, home: UnitRef, names: &[Name]) -> Vec<File> {
        let (db, file) = (self.sema.db, self.sema.db.file(home.file));
        let named = names.iter().flat_map(|&it| vocabulary::mentioners(db, project(db, file), it));
        self.nearest_first(file, named.copied())
    }

    pub(super) fn nearest_first(
        &self,
        home: File,
        others: impl Iterator<Item = File>,
    ) -> Vec<File> {
        let db = self.sema.db;
        let mut files: Vec<File> =
            others.flat_map(|it| units_of(db, it)).copied().chain([home]).collect();
        let shared = |it: &File| {
            it.path(db)
                .components()
                .zip(home.path(db).components())
                .take_while(|it| it.0 == it.1)
                .count()
        };
        files.sort_by_cached_key(|it| (std::cmp::Reverse(shared(it)), it.path(db).to_owned()));
        files.dedup();
        files
    }

    /// A unit also counts if its host has the name, since that may rename it.
    pub(super) fn units_naming(&self, file: File, names: &[Name]) -> Vec<UnitRef> {
        let hir = self.sema.hir(file);
        let has = |unit: &crate::hir::Unit| {
            unit.idents
                .values()
                .any(|it| names.iter().any(|name| it.as_str().eq_ignore_ascii_case(name.as_str())))
        };
        let renames = |unit: &crate::hir::Unit| {
            unit.declarations(&unit.specification).any(|it| {
                matches!(it.1, crate::hir::Decl::Use(it) if it.items.iter().any(|it| it.local.is_some() && names.contains(&it.remote.name)))
            })
        };
        let units = hir.units.iter().filter(|(_, unit)| {
            !unit.is_interface_body
                && (has(unit)
                    || unit.host.and_then(|it| hir.units.get(it)).is_some_and(|it| renames(it)))
        });
        units.map(|it| self.sema.unit_ref(file, it.0)).collect()
    }
}

/// Its own name, and those of the generics and bindings beside it that lead to it.
fn names_of(target: Body<'_>) -> Vec<Name> {
    let mut ids = vec![SymbolId::of_unit(target.id)];
    for _bindings_then_generics in 0..2 {
        for (id, symbol) in target.host().iter().flat_map(Body::symbols) {
            let leads = match &symbol.kind {
                SymbolKind::Generic { specifics } => specifics.iter().any(|it| ids.contains(it)),
                SymbolKind::Binding { target, .. } => target.is_some_and(|it| ids.contains(&it)),
                _ => false,
            };
            if leads && !ids.contains(&id) {
                ids.push(id);
            }
        }
    }
    ids.into_iter().map(|it| target.symbol(it).name).collect()
}

fn calls_of(body: Body<'_>, target: UnitRef) -> Vec<(StmtId, &Call)> {
    let (mut found, name) = (Vec::new(), body.symbol(SymbolId::of_unit(target)).name);
    body.unit.walk_stmts(&body.unit.execution, &mut |stmt| {
        body.unit[stmt].kind.for_each_expr(|root| {
            body.unit.walk_expr(root, |expr| {
                // Looking for every external would read much of the project.
                let call = body.call(expr).filter(|call| match call.callee.procedure() {
                    Some(id) => body
                        .sema
                        .interface_symbol(id)
                        .is_some_and(|it| body.symbol(it).name == name),
                    None => body.unit.last_name(expr).is_some_and(|it| it.name == name),
                });
                found.extend(
                    call.filter(|_| callee(body, expr) == Some(target)).map(|it| (stmt, it)),
                );
                true
            })
        })
    });
    found
}

/// The procedure of the project that an expression calls.
pub(super) fn callee(body: Body<'_>, expr: ExprId) -> Option<UnitRef> {
    let (sema, call) = (body.sema, body.call(expr).filter(|it| !it.is_faulty)?);
    let external = |name| sema.external(sema.db.file(body.id.file), name);
    let declared = call.callee.procedure().map(|it| sema.interface_symbol(it).unwrap_or(it));
    let id = match (call.callee, declared.map(|it| (it, sema.symbol(it)))) {
        (_, Some((id, _))) if sema.view().is_bundled(id) => return None,
        (_, Some((id, symbol))) => match &symbol.kind {
            SymbolKind::Procedure(it) if !it.is_interface_body => id,
            SymbolKind::Procedure(_) | SymbolKind::DeclaredProcedure { .. } => {
                external(symbol.name)?
            }
            _ => return None,
        },
        (Callee::External(_), _) => external(body.unit.last_name(expr)?.name)?,
        _ => return None,
    };
    id.is_unit().then_some(id.unit)
}
