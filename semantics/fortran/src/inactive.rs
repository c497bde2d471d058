//! What preprocessor branches that are off say about a finding.

use cuf_base::diagnostic::{Diagnostic, Rule, Severity};
use cuf_base::rules::common::ERROR_DIRECTIVE;
use cuf_base::rules::shared::ARGUMENT_COUNT;
use cuf_base::workspace::{Db, File, is_built, options, source, text, whole_lines};
use cuf_syntax::lexical::Sentinel;
use cuf_syntax::preprocess::Preprocessed;
use cuf_syntax::{Span, TextRange, TextSize, lexical};
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, StrExt};

use super::{Body, Name, Sema, SymbolId, UnitRef, bundled, queries};
use crate::build_flags::may_define;
use crate::fixes::lines::{CUDA_SENTINEL, branches_around, sentinel_at};
use crate::hir::{AttrKind, Decl};
use crate::rules::{NOT_CONSTANT, NOT_IN_MODULE, UNDECLARED_NAME, UNKNOWN_COMPONENT};

/// Each search reads all the inactive code in sight, so a unit gets only so many.
const MAX_SEARCHES: usize = 100;

const SET_MACROS: &str = "set the build's macros with `-D`, or `defines` in cuf.toml";

/// Points each fault at the branch that may explain it. It is only a hint if the macros in force
/// are likely to be those of no build.
pub(super) fn explain(body: &Body<'_>, diagnostics: &mut [Diagnostic]) {
    for fault in diagnostics.iter_mut().take(MAX_SEARCHES).filter(|it| rests_on_macro(body, it)) {
        fault.help = Some(format!("a build file gives a name here a value; {SET_MACROS}"));
        fault.severity = Severity::Hint;
    }
    let may_be_explained = |it: &&mut Diagnostic| {
        is_missing_name(body, it) || it.severity == Severity::Error && !it.labels.is_empty()
    };
    for diagnostic in diagnostics.iter_mut().filter(may_be_explained).take(MAX_SEARCHES) {
        let is_excused = match is_missing_name(body, diagnostic) {
            true => explain_missing_name(body, diagnostic),
            false => explain_other_declaration(body, diagnostic)
                .or_else(|| explain_other_arguments(body, diagnostic))
                .or_else(|| explain_other_build(body, diagnostic)),
        };
        let Some(is_excused) = is_excused else { continue };
        // A second declaration would clash in the build that has the first.
        diagnostic.fixes.clear();
        if is_excused {
            diagnostic.severity = Severity::Hint;
        }
    }
}

/// An `#error` that asks for a macro which the build sets is no fault of the code.
pub(super) fn explain_stops(db: &dyn Db, file: File, diagnostics: &mut [Diagnostic]) {
    for stop in diagnostics.iter_mut().filter(|it| *it.rule == ERROR_DIRECTIVE) {
        let mut tested = tests_that_chose(db, file, stop.span);
        let own = branches_around(db, file, stop.span).pop();
        tested.extend(own.into_iter().flat_map(|it| tests_of(db, file, it)));
        if is_unconfigured(db, file) && tested.iter().any(|it| may_define(db, file, it)) {
            stop.help = Some(format!("this file went unchecked; {SET_MACROS}"));
            stop.severity = Severity::Hint;
        }
    }
}

/// Implicit typing takes a macro that only the build defines for a variable.
fn rests_on_macro(body: &Body<'_>, fault: &Diagnostic) -> bool {
    let (db, file) = (body.sema.db, body.sema.db.file(body.id.file));
    let is_capitals = |it: &&str| !it.contains(char::is_lowercase);
    // Another macro may paste its name to something, as in `JOIN(real, BITS)`.
    let is_pasted = || {
        let mut calls = queries::preprocessed(db, file).uses.iter().map(|it| it.call);
        calls.find(|it| it.contains(fault.span)).is_some_and(|call| {
            let mut given = words(source(db, call)).skip(1).filter(is_capitals);
            given.any(|it| fault.message.contains(it) && may_define(db, file, it))
        })
    };
    let mut names = words(source(db, fault.span)).filter(is_capitals);
    fault.severity == Severity::Error
        && (names.any(|it| crate::flow::may_be_macro(*body, it))
            || [&UNDECLARED_NAME, &NOT_CONSTANT].contains(&fault.rule) && is_pasted())
}

fn is_unconfigured(db: &dyn Db, file: File) -> bool {
    let mut names = options(db, file).defines.iter();
    names.all(|(name, _)| matches!(&**name, "_CUDA" | "_OPENACC" | "_OPENMP"))
}

/// The call, or the header of its procedure, has arguments that a macro of the build switches on.
fn explain_other_arguments(body: &Body<'_>, fault: &mut Diagnostic) -> Option<bool> {
    let (db, file) = (body.sema.db, body.sema.db.file(body.id.file));
    let declared = fault.labels.first().filter(|_| *fault.rule == ARGUMENT_COUNT)?.span;
    let holder = db.file(declared.file);
    if !is_unconfigured(db, file) || !options(db, holder).language.is_fortran() {
        return None;
    }
    let header = header_around(db, declared);
    let call = body.spans().stmts.iter().copied().find(|it| it.contains(fault.span));
    let line = [(holder, header), (file, call)].into_iter().find_map(|(file, statement)| {
        let mut off = queries::preprocessed(db, file).inactive.iter().copied();
        off.find(|&it| statement.is_some_and(|all| all.contains(it)))
            .filter(|&it| is_switched_by_build(db, file, it))
    })?;
    fault.help =
        Some(format!("a preprocessor branch that is off has more arguments; {SET_MACROS}"));
    *fault = fault.clone().label(line, "this is off");
    Some(true)
}

fn header_around(db: &dyn Db, place: Span) -> Option<Span> {
    let hir = queries::file_hir(db, db.file(place.file));
    hir.units.iter().map(|it| hir.spans(it.0).header).find(|it| it.contains(place))
}

/// A file that the build leaves out may be meant for other macros than those of the files it uses.
fn is_of_another_build(db: &dyn Db, file: File, used: File) -> bool {
    !is_built(db, file) && is_built(db, used)
}

/// The fault rests on a declaration that this build's macros shape.
fn explain_other_build(body: &Body<'_>, fault: &mut Diagnostic) -> Option<bool> {
    let (db, declared) = (body.sema.db, fault.labels.first()?.span);
    let holder = db.file(declared.file);
    let is_shaped = || {
        let header = header_around(db, declared).map_or("", |it| source(db, it));
        header.lines().any(|it| it.trim_start().starts_with('#'))
            || !branches_around(db, holder, declared).is_empty()
    };
    (is_of_another_build(db, db.file(body.id.file), holder)
        && options(db, holder).language.is_fortran()
        && is_shaped())
    .then(|| {
        fault.help = Some("this file is not built; its own build may have other macros".to_owned());
        true
    })
}

fn is_missing_name(body: &Body<'_>, fault: &Diagnostic) -> bool {
    let db = body.sema.db;
    let macros = &queries::preprocessed(db, db.file(body.id.file)).skipped_definitions;
    *fault.rule == UNKNOWN_COMPONENT
        || [&UNDECLARED_NAME, &NOT_IN_MODULE, &NOT_CONSTANT].contains(&fault.rule)
            && (fault.labels.is_empty()
                || macros.contains(source(db, fault.span))
                || is_no_fortran_name(source(db, fault.span)))
}

/// As `_NX`. CUDA's own, such as `__syncthreads`, are in lower case.
fn is_no_fortran_name(name: &str) -> bool {
    name.starts_with('_') && !name.contains(char::is_lowercase)
}

/// Gives whether the fault is excused, unless there is nothing to say of it.
fn explain_missing_name(body: &Body<'_>, fault: &mut Diagnostic) -> Option<bool> {
    let db = body.sema.db;
    let (file, name) = (db.file(body.id.file), source(db, fault.span));
    let is_unconfigured = is_unconfigured(db, file);
    let is_in_directive =
        || body.unit.directive_stmts().any(|it| body.span(it.0).contains(fault.span));
    // Only some builds read a directive or a `!$` line, and they have their own macros.
    let is_conditional =
        is_in_directive() || matches!(sentinel_at(db, fault.span), Some("!$" | "!@acc"));
    if is_no_fortran_name(name) && *fault.rule == UNDECLARED_NAME {
        fault.help = Some(format!("only a macro has such a name; {SET_MACROS}"));
        return Some(is_unconfigured);
    }
    if let Some(found) = inactive_declaration(body, name, fault.rule) {
        fault.help =
            Some(format!("a preprocessor branch that is off may declare it; {SET_MACROS}"));
        *fault = fault.clone().label(found.line, "this line is off");
        return Some(
            is_conditional
                || Sentinel::of(source(db, found.line)).is_some_and(|it| it != Sentinel::CudaCode)
                    && is_unconfigured
                || is_live_by_default(db, file, fault.span)
                || lacks_header(db, found.holder)
                || is_of_another_build(db, file, found.holder)
                || is_unconfigured
                    && (found.has_alternative
                        || is_in_access_list(body, fault.span)
                        || is_switched_by_build(db, found.holder, found.line)),
        );
    }
    ([&UNDECLARED_NAME, &NOT_CONSTANT].contains(&fault.rule) && may_define(db, file, name)).then(
        || {
            fault.help = Some(format!("a build file gives this name a value; {SET_MACROS}"));
            is_unconfigured
        },
    )
}

/// A module that exports what only one branch defines is meant to be built with that branch.
fn is_in_access_list(body: &Body<'_>, place: Span) -> bool {
    body.unit.declarations(&body.unit.specification).any(|(stmt, decl)| {
        matches!(decl, Decl::Attribute { attr, .. } if matches!(attr.kind, AttrKind::Public | AttrKind::Private))
            && body.span(stmt).contains(place)
    })
}

/// Code may meet the declaration that a name has in another build, such as that for the CPU.
fn explain_other_declaration(body: &Body<'_>, fault: &mut Diagnostic) -> Option<bool> {
    let (db, declared) = (body.sema.db, fault.labels.first()?.span);
    let (file, holder) = (db.file(body.id.file), db.file(declared.file));
    let is_for_gpu = is_live_by_default(db, file, fault.span);
    // The call is in every build, and may never have been built with the fallback that is on.
    let is_common_call = *fault.rule == ARGUMENT_COUNT
        && is_unconfigured(db, file)
        && branches_around(db, file, fault.span).is_empty();
    if !(is_for_gpu || is_common_call) || !options(db, holder).language.is_fortran() {
        return None;
    }
    let branch = *branches_around(db, holder, declared).last()?;
    let mut others = queries::preprocessed(db, holder).inactive.iter().copied();
    let other =
        others.find(|&it| follows_directly(db, it, branch) || follows_directly(db, branch, it))?;
    let line = find_line(db, other, |code| declares(code, source(db, declared)))?;
    let differs = || !words(source(db, line)).eq(words(source(db, whole_lines(db, declared))));
    // If `_CUDA` picks the declaration too, the two belong together.
    ((is_for_gpu || differs()) && !is_live_by_default(db, holder, declared)).then(|| {
        fault.help =
            Some(format!("a preprocessor branch that is off declares it too; {SET_MACROS}"));
        *fault = fault.clone().label(line, "this line is off");
        true
    })
}

/// Whether only our default `_CUDA` makes `place` code. The project's own switch for the GPU may be off.
fn is_live_by_default(db: &dyn Db, unit: File, place: Span) -> bool {
    let tests_cuda = |branch: &Span| {
        let directive = source(db, *branch).lines().next().unwrap_or_default();
        !directive.contains("ifndef")
            && !directive.contains('!')
            && words(directive).any(|it| it == "_CUDA")
    };
    sentinel_at(db, place) == Some(CUDA_SENTINEL)
        || branches_around(db, unit, place).iter().any(tests_cuda)
}

/// A header that the build writes, such as `config.h`, may define any macro.
fn lacks_header(db: &dyn Db, file: File) -> bool {
    let mut missing = queries::preprocessed(db, file).missing_includes();
    missing.any(|it| it.is_directive && bundled::library(&it.name).is_none())
}

/// Whether a word that means nothing may be a macro in the build.
pub fn may_be_macro(db: &dyn Db, file: File, word: &str) -> bool {
    let is_capitals = !word.contains(char::is_lowercase) && word.contains('_');
    queries::preprocessed(db, file).skipped_definitions.contains(word)
        || is_capitals && lacks_header(db, file)
        || may_define(db, file, word)
}

/// Whether a build file lets device code call procedures that have no `routine` directive.
pub fn build_may_inline(db: &dyn Db, file: File) -> bool {
    crate::build_flags::build_flags(db, file).inlines
}

/// The macros whose tests chose the branch around `place` over one above it, if any did.
pub fn tests_that_chose(db: &dyn Db, file: File, place: Span) -> Vec<&str> {
    let preprocessed = queries::preprocessed(db, file);
    let Some(mut branch) = branches_around(db, file, place).pop() else { return Vec::new() };
    let is_first = |it: Span| source(db, it).trim_start_matches(['#', ' ', '\t']).starts_with("if");
    let mut chain = TextRange::empty(branch.range.start());
    while !is_first(branch) {
        let above = preprocessed
            .branches
            .iter()
            .filter(|it| it.file == branch.file && it.range.start() < branch.range.start());
        let Some(&above) = above.filter(|it| !it.contains(branch)).max_by_key(|it| it.range.end())
        else {
            break;
        };
        (branch, chain) = (above, chain.cover(above.range));
    }
    let tested =
        preprocessed.tested.iter().filter(|it| Span::new(place.file, chain).contains(it.1));
    tested.map(|it| it.0.as_str()).collect()
}

/// Whether `place` is in a branch that is on while a macro that decides on it is not set.
pub fn is_on_without(db: &dyn Db, file: File, place: Span, name: &str) -> bool {
    let tests_it = |branch| tests_of(db, file, branch).any(|it| it == name);
    options(db, file).defines.iter().all(|it| it.0 != name)
        && (tests_that_chose(db, file, place).contains(&name)
            || branches_around(db, file, place).into_iter().any(tests_it))
}

/// The macros in the first line of a branch.
fn tests_of(db: &dyn Db, file: File, branch: Span) -> impl Iterator<Item = &str> {
    let length = TextSize::of(source(db, branch).lines().next().unwrap_or_default());
    let opening = Span::new(branch.file, TextRange::at(branch.range.start(), length));
    let tested = queries::preprocessed(db, file).tested.iter();
    tested.filter(move |it| opening.contains(it.1)).map(|it| it.0.as_str())
}

/// The branches that conditionals skip, and then the `!$` and `!@acc` lines that are comments.
#[salsa::tracked(returns(deref), lru = 128)]
pub fn lines_off(db: &dyn Db, file: File) -> Vec<Span> {
    let (preprocessed, options) = (queries::preprocessed(db, file), options(db, file));
    let is_off = |sentinel| {
        let name = match sentinel {
            Sentinel::OpenAccCode => "_OPENACC",
            Sentinel::OpenMpCode => "_OPENMP",
            _ => return false,
        };
        options.defines.iter().all(|it| it.0 != name)
    };
    let mut all = preprocessed.inactive.clone();
    let included = preprocessed.includes.iter().filter_map(|it| it.file);
    let mut seen = FxHashSet::default();
    for id in [file.id(db)].into_iter().chain(included).filter(|&it| seen.insert(it)) {
        for line in lexical::sentinel_lines(text(db, db.file(id)), options.language) {
            if line.sentinel.is_some_and(is_off) {
                let range = line.range();
                let span = Span::new(
                    id,
                    TextRange::new((range.start as u32).into(), (range.end as u32).into()),
                );
                match all.last_mut().filter(|_| line.continues) {
                    Some(last) if follows_directly(db, *last, span) => *last = last.cover(span),
                    _ => all.push(span),
                }
            }
        }
    }
    all
}

/// Whether `second` follows `first` with nothing but preprocessor lines and comments between them.
pub fn follows_directly(db: &dyn Db, first: Span, second: Span) -> bool {
    let file = db.file(first.file);
    let between = usize::from(first.range.end())..second.range.start().into();
    let between = text(db, file).get(between).filter(|_| first.file == second.file);
    between.is_some_and(|it| {
        lexical::lines(it, options(db, file).language)
            .all(|it| it.is_preprocessor || !it.has_code())
    })
}

/// Whether a build file may define a macro that a conditional above `line` tests.
fn is_switched_by_build(db: &dyn Db, file: File, line: Span) -> bool {
    let Preprocessed { tested, skipped_definitions, .. } = queries::preprocessed(db, file);
    let mut above =
        tested.iter().filter(|it| it.1.file == line.file && it.1.range.end() <= line.range.start());
    // Compilers define these for `-mp` and `-acc`.
    let is_given =
        |name: &str| matches!(name, "_OPENMP" | "_OPENACC") || may_define(db, file, name);
    above.any(|(name, _)| {
        is_given(name)
            || skipped_definitions.contains(name) && tested.iter().any(|it| is_given(&it.0))
    })
}

/// Whether a line of `within` is only a macro that a branch which is off defines too. It may open
/// or close loops in that build.
pub fn has_switched_statement(db: &dyn Db, file: File, within: Span) -> bool {
    let Preprocessed { uses, skipped_definitions, .. } = queries::preprocessed(db, file);
    !skipped_definitions.is_empty()
        && uses.iter().filter(|it| within.contains(it.call)).any(|it| {
            skipped_definitions.contains(source(db, it.name))
                && source(db, whole_lines(db, it.call)).trim() == source(db, it.name)
        })
}

/// Whether another build may declare the name, or define it as a macro.
pub(crate) fn may_be_declared_elsewhere(body: &Body<'_>, name: &str) -> bool {
    let db = body.sema.db;
    queries::preprocessed(db, db.file(body.id.file)).skipped_definitions.contains(name)
        || inactive_declaration(body, name, &UNDECLARED_NAME).is_some()
}

struct InactiveDeclaration {
    /// The file whose preprocessing skips the line.
    holder: File,
    line: Span,
    /// The next branch declares the name too, so a build must pick one of them.
    has_alternative: bool,
}

fn inactive_declaration(body: &Body<'_>, name: &str, rule: &Rule) -> Option<InactiveDeclaration> {
    let db = body.sema.db;
    let mut seen = FxHashSet::default();
    let mut pending = vec![body.id];
    let mut searched = FxHashSet::default();
    while let Some(unit) = pending.pop() {
        let scope = body.sema.scope(unit);
        if scope.is_bundled || !seen.insert(unit) {
            continue;
        }
        pending.extend(scope.frame.imports.iter().map(|it| it.module).chain(scope.host));
        // A name in an `only` list, or a component, may be in any module that this file uses.
        if *rule != UNDECLARED_NAME && unit.file == body.id.file {
            pending.extend(&scope.frame.used);
        }
        if searched.insert(unit.file) {
            let file = db.file(unit.file);
            let is_wanted = |code: &str| declares(code, name) || imports(body, code, name);
            let branches = lines_off(db, file);
            let find = |branch: Span| find_line(db, branch, is_wanted);
            let mut lines = branches.iter().enumerate();
            if let Some((index, line)) = lines.find_map(|(index, &it)| Some((index, find(it)?))) {
                let has_alternative = branches.get(index + 1).is_some_and(|&next| {
                    follows_directly(db, branches[index], next) && find(next).is_some()
                });
                return Some(InactiveDeclaration { holder: file, line, has_alternative });
            }
        }
    }
    None
}

/// Whether a line takes all of a module, or a library's include file, that has `name`.
fn imports(body: &Body<'_>, code: &str, name: &str) -> bool {
    if !words(code)
        .next()
        .is_some_and(|it| ["use", "include"].iter().any(|word| it.eq_ignore_ascii_case(word)))
    {
        return false;
    }
    let code = code.to_ascii_lowercase();
    let name = Name::new(name);
    let has_name = |source| bundled::library(source).is_some_and(|it| it.may_supply(name.as_str()));
    match words(&code).collect::<Vec<_>>()[..] {
        ["use", module] | ["use", "intrinsic", module] => {
            match body.sema.module(body.sema.db.file(body.id.file), Name::new(module)) {
                Some(module) => {
                    body.sema.scope(module).is_public(name) || passes_on(body, module, name)
                }
                None => has_name(module) || has_header_off(body, module),
            }
        }
        ["include", ..] => code.split(['"', '\'', '<', '>']).nth(1).is_some_and(has_name),
        _ => false,
    }
}

/// Whether a line that is off would have the module take the name from a library's.
fn passes_on(body: &Body<'_>, module: UnitRef, name: Name) -> bool {
    let db = body.sema.db;
    let is_wanted = |code: &str| match words(&code.to_ascii_lowercase()).collect::<Vec<_>>()[..] {
        ["use", used] => bundled::library(used).is_some_and(|it| it.may_supply(name.as_str())),
        _ => false,
    };
    lines_off(db, db.file(module.file)).iter().any(|&it| find_line(db, it, is_wanted).is_some())
}

/// Whether this file would define the module under other macros. It may then hold any name.
fn has_header_off(body: &Body<'_>, module: &str) -> bool {
    let db = body.sema.db;
    let is_header = |code: &str| words(&code.to_ascii_lowercase()).eq(["module", module]);
    let branches = &queries::preprocessed(db, db.file(body.id.file)).inactive;
    branches.iter().any(|&it| find_line(db, it, is_header).is_some())
}

fn declares(code: &str, name: &str) -> bool {
    const STARTS: &[&str] = &[
        "procedure",
        "class",
        "interface",
        "public",
        "use",
        "integer",
        "real",
        "double",
        "complex",
        "logical",
        "character",
        "type",
        "subroutine",
        "function",
        "attributes",
        "define",
    ];
    let mut words = words(code);
    words.next().is_some_and(|first| STARTS.iter().any(|it| first.eq_ignore_ascii_case(it)))
        && words.any(|word| word.eq_ignore_ascii_case(name))
}

/// `is_wanted` gets a line's code, after that of the first line of its statement.
fn find_line(db: &dyn Db, branch: Span, is_wanted: impl Fn(&str) -> bool) -> Option<Span> {
    let written = source(db, branch);
    let mut lines = lexical::lines(written, options(db, db.file(branch.file)).language);
    let mut first = "";
    let line = lines.find(|line| {
        if line.continues && !line.is_preprocessor {
            return is_wanted(&format!("{first} {}", line.code()));
        }
        if line.has_code() && !line.is_preprocessor {
            first = line.code();
        }
        is_wanted(line.code())
    })?;
    let typed = line.text().trim_start();
    let start = TextSize::of(&written[..line.range().end - typed.len()]) + branch.range.start();
    Some(Span::new(branch.file, TextRange::at(start, TextSize::of(typed.trim_end()))))
}

/// Whether a branch that is off seems to put `variable` on the device. The code is then being
/// checked in its configuration for the CPU, where nothing runs on the device.
pub fn is_on_device_elsewhere(sema: &Sema<'_>, variable: SymbolId) -> bool {
    let (db, name) = (sema.db, sema.symbol(variable).name.as_str());
    let words = words_near_device(db, db.file(variable.unit.file));
    words.contains(name) || words.contains("define")
}

/// In lower case, the words of the inactive branches that speak of the device's memory.
#[salsa::tracked]
fn words_near_device(db: &dyn Db, file: File) -> FxHashSet<SmolStr> {
    let is_memory = |word: &str| {
        ["device", "managed", "constant"].iter().any(|it| word.eq_ignore_ascii_case(it))
    };
    let branches = queries::preprocessed(db, file).inactive.iter();
    let sources = branches.map(|it| &text(db, db.file(it.file))[it.range]);
    let wanted = sources.filter(|source| words(source).any(is_memory));
    wanted.flat_map(words).map(|word| word.to_ascii_lowercase_smolstr()).collect()
}

pub(super) fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
