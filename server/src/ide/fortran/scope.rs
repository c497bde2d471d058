//! The unit and the constructs around a place.

use cuf_fortran::hir::{Site, StmtId, StmtKind, Unit, UnitSpans};
use cuf_fortran::{Body, Name, intrinsics};
use cuf_syntax::Span;

use super::{Fortran, completion, signatures};
use crate::ide::completion::Completion;
use crate::ide::frontend::{Handle, Scope};
use crate::ide::signature::CallSite;

pub(super) struct FortranScope<'db> {
    pub fortran: Fortran<'db>,
    pub place: Span,
    /// `None` between program units.
    pub body: Option<Body<'db>>,
    /// Outermost first.
    pub constructs: Vec<StmtId>,
}

impl<'db> FortranScope<'db> {
    pub(super) fn at(fortran: Fortran<'db>, place: Span) -> FortranScope<'db> {
        let (sema, offset) = (fortran.sema, place.range.start());
        let hir = sema.hir(fortran.unit);
        let holds = |(unit, spans): (&Unit, &UnitSpans)| {
            let is_unended = unit.end.at.is_none() && spans.whole.range.start() <= offset;
            spans.whole.file == place.file
                && (spans.whole.range.contains_inclusive(offset) || is_unended)
        };
        let mut units = hir.units.iter().rev().map(|(id, unit)| (id, (&**unit, hir.spans(id))));
        // An included file may hold just a part of a unit.
        let id = units.clone().find(|&(_, it)| holds(it)).or_else(|| {
            let is_included = place.file != fortran.unit.id(sema.db);
            units.find(|(_, (_, spans))| {
                is_included && spans.stmts.iter().any(|it| it.file == place.file)
            })
        });
        let body = id.map(|(id, _)| sema.body(sema.unit_ref(fortran.unit, id)));
        let constructs = body.as_ref().map_or(Vec::new(), |body| constructs_around(body, place));
        FortranScope { fortran, place, body, constructs }
    }

    pub(super) fn is_device_code(&self) -> bool {
        self.body.is_some_and(|body| {
            body.space().runs_on_device()
                || self
                    .constructs
                    .iter()
                    .any(|&it| matches!(body.unit[it].kind, StmtKind::KernelDo(_)))
        })
    }

    /// What a designator names, an intrinsic or an external with no interface included.
    pub(super) fn callee(&self, names: &[&str]) -> Option<Handle> {
        let declared = self.resolve(names);
        let has_interface = |handle: &Handle| match *handle {
            Handle::Fortran(id) => {
                !self.fortran.sema.symbol(id).is_procedure()
                    || self.fortran.sema.interface(id).is_some()
            }
            _ => true,
        };
        declared.filter(has_interface).or_else(|| {
            let &[name] = names else { return None };
            let name = Name::new(name);
            let intrinsic = if declared.is_some() {
                intrinsics::lookup_declared(name)
            } else {
                intrinsics::lookup(name)
            };
            intrinsic.map(|_| Handle::Intrinsic(name)).or_else(|| {
                let (sema, unit) = (self.fortran.sema, self.fortran.unit);
                sema.external(unit, name)
                    .or_else(|| sema.library_external(name))
                    .map(Handle::Fortran)
            })
        })
    }
}

impl Scope for FortranScope<'_> {
    fn lookup(&self, name: &str) -> Option<(Handle, usize)> {
        let (body, name) = (self.body?, Name::new(name));
        let found = body.lookup(name, &self.constructs)?;
        let hosts: Vec<_> = std::iter::successors(body.host(), Body::host).collect();
        let in_hosts = hosts.iter().rev().map(|host| host.lookup(name, &[]));
        let in_constructs =
            (0..=self.constructs.len()).map(|depth| body.lookup(name, &self.constructs[..depth]));
        Some((
            Handle::Fortran(found),
            in_hosts.chain(in_constructs).position(|it| it == Some(found))?,
        ))
    }

    fn member(&self, base: Handle, name: &str) -> Option<Handle> {
        let Handle::Fortran(base) = base else { return None };
        self.fortran
            .sema
            .member(self.fortran.derived_type_of(base)?, Name::new(name))
            .map(Handle::Fortran)
    }

    fn completions(&self, statement: &str) -> Vec<Completion> {
        completion::complete(self, statement)
    }

    fn call_at_end_of(&self, statement: &str) -> Option<CallSite> {
        signatures::at_end_of(self, statement)
    }
}

fn constructs_around(body: &Body<'_>, place: Span) -> Vec<StmtId> {
    let offset = place.range.start();
    let last_before =
        |block: &[StmtId]| {
            block.iter().rev().copied().find(|&it| {
                body.span(it).file == place.file && body.span(it).range.start() <= offset
            })
        };
    let mut constructs = Vec::new();
    let mut next =
        last_before(&body.unit.execution).or_else(|| last_before(&body.unit.specification));
    while let Some(stmt) = next.take().filter(|&it| is_open_at(body, it, place)) {
        constructs.push(stmt);
        body.unit[stmt].kind.for_each_block(|block| next = last_before(block).or(next));
    }
    constructs
}

/// Whether a statement that starts before `place` is a construct that has not ended there.
fn is_open_at(body: &Body<'_>, stmt: StmtId, place: Span) -> bool {
    match &body.unit[stmt].kind {
        StmtKind::KernelDo(it) => it.body.is_some_and(|inner| {
            body.span(inner).range.start() <= place.range.start() && is_open_at(body, inner, place)
        }),
        StmtKind::Construct(it) => {
            let end =
                it.end.at.map(Site::Anchor).or(it.is_single_statement.then_some(Site::Stmt(stmt)));
            end.is_none_or(|end| place.range.start() <= body.span(end).range.end())
        }
        _ => false,
    }
}
