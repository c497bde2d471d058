//! Faults of directives that lines which are off may explain.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::workspace::{Db, File, options, source, text};
use cuf_fortran::hir::{Directive, DirectiveFamily};
use cuf_fortran::{Body, inactive};
use cuf_syntax::Span;
use cuf_syntax::lexical::{self, Sentinel};

use super::atomic::BAD_ATOMIC;
use super::calls::MISSING_ROUTINE;
use super::clauses::BAD_CLAUSE;
use super::defaults::UNLISTED_VARIABLE;
use super::ends::UNMATCHED_DIRECTIVE;
use super::host_data::MISSING_USE_DEVICE;
use super::loops::BAD_DIRECTIVE_LOOP;
use super::spelling::UNKNOWN_DIRECTIVE;

/// Each fault reads all the lines that are off in its file, so a unit gets only so many.
const MAX_FAULTS: usize = 100;

/// Softens the faults that the user's build may not have. Spans must be absolute.
pub(crate) fn excuse(body: &Body<'_>, faults: &mut [Diagnostic]) {
    let db = body.sema.db;
    let file = db.file(body.id.file);
    if body.unit.directives().next().is_none() {
        return;
    }
    for fault in faults.iter_mut().filter(|it| it.severity != Severity::Hint).take(MAX_FAULTS) {
        let is_ours = super::RULES.contains(&fault.rule);
        let places = [fault.span]
            .into_iter()
            .chain(fault.labels.first().filter(|_| is_ours).map(|it| it.span));
        let holder = |place| body.unit.directive_stmts().find(|it| body.span(it.0).contains(place));
        let found = places.filter_map(holder).next().map(|it| (body.span(it.0), it.1));
        let is_dead = found.is_some_and(|(span, it)| {
            inactive::tests_that_chose(db, file, span).contains(&it.family.macro_name())
        });
        if is_dead || is_ours && may_be_mended(body, fault, found) {
            fault.severity = Severity::Hint;
            fault.fixes.clear();
            fault.help = Some("a macro, or a line that is off, may explain this; set the build's macros with `-D`, `--acc` and `--mp`".to_owned());
        } else if let Some((_, directive)) = found
            .filter(|it| fault.severity == Severity::Error && may_be_unread(db, file, it.1.family))
        {
            let family = directive.family;
            let flag = if family == DirectiveFamily::OpenAcc { "acc" } else { "mp" };
            fault.severity = Severity::Warning;
            fault.help.get_or_insert(format!(
                "a build with {} refuses this; if yours has none, set `{flag} = false`",
                family.title()
            ));
        }
    }
}

/// A code that has moved to another way of running in parallel often keeps directives that no
/// build reads any more.
fn may_be_unread(db: &dyn Db, file: File, family: DirectiveFamily) -> bool {
    let is_set = |family: DirectiveFamily| {
        options(db, file).defines.iter().any(|it| it.0 == family.macro_name())
    };
    let has_other = || match family {
        DirectiveFamily::OpenMp => {
            is_set(DirectiveFamily::OpenAcc) || offload_styles(db, file).openacc_or_cuf
        }
        DirectiveFamily::OpenAcc => offload_styles(db, file).openmp,
        DirectiveFamily::Compiler => false,
    };
    !is_set(family) && has_other()
}

#[derive(Clone, Copy, Default, PartialEq)]
struct OffloadStyles {
    openacc_or_cuf: bool,
    openmp: bool,
}

/// Those of any branch of the file.
#[salsa::tracked(returns(copy))]
fn offload_styles(db: &dyn Db, file: File) -> OffloadStyles {
    let mut styles = OffloadStyles::default();
    for line in lexical::lines(text(db, file), options(db, file).language)
        .filter(|it| it.sentinel.is_some())
    {
        match DirectiveFamily::of(line.text().trim_start().as_bytes()) {
            DirectiveFamily::OpenAcc => styles.openacc_or_cuf = true,
            DirectiveFamily::OpenMp => {
                styles.openmp |= line.code().to_ascii_lowercase().starts_with("target")
            }
            DirectiveFamily::Compiler => {
                styles.openacc_or_cuf |= line.sentinel == Some(Sentinel::CudaDirective)
            }
        }
    }
    styles
}

fn may_be_mended(
    body: &Body<'_>,
    fault: &Diagnostic,
    directive: Option<(Span, &Directive)>,
) -> bool {
    let db = body.sema.db;
    let file = db.file(body.id.file);
    let declared = fault.labels.first().map(|it| it.span);
    if *fault.rule == MISSING_ROUTINE {
        let holder = declared.map_or(file, |it| db.file(it.file));
        return inactive::build_may_inline(db, file)
            || !inactive::tests_that_chose(db, file, fault.span).is_empty()
            || DirectiveFamily::PARALLEL
                .iter()
                .any(|it| inactive::is_on_without(db, file, fault.span, it.macro_name()))
            || [file, holder]
                .into_iter()
                .any(|it| has_line_off(db, it, None, &["routine", "declaretarget"]));
    }
    if *fault.rule == MISSING_USE_DEVICE
        && inactive::is_on_without(db, file, fault.span, DirectiveFamily::OpenAcc.macro_name())
        || [&UNMATCHED_DIRECTIVE, &BAD_DIRECTIVE_LOOP].contains(&fault.rule)
            && inactive::has_switched_statement(db, file, body.spans().whole)
    {
        return true;
    }
    let Some((own, directive)) = directive else { return false };
    let off = || inactive::lines_off(db, file).iter().copied();
    let is_in = |whole: Span| off().any(|it| whole.contains(it));
    let is_cut = || is_in(own) || off().any(|it| inactive::follows_directly(db, own, it));
    match fault.rule {
        rule if *rule == UNKNOWN_DIRECTIVE => {
            // A word in capitals that is like no clause, in a directive that is not in capitals.
            let (word, whole) = (source(db, fault.span), source(db, own));
            let stands_out =
                !word.contains(char::is_lowercase) && whole.contains(char::is_lowercase);
            inactive::may_be_macro(db, file, word)
                || stands_out && word.contains('_') && fault.fixes.is_empty()
                || directive.spec.is_none()
                    && off().any(|it| inactive::follows_directly(db, it, own))
        }
        rule if *rule == BAD_CLAUSE => {
            inactive::may_be_macro(db, file, source(db, fault.span))
                || declared.is_none() && is_cut()
        }
        rule if *rule == UNMATCHED_DIRECTIVE => is_balanced_elsewhere(body, directive),
        rule if *rule == BAD_DIRECTIVE_LOOP || *rule == BAD_ATOMIC => {
            let nest = body.loop_nest(directive);
            is_cut()
                || nest.last().is_some_and(|&it| {
                    off().any(|off| inactive::follows_directly(db, body.span(it), off))
                })
        }
        rule if *rule == UNLISTED_VARIABLE => {
            let name = source(db, fault.span).to_ascii_lowercase();
            has_line_off(db, file, Some(body.spans().whole), &[&name])
                || is_threadprivate_elsewhere(body, &name)
                || inactive::is_on_without(db, file, fault.span, directive.family.macro_name())
        }
        rule => *rule == MISSING_USE_DEVICE && is_in(own),
    }
}

/// The directives among the lines that are off, in lower case and with no sentinel and no blanks.
fn directives_off(db: &dyn Db, file: File, within: Option<Span>) -> impl Iterator<Item = String> {
    let language = options(db, file).language;
    let branches = inactive::lines_off(db, file)
        .iter()
        .filter(move |&&it| within.is_none_or(|whole| whole.contains(it)));
    let lines = branches.flat_map(move |&it| lexical::lines(source(db, it), language));
    lines
        .filter(|it| it.sentinel == Some(Sentinel::Directive))
        .map(|it| it.code().to_ascii_lowercase().replace([' ', '\t'], ""))
}

pub(crate) fn has_line_off(db: &dyn Db, file: File, within: Option<Span>, words: &[&str]) -> bool {
    directives_off(db, file, within).any(|line| words.iter().any(|it| line.contains(it)))
}

fn is_threadprivate_elsewhere(body: &Body<'_>, name: &str) -> bool {
    let db = body.sema.db;
    let variable = body.lookup(cuf_fortran::Name::new(name), &[]);
    variable.is_some_and(|it| {
        has_line_off(db, db.file(it.unit.file), None, &["threadprivate", "declare"])
    })
}

/// Whether the unit's lines that are off have the other half to spare.
fn is_balanced_elsewhere(body: &Body<'_>, directive: &Directive) -> bool {
    let db = body.sema.db;
    let name = directive.name().replace(' ', "");
    let longer: Vec<_> =
        (directive.family.table().directives.iter().map(|it| it.name.replace(' ', "")))
            .filter(|it| it.len() > name.len() && it.starts_with(&name))
            .collect();
    let is_named =
        |code: &str| code.starts_with(&name) && !longer.iter().any(|it| code.starts_with(it));
    let lines: Vec<_> =
        directives_off(db, db.file(body.id.file), Some(body.spans().whole)).collect();
    // `end kernels` closes `kernels loop` too.
    let is_combined = |code: &str| {
        directive.is_end && code.strip_prefix(&name).is_some_and(|it| it.starts_with("loop"))
    };
    let openings = lines.iter().filter(|it| is_named(it) || is_combined(it)).count();
    let ends = lines.iter().filter(|it| it.strip_prefix("end").is_some_and(is_named)).count();
    if directive.is_end { openings > ends } else { ends > openings }
}
