//! How far the front end's errors reach into what the GPU rules find.
//!
//! A faulty statement is opaque to the analyses, and costs only its own line. An error that leaves
//! the branches and loops in doubt costs its procedure.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::common::SYNTAX_ERROR;
use cuf_base::workspace::{Db, File, absolute, options};
use cuf_fortran::hir::StmtKind;
use cuf_syntax::Span;
use cuf_syntax::c::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::line_of;

pub struct Errors<'db> {
    db: &'db dyn Db,
    lines: FxHashSet<Span>,
    structural: Vec<Span>,
}

impl<'db> Errors<'db> {
    pub fn new(db: &'db dyn Db, file: File, known: &[Diagnostic]) -> Errors<'db> {
        let errors = || known.iter().filter(|it| it.severity == Severity::Error);
        let mut structural: Vec<Span> =
            errors().filter(|it| *it.rule == SYNTAX_ERROR).map(|it| it.span).collect();
        if !structural.is_empty() {
            keep_structural(db, file, &mut structural);
        }
        Errors { db, lines: errors().map(|it| line_of(db, it.span)).collect(), structural }
    }

    /// Whether the branches and loops of a procedure are as its author means them.
    pub fn spare_structure(&self, procedure: Span) -> bool {
        !self.structural.iter().any(|&error| absolute(self.db, procedure).contains(error))
    }

    pub fn spare_all_of(&self, procedure: Span) -> bool {
        let procedure = cuf_base::workspace::whole_lines(self.db, absolute(self.db, procedure));
        !self.lines.iter().any(|&line| procedure.contains(line))
    }

    /// Whether a finding points at no line with an error.
    pub fn spare(&self, finding: &Diagnostic) -> bool {
        let mut places = finding.labels.iter().map(|label| label.span).chain([finding.span]);
        self.lines.is_empty() || !places.any(|it| self.lines.contains(&line_of(self.db, it)))
    }
}

/// Keeps the syntax errors at a brace or an `else` in C, and on the line of a construct in Fortran.
fn keep_structural(db: &dyn Db, file: File, errors: &mut Vec<Span>) {
    if options(db, file).language.is_fortran() {
        let is_simple = simple_lines(db, file);
        return errors.retain(|&it| is_simple.get(&line_of(db, it)) != Some(&true));
    }
    let tokens = cuf_c::tokens(db, file)
        .filter(|it| matches!(it.kind(), Kind::LBrace | Kind::RBrace | Kind::ElseKw));
    let shaping: FxHashSet<_> = tokens.map(|it| absolute(db, it.span())).collect();
    errors.retain(|it| shaping.contains(it));
}

/// For the first and last line of each statement, whether no construct starts there.
fn simple_lines(db: &dyn Db, file: File) -> FxHashMap<Span, bool> {
    let (hir, mut lines) = (cuf_fortran::file_hir(db, file), FxHashMap::default());
    for (id, unit) in hir.units.iter() {
        for (stmt, data) in unit.stmts.iter() {
            let span = hir.spans(id).of(stmt);
            let end = Span::new(span.file, cuf_syntax::TextRange::empty(span.range.end()));
            for place in [span, end] {
                *lines.entry(line_of(db, place)).or_insert(true) &=
                    !matches!(data.kind, StmtKind::Construct(_) | StmtKind::KernelDo(_));
            }
        }
    }
    lines
}
