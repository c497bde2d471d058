//! What a file's directives show of the way in which it is built.

use cuf_base::workspace::{Db, File};
use cuf_fortran::Body;
use cuf_fortran::flow::may_offload;
use cuf_fortran::hir::{DirectiveFamily, DoControl};
use cuf_ir::flow::{Call, Callee, Callees, Procedure};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Style {
    /// It requires OpenMP's unified shared memory.
    pub shares_memory: bool,
    /// It maps data, and has more bare `do concurrent` loops than compute regions.
    prefers_concurrent: bool,
    has_regions: bool,
}

#[salsa::tracked(returns(copy))]
pub fn of(db: &dyn Db, file: File, family: DirectiveFamily) -> Style {
    let mut style = Style::default();
    if !may_offload(db, file, family) {
        return style;
    }
    let (mut loops, mut regions, mut maps) = (0, 0, false);
    for unit in cuf_fortran::file_hir(db, file).units.iter().map(|it| it.1) {
        for directive in unit.directives().filter(|it| it.family == family) {
            regions += usize::from(directive.is_offload());
            maps |= directive.is_for_device() && directive.name().ends_with("data");
            style.shares_memory |= directive.clause("unified_shared_memory").is_some();
        }
        let is_bare = |&id: &_| {
            matches!(unit.as_loop(id), Some((DoControl::Concurrent(_), _)))
                && unit.offload_around(id).is_none()
        };
        loops += unit.stmts.iter().map(|it| it.0).filter(is_bare).count();
    }
    Style { prefers_concurrent: maps && loops > regions, has_regions: regions > 0, ..style }
}

impl Style {
    /// A file with no region may map its data for the regions of another.
    pub fn offloads_concurrent(
        self,
        body: &Body<'_>,
        procedure: &Procedure,
        callees: &dyn Callees,
    ) -> bool {
        let mut calls =
            procedure.calls.iter().filter(|it| !matches!(it.callee, Callee::Library { .. }));
        let is_here = |it: &Call| callees.definition(it).is_some_and(|it| it.file == body.id.file);
        let has_no_regions = |it: &Call| {
            let db = body.sema.db;
            let offloads =
                |file| DirectiveFamily::PARALLEL.iter().any(|&it| may_offload(db, file, it));
            is_here(it) || callees.definition(it).is_some_and(|it| !offloads(db.file(it.file)))
        };
        self.prefers_concurrent && (self.has_regions || calls.all(has_no_regions))
    }
}
