//! Takes back the errors that something which we cannot see would take away: a host's options, the
//! text that it fills in, or the place that it puts a fragment in.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::common::{ERROR_DIRECTIVE, SYNTAX_ERROR};
use cuf_base::workspace::{
    Db, File, HostBuild, absolute, has_holes, host_build, host_kind, is_passed, is_supplied,
    makes_device_the_default, source, text_of, whole_lines,
};
use cuf_syntax::Span;
use cuf_syntax::c::looks_like_macro;
use cuf_syntax::preprocess::Preprocessed;

use crate::hir::Execution;
use crate::rules::{
    ADDRESS_SPACE, DUPLICATE_DECLARATION, EXECUTION_SPACE, INVALID_DECLARATION,
    UNAVAILABLE_FEATURE, UNDECLARED_NAME,
};
use crate::unit::Unit;
use crate::{Dialect, builtins};

/// The macro that we lack, and for want of which the preprocessor reaches an `#error`.
pub(crate) fn missing_macro(seen: &Preprocessed, error: Span) -> Option<&str> {
    let is_open = |name: &str| {
        let is_compilers = name.starts_with("__") || name.starts_with("cl_");
        !is_compilers && seen.definitions.iter().all(|it| it.name != name)
    };
    let mut branches: Vec<Span> =
        seen.branches.iter().copied().filter(|it| it.file == error.file).collect();
    branches.sort_unstable_by_key(|it| it.range.start());
    // An `#else` is reached through the branches before it.
    let chain = |mut branch: Span| {
        for before in branches.iter().rev() {
            // Two branches share the directive between them.
            let (start, end) = (branch.range.start(), before.range.end());
            if before.range.start() < start && start < end && end < branch.range.end() {
                branch = branch.cover(*before);
            }
        }
        Span::new(error.file, cuf_syntax::TextRange::new(branch.range.start(), error.range.start()))
    };
    let guards: Vec<Span> =
        branches.iter().copied().filter(|it| it.contains(error)).map(chain).collect();
    let tested = || seen.tested.iter().filter(|it| guards.iter().any(|guard| guard.contains(it.1)));
    let direct = tested().map(|it| it.0.as_str()).find(|it| is_open(it));
    // A macro that is defined here may be made of others.
    direct.or_else(|| {
        let bodies = seen.definitions.iter().filter(|it| tested().any(|name| name.0 == it.name));
        let words =
            bodies.flat_map(|it| it.body.split(|it: char| !it.is_alphanumeric() && it != '_'));
        words
            .filter(|it| it.starts_with(char::is_alphabetic) && looks_like_macro(it))
            .find(|it| is_open(it))
    })
}

/// The spans are absolute.
pub(crate) fn excuse(db: &dyn Db, file: File, unit: &Unit, found: &mut Vec<Diagnostic>) {
    let is_error = |it: &Diagnostic| it.severity == Severity::Error;
    if has_holes(db, file) {
        return found.retain(|it| *it.rule == UNDECLARED_NAME && is_error(it));
    }
    if !found.iter().any(is_error) {
        return;
    }
    let is_opencl = unit.setting.dialect.is_opencl();
    if !is_opencl && host_kind(db, file).is_some() {
        leave_host_declarations(db, unit, found);
    }
    if is_opencl && let Some((place, message)) = why_no_program(db, unit, found) {
        *found = vec![Diagnostic::new(&SYNTAX_ERROR, place, message).severity(Severity::Hint)];
        return;
    }
    let build = if is_opencl { host_build(db, file) } else { &HostBuild::default() };
    let is_default = unit.setting.dialect == Dialect::default();
    let is_header = file.path(db).extension().is_some_and(|it| it == "cuh");
    let lacks_names =
        is_opencl && found.iter().any(|it| *it.rule == UNDECLARED_NAME && !is_error(it));
    for error in found.iter_mut().filter(|it| is_error(it)) {
        let reason = match error.rule {
            rule if *rule == UNDECLARED_NAME => {
                let name = source(db, error.span);
                let is_given = build.other_macros.iter().any(|it| it == name)
                    || build.has_computed_names && is_supplied(db, file, name);
                is_given.then(String::new)
            }
            rule if *rule == EXECUTION_SPACE && is_header && makes_device_the_default(db, file) => {
                Some(
                    "; but its host tells NVRTC to take such functions for the device's".to_owned(),
                )
            }
            rule if *rule == ERROR_DIRECTIVE && !is_opencl => {
                let lacks_header = unit.preprocessed.missing_includes().next().is_some();
                let name = missing_macro(&unit.preprocessed, error.span).filter(|_| lacks_header);
                name.map(|it| format!("; the build, or a header that cuf lacks, may define `{it}`"))
            }
            rule if *rule == ERROR_DIRECTIVE => missing_macro(&unit.preprocessed, error.span)
                .map(|name| format!("; its host may define `{name}`, which `-D` gives to cuf")),
            _ if is_opencl
                && let Some(name) = fallback_for(db, &unit.preprocessed, error.span)
                && is_passed(db, file, name) =>
            {
                Some(format!("; but only without `{name}`, which a host defines"))
            }
            rule if let Some(name) = macro_above(db, unit, error.span).or_else(|| {
                (*rule == SYNTAX_ERROR && lacks_names)
                    .then(|| unseen_before(db, file, unit, error.span))?
            }) =>
            {
                Some(format!("; but `{name}` may come from its host"))
            }
            rule if [&ADDRESS_SPACE, &UNAVAILABLE_FEATURE].contains(&rule) => {
                (is_default && build.may_be_later).then(|| {
                    "; its host asks for a later OpenCL C than 1.2, so set `--cl-std`".to_owned()
                })
            }
            _ => None,
        };
        if let Some(reason) = reason {
            error.severity = Severity::Hint;
            error.message += &reason;
        }
    }
}

/// Why a text that is named as OpenCL is never built as it stands.
fn why_no_program(db: &dyn Db, unit: &Unit, found: &[Diagnostic]) -> Option<(Span, &'static str)> {
    let syntax_errors = || found.iter().filter(|it| *it.rule == SYNTAX_ERROR).map(|it| it.span);
    if let Some(first) =
        syntax_errors().min_by_key(|it| it.range.start()).filter(|_| is_fragment(unit))
    {
        let message =
            "these statements belong in a function that includes them, so they are not checked";
        return Some((first, message));
    }
    if let Some(hole) = syntax_errors().find(|&it| is_at_conversion(db, it)) {
        return Some((hole, "its host fills in this text, as `printf` does, so it is not checked"));
    }
    let mark = unit.tokens().find(|it| matches!(it.text(), "__device__" | "__forceinline__"))?;
    let has_kernel = unit.tokens().any(|it| matches!(it.text(), "kernel" | "__kernel"));
    let message = "this is CUDA C in a file named as OpenCL, so it is not checked; set its `language` in cuf.toml";
    (!has_kernel).then(|| (absolute(db, mark.span()), message))
}

/// Whether a `%s` or a `%d` starts here.
fn is_at_conversion(db: &dyn Db, place: Span) -> bool {
    let rest = text_of(db, place.file).as_bytes().get(place.range.start().into()..);
    matches!(rest, Some([b'%', b's' | b'd' | b'i' | b'u' | b'f', after, ..])
            if !after.is_ascii_alphanumeric() && *after != b'_')
}

/// The macro for want of which some text is read: it stands right under `#ifndef` of that, or it
/// is a use of the value that the file gives it there.
fn fallback_for<'db>(db: &'db dyn Db, seen: &Preprocessed, place: Span) -> Option<&'db str> {
    let lacked_at = |place: Span| {
        let around = seen.branches.iter().filter(|it| it.contains(place));
        let directive = source(db, *around.min_by_key(|it| it.range.len())?).trim_start();
        let mut words = directive.strip_prefix('#')?.split_whitespace();
        words.next().filter(|&it| it == "ifndef").and(words.next())
    };
    let uses = seen.uses.iter().filter(|it| it.call.range.contains(place.range.start()));
    let mut used =
        uses.filter(|it| it.call.file == place.file).map(|it| &seen.definitions[it.definition]);
    let by_value = used.find_map(|it| lacked_at(it.span?).filter(|&name| name == it.name));
    by_value.or_else(|| lacked_at(place))
}

/// In plain C++, the macros of headers that we lack make nonsense of sound declarations.
fn leave_host_declarations(db: &dyn Db, unit: &Unit, found: &mut Vec<Diagnostic>) {
    let functions = unit.declarations.iter().flat_map(|it| it.program().functions.values());
    let on_device: Vec<Span> = functions
        .filter(|it| it.execution != Execution::Host)
        .map(|it| absolute(db, it.span))
        .collect();
    found.retain(|it| {
        ![&INVALID_DECLARATION, &DUPLICATE_DECLARATION].contains(&it.rule)
            || on_device.iter().any(|function| function.contains(it.span))
    });
}

/// Whether a file has statements outside of braces, and nothing like a function.
fn is_fragment(unit: &Unit) -> bool {
    let (mut depth, mut has_statement) = (0, false);
    for token in unit.tokens() {
        match token.text() {
            "void" | "kernel" | "__kernel" => return false,
            "{" => depth += 1,
            "}" => depth -= 1,
            "if" | "for" | "while" => has_statement |= depth == 0,
            _ => {}
        }
    }
    has_statement && depth == 0
}

/// An undefined macro that is all of the line before an error, and so may stand for statements.
fn macro_above<'db>(db: &'db dyn Db, unit: &Unit, error: Span) -> Option<&'db str> {
    let above = &text_of(db, error.file)[..whole_lines(db, error).range.start().into()];
    let word = above.trim_end().rsplit('\n').next()?.trim();
    let is_name = word.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    let is_defined = || unit.preprocessed.definitions.iter().any(|it| it.name == word);
    (is_name && looks_like_macro(word) && !is_defined()).then_some(word)
}

/// The word just before a syntax error, if something else in the project declares it.
fn unseen_before<'db>(db: &'db dyn Db, file: File, unit: &Unit, error: Span) -> Option<&'db str> {
    let line = whole_lines(db, error);
    let before = source(db, line).get(..(error.range.start() - line.range.start()).into())?;
    let word = before.trim_end().rsplit(|it: char| !it.is_alphanumeric() && it != '_').next()?;
    let is_own = unit.preprocessed.definitions.iter().any(|it| it.name == word)
        || builtins::find(unit.setting.dialect, word).is_some();
    (word.len() > 2 && !is_own && is_supplied(db, file, word)).then_some(word)
}
