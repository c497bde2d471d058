//! From a file's text to its units.
//!
//! Trees and bodies are large, so only recent ones are kept. The queries on one unit return what
//! they did before unless that unit changed, and so keep an edit from spreading.

use std::sync::Arc;

use cuf_syntax::fortran::Parse;

use super::hir::{Hir, Unit, UnitId, index};
use super::summary::UnitSummary;
use crate::workspace::{Db, File, with_source};

#[salsa::tracked(no_eq, lru = 16)]
pub fn parse(db: &dyn Db, file: File) -> Parse {
    with_source(db, file, |source| cuf_syntax::fortran::parse(&source))
}

#[salsa::tracked(no_eq, lru = 64)]
pub fn file_hir(db: &dyn Db, file: File) -> Hir {
    super::lower::lower(parse(db, file))
}

/// One summary for each unit of the file, in the same order.
#[salsa::tracked(returns(deref))]
pub(super) fn file_summary(db: &dyn Db, file: File) -> Vec<Arc<UnitSummary>> {
    let hir = file_hir(db, file);
    hir.units.values().map(|unit| Arc::new(UnitSummary::new(hir, unit))).collect()
}

/// An id from before an edit may name no unit any more. It then gets an empty one.
#[salsa::tracked]
pub(super) fn unit_summary(db: &dyn Db, file: File, unit: UnitId) -> Arc<UnitSummary> {
    file_summary(db, file).get(index(unit)).cloned().unwrap_or_default()
}

#[salsa::tracked(lru = 1024)]
pub(super) fn unit_body(db: &dyn Db, file: File, unit: UnitId) -> Arc<Unit> {
    let units = &file_hir(db, file).units;
    if index(unit) < units.len() { units[unit].clone() } else { Arc::default() }
}
