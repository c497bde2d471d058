//! All the diagnostics of a file. The editor and the batch linter both start here.

mod allow;
mod fixes;
pub(crate) mod repeats;

pub use self::allow::is_allowed_in_run;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cuf_base::diagnostic::Diagnostic;
use cuf_base::rules::common::{INTERNAL_ERROR, LIMIT_EXCEEDED, UNREADABLE_FILE};
use cuf_base::workspace::{self, Db, File, ReadError};
use cuf_fortran::Sema;
use cuf_fortran::hir::UnitId;
use cuf_syntax::preprocess::Preprocessed;
use cuf_syntax::{FileId, Span, TextRange};
use rustc_hash::FxHashSet;

use crate::rules;
use crate::unchecked::Unchecked;

/// How much C, counted again for each includer, an editor reads to check a header.
const MAX_OPEN_BYTES: usize = 1 << 20;

/// The selected diagnostics of `file` and of what it includes, in order of place.
///
/// A file that others include is checked in their context. A panic becomes a diagnostic;
/// only salsa's cancellation unwinds.
pub fn check_file(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    check_in(db, file, || workspace::units_of(db, file))
}

/// As [`check_file`], for an editor, which cannot wait for all the includers of a large header.
pub fn check_open_file(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    check_in(db, file, || first_units(db, file))
}

/// The first includers, up to [`MAX_OPEN_BYTES`] of source, but at least one that reaches the file.
fn first_units(db: &dyn Db, file: File) -> &[File] {
    let units = workspace::units_of(db, file);
    let (mut bytes, mut is_reached) = (0, false);
    let last = units.iter().position(|&unit| {
        let Ok(checked) = catch_fault(|| check_unit(db, unit)) else { return false };
        let read: FxHashSet<File> =
            checked.included.iter().map(|&it| db.file(it)).chain([unit]).collect();
        is_reached |= read.contains(&file);
        if !workspace::options(db, unit).language.is_fortran() {
            bytes += read.iter().map(|&it| workspace::text(db, it).len()).sum::<usize>();
        }
        is_reached && bytes >= MAX_OPEN_BYTES
    });
    last.map_or(units, |last| &units[..=last])
}

fn check_in<'db>(
    db: &'db dyn Db,
    file: File,
    units: impl FnOnce() -> &'db [File],
) -> Vec<Diagnostic> {
    catch_fault(|| check_in_context(db, file, units())).unwrap_or_else(|fault| {
        let message = format!("cuf failed on this file, which is a fault in cuf: {fault}");
        vec![Diagnostic::new(&INTERNAL_ERROR, start_of(db, file), message)]
    })
}

fn catch_fault<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        if panic
            .downcast_ref()
            .is_some_and(|cancelled| !matches!(cancelled, salsa::Cancelled::PropagatedPanic))
        {
            resume_unwind(panic);
        }
        panic_message(&*panic).to_owned()
    })
}

fn check_in_context(db: &dyn Db, file: File, units: &[File]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for &unit in units {
        let in_file =
            |diagnostic: &&Diagnostic| unit == file || diagnostic.span.file == file.id(db);
        found.extend(check_unit(db, unit).diagnostics.iter().filter(in_file).cloned());
    }
    for &program in programs_in(db, file) {
        found.extend(check_unit(db, program).diagnostics.iter().map(|it| it.clone().in_host(db)));
    }
    sort_and_deduplicate(db, &mut found);
    found
}

fn programs_in(db: &dyn Db, file: File) -> &[File] {
    let is_fortran = workspace::language_of(file.path(db)).is_some_and(|it| it.is_fortran());
    if is_fortran { &[] } else { workspace::embedded(db, file) }
}

/// Sorts by path and place. A file that is included twice reports each finding once.
pub fn sort_and_deduplicate(db: &dyn Db, diagnostics: &mut Vec<Diagnostic>) {
    fn key<'a>(db: &'a dyn Db, it: &'a Diagnostic) -> impl Ord + 'a {
        (
            workspace::paths::InOrder::new(db.file(it.span.file).path(db)),
            it.span.range.start(),
            it.span.range.end(),
            it.rule.code,
            &it.message,
        )
    }
    diagnostics.sort_by(|a, b| key(db, a).cmp(&key(db, b)));
    diagnostics.dedup_by(|a, b| (a.span, a.rule, &a.message) == (b.span, b.rule, &b.message));
}

/// What [`check_file`] could not see of the file and of what it includes.
pub fn unchecked(db: &dyn Db, file: File) -> Unchecked {
    unchecked_in(db, file, workspace::units_of(db, file))
}

/// What [`check_open_file`] could not see.
pub fn unchecked_in_open_file(db: &dyn Db, file: File) -> Unchecked {
    let units = first_units(db, file);
    let mut all = unchecked_in(db, file, units);
    for unit in &workspace::units_of(db, file)[units.len()..] {
        all.skip_includer(unit.path(db));
    }
    all
}

fn unchecked_in(db: &dyn Db, file: File, units: &[File]) -> Unchecked {
    let (mut all, mut is_reached) = (Unchecked::default(), false);
    for &unit in units {
        let Ok(checked) = catch_fault(|| check_unit(db, unit)) else { continue };
        if unit == file || checked.included.contains(&file.id(db)) {
            all.add(&checked.unchecked);
            is_reached = true;
        }
    }
    if !is_reached {
        all.skip(file.path(db));
    }
    if workspace::units_of(db, file) != [file] {
        all.keep_to(db, file);
    }
    for &program in programs_in(db, file) {
        catch_fault(|| check_unit(db, program)).iter().for_each(|it| all.add(&it.unchecked));
    }
    all
}

#[derive(Default, PartialEq)]
struct Checked {
    diagnostics: Vec<Diagnostic>,
    unchecked: Unchecked,
    /// Without those whose includes are inactive.
    included: Vec<FileId>,
}

#[tracing::instrument(skip_all, fields(file = %file.path(db).display()))]
#[salsa::tracked]
fn check_unit(db: &dyn Db, file: File) -> Checked {
    let options = workspace::options(db, file);
    let mut checked = if let Some(error) = workspace::read_error(db, file) {
        let rule = if *error == ReadError::TooLarge { &LIMIT_EXCEEDED } else { &UNREADABLE_FILE };
        let diagnostics = vec![Diagnostic::new(rule, start_of(db, file), error.to_string())];
        Checked { diagnostics, ..Checked::default() }
    } else if workspace::is_only_host(db, file) {
        Checked { diagnostics: rules::host::check(db, file), ..Checked::default() }
    } else {
        let mut diagnostics = language_rules(db, file);
        let is_whole = !workspace::has_holes(db, file);
        let flows = if is_whole { rules::flow::check(db, file, &diagnostics) } else { Vec::new() };
        diagnostics.extend(rules::gpu::check(db, file, &diagnostics));
        diagnostics.extend(flows);
        diagnostics.extend(rules::host::check(db, file));
        let preprocessed = preprocessed(db, file);
        let included = preprocessed.includes.iter().filter_map(|it| it.file).collect();
        Checked {
            unchecked: Unchecked::of_unit(db, preprocessed, &diagnostics),
            diagnostics,
            included,
        }
    };
    let found = &mut checked.diagnostics;
    allow::apply(db, file, found);
    found.retain(|it| options.selection.reports(it) && !db.file(it.span.file).is_bundled(db));
    repeats::fold(found);
    fixes::review(db, file, found);
    checked
}

/// What a compiler would say of a file, whatever is selected or silenced.
pub fn language_rules(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    if !workspace::options(db, file).language.is_fortran() {
        return cuf_c::check(db, file);
    }
    cuf_fortran::with_syntax_errors(db, file, || {
        let (sema, mut found) = (Sema::new(db), Vec::new());
        for (id, _) in sema.hir(file).units.iter() {
            let faults: Vec<_> =
                lint_unit(db, file, id).iter().map(|it| it.clone().absolute(db)).collect();
            if !faults.is_empty() {
                let body = sema.body(sema.unit_ref(file, id));
                let mut faults = cuf_fortran::with_advice(&body, faults);
                rules::directives::excuse(&body, &mut faults);
                found.extend(faults);
            }
        }
        rules::fortran_language::check_file(&sema, file, &mut found);
        found
    })
}

/// Its spans are relative.
#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(deref))]
fn lint_unit(db: &dyn Db, file: File, unit: UnitId) -> Vec<Diagnostic> {
    let sema = Sema::relative(db);
    let body = &sema.body(sema.unit_ref(file, unit));
    let mut found = cuf_fortran::typing_faults(body);
    rules::unit_checks::run(body, &mut found);
    found
}

fn preprocessed(db: &dyn Db, unit: File) -> &Preprocessed {
    match workspace::options(db, unit).language.is_fortran() {
        true => cuf_fortran::preprocessed(db, unit),
        false => cuf_c::preprocessed(db, unit),
    }
}

fn start_of(db: &dyn Db, file: File) -> Span {
    Span::new(file.id(db), TextRange::default())
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned
        .or_else(|| panic.downcast_ref::<&str>().copied())
        .unwrap_or("a file that it depends on failed")
}
