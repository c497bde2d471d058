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
use crate::{Attrs, Body, Name, UnitRef, name, queries};

#[derive(Debug, PartialEq)]
pub(super) struct Hidden {
    /// It runs before this statement, or else on entry.
    before: Option<StmtId>,
    pub names: Vec<Name>,
    /// Those of its headers and declarations, which give no dummy a value.
    declared: Vec<Name>,
    /// It makes a call that may do what the active code does not.
    pub has_own_call: bool,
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
/// The `#else` of an active branch stands before that branch, since it cannot undo what that does.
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
    // A file that is included twice has pieces that are off only the other time.
    let above = all[..first].iter().rfind(|it| it.range.end() <= spans.whole.range.start());
    let header = above.filter(|&&it| is_other_header(db, it, spans.whole));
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
        let next = statements.partition_point(|it| it.0 < start_of(piece));
        let is_header = next == 0 && is_header(db, piece);
        let [mut names, mut declared]: [IndexSet<Name, FxBuildHasher>; 2] = Default::default();
        let lines = lexical::lines(source(db, piece), options(db, file).language);
        for line in lines.filter(|it| it.sentinel != Some(Sentinel::Directive)) {
            let is_declaration = is_header || next == 0 && line.code().contains("::");
            let list = if is_declaration { &mut declared } else { &mut names };
            list.extend(words(line.code()).map(Name::new));
        }
        let [names, declared] = [names, declared].map(Vec::from_iter);
        let neighbour = |at: Option<usize>| {
            statements.get(at?).filter(|it| it.0.0 == piece.file).map(|it| it.1)
        };
        let has_own_call = names.contains(&name!("call")) && has_own_call(db, file, piece);
        let at = |before| Hidden {
            before,
            names: names.clone(),
            declared: declared.clone(),
            has_own_call,
        };
        let first_of_rival = branch_before(db, file, piece)
            .map(|branch| statements.partition_point(|it| it.0 < start_of(branch)))
            .filter(|&it| it < next);
        if let Some(first) = neighbour(first_of_rival) {
            found.push(at(Some(first)));
            continue;
        }
        found.push(at(neighbour(next.checked_sub(1))));
        found.extend(neighbour(Some(next)).map(|it| at(Some(it))));
    }
    found.sort_by_key(|it| it.before);
    found
}

/// Those of MPI or a profiler touch only their arguments. The branch that is on often makes the
/// same calls, with arguments of another precision.
fn has_own_call(db: &dyn Db, file: File, piece: Span) -> bool {
    let callees = |span| {
        let lines = lexical::lines(source(db, span), options(db, file).language);
        let all: Vec<_> = lines.flat_map(|it| words(it.code()).map(Name::new)).collect();
        Vec::from_iter(all.windows(2).filter(|it| it[0] == name!("call")).map(|it| it[1]))
    };
    let rivals =
        [branch_before(db, file, piece), branch_after(db, file, piece)].into_iter().flatten();
    let shared: FxHashSet<_> = rivals.flat_map(callees).collect();
    let is_plain =
        |it: &Name| ["mpi_", "nvtx", "roctx"].iter().any(|start| it.as_str().starts_with(start));
    callees(piece).iter().any(|it| !is_plain(it) && !shared.contains(it))
}

/// Whether a piece above a procedure is its header in another build, with dummies of its own.
fn is_other_header(db: &dyn Db, piece: Span, procedure: Span) -> bool {
    if piece.file != procedure.file || piece.range.end() > procedure.range.start() {
        return false;
    }
    let between = Span::new(piece.file, TextRange::new(piece.range.end(), procedure.range.start()));
    source(db, between).lines().all(|it| it.trim().is_empty() || it.trim().starts_with(['#', '!']))
        && is_header(db, piece)
}

fn is_header(db: &dyn Db, piece: Span) -> bool {
    let has = |word: &str| words(source(db, piece)).any(|it| it.eq_ignore_ascii_case(word));
    (has("subroutine") || has("function")) && !has("end")
}

/// The branch of the same conditional that ends just above a piece.
fn branch_before(db: &dyn Db, file: File, piece: Span) -> Option<Span> {
    let all = branches(db, file);
    let next =
        all.partition_point(|it| (it.file, it.range.end()) <= (piece.file, piece.range.start()));
    let branch = *all[..next].last().filter(|it| it.file == piece.file)?;
    let between = Span::new(piece.file, TextRange::new(branch.range.end(), piece.range.start()));
    (!source(db, between).trim_end().contains('\n')).then_some(branch)
}

/// The next branch of the same conditional, which starts with the line that ends the piece's own.
fn branch_after(db: &dyn Db, file: File, piece: Span) -> Option<Span> {
    const MAX_NESTED: usize = 64;
    let all = branches(db, file);
    let own =
        all.partition_point(|it| (it.file, it.range.end()) <= (piece.file, piece.range.end()));
    let (own, later) = all[own..].split_first().filter(|it| it.0.contains(piece))?;
    let next = later.iter().take(MAX_NESTED).find(|it| it.range.start() < own.range.end())?;
    (next.file == piece.file && next.range.start() >= piece.range.end()).then_some(*next)
}

#[salsa::tracked(returns(deref))]
fn branches(db: &dyn Db, file: File) -> Vec<Span> {
    let mut all = queries::preprocessed(db, file).branches.clone();
    all.sort_by_key(|it| (it.file, it.range.end()));
    all
}

/// All that a unit's internal procedures name, even in lines that are off or did not parse.
pub(super) fn inner_names(body: Body<'_>) -> FxHashSet<Name> {
    let (db, mut names) = (body.sema.db, FxHashSet::default());
    for &id in &body.unit.contained {
        let inner = UnitRef { id, ..body.id };
        let unit = body.sema.unit(inner);
        names.extend(unit.idents.values().map(|it| Name::new(it.as_str())));
        names.extend(in_unit(db, db.file(inner.file), id).iter().flat_map(|it| &it.names));
        for (stmt, _) in unit.stmts.iter().filter(|it| matches!(it.1.kind, StmtKind::Error)) {
            names.extend(words(source(db, body.sema.body(inner).span(stmt))).map(Name::new));
        }
    }
    names
}

impl Lowering<'_> {
    pub(super) fn hidden_code(&mut self, before: Option<StmtId>) {
        let here = &self.hidden[self.hidden.partition_point(|it| it.before < before)..];
        for hidden in here.iter().take_while(|it| it.before == before) {
            let span = before.map_or(self.body.spans().header, |it| self.body.span(it));
            hidden.names.iter().for_each(|&it| self.may_set(it, span));
            for &name in &hidden.declared {
                let symbol = self.body.lookup(name, &[]).map(|it| self.body.symbol(it));
                if symbol.is_some_and(|it| !it.has(Attrs::DUMMY)) {
                    self.may_set(name, span);
                }
            }
            if hidden.has_own_call || hidden.names.iter().any(|it| it.as_str().starts_with("cuda"))
            {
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
