//! Code that this build leaves out: inactive branches, and lines behind a sentinel that is off.
//!
//! Another build runs it, so it counts as setting whatever it names.

use cuf_base::workspace::{Db, File, options, source, text};
use cuf_ir::flow::{Allocation, Step, Traits};
use cuf_syntax::lexical::{self, Sentinel};
use cuf_syntax::{Span, TextRange, TextSize};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Lowering;
use super::variables::{AXES, Part};
use crate::hir::{StmtId, StmtKind, UnitId};
use crate::inactive::words;
use crate::{Name, name, queries};

#[derive(Debug, PartialEq)]
pub(super) struct Hidden {
    /// It runs before this statement, or else on entry.
    before: Option<StmtId>,
    pub names: Vec<Name>,
}

/// The hidden lines of a file and of what it includes.
#[salsa::tracked(returns(deref))]
fn in_file(db: &dyn Db, file: File) -> Vec<Span> {
    let (options, text) = (options(db, file), text(db, file));
    let is_on = |name: &str| options.defines.iter().any(|it| it.0 == name);
    let mut spans = queries::preprocessed(db, file).inactive.clone();
    for line in lexical::sentinel_lines(text, options.language) {
        let is_off = match line.sentinel {
            Some(Sentinel::CudaCode) => !is_on("_CUDA"),
            Some(Sentinel::OpenAccCode) => !is_on("_OPENACC"),
            Some(Sentinel::OpenMpCode) => !is_on("_OPENMP"),
            _ => false,
        };
        let [start, end] =
            [line.range().start, line.range().end].map(|it| TextSize::new(it as u32));
        spans.extend(is_off.then(|| Span::new(file.id(db), TextRange::new(start, end))));
    }
    spans.sort_by_key(|it| (it.file, it.range.start()));
    spans
}

/// Whether hidden code has this name.
pub(super) fn mentions(db: &dyn Db, file: File, name: Name) -> bool {
    names_in_file(db, file).contains(&name)
}

#[salsa::tracked]
fn names_in_file(db: &dyn Db, file: File) -> FxHashSet<Name> {
    in_file(db, file).iter().flat_map(|&it| words(source(db, it))).map(Name::new).collect()
}

pub(super) fn in_unit(db: &dyn Db, file: File, unit: UnitId) -> &[Hidden] {
    if has_any(db, file) { placed(db, file, unit) } else { &[] }
}

#[salsa::tracked(returns(copy))]
fn has_any(db: &dyn Db, file: File) -> bool {
    !in_file(db, file).is_empty()
}

/// Each piece stands before both its neighbours, since either may be in another arm than it is.
#[salsa::tracked(returns(deref))]
fn placed(db: &dyn Db, file: File, id: UnitId) -> Vec<Hidden> {
    let hir = queries::file_hir(db, file);
    let Some(unit) = hir.units.get(id) else { return Vec::new() };
    let (all, spans) = (in_file(db, file), hir.spans(id));
    let start_of = |it: Span| (it.file, it.range.start());
    let first = all.partition_point(|&it| start_of(it) < start_of(spans.whole));
    let inside = all[first..].iter().take_while(|&&it| spans.whole.contains(it));
    let mut included: Vec<_> =
        spans.stmts.iter().map(|it| it.file).filter(|&it| it != spans.whole.file).collect();
    included.dedup();
    let elsewhere = all.iter().take(if included.is_empty() { 0 } else { all.len() });
    let elsewhere = elsewhere.filter(|it| included.contains(&it.file));
    let header = all[..first].last().filter(|&&it| is_other_header(db, it, spans.whole));
    let pieces: Vec<Span> = header.into_iter().chain(inside).chain(elsewhere).copied().collect();
    if pieces.is_empty() || unit.execution.is_empty() {
        return Vec::new();
    }
    let mut statements = Vec::new();
    unit.walk_stmts(&unit.execution, &mut |it| {
        if !matches!(unit[it].kind, StmtKind::Decl(_)) {
            statements.push((start_of(spans.of(it)), it));
        }
    });
    statements.sort_by_key(|it| it.0);
    let mut found = Vec::new();
    for piece in pieces {
        let lines = lexical::lines(source(db, piece), options(db, file).language);
        let code = lines.filter(|it| it.sentinel != Some(Sentinel::Directive));
        let names: IndexSet<Name, FxBuildHasher> =
            code.flat_map(|it| words(it.code())).map(Name::new).collect();
        let names = Vec::from_iter(names);
        let next = statements.partition_point(|it| it.0 < start_of(piece));
        let neighbour = |at: Option<usize>| {
            statements.get(at?).filter(|it| it.0.0 == piece.file).map(|it| it.1)
        };
        found.push(Hidden { before: neighbour(next.checked_sub(1)), names: names.clone() });
        found.extend(neighbour(Some(next)).map(|it| Hidden { before: Some(it), names }));
    }
    found.sort_by_key(|it| it.before);
    found
}

/// Whether a piece above a procedure is its header in another build, with dummies of its own.
fn is_other_header(db: &dyn Db, piece: Span, procedure: Span) -> bool {
    if piece.file != procedure.file || piece.range.end() > procedure.range.start() {
        return false;
    }
    let between = Span::new(piece.file, TextRange::new(piece.range.end(), procedure.range.start()));
    let has = |word: &str| words(source(db, piece)).any(|it| it.eq_ignore_ascii_case(word));
    source(db, between).lines().all(|it| it.trim().is_empty() || it.trim().starts_with(['#', '!']))
        && (has("subroutine") || has("function"))
        && !has("end")
}

impl Lowering<'_> {
    pub(super) fn hidden_code(&mut self, before: Option<StmtId>) {
        let here = &self.hidden[self.hidden.partition_point(|it| it.before < before)..];
        for hidden in here.iter().take_while(|it| it.before == before) {
            let span = before.map_or(self.body.spans().header, |it| self.body.span(it));
            hidden.names.iter().for_each(|&it| self.may_set(it, span));
            let calls = |it: &Name| *it == name!("call") || it.as_str().starts_with("cuda");
            if hidden.names.iter().any(calls) {
                self.b.unknown_code();
            }
        }
    }

    /// For a statement that did not parse.
    pub(super) fn anything_in(&mut self, span: Span) {
        words(source(self.body.sema.db, span)).for_each(|it| self.may_set(Name::new(it), span));
    }

    fn may_set(&mut self, name: Name, span: Span) {
        let Some(id) = self.body.lookup(name, &[]) else { return };
        let Some(variable) = self.variable(id) else { return };
        if self.b.variable(variable).is(Traits::ALLOCATABLE) {
            self.b.push(Step::Allocate { variable, span, how: Allocation::Tested });
        }
        let axes = (0..AXES.len()).filter_map(|it| self.b.find(&(id, Part::Axis(it))));
        axes.chain([variable])
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|it| self.b.may_change(it, span));
    }
}
