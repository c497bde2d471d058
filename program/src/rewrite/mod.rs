//! From a program's typed units to standard Fortran.
//!
//! Every unit is printed twice. The first time only shows what it refers to, which is how the
//! program's procedures and files are found. The second leaves out all that was not reached, and
//! all that exists only on the device. What cannot be rewritten faithfully is refused.

mod adoption;
mod calls;
mod constructs;
mod declarations;
mod directives;
mod encoding;
mod expressions;
mod files;
mod generics;
mod launches;
mod libraries;
mod memory;
mod modules;
mod names;
mod statements;
mod units;
mod views;

use std::collections::BTreeSet;
use std::fmt::Display;

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::common::ERROR_DIRECTIVE;
use cuf_base::workspace::{self, Db, File};
use cuf_fortran::hir::{ExprId, Site, StmtId, UnitKind};
use cuf_fortran::{Body, Name, Sema, SymbolId, UnitRef};
use cuf_ir::{KernelKey, Probes};
use cuf_lint::check::{check_file, language_rules, sort_and_deduplicate};
use cuf_syntax::{FileId, Span, TextRange};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::directives::Directives;
use crate::{Action, Program, digest, rules};

/// Rewrites the main program of the first file, and all that it needs. An error holds everything
/// that stands in the way.
pub fn rewrite(
    db: &dyn Db,
    named: &[File],
    directives: Directives,
    is_checked: bool,
) -> Result<Program, Vec<Diagnostic>> {
    let (sema, first) = (&Sema::new(db), named[0]);
    let start = Span::new(first.id(db), TextRange::default());
    let mut units = sema.hir(first).units.iter();
    let Some((main, _)) = units.find(|(_, unit)| unit.kind == UnitKind::Program) else {
        let name = first.path(db).file_name().unwrap_or_default().display();
        let missing = format!("{name} has no main program");
        let missing = Diagnostic::new(&rules::CANNOT_RUN, start, missing)
            .help("name the file with the `program` first; without --program, one kernel is run");
        return Err(vec![missing]);
    };
    let main = sema.unit_ref(first, main);
    let target = workspace::options(db, first).target.clone();
    let mut rewriter = Rewriter {
        sema,
        directives,
        probes: if is_checked { Probes::CHECKS } else { Probes::default() },
        program: Program {
            start: sema.spans(main).header,
            sources: Vec::new(),
            kernels: Vec::new(),
            sites: FxHashMap::default(),
            layouts: Default::default(),
            foreign: Vec::new(),
            uses_mpi: false,
            uses_gomp: false,
            links_blas: false,
            target,
            notes: Vec::new(),
        },
        refusals: Vec::new(),
        kept: IndexSet::default(),
        is_surveying: true,
        kernels: FxHashMap::default(),
        provided: IndexSet::default(),
        aliases: IndexSet::default(),
        needs: IndexMap::default(),
        directive_texts: FxHashMap::default(),
        body: sema.body(main),
        span: start,
        draft: Draft::default(),
    };
    rewriter.keep(main);
    rewriter.survey(named);
    let mut refusals = rewriter.source_errors();
    let faulty: Vec<Span> = refusals.iter().map(|it| it.span).collect();
    let is_new = |it: &Diagnostic| !faulty.iter().any(|&span| it.span.contains(span));
    refusals.extend(rewriter.refusals.drain(..).filter(is_new));
    rewriter.explain_by_missing_module(&mut refusals);
    if refusals.is_empty() {
        rewriter.is_surveying = false;
        rewriter.write_files();
        refusals = rewriter.refusals;
    }
    sort_and_deduplicate(db, &mut refusals);
    let mut said = Set::default();
    refusals.retain(|it| it.rule != &rules::CANNOT_RUN || said.insert(it.message.clone()));
    if refusals.is_empty() { Ok(rewriter.program) } else { Err(refusals) }
}

type Set<T> = IndexSet<T, FxBuildHasher>;

struct Rewriter<'a> {
    sema: &'a Sema<'a>,
    directives: Directives,
    probes: Probes,
    program: Program,
    refusals: Vec<Diagnostic>,

    /// The units that are built, in the order in which they were reached.
    kept: Set<UnitRef>,
    is_surveying: bool,
    /// Indices into the program's kernels; none for one that does not compile.
    kernels: FxHashMap<(FileId, KernelKey), Option<usize>>,
    /// The variables of modules that kernels use.
    provided: Set<SymbolId>,
    /// The generics and specifics that are called through a name of their own.
    aliases: Set<(SymbolId, SymbolId)>,
    /// The modules that each program unit uses.
    needs: IndexMap<UnitRef, Set<UnitRef>, FxBuildHasher>,
    directive_texts: FxHashMap<FileId, FxHashMap<Span, String>>,

    body: Body<'a>,
    /// The statement that is being printed.
    span: Span,
    draft: Draft,
}

/// What has been printed of one unit.
#[derive(Default)]
struct Draft {
    lines: Vec<Line>,
    /// The `use` statements that the generated code needs.
    imports: BTreeSet<String>,
    /// The constructs around the current statement, outermost first.
    constructs: Vec<StmtId>,
    /// It goes on the next line.
    label: Option<u32>,
    /// The pointers that stand for actual arguments.
    views: FxHashMap<ExprId, String>,
    /// The names in its `public` and `private` statements.
    listed: Set<Name>,
}

struct Line {
    span: Span,
    text: String,
}

impl<'a> Rewriter<'a> {
    fn survey(&mut self, named: &[File]) {
        self.keep_unreferenced(named);
        let mut next = 0;
        while next < self.kept.len() {
            while let Some(&unit) = self.kept.get_index(next) {
                self.unit(unit);
                next += 1;
            }
            self.keep_block_data();
        }
    }

    /// What a compiler would refuse in the units that are built.
    fn source_errors(&self) -> Vec<Diagnostic> {
        let db = self.sema.db;
        let files: Set<File> = self.kept.iter().map(|unit| db.file(unit.file)).collect();
        let mut errors = Vec::new();
        for file in files.into_iter().filter(|file| !file.is_bundled(db)) {
            let hir = self.sema.hir(file);
            let left_out: Vec<Span> = (hir.units.iter())
                .filter(|&(id, _)| !self.kept.contains(&self.sema.unit_ref(file, id)))
                .map(|(id, _)| hir.spans(id).whole)
                .collect();
            let mut found = language_rules(db, file);
            found.retain(|it| {
                (it.severity == Severity::Error || *it.rule == ERROR_DIRECTIVE)
                    && !left_out.iter().any(|unit| unit.contains(it.span))
            });
            if !found.is_empty() {
                // The full check knows what the user has silenced.
                let heard = check_file(db, file);
                let is_heard = |it: &Diagnostic| {
                    it.span.file != file.id(db)
                        || heard.iter().any(|other| (other.rule, other.span) == (it.rule, it.span))
                };
                errors.extend(found.into_iter().filter(is_heard));
            }
        }
        errors
    }

    fn file(&self) -> File {
        self.sema.db.file(self.body.id.file)
    }

    fn at(&mut self, site: impl Into<Site>) {
        self.span = self.body.span(site);
    }

    fn line(&mut self, text: impl Into<String>) {
        let text = match self.draft.label.take() {
            Some(label) => format!("{label} {}", text.into()),
            None => text.into(),
        };
        self.draft.lines.push(Line { span: self.span, text });
    }

    fn use_runtime(&mut self) {
        self.draft.imports.insert("use cuf__runtime".into());
    }

    /// Returns the number that stands for the action. Edits of other units leave it as it is.
    fn add_site(&mut self, site: impl Into<Site>, action: Action) -> String {
        let site = site.into();
        let number = (digest((self.file().path(self.sema.db), self.body.id.id, site)) >> 1) as i64;
        self.program.sites.insert(number, crate::Site { span: self.body.span(site), action });
        self.use_runtime();
        format!("{number}_8")
    }

    /// Returns text to go on with.
    fn refuse(&mut self, site: impl Into<Site>, message: impl Display) -> String {
        let span = self.body.span(site);
        self.refusals.push(Diagnostic::new(&rules::CANNOT_RUN, span, message.to_string()));
        String::new()
    }

    fn advise(&mut self, help: impl Into<String>) {
        if let Some(refusal) = self.refusals.last_mut() {
            refusal.help = Some(help.into());
        }
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> String,
    ) -> String {
        items.into_iter().map(|item| print(self, item)).collect::<Vec<_>>().join(", ")
    }
}
