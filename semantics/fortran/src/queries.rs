//! From a file's text to its units.
//!
//! Trees and bodies are large, so only recent ones are kept. The queries on one unit return what
//! they did before unless that unit changed, and so keep an edit from spreading.

use std::sync::{Arc, Mutex};

use cuf_base::diagnostic::Diagnostic;
use cuf_base::recycle::Recycled;
use cuf_base::rules::common::syntax_diagnostics;
use cuf_base::workspace::{Db, File, included_bytes, text, with_source};
use cuf_syntax::ErrorKind;
use cuf_syntax::fortran::{Parse, Procedures, parse_again};
use cuf_syntax::preprocess::Preprocessed;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::hir::{Hir, Unit, UnitId};
use super::lower::{Earlier, Origin, lower};
use super::summary::UnitSummary;

/// The tree, for what the HIR does not hold. A check needs none.
#[salsa::tracked(no_eq, lru = 16)]
pub fn parse(db: &dyn Db, file: File) -> Parse {
    fresh_tree(db, file)
}

fn fresh_tree(db: &dyn Db, file: File) -> Parse {
    with_source(db, file, |source| cuf_syntax::fortran::parse(&source))
}

pub fn file_hir(db: &dyn Db, file: File) -> &Hir {
    &lowered(db, file).hir
}

pub fn preprocessed(db: &dyn Db, file: File) -> &Preprocessed {
    &lowered(db, file).preprocessed
}

pub(super) struct Lowered {
    pub hir: Hir,
    summaries: Summaries,
    preprocessed: Preprocessed,
    pub syntax_diagnostics: Vec<Diagnostic>,
    /// A limit, a cycle of includes or an `#error` makes other findings unreliable.
    pub is_cut_short: bool,
}

/// The open file that was lowered last, which is the one that the user types in. It only saves
/// work: no result depends on it.
static LAST_OPEN: Mutex<Option<Remembered>> = Mutex::new(None);

struct Remembered {
    tree: Parse,
    procedures: Procedures,
    origins: Vec<Origin>,
    lowered: Arc<Lowered>,
}

/// The tree of a file that is not open is dropped at once, so that the next can reuse its memory.
#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 128)]
pub(super) fn lowered(db: &dyn Db, file: File) -> Recycled<Arc<Lowered>> {
    let is_open = file.overlay(db).is_some() && !file.is_bundled(db);
    let is_same = |it: &mut Remembered| it.tree.file == file.id(db);
    let last = is_open.then(|| LAST_OPEN.lock().unwrap().take_if(is_same)).flatten();
    let none = Procedures::default();
    let known = last.as_ref().map_or(&none, |it| &it.procedures);
    let (mut tree, procedures) = match is_open {
        true => with_source(db, file, |source| parse_again(&source, known)),
        false => (fresh_tree(db, file), Procedures::default()),
    };
    let earlier = (last.as_ref()).map(|it| Earlier {
        tree: &it.tree,
        hir: &it.lowered.hir,
        origins: &it.origins,
    });
    let (hir, origins) = lower(&tree, earlier);
    let lowered = Arc::new(Lowered {
        summaries: summarize(&hir, last.as_ref().map(|it| &*it.lowered)),
        hir,
        syntax_diagnostics: syntax_diagnostics(&tree.errors, &tree.preprocessed),
        is_cut_short: tree.errors.iter().any(|error| error.kind != ErrorKind::Syntax),
        preprocessed: match is_open {
            true => tree.preprocessed.clone(),
            false => std::mem::take(&mut tree.preprocessed),
        },
    });
    if is_open {
        *LAST_OPEN.lock().unwrap() =
            Some(Remembered { tree, procedures, origins, lowered: lowered.clone() });
    }
    Recycled::new(lowered)
}

fn summarize(hir: &Hir, earlier: Option<&Lowered>) -> Summaries {
    let summary = |id, unit| {
        let is_same =
            |it: &&Lowered| it.hir.units.get(id).is_some_and(|old| Arc::ptr_eq(old, unit));
        match earlier.filter(is_same) {
            Some(it) => it.summaries[&id].clone(),
            None => Arc::new(UnitSummary::new(hir, unit)),
        }
    };
    hir.units.iter().map(|(id, unit)| (id, summary(id, unit))).collect()
}

/// Whether a file's summaries and scopes stay in memory. Other files keep coming back to those of
/// modules, but what includes multiply could far outgrow the project's text.
#[salsa::tracked(returns(copy))]
pub(super) fn is_resident(db: &dyn Db, file: File) -> bool {
    const MAX_GROWTH: usize = 4;
    file.is_bundled(db)
        || super::modules::may_hold_module(db, file)
            && included_bytes(db, file) <= MAX_GROWTH * text(db, file).len()
}

type Summaries = IndexMap<UnitId, Arc<UnitSummary>, FxBuildHasher>;

/// One summary for each unit of the file, in the same order.
pub(super) fn file_summary(db: &dyn Db, file: File) -> &Summaries {
    if is_resident(db, file) { resident_summaries(db, file) } else { recent_summaries(db, file) }
}

#[salsa::tracked]
fn resident_summaries(db: &dyn Db, file: File) -> Summaries {
    lowered(db, file).summaries.clone()
}

#[salsa::tracked(lru = 128)]
fn recent_summaries(db: &dyn Db, file: File) -> Summaries {
    lowered(db, file).summaries.clone()
}

/// An id from before an edit may name no unit any more. It then gets an empty one.
pub(super) fn unit_summary(db: &dyn Db, file: File, unit: UnitId) -> &Arc<UnitSummary> {
    match is_resident(db, file) {
        true => resident_summary(db, file, unit),
        false => recent_summary(db, file, unit),
    }
}

#[salsa::tracked]
fn resident_summary(db: &dyn Db, file: File, unit: UnitId) -> Arc<UnitSummary> {
    resident_summaries(db, file).get(&unit).cloned().unwrap_or_default()
}

#[salsa::tracked(lru = 1024)]
fn recent_summary(db: &dyn Db, file: File, unit: UnitId) -> Arc<UnitSummary> {
    recent_summaries(db, file).get(&unit).cloned().unwrap_or_default()
}

#[salsa::tracked(lru = 1024)]
pub(super) fn unit_body(db: &dyn Db, file: File, unit: UnitId) -> Arc<Unit> {
    file_hir(db, file).units.get(unit).cloned().unwrap_or_default()
}
